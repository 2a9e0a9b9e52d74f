// Extensions on heavy libraries are shared objects, ext/NAME.so. Their descriptors are in the engine's tables, so
// their names are known from the start, but each is loaded only when first used, and then stays.
#pragma once
#include "value/error.h"

// Ends with NULL.
extern const char *const zl_native_libraries[];

// Beside the program or module that holds the engine, as in a build folder; else where they are installed.
// `path` has room for PATH_MAX bytes.
void zl_library_path(const char *name, char *path);
// For a server, before it drops its privileges. Gives NULL, or the loader's message.
const char *zl_load_libraries(void);
// A fatal error if the library or the symbol is missing. Both names must be static.
void *zl_library_symbol(zl_context *cx, const char *library, const char *symbol);

// The same in one load, for a built-in's glue, which has a `*cache` of its own.
static inline void *zl_library_cached(zl_context *cx, const char *library, const char *symbol, void *_Atomic *cache) {
    void *address = atomic_load_explicit(cache, memory_order_acquire);
    if (ZL_UNLIKELY(!address)) atomic_store(cache, address = zl_library_symbol(cx, library, symbol));
    return address;
}
