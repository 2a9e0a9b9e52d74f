// What extensions may ask about generators and fibers.
#pragma once
#include "vm/call.h"

const zl_function *zl_generator_function(const zl_object *generator);
// The frame as it is suspended or running; NULL once the generator has finished.
zl_frame *zl_generator_frame(zl_object *generator);
// The generator at the end of its `yield from` chain. Borrowed.
zl_object *zl_generator_innermost(zl_context *cx, zl_object *generator);
ZL_MUST_USE zl_array *zl_generator_backtrace(zl_context *cx, zl_object *generator, uint32_t options);

bool zl_in_fiber(zl_context *cx);
// The innermost frame of a fiber that has started and not ended, else NULL.
zl_frame *zl_fiber_frame(zl_context *cx, zl_object *fiber);
// Borrowed; undefined once it has ended.
zl_value zl_fiber_callable(zl_object *fiber);
ZL_MUST_USE zl_array *zl_fiber_backtrace(zl_context *cx, zl_object *fiber, uint32_t options);
