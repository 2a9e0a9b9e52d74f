// Strings by key, in memory that all the children of a server share.
#pragma once
#include "vm/builtin.h"

enum { ZL_CACHE_BUCKET_COUNT = 1 << 18 };

typedef enum zl_cached_form : uint8_t { ZL_CACHED_NUMBER, ZL_CACHED_STRING, ZL_CACHED_SERIALIZED } zl_cached_form;

typedef struct zl_cached_facts {
    int64_t created;
    int64_t lifetime; // In seconds; 0 is for ever.
    int64_t accessed;
    int64_t hits;
    int64_t size;
    int64_t number; // The value, when it is an integer.
    zl_cached_form form;
} zl_cached_facts;

typedef struct zl_cache_totals {
    int64_t started, hits, misses, inserts, entries, expunges, used;
} zl_cache_totals;

bool zl_cache_is_mapped(void);
// `data` is NULL for an integer. With `only_new`, false if the key is there. Also false if it cannot fit in `limit`
// bytes.
bool zl_cache_put(const zl_string *key, const zl_string *data, zl_cached_facts facts, bool only_new, size_t limit);
// `data` may be NULL; it is set unless the value is an integer. Only `is_hit` counts as an access.
bool zl_cache_get(zl_context *cx, const zl_string *key, zl_cached_facts *facts, zl_string **data, bool is_hit);
bool zl_cache_remove(const zl_string *key);
// Adds to an integer, if `expected` is NULL or is its value. False if there is no such integer.
bool zl_cache_add(const zl_string *key, int64_t amount, const int64_t *expected, int64_t *sum);
void zl_cache_clear(void);
zl_cache_totals zl_cache_count(void);
// As a list.
zl_array *zl_cache_keys(zl_context *cx);
