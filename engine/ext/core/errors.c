// Scripts' error and exception handlers, the errors that they raise themselves, and backtraces.
#include "vm/builtin.h"

//@ function trigger_error(string $message, int $error_level = E_USER_NOTICE): true
//@ function user_error(string $message, int $error_level = E_USER_NOTICE): true
static void fn_trigger_error(zl_context *cx, zl_string *message, int64_t level) {
    if (level == ZL_E_USER_ERROR) {
        zl_raise(
            cx, ZL_E_DEPRECATED,
            "Passing E_USER_ERROR to trigger_error() is deprecated since 8.4, throw an exception or call exit with "
            "a string message instead");
    } else if (level != ZL_E_USER_WARNING && level != ZL_E_USER_NOTICE && level != ZL_E_USER_DEPRECATED) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of E_USER_ERROR, E_USER_WARNING, E_USER_NOTICE, or E_USER_DEPRECATED");
    }
    if (!cx->exception) zl_raise_at(cx, (zl_level)level, NULL, 0, message);
}

static zl_value handler_or_null(zl_value handler) {
    return zl_is_defined(handler) ? zl_retain(handler) : zl_null();
}

// Installs the running built-in's first argument, and gives the handler that it replaces.
static zl_value push_handler(zl_context *cx, zl_value *handler, zl_array **stack, int64_t mask) {
    if (!*stack) *stack = zl_array_new(cx, 4);
    zl_array_reserve(cx, *stack, (*stack)->used + 2);
    zl_value old = zl_is_defined(*handler) ? *handler : zl_null();
    zl_array_push(cx, *stack, old);
    zl_array_push(cx, *stack, zl_int(mask));
    zl_value callback = zl_frame_argument(cx->frame, 0);
    *handler = zl_is(callback, ZL_NULL) ? zl_undefined() : zl_retain(callback);
    return zl_retain(old);
}

static void pop_handler(zl_context *cx, zl_value *handler, zl_array *stack, int64_t *mask) {
    zl_value earlier = zl_null();
    if (stack && stack->count) {
        *mask = zl_array_pop(cx, stack).integer;
        earlier = zl_array_pop(cx, stack);
    }
    zl_replace(cx, handler, zl_is(earlier, ZL_NULL) ? zl_undefined() : earlier);
}

//@ function set_error_handler(?callable $callback, int $error_levels = E_ALL)
static zl_value fn_set_error_handler(zl_context *cx, zl_callable *callback, int64_t levels) {
    zl_script_handlers *handlers = ZL_STATE(cx, zl_script_handlers);
    zl_value old = push_handler(cx, &handlers->error, &handlers->error_stack, handlers->error_mask);
    if (callback) handlers->error_mask = levels;
    return old;
}

//@ function restore_error_handler(): true
static void fn_restore_error_handler(zl_context *cx) {
    zl_script_handlers *handlers = ZL_STATE(cx, zl_script_handlers);
    pop_handler(cx, &handlers->error, handlers->error_stack, &handlers->error_mask);
}

//@ function get_error_handler(): ?callable
static zl_value fn_get_error_handler(zl_context *cx) {
    return handler_or_null(ZL_STATE(cx, zl_script_handlers)->error);
}

//@ function set_exception_handler(?callable $callback)
static zl_value fn_set_exception_handler(zl_context *cx, zl_callable *callback) {
    zl_script_handlers *handlers = ZL_STATE(cx, zl_script_handlers);
    return push_handler(cx, &handlers->exception, &handlers->exception_stack, 0);
}

//@ function restore_exception_handler(): true
static void fn_restore_exception_handler(zl_context *cx) {
    zl_script_handlers *handlers = ZL_STATE(cx, zl_script_handlers);
    pop_handler(cx, &handlers->exception, handlers->exception_stack, &(int64_t){0});
}

//@ function get_exception_handler(): ?callable
static zl_value fn_get_exception_handler(zl_context *cx) {
    return handler_or_null(ZL_STATE(cx, zl_script_handlers)->exception);
}

//@ const int DEBUG_BACKTRACE_PROVIDE_OBJECT = ZL_BACKTRACE_PROVIDE_OBJECT
//@ const int DEBUG_BACKTRACE_IGNORE_ARGS = ZL_BACKTRACE_IGNORE_ARGUMENTS

//@ function debug_backtrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT, int $limit = 0): array
static zl_array *fn_debug_backtrace(zl_context *cx, int64_t options, int64_t limit) {
    return zl_backtrace(cx, cx->frame->caller, options & (ZL_BACKTRACE_PROVIDE_OBJECT | ZL_BACKTRACE_IGNORE_ARGUMENTS),
                        limit);
}

//@ function debug_print_backtrace(int $options = 0, int $limit = 0): void
static void fn_debug_print_backtrace(zl_context *cx, int64_t options, int64_t limit) {
    zl_array *trace = fn_debug_backtrace(cx, options, limit);
    zl_string *text = zl_backtrace_to_string(cx, trace, false);
    zl_echo(cx, text);
    zl_string_release(cx, text);
    zl_array_release(cx, trace);
}
