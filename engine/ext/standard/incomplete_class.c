// __PHP_Incomplete_Class: what unserialize() makes of an object whose class it does not have.
#include "ext/standard/serialize.h"
#include "vm/builtin.h"

zl_string *zl_incomplete_class_name(zl_object *object) {
    const zl_value *name =
        object->dynamic ? zl_array_find(object->dynamic, ZL_STR("__PHP_Incomplete_Class_Name")) : NULL;
    return name && zl_is(*name, ZL_STRING) ? name->string : NULL;
}

static void object_to(zl_context *cx, zl_object *object, const char *attempt, bool throws) {
    zl_string *name = zl_incomplete_class_name(object);
    zl_string *message = zl_string_format(
        cx,
        "The script tried to %s on an incomplete object. Please ensure that the class definition \"%s\" of the object "
        "you are trying to operate on was loaded _before_ unserialize() gets called or provide an autoloader to load "
        "the class definition",
        attempt, name ? name->bytes : "unknown");
    if (throws) {
        zl_throw(cx, ZL_ERROR, "%s", message->bytes);
    } else {
        zl_warn(cx, "%s", message->bytes);
    }
    zl_string_release(cx, message);
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    bool writes = access >= ZL_ACCESS_WRITE;
    object_to(cx, object, writes ? "modify a property" : "access a property", writes);
    return writes ? zl_undefined() : zl_null();
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    object_to(cx, object, "modify a property", true);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    object_to(cx, object, "access a property", false);
    return false;
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    object_to(cx, object, "modify a property", true);
}

static zl_object *refuse_method(zl_context *cx, zl_object *object) {
    object_to(cx, object, "call a method", true);
    return NULL;
}

//@ #[AllowDynamicProperties] final class __PHP_Incomplete_Class handlers(handlers)
static const zl_object_handlers handlers = {
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .unset_property = unset_property,
    .method_delegate = refuse_method,
};
