// A listing of bytecode, for people.
#pragma once
#include "compile/compile.h"

// Its top-level code, then each function, closure, method and property hook in it. The unit must have compiled.
void zl_dump_unit(zl_context *cx, zl_buffer *buffer, const zl_unit *unit);
// The function must have a body.
void zl_dump_function(zl_context *cx, zl_buffer *buffer, const zl_function *function);
