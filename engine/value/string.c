// Byte strings, and a buffer that builds one.
#include "base/number.h"
#include "value/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

zl_short_string zl_short_strings[257];
uint64_t zl_hash_seed;

void zl_strings_startup(void) {
    if (zl_hash_seed) return; // Static strings keep their hashes when a server restarts the engine.
    if (getrandom(&zl_hash_seed, sizeof zl_hash_seed, 0) != sizeof zl_hash_seed) abort();
    zl_hash_seed |= 1;
    for (int byte = 0; byte < 256; byte++)
        zl_short_strings[byte] = (zl_short_string){0, 0, 1, {(char)byte}};
    for (size_t i = 0; i < ZL_COUNT_OF(zl_short_strings); i++)
        zl_string_hash((zl_string *)&zl_short_strings[i]);
}

uint32_t zl_hash_bytes(const char *bytes, size_t length) {
    return (uint32_t)XXH3_64bits_withSeed(bytes, length, zl_hash_seed) | ZL_HASH_STRING_BIT;
}

uint32_t zl_string_compute_hash(zl_string *string) {
    uint32_t hash = zl_hash_bytes(string->bytes, string->length);
    __atomic_store_n(&string->hash, hash, __ATOMIC_RELAXED);
    return hash;
}

zl_string *zl_string_alloc(zl_context *cx, size_t count, size_t size) {
    size_t overhead = 2 * sizeof(zl_string);
    return zl_string_blank(cx, zl_checked_size(cx, count, size, overhead) - overhead);
}

zl_string *zl_string_new(zl_context *cx, const char *bytes, size_t length) {
    if (length <= 1) return length ? zl_byte_string(bytes[0]) : zl_empty_string();
    zl_string *string = zl_string_blank(cx, length);
    zl_append(string->bytes, bytes, length);
    return string;
}

zl_string *zl_string_from_c(zl_context *cx, const char *text) {
    return zl_string_new(cx, text, strlen(text));
}

zl_string *zl_string_from_int(zl_context *cx, int64_t number) {
    char text[ZL_INT_TEXT_SIZE];
    char *start = zl_format_int(text + sizeof text, number);
    return zl_string_new(cx, start, (size_t)(text + sizeof text - start));
}

zl_string *zl_string_from_float(zl_context *cx, double number) {
    char text[ZL_FLOAT_TEXT_SIZE];
    return zl_string_new(cx, text, zl_format_float(text, number, cx->settings.precision));
}

static void buffer_vformat(zl_context *cx, zl_buffer *buffer, const char *format, va_list arguments) {
    enum { USUAL_LENGTH = 160 };
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(zl_buffer_reserve(cx, buffer, USUAL_LENGTH), USUAL_LENGTH + 1, format, arguments);
    if (length > USUAL_LENGTH)
        vsnprintf(zl_buffer_reserve(cx, buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    if (length > 0) buffer->length += (size_t)length;
}

zl_string *zl_string_vformat(zl_context *cx, const char *format, va_list arguments) {
    zl_buffer buffer = {0};
    buffer_vformat(cx, &buffer, format, arguments);
    return zl_buffer_finish(cx, &buffer);
}

zl_string *zl_string_format(zl_context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *string = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    return string;
}

zl_string *zl_string_concat(zl_context *cx, zl_string *left, zl_string *right) {
    if (left->length == 0) return zl_string_retain(right);
    if (right->length == 0) return zl_string_retain(left);
    zl_string *result = zl_string_blank(cx, left->length + right->length);
    zl_append(result->bytes, left->bytes, left->length);
    zl_append(result->bytes + left->length, right->bytes, right->length);
    return result;
}

zl_string *zl_string_resize(zl_context *cx, zl_string *string, size_t length) {
    if (string->refs != 1) {
        zl_string *copy = zl_string_alloc(cx, length, 1);
        memcpy(copy->bytes, string->bytes, zl_min_size(length, string->length));
        zl_string_release(cx, string);
        return copy;
    }
    string = zl_realloc(cx, string, zl_checked_size(cx, length, 1, sizeof *string + 1));
    string->hash = 0;
    string->length = length;
    string->bytes[length] = '\0';
    return string;
}

zl_string *zl_string_append_slow(zl_context *cx, zl_string *string, const char *bytes, size_t length) {
    size_t old_length = string->length;
    size_t size = sizeof *string + old_length + length + 1;
    // Whoever appends once tends to go on, and doubling copies less than the heap's own steps would.
    enum { DOUBLING_LIMIT = 64 << 10 };
    string = zl_realloc(cx, string, size < DOUBLING_LIMIT ? zl_max_size(size, 2 * old_length + sizeof *string) : size);
    memcpy(string->bytes + old_length, bytes, length);
    string->hash = 0;
    string->length = old_length + length;
    string->bytes[string->length] = '\0';
    return string;
}

zl_string *zl_string_slice(zl_context *cx, zl_string *string, size_t start, size_t length) {
    return length == string->length ? zl_string_retain(string) : zl_string_new(cx, string->bytes + start, length);
}

zl_string *zl_string_lower(zl_context *cx, zl_string *string) {
    size_t length = string->length;
    size_t same = 0;
    while (same < length && zl_lower(string->bytes[same]) == string->bytes[same])
        same++;
    if (same == length) return zl_string_retain(string);
    zl_string *result = zl_string_blank(cx, length);
    char *restrict target = result->bytes;
    const char *restrict source = string->bytes;
    for (size_t i = 0; i < length; i++)
        target[i] = zl_lower(source[i]);
    return result;
}

int zl_string_compare(const zl_string *left, const zl_string *right) {
    int order = memcmp(left->bytes, right->bytes, zl_min_size(left->length, right->length));
    if (order != 0) return order < 0 ? -1 : 1;
    return (left->length > right->length) - (left->length < right->length);
}

static zl_string *buffer_string(const zl_buffer *buffer) {
    return buffer->bytes ? (zl_string *)(buffer->bytes - offsetof(zl_string, bytes)) : NULL;
}

void zl_buffer_grow(zl_context *cx, zl_buffer *buffer, size_t extra) {
    enum { FIRST_SIZE = 256, DOUBLING_LIMIT = 1 << 20 };
    size_t needed = zl_checked_size(cx, extra, 1, buffer->length + sizeof(zl_string) + 1);
    size_t step = buffer->capacity < DOUBLING_LIMIT ? buffer->capacity : buffer->capacity / 8;
    zl_string *string =
        zl_realloc(cx, buffer_string(buffer), zl_max_size(needed, buffer->capacity + step + FIRST_SIZE));
    buffer->bytes = string->bytes;
    buffer->capacity = zl_block_size(cx, string) - sizeof *string;
}

zl_string *zl_buffer_finish(zl_context *cx, zl_buffer *buffer) {
    zl_string *string = buffer_string(buffer);
    size_t length = buffer->length;
    *buffer = (zl_buffer){0};
    if (!string) return zl_empty_string();
    string->refs = 1;
    return zl_string_resize(cx, string, length);
}

void zl_buffer_free(zl_context *cx, zl_buffer *buffer) {
    if (buffer->bytes) zl_free(cx, buffer_string(buffer));
    *buffer = (zl_buffer){0};
}

void zl_buffer_add_int(zl_context *cx, zl_buffer *buffer, int64_t number) {
    char text[ZL_INT_TEXT_SIZE];
    char *start = zl_format_int(text + sizeof text, number);
    size_t length = (size_t)(text + sizeof text - start);
    zl_append(zl_buffer_reserve(cx, buffer, length), start, length);
    buffer->length += length;
}

void zl_buffer_add_float(zl_context *cx, zl_buffer *buffer, double number, int precision) {
    char text[ZL_FLOAT_TEXT_SIZE];
    zl_buffer_add(cx, buffer, text, zl_format_float(text, number, precision));
}

void zl_buffer_format(zl_context *cx, zl_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(cx, buffer, format, arguments);
    va_end(arguments);
}
