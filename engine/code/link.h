// The class linker: a declaration, with this request's parent, interfaces and traits, becomes a class.
// The result is cached with the declaration, so a later request that brings the same classes links in a few loads.
#pragma once
#include "value/error.h"

// Loads what the declaration names, links it and defines it. NULL on an exception; a bad class is a fatal error.
const zl_class *zl_declare_class(zl_context *cx, const zl_class_declaration *declaration);

// For a hoisted declaration: declares it if that needs no autoloading, and else does nothing. True if it did.
bool zl_declare_class_early(zl_context *cx, const zl_class_declaration *declaration);

// Whether a declaration of this name is being linked: it does not exist yet, but must not be autoloaded.
bool zl_class_is_being_declared(zl_context *cx, const zl_string *name);

// For a built-in's declaration, whose parent and interfaces are built-ins. Defines nothing in the request.
const zl_class *zl_link_builtin(zl_context *cx, const zl_class_declaration *declaration);

// The message for declaring a class of the same name as `old`.
ZL_MUST_USE zl_string *zl_redeclaration_message(zl_context *cx, const zl_class *old, const zl_string *name);

// Provided by vm/.

// Evaluates a constant expression in a class's scope, which may be NULL.
ZL_MUST_USE zl_value zl_evaluate(zl_context *cx, const zl_initializer *initializer, const zl_class *scope);
// " since 1.0, message" or "": what follows "is deprecated" for these attributes. NULL on an exception.
ZL_MUST_USE zl_string *zl_deprecation_suffix(zl_context *cx, zl_attributes attributes, const zl_class *scope);
