// What the files of this extension share.
#pragma once
#include "ext/random/random.h"
#include "vm/builtin.h"

enum { ZL_TWISTER_SIZE = 624, ZL_TWISTER_STANDARD = 0, ZL_TWISTER_LEGACY = 1 };

typedef struct zl_twister {
    uint32_t words[ZL_TWISTER_SIZE];
    uint32_t next;
    bool legacy; // MT_RAND_PHP
} zl_twister;

// Draws a seed from the kernel if none is given.
void zl_twister_seed(zl_context *cx, zl_twister *twister, zl_optional_int seed, int64_t mode);
zl_random_bits zl_twister_generate(zl_context *cx, void *twister);
// In legacy mode, scaled with a bias as old versions did.
int64_t zl_twister_range(zl_context *cx, zl_twister *twister, int64_t low, int64_t high);

// For any Random\Engine, which must outlive the source.
zl_random_source zl_engine_source(zl_context *cx, zl_object *engine);

void zl_random_refuse_data(zl_context *cx, const zl_object *object);

// Counts a rejected draw. False, with an exception, when there have been too many in a row.
bool zl_random_retry(zl_context *cx, int *failures);
ZL_MUST_USE zl_string *zl_random_shuffle_bytes(zl_context *cx, zl_random_source source, const zl_string *string);

// At least `size` bytes, the first drawn lowest.
ZL_INLINE uint64_t zl_random_gather(zl_context *cx, zl_random_source source, uint32_t size) {
    uint64_t bits = 0;
    for (uint32_t have = 0; have < size;) {
        zl_random_bits drawn = source.generate(cx, source.state);
        if (drawn.size == 0) return 0;
        bits |= drawn.bits << have * 8;
        have += drawn.size;
    }
    return bits;
}

// From 0 to `most`, drawing four bytes at a time if they suffice, unless `wide`.
ZL_INLINE uint64_t zl_random_up_to(zl_context *cx, zl_random_source source, uint64_t most, bool wide) {
    wide |= most > UINT32_MAX;
    uint64_t all = wide ? UINT64_MAX : UINT32_MAX;
    int failures = 0;
    do {
        uint64_t bits = zl_random_gather(cx, source, wide ? 8 : 4) & all;
        if ((most & (most + 1)) == 0) return bits & most;
        uint64_t rest = wide ? bits % (most + 1) : (uint32_t)bits % (uint32_t)(most + 1);
        // The last, incomplete round of remainders would favour the small ones.
        if (bits - rest < all - most) return rest;
    } while (zl_random_retry(cx, &failures));
    return 0;
}
