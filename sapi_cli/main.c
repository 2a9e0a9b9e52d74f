// zlife: PHP on the command line.
#include "sapi_cli/command.h"
#include "sapi_cli/server.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char forced_settings[] = "html_errors=0\nimplicit_flush=1\nmax_execution_time=0\nmax_input_time=-1\n"
                                      "output_buffering=0\n";
static const zl_pair default_settings[] = {{"display_errors", "1"}, {NULL}};

typedef struct invocation {
    const char *script; // NULL when there is no file.
    char **arguments;
    int argument_count;
} invocation;

static void each_variable(void *data, zl_pair_visitor visit, void *sink) {
    const invocation *call = data;
    const char *script = call->script ? call->script : "";
    visit(sink, "PHP_SELF", call->arguments[0]);
    visit(sink, "SCRIPT_NAME", call->arguments[0]);
    visit(sink, "SCRIPT_FILENAME", script);
    visit(sink, "PATH_TRANSLATED", script);
    visit(sink, "DOCUMENT_ROOT", "");
}

static const zl_host host = {
    .write = write_standard_output, .log = log_to_standard_error, .each_variable = each_variable};

// $argv[0] is the script, in the place of whatever came before the script's own arguments.
static invocation invocation_of(command *line) {
    bool takes_file = line->mode == MODE_SCRIPT && !line->file && !line->had_separator && line->operand_count > 0;
    if (takes_file) return (invocation){line->operands[0], line->operands, line->operand_count};
    const char *script = line->file ? line->file : line->line_file;
    line->operands[-1] = (char *)(script ? script : "Standard input code");
    return (invocation){script, line->operands - 1, line->operand_count + 1};
}

static zl_context *start_request(zl_engine *engine, invocation *call) {
    zl_context *cx = zl_request_start(engine, &(zl_request_options){
                                                  .host = &host,
                                                  .host_data = call,
                                                  .script = call->script,
                                                  .no_headers = true,
                                                  .argument_count = call->argument_count,
                                                  .arguments = call->arguments,
                                              });
    if (cx) return cx;
    log_to_standard_error(NULL, 0, "zlife: the system refused the memory for a request");
    exit(1);
}

static bool run_code(zl_context *cx, const char *name, const char *code) {
    return !code || zl_request_run(cx, &(zl_script){ZL_RUN_CODE, name, code, strlen(code)}) == ZL_COMPLETED;
}

static void set_line_number(zl_context *cx, size_t number) {
    char digits[24];
    zl_request_set_global(cx, "argi", digits, (size_t)snprintf(digits, sizeof digits, "%zu", number));
    run_code(cx, "Command line run code", "$argi = (int) $argi;");
}

// An exit or an error ends the reading, and the end code still runs.
static int process_lines(zl_context *cx, const command *line) {
    bool going = run_code(cx, "Command line begin code", line->begin_code);
    char *text = NULL;
    size_t capacity = 0, number = 0;
    int status = 0;
    for (ssize_t length; going && (length = getline(&text, &capacity, stdin)) >= 0;) {
        while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
            length--;
        zl_request_set_global(cx, "argn", text, (size_t)length);
        set_line_number(cx, ++number);
        if (line->line_file) status = command_run_script(cx, line, line->line_file);
        going = status == 0 && run_code(cx, "Command line run code", line->line_code);
    }
    free(text);
    run_code(cx, "Command line end code", line->end_code);
    return status;
}

static int run_request(zl_engine *engine, const command *line, invocation *call) {
    zl_context *cx = start_request(engine, call);
    int status = 0;
    switch (line->mode) {
    case MODE_CODE: run_code(cx, "Command line code", line->code); break;
    case MODE_LINES: status = process_lines(cx, line); break;
    case MODE_REPORT: command_report(cx, line); break;
    default: status = command_run_script(cx, line, call->script);
    }
    int exit_status = zl_request_shutdown(cx).exit_status;
    return status ? status : exit_status;
}

static void print_change(const char *name, const char *was, const char *is) {
    printf(was ? "%1$s: \"%3$s\" -> \"%2$s\"\n" : "%1$s: (none) -> \"%2$s\"\n", name, is, was);
}

static int run(zl_engine *engine, command *line) {
    if (line->mode == MODE_CHANGES) {
        puts("Non-default INI settings:");
        zl_engine_each_change(engine, print_change);
        return 0;
    }
    if (line->mode == MODE_SERVER) return serve(engine, line);
    invocation call = invocation_of(line);
    int status = run_request(engine, line, &call);
    // -l takes any number of files.
    for (int i = 1; line->action == ZL_LINT && call.script && i < call.argument_count; i++) {
        int next = run_request(engine, line, &(invocation){call.arguments[i], call.arguments + i, 1});
        if (next != 0) status = next;
    }
    return status;
}

// Frees the kernel's copy of the arguments, which ps shows, for a title.
static char **copy_arguments(int count, char **arguments) {
    size_t size = (size_t)(count + 1) * sizeof(char *);
    for (int i = 0; i < count; i++)
        size += strlen(arguments[i]) + 1;
    char **copy = malloc(size);
    if (!copy) exit(1);
    char *next = (char *)(copy + count + 1);
    for (int i = 0; i < count; i++) {
        copy[i] = next;
        next = stpcpy(next, arguments[i]) + 1;
    }
    copy[count] = NULL;
    return copy;
}

static int start_and_run(command *line) {
    bool serves = line->mode == MODE_SERVER;
    line->engine.sapi = serves ? ZL_SAPI_CLI_SERVER : ZL_SAPI_CLI;
    line->engine.serves_many = serves;
    line->engine.ini_defaults = default_settings;
    line->engine.host = &host;
    if (serves) line->engine.ini_overrides += strlen(forced_settings);
    signal(SIGPIPE, SIG_IGN);
    zl_engine *engine = zl_engine_startup(&line->engine);
    if (!engine) {
        log_to_standard_error(NULL, 0, "zlife: the system refused the memory to start");
        return 1;
    }
    int status = run(engine, line);
    zl_engine_shutdown(engine);
    return status;
}

int main(int count, char **given) {
    if (count < 1) return 1;
    char **arguments = copy_arguments(count, given);
    command line;
    int status = command_parse(&line, count, arguments, forced_settings) ? 0 : 1;
    line.engine.title = given[0];
    line.engine.title_size = (size_t)(strchr(given[count - 1], '\0') - given[0]);
    for (int i = 1; line.hides_arguments && i < count; i++)
        memset(given[i], 0, strlen(given[i]));
    if (status == 0 && (line.mode == MODE_HELP || line.mode == MODE_FASTCGI)) {
        command_print_help(arguments[0]);
        status = line.mode != MODE_HELP;
    } else if (status == 0 && line.mode == MODE_VERSION) {
        command_print_version("cli");
    } else if (status == 0) {
        status = start_and_run(&line);
    }
    free(line.overrides);
    free((void *)arguments);
    return status;
}
