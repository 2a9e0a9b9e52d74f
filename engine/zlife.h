// The engine as a host sees it: start it once, then start, run and shut down each request on one thread.
// Text is borrowed: an engine's options until zl_engine_shutdown(), a request's until zl_request_shutdown().
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZL_VERSION "0.1.0"
#define ZL_PHP_VERSION "8.5.9"
#define ZL_PHP_VERSION_ID 80509
#define ZL_CONFIG_FOLDER "/etc/zlife"

typedef struct zl_engine zl_engine;
typedef struct zl_context zl_context;

typedef struct zl_pair {
    const char *name;
    const char *value;
} zl_pair;

typedef void (*zl_pair_visitor)(void *sink, const char *name, const char *value);

typedef struct zl_response_head {
    int status;
    const char *status_line; // A script's own "HTTP/1.1 404 Not Found", or NULL.
    const zl_pair *headers;
    size_t header_count;
} zl_response_head;

typedef enum zl_server_table { ZL_SERVER_NOTES, ZL_SERVER_VARIABLES, ZL_SERVER_TOP_VARIABLES } zl_server_table;

// What only Apache can do, for virtual() and the apache_*() functions.
typedef struct zl_server_calls {
    const char *(*get)(void *data, zl_server_table table, const char *name);
    void (*set)(void *data, zl_server_table table, const char *name, const char *value);
    const char *(*version)(void *data);
    void (*each_module)(void *data, zl_pair_visitor visit, void *sink);
    void (*each_response_header)(void *data, zl_pair_visitor visit, void *sink);
    // These give NULL, or why they failed. A subrequest for a script comes back through zl_request_nest().
    // `look_up` puts a `#` before the name of a fact that is a number.
    const char *(*look_up)(void *data, const char *uri, zl_pair_visitor visit, void *sink);
    const char *(*include)(void *data, const char *uri);
} zl_server_calls;

// Only `write` and `log` are required.
typedef struct zl_host {
    // 0 at the end of the body, or when it breaks off.
    size_t (*read_body)(void *data, char *bytes, size_t size);
    void (*send_head)(void *data, const zl_response_head *head);
    // False once the client has gone. The bytes are not kept.
    bool (*write)(void *data, const char *bytes, size_t length);
    bool (*flush)(void *data);
    // Ends the response with its last bytes; `early` when the script goes on. A host that has this gets its output
    // in large pieces, and any other each write at once.
    void (*finish)(void *data, const char *bytes, size_t length, bool early);
    // `priority` is syslog's.
    void (*log)(void *data, int priority, const char *message);
    // Takes what would go to zlife.slow_log.
    void (*log_slow)(void *data, const char *message);
    // The CGI variables, for $_SERVER and getenv().
    void (*each_variable)(void *data, zl_pair_visitor visit, void *sink);
    const char *(*variable)(void *data, const char *name);
    void (*each_header)(void *data, zl_pair_visitor visit, void *sink);
    const char *(*header)(void *data, const char *name);
    // For fpm_get_status(). A `#` comes before the name of a number, and a NULL name before each worker's facts.
    void (*each_status)(void *data, zl_pair_visitor visit, void *sink);
    const zl_server_calls *server;
} zl_host;

typedef enum zl_sapi {
    ZL_SAPI_CLI,
    ZL_SAPI_CLI_SERVER,
    ZL_SAPI_CGI,
    ZL_SAPI_APACHE,
    ZL_SAPI_FASTCGI,
    ZL_SAPI_FPM,
    ZL_SAPI_EMBED,
} zl_sapi;

typedef struct zl_module zl_module;

typedef struct zl_status_board zl_status_board;

typedef struct zl_engine_options {
    zl_sapi sapi;
    const char *ini_path;        // A php.ini or its folder; NULL looks in the usual places.
    const char *ini_scan_path;   // Folders of further *.ini files; NULL for the default. PHP_INI_SCAN_DIR wins.
    bool no_ini_files;           // Reads only an explicit `ini_path`.
    const zl_pair *ini_defaults; // What php.ini overrides; ends with a NULL name. May be NULL.
    const char *ini_overrides;   // Text in php.ini's syntax that overrides it. May be NULL.
    bool serves_many;            // Files are watched, since compiled code outlives the request.
    zl_status_board *board;      // May be NULL.
    const zl_host *host;         // Takes the diagnostics of start-up.
    void *host_data;
    char *title; // The memory that ps shows, for cli_set_process_title(). May be NULL.
    size_t title_size;
    const zl_module *const *modules; // Extensions that are part of the program; ends with NULL. May be NULL.
} zl_engine_options;

// NULL when the system refuses memory. Starts no thread and keeps no descriptor, so the process may then fork.
zl_engine *zl_engine_startup(const zl_engine_options *options);
// False, with nothing done, while a request is running, as when a signal ends the process.
bool zl_engine_shutdown(zl_engine *engine);
// What php.ini says, even of a setting that no extension declares; or NULL.
const char *zl_engine_configured(const zl_engine *engine, const char *name);

// The settings whose value is not their built-in one. Either text may be NULL.
void zl_engine_each_change(const zl_engine *engine, void (*visit)(const char *name, const char *was, const char *is));

// Reads a file of the host's own in php.ini's syntax. A section's heading comes with a NULL `name`, and `offset` is
// that of `name[offset] =`, else NULL. False, after a message to the host's log, if the file is unreadable or
// malformed.
typedef void (*zl_ini_visitor)(void *sink, const char *name, const char *offset, const char *value);
bool zl_engine_read_ini(zl_engine *engine, const char *path, zl_ini_visitor visit, void *sink);

// A setting for one request, as php_value gives it.
typedef struct zl_request_setting {
    const char *name;
    const char *value;
    bool admin; // May change any setting, and scripts cannot change it back.
    // From a file that scripts may be able to write, such as .htaccess: it can only narrow open_basedir.
    bool from_site;
} zl_request_setting;

// Before the first request: makes these hold for every request, `extension` and `disable_functions` among them.
// False when the system refuses memory.
bool zl_engine_add_settings(zl_engine *engine, const zl_request_setting *settings, size_t count);
// From any thread: a fatal error ends the PHP code that runs for this `host_data`, at its next loop or callback.
void zl_engine_terminate(zl_engine *engine, const void *host_data);

// Any text may be NULL.
typedef struct zl_request_options {
    const zl_host *host;
    void *host_data;
    const char *method;
    const char *uri;
    const char *query;
    const char *cookies;
    const char *authorization;
    const char *content_type;
    int64_t content_length; // 0 when unknown.
    int status;             // The response's so far; 0 for 200.
    int64_t start_time;     // Microseconds since 1970; 0 for now.
    const char *script;     // The main script's path.
    bool enters_script_folder;
    bool no_headers; // Scripts may set headers, but none is sent.
    int argument_count;
    char *const *arguments; // $argv
    const zl_request_setting *settings;
    size_t setting_count;
} zl_request_options;

typedef enum zl_action {
    ZL_RUN_FILE,   // With auto_prepend_file and auto_append_file.
    ZL_RUN_ROUTER, // A file that may decline, by returning false.
    ZL_RUN_CODE,   // Text that starts in PHP mode.
    ZL_LINT,
    ZL_HIGHLIGHT,
    ZL_STRIP,
    ZL_DUMP_TREE,
    ZL_DUMP_BYTECODE,
} zl_action;

typedef struct zl_script {
    zl_action action;
    const char *name;   // The file's path, or what messages call `source`.
    const char *source; // NULL reads the file.
    size_t length;
} zl_script;

typedef enum zl_outcome { ZL_COMPLETED, ZL_STOPPED, ZL_UNREADABLE, ZL_DECLINED } zl_outcome;

typedef struct zl_request_summary {
    int exit_status;
    size_t peak_memory;
} zl_request_summary;

// Applies the settings, reads a form's body and starts the extensions. NULL when the system refuses memory.
zl_context *zl_request_start(zl_engine *engine, const zl_request_options *options);
// ZL_STOPPED after exit() or a fatal error. May be called again.
zl_outcome zl_request_run(zl_context *cx, const zl_script *script);
void zl_request_set_global(zl_context *cx, const char *name, const char *bytes, size_t length);
// Calls C code that may use the engine's other headers, and through them call PHP. ZL_STOPPED after exit(), a fatal
// error, or an exception that it leaves pending, which is reported as uncaught.
zl_outcome zl_request_enter(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data);
// From inside zl_server_calls.include: runs a file in the running request, with its output going to `host_data`.
void zl_request_nest(zl_context *cx, const char *path, void *host_data);
// Runs the shutdown table, whatever happened before, and gives the context back.
zl_request_summary zl_request_shutdown(zl_context *cx);

// The status board: what each request is doing, in memory that several processes may share.

typedef struct zl_status_request {
    pid_t pid;
    double seconds;
    size_t memory;
    const char *phase;
    const char *method;
    const char *uri;
} zl_status_request;

typedef struct zl_status_process {
    pid_t pid;
    uint64_t requests;
    uint64_t contexts;
    uint64_t generation;
    uint64_t scripts;
    uint64_t compilations;
    uint64_t code_bytes;
    uint64_t dead_bytes;
    uint64_t checkpoints;
    uint64_t checkpoint_bytes;
    const char *refusal; // Why the last checkpoint was refused, or empty.
} zl_status_process;

size_t zl_status_board_size(size_t processes, size_t requests);
// `memory` is zeroed, and has that size.
zl_status_board *zl_status_board_create(void *memory, size_t processes, size_t requests);
void zl_status_each_process(zl_status_board *board, void (*visit)(void *sink, const zl_status_process *), void *sink);
void zl_status_each_request(zl_status_board *board, void (*visit)(void *sink, const zl_status_request *), void *sink);

#ifdef __cplusplus
}
#endif
