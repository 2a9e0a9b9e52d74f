// Results and prepared statements. A statement's rows are read in whole, as values.
#include "ext/mysqli/client.h"

static char *copy_text(char **free_space, const char *text) {
    char *copy = *free_space;
    *free_space = stpcpy(copy, text ?: "") + 1;
    return copy;
}

// The library's own go away with their statement or connection.
static MYSQL_FIELD *copy_fields(zl_context *cx, const MYSQL_FIELD *fields, uint32_t count) {
    size_t size = count * sizeof *fields;
    for (const MYSQL_FIELD *field = fields; field < fields + count; field++) {
        const char *texts[] = {field->name, field->org_name, field->table, field->org_table, field->db};
        for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
            size += strlen(texts[i] ?: "") + 1;
    }
    MYSQL_FIELD *copies = memcpy(zl_alloc(cx, size), fields, count * sizeof *fields);
    char *free_space = (char *)(copies + count);
    for (MYSQL_FIELD *field = copies; field < copies + count; field++) {
        char **texts[] = {&field->name, &field->org_name, &field->table, &field->org_table, &field->db};
        for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
            *texts[i] = copy_text(&free_space, *texts[i]);
    }
    return copies;
}

static void describe(zl_context *cx, zl_mysql_result *result, const MYSQL_FIELD *fields, uint32_t count) {
    result->fields = copy_fields(cx, fields, count);
    result->count = count;
}

static const char *field_name(const void *fields, uint32_t column) {
    return ((const MYSQL_FIELD *)fields)[column].name;
}

zl_columns *zl_mysql_columns(zl_context *cx, zl_mysql_result *result) {
    if (!result->columns.names) zl_columns_describe(cx, &result->columns, result->count, field_name, result->fields);
    return &result->columns;
}

static zl_mysql_result *new_result(zl_context *cx, zl_mysql *link, bool buffered) {
    zl_mysql_result *result = zl_alloc(cx, sizeof *result);
    *result = (zl_mysql_result){.link = link, .buffered = buffered};
    link->refs++;
    return result;
}

static void free_handle(void *data) {
    zl_mysql_result *result = data;
    mysql_free_result(result->handle);
    result->handle = NULL;
    result->row = NULL;
    if (result->link->streaming == result) result->link->streaming = NULL;
}

zl_mysql_result *zl_mysql_take_result(zl_context *cx, zl_mysql *link, bool buffered) {
    zl_mysql_result *result = new_result(cx, link, buffered);
    result->handle = buffered ? mysql_store_result(link->handle) : mysql_use_result(link->handle);
    if (!result->handle) {
        zl_mysql_free_result(cx, result);
        return NULL;
    }
    zl_cleanup_register(cx, &result->cleanup, free_handle, result);
    if (!buffered) link->streaming = result;
    zl_mysql_tally(cx, link, buffered ? ZL_MYSQL_BUFFERED_SETS : ZL_MYSQL_UNBUFFERED_SETS, 1);
    zl_mysql_tally(cx, link, ZL_MYSQL_BUFFERED_ROWS, (int64_t)mysql_num_rows(result->handle));
    describe(cx, result, mysql_fetch_fields(result->handle), mysql_num_fields(result->handle));
    return result;
}

void zl_mysql_free_result(zl_context *cx, zl_mysql_result *result) {
    if (!result) return;
    zl_cleanup_run(&result->cleanup);
    zl_array_release(cx, result->rows);
    zl_columns_release(cx, &result->columns);
    zl_free(cx, result->fields);
    zl_mysql_release(cx, result->link);
    zl_free(cx, result);
}

uint64_t zl_mysql_row_count(const zl_mysql_result *result) {
    if (result->rows) return result->rows->count / result->count;
    return result->handle ? mysql_num_rows(result->handle) : result->position;
}

bool zl_mysql_next_row(zl_mysql_result *result) {
    if (result->handle) result->row = mysql_fetch_row(result->handle);
    if (result->row) result->lengths = mysql_fetch_lengths(result->handle);
    bool found = result->rows ? result->position < zl_mysql_row_count(result) : result->row != NULL;
    if (!found && !result->buffered) zl_cleanup_run(&result->cleanup);
    result->position += found;
    return found;
}

void zl_mysql_seek(zl_mysql_result *result, uint64_t row) {
    if (result->handle) mysql_data_seek(result->handle, row);
    result->position = row;
    result->row = NULL;
}

static zl_value native_value(zl_context *cx, const MYSQL_FIELD *field, const char *text, size_t length) {
    bool is_float = field->type == MYSQL_TYPE_FLOAT || field->type == MYSQL_TYPE_DOUBLE;
    bool is_int = field->type == MYSQL_TYPE_TINY || field->type == MYSQL_TYPE_SHORT || field->type == MYSQL_TYPE_LONG ||
                  field->type == MYSQL_TYPE_INT24 || field->type == MYSQL_TYPE_LONGLONG;
    zl_value number =
        is_float || (is_int && !(field->flags & ZEROFILL_FLAG)) ? zl_parse_number(text, length, NULL) : zl_undefined();
    if (is_float && zl_is_defined(number)) return zl_float(zl_to_float(cx, number));
    return number.tag == ZL_INT ? number : zl_string_value(zl_string_new(cx, text, length));
}

static zl_value field_value(zl_context *cx, const MYSQL_FIELD *field, const char *text, size_t length, bool native) {
    if (field->type != MYSQL_TYPE_BIT)
        return native ? native_value(cx, field, text, length) : zl_string_value(zl_string_new(cx, text, length));
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits = bits << 8 | (uint8_t)text[i];
    return native && bits <= INT64_MAX ? zl_int((int64_t)bits)
                                       : zl_string_value(zl_string_format(cx, "%" PRIu64, bits));
}

zl_value zl_mysql_column(zl_context *cx, const zl_mysql_result *result, uint32_t column) {
    if (result->rows && result->position)
        return zl_retain(result->rows->values[(result->position - 1) * result->count + column]);
    if (!result->row || !result->row[column]) return zl_null();
    return field_value(cx, &result->fields[column], result->row[column], result->lengths[column],
                       result->link->native_numbers);
}

static void close_statement_handle(void *data) {
    zl_mysql_statement *statement = data;
    // Closing has no answer, so it can pass a query that awaits one, which the library would otherwise throw away.
    bool awaits = zl_mysql_is_awaiting(statement->link);
    if (awaits) statement->link->handle->status = MYSQL_STATUS_READY;
    mysql_stmt_close(statement->handle);
    if (awaits) statement->link->handle->status = MYSQL_STATUS_QUERY_SENT;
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
    if (!failed) zl_mysql_tally_answer(cx, statement->link, mysql_stmt_field_count(statement->handle));
    return !failed;
}

// Room for a number or a date as text; longer columns are fetched once their length is known.
enum { SHORT_COLUMN = 384 };

typedef struct column_buffer {
    unsigned long length;
    my_bool is_null;
    char bytes[SHORT_COLUMN];
} column_buffer;

static zl_value fetched_value(zl_context *cx, MYSQL_STMT *handle, const MYSQL_FIELD *field, const column_buffer *buffer,
                              uint32_t column) {
    if (buffer->is_null) return zl_null();
    if (field->type == MYSQL_TYPE_DOUBLE)
        return zl_float(*(const double *)memcpy(&(double){0}, buffer->bytes, sizeof(double)));
    if (buffer->length < SHORT_COLUMN) return field_value(cx, field, buffer->bytes, buffer->length, true);
    zl_string *text = zl_string_alloc(cx, buffer->length, 1);
    mysql_stmt_fetch_column(
        handle, &(MYSQL_BIND){.buffer_type = MYSQL_TYPE_BLOB, .buffer = text->bytes, .buffer_length = text->length},
        column, 0);
    return zl_string_value(text);
}

static bool read_rows(zl_context *cx, MYSQL_STMT *handle, zl_mysql_result *result) {
    MYSQL_BIND *binds = zl_alloc_zeroed(cx, result->count * sizeof *binds);
    column_buffer *buffers = zl_alloc(cx, result->count * sizeof *buffers);
    for (uint32_t i = 0; i < result->count; i++) {
        enum enum_field_types type =
            result->fields[i].type == MYSQL_TYPE_DOUBLE ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_STRING;
        binds[i] = (MYSQL_BIND){.buffer_type = type,
                                .buffer = buffers[i].bytes,
                                .buffer_length = SHORT_COLUMN,
                                .length = &buffers[i].length,
                                .is_null = &buffers[i].is_null};
    }
    int status = mysql_stmt_bind_result(handle, binds) || mysql_stmt_store_result(handle);
    while (status != 1 && (status = mysql_stmt_fetch(handle)) != 1 && status != MYSQL_NO_DATA) {
        for (uint32_t i = 0; i < result->count; i++)
            zl_array_push(cx, result->rows, fetched_value(cx, handle, &result->fields[i], &buffers[i], i));
    }
    zl_mysql_tally(cx, result->link, ZL_MYSQL_PREPARED_SETS, 1);
    zl_mysql_tally(cx, result->link, ZL_MYSQL_PREPARED_ROWS, (int64_t)zl_mysql_row_count(result));
    if (status == MYSQL_NO_DATA && !mysql_stmt_more_results(handle)) mysql_stmt_free_result(handle);
    zl_free(cx, buffers);
    zl_free(cx, binds);
    return status == MYSQL_NO_DATA;
}

zl_mysql_result *zl_mysql_statement_result(zl_context *cx, zl_mysql_statement *statement, bool with_rows) {
    uint32_t count = mysql_stmt_field_count(statement->handle);
    if (count == 0 || !mariadb_stmt_fetch_fields(statement->handle)) return NULL;
    zl_mysql_result *result = new_result(cx, statement->link, true);
    describe(cx, result, mariadb_stmt_fetch_fields(statement->handle), count);
    result->rows = zl_array_new(cx, count);
    if (!with_rows || read_rows(cx, statement->handle, result)) return result;
    zl_mysql_free_result(cx, result);
    return NULL;
}
