// PDO's PostgreSQL driver, and Pdo\Pgsql.
#include "ext/pdo/pdo.h"
#include "ext/pgsql/pgsql.h"
#include "request/stream.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

//@ #[NotSerializable] class Pdo\Pgsql extends PDO
//@ constants Pdo\Pgsql
enum { ATTR_DISABLE_PREPARES = 1000, ATTR_RESULT_MEMORY_SIZE };
//@ const int PDO::PGSQL_ATTR_DISABLE_PREPARES = ATTR_DISABLE_PREPARES
//@     deprecated(" since 8.5, use Pdo\\Pgsql::ATTR_DISABLE_PREPARES instead")

enum {
    BOOL_TYPE = 16,
    BYTEA_TYPE,
    INT8_TYPE = 20,
    INT2_TYPE,
    INT4_TYPE = 23,
    OID_TYPE = 26,
    FLOAT4_TYPE = 700,
    FLOAT8_TYPE
};

typedef struct link {
    zl_pg client;
    zl_pg_result last; // Of the connection's own commands.
    bool emulates;
} link_state;

// Parameters go with each execution, so the server keeps no statement that would have to be dropped.
typedef struct cursor {
    zl_pg_result result;
    int row;
    bool emulates;
} cursor;

static link_state *link_of(const zl_pdo *pdo) {
    return pdo->link;
}

static PGconn *handle_of(const zl_pdo *pdo) {
    return link_of(pdo)->client.handle;
}

static bool fail_as(zl_context *cx, PGconn *handle, zl_pdo_error *error, const char *state) {
    zl_string *message = zl_pg_message(cx, PQerrorMessage(handle));
    zl_pdo_fail(cx, error, state, PGRES_FATAL_ERROR, message->bytes);
    zl_string_release(cx, message);
    return false;
}

static bool fail(zl_context *cx, const zl_pdo *pdo, const zl_pg_result *result, zl_pdo_error *error) {
    return fail_as(cx, handle_of(pdo), error, PQresultErrorField(result->handle, PG_DIAG_SQLSTATE) ?: "HY000");
}

static void add_setting(zl_context *cx, zl_buffer *settings, const char *name, const zl_string *value) {
    if (!value) return;
    zl_buffer_format(cx, settings, "%s='", name);
    for (const char *at = value->bytes; *at; at++)
        zl_buffer_format(cx, settings, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
    zl_buffer_add_text(cx, settings, "' ");
}

static void close_link(zl_context *cx, zl_pdo *pdo) {
    zl_pg_hold(cx, &link_of(pdo)->last, NULL);
    zl_pg_close(cx, &link_of(pdo)->client);
    zl_free(cx, pdo->link);
    pdo->link = NULL;
}

static bool open_link(zl_context *cx, zl_pdo *pdo, const char *source, zl_string *user, zl_string *password,
                      const zl_array *options) {
    enum { DEFAULT_TIMEOUT = 30 };
    zl_buffer buffer = {0};
    zl_buffer_format(cx, &buffer, "connect_timeout=%" PRId64 " ",
                     zl_pdo_option(cx, options, PDO_ATTR_TIMEOUT, DEFAULT_TIMEOUT));
    add_setting(cx, &buffer, "user", user);
    add_setting(cx, &buffer, "password", password);
    for (const char *at = source; *at; at++)
        zl_buffer_add(cx, &buffer, *at == ';' ? " " : at, 1);
    zl_string *settings = zl_buffer_finish(cx, &buffer);
    pdo->link = zl_alloc_zeroed(cx, sizeof(link_state));
    bool connected = zl_pg_connect(cx, &link_of(pdo)->client, settings,
                                   zl_pdo_option(cx, options, PDO_ATTR_PERSISTENT, false), true) ||
                     fail_as(cx, handle_of(pdo), &pdo->error, "08006");
    zl_string_release(cx, settings);
    if (!connected) close_link(cx, pdo);
    return connected;
}

static bool run(zl_context *cx, zl_pdo *pdo, const zl_string *query, int64_t *affected) {
    zl_pg_result *last = &link_of(pdo)->last;
    if (!zl_pg_hold(cx, last, PQexec(handle_of(pdo), query->bytes))) return fail(cx, pdo, last, &pdo->error);
    *affected = PQresultStatus(last->handle) == PGRES_COMMAND_OK ? strtoll(PQcmdTuples(last->handle), NULL, 10) : 0;
    return true;
}

static zl_string *quote(zl_context *cx, zl_pdo *pdo, const zl_string *text, int64_t type) {
    zl_string *escaped =
        ((type & ZL_PDO_PARAM_KIND) == PDO_PARAM_LOB ? zl_pg_escape_bytes : zl_pg_escape)(cx, handle_of(pdo), text);
    zl_string *quoted = escaped ? zl_string_format(cx, "'%s'", escaped->bytes) : NULL;
    zl_string_release(cx, escaped);
    return quoted;
}

static bool in_transaction(const zl_pdo *pdo) {
    return PQtransactionStatus(handle_of(pdo)) > PQTRANS_IDLE;
}

static zl_string *last_insert_id(zl_context *cx, zl_pdo *pdo, const zl_string *sequence) {
    zl_pg_result *last = &link_of(pdo)->last;
    const char *name = sequence ? sequence->bytes : NULL;
    if (zl_pg_hold(cx, last,
                   PQexecParams(handle_of(pdo), name ? "SELECT CURRVAL($1)" : "SELECT LASTVAL()", name != NULL, NULL,
                                &name, NULL, NULL, 0)))
        return zl_string_from_c(cx, PQgetvalue(last->handle, 0, 0));
    fail(cx, pdo, last, &pdo->error);
    return NULL;
}

static zl_value get_attribute(zl_context *cx, zl_pdo *pdo, zl_pdo_statement *statement, int64_t attribute) {
    PGconn *handle = handle_of(pdo);
    const PGresult *result = statement ? ((cursor *)statement->handle)->result.handle : NULL;
    switch (attribute) {
    case PDO_ATTR_CLIENT_VERSION: return zl_string_value(zl_pg_client_version(cx));
    case PDO_ATTR_SERVER_VERSION:
        return zl_string_value(zl_string_from_c(cx, PQparameterStatus(handle, "server_version") ?: ""));
    case PDO_ATTR_CONNECTION_STATUS:
        return zl_string_value(PQstatus(handle) == CONNECTION_OK ? ZL_STR("Connection OK; waiting to send.")
                                                                 : ZL_STR("Bad connection."));
    case PDO_ATTR_EMULATE_PREPARES: return zl_bool(link_of(pdo)->emulates);
    case ATTR_DISABLE_PREPARES: return zl_bool(true);
    case ATTR_RESULT_MEMORY_SIZE: return result ? zl_int((int64_t)PQresultMemorySize(result)) : zl_null();
    default: return zl_undefined();
    }
}

static bool set_attribute(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value) {
    if (attribute == PDO_ATTR_EMULATE_PREPARES) return zl_pdo_bool_attribute(cx, value, &link_of(pdo)->emulates);
    return attribute == ATTR_DISABLE_PREPARES;
}

static bool prepare(zl_context *cx, zl_pdo_statement *statement, const zl_array *options) {
    cursor *self = statement->handle = zl_alloc_zeroed(cx, sizeof *self);
    self->emulates = zl_pdo_option(cx, options, PDO_ATTR_EMULATE_PREPARES, link_of(statement->pdo)->emulates);
    return zl_pdo_option(cx, options, PDO_ATTR_CURSOR, PDO_CURSOR_FWDONLY) == PDO_CURSOR_FWDONLY;
}

static void close_cursor(zl_context *cx, zl_pdo_statement *statement) {
    zl_pg_hold(cx, &((cursor *)statement->handle)->result, NULL);
}

static void destroy(zl_context *cx, zl_pdo_statement *statement) {
    close_cursor(cx, statement);
    zl_free(cx, statement->handle);
}

// Null or a string.
static zl_value parameter_text(zl_context *cx, const zl_pdo_binding *parameter) {
    int64_t kind = parameter->type & ZL_PDO_PARAM_KIND;
    zl_value value = zl_pdo_parameter_value(cx, parameter);
    if (value.tag == ZL_INT)
        return zl_string_value(kind == PDO_PARAM_BOOL ? zl_byte_string(value.integer ? 't' : 'f')
                                                      : zl_to_string(cx, value));
    if (kind != PDO_PARAM_LOB || !zl_is(value, ZL_STRING)) return value;
    zl_buffer digits = {0};
    zl_buffer_add_text(cx, &digits, "\\x");
    for (size_t i = 0; i < value.string->length; i++) {
        uint8_t byte = (uint8_t)value.string->bytes[i];
        zl_buffer_add(cx, &digits, (char[]){"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]}, 2);
    }
    zl_release(cx, value);
    return zl_string_value(zl_buffer_finish(cx, &digits));
}

static bool write_marker(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                         zl_buffer *query) {
    // A name that is used twice has one number, so that the server gives both uses one type.
    zl_buffer_format(cx, query, "$%td", parameter - statement->parameters.items + 1);
    return true;
}

static bool write_literal(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                          zl_buffer *query) {
    zl_value value = parameter_text(cx, parameter);
    bool is_number = (parameter->type & ZL_PDO_PARAM_KIND) == PDO_PARAM_INT;
    zl_string *text = !zl_is(value, ZL_STRING) ? ZL_STR("NULL")
                      : is_number              ? zl_string_format(cx, "(%s)", value.string->bytes)
                                               : quote(cx, statement->pdo, value.string, PDO_PARAM_STR);
    if (text) zl_buffer_add_string(cx, query, text);
    zl_string_release(cx, text);
    zl_release(cx, value);
    return (text || fail_as(cx, handle_of(statement->pdo), &statement->error, "HY000")) && !cx->exception;
}

static PGresult *send_with_parameters(zl_context *cx, zl_pdo_statement *statement, const zl_string *query) {
    zl_array *values = zl_array_new(cx, statement->parameters.count);
    for (uint32_t i = 0; i < statement->parameters.count; i++)
        zl_array_push(cx, values, parameter_text(cx, &statement->parameters.items[i]));
    const char **texts = zl_pg_parameters(cx, values);
    PGresult *result = cx->exception ? NULL
                                     : PQexecParams(handle_of(statement->pdo), query->bytes, (int)values->count, NULL,
                                                    texts, NULL, NULL, 0);
    zl_free(cx, (void *)texts);
    zl_array_release(cx, values);
    return result;
}

static bool execute(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    zl_string *query = zl_pdo_substitute(cx, statement, true, self->emulates ? write_literal : write_marker);
    if (!query) return false;
    bool done = zl_pg_hold(cx, &self->result,
                           self->emulates ? PQexec(handle_of(statement->pdo), query->bytes)
                                          : send_with_parameters(cx, statement, query));
    zl_string_release(cx, query);
    if (!done) return !cx->exception && fail(cx, statement->pdo, &self->result, &statement->error);
    self->row = -1;
    statement->column_count = (uint32_t)PQnfields(self->result.handle);
    statement->row_count =
        statement->column_count ? PQntuples(self->result.handle) : strtoll(PQcmdTuples(self->result.handle), NULL, 10);
    return true;
}

static bool fetch(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    bool found = self->row + 1 < PQntuples(self->result.handle);
    self->row += found;
    return found;
}

static zl_string *column_name(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    return zl_string_from_c(cx, PQfname(((cursor *)statement->handle)->result.handle, (int)column) ?: "");
}

static int pdo_type_of(Oid type) {
    if (type == INT2_TYPE || type == INT4_TYPE || type == INT8_TYPE || type == OID_TYPE) return PDO_PARAM_INT;
    return type == BOOL_TYPE ? PDO_PARAM_BOOL : type == BYTEA_TYPE ? PDO_PARAM_LOB : PDO_PARAM_STR;
}

static zl_value column_value(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    const cursor *self = statement->handle;
    const PGresult *result = self->result.handle;
    if (PQgetisnull(result, self->row, (int)column)) return zl_null();
    const char *text = PQgetvalue(result, self->row, (int)column);
    size_t length = (size_t)PQgetlength(result, self->row, (int)column);
    Oid type = PQftype(result, (int)column);
    if (type == BOOL_TYPE) return zl_bool(*text == 't');
    if (pdo_type_of(type) == PDO_PARAM_INT) return zl_int(strtoll(text, NULL, 10));
    if (type == FLOAT4_TYPE || type == FLOAT8_TYPE) {
        zl_value number = zl_parse_number(text, length, NULL);
        return zl_float(zl_is_defined(number) ? zl_to_float(cx, number)
                        : *text == 'N'        ? NAN
                        : *text == '-'        ? -INFINITY
                                              : INFINITY);
    }
    if (type != BYTEA_TYPE) return zl_string_value(zl_string_new(cx, text, length));
    zl_string *bytes = zl_pg_unescape_bytes(cx, text);
    if (statement->pdo->stringifies) return zl_string_value(bytes);
    zl_value stream = zl_stream_value(zl_stream_from_string(cx, bytes, NULL));
    zl_string_release(cx, bytes);
    return stream;
}

static void describe_column(zl_context *cx, zl_pdo_statement *statement, uint32_t column, zl_array *facts) {
    const PGresult *result = ((cursor *)statement->handle)->result.handle;
    Oid type = PQftype(result, (int)column);
    zl_array_set(cx, facts, ZL_STR("pgsql:oid"), zl_int(type));
    zl_array_set(cx, facts, ZL_STR("pgsql:table_oid"), zl_int(PQftable(result, (int)column)));
    zl_pg_result *last = &link_of(statement->pdo)->last;
    zl_string *query = zl_string_format(cx, "SELECT typname FROM pg_catalog.pg_type WHERE oid = %u", type);
    if (zl_pg_hold(cx, last, PQexec(handle_of(statement->pdo), query->bytes)) && PQntuples(last->handle))
        zl_array_set(cx, facts, ZL_STR("native_type"),
                     zl_string_value(zl_string_from_c(cx, PQgetvalue(last->handle, 0, 0))));
    zl_string_release(cx, query);
    zl_array_set(cx, facts, ZL_STR("pdo_type"), zl_int(pdo_type_of(type)));
    zl_array_set(cx, facts, ZL_STR("name"), zl_null());
    zl_array_set(cx, facts, ZL_STR("len"), zl_int(PQfsize(result, (int)column)));
    zl_array_set(cx, facts, ZL_STR("precision"), zl_int(PQfmod(result, (int)column)));
}

const zl_pdo_driver zl_pdo_driver_entry = {
    .name = "pgsql",
    .class_name = "Pdo\\Pgsql",
    .has_standard_quoting = true,
    .connect = open_link,
    .close = close_link,
    .run = run,
    .quote = quote,
    .in_transaction = in_transaction,
    .last_insert_id = last_insert_id,
    .get_attribute = get_attribute,
    .set_attribute = set_attribute,
    .prepare = prepare,
    .destroy = destroy,
    .execute = execute,
    .fetch = fetch,
    .close_cursor = close_cursor,
    .column_name = column_name,
    .column_value = column_value,
    .describe_column = describe_column,
};

static zl_pdo *own_pdo(zl_context *cx, zl_object *self) {
    zl_pdo *pdo = cx->exception ? NULL : zl_pdo_of(cx, self);
    return pdo && pdo->driver == &zl_pdo_driver_entry ? pdo : NULL;
}

static bool report(zl_context *cx, zl_pdo *pdo) {
    fail(cx, pdo, &link_of(pdo)->last, &pdo->error);
    return zl_pdo_report(cx, pdo, &pdo->error);
}

//@ function Pdo\Pgsql::escapeIdentifier(string $input): string
static zl_string *escape_identifier(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_pdo *pdo = own_pdo(cx, self);
    zl_string *quoted = pdo ? zl_pg_quote_name(cx, handle_of(pdo), name) : NULL;
    if (!quoted && !cx->exception)
        zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "%s", pdo ? PQerrorMessage(handle_of(pdo)) : "");
    return quoted;
}

//@ function Pdo\Pgsql::copyFromArray(string $tableName, array $rows, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): bool
static bool copy_from_array(zl_context *cx, zl_object *self, zl_string *table, zl_array *rows, zl_string *separator,
                            zl_string *null, zl_string *columns) {
    zl_array *lines = zl_pg_texts(cx, rows);
    zl_pdo *pdo = own_pdo(cx, self);
    bool done =
        pdo && (zl_pg_copy_in(cx, handle_of(pdo), &link_of(pdo)->last, table, columns, separator, null, lines) ||
                report(cx, pdo));
    zl_array_release(cx, lines);
    return done;
}

//@ function Pdo\Pgsql::copyToArray(string $tableName, string $separator = "\t", string $nullAs = "\\\\N",
//@     ?string $fields = null): array|false
static zl_array *copy_to_array(zl_context *cx, zl_object *self, zl_string *table, zl_string *separator, zl_string *null,
                               zl_string *columns) {
    zl_pdo *pdo = own_pdo(cx, self);
    zl_array *lines =
        pdo ? zl_pg_copy_out(cx, handle_of(pdo), &link_of(pdo)->last, table, columns, separator, null) : NULL;
    if (pdo && !lines) report(cx, pdo);
    return lines;
}

//@ function Pdo\Pgsql::getNotify(int $fetchMode = PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): array|false
static zl_array *get_notification(zl_context *cx, zl_object *self, int64_t mode, int64_t milliseconds) {
    if (milliseconds < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    const zl_pdo *pdo = own_pdo(cx, self);
    if (!pdo) return NULL;
    if (mode == PDO_FETCH_DEFAULT) mode = pdo->fetch_mode;
    zl_array *notification =
        zl_pg_next_notification(cx, handle_of(pdo), mode != PDO_FETCH_ASSOC, mode != PDO_FETCH_NUM);
    if (notification || poll(&(struct pollfd){PQsocket(handle_of(pdo)), POLLIN}, 1,
                             (int)zl_min_size((size_t)milliseconds, INT32_MAX)) <= 0)
        return notification;
    return zl_pg_next_notification(cx, handle_of(pdo), mode != PDO_FETCH_ASSOC, mode != PDO_FETCH_NUM);
}

//@ function Pdo\Pgsql::getPid(): int
static int64_t server_process(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = own_pdo(cx, self);
    return pdo ? PQbackendPID(handle_of(pdo)) : 0;
}
