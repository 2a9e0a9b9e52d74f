// What zlife and zlife-cgi have in common: php's flags, and the standard streams as a host.
#pragma once
#include "zlife.h"

#include <stdio.h>

typedef enum command_mode {
    MODE_SCRIPT, // `action` on a file or standard input.
    MODE_CODE,
    MODE_LINES,
    MODE_REPORT,  // `report` is PHP code that prints it, about `subject`.
    MODE_CHANGES, // --ini=diff
    MODE_SERVER,
    MODE_FASTCGI,
    MODE_HELP,
    MODE_VERSION,
} command_mode;

typedef struct command {
    command_mode mode;
    zl_action action;
    zl_engine_options engine;
    char *overrides; // From -d.
    const char *file;
    const char *code;
    const char *begin_code;
    const char *line_code;
    const char *line_file;
    const char *end_code;
    const char *report;
    const char *subject;
    const char *address;
    const char *document_root;
    bool hides_arguments;
    bool no_headers;
    bool stays_in_folder;
    bool had_separator; // "--" ended the flags.
    char **operands;
    int operand_count;
} command;

// False, after a message, if the flags are wrong. `defaults` is ini text for -d to override.
bool command_parse(command *line, int count, char **arguments, const char *defaults);
void command_print_help(const char *program);
void command_print_version(const char *sapi);
// Prints what -m, -i, --ini or --r* ask for.
void command_report(zl_context *cx, const command *line);
// Runs the action, with PHP's messages about a missing file and for -l. The exit status if it failed, else 0.
int command_run_script(zl_context *cx, const command *line, const char *path);

bool write_all(int descriptor, const char *bytes, size_t length);
bool write_standard_output(void *data, const char *bytes, size_t length);
void log_to_standard_error(void *data, int priority, const char *message);

// "Not Found" and the like.
const char *status_reason(int status);
