// Calling PHP functions from C. Arguments are borrowed. A reference among them is passed on to a by-reference
// parameter and read through otherwise. Results are never references. Undefined means an exception is pending.
#pragma once
#include "vm/frame.h"

// A resolved callback. It borrows from the value it was made of, unless retained. A zeroed one is empty.
typedef struct zl_callable {
    const zl_function *function;
    zl_object *this;
    const zl_class *called_class;
    zl_object *closure;
    zl_string *magic_name; // The method that __call or __callStatic stands in for. Always owned.
} zl_callable;

// In the current scope. On failure `error`, if given, gets the reason ("function \"f\" not found or ...").
// End a successful one with zl_callable_finish().
bool zl_resolve_callable(zl_context *cx, zl_value value, zl_callable *callable, zl_string **error);
// For a callback that was stored as a value: throws PHP's "Invalid callback" Error when it no longer resolves.
bool zl_resolve_callback(zl_context *cx, zl_value value, zl_callable *callable);
bool zl_is_callable(zl_context *cx, zl_value value);

static inline void zl_callable_finish(zl_context *cx, zl_callable *callable) {
    zl_string_release(cx, callable->magic_name);
}

// A copy to keep; zl_callable_release() ends it and leaves it empty.
ZL_MUST_USE zl_callable zl_callable_retain(const zl_callable *callable);
void zl_callable_release(zl_context *cx, zl_callable *callable);
void zl_callable_traverse(zl_visitor *visitor, const zl_callable *callable);
bool zl_callable_equals(const zl_callable *left, const zl_callable *right);
// A closure, a name, or an array of an object or class and a name.
ZL_MUST_USE zl_value zl_callable_to_value(zl_context *cx, const zl_callable *callable);
// As is_callable() names any value.
ZL_MUST_USE zl_string *zl_callable_name(zl_context *cx, zl_value value);

ZL_MUST_USE zl_value zl_call(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments);
// With two arguments, the first of which it takes over, so that the callee may change it in place.
ZL_MUST_USE zl_value zl_call_giving(zl_context *cx, const zl_callable *callable, zl_value given, zl_value other);
// After the positional arguments come the elements of `more` (may be NULL), whose string keys are names.
ZL_MUST_USE zl_value zl_call_with(zl_context *cx, const zl_callable *callable, uint32_t count,
                                  const zl_value *arguments, zl_array *more);
// As if code with no scope made the call at that place.
ZL_MUST_USE zl_value zl_call_from(zl_context *cx, zl_string *file, uint32_t line, bool strict,
                                  const zl_callable *callable, zl_array *arguments);
// With no check of visibility.
ZL_MUST_USE zl_value zl_call_method(zl_context *cx, zl_object *object, const zl_function *method, uint32_t count,
                                    const zl_value *arguments);
// Also through __call; throws if there is no such method.
ZL_MUST_USE zl_value zl_call_method_named(zl_context *cx, zl_object *object, zl_string *name, uint32_t count,
                                          const zl_value *arguments);
// `new`, with the constructor's visibility checked in the current scope. NULL on an exception.
ZL_MUST_USE zl_object *zl_construct(zl_context *cx, const zl_class *class, uint32_t count, const zl_value *arguments,
                                    zl_array *more);

// The data of a Closure object. Its captured variables follow the object, as slots that no property names.
typedef struct zl_closure {
    zl_callable callable;   // Owns `this`; `closure` is the object itself.
    zl_value *statics;      // Its static variables, or NULL.
    zl_function *reflected; // Two, made on demand: see zl_closure_invoke_method() and zl_closure_function().
    bool from_callable;     // Made of a named function or method.
} zl_closure;

// As Closure::fromCallable() does.
ZL_MUST_USE zl_object *zl_closure_from_callable(zl_context *cx, const zl_callable *callable);
// Names to references: static variables as they are now, and for a closure (may be NULL) what it captured.
ZL_MUST_USE zl_array *zl_static_variables(zl_context *cx, const zl_function *function, zl_object *closure);
// Only what it captured.
ZL_MUST_USE zl_array *zl_closure_captures(zl_context *cx, zl_object *closure);
// Its function; or, for one that __call serves, a built-in of that name. Both of these last as long as the closure.
const zl_function *zl_closure_function(zl_context *cx, zl_object *closure);
// A method like the closure's function, named __invoke.
const zl_function *zl_closure_invoke_method(zl_context *cx, zl_object *closure);
