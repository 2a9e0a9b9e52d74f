// What scripts do to objects and classes, for C callers. A `scope` is the class whose private members may be used;
// pass zl_current_scope() to act as the running code would.
#pragma once
#include "vm/frame.h"

// Through handlers, hooks and magic methods, with PHP's errors. Values are borrowed, as everywhere.
ZL_MUST_USE zl_value zl_read_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope,
                                      zl_access access);
void zl_write_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_value value);
bool zl_has_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_presence presence);
void zl_unset_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope);

// zl_has_property() without the class's handlers, in the current scope.
bool zl_standard_has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence);
// The initialised slots and the dynamic properties, by mangled name, with no hook run and no lazy object woken.
ZL_MUST_USE zl_array *zl_standard_properties(zl_context *cx, zl_object *object);
// get_object_vars(): what `scope` can see, by plain name.
ZL_MUST_USE zl_array *zl_visible_properties(zl_context *cx, zl_object *object, const zl_class *scope);

// Stores into a declared property's slot with a type check, but no hook, visibility or readonly check.
bool zl_initialize_property(zl_context *cx, zl_object *object, const zl_property *property, zl_value value);
// What a hook's own accesses do. Both give the value, owned.
ZL_MUST_USE zl_value zl_read_backing(zl_context *cx, zl_object *object, const zl_property *property);
ZL_MUST_USE zl_value zl_write_backing(zl_context *cx, zl_object *object, const zl_property *property, zl_value value);
// A reference to the property, bound to its type; borrowed. NULL on an exception or if it has no storage.
zl_reference *zl_property_reference(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope);

// Whether `scope` may use a member with these flags that `owner` declares.
bool zl_is_visible(uint32_t flags, const zl_class *owner, const zl_class *scope);
bool zl_method_is_visible(const zl_function *method, const zl_class *scope);
// Splits "\0Class\0name"; `class_name` gets "*" for protected and NULL for public. False if it is malformed.
bool zl_unmangle(const zl_string *key, const char **class_name, const char **name, size_t *name_length);

// `$object[$offset]`, through handlers or ArrayAccess; the standard forms skip the handlers.
ZL_MUST_USE zl_value zl_read_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_access access);
void zl_write_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_value value);
bool zl_has_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence);
void zl_unset_dimension(zl_context *cx, zl_object *object, zl_value offset);
ZL_MUST_USE zl_value zl_standard_read_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_access access);
void zl_standard_write_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_value value);
bool zl_standard_has_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence);
void zl_standard_unset_dimension(zl_context *cx, zl_object *object, zl_value offset);
void zl_warn_undefined_key(zl_context *cx, zl_value key);

// `clone`, in the current scope; `changes` may be NULL. NULL on an exception.
ZL_MUST_USE zl_object *zl_clone(zl_context *cx, zl_object *object, zl_array *changes);

// Evaluates the class's constants and defaults, as its first instance does. False on an exception.
bool zl_class_initialize(zl_context *cx, const zl_class *class);
// Where this request keeps a static property; it may hold a reference or be undefined. NULL on an exception.
zl_value *zl_static_property_slot(zl_context *cx, const zl_property *property);
// With a type check.
bool zl_write_static_property(zl_context *cx, const zl_property *property, zl_value value, bool strict);
// Borrowed. An enum case gives its object, whose slot 0 is the name and slot 1 the backing value.
zl_value zl_class_constant_value(zl_context *cx, const zl_class_constant *constant);
// `Class::NAME` with visibility, deprecation and errors. Borrowed.
zl_value zl_read_class_constant(zl_context *cx, const zl_class *class, zl_string *name, const zl_class *scope);
// constant(): a plain name or "Class::NAME". When `quiet`, a missing one gives undefined with nothing thrown. Borrowed.
zl_value zl_read_constant(zl_context *cx, zl_string *name, bool quiet);
// Loads a class, also for "self", "parent" and "static", or throws "Class ... not found".
const zl_class *zl_require_class(zl_context *cx, zl_string *name);

// Takes `value` over, checking it against the typed properties bound to the reference. False on an exception.
bool zl_reference_assign(zl_context *cx, zl_reference *reference, zl_value value);
// Whether `*value` has the type, after replacing it with a coerced value if need be. May throw (__toString).
bool zl_type_coerce(zl_context *cx, const zl_type *type, zl_value *value, const zl_class *scope, bool strict);
