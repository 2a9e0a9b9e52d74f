// Values as text for people and for the compiler.
#pragma once
#include "value/context.h"

void zl_buffer_add_print_r(zl_context *cx, zl_buffer *out, zl_value value);
void zl_buffer_add_export(zl_context *cx, zl_buffer *out, zl_value value);
void zl_var_dump(zl_context *cx, zl_value value);
