// Streams over a descriptor: files, pipes and terminals.
#include "request/request.h"
#include "request/stream_private.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct file_data {
    zl_descriptor descriptor;
    zl_cleanup removal; // Of a temporary file.
    bool is_standard;
} file_data;

static int descriptor_of(zl_stream *stream) {
    return ZL_STREAM_DATA(file_data, stream)->descriptor.number;
}

static ssize_t report(zl_context *cx, zl_stream *stream, const char *action, size_t size) {
    int error = errno;
    if (error == EAGAIN) return 0;
    if (error != EINTR && !(stream->flags & ZL_STREAM_QUIET)) {
        zl_complain(cx, ZL_E_NOTICE, "%s of %zu bytes failed with errno=%d %s", action, size, error,
                    zl_error_text(error));
    }
    errno = error;
    return -1;
}

static ssize_t read_file(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    ssize_t length = read(descriptor_of(stream), bytes, size);
    if (length < 0 && errno == EINTR) length = read(descriptor_of(stream), bytes, size);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR && errno != EBADF)) stream->at_end = true;
    return length < 0 ? report(cx, stream, "Read", size) : length;
}

static ssize_t write_file(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    ssize_t written = write(descriptor_of(stream), bytes, length);
    zl_note_file_change(cx);
    return written < 0 ? report(cx, stream, "Write", length) : written;
}

static bool seek_file(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    off_t reached = lseek(descriptor_of(stream), offset, whence);
    if (reached >= 0) *position = reached;
    if (reached < 0 && errno == ESPIPE) stream->flags |= ZL_STREAM_NO_SEEK;
    return reached >= 0;
}

static void close_file(zl_context *cx, zl_stream *stream) {
    file_data *file = ZL_STREAM_DATA(file_data, stream);
    // Errors are still written to the standard descriptors after the end of the request has closed its streams.
    if (file->is_standard && cx->request->phase < ZL_PHASE_RESOURCES) close(file->descriptor.number);
    zl_descriptor_close(&file->descriptor);
    void *path = file->removal.data;
    zl_cleanup_run(&file->removal);
    zl_free(cx, path);
}

static bool stat_file(zl_context *cx, zl_stream *stream, struct stat *status) {
    return fstat(descriptor_of(stream), status) == 0;
}

bool zl_descriptor_set_blocking(int descriptor, bool blocking) {
    int flags = fcntl(descriptor, F_GETFL);
    return fcntl(descriptor, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK) == 0;
}

static zl_option_result set_file_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    int descriptor = descriptor_of(stream);
    bool done;
    switch (option) {
    case ZL_STREAM_SET_BLOCKING: done = zl_descriptor_set_blocking(descriptor, value); break;
    case ZL_STREAM_SET_WRITE_BUFFER: done = false; break;
    case ZL_STREAM_LOCK: done = value == 0 || flock(descriptor, (int)value) == 0; break;
    case ZL_STREAM_SYNC: done = value < 0 || (value ? fdatasync : fsync)(descriptor) == 0; break;
    case ZL_STREAM_TRUNCATE:
        done = value < 0 || ftruncate(descriptor, value) == 0;
        zl_note_file_change(cx);
        break;
    default: return ZL_OPTION_UNSUPPORTED;
    }
    return done ? ZL_OPTION_DONE : ZL_OPTION_FAILED;
}

static int file_descriptor(zl_context *cx, zl_stream *stream, bool for_select) {
    return descriptor_of(stream);
}

static void describe_file(zl_context *cx, zl_stream *stream, zl_array *facts) {
    zl_array_set(cx, facts, ZL_STR("timed_out"), zl_bool(false));
    zl_array_set(cx, facts, ZL_STR("blocked"), zl_bool(!(fcntl(descriptor_of(stream), F_GETFL) & O_NONBLOCK)));
    zl_array_set(cx, facts, ZL_STR("eof"), zl_bool(stream->at_end));
    if (lseek(descriptor_of(stream), 0, SEEK_CUR) < 0) stream->flags |= ZL_STREAM_NO_SEEK;
}

const zl_stream_type zl_file_stream_type = {
    .label = "STDIO",
    .data_size = sizeof(file_data),
    .read = read_file,
    .write = write_file,
    .seek = seek_file,
    .close = close_file,
    .stat = stat_file,
    .set_option = set_file_option,
    .descriptor = file_descriptor,
    .describe = describe_file,
};

typedef struct adoption {
    const char *mode;
    zl_stream *stream;
} adoption;

static void allocate_stream(zl_context *cx, void *data) {
    adoption *job = data;
    job->stream = zl_stream_new(cx, &zl_file_stream_type, job->mode);
}

zl_stream *zl_file_stream_new(zl_context *cx, int descriptor, const char *mode) {
    adoption job = {mode};
    if (!zl_run_guarded(cx, allocate_stream, &job)) { // memory_limit must not leak the descriptor.
        close(descriptor);
        zl_bail_out(cx);
    }
    zl_descriptor_own(cx, &ZL_STREAM_DATA(file_data, job.stream)->descriptor, descriptor);
    return job.stream;
}

zl_stream *zl_stream_from_descriptor(zl_context *cx, int descriptor, const char *mode) {
    zl_stream *stream = zl_file_stream_new(cx, descriptor, mode);
    stream->position = lseek(descriptor, 0, strchr(mode, 'a') ? SEEK_END : SEEK_CUR);
    if (stream->position < 0) stream->flags |= ZL_STREAM_NO_SEEK | ZL_STREAM_AVOID_BLOCKING;
    return stream;
}

zl_stream *zl_stream_from_standard(zl_context *cx, int descriptor, const char *mode) {
    zl_stream *stream = zl_stream_from_descriptor(cx, descriptor, mode);
    file_data *file = ZL_STREAM_DATA(file_data, stream);
    zl_cleanup_cancel(&file->descriptor.cleanup);
    file->is_standard = true;
    return stream;
}

static void remove_file(void *path) {
    unlink(path);
}

zl_stream *zl_stream_temporary_file(zl_context *cx) {
    char *path = zl_alloc(cx, PATH_MAX);
    int descriptor = zl_path_create_temporary(cx, NULL, "php", path);
    if (descriptor < 0) {
        zl_free(cx, path);
        return NULL;
    }
    zl_stream *stream = zl_file_stream_new(cx, descriptor, "r+b");
    zl_cleanup_register(cx, &ZL_STREAM_DATA(file_data, stream)->removal, remove_file, path);
    stream->wrapper = &zl_file_wrapper;
    stream->flags |= ZL_STREAM_READS_FULLY;
    stream->uri = zl_string_from_c(cx, path);
    return stream;
}
