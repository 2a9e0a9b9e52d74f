// Searching include_path.
#include "request/stream.h"
#include "vm/builtin.h"

typedef bool (*candidate_visitor)(zl_context *cx, const char *candidate, void *data);

static bool change_include_path(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || value->length;
}

//@ ini include_path = ".:/usr/share/php" all on_change(change_include_path)

const char *zl_include_path(zl_context *cx) {
    const zl_string *setting = zl_ini_string(cx, ZL_INI(include_path));
    return setting ? setting->bytes : "";
}

static bool visit_path(zl_context *cx, const char *path, candidate_visitor visit, void *data) {
    char buffer[PATH_MAX];
    if (zl_path_scheme_length(path)) {
        zl_stream_target target;
        if (!zl_stream_locate(cx, path, ZL_OPEN_FOR_INCLUDE, &target)) return false;
        if (target.wrapper != &zl_file_wrapper) return visit(cx, path, data);
        path = target.path;
    }
    path = zl_path_absolute(cx, path, buffer);
    return path && visit(cx, path, data);
}

static bool visit_in(zl_context *cx, const char *directory, size_t length, const zl_string *name,
                     candidate_visitor visit, void *data) {
    char joined[PATH_MAX];
    if (length == 1 && *directory == '.') return visit_path(cx, name->bytes, visit, data);
    if (length + name->length + 1 >= PATH_MAX) return false;
    memcpy(joined, directory, length);
    joined[length] = '/';
    memcpy(joined + length + 1, name->bytes, name->length + 1);
    return visit_path(cx, joined, visit, data);
}

static bool names_its_own_place(const char *path) {
    return *path == '/' || strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0 || zl_path_scheme_length(path);
}

static bool search(zl_context *cx, const char *list, const zl_string *path, candidate_visitor visit, void *data) {
    while (*list && !cx->exception) {
        size_t scheme = strncmp(list, "..", 2) == 0 ? 0 : zl_path_scheme_length(list);
        const char *end = strchrnul(scheme ? list + scheme + 1 : list, ':');
        if (visit_in(cx, list, (size_t)(end - list), path, visit, data)) return true;
        list = *end ? end + 1 : end;
    }
    const zl_string *script = zl_current_file(cx);
    const char *slash = script && !cx->exception ? strrchr(script->bytes, '/') : NULL;
    return slash && visit_in(cx, script->bytes, (size_t)(slash - script->bytes), path, visit, data);
}

bool zl_path_each_candidate(zl_context *cx, zl_string *path, candidate_visitor visit, void *data) {
    if (zl_string_has_nul(path)) return false;
    zl_string *url = zl_stream_redirected(cx, path->bytes, true);
    bool is_in_archive = url && visit(cx, url->bytes, data);
    zl_string_release(cx, url);
    if (is_in_archive) return true;
    zl_string *list = zl_ini_string(cx, ZL_INI(include_path));
    if (!list || !list->length || names_its_own_place(path->bytes)) return visit_path(cx, path->bytes, visit, data);
    zl_string_retain(list); // A wrapper's code may change the setting.
    bool found = search(cx, list->bytes, path, visit, data);
    zl_string_release(cx, list);
    return found;
}

static bool take_if_present(zl_context *cx, const char *candidate, void *data) {
    char buffer[PATH_MAX];
    struct stat status;
    if (*candidate == '/' || !*candidate) {
        candidate = zl_path_real(cx, candidate, buffer);
    } else if (!zl_stream_stat_path(cx, candidate, ZL_STAT_QUIET, &status)) {
        candidate = NULL;
    }
    if (candidate) *(zl_string **)data = zl_string_from_c(cx, candidate);
    return candidate;
}

zl_string *zl_path_find_included(zl_context *cx, zl_string *path) {
    zl_string *found = NULL;
    if (zl_path_scheme_length(path->bytes) && strncasecmp(path->bytes, "file:", 5) != 0) return NULL;
    zl_path_each_candidate(cx, path, take_if_present, &found);
    return found;
}
