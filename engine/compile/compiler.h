// The compiler's state, and what its files share about names and declarations. Private to compile/.
#pragma once
#include "compile/bytecode.h"
#include "compile/compile.h"

#include <setjmp.h>

typedef struct zl_import {
    zl_string *alias;
    zl_string *name;
} zl_import;

// The class whose members are being compiled.
typedef struct zl_class_state {
    zl_class_declaration *declaration;
    zl_string *property;   // The one whose hooks or default are being compiled.
    bool property_is_used; // Set when a hook's body mentions `$this->property`, which makes it backed.
} zl_class_state;

typedef struct zl_compiler {
    zl_context *cx;
    zl_arena *arena;
    zl_string *file;       // NULL for a built-in.
    const char *extension; // A built-in's.
    uint32_t line;
    bool strict_types;
    int64_t ticks;
    zl_string *namespace; // NULL in the global one.
    ZL_VECTOR(zl_import) imports[ZL_SYMBOL_KINDS];
    zl_table seen[ZL_SYMBOL_KINDS]; // What the file has declared so far, by symbol key.
    zl_class_state *class;          // NULL outside a class, and in a named function inside one.
    struct zl_emitter *emitter;     // The function being compiled.
    zl_unit *unit;
    zl_node *tree;
    ZL_VECTOR(zl_diagnostic) diagnostics;
    ZL_VECTOR(zl_early_declaration) declarations;
    struct {
        bool seen_braced;
        bool seen_unbraced;
        bool inside;
    } namespaces;
    struct {
        uint8_t *bytes;
        size_t size;
    } packing; // Room for one function's packed code.
    jmp_buf on_error;
} zl_compiler;

// compile.c. Both are at `compiler->line`.
_Noreturn void zl_compile_error(zl_compiler *compiler, const char *format, ...) ZL_PRINTF(2);
void zl_compile_warning(zl_compiler *compiler, zl_level level, const char *format, ...) ZL_PRINTF(3);
// An interned string.
zl_string *zl_compile_format(zl_compiler *compiler, const char *format, ...) ZL_PRINTF(2);

static inline zl_string *zl_compile_intern(zl_compiler *compiler, const zl_string *string) {
    return string ? zl_intern(compiler->cx, string->bytes, string->length) : NULL;
}

// names.c: namespaces and imports. Results are interned.

// For a NAME node; a fully qualified one is always ZL_REFERENCE_NAMED.
zl_class_reference zl_class_reference_of(const zl_node *name);
// Whether the code's class is fixed at compile time: not in a closure, a trait or top-level code.
bool zl_scope_is_known(const zl_compiler *compiler);
// Rejects self, parent and static where it is known that they mean nothing.
void zl_check_class_reference(zl_compiler *compiler, zl_class_reference reference);
// The full name for a NAME node; self, parent and static come back as written.
zl_string *zl_resolve_class_name(zl_compiler *compiler, const zl_node *name);
// For a function or a constant. `fallback` gets the global name to try next, or NULL.
zl_string *zl_resolve_name(zl_compiler *compiler, zl_symbol_kind kind, const zl_node *name, zl_string **fallback);
// The full name of something being declared. Rejects a clash with an import, and records it as seen.
zl_string *zl_declare_name(zl_compiler *compiler, zl_symbol_kind kind, const zl_string *name);
void zl_compile_use(zl_compiler *compiler, const zl_node *node);
void zl_reset_imports(zl_compiler *compiler);

static inline zl_name zl_class_name(zl_compiler *compiler, zl_string *text) {
    return (zl_name){text, zl_symbol_for(compiler->cx, ZL_SYMBOL_CLASS, text)};
}

// initializer.c

// Checks that the expression is constant, then folds it or compiles a thunk. `new` is allowed only on request.
zl_initializer zl_compile_initializer(zl_compiler *compiler, zl_node *expression, bool allow_new);

// type.c

zl_type zl_compile_type(zl_compiler *compiler, const zl_node *node);

// attribute.c

// `groups` may be NULL. Built-in attributes are validated and add their bits (ZL_DEPRECATED and so on) to `flags`.
zl_attributes zl_compile_attributes(zl_compiler *compiler, const zl_node *groups, zl_attribute_target target,
                                    uint32_t *flags);

// signature.c

// Everything of a FUNCTION, METHOD, HOOK, CLOSURE or ARROW_FUNCTION but its code: flags, origin, parameters (with the
// properties that they promote) and return type. The caller has set `function->name`.
void zl_compile_signature(zl_compiler *compiler, zl_function *function, zl_node *node);

// function.c

// The flags of the function whose signature or code is being compiled: ZL_FUNCTION_SCRIPT at the top level.
uint32_t zl_current_function_flags(const zl_compiler *compiler);

// Compiles signature and body, the assignments of promoted parameters included. A node with no body gives a function
// with no code. A hook arrives with its implicit parts spelled out: a parameter list, and a LIST as its body.
zl_function *zl_compile_function(zl_compiler *compiler, zl_node *node, zl_string *name);

// class.c

// `top_level` is whether the statement stands directly in the file or in a namespace.
const zl_class_declaration *zl_compile_class(zl_compiler *compiler, zl_node *node, bool top_level);
