// Results, and the values in their rows.
#include "ext/mysqli/client.h"

static char *copy_text(char **free_space, const char *text) {
    char *copy = *free_space;
    *free_space = stpcpy(copy, text ?: "") + 1;
    return copy;
}

// The library's own go away with their statement, or with the last row of an unbuffered result.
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

void zl_mysql_describe(zl_context *cx, zl_mysql_result *result, const MYSQL_FIELD *fields, uint32_t count) {
    result->copied_fields = result->handle && result->buffered ? NULL : copy_fields(cx, fields, count);
    result->fields = result->copied_fields ?: fields;
    result->count = count;
}

static const char *field_name(const void *fields, uint32_t column) {
    return ((const MYSQL_FIELD *)fields)[column].name;
}

zl_columns *zl_mysql_columns(zl_context *cx, zl_mysql_result *result) {
    if (!result->columns.names) zl_columns_describe(cx, &result->columns, result->count, field_name, result->fields);
    return &result->columns;
}

zl_mysql_result *zl_mysql_new_result(zl_context *cx, zl_mysql *link, bool buffered) {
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
    zl_mysql_result *result = zl_mysql_new_result(cx, link, buffered);
    result->handle = buffered ? mysql_store_result(link->handle) : mysql_use_result(link->handle);
    if (!result->handle) {
        zl_mysql_free_result(cx, result);
        return NULL;
    }
    zl_cleanup_register(cx, &result->cleanup, free_handle, result);
    if (!buffered) link->streaming = result;
    zl_mysql_tally(cx, link, buffered ? ZL_MYSQL_BUFFERED_SETS : ZL_MYSQL_UNBUFFERED_SETS, 1);
    result->row_count = mysql_num_rows(result->handle);
    zl_mysql_tally(cx, link, ZL_MYSQL_BUFFERED_ROWS, (int64_t)result->row_count);
    zl_mysql_describe(cx, result, mysql_fetch_fields(result->handle), mysql_num_fields(result->handle));
    return result;
}

void zl_mysql_free_result(zl_context *cx, zl_mysql_result *result) {
    if (!result) return;
    zl_cleanup_run(&result->cleanup);
    zl_mysql_drop_stored_rows(result);
    zl_free(cx, result->cells);
    zl_array_release(cx, result->values);
    zl_columns_release(cx, &result->columns);
    zl_free(cx, result->copied_fields);
    zl_mysql_release(cx, result->link);
    zl_free(cx, result);
}

static bool next_text_row(zl_mysql_result *result) {
    result->row = mysql_fetch_row(result->handle);
    if (result->row) result->lengths = mysql_fetch_lengths(result->handle);
    if (result->row && !result->buffered) result->row_count++;
    if (!result->row && !result->buffered) zl_cleanup_run(&result->cleanup);
    return result->row;
}

bool zl_mysql_next_row(zl_mysql_result *result) {
    bool found = result->handle
                     ? next_text_row(result)
                     : result->position < result->row_count && (!result->statement || zl_mysql_fetch_cells(result));
    result->position += found;
    return found;
}

void zl_mysql_seek(zl_mysql_result *result, uint64_t row) {
    if (result->handle) mysql_data_seek(result->handle, row);
    if (result->statement) mysql_stmt_data_seek(result->statement, zl_min_size(row, result->row_count));
    result->position = row;
    result->row = NULL;
}

bool zl_mysql_is_integer(const MYSQL_FIELD *field) {
    bool is_whole = (field->type >= MYSQL_TYPE_TINY && field->type <= MYSQL_TYPE_LONG) ||
                    field->type == MYSQL_TYPE_INT24 || field->type == MYSQL_TYPE_LONGLONG;
    return is_whole && !(field->flags & ZEROFILL_FLAG);
}

static zl_value integer_value(zl_context *cx, const char *text, size_t length) {
    enum { SAFE_DIGITS = 18 };
    uint64_t digits = 0;
    size_t count = 0;
    for (; count < length && zl_is_digit(text[count]); count++)
        digits = digits * 10 + (uint64_t)(text[count] - '0');
    if (count == length && length <= SAFE_DIGITS) return zl_int((int64_t)digits);
    zl_value number = zl_parse_number(text, length, NULL);
    return number.tag == ZL_INT ? number : zl_text_value(cx, text, length);
}

static zl_value float_value(zl_context *cx, const char *text, size_t length) {
    zl_value number = zl_parse_number(text, length, NULL);
    if (!zl_is_defined(number)) return zl_text_value(cx, text, length);
    return number.tag == ZL_INT ? zl_float((double)number.integer) : number;
}

static zl_value bits_value(zl_context *cx, const char *bytes, size_t length, bool native) {
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits = bits << 8 | (uint8_t)bytes[i];
    return native && bits <= INT64_MAX ? zl_int((int64_t)bits)
                                       : zl_string_value(zl_string_format(cx, "%" PRIu64, bits));
}

zl_value zl_mysql_converted_value(zl_context *cx, const MYSQL_FIELD *field, const char *text, size_t length,
                                  bool native) {
    if (field->type == MYSQL_TYPE_BIT) return bits_value(cx, text, length, native);
    if (field->type == MYSQL_TYPE_FLOAT || field->type == MYSQL_TYPE_DOUBLE) return float_value(cx, text, length);
    return zl_mysql_is_integer(field) ? integer_value(cx, text, length) : zl_text_value(cx, text, length);
}
