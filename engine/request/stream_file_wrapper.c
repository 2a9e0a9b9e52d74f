// The wrapper for plain files and directories.
#include "request/request.h"
#include "request/stream_private.h"
#include "vm/builtin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// -1 for a mode that is not valid.
static int flags_of_mode(const char *mode) {
    int flags;
    switch (mode[0]) {
    case 'r': flags = 0; break;
    case 'w': flags = O_CREAT | O_TRUNC; break;
    case 'a': flags = O_CREAT | O_APPEND; break;
    case 'x': flags = O_CREAT | O_EXCL; break;
    case 'c': flags = O_CREAT; break;
    default: return -1;
    }
    flags |= strchr(mode, '+') ? O_RDWR : flags ? O_WRONLY : O_RDONLY;
    return strchr(mode, 'n') ? flags | O_NONBLOCK : flags;
}

// PHP lets "missing/../file" mean "file".
static int open_leniently(zl_context *cx, const char *path, int flags) {
    int descriptor = zl_path_open(cx, path, flags, 0666);
    if (descriptor >= 0) return descriptor;
    if (errno == ENOTDIR) errno = ENOENT;
    char expanded[PATH_MAX];
    if (errno != ENOENT || !strstr(path, "/../") || !zl_path_expand(cx, path, expanded)) return -1;
    return zl_path_open(cx, expanded, flags, 0666);
}

static zl_stream *open_file(zl_context *cx, zl_stream_target *target, const char *mode) {
    if (!(target->options & ZL_OPEN_NO_BASEDIR) && !zl_path_allowed(cx, target->path, true)) return NULL;
    int flags = flags_of_mode(mode);
    if (flags < 0) return zl_stream_fail(cx, target, "`%s' is not a valid mode for fopen", mode);
    int descriptor = open_leniently(cx, target->path, flags);
    if (descriptor < 0) {
        if (errno == ENAMETOOLONG && strlen(target->path) >= PATH_MAX - 1) errno = EINVAL;
        return NULL;
    }
    if (flags & O_CREAT) zl_note_file_change(cx);
    zl_stream *stream = zl_file_stream_new(cx, descriptor, mode);
    stream->flags |= ZL_STREAM_READS_FULLY;
    if (!(target->options & ZL_OPEN_FOR_INCLUDE)) return stream;

    struct stat status;
    if (!zl_stream_stat(cx, stream, &status) || !S_ISREG(status.st_mode)) {
        zl_stream_close(cx, stream);
        errno = 0;
        return NULL;
    }
    char real[PATH_MAX];
    if (zl_path_expand(cx, target->path, real)) target->opened_path = zl_string_from_c(cx, real);
    return stream;
}

typedef struct directory_data {
    DIR *handle;
    zl_cleanup cleanup;
} directory_data;

static zl_string *read_entry(zl_context *cx, zl_stream *stream) {
    const struct dirent *entry = readdir(ZL_STREAM_DATA(directory_data, stream)->handle);
    return entry ? zl_string_from_c(cx, entry->d_name) : NULL;
}

static bool rewind_directory(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    rewinddir(ZL_STREAM_DATA(directory_data, stream)->handle);
    return true;
}

static void close_directory(zl_context *cx, zl_stream *stream) {
    zl_cleanup_run(&ZL_STREAM_DATA(directory_data, stream)->cleanup);
}

static const zl_stream_type directory_type = {
    .label = "dir",
    .data_size = sizeof(directory_data),
    .seek = rewind_directory,
    .close = close_directory,
    .read_entry = read_entry,
};

static void close_handle(void *handle) {
    closedir(handle);
}

static zl_stream *open_directory(zl_context *cx, zl_stream_target *target) {
    char buffer[PATH_MAX];
    const char *path = zl_path_resolve(cx, target->path, buffer);
    if (!path) return NULL;
    zl_stream *stream = zl_stream_new(cx, &directory_type, "r");
    directory_data *directory = ZL_STREAM_DATA(directory_data, stream);
    directory->handle = opendir(path);
    if (!directory->handle) {
        zl_stream_close(cx, stream);
        cx->last_resource_id--; // Scripts print these numbers, and a failure takes none in PHP.
        return NULL;
    }
    zl_cleanup_register(cx, &directory->cleanup, close_handle, directory->handle);
    return stream;
}

static bool stat_path(zl_context *cx, zl_stream_target *target, int flags, struct stat *status) {
    char buffer[PATH_MAX];
    if (!(flags & ZL_STAT_NO_BASEDIR) && !zl_path_allowed(cx, target->path, !(flags & ZL_STAT_QUIET))) return false;
    const char *path = zl_path_absolute(cx, target->path, buffer);
    return path && (flags & ZL_STAT_LINK ? lstat : stat)(path, status) == 0;
}

static bool remove_with(zl_context *cx, const zl_stream_target *target, int (*remove)(const char *path)) {
    char buffer[PATH_MAX];
    if (!zl_path_allowed(cx, target->path, true)) return false;
    const char *path = zl_path_absolute(cx, target->path, buffer);
    zl_note_file_change(cx);
    if (path && remove(path) == 0) return true;
    zl_warn_about(cx, target->path, "%s", zl_error_text(errno));
    return false;
}

static bool unlink_file(zl_context *cx, zl_stream_target *target) {
    return remove_with(cx, target, unlink);
}

static bool remove_directory(zl_context *cx, zl_stream_target *target) {
    return remove_with(cx, target, rmdir);
}

// The source goes only once the copy is complete.
static bool move_across_devices(zl_context *cx, const char *from, const char *to) {
    zl_string *source = zl_string_from_c(cx, from);
    zl_string *destination = zl_string_from_c(cx, to);
    struct stat status;
    mode_t mask = zl_umask(cx);
    zl_set_umask(cx, 077); // Nobody else may read it before it has the source's mode.
    bool copied = stat(from, &status) == 0 && zl_stream_copy_file(cx, source, destination, 0, NULL);
    zl_set_umask(cx, mask);
    zl_string_release(cx, source);
    zl_string_release(cx, destination);
    if (!copied) errno = EXDEV;
    if (!copied || (chown(to, status.st_uid, status.st_gid) != 0 && errno != EPERM)) return false;
    return (chmod(to, status.st_mode) == 0 || errno == EPERM) && unlink(from) == 0;
}

static bool rename_file(zl_context *cx, zl_stream_target *target, const char *to) {
    char from_buffer[PATH_MAX];
    char to_buffer[PATH_MAX];
    if (!zl_path_allowed(cx, target->path, true) || !zl_path_allowed(cx, to, true)) return false;
    const char *source = zl_path_absolute(cx, target->path, from_buffer);
    const char *destination = zl_path_absolute(cx, to, to_buffer);
    zl_note_file_change(cx);
    if (source && destination) {
        if (rename(source, destination) == 0) return true;
        if (errno == EXDEV && move_across_devices(cx, source, destination)) return true;
    }
    const char *reason = zl_error_text(errno);
    zl_string *both = zl_string_format(cx, "%s,%s", target->path, to);
    zl_warn_about(cx, both->bytes, "%s", reason);
    zl_string_release(cx, both);
    return false;
}

// `path` is absolute and normal.
static bool make_with_parents(zl_context *cx, char *path, mode_t mode) {
    if (zl_path_make_directory(cx, path, mode)) return true;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || slash == path) return false;
    *slash = '\0';
    bool has_parent = make_with_parents(cx, path, mode) || errno == EEXIST;
    *slash = '/';
    return has_parent && zl_path_make_directory(cx, path, mode);
}

static bool make_directory(zl_context *cx, zl_stream_target *target, int64_t mode, bool recursive) {
    char buffer[PATH_MAX];
    if (recursive && (!*target->path || !zl_path_normalize(cx, target->path, buffer))) {
        zl_warn(cx, "Invalid path");
        return false;
    }
    if (!zl_path_allowed(cx, recursive ? buffer : target->path, true)) return false;
    zl_note_file_change(cx);
    if (recursive ? make_with_parents(cx, buffer, (mode_t)mode)
                  : zl_path_make_directory(cx, target->path, (mode_t)mode))
        return true;
    zl_warn(cx, "%s", zl_error_text(errno));
    return false;
}

const zl_stream_wrapper zl_file_wrapper = {
    .label = "plainfile",
    .open = open_file,
    .open_directory = open_directory,
    .stat = stat_path,
    .unlink = unlink_file,
    .rename = rename_file,
    .make_directory = make_directory,
    .remove_directory = remove_directory,
};
