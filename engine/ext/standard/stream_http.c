// The http:// and https:// wrappers, and get_headers().
#include "ext/standard/socket.h"
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"
#include "ext/standard/url.h"
#include "request/ini.h"
#include "vm/variables.h"

#include <stdlib.h>
#include <strings.h>

//@ ini user_agent = null all
//@ ini from = null all

enum { DEFAULT_REDIRECT_LIMIT = 20, LINE_LIMIT = 1 << 20 };

//@ state
typedef struct http_state {
    zl_value last_headers;
} http_state;

// One request, and what is carried on to the next when it is redirected.
typedef struct exchange {
    zl_stream_target *target;
    zl_array *options; // The context's, as they were at the start.
    zl_array *headers; // Of all the responses so far.
    bool keeps_method;
    zl_string *url;
    zl_url parts;
    bool is_secure;
    zl_string *host;
    uint16_t port;
    zl_stream *stream;
    int status;
    zl_string *status_line;
    zl_string *location;
    int64_t content_length;
    bool is_chunked;
} exchange;

static zl_value option(const exchange *job, const char *name) {
    const zl_value *value = zl_array_find_bytes(job->options, name, strlen(name));
    return value ? *value : zl_undefined();
}

// NULL unless it is a string that is not empty.
static zl_string *text_option(const exchange *job, const char *name) {
    zl_value value = option(job, name);
    return zl_is(value, ZL_STRING) && value.string->length ? value.string : NULL;
}

static bool fail(zl_context *cx, const exchange *job, const char *reason) {
    return zl_stream_fail(cx, job->target, "%s", reason);
}

// Gives what follows the name and any blanks, or NULL. `name` ends with its colon.
static const char *value_of(const char *line, const char *name) {
    if (strncasecmp(line, name, strlen(name)) != 0) return NULL;
    line += strlen(name);
    return line + strspn(line, " \t");
}

static size_t trimmed_length(const zl_string *line) {
    size_t length = line->length;
    while (length > 0 && strchr(" \t\r\n", line->bytes[length - 1]))
        length--;
    return length;
}

// The option is a string, or a list of which only the strings count.
static zl_string *header_text(zl_context *cx, zl_value given) {
    if (zl_is(given, ZL_STRING)) return zl_retain(given).string;
    if (!zl_is(given, ZL_ARRAY)) return zl_empty_string();
    zl_buffer text = {0};
    ZL_ARRAY_EACH (given.array, position) {
        zl_value line = zl_deref(given.array->values[position]);
        if (zl_is(line, ZL_STRING)) zl_buffer_format(cx, &text, "%s\r\n", line.string->bytes);
    }
    return zl_buffer_finish(cx, &text);
}

// The script's own headers, a line each.
static zl_array *given_headers(zl_context *cx, const exchange *job, bool drops_body) {
    zl_string *text = header_text(cx, option(job, "header"));
    zl_array *lines = zl_array_new(cx, 4);
    for (const char *line = text->bytes + strspn(text->bytes, " \t\r\n"), *end; *line;
         line = end + strspn(end, "\r\n")) {
        end = line + strcspn(line, "\r\n");
        if (drops_body && (value_of(line, "Content-Length:") || value_of(line, "Content-Type:"))) continue;
        zl_array_push(cx, lines, zl_text_value(cx, line, (size_t)(end - line)));
    }
    zl_string_release(cx, text);
    return lines;
}

static const zl_string *find_header(const zl_array *lines, const char *name) {
    for (uint32_t i = 0; i < lines->count; i++) {
        if (value_of(lines->values[i].string->bytes, name)) return lines->values[i].string;
    }
    return NULL;
}

// A setting's or an option's text must not start a header of its own.
static void add_default(zl_context *cx, zl_buffer *out, const zl_array *given, const char *name, const char *value) {
    if (value && !find_header(given, name))
        zl_buffer_format(cx, out, "%s %.*s\r\n", name, (int)strcspn(value, "\r\n"), value);
}

static void add_part(zl_context *cx, zl_buffer *out, const exchange *job, const char *before, zl_url_part part) {
    zl_string *text = zl_url_get(cx, &job->parts, part);
    if (text) zl_buffer_format(cx, out, "%s%s", before, text->bytes);
    zl_string_release(cx, text);
}

static void add_request_line(zl_context *cx, zl_buffer *out, const exchange *job, const char *method) {
    zl_buffer_format(cx, out, "%.*s ", (int)strcspn(method, "\r\n"), method);
    if (zl_to_bool(cx, option(job, "request_fulluri"))) {
        zl_buffer_add(cx, out, job->url->bytes, strcspn(job->url->bytes, "\r\n"));
    } else {
        if (job->parts.parts[PHP_URL_PATH].start == job->parts.parts[PHP_URL_PATH].end)
            zl_buffer_add_byte(cx, out, '/');
        add_part(cx, out, job, "", PHP_URL_PATH);
        add_part(cx, out, job, "?", PHP_URL_QUERY);
    }
    zl_value version = option(job, "protocol_version");
    int tenths = zl_is_defined(version) ? (int)zl_float_to_int(zl_to_float(cx, version) * 10 + 0.5) : 11;
    zl_buffer_format(cx, out, " HTTP/%d.%d\r\n", tenths / 10, tenths % 10);
}

static void add_credentials(zl_context *cx, zl_buffer *out, const exchange *job) {
    zl_buffer pair = {0};
    add_part(cx, &pair, job, "", PHP_URL_USER);
    zl_buffer_add_byte(cx, &pair, ':');
    add_part(cx, &pair, job, "", PHP_URL_PASS);
    zl_string *decoded = zl_url_decode(cx, pair.bytes, pair.length, false);
    zl_string *encoded = zl_base64_encode(cx, decoded->bytes, decoded->length);
    zl_buffer_format(cx, out, "Authorization: Basic %s\r\n", encoded->bytes);
    zl_string_release(cx, encoded);
    zl_string_release(cx, decoded);
    zl_buffer_free(cx, &pair);
    zl_stream_notify(cx, job->target->context, STREAM_NOTIFY_AUTH_REQUIRED, NULL, 0, 0, 0);
}

static void add_standard_headers(zl_context *cx, zl_buffer *out, const exchange *job, const zl_array *given) {
    if (job->parts.parts[PHP_URL_USER].start && !find_header(given, "Authorization:")) add_credentials(cx, out, job);
    const zl_string *from = zl_ini_string(cx, ZL_INI(from));
    add_default(cx, out, given, "From:", from ? from->bytes : NULL);
    if (!find_header(given, "Host:")) {
        zl_buffer_format(cx, out, "Host: %s", job->host->bytes);
        if (job->port != (job->is_secure ? 443 : 80)) zl_buffer_format(cx, out, ":%u", job->port);
        zl_buffer_add_text(cx, out, "\r\n");
    }
    add_default(cx, out, given, "Connection:", "close");
    zl_value own_agent = option(job, "user_agent");
    const char *agent = zl_is(own_agent, ZL_STRING) ? own_agent.string->bytes : zl_ini_text(cx, ZL_INI(user_agent));
    add_default(cx, out, given, "User-Agent:", *agent ? agent : NULL);
}

// Takes the text over.
static bool send_text(zl_context *cx, const exchange *job, zl_buffer *text) {
    bool sent = !cx->exception && zl_stream_write(cx, job->stream, text->bytes, text->length) == (ssize_t)text->length;
    zl_buffer_free(cx, text);
    return sent;
}

static bool send_request(zl_context *cx, const exchange *job) {
    const zl_string *asked = text_option(job, "method");
    const char *method = asked && (job->keeps_method || zl_string_is(asked, "HEAD")) ? asked->bytes : "GET";
    const zl_string *body = job->keeps_method ? text_option(job, "content") : NULL;
    zl_array *given = given_headers(cx, job, !job->keeps_method);
    zl_buffer out = {0};
    add_request_line(cx, &out, job, method);
    add_standard_headers(cx, &out, job, given);
    if (body && !find_header(given, "Content-Length:")) {
        zl_buffer_format(cx, &out, "Content-Length: %zu\r\n", body->length);
    }
    bool is_tunnelled = job->is_secure && text_option(job, "proxy");
    for (uint32_t i = 0; i < given->count; i++) {
        const char *line = given->values[i].string->bytes;
        if (!is_tunnelled || !value_of(line, "Proxy-Authorization:")) zl_buffer_format(cx, &out, "%s\r\n", line);
    }
    if (body && !find_header(given, "Content-Type:")) {
        zl_buffer_add_text(cx, &out, "Content-Type: application/x-www-form-urlencoded\r\n");
        zl_complain(cx, ZL_E_NOTICE, "Content-type not specified assuming application/x-www-form-urlencoded");
    }
    zl_buffer_add_text(cx, &out, "\r\n");
    if (body) zl_buffer_add_string(cx, &out, body);
    zl_array_release(cx, given);
    // A server may refuse a request before it has read it all, and its answer then says more than the error.
    send_text(cx, job, &out);
    return !cx->exception;
}

static void skip_headers(zl_context *cx, const exchange *job) {
    for (bool is_blank = false; !is_blank;) {
        zl_string *line = zl_stream_read_line(cx, job->stream, LINE_LIMIT);
        is_blank = !line || trimmed_length(line) == 0;
        zl_string_release(cx, line);
    }
}

// Gives the code, or -1 when nothing comes.
static int read_status_line(zl_context *cx, exchange *job) {
    zl_string_release(cx, job->status_line);
    job->status_line = zl_stream_read_line(cx, job->stream, LINE_LIMIT);
    if (!job->status_line) return -1;
    return job->status_line->length > 9 ? (int)(strtol(job->status_line->bytes + 9, NULL, 10) & 0xFFFF) : 0;
}

static bool open_tunnel(zl_context *cx, exchange *job) {
    zl_buffer out = {0};
    zl_buffer_format(cx, &out, "CONNECT %s:%u HTTP/1.0\r\n", job->host->bytes, job->port);
    zl_array *given = given_headers(cx, job, false);
    const zl_string *credentials = find_header(given, "Proxy-Authorization:");
    if (credentials) zl_buffer_format(cx, &out, "%s\r\n", credentials->bytes);
    zl_array_release(cx, given);
    zl_buffer_add_text(cx, &out, "\r\n");
    if (!send_text(cx, job, &out) || read_status_line(cx, job) / 100 != 2) return false;
    skip_headers(cx, job);
    zl_socket *socket = zl_socket_of(job->stream);
    if (!socket) return false;
    zl_string_release(cx, socket->host);
    socket->host = zl_string_retain(job->host);
    return zl_tls_start(cx, job->stream, STREAM_CRYPTO_METHOD_TLS_CLIENT) > 0;
}

static bool connect_to_server(zl_context *cx, exchange *job) {
    zl_string *proxy = text_option(job, "proxy");
    zl_string *address =
        proxy ? zl_string_retain(proxy)
              : zl_string_format(cx, "%s://%s:%u", job->is_secure ? "ssl" : "tcp", job->host->bytes, job->port);
    zl_value seconds = option(job, "timeout");
    int64_t timeout =
        zl_is_defined(seconds) ? zl_float_to_int(zl_to_float(cx, seconds) * 1e6) : zl_socket_default_timeout(cx);
    zl_socket_error error = {0};
    job->stream = zl_socket_connect(cx, address, STREAM_CLIENT_CONNECT, timeout, job->target->context, &error);
    zl_string_release(cx, address);
    if (error.text) fail(cx, job, error.text->bytes);
    zl_string_release(cx, error.text);
    if (!job->stream) return false;
    job->stream->flags = (job->stream->flags & ~ZL_STREAM_DETECT_LINE_END) | ZL_STREAM_NO_FCLOSE;
    zl_socket_of(job->stream)->timeout = timeout;
    if (proxy && job->is_secure && !open_tunnel(cx, job))
        return fail(cx, job, "Cannot connect to HTTPS server through proxy");
    zl_stream_notify(cx, job->target->context, STREAM_NOTIFY_CONNECT, NULL, 0, 0, 0);
    return true;
}

// Takes the line over.
static bool take_header(zl_context *cx, exchange *job, zl_string *line) {
    const char *colon = strchr(line->bytes, ':');
    const char *fault = !colon ? "HTTP invalid response format (no colon in header line)!"
                        : line->bytes + strcspn(line->bytes, " \t") < colon
                            ? "HTTP invalid response format (space in header name)!"
                            : NULL;
    const char *value;
    zl_value decodes = option(job, "auto_decode");
    bool is_kept = !fault;
    if ((value = value_of(line->bytes, "Location:"))) {
        zl_string_release(cx, job->location);
        job->location = *value ? zl_string_from_c(cx, value) : NULL;
    } else if ((value = value_of(line->bytes, "Content-Type:"))) {
        zl_stream_notify(cx, job->target->context, STREAM_NOTIFY_MIME_TYPE_IS, value, 0, 0, 0);
    } else if ((value = value_of(line->bytes, "Content-Length:")) && zl_is_digit(*value)) {
        job->content_length = strtoll(value, NULL, 10);
        zl_stream_notify(cx, job->target->context, STREAM_NOTIFY_FILE_SIZE_IS, line->bytes, 0, 0, job->content_length);
    } else if ((value = value_of(line->bytes, "Transfer-Encoding:")) && strncasecmp(value, "chunked", 7) == 0 &&
               !(job->target->options & ZL_OPEN_ONLY_HEADERS) && (!zl_is_defined(decodes) || zl_to_bool(cx, decodes))) {
        job->is_chunked = true;
        is_kept = false;
    }
    if (is_kept) zl_array_push(cx, job->headers, zl_retain(zl_string_value(line)));
    zl_string_release(cx, line);
    return !fault || fail(cx, job, fault);
}

static bool read_headers(zl_context *cx, exchange *job) {
    zl_buffer header = {0};
    bool is_sound = true;
    for (bool is_last = false; is_sound && !is_last;) {
        zl_string *line = zl_stream_read_line(cx, job->stream, LINE_LIMIT) ?: zl_empty_string();
        size_t indent = strspn(line->bytes, " \t");
        size_t length = trimmed_length(line);
        is_last = !indent && !length;
        if (indent && !header.length)
            is_sound = fail(cx, job, "HTTP invalid response format (folding header at the start)!");
        if (!indent && header.length) is_sound = take_header(cx, job, zl_buffer_finish(cx, &header));
        if (indent && length) zl_buffer_add_byte(cx, &header, ' ');
        if (length) zl_buffer_add(cx, &header, line->bytes + indent, length - indent);
        zl_string_release(cx, line);
    }
    zl_buffer_free(cx, &header);
    return is_sound;
}

static bool is_success(int status) {
    return (status >= 200 && status < 400) || status == 101;
}

static bool read_response(zl_context *cx, exchange *job) {
    while ((job->status = read_status_line(cx, job)) / 100 == 1 && job->status != 101)
        skip_headers(cx, job);
    if (job->status < 0) return fail(cx, job, "HTTP request failed!");
    const zl_string *line = job->status_line;
    zl_array_push(cx, job->headers, zl_text_value(cx, line->bytes, trimmed_length(line)));
    if (!is_success(job->status)) {
        int event = job->status == 403 ? STREAM_NOTIFY_AUTH_RESULT : STREAM_NOTIFY_FAILURE;
        zl_stream_notify(cx, job->target->context, event, line->bytes, job->status, 0, 0);
    }
    return read_headers(cx, job);
}

static bool parse_url(zl_context *cx, exchange *job) {
    job->is_secure = strncasecmp(job->url->bytes, "https://", 8) == 0;
    if ((!job->is_secure && strncasecmp(job->url->bytes, "http://", 7) != 0) ||
        !zl_url_parse(&job->parts, job->url->bytes, job->url->length))
        return false;
    job->host = zl_url_get(cx, &job->parts, PHP_URL_HOST);
    job->port = job->parts.parts[PHP_URL_PORT].start && job->parts.port ? job->parts.port : job->is_secure ? 443 : 80;
    return job->host;
}

static zl_string *absolute_location(zl_context *cx, const exchange *job) {
    const char *location = job->location->bytes;
    const char *scheme = job->is_secure ? "https" : "http";
    if (zl_path_scheme_length(location)) return zl_string_retain(job->location);
    if (strncmp(location, "//", 2) == 0) return zl_string_format(cx, "%s:%s", scheme, location);
    const char *path = job->parts.parts[PHP_URL_PATH].start;
    const char *end = job->parts.parts[PHP_URL_PATH].end;
    if (path && *location != '?') end = *location == '/' ? path : memrchr(path, '/', (size_t)(end - path));
    zl_buffer url = {0};
    zl_buffer_format(cx, &url, "%s://%s", scheme, job->host->bytes);
    if (job->port != (job->is_secure ? 443 : 80)) zl_buffer_format(cx, &url, ":%u", job->port);
    if (path && end) zl_buffer_add(cx, &url, path, (size_t)(end - path));
    zl_buffer_format(cx, &url, "%s%s", *location == '/' || *location == '?' ? "" : "/", location);
    return zl_buffer_finish(cx, &url);
}

static bool wants_redirect(zl_context *cx, const exchange *job) {
    zl_value follows = option(job, "follow_location");
    if (zl_is_defined(follows)) return job->location && zl_to_bool(cx, follows);
    return job->location && ((job->status >= 300 && job->status <= 303) || job->status == 307 || job->status == 308);
}

// Takes the next URL (may be NULL) over.
static void end_exchange(zl_context *cx, exchange *job, zl_string *next_url) {
    zl_stream_close(cx, job->stream);
    zl_string *const texts[] = {job->url, job->host, job->status_line, job->location};
    for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
        zl_string_release(cx, texts[i]);
    bool keeps_method = job->keeps_method && (job->status == 307 || job->status == 308);
    *job = (exchange){job->target, job->options, job->headers, keeps_method, next_url};
}

// Whether it ends with a response to hand over.
static bool fetch(zl_context *cx, exchange *job) {
    zl_value limit = option(job, "max_redirects");
    bool takes_any = job->target->options & ZL_OPEN_ONLY_HEADERS || zl_to_bool(cx, option(job, "ignore_errors"));
    if (!parse_url(cx, job)) return false;
    for (int64_t left = zl_is_defined(limit) ? zl_to_int(cx, limit) : DEFAULT_REDIRECT_LIMIT;
         left > 0 || job->headers->count == 0; left--) {
        if (!connect_to_server(cx, job) || !send_request(cx, job) || !read_response(cx, job)) return false;
        if (!wants_redirect(cx, job) || (takes_any && left <= 1)) {
            if (takes_any || is_success(job->status)) return true;
            return zl_stream_fail(cx, job->target, "HTTP request failed! %s", job->status_line->bytes);
        }
        zl_stream_notify(cx, job->target->context, STREAM_NOTIFY_REDIRECTED, job->location->bytes, 0, 0, 0);
        end_exchange(cx, job, absolute_location(cx, job));
        if (!parse_url(cx, job)) return zl_stream_fail(cx, job->target, "Invalid redirect URL! %s", job->url->bytes);
    }
    return fail(cx, job, "Redirection limit reached, aborting");
}

static zl_stream *take_body(zl_context *cx, exchange *job, const char *mode) {
    zl_stream *stream = job->stream;
    zl_socket *socket = zl_socket_of(stream);
    if (!socket) return NULL;
    job->stream = NULL;
    stream->position = 0;
    stream->wrapper_data = zl_retain(zl_array_value(job->headers));
    snprintf(stream->mode, sizeof stream->mode, "%s", mode);
    socket->reports_progress = true;
    socket->expected = job->content_length;
    socket->progress = (int64_t)zl_stream_buffered(stream);
    zl_stream_notify(cx, stream->context, STREAM_NOTIFY_PROGRESS, NULL, 0, 0, socket->expected);
    if (socket->progress)
        zl_stream_notify(cx, stream->context, STREAM_NOTIFY_PROGRESS, NULL, 0, socket->progress, socket->expected);
    if (job->is_chunked) zl_filter_attach(cx, stream, zl_create_dechunk_filter(cx, NULL, zl_undefined()), false, false);
    stream->flags &= ~ZL_STREAM_NO_FCLOSE;
    return stream;
}

static zl_stream *open_http(zl_context *cx, zl_stream_target *target, const char *mode) {
    zl_value *last_headers = &ZL_STATE(cx, http_state)->last_headers;
    zl_replace(cx, last_headers, zl_undefined());
    if (strpbrk(mode, "awx+")) return zl_stream_fail(cx, target, "HTTP wrapper does not support writeable connections");
    const zl_value *options = target->context ? zl_array_find(target->context->options.array, ZL_STR("http")) : NULL;
    exchange job = {target, options ? zl_retain(*options).array : zl_empty_array(), zl_array_new(cx, 12), true,
                    zl_string_from_c(cx, target->path)};
    zl_stream *stream = fetch(cx, &job) ? take_body(cx, &job, mode) : NULL;
    end_exchange(cx, &job, NULL);
    if (job.headers->count) {
        zl_value headers = zl_array_value(job.headers);
        zl_replace(cx, last_headers, zl_retain(headers));
        if (zl_script_frame(cx))
            zl_variable_assign(cx, zl_caller_variables(cx), ZL_STR("http_response_header"), zl_retain(headers));
    }
    zl_array_release(cx, job.headers);
    zl_array_release(cx, job.options);
    return stream;
}

const zl_stream_wrapper zl_http_wrapper = {.label = "http", .is_url = true, .open = open_http};

//@ function http_get_last_response_headers(): ?array
static zl_array *fn_http_get_last_response_headers(zl_context *cx) {
    return zl_retain(ZL_STATE(cx, http_state)->last_headers).array;
}

//@ function http_clear_last_response_headers(): void
static void fn_http_clear_last_response_headers(zl_context *cx) {
    zl_replace(cx, &ZL_STATE(cx, http_state)->last_headers, zl_undefined());
}

// A name that comes again gets a list of its values.
static void add_by_name(zl_context *cx, zl_array *headers, const zl_string *line, const char *colon) {
    zl_string *name = zl_string_new(cx, line->bytes, (size_t)(colon - line->bytes));
    zl_value value = zl_string_value(zl_string_from_c(cx, colon + 1 + strspn(colon + 1, " \t")));
    zl_value *slot = zl_array_slot(cx, headers, zl_key_of(name));
    zl_string_release(cx, name);
    if (zl_is(*slot, ZL_STRING)) zl_replace(cx, slot, zl_array_value(zl_array_from_values(cx, slot, 1)));
    if (zl_is(*slot, ZL_NULL)) {
        *slot = value;
    } else {
        zl_array_push(cx, slot->array, value);
    }
}

//@ function get_headers(path $url, bool $associative = false, ?resource $context = null): array|false
static zl_array *fn_get_headers(zl_context *cx, zl_string *url, bool by_name, zl_resource *resource) {
    zl_stream_context *context = zl_stream_context_of(cx, resource);
    zl_stream_target target;
    if (context && (!zl_stream_locate(cx, url->bytes, ZL_OPEN_REPORT, &target) || !target.wrapper->is_url)) {
        zl_warn(cx, "This function may only be used against URLs");
        return NULL;
    }
    zl_stream *stream = context ? zl_stream_open(cx, url, "r", ZL_OPEN_REPORT | ZL_OPEN_ONLY_HEADERS, context) : NULL;
    const zl_array *lines = stream && zl_is(stream->wrapper_data, ZL_ARRAY) ? stream->wrapper_data.array : NULL;
    zl_array *headers = lines ? zl_array_new(cx, lines->count) : NULL;
    for (uint32_t i = 0; lines && i < lines->count; i++) {
        const char *colon = by_name ? strchr(lines->values[i].string->bytes, ':') : NULL;
        if (colon) add_by_name(cx, headers, lines->values[i].string, colon);
        if (!colon) zl_array_push(cx, headers, zl_retain(lines->values[i]));
    }
    zl_stream_close(cx, stream);
    return headers;
}
