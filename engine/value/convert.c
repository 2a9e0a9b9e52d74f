// Conversions between PHP's types.
#include "value/convert.h"
#include "base/number.h"

#include <math.h>

static bool is_white(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

zl_value zl_parse_number(const char *bytes, size_t length, bool *trailing) {
    const char *end = bytes + length;
    if (trailing) *trailing = false;
    while (bytes < end && is_white(*bytes))
        bytes++;
    bool negative = bytes < end && *bytes == '-';
    const char *digits = bytes + (negative || (bytes < end && *bytes == '+'));
    const char *at = digits;
    uint64_t magnitude = 0;
    bool overflow = false;
    for (; at < end && zl_is_digit(*at); at++) {
        overflow |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        overflow |= __builtin_add_overflow(magnitude, *at - '0', &magnitude);
    }
    if (at == digits && !(end - at >= 2 && at[0] == '.' && zl_is_digit(at[1]))) return zl_undefined();
    overflow |= magnitude > (uint64_t)INT64_MAX + negative;

    zl_value number = zl_int((int64_t)(negative ? 0 - magnitude : magnitude));
    if (overflow || (at < end && (*at == '.' || zl_lower(*at) == 'e'))) {
        double real;
        const char *float_end = digits + zl_parse_float(digits, (size_t)(end - digits), &real);
        if (overflow || float_end > at) number = zl_float(negative ? -real : real);
        if (float_end > at) at = float_end;
    }
    while (at < end && is_white(*at))
        at++;
    if (at == end) return number;
    if (!trailing) return zl_undefined();
    *trailing = true;
    return number;
}

int64_t zl_float_to_int(double real) {
    if (ZL_LIKELY(zl_float_fits_int(real))) return (int64_t)real;
    if (!isfinite(real)) return 0;
    double wrapped = fmod(real, 0x1p64);
    return (int64_t)(wrapped < 0 ? 0 - (uint64_t)-wrapped : (uint64_t)wrapped);
}

static int64_t cast_float(zl_context *cx, double real) {
    if (ZL_UNLIKELY(!zl_float_fits_int(real))) {
        char text[ZL_FLOAT_TEXT_SIZE];
        zl_format_float(text, real, -1);
        zl_raise(cx, ZL_E_WARNING, "The float %s is not representable as an int, cast occurred", text);
    }
    return zl_float_to_int(real);
}

int64_t zl_float_to_int_implicit(zl_context *cx, double real) {
    int64_t integer = cast_float(cx, real);
    if (isnan(real) || (zl_float_fits_int(real) && (double)integer != real)) {
        char text[ZL_FLOAT_TEXT_SIZE];
        zl_format_float(text, real, -1);
        zl_raise(cx, ZL_E_DEPRECATED, "Implicit conversion from float %s to int loses precision", text);
    }
    return integer;
}

int64_t zl_float_to_int_saturated(double real) {
    if (zl_float_fits_int(real)) return (int64_t)real;
    if (!isfinite(real)) return 0;
    return real > 0 ? INT64_MAX : INT64_MIN;
}

static void warn_if_nan(zl_context *cx, zl_value value, const char *type) {
    if (ZL_UNLIKELY(value.tag == ZL_FLOAT && isnan(value.real))) {
        zl_raise(cx, ZL_E_WARNING, "unexpected NAN value was coerced to %s", type);
    }
}

static zl_value cast_object(zl_context *cx, zl_object *object, zl_kind kind) {
    const zl_object_handlers *handlers = object->class->handlers;
    return handlers->cast ? handlers->cast(cx, object, kind) : zl_undefined();
}

static zl_value object_to_number(zl_context *cx, zl_object *object, zl_kind kind, const char *type) {
    zl_value number = cast_object(cx, object, kind);
    if (zl_is_defined(number)) return number;
    if (!cx->exception) {
        zl_raise(cx, ZL_E_WARNING, "Object of class %s could not be converted to %s", object->class->name->bytes, type);
    }
    return kind == ZL_FLOAT ? zl_float(1) : zl_int(1);
}

bool zl_to_bool_slow(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_STRING: return value.string->length > 1 || (value.string->length == 1 && value.string->bytes[0] != '0');
    case ZL_ARRAY: return value.array->count > 0;
    case ZL_OBJECT: return cast_object(cx, value.object, ZL_TRUE).tag != ZL_FALSE;
    case ZL_INT: return value.integer != 0;
    case ZL_FLOAT: warn_if_nan(cx, value, "bool"); return value.real != 0;
    case ZL_TRUE:
    case ZL_RESOURCE: return true;
    default: return false;
    }
}

zl_value zl_to_number(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_INT:
    case ZL_FLOAT: return value;
    case ZL_STRING: {
        bool trailing;
        zl_value number = zl_parse_number(value.string->bytes, value.string->length, &trailing);
        return zl_is_defined(number) ? number : zl_int(0);
    }
    case ZL_ARRAY: return zl_int(value.array->count > 0);
    case ZL_OBJECT: return object_to_number(cx, value.object, ZL_NULL, "number");
    case ZL_RESOURCE: return zl_int(value.resource->id);
    default: return zl_int(value.tag == ZL_TRUE);
    }
}

int64_t zl_to_int(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_FLOAT) return cast_float(cx, value.real);
    if (value.tag == ZL_TAG_OBJECT) return object_to_number(cx, value.object, ZL_INT, "int").integer;
    zl_value number = zl_to_number(cx, value);
    return number.tag == ZL_INT ? number.integer : zl_float_to_int_saturated(number.real);
}

double zl_to_float(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_TAG_OBJECT) return object_to_number(cx, value.object, ZL_FLOAT, "float").real;
    zl_value number = zl_to_number(cx, value);
    if (number.tag == ZL_FLOAT) return number.real;
    bool minus_zero = number.integer == 0 && zl_is(value, ZL_STRING) && strncmp(value.string->bytes, "-0", 2) == 0;
    return minus_zero ? -0.0 : (double)number.integer;
}

static zl_string *object_to_string(zl_context *cx, zl_object *object) {
    zl_value cast = cast_object(cx, object, ZL_STRING);
    if (zl_is_defined(cast)) return cast.string;
    if (object->class->magic[ZL_MAGIC_TO_STRING]) {
        zl_string *string = zl_call_to_string(cx, object);
        return string ? string : zl_empty_string();
    }
    if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "Object of class %s could not be converted to string", object->class->name->bytes);
    }
    return zl_empty_string();
}

zl_string *zl_to_string_slow(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_STRING: return zl_string_retain(value.string);
    case ZL_INT: return zl_string_from_int(cx, value.integer);
    case ZL_FLOAT: warn_if_nan(cx, value, "string"); return zl_string_from_float(cx, value.real);
    case ZL_TRUE: return zl_byte_string('1');
    case ZL_ARRAY: zl_raise(cx, ZL_E_WARNING, "Array to string conversion"); return ZL_STR("Array");
    case ZL_OBJECT: return object_to_string(cx, value.object);
    case ZL_RESOURCE: return zl_string_format(cx, "Resource id #%" PRId64, value.resource->id);
    default: return zl_empty_string();
    }
}

// Takes the array over, and rebuilds it only if some key changes.
static zl_array *convert_keys(zl_context *cx, zl_array *array, bool to_names) {
    bool changes = false;
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        changes = to_names ? key.tag == ZL_INT : key.tag != ZL_INT && zl_key_of(key.string).tag == ZL_INT;
        if (changes) break;
    }
    if (!changes) return array;
    zl_array *result = zl_array_new(cx, array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(array, position));
        zl_value key = to_names ? zl_string_value(name) : zl_key_of(name);
        zl_array_set_key(cx, result, key, zl_retain_element(array->values[position]));
        zl_string_release(cx, name);
    }
    zl_array_release(cx, array);
    return result;
}

zl_array *zl_properties_to_array(zl_context *cx, zl_array *properties) {
    return convert_keys(cx, properties, false);
}

zl_array *zl_array_to_properties(zl_context *cx, zl_array *array) {
    return convert_keys(cx, array, true);
}

zl_array *zl_to_array(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (zl_is(value, ZL_ARRAY)) return zl_array_retain(value.array);
    if (zl_kind_of(value) <= ZL_NULL) return zl_empty_array();
    if (value.tag == ZL_TAG_OBJECT && value.object->class != ZL_CLASS(cx, Closure)) {
        return zl_properties_to_array(cx, zl_object_properties(cx, value.object, ZL_PURPOSE_CAST));
    }
    warn_if_nan(cx, value, "array");
    return zl_array_from_values(cx, &value, 1);
}

zl_object *zl_to_object(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_TAG_OBJECT) return zl_object_retain(value.object);
    warn_if_nan(cx, value, "object");
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, stdClass));
    if (zl_is(value, ZL_ARRAY)) {
        object->dynamic = zl_array_to_properties(cx, zl_array_retain(value.array));
    } else if (zl_kind_of(value) > ZL_NULL) {
        zl_array_set(cx, zl_object_dynamic(cx, object), ZL_STR("scalar"), zl_retain(value));
    }
    return object;
}

zl_value zl_to_key(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_INT: return value;
    case ZL_STRING: return zl_key_of(value.string);
    case ZL_FLOAT: return zl_int(zl_float_to_int_implicit(cx, value.real));
    case ZL_FALSE:
    case ZL_TRUE: return zl_int(value.tag == ZL_TRUE);
    case ZL_RESOURCE: {
        int64_t id = value.resource->id;
        zl_raise(cx, ZL_E_WARNING, "Resource ID#%" PRId64 " used as offset, casting to integer (%" PRId64 ")", id, id);
        return zl_int(id);
    }
    case ZL_UNDEFINED:
    case ZL_NULL:
        zl_raise(cx, ZL_E_DEPRECATED, "Using null as an array offset is deprecated, use an empty string instead");
        return zl_string_value(zl_empty_string());
    default: return zl_undefined();
    }
}

const char *zl_type_name(zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_FALSE:
    case ZL_TRUE: return "bool";
    case ZL_INT: return "int";
    case ZL_FLOAT: return "float";
    case ZL_STRING: return "string";
    case ZL_ARRAY: return "array";
    case ZL_OBJECT: return value.object->class->name->bytes;
    case ZL_RESOURCE: return "resource";
    default: return "null";
    }
}

const char *zl_value_name(zl_value value) {
    value = zl_deref(value);
    if (zl_is_bool(value)) return value.tag == ZL_TRUE ? "true" : "false";
    return zl_type_name(value);
}
