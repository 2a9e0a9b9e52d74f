// The length of a string, and comparing two.
#include "vm/builtin.h"

//@ pure function strlen(string $string): int
static int64_t fn_strlen(zl_context *cx, zl_string *string) {
    return (int64_t)string->length;
}

// When one is the start of the other, within `limit` bytes.
static int64_t compare_lengths(const zl_string *left, const zl_string *right, size_t limit) {
    size_t left_length = zl_min_size(left->length, limit);
    size_t right_length = zl_min_size(right->length, limit);
    return (left_length > right_length) - (left_length < right_length);
}

static int64_t compare(const zl_string *left, const zl_string *right, size_t limit) {
    size_t length = zl_min_size(limit, zl_min_size(left->length, right->length));
    return memcmp(left->bytes, right->bytes, length) ?: compare_lengths(left, right, limit);
}

static int64_t compare_folded(const zl_string *left, const zl_string *right, size_t limit) {
    size_t length = zl_min_size(limit, zl_min_size(left->length, right->length));
    for (size_t i = 0; i < length; i++) {
        int difference = (unsigned char)zl_lower(left->bytes[i]) - (unsigned char)zl_lower(right->bytes[i]);
        if (difference) return difference;
    }
    return compare_lengths(left, right, limit);
}

static bool check_length(zl_context *cx, int64_t length) {
    if (length < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than or equal to 0");
    return length >= 0;
}

//@ pure function strcmp(string $string1, string $string2): int
static int64_t fn_strcmp(zl_context *cx, zl_string *left, zl_string *right) {
    return compare(left, right, SIZE_MAX);
}

//@ pure function strncmp(string $string1, string $string2, int $length): int
static int64_t fn_strncmp(zl_context *cx, zl_string *left, zl_string *right, int64_t length) {
    return check_length(cx, length) ? compare(left, right, length) : 0;
}

//@ pure function strcasecmp(string $string1, string $string2): int
static int64_t fn_strcasecmp(zl_context *cx, zl_string *left, zl_string *right) {
    return compare_folded(left, right, SIZE_MAX);
}

//@ pure function strncasecmp(string $string1, string $string2, int $length): int
static int64_t fn_strncasecmp(zl_context *cx, zl_string *left, zl_string *right, int64_t length) {
    return check_length(cx, length) ? compare_folded(left, right, length) : 0;
}
