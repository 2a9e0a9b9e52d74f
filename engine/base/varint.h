// Numbers in as few bytes as they need, seven bits to each, for data that only the engine itself writes.
#pragma once
#include "base/common.h"

enum { ZL_VARINT_SIZE = 10 };

// Gives the end of what it has written.
ZL_INLINE uint8_t *zl_varint_put(uint8_t *bytes, uint64_t number) {
    for (; number > INT8_MAX; number >>= 7)
        *bytes++ = (uint8_t)(number | 0x80);
    *bytes++ = (uint8_t)number;
    return bytes;
}

ZL_INLINE uint64_t zl_varint_take(const uint8_t **bytes) {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*bytes)++;
        number |= (uint64_t)(byte & INT8_MAX) << shift;
        if (byte <= INT8_MAX) return number;
    }
}

// Makes a small negative number a small one.
ZL_INLINE uint64_t zl_zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

ZL_INLINE int64_t zl_unzigzag(uint64_t number) {
    return (int64_t)(number >> 1 ^ -(number & 1));
}
