// The ctype_* functions.
#include "ext/standard/locale.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <ctype.h>

// An int from -128 to 255 stands for a byte, and any other for its digits.
static ZL_COLD bool test_other(zl_context *cx, zl_value value, int (*test)(int byte)) {
    zl_complain(cx, ZL_E_DEPRECATED, "Argument of type %s will be interpreted as string in the future",
                zl_type_name(value));
    if (!zl_is(value, ZL_INT)) return false;
    if (value.integer >= -128 && value.integer <= 255) return test((unsigned char)value.integer);
    return test('0') && (value.integer > 0 || test('-'));
}

// `others` marks the bytes that are not of the class in ASCII. Past ASCII, the locale decides.
ZL_INLINE bool test_all(zl_context *cx, zl_value value, zl_vector_test others, int (*test)(int byte)) {
    if (!zl_is(value, ZL_STRING)) return test_other(cx, value, test);
    const char *end = zl_string_end(value.string);
    for (const char *at = value.string->bytes; (at = zl_scan(at, end, others, NULL)) < end; at++) {
        if (!(*at & 0x80) || !zl_locale_ctype_name(cx) || !test((unsigned char)*at)) return false;
    }
    return value.string->length > 0;
}

ZL_INLINE zl_vector not_alnum(zl_vector bytes, const void *data) {
    return ~zl_vector_alphanumeric(bytes);
}

//@ function ctype_alnum(mixed $text): bool
static bool fn_ctype_alnum(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_alnum, isalnum);
}

ZL_INLINE zl_vector not_alpha(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes | 0x20, 'a', 'z');
}

//@ function ctype_alpha(mixed $text): bool
static bool fn_ctype_alpha(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_alpha, isalpha);
}

ZL_INLINE zl_vector not_cntrl(zl_vector bytes, const void *data) {
    return ~((bytes < ' ') | (bytes == 0x7F));
}

//@ function ctype_cntrl(mixed $text): bool
static bool fn_ctype_cntrl(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_cntrl, iscntrl);
}

ZL_INLINE zl_vector not_digit(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, '0', '9');
}

//@ function ctype_digit(mixed $text): bool
static bool fn_ctype_digit(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_digit, isdigit);
}

ZL_INLINE zl_vector not_lower(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, 'a', 'z');
}

//@ function ctype_lower(mixed $text): bool
static bool fn_ctype_lower(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_lower, islower);
}

ZL_INLINE zl_vector not_graph(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, '!', '~');
}

//@ function ctype_graph(mixed $text): bool
static bool fn_ctype_graph(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_graph, isgraph);
}

ZL_INLINE zl_vector not_print(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, ' ', '~');
}

//@ function ctype_print(mixed $text): bool
static bool fn_ctype_print(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_print, isprint);
}

ZL_INLINE zl_vector not_punct(zl_vector bytes, const void *data) {
    return ~(zl_vector_between(bytes, '!', '~') & ~zl_vector_alphanumeric(bytes));
}

//@ function ctype_punct(mixed $text): bool
static bool fn_ctype_punct(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_punct, ispunct);
}

ZL_INLINE zl_vector not_space(zl_vector bytes, const void *data) {
    return ~(zl_vector_between(bytes, '\t', '\r') | (bytes == ' '));
}

//@ function ctype_space(mixed $text): bool
static bool fn_ctype_space(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_space, isspace);
}

ZL_INLINE zl_vector not_upper(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, 'A', 'Z');
}

//@ function ctype_upper(mixed $text): bool
static bool fn_ctype_upper(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_upper, isupper);
}

ZL_INLINE zl_vector not_xdigit(zl_vector bytes, const void *data) {
    return ~(zl_vector_between(bytes | 0x20, 'a', 'f') | zl_vector_between(bytes, '0', '9'));
}

//@ function ctype_xdigit(mixed $text): bool
static bool fn_ctype_xdigit(zl_context *cx, zl_value text) {
    return test_all(cx, text, not_xdigit, isxdigit);
}
