// Compressing and decompressing strings.
#include "ext/zlib/codec.h"
#include "ext/standard/files.h"

//@ const string ZLIB_VERSION
//@ const int ZLIB_VERNUM
//@ const int ZLIB_NO_FLUSH = Z_NO_FLUSH
//@ const int ZLIB_PARTIAL_FLUSH = Z_PARTIAL_FLUSH
//@ const int ZLIB_SYNC_FLUSH = Z_SYNC_FLUSH
//@ const int ZLIB_FULL_FLUSH = Z_FULL_FLUSH
//@ const int ZLIB_BLOCK = Z_BLOCK
//@ const int ZLIB_FINISH = Z_FINISH
//@ const int ZLIB_FILTERED = Z_FILTERED
//@ const int ZLIB_HUFFMAN_ONLY = Z_HUFFMAN_ONLY
//@ const int ZLIB_RLE = Z_RLE
//@ const int ZLIB_FIXED = Z_FIXED
//@ const int ZLIB_DEFAULT_STRATEGY = Z_DEFAULT_STRATEGY
//@ const int ZLIB_OK = Z_OK
//@ const int ZLIB_STREAM_END = Z_STREAM_END
//@ const int ZLIB_NEED_DICT = Z_NEED_DICT
//@ const int ZLIB_ERRNO = Z_ERRNO
//@ const int ZLIB_STREAM_ERROR = Z_STREAM_ERROR
//@ const int ZLIB_DATA_ERROR = Z_DATA_ERROR
//@ const int ZLIB_MEM_ERROR = Z_MEM_ERROR
//@ const int ZLIB_BUF_ERROR = Z_BUF_ERROR
//@ const int ZLIB_VERSION_ERROR = Z_VERSION_ERROR

typedef struct allocation {
    size_t size;
    void *block;
} allocation;

static void take_memory(zl_context *cx, void *data) {
    allocation *wish = data;
    wish->block = zl_alloc(cx, wish->size);
}

// A fatal error may not jump over the library: it fails instead, and check_memory() jumps on.
static void *allocate(void *cx, unsigned count, unsigned size) {
    allocation wish = {(size_t)count * size};
    zl_run_guarded(cx, take_memory, &wish);
    return wish.block;
}

static void deallocate(void *cx, void *block) {
    zl_free(cx, block);
}

static int check_memory(zl_context *cx, int status) {
    if (status == Z_MEM_ERROR) zl_bail_out(cx);
    return status;
}

int zl_codec_start_deflating(zl_context *cx, zl_codec *codec, zl_deflation settings) {
    *codec = (zl_codec){{.zalloc = allocate, .zfree = deallocate, .opaque = cx}, true};
    return check_memory(cx, deflateInit2(&codec->stream, settings.level, Z_DEFLATED, settings.window, settings.memory,
                                         settings.strategy));
}

int zl_codec_start_inflating(zl_context *cx, zl_codec *codec, int window) {
    *codec = (zl_codec){{.zalloc = allocate, .zfree = deallocate, .opaque = cx}};
    return check_memory(cx, inflateInit2(&codec->stream, window));
}

void zl_codec_end(zl_codec *codec) {
    if (codec->stream.state) (codec->deflates ? deflateEnd : inflateEnd)(&codec->stream);
}

int zl_codec_run(zl_context *cx, zl_codec *codec, const char *bytes, size_t length, int flush, zl_buffer *output,
                 size_t limit) {
    enum { STEP_LIMIT = 1 << 30 };
    z_stream *stream = &codec->stream;
    const Bytef *end = (const Bytef *)bytes + length;
    stream->next_in = (const Bytef *)bytes;
    for (;;) {
        size_t rest = (size_t)(end - stream->next_in);
        size_t room =
            zl_max_size(codec->deflates ? rest / 2 : zl_min_size(rest * 3, 1 << 20), output->length / 2) + 1024;
        room = zl_min_size(zl_min_size(room, STEP_LIMIT), limit == SIZE_MAX ? limit : limit + 1 - output->length);
        stream->avail_in = (uInt)zl_min_size(rest, STEP_LIMIT);
        stream->next_out = (Bytef *)zl_buffer_reserve(cx, output, room);
        stream->avail_out = (uInt)room;
        int status =
            check_memory(cx, (codec->deflates ? deflate : inflate)(stream, rest > STEP_LIMIT ? Z_NO_FLUSH : flush));
        output->length += room - stream->avail_out;
        if (output->length > limit) return Z_MEM_ERROR;
        if ((status != Z_OK && status != Z_BUF_ERROR) || (stream->avail_out && stream->next_in == end)) return status;
    }
}

static bool check_encoding(zl_context *cx, int64_t encoding, uint32_t number) {
    if (encoding == ZLIB_ENCODING_RAW || encoding == ZLIB_ENCODING_GZIP || encoding == ZLIB_ENCODING_DEFLATE)
        return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                      "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE");
    return false;
}

static zl_string *finish(zl_context *cx, zl_buffer *output, bool succeeded, int status) {
    if (succeeded) return zl_buffer_finish(cx, output);
    zl_buffer_free(cx, output);
    zl_warn(cx, "%s", zError(status));
    return NULL;
}

static zl_string *encode(zl_context *cx, const zl_string *data, int64_t level, int64_t encoding,
                         uint32_t level_number) {
    if (level < -1 || level > 9) zl_throw_argument(cx, ZL_VALUE_ERROR, level_number, "must be between -1 and 9");
    if (cx->exception || !check_encoding(cx, encoding, level_number == 2 ? 3 : 2)) return NULL;
    zl_codec codec;
    zl_buffer output = {0};
    zl_codec_start_deflating(cx, &codec, (zl_deflation){(int)level, (int)encoding, MAX_MEM_LEVEL});
    int status = zl_codec_run(cx, &codec, data->bytes, data->length, Z_FINISH, &output, SIZE_MAX);
    zl_codec_end(&codec);
    return finish(cx, &output, status == Z_STREAM_END, status);
}

//@ function zlib_encode(string $data, int $encoding, int $level = -1): string|false
static zl_string *fn_zlib_encode(zl_context *cx, zl_string *data, int64_t encoding, int64_t level) {
    return encode(cx, data, level, encoding, 3);
}

//@ function gzdeflate(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_RAW): string|false
//@ function gzencode(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_GZIP): string|false
//@ function gzcompress(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_DEFLATE): string|false
static zl_string *fn_gzcompress(zl_context *cx, zl_string *data, int64_t level, int64_t encoding) {
    return encode(cx, data, level, encoding, 2);
}

static zl_string *decode(zl_context *cx, const zl_string *data, int64_t limit, int window) {
    if (!zl_check_at_least(cx, limit, 0, 2)) return NULL;
    zl_codec codec;
    zl_buffer output = {0};
    zl_codec_start_inflating(cx, &codec, window);
    int status =
        zl_codec_run(cx, &codec, data->bytes, data->length, Z_FINISH, &output, limit ? (size_t)limit : SIZE_MAX);
    zl_codec_end(&codec);
    if (status == Z_DATA_ERROR && window == ZL_ZLIB_ANY_HEADER) {
        zl_buffer_free(cx, &output);
        return decode(cx, data, limit, ZLIB_ENCODING_RAW);
    }
    return finish(cx, &output, status == Z_STREAM_END, status == Z_BUF_ERROR ? Z_DATA_ERROR : status);
}

//@ function zlib_decode(string $data, int $max_length = 0): string|false
static zl_string *fn_zlib_decode(zl_context *cx, zl_string *data, int64_t limit) {
    return decode(cx, data, limit, ZL_ZLIB_ANY_HEADER);
}

//@ function gzinflate(string $data, int $max_length = 0): string|false
static zl_string *fn_gzinflate(zl_context *cx, zl_string *data, int64_t limit) {
    return decode(cx, data, limit, ZLIB_ENCODING_RAW);
}

//@ function gzdecode(string $data, int $max_length = 0): string|false
static zl_string *fn_gzdecode(zl_context *cx, zl_string *data, int64_t limit) {
    return decode(cx, data, limit, ZLIB_ENCODING_GZIP);
}

//@ function gzuncompress(string $data, int $max_length = 0): string|false
static zl_string *fn_gzuncompress(zl_context *cx, zl_string *data, int64_t limit) {
    return decode(cx, data, limit, ZLIB_ENCODING_DEFLATE);
}

typedef struct increment {
    zl_codec codec;
    zl_string *dictionary; // Until inflating asks for it.
    int status;
} increment;

static void release_increment(zl_context *cx, zl_object *self) {
    increment *state = ZL_DATA(increment, self);
    zl_codec_end(&state->codec);
    zl_string_release(cx, state->dictionary);
    state->dictionary = NULL;
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct %s, use %sflate_init() instead", class->name->bytes,
             class->name->bytes[0] == 'I' ? "in" : "de");
}

static const zl_object_handlers increment_handlers = {
    .data_size = sizeof(increment), .release = release_increment, .refuse_new = refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class InflateContext handlers(increment_handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class DeflateContext handlers(increment_handlers)

static int read_number(zl_context *cx, const zl_array *options, zl_string *name, int lowest, int highest,
                       int otherwise) {
    const zl_value *given = zl_array_find(options, name);
    int64_t number = given && !cx->exception ? zl_to_int(cx, *given) : otherwise;
    if (number >= lowest && number <= highest) return (int)number;
    if (zl_string_is(name, "strategy")) {
        zl_throw_in_builtin(cx, ZL_VALUE_ERROR,
                            "\"strategy\" option must be one of ZLIB_FILTERED, ZLIB_HUFFMAN_ONLY, ZLIB_RLE, "
                            "ZLIB_FIXED, or ZLIB_DEFAULT_STRATEGY");
    } else if (zl_string_is(cx->frame->function->name, "inflate_init")) {
        zl_throw(cx, ZL_VALUE_ERROR, "zlib window size (logarithm) (%" PRId64 ") must be within 8..15", number);
    } else {
        zl_throw_in_builtin(cx, ZL_VALUE_ERROR, "\"%s\" option must be between %d and %d", name->bytes, lowest,
                            highest);
    }
    return otherwise;
}

// Empty when there is none. An array's words each end in NUL.
static zl_string *read_dictionary(zl_context *cx, const zl_array *options) {
    const zl_value *given = cx->exception ? NULL : zl_array_find(options, ZL_STR("dictionary"));
    zl_value words = given ? zl_retain(zl_deref(*given)) : zl_string_value(zl_empty_string());
    if (zl_is(words, ZL_STRING)) return words.string;
    if (!zl_is(words, ZL_ARRAY))
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type zero-terminated string or array, %s given",
                          zl_value_name(words));
    zl_buffer joined = {0};
    for (uint32_t position = 0;
         !cx->exception && (position = zl_array_skip_holes(words.array, position)) < words.array->used; position++) {
        zl_string *word = zl_to_string(cx, words.array->values[position]);
        if (!cx->exception && (!word->length || zl_string_has_nul(word))) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not contain %s",
                              word->length ? "strings with null bytes" : "empty strings");
        }
        zl_buffer_add(cx, &joined, word->bytes, word->length + 1);
        zl_string_release(cx, word);
    }
    zl_release(cx, words);
    return zl_buffer_finish(cx, &joined);
}

static int window_for(int64_t encoding, int bits) {
    return encoding < 0 ? -bits : (int)encoding - MAX_WBITS + bits;
}

//@ function deflate_init(int $encoding, object|array $options = []): DeflateContext|false
static zl_object *fn_deflate_init(zl_context *cx, int64_t encoding, zl_value given) {
    zl_array *options = zl_to_array(cx, given);
    zl_deflation settings = {.level = read_number(cx, options, ZL_STR("level"), -1, 9, -1)};
    settings.memory = read_number(cx, options, ZL_STR("memory"), 1, 9, 8);
    int bits = read_number(cx, options, ZL_STR("window"), 8, MAX_WBITS, MAX_WBITS);
    settings.strategy = read_number(cx, options, ZL_STR("strategy"), Z_DEFAULT_STRATEGY, Z_FIXED, Z_DEFAULT_STRATEGY);
    zl_string *dictionary = read_dictionary(cx, options);
    zl_array_release(cx, options);
    zl_object *context = NULL;
    if (!cx->exception && check_encoding(cx, encoding, 1)) {
        context = zl_object_new(cx, ZL_CLASS(cx, DeflateContext));
        zl_codec *codec = &ZL_DATA(increment, context)->codec;
        settings.window = window_for(encoding, bits);
        if (zl_codec_start_deflating(cx, codec, settings) != Z_OK) {
            zl_object_release(cx, context);
            context = NULL;
            zl_warn(cx, "Failed allocating zlib.deflate context");
        } else if (dictionary->length) {
            deflateSetDictionary(&codec->stream, (const Bytef *)dictionary->bytes, (uInt)dictionary->length);
        }
    }
    zl_string_release(cx, dictionary);
    return context;
}

//@ function inflate_init(int $encoding, object|array $options = []): InflateContext|false
static zl_object *fn_inflate_init(zl_context *cx, int64_t encoding, zl_value given) {
    zl_array *options = zl_to_array(cx, given);
    int bits = read_number(cx, options, ZL_STR("window"), 8, MAX_WBITS, MAX_WBITS);
    zl_string *dictionary = read_dictionary(cx, options);
    zl_array_release(cx, options);
    if (!cx->exception && encoding != ZLIB_ENCODING_RAW && encoding != ZLIB_ENCODING_GZIP &&
        encoding != ZLIB_ENCODING_DEFLATE) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "Encoding mode must be ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP or ZLIB_ENCODING_DEFLATE");
    }
    if (cx->exception) {
        zl_string_release(cx, dictionary);
        return NULL;
    }
    zl_object *context = zl_object_new(cx, ZL_CLASS(cx, InflateContext));
    increment *state = ZL_DATA(increment, context);
    state->dictionary = dictionary;
    zl_codec_start_inflating(cx, &state->codec, window_for(encoding, bits));
    if (encoding == ZLIB_ENCODING_RAW && dictionary->length) {
        inflateSetDictionary(&state->codec.stream, (const Bytef *)dictionary->bytes, (uInt)dictionary->length);
    }
    return context;
}

static bool check_flush(zl_context *cx, int64_t flush) {
    if (flush >= Z_NO_FLUSH && flush <= Z_BLOCK) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                      "must be one of ZLIB_NO_FLUSH, ZLIB_PARTIAL_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH, ZLIB_BLOCK, "
                      "or ZLIB_FINISH");
    return false;
}

//@ function deflate_add(DeflateContext $context, string $data, int $flush_mode = ZLIB_SYNC_FLUSH): string|false
static zl_string *fn_deflate_add(zl_context *cx, zl_object *context, zl_string *data, int64_t flush) {
    if (!check_flush(cx, flush) || (!data->length && flush != Z_FINISH)) return zl_empty_string();
    zl_codec *codec = &ZL_DATA(increment, context)->codec;
    zl_buffer output = {0};
    int status = zl_codec_run(cx, codec, data->bytes, data->length, (int)flush, &output, SIZE_MAX);
    if (status == Z_STREAM_END) deflateReset(&codec->stream);
    return finish(cx, &output, status >= Z_OK || status == Z_BUF_ERROR, status);
}

// Gives NULL, or why it cannot.
static const char *supply_dictionary(increment *state) {
    const zl_string *dictionary = state->dictionary;
    if (!dictionary || !dictionary->length)
        return "Inflating this data requires a preset dictionary, please specify it in inflate_init()";
    if (inflateSetDictionary(&state->codec.stream, (const Bytef *)dictionary->bytes, (uInt)dictionary->length) == Z_OK)
        return NULL;
    return "Dictionary does not match expected dictionary (incorrect adler32 hash)";
}

//@ function inflate_add(InflateContext $context, string $data, int $flush_mode = ZLIB_SYNC_FLUSH): string|false
static zl_string *fn_inflate_add(zl_context *cx, zl_object *context, zl_string *data, int64_t flush) {
    if (!check_flush(cx, flush)) return NULL;
    increment *state = ZL_DATA(increment, context);
    z_stream *stream = &state->codec.stream;
    if (state->status == Z_STREAM_END) state->status = inflateReset(stream);
    if (!data->length && flush != Z_FINISH) return zl_empty_string();
    zl_buffer output = {0};
    for (const char *at = data->bytes;; at = (const char *)stream->next_in) {
        state->status = zl_codec_run(cx, &state->codec, at, (size_t)(data->bytes + data->length - at), (int)flush,
                                     &output, SIZE_MAX);
        if (state->status != Z_NEED_DICT)
            return finish(cx, &output, state->status >= Z_OK || state->status == Z_BUF_ERROR, state->status);
        const char *fault = supply_dictionary(state);
        if (!fault) continue;
        zl_buffer_free(cx, &output);
        zl_warn(cx, "%s", fault);
        return NULL;
    }
}

//@ function inflate_get_status(InflateContext $context): int
static int64_t fn_inflate_get_status(zl_context *cx, zl_object *context) {
    return ZL_DATA(increment, context)->status;
}

//@ function inflate_get_read_len(InflateContext $context): int
static int64_t fn_inflate_get_read_len(zl_context *cx, zl_object *context) {
    return (int64_t)ZL_DATA(increment, context)->codec.stream.total_in;
}
