// Throwing, catching and finally, and what becomes of an exception that nothing catches.
#include "vm/runtime.h"

// exit() and the closing of a generator or fiber unwind as these two objects, which scripts never see.
//@ state
typedef struct unwinding_state {
    char markers[2][sizeof(zl_object)];
} unwinding_state;

static void throw_marker(zl_context *cx, bool closing) {
    zl_object *marker = (zl_object *)ZL_STATE(cx, unwinding_state)->markers[closing];
    *marker = (zl_object){
        .refs = INT32_MAX,
        .flags = ZL_OBJECT_DESTRUCTED | ZL_OBJECT_RELEASED,
        .class_id = closing,
        .class = ZL_CLASS(cx, stdClass),
    };
    zl_object_release(cx, zl_exception_take(cx));
    cx->exception = marker;
}

void zl_throw_exit(zl_context *cx) {
    throw_marker(cx, false);
}

void zl_throw_closing(zl_context *cx) {
    throw_marker(cx, true);
}

bool zl_exception_is_exit(const zl_object *exception) {
    return exception->handle == 0;
}

bool zl_exception_is_closing(const zl_object *exception) {
    return exception->handle == 0 && exception->class_id;
}

static bool is_exiting(const zl_object *exception) {
    return exception && exception->handle == 0 && !exception->class_id;
}

//@ function exit(string|int $status = 0): never
//@ function die(string|int $status = 0): never
static void fn_exit(zl_context *cx, zl_value status) {
    if (status.tag == ZL_INT) {
        zl_set_exit_status(cx, (int)status.integer);
    } else {
        zl_echo(cx, status.string);
    }
    if (!cx->exception) zl_throw_exit(cx);
}

zl_object *zl_exception_take(zl_context *cx) {
    zl_object *exception = cx->exception;
    cx->exception = NULL;
    return exception;
}

static zl_object *previous_of(const zl_object *exception) {
    zl_value previous = zl_deref(exception->slots[ZL_THROWABLE_PREVIOUS]);
    return previous.tag == ZL_TAG_OBJECT ? previous.object : NULL;
}

void zl_exception_chain(zl_context *cx, zl_object *exception, zl_object *previous) {
    if (!previous || zl_exception_is_exit(previous) || zl_exception_is_exit(exception)) {
        zl_object_release(cx, previous);
        return;
    }
    // The marks end the walks if scripts have made a loop, and show whether the two chains already meet.
    zl_object *each = previous;
    for (; each && !(each->visiting & ZL_VISIT_OTHER); each = previous_of(each))
        each->visiting |= ZL_VISIT_OTHER;
    zl_object *last = NULL;
    for (each = exception; each && !(each->visiting & ZL_VISIT_OTHER); each = previous_of(each)) {
        each->visiting |= ZL_VISIT_OTHER;
        last = each;
    }
    bool joins = each == NULL;
    for (each = previous; each && each->visiting & ZL_VISIT_OTHER; each = previous_of(each))
        each->visiting &= ~ZL_VISIT_OTHER;
    for (each = exception; each && each->visiting & ZL_VISIT_OTHER; each = previous_of(each))
        each->visiting &= ~ZL_VISIT_OTHER;
    if (joins) {
        zl_replace(cx, zl_deref_slot(&last->slots[ZL_THROWABLE_PREVIOUS]), zl_object_value(previous));
    } else {
        zl_object_release(cx, previous);
    }
}

void zl_throw_object(zl_context *cx, zl_object *exception) {
    zl_object *earlier = cx->exception;
    cx->exception = exception;
    zl_resume_exception(cx, earlier);
}

void zl_resume_exception(zl_context *cx, zl_object *earlier) {
    if (!earlier) return;
    if (cx->exception && !is_exiting(earlier)) {
        zl_exception_chain(cx, cx->exception, earlier);
        return;
    }
    zl_object_release(cx, zl_exception_take(cx));
    cx->exception = earlier;
}

static void end_silence(zl_context *cx, int64_t saved) {
    if (!(cx->settings.error_reporting & ~ZL_E_FATAL) && saved & ~ZL_E_FATAL)
        cx->settings.error_reporting = (int32_t)saved;
}

// Leaves values undefined, since a path that frees them early still lies in their live range.
static void release_live(zl_context *cx, zl_value *registers, zl_live_kind kind) {
    switch (kind) {
    case ZL_LIVE_CALL: zl_release_header(cx, (zl_frame *)registers); break;
    case ZL_LIVE_SILENCE: end_silence(cx, registers->integer); break;
    case ZL_LIVE_ITERATION: zl_end_iteration(cx, registers); break;
    case ZL_LIVE_FINALLY:
        zl_replace(cx, &registers[1], zl_undefined());
        zl_replace(cx, &registers[0], zl_undefined());
        break;
    default:
        if (kind == ZL_LIVE_NEW) registers->object->flags |= ZL_OBJECT_DESTRUCTED;
        zl_replace(cx, registers, zl_undefined());
    }
}

ZL_RUNTIME(free) {
    release_live(cx, zl_register(frame, ip->a), (zl_live_kind)ip->flags);
    return zl_proceed(cx, ip);
}

static bool covers(const zl_live_range *range, uint32_t position) {
    return range->start <= position && position < range->end;
}

// Releases what is live at `position` but not at `target`.
static void release_temporaries(zl_context *cx, zl_frame *frame, uint32_t position, uint32_t target) {
    const zl_body *body = frame->function->body;
    for (uint32_t i = 0; i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (!covers(range, position) || covers(range, target)) continue;
        zl_value *registers = zl_register(frame, range->offset);
        // An exception that a finally block was holding becomes the previous one of that which ends the block.
        if (range->kind == ZL_LIVE_FINALLY && registers->tag == ZL_TAG_OBJECT) {
            zl_exception_chain(cx, cx->exception, registers->object);
            *registers = zl_undefined();
        }
        release_live(cx, registers, range->kind);
    }
}

// When leaving a loop early frees its subject and that throws, the try blocks inside the loop have been left already.
static uint32_t first_region_left(const zl_frame *frame, uint32_t position) {
    const zl_body *body = frame->function->body;
    for (uint32_t i = 0; frame->ip->opcode == ZL_OP_FREE && i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (range->offset == frame->ip->a && covers(range, position)) return range->start;
    }
    return UINT32_MAX;
}

zl_next zl_unwind(zl_context *cx, zl_frame *frame) {
    const zl_body *body = frame->function->body;
    uint32_t position = (uint32_t)(frame->ip - frame->function->code);
    uint32_t left = body->try_count ? first_region_left(frame, position) : 0;
    for (uint32_t i = body->try_count; i-- > 0 && !is_exiting(cx->exception);) {
        const zl_try_region *region = &body->try_regions[i];
        if (position < region->start || region->start >= left) continue;
        if (position < region->catch_start && !zl_exception_is_closing(cx->exception)) {
            release_temporaries(cx, frame, position, region->catch_start);
            return frame->function->code + region->catch_start;
        }
        if (position < region->finally_start) {
            release_temporaries(cx, frame, position, region->finally_start);
            position = region->finally_start - 1;
            if (is_exiting(cx->exception)) continue;
            zl_value *registers = zl_register(frame, region->finally_offset);
            registers[0] = zl_object_value(zl_exception_take(cx));
            registers[1] = zl_undefined();
            return frame->function->code + region->finally_start;
        }
    }
    release_temporaries(cx, frame, position, UINT32_MAX);
    return NULL;
}

ZL_RUNTIME(throw) {
    zl_value value = zl_take_a(cx, frame, ip);
    if (zl_instance_of(value, ZL_CLASS(cx, Throwable))) {
        zl_throw_object(cx, value.object);
        return NULL;
    }
    const char *message =
        value.tag == ZL_TAG_OBJECT ? "Cannot throw objects that do not implement Throwable" : "Can only throw objects";
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "%s", ip->flags ? value.string->bytes : message);
    zl_release(cx, value);
    return NULL;
}

ZL_RUNTIME(catch) {
    const zl_name *name = zl_peek(frame, ip, ZL_CONSTANT, ip->a).pointer;
    const zl_class *class = zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, name->symbol);
    if (!class || zl_exception_is_exit(cx->exception) || !zl_class_is(cx->exception->class, class)) {
        return ip->flags ? NULL : zl_jump(ip, ip->d);
    }
    zl_value exception = zl_object_value(zl_exception_take(cx));
    zl_release(cx, zl_kind_c(ip) == ZL_NONE ? exception : zl_assign(cx, zl_register(frame, ip->c), exception, true));
    return zl_proceed(cx, ip);
}

ZL_RUNTIME(enter_finally) {
    zl_value result = zl_kind_a(ip) == ZL_TEMPORARY ? *zl_register(frame, ip->a) : zl_take_a(cx, frame, ip);
    zl_value *registers = zl_register(frame, ip->b);
    registers[0] = zl_int(ip + 1 - frame->function->code);
    registers[1] = result;
    return zl_jump(ip, ip->d);
}

ZL_RUNTIME(leave_finally) {
    const zl_value *registers = zl_register(frame, ip->a);
    if (registers->tag == ZL_INT) return frame->function->code + registers->integer;
    cx->exception = registers->object;
    return NULL;
}

static zl_string *text_of_slot(zl_context *cx, const zl_object *exception, zl_throwable_slot slot) {
    return zl_to_string(cx, exception->slots[slot]);
}

void zl_report_exception(zl_context *cx, zl_object *exception, zl_level level) {
    const zl_class *class = exception->class;
    zl_string *message;
    if (class == ZL_CLASS(cx, ParseError) || class == ZL_CLASS(cx, CompileError)) {
        message = text_of_slot(cx, exception, ZL_THROWABLE_MESSAGE);
        if (level == ZL_E_ERROR) level = class == ZL_CLASS(cx, ParseError) ? ZL_E_PARSE : ZL_E_COMPILE_ERROR;
    } else {
        zl_string *text = zl_to_string(cx, zl_object_value(exception));
        if (cx->exception) {
            zl_object *inner = zl_exception_take(cx);
            if (!zl_exception_is_exit(inner) && zl_check_depth(cx)) zl_report_exception(cx, inner, level);
            cx->exception = NULL;
            return;
        }
        zl_buffer buffer = {0};
        zl_buffer_add_text(cx, &buffer, "Uncaught ");
        zl_buffer_add_string(cx, &buffer, text);
        zl_buffer_add_text(cx, &buffer, "\n  thrown");
        zl_string_release(cx, text);
        message = zl_buffer_finish(cx, &buffer);
    }
    zl_string *file = text_of_slot(cx, exception, ZL_THROWABLE_FILE);
    zl_report_error(cx, level, file->length ? file : NULL, (uint32_t)zl_to_int(cx, exception->slots[ZL_THROWABLE_LINE]),
                    message);
    zl_string_release(cx, file);
    zl_string_release(cx, message);
    zl_object_release(cx, exception);
}

// The handler is uninstalled while it runs, and comes back unless it installs another or throws.
static void call_exception_handler(zl_context *cx, zl_script_handlers *handlers) {
    zl_value exception = zl_object_value(zl_exception_take(cx));
    zl_value handler = handlers->exception;
    handlers->exception = zl_undefined();
    if (!handlers->exception_stack) handlers->exception_stack = zl_array_new(cx, 4);
    zl_array_push(cx, handlers->exception_stack, zl_retain(handler));
    zl_array_push(cx, handlers->exception_stack, zl_int(0));
    zl_callable callable;
    if (zl_resolve_callback(cx, handler, &callable)) {
        zl_release(cx, zl_call(cx, &callable, 1, &exception));
        zl_callable_finish(cx, &callable);
    }
    if (!zl_is_defined(handlers->exception) && !cx->exception && handlers->exception_stack->count > 0) {
        zl_release(cx, zl_array_pop(cx, handlers->exception_stack));
        zl_value restored = zl_array_pop(cx, handlers->exception_stack);
        handlers->exception = zl_is(restored, ZL_NULL) ? zl_undefined() : restored;
    }
    zl_release(cx, handler);
    zl_release(cx, exception);
}

bool zl_handle_uncaught(zl_context *cx) {
    zl_script_handlers *handlers = ZL_STATE_IF_USED(cx, zl_script_handlers);
    while (cx->exception && !zl_exception_is_exit(cx->exception) && handlers && zl_is_defined(handlers->exception)) {
        call_exception_handler(cx, handlers);
    }
    zl_object *exception = zl_exception_take(cx);
    if (exception && !zl_exception_is_exit(exception)) zl_report_exception(cx, exception, ZL_E_ERROR);
    cx->exception = NULL;
    return !exception;
}
