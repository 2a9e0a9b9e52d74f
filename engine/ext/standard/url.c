// Splitting and escaping URLs, and building query strings.
#include "ext/standard/url.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <stdlib.h>

static void set_part(zl_url *url, zl_url_part part, const char *start, const char *end) {
    url->parts[part].start = start;
    url->parts[part].end = end;
}

static bool has_slashes(const char *at, const char *end) {
    return end - at >= 2 && at[0] == '/' && at[1] == '/';
}

static bool parse_path(zl_url *url, const char *at, const char *end) {
    bool empty = at == end;
    const char *mark = memchr(at, '#', (size_t)(end - at));
    if (mark) set_part(url, PHP_URL_FRAGMENT, mark + 1, end);
    if (mark) end = mark;
    mark = memchr(at, '?', (size_t)(end - at));
    if (mark) set_part(url, PHP_URL_QUERY, mark + 1, end);
    if (mark) end = mark;
    if (at < end || empty) set_part(url, PHP_URL_PATH, at, end);
    return true;
}

static bool parse_port(zl_url *url, const char *start, const char *end) {
    char text[6] = {0}, *stop;
    if (end - start >= (ptrdiff_t)sizeof text) return false;
    memcpy(text, start, (size_t)(end - start));
    long port = strtol(text, &stop, 10);
    url->port = (uint16_t)port;
    set_part(url, PHP_URL_PORT, start, end);
    return stop > text && port >= 0 && port <= UINT16_MAX;
}

ZL_INLINE zl_vector mark_authority_end(zl_vector bytes, const void *data) {
    return (bytes == '/') | (bytes == '?') | (bytes == '#');
}

static bool parse_authority(zl_url *url, const char *at, const char *end) {
    const char *stop = zl_scan(at, end, mark_authority_end, NULL);
    const char *sign = memrchr(at, '@', (size_t)(stop - at));
    if (sign) {
        const char *colon = memchr(at, ':', (size_t)(sign - at));
        set_part(url, PHP_URL_USER, at, colon ? colon : sign);
        if (colon) set_part(url, PHP_URL_PASS, colon + 1, sign);
        at = sign + 1;
    }
    bool bracketed = at < stop && *at == '[' && stop[-1] == ']';
    const char *colon = bracketed ? NULL : memrchr(at, ':', (size_t)(stop - at));
    if (colon && colon + 1 < stop && !url->port && !parse_port(url, colon + 1, stop)) return false;
    set_part(url, PHP_URL_HOST, at, colon ? colon : stop);
    return url->parts[PHP_URL_HOST].end > at && (stop == end || parse_path(url, stop, end));
}

static bool parse_relative(zl_url *url, const char *at, const char *end) {
    return has_slashes(at, end) ? parse_authority(url, at + 2, end) : parse_path(url, at, end);
}

// The end of up to six digits that finish the text or come before a slash; else NULL.
static const char *port_end(const char *start, const char *end) {
    const char *at = start;
    while (at < end && at - start < 6 && zl_is_digit(*at))
        at++;
    return at - start < 6 && (at == end || *at == '/') ? at : NULL;
}

// For a text whose first colon ends no scheme, as in "host:80".
static bool parse_without_scheme(zl_url *url, const char *at, const char *colon, const char *end) {
    const char *stop = port_end(colon + 1, end);
    if (!stop || stop == colon + 1) return stop != end && parse_relative(url, at, end);
    return parse_port(url, colon + 1, stop) && parse_authority(url, has_slashes(at, end) ? at + 2 : at, end);
}

ZL_INLINE zl_vector mark_not_in_scheme(zl_vector bytes, const void *data) {
    return ~(zl_vector_alphanumeric(bytes) | (bytes == '+') | (bytes == '.') | (bytes == '-'));
}

ZL_INLINE zl_vector mark_path_end(zl_vector bytes, const void *data) {
    return (bytes == '?') | (bytes == '#');
}

bool zl_url_parse(zl_url *url, const char *at, size_t length) {
    *url = (zl_url){0};
    const char *end = at + length, *colon = memchr(at, ':', length);
    if (!colon) return parse_relative(url, at, end);
    if (colon == at) return parse_without_scheme(url, at, colon, end);
    if (zl_scan(at, colon, mark_not_in_scheme, NULL) < colon) {
        bool may_be_port = colon + 1 < end && zl_scan(at, colon, mark_path_end, NULL) == colon;
        return may_be_port ? parse_without_scheme(url, at, colon, end) : parse_relative(url, at, end);
    }
    const char *rest = colon + 1;
    if (rest < end && *rest != '/' && port_end(rest, end)) return parse_without_scheme(url, at, colon, end);
    set_part(url, PHP_URL_SCHEME, at, colon);
    if (!has_slashes(rest, end)) return rest == end || parse_path(url, rest, end);
    if (colon - at == 4 && zl_bytes_equal_folded(at, "file", 4) && end - rest > 2 && rest[2] == '/') {
        bool has_drive = end - rest > 4 && rest[4] == ':';
        return parse_path(url, rest + 2 + has_drive, end);
    }
    return parse_authority(url, rest + 2, end);
}

ZL_INLINE zl_vector mark_control(zl_vector bytes, const void *data) {
    return (bytes < ' ') | (bytes == 0x7F);
}

zl_string *zl_url_get(zl_context *cx, const zl_url *url, zl_url_part part) {
    const char *start = url->parts[part].start, *end = url->parts[part].end;
    if (!start) return NULL;
    zl_string *text = zl_string_blank(cx, (size_t)(end - start));
    zl_append(text->bytes, start, text->length);
    for (const char *at = start; (at = zl_scan(at, end, mark_control, NULL)) < end; at++)
        text->bytes[at - start] = '_';
    return text;
}

static zl_value part_value(zl_context *cx, const zl_url *url, zl_url_part part) {
    if (!url->parts[part].start) return zl_null();
    return part == PHP_URL_PORT ? zl_int(url->port) : zl_string_value(zl_url_get(cx, url, part));
}

//@ pure function parse_url(string $url, int $component = -1): array|string|int|false|null
static zl_value fn_parse_url(zl_context *cx, zl_string *text, int64_t component) {
    zl_url url;
    if (!zl_url_parse(&url, text->bytes, text->length)) return zl_bool(false);
    if (component > PHP_URL_FRAGMENT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid URL component identifier, %" PRId64 " given",
                          component);
        return zl_undefined();
    }
    if (component >= 0) return part_value(cx, &url, (zl_url_part)component);
    zl_string *names[] = {ZL_STR("scheme"), ZL_STR("host"), ZL_STR("port"),  ZL_STR("user"),
                          ZL_STR("pass"),   ZL_STR("path"), ZL_STR("query"), ZL_STR("fragment")};
    zl_array *parts = zl_array_new_map(cx, ZL_COUNT_OF(names));
    for (zl_url_part part = 0; part <= PHP_URL_FRAGMENT; part++) {
        if (url.parts[part].start)
            zl_array_add_new(cx, parts, zl_string_value(names[part]), part_value(cx, &url, part));
    }
    return zl_array_value(parts);
}

// The data of the next four is a bool: `raw`.
ZL_INLINE zl_vector mark_reserved(zl_vector bytes, const void *data) {
    unsigned char extra = *(const bool *)data ? '~' : '_';
    return ~(zl_vector_alphanumeric(bytes) | zl_vector_between(bytes, '-', '.') | (bytes == '_') | (bytes == extra));
}

ZL_INLINE char *encode_byte(char *out, const char **at, const char *end, const void *data) {
    char byte = *(*at)++;
    return byte == ' ' && !*(const bool *)data ? zl_append(out, "+", 1) : zl_write_hex_escape(out, '%', byte);
}

ZL_INLINE zl_vector mark_encoded(zl_vector bytes, const void *data) {
    return (bytes == '%') | (bytes == (unsigned char)(*(const bool *)data ? '%' : '+'));
}

ZL_INLINE char *decode_byte(char *out, const char **at, const char *end, const void *data) {
    int byte = *(*at)++ == '+' ? ' ' : zl_hex_pair(*at, end);
    if (byte >= 0 && (*at)[-1] == '%') *at += 2;
    *out = byte < 0 ? '%' : (char)byte;
    return out + 1;
}

void zl_buffer_add_url_encoded(zl_context *cx, zl_buffer *out, const char *bytes, size_t length, bool raw) {
    zl_buffer_add_escaped(cx, out, bytes, bytes + length, mark_reserved, &raw, 3, encode_byte);
}

zl_string *zl_url_encode(zl_context *cx, zl_string *text, bool raw) {
    return zl_string_escape(cx, text, mark_reserved, &raw, 3, encode_byte);
}

zl_string *zl_url_decode(zl_context *cx, const char *bytes, size_t length, bool raw) {
    zl_buffer out = {0};
    zl_buffer_reserve(cx, &out, length + ZL_VECTOR_SIZE);
    zl_buffer_add_escaped(cx, &out, bytes, bytes + length, mark_encoded, &raw, 1, decode_byte);
    return zl_buffer_finish(cx, &out);
}

static zl_string *decode(zl_context *cx, zl_string *text, bool raw) {
    if (zl_scan(text->bytes, zl_string_end(text), mark_encoded, &raw) == zl_string_end(text)) {
        return zl_string_retain(text);
    }
    return zl_url_decode(cx, text->bytes, text->length, raw);
}

//@ pure function urlencode(string $string): string
static zl_string *fn_urlencode(zl_context *cx, zl_string *text) {
    return zl_url_encode(cx, text, false);
}

//@ pure function rawurlencode(string $string): string
static zl_string *fn_rawurlencode(zl_context *cx, zl_string *text) {
    return zl_url_encode(cx, text, true);
}

//@ pure function urldecode(string $string): string
static zl_string *fn_urldecode(zl_context *cx, zl_string *text) {
    return decode(cx, text, false);
}

//@ pure function rawurldecode(string $string): string
static zl_string *fn_rawurldecode(zl_context *cx, zl_string *text) {
    return decode(cx, text, true);
}

typedef struct query_builder {
    zl_buffer out;
    zl_buffer name; // Of the element being written, encoded.
    const zl_string *numeric_prefix;
    const zl_string *separator;
    bool raw;
} query_builder;

static void add_pair(zl_context *cx, query_builder *query, zl_value value) {
    if (zl_is(value, ZL_OBJECT)) {
        if (value.object->class->declaration->backing_kind == ZL_UNDEFINED) {
            zl_throw(cx, ZL_VALUE_ERROR, "Unbacked enum %s cannot be converted to a string",
                     value.object->class->name->bytes);
            return;
        }
        value = value.object->slots[1];
    }
    if (query->out.length) zl_buffer_add_string(cx, &query->out, query->separator);
    zl_buffer_add_span(cx, &query->out, query->name.bytes, query->name.bytes + query->name.length);
    zl_buffer_add_byte(cx, &query->out, '=');
    if (zl_is(value, ZL_INT)) return zl_buffer_add_int(cx, &query->out, value.integer);
    zl_string *text = zl_is(value, ZL_FALSE)   ? zl_byte_string('0')
                      : zl_is(value, ZL_FLOAT) ? zl_string_from_float(cx, value.real)
                                               : zl_to_string(cx, value);
    zl_buffer_add_url_encoded(cx, &query->out, text->bytes, text->length, query->raw);
    zl_string_release(cx, text);
}

static bool is_enum(zl_value value) {
    return zl_is(value, ZL_OBJECT) && value.object->class->flags & ZL_CLASS_ENUM;
}

static void add_container(zl_context *cx, query_builder *query, zl_value container, bool nested);

static void add_elements(zl_context *cx, query_builder *query, const zl_array *elements, bool nested,
                         const zl_string *numeric_prefix) {
    size_t outer_length = query->name.length;
    ZL_ARRAY_EACH (elements, position) {
        zl_value key = zl_array_key_at(elements, position), value = zl_deref(elements->values[position]);
        if (zl_is(value, ZL_NULL) || zl_is(value, ZL_RESOURCE) || cx->exception) continue;
        query->name.length = outer_length;
        if (nested) zl_buffer_add_text(cx, &query->name, "%5B");
        if (zl_is(key, ZL_INT)) {
            if (numeric_prefix) zl_buffer_add_string(cx, &query->name, numeric_prefix);
            zl_buffer_add_int(cx, &query->name, key.integer);
        } else {
            zl_buffer_add_url_encoded(cx, &query->name, key.string->bytes, key.string->length, query->raw);
        }
        if (nested) zl_buffer_add_text(cx, &query->name, "%5D");
        if (zl_kind_of(value) < ZL_ARRAY || is_enum(value)) {
            add_pair(cx, query, value);
        } else {
            add_container(cx, query, value, true);
        }
    }
}

static void add_container(zl_context *cx, query_builder *query, zl_value container, bool nested) {
    if (!zl_check_depth(cx)) return;
    zl_retain(container);
    if (zl_is(container, ZL_ARRAY) && zl_array_enter(container.array)) {
        add_elements(cx, query, container.array, nested, nested ? NULL : query->numeric_prefix);
        zl_array_leave(container.array);
    } else if (zl_is(container, ZL_OBJECT) && !(container.object->visiting & ZL_VISIT_OTHER)) {
        container.object->visiting |= ZL_VISIT_OTHER;
        zl_array *properties = zl_visible_properties(cx, container.object, zl_current_scope(cx));
        if (properties) add_elements(cx, query, properties, nested, NULL);
        container.object->visiting &= ~ZL_VISIT_OTHER;
        zl_array_release(cx, properties);
    }
    zl_release(cx, container);
}

// http_build_query() of an array or an object; a NULL separator is the setting's.
static zl_string *build_query(zl_context *cx, zl_value data, const zl_string *numeric_prefix,
                              const zl_string *separator, bool raw) {
    if (!separator) separator = zl_ini_string(cx, ZL_INI(arg_separator_output));
    query_builder query = {.numeric_prefix = numeric_prefix, .raw = raw};
    zl_string *held = zl_string_retain(separator ? (zl_string *)separator : ZL_STR("&"));
    query.separator = held;
    zl_buffer_reserve(cx, &query.name, 64);
    add_container(cx, &query, data, false);
    zl_buffer_free(cx, &query.name);
    zl_string_release(cx, held);
    return zl_buffer_finish(cx, &query.out);
}

//@ constants
enum { PHP_QUERY_RFC1738 = 1, PHP_QUERY_RFC3986 };

//@ function http_build_query(object|array $data, string $numeric_prefix = "", ?string $arg_separator = null,
//@     int $encoding_type = PHP_QUERY_RFC1738): string
static zl_string *fn_http_build_query(zl_context *cx, zl_value data, zl_string *prefix, zl_string *separator,
                                      int64_t type) {
    if (!is_enum(data)) return build_query(cx, data, prefix, separator, type == PHP_QUERY_RFC3986);
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must not be an enum, %s given", zl_type_name(data));
    return NULL;
}
