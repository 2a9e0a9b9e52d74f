// The filters that remove or escape characters.
#include "ext/filter/filter.h"

#include "ext/standard/html.h"
#include "ext/standard/text.h"

static bool is_stripped(unsigned char byte, int64_t flags) {
    if (byte >= 127) return flags & FILTER_FLAG_STRIP_HIGH;
    return flags & (byte < ' ' ? FILTER_FLAG_STRIP_LOW : byte == '`' ? FILTER_FLAG_STRIP_BACKTICK : 0);
}

static bool is_encoded(unsigned char byte, int64_t flags, const char *always) {
    if (byte >= 127) return flags & FILTER_FLAG_ENCODE_HIGH;
    if (byte < ' ') return flags & FILTER_FLAG_ENCODE_LOW;
    return strchr(always, byte) || (byte == '&' && flags & FILTER_FLAG_ENCODE_AMP);
}

static zl_string *strip_and_encode(zl_context *cx, const zl_string *text, int64_t flags, const char *always) {
    zl_buffer out = {0};
    for (size_t i = 0; i < text->length; i++) {
        unsigned char byte = (unsigned char)text->bytes[i];
        if (is_stripped(byte, flags)) continue;
        if (is_encoded(byte, flags, always)) {
            zl_buffer_format(cx, &out, "&#%d;", byte);
        } else {
            zl_buffer_add_byte(cx, &out, (char)byte);
        }
    }
    return zl_buffer_finish(cx, &out);
}

// Takes `text` over.
static zl_value null_if_empty(zl_context *cx, zl_string *text, int64_t flags) {
    if (text->length > 0 || !(flags & FILTER_FLAG_EMPTY_STRING_NULL)) return zl_string_value(text);
    zl_string_release(cx, text);
    return zl_null();
}

zl_value zl_sanitize_string(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_string *encoded =
        strip_and_encode(cx, text, filter->flags, filter->flags & FILTER_FLAG_NO_ENCODE_QUOTES ? "" : "'\"");
    zl_string *plain = zl_strip_tags(cx, encoded, NULL, true);
    zl_string_release(cx, encoded);
    return null_if_empty(cx, plain, filter->flags);
}

zl_value zl_sanitize_encoded(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_buffer out = {0};
    for (const char *next = text->bytes; next < zl_string_end(text); next++) {
        if (is_stripped((unsigned char)*next, filter->flags)) continue;
        bool plain = zl_digit_value(*next) < 36 || *next == '-' || *next == '.' || *next == '_';
        zl_buffer_format(cx, &out, plain ? "%c" : "%%%02X", (unsigned char)*next);
    }
    return zl_string_value(zl_buffer_finish(cx, &out));
}

zl_value zl_sanitize_special(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    return zl_string_value(strip_and_encode(cx, text, filter->flags | FILTER_FLAG_ENCODE_LOW, "'\"<>&"));
}

zl_value zl_sanitize_full_special(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    int quotes = filter->flags & FILTER_FLAG_NO_ENCODE_QUOTES ? ENT_NOQUOTES : ENT_QUOTES;
    return zl_string_value(zl_html_escape(cx, text, quotes, NULL, true, false));
}

zl_value zl_sanitize_raw(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    const int64_t changes = FILTER_FLAG_STRIP_LOW | FILTER_FLAG_STRIP_HIGH | FILTER_FLAG_STRIP_BACKTICK |
                            FILTER_FLAG_ENCODE_LOW | FILTER_FLAG_ENCODE_HIGH | FILTER_FLAG_ENCODE_AMP;
    if (text->length > 0 && filter->flags & changes)
        return zl_string_value(strip_and_encode(cx, text, filter->flags, ""));
    return null_if_empty(cx, zl_string_retain(text), filter->flags);
}

static bool is_allowed(char byte, const zl_input_filter *filter) {
    if (byte <= ' ' || byte > '~') return false;
    if (filter->id == FILTER_SANITIZE_URL) return true;
    if (filter->id == FILTER_SANITIZE_EMAIL) return !strchr("\"(),/:;<>\\", byte);
    if (zl_is_digit(byte) || byte == '+' || byte == '-') return true;
    int flag = byte == '.'             ? FILTER_FLAG_ALLOW_FRACTION
               : byte == ','           ? FILTER_FLAG_ALLOW_THOUSAND
               : zl_lower(byte) == 'e' ? FILTER_FLAG_ALLOW_SCIENTIFIC
                                       : 0;
    return filter->id == FILTER_SANITIZE_NUMBER_FLOAT && filter->flags & flag;
}

zl_value zl_sanitize_characters(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_buffer out = {0};
    for (size_t i = 0; i < text->length; i++) {
        if (is_allowed(text->bytes[i], filter)) zl_buffer_add_byte(cx, &out, text->bytes[i]);
    }
    return zl_string_value(zl_buffer_finish(cx, &out));
}

zl_value zl_sanitize_slashes(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    return zl_string_value(zl_add_slashes(cx, text));
}
