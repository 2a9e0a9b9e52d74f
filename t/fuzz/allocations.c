// Runs a script again and again, with memory_limit hit at a later allocation each time. Needs AddressSanitizer.
// Usage: allocations SCRIPT SECONDS SEED
#include "value/context.h"
#include "zlife.h"

#include <dirent.h>
#include <sanitizer/allocator_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// The sanitizer's hooks take no data, and the engine's own threads must not count.
static _Thread_local struct {
    zl_context *cx;
    long allocations_left;
    bool was_exhausted;
    bool was_reported;
    bool ran_shutdown_function;
} trial;

// Under ZLIFE_ALLOC=system each block comes from malloc(), so leaving no room here fails the next one.
static void leave_no_room(const volatile void *block) {
    if (!trial.cx || trial.allocations_left > 0 || trial.was_exhausted) return;
    trial.was_exhausted = trial.cx->heap.exhausted;
    if (!trial.was_exhausted) trial.cx->heap.limit = trial.cx->heap.claimed;
}

static void count_allocation(const volatile void *block, size_t size) {
    trial.allocations_left--;
    leave_no_room(block);
}

static bool drop_output(void *data, const char *bytes, size_t length) {
    return true;
}

static void read_log(void *data, int priority, const char *message) {
    if (strstr(message, "Allowed memory size of")) trial.was_reported = true;
    if (strstr(message, "shutting down")) trial.ran_shutdown_function = true;
}

static const zl_host host = {.write = drop_output, .log = read_log};

static int count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0) continue;
        count += strncmp(target, "anon_inode:", 11) != 0; // Those are the engine's, and outlive requests.
    }
    closedir(folder);
    return count;
}

// Gives what went wrong, or NULL.
static const char *run_trial(zl_engine *engine, const char *path, long allocations) {
    static const char prelude[] = "register_shutdown_function('error_log', 'shutting down', 4);";
    int descriptors = count_descriptors();
    zl_context *cx = zl_request_start(engine, &(zl_request_options){.host = &host, .script = path, .no_headers = true});
    zl_request_run(cx, &(zl_script){ZL_RUN_CODE, "prelude", prelude, sizeof prelude - 1});
    trial = (typeof(trial)){cx, allocations};
    zl_request_run(cx, &(zl_script){ZL_RUN_FILE, path});
    bool script_was_stopped = cx->heap.exhausted;
    zl_request_shutdown(cx);
    trial.cx = NULL;
    if (script_was_stopped && !trial.was_reported) return "the error was not logged";
    if (script_was_stopped && !trial.ran_shutdown_function) return "the shutdown function did not run";
    return count_descriptors() > descriptors ? "a descriptor was left open" : NULL;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    unsigned seed = (unsigned)strtoul(arguments[3], NULL, 10);
    char settings[128];
    snprintf(settings, sizeof settings, "log_errors=1\ndisplay_errors=0\nmax_execution_time=10\nzlife.jit_threshold=%d",
             1 << seed % 10);
    zl_engine *engine =
        zl_engine_startup(&(zl_engine_options){.no_ini_files = true, .ini_overrides = settings, .host = &host});
    __sanitizer_install_malloc_and_free_hooks(count_allocation, leave_no_room);
    double end = (double)clock() + strtod(arguments[2], NULL) * CLOCKS_PER_SEC;
    long trials = 0, allocations = 0;
    const char *fault = NULL;
    do {
        // Once the time is up, the steps grow, so that the script's end is still reached.
        allocations += 1 + rand_r(&seed) % (1 + ((double)clock() < end ? allocations / 64 : allocations / 2));
        fault = run_trial(engine, arguments[1], allocations);
        trials++;
    } while (!fault && trial.allocations_left <= 0);
    if (fault) fprintf(stderr, "At allocation %ld, %s\n", allocations, fault);
    printf("%ld\n", trials);
    zl_engine_shutdown(engine);
    return fault != NULL;
}
