// Reading results.
#include "ext/pgsql/pgsql.h"
#include "ext/standard/row_object.h"

#include <stdlib.h>

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class PgSql\Result handlers(result_handlers)

typedef struct result {
    zl_pg_result held;
    zl_object *connection;
    zl_columns columns;
    int64_t next_row;
} result;

zl_pg_result *zl_pg_result_in(zl_object *object) {
    return &ZL_DATA(result, object)->held;
}

zl_object *zl_pg_result_object(zl_context *cx, zl_object *connection, PGresult *handle) {
    if (!handle) return NULL;
    zl_object *object = zl_object_allocate(cx, ZL_CLASS(cx, PgSql_Result), NULL);
    zl_pg_hold(cx, zl_pg_result_in(object), handle);
    ZL_DATA(result, object)->connection = zl_object_retain(connection);
    return object;
}

static void release_result(zl_context *cx, zl_object *object) {
    result *self = ZL_DATA(result, object);
    zl_pg_hold(cx, &self->held, NULL);
    zl_columns_release(cx, &self->columns);
    if (self->connection) zl_object_release(cx, self->connection);
    *self = (result){0};
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct PgSql\\Result, use a dedicated function instead");
}

static const zl_object_handlers result_handlers = {
    .data_size = sizeof(result), .release = release_result, .refuse_new = refuse_new};

// libpq's functions take the NULL that this gives after an Error.
static PGresult *handle_of(zl_context *cx, zl_object *object) {
    PGresult *handle = zl_pg_result_in(object)->handle;
    if (!handle && !cx->exception) zl_throw(cx, ZL_ERROR, "PostgreSQL result has already been closed");
    return handle;
}

//@ function pg_free_result(PgSql\Result $result): bool
//@ #[Deprecated(since: '8.0', message: 'use pg_free_result() instead')]
//@     function pg_freeresult(PgSql\Result $result): bool
static bool free_result(zl_context *cx, zl_object *object) {
    if (handle_of(cx, object)) release_result(cx, object);
    return true;
}

//@ function pg_num_rows(PgSql\Result $result): int
//@ #[Deprecated(since: '8.0', message: 'use pg_num_rows() instead')]
//@     function pg_numrows(PgSql\Result $result): int
static int64_t get_num_rows(zl_context *cx, zl_object *object) {
    PGresult *handle = handle_of(cx, object);
    return handle ? PQntuples(handle) : 0;
}

//@ function pg_num_fields(PgSql\Result $result): int
//@ #[Deprecated(since: '8.0', message: 'use pg_num_fields() instead')]
//@     function pg_numfields(PgSql\Result $result): int
static int64_t get_num_fields(zl_context *cx, zl_object *object) {
    PGresult *handle = handle_of(cx, object);
    return handle ? PQnfields(handle) : 0;
}

//@ function pg_affected_rows(PgSql\Result $result): int
//@ #[Deprecated(since: '8.0', message: 'use pg_affected_rows() instead')]
//@     function pg_cmdtuples(PgSql\Result $result): int
static int64_t get_affected_rows(zl_context *cx, zl_object *object) {
    PGresult *handle = handle_of(cx, object);
    return handle ? strtoll(PQcmdTuples(handle), NULL, 10) : 0;
}

//@ function pg_result_memory_size(PgSql\Result $result): int
static int64_t get_result_memory_size(zl_context *cx, zl_object *object) {
    PGresult *handle = handle_of(cx, object);
    return handle ? (int64_t)PQresultMemorySize(handle) : 0;
}

//@ function pg_last_oid(PgSql\Result $result): string|int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_last_oid() instead')]
//@     function pg_getlastoid(PgSql\Result $result): string|int|false
static zl_value last_oid(zl_context *cx, zl_object *object) {
    Oid oid = PQoidValue(handle_of(cx, object));
    return oid == InvalidOid ? zl_bool(false) : zl_int(oid);
}

//@ function pg_result_status(PgSql\Result $result, int $mode = PGSQL_STATUS_LONG): string|int
static zl_value status(zl_context *cx, zl_object *object, int64_t mode) {
    if (mode != 1 && mode != 2)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either PGSQL_STATUS_LONG or PGSQL_STATUS_STRING");
    PGresult *handle = handle_of(cx, object);
    return mode == 1 ? zl_int(PQresultStatus(handle))
                     : zl_string_value(zl_string_from_c(cx, PQcmdStatus(handle) ?: ""));
}

//@ function pg_result_error(PgSql\Result $result): string|false
static zl_string *error_message(zl_context *cx, zl_object *object) {
    const PGresult *handle = zl_pg_result_in(object)->handle;
    return handle ? zl_string_from_c(cx, PQresultErrorMessage(handle)) : NULL;
}

//@ function pg_result_error_field(PgSql\Result $result, int $field_code): string|false|null
static zl_value error_field(zl_context *cx, zl_object *object, int64_t code) {
    const char *text = PQresultErrorField(zl_pg_result_in(object)->handle, (int)code);
    return text ? zl_string_value(zl_string_from_c(cx, text)) : zl_null();
}

// -1 after an error.
static int field_number(zl_context *cx, zl_object *object, zl_value field, uint32_t argument) {
    const PGresult *handle = handle_of(cx, object);
    if (!handle) return -1;
    int64_t number = zl_is(field, ZL_STRING) ? PQfnumber(handle, field.string->bytes) : zl_to_int(cx, field);
    if (number >= 0 && number < PQnfields(handle)) return (int)number;
    if (zl_is(field, ZL_STRING)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be a valid field name from this result set");
    } else {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument,
                          number < 0 ? "must be greater than or equal to 0"
                                     : "must be less than the number of fields for this result set");
    }
    return -1;
}

//@ function pg_field_name(PgSql\Result $result, int $field): string
//@ #[Deprecated(since: '8.0', message: 'use pg_field_name() instead')]
//@     function pg_fieldname(PgSql\Result $result, int $field): string
static zl_string *field_name(zl_context *cx, zl_object *object, int64_t field) {
    return field_number(cx, object, zl_int(field), 2) < 0
               ? NULL
               : zl_string_from_c(cx, PQfname(handle_of(cx, object), (int)field));
}

//@ function pg_field_size(PgSql\Result $result, int $field): int
//@ #[Deprecated(since: '8.0', message: 'use pg_field_size() instead')]
//@     function pg_fieldsize(PgSql\Result $result, int $field): int
static int64_t field_size(zl_context *cx, zl_object *object, int64_t field) {
    return field_number(cx, object, zl_int(field), 2) < 0 ? 0 : PQfsize(handle_of(cx, object), (int)field);
}

//@ function pg_field_type_oid(PgSql\Result $result, int $field): string|int
static zl_value field_type_oid(zl_context *cx, zl_object *object, int64_t field) {
    return zl_int(field_number(cx, object, zl_int(field), 2) < 0 ? 0 : PQftype(handle_of(cx, object), (int)field));
}

//@ function pg_field_type(PgSql\Result $result, int $field): string
//@ #[Deprecated(since: '8.0', message: 'use pg_field_type() instead')]
//@     function pg_fieldtype(PgSql\Result $result, int $field): string
static zl_string *field_type(zl_context *cx, zl_object *object, int64_t field) {
    Oid oid = (Oid)field_type_oid(cx, object, field).integer;
    zl_object *connection = ZL_DATA(result, object)->connection;
    if (!zl_pg_handle_of(cx, connection)) return NULL;
    return zl_pg_type_name(cx, zl_pg_link_in(connection), oid) ?: zl_empty_string();
}

//@ function pg_field_table(PgSql\Result $result, int $field, bool $oid_only = false): string|int|false
static zl_value field_table(zl_context *cx, zl_object *object, int64_t field, bool as_oid) {
    Oid oid = field_number(cx, object, zl_int(field), 2) < 0 ? InvalidOid : PQftable(handle_of(cx, object), (int)field);
    if (oid != InvalidOid && as_oid) return zl_int(oid);
    PGconn *link = zl_pg_handle_of(cx, ZL_DATA(result, object)->connection);
    zl_string *name = link ? zl_pg_table_name(cx, link, oid) : NULL;
    return name ? zl_string_value(name) : zl_bool(false);
}

//@ function pg_field_num(PgSql\Result $result, string $field): int
//@ #[Deprecated(since: '8.0', message: 'use pg_field_num() instead')]
//@     function pg_fieldnum(PgSql\Result $result, string $field): int
static int64_t find_field(zl_context *cx, zl_object *object, zl_string *name) {
    return PQfnumber(handle_of(cx, object), name->bytes);
}

//@ function pg_result_seek(PgSql\Result $result, int $row): bool
static bool seek_row(zl_context *cx, zl_object *object, int64_t row) {
    bool exists = row < PQntuples(handle_of(cx, object)) && row >= 0;
    if (exists) ZL_DATA(result, object)->next_row = row;
    return exists;
}

// The given row, or else the next one; -1 if there is none.
static int choose_row(zl_context *cx, zl_object *object, zl_optional_int row, bool advances) {
    result *self = ZL_DATA(result, object);
    if (row.present && row.value < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    int count = PQntuples(handle_of(cx, object));
    int64_t number = row.present ? row.value : self->next_row;
    if (cx->exception) return -1;
    if (number >= count && row.present)
        zl_warn(cx, "Unable to jump to row %" PRId64 " on PostgreSQL result index %u", number, object->handle);
    if (number >= count) return -1;
    self->next_row = number + advances;
    return (int)number;
}

static zl_value cell_value(zl_context *cx, const PGresult *handle, int row, int field) {
    size_t length = (size_t)PQgetlength(handle, row, field);
    if (length == 0 && PQgetisnull(handle, row, field)) return zl_null();
    return zl_text_value(cx, PQgetvalue(handle, row, field), length);
}

// For functions of a row, which may be left out, and a field.
static bool choose_cell(zl_context *cx, zl_object *object, zl_value row, zl_value field, bool advances, int cell[2]) {
    bool has_row = zl_is_defined(field) && !zl_is(row, ZL_NULL);
    cell[0] =
        choose_row(cx, object, (zl_optional_int){has_row ? zl_to_int(cx, row) : 0, has_row}, advances && !has_row);
    cell[1] =
        cell[0] < 0 ? -1 : field_number(cx, object, zl_is_defined(field) ? field : row, cx->frame->argument_count);
    return cell[1] >= 0;
}

//@ function pg_fetch_result(PgSql\Result $result, $row, string|int $field = UNKNOWN): string|false|null
//@ #[Deprecated(since: '8.0', message: 'use pg_fetch_result() instead')]
//@     function pg_result(PgSql\Result $result, $row, string|int $field = UNKNOWN): string|false|null
static zl_value fetch_cell(zl_context *cx, zl_object *object, zl_value row, zl_value field) {
    int cell[2];
    return choose_cell(cx, object, row, field, true, cell) ? cell_value(cx, handle_of(cx, object), cell[0], cell[1])
                                                           : zl_bool(false);
}

//@ function pg_field_prtlen(PgSql\Result $result, $row, string|int $field = UNKNOWN): int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_field_prtlen() instead')]
//@     function pg_fieldprtlen(PgSql\Result $result, $row, string|int $field = UNKNOWN): int|false
static zl_value cell_length(zl_context *cx, zl_object *object, zl_value row, zl_value field) {
    int cell[2];
    return choose_cell(cx, object, row, field, false, cell)
               ? zl_int(PQgetlength(handle_of(cx, object), cell[0], cell[1]))
               : zl_bool(false);
}

//@ function pg_field_is_null(PgSql\Result $result, $row, string|int $field = UNKNOWN): int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_field_is_null() instead')]
//@     function pg_fieldisnull(PgSql\Result $result, $row, string|int $field = UNKNOWN): int|false
static zl_value cell_is_null(zl_context *cx, zl_object *object, zl_value row, zl_value field) {
    int cell[2];
    return choose_cell(cx, object, row, field, false, cell)
               ? zl_int(PQgetisnull(handle_of(cx, object), cell[0], cell[1]))
               : zl_bool(false);
}

typedef struct place {
    const PGresult *handle;
    int row;
} place;

static zl_value read_column(zl_context *cx, const void *source, uint32_t column) {
    const place *at = source;
    return cell_value(cx, at->handle, at->row, (int)column);
}

static const char *column_name(const void *handle, uint32_t column) {
    return PQfname(handle, (int)column);
}

static zl_array *row_at(zl_context *cx, result *self, int number, int64_t mode) {
    const PGresult *handle = self->held.handle;
    if (!self->columns.names) zl_columns_describe(cx, &self->columns, (uint32_t)PQnfields(handle), column_name, handle);
    return zl_row(cx, &self->columns, mode, read_column, &(place){handle, number});
}

static bool check_mode(zl_context *cx, int64_t mode, uint32_t argument) {
    if (mode < ZL_ROW_BY_NAME || mode > ZL_ROW_BOTH)
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be one of PGSQL_ASSOC, PGSQL_NUM, or PGSQL_BOTH");
    return !cx->exception;
}

//@ function pg_fetch_array(PgSql\Result $result, ?int $row = null, int $mode = PGSQL_BOTH): array|false
static zl_array *fetch_array(zl_context *cx, zl_object *object, zl_optional_int row, int64_t mode) {
    int number = check_mode(cx, mode, 3) ? choose_row(cx, object, row, true) : -1;
    return number < 0 ? NULL : row_at(cx, ZL_DATA(result, object), number, mode);
}

//@ function pg_fetch_row(PgSql\Result $result, ?int $row = null, int $mode = PGSQL_NUM): array|false
static zl_array *fetch_row(zl_context *cx, zl_object *object, zl_optional_int row, int64_t mode) {
    return fetch_array(cx, object, row, mode);
}

//@ function pg_fetch_assoc(PgSql\Result $result, ?int $row = null): array|false
static zl_array *fetch_by_name(zl_context *cx, zl_object *object, zl_optional_int row) {
    return fetch_array(cx, object, row, ZL_ROW_BY_NAME);
}

//@ function pg_fetch_object(PgSql\Result $result, ?int $row = null, string $class = "stdClass", array
//@     $constructor_args = []): object|false
static zl_object *fetch_object(zl_context *cx, zl_object *object, zl_optional_int row, zl_string *name,
                               zl_array *arguments) {
    const zl_class *class = zl_row_class(cx, name, arguments, 3);
    zl_array *properties = class ? fetch_by_name(cx, object, row) : NULL;
    return properties ? zl_row_object(cx, class, properties, arguments) : NULL;
}

//@ function pg_fetch_all(PgSql\Result $result, int $mode = PGSQL_ASSOC): array
zl_array *zl_pg_all_rows(zl_context *cx, zl_object *object, int64_t mode) {
    int count = check_mode(cx, mode, 2) ? PQntuples(handle_of(cx, object)) : 0;
    zl_array *rows = zl_array_new(cx, (uint32_t)count);
    if (mode == ZL_ROW_BOTH) mode |= ZL_ROW_NAME_FIRST;
    for (int i = 0; i < count; i++)
        zl_array_push(cx, rows, zl_array_value(row_at(cx, ZL_DATA(result, object), i, mode)));
    return rows;
}

//@ function pg_fetch_all_columns(PgSql\Result $result, int $field = 0): array
static zl_array *fetch_column(zl_context *cx, zl_object *object, int64_t field) {
    int count = field_number(cx, object, zl_int(field), 2) < 0 ? 0 : PQntuples(handle_of(cx, object));
    zl_array *values = zl_array_new(cx, (uint32_t)count);
    for (int i = 0; i < count; i++)
        zl_array_push(cx, values, cell_value(cx, handle_of(cx, object), i, (int)field));
    return values;
}
