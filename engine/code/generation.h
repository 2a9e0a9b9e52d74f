// A generation: compiled code and all that it points at, shared by threads. It only grows, and reads take no lock.
// Its allocation, interning and symbol functions are declared in value/context.h.
#pragma once
#include "value/context.h"

#include <pthread.h>

// An insert-only hash set whose readers need no lock.
typedef struct zl_shared_set {
    struct zl_shared_buckets *_Atomic buckets;
    uint32_t count;
} zl_shared_set;

enum { ZL_CODE_AREA_SIZE = 256 << 20 };

struct zl_generation {
    char *mapping;
    char *base;
    _Atomic size_t used;
    uint64_t serial;           // Unique in the process.
    _Atomic size_t dead_bytes; // Taken by code that no later request can use.
    _Atomic uint32_t slot_count;
    _Atomic uint32_t class_count;
    pthread_mutex_t lock; // For adding to the sets.
    zl_shared_set strings;
    zl_shared_set symbols[ZL_SYMBOL_KINDS];
    zl_shared_set evals;
    const zl_class *_Atomic *builtin_classes; // By zl_native_class.index.
    const struct zl_catalog *catalog;         // The engine's.
    size_t pins;                              // Requests that use it; the engine's to count.
    char *code_area; // Address space for machine code, just below `base`, so that the code can name what is here.
    struct zl_jit *_Atomic jit;  // Made on first use.
    _Atomic uint32_t warm_heat;  // At which a function is worth a profile; 0 while the JIT is not known to be on.
    struct zl_unit_cache *units; // The engine's to make and free.
};

// NULL when the kernel refuses the address space.
zl_generation *zl_generation_create(uint64_t serial, const struct zl_catalog *catalog);
void zl_generation_destroy(zl_generation *generation);
// Zeroed; NULL when the generation is full.
void *zl_generation_try_alloc(zl_generation *generation, size_t size);

// Provided by jit/. The second is for the child of a fork().
void zl_jit_destroy(zl_generation *generation);
void zl_jit_forked(zl_generation *generation);

// Counts code that no later request is likely to use: towards a new generation and, once the request has made much of
// it, towards memory_limit.
void zl_generation_count_dead(zl_context *cx, size_t size);

// An item of a shared set starts with its key, a static string.
void *zl_shared_set_find(const zl_shared_set *set, const char *bytes, size_t length, uint32_t hash);
// Gives the item that is in the set afterwards, which is another thread's if that came first.
void *zl_shared_set_add(zl_context *cx, zl_shared_set *set, void *item);

// The symbol if some unit or built-in has that name, else NULL: a name made at run time adds nothing to the generation.
// `key` is in the form of zl_symbol.key.
const zl_symbol *zl_symbol_find(zl_context *cx, zl_symbol_kind kind, zl_string *key);
// Drops a leading backslash and lowers the case as the kind requires.
ZL_MUST_USE zl_string *zl_symbol_key(zl_context *cx, zl_symbol_kind kind, zl_string *name);
