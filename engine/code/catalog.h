// All the built-ins of one engine: the static tables, and those of the modules that it has taken in.
// It is written during start-up, then only read.
#pragma once
#include "base/arena.h"
#include "code/module.h"

typedef struct zl_catalog {
    zl_native_list symbols[ZL_SYMBOL_KINDS];
    zl_native_list class_constants;
    zl_native_list settings;
    const char *const *extensions;  // Ends with NULL.
    const char *disabled_functions; // A word list, or NULL.
    uint32_t state_counts[2];       // Of the request's states, then of the lasting ones.
    ZL_VECTOR(const zl_module *) modules;
    ZL_VECTOR(const zl_observer *) observers;
} zl_catalog;

const zl_catalog *zl_catalog_of(zl_context *cx);
void zl_catalog_start(zl_catalog *catalog);
// NULL; or, with nothing changed, why the module does not fit: a name of its own that is taken, or "" for its states.
const char *zl_catalog_add(zl_catalog *catalog, zl_arena *arena, const zl_module *module);
// NULL unless that extension is a module.
const zl_module *zl_catalog_module(const zl_catalog *catalog, const char *name);
const char *zl_extension_version(zl_context *cx, const char *name);

// For words between commas and white space, in any letter case.
bool zl_word_list_has(const char *list, const char *word);
