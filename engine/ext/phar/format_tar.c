// The tar format. What a tar has no place for is in files under ".phar/".
#include "ext/phar/archive.h"

#include <stdlib.h>
#include <tar.h>

enum {
    BLOCK_SIZE = 512,
    LONG_NAME = 'L',
    LONG_LINK = 'K',
    EXTENDED = 'x',
    GLOBAL_EXTENDED = 'g',
    RECORD_LIMIT = 16 << 20
};

typedef struct header {
    char name[100];
    char mode[8];
    char owners[16];
    char size[12];
    char time[12];
    char checksum[8];
    char type;
    char link[100];
    char magic[8];
    char names_and_devices[80];
    char prefix[155];
    char padding[12];
} header;

static const char METADATA_START[] = ".phar/.metadata/";
static const char METADATA_END[] = "/.metadata.bin";

static uint64_t octal(const char *field, size_t size) {
    uint64_t number = 0;
    const char *end = field + size;
    while (field < end && *field == ' ')
        field++;
    for (; field < end && *field >= '0' && *field <= '7'; field++)
        number = number * 8 + (uint64_t)(*field - '0');
    return number;
}

static uint32_t checksum_of(header block) {
    memset(block.checksum, ' ', sizeof block.checksum);
    uint32_t sum = 0;
    for (size_t i = 0; i < sizeof block; i++)
        sum += ((const unsigned char *)&block)[i];
    return sum;
}

static bool is_blank(const header *block) {
    return checksum_of(*block) == 8 * ' ' && !block->checksum[0];
}

bool zl_phar_is_tar(const char bytes[512]) {
    const header *block = (const header *)bytes;
    return strncmp(bytes, "<?php", 5) != 0 &&
           (is_blank(block) || octal(block->checksum, sizeof block->checksum) == checksum_of(*block));
}

typedef struct tar_reader {
    zl_phar *archive;
    zl_stream *file;
    uint64_t offset; // Of the contents being looked at.
    uint64_t size;
    zl_string *long_name; // For the next entry; may be NULL.
    zl_string *long_link;
} tar_reader;

static bool corrupt(zl_context *cx, const tar_reader *reader, const char *reason) {
    return zl_phar_fail(cx, "phar error: \"%s\" is a corrupted tar file (%s)", reader->archive->path->bytes, reason);
}

static zl_string *read_record(zl_context *cx, const tar_reader *reader) {
    return (reader->size <= RECORD_LIMIT ? zl_phar_read_at(cx, reader->file, reader->offset, reader->size) : NULL)
               ?: zl_empty_string();
}

// Lines of the form "length key=value".
static void read_extended(zl_context *cx, tar_reader *reader, const zl_string *record) {
    for (const char *line = record->bytes, *end = line + record->length; line < end;) {
        char *key;
        size_t length = strtoul(line, &key, 10);
        if (length > (size_t)(end - line) || key >= line + length) return;
        line += length;
        zl_string **place = strncmp(key, " path=", 6) == 0        ? &reader->long_name
                            : strncmp(key, " linkpath=", 10) == 0 ? &reader->long_link
                                                                  : NULL;
        const char *value = place ? strchr(key, '=') + 1 : line;
        if (value < line) zl_phar_set_text(cx, place, zl_string_new(cx, value, (size_t)(line - 1 - value)));
    }
}

// Takes the record over.
static bool read_magic(zl_context *cx, tar_reader *reader, const zl_string *name, zl_string *record) {
    zl_phar *archive = reader->archive;
    size_t frame = strlen(METADATA_START) + strlen(METADATA_END);
    zl_phar_entry *owner = name->length > frame && strncmp(name->bytes, METADATA_START, strlen(METADATA_START)) == 0
                               ? zl_phar_find(archive, name->bytes + strlen(METADATA_START), name->length - frame)
                               : NULL;
    bool is_sound = true;
    zl_string **place = owner                                       ? &owner->metadata
                        : zl_string_is(name, ".phar/.metadata.bin") ? &archive->metadata
                        : zl_string_is(name, ".phar/stub.php")      ? &archive->stub
                        : zl_string_is(name, ".phar/alias.txt")     ? &archive->alias
                                                                    : NULL;
    if (zl_string_is(name, ".phar/signature.bin")) {
        is_sound = zl_phar_verify_record(cx, archive, record, reader->file, reader->offset - BLOCK_SIZE, NULL);
    } else if (place == &archive->alias && record->length >= BLOCK_SIZE) {
        is_sound = zl_phar_fail(
            cx, "phar error: tar-based phar \"%s\" has alias that is larger than 511 bytes, cannot process",
            archive->path->bytes);
    } else if (place == &archive->alias && !zl_phar_is_valid_alias(record)) {
        is_sound = zl_phar_fail(cx, "phar error: invalid alias \"%.50s%s\" in tar-based phar \"%s\"", record->bytes,
                                record->length > 50 ? "..." : "", archive->path->bytes);
    }
    if (place && record->length) zl_phar_set_text(cx, place, zl_string_retain(record));
    zl_string_release(cx, record);
    return is_sound;
}

static zl_string *name_of(zl_context *cx, tar_reader *reader, const header *block) {
    zl_string *name = reader->long_name;
    reader->long_name = NULL;
    if (name) return zl_string_resize(cx, name, strlen(name->bytes));
    bool has_prefix = memcmp(block->magic, TMAGIC, TMAGLEN) == 0 && block->prefix[0];
    return zl_string_format(cx, "%.*s%s%.100s", has_prefix ? (int)sizeof block->prefix : 0, block->prefix,
                            has_prefix ? "/" : "", block->name);
}

static void add_entry(zl_context *cx, tar_reader *reader, const header *block, const zl_string *name) {
    zl_string *normal = zl_phar_normalize(cx, name->bytes);
    zl_phar_entry *entry = normal->length ? zl_phar_add(cx, reader->archive, normal->bytes, normal->length) : NULL;
    zl_string_release(cx, normal);
    if (!entry) return;
    entry->is_directory = block->type == DIRTYPE || name->bytes[name->length - 1] == '/';
    entry->flags = octal(block->mode, sizeof block->mode) & ZL_PHAR_PERMISSIONS;
    entry->time = (uint32_t)octal(block->time, sizeof block->time);
    entry->offset = reader->offset;
    entry->size = entry->stored_size = reader->size;
    entry->has_checksum = false;
    entry->is_checked = true;
    if (block->type == LNKTYPE || block->type == SYMTYPE)
        zl_phar_set_text(cx, &entry->link,
                         zl_string_format(cx, "%.*s", reader->long_link ? PATH_MAX : 100,
                                          reader->long_link ? reader->long_link->bytes : block->link));
    zl_phar_set_text(cx, &reader->long_link, NULL);
}

static bool read_member(zl_context *cx, tar_reader *reader, const header *block) {
    if (reader->archive->signature)
        return zl_phar_fail(cx, "phar error: \"%s\" has entries after signature, invalid phar",
                            reader->archive->path->bytes);
    if (block->type == LONG_NAME || block->type == LONG_LINK) {
        zl_phar_set_text(cx, block->type == LONG_NAME ? &reader->long_name : &reader->long_link,
                         read_record(cx, reader));
    } else if (block->type == EXTENDED) {
        zl_string *record = read_record(cx, reader);
        read_extended(cx, reader, record);
        zl_string_release(cx, record);
    } else if (block->type != GLOBAL_EXTENDED) {
        zl_string *name = name_of(cx, reader, block);
        bool is_sound = !zl_phar_is_magic(name->bytes) || read_magic(cx, reader, name, read_record(cx, reader));
        if (!zl_phar_is_magic(name->bytes)) add_entry(cx, reader, block, name);
        zl_string_release(cx, name);
        return is_sound;
    }
    return true;
}

bool zl_phar_read_tar(zl_context *cx, zl_phar *archive, zl_stream *file) {
    tar_reader reader = {archive, file};
    zl_stream_seek(cx, file, 0, SEEK_END);
    uint64_t total = (uint64_t)file->position;
    archive->version = ZL_STR("1.1.0");
    for (; reader.offset < total; reader.offset += zl_round_up(reader.size, BLOCK_SIZE)) {
        header block;
        zl_stream_seek(cx, file, (int64_t)reader.offset, SEEK_SET);
        if (zl_stream_read_fully(cx, file, &block, sizeof block) != sizeof block)
            return corrupt(cx, &reader, "truncated");
        if (is_blank(&block)) break;
        if (!zl_phar_is_tar((const char *)&block)) {
            return zl_phar_fail(cx, "phar error: \"%s\" is a corrupted tar file (checksum mismatch of file \"%.100s\")",
                                archive->path->bytes, block.name);
        }
        reader.offset += BLOCK_SIZE;
        reader.size = block.type == DIRTYPE || block.type == SYMTYPE || block.type == LNKTYPE
                          ? 0
                          : octal(block.size, sizeof block.size);
        if (reader.size > total - reader.offset)
            return corrupt(cx, &reader, block.type == LONG_NAME ? "invalid entry size" : "truncated");
        if (!read_member(cx, &reader, &block)) return false;
    }
    if (reader.offset > total) return corrupt(cx, &reader, "truncated");
    if (archive->signature || !archive->stub->length || !zl_ini_bool(cx, ZL_INI(phar_require_hash))) return true;
    return zl_phar_fail(cx, "tar-based phar \"%s\" does not have a signature", archive->path->bytes);
}

static void pad(zl_context *cx, zl_phar_writer *writer) {
    static const char zeros[BLOCK_SIZE];
    zl_phar_write(cx, writer, zeros, (size_t)-writer->out->position % BLOCK_SIZE);
}

static void write_header(zl_context *cx, zl_phar_writer *writer, const zl_phar_entry *entry) {
    header block = {.magic = TMAGIC "\0" TVERSION,
                    .type = entry->link           ? SYMTYPE
                            : entry->is_directory ? DIRTYPE
                                                  : REGTYPE};
    const char *name = entry->name->bytes;
    size_t length = entry->name->length;
    const char *slash = length > sizeof block.name ? strchr(name + length - sizeof block.name - 1, '/') : NULL;
    if ((length > sizeof block.name && (!slash || (size_t)(slash - name) > sizeof block.prefix)) ||
        (entry->link && entry->link->length > sizeof block.link)) {
        writer->has_failed = !zl_phar_fail(
            cx, "tar-based phar \"%s\" cannot be created, filename \"%s\" is too long for tar file format",
            writer->archive->path->bytes, name);
        return;
    }
    if (slash) memcpy(block.prefix, name, (size_t)(slash - name));
    strncpy(block.name, slash ? slash + 1 : name, sizeof block.name);
    if (entry->link) memcpy(block.link, entry->link->bytes, entry->link->length);
    snprintf(block.mode, sizeof block.mode, "%07o", entry->flags & ZL_PHAR_PERMISSIONS);
    snprintf(block.size, sizeof block.size, "%011" PRIo64, entry->size);
    snprintf(block.time, sizeof block.time, "%011o", entry->time);
    snprintf(block.checksum, sizeof block.checksum, "%07o", checksum_of(block));
    zl_phar_write(cx, writer, (const char *)&block, sizeof block);
}

// Takes the name over. `text` may be NULL.
static void write_magic(zl_context *cx, zl_phar_writer *writer, zl_string *name, const zl_string *text) {
    if (text && text->length) {
        write_header(cx, writer, &(zl_phar_entry){name, .size = text->length, .flags = 0666});
        zl_phar_write(cx, writer, text->bytes, text->length);
        pad(cx, writer);
    }
    zl_string_release(cx, name);
}

void zl_phar_write_tar(zl_context *cx, zl_phar_writer *writer) {
    const zl_phar *archive = writer->archive;
    ZL_ARRAY_EACH (archive->entries, position) {
        const zl_phar_entry *entry = zl_phar_entry_at(archive, position);
        if (entry->mount) continue;
        write_header(cx, writer, entry);
        zl_phar_write_contents(cx, writer, position);
        pad(cx, writer);
        if (entry->metadata)
            write_magic(cx, writer, zl_string_format(cx, "%s%s%s", METADATA_START, entry->name->bytes, METADATA_END),
                        entry->metadata);
    }
    write_magic(cx, writer, ZL_STR(".phar/stub.php"), archive->stub);
    write_magic(cx, writer, ZL_STR(".phar/alias.txt"), archive->has_lasting_alias ? archive->alias : NULL);
    write_magic(cx, writer, ZL_STR(".phar/.metadata.bin"), archive->metadata);
    if (!archive->is_data || archive->signature_type) {
        zl_string *record = zl_phar_sign(cx, writer, NULL);
        write_magic(cx, writer, ZL_STR(".phar/signature.bin"), record);
        zl_string_release(cx, record);
    }
    static const char end[2 * BLOCK_SIZE];
    zl_phar_write(cx, writer, end, sizeof end);
}
