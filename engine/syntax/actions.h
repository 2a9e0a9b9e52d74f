// What the grammar's rules do to build the tree. Private to syntax/.
#pragma once
#include "syntax/lexer.h"

typedef enum zl_modified {
    ZL_MODIFIES_CLASS,
    ZL_MODIFIES_ANONYMOUS_CLASS,
    ZL_MODIFIES_PROPERTY,
    ZL_MODIFIES_METHOD,
    ZL_MODIFIES_CONSTANT,
    ZL_MODIFIES_PARAMETER,
    ZL_MODIFIES_HOOK,
} zl_modified;

uint32_t zl_add_modifier(zl_lexer *lexer, uint32_t flags, uint32_t modifier, zl_modified subject);
// `modifiers` is a LIST of their flags.
uint32_t zl_join_modifiers(zl_lexer *lexer, const zl_node *modifiers, zl_modified subject);

zl_node *zl_make_node(zl_lexer *lexer, zl_node_kind kind, uint32_t count, zl_node *const *children);
zl_node *zl_make_name(zl_lexer *lexer, zl_string *text, zl_name_form form);
zl_node *zl_make_declaration(zl_lexer *lexer, zl_node *node, uint32_t flags, uint32_t line, zl_string *doc_comment);
zl_node *zl_make_foreach(zl_lexer *lexer, zl_node *subject, zl_node *value, zl_node *key, zl_node *body);
zl_node *zl_make_class_constant(zl_lexer *lexer, zl_node *class, zl_node *name);
zl_node *zl_make_construct_call(zl_lexer *lexer, zl_string *name, zl_node *arguments);
zl_node *zl_keyword_as_identifier(zl_lexer *lexer, zl_span keyword);
zl_node *zl_with_attributes(zl_node *node, zl_node *attributes);
zl_node *zl_with_import_kind(zl_node *imports, zl_symbol_kind kind);
zl_node *zl_with_import_prefix(zl_lexer *lexer, zl_node *imports, const zl_node *prefix);
zl_node *zl_negate_offset(zl_lexer *lexer, zl_node *offset);
// Ends the source here, and gives the offset as a LITERAL.
zl_node *zl_halt_lexer(zl_lexer *lexer);
// The tokens are named as in the grammar.
void zl_report_unexpected(zl_lexer *lexer, const char *unexpected, const char *const *expected, int expected_count);

static inline zl_node *zl_with_flags(zl_node *node, uint32_t flags) {
    node->flags |= flags;
    return node;
}

static inline zl_node *zl_with_child(zl_lexer *lexer, zl_node *list, zl_node *child) {
    zl_node_append(lexer->arena, list, child);
    return list;
}

static inline zl_node *zl_with_comment(zl_node *node, zl_string *doc_comment) {
    node->doc_comment = doc_comment;
    return node;
}

static inline zl_node *zl_as_name(zl_node *literal, zl_name_form form) {
    literal->kind = ZL_NODE_NAME;
    return zl_with_flags(literal, form);
}

static inline zl_node *zl_ending_here(const zl_lexer *lexer, zl_node *node) {
    node->end_line = lexer->line;
    return node;
}

static inline zl_node *zl_lone_or_list(zl_node *list) {
    return list->count == 1 ? list->child[0] : list;
}

static inline zl_node *zl_yielding(zl_lexer *lexer, zl_node *node) {
    lexer->function_flags |= ZL_FUNCTION_GENERATOR;
    return node;
}

// Gives what the body showed, and goes back to the enclosing function's flags.
static inline uint32_t zl_leave_function(zl_lexer *lexer, uint32_t outer_flags) {
    uint32_t flags = lexer->function_flags;
    lexer->function_flags = outer_flags;
    return flags;
}

static inline uint32_t zl_public_by_default(uint32_t flags) {
    return flags & ZL_VISIBILITY ? flags : flags | ZL_PUBLIC;
}
