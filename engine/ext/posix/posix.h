// What the posix_*() functions share.
#pragma once
#include "vm/builtin.h"

#include <errno.h>

// Gives `succeeded`; after a failure, keeps errno for posix_get_last_error().
bool zl_posix_check(zl_context *cx, bool succeeded);
// False, with EPERM, in a server's process, whose identity and limits all of its requests share.
bool zl_posix_owns_process(zl_context *cx);
