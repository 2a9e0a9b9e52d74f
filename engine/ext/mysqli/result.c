// The mysqli_result class.
#include "ext/mysqli/mysqli.h"
#include "ext/standard/row_object.h"

//@ #[NotSerializable] #[NotCloneable] class mysqli_result implements IteratorAggregate handlers(result_handlers)
//@ public int mysqli_result::$current_field
//@ public int mysqli_result::$field_count
//@ public ?array mysqli_result::$lengths
//@ public string|int mysqli_result::$num_rows
//@ public int mysqli_result::$type

typedef struct holder {
    zl_mysql_result *result; // NULL once freed.
    uint32_t next_field;
} holder;

zl_object *zl_mysqli_result_object(zl_context *cx, zl_mysql_result *result) {
    zl_object *object = result ? zl_object_new(cx, ZL_CLASS(cx, mysqli_result)) : NULL;
    if (object) ZL_DATA(holder, object)->result = result;
    return object;
}

static zl_mysql_result *result_of(zl_context *cx, zl_object *self) {
    zl_mysql_result *result = ZL_DATA(holder, self)->result;
    if (!result) zl_mysqli_throw_closed(cx, self);
    return result;
}

static void release_result(zl_context *cx, zl_object *self) {
    zl_mysql_free_result(cx, ZL_DATA(holder, self)->result);
    ZL_DATA(holder, self)->result = NULL;
}

//@ function mysqli_result::__construct(mysqli $mysql, int $result_mode = MYSQLI_STORE_RESULT)
static void construct(zl_context *cx, zl_object *self, zl_object *connection, int64_t mode) {
    zl_mysql *link = zl_mysqli_link_of(cx, connection);
    release_result(cx, self);
    if (link) ZL_DATA(holder, self)->result = zl_mysql_take_result(cx, link, mode == 0);
    if (link) zl_mysqli_report(cx, zl_mysql_link_error(link));
}

//@ function mysqli_free_result(mysqli_result $result): void
//@ function mysqli_result::free_result(): ~void
//@ function mysqli_result::free(): ~void
//@ function mysqli_result::close(): ~void
static void free_result(zl_context *cx, zl_object *self) {
    if (result_of(cx, self)) release_result(cx, self);
}

// Gives the result if it moved to a row; else sets `*instead` to null at the end, or to false on an error.
static zl_mysql_result *advance(zl_context *cx, zl_object *self, zl_value *instead) {
    zl_mysql_result *result = result_of(cx, self);
    if (result && zl_mysql_next_row(result)) return result;
    zl_mysql_error error = zl_mysql_link_error(result && !result->buffered ? result->link : NULL);
    *instead = error.code ? zl_bool(zl_mysqli_report(cx, error)) : zl_null();
    return NULL;
}

static zl_value read_column(zl_context *cx, const void *result, uint32_t column) {
    return zl_mysql_column(cx, result, column);
}

//@ function mysqli_fetch_array(mysqli_result $result, int $mode = MYSQLI_BOTH): array|false|null
//@ function mysqli_result::fetch_array(int $mode = MYSQLI_BOTH): ~array|false|null
static zl_value fetch_array(zl_context *cx, zl_object *self, int64_t mode) {
    zl_value instead = zl_undefined();
    if (mode < ZL_ROW_BY_NAME || mode > ZL_ROW_BOTH)
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          "must be one of MYSQLI_NUM, MYSQLI_ASSOC, or MYSQLI_BOTH");
    zl_mysql_result *result = cx->exception ? NULL : advance(cx, self, &instead);
    return result ? zl_array_value(zl_row(cx, zl_mysql_columns(cx, result), mode, read_column, result)) : instead;
}

//@ function mysqli_fetch_assoc(mysqli_result $result): array|false|null
//@ function mysqli_result::fetch_assoc(): ~array|false|null
static zl_value fetch_by_name(zl_context *cx, zl_object *self) {
    return fetch_array(cx, self, ZL_ROW_BY_NAME);
}

//@ function mysqli_fetch_row(mysqli_result $result): array|false|null
//@ function mysqli_result::fetch_row(): ~array|false|null
static zl_value fetch_by_number(zl_context *cx, zl_object *self) {
    return fetch_array(cx, self, ZL_ROW_BY_NUMBER);
}

//@ function mysqli_fetch_all(mysqli_result $result, int $mode = MYSQLI_NUM): array
//@ function mysqli_result::fetch_all(int $mode = MYSQLI_NUM): ~array
static zl_array *fetch_all(zl_context *cx, zl_object *self, int64_t mode) {
    zl_array *rows = zl_array_new(cx, 8);
    for (zl_value row; zl_is(row = fetch_array(cx, self, mode), ZL_ARRAY);)
        zl_array_push(cx, rows, row);
    return rows;
}

//@ function mysqli_fetch_column(mysqli_result $result, int $column = 0): string|int|float|false|null
//@ function mysqli_result::fetch_column(int $column = 0): string|int|float|false|null
static zl_value fetch_column(zl_context *cx, zl_object *self, int64_t column) {
    const zl_mysql_result *result = result_of(cx, self);
    if (result && (column < 0 || column >= result->count)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          column < 0 ? "must be greater than or equal to 0"
                                     : "must be less than the number of fields for this result set");
    }
    zl_value instead;
    return !cx->exception && advance(cx, self, &instead) ? zl_mysql_column(cx, result, (uint32_t)column)
                                                         : zl_bool(false);
}

//@ function mysqli_fetch_object(mysqli_result $result, string $class = "stdClass", array $constructor_args = []):
//@     object|false|null
//@ function mysqli_result::fetch_object(string $class = "stdClass", array $constructor_args = []): ~object|false|null
static zl_value fetch_object(zl_context *cx, zl_object *self, zl_string *name, zl_array *arguments) {
    const zl_class *class = zl_row_class(cx, name, arguments, zl_mysqli_first_argument(cx));
    zl_value row = class ? fetch_by_name(cx, self) : zl_undefined();
    if (!zl_is(row, ZL_ARRAY)) return row;
    zl_object *object = zl_row_object(cx, class, row.array, arguments);
    return object ? zl_object_value(object) : zl_undefined();
}

static zl_value describe_field(zl_context *cx, const MYSQL_FIELD *field) {
    const struct {
        zl_string *name;
        const char *text;
        int64_t number;
    } facts[] = {
        {ZL_STR("name"), field->name},
        {ZL_STR("orgname"), field->org_name},
        {ZL_STR("table"), field->table},
        {ZL_STR("orgtable"), field->org_table},
        {ZL_STR("def"), ""},
        {ZL_STR("db"), field->db},
        {ZL_STR("catalog"), "def"},
        {ZL_STR("max_length")},
        {ZL_STR("length"), .number = (int64_t)field->length},
        {ZL_STR("charsetnr"), .number = field->charsetnr},
        {ZL_STR("flags"), .number = field->flags & ~(field->type == MYSQL_TYPE_NEWDECIMAL ? NUM_FLAG : 0U)},
        {ZL_STR("type"), .number = field->type},
        {ZL_STR("decimals"), .number = field->decimals},
    };
    zl_array *properties = zl_array_new_map(cx, ZL_COUNT_OF(facts));
    for (size_t i = 0; i < ZL_COUNT_OF(facts); i++)
        zl_array_set(cx, properties, facts[i].name,
                     facts[i].text ? zl_string_value(zl_string_from_c(cx, facts[i].text)) : zl_int(facts[i].number));
    return zl_object_value(zl_row_object(cx, ZL_CLASS(cx, stdClass), properties, NULL));
}

//@ function mysqli_fetch_field(mysqli_result $result): object|false
//@ function mysqli_result::fetch_field(): ~object|false
static zl_object *fetch_field(zl_context *cx, zl_object *self) {
    const zl_mysql_result *result = result_of(cx, self);
    uint32_t *next = &ZL_DATA(holder, self)->next_field;
    return result && *next < result->count ? describe_field(cx, &result->fields[(*next)++]).object : NULL;
}

//@ function mysqli_fetch_fields(mysqli_result $result): array
//@ function mysqli_result::fetch_fields(): ~array
static zl_array *fetch_fields(zl_context *cx, zl_object *self) {
    const zl_mysql_result *result = result_of(cx, self);
    zl_array *fields = zl_array_new(cx, result ? result->count : 0);
    for (uint32_t i = 0; result && i < result->count; i++)
        zl_array_push(cx, fields, describe_field(cx, &result->fields[i]));
    return fields;
}

static bool has_field(zl_context *cx, zl_object *self, int64_t index) {
    const zl_mysql_result *result = result_of(cx, self);
    if (result && (index < 0 || index >= result->count)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          index < 0 ? "must be greater than or equal to 0"
                                    : "must be less than the number of fields for this result set");
    }
    return !cx->exception;
}

//@ function mysqli_fetch_field_direct(mysqli_result $result, int $index): object|false
//@ function mysqli_result::fetch_field_direct(int $index): ~object|false
static zl_object *fetch_field_at(zl_context *cx, zl_object *self, int64_t index) {
    return has_field(cx, self, index) ? describe_field(cx, &result_of(cx, self)->fields[index]).object : NULL;
}

//@ function mysqli_field_seek(mysqli_result $result, int $index): true
//@ function mysqli_result::field_seek(int $index): ~true
static void seek_field(zl_context *cx, zl_object *self, int64_t index) {
    if (has_field(cx, self, index)) ZL_DATA(holder, self)->next_field = (uint32_t)index;
}

//@ function mysqli_field_tell(mysqli_result $result): int
static int64_t next_field(zl_context *cx, zl_object *self) {
    return result_of(cx, self) ? ZL_DATA(holder, self)->next_field : 0;
}

//@ function mysqli_data_seek(mysqli_result $result, int $offset): bool
//@ function mysqli_result::data_seek(int $offset): ~bool
static bool seek_row(zl_context *cx, zl_object *self, int64_t row) {
    if (row < 0)
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must be greater than or equal to 0");
    zl_mysql_result *result = cx->exception ? NULL : result_of(cx, self);
    if (result && !result->buffered)
        zl_throw(cx, ZL_ERROR, "mysqli_result::data_seek() cannot be used in MYSQLI_USE_RESULT mode");
    if (!result || cx->exception || (uint64_t)row >= result->row_count) return false;
    zl_mysql_seek(result, (uint64_t)row);
    return true;
}

//@ function mysqli_fetch_lengths(mysqli_result $result): array|false
static zl_array *fetch_lengths(zl_context *cx, zl_object *self) {
    const zl_mysql_result *result = result_of(cx, self);
    if (!result || !result->row) return NULL;
    zl_array *lengths = zl_array_new(cx, result->count);
    for (uint32_t i = 0; i < result->count; i++)
        zl_array_push(cx, lengths, zl_int((int64_t)result->lengths[i]));
    return lengths;
}

//@ function mysqli_num_fields(mysqli_result $result): int
static int64_t field_count(zl_context *cx, zl_object *self) {
    const zl_mysql_result *result = result_of(cx, self);
    return result ? result->count : 0;
}

//@ function mysqli_num_rows(mysqli_result $result): string|int
static zl_value row_count(zl_context *cx, zl_object *self) {
    const zl_mysql_result *result = result_of(cx, self);
    return result ? zl_mysql_count(cx, result->row_count) : zl_undefined();
}

typedef struct walk {
    zl_value row;
    int64_t number;
} walk;

static void walk_next(zl_context *cx, zl_object *self, void *state) {
    zl_replace(cx, &((walk *)state)->row, fetch_by_name(cx, self));
    ((walk *)state)->number++;
}

static void walk_rewind(zl_context *cx, zl_object *self, void *state) {
    zl_mysql_result *result = result_of(cx, self);
    if (result && result->buffered) zl_mysql_seek(result, 0);
    ((walk *)state)->number = -1;
    walk_next(cx, self, state);
}

static bool walk_valid(zl_context *cx, zl_object *self, void *state) {
    return zl_is(((walk *)state)->row, ZL_ARRAY);
}

static zl_value walk_current(zl_context *cx, zl_object *self, void *state) {
    return walk_valid(cx, self, state) ? zl_retain(((walk *)state)->row) : zl_null();
}

static zl_value walk_key(zl_context *cx, zl_object *self, void *state) {
    return zl_int(((walk *)state)->number);
}

static void walk_release(zl_context *cx, void *state) {
    zl_release(cx, ((walk *)state)->row);
}

//@ function mysqli_result::getIterator(): Iterator
static zl_object *get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration rows = {sizeof(walk), walk_rewind, walk_valid,  walk_current,
                                      walk_key,     walk_next,   walk_release};
    return zl_internal_iterator_new(cx, self, &rows);
}

static zl_value read_result(zl_context *cx, zl_object *self, zl_string *name, zl_access access) {
    const zl_mysql_result *result = access == ZL_ACCESS_QUIET ? ZL_DATA(holder, self)->result : result_of(cx, self);
    if (!result) return zl_null();
    if (zl_string_is(name, "num_rows")) return row_count(cx, self);
    if (zl_string_is(name, "field_count")) return zl_int(result->count);
    if (zl_string_is(name, "current_field")) return zl_int(next_field(cx, self));
    if (zl_string_is(name, "type")) return zl_int(!result->buffered);
    return result->row ? zl_array_value(fetch_lengths(cx, self)) : zl_null();
}

static const zl_object_handlers result_handlers = {
    .data_size = sizeof(holder), .release = release_result, .read_property = read_result, ZL_MYSQLI_PROPERTY_HANDLERS};
