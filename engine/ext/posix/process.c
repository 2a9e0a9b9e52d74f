// POSIX calls on processes, users and groups.
#include "ext/posix/posix.h"

#include "request/path.h"
#include "request/request.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

//@ state
typedef struct posix_state {
    int error;
} posix_state;

bool zl_posix_check(zl_context *cx, bool succeeded) {
    int error = errno;
    if (!succeeded) ZL_STATE(cx, posix_state)->error = error;
    return succeeded;
}

bool zl_posix_owns_process(zl_context *cx) {
    errno = EPERM;
    return !zl_shares_process(cx);
}

//@ function posix_get_last_error(): int
//@ function posix_errno(): int
static int64_t fn_posix_get_last_error(zl_context *cx) {
    return ZL_STATE(cx, posix_state)->error;
}

//@ function posix_strerror(int $error_code): string
static zl_string *fn_posix_strerror(zl_context *cx, int64_t error) {
    char buffer[128];
    return zl_string_from_c(cx, strerror_r((int)error, buffer, sizeof buffer));
}

static bool check_pid(zl_context *cx, int64_t pid, int64_t least, uint32_t number) {
    if (pid >= least && pid <= INT_MAX) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between %" PRId64 " and %d", least, INT_MAX);
    return false;
}

//@ function posix_kill(int $process_id, int $signal): bool
static bool fn_posix_kill(zl_context *cx, int64_t pid, int64_t signal) {
    return check_pid(cx, pid, INT_MIN, 1) && zl_posix_check(cx, kill((pid_t)pid, (int)signal) == 0);
}

//@ function posix_getpid(): int
static int64_t fn_posix_getpid(zl_context *cx) {
    return getpid();
}

//@ function posix_getppid(): int
static int64_t fn_posix_getppid(zl_context *cx) {
    return getppid();
}

//@ function posix_getuid(): int
static int64_t fn_posix_getuid(zl_context *cx) {
    return getuid();
}

//@ function posix_geteuid(): int
static int64_t fn_posix_geteuid(zl_context *cx) {
    return geteuid();
}

//@ function posix_getgid(): int
static int64_t fn_posix_getgid(zl_context *cx) {
    return getgid();
}

//@ function posix_getegid(): int
static int64_t fn_posix_getegid(zl_context *cx) {
    return getegid();
}

//@ function posix_getpgrp(): int
static int64_t fn_posix_getpgrp(zl_context *cx) {
    return getpgrp();
}

//@ function posix_setuid(int $user_id): bool
static bool fn_posix_setuid(zl_context *cx, int64_t id) {
    return zl_posix_check(cx, zl_posix_owns_process(cx) && setuid((uid_t)id) == 0);
}

//@ function posix_seteuid(int $user_id): bool
static bool fn_posix_seteuid(zl_context *cx, int64_t id) {
    return zl_posix_check(cx, zl_posix_owns_process(cx) && seteuid((uid_t)id) == 0);
}

//@ function posix_setgid(int $group_id): bool
static bool fn_posix_setgid(zl_context *cx, int64_t id) {
    return zl_posix_check(cx, zl_posix_owns_process(cx) && setgid((gid_t)id) == 0);
}

//@ function posix_setegid(int $group_id): bool
static bool fn_posix_setegid(zl_context *cx, int64_t id) {
    return zl_posix_check(cx, zl_posix_owns_process(cx) && setegid((gid_t)id) == 0);
}

//@ function posix_initgroups(string $username, int $group_id): bool
static bool fn_posix_initgroups(zl_context *cx, zl_string *user, int64_t group) {
    return user->length > 0 && zl_posix_owns_process(cx) && initgroups(user->bytes, (gid_t)group) == 0;
}

//@ function posix_setsid(): int
static int64_t fn_posix_setsid(zl_context *cx) {
    pid_t session = zl_posix_owns_process(cx) ? setsid() : -1;
    zl_posix_check(cx, session >= 0);
    return session;
}

//@ function posix_setpgid(int $process_id, int $process_group_id): bool
static bool fn_posix_setpgid(zl_context *cx, int64_t pid, int64_t group) {
    if (!check_pid(cx, pid, 0, 1) || !check_pid(cx, group, 0, 2)) return false;
    bool is_other = pid != 0 && pid != getpid();
    return zl_posix_check(cx, (is_other || zl_posix_owns_process(cx)) && setpgid((pid_t)pid, (pid_t)group) == 0);
}

static zl_value id_or_false(zl_context *cx, pid_t id) {
    return zl_posix_check(cx, id >= 0) ? zl_int(id) : zl_bool(false);
}

//@ function posix_getpgid(int $process_id): int|false
static zl_value fn_posix_getpgid(zl_context *cx, int64_t pid) {
    return id_or_false(cx, getpgid(pid == (pid_t)pid ? (pid_t)pid : -1));
}

//@ function posix_getsid(int $process_id): int|false
static zl_value fn_posix_getsid(zl_context *cx, int64_t pid) {
    return check_pid(cx, pid, 0, 1) ? id_or_false(cx, getsid((pid_t)pid)) : zl_undefined();
}

//@ function posix_getgroups(): array|false
static zl_array *fn_posix_getgroups(zl_context *cx) {
    int count = getgroups(0, NULL);
    gid_t *groups = zl_alloc_array(cx, (size_t)count + 2, sizeof *groups);
    count = getgroups(count, groups);
    zl_array *list = zl_posix_check(cx, count >= 0) ? zl_array_new(cx, (size_t)count) : NULL;
    for (int i = 0; i < count; i++)
        zl_array_push(cx, list, zl_int(groups[i]));
    zl_free(cx, groups);
    return list;
}

//@ function posix_getlogin(): string|false
static zl_string *fn_posix_getlogin(zl_context *cx) {
    char name[LOGIN_NAME_MAX];
    errno = getlogin_r(name, sizeof name);
    return zl_posix_check(cx, errno == 0) ? zl_string_from_c(cx, name) : NULL;
}

static void add_text(zl_context *cx, zl_array *array, zl_string *name, const char *text) {
    zl_array_set(cx, array, name, text ? zl_string_value(zl_string_from_c(cx, text)) : zl_null());
}

//@ function posix_uname(): array|false
static zl_array *fn_posix_uname(zl_context *cx) {
    struct utsname system;
    if (!zl_posix_check(cx, uname(&system) == 0)) return NULL;
    zl_array *result = zl_array_new_map(cx, 6);
    add_text(cx, result, ZL_STR("sysname"), system.sysname);
    add_text(cx, result, ZL_STR("nodename"), system.nodename);
    add_text(cx, result, ZL_STR("release"), system.release);
    add_text(cx, result, ZL_STR("version"), system.version);
    add_text(cx, result, ZL_STR("machine"), system.machine);
    add_text(cx, result, ZL_STR("domainname"), system.domainname);
    return result;
}

//@ function posix_times(): array|false
static zl_array *fn_posix_times(zl_context *cx) {
    struct tms used;
    zl_array *result = zl_array_new_map(cx, 5);
    zl_array_set(cx, result, ZL_STR("ticks"), zl_int(times(&used)));
    zl_array_set(cx, result, ZL_STR("utime"), zl_int(used.tms_utime));
    zl_array_set(cx, result, ZL_STR("stime"), zl_int(used.tms_stime));
    zl_array_set(cx, result, ZL_STR("cutime"), zl_int(used.tms_cutime));
    zl_array_set(cx, result, ZL_STR("cstime"), zl_int(used.tms_cstime));
    return result;
}

static zl_array *describe_user(zl_context *cx, const struct passwd *user) {
    zl_array *result = zl_array_new_map(cx, 7);
    add_text(cx, result, ZL_STR("name"), user->pw_name);
    add_text(cx, result, ZL_STR("passwd"), user->pw_passwd);
    zl_array_set(cx, result, ZL_STR("uid"), zl_int(user->pw_uid));
    zl_array_set(cx, result, ZL_STR("gid"), zl_int(user->pw_gid));
    add_text(cx, result, ZL_STR("gecos"), user->pw_gecos);
    add_text(cx, result, ZL_STR("dir"), user->pw_dir);
    add_text(cx, result, ZL_STR("shell"), user->pw_shell);
    return result;
}

static zl_array *describe_group(zl_context *cx, const struct group *group) {
    zl_array *result = zl_array_new_map(cx, 4), *members = zl_array_new(cx, 0);
    add_text(cx, result, ZL_STR("name"), group->gr_name);
    add_text(cx, result, ZL_STR("passwd"), group->gr_passwd);
    for (char *const *member = group->gr_mem; *member; member++)
        zl_array_push(cx, members, zl_string_value(zl_string_from_c(cx, *member)));
    zl_array_set(cx, result, ZL_STR("members"), zl_array_value(members));
    zl_array_set(cx, result, ZL_STR("gid"), zl_int(group->gr_gid));
    return result;
}

// By name, or by id when that is NULL.
static zl_array *look_up(zl_context *cx, bool is_group, const char *name, int64_t id) {
    zl_array *result = NULL;
    int error = ERANGE;
    for (size_t size = 4096; error == ERANGE; size *= 4) {
        char *buffer = zl_alloc(cx, size);
        struct passwd user, *found_user = NULL;
        struct group group, *found_group = NULL;
        if (is_group) {
            error = name ? getgrnam_r(name, &group, buffer, size, &found_group)
                         : getgrgid_r((gid_t)id, &group, buffer, size, &found_group);
        } else {
            error = name ? getpwnam_r(name, &user, buffer, size, &found_user)
                         : getpwuid_r((uid_t)id, &user, buffer, size, &found_user);
        }
        if (found_user) result = describe_user(cx, found_user);
        if (found_group) result = describe_group(cx, found_group);
        zl_free(cx, buffer);
    }
    errno = error;
    zl_posix_check(cx, result);
    return result;
}

//@ function posix_getpwnam(string $username): array|false
static zl_array *fn_posix_getpwnam(zl_context *cx, zl_string *name) {
    return look_up(cx, false, name->bytes, 0);
}

//@ function posix_getpwuid(int $user_id): array|false
static zl_array *fn_posix_getpwuid(zl_context *cx, int64_t id) {
    return look_up(cx, false, NULL, id);
}

//@ function posix_getgrnam(string $name): array|false
static zl_array *fn_posix_getgrnam(zl_context *cx, zl_string *name) {
    return look_up(cx, true, name->bytes, 0);
}

//@ function posix_getgrgid(int $group_id): array|false
static zl_array *fn_posix_getgrgid(zl_context *cx, int64_t id) {
    return look_up(cx, true, NULL, id);
}
