// The request's working directory and umask, and making paths absolute and real.
#include "request/path.h"
#include "request/boot.h"
#include "request/request.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

//@ ini sys_temp_dir = null system
//@ ini realpath_cache_size = "4096K" system
//@ ini realpath_cache_ttl = "120" system

enum { LINK_LIMIT = 40 };

//@ state
typedef struct path_state {
    zl_string *directory;
    zl_string *temporary_directory;
    mode_t umask;
    bool has_umask;
} path_state;

const char *zl_error_text(int number) {
    const char *text = number ? strerrordesc_np(number) : "Success";
    return text ? text : "Unknown error";
}

static const char *fail(int error) {
    errno = error;
    return NULL;
}

zl_string *zl_current_directory(zl_context *cx) {
    path_state *state = ZL_STATE(cx, path_state);
    if (!state->directory) {
        char buffer[PATH_MAX];
        state->directory = zl_string_from_c(cx, getcwd(buffer, sizeof buffer) ? buffer : "/");
    }
    return state->directory;
}

void zl_set_current_directory(zl_context *cx, const char *path, size_t length) {
    path_state *state = ZL_STATE(cx, path_state);
    zl_string *directory = zl_string_new(cx, path, length);
    zl_string_release(cx, state->directory);
    state->directory = directory;
}

bool zl_change_directory(zl_context *cx, const char *path) {
    char buffer[PATH_MAX + 2];
    if (!*path) return fail(ENOENT);
    if (!zl_path_real(cx, path, buffer)) return false;
    size_t length = strlen(buffer);
    strcpy(buffer + length, "/."); // Reaching this proves both that it is a directory and that we may enter it.
    if (access(buffer, F_OK) != 0) return false;
    zl_set_current_directory(cx, buffer, length);
    return true;
}

static const char *make_absolute(zl_context *cx, const char *path, char *buffer) {
    if (*path == '/' || !*path) return path;
    const zl_string *directory = zl_current_directory(cx);
    size_t prefix = directory->length > 1 ? directory->length : 0;
    size_t length = strlen(path);
    if (prefix + length + 1 >= PATH_MAX) return fail(ENAMETOOLONG);
    memmove(buffer + prefix + 1, path, length + 1);
    memcpy(buffer, directory->bytes, prefix);
    buffer[prefix] = '/';
    return buffer;
}

const char *zl_path_absolute(zl_context *cx, const char *path, char *buffer) {
    const char *absolute = make_absolute(cx, path, buffer);
    if (ZL_UNLIKELY(cx->boot) && absolute) zl_boot_note_file(cx, absolute);
    return absolute;
}

// Applies one component to a normal path, in which the root has length 0. Gives the new length.
static size_t add_component(char *buffer, size_t length, const char *name, size_t name_length) {
    if (name_length == 0 || (name_length == 1 && name[0] == '.')) return length;
    if (name_length == 2 && name[0] == '.' && name[1] == '.') {
        return length ? (size_t)((char *)memrchr(buffer, '/', length) - buffer) : 0;
    }
    memmove(buffer + length + 1, name, name_length);
    buffer[length] = '/';
    return length + 1 + name_length;
}

static const char *end_path(char *buffer, size_t length) {
    if (length == 0) buffer[length++] = '/';
    buffer[length] = '\0';
    return buffer;
}

const char *zl_path_normalize(zl_context *cx, const char *path, char *buffer) {
    path = zl_path_absolute(cx, *path ? path : ".", buffer);
    if (!path) return NULL;
    if (strlen(path) >= PATH_MAX) return fail(ENAMETOOLONG);
    size_t length = 0;
    while (*path) {
        const char *end = strchrnul(++path, '/');
        length = add_component(buffer, length, path, (size_t)(end - path));
        path = end;
    }
    return end_path(buffer, length);
}

const char *zl_path_real(zl_context *cx, const char *path, char *buffer) {
    char absolute_buffer[PATH_MAX];
    const char *absolute = zl_path_absolute(cx, *path ? path : ".", absolute_buffer);
    if (!absolute) return NULL;
    // One walk in the kernel shows that there is no link, where realpath() walks once for each component.
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int descriptor = (int)syscall(SYS_openat2, AT_FDCWD, absolute, &how, sizeof how);
    if (descriptor >= 0) {
        close(descriptor);
        return zl_path_normalize(cx, absolute, buffer);
    }
    if (errno == ENOENT || errno == ENOTDIR) return NULL;
    if (absolute == buffer) absolute = strcpy(absolute_buffer, absolute);
    return realpath(absolute, buffer);
}

// Walks `rest`, an absolute path that it overwrites, following each link, whether or not its target exists.
static const char *follow_links(char rest[PATH_MAX], char *buffer) {
    size_t length = 0;
    int links = 0;
    for (char *next = rest; *next;) {
        char *name = next + (*next == '/');
        next = strchrnul(name, '/');
        if (length + (size_t)(next - name) + 1 >= PATH_MAX) return fail(ENAMETOOLONG);
        size_t before = length;
        length = add_component(buffer, length, name, (size_t)(next - name));
        if (length <= before) continue;

        char target[PATH_MAX];
        ssize_t target_length = readlink(end_path(buffer, length), target, sizeof target);
        if (target_length <= 0) continue;
        size_t remaining = strlen(next);
        if (++links > LINK_LIMIT) return fail(ELOOP);
        if ((size_t)target_length + remaining >= PATH_MAX) return fail(ENAMETOOLONG);
        memmove(rest + target_length, next, remaining + 1);
        next = memcpy(rest, target, (size_t)target_length);
        length = target[0] == '/' ? 0 : before;
    }
    return end_path(buffer, length);
}

const char *zl_path_expand(zl_context *cx, const char *path, char *buffer) {
    char rest[PATH_MAX];
    const char *absolute = zl_path_absolute(cx, *path ? path : ".", rest);
    if (!absolute || strlen(absolute) >= PATH_MAX) return fail(ENAMETOOLONG);
    if (absolute != rest) strcpy(rest, absolute);
    return zl_path_real(cx, rest, buffer) ? buffer : follow_links(rest, buffer);
}

size_t zl_path_scheme_length(const char *path) {
    size_t length = 0;
    for (char byte; (byte = zl_lower(path[length])); length++) {
        if ((byte < 'a' || byte > 'z') && !zl_is_digit(byte) && byte != '+' && byte != '-' && byte != '.') break;
    }
    if (length < 2 || path[length] != ':') return 0;
    return (path[length + 1] == '/' && path[length + 2] == '/') || strncmp(path, "data:", 5) == 0 ? length : 0;
}

// umask() cannot be asked without being set, which other threads would feel.
static mode_t process_umask(void) {
    char status[256] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    ssize_t length = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    const char *line = length > 0 ? strstr(status, "\nUmask:") : NULL;
    return line ? (mode_t)strtoul(line + strlen("\nUmask:"), NULL, 8) : 022;
}

bool zl_has_own_umask(zl_context *cx) {
    const path_state *state = ZL_STATE_IF_USED(cx, path_state);
    return state && state->has_umask;
}

mode_t zl_umask(zl_context *cx) {
    return zl_has_own_umask(cx) ? ZL_STATE(cx, path_state)->umask : process_umask();
}

void zl_set_umask(zl_context *cx, mode_t mask) {
    path_state *state = ZL_STATE(cx, path_state);
    state->umask = mask & 0777;
    state->has_umask = true;
}

// The kernel applies the process's umask, so a file that this call creates gets its mode set afterwards.
static int create_under_umask(const char *path, int flags, mode_t mode) {
    int descriptor = open(path, flags | O_EXCL, mode);
    if (descriptor >= 0) fchmod(descriptor, mode);
    return descriptor < 0 && errno == EEXIST ? open(path, flags, mode) : descriptor;
}

int zl_path_open(zl_context *cx, const char *path, int flags, mode_t mode) {
    char buffer[PATH_MAX];
    path = zl_path_absolute(cx, path, buffer);
    if (!path) return -1;
    flags |= O_CLOEXEC | O_NOCTTY;
    if (flags & O_CREAT && zl_has_own_umask(cx)) return create_under_umask(path, flags, mode & ~zl_umask(cx));
    return open(path, flags, mode);
}

bool zl_path_make_directory(zl_context *cx, const char *path, mode_t mode) {
    char buffer[PATH_MAX];
    path = zl_path_absolute(cx, path, buffer);
    if (!path) return false;
    if (!zl_has_own_umask(cx)) return mkdir(path, mode) == 0;
    mode &= ~zl_umask(cx);
    if (mkdir(path, mode) != 0) return false;
    struct stat status;
    if (stat(path, &status) == 0 && mode & 0777 & ~status.st_mode) chmod(path, status.st_mode | (mode & 0777));
    return true;
}

zl_string *zl_temporary_directory(zl_context *cx) {
    path_state *state = ZL_STATE(cx, path_state);
    if (state->temporary_directory) return state->temporary_directory;
    const zl_string *setting = zl_ini_string(cx, ZL_INI(sys_temp_dir));
    const char *path = setting && setting->length && !zl_string_is(setting, "/") ? setting->bytes : NULL;
    if (!path) path = zl_getenv(cx, "TMPDIR");
    if (!path || !*path) path = P_tmpdir;
    size_t length = strlen(path);
    return state->temporary_directory = zl_string_new(cx, path, length - (path[length - 1] == '/'));
}

int zl_path_create_temporary(zl_context *cx, const char *directory, const char *prefix, char *buffer) {
    if (!zl_path_real(cx, directory && *directory ? directory : zl_temporary_directory(cx)->bytes, buffer)) return -1;
    size_t length = buffer[1] ? strlen(buffer) : 0;
    uint64_t noise = 0; // Six characters alone could be guessed.
    getrandom(&noise, sizeof noise, 0);
    size_t room = PATH_MAX - length;
    if ((size_t)snprintf(buffer + length, room, "/%s%013" PRIx64 "XXXXXX", prefix, noise >> 12) >= room) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return mkostemp(buffer, O_CLOEXEC);
}

static void close_descriptor(void *data) {
    zl_descriptor *descriptor = data;
    close(descriptor->number);
    descriptor->number = -1;
}

void zl_descriptor_own(zl_context *cx, zl_descriptor *descriptor, int number) {
    descriptor->number = number;
    zl_cleanup_register(cx, &descriptor->cleanup, close_descriptor, descriptor);
}

void zl_descriptor_close(zl_descriptor *descriptor) {
    zl_cleanup_run(&descriptor->cleanup);
}
