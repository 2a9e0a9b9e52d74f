// What the two kinds of URI object share: a list of components, as text.
#pragma once
#include "ext/standard/text.h"
#include "vm/builtin.h"

typedef enum zl_uri_part {
    ZL_URI_SCHEME,
    ZL_URI_USER,
    ZL_URI_PASSWORD,
    ZL_URI_HOST,
    ZL_URI_PORT,
    ZL_URI_PATH,
    ZL_URI_QUERY,
    ZL_URI_FRAGMENT,
    ZL_URI_PARTS,
} zl_uri_part;

// Owns its parts; an absent one is NULL. Only one that is not set up has no path.
typedef struct zl_uri {
    zl_string *parts[ZL_URI_PARTS];
} zl_uri;

// Takes `text` over.
static inline void zl_uri_set(zl_context *cx, zl_uri *uri, zl_uri_part part, zl_string *text) {
    zl_string_release(cx, uri->parts[part]);
    uri->parts[part] = text;
}

void zl_uri_release(zl_context *cx, zl_uri *uri);
// Copies the parts from `first` to `last`.
void zl_uri_copy(zl_context *cx, zl_uri *uri, const zl_uri *from, zl_uri_part first, zl_uri_part last);
ZL_MUST_USE zl_string *zl_uri_text(zl_context *cx, const zl_uri *uri, bool with_fragment);
ZL_MUST_USE zl_value zl_uri_value(const zl_uri *uri, zl_uri_part part);

void zl_uri_object_release(zl_context *cx, zl_object *object);
void zl_uri_object_clone(zl_context *cx, zl_object *copy, zl_object *original);
const zl_uri *zl_uri_of(zl_object *object);
// These two take the parts over. The second throws if the object has some already.
ZL_MUST_USE zl_object *zl_uri_object(zl_context *cx, const zl_class *class, zl_uri *uri);
void zl_uri_initialize(zl_context *cx, zl_object *object, zl_uri *uri);
// The text in what __unserialize() was given, borrowed; or NULL.
zl_string *zl_uri_serialized_text(const zl_array *data);
void zl_uri_refuse_data(zl_context *cx, const zl_object *object);
bool zl_uri_equals(zl_context *cx, const zl_uri *left, const zl_uri *right, const zl_object *mode);

// WHATWG's parser. `errors` gets UrlValidationError objects, the latest first. Only `part` is read into `url` if it is
// not ZL_URI_PARTS. A failure leaves `url` to be released.
bool zl_whatwg_parse(zl_context *cx, zl_uri *url, const zl_string *text, const zl_uri *base, zl_uri_part part,
                     zl_array **errors);
ZL_MUST_USE zl_string *zl_whatwg_unicode_host(zl_context *cx, const zl_uri *url);
