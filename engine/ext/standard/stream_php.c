// The php:// wrapper, and the command line's standard streams.
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/url.h"
#include "request/request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static ssize_t write_output(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    zl_output_write(cx, bytes, length);
    return (ssize_t)length;
}

static ssize_t read_output(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    stream->at_end = true;
    return -1;
}

static const zl_stream_type output_type = {.label = "Output", .read = read_output, .write = write_output};

static ssize_t read_input(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    uint64_t *offset = ZL_STREAM_DATA(uint64_t, stream);
    size_t length = zl_body_read(cx, *offset, bytes, size);
    *offset += length;
    if (length == 0) stream->at_end = true;
    return (ssize_t)length;
}

static ssize_t write_input(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    return -1;
}

static int64_t body_length(zl_context *cx) {
    char skipped[ZL_STREAM_CHUNK_SIZE];
    uint64_t total = 0;
    for (size_t length; (length = zl_body_read(cx, total, skipped, sizeof skipped));)
        total += length;
    return (int64_t)total;
}

static bool seek_input(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    uint64_t *current = ZL_STREAM_DATA(uint64_t, stream);
    int64_t base = whence == SEEK_END ? body_length(cx) : whence == SEEK_CUR ? (int64_t)*current : 0;
    if (__builtin_add_overflow(base, offset, &offset) || offset < 0) return false;
    *current = (uint64_t)offset;
    *position = offset;
    return true;
}

static bool flush_input(zl_context *cx, zl_stream *stream) {
    return false;
}

static const zl_stream_type input_type = {
    .label = "Input",
    .data_size = sizeof(uint64_t),
    .read = read_input,
    .write = write_input,
    .seek = seek_input,
    .flush = flush_input,
};

static zl_stream *open_duplicate(zl_context *cx, int descriptor, const char *mode) {
    descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return descriptor < 0 ? NULL : zl_stream_from_descriptor(cx, descriptor, mode);
}

static zl_stream *open_numbered(zl_context *cx, zl_stream_target *target, const char *digits, const char *mode) {
    if (zl_current_sapi(cx) != ZL_SAPI_CLI) {
        return zl_stream_fail(cx, target, "Direct access to file descriptors is only available from command-line PHP");
    }
    char *end;
    long number = strtol(digits, &end, 10);
    if (end == digits || *end) {
        return zl_stream_fail(cx, target, "php://fd/ stream must be specified in the form php://fd/<orig fd>");
    }
    if (number < 0 || number >= getdtablesize()) {
        return zl_stream_fail(cx, target, "The file descriptors must be non-negative numbers smaller than %d",
                              getdtablesize());
    }
    zl_stream *stream = open_duplicate(cx, (int)number, mode);
    if (stream) return stream;
    return zl_stream_fail(cx, target, "Error duping file descriptor %ld; possibly it doesn't exist: [%d]: %s", number,
                          errno, zl_error_text(errno));
}

static void attach_named(zl_context *cx, zl_stream *stream, zl_string *name, bool writes) {
    zl_stream_filter *filter = zl_filter_create(cx, name, zl_undefined());
    if (filter) {
        zl_filter_attach(cx, stream, filter, writes, false);
    } else {
        zl_warn(cx, "Unable to create filter (%s)", name->bytes);
    }
}

// `list` is filter names between bars.
static void attach_list(zl_context *cx, zl_stream *stream, const char *list, bool reads, bool writes) {
    while (*(list += strspn(list, "|"))) {
        size_t length = strcspn(list, "|");
        zl_string *name = zl_url_decode(cx, list, length, false);
        if (reads) attach_named(cx, stream, name, false);
        if (writes) attach_named(cx, stream, name, true);
        zl_string_release(cx, name);
        list += length;
    }
}

static zl_stream *open_filtered(zl_context *cx, zl_stream_target *target, const char *parts, const char *mode) {
    const char *end = strstr(parts, "/resource=");
    if (!end) {
        zl_throw(cx, ZL_ERROR, "No URL resource specified");
        return NULL;
    }
    zl_string *inner = zl_string_from_c(cx, end + strlen("/resource="));
    zl_stream *stream =
        zl_stream_open_named(cx, inner, mode, target->options & ~ZL_OPEN_REPORT, target->context, &target->opened_path);
    zl_string_release(cx, inner);
    while (stream && (parts += strspn(parts, "/")) < end) {
        size_t length = strcspn(parts, "/");
        zl_string *part = zl_url_decode(cx, parts, length, false);
        if (strncasecmp(part->bytes, "read=", 5) == 0) {
            attach_list(cx, stream, part->bytes + 5, true, false);
        } else if (strncasecmp(part->bytes, "write=", 6) == 0) {
            attach_list(cx, stream, part->bytes + 6, false, true);
        } else {
            attach_list(cx, stream, part->bytes, strpbrk(mode, "r+"), strpbrk(mode, "wa+"));
        }
        zl_string_release(cx, part);
        parts += length;
    }
    if (!cx->exception) return stream;
    zl_stream_close(cx, stream);
    return NULL;
}

static zl_stream *open_in_memory(zl_context *cx, const char *name, const char *mode) {
    int64_t limit = ZL_STREAM_TEMPORARY_LIMIT;
    if (strncasecmp(name, "temp/maxmemory:", 15) == 0) limit = strtoll(name + 15, NULL, 10);
    if (limit < 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
        return NULL;
    }
    zl_stream *stream = zl_lower(*name) == 'm' ? zl_stream_memory(cx) : zl_stream_temporary(cx, (size_t)limit);
    zl_stream_memory_set_mode(stream, mode);
    return stream;
}

static zl_stream *open_php(zl_context *cx, zl_stream_target *target, const char *mode) {
    const char *name = target->path + strlen("php://");
    if (strcasecmp(name, "output") == 0) return zl_stream_new(cx, &output_type, "wb");
    if (strcasecmp(name, "stdout") == 0) return open_duplicate(cx, STDOUT_FILENO, mode);
    if (strcasecmp(name, "stderr") == 0) return open_duplicate(cx, STDERR_FILENO, mode);
    if (strncasecmp(name, "filter/", 7) == 0) return open_filtered(cx, target, name + 6, mode);
    if (strncasecmp(name, "temp", 4) == 0 || strcasecmp(name, "memory") == 0) return open_in_memory(cx, name, mode);

    // The rest are a client's or a parent's data, which must not become code.
    bool is_input = strcasecmp(name, "input") == 0;
    bool is_numbered = strncasecmp(name, "fd/", 3) == 0;
    if (!is_input && !is_numbered && strcasecmp(name, "stdin") != 0) {
        zl_warn(cx, "Invalid php:// URL specified");
        return NULL;
    }
    if (target->options & ZL_OPEN_FOR_INCLUDE && !zl_ini_bool(cx, ZL_INI(allow_url_include))) return NULL;
    if (is_input) return zl_stream_new(cx, &input_type, "rb");
    return is_numbered ? open_numbered(cx, target, name + 3, mode) : open_duplicate(cx, STDIN_FILENO, mode);
}

const zl_stream_wrapper zl_php_wrapper = {.label = "PHP", .open = open_php};

//@ hook request_startup
static void define_standard_streams(zl_context *cx) {
    if (zl_current_sapi(cx) != ZL_SAPI_CLI) return;
    zl_string *const names[] = {ZL_STR("STDIN"), ZL_STR("STDOUT"), ZL_STR("STDERR")};
    zl_string *const urls[] = {ZL_STR("php://stdin"), ZL_STR("php://stdout"), ZL_STR("php://stderr")};
    for (int descriptor = 0; descriptor < 3; descriptor++) {
        zl_stream *stream = zl_stream_from_standard(cx, descriptor, descriptor ? "wb" : "rb");
        stream->wrapper = &zl_php_wrapper;
        stream->uri = urls[descriptor];
        zl_constant *constant = zl_define_constant(cx, names[descriptor], zl_stream_value(stream));
        static const zl_native_constant of_core = {.extension = "Core"};
        if (constant) constant->native = &of_core;
    }
}
