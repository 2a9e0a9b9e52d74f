// Sending, receiving and waiting.
#include "ext/sockets/sockets.h"

#include <poll.h>

static zl_value count_or_failure(zl_context *cx, zl_bsd_socket *self, ssize_t count, const char *failure) {
    return count < 0 ? zl_bool(zl_bsd_socket_fail(cx, self, failure)) : zl_int(count);
}

// `to` may be NULL.
static zl_value transmit(zl_context *cx, zl_bsd_socket *self, const zl_string *data, int64_t length, int64_t flags,
                         const zl_socket_address *to) {
    if (self && length < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than or equal to 0");
    if (cx->exception) return zl_undefined();
    ssize_t count = sendto(self->descriptor.number, data->bytes, zl_min_size((size_t)length, data->length),
                           (int)flags | MSG_NOSIGNAL, to ? &to->any : NULL, to ? to->length : 0);
    return count_or_failure(cx, self, count, "unable to write to socket");
}

//@ function socket_write(Socket $socket, string $data, ?int $length = null): int|false
static zl_value fn_socket_write(zl_context *cx, zl_object *object, zl_string *data, zl_optional_int length) {
    return transmit(cx, zl_bsd_socket_of(cx, object), data, length.present ? length.value : INT64_MAX, 0, NULL);
}

//@ function socket_send(Socket $socket, string $data, int $length, int $flags): int|false
static zl_value fn_socket_send(zl_context *cx, zl_object *object, zl_string *data, int64_t length, int64_t flags) {
    return transmit(cx, zl_bsd_socket_of(cx, object), data, length, flags, NULL);
}

//@ function socket_sendto(Socket $socket, string $data, int $length, int $flags, string $address, ?int $port = null):
//@     int|false
static zl_value fn_socket_sendto(zl_context *cx, zl_object *object, zl_string *data, int64_t length, int64_t flags,
                                 zl_string *name, zl_optional_int port) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (self && self->family != AF_UNIX && !port.present) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 6, "cannot be null when the socket type is AF_INET%s",
                          self->family == AF_INET6 ? "6" : "");
    }
    zl_socket_address address;
    if (cx->exception || !zl_bsd_socket_resolve(cx, self, name, port.value, 5, &address)) return zl_bool(false);
    return transmit(cx, self, data, length, flags, &address);
}

// Byte by byte, so that nothing after the line is taken.
static ssize_t receive_line(int descriptor, char *bytes, size_t size) {
    size_t length = 0;
    while (length < size) {
        ssize_t count = recv(descriptor, bytes + length, 1, 0);
        if (count == 0) errno = ECONNRESET;
        if (count <= 0) return length ? (ssize_t)length : -1;
        char byte = bytes[length++];
        if (byte == '\n' || byte == '\r') break;
    }
    return (ssize_t)length;
}

// Cuts the buffer down to what arrived (MSG_TRUNC may count more), or frees it and gives NULL after a failure.
static zl_string *received(zl_context *cx, zl_bsd_socket *self, zl_string *buffer, ssize_t count) {
    if (count >= 0) return zl_string_resize(cx, buffer, zl_min_size((size_t)count, buffer->length));
    zl_bsd_socket_fail(cx, self, "unable to read from socket");
    zl_string_release(cx, buffer);
    return NULL;
}

// Zeroed under MSG_TRUNC, with which a TCP socket counts bytes without storing them.
static zl_string *new_buffer(zl_context *cx, int64_t size, int64_t flags) {
    zl_string *buffer = zl_string_alloc(cx, (size_t)size, 1);
    if (flags & MSG_TRUNC) memset(buffer->bytes, 0, buffer->length);
    return buffer;
}

//@ function socket_read(Socket $socket, int $length, int $mode = PHP_BINARY_READ): string|false
static zl_string *fn_socket_read(zl_context *cx, zl_object *object, int64_t size, int64_t mode) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self || size < 1) return NULL;
    zl_string *buffer = new_buffer(cx, size, 0);
    ssize_t count = mode == PHP_NORMAL_READ ? receive_line(self->descriptor.number, buffer->bytes, buffer->length)
                                            : recv(self->descriptor.number, buffer->bytes, buffer->length, 0);
    return received(cx, self, buffer, count);
}

//@ function socket_recv(Socket $socket, &$data, int $length, int $flags): int|false
static zl_value fn_socket_recv(zl_context *cx, zl_object *object, zl_reference *data, int64_t size, int64_t flags) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self || size < 1) return zl_bool(false);
    zl_string *buffer = new_buffer(cx, size, flags);
    ssize_t count = recv(self->descriptor.number, buffer->bytes, buffer->length, (int)flags);
    buffer = received(cx, self, buffer, count);
    if (count == 0) zl_string_release(cx, buffer);
    zl_reference_assign(cx, data, count > 0 ? zl_string_value(buffer) : zl_null());
    return count < 0 ? zl_bool(false) : zl_int(count);
}

//@ function socket_recvfrom(Socket $socket, &$data, int $length, int $flags, &$address, &$port = null): int|false
static zl_value fn_socket_recvfrom(zl_context *cx, zl_object *object, zl_reference *data, int64_t size, int64_t flags,
                                   zl_reference *name, zl_reference *port) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self || size < 1) return zl_bool(false);
    zl_string *buffer = new_buffer(cx, size, flags);
    zl_socket_address from = {.any.sa_family = (sa_family_t)self->family, .length = sizeof from.storage};
    ssize_t count =
        recvfrom(self->descriptor.number, buffer->bytes, buffer->length, (int)flags, &from.any, &from.length);
    buffer = received(cx, self, buffer, count);
    if (!buffer) return zl_bool(false);
    zl_reference_assign(cx, data, zl_string_value(buffer));
    zl_bsd_socket_tell_address(cx, &from, name, port);
    return zl_int(count);
}

//@ function socket_atmark(Socket $socket): bool
static bool fn_socket_atmark(zl_context *cx, zl_object *object) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    int answer = self ? sockatmark(self->descriptor.number) : 0;
    return answer < 0 ? zl_bsd_socket_fail(cx, self, "Unable to apply sockmark") : answer;
}

enum { SET_COUNT = 3 };
static const short WANTED[SET_COUNT] = {POLLIN, POLLOUT, POLLPRI};
static const short READY[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

static bool list_sockets(zl_context *cx, const zl_array *sockets, uint32_t set, struct pollfd **next) {
    ZL_ARRAY_EACH (sockets, position) {
        zl_value value = zl_deref(sockets->values[position]);
        if (!zl_is(value, ZL_OBJECT) || value.object->class != ZL_CLASS(cx, Socket)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, set + 1, "must only have elements of type Socket, %s given",
                              zl_value_name(value));
            return false;
        }
        const zl_bsd_socket *self = zl_bsd_socket_of(cx, value.object);
        if (!self) return false;
        *(*next)++ = (struct pollfd){self->descriptor.number, WANTED[set]};
    }
    return true;
}

static zl_array *keep_ready(zl_context *cx, const zl_array *sockets, uint32_t set, struct pollfd **next) {
    zl_array *ready = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (sockets, position) {
        if (!((*next)++->revents & READY[set])) continue;
        zl_array_set_key(cx, ready, zl_array_key_at(sockets, position), zl_retain(zl_deref(sockets->values[position])));
    }
    return ready;
}

// Replaces each set by its sockets that are ready.
static zl_value wait_for(zl_context *cx, zl_reference **references, const zl_array **sets, struct pollfd *watched,
                         const struct timespec *timeout) {
    struct pollfd *next = watched;
    for (uint32_t set = 0; set < SET_COUNT; set++) {
        if (sets[set] && !list_sockets(cx, sets[set], set, &next)) return zl_undefined();
    }
    if (ppoll(watched, (nfds_t)(next - watched), timeout, NULL) < 0) {
        return zl_bool(zl_bsd_socket_fail(cx, NULL, "Unable to select"));
    }
    zl_array *ready[SET_COUNT] = {0};
    int64_t count = 0;
    next = watched;
    for (uint32_t set = 0; set < SET_COUNT; set++) {
        if (sets[set]) ready[set] = keep_ready(cx, sets[set], set, &next);
        if (sets[set]) count += ready[set]->count;
    }
    for (uint32_t set = 0; set < SET_COUNT; set++) {
        if (ready[set]) zl_reference_assign(cx, references[set], zl_array_value(ready[set]));
    }
    return zl_int(count);
}

//@ function socket_select(?array &$read, ?array &$write, ?array &$except, ?int $seconds, int $microseconds = 0):
//@     int|false
static zl_value fn_socket_select(zl_context *cx, zl_reference *read, zl_reference *write, zl_reference *except,
                                 zl_optional_int seconds, int64_t microseconds) {
    zl_reference *references[SET_COUNT] = {read, write, except};
    const zl_array *sets[SET_COUNT] = {0};
    size_t count = 0;
    for (uint32_t set = 0; set < SET_COUNT; set++) {
        if (zl_is(references[set]->value, ZL_ARRAY)) sets[set] = references[set]->value.array;
        if (sets[set]) count += sets[set]->count;
    }
    if (!count) {
        zl_throw(cx, ZL_VALUE_ERROR, "socket_select(): At least one array argument must be passed");
        return zl_undefined();
    }
    struct timespec timeout = {(time_t)((uint64_t)seconds.value + (uint64_t)(microseconds / 1000000)),
                               microseconds % 1000000 * 1000};
    struct pollfd *watched = zl_alloc(cx, count * sizeof *watched);
    zl_value result = wait_for(cx, references, sets, watched, seconds.present ? &timeout : NULL);
    zl_free(cx, watched);
    return result;
}
