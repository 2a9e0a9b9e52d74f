// The JIT's state in a generation, its settings, and the thread that compiles in the background.
#include "jit/cache.h"

#include "vm/builtin.h"

#include <signal.h>

//@ ini zlife.jit = "1" system
//@ ini zlife.jit_threshold = "200" system
//@ ini zlife.jit_stress = "0" system
//@ ini zlife.jit_dump = "" system

static bool jit_suits_processor(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("sse4.1");
#else
    return false;
#endif
}

// Code is shared by the process, so no virtual host or pool has a say.
static jit_settings read_settings(zl_context *cx) {
    enum { MOST_RECORDED_RUNS = 48, LEAST_FOR_BACKGROUND = 100, STRESS_THRESHOLD = 2 };
    bool stresses = zl_ini_parse_bool(zl_ini_default(cx, ZL_INI(zlife_jit_stress)));
    int64_t threshold = zl_ini_parse_int(zl_ini_default(cx, ZL_INI(zlife_jit_threshold)));
    threshold = threshold < 1 ? 1 : threshold > INT32_MAX ? INT32_MAX : threshold;
    if (stresses && threshold > STRESS_THRESHOLD) threshold = STRESS_THRESHOLD;
    const char *dump = zl_ini_default(cx, ZL_INI(zlife_jit_dump))->bytes;
    return (jit_settings){
        .is_enabled = zl_ini_parse_bool(zl_ini_default(cx, ZL_INI(zlife_jit))) && jit_suits_processor(),
        .stresses = stresses,
        .in_background = threshold >= LEAST_FOR_BACKGROUND,
        .threshold = (uint32_t)threshold,
        .recorded_runs = (uint32_t)zl_min_size((size_t)threshold - 1, MOST_RECORDED_RUNS),
        .dumps = jit_dumps_named(dump),
    };
}

static void make_locks(zl_jit *jit) {
    pthread_mutex_init(&jit->compiling, NULL);
    pthread_mutex_init(&jit->waiting, NULL);
    pthread_cond_init(&jit->wake, NULL);
}

zl_jit *jit_of(zl_context *cx) {
    zl_generation *generation = cx->generation;
    zl_jit *jit = atomic_load_explicit(&generation->jit, memory_order_acquire);
    if (jit) return jit;
    zl_jit *made = zl_generation_alloc(cx, sizeof *made);
    made->generation = generation;
    made->settings = read_settings(cx);
    make_locks(made);
    if (!atomic_compare_exchange_strong(&generation->jit, &jit, made)) return jit;
    // Compiling is about to begin anyway, and the process's mappings should not change half-way through a short script.
    if (made->settings.is_enabled && !made->settings.in_background) jit_prepare(made);
    if (made->settings.is_enabled) generation->warm_heat = made->settings.threshold - made->settings.recorded_runs;
    return made;
}

static jit_entry *next_job(zl_jit *jit, bool waits) {
    pthread_mutex_lock(&jit->waiting);
    while (waits && !jit->first_queued && !jit->is_stopping)
        pthread_cond_wait(&jit->wake, &jit->waiting);
    jit_entry *entry = jit->is_stopping ? NULL : jit->first_queued;
    if (entry) jit->first_queued = entry->next_queued;
    pthread_mutex_unlock(&jit->waiting);
    return entry;
}

static void free_scratch_memory(zl_jit *jit) {
    pthread_mutex_lock(&jit->compiling);
    zl_arena_free(&jit->arena);
    pthread_mutex_unlock(&jit->compiling);
}

static void *work(void *jit) {
    pthread_setname_np(pthread_self(), "zlife-jit");
    for (jit_entry *entry; (entry = next_job(jit, true)); free_scratch_memory(jit)) {
        do {
            jit_compile(jit, entry);
        } while ((entry = next_job(jit, false)));
    }
    return NULL;
}

// Signals are for the host's threads.
static bool start_thread(zl_jit *jit) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&jit->thread, NULL, work, jit) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void jit_request(zl_jit *jit, jit_entry *entry) {
    if (!jit->settings.in_background) {
        jit_compile(jit, entry);
        return;
    }
    pthread_mutex_lock(&jit->waiting);
    entry->next_queued = NULL;
    *(jit->first_queued ? &jit->last_queued->next_queued : &jit->first_queued) = entry;
    jit->last_queued = entry;
    if (!jit->has_thread) jit->has_thread = start_thread(jit);
    pthread_mutex_unlock(&jit->waiting);
    pthread_cond_signal(&jit->wake);
}

// The parent goes on adding to the memory that both share, and its thread may have been in the middle of a job.
void zl_jit_forked(zl_generation *generation) {
    zl_jit *jit = generation->jit;
    if (!jit) return;
    make_locks(jit);
    jit->has_thread = false;
    jit->arena = (zl_arena){0};
    if (jit->writable) jit_map_cache(jit);
}

void zl_jit_destroy(zl_generation *generation) {
    zl_jit *jit = generation->jit;
    if (!jit) return;
    pthread_mutex_lock(&jit->waiting);
    jit->is_stopping = true;
    pthread_mutex_unlock(&jit->waiting);
    pthread_cond_signal(&jit->wake);
    if (jit->has_thread) pthread_join(jit->thread, NULL);
    jit_unmap_cache(jit);
    zl_arena_free(&jit->arena);
}
