// Gzip files as streams, over any other stream, and the zlib.* filters.
#include "ext/standard/files.h"
#include "ext/standard/stream_wrappers.h"
#include "ext/zlib/codec.h"

#include <strings.h>

enum { INPUT_SIZE = 8192, DEFAULT_MEMORY_LEVEL = 8 };

typedef struct gzip_file {
    zl_stream *inner;
    zl_codec codec;
    enum { AT_START, IN_MEMBER, AFTER_MEMBER, NOT_COMPRESSED, FINISHED } place;
    int64_t position;
    bool is_busy; // The inner stream may run PHP code.
    unsigned char input[INPUT_SIZE];
} gzip_file;

static gzip_file *file_of(zl_stream *stream) {
    return ZL_STREAM_DATA(gzip_file, stream);
}

// Whether at least `count` bytes are waiting.
static bool fill_input(zl_context *cx, gzip_file *file, size_t count) {
    z_stream *zlib = &file->codec.stream;
    while (zlib->avail_in < count) {
        if (zlib->avail_in) memmove(file->input, zlib->next_in, zlib->avail_in);
        zlib->next_in = file->input;
        ssize_t length =
            zl_stream_read(cx, file->inner, (char *)file->input + zlib->avail_in, INPUT_SIZE - zlib->avail_in);
        if (length <= 0) return false;
        zlib->avail_in += (uInt)length;
    }
    return true;
}

// A file that is not compressed is read as it is; anything else after the last member is ignored.
static void find_member(zl_context *cx, gzip_file *file) {
    z_stream *zlib = &file->codec.stream;
    bool is_member = fill_input(cx, file, 2) && zlib->next_in[0] == 0x1f && zlib->next_in[1] == 0x8b;
    file->place = is_member ? IN_MEMBER : file->place == AT_START ? NOT_COMPRESSED : FINISHED;
    inflateReset(zlib);
}

// Gives zlib's status.
static int produce(zl_context *cx, gzip_file *file) {
    z_stream *zlib = &file->codec.stream;
    if (file->place == AT_START || file->place == AFTER_MEMBER) find_member(cx, file);
    bool has_input = file->place != FINISHED && fill_input(cx, file, 1);
    if (file->place == IN_MEMBER) {
        int status = inflate(zlib, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR) zl_bail_out(cx);
        if (status != Z_OK) file->place = status == Z_STREAM_END ? AFTER_MEMBER : FINISHED;
        return status;
    }
    size_t length = has_input ? zl_min_size(zlib->avail_in, zlib->avail_out) : 0;
    if (length) zlib->next_out = mempcpy(zlib->next_out, zlib->next_in, length);
    if (length) zlib->next_in += length;
    zlib->avail_in -= (uInt)length;
    zlib->avail_out -= (uInt)length;
    if (!has_input) file->place = FINISHED;
    return Z_OK;
}

static ssize_t read_gzip(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    gzip_file *file = file_of(stream);
    if (file->codec.deflates || file->is_busy) return -1;
    z_stream *zlib = &file->codec.stream;
    zlib->next_out = (Bytef *)bytes;
    zlib->avail_out = (uInt)zl_min_size(size, INT_MAX);
    int status = Z_OK;
    file->is_busy = true;
    while (zlib->avail_out && file->place != FINISHED)
        status = produce(cx, file);
    file->is_busy = false;
    ssize_t length = (char *)zlib->next_out - bytes;
    file->position += length;
    if (zlib->avail_out) stream->at_end = true;
    return status == Z_DATA_ERROR && length == 0 ? -1 : length;
}

static bool pass_on(zl_context *cx, gzip_file *file, const char *bytes, size_t length, int flush) {
    if (!file->codec.deflates) return false;
    zl_buffer output = {0};
    zl_codec_run(cx, &file->codec, bytes, length, flush, &output, SIZE_MAX);
    file->position += (int64_t)length;
    bool written = zl_stream_write(cx, file->inner, output.bytes, output.length) == (ssize_t)output.length;
    zl_buffer_free(cx, &output);
    return written;
}

static ssize_t write_gzip(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    return pass_on(cx, file_of(stream), bytes, length, Z_NO_FLUSH) ? (ssize_t)length : 0;
}

static bool flush_gzip(zl_context *cx, zl_stream *stream) {
    return pass_on(cx, file_of(stream), "", 0, Z_SYNC_FLUSH);
}

static bool seek_gzip(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    gzip_file *file = file_of(stream);
    if (whence == SEEK_END) zl_warn(cx, "SEEK_END is not supported");
    if (whence == SEEK_CUR) offset += file->position;
    if (whence == SEEK_END || offset < 0 || file->is_busy) return false;
    if (offset < file->position) {
        if (file->codec.deflates || !zl_stream_seek(cx, file->inner, 0, SEEK_SET)) return false;
        file->position = file->codec.stream.avail_in = 0;
        file->place = AT_START;
    }
    char gap[INPUT_SIZE] = {0};
    while (file->position < offset && stream->type->read) {
        size_t size = zl_min_size((size_t)(offset - file->position), sizeof gap);
        if ((file->codec.deflates ? write_gzip(cx, stream, gap, size) : read_gzip(cx, stream, gap, size)) <= 0) break;
    }
    *position = offset;
    return true;
}

static void close_gzip(zl_context *cx, zl_stream *stream) {
    gzip_file *file = file_of(stream);
    pass_on(cx, file, "", 0, Z_FINISH);
    zl_codec_end(&file->codec);
    zl_resource_close(cx, file->inner->resource);
    // An operation that is under way still looks at it.
    if (!file->is_busy) zl_release(cx, zl_stream_value(file->inner));
}

static zl_option_result set_gzip_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    return option == ZL_STREAM_LOCK ? zl_stream_set_option(cx, file_of(stream)->inner, option, value)
                                    : ZL_OPTION_UNSUPPORTED;
}

static const zl_stream_type gzip_type = {
    .label = "ZLIB",
    .data_size = sizeof(gzip_file),
    .read = read_gzip,
    .write = write_gzip,
    .seek = seek_gzip,
    .flush = flush_gzip,
    .close = close_gzip,
    .set_option = set_gzip_option,
};

static zl_deflation settings_of(zl_context *cx, const char *mode, const zl_stream_context *context) {
    zl_deflation settings = {Z_DEFAULT_COMPRESSION, ZLIB_ENCODING_GZIP, DEFAULT_MEMORY_LEVEL};
    for (; *mode; mode++) {
        const char *strategies = " fhRF";
        if (zl_is_digit(*mode)) settings.level = *mode - '0';
        if (strchr(strategies, *mode)) settings.strategy = (int)(strchr(strategies, *mode) - strategies);
    }
    zl_value level = zl_stream_context_option(context, "zlib", "level");
    int64_t number = zl_is_defined(level) ? zl_to_int(cx, level) : -1;
    if (number >= 0 && number <= 9) settings.level = (int)number;
    return settings;
}

static zl_stream *open_file(zl_context *cx, const char *url, const char *mode, int options,
                            zl_stream_context *context) {
    if (strchr(mode, '+')) {
        if (options & ZL_OPEN_REPORT)
            zl_warn(cx, "Cannot open a zlib stream for reading and writing at the same time!");
        return NULL;
    }
    zl_string *path = zl_string_from_c(cx, url + (strncasecmp(url, "compress.zlib://", 16) == 0 ? 16 : 0));
    zl_stream *inner = zl_stream_open(cx, path, mode, options | (*mode == 'r' ? ZL_OPEN_MUST_SEEK : 0), context);
    zl_string_release(cx, path);
    if (!inner) return NULL;
    inner->flags |= ZL_STREAM_NO_FCLOSE;
    zl_deflation settings = settings_of(cx, mode, context);
    zl_stream *stream = zl_stream_new(cx, &gzip_type, mode);
    stream->flags |= ZL_STREAM_NO_BUFFER;
    file_of(stream)->inner = inner;
    if (*mode == 'r') zl_codec_start_inflating(cx, &file_of(stream)->codec, ZLIB_ENCODING_GZIP);
    if (*mode != 'r') zl_codec_start_deflating(cx, &file_of(stream)->codec, settings);
    return stream;
}

static zl_stream *open_url(zl_context *cx, zl_stream_target *target, const char *mode) {
    return open_file(cx, target->path, mode, target->options & ~ZL_OPEN_REPORT, target->context);
}

const zl_stream_wrapper zl_zlib_wrapper = {.label = "ZLIB", .open = open_url};

static zl_stream *open_for_function(zl_context *cx, const zl_string *path, const char *mode, bool searches) {
    return open_file(cx, path->bytes, mode, ZL_OPEN_REPORT | (searches ? ZL_OPEN_USE_PATH : 0), NULL);
}

//@ function gzopen(path $filename, string $mode, bool $use_include_path = false)
static zl_value fn_gzopen(zl_context *cx, zl_string *path, zl_string *mode, bool searches) {
    return zl_stream_value(open_for_function(cx, path, mode->bytes, searches));
}

//@ function gzfile(path $filename, bool $use_include_path = false): array|false
static zl_array *fn_gzfile(zl_context *cx, zl_string *path, bool searches) {
    zl_stream *stream = open_for_function(cx, path, "rb", searches);
    zl_array *lines = stream ? zl_read_lines(cx, stream, 0) : NULL;
    zl_stream_close(cx, stream);
    return lines;
}

//@ function readgzfile(path $filename, bool $use_include_path = false): int|false
static zl_value fn_readgzfile(zl_context *cx, zl_string *path, bool searches) {
    zl_stream *stream = open_for_function(cx, path, "rb", searches);
    zl_value sent = stream ? zl_int(zl_stream_pass_through(cx, stream)) : zl_bool(false);
    zl_stream_close(cx, stream);
    return sent;
}

typedef struct zlib_filter {
    zl_codec codec;
    bool has_ended;
    bool has_unflushed;
} zlib_filter;

static zl_filter_status run_filter(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                   int flags) {
    zlib_filter *state = ZL_STREAM_DATA(zlib_filter, filter);
    if (state->has_ended) return ZL_FILTER_HUNGRY;
    state->has_unflushed |= input->length > 0;
    int flush = flags & ZL_FILTER_FLUSH && state->has_unflushed ? Z_SYNC_FLUSH : Z_NO_FLUSH;
    if (flags) state->has_unflushed = false;
    if (!input->length && flush == Z_NO_FLUSH && !(flags & ZL_FILTER_CLOSE)) return ZL_FILTER_HUNGRY;
    int status = zl_codec_run(cx, &state->codec, input->bytes, input->length,
                              flags & ZL_FILTER_CLOSE ? Z_FINISH : flush, output, SIZE_MAX);
    state->has_ended = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return output->length ? ZL_FILTER_PASSED : ZL_FILTER_HUNGRY;
    if (input->length) zl_complain(cx, ZL_E_NOTICE, "zlib: %s", zError(status));
    return ZL_FILTER_FAILED;
}

static void release_filter(zl_context *cx, zl_stream_filter *filter) {
    zl_codec_end(&ZL_STREAM_DATA(zlib_filter, filter)->codec);
}

static void read_parameter(zl_context *cx, const zl_value *given, int lowest, int highest, const char *complaint,
                           int *number) {
    int64_t wish = given ? zl_to_int(cx, *given) : *number;
    if (wish >= lowest && wish <= highest) {
        *number = (int)wish;
    } else {
        zl_warn(cx, "Invalid %s (%" PRId64 ")", complaint, wish);
    }
}

zl_stream_filter *zl_create_zlib_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    static const zl_filter_type type = {sizeof(zlib_filter), run_filter, release_filter};
    bool deflates = zl_string_is_folded(name, "zlib.deflate");
    if (!deflates && !zl_string_is_folded(name, "zlib.inflate")) return NULL;
    zl_deflation settings = {Z_DEFAULT_COMPRESSION, -MAX_WBITS, MAX_MEM_LEVEL};
    zl_array *options =
        zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT, parameters) ? zl_to_array(cx, parameters) : zl_empty_array();
    if (deflates)
        read_parameter(cx, zl_array_find(options, ZL_STR("memory")), 1, MAX_MEM_LEVEL,
                       "parameter given for memory level", &settings.memory);
    read_parameter(cx, zl_array_find(options, ZL_STR("window")), -MAX_WBITS,
                   deflates ? ZLIB_ENCODING_GZIP : ZL_ZLIB_ANY_HEADER, "parameter given for window size",
                   &settings.window);
    bool is_level = zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_STRING, parameters);
    if (deflates)
        read_parameter(cx, is_level ? &parameters : zl_array_find(options, ZL_STR("level")), -1, 9,
                       "compression level specified.", &settings.level);
    zl_array_release(cx, options);

    zl_stream_filter *filter = zl_filter_new(cx, &type);
    zl_codec *codec = &ZL_STREAM_DATA(zlib_filter, filter)->codec;
    if ((deflates ? zl_codec_start_deflating(cx, codec, settings)
                  : zl_codec_start_inflating(cx, codec, settings.window)) == Z_OK)
        return filter;
    zl_filter_release(cx, filter);
    return NULL;
}
