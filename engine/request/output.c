// The stack of output buffers.
#include "request/output.h"

#include "request/ini.h"
#include "request/lifecycle.h"
#include "request/response.h"
#include "vm/builtin.h"

//@ ini output_buffering = "0" perdir
//@ ini output_handler = null perdir
//@ ini implicit_flush = "0" all

enum {
    START = ZL_PHP_OUTPUT_HANDLER_START,
    WRITE = ZL_PHP_OUTPUT_HANDLER_WRITE,
    FLUSH = ZL_PHP_OUTPUT_HANDLER_FLUSH,
    CLEAN = ZL_PHP_OUTPUT_HANDLER_CLEAN,
    FINAL = ZL_PHP_OUTPUT_HANDLER_FINAL,
    DISABLED = ZL_PHP_OUTPUT_HANDLER_DISABLED,
};

//@ state
typedef struct output_state {
    zl_output_handler *running;
} output_state;

bool zl_output_in_handler(zl_context *cx) {
    const output_state *state = ZL_STATE_IF_USED(cx, output_state);
    return state && state->running;
}

void zl_output_abandon(zl_context *cx) {
    output_state *state = ZL_STATE_IF_USED(cx, output_state);
    if (state) state->running = NULL;
    for (zl_output_handler *handler = cx->request->top_handler; handler; handler = handler->below)
        zl_buffer_free(cx, &handler->buffer);
    cx->request->top_handler = NULL;
}

static void forbid_in_handler(zl_context *cx) {
    if (zl_output_in_handler(cx)) {
        zl_complain(cx, ZL_E_ERROR, "Cannot use output buffering in output buffering display handlers");
    }
}

static size_t size_step(size_t size) {
    return size > 1 ? zl_round_up(size, 4096) : 16384;
}

zl_output_handler *zl_output_start(zl_context *cx, zl_string *name, zl_output_filter filter, void *data,
                                   size_t chunk_size, int flags) {
    forbid_in_handler(cx);
    zl_output_handler *below = cx->request->top_handler;
    zl_output_handler *handler = zl_alloc(cx, sizeof *handler);
    *handler = (zl_output_handler){
        .chunk_size = chunk_size,
        .reported_size = size_step(chunk_size),
        .below = below,
        .name = name ? zl_string_retain(name) : ZL_STR("default output handler"),
        .filter = filter,
        .data = data,
        .flags = flags & ~0xf00f,
        .level = below ? below->level + 1 : 0,
    };
    cx->request->top_handler = handler;
    return handler;
}

zl_output_handler *zl_output_start_user(zl_context *cx, zl_value callback, size_t chunk_size, int flags) {
    if (zl_is(callback, ZL_NULL)) return zl_output_start(cx, NULL, NULL, NULL, chunk_size, flags);
    if (zl_is(callback, ZL_STRING) && zl_string_is(callback.string, "ob_iconv_handler")) {
        return zl_output_start(cx, callback.string, zl_iconv_output_filter, NULL, chunk_size, flags);
    }
    zl_callable callable;
    zl_string *error = NULL;
    if (!zl_resolve_callable(cx, callback, &callable, &error)) {
        if (error) zl_warn(cx, "%s", error->bytes);
        zl_string_release(cx, error);
        return NULL;
    }
    zl_string *name = zl_callable_name(cx, callback);
    zl_output_handler *handler = zl_output_start(cx, name, NULL, NULL, chunk_size, flags);
    handler->callable = zl_callable_retain(&callable);
    handler->flags |= 1; // The type that ob_get_status() shows.
    zl_string_release(cx, name);
    zl_callable_finish(cx, &callable);
    return handler;
}

bool zl_output_is_started(zl_context *cx, const char *name) {
    for (const zl_output_handler *handler = cx->request->top_handler; handler; handler = handler->below) {
        if (zl_string_is(handler->name, name)) return true;
    }
    return false;
}

// NULL when the handler fails.
static zl_string *call_script_handler(zl_context *cx, zl_output_handler *handler, zl_string *text, int mode) {
    if (cx->exception) return NULL;
    zl_value result = zl_call(cx, &handler->callable, 2, (zl_value[]){zl_string_value(text), zl_int(mode)});
    zl_settle_exception(cx);
    if (!zl_is_defined(result) || zl_is(result, ZL_FALSE)) return NULL;
    zl_string *output = zl_is(result, ZL_TRUE) ? zl_empty_string() : zl_to_string(cx, result);
    zl_release(cx, result);
    return output;
}

// Empties the buffer through its handler, and gives what goes on to the buffer below.
static zl_string *process(zl_context *cx, zl_output_handler *handler, int mode) {
    zl_string *text = zl_buffer_finish(cx, &handler->buffer);
    if (handler->flags & DISABLED) return text;
    if (!(handler->flags & ZL_PHP_OUTPUT_HANDLER_STARTED)) mode |= START;
    zl_string *output = text;
    if (handler->callable.function || handler->filter) {
        output_state *state = ZL_STATE(cx, output_state);
        state->running = handler;
        handler->in_process = text;
        output = handler->filter ? handler->filter(cx, handler->data, text, mode)
                                 : call_script_handler(cx, handler, text, mode);
        handler->in_process = NULL;
        state->running = NULL;
        if (!output) {
            zl_string *added = zl_buffer_finish(cx, &handler->buffer);
            output = zl_string_concat(cx, text, added);
            zl_string_release(cx, added);
            handler->flags |= DISABLED;
            handler->reported_size = 0;
        }
        handler->buffer.length = 0;
        zl_string_release(cx, text);
    }
    handler->flags |= ZL_PHP_OUTPUT_HANDLER_STARTED | (handler->flags & DISABLED ? 0 : ZL_PHP_OUTPUT_HANDLER_PROCESSED);
    return output;
}

// Writes into `handler`, or straight to the response when it is NULL.
static void write_into(zl_context *cx, zl_output_handler *handler, const char *bytes, size_t length) {
    zl_string *passed_on = NULL;
    for (; handler && length > 0; handler = handler->below) {
        if (handler->flags & DISABLED) continue;
        zl_buffer *buffer = &handler->buffer;
        size_t spare = handler->reported_size - zl_min_size(buffer->length, handler->reported_size);
        if (spare <= length)
            handler->reported_size += zl_max_size(size_step(handler->chunk_size), size_step(length - spare));
        zl_buffer_add(cx, buffer, bytes, length);
        length = 0;
        if (handler->chunk_size != 0 && buffer->length >= handler->chunk_size && !zl_output_in_handler(cx)) {
            zl_string_release(cx, passed_on);
            passed_on = process(cx, handler, WRITE);
            bytes = passed_on->bytes;
            length = passed_on->length;
        }
    }
    if (length > 0) zl_response_write(cx, bytes, length);
    zl_string_release(cx, passed_on);
}

void zl_output_write(zl_context *cx, const char *bytes, size_t length) {
    zl_request *request = cx->request;
    zl_output_handler *top = request->top_handler;
    if (top) {
        size_t total = top->buffer.length + length;
        bool fits = total < top->buffer.capacity && total < top->reported_size;
        if (fits && (top->chunk_size == 0 || total < top->chunk_size)) {
            memcpy(top->buffer.bytes + top->buffer.length, bytes, length);
            top->buffer.length = total;
            return;
        }
    } else if (length < request->room) {
        request->pending_end = mempcpy(request->pending_end, bytes, length);
        request->room -= length;
        return;
    }
    write_into(cx, top, bytes, length);
}

void zl_output_text(zl_context *cx, const char *text) {
    zl_output_write(cx, text, strlen(text));
}

void zl_output_format(zl_context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *text = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    zl_echo(cx, text);
    zl_string_release(cx, text);
}

void zl_output_flush(zl_context *cx) {
    forbid_in_handler(cx);
    zl_output_handler *handler = cx->request->top_handler;
    zl_string *output = process(cx, handler, FLUSH);
    write_into(cx, handler->below, output->bytes, output->length);
    zl_string_release(cx, output);
}

void zl_output_clean(zl_context *cx) {
    forbid_in_handler(cx);
    zl_string_release(cx, process(cx, cx->request->top_handler, CLEAN));
}

// Gives the top buffer's last output.
static zl_string *pop(zl_context *cx, int mode, zl_callable *callable) {
    forbid_in_handler(cx);
    zl_output_handler *handler = cx->request->top_handler;
    zl_string *output = process(cx, handler, mode);
    cx->request->top_handler = handler->below;
    *callable = handler->callable;
    zl_buffer_free(cx, &handler->buffer);
    zl_string_release(cx, handler->name);
    zl_free(cx, handler);
    return output;
}

void zl_output_end(zl_context *cx) {
    zl_callable callable;
    zl_string *output = pop(cx, FINAL, &callable);
    zl_echo(cx, output);
    zl_string_release(cx, output);
    zl_callable_release(cx, &callable);
}

void zl_output_discard(zl_context *cx) {
    zl_callable callable;
    zl_string_release(cx, pop(cx, FINAL | CLEAN, &callable));
    zl_callable_release(cx, &callable);
}

zl_string *zl_output_contents(zl_context *cx) {
    const zl_output_handler *handler = cx->request->top_handler;
    if (handler->in_process) return zl_string_retain(handler->in_process);
    return handler->buffer.length ? zl_string_new(cx, handler->buffer.bytes, handler->buffer.length)
                                  : zl_empty_string();
}

zl_string *zl_output_take(zl_context *cx) {
    forbid_in_handler(cx);
    zl_output_handler *handler = cx->request->top_handler;
    bool plain = !handler->callable.function && !handler->filter;
    zl_string *contents = plain ? zl_buffer_finish(cx, &handler->buffer) : zl_output_contents(cx);
    zl_output_discard(cx);
    return contents;
}

void zl_output_end_all(zl_context *cx) {
    while (cx->request->top_handler)
        zl_output_end(cx);
}

void zl_output_startup(zl_context *cx) {
    zl_string *name = zl_ini_string(cx, ZL_INI(output_handler));
    int64_t size = zl_ini_int(cx, ZL_INI(output_buffering));
    if (name && name->length > 0) {
        zl_output_start_user(cx, zl_string_value(name), 0, ZL_PHP_OUTPUT_HANDLER_STDFLAGS);
    } else if (size != 0) {
        zl_output_start(cx, NULL, NULL, NULL, size > 1 ? (size_t)size : 0, ZL_PHP_OUTPUT_HANDLER_STDFLAGS);
    } else if (zl_ini_bool(cx, ZL_INI(implicit_flush))) {
        zl_output_set_implicit_flush(cx, true);
    }
}

void zl_output_set_implicit_flush(zl_context *cx, bool enabled) {
    zl_response_of(cx)->implicit_flush = enabled;
    cx->request->room = 0;
}
