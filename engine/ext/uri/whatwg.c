// Uri\WhatWg\Url and its errors.
#include "ext/uri/uri.h"

//@ #[StrictProperties] final readonly class Uri\WhatWg\Url handlers(handlers)
static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_uri), .release = zl_uri_object_release, .clone = zl_uri_object_clone};

//@ enum Uri\WhatWg\UrlValidationErrorType
//@ case Uri\WhatWg\UrlValidationErrorType::DomainToAscii
//@ case Uri\WhatWg\UrlValidationErrorType::DomainToUnicode
//@ case Uri\WhatWg\UrlValidationErrorType::DomainInvalidCodePoint
//@ case Uri\WhatWg\UrlValidationErrorType::HostInvalidCodePoint
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4EmptyPart
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4TooManyParts
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4NonNumericPart
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4NonDecimalPart
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4OutOfRangePart
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6Unclosed
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6InvalidCompression
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6TooManyPieces
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6MultipleCompression
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6InvalidCodePoint
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv6TooFewPieces
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4InIpv6TooManyPieces
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4InIpv6InvalidCodePoint
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4InIpv6OutOfRangePart
//@ case Uri\WhatWg\UrlValidationErrorType::Ipv4InIpv6TooFewParts
//@ case Uri\WhatWg\UrlValidationErrorType::InvalidUrlUnit
//@ case Uri\WhatWg\UrlValidationErrorType::SpecialSchemeMissingFollowingSolidus
//@ case Uri\WhatWg\UrlValidationErrorType::MissingSchemeNonRelativeUrl
//@ case Uri\WhatWg\UrlValidationErrorType::InvalidReverseSoldius
//@ case Uri\WhatWg\UrlValidationErrorType::InvalidCredentials
//@ case Uri\WhatWg\UrlValidationErrorType::HostMissing
//@ case Uri\WhatWg\UrlValidationErrorType::PortOutOfRange
//@ case Uri\WhatWg\UrlValidationErrorType::PortInvalid
//@ case Uri\WhatWg\UrlValidationErrorType::FileInvalidWindowsDriveLetter
//@ case Uri\WhatWg\UrlValidationErrorType::FileInvalidWindowsDriveLetterHost

//@ #[StrictProperties] final readonly class Uri\WhatWg\UrlValidationError
//@ public readonly string Uri\WhatWg\UrlValidationError::$context
//@ public readonly Uri\WhatWg\UrlValidationErrorType Uri\WhatWg\UrlValidationError::$type
//@ public readonly bool Uri\WhatWg\UrlValidationError::$failure

//@ function Uri\WhatWg\UrlValidationError::__construct(string $context, Uri\WhatWg\UrlValidationErrorType $type,
//@     bool $failure)
static void error_construct(zl_context *cx, zl_object *self, zl_string *context, zl_object *type, bool failure) {
    zl_write_property(cx, self, ZL_STR("context"), self->class, zl_string_value(context));
    if (!cx->exception) zl_write_property(cx, self, ZL_STR("type"), self->class, zl_object_value(type));
    if (!cx->exception) zl_write_property(cx, self, ZL_STR("failure"), self->class, zl_bool(failure));
}

//@ #[StrictProperties] class Uri\WhatWg\InvalidUrlException extends Uri\InvalidUriException
//@ public readonly array Uri\WhatWg\InvalidUrlException::$errors

static void set_errors(zl_context *cx, zl_object *exception, zl_array *errors) {
    zl_write_property(cx, exception, ZL_STR("errors"), ZL_CLASS(cx, Uri_WhatWg_InvalidUrlException),
                      zl_array_value(errors));
}

//@ function Uri\WhatWg\InvalidUrlException::__construct(string $message = "", array $errors = [], int $code = 0,
//@     ?Throwable $previous = null)
static void exception_construct(zl_context *cx, zl_object *self, zl_string *message, zl_array *errors, int64_t code,
                                zl_object *previous) {
    zl_value arguments[] = {zl_string_value(message), zl_int(code), previous ? zl_object_value(previous) : zl_null()};
    zl_release(cx, zl_call_method(cx, self, ZL_CLASS(cx, Exception)->magic[ZL_MAGIC_CONSTRUCT], 3, arguments));
    set_errors(cx, self, errors);
}

static void refuse(zl_context *cx, const char *what, zl_array *errors) {
    const zl_object *latest = errors->count ? errors->values[0].object : NULL;
    zl_string *message = latest && zl_is(latest->slots[2], ZL_TRUE)
                             ? zl_string_format(cx, "The specified %s is malformed (%s)", what,
                                                latest->slots[1].object->slots[0].string->bytes)
                             : zl_string_format(cx, "The specified %s is malformed", what);
    zl_object *exception = zl_exception_new(cx, ZL_CLASS(cx, Uri_WhatWg_InvalidUrlException), message, 0);
    set_errors(cx, exception, errors);
    zl_throw_object(cx, exception);
    zl_string_release(cx, message);
}

static bool parse(zl_context *cx, zl_uri *url, const zl_string *text, zl_object *base, zl_reference *report,
                  bool throws) {
    zl_array *errors;
    bool has_base = base && zl_uri_of(base)->parts[ZL_URI_PATH];
    bool parsed = zl_whatwg_parse(cx, url, text, has_base ? zl_uri_of(base) : NULL, ZL_URI_PARTS, &errors);
    if (!parsed && throws) refuse(cx, "URI", errors);
    if (report && !cx->exception) parsed &= zl_reference_assign(cx, report, zl_retain(zl_array_value(errors)));
    zl_array_release(cx, errors);
    if (!parsed) zl_uri_release(cx, url);
    return parsed;
}

//@ static function Uri\WhatWg\Url::parse(string $uri, ?Uri\WhatWg\Url $baseUrl = null, &$errors = null): ?static
static zl_object *url_parse(zl_context *cx, zl_string *text, zl_object *base, zl_reference *errors) {
    zl_uri url = {0};
    return parse(cx, &url, text, base, errors, false) ? zl_uri_object(cx, ZL_CLASS(cx, Uri_WhatWg_Url), &url) : NULL;
}

//@ function Uri\WhatWg\Url::__construct(string $uri, ?Uri\WhatWg\Url $baseUrl = null, &$softErrors = null)
static void url_construct(zl_context *cx, zl_object *self, zl_string *text, zl_object *base, zl_reference *errors) {
    zl_uri url = {0};
    if (parse(cx, &url, text, base, errors, true)) zl_uri_initialize(cx, self, &url);
}

//@ function Uri\WhatWg\Url::resolve(string $uri, &$softErrors = null): static
static zl_object *url_resolve(zl_context *cx, zl_object *self, zl_string *text, zl_reference *errors) {
    zl_uri url = {0};
    return parse(cx, &url, text, self, errors, true) ? zl_uri_object(cx, self->class, &url) : NULL;
}

//@ function Uri\WhatWg\Url::__unserialize(array $data): void
static void url_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_uri url = {0};
    zl_string *text = zl_uri_serialized_text(data);
    text &&parse(cx, &url, text, NULL, NULL, false) ? zl_uri_initialize(cx, self, &url) : zl_uri_refuse_data(cx, self);
}

//@ function Uri\WhatWg\Url::getUnicodeHost(): ?string
static zl_string *url_unicode_host(zl_context *cx, zl_object *self) {
    return zl_whatwg_unicode_host(cx, zl_uri_of(self));
}

//@ function Uri\WhatWg\Url::toUnicodeString(): string
static zl_string *url_to_unicode_string(zl_context *cx, zl_object *self) {
    zl_uri url = *zl_uri_of(self);
    url.parts[ZL_URI_HOST] = url_unicode_host(cx, self);
    zl_string *text = zl_uri_text(cx, &url, true);
    zl_string_release(cx, url.parts[ZL_URI_HOST]);
    return text;
}

//@ function Uri\WhatWg\Url::equals(Uri\WhatWg\Url $url,
//@     Uri\UriComparisonMode $comparisonMode = Uri\UriComparisonMode::ExcludeFragment): bool
static bool url_equals(zl_context *cx, zl_object *self, zl_object *other, zl_object *mode) {
    return zl_uri_equals(cx, zl_uri_of(self), zl_uri_of(other), mode);
}

static zl_object *with(zl_context *cx, zl_object *self, zl_uri_part part, const zl_string *text, const char *name) {
    zl_uri url = {0};
    zl_array *errors = zl_empty_array();
    zl_uri_copy(cx, &url, zl_uri_of(self), ZL_URI_SCHEME, ZL_URI_FRAGMENT);
    bool parsed =
        url.parts[ZL_URI_PATH] && zl_whatwg_parse(cx, &url, text ? text : zl_empty_string(), NULL, part, &errors);
    if (!parsed) refuse(cx, name, errors);
    if (!parsed) zl_uri_release(cx, &url);
    zl_array_release(cx, errors);
    return parsed ? zl_uri_object(cx, self->class, &url) : NULL;
}

//@ function Uri\WhatWg\Url::withPort(?int $port): static
static zl_object *url_with_port(zl_context *cx, zl_object *self, zl_optional_int port) {
    zl_string *text = port.present ? zl_string_from_int(cx, port.value) : NULL;
    zl_object *changed = with(cx, self, ZL_URI_PORT, text, "port");
    zl_string_release(cx, text);
    return changed;
}

//@ function Uri\WhatWg\Url::withScheme(string $scheme): static
static zl_object *url_with_scheme(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_SCHEME, text, "scheme");
}

//@ function Uri\WhatWg\Url::withUsername(?string $username): static
static zl_object *url_with_username(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_USER, text, "username");
}

//@ function Uri\WhatWg\Url::withPassword(#[SensitiveParameter] ?string $password): static
static zl_object *url_with_password(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_PASSWORD, text, "password");
}

//@ function Uri\WhatWg\Url::withHost(?string $host): static
static zl_object *url_with_host(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_HOST, text, "host");
}

//@ function Uri\WhatWg\Url::withPath(string $path): static
static zl_object *url_with_path(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_PATH, text, "path");
}

//@ function Uri\WhatWg\Url::withQuery(?string $query): static
static zl_object *url_with_query(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_QUERY, text, "query");
}

//@ function Uri\WhatWg\Url::withFragment(?string $fragment): static
static zl_object *url_with_fragment(zl_context *cx, zl_object *self, zl_string *text) {
    return with(cx, self, ZL_URI_FRAGMENT, text, "fragment");
}
