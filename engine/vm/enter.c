// Entering and leaving frames: all that the handlers' fast paths leave out.
#include "code/link.h"
#include "vm/runtime.h"

static zl_value do_nothing(zl_context *cx, zl_frame *frame) {
    return zl_null();
}

static const zl_parameter any_arguments = {.accepts = ZL_TYPE_MIXED, .flags = ZL_PARAMETER_VARIADIC};

const zl_function zl_magic_trampoline = {
    .entry = zl_enter_magic,
    .flags = ZL_PUBLIC | ZL_FUNCTION_TRAMPOLINE | ZL_FUNCTION_VARIADIC | ZL_FUNCTION_TAKES_NAMED,
    .frame_size = sizeof(zl_frame),
    .parameters = &any_arguments,
};

const zl_function zl_missing_constructor = {
    .entry = zl_enter_builtin, .frame_size = sizeof(zl_frame), .native = do_nothing};

void zl_release_header(zl_context *cx, const zl_frame *frame) {
    uint32_t flags = frame->flags;
    void *closure = frame->closure; // Read first: a destructor's frame may overwrite an abandoned one.
    if (flags & ZL_FRAME_OWNS_THIS) zl_object_release(cx, frame->this);
    if (flags & ZL_FRAME_OWNS_CLOSURE) zl_object_release(cx, closure);
    if (flags & ZL_FRAME_MAGIC_NAME) zl_string_release(cx, closure);
}

void zl_abandon_call(zl_context *cx, zl_frame *frame, uint32_t count) {
    // As the current frame it is out of the way of destructors.
    frame->caller = cx->frame;
    frame->argument_count = count;
    frame->flags |= ZL_FRAME_LEAVING;
    cx->frame = frame;
    for (uint32_t i = 0; i < count; i++)
        zl_release(cx, frame->registers[i]);
    cx->frame = frame->caller;
    zl_release_header(cx, frame);
}

void zl_leave_frame(zl_context *cx, zl_frame *frame) {
    frame->flags |= ZL_FRAME_LEAVING;
    if (frame->flags & ZL_FRAME_NAME_TABLE) zl_detach_names(cx, frame);
    for (uint32_t i = 0; i < frame->function->local_count; i++)
        zl_release(cx, frame->registers[i]);
    uint32_t count;
    const zl_value *extras = zl_frame_extras(frame, &count);
    for (uint32_t i = 0; i < count; i++)
        zl_release(cx, extras[i]);
    cx->frame = frame->caller;
    zl_release_header(cx, frame);
}

void zl_warn_deprecated_call(zl_context *cx, const zl_function *function) {
    zl_string *name = zl_function_display_name(cx, function);
    zl_string *what = zl_string_format(cx, "%s %s()", function->scope ? "Method" : "Function", name->bytes);
    zl_raise_deprecation(cx, what, &function->origin, function->scope);
    zl_string_release(cx, what);
    zl_string_release(cx, name);
}

// Arguments that no parameter takes stay where they are, and the frame moves above them, since whatever lies above
// a frame belongs to its callees. Then the other locals are filled in.
static zl_frame *lay_out(zl_frame *frame, uint32_t held) {
    const zl_function *function = frame->function;
    uint32_t given = frame->argument_count;
    uint32_t kept = given < function->parameter_count ? given : function->parameter_count;
    uint32_t flags = frame->flags | (given > kept ? ZL_FRAME_EXTRA_ARGUMENTS : 0);
    if (held > kept) {
        zl_frame *moved = (zl_frame *)&frame->registers[held];
        // Each field at the width that it was just written with, or the load would wait for the stores.
        *moved = (zl_frame){function, .this = frame->this, flags, given, frame->caller, .closure = frame->closure};
        zl_copy_values(moved->registers, frame->registers, kept);
        frame = moved;
    }
    for (uint32_t i = kept; i < function->local_count; i++)
        frame->registers[i].tag = ZL_UNDEFINED;
    uint32_t first_capture = function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
    for (uint32_t i = 0; i < function->capture_count; i++) {
        frame->registers[first_capture + i] = zl_retain(frame->closure->slots[i]);
    }
    return frame;
}

static void throw_too_few(zl_context *cx, const zl_frame *frame) {
    const zl_function *function = frame->function;
    const zl_frame *caller = zl_live_frame(frame->caller);
    zl_string *name = zl_function_display_name(cx, function);
    zl_string *place =
        caller && caller->function->body
            ? zl_string_format(cx, " in %s on line %u", caller->function->origin.file->bytes, zl_frame_line(caller))
            : zl_empty_string();
    zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "Too few arguments to function %s(), %u passed%s and %s %u expected",
             name->bytes, frame->argument_count, place->bytes,
             function->required_count == function->parameter_count ? "exactly" : "at least", function->required_count);
    zl_string_release(cx, place);
    zl_string_release(cx, name);
}

static bool fill_parameter(zl_context *cx, zl_frame *frame, uint32_t index) {
    const zl_function *function = frame->function;
    const zl_parameter *parameter = &function->parameters[index];
    if (index < function->required_count || !zl_initializer_is_present(&parameter->default_value)) {
        if (index < frame->argument_count) {
            zl_throw_argument(cx, ZL_ARGUMENT_COUNT_ERROR, index + 1, "not passed");
        } else {
            throw_too_few(cx, frame);
        }
        return false;
    }
    frame->registers[index] = zl_evaluate(cx, &parameter->default_value, function->scope);
    return !cx->exception;
}

ZL_INLINE bool check_argument(zl_context *cx, zl_frame *frame, uint32_t index, const zl_parameter *parameter,
                              zl_value *argument) {
    return zl_accepts(parameter->accepts, zl_deref(*argument)) || zl_verify_argument(cx, frame, index, argument);
}

static bool collect_variadic(zl_context *cx, zl_frame *frame) {
    uint32_t first = frame->function->parameter_count;
    const zl_parameter *parameter = &frame->function->parameters[first];
    zl_array *named = zl_frame_named_arguments(frame);
    uint32_t count;
    zl_value *extras = zl_frame_extras(frame, &count);
    count -= named != NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!check_argument(cx, frame, first + i, parameter, &extras[i])) return false;
    }
    for (uint32_t i = 0; named && i < named->used; i++) {
        if (!check_argument(cx, frame, first + count + i, parameter, &named->values[i])) return false;
    }
    zl_array *rest = count || named ? zl_gather_array(cx, NULL, extras, count) : zl_empty_array();
    for (uint32_t i = 0; i < count; i++)
        zl_retain(extras[i]);
    for (uint32_t i = 0; named && i < named->used; i++) {
        zl_array_add_new(cx, rest, zl_array_key_at(named, i), zl_retain(named->values[i]));
    }
    frame->registers[first] = zl_array_value(rest);
    return true;
}

static bool bind_parameters(zl_context *cx, zl_frame *frame) {
    const zl_function *function = frame->function;
    const zl_instruction *past_end = function->code + function->body->instruction_count; // See zl_frame_is_running().
    for (uint32_t i = 0;
         frame->flags & ZL_FRAME_ARGUMENT_GAPS && i < frame->argument_count && i < function->parameter_count; i++) {
        frame->ip = past_end + i;
        if (!zl_is_defined(frame->registers[i]) && !fill_parameter(cx, frame, i)) return false;
    }
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        frame->ip = past_end + i;
        if (!zl_is_defined(frame->registers[i]) && !fill_parameter(cx, frame, i)) return false;
        if (!check_argument(cx, frame, i, &function->parameters[i], &frame->registers[i])) return false;
    }
    frame->ip = past_end + function->parameter_count;
    return !(function->flags & ZL_FUNCTION_VARIADIC) || collect_variadic(cx, frame);
}

zl_frame *zl_enter_frame(zl_context *cx, zl_frame *frame) {
    const zl_function *function = frame->function;
    uint32_t held = frame->argument_count + !!(frame->flags & ZL_FRAME_NAMED_ARGUMENTS);
    if (!zl_ensure_stack(cx, frame, function->frame_size + held * sizeof(zl_value))) {
        zl_abandon_call(cx, frame, held);
        return NULL;
    }
    zl_code_of(cx, function); // From here on, the frame says where it is by an address in the code.
    frame = lay_out(frame, held);
    cx->frame = frame;
    if (ZL_UNLIKELY(function->flags & ZL_DEPRECATED)) {
        frame->flags |= ZL_FRAME_LEAVING; // The diagnostic is the caller's.
        zl_warn_deprecated_call(cx, function);
        frame->flags &= ~ZL_FRAME_LEAVING;
    }
    if (ZL_LIKELY(!cx->exception && bind_parameters(cx, frame))) {
        frame->ip = function->code;
        return frame;
    }
    zl_leave_frame(cx, frame);
    return NULL;
}

void zl_redirect_to_magic(zl_context *cx, zl_frame *frame) {
    uint32_t count = frame->argument_count;
    zl_array *arguments = zl_gather_array(cx, NULL, frame->registers, count);
    zl_array *named = zl_frame_named_arguments(frame);
    if (named) zl_array_union(cx, arguments, named);
    zl_array_release(cx, named);
    frame->function = frame->magic_method;
    frame->flags &= ~(ZL_FRAME_MAGIC_NAME | ZL_FRAME_NAMED_ARGUMENTS);
    frame->argument_count = 2;
    frame->registers[0] = zl_string_value(frame->magic_name);
    frame->registers[1] = zl_array_value(arguments);
}

const zl_function *zl_function_variant(zl_context *cx, const zl_function *function, const zl_class *scope,
                                       bool foreign_this) {
    zl_function *original = (zl_function *)function->original;
    if (!scope && !foreign_this) return original;
    uint32_t flag = foreign_this ? ZL_FUNCTION_FOREIGN_THIS : 0;
    const zl_function *first = atomic_load_explicit(&original->variants, memory_order_acquire);
    for (const zl_function *variant = first; variant;
         variant = atomic_load_explicit(&variant->variants, memory_order_relaxed)) {
        if (variant->scope == scope && (variant->flags & ZL_FUNCTION_FOREIGN_THIS) == flag) return variant;
    }
    // If two threads race, one copy is simply never found again.
    zl_function *copy = zl_function_copy(cx, original, scope);
    copy->flags |= flag;
    do {
        atomic_store_explicit(&copy->variants, first, memory_order_relaxed);
    } while (!atomic_compare_exchange_weak(&original->variants, &first, copy));
    return copy;
}

zl_value zl_evaluate(zl_context *cx, const zl_initializer *initializer, const zl_class *scope) {
    if (!initializer->thunk) return initializer->value;
    zl_callable thunk = {zl_function_variant(cx, initializer->thunk, scope, false), .called_class = scope};
    return zl_call(cx, &thunk, 0, NULL);
}
