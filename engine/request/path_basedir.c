// open_basedir: which parts of the file system a script may reach.
#include "request/path.h"
#include "vm/builtin.h"

#include <errno.h>

// Copies the next directory of a colon-separated list; false at its end.
static bool next_directory(const char **list, char directory[PATH_MAX]) {
    if (!**list) return false;
    const char *end = strchrnul(*list, ':');
    size_t length = (size_t)(end - *list) < PATH_MAX ? (size_t)(end - *list) : 0;
    memcpy(directory, *list, length);
    directory[length] = '\0';
    *list = *end ? end + 1 : end;
    return true;
}

static bool has_parent_component(const char *path) {
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++) {
        if ((dots == path || dots[-1] == '/') && (dots[2] == '/' || !dots[2])) return true;
    }
    return false;
}

//@ state
typedef struct basedir_state {
    zl_string *list; // What the script last set, with relative entries fixed so that chdir() cannot move them.
} basedir_state;

// A script may only narrow it.
static bool change_open_basedir(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage != ZL_INI_RUNTIME || !zl_has_open_basedir(cx)) return true;
    if (!value || !value->length) return false;
    char directory[PATH_MAX];
    char resolved[PATH_MAX];
    const char *list = value->bytes;
    while (next_directory(&list, directory)) {
        if (has_parent_component(directory) || !zl_path_allowed(cx, directory, false)) return false;
    }
    zl_buffer fixed = {0};
    for (list = value->bytes; next_directory(&list, directory);) {
        if (!*directory || !zl_path_expand(cx, directory, resolved) || strchr(resolved, ':')) continue;
        if (fixed.length) zl_buffer_add_byte(cx, &fixed, ':');
        zl_buffer_add_text(cx, &fixed, resolved);
    }
    zl_string *narrower = zl_buffer_finish(cx, &fixed);
    basedir_state *state = ZL_STATE(cx, basedir_state);
    zl_string_release(cx, state->list);
    state->list = narrower;
    return true;
}

//@ ini open_basedir = null all on_change(change_open_basedir)

bool zl_has_open_basedir(zl_context *cx) {
    const zl_string *setting = zl_ini_string(cx, ZL_INI(open_basedir));
    return setting && setting->length;
}

static bool lies_within(const char *path, const char *directory) {
    size_t length = directory[1] ? strlen(directory) : 0;
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_listed(zl_context *cx, const char *list, const char *real_path) {
    char directory[PATH_MAX];
    char resolved[PATH_MAX];
    while (next_directory(&list, directory)) {
        // A real path has no link in it, so neither has an entry that it starts with.
        if (*directory == '/' && lies_within(real_path, directory)) return true;
        if (*directory && zl_path_expand(cx, directory, resolved) && lies_within(real_path, resolved)) return true;
    }
    return false;
}

bool zl_path_allowed(zl_context *cx, const char *path, bool warn) {
    if (ZL_LIKELY(!zl_has_open_basedir(cx))) return true;
    if (strlen(path) >= PATH_MAX) {
        if (warn) {
            zl_warn(cx, "File name is longer than the maximum allowed path length on this platform (%d): %s", PATH_MAX,
                    path);
        }
        errno = EINVAL;
        return false;
    }
    const basedir_state *state = ZL_STATE_IF_USED(cx, basedir_state);
    const char *list = (state ? state->list : zl_ini_string(cx, ZL_INI(open_basedir)))->bytes;
    char resolved[PATH_MAX];
    if (*path && zl_path_expand(cx, path, resolved) && is_listed(cx, list, resolved)) return true;
    if (warn) {
        zl_warn(cx, "open_basedir restriction in effect. File(%s) is not within the allowed path(s): (%s)", path, list);
    }
    errno = EPERM;
    return false;
}

const char *zl_path_resolve(zl_context *cx, const char *path, char *buffer) {
    return zl_path_allowed(cx, path, true) ? zl_path_absolute(cx, path, buffer) : NULL;
}
