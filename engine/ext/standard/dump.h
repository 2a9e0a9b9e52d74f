// Values as text for people and for the compiler.
#pragma once
#include "value/context.h"

void zl_buffer_add_print_r(zl_context *cx, zl_buffer *out, zl_value value);
