// The URL Standard's parser. Each function reads one component, from a text with its tabs and line ends removed.
#include "ext/standard/url.h"
#include "ext/uri/uri.h"

#include <arpa/inet.h>
#include <idn2.h>
#include <stdlib.h>

enum { ERROR_LIMIT = 256, NO_PORT = -1, NOT_SPECIAL = -2 };

typedef struct url_parser {
    zl_context *cx;
    zl_uri *url;
    const char *at;
    const char *end;
    zl_array *errors;
    int default_port;
    bool one_part; // A setter is running.
} url_parser;

// Gives false for a failure.
static bool report(url_parser *in, const char *type, const char *context, bool failure) {
    zl_context *cx = in->cx;
    if (!failure && in->errors->count >= ERROR_LIMIT) return true;
    zl_object *error = zl_object_new(cx, ZL_CLASS(cx, Uri_WhatWg_UrlValidationError));
    zl_string *name = zl_string_from_c(cx, type);
    error->slots[0] = zl_text_value(cx, context, strlen(context));
    error->slots[1] =
        zl_retain(zl_read_class_constant(cx, ZL_CLASS(cx, Uri_WhatWg_UrlValidationErrorType), name, NULL));
    error->slots[2] = zl_bool(failure);
    zl_array_push(cx, in->errors, zl_object_value(error));
    zl_string_release(cx, name);
    return !failure;
}

static int default_port_of(const zl_string *scheme) {
    if (zl_string_is(scheme, "http") || zl_string_is(scheme, "ws")) return 80;
    if (zl_string_is(scheme, "https") || zl_string_is(scheme, "wss")) return 443;
    return zl_string_is(scheme, "ftp") ? 21 : zl_string_is(scheme, "file") ? NO_PORT : NOT_SPECIAL;
}

static bool is_special(const url_parser *in) {
    return in->default_port != NOT_SPECIAL;
}

static bool is_file(const url_parser *in) {
    return in->default_port == NO_PORT;
}

static bool is_slash(const url_parser *in, char byte) {
    return byte == '/' || (byte == '\\' && is_special(in));
}

static bool take_slash(url_parser *in) {
    if (!is_slash(in, *in->at)) return false;
    if (*in->at == '\\') report(in, "InvalidReverseSoldius", in->at, false);
    return ++in->at;
}

static const char *find_any(const url_parser *in, const char *stops) {
    const char *at = in->at;
    while (at < in->end && !(*at && strchr(stops, *at)))
        at++;
    return at;
}

// Moves to `stop`, escaping controls, what is not ASCII, and the listed bytes.
static zl_string *take_encoded(url_parser *in, const char *stop, const char *listed, bool checks) {
    zl_buffer out = {0};
    for (; in->at < stop; in->at++) {
        unsigned char byte = (unsigned char)*in->at;
        bool invalid =
            byte == '%' ? zl_hex_pair(in->at + 1, stop) < 0 : byte <= ' ' || strchr("\"#<>[\\]^`{|}\x7F", byte);
        if (invalid && checks) report(in, "InvalidUrlUnit", in->at, false);
        zl_buffer_format(in->cx, &out, byte < ' ' || byte > '~' || strchr(listed, byte) ? "%%%02X" : "%c", byte);
    }
    return zl_buffer_finish(in->cx, &out);
}

static zl_string *take_credential(url_parser *in, const char *stop) {
    return take_encoded(in, stop, " \"#<>?^`{}/:;=@[\\]|", false);
}

// Takes the two over. A URL shows a user only if it has some credentials.
static void set_credentials(url_parser *in, zl_string *user, zl_string *password) {
    zl_uri_set(in->cx, in->url, ZL_URI_USER, user->length || password->length ? user : NULL);
    zl_uri_set(in->cx, in->url, ZL_URI_PASSWORD, password->length ? password : NULL);
}

// Negative if it is no number.
static int64_t ipv4_number(const char *at, const char *end, unsigned *base) {
    *base = end - at < 2 || *at != '0' ? 10 : zl_lower(at[1]) == 'x' ? 16 : 8;
    int64_t number = at < end ? 0 : -1;
    for (at += *base == 16 ? 2 : 0; at < end && number >= 0; at++)
        number = zl_digit_value(*at) >= *base ? -1
                 : number > UINT32_MAX        ? number
                                              : number * *base + zl_digit_value(*at);
    return number;
}

static zl_string *read_ipv4(url_parser *in, const char *host, const char *end) {
    uint64_t address = 0;
    for (const char *at = host, *stop; at <= end; at = stop + 1) {
        size_t index = zl_scan_count(host, at, zl_mark_byte, ".");
        unsigned base;
        int64_t number = ipv4_number(at, stop = zl_scan(at, end, zl_mark_byte, "."), &base);
        if (index > 3 || number < 0)
            return report(in, index > 3 ? "Ipv4TooManyParts" : "Ipv4NonNumericPart", at, true), NULL;
        if (base != 10) report(in, "Ipv4NonDecimalPart", at, false);
        bool too_large = number >> (stop < end ? 8 : 32 - 8 * index);
        if (number > 255 && !report(in, "Ipv4OutOfRangePart", at, too_large)) return NULL;
        address |= (uint64_t)number << (stop < end ? 24 - 8 * index : 0);
    }
    char text[INET_ADDRSTRLEN];
    return zl_string_from_c(in->cx, inet_ntop(AF_INET, &(uint32_t){htonl((uint32_t)address)}, text, sizeof text));
}

static zl_string *read_ipv6(url_parser *in, const char *stop) {
    char text[INET6_ADDRSTRLEN] = "";
    uint16_t pieces[8];
    if (stop[-1] != ']') return report(in, "Ipv6Unclosed", in->at, true), NULL;
    if (stop - in->at - 2 < (ptrdiff_t)sizeof text) memcpy(text, in->at + 1, (size_t)(stop - in->at - 2));
    if (inet_pton(AF_INET6, text, pieces) != 1) return report(in, "Ipv6InvalidCodePoint", in->at, true), NULL;
    int gap = -1, gap_length = 1;
    for (int i = 0, run = 0; i < 8; i++) {
        run = pieces[i] ? 0 : run + 1;
        if (run > gap_length) gap = i + 1 - (gap_length = run);
    }
    zl_buffer out = {0};
    zl_buffer_add_byte(in->cx, &out, '[');
    for (int i = 0; i < 8; i += i == gap ? gap_length : 1) {
        if (i == gap) zl_buffer_add_text(in->cx, &out, i ? ":" : "::");
        if (i != gap) zl_buffer_format(in->cx, &out, i < 7 ? "%x:" : "%x", ntohs(pieces[i]));
    }
    zl_buffer_add_byte(in->cx, &out, ']');
    return zl_buffer_finish(in->cx, &out);
}

// Takes `domain` over; NULL if IDNA refuses it.
static zl_string *to_ascii(zl_context *cx, zl_string *domain) {
    zl_string *ascii = zl_string_lower(cx, domain);
    if (zl_scan(domain->bytes, zl_string_end(domain), zl_mark_non_ascii, NULL) < zl_string_end(domain)) {
        char text[IDN2_DOMAIN_MAX_LENGTH + 1] = "", *made = NULL;
        if (!zl_string_has_nul(domain) && idn2_to_ascii_8z(domain->bytes, &made, IDN2_NONTRANSITIONAL) == IDN2_OK) {
            strncat(text, made, sizeof text - 1);
        }
        idn2_free(made);
        zl_string_release(cx, ascii);
        ascii = *text ? zl_string_from_c(cx, text) : NULL;
    }
    zl_string_release(cx, domain);
    return ascii;
}

static zl_string *read_domain(url_parser *in, const char *stop) {
    zl_string *domain = to_ascii(in->cx, zl_url_decode(in->cx, in->at, (size_t)(stop - in->at), true)), *host = NULL;
    if (!domain) return report(in, "DomainToAscii", in->at, true), NULL;
    const char *start = domain->bytes, *end = zl_string_end(domain), *at = start;
    while ((unsigned char)*at > ' ' && !strchr("#/:<>?@[\\]^|%\x7F", *at))
        at++;
    const char *name_end = end - (end[-1] == '.'), *dot = memrchr(start, '.', (size_t)(name_end - start)),
               *last = dot ? dot + 1 : start;
    unsigned base;
    if (at < end) {
        report(in, "DomainInvalidCodePoint", in->at, true);
    } else if (last < name_end &&
               (last + strspn(last, "0123456789") == name_end || ipv4_number(last, name_end, &base) >= 0)) {
        if (name_end < end) report(in, "Ipv4EmptyPart", start, false);
        host = read_ipv4(in, start, name_end);
    } else {
        host = zl_string_retain(domain);
    }
    zl_string_release(in->cx, domain);
    return host;
}

static bool read_host(url_parser *in, const char *stop) {
    zl_string *host;
    if (in->at == stop) {
        host = zl_empty_string();
    } else if (*in->at == '[') {
        host = read_ipv6(in, stop);
    } else if (is_special(in)) {
        host = read_domain(in, stop);
    } else {
        const char *bad = in->at + strcspn(in->at, " #/:<>?@[\\]^|");
        if (bad < stop) return report(in, "HostInvalidCodePoint", bad, true);
        host = take_encoded(in, stop, "", true);
    }
    in->at = stop;
    zl_uri_set(in->cx, in->url, ZL_URI_HOST, host);
    if (host && is_file(in) && zl_string_is(host, "localhost"))
        zl_uri_set(in->cx, in->url, ZL_URI_HOST, zl_empty_string());
    return host;
}

static bool read_port(url_parser *in, const char *stop) {
    const char *start = in->at;
    in->at += strspn(start, "0123456789");
    if (in->at < stop) return !in->one_part && report(in, "PortInvalid", in->at, true);
    unsigned long port = in->at > start ? strtoul(start, NULL, 10) : 0;
    if (port > UINT16_MAX) return report(in, "PortOutOfRange", in->at, true);
    bool shown = in->at > start && (int)port != in->default_port;
    zl_uri_set(in->cx, in->url, ZL_URI_PORT, shown ? zl_string_from_int(in->cx, (int64_t)port) : NULL);
    return true;
}

static const char *authority_end(const url_parser *in) {
    return find_any(in, is_special(in) ? "/?#\\" : "/?#");
}

// The colon before the port, or `stop`.
static const char *host_end(const url_parser *in, const char *stop) {
    const char *from = *in->at == '[' ? zl_scan(in->at, stop, zl_mark_byte, "]") : in->at;
    return zl_scan(from, stop, zl_mark_byte, ":");
}

static bool read_authority(url_parser *in) {
    const char *stop = authority_end(in), *sign = memrchr(in->at, '@', (size_t)(stop - in->at));
    if (sign) {
        report(in, "InvalidCredentials", sign, false);
        zl_string *user = take_credential(in, zl_scan(in->at, sign, zl_mark_byte, ":"));
        in->at += in->at < sign;
        set_credentials(in, user, take_credential(in, sign));
        in->at = sign + 1;
    }
    const char *colon = host_end(in, stop);
    if (colon == in->at && (sign || colon < stop || is_special(in))) return report(in, "HostMissing", in->at, true);
    if (!read_host(in, colon)) return false;
    in->at += colon < stop;
    return read_port(in, stop);
}

static bool starts_with_drive(const char *at) {
    return zl_is_letter(at[0]) && (at[1] == ':' || at[1] == '|') && strchr("/\\?#", at[2]);
}

static void shorten(const url_parser *in, zl_buffer *path) {
    if (is_file(in) && path->length == 3 && zl_is_letter(path->bytes[1]) && path->bytes[2] == ':') return;
    while (path->length && path->bytes[--path->length] != '/')
        continue;
}

// 1 for ".", 2 for "..", with either dot possibly escaped; else 0.
static int count_dots(const char *segment) {
    int dots = 0;
    for (; dots < 3 && (*segment == '.' || zl_bytes_equal_folded(segment, "%2e", 3)); dots++)
        segment += *segment == '.' ? 1 : 3;
    return *segment || dots > 2 ? 0 : dots;
}

// Reads segments, which follow those of `inherited` but for its last. The first slash has been taken.
static void read_segments(url_parser *in, const char *inherited, bool keeps_last) {
    zl_buffer path = {0};
    zl_buffer_add_text(in->cx, &path, inherited);
    if (!keeps_last) shorten(in, &path);
    for (bool more = true; more;) {
        const char *stops = in->one_part ? "/\\" : "\\/?#";
        const char *stop = find_any(in, is_special(in) ? stops : in->one_part ? "/" : stops + 1);
        bool is_drive = is_file(in) && !path.length && starts_with_drive(in->at);
        zl_string *segment = take_encoded(in, stop, " \"#<>?^`{}", true);
        int dots = count_dots(segment->bytes);
        more = take_slash(in);
        if (dots == 2) shorten(in, &path);
        if (!dots || !more) zl_buffer_format(in->cx, &path, "/%s", dots ? "" : segment->bytes);
        if (is_drive) path.bytes[2] = ':';
        zl_string_release(in->cx, segment);
    }
    zl_uri_set(in->cx, in->url, ZL_URI_PATH, zl_buffer_finish(in->cx, &path));
}

static void read_path(url_parser *in) {
    zl_uri_set(in->cx, in->url, ZL_URI_PATH, zl_empty_string());
    if (take_slash(in) || is_special(in) || (in->one_part && (in->at < in->end || !in->url->parts[ZL_URI_HOST]))) {
        read_segments(in, "", true);
    }
}

static void read_query(url_parser *in, const char *stop) {
    zl_uri_set(in->cx, in->url, ZL_URI_QUERY, take_encoded(in, stop, is_special(in) ? " \"#<>'" : " \"#<>", true));
}

static void read_fragment(url_parser *in) {
    zl_uri_set(in->cx, in->url, ZL_URI_FRAGMENT, take_encoded(in, in->end, " \"<>`", true));
}

static bool has_opaque_path(const zl_uri *url) {
    return !url->parts[ZL_URI_HOST] && url->parts[ZL_URI_PATH]->bytes[0] != '/';
}

static bool read_after_slashes(url_parser *in) {
    for (; is_special(in) && is_slash(in, *in->at); in->at++)
        report(in, "SpecialSchemeMissingFollowingSolidus", in->at, false);
    if (!read_authority(in)) return false;
    read_path(in);
    return true;
}

static bool read_file_host(url_parser *in) {
    if (starts_with_drive(in->at)) {
        report(in, "FileInvalidWindowsDriveLetterHost", in->at, false);
    } else if (!read_host(in, authority_end(in))) {
        return false;
    }
    read_path(in);
    return true;
}

// `base` is NULL only for a file.
static bool read_relative(url_parser *in, const zl_uri *base) {
    if (is_file(in)) zl_uri_set(in->cx, in->url, ZL_URI_HOST, zl_empty_string());
    bool rooted = take_slash(in);
    if (rooted && take_slash(in)) return is_file(in) ? read_file_host(in) : read_after_slashes(in);
    if (base) zl_uri_copy(in->cx, in->url, base, ZL_URI_USER, ZL_URI_PATH);
    const char *inherited = base ? base->parts[ZL_URI_PATH]->bytes : "";
    bool has_drive = is_file(in) && starts_with_drive(in->at);
    if (base && !rooted && (in->at == in->end || *in->at == '?' || *in->at == '#')) {
        zl_uri_copy(in->cx, in->url, base, ZL_URI_QUERY, ZL_URI_QUERY);
    } else if (rooted || has_drive) {
        if (base && !rooted) report(in, "FileInvalidWindowsDriveLetter", in->at, false);
        bool keeps_drive = is_file(in) && !has_drive && *inherited && starts_with_drive(inherited + 1);
        read_segments(in, keeps_drive ? (char[]){'/', inherited[1], ':', '\0'} : "", true);
    } else {
        read_segments(in, inherited, false);
    }
    return true;
}

// NULL if the text does not start with one that ends at `terminator`.
static zl_string *take_scheme(url_parser *in, char terminator) {
    const char *stop = in->at;
    while (zl_is_letter(*stop) || (stop > in->at && *stop && strchr("0123456789+-.", *stop)))
        stop++;
    if (stop == in->at || (*stop != ':' && *stop != terminator)) return NULL;
    zl_string *written = zl_string_new(in->cx, in->at, (size_t)(stop - in->at)),
              *scheme = zl_string_lower(in->cx, written);
    zl_string_release(in->cx, written);
    in->at = stop + 1;
    return scheme;
}

static bool read_up_to_query(url_parser *in, const zl_uri *base) {
    zl_string *scheme = take_scheme(in, ':');
    if (!scheme && (!base || (has_opaque_path(base) && *in->at != '#')))
        return report(in, "MissingSchemeNonRelativeUrl", in->at, true);
    in->url->parts[ZL_URI_SCHEME] = scheme ? scheme : zl_string_retain(base->parts[ZL_URI_SCHEME]);
    in->default_port = default_port_of(in->url->parts[ZL_URI_SCHEME]);
    if (!scheme) return read_relative(in, base);
    bool has_slashes = in->at[0] == '/' && in->at[1] == '/',
         shares_scheme = base && zl_string_equals(scheme, base->parts[ZL_URI_SCHEME]);
    if (is_special(in) && !has_slashes) report(in, "SpecialSchemeMissingFollowingSolidus", in->at, false);
    if (is_file(in) || (is_special(in) && shares_scheme)) return read_relative(in, shares_scheme ? base : NULL);
    in->at += has_slashes ? 2 : 0;
    if (has_slashes || is_special(in)) return read_after_slashes(in);
    if (*in->at == '/') read_path(in);
    if (!in->url->parts[ZL_URI_PATH]) in->url->parts[ZL_URI_PATH] = take_encoded(in, find_any(in, "?#"), "", true);
    return true;
}

static bool read_whole(url_parser *in, const zl_uri *base) {
    if (!read_up_to_query(in, base)) return false;
    if (*in->at == '?' && ++in->at) read_query(in, find_any(in, "#"));
    if (*in->at == '#' && ++in->at) read_fragment(in);
    return true;
}

// A change that would make another kind of URL is ignored.
static bool change_scheme(url_parser *in) {
    zl_string *scheme = take_scheme(in, '\0'), **parts = in->url->parts;
    if (!scheme) return false;
    int port = default_port_of(scheme);
    if ((port != NOT_SPECIAL) != is_special(in) || (port == NO_PORT && (parts[ZL_URI_USER] || parts[ZL_URI_PORT])) ||
        (is_file(in) && !parts[ZL_URI_HOST]->length)) {
        zl_string_release(in->cx, scheme);
        return true;
    }
    zl_uri_set(in->cx, in->url, ZL_URI_SCHEME, scheme);
    if (parts[ZL_URI_PORT] && atoi(parts[ZL_URI_PORT]->bytes) == port) zl_uri_set(in->cx, in->url, ZL_URI_PORT, NULL);
    return true;
}

static bool change_host(url_parser *in) {
    const char *stop = authority_end(in);
    if (!is_file(in) && host_end(in, stop) < stop) return false;
    if (stop == in->at && is_special(in) && !is_file(in)) return report(in, "HostMissing", in->at, true);
    return (stop > in->at || !(in->url->parts[ZL_URI_USER] || in->url->parts[ZL_URI_PORT])) && read_host(in, stop);
}

static bool change_part(url_parser *in, zl_uri_part part) {
    zl_string **parts = in->url->parts;
    in->default_port = default_port_of(parts[ZL_URI_SCHEME]);
    bool has_server = parts[ZL_URI_HOST] && parts[ZL_URI_HOST]->length && !is_file(in);
    if (part == ZL_URI_SCHEME) return change_scheme(in);
    if (part == ZL_URI_HOST) return has_opaque_path(in->url) || change_host(in);
    if (part == ZL_URI_PORT) return !has_server || read_port(in, in->end);
    if (part == ZL_URI_PATH && !has_opaque_path(in->url)) read_path(in);
    if (part >= ZL_URI_QUERY && in->at == in->end) {
        zl_uri_set(in->cx, in->url, part, NULL);
    } else if (part >= ZL_URI_QUERY) {
        in->at += *in->at == (part == ZL_URI_QUERY ? '?' : '#');
        part == ZL_URI_QUERY ? read_query(in, in->end) : read_fragment(in);
    } else if (part <= ZL_URI_PASSWORD && has_server) {
        zl_string *given = take_credential(in, in->end), *other = parts[ZL_URI_USER + ZL_URI_PASSWORD - part];
        other = other ? zl_string_retain(other) : zl_empty_string();
        set_credentials(in, part == ZL_URI_USER ? given : other, part == ZL_URI_USER ? other : given);
    }
    return true;
}

static zl_string *clean(url_parser *in, const zl_string *text, zl_uri_part part) {
    const char *at = text->bytes, *end = zl_string_end(text);
    while (!in->one_part && at < end && (unsigned char)*at <= ' ')
        at++;
    while (!in->one_part && at < end && (unsigned char)end[-1] <= ' ')
        end--;
    zl_buffer out = {0};
    for (; at < end; at++) {
        if (part == ZL_URI_USER || part == ZL_URI_PASSWORD || (*at != '\t' && *at != '\n' && *at != '\r'))
            zl_buffer_add_byte(in->cx, &out, *at);
    }
    if (out.length < text->length) report(in, "InvalidUrlUnit", text->bytes, false);
    return zl_buffer_finish(in->cx, &out);
}

bool zl_whatwg_parse(zl_context *cx, zl_uri *url, const zl_string *text, const zl_uri *base, zl_uri_part part,
                     zl_array **errors) {
    url_parser in = {cx, url, .errors = zl_array_new(cx, 2), .one_part = part != ZL_URI_PARTS};
    zl_string *cleaned = clean(&in, text, part);
    in.at = cleaned->bytes;
    in.end = zl_string_end(cleaned);
    bool parsed = in.one_part ? change_part(&in, part) : read_whole(&in, base);
    zl_string_release(cx, cleaned);
    *errors = zl_array_new(cx, in.errors->count);
    while (in.errors->count)
        zl_array_push(cx, *errors, zl_array_pop(cx, in.errors));
    zl_array_release(cx, in.errors);
    return parsed;
}

zl_string *zl_whatwg_unicode_host(zl_context *cx, const zl_uri *url) {
    zl_string *host = url->parts[ZL_URI_HOST];
    char text[4 * IDN2_DOMAIN_MAX_LENGTH + 1] = "", *made = NULL;
    if (host && default_port_of(url->parts[ZL_URI_SCHEME]) != NOT_SPECIAL &&
        idn2_to_unicode_8z8z(host->bytes, &made, 0) == IDN2_OK) {
        strncat(text, made, sizeof text - 1);
    }
    idn2_free(made);
    return *text ? zl_string_from_c(cx, text) : host ? zl_string_retain(host) : NULL;
}
