// The data of a CurlHandle.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

#include <curl/curl.h>

// Options that PHP adds to the library's.
enum { CURLOPT_RETURNTRANSFER = 19913, CURLOPT_BINARYTRANSFER = 19914, CURLOPT_SAFE_UPLOAD = -1 };

typedef enum zl_curl_callback {
    ZL_CURL_WRITE,
    ZL_CURL_HEADER,
    ZL_CURL_READ,
    ZL_CURL_PROGRESS,
    ZL_CURL_TRANSFER,
    ZL_CURL_DEBUG,
    ZL_CURL_MATCH,
    ZL_CURL_BEFORE_REQUEST,
    ZL_CURL_HOST_KEY,
    ZL_CURL_CALLBACK_COUNT,
} zl_curl_callback;

typedef enum zl_curl_sink : uint8_t {
    ZL_CURL_TO_DEFAULT,
    ZL_CURL_TO_STREAM,
    ZL_CURL_TO_STRING,
    ZL_CURL_TO_CALLBACK
} zl_curl_sink;

typedef struct zl_curl {
    zl_context *cx;
    zl_object *self;
    CURL *easy;
    curl_mime *form;
    zl_cleanup cleanup;
    zl_value kept;     // By option: streams, the share, and the memory that the library points into.
    zl_array *retired; // What was replaced while a transfer could still be reading it; or NULL.
    zl_callable callbacks[ZL_CURL_CALLBACK_COUNT];
    zl_curl_sink body_sink;
    zl_curl_sink header_sink;
    bool records_request;
    bool is_closing;
    uint32_t uses;  // curl_exec() calls under way, and multi handles that have it.
    uint32_t depth; // Callbacks under way.
    zl_buffer body;
    zl_buffer request_headers;
    CURLcode error;
    char error_text[CURL_ERROR_SIZE];
} zl_curl;

static inline zl_curl *zl_curl_of(zl_object *object) {
    return ZL_DATA(zl_curl, object);
}

// Borrowed; undefined when the option is not set.
static inline zl_value zl_curl_kept(const zl_curl *handle, int64_t option) {
    const zl_value *value = zl_array_find_int(handle->kept.array, option);
    return value ? *value : zl_undefined();
}

// An object with no library handle yet.
ZL_MUST_USE zl_object *zl_curl_new(zl_context *cx);
// Takes `easy` over. With `model`, of which it is a duplicate, the object gets that one's settings too.
void zl_curl_adopt(zl_context *cx, zl_object *self, CURL *easy, const zl_curl *model);
// Makes the handle be cleaned up before whatever has been opened so far.
void zl_curl_renew_cleanup(zl_context *cx, zl_curl *handle);
// Forgets the results of the last transfer.
void zl_curl_prepare(zl_context *cx, zl_curl *handle);
// Tells the library of the callbacks that the handle needs now.
void zl_curl_install_callbacks(zl_curl *handle);
bool zl_curl_set_option(zl_context *cx, zl_curl *handle, int64_t option, zl_value value, bool in_array);
// Before a transfer: warns of each stream that the script has closed, and does without it.
void zl_curl_forget_closed_streams(zl_context *cx, zl_curl *handle);
// The library's handle behind a CurlShareHandle or a persistent one; NULL for any other value.
CURLSH *zl_curl_share_of(zl_context *cx, zl_value value);

// Runs the body of a library's callback. After a fatal error it gives false, and zl_curl_finish_call() jumps on.
bool zl_curl_guard(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data);
// Follows every call of the library that can call back.
void zl_curl_finish_call(zl_context *cx);
// Stores a callable, or nothing for null. False with a TypeError.
bool zl_curl_set_callable(zl_context *cx, zl_callable *place, zl_value value, const char *option, bool in_array);

// Handlers that all the handle classes share.
void zl_curl_refuse_new(zl_context *cx, const zl_class *class);
zl_value zl_curl_cast(zl_context *cx, zl_object *self, zl_kind kind);
