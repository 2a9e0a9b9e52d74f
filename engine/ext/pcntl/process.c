// Forking, waiting, exec, and a process's priority and CPUs.
#include "ext/pcntl/pcntl.h"

#include "ext/standard/clock.h"
#include "request/engine.h"
#include "request/path.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

//@ const int WNOHANG
//@ const int WUNTRACED
//@ const int WCONTINUED
//@ const int WEXITED
//@ const int WSTOPPED
//@ const int WNOWAIT
//@ const int P_ALL
//@ const int P_PID
//@ const int P_PGID
//@ const int PRIO_PGRP
//@ const int PRIO_USER
//@ const int PRIO_PROCESS
//@ const int CLONE_NEWNS
//@ const int CLONE_NEWIPC
//@ const int CLONE_NEWUTS
//@ const int CLONE_NEWNET
//@ const int CLONE_NEWPID
//@ const int CLONE_NEWUSER
//@ const int PCNTL_EINTR = EINTR
//@ const int PCNTL_ECHILD = ECHILD
//@ const int PCNTL_EINVAL = EINVAL
//@ const int PCNTL_EAGAIN = EAGAIN
//@ const int PCNTL_ESRCH = ESRCH
//@ const int PCNTL_EACCES = EACCES
//@ const int PCNTL_EPERM = EPERM
//@ const int PCNTL_ENOMEM = ENOMEM
//@ const int PCNTL_E2BIG = E2BIG
//@ const int PCNTL_EFAULT = EFAULT
//@ const int PCNTL_EIO = EIO
//@ const int PCNTL_EISDIR = EISDIR
//@ const int PCNTL_ELIBBAD = ELIBBAD
//@ const int PCNTL_ELOOP = ELOOP
//@ const int PCNTL_EMFILE = EMFILE
//@ const int PCNTL_ENAMETOOLONG = ENAMETOOLONG
//@ const int PCNTL_ENFILE = ENFILE
//@ const int PCNTL_ENOENT = ENOENT
//@ const int PCNTL_ENOEXEC = ENOEXEC
//@ const int PCNTL_ENOTDIR = ENOTDIR
//@ const int PCNTL_ETXTBSY = ETXTBSY
//@ const int PCNTL_ENOSPC = ENOSPC
//@ const int PCNTL_EUSERS = EUSERS
//@ enum Pcntl\QosClass
//@ case Pcntl\QosClass::UserInteractive
//@ case Pcntl\QosClass::UserInitiated
//@ case Pcntl\QosClass::Default
//@ case Pcntl\QosClass::Utility
//@ case Pcntl\QosClass::Background

//@ state
typedef struct pcntl_state {
    int error;
} pcntl_state;

bool zl_pcntl_check(zl_context *cx, bool succeeded) {
    int error = errno;
    if (!succeeded) ZL_STATE(cx, pcntl_state)->error = error;
    return succeeded;
}

//@ function pcntl_get_last_error(): int
//@ function pcntl_errno(): int
static int64_t fn_pcntl_get_last_error(zl_context *cx) {
    return ZL_STATE(cx, pcntl_state)->error;
}

//@ function pcntl_strerror(int $error_code): string
static zl_string *fn_pcntl_strerror(zl_context *cx, int64_t error) {
    return zl_string_from_c(cx, zl_error_text((int)error));
}

static bool warn_unless(zl_context *cx, bool succeeded) {
    if (zl_pcntl_check(cx, succeeded)) return true;
    int error = (int)fn_pcntl_get_last_error(cx);
    zl_warn(cx, "Error %d: %s", error, zl_error_text(error));
    return false;
}

//@ function pcntl_fork(): int
static int64_t fn_pcntl_fork(zl_context *cx) {
    pid_t child = fork();
    if (child == 0) zl_engine_forked(cx);
    warn_unless(cx, child >= 0);
    return child;
}

//@ function pcntl_waitpid(int $process_id, &$status, int $flags = 0, &$resource_usage = []): int
static int64_t fn_pcntl_waitpid(zl_context *cx, int64_t pid, zl_reference *status, int64_t flags, zl_reference *usage) {
    int code = (int)zl_to_int(cx, status->value);
    struct rusage used = {0};
    pid_t child = wait4((pid_t)pid, &code, (int)flags, &used);
    zl_pcntl_check(cx, child >= 0);
    if (usage)
        zl_reference_assign(cx, usage, zl_array_value(child > 0 ? zl_resource_usage(cx, &used) : zl_empty_array()));
    zl_reference_assign(cx, status, zl_int(code));
    return child;
}

//@ function pcntl_wait(&$status, int $flags = 0, &$resource_usage = []): int
static int64_t fn_pcntl_wait(zl_context *cx, zl_reference *status, int64_t flags, zl_reference *usage) {
    return fn_pcntl_waitpid(cx, -1, status, flags, usage);
}

//@ function pcntl_waitid(int $idtype = P_ALL, ?int $id = null, &$info = [], int $flags = WEXITED, &$resource_usage =
//@     []): bool
static bool fn_pcntl_waitid(zl_context *cx, int64_t kind, zl_optional_int id, zl_reference *details, int64_t flags,
                            zl_reference *usage) {
    siginfo_t info = {0};
    struct rusage used = {0};
    // libc's waitid() leaves out the last argument.
    if (!zl_pcntl_check(cx, syscall(SYS_waitid, kind, id.present ? id.value : 0, &info, flags, &used) == 0))
        return false;
    if (usage) zl_reference_assign(cx, usage, zl_array_value(zl_resource_usage(cx, &used)));
    if (details && info.si_signo > 0)
        zl_reference_assign(cx, details, zl_array_value(zl_pcntl_describe_signal(cx, &info)));
    return true;
}

//@ function pcntl_wifexited(int $status): bool
static bool fn_pcntl_wifexited(zl_context *cx, int64_t status) {
    return WIFEXITED((int)status);
}

//@ function pcntl_wifstopped(int $status): bool
static bool fn_pcntl_wifstopped(zl_context *cx, int64_t status) {
    return WIFSTOPPED((int)status);
}

//@ function pcntl_wifcontinued(int $status): bool
static bool fn_pcntl_wifcontinued(zl_context *cx, int64_t status) {
    return WIFCONTINUED((int)status);
}

//@ function pcntl_wifsignaled(int $status): bool
static bool fn_pcntl_wifsignaled(zl_context *cx, int64_t status) {
    return WIFSIGNALED((int)status);
}

//@ function pcntl_wexitstatus(int $status): int|false
static zl_value fn_pcntl_wexitstatus(zl_context *cx, int64_t status) {
    return zl_int(WEXITSTATUS((int)status));
}

//@ function pcntl_wtermsig(int $status): int|false
static zl_value fn_pcntl_wtermsig(zl_context *cx, int64_t status) {
    return zl_int(WTERMSIG((int)status));
}

//@ function pcntl_wstopsig(int $status): int|false
static zl_value fn_pcntl_wstopsig(zl_context *cx, int64_t status) {
    return zl_int(WSTOPSIG((int)status));
}

// Adds the array's values as strings, or with `named` as "key=value". False on an exception.
static bool collect_words(zl_context *cx, zl_array *words, const zl_array *given, bool named, uint32_t argument) {
    ZL_ARRAY_EACH (given, position) {
        zl_string *key = named ? zl_to_string(cx, zl_array_key_at(given, position)) : zl_empty_string();
        zl_string *value = zl_to_string(cx, given->values[position]);
        if (zl_string_has_nul(key) || zl_string_has_nul(value)) {
            const char *what = !named                     ? "individual argument"
                               : zl_string_has_nul(value) ? "value for environment variable"
                                                          : "name for environment variable";
            zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "%s must not contain null bytes", what);
        }
        zl_array_push(cx, words,
                      zl_string_value(zl_string_format(cx, "%s%s%s", key->bytes, named ? "=" : "", value->bytes)));
        zl_string_release(cx, value);
        zl_string_release(cx, key);
        if (cx->exception) return false;
    }
    return true;
}

static char **vector_of(zl_context *cx, const zl_array *words) {
    char **vector = zl_alloc_zeroed(cx, (words->count + (size_t)1) * sizeof(char *));
    for (uint32_t i = 0; i < words->count; i++)
        vector[i] = words->values[i].string->bytes;
    return vector;
}

//@ function pcntl_exec(path $path, array $args = [], array $env_vars = []): false
static zl_value fn_pcntl_exec(zl_context *cx, zl_string *path, zl_array *arguments, zl_array *environment) {
    zl_array *words = zl_array_from_values(cx, (zl_value[]){zl_string_value(path)}, 1),
             *variables = zl_array_new(cx, 0);
    if (collect_words(cx, words, arguments, false, 2) && collect_words(cx, variables, environment, true, 3)) {
        char **word_vector = vector_of(cx, words);
        char **variable_vector = cx->frame->argument_count > 2 ? vector_of(cx, variables) : zl_environment_block(cx);
        // The new program takes the process over, so the process takes the request's directory and umask.
        umask(zl_umask(cx));
        if (chdir(zl_current_directory(cx)->bytes) == 0) execve(path->bytes, word_vector, variable_vector);
        zl_pcntl_check(cx, false);
        int error = (int)fn_pcntl_get_last_error(cx);
        zl_free(cx, (void *)variable_vector);
        zl_free(cx, (void *)word_vector);
        zl_warn(cx, "Error has occurred: (errno %d) %s", error, zl_error_text(error));
    }
    zl_array_release(cx, variables);
    zl_array_release(cx, words);
    return zl_bool(false);
}

static bool check_priority_mode(zl_context *cx, int64_t mode, uint32_t argument) {
    if (mode == PRIO_PROCESS || mode == PRIO_PGRP || mode == PRIO_USER) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be one of PRIO_PGRP, PRIO_USER, or PRIO_PROCESS");
    return false;
}

//@ function pcntl_getpriority(?int $process_id = null, int $mode = PRIO_PROCESS): int|false
static zl_value fn_pcntl_getpriority(zl_context *cx, zl_optional_int id, int64_t mode) {
    if (!check_priority_mode(cx, mode, 2)) return zl_undefined();
    errno = 0;
    int priority = getpriority((int)mode, id.present ? (id_t)id.value : 0);
    return warn_unless(cx, errno == 0) ? zl_int(priority) : zl_bool(false);
}

//@ function pcntl_setpriority(int $priority, ?int $process_id = null, int $mode = PRIO_PROCESS): bool
static bool fn_pcntl_setpriority(zl_context *cx, int64_t priority, zl_optional_int id, int64_t mode) {
    return check_priority_mode(cx, mode, 3) &&
           warn_unless(cx, setpriority((int)mode, id.present ? (id_t)id.value : 0, (int)priority) == 0);
}

//@ function pcntl_unshare(int $flags): bool
static bool fn_pcntl_unshare(zl_context *cx, int64_t flags) {
    bool done = unshare((int)flags) == 0;
    if (done || errno != EINVAL) return warn_unless(cx, done);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                      "must be a combination of CLONE_* flags, or at least one flag is unsupported by the kernel");
    return false;
}

static bool check_affinity_call(zl_context *cx, bool succeeded, pid_t pid) {
    if (succeeded || errno != ESRCH) return warn_unless(cx, succeeded);
    zl_pcntl_check(cx, false);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "invalid process (%d)", pid);
    return false;
}

//@ function pcntl_getcpuaffinity(?int $process_id = null): array|false
static zl_array *fn_pcntl_getcpuaffinity(zl_context *cx, zl_optional_int id) {
    cpu_set_t set;
    pid_t pid = id.present ? (pid_t)id.value : 0;
    if (!check_affinity_call(cx, sched_getaffinity(pid, sizeof set, &set) == 0, pid)) return NULL;
    zl_array *list = zl_array_new(cx, 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &set)) zl_array_push(cx, list, zl_int(cpu));
    }
    return list;
}

//@ function pcntl_setcpuaffinity(?int $process_id = null, array $cpu_ids = []): bool
static bool fn_pcntl_setcpuaffinity(zl_context *cx, zl_optional_int id, zl_array *cpus) {
    cpu_set_t set;
    CPU_ZERO(&set);
    if (cpus->count == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
    long count = sysconf(_SC_NPROCESSORS_CONF);
    ZL_ARRAY_EACH (cpus, position) {
        zl_value given = zl_deref(cpus->values[position]),
                 cpu = zl_is(given, ZL_STRING) ? zl_numeric_value(given.string) : given;
        if (!zl_is(cpu, ZL_INT)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "value must be of type int, %s given", zl_value_name(given));
        } else if (cpu.integer < 0 || cpu.integer >= count) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cpu id must be between 0 and %ld (%" PRId64 ")", count,
                              cpu.integer);
        }
        if (cx->exception) break;
        CPU_SET(cpu.integer, &set);
    }
    pid_t pid = id.present ? (pid_t)id.value : 0;
    return !cx->exception && check_affinity_call(cx, sched_setaffinity(pid, sizeof set, &set) == 0, pid);
}

//@ function pcntl_getcpu(): int
static int64_t fn_pcntl_getcpu(zl_context *cx) {
    return sched_getcpu();
}
