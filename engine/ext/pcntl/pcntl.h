// Process control. These functions change the whole process, so Apache's requests do not have them.
#pragma once
#include "vm/builtin.h"

#include <errno.h>
#include <signal.h>

// Gives `succeeded`; after a failure, keeps errno for pcntl_get_last_error().
bool zl_pcntl_check(zl_context *cx, bool succeeded);
ZL_MUST_USE zl_array *zl_pcntl_describe_signal(zl_context *cx, const siginfo_t *info);
