// Creating, moving, linking and removing files, and changing their owners, modes and times.
#include "ext/standard/files.h"
#include "ext/standard/stream_wrappers.h"
#include "request/request.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/ipc.h>
#include <unistd.h>

bool zl_check_call(zl_context *cx, bool succeeded) {
    if (!succeeded) zl_warn(cx, "%s", zl_error_text(errno));
    return succeeded;
}

// For an operation that changes something.
static bool locate(zl_context *cx, const zl_string *path, zl_resource *context, zl_stream_target *target) {
    zl_stream_context *options = zl_stream_context_of(cx, context);
    zl_forget_status(cx);
    if (!options || !zl_stream_locate(cx, path->bytes, 0, target)) return false;
    target->context = options;
    if (target->wrapper != &zl_file_wrapper) target->path = path->bytes;
    return true;
}

static bool locate_or_warn(zl_context *cx, const zl_string *path, zl_resource *context, zl_stream_target *target) {
    bool found = locate(cx, path, context, target);
    if (!found && !cx->exception) zl_warn(cx, "Unable to locate stream wrapper");
    return found;
}

//@ function unlink(path $filename, ?resource $context = null): bool
static bool fn_unlink(zl_context *cx, zl_string *path, zl_resource *context) {
    zl_stream_target target;
    if (!locate_or_warn(cx, path, context, &target)) return false;
    if (target.wrapper->unlink) return target.wrapper->unlink(cx, &target);
    zl_warn(cx, "%s does not allow unlinking", target.wrapper->label);
    return false;
}

//@ function rename(path $from, path $to, ?resource $context = null): bool
static bool fn_rename(zl_context *cx, zl_string *from, zl_string *to, zl_resource *context) {
    zl_stream_target source;
    zl_stream_target destination;
    if (!locate_or_warn(cx, from, context, &source)) return false;
    if (!source.wrapper->rename) {
        zl_warn(cx, "%s wrapper does not support renaming", source.wrapper->label);
    } else if (!locate(cx, to, context, &destination) || destination.wrapper != source.wrapper) {
        zl_warn(cx, "Cannot rename a file across wrapper types");
    } else {
        return source.wrapper->rename(cx, &source, destination.path);
    }
    return false;
}

//@ function mkdir(path $directory, int $permissions = 0777, bool $recursive = false, ?resource $context = null): bool
static bool fn_mkdir(zl_context *cx, zl_string *path, int64_t mode, bool recursive, zl_resource *context) {
    zl_stream_target target;
    return locate(cx, path, context, &target) && target.wrapper->make_directory &&
           target.wrapper->make_directory(cx, &target, mode, recursive);
}

//@ function rmdir(path $directory, ?resource $context = null): bool
static bool fn_rmdir(zl_context *cx, zl_string *path, zl_resource *context) {
    zl_stream_target target;
    return locate(cx, path, context, &target) && target.wrapper->remove_directory &&
           target.wrapper->remove_directory(cx, &target);
}

//@ function copy(path $from, path $to, ?resource $context = null): bool
static bool fn_copy(zl_context *cx, zl_string *from, zl_string *to, zl_resource *context) {
    zl_stream_target source = {0};
    if (!locate(cx, from, context, &source) && cx->exception) return false;
    if (source.wrapper == &zl_file_wrapper && !zl_path_allowed(cx, source.path, true)) return false;
    return zl_stream_copy_file(cx, from, to, 0, source.context);
}

//@ function umask(?int $mask = null): int
static int64_t fn_umask(zl_context *cx, zl_optional_int mask) {
    mode_t old = zl_umask(cx);
    if (mask.present) zl_set_umask(cx, (mode_t)mask.value);
    return old;
}

//@ function tempnam(path $directory, path $prefix): string|false
static zl_string *fn_tempnam(zl_context *cx, zl_string *directory, zl_string *prefix) {
    char start[64];
    zl_string *name = zl_basename(cx, prefix, NULL);
    snprintf(start, sizeof start, "%s", name->bytes);
    zl_string_release(cx, name);

    char path[PATH_MAX];
    if (directory->length && !zl_path_allowed(cx, directory->bytes, true)) return NULL;
    int descriptor = directory->length ? zl_path_create_temporary(cx, directory->bytes, start, path) : -1;
    bool falls_back = descriptor < 0;
    if (falls_back && directory->length) {
        zl_complain(cx, ZL_E_NOTICE, "file created in the system's temporary directory");
    }
    if (falls_back && !cx->exception && zl_path_allowed(cx, zl_temporary_directory(cx)->bytes, true)) {
        descriptor = zl_path_create_temporary(cx, NULL, start, path);
    }
    if (descriptor < 0) return NULL;
    close(descriptor);
    return zl_string_from_c(cx, path);
}

// Gives the absolute path of a plain file. For any other, lets its wrapper do the job, and sets `done`.
static const char *plain_path_or_delegate(zl_context *cx, const zl_string *path, int option, zl_value value,
                                          char *buffer, bool *done) {
    zl_stream_target target;
    zl_forget_status(cx);
    zl_note_file_change(cx);
    zl_stream_locate(cx, path->bytes, 0, &target);
    *done = false;
    if (target.wrapper == &zl_file_wrapper) return zl_path_resolve(cx, target.path, buffer);
    target.path = path->bytes;
    if (target.wrapper && target.wrapper->set_metadata) {
        *done = target.wrapper->set_metadata(cx, &target, option, value);
    } else if (target.wrapper && option == STREAM_META_TOUCH && value.array->count == 0) {
        zl_stream *stream = zl_stream_open(cx, (zl_string *)path, "c", ZL_OPEN_REPORT, NULL);
        *done = stream;
        zl_stream_close(cx, stream);
    } else {
        zl_warn(cx, "Cannot call %s() for a non-standard stream", cx->frame->function->name->bytes);
    }
    return NULL;
}

//@ function chmod(path $filename, int $permissions): bool
static bool fn_chmod(zl_context *cx, zl_string *name, int64_t mode) {
    char buffer[PATH_MAX];
    bool done;
    const char *path = plain_path_or_delegate(cx, name, STREAM_META_ACCESS, zl_int(mode), buffer, &done);
    return path ? zl_check_call(cx, chmod(path, (mode_t)mode) == 0) : done;
}

static bool find_id(zl_context *cx, zl_value who, bool is_group, uint32_t *id) {
    *id = (uint32_t)who.integer;
    if (who.tag == ZL_INT) return true;
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    int error = ERANGE;
    for (size_t size = 4096; error == ERANGE; size *= 4) {
        char *strings = zl_alloc(cx, size);
        error = is_group ? getgrnam_r(who.string->bytes, &group, strings, size, &found_group)
                         : getpwnam_r(who.string->bytes, &user, strings, size, &found_user);
        zl_free(cx, strings);
    }
    if (found_user || found_group) *id = is_group ? group.gr_gid : user.pw_uid;
    if (!found_user && !found_group) zl_warn(cx, "Unable to find %cid for %s", is_group ? 'g' : 'u', who.string->bytes);
    return found_user || found_group;
}

static bool change_owner(zl_context *cx, const zl_string *name, zl_value who, bool is_group, int flags) {
    char buffer[PATH_MAX];
    bool done;
    int option = (is_group ? STREAM_META_GROUP_NAME : STREAM_META_OWNER_NAME) + (who.tag == ZL_INT);
    const char *path = plain_path_or_delegate(cx, name, option, who, buffer, &done);
    uint32_t id;
    if (!path || !find_id(cx, who, is_group, &id)) return done;
    return zl_check_call(cx,
                         fchownat(AT_FDCWD, path, is_group ? (uid_t)-1 : id, is_group ? id : (gid_t)-1, flags) == 0);
}

//@ function chown(path $filename, string|int $user): bool
static bool fn_chown(zl_context *cx, zl_string *path, zl_value user) {
    return change_owner(cx, path, user, false, 0);
}

//@ function chgrp(path $filename, string|int $group): bool
static bool fn_chgrp(zl_context *cx, zl_string *path, zl_value group) {
    return change_owner(cx, path, group, true, 0);
}

//@ function lchown(path $filename, string|int $user): bool
static bool fn_lchown(zl_context *cx, zl_string *path, zl_value user) {
    return change_owner(cx, path, user, false, AT_SYMLINK_NOFOLLOW);
}

//@ function lchgrp(path $filename, string|int $group): bool
static bool fn_lchgrp(zl_context *cx, zl_string *path, zl_value group) {
    return change_owner(cx, path, group, true, AT_SYMLINK_NOFOLLOW);
}

//@ function touch(path $filename, ?int $mtime = null, ?int $atime = null): bool
static bool fn_touch(zl_context *cx, zl_string *name, zl_optional_int modified, zl_optional_int accessed) {
    if (!name->length) return false;
    if (!modified.present && accessed.present) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cannot be null when argument #3 ($atime) is an integer");
        return false;
    }
    if (!accessed.present) accessed = modified;
    zl_array *times = zl_array_from_values(cx, (zl_value[]){zl_int(modified.value), zl_int(accessed.value)},
                                           modified.present ? 2 : 0);
    char buffer[PATH_MAX];
    bool done;
    const char *path = plain_path_or_delegate(cx, name, STREAM_META_TOUCH, zl_array_value(times), buffer, &done);
    zl_array_release(cx, times);
    if (!path) return done;
    if (access(path, F_OK) != 0) {
        int descriptor = zl_path_open(cx, path, O_WRONLY | O_CREAT, 0666);
        if (descriptor < 0) {
            zl_warn(cx, "Unable to create file %s because %s", name->bytes, zl_error_text(errno));
            return false;
        }
        close(descriptor);
    }
    const struct timespec given[] = {{accessed.value}, {modified.value}};
    if (utimensat(AT_FDCWD, path, modified.present ? given : NULL, 0) == 0) return true;
    zl_warn(cx, "Utime failed: %s", zl_error_text(errno));
    return false;
}

//@ function readlink(path $path): string|false
static zl_string *fn_readlink(zl_context *cx, zl_string *name) {
    char buffer[PATH_MAX];
    char target[PATH_MAX];
    const char *path = zl_path_resolve(cx, name->bytes, buffer);
    ssize_t length = path ? readlink(path, target, sizeof target) : -1;
    return path && zl_check_call(cx, length >= 0) ? zl_string_new(cx, target, (size_t)length) : NULL;
}

//@ function linkinfo(path $path): int|false
static zl_value fn_linkinfo(zl_context *cx, zl_string *name) {
    zl_string *directory = zl_dirname(cx, name);
    bool allowed = zl_path_allowed(cx, directory->bytes, true);
    zl_string_release(cx, directory);
    if (!allowed) return zl_bool(false);
    char buffer[PATH_MAX];
    const char *path = zl_path_absolute(cx, name->bytes, buffer);
    struct stat status;
    return zl_int(zl_check_call(cx, path && lstat(path, &status) == 0) ? (int64_t)status.st_dev : -1);
}

// `target` is as seen from the working directory.
static bool may_link(zl_context *cx, const char *target, const zl_string *name, const char *verb) {
    zl_stream_target located;
    if (zl_stream_locate(cx, name->bytes, ZL_OPEN_WRAPPERS_ONLY, &located)) {
        zl_warn(cx, "Unable to %s to a URL", verb);
        return false;
    }
    zl_note_file_change(cx);
    return zl_path_allowed(cx, target, true) && zl_path_allowed(cx, name->bytes, true);
}

//@ function symlink(path $target, path $link): bool
static bool fn_symlink(zl_context *cx, zl_string *target, zl_string *name) {
    zl_string *directory = zl_dirname(cx, name);
    zl_string *reached = target->bytes[0] == '/' ? zl_string_retain(target)
                                                 : zl_string_format(cx, "%s/%s", directory->bytes, target->bytes);
    bool allowed = may_link(cx, reached->bytes, name, "symlink");
    zl_string_release(cx, reached);
    zl_string_release(cx, directory);
    char buffer[PATH_MAX];
    const char *path = zl_path_absolute(cx, name->bytes, buffer);
    return allowed && zl_check_call(cx, path && symlink(target->bytes, path) == 0);
}

//@ function link(path $target, path $link): bool
static bool fn_link(zl_context *cx, zl_string *target, zl_string *name) {
    char target_buffer[PATH_MAX];
    char buffer[PATH_MAX];
    if (!may_link(cx, target->bytes, name, "link")) return false;
    const char *existing = zl_path_absolute(cx, target->bytes, target_buffer);
    const char *path = zl_path_absolute(cx, name->bytes, buffer);
    return zl_check_call(cx, existing && path && link(existing, path) == 0);
}

//@ function ftok(path $filename, string $project_id): int
static int64_t fn_ftok(zl_context *cx, zl_string *name, zl_string *project) {
    if (!name->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
        return -1;
    }
    if (project->length != 1) {
        zl_warn(cx, "Project identifier is invalid");
        return -1;
    }
    char buffer[PATH_MAX];
    const char *path = zl_path_resolve(cx, name->bytes, buffer);
    key_t key = path ? ftok(path, project->bytes[0]) : -1;
    if (path && key == -1) zl_warn(cx, "ftok() failed - %s", zl_error_text(errno));
    return key;
}

//@ function is_uploaded_file(path $filename): bool
static bool fn_is_uploaded_file(zl_context *cx, zl_string *path) {
    return zl_is_uploaded_file(cx, path);
}

//@ function move_uploaded_file(string $from, path $to): bool
static bool fn_move_uploaded_file(zl_context *cx, zl_string *from, zl_string *to) {
    char buffer[PATH_MAX];
    const char *path = zl_is_uploaded_file(cx, from) ? zl_path_resolve(cx, to->bytes, buffer) : NULL;
    if (!path) return false;
    zl_note_file_change(cx);
    if (rename(from->bytes, path) == 0) {
        zl_check_call(cx, chmod(path, 0666 & ~zl_umask(cx)) == 0);
    } else if (zl_stream_copy_file(cx, from, to, ZL_OPEN_NO_BASEDIR, NULL)) {
        unlink(from->bytes);
    } else {
        zl_warn(cx, "Unable to move \"%s\" to \"%s\"", from->bytes, to->bytes);
        return false;
    }
    zl_forget_uploaded_file(cx, from);
    return true;
}
