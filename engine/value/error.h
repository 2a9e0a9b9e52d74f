// Raising diagnostics and exceptions; provided by vm/. Any diagnostic can run a script's error handler, which can
// throw or change anything, so hold no pointer into an array or object across one.
#pragma once
#include "value/context.h"

typedef enum zl_level {
    ZL_E_ERROR = 1,
    ZL_E_WARNING = 2,
    ZL_E_PARSE = 4,
    ZL_E_NOTICE = 8,
    ZL_E_CORE_ERROR = 16,
    ZL_E_CORE_WARNING = 32,
    ZL_E_COMPILE_ERROR = 64,
    ZL_E_COMPILE_WARNING = 128,
    ZL_E_USER_ERROR = 256,
    ZL_E_USER_WARNING = 512,
    ZL_E_USER_NOTICE = 1024,
    ZL_E_STRICT = 2048,
    ZL_E_RECOVERABLE_ERROR = 4096,
    ZL_E_DEPRECATED = 8192,
    ZL_E_USER_DEPRECATED = 16384,
    ZL_E_ALL = 30719,
    ZL_E_FATAL =
        ZL_E_ERROR | ZL_E_PARSE | ZL_E_CORE_ERROR | ZL_E_COMPILE_ERROR | ZL_E_USER_ERROR | ZL_E_RECOVERABLE_ERROR,
} zl_level;

// The message as given, at the running line. A fatal level that no handler takes does not return.
void zl_raise(zl_context *cx, zl_level level, const char *format, ...) ZL_PRINTF(3);
// At a given place; a NULL file means the running line.
void zl_raise_at(zl_context *cx, zl_level level, zl_string *file, uint32_t line, zl_string *message);
// From a built-in: "name(): message".
void zl_warn(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
void zl_complain(zl_context *cx, zl_level level, const char *format, ...) ZL_PRINTF(3);
// From a built-in: "name(detail): message", as file functions write.
void zl_warn_about(zl_context *cx, const char *detail, const char *format, ...) ZL_PRINTF(3);

// Where the script is. NULL and 0 when none runs.
zl_string *zl_current_file(zl_context *cx);
uint32_t zl_current_line(zl_context *cx);

// Reports E_ERROR and jumps to the nearest guard.
_Noreturn void zl_fatal(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
_Noreturn void zl_fatal_at(zl_context *cx, zl_level level, zl_string *file, uint32_t line, const char *format, ...)
    ZL_PRINTF(5);
// Jumps to the nearest guard with no report.
_Noreturn void zl_bail_out(zl_context *cx);
// False if `run` bailed out. A library's callback must guard its body, return, and then bail out again.
bool zl_run_guarded(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data);

typedef enum zl_error_class {
    ZL_ERROR,
    ZL_TYPE_ERROR,
    ZL_VALUE_ERROR,
    ZL_ARGUMENT_COUNT_ERROR,
    ZL_ARITHMETIC_ERROR,
    ZL_DIVISION_BY_ZERO_ERROR,
    ZL_EXCEPTION,
} zl_error_class;

// An exception that is pending already becomes the new one's previous.
ZL_COLD void zl_throw(zl_context *cx, zl_error_class class, const char *format, ...) ZL_PRINTF(3);
ZL_COLD void zl_throw_class(zl_context *cx, const zl_class *class, int64_t code, const char *format, ...) ZL_PRINTF(4);
// From a built-in: "name(): Argument #number ($parameter) message".
ZL_COLD void zl_throw_argument(zl_context *cx, zl_error_class class, uint32_t number, const char *format, ...)
    ZL_PRINTF(4);
ZL_COLD void zl_throw_argument_class(zl_context *cx, const zl_class *class, uint32_t number, const char *format, ...)
    ZL_PRINTF(4);
// From a built-in: "name(): message".
ZL_COLD void zl_throw_in_builtin(zl_context *cx, zl_error_class class, const char *format, ...) ZL_PRINTF(3);
// Takes the object over.
void zl_throw_object(zl_context *cx, zl_object *exception);

ZL_COLD void zl_throw_stack_overflow(zl_context *cx);

// For C code that recurses on users' data: false, with an Error thrown, when the native stack is nearly full.
ZL_INLINE bool zl_check_depth(zl_context *cx) {
    if (ZL_LIKELY((char *)__builtin_frame_address(0) > cx->stack.native_limit)) return true;
    zl_throw_stack_overflow(cx);
    return false;
}
