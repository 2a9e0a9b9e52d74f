// What the pg_* functions and PDO's driver share.
#include "ext/pgsql/client.h"
#include "request/pool.h"

ExecStatusType zl_pg_command(PGconn *handle, const char *command) {
    PGresult *result = PQexec(handle, command);
    ExecStatusType status = PQresultStatus(result);
    PQclear(result);
    return status;
}

static void ignore_notice(void *data, const char *message) {
}

static bool reset_session(PGconn *handle) {
    PGTransactionStatusType status = PQtransactionStatus(handle);
    if (status == PQTRANS_ACTIVE || status == PQTRANS_UNKNOWN) return false;
    if (status != PQTRANS_IDLE) zl_pg_command(handle, "ROLLBACK");
    bool fresh = zl_pg_command(handle, "DISCARD ALL") == PGRES_COMMAND_OK;
    for (PGnotify *stale; (stale = PQnotifies(handle));)
        PQfreemem(stale);
    return fresh;
}

static void close_handle(void *data) {
    zl_pg *link = data;
    PQsetNoticeProcessor(link->handle, ignore_notice, NULL);
    if (!link->pool_key || !reset_session(link->handle) || !zl_pool_keep(link->pool_key->bytes, link->handle))
        PQfinish(link->handle);
    link->handle = NULL;
}

bool zl_pg_connect(zl_context *cx, zl_pg *link, const zl_string *settings, bool persistent, bool waits) {
    link->pool_key = persistent ? zl_string_format(cx, "pgsql %s", settings->bytes) : NULL;
    link->handle = persistent ? zl_pool_take(link->pool_key->bytes) : NULL;
    if (link->handle && zl_pg_command(link->handle, "") != PGRES_EMPTY_QUERY) PQreset(link->handle);
    if (!link->handle) link->handle = waits ? PQconnectdb(settings->bytes) : PQconnectStart(settings->bytes);
    zl_cleanup_register(cx, &link->cleanup, close_handle, link);
    PQsetNoticeProcessor(link->handle, ignore_notice, NULL);
    return PQstatus(link->handle) != CONNECTION_BAD;
}

void zl_pg_close(zl_context *cx, zl_pg *link) {
    zl_cleanup_run(&link->cleanup);
    zl_string_release(cx, link->pool_key);
    link->pool_key = NULL;
}

static void clear_result(void *data) {
    zl_pg_result *result = data;
    PQclear(result->handle);
    result->handle = NULL;
}

bool zl_pg_hold(zl_context *cx, zl_pg_result *result, PGresult *handle) {
    zl_cleanup_run(&result->cleanup);
    result->handle = handle;
    if (handle) zl_cleanup_register(cx, &result->cleanup, clear_result, result);
    ExecStatusType status = PQresultStatus(handle);
    return status != PGRES_BAD_RESPONSE && status != PGRES_NONFATAL_ERROR && status != PGRES_FATAL_ERROR;
}

zl_string *zl_pg_adopt(zl_context *cx, void *text, size_t length) {
    if (!text) return NULL;
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_cleanup_register(cx, cleanup, PQfreemem, text);
    zl_string *copy = zl_string_new(cx, text, length == SIZE_MAX ? strlen(text) : length);
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    return copy;
}

zl_string *zl_pg_client_version(zl_context *cx) {
    return zl_string_format(cx, "%d.%d", PQlibVersion() / 10000, PQlibVersion() % 10000);
}

zl_string *zl_pg_message(zl_context *cx, const char *message) {
    size_t length = strlen(message);
    while (length > 0 && message[length - 1] == '\n')
        length--;
    return zl_string_new(cx, message, length - (length > 0 && message[length - 1] == '.'));
}

zl_string *zl_pg_quote_name(zl_context *cx, PGconn *handle, const zl_string *name) {
    return zl_pg_adopt(cx, PQescapeIdentifier(handle, name->bytes, name->length), SIZE_MAX);
}

zl_string *zl_pg_escape(zl_context *cx, PGconn *handle, const zl_string *text) {
    zl_string *escaped = zl_string_alloc(cx, text->length + 1, 2);
    int failed = 0;
    escaped =
        zl_string_resize(cx, escaped, PQescapeStringConn(handle, escaped->bytes, text->bytes, text->length, &failed));
    if (failed) zl_string_release(cx, escaped);
    return failed ? NULL : escaped;
}

zl_string *zl_pg_escape_bytes(zl_context *cx, PGconn *handle, const zl_string *bytes) {
    return zl_pg_adopt(cx, PQescapeByteaConn(handle, (const unsigned char *)bytes->bytes, bytes->length, &(size_t){0}),
                       SIZE_MAX);
}

zl_string *zl_pg_unescape_bytes(zl_context *cx, const char *text) {
    size_t length = 0;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)text, &length);
    return zl_pg_adopt(cx, bytes, length) ?: zl_empty_string();
}

const char **zl_pg_parameters(zl_context *cx, const zl_array *values) {
    const char **texts = zl_alloc(cx, (values->count + 1) * sizeof(char *));
    for (uint32_t i = 0; i < values->count; i++)
        texts[i] = zl_is(values->values[i], ZL_STRING) ? values->values[i].string->bytes : NULL;
    return texts;
}

static bool start_copy(zl_context *cx, PGconn *handle, zl_pg_result *result, const char *direction,
                       const zl_string *table, const zl_string *columns, const zl_string *separator,
                       const zl_string *null) {
    zl_string *command = zl_string_format(cx, "COPY %s %s%s%s %s WITH DELIMITER E'%s%c' NULL AS E'%s'", table->bytes,
                                          columns ? "(" : "", columns ? columns->bytes : "", columns ? ")" : "",
                                          direction, separator->bytes[0] == '\'' ? "\\" : "",
                                          separator->length ? separator->bytes[0] : '\t', null->bytes);
    bool started = zl_pg_hold(cx, result, PQexec(handle, command->bytes));
    zl_string_release(cx, command);
    return started;
}

static bool finish_copy(zl_context *cx, PGconn *handle, zl_pg_result *result) {
    bool done = zl_pg_hold(cx, result, PQgetResult(handle));
    PQclear(PQgetResult(handle));
    return done;
}

bool zl_pg_copy_in(zl_context *cx, PGconn *handle, zl_pg_result *result, const zl_string *table,
                   const zl_string *columns, const zl_string *separator, const zl_string *null, const zl_array *lines) {
    if (!start_copy(cx, handle, result, "FROM STDIN", table, columns, separator, null)) return false;
    for (uint32_t i = 0; i < lines->count; i++) {
        const zl_string *line = zl_is(lines->values[i], ZL_STRING) ? lines->values[i].string : zl_empty_string();
        PQputCopyData(handle, line->bytes, (int)line->length);
        if (line->length == 0 || line->bytes[line->length - 1] != '\n') PQputCopyData(handle, "\n", 1);
    }
    PQputCopyEnd(handle, NULL);
    return finish_copy(cx, handle, result);
}

zl_array *zl_pg_copy_out(zl_context *cx, PGconn *handle, zl_pg_result *result, const zl_string *table,
                         const zl_string *columns, const zl_string *separator, const zl_string *null) {
    if (!start_copy(cx, handle, result, "TO STDOUT", table, columns, separator, null)) return NULL;
    zl_array *lines = zl_array_new(cx, 8);
    char *line;
    for (int length; (length = PQgetCopyData(handle, &line, false)) > 0;)
        zl_array_push(cx, lines, zl_string_value(zl_pg_adopt(cx, line, (size_t)length)));
    if (finish_copy(cx, handle, result)) return lines;
    zl_array_release(cx, lines);
    return NULL;
}

zl_array *zl_pg_next_notification(zl_context *cx, PGconn *handle, bool by_number, bool by_name) {
    PQconsumeInput(handle);
    PGnotify *notification = PQnotifies(handle);
    if (!notification) return NULL;
    zl_value parts[] = {zl_string_value(zl_string_from_c(cx, notification->relname)), zl_int(notification->be_pid),
                        zl_string_value(zl_string_from_c(cx, notification->extra))};
    zl_string *const names[] = {ZL_STR("message"), ZL_STR("pid"), ZL_STR("payload")};
    PQfreemem(notification);
    zl_array *result = zl_array_from_values(cx, parts, by_number ? 3 : 0);
    result = zl_array_unshare(cx, result);
    for (size_t i = 0; i < ZL_COUNT_OF(parts); i++) {
        if (by_name) zl_array_set(cx, result, names[i], zl_retain(parts[i]));
        zl_release(cx, parts[i]);
    }
    return result;
}
