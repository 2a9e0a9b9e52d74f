// Reading from and writing to sockets.
#include "ext/standard/socket.h"
#include "vm/builtin.h"

#include <errno.h>
#include <poll.h>

//@ ini default_socket_timeout = "60" all

int64_t zl_socket_default_timeout(zl_context *cx) {
    int64_t timeout;
    return __builtin_mul_overflow(zl_ini_int(cx, ZL_INI(default_socket_timeout)), 1000000, &timeout) ? -1 : timeout;
}

int zl_socket_wait(int descriptor, short events, int64_t timeout) {
    struct pollfd watch = {descriptor, events};
    struct timespec limit = {timeout / 1000000, timeout % 1000000 * 1000};
    int ready;
    while ((ready = ppoll(&watch, 1, timeout < 0 ? NULL : &limit, NULL)) < 0 && errno == EINTR) {
    }
    return ready;
}

void zl_stream_notify(zl_context *cx, const zl_stream_context *context, int event, const char *message, int code,
                      int64_t transferred, int64_t expected) {
    if (!context || !zl_is_defined(context->notifier) || cx->exception) return;
    zl_value notifier = zl_retain(context->notifier);
    zl_value arguments[] = {
        zl_int(event),
        zl_int(code ? STREAM_NOTIFY_SEVERITY_ERR : STREAM_NOTIFY_SEVERITY_INFO),
        message ? zl_string_value(zl_string_from_c(cx, message)) : zl_null(),
        zl_int(code),
        zl_int(transferred),
        zl_int(expected),
    };
    zl_callable callable;
    if (zl_resolve_callable(cx, notifier, &callable, NULL)) {
        zl_release(cx, zl_call(cx, &callable, ZL_COUNT_OF(arguments), arguments));
        zl_callable_finish(cx, &callable);
    }
    zl_release(cx, arguments[2]);
    zl_release(cx, notifier);
}

static zl_socket *socket_of(zl_stream *stream) {
    return ZL_STREAM_DATA(zl_socket, stream);
}

// After a call that could not go on: whether to make it again.
static bool wait_to_retry(zl_socket *socket, short events) {
    if (errno != EAGAIN || !socket->blocks) return errno == EINTR;
    int ready = zl_socket_wait(socket->descriptor.number, events, socket->timeout);
    socket->timed_out = ready == 0;
    errno = EAGAIN;
    return ready > 0;
}

static ssize_t read_socket(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    zl_socket *socket = socket_of(stream);
    short events = POLLIN;
    ssize_t length;
    socket->timed_out = false;
    do {
        length = socket->tls ? zl_tls_read(socket, bytes, size, &events)
                             : recv(socket->descriptor.number, bytes, size, MSG_DONTWAIT);
    } while (length < 0 && wait_to_retry(socket, events));
    if (length < 0 && errno == EAGAIN) return socket->timed_out ? -1 : 0;
    if (length <= 0) stream->at_end = true;
    if (socket->reports_progress && length >= 0) {
        socket->progress += length;
        socket->reports_progress = length > 0;
        zl_stream_notify(cx, stream->context, length ? STREAM_NOTIFY_PROGRESS : STREAM_NOTIFY_COMPLETED, NULL, 0,
                         socket->progress, socket->expected);
    }
    return length;
}

static ssize_t write_socket(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    zl_socket *socket = socket_of(stream);
    short events = POLLOUT;
    ssize_t written;
    do {
        written = socket->tls ? zl_tls_write(socket, bytes, length, &events)
                              : send(socket->descriptor.number, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    } while (written < 0 && wait_to_retry(socket, events));
    if (written >= 0 || (errno == EAGAIN && !socket->blocks)) return written < 0 ? 0 : written;
    zl_complain(cx, ZL_E_NOTICE, "Send of %zu bytes failed with errno=%d %s", length, errno, zl_error_text(errno));
    return -1;
}

static void close_socket(zl_context *cx, zl_stream *stream) {
    zl_socket *socket = socket_of(stream);
    zl_tls_stop(cx, socket);
    zl_descriptor_close(&socket->descriptor);
    zl_string_release(cx, socket->host);
    socket->host = NULL;
}

static bool stat_socket(zl_context *cx, zl_stream *stream, struct stat *status) {
    return fstat(socket_of(stream)->descriptor.number, status) == 0;
}

static bool is_alive(const zl_socket *socket) {
    char byte;
    if (socket->tls && zl_tls_has_pending(socket)) return true;
    ssize_t length = recv(socket->descriptor.number, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return length > 0 || (length < 0 && (errno == EAGAIN || errno == EMSGSIZE || errno == EINVAL));
}

static zl_option_result set_socket_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    zl_socket *socket = socket_of(stream);
    switch (option) {
    case ZL_STREAM_CHECK_ALIVE: return is_alive(socket) ? ZL_OPTION_DONE : ZL_OPTION_FAILED;
    case ZL_STREAM_SET_BLOCKING:
        if (!socket->tls && !zl_descriptor_set_blocking(socket->descriptor.number, value)) return ZL_OPTION_FAILED;
        socket->blocks = value;
        return ZL_OPTION_DONE;
    case ZL_STREAM_SET_TIMEOUT:
        socket->timeout = value;
        socket->timed_out = false;
        return ZL_OPTION_DONE;
    default: return ZL_OPTION_UNSUPPORTED;
    }
}

static int socket_descriptor(zl_context *cx, zl_stream *stream, bool for_select) {
    return socket_of(stream)->tls && !for_select ? -1 : socket_of(stream)->descriptor.number;
}

static void describe_socket(zl_context *cx, zl_stream *stream, zl_array *facts) {
    const zl_socket *socket = socket_of(stream);
    if (socket->tls) zl_array_set(cx, facts, ZL_STR("crypto"), zl_array_value(zl_tls_describe(cx, socket)));
    zl_array_set(cx, facts, ZL_STR("timed_out"), zl_bool(socket->timed_out));
    zl_array_set(cx, facts, ZL_STR("blocked"), zl_bool(socket->blocks));
    zl_array_set(cx, facts, ZL_STR("eof"), zl_bool(stream->at_end));
}

#define SOCKET_TYPE(name)                                                                                              \
    {.label = name,                                                                                                    \
     .data_size = sizeof(zl_socket),                                                                                   \
     .read = read_socket,                                                                                              \
     .write = write_socket,                                                                                            \
     .close = close_socket,                                                                                            \
     .stat = stat_socket,                                                                                              \
     .set_option = set_socket_option,                                                                                  \
     .descriptor = socket_descriptor,                                                                                  \
     .describe = describe_socket}

const zl_stream_type zl_socket_types[ZL_TRANSPORT_COUNT] = {
    [ZL_TCP] = SOCKET_TYPE("tcp_socket/ssl"),    [ZL_UDP] = SOCKET_TYPE("udp_socket"),
    [ZL_UNIX] = SOCKET_TYPE("unix_socket"),      [ZL_UNIX_DATAGRAM] = SOCKET_TYPE("udg_socket"),
    [ZL_PAIRED] = SOCKET_TYPE("generic_socket"),
};

zl_socket *zl_socket_of(zl_stream *stream) {
    return stream->type->read == read_socket ? socket_of(stream) : NULL;
}

zl_stream *zl_socket_new(zl_context *cx, const zl_stream_type *type) {
    zl_stream *stream = zl_stream_new(cx, type, "r+");
    stream->flags |= ZL_STREAM_AVOID_BLOCKING;
    *socket_of(stream) = (zl_socket){.descriptor.number = -1, .timeout = zl_socket_default_timeout(cx), .blocks = true};
    return stream;
}

void zl_socket_own(zl_context *cx, zl_stream *stream, int descriptor) {
    zl_descriptor_own(cx, &socket_of(stream)->descriptor, descriptor);
}

zl_stream *zl_socket_adopt(zl_context *cx, int descriptor) {
    zl_stream *stream = zl_socket_new(cx, &zl_socket_types[ZL_PAIRED]);
    zl_socket_own(cx, stream, descriptor);
    return stream;
}
