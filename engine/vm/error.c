// Diagnostics: their way to a script's handler or to the request's report, and the jump that a fatal one takes.
#include "vm/runtime.h"

// Provided by request/: what a warning names when no function is running, such as "PHP Request Startup".
const char *zl_phase_origin(zl_context *cx);

#include <setjmp.h>
#include <stdlib.h>

struct zl_guard {
    jmp_buf jump;
};

// Declares `name` as the function's format applied to its variable arguments.
#define FORMATTED(name)                                                                                                \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    zl_string *name = zl_string_vformat(cx, format, arguments);                                                        \
    va_end(arguments)

bool zl_run_guarded(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data) {
    struct zl_guard guard;
    struct zl_guard *outer = cx->guard;
    zl_frame *frame = cx->frame;
    uint32_t destroy_depth = cx->destroy_depth;
    cx->guard = &guard;
    if (_setjmp(guard.jump) == 0) {
        run(cx, data);
        cx->guard = outer;
        return true;
    }
    cx->guard = outer;
    zl_rescue_names(cx, frame);
    cx->frame = frame;
    cx->exception = NULL;
    cx->destroy_depth = destroy_depth;
    if (!frame) zl_give_back_stack(cx);
    return false;
}

void zl_bail_out(zl_context *cx) {
    if (!cx->guard) abort(); // Hosts run everything under a guard.
    _longjmp(cx->guard->jump, 1);
}

// False if the handler declined. It is uninstalled while it runs.
static bool call_error_handler(zl_context *cx, zl_script_handlers *handlers, const zl_value arguments[4]) {
    zl_value handler = handlers->error;
    handlers->error = zl_undefined();
    zl_callable callable;
    zl_value result = zl_undefined();
    if (zl_resolve_callback(cx, handler, &callable)) {
        result = zl_call(cx, &callable, 4, arguments);
        zl_callable_finish(cx, &callable);
    }
    zl_release(cx, result);
    if (zl_is_defined(handlers->error)) {
        zl_release(cx, handler);
    } else {
        handlers->error = handler;
    }
    return result.tag != ZL_FALSE;
}

void zl_raise_at(zl_context *cx, zl_level level, zl_string *file, uint32_t line, zl_string *message) {
    enum {
        UNHANDLED =
            ZL_E_ERROR | ZL_E_PARSE | ZL_E_CORE_ERROR | ZL_E_CORE_WARNING | ZL_E_COMPILE_ERROR | ZL_E_COMPILE_WARNING,
        WARNINGS = ZL_E_WARNING | ZL_E_CORE_WARNING | ZL_E_COMPILE_WARNING | ZL_E_USER_WARNING,
    };
    if (!file) {
        file = zl_current_file(cx);
        line = zl_current_line(cx);
    }
    zl_script_handlers *handlers = ZL_STATE_IF_USED(cx, zl_script_handlers);
    if (handlers && handlers->warning_class) {
        if (level & WARNINGS) {
            if (!cx->exception) zl_throw_object(cx, zl_exception_new(cx, handlers->warning_class, message, 0));
            return;
        }
    } else if (handlers && zl_is_defined(handlers->error) && handlers->error_mask & level && !(level & UNHANDLED)) {
        zl_value place = zl_string_value(file ? file : ZL_STR("Unknown"));
        if (call_error_handler(cx, handlers,
                               (zl_value[]){zl_int(level), zl_string_value(message), place, zl_int(line)}))
            return;
    }
    if (level & ZL_E_FATAL) {
        zl_objects_mark_destructed(cx);
        zl_object *pending = zl_exception_take(cx);
        if (pending && !zl_exception_is_exit(pending) && !cx->heap.exhausted)
            zl_report_exception(cx, pending, ZL_E_WARNING);
    }
    zl_report_error(cx, level, file, line, message);
    if (level & ZL_E_FATAL) zl_bail_out(cx);
}

static void raise_and_release(zl_context *cx, zl_level level, zl_string *message) {
    zl_raise_at(cx, level, NULL, 0, message);
    zl_string_release(cx, message);
}

void zl_raise(zl_context *cx, zl_level level, const char *format, ...) {
    FORMATTED(message);
    raise_and_release(cx, level, message);
}

// Takes `text` over and puts the name of what is running before it.
static zl_string *with_origin(zl_context *cx, const char *detail, zl_string *text) {
    const zl_frame *frame = zl_live_frame(cx->frame);
    zl_buffer buffer = {0};
    if (!frame) {
        zl_buffer_format(cx, &buffer, "%s: ", zl_phase_origin(cx));
    } else if (frame->function->body && zl_frame_is_running(frame) && frame->ip->opcode == ZL_OP_INCLUDE) {
        zl_buffer_format(cx, &buffer, "%s(%s): ", zl_include_name(frame->ip->flags)->bytes, detail);
    } else {
        zl_string *name = zl_function_display_name(cx, frame->function);
        zl_buffer_format(cx, &buffer, "%s(%s): ", name->bytes, detail);
        zl_string_release(cx, name);
    }
    zl_buffer_add_string(cx, &buffer, text);
    zl_string_release(cx, text);
    return zl_buffer_finish(cx, &buffer);
}

void zl_warn(zl_context *cx, const char *format, ...) {
    FORMATTED(text);
    raise_and_release(cx, ZL_E_WARNING, with_origin(cx, "", text));
}

void zl_complain(zl_context *cx, zl_level level, const char *format, ...) {
    FORMATTED(text);
    raise_and_release(cx, level, with_origin(cx, "", text));
}

void zl_warn_about(zl_context *cx, const char *detail, const char *format, ...) {
    FORMATTED(text);
    raise_and_release(cx, ZL_E_WARNING, with_origin(cx, detail, text));
}

void zl_fatal(zl_context *cx, const char *format, ...) {
    zl_reveal_frames(cx);
    FORMATTED(message);
    zl_raise_at(cx, ZL_E_ERROR, NULL, 0, message);
    zl_bail_out(cx);
}

void zl_fatal_at(zl_context *cx, zl_level level, zl_string *file, uint32_t line, const char *format, ...) {
    FORMATTED(message);
    zl_raise_at(cx, level, file, line, message);
    zl_bail_out(cx);
}

const zl_class *zl_warnings_throw(zl_context *cx, const zl_class *class) {
    zl_script_handlers *handlers = ZL_STATE(cx, zl_script_handlers);
    const zl_class *before = handlers->warning_class;
    handlers->warning_class = class;
    return before;
}

static const zl_class *error_class(zl_context *cx, zl_error_class class) {
    switch (class) {
    case ZL_TYPE_ERROR: return ZL_CLASS(cx, TypeError);
    case ZL_VALUE_ERROR: return ZL_CLASS(cx, ValueError);
    case ZL_ARGUMENT_COUNT_ERROR: return ZL_CLASS(cx, ArgumentCountError);
    case ZL_ARITHMETIC_ERROR: return ZL_CLASS(cx, ArithmeticError);
    case ZL_DIVISION_BY_ZERO_ERROR: return ZL_CLASS(cx, DivisionByZeroError);
    case ZL_EXCEPTION: return ZL_CLASS(cx, Exception);
    default: return ZL_CLASS(cx, Error);
    }
}

static void throw_and_release(zl_context *cx, const zl_class *class, int64_t code, zl_string *message) {
    zl_throw_object(cx, zl_exception_new(cx, class, message, code));
    zl_string_release(cx, message);
}

void zl_throw(zl_context *cx, zl_error_class class, const char *format, ...) {
    FORMATTED(message);
    throw_and_release(cx, error_class(cx, class), 0, message);
}

void zl_throw_class(zl_context *cx, const zl_class *class, int64_t code, const char *format, ...) {
    FORMATTED(message);
    throw_and_release(cx, class, code, message);
}

void zl_throw_in_builtin(zl_context *cx, zl_error_class class, const char *format, ...) {
    FORMATTED(text);
    throw_and_release(cx, error_class(cx, class), 0, with_origin(cx, "", text));
}

static void throw_about_argument(zl_context *cx, const zl_class *class, uint32_t number, zl_string *text) {
    if (!cx->exception) {
        zl_string *label = cx->frame ? zl_argument_label(cx, cx->frame->function, number - 1) : ZL_STR("Argument");
        zl_throw_class(cx, class, 0, "%s %s", label->bytes, text->bytes);
        zl_string_release(cx, label);
    }
    zl_string_release(cx, text);
}

void zl_throw_argument(zl_context *cx, zl_error_class class, uint32_t number, const char *format, ...) {
    FORMATTED(text);
    throw_about_argument(cx, error_class(cx, class), number, text);
}

void zl_throw_argument_class(zl_context *cx, const zl_class *class, uint32_t number, const char *format, ...) {
    FORMATTED(text);
    throw_about_argument(cx, class, number, text);
}
