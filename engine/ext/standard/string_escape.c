// Backslashes, line breaks and Latin-1.
#include "base/utf8.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

ZL_INLINE zl_vector mark_quotes(zl_vector bytes, const void *data) {
    return (bytes == '\'') | (bytes == '"') | (bytes == '\\') | (bytes == 0);
}

ZL_INLINE char *add_slash(char *out, const char **at, const char *end, const void *data) {
    char byte = *(*at)++;
    *out++ = '\\';
    *out++ = byte ? byte : '0';
    return out;
}

//@ pure function addslashes(string $string): string
zl_string *zl_add_slashes(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, mark_quotes, NULL, 2, add_slash);
}

ZL_INLINE char *strip_slash(char *out, const char **at, const char *end, const void *data) {
    if (++*at == end) return out;
    char byte = *(*at)++;
    *out++ = byte == '0' ? '\0' : byte;
    return out;
}

//@ pure function stripslashes(string $string): string
static zl_string *fn_stripslashes(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, zl_mark_byte, "\\", 1, strip_slash);
}

ZL_INLINE zl_vector mark_meta(zl_vector bytes, const void *data) {
    return zl_vector_between(bytes, '(', '+') | zl_vector_between(bytes, '[', '^') | (bytes == '.') | (bytes == '?') |
           (bytes == '$');
}

//@ pure function quotemeta(string $string): string
static zl_string *fn_quotemeta(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, mark_meta, NULL, 2, add_slash);
}

static const char control_letters[] = "abtnvfr"; // For the bytes from \a on.

ZL_INLINE char *add_c_slash(char *out, const char **at, const char *end, const void *data) {
    unsigned char byte = (unsigned char)*(*at)++;
    *out++ = '\\';
    if (byte >= ' ' && byte <= '~') {
        *out++ = (char)byte;
    } else if (byte >= '\a' && byte <= '\r') {
        *out++ = control_letters[byte - '\a'];
    } else {
        for (int shift = 6; shift >= 0; shift -= 3)
            *out++ = (char)('0' + (byte >> shift & 7));
    }
    return out;
}

ZL_INLINE zl_vector mark_members(zl_vector bytes, const void *data) {
    const zl_byte_set *set = data;
    for (size_t i = 0; i < ZL_VECTOR_SIZE; i++)
        bytes[i] = -set->has[bytes[i]];
    return bytes;
}

//@ pure function addcslashes(string $string, string $characters): string
static zl_string *fn_addcslashes(zl_context *cx, zl_string *string, zl_string *list) {
    if (string->length == 0) return zl_empty_string();
    if (list->length <= 12 && !memchr(list->bytes, '.', list->length)) {
        return zl_string_escape(cx, string, zl_mark_listed, list, 4, add_c_slash);
    }
    zl_byte_set set;
    zl_byte_set_parse(cx, &set, list);
    return zl_string_escape(cx, string, mark_members, &set, 4, add_c_slash);
}

static char read_code(const char **at, const char *end, unsigned base, int digits) {
    unsigned code = 0;
    for (; digits > 0 && *at < end && zl_digit_value(**at) < base; digits--)
        code = code * base + zl_digit_value(*(*at)++);
    return (char)code;
}

static char *strip_c_escape(char *out, const char **at, const char *end, const void *data) {
    const char *letter;
    if (++*at == end) {
        *out = '\\';
    } else if (zl_digit_value(**at) < 8) {
        *out = read_code(at, end, 8, 3);
    } else if (**at == 'x' && zl_digit_value((*at)[1]) < 16) {
        ++*at;
        *out = read_code(at, end, 16, 2);
    } else {
        letter = memchr(control_letters, **at, sizeof control_letters - 1);
        *out = letter ? (char)('\a' + (letter - control_letters)) : **at;
        ++*at;
    }
    return out + 1;
}

//@ pure function stripcslashes(string $string): string
static zl_string *fn_stripcslashes(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, zl_mark_byte, "\\", 1, strip_c_escape);
}

ZL_INLINE zl_vector mark_line_ends(zl_vector bytes, const void *data) {
    return (bytes == '\n') | (bytes == '\r');
}

ZL_INLINE char *add_line_tag(char *out, const char **at, const char *end, const void *data) {
    const zl_string *tag = data;
    out = zl_append(out, tag->bytes, tag->length);
    char first = *out++ = *(*at)++;
    if (**at == ('\r' ^ '\n' ^ first)) *out++ = *(*at)++;
    return out;
}

//@ pure function nl2br(string $string, bool $use_xhtml = true): string
static zl_string *fn_nl2br(zl_context *cx, zl_string *string, bool xhtml) {
    return zl_string_escape(cx, string, mark_line_ends, xhtml ? ZL_STR("<br />") : ZL_STR("<br>"), 8, add_line_tag);
}

ZL_INLINE char *widen(char *out, const char **at, const char *end, const void *data) {
    return zl_utf8_write(out, (unsigned char)*(*at)++);
}

//@ #[Deprecated(since: '8.2', message: 'visit the php.net documentation for various alternatives')]
//@     function utf8_encode(string $string): string
static zl_string *fn_utf8_encode(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, zl_mark_non_ascii, NULL, 2, widen);
}

uint32_t zl_read_html_utf8(const char **at, const char *end) {
    const char *start = *at;
    uint32_t character = zl_utf8_read(at, end);
    if (ZL_LIKELY(character != ZL_BAD_CHARACTER)) return character;
    unsigned char lead = (unsigned char)*start;
    size_t length = lead < 0xC2 || lead > 0xF4 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (*at = start + 1; *at < end && (size_t)(*at - start) < length; ++*at) {
        unsigned char byte = (unsigned char)**at;
        if (byte < 0x80 || (byte >= 0xC2 && byte <= 0xF4)) break;
    }
    return ZL_BAD_CHARACTER;
}

ZL_INLINE char *narrow(char *out, const char **at, const char *end, const void *data) {
    uint32_t character = zl_read_html_utf8(at, end);
    *out = character > 0xFF ? '?' : (char)character;
    return out + 1;
}

//@ #[Deprecated(since: '8.2', message: 'visit the php.net documentation for various alternatives')]
//@     function utf8_decode(string $string): string
static zl_string *fn_utf8_decode(zl_context *cx, zl_string *string) {
    return zl_string_escape(cx, string, zl_mark_non_ascii, NULL, 1, narrow);
}
