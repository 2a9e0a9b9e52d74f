// How the request layer drives the VM, and what the VM needs from it.
#pragma once
#include "compile/compile.h"
#include "vm/frame.h"

// NULL when the kernel refuses the address space. Call zl_strings_startup() once first.
zl_context *zl_context_create(zl_engine *engine, bool is_reused);
// Frees the lasting states too; run the ZL_HOOK_CONTEXT_DESTROY hooks first.
void zl_context_destroy(zl_context *cx);
// Readies a new or reset context, with default settings and no memory limit.
void zl_context_begin(zl_context *cx, zl_generation *generation);
// Runs the clean-up list, forgets all request state and rewinds the heap. Runs no PHP code.
void zl_context_reset(zl_context *cx);
// Calls `run` on the context's own large stack, unless already there. All PHP code must run inside.
void zl_context_run(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data);

// Replays the unit's diagnostics and declares its functions and early classes. False on an exception.
bool zl_unit_load(zl_context *cx, const zl_unit *unit);
// Loads the unit and runs it as a top-level script, over the globals. Follow it with zl_handle_uncaught().
ZL_MUST_USE zl_value zl_run_script(zl_context *cx, const zl_unit *unit);
// Loads and runs it as the innermost PHP frame's `include` would.
ZL_MUST_USE zl_value zl_run_included(zl_context *cx, const zl_unit *unit, zl_include_kind kind);

// The end-of-request destructors: globals in reverse, then the rest as created. Needs a guard. An exception that
// nothing handles, or exit(), ends it and marks the other objects destructed.
void zl_run_destructors(zl_context *cx);

// Provided by request/.

void zl_output_write(zl_context *cx, const char *bytes, size_t length);
void zl_set_exit_status(zl_context *cx, int status);
// Shows, logs and remembers (for error_get_last) an error that no script handler took; for a fatal level also sets the
// exit status, status 500 and the like. Returns: the VM then marks objects destructed and bails out if it must.
// `file` is NULL when no script runs.
void zl_report_error(zl_context *cx, zl_level level, zl_string *file, uint32_t line, zl_string *message);
// Finds and compiles the file of an include or require. On NULL it has warned or thrown as PHP does, unless it sets
// `*already_included` for a *_once.
const zl_unit *zl_open_included(zl_context *cx, zl_string *path, zl_include_kind kind, bool *already_included);
// Makes sure that the superglobals with these bits (see zl_superglobal) are in cx->globals; some are built on demand.
void zl_provide_superglobals(zl_context *cx, uint32_t superglobals);
// For every ZL_INTERRUPT_* bit but the collector's, which the VM has cleared.
void zl_serve_interrupts(zl_context *cx, uint32_t interrupts);
// After each statement under declare(ticks=N), every Nth time.
void zl_run_tick_functions(zl_context *cx);
