// What the steps of a request's life share with the functions that scripts call.
#pragma once
#include "compile/compile.h"
#include "request/request.h"
#include "vm/call.h"

// After calling PHP code. When no script is left to catch what it threw, reports that and bails out.
void zl_settle_exception(zl_context *cx);

// The arguments are retained.
void zl_register_shutdown_function(zl_context *cx, const zl_callable *callable, uint32_t count,
                                   const zl_value *arguments);
void zl_register_tick_function(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments);
void zl_run_shutdown_functions(zl_context *cx);

//@ state
typedef struct zl_last_error {
    zl_string *message; // NULL when there is none.
    zl_string *file;
    zl_array *trace; // Of a fatal error, under fatal_error_backtraces; or NULL.
    uint32_t line;
    zl_level level;
} zl_last_error;

// Appends a line with a time stamp. False if the file cannot be opened.
bool zl_log_to_file(zl_context *cx, const char *path, const char *message);

// Provided by ext/date: date() in the default zone.
ZL_MUST_USE zl_string *zl_format_present_time(zl_context *cx, zl_string *format);

// Provided by ext/tokenizer: highlight_string(), and php_strip_whitespace() on text.
ZL_MUST_USE zl_string *zl_highlight_source(zl_context *cx, const zl_string *source);
ZL_MUST_USE zl_string *zl_strip_source(zl_context *cx, const zl_string *source);

// Real paths to null, in the order of their first inclusion. Borrowed.
zl_array *zl_included_files(zl_context *cx);
// Compiles a file and lists it as included. NULL, with errno set, if it cannot be read.
const zl_unit *zl_open_script(zl_context *cx, const char *path);
zl_parse_options zl_file_parse_options(zl_context *cx);
// For text that is not a plain file.
const zl_unit *zl_compile_text(zl_context *cx, const zl_string *source, const zl_string *name, bool starts_in_php);
// The cached unit of an absolute path, or NULL with errno set. It does not count as included.
const zl_unit *zl_unit_of_path(zl_context *cx, zl_string *path);
