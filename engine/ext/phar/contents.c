// Phar and PharData: adding, removing, converting and extracting their files.
#include "ext/pcre/pcre.h"
#include "ext/phar/classes.h"

#include <time.h>

static zl_phar *to_change(zl_context *cx, zl_object *self) {
    return ZL_PHAR_TO_CHANGE(cx, self, BadMethodCallException, NULL);
}

// Takes `source` over.
static zl_phar_entry *put_file(zl_context *cx, zl_phar *archive, const char *name, zl_stream *source) {
    zl_phar_entry *entry = zl_phar_is_magic(name) ? NULL : zl_phar_prepare_file(cx, archive, name);
    if (zl_phar_is_magic(name)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot create any files in magic \".phar\" directory");
    } else if (!entry) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Entry %s does not exist and cannot be created: %s", name,
                     zl_phar_fault(cx));
    } else if (!zl_phar_fill(cx, archive, entry, source, 0)) {
        zl_phar_throw(cx, ZL_CLASS(cx, BadMethodCallException));
    } else {
        struct stat status;
        entry->time = (uint32_t)time(NULL);
        if (source->wrapper == &zl_file_wrapper && zl_stream_stat(cx, source, &status))
            entry->flags = status.st_mode & ZL_PHAR_PERMISSIONS;
    }
    zl_phar_drop(cx, source);
    return cx->exception ? NULL : entry;
}

//@ function Phar::addFromString(path $localName, string $contents): ~void
//@ function PharData::addFromString(path $localName, string $contents): ~void
static void add_from_string(zl_context *cx, zl_object *self, zl_string *name, zl_string *contents) {
    zl_phar *archive = to_change(cx, self);
    if (archive && put_file(cx, archive, name->bytes, zl_stream_from_string(cx, contents, NULL)))
        zl_phar_commit(cx, archive);
}

//@ function Phar::addFile(path $filename, ?path $localName = null): ~void
//@ function PharData::addFile(path $filename, ?path $localName = null): ~void
static void add_file(zl_context *cx, zl_object *self, zl_string *path, zl_string *name) {
    zl_phar *archive = to_change(cx, self);
    zl_stream *source = archive ? zl_stream_open(cx, path, "rb", 0, NULL) : NULL;
    if (!source && !cx->exception)
        ZL_SPL_THROW(cx, RuntimeException, "phar error: unable to open file \"%s\" to add to phar archive",
                     path->bytes);
    if (source && put_file(cx, archive, (name ?: path)->bytes, source)) zl_phar_commit(cx, archive);
}

static void put_directory(zl_context *cx, zl_phar *archive, const char *name) {
    if (zl_phar_is_magic(name)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot create a directory in magic \".phar\" directory");
    } else if (!zl_phar_prepare_directory(cx, archive, name)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Directory %s does not exist and cannot be created: %s", name,
                     zl_phar_fault(cx));
    }
}

//@ function Phar::addEmptyDir(path $directory): ~void
//@ function PharData::addEmptyDir(path $directory): ~void
static void add_empty_directory(zl_context *cx, zl_object *self, zl_string *name) {
    zl_phar *archive = to_change(cx, self);
    if (archive) put_directory(cx, archive, name->bytes);
    zl_phar_commit(cx, archive);
}

static bool check_not_magic(zl_context *cx, const zl_phar *archive, const zl_string *name, bool sets) {
    bool is_stub = zl_string_is(name, ".phar/stub.php");
    if (is_stub || zl_string_is(name, ".phar/alias.txt")) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot %s %s \"%s\" directly in phar \"%s\", use %s%s",
                     sets ? "set" : "get", is_stub ? "stub" : "alias", name->bytes, archive->path->bytes,
                     sets ? "set" : "get", is_stub ? "Stub" : "Alias");
    } else if (zl_phar_is_magic(name->bytes)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "Cannot %s any files or directories in magic \".phar\" directory",
                     sets ? "set" : "directly get");
    }
    return !cx->exception;
}

//@ function Phar::offsetSet(#[HiddenType] path $localName, $value): ~void
//@ function PharData::offsetSet(#[HiddenType] path $localName, $value): ~void
static void offset_set(zl_context *cx, zl_object *self, zl_string *name, zl_value value) {
    zl_phar *archive = to_change(cx, self);
    if (!archive || !check_not_magic(cx, archive, name, true)) return;
    if (zl_stream_from_value(value)) {
        if (put_file(cx, archive, name->bytes, zl_stream_from_value(zl_retain(value)))) zl_phar_commit(cx, archive);
    } else if (zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_RESOURCE, value)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type string, %s given", zl_value_name(value));
    } else {
        zl_string *contents = zl_to_string(cx, value);
        if (!cx->exception) add_from_string(cx, self, name, contents);
        zl_string_release(cx, contents);
    }
}

static bool has_name(zl_context *cx, zl_phar *archive, const zl_string *name) {
    return zl_phar_find(archive, name->bytes, name->length) ||
           (name->length && zl_phar_has_directory(cx, archive, name));
}

//@ function Phar::offsetExists(#[HiddenType] path $localName): ~bool
//@ function PharData::offsetExists(#[HiddenType] path $localName): ~bool
static bool offset_exists(zl_context *cx, zl_object *self, zl_string *name) {
    zl_phar *archive = zl_phar_of(cx, self);
    return archive && has_name(cx, archive, name);
}

//@ function Phar::offsetGet(#[HiddenType] path $localName): ~SplFileInfo
//@ function PharData::offsetGet(#[HiddenType] path $localName): ~SplFileInfo
static zl_object *offset_get(zl_context *cx, zl_object *self, zl_string *given) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (!archive) return NULL;
    zl_string *name = zl_phar_normalize(cx, given->bytes);
    zl_value url = zl_string_value(zl_phar_url(cx, archive, name->bytes));
    const zl_class *class = zl_file_info_of(self)->info_class;
    zl_object *info = has_name(cx, archive, name) ? zl_construct(cx, class, 1, &url, NULL) : NULL;
    if (!info && !cx->exception) ZL_SPL_THROW(cx, BadMethodCallException, "Entry %s does not exist", given->bytes);
    zl_release(cx, url);
    zl_string_release(cx, name);
    return info;
}

static bool remove_entry(zl_context *cx, zl_phar *archive, const zl_string *name) {
    zl_phar_entry *entry = zl_phar_find(archive, name->bytes, name->length);
    if (entry) zl_phar_remove(cx, archive, entry);
    if (entry) zl_phar_commit(cx, archive);
    return entry;
}

//@ function Phar::offsetUnset(#[HiddenType] path $localName): ~void
//@ function PharData::offsetUnset(#[HiddenType] path $localName): ~void
static void offset_unset(zl_context *cx, zl_object *self, zl_string *name) {
    zl_phar *archive = to_change(cx, self);
    if (archive) remove_entry(cx, archive, name);
}

//@ function Phar::delete(path $localName): ~true
//@ function PharData::delete(path $localName): ~true
static void delete_entry(zl_context *cx, zl_object *self, zl_string *name) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, BadMethodCallException, "Cannot write out phar archive, phar is read-only");
    if (archive && !remove_entry(cx, archive, name))
        ZL_SPL_THROW(cx, BadMethodCallException, "Entry %s does not exist and cannot be deleted", name->bytes);
}

//@ function Phar::copy(path $from, path $to): ~true
//@ function PharData::copy(path $from, path $to): ~true
static void copy_entry(zl_context *cx, zl_object *self, zl_string *from, zl_string *to) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (!archive) return;
    const zl_phar_entry *source = zl_phar_find(archive, from->bytes, from->length);
    const char *fault = zl_phar_is_magic(from->bytes)                  ? "cannot copy Phar meta-file in"
                        : zl_phar_is_magic(to->bytes)                  ? "cannot copy to Phar meta-file in"
                        : !source                                      ? "file does not exist in"
                        : zl_phar_find(archive, to->bytes, to->length) ? "file must not already exist in phar"
                                                                       : NULL;
    const char *flaw = zl_phar_check_name(to->bytes);
    if (zl_phar_is_read_only(cx, archive)) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "Cannot copy \"%s\" to \"%s\", phar is read-only", from->bytes,
                     to->bytes);
    } else if (fault) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "file \"%s\" cannot be copied to file \"%s\", %s %s", from->bytes,
                     to->bytes, fault, archive->path->bytes);
    } else if (flaw || !to->length) {
        ZL_SPL_THROW(cx, UnexpectedValueException,
                     "file \"%s\" contains invalid characters %s, cannot be copied from \"%s\" in phar %s", to->bytes,
                     flaw ?: "empty", from->bytes, archive->path->bytes);
    } else {
        bool has_slash = to->bytes[0] == '/';
        zl_phar_assign(cx, zl_phar_add(cx, archive, to->bytes + has_slash, to->length - has_slash), source);
        zl_phar_commit(cx, archive);
    }
}

typedef struct build {
    zl_phar *archive;
    const char *iterator_name;
    zl_string *base;    // Absolute; NULL when the keys are the names.
    zl_string *pattern; // May be NULL.
    zl_array *sources;  // By name.
} build;

static bool reject(zl_context *cx, const build *job, const char *what, const zl_string *path) {
    ZL_SPL_THROW(cx, UnexpectedValueException, "Iterator %s returned %s%s%s%s", job->iterator_name, what,
                 path ? " \"" : "", path ? path->bytes : "", path ? "\"" : "");
    return false;
}

static const char *name_under_base(zl_context *cx, const build *job, const zl_string *path, char *buffer) {
    const char *full = zl_path_scheme_length(path->bytes) ? path->bytes : zl_path_normalize(cx, path->bytes, buffer);
    size_t length = job->base->length > 1 ? job->base->length : 0;
    if (full && strncmp(full, job->base->bytes, length) == 0 && (full[length] == '/' || !full[length]))
        return full + length + (full[length] == '/');
    ZL_SPL_THROW(cx, UnexpectedValueException,
                 "Iterator %s returned a path \"%s\" that is not in the base directory \"%s\"", job->iterator_name,
                 path->bytes, job->base->bytes);
    return NULL;
}

// Takes `source` and `origin` over.
static void add_source(zl_context *cx, build *job, const char *name, zl_stream *source, zl_string *origin) {
    const zl_phar_entry *entry = put_file(cx, job->archive, name, source);
    if (entry) zl_array_set_key(cx, job->sources, zl_key_of(entry->name), zl_retain(zl_string_value(origin)));
    zl_string_release(cx, origin);
}

static void add_path(zl_context *cx, build *job, zl_value key, zl_string *path) {
    char buffer[PATH_MAX];
    if (job->pattern && zl_regex_match(cx, job->pattern, path, NULL, 0, 0, false) <= 0) return;
    if (zl_file_ask(cx, path, ZL_FILE_IS_DIRECTORY).tag == ZL_TRUE) return;
    if (!job->base && !zl_is(key, ZL_STRING)) reject(cx, job, "an invalid key (must return a string)", NULL);
    const char *name = cx->exception ? NULL : job->base ? name_under_base(cx, job, path, buffer) : key.string->bytes;
    if (!name || !*name || zl_phar_is_magic(name)) return;
    zl_stream *source = zl_string_has_nul(path) ? NULL : zl_stream_open(cx, path, "rb", 0, NULL);
    char real[PATH_MAX];
    if (source)
        add_source(cx, job, name, source,
                   zl_path_real(cx, path->bytes, real) ? zl_string_from_c(cx, real) : zl_string_retain(path));
    if (!source) reject(cx, job, "a file that could not be opened", path);
}

static bool add_item(zl_context *cx, build *job, zl_value key, zl_value value) {
    if (zl_stream_from_value(value)) {
        if (!zl_is(key, ZL_STRING)) return reject(cx, job, "an invalid key (must return a string)", NULL);
        add_source(cx, job, key.string->bytes, zl_stream_from_value(zl_retain(value)), ZL_STR("[stream]"));
    } else if (zl_is(value, ZL_STRING)) {
        add_path(cx, job, key, value.string);
    } else if (!zl_instance_of(value, ZL_CLASS(cx, SplFileInfo))) {
        reject(cx, job, "an invalid value (must return a string, a stream, or an SplFileInfo object)", NULL);
    } else if (!job->base) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     "Iterator %s returns an SplFileInfo object, so base directory must be specified",
                     job->iterator_name);
    } else {
        zl_value path = zl_spl_call(cx, value.object, ZL_STR("getpathname"));
        if (zl_is(path, ZL_STRING)) add_path(cx, job, key, path.string);
        zl_release(cx, path);
    }
    return true;
}

static void add_items(zl_context *cx, build *job, zl_object *traversable) {
    zl_object *iterator = zl_iterator_open(cx, traversable);
    if (!iterator) return;
    for (zl_iterator_rewind(cx, iterator); !cx->exception && zl_iterator_valid(cx, iterator);) {
        zl_value value = zl_iterator_current(cx, iterator);
        bool has_key = !cx->exception && (zl_stream_from_value(value) || (zl_is(value, ZL_STRING) && !job->base));
        zl_value key = has_key ? zl_iterator_key(cx, iterator) : zl_null();
        if (!cx->exception) add_item(cx, job, key, value);
        zl_release(cx, key);
        zl_release(cx, value);
        if (!cx->exception) zl_iterator_next(cx, iterator);
    }
    zl_object_release(cx, iterator);
}

static zl_array *build_from(zl_context *cx, zl_phar *archive, zl_object *iterator, zl_string *base,
                            zl_string *pattern) {
    char buffer[PATH_MAX];
    const char *full = !base || !base->length               ? NULL
                       : zl_path_scheme_length(base->bytes) ? base->bytes
                                                            : zl_path_normalize(cx, base->bytes, buffer);
    build job = {archive, iterator->class->name->bytes, full ? zl_string_from_c(cx, full) : NULL, pattern,
                 zl_array_new(cx, 8)};
    add_items(cx, &job, iterator);
    zl_string_release(cx, job.base);
    if (job.sources->count || !archive->is_new) zl_phar_commit(cx, archive);
    return job.sources;
}

//@ function Phar::buildFromIterator(Traversable $iterator, ?path $baseDirectory = null): ~array
//@ function PharData::buildFromIterator(Traversable $iterator, ?path $baseDirectory = null): ~array
static zl_array *build_from_iterator(zl_context *cx, zl_object *self, zl_object *iterator, zl_string *base) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot write out phar archive, phar is read-only");
    return archive ? build_from(cx, archive, iterator, base, NULL) : NULL;
}

//@ function Phar::buildFromDirectory(path $directory, string $pattern = ""): ~array
//@ function PharData::buildFromDirectory(path $directory, string $pattern = ""): ~array
static zl_array *build_from_directory(zl_context *cx, zl_object *self, zl_string *directory, zl_string *pattern) {
    enum { SKIP_DOTS = 4096 };
    zl_phar *archive = ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException,
                                         "Cannot write to archive - write operations restricted by INI setting");
    zl_value arguments[] = {zl_string_value(directory), zl_int(SKIP_DOTS)};
    zl_object *tree = archive ? zl_construct(cx, ZL_CLASS(cx, RecursiveDirectoryIterator), 2, arguments, NULL) : NULL;
    zl_object *files =
        tree ? zl_construct(cx, ZL_CLASS(cx, RecursiveIteratorIterator), 1, (zl_value[]){zl_object_value(tree)}, NULL)
             : NULL;
    zl_array *sources = files ? build_from(cx, archive, files, directory, pattern->length ? pattern : NULL) : NULL;
    zl_object_release(cx, files);
    zl_object_release(cx, tree);
    return sources;
}

// `copy` may be the entry itself.
static bool transfer(zl_context *cx, zl_phar *from, zl_phar_entry *entry, zl_phar *to, zl_phar_entry *copy,
                     uint32_t compression) {
    zl_stream *contents = zl_phar_open_entry(cx, from, entry);
    if (!contents || !zl_phar_fill(cx, to, copy, contents, compression))
        zl_phar_throw(cx, ZL_CLASS(cx, BadMethodCallException));
    zl_phar_drop(cx, contents);
    return !cx->exception;
}

bool zl_phar_recompress(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, uint32_t compression) {
    if (entry->is_directory || entry->mount || (entry->flags & ZL_PHAR_COMPRESSED) == compression) return true;
    return transfer(cx, archive, entry, archive, entry, compression);
}

static void recompress_all(zl_context *cx, zl_object *self, uint32_t compression) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, BadMethodCallException, "Phar is readonly, cannot change compression");
    if (archive && compression && archive->format == ZL_TAR_FORMAT) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     "Cannot compress with Gzip compression, tar archives cannot compress individual files, use "
                     "compress() to compress the whole archive");
    }
    if (cx->exception) return;
    ZL_ARRAY_EACH (archive->entries, position) {
        if (!zl_phar_recompress(cx, archive, zl_phar_entry_at(archive, position), compression)) return;
    }
    zl_phar_commit(cx, archive);
}

static bool check_compression(zl_context *cx, int64_t compression, bool allows_none) {
    if (compression == ZL_PHAR_GZ || compression == ZL_PHAR_BZ2 || (allows_none && !compression)) return true;
    ZL_SPL_THROW(cx, BadMethodCallException, "Unknown compression specified, please pass one of Phar::GZ or Phar::BZ2");
    return false;
}

//@ function Phar::compressFiles(int $compression): ~void
//@ function PharData::compressFiles(int $compression): ~void
static void compress_files(zl_context *cx, zl_object *self, int64_t compression) {
    if (check_compression(cx, compression, false)) recompress_all(cx, self, (uint32_t)compression);
}

//@ function Phar::decompressFiles(): ~true
//@ function PharData::decompressFiles(): ~true
static void decompress_files(zl_context *cx, zl_object *self) {
    recompress_all(cx, self, 0);
}

typedef struct conversion {
    int64_t format;
    int64_t compression;
    const zl_string *extension; // May be NULL.
    bool is_data;
} conversion;

// The old name loses the extensions that an archive can have.
static zl_string *converted_path(zl_context *cx, const zl_string *old, conversion to) {
    static const char *const known[] = {".phar.php", ".gz", ".bz2", ".tar", ".zip", ".phar"};
    size_t length = old->length;
    for (size_t i = 0; i < ZL_COUNT_OF(known); i++) {
        size_t size = strlen(known[i]);
        if (length > size && memcmp(old->bytes + length - size, known[i], size) == 0) length -= size;
    }
    const char *dot = strrchr(old->bytes, '.');
    if (length == old->length && dot > strrchr(old->bytes, '/')) length = (size_t)(dot - old->bytes);
    if (to.extension)
        return zl_string_format(cx, "%.*s.%s", (int)length, old->bytes,
                                to.extension->bytes + (to.extension->bytes[0] == '.'));
    return zl_string_format(cx, "%.*s%s%s%s", (int)length, old->bytes, to.is_data ? "" : ".phar",
                            to.format == ZL_TAR_FORMAT   ? ".tar"
                            : to.format == ZL_ZIP_FORMAT ? ".zip"
                                                         : "",
                            to.compression == ZL_PHAR_GZ ? ".gz"
                            : to.compression             ? ".bz2"
                                                         : "");
}

static bool check_new_path(zl_context *cx, const zl_string *path, conversion to) {
    struct stat status;
    const zl_phar *known = zl_phar_known(cx, path->bytes);
    if (to.extension && (strchr(to.extension->bytes, '/') || zl_phar_check_name(to.extension->bytes))) {
        ZL_SPL_THROW(cx, BadMethodCallException, "%sphar converted from \"%s\" has invalid extension %s",
                     to.is_data ? "data " : "", path->bytes, to.extension->bytes);
    } else if (known && zl_phar_is_in_use(known)) {
        ZL_SPL_THROW(
            cx, BadMethodCallException,
            "Unable to add newly converted phar \"%s\" to the list of phars, a phar with that name already exists",
            path->bytes);
    } else if (!zl_path_allowed(cx, path->bytes, true) || lstat(path->bytes, &status) == 0) {
        ZL_SPL_THROW(cx, BadMethodCallException, "phar \"%s\" exists and must be unlinked prior to conversion",
                     path->bytes);
    } else if (!zl_phar_is_valid_name(path->bytes, path->length, to.is_data)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "%sphar \"%s\" has invalid extension %s", to.is_data ? "data " : "",
                     path->bytes, to.extension ? to.extension->bytes : strchr(strrchr(path->bytes, '/'), '.') + 1);
    }
    return !cx->exception;
}

// One that nobody chose gives way to that of the new format.
static bool has_default_stub(zl_context *cx, const zl_phar *archive) {
    zl_string *usual = zl_phar_default_stub(cx, "index.php", "index.php");
    bool is_default = strncmp(archive->stub->bytes, usual->bytes, usual->length) == 0 ||
                      strstr(archive->stub->bytes, "-based phar archive stub file\n__HALT_COMPILER();");
    zl_string_release(cx, usual);
    return is_default;
}

static void copy_archive(zl_context *cx, zl_phar *from, zl_phar *to) {
    if (!to->is_data && !has_default_stub(cx, from)) to->stub = zl_string_retain(from->stub);
    if (from->metadata) to->metadata = zl_string_retain(from->metadata);
    ZL_ARRAY_EACH (from->entries, position) {
        zl_phar_entry *entry = zl_phar_entry_at(from, position);
        if (cx->exception || (entry->mount && entry->is_directory)) continue;
        zl_phar_entry *copy = zl_phar_add(cx, to, entry->name->bytes, entry->name->length);
        zl_phar_assign(cx, copy, entry);
        if (entry->is_directory || (entry->link && to->format == ZL_TAR_FORMAT)) {
            copy->stored_size = 0;
        } else {
            transfer(cx, from, entry, to, copy, to->format == ZL_TAR_FORMAT ? 0 : entry->flags & ZL_PHAR_COMPRESSED);
        }
    }
    zl_phar_commit(cx, to);
}

static zl_object *convert(zl_context *cx, zl_phar *archive, conversion to) {
    if (to.format < ZL_PHAR_FORMAT || to.format > ZL_ZIP_FORMAT) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     "Unknown file format specified, please pass one of %sPhar::TAR or Phar::ZIP",
                     to.is_data ? "" : "Phar::PHAR, ");
    } else if (to.is_data && to.format == ZL_PHAR_FORMAT) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "Cannot write out data phar archive, use Phar::TAR or Phar::ZIP");
    } else if (check_compression(cx, to.compression, true) && to.compression && to.format == ZL_ZIP_FORMAT) {
        ZL_SPL_THROW(cx, BadMethodCallException,
                     "Cannot compress entire archive with %s, zip archives do not support whole archive compression",
                     to.compression == ZL_PHAR_GZ ? "gzip" : "bz2");
    }
    if (cx->exception) return NULL;
    zl_value path = zl_string_value(converted_path(cx, archive->path, to));
    if (check_new_path(cx, path.string, to)) {
        zl_phar *copy = zl_phar_retain(zl_phar_new(cx, path.string->bytes));
        copy->is_new = true;
        copy->is_data = to.is_data;
        copy->format = (zl_phar_format)to.format;
        copy->compression = (uint32_t)to.compression;
        copy_archive(cx, archive, copy);
        if (cx->exception) zl_phar_forget(cx, copy);
        zl_phar_release(cx, copy);
    }
    zl_object *result =
        cx->exception ? NULL
                      : zl_construct(cx, to.is_data ? ZL_CLASS(cx, PharData) : ZL_CLASS(cx, Phar), 1, &path, NULL);
    zl_release(cx, path);
    return result;
}

static zl_object *convert_as_asked(zl_context *cx, zl_phar *archive, zl_optional_int format,
                                   zl_optional_int compression, zl_string *extension, bool is_data) {
    enum { OLD_DEFAULT = 9021976 }; // What stood for null before these parameters could be.
    if (!archive) return NULL;
    conversion to = {format.present && format.value && format.value != OLD_DEFAULT ? format.value : archive->format,
                     compression.value, extension, is_data};
    if (!compression.present || compression.value == OLD_DEFAULT)
        to.compression = to.format == ZL_ZIP_FORMAT ? 0 : archive->compression;
    return convert(cx, archive, to);
}

//@ function Phar::convertToExecutable(?int $format = null, ?int $compression = null,
//@     ?path $extension = null): ~?Phar
//@ function PharData::convertToExecutable(?int $format = null, ?int $compression = null,
//@     ?path $extension = null): ~?Phar
static zl_object *convert_to_executable(zl_context *cx, zl_object *self, zl_optional_int format,
                                        zl_optional_int compression, zl_string *extension) {
    if (!zl_phar_is_read_only(cx, NULL))
        return convert_as_asked(cx, zl_phar_of(cx, self), format, compression, extension, false);
    ZL_SPL_THROW(cx, UnexpectedValueException, "Cannot write out executable phar archive, phar is read-only");
    return NULL;
}

//@ function Phar::convertToData(?int $format = null, ?int $compression = null,
//@     ?path $extension = null): ~?PharData
//@ function PharData::convertToData(?int $format = null, ?int $compression = null,
//@     ?path $extension = null): ~?PharData
static zl_object *convert_to_data(zl_context *cx, zl_object *self, zl_optional_int format, zl_optional_int compression,
                                  zl_string *extension) {
    return convert_as_asked(cx, zl_phar_of(cx, self), format, compression, extension, true);
}

static zl_object *compress_as(zl_context *cx, zl_phar *archive, int64_t compression, zl_string *extension,
                              const char *verb) {
    if (archive && archive->format == ZL_ZIP_FORMAT)
        ZL_SPL_THROW(cx, UnexpectedValueException, "Cannot %s zip-based archives with whole archive compression", verb);
    return cx->exception
               ? NULL
               : convert(cx, archive, (conversion){archive->format, compression, extension, archive->is_data});
}

//@ function Phar::compress(int $compression, ?path $extension = null): ~?Phar
//@ function PharData::compress(int $compression, ?path $extension = null): ~?PharData
static zl_object *compress_archive(zl_context *cx, zl_object *self, int64_t compression, zl_string *extension) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot compress phar archive, phar is read-only");
    return compress_as(cx, archive, compression, extension, "compress");
}

//@ function Phar::decompress(?path $extension = null): ~?Phar
//@ function PharData::decompress(?path $extension = null): ~?PharData
static zl_object *decompress_archive(zl_context *cx, zl_object *self, zl_string *extension) {
    zl_phar *archive =
        ZL_PHAR_TO_CHANGE(cx, self, UnexpectedValueException, "Cannot decompress phar archive, phar is read-only");
    return compress_as(cx, archive, 0, extension, "decompress");
}

static bool make_directories(zl_context *cx, zl_string *path) {
    if (zl_file_ask(cx, path, ZL_FILE_IS_DIRECTORY).tag == ZL_TRUE) return true;
    zl_stream_target target;
    return zl_stream_locate(cx, path->bytes, 0, &target) && target.wrapper->make_directory &&
           target.wrapper->make_directory(cx, &target, 0777, true);
}

// Gives NULL, or what went wrong.
static const char *write_out(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, zl_string *path, bool overwrites) {
    if (path->length >= PATH_MAX) return "extracted filename is too long for filesystem";
    if (!overwrites && !entry->is_directory && zl_file_ask(cx, path, ZL_FILE_EXISTS).tag == ZL_TRUE)
        return "path already exists";
    zl_string *parent = zl_dirname(cx, path);
    bool has_parent = make_directories(cx, parent);
    zl_string_release(cx, parent);
    if (!has_parent) return "could not create directory";
    if (entry->is_directory) return NULL; // As in PHP, an empty one is not made.
    zl_stream *contents = zl_phar_open_entry(cx, archive, entry);
    if (!contents) return zl_phar_fault(cx);
    zl_stream *file = zl_stream_open(cx, path, "wb", 0, NULL);
    size_t copied;
    bool is_written = file && zl_stream_copy(cx, contents, file, SIZE_MAX, &copied);
    if (is_written) fchmod(zl_stream_descriptor(cx, file, true, false), entry->flags & ZL_PHAR_PERMISSIONS);
    zl_stream_close(cx, file);
    zl_phar_drop(cx, contents);
    return is_written ? NULL : "could not open for writing";
}

// Extracts what has that name or lies below it; everything for NULL.
static void extract(zl_context *cx, zl_phar *archive, const zl_string *directory, const zl_string *wanted,
                    bool overwrites) {
    zl_array *entries = zl_array_retain(archive->entries);
    size_t length = wanted ? wanted->length : 0;
    bool is_prefix = !wanted || (length && wanted->bytes[length - 1] == '/');
    bool has_any = !wanted;
    ZL_ARRAY_EACH (entries, position) {
        zl_phar_entry *entry = entries->values[position].pointer;
        if (cx->exception || (wanted && (is_prefix ? strncmp(entry->name->bytes, wanted->bytes, length) != 0
                                                   : !zl_string_equals(entry->name, wanted))))
            continue;
        has_any = true;
        if (entry->mount) continue;
        zl_string *name = zl_phar_normalize(cx, entry->name->bytes); // So that it cannot climb out.
        zl_string *path = zl_string_format(cx, "%s/%s", directory->bytes, name->bytes);
        const char *fault = write_out(cx, archive, entry, path, overwrites);
        bool is_long = path->length >= PATH_MAX;
        if (fault) {
            ZL_SPL_THROW(cx, PharException,
                         "Extraction from phar \"%s\" failed: Cannot extract \"%.*s%s\" to \"%.*s%s\", %s",
                         archive->path->bytes, is_long ? 50 : PATH_MAX, entry->name->bytes, is_long ? "..." : "",
                         is_long ? 50 : PATH_MAX, path->bytes, is_long ? "..." : "", fault);
        }
        zl_string_release(cx, path);
        zl_string_release(cx, name);
    }
    zl_array_release(cx, entries);
    if (has_any || cx->exception) return;
    ZL_SPL_THROW(cx, PharException,
                 "phar error: attempted to extract non-existent file or directory \"%s\" from phar \"%s\"",
                 wanted->bytes, archive->path->bytes);
}

static bool prepare_destination(zl_context *cx, zl_string *directory) {
    if (!directory->length) {
        ZL_SPL_THROW(cx, InvalidArgumentException, "Invalid argument, extraction path must be non-zero length");
    } else if (directory->length >= PATH_MAX) {
        ZL_SPL_THROW(cx, InvalidArgumentException,
                     "Cannot extract to \"%.50s...\", destination directory is too long for filesystem",
                     directory->bytes);
    } else if (zl_file_ask(cx, directory, ZL_FILE_IS_FILE).tag == ZL_TRUE) {
        ZL_SPL_THROW(cx, RuntimeException,
                     "Unable to use path \"%s\" for extraction, it is a file, must be a directory", directory->bytes);
    } else if (!make_directories(cx, directory)) {
        ZL_SPL_THROW(cx, RuntimeException, "Unable to create path \"%s\" for extraction", directory->bytes);
    }
    return !cx->exception;
}

//@ function Phar::extractTo(path $directory, array|string|null $files = null, bool $overwrite = false): ~bool
//@ function PharData::extractTo(path $directory, array|string|null $files = null, bool $overwrite = false): ~bool
static bool extract_to(zl_context *cx, zl_object *self, zl_string *directory, zl_value files, bool overwrites) {
    zl_phar *archive = zl_phar_of(cx, self);
    if (!archive || !prepare_destination(cx, directory)) return false;
    if (!zl_is(files, ZL_ARRAY)) {
        extract(cx, archive, directory, zl_is(files, ZL_STRING) ? files.string : NULL, overwrites);
        return true;
    }
    ZL_ARRAY_EACH (files.array, position) {
        zl_value name = zl_retain(zl_deref(files.array->values[position]));
        if (zl_is(name, ZL_STRING)) extract(cx, archive, directory, name.string, overwrites);
        if (!zl_is(name, ZL_STRING))
            ZL_SPL_THROW(cx, InvalidArgumentException,
                         "Invalid argument, array of filenames to extract contains non-string value");
        zl_release(cx, name);
        if (cx->exception) break;
    }
    return files.array->count;
}
