// Variables by name. A name table is an array whose elements are values, or ZL_INDIRECT pointers to the registers of
// a running frame; so use it only through these functions.
#pragma once
#include "vm/frame.h"

// The table of the innermost PHP frame, made on demand; cx->globals at top level. Borrowed.
zl_array *zl_caller_variables(zl_context *cx);
// As zl_variable_find() in that table, but makes none.
zl_value *zl_caller_variable(zl_context *cx, zl_string *name);
// The variable, which may be a reference, or NULL if it is not set.
zl_value *zl_variable_find(const zl_array *table, zl_string *name);
// The variable, made null if it was not set.
zl_value *zl_variable_slot(zl_context *cx, zl_array *table, zl_string *name);
// Takes `value` over and assigns it, through a reference if the variable is one.
void zl_variable_assign(zl_context *cx, zl_array *table, zl_string *name, zl_value value);
void zl_variable_unset(zl_context *cx, zl_array *table, zl_string *name);
// An ordinary array of the variables that are set.
ZL_MUST_USE zl_array *zl_variables_to_array(zl_context *cx, const zl_array *table);
// For compact() and its kin: false, with PHP's Error, if the running built-in was called dynamically.
bool zl_forbid_dynamic_call(zl_context *cx);

// Provided by request/, for when there is a `cx->boot`: `ip` reaches a global by this name, or all with a NULL one.
void zl_boot_note_global(zl_context *cx, const zl_instruction *ip, const zl_string *name);
