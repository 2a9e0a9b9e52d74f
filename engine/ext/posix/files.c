// POSIX calls on files, terminals and the system's limits.
#include "ext/posix/posix.h"

#include "request/stream.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

//@ const int POSIX_F_OK = F_OK
//@ const int POSIX_X_OK = X_OK
//@ const int POSIX_W_OK = W_OK
//@ const int POSIX_R_OK = R_OK
//@ const int POSIX_S_IFREG = S_IFREG
//@ const int POSIX_S_IFCHR = S_IFCHR
//@ const int POSIX_S_IFBLK = S_IFBLK
//@ const int POSIX_S_IFIFO = S_IFIFO
//@ const int POSIX_S_IFSOCK = S_IFSOCK
//@ const int POSIX_RLIMIT_AS = RLIMIT_AS
//@ const int POSIX_RLIMIT_CORE = RLIMIT_CORE
//@ const int POSIX_RLIMIT_CPU = RLIMIT_CPU
//@ const int POSIX_RLIMIT_DATA = RLIMIT_DATA
//@ const int POSIX_RLIMIT_FSIZE = RLIMIT_FSIZE
//@ const int POSIX_RLIMIT_LOCKS = RLIMIT_LOCKS
//@ const int POSIX_RLIMIT_MEMLOCK = RLIMIT_MEMLOCK
//@ const int POSIX_RLIMIT_MSGQUEUE = RLIMIT_MSGQUEUE
//@ const int POSIX_RLIMIT_NICE = RLIMIT_NICE
//@ const int POSIX_RLIMIT_NOFILE = RLIMIT_NOFILE
//@ const int POSIX_RLIMIT_NPROC = RLIMIT_NPROC
//@ const int POSIX_RLIMIT_RSS = RLIMIT_RSS
//@ const int POSIX_RLIMIT_RTPRIO = RLIMIT_RTPRIO
//@ const int POSIX_RLIMIT_RTTIME = RLIMIT_RTTIME
//@ const int POSIX_RLIMIT_SIGPENDING = RLIMIT_SIGPENDING
//@ const int POSIX_RLIMIT_STACK = RLIMIT_STACK
//@ const int POSIX_RLIMIT_INFINITY = -1
//@ const int POSIX_SC_ARG_MAX = _SC_ARG_MAX
//@ const int POSIX_SC_CHILD_MAX = _SC_CHILD_MAX
//@ const int POSIX_SC_CLK_TCK = _SC_CLK_TCK
//@ const int POSIX_SC_PAGESIZE = _SC_PAGESIZE
//@ const int POSIX_SC_NPROCESSORS_CONF = _SC_NPROCESSORS_CONF
//@ const int POSIX_SC_NPROCESSORS_ONLN = _SC_NPROCESSORS_ONLN
//@ const int POSIX_PC_LINK_MAX = _PC_LINK_MAX
//@ const int POSIX_PC_MAX_CANON = _PC_MAX_CANON
//@ const int POSIX_PC_MAX_INPUT = _PC_MAX_INPUT
//@ const int POSIX_PC_NAME_MAX = _PC_NAME_MAX
//@ const int POSIX_PC_PATH_MAX = _PC_PATH_MAX
//@ const int POSIX_PC_PIPE_BUF = _PC_PIPE_BUF
//@ const int POSIX_PC_CHOWN_RESTRICTED = _PC_CHOWN_RESTRICTED
//@ const int POSIX_PC_NO_TRUNC = _PC_NO_TRUNC
//@ const int POSIX_PC_ALLOC_SIZE_MIN = _PC_ALLOC_SIZE_MIN
//@ const int POSIX_PC_SYMLINK_MAX = _PC_SYMLINK_MAX
//@ const int POSIX_SC_OPEN_MAX = _SC_OPEN_MAX

// -1 after a warning. With `casts`, a value of the wrong type is then used all the same.
static int descriptor_of(zl_context *cx, zl_value value, bool casts) {
    if (zl_is(value, ZL_RESOURCE)) {
        zl_stream *stream = zl_resource_data(cx, value.resource, &zl_stream_resource_type);
        int descriptor = stream ? zl_stream_descriptor(cx, stream, true, false) : -1;
        if (stream && descriptor < 0) zl_warn(cx, "Could not use stream of type '%s'", stream->type->label);
        return descriptor;
    }
    if (zl_is(value, ZL_NULL)) {
        zl_complain(cx, ZL_E_DEPRECATED, "Passing null to parameter #1 ($file_descriptor) of type int is deprecated");
        return 0;
    }
    zl_value number = zl_retain(value);
    bool is_int = zl_type_coerce(cx, &(zl_type){.mask = ZL_TYPE_INT}, &number, NULL, false);
    zl_release(cx, number);
    if (!is_int) {
        zl_warn(cx, "Argument #1 ($file_descriptor) must be of type int|resource, %s given", zl_value_name(value));
        if (!casts) return -1;
        number = zl_int(zl_to_int(cx, value));
    }
    if (number.integer >= 0 && number.integer <= INT_MAX) return (int)number.integer;
    zl_warn(cx, "Argument #1 ($file_descriptor) must be between 0 and %d", INT_MAX);
    errno = EBADF;
    zl_posix_check(cx, false);
    return -1;
}

//@ function posix_ttyname($file_descriptor): string|false
static zl_string *fn_posix_ttyname(zl_context *cx, zl_value file) {
    char name[PATH_MAX];
    int descriptor = descriptor_of(cx, file, true);
    if (descriptor < 0) return NULL;
    errno = ttyname_r(descriptor, name, sizeof name);
    return zl_posix_check(cx, errno == 0) ? zl_string_from_c(cx, name) : NULL;
}

//@ function posix_isatty($file_descriptor): bool
static bool fn_posix_isatty(zl_context *cx, zl_value file) {
    int descriptor = descriptor_of(cx, file, false);
    return descriptor >= 0 && zl_posix_check(cx, isatty(descriptor));
}

//@ function posix_ctermid(): string|false
static zl_string *fn_posix_ctermid(zl_context *cx) {
    char name[L_ctermid];
    return zl_string_from_c(cx, ctermid(name));
}

//@ function posix_getcwd(): string|false
static zl_string *fn_posix_getcwd(zl_context *cx) {
    return zl_string_retain(zl_current_directory(cx));
}

static const char *allowed_path(zl_context *cx, const zl_string *path, char *buffer) {
    return zl_path_allowed(cx, path->bytes, false) ? zl_path_absolute(cx, path->bytes, buffer) : NULL;
}

static bool make_node(zl_context *cx, zl_string *name, mode_t mode, dev_t device) {
    char buffer[PATH_MAX];
    const char *path = allowed_path(cx, name, buffer);
    mode &= ~zl_umask(cx);
    return zl_posix_check(cx, path && mknod(path, mode, device) == 0 &&
                                  (!zl_has_own_umask(cx) || chmod(path, mode & 07777) == 0));
}

//@ function posix_mkfifo(path $filename, int $permissions): bool
static bool fn_posix_mkfifo(zl_context *cx, zl_string *path, int64_t mode) {
    return make_node(cx, path, (mode_t)mode | S_IFIFO, 0);
}

//@ function posix_mknod(path $filename, int $flags, int $major = 0, int $minor = 0): bool
static bool fn_posix_mknod(zl_context *cx, zl_string *path, int64_t mode, int64_t major, int64_t minor) {
    if (!(S_ISCHR(mode) || S_ISBLK(mode)) || major != 0)
        return make_node(cx, path, (mode_t)mode, makedev(major, minor));
    zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "cannot be 0 for the POSIX_S_IFCHR and POSIX_S_IFBLK modes");
    return false;
}

static bool can_access(zl_context *cx, zl_string *name, int64_t mode, int flags) {
    char buffer[PATH_MAX];
    errno = EIO;
    const char *path = name->length > 0 && name->length < PATH_MAX ? allowed_path(cx, name, buffer) : NULL;
    return zl_posix_check(cx, path && faccessat(AT_FDCWD, path, (int)mode, flags) == 0);
}

static bool check_not_empty(zl_context *cx, const zl_string *path) {
    if (path->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    return path->length > 0;
}

//@ function posix_access(path $filename, int $flags = 0): bool
static bool fn_posix_access(zl_context *cx, zl_string *path, int64_t mode) {
    return can_access(cx, path, mode, 0);
}

//@ function posix_eaccess(path $filename, int $flags = 0): bool
static bool fn_posix_eaccess(zl_context *cx, zl_string *path, int64_t mode) {
    return check_not_empty(cx, path) && can_access(cx, path, mode, AT_EACCESS);
}

//@ function posix_sysconf(int $conf_id): int
static int64_t fn_posix_sysconf(zl_context *cx, int64_t name) {
    return sysconf((int)name);
}

// -1 with errno still 0 means that there is no limit.
static zl_value limit_or_false(zl_context *cx, long limit) {
    return zl_posix_check(cx, limit >= 0 || errno == 0) ? zl_int(limit) : zl_bool(false);
}

//@ function posix_pathconf(path $path, int $name): int|false
static zl_value fn_posix_pathconf(zl_context *cx, zl_string *name, int64_t which) {
    char buffer[PATH_MAX];
    const char *path = check_not_empty(cx, name) ? zl_path_resolve(cx, name->bytes, buffer) : NULL;
    if (!zl_posix_check(cx, path)) return zl_bool(false);
    errno = 0;
    return limit_or_false(cx, pathconf(path, (int)which));
}

//@ function posix_fpathconf($file_descriptor, int $name): int|false
static zl_value fn_posix_fpathconf(zl_context *cx, zl_value file, int64_t which) {
    bool is_text = zl_is(file, ZL_STRING) && !zl_is_defined(zl_numeric_value(file.string));
    if (is_text || zl_is(file, ZL_ARRAY) || zl_is(file, ZL_OBJECT)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type int|resource, %s given", zl_value_name(file));
        return zl_undefined();
    }
    int descriptor = descriptor_of(cx, file, false);
    errno = 0;
    return descriptor < 0 ? zl_bool(false) : limit_or_false(cx, fpathconf(descriptor, (int)which));
}

static zl_value limit_value(rlim_t limit) {
    return limit == RLIM_INFINITY ? zl_string_value(ZL_STR("unlimited")) : zl_int((int64_t)limit);
}

static void add_limit(zl_context *cx, zl_array *limits, const char *kind, const char *name, rlim_t limit) {
    zl_string *key = zl_string_format(cx, "%s %s", kind, name);
    zl_array_set(cx, limits, key, limit_value(limit));
    zl_string_release(cx, key);
}

//@ function posix_getrlimit(?int $resource = null): array|false
static zl_array *fn_posix_getrlimit(zl_context *cx, zl_optional_int resource) {
    static const struct {
        const char *name;
        int resource;
    } known[] = {
        {"core", RLIMIT_CORE},      {"data", RLIMIT_DATA},        {"stack", RLIMIT_STACK},     {"totalmem", RLIMIT_AS},
        {"rss", RLIMIT_RSS},        {"maxproc", RLIMIT_NPROC},    {"memlock", RLIMIT_MEMLOCK}, {"cpu", RLIMIT_CPU},
        {"filesize", RLIMIT_FSIZE}, {"openfiles", RLIMIT_NOFILE},
    };
    struct rlimit limit = {0};
    if (resource.present) {
        if (!zl_posix_check(cx, getrlimit((int)resource.value, &limit) == 0)) return NULL;
        return zl_array_from_values(cx, (zl_value[]){limit_value(limit.rlim_cur), limit_value(limit.rlim_max)}, 2);
    }
    zl_array *limits = zl_array_new_map(cx, 2 * ZL_COUNT_OF(known));
    for (size_t i = 0; i < ZL_COUNT_OF(known); i++) {
        getrlimit(known[i].resource, &limit);
        add_limit(cx, limits, "soft", known[i].name, limit.rlim_cur);
        add_limit(cx, limits, "hard", known[i].name, limit.rlim_max);
    }
    return limits;
}

//@ function posix_setrlimit(int $resource, int $soft_limit, int $hard_limit): bool
static bool fn_posix_setrlimit(zl_context *cx, int64_t resource, int64_t soft, int64_t hard) {
    if (soft < -1 || hard < -1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, soft < -1 ? 2 : 3, "must be greater or equal to -1");
    } else if (hard > -1 && soft > hard) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be lower or equal to %" PRId64, hard);
    }
    struct rlimit limit = {(rlim_t)soft, (rlim_t)hard};
    return !cx->exception && zl_posix_check(cx, zl_posix_owns_process(cx) && setrlimit((int)resource, &limit) == 0);
}
