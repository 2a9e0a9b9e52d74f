// String operations that several extensions share.
#pragma once
#include "base/scan.h"
#include "value/error.h"

static inline const char *zl_string_end(const zl_string *string) {
    return string->bytes + string->length;
}

// Checks of a built-in's argument `number`, which throw a ValueError.

static inline bool zl_require_not_empty(zl_context *cx, const zl_string *string, uint32_t number) {
    if (ZL_UNLIKELY(string->length == 0)) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must not be empty");
    return string->length != 0;
}

static inline bool zl_require_at_least(zl_context *cx, int64_t value, int least, uint32_t number) {
    if (ZL_LIKELY(value >= least)) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than or equal to %d", least);
    return false;
}

static inline bool zl_require_positive(zl_context *cx, int64_t value, uint32_t number) {
    if (ZL_UNLIKELY(value <= 0)) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than 0");
    return value > 0;
}

typedef struct zl_range {
    size_t start;
    size_t length;
} zl_range;

// What substr() takes from `size` bytes: negative numbers count from the end, and nothing is out of bounds.
static inline zl_range zl_range_within(size_t size, int64_t offset, int64_t length) {
    size_t start = offset >= 0 ? zl_min_size((size_t)offset, size) : size - zl_min_size(-(size_t)offset, size);
    size_t rest = size - start;
    return (zl_range){start,
                      length >= 0 ? zl_min_size((size_t)length, rest) : rest - zl_min_size(-(size_t)length, rest)};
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

static inline void zl_buffer_fill(zl_context *cx, zl_buffer *buffer, char byte, size_t count) {
    if (count == 0) return;
    memset(zl_buffer_reserve(cx, buffer, count), byte, count);
    buffer->length += count;
}

// For pieces that are usually short.
ZL_INLINE void zl_buffer_add_span(zl_context *cx, zl_buffer *buffer, const char *start, const char *end) {
    zl_append(zl_buffer_reserve(cx, buffer, (size_t)(end - start)), start, (size_t)(end - start));
    buffer->length += (size_t)(end - start);
}

// Adds text with each marked byte replaced. `escape` reads at least that byte, writes at most `widest` bytes for
// each one that it is called on, and returns their end. Memory grows only as escapes are met.
ZL_INLINE void zl_buffer_add_escaped(zl_context *cx, zl_buffer *buffer, const char *at, const char *end,
                                     zl_vector_test test, const void *data, size_t widest,
                                     char *(*escape)(char *out, const char **at, const char *end, const void *data)) {
    enum { STRIDE = 512 };
    while (at < end) {
        size_t stride = zl_min_size((size_t)(end - at), STRIDE);
        const char *stop = at + stride;
        char *out = zl_buffer_reserve(cx, buffer, stride * widest + ZL_VECTOR_SIZE);
        while (at < stop) {
            const char *block = at;
            size_t size = zl_min_size((size_t)(stop - block), ZL_VECTOR_SIZE);
            bool has_slack = end - block >= 2 * ZL_VECTOR_SIZE;
            for (uint32_t mask = zl_scan_block(block, stop, test, data); mask; mask &= mask - 1) {
                const char *marked = block + __builtin_ctz(mask);
                if (ZL_UNLIKELY(marked < at)) continue;
                ZL_LIKELY(has_slack) ? memcpy(out, at, ZL_VECTOR_SIZE) : zl_append(out, at, (size_t)(marked - at));
                out += marked - at;
                at = marked;
                out = escape(out, &at, end, data);
            }
            // Where the next block starts does not depend on this one's marks, so its load need not wait for them.
            if (ZL_UNLIKELY(at > block + size)) continue;
            ZL_LIKELY(has_slack) ? memcpy(out, at, ZL_VECTOR_SIZE) : zl_append(out, at, (size_t)(block + size - at));
            out += block + size - at;
            at = block + size;
        }
        buffer->length = (size_t)(out - buffer->bytes);
    }
}

// The same as a string, which is `string` itself when no byte is marked.
ZL_INLINE ZL_MUST_USE zl_string *
zl_string_escape(zl_context *cx, zl_string *string, zl_vector_test test, const void *data, size_t widest,
                 char *(*escape)(char *out, const char **at, const char *end, const void *data)) {
    const char *end = zl_string_end(string), *first = zl_scan(string->bytes, end, test, data);
    if (first == end) return zl_string_retain(string);
    zl_buffer buffer = {0};
    zl_buffer_reserve(cx, &buffer, string->length + zl_min_size(string->length, 512) * widest + ZL_VECTOR_SIZE);
    zl_buffer_add_span(cx, &buffer, string->bytes, first);
    zl_buffer_add_escaped(cx, &buffer, first, end, test, data, widest, escape);
    return zl_buffer_finish(cx, &buffer);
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

// zl_utf8_read(), except that a bad character runs on until a byte that could start a good one.
uint32_t zl_read_html_utf8(const char **at, const char *end);

// A vector test whose data is a short string of the bytes to mark.
ZL_INLINE zl_vector zl_mark_listed(zl_vector bytes, const void *data) {
    const zl_string *list = data;
    zl_vector marks = {0};
    for (size_t i = 0; i < list->length; i++)
        marks |= bytes == (unsigned char)list->bytes[i];
    return marks;
}

// Moves past the bytes that are in the list or, without `listed`, those that are not.
const char *zl_skip_bytes(const char *at, const char *end, const zl_string *list, bool listed);

// Checks arguments 3 and 4 of str_pad(), and says how much of the padding goes on the left.
bool zl_share_padding(zl_context *cx, const zl_string *padding, int64_t side, size_t missing, size_t *left);
// The string itself or, of an array, the next element from `*position` on, or the empty string when none is left.
ZL_MUST_USE zl_string *zl_next_replacement(zl_context *cx, zl_value replacements, uint32_t *position);

ZL_MUST_USE zl_string *zl_string_upper(zl_context *cx, zl_string *string);
ZL_MUST_USE zl_string *zl_implode(zl_context *cx, const zl_string *separator, const zl_array *array);
ZL_MUST_USE zl_string *zl_add_slashes(zl_context *cx, zl_string *string);
// `allowed` is NULL or has the form "<a><b>", in lower case.
ZL_MUST_USE zl_string *zl_strip_tags(zl_context *cx, const zl_string *string, const zl_string *allowed,
                                     bool spaces_open_tags);
ZL_MUST_USE zl_string *zl_hex_encode(zl_context *cx, const void *bytes, size_t length);
// Reads two digits for each of `length` bytes. False if one is no digit.
bool zl_hex_decode(char *out, const char *digits, size_t length);
ZL_MUST_USE zl_string *zl_base64_encode(zl_context *cx, const char *bytes, size_t length);
// NULL if it is invalid.
ZL_MUST_USE zl_string *zl_base64_decode(zl_context *cx, const char *bytes, size_t length, bool strict);
// The text of an encoded word in a MIME header, whose scheme is 'B' or 'Q'.
ZL_MUST_USE zl_string *zl_decode_mime_word(zl_context *cx, char scheme, const char *at, const char *end);
