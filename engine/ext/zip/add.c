// Adding entries to an archive.
#include "ext/zip/archive.h"

#include "ext/pcre/pcre.h"
#include "ext/standard/stream_wrappers.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPEN_FILE_NOW = 1 << 30 };

// Takes the source over. It replaces entry `index`, unless that is negative.
static bool add_source(zl_object *self, zip_source_t *source, const char *name, int64_t index, int64_t flags) {
    zl_zip *zip = ZL_DATA(zl_zip, self);
    if (!source) return false;
    if (index < 0) {
        index = zip->last_index = zip_file_add(zip->handle, name, source, (zip_flags_t)flags);
    } else if (zip_file_replace(zip->handle, (zip_uint64_t)index, source, (zip_flags_t)flags) != 0) {
        index = -1;
    }
    if (index < 0) {
        zip_source_free(source);
    } else {
        zip_error_clear(zip->handle);
    }
    return index >= 0;
}

static zip_source_t *source_of_string(zl_context *cx, zl_object *self, zl_string *content, size_t start) {
    zl_zip *zip = ZL_DATA(zl_zip, self);
    if (!zip->buffers) zip->buffers = zl_array_new(cx, 8);
    zl_array_push(cx, zip->buffers, zl_retain(zl_string_value(content)));
    return start <= content->length ? zip_source_buffer(zip->handle, content->bytes + start, content->length - start, 0)
                                    : NULL;
}

// For a file whose size says nothing, as in /proc.
static zip_source_t *source_of_unsized(zl_context *cx, zl_object *self, const char *path, int64_t start) {
    zl_string *name = zl_string_from_c(cx, path), *content = zl_stream_read_file(cx, name, ZL_OPEN_IGNORE_URL);
    zip_source_t *source =
        content && zl_zip_handle(cx, self) ? source_of_string(cx, self, content, (size_t)start) : NULL;
    zl_string_release(cx, content);
    zl_string_release(cx, name);
    return source;
}

static bool add_file(zl_context *cx, zl_object *self, const zl_string *file, const char *name, int64_t index,
                     int64_t start, int64_t length, int64_t flags) {
    char buffer[PATH_MAX];
    const char *path = zl_zip_check_name(cx, file, 1) ? zl_path_resolve(cx, file->bytes, buffer) : NULL;
    if (path && access(path, F_OK) != 0) {
        zl_warn(cx, "%s", zl_error_text(errno));
        return false;
    }
    zip_t *handle = zl_zip_handle(cx, self);
    if (!path || !handle) return false;
    if (length == ZL_ZIP_LENGTH_UNCHECKED)
        return add_source(self, source_of_unsized(cx, self, path, start), name, index, flags & ~OPEN_FILE_NOW);
    if (!(flags & OPEN_FILE_NOW))
        return add_source(self, zip_source_file(handle, path, (zip_uint64_t)start, length), name, index, flags);
    FILE *opened = fopen(path, "rbe");
    zip_source_t *source = opened ? zip_source_filep(handle, opened, (zip_uint64_t)start, length) : NULL;
    if (opened && !source) fclose(opened);
    return add_source(self, source, name, index, flags & ~OPEN_FILE_NOW);
}

//@ function ZipArchive::addFile(path $filepath, string $entryname = "", int $start = 0, int $length =
//@     ZipArchive::LENGTH_TO_END, int $flags = ZipArchive::FL_OVERWRITE): ~bool
static bool archive_add_file(zl_context *cx, zl_object *self, zl_string *file, zl_string *name, int64_t start,
                             int64_t length, int64_t flags) {
    return add_file(cx, self, file, name->length > 0 ? name->bytes : file->bytes, -1, start, length, flags);
}

//@ function ZipArchive::replaceFile(path $filepath, int $index, int $start = 0, int $length =
//@     ZipArchive::LENGTH_TO_END, int $flags = 0): ~bool
static bool archive_replace_file(zl_context *cx, zl_object *self, zl_string *file, int64_t index, int64_t start,
                                 int64_t length, int64_t flags) {
    if (index >= 0) return add_file(cx, self, file, NULL, index, start, length, flags);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    return false;
}

//@ function ZipArchive::addFromString(string $name, string $content, int $flags = ZipArchive::FL_OVERWRITE): ~bool
static bool archive_add_from_string(zl_context *cx, zl_object *self, zl_string *name, zl_string *content,
                                    int64_t flags) {
    return zl_zip_handle(cx, self) && add_source(self, source_of_string(cx, self, content, 0), name->bytes, -1, flags);
}

//@ function ZipArchive::addEmptyDir(string $dirname, int $flags = 0): ~bool
static bool archive_add_empty_dir(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    zip_t *handle = zl_zip_handle(cx, self);
    if (!handle || name->length == 0) return false;
    int64_t index = ZL_DATA(zl_zip, self)->last_index = zip_dir_add(handle, name->bytes, (zip_flags_t)flags);
    if (index >= 0) zip_error_clear(handle);
    return index >= 0;
}

static int64_t int_option(const zl_array *options, const char *name, int64_t otherwise) {
    return zl_is(zl_array_field(options, name), ZL_INT) ? zl_array_field(options, name).integer : otherwise;
}

static const char *text_option(const zl_array *options, const char *name) {
    return zl_is(zl_array_field(options, name), ZL_STRING) ? zl_array_field(options, name).string->bytes : NULL;
}

static void check_text_option(zl_context *cx, const zl_array *options, const char *name, bool is_path) {
    zl_value value = zl_array_field(options, name);
    if (!zl_is_defined(value) || cx->exception) return;
    if (!zl_is(value, ZL_STRING)) {
        zl_throw(cx, ZL_TYPE_ERROR, "Option \"%s\" must be of type string, %s given", name, zl_value_name(value));
    } else if (is_path && value.string->length == 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "Option \"%s\" must not be empty", name);
    } else if (is_path && value.string->length >= PATH_MAX) {
        zl_throw(cx, ZL_VALUE_ERROR, "Option \"%s\" must be less than %d bytes", name, PATH_MAX - 1);
    }
}

static bool check_options(zl_context *cx, const zl_array *options) {
    static const char *const typed[] = {"remove_all_path", "comp_method", "comp_flags", "enc_method", "flags"};
    for (size_t i = 0; i < ZL_COUNT_OF(typed) && !cx->exception; i++) {
        zl_value value = zl_array_field(options, typed[i]);
        if (!zl_is_defined(value) || (i == 0 ? zl_is_bool(value) : zl_is(value, ZL_INT))) continue;
        if (i + 1 < ZL_COUNT_OF(typed)) {
            zl_warn(cx, "Option \"%s\" must be of type %s, %s given", typed[i], i == 0 ? "bool" : "int",
                    zl_value_name(value));
        } else {
            zl_throw(cx, ZL_TYPE_ERROR, "Option \"flags\" must be of type int, %s given", zl_value_name(value));
        }
    }
    check_text_option(cx, options, "enc_password", false);
    check_text_option(cx, options, "remove_path", true);
    check_text_option(cx, options, "add_path", true);
    return !cx->exception;
}

static zl_string *entry_name(zl_context *cx, const char *path, const zl_array *options) {
    const char *removed = text_option(options, "remove_path"), *added = text_option(options, "add_path");
    zl_value all = zl_array_field(options, "remove_all_path");
    if (zl_is(all, ZL_TRUE) || (zl_is(all, ZL_INT) && all.integer != 0)) {
        if (strrchr(path, '/')) path = strrchr(path, '/') + 1;
    } else if (removed && strlen(path) > strlen(removed) && strncmp(path, removed, strlen(removed)) == 0) {
        path += strlen(removed);
        path += *path == '/';
    }
    return zl_string_format(cx, "%s%s", added ? added : "", path);
}

static bool add_with_options(zl_context *cx, zl_object *self, const zl_string *path, const zl_array *options) {
    zl_string *name = entry_name(cx, path->bytes, options);
    if (name->length > PATH_MAX) zl_warn(cx, "Entry name too long (max: %d, %zu given)", PATH_MAX - 1, name->length);
    bool added = name->length <= PATH_MAX &&
                 add_file(cx, self, path, name->bytes, -1, 0, 0, int_option(options, "flags", ZIP_FL_OVERWRITE));
    zl_string_release(cx, name);
    const zl_zip *zip = ZL_DATA(zl_zip, self);
    int64_t compression = int_option(options, "comp_method", -1), encryption = int_option(options, "enc_method", -1);
    zip_uint64_t index = (zip_uint64_t)zip->last_index;
    if (added && compression >= 0) {
        added = zip_set_file_compression(zip->handle, index, (zip_int32_t)compression,
                                         (zip_uint32_t)int_option(options, "comp_flags", 0)) == 0;
    }
    return added && (encryption < 0 || zip_file_set_encryption(zip->handle, index, (zip_uint16_t)encryption,
                                                               text_option(options, "enc_password")) == 0);
}

// Takes `paths` over, and gives it back if all were added.
static zl_array *add_all(zl_context *cx, zl_object *self, zl_array *paths, const zl_array *options) {
    for (uint32_t i = 0; paths && i < paths->count; i++) {
        if (add_with_options(cx, self, paths->values[i].string, options)) continue;
        zl_array_release(cx, paths);
        return NULL;
    }
    return paths;
}

//@ function ZipArchive::addGlob(path $pattern, int $flags = 0, array $options = []): ~array|false
static zl_array *archive_add_glob(zl_context *cx, zl_object *self, zl_string *pattern, int64_t flags,
                                  zl_array *options) {
    if (!zl_zip_check_name(cx, pattern, 1) || !check_options(cx, options)) return NULL;
    return add_all(cx, self, zl_glob(cx, pattern->bytes, flags), options);
}

static int compare_paths(const void *left, const void *right) {
    return zl_string_compare(((const zl_value *)left)->string, ((const zl_value *)right)->string);
}

//@ function ZipArchive::addPattern(string $pattern, path $path = ".", array $options = []): ~array|false
static zl_array *archive_add_pattern(zl_context *cx, zl_object *self, zl_string *pattern, zl_string *folder,
                                     zl_array *options) {
    if (!zl_zip_check_name(cx, pattern, 1) || !check_options(cx, options)) return NULL;
    zl_stream *listing = zl_stream_open_directory(cx, folder, ZL_OPEN_REPORT, NULL);
    if (!listing) return NULL;
    zl_array *paths = zl_array_new(cx, 0);
    bool is_valid = true;
    for (zl_string *name; is_valid && (name = zl_stream_read_entry(cx, listing)); zl_string_release(cx, name)) {
        is_valid = zl_regex_is_valid(cx, pattern);
        if (!is_valid || zl_regex_match(cx, pattern, name, NULL, 0, 0, false) <= 0) continue;
        zl_string *path = zl_string_format(cx, "%s/%s", folder->bytes, name->bytes);
        struct stat status;
        if (zl_stream_stat_path(cx, path->bytes, ZL_STAT_QUIET, &status) && !S_ISDIR(status.st_mode)) {
            zl_array_push(cx, paths, zl_retain(zl_string_value(path)));
        }
        zl_string_release(cx, path);
    }
    zl_stream_close(cx, listing);
    if (!is_valid) {
        zl_warn(cx, "Invalid expression");
        zl_array_release(cx, paths);
        return NULL;
    }
    if (paths->count > 1) qsort(paths->values, paths->count, sizeof(zl_value), compare_paths);
    return add_all(cx, self, paths, options);
}
