// What the two kinds of URI object share, and their exceptions.
#include "ext/uri/uri.h"

#include <stdlib.h>

//@ enum Uri\UriComparisonMode
//@ case Uri\UriComparisonMode::IncludeFragment
//@ case Uri\UriComparisonMode::ExcludeFragment
//@ #[StrictProperties] class Uri\UriException extends Exception
//@ #[StrictProperties] class Uri\UriError extends Error
//@ #[StrictProperties] class Uri\InvalidUriException extends Uri\UriException

void zl_uri_release(zl_context *cx, zl_uri *uri) {
    for (zl_uri_part part = 0; part < ZL_URI_PARTS; part++)
        zl_uri_set(cx, uri, part, NULL);
}

void zl_uri_copy(zl_context *cx, zl_uri *uri, const zl_uri *from, zl_uri_part first, zl_uri_part last) {
    for (zl_uri_part part = first; part <= last; part++)
        zl_uri_set(cx, uri, part, from->parts[part] ? zl_string_retain(from->parts[part]) : NULL);
}

static void add_part(zl_context *cx, zl_buffer *out, const char *before, const zl_string *part, const char *after) {
    if (!part) return;
    zl_buffer_add_text(cx, out, before);
    zl_buffer_add_string(cx, out, part);
    zl_buffer_add_text(cx, out, after);
}

zl_string *zl_uri_text(zl_context *cx, const zl_uri *uri, bool with_fragment) {
    zl_string *const *parts = uri->parts;
    zl_buffer out = {0};
    add_part(cx, &out, "", parts[ZL_URI_SCHEME], ":");
    if (parts[ZL_URI_HOST]) zl_buffer_add_text(cx, &out, "//");
    add_part(cx, &out, "", parts[ZL_URI_USER], parts[ZL_URI_PASSWORD] ? ":" : "@");
    add_part(cx, &out, "", parts[ZL_URI_PASSWORD], "@");
    add_part(cx, &out, "", parts[ZL_URI_HOST], "");
    add_part(cx, &out, ":", parts[ZL_URI_PORT], "");
    // A path must not read back as an authority or a scheme.
    const char *path = parts[ZL_URI_PATH] ? parts[ZL_URI_PATH]->bytes : "";
    bool like_authority = !parts[ZL_URI_HOST] && path[0] == '/' && path[1] == '/';
    add_part(cx, &out,
             like_authority                                    ? "/."
             : !out.length && path[strcspn(path, ":/")] == ':' ? "./"
                                                               : "",
             parts[ZL_URI_PATH], "");
    add_part(cx, &out, "?", parts[ZL_URI_QUERY], "");
    if (with_fragment) add_part(cx, &out, "#", parts[ZL_URI_FRAGMENT], "");
    return zl_buffer_finish(cx, &out);
}

zl_value zl_uri_value(const zl_uri *uri, zl_uri_part part) {
    zl_string *text = uri->parts[part];
    if (part == ZL_URI_PORT) return text && text->length ? zl_int(atoll(text->bytes)) : zl_null();
    if (part == ZL_URI_PASSWORD && !text && uri->parts[ZL_URI_USER]) text = zl_empty_string();
    return text ? zl_retain(zl_string_value(text)) : zl_null();
}

const zl_uri *zl_uri_of(zl_object *object) {
    return ZL_DATA(zl_uri, object);
}

void zl_uri_object_release(zl_context *cx, zl_object *object) {
    zl_uri_release(cx, ZL_DATA(zl_uri, object));
}

void zl_uri_object_clone(zl_context *cx, zl_object *copy, zl_object *original) {
    zl_uri_copy(cx, ZL_DATA(zl_uri, copy), zl_uri_of(original), ZL_URI_SCHEME, ZL_URI_FRAGMENT);
}

void zl_uri_initialize(zl_context *cx, zl_object *object, zl_uri *uri) {
    if (zl_uri_of(object)->parts[ZL_URI_PATH]) {
        zl_throw(cx, ZL_ERROR, "Cannot modify readonly object of class %s", object->class->name->bytes);
        zl_uri_release(cx, uri);
    } else {
        *ZL_DATA(zl_uri, object) = *uri;
    }
}

zl_object *zl_uri_object(zl_context *cx, const zl_class *class, zl_uri *uri) {
    zl_object *object = zl_object_new(cx, class);
    zl_uri_initialize(cx, object, uri);
    return object;
}

static zl_array *serialize_text(zl_context *cx, zl_string *text) {
    zl_array *data = zl_array_new(cx, 2), *state = zl_array_new_map(cx, 1);
    zl_array_set(cx, state, ZL_STR("uri"), zl_string_value(text));
    zl_array_push(cx, data, zl_array_value(state));
    zl_array_push(cx, data, zl_array_value(zl_empty_array()));
    return data;
}

zl_string *zl_uri_serialized_text(const zl_array *data) {
    const zl_value *state = zl_array_find_int(data, 0), *members = zl_array_find_int(data, 1);
    if (data->count != 2 || !state || !members || !zl_is(*state, ZL_ARRAY) || !zl_is(*members, ZL_ARRAY)) return NULL;
    const zl_value *text = zl_array_find(state->array, ZL_STR("uri"));
    return text && zl_is(*text, ZL_STRING) && state->array->count == 1 && !members->array->count ? text->string : NULL;
}

void zl_uri_refuse_data(zl_context *cx, const zl_object *object) {
    zl_throw(cx, ZL_EXCEPTION, "Invalid serialization data for %s object", object->class->name->bytes);
}

bool zl_uri_equals(zl_context *cx, const zl_uri *left, const zl_uri *right, const zl_object *mode) {
    bool with_fragment = zl_string_is(mode->slots[0].string, "IncludeFragment");
    zl_string *first = zl_uri_text(cx, left, with_fragment), *second = zl_uri_text(cx, right, with_fragment);
    bool equal = zl_string_equals(first, second);
    zl_string_release(cx, first);
    zl_string_release(cx, second);
    return equal;
}

//@ function Uri\Rfc3986\Uri::__debugInfo(): array
//@ function Uri\WhatWg\Url::__debugInfo(): array
static zl_array *uri_debug_info(zl_context *cx, zl_object *self) {
    zl_string *names[] = {ZL_STR("scheme"), ZL_STR("username"), ZL_STR("password"), ZL_STR("host"),
                          ZL_STR("port"),   ZL_STR("path"),     ZL_STR("query"),    ZL_STR("fragment")};
    zl_array *shown = zl_array_new_map(cx, ZL_URI_PARTS);
    for (zl_uri_part part = 0; part < ZL_URI_PARTS; part++)
        zl_array_set(cx, shown, names[part], zl_uri_value(zl_uri_of(self), part));
    return shown;
}

static zl_string *text_of(zl_object *self, zl_uri_part part) {
    zl_value value = zl_uri_value(zl_uri_of(self), part);
    return zl_is(value, ZL_STRING) ? value.string : NULL;
}

//@ function Uri\Rfc3986\Uri::getRawScheme(): ?string
//@ function Uri\WhatWg\Url::getScheme(): string
static zl_string *uri_scheme(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_SCHEME);
}

//@ function Uri\Rfc3986\Uri::getRawUsername(): ?string
//@ function Uri\WhatWg\Url::getUsername(): ?string
static zl_string *uri_username(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_USER);
}

//@ function Uri\Rfc3986\Uri::getRawPassword(): ?string
//@ function Uri\WhatWg\Url::getPassword(): ?string
static zl_string *uri_password(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_PASSWORD);
}

//@ function Uri\Rfc3986\Uri::getRawHost(): ?string
//@ function Uri\WhatWg\Url::getAsciiHost(): ?string
static zl_string *uri_host(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_HOST);
}

//@ function Uri\Rfc3986\Uri::getRawPath(): string
//@ function Uri\WhatWg\Url::getPath(): string
static zl_string *uri_path(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_PATH);
}

//@ function Uri\Rfc3986\Uri::getRawQuery(): ?string
//@ function Uri\WhatWg\Url::getQuery(): ?string
static zl_string *uri_query(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_QUERY);
}

//@ function Uri\Rfc3986\Uri::getRawFragment(): ?string
//@ function Uri\WhatWg\Url::getFragment(): ?string
static zl_string *uri_fragment(zl_context *cx, zl_object *self) {
    return text_of(self, ZL_URI_FRAGMENT);
}

//@ function Uri\Rfc3986\Uri::getPort(): ?int
//@ function Uri\WhatWg\Url::getPort(): ?int
static zl_value uri_port(zl_context *cx, zl_object *self) {
    return zl_uri_value(zl_uri_of(self), ZL_URI_PORT);
}

//@ function Uri\Rfc3986\Uri::toRawString(): string
//@ function Uri\WhatWg\Url::toAsciiString(): string
static zl_string *uri_to_string(zl_context *cx, zl_object *self) {
    return zl_uri_text(cx, zl_uri_of(self), true);
}

//@ function Uri\Rfc3986\Uri::__serialize(): array
//@ function Uri\WhatWg\Url::__serialize(): array
static zl_array *uri_serialize(zl_context *cx, zl_object *self) {
    return serialize_text(cx, uri_to_string(cx, self));
}
