// Admitting requests to the processors; see docs/architecture.md.
#include "request/engine.h"

#include "request/ini.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

//@ ini zlife.take_turns = "1" system

enum {
    SHORT_TURN = 6000,
    LONGEST_TURN = 100000, // A request that takes longer goes on, but no longer keeps another out.
    LONGEST_WAIT = 250000,
    WATCH_TIME = 100000, // The watchdog stays alert for this long after the last wait.
    LOOK_INTERVAL = 1000,
    HURRIED_INTERVAL = 200,
    LOOKS_TO_SHRINK = 50,
};

typedef struct zl_waiter {
    struct zl_waiter *next;
    int64_t since;
    sem_t admitted;
} zl_waiter;

void zl_turns_configure(zl_context *cx) {
    zl_engine *engine = cx->engine;
    cpu_set_t usable;
    bool takes_turns = engine->options.serves_many && zl_shares_process(cx) &&
                       zl_ini_bool(cx, ZL_INI(zlife_take_turns)) && sched_getaffinity(0, sizeof usable, &usable) == 0;
    engine->turns.processors = takes_turns ? (uint32_t)CPU_COUNT(&usable) : 0;
    engine->turns.allowed = takes_turns ? zl_turns_least(&engine->turns) : UINT32_MAX;
    // Each arena keeps the most that libraries ever took from it, and malloc would make eight for each processor.
    if (takes_turns) mallopt(M_ARENA_MAX, (int)zl_turns_least(&engine->turns));
}

// The spare ones keep the processors busy while turns change hands, which short ones do all the time.
uint32_t zl_turns_least(const zl_turns *turns) {
    bool are_short = turns->usual_length && turns->usual_length < SHORT_TURN;
    return turns->processors + 1 + (are_short ? turns->processors : 0);
}

static void admit_first(zl_turns *turns) {
    zl_waiter *waiter = turns->first;
    turns->first = waiter->next;
    turns->taken++;
    sem_post(&waiter->admitted);
}

static void admit_allowed(zl_turns *turns) {
    while (turns->first && turns->taken < turns->allowed)
        admit_first(turns);
}

void zl_turn_await(zl_engine *engine) {
    zl_turns *turns = &engine->turns;
    // Only the watchdog would notice that those ahead are waiting for this one.
    if (turns->taken < turns->allowed || !engine->watchdog.started) {
        turns->taken++;
        return;
    }
    zl_waiter self = {.since = zl_monotonic_time()};
    sem_init(&self.admitted, 0, 0);
    *(turns->first ? &turns->last->next : &turns->first) = &self;
    turns->last = &self;
    if (!turns->last_waited) zl_watchdog_hurry(engine);
    turns->last_waited = self.since;

    pthread_mutex_unlock(&engine->lock);
    while (sem_wait(&self.admitted) != 0 && errno == EINTR) {
    }
    pthread_mutex_lock(&engine->lock);
    sem_destroy(&self.admitted);
}

void zl_turn_begin(zl_turn *turn) {
    turn->start = zl_monotonic_time();
    atomic_store_explicit(&turn->thread, gettid(), memory_order_relaxed);
}

void zl_turn_pass(zl_engine *engine) {
    engine->turns.taken--;
    admit_allowed(&engine->turns);
}

void zl_turn_end(zl_engine *engine, zl_turn *turn, int64_t now) {
    enum { SMOOTHING = 16 };
    if (!atomic_exchange_explicit(&turn->thread, 0, memory_order_relaxed)) return;
    engine->turns.usual_length += (now - turn->start - engine->turns.usual_length) / SMOOTHING;
    zl_turn_pass(engine);
}

// A thread's processor time cannot tell whether it sleeps or has been preempted, so the kernel is asked.
static bool is_blocked(pid_t thread) {
    char text[64];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return true;
    ssize_t length = read(descriptor, text, sizeof text);
    close(descriptor);
    const char *name_end = length > 2 ? memrchr(text, ')', (size_t)length - 2) : NULL;
    return !name_end || name_end[2] != 'R';
}

static uint32_t count_blocked(zl_engine *engine) {
    uint32_t count = 0;
    for (zl_worker *worker = engine->workers; worker; worker = worker->next) {
        pid_t thread = worker->turn.thread;
        count += thread && is_blocked(thread) && thread == worker->turn.thread;
    }
    return count;
}

// It grows fast and shrinks slowly, so that few looks find a processor without work. One such look proves little,
// since threads also sleep for a moment on each other's locks.
static void adjust(zl_turns *turns, uint32_t blocked) {
    enum { MOST_DOUBLINGS = 16 };
    uint32_t least = zl_turns_least(turns);
    bool has_room = turns->first && turns->taken < blocked + turns->processors;
    turns->idle_looks = has_room ? turns->idle_looks + 1 : 0;
    if (turns->idle_looks > 1) {
        size_t growth = (size_t)1 << zl_min_size(turns->idle_looks - 2, MOST_DOUBLINGS);
        turns->allowed = turns->taken + (uint32_t)zl_min_size(growth, turns->taken);
        turns->busy_looks = 0;
    } else if (++turns->busy_looks % LOOKS_TO_SHRINK == 0 && turns->allowed > least) {
        turns->allowed -= 1 + (turns->allowed - least) / 8;
    }
    if (turns->allowed < least) turns->allowed = least;
}

static void end_long_turns(zl_engine *engine, int64_t now) {
    for (zl_worker *worker = engine->workers; worker; worker = worker->next) {
        if (now - worker->turn.start > LONGEST_TURN) zl_turn_end(engine, &worker->turn, now);
    }
}

int64_t zl_turns_review(zl_engine *engine) {
    zl_turns *turns = &engine->turns;
    pthread_mutex_lock(&engine->lock);
    bool has_waiters = turns->first;
    pthread_mutex_unlock(&engine->lock);
    uint32_t blocked = has_waiters ? count_blocked(engine) : 0;

    int64_t now = zl_monotonic_time(), interval = -1;
    pthread_mutex_lock(&engine->lock);
    if (turns->processors) {
        adjust(turns, blocked);
        end_long_turns(engine, now);
        admit_allowed(turns);
        while (turns->first && now - turns->first->since > LONGEST_WAIT)
            admit_first(turns);
        if (!turns->first && now - turns->last_waited > WATCH_TIME) turns->last_waited = 0;
    }
    // A look costs a few microseconds for each turn.
    if (turns->last_waited)
        interval =
            turns->idle_looks ? HURRIED_INTERVAL : LOOK_INTERVAL * (int64_t)(turns->taken / turns->processors + 1);
    pthread_mutex_unlock(&engine->lock);
    return interval < 0 ? -1 : 1000 * interval;
}
