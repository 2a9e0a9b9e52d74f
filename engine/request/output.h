// The stack of output buffers. zl_output_write() is declared in vm/vm.h.
#pragma once
#include "request/request.h"
#include "vm/call.h"

//@ constants strip(ZL_)
enum {
    ZL_PHP_OUTPUT_HANDLER_START = 1,
    ZL_PHP_OUTPUT_HANDLER_WRITE = 0,
    ZL_PHP_OUTPUT_HANDLER_FLUSH = 4,
    ZL_PHP_OUTPUT_HANDLER_CLEAN = 2,
    ZL_PHP_OUTPUT_HANDLER_FINAL = 8,
    ZL_PHP_OUTPUT_HANDLER_CONT = 0,
    ZL_PHP_OUTPUT_HANDLER_END = 8,
    ZL_PHP_OUTPUT_HANDLER_CLEANABLE = 0x10,
    ZL_PHP_OUTPUT_HANDLER_FLUSHABLE = 0x20,
    ZL_PHP_OUTPUT_HANDLER_REMOVABLE = 0x40,
    ZL_PHP_OUTPUT_HANDLER_STDFLAGS = 0x70,
    ZL_PHP_OUTPUT_HANDLER_STARTED = 0x1000,
    ZL_PHP_OUTPUT_HANDLER_DISABLED = 0x2000,
    ZL_PHP_OUTPUT_HANDLER_PROCESSED = 0x4000,
};

// A built-in handler. `mode` has the START, FLUSH, CLEAN and FINAL bits. NULL passes the text on and disables it.
typedef zl_string *(*zl_output_filter)(zl_context *cx, void *data, zl_string *text, int mode);

// Provided by ext/iconv: the handler named ob_iconv_handler.
zl_string *zl_iconv_output_filter(zl_context *cx, void *data, zl_string *text, int mode);

typedef struct zl_output_handler {
    zl_buffer buffer;
    size_t chunk_size;
    size_t reported_size; // What ob_get_status() calls the buffer's size.
    struct zl_output_handler *below;
    zl_string *name;
    zl_string *in_process; // What the buffer held, while its handler runs.
    zl_callable callable;  // Empty unless it is a script's.
    zl_output_filter filter;
    void *data;
    int flags;
    int level;
} zl_output_handler;

// Each pushes a buffer, or gives NULL. With no `filter` it is a plain one.
zl_output_handler *zl_output_start(zl_context *cx, zl_string *name, zl_output_filter filter, void *data,
                                   size_t chunk_size, int flags);
// ob_start(), for null or a callable.
zl_output_handler *zl_output_start_user(zl_context *cx, zl_value callback, size_t chunk_size, int flags);
bool zl_output_is_started(zl_context *cx, const char *name);

// These act on the top buffer, which must exist, whatever its flags allow.
void zl_output_flush(zl_context *cx);
void zl_output_clean(zl_context *cx);
void zl_output_end(zl_context *cx);
void zl_output_discard(zl_context *cx);
ZL_MUST_USE zl_string *zl_output_contents(zl_context *cx);
// Discards it and gives what it held.
ZL_MUST_USE zl_string *zl_output_take(zl_context *cx);

void zl_output_end_all(zl_context *cx);
// Forgets every buffer, and calls no handler.
void zl_output_abandon(zl_context *cx);
// Whether a handler is running now.
bool zl_output_in_handler(zl_context *cx);
void zl_output_set_implicit_flush(zl_context *cx, bool enabled);
void zl_output_startup(zl_context *cx);

void zl_output_text(zl_context *cx, const char *text);
void zl_output_format(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
