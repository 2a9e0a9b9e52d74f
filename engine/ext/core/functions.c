// Functions about functions: their arguments and variables, which ones exist, and calling them.
#include "vm/builtin.h"

#include "code/catalog.h"
#include "vm/variables.h"

#include <strings.h>

// NULL on an exception.
static const zl_frame *calling_function(zl_context *cx, const char *complaint) {
    const zl_frame *caller = cx->frame->caller;
    if (!caller || !(caller->function->flags & ZL_FUNCTION_SCRIPT)) return zl_forbid_dynamic_call(cx) ? caller : NULL;
    zl_throw(cx, ZL_ERROR, "%s() %s", cx->frame->function->name->bytes, complaint);
    return NULL;
}

static zl_value argument_value(const zl_frame *frame, uint32_t index) {
    zl_value value = zl_deref(zl_frame_argument(frame, index));
    return zl_is_defined(value) ? zl_retain(value) : zl_null();
}

//@ function func_num_args(): int
static int64_t fn_func_num_args(zl_context *cx) {
    const zl_frame *frame = calling_function(cx, "must be called from a function context");
    return frame ? frame->argument_count : 0;
}

//@ function func_get_arg(int $position): mixed
static zl_value fn_func_get_arg(zl_context *cx, int64_t position) {
    if (position < 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to 0");
        return zl_undefined();
    }
    const zl_frame *frame = calling_function(cx, "cannot be called from the global scope");
    if (!frame) return zl_undefined();
    if (position < frame->argument_count) return argument_value(frame, (uint32_t)position);
    zl_throw_argument(cx, ZL_ERROR, 1,
                      "must be less than the number of the arguments passed to the currently executed function");
    return zl_undefined();
}

//@ function func_get_args(): array
static zl_array *fn_func_get_args(zl_context *cx) {
    const zl_frame *frame = calling_function(cx, "cannot be called from the global scope");
    if (!frame || frame->argument_count == 0) return zl_empty_array();
    zl_array *arguments = zl_array_new(cx, frame->argument_count);
    for (uint32_t i = 0; i < frame->argument_count; i++) {
        zl_array_push(cx, arguments, argument_value(frame, i));
    }
    return arguments;
}

//@ function get_defined_vars(): array
static zl_array *fn_get_defined_vars(zl_context *cx) {
    return zl_forbid_dynamic_call(cx) ? zl_variables_to_array(cx, zl_caller_variables(cx)) : NULL;
}

//@ function function_exists(string $function): bool
static bool fn_function_exists(zl_context *cx, zl_string *name) {
    // Scripts ask about many built-ins that they never call, so these are not compiled for the answer.
    const zl_native_function *native =
        zl_native_find(&zl_catalog_of(cx)->symbols[ZL_SYMBOL_FUNCTION], name->bytes, name->length);
    return (native && !zl_function_is_disabled(cx, native->name)) || zl_find_function(cx, name);
}

// Of every extension when `extension` is NULL.
static zl_array *builtin_names(zl_context *cx, const char *extension) {
    const zl_native_list *list = &zl_catalog_of(cx)->symbols[ZL_SYMBOL_FUNCTION];
    zl_array *names = zl_array_new(cx, 0);
    for (uint32_t i = 0; i < list->count; i++) {
        const zl_native_function *native = list->entries[i].item;
        if ((extension && strcasecmp(extension, native->extension) != 0) || zl_function_is_disabled(cx, native->name))
            continue;
        zl_array_push(cx, names,
                      zl_string_value(zl_string_from_c(cx, extension ? native->name : list->entries[i].key)));
    }
    return names;
}

//@ function get_defined_functions(bool $exclude_disabled = true): array
static zl_array *fn_get_defined_functions(zl_context *cx, bool exclude_disabled) {
    if (cx->frame->argument_count > 0) {
        zl_complain(cx, ZL_E_DEPRECATED, "The $exclude_disabled parameter has no effect since PHP 8.0");
    }
    size_t count;
    const zl_definition *definitions = zl_user_definitions(cx, ZL_SYMBOL_FUNCTION, &count);
    zl_array *user = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++) {
        zl_array_push(cx, user, zl_retain(zl_string_value(definitions[i].key)));
    }
    zl_array *result = zl_array_new_map(cx, 2);
    zl_array_set(cx, result, ZL_STR("internal"), zl_array_value(builtin_names(cx, NULL)));
    zl_array_set(cx, result, ZL_STR("user"), zl_array_value(user));
    return result;
}

//@ function get_extension_funcs(string $extension): array|false
static zl_array *fn_get_extension_funcs(zl_context *cx, zl_string *extension) {
    zl_array *names = builtin_names(cx, zl_string_is_folded(extension, "zend") ? "Core" : extension->bytes);
    if (names->count && !zl_string_has_nul(extension)) return names;
    zl_array_release(cx, names);
    return NULL;
}

//@ extension standard

//@ named function call_user_func(callable $callback, mixed ...$args): mixed
static zl_value fn_call_user_func(zl_context *cx, zl_callable *callback, zl_arguments arguments) {
    return zl_call_with(cx, callback, arguments.count, arguments.values, zl_frame_named_arguments(cx->frame));
}

//@ function call_user_func_array(callable $callback, array $args): mixed
static zl_value fn_call_user_func_array(zl_context *cx, zl_callable *callback, zl_array *arguments) {
    return zl_call_with(cx, callback, 0, NULL, arguments);
}

// The callback, with `static` meaning what it means to the caller.
static zl_callable forwarded(zl_context *cx, const zl_callable *callback) {
    zl_callable callable = *callback;
    const zl_class *called = cx->frame->caller ? zl_frame_called_class(cx->frame->caller) : NULL;
    if (called && callable.called_class && !callable.this && !callable.closure &&
        zl_class_is(called, callable.called_class)) {
        callable.called_class = called;
    }
    return callable;
}

//@ named function forward_static_call(callable $callback, mixed ...$args): mixed
static zl_value fn_forward_static_call(zl_context *cx, zl_callable *callback, zl_arguments arguments) {
    if (!cx->frame->caller || !cx->frame->caller->function->scope) {
        zl_throw(cx, ZL_ERROR, "Cannot call forward_static_call() when no class scope is active");
        return zl_undefined();
    }
    zl_callable callable = forwarded(cx, callback);
    return fn_call_user_func(cx, &callable, arguments);
}

//@ function forward_static_call_array(callable $callback, array $args): mixed
static zl_value fn_forward_static_call_array(zl_context *cx, zl_callable *callback, zl_array *arguments) {
    zl_callable callable = forwarded(cx, callback);
    return fn_call_user_func_array(cx, &callable, arguments);
}
