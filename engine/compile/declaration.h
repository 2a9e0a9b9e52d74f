// What the files that compile declarations share: class.c, property.c, magic.c, signature.c, type.c and attribute.c.
#pragma once
#include "compile/compiler.h"

// Copied, not interned: nothing compares them, and they would crowd the table.
static inline zl_string *zl_doc_comment_of(zl_compiler *compiler, const zl_node *node) {
    const zl_string *text = node->doc_comment;
    return text ? zl_generation_copy(compiler->cx, text, sizeof *text + text->length + 1) : NULL;
}

static inline zl_origin zl_origin_of(zl_compiler *compiler, const zl_node *node, uint32_t end_line) {
    return (zl_origin){
        .file = compiler->file,
        .doc_comment = zl_doc_comment_of(compiler, node),
        .line = compiler->file ? node->line : 0,
        .end_line = compiler->file ? end_line : 0,
        .extension = compiler->file ? NULL : compiler->extension,
    };
}

static inline const char *zl_current_class_name(const zl_compiler *compiler) {
    return compiler->class->declaration->name.text->bytes;
}

static inline zl_node *zl_synthetic_node(zl_compiler *compiler, zl_node_kind kind, uint32_t count) {
    return zl_node_new(compiler->arena, kind, compiler->line, count, NULL);
}

static inline zl_node *zl_synthetic_text(zl_compiler *compiler, zl_node_kind kind, zl_string *text) {
    zl_node *node = zl_node_literal(compiler->arena, compiler->line, zl_string_value(text));
    node->kind = kind;
    return node;
}

// A LIST of one PARAMETER, `type $value`.
zl_node *zl_synthetic_value_parameter(zl_compiler *compiler, zl_node *type);

// names.c

// For a class that a declaration names: `role` is "class name", "interface name" or "trait name".
zl_name zl_resolve_fixed_class(zl_compiler *compiler, const zl_node *name, const char *role);
// `role` is "a class name" and so on.
void zl_check_class_name(zl_compiler *compiler, const zl_string *name, const char *role);
bool zl_is_imported(const zl_compiler *compiler, zl_symbol_kind kind, const zl_string *alias);

// type.c

// For messages.
const char *zl_compile_type_text(zl_compiler *compiler, const zl_type *type);
// False when a folded value is not of the type. An int becomes a float if that makes it fit.
bool zl_fit_initializer(const zl_type *type, zl_initializer *initializer);

static inline uint32_t zl_type_accepts(const zl_type *type) {
    return zl_type_is_declared(type) ? type->mask & ZL_TYPE_MIXED : ZL_TYPE_MIXED;
}

// attribute.c

// For a promoted parameter, whose attributes may be meant for the parameter or for the property.
zl_attributes zl_compile_promoted_attributes(zl_compiler *compiler, const zl_node *groups, uint32_t *parameter_flags,
                                             uint32_t *property_flags);

// property.c

void zl_compile_properties(zl_compiler *compiler, const zl_node *node);
// `flags` are the property's modifiers.
void zl_promote_parameter(zl_compiler *compiler, const zl_parameter *parameter, const zl_node *node, uint32_t flags);
// Adds a property with no default and no hooks.
zl_property *zl_declare_property(zl_compiler *compiler, const zl_string *name, uint32_t flags, zl_type type);

// magic.c

// Checks the signature of a method if it is a magic one.
void zl_check_magic_method(zl_compiler *compiler, const zl_function *method);
