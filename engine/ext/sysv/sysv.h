// What the extensions over System V's IPC share.
#pragma once
#include "request/path.h"
#include "vm/builtin.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ipc.h>

// The handler of `new` for all their classes.
void zl_sysv_refuse_new(zl_context *cx, const zl_class *class);
// Tells errno.
void zl_sysv_warn_about_key(zl_context *cx, int64_t key);

// NULL once it has thrown.
ZL_MUST_USE zl_string *zl_sysv_serialize(zl_context *cx, zl_value value);
// Takes the text over. Undefined if it is corrupt.
ZL_MUST_USE zl_value zl_sysv_unserialize(zl_context *cx, zl_string *text);
