// Listening sockets, and who may connect to them.
#include "sapi_fastcgi/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

bool is_socket_path(const char *address) {
    return strchr(address, '/') || (!strchr(address, ':') && !is_port(address));
}

static int bind_and_listen(const struct sockaddr *address, socklen_t length, int backlog, const char **problem) {
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (address->sa_family != AF_UNIX) {
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    if (listener >= 0 && bind(listener, address, length) == 0 && listen(listener, backlog) == 0) return listener;
    *problem = strerrordesc_np(errno);
    if (listener >= 0) close(listener);
    return -1;
}

static bool is_abandoned(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool refused = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

static int listen_on_path(const char *path, int backlog, const char **problem) {
    struct sockaddr_un address = {AF_UNIX};
    *problem = "the path is too long for a socket";
    if (strlen(path) >= sizeof address.sun_path) return -1;
    strcpy(address.sun_path, path);
    if (is_abandoned(&address)) unlink(path);
    return bind_and_listen((struct sockaddr *)&address, sizeof address, backlog, problem);
}

int listen_on(const char *address, int backlog, const char **problem) {
    if (is_socket_path(address)) return listen_on_path(address, backlog, problem);
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    *problem = "the port is not a number from 1 to 65535";
    if (!is_port(port) || strtol(port, NULL, 10) < 1 || strtol(port, NULL, 10) > UINT16_MAX) return -1;
    char host[NI_MAXHOST];
    int brackets = colon && *address == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", colon ? (int)(colon - address) - 2 * brackets : 0, address + brackets);
    bool is_any = !*host || strcmp(host, "*") == 0;
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found;
    int error = getaddrinfo(is_any ? NULL : host, port, &hints, &found), listener = -1;
    *problem = gai_strerror(error);
    if (error) return -1;
    // IPv6's wildcard takes IPv4 too, so it comes first.
    for (int pass = !is_any; pass < 2; pass++) {
        for (const struct addrinfo *next = found; next && listener < 0; next = next->ai_next) {
            if (pass == 1 || next->ai_family == AF_INET6)
                listener = bind_and_listen(next->ai_addr, next->ai_addrlen, backlog, problem);
        }
    }
    freeaddrinfo(found);
    return listener;
}

bool client_is_allowed(int connection, const char *allowed_clients) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } peer;
    if (getpeername(connection, &peer.any, &(socklen_t){sizeof peer}) != 0) return false;
    if (peer.any.sa_family == AF_UNIX) return true;
    bool is_six = peer.any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&peer.six.sin6_addr);
    size_t size = is_six ? 16 : 4;
    const void *client =
        peer.any.sa_family == AF_INET ? (void *)&peer.four.sin_addr : peer.six.sin6_addr.s6_addr + 16 - size;
    for (size_t length; *(allowed_clients += strspn(allowed_clients, ", ")); allowed_clients += length) {
        char text[INET6_ADDRSTRLEN], allowed[16];
        length = strcspn(allowed_clients, ", ");
        snprintf(text, sizeof text, "%.*s", (int)length, allowed_clients);
        if (inet_pton(is_six ? AF_INET6 : AF_INET, text, allowed) == 1 && !memcmp(allowed, client, size)) return true;
    }
    return false;
}
