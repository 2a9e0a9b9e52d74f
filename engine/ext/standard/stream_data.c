// The data: wrapper, of RFC 2397.
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"
#include "ext/standard/url.h"

static void add_fact(zl_context *cx, zl_array *facts, const char *name, size_t name_length, const char *value,
                     const char *end) {
    zl_string *key = zl_string_new(cx, name, name_length);
    zl_array_set_key(cx, facts, zl_key_of(key), zl_text_value(cx, value, (size_t)(end - value)));
    zl_string_release(cx, key);
}

static bool is_base64_mark(const char *at, const char *end) {
    return end - at == 7 && memcmp(at, ";base64", 7) == 0;
}

// Reads what comes before the comma. Gives NULL, or what is wrong with it.
static const char *read_header(zl_context *cx, const char *at, const char *end, zl_array *facts, bool *is_base64) {
    const char *semicolon = memchr(at, ';', (size_t)(end - at)) ?: end;
    if (memchr(at, '/', (size_t)(semicolon - at))) {
        add_fact(cx, facts, "mediatype", 9, at, semicolon);
    } else if (at != end && !is_base64_mark(at, end)) {
        return "illegal media type";
    }
    for (at = semicolon; at < end && !is_base64_mark(at, end); at = semicolon) {
        at++;
        semicolon = memchr(at, ';', (size_t)(end - at)) ?: end;
        const char *equals = memchr(at, '=', (size_t)(semicolon - at));
        if (!equals) return "illegal parameter";
        size_t length = (size_t)(equals - at);
        if (length != 9 || memcmp(at, "mediatype", 9) != 0) add_fact(cx, facts, at, length, equals + 1, semicolon);
    }
    *is_base64 = at < end;
    zl_array_set(cx, facts, ZL_STR("base64"), zl_bool(*is_base64));
    return NULL;
}

static zl_stream *open_data(zl_context *cx, zl_stream_target *target, const char *mode) {
    if (strncmp(target->path, "data:", 5) != 0) return NULL;
    const char *header = target->path + (strncmp(target->path + 5, "//", 2) == 0 ? 7 : 5);
    const char *comma = strchr(header, ',');
    if (!comma) return zl_stream_fail(cx, target, "rfc2397: no comma in URL");

    zl_array *facts = zl_array_new_map(cx, 4);
    bool is_base64;
    const char *fault = read_header(cx, header, comma, facts, &is_base64);
    zl_string *contents = NULL;
    if (!fault) contents = (is_base64 ? zl_base64_decode : zl_url_decode)(cx, comma + 1, strlen(comma + 1), is_base64);
    if (!contents) {
        zl_array_release(cx, facts);
        return zl_stream_fail(cx, target, "rfc2397: %s", fault ? fault : "unable to decode");
    }
    zl_stream *stream = zl_stream_from_string(cx, contents, facts);
    snprintf(stream->mode, sizeof stream->mode, "%s", mode);
    zl_string_release(cx, contents);
    return stream;
}

const zl_stream_wrapper zl_data_wrapper = {.label = "RFC2397", .is_url = true, .open = open_data};
