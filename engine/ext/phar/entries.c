// An archive's entries and their contents.
#include "ext/phar/archive.h"
#include "ext/zlib/codec.h"

#include <bzlib.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { PIECE_SIZE = 16 << 10, LINK_LIMIT = 16 };

zl_phar_entry *zl_phar_find(const zl_phar *archive, const char *name, size_t length) {
    const zl_value *found = zl_array_find_bytes(archive->entries, name, length);
    return found ? found->pointer : NULL;
}

static void note_parents(zl_context *cx, zl_array *directories, const zl_string *name) {
    for (const char *end = name->bytes + name->length;
         (end = memrchr(name->bytes, '/', (size_t)(end - name->bytes)));) {
        if (zl_array_find_bytes(directories, name->bytes, (size_t)(end - name->bytes))) return;
        zl_string *parent = zl_string_new(cx, name->bytes, (size_t)(end - name->bytes));
        zl_array_set(cx, directories, parent, zl_null());
        zl_string_release(cx, parent);
    }
}

zl_phar_entry *zl_phar_add(zl_context *cx, zl_phar *archive, const char *name, size_t length) {
    zl_phar_entry *entry = zl_phar_find(archive, name, length);
    if (entry) return entry;
    entry = zl_alloc(cx, sizeof *entry);
    *entry = (zl_phar_entry){zl_string_new(cx, name, length), .time = (uint32_t)time(NULL), .flags = 0666,
                             .has_checksum = true};
    archive->entries = zl_array_unshare(cx, archive->entries);
    zl_array_set(cx, archive->entries, entry->name, zl_int((intptr_t)entry));
    if (archive->directories) note_parents(cx, archive->directories, entry->name);
    return entry;
}

static void release_texts(zl_context *cx, const zl_phar_entry *entry) {
    zl_string_release(cx, entry->metadata);
    zl_string_release(cx, entry->link);
    zl_string_release(cx, entry->mount);
}

void zl_phar_free_entry(zl_context *cx, zl_phar_entry *entry) {
    release_texts(cx, entry);
    zl_string_release(cx, entry->name);
    zl_free(cx, entry);
}

void zl_phar_remove(zl_context *cx, zl_phar *archive, zl_phar_entry *entry) {
    if (zl_phar_find(archive, entry->name->bytes, entry->name->length) != entry) return;
    entry->next_removed = archive->removed;
    archive->removed = entry;
    archive->entries = zl_array_unshare(cx, archive->entries);
    zl_array_remove(cx, archive->entries, zl_string_value(entry->name));
    zl_array_release(cx, archive->directories);
    archive->directories = NULL;
}

void zl_phar_assign(zl_context *cx, zl_phar_entry *copy, const zl_phar_entry *entry) {
    zl_phar_entry old = *copy;
    *copy = *entry;
    copy->name = old.name;
    copy->readers = old.readers;
    copy->next_removed = old.next_removed;
    zl_string *const shared[] = {entry->metadata, entry->link, entry->mount};
    for (size_t i = 0; i < ZL_COUNT_OF(shared); i++) {
        if (shared[i]) zl_string_retain(shared[i]);
    }
    release_texts(cx, &old);
}

bool zl_phar_has_directory(zl_context *cx, zl_phar *archive, const zl_string *name) {
    const zl_phar_entry *entry = zl_phar_find(archive, name->bytes, name->length);
    if (entry || !name->length) return !entry || entry->is_directory;
    if (!archive->directories) {
        archive->directories = zl_array_new_map(cx, 8);
        ZL_ARRAY_EACH (archive->entries, position) {
            note_parents(cx, archive->directories, zl_phar_entry_at(archive, position)->name);
        }
    }
    return zl_array_find_bytes(archive->directories, name->bytes, name->length);
}

bool zl_phar_is_magic(const char *name) {
    name += *name == '/';
    return strncmp(name, ".phar", 5) == 0 && (!name[5] || name[5] == '/' || name[5] == '\\');
}

const char *zl_phar_check_name(const char *name) {
    if (strstr(name, "//")) return "double slash";
    for (const char *part = name + (*name == '/'), *end; *part; part = end + (*end == '/')) {
        end = strchrnul(part, '/');
        if (strspn(part, ".") == (size_t)(end - part) && end - part <= 2)
            return end - part == 2 ? "upper directory reference" : "current directory reference";
    }
    for (; *name; name++) {
        if (*name == '\\' || *name == '*' || (unsigned char)*name < ' ')
            return *name == '\\' ? "back-slash" : *name == '*' ? "star" : "illegal character";
    }
    return NULL;
}

zl_string *zl_phar_mounted_path(zl_context *cx, const zl_phar *archive, const zl_string *name) {
    const char *end = name->bytes + name->length;
    for (; archive->has_mounts && end; end = memrchr(name->bytes, '/', (size_t)(end - name->bytes))) {
        const zl_phar_entry *entry = zl_phar_find(archive, name->bytes, (size_t)(end - name->bytes));
        if (entry) return entry->mount ? zl_string_format(cx, "%s%s", entry->mount->bytes, end) : NULL;
    }
    return NULL;
}

zl_stream *zl_phar_temporary(zl_context *cx) {
    zl_stream *stream = zl_stream_temporary(cx, ZL_STREAM_TEMPORARY_LIMIT);
    stream->flags |= ZL_STREAM_NO_FCLOSE;
    return stream;
}

void zl_phar_drop(zl_context *cx, zl_stream *stream) {
    zl_release(cx, zl_stream_value(stream));
}

zl_stream *zl_phar_open_bytes(zl_context *cx, const zl_phar *archive) {
    if (archive->plain) return zl_stream_from_value(zl_retain(zl_stream_value(archive->plain)));
    zl_stream *file = zl_stream_open(cx, archive->path, "rb", ZL_OPEN_IGNORE_URL | ZL_OPEN_NO_BASEDIR, NULL);
    if (!file) zl_phar_fail(cx, "unable to open phar for reading \"%s\"", archive->path->bytes);
    return file;
}

zl_string *zl_phar_read_at(zl_context *cx, zl_stream *stream, uint64_t offset, uint64_t length) {
    if (offset > INT64_MAX || !zl_stream_seek(cx, stream, (int64_t)offset, SEEK_SET)) return NULL;
    zl_string *bytes = zl_stream_read_all(cx, stream, length);
    if (bytes->length == length) return bytes;
    zl_string_release(cx, bytes);
    return NULL;
}

typedef struct converter {
    zl_phar_passage passage;
    zl_stream *to;
    zl_codec zlib;
    bz_stream bzip;
    zl_cleanup cleanup;
    bool has_ended;
    char input[PIECE_SIZE];
    char output[PIECE_SIZE];
} converter;

static void end_bzip(void *data) {
    converter *job = data;
    (job->passage.compresses ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&job->bzip);
}

static void tally(zl_phar_passage *passage, const char *bytes, size_t length) {
    passage->plain_size += length;
    passage->checksum = (uint32_t)crc32_z(passage->checksum, (const Bytef *)bytes, length);
}

static bool emit(zl_context *cx, converter *job, const char *bytes, size_t length) {
    if (!job->passage.compresses && length) tally(&job->passage, bytes, length);
    return job->passage.plain_size <= job->passage.output_limit &&
           zl_stream_write(cx, job->to, bytes, length) == (ssize_t)length;
}

static bool convert_with_bzip(zl_context *cx, converter *job, size_t length) {
    job->bzip.next_in = job->input;
    job->bzip.avail_in = (unsigned)length;
    bool compresses = job->passage.compresses;
    do {
        job->bzip.next_out = job->output;
        job->bzip.avail_out = PIECE_SIZE;
        int status =
            compresses ? BZ2_bzCompress(&job->bzip, length ? BZ_RUN : BZ_FINISH) : BZ2_bzDecompress(&job->bzip);
        job->has_ended = status == BZ_STREAM_END;
        if (status < BZ_OK || !emit(cx, job, job->output, PIECE_SIZE - job->bzip.avail_out)) return false;
    } while (!job->has_ended && (job->bzip.avail_in || (compresses ? !length : !job->bzip.avail_out)));
    return true;
}

// No input means the end.
static bool convert(zl_context *cx, converter *job, size_t length) {
    if (job->passage.compresses) tally(&job->passage, job->input, length);
    if (job->passage.compression == ZL_PHAR_BZ2) return convert_with_bzip(cx, job, length);
    if (job->passage.compression != ZL_PHAR_GZ) {
        job->has_ended = length == 0;
        return emit(cx, job, job->input, length);
    }
    zl_buffer output = {0};
    int status = zl_codec_run(cx, &job->zlib, job->input, length, length ? Z_NO_FLUSH : Z_FINISH, &output, SIZE_MAX);
    job->has_ended = status == Z_STREAM_END;
    bool is_sound =
        (status == Z_OK || status == Z_BUF_ERROR || job->has_ended) && emit(cx, job, output.bytes, output.length);
    zl_buffer_free(cx, &output);
    return is_sound;
}

bool zl_phar_pass(zl_context *cx, zl_stream *from, zl_stream *to, zl_phar_passage *passage) {
    converter *job = zl_alloc(cx, sizeof *job);
    memset(job, 0, offsetof(converter, input));
    job->passage = *passage;
    job->to = to;
    int window = passage->has_header ? ZLIB_ENCODING_GZIP : ZLIB_ENCODING_RAW;
    if (passage->compression == ZL_PHAR_BZ2) {
        passage->compresses ? BZ2_bzCompressInit(&job->bzip, 9, 0, 0) : BZ2_bzDecompressInit(&job->bzip, 0, 0);
        zl_cleanup_register(cx, &job->cleanup, end_bzip, job);
    } else if (passage->compression == ZL_PHAR_GZ) {
        passage->compresses
            ? zl_codec_start_deflating(cx, &job->zlib, (zl_deflation){Z_DEFAULT_COMPRESSION, window, MAX_MEM_LEVEL})
            : zl_codec_start_inflating(cx, &job->zlib, window);
    }
    bool is_sound = true;
    for (uint64_t rest = passage->limit, length = 1; is_sound && length && !job->has_ended; rest -= length) {
        length = zl_stream_read_fully(cx, from, job->input, zl_min_size(rest, PIECE_SIZE));
        is_sound = convert(cx, job, length);
    }
    is_sound = is_sound && job->has_ended;
    *passage = job->passage;
    zl_cleanup_run(&job->cleanup);
    zl_codec_end(&job->zlib);
    zl_free(cx, job);
    return is_sound;
}

// NULL if it leads nowhere.
static zl_phar_entry *follow_links(zl_context *cx, const zl_phar *archive, zl_phar_entry *entry) {
    for (int depth = 0; entry && entry->link; depth++) {
        if (depth == LINK_LIMIT) return NULL;
        zl_string *relative = zl_string_format(cx, "%s/../%s", entry->name->bytes, entry->link->bytes);
        zl_string *name = zl_phar_normalize(cx, entry->link->bytes[0] == '/' ? entry->link->bytes : relative->bytes);
        entry = zl_phar_find(archive, entry->link->bytes, entry->link->length)
                    ?: zl_phar_find(archive, name->bytes, name->length);
        zl_string_release(cx, name);
        zl_string_release(cx, relative);
    }
    return entry;
}

static bool unpack(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, zl_stream *out) {
    zl_stream *source = entry->is_spooled ? archive->spool : zl_phar_open_bytes(cx, archive);
    if (!source) return false;
    zl_phar_passage passage = {entry->flags & ZL_PHAR_COMPRESSED, .limit = entry->stored_size,
                               .output_limit = entry->size};
    bool is_whole =
        zl_stream_seek(cx, source, (int64_t)entry->offset, SEEK_SET) && zl_phar_pass(cx, source, out, &passage);
    if (!entry->is_spooled) zl_phar_drop(cx, source);
    const char *fault = !is_whole || passage.plain_size != entry->size               ? "actual filesize"
                        : entry->has_checksum && passage.checksum != entry->checksum ? "crc32"
                                                                                     : NULL;
    if (fault)
        return zl_phar_fail(cx, "phar error: internal corruption of phar \"%s\" (%s mismatch on file \"%s\")",
                            archive->path->bytes, fault, entry->name->bytes);
    entry->checksum = passage.checksum;
    return entry->is_checked = true;
}

zl_stream *zl_phar_open_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry) {
    if (entry->mount) return zl_stream_open(cx, entry->mount, "rb", 0, NULL);
    zl_phar_entry *target = follow_links(cx, archive, entry);
    zl_stream *contents = zl_phar_temporary(cx);
    if (!target || (!target->stored_size && !target->size) || unpack(cx, archive, target, contents)) {
        zl_stream_seek(cx, contents, 0, SEEK_SET);
        return contents;
    }
    zl_phar_drop(cx, contents);
    return NULL;
}

static void close_file(void *archive) {
    close(((zl_phar *)archive)->descriptor);
}

void zl_phar_stop_reading(zl_context *cx, zl_phar *archive) {
    zl_cleanup_run(&archive->reading);
    if (zl_phar_state_of(cx)->last_read == archive) zl_phar_state_of(cx)->last_read = NULL;
}

static bool keep_open(zl_context *cx, zl_phar *archive) {
    zl_phar_state *state = zl_phar_state_of(cx);
    if (state->last_read == archive) return true;
    if (state->last_read) zl_cleanup_run(&state->last_read->reading);
    archive->descriptor = open(archive->path->bytes, O_RDONLY | O_CLOEXEC);
    state->last_read = archive->descriptor < 0 ? NULL : archive;
    if (state->last_read) zl_cleanup_register(cx, &archive->reading, close_file, archive);
    return state->last_read;
}

zl_stream *zl_phar_view_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry) {
    bool is_plain = !entry->mount && !entry->link && !entry->is_spooled && !archive->plain &&
                    !(entry->flags & ZL_PHAR_COMPRESSED) && entry->size == entry->stored_size;
    if (!is_plain || entry->size > ZL_STREAM_TEMPORARY_LIMIT || !keep_open(cx, archive))
        return zl_phar_open_entry(cx, archive, entry);
    zl_string *bytes = zl_string_blank(cx, entry->size);
    bool is_sound =
        pread(archive->descriptor, bytes->bytes, bytes->length, (off_t)entry->offset) == (ssize_t)bytes->length &&
        (!entry->has_checksum || entry->is_checked ||
         crc32(0, (const Bytef *)bytes->bytes, (uInt)bytes->length) == entry->checksum);
    entry->is_checked |= is_sound && entry->has_checksum;
    zl_stream *stream = is_sound ? zl_stream_from_string(cx, bytes, NULL) : NULL;
    zl_string_release(cx, bytes);
    if (stream) stream->flags |= ZL_STREAM_NO_FCLOSE;
    return stream ?: zl_phar_open_entry(cx, archive, entry); // Which says what is wrong.
}

zl_string *zl_phar_read_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry) {
    zl_stream *contents = zl_phar_open_entry(cx, archive, entry);
    zl_string *text = contents ? zl_stream_read_all(cx, contents, SIZE_MAX) : NULL;
    zl_phar_drop(cx, contents);
    return text;
}

bool zl_phar_fill(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, zl_stream *source, uint32_t compression) {
    if (archive->is_busy)
        return zl_phar_fail(cx, "phar \"%s\" cannot be changed while it is being written", archive->path->bytes);
    if (!archive->spool) archive->spool = zl_phar_temporary(cx);
    zl_stream_seek(cx, archive->spool, 0, SEEK_END);
    uint64_t offset = (uint64_t)archive->spool->position;
    zl_phar_passage passage = {compression, true, .limit = UINT64_MAX, .output_limit = UINT32_MAX};
    archive->is_busy = true;
    bool is_whole = zl_phar_pass(cx, source, archive->spool, &passage) && !cx->exception;
    archive->is_busy = false;
    if (!is_whole)
        return zl_phar_fail(cx, "unable to write contents of file \"%s\" to phar \"%s\"", entry->name->bytes,
                            archive->path->bytes);
    zl_string_release(cx, entry->link);
    zl_string_release(cx, entry->mount);
    *entry = (zl_phar_entry){
        entry->name,
        entry->metadata,
        .offset = offset,
        .stored_size = (uint64_t)archive->spool->position - offset,
        .size = passage.plain_size,
        .time = entry->time,
        .checksum = passage.checksum,
        .flags = (entry->flags & ~(uint32_t)ZL_PHAR_COMPRESSED) | compression,
        .readers = entry->readers,
        .is_spooled = true,
        .has_checksum = true,
        .is_checked = true,
        .next_removed = entry->next_removed,
    };
    return archive->is_modified = true;
}

static zl_phar_entry *prepare(zl_context *cx, zl_phar *archive, const char *name, bool is_directory) {
    const char *fault = zl_phar_check_name(name);
    const char *start = name + (*name == '/');
    size_t length = strlen(start);
    length -= length && start[length - 1] == '/';
    zl_phar_entry *entry = zl_phar_find(archive, start, length);
    if (fault || !length) {
        zl_phar_fail(cx, "phar error: invalid path \"%s\" %s%s", name, fault ? "contains " : "must not be empty",
                     fault ?: "");
    } else if (zl_phar_is_magic(start)) {
        zl_phar_fail(cx, "phar error: cannot directly access magic \".phar\" directory or files within it");
    } else if (entry && entry->is_directory != is_directory) {
        zl_phar_fail(cx, "phar error: path \"%s\" %s", start,
                     is_directory ? "exists and is a not a directory" : "is a directory");
    } else if (entry && entry->readers) {
        zl_phar_fail(
            cx, "phar error: file \"%s\" in phar \"%s\" cannot be opened for writing, readable file pointers are open",
            start, archive->path->bytes);
    } else if (!entry) {
        entry = zl_phar_add(cx, archive, start, length);
        entry->is_directory = is_directory;
        entry->flags = (is_directory ? 0777 : 0666) & ~zl_umask(cx);
        return entry;
    } else {
        return entry;
    }
    return NULL;
}

zl_phar_entry *zl_phar_prepare_file(zl_context *cx, zl_phar *archive, const char *name) {
    return prepare(cx, archive, name, false);
}

zl_phar_entry *zl_phar_prepare_directory(zl_context *cx, zl_phar *archive, const char *name) {
    return prepare(cx, archive, name, true);
}
