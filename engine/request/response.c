// The response's status and headers, and the way of its body to the host.
#include "request/response.h"

#include "request/engine.h"
#include "request/ini.h"
#include "request/lifecycle.h"
#include "vm/builtin.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

static void add_line(zl_context *cx, zl_response *response, zl_string *line) {
    response->headers = response->headers ? zl_array_unshare(cx, response->headers) : zl_array_new(cx, 8);
    zl_array_push(cx, response->headers, zl_retain(zl_string_value(line)));
}

void zl_response_startup(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    zl_response *response = zl_response_of(cx);
    response->status = options->status ? options->status : zl_current_sapi(cx) == ZL_SAPI_CLI ? 0 : 200;
    if (zl_ini_bool(cx, ZL_INI(expose_php)) && zl_current_sapi(cx) != ZL_SAPI_CLI) {
        add_line(cx, response, ZL_STR("X-Powered-By: PHP/" ZL_PHP_VERSION));
    }
}

// False, with PHP's warning, once the headers have gone.
static bool headers_can_change(zl_context *cx) {
    const zl_response *response = zl_response_of(cx);
    if (!response->headers_sent || (cx->request->options.no_headers && !response->output_file)) return true;
    if (response->output_file) {
        zl_raise(cx, ZL_E_WARNING,
                 "Cannot modify header information - headers already sent by (output started at %s:%u)",
                 response->output_file->bytes, response->output_line);
    } else {
        zl_raise(cx, ZL_E_WARNING, "Cannot modify header information - headers already sent");
    }
    return false;
}

void zl_response_set_status(zl_context *cx, int status) {
    zl_response *response = zl_response_of(cx);
    if (response->status == status) return;
    response->status = status;
    zl_string_release(cx, response->status_line);
    response->status_line = NULL;
}

static bool starts_with(const zl_string *line, const char *prefix, size_t length) {
    return line->length >= length && zl_bytes_equal_folded(line->bytes, prefix, length);
}

static bool is_named(const zl_string *line, const char *name, size_t length) {
    return starts_with(line, name, length) && line->bytes[length] == ':';
}

static void remove_lines(zl_context *cx, bool (*matches)(const zl_string *, const char *, size_t), const char *text,
                         size_t length) {
    zl_response *response = zl_response_of(cx);
    if (!response->headers) return;
    zl_array *lines = response->headers = zl_array_unshare(cx, response->headers);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lines->used; i++) {
        if (matches(lines->values[i].string, text, length)) {
            zl_release(cx, lines->values[i]);
        } else {
            lines->values[kept++] = lines->values[i];
        }
    }
    lines->count = lines->used = kept;
    lines->next_index = kept;
}

void zl_header_remove_prefixed(zl_context *cx, const char *prefix, size_t length) {
    remove_lines(cx, starts_with, prefix, length);
}

static size_t trimmed_length(const zl_string *line) {
    size_t length = line->length;
    while (length > 0 && line->bytes[length - 1] && strchr(" \t\n\v\f\r", line->bytes[length - 1]))
        length--;
    return length;
}

void zl_header_remove(zl_context *cx, zl_string *name) {
    if (!headers_can_change(cx)) return;
    if (!name) {
        remove_lines(cx, starts_with, "", 0);
    } else if (strchr(name->bytes, ':')) {
        zl_raise(cx, ZL_E_WARNING, "Header to delete may not contain colon.");
    } else {
        if (zl_string_is_folded(name, "Content-Type")) zl_response_of(cx)->has_content_type = true;
        remove_lines(cx, is_named, name->bytes, trimmed_length(name));
    }
}

static const char *value_of(const zl_string *line) {
    const char *value = strchr(line->bytes, ':') + 1;
    return value + strspn(value, " \t");
}

const char *zl_header_find(zl_context *cx, const char *name) {
    const zl_array *lines = zl_response_of(cx)->headers;
    for (uint32_t i = lines ? lines->used : 0; i-- > 0;) {
        if (is_named(lines->values[i].string, name, strlen(name))) return value_of(lines->values[i].string);
    }
    return NULL;
}

// Empty when there is to be none.
static zl_string *default_content_type(zl_context *cx, const char *prefix) {
    const char *type = zl_ini_text(cx, ZL_INI(default_mimetype));
    const char *charset = zl_ini_text(cx, ZL_INI(default_charset));
    if (!*type) return zl_empty_string();
    zl_buffer line = {0};
    zl_buffer_add_text(cx, &line, prefix);
    zl_buffer_add_text(cx, &line, type);
    if (*charset && strncasecmp(type, "text/", 5) == 0) {
        zl_buffer_add_text(cx, &line, "; charset=");
        zl_buffer_add_text(cx, &line, charset);
    }
    return zl_buffer_finish(cx, &line);
}

zl_string *zl_response_content_type(zl_context *cx) {
    const char *type = zl_header_find(cx, "Content-Type");
    return type ? zl_string_from_c(cx, type) : default_content_type(cx, "");
}

// Takes the line over.
static zl_string *with_charset(zl_context *cx, zl_string *line) {
    const char *type = value_of(line), *charset = zl_ini_text(cx, ZL_INI(default_charset));
    if (!*charset || strncmp(type, "text/", 5) != 0 || strstr(type, "charset=")) return line;
    zl_string *longer = zl_string_format(cx, "Content-type: %s;charset=%s", type, charset);
    zl_string_release(cx, line);
    return longer;
}

static void redirect(zl_context *cx) {
    int status = zl_response_of(cx)->status;
    if ((status < 300 || status > 399) && status != 201) zl_response_set_status(cx, 302);
}

static void set_status_line(zl_context *cx, zl_string *line, int status) {
    const char *code = strchr(line->bytes, ' ');
    zl_response_set_status(cx, status ? status : code ? (int)strtol(code, NULL, 10) : 200);
    zl_response *response = zl_response_of(cx);
    zl_string_release(cx, response->status_line);
    response->status_line = zl_string_retain(line);
}

// Compressing the body would make the script's length wrong.
static void stop_compression(zl_context *cx) {
    const zl_native_ini *setting = zl_ini_find(cx, "zlib.output_compression", strlen("zlib.output_compression"));
    if (setting && zl_ini_bool(cx, setting)) zl_ini_change(cx, setting, ZL_STR("0"), ZL_INI_USER, ZL_INI_RUNTIME);
}

bool zl_header_set(zl_context *cx, zl_string *given, bool replace, int status) {
    if (!headers_can_change(cx) || given->length == 0) return false;
    size_t length = trimmed_length(given), clean = strcspn(given->bytes, "\r\n");
    if (clean < length) {
        zl_raise(cx, ZL_E_WARNING, "%s",
                 given->bytes[clean] ? "Header may not contain more than a single header, new line detected"
                                     : "Header may not contain NUL bytes");
        return false;
    }
    zl_string *line = zl_string_slice(cx, given, 0, length);
    if (starts_with(line, "HTTP/", 5)) {
        set_status_line(cx, line, status);
        zl_string_release(cx, line);
        return true;
    }
    zl_response *response = zl_response_of(cx);
    if (is_named(line, "Content-Type", 12)) {
        response->has_content_type = true;
        line = with_charset(cx, line);
    } else if (is_named(line, "Content-Length", 14)) {
        stop_compression(cx);
    } else if (is_named(line, "Location", 8)) {
        redirect(cx);
    } else if (is_named(line, "WWW-Authenticate", 16)) {
        zl_response_set_status(cx, 401);
    }
    if (status) zl_response_set_status(cx, status);
    const char *colon = strchr(line->bytes, ':');
    if (replace && colon) remove_lines(cx, is_named, line->bytes, (size_t)(colon - line->bytes));
    add_line(cx, response, line);
    zl_string_release(cx, line);
    return true;
}

bool zl_header_set_text(zl_context *cx, const char *text, bool replace) {
    zl_string *line = zl_string_from_c(cx, text);
    bool done = zl_header_set(cx, line, replace, 0);
    zl_string_release(cx, line);
    return done;
}

void zl_buffer_add_http_date(zl_context *cx, zl_buffer *buffer, int64_t time) {
    static const char days[] = "SunMonTueWedThuFriSat", months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm parts = {0};
    gmtime_r(&(time_t){time}, &parts);
    zl_buffer_format(cx, buffer, "%.3s, %02d %.3s %04d %02d:%02d:%02d GMT", &days[3 * (size_t)parts.tm_wday],
                     parts.tm_mday, &months[3 * (size_t)parts.tm_mon], parts.tm_year + 1900, parts.tm_hour,
                     parts.tm_min, parts.tm_sec);
}

static void hand_over_head(zl_context *cx, const zl_response *response) {
    const zl_array *lines = response->headers ? response->headers : zl_empty_array();
    size_t size = lines->count * sizeof(zl_pair) + 1;
    for (uint32_t i = 0; i < lines->count; i++)
        size += lines->values[i].string->length + 1;
    zl_pair *pairs = zl_alloc(cx, size);
    char *names = (char *)(pairs + lines->count);
    size_t count = 0;
    for (uint32_t i = 0; i < lines->count; i++) {
        const zl_string *line = lines->values[i].string;
        size_t length = strcspn(line->bytes, ":");
        if (length == line->length || length == 0) continue;
        pairs[count++] = (zl_pair){names, value_of(line)};
        names = mempcpy(names, line->bytes, length);
        *names++ = '\0';
    }
    zl_response_head head = {
        .status = response->status ? response->status : 200,
        .status_line = response->status_line ? response->status_line->bytes : NULL,
        .headers = pairs,
        .header_count = count,
    };
    cx->request->options.host->send_head(cx->request->options.host_data, &head);
    zl_free(cx, pairs);
}

void zl_response_send_headers(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    zl_response *response = zl_response_of(cx);
    if (response->headers_sent) return;
    if (!response->has_content_type && response->status != 304 && zl_current_sapi(cx) != ZL_SAPI_CLI) {
        response->has_content_type = true;
        zl_string *line = default_content_type(cx, "Content-type: ");
        if (line->length > 0) add_line(cx, response, line);
        zl_string_release(cx, line);
    }
    if (response->callback.function && !cx->exception) {
        zl_callable callback = response->callback;
        response->callback = (zl_callable){0};
        zl_release(cx, zl_call(cx, &callback, 0, NULL));
        zl_callable_release(cx, &callback);
        zl_settle_exception(cx);
        if (response->headers_sent) return;
    }
    response->headers_sent = true;
    if (options->method && strcmp(options->method, "HEAD") == 0) response->body_dropped = true;
    if (options->host->send_head && !options->no_headers) hand_over_head(cx, response);
}

static void drop_body(zl_context *cx) {
    zl_response_of(cx)->body_dropped = true;
    cx->request->room = 0;
}

static void notice_abort(zl_context *cx) {
    drop_body(cx);
    cx->request->connection |= ZL_CONNECTION_ABORTED;
    if (zl_ini_bool(cx, ZL_INI(ignore_user_abort))) return;
    cx->request->exit_status = 255;
    zl_bail_out(cx);
}

// Gives how many bytes wait at the start of the worker's buffer, and counts them as gone.
static size_t take_pending(zl_request *request) {
    size_t length = request->pending_end ? (size_t)(request->pending_end - request->worker->pending) : 0;
    request->pending_end = NULL;
    request->room = 0;
    return length;
}

// The host's filters may run a nested request, which must find nothing pending.
static bool hand_over_pending(zl_request *request) {
    size_t length = take_pending(request);
    return length == 0 || request->options.host->write(request->options.host_data, request->worker->pending, length);
}

bool zl_response_drain(zl_context *cx) {
    return hand_over_pending(cx->request);
}

static void begin_output(zl_context *cx, zl_response *response) {
    zl_string *file = zl_current_file(cx);
    if (file && !response->output_file) {
        response->output_file = zl_string_retain(file);
        response->output_line = zl_current_line(cx);
    }
    zl_response_send_headers(cx);
}

// False if the bytes must go to the host now.
static bool hold_back(zl_request *request, const char *bytes, size_t length) {
    zl_worker *worker = request->worker;
    if (!worker->pending) worker->pending = malloc(ZL_PENDING_SIZE);
    if (!worker->pending) return false;
    if (!request->pending_end) request->pending_end = worker->pending;
    size_t room = (size_t)(worker->pending + ZL_PENDING_SIZE - request->pending_end);
    if (length > room) return false;
    request->pending_end = mempcpy(request->pending_end, bytes, length);
    request->room = room - length;
    return true;
}

void zl_response_write(zl_context *cx, const char *bytes, size_t length) {
    zl_request *request = cx->request;
    const zl_host *host = request->options.host;
    zl_response *response = zl_response_of(cx);
    if (!response->headers_sent) begin_output(cx, response);
    if (response->body_dropped) return;

    bool holds = host->finish && !response->implicit_flush;
    if (holds && hold_back(request, bytes, length)) return;
    bool connected = hand_over_pending(request);
    if (connected && holds && length < ZL_PENDING_SIZE / 2 && hold_back(request, bytes, length)) return;
    connected = connected && host->write(request->options.host_data, bytes, length);
    if (connected && response->implicit_flush && host->flush) connected = host->flush(request->options.host_data);
    if (!connected) notice_abort(cx);
}

void zl_response_flush(zl_context *cx) {
    zl_request *request = cx->request;
    const zl_host *host = request->options.host;
    if (!host->flush) return;
    zl_response_send_headers(cx);
    if (zl_response_of(cx)->finished || request->connection & ZL_CONNECTION_ABORTED) return;
    if (!hand_over_pending(request) || !host->flush(request->options.host_data)) notice_abort(cx);
}

bool zl_response_finish(zl_context *cx, bool early) {
    zl_request *request = cx->request;
    zl_response *response = zl_response_of(cx);
    if (response->finished) return false;
    zl_response_send_headers(cx);
    response->finished = true;
    size_t length = take_pending(request);
    drop_body(cx);
    const zl_host *host = request->options.host;
    if (host->finish) host->finish(request->options.host_data, request->worker->pending, length, early);
    return true;
}
