// Reading and writing UTF-8. Surrogates, overlong forms and values past U+10FFFF are invalid.
#pragma once
#include "base/scan.h"

enum { ZL_BAD_CHARACTER = UINT32_MAX, ZL_REPLACEMENT_CHARACTER = 0xFFFD, ZL_LAST_CHARACTER = 0x10FFFF };

static inline bool zl_utf8_continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

static inline bool zl_is_surrogate(uint32_t character) {
    return character - 0xD800 < 0x800;
}

// Reads one character at `*at`, which is before `end`. A bad one is the longest start of a valid one, or one byte.
ZL_INLINE uint32_t zl_utf8_read(const char **at, const char *end) {
    uint32_t lead = (unsigned char)*(*at)++;
    if (lead < 0x80) return lead;
    if (lead < 0xC2 || lead > 0xF4 || *at == end) return ZL_BAD_CHARACTER;
    uint32_t second = (unsigned char)**at;
    uint32_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint32_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (second < low || second > high) return ZL_BAD_CHARACTER;
    ++*at;
    if (lead < 0xE0) return (lead & 0x1F) << 6 | (second & 0x3F);
    if (*at == end || !zl_utf8_continues(**at)) return ZL_BAD_CHARACTER;
    uint32_t character = (lead & 0x0F) << 12 | (second & 0x3F) << 6 | (*(*at)++ & 0x3F);
    if (lead < 0xF0) return character;
    if (*at == end || !zl_utf8_continues(**at)) return ZL_BAD_CHARACTER;
    return character << 6 | (*(*at)++ & 0x3F);
}

// Writes up to four bytes and returns their end.
ZL_INLINE char *zl_utf8_write(char *out, uint32_t character) {
    if (character < 0x80) {
        *out++ = (char)character;
        return out;
    }
    if (character < 0x800) {
        *out++ = (char)(0xC0 | character >> 6);
    } else {
        if (character < 0x10000) {
            *out++ = (char)(0xE0 | character >> 12);
        } else {
            *out++ = (char)(0xF0 | character >> 18);
            *out++ = (char)(0x80 | (character >> 12 & 0x3F));
        }
        *out++ = (char)(0x80 | (character >> 6 & 0x3F));
    }
    *out++ = (char)(0x80 | (character & 0x3F));
    return out;
}

bool zl_utf8_is_valid(const char *bytes, size_t length);
