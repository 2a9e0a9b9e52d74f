// Reading and writing whole files.
#include "ext/standard/files.h"
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"

#include <strings.h>
#include <sys/file.h>

//@ constants
enum {
    FILE_USE_INCLUDE_PATH = 1,
    FILE_IGNORE_NEW_LINES = 2,
    FILE_SKIP_EMPTY_LINES = 4,
    FILE_APPEND = 8,
    FILE_NO_DEFAULT_CONTEXT = 16,
};

//@ const int FILE_TEXT = 0 deprecated(" since 8.1, as the constant has no effect")
//@ const int FILE_BINARY = 0 deprecated(" since 8.1, as the constant has no effect")

static zl_stream *open_file(zl_context *cx, zl_string *path, const char *mode, int64_t flags, zl_resource *resource) {
    zl_stream_context *context =
        resource || !(flags & FILE_NO_DEFAULT_CONTEXT) ? zl_stream_context_of(cx, resource) : NULL;
    int options = ZL_OPEN_REPORT | (flags & FILE_USE_INCLUDE_PATH ? ZL_OPEN_USE_PATH : 0);
    return cx->exception ? NULL : zl_stream_open(cx, path, mode, options, context);
}

static bool seek_or_warn(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t shown) {
    if (zl_stream_seek(cx, stream, offset, whence)) return true;
    zl_warn(cx, "Failed to seek to position %" PRId64 " in the stream", shown);
    return false;
}

//@ function file_get_contents(path $filename, bool $use_include_path = false, ?resource $context = null,
//@     int $offset = 0, ?int $length = null): string|false
static zl_string *fn_file_get_contents(zl_context *cx, zl_string *path, bool searches, zl_resource *context,
                                       int64_t offset, zl_optional_int length) {
    if (length.present && !zl_check_at_least(cx, length.value, 0, 5)) return NULL;
    zl_stream *stream = open_file(cx, path, "rb", searches, context);
    zl_string *contents = NULL;
    if (stream && (!offset || seek_or_warn(cx, stream, offset, offset > 0 ? SEEK_SET : SEEK_END, offset))) {
        contents = zl_stream_read_all(cx, stream, length.present ? (size_t)length.value : SIZE_MAX);
    }
    zl_stream_close(cx, stream);
    return contents;
}

//@ function stream_get_contents(resource $stream, ?int $length = null, int $offset = -1): string|false
static zl_string *fn_stream_get_contents(zl_context *cx, zl_resource *resource, zl_optional_int length,
                                         int64_t offset) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (stream && length.present && length.value < -1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to -1");
    }
    if (cx->exception) return NULL;
    // Going forward by a distance works even on a stream that cannot seek.
    bool is_ahead = stream->position >= 0 && offset > stream->position;
    if (offset >= 0 && offset != stream->position &&
        !seek_or_warn(cx, stream, is_ahead ? offset - stream->position : offset, is_ahead ? SEEK_CUR : SEEK_SET,
                      offset)) {
        return NULL;
    }
    return zl_stream_read_all(cx, stream, length.present ? (size_t)length.value : SIZE_MAX);
}

//@ function stream_copy_to_stream(resource $from, resource $to, ?int $length = null, int $offset = 0): int|false
static zl_value fn_stream_copy_to_stream(zl_context *cx, zl_resource *from, zl_resource *to, zl_optional_int length,
                                         int64_t offset) {
    zl_stream *source = zl_stream_argument(cx, from, 1);
    zl_stream *destination = source ? zl_stream_argument(cx, to, 2) : NULL;
    if (!destination || (offset > 0 && !seek_or_warn(cx, source, offset, SEEK_SET, offset))) return zl_bool(false);
    size_t copied;
    bool done = zl_stream_copy(cx, source, destination, length.present ? (size_t)length.value : SIZE_MAX, &copied);
    return zl_count_or_false(done ? (ssize_t)copied : -1);
}

//@ function readfile(path $filename, bool $use_include_path = false, ?resource $context = null): int|false
static zl_value fn_readfile(zl_context *cx, zl_string *path, bool searches, zl_resource *context) {
    zl_stream *stream = open_file(cx, path, "rb", searches, context);
    zl_value sent = stream ? zl_int(zl_stream_pass_through(cx, stream)) : zl_bool(false);
    zl_stream_close(cx, stream);
    return sent;
}

zl_array *zl_read_lines(zl_context *cx, zl_stream *stream, int64_t flags) {
    zl_string *contents = zl_stream_read_all(cx, stream, SIZE_MAX);
    const char *end = zl_string_end(contents);
    zl_array *lines = zl_array_new(cx, 7);
    for (const char *start = contents->bytes, *next; start < end; start = next) {
        const char *line_end = zl_stream_find_line_end(stream, start, (size_t)(end - start));
        next = line_end ? line_end + 1 : end;
        if (!line_end || !(flags & FILE_IGNORE_NEW_LINES)) {
            line_end = next;
        } else if (*line_end == '\n' && line_end > start && line_end[-1] == '\r') {
            line_end--;
        }
        if (line_end == start && flags & FILE_SKIP_EMPTY_LINES) continue;
        zl_array_push(cx, lines, zl_text_value(cx, start, (size_t)(line_end - start)));
    }
    zl_string_release(cx, contents);
    return lines;
}

//@ function file(path $filename, int $flags = 0, ?resource $context = null): array|false
static zl_array *fn_file(zl_context *cx, zl_string *path, int64_t flags, zl_resource *context) {
    if (flags &
        ~(int64_t)(FILE_USE_INCLUDE_PATH | FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES | FILE_NO_DEFAULT_CONTEXT)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid flag value");
        return NULL;
    }
    zl_stream *stream = open_file(cx, path, "rb", flags, context);
    zl_array *lines = stream ? zl_read_lines(cx, stream, flags) : NULL;
    zl_stream_close(cx, stream);
    return lines;
}

static ssize_t write_text(zl_context *cx, zl_stream *stream, zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    ssize_t written = cx->exception ? -1 : zl_stream_write(cx, stream, text->bytes, text->length);
    if (written >= 0 && (size_t)written != text->length) {
        zl_warn(cx, "Only %zd of %zu bytes written, possibly out of free disk space", written, text->length);
        written = -1;
    }
    zl_string_release(cx, text);
    return written;
}

static ssize_t write_data(zl_context *cx, zl_stream *stream, zl_value data, zl_stream *source) {
    size_t total = 0;
    if (source) return zl_stream_copy(cx, source, stream, SIZE_MAX, &total) ? (ssize_t)total : -1;
    if (zl_is(data, ZL_OBJECT) && !data.object->class->magic[ZL_MAGIC_TO_STRING] && !data.object->class->handlers->cast)
        return -1;
    if (!zl_is(data, ZL_ARRAY)) return write_text(cx, stream, data);
    zl_value joined = zl_string_value(zl_implode(cx, zl_empty_string(), data.array));
    ssize_t written = write_text(cx, stream, joined);
    zl_release(cx, joined);
    return written;
}

// Emptying a file first would free its blocks, and make ext4 write the new ones out as soon as it is closed.
static ssize_t overwrite(zl_context *cx, zl_stream *stream, zl_value text) {
    ssize_t written = write_text(cx, stream, text);
    zl_stream_set_option(cx, stream, ZL_STREAM_TRUNCATE, written < 0 ? 0 : written);
    return written;
}

//@ function file_put_contents(path $filename, mixed $data, int $flags = 0, ?resource $context = null): int|false
static zl_value fn_file_put_contents(zl_context *cx, zl_string *path, zl_value data, int64_t flags,
                                     zl_resource *context) {
    zl_stream *source = zl_is(data, ZL_RESOURCE) ? zl_resource_data(cx, data.resource, &zl_stream_resource_type) : NULL;
    bool locks = flags & SCRIPT_LOCK_EX;
    // Under a lock the file is emptied only once it is ours.
    const char *mode = flags & FILE_APPEND ? "ab" : locks ? "cb" : "wb";
    if (*mode == 'c' && strstr(path->bytes, "://") && strncasecmp(path->bytes, "file://", 7) != 0) {
        zl_warn(cx, "Exclusive locks may only be set for regular files");
        return zl_bool(false);
    }
    zl_stream *stream = open_file(cx, path, mode, flags, context);
    if (!stream) return zl_bool(false);
    ssize_t written = -1;
    if (locks && (zl_stream_set_option(cx, stream, ZL_STREAM_LOCK, 0) != ZL_OPTION_DONE ||
                  zl_stream_set_option(cx, stream, ZL_STREAM_LOCK, LOCK_EX) != ZL_OPTION_DONE)) {
        zl_warn(cx, "Exclusive locks are not supported for this stream");
    } else if (*mode == 'c' && zl_is(data, ZL_STRING) && stream->wrapper == &zl_file_wrapper) {
        written = overwrite(cx, stream, data);
    } else {
        if (*mode == 'c') zl_stream_set_option(cx, stream, ZL_STREAM_TRUNCATE, 0);
        written = write_data(cx, stream, data, source);
    }
    zl_stream_close(cx, stream);
    zl_forget_status(cx);
    return zl_count_or_false(written);
}
