// Sending queries and data, and escaping what goes into them.
#include "ext/pgsql/pgsql.h"

// A list of each element as a string, or null.
static zl_array *as_texts(zl_context *cx, const zl_array *values) {
    zl_array *texts = zl_array_new(cx, values->count);
    ZL_ARRAY_EACH (values, at) {
        zl_value value = zl_deref(values->values[at]);
        zl_array_push(cx, texts, zl_is(value, ZL_NULL) ? value : zl_string_value(zl_to_string(cx, value)));
    }
    return texts;
}

// A query, a statement to prepare, or a prepared statement to run.
typedef struct request {
    zl_value name; // Each is undefined where it has no part.
    zl_value query;
    zl_value parameters;
} request;

static bool send_texts(PGconn *handle, const zl_string *name, const zl_string *query, const zl_array *values,
                       const char **texts) {
    if (name && query) return PQsendPrepare(handle, name->bytes, query->bytes, 0, NULL);
    if (name) return PQsendQueryPrepared(handle, name->bytes, values ? (int)values->count : 0, texts, NULL, NULL, 0);
    if (values) return PQsendQueryParams(handle, query->bytes, (int)values->count, NULL, texts, NULL, NULL, 0);
    return PQsendQuery(handle, query->bytes);
}

static bool is_copying(const PGresult *result) {
    return PQresultStatus(result) == PGRES_COPY_IN || PQresultStatus(result) == PGRES_COPY_OUT ||
           PQresultStatus(result) == PGRES_COPY_BOTH;
}

// The last result, as PQexec() would give it.
static PGresult *await_results(PGconn *handle) {
    PGresult *last = NULL;
    for (PGresult *next; !is_copying(last) && (next = PQgetResult(handle)); last = next)
        PQclear(last);
    return last;
}

// Converting can run code that closes the connection, so it comes first. Gives the handle if the request was sent.
static PGconn *send_request(zl_context *cx, zl_object *connection, request what) {
    if (!zl_is_defined(what.name) && !zl_is_defined(what.query)) what.query = zl_null();
    zl_string *name = zl_is_defined(what.name) ? zl_to_string(cx, what.name) : NULL;
    zl_string *query = zl_is_defined(what.query) ? zl_to_string(cx, what.query) : NULL;
    zl_array *values = zl_is(what.parameters, ZL_ARRAY) ? as_texts(cx, what.parameters.array) : NULL;
    const char **texts = values ? zl_pg_parameters(cx, values) : NULL;
    PGresult *unread = await_results(zl_pg_link_in(connection)->handle);
    bool had_unread = unread != NULL;
    PQclear(unread);
    if (had_unread)
        zl_complain(cx, ZL_E_NOTICE,
                    "Found results on this connection. Use pg_get_result() to get these results first");
    PGconn *handle = zl_pg_handle_of(cx, connection);
    bool sent =
        handle && (send_texts(handle, name, query, values, texts) || zl_pg_complain(cx, handle, "Query failed"));
    zl_free(cx, (void *)texts);
    zl_array_release(cx, values);
    zl_string_release(cx, query);
    zl_string_release(cx, name);
    return sent ? handle : NULL;
}

static zl_object *run(zl_context *cx, zl_object *connection, request what) {
    if (!connection) return NULL;
    zl_object_retain(connection);
    PGconn *handle = send_request(cx, connection, what);
    zl_object *result = handle ? zl_pg_result_object(cx, connection, await_results(handle)) : NULL;
    ExecStatusType status = PQresultStatus(result ? zl_pg_result_in(result)->handle : NULL);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_COPY_IN &&
        status != PGRES_COPY_OUT) {
        if (result) zl_object_release(cx, result);
        result = NULL;
        if (handle) zl_pg_complain(cx, handle, "Query failed");
    }
    zl_pg_collect_notices(cx, connection);
    zl_object_release(cx, connection);
    return result;
}

zl_object *zl_pg_query(zl_context *cx, zl_object *connection, zl_string *query) {
    return run(cx, connection, (request){.query = zl_string_value(query)});
}

//@ function pg_query($connection, string $query = UNKNOWN): PgSql\Result|false
//@ function pg_exec($connection, string $query = UNKNOWN): PgSql\Result|false
static zl_object *run_query(zl_context *cx, zl_value first, zl_value query) {
    zl_object *connection = zl_pg_shift_connection(cx, first, &query, 1);
    return run(cx, connection, (request){.query = query});
}

//@ function pg_query_params($connection, $query, array $params = UNKNOWN): PgSql\Result|false
static zl_object *run_with_parameters(zl_context *cx, zl_value first, zl_value query, zl_value parameters) {
    zl_value rest[] = {query, parameters};
    zl_object *connection = zl_pg_shift_connection(cx, first, rest, 2);
    return run(cx, connection, (request){.query = rest[0], .parameters = rest[1]});
}

//@ function pg_prepare($connection, string $statement_name, string $query = UNKNOWN): PgSql\Result|false
static zl_object *prepare(zl_context *cx, zl_value first, zl_string *name, zl_value query) {
    zl_value rest[] = {zl_string_value(name), query};
    zl_object *connection = zl_pg_shift_connection(cx, first, rest, 2);
    return run(cx, connection, (request){rest[0], rest[1]});
}

//@ function pg_execute($connection, $statement_name, array $params = UNKNOWN): PgSql\Result|false
static zl_object *execute(zl_context *cx, zl_value first, zl_value name, zl_value parameters) {
    zl_value rest[] = {name, parameters};
    zl_object *connection = zl_pg_shift_connection(cx, first, rest, 2);
    return run(cx, connection, (request){rest[0], .parameters = rest[1]});
}

// A name that is not in use is no error.
//@ function pg_close_stmt(PgSql\Connection $connection, path $statement_name): PgSql\Result|false
static zl_object *close_statement(zl_context *cx, zl_object *connection, zl_string *name) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
    PGconn *handle = zl_pg_handle_of(cx, connection);
    if (!handle) return NULL;
    zl_string *command = zl_pg_look_up(
        cx, handle, "SELECT 'DEALLOCATE ' || quote_ident(name) FROM pg_catalog.pg_prepared_statements WHERE name = $1",
        name->bytes);
    zl_object *result = command ? zl_pg_query(cx, connection, command)
                                : zl_pg_result_object(cx, connection, PQmakeEmptyPGresult(handle, PGRES_COMMAND_OK));
    zl_string_release(cx, command);
    return result;
}

//@ function pg_send_query(PgSql\Connection $connection, string $query): int|bool
static zl_value send_query(zl_context *cx, zl_object *connection, zl_string *query) {
    return zl_bool(send_request(cx, connection, (request){.query = zl_string_value(query)}));
}

//@ function pg_send_query_params(PgSql\Connection $connection, string $query, array $params): int|bool
static zl_value send_with_parameters(zl_context *cx, zl_object *connection, zl_string *query, zl_array *parameters) {
    return zl_bool(send_request(cx, connection,
                                (request){.query = zl_string_value(query), .parameters = zl_array_value(parameters)}));
}

//@ function pg_send_prepare(PgSql\Connection $connection, string $statement_name, string $query): int|bool
static zl_value send_prepare(zl_context *cx, zl_object *connection, zl_string *name, zl_string *query) {
    return zl_bool(send_request(cx, connection, (request){zl_string_value(name), zl_string_value(query)}));
}

//@ function pg_send_execute(PgSql\Connection $connection, string $statement_name, array $params): int|bool
static zl_value send_execute(zl_context *cx, zl_object *connection, zl_string *name, zl_array *parameters) {
    return zl_bool(
        send_request(cx, connection, (request){zl_string_value(name), .parameters = zl_array_value(parameters)}));
}

//@ function pg_get_result(PgSql\Connection $connection): PgSql\Result|false
static zl_object *get_result(zl_context *cx, zl_object *connection) {
    PGconn *handle = zl_pg_handle_of(cx, connection);
    return handle ? zl_pg_result_object(cx, connection, PQgetResult(handle)) : NULL;
}

// For a function of an optional connection and one string. `use` may give NULL, which is false.
static zl_string *with_text(zl_context *cx, zl_value first, zl_value second,
                            zl_string *(*use)(zl_context *cx, PGconn *handle, const zl_string *text)) {
    zl_object *connection = zl_pg_shift_connection(cx, first, &second, 1);
    if (!connection) return NULL;
    zl_object_retain(connection);
    zl_string *text = zl_to_string(cx, zl_is_defined(second) ? second : zl_null());
    PGconn *handle = zl_pg_handle_of(cx, connection);
    zl_string *result = handle ? use(cx, handle, text) : NULL;
    zl_string_release(cx, text);
    zl_object_release(cx, connection);
    return result;
}

//@ function pg_escape_string($connection, string $string = UNKNOWN): string
static zl_string *escape_string(zl_context *cx, zl_value first, zl_value text) {
    zl_string *escaped = with_text(cx, first, text, zl_pg_escape);
    if (!escaped && !cx->exception)
        zl_throw_argument(cx, ZL_VALUE_ERROR, cx->frame->argument_count, "Escaping string failed");
    return escaped;
}

//@ function pg_escape_bytea($connection, string $string = UNKNOWN): string
static zl_string *escape_bytes(zl_context *cx, zl_value first, zl_value bytes) {
    return with_text(cx, first, bytes, zl_pg_escape_bytes) ?: zl_empty_string();
}

//@ function pg_unescape_bytea(string $string): string
static zl_string *unescape_bytes(zl_context *cx, zl_string *text) {
    return zl_pg_unescape_bytes(cx, text->bytes);
}

static zl_string *quote_literal(zl_context *cx, PGconn *handle, const zl_string *text) {
    return zl_pg_adopt(cx, PQescapeLiteral(handle, text->bytes, text->length), SIZE_MAX);
}

//@ function pg_escape_literal($connection, string $string = UNKNOWN): string|false
static zl_string *escape_literal(zl_context *cx, zl_value first, zl_value text) {
    return with_text(cx, first, text, quote_literal);
}

//@ function pg_escape_identifier($connection, string $string = UNKNOWN): string|false
static zl_string *escape_identifier(zl_context *cx, zl_value first, zl_value name) {
    return with_text(cx, first, name, zl_pg_quote_name);
}

static zl_string *read_parameter(zl_context *cx, PGconn *handle, const zl_string *name) {
    const char *value = PQparameterStatus(handle, name->bytes);
    return value ? zl_string_from_c(cx, value) : NULL;
}

//@ function pg_parameter_status($connection, string $name = UNKNOWN): string|false
static zl_string *parameter_status(zl_context *cx, zl_value first, zl_value name) {
    return with_text(cx, first, name, read_parameter);
}

static zl_string *change_encoding(zl_context *cx, PGconn *handle, const zl_string *name) {
    return PQsetClientEncoding(handle, name->bytes) == 0 ? zl_empty_string() : NULL;
}

//@ function pg_set_client_encoding($connection, string $encoding = UNKNOWN): int
//@ #[Deprecated(since: '8.0', message: 'use pg_set_client_encoding() instead')]
//@     function pg_setclientencoding($connection, string $encoding = UNKNOWN): int
static int64_t set_encoding(zl_context *cx, zl_value first, zl_value name) {
    return with_text(cx, first, name, change_encoding) ? 0 : -1;
}

static zl_string *write_line(zl_context *cx, PGconn *handle, const zl_string *line) {
    return PQputline(handle, line->bytes) == 0 || zl_pg_complain(cx, handle, "Query failed") ? zl_empty_string() : NULL;
}

//@ function pg_put_line($connection, string $query = UNKNOWN): bool
static bool put_line(zl_context *cx, zl_value first, zl_value line) {
    return with_text(cx, first, line, write_line) != NULL;
}

//@ function pg_put_copy_data(PgSql\Connection $connection, string $cmd): int
static int64_t put_copy_data(zl_context *cx, zl_object *connection, zl_string *data) {
    return PQputCopyData(zl_pg_handle_of(cx, connection), data->bytes, (int)data->length);
}

//@ function pg_put_copy_end(PgSql\Connection $connection, ?string $error = null): int
static int64_t put_copy_end(zl_context *cx, zl_object *connection, zl_string *error) {
    return PQputCopyEnd(zl_pg_handle_of(cx, connection), error ? error->bytes : NULL);
}

static PGconn *start_copying(zl_context *cx, zl_object *connection, const zl_string *separator, uint32_t argument) {
    if (separator->length != 1 && !cx->exception)
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be one character");
    return zl_pg_handle_of(cx, connection);
}

static bool end_copying(zl_context *cx, PGconn *handle, zl_pg_result *result) {
    bool done = zl_pg_succeeded(result);
    zl_pg_discard(cx, result);
    return done || zl_pg_complain(cx, handle, "Copy command failed");
}

//@ function pg_copy_to(PgSql\Connection $connection, string $table_name, string $separator = "\t", string $null_as =
//@     "\\\\N"): array|false
static zl_array *copy_to(zl_context *cx, zl_object *connection, zl_string *table, zl_string *separator,
                         zl_string *null) {
    PGconn *handle = start_copying(cx, connection, separator, 3);
    zl_pg_copy copy = {table, NULL, separator, null};
    zl_array *lines = zl_array_new(cx, 8);
    if (handle && end_copying(cx, handle, zl_pg_copy_out(cx, handle, &copy, zl_pg_add_line, lines))) return lines;
    zl_array_release(cx, lines);
    return NULL;
}

//@ function pg_copy_from(PgSql\Connection $connection, string $table_name, Traversable|array $rows, string $separator
//@     = "\t", string $null_as = "\\\\N"): bool
static bool copy_from(zl_context *cx, zl_object *connection, zl_string *table, zl_value rows, zl_string *separator,
                      zl_string *null) {
    zl_array *lines = zl_pg_lines(cx, rows);
    PGconn *handle = start_copying(cx, connection, separator, 4);
    zl_pg_copy copy = {table, NULL, separator, null};
    bool done = handle && end_copying(cx, handle, zl_pg_copy_in(cx, handle, &copy, zl_pg_next_line, lines));
    zl_array_release(cx, lines);
    return done;
}
