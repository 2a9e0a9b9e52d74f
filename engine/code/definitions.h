// This request's functions, classes and constants. Names may be in any case and have a leading backslash.
#pragma once
#include "value/context.h"

typedef struct zl_constant {
    zl_value value;
    zl_string *name;
    uint32_t flags;                          // ZL_DEPRECATED
    const zl_origin *origin;                 // Of a `const` statement, else NULL.
    zl_string *file;                         // NULL for a built-in.
    const struct zl_native_constant *native; // NULL for a script's.
} zl_constant;

const void *zl_resolve_symbol_slow(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol);

// The zl_function, zl_class or zl_constant, or NULL. Never autoloads.
ZL_INLINE const void *zl_resolve_symbol(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol) {
    const void *definition = cx->slots[symbol->slot];
    return ZL_LIKELY(definition) ? definition : zl_resolve_symbol_slow(cx, kind, symbol);
}

// These give NULL when there is none, and throw nothing of their own.
const zl_function *zl_find_function(zl_context *cx, zl_string *name);
const zl_constant *zl_find_constant(zl_context *cx, zl_string *name);
const zl_class *zl_find_class(zl_context *cx, zl_string *name);
// These two also try the autoloaders, which may throw.
const zl_class *zl_load_class(zl_context *cx, zl_string *name);
const zl_class *zl_load_named_class(zl_context *cx, const zl_name *name);

// The caller has checked that the name is free.
void zl_define_symbol(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol, const void *definition);
void zl_define_name(zl_context *cx, zl_symbol_kind kind, zl_string *name, const void *definition);
// Takes `value` over. Warns and gives NULL if the name is taken.
zl_constant *zl_define_constant(zl_context *cx, zl_string *name, zl_value value);
// Fatal if the name is taken.
void zl_declare_function(zl_context *cx, const zl_symbol *symbol, const zl_function *function);

typedef struct zl_definition {
    zl_string *key;
    const void *item;
} zl_definition;

// What scripts have defined, in order. The list holds until the next definition.
const zl_definition *zl_user_definitions(zl_context *cx, zl_symbol_kind kind, size_t *count);

// Provided by ext/spl: calls the autoloaders until one defines the class. `name` has no leading backslash.
const zl_class *zl_run_autoloaders(zl_context *cx, zl_string *name);
