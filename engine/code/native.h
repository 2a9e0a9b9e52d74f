// The static tables that tools/generate_builtins makes from `//@` declarations (see docs/builtins.md).
// A built-in is described by PHP source text, which a generation compiles the first time the name is used.
#pragma once
#include "value/context.h"

typedef struct zl_native_function {
    const char *name;
    const char *extension;
    const char *source; // "function name(parameters): type {}", in its namespace.
    zl_native_glue glue;
    uint32_t flags; // ZL_FUNCTION_PURE, ZL_FUNCTION_TAKES_NAMED
} zl_native_function;

typedef struct zl_native_method {
    const char *key; // Lower case.
    zl_native_glue glue;
    uint32_t flags;
} zl_native_method;

typedef struct zl_native_class {
    uint32_t index;
    uint32_t method_count;
    const char *name;
    const char *extension;
    // The whole declaration. A constant's value there is `NATIVE_VALUE`: look for "Class::NAME" among the constants.
    const char *source;
    const zl_native_method *methods; // Those that are not abstract.
    const zl_object_handlers *handlers;
    const char *library; // When set, the handlers are in that shared extension, under this symbol.
    const char *handlers_symbol;
} zl_native_class;

typedef struct zl_native_constant {
    const char *name;
    const char *extension;
    zl_value value; // For a string, only the tag: see `text`.
    const char *text;
    zl_value (*compute)(zl_context *cx); // When set, gives the value, once in each request.
    const char *deprecation;             // What follows "Constant NAME is deprecated", or NULL.
    const char *library; // When set, this only stands for the descriptor named `text` in that shared extension.
} zl_native_constant;

// The descriptor that has the value.
const zl_native_constant *zl_native_constant_loaded(zl_context *cx, const zl_native_constant *native);

enum { ZL_INI_USER = 1, ZL_INI_PERDIR = 2, ZL_INI_SYSTEM = 4, ZL_INI_ALL = 7 };

typedef enum zl_ini_stage {
    ZL_INI_STARTUP, // A request begins with the engine's value; no diagnostics, and the result is ignored.
    ZL_INI_HOST,    // php_value and the like.
    ZL_INI_RUNTIME, // ini_set()
} zl_ini_stage;

// `value` may be NULL. False refuses the change.
typedef bool (*zl_ini_on_change)(zl_context *cx, zl_string *value, zl_ini_stage stage);

typedef struct zl_native_ini {
    uint32_t index;
    uint32_t access;
    const char *name;
    const char *extension;
    const char *default_value; // May be NULL.
    zl_ini_on_change on_change;
    bool eager; // on_change also runs with ZL_INI_STARTUP, at the start of every request.
} zl_native_ini;

typedef enum zl_hook_point {
    ZL_HOOK_MODULE_STARTUP, // Once in a process, before any request; `cx` is NULL.
    ZL_HOOK_REQUEST_STARTUP,
    ZL_HOOK_REQUEST_SHUTDOWN, // In reverse order. PHP code can still run.
    ZL_HOOK_POST_SHUTDOWN,    // Resources are closed; request memory is still there.
    ZL_HOOK_CONTEXT_DESTROY,  // Frees what a lasting state owns.
    ZL_HOOK_MODULE_SHUTDOWN,  // `cx` is NULL.
} zl_hook_point;

typedef struct zl_native_hook {
    zl_hook_point point;
    void (*run)(zl_context *cx);
} zl_native_hook;

// Functions, classes and constants are sorted by strcmp() on their symbol keys; settings by name.
typedef struct zl_native_entry {
    const char *key;
    const void *item;
} zl_native_entry;

typedef struct zl_native_list {
    const zl_native_entry *entries;
    uint32_t count;
} zl_native_list;

extern const zl_native_list zl_native_symbols[ZL_SYMBOL_KINDS];
extern const zl_native_list zl_native_class_constants; // zl_native_constant, by "Class::NAME" as declared.
extern const zl_native_list zl_native_settings;
extern const zl_native_hook zl_native_hooks[];
extern const uint32_t zl_native_hook_count;
extern const uint32_t *const zl_native_fresh_states[]; // Their indexes, then NULL.
extern const char *const zl_native_extensions[];       // Ends with NULL.

// Binary search; NULL when missing.
const void *zl_native_find(const zl_native_list *list, const char *key, size_t length);

// By the disable_functions setting.
bool zl_function_is_disabled(zl_context *cx, const char *name);
// A deprecated constant's #[Deprecated], in request memory.
zl_attributes zl_native_deprecation(zl_context *cx, const zl_native_constant *constant);
