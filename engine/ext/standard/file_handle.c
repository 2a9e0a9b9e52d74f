// Reading and writing through an open stream.
#include "ext/standard/files.h"
#include "ext/standard/format.h"
#include "ext/standard/stream_wrappers.h"

#include <errno.h>
#include <sys/file.h>

//@ const int SEEK_SET
//@ const int SEEK_CUR
//@ const int SEEK_END

bool zl_check_at_least(zl_context *cx, int64_t value, int64_t least, uint32_t number) {
    if (value >= least) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than %s0", least ? "" : "or equal to ");
    return false;
}

//@ function fopen(path $filename, string $mode, bool $use_include_path = false, ?resource $context = null)
static zl_value fn_fopen(zl_context *cx, zl_string *path, zl_string *mode, bool searches, zl_resource *resource) {
    zl_stream_context *context = zl_stream_context_of(cx, resource);
    int options = ZL_OPEN_REPORT | (searches ? ZL_OPEN_USE_PATH : 0);
    return zl_stream_value(context ? zl_stream_open(cx, path, mode->bytes, options, context) : NULL);
}

//@ function tmpfile()
static zl_value fn_tmpfile(zl_context *cx) {
    return zl_stream_value(zl_stream_temporary_file(cx));
}

//@ extension zlib
//@ function gzclose(resource $stream): bool
//@ extension standard
//@ function fclose(resource $stream): bool
static bool fn_fclose(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return false;
    if (stream->flags & ZL_STREAM_NO_FCLOSE) {
        zl_warn(cx, "cannot close the provided stream, as it must not be manually closed");
        return false;
    }
    zl_resource_close(cx, resource);
    return true;
}

//@ extension zlib
//@ function gzeof(resource $stream): bool
//@ extension standard
//@ function feof(resource $stream): bool
static bool fn_feof(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_eof(cx, stream);
}

zl_string *zl_fgetc(zl_context *cx, zl_stream *stream) {
    char byte;
    return zl_stream_read(cx, stream, &byte, 1) > 0 ? zl_byte_string(byte) : NULL;
}

//@ extension zlib
//@ function gzgetc(resource $stream): string|false
//@ extension standard
//@ function fgetc(resource $stream): string|false
static zl_string *fn_fgetc(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_fgetc(cx, stream) : NULL;
}

//@ extension zlib
//@ function gzgets(resource $stream, ?int $length = null): string|false
//@ extension standard
//@ function fgets(resource $stream, ?int $length = null): string|false
static zl_string *fn_fgets(zl_context *cx, zl_resource *resource, zl_optional_int length) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream || (length.present && !zl_check_at_least(cx, length.value, 1, 2))) return NULL;
    return zl_stream_read_line(cx, stream, length.present ? (size_t)length.value - 1 : SIZE_MAX);
}

zl_string *zl_fread(zl_context *cx, zl_stream *stream, int64_t length, uint32_t number) {
    if (!zl_check_at_least(cx, length, 1, number)) return NULL;
    zl_string *text = zl_string_alloc(cx, (size_t)length, 1);
    ssize_t got = zl_stream_read(cx, stream, text->bytes, text->length);
    if (got > length / 2) return zl_string_resize(cx, text, (size_t)got);
    zl_string *shorter = got < 0 ? NULL : zl_string_new(cx, text->bytes, (size_t)got);
    zl_string_release(cx, text);
    return shorter;
}

//@ extension zlib
//@ function gzread(resource $stream, int $length): string|false
//@ extension standard
//@ function fread(resource $stream, int $length): string|false
static zl_string *fn_fread(zl_context *cx, zl_resource *resource, int64_t length) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_fread(cx, stream, length, 2) : NULL;
}

//@ function fscanf(resource $stream, string $format, mixed &...$vars): array|int|false|null
static zl_value fn_fscanf(zl_context *cx, zl_resource *resource, zl_string *format, zl_arguments variables) {
    zl_stream *stream = zl_stream_from_value(zl_resource_value(resource));
    if (!stream) zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied resource is not a valid File-Handle resource");
    zl_string *line = stream ? zl_stream_read_line(cx, stream, SIZE_MAX) : NULL;
    zl_value result = line ? zl_sscanf(cx, line->bytes, format->bytes, variables) : zl_bool(false);
    zl_string_release(cx, line);
    return result;
}

//@ extension zlib
//@ function gzpassthru(resource $stream): int
//@ extension standard
//@ function fpassthru(resource $stream): int
static int64_t fn_fpassthru(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_stream_pass_through(cx, stream) : 0;
}

zl_value zl_fwrite(zl_context *cx, zl_stream *stream, const zl_string *data, zl_optional_int limit) {
    size_t length = data->length;
    if (limit.present) length = limit.value < 0 ? 0 : zl_min_size((size_t)limit.value, length);
    return zl_count_or_false(zl_stream_write(cx, stream, data->bytes, length));
}

//@ extension zlib
//@ function gzwrite(resource $stream, string $data, ?int $length = null): int|false
//@ function gzputs(resource $stream, string $data, ?int $length = null): int|false
//@ extension standard
//@ function fwrite(resource $stream, string $data, ?int $length = null): int|false
//@ function fputs(resource $stream, string $data, ?int $length = null): int|false
static zl_value fn_fwrite(zl_context *cx, zl_resource *resource, zl_string *data, zl_optional_int limit) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_fwrite(cx, stream, data, limit) : zl_undefined();
}

// Takes `text` over; it may be NULL.
static int64_t write_formatted(zl_context *cx, zl_stream *stream, zl_string *text) {
    if (!text) return 0;
    zl_stream_write(cx, stream, text->bytes, text->length);
    int64_t length = (int64_t)text->length;
    zl_string_release(cx, text);
    return length;
}

//@ function fprintf(resource $stream, string $format, mixed ...$values): int
static int64_t fn_fprintf(zl_context *cx, zl_resource *resource, zl_string *format, zl_arguments values) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? write_formatted(cx, stream, zl_sprintf(cx, format, values, 2)) : 0;
}

//@ function vfprintf(resource $stream, string $format, array $values): int
static int64_t fn_vfprintf(zl_context *cx, zl_resource *resource, zl_string *format, zl_array *values) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? write_formatted(cx, stream, zl_vsprintf(cx, format, values)) : 0;
}

//@ function fflush(resource $stream): bool
static bool fn_fflush(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_flush(cx, stream);
}

static bool apply_if_able(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value, const char *verb) {
    if (zl_stream_set_option(cx, stream, option, -1) != ZL_OPTION_DONE) {
        zl_warn(cx, "Can't %s this stream!", verb);
        return false;
    }
    return zl_stream_set_option(cx, stream, option, value) == ZL_OPTION_DONE;
}

//@ function fsync(resource $stream): bool
static bool fn_fsync(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && apply_if_able(cx, stream, ZL_STREAM_SYNC, false, "fsync");
}

//@ function fdatasync(resource $stream): bool
static bool fn_fdatasync(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && apply_if_able(cx, stream, ZL_STREAM_SYNC, true, "fsync");
}

//@ function ftruncate(resource $stream, int $size): bool
static bool fn_ftruncate(zl_context *cx, zl_resource *resource, int64_t size) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_check_at_least(cx, size, 0, 2) &&
           apply_if_able(cx, stream, ZL_STREAM_TRUNCATE, size, "truncate");
}

zl_array *zl_fstat(zl_context *cx, zl_stream *stream) {
    struct stat status;
    return zl_stream_stat(cx, stream, &status) ? zl_status_to_array(cx, &status) : NULL;
}

//@ function fstat(resource $stream): array|false
static zl_array *fn_fstat(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream ? zl_fstat(cx, stream) : NULL;
}

//@ extension zlib
//@ function gzseek(resource $stream, int $offset, int $whence = SEEK_SET): int
//@ extension standard
//@ function fseek(resource $stream, int $offset, int $whence = SEEK_SET): int
static int64_t fn_fseek(zl_context *cx, zl_resource *resource, int64_t offset, int64_t whence) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_seek(cx, stream, offset, (int)whence) ? 0 : -1;
}

//@ extension zlib
//@ function gzrewind(resource $stream): bool
//@ extension standard
//@ function rewind(resource $stream): bool
static bool fn_rewind(zl_context *cx, zl_resource *resource) {
    return fn_fseek(cx, resource, 0, SEEK_SET) == 0;
}

//@ extension zlib
//@ function gztell(resource $stream): int|false
//@ extension standard
//@ function ftell(resource $stream): int|false
static zl_value fn_ftell(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return zl_count_or_false(stream ? stream->position : -1);
}

bool zl_flock(zl_context *cx, zl_stream *stream, int64_t operation, zl_reference *would_block, uint32_t number) {
    static const int operations[] = {
        [SCRIPT_LOCK_SH] = LOCK_SH, [SCRIPT_LOCK_EX] = LOCK_EX, [SCRIPT_LOCK_UN] = LOCK_UN};
    if (!(operation & SCRIPT_LOCK_UN)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN");
        return false;
    }
    errno = 0;
    int request = operations[operation & SCRIPT_LOCK_UN] | (operation & SCRIPT_LOCK_NB ? LOCK_NB : 0);
    bool locked = zl_stream_set_option(cx, stream, ZL_STREAM_LOCK, request) == ZL_OPTION_DONE;
    if (would_block) zl_reference_assign(cx, would_block, zl_int(!locked && errno == EWOULDBLOCK));
    return locked;
}

//@ function flock(resource $stream, int $operation, &$would_block = null): bool
static bool fn_flock(zl_context *cx, zl_resource *resource, int64_t operation, zl_reference *would_block) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_flock(cx, stream, operation, would_block, 2);
}
