// Running the parser: the actions of its rules, and its error messages.
#include "syntax/actions.h"

#include "syntax/grammar.h"

#include <stdio.h>

zl_parse_result zl_parse_tokens(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens) {
    zl_lexer lexer = zl_lexer_open(arena, source, options, tokens);
    lexer.parsing = true;
    if (zl_grammar_parse(&lexer) != 0) lexer.result.tree = NULL;
    lexer.result.last_line = lexer.line;
    return lexer.result;
}

zl_parse_result zl_parse(zl_arena *arena, const zl_string *source, zl_parse_options options) {
    return zl_parse_tokens(arena, source, options, NULL);
}

const char *zl_modifier_name(uint32_t modifier) {
    switch (modifier) {
    case ZL_PUBLIC_SET: return "public(set)";
    case ZL_PROTECTED_SET: return "protected(set)";
    case ZL_PRIVATE_SET: return "private(set)";
    case ZL_STATIC: return "static";
    case ZL_ABSTRACT: return "abstract";
    case ZL_FINAL: return "final";
    case ZL_READONLY: return "readonly";
    default: return zl_visibility_name(modifier);
    }
}

static const struct {
    const char *article;
    const char *name;
    uint32_t allowed;
} modified_subjects[] = {
    [ZL_MODIFIES_CLASS] = {"a", "class", ZL_ABSTRACT | ZL_FINAL | ZL_READONLY},
    [ZL_MODIFIES_ANONYMOUS_CLASS] = {"an", "anonymous class", ZL_READONLY},
    [ZL_MODIFIES_PROPERTY] = {"a", "property", UINT32_MAX},
    [ZL_MODIFIES_METHOD] = {"a", "method", ZL_VISIBILITY | ZL_STATIC | ZL_ABSTRACT | ZL_FINAL},
    [ZL_MODIFIES_CONSTANT] = {"a", "class constant", ZL_VISIBILITY | ZL_FINAL},
    [ZL_MODIFIES_PARAMETER] = {"a", "parameter", ZL_VISIBILITY | ZL_SET_VISIBILITY | ZL_READONLY | ZL_FINAL},
    [ZL_MODIFIES_HOOK] = {"a", "property hook", ZL_FINAL},
};

uint32_t zl_add_modifier(zl_lexer *lexer, uint32_t flags, uint32_t modifier, zl_modified subject) {
    const char *name = modified_subjects[subject].name;
    uint32_t access = modifier & ZL_VISIBILITY ? ZL_VISIBILITY : modifier & ZL_SET_VISIBILITY ? ZL_SET_VISIBILITY : 0;
    if (!(modifier & modified_subjects[subject].allowed)) {
        zl_syntax_error(lexer, ZL_E_COMPILE_ERROR, lexer->line, "Cannot use the %s modifier on %s %s",
                        zl_modifier_name(modifier), modified_subjects[subject].article, name);
    } else if (flags & (access | modifier)) {
        zl_syntax_error(lexer, ZL_E_COMPILE_ERROR, lexer->line, "Multiple %s modifiers are not allowed",
                        access ? "access type" : zl_modifier_name(modifier));
    } else if (((flags | modifier) & (ZL_ABSTRACT | ZL_FINAL)) == (ZL_ABSTRACT | ZL_FINAL)) {
        zl_syntax_error(lexer, ZL_E_COMPILE_ERROR, lexer->line, "Cannot use the final modifier on an abstract %s",
                        name);
    }
    return flags | modifier;
}

uint32_t zl_join_modifiers(zl_lexer *lexer, const zl_node *modifiers, zl_modified subject) {
    uint32_t flags = 0;
    for (uint32_t i = 0; i < modifiers->count; i++) {
        flags = zl_add_modifier(lexer, flags, (uint32_t)modifiers->child[i]->value.integer, subject);
    }
    return flags;
}

zl_node *zl_make_node(zl_lexer *lexer, zl_node_kind kind, uint32_t count, zl_node *const *children) {
    uint32_t first = 0;
    while (first < count && !children[first]) {
        first++;
    }
    return zl_node_new(lexer->arena, kind, first < count ? children[first]->line : lexer->line, count, children);
}

zl_node *zl_make_name(zl_lexer *lexer, zl_string *text, zl_name_form form) {
    return zl_as_name(zl_node_literal(lexer->arena, lexer->line, zl_string_value(text)), form);
}

zl_node *zl_make_declaration(zl_lexer *lexer, zl_node *node, uint32_t flags, uint32_t line, zl_string *doc_comment) {
    node->line = line;
    return zl_ending_here(lexer, zl_with_comment(zl_with_flags(node, flags), doc_comment));
}

zl_node *zl_make_foreach(zl_lexer *lexer, zl_node *subject, zl_node *value, zl_node *key, zl_node *body) {
    uint32_t flags = 0;
    if (value->kind == ZL_NODE_ELEMENT) {
        flags |= ZL_NODE_BY_REFERENCE;
        value = value->child[0];
    }
    if (key && key->kind == ZL_NODE_ELEMENT) {
        flags |= ZL_NODE_KEY_BY_REFERENCE;
        key = key->child[0];
    }
    return zl_with_flags(zl_make_node(lexer, ZL_NODE_FOREACH, 4, (zl_node *[]){subject, value, key, body}), flags);
}

zl_node *zl_make_class_constant(zl_lexer *lexer, zl_node *class, zl_node *name) {
    if (zl_string_is_folded(name->value.string, "class")) return zl_make_node(lexer, ZL_NODE_CLASS_NAME, 1, &class);
    return zl_make_node(lexer, ZL_NODE_CLASS_CONSTANT, 2, (zl_node *[]){class, name});
}

zl_node *zl_make_construct_call(zl_lexer *lexer, zl_string *name, zl_node *arguments) {
    zl_node *children[] = {zl_make_name(lexer, name, ZL_NAME_FULLY_QUALIFIED), zl_ending_here(lexer, arguments)};
    return zl_make_node(lexer, ZL_NODE_CALL, 2, children);
}

zl_node *zl_keyword_as_identifier(zl_lexer *lexer, zl_span keyword) {
    zl_string *text = zl_arena_string(lexer->arena, lexer->source + keyword.offset, keyword.length);
    if (text->bytes[0] == '<') zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "Cannot use \"<?=\" as an identifier");
    if (lexer->tokens) {
        zl_token *token = &lexer->tokens->items[lexer->tokens->count - 1];
        while (token->span.offset != keyword.offset) {
            token--;
        }
        token->kind = T_STRING;
    }
    return zl_node_literal(lexer->arena, lexer->line, zl_string_value(text));
}

zl_node *zl_with_attributes(zl_node *node, zl_node *attributes) {
    switch (node->kind) {
    case ZL_NODE_CLASS: node->child[ZL_CLASS_ATTRIBUTES] = attributes; break;
    case ZL_NODE_PARAMETER: node->child[ZL_PARAMETER_ATTRIBUTES] = attributes; break;
    case ZL_NODE_CONSTANTS:
    case ZL_NODE_PROPERTIES: node->child[1] = attributes; break;
    case ZL_NODE_ENUM_CASE: node->child[2] = attributes; break;
    default: node->child[ZL_FUNCTION_ATTRIBUTES] = attributes;
    }
    return node;
}

zl_node *zl_with_import_kind(zl_node *imports, zl_symbol_kind kind) {
    for (uint32_t i = 0; i < imports->count; i++) {
        imports->child[i]->flags = kind;
    }
    return imports;
}

static zl_value join_text(zl_lexer *lexer, const char *left, char separator, const zl_string *right) {
    size_t left_length = strlen(left);
    zl_string *joined = zl_arena_zeroed(lexer->arena, sizeof *joined + left_length + right->length + 2);
    joined->length = left_length + 1 + right->length;
    memcpy(joined->bytes, left, left_length);
    joined->bytes[left_length] = separator;
    memcpy(joined->bytes + left_length + 1, right->bytes, right->length);
    return zl_string_value(joined);
}

zl_node *zl_with_import_prefix(zl_lexer *lexer, zl_node *imports, const zl_node *prefix) {
    for (uint32_t i = 0; i < imports->count; i++) {
        zl_node *name = imports->child[i]->child[0];
        name->value = join_text(lexer, prefix->value.string->bytes, '\\', name->value.string);
    }
    return imports;
}

zl_node *zl_negate_offset(zl_lexer *lexer, zl_node *offset) {
    if (zl_is(offset->value, ZL_STRING)) {
        offset->value = join_text(lexer, "", '-', offset->value.string);
    } else {
        offset->value = offset->value.integer ? zl_int(-offset->value.integer) : zl_string_value(ZL_STR("-0"));
    }
    return offset;
}

zl_node *zl_halt_lexer(zl_lexer *lexer) {
    zl_span rest = {lexer->cursor - lexer->source, lexer->limit - lexer->cursor};
    if (lexer->tokens && rest.length) {
        *ZL_PUSH(lexer->arena, *lexer->tokens) = (zl_token){T_INLINE_HTML, lexer->line, rest};
    }
    lexer->cursor = lexer->limit;
    return zl_node_literal(lexer->arena, lexer->line, zl_int(rest.offset));
}

enum { DESCRIPTION_SIZE = 96, QUOTED_LENGTH = 30 };

static void describe_expected(char description[DESCRIPTION_SIZE], const char *name) {
    if (name[0] == '\'') {
        snprintf(description, DESCRIPTION_SIZE, "\"%.*s\"", (int)strlen(name) - 2, name + 1);
    } else {
        snprintf(description, DESCRIPTION_SIZE, "%s", strcmp(name, "ampersand") == 0 ? "token \"&\"" : name);
    }
}

// The kind of token, then the start of its text.
static void describe_with_text(const zl_lexer *lexer, char description[DESCRIPTION_SIZE], const char *name) {
    const char *text = lexer->start;
    const char *end = memchr(text, '\n', lexer->cursor - text) ?: lexer->cursor;
    if (strcmp(name, "quoted string") == 0 && *text == '"') name = "double-quoted string";
    if (strcmp(name, "quoted string") == 0 && *text == '\'') name = "single-quoted string";
    if (text < end && (*text == '"' || *text == '\'')) text++;
    if (text < end && (end[-1] == '"' || end[-1] == '\'')) end--;
    bool is_long = end - text > QUOTED_LENGTH + 3;
    snprintf(description, DESCRIPTION_SIZE, "%s \"%.*s%s\"", name, is_long ? QUOTED_LENGTH : (int)(end - text), text,
             is_long ? "..." : "");
}

static void describe_unexpected(const zl_lexer *lexer, char description[DESCRIPTION_SIZE], const char *name) {
    if (strcmp(name, "'\"'") == 0) {
        strcpy(description, "double-quote mark");
    } else if (name[0] == '\'') {
        snprintf(description, DESCRIPTION_SIZE, "token \"%.*s\"", (int)strlen(name) - 2, name + 1);
    } else if (strcmp(name, "invalid character") == 0) {
        snprintf(description, DESCRIPTION_SIZE, "character 0x%02X", (unsigned char)*lexer->start);
    } else if (strcmp(name, "end of file") == 0 || strcmp(name, "ampersand") == 0) {
        describe_expected(description, name);
    } else {
        describe_with_text(lexer, description, name);
    }
}

void zl_report_unexpected(zl_lexer *lexer, const char *unexpected, const char *const *expected, int expected_count) {
    char message[6 * DESCRIPTION_SIZE];
    describe_unexpected(lexer, message, unexpected);
    for (int i = 0; i < expected_count; i++) {
        strcat(message, i == 0 ? ", expecting " : " or ");
        describe_expected(message + strlen(message), expected[i]);
    }
    zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "syntax error, unexpected %s", message);
}
