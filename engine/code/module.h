// An extension from outside the tree. zlife-extension writes its zl_module from the `//@` declarations of its
// sources; see docs/extensions.md.
#pragma once
#include "code/native.h"
#include "compile/compile.h"

// Watches compilation and calls. Any member may be NULL. Compiled code is shared by threads and outlives the request,
// so the first three run once for a file or function, not once for each request, and must run no PHP code.
typedef struct zl_observer {
    // Gives the text to compile in place of `source`, which the engine releases; or NULL to leave it.
    zl_string *(*before_compile)(zl_context *cx, const zl_string *file, const zl_string *source);
    void (*after_compile)(zl_context *cx, const zl_unit *unit);
    // Whether to report this function's calls. NULL reports all of them.
    bool (*watches)(const zl_function *function);
    // The arguments are borrowed, and are as the caller passed them. It must run no PHP code.
    void (*before_call)(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments);
    // `result` is borrowed, and undefined after an exception. A fatal error skips this.
    void (*after_call)(zl_context *cx, const zl_function *function, zl_value result);
} zl_observer;

// The engine writes the indexes of its classes, settings and states when it takes the module in.
typedef struct zl_module {
    const char *build; // ZL_MODULE_BUILD, as it was when the module was compiled.
    const char *name;
    const char *version;
    const char *const *
        requires; // Names of extensions; ends with NULL.
    zl_native_list symbols[ZL_SYMBOL_KINDS];
    zl_native_list class_constants;
    zl_native_list settings;
    const zl_native_hook *hooks;
    uint32_t hook_count;
    uint32_t *const *states; // These two end with NULL.
    uint32_t *const *lasting_states;
    const zl_observer *observer; // May be NULL.
} zl_module;
