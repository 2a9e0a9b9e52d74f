// The date extension's exceptions, and the serialisation that its classes share.
#include "ext/date/objects.h"

//@ class DateError extends Error
//@ class DateObjectError extends DateError
//@ class DateRangeError extends DateError
//@ class DateException extends Exception
//@ class DateInvalidTimeZoneException extends DateException
//@ class DateInvalidOperationException extends DateException
//@ class DateMalformedStringException extends DateException
//@ class DateMalformedIntervalStringException extends DateException
//@ class DateMalformedPeriodStringException extends DateException

void zl_date_throw_unconstructed(zl_context *cx, const char *type) {
    zl_throw_class(
        cx, ZL_CLASS(cx, DateObjectError), 0,
        "Object of type %s has not been correctly initialized by calling parent::__construct() in its constructor",
        type);
}

void zl_date_throw_uninitialized(zl_context *cx, const zl_object *object) {
    const zl_class *base = object->class;
    while (base->parent && !zl_class_is_builtin(base))
        base = base->parent;
    zl_string *type = zl_string_format(cx, base == object->class ? "%s" : "%s (inheriting %s)",
                                       object->class->name->bytes, base->name->bytes);
    zl_date_throw_unconstructed(cx, type->bytes);
    zl_string_release(cx, type);
}

void zl_date_fail(zl_context *cx, const zl_class *class, bool named, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    const zl_function *function = cx->frame->function;
    if (!function->scope) {
        zl_warn(cx, "%s", message->bytes);
    } else if (named) {
        zl_throw_class(cx, class, 0, "%s::%s(): %s", function->scope->name->bytes, function->name->bytes,
                       message->bytes);
    } else {
        zl_throw_class(cx, class, 0, "%s", message->bytes);
    }
    zl_string_release(cx, message);
}

void zl_describe_timezone(zl_context *cx, zl_array *properties, const zl_timezone *timezone) {
    zl_array_set(cx, properties, ZL_STR("timezone_type"), zl_int(timezone->kind));
    zl_array_set(cx, properties, ZL_STR("timezone"), zl_string_value(zl_timezone_name(cx, timezone)));
}

static zl_value messages_of(const zl_parse_notes *notes) {
    return zl_retain(zl_array_value(notes->messages ? notes->messages : zl_empty_array()));
}

void zl_describe_parse_notes(zl_context *cx, zl_array *result, const zl_parse_notes *warnings,
                             const zl_parse_notes *errors) {
    zl_array_set(cx, result, ZL_STR("warning_count"), zl_int(warnings->count));
    zl_array_set(cx, result, ZL_STR("warnings"), messages_of(warnings));
    zl_array_set(cx, result, ZL_STR("error_count"), zl_int(errors->count));
    zl_array_set(cx, result, ZL_STR("errors"), messages_of(errors));
}

zl_array *zl_date_properties(zl_context *cx, zl_object *object, zl_date_describer describe) {
    zl_array *properties = zl_array_unshare(cx, zl_standard_properties(cx, object));
    describe(cx, object, properties);
    return properties;
}

zl_array *zl_date_serialize(zl_context *cx, zl_object *object, zl_date_describer describe) {
    zl_array *data = zl_array_new_map(cx, 10), *own = zl_standard_properties(cx, object);
    describe(cx, object, data);
    zl_array_union(cx, data, own);
    zl_array_release(cx, own);
    return data;
}

static bool restore(zl_context *cx, zl_object *object, const zl_array *data, const zl_date_restorer *restorer) {
    if (restorer->restore(cx, object, data)) return true;
    if (!cx->exception)
        zl_throw(cx, ZL_ERROR, "Invalid serialization data for %s object", cx->frame->function->scope->name->bytes);
    return false;
}

static bool is_own_key(const char *keys, const zl_string *key) {
    for (const char *next = keys + 1; *next; next += strcspn(next, " ") + 1) {
        if (strcspn(next, " ") == key->length && memcmp(next, key->bytes, key->length) == 0) return true;
    }
    return false;
}

static void restore_property(zl_context *cx, zl_object *object, zl_string *key, zl_value value) {
    const char *class_name, *bytes;
    size_t length;
    if (!zl_unmangle(key, &class_name, &bytes, &length)) return;
    const zl_class *scope = object->class;
    while (scope && class_name && *class_name != '*' && strcmp(scope->name->bytes, class_name) != 0)
        scope = scope->parent;
    zl_string *name = zl_string_new(cx, bytes, length);
    if (scope) zl_write_property(cx, object, name, scope, value);
    zl_string_release(cx, name);
}

void zl_date_unserialize(zl_context *cx, zl_object *object, const zl_array *data, const zl_date_restorer *restorer) {
    if (!restore(cx, object, data, restorer)) return;
    ZL_ARRAY_EACH (data, position) {
        zl_value key = zl_array_key_at(data, position), value = data->values[position];
        if (zl_is(key, ZL_INT) || zl_is(value, ZL_REFERENCE) || is_own_key(restorer->own_keys, key.string)) continue;
        restore_property(cx, object, key.string, value);
        if (cx->exception) return;
    }
}

void zl_date_wake_up(zl_context *cx, zl_object *object, const zl_date_restorer *restorer) {
    zl_array *data = zl_standard_properties(cx, object);
    restore(cx, object, data, restorer);
    zl_array_release(cx, data);
}

zl_object *zl_date_set_state(zl_context *cx, const zl_array *data, const zl_date_restorer *restorer) {
    zl_object *object = zl_object_new(cx, cx->frame->function->scope);
    if (object) restore(cx, object, data, restorer);
    return object;
}
