// The engine's own state, and the workers that it pools. For request/ and the functions that report on it.
#pragma once
#include "base/arena.h"
#include "code/catalog.h"
#include "code/generation.h"
#include "request/request.h"
#include "request/turns.h"

enum { ZL_HOOK_POINTS = ZL_HOOK_MODULE_SHUTDOWN + 1, ZL_PENDING_SIZE = 64 << 10 };

// The profiler's bit of a context's `interrupt`, which only request/ looks at.
enum { ZL_INTERRUPT_SAMPLE = 1 << 16 };

// What the watchdog knows of a request. All of it is under `lock`.
typedef struct zl_timer {
    pthread_mutex_t lock;
    clockid_t clock;       // The thread's CPU clock.
    int64_t cpu_limit;     // Nanoseconds; 0 for none.
    int64_t cpu_start;     // Negative until the watchdog first looks, which spares the request a system call.
    int64_t slow_after;    // Microseconds since 1970; 0 for never.
    int64_t sample_period; // The profiler's, in microseconds; 0 when it is off.
    const void *host_data;
    bool running;
    bool expired;
    bool terminated;
} zl_timer;

// A context, with what stays with it between requests.
typedef struct zl_worker {
    zl_context *cx; // NULL once it has been idle for long.
    struct zl_worker *next_idle;
    struct zl_worker *next;
    struct zl_status_slot *status; // May be NULL.
    char *pending;                 // ZL_PENDING_SIZE bytes, once a host has needed them.
    struct zl_checkpoint *checkpoints;
    uint32_t wasted_boots; // Since one of them was last used.
    int64_t idle_since;
    zl_turn turn;
    zl_timer timer;
} zl_worker;

typedef struct zl_configured {
    const char *name;
    const char *offset; // Of `name[offset] = value`, else NULL.
    const char *value;
    const char *section; // "PATH=..." or "HOST=..." when it holds only there, else NULL.
    bool locked;         // Scripts cannot change it.
} zl_configured;

struct zl_engine {
    zl_engine_options options;

    // Written during start-up, then only read.
    zl_arena arena;
    zl_catalog catalog;
    struct zl_ini_entry *settings; // By zl_native_ini.index.
    ZL_VECTOR(const zl_native_ini *) eager_settings;
    ZL_VECTOR(zl_configured) configured;
    uint32_t applied_count; // Of `configured`.
    uint32_t started_count; // Of the module_startup hooks.
    ZL_VECTOR(const char *) startup_problems;
    ZL_VECTOR(const char *) scanned_files;
    ZL_VECTOR(zl_native_hook) hooks[ZL_HOOK_POINTS];
    const char *ini_file;
    const char *ini_scan_path;
    const char *directory; // The process's working directory.

    void *startup_data;

    _Atomic int64_t last_unique_time; // uniqid()'s.

    struct {
        _Atomic size_t count;
        _Atomic size_t bytes;
    } checkpoints;

    pthread_mutex_t lock;      // For the rest.
    zl_generation *generation; // NULL between a retirement and the next request.
    uint64_t generation_count;
    uint64_t reset_epoch; // The board's, when `generation` began.
    uint64_t request_count;
    uint64_t context_count;
    uint64_t busy_count;
    int64_t start_time;
    zl_turns turns;
    zl_worker *idle; // The last to be used comes first.
    zl_worker *emptied;
    zl_worker *_Atomic workers; // Only grows.
    struct zl_status_summary *summary;
    struct zl_path_watcher *path_watcher; // May be NULL.

    struct {
        pthread_t thread;
        pthread_cond_t wake;
        _Atomic bool started;
        bool stopping;
        bool is_hurried; // Something has begun that cannot wait for its next tick.
    } watchdog;
};

// An idle worker whose context has begun, on the current generation. NULL when the system refuses memory.
zl_worker *zl_engine_take_worker(zl_engine *engine);
// Resets its context.
void zl_engine_return_worker(zl_engine *engine, zl_worker *worker);
// Frees the contexts that a burst of requests has left behind.
void zl_engine_free_idle_contexts(zl_engine *engine);
// Later requests, in every process that shares the board, start on a new generation.
void zl_engine_reset_code(zl_engine *engine);
// In the child of a fork(), where only the calling thread lives on.
void zl_engine_forked(zl_context *cx);
const char *zl_engine_keep(zl_engine *engine, const char *text);
bool zl_extension_is_loaded(const zl_engine *engine, const char *name);

// Reads php.ini, the scan folders and the host's overrides.
void zl_configuration_read(zl_context *cx);
// These two take up what has been configured since zl_configuration_apply() last ran. No request runs during the first.
void zl_modules_load(zl_engine *engine);
void zl_configuration_apply(zl_context *cx);
// Applies the [PATH=...] and [HOST=...] sections and the .user.ini files that hold for the request, as CGI does.
void zl_configuration_apply_local(zl_context *cx);

// Runs `run` as a request that has only settings, diagnostics and `startup_data`. False when the system refuses memory.
bool zl_run_startup_request(zl_engine *engine, void (*run)(zl_context *cx), void *data);

// Microseconds since 1970.
int64_t zl_now(void);
// Microseconds.
int64_t zl_monotonic_time(void);

void zl_timer_start(zl_context *cx);
// Counts from now. A limit of 0 is none.
void zl_timer_set_limit(zl_context *cx, int64_t seconds);
void zl_timer_stop(zl_context *cx);
// Under the engine's lock.
void zl_watchdog_hurry(zl_engine *engine);
void zl_watchdog_stop(zl_engine *engine);

uint64_t zl_status_epoch(zl_status_board *board);
void zl_status_advance_epoch(zl_status_board *board);
// NULL when the board is full.
struct zl_status_slot *zl_status_claim_slot(zl_status_board *board);
// Under the engine's lock.
void zl_status_publish(zl_engine *engine);
// Why the last checkpoint was refused.
void zl_status_set_refusal(zl_engine *engine, const char *text);
void zl_status_leave(zl_engine *engine);
// These take a NULL slot too.
void zl_status_begin(struct zl_status_slot *slot, const zl_request_options *options);
void zl_status_set_phase(struct zl_status_slot *slot, zl_phase phase);
void zl_status_set_memory(struct zl_status_slot *slot, size_t bytes);
void zl_status_end(struct zl_status_slot *slot);
