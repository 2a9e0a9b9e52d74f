// PHP's conversions, comparisons and operators. All look through references.
#pragma once
#include "value/error.h"

// Reads a number as PHP's operators do, with white space around it allowed. Undefined when there is none.
// With `trailing` NULL the text must hold nothing else; otherwise it reports whether more followed.
zl_value zl_parse_number(const char *bytes, size_t length, bool *trailing);

static inline zl_value zl_numeric_value(const zl_string *string) {
    return zl_parse_number(string->bytes, string->length, NULL);
}

ZL_INLINE bool zl_float_fits_int(double real) {
    return real >= -0x1p63 && real < 0x1p63;
}

// Wraps around, silently; 0 for NaN and the infinities.
int64_t zl_float_to_int(double real);
// As numeric strings convert: clamped, but 0 for NaN and the infinities.
int64_t zl_float_to_int_saturated(double real);
// For a float used where an integer is meant (a key, `%`): warns or deprecates if it loses something.
int64_t zl_float_to_int_implicit(zl_context *cx, double real);

// The casts, with their warnings.
bool zl_to_bool_slow(zl_context *cx, zl_value value);
int64_t zl_to_int(zl_context *cx, zl_value value);
double zl_to_float(zl_context *cx, zl_value value);
// Never NULL: on an exception it gives the empty string.
ZL_MUST_USE zl_string *zl_to_string_slow(zl_context *cx, zl_value value);
ZL_MUST_USE zl_array *zl_to_array(zl_context *cx, zl_value value);
ZL_MUST_USE zl_object *zl_to_object(zl_context *cx, zl_value value);
// An int or a float, with no complaint about strings. Arrays count as 0 or 1.
zl_value zl_to_number(zl_context *cx, zl_value value);

ZL_INLINE bool zl_to_bool(zl_context *cx, zl_value value) {
    if (zl_kind_of(value) <= ZL_TRUE) return value.tag == ZL_TRUE;
    return value.tag == ZL_INT ? value.integer != 0 : zl_to_bool_slow(cx, value);
}

ZL_INLINE ZL_MUST_USE zl_string *zl_to_string(zl_context *cx, zl_value value) {
    return ZL_LIKELY(zl_is(value, ZL_STRING)) ? zl_retain(value).string : zl_to_string_slow(cx, value);
}

// An array key as `$array[$value]` makes it, with its deprecations; borrowed from `value`. Undefined, with nothing
// thrown, for an array or an object.
zl_value zl_to_key(zl_context *cx, zl_value value);
// A property table as an array, with integer-like names made integers; and the reverse. Both take the array over.
ZL_MUST_USE zl_array *zl_properties_to_array(zl_context *cx, zl_array *properties);
ZL_MUST_USE zl_array *zl_array_to_properties(zl_context *cx, zl_array *array);

// For messages: "int", "bool", "null" and so on, or an object's class.
const char *zl_type_name(zl_value value);
// The same with "true" and "false", as in "..., true given".
const char *zl_value_name(zl_value value);

// <=>. Values with no order (NaN, unlike arrays and objects) give 1.
int zl_compare(zl_context *cx, zl_value left, zl_value right);
// <=> on two strings, which may be numeric.
int zl_compare_strings(const zl_string *left, const zl_string *right);
// What zl_compare() does with objects that have no handler.
int zl_standard_compare(zl_context *cx, zl_value left, zl_value right);
bool zl_equals(zl_context *cx, zl_value left, zl_value right);
bool zl_identical(zl_context *cx, zl_value left, zl_value right);

ZL_MUST_USE zl_value zl_operate(zl_context *cx, zl_operator operation, zl_value left, zl_value right);
ZL_MUST_USE zl_value zl_bit_not(zl_context *cx, zl_value value);
// The value after ++ (step 1) or -- (step -1).
ZL_MUST_USE zl_value zl_step(zl_context *cx, zl_value value, int step);
// Perl's "Az" to "Ba", on a string that is not empty.
ZL_MUST_USE zl_string *zl_string_increment(zl_context *cx, const zl_string *string);
// `+` on arrays, into an unshared one.
void zl_array_union(zl_context *cx, zl_array *array, const zl_array *other);
// "+", "<<" and so on.
const char *zl_operator_symbol(zl_operator operation);
