// Making, connecting and closing sockets, and their errors.
#include "ext/sockets/sockets.h"

#include <fcntl.h>
#include <unistd.h>

static void release(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&ZL_DATA(zl_bsd_socket, object)->descriptor.cleanup);
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct Socket, use socket_create() instead");
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    return zl_is(left, ZL_OBJECT) && zl_is(right, ZL_OBJECT) ? left.object != right.object
                                                             : zl_standard_compare(cx, left, right);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_bsd_socket), .release = release, .refuse_new = refuse_new, .compare = compare};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class Socket handlers(handlers)

bool zl_bsd_socket_fail(zl_context *cx, zl_bsd_socket *socket, const char *failure) {
    int number = errno;
    ZL_STATE(cx, zl_sockets_state)->error = number;
    if (socket) socket->error = number;
    if (number != EAGAIN && number != EINPROGRESS) zl_warn(cx, "%s [%d]: %s", failure, number, zl_error_text(number));
    return false;
}

zl_object *zl_bsd_socket_new(zl_context *cx, int descriptor, const char *failure) {
    int family = AF_UNSPEC;
    if (descriptor < 0 || getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family}) != 0) {
        if (descriptor >= 0) close(descriptor);
        zl_bsd_socket_fail(cx, NULL, failure);
        return NULL;
    }
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, Socket));
    ZL_DATA(zl_bsd_socket, object)->family = family;
    zl_descriptor_own(cx, &ZL_DATA(zl_bsd_socket, object)->descriptor, descriptor);
    return object;
}

zl_bsd_socket *zl_bsd_socket_of(zl_context *cx, zl_object *object) {
    zl_bsd_socket *self = ZL_DATA(zl_bsd_socket, object);
    if (self->descriptor.number >= 0) return self;
    zl_throw_argument(cx, ZL_ERROR, 1, "has already been closed");
    return NULL;
}

zl_value zl_bsd_socket_entry(zl_value array, const char *key) {
    return zl_array_field(zl_is(array, ZL_ARRAY) ? array.array : NULL, key);
}

static bool check_kind(zl_context *cx, int64_t family, int64_t type) {
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be one of AF_UNIX, AF_INET6, or AF_INET");
    } else if ((uint64_t)(type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) > SOCK_PACKET) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_RAW, or "
                          "SOCK_RDM optionally OR'ed with SOCK_CLOEXEC, SOCK_NONBLOCK");
    }
    return !cx->exception;
}

// Every socket closes on exec: a program that another thread starts must not inherit it.
//@ function socket_create(int $domain, int $type, int $protocol): Socket|false
static zl_object *fn_socket_create(zl_context *cx, int64_t family, int64_t type, int64_t protocol) {
    if (!check_kind(cx, family, type)) return NULL;
    return zl_bsd_socket_new(cx, socket((int)family, (int)type | SOCK_CLOEXEC, (int)protocol),
                             "Unable to create socket");
}

//@ function socket_create_pair(int $domain, int $type, int $protocol, &$pair): bool
static bool fn_socket_create_pair(zl_context *cx, int64_t family, int64_t type, int64_t protocol, zl_reference *pair) {
    const char *failure = "Unable to create socket pair";
    int ends[2];
    if (!check_kind(cx, family, type)) return false;
    if (socketpair((int)family, (int)type | SOCK_CLOEXEC, (int)protocol, ends) != 0) {
        return zl_bsd_socket_fail(cx, NULL, failure);
    }
    zl_array *list = zl_array_new(cx, 2);
    for (size_t i = 0; i < 2; i++)
        zl_array_push(cx, list, zl_object_value(zl_bsd_socket_new(cx, ends[i], failure)));
    zl_reference_assign(cx, pair, zl_array_value(list));
    return true;
}

//@ function socket_create_listen(int $port, int $backlog = SOMAXCONN): Socket|false
static zl_object *fn_socket_create_listen(zl_context *cx, int64_t port, int64_t backlog) {
    if (port < 0 || port > UINT16_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 0 and %d", UINT16_MAX);
        return NULL;
    }
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    zl_object *object = zl_bsd_socket_new(cx, descriptor, "unable to create listening socket");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    if (!object) return NULL;
    bool is_bound = bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
    if (is_bound && listen(descriptor, (int)backlog) == 0) return object;
    zl_bsd_socket_fail(cx, NULL, is_bound ? "unable to listen on socket" : "unable to bind to given address");
    zl_object_release(cx, object);
    return NULL;
}

//@ function socket_accept(Socket $socket): Socket|false
static zl_object *fn_socket_accept(zl_context *cx, zl_object *object) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self) return NULL;
    return zl_bsd_socket_new(cx, accept4(self->descriptor.number, NULL, NULL, SOCK_CLOEXEC),
                             "unable to accept incoming connection");
}

static bool set_blocking(zl_context *cx, zl_object *object, bool blocks) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    return self && (zl_descriptor_set_blocking(self->descriptor.number, blocks) ||
                    zl_bsd_socket_fail(cx, self, "unable to set blocking mode"));
}

//@ function socket_set_nonblock(Socket $socket): bool
static bool fn_socket_set_nonblock(zl_context *cx, zl_object *object) {
    return set_blocking(cx, object, false);
}

//@ function socket_set_block(Socket $socket): bool
static bool fn_socket_set_block(zl_context *cx, zl_object *object) {
    return set_blocking(cx, object, true);
}

//@ function socket_listen(Socket $socket, int $backlog = 0): bool
static bool fn_socket_listen(zl_context *cx, zl_object *object, int64_t backlog) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    return self && (listen(self->descriptor.number, (int)backlog) == 0 ||
                    zl_bsd_socket_fail(cx, self, "unable to listen on socket"));
}

//@ function socket_close(Socket $socket): void
static void fn_socket_close(zl_context *cx, zl_object *object) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (self) zl_descriptor_close(&self->descriptor);
}

//@ function socket_shutdown(Socket $socket, int $mode = 2): bool
static bool fn_socket_shutdown(zl_context *cx, zl_object *object, int64_t mode) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (self && (mode < SHUT_RD || mode > SHUT_RDWR)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of SHUT_RD, SHUT_WR or SHUT_RDWR");
    }
    return !cx->exception && (shutdown(self->descriptor.number, (int)mode) == 0 ||
                              zl_bsd_socket_fail(cx, self, "Unable to shutdown socket"));
}

//@ function socket_connect(Socket $socket, string $address, ?int $port = null): bool
static bool fn_socket_connect(zl_context *cx, zl_object *object, zl_string *name, zl_optional_int port) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (self && self->family != AF_UNIX && !port.present) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "cannot be null when the socket type is AF_INET%s",
                          self->family == AF_INET6 ? "6" : "");
    }
    zl_socket_address address;
    return !cx->exception && zl_bsd_socket_resolve(cx, self, name, port.value, 2, &address) &&
           (connect(self->descriptor.number, &address.any, address.length) == 0 ||
            zl_bsd_socket_fail(cx, self, "unable to connect"));
}

//@ function socket_bind(Socket $socket, string $address, int $port = 0): bool
static bool fn_socket_bind(zl_context *cx, zl_object *object, zl_string *name, int64_t port) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    zl_socket_address address;
    return self && zl_bsd_socket_resolve(cx, self, name, port, 2, &address) &&
           (bind(self->descriptor.number, &address.any, address.length) == 0 ||
            zl_bsd_socket_fail(cx, self, "Unable to bind address"));
}

static bool tell_name(zl_context *cx, zl_object *object, bool of_peer, zl_reference *name, zl_reference *port) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self) return false;
    zl_socket_address address = {.length = sizeof address.storage};
    if ((of_peer ? getpeername : getsockname)(self->descriptor.number, &address.any, &address.length) != 0) {
        return zl_bsd_socket_fail(cx, self,
                                  of_peer ? "unable to retrieve peer name" : "unable to retrieve socket name");
    }
    zl_bsd_socket_tell_address(cx, &address, name, port);
    return true;
}

//@ function socket_getsockname(Socket $socket, &$address, &$port = null): bool
static bool fn_socket_getsockname(zl_context *cx, zl_object *object, zl_reference *name, zl_reference *port) {
    return tell_name(cx, object, false, name, port);
}

//@ function socket_getpeername(Socket $socket, &$address, &$port = null): bool
static bool fn_socket_getpeername(zl_context *cx, zl_object *object, zl_reference *name, zl_reference *port) {
    return tell_name(cx, object, true, name, port);
}

//@ function socket_last_error(?Socket $socket = null): int
static int64_t fn_socket_last_error(zl_context *cx, zl_object *object) {
    if (!object) return ZL_STATE(cx, zl_sockets_state)->error;
    const zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    return self ? self->error : 0;
}

//@ function socket_clear_error(?Socket $socket = null): void
static void fn_socket_clear_error(zl_context *cx, zl_object *object) {
    if (!object) {
        ZL_STATE(cx, zl_sockets_state)->error = 0;
    } else if (zl_bsd_socket_of(cx, object)) {
        ZL_DATA(zl_bsd_socket, object)->error = 0;
    }
}

// A socket and its stream each have a descriptor, so that either may be closed without harm to the other.
//@ function socket_import_stream(resource $stream): Socket|false
static zl_object *fn_socket_import_stream(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    int descriptor = stream ? zl_stream_descriptor(cx, stream, true, true) : -1;
    if (descriptor < 0) return NULL;
    return zl_bsd_socket_new(cx, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "Unable to obtain socket family");
}

//@ function socket_export_stream(Socket $socket)
static zl_value fn_socket_export_stream(zl_context *cx, zl_object *object) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self) return zl_undefined();
    int descriptor = fcntl(self->descriptor.number, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return zl_bool(zl_bsd_socket_fail(cx, self, "Failed to create stream"));
    return zl_stream_value(zl_socket_adopt(cx, descriptor));
}
