// Source text to a unit of bytecode. Compiling runs no PHP code and reports nothing: a unit records its diagnostics,
// and each load replays them.
#pragma once
#include "syntax/parse.h"

// A function or a class that top-level code declares before it starts to run.
typedef struct zl_early_declaration {
    const zl_symbol *symbol;
    const zl_function *function;
    const zl_class_declaration *class;
} zl_early_declaration;

typedef struct zl_unit {
    zl_string *file;
    const zl_function *main; // NULL when the last diagnostic is an error.
    const zl_diagnostic *diagnostics;
    const zl_early_declaration *declarations;
    uint32_t diagnostic_count;
    uint32_t declaration_count;
    bool error_is_thrown;   // The error is a ParseError or CompileError, not a fatal one.
    bool declares_anything; // It has a class, function or static variable anywhere, so each eval needs its own.
    uint32_t superglobals;  // A bit for each zl_superglobal that it names.
    int64_t halt_offset;    // -1 without __halt_compiler().
    size_t size;            // Generation memory that compiling it took, roughly.
} zl_unit;

typedef enum zl_superglobal {
    ZL_SUPERGLOBAL_GET,
    ZL_SUPERGLOBAL_POST,
    ZL_SUPERGLOBAL_COOKIE,
    ZL_SUPERGLOBAL_FILES,
    ZL_SUPERGLOBAL_SERVER,
    ZL_SUPERGLOBAL_ENV,
    ZL_SUPERGLOBAL_REQUEST,
    ZL_SUPERGLOBAL_SESSION,
    ZL_SUPERGLOBAL_COUNT,
} zl_superglobal;

// Gives back the memory that is kept for the next compilation.
void zl_compile_free_workspaces(zl_context *cx);

// ZL_SUPERGLOBAL_COUNT when the name (without `$`) is none. GLOBALS is not one of them.
zl_superglobal zl_superglobal_named(const zl_string *name);

// The unit lives in the generation. It depends on nothing of the request but short_open_tag and whether
// zend.assertions is negative.
const zl_unit *zl_compile(zl_context *cx, const zl_string *source, const zl_string *file, zl_parse_options options);

// Compiles the PHP text that the generator made of a built-in; the one declaration is in the unit's list.
const zl_unit *zl_compile_builtin(zl_context *cx, const char *source, const char *extension);

// A copy of a compiled function for one class, with inline caches and static variables of its own. The linker may
// change the copy until it publishes the class.
zl_function *zl_function_copy(zl_context *cx, const zl_function *function, const zl_class *scope);
// The same for a declaration's method. Most are linked only once, so the first class gets the method itself.
zl_function *zl_claim_method(zl_context *cx, const zl_function *declared, const zl_class *scope);

// int, self, mixed and so on, also as the last part of a qualified name.
bool zl_is_reserved_class_name(const zl_string *name);

// The default of a built-in's parameter, as its declaration has it.
void zl_print_builtin_default(zl_context *cx, zl_buffer *buffer, const zl_initializer *initializer);

// The values of Attribute::TARGET_*.
typedef enum zl_attribute_target {
    ZL_TARGET_CLASS = 1,
    ZL_TARGET_FUNCTION = 2,
    ZL_TARGET_METHOD = 4,
    ZL_TARGET_PROPERTY = 8,
    ZL_TARGET_CLASS_CONSTANT = 16,
    ZL_TARGET_PARAMETER = 32,
    ZL_TARGET_CONSTANT = 64,
    ZL_TARGET_ALL = 127,
    ZL_ATTRIBUTE_IS_REPEATABLE = 128,
} zl_attribute_target;

// "Attribute ... cannot target ...", for masks of zl_attribute_target.
ZL_MUST_USE zl_string *zl_wrong_target_message(zl_context *cx, const zl_string *attribute, uint32_t target,
                                               uint32_t allowed);

// Provided by later layers.

// The built-in that the symbol names, or NULL; disabled functions do not exist.
const zl_function *zl_builtin_function(zl_context *cx, const zl_symbol *symbol);
// The value of a built-in constant that is the same in every request and not deprecated, else undefined.
// A name with "::" is a built-in class's constant.
zl_value zl_builtin_constant_value(zl_context *cx, const zl_string *name);
// Gives a constant of a built-in class, which has its name already, its value and any deprecation.
void zl_describe_builtin_constant(zl_context *cx, const zl_string *class_name, zl_class_constant *constant);
// The methods of every enum.
zl_value zl_enum_cases(zl_context *cx, zl_frame *frame);
zl_value zl_enum_from(zl_context *cx, zl_frame *frame);
zl_value zl_enum_try_from(zl_context *cx, zl_frame *frame);
// Chooses the function's entry point.
void zl_prepare_function(zl_function *function);
extern const zl_instruction zl_packed_code;
const zl_instruction *zl_unpack_function(zl_context *cx, const zl_function *function);

// For a function that may never have run.
ZL_INLINE const zl_instruction *zl_code_of(zl_context *cx, const zl_function *function) {
    return ZL_UNLIKELY(function->code == &zl_packed_code) ? zl_unpack_function(cx, function) : function->code;
}
