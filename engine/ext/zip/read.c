// Reading entries: as streams, as strings, into folders, and through the old zip_*() functions.
#include "ext/zip/archive.h"

#include <fcntl.h>

typedef struct entry_stream {
    zl_object *archive;
    zip_file_t *file;
    zl_cleanup cleanup;
    zip_stat_t status; // Without its name.
} entry_stream;

static ssize_t read_entry(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    const entry_stream *entry = ZL_STREAM_DATA(entry_stream, stream);
    zip_int64_t length = zip_fread(entry->file, bytes, size);
    // The checksum is tested only by a read at the very end.
    bool is_sound = length >= 0 && (length == (zip_int64_t)size || zip_fread(entry->file, &(char){0}, 1) == 0);
    stream->at_end = length < (zip_int64_t)size;
    if (!is_sound) zl_warn(cx, "Zip stream error: %s", zip_file_strerror(entry->file));
    return length;
}

static bool seek_entry(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    zip_file_t *file = ZL_STREAM_DATA(entry_stream, stream)->file;
    if (zip_fseek(file, offset, whence) != 0) return false;
    *position = zip_ftell(file);
    return true;
}

static void close_entry(zl_context *cx, zl_stream *stream) {
    entry_stream *entry = ZL_STREAM_DATA(entry_stream, stream);
    zl_cleanup_run(&entry->cleanup);
    zl_object_release(cx, entry->archive);
}

static bool stat_entry(zl_context *cx, zl_stream *stream, struct stat *status) {
    const zip_stat_t *known = &ZL_STREAM_DATA(entry_stream, stream)->status;
    bool is_folder = stream->uri && stream->uri->length > 0 && stream->uri->bytes[stream->uri->length - 1] == '/';
    *status = (struct stat){.st_mode = is_folder ? S_IFDIR : S_IFREG,
                            .st_size = (off_t)known->size,
                            .st_nlink = 1,
                            .st_blksize = -1,
                            .st_blocks = -1};
    status->st_mtime = status->st_atime = status->st_ctime = known->mtime;
    return true;
}

static void close_file(void *file) {
    zip_fclose(file);
}

zl_stream *zl_zip_entry_stream(zl_context *cx, zl_object *object, int64_t index, int64_t flags) {
    static const zl_stream_type type = {.label = "zip",
                                        .data_size = sizeof(entry_stream),
                                        .read = read_entry,
                                        .seek = seek_entry,
                                        .close = close_entry,
                                        .stat = stat_entry};
    zip_t *handle = zl_zip_handle(cx, object);
    zip_stat_t status;
    if (!handle || index < 0 || zip_stat_index(handle, (zip_uint64_t)index, (zip_flags_t)flags, &status) != 0)
        return NULL;
    zl_stream *stream = zl_stream_new(cx, &type, "rb");
    stream->uri = zl_string_from_c(cx, status.name);
    stream->flags |= ZL_STREAM_NO_BUFFER;
    if (status.comp_method != ZIP_CM_STORE || status.encryption_method != ZIP_EM_NONE)
        stream->flags |= ZL_STREAM_NO_SEEK;
    entry_stream *entry = ZL_STREAM_DATA(entry_stream, stream);
    *entry = (entry_stream){zl_object_retain(object), zip_fopen_index(handle, (zip_uint64_t)index, (zip_flags_t)flags),
                            .status = status};
    if (!entry->file) {
        zl_stream_close(cx, stream);
        return NULL;
    }
    zl_cleanup_register(cx, &entry->cleanup, close_file, entry->file);
    return stream;
}

// zip://archive#entry
zl_stream *zl_zip_open_url(zl_context *cx, zl_stream_target *target, const char *mode) {
    const char *start = target->path + strlen("zip://"), *name = strchr(start, '#');
    zl_stream *stream = NULL;
    if (name && name > start && name[1] && *mode == 'r') {
        zl_string *path = zl_string_new(cx, start, (size_t)(name - start));
        int error;
        zl_object *archive = zl_zip_open(cx, path, ZIP_RDONLY, &error);
        zip_t *handle = archive ? zl_zip_handle(cx, archive) : NULL;
        zl_value password = zl_stream_context_option(target->context, "zip", "password");
        if (handle && zl_is(password, ZL_STRING)) zip_set_default_password(handle, password.string->bytes);
        if (handle) stream = zl_zip_entry_stream(cx, archive, zip_name_locate(handle, name + 1, 0), 0);
        zl_object_release(cx, archive);
        zl_string_release(cx, path);
    }
    if (!stream) return zl_stream_fail(cx, target, "operation failed");
    zl_string_release(cx, stream->uri); // The URL takes its place.
    stream->uri = NULL;
    return stream;
}

//@ function ZipArchive::getStreamIndex(int $index, int $flags = 0)
static zl_value archive_get_stream_by_index(zl_context *cx, zl_object *self, int64_t index, int64_t flags) {
    return zl_stream_value(zl_zip_entry_stream(cx, self, index, flags));
}

//@ function ZipArchive::getStreamName(path $name, int $flags = 0)
static zl_value archive_get_stream_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    return archive_get_stream_by_index(cx, self, name->length > 0 ? zl_zip_locate(cx, self, name, flags) : -1, flags);
}

//@ function ZipArchive::getStream(path $name)
static zl_value archive_get_stream(zl_context *cx, zl_object *self, zl_string *name) {
    return archive_get_stream_by_name(cx, self, name, 0);
}

//@ function ZipArchive::getFromIndex(int $index, int $len = 0, int $flags = 0): ~string|false
static zl_string *archive_get_from_index(zl_context *cx, zl_object *self, int64_t index, int64_t limit, int64_t flags) {
    zip_t *handle = zl_zip_handle(cx, self);
    zip_stat_t status;
    if (!handle || index < 0 || zip_stat_index(handle, (zip_uint64_t)index, (zip_flags_t)flags, &status) != 0)
        return NULL;
    if (status.size == 0) return zl_empty_string();
    size_t size = flags & ZIP_FL_COMPRESSED ? status.comp_size : status.size;
    zl_string *content = zl_string_alloc(cx, limit > 0 ? zl_min_size(size, (size_t)limit) : size, 1);
    zip_file_t *file = zip_fopen_index(handle, (zip_uint64_t)index, (zip_flags_t)flags);
    if (!file) {
        zl_string_release(cx, content);
        return NULL;
    }
    zip_int64_t length = zip_fread(file, content->bytes, content->length);
    zip_fclose(file);
    return zl_string_resize(cx, content, length > 0 ? (size_t)length : 0);
}

//@ function ZipArchive::getFromName(path $name, int $len = 0, int $flags = 0): ~string|false
static zl_string *archive_get_from_name(zl_context *cx, zl_object *self, zl_string *name, int64_t limit,
                                        int64_t flags) {
    return archive_get_from_index(cx, self, zl_zip_locate(cx, self, name, flags), limit, flags);
}

static bool make_folder(zl_context *cx, const char *path) {
    struct stat status;
    zl_stream_target target = {0};
    return zl_stream_stat_path(cx, path, ZL_STAT_QUIET, &status) ||
           (zl_stream_locate(cx, path, ZL_OPEN_REPORT, &target) && target.wrapper->make_directory &&
            target.wrapper->make_directory(cx, &target, 0777, true));
}

static bool write_file(zl_context *cx, zl_stream *from, zl_string *path) {
    zl_stream *to = zl_stream_open(cx, path, "wb", ZL_OPEN_REPORT, NULL);
    size_t copied;
    bool written = to && zl_stream_copy(cx, from, to, SIZE_MAX, &copied) && zl_stream_flush(cx, to);
    int descriptor = written ? zl_stream_descriptor(cx, to, false, false) : -1;
    struct timespec time = {.tv_sec = ZL_STREAM_DATA(entry_stream, from)->status.mtime};
    if (descriptor >= 0) futimens(descriptor, (struct timespec[]){time, time});
    zl_stream_close(cx, to);
    // The checksum is tested only by a read at the very end.
    return written && from->resource->type && zip_fread(ZL_STREAM_DATA(entry_stream, from)->file, &(char){0}, 1) == 0;
}

static bool extract_entry(zl_context *cx, zl_object *self, const zl_string *folder, int64_t index) {
    zl_stream *from = zl_zip_entry_stream(cx, self, index, 0);
    if (!from) return false;
    // From the root, ".." leads nowhere, so no name can leave the folder.
    char buffer[PATH_MAX];
    zl_string *rooted = zl_string_concat(cx, ZL_STR("/"), from->uri);
    const char *inside = zl_path_normalize(cx, rooted->bytes, buffer);
    bool is_folder = rooted->bytes[rooted->length - 1] == '/', extracted = false;
    if (inside) {
        zl_string *path = zl_string_format(cx, "%s%s", folder->bytes, inside);
        zl_string *parent =
            zl_string_slice(cx, path, 0, is_folder ? path->length : (size_t)(strrchr(path->bytes, '/') - path->bytes));
        extracted = make_folder(cx, parent->bytes) && (is_folder || write_file(cx, from, path));
        zl_string_release(cx, parent);
        zl_string_release(cx, path);
    }
    zl_string_release(cx, rooted);
    zl_stream_close(cx, from);
    return extracted;
}

static bool extract_named(zl_context *cx, zl_object *self, const zl_string *folder, const zl_string *name) {
    return name->length > 0 && extract_entry(cx, self, folder, zl_zip_locate(cx, self, name, 0));
}

//@ function ZipArchive::extractTo(path $pathto, array|string|null $files = null): ~bool
static bool archive_extract_to(zl_context *cx, zl_object *self, zl_string *folder, zl_value names) {
    zip_t *handle = zl_zip_handle(cx, self);
    int64_t count = handle ? zip_get_num_entries(handle, 0) : 0;
    if (!handle || folder->length == 0 || !make_folder(cx, folder->bytes)) return false;
    if (zl_is(names, ZL_STRING)) return extract_named(cx, self, folder, names.string);
    if (zl_is(names, ZL_ARRAY)) {
        ZL_ARRAY_EACH (names.array, position) {
            zl_value name = zl_deref(names.array->values[position]);
            if (zl_is(name, ZL_STRING) && !extract_named(cx, self, folder, name.string)) return false;
        }
        return names.array->count > 0;
    }
    for (int64_t index = 0; index < count; index++) {
        if (!extract_entry(cx, self, folder, index)) return false;
    }
    return true;
}

typedef struct listing {
    zl_object *archive;
    int64_t next;
} listing;

static void close_listing(zl_context *cx, void *data) {
    zl_object_release(cx, ((listing *)data)->archive);
    zl_free(cx, data);
}

static void close_listed_entry(zl_context *cx, void *stream) {
    zl_stream_close(cx, stream);
}

static const zl_resource_type listing_type = {"Zip Directory", close_listing};
static const zl_resource_type listed_entry_type = {"Zip Entry", close_listed_entry};

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::open() instead')] function zip_open(path $filename)
static zl_value fn_zip_open(zl_context *cx, zl_string *path) {
    int error;
    zl_object *archive = zl_zip_open(cx, path, ZIP_RDONLY, &error);
    if (!archive) return error > 0 ? zl_int(error) : zl_bool(false);
    listing *state = zl_alloc(cx, sizeof *state);
    *state = (listing){archive};
    return zl_resource_value(zl_resource_new(cx, &listing_type, state));
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::close() instead')] function zip_close(resource $zip): void
static void fn_zip_close(zl_context *cx, zl_resource *resource) {
    if (zl_resource_data(cx, resource, &listing_type)) zl_resource_close(cx, resource);
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::statIndex() instead')] function zip_read(resource $zip)
static zl_value fn_zip_read(zl_context *cx, zl_resource *resource) {
    listing *state = zl_resource_data(cx, resource, &listing_type);
    zl_stream *stream = state ? zl_zip_entry_stream(cx, state->archive, state->next, 0) : NULL;
    if (!stream) return zl_bool(false);
    state->next++;
    return zl_resource_value(zl_resource_new(cx, &listed_entry_type, stream));
}

static zl_stream *stream_of(zl_context *cx, zl_resource *entry) {
    return zl_resource_data(cx, entry, &listed_entry_type);
}

static const zip_stat_t *status_of(zl_context *cx, zl_resource *entry) {
    zl_stream *stream = stream_of(cx, entry);
    return stream ? &ZL_STREAM_DATA(entry_stream, stream)->status : NULL;
}

//@ #[Deprecated(since: '8.0')] function zip_entry_open(resource $zip_dp, resource $zip_entry, string $mode = "rb"):
//@     bool
static bool fn_zip_entry_open(zl_context *cx, zl_resource *archive, zl_resource *entry, zl_string *mode) {
    return stream_of(cx, entry) && zl_resource_data(cx, archive, &listing_type);
}

//@ #[Deprecated(since: '8.0')] function zip_entry_close(resource $zip_entry): bool
static bool fn_zip_entry_close(zl_context *cx, zl_resource *entry) {
    if (!stream_of(cx, entry)) return false;
    zl_resource_close(cx, entry);
    return true;
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::getFromIndex() instead')] function zip_entry_read(resource
//@     $zip_entry, int $len = 1024): string|false
static zl_string *fn_zip_entry_read(zl_context *cx, zl_resource *entry, int64_t limit) {
    zl_stream *stream = stream_of(cx, entry);
    if (!stream) return NULL;
    zl_value held = zl_retain(zl_resource_value(stream->resource));
    zl_string *content = zl_stream_read_all(cx, stream, limit > 0 ? (size_t)limit : 1024);
    zl_release(cx, held);
    return content;
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::statIndex() instead')] function zip_entry_name(resource
//@     $zip_entry): string|false
static zl_string *fn_zip_entry_name(zl_context *cx, zl_resource *entry) {
    const zl_stream *stream = stream_of(cx, entry);
    return stream && stream->uri ? zl_string_retain(stream->uri) : NULL;
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::statIndex() instead')] function
//@     zip_entry_compressedsize(resource $zip_entry): int|false
static zl_value fn_zip_entry_compressedsize(zl_context *cx, zl_resource *entry) {
    const zip_stat_t *status = status_of(cx, entry);
    return status ? zl_int((int64_t)status->comp_size) : zl_bool(false);
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::statIndex() instead')] function zip_entry_filesize(resource
//@     $zip_entry): int|false
static zl_value fn_zip_entry_filesize(zl_context *cx, zl_resource *entry) {
    const zip_stat_t *status = status_of(cx, entry);
    return status ? zl_int((int64_t)status->size) : zl_bool(false);
}

//@ #[Deprecated(since: '8.0', message: 'use ZipArchive::statIndex() instead')] function
//@     zip_entry_compressionmethod(resource $zip_entry): string|false
static zl_string *fn_zip_entry_compressionmethod(zl_context *cx, zl_resource *entry) {
    static const char *const names[] = {"stored",   "shrunk",    "reduced",  "reduced",   "reduced",  "reduced",
                                        "imploded", "tokenized", "deflated", "deflatedX", "implodedX"};
    const zip_stat_t *status = status_of(cx, entry);
    return status && status->comp_method < ZL_COUNT_OF(names) ? zl_string_from_c(cx, names[status->comp_method]) : NULL;
}
