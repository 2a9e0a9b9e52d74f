// Module start-up and shutdown, the pool of contexts, and the succession of generations.
#include "request/engine.h"
#include "code/library.h"

#include "code/unit_cache.h"
#include "request/checkpoint.h"
#include "request/ini.h"
#include "request/inspect.h"
#include "request/path.h"
#include "request/path_cache.h"
#include "vm/builtin.h"

#include <malloc.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { DEAD_BYTES_ALLOWED = 2 << 20, IDLE_CONTEXT_LIFE = 2000000 };

static const struct {
    const char *name;
    const char *missing_extensions;
    const char *missing_functions;
    bool shares_process;
} sapis[] = {
#define APCU_FUNCTIONS                                                                                                 \
    "apcu_enabled apcu_store apcu_add apcu_fetch apcu_exists apcu_delete apcu_inc apcu_dec apcu_cas apcu_entry "       \
    "apcu_clear_cache apcu_key_info apcu_cache_info apcu_sma_info"
#define APACHE_FUNCTIONS                                                                                               \
    "apache_get_modules apache_get_version apache_getenv apache_lookup_uri apache_note apache_setenv virtual "
#define HEADER_FUNCTIONS "apache_request_headers apache_response_headers getallheaders "
#define CLI_FUNCTIONS "cli_get_process_title cli_set_process_title "
#define FPM_FUNCTIONS "fastcgi_finish_request fpm_get_status "
#define PROCESS_FUNCTIONS CLI_FUNCTIONS "dl chroot "
    [ZL_SAPI_CLI] = {"cli", "apache2handler", APACHE_FUNCTIONS HEADER_FUNCTIONS FPM_FUNCTIONS},
    [ZL_SAPI_CLI_SERVER] = {"cli-server", "apache2handler", APACHE_FUNCTIONS FPM_FUNCTIONS},
    [ZL_SAPI_CGI] = {"cgi-fcgi", "apache2handler", APACHE_FUNCTIONS CLI_FUNCTIONS FPM_FUNCTIONS},
    [ZL_SAPI_APACHE] = {"apache2handler", "pcntl readline", PROCESS_FUNCTIONS "fpm_get_status", true},
    [ZL_SAPI_FASTCGI] = {"cgi-fcgi", "apache2handler pcntl readline", APACHE_FUNCTIONS PROCESS_FUNCTIONS FPM_FUNCTIONS,
                         true},
    [ZL_SAPI_FPM] = {"fpm-fcgi", "apache2handler pcntl readline",
                     APACHE_FUNCTIONS PROCESS_FUNCTIONS "apache_response_headers", true},
    [ZL_SAPI_EMBED] = {"embed", "apache2handler pcntl readline", APACHE_FUNCTIONS PROCESS_FUNCTIONS FPM_FUNCTIONS,
                       true},
};

zl_sapi zl_current_sapi(zl_context *cx) {
    return cx->engine->options.sapi;
}

const char *zl_sapi_name(zl_context *cx) {
    return sapis[zl_current_sapi(cx)].name;
}

bool zl_shares_process(zl_context *cx) {
    return sapis[zl_current_sapi(cx)].shares_process;
}

int64_t zl_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t zl_monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

const char *zl_engine_keep(zl_engine *engine, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(zl_arena_alloc(&engine->arena, size), text, size);
}

// The command line's cache is off unless asked for. Installers that run there make a site depend on APCu
// when they see its functions, so those are then absent too.
static bool hides_apcu(const zl_engine *engine) {
    for (uint32_t i = 0; i < engine->configured.count; i++) {
        const zl_configured *entry = &engine->configured.items[i];
        bool loads = strcasecmp(entry->name, "extension") == 0 && strstr(entry->value, "apcu");
        if (loads || strncmp(entry->name, "apc.", strlen("apc.")) == 0) return false;
    }
    return engine->options.sapi == ZL_SAPI_CLI;
}

static bool sapi_lacks_extension(const zl_engine *engine, const char *name) {
    if (strcmp(name, "apcu") == 0) return hides_apcu(engine);
    return zl_word_list_has(sapis[engine->options.sapi].missing_extensions, name);
}

bool zl_extension_is_loaded(const zl_engine *engine, const char *name) {
    for (const char *const *extension = engine->catalog.extensions; *extension; extension++) {
        if (strcasecmp(*extension, name) == 0) return !sapi_lacks_extension(engine, *extension);
    }
    return false;
}

// A function that this host cannot offer does not exist, just as if it had been disabled.
static void list_disabled_functions(zl_context *cx) {
    zl_engine *engine = cx->engine;
    zl_sapi sapi = engine->options.sapi;
    zl_buffer list = {0};
    zl_buffer_add_text(cx, &list, sapis[sapi].missing_functions);
    const zl_native_list *functions = &zl_native_symbols[ZL_SYMBOL_FUNCTION];
    for (uint32_t i = 0; sapis[sapi].shares_process && i < functions->count; i++) {
        const zl_native_function *function = functions->entries[i].item;
        if (zl_word_list_has("pcntl readline", function->extension)) zl_buffer_format(cx, &list, " %s", function->name);
    }
    if (hides_apcu(engine)) zl_buffer_add_text(cx, &list, " " APCU_FUNCTIONS);
    zl_buffer_format(cx, &list, " %s", zl_ini_text(cx, ZL_INI(disable_functions)));
    zl_string *text = zl_buffer_finish(cx, &list);
    engine->catalog.disabled_functions = zl_engine_keep(engine, text->bytes);
    zl_string_release(cx, text);
}

static void refuse_disabling_exit(zl_context *cx) {
    static const char *const names[] = {"exit", "die"};
    for (size_t i = 0; i < ZL_COUNT_OF(names); i++) {
        if (zl_word_list_has(zl_ini_text(cx, ZL_INI(disable_functions)), names[i]))
            zl_raise(cx, ZL_E_WARNING, "Cannot disable function %s()", names[i]);
    }
}

static void run_startup_hooks(zl_engine *engine, zl_context *cx) {
    while (engine->started_count < engine->hooks[ZL_HOOK_MODULE_STARTUP].count)
        engine->hooks[ZL_HOOK_MODULE_STARTUP].items[engine->started_count++].run(cx);
}

static void run_final_hooks(zl_engine *engine, zl_hook_point point, zl_context *cx) {
    for (uint32_t i = engine->hooks[point].count; i-- > 0;)
        engine->hooks[point].items[i].run(cx);
}

static void read_configuration(zl_context *cx) {
    zl_engine *engine = cx->engine;
    zl_configuration_read(cx);
    const char *problem = engine->options.serves_many ? zl_load_libraries() : NULL;
    if (problem) zl_raise(cx, ZL_E_CORE_WARNING, "Unable to load an extension: %s", problem);
}

static void apply_configuration(zl_context *cx) {
    zl_engine *engine = cx->engine;
    engine->directory = zl_engine_keep(engine, zl_current_directory(cx)->bytes);
    zl_configuration_apply(cx);
    for (uint32_t i = 0; i < engine->startup_problems.count; i++)
        zl_raise(cx, ZL_E_CORE_WARNING, "%s", engine->startup_problems.items[i]);
    engine->startup_problems.count = 0;
    list_disabled_functions(cx);
    refuse_disabling_exit(cx);
    zl_turns_configure(cx);
    run_startup_hooks(engine, cx);
}

static void destroy_generation(zl_generation *generation) {
    if (!generation) return;
    zl_unit_cache_destroy(generation->units);
    zl_generation_destroy(generation);
}

static void add_observer(zl_engine *engine, const zl_observer *observer) {
    for (uint32_t i = 0; i < engine->catalog.observers.count; i++) {
        if (engine->catalog.observers.items[i] == observer) return;
    }
    *ZL_PUSH(&engine->arena, engine->catalog.observers) = observer;
}

static bool configure(zl_engine *engine) {
    zl_catalog *catalog = &engine->catalog;
    uint32_t count = catalog->modules.count + catalog->observers.count;
    zl_modules_load(engine);
    const char *samples_calls = zl_engine_configured(engine, "zlife.profile_calls");
    if (samples_calls && strtol(samples_calls, NULL, 10)) add_observer(engine, &zl_profile_observer);
    if (sapis[engine->options.sapi].shares_process || zl_engine_configured(engine, "zlife.profile"))
        add_observer(engine, &zl_wait_observer);
    if (catalog->modules.count + catalog->observers.count > count) { // What it has compiled knows nothing of them.
        destroy_generation(engine->generation);
        engine->generation = NULL;
    }
    return zl_run_startup_request(engine, apply_configuration, NULL);
}

bool zl_engine_add_settings(zl_engine *engine, const zl_request_setting *settings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const zl_request_setting *given = &settings[i];
        // What php.ini disables stays disabled.
        const char *before =
            strcmp(given->name, "disable_functions") ? NULL : zl_engine_configured(engine, given->name);
        char *value = zl_arena_alloc(&engine->arena, (before ? strlen(before) + 1 : 0) + strlen(given->value) + 1);
        stpcpy(before && *before ? stpcpy(stpcpy(value, before), ",") : value, given->value);
        zl_configured entry = {.name = zl_engine_keep(engine, given->name), .value = value, .locked = given->admin};
        *ZL_PUSH(&engine->arena, engine->configured) = entry;
    }
    return configure(engine);
}

zl_engine *zl_engine_startup(const zl_engine_options *options) {
    static pthread_once_t strings_once = PTHREAD_ONCE_INIT;
    pthread_once(&strings_once, zl_strings_startup);

    zl_engine *engine = calloc(1, sizeof *engine);
    if (!engine) return NULL;
    engine->options = *options;
    engine->start_time = zl_now();
    pthread_mutex_init(&engine->lock, NULL);
    for (uint32_t i = 0; i < zl_native_hook_count; i++)
        *ZL_PUSH(&engine->arena, engine->hooks[zl_native_hooks[i].point]) = zl_native_hooks[i];
    zl_catalog_start(&engine->catalog);
    zl_ini_add_settings(engine, &zl_native_settings);
    run_startup_hooks(engine, NULL);
    if (zl_run_startup_request(engine, read_configuration, NULL) && configure(engine)) return engine;
    zl_engine_shutdown(engine);
    return NULL;
}

static bool is_idle(zl_engine *engine) {
    // A signal handler may have interrupted the lock's holder.
    if (pthread_mutex_timedlock(&engine->lock, &(struct timespec){.tv_sec = time(NULL) + 2}) != 0) return false;
    bool idle = engine->busy_count == 0;
    pthread_mutex_unlock(&engine->lock);
    return idle;
}

static void empty_worker(zl_engine *engine, zl_worker *worker) {
    run_final_hooks(engine, ZL_HOOK_CONTEXT_DESTROY, worker->cx);
    zl_checkpoints_free(engine, worker);
    zl_context_destroy(worker->cx);
    free(worker->pending);
    worker->cx = NULL;
    worker->pending = NULL;
}

bool zl_engine_shutdown(zl_engine *engine) {
    if (!is_idle(engine)) return false;
    zl_watchdog_stop(engine);
    zl_status_leave(engine);
    zl_path_watcher_destroy(engine->path_watcher);
    for (zl_worker *worker = engine->workers, *next; worker; worker = next) {
        next = worker->next;
        if (worker->cx) empty_worker(engine, worker);
        pthread_mutex_destroy(&worker->timer.lock);
        free(worker);
    }
    destroy_generation(engine->generation);
    run_final_hooks(engine, ZL_HOOK_MODULE_SHUTDOWN, NULL);
    pthread_mutex_destroy(&engine->lock);
    zl_arena_free(&engine->arena);
    free(engine);
    return true;
}

static zl_generation *create_generation(zl_engine *engine) {
    zl_generation *generation = zl_generation_create(++engine->generation_count, &engine->catalog);
    if (!generation) return NULL;
    generation->units = zl_unit_cache_create(engine->options.serves_many);
    if (generation->units) return generation;
    zl_generation_destroy(generation);
    return NULL;
}

static bool is_worn_out(const zl_generation *generation) {
    size_t dead = atomic_load_explicit(&generation->dead_bytes, memory_order_relaxed);
    return dead > DEAD_BYTES_ALLOWED && 2 * dead > atomic_load_explicit(&generation->used, memory_order_relaxed);
}

// Under the lock. Gives the generation if no request holds it, for the caller to destroy once it has unlocked.
static zl_generation *retire_generation(zl_engine *engine) {
    zl_generation *generation = engine->generation;
    engine->generation = NULL;
    return generation && generation->pins == 0 ? generation : NULL;
}

static zl_worker *create_worker(zl_engine *engine) {
    zl_worker *worker = calloc(1, sizeof *worker);
    if (!worker) return NULL;
    pthread_mutex_init(&worker->timer.lock, NULL);
    worker->next = engine->workers;
    engine->workers = worker;
    return worker;
}

static zl_worker *pop(zl_worker **list) {
    zl_worker *worker = *list;
    *list = worker->next_idle;
    return worker;
}

static void push(zl_worker **list, zl_worker *worker) {
    worker->next_idle = *list;
    *list = worker;
}

static zl_worker *find_worker(zl_engine *engine) {
    if (engine->idle) return pop(&engine->idle);
    if (!engine->emptied) engine->emptied = create_worker(engine);
    if (engine->emptied) engine->emptied->cx = zl_context_create(engine, engine->options.serves_many);
    if (!engine->emptied || !engine->emptied->cx) return NULL;
    engine->context_count++;
    return pop(&engine->emptied);
}

zl_worker *zl_engine_take_worker(zl_engine *engine) {
    zl_status_board *board = engine->options.board;
    zl_generation *unused = NULL;
    pthread_mutex_lock(&engine->lock);
    engine->busy_count++;
    zl_turn_await(engine);
    if (board && engine->reset_epoch != zl_status_epoch(board)) {
        engine->reset_epoch = zl_status_epoch(board);
        unused = retire_generation(engine);
    }
    if (!engine->generation) engine->generation = create_generation(engine);
    zl_generation *generation = engine->generation;
    zl_worker *worker = generation ? find_worker(engine) : NULL;
    if (worker) {
        zl_turn_begin(&worker->turn);
        generation->pins++;
        engine->request_count++;
        if (board && !worker->status) worker->status = zl_status_claim_slot(board);
        if (board) zl_status_publish(engine);
    } else {
        zl_turn_pass(engine);
        engine->busy_count--;
    }
    pthread_mutex_unlock(&engine->lock);

    destroy_generation(unused);
    if (worker) zl_context_begin(worker->cx, generation);
    return worker;
}

void zl_engine_return_worker(zl_engine *engine, zl_worker *worker) {
    zl_generation *generation = worker->cx->generation;
    zl_context_reset(worker->cx);

    pthread_mutex_lock(&engine->lock);
    worker->idle_since = zl_monotonic_time();
    push(&engine->idle, worker);
    zl_turn_end(engine, &worker->turn, worker->idle_since);
    engine->busy_count--;
    if (engine->options.board) zl_status_publish(engine);
    if (generation == engine->generation && is_worn_out(generation)) engine->generation = NULL;
    bool unused = --generation->pins == 0 && generation != engine->generation;
    pthread_mutex_unlock(&engine->lock);

    if (unused) destroy_generation(generation);
}

// As many stay as there are turns, so that a server under its usual load never makes one.
static zl_worker *take_stale_worker(zl_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    int64_t stale_time = zl_monotonic_time() - IDLE_CONTEXT_LIFE;
    zl_worker **link = &engine->idle;
    while (*link && (*link)->idle_since > stale_time)
        link = &(*link)->next_idle;
    while (*link && (*link)->next_idle)
        link = &(*link)->next_idle;
    bool is_spare = *link && engine->turns.processors && engine->context_count > zl_turns_least(&engine->turns);
    zl_worker *worker = is_spare ? pop(link) : NULL;
    pthread_mutex_unlock(&engine->lock);
    return worker;
}

void zl_engine_free_idle_contexts(zl_engine *engine) {
    bool has_freed = false;
    for (zl_worker *worker; (worker = take_stale_worker(engine)); has_freed = true) {
        empty_worker(engine, worker);
        pthread_mutex_lock(&engine->lock);
        push(&engine->emptied, worker);
        engine->context_count--;
        if (engine->options.board) zl_status_publish(engine);
        pthread_mutex_unlock(&engine->lock);
    }
    if (has_freed) malloc_trim(0);
}

void zl_engine_reset_code(zl_engine *engine) {
    if (engine->options.board) {
        zl_status_advance_epoch(engine->options.board);
        return;
    }
    pthread_mutex_lock(&engine->lock);
    zl_generation *unused = retire_generation(engine);
    pthread_mutex_unlock(&engine->lock);
    destroy_generation(unused);
}

void zl_engine_forked(zl_context *cx) {
    zl_jit_forked(cx->generation);
    // The watchdog is gone, and may have held either lock.
    cx->engine->watchdog.started = false;
    pthread_mutex_init(&cx->engine->lock, NULL);
    zl_timer *timer = &cx->request->worker->timer;
    pthread_mutex_init(&timer->lock, NULL);
    timer->cpu_limit = 0;
    timer->slow_after = 0;
}
