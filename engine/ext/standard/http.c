// Response headers, cookies, the connection, and the parsing of forms on demand.
#include "ext/standard/cookie.h"
#include "ext/standard/url.h"
#include "request/boot.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/input.h"
#include "request/response.h"
#include "vm/builtin.h"

//@ function header(string $header, bool $replace = true, int $response_code = 0): void
static void fn_header(zl_context *cx, zl_string *line, bool replace, int64_t status) {
    zl_header_set(cx, line, replace, (int)status);
}

//@ function header_remove(?string $name = null): void
static void fn_header_remove(zl_context *cx, zl_string *name) {
    zl_header_remove(cx, name);
}

//@ function headers_list(): array
static zl_array *fn_headers_list(zl_context *cx) {
    zl_array *lines = zl_response_of(cx)->headers;
    // The command line sends none.
    return lines && zl_current_sapi(cx) != ZL_SAPI_CLI ? zl_array_retain(lines) : zl_empty_array();
}

//@ function headers_sent(&$filename = null, &$line = null): bool
static bool fn_headers_sent(zl_context *cx, zl_reference *file, zl_reference *line) {
    const zl_response *response = zl_response_of(cx);
    zl_string *name = response->headers_sent && response->output_file ? response->output_file : zl_empty_string();
    if (line) zl_reference_assign(cx, line, zl_int(response->headers_sent ? response->output_line : 0));
    if (file) zl_reference_assign(cx, file, zl_retain(zl_string_value(name)));
    return response->headers_sent;
}

//@ function header_register_callback(callable $callback): bool
static bool fn_header_register_callback(zl_context *cx, zl_callable *callback) {
    zl_response *response = zl_response_of(cx);
    zl_callable old = response->callback;
    response->callback = response->headers_sent ? (zl_callable){0} : zl_callable_retain(callback);
    zl_callable_release(cx, &old);
    return true;
}

//@ function http_response_code(int $response_code = 0): int|bool
static zl_value fn_http_response_code(zl_context *cx, int64_t status) {
    zl_response *response = zl_response_of(cx);
    int old = response->status;
    if (status == 0) return old ? zl_int(old) : zl_bool(false);
    if (response->headers_sent && response->output_file) {
        zl_warn(cx, "Cannot set response code - headers already sent (output started at %s:%u)",
                response->output_file->bytes, response->output_line);
        return zl_bool(false);
    }
    if (response->headers_sent) {
        zl_warn(cx, "Cannot set response code - headers already sent");
        return zl_bool(false);
    }
    // Under Apache the later code wins, as with mod_php; the other hosts keep the script's own line.
    if (zl_current_sapi(cx) == ZL_SAPI_APACHE) zl_response_set_status(cx, (int)status);
    if (response->status_line) zl_warn(cx, "Calling http_response_code() after header('HTTP/...') has no effect");
    response->status = (int)status;
    return old ? zl_int(old) : zl_bool(true);
}

static void add_attribute(zl_context *cx, zl_buffer *line, const char *name, const zl_string *value) {
    if (value && value->length > 0) zl_buffer_format(cx, line, "; %s=%s", name, value->bytes);
}

void zl_buffer_add_cookie_attributes(zl_context *cx, zl_buffer *line, const zl_cookie_attributes *attributes,
                                     int64_t now) {
    if (attributes->expires > 0) {
        zl_buffer_add_text(cx, line, "; expires=");
        zl_buffer_add_http_date(cx, line, attributes->expires);
        zl_buffer_format(cx, line, "; Max-Age=%" PRId64, attributes->expires > now ? attributes->expires - now : 0);
    }
    add_attribute(cx, line, "path", attributes->path);
    add_attribute(cx, line, "domain", attributes->domain);
    if (attributes->secure) zl_buffer_add_text(cx, line, "; secure");
    if (attributes->http_only) zl_buffer_add_text(cx, line, "; HttpOnly");
    add_attribute(cx, line, "SameSite", attributes->same_site);
    if (attributes->partitioned) zl_buffer_add_text(cx, line, "; Partitioned");
}

#define DELIMITER_LIST "\",\", \";\", \" \", \"\\t\", \"\\r\", \"\\n\", \"\\013\", or \"\\014\""

static bool has_delimiter(const zl_string *text) {
    return text && strpbrk(text->bytes, &ZL_COOKIE_NAME_DELIMITERS[1]);
}

static bool check_cookie(zl_context *cx, zl_string *name, zl_string *raw_value,
                         const zl_cookie_attributes *attributes) {
    const int64_t last_second_of_9999 = 253402300799;
    const char *function = cx->frame->function->name->bytes;
    const char *bad_option = has_delimiter(attributes->path)        ? "path"
                             : has_delimiter(attributes->domain)    ? "domain"
                             : has_delimiter(attributes->same_site) ? "samesite"
                                                                    : NULL;
    if (name->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    } else if (strpbrk(name->bytes, ZL_COOKIE_NAME_DELIMITERS)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot contain \"=\", " DELIMITER_LIST);
    } else if (has_delimiter(raw_value)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cannot contain " DELIMITER_LIST);
    } else if (bad_option) {
        zl_throw(cx, ZL_VALUE_ERROR, "%s(): \"%s\" option cannot contain " DELIMITER_LIST, function, bad_option);
    } else if (attributes->expires > last_second_of_9999) {
        zl_throw(cx, ZL_VALUE_ERROR, "%s(): \"expires\" option cannot have a year greater than 9999", function);
    } else if (attributes->partitioned && !attributes->secure) {
        zl_throw(cx, ZL_VALUE_ERROR, "%s(): \"partitioned\" option cannot be used without \"secure\" option", function);
    }
    return !cx->exception;
}

static bool send_cookie(zl_context *cx, zl_string *name, zl_string *value, zl_cookie_attributes attributes, bool raw) {
    if (!check_cookie(cx, name, raw ? value : NULL, &attributes)) return false;
    zl_buffer text = {0};
    zl_buffer_add_text(cx, &text, "Set-Cookie: ");
    zl_buffer_add_string(cx, &text, name);
    zl_buffer_add_byte(cx, &text, '=');
    if (value->length == 0) {
        zl_buffer_add_text(cx, &text, "deleted");
        attributes.expires = 1;
    } else if (raw) {
        zl_buffer_add_string(cx, &text, value);
    } else {
        zl_buffer_add_url_encoded(cx, &text, value->bytes, value->length, true);
    }
    zl_buffer_add_cookie_attributes(cx, &text, &attributes, zl_now() / 1000000);
    zl_string *line = zl_buffer_finish(cx, &text);
    bool sent = zl_header_set(cx, line, false, 0);
    zl_string_release(cx, line);
    return sent;
}

static void read_cookie_option(zl_context *cx, zl_cookie_attributes *attributes, const zl_string *key, zl_value value) {
    zl_string **text = zl_string_is_folded(key, "path")       ? &attributes->path
                       : zl_string_is_folded(key, "domain")   ? &attributes->domain
                       : zl_string_is_folded(key, "samesite") ? &attributes->same_site
                                                              : NULL;
    if (text) {
        zl_string_release(cx, *text);
        *text = zl_to_string(cx, value);
    } else if (zl_string_is_folded(key, "expires")) {
        attributes->expires = zl_to_int(cx, value);
    } else if (zl_string_is_folded(key, "secure")) {
        attributes->secure = zl_to_bool(cx, value);
    } else if (zl_string_is_folded(key, "httponly")) {
        attributes->http_only = zl_to_bool(cx, value);
    } else if (zl_string_is_folded(key, "partitioned")) {
        attributes->partitioned = zl_to_bool(cx, value);
    } else {
        zl_throw(cx, ZL_VALUE_ERROR, "%s(): option \"%s\" is invalid", cx->frame->function->name->bytes, key->bytes);
    }
}

static bool set_cookie(zl_context *cx, zl_string *name, zl_string *value, zl_value options, zl_cookie_attributes given,
                       bool raw) {
    const char *function = cx->frame->function->name->bytes;
    if (zl_is(options, ZL_INT)) {
        given.expires = options.integer;
        return send_cookie(cx, name, value, given, raw);
    }
    if (cx->frame->argument_count != 3) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR,
                 "%s(): Expects exactly 3 arguments when argument #3 ($expires_or_options) is an array", function);
        return false;
    }
    zl_cookie_attributes attributes = {0};
    ZL_ARRAY_EACH (options.array, position) {
        zl_value key = zl_array_key_at(options.array, position);
        if (zl_is(key, ZL_INT)) zl_throw(cx, ZL_VALUE_ERROR, "%s(): option array cannot have numeric keys", function);
        if (cx->exception) break;
        read_cookie_option(cx, &attributes, key.string, options.array->values[position]);
    }
    bool sent = !cx->exception && send_cookie(cx, name, value, attributes, raw);
    zl_string_release(cx, attributes.path);
    zl_string_release(cx, attributes.domain);
    zl_string_release(cx, attributes.same_site);
    return sent;
}

//@ function setcookie(string $name, string $value = "", array|int $expires_or_options = 0, string $path = "",
//@     string $domain = "", bool $secure = false, bool $httponly = false): bool
static bool fn_setcookie(zl_context *cx, zl_string *name, zl_string *value, zl_value options, zl_string *path,
                         zl_string *domain, bool secure, bool http_only) {
    zl_cookie_attributes given = {.path = path, .domain = domain, .secure = secure, .http_only = http_only};
    return set_cookie(cx, name, value, options, given, false);
}

//@ function setrawcookie(string $name, string $value = "", array|int $expires_or_options = 0, string $path = "",
//@     string $domain = "", bool $secure = false, bool $httponly = false): bool
static bool fn_setrawcookie(zl_context *cx, zl_string *name, zl_string *value, zl_value options, zl_string *path,
                            zl_string *domain, bool secure, bool http_only) {
    zl_cookie_attributes given = {.path = path, .domain = domain, .secure = secure, .http_only = http_only};
    return set_cookie(cx, name, value, options, given, true);
}

//@ const int CONNECTION_NORMAL = 0
//@ const int CONNECTION_ABORTED = ZL_CONNECTION_ABORTED
//@ const int CONNECTION_TIMEOUT = ZL_CONNECTION_TIMEOUT

//@ function connection_status(): int
static int64_t fn_connection_status(zl_context *cx) {
    return cx->request->connection;
}

//@ function connection_aborted(): int
static int64_t fn_connection_aborted(zl_context *cx) {
    return cx->request->connection & ZL_CONNECTION_ABORTED;
}

//@ function ignore_user_abort(?bool $enable = null): int
static int64_t fn_ignore_user_abort(zl_context *cx, zl_optional_bool enable) {
    const zl_native_ini *setting = ZL_INI(ignore_user_abort);
    bool old = zl_ini_bool(cx, setting);
    if (enable.present)
        zl_ini_change(cx, setting, zl_byte_string(enable.value ? '1' : '0'), ZL_INI_USER, ZL_INI_RUNTIME);
    return old;
}

//@ function parse_str(string $string, &$result): void
static void fn_parse_str(zl_context *cx, zl_string *text, zl_reference *result) {
    zl_reference_assign(cx, result, zl_array_value(zl_input_parse_query(cx, text->bytes, text->length)));
}

static void read_limit(zl_context *cx, zl_form_limits *limits, zl_value key, zl_value value) {
    const struct {
        const char *name;
        int64_t *limit;
    } known[] = {
        {"post_max_size", &limits->post_max_size},
        {"upload_max_filesize", &limits->upload_max_filesize},
        {"max_file_uploads", &limits->max_file_uploads},
        {"max_input_vars", &limits->max_input_vars},
        {"max_multipart_body_parts", &limits->max_multipart_body_parts},
    };
    if (zl_is(key, ZL_INT) || key.string->length == 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "Invalid %s key in $options argument",
                 zl_is(key, ZL_INT) ? "integer" : "empty string");
        return;
    }
    size_t i = 0;
    while (i < ZL_COUNT_OF(known) && !zl_string_is_folded(key.string, known[i].name))
        i++;
    if (i == ZL_COUNT_OF(known)) {
        zl_throw(cx, ZL_VALUE_ERROR, "Invalid key \"%s\" in $options argument", key.string->bytes);
    } else if (zl_is(value, ZL_INT)) {
        *known[i].limit = value.integer;
    } else if (zl_is(value, ZL_STRING)) {
        zl_string *problem;
        *known[i].limit = zl_ini_parse_quantity(cx, value.string, &problem);
        if (problem) zl_raise(cx, ZL_E_WARNING, "%s", problem->bytes);
        zl_string_release(cx, problem);
    } else {
        zl_throw(cx, ZL_VALUE_ERROR, "Invalid %s value in $options argument", zl_value_name(value));
    }
}

//@ function request_parse_body(?array $options = null): array
static zl_array *fn_request_parse_body(zl_context *cx, zl_array *options) {
    zl_form_limits limits = zl_form_limits_of_settings(cx);
    limits.throws = true;
    if (!options) options = zl_empty_array();
    ZL_ARRAY_EACH (options, position) {
        read_limit(cx, &limits, zl_array_key_at(options, position), zl_deref(options->values[position]));
        if (cx->exception) return NULL;
    }
    zl_note_client_use(cx, "the request's body");
    const char *content_type = cx->request->options.content_type;
    zl_value parts[] = {zl_array_value(zl_array_new(cx, 0)), zl_array_value(zl_array_new(cx, 0))};
    if (!content_type) {
        zl_form_complain(cx, &limits, "Request does not provide a content type");
    } else if (!zl_input_read_form(cx, &limits, parts[0].array, parts[1].array)) {
        zl_form_complain(cx, &limits, "Content-Type \"%s\" is not supported", content_type);
    }
    zl_array *result = zl_array_from_values(cx, parts, 2);
    zl_release(cx, parts[0]);
    zl_release(cx, parts[1]);
    return result;
}
