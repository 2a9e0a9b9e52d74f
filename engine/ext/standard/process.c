// Starting child processes and waiting for them.
#include "ext/standard/process.h"
#include "request/request.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STACK_SIZE = 128 << 10, REAPER_STACK_SIZE = 64 << 10 };

// posix_spawn() cannot set the umask, so this does what it does: a child that shares our memory until exec().
typedef struct start {
    const zl_launch *launch;
    const char *program;
    char *const *arguments;
    char *const *environment;
    const char *directory;
    int *copies;
    int umask;         // -1 leaves it.
    bool is_in_server; // Whose descriptors and ignored signals are not the child's business.
    int error;
} start;

static bool is_redirected(const zl_launch *launch, int descriptor) {
    for (size_t i = 0; i < launch->redirection_count; i++) {
        if (launch->redirections[i].to == descriptor) return true;
    }
    return false;
}

// Copies go above every target first, so that no redirection overwrites the source of another.
static bool redirect(const start *job) {
    const zl_launch *launch = job->launch;
    int above = STDERR_FILENO + 1;
    for (size_t i = 0; i < launch->redirection_count; i++) {
        if (launch->redirections[i].to >= above) above = launch->redirections[i].to + 1;
    }
    for (size_t i = 0; i < launch->redirection_count; i++) {
        job->copies[i] = fcntl(launch->redirections[i].from, F_DUPFD_CLOEXEC, above);
    }
    for (size_t i = 0; i < launch->redirection_count; i++) {
        if (dup2(job->copies[i], launch->redirections[i].to) < 0) return false;
    }
    if (!job->is_in_server) return true;
    for (int descriptor = STDERR_FILENO + 1; descriptor < above; descriptor++) {
        if (!is_redirected(launch, descriptor)) close(descriptor);
    }
    close_range((unsigned)above, ~0U, 0);
    return true;
}

// A handler must not run here, in the parent's memory.
static void reset_signals(bool also_ignored) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL) continue;
        if (action.sa_handler != SIG_IGN || also_ignored || number == SIGPIPE) {
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        }
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

__attribute__((no_sanitize("address"))) static int run_child(void *data) {
    start *job = data;
    if (job->umask >= 0) umask((mode_t)job->umask);
    // The request's directory may have been removed, which does not stop a process from starting others.
    if (redirect(job) && (chdir(job->directory) == 0 || !job->launch->directory)) {
        reset_signals(job->is_in_server);
        execve(job->program, job->arguments, job->environment);
    }
    job->error = errno;
    return 127;
}

static const char *find_program(zl_context *cx, const char *name, char *buffer) {
    if (strchr(name, '/')) return name;
    const char *list = zl_getenv(cx, "PATH") ?: "/bin:/usr/bin";
    for (const char *end;; list = end + 1) {
        end = strchrnul(list, ':');
        struct stat status;
        int length = snprintf(buffer, PATH_MAX, "%.*s%s/%s", (int)(end - list), list, end == list ? "." : "", name);
        if (length < PATH_MAX && zl_path_absolute(cx, buffer, buffer) && access(buffer, X_OK) == 0 &&
            stat(buffer, &status) == 0 && S_ISREG(status.st_mode)) {
            return buffer;
        }
        if (!*end) return "";
    }
}

static void *reap(void *id) {
    while (waitpid((pid_t)(intptr_t)id, NULL, 0) < 0 && errno == EINTR) {
    }
    return NULL;
}

// A server lives long, so a child that outlives its request gets a thread that waits for it.
static void abandon(void *data) {
    const zl_child *child = data;
    if (waitpid(child->id, NULL, WNOHANG) != 0) return;
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, REAPER_STACK_SIZE);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_create(&thread, &attributes, reap, (void *)(intptr_t)child->id);
    pthread_attr_destroy(&attributes);
}

bool zl_child_start(zl_context *cx, zl_child *child, const zl_launch *launch) {
    char program[PATH_MAX];
    char directory[PATH_MAX];
    char **inherited = launch->environment ? NULL : zl_environment_block(cx);
    char *stack = zl_alloc(cx, CHILD_STACK_SIZE);
    start job = {
        .launch = launch,
        .program = launch->command ? "/bin/sh" : find_program(cx, launch->arguments[0], program),
        .arguments = launch->command ? (char *[]){"sh", "-c", "--", (char *)launch->command, NULL} : launch->arguments,
        .environment = inherited ? inherited : launch->environment,
        .directory = zl_path_absolute(cx, launch->directory ?: ".", directory) ?: "",
        .copies = zl_alloc_array(cx, launch->redirection_count + 1, sizeof(int)),
        .umask = zl_has_own_umask(cx) ? (int)zl_umask(cx) : -1,
        .is_in_server = zl_current_sapi(cx) != ZL_SAPI_CLI,
    };
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pid_t id = clone(run_child, stack + CHILD_STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, &job);
    int error = id < 0 ? errno : job.error;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (id > 0 && error) reap((void *)(intptr_t)id);
    *child = (zl_child){.id = error ? 0 : id};
    if (!error) zl_cleanup_register(cx, &child->cleanup, abandon, child);
    zl_free(cx, job.copies);
    zl_free(cx, stack);
    zl_free(cx, inherited);
    errno = error;
    return !error;
}

static int await(zl_context *cx, zl_child *child, int options) {
    if (child->ended || !child->id) return child->ended ? child->status : -1;
    int status;
    pid_t id;
    while ((id = waitpid(child->id, &status, options)) < 0 && errno == EINTR) {
    }
    zl_note_file_change(cx);
    if (id == 0) return -1;
    if (id > 0 && WIFSTOPPED(status)) return status;
    zl_cleanup_cancel(&child->cleanup);
    child->ended = true;
    return child->status = id < 0 ? -1 : status;
}

int zl_child_wait(zl_context *cx, zl_child *child) {
    return await(cx, child, 0);
}

int zl_exit_code(int status) {
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : status;
}

int zl_child_poll(zl_context *cx, zl_child *child) {
    return await(cx, child, WNOHANG | WUNTRACED);
}
