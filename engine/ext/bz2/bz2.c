// bzip2: of strings, as the bzip2.* filters, and of files, as streams over any other stream.
#include "request/stream.h"
#include "vm/builtin.h"

#include <bzlib.h>

enum { OUTPUT_STEP = 1 << 15, INPUT_STEP = 1 << 30, BEST_BLOCKS = 9, MOST_WORK = 250 };

// Its memory is the request's, so a fatal error leaks nothing.
typedef struct codec {
    bz_stream stream;
    bool compresses;
    bool small;
    bool concatenated; // Reads on after the end of a stream.
    int status;
} codec;

static void *allocate(void *cx, int count, int size) {
    return zl_alloc(cx, (size_t)count * (size_t)size);
}

static void deallocate(void *cx, void *block) {
    zl_free(cx, block);
}

static void start_compressing(zl_context *cx, codec *self, int64_t blocks, int64_t work) {
    *self = (codec){{.bzalloc = allocate, .bzfree = deallocate, .opaque = cx}, .compresses = true};
    self->status = BZ2_bzCompressInit(&self->stream, (int)blocks, 0, (int)work);
}

static void start_decompressing(zl_context *cx, codec *self, bool small, bool concatenated) {
    *self = (codec){{.bzalloc = allocate, .bzfree = deallocate, .opaque = cx}, false, small, concatenated};
    self->status = BZ2_bzDecompressInit(&self->stream, 0, small);
}

static void stop(codec *self) {
    (self->compresses ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&self->stream);
}

// Whether there is more to do with what it was given.
static bool step(zl_context *cx, codec *self, int action, zl_buffer *output) {
    bz_stream *stream = &self->stream;
    stream->next_out = zl_buffer_reserve(cx, output, OUTPUT_STEP);
    stream->avail_out = OUTPUT_STEP;
    self->status = self->compresses ? BZ2_bzCompress(stream, action) : BZ2_bzDecompress(stream);
    output->length += OUTPUT_STEP - stream->avail_out;
    if (self->status < 0 || self->status == BZ_STREAM_END) return false;
    if (!self->compresses) return stream->avail_in || !stream->avail_out;
    return stream->avail_in || self->status != BZ_RUN_OK;
}

static void feed(zl_context *cx, codec *self, const char *next, size_t length, zl_buffer *output) {
    for (const char *end = next + length; next < end && self->status >= 0;) {
        if (self->status == BZ_STREAM_END) {
            if (!self->concatenated) return;
            stop(self);
            start_decompressing(cx, self, self->small, true);
        }
        self->stream.next_in = (char *)next;
        self->stream.avail_in = (unsigned)zl_min_size((size_t)(end - next), INPUT_STEP);
        while (step(cx, self, BZ_RUN, output)) {
        }
        next = self->stream.next_in;
    }
}

static void drain(zl_context *cx, codec *self, int action, zl_buffer *output) {
    while (self->status >= 0 && self->status != BZ_STREAM_END && step(cx, self, action, output)) {
    }
}

static zl_value result_of(zl_context *cx, codec *self, zl_buffer *output) {
    stop(self);
    if (self->status >= 0) return zl_string_value(zl_buffer_finish(cx, output));
    zl_buffer_free(cx, output);
    return zl_int(self->status);
}

//@ function bzcompress(string $data, int $block_size = 4, int $work_factor = 0): string|int
static zl_value fn_bzcompress(zl_context *cx, zl_string *data, int64_t blocks, int64_t work) {
    if (blocks < 1 || blocks > BEST_BLOCKS) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 1 and 9");
    } else if (work < 0 || work > MOST_WORK) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be between 0 and 250");
    }
    if (cx->exception) return zl_undefined();
    codec self;
    zl_buffer output = {0};
    start_compressing(cx, &self, blocks, work);
    feed(cx, &self, data->bytes, data->length, &output);
    drain(cx, &self, BZ_FINISH, &output);
    return result_of(cx, &self, &output);
}

//@ function bzdecompress(string $data, bool $use_less_memory = false): string|int|false
static zl_value fn_bzdecompress(zl_context *cx, zl_string *data, bool small) {
    codec self;
    zl_buffer output = {0};
    start_decompressing(cx, &self, small, false);
    feed(cx, &self, data->bytes, data->length, &output);
    return result_of(cx, &self, &output);
}

static zl_filter_status run_filter(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                   int flags) {
    codec *self = ZL_STREAM_DATA(codec, filter);
    size_t before = output->length;
    feed(cx, self, input->bytes, input->length, output);
    if (self->compresses && flags) drain(cx, self, flags & ZL_FILTER_CLOSE ? BZ_FINISH : BZ_FLUSH, output);
    if (self->status < 0 && !self->compresses && input->length)
        zl_complain(cx, ZL_E_NOTICE, "bzip2 decompression failed");
    if (self->status < 0) return ZL_FILTER_FAILED;
    return output->length > before ? ZL_FILTER_PASSED : ZL_FILTER_HUNGRY;
}

static void release_filter(zl_context *cx, zl_stream_filter *filter) {
    stop(ZL_STREAM_DATA(codec, filter));
}

static const zl_filter_type filter_type = {sizeof(codec), run_filter, release_filter};

static const zl_value *parameter(zl_value parameters, const char *name) {
    return zl_is(parameters, ZL_ARRAY) ? zl_array_find_bytes(parameters.array, name, strlen(name)) : NULL;
}

static bool flag_parameter(zl_context *cx, zl_value parameters, const char *name) {
    const zl_value *entry = parameter(parameters, name);
    return entry && zl_to_bool(cx, zl_deref(*entry));
}

static int64_t number_parameter(zl_context *cx, zl_value parameters, const char *name, int64_t otherwise) {
    const zl_value *entry = parameter(parameters, name);
    return entry ? zl_to_int(cx, zl_deref(*entry)) : otherwise;
}

static void start_as_asked(zl_context *cx, codec *self, zl_value parameters) {
    int64_t blocks = number_parameter(cx, parameters, "blocks", BEST_BLOCKS);
    if (blocks < 1 || blocks > BEST_BLOCKS) {
        zl_warn(cx, "Invalid parameter given for number of blocks to allocate (%" PRId64 ")", blocks);
        blocks = BEST_BLOCKS;
    }
    int64_t work = number_parameter(cx, parameters, "work", 0);
    if (work < 0 || work > MOST_WORK) {
        zl_warn(cx, "Invalid parameter given for work factor (%" PRId64 ")", work);
        work = 0;
    }
    start_compressing(cx, self, blocks, work);
}

zl_stream_filter *zl_create_bzip2_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    bool compresses = zl_string_is_folded(name, "bzip2.compress");
    if (!compresses && !zl_string_is_folded(name, "bzip2.decompress")) return NULL;
    zl_stream_filter *filter = zl_filter_new(cx, &filter_type);
    codec *self = ZL_STREAM_DATA(codec, filter);
    if (compresses) {
        start_as_asked(cx, self, parameters);
    } else {
        start_decompressing(cx, self, flag_parameter(cx, parameters, "small"),
                            flag_parameter(cx, parameters, "concatenated"));
    }
    return filter;
}

// The stream of compressed bytes is its stream's companion.
typedef struct bzip2_file {
    codec codec;
    char input[ZL_STREAM_CHUNK_SIZE];
} bzip2_file;

static codec *codec_of(zl_stream *stream) {
    return &ZL_STREAM_DATA(bzip2_file, stream)->codec;
}

static void fill_input(zl_context *cx, zl_stream *stream) {
    bzip2_file *file = ZL_STREAM_DATA(bzip2_file, stream);
    zl_value companion = zl_retain(stream->companion); // Its PHP code may close both.
    zl_stream *inner = zl_stream_from_value(companion);
    ssize_t length = inner ? zl_stream_read(cx, inner, file->input, sizeof file->input) : -1;
    zl_release(cx, companion);
    if (length <= 0) file->codec.status = length ? BZ_IO_ERROR : BZ_UNEXPECTED_EOF;
    file->codec.stream.next_in = file->input;
    file->codec.stream.avail_in = length > 0 ? (unsigned)length : 0;
}

static ssize_t read_file(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    codec *self = codec_of(stream);
    if (self->compresses) return -1;
    size_t length = 0;
    size = zl_min_size(size, INPUT_STEP);
    while (length < size && self->status == BZ_OK) {
        self->stream.next_out = bytes + length;
        self->stream.avail_out = (unsigned)(size - length);
        self->status = BZ2_bzDecompress(&self->stream);
        length = size - self->stream.avail_out;
        if (length < size && self->status == BZ_OK) fill_input(cx, stream);
    }
    stream->at_end = length < size;
    return length || self->status >= 0 ? (ssize_t)length : -1;
}

static bool pass_on(zl_context *cx, zl_stream *stream, const char *bytes, size_t length, int action) {
    codec *self = codec_of(stream);
    if (!self->compresses) return false;
    zl_buffer output = {0};
    feed(cx, self, bytes, length, &output);
    if (action != BZ_RUN) drain(cx, self, action, &output);
    zl_value companion = zl_retain(stream->companion);
    zl_stream *inner = zl_stream_from_value(companion);
    if (!inner || zl_stream_write(cx, inner, output.bytes, output.length) != (ssize_t)output.length)
        self->status = BZ_IO_ERROR;
    zl_release(cx, companion);
    zl_buffer_free(cx, &output);
    return self->status >= 0;
}

static ssize_t write_file(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    return pass_on(cx, stream, bytes, length, BZ_RUN) ? (ssize_t)length : -1;
}

static void close_file(zl_context *cx, zl_stream *stream) {
    pass_on(cx, stream, "", 0, BZ_FINISH);
    stop(codec_of(stream));
    zl_resource_close(cx, stream->companion.resource);
}

static const zl_stream_type file_type = {
    .label = "BZip2", .data_size = sizeof(bzip2_file), .read = read_file, .write = write_file, .close = close_file};

// Takes `inner`, which may be NULL, over.
static zl_stream *wrap(zl_context *cx, zl_stream *inner, const char *mode) {
    if (!inner) return NULL;
    zl_stream *stream = zl_stream_new(cx, &file_type, mode);
    stream->flags |= ZL_STREAM_NO_SEEK;
    stream->companion = zl_stream_value(inner);
    inner->flags |= ZL_STREAM_NO_FCLOSE;
    if (mode[0] == 'w') {
        start_compressing(cx, codec_of(stream), BEST_BLOCKS, 0);
    } else {
        start_decompressing(cx, codec_of(stream), false, false);
    }
    return stream;
}

static zl_stream *open_url(zl_context *cx, zl_stream_target *target, const char *mode) {
    if (!strchr("rw", mode[0]) || strchr(mode, '+')) return NULL;
    zl_string *path = zl_string_from_c(cx, target->path + strlen("compress.bzip2://"));
    zl_stream *stream = zl_stream_open(cx, path, mode, target->options & ~ZL_OPEN_REPORT, target->context);
    zl_string_release(cx, path);
    return wrap(cx, stream, mode);
}

const zl_stream_wrapper zl_bzip2_wrapper = {.label = "BZip2", .open = open_url};

static zl_stream *open_argument(zl_context *cx, zl_value file, const char *mode) {
    if (zl_is(file, ZL_STRING)) {
        if (file.string->length && !zl_string_has_nul(file.string)) {
            return zl_stream_open(cx, file.string, mode, ZL_OPEN_REPORT, NULL);
        }
        zl_throw_argument(cx, file.string->length ? ZL_TYPE_ERROR : ZL_VALUE_ERROR, 1, "must not %s",
                          file.string->length ? "contain null bytes" : "be empty");
        return NULL;
    }
    zl_stream *stream = zl_stream_from_value(file);
    if (!stream) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type string or file-resource, %s given",
                          zl_value_name(file));
    } else if (stream->mode[1] && strcmp(stream->mode + 1, "b") != 0) {
        zl_warn(cx, "Cannot use stream opened in mode '%s'", stream->mode);
    } else if ((mode[0] == 'r') != (stream->mode[0] == 'r')) {
        zl_warn(cx, "cannot %s a stream opened in %s only mode", mode[0] == 'r' ? "read from" : "write to",
                mode[0] == 'r' ? "write" : "read");
    } else {
        return zl_stream_from_value(zl_retain(file));
    }
    return NULL;
}

//@ function bzopen($file, string $mode)
static zl_value fn_bzopen(zl_context *cx, zl_value file, zl_string *mode) {
    if (zl_string_is(mode, "w") || zl_string_is(mode, "r"))
        return zl_stream_value(wrap(cx, open_argument(cx, file, mode->bytes), mode->bytes));
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either \"r\" or \"w\"");
    return zl_undefined();
}

//@ function bzread(resource $bz, int $length = 1024): string|false
static zl_string *fn_bzread(zl_context *cx, zl_resource *resource, int64_t length) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (stream && length < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    if (cx->exception) return NULL;
    zl_string *text = zl_stream_read_all(cx, stream, (size_t)length);
    if (text->length || !length || stream->type != &file_type || codec_of(stream)->status >= 0) return text;
    zl_string_release(cx, text);
    return NULL;
}

//@ function bzwrite(resource $bz, string $data, ?int $length = null): int|false
static zl_value fn_bzwrite(zl_context *cx, zl_resource *resource, zl_string *data, zl_optional_int limit) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    size_t length = !limit.present    ? data->length
                    : limit.value < 0 ? 0
                                      : zl_min_size((size_t)limit.value, data->length);
    ssize_t written = stream ? zl_stream_write(cx, stream, data->bytes, length) : -1;
    return written < 0 ? zl_bool(false) : zl_int(written);
}

//@ function bzflush(resource $bz): bool
static bool fn_bzflush(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_flush(cx, stream);
}

//@ function bzclose(resource $bz): bool
static bool fn_bzclose(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream || stream->flags & ZL_STREAM_NO_FCLOSE) return false;
    zl_resource_close(cx, resource);
    return true;
}

//@ function bzerrno(resource $bz): int
static int64_t fn_bzerrno(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return 0;
    if (stream->type == &file_type) return codec_of(stream)->status < 0 ? codec_of(stream)->status : 0;
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a bz2 stream");
    return 0;
}

static zl_string *error_name(zl_context *cx, int64_t number) {
    static const char *const names[] = {"OK",           "SEQUENCE_ERROR",   "PARAM_ERROR", "MEM_ERROR",
                                        "DATA_ERROR",   "DATA_ERROR_MAGIC", "IO_ERROR",    "UNEXPECTED_EOF",
                                        "OUTBUFF_FULL", "CONFIG_ERROR"};
    return zl_string_from_c(cx, names[-number]);
}

//@ function bzerrstr(resource $bz): string
static zl_string *fn_bzerrstr(zl_context *cx, zl_resource *resource) {
    return error_name(cx, fn_bzerrno(cx, resource));
}

//@ function bzerror(resource $bz): array
static zl_array *fn_bzerror(zl_context *cx, zl_resource *resource) {
    int64_t number = fn_bzerrno(cx, resource);
    zl_array *error = zl_array_new_map(cx, 2);
    zl_array_set(cx, error, ZL_STR("errno"), zl_int(number));
    zl_array_set(cx, error, ZL_STR("errstr"), zl_string_value(error_name(cx, number)));
    return error;
}
