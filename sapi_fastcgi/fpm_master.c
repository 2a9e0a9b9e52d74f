// The master: it keeps a worker running for each pool, and obeys php-fpm's signals. It runs no script.
#include "sapi_fastcgi/fpm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A worker that fails at once is started again at this pace.
enum { RESTART_MILLISECONDS = 250, SOURCES_PER_POOL = 4 };

typedef struct master {
    fpm *fpm;
    int signals;
    int readiness; // To the process that waits for the daemon to start, or -1.
    bool is_stopping;
} master;

void fpm_limit_process(fpm *self, int file_limit, const char *core_limit, int priority) {
    if (file_limit > 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)file_limit, (rlim_t)file_limit}) != 0)
        fpm_report(&self->log, FPM_ERROR, NULL, "failed to set rlimit_files: %m");
    rlim_t core = !core_limit                            ? 0
                  : strcmp(core_limit, "unlimited") == 0 ? RLIM_INFINITY
                                                         : strtoul(core_limit, NULL, 10);
    if (core > 0 && setrlimit(RLIMIT_CORE, &(struct rlimit){core, core}) != 0)
        fpm_report(&self->log, FPM_ERROR, NULL, "failed to set rlimit_core: %m");
    if (priority != FPM_NO_PRIORITY && setpriority(PRIO_PROCESS, 0, priority) != 0)
        fpm_report(&self->log, FPM_ERROR, NULL, "failed to set process.priority: %m");
}

// Threads share one table of descriptors, where php-fpm's processes have one each.
static void raise_file_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void close_if_open(int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

// A worker must have no way into the other pools.
static void forget_other_pools(master *self, const fpm_pool *own) {
    close(self->signals);
    close_if_open(&self->readiness);
    FPM_EACH_POOL (self->fpm, pool) {
        if (pool == own) continue;
        fpm_close_sockets(pool, false);
        close_if_open(&pool->control);
        close_if_open(&pool->access_descriptor);
        close_if_open(&pool->slow_descriptor);
        if (pool->scoreboard) munmap(pool->scoreboard, fpm_scoreboard_size(pool));
    }
}

static void start_worker(master *self, fpm_pool *pool) {
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid == 0) {
        close(ends[0]);
        forget_other_pools(self, pool);
        fpm_run_worker(self->fpm, pool, ends[1]);
    }
    if (pid < 0) {
        fpm_report(&self->fpm->log, FPM_ERROR, pool, "failed to start a worker: %m");
        close_if_open(&ends[0]);
        pool->resume_time = fpm_now() + RESTART_MILLISECONDS * 1000;
    } else {
        fpm_report(&self->fpm->log, FPM_DEBUG, pool, "child %d started", pid);
        pool->accepted_before = pool->scoreboard->accepted;
        pool->start_time = fpm_now();
        pool->worker = pid;
    }
    close_if_open(&ends[1]);
    pool->control = ends[0];
}

static void lose_worker(fpm_pool *pool) {
    close_if_open(&pool->control);
    bool has_served = pool->scoreboard->accepted != pool->accepted_before;
    pool->resume_time = has_served ? 0 : pool->start_time + RESTART_MILLISECONDS * 1000;
}

static void report_exit(fpm *self, const fpm_pool *pool, pid_t pid, int status) {
    if (WIFSIGNALED(status)) {
        fpm_report(&self->log, FPM_WARNING, pool, "child %d exited on signal %d (SIG%s)", pid, WTERMSIG(status),
                   sigabbrev_np(WTERMSIG(status)) ?: "RT");
    } else {
        fpm_report(&self->log, status ? FPM_WARNING : FPM_DEBUG, pool, "child %d exited with code %d", pid,
                   WEXITSTATUS(status));
    }
}

// False once it has no child at all. Workers from before a reload are its children too.
static bool reap(fpm *self) {
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        const fpm_pool *owner = NULL;
        FPM_EACH_POOL (self, pool) {
            if (pool->scoreboard) fpm_free_slots(pool, pid);
            if (pool->worker == pid || pool->former_worker == pid) owner = pool;
            if (pool->worker == pid) pool->worker = 0;
        }
        report_exit(self, owner, pid, status);
    }
    return pid == 0;
}

static bool configuration_is_sound(fpm *self) {
    size_t count = 0;
    while (self->arguments[count])
        count++;
    char **arguments = zl_arena_zeroed(&self->arena, (count + 2) * sizeof(char *));
    memcpy(arguments, self->arguments, count * sizeof(char *));
    arguments[count] = "--test";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (self->log.descriptor >= 0) posix_spawn_file_actions_adddup2(&actions, self->log.descriptor, STDERR_FILENO);
    pid_t pid;
    int status = 1;
    if (posix_spawn(&pid, self->program, &actions, NULL, arguments, environ) == 0) waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

// The program replaces itself, which closes the control sockets and so retires the workers.
static void reload(fpm *self) {
    fpm_report(&self->log, FPM_NOTICE, NULL, "Reloading in progress ...");
    if (configuration_is_sound(self)) {
        fpm_bequeath_sockets(self, true);
        execv(self->program, self->arguments);
        fpm_bequeath_sockets(self, false);
    }
    fpm_report(&self->log, FPM_ERROR, NULL, "the reload failed; the pools run on as they were");
}

static void retire_workers(fpm *self) {
    FPM_EACH_POOL (self, pool) {
        close_if_open(&pool->control);
    }
}

static void stop(master *self) {
    self->is_stopping = true;
    retire_workers(self->fpm);
    FPM_EACH_POOL (self->fpm, pool) {
        fpm_close_sockets(pool, true);
    }
}

// Any other worker gets the same signal from the kernel when the master ends.
static void terminate(master *self) {
    stop(self);
    FPM_EACH_POOL (self->fpm, pool) {
        if (pool->worker > 0 && kill(pool->worker, SIGKILL) == 0) waitpid(pool->worker, NULL, 0);
    }
}

// False when the master is to end now.
static bool obey_signal(master *self) {
    fpm *fpm = self->fpm;
    struct signalfd_siginfo signal;
    if (read(self->signals, &signal, sizeof signal) != sizeof signal) return true;
    if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) {
        fpm_report(&fpm->log, FPM_NOTICE, NULL, "Terminating ...");
        terminate(self);
        return false;
    }
    if (self->is_stopping) return true;
    if (signal.ssi_signo == SIGQUIT) {
        fpm_report(&fpm->log, FPM_NOTICE, NULL, "Finishing ...");
        stop(self);
    } else if (signal.ssi_signo == SIGUSR2) {
        reload(fpm);
    } else if (signal.ssi_signo == SIGUSR1 && fpm_open_logs(fpm)) {
        fpm_report(&fpm->log, FPM_NOTICE, NULL, "error log file re-opened");
        retire_workers(fpm); // They hold the old files.
    }
    return true;
}

// Starts the pool's worker if it is due, and says what to wait for. False if it is to be looked at again soon.
static bool tend_pool(master *self, fpm_pool *pool, struct pollfd *events) {
    bool has_event = false;
    for (int i = 0; i < SOURCES_PER_POOL; i++) {
        has_event |= events[i].revents != 0;
        if (events[i].revents && events[i].fd == pool->control) {
            lose_worker(pool);
            has_event = false;
        }
        events[i] = (struct pollfd){-1, POLLIN};
    }
    if (self->is_stopping || !pool->scoreboard) return true;
    if (pool->control < 0 && fpm_now() < pool->resume_time) return false;
    if (pool->control < 0 && (pool->manager != FPM_ONDEMAND || has_event)) {
        pool->former_worker = pool->worker;
        start_worker(self, pool);
    }
    events[0].fd = pool->control;
    if (pool->control >= 0 || pool->manager != FPM_ONDEMAND) return pool->control >= 0;
    for (int i = 0; i < 2; i++) {
        events[2 * i].fd = pool->sockets[i].listener;
        events[2 * i + 1].fd = pool->sockets[i].handover[0];
    }
    return true;
}

static void announce_readiness(master *self) {
    fpm_report(&self->fpm->log, FPM_NOTICE, NULL, "ready to handle connections");
    if (self->readiness >= 0) send(self->readiness, "", 1, MSG_NOSIGNAL);
    close_if_open(&self->readiness);
}

static void run(master *self) {
    fpm *fpm = self->fpm;
    size_t count = SOURCES_PER_POOL * fpm->pool_count;
    struct pollfd *events = zl_arena_zeroed(&fpm->arena, (count + 1) * sizeof *events);
    events[count] = (struct pollfd){self->signals, POLLIN};
    for (bool is_first = true; reap(fpm) || !self->is_stopping; is_first = false) {
        bool is_settled = true;
        struct pollfd *own = events;
        FPM_EACH_POOL (fpm, pool) {
            is_settled &= tend_pool(self, pool, own);
            own += SOURCES_PER_POOL;
        }
        if (is_first) announce_readiness(self);
        poll(events, count + 1, is_settled ? -1 : RESTART_MILLISECONDS / 5);
        if (events[count].revents && !obey_signal(self)) return;
    }
}

static bool open_pool(fpm *self, fpm_pool *pool) {
    void *memory = MAP_FAILED;
    if (fpm_open_sockets(self, pool))
        memory = mmap(NULL, fpm_scoreboard_size(pool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        fpm_close_sockets(pool, true);
        return false;
    }
    pool->scoreboard = memory;
    pool->scoreboard->start_time = fpm_now();
    return true;
}

// The first process ends when the daemon is ready, or has failed.
static bool daemonize(master *self) {
    int ends[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0) return fpm_report(&self->fpm->log, FPM_ERROR, NULL, "failed to daemonize: %m");
    close(ends[pid > 0]);
    if (pid > 0) _exit(read(ends[0], &(char){0}, 1) == 1 ? 0 : FPM_CONFIGURATION_ERROR);
    self->readiness = ends[1];
    return setsid() > 0;
}

static bool write_pid(fpm *self) {
    if (!self->pid_path) return true;
    FILE *file = fopen(self->pid_path, "we");
    if (file) fprintf(file, "%d", getpid());
    if (file && fclose(file) == 0) return true;
    return fpm_report(&self->log, FPM_ERROR, NULL, "Unable to create the PID file (%s): %m", self->pid_path);
}

static void leave_terminal(fpm *self) {
    bool logs_there = fpm_is_standard_error(self->error_log);
    bool copies = !logs_there && (self->logs_to_terminal || (!self->daemonizes && isatty(STDERR_FILENO)));
    self->log.terminal = copies ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    if (!self->daemonizes) return;
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int standard = 0; standard <= (logs_there || copies ? STDOUT_FILENO : STDERR_FILENO); standard++)
        dup2(nothing, standard);
    close(nothing);
}

static bool start(master *self) {
    fpm *fpm = self->fpm;
    bool has_reloaded = fpm_inherit_sockets(fpm);
    if (!fpm_open_logs(fpm)) return false;
    if (!fpm_is_standard_error(fpm->error_log)) fpm->log.terminal = STDERR_FILENO;
    raise_file_limit();
    fpm_limit_process(fpm, fpm->file_limit, fpm->core_limit, fpm->priority);
    FPM_EACH_POOL (fpm, pool) {
        // After a reload, one pool's fault must not take the others down.
        if (!open_pool(fpm, pool) && !has_reloaded) return false;
    }
    if (fpm->daemonizes && !has_reloaded && !daemonize(self)) return false;
    if (!write_pid(fpm) && !has_reloaded) return false;
    leave_terminal(fpm);
    return true;
}

int fpm_run_master(fpm *fpm) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *number = (int[]){SIGTERM, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, 0}; *number; number++)
        sigaddset(&signals, *number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    master self = {fpm, signalfd(-1, &signals, SFD_CLOEXEC), -1};
    if (!start(&self)) {
        stop(&self);
        fpm_report(&fpm->log, FPM_ERROR, NULL, "FPM initialization failed");
        return FPM_CONFIGURATION_ERROR;
    }
    fpm_set_title(fpm, "zlife-fpm: master process (%s)", fpm->path);
    fpm_report(&fpm->log, FPM_NOTICE, NULL, "fpm is running, pid %d", getpid());
    run(&self);
    if (fpm->pid_path) unlink(fpm->pid_path);
    fpm_report(&fpm->log, FPM_NOTICE, NULL, "exiting, bye-bye!");
    return 0;
}
