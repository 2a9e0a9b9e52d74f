// What the library calls during a transfer.
#include "ext/curl/handle.h"
#include "ext/standard/text.h"

//@ state
typedef struct curl_calls {
    bool has_bailed_out;
} curl_calls;

bool zl_curl_guard(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data) {
    return zl_guard_callback(cx, &ZL_STATE(cx, curl_calls)->has_bailed_out, run, data);
}

void zl_curl_finish_call(zl_context *cx) {
    curl_calls *calls = ZL_STATE(cx, curl_calls);
    if (!calls->has_bailed_out) return;
    calls->has_bailed_out = false;
    zl_bail_out(cx);
}

typedef struct event {
    zl_curl *handle;
    zl_curl_callback kind;
    char *bytes;
    size_t length;
    const char *other_text;
    int64_t numbers[4];
    int64_t result;
} event;

// Gives `failure` if PHP code cannot run, or fails.
static int64_t deliver(void (*run)(zl_context *cx, void *data), event *what, int64_t failure) {
    zl_curl *handle = what->handle;
    if (handle->is_closing) return failure;
    handle->depth++;
    bool succeeded = zl_curl_guard(handle->cx, run, what);
    handle->depth--;
    return succeeded ? what->result : failure;
}

// Takes the arguments over; the handle comes before them.
static zl_value call(zl_context *cx, const event *what, uint32_t count, const zl_value *given) {
    zl_value arguments[5] = {zl_object_value(what->handle->self)};
    memcpy(arguments + 1, given, count * sizeof *given);
    zl_callable callback = zl_callable_retain(&what->handle->callbacks[what->kind]); // It may replace itself.
    zl_value result = callback.function ? zl_call(cx, &callback, count + 1, arguments) : zl_null();
    zl_callable_release(cx, &callback);
    for (uint32_t i = 0; i < count; i++)
        zl_release(cx, given[i]);
    return result;
}

static void call_for_number(zl_context *cx, event *what, uint32_t count, const zl_value *given) {
    zl_value result = call(cx, what, count, given);
    what->result = zl_is_defined(result) ? zl_to_int(cx, result) : 0;
    zl_release(cx, result);
}

static ssize_t write_to(zl_context *cx, zl_value target, const char *bytes, size_t length) {
    zl_stream *stream = zl_stream_from_value(zl_retain(target));
    ssize_t written = stream ? zl_stream_write(cx, stream, bytes, length) : -1;
    zl_release(cx, target);
    return written;
}

static void run_write(zl_context *cx, void *data) {
    event *what = data;
    zl_curl *handle = what->handle;
    bool is_body = what->kind == ZL_CURL_WRITE;
    what->result = (int64_t)what->length;
    switch (is_body ? handle->body_sink : handle->header_sink) {
    case ZL_CURL_TO_STRING: zl_buffer_add(cx, &handle->body, what->bytes, what->length); break;
    case ZL_CURL_TO_CALLBACK:
        call_for_number(cx, what, 1, (zl_value[]){zl_text_value(cx, what->bytes, what->length)});
        break;
    case ZL_CURL_TO_STREAM:
        what->result =
            write_to(cx, zl_curl_kept(handle, is_body ? CURLOPT_FILE : CURLOPT_WRITEHEADER), what->bytes, what->length);
        break;
    default:
        if (is_body) zl_output_write(cx, what->bytes, what->length);
    }
}

static size_t on_body(char *bytes, size_t size, size_t count, void *handle) {
    return (size_t)deliver(run_write, &(event){handle, ZL_CURL_WRITE, bytes, size * count}, 0);
}

static size_t on_header(char *bytes, size_t size, size_t count, void *handle) {
    return (size_t)deliver(run_write, &(event){handle, ZL_CURL_HEADER, bytes, size * count}, 0);
}

static void run_read(zl_context *cx, void *data) {
    event *what = data;
    zl_value source = zl_retain(zl_curl_kept(what->handle, CURLOPT_INFILE));
    if (!what->handle->callbacks[ZL_CURL_READ].function) {
        zl_stream *stream = zl_stream_from_value(source);
        what->result = stream ? zl_stream_read(cx, stream, what->bytes, what->length) : 0;
        if (what->result < 0) what->result = CURL_READFUNC_ABORT;
        zl_release(cx, source);
        return;
    }
    zl_value result =
        call(cx, what, 2, (zl_value[]){zl_is_defined(source) ? source : zl_null(), zl_int((int64_t)what->length)});
    if (zl_is(result, ZL_STRING)) {
        what->result = (int64_t)zl_min_size(what->length, result.string->length);
        memcpy(what->bytes, result.string->bytes, (size_t)what->result);
    } else if (result.tag == ZL_INT && result.integer != 0) {
        // Any other number would send bytes that nobody wrote.
        what->result = result.integer == CURL_READFUNC_PAUSE ? CURL_READFUNC_PAUSE : CURL_READFUNC_ABORT;
    }
    zl_release(cx, result);
}

static size_t on_read(char *bytes, size_t size, size_t count, void *handle) {
    return (size_t)deliver(run_read, &(event){handle, ZL_CURL_READ, bytes, size * count}, CURL_READFUNC_ABORT);
}

static void run_progress(zl_context *cx, void *data) {
    event *what = data;
    const int64_t *sizes = what->numbers;
    call_for_number(cx, what, 4, (zl_value[]){zl_int(sizes[0]), zl_int(sizes[1]), zl_int(sizes[2]), zl_int(sizes[3])});
}

static int on_progress(void *data, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent) {
    zl_curl *handle = data;
    zl_curl_callback kind = handle->callbacks[ZL_CURL_TRANSFER].function ? ZL_CURL_TRANSFER : ZL_CURL_PROGRESS;
    return deliver(run_progress, &(event){handle, kind, .numbers = {to_get, got, to_send, sent}}, 1) != 0;
}

// As the library itself shows a verbose transfer.
static void trace(zl_context *cx, const event *what, int64_t type) {
    static const char *const marks[] = {
        [CURLINFO_TEXT] = "* ", [CURLINFO_HEADER_IN] = "< ", [CURLINFO_HEADER_OUT] = "> "};
    if (type > CURLINFO_HEADER_OUT) return;
    write_to(cx, zl_curl_kept(what->handle, CURLOPT_STDERR), marks[type], 2);
    write_to(cx, zl_curl_kept(what->handle, CURLOPT_STDERR), what->bytes, what->length);
}

static void run_debug(zl_context *cx, void *data) {
    event *what = data;
    zl_curl *handle = what->handle;
    int64_t type = what->numbers[0];
    if (type == CURLINFO_HEADER_OUT && (handle->records_request || handle->callbacks[ZL_CURL_DEBUG].function)) {
        handle->request_headers.length = 0;
        zl_buffer_add(cx, &handle->request_headers, what->bytes, what->length);
    }
    if (handle->callbacks[ZL_CURL_DEBUG].function) {
        call_for_number(cx, what, 2, (zl_value[]){zl_int(type), zl_text_value(cx, what->bytes, what->length)});
    } else if (!handle->records_request) {
        trace(cx, what, type);
    }
}

static int on_debug(CURL *easy, curl_infotype type, char *bytes, size_t length, void *handle) {
    deliver(run_debug, &(event){handle, ZL_CURL_DEBUG, bytes, length, .numbers = {type}}, 0);
    return 0;
}

static zl_value text_value(zl_context *cx, const char *text) {
    return zl_string_value(zl_string_from_c(cx, text));
}

static void run_match(zl_context *cx, void *data) {
    event *what = data;
    call_for_number(cx, what, 2, (zl_value[]){text_value(cx, what->bytes), text_value(cx, what->other_text)});
}

static int on_match(void *handle, const char *pattern, const char *name) {
    return (int)deliver(run_match, &(event){handle, ZL_CURL_MATCH, (char *)pattern, .other_text = name},
                        CURL_FNMATCHFUNC_FAIL);
}

static void run_request(zl_context *cx, void *data) {
    event *what = data;
    zl_value arguments[] = {text_value(cx, what->bytes), text_value(cx, what->other_text), zl_int(what->numbers[0]),
                            zl_int(what->numbers[1])};
    zl_value result = call(cx, what, ZL_COUNT_OF(arguments), arguments);
    what->result = zl_is(result, ZL_INT) ? result.integer : -1;
    if (what->result != CURL_PREREQFUNC_OK && what->result != CURL_PREREQFUNC_ABORT && !cx->exception) {
        zl_throw(cx, zl_is(result, ZL_INT) ? ZL_VALUE_ERROR : ZL_TYPE_ERROR,
                 "The CURLOPT_PREREQFUNCTION callback must return either CURL_PREREQFUNC_OK or CURL_PREREQFUNC_ABORT");
    }
    zl_release(cx, result);
}

static int on_request(void *handle, char *remote, char *local, int remote_port, int local_port) {
    event what = {handle, ZL_CURL_BEFORE_REQUEST, remote, .other_text = local, .numbers = {remote_port, local_port}};
    return deliver(run_request, &what, 1) == CURL_PREREQFUNC_OK ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static void run_host_key(zl_context *cx, void *data) {
    event *what = data;
    zl_value arguments[] = {zl_int(what->numbers[0]), zl_text_value(cx, what->bytes, what->length),
                            zl_int((int64_t)what->length)};
    zl_value result = call(cx, what, 3, arguments);
    what->result = result.tag == ZL_INT && result.integer == CURLKHMATCH_OK ? CURLKHMATCH_OK : CURLKHMATCH_MISMATCH;
    zl_release(cx, result);
}

static int on_host_key(void *handle, int type, const char *key, size_t length) {
    return (int)deliver(run_host_key, &(event){handle, ZL_CURL_HOST_KEY, (char *)key, length, .numbers = {type}},
                        CURLKHMATCH_MISMATCH);
}

void zl_curl_install_callbacks(zl_curl *handle) {
    const zl_callable *callbacks = handle->callbacks;
    bool traces = callbacks[ZL_CURL_DEBUG].function || handle->records_request ||
                  zl_is_defined(zl_curl_kept(handle, CURLOPT_STDERR));
    const struct {
        CURLoption option;
        CURLoption data_option;
        void *function;
        bool is_needed;
    } all[] = {
        {CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, on_body, true},
        {CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA, on_header, true},
        {CURLOPT_READFUNCTION, CURLOPT_READDATA, on_read, true},
        {CURLOPT_XFERINFOFUNCTION, CURLOPT_XFERINFODATA, on_progress, true},
        {CURLOPT_DEBUGFUNCTION, CURLOPT_DEBUGDATA, on_debug, traces},
        {CURLOPT_FNMATCH_FUNCTION, CURLOPT_FNMATCH_DATA, on_match, callbacks[ZL_CURL_MATCH].function},
        {CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, on_request, callbacks[ZL_CURL_BEFORE_REQUEST].function},
        {CURLOPT_SSH_HOSTKEYFUNCTION, CURLOPT_SSH_HOSTKEYDATA, on_host_key, callbacks[ZL_CURL_HOST_KEY].function},
    };
    for (size_t i = 0; i < ZL_COUNT_OF(all); i++) {
        curl_easy_setopt(handle->easy, all[i].option, all[i].is_needed ? all[i].function : NULL);
        curl_easy_setopt(handle->easy, all[i].data_option, handle);
    }
}
