// A pool's worker process. Its first thread runs no PHP: it watches the clocks, the master and the scripts' output.
#include "sapi_fastcgi/fpm.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 100, GRACE = 2 * FPM_MICROSECONDS };

typedef struct caught_stream {
    const char *name;
    int descriptor;
    size_t length;
    char bytes[8192];
} caught_stream;

typedef struct worker {
    fpm *master;
    fpm_pool *pool;
    int control;
    server requests;
    server status;
    _Atomic uint64_t active_count;
    bool was_saturated; // Under the server's lock.
    caught_stream caught[2];
} worker;

typedef struct thread_state {
    fpm_slot *slot;
    fpm_slot spare_slot; // For when the scoreboard is full.
    int64_t cpu_time;
    // Under the exchange's lock.
    int64_t request_time; // 0 between requests.
    int64_t terminate_time;
    bool is_slow;
} thread_state;

static const char missing[] = "File not found.";

static worker *worker_of(const exchange *self) {
    return self->server->options.data;
}

// The master starts a successor as soon as it sees the end of the control socket.
static void retire(void *data) {
    worker *self = data;
    if (!server_drain(&self->requests)) return;
    if (self->pool->sockets[1].address) server_drain(&self->status);
    shutdown(self->control, SHUT_WR);
}

static void begin_thread(exchange *self) {
    thread_state *state = self->own = aligned_alloc(_Alignof(thread_state), sizeof(thread_state));
    if (!state) abort();
    *state = (thread_state){fpm_claim_slot(worker_of(self)->pool)};
    if (!state->slot) state->slot = &state->spare_slot;
}

static void end_thread(exchange *self) {
    ((thread_state *)self->own)->slot->owner = 0;
    free(self->own);
}

static void note_saturation(void *data) {
    worker *self = data;
    self->pool->scoreboard->saturations++;
    if (self->was_saturated) return;
    self->was_saturated = true;
    fpm_report(&self->master->log, FPM_WARNING, self->pool,
               "server reached pm.max_children setting (%d), consider raising it", self->pool->max_children);
}

static void log_output(worker *self, const char *stream, const char *bytes, size_t length) {
    if (!self->pool->decorates_output) return fpm_log_bare(&self->master->log, bytes, length);
    fpm_report(&self->master->log, FPM_WARNING, self->pool, "child %d said into %s: \"%.*s\"", getpid(), stream,
               (int)length, bytes);
}

static void log_message(void *data, int priority, const char *message) {
    exchange *self = data;
    char *text;
    if (asprintf(&text, "NOTICE: PHP message: %s", message) < 0) return;
    bool is_sent = exchange_log(self, text + strlen("NOTICE: "));
    if (!is_sent || worker_of(self)->pool->catches_output) log_output(worker_of(self), "stderr", text, strlen(text));
    free(text);
}

static void log_slow(void *data, const char *message) {
    fpm_pool *pool = worker_of(data)->pool;
    if (pool->slow_descriptor < 0) return log_message(data, 0, message);
    fpm_log_slow(pool, gateway_variable(data, "SCRIPT_FILENAME"), message);
}

static void each_status(void *data, zl_pair_visitor visit, void *sink) {
    fpm_each_fact(worker_of(data)->pool, visit, sink);
}

static const zl_host host = {EXCHANGE_CALLBACKS, .log = log_message, .log_slow = log_slow, .each_status = each_status};

static bool has_allowed_extension(const char *script, const char *extensions) {
    if (!extensions) return true;
    size_t script_length = strlen(script);
    for (size_t length; *(extensions += strspn(extensions, " \t")); extensions += length) {
        length = strcspn(extensions, " \t");
        if (length < script_length && memcmp(script + script_length - length, extensions, length) == 0) return true;
    }
    return false;
}

// Gives its peak memory.
static size_t run_script(exchange *self, const fpm_pool *pool) {
    const char *script = exchange_find_script(self, missing);
    if (!script) return 0;
    if (has_allowed_extension(script, pool->extensions)) return exchange_run(self, script, missing);
    exchange_log(self, arena_format(&self->gateway.arena,
                                    "Access to the script '%.*s' has been denied (see security.limit_extensions)",
                                    (int)strcspn(script, "\r\n"), script));
    gateway_refuse(&self->gateway, 403, "Access denied.");
    return 0;
}

static void set_request_time(exchange *self, int64_t time) {
    thread_state *state = self->own;
    pthread_mutex_lock(&self->lock);
    state->request_time = time;
    state->terminate_time = 0;
    state->is_slow = false;
    pthread_mutex_unlock(&self->lock);
}

static void record_end(thread_state *state, size_t memory) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    int64_t cpu_time = used.tv_sec * FPM_MICROSECONDS + used.tv_nsec / 1000;
    fpm_slot *slot = state->slot;
    slot->duration = fpm_now() - slot->request_time;
    int64_t spent = cpu_time - state->cpu_time;
    slot->cpu = spent < slot->duration ? 100.0 * (double)spent / (double)slot->duration : 100;
    slot->memory = memory;
    slot->is_busy = false;
    state->cpu_time = cpu_time;
}

static void respond(exchange *self) {
    worker *owner = worker_of(self);
    fpm_pool *pool = owner->pool;
    thread_state *state = self->own;
    fpm_record_start(pool, state->slot, &self->gateway);
    fpm_raise_to(&pool->scoreboard->most_active, ++owner->active_count);
    // Before the last request, so that the successor is ready and none slips in after the response.
    if (pool->max_requests && state->slot->requests >= (uint64_t)pool->max_requests) retire(owner);
    set_request_time(self, state->slot->request_time);
    size_t memory = fpm_answer_status(pool, &self->gateway) ? 0 : run_script(self, pool);
    set_request_time(self, 0);
    owner->active_count--;
    record_end(state, memory);
    fpm_raise_to(&pool->scoreboard->memory_peak, memory);
    fpm_log_access(pool, &self->gateway, state->slot);
}

static void respond_with_status(exchange *self) {
    if (!fpm_answer_status(worker_of(self)->pool, &self->gateway)) gateway_refuse(&self->gateway, 404, missing);
}

static void report_request(worker *self, const fpm_slot *slot, int64_t age, const char *what, const char *action) {
    fpm_report(&self->master->log, FPM_WARNING, self->pool,
               "child %d, script '%s' (request: \"%s %s%s%s\") %s (%.6f sec), %s", getpid(), slot->script, slot->method,
               slot->uri, *slot->query ? "?" : "", slot->query, what, (double)age / FPM_MICROSECONDS, action);
}

// Under the exchange's lock. True if its thread has not come back from being terminated.
static bool check_request(worker *self, exchange *running, int64_t now) {
    const fpm_pool *pool = self->pool;
    thread_state *state = running->own;
    int64_t age = now - state->request_time;
    if (!state->request_time) return false;
    if (pool->slow_timeout && !state->is_slow && age >= (int64_t)pool->slow_timeout * FPM_MICROSECONDS) {
        state->is_slow = true;
        pool->scoreboard->slow_requests++;
        report_request(self, state->slot, age, "executing too slow", "logging");
    }
    bool is_watched = pool->terminate_timeout && (running->has_socket || pool->tracks_finished);
    if (!state->terminate_time && is_watched && age >= (int64_t)pool->terminate_timeout * FPM_MICROSECONDS) {
        state->terminate_time = now;
        report_request(self, state->slot, age, "execution timed out", "terminating");
        // In this order, so that the script neither answers nor goes on once its client has seen the end.
        if (running->has_socket) running->connection.is_broken = true;
        zl_engine_terminate(self->master->engine, running);
        if (running->has_socket) shutdown(running->connection.socket, SHUT_RDWR);
    }
    if (!state->terminate_time) return false;
    // Again at each tick, for shutdown functions that run on. No signal ends a blocked call: the script would go
    // on as if its lock or its query had failed.
    zl_engine_terminate(self->master->engine, running);
    return now - state->terminate_time > GRACE;
}

// Gives the number of threads that are stuck: only the end of the process can stop those.
static int check_requests(worker *self) {
    int64_t now = fpm_now();
    int stuck = 0;
    pthread_mutex_lock(&self->requests.lock);
    for (exchange *running = self->requests.exchanges; running; running = running->next) {
        pthread_mutex_lock(&running->lock);
        stuck += check_request(self, running, now);
        pthread_mutex_unlock(&running->lock);
    }
    pthread_mutex_unlock(&self->requests.lock);
    return stuck;
}

// False if there was nothing to read.
static bool relay_output(worker *self, caught_stream *stream) {
    ssize_t added = read(stream->descriptor, stream->bytes + stream->length, sizeof stream->bytes - stream->length);
    if (added > 0) stream->length += (size_t)added;
    char *start = stream->bytes, *end = start + stream->length;
    for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start))); start = newline + 1)
        log_output(self, stream->name, start, (size_t)(newline - start));
    // What is left waits for its line's end only while more is coming.
    if (start < end && (start == stream->bytes || stream->length < sizeof stream->bytes)) {
        log_output(self, stream->name, start, (size_t)(end - start));
        start = end;
    }
    stream->length = (size_t)(end - start);
    memmove(stream->bytes, start, stream->length);
    return added > 0;
}

static bool redirect_streams(worker *self) {
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (dup2(nothing, STDIN_FILENO) < 0) return false;
    for (int i = 0; i < 2; i++) {
        int ends[2] = {-1, nothing};
        if (self->pool->catches_output && (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0))
            return false;
        self->caught[i] = (caught_stream){i == 0 ? "stdout" : "stderr", ends[0]};
        if (dup2(ends[1], STDOUT_FILENO + i) < 0) return false;
        if (ends[1] != nothing) close(ends[1]);
    }
    return close(nothing) == 0;
}

static bool set_environment(const fpm_pool *pool, const struct passwd *account) {
    if (pool->clears_environment) clearenv();
    if (account && (setenv("USER", account->pw_name, 1) != 0 || setenv("HOME", account->pw_dir, 1) != 0)) return false;
    for (uint32_t i = 0; i < pool->environment.count; i++) {
        if (setenv(pool->environment.items[i].name, pool->environment.items[i].value, 1) != 0) return false;
    }
    return true;
}

// NULL, or the step that failed.
static const char *enter_pool(worker *self) {
    const fpm_pool *pool = self->pool;
    pid_t parent = getppid();
    bool changes_user = geteuid() == 0 && pool->user;
    const struct passwd *account = getpwuid(changes_user ? pool->uid : geteuid());
    if (!redirect_streams(self)) return "redirect its output";
    fpm_limit_process(self->master, pool->file_limit, pool->core_limit, pool->priority);
    if (!set_environment(pool, account)) return "set its environment";
    if (changes_user && (account ? initgroups(account->pw_name, pool->gid) : setgroups(0, NULL)) != 0)
        return "set its groups";
    if (pool->chroot && (chroot(pool->chroot) != 0 || chdir("/") != 0)) return "enter its chroot";
    if (pool->chdir && chdir(pool->chdir) != 0) return "enter its folder";
    if (!zl_engine_add_settings(self->master->engine, pool->settings.items, pool->settings.count))
        return "apply its settings";
    if (changes_user && (setgid(pool->gid) != 0 || setuid(pool->uid) != 0)) return "change its user";
    if (pool->dumpable) prctl(PR_SET_DUMPABLE, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM); // A change of user clears it.
    return getppid() == parent ? NULL : "find its master";
}

static bool start_servers(worker *self) {
    const fpm_pool *pool = self->pool;
    server_options common = {
        .engine = self->master->engine,
        .host = &host,
        .allowed_clients = pool->allowed_clients,
        .first_threads = 1,
        .most_threads = 1,
        .idle_milliseconds = -1,
        .data = self,
    };
    server_options status = common, requests = common;
    status.listener = pool->sockets[1].listener;
    status.handover = pool->sockets[1].handover;
    status.respond = respond_with_status;
    requests.listener = pool->sockets[0].listener;
    requests.handover = pool->sockets[0].handover;
    requests.respond = respond;
    requests.begin_thread = begin_thread;
    requests.end_thread = end_thread;
    requests.most_threads = pool->max_children;
    if (pool->manager == FPM_STATIC) {
        requests.first_threads = pool->max_children;
    } else {
        bool is_dynamic = pool->manager == FPM_DYNAMIC;
        requests.first_threads = is_dynamic ? pool->start_servers : 1;
        requests.least_idle = is_dynamic ? pool->min_spare : 1;
        requests.most_idle = is_dynamic ? pool->max_spare : 1;
        requests.idle_milliseconds = 1000 * (is_dynamic ? 1 : pool->idle_timeout);
        requests.saturated = note_saturation;
        requests.deserted = is_dynamic ? NULL : retire;
    }
    return (!pool->sockets[1].address || server_start(&self->status, &status)) &&
           server_start(&self->requests, &requests);
}

// Until every request has ended, or can no longer be waited for.
static void supervise(worker *self, int signals) {
    const fpm_pool *pool = self->pool;
    struct pollfd events[] = {
        {self->caught[0].descriptor, POLLIN},
        {self->caught[1].descriptor, POLLIN},
        {self->control, POLLIN},
        {signals, POLLIN},
        {self->requests.stop_event, POLLIN},
    };
    int64_t patience = (int64_t)self->master->control_timeout * FPM_MICROSECONDS, deadline = INT64_MAX;
    bool is_retired = false;
    for (int stuck = 0; server_thread_count(&self->requests) > stuck && fpm_now() < deadline;) {
        int ticks = pool->slow_timeout || pool->terminate_timeout ? TICK_MILLISECONDS : -1;
        poll(events, ZL_COUNT_OF(events), is_retired ? TICK_MILLISECONDS / 10 : ticks);
        for (int i = 0; i < 2; i++) {
            if (events[i].revents) relay_output(self, &self->caught[i]);
        }
        stuck = check_requests(self);
        if (is_retired || !(stuck || events[2].revents || events[3].revents || events[4].revents)) continue;
        // A worker that retires by itself is in no one's way.
        if (patience && !stuck && !events[4].revents) deadline = fpm_now() + patience;
        retire(self);
        is_retired = true;
        events[2].fd = events[3].fd = events[4].fd = -1;
    }
}

void fpm_run_worker(fpm *master, fpm_pool *pool, int control) {
    worker self = {master, pool, control};
    fpm_set_title(master, "zlife-fpm: pool %s", pool->name);
    sigset_t quit;
    sigemptyset(&quit);
    sigaddset(&quit, SIGQUIT);
    pthread_sigmask(SIG_SETMASK, &quit, NULL);
    const char *failure = enter_pool(&self);
    if (!failure && !start_servers(&self)) failure = "start its threads";
    if (failure) {
        fpm_report(&master->log, FPM_ERROR, pool, "the worker failed to %s: %m", failure);
        _exit(1);
    }
    supervise(&self, signalfd(-1, &quit, SFD_CLOEXEC));
    if (server_thread_count(&self.requests) == 0) zl_engine_shutdown(master->engine);
    for (int i = 0; i < 2 && pool->catches_output; i++) {
        for (int reads = 0; reads < 16 && relay_output(&self, &self.caught[i]); reads++) {
        }
    }
    _exit(0);
}
