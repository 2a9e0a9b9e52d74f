// Byte strings, and a buffer that builds one.
// A counted string stays on its request's thread. A static one is shared and its bytes are never written.
#pragma once
#include "base/scan.h"
#include "value/heap.h"

// A static string from a C literal.
#define ZL_STR(literal)                                                                                                \
    ({                                                                                                                 \
        static struct {                                                                                                \
            uint32_t refs, hash;                                                                                       \
            size_t length;                                                                                             \
            char bytes[sizeof(literal)];                                                                               \
        } zl_literal = {0, 0, sizeof(literal) - 1, literal};                                                           \
        (zl_string *)&zl_literal;                                                                                      \
    })

typedef struct zl_short_string {
    uint32_t refs;
    uint32_t hash;
    size_t length;
    char bytes[8];
} zl_short_string;

// Every one-byte string, then the empty one. Filled once, by zl_strings_startup().
extern zl_short_string zl_short_strings[257];
extern uint64_t zl_hash_seed;
void zl_strings_startup(void);

ZL_INLINE zl_string *zl_empty_string(void) {
    return (zl_string *)&zl_short_strings[256];
}

ZL_INLINE zl_string *zl_byte_string(char byte) {
    return (zl_string *)&zl_short_strings[(unsigned char)byte];
}

// `length` bytes to fill before sharing, for a length that is known not to overflow.
ZL_INLINE ZL_MUST_USE zl_string *zl_string_blank(zl_context *cx, size_t length) {
    zl_string *string = zl_alloc(cx, sizeof(zl_string) + length + 1);
    string->refs = 1;
    string->hash = 0;
    string->length = length;
    string->bytes[length] = '\0';
    return string;
}

// Room for count * size bytes, to fill before sharing. Overflow is a fatal error.
ZL_MUST_USE zl_string *zl_string_alloc(zl_context *cx, size_t count, size_t size);
// Copies; strings of under two bytes come back static, so do not write to the result.
ZL_MUST_USE zl_string *zl_string_new(zl_context *cx, const char *bytes, size_t length);
ZL_MUST_USE zl_string *zl_string_from_c(zl_context *cx, const char *text);
ZL_MUST_USE zl_string *zl_string_from_int(zl_context *cx, int64_t number);
// By the `precision` setting.
ZL_MUST_USE zl_string *zl_string_from_float(zl_context *cx, double number);
ZL_MUST_USE zl_string *zl_string_format(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
ZL_MUST_USE zl_string *zl_string_vformat(zl_context *cx, const char *format, va_list arguments);
ZL_MUST_USE zl_string *zl_string_concat(zl_context *cx, zl_string *left, zl_string *right);
// Takes `string` over and gives an unshared one of the new length, with the same leading bytes.
ZL_MUST_USE zl_string *zl_string_resize(zl_context *cx, zl_string *string, size_t length);
// These give `string` itself, retained, when nothing changes.
ZL_MUST_USE zl_string *zl_string_slice(zl_context *cx, zl_string *string, size_t start, size_t length);
ZL_MUST_USE zl_string *zl_string_lower(zl_context *cx, zl_string *string);

ZL_INLINE zl_string *zl_string_retain(zl_string *string) {
    if (string->refs != 0) string->refs++; // Counting a static string would race.
    return string;
}

// NULL is allowed.
ZL_INLINE void zl_string_release(zl_context *cx, zl_string *string) {
    if (string && string->refs != 0 && --string->refs == 0) zl_free(cx, string);
}

ZL_MUST_USE zl_string *zl_string_append_slow(zl_context *cx, zl_string *string, const char *bytes, size_t length);

// Takes over an unshared string, which `bytes` must not lie in, and gives it back longer.
ZL_INLINE ZL_MUST_USE zl_string *zl_string_append(zl_context *cx, zl_string *string, const char *bytes, size_t length) {
    size_t old_length = string->length;
    if (ZL_UNLIKELY(sizeof *string + old_length + length >= zl_block_size(cx, string))) {
        return zl_string_append_slow(cx, string, bytes, length);
    }
    string->hash = 0;
    string->length = old_length + length;
    string->bytes[old_length + length] = '\0';
    zl_append(string->bytes + old_length, bytes, length);
    return string;
}

// Seeded per process. The top bit is always set, which tells a string key from an integer one.
uint32_t zl_hash_bytes(const char *bytes, size_t length);
uint32_t zl_string_compute_hash(zl_string *string);

ZL_INLINE uint32_t zl_string_hash(zl_string *string) {
    uint32_t hash = __atomic_load_n(&string->hash, __ATOMIC_RELAXED);
    return ZL_LIKELY(hash) ? hash : zl_string_compute_hash(string);
}

ZL_INLINE bool zl_string_equals(const zl_string *left, const zl_string *right) {
    if (left == right) return true;
    return left->length == right->length && left->bytes[0] == right->bytes[0] &&
           memcmp(left->bytes, right->bytes, left->length) == 0;
}

static inline bool zl_string_equals_folded(const zl_string *left, const zl_string *right) {
    return left->length == right->length && zl_bytes_equal_folded(left->bytes, right->bytes, left->length);
}

ZL_INLINE bool zl_string_is(const zl_string *string, const char *text) {
    return string->length == strlen(text) && memcmp(string->bytes, text, strlen(text)) == 0;
}

ZL_INLINE bool zl_string_is_folded(const zl_string *string, const char *text) {
    return string->length == strlen(text) && zl_bytes_equal_folded(string->bytes, text, string->length);
}

static inline bool zl_string_has_nul(const zl_string *string) {
    return strlen(string->bytes) != string->length;
}

// Byte order, then length: -1, 0 or 1.
int zl_string_compare(const zl_string *left, const zl_string *right);

// A zeroed buffer is empty. End it with zl_buffer_finish() or zl_buffer_free().
typedef struct zl_buffer {
    char *bytes; // Those of the string being built.
    size_t length;
    size_t capacity;
} zl_buffer;

void zl_buffer_grow(zl_context *cx, zl_buffer *buffer, size_t extra);
// Leaves the buffer empty.
ZL_MUST_USE zl_string *zl_buffer_finish(zl_context *cx, zl_buffer *buffer);
void zl_buffer_free(zl_context *cx, zl_buffer *buffer);
void zl_buffer_add_int(zl_context *cx, zl_buffer *buffer, int64_t number);
void zl_buffer_add_float(zl_context *cx, zl_buffer *buffer, double number, int precision);
void zl_buffer_format(zl_context *cx, zl_buffer *buffer, const char *format, ...) ZL_PRINTF(3);

// Room for `extra` more bytes: write there, then add to `length`.
ZL_INLINE char *zl_buffer_reserve(zl_context *cx, zl_buffer *buffer, size_t extra) {
    if (ZL_UNLIKELY(extra >= buffer->capacity - buffer->length)) zl_buffer_grow(cx, buffer, extra);
    return buffer->bytes + buffer->length;
}

ZL_INLINE void zl_buffer_add(zl_context *cx, zl_buffer *buffer, const char *bytes, size_t length) {
    zl_append(zl_buffer_reserve(cx, buffer, length), bytes, length);
    buffer->length += length;
}

ZL_INLINE void zl_buffer_add_byte(zl_context *cx, zl_buffer *buffer, char byte) {
    *zl_buffer_reserve(cx, buffer, 1) = byte;
    buffer->length++;
}

ZL_INLINE void zl_buffer_add_text(zl_context *cx, zl_buffer *buffer, const char *text) {
    zl_buffer_add(cx, buffer, text, strlen(text));
}

ZL_INLINE void zl_buffer_add_string(zl_context *cx, zl_buffer *buffer, const zl_string *string) {
    zl_buffer_add(cx, buffer, string->bytes, string->length);
}
