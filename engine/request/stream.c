// A stream's life, and writing, seeking and asking about one.
#include "request/stream_private.h"
#include "vm/builtin.h"

#include <errno.h>
#include <unistd.h>

static bool change_line_detection(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage != ZL_INI_STARTUP && zl_ini_parse_bool(value)) {
        zl_raise(cx, ZL_E_DEPRECATED, "auto_detect_line_endings is deprecated");
    }
    return true;
}

//@ extension standard
//@ ini auto_detect_line_endings = "0" all on_change(change_line_detection)

static const zl_stream_type closed_type = {.label = "closed"};

// The last flush, done while the filters can still use the stream.
static void finish_writing(zl_context *cx, void *data) {
    zl_stream *stream = data;
    if (stream->flags & ZL_STREAM_CLOSING) return;
    stream->flags |= ZL_STREAM_CLOSING;
    if (!(stream->flags & ZL_STREAM_WRITTEN) && !stream->write_filters) return;
    if (stream->write_filters) zl_filter_flush(cx, stream->write_filters, true);
    if (stream->type->flush) stream->type->flush(cx, stream);
}

static void close_stream(zl_context *cx, void *data) {
    zl_stream *stream = data;
    int error = errno;
    const zl_stream_type *type = stream->type;
    stream->type = &closed_type;
    if (type->close) type->close(cx, stream);
    while (stream->read_filters)
        zl_filter_detach(cx, stream->read_filters);
    while (stream->write_filters)
        zl_filter_detach(cx, stream->write_filters);
    zl_buffer_free(cx, &stream->buffer);
    stream->buffer = (zl_buffer){0};
    stream->taken = 0;
    stream->at_end = true;
    zl_string_release(cx, stream->uri);
    stream->uri = NULL;
    zl_replace(cx, &stream->wrapper_data, zl_undefined());
    zl_replace(cx, &stream->companion, zl_undefined());
    zl_stream_set_context(cx, stream, NULL);
    errno = error;
}

const zl_resource_type zl_stream_resource_type = {"stream", close_stream, finish_writing};

zl_stream *zl_stream_new(zl_context *cx, const zl_stream_type *type, const char *mode) {
    zl_stream *stream = zl_alloc_zeroed(cx, sizeof *stream + type->data_size);
    stream->type = type;
    stream->chunk_size = ZL_STREAM_CHUNK_SIZE;
    memcpy(stream->mode, mode, strnlen(mode, sizeof stream->mode - 1));
    if (zl_ini_bool(cx, ZL_INI(auto_detect_line_endings))) stream->flags = ZL_STREAM_DETECT_LINE_END;
    stream->resource = zl_resource_new(cx, &zl_stream_resource_type, stream);
    stream->resource->block = stream;
    return stream;
}

zl_stream *zl_stream_from_value(zl_value value) {
    value = zl_deref(value);
    return zl_is(value, ZL_RESOURCE) && value.resource->type == &zl_stream_resource_type ? value.resource->data : NULL;
}

zl_stream *zl_stream_argument(zl_context *cx, zl_resource *resource, uint32_t number) {
    if (ZL_LIKELY(resource->type == &zl_stream_resource_type)) return resource->data;
    zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be an open stream resource");
    return NULL;
}

void zl_stream_close(zl_context *cx, zl_stream *stream) {
    if (!stream) return;
    zl_resource_close(cx, stream->resource);
    zl_release(cx, zl_stream_value(stream));
}

void zl_stream_set_context(zl_context *cx, zl_stream *stream, zl_stream_context *context) {
    zl_stream_context *old = stream->context;
    if (context) context->resource->refs++;
    stream->context = context;
    if (old) zl_release(cx, zl_resource_value(old->resource));
}

static bool can_seek(const zl_stream *stream) {
    return stream->type->seek && !(stream->flags & ZL_STREAM_NO_SEEK);
}

static void drop_buffered(zl_stream *stream) {
    stream->taken = stream->buffer.length = 0;
}

// Puts the file's position back where the script believes it is.
static void undo_read_ahead(zl_context *cx, zl_stream *stream) {
    if (!zl_stream_buffered(stream) || !can_seek(stream)) return;
    if (stream->type->seek(cx, stream, stream->position, SEEK_SET, &stream->position)) drop_buffered(stream);
}

ssize_t zl_stream_write_raw(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    undo_read_ahead(cx, stream);
    size_t done = 0;
    while (done < length) {
        ssize_t written = stream->type->write ? stream->type->write(cx, stream, bytes + done, length - done) : -1;
        if (written <= 0) return done ? (ssize_t)done : written;
        done += (size_t)written;
        stream->position += written;
    }
    return (ssize_t)done;
}

static ssize_t write_filtered(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    zl_string *text = zl_string_new(cx, bytes, length);
    size_t consumed = 0;
    zl_filter_status status = zl_filters_run(cx, stream->write_filters, &text, 0, &consumed);
    bool failed = status == ZL_FILTER_FAILED || zl_stream_write_raw(cx, stream, text->bytes, text->length) < 0;
    zl_string_release(cx, text);
    return failed ? -1 : (ssize_t)consumed;
}

ssize_t zl_stream_write(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    if (length == 0) return 0;
    if (!stream->type->write) {
        zl_complain(cx, ZL_E_NOTICE, "Stream is not writable");
        return -1;
    }
    ssize_t written = (stream->write_filters ? write_filtered : zl_stream_write_raw)(cx, stream, bytes, length);
    if (written) stream->flags |= ZL_STREAM_WRITTEN;
    return written;
}

bool zl_stream_flush(zl_context *cx, zl_stream *stream) {
    if (stream->write_filters) zl_filter_flush(cx, stream->write_filters, false);
    stream->flags &= ~ZL_STREAM_WRITTEN;
    return !stream->type->flush || stream->type->flush(cx, stream);
}

static bool skip_by_reading(zl_context *cx, zl_stream *stream, int64_t distance) {
    char skipped[1024];
    while (distance > 0) {
        ssize_t length = zl_stream_read(cx, stream, skipped, zl_min_size((size_t)distance, sizeof skipped));
        if (length <= 0) return false;
        distance -= length;
    }
    stream->at_end = false;
    return true;
}

bool zl_stream_seek(zl_context *cx, zl_stream *stream, int64_t offset, int whence) {
    int64_t distance = whence == SEEK_CUR ? offset : whence == SEEK_SET && offset > 0 ? offset - stream->position : 0;
    if (distance > 0 && (uint64_t)distance <= zl_stream_buffered(stream)) {
        stream->taken += (size_t)distance;
        stream->position += distance;
        stream->at_end = false;
        return true;
    }
    if (can_seek(stream) && stream->write_filters) zl_stream_flush(cx, stream);
    if (can_seek(stream)) {
        int64_t target = offset;
        if (whence == SEEK_CUR && __builtin_add_overflow(offset, stream->position, &target)) target = INT64_MAX;
        if (stream->type->seek(cx, stream, target, whence == SEEK_CUR ? SEEK_SET : whence, &stream->position)) {
            drop_buffered(stream);
            stream->at_end = false;
            return true;
        }
        if (!(stream->flags & ZL_STREAM_NO_SEEK)) return false;
    }
    if (whence == SEEK_CUR && offset > 0) return skip_by_reading(cx, stream, offset);
    zl_warn(cx, "Stream does not support seeking");
    return false;
}

bool zl_stream_eof(zl_context *cx, zl_stream *stream) {
    if (zl_stream_buffered(stream)) return false;
    if (!stream->at_end && zl_stream_set_option(cx, stream, ZL_STREAM_CHECK_ALIVE, 0) == ZL_OPTION_FAILED) {
        stream->at_end = true;
    }
    return stream->at_end;
}

bool zl_stream_stat(zl_context *cx, zl_stream *stream, struct stat *status) {
    *status = (struct stat){0};
    return stream->type->stat && stream->type->stat(cx, stream, status);
}

zl_option_result zl_stream_set_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    zl_option_result result = ZL_OPTION_UNSUPPORTED;
    if (stream->type->set_option) result = stream->type->set_option(cx, stream, option, value);
    if (result != ZL_OPTION_UNSUPPORTED || option != ZL_STREAM_SET_READ_BUFFER) return result;
    stream->flags = value ? stream->flags & ~ZL_STREAM_NO_BUFFER : stream->flags | ZL_STREAM_NO_BUFFER;
    return ZL_OPTION_DONE;
}

int zl_stream_descriptor(zl_context *cx, zl_stream *stream, bool for_select, bool warn) {
    if (!for_select) {
        zl_stream_flush(cx, stream);
        undo_read_ahead(cx, stream);
        if (stream->read_filters || stream->write_filters) {
            if (warn) zl_warn(cx, "Cannot cast a filtered stream on this system");
            return -1;
        }
    }
    int descriptor = stream->type->descriptor ? stream->type->descriptor(cx, stream, for_select) : -1;
    if (!warn) return descriptor;
    if (descriptor < 0) {
        zl_warn(cx, "Cannot represent a stream of type %s as a %s", stream->type->label,
                for_select ? "select()able descriptor" : "File Descriptor");
    } else if (!for_select && zl_stream_buffered(stream)) {
        zl_warn(cx, "%zu bytes of buffered data lost during stream conversion!", zl_stream_buffered(stream));
    }
    return stream->type == &closed_type ? -1 : descriptor;
}
