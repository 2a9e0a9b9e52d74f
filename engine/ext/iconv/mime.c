// MIME headers (RFC 2047) through iconv.
#include "ext/iconv/converter.h"

#include <errno.h>

//@ constants
enum { ICONV_MIME_DECODE_STRICT = 1, ICONV_MIME_DECODE_CONTINUE_ON_ERROR = 2 };

enum { WORD_LIMIT = 4096 };

typedef struct word_writer {
    zl_buffer out;
    iconv_t handle;
    char *in;
    size_t left;
    bool base64;
} word_writer;

// Converts as much as fits in `size` bytes, less `reserve` for the return to the first shift state.
static zl_iconv_error fill_word(word_writer *writer, char *word, size_t size, size_t reserve, size_t *length) {
    char *at = word;
    size_t room = size - reserve;
    iconv(writer->handle, NULL, NULL, NULL, NULL);
    if (iconv(writer->handle, &writer->in, &writer->left, &at, &room) == (size_t)-1 && errno != E2BIG) {
        return zl_iconv_error_of(errno);
    }
    room += reserve;
    bool closed = iconv(writer->handle, NULL, NULL, &at, &room) != (size_t)-1;
    *length = closed ? (size_t)(at - word) : SIZE_MAX;
    return ZL_ICONV_OK;
}

static bool is_plain_in_q(char byte) {
    return byte > ' ' && byte <= '~' && byte != '=' && byte != '?' && byte != '_';
}

static void add_encoded(zl_context *cx, word_writer *writer, const char *word, size_t length) {
    zl_string *encoded = writer->base64 ? zl_base64_encode(cx, word, length) : zl_empty_string();
    zl_buffer_add_string(cx, &writer->out, encoded);
    zl_string_release(cx, encoded);
    for (size_t i = 0; !writer->base64 && i < length; i++)
        zl_buffer_format(cx, &writer->out, is_plain_in_q(word[i]) ? "%c" : "=%02X", (unsigned char)word[i]);
}

// Adds the text of one encoded word, of at most `width` characters.
static zl_iconv_error add_word(zl_context *cx, word_writer *writer, size_t width) {
    char word[WORD_LIMIT], *in = writer->in;
    size_t left = writer->left, start = writer->out.length, length;
    size_t size = zl_min_size(writer->base64 ? width / 4 * 3 : width + 2, sizeof word),
           reserve = writer->base64 ? 4 : 0;
    while (size > reserve) {
        zl_iconv_error error = fill_word(writer, word, size, reserve, &length);
        if (error || (left && writer->left == left)) return error ? error : ZL_ICONV_TOO_BIG;
        if (length != SIZE_MAX) add_encoded(cx, writer, word, length);
        size_t written = writer->out.length - start;
        if (length != SIZE_MAX && written <= width) return ZL_ICONV_OK;
        if (length == SIZE_MAX) reserve += 4;
        if (length != SIZE_MAX) size -= zl_min_size(size, (written - width + 2) / 3);
        writer->in = in;
        writer->left = left;
        writer->out.length = start;
    }
    return ZL_ICONV_TOO_BIG;
}

static zl_iconv_error add_words(zl_context *cx, word_writer *writer, const char *charset, size_t line_limit,
                                const zl_string *newline) {
    size_t frame = strlen("=?") + strlen("?B?") + strlen("?=") + strlen(charset), column = writer->out.length;
    if (column >= line_limit || frame + 5 >= line_limit) return ZL_ICONV_TOO_BIG;
    for (bool first = true; first || writer->left; first = false) {
        if (!first || column + frame + 6 + writer->base64 + newline->length > line_limit) {
            zl_buffer_add_string(cx, &writer->out, newline);
            zl_buffer_add_byte(cx, &writer->out, ' ');
            column = 1;
        }
        zl_buffer_format(cx, &writer->out, "=?%s?%c?", charset, writer->base64 ? 'B' : 'Q');
        zl_iconv_error error = add_word(cx, writer, line_limit - column - frame);
        if (error) return error;
        zl_buffer_add_text(cx, &writer->out, "?=");
    }
    return ZL_ICONV_OK;
}

static zl_string *text_option(const zl_array *options, zl_string *name) {
    const zl_value *value = zl_array_find(options, name);
    return value && zl_is(*value, ZL_STRING) && value->string->length ? value->string : NULL;
}

//@ function iconv_mime_encode(string $field_name, string $field_value, array $options = []): string|false
static zl_string *fn_iconv_mime_encode(zl_context *cx, zl_string *name, zl_string *text, zl_array *options) {
    const zl_value *limit = zl_array_find(options, ZL_STR("line-length"));
    const zl_value *line_break = zl_array_find(options, ZL_STR("line-break-chars"));
    size_t line_limit = limit ? (uint32_t)zl_to_int(cx, *limit) : 76;
    zl_string *newline = line_break ? zl_to_string(cx, zl_deref(*line_break)) : ZL_STR("\r\n"), *result = NULL;
    const zl_string *scheme = text_option(options, ZL_STR("scheme"));
    const char *from = zl_iconv_charset(cx, text_option(options, ZL_STR("input-charset")));
    const char *to = from ? zl_iconv_charset(cx, text_option(options, ZL_STR("output-charset"))) : NULL;
    word_writer writer = {
        .in = text->bytes, .left = text->length, .base64 = !scheme || zl_upper(scheme->bytes[0]) != 'Q'};
    if (to) {
        zl_iconv_add(cx, &writer.out, name->bytes, name->length, "ASCII", from);
        zl_buffer_add_text(cx, &writer.out, ": ");
        writer.handle = zl_iconv_open(cx, to, from);
        zl_iconv_error error = writer.handle ? add_words(cx, &writer, to, line_limit, newline) : ZL_ICONV_WRONG_CHARSET;
        if (zl_iconv_check(cx, error, to, from)) result = zl_buffer_finish(cx, &writer.out);
    }
    zl_buffer_free(cx, &writer.out);
    zl_string_release(cx, newline);
    return result;
}

typedef struct header_reader {
    zl_buffer out;
    const char *at;
    const char *end;
    const char *charset;
    int64_t mode;
} header_reader;

static zl_iconv_error add_plain(zl_context *cx, header_reader *in, const char *start, const char *stop) {
    for (; start < stop; start++) {
        const char *plain = zl_scan(start, stop, zl_mark_non_ascii, NULL);
        zl_iconv_error error = zl_iconv_add(cx, &in->out, start, (size_t)(plain - start), in->charset, "ASCII");
        if (error || (start = plain) == stop) return error;
        if (!(in->mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR)) return ZL_ICONV_ILLEGAL;
    }
    return ZL_ICONV_OK;
}

// Moves past an encoded word if it is good. One that is only not set apart, in strict mode, is no error.
static zl_iconv_error read_word(zl_context *cx, header_reader *in) {
    const char *name = in->at + 2, *mark = name + strcspn(name, "?\r\n");
    if (*mark == '\r' || *mark == '\n') return ZL_ICONV_OK; // The line ended first, so this was plain text.
    if (*mark != '?' || !mark[1] || !strchr("BbQq", mark[1]) || mark[2] != '?' || mark - name >= 80)
        return ZL_ICONV_MALFORMED;
    const char *text = mark + 3, *stop = text + strcspn(text, "?");
    if (stop[0] != '?' || stop[1] != '=') return ZL_ICONV_MALFORMED;
    if (in->mode & ICONV_MIME_DECODE_STRICT && !strchr(" \t\r\n", stop[2])) return ZL_ICONV_OK;
    zl_string *charset = zl_string_new(cx, name, strcspn(name, "*?"));
    zl_string *bytes = zl_decode_mime_word(cx, mark[1], text, stop);
    size_t length = in->out.length;
    zl_iconv_error error = zl_iconv_add(cx, &in->out, bytes->bytes, bytes->length, in->charset, charset->bytes);
    if (error) in->out.length = length;
    if (!error) in->at = stop + 2;
    zl_string_release(cx, charset);
    zl_string_release(cx, bytes);
    return error;
}

// Steps over blanks and folds. False at the end of the header.
static bool skip_space(header_reader *in, bool *folded) {
    for (*folded = false;; *folded = true) {
        in->at += strspn(in->at, " \t");
        size_t ending = *in->at == '\n' ? 1 : in->at[0] == '\r' && in->at[1] == '\n' ? 2 : 0;
        if (!ending) return in->at < in->end;
        in->at += ending;
        if (*in->at != ' ' && *in->at != '\t') return false;
    }
}

static bool starts_word(const char *at) {
    return at[0] == '=' && at[1] == '?';
}

// Reads one header, with its line ending.
static zl_iconv_error read_header(zl_context *cx, header_reader *in) {
    bool after_word = false, folded;
    for (const char *space = in->at; skip_space(in, &folded); space = in->at) {
        const char *start = in->at;
        zl_iconv_error error = ZL_ICONV_OK;
        if (!after_word || !starts_word(start)) {
            const char *blank = " ";
            error = folded ? add_plain(cx, in, blank, blank + 1) : add_plain(cx, in, space, start);
        }
        if (!error && starts_word(start)) error = read_word(cx, in);
        if (error && !(in->mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR)) return error;
        if ((after_word = in->at > start)) continue;
        bool strict = in->mode & ICONV_MIME_DECODE_STRICT;
        do {
            in->at++;
        } while (in->at < in->end && !zl_is_white_space(*in->at) && (strict || !starts_word(in->at)));
        if ((error = add_plain(cx, in, start, in->at))) return error;
    }
    return ZL_ICONV_OK;
}

static zl_string *next_header(zl_context *cx, header_reader *in) {
    zl_iconv_error error = zl_iconv_open(cx, in->charset, "ASCII") ? read_header(cx, in) : ZL_ICONV_WRONG_CHARSET;
    if (zl_iconv_check(cx, error, in->charset, "???")) return zl_buffer_finish(cx, &in->out);
    zl_buffer_free(cx, &in->out);
    return NULL;
}

//@ function iconv_mime_decode(string $string, int $mode = 0, ?string $encoding = null): string|false
static zl_string *fn_iconv_mime_decode(zl_context *cx, zl_string *text, int64_t mode, zl_string *charset) {
    header_reader in = {{0}, text->bytes, zl_string_end(text), zl_iconv_charset(cx, charset), mode};
    return in.charset ? next_header(cx, &in) : NULL;
}

// A name that comes again gets a list of values.
static void add_header(zl_context *cx, zl_array *headers, const zl_string *line) {
    const char *colon = memchr(line->bytes, ':', line->length);
    if (!colon) return;
    const char *start = colon + 1 + strspn(colon + 1, " \t");
    zl_string *name = zl_string_new(cx, line->bytes, (size_t)(colon - line->bytes));
    zl_value value = zl_text_value(cx, start, (size_t)(zl_string_end(line) - start));
    zl_value *slot = zl_array_slot(cx, headers, zl_key_of(name));
    if (zl_is(*slot, ZL_STRING)) zl_replace(cx, slot, zl_array_value(zl_array_from_values(cx, slot, 1)));
    if (zl_is(*slot, ZL_ARRAY)) zl_array_push(cx, slot->array, value);
    if (zl_is(*slot, ZL_NULL)) *slot = value;
    zl_string_release(cx, name);
}

//@ function iconv_mime_decode_headers(string $headers, int $mode = 0, ?string $encoding = null): array|false
static zl_array *fn_iconv_mime_decode_headers(zl_context *cx, zl_string *text, int64_t mode, zl_string *charset) {
    header_reader in = {{0}, text->bytes, zl_string_end(text), zl_iconv_charset(cx, charset), mode};
    if (!in.charset) return NULL;
    zl_array *headers = zl_array_new_map(cx, 8);
    for (bool more = in.at < in.end; more;) {
        zl_string *line = next_header(cx, &in);
        if (!line) {
            zl_array_release(cx, headers);
            return NULL;
        }
        add_header(cx, headers, line);
        more = line->length && in.at < in.end;
        zl_string_release(cx, line);
    }
    return headers;
}
