// What a process has used, as getrusage() shows it.
#pragma once
#include "value/context.h"

#include <sys/resource.h>

ZL_MUST_USE zl_array *zl_resource_usage(zl_context *cx, const struct rusage *usage);
