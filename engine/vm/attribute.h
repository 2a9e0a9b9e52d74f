// Attributes at run time. `scope` is that of their arguments, and may be NULL.
#pragma once
#include "value/context.h"

// Those evaluated so far, on an exception.
ZL_MUST_USE zl_array *zl_attribute_arguments(zl_context *cx, const zl_attribute *attribute, const zl_class *scope);
// An object of `class`, constructed from where the attribute is written. NULL on an exception.
ZL_MUST_USE zl_object *zl_attribute_instantiate(zl_context *cx, const zl_attribute *attribute, const zl_class *class,
                                                const zl_class *scope);
