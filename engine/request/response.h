// The response below the output buffers: its status, its headers, and the way to the host.
#pragma once
#include "request/request.h"
#include "vm/call.h"

//@ state
typedef struct zl_response {
    zl_array *headers;      // A list of "Name: value" lines, or NULL.
    zl_string *status_line; // May be NULL.
    zl_string *output_file; // Where output began; may be NULL.
    uint32_t output_line;
    int status;           // 0 on the command line, until a script sets it.
    zl_callable callback; // header_register_callback()
    bool has_content_type;
    bool headers_sent;
    bool body_dropped; // For HEAD, after an abort, and once finished.
    bool finished;
    bool implicit_flush;
} zl_response;

static inline zl_response *zl_response_of(zl_context *cx) {
    return ZL_STATE(cx, zl_response);
}

void zl_response_startup(zl_context *cx);

// header(), with its checks and warnings. A status of 0 leaves it alone.
bool zl_header_set(zl_context *cx, zl_string *line, bool replace, int status);
bool zl_header_set_text(zl_context *cx, const char *line, bool replace);
// All of them when `name` is NULL.
void zl_header_remove(zl_context *cx, zl_string *name);
// Removes the lines that start with this text, in any case.
void zl_header_remove_prefixed(zl_context *cx, const char *prefix, size_t length);
// The value of the last header of that name, borrowed; or NULL.
const char *zl_header_find(zl_context *cx, const char *name);
// The Content-Type that the response has or will get.
ZL_MUST_USE zl_string *zl_response_content_type(zl_context *cx);
void zl_response_set_status(zl_context *cx, int status);

// "Thu, 01 Jan 1970 00:00:01 GMT", whatever the locale.
void zl_buffer_add_http_date(zl_context *cx, zl_buffer *buffer, int64_t time);

// Does nothing the second time.
void zl_response_send_headers(zl_context *cx);
// These bail out when the client has gone, unless ignore_user_abort is set.
void zl_response_write(zl_context *cx, const char *bytes, size_t length);
void zl_response_flush(zl_context *cx);
// Hands the host what is pending, with no flush. False if the client has gone.
bool zl_response_drain(zl_context *cx);
// Ends the response; later output is dropped. False if it had ended.
bool zl_response_finish(zl_context *cx, bool early);
