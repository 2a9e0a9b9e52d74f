// Phar and PharData: making one, and what it says of itself.
#include "ext/phar/classes.h"
#include "ext/standard/text.h"

//@ class PharException extends Exception
//@ class Phar extends RecursiveDirectoryIterator implements Countable, ArrayAccess
//@ class PharData extends RecursiveDirectoryIterator implements Countable, ArrayAccess

//@ const int Phar::BZ2 = ZL_PHAR_BZ2
//@ const int Phar::GZ = ZL_PHAR_GZ
//@ const int Phar::NONE = 0
//@ const int Phar::PHAR = ZL_PHAR_FORMAT
//@ const int Phar::TAR = ZL_TAR_FORMAT
//@ const int Phar::ZIP = ZL_ZIP_FORMAT
//@ const int Phar::COMPRESSED = ZL_PHAR_COMPRESSED
//@ const int Phar::PHP = 0
//@ const int Phar::PHPS = 1
//@ const int Phar::MD5 = ZL_PHAR_MD5
//@ const int Phar::OPENSSL = ZL_PHAR_OPENSSL
//@ const int Phar::OPENSSL_SHA256 = ZL_PHAR_OPENSSL_SHA256
//@ const int Phar::OPENSSL_SHA512 = ZL_PHAR_OPENSSL_SHA512
//@ const int Phar::SHA1 = ZL_PHAR_SHA1
//@ const int Phar::SHA256 = ZL_PHAR_SHA256
//@ const int Phar::SHA512 = ZL_PHAR_SHA512

static const char NO_WRITING[] = "Write operations disabled by the php.ini setting phar.readonly";

static void release_attachment(zl_context *cx, void *archive) {
    zl_phar_release(cx, archive);
}

void zl_phar_attach(zl_object *self, zl_phar *archive) {
    zl_file_info *info = zl_file_info_of(self);
    if (info->attachment) return; // PHP code ran the constructor again, from inside the first.
    info->attachment = zl_phar_retain(archive);
    info->release_attachment = release_attachment;
}

zl_phar *zl_phar_of(zl_context *cx, zl_object *self) {
    zl_phar *archive = zl_file_info_of(self)->attachment;
    if (!archive) ZL_SPL_THROW(cx, BadMethodCallException, "Cannot call method on an uninitialized Phar object");
    return archive;
}

zl_phar *zl_phar_to_change(zl_context *cx, zl_object *self, const zl_class *class, const char *refusal) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (!archive || !zl_phar_is_read_only(cx, archive)) return archive;
    zl_throw_class(cx, class, 0, "%s", refusal ?: NO_WRITING);
    return NULL;
}

void zl_phar_throw(zl_context *cx, const zl_class *class) {
    if (!cx->exception) zl_throw_class(cx, class, 0, "%s", zl_phar_fault(cx));
}

void zl_phar_commit(zl_context *cx, zl_phar *archive) {
    if (!cx->exception && !zl_phar_save(cx, archive)) zl_phar_throw(cx, ZL_CLASS(cx, PharException));
}

static void start_listing(zl_context *cx, zl_object *self, zl_phar *archive, const zl_string *directory,
                          int64_t flags) {
    zl_string *url =
        zl_string_format(cx, "phar://%s%s%s", archive->path->bytes, directory->length ? "/" : "", directory->bytes);
    const zl_function *constructor = ZL_CLASS(cx, RecursiveDirectoryIterator)->magic[ZL_MAGIC_CONSTRUCT];
    zl_release(cx, zl_call_method(cx, self, constructor, 2, (zl_value[]){zl_string_value(url), zl_int(flags)}));
    zl_string_release(cx, url);
    if (cx->exception) return;
    zl_phar_attach(self, archive);
    zl_file_info_of(self)->info_class = ZL_CLASS(cx, PharFileInfo);
    archive->objects++;
}

//@ function PharData::__construct(path $filename,
//@     int $flags = FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS, ?string $alias = null,
//@     int $format = 0)
static void construct(zl_context *cx, zl_object *self, zl_string *name, int64_t flags, zl_string *alias,
                      int64_t format) {
    if (zl_file_info_of(self)->attachment) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot call constructor twice");
        return;
    }
    bool is_data = zl_class_is(self->class, ZL_CLASS(cx, PharData));
    zl_phar_location location;
    bool is_url = strncasecmp(name->bytes, "phar://", 7) == 0;
    bool is_inside = zl_phar_locate(cx, name->bytes, is_url, &location);
    zl_phar *archive = zl_phar_load_or_create(cx, (is_inside ? location.archive : name)->bytes, alias, is_data,
                                              format == ZL_ZIP_FORMAT && is_data ? ZL_ZIP_FORMAT : 0);
    zl_phar_retain(archive);
    // An archive with no stub is taken for what its name says.
    if (archive && archive->is_data && !is_data &&
        zl_phar_is_valid_name(archive->path->bytes, archive->path->length, false))
        archive->is_data = false;
    if (!archive) {
        zl_phar_throw(cx, ZL_CLASS(cx, UnexpectedValueException));
    } else if (archive->is_data && !is_data &&
               !zl_phar_is_valid_name(archive->path->bytes, archive->path->length, false) &&
               !strstr(archive->path->bytes, ".tar") && !strstr(archive->path->bytes, ".zip")) {
        ZL_SPL_THROW(
            cx, UnexpectedValueException,
            "Cannot create phar '%s', file extension (or combination) not recognised or the directory does not exist",
            name->bytes);
    } else if (archive->is_data != is_data) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "%s class can only be used for %sexecutable tar and zip archives",
                     is_data ? "PharData" : "Phar", is_data ? "non-" : "");
    } else {
        start_listing(cx, self, archive, is_inside ? location.entry : zl_empty_string(), flags);
    }
    zl_phar_release(cx, archive);
    zl_phar_location_free(cx, &location);
}

//@ function Phar::__construct(path $filename,
//@     int $flags = FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS, ?string $alias = null)
static void construct_executable(zl_context *cx, zl_object *self, zl_string *name, int64_t flags, zl_string *alias) {
    construct(cx, self, name, flags, alias, 0);
}

//@ function Phar::__destruct()
//@ function PharData::__destruct()
static void destruct(zl_context *cx, zl_object *self) {
    zl_phar *archive = zl_file_info_of(self)->attachment;
    if (archive && archive->objects && --archive->objects == 0 && archive->is_new && !archive->is_modified)
        zl_phar_forget(cx, archive);
}

//@ function Phar::count(int $mode = COUNT_NORMAL): ~int
//@ function PharData::count(int $mode = COUNT_NORMAL): ~int
static int64_t count_entries(zl_context *cx, zl_object *self, int64_t mode) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive ? archive->entries->count : 0;
}

//@ function Phar::getAlias(): ~?string
//@ function PharData::getAlias(): ~?string
static zl_string *get_alias(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive && !archive->is_data ? zl_string_retain(archive->alias ?: archive->path) : NULL;
}

//@ function Phar::getPath(): ~string
//@ function PharData::getPath(): ~string
static zl_string *get_path(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive ? zl_string_retain(archive->path) : NULL;
}

zl_value zl_phar_get_metadata(zl_context *cx, zl_string *text, zl_array *options) {
    if (!text) return zl_null();
    return zl_phar_call(cx, ZL_STR("unserialize"), 2,
                        (zl_value[]){zl_retain(zl_string_value(text)), zl_retain(zl_array_value(options))});
}

void zl_phar_set_metadata(zl_context *cx, zl_phar *archive, zl_string **place, zl_value value) {
    zl_value text =
        zl_is_defined(value) ? zl_phar_call(cx, ZL_STR("serialize"), 1, (zl_value[]){zl_retain(value)}) : value;
    if (cx->exception || (!text.string && !*place)) return;
    zl_phar_set_text(cx, place, text.string);
    zl_phar_commit(cx, archive);
}

//@ function Phar::getMetadata(array $unserializeOptions = []): ~mixed
//@ function PharData::getMetadata(array $unserializeOptions = []): ~mixed
static zl_value get_metadata(zl_context *cx, zl_object *self, zl_array *options) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return zl_phar_get_metadata(cx, archive ? archive->metadata : NULL, options);
}

//@ function Phar::hasMetadata(): ~bool
//@ function PharData::hasMetadata(): ~bool
static bool has_metadata(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive && archive->metadata;
}

//@ function Phar::setMetadata(mixed $metadata): ~void
//@ function PharData::setMetadata(mixed $metadata): ~void
static void set_metadata(zl_context *cx, zl_object *self, zl_value value) {
    zl_phar *archive = ZL_PHAR_TO_CHANGE(cx, self, BadMethodCallException, NULL);
    if (archive) zl_phar_set_metadata(cx, archive, &archive->metadata, value);
}

//@ function Phar::delMetadata(): ~true
//@ function PharData::delMetadata(): ~true
static void delete_metadata(zl_context *cx, zl_object *self) {
    set_metadata(cx, self, zl_undefined());
}

//@ function Phar::getModified(): ~bool
//@ function PharData::getModified(): ~bool
static bool get_modified(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive && archive->is_modified;
}

// NULL for an unknown type.
static zl_string *signature_name(int64_t type) {
    switch (type) {
    case ZL_PHAR_MD5: return ZL_STR("MD5");
    case ZL_PHAR_SHA1: return ZL_STR("SHA-1");
    case ZL_PHAR_SHA256: return ZL_STR("SHA-256");
    case ZL_PHAR_SHA512: return ZL_STR("SHA-512");
    case ZL_PHAR_OPENSSL: return ZL_STR("OpenSSL");
    case ZL_PHAR_OPENSSL_SHA256: return ZL_STR("OpenSSL_SHA256");
    case ZL_PHAR_OPENSSL_SHA512: return ZL_STR("OpenSSL_SHA512");
    default: return NULL;
    }
}

//@ function Phar::getSignature(): ~array|false
//@ function PharData::getSignature(): ~array|false
static zl_array *get_signature(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    if (!archive || !archive->signature) return NULL;
    zl_string *digits = zl_hex_encode(cx, archive->signature->bytes, archive->signature->length);
    zl_array *facts = zl_array_new(cx, 2);
    zl_array_set(cx, facts, ZL_STR("hash"), zl_string_value(zl_string_upper(cx, digits)));
    zl_array_set(cx, facts, ZL_STR("hash_type"), zl_string_value(signature_name(archive->signature_type)));
    zl_string_release(cx, digits);
    return facts;
}

//@ function Phar::setSignatureAlgorithm(int $algo, ?string $privateKey = null): ~void
//@ function PharData::setSignatureAlgorithm(int $algo, ?string $privateKey = null): ~void
static void set_signature_algorithm(zl_context *cx, zl_object *self, int64_t type, zl_string *key) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot set signature algorithm, phar is read-only");
    if (archive && !signature_name(type))
        ZL_SPL_THROW(cx, UnexpectedValueException, "Unknown signature algorithm specified");
    if (cx->exception) return;
    archive->signature_type = (uint32_t)type;
    zl_phar_set_text(cx, &archive->private_key, key ? zl_string_retain(key) : NULL);
    zl_phar_commit(cx, archive);
}

//@ final static function Phar::getSupportedSignatures(): array
//@ final static function PharData::getSupportedSignatures(): array
static zl_array *get_supported_signatures(zl_context *cx) {
    zl_array *names = zl_array_new(cx, 7);
    int last = zl_find_function(cx, ZL_STR("openssl_sign")) ? ZL_PHAR_OPENSSL_SHA512 : ZL_PHAR_SHA512;
    for (int type = ZL_PHAR_MD5; type <= last; type++) {
        if (signature_name(type)) zl_array_push(cx, names, zl_string_value(signature_name(type)));
    }
    return names;
}

//@ function Phar::getStub(): ~string
//@ function PharData::getStub(): ~string
static zl_string *get_stub(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    if (archive && archive->is_new && !archive->stub->length && archive->format == ZL_PHAR_FORMAT) {
        ZL_SPL_THROW(cx, RuntimeException, "Unable to read stub");
    }
    return archive ? zl_string_retain(archive->stub) : NULL;
}

static bool check_executable(zl_context *cx, const zl_phar *archive, const char *what) {
    if (archive && archive->is_data) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "A Phar %s cannot be set in a plain %s archive", what,
                     archive->format == ZL_TAR_FORMAT ? "tar" : "zip");
    }
    return !cx->exception;
}

static zl_string *stub_text(zl_context *cx, zl_value stub, zl_value length) {
    zl_stream *stream = zl_stream_from_value(stub);
    if (stream) {
        zl_raise(cx, ZL_E_DEPRECATED, "Calling %s::setStub(resource $stub, int $length) is deprecated",
                 cx->frame->function->scope->name->bytes);
    }
    if (stream)
        return zl_stream_read_all(cx, stream,
                                  length.tag == ZL_INT && length.integer > 0 ? (size_t)length.integer : SIZE_MAX);
    if (zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_RESOURCE, stub))
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type string, %s given", zl_value_name(stub));
    return cx->exception ? zl_empty_string() : zl_to_string(cx, stub);
}

//@ function Phar::setStub($stub, int $length = UNKNOWN): ~true
//@ function PharData::setStub($stub, int $length = UNKNOWN): ~true
static void set_stub(zl_context *cx, zl_object *self, zl_value stub, zl_value length) {
    zl_phar *archive = ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot change stub, phar is read-only");
    if (!check_executable(cx, archive, "stub")) return;
    zl_string *text = stub_text(cx, stub, length);
    const char *end = cx->exception ? NULL : zl_phar_find_halt(text->bytes, text->length);
    if (end) {
        zl_buffer code = {0};
        zl_buffer_add(cx, &code, text->bytes, (size_t)(end - text->bytes) - strlen("__HALT_COMPILER();"));
        zl_buffer_add_text(cx, &code, "__HALT_COMPILER(); ?>\r\n");
        zl_phar_set_text(cx, &archive->stub, zl_buffer_finish(cx, &code));
        zl_phar_commit(cx, archive);
    } else if (!cx->exception) {
        bool is_plain = archive->format == ZL_PHAR_FORMAT;
        ZL_SPL_THROW(cx, PharException, "illegal stub for %sphar \"%s\"%s",
                     is_plain                           ? ""
                     : archive->format == ZL_TAR_FORMAT ? "tar-based "
                                                        : "zip-based ",
                     archive->path->bytes, is_plain ? " (__HALT_COMPILER(); is missing)" : "");
    }
    zl_string_release(cx, text);
}

//@ final static function Phar::createDefaultStub(?path $index = null, ?path $webIndex = null): string
//@ final static function PharData::createDefaultStub(?path $index = null, ?path $webIndex = null): string
static zl_string *create_default_stub(zl_context *cx, zl_string *index, zl_string *web_index) {
    enum { NAME_LIMIT = 400 };
    index = index ?: ZL_STR("index.php");
    web_index = web_index ?: ZL_STR("index.php");
    const zl_string *overlong = index->length > NAME_LIMIT ? index : web_index->length > NAME_LIMIT ? web_index : NULL;
    if (!overlong) return zl_phar_default_stub(cx, index->bytes, web_index->bytes);
    ZL_SPL_THROW(
        cx, UnexpectedValueException,
        "Illegal %sfilename passed in for stub creation, was %zu characters long, and only %d or less is allowed",
        overlong == index ? "" : "web ", overlong->length, NAME_LIMIT);
    return NULL;
}

//@ function Phar::setDefaultStub(?path $index = null, ?path $webIndex = null): ~true
static void set_default_stub(zl_context *cx, zl_object *self, zl_string *index, zl_string *web_index) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (!check_executable(cx, archive, "stub")) return;
    if ((index || web_index) && archive->format != ZL_PHAR_FORMAT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, index ? 1 : 2,
                          "must be null for a tar- or zip-based phar stub, string given");
    } else if (ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot change stub: phar.readonly=1")) {
        zl_string *stub =
            archive->format == ZL_PHAR_FORMAT ? create_default_stub(cx, index, web_index) : zl_empty_string();
        if (stub) zl_phar_set_text(cx, &archive->stub, stub);
        zl_phar_commit(cx, archive);
    }
}

//@ function PharData::setDefaultStub(?path $index = null, ?path $webIndex = null): ~bool
static bool set_data_stub(zl_context *cx, zl_object *self, zl_string *index, zl_string *web_index) {
    return check_executable(cx, zl_phar_of(cx, self), "stub");
}

//@ function PharData::setAlias(path $alias): ~bool
static bool set_data_alias(zl_context *cx, zl_object *self, zl_string *alias) {
    return check_executable(cx, zl_phar_of(cx, self), "alias");
}

//@ function Phar::setAlias(path $alias): ~true
static void set_alias(zl_context *cx, zl_object *self, zl_string *alias) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot write out phar archive, phar is read-only");
    if (!check_executable(cx, archive, "alias")) return;
    if (!zl_phar_is_valid_alias(alias)) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "Invalid alias \"%s\" specified for phar \"%s\"", alias->bytes,
                     archive->path->bytes);
    } else if (!zl_phar_set_alias(cx, archive, alias)) {
        zl_phar_throw(cx, ZL_CLASS(cx, PharException));
    } else {
        archive->has_lasting_alias = true;
        zl_phar_commit(cx, archive);
    }
}

//@ function Phar::getVersion(): ~string
//@ function PharData::getVersion(): ~string
static zl_string *get_version(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive ? zl_string_retain(archive->version) : NULL;
}

//@ function Phar::isBuffering(): ~bool
//@ function PharData::isBuffering(): ~bool
static bool is_buffering(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive && archive->is_buffering;
}

//@ function Phar::startBuffering(): ~void
//@ function PharData::startBuffering(): ~void
static void start_buffering(zl_context *cx, zl_object *self) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (archive) archive->is_buffering = true;
}

//@ function Phar::stopBuffering(): ~void
//@ function PharData::stopBuffering(): ~void
static void stop_buffering(zl_context *cx, zl_object *self) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot write out phar archive, phar is read-only");
    if (archive) archive->is_buffering = false;
    zl_phar_commit(cx, archive);
}

//@ function Phar::isCompressed(): ~int|false
//@ function PharData::isCompressed(): ~int|false
static zl_value is_compressed(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    return archive && archive->compression ? zl_int(archive->compression) : zl_bool(false);
}

//@ function Phar::isFileFormat(int $format): ~bool
//@ function PharData::isFileFormat(int $format): ~bool
static bool is_file_format(zl_context *cx, zl_object *self, int64_t format) {
    const zl_phar *archive = zl_phar_of(cx, self);
    if (archive && (format < ZL_PHAR_FORMAT || format > ZL_ZIP_FORMAT))
        ZL_SPL_THROW(cx, PharException, "Unknown file format specified");
    return archive && archive->format == format;
}

//@ function Phar::isWritable(): ~bool
//@ function PharData::isWritable(): ~bool
static bool is_writable(zl_context *cx, zl_object *self) {
    const zl_phar *archive = zl_phar_of(cx, self);
    struct stat status;
    return archive && !zl_phar_is_read_only(cx, archive) &&
           (stat(archive->path->bytes, &status) == 0 ? status.st_mode & 0222 : archive->is_new);
}

//@ final static function Phar::apiVersion(): string
//@ final static function PharData::apiVersion(): string
static zl_string *api_version(zl_context *cx) {
    return ZL_STR("1.1.1");
}

//@ final static function Phar::canCompress(int $compression = 0): bool
//@ final static function PharData::canCompress(int $compression = 0): bool
static bool can_compress(zl_context *cx, int64_t compression) {
    return true;
}

//@ final static function Phar::canWrite(): bool
//@ final static function PharData::canWrite(): bool
static bool can_write(zl_context *cx) {
    return !zl_phar_is_read_only(cx, NULL);
}

//@ final static function Phar::getSupportedCompression(): array
//@ final static function PharData::getSupportedCompression(): array
static zl_array *get_supported_compression(zl_context *cx) {
    return zl_array_from_values(cx, (zl_value[]){zl_string_value(ZL_STR("GZ")), zl_string_value(ZL_STR("BZIP2"))}, 2);
}

//@ final static function Phar::isValidPharFilename(path $filename, bool $executable = true): bool
//@ final static function PharData::isValidPharFilename(path $filename, bool $executable = true): bool
static bool is_valid_phar_filename(zl_context *cx, zl_string *name, bool is_executable) {
    return zl_phar_is_valid_name(name->bytes, name->length, !is_executable);
}

//@ final static function Phar::loadPhar(path $filename, ?string $alias = null): bool
//@ final static function PharData::loadPhar(path $filename, ?string $alias = null): bool
static bool load_phar(zl_context *cx, zl_string *path, zl_string *alias) {
    if (!zl_phar_load(cx, path->bytes, alias)) zl_phar_throw(cx, ZL_CLASS(cx, PharException));
    return !cx->exception;
}

//@ final static function Phar::unlinkArchive(path $filename): true
//@ final static function PharData::unlinkArchive(path $filename): true
static void unlink_archive(zl_context *cx, zl_string *path) {
    zl_phar *archive = path->length ? zl_phar_load(cx, path->bytes, NULL) : NULL;
    if (!archive) {
        ZL_SPL_THROW(cx, PharException, "Unknown phar archive \"%s\"%s%s", path->bytes, path->length ? ": " : "",
                     path->length ? zl_phar_fault(cx) : "");
    } else if (archive == zl_phar_running(cx)) {
        ZL_SPL_THROW(cx, PharException, "phar archive \"%s\" cannot be unlinked from within itself", path->bytes);
    } else if (zl_phar_is_in_use(archive)) {
        ZL_SPL_THROW(cx, PharException,
                     "phar archive \"%s\" has open file handles or objects.  fclose() all file handles, and unset() "
                     "all objects prior to calling unlinkArchive()",
                     path->bytes);
    } else {
        remove(archive->path->bytes);
        zl_phar_forget(cx, archive);
    }
}
