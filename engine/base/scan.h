// Looking at text sixteen bytes at a time.
#pragma once
#include "base/common.h"

enum { ZL_VECTOR_SIZE = 16 };

// Comparing vectors gives one whose bytes are all ones or zero.
typedef unsigned char zl_vector __attribute__((vector_size(ZL_VECTOR_SIZE)));
// Marks the bytes of interest; `data` is whatever the caller of the scan passed.
typedef zl_vector (*zl_vector_test)(zl_vector bytes, const void *data);

ZL_INLINE zl_vector zl_vector_load(const char *bytes) {
    zl_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

// Only the first `length` bytes, which are at least one, mean anything. A read that stays in their page cannot fault.
ZL_INLINE zl_vector zl_vector_load_some(const char *bytes, size_t length) {
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
    if (ZL_LIKELY(((uintptr_t)bytes & 4095) <= 4096 - ZL_VECTOR_SIZE)) {
        __asm__("" : "+r"(bytes)); // Hides the object's size from the optimiser.
        return zl_vector_load(bytes);
    }
#endif
    zl_vector vector = {0};
    memcpy(&vector, bytes, zl_min_size(length, sizeof vector));
    return vector;
}

// A bit for each marked byte.
ZL_INLINE uint32_t zl_vector_mask(zl_vector marks) {
    typedef signed char signed_bytes __attribute__((vector_size(ZL_VECTOR_SIZE)));
    typedef bool bits __attribute__((ext_vector_type(ZL_VECTOR_SIZE)));
    return __builtin_bit_cast(uint16_t, __builtin_convertvector((signed_bytes)marks < 0, bits));
}

ZL_INLINE zl_vector zl_vector_between(zl_vector bytes, unsigned char low, unsigned char high) {
    return (zl_vector)(bytes - low) <= (unsigned char)(high - low);
}

ZL_INLINE zl_vector zl_vector_lower(zl_vector bytes) {
    return bytes | (zl_vector_between(bytes, 'A', 'Z') & 0x20);
}

ZL_INLINE zl_vector zl_vector_upper(zl_vector bytes) {
    return bytes ^ (zl_vector_between(bytes, 'a', 'z') & 0x20);
}

ZL_INLINE zl_vector zl_vector_alphanumeric(zl_vector bytes) {
    return zl_vector_between(bytes | 0x20, 'a', 'z') | zl_vector_between(bytes, '0', '9');
}

// The marks among the next sixteen bytes, or as many as there are before `end`: at least one.
ZL_INLINE uint32_t zl_scan_block(const char *at, const char *end, zl_vector_test test, const void *data) {
    if (ZL_LIKELY(end - at >= ZL_VECTOR_SIZE)) return zl_vector_mask(test(zl_vector_load(at), data));
    return zl_vector_mask(test(zl_vector_load_some(at, (size_t)(end - at)), data)) & ((1U << (end - at)) - 1);
}

// The first marked byte, or `end`.
ZL_INLINE const char *zl_scan(const char *at, const char *end, zl_vector_test test, const void *data) {
    for (; at < end; at += ZL_VECTOR_SIZE) {
        uint32_t mask = zl_scan_block(at, end, test, data);
        if (mask) return at + __builtin_ctz(mask);
    }
    return end;
}

ZL_INLINE size_t zl_scan_count(const char *at, const char *end, zl_vector_test test, const void *data) {
    size_t count = 0;
    while (end - at >= ZL_VECTOR_SIZE) {
        // A mark is -1, and each lane can count 255 of them.
        zl_vector sums = {0};
        for (size_t blocks = zl_min_size((size_t)(end - at) / ZL_VECTOR_SIZE, 255); blocks > 0; blocks--) {
            sums -= test(zl_vector_load(at), data);
            at += ZL_VECTOR_SIZE;
        }
        typedef uint16_t wide __attribute__((vector_size(2 * ZL_VECTOR_SIZE)));
        count += __builtin_reduce_add(__builtin_convertvector(sums, wide));
    }
    return at < end ? count + (size_t)__builtin_popcount(zl_scan_block(at, end, test, data)) : count;
}

// Copies up to the first marked byte and moves both pointers there. May write sixteen bytes more than it copies.
ZL_INLINE void zl_scan_copy(char **out, const char **at, const char *end, zl_vector_test test, const void *data) {
    while (*at < end) {
        size_t left = (size_t)(end - *at);
        zl_vector bytes = ZL_LIKELY(left >= ZL_VECTOR_SIZE) ? zl_vector_load(*at) : zl_vector_load_some(*at, left);
        memcpy(*out, &bytes, sizeof bytes);
        uint32_t stop = 1U << zl_min_size(left, ZL_VECTOR_SIZE);
        size_t plain = (size_t)__builtin_ctz(zl_vector_mask(test(bytes, data)) | stop);
        *out += plain;
        *at += plain;
        if (plain < ZL_VECTOR_SIZE) return;
    }
}

// Tests. The data of the first is a `char`.

ZL_INLINE zl_vector zl_mark_byte(zl_vector bytes, const void *data) {
    return bytes == *(const unsigned char *)data;
}

ZL_INLINE zl_vector zl_mark_non_ascii(zl_vector bytes, const void *data) {
    return bytes >= 0x80;
}

// memcpy() without the call for short pieces; returns the end of the copy.
ZL_INLINE char *zl_append(char *out, const char *bytes, size_t length) {
    if (length > 32) {
        memcpy(out, bytes, length);
    } else if (length >= 16) {
        memcpy(out, bytes, 16);
        memcpy(out + length - 16, bytes + length - 16, 16);
    } else if (length >= 8) {
        memcpy(out, bytes, 8);
        memcpy(out + length - 8, bytes + length - 8, 8);
    } else if (length >= 4) {
        memcpy(out, bytes, 4);
        memcpy(out + length - 4, bytes + length - 4, 4);
    } else if (length > 0) {
        out[0] = bytes[0];
        out[length / 2] = bytes[length / 2];
        out[length - 1] = bytes[length - 1];
    }
    return out + length;
}
