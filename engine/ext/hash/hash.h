// Digests and checksums.
#pragma once
#include "value/context.h"

enum { ZL_DIGEST_LIMIT = 64, ZL_HASH_BLOCK_LIMIT = 144, ZL_HASH_STATE_LIMIT = 848 };

// Holds no pointer, so it may be copied.
typedef struct zl_hash_state {
    _Alignas(16) unsigned char bytes[ZL_HASH_STATE_LIMIT];
} zl_hash_state;

typedef struct zl_hash_algorithm zl_hash_algorithm;

typedef struct zl_hash_family {
    // `options` is hash()'s; it may throw.
    void (*start)(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options);
    void (*update)(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length);
    void (*finish)(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest);
    // May be NULL: a shorter way for one piece and no options.
    void (*digest)(const zl_hash_algorithm *algorithm, const unsigned char *bytes, size_t length,
                   unsigned char *digest);
} zl_hash_family;

struct zl_hash_algorithm {
    char name[12];
    uint8_t digest_size;
    uint8_t block_size; // 0 for a checksum, which is no use for HMAC.
    uint8_t variant;
    const zl_hash_family *family;
};

extern const zl_hash_algorithm zl_hash_algorithms[]; // Ends with one that has no family.

// In any case; NULL if it is unknown.
const zl_hash_algorithm *zl_hash_find(const char *name, size_t length);
void zl_hash_digest(zl_context *cx, const zl_hash_algorithm *algorithm, const void *bytes, size_t length,
                    unsigned char *digest);
// NULL if the algorithm has no saved form.
ZL_MUST_USE zl_array *zl_hash_save(zl_context *cx, const zl_hash_algorithm *algorithm, const zl_hash_state *state);
// Into a state that has been started. Gives 0, or the code of what is wrong.
int zl_hash_load(const zl_hash_algorithm *algorithm, zl_hash_state *state, const zl_array *list);
// In a time that depends only on the length.
bool zl_secrets_equal(const zl_string *known, const zl_string *given);
