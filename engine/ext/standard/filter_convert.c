// The convert.base64-* and convert.quoted-printable-* filters.
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"

#include <strings.h>

typedef struct converter converter;

// Converts as much as can be decided, and gives where it stopped; NULL for bad input.
typedef const char *(*conversion)(zl_context *cx, converter *state, const char *at, const char *end, bool is_last,
                                  zl_buffer *output);

struct converter {
    conversion convert;
    zl_string *name;
    zl_string *line_break; // May be NULL.
    zl_buffer pending;
    size_t line_length; // 0 for no limit.
    size_t column;
    bool binary;
    bool encodes_first;
    bool padded;
};

static void make_room_on_line(zl_context *cx, converter *state, size_t width, const char *mark, zl_buffer *output) {
    if (state->line_length && state->column + width + strlen(mark) > state->line_length) {
        zl_buffer_add_text(cx, output, mark);
        zl_buffer_add_string(cx, output, state->line_break);
        state->column = 0;
    }
}

static const char *encode_base64(zl_context *cx, converter *state, const char *at, const char *end, bool is_last,
                                 zl_buffer *output) {
    if (!is_last) end -= (end - at) % 3;
    zl_string *text = zl_base64_encode(cx, at, (size_t)(end - at));
    size_t step = state->line_length ? 4 : text->length;
    for (size_t i = 0; i < text->length; i += step) {
        make_room_on_line(cx, state, step, "", output);
        zl_buffer_add(cx, output, text->bytes + i, step);
        state->column += step;
    }
    zl_string_release(cx, text);
    return end;
}

static bool is_base64_digit(char byte) {
    return zl_is_letter(byte) || zl_is_digit(byte) || byte == '+' || byte == '/';
}

static const char *decode_base64(zl_context *cx, converter *state, const char *at, const char *end, bool is_last,
                                 zl_buffer *output) {
    size_t digits = 0;
    const char *whole = at; // The end of the last complete group.
    for (const char *next = at; next < end; next++) {
        if (*next == '=' && !state->padded && digits % 4 < 2) return NULL;
        if (*next == '=') state->padded = true;
        if (is_base64_digit(*next) && state->padded) return NULL;
        digits += is_base64_digit(*next);
        if (digits % 4 == 0 || state->padded || is_last) whole = next + 1;
    }
    zl_string *bytes = zl_base64_decode(cx, at, (size_t)(whole - at), false);
    if (!bytes) return NULL;
    zl_buffer_add_string(cx, output, bytes);
    zl_string_release(cx, bytes);
    return whole;
}

typedef enum match { DIFFERS, MATCHES, TOO_SHORT } match;

static match match_break(const zl_string *line_break, const char *at, const char *end) {
    if (!line_break || !line_break->length) return DIFFERS;
    size_t length = zl_min_size(line_break->length, (size_t)(end - at));
    if (memcmp(at, line_break->bytes, length) != 0) return DIFFERS;
    return length == line_break->length ? MATCHES : TOO_SHORT;
}

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

static void add_quoted(zl_context *cx, converter *state, char byte, bool escapes, zl_buffer *output) {
    if (!escapes) make_room_on_line(cx, state, 1, "=", output);
    if (escapes || (state->encodes_first && state->column == 0)) {
        char escape[3];
        zl_write_hex_escape(escape, '=', byte);
        make_room_on_line(cx, state, 3, "=", output);
        zl_buffer_add(cx, output, escape, 3);
        state->column += 3;
    } else {
        zl_buffer_add_byte(cx, output, byte);
        state->column++;
    }
}

static const char *encode_quoted(zl_context *cx, converter *state, const char *at, const char *end, bool is_last,
                                 zl_buffer *output) {
    const zl_string *line_break = state->binary ? NULL : state->line_break;
    while (at < end) {
        // Blanks are escaped at the end of a line, where they could be lost.
        const char *after = state->binary ? at : skip_blanks(at, end);
        match line_end = match_break(line_break, after, end);
        if (line_end == TOO_SHORT && !is_last) break;
        if (after > at) {
            for (; at < after; at++)
                add_quoted(cx, state, *at, line_end == MATCHES, output);
        } else if (line_end == MATCHES) {
            zl_buffer_add_string(cx, output, line_break);
            state->column = 0;
            at += line_break->length;
        } else {
            add_quoted(cx, state, *at, *at <= ' ' || *at > '~' || *at == '=', output);
            at++;
        }
    }
    return at;
}

static const char *decode_quoted(zl_context *cx, converter *state, const char *at, const char *end, bool is_last,
                                 zl_buffer *output) {
    for (const char *equals; (equals = memchr(at, '=', (size_t)(end - at)));) {
        zl_buffer_add(cx, output, at, (size_t)(equals - at));
        int byte = zl_hex_pair(equals + 1, end);
        if (byte >= 0) {
            zl_buffer_add_byte(cx, output, (char)byte);
            at = equals + 3;
            continue;
        }
        at = skip_blanks(equals + 1, end);
        const zl_string *line_break = state->line_break ? state->line_break : ZL_STR("\r\n");
        match soft_break = match_break(line_break, at, end);
        if (soft_break == MATCHES) {
            at += line_break->length;
        } else if (!is_last && (soft_break == TOO_SHORT || (end - equals == 2 && zl_digit_value(equals[1]) < 16))) {
            return equals;
        } else if (!state->line_break && at < end && (*at == '\r' || *at == '\n')) {
            at++;
        } else {
            return NULL;
        }
    }
    zl_buffer_add(cx, output, at, (size_t)(end - at));
    return end;
}

static zl_filter_status run_converter(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                      int flags) {
    converter *state = ZL_STREAM_DATA(converter, filter);
    zl_buffer *pending = &state->pending;
    zl_buffer_add_string(cx, pending, input);
    const char *end = pending->bytes + pending->length;
    const char *rest = state->convert(cx, state, pending->bytes, end, flags & ZL_FILTER_CLOSE, output);
    pending->length = rest ? (size_t)(end - rest) : 0;
    if (!rest) {
        zl_warn(cx, "Stream filter (%s): invalid byte sequence", state->name->bytes);
        return ZL_FILTER_FAILED;
    }
    memmove(pending->bytes, rest, pending->length);
    return output->length ? ZL_FILTER_PASSED : ZL_FILTER_HUNGRY;
}

static void release_converter(zl_context *cx, zl_stream_filter *filter) {
    converter *state = ZL_STREAM_DATA(converter, filter);
    zl_string_release(cx, state->name);
    zl_string_release(cx, state->line_break);
    zl_buffer_free(cx, &state->pending);
}

static zl_value option(const zl_array *options, zl_string *name) {
    const zl_value *value = zl_array_find(options, name);
    return value ? *value : zl_null();
}

static void read_options(zl_context *cx, converter *state, const zl_array *options) {
    const zl_value *line_break = zl_array_find(options, ZL_STR("line-break-chars"));
    int64_t length = zl_to_int(cx, option(options, ZL_STR("line-length")));
    state->binary = zl_to_bool(cx, option(options, ZL_STR("binary")));
    state->encodes_first = zl_to_bool(cx, option(options, ZL_STR("force-encode-first")));
    if (length >= 4) state->line_length = (size_t)length;
    if (state->line_length) state->line_break = ZL_STR("\r\n");
    if (line_break && (state->line_length || state->convert == decode_quoted)) {
        state->line_break = zl_to_string(cx, *line_break);
    }
}

zl_stream_filter *zl_create_convert_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(converter), run_converter, release_converter};
    static const struct {
        const char *name;
        conversion convert;
    } conversions[] = {
        {"convert.base64-encode", encode_base64},
        {"convert.base64-decode", decode_base64},
        {"convert.quoted-printable-encode", encode_quoted},
        {"convert.quoted-printable-decode", decode_quoted},
    };
    if (zl_is_defined(parameters) && !zl_is(parameters, ZL_ARRAY)) {
        zl_warn(cx, "Stream filter (%s): invalid filter parameter", name->bytes);
        return NULL;
    }
    for (size_t i = 0; i < ZL_COUNT_OF(conversions); i++) {
        if (strcasecmp(name->bytes, conversions[i].name) != 0) continue;
        zl_stream_filter *filter = zl_filter_new(cx, &type);
        converter *state = ZL_STREAM_DATA(converter, filter);
        state->convert = conversions[i].convert;
        state->name = zl_string_retain(name);
        if (zl_is_defined(parameters)) read_options(cx, state, parameters.array);
        return filter;
    }
    return NULL;
}
