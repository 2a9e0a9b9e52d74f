// Splitting and escaping URLs as parse_url() and urlencode() do.
#pragma once
#include "value/context.h"

//@ constants
typedef enum zl_url_part {
    PHP_URL_SCHEME,
    PHP_URL_HOST,
    PHP_URL_PORT,
    PHP_URL_USER,
    PHP_URL_PASS,
    PHP_URL_PATH,
    PHP_URL_QUERY,
    PHP_URL_FRAGMENT,
} zl_url_part;

// Pieces of the text that was parsed. An absent one has no `start`.
typedef struct zl_url {
    struct {
        const char *start;
        const char *end;
    } parts[PHP_URL_FRAGMENT + 1];
    uint16_t port;
} zl_url;

bool zl_url_parse(zl_url *url, const char *bytes, size_t length);
// With control characters replaced by `_`. NULL if the part is absent.
ZL_MUST_USE zl_string *zl_url_get(zl_context *cx, const zl_url *url, zl_url_part part);

// `raw` is RFC 3986's form, in which `+` is not a space.
void zl_buffer_add_url_encoded(zl_context *cx, zl_buffer *out, const char *bytes, size_t length, bool raw);
ZL_MUST_USE zl_string *zl_url_encode(zl_context *cx, zl_string *text, bool raw);
ZL_MUST_USE zl_string *zl_url_decode(zl_context *cx, const char *bytes, size_t length, bool raw);
