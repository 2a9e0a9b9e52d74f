// PDO's PostgreSQL driver.
#include "ext/pdo_pgsql/driver.h"

#include <math.h>
#include <stdlib.h>

//@ #[NotSerializable] class Pdo\Pgsql extends PDO
//@ constants Pdo\Pgsql
enum { ATTR_DISABLE_PREPARES = 1000, ATTR_RESULT_MEMORY_SIZE };
//@ const int PDO::PGSQL_ATTR_DISABLE_PREPARES = ATTR_DISABLE_PREPARES
//@     deprecated(" since 8.5, use Pdo\\Pgsql::ATTR_DISABLE_PREPARES instead")
//@ const int Pdo\Pgsql::TRANSACTION_IDLE = PQTRANS_IDLE deprecated(" since 8.5, as it has no effect")
//@ const int PDO::PGSQL_TRANSACTION_IDLE = PQTRANS_IDLE deprecated(" since 8.5, as it has no effect")
//@ const int Pdo\Pgsql::TRANSACTION_ACTIVE = PQTRANS_ACTIVE deprecated(" since 8.5, as it has no effect")
//@ const int PDO::PGSQL_TRANSACTION_ACTIVE = PQTRANS_ACTIVE deprecated(" since 8.5, as it has no effect")
//@ const int Pdo\Pgsql::TRANSACTION_INTRANS = PQTRANS_INTRANS deprecated(" since 8.5, as it has no effect")
//@ const int PDO::PGSQL_TRANSACTION_INTRANS = PQTRANS_INTRANS deprecated(" since 8.5, as it has no effect")
//@ const int Pdo\Pgsql::TRANSACTION_INERROR = PQTRANS_INERROR deprecated(" since 8.5, as it has no effect")
//@ const int PDO::PGSQL_TRANSACTION_INERROR = PQTRANS_INERROR deprecated(" since 8.5, as it has no effect")
//@ const int Pdo\Pgsql::TRANSACTION_UNKNOWN = PQTRANS_UNKNOWN deprecated(" since 8.5, as it has no effect")
//@ const int PDO::PGSQL_TRANSACTION_UNKNOWN = PQTRANS_UNKNOWN deprecated(" since 8.5, as it has no effect")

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

// A statement is sent whole the first time, which takes one exchange, and is kept on the server only if it runs again.
typedef struct cursor {
    zl_pg_result result;
    int64_t row;
    zl_string *prepared; // The text that the server holds as `name`, or NULL.
    char name[32];
    bool has_run;
    bool emulates;
    bool disables_prepares;
    bool scrolls;
} cursor;

static zl_pdo_pg *link_of(const zl_pdo *pdo) {
    return pdo->link;
}

static PGconn *handle_of(const zl_pdo *pdo) {
    return link_of(pdo)->client.handle;
}

static bool fail_saying(zl_context *cx, zl_pdo_error *error, const char *state, const char *text) {
    zl_string *message = zl_pg_message(cx, text);
    zl_pdo_fail(cx, error, state, PGRES_FATAL_ERROR, message->bytes);
    zl_string_release(cx, message);
    return false;
}

bool zl_pdo_pg_fail(zl_context *cx, const zl_pdo *pdo, zl_pdo_error *error, const char *state) {
    return fail_saying(cx, error, state, PQerrorMessage(handle_of(pdo)));
}

static void pass_on_notices(zl_context *cx, zl_pdo_pg *link) {
    zl_array *notices = zl_pg_take_notices(cx, &link->client);
    for (uint32_t i = 0; notices && i < notices->count && link->on_notice.function && !cx->exception; i++) {
        zl_callable callback = zl_callable_retain(&link->on_notice);
        zl_release(cx, zl_call(cx, &callback, 1, &notices->values[i]));
        zl_callable_release(cx, &callback);
    }
    zl_array_release(cx, notices);
}

bool zl_pdo_pg_check(zl_context *cx, zl_pdo *pdo, const zl_pg_result *result, zl_pdo_error *error) {
    pass_on_notices(cx, link_of(pdo));
    if (cx->exception || zl_pg_succeeded(result)) return !cx->exception;
    const char *state = PQresultErrorField(result->handle, PG_DIAG_SQLSTATE);
    return state ? fail_saying(cx, error, state, PQresultErrorMessage(result->handle))
                 : zl_pdo_pg_fail(cx, pdo, error, "HY000");
}

static void traverse(zl_visitor *visitor, zl_pdo *pdo) {
    if (pdo->link) zl_callable_traverse(visitor, &link_of(pdo)->on_notice);
}

static void add_setting(zl_context *cx, zl_buffer *settings, const char *name, const zl_string *value) {
    if (!value) return;
    zl_buffer_format(cx, settings, "%s='", name);
    for (const char *at = value->bytes; *at; at++)
        zl_buffer_format(cx, settings, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
    zl_buffer_add_text(cx, settings, "' ");
}

static void close_link(zl_context *cx, zl_pdo *pdo) {
    zl_callable_release(cx, &link_of(pdo)->on_notice);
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
    pdo->link = zl_alloc_zeroed(cx, sizeof(zl_pdo_pg));
    bool connected = zl_pg_connect(cx, &link_of(pdo)->client, settings,
                                   zl_pdo_option(cx, options, PDO_ATTR_PERSISTENT, false), true) ||
                     zl_pdo_pg_fail(cx, pdo, &pdo->error, "08006");
    zl_string_release(cx, settings);
    if (!connected) close_link(cx, pdo);
    return connected;
}

static bool run(zl_context *cx, zl_pdo *pdo, const zl_string *query, int64_t *affected) {
    zl_pg_result *result = zl_pg_keep(cx, PQexec(handle_of(pdo), query->bytes));
    bool done = zl_pdo_pg_check(cx, pdo, result, &pdo->error);
    *affected = PQresultStatus(result->handle) == PGRES_COMMAND_OK ? strtoll(PQcmdTuples(result->handle), NULL, 10) : 0;
    zl_pg_discard(cx, result);
    return done;
}

static zl_string *quote(zl_context *cx, zl_pdo *pdo, const zl_string *text, int64_t type) {
    return zl_pg_quote(cx, handle_of(pdo), text, (type & ZL_PDO_PARAM_KIND) == PDO_PARAM_LOB);
}

static bool in_transaction(const zl_pdo *pdo) {
    return PQtransactionStatus(handle_of(pdo)) > PQTRANS_IDLE;
}

static zl_string *last_insert_id(zl_context *cx, zl_pdo *pdo, const zl_string *sequence) {
    const char *name = sequence ? sequence->bytes : NULL;
    const char *query = name ? "SELECT CURRVAL($1)" : "SELECT LASTVAL()";
    zl_pg_result *result =
        zl_pg_keep(cx, PQexecParams(handle_of(pdo), query, name != NULL, NULL, &name, NULL, NULL, 0));
    bool found = zl_pdo_pg_check(cx, pdo, result, &pdo->error);
    zl_string *id = found ? zl_string_from_c(cx, PQgetvalue(result->handle, 0, 0) ?: "") : NULL;
    zl_pg_discard(cx, result);
    if (!found) zl_pdo_report(cx, pdo, &pdo->error);
    return id;
}

static zl_string *server_information(zl_context *cx, const PGconn *handle) {
    return zl_string_format(
        cx, "PID: %d; Client Encoding: %s; Is Superuser: %s; Session Authorization: %s; Date Style: %s",
        PQbackendPID(handle), PQparameterStatus(handle, "client_encoding") ?: "",
        PQparameterStatus(handle, "is_superuser") ?: "", PQparameterStatus(handle, "session_authorization") ?: "",
        PQparameterStatus(handle, "DateStyle") ?: "");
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
    case PDO_ATTR_SERVER_INFO: return zl_string_value(server_information(cx, handle));
    case ATTR_DISABLE_PREPARES: return zl_bool(link_of(pdo)->disables_prepares);
    case ATTR_RESULT_MEMORY_SIZE: return result ? zl_int((int64_t)PQresultMemorySize(result)) : zl_null();
    default: return zl_undefined();
    }
}

static bool set_attribute(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value) {
    if (attribute == PDO_ATTR_EMULATE_PREPARES) return zl_pdo_bool_attribute(cx, value, &link_of(pdo)->emulates);
    return attribute == ATTR_DISABLE_PREPARES && zl_pdo_bool_attribute(cx, value, &link_of(pdo)->disables_prepares);
}

static bool prepare(zl_context *cx, zl_pdo_statement *statement, const zl_array *options) {
    cursor *self = statement->handle = zl_alloc_zeroed(cx, sizeof *self);
    self->emulates = zl_pdo_option(cx, options, PDO_ATTR_EMULATE_PREPARES, link_of(statement->pdo)->emulates);
    self->disables_prepares =
        zl_pdo_option(cx, options, ATTR_DISABLE_PREPARES, link_of(statement->pdo)->disables_prepares);
    self->scrolls = zl_pdo_option(cx, options, PDO_ATTR_CURSOR, PDO_CURSOR_FWDONLY) == PDO_CURSOR_SCROLL;
    return true;
}

static void close_cursor(zl_context *cx, zl_pdo_statement *statement) {
    zl_pg_hold(cx, &((cursor *)statement->handle)->result, NULL);
}

// The collector may have closed the connection first.
static void destroy(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    close_cursor(cx, statement);
    if (self->prepared && link_of(statement->pdo)) {
        char command[sizeof "DEALLOCATE " + sizeof self->name];
        snprintf(command, sizeof command, "DEALLOCATE %s", self->name);
        zl_pg_command(handle_of(statement->pdo), command);
    }
    zl_string_release(cx, self->prepared);
    zl_free(cx, self);
}

// Null or a string.
static zl_value parameter_text(zl_context *cx, const zl_pdo_binding *parameter, bool forces_int) {
    int64_t kind = parameter->type & ZL_PDO_PARAM_KIND;
    Oid large_object = zl_pdo_pg_large_object_in(zl_deref(parameter->value));
    if (kind == PDO_PARAM_LOB && large_object) return zl_string_value(zl_string_from_int(cx, large_object));
    zl_value value = zl_pdo_parameter_value(cx, parameter, forces_int);
    if (value.tag == ZL_INT && kind == PDO_PARAM_BOOL)
        return zl_string_value(zl_byte_string(value.integer ? 't' : 'f'));
    if (value.tag == ZL_INT || value.tag == ZL_FLOAT) return zl_string_value(zl_to_string(cx, value));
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
    zl_buffer_add_byte(cx, query, '$');
    zl_buffer_add_int(cx, query, parameter - statement->parameters.items + 1);
    return true;
}

static bool write_literal(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                          zl_buffer *query) {
    bool is_number = (parameter->type & ZL_PDO_PARAM_KIND) == PDO_PARAM_INT;
    zl_value value = parameter_text(cx, parameter, is_number);
    zl_string *text = !zl_is(value, ZL_STRING) ? ZL_STR("NULL")
                      : is_number              ? zl_string_format(cx, "(%s)", value.string->bytes)
                                               : quote(cx, statement->pdo, value.string, PDO_PARAM_STR);
    if (text) zl_buffer_add_string(cx, query, text);
    zl_string_release(cx, text);
    zl_release(cx, value);
    return (text || zl_pdo_pg_fail(cx, statement->pdo, &statement->error, "HY000")) && !cx->exception;
}

static PGresult *send_texts(zl_context *cx, zl_pdo_statement *statement, zl_string *query, const char **texts) {
    cursor *self = statement->handle;
    zl_pdo_pg *link = link_of(statement->pdo);
    int count = (int)statement->parameters.count;
    if (self->has_run && !self->prepared && !self->disables_prepares) {
        snprintf(self->name, sizeof self->name, "pdo_stmt_%08" PRIx64, ++link->statements_named);
        PGresult *result = PQprepare(link->client.handle, self->name, query->bytes, count, NULL);
        if (PQresultStatus(result) != PGRES_COMMAND_OK) return result;
        PQclear(result);
        self->prepared = zl_string_retain(query);
    }
    self->has_run = true;
    if (self->prepared && zl_string_equals(self->prepared, query))
        return PQexecPrepared(link->client.handle, self->name, count, texts, NULL, NULL, 0);
    return PQexecParams(link->client.handle, query->bytes, count, NULL, texts, NULL, NULL, 0);
}

static PGresult *send_with_parameters(zl_context *cx, zl_pdo_statement *statement, zl_string *query) {
    zl_array *values = zl_array_new(cx, statement->parameters.count);
    for (uint32_t i = 0; i < statement->parameters.count; i++)
        zl_array_push(cx, values, parameter_text(cx, &statement->parameters.items[i], false));
    const char **texts = zl_pg_parameters(cx, values);
    PGresult *result = cx->exception ? NULL : send_texts(cx, statement, query, texts);
    zl_free(cx, (void *)texts);
    zl_array_release(cx, values);
    return result;
}

static bool execute(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    zl_string *query = zl_pdo_substitute(cx, statement, true, self->emulates ? write_literal : write_marker);
    if (!query) return false;
    zl_pg_hold(cx, &self->result,
               self->emulates ? PQexec(handle_of(statement->pdo), query->bytes)
                              : send_with_parameters(cx, statement, query));
    zl_string_release(cx, query);
    if (!zl_pdo_pg_check(cx, statement->pdo, &self->result, &statement->error)) return false;
    self->row = -1;
    statement->column_count = (uint32_t)PQnfields(self->result.handle);
    statement->row_count =
        statement->column_count ? PQntuples(self->result.handle) : strtoll(PQcmdTuples(self->result.handle), NULL, 10);
    return true;
}

// Like the server's cursors, it can rest just before the first row and just after the last.
static bool move_to(cursor *self, int64_t row) {
    int count = PQntuples(self->result.handle);
    self->row = row < 0 ? -1 : row < count ? row : count;
    return row >= 0 && row < count;
}

static bool fetch(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    return move_to(self, self->row + 1);
}

static bool scroll(zl_context *cx, zl_pdo_statement *statement, int64_t orientation, int64_t offset) {
    cursor *self = statement->handle;
    int count = PQntuples(self->result.handle);
    offset = offset < INT32_MIN ? INT32_MIN : offset > INT32_MAX ? INT32_MAX : offset;
    switch (self->scrolls ? orientation : PDO_FETCH_ORI_NEXT) {
    case PDO_FETCH_ORI_NEXT: return move_to(self, self->row + 1);
    case PDO_FETCH_ORI_PRIOR: return move_to(self, self->row - 1);
    case PDO_FETCH_ORI_FIRST: return move_to(self, 0);
    case PDO_FETCH_ORI_LAST: return move_to(self, count - 1);
    case PDO_FETCH_ORI_ABS: return move_to(self, offset < 0 ? count + offset : offset - 1);
    case PDO_FETCH_ORI_REL: return move_to(self, self->row + offset);
    default: return false;
    }
}

static const char *column_name(const void *handle, uint32_t column) {
    return PQfname(((const cursor *)handle)->result.handle, (int)column) ?: "";
}

static int pdo_type_of(Oid type) {
    if (type == INT2_TYPE || type == INT4_TYPE || type == INT8_TYPE || type == OID_TYPE) return PDO_PARAM_INT;
    return type == BOOL_TYPE ? PDO_PARAM_BOOL : type == BYTEA_TYPE ? PDO_PARAM_LOB : PDO_PARAM_STR;
}

static bool is_bound_as_stream(const zl_pdo_statement *statement, uint32_t column) {
    const zl_array *index = statement->columns.index;
    const zl_value *found = index ? zl_array_find_int(index, column) : NULL;
    if (index && !found) found = zl_array_find(index, statement->result.names->values[column].string);
    return found && (statement->columns.items[found->integer].type & ZL_PDO_PARAM_KIND) == PDO_PARAM_LOB;
}

static zl_value column_value(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    const cursor *self = statement->handle;
    const PGresult *result = self->result.handle;
    const char *text = PQgetvalue(result, (int)self->row, (int)column);
    if (!text || (!*text && PQgetisnull(result, (int)self->row, (int)column))) return zl_null();
    size_t length = (size_t)PQgetlength(result, (int)self->row, (int)column);
    Oid type = PQftype(result, (int)column);
    if (type == OID_TYPE && is_bound_as_stream(statement, column)) {
        zl_stream *stream = zl_pdo_pg_open_large_object(cx, statement->owner, (Oid)strtoul(text, NULL, 10), false);
        return stream ? zl_stream_value(stream) : zl_null();
    }
    if (type == BOOL_TYPE) return zl_bool(*text == 't');
    if (pdo_type_of(type) == PDO_PARAM_INT) return zl_int(strtoll(text, NULL, 10));
    if (type == FLOAT4_TYPE || type == FLOAT8_TYPE) {
        zl_value number = zl_parse_number(text, length, NULL);
        return zl_float(zl_is_defined(number) ? zl_to_float(cx, number)
                        : *text == 'N'        ? NAN
                        : *text == '-'        ? -INFINITY
                                              : INFINITY);
    }
    if (type != BYTEA_TYPE) return zl_text_value(cx, text, length);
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
    zl_string *table = zl_pg_table_name(cx, handle_of(statement->pdo), PQftable(result, (int)column));
    if (table) zl_array_set(cx, facts, ZL_STR("table"), zl_string_value(table));
    zl_string *name = zl_pg_type_name(cx, &link_of(statement->pdo)->client, type);
    if (name) zl_array_set(cx, facts, ZL_STR("native_type"), zl_string_value(name));
    zl_array_set(cx, facts, ZL_STR("pdo_type"), zl_int(type == OID_TYPE ? PDO_PARAM_LOB : pdo_type_of(type)));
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
    .traverse = traverse,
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
    .scroll = scroll,
    .close_cursor = close_cursor,
    .column_name = column_name,
    .column_value = column_value,
    .describe_column = describe_column,
};
