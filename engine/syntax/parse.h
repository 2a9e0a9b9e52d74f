// Source text to a tree. Parsing runs no PHP code and takes no request memory.
#pragma once
#include "syntax/tree.h"
#include "value/error.h"

typedef struct zl_diagnostic {
    zl_level level;
    uint32_t line;
    zl_string *message;
} zl_diagnostic;

typedef struct zl_parse_options {
    bool starts_in_php; // As eval() does.
    bool skip_shebang;
    bool short_open_tag;
    uint32_t most_tokens; // 0 for any number.
} zl_parse_options;

typedef struct zl_parse_result {
    zl_node *tree;                     // A LIST of statements; NULL on an error.
    ZL_VECTOR(zl_diagnostic) warnings; // From the lexer and the grammar, in order.
    zl_diagnostic error;               // ZL_E_PARSE for a ParseError, ZL_E_COMPILE_ERROR for a CompileError.
    uint32_t last_line;
    bool has_too_many_tokens;
} zl_parse_result;

// Everything in the result lives in `arena`.
zl_parse_result zl_parse(zl_arena *arena, const zl_string *source, zl_parse_options options);
