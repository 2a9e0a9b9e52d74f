// The tools for looking inside a request; see docs/inspecting.md.
#pragma once
#include "code/module.h"

// A script that does not parse or compile raises its error.
ZL_MUST_USE zl_string *zl_describe_tree(zl_context *cx, const zl_string *source, zl_string *name);
ZL_MUST_USE zl_string *zl_describe_bytecode(zl_context *cx, const zl_string *source, zl_string *name);

// Gives the microseconds between samples, or 0 unless this request is profiled.
int64_t zl_profile_start(zl_context *cx);
// Charges the time since the last sample to the running code.
void zl_profile_sample(zl_context *cx);
void zl_profile_write(zl_context *cx);
// Takes samples at calls and returns too.
extern const zl_observer zl_profile_observer;
// Calls zl_serve_clocks() after each built-in that may have waited.
extern const zl_observer zl_wait_observer;

// Logs the blocks that nothing points to. It needs a debug build.
void zl_report_leaks(zl_context *cx);
