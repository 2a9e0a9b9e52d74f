// Where extensions may watch compilation and calls; provided by vm/. See zl_observer in code/module.h.
#pragma once
#include "compile/compile.h"

// The text to compile, which zl_after_compile() releases.
ZL_MUST_USE zl_string *zl_before_compile(zl_context *cx, const zl_string *file, const zl_string *source);
void zl_after_compile(zl_context *cx, const zl_unit *unit, zl_string *source);

// After zl_prepare_function(), and for each copy. A function that is watched gets zl_enter_observed as its entry, so
// the others pay nothing; it must then be called through that entry.
void zl_observe_function(zl_context *cx, zl_function *function);
ZL_VM_CALL zl_value zl_enter_observed(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
