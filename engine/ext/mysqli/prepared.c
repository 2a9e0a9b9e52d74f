// Prepared statements. The library stores all of a statement's rows, which leaves the connection free, and they are
// decoded one at a time.
#include "ext/mysqli/client.h"

// Room for a number or a date as text; longer columns are fetched once their length is known.
enum { SHORT_COLUMN = 384 };

typedef struct zl_mysql_cell {
    unsigned long length;
    my_bool is_null;
    enum enum_field_types type;
    union {
        int64_t integer;
        double real;
        char bytes[SHORT_COLUMN];
    };
} cell;

// Closing has no answer, so it can pass what another command has yet to read, which the library would throw away.
static void close_beside_others(MYSQL_STMT *handle) {
    MYSQL *connection = handle->mysql;
    enum mysql_status status = connection->status;
    unsigned server_status = connection->server_status;
    connection->status = MYSQL_STATUS_READY;
    connection->server_status &= ~SERVER_MORE_RESULTS_EXIST;
    mysql_stmt_close(handle);
    connection->status = status;
    connection->server_status = server_status;
}

static void close_statement_handle(void *data) {
    zl_mysql_statement *statement = data;
    if (statement->handle->mysql && statement->link->executed != statement->handle) {
        close_beside_others(statement->handle);
    } else {
        mysql_stmt_close(statement->handle);
    }
    if (statement->link->executed == statement->handle) statement->link->executed = NULL;
    statement->handle = NULL;
}

void zl_mysql_open_statement(zl_context *cx, zl_mysql_statement *statement, zl_mysql *link) {
    *statement = (zl_mysql_statement){mysql_stmt_init(link->handle), link};
    if (!statement->handle) zl_fatal(cx, "Out of memory");
    link->refs++;
    zl_cleanup_register(cx, &statement->cleanup, close_statement_handle, statement);
}

void zl_mysql_close_statement(zl_context *cx, zl_mysql_statement *statement) {
    zl_cleanup_run(&statement->cleanup);
    if (statement->link) zl_mysql_release(cx, statement->link);
    statement->link = NULL;
}

bool zl_mysql_execute(zl_context *cx, zl_mysql_statement *statement, const zl_array *values) {
    MYSQL_BIND *binds = zl_alloc_zeroed(cx, (values->count + 1) * sizeof *binds);
    for (uint32_t i = 0; i < values->count; i++) {
        zl_value *value = &values->values[i];
        binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
        if (value->tag == ZL_INT)
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &value->integer};
        if (value->tag == ZL_FLOAT) binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = &value->real};
        if (zl_is(*value, ZL_STRING))
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                    .buffer = value->string->bytes,
                                    .buffer_length = value->string->length};
    }
    bool failed =
        (values->count && mysql_stmt_bind_param(statement->handle, binds)) || mysql_stmt_execute(statement->handle);
    zl_free(cx, binds);
    zl_mysql_tally(cx, statement->link, ZL_MYSQL_EXECUTIONS, 1);
    if (!failed) statement->link->executed = statement->handle;
    if (!failed) zl_mysql_tally_answer(cx, statement->link, mysql_stmt_field_count(statement->handle));
    return !failed;
}

static enum enum_field_types type_to_read(const MYSQL_FIELD *field) {
    if (field->type == MYSQL_TYPE_DOUBLE) return MYSQL_TYPE_DOUBLE;
    return zl_mysql_is_integer(field) ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_STRING;
}

static bool store_rows(zl_context *cx, zl_mysql_result *result, MYSQL_STMT *handle) {
    MYSQL_BIND *binds = zl_alloc_array(cx, result->count, sizeof *binds);
    result->cells = zl_alloc_array(cx, result->count, sizeof *result->cells);
    for (uint32_t i = 0; i < result->count; i++) {
        cell *place = &result->cells[i];
        place->type = type_to_read(&result->fields[i]);
        place->is_null = true;
        binds[i] = (MYSQL_BIND){.buffer_type = place->type,
                                .buffer = place->bytes,
                                .buffer_length = SHORT_COLUMN,
                                .length = &place->length,
                                .is_null = &place->is_null,
                                .is_unsigned = (result->fields[i].flags & UNSIGNED_FLAG) != 0};
    }
    bool stored = !mysql_stmt_bind_result(handle, binds) && !mysql_stmt_store_result(handle);
    zl_free(cx, binds);
    if (!stored) return false;
    result->statement = handle;
    result->stored_at = &result->link->stored;
    result->next_stored = result->link->stored;
    if (result->next_stored) result->next_stored->stored_at = &result->next_stored;
    result->link->stored = result;
    result->row_count = mysql_stmt_num_rows(handle);
    zl_mysql_tally(cx, result->link, ZL_MYSQL_PREPARED_SETS, 1);
    zl_mysql_tally(cx, result->link, ZL_MYSQL_PREPARED_ROWS, (int64_t)result->row_count);
    return true;
}

zl_mysql_result *zl_mysql_statement_result(zl_context *cx, zl_mysql_statement *statement, bool with_rows) {
    uint32_t count = mysql_stmt_field_count(statement->handle);
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(statement->handle);
    if (count == 0 || !fields) return NULL;
    zl_mysql_result *result = zl_mysql_new_result(cx, statement->link, true);
    zl_mysql_describe(cx, result, fields, count);
    if (!with_rows || store_rows(cx, result, statement->handle)) return result;
    zl_mysql_free_result(cx, result);
    return NULL;
}

bool zl_mysql_fetch_cells(zl_mysql_result *result) {
    if (!result->statement->mysql) return false;
    int status = mysql_stmt_fetch(result->statement);
    return status == 0 || status == MYSQL_DATA_TRUNCATED;
}

zl_value zl_mysql_cell_value(zl_context *cx, const zl_mysql_result *result, uint32_t column) {
    const cell *place = &result->cells[column];
    const MYSQL_FIELD *field = &result->fields[column];
    if (place->is_null) return zl_null();
    if (place->type == MYSQL_TYPE_DOUBLE) return zl_float(place->real);
    if (place->type == MYSQL_TYPE_LONGLONG) {
        bool fits = place->integer >= 0 || !(field->flags & UNSIGNED_FLAG);
        return fits ? zl_int(place->integer)
                    : zl_string_value(zl_string_format(cx, "%" PRIu64, (uint64_t)place->integer));
    }
    if (place->length < SHORT_COLUMN) return zl_mysql_field_value(cx, field, place->bytes, place->length, true);
    if (!result->statement->mysql) return zl_null();
    zl_string *text = zl_string_alloc(cx, place->length, 1);
    MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_BLOB, .buffer = text->bytes, .buffer_length = text->length};
    mysql_stmt_fetch_column(result->statement, &whole, column, 0);
    return zl_string_value(text);
}

// Freeing would also throw away whatever else the connection has yet to read; the next execution frees them then.
void zl_mysql_drop_stored_rows(zl_mysql_result *result) {
    if (!result->statement) return;
    *result->stored_at = result->next_stored;
    if (result->next_stored) result->next_stored->stored_at = result->stored_at;
    MYSQL *connection = result->statement->mysql;
    if (connection && connection->status == MYSQL_STATUS_READY && !mysql_more_results(connection) &&
        result->row_count > 1)
        mysql_stmt_free_result(result->statement);
    result->statement = NULL;
}

void zl_mysql_detach_rows(zl_context *cx, zl_mysql_result *result) {
    if (!result->statement) return;
    uint64_t position = result->position;
    zl_array *values = zl_array_new(cx, zl_checked_size(cx, result->row_count, result->count, 0));
    for (zl_mysql_seek(result, 0); zl_mysql_next_row(result);) {
        for (uint32_t i = 0; i < result->count; i++)
            zl_array_push(cx, values, zl_mysql_cell_value(cx, result, i));
    }
    zl_mysql_drop_stored_rows(result);
    result->values = values;
    result->row_count = values->count / result->count;
    result->position = position;
}

void zl_mysql_detach_all_rows(zl_context *cx, zl_mysql *link) {
    while (link->stored)
        zl_mysql_detach_rows(cx, link->stored);
}
