// The C functions that compiled code calls. Those that take the context may allocate; none of them runs PHP code.
#pragma once
#include "jit/exit.h"

#pragma GCC visibility push(hidden)

// Where look-ups point when they find nothing: an undefined value.
extern const zl_value jit_absent;

const zl_value *jit_find_int(const zl_array *array, int64_t index);
// A name is known not to look like an integer. Its array may be NULL.
const zl_value *jit_find_name(const zl_array *array, zl_string *name);
const zl_value *jit_find_string(const zl_array *array, zl_string *key);
// These add null where there is nothing.
zl_value *jit_element_for_int(zl_context *cx, zl_array *array, int64_t index);
zl_value *jit_element_for_name(zl_context *cx, zl_array *array, zl_string *name);
zl_value *jit_element_for_string(zl_context *cx, zl_array *array, zl_string *key);
zl_value *jit_dynamic_property(zl_context *cx, zl_object *object, zl_string *name);
zl_value *jit_appended_element(zl_context *cx, zl_array *array);
zl_value jit_take_element(zl_context *cx, zl_array *array, const zl_value *element);
zl_array *jit_unshare(zl_context *cx, zl_array *array);
int64_t jit_skip_holes(const zl_array *array, int64_t position);

// Of strings and integers. The result is always counted; the second takes `left` over.
zl_string *jit_join(zl_context *cx, zl_value left, zl_value right, uint32_t room);
zl_string *jit_extend(zl_context *cx, zl_string *left, zl_value right, uint32_t room);
// Takes the string over.
zl_string *jit_set_byte(zl_context *cx, zl_string *string, size_t index, int64_t byte);
zl_value jit_int_to_string(zl_context *cx, int64_t number);
int64_t jit_same_bytes(const zl_string *left, const zl_string *right);
int64_t jit_equal_strings(const zl_string *left, const zl_string *right);
// 1 or 0, or -1 when finding out takes the runtime.
int64_t jit_quick_truth(zl_value value);
int64_t jit_quick_identity(zl_value left, zl_value right);

void *jit_allocate_slowly(zl_context *cx, size_t size, uint32_t size_class);
// With its slots unset.
zl_object *jit_blank_object(zl_context *cx, const zl_class *class);
zl_object *jit_blank_closure(zl_context *cx, const zl_function *function, zl_object *this,
                             const zl_class *called_class);
// Borrowed.
zl_reference *jit_reference_to(zl_context *cx, zl_value *slot);
zl_reference *jit_global_reference(zl_context *cx, const zl_instruction *ip, const zl_string *name, uint64_t position);

// For sites that see many classes. NULL, or the absent value, leaves the job to the runtime.
const zl_function *jit_look_up_method(zl_context *cx, const zl_instruction *ip, const zl_class *class,
                                      const zl_class *scope);
int64_t jit_is_instance_of_named(zl_context *cx, const zl_class *class, const zl_symbol *name);
// `assigned` is the tag of a value that the property has to take as it is; undefined for a read.
const zl_value *jit_named_slot(zl_object *object, zl_string *name, const zl_class *scope, uint64_t assigned);
const zl_value *jit_cached_slot(zl_context *cx, const zl_instruction *ip, zl_object *object);

#pragma GCC visibility pop
