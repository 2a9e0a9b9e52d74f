// Converting a request's input and a response's output.
#include "ext/mbstring/mbstring.h"
#include "ext/pcre/pcre.h"
#include "ext/standard/url.h"
#include "request/input.h"
#include "request/output.h"
#include "request/response.h"

// The names and values of a query string in turn, or NULL if there are too many.
static zl_array *split_query(zl_context *cx, const zl_string *query, const zl_string *separators) {
    zl_array *fields = zl_array_new(cx, 8);
    const char *at = query->bytes, *end = zl_string_end(query);
    while ((at = zl_skip_bytes(at, end, separators, true)) < end) {
        const char *stop = zl_skip_bytes(at, end, separators, false), *sign = zl_scan(at, stop, zl_mark_byte, "=");
        const char *value = sign + (sign < stop);
        zl_array_push(cx, fields, zl_string_value(zl_url_decode(cx, at, (size_t)(sign - at), false)));
        zl_array_push(cx, fields, zl_string_value(zl_url_decode(cx, value, (size_t)(stop - value), false)));
        at = stop;
    }
    int64_t limit = zl_ini_int(cx, ZL_INI(max_input_vars));
    if (fields->count / 2 <= limit) return fields;
    zl_array_release(cx, fields);
    zl_warn(cx, "Input variables exceeded %" PRId64 ". To increase the limit change max_input_vars in php.ini.", limit);
    return NULL;
}

// The name of the encoding that the fields were in; NULL if there were none.
static const char *read_query(zl_context *cx, const zl_string *query, const zl_string *separators,
                              zl_array *variables) {
    zl_array *fields = query->length ? split_query(cx, query, separators) : NULL;
    if (!fields) return NULL;
    zl_encoding_list list;
    zl_mbstring_input(cx, &list);
    const zl_encoding *from = list.count ? list.items[0] : NULL;
    if (list.count > 1) {
        bool strict = zl_ini_bool(cx, ZL_INI(mbstring_strict_detection));
        from = zl_detect_encoding(cx, fields->values, fields->count, &list, strict, true);
        if (!from) zl_warn(cx, "Unable to detect encoding");
    }
    for (uint32_t i = 0; from && i < fields->count; i++) {
        zl_string *converted = zl_convert_encoding(cx, fields->values[i].string, from, zl_mbstring_internal(cx));
        zl_replace(cx, &fields->values[i], zl_string_value(converted));
    }
    for (uint32_t i = 0; i < fields->count; i += 2) {
        const zl_string *name = fields->values[i].string;
        zl_input_register(cx, variables, name->bytes, name->length, zl_retain(fields->values[i + 1]), false);
    }
    zl_array_release(cx, fields);
    return from ? from->name : "pass";
}

//@ function mb_parse_str(string $string, &$result): bool
static bool fn_mb_parse_str(zl_context *cx, zl_string *query, zl_reference *result) {
    const zl_string *separators = zl_ini_string(cx, ZL_INI(arg_separator_input));
    zl_array *variables = zl_array_new_map(cx, 8);
    const char *detected = read_query(cx, query, separators ? separators : ZL_STR("&"), variables);
    zl_mbstring(cx)->detected_input = detected;
    return zl_reference_assign(cx, result, zl_array_value(variables)) && detected;
}

static bool is_converted_type(zl_context *cx, zl_string *type) {
    const zl_string *types = zl_ini_string(cx, ZL_INI(mbstring_http_output_conv_mimetypes));
    if (!types || types->length == 0) return false;
    zl_string *pattern = zl_string_format(cx, "\1%s\1i", types->bytes);
    bool matches = zl_regex_match(cx, pattern, type, NULL, 0, 0, false) > 0;
    zl_string_release(cx, pattern);
    return matches;
}

// Names the charset in the Content-Type, if that is one to convert.
static bool announce_charset(zl_context *cx, const zl_encoding *encoding) {
    zl_string *type = zl_response_content_type(cx);
    bool converts = !zl_response_of(cx)->has_content_type || is_converted_type(cx, type);
    if (converts && encoding->mime_name[0] && !zl_response_of(cx)->headers_sent) {
        zl_string *line = zl_string_format(cx, "Content-Type: %.*s; charset=%s", (int)strcspn(type->bytes, ";"),
                                           type->bytes, encoding->mime_name);
        zl_header_set(cx, line, true, 0);
        zl_string_release(cx, line);
    }
    zl_string_release(cx, type);
    return converts;
}

//@ function mb_output_handler(string $string, int $status): string
static zl_string *fn_mb_output_handler(zl_context *cx, zl_string *text, int64_t status) {
    zl_mbstring_state *state = zl_mbstring(cx);
    const zl_encoding *to = zl_mbstring_output(cx);
    if (to && status & ZL_PHP_OUTPUT_HANDLER_START) state->converts_output = announce_charset(cx, to);
    if (!to || !state->converts_output) return zl_string_retain(text);
    if (status & ZL_PHP_OUTPUT_HANDLER_FINAL) state->converts_output = false;
    return zl_convert_encoding(cx, text, zl_mbstring_internal(cx), to);
}
