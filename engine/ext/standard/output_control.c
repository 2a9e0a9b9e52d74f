// The ob_*() functions.
#include "request/output.h"
#include "request/response.h"
#include "vm/builtin.h"

//@ function ob_start($callback = null, int $chunk_size = 0, int $flags = PHP_OUTPUT_HANDLER_STDFLAGS): bool
static bool fn_ob_start(zl_context *cx, zl_value callback, int64_t chunk_size, int64_t flags) {
    if (zl_output_start_user(cx, callback, chunk_size > 0 ? (size_t)chunk_size : 0, (int)flags)) return true;
    if (!cx->exception) zl_complain(cx, ZL_E_NOTICE, "Failed to create buffer");
    return false;
}

static bool has_buffer(zl_context *cx, const char *complaint) {
    if (cx->request->top_handler) return true;
    zl_complain(cx, ZL_E_NOTICE, "%s", complaint);
    return false;
}

static bool allows(zl_context *cx, int flag, const char *verb) {
    const zl_output_handler *handler = cx->request->top_handler;
    if (!handler) return false;
    if (handler->flags & flag) return true;
    zl_complain(cx, ZL_E_NOTICE, "Failed to %s buffer of %s (%d)", verb, handler->name->bytes, handler->level);
    return false;
}

#define NOTHING_TO_DELETE "Failed to delete buffer. No buffer to delete"
#define NOTHING_TO_SEND "Failed to delete and flush buffer. No buffer to delete or flush"

//@ function ob_flush(): bool
static bool fn_ob_flush(zl_context *cx) {
    if (!has_buffer(cx, "Failed to flush buffer. No buffer to flush")) return false;
    if (!allows(cx, ZL_PHP_OUTPUT_HANDLER_FLUSHABLE, "flush")) return false;
    zl_output_flush(cx);
    return true;
}

//@ function ob_clean(): bool
static bool fn_ob_clean(zl_context *cx) {
    if (!has_buffer(cx, NOTHING_TO_DELETE) || !allows(cx, ZL_PHP_OUTPUT_HANDLER_CLEANABLE, "delete")) return false;
    zl_output_clean(cx);
    return true;
}

//@ function ob_end_flush(): bool
static bool fn_ob_end_flush(zl_context *cx) {
    if (!has_buffer(cx, NOTHING_TO_SEND) || !allows(cx, ZL_PHP_OUTPUT_HANDLER_REMOVABLE, "send")) return false;
    zl_output_end(cx);
    return true;
}

//@ function ob_end_clean(): bool
static bool fn_ob_end_clean(zl_context *cx) {
    if (!has_buffer(cx, NOTHING_TO_DELETE) || !allows(cx, ZL_PHP_OUTPUT_HANDLER_REMOVABLE, "discard")) return false;
    zl_output_discard(cx);
    return true;
}

//@ function ob_get_flush(): string|false
static zl_string *fn_ob_get_flush(zl_context *cx) {
    if (!has_buffer(cx, NOTHING_TO_SEND)) return NULL;
    zl_string *contents = zl_output_contents(cx);
    if (!fn_ob_end_flush(cx)) allows(cx, 0, "delete");
    return contents;
}

//@ function ob_get_clean(): string|false
static zl_string *fn_ob_get_clean(zl_context *cx) {
    const zl_output_handler *handler = cx->request->top_handler;
    if (!handler) return NULL;
    if (handler->flags & ZL_PHP_OUTPUT_HANDLER_REMOVABLE) return zl_output_take(cx);
    zl_string *contents = zl_output_contents(cx);
    allows(cx, 0, "discard");
    allows(cx, 0, "delete");
    return contents;
}

//@ function ob_get_contents(): string|false
static zl_string *fn_ob_get_contents(zl_context *cx) {
    return cx->request->top_handler ? zl_output_contents(cx) : NULL;
}

//@ function ob_get_level(): int
static int64_t fn_ob_get_level(zl_context *cx) {
    return cx->request->top_handler ? cx->request->top_handler->level + 1 : 0;
}

static int64_t length_of(const zl_output_handler *handler) {
    return (int64_t)(handler->buffer.length + (handler->in_process ? handler->in_process->length : 0));
}

//@ function ob_get_length(): int|false
static zl_value fn_ob_get_length(zl_context *cx) {
    return cx->request->top_handler ? zl_int(length_of(cx->request->top_handler)) : zl_bool(false);
}

// From the bottom up.
static zl_array *describe_all(zl_context *cx, zl_value (*describe)(zl_context *, const zl_output_handler *)) {
    int64_t count = fn_ob_get_level(cx);
    zl_array *list = zl_array_new(cx, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        zl_array_push(cx, list, zl_null());
    for (const zl_output_handler *handler = cx->request->top_handler; handler; handler = handler->below)
        list->values[handler->level] = describe(cx, handler);
    return list;
}

static zl_value name_of(zl_context *cx, const zl_output_handler *handler) {
    return zl_retain(zl_string_value(handler->name));
}

static zl_value status_of(zl_context *cx, const zl_output_handler *handler) {
    zl_array *status = zl_array_new_map(cx, 7);
    zl_array_set(cx, status, ZL_STR("name"), name_of(cx, handler));
    zl_array_set(cx, status, ZL_STR("type"), zl_int(handler->flags & 0xf));
    zl_array_set(cx, status, ZL_STR("flags"), zl_int(handler->flags));
    zl_array_set(cx, status, ZL_STR("level"), zl_int(handler->level));
    zl_array_set(cx, status, ZL_STR("chunk_size"), zl_int((int64_t)handler->chunk_size));
    zl_array_set(cx, status, ZL_STR("buffer_size"), zl_int((int64_t)handler->reported_size));
    zl_array_set(cx, status, ZL_STR("buffer_used"), zl_int(length_of(handler)));
    return zl_array_value(status);
}

//@ function ob_list_handlers(): array
static zl_array *fn_ob_list_handlers(zl_context *cx) {
    return describe_all(cx, name_of);
}

//@ function ob_get_status(bool $full_status = false): array
static zl_array *fn_ob_get_status(zl_context *cx, bool all) {
    const zl_output_handler *handler = cx->request->top_handler;
    return all || !handler ? describe_all(cx, status_of) : status_of(cx, handler).array;
}

//@ function ob_implicit_flush(bool $enable = true): void
static void fn_ob_implicit_flush(zl_context *cx, bool enable) {
    zl_output_set_implicit_flush(cx, enable);
}

//@ function flush(): void
static void fn_flush(zl_context *cx) {
    zl_response_flush(cx);
}

//@ function fastcgi_finish_request(): bool
static bool fn_fastcgi_finish_request(zl_context *cx) {
    if (zl_response_of(cx)->finished) return false;
    zl_output_end_all(cx);
    return zl_response_finish(cx, true);
}
