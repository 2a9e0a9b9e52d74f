// What the pg_* functions and PDO's driver share.
#include "ext/pgsql/client.h"
#include "request/pool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

ExecStatusType zl_pg_command(PGconn *handle, const char *command) {
    PGresult *result = PQexec(handle, command);
    ExecStatusType status = PQresultStatus(result);
    PQclear(result);
    return status;
}

static void ignore_notice(void *data, const char *message) {
}

static void keep_notice(void *data, const char *message) {
    enum { MOST_BYTES = 16 << 20 };
    zl_pg *link = data;
    if (!link->keeps_notices) return;
    if (!link->notice_stream) link->notice_stream = open_memstream(&link->notices, &link->notices_size);
    if (link->notice_stream && ftell(link->notice_stream) < MOST_BYTES)
        fwrite(message, 1, strlen(message) + 1, link->notice_stream);
}

zl_array *zl_pg_take_notices(zl_context *cx, zl_pg *link) {
    if (!link->notice_stream || fflush(link->notice_stream) != 0 || link->notices_size == 0) return NULL;
    zl_array *notices = zl_array_new(cx, 2);
    for (const char *at = link->notices; at < link->notices + link->notices_size; at += strlen(at) + 1)
        zl_array_push(cx, notices, zl_string_value(zl_string_from_c(cx, at)));
    fseek(link->notice_stream, 0, SEEK_SET);
    return notices;
}

void zl_pg_untrace(zl_pg *link) {
    PQuntrace(link->handle);
    if (link->trace) fclose(link->trace);
    link->trace = NULL;
}

bool zl_pg_trace(zl_pg *link, int descriptor, int flags) {
    zl_pg_untrace(link);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    link->trace = fdopen(copy, "w");
    if (!link->trace && copy >= 0) close(copy);
    PQtrace(link->handle, link->trace);
    PQsetTraceFlags(link->handle, flags);
    return link->trace;
}

static bool reset_session(PGconn *handle) {
    PGTransactionStatusType status = PQtransactionStatus(handle);
    if (status == PQTRANS_ACTIVE || status == PQTRANS_UNKNOWN) return false;
    PQsetnonblocking(handle, false);
    PQsetErrorVerbosity(handle, PQERRORS_DEFAULT);
    if (status != PQTRANS_IDLE) zl_pg_command(handle, "ROLLBACK");
    bool fresh = zl_pg_command(handle, "DISCARD ALL") == PGRES_COMMAND_OK;
    for (PGnotify *stale; (stale = PQnotifies(handle));)
        PQfreemem(stale);
    return fresh;
}

static void close_handle(void *data) {
    zl_pg *link = data;
    zl_pg_untrace(link);
    if (link->notice_stream) fclose(link->notice_stream);
    free(link->notices);
    link->notice_stream = NULL;
    link->keeps_notices = false;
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
    PQsetNoticeProcessor(link->handle, keep_notice, link);
    return PQstatus(link->handle) != CONNECTION_BAD;
}

void zl_pg_close(zl_context *cx, zl_pg *link) {
    zl_cleanup_run(&link->cleanup);
    zl_string_release(cx, link->pool_key);
    zl_array_release(cx, link->type_names);
    link->pool_key = NULL;
    link->type_names = NULL;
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
    return zl_pg_succeeded(result);
}

bool zl_pg_succeeded(const zl_pg_result *result) {
    ExecStatusType status = PQresultStatus(result->handle);
    return status != PGRES_BAD_RESPONSE && status != PGRES_NONFATAL_ERROR && status != PGRES_FATAL_ERROR;
}

zl_pg_result *zl_pg_keep(zl_context *cx, PGresult *handle) {
    zl_pg_result *result = zl_alloc_zeroed(cx, sizeof *result);
    zl_pg_hold(cx, result, handle);
    return result;
}

void zl_pg_discard(zl_context *cx, zl_pg_result *result) {
    zl_cleanup_run(&result->cleanup);
    zl_free(cx, result);
}

zl_string *zl_pg_look_up(zl_context *cx, PGconn *handle, const char *query, const char *parameter) {
    zl_pg_result *result =
        zl_pg_keep(cx, PQexecParams(handle, query, parameter != NULL, NULL, &parameter, NULL, NULL, 0));
    zl_string *value = PQntuples(result->handle) ? zl_string_from_c(cx, PQgetvalue(result->handle, 0, 0)) : NULL;
    zl_pg_discard(cx, result);
    return value;
}

static zl_string *look_up_by_oid(zl_context *cx, PGconn *handle, const char *query, Oid oid) {
    char number[16];
    snprintf(number, sizeof number, "%u", oid);
    return oid == InvalidOid ? NULL : zl_pg_look_up(cx, handle, query, number);
}

zl_string *zl_pg_table_name(zl_context *cx, PGconn *handle, Oid table) {
    return look_up_by_oid(cx, handle, "SELECT relname FROM pg_catalog.pg_class WHERE oid = $1", table);
}

zl_string *zl_pg_type_name(zl_context *cx, zl_pg *link, Oid type) {
    if (!link->type_names) link->type_names = zl_array_new_map(cx, 8);
    const zl_value *known = zl_array_find_int(link->type_names, type);
    if (known) return zl_string_retain(known->string);
    zl_string *name = look_up_by_oid(cx, link->handle, "SELECT typname FROM pg_catalog.pg_type WHERE oid = $1", type);
    if (name) zl_array_set_int(cx, link->type_names, type, zl_retain(zl_string_value(name)));
    return name;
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

zl_string *zl_pg_quote(zl_context *cx, PGconn *handle, const zl_string *text, bool as_bytes) {
    zl_string *escaped = (as_bytes ? zl_pg_escape_bytes : zl_pg_escape)(cx, handle, text);
    if (!escaped) return NULL;
    zl_string *quoted = zl_string_blank(cx, escaped->length + 2);
    quoted->bytes[0] = quoted->bytes[escaped->length + 1] = '\'';
    memcpy(quoted->bytes + 1, escaped->bytes, escaped->length);
    zl_string_release(cx, escaped);
    return quoted;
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

static zl_pg_result *start_copy(zl_context *cx, PGconn *handle, const zl_pg_copy *copy, const char *direction) {
    const zl_string *columns = copy->columns;
    char separator = copy->separator->length ? copy->separator->bytes[0] : '\t';
    zl_string *command =
        zl_string_format(cx, "COPY %s %s%s%s %s WITH DELIMITER E'%s%c' NULL AS E'%s'", copy->table->bytes,
                         columns ? "(" : "", columns ? columns->bytes : "", columns ? ")" : "", direction,
                         separator == '\'' ? "\\" : "", separator, copy->null->bytes);
    zl_pg_result *result = zl_pg_keep(cx, PQexec(handle, command->bytes));
    zl_string_release(cx, command);
    return result;
}

static zl_pg_result *finish_copy(zl_context *cx, PGconn *handle, zl_pg_result *result) {
    zl_pg_hold(cx, result, PQgetResult(handle));
    PQclear(PQgetResult(handle));
    return result;
}

zl_pg_result *zl_pg_copy_in(zl_context *cx, PGconn *handle, const zl_pg_copy *copy,
                            zl_string *(*next)(zl_context *cx, void *data), void *data) {
    zl_pg_result *result = start_copy(cx, handle, copy, "FROM STDIN");
    if (!zl_pg_succeeded(result)) return result;
    for (zl_string *line; (line = next(cx, data)); zl_string_release(cx, line)) {
        PQputCopyData(handle, line->bytes, (int)line->length);
        if (line->length == 0 || line->bytes[line->length - 1] != '\n') PQputCopyData(handle, "\n", 1);
    }
    PQputCopyEnd(handle, cx->exception ? "The rows could not be read" : NULL);
    return finish_copy(cx, handle, result);
}

zl_pg_result *zl_pg_copy_out(zl_context *cx, PGconn *handle, const zl_pg_copy *copy,
                             void (*take)(zl_context *cx, void *data, zl_string *line), void *data) {
    zl_pg_result *result = start_copy(cx, handle, copy, "TO STDOUT");
    if (!zl_pg_succeeded(result)) return result;
    char *bytes;
    for (int length; (length = PQgetCopyData(handle, &bytes, false)) > 0;) {
        zl_string *line = zl_pg_adopt(cx, bytes, (size_t)length);
        take(cx, data, line);
        zl_string_release(cx, line);
    }
    return finish_copy(cx, handle, result);
}

static bool gather_line(zl_context *cx, zl_value key, zl_value line, void *lines) {
    zl_array_push(cx, lines, zl_string_value(zl_to_string(cx, line)));
    return !cx->exception;
}

zl_array *zl_pg_lines(zl_context *cx, zl_value rows) {
    zl_array *lines = zl_array_new(cx, 8);
    if (!zl_is(rows, ZL_ARRAY)) {
        zl_iterate(cx, rows.object, gather_line, lines);
        return lines;
    }
    ZL_ARRAY_EACH (rows.array, at) {
        if (!gather_line(cx, zl_null(), zl_deref(rows.array->values[at]), lines)) break;
    }
    return lines;
}

zl_string *zl_pg_next_line(zl_context *cx, void *lines) {
    return ((zl_array *)lines)->count ? zl_array_shift(cx, lines).string : NULL;
}

void zl_pg_add_line(zl_context *cx, void *lines, zl_string *line) {
    zl_array_push(cx, lines, zl_retain(zl_string_value(line)));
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
