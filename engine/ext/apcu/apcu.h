// What the APCu functions share with APCUIterator.
#pragma once
#include "ext/apcu/cache.h"

enum {
    APC_LIST_ACTIVE = 1,
    APC_LIST_DELETED = 2,
    APC_ITER_NONE = 0,
    APC_ITER_TYPE = 1,
    APC_ITER_KEY = 2,
    APC_ITER_VALUE = 4,
    APC_ITER_NUM_HITS = 8,
    APC_ITER_MTIME = 16,
    APC_ITER_CTIME = 32,
    APC_ITER_DTIME = 64,
    APC_ITER_ATIME = 128,
    APC_ITER_REFCOUNT = 256,
    APC_ITER_MEM_SIZE = 512,
    APC_ITER_TTL = 1024,
};

// functions.c

bool zl_apcu_is_enabled(zl_context *cx);
// Undefined if it is not there. `facts` is set if it is.
zl_value zl_apcu_get(zl_context *cx, const zl_string *key, zl_cached_facts *facts, bool is_hit);

// iterator.c

// Adds the facts that APC_ITER_* bits choose, from the number of hits on.
void zl_apcu_add_facts(zl_context *cx, zl_array *info, const zl_cached_facts *facts, int64_t format);
// A list of the keys that an APCUIterator matches now; NULL after an Error.
zl_array *zl_apcu_matching_keys(zl_context *cx, zl_object *iterator);
