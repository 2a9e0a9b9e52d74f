// A ZipArchive as a whole: opening, closing, its status and its callbacks.
#include "ext/zip/archive.h"

#include "ext/standard/stream_wrappers.h"
#include "request/request.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEEP_EMPTY = 16 };

static zl_zip *zip_of(zl_object *object) {
    return ZL_DATA(zl_zip, object);
}

zip_t *zl_zip_handle(zl_context *cx, zl_object *object) {
    zip_t *handle = zip_of(object)->handle;
    if (!handle && !cx->exception) zl_throw(cx, ZL_VALUE_ERROR, "Invalid or uninitialized Zip object");
    return cx->exception ? NULL : handle;
}

bool zl_zip_check_name(zl_context *cx, const zl_string *name, uint32_t argument) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must not be empty");
    return name->length > 0;
}

int64_t zl_zip_locate(zl_context *cx, zl_object *object, const zl_string *name, int64_t flags) {
    zip_t *handle = zl_zip_check_name(cx, name, 1) ? zl_zip_handle(cx, object) : NULL;
    return handle ? zip_name_locate(handle, name->bytes, (zip_flags_t)flags) : -1;
}

// The library removes the file of an archive that has no entries.
static void keep_empty_file(zl_zip *zip) {
    static const char end_of_directory[22] = "PK\5\6";
    int file = open(zip->path->bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return;
    if (write(file, end_of_directory, sizeof end_of_directory) != sizeof end_of_directory) zip->status = ZIP_ER_WRITE;
    close(file);
}

// Writes the changes. Also the clean-up, since an archive that a script leaves open is saved.
static void write_archive(void *data) {
    zl_zip *zip = data;
    zip_t *handle = zip->handle;
    zip->handle = NULL;
    zip->status = zip->system_status = 0;
    if (zip_close(handle) == 0) {
        if (zip->keeps_empty) keep_empty_file(zip);
        return;
    }
    zip->status = zip_error_code_zip(zip_get_error(handle));
    zip->system_status = zip_error_code_system(zip_get_error(handle));
    zip_discard(handle);
}

// Gives whether the archive was written.
static bool finish_writing(zl_context *cx, zl_zip *zip) {
    zl_cleanup_run(&zip->cleanup);
    zl_note_file_change(cx);
    zl_forget_status(cx);
    return zip->status == ZIP_ER_OK;
}

static zl_string *archive_get_status_string(zl_context *cx, zl_object *self);

static void release(zl_context *cx, zl_object *object) {
    zl_zip *zip = zip_of(object);
    zl_string *problem = zip->handle && !finish_writing(cx, zip) ? archive_get_status_string(cx, object) : NULL;
    zl_string_release(cx, zip->path);
    zl_array_release(cx, zip->buffers);
    zip->path = NULL;
    zip->buffers = NULL;
    zip->keeps_empty = false;
    zl_callable_release(cx, &zip->progress);
    zl_callable_release(cx, &zip->cancel);
    if (problem) zl_warn(cx, "Cannot destroy the zip context: %s", problem->bytes);
    zl_string_release(cx, problem);
}

static void traverse(zl_visitor *visitor, zl_object *object) {
    zl_callable_traverse(visitor, &zip_of(object)->progress);
    zl_callable_traverse(visitor, &zip_of(object)->cancel);
}

static zip_error_t current_error(const zl_zip *zip) {
    zip_error_t error;
    zip_error_init(&error);
    const zip_error_t *own = zip->handle ? zip_get_error(zip->handle) : NULL;
    zip_error_set(&error, own ? zip_error_code_zip(own) : zip->status,
                  own ? zip_error_code_system(own) : zip->system_status);
    return error;
}

enum { LAST_ID, STATUS, SYSTEM_STATUS, FILE_COUNT, FILENAME, COMMENT, FIELD_COUNT };

static zl_string *field_name(int field) {
    zl_string *const names[FIELD_COUNT] = {ZL_STR("lastId"),   ZL_STR("status"),   ZL_STR("statusSys"),
                                           ZL_STR("numFiles"), ZL_STR("filename"), ZL_STR("comment")};
    return names[field];
}

static int field_named(const zl_string *name) {
    int field = 0;
    while (field < FIELD_COUNT && !zl_string_equals(name, field_name(field)))
        field++;
    return field;
}

static zl_string *comment_of(zl_context *cx, zip_t *handle, int64_t flags) {
    int length = 0;
    const char *comment = handle ? zip_get_archive_comment(handle, &length, (zip_flags_t)flags) : NULL;
    return comment ? zl_string_new(cx, comment, (size_t)length) : NULL;
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    const zl_zip *zip = zip_of(object);
    zip_error_t error = current_error(zip);
    zl_string *text;
    switch (field_named(name)) {
    case LAST_ID: return zl_int(zip->handle ? zip->last_index : -1);
    case STATUS: return zl_int(zip_error_code_zip(&error));
    case SYSTEM_STATUS: return zl_int(zip_error_code_system(&error));
    case FILE_COUNT: return zl_int(zip->handle ? zip_get_num_entries(zip->handle, 0) : 0);
    case FILENAME: text = zip->path ? zl_string_retain(zip->path) : NULL; break;
    default: text = comment_of(cx, zip->handle, 0);
    }
    return zl_string_value(text ? text : zl_empty_string());
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return field_named(name) < FIELD_COUNT;
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot write read-only property %s::$%s", object->class->name->bytes, name->bytes);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    zl_value value = read_property(cx, object, name, ZL_ACCESS_QUIET);
    bool present = presence != ZL_PRESENCE_NOT_EMPTY || zl_to_bool(cx, value);
    zl_release(cx, value);
    return present;
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    zl_array *all = zl_array_new_map(cx, FIELD_COUNT), *own = zl_standard_properties(cx, object);
    for (int field = 0; field < FIELD_COUNT; field++)
        zl_array_set(cx, all, field_name(field), read_property(cx, object, field_name(field), ZL_ACCESS_READ));
    zl_array_union(cx, all, own);
    zl_array_release(cx, own);
    return all;
}

static bool archive_close(zl_context *cx, zl_object *self);

// Call-backs can run only here, and not when the object is released.
static void destruct(zl_context *cx, zl_object *object) {
    const zl_zip *zip = zip_of(object);
    if (zip->handle && (zip->progress.function || zip->cancel.function)) archive_close(cx, object);
}

static const zl_object_handlers handlers = {
    .destruct = destruct,
    .data_size = sizeof(zl_zip),
    .release = release,
    .traverse = traverse,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .handles_property = handles_property,
    .properties = list_properties,
};

//@ #[NotCloneable] class ZipArchive implements Countable handlers(handlers)
//@ public int ZipArchive::$lastId
//@ public int ZipArchive::$status
//@ public int ZipArchive::$statusSys
//@ public int ZipArchive::$numFiles
//@ public string ZipArchive::$filename
//@ public string ZipArchive::$comment
//@ const string ZipArchive::LIBZIP_VERSION = LIBZIP_VERSION
//@ const int ZipArchive::CREATE = ZIP_CREATE
//@ const int ZipArchive::EXCL = ZIP_EXCL
//@ const int ZipArchive::CHECKCONS = ZIP_CHECKCONS
//@ const int ZipArchive::OVERWRITE = ZIP_TRUNCATE
//@ const int ZipArchive::RDONLY = ZIP_RDONLY
//@ const int ZipArchive::FL_NOCASE = ZIP_FL_NOCASE
//@ const int ZipArchive::FL_NODIR = ZIP_FL_NODIR
//@ const int ZipArchive::FL_COMPRESSED = ZIP_FL_COMPRESSED
//@ const int ZipArchive::FL_UNCHANGED = ZIP_FL_UNCHANGED
//@ const int ZipArchive::FL_RECOMPRESS = 16
//@ const int ZipArchive::FL_ENCRYPTED = ZIP_FL_ENCRYPTED
//@ const int ZipArchive::FL_OVERWRITE = ZIP_FL_OVERWRITE
//@ const int ZipArchive::FL_LOCAL = ZIP_FL_LOCAL
//@ const int ZipArchive::FL_CENTRAL = ZIP_FL_CENTRAL
//@ const int ZipArchive::FL_ENC_GUESS = ZIP_FL_ENC_GUESS
//@ const int ZipArchive::FL_ENC_RAW = ZIP_FL_ENC_RAW
//@ const int ZipArchive::FL_ENC_STRICT = ZIP_FL_ENC_STRICT
//@ const int ZipArchive::FL_ENC_UTF_8 = ZIP_FL_ENC_UTF_8
//@ const int ZipArchive::FL_ENC_CP437 = ZIP_FL_ENC_CP437
//@ const int ZipArchive::FL_OPEN_FILE_NOW = 1073741824
//@ const int ZipArchive::CM_DEFAULT = ZIP_CM_DEFAULT
//@ const int ZipArchive::CM_STORE = ZIP_CM_STORE
//@ const int ZipArchive::CM_SHRINK = ZIP_CM_SHRINK
//@ const int ZipArchive::CM_REDUCE_1 = ZIP_CM_REDUCE_1
//@ const int ZipArchive::CM_REDUCE_2 = ZIP_CM_REDUCE_2
//@ const int ZipArchive::CM_REDUCE_3 = ZIP_CM_REDUCE_3
//@ const int ZipArchive::CM_REDUCE_4 = ZIP_CM_REDUCE_4
//@ const int ZipArchive::CM_IMPLODE = ZIP_CM_IMPLODE
//@ const int ZipArchive::CM_DEFLATE = ZIP_CM_DEFLATE
//@ const int ZipArchive::CM_DEFLATE64 = ZIP_CM_DEFLATE64
//@ const int ZipArchive::CM_PKWARE_IMPLODE = ZIP_CM_PKWARE_IMPLODE
//@ const int ZipArchive::CM_BZIP2 = ZIP_CM_BZIP2
//@ const int ZipArchive::CM_LZMA = ZIP_CM_LZMA
//@ const int ZipArchive::CM_LZMA2 = ZIP_CM_LZMA2
//@ const int ZipArchive::CM_XZ = ZIP_CM_XZ
//@ const int ZipArchive::CM_TERSE = ZIP_CM_TERSE
//@ const int ZipArchive::CM_LZ77 = ZIP_CM_LZ77
//@ const int ZipArchive::CM_WAVPACK = ZIP_CM_WAVPACK
//@ const int ZipArchive::CM_PPMD = ZIP_CM_PPMD
//@ const int ZipArchive::ER_OK = ZIP_ER_OK
//@ const int ZipArchive::ER_MULTIDISK = ZIP_ER_MULTIDISK
//@ const int ZipArchive::ER_RENAME = ZIP_ER_RENAME
//@ const int ZipArchive::ER_CLOSE = ZIP_ER_CLOSE
//@ const int ZipArchive::ER_SEEK = ZIP_ER_SEEK
//@ const int ZipArchive::ER_READ = ZIP_ER_READ
//@ const int ZipArchive::ER_WRITE = ZIP_ER_WRITE
//@ const int ZipArchive::ER_CRC = ZIP_ER_CRC
//@ const int ZipArchive::ER_ZIPCLOSED = ZIP_ER_ZIPCLOSED
//@ const int ZipArchive::ER_NOENT = ZIP_ER_NOENT
//@ const int ZipArchive::ER_EXISTS = ZIP_ER_EXISTS
//@ const int ZipArchive::ER_OPEN = ZIP_ER_OPEN
//@ const int ZipArchive::ER_TMPOPEN = ZIP_ER_TMPOPEN
//@ const int ZipArchive::ER_ZLIB = ZIP_ER_ZLIB
//@ const int ZipArchive::ER_MEMORY = ZIP_ER_MEMORY
//@ const int ZipArchive::ER_CHANGED = ZIP_ER_CHANGED
//@ const int ZipArchive::ER_COMPNOTSUPP = ZIP_ER_COMPNOTSUPP
//@ const int ZipArchive::ER_EOF = ZIP_ER_EOF
//@ const int ZipArchive::ER_INVAL = ZIP_ER_INVAL
//@ const int ZipArchive::ER_NOZIP = ZIP_ER_NOZIP
//@ const int ZipArchive::ER_INTERNAL = ZIP_ER_INTERNAL
//@ const int ZipArchive::ER_INCONS = ZIP_ER_INCONS
//@ const int ZipArchive::ER_REMOVE = ZIP_ER_REMOVE
//@ const int ZipArchive::ER_DELETED = ZIP_ER_DELETED
//@ const int ZipArchive::ER_ENCRNOTSUPP = ZIP_ER_ENCRNOTSUPP
//@ const int ZipArchive::ER_RDONLY = ZIP_ER_RDONLY
//@ const int ZipArchive::ER_NOPASSWD = ZIP_ER_NOPASSWD
//@ const int ZipArchive::ER_WRONGPASSWD = ZIP_ER_WRONGPASSWD
//@ const int ZipArchive::ER_OPNOTSUPP = ZIP_ER_OPNOTSUPP
//@ const int ZipArchive::ER_INUSE = ZIP_ER_INUSE
//@ const int ZipArchive::ER_TELL = ZIP_ER_TELL
//@ const int ZipArchive::ER_COMPRESSED_DATA = ZIP_ER_COMPRESSED_DATA
//@ const int ZipArchive::ER_CANCELLED = ZIP_ER_CANCELLED
//@ const int ZipArchive::AFL_RDONLY = ZIP_AFL_RDONLY
//@ const int ZipArchive::AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE = KEEP_EMPTY
//@ const int ZipArchive::OPSYS_DOS = ZIP_OPSYS_DOS
//@ const int ZipArchive::OPSYS_AMIGA = ZIP_OPSYS_AMIGA
//@ const int ZipArchive::OPSYS_OPENVMS = ZIP_OPSYS_OPENVMS
//@ const int ZipArchive::OPSYS_UNIX = ZIP_OPSYS_UNIX
//@ const int ZipArchive::OPSYS_VM_CMS = ZIP_OPSYS_VM_CMS
//@ const int ZipArchive::OPSYS_ATARI_ST = ZIP_OPSYS_ATARI_ST
//@ const int ZipArchive::OPSYS_OS_2 = ZIP_OPSYS_OS_2
//@ const int ZipArchive::OPSYS_MACINTOSH = ZIP_OPSYS_MACINTOSH
//@ const int ZipArchive::OPSYS_Z_SYSTEM = ZIP_OPSYS_Z_SYSTEM
//@ const int ZipArchive::OPSYS_CPM = 9
//@ const int ZipArchive::OPSYS_WINDOWS_NTFS = ZIP_OPSYS_WINDOWS_NTFS
//@ const int ZipArchive::OPSYS_MVS = ZIP_OPSYS_MVS
//@ const int ZipArchive::OPSYS_VSE = ZIP_OPSYS_VSE
//@ const int ZipArchive::OPSYS_ACORN_RISC = ZIP_OPSYS_ACORN_RISC
//@ const int ZipArchive::OPSYS_VFAT = ZIP_OPSYS_VFAT
//@ const int ZipArchive::OPSYS_ALTERNATE_MVS = ZIP_OPSYS_ALTERNATE_MVS
//@ const int ZipArchive::OPSYS_BEOS = ZIP_OPSYS_BEOS
//@ const int ZipArchive::OPSYS_TANDEM = ZIP_OPSYS_TANDEM
//@ const int ZipArchive::OPSYS_OS_400 = ZIP_OPSYS_OS_400
//@ const int ZipArchive::OPSYS_OS_X = ZIP_OPSYS_OS_X
//@ const int ZipArchive::OPSYS_DEFAULT = ZIP_OPSYS_DEFAULT
//@ const int ZipArchive::EM_NONE = ZIP_EM_NONE
//@ const int ZipArchive::EM_TRAD_PKWARE = ZIP_EM_TRAD_PKWARE
//@ const int ZipArchive::EM_AES_128 = ZIP_EM_AES_128
//@ const int ZipArchive::EM_AES_192 = ZIP_EM_AES_192
//@ const int ZipArchive::EM_AES_256 = ZIP_EM_AES_256
//@ const int ZipArchive::EM_UNKNOWN = ZIP_EM_UNKNOWN
//@ const int ZipArchive::LENGTH_TO_END = 0
//@ const int ZipArchive::LENGTH_UNCHECKED = ZL_ZIP_LENGTH_UNCHECKED

// -1 when the path may not be used; else libzip's code.
static int open_archive(zl_context *cx, zl_object *self, zl_string *name, int flags) {
    char buffer[PATH_MAX];
    const char *path = zl_zip_check_name(cx, name, 1) ? zl_path_normalize(cx, name->bytes, buffer) : NULL;
    zl_zip *zip = zip_of(self);
    if (!path || !zl_path_allowed(cx, path, true) || zip->calling) return -1;
    struct stat status;
    if (!(flags & (ZIP_TRUNCATE | ZIP_RDONLY)) && stat(path, &status) == 0 && status.st_size == 0 &&
        S_ISREG(status.st_mode)) {
        zl_complain(cx, ZL_E_DEPRECATED, "Using empty file as ZipArchive is deprecated");
        flags |= ZIP_TRUNCATE;
    }
    while (zip->handle) // Releasing a callback can run code that opens it again.
        release(cx, self);
    zl_string *kept = zl_string_from_c(cx, path);
    int error = ZIP_ER_OK;
    zip->handle = zip_open(path, flags, &error);
    if (!zip->handle) {
        zl_string_release(cx, kept);
        return error;
    }
    zip->path = kept;
    zip->last_index = -1;
    zl_cleanup_register(cx, &zip->cleanup, write_archive, zip);
    return ZIP_ER_OK;
}

zl_object *zl_zip_open(zl_context *cx, zl_string *path, int flags, int *error) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, ZipArchive));
    *error = open_archive(cx, object, path, flags);
    if (*error == ZIP_ER_OK) return object;
    zl_object_release(cx, object);
    return NULL;
}

//@ function ZipArchive::open(path $filename, int $flags = 0): ~int|bool
static zl_value archive_open(zl_context *cx, zl_object *self, zl_string *path, int64_t flags) {
    int error = open_archive(cx, self, path, (int)flags);
    return error > 0 ? zl_int(error) : zl_bool(error == ZIP_ER_OK);
}

//@ function ZipArchive::getStatusString(): ~string
static zl_string *archive_get_status_string(zl_context *cx, zl_object *self) {
    zip_error_t error = current_error(zip_of(self));
    char text[256];
    snprintf(text, sizeof text, "%s", zip_error_strerror(&error));
    zip_error_fini(&error);
    return zl_string_from_c(cx, text);
}

//@ function ZipArchive::close(): ~bool
static bool archive_close(zl_context *cx, zl_object *self) {
    if (!zl_zip_handle(cx, self)) return false;
    zl_zip *zip = zip_of(self);
    zip->calling = cx;
    bool written = finish_writing(cx, zip);
    zip->calling = NULL;
    if (zip->bailed_out) zl_bail_out(cx);
    zl_string *problem = written ? NULL : archive_get_status_string(cx, self);
    release(cx, self);
    if (problem) zl_warn(cx, "%s", problem->bytes);
    zl_string_release(cx, problem);
    return written;
}

//@ function ZipArchive::count(): ~int
static int64_t archive_count(zl_context *cx, zl_object *self) {
    return read_property(cx, self, field_name(FILE_COUNT), ZL_ACCESS_READ).integer;
}

//@ function ZipArchive::clearError(): void
static void archive_clear_error(zl_context *cx, zl_object *self) {
    zl_zip *zip = zip_of(self);
    zip->status = zip->system_status = 0;
    if (zip->handle) zip_error_clear(zip->handle);
}

//@ function ZipArchive::setPassword(#[SensitiveParameter] string $password): ~bool
static bool archive_set_password(zl_context *cx, zl_object *self, zl_string *password) {
    zip_t *handle = zl_zip_handle(cx, self);
    return handle && password->length > 0 && zip_set_default_password(handle, password->bytes) == 0;
}

//@ function ZipArchive::setArchiveComment(string $comment): ~bool
static bool archive_set_comment(zl_context *cx, zl_object *self, zl_string *comment) {
    if (comment->length > UINT16_MAX)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be less than %d bytes", UINT16_MAX);
    zip_t *handle = zl_zip_handle(cx, self);
    return handle && zip_set_archive_comment(handle, comment->bytes, (zip_uint16_t)comment->length) == 0;
}

//@ function ZipArchive::getArchiveComment(int $flags = 0): ~string|false
static zl_string *archive_get_comment(zl_context *cx, zl_object *self, int64_t flags) {
    return comment_of(cx, zl_zip_handle(cx, self), flags);
}

//@ function ZipArchive::setArchiveFlag(int $flag, int $value): bool
static bool archive_set_flag(zl_context *cx, zl_object *self, int64_t flag, int64_t value) {
    zip_t *handle = zl_zip_handle(cx, self);
    if (handle && flag == KEEP_EMPTY) zip_of(self)->keeps_empty = value;
    return handle && (flag == KEEP_EMPTY || zip_set_archive_flag(handle, (zip_flags_t)flag, value != 0) == 0);
}

//@ function ZipArchive::getArchiveFlag(int $flag, int $flags = 0): int
static int64_t archive_get_flag(zl_context *cx, zl_object *self, int64_t flag, int64_t flags) {
    zip_t *handle = zl_zip_handle(cx, self);
    if (flag == KEEP_EMPTY) return zip_of(self)->keeps_empty;
    return handle ? zip_get_archive_flag(handle, (zip_flags_t)flag, (zip_flags_t)flags) : 0;
}

//@ function ZipArchive::unchangeAll(): ~bool
static bool archive_unchange_all(zl_context *cx, zl_object *self) {
    zip_t *handle = zl_zip_handle(cx, self);
    return handle && zip_unchange_all(handle) == 0;
}

//@ function ZipArchive::unchangeArchive(): ~bool
static bool archive_unchange(zl_context *cx, zl_object *self) {
    zip_t *handle = zl_zip_handle(cx, self);
    return handle && zip_unchange_archive(handle) == 0;
}

typedef struct callback_run {
    const zl_callable *callable;
    zl_value argument; // Undefined for none.
    int64_t result;
} callback_run;

static void run_callback(zl_context *cx, void *data) {
    callback_run *run = data;
    zl_value result = zl_call(cx, run->callable, zl_is_defined(run->argument), &run->argument);
    run->result = zl_is(result, ZL_INT) ? result.integer : !zl_is_defined(result);
    zl_release(cx, result);
}

// A fatal error must not jump over the library's frames.
static bool call_back(zl_zip *zip, const zl_callable *callable, zl_value argument) {
    callback_run run = {callable, argument, 0};
    if (!zip->calling || zip->calling->exception || zip->bailed_out) return zip->calling;
    zip->bailed_out = !zl_run_guarded(zip->calling, run_callback, &run);
    return zip->bailed_out || run.result != 0;
}

static void report_progress(zip_t *handle, double done, void *zip) {
    call_back(zip, &((zl_zip *)zip)->progress, zl_float(done));
}

static int ask_to_cancel(zip_t *handle, void *zip) {
    return call_back(zip, &((zl_zip *)zip)->cancel, zl_undefined());
}

static bool keep_callback(zl_context *cx, zl_callable *place, const zl_callable *callback) {
    zl_callable old = *place;
    *place = zl_callable_retain(callback);
    zl_callable_release(cx, &old);
    return true;
}

//@ function ZipArchive::registerProgressCallback(float $rate, callable $callback): ~bool
static bool archive_register_progress(zl_context *cx, zl_object *self, double rate, zl_callable *callback) {
    zip_t *handle = zl_zip_handle(cx, self);
    return handle &&
           zip_register_progress_callback_with_state(handle, rate, report_progress, NULL, zip_of(self)) == 0 &&
           keep_callback(cx, &zip_of(self)->progress, callback);
}

//@ function ZipArchive::registerCancelCallback(callable $callback): ~bool
static bool archive_register_cancel(zl_context *cx, zl_object *self, zl_callable *callback) {
    zip_t *handle = zl_zip_handle(cx, self);
    return handle && zip_register_cancel_callback_with_state(handle, ask_to_cancel, NULL, zip_of(self)) == 0 &&
           keep_callback(cx, &zip_of(self)->cancel, callback);
}

//@ static function ZipArchive::isCompressionMethodSupported(int $method, bool $enc = true): bool
static bool archive_supports_compression(zl_context *cx, int64_t method, bool to_write) {
    return zip_compression_method_supported((zip_int32_t)method, to_write);
}

//@ static function ZipArchive::isEncryptionMethodSupported(int $method, bool $enc = true): bool
static bool archive_supports_encryption(zl_context *cx, int64_t method, bool to_write) {
    return zip_encryption_method_supported((zip_uint16_t)method, to_write);
}
