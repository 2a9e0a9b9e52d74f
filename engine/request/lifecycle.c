// A request from start to finish.
#include "request/lifecycle.h"

#include "code/unit_cache.h"
#include "request/boot.h"
#include "request/checkpoint.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/input.h"
#include "request/inspect.h"
#include "request/output.h"
#include "request/path.h"
#include "request/response.h"
#include "vm/builtin.h"
#include "vm/variables.h"

#include <errno.h>
#include <sys/sdt.h>

typedef void (*step_function)(zl_context *cx);

void zl_settle_exception(zl_context *cx) {
    if (cx->exception && !cx->frame && !zl_handle_uncaught(cx)) zl_bail_out(cx);
}

static void set_phase(zl_context *cx, zl_phase phase) {
    cx->request->phase = phase;
    zl_status_set_phase(cx->request->worker->status, phase);
}

static void run_and_settle(zl_context *cx, void *data) {
    ((step_function)data)(cx);
    zl_settle_exception(cx);
}

// An exit, an exception or a fatal error ends this step alone.
static bool run_step(zl_context *cx, step_function step) {
    return zl_run_guarded(cx, run_and_settle, (void *)step);
}

static zl_context *begin_request(zl_engine *engine, const zl_request_options *options) {
    zl_worker *worker = zl_engine_take_worker(engine);
    if (!worker) return NULL;
    zl_request *request = zl_alloc(worker->cx, sizeof *request);
    *request = (zl_request){.worker = worker, .options = *options, .files_changed = true};
    if (options->start_time == 0) request->options.start_time = zl_now();
    worker->cx->request = request;
    return worker->cx;
}

static void run_hooks(zl_context *cx, zl_hook_point point, bool reversed) {
    uint32_t count = cx->engine->hooks[point].count;
    for (uint32_t i = 0; i < count; i++)
        run_step(cx, cx->engine->hooks[point].items[reversed ? count - 1 - i : i].run);
}

static void run_startup_request(zl_context *cx, void *data) {
    run_step(cx, zl_ini_request_startup);
    run_step(cx, (step_function)data);
    zl_response_drain(cx);
}

bool zl_run_startup_request(zl_engine *engine, void (*run)(zl_context *cx), void *data) {
    zl_request_options options = {
        .host = engine->options.host, .host_data = engine->options.host_data, .no_headers = true};
    // Whatever start-up left on the board would be inherited by every child.
    zl_status_board *board = engine->options.board;
    engine->options.board = NULL;
    engine->startup_data = data;
    zl_context *cx = begin_request(engine, &options);
    if (cx) {
        zl_context_run(cx, run_startup_request, (void *)run);
        zl_engine_return_worker(engine, cx->request->worker);
        engine->request_count--;
    }
    engine->options.board = board;
    return cx;
}

static void start_request(zl_context *cx) {
    zl_ini_request_startup(cx);
    if (zl_current_sapi(cx) == ZL_SAPI_CGI || zl_is_fastcgi(zl_current_sapi(cx))) zl_configuration_apply_local(cx);
    bool is_restored = zl_checkpoint_restore(cx);
    zl_timer_start(cx);
    if (is_restored) {
        zl_checkpoint_take_input(cx);
        return;
    }
    zl_response_startup(cx);
    zl_output_startup(cx);
    zl_input_startup(cx);
}

static void start(zl_context *cx, void *data) {
    // The script must not run on half of its settings or input.
    bool has_started = run_step(cx, start_request);
    cx->request->failed_to_start = !has_started;
    if (has_started && !cx->request->restored_frame) run_hooks(cx, ZL_HOOK_REQUEST_STARTUP, false);
}

zl_context *zl_request_start(zl_engine *engine, const zl_request_options *options) {
    zl_context *cx = begin_request(engine, options);
    if (!cx) return NULL;
    set_phase(cx, ZL_PHASE_STARTUP);
    zl_status_begin(cx->request->worker->status, &cx->request->options);
    DTRACE_PROBE3(zlife, request__start, options->script, options->uri, options->method);
    zl_context_run(cx, start, NULL);
    return cx;
}

typedef struct script_run {
    const zl_script *script;
    zl_outcome outcome;
} script_run;

static bool finish_unit(zl_context *cx, zl_value result) {
    zl_release(cx, result);
    if (!cx->exception) zl_serve_clocks(cx);
    return zl_handle_uncaught(cx);
}

static bool run_unit(zl_context *cx, const zl_unit *unit) {
    return finish_unit(cx, zl_run_script(cx, unit));
}

static bool run_automatic_file(zl_context *cx, const zl_native_ini *setting) {
    zl_string *path = zl_ini_string(cx, setting);
    if (!path || path->length == 0) return true;
    bool already_included;
    const zl_unit *unit = zl_open_included(cx, path, ZL_REQUIRE, &already_included);
    return unit ? run_unit(cx, unit) : zl_handle_uncaught(cx);
}

static void enter_folder_of(zl_context *cx, const char *path, const zl_unit *unit) {
    const char *slash = strrchr(path, '/');
    if (!slash) return;
    size_t length = zl_max_size((size_t)(slash - path), 1);
    if (strcmp(path, unit->file->bytes) == 0) {
        zl_set_current_directory(cx, path, length);
        return;
    }
    zl_string *folder = zl_string_new(cx, path, length);
    zl_change_directory(cx, folder->bytes);
    zl_string_release(cx, folder);
}

static bool may_read(zl_context *cx, const char *path) {
    return zl_current_sapi(cx) == ZL_SAPI_CLI || zl_path_allowed(cx, path, true);
}

// NULL if the file cannot be read, or may not be.
static const zl_unit *open_script(zl_context *cx, const zl_script *script) {
    if (!script->source) return may_read(cx, script->name) ? zl_open_script(cx, script->name) : NULL;
    zl_string *source = zl_string_new(cx, script->source, script->length), *name = zl_string_from_c(cx, script->name);
    const zl_unit *unit = zl_compile_text(cx, source, name, script->action == ZL_RUN_CODE);
    zl_string_release(cx, name);
    zl_string_release(cx, source);
    return unit;
}

static bool run_main_file(zl_context *cx, const zl_script *script, const zl_unit *unit) {
    cx->request->script = unit->file;
    if (cx->request->options.enters_script_folder && !script->source) enter_folder_of(cx, script->name, unit);
    if (!script->source) zl_boot_begin(cx, script->name, unit);
    return run_automatic_file(cx, ZL_INI(auto_prepend_file)) && run_unit(cx, unit) &&
           run_automatic_file(cx, ZL_INI(auto_append_file));
}

static zl_string *present_source(zl_context *cx, const zl_script *script, const zl_string *source) {
    if (script->action == ZL_HIGHLIGHT) return zl_highlight_source(cx, source);
    if (script->action == ZL_STRIP) return zl_strip_source(cx, source);
    zl_string *name = zl_string_from_c(cx, script->name);
    zl_string *text = (script->action == ZL_DUMP_TREE ? zl_describe_tree : zl_describe_bytecode)(cx, source, name);
    zl_string_release(cx, name);
    return text;
}

static zl_outcome show_source(zl_context *cx, const zl_script *script) {
    struct stat status;
    zl_string *source = script->source ? zl_string_new(cx, script->source, script->length) : NULL;
    if (!source && may_read(cx, script->name)) source = zl_read_whole_file(cx, script->name, &status);
    if (!source) return ZL_UNREADABLE;
    zl_string *text = present_source(cx, script, source);
    zl_echo(cx, text);
    zl_string_release(cx, text);
    zl_string_release(cx, source);
    return ZL_COMPLETED;
}

static void run_script(zl_context *cx, void *data) {
    script_run *run = data;
    const zl_script *script = run->script;
    if (script->action >= ZL_HIGHLIGHT) {
        run->outcome = show_source(cx, script);
        return;
    }
    if (cx->request->restored_frame) {
        if (finish_unit(cx, zl_checkpoint_resume(cx)) && run_automatic_file(cx, ZL_INI(auto_append_file)))
            run->outcome = ZL_COMPLETED;
        return;
    }
    const zl_unit *unit = open_script(cx, script);
    if (!unit) {
        run->outcome = ZL_UNREADABLE;
        // Apache has committed itself to a script, so the failure must be PHP's.
        if (zl_current_sapi(cx) == ZL_SAPI_APACHE)
            zl_fatal(cx, "Failed opening required '%s': %s", script->name, zl_error_text(errno));
    } else if (script->action == ZL_LINT) {
        zl_unit_load(cx, unit);
        if (zl_handle_uncaught(cx)) run->outcome = ZL_COMPLETED;
    } else if (script->action == ZL_RUN_ROUTER) {
        zl_value result = zl_run_script(cx, unit);
        zl_release(cx, result);
        if (zl_handle_uncaught(cx)) run->outcome = zl_is(result, ZL_FALSE) ? ZL_DECLINED : ZL_COMPLETED;
    } else if (script->action == ZL_RUN_CODE ? run_unit(cx, unit) : run_main_file(cx, script, unit)) {
        run->outcome = ZL_COMPLETED;
    }
}

typedef struct visit {
    void (*run)(zl_context *cx, void *data);
    void *data;
    zl_outcome outcome;
} visit;

static void run_visit(zl_context *cx, void *data) {
    visit *self = data;
    self->run(cx, self->data);
    if (zl_handle_uncaught(cx)) self->outcome = ZL_COMPLETED;
}

static void run_visit_guarded(zl_context *cx, void *data) {
    zl_run_guarded(cx, run_visit, data);
}

zl_outcome zl_request_enter(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data) {
    visit self = {run, data, ZL_STOPPED};
    if (cx->request->failed_to_start) return ZL_STOPPED;
    set_phase(cx, ZL_PHASE_SCRIPT);
    zl_context_run(cx, run_visit_guarded, &self);
    return self.outcome;
}

zl_outcome zl_request_run(zl_context *cx, const zl_script *script) {
    script_run run = {script, ZL_STOPPED};
    zl_request_enter(cx, run_script, &run);
    return run.outcome;
}

static void assign_global(zl_context *cx, void *data) {
    const zl_script *variable = data;
    zl_string *name = zl_string_from_c(cx, variable->name);
    zl_variable_assign(cx, cx->globals, name, zl_string_value(zl_string_new(cx, variable->source, variable->length)));
    zl_string_release(cx, name);
}

void zl_request_set_global(zl_context *cx, const char *name, const char *bytes, size_t length) {
    zl_request_enter(cx, assign_global, &(zl_script){.name = name, .source = bytes, .length = length});
}

static void run_nested(zl_context *cx, void *data) {
    const zl_unit *unit = open_script(cx, &(zl_script){.name = data});
    if (unit) zl_release(cx, zl_run_included(cx, unit, ZL_INCLUDE));
}

void zl_request_nest(zl_context *cx, const char *path, void *host_data) {
    zl_request *request = cx->request;
    void *outer = request->options.host_data;
    request->options.host_data = host_data;
    // No jump may cross the host's frames; virtual() raises it again.
    if (!zl_run_guarded(cx, run_nested, (void *)path)) request->nested_bail_out = true;
    zl_response_drain(cx);
    request->options.host_data = outer;
}

static void restore_directory(zl_context *cx) {
    const char *directory = cx->engine->directory;
    if (cx->request->options.enters_script_folder) zl_set_current_directory(cx, directory, strlen(directory));
}

// What is left still runs PHP code, such as a session handler, so it gets a limit of its own.
static void restart_timer(zl_context *cx) {
    zl_timer_set_limit(cx, zl_ini_int(cx, ZL_INI(max_execution_time)));
}

static void shut_extensions_down(zl_context *cx) {
    run_hooks(cx, ZL_HOOK_REQUEST_SHUTDOWN, true);
}

// A wrapper that opens another stream each time it fails to close one would outlast every time limit. What is given up
// on here still goes with the request's clean-ups.
static void close_resources(zl_context *cx) {
    enum { MOST_SETBACKS = 3 };
    for (int setbacks = 0; cx->newest_resource && setbacks < MOST_SETBACKS;) {
        int64_t newest = cx->last_resource_id;
        if (run_step(cx, zl_resources_close_all)) return;
        setbacks += cx->last_resource_id != newest;
    }
}

static void finish_extensions(zl_context *cx) {
    run_hooks(cx, ZL_HOOK_POST_SHUTDOWN, true);
}

static void finish_response(zl_context *cx) {
    zl_response_finish(cx, false);
}

// Scripts can observe this order, so it is written down once; docs/lifecycle.md shows it.
static const struct {
    zl_phase phase;
    step_function run;
} shutdown_steps[] = {
    {ZL_PHASE_SHUTDOWN_FUNCTIONS, restore_directory},
    {ZL_PHASE_SHUTDOWN_FUNCTIONS, zl_run_shutdown_functions},
    {ZL_PHASE_DESTRUCTORS, zl_run_destructors}, // They may still echo, so output stays open.
    {ZL_PHASE_OUTPUT, zl_output_end_all},
    {ZL_PHASE_OUTPUT, zl_output_abandon}, // Whatever a handler that failed has left.
    {ZL_PHASE_EXTENSIONS, restart_timer},
    {ZL_PHASE_EXTENSIONS, shut_extensions_down}, // After destructors, which may still change $_SESSION.
    {ZL_PHASE_EXTENSIONS, zl_response_send_headers},
    {ZL_PHASE_RESOURCES, close_resources},
    {ZL_PHASE_RESOURCES, zl_remove_uploaded_files},
    {ZL_PHASE_RESOURCES, finish_extensions},
    {ZL_PHASE_RESPONSE, zl_timer_stop},
    {ZL_PHASE_RESPONSE, zl_profile_write},
    {ZL_PHASE_RESPONSE, zl_report_leaks},
    {ZL_PHASE_RESPONSE, finish_response}, // So that a client that has its answer finds files written and unlocked.
};

static void run_remaining_steps(zl_context *cx, void *data) {
    for (size_t *next = data; *next < ZL_COUNT_OF(shutdown_steps);) {
        set_phase(cx, shutdown_steps[*next].phase);
        shutdown_steps[(*next)++].run(cx);
        zl_settle_exception(cx);
    }
}

static void shut_down(zl_context *cx, void *data) {
    // An exit or a fatal error ends one step, and must not skip what follows.
    for (size_t next = 0; !zl_run_guarded(cx, run_remaining_steps, &next);) {
    }
}

zl_request_summary zl_request_shutdown(zl_context *cx) {
    zl_context_run(cx, shut_down, NULL);
    zl_request_summary summary = {cx->request->exit_status, zl_max_size(cx->heap.claimed_peak, cx->heap.claimed)};
    DTRACE_PROBE3(zlife, request__shutdown, cx->request->options.script, summary.exit_status, summary.peak_memory);
    zl_worker *worker = cx->request->worker;
    zl_status_end(worker->status);
    // Superglobals, changed settings and every other value go with the heap.
    zl_engine_return_worker(cx->engine, worker);
    return summary;
}
