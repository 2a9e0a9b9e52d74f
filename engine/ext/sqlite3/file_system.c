// Which file a database's name stands for.
// SQLite would take a relative name, in ATTACH and VACUUM INTO too, from the process's directory. So each context has
// a file system of its own that starts from the request's. SQLite shares a cache only within one file system, which
// also keeps `cache=shared` from joining the databases of requests that run at the same time.
#include "ext/sqlite3/database.h"

//@ lasting state
typedef struct sqlite_file_system {
    sqlite3_vfs base; // A copy of `standard`, but for its name and resolve_name().
    sqlite3_vfs *standard;
    zl_context *cx;
    char name[32];
} sqlite_file_system;

static int resolve_name(sqlite3_vfs *base, const char *name, int size, char *resolved) {
    const sqlite_file_system *system = (sqlite_file_system *)base;
    char buffer[PATH_MAX];
    if (*name != '/' && snprintf(buffer, PATH_MAX, "%s/%s", zl_current_directory(system->cx)->bytes, name) >= PATH_MAX)
        return SQLITE_CANTOPEN;
    return system->standard->xFullPathname(system->standard, *name == '/' ? name : buffer, size, resolved);
}

const char *zl_sqlite_file_system(zl_context *cx) {
    zl_current_directory(cx); // Its first call takes memory, which no call from within SQLite may.
    sqlite_file_system *system = ZL_LASTING_STATE(cx, sqlite_file_system);
    if (system->standard) return system->name;
    sqlite3_vfs *standard = sqlite3_vfs_find(NULL);
    *system = (sqlite_file_system){*standard, standard, cx};
    snprintf(system->name, sizeof system->name, "zlife-%p", (void *)system);
    system->base.zName = system->name;
    system->base.xFullPathname = resolve_name;
    sqlite3_vfs_register(&system->base, false);
    return system->name;
}

//@ hook context_destroy
static void withdraw_file_system(zl_context *cx) {
    sqlite_file_system *system = ZL_LASTING_STATE(cx, sqlite_file_system);
    if (system->standard) sqlite3_vfs_unregister(&system->base);
}

static bool is_uri(const char *name) {
    return strncasecmp(name, "file:", strlen("file:")) == 0;
}

bool zl_sqlite_is_path(const char *name) {
    return *name && strcmp(name, ":memory:") != 0 && !is_uri(name);
}

bool zl_sqlite_may_open(zl_context *cx, const char *name) {
    if (is_uri(name)) return !zl_has_open_basedir(cx);
    return !zl_sqlite_is_path(name) || zl_path_allowed(cx, name, false);
}
