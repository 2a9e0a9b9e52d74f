// Calling from C, and binding named and spread arguments to parameters.
#include "vm/runtime.h"

// The one place where C calls a handler. It is kept plain, since clang miscompiles a caller of this convention whose
// frame is both realigned and dynamic.
ZL_NOINLINE __attribute__((no_sanitize("address", "undefined", "thread"))) zl_value
zl_invoke(zl_context *cx, zl_frame *frame, zl_handler handler, const zl_instruction *ip) {
    return handler(cx, frame, ip);
}

bool zl_takes_reference(const zl_function *function, uint32_t index) {
    const zl_parameter *parameter = function->by_reference ? zl_parameter_for(function, index) : NULL;
    return parameter && parameter->flags & ZL_PARAMETER_BY_REFERENCE;
}

bool zl_needs_reference(const zl_function *function, uint32_t index) {
    return zl_takes_reference(function, index) &&
           !(zl_parameter_for(function, index)->flags & ZL_PARAMETER_PREFER_REFERENCE);
}

uint32_t zl_parameter_named(const zl_function *function, const zl_string *name) {
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        if (zl_string_equals(function->parameters[i].name, name)) return i;
    }
    return function->flags & ZL_FUNCTION_VARIADIC ? function->parameter_count : UINT32_MAX;
}

ZL_INLINE void prepare_frame(zl_frame *frame, const zl_callable *callable, uint32_t flags) {
    frame->function = callable->function;
    frame->called_class = callable->called_class;
    if (callable->this) {
        frame->this = callable->this;
        flags |= ZL_FRAME_HAS_THIS;
    }
    if (ZL_UNLIKELY(callable->magic_name)) {
        frame->function = &zl_magic_trampoline;
        frame->magic_method = callable->function;
        frame->magic_name = zl_string_retain(callable->magic_name);
        flags |= ZL_FRAME_MAGIC_NAME;
    } else if (callable->closure) {
        frame->closure = zl_object_retain(callable->closure); // Which holds $this.
        frame->flags = flags | ZL_FRAME_OWNS_CLOSURE;
        return;
    }
    if (callable->this) zl_object_retain(callable->this);
    frame->flags = flags | (callable->this ? ZL_FRAME_OWNS_THIS : 0);
}

void zl_prepare_frame(zl_frame *frame, const zl_callable *callable, uint32_t flags) {
    prepare_frame(frame, callable, flags);
}

// The argument, retained, as the parameter wants it.
static zl_value adapt_argument(zl_context *cx, const zl_function *function, uint32_t index, zl_value value) {
    if (function == &zl_magic_trampoline) return zl_retain_element(value);
    if (!zl_takes_reference(function, index)) return zl_retain(zl_deref(value));
    zl_retain(value);
    if (value.tag != ZL_TAG_REFERENCE && zl_needs_reference(function, index)) zl_make_reference(cx, &value);
    return value;
}

// False on an exception. `*unknown` collects what only a variadic parameter takes.
static bool bind_named(zl_context *cx, zl_frame *frame, zl_string *name, zl_value value, zl_array **unknown) {
    const zl_function *function = frame->function;
    uint32_t index = zl_parameter_named(function, name);
    if (index == UINT32_MAX) {
        zl_throw(cx, ZL_ERROR, "Unknown named parameter $%s", name->bytes);
        return false;
    }
    if (index == function->parameter_count) {
        if (!*unknown) *unknown = zl_array_new_map(cx, 4);
        zl_array_set(cx, *unknown, name, adapt_argument(cx, function, index, value));
        return true;
    }
    if (index < frame->argument_count && zl_is_defined(frame->registers[index])) {
        zl_throw(cx, ZL_ERROR, "Named parameter $%s overwrites previous argument", name->bytes);
        return false;
    }
    if (index > frame->argument_count) frame->flags |= ZL_FRAME_ARGUMENT_GAPS;
    while (frame->argument_count <= index)
        frame->registers[frame->argument_count++] = zl_undefined();
    frame->registers[index] = adapt_argument(cx, function, index, value);
    return true;
}

// PHP code fills its own gaps; a built-in's glue does too, but cannot report one that has no default.
static void check_builtin_names(zl_context *cx, zl_frame *frame, bool has_unknown) {
    const zl_function *function = frame->function;
    frame->caller = cx->frame;
    cx->frame = frame;
    for (uint32_t i = 0; i < frame->argument_count && i < function->parameter_count && !cx->exception; i++) {
        if (zl_is_defined(frame->registers[i])) continue;
        if (i < function->required_count) {
            zl_throw_argument(cx, ZL_ARGUMENT_COUNT_ERROR, i + 1, "not passed");
        } else if (function->parameters[i].flags & ZL_PARAMETER_UNKNOWN_DEFAULT) {
            zl_throw_argument(cx, ZL_ARGUMENT_COUNT_ERROR, i + 1,
                              "must be passed explicitly, because the default value is not known");
        }
    }
    if (has_unknown && !(function->flags & ZL_FUNCTION_TAKES_NAMED) && !cx->exception) {
        zl_string *name = zl_function_display_name(cx, function);
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%s() does not accept unknown named parameters", name->bytes);
        zl_string_release(cx, name);
    }
    cx->frame = frame->caller;
}

static ZL_NOINLINE bool bind_any(zl_context *cx, zl_frame *frame, const zl_array *arguments) {
    const zl_function *function = frame->function;
    size_t most = (size_t)frame->argument_count + arguments->count + function->parameter_count + 1;
    bool fine = !cx->exception && zl_ensure_stack(cx, frame, sizeof *frame + most * sizeof(zl_value));
    bool named = false;
    zl_array *unknown = NULL;
    ZL_ARRAY_EACH (arguments, position) {
        if (!fine) break;
        zl_value key = zl_array_key_at(arguments, position);
        if (key.tag != ZL_INT) {
            named = true;
            fine = bind_named(cx, frame, key.string, arguments->values[position], &unknown);
        } else if (named) {
            zl_throw(cx, ZL_ERROR, "Cannot use positional argument after named argument");
            fine = false;
        } else {
            uint32_t index = frame->argument_count++;
            frame->registers[index] = adapt_argument(cx, function, index, arguments->values[position]);
        }
    }
    if (fine && named && !function->body) check_builtin_names(cx, frame, unknown);
    if (unknown) frame->registers[frame->argument_count] = zl_array_value(unknown);
    if (cx->exception) {
        zl_abandon_call(cx, frame, frame->argument_count + (unknown != NULL));
        return false;
    }
    if (unknown) frame->flags |= ZL_FRAME_NAMED_ARGUMENTS;
    return true;
}

bool zl_bind_arguments(zl_context *cx, zl_frame *frame, const zl_array *arguments) {
    zl_value *next = &frame->registers[frame->argument_count];
    bool is_plain = !arguments->keys && arguments->count == arguments->used && !frame->function->by_reference &&
                    frame->function != &zl_magic_trampoline;
    if (!is_plain || cx->exception || (char *)(next + arguments->count) > cx->stack.limit)
        return bind_any(cx, frame, arguments);
    for (uint32_t i = 0; i < arguments->count; i++)
        next[i] = zl_retain(zl_deref(arguments->values[i]));
    frame->argument_count += arguments->count;
    return true;
}

static void warn_if_not_reference(zl_context *cx, const zl_function *function, uint32_t index, zl_value value) {
    if (value.tag == ZL_TAG_REFERENCE || !zl_needs_reference(function, index) || cx->exception) return;
    zl_string *label = zl_argument_label(cx, function, index);
    zl_raise(cx, ZL_E_WARNING, "%s must be passed by reference, value given", label->bytes);
    zl_string_release(cx, label);
}

void zl_warn_of_values(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments,
                       const zl_array *more) {
    for (uint32_t i = 0; i < count; i++)
        warn_if_not_reference(cx, function, i, arguments[i]);
    if (!more) return;
    ZL_ARRAY_EACH (more, position) {
        zl_value key = zl_array_key_at(more, position);
        uint32_t index = key.tag == ZL_INT ? count++ : zl_parameter_named(function, key.string);
        warn_if_not_reference(cx, function, index, more->values[position]);
    }
}

ZL_INLINE zl_value call(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments,
                        zl_array *more, uint32_t flags, zl_value *given) {
    const zl_function *function = callable->function;
    if (ZL_UNLIKELY(atomic_load_explicit(&cx->interrupt, memory_order_relaxed) & ZL_INTERRUPT_TIMEOUT)) {
        zl_serve_interrupts(cx, atomic_fetch_and(&cx->interrupt, ~ZL_INTERRUPT_TIMEOUT) & ZL_INTERRUPT_TIMEOUT);
    }
    if (ZL_UNLIKELY(function->by_reference)) zl_warn_of_values(cx, function, count, arguments, more);
    zl_frame *frame = zl_stack_top(cx);
    if (ZL_UNLIKELY(cx->exception) || !zl_check_depth(cx) ||
        !zl_ensure_stack(cx, frame, sizeof *frame + count * sizeof(zl_value))) {
        return zl_undefined();
    }
    prepare_frame(frame, callable, flags | ZL_FRAME_DYNAMIC);
    frame->argument_count = count;
    for (uint32_t i = 0; i < count; i++) {
        frame->registers[i] = ZL_UNLIKELY(function->by_reference) ? adapt_argument(cx, function, i, arguments[i])
                                                                  : zl_retain(zl_deref(arguments[i]));
    }
    if (given) zl_replace(cx, given, zl_undefined()); // The frame holds it now.
    if (more && !zl_bind_arguments(cx, frame, more)) return zl_undefined();
    frame->caller = cx->frame;
    return zl_invoke(cx, frame, more ? zl_entry_for_bound(frame) : frame->function->entry, frame->function->code);
}

ZL_INLINE zl_value plain(zl_context *cx, zl_value result) {
    return ZL_UNLIKELY(result.tag == ZL_TAG_REFERENCE) ? zl_unwrap(cx, result) : result;
}

zl_value zl_call(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments) {
    return plain(cx, call(cx, callable, count, arguments, NULL, ZL_FRAME_FROM_C, NULL));
}

zl_value zl_call_giving(zl_context *cx, const zl_callable *callable, zl_value given, zl_value other) {
    zl_value result = call(cx, callable, 2, (zl_value[]){given, other}, NULL, ZL_FRAME_FROM_C, &given);
    zl_release(cx, given);
    return plain(cx, result);
}

zl_value zl_call_for_reference(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments,
                               zl_array *more) {
    return call(cx, callable, count, arguments, more, ZL_FRAME_FROM_C, NULL);
}

zl_value zl_call_from(zl_context *cx, zl_string *file, uint32_t line, bool strict, const zl_callable *callable,
                      zl_array *arguments) {
    static const zl_body no_code;
    zl_frame *frame = zl_stack_top(cx);
    if (!zl_ensure_stack(cx, frame, sizeof *frame)) return zl_undefined();
    zl_function *site = zl_alloc(cx, sizeof *site);
    *site = (zl_function){.flags = strict ? ZL_FUNCTION_STRICT_TYPES : 0,
                          .frame_size = sizeof *frame,
                          .body = &no_code,
                          .origin = {.file = file, .line = line}};
    *frame = (zl_frame){.function = site, .caller = cx->frame};
    cx->frame = frame;
    zl_value result = plain(cx, call(cx, callable, 0, NULL, arguments, 0, NULL));
    cx->frame = frame->caller;
    zl_free(cx, site);
    return result;
}

zl_value zl_call_with(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments,
                      zl_array *more) {
    return plain(cx, zl_call_for_reference(cx, callable, count, arguments, more));
}

zl_value zl_call_directly(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments) {
    zl_frame *frame = zl_stack_top(cx);
    *frame = (zl_frame){.function = function, .argument_count = count, .caller = cx->frame};
    for (uint32_t i = 0; i < count; i++)
        frame->registers[i] = arguments[i];
    if (!cx->exception && zl_check_depth(cx)) return plain(cx, zl_invoke(cx, frame, function->entry, function->code));
    zl_abandon_call(cx, frame, count);
    return zl_undefined();
}

zl_value zl_call_method(zl_context *cx, zl_object *object, const zl_function *method, uint32_t count,
                        const zl_value *arguments) {
    zl_callable callable = {method, method->flags & ZL_STATIC ? NULL : object, object->class};
    return zl_call(cx, &callable, count, arguments);
}

zl_value zl_call_method_named(zl_context *cx, zl_object *object, zl_string *name, uint32_t count,
                              const zl_value *arguments) {
    zl_callable callable;
    if (!zl_find_method(cx, object, name, object->class, &callable)) return zl_undefined();
    zl_value result = zl_call(cx, &callable, count, arguments);
    zl_callable_finish(cx, &callable);
    return result;
}

zl_object *zl_construct(zl_context *cx, const zl_class *class, uint32_t count, const zl_value *arguments,
                        zl_array *more) {
    zl_object *object = zl_instantiate(cx, class);
    if (!object) return NULL;
    zl_callable constructor = {zl_constructor_for(cx, class, zl_current_scope(cx)), object, class};
    if (constructor.function) zl_release(cx, zl_call_with(cx, &constructor, count, arguments, more));
    if (!cx->exception) return object;
    object->flags |= ZL_OBJECT_DESTRUCTED;
    zl_object_release(cx, object);
    return NULL;
}

zl_string *zl_call_to_string(zl_context *cx, zl_object *object) {
    zl_value result = zl_call_method(cx, object, object->class->magic[ZL_MAGIC_TO_STRING], 0, NULL);
    if (zl_is(result, ZL_STRING)) return result.string;
    zl_release(cx, result);
    if (!cx->exception)
        zl_throw(cx, ZL_ERROR, "Object of class %s could not be converted to string", object->class->name->bytes);
    return NULL;
}

static bool may_call_destructor(zl_context *cx, const zl_object *object, const zl_function *destructor) {
    if (destructor->flags & ZL_PUBLIC) return true;
    const zl_class *scope = zl_current_scope(cx);
    const char *visibility = zl_visibility_name(destructor->flags);
    if (!zl_live_frame(cx->frame)) {
        zl_raise(cx, ZL_E_WARNING, "Call to %s %s::__destruct() from global scope during shutdown ignored", visibility,
                 object->class->name->bytes);
        return false;
    }
    if (destructor->flags & ZL_PRIVATE ? scope == object->class : zl_method_is_visible(destructor, scope)) return true;
    zl_throw(cx, ZL_ERROR, "Call to %s %s::__destruct() from %s%s", visibility, object->class->name->bytes,
             zl_scope_prefix(scope), zl_scope_name(scope));
    return false;
}

void zl_call_destructor(zl_context *cx, zl_object *object) {
    const zl_function *destructor = object->class->magic[ZL_MAGIC_DESTRUCT];
    if (!may_call_destructor(cx, object, destructor)) return;
    zl_object *pending = zl_exception_take(cx);
    zl_release(cx, zl_call_method(cx, object, destructor, 0, NULL));
    zl_resume_exception(cx, pending);
}
