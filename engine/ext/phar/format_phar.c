// The phar format: a stub, a manifest, the contents and a signature.
#include "ext/phar/archive.h"

enum { MANIFEST_LIMIT = 100 << 20, HEADER_SIZE = 18, ENTRY_SIZE = 28, HAS_SIGNATURE = 0x10000 };

static const char HALT[] = "__HALT_COMPILER();";

const char *zl_phar_find_halt(const char *bytes, size_t length) {
    for (const char *at = bytes, *end = bytes + length; (at = memchr(at, '_', (size_t)(end - at))); at++) {
        if ((size_t)(end - at) >= strlen(HALT) && zl_bytes_equal_folded(at, HALT, strlen(HALT)))
            return at + strlen(HALT);
    }
    return NULL;
}

zl_string *zl_phar_default_stub(zl_context *cx, const char *index, const char *web_index) {
    zl_buffer stub = {0};
    const char *const pieces[] = {"<?php\nPhar::interceptFileFuncs();\nset_include_path('phar://' . __FILE__ . "
                                  "PATH_SEPARATOR . get_include_path());\nPhar::webPhar(null, '",
                                  web_index, "');\ninclude 'phar://' . __FILE__ . '/", index,
                                  "';\n__HALT_COMPILER(); ?>\r\n"};
    for (size_t i = 0; i < ZL_COUNT_OF(pieces); i++) {
        for (const char *at = pieces[i]; *at; at++) {
            if (i % 2 && (*at == '\'' || *at == '\\')) zl_buffer_add_byte(cx, &stub, '\\');
            zl_buffer_add_byte(cx, &stub, *at);
        }
    }
    return zl_buffer_finish(cx, &stub);
}

static bool corrupt(zl_context *cx, const zl_phar *archive, const char *reason) {
    return zl_phar_fail(cx, "internal corruption of phar \"%s\" (%s)", archive->path->bytes, reason);
}

static bool read_stub(zl_context *cx, zl_phar *archive, zl_stream *file) {
    char piece[4096];
    uint64_t end = 0;
    for (uint64_t start = 0; !end; start += sizeof piece - strlen(HALT)) {
        zl_stream_seek(cx, file, (int64_t)start, SEEK_SET);
        size_t length = zl_stream_read_fully(cx, file, piece, sizeof piece);
        const char *halt = memmem(piece, length, HALT, strlen(HALT));
        if (halt) end = start + (size_t)(halt - piece) + strlen(HALT);
        if (!halt && length < sizeof piece)
            return corrupt(cx, archive,
                           start + length < strlen(HALT) ? "truncated entry" : "__HALT_COMPILER(); not found");
    }
    zl_stream_seek(cx, file, (int64_t)end, SEEK_SET);
    memset(piece, 0, 5);
    size_t length = zl_stream_read_fully(cx, file, piece, 5);
    bool has_close_tag = (piece[0] == ' ' || piece[0] == '\n') && piece[1] == '?' && piece[2] == '>';
    if (length < 3 + (size_t)has_close_tag) return corrupt(cx, archive, "truncated manifest at stub end");
    if (has_close_tag) end += 3 + (piece[3] == '\r' && piece[4] == '\n' ? 2 : piece[3] == '\n');
    archive->stub = zl_phar_read_at(cx, file, 0, end) ?: zl_empty_string();
    return true;
}

static bool read_signature(zl_context *cx, zl_phar *archive, zl_stream *file) {
    zl_stream_seek(cx, file, 0, SEEK_END);
    uint64_t end = (uint64_t)file->position - 8;
    zl_string *tail = zl_phar_read_at(cx, file, end - 4, 12);
    if (tail && memcmp(tail->bytes + 8, "GBMB", 4) == 0) {
        archive->signature_type = zl_phar_number(tail->bytes + 4, 4);
        bool has_length = archive->signature_type >= ZL_PHAR_OPENSSL;
        size_t length = has_length ? zl_phar_number(tail->bytes, 4) : zl_phar_signature_size(archive->signature_type);
        end -= length + (has_length ? 4 : 0);
        archive->signature = zl_phar_read_at(cx, file, end, length);
    }
    zl_string_release(cx, tail);
    if (!archive->signature) return zl_phar_fail(cx, "phar \"%s\" has a broken signature", archive->path->bytes);
    return zl_phar_verify(cx, archive, file, end, NULL);
}

typedef struct manifest {
    const char *at;
    const char *end;
    bool is_short;
} manifest;

static const char *take(manifest *reader, size_t length) {
    reader->is_short |= length > (size_t)(reader->end - reader->at);
    if (reader->is_short) return NULL;
    reader->at += length;
    return reader->at - length;
}

static uint32_t take_number(manifest *reader, size_t size) {
    const char *bytes = take(reader, size);
    return bytes ? zl_phar_number(bytes, size) : 0;
}

// NULL when it is empty.
static zl_string *take_text(zl_context *cx, manifest *reader) {
    size_t length = take_number(reader, 4);
    const char *bytes = take(reader, length);
    return bytes && length ? zl_string_new(cx, bytes, length) : NULL;
}

static bool read_entry(zl_context *cx, zl_phar *archive, manifest *reader, uint64_t *offset) {
    size_t length = take_number(reader, 4);
    const char *name = take(reader, length);
    if (!name) return corrupt(cx, archive, "truncated manifest entry");
    if (!length) return zl_phar_fail(cx, "zero-length filename encountered in phar \"%s\"", archive->path->bytes);
    bool is_directory = name[length - 1] == '/';
    zl_phar_entry *entry = zl_phar_add(cx, archive, name, length - is_directory);
    entry->is_directory = is_directory;
    entry->size = take_number(reader, 4);
    entry->time = take_number(reader, 4);
    entry->stored_size = take_number(reader, 4);
    entry->checksum = take_number(reader, 4);
    entry->flags = take_number(reader, 4);
    zl_phar_set_text(cx, &entry->metadata, take_text(cx, reader));
    entry->offset = *offset;
    entry->is_checked = archive->signature;
    *offset += entry->stored_size;
    if (reader->is_short) return corrupt(cx, archive, "truncated manifest entry");
    return entry->flags & ZL_PHAR_COMPRESSED || entry->size == entry->stored_size ||
           corrupt(cx, archive, "compressed and uncompressed size does not match for uncompressed entry");
}

static bool read_manifest(zl_context *cx, zl_phar *archive, zl_stream *file, const zl_string *bytes) {
    const char *path = archive->path->bytes;
    manifest reader = {bytes->bytes, bytes->bytes + bytes->length};
    uint32_t count = take_number(&reader, 4);
    uint32_t version = __builtin_bswap16((uint16_t)take_number(&reader, 2));
    uint32_t flags = take_number(&reader, 4);
    archive->version = zl_string_format(cx, "%u.%u.%u", version >> 12, version >> 8 & 15, version >> 4 & 15);
    if (version < 0x1000)
        return zl_phar_fail(cx, "phar \"%s\" is API version %s, and cannot be processed", path,
                            archive->version->bytes);
    if (flags & HAS_SIGNATURE ? !read_signature(cx, archive, file)
                              : zl_ini_bool(cx, ZL_INI(phar_require_hash)) &&
                                    !zl_phar_fail(cx, "phar \"%s\" does not have a signature", path)) {
        return false;
    }
    archive->alias = take_text(cx, &reader);
    if (reader.is_short) return corrupt(cx, archive, "buffer overrun");
    archive->metadata = take_text(cx, &reader);
    if (reader.is_short) return corrupt(cx, archive, "trying to read past manifest metadata length");
    if (count > bytes->length / (ENTRY_SIZE - 7))
        return corrupt(cx, archive, "too many manifest entries for size of manifest");
    uint64_t offset = archive->stub->length + 4 + bytes->length;
    while (count-- > 0) {
        if (!read_entry(cx, archive, &reader, &offset)) return false;
    }
    return true;
}

bool zl_phar_read_phar(zl_context *cx, zl_phar *archive, zl_stream *file) {
    char word[4];
    if (!read_stub(cx, archive, file)) return false;
    if (zl_stream_read_fully(cx, file, word, 4) != 4)
        return corrupt(cx, archive, "truncated manifest at manifest length");
    uint32_t length = zl_phar_number(word, 4);
    if (length > MANIFEST_LIMIT)
        return zl_phar_fail(cx, "manifest cannot be larger than 100 MB in phar \"%s\"", archive->path->bytes);
    zl_string *bytes = length < HEADER_SIZE ? NULL : zl_phar_read_at(cx, file, archive->stub->length + 4, length);
    bool is_sound = bytes ? read_manifest(cx, archive, file, bytes) : corrupt(cx, archive, "truncated manifest header");
    zl_string_release(cx, bytes);
    return is_sound;
}

static void add_text(zl_context *cx, zl_buffer *out, const zl_string *text) {
    zl_phar_add_number(cx, out, text ? text->length : 0, 4);
    if (text) zl_buffer_add_string(cx, out, text);
}

static void add_entry(zl_context *cx, zl_buffer *out, const zl_phar_entry *entry) {
    zl_phar_add_number(cx, out, entry->name->length + entry->is_directory, 4);
    zl_buffer_add_string(cx, out, entry->name);
    if (entry->is_directory) zl_buffer_add_byte(cx, out, '/');
    const uint64_t numbers[] = {entry->size, entry->time, entry->stored_size, entry->checksum, entry->flags};
    for (size_t i = 0; i < ZL_COUNT_OF(numbers); i++)
        zl_phar_add_number(cx, out, numbers[i], 4);
    add_text(cx, out, entry->metadata);
}

static void write_manifest(zl_context *cx, zl_phar_writer *writer) {
    const zl_phar *archive = writer->archive;
    zl_buffer entries = {0};
    uint32_t count = 0;
    uint32_t flags = HAS_SIGNATURE;
    bool has_directories = false;
    ZL_ARRAY_EACH (archive->entries, position) {
        const zl_phar_entry *entry = zl_phar_entry_at(archive, position);
        if (entry->mount) continue;
        add_entry(cx, &entries, entry);
        count++;
        flags |= entry->flags & ZL_PHAR_COMPRESSED;
        has_directories |= entry->is_directory;
    }
    zl_buffer header = {0};
    zl_phar_add_number(cx, &header, count, 4);
    zl_buffer_add(cx, &header, has_directories ? "\x11\x10" : "\x11\0", 2);
    zl_phar_add_number(cx, &header, flags, 4);
    add_text(cx, &header, archive->has_lasting_alias ? archive->alias : NULL);
    add_text(cx, &header, archive->metadata);
    zl_buffer all = {0};
    zl_phar_add_number(cx, &all, header.length + entries.length, 4);
    zl_buffer *const parts[] = {&all, &header, &entries};
    for (size_t i = 0; i < ZL_COUNT_OF(parts); i++) {
        zl_phar_write(cx, writer, parts[i]->bytes, parts[i]->length);
        zl_buffer_free(cx, parts[i]);
    }
}

void zl_phar_write_phar(zl_context *cx, zl_phar_writer *writer) {
    const zl_phar *archive = writer->archive;
    zl_phar_write(cx, writer, archive->stub->bytes, archive->stub->length);
    write_manifest(cx, writer);
    ZL_ARRAY_EACH (archive->entries, position) {
        zl_phar_write_contents(cx, writer, position);
    }
    zl_string *record = zl_phar_sign(cx, writer, NULL);
    if (record->length) {
        zl_phar_write(cx, writer, record->bytes + 8, record->length - 8);
        if (archive->signature_type >= ZL_PHAR_OPENSSL) zl_phar_write(cx, writer, record->bytes + 4, 4);
        zl_phar_write(cx, writer, record->bytes, 4);
        zl_phar_write(cx, writer, "GBMB", 4);
    }
    zl_string_release(cx, record);
}
