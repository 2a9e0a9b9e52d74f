// Taking paths apart, and resolving them.
#include "ext/standard/files.h"
#include "ext/standard/text.h"

//@ const string DIRECTORY_SEPARATOR = "/"
//@ const string PATH_SEPARATOR = ":"

//@ constants
enum { PATHINFO_DIRNAME = 1, PATHINFO_BASENAME = 2, PATHINFO_EXTENSION = 4, PATHINFO_FILENAME = 8, PATHINFO_ALL = 15 };

static size_t without_trailing_slashes(const char *path, size_t length) {
    while (length > 0 && path[length - 1] == '/')
        length--;
    return length;
}

static size_t last_name_start(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash + 1 - path) : 0;
}

//@ pure function basename(string $path, string $suffix = ""): string
zl_string *zl_basename(zl_context *cx, zl_string *path, const zl_string *suffix) {
    size_t end = without_trailing_slashes(path->bytes, path->length);
    size_t start = last_name_start(path->bytes, end);
    if (suffix && suffix->length < end - start &&
        memcmp(path->bytes + end - suffix->length, suffix->bytes, suffix->length) == 0) {
        end -= suffix->length;
    }
    return zl_string_slice(cx, path, start, end - start);
}

//@ pure function dirname(string $path, int $levels = 1): string
static zl_string *fn_dirname(zl_context *cx, zl_string *path, int64_t levels) {
    if (levels < 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 1");
        return NULL;
    }
    size_t length = path->length;
    for (; levels > 0 && length > 0; levels--) {
        length = last_name_start(path->bytes, without_trailing_slashes(path->bytes, length));
        length = without_trailing_slashes(path->bytes, length);
        if (length == 0) return zl_byte_string(path->bytes[0] == '/' ? '/' : '.');
    }
    return zl_string_slice(cx, path, 0, length);
}

zl_string *zl_dirname(zl_context *cx, zl_string *path) {
    return fn_dirname(cx, path, 1);
}

//@ pure function pathinfo(string $path, int $flags = PATHINFO_ALL): array|string
static zl_value fn_pathinfo(zl_context *cx, zl_string *path, int64_t flags) {
    zl_array *parts = zl_array_new(cx, 4);
    if (flags & PATHINFO_DIRNAME && path->length) {
        zl_array_set(cx, parts, ZL_STR("dirname"), zl_string_value(zl_dirname(cx, path)));
    }
    zl_string *name = zl_basename(cx, path, NULL);
    const char *dot = memrchr(name->bytes, '.', name->length);
    size_t stem = dot ? (size_t)(dot - name->bytes) : name->length;
    if (flags & PATHINFO_BASENAME) zl_array_set(cx, parts, ZL_STR("basename"), zl_retain(zl_string_value(name)));
    if (flags & PATHINFO_EXTENSION && dot) {
        zl_array_set(cx, parts, ZL_STR("extension"), zl_text_value(cx, dot + 1, name->length - stem - 1));
    }
    if (flags & PATHINFO_FILENAME) zl_array_set(cx, parts, ZL_STR("filename"), zl_text_value(cx, name->bytes, stem));
    zl_string_release(cx, name);
    if (flags == PATHINFO_ALL) return zl_array_value(parts);
    zl_value first = parts->count ? zl_retain(parts->values[0]) : zl_string_value(zl_empty_string());
    zl_array_release(cx, parts);
    return first;
}

//@ function realpath(path $path): string|false
static zl_string *fn_realpath(zl_context *cx, zl_string *path) {
    char real[PATH_MAX];
    if (!zl_path_real(cx, path->bytes, real) || !zl_path_allowed(cx, real, true)) return NULL;
    return zl_string_is(path, real) ? zl_string_retain(path) : zl_string_from_c(cx, real);
}

// Paths are resolved afresh each time, so the cache that these two describe is always empty.

//@ function realpath_cache_get(): array
static zl_array *fn_realpath_cache_get(zl_context *cx) {
    return zl_empty_array();
}

//@ function realpath_cache_size(): int
static int64_t fn_realpath_cache_size(zl_context *cx) {
    return 0;
}

//@ function get_include_path(): string|false
static zl_string *fn_get_include_path(zl_context *cx) {
    zl_string *list = zl_ini_string(cx, ZL_INI(include_path));
    return list ? zl_string_retain(list) : NULL;
}

//@ function set_include_path(path $include_path): string|false
static zl_string *fn_set_include_path(zl_context *cx, zl_string *list) {
    zl_string *old = fn_get_include_path(cx);
    if (zl_ini_set(cx, ZL_INI(include_path), list, ZL_INI_RUNTIME)) return old;
    zl_string_release(cx, old);
    return NULL;
}

//@ function stream_resolve_include_path(path $filename): string|false
static zl_string *fn_stream_resolve_include_path(zl_context *cx, zl_string *name) {
    zl_string *path = zl_path_find_included(cx, name);
    if (!path || path->bytes[0] != '/' || zl_path_allowed(cx, path->bytes, false)) return path;
    zl_string_release(cx, path);
    return NULL;
}

//@ function sys_get_temp_dir(): string
static zl_string *fn_sys_get_temp_dir(zl_context *cx) {
    return zl_string_retain(zl_temporary_directory(cx));
}
