// Addresses, and connecting or binding a socket to one.
#include "ext/standard/socket.h"
#include "vm/builtin.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/un.h>

enum { ADDRESS_LIMIT = 16, DEFAULT_BACKLOG = 32 };

static const struct transport {
    const char *name;
    zl_transport kind;
    int tls_method; // A client's.
} transports[] = {
    {"tcp", ZL_TCP},
    {"udp", ZL_UDP},
    {"unix", ZL_UNIX},
    {"udg", ZL_UNIX_DATAGRAM},
    {"ssl", ZL_TCP, STREAM_CRYPTO_METHOD_TLS_CLIENT},
    {"tls", ZL_TCP, STREAM_CRYPTO_METHOD_TLS_CLIENT},
    {"tlsv1.0", ZL_TCP, STREAM_CRYPTO_METHOD_TLSv1_0_CLIENT},
    {"tlsv1.1", ZL_TCP, STREAM_CRYPTO_METHOD_TLSv1_1_CLIENT},
    {"tlsv1.2", ZL_TCP, STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT},
    {"tlsv1.3", ZL_TCP, STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT},
};

//@ function stream_get_transports(): array
static zl_array *fn_stream_get_transports(zl_context *cx) {
    zl_array *names = zl_array_new(cx, ZL_COUNT_OF(transports));
    for (size_t i = 0; i < ZL_COUNT_OF(transports); i++) {
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, transports[i].name)));
    }
    return names;
}

typedef struct endpoint {
    const struct transport *transport;
    int socket_type;
    char host[NI_MAXHOST];
    zl_socket_address addresses[ADDRESS_LIMIT];
    size_t count;
} endpoint;

static bool fail_with(zl_socket_error *error, zl_string *text) {
    error->text = text;
    return false;
}

static bool fail_with_errno(zl_context *cx, zl_socket_error *error) {
    error->number = errno;
    return fail_with(error, zl_string_from_c(cx, zl_error_text(error->number)));
}

// Gives the port's text, or NULL.
static const char *split_host(const char *text, char host[NI_MAXHOST]) {
    bool is_bracketed = text[0] == '[' && text[1];
    const char *end = is_bracketed ? strstr(text, "]:") : strchr(text, ':');
    if (!end || !end[1] || end - text >= NI_MAXHOST) return NULL;
    *(char *)mempcpy(host, text + is_bracketed, (size_t)(end - text - is_bracketed)) = '\0';
    return end + 1 + is_bracketed;
}

static bool resolve_host(zl_context *cx, endpoint *end, const char *text, zl_socket_error *error) {
    const char *port = split_host(text, end->host);
    if (!port) {
        bool is_bracketed = text[0] == '[' && text[1];
        return fail_with(error,
                         zl_string_format(cx, "Failed to parse %saddress \"%s\"", is_bracketed ? "IPv6 " : "", text));
    }
    char service[8];
    snprintf(service, sizeof service, "%u", (uint16_t)strtol(port, NULL, 10));
    struct addrinfo *found;
    int code = getaddrinfo(end->host, service, &(struct addrinfo){.ai_socktype = end->socket_type}, &found);
    if (code != 0) {
        error->text = zl_string_format(cx, "php_network_getaddresses: getaddrinfo for %s failed: %s", end->host,
                                       gai_strerror(code));
        zl_warn(cx, "%s", error->text->bytes);
        return false;
    }
    for (const struct addrinfo *each = found; each && end->count < ADDRESS_LIMIT; each = each->ai_next) {
        memcpy(&end->addresses[end->count].storage, each->ai_addr, each->ai_addrlen);
        end->addresses[end->count++].length = each->ai_addrlen;
    }
    freeaddrinfo(found);
    return true;
}

// A name that starts with NUL is abstract, and not a file.
static bool resolve_path(zl_context *cx, endpoint *end, const char *path, size_t length, zl_socket_error *error) {
    char buffer[PATH_MAX];
    bool is_file = length && *path;
    if (is_file && !(path = zl_path_absolute(cx, path, buffer))) return fail_with_errno(cx, error);
    if (is_file) length = strlen(path);
    struct sockaddr_un *address = (struct sockaddr_un *)&end->addresses[0].any;
    size_t limit = sizeof address->sun_path - is_file;
    if (length > limit) {
        zl_complain(cx, ZL_E_NOTICE, "socket path exceeded the maximum allowed length of %zu bytes and was truncated",
                    limit);
        length = limit;
    }
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, length);
    end->addresses[end->count++].length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return true;
}

static bool resolve(zl_context *cx, endpoint *end, const zl_string *url, zl_socket_error *error) {
    size_t scheme = zl_path_scheme_length(url->bytes);
    if (scheme && strncmp(url->bytes + scheme, "://", 3) != 0) scheme = 0;
    end->transport = scheme ? NULL : transports;
    for (size_t i = 0; i < ZL_COUNT_OF(transports); i++) {
        if (strlen(transports[i].name) == scheme && memcmp(transports[i].name, url->bytes, scheme) == 0)
            end->transport = &transports[i];
    }
    if (!end->transport) {
        return fail_with(error, zl_string_format(cx,
                                                 "Unable to find the socket transport \"%.*s\" - did you forget to "
                                                 "enable it when you configured PHP?",
                                                 (int)zl_min_size(scheme, 31), url->bytes));
    }
    size_t skipped = scheme ? scheme + 3 : 0;
    zl_transport kind = end->transport->kind;
    end->socket_type = kind == ZL_UDP || kind == ZL_UNIX_DATAGRAM ? SOCK_DGRAM : SOCK_STREAM;
    end->count = 0;
    end->host[0] = '\0';
    if (kind >= ZL_UNIX) return resolve_path(cx, end, url->bytes + skipped, url->length - skipped, error);
    if (zl_string_has_nul(url)) return fail_with(error, ZL_STR("The hostname must not contain null bytes"));
    return resolve_host(cx, end, url->bytes + skipped, error);
}

bool zl_socket_parse_address(zl_context *cx, const zl_string *text, zl_socket_address *address) {
    endpoint end = {.socket_type = SOCK_DGRAM};
    zl_socket_error error = {0};
    bool found = resolve_host(cx, &end, text->bytes, &error);
    zl_string_release(cx, error.text);
    *address = end.addresses[0];
    return found;
}

zl_string *zl_socket_address_text(zl_context *cx, const zl_socket_address *address) {
    if (address->length <= offsetof(struct sockaddr_un, sun_path)) return NULL;
    if (address->any.sa_family == AF_UNIX) {
        const char *path = ((const struct sockaddr_un *)&address->any)->sun_path;
        size_t length = address->length - offsetof(struct sockaddr_un, sun_path);
        return zl_string_new(cx, path, *path ? strnlen(path, length) : length);
    }
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getnameinfo(&address->any, address->length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return NULL;
    return zl_string_format(cx, address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static void apply_flag(zl_context *cx, zl_stream *stream, const char *name, int level, int option) {
    zl_value wish = zl_stream_context_option(stream->context, "socket", name);
    int value = zl_to_bool(cx, wish);
    if (zl_kind_of(wish) > ZL_NULL)
        setsockopt(zl_socket_of(stream)->descriptor.number, level, option, &value, sizeof value);
}

// Gives the stream a new descriptor, or -1.
static int open_descriptor(zl_context *cx, zl_stream *stream, const endpoint *end, const zl_socket_address *address) {
    zl_descriptor_close(&zl_socket_of(stream)->descriptor);
    int descriptor = socket(address->any.sa_family, end->socket_type | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return -1;
    zl_socket_own(cx, stream, descriptor);
    apply_flag(cx, stream, "so_broadcast", SOL_SOCKET, SO_BROADCAST);
    apply_flag(cx, stream, "tcp_nodelay", IPPROTO_TCP, TCP_NODELAY);
    return descriptor;
}

static void bind_as_asked(zl_context *cx, zl_stream *stream, int descriptor, int family) {
    zl_value wish = zl_stream_context_option(stream->context, "socket", "bindto");
    zl_socket_address local;
    if (!zl_is(wish, ZL_STRING) || family == AF_UNIX) return;
    zl_retain(wish);
    if (zl_socket_parse_address(cx, wish.string, &local) && local.any.sa_family == family &&
        bind(descriptor, &local.any, local.length) != 0) {
        zl_warn(cx, "Failed to bind to '%s', system said: %s", wish.string->bytes, zl_error_text(errno));
    }
    zl_release(cx, wish);
}

static bool connect_within(int descriptor, const zl_socket_address *address, int64_t timeout, bool waits) {
    zl_descriptor_set_blocking(descriptor, false);
    int error = connect(descriptor, &address->any, address->length) == 0 ? 0 : errno;
    if (error == EINPROGRESS && !waits) return true;
    if (error == EINPROGRESS) {
        error = ETIMEDOUT;
        if (zl_socket_wait(descriptor, POLLOUT, timeout) > 0)
            getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    zl_descriptor_set_blocking(descriptor, true);
    errno = error;
    return error == 0;
}

// NULL on failure.
static zl_stream *start_stream(zl_context *cx, endpoint *end, const zl_string *url, zl_stream_context *context,
                               zl_socket_error *error) {
    if (!resolve(cx, end, url, error)) return NULL;
    zl_stream *stream = zl_socket_new(cx, &zl_socket_types[end->transport->kind]);
    stream->uri = zl_string_new(cx, url->bytes, url->length);
    zl_socket_of(stream)->host = zl_string_from_c(cx, end->host);
    zl_stream_set_context(cx, stream, context);
    return stream;
}

static int tls_method(zl_context *cx, const endpoint *end, const zl_stream_context *context) {
    zl_value wish = zl_stream_context_option(context, "ssl", "crypto_method");
    bool is_open_choice = end->transport->tls_method == STREAM_CRYPTO_METHOD_TLS_CLIENT;
    return is_open_choice && wish.tag == ZL_INT ? (int)wish.integer | 1 : end->transport->tls_method;
}

zl_stream *zl_socket_connect(zl_context *cx, const zl_string *url, int64_t flags, int64_t timeout,
                             zl_stream_context *context, zl_socket_error *error) {
    endpoint end;
    zl_stream *stream = start_stream(cx, &end, url, context, error);
    if (!stream) return NULL;
    bool waits = !(flags & STREAM_CLIENT_ASYNC_CONNECT) || end.transport->tls_method;
    bool is_connected = false;
    for (size_t i = 0; i < end.count && !is_connected; i++) {
        int descriptor = open_descriptor(cx, stream, &end, &end.addresses[i]);
        if (descriptor >= 0) bind_as_asked(cx, stream, descriptor, end.addresses[i].any.sa_family);
        is_connected = descriptor >= 0 && connect_within(descriptor, &end.addresses[i], timeout, waits);
        if (!is_connected && errno == ETIMEDOUT) break;
    }
    if (!is_connected) fail_with_errno(cx, error);
    if (is_connected && end.transport->tls_method) {
        zl_socket_of(stream)->timeout = timeout;
        is_connected = zl_tls_start(cx, stream, tls_method(cx, &end, context)) > 0;
        if (is_connected) zl_socket_of(stream)->timeout = zl_socket_default_timeout(cx);
        if (!is_connected) zl_warn(cx, "Failed to enable crypto");
    }
    if (is_connected) return stream;
    zl_stream_close(cx, stream);
    return NULL;
}

zl_stream *zl_socket_listen(zl_context *cx, const zl_string *url, int64_t flags, zl_stream_context *context,
                            zl_socket_error *error) {
    endpoint end;
    zl_stream *stream = start_stream(cx, &end, url, context, error);
    if (!stream) return NULL;
    zl_socket_of(stream)->accept_method = tls_method(cx, &end, context) & ~1;
    zl_value backlog = zl_stream_context_option(context, "socket", "backlog");
    int queue_length = zl_is_defined(backlog) ? (int)zl_to_int(cx, backlog) : DEFAULT_BACKLOG;
    for (size_t i = 0; i < end.count; i++) {
        int descriptor = open_descriptor(cx, stream, &end, &end.addresses[i]);
        if (descriptor < 0) continue;
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        apply_flag(cx, stream, "so_reuseport", SOL_SOCKET, SO_REUSEPORT);
        apply_flag(cx, stream, "ipv6_v6only", IPPROTO_IPV6, IPV6_V6ONLY);
        if (flags & STREAM_SERVER_BIND && bind(descriptor, &end.addresses[i].any, end.addresses[i].length) != 0)
            continue;
        if (!(flags & STREAM_SERVER_LISTEN) || listen(descriptor, queue_length) == 0) return stream;
    }
    fail_with_errno(cx, error);
    zl_stream_close(cx, stream);
    return NULL;
}
