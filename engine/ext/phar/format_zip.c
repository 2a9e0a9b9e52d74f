// The zip format. Metadata is in the comments, and the rest that a zip has no place for in files under ".phar/".
#include "ext/phar/archive.h"

#include <time.h>
#include <zlib.h>

enum {
    LOCAL_SIZE = 30,
    CENTRAL_SIZE = 46,
    END_SIZE = 22,
    STORED = 0,
    DEFLATED = 8,
    BZIPPED = 12,
    FROM_UNIX = 3,
    UNIX_FIELD = 0x756e,
    UNIX_FIELD_SIZE = 18,
};

static bool corrupt(zl_context *cx, const zl_phar *archive, const char *reason) {
    return zl_phar_fail(cx, "phar error: %s in zip-based phar \"%s\"", reason, archive->path->bytes);
}

static uint32_t time_from_dos(uint32_t stamp) {
    struct tm parts = {
        (stamp & 31) * 2,  stamp >> 5 & 63, stamp >> 11 & 31, stamp >> 16 & 31, (int)(stamp >> 21 & 15) - 1,
        (stamp >> 25) + 80};
    return (uint32_t)timegm(&parts);
}

static uint32_t time_to_dos(time_t time) {
    struct tm parts;
    gmtime_r(&time, &parts);
    if (parts.tm_year < 80) return 1 << 21 | 1 << 16;
    return (uint32_t)(parts.tm_year - 80) << 25 |
           (uint32_t)((parts.tm_mon + 1) << 21 | parts.tm_mday << 16 | parts.tm_hour << 11 | parts.tm_min << 5 |
                      parts.tm_sec / 2);
}

static uint32_t permissions_of(const char *record, const char *field, const char *end) {
    for (; end - field >= 10; field += 4 + zl_phar_number(field + 2, 2)) {
        if (zl_phar_number(field, 2) == UNIX_FIELD) return zl_phar_number(field + 8, 2) & ZL_PHAR_PERMISSIONS;
    }
    uint32_t mode = record[5] == FROM_UNIX ? zl_phar_number(record + 40, 2) & ZL_PHAR_PERMISSIONS : 0;
    return mode ? mode : ZL_PHAR_PERMISSIONS;
}

// The extended timestamp is exact and in UTC, unlike the record's own.
static uint32_t time_of(const char *record, const char *field, const char *end) {
    for (; end - field >= 9; field += 4 + zl_phar_number(field + 2, 2)) {
        if (memcmp(field, "UT", 2) == 0 && field[4] & 1) return zl_phar_number(field + 5, 4);
    }
    return time_from_dos(zl_phar_number(record + 12, 4));
}

typedef struct zip_reader {
    zl_phar *archive;
    zl_stream *file;
    const zl_string *directory;
} zip_reader;

static bool verify(zl_context *cx, const zip_reader *reader, const char *record, const zl_string *text) {
    zl_buffer more = {0};
    zl_buffer_add(cx, &more, reader->directory->bytes, (size_t)(record - reader->directory->bytes));
    if (reader->archive->metadata) zl_buffer_add_string(cx, &more, reader->archive->metadata);
    bool is_sound =
        zl_phar_verify_record(cx, reader->archive, text, reader->file, zl_phar_number(record + 42, 4), &more);
    zl_buffer_free(cx, &more);
    return is_sound;
}

static bool read_magic(zl_context *cx, const zip_reader *reader, const char *record, zl_phar_entry *entry) {
    zl_phar *archive = reader->archive;
    zl_string *text = zl_phar_read_entry(cx, archive, entry);
    zl_phar_remove(cx, archive, entry);
    if (!text) return false;
    bool is_sound = !zl_string_is(entry->name, ".phar/signature.bin") || verify(cx, reader, record, text);
    if (zl_string_is(entry->name, ".phar/stub.php")) zl_phar_set_text(cx, &archive->stub, zl_string_retain(text));
    if (zl_string_is(entry->name, ".phar/alias.txt")) {
        zl_phar_set_text(cx, &archive->alias, zl_string_retain(text));
        is_sound = zl_phar_is_valid_alias(text) ||
                   zl_phar_fail(cx, "phar error: invalid alias \"%s\" in zip-based phar \"%s\"", text->bytes,
                                archive->path->bytes);
    }
    zl_string_release(cx, text);
    return is_sound;
}

static bool find_contents(zl_context *cx, const zip_reader *reader, const char *record, zl_phar_entry *entry) {
    uint64_t start = zl_phar_number(record + 42, 4);
    zl_string *local = zl_phar_read_at(cx, reader->file, start, LOCAL_SIZE);
    if (local)
        entry->offset =
            start + LOCAL_SIZE + zl_phar_number(local->bytes + 26, 2) + zl_phar_number(local->bytes + 28, 2);
    zl_string_release(cx, local);
    return local || corrupt(cx, reader->archive, "cannot read local file header");
}

// Moves past it.
static bool read_entry(zl_context *cx, const zip_reader *reader, const char **cursor) {
    zl_phar *archive = reader->archive;
    const char *record = *cursor;
    const char *end = reader->directory->bytes + reader->directory->length;
    if (end - record < CENTRAL_SIZE) return corrupt(cx, archive, "unable to read central directory entry, truncated");
    if (memcmp(record, "PK\1\2", 4) != 0)
        return corrupt(cx, archive, "corrupted central directory entry, no magic signature");
    const char *name = record + CENTRAL_SIZE;
    const char *fields = name + zl_phar_number(record + 28, 2);
    const char *comment = fields + zl_phar_number(record + 30, 2);
    *cursor = comment + zl_phar_number(record + 32, 2);
    uint32_t method = zl_phar_number(record + 10, 2);
    if (archive->signature) return corrupt(cx, archive, "entries exist after signature, invalid phar");
    if (*cursor > end) return corrupt(cx, archive, "unable to read filename from central directory, truncated");
    if (record[8] & 0x41) return corrupt(cx, archive, "Cannot process encrypted zip files");
    if (fields == name) return corrupt(cx, archive, "Cannot process zips created from stdin (zero-length filename)");
    if (method != STORED && method != DEFLATED && method != BZIPPED)
        return corrupt(cx, archive, "unsupported compression method used in this zip");

    zl_phar_entry *entry = zl_phar_add(cx, archive, name, (size_t)(fields - name) - (fields[-1] == '/'));
    entry->is_directory = fields[-1] == '/';
    entry->flags = permissions_of(record, fields, comment) | (method == DEFLATED  ? ZL_PHAR_GZ
                                                              : method == BZIPPED ? ZL_PHAR_BZ2
                                                                                  : 0);
    entry->time = time_of(record, fields, comment);
    entry->checksum = zl_phar_number(record + 16, 4);
    entry->stored_size = zl_phar_number(record + 20, 4);
    entry->size = zl_phar_number(record + 24, 4);
    if (comment < *cursor)
        zl_phar_set_text(cx, &entry->metadata, zl_string_new(cx, comment, (size_t)(*cursor - comment)));
    return find_contents(cx, reader, record, entry) &&
           (!zl_phar_is_magic(entry->name->bytes) || read_magic(cx, reader, record, entry));
}

static bool read_directory(zl_context *cx, zl_phar *archive, zl_stream *file, const char *end_record) {
    if (zl_phar_number(end_record + 4, 4)) {
        return zl_phar_fail(
            cx, "phar error: split archives spanning multiple zips cannot be processed in zip-based phar \"%s\"",
            archive->path->bytes);
    }
    size_t comment_length = zl_phar_number(end_record + 20, 2);
    if (comment_length) archive->metadata = zl_string_new(cx, end_record + END_SIZE, comment_length);
    zl_string *directory =
        zl_phar_read_at(cx, file, zl_phar_number(end_record + 16, 4), zl_phar_number(end_record + 12, 4))
            ?: zl_empty_string();
    zip_reader reader = {archive, file, directory};
    const char *cursor = directory->bytes;
    bool is_sound = true;
    for (uint32_t count = zl_phar_number(end_record + 10, 2); count > 0 && is_sound; count--)
        is_sound = read_entry(cx, &reader, &cursor);
    zl_string_release(cx, directory);
    return is_sound && (archive->signature || !archive->stub->length || !zl_ini_bool(cx, ZL_INI(phar_require_hash)) ||
                        corrupt(cx, archive, "signature is missing"));
}

bool zl_phar_read_zip(zl_context *cx, zl_phar *archive, zl_stream *file) {
    zl_stream_seek(cx, file, 0, SEEK_END);
    size_t length = zl_min_size((size_t)file->position, END_SIZE + UINT16_MAX);
    zl_string *tail = zl_phar_read_at(cx, file, (uint64_t)file->position - length, length) ?: zl_empty_string();
    const char *found = NULL;
    for (size_t size = END_SIZE; size <= tail->length && !found; size++) {
        const char *record = tail->bytes + tail->length - size;
        if (memcmp(record, "PK\5\6", 4) == 0 && zl_phar_number(record + 20, 2) == size - END_SIZE) found = record;
    }
    archive->version = ZL_STR("1.1.0");
    bool is_sound =
        found ? read_directory(cx, archive, file, found) : corrupt(cx, archive, "end of central directory not found");
    zl_string_release(cx, tail);
    return is_sound;
}

typedef struct zip_writer {
    zl_phar_writer *writer;
    zl_buffer directory;
    size_t count;
} zip_writer;

// The part that the local and the central record share.
static void add_common(zl_context *cx, zl_buffer *out, const zl_phar_entry *entry) {
    uint32_t method = entry->flags & ZL_PHAR_GZ ? DEFLATED : entry->flags & ZL_PHAR_BZ2 ? BZIPPED : STORED;
    enum { UTF8_NAMES = 0x800 };
    const uint64_t words[] = {method == BZIPPED ? 46 : 20, UTF8_NAMES, method};
    const uint64_t numbers[] = {time_to_dos(entry->time), entry->checksum, entry->stored_size, entry->size};
    for (size_t i = 0; i < ZL_COUNT_OF(words); i++)
        zl_phar_add_number(cx, out, words[i], 2);
    for (size_t i = 0; i < ZL_COUNT_OF(numbers); i++)
        zl_phar_add_number(cx, out, numbers[i], 4);
    zl_phar_add_number(cx, out, entry->name->length + entry->is_directory, 2);
    zl_phar_add_number(cx, out, UNIX_FIELD_SIZE, 2);
}

// PHP reads permissions from the extra field alone.
static void add_name_and_mode(zl_context *cx, zl_buffer *out, const zl_phar_entry *entry) {
    zl_buffer_add_string(cx, out, entry->name);
    if (entry->is_directory) zl_buffer_add_byte(cx, out, '/');
    // The mode, then a link's size and two owners, which are left zero.
    const Bytef facts[UNIX_FIELD_SIZE - 8] = {(Bytef)entry->flags, (entry->flags & ZL_PHAR_PERMISSIONS) >> 8};
    zl_phar_add_number(cx, out, UNIX_FIELD, 2);
    zl_phar_add_number(cx, out, UNIX_FIELD_SIZE - 4, 2);
    zl_phar_add_number(cx, out, crc32_z(0, facts, sizeof facts), 4);
    zl_buffer_add(cx, out, (const char *)facts, sizeof facts);
}

static void check_limits(zl_context *cx, const zip_writer *zip, const zl_string *comment) {
    if (zip->count <= UINT16_MAX && zip->writer->out->position <= UINT32_MAX &&
        (!comment || comment->length <= UINT16_MAX))
        return;
    zip->writer->has_failed = !zl_phar_fail(cx, "phar zip flush of \"%s\" failed: too large for the zip format",
                                            zip->writer->archive->path->bytes);
}

static void write_records(zl_context *cx, zip_writer *zip, const zl_phar_entry *entry) {
    zip->count++;
    check_limits(cx, zip, entry->metadata);
    zl_buffer *central = &zip->directory;
    zl_buffer_add(cx, central, "PK\1\2\x14\3", 6);
    add_common(cx, central, entry);
    zl_phar_add_number(cx, central, entry->metadata ? entry->metadata->length : 0, 6);
    zl_phar_add_number(cx, central,
                       ((entry->flags & ZL_PHAR_PERMISSIONS) | (entry->is_directory ? S_IFDIR : S_IFREG)) << 16, 4);
    zl_phar_add_number(cx, central, (uint64_t)zip->writer->out->position, 4);
    add_name_and_mode(cx, central, entry);
    if (entry->metadata) zl_buffer_add_string(cx, central, entry->metadata);

    zl_buffer local = {0};
    zl_buffer_add_text(cx, &local, "PK\3\4");
    add_common(cx, &local, entry);
    add_name_and_mode(cx, &local, entry);
    zl_phar_write(cx, zip->writer, local.bytes, local.length);
    zl_buffer_free(cx, &local);
}

// `text` may be NULL.
static void write_magic(zl_context *cx, zip_writer *zip, zl_string *name, const zl_string *text) {
    if (!text || !text->length) return;
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)text->bytes, text->length);
    write_records(
        cx, zip,
        &(zl_phar_entry){name, .stored_size = text->length, .size = text->length, .checksum = checksum, .flags = 0666});
    zl_phar_write(cx, zip->writer, text->bytes, text->length);
}

void zl_phar_write_zip(zl_context *cx, zl_phar_writer *writer) {
    const zl_phar *archive = writer->archive;
    const zl_string *comment = archive->metadata ?: zl_empty_string();
    zip_writer zip = {writer};
    zl_buffer_reserve(cx, &zip.directory, END_SIZE);
    ZL_ARRAY_EACH (archive->entries, position) {
        if (zl_phar_entry_at(archive, position)->mount) continue;
        write_records(cx, &zip, zl_phar_entry_at(archive, position));
        zl_phar_write_contents(cx, writer, position);
    }
    write_magic(cx, &zip, ZL_STR(".phar/stub.php"), archive->stub);
    write_magic(cx, &zip, ZL_STR(".phar/alias.txt"), archive->has_lasting_alias ? archive->alias : NULL);
    if (!archive->is_data || archive->signature_type) {
        zl_buffer_add_string(cx, &zip.directory, comment);
        zl_string *record = zl_phar_sign(cx, writer, &zip.directory);
        zip.directory.length -= comment->length;
        write_magic(cx, &zip, ZL_STR(".phar/signature.bin"), record);
        zl_string_release(cx, record);
    }
    check_limits(cx, &zip, comment);
    size_t size = zip.directory.length;
    zl_buffer_add(cx, &zip.directory, "PK\5\6\0\0\0\0", 8);
    zl_phar_add_number(cx, &zip.directory, zip.count << 16 | zip.count, 4);
    zl_phar_add_number(cx, &zip.directory, size, 4);
    zl_phar_add_number(cx, &zip.directory, (uint64_t)writer->out->position, 4);
    zl_phar_add_number(cx, &zip.directory, comment->length, 2);
    zl_buffer_add_string(cx, &zip.directory, comment);
    zl_phar_write(cx, writer, zip.directory.bytes, zip.directory.length);
    zl_buffer_free(cx, &zip.directory);
}
