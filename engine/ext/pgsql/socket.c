// A connection's socket as a stream to wait on, and the trace of what passes over it.
#include "ext/standard/socket.h"
#include "ext/pgsql/pgsql.h"

#include <poll.h>

//@ const int PGSQL_TRACE_SUPPRESS_TIMESTAMPS = PQTRACE_SUPPRESS_TIMESTAMPS
//@ const int PGSQL_TRACE_REGRESS_MODE = PQTRACE_REGRESS_MODE

static PGconn *handle_behind(const zl_stream *stream) {
    return zl_pg_link_in(stream->companion.object)->handle;
}

static int socket_descriptor(zl_context *cx, zl_stream *stream, bool for_select) {
    return PQsocket(handle_behind(stream));
}

static zl_option_result set_socket_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    if (option != ZL_STREAM_SET_BLOCKING) return ZL_OPTION_UNSUPPORTED;
    return PQsetnonblocking(handle_behind(stream), !value) == 0 ? ZL_OPTION_DONE : ZL_OPTION_FAILED;
}

//@ function pg_socket(PgSql\Connection $connection)
static zl_value fn_pg_socket(zl_context *cx, zl_object *connection) {
    static const zl_stream_type type = {
        .label = "PostgreSQL link", .descriptor = socket_descriptor, .set_option = set_socket_option};
    if (!zl_pg_handle_of(cx, connection)) return zl_undefined();
    zl_stream *stream = zl_stream_new(cx, &type, "r");
    stream->companion = zl_object_value(zl_object_retain(connection));
    stream->at_end = true;
    return zl_stream_value(stream);
}

//@ function pg_socket_poll(resource $socket, int $read, int $write, int $timeout = -1): int
static int64_t fn_pg_socket_poll(zl_context *cx, zl_resource *resource, int64_t reads, int64_t writes,
                                 int64_t seconds) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    int descriptor = stream ? zl_stream_descriptor(cx, stream, true, false) : -1;
    if (stream && descriptor < 0) zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "invalid resource socket");
    if (descriptor < 0 || !(reads || writes)) return 0;
    int64_t microseconds = seconds < 0 || seconds > INT32_MAX / 1000 ? -1 : seconds * 1000000;
    return zl_socket_wait(descriptor, (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0)), microseconds);
}

//@ function pg_trace(path $filename, string $mode = "w", ?PgSql\Connection $connection = null, int $trace_mode = 0): bool
static bool fn_pg_trace(zl_context *cx, zl_string *path, zl_string *mode, zl_object *connection, int64_t flags) {
    zl_stream *stream = zl_stream_open(cx, path, mode->length ? mode->bytes : "w", ZL_OPEN_REPORT, NULL);
    connection = stream ? zl_pg_or_last_opened(cx, connection) : NULL;
    int descriptor = connection ? zl_stream_descriptor(cx, stream, false, true) : -1;
    bool started = descriptor >= 0 && zl_pg_handle_of(cx, connection) &&
                   zl_pg_trace(zl_pg_link_in(connection), descriptor, (int)flags);
    zl_stream_close(cx, stream);
    return started;
}

//@ function pg_untrace(?PgSql\Connection $connection = null): true
static void fn_pg_untrace(zl_context *cx, zl_object *connection) {
    connection = zl_pg_or_last_opened(cx, connection);
    if (zl_pg_handle_of(cx, connection)) zl_pg_untrace(zl_pg_link_in(connection));
}
