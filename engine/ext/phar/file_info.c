// PharFileInfo.
#include "ext/phar/classes.h"
#include "ext/standard/stream_wrappers.h"

//@ class PharFileInfo extends SplFileInfo

//@ function PharFileInfo::__construct(path $filename)
static void construct(zl_context *cx, zl_object *self, zl_string *url) {
    zl_phar_location location = {0};
    zl_phar *archive = NULL;
    if (zl_file_info_of(self)->attachment) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot call constructor twice");
    } else if (strncmp(url->bytes, "phar://", 7) != 0 || !zl_phar_locate(cx, url->bytes, true, &location)) {
        ZL_SPL_THROW(cx, RuntimeException,
                     "'%s' is not a valid phar archive URL (must have at least phar://filename.phar)", url->bytes);
    } else if (!(archive = zl_phar_retain(zl_phar_load(cx, location.archive->bytes, NULL)))) {
        ZL_SPL_THROW(cx, RuntimeException, "Cannot open phar file '%s': %s", url->bytes, zl_phar_fault(cx));
    } else if (zl_file_ask(cx, url, ZL_FILE_EXISTS).tag != ZL_TRUE) {
        ZL_SPL_THROW(cx, RuntimeException, "Cannot access phar file entry '/%s' in archive '%s'", location.entry->bytes,
                     location.archive->bytes);
    } else {
        zl_forget_status(cx);
        zl_phar_attach(self, archive);
        zl_replace_string(cx, &zl_file_info_of(self)->sub_path, zl_string_retain(location.entry));
        zl_release(cx, zl_call_method(cx, self, ZL_CLASS(cx, SplFileInfo)->magic[ZL_MAGIC_CONSTRUCT], 1,
                                      (zl_value[]){zl_string_value(url)}));
    }
    zl_phar_release(cx, archive);
    zl_phar_location_free(cx, &location);
}

// It has nothing to do, but subclasses call it.
//@ function PharFileInfo::__destruct()
static void destruct(zl_context *cx, zl_object *self) {
}

// A directory that only the names imply has no entry of its own, so `implied` stands for it. NULL on an exception.
static zl_phar_entry *entry_of(zl_context *cx, zl_object *self, zl_phar_entry *implied) {
    const zl_file_info *info = zl_file_info_of(self);
    if (!info->attachment) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot call method on an uninitialized PharFileInfo object");
        return NULL;
    }
    *implied = (zl_phar_entry){info->sub_path, .flags = ZL_PHAR_PERMISSIONS, .is_directory = true};
    return zl_phar_find(info->attachment, info->sub_path->bytes, info->sub_path->length) ?: implied;
}

static zl_phar_entry read_facts(zl_context *cx, zl_object *self) {
    zl_phar_entry implied = {0};
    return *(entry_of(cx, self, &implied) ?: &implied);
}

static zl_phar *archive_of(zl_object *self) {
    return zl_file_info_of(self)->attachment;
}

//@ function PharFileInfo::chmod(int $perms): ~void
static void change_mode(zl_context *cx, zl_object *self, int64_t mode) {
    zl_phar_entry implied;
    zl_phar_entry *entry = entry_of(cx, self, &implied);
    if (entry == &implied) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     "Phar entry \"%s\" is a temporary directory (not an actual entry in the archive), cannot chmod",
                     entry->name->bytes);
    } else if (entry && zl_phar_is_read_only(cx, archive_of(self))) {
        ZL_SPL_THROW(cx, PharException,
                     "Cannot modify permissions for file \"%s\" in phar \"%s\", write operations are prohibited",
                     entry->name->bytes, archive_of(self)->path->bytes);
    } else if (entry) {
        entry->flags = (entry->flags & ~(uint32_t)ZL_PHAR_PERMISSIONS) | (mode & ZL_PHAR_PERMISSIONS);
        zl_forget_status(cx);
        zl_phar_commit(cx, archive_of(self));
    }
}

static void set_compression(zl_context *cx, zl_object *self, int64_t compression, bool compresses) {
    zl_phar_entry implied;
    zl_phar_entry *entry = entry_of(cx, self, &implied);
    if (!entry) return;
    const char *fault = NULL;
    if (compresses && compression != ZL_PHAR_GZ && compression != ZL_PHAR_BZ2)
        fault = "Unknown compression type specified";
    if (zl_phar_is_read_only(cx, archive_of(self)) && (compresses || entry->flags & ZL_PHAR_COMPRESSED)) {
        fault = compresses ? "Phar is readonly, cannot change compression" : "Phar is readonly, cannot decompress";
    }
    if (entry->is_directory) fault = "Phar entry is a directory, cannot set compression";
    if (compresses && archive_of(self)->format == ZL_TAR_FORMAT)
        fault = "Cannot compress with Gzip compression, not possible with tar-based phar archives";
    if (fault) {
        ZL_SPL_THROW(cx, BadMethodCallException, "%s", fault);
    } else if ((entry->flags & ZL_PHAR_COMPRESSED) != compression &&
               zl_phar_recompress(cx, archive_of(self), entry, (uint32_t)compression)) {
        zl_phar_commit(cx, archive_of(self));
    }
}

//@ function PharFileInfo::compress(int $compression): ~true
static void compress_entry(zl_context *cx, zl_object *self, int64_t compression) {
    set_compression(cx, self, compression, true);
}

//@ function PharFileInfo::decompress(): ~true
static void decompress_entry(zl_context *cx, zl_object *self) {
    set_compression(cx, self, 0, false);
}

//@ function PharFileInfo::setMetadata(mixed $metadata): ~void
static void set_metadata(zl_context *cx, zl_object *self, zl_value value) {
    zl_phar_entry implied;
    zl_phar_entry *entry = entry_of(cx, self, &implied);
    if (!entry || !ZL_PHAR_TO_CHANGE(cx, self, BadMethodCallException, NULL)) return;
    if (entry != &implied) {
        zl_phar_set_metadata(cx, archive_of(self), &entry->metadata, value);
        return;
    }
    ZL_SPL_THROW(cx, BadMethodCallException,
                 "Phar entry is a temporary directory (not an actual entry in the archive), cannot %s metadata",
                 zl_is_defined(value) ? "set" : "delete");
}

//@ function PharFileInfo::delMetadata(): ~true
static void delete_metadata(zl_context *cx, zl_object *self) {
    set_metadata(cx, self, zl_undefined());
}

//@ function PharFileInfo::getMetadata(array $unserializeOptions = []): ~mixed
static zl_value get_metadata(zl_context *cx, zl_object *self, zl_array *options) {
    return zl_phar_get_metadata(cx, read_facts(cx, self).metadata, options);
}

//@ function PharFileInfo::hasMetadata(): ~bool
static bool has_metadata(zl_context *cx, zl_object *self) {
    return read_facts(cx, self).metadata;
}

//@ function PharFileInfo::getCompressedSize(): ~int
static int64_t get_compressed_size(zl_context *cx, zl_object *self) {
    return (int64_t)read_facts(cx, self).stored_size;
}

//@ function PharFileInfo::getCRC32(): ~int
static int64_t get_checksum(zl_context *cx, zl_object *self) {
    zl_phar_entry entry = read_facts(cx, self);
    if (!cx->exception && (entry.is_directory || !entry.is_checked)) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     entry.is_directory ? "Phar entry is a directory, does not have a CRC"
                                        : "Phar entry was not CRC checked");
    }
    return entry.checksum;
}

//@ function PharFileInfo::isCRCChecked(): ~bool
static bool is_checked(zl_context *cx, zl_object *self) {
    return read_facts(cx, self).is_checked;
}

//@ function PharFileInfo::getContent(): ~string
static zl_string *get_content(zl_context *cx, zl_object *self) {
    zl_phar_entry implied;
    zl_phar_entry *entry = entry_of(cx, self, &implied);
    zl_string *contents = entry && !entry->is_directory ? zl_phar_read_entry(cx, archive_of(self), entry) : NULL;
    if (contents || cx->exception) return contents;
    ZL_SPL_THROW(cx, BadMethodCallException, "phar error: Cannot retrieve contents, \"%s\" in phar \"%s\"%s%s",
                 entry->name->bytes, archive_of(self)->path->bytes, entry->is_directory ? " is a directory" : ": ",
                 entry->is_directory ? "" : zl_phar_fault(cx));
    return NULL;
}

//@ function PharFileInfo::getPharFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    return read_facts(cx, self).flags & ~(uint32_t)(ZL_PHAR_PERMISSIONS | ZL_PHAR_COMPRESSED);
}

//@ function PharFileInfo::isCompressed(?int $compression = null): ~bool
static bool is_compressed(zl_context *cx, zl_object *self, zl_optional_int kind) {
    uint32_t flags = read_facts(cx, self).flags;
    if (kind.present && kind.value != ZL_PHAR_GZ && kind.value != ZL_PHAR_BZ2)
        ZL_SPL_THROW(cx, BadMethodCallException, "Unknown compression type specified");
    return flags & (kind.present ? kind.value : ZL_PHAR_COMPRESSED);
}
