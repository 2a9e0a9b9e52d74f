// Asking for a value's type, and converting it.
#include "vm/builtin.h"

#include <stdlib.h>

//@ pure function gettype(mixed $value): string
static zl_string *fn_gettype(zl_context *cx, zl_value value) {
    switch (zl_kind_of(value)) {
    case ZL_FALSE:
    case ZL_TRUE: return ZL_STR("boolean");
    case ZL_INT: return ZL_STR("integer");
    case ZL_FLOAT: return ZL_STR("double");
    case ZL_STRING: return ZL_STR("string");
    case ZL_ARRAY: return ZL_STR("array");
    case ZL_OBJECT: return ZL_STR("object");
    case ZL_RESOURCE: return value.resource->type ? ZL_STR("resource") : ZL_STR("resource (closed)");
    default: return ZL_STR("NULL");
    }
}

//@ pure function get_debug_type(mixed $value): string
static zl_string *fn_get_debug_type(zl_context *cx, zl_value value) {
    if (!zl_is(value, ZL_RESOURCE)) return zl_string_from_c(cx, zl_type_name(value));
    return zl_string_format(cx, "resource (%s)", value.resource->type ? value.resource->type->name : "closed");
}

static zl_value convert_to_named_type(zl_context *cx, zl_value value, const zl_string *type) {
    if (zl_string_is_folded(type, "integer") || zl_string_is_folded(type, "int")) return zl_int(zl_to_int(cx, value));
    if (zl_string_is_folded(type, "float") || zl_string_is_folded(type, "double")) {
        return zl_float(zl_to_float(cx, value));
    }
    if (zl_string_is_folded(type, "bool") || zl_string_is_folded(type, "boolean")) {
        return zl_bool(zl_to_bool(cx, value));
    }
    if (zl_string_is_folded(type, "string")) return zl_string_value(zl_to_string(cx, value));
    if (zl_string_is_folded(type, "array")) return zl_array_value(zl_to_array(cx, value));
    if (zl_string_is_folded(type, "object")) return zl_object_value(zl_to_object(cx, value));
    if (zl_string_is_folded(type, "null")) {
        if (zl_is(value, ZL_FLOAT) && __builtin_isnan(value.real)) {
            zl_raise(cx, ZL_E_WARNING, "unexpected NAN value was coerced to null");
        }
        return zl_null();
    }
    if (zl_string_is_folded(type, "resource")) {
        zl_throw(cx, ZL_VALUE_ERROR, "Cannot convert to resource type");
    } else {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid type");
    }
    return zl_undefined();
}

//@ function settype(mixed &$var, string $type): bool
static bool fn_settype(zl_context *cx, zl_reference *variable, zl_string *type) {
    zl_value value = zl_retain(variable->value); // A warning's handler may assign the variable.
    zl_value converted = convert_to_named_type(cx, value, type);
    zl_release(cx, value);
    return zl_is_defined(converted) && zl_reference_assign(cx, variable, converted);
}

// strtoll() knows the prefixes 0x and 0, but not 0b and 0o.
static int64_t parse_in_base(const char *text, int base) {
    const char *digits = text + strspn(text, " \t\n\r\v\f");
    bool negative = *digits == '-';
    digits += negative || *digits == '+';
    char prefix = digits[0] == '0' ? zl_lower(digits[1]) : '\0';
    int prefix_base = prefix == 'b' ? 2 : prefix == 'o' ? 8 : -1;
    if (prefix_base < 0 || (base != 0 && base != prefix_base)) return strtoll(text, NULL, base);
    if (!zl_is_digit(digits[2])) return 0;
    uint64_t magnitude = strtoull(digits + 2, NULL, prefix_base);
    if (magnitude > INT64_MAX) return negative ? INT64_MIN : INT64_MAX;
    return negative ? -(int64_t)magnitude : (int64_t)magnitude;
}

//@ pure function intval(mixed $value, int $base = 10): int
static int64_t fn_intval(zl_context *cx, zl_value value, int64_t base) {
    if (base == 10 || !zl_is(value, ZL_STRING)) return zl_to_int(cx, value);
    return parse_in_base(value.string->bytes, (int)base);
}

//@ pure function floatval(mixed $value): float
//@ pure function doubleval(mixed $value): float
static double fn_floatval(zl_context *cx, zl_value value) {
    return zl_to_float(cx, value);
}

//@ pure function boolval(mixed $value): bool
static bool fn_boolval(zl_context *cx, zl_value value) {
    return zl_to_bool(cx, value);
}

//@ function strval(mixed $value): string
static zl_string *fn_strval(zl_context *cx, zl_value value) {
    return zl_to_string(cx, value);
}

//@ pure function is_null(mixed $value): bool
static bool fn_is_null(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_NULL);
}

//@ function is_resource(mixed $value): bool
static bool fn_is_resource(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_RESOURCE) && value.resource->type;
}

//@ pure function is_bool(mixed $value): bool
static bool fn_is_bool(zl_context *cx, zl_value value) {
    return zl_is_bool(value);
}

//@ pure function is_int(mixed $value): bool
//@ pure function is_integer(mixed $value): bool
//@ pure function is_long(mixed $value): bool
static bool fn_is_int(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_INT);
}

//@ pure function is_float(mixed $value): bool
//@ pure function is_double(mixed $value): bool
static bool fn_is_float(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_FLOAT);
}

//@ pure function is_numeric(mixed $value): bool
static bool fn_is_numeric(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_STRING)) return zl_is_defined(zl_numeric_value(value.string));
    return zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, value);
}

//@ pure function is_string(mixed $value): bool
static bool fn_is_string(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_STRING);
}

//@ pure function is_array(mixed $value): bool
static bool fn_is_array(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_ARRAY);
}

//@ pure function is_object(mixed $value): bool
static bool fn_is_object(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_OBJECT);
}

//@ pure function is_scalar(mixed $value): bool
static bool fn_is_scalar(zl_context *cx, zl_value value) {
    return zl_accepts(ZL_TYPE_BOOL | ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_STRING, value);
}

// Whether it is a string, a closure-like object, or a pair that could name a method.
static bool looks_callable(zl_context *cx, zl_value value) {
    if (!zl_is(value, ZL_ARRAY)) return zl_is(value, ZL_STRING) || zl_is_callable(cx, value);
    const zl_value *target = zl_array_find_int(value.array, 0);
    const zl_value *method = zl_array_find_int(value.array, 1);
    return value.array->count == 2 && target && method && zl_is(zl_deref(*method), ZL_STRING) &&
           zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, zl_deref(*target));
}

//@ function is_callable(mixed $value, bool $syntax_only = false, &$callable_name = null): bool
static bool fn_is_callable(zl_context *cx, zl_value value, bool syntax_only, zl_reference *name) {
    bool callable = syntax_only ? looks_callable(cx, value) : zl_is_callable(cx, value);
    if (name) zl_reference_assign(cx, name, zl_string_value(zl_callable_name(cx, value)));
    return callable;
}

//@ pure function is_iterable(mixed $value): bool
static bool fn_is_iterable(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_ARRAY) || zl_instance_of(value, ZL_CLASS(cx, Traversable));
}

//@ pure function is_countable(mixed $value): bool
static bool fn_is_countable(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_ARRAY) || zl_instance_of(value, ZL_CLASS(cx, Countable));
}
