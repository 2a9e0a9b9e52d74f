// Attributes and tiny helpers that every layer uses.
#pragma once
#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ZL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ZL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ZL_MUST_USE __attribute__((warn_unused_result))
#define ZL_INLINE static inline __attribute__((always_inline))
#define ZL_NOINLINE __attribute__((noinline))
#define ZL_COLD __attribute__((cold, noinline))
#define ZL_EXPORT __attribute__((visibility("default")))
#define ZL_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define ZL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t zl_min_size(size_t left, size_t right) {
    return left < right ? left : right;
}

static inline size_t zl_max_size(size_t left, size_t right) {
    return left > right ? left : right;
}

// `alignment` is a power of two.
static inline size_t zl_round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

// ASCII only: PHP's names and most of its functions ignore the locale.
static inline char zl_lower(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

static inline char zl_upper(char byte) {
    return (char)(byte >= 'a' && byte <= 'z' ? byte - ('a' - 'A') : byte);
}

static inline bool zl_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool zl_bytes_equal_folded(const char *left, const char *right, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (zl_lower(left[i]) != zl_lower(right[i])) return false;
    }
    return true;
}
