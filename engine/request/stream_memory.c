// Streams held in memory: php://memory, and php://temp, which moves to a file when it grows.
#include "request/path.h"
#include "request/stream_private.h"
#include "vm/builtin.h"

#include <unistd.h>

typedef struct memory_data {
    zl_string *contents; // May be shared.
    size_t offset;
    size_t limit;
    zl_descriptor file;
    zl_array *facts; // May be NULL.
    bool in_file;    // The contents have moved there, and its position stands for `offset`.
    bool read_only;
    bool appends;
} memory_data;

static memory_data *data_of(zl_stream *stream) {
    return ZL_STREAM_DATA(memory_data, stream);
}

static ssize_t read_memory(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    memory_data *memory = data_of(stream);
    if (memory->in_file) {
        ssize_t length = read(memory->file.number, bytes, size);
        stream->at_end = length < (ssize_t)size;
        return length;
    }
    size_t rest = memory->contents->length > memory->offset ? memory->contents->length - memory->offset : 0;
    // php://temp finds the end as soon as a read falls short.
    if (rest == 0 || (rest < size && memory->limit != SIZE_MAX)) stream->at_end = true;
    size = zl_min_size(size, rest);
    if (size) memcpy(bytes, memory->contents->bytes + memory->offset, size);
    memory->offset += size;
    return (ssize_t)size;
}

static bool write_whole(int descriptor, const zl_string *text) {
    ssize_t written = 1;
    for (size_t done = 0; done < text->length && written > 0; done += (size_t)written)
        written = write(descriptor, text->bytes + done, text->length - done);
    return written > 0;
}

// The file is no stream of its own, which scripts could reach and the end of the request would close first.
static bool move_to_file(zl_context *cx, memory_data *memory) {
    char path[PATH_MAX];
    int descriptor = zl_path_create_temporary(cx, NULL, "php", path);
    if (descriptor < 0) {
        zl_warn(cx, "Unable to create temporary file, Check permissions in temporary files directory.");
        return false;
    }
    unlink(path);
    if (!write_whole(descriptor, memory->contents)) {
        close(descriptor);
        zl_warn(cx, "Unable to write to a temporary file");
        return false;
    }
    lseek(descriptor, (off_t)memory->offset, SEEK_SET);
    zl_descriptor_own(cx, &memory->file, descriptor);
    memory->in_file = true;
    zl_string_release(cx, memory->contents);
    memory->contents = zl_empty_string();
    cx->last_resource_id++; // In PHP it is one, and scripts print these numbers.
    return true;
}

// Bytes between the old end and `zeroed_until` become zeros.
static void resize(zl_context *cx, memory_data *memory, size_t length, size_t zeroed_until) {
    size_t old_length = memory->contents->length;
    memory->contents = zl_string_resize(cx, memory->contents, length);
    if (zeroed_until > old_length) memset(memory->contents->bytes + old_length, 0, zeroed_until - old_length);
}

static ssize_t write_memory(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    memory_data *memory = data_of(stream);
    if (memory->read_only) return -1;
    if (memory->appends) memory->offset = memory->contents->length;
    if (!memory->in_file && memory->offset + length >= memory->limit && !move_to_file(cx, memory)) return 0;
    if (memory->in_file) {
        if (memory->appends) lseek(memory->file.number, 0, SEEK_END);
        return write(memory->file.number, bytes, length);
    }
    resize(cx, memory, zl_max_size(memory->offset + length, memory->contents->length), memory->offset);
    memcpy(memory->contents->bytes + memory->offset, bytes, length);
    memory->offset += length;
    return (ssize_t)length;
}

static bool seek_memory(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    memory_data *memory = data_of(stream);
    if (memory->in_file) {
        off_t reached = lseek(memory->file.number, offset, whence);
        if (reached >= 0) *position = reached;
        return reached >= 0;
    }
    if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END) return false;
    size_t base = whence == SEEK_END ? memory->contents->length : whence == SEEK_CUR ? memory->offset : 0;
    if (__builtin_add_overflow(offset, (int64_t)base, &offset) || offset < 0) {
        if (whence != SEEK_END) return false;
        memory->offset = stream->taken = stream->buffer.length = 0;
        *position = -1;
        return false;
    }
    memory->offset = (size_t)offset;
    *position = offset;
    return true;
}

static void close_memory(zl_context *cx, zl_stream *stream) {
    memory_data *memory = data_of(stream);
    zl_descriptor_close(&memory->file);
    zl_string_release(cx, memory->contents);
    zl_array_release(cx, memory->facts);
    *memory = (memory_data){.contents = zl_empty_string()};
}

static bool stat_memory(zl_context *cx, zl_stream *stream, struct stat *status) {
    const memory_data *memory = data_of(stream);
    if (memory->in_file) return fstat(memory->file.number, status) == 0;
    *status = (struct stat){
        .st_mode = S_IFREG | (memory->read_only ? 0444 : 0666),
        .st_size = (off_t)memory->contents->length,
        .st_nlink = 1,
        .st_dev = 0xC,
        .st_rdev = (dev_t)-1,
        .st_blksize = -1,
        .st_blocks = -1,
    };
    return true;
}

static zl_option_result set_memory_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    memory_data *memory = data_of(stream);
    if (option != ZL_STREAM_TRUNCATE) return ZL_OPTION_UNSUPPORTED;
    if (value < 0) return ZL_OPTION_DONE;
    if (memory->read_only) return ZL_OPTION_FAILED;
    if (!memory->in_file && (size_t)value >= memory->limit && !move_to_file(cx, memory)) return ZL_OPTION_FAILED;
    if (memory->in_file) return ftruncate(memory->file.number, value) == 0 ? ZL_OPTION_DONE : ZL_OPTION_FAILED;
    if ((size_t)value <= memory->contents->length) memory->offset = zl_min_size(memory->offset, (size_t)value);
    resize(cx, memory, (size_t)value, (size_t)value);
    return ZL_OPTION_DONE;
}

static int temporary_descriptor(zl_context *cx, zl_stream *stream, bool for_select) {
    memory_data *memory = data_of(stream);
    return memory->in_file || move_to_file(cx, memory) ? memory->file.number : -1;
}

static void describe_temporary(zl_context *cx, zl_stream *stream, zl_array *facts) {
    if (data_of(stream)->facts) zl_array_union(cx, facts, data_of(stream)->facts);
}

#define MEMORY_OPERATIONS                                                                                              \
    .data_size = sizeof(memory_data), .read = read_memory, .seek = seek_memory, .close = close_memory,                 \
    .stat = stat_memory, .set_option = set_memory_option

static const zl_stream_type memory_type = {.label = "MEMORY", MEMORY_OPERATIONS, .write = write_memory};
static const zl_stream_type temporary_type = {.label = "TEMP",
                                              MEMORY_OPERATIONS,
                                              .write = write_memory,
                                              .descriptor = temporary_descriptor,
                                              .describe = describe_temporary};
static const zl_stream_type string_type = {
    .label = "RFC2397", MEMORY_OPERATIONS, .descriptor = temporary_descriptor, .describe = describe_temporary};

static zl_stream *create(zl_context *cx, const zl_stream_type *type, zl_string *contents, size_t limit) {
    zl_stream *stream = zl_stream_new(cx, type, "w+b");
    stream->flags |= ZL_STREAM_NO_BUFFER | ZL_STREAM_READS_FULLY;
    *data_of(stream) = (memory_data){.contents = zl_string_retain(contents), .limit = limit};
    return stream;
}

zl_stream *zl_stream_memory(zl_context *cx) {
    return create(cx, &memory_type, zl_empty_string(), SIZE_MAX);
}

zl_stream *zl_stream_temporary(zl_context *cx, size_t memory_limit) {
    zl_stream *stream = create(cx, &temporary_type, zl_empty_string(), zl_min_size(memory_limit, INT64_MAX));
    cx->last_resource_id++; // PHP's has a second stream inside, and scripts print these numbers.
    return stream;
}

zl_stream *zl_stream_from_string(zl_context *cx, zl_string *string, zl_array *facts) {
    zl_stream *stream = create(cx, &string_type, string, INT64_MAX);
    zl_stream_memory_set_mode(stream, "r");
    data_of(stream)->facts = facts;
    return stream;
}

void zl_stream_memory_set_mode(zl_stream *stream, const char *mode) {
    memory_data *memory = data_of(stream);
    memory->appends = strchr(mode, 'a');
    memory->read_only = !strpbrk(mode, "waxc+");
    strcpy(stream->mode, memory->read_only ? "rb" : memory->appends ? "a+b" : "w+b");
}
