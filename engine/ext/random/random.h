// Sources of random numbers, and PHP's ways of drawing from them.
#pragma once
#include "value/context.h"

typedef struct zl_random_bits {
    uint64_t bits;
    uint32_t size; // In bytes; 0 with an exception.
} zl_random_bits;

typedef struct zl_random_source {
    zl_random_bits (*generate)(zl_context *cx, void *state);
    void *state;
} zl_random_source;

// The request's Mt19937, which mt_srand() seeds and shuffle() and array_rand() use. It never throws.
zl_random_source zl_default_random(zl_context *cx);
// The kernel's generator.
zl_random_source zl_secure_random(void);

// From `low` to `high` inclusive, without bias. Check cx->exception.
int64_t zl_random_range(zl_context *cx, zl_random_source source, int64_t low, int64_t high);
// A new list of the array's values in random order; NULL on an exception.
ZL_MUST_USE zl_array *zl_random_shuffle(zl_context *cx, zl_random_source source, const zl_array *array);
// array_rand(), with its errors about arguments 1 and 2: one key if `count` is 1, else a list of keys.
ZL_MUST_USE zl_value zl_random_pick_keys(zl_context *cx, zl_random_source source, const zl_array *array, int64_t count);

// From the kernel. False with a Random\RandomException.
bool zl_random_bytes(zl_context *cx, void *bytes, size_t length);
