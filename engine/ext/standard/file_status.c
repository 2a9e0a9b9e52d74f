// Asking about files: stat() and its kin.
// An answer about a plain file is never stale.
#include "ext/standard/files.h"
#include "ext/standard/stream_wrappers.h"
#include "request/path_cache.h"

#include <sys/statvfs.h>
#include <unistd.h>

const char *const zl_status_names[] = {"dev",  "ino",   "mode",  "nlink", "uid",     "gid",    "rdev",
                                       "size", "atime", "mtime", "ctime", "blksize", "blocks", NULL};

zl_array *zl_status_to_array(zl_context *cx, const struct stat *status) {
    const int64_t fields[] = {
        (int64_t)status->st_dev, (int64_t)status->st_ino, status->st_mode,          (int64_t)status->st_nlink,
        status->st_uid,          status->st_gid,          (int64_t)status->st_rdev, status->st_size,
        status->st_atime,        status->st_mtime,        status->st_ctime,         status->st_blksize,
        status->st_blocks,
    };
    zl_array *array = zl_array_new_map(cx, 2 * ZL_COUNT_OF(fields));
    for (size_t i = 0; i < ZL_COUNT_OF(fields); i++)
        zl_array_add_new(cx, array, zl_int((int64_t)i), zl_int(fields[i]));
    for (size_t i = 0; i < ZL_COUNT_OF(fields); i++) {
        zl_value name = zl_string_value(zl_string_from_c(cx, zl_status_names[i]));
        zl_array_add_new(cx, array, name, zl_int(fields[i]));
        zl_release(cx, name);
    }
    return array;
}

// What a wrapper last said, without and with ZL_STAT_LINK: wrappers count on not being asked twice running.
//@ state
typedef struct status_memory {
    zl_string *urls[2];
    struct stat statuses[2];
} status_memory;

void zl_forget_status(zl_context *cx) {
    status_memory *memory = ZL_STATE_IF_USED(cx, status_memory);
    for (size_t i = 0; memory && i < ZL_COUNT_OF(memory->urls); i++) {
        zl_string_release(cx, memory->urls[i]);
        memory->urls[i] = NULL;
    }
}

//@ function clearstatcache(bool $clear_realpath_cache = false, path $filename = ""): void
static void fn_clearstatcache(zl_context *cx, bool clears_real_paths, zl_string *path) {
    zl_forget_status(cx);
}

static bool ask_wrapper(zl_context *cx, zl_stream_target *target, zl_string *url, int flags, struct stat *status) {
    status_memory *memory = ZL_STATE(cx, status_memory);
    bool of_link = flags & ZL_STAT_LINK;
    if (memory->urls[of_link] && zl_string_equals(memory->urls[of_link], url)) {
        *status = memory->statuses[of_link];
        return true;
    }
    if (!target->wrapper || !target->wrapper->stat || !target->wrapper->stat(cx, target, flags, status)) return false;
    for (int i = of_link && S_ISLNK(status->st_mode); i <= of_link; i++) {
        zl_string_release(cx, memory->urls[i]);
        memory->urls[i] = zl_string_retain(url);
        memory->statuses[i] = *status;
    }
    return true;
}

static zl_string *type_name(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFLNK: return ZL_STR("link");
    case S_IFIFO: return ZL_STR("fifo");
    case S_IFCHR: return ZL_STR("char");
    case S_IFDIR: return ZL_STR("dir");
    case S_IFBLK: return ZL_STR("block");
    case S_IFREG: return ZL_STR("file");
    case S_IFSOCK: return ZL_STR("socket");
    default: return ZL_STR("unknown");
    }
}

static int access_mode(zl_file_fact fact) {
    return fact == ZL_FILE_EXISTS        ? F_OK
           : fact == ZL_FILE_IS_READABLE ? R_OK
           : fact == ZL_FILE_IS_WRITABLE ? W_OK
                                         : X_OK;
}

static bool permits(const struct stat *status, int mode) {
    int shift = status->st_uid == getuid() ? 6 : status->st_gid == getgid() || group_member(status->st_gid) ? 3 : 0;
    return (int)(status->st_mode >> shift & (mode_t)mode) == mode;
}

static zl_value fact_of(zl_context *cx, const struct stat *status, zl_file_fact fact) {
    switch (fact) {
    case ZL_FILE_PERMISSIONS: return zl_int(status->st_mode);
    case ZL_FILE_INODE: return zl_int((int64_t)status->st_ino);
    case ZL_FILE_SIZE: return zl_int(status->st_size);
    case ZL_FILE_OWNER: return zl_int(status->st_uid);
    case ZL_FILE_GROUP: return zl_int(status->st_gid);
    case ZL_FILE_ACCESS_TIME: return zl_int(status->st_atime);
    case ZL_FILE_MODIFICATION_TIME: return zl_int(status->st_mtime);
    case ZL_FILE_CHANGE_TIME: return zl_int(status->st_ctime);
    case ZL_FILE_TYPE: return zl_string_value(type_name(status->st_mode));
    case ZL_FILE_STATUS:
    case ZL_FILE_LINK_STATUS: return zl_array_value(zl_status_to_array(cx, status));
    case ZL_FILE_IS_LINK: return zl_bool(S_ISLNK(status->st_mode));
    case ZL_FILE_IS_FILE: return zl_bool(S_ISREG(status->st_mode));
    case ZL_FILE_IS_DIRECTORY: return zl_bool(S_ISDIR(status->st_mode));
    default: return zl_bool(permits(status, access_mode(fact)));
    }
}

zl_value zl_file_ask(zl_context *cx, zl_string *path, zl_file_fact fact) {
    bool is_quiet = fact >= ZL_FILE_IS_LINK;
    bool of_link = fact >= ZL_FILE_TYPE && fact <= ZL_FILE_IS_LINK;
    if (!path->length || zl_string_has_nul(path)) {
        if (path->length && !is_quiet) zl_warn(cx, "Filename contains null byte");
        return zl_bool(false);
    }
    zl_string *url = zl_stream_redirected(cx, path->bytes, false);
    if (url) {
        zl_value answer = zl_file_ask(cx, url, fact);
        zl_string_release(cx, url);
        return answer;
    }
    zl_stream_target target;
    zl_stream_locate(cx, path->bytes, 0, &target);
    struct stat status = {0};
    bool found;
    if (target.wrapper == &zl_file_wrapper) {
        char buffer[PATH_MAX];
        if (!zl_path_allowed(cx, target.path, true)) return zl_bool(false);
        const char *absolute = zl_path_absolute(cx, target.path, buffer);
        if (absolute && fact >= ZL_FILE_IS_FILE && fact <= ZL_FILE_EXISTS) {
            status.st_mode = zl_path_type(cx, absolute);
            return fact == ZL_FILE_EXISTS ? zl_bool(status.st_mode) : fact_of(cx, &status, fact);
        }
        if (fact >= ZL_FILE_EXISTS) return zl_bool(absolute && access(absolute, access_mode(fact)) == 0);
        found = absolute && (of_link ? lstat : stat)(absolute, &status) == 0;
    } else {
        found =
            ask_wrapper(cx, &target, path,
                        ZL_STAT_NO_BASEDIR | (of_link ? ZL_STAT_LINK : 0) | (is_quiet ? ZL_STAT_QUIET : 0), &status);
    }
    if (found) return fact_of(cx, &status, fact);
    if (!is_quiet) zl_warn(cx, "%sstat failed for %s", of_link ? "L" : "", path->bytes);
    return zl_bool(false);
}

//@ function fileperms(string $filename): int|false
static zl_value fn_fileperms(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_PERMISSIONS);
}

//@ function fileinode(string $filename): int|false
static zl_value fn_fileinode(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_INODE);
}

//@ function filesize(string $filename): int|false
static zl_value fn_filesize(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_SIZE);
}

//@ function fileowner(string $filename): int|false
static zl_value fn_fileowner(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_OWNER);
}

//@ function filegroup(string $filename): int|false
static zl_value fn_filegroup(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_GROUP);
}

//@ function fileatime(string $filename): int|false
static zl_value fn_fileatime(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_ACCESS_TIME);
}

//@ function filemtime(string $filename): int|false
static zl_value fn_filemtime(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_MODIFICATION_TIME);
}

//@ function filectime(string $filename): int|false
static zl_value fn_filectime(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_CHANGE_TIME);
}

//@ function filetype(string $filename): string|false
static zl_string *fn_filetype(zl_context *cx, zl_string *path) {
    zl_value fact = zl_file_ask(cx, path, ZL_FILE_TYPE);
    return zl_is(fact, ZL_FALSE) ? NULL : fact.string;
}

//@ function stat(string $filename): array|false
static zl_array *fn_stat(zl_context *cx, zl_string *path) {
    zl_value fact = zl_file_ask(cx, path, ZL_FILE_STATUS);
    return zl_is(fact, ZL_FALSE) ? NULL : fact.array;
}

//@ function lstat(string $filename): array|false
static zl_array *fn_lstat(zl_context *cx, zl_string *path) {
    zl_value fact = zl_file_ask(cx, path, ZL_FILE_LINK_STATUS);
    return zl_is(fact, ZL_FALSE) ? NULL : fact.array;
}

//@ function is_link(string $filename): bool
static bool fn_is_link(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_LINK).tag == ZL_TRUE;
}

//@ function is_file(string $filename): bool
static bool fn_is_file(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_FILE).tag == ZL_TRUE;
}

//@ function is_dir(string $filename): bool
static bool fn_is_dir(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_DIRECTORY).tag == ZL_TRUE;
}

//@ function file_exists(string $filename): bool
static bool fn_file_exists(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_EXISTS).tag == ZL_TRUE;
}

//@ function is_readable(string $filename): bool
static bool fn_is_readable(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_READABLE).tag == ZL_TRUE;
}

//@ function is_writable(string $filename): bool
//@ function is_writeable(string $filename): bool
static bool fn_is_writable(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_WRITABLE).tag == ZL_TRUE;
}

//@ function is_executable(string $filename): bool
static bool fn_is_executable(zl_context *cx, zl_string *path) {
    return zl_file_ask(cx, path, ZL_FILE_IS_EXECUTABLE).tag == ZL_TRUE;
}

static zl_value disk_space(zl_context *cx, const zl_string *directory, bool only_free) {
    char buffer[PATH_MAX];
    struct statvfs disk;
    const char *path = directory->length ? zl_path_resolve(cx, directory->bytes, buffer) : NULL;
    if (!path || !zl_check_call(cx, statvfs(path, &disk) == 0)) return zl_bool(false);
    return zl_float((double)(only_free ? disk.f_bavail : disk.f_blocks) * (double)disk.f_frsize);
}

//@ function disk_total_space(path $directory): float|false
static zl_value fn_disk_total_space(zl_context *cx, zl_string *directory) {
    return disk_space(cx, directory, false);
}

//@ function disk_free_space(path $directory): float|false
//@ function diskfreespace(path $directory): float|false
static zl_value fn_disk_free_space(zl_context *cx, zl_string *directory) {
    return disk_space(cx, directory, true);
}
