// Running several transfers at once.
#include "ext/curl/handle.h"
#include "ext/standard/arrays.h"

typedef struct multi {
    zl_context *cx;
    CURLM *library;
    zl_cleanup cleanup;
    zl_array *handles; // By object handle.
    zl_callable on_push;
    CURLMcode error;
} multi;

static multi *multi_of(zl_object *self) {
    return ZL_DATA(multi, self);
}

static void close_multi(void *data) {
    multi *group = data;
    curl_multi_cleanup(group->library);
    group->library = NULL;
}

static void release(zl_context *cx, zl_object *self) {
    multi *group = multi_of(self);
    ZL_ARRAY_EACH (group->handles, position) {
        zl_curl *handle = zl_curl_of(group->handles->values[position].object);
        handle->is_closing = true;
        if (handle->easy) curl_multi_remove_handle(group->library, handle->easy);
        handle->is_closing = !handle->easy;
        handle->uses--;
    }
    zl_cleanup_run(&group->cleanup);
    zl_callable_release(cx, &group->on_push);
    zl_array_release(cx, group->handles);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, zl_array_value(multi_of(self)->handles));
    zl_callable_traverse(visitor, &multi_of(self)->on_push);
}

static void initialize(zl_context *cx, zl_object *self) {
    multi_of(self)->handles = zl_empty_array();
}

static const zl_object_handlers multi_handlers = {
    .data_size = sizeof(multi),
    .initialize = initialize,
    .release = release,
    .traverse = traverse,
    .refuse_new = zl_curl_refuse_new,
    .cast = zl_curl_cast,
};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class CurlMultiHandle handlers(multi_handlers)

//@ function curl_multi_init(): CurlMultiHandle
static zl_object *fn_curl_multi_init(zl_context *cx) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, CurlMultiHandle));
    multi *group = multi_of(self);
    group->cx = cx;
    group->library = curl_multi_init();
    if (!group->library) zl_fatal(cx, "Could not initialize a new cURL multi handle");
    zl_cleanup_register(cx, &group->cleanup, close_multi, group);
    return self;
}

static void hold(zl_context *cx, multi *group, zl_object *easy) {
    group->handles = zl_array_unshare(cx, group->handles);
    zl_array_set_int(cx, group->handles, easy->handle, zl_retain(zl_object_value(easy)));
    zl_curl_of(easy)->uses++;
    zl_curl_renew_cleanup(cx, zl_curl_of(easy)); // So that it is silenced before the multi handle ends its transfer.
}

//@ function curl_multi_add_handle(CurlMultiHandle $multi_handle, CurlHandle $handle): int
static int64_t fn_curl_multi_add_handle(zl_context *cx, zl_object *self, zl_object *easy) {
    multi *group = multi_of(self);
    zl_curl_forget_closed_streams(cx, zl_curl_of(easy));
    if (!zl_curl_of(easy)->uses) zl_curl_prepare(cx, zl_curl_of(easy));
    group->error = curl_multi_add_handle(group->library, zl_curl_of(easy)->easy);
    if (group->error == CURLM_OK) hold(cx, group, easy);
    return group->error;
}

//@ function curl_multi_remove_handle(CurlMultiHandle $multi_handle, CurlHandle $handle): int
static int64_t fn_curl_multi_remove_handle(zl_context *cx, zl_object *self, zl_object *easy) {
    multi *group = multi_of(self);
    CURLMcode code = group->error = curl_multi_remove_handle(group->library, zl_curl_of(easy)->easy);
    zl_curl_finish_call(cx);
    if (code == CURLM_OK && zl_array_find_int(group->handles, easy->handle)) {
        zl_curl_of(easy)->uses--;
        zl_array_remove(cx, group->handles, zl_int(easy->handle));
    }
    return code;
}

//@ function curl_multi_get_handles(CurlMultiHandle $multi_handle): array
static zl_array *fn_curl_multi_get_handles(zl_context *cx, zl_object *self) {
    const zl_array *handles = multi_of(self)->handles;
    zl_array *list = zl_array_new(cx, handles->count);
    return zl_list_end(list, zl_copy_elements(list->values, handles->values, handles->used));
}

//@ function curl_multi_close(CurlMultiHandle $multi_handle): void
static void fn_curl_multi_close(zl_context *cx, zl_object *self) {
    zl_array *handles = fn_curl_multi_get_handles(cx, self);
    for (uint32_t i = 0; i < handles->count; i++)
        fn_curl_multi_remove_handle(cx, self, handles->values[i].object);
    zl_array_release(cx, handles);
}

//@ function curl_multi_errno(CurlMultiHandle $multi_handle): int
static int64_t fn_curl_multi_errno(zl_context *cx, zl_object *self) {
    return multi_of(self)->error;
}

//@ function curl_multi_strerror(int $error_code): ?string
static zl_string *fn_curl_multi_strerror(zl_context *cx, int64_t code) {
    return zl_string_from_c(cx, curl_multi_strerror((CURLMcode)code));
}

//@ function curl_multi_exec(CurlMultiHandle $multi_handle, &$still_running): int
static int64_t fn_curl_multi_exec(zl_context *cx, zl_object *self, zl_reference *running) {
    int count = 0;
    CURLMcode code = multi_of(self)->error = curl_multi_perform(multi_of(self)->library, &count);
    zl_curl_finish_call(cx);
    zl_reference_assign(cx, running, zl_int(count));
    return code;
}

//@ function curl_multi_select(CurlMultiHandle $multi_handle, float $timeout = 1.0): int
static int64_t fn_curl_multi_select(zl_context *cx, zl_object *self, double seconds) {
    if (!(seconds >= 0 && seconds <= INT_MAX / 1000)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 0 and %d", INT_MAX / 1000);
        return -1;
    }
    int count = 0;
    CURLMcode code = curl_multi_wait(multi_of(self)->library, NULL, 0, (int)(seconds * 1000), &count);
    if (code != CURLM_OK) multi_of(self)->error = code;
    return code == CURLM_OK ? count : -1;
}

static zl_curl *handle_of(CURL *easy) {
    char *handle = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &handle);
    return (zl_curl *)handle;
}

//@ function curl_multi_info_read(CurlMultiHandle $multi_handle, &$queued_messages = null): array|false
static zl_array *fn_curl_multi_info_read(zl_context *cx, zl_object *self, zl_reference *queued) {
    int count;
    const CURLMsg *message = curl_multi_info_read(multi_of(self)->library, &count);
    if (!message) return NULL;
    zl_curl *handle = handle_of(message->easy_handle);
    handle->error = message->data.result;
    zl_array *facts = zl_array_new(cx, 3);
    zl_array_set(cx, facts, ZL_STR("msg"), zl_int(message->msg));
    zl_array_set(cx, facts, ZL_STR("result"), zl_int(handle->error));
    zl_array_set(cx, facts, ZL_STR("handle"), zl_retain(zl_object_value(handle->self)));
    if (queued) zl_reference_assign(cx, queued, zl_int(count));
    return facts;
}

typedef struct push {
    multi *group;
    zl_curl *parent;
    CURL *easy;
    size_t header_count;
    struct curl_pushheaders *headers;
    zl_curl *offered;
    bool is_accepted;
} push;

static void offer_push(zl_context *cx, void *data) {
    push *offer = data;
    zl_array *headers = zl_array_new(cx, offer->header_count);
    for (size_t i = 0; i < offer->header_count; i++) {
        zl_array_push(cx, headers, zl_string_value(zl_string_from_c(cx, curl_pushheader_bynum(offer->headers, i))));
    }
    zl_object *easy = zl_curl_new(cx);
    offer->offered = zl_curl_of(easy);
    zl_curl_adopt(cx, easy, offer->easy, offer->parent);
    zl_value arguments[] = {zl_object_value(offer->parent->self), zl_object_value(easy), zl_array_value(headers)};
    zl_callable callback = zl_callable_retain(&offer->group->on_push);
    zl_value result = zl_call(cx, &callback, ZL_COUNT_OF(arguments), arguments);
    zl_callable_release(cx, &callback);
    offer->is_accepted = zl_is_defined(result) && zl_to_int(cx, result) == CURL_PUSH_OK;
    if (offer->is_accepted) hold(cx, offer->group, easy);
    if (!offer->is_accepted) {
        // The library frees the one that it offered, but the script may have kept the object.
        offer->offered->easy = curl_easy_duphandle(offer->easy);
    }
    offer->offered = NULL;
    zl_release(cx, result);
    zl_array_release(cx, headers);
    zl_object_release(cx, easy);
}

static int on_push(CURL *parent, CURL *easy, size_t header_count, struct curl_pushheaders *headers, void *data) {
    push offer = {data, handle_of(parent), easy, header_count, headers};
    offer.parent->depth++;
    zl_curl_guard(offer.group->cx, offer_push, &offer);
    offer.parent->depth--;
    if (offer.offered) offer.offered->easy = NULL;
    return offer.is_accepted && !offer.offered ? CURL_PUSH_OK : CURL_PUSH_DENY;
}

//@ function curl_multi_setopt(CurlMultiHandle $multi_handle, int $option, mixed $value): bool
static bool fn_curl_multi_setopt(zl_context *cx, zl_object *self, int64_t option, zl_value value) {
    multi *group = multi_of(self);
    switch (option) {
    case CURLMOPT_PIPELINING:
    case CURLMOPT_MAXCONNECTS:
    case CURLMOPT_CHUNK_LENGTH_PENALTY_SIZE:
    case CURLMOPT_CONTENT_LENGTH_PENALTY_SIZE:
    case CURLMOPT_MAX_HOST_CONNECTIONS:
    case CURLMOPT_MAX_PIPELINE_LENGTH:
    case CURLMOPT_MAX_TOTAL_CONNECTIONS:
    case CURLMOPT_MAX_CONCURRENT_STREAMS:
        group->error = curl_multi_setopt(group->library, (CURLMoption)option, (long)zl_to_int(cx, value));
        break;
    case CURLMOPT_PUSHFUNCTION:
        if (!zl_curl_set_callable(cx, &group->on_push, value, "CURLMOPT_PUSHFUNCTION", false)) return false;
        curl_multi_setopt(group->library, CURLMOPT_PUSHDATA, group);
        group->error =
            curl_multi_setopt(group->library, CURLMOPT_PUSHFUNCTION, group->on_push.function ? on_push : NULL);
        break;
    default:
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is not a valid cURL multi option");
        group->error = CURLM_UNKNOWN_OPTION;
    }
    return group->error == CURLM_OK;
}
