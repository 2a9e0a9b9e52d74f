// String operations that several extensions share.
#pragma once
#include "base/scan.h"
#include "value/context.h"

static inline const char *zl_string_end(const zl_string *string) {
    return string->bytes + string->length;
}

// Takes over a fresh string that was filled up to `end`.
ZL_MUST_USE zl_string *zl_string_cut(zl_context *cx, zl_string *string, const char *end);

// A quicker zl_string_new(), for loops that make many.
ZL_INLINE ZL_MUST_USE zl_value zl_text_value(zl_context *cx, const char *bytes, size_t length) {
    if (length < 2) return (zl_value){.string = length ? zl_byte_string(*bytes) : zl_empty_string(), .tag = ZL_STRING};
    zl_string *string = zl_string_blank(cx, length);
    zl_append(string->bytes, bytes, length);
    return (zl_value){.string = string, .tag = ZL_TAG_STRING};
}

// As isspace() in the C locale.
static inline bool zl_is_white_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool zl_is_letter(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

// A digit's value in bases up to 36; 36 for any other byte.
static inline unsigned zl_digit_value(char byte) {
    if (zl_is_digit(byte)) return (unsigned)(byte - '0');
    return zl_is_letter(byte) ? (unsigned)((byte | 0x20) - 'a' + 10) : 36;
}

// The byte that the two hexadecimal digits at `at` stand for, or -1.
static inline int zl_hex_pair(const char *at, const char *end) {
    if (end - at < 2) return -1;
    unsigned high = zl_digit_value(at[0]), low = zl_digit_value(at[1]);
    return high < 16 && low < 16 ? (int)(high << 4 | low) : -1;
}

// Writes `prefix` and the byte as two upper-case hexadecimal digits; returns their end.
static inline char *zl_write_hex_escape(char *out, char prefix, char byte) {
    out[0] = prefix;
    out[1] = "0123456789ABCDEF"[(unsigned char)byte >> 4];
    out[2] = "0123456789ABCDEF"[byte & 15];
    return out + 3;
}

typedef struct zl_byte_set {
    bool has[256];
} zl_byte_set;

static inline bool zl_byte_set_has(const zl_byte_set *set, char byte) {
    return set->has[(unsigned char)byte];
}

// From a list such as "a..z_", with trim()'s warnings about bad ranges.
void zl_byte_set_parse(zl_context *cx, zl_byte_set *set, const zl_string *list);

// The first or last place between `start` and `end` that holds the needle, or NULL.
const char *zl_find(const char *start, const char *end, const char *needle, size_t length);
const char *zl_find_folded(const char *start, const char *end, const char *needle, size_t length);
const char *zl_find_last(const char *start, const char *end, const char *needle, size_t length);

// strnatcmp() and strnatcasecmp().
int zl_compare_naturally(const zl_string *left, const zl_string *right, bool fold_case);

ZL_MUST_USE zl_string *zl_string_upper(zl_context *cx, zl_string *string);
ZL_MUST_USE zl_string *zl_implode(zl_context *cx, const zl_string *separator, const zl_array *array);
ZL_MUST_USE zl_string *zl_add_slashes(zl_context *cx, zl_string *string);
// `allowed` is NULL or has the form "<a><b>", in lower case.
ZL_MUST_USE zl_string *zl_strip_tags(zl_context *cx, const zl_string *string, const zl_string *allowed,
                                     bool spaces_open_tags);
ZL_MUST_USE zl_string *zl_hex_encode(zl_context *cx, const void *bytes, size_t length);
ZL_MUST_USE zl_string *zl_base64_encode(zl_context *cx, const char *bytes, size_t length);
// NULL if it is invalid.
ZL_MUST_USE zl_string *zl_base64_decode(zl_context *cx, const char *bytes, size_t length, bool strict);
