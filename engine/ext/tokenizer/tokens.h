// The tokens of a script's string, held so that a fatal error cannot leak them.
#pragma once
#include "syntax/lexer.h"
#include "vm/builtin.h"

typedef struct zl_token_list {
    zl_tokens tokens;
    zl_arena arena;
    zl_cleanup cleanup;
} zl_token_list;

// Raises the lexer's warnings. With `parse`, a syntax error is thrown. On an exception the list is empty.
ZL_MUST_USE zl_token_list *zl_token_list_open(zl_context *cx, const zl_string *source, zl_parse_options options,
                                              bool parse);
void zl_token_list_close(zl_context *cx, zl_token_list *list);
