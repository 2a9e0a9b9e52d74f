// The running request, as extensions see it.
#pragma once
#include "value/context.h"
#include "zlife.h"

typedef enum zl_phase : uint8_t {
    ZL_PHASE_MODULE_STARTUP,
    ZL_PHASE_STARTUP,
    ZL_PHASE_SCRIPT,
    ZL_PHASE_SHUTDOWN_FUNCTIONS,
    ZL_PHASE_DESTRUCTORS,
    ZL_PHASE_OUTPUT,
    ZL_PHASE_EXTENSIONS,
    ZL_PHASE_RESOURCES,
    ZL_PHASE_RESPONSE,
} zl_phase;

enum { ZL_CONNECTION_ABORTED = 1, ZL_CONNECTION_TIMEOUT = 2 };

typedef struct zl_request {
    // Output that the host has not been given yet. `room` is 0 whenever a write needs more than a copy.
    char *pending_end;
    size_t room;
    struct zl_output_handler *top_handler;
    struct zl_ini_entry **ini_changes; // By setting; NULL until one changes.
    struct zl_worker *worker;
    zl_request_options options;
    zl_phase phase;
    uint8_t connection; // ZL_CONNECTION_* bits.
    bool files_changed; // See zl_note_file_change().
    bool had_fatal_error;
    bool failed_to_start;
    struct zl_frame *restored_frame;       // From a checkpoint; NULL once it runs.
    const char *client_use;                // See zl_note_client_use().
    bool nested_bail_out;                  // A script under virtual() has bailed out as far as the host.
    uint32_t superglobals;                 // A bit for each that has been built.
    int exit_status;                       // exit() sets it.
    zl_string *script;                     // The main script's real path, once it is open.
    void (*serve_signals)(zl_context *cx); // For ZL_INTERRUPT_SIGNAL; may be NULL.
} zl_request;

zl_sapi zl_current_sapi(zl_context *cx);
const char *zl_sapi_name(zl_context *cx);

static inline bool zl_is_fastcgi(zl_sapi sapi) {
    return sapi == ZL_SAPI_FASTCGI || sapi == ZL_SAPI_FPM;
}

// Whether other requests may be running in this process, so that none may change what it owns.
bool zl_shares_process(zl_context *cx);

// Call after writing, truncating, renaming or removing a file, and after waiting for a child process, so that the
// next include looks for edits.
static inline void zl_note_file_change(zl_context *cx) {
    cx->request->files_changed = true;
}

// Call after a long wait, where a fatal error does no harm: the time limit, the slow log and the profiler then see the
// function that waited, and do not wait for the script's next loop.
void zl_serve_clocks(zl_context *cx);

// The environment: the process's, under this request's putenv() calls.

// Borrowed until the next change; NULL when unset.
const char *zl_getenv(zl_context *cx, const char *name);
// A NULL value unsets it.
void zl_setenv(zl_context *cx, zl_string *name, zl_string *value);
// Names to strings.
ZL_MUST_USE zl_array *zl_environment(zl_context *cx);
// What getenv() and $_ENV show: under a server also the request's own variables, which a child process does not get.
const char *zl_visible_getenv(zl_context *cx, const char *name);
ZL_MUST_USE zl_array *zl_visible_environment(zl_context *cx);
// "NAME=value" strings and a NULL, for a child process. One block, for zl_free().
ZL_MUST_USE char **zl_environment_block(zl_context *cx);

// The request's header, or NULL.
const char *zl_request_header(zl_context *cx, const char *name);

// php://input: the body can be read any number of times. Gives the bytes read, 0 at the end.
size_t zl_body_read(zl_context *cx, uint64_t offset, char *bytes, size_t size);

bool zl_is_uploaded_file(zl_context *cx, zl_string *path);
// After move_uploaded_file(), so that the end of the request does not remove the path.
void zl_forget_uploaded_file(zl_context *cx, zl_string *path);

// To the error_log setting's file, else the host's log. `priority` is syslog's.
void zl_log(zl_context *cx, int priority, const char *message);
// To the system's logger, a line at a time, under syslog.filter.
void zl_syslog(zl_context *cx, int priority, const char *message, size_t length);

// The default_charset setting, under internal_encoding, input_encoding or output_encoding. Never empty.
const char *zl_internal_encoding(zl_context *cx);
const char *zl_input_encoding(zl_context *cx);
const char *zl_output_encoding(zl_context *cx);
