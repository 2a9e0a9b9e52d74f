// A fatal error would jump over a library's objects that a built-in holds, and leak them. So the built-ins of shared
// extensions may pass memory_limit by a little, and the error comes at the next interrupt.
#pragma once
#include "value/context.h"

enum { ZL_OVERDRAFT = 1 << 20 };

// The VM defines these.

bool zl_may_overdraw(zl_context *cx);
// For a handler, which runs in no frame of its own: it may overdraw while this count is above 0.
uint32_t *zl_overdraft_permits(zl_context *cx);
