// Whether a file exists, and of what kind, as a server can tell without asking the kernel to walk the path again.
#pragma once
#include "value/context.h"

#include <sys/types.h>

// The S_IFMT bits that stat() would give now for an absolute path, or 0 if it would fail.
mode_t zl_path_type(zl_context *cx, const char *path);

// The engine's, at its shutdown. Takes NULL too.
struct zl_path_watcher;
void zl_path_watcher_destroy(struct zl_path_watcher *self);
