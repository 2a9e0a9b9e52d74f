// The string.*, consumed, dechunk and convert.iconv.* filters.
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"

#include <errno.h>
#include <iconv.h>

typedef char (*byte_mapping)(char byte);

static char rotate_letter(char byte) {
    return zl_is_letter(byte) ? (char)(zl_lower(byte) < 'n' ? byte + 13 : byte - 13) : byte;
}

static zl_filter_status map_bytes(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                  int flags) {
    byte_mapping map = *ZL_STREAM_DATA(byte_mapping, filter);
    char *out = zl_buffer_reserve(cx, output, input->length);
    for (size_t i = 0; i < input->length; i++)
        out[i] = map(input->bytes[i]);
    output->length += input->length;
    return ZL_FILTER_PASSED;
}

zl_stream_filter *zl_create_string_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(byte_mapping), map_bytes};
    zl_stream_filter *filter = zl_filter_new(cx, &type);
    byte_mapping map = zl_string_is(name, "string.toupper") ? zl_upper : zl_lower;
    *ZL_STREAM_DATA(byte_mapping, filter) = zl_string_is(name, "string.rot13") ? rotate_letter : map;
    return filter;
}

typedef struct tally {
    int64_t end; // Of what has passed, in the stream.
    bool started;
} tally;

static zl_filter_status count_bytes(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                    int flags) {
    tally *count = ZL_STREAM_DATA(tally, filter);
    zl_stream *stream = filter->stream;
    if (!count->started && stream) *count = (tally){stream->position, true};
    zl_buffer_add_string(cx, output, input);
    if (flags & ZL_FILTER_CLOSE && stream && !filter->writes) zl_stream_seek(cx, stream, count->end, SEEK_SET);
    count->end += (int64_t)input->length;
    return ZL_FILTER_PASSED;
}

zl_stream_filter *zl_create_consumed_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(tally), count_bytes};
    return zl_filter_new(cx, &type);
}

typedef struct dechunker {
    enum { SIZE_START, SIZE, EXTENSION, SIZE_FEED, BODY, BODY_RETURN, BODY_FEED, TRAILER, NOT_CHUNKED } place;
    size_t size;
} dechunker;

// Whether the byte was part of the framing.
static bool read_framing(dechunker *state, char byte) {
    unsigned digit = zl_digit_value(byte);
    switch (state->place) {
    case SIZE_START:
    case SIZE:
        if (digit < 16 && state->size <= SIZE_MAX >> 4) {
            *state = (dechunker){SIZE, state->size * 16 + digit};
            return true;
        }
        state->place = state->place == SIZE && digit >= 16 ? EXTENSION : NOT_CHUNKED;
        return false;
    case EXTENSION:
        if (byte == '\r' || byte == '\n') state->place = SIZE_FEED;
        return byte != '\n';
    case SIZE_FEED: state->place = byte != '\n' ? NOT_CHUNKED : state->size ? BODY : TRAILER; return byte == '\n';
    case BODY_RETURN: state->place = BODY_FEED; return byte == '\r';
    case BODY_FEED: state->place = byte == '\n' ? SIZE_START : NOT_CHUNKED; return byte == '\n';
    default: return true;
    }
}

static zl_filter_status dechunk(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                int flags) {
    dechunker *state = ZL_STREAM_DATA(dechunker, filter);
    for (const char *at = input->bytes, *end = zl_string_end(input); at < end;) {
        if (state->place != BODY && state->place != NOT_CHUNKED) {
            at += read_framing(state, *at);
            continue;
        }
        size_t length = zl_min_size((size_t)(end - at), state->place == BODY ? state->size : SIZE_MAX);
        zl_buffer_add(cx, output, at, length);
        at += length;
        if (state->place == BODY && (state->size -= length) == 0) state->place = BODY_RETURN;
    }
    return ZL_FILTER_PASSED;
}

zl_stream_filter *zl_create_dechunk_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(dechunker), dechunk};
    return zl_filter_new(cx, &type);
}

enum { CHARSET_NAME_SIZE = 64 };

typedef struct recoder {
    iconv_t converter;
    zl_cleanup cleanup;
    zl_buffer pending; // The start of a character.
    char from[CHARSET_NAME_SIZE];
    char to[CHARSET_NAME_SIZE];
} recoder;

// A NULL `at` ends the text. Gives 0 or errno.
static int recode(zl_context *cx, recoder *state, char **at, size_t *length, zl_buffer *output) {
    size_t result;
    do {
        size_t size = (at ? *length : 0) + 64;
        char *out = zl_buffer_reserve(cx, output, size);
        result = iconv(state->converter, at, length, &out, &size);
        output->length = (size_t)(out - output->bytes);
    } while (result == (size_t)-1 && errno == E2BIG);
    return result == (size_t)-1 ? errno : 0;
}

static zl_filter_status run_recoder(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                    int flags) {
    recoder *state = ZL_STREAM_DATA(recoder, filter);
    zl_buffer_add_string(cx, &state->pending, input);
    char *at = state->pending.bytes;
    int error = recode(cx, state, &at, &state->pending.length, output);
    memmove(state->pending.bytes, at, state->pending.length);
    if (!error && flags) error = recode(cx, state, NULL, NULL, output);
    if (error == EILSEQ || (error && flags & ZL_FILTER_CLOSE)) {
        state->pending.length = 0;
        zl_warn(cx, "iconv stream filter (\"%s\"=>\"%s\"): invalid multibyte sequence", state->from, state->to);
        return ZL_FILTER_FAILED;
    }
    return output->length ? ZL_FILTER_PASSED : ZL_FILTER_HUNGRY;
}

static void release_recoder(zl_context *cx, zl_stream_filter *filter) {
    zl_cleanup_run(&ZL_STREAM_DATA(recoder, filter)->cleanup);
    zl_buffer_free(cx, &ZL_STREAM_DATA(recoder, filter)->pending);
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

zl_stream_filter *zl_create_iconv_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(recoder), run_recoder, release_recoder};
    const char *from = name->bytes + strlen("convert.iconv.");
    size_t length = strcspn(from, "/.");
    if (!from[length] || length >= CHARSET_NAME_SIZE || strlen(from + length + 1) >= CHARSET_NAME_SIZE) return NULL;
    zl_stream_filter *filter = zl_filter_new(cx, &type);
    recoder *state = ZL_STREAM_DATA(recoder, filter);
    memcpy(state->from, from, length);
    strcpy(state->to, from + length + 1);
    state->converter = iconv_open(state->to, state->from);
    if (state->converter == (iconv_t)-1) {
        zl_filter_release(cx, filter);
        return NULL;
    }
    zl_cleanup_register(cx, &state->cleanup, close_converter, state->converter);
    return filter;
}
