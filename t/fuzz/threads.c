// Runs a script on several threads at once, while it is edited and the cache is reset. Meant for ThreadSanitizer.
// Usage: threads SCRIPT SECONDS SEED
#include "zlife.h"

#include <pthread.h>
#include <sanitizer/tsan_interface.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREAD_COUNT = 4 };

typedef struct race {
    zl_engine *engine;
    const char *path;
    // Both are used without ordering, which would hide the engine's races.
    atomic_bool is_over;
    atomic_long requests;
} race;

// What is ordered in ways that the sanitizer cannot see, or needs no order.
const char *__tsan_default_suppressions(void) {
    return
        // Machine code leads to these, and is installed after they are complete.
        "race_top:jit_new_frame\n"
        "race_top:^generate$\n"
        "race:zl_builtin_function\n"
        "race:zl_builtin_class\n"
        // Where the operand is an inline cache, it is read but not used.
        "race_top:zl_jump_distance\n"
        // glibc has locks of its own.
        "race:tzset_internal\n"
        "race:__freelocale\n"
        "race:_nl_unload_locale\n";
}

static bool drop_output(void *data, const char *bytes, size_t length) {
    return true;
}

static void drop_log(void *data, int priority, const char *message) {
}

static const zl_host host = {.write = drop_output, .log = drop_log};

static void run_request(const race *self, const zl_script *script) {
    zl_context *cx = zl_request_start(self->engine, &(zl_request_options){.host = &host, .script = self->path});
    if (!cx) abort();
    zl_request_run(cx, script);
    zl_request_shutdown(cx);
}

static void *serve(void *data) {
    race *self = data;
    do {
        run_request(self, &(zl_script){ZL_RUN_FILE, self->path});
        atomic_fetch_add_explicit(&self->requests, 1, memory_order_relaxed);
    } while (!atomic_load_explicit(&self->is_over, memory_order_relaxed));
    return NULL;
}

static void edit(const race *self) {
    FILE *file = fopen(self->path, "a");
    if (!file || fputc('\n', file) == EOF || fclose(file) != 0) abort();
}

static void reset_cache(const race *self) {
    static const char code[] = "opcache_get_status(); opcache_reset();";
    run_request(self, &(zl_script){ZL_RUN_CODE, "reset", code, sizeof code - 1});
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    char settings[128];
    snprintf(settings, sizeof settings, "max_execution_time=5\nopcache.enable_cli=1\nzlife.jit_threshold=%d",
             1 << strtoul(arguments[3], NULL, 10) % 9);
    race self = {.path = arguments[1]};
    self.engine = zl_engine_startup(&(zl_engine_options){
        .sapi = ZL_SAPI_EMBED, .no_ini_files = true, .ini_overrides = settings, .serves_many = true, .host = &host});
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        if (pthread_create(&threads[i], NULL, serve, &self) != 0) return 1;
    }
    useconds_t third = (useconds_t)(strtod(arguments[2], NULL) * 1e6 / 3);
    usleep(third);
    edit(&self);
    usleep(third);
    reset_cache(&self);
    usleep(third);
    self.is_over = true;
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", self.requests);
    return !zl_engine_shutdown(self.engine);
}
