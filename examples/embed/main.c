// A program that embeds zlife: it runs a script on several threads, captures the output, and calls into the script.
//
//     zlife-extension -o functions.o functions.c
//     clang-19 -fno-strict-aliasing main.c functions.o $(pkg-config --cflags --libs zlife) -o jobs && ./jobs
#include "vm/builtin.h"

#include "job.h"

#include <stdlib.h>

enum { JOB_COUNT = 4 };

extern const zl_module zl_module_jobs; // Made of functions.c.

static const char script[] = "function triangle(int $size): int { return array_sum(range(0, $size)); }\n"
                             "echo 'job ', job_number(), ' of ', PHP_SAPI;";

static bool capture(void *data, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, ((job *)data)->output) == length;
}

static void log_message(void *data, int priority, const char *message) {
    fprintf(stderr, "%s\n", message);
}

static const zl_host host = {.write = capture, .log = log_message};

static void call_triangle(zl_context *cx, void *data) {
    job *self = data;
    zl_callable triangle;
    if (!zl_resolve_callback(cx, zl_string_value(ZL_STR("triangle")), &triangle)) return;
    zl_value result = zl_call(cx, &triangle, 1, (zl_value[]){zl_int(100 * self->number)});
    if (zl_is(result, ZL_INT)) self->result = result.integer;
    zl_release(cx, result);
    zl_callable_finish(cx, &triangle);
}

static void *run_job(void *data) {
    job *self = data;
    zl_context *cx = zl_request_start(self->engine, &(zl_request_options){.host = &host, .host_data = self});
    if (!cx) return NULL;
    self->succeeded = zl_request_run(cx, &(zl_script){ZL_RUN_CODE, "job", script, strlen(script)}) == ZL_COMPLETED &&
                      zl_request_enter(cx, call_triangle, self) == ZL_COMPLETED;
    zl_request_shutdown(cx);
    return NULL;
}

int main(void) {
    zl_engine *engine = zl_engine_startup(&(zl_engine_options){
        .sapi = ZL_SAPI_EMBED,
        .no_ini_files = true,
        .ini_overrides = "html_errors=0",
        .host = &host,
        .host_data = &(job){.output = stderr},
        .modules = (const zl_module *[]){&zl_module_jobs, NULL},
    });
    if (!engine) return 1;

    job jobs[JOB_COUNT];
    for (int i = 0; i < JOB_COUNT; i++) {
        jobs[i] = (job){.engine = engine, .number = i + 1};
        jobs[i].output = open_memstream(&jobs[i].text, &jobs[i].length);
        if (!jobs[i].output || pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]) != 0) return 1;
    }
    bool succeeded = true;
    for (int i = 0; i < JOB_COUNT; i++) {
        pthread_join(jobs[i].thread, NULL);
        fclose(jobs[i].output);
        printf("%s: %" PRId64 "\n", jobs[i].text, jobs[i].result);
        free(jobs[i].text);
        succeeded &= jobs[i].succeeded;
    }
    zl_engine_shutdown(engine);
    return !succeeded;
}
