// Showing, logging and remembering the errors that no script handler took.
#include "request/lifecycle.h"

#include "request/engine.h"
#include "request/ini.h"
#include "request/output.h"
#include "request/path.h"
#include "request/response.h"
#include "vm/builtin.h"

#include <fcntl.h>
#include <sys/sdt.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

//@ ini display_errors = "1" all
//@ ini display_startup_errors = "1" all
//@ ini html_errors = "1" all
//@ ini xmlrpc_errors = "0" system
//@ ini xmlrpc_error_number = "0" all
//@ ini docref_root = "" all
//@ ini docref_ext = "" all
//@ ini error_prepend_string = null all
//@ ini error_append_string = null all
//@ ini log_errors = "0" all
//@ ini error_log = null all on_change(check_log_path)
//@ ini error_log_mode = "0644" all
//@ ini ignore_repeated_errors = "0" all
//@ ini ignore_repeated_source = "0" all
//@ ini fatal_error_backtraces = "1" all
//@ ini syslog.facility = "LOG_USER" system
//@ ini syslog.ident = "php" system
//@ ini syslog.filter = "no-ctrl" all on_change(check_syslog_filter)

//@ state
typedef struct log_state {
    zl_string *allowed_path; // What open_basedir let error_log mean, which chdir() must not move. May be NULL.
} log_state;

static bool check_log_path(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    zl_string *allowed = NULL;
    bool is_file = value && value->length > 0 && !zl_string_is(value, "syslog");
    if (is_file && zl_has_open_basedir(cx) && !zl_ini_is_trusted(cx)) {
        char buffer[PATH_MAX];
        const char *path = zl_path_resolve(cx, value->bytes, buffer);
        if (!path) return false;
        allowed = zl_string_from_c(cx, path);
    }
    log_state *state = ZL_STATE(cx, log_state);
    zl_string_release(cx, state->allowed_path);
    state->allowed_path = allowed;
    return true;
}

static bool check_syslog_filter(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return value && (zl_string_is(value, "all") || zl_string_is(value, "no-ctrl") || zl_string_is(value, "ascii") ||
                     zl_string_is(value, "raw"));
}

typedef struct report {
    const char *label;
    int priority;
    const zl_string *message;
    const char *file;
    uint32_t line;
    const char *stack; // Starts with a newline, or is empty.
} report;

static report report_for(zl_level level) {
    switch (level) {
    case ZL_E_ERROR:
    case ZL_E_CORE_ERROR:
    case ZL_E_COMPILE_ERROR:
    case ZL_E_USER_ERROR: return (report){"Fatal error", LOG_ERR};
    case ZL_E_RECOVERABLE_ERROR: return (report){"Recoverable fatal error", LOG_ERR};
    case ZL_E_PARSE: return (report){"Parse error", LOG_ERR};
    case ZL_E_WARNING:
    case ZL_E_CORE_WARNING:
    case ZL_E_COMPILE_WARNING:
    case ZL_E_USER_WARNING: return (report){"Warning", LOG_WARNING};
    case ZL_E_NOTICE:
    case ZL_E_USER_NOTICE: return (report){"Notice", LOG_NOTICE};
    case ZL_E_DEPRECATED:
    case ZL_E_USER_DEPRECATED: return (report){"Deprecated", LOG_INFO};
    default: return (report){"Unknown error", LOG_NOTICE};
    }
}

bool zl_log_to_file(zl_context *cx, const char *path, const char *message) {
    zl_string *stamp = zl_format_present_time(cx, ZL_STR("d-M-Y H:i:s e"));
    zl_string *line = zl_string_format(cx, "[%s] %s\n", stamp->bytes, message);
    int64_t mode = zl_ini_int(cx, ZL_INI(error_log_mode));
    if (mode <= 0 || mode > 0777) mode = 0644;
    // A checkpoint does not depend on what the log holds.
    struct zl_boot *boot = cx->boot;
    cx->boot = NULL;
    int descriptor = zl_path_open(cx, path, O_WRONLY | O_APPEND | O_CREAT, (mode_t)mode);
    cx->boot = boot;
    if (descriptor >= 0) {
        // One write, so that the lines of concurrent requests do not mix.
        (void)!write(descriptor, line->bytes, line->length);
        close(descriptor);
    }
    zl_string_release(cx, line);
    zl_string_release(cx, stamp);
    return descriptor >= 0;
}

void zl_log(zl_context *cx, int priority, const char *message) {
    const log_state *state = ZL_STATE_IF_USED(cx, log_state);
    const char *path = state && state->allowed_path ? state->allowed_path->bytes : zl_ini_text(cx, ZL_INI(error_log));
    if (strcmp(path, "syslog") == 0) {
        zl_syslog(cx, priority, message, strlen(message));
    } else if (!*path || !zl_log_to_file(cx, path, message)) {
        const zl_request_options *options = &cx->request->options;
        options->host->log(options->host_data, priority, message);
    }
}

static void add_html(zl_context *cx, zl_buffer *page, const char *text, bool quotes) {
    for (; *text; text++) {
        const char *entity = *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '&' ? "&amp;" : NULL;
        if (quotes && *text == '"') entity = "&quot;";
        zl_buffer_add(cx, page, entity ? entity : text, entity ? strlen(entity) : 1);
    }
}

// A built-in's message starts "name(...): ". Under docref_root, a link to its page of the manual follows that.
static const char *add_manual_link(zl_context *cx, zl_buffer *page, const char *message) {
    const char *root = zl_ini_text(cx, ZL_INI(docref_root));
    const char *end = strstr(message, "): ");
    if (!*root || !end || !cx->frame || !zl_function_is_builtin(cx->frame->function)) return message;
    const zl_function *function = cx->frame->function;
    zl_string *topic = zl_string_format(cx, "%s.%s", function->scope ? function->scope->name->bytes : "function",
                                        function->name->bytes + strspn(function->name->bytes, "_"));
    for (size_t i = 0; i < topic->length; i++)
        topic->bytes[i] = topic->bytes[i] == '_' ? '-' : zl_lower(topic->bytes[i]);
    zl_string *origin = zl_string_new(cx, message, (size_t)(end + 1 - message));
    const char *suffix = zl_ini_text(cx, ZL_INI(docref_ext));
    add_html(cx, page, origin->bytes, true);
    zl_buffer_format(cx, page, " [<a href='%s%s%s'>%s%s</a>]", root, topic->bytes, suffix, topic->bytes, suffix);
    zl_string_release(cx, origin);
    zl_string_release(cx, topic);
    return end + 1;
}

// Only trigger_error()'s text is the script's own markup. PHP leaves the quotes of the engine's own warnings alone.
static void add_html_message(zl_context *cx, zl_buffer *page, zl_level level, const char *message) {
    if (level & (ZL_E_USER_ERROR | ZL_E_USER_WARNING | ZL_E_USER_NOTICE | ZL_E_USER_DEPRECATED)) {
        zl_buffer_add_text(cx, page, message);
        return;
    }
    bool quotes = level & (ZL_E_ERROR | ZL_E_PARSE) || strstr(message, "): ");
    add_html(cx, page, add_manual_link(cx, page, message), quotes);
}

static void display(zl_context *cx, zl_level level, const report *error, bool to_stderr) {
    const char *before = zl_ini_text(cx, ZL_INI(error_prepend_string));
    const char *after = zl_ini_text(cx, ZL_INI(error_append_string));
    zl_buffer page = {0};
    if (zl_ini_bool(cx, ZL_INI(xmlrpc_errors))) {
        zl_buffer_format(cx, &page,
                         "<?xml version=\"1.0\"?><methodResponse><fault><value><struct><member><name>faultCode</name>"
                         "<value><int>%" PRId64
                         "</int></value></member><member><name>faultString</name><value><string>%s:",
                         zl_ini_int(cx, ZL_INI(xmlrpc_error_number)), error->label);
        add_html(cx, &page, error->message->bytes, false);
        zl_buffer_format(cx, &page,
                         " in %s on line %u</string></value></member></struct></value></fault></methodResponse>",
                         error->file, error->line);
    } else if (zl_ini_bool(cx, ZL_INI(html_errors))) {
        zl_buffer_format(cx, &page, "%s<br />\n<b>%s</b>:  ", before, error->label);
        add_html_message(cx, &page, level, error->message->bytes);
        zl_buffer_add_text(cx, &page, " in <b>");
        add_html(cx, &page, error->file, false);
        zl_buffer_format(cx, &page, "</b> on line <b>%u</b><br />", error->line);
        add_html(cx, &page, error->stack, false);
        zl_buffer_format(cx, &page, "\n%s", after);
    } else if (to_stderr) {
        zl_string *line = zl_string_format(cx, "%s: %s in %s on line %u%s\n", error->label, error->message->bytes,
                                           error->file, error->line, error->stack);
        (void)!write(STDERR_FILENO, line->bytes, line->length);
        zl_string_release(cx, line);
        return;
    } else {
        zl_buffer_format(cx, &page, "%s\n%s: ", before, error->label);
        zl_buffer_add_string(cx, &page, error->message);
        zl_buffer_format(cx, &page, " in %s on line %u%s\n%s", error->file, error->line, error->stack, after);
    }
    zl_output_write(cx, page.bytes, page.length);
    zl_buffer_free(cx, &page);
}

typedef enum display_mode { DISPLAY_NOWHERE, DISPLAY_IN_OUTPUT, DISPLAY_IN_STDERR } display_mode;

static display_mode current_display_mode(zl_context *cx) {
    const zl_string *value = zl_ini_string(cx, ZL_INI(display_errors));
    if (!value || zl_string_is_folded(value, "stdout")) return DISPLAY_IN_OUTPUT;
    if (zl_string_is_folded(value, "stderr") || zl_string_is(value, "2")) {
        zl_sapi sapi = zl_current_sapi(cx);
        return sapi == ZL_SAPI_CLI || sapi == ZL_SAPI_CGI ? DISPLAY_IN_STDERR : DISPLAY_IN_OUTPUT;
    }
    return zl_ini_bool(cx, ZL_INI(display_errors)) ? DISPLAY_IN_OUTPUT : DISPLAY_NOWHERE;
}

static void publish(zl_context *cx, const zl_last_error *last) {
    zl_phase phase = cx->request->phase;
    zl_string *trace = last->trace ? zl_backtrace_to_string(cx, last->trace, true) : NULL;
    zl_string *stack = trace ? zl_string_concat(cx, ZL_STR("\nStack trace:\n"), trace) : zl_empty_string();
    report error = report_for(last->level);
    error.message = last->message;
    error.file = last->file->bytes;
    error.line = last->line;
    error.stack = stack->bytes;

    display_mode mode = current_display_mode(cx);
    if (phase <= ZL_PHASE_STARTUP && !zl_ini_bool(cx, ZL_INI(display_startup_errors))) mode = DISPLAY_NOWHERE;
    if (phase == ZL_PHASE_MODULE_STARTUP && zl_shares_process(cx)) mode = DISPLAY_NOWHERE;
    if (zl_ini_bool(cx, ZL_INI(log_errors)) || (phase == ZL_PHASE_MODULE_STARTUP && mode == DISPLAY_NOWHERE)) {
        zl_string *line = zl_string_format(cx, "PHP %s:  %s in %s on line %u%s", error.label, error.message->bytes,
                                           error.file, error.line, error.stack);
        zl_log(cx, error.priority, line->bytes);
        zl_string_release(cx, line);
    }
    if (mode != DISPLAY_NOWHERE) display(cx, last->level, &error, mode == DISPLAY_IN_STDERR);
    zl_string_release(cx, stack);
    zl_string_release(cx, trace);
}

static bool is_repeat(zl_context *cx, const zl_last_error *last, const zl_last_error *error) {
    if (!last->message || !zl_ini_bool(cx, ZL_INI(ignore_repeated_errors))) return false;
    if (!zl_string_equals(last->message, error->message)) return false;
    if (zl_ini_bool(cx, ZL_INI(ignore_repeated_source))) return true;
    return last->line == error->line && zl_string_equals(last->file, error->file);
}

// An uncaught exception and a syntax error are reported after the stack has unwound, and have no trace to add.
static zl_array *fatal_trace(zl_context *cx, zl_level level, const zl_string *message) {
    if (!zl_ini_bool(cx, ZL_INI(fatal_error_backtraces)) || level == ZL_E_PARSE) return NULL;
    if (strncmp(message->bytes, "Uncaught ", 9) == 0) return NULL;
    uint32_t options = cx->settings.exception_ignore_arguments ? ZL_BACKTRACE_IGNORE_ARGUMENTS : 0;
    // A trace of runaway recursion would not fit in what memory is left.
    int64_t limit = cx->heap.exhausted ? 100 : 0;
    return cx->frame ? zl_backtrace(cx, cx->frame, options, limit) : zl_empty_array();
}

static void begin_fatal_error(zl_context *cx) {
    zl_request *request = cx->request;
    // Buffered output is lost with the memory, or with the handler that failed; the message must not be.
    if ((cx->heap.exhausted && !request->had_fatal_error) || zl_output_in_handler(cx)) zl_output_abandon(cx);
    request->had_fatal_error = true;
    request->exit_status = 255;
    zl_response *response = zl_response_of(cx);
    if (current_display_mode(cx) == DISPLAY_NOWHERE && !response->headers_sent && response->status == 200) {
        zl_response_set_status(cx, 500);
        // PHP says HTTP/1.0, which under Apache would also close the connection.
        if (zl_current_sapi(cx) != ZL_SAPI_APACHE) response->status_line = ZL_STR("HTTP/1.0 500 Internal Server Error");
    }
}

static void clear_error(zl_context *cx, zl_last_error *error) {
    zl_last_error old = *error;
    *error = (zl_last_error){0};
    zl_string_release(cx, old.message);
    zl_string_release(cx, old.file);
    zl_array_release(cx, old.trace);
}

void zl_report_error(zl_context *cx, zl_level level, zl_string *file, uint32_t line, zl_string *message) {
    zl_last_error error = {.message = message, .file = file ? file : ZL_STR("Unknown"), .line = line, .level = level};
    DTRACE_PROBE4(zlife, error, level, &*message->bytes, &*error.file->bytes, line);
    if (level & ZL_E_FATAL) begin_fatal_error(cx);
    zl_last_error *last = ZL_STATE(cx, zl_last_error);
    if (is_repeat(cx, last, &error)) return;
    if (level & ZL_E_FATAL) error.trace = fatal_trace(cx, level, message);

    zl_last_error old = *last;
    *last = error;
    zl_string_retain(last->message);
    zl_string_retain(last->file);
    if (last->trace) zl_array_retain(last->trace);
    if (level & (cx->settings.error_reporting | ZL_E_CORE_ERROR | ZL_E_CORE_WARNING)) publish(cx, &error);
    zl_array_release(cx, error.trace);
    clear_error(cx, &old);
}

const char *zl_phase_origin(zl_context *cx) {
    switch (cx->request->phase) {
    case ZL_PHASE_MODULE_STARTUP: return "PHP Startup";
    case ZL_PHASE_STARTUP: return "PHP Request Startup";
    case ZL_PHASE_SCRIPT: return "Unknown";
    default: return "PHP Request Shutdown";
    }
}

void zl_set_exit_status(zl_context *cx, int status) {
    cx->request->exit_status = status;
}

//@ extension standard

//@ function error_get_last(): ?array
static zl_array *fn_error_get_last(zl_context *cx) {
    const zl_last_error *last = ZL_STATE(cx, zl_last_error);
    if (!last->message) return NULL;
    zl_array *result = zl_array_new_map(cx, 5);
    zl_array_set(cx, result, ZL_STR("type"), zl_int(last->level));
    zl_array_set(cx, result, ZL_STR("message"), zl_retain(zl_string_value(last->message)));
    zl_array_set(cx, result, ZL_STR("file"), zl_retain(zl_string_value(last->file)));
    zl_array_set(cx, result, ZL_STR("line"), zl_int(last->line));
    if (last->trace) zl_array_set(cx, result, ZL_STR("trace"), zl_retain(zl_array_value(last->trace)));
    return result;
}

//@ function error_clear_last(): void
static void fn_error_clear_last(zl_context *cx) {
    clear_error(cx, ZL_STATE(cx, zl_last_error));
}
