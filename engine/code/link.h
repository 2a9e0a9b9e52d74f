// The class linker: a declaration, with this request's parent, interfaces and traits, becomes a class.
// The result is cached with the declaration, so a later request that brings the same classes links in a few loads.
#pragma once
#include "value/error.h"

// Loads what the declaration names, links it and defines it. NULL on an exception; a bad class is a fatal error.
const zl_class *zl_declare_class(zl_context *cx, const zl_class_declaration *declaration);

// For a hoisted declaration: declares it if that needs no autoloading, and else does nothing. True if it did.
bool zl_declare_class_early(zl_context *cx, const zl_class_declaration *declaration);

// Provided by vm/.

// Evaluates a constant expression in a class's scope, which may be NULL.
ZL_MUST_USE zl_value zl_evaluate(zl_context *cx, const zl_initializer *initializer, const zl_class *scope);
// " since 1.0, message" or "": what follows "is deprecated" for these attributes. NULL on an exception.
ZL_MUST_USE zl_string *zl_deprecation_suffix(zl_context *cx, zl_attributes attributes, const zl_class *scope);
