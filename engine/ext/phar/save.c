// Writing an archive to its file, and signatures.
#include "ext/hash/hash.h"
#include "ext/phar/archive.h"
#include "ext/standard/files.h"

#include <errno.h>
#include <unistd.h>

zl_value zl_phar_call(zl_context *cx, zl_string *name, uint32_t count, const zl_value *arguments) {
    zl_callable function = {zl_find_function(cx, name)};
    zl_value result = function.function ? zl_call(cx, &function, count, arguments) : zl_undefined();
    for (uint32_t i = 0; i < count; i++)
        zl_release(cx, arguments[i]);
    return result;
}

static zl_string *algorithm_of(uint32_t type) {
    switch (type) {
    case ZL_PHAR_MD5: return ZL_STR("md5");
    case ZL_PHAR_SHA1:
    case ZL_PHAR_OPENSSL: return ZL_STR("sha1");
    case ZL_PHAR_SHA256:
    case ZL_PHAR_OPENSSL_SHA256: return ZL_STR("sha256");
    case ZL_PHAR_SHA512:
    case ZL_PHAR_OPENSSL_SHA512: return ZL_STR("sha512");
    default: return NULL;
    }
}

static const zl_hash_algorithm *hash_of(uint32_t type) {
    const zl_string *name = algorithm_of(type);
    return zl_hash_find(name->bytes, name->length);
}

size_t zl_phar_signature_size(uint32_t type) {
    return type < ZL_PHAR_OPENSSL && algorithm_of(type) ? hash_of(type)->digest_size : 0;
}

static zl_string *digest(zl_context *cx, uint32_t type, zl_stream *file, uint64_t length, const zl_buffer *more) {
    const zl_hash_algorithm *algorithm = hash_of(type);
    zl_hash_state state;
    unsigned char piece[32 << 10];
    algorithm->family->start(cx, algorithm, &state, zl_empty_array());
    zl_stream_seek(cx, file, 0, SEEK_SET);
    for (size_t size; (size = zl_stream_read_fully(cx, file, piece, zl_min_size(length, sizeof piece)));
         length -= size) {
        algorithm->family->update(algorithm, &state, piece, size);
    }
    if (more && more->length)
        algorithm->family->update(algorithm, &state, (const unsigned char *)more->bytes, more->length);
    algorithm->family->finish(algorithm, &state, piece);
    return zl_string_new(cx, (const char *)piece, algorithm->digest_size);
}

static zl_value signed_bytes(zl_context *cx, zl_stream *file, uint64_t length, const zl_buffer *more) {
    zl_string *bytes = zl_phar_read_at(cx, file, 0, length) ?: zl_empty_string();
    size_t start = bytes->length;
    if (more && more->length)
        memcpy((bytes = zl_string_resize(cx, bytes, start + more->length))->bytes + start, more->bytes, more->length);
    return zl_string_value(bytes);
}

bool zl_phar_verify(zl_context *cx, zl_phar *archive, zl_stream *file, uint64_t length, const zl_buffer *more) {
    uint32_t type = archive->signature_type;
    const char *path = archive->path->bytes;
    if (!algorithm_of(type)) return zl_phar_fail(cx, "phar \"%s\" has a broken or unsupported signature", path);
    if (type < ZL_PHAR_OPENSSL) {
        zl_string *actual = digest(cx, type, file, length, more);
        bool matches = zl_string_equals(actual, archive->signature);
        zl_string_release(cx, actual);
        const char *name = type == ZL_PHAR_MD5      ? "MD5"
                           : type == ZL_PHAR_SHA1   ? "SHA1"
                           : type == ZL_PHAR_SHA256 ? "SHA256"
                                                    : "SHA512";
        return matches ||
               zl_phar_fail(cx, "phar \"%s\" %s signature could not be verified: broken signature", path, name);
    }
    zl_string *key_path = zl_string_format(cx, "%s.pubkey", path);
    zl_string *key = zl_stream_read_file(cx, key_path, 0);
    zl_string_release(cx, key_path);
    if (!key)
        return zl_phar_fail(
            cx, "phar \"%s\" openssl signature could not be verified: openssl public key could not be read", path);
    zl_value arguments[] = {signed_bytes(cx, file, length, more), zl_retain(zl_string_value(archive->signature)),
                            zl_string_value(key), zl_string_value(algorithm_of(type))};
    zl_value verdict = zl_phar_call(cx, ZL_STR("openssl_verify"), ZL_COUNT_OF(arguments), arguments);
    return (verdict.tag == ZL_INT && verdict.integer == 1) ||
           zl_phar_fail(cx, "phar \"%s\" openssl signature could not be verified: broken openssl signature", path);
}

bool zl_phar_verify_record(zl_context *cx, zl_phar *archive, const zl_string *record, zl_stream *file, uint64_t length,
                           const zl_buffer *more) {
    if (!record || record->length <= 8)
        return zl_phar_fail(cx, "phar error: signature cannot be read in phar \"%s\"", archive->path->bytes);
    archive->signature_type = zl_phar_number(record->bytes, 4);
    zl_phar_set_text(cx, &archive->signature, zl_string_new(cx, record->bytes + 8, record->length - 8));
    return zl_phar_verify(cx, archive, file, length, more);
}

static zl_string *sign_with_key(zl_context *cx, const zl_phar *archive, zl_value bytes) {
    zl_value signature = zl_reference_value(zl_reference_new(cx, zl_null()));
    zl_value key = zl_retain(zl_string_value(archive->private_key ?: zl_empty_string()));
    zl_value arguments[] = {bytes, zl_retain(signature), key, zl_string_value(algorithm_of(archive->signature_type))};
    zl_release(cx, zl_phar_call(cx, ZL_STR("openssl_sign"), ZL_COUNT_OF(arguments), arguments));
    signature = zl_unwrap(cx, signature);
    return zl_is(signature, ZL_STRING) ? signature.string : NULL;
}

zl_string *zl_phar_sign(zl_context *cx, zl_phar_writer *writer, const zl_buffer *more) {
    zl_phar *archive = writer->archive;
    uint64_t length = (uint64_t)writer->out->position;
    if (!archive->signature_type) archive->signature_type = ZL_PHAR_SHA256;
    zl_string *signature = archive->signature_type < ZL_PHAR_OPENSSL
                               ? digest(cx, archive->signature_type, writer->out, length, more)
                               : sign_with_key(cx, archive, signed_bytes(cx, writer->out, length, more));
    zl_stream_seek(cx, writer->out, 0, SEEK_END);
    if (!signature) {
        writer->has_failed = !zl_phar_fail(cx, "phar error: unable to write signature: unable to process private key");
        return zl_empty_string();
    }
    zl_phar_set_text(cx, &archive->signature, signature);
    zl_buffer record = {0};
    zl_phar_add_number(cx, &record, archive->signature_type, 4);
    zl_phar_add_number(cx, &record, signature->length, 4);
    zl_buffer_add_string(cx, &record, signature);
    return zl_buffer_finish(cx, &record);
}

static void fail_to_write(zl_context *cx, zl_phar_writer *writer) {
    if (!writer->has_failed) zl_phar_fail(cx, "unable to write new phar \"%s\"", writer->archive->path->bytes);
    writer->has_failed = true;
}

void zl_phar_write(zl_context *cx, zl_phar_writer *writer, const char *bytes, size_t length) {
    if (zl_stream_write(cx, writer->out, bytes, length) != (ssize_t)length) fail_to_write(cx, writer);
}

void zl_phar_write_contents(zl_context *cx, zl_phar_writer *writer, uint32_t position) {
    const zl_phar_entry *entry = zl_phar_entry_at(writer->archive, position);
    zl_stream *source = entry->is_spooled ? writer->archive->spool : writer->old;
    writer->offsets[position] = (uint64_t)writer->out->position;
    size_t copied = 0;
    if (entry->stored_size && source && zl_stream_seek(cx, source, (int64_t)entry->offset, SEEK_SET)) {
        zl_stream_copy(cx, source, writer->out, entry->stored_size, &copied);
    }
    if (copied != entry->stored_size) fail_to_write(cx, writer);
}

// The old file is replaced only by a complete new one.
static bool store(zl_context *cx, zl_phar *archive, zl_stream *bytes) {
    char path[PATH_MAX];
    zl_string *directory = zl_dirname(cx, archive->path);
    int descriptor = zl_path_create_temporary(cx, directory->bytes, ".phar", path);
    zl_string_release(cx, directory);
    if (descriptor < 0) return zl_phar_fail(cx, "unable to open new phar for writing \"%s\"", archive->path->bytes);
    zl_stream *file = zl_stream_from_descriptor(cx, descriptor, "wb");
    struct stat old;
    fchmod(descriptor, stat(archive->path->bytes, &old) == 0 ? old.st_mode & 07777 : 0666 & ~zl_umask(cx));
    zl_phar_passage passage = {archive->compression, true, true, UINT64_MAX, UINT64_MAX};
    bool is_stored = zl_stream_seek(cx, bytes, 0, SEEK_SET) && zl_phar_pass(cx, bytes, file, &passage) &&
                     zl_stream_stat(cx, file, &archive->status) && rename(path, archive->path->bytes) == 0;
    if (!is_stored) zl_phar_fail(cx, "unable to write new phar \"%s\": %s", archive->path->bytes, zl_error_text(errno));
    if (!is_stored) unlink(path);
    zl_stream_close(cx, file);
    return is_stored;
}

static void adopt(zl_context *cx, zl_phar *archive, const zl_phar_writer *writer) {
    ZL_ARRAY_EACH (archive->entries, position) {
        zl_phar_entry_at(archive, position)->offset = writer->offsets[position];
        zl_phar_entry_at(archive, position)->is_spooled = false;
    }
    zl_phar_drop(cx, archive->spool);
    zl_phar_drop(cx, archive->plain);
    zl_phar_stop_reading(cx, archive);
    archive->spool = NULL;
    archive->plain = archive->compression ? zl_stream_from_value(zl_retain(zl_stream_value(writer->out))) : NULL;
    archive->is_new = archive->is_modified = false;
}

bool zl_phar_save(zl_context *cx, zl_phar *archive) {
    if (archive->is_new && !archive->entries->count && !archive->stub->length) return true;
    archive->is_modified = true;
    if (archive->is_buffering || archive->is_busy) return true;
    if (!archive->is_data && !archive->stub->length) {
        archive->stub = archive->format == ZL_PHAR_FORMAT ? zl_phar_default_stub(cx, "index.php", "index.php")
                        : archive->format == ZL_TAR_FORMAT
                            ? ZL_STR("<?php // tar-based phar archive stub file\n__HALT_COMPILER();")
                            : ZL_STR("<?php // zip-based phar archive stub file\n__HALT_COMPILER();");
    }
    // So that no handler of a script's can change the archive half way.
    const zl_class *before = zl_warnings_throw(cx, ZL_CLASS(cx, PharException));
    zl_phar_writer writer = {archive, archive->is_new ? NULL : zl_phar_open_bytes(cx, archive), zl_phar_temporary(cx),
                             zl_alloc_zeroed(cx, (archive->entries->used + 1) * sizeof(uint64_t))};
    (archive->format == ZL_PHAR_FORMAT  ? zl_phar_write_phar
     : archive->format == ZL_TAR_FORMAT ? zl_phar_write_tar
                                        : zl_phar_write_zip)(cx, &writer);
    bool is_saved = !writer.has_failed && !cx->exception && store(cx, archive, writer.out);
    zl_warnings_throw(cx, before);
    if (is_saved) adopt(cx, archive, &writer);
    zl_phar_drop(cx, writer.old);
    zl_phar_drop(cx, writer.out);
    zl_free(cx, writer.offsets);
    return is_saved;
}
