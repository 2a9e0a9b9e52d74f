// Uri\Rfc3986\Uri, on uriparser.
#include "ext/uri/uri.h"

#include <stdlib.h>
#include <uriparser/Uri.h>

//@ #[StrictProperties] final readonly class Uri\Rfc3986\Uri handlers(handlers)
static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_uri), .release = zl_uri_object_release, .clone = zl_uri_object_clone};

typedef struct library_uris {
    UriUriA given, base, resolved;
    zl_cleanup cleanup;
} library_uris;

static void free_uris(void *data) {
    library_uris *uris = data;
    uriFreeUriMembersA(&uris->given);
    uriFreeUriMembersA(&uris->base);
    uriFreeUriMembersA(&uris->resolved);
}

static zl_string *range_text(zl_context *cx, UriTextRangeA range) {
    return range.first ? zl_string_new(cx, range.first, (size_t)(range.afterLast - range.first)) : NULL;
}

static void set_user_info(zl_context *cx, zl_uri *uri, const char *start, const char *end) {
    const char *colon = start ? memchr(start, ':', (size_t)(end - start)) : NULL;
    zl_uri_set(cx, uri, ZL_URI_USER, range_text(cx, (UriTextRangeA){start, colon ? colon : end}));
    zl_uri_set(cx, uri, ZL_URI_PASSWORD, range_text(cx, (UriTextRangeA){colon ? colon + 1 : NULL, end}));
}

static void take_parts(zl_context *cx, zl_uri *uri, const UriUriA *from) {
    zl_string *host = range_text(cx, from->hostText);
    uri->parts[ZL_URI_SCHEME] = range_text(cx, from->scheme);
    set_user_info(cx, uri, from->userInfo.first, from->userInfo.afterLast);
    uri->parts[ZL_URI_HOST] = host;
    if (from->hostData.ip6 || from->hostData.ipFuture.first)
        zl_uri_set(cx, uri, ZL_URI_HOST, zl_string_format(cx, "[%s]", host->bytes));
    uri->parts[ZL_URI_PORT] = range_text(cx, from->portText);
    zl_buffer path = {0};
    if (from->absolutePath || (host && from->pathHead)) zl_buffer_add_byte(cx, &path, '/');
    for (const UriPathSegmentA *segment = from->pathHead; segment; segment = segment->next) {
        zl_buffer_add_span(cx, &path, segment->text.first, segment->text.afterLast);
        if (segment->next) zl_buffer_add_byte(cx, &path, '/');
    }
    uri->parts[ZL_URI_PATH] = zl_buffer_finish(cx, &path);
    uri->parts[ZL_URI_QUERY] = range_text(cx, from->query);
    uri->parts[ZL_URI_FRAGMENT] = range_text(cx, from->fragment);
}

static const char malformed[] = "The specified URI is malformed";

// Into an empty `uri`. Gives what is wrong, or NULL.
static const char *parse(zl_context *cx, zl_uri *uri, const zl_string *text, zl_object *base, bool normalize) {
    zl_string *base_text = base ? zl_uri_text(cx, zl_uri_of(base), true) : NULL;
    library_uris *uris = zl_alloc_zeroed(cx, sizeof *uris);
    zl_cleanup_register(cx, &uris->cleanup, free_uris, uris);
    const char *problem = uriParseSingleUriExA(&uris->given, text->bytes, zl_string_end(text), NULL) ? malformed : NULL;
    if (!problem && base &&
        (uriParseSingleUriA(&uris->base, base_text->bytes, NULL) ||
         uriAddBaseUriA(&uris->resolved, &uris->given, &uris->base))) {
        problem = "The specified base URI must be absolute";
    }
    if (!problem && normalize && uriNormalizeSyntaxA(&uris->given)) problem = malformed;
    if (!problem) take_parts(cx, uri, base ? &uris->resolved : &uris->given);
    zl_cleanup_run(&uris->cleanup);
    zl_free(cx, uris);
    zl_string_release(cx, base_text);
    if (!uri->parts[ZL_URI_PORT] || strtoull(uri->parts[ZL_URI_PORT]->bytes, NULL, 10) <= INT64_MAX) return problem;
    zl_uri_release(cx, uri);
    return "The port is out of range";
}

static zl_object *refuse(zl_context *cx, const char *problem) {
    zl_throw_class(cx, ZL_CLASS(cx, Uri_InvalidUriException), 0, "%s", problem);
    return NULL;
}

//@ static function Uri\Rfc3986\Uri::parse(string $uri, ?Uri\Rfc3986\Uri $baseUrl = null): ?static
static zl_object *uri_parse(zl_context *cx, zl_string *text, zl_object *base) {
    zl_uri uri = {0};
    return parse(cx, &uri, text, base, false) ? NULL : zl_uri_object(cx, ZL_CLASS(cx, Uri_Rfc3986_Uri), &uri);
}

//@ function Uri\Rfc3986\Uri::__construct(string $uri, ?Uri\Rfc3986\Uri $baseUrl = null)
static void uri_construct(zl_context *cx, zl_object *self, zl_string *text, zl_object *base) {
    zl_uri uri = {0};
    const char *problem = parse(cx, &uri, text, base, false);
    if (problem) refuse(cx, problem);
    if (!problem) zl_uri_initialize(cx, self, &uri);
}

//@ function Uri\Rfc3986\Uri::resolve(string $uri): static
static zl_object *uri_resolve(zl_context *cx, zl_object *self, zl_string *text) {
    zl_uri uri = {0};
    const char *problem = parse(cx, &uri, text, self, false);
    return problem ? refuse(cx, problem) : zl_uri_object(cx, self->class, &uri);
}

//@ function Uri\Rfc3986\Uri::__unserialize(array $data): void
static void uri_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_uri uri = {0};
    zl_string *text = zl_uri_serialized_text(data);
    text && !parse(cx, &uri, text, NULL, false) ? zl_uri_initialize(cx, self, &uri) : zl_uri_refuse_data(cx, self);
}

// The library lowers the case of a host's escapes too, which should be upper.
static void raise_escapes(zl_string *host) {
    for (char *at = host && host->refs == 1 ? host->bytes : NULL; at && (at = strchr(at, '%')); at += 3) {
        at[1] = zl_upper(at[1]);
        at[2] = zl_upper(at[2]);
    }
}

static zl_uri normalized(zl_context *cx, zl_object *self) {
    zl_uri uri = {0};
    zl_string *text = zl_uri_text(cx, zl_uri_of(self), true);
    parse(cx, &uri, text, NULL, true);
    zl_string_release(cx, text);
    raise_escapes(uri.parts[ZL_URI_HOST]);
    zl_value port = zl_uri_value(&uri, ZL_URI_PORT);
    zl_uri_set(cx, &uri, ZL_URI_PORT, zl_is(port, ZL_INT) ? zl_string_from_int(cx, port.integer) : NULL);
    return uri;
}

static zl_string *normal_part(zl_context *cx, zl_object *self, zl_uri_part part) {
    zl_uri uri = normalized(cx, self);
    zl_value value = zl_uri_value(&uri, part);
    zl_uri_release(cx, &uri);
    return zl_is(value, ZL_STRING) ? value.string : NULL;
}

//@ function Uri\Rfc3986\Uri::getScheme(): ?string
static zl_string *uri_scheme(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_SCHEME);
}

//@ function Uri\Rfc3986\Uri::getUsername(): ?string
static zl_string *uri_username(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_USER);
}

//@ function Uri\Rfc3986\Uri::getPassword(): ?string
static zl_string *uri_password(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_PASSWORD);
}

//@ function Uri\Rfc3986\Uri::getHost(): ?string
static zl_string *uri_host(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_HOST);
}

//@ function Uri\Rfc3986\Uri::getPath(): string
static zl_string *uri_path(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_PATH);
}

//@ function Uri\Rfc3986\Uri::getQuery(): ?string
static zl_string *uri_query(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_QUERY);
}

//@ function Uri\Rfc3986\Uri::getFragment(): ?string
static zl_string *uri_fragment(zl_context *cx, zl_object *self) {
    return normal_part(cx, self, ZL_URI_FRAGMENT);
}

static zl_string *user_info(zl_context *cx, const zl_uri *uri) {
    zl_string *user = uri->parts[ZL_URI_USER], *password = uri->parts[ZL_URI_PASSWORD];
    if (password) return zl_string_format(cx, "%s:%s", user->bytes, password->bytes);
    return user ? zl_string_retain(user) : NULL;
}

//@ function Uri\Rfc3986\Uri::getRawUserInfo(): ?string
static zl_string *uri_raw_user_info(zl_context *cx, zl_object *self) {
    return user_info(cx, zl_uri_of(self));
}

//@ function Uri\Rfc3986\Uri::getUserInfo(): ?string
static zl_string *uri_user_info(zl_context *cx, zl_object *self) {
    zl_uri uri = normalized(cx, self);
    zl_string *text = user_info(cx, &uri);
    zl_uri_release(cx, &uri);
    return text;
}

//@ function Uri\Rfc3986\Uri::toString(): string
static zl_string *uri_to_string(zl_context *cx, zl_object *self) {
    zl_uri uri = normalized(cx, self);
    zl_string *text = zl_uri_text(cx, &uri, true);
    zl_uri_release(cx, &uri);
    return text;
}

//@ function Uri\Rfc3986\Uri::equals(Uri\Rfc3986\Uri $uri,
//@     Uri\UriComparisonMode $comparisonMode = Uri\UriComparisonMode::ExcludeFragment): bool
static bool uri_equals(zl_context *cx, zl_object *self, zl_object *other, zl_object *mode) {
    zl_uri left = normalized(cx, self), right = normalized(cx, other);
    bool equal = zl_uri_equals(cx, &left, &right, mode);
    zl_uri_release(cx, &left);
    zl_uri_release(cx, &right);
    return equal;
}

// A part is well formed if the whole reads back with the same parts.
static bool reads_back(zl_context *cx, const zl_uri *uri) {
    zl_uri again = {0};
    zl_string *text = zl_uri_text(cx, uri, true);
    bool same = !parse(cx, &again, text, NULL, false);
    for (zl_uri_part part = 0; same && part < ZL_URI_PARTS; part++) {
        const zl_string *left = uri->parts[part], *right = again.parts[part];
        same = part == ZL_URI_PATH || (left && right ? zl_string_equals(left, right) : left == right);
    }
    zl_uri_release(cx, &again);
    zl_string_release(cx, text);
    return same;
}

static const char *conflict_of(const zl_uri *uri, zl_uri_part changed) {
    if (uri->parts[ZL_URI_HOST] || (!uri->parts[ZL_URI_USER] && !uri->parts[ZL_URI_PORT])) return NULL;
    if (changed == ZL_URI_USER) return "Cannot set a userinfo without having a host";
    if (changed == ZL_URI_PORT) return "Cannot set a port without having a host";
    return uri->parts[ZL_URI_USER] ? "Cannot remove the host from a URI that has a userinfo"
                                   : "Cannot remove the host from a URI that has a port";
}

static zl_object *with(zl_context *cx, zl_object *self, zl_uri_part part, zl_string *text, const char *name) {
    zl_uri uri = {.parts[ZL_URI_PATH] = zl_empty_string()};
    if (zl_uri_of(self)->parts[ZL_URI_PATH]) zl_uri_copy(cx, &uri, zl_uri_of(self), ZL_URI_SCHEME, ZL_URI_FRAGMENT);
    if (part == ZL_URI_USER) set_user_info(cx, &uri, text ? text->bytes : NULL, text ? zl_string_end(text) : NULL);
    if (part != ZL_URI_USER) zl_uri_set(cx, &uri, part, text ? zl_string_retain(text) : NULL);
    const zl_string *path = uri.parts[ZL_URI_PATH];
    if (part == ZL_URI_HOST && text && path->length && path->bytes[0] != '/') {
        zl_uri_set(cx, &uri, ZL_URI_PATH, zl_string_format(cx, "/%s", path->bytes));
    }
    const char *conflict = conflict_of(&uri, part);
    if (!conflict && reads_back(cx, &uri)) return zl_uri_object(cx, self->class, &uri);
    zl_uri_release(cx, &uri);
    if (!conflict) zl_throw_class(cx, ZL_CLASS(cx, Uri_InvalidUriException), 0, "The specified %s is malformed", name);
    return conflict ? refuse(cx, conflict) : NULL;
}

//@ function Uri\Rfc3986\Uri::withPort(?int $port): static
static zl_object *uri_with_port(zl_context *cx, zl_object *self, zl_optional_int port) {
    zl_string *text = port.present ? zl_string_from_int(cx, port.value) : NULL;
    zl_object *changed = with(cx, self, ZL_URI_PORT, text, "port");
    zl_string_release(cx, text);
    return changed;
}

//@ function Uri\Rfc3986\Uri::withScheme(?string $scheme): static
static zl_object *uri_with_scheme(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_SCHEME, text, "scheme");
}

//@ function Uri\Rfc3986\Uri::withUserInfo(#[SensitiveParameter] ?string $userinfo): static
static zl_object *uri_with_userinfo(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_USER, text, "userinfo");
}

//@ function Uri\Rfc3986\Uri::withHost(?string $host): static
static zl_object *uri_with_host(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_HOST, text, "host");
}

//@ function Uri\Rfc3986\Uri::withPath(string $path): static
static zl_object *uri_with_path(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_PATH, text, "path");
}

//@ function Uri\Rfc3986\Uri::withQuery(?string $query): static
static zl_object *uri_with_query(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_QUERY, text, "query");
}

//@ function Uri\Rfc3986\Uri::withFragment(?string $fragment): static
static zl_object *uri_with_fragment(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_FRAGMENT, text, "fragment");
}
