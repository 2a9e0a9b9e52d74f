// Reading from a stream: bytes, lines, records, and all that is left.
#include "request/stream_private.h"
#include "vm/builtin.h"

enum { COPY_SIZE = 64 << 10 };

static ssize_t read_raw(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    return stream->type->read ? stream->type->read(cx, stream, bytes, size) : -1;
}

static const char *buffered_bytes(const zl_stream *stream) {
    return stream->buffer.bytes + stream->taken;
}

// Moves what is left to the front once that costs less than what was taken.
static void compact(zl_stream *stream) {
    size_t length = zl_stream_buffered(stream);
    if (stream->taken == 0 || stream->taken < length) return;
    memmove(stream->buffer.bytes, buffered_bytes(stream), length);
    stream->buffer.length = length;
    stream->taken = 0;
}

void zl_stream_add_buffered(zl_context *cx, zl_stream *stream, const zl_string *bytes) {
    compact(stream);
    if (bytes->length) zl_buffer_add_string(cx, &stream->buffer, bytes);
}

static bool fill_filtered(zl_context *cx, zl_stream *stream, size_t size) {
    while (!stream->at_end && zl_stream_buffered(stream) < zl_min_size(size, stream->chunk_size)) {
        zl_string *text = zl_string_blank(cx, stream->chunk_size);
        ssize_t length = read_raw(cx, stream, text->bytes, text->length);
        if (length < 0 && !zl_stream_buffered(stream)) {
            zl_string_release(cx, text);
            return false;
        }
        text = zl_string_resize(cx, text, length > 0 ? (size_t)length : 0);
        int flags = stream->at_end ? ZL_FILTER_CLOSE : length > 0 ? 0 : ZL_FILTER_FLUSH;
        zl_filter_status status = zl_filters_run(cx, stream->read_filters, &text, flags, NULL);
        zl_stream_add_buffered(cx, stream, text);
        zl_string_release(cx, text);
        if (status == ZL_FILTER_FAILED) {
            stream->at_end = true;
            return false;
        }
        if (length <= 0) break;
    }
    return true;
}

// Tries to have `size` bytes read ahead. False on an error.
static bool fill_buffer(zl_context *cx, zl_stream *stream, size_t size) {
    if (stream->read_filters) return fill_filtered(cx, stream, size);
    if (zl_stream_buffered(stream) >= size) return true;
    compact(stream);
    // PHP code may use the stream during the read, so the buffer is out of its reach until then.
    zl_buffer buffer = stream->buffer;
    size_t taken = stream->taken;
    stream->buffer = (zl_buffer){0};
    stream->taken = 0;
    size_t chunk = stream->chunk_size;
    ssize_t length = read_raw(cx, stream, zl_buffer_reserve(cx, &buffer, chunk), chunk);
    if (length > 0) buffer.length += (size_t)length;
    if (!stream->type->read) {
        zl_buffer_free(cx, &buffer);
        return false;
    }
    zl_buffer_free(cx, &stream->buffer);
    stream->buffer = buffer;
    stream->taken = taken;
    return length >= 0;
}

static size_t take_buffered(zl_stream *stream, char *bytes, size_t size) {
    size = zl_min_size(size, zl_stream_buffered(stream));
    if (size) memcpy(bytes, buffered_bytes(stream), size);
    stream->taken += size;
    return size;
}

static bool bypasses_buffer(const zl_stream *stream, size_t size) {
    if (stream->read_filters) return false;
    if (stream->flags & ZL_STREAM_NO_BUFFER || stream->chunk_size == 1) return true;
    return stream->flags & ZL_STREAM_READS_FULLY && size >= stream->chunk_size;
}

ssize_t zl_stream_read(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    size_t done = take_buffered(stream, bytes, size);
    if (done && stream->flags & ZL_STREAM_AVOID_BLOCKING) size = done;
    while (done < size) {
        ssize_t length = -1;
        if (bypasses_buffer(stream, size - done)) {
            length = read_raw(cx, stream, bytes + done, size - done);
        } else if (fill_buffer(cx, stream, size - done)) {
            length = (ssize_t)take_buffered(stream, bytes + done, size - done);
        }
        if (length < 0 && done == 0) return -1;
        if (length <= 0) break;
        done += (size_t)length;
        if (!(stream->flags & ZL_STREAM_READS_FULLY)) break;
    }
    stream->position += (int64_t)done;
    return (ssize_t)done;
}

size_t zl_stream_read_fully(zl_context *cx, zl_stream *stream, void *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t length; done < size && (length = zl_stream_read(cx, stream, (char *)bytes + done, size - done)) > 0;) {
        done += (size_t)length;
    }
    return done;
}

// A regular file of a known size takes one read: asking for a byte more than there is shows the end.
static void read_known_rest(zl_context *cx, zl_stream *stream, zl_buffer *result, size_t rest) {
    ssize_t length = read_raw(cx, stream, zl_buffer_reserve(cx, result, rest + 1), rest + 1);
    if (length <= 0) return;
    result->length += (size_t)length;
    stream->position += length;
    stream->at_end = (size_t)length == rest;
}

zl_string *zl_stream_read_all(zl_context *cx, zl_stream *stream, size_t limit) {
    zl_buffer result = {0};
    struct stat status;
    if (limit >= 4 * ZL_STREAM_CHUNK_SIZE && zl_stream_stat(cx, stream, &status) && status.st_size > stream->position &&
        stream->type == &zl_file_stream_type && S_ISREG(status.st_mode) && !stream->read_filters &&
        !zl_stream_buffered(stream) && (uint64_t)(status.st_size - stream->position) < limit) {
        read_known_rest(cx, stream, &result, (size_t)(status.st_size - stream->position));
        if (stream->at_end || result.length == 0) return zl_buffer_finish(cx, &result);
    }
    while (result.length < limit && !(limit < 4 * ZL_STREAM_CHUNK_SIZE && zl_stream_eof(cx, stream))) {
        size_t size = zl_min_size(limit - result.length, zl_max_size(ZL_STREAM_CHUNK_SIZE, result.length / 4));
        ssize_t length = zl_stream_read(cx, stream, zl_buffer_reserve(cx, &result, size), size);
        if (length <= 0) break;
        result.length += (size_t)length;
    }
    return zl_buffer_finish(cx, &result);
}

const char *zl_stream_find_line_end(zl_stream *stream, const char *bytes, size_t length) {
    if (ZL_UNLIKELY(stream->flags & ZL_STREAM_DETECT_LINE_END)) {
        const char *carriage = memchr(bytes, '\r', length);
        const char *feed = memchr(bytes, '\n', length);
        if (carriage && (!feed || feed > carriage + 1)) stream->flags |= ZL_STREAM_MAC_LINE_END;
        if (carriage || feed) stream->flags &= ~ZL_STREAM_DETECT_LINE_END;
    }
    return memchr(bytes, stream->flags & ZL_STREAM_MAC_LINE_END ? '\r' : '\n', length);
}

static zl_string *take_string(zl_context *cx, zl_stream *stream, size_t length, size_t skipped) {
    zl_string *string = zl_string_new(cx, buffered_bytes(stream), length);
    stream->taken += length + skipped;
    stream->position += (int64_t)(length + skipped);
    return string;
}

// Whether the buffer has grown beyond `known` bytes.
static bool fill_more(zl_context *cx, zl_stream *stream, size_t known) {
    if (!stream->read_filters) {
        fill_buffer(cx, stream, known + 1);
        return zl_stream_buffered(stream) > known;
    }
    // Filters stop once a chunk is waiting, so they must not see what has been searched already.
    zl_buffer searched = stream->buffer;
    size_t taken = stream->taken;
    stream->buffer = (zl_buffer){0};
    stream->taken = 0;
    fill_buffer(cx, stream, stream->chunk_size);
    size_t added = zl_stream_buffered(stream);
    if (added) zl_buffer_add(cx, &searched, buffered_bytes(stream), added);
    zl_buffer_free(cx, &stream->buffer);
    stream->buffer = searched;
    stream->taken = taken;
    compact(stream);
    return added;
}

zl_string *zl_stream_read_line(zl_context *cx, zl_stream *stream, size_t limit) {
    size_t searched = 0;
    do {
        size_t available = zl_min_size(zl_stream_buffered(stream), limit);
        if (available > searched) {
            const char *end = zl_stream_find_line_end(stream, buffered_bytes(stream) + searched, available - searched);
            if (end) return take_string(cx, stream, (size_t)(end + 1 - buffered_bytes(stream)), 0);
        }
        searched = available;
    } while (searched < limit && !stream->at_end && fill_more(cx, stream, searched));
    searched = zl_min_size(searched, zl_stream_buffered(stream));
    return searched ? take_string(cx, stream, searched, 0) : NULL;
}

zl_string *zl_stream_read_record(zl_context *cx, zl_stream *stream, size_t limit, zl_string *delimiter) {
    size_t searched = 0;
    do {
        size_t available = zl_min_size(zl_stream_buffered(stream), limit);
        size_t start = searched > delimiter->length ? searched - delimiter->length : 0;
        if (delimiter->length && available > start) {
            const char *bytes = buffered_bytes(stream);
            const char *end = memmem(bytes + start, available - start, delimiter->bytes, delimiter->length);
            if (end) return take_string(cx, stream, (size_t)(end - bytes), delimiter->length);
        }
        searched = available;
    } while (searched < limit && fill_more(cx, stream, searched));
    searched = zl_min_size(searched, zl_stream_buffered(stream));
    return searched == limit || (searched && stream->at_end) ? take_string(cx, stream, searched, 0) : NULL;
}

zl_string *zl_stream_read_entry(zl_context *cx, zl_stream *stream) {
    zl_string *name = stream->type->read_entry ? stream->type->read_entry(cx, stream) : NULL;
    stream->at_end = !name;
    return name;
}

ssize_t zl_stream_pass_through(zl_context *cx, zl_stream *stream) {
    size_t size = stream->type == &zl_file_stream_type && stream->mode[0] == 'r' ? COPY_SIZE : ZL_STREAM_CHUNK_SIZE;
    char *chunk = zl_alloc(cx, size);
    ssize_t total = 0;
    ssize_t length;
    while ((length = zl_stream_read(cx, stream, chunk, size)) > 0) {
        zl_output_write(cx, chunk, (size_t)length);
        total += length;
    }
    zl_free(cx, chunk);
    return total ? total : length;
}

bool zl_stream_copy(zl_context *cx, zl_stream *from, zl_stream *to, size_t limit, size_t *copied) {
    size_t size = from->type == &zl_file_stream_type && to->type == from->type ? COPY_SIZE : ZL_STREAM_CHUNK_SIZE;
    char *chunk = zl_alloc(cx, size);
    ssize_t length = 0;
    for (*copied = 0; *copied < limit;) {
        length = zl_stream_read(cx, from, chunk, zl_min_size(size, limit - *copied));
        if (length <= 0) break;
        ssize_t done = 0;
        for (ssize_t written; done < length; done += written) {
            written = zl_stream_write(cx, to, chunk + done, (size_t)(length - done));
            if (written <= 0) break;
        }
        *copied += (size_t)done;
        if (done < length) {
            length = -1;
            break;
        }
    }
    zl_free(cx, chunk);
    return length >= 0;
}
