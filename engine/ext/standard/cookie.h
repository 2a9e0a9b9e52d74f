// Set-Cookie headers, for setcookie() and sessions.
#pragma once
#include "value/context.h"

#define ZL_COOKIE_NAME_DELIMITERS "=,; \t\r\n\013\014"

// Any string may be NULL.
typedef struct zl_cookie_attributes {
    int64_t expires;
    zl_string *path;
    zl_string *domain;
    zl_string *same_site;
    bool secure;
    bool http_only;
    bool partitioned;
} zl_cookie_attributes;

// Adds "; path=/" and the rest. `now` is what Max-Age counts from.
void zl_buffer_add_cookie_attributes(zl_context *cx, zl_buffer *line, const zl_cookie_attributes *attributes,
                                     int64_t now);
