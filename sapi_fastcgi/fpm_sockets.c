// The pools' sockets. They stay open across a reload, so a connection that comes meanwhile only waits.
#include "sapi_fastcgi/fpm.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/acl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HANDOVER_BYTES = 8 << 20 };

static const char variable[] = "ZLIFE_FPM_SOCKETS"; // For each, a line of its three descriptors and its address.

static void set_inherited(const fpm_socket *socket, bool is_inherited) {
    const int descriptors[] = {socket->listener, socket->handover[0], socket->handover[1]};
    for (size_t i = 0; i < ZL_COUNT_OF(descriptors); i++)
        fcntl(descriptors[i], F_SETFD, is_inherited ? 0 : FD_CLOEXEC);
}

static void close_socket(fpm_socket *socket, bool removes) {
    if (socket->listener < 0) return;
    if (removes && is_socket_path(socket->address)) unlink(socket->address);
    close(socket->listener);
    close(socket->handover[0]);
    close(socket->handover[1]);
    *socket = (fpm_socket){socket->address, -1, {-1, -1}};
}

void fpm_close_sockets(fpm_pool *pool, bool removes) {
    close_socket(&pool->sockets[0], removes);
    close_socket(&pool->sockets[1], removes);
}

void fpm_bequeath_sockets(fpm *self, bool bequeaths) {
    const char *list = "";
    FPM_EACH_POOL (self, pool) {
        for (const fpm_socket *socket = pool->sockets; socket < pool->sockets + 2; socket++) {
            if (socket->listener < 0) continue;
            set_inherited(socket, bequeaths);
            list = arena_format(&self->arena, "%s%d %d %d %s\n", list, socket->listener, socket->handover[0],
                                socket->handover[1], socket->address);
        }
    }
    if (bequeaths) setenv(variable, list, 1);
    if (!bequeaths) unsetenv(variable);
}

static void adopt(fpm *self, fpm_socket *given) {
    set_inherited(given, false);
    FPM_EACH_POOL (self, pool) {
        for (fpm_socket *socket = pool->sockets; socket < pool->sockets + 2; socket++) {
            if (!socket->address || strcmp(socket->address, given->address) != 0) continue;
            *socket = *given;
            return;
        }
    }
    close_socket(given, true);
}

bool fpm_inherit_sockets(fpm *self) {
    char *next = getenv(variable);
    if (!next) return false;
    for (const char *end; (end = strchr(next, '\n')); next = (char *)end + 1) {
        fpm_socket given = {.listener = (int)strtol(next, &next, 10)};
        given.handover[0] = (int)strtol(next, &next, 10);
        given.handover[1] = (int)strtol(next, &next, 10);
        given.address = arena_format(&self->arena, "%.*s", (int)(end - next - 1), next + 1);
        adopt(self, &given);
    }
    unsetenv(variable);
    return true;
}

static const char *add_acl_entries(fpm *self, const char *text, char kind, const char *names) {
    for (size_t length; names && *(names += strspn(names, ", ")); names += length) {
        length = strcspn(names, ", ");
        text = arena_format(&self->arena, "%s,%c:%.*s:rw-", text, kind, (int)length, names);
    }
    return text;
}

static bool grant_access(fpm *self, const fpm_pool *pool, const char *path) {
    if (!pool->acl_users && !pool->acl_groups) {
        return chown(path, pool->socket_uid, pool->socket_gid) == 0 &&
               chmod(path, (mode_t)strtol(pool->socket_mode, NULL, 8)) == 0;
    }
    const char *text = add_acl_entries(self, "u::rw-,g::rw-,o::---,m::rw-", 'u', pool->acl_users);
    acl_t list = acl_from_text(add_acl_entries(self, text, 'g', pool->acl_groups));
    bool is_set = list && acl_set_file(path, ACL_TYPE_ACCESS, list) == 0;
    if (list) acl_free(list);
    return is_set;
}

static bool open_socket(fpm *self, const fpm_pool *pool, fpm_socket *socket) {
    if (socket->listener >= 0) {
        listen(socket->listener, pool->backlog);
    } else {
        const char *problem;
        mode_t mask = umask(0177); // Nobody may connect before it has its owner.
        socket->listener = listen_on(socket->address, pool->backlog, &problem);
        umask(mask);
        if (socket->listener < 0) {
            return fpm_report(&self->log, FPM_ERROR, pool, "unable to bind listening socket for address '%s': %s",
                              socket->address, problem);
        }
        if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, socket->handover) != 0)
            return fpm_report(&self->log, FPM_ERROR, pool, "failed to make a socket pair: %m");
        // It holds all the idle connections during a reload. Only root may pass the system's limit.
        int room = HANDOVER_BYTES;
        if (setsockopt(socket->handover[1], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof room) != 0)
            setsockopt(socket->handover[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    }
    if (!is_socket_path(socket->address) || grant_access(self, pool, socket->address)) return true;
    return fpm_report(&self->log, FPM_ERROR, pool, "failed to set the permissions of '%s': %m", socket->address);
}

bool fpm_open_sockets(fpm *self, fpm_pool *pool) {
    return open_socket(self, pool, &pool->sockets[0]) &&
           (!pool->sockets[1].address || open_socket(self, pool, &pool->sockets[1]));
}
