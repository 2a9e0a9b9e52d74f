// How mysqli reports errors, and the read-only properties through which its objects show their state.
#include "ext/mysqli/mysqli.h"

//@ final class mysqli_sql_exception extends RuntimeException
//@ protected string mysqli_sql_exception::$sqlstate = "00000"
//@ #[NotCloneable] final class mysqli_driver handlers(driver_handlers)
//@ public string mysqli_driver::$client_info
//@ public int mysqli_driver::$client_version
//@ public int mysqli_driver::$report_mode = 0

enum { STATE_SLOT = ZL_THROWABLE_PREVIOUS + 1, DEFAULT_MODE = ZL_MYSQLI_REPORT_ERROR | ZL_MYSQLI_REPORT_STRICT };

//@ state
typedef struct mysqli_reporting {
    int64_t changed_modes; // The bits that differ from the default.
    int64_t connect_code;
    zl_string *connect_message;
} mysqli_reporting;

static int64_t report_mode(zl_context *cx) {
    return ZL_STATE(cx, mysqli_reporting)->changed_modes ^ DEFAULT_MODE;
}

//@ function mysqli_report(int $flags): true
static void set_report_mode(zl_context *cx, int64_t mode) {
    ZL_STATE(cx, mysqli_reporting)->changed_modes = mode ^ DEFAULT_MODE;
}

//@ function mysqli_sql_exception::getSqlState(): string
static zl_string *exception_state(zl_context *cx, zl_object *self) {
    return zl_to_string(cx, zl_deref(self->slots[STATE_SLOT]));
}

static void announce(zl_context *cx, zl_mysql_error error) {
    if (!(report_mode(cx) & ZL_MYSQLI_REPORT_STRICT)) {
        zl_warn(cx, "(%s/%u): %s", error.state, error.code, error.message);
        return;
    }
    zl_string *message = zl_string_from_c(cx, error.message);
    zl_object *exception = zl_exception_new(cx, ZL_CLASS(cx, mysqli_sql_exception), message, error.code);
    zl_replace(cx, &exception->slots[STATE_SLOT], zl_string_value(zl_string_from_c(cx, error.state)));
    zl_string_release(cx, message);
    zl_throw_object(cx, exception);
}

bool zl_mysqli_report(zl_context *cx, zl_mysql_error error) {
    if (error.code && report_mode(cx) & ZL_MYSQLI_REPORT_ERROR) announce(cx, error);
    return false;
}

bool zl_mysqli_report_connection(zl_context *cx, zl_mysql_error error) {
    mysqli_reporting *state = ZL_STATE(cx, mysqli_reporting);
    zl_string_release(cx, state->connect_message);
    state->connect_code = error.code;
    state->connect_message = error.code ? zl_string_from_c(cx, error.message) : NULL;
    if (error.code) announce(cx, error);
    return false;
}

//@ function mysqli_connect_errno(): int
int64_t zl_mysqli_connect_errno(zl_context *cx) {
    return ZL_STATE(cx, mysqli_reporting)->connect_code;
}

//@ function mysqli_connect_error(): ?string
zl_string *zl_mysqli_connect_error(zl_context *cx) {
    zl_string *message = ZL_STATE(cx, mysqli_reporting)->connect_message;
    return message ? zl_string_retain(message) : NULL;
}

void zl_mysqli_report_index(zl_context *cx, const zl_mysql *link, const zl_string *query) {
    unsigned status = link->handle ? link->handle->server_status : 0;
    if (!(status & (SERVER_QUERY_NO_GOOD_INDEX_USED | SERVER_QUERY_NO_INDEX_USED))) return;
    if (!(report_mode(cx) & ZL_MYSQLI_REPORT_INDEX)) return;
    zl_string *message = zl_string_format(cx, "%s index used in query/prepared statement %s",
                                          status & SERVER_QUERY_NO_GOOD_INDEX_USED ? "Bad" : "No", query->bytes);
    announce(cx, (zl_mysql_error){0, "00000", message->bytes});
    zl_string_release(cx, message);
}

zl_array *zl_mysqli_error_list(zl_context *cx, zl_mysql_error error) {
    zl_array *list = zl_array_new(cx, 1);
    if (!error.code) return list;
    zl_array *entry = zl_array_new_map(cx, 3);
    zl_array_set(cx, entry, ZL_STR("errno"), zl_int(error.code));
    zl_array_set(cx, entry, ZL_STR("sqlstate"), zl_string_value(zl_string_from_c(cx, error.state)));
    zl_array_set(cx, entry, ZL_STR("error"), zl_string_value(zl_string_from_c(cx, error.message)));
    zl_array_push(cx, list, zl_array_value(entry));
    return list;
}

zl_value zl_mysqli_error_property(zl_context *cx, zl_mysql_error error, const zl_string *name) {
    if (zl_string_is(name, "errno")) return zl_int(error.code);
    if (zl_string_is(name, "error")) return zl_string_value(zl_string_from_c(cx, error.message));
    if (zl_string_is(name, "sqlstate")) return zl_string_value(zl_string_from_c(cx, error.state));
    return zl_string_is(name, "error_list") ? zl_array_value(zl_mysqli_error_list(cx, error)) : zl_undefined();
}

void zl_mysqli_throw_closed(zl_context *cx, const zl_object *object) {
    zl_throw(cx, ZL_ERROR, "%s object is already closed", object->class->name->bytes);
}

static const zl_class *built_in_class(const zl_object *object) {
    const zl_class *class = object->class;
    while (class->parent)
        class = class->parent;
    return class;
}

bool zl_mysqli_handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return zl_table_find(&built_in_class(object)->properties, name) != NULL;
}

void zl_mysqli_write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot write read-only property %s::$%s", object->class->name->bytes, name->bytes);
}

bool zl_mysqli_has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    zl_value value = object->class->handlers->read_property(cx, object, name, ZL_ACCESS_QUIET);
    bool present = presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, value)
                                                     : presence == ZL_PRESENCE_EXISTS || zl_kind_of(value) > ZL_NULL;
    zl_release(cx, value);
    return present;
}

zl_array *zl_mysqli_list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    const zl_class *class = built_in_class(object);
    zl_array *properties = zl_array_new_map(cx, class->slot_count);
    for (uint32_t i = 0; i < class->slot_count; i++) {
        zl_string *name = class->slot_properties[i]->name;
        zl_array_set(cx, properties, name, object->class->handlers->read_property(cx, object, name, ZL_ACCESS_QUIET));
    }
    return properties;
}

static zl_value read_driver(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    if (zl_string_is(name, "report_mode")) return zl_int(report_mode(cx));
    if (zl_string_is(name, "client_version")) return zl_int(ZL_PHP_VERSION_ID);
    return zl_string_value(zl_string_from_c(cx, ZL_MYSQL_CLIENT_INFO));
}

static void write_driver(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    if (zl_string_is(name, "report_mode")) {
        set_report_mode(cx, zl_to_int(cx, value));
    } else {
        zl_mysqli_write_property(cx, object, name, value);
    }
}

static const zl_object_handlers driver_handlers = {
    .handles_property = zl_mysqli_handles_property,
    .read_property = read_driver,
    .write_property = write_driver,
    .has_property = zl_mysqli_has_property,
    .properties = zl_mysqli_list_properties,
};
