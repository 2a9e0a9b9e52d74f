// Building the arrays that decoders read. Like records come to share their key strings and key tables.
#pragma once
#include "ext/standard/text.h"

enum { ZL_RECORD_KEY_LIMIT = 48, ZL_RECORD_SIZE_LIMIT = 32 };

//@ state
typedef struct zl_record_cache {
    zl_string *keys[512];
    zl_array *models[64];
} zl_record_cache;

ZL_MUST_USE zl_value zl_record_key_slow(zl_context *cx, zl_string **cached, const char *bytes, size_t length);

// A string with these bytes, which the caller owns.
ZL_INLINE ZL_MUST_USE zl_value zl_record_key(zl_context *cx, zl_record_cache *cache, const char *bytes, size_t length) {
    if (length < 2 || length > ZL_RECORD_KEY_LIMIT) return zl_text_value(cx, bytes, length);
    uint16_t first, last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + length - sizeof last, sizeof last);
    uint32_t mixed =
        ((uint32_t)first << 16 | last) + (uint32_t)(length << 5) + (unsigned char)bytes[length / 2] * 0x10101U;
    zl_string **cached = &cache->keys[mixed * 0x9E3779B1U >> 23], *key = *cached;
    if (key && key->length == length) {
        bool same =
            length > ZL_VECTOR_SIZE
                ? memcmp(key->bytes, bytes, length) == 0
                : !(zl_vector_mask(zl_vector_load_some(key->bytes, length) != zl_vector_load_some(bytes, length)) &
                    ((1U << length) - 1));
        if (same) return zl_retain(zl_string_value(key));
    }
    return zl_record_key_slow(cx, cached, bytes, length);
}

typedef struct zl_record_field {
    zl_value key;
    zl_value value;
} zl_record_field;

// Takes the keys and values over. Of equal keys, the first gives the place and the last the value.
ZL_MUST_USE zl_array *zl_record_build(zl_context *cx, zl_record_cache *cache, const zl_record_field *fields,
                                      size_t count);
