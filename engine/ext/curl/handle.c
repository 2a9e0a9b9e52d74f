// A CurlHandle's life, and running its transfer.
#include "ext/curl/handle.h"
#include "ext/standard/url.h"
#include "request/ini.h"

//@ ini curl.cainfo = "" system

//@ hook module_startup
static void start_library(zl_context *cx) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void close_easy(void *data) {
    zl_curl *handle = data;
    handle->is_closing = true;
    curl_easy_cleanup(handle->easy);
    curl_mime_free(handle->form);
    handle->easy = NULL;
    handle->form = NULL;
}

void zl_curl_renew_cleanup(zl_context *cx, zl_curl *handle) {
    zl_cleanup_cancel(&handle->cleanup);
    zl_cleanup_register(cx, &handle->cleanup, close_easy, handle);
}

static void forget_settings(zl_context *cx, zl_curl *handle) {
    handle->body_sink = handle->header_sink = ZL_CURL_TO_DEFAULT;
    handle->records_request = false;
    for (size_t i = 0; i < ZL_CURL_CALLBACK_COUNT; i++)
        zl_callable_release(cx, &handle->callbacks[i]);
    zl_replace(cx, &handle->kept, zl_array_value(zl_empty_array()));
}

static void release(zl_context *cx, zl_object *self) {
    zl_curl *handle = zl_curl_of(self);
    zl_cleanup_run(&handle->cleanup);
    forget_settings(cx, handle);
    zl_array_release(cx, handle->retired);
    zl_buffer_free(cx, &handle->body);
    zl_buffer_free(cx, &handle->request_headers);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, zl_curl_of(self)->kept);
    for (size_t i = 0; i < ZL_CURL_CALLBACK_COUNT; i++)
        zl_callable_traverse(visitor, &zl_curl_of(self)->callbacks[i]);
}

static void initialize(zl_context *cx, zl_object *self) {
    *zl_curl_of(self) = (zl_curl){cx, self, .kept = zl_array_value(zl_empty_array())};
}

static void connect_to_library(zl_curl *handle) {
    curl_easy_setopt(handle->easy, CURLOPT_ERRORBUFFER, handle->error_text);
    curl_easy_setopt(handle->easy, CURLOPT_PRIVATE, handle);
    zl_curl_install_callbacks(handle);
}

void zl_curl_adopt(zl_context *cx, zl_object *self, CURL *easy, const zl_curl *model) {
    if (!easy) zl_fatal(cx, "Could not initialize a new cURL handle");
    zl_curl *handle = zl_curl_of(self);
    handle->easy = easy;
    zl_curl_renew_cleanup(cx, handle);
    if (model) {
        handle->kept = zl_retain(model->kept);
        handle->body_sink = model->body_sink;
        handle->header_sink = model->header_sink;
        handle->records_request = model->records_request;
        for (size_t i = 0; i < ZL_CURL_CALLBACK_COUNT; i++)
            handle->callbacks[i] = zl_callable_retain(&model->callbacks[i]);
    }
    connect_to_library(handle);
}

static void clone_handle(zl_context *cx, zl_object *copy, zl_object *original) {
    zl_curl_adopt(cx, copy, curl_easy_duphandle(zl_curl_of(original)->easy), zl_curl_of(original));
}

void zl_curl_refuse_new(zl_context *cx, const zl_class *class) {
    const char *name = class->name->bytes;
    const char *maker = strstr(name, "Multi")        ? "multi_init"
                        : strstr(name, "Persistent") ? "share_init_persistent"
                        : strstr(name, "Share")      ? "share_init"
                                                     : "init";
    zl_throw(cx, ZL_ERROR, "Cannot directly construct %s, use curl_%s() instead", name, maker);
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    return zl_is(left, ZL_OBJECT) && zl_is(right, ZL_OBJECT) ? left.object != right.object
                                                             : zl_standard_compare(cx, left, right);
}

// Code from when handles were resources uses them as keys.
zl_value zl_curl_cast(zl_context *cx, zl_object *self, zl_kind kind) {
    return kind == ZL_INT ? zl_int(self->handle) : zl_undefined();
}

static const zl_object_handlers curl_handlers = {
    .data_size = sizeof(zl_curl),
    .initialize = initialize,
    .release = release,
    .clone = clone_handle,
    .traverse = traverse,
    .refuse_new = zl_curl_refuse_new,
    .compare = compare,
    .cast = zl_curl_cast,
};

//@ #[StrictProperties] #[NotSerializable] final class CurlHandle handlers(curl_handlers)

zl_object *zl_curl_new(zl_context *cx) {
    return zl_object_new(cx, ZL_CLASS(cx, CurlHandle));
}

static void set_defaults(zl_context *cx, zl_curl *handle) {
    enum { REDIRECT_LIMIT = 20, DNS_SECONDS = 120 };
    curl_easy_setopt(handle->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle->easy, CURLOPT_MAXREDIRS, (long)REDIRECT_LIMIT);
    curl_easy_setopt(handle->easy, CURLOPT_DNS_CACHE_TIMEOUT, (long)DNS_SECONDS);
    const char *certificates = zl_ini_text(cx, ZL_INI(openssl_cafile));
    if (!*certificates) certificates = zl_ini_text(cx, ZL_INI(curl_cainfo));
    if (*certificates) curl_easy_setopt(handle->easy, CURLOPT_CAINFO, certificates);
    if (zl_has_open_basedir(cx))
        curl_easy_setopt(handle->easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_ALL & ~CURLPROTO_FILE));
}

//@ function curl_init(?string $url = null): CurlHandle|false
static zl_object *fn_curl_init(zl_context *cx, zl_string *url) {
    zl_object *self = zl_curl_new(cx);
    zl_curl_adopt(cx, self, curl_easy_init(), NULL);
    set_defaults(cx, zl_curl_of(self));
    if (!url || zl_curl_set_option(cx, zl_curl_of(self), CURLOPT_URL, zl_string_value(url), false)) return self;
    zl_object_release(cx, self);
    return NULL;
}

//@ function curl_copy_handle(CurlHandle $handle): CurlHandle|false
static zl_object *fn_curl_copy_handle(zl_context *cx, zl_object *original) {
    return zl_clone(cx, original, NULL);
}

static bool check_at_rest(zl_context *cx, const zl_curl *handle, const char *verb) {
    if (handle->depth) zl_throw_in_builtin(cx, ZL_ERROR, "Attempt to %s cURL handle from a callback", verb);
    return !handle->depth;
}

//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.0')]
//@     function curl_close(CurlHandle $handle): void
static void fn_curl_close(zl_context *cx, zl_object *self) {
    check_at_rest(cx, zl_curl_of(self), "close");
}

//@ function curl_reset(CurlHandle $handle): void
static void fn_curl_reset(zl_context *cx, zl_object *self) {
    zl_curl *handle = zl_curl_of(self);
    if (!check_at_rest(cx, handle, "reset")) return;
    // The library keeps the share, and a transfer in a multi handle may still point into the rest.
    zl_value kept = zl_retain(handle->kept);
    zl_value share = zl_curl_kept(handle, CURLOPT_SHARE);
    curl_easy_reset(handle->easy);
    set_defaults(cx, handle);
    connect_to_library(handle);
    forget_settings(cx, handle);
    if (zl_is_defined(share))
        zl_array_set_int(cx, zl_array_separate(cx, &handle->kept), CURLOPT_SHARE, zl_retain(share));
    if (handle->uses && !handle->retired) handle->retired = zl_array_new(cx, 1);
    if (handle->uses) zl_array_push(cx, handle->retired, zl_retain(kept));
    zl_curl_install_callbacks(handle);
    zl_release(cx, kept);
}

void zl_curl_prepare(zl_context *cx, zl_curl *handle) {
    handle->body.length = handle->request_headers.length = 0;
    handle->error = CURLE_OK;
    handle->error_text[0] = '\0';
    zl_array *retired = handle->uses ? NULL : handle->retired;
    if (retired) handle->retired = NULL;
    zl_array_release(cx, retired);
}

//@ function curl_multi_getcontent(CurlHandle $handle): ?string
static zl_string *fn_curl_multi_getcontent(zl_context *cx, zl_object *self) {
    const zl_curl *handle = zl_curl_of(self);
    if (handle->body_sink != ZL_CURL_TO_STRING) return NULL;
    return handle->body.length ? zl_string_new(cx, handle->body.bytes, handle->body.length) : zl_empty_string();
}

//@ function curl_exec(CurlHandle $handle): string|bool
static zl_value fn_curl_exec(zl_context *cx, zl_object *self) {
    zl_curl *handle = zl_curl_of(self);
    if (!check_at_rest(cx, handle, "run")) return zl_undefined();
    zl_curl_forget_closed_streams(cx, handle);
    zl_curl_prepare(cx, handle);
    handle->uses++;
    handle->error = curl_easy_perform(handle->easy);
    handle->uses--;
    zl_curl_finish_call(cx);
    zl_string *body = handle->error == CURLE_OK ? fn_curl_multi_getcontent(cx, self) : NULL;
    return body ? zl_string_value(body) : zl_bool(handle->error == CURLE_OK);
}

//@ function curl_errno(CurlHandle $handle): int
static int64_t fn_curl_errno(zl_context *cx, zl_object *self) {
    return zl_curl_of(self)->error;
}

//@ function curl_error(CurlHandle $handle): string
static zl_string *fn_curl_error(zl_context *cx, zl_object *self) {
    const zl_curl *handle = zl_curl_of(self);
    return zl_string_from_c(cx, !handle->error          ? ""
                                : handle->error_text[0] ? handle->error_text
                                                        : curl_easy_strerror(handle->error));
}

//@ function curl_strerror(int $error_code): ?string
static zl_string *fn_curl_strerror(zl_context *cx, int64_t code) {
    return zl_string_from_c(cx, curl_easy_strerror((CURLcode)code));
}

//@ function curl_pause(CurlHandle $handle, int $flags): int
static int64_t fn_curl_pause(zl_context *cx, zl_object *self, int64_t flags) {
    CURLcode code = curl_easy_pause(zl_curl_of(self)->easy, (int)flags);
    zl_curl_finish_call(cx);
    return code;
}

//@ function curl_upkeep(CurlHandle $handle): bool
static bool fn_curl_upkeep(zl_context *cx, zl_object *self) {
    zl_curl_of(self)->error = curl_easy_upkeep(zl_curl_of(self)->easy);
    zl_curl_finish_call(cx);
    return zl_curl_of(self)->error == CURLE_OK;
}

//@ function curl_escape(CurlHandle $handle, string $string): string|false
static zl_string *fn_curl_escape(zl_context *cx, zl_object *self, zl_string *text) {
    return zl_url_encode(cx, text, true);
}

//@ function curl_unescape(CurlHandle $handle, string $string): string|false
static zl_string *fn_curl_unescape(zl_context *cx, zl_object *self, zl_string *text) {
    return zl_url_decode(cx, text->bytes, text->length, true);
}
