// Watching a script's boot: all that it does before zlife_checkpoint().
//
// A later request may skip the boot only if it would have gone the same way. So the boot must not have looked at its
// client, and whatever else it has looked at outside the engine is a condition, to be looked at again.
#pragma once
#include "compile/compile.h"
#include "request/request.h"

typedef enum zl_condition_kind : char {
    ZL_CONDITION_VARIABLE = 'v', // One of the host's.
    ZL_CONDITION_SCRIPT = 's',
    ZL_CONDITION_FILE = 'f',
} zl_condition_kind;

typedef struct zl_boot {
    const zl_function *main;
    zl_string *identity;   // See zl_boot_identity().
    zl_array *conditions;  // What was seen, by the kind's letter and the name.
    zl_string *obstacle;   // Why there can be no checkpoint, or NULL.
    uint32_t replaced;     // A bit for each superglobal that the script has replaced with an array of its own.
    zl_string *fresh_file; // One that can change again and keep its time stamp.
} zl_boot;

// Before the main script runs.
void zl_boot_begin(zl_context *cx, const char *path, const zl_unit *unit);
// The script, the virtual host and the settings. Requests that differ in these never share a checkpoint.
ZL_MUST_USE zl_string *zl_boot_identity(zl_context *cx);

// Says that the script is using something that is its client's, or this request's alone. `what` is static text.
void zl_note_client_use(zl_context *cx, const char *what);
// These three need a `cx->boot`.
void zl_boot_note_variable(zl_context *cx, const char *name);
void zl_boot_note_script(zl_context *cx, const zl_string *path, const zl_unit *unit);
void zl_boot_note_file(zl_context *cx, const char *path);

// The conditions in a form that needs no request memory.
ZL_MUST_USE zl_string *zl_boot_pack_conditions(zl_context *cx, const zl_boot *boot);
// The name of the first that no longer holds, or NULL. `trusts_scripts` says that no script has changed.
const char *zl_find_broken_condition(zl_context *cx, const char *packed, size_t size, bool trusts_scripts);
