// The store of files: one for each session, locked while a request has it open.
#include "ext/session/session.h"

#include "request/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

//@ state
typedef struct session_files {
    zl_string *folder; // NULL while the store is closed.
    zl_string *id;     // Whose file is open, or NULL.
    zl_descriptor file;
    size_t depth;
    size_t size;
    mode_t mode;
} session_files;

static void close_file(zl_context *cx, session_files *files) {
    if (!files->id) return;
    // A child that is being started may share the descriptor for a moment, and would keep the lock.
    flock(files->file.number, LOCK_UN);
    zl_descriptor_close(&files->file);
    zl_string_release(cx, files->id);
    files->id = NULL;
}

static bool close_store(zl_context *cx) {
    session_files *files = ZL_STATE(cx, session_files);
    close_file(cx, files);
    zl_string_release(cx, files->folder);
    files->folder = NULL;
    return true;
}

// The path is "[depth;[mode;]]folder".
static bool open_store(zl_context *cx, zl_string *path, zl_string *name) {
    const char *folder = path->length > 0 ? path->bytes : zl_temporary_directory(cx)->bytes;
    if (path->length == 0 && !zl_path_allowed(cx, folder, true)) return false;
    long numbers[] = {0, 0600};
    for (size_t i = 0; i < ZL_COUNT_OF(numbers) && strchr(folder, ';'); i++) {
        numbers[i] = strtol(folder, NULL, i == 0 ? 10 : 8);
        folder = strchr(folder, ';') + 1;
        if (numbers[i] >= 0 && numbers[i] <= 07777) continue;
        zl_raise(cx, ZL_E_WARNING, "The %s parameter in session.save_path is invalid", i == 0 ? "first" : "second");
        return false;
    }
    close_store(cx);
    session_files *files = ZL_STATE(cx, session_files);
    files->depth = (size_t)numbers[0];
    files->mode = (mode_t)numbers[1];
    files->folder = zl_string_from_c(cx, folder);
    return true;
}

// False if the id makes no path. The path may be relative.
static bool path_of(const session_files *files, const zl_string *id, char path[PATH_MAX]) {
    if (!files->folder || !zl_session_id_is_valid(id) || id->length <= files->depth) return false;
    if (files->folder->length + 2 * files->depth + id->length + sizeof "/sess_" > PATH_MAX) return false;
    char *end = stpcpy(path, files->folder->bytes);
    for (size_t i = 0; i < files->depth; i++)
        end = stpcpy(end, (char[]){'/', id->bytes[i], '\0'});
    stpcpy(stpcpy(end, "/sess_"), id->bytes);
    return true;
}

static const char *absolute_path_of(zl_context *cx, const zl_string *id, char path[PATH_MAX], char buffer[PATH_MAX]) {
    return path_of(ZL_STATE(cx, session_files), id, path) ? zl_path_absolute(cx, path, buffer) : NULL;
}

// In a shared folder, another user could plant a session.
static bool has_trusted_owner(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return false;
    return status.st_uid == 0 || status.st_uid == geteuid() || status.st_uid == getuid() || getuid() == 0;
}

static bool open_file(zl_context *cx, session_files *files, zl_string *id) {
    if (files->id && zl_string_equals(files->id, id)) return true;
    close_file(cx, files);
    char path[PATH_MAX];
    if (!path_of(files, id, path)) {
        zl_warn(cx, "%s",
                zl_session_id_is_valid(id) ? "Failed to create session data file path. Too short session ID, invalid "
                                             "save_path or path length exceeds 4096 characters"
                                           : "Session ID is too long or contains illegal characters. Only the A-Z, "
                                             "a-z, 0-9, \"-\", and \",\" characters are allowed");
        return false;
    }
    int descriptor = zl_path_open(cx, path, O_CREAT | O_RDWR | O_NOFOLLOW, files->mode);
    if (descriptor < 0) {
        zl_warn(cx, "open(%s, O_RDWR) failed: %s (%d)", path, zl_error_text(errno), errno);
        return false;
    }
    if (!has_trusted_owner(descriptor)) {
        close(descriptor);
        zl_warn(cx, "Session data file is not created by your uid");
        return false;
    }
    zl_descriptor_own(cx, &files->file, descriptor);
    files->id = zl_string_retain(id);
    files->size = SIZE_MAX;
    while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
    }
    return true;
}

static zl_string *read_session(zl_context *cx, zl_string *id) {
    session_files *files = ZL_STATE(cx, session_files);
    struct stat status;
    if (!open_file(cx, files, id) || fstat(files->file.number, &status) != 0) return NULL;
    files->size = (size_t)status.st_size;
    if (files->size == 0) return zl_empty_string();
    zl_string *data = zl_string_alloc(cx, files->size, 1);
    ssize_t length = pread(files->file.number, data->bytes, data->length, 0);
    if (length == (ssize_t)data->length) return data;
    if (length < 0) {
        zl_warn(cx, "Read failed: %s (%d)", zl_error_text(errno), errno);
    } else {
        zl_warn(cx, "Read returned less bytes than requested");
    }
    zl_string_release(cx, data);
    return NULL;
}

static bool write_session(zl_context *cx, zl_string *id, zl_string *data) {
    session_files *files = ZL_STATE(cx, session_files);
    if (!open_file(cx, files, id)) return false;
    ssize_t length = pwrite(files->file.number, data->bytes, data->length, 0);
    if (length >= 0 && length != (ssize_t)data->length) {
        zl_warn(cx, "Write wrote less bytes than requested");
        return false;
    }
    if (length < 0 || (data->length < files->size && ftruncate(files->file.number, length) != 0)) {
        zl_warn(cx, "Write failed: %s (%d)", zl_error_text(errno), errno);
        return false;
    }
    files->size = data->length;
    return true;
}

static bool touch_session(zl_context *cx, zl_string *id, zl_string *data) {
    const session_files *files = ZL_STATE(cx, session_files);
    bool is_open = files->id && zl_string_equals(files->id, id);
    return (is_open && futimens(files->file.number, NULL) == 0) || write_session(cx, id, data);
}

static bool destroy_session(zl_context *cx, zl_string *id) {
    char relative[PATH_MAX], buffer[PATH_MAX];
    const char *path = absolute_path_of(cx, id, relative, buffer);
    if (!path) return false;
    session_files *files = ZL_STATE(cx, session_files);
    if (!files->id) return true;
    bool removed = unlink(path) == 0 || errno == ENOENT;
    close_file(cx, files);
    return removed;
}

static int64_t collect_sessions(zl_context *cx, int64_t lifetime) {
    const session_files *files = ZL_STATE(cx, session_files);
    // Nested folders are left to a cron job, as in PHP.
    if (!files->folder || files->depth > 0) return -1;
    char buffer[PATH_MAX];
    const char *path = zl_path_absolute(cx, files->folder->bytes, buffer);
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder) {
        zl_complain(cx, ZL_E_NOTICE, "ps_files_cleanup_dir: opendir(%s) failed: %s (%d)", files->folder->bytes,
                    zl_error_text(errno), errno);
        return -1;
    }
    int64_t count = 0, now = time(NULL);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strncmp(entry->d_name, "sess_", 5) != 0 || fstatat(dirfd(folder), entry->d_name, &status, 0) != 0) continue;
        if (now - status.st_mtime > lifetime && unlinkat(dirfd(folder), entry->d_name, 0) == 0) count++;
    }
    closedir(folder);
    return count;
}

static bool session_exists(zl_context *cx, zl_string *id) {
    char relative[PATH_MAX], buffer[PATH_MAX];
    const char *path = absolute_path_of(cx, id, relative, buffer);
    return path && access(path, F_OK) == 0;
}

const zl_session_store zl_session_files = {
    .name = "files",
    .open = open_store,
    .close = close_store,
    .read = read_session,
    .write = write_session,
    .touch = touch_session,
    .destroy = destroy_session,
    .collect = collect_sessions,
    .create_id = zl_session_random_id,
    .exists = session_exists,
};
