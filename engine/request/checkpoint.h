// zlife_checkpoint(): later requests for a script start where an earlier one had finished booting.
#pragma once
#include "request/request.h"

// Whether this host runs one script many times in a process.
bool zl_keeps_checkpoints(zl_context *cx);
// Once the request has its settings. If there is a checkpoint for it, turns it into that, all but timer and input.
bool zl_checkpoint_restore(zl_context *cx);
// Gives the restored script this client's superglobals.
void zl_checkpoint_take_input(zl_context *cx);
// Returns from zlife_checkpoint() and runs the rest of the restored script.
ZL_MUST_USE zl_value zl_checkpoint_resume(zl_context *cx);
// For the end of the engine.
void zl_checkpoints_free(zl_engine *engine, struct zl_worker *worker);
