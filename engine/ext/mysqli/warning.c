// The mysqli_warning class: a cursor over what SHOW WARNINGS gave.
#include "ext/mysqli/mysqli.h"

//@ #[NotSerializable] #[NotCloneable] final class mysqli_warning handlers(warning_handlers)
//@ public string mysqli_warning::$message
//@ public string mysqli_warning::$sqlstate
//@ public int mysqli_warning::$errno

enum { LEVEL_COLUMN, CODE_COLUMN, MESSAGE_COLUMN, COLUMN_COUNT };

typedef struct warnings {
    zl_mysql_result *result;
} warnings;

zl_object *zl_mysqli_warnings(zl_context *cx, zl_mysql *link) {
    if (!link || !link->handle || !mysql_warning_count(link->handle)) return NULL;
    zl_mysql_result *result =
        zl_mysql_query(cx, link, ZL_STR("SHOW WARNINGS")) ? zl_mysql_take_result(cx, link, true) : NULL;
    if (!result || result->count < COLUMN_COUNT || !zl_mysql_next_row(result)) {
        zl_mysql_free_result(cx, result);
        return NULL;
    }
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, mysqli_warning));
    ZL_DATA(warnings, object)->result = result;
    return object;
}

//@ function mysqli_get_warnings(mysqli $mysql): mysqli_warning|false
//@ function mysqli::get_warnings(): ~mysqli_warning|false
static zl_object *get_warnings(zl_context *cx, zl_object *self) {
    return zl_mysqli_warnings(cx, zl_mysqli_link_of(cx, self));
}

//@ private function mysqli_warning::__construct()
static void construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct mysqli_warning, use mysqli_get_warnings() instead");
}

// It stays on the last one.
//@ function mysqli_warning::next(): bool
static bool next_warning(zl_context *cx, zl_object *self) {
    zl_mysql_result *result = ZL_DATA(warnings, self)->result;
    return result && result->position < result->row_count && zl_mysql_next_row(result);
}

static zl_value read_warning(zl_context *cx, zl_object *self, zl_string *name, zl_access access) {
    const zl_mysql_result *result = ZL_DATA(warnings, self)->result;
    if (!result) return zl_null();
    if (zl_string_is(name, "sqlstate")) return zl_string_value(ZL_STR("HY000"));
    if (zl_string_is(name, "message")) return zl_mysql_column(cx, result, MESSAGE_COLUMN);
    return zl_int(strtol(result->row[CODE_COLUMN] ?: "", NULL, 10));
}

static void release_warning(zl_context *cx, zl_object *self) {
    zl_mysql_free_result(cx, ZL_DATA(warnings, self)->result);
}

static const zl_object_handlers warning_handlers = {.data_size = sizeof(warnings),
                                                    .release = release_warning,
                                                    .read_property = read_warning,
                                                    ZL_MYSQLI_PROPERTY_HANDLERS};
