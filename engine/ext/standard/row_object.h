// A database's row as an object of a class that the script names.
#pragma once
#include "vm/builtin.h"

// The name is argument `number`, and the constructor's arguments follow it. NULL on an exception.
const zl_class *zl_row_class(zl_context *cx, zl_string *name, const zl_array *arguments, uint32_t number);
// Takes the row over. Its properties are set before the constructor runs.
ZL_MUST_USE zl_object *zl_row_object(zl_context *cx, const zl_class *class, zl_array *row, zl_array *arguments);
// Its two steps, which do nothing once an exception is pending. The first takes the row over; `arguments` may be NULL.
void zl_row_fill(zl_context *cx, zl_object *object, zl_array *row, const zl_class *scope);
void zl_row_construct(zl_context *cx, zl_object *object, zl_array *arguments);
