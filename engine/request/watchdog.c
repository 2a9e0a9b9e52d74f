// Time limits, the slow log and samples. One thread reads each request's clock and sets the flag that the VM tests.
#include "request/engine.h"

#include "request/ini.h"
#include "request/inspect.h"
#include "request/lifecycle.h"
#include "vm/builtin.h"

#include <signal.h>
#include <syslog.h>
#include <time.h>

enum { NANOSECONDS = 1000000000, TICK = NANOSECONDS / 10 };

//@ ini zlife.slow_log_timeout = "0" perdir
//@ ini zlife.slow_log = "" system

// A stale figure is good enough for the status page.
__attribute__((no_sanitize("thread"))) ZL_NOINLINE static size_t sample_memory(const zl_context *cx) {
    return *(const volatile size_t *)&cx->heap.used;
}

static void check_cpu_time(zl_worker *worker) {
    zl_timer *timer = &worker->timer;
    struct timespec time;
    if (timer->cpu_limit == 0 || clock_gettime(timer->clock, &time) != 0) return;
    int64_t used = time.tv_sec * NANOSECONDS + time.tv_nsec;
    if (timer->cpu_start < 0) timer->cpu_start = used;
    if (used - timer->cpu_start < timer->cpu_limit) return;
    timer->expired = true;
    worker->cx->interrupt |= ZL_INTERRUPT_TIMEOUT;
}

// Gives the nanoseconds until it needs another look.
static int64_t check_worker(zl_worker *worker, int64_t now) {
    zl_timer *timer = &worker->timer;
    int64_t tick = TICK;
    pthread_mutex_lock(&timer->lock);
    if (timer->running) {
        check_cpu_time(worker);
        zl_status_set_memory(worker->status, sample_memory(worker->cx));
        if (timer->slow_after != 0 && now >= timer->slow_after) {
            timer->slow_after = 0;
            worker->cx->interrupt |= ZL_INTERRUPT_SLOW_LOG;
        }
        if (timer->sample_period) {
            worker->cx->interrupt |= ZL_INTERRUPT_SAMPLE;
            tick = 1000 * (timer->sample_period - now % timer->sample_period);
        }
    }
    pthread_mutex_unlock(&timer->lock);
    return tick;
}

// False when the engine is shutting down.
static bool wait_for_tick(zl_engine *engine, int64_t tick) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + tick) / NANOSECONDS;
    deadline.tv_nsec = (deadline.tv_nsec + tick) % NANOSECONDS;
    pthread_mutex_lock(&engine->lock);
    if (!engine->watchdog.stopping && !engine->watchdog.is_hurried)
        pthread_cond_timedwait(&engine->watchdog.wake, &engine->lock, &deadline);
    engine->watchdog.is_hurried = false;
    bool stopping = engine->watchdog.stopping;
    pthread_mutex_unlock(&engine->lock);
    return !stopping;
}

static void *watch(void *data) {
    zl_engine *engine = data;
    int64_t tick;
    do {
        int64_t now = zl_now();
        tick = (int64_t)zl_min_size(TICK, (size_t)zl_turns_review(engine));
        zl_engine_free_idle_contexts(engine);
        for (zl_worker *worker = engine->workers; worker; worker = worker->next)
            tick = (int64_t)zl_min_size((size_t)tick, (size_t)check_worker(worker, now));
    } while (wait_for_tick(engine, tick));
    return NULL;
}

static void start_watchdog(zl_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    if (!engine->watchdog.started) {
        pthread_condattr_t attributes;
        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
        pthread_cond_init(&engine->watchdog.wake, &attributes);
        pthread_condattr_destroy(&attributes);
        // The thread must never take a signal that is meant for the host.
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        engine->watchdog.started = pthread_create(&engine->watchdog.thread, NULL, watch, engine) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    pthread_mutex_unlock(&engine->lock);
}

void zl_watchdog_hurry(zl_engine *engine) {
    engine->watchdog.is_hurried = true;
    pthread_cond_signal(&engine->watchdog.wake);
}

void zl_watchdog_stop(zl_engine *engine) {
    if (!engine->watchdog.started) return;
    pthread_mutex_lock(&engine->lock);
    engine->watchdog.stopping = true;
    pthread_cond_signal(&engine->watchdog.wake);
    pthread_mutex_unlock(&engine->lock);
    pthread_join(engine->watchdog.thread, NULL);
    pthread_cond_destroy(&engine->watchdog.wake);
}

// A negative `slow_after` leaves that deadline as it is.
static void arm(zl_context *cx, int64_t seconds, int64_t slow_after) {
    zl_worker *worker = cx->request->worker;
    zl_timer *timer = &worker->timer;
    pthread_mutex_lock(&timer->lock);
    pthread_getcpuclockid(pthread_self(), &timer->clock);
    timer->cpu_limit = seconds > 0 && seconds < INT64_MAX / NANOSECONDS ? seconds * NANOSECONDS : 0;
    timer->cpu_start = -1;
    timer->expired = false;
    timer->running = true;
    timer->host_data = cx->request->options.host_data;
    if (slow_after >= 0) timer->slow_after = slow_after;
    pthread_mutex_unlock(&timer->lock);
    bool needed = seconds > 0 || slow_after > 0 || worker->status || cx->engine->turns.processors;
    if (needed && !cx->engine->watchdog.started) start_watchdog(cx->engine);
}

static void start_sampling(zl_context *cx, int64_t period) {
    zl_engine *engine = cx->engine;
    zl_timer *timer = &cx->request->worker->timer;
    pthread_mutex_lock(&timer->lock);
    timer->sample_period = period;
    pthread_mutex_unlock(&timer->lock);
    start_watchdog(engine);
    pthread_mutex_lock(&engine->lock);
    zl_watchdog_hurry(engine);
    pthread_mutex_unlock(&engine->lock);
}

void zl_timer_start(zl_context *cx) {
    zl_string *setting = zl_ini_string(cx, ZL_INI(zlife_slow_log_timeout));
    double patience = !setting || zl_string_is(setting, "0") ? 0 : zl_to_float(cx, zl_string_value(setting));
    int64_t slow_after =
        patience > 0 && patience < 1e9 ? cx->request->options.start_time + (int64_t)(patience * 1e6) : 0;
    arm(cx, zl_ini_int(cx, ZL_INI(max_execution_time)), slow_after);
    int64_t period = zl_profile_start(cx);
    if (period) start_sampling(cx, period);
}

void zl_timer_set_limit(zl_context *cx, int64_t seconds) {
    arm(cx, seconds, -1);
}

void zl_timer_stop(zl_context *cx) {
    zl_timer *timer = &cx->request->worker->timer;
    pthread_mutex_lock(&timer->lock);
    timer->running = timer->terminated = false;
    timer->sample_period = timer->slow_after = 0;
    pthread_mutex_unlock(&timer->lock);
}

void zl_engine_terminate(zl_engine *engine, const void *host_data) {
    for (zl_worker *worker = engine->workers; worker; worker = worker->next) {
        zl_timer *timer = &worker->timer;
        pthread_mutex_lock(&timer->lock);
        if (timer->running && timer->host_data == host_data) {
            timer->terminated = true;
            worker->cx->interrupt |= ZL_INTERRUPT_TIMEOUT;
        }
        pthread_mutex_unlock(&timer->lock);
    }
}

static void time_out(zl_context *cx) {
    zl_timer *timer = &cx->request->worker->timer;
    pthread_mutex_lock(&timer->lock);
    bool expired = timer->expired, terminated = timer->terminated;
    pthread_mutex_unlock(&timer->lock);
    if (terminated) {
        cx->request->connection |= ZL_CONNECTION_TIMEOUT;
        zl_fatal(cx, "The server has terminated the request");
    }
    if (!expired) return;
    int64_t seconds = zl_ini_int(cx, ZL_INI(max_execution_time));
    zl_timer_set_limit(cx, seconds); // For the shutdown functions.
    cx->request->connection |= ZL_CONNECTION_TIMEOUT;
    zl_fatal(cx, "Maximum execution time of %" PRId64 " second%s exceeded", seconds, seconds == 1 ? "" : "s");
}

static void log_slow_request(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    zl_string *file = zl_current_file(cx);
    zl_array *trace = zl_backtrace(cx, cx->frame, ZL_BACKTRACE_IGNORE_ARGUMENTS, 0);
    zl_string *stack = zl_backtrace_to_string(cx, trace, true);
    const char *subject = options->uri ? options->uri : options->script;
    zl_string *message = zl_string_format(
        cx, "PHP Slow request:  %s %s has run for %" PRId64 " ms in %s on line %u\nStack trace:\n%s",
        options->method ? options->method : "script", subject ? subject : "-", (zl_now() - options->start_time) / 1000,
        file ? file->bytes : "Unknown", zl_current_line(cx), stack->bytes);
    const char *path = zl_ini_text(cx, ZL_INI(zlife_slow_log));
    if (options->host->log_slow) {
        options->host->log_slow(options->host_data, message->bytes);
    } else if (!*path || !zl_log_to_file(cx, path, message->bytes)) {
        zl_log(cx, LOG_WARNING, message->bytes);
    }
    zl_string_release(cx, message);
    zl_string_release(cx, stack);
    zl_array_release(cx, trace);
}

void zl_serve_clocks(zl_context *cx) {
    uint32_t clocks = ZL_INTERRUPT_TIMEOUT | ZL_INTERRUPT_SLOW_LOG | ZL_INTERRUPT_SAMPLE;
    if (cx->interrupt & clocks) zl_serve_interrupts(cx, atomic_fetch_and(&cx->interrupt, ~clocks) & clocks);
}

void zl_serve_interrupts(zl_context *cx, uint32_t interrupts) {
    if (interrupts & ZL_INTERRUPT_SAMPLE) zl_profile_sample(cx);
    if (interrupts & ZL_INTERRUPT_SLOW_LOG) log_slow_request(cx);
    if (interrupts & ZL_INTERRUPT_TIMEOUT) time_out(cx);
    if (interrupts & ZL_INTERRUPT_SIGNAL && cx->request->serve_signals) cx->request->serve_signals(cx);
}
