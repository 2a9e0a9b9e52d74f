// The stream_socket_* functions, fsockopen() and stream_select().
#include "ext/standard/arrays.h"
#include "ext/standard/files.h"
#include "ext/standard/socket.h"
#include "ext/standard/text.h"

#include <errno.h>
#include <math.h>
#include <netinet/in.h>
#include <poll.h>

//@ constants
enum {
    STREAM_SHUT_RD = SHUT_RD,
    STREAM_SHUT_WR = SHUT_WR,
    STREAM_SHUT_RDWR = SHUT_RDWR,
    STREAM_PF_INET = PF_INET,
    STREAM_PF_INET6 = PF_INET6,
    STREAM_PF_UNIX = PF_UNIX,
    STREAM_IPPROTO_IP = IPPROTO_IP,
    STREAM_IPPROTO_TCP = IPPROTO_TCP,
    STREAM_IPPROTO_UDP = IPPROTO_UDP,
    STREAM_IPPROTO_ICMP = IPPROTO_ICMP,
    STREAM_IPPROTO_RAW = IPPROTO_RAW,
    STREAM_SOCK_STREAM = SOCK_STREAM,
    STREAM_SOCK_DGRAM = SOCK_DGRAM,
    STREAM_SOCK_RAW = SOCK_RAW,
    STREAM_SOCK_SEQPACKET = SOCK_SEQPACKET,
    STREAM_SOCK_RDM = SOCK_RDM,
    STREAM_PEEK = MSG_PEEK,
    STREAM_OOB = MSG_OOB,
};

// In microseconds; negative for none.
static int64_t timeout_of(zl_context *cx, zl_optional_float seconds, uint32_t number) {
    if (!seconds.present) return zl_socket_default_timeout(cx);
    if (!isfinite(seconds.value)) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a finite value");
    return seconds.value >= 0 && zl_float_fits_int(seconds.value * 1e6) ? (int64_t)(seconds.value * 1e6) : -1;
}

static zl_value report(zl_context *cx, zl_stream *stream, zl_string *address, zl_socket_error error, zl_reference *code,
                       zl_reference *message) {
    if (!stream && !cx->exception) {
        zl_string *shown = zl_add_slashes(cx, address);
        zl_warn(cx, "Unable to connect to %s (%s)", shown->bytes, error.text ? error.text->bytes : "Unknown error");
        zl_string_release(cx, shown);
    }
    if (code) zl_reference_assign(cx, code, zl_int(error.number));
    if (message) zl_reference_assign(cx, message, zl_retain(zl_string_value(error.text ?: zl_empty_string())));
    zl_string_release(cx, error.text);
    return zl_stream_value(stream);
}

// A request owns all its descriptors, so a persistent connection is shared only within one.
//@ state
typedef struct connection_state {
    zl_array *persistent; // Addresses to streams.
} connection_state;

static zl_stream *connect_or_reuse(zl_context *cx, zl_string *address, int64_t flags, int64_t timeout,
                                   zl_stream_context *context, zl_socket_error *error) {
    if (!(flags & STREAM_CLIENT_PERSISTENT)) return zl_socket_connect(cx, address, flags, timeout, context, error);
    connection_state *state = ZL_STATE(cx, connection_state);
    if (!state->persistent) state->persistent = zl_array_new_map(cx, 4);
    const zl_value *known = zl_array_find(state->persistent, address);
    zl_stream *stream = known ? zl_stream_from_value(*known) : NULL;
    if (stream && !zl_stream_eof(cx, stream)) return zl_stream_from_value(zl_retain(*known));
    stream = zl_socket_connect(cx, address, flags, timeout, context, error);
    if (stream) zl_array_set(cx, state->persistent, address, zl_retain(zl_stream_value(stream)));
    return stream;
}

//@ function stream_socket_client(string $address, &$error_code = null, &$error_message = null,
//@     ?float $timeout = null, int $flags = STREAM_CLIENT_CONNECT, ?resource $context = null)
static zl_value fn_stream_socket_client(zl_context *cx, zl_string *address, zl_reference *code, zl_reference *message,
                                        zl_optional_float seconds, int64_t flags, zl_resource *resource) {
    int64_t timeout = timeout_of(cx, seconds, 4);
    zl_stream_context *context = cx->exception ? NULL : zl_stream_context_of(cx, resource);
    zl_socket_error error = {0};
    zl_stream *stream = context ? connect_or_reuse(cx, address, flags, timeout, context, &error) : NULL;
    return report(cx, stream, address, error, code, message);
}

static zl_value open_port(zl_context *cx, zl_string *host, int64_t port, zl_reference *code, zl_reference *message,
                          zl_optional_float seconds, int64_t flags) {
    int64_t timeout = timeout_of(cx, seconds, 5);
    zl_string *suffix = zl_string_format(cx, ":%" PRId64, port);
    zl_string *shown = zl_string_concat(cx, host, suffix);
    zl_socket_error error = {0};
    zl_stream *stream =
        cx->exception ? NULL : connect_or_reuse(cx, port > 0 ? shown : host, flags, timeout, NULL, &error);
    zl_value result = report(cx, stream, shown, error, code, message);
    zl_string_release(cx, shown);
    zl_string_release(cx, suffix);
    return result;
}

//@ function fsockopen(string $hostname, int $port = -1, &$error_code = null, &$error_message = null,
//@     ?float $timeout = null)
static zl_value fn_fsockopen(zl_context *cx, zl_string *host, int64_t port, zl_reference *code, zl_reference *message,
                             zl_optional_float seconds) {
    return open_port(cx, host, port, code, message, seconds, 0);
}

//@ function pfsockopen(string $hostname, int $port = -1, &$error_code = null, &$error_message = null,
//@     ?float $timeout = null)
static zl_value fn_pfsockopen(zl_context *cx, zl_string *host, int64_t port, zl_reference *code, zl_reference *message,
                              zl_optional_float seconds) {
    return open_port(cx, host, port, code, message, seconds, STREAM_CLIENT_PERSISTENT);
}

//@ function stream_socket_server(string $address, &$error_code = null, &$error_message = null,
//@     int $flags = STREAM_SERVER_BIND | STREAM_SERVER_LISTEN, ?resource $context = null)
static zl_value fn_stream_socket_server(zl_context *cx, zl_string *address, zl_reference *code, zl_reference *message,
                                        int64_t flags, zl_resource *resource) {
    zl_stream_context *context = zl_stream_context_of(cx, resource);
    zl_socket_error error = {0};
    zl_stream *stream = context ? zl_socket_listen(cx, address, flags, context, &error) : NULL;
    error.number = 0; // PHP tells only the text for a server.
    return report(cx, stream, address, error, code, message);
}

static zl_socket *socket_argument(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_socket_of(stream) : NULL;
}

static void assign_address(zl_context *cx, zl_reference *variable, const zl_socket_address *address) {
    if (variable)
        zl_reference_assign(cx, variable, zl_string_value(zl_socket_address_text(cx, address) ?: zl_empty_string()));
}

//@ function stream_socket_accept(resource $socket, ?float $timeout = null, &$peer_name = null)
static zl_value fn_stream_socket_accept(zl_context *cx, zl_resource *resource, zl_optional_float seconds,
                                        zl_reference *peer_name) {
    const zl_socket *server = socket_argument(cx, resource);
    int64_t timeout = cx->exception ? 0 : timeout_of(cx, seconds, 2);
    if (cx->exception) return zl_undefined();
    const zl_stream *listener = resource->data;
    zl_stream *stream = server ? zl_socket_new(cx, listener->type) : NULL;
    zl_socket_address peer = {.length = sizeof peer.storage};
    errno = server ? ETIMEDOUT : ENOTSOCK;
    bool is_ready = server && zl_socket_wait(server->descriptor.number, POLLIN, timeout) > 0;
    int descriptor = is_ready ? accept4(server->descriptor.number, &peer.any, &peer.length, SOCK_CLOEXEC) : -1;
    if (descriptor < 0) {
        zl_stream_close(cx, stream);
        zl_warn(cx, "Accept failed: %s", zl_error_text(errno));
        return zl_bool(false);
    }
    zl_socket_own(cx, stream, descriptor);
    zl_stream_set_context(cx, stream, listener->context);
    if (server->accept_method && zl_tls_start(cx, stream, server->accept_method) <= 0) {
        zl_stream_close(cx, stream);
        zl_warn(cx, "Failed to enable crypto");
        return zl_bool(false);
    }
    assign_address(cx, peer_name, &peer);
    return zl_stream_value(stream);
}

//@ function stream_socket_get_name(resource $socket, bool $remote): string|false
static zl_string *fn_stream_socket_get_name(zl_context *cx, zl_resource *resource, bool of_peer) {
    const zl_socket *socket = socket_argument(cx, resource);
    zl_socket_address address = {.length = sizeof address.storage};
    if (!socket || (of_peer ? getpeername : getsockname)(socket->descriptor.number, &address.any, &address.length) != 0)
        return NULL;
    return zl_socket_address_text(cx, &address);
}

//@ function stream_socket_recvfrom(resource $socket, int $length, int $flags = 0, &$address = null): string|false
static zl_string *fn_stream_socket_recvfrom(zl_context *cx, zl_resource *resource, int64_t length, int64_t flags,
                                            zl_reference *sender) {
    if (sender) zl_reference_assign(cx, sender, zl_null());
    const zl_socket *socket = cx->exception ? NULL : socket_argument(cx, resource);
    if (cx->exception || !zl_check_at_least(cx, length, 1, 2) || !socket) return NULL;
    zl_string *text = zl_string_alloc(cx, (size_t)length, 1);
    zl_socket_address address = {.length = sizeof address.storage};
    ssize_t got = recvfrom(socket->descriptor.number, text->bytes, text->length, flags & (MSG_PEEK | MSG_OOB),
                           &address.any, &address.length);
    if (got < 0) {
        zl_string_release(cx, text);
        return NULL;
    }
    assign_address(cx, sender, &address);
    return zl_string_resize(cx, text, (size_t)got);
}

//@ function stream_socket_sendto(resource $socket, string $data, int $flags = 0, string $address = ""): int|false
static zl_value fn_stream_socket_sendto(zl_context *cx, zl_resource *resource, zl_string *data, int64_t flags,
                                        zl_string *target) {
    const zl_socket *socket = socket_argument(cx, resource);
    zl_socket_address address = {0};
    if (!socket) return zl_int(-1);
    if (target->length && !zl_socket_parse_address(cx, target, &address)) {
        zl_warn(cx, "Failed to parse `%s' into a valid network address", target->bytes);
        return zl_bool(false);
    }
    ssize_t sent = sendto(socket->descriptor.number, data->bytes, data->length, (flags & MSG_OOB) | MSG_NOSIGNAL,
                          target->length ? &address.any : NULL, address.length);
    zl_check_call(cx, sent >= 0);
    return zl_int(sent);
}

//@ function stream_socket_enable_crypto(resource $stream, bool $enable, ?int $crypto_method = null,
//@     ?resource $session_stream = null): int|bool
static zl_value fn_stream_socket_enable_crypto(zl_context *cx, zl_resource *resource, bool enables,
                                               zl_optional_int method, zl_resource *session) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return zl_undefined();
    zl_value configured = zl_stream_context_option(stream->context, "ssl", "crypto_method");
    if (enables && !method.present && configured.tag != ZL_INT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be specified when enabling encryption");
        return zl_undefined();
    }
    if (stream->type != &zl_socket_types[ZL_TCP]) {
        zl_warn(cx, "This stream does not support SSL/crypto");
        return zl_bool(false);
    }
    if (!enables) zl_tls_stop(cx, zl_socket_of(stream));
    int result = enables ? zl_tls_start(cx, stream, method.present ? method.value : configured.integer) : 1;
    return result == 0 ? zl_int(0) : zl_bool(result > 0);
}

//@ function stream_socket_shutdown(resource $stream, int $mode): bool
static bool fn_stream_socket_shutdown(zl_context *cx, zl_resource *resource, int64_t how) {
    const zl_socket *socket = socket_argument(cx, resource);
    if (!cx->exception && (how < SHUT_RD || how > SHUT_RDWR)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR");
    }
    return socket && !cx->exception && shutdown(socket->descriptor.number, (int)how) == 0;
}

//@ function stream_socket_pair(int $domain, int $type, int $protocol): array|false
static zl_array *fn_stream_socket_pair(zl_context *cx, int64_t domain, int64_t type, int64_t protocol) {
    zl_array *pair = zl_array_new(cx, 2);
    for (int i = 0; i < 2; i++)
        zl_array_push(cx, pair, zl_stream_value(zl_socket_new(cx, &zl_socket_types[ZL_PAIRED])));
    int ends[2];
    if (socketpair((int)domain, (int)type | SOCK_CLOEXEC, (int)protocol, ends) != 0) {
        zl_warn(cx, "Failed to create sockets: [%d]: %s", errno, zl_error_text(errno));
        zl_array_release(cx, pair);
        return NULL;
    }
    for (int i = 0; i < 2; i++)
        zl_socket_own(cx, zl_stream_from_value(pair->values[i]), ends[i]);
    return pair;
}

typedef struct watched_set {
    zl_reference *variable;
    short events;
    short outcomes; // Those that count as ready.
    zl_array *streams;
    struct pollfd *watches; // By position.
} watched_set;

static bool has_unread_bytes(zl_stream *stream) {
    const zl_socket *socket = zl_socket_of(stream);
    return zl_stream_buffered(stream) || (socket && socket->tls && zl_tls_has_pending(socket));
}

// Gives how many descriptors it has. One whose bytes have been read ahead is marked as ready.
static size_t fill_watches(zl_context *cx, watched_set *set, size_t *ready) {
    size_t count = 0;
    for (uint32_t position = 0; position < set->streams->used; position++) {
        zl_value element = zl_retain(zl_deref(set->streams->values[position]));
        zl_stream *stream = zl_stream_from_value(element);
        if (!stream && zl_is_defined(element)) {
            zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied %s is not a valid stream resource",
                                zl_is(element, ZL_RESOURCE) ? "resource" : "argument");
        }
        int descriptor = stream ? zl_stream_descriptor(cx, stream, true, true) : -1;
        bool is_ready = stream && set->events == POLLIN && has_unread_bytes(stream);
        set->watches[position] = (struct pollfd){descriptor, set->events, is_ready ? POLLIN : 0};
        count += descriptor >= 0;
        *ready += is_ready;
        zl_release(cx, element);
    }
    return count;
}

static int64_t keep_ready(zl_context *cx, const watched_set *set) {
    zl_array *kept = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (set->streams, position) {
        if (set->watches[position].revents & set->outcomes) zl_array_add_from(cx, kept, set->streams, position);
    }
    int64_t count = kept->count;
    if (set->streams->count) zl_reference_assign(cx, set->variable, zl_retain(zl_array_value(kept)));
    zl_array_release(cx, kept);
    return count;
}

static bool check_interval(zl_context *cx, zl_optional_int seconds, zl_optional_int microseconds) {
    if (!seconds.present && microseconds.present && microseconds.value != 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 5, "must be null when argument #4 ($seconds) is null");
        return false;
    }
    return !seconds.present ||
           (zl_check_at_least(cx, seconds.value, 0, 4) && zl_check_at_least(cx, microseconds.value, 0, 5));
}

//@ function stream_select(?array &$read, ?array &$write, ?array &$except, ?int $seconds,
//@     ?int $microseconds = null): int|false
static zl_value fn_stream_select(zl_context *cx, zl_reference *read, zl_reference *write, zl_reference *except,
                                 zl_optional_int seconds, zl_optional_int microseconds) {
    watched_set sets[] = {
        {read, POLLIN, POLLIN | POLLHUP | POLLERR}, {write, POLLOUT, POLLOUT | POLLERR}, {except, POLLPRI, POLLPRI}};
    size_t total = 0;
    for (watched_set *set = sets; set < sets + ZL_COUNT_OF(sets); set++) {
        set->streams = zl_is(set->variable->value, ZL_ARRAY) ? zl_retain(set->variable->value).array : zl_empty_array();
        total += set->streams->used;
    }
    struct pollfd *watches = zl_alloc_array(cx, total + 1, sizeof *watches);
    size_t count = 0;
    size_t ready = 0;
    for (size_t i = 0, start = 0; i < ZL_COUNT_OF(sets); start += sets[i++].streams->used) {
        sets[i].watches = watches + start;
        count += fill_watches(cx, &sets[i], &ready);
    }
    if (count == 0) zl_throw(cx, ZL_VALUE_ERROR, "No stream arrays were passed");
    if (!microseconds.present) microseconds.value = 0;
    int64_t result = !cx->exception && check_interval(cx, seconds, microseconds) ? 0 : -1;
    struct timespec limit = {(time_t)zl_min_size((size_t)seconds.value, INT32_MAX) + microseconds.value / 1000000,
                             microseconds.value % 1000000 * 1000};
    if (result == 0 && !ready && ppoll(watches, total, seconds.present ? &limit : NULL, NULL) < 0) {
        zl_warn(cx, "Unable to select [%d]: %s (max_fd=%d)", errno, zl_error_text(errno), watches[0].fd);
        result = -1;
    }
    for (watched_set *set = sets; set < sets + ZL_COUNT_OF(sets); set++) {
        if (result >= 0) result += keep_ready(cx, set);
        zl_array_release(cx, set->streams);
    }
    zl_free(cx, watches);
    return zl_count_or_false(result);
}
