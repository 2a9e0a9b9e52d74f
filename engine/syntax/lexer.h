// The lexer, for the parser and for whatever wants PHP's tokens. A token is a character or a T_* of grammar.h.
#pragma once
#include "syntax/parse.h"

// A stretch of the source.
typedef struct zl_span {
    uint32_t offset;
    uint32_t length;
} zl_span;

typedef struct zl_token {
    int kind;
    uint32_t line;
    zl_span span;
} zl_token;

typedef ZL_VECTOR(zl_token) zl_tokens;

// Every token of the source, white space and comments included. Errors are passed over; the result has only warnings.
zl_parse_result zl_tokenize(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens);
// Parses as zl_parse() does and also collects the tokens, in which a keyword used as a name is a T_STRING.
zl_parse_result zl_parse_tokens(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens);

// White space, a comment or an opening tag: what the parser never sees.
bool zl_token_is_ignorable(int64_t kind);

// The rest is private to syntax/.

typedef enum zl_lexer_mode : uint8_t {
    ZL_MODE_HTML,
    ZL_MODE_SCRIPT,
    ZL_MODE_PROPERTY, // After `->`, where keywords are names.
    ZL_MODE_DOUBLE_QUOTES,
    ZL_MODE_BACKQUOTES,
    ZL_MODE_HEREDOC,
    ZL_MODE_NOWDOC,
    ZL_MODE_HEREDOC_END,
    ZL_MODE_VARIABLE_NAME, // After `${` in a string.
    ZL_MODE_OFFSET,        // In the brackets of "$name[offset]".
} zl_lexer_mode;

// A heredoc's text stays raw until the closing label shows how much indentation to remove.
typedef struct zl_heredoc_part {
    zl_node *node;
    const char *start;
    const char *end;
    bool is_last;
} zl_heredoc_part;

typedef struct zl_heredoc {
    const char *label;
    size_t label_length;
    const char *body;
    uint32_t body_line;
    bool is_nowdoc;
    ZL_VECTOR(zl_heredoc_part) parts;
} zl_heredoc;

typedef struct zl_bracket {
    char opening;
    uint32_t line;
} zl_bracket;

typedef struct zl_lexer {
    const char *cursor;
    const char *start; // Of the current token.
    const char *limit; // A NUL lies here.
    const char *source;
    zl_arena *arena;
    zl_node *value; // The current token's, if it has one.
    zl_string *doc_comment;
    uint32_t line;
    zl_lexer_mode mode;
    bool newline_pending; // The last token ended with a line break that must not count until the next one.
    bool parsing;
    bool short_open_tag;
    uint32_t tokens_left;    // From 0 it wraps, and no source has that many.
    uint32_t function_flags; // The grammar's: what the body of the current function has shown so far.
    ZL_VECTOR(zl_lexer_mode) modes;
    ZL_VECTOR(zl_heredoc) heredocs;
    ZL_VECTOR(zl_bracket) brackets;
    zl_tokens *tokens; // May be NULL.
    zl_parse_result result;
} zl_lexer;

// lexer.c

zl_lexer zl_lexer_open(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens);
// The next token, or 0 at the end.
int zl_lexer_next(zl_lexer *lexer);
// Only the first error is kept.
void zl_syntax_error(zl_lexer *lexer, zl_level level, uint32_t line, const char *format, ...) ZL_PRINTF(4);
void zl_syntax_warning(zl_lexer *lexer, zl_level level, uint32_t line, const char *format, ...) ZL_PRINTF(4);
uint32_t zl_count_lines(const char *start, const char *end);
void zl_lexer_open_bracket(zl_lexer *lexer, char opening);
void zl_lexer_close_bracket(zl_lexer *lexer, char closing);

// These finish a token whose first bytes the scanner has matched.
int zl_lex_line_comment(zl_lexer *lexer);
int zl_lex_block_comment(zl_lexer *lexer, bool is_doc_comment);
int zl_lex_integer(zl_lexer *lexer, size_t prefix_length, int base);
int zl_lex_float(zl_lexer *lexer);
int zl_lex_offset_number(zl_lexer *lexer);

// scanner.re

int zl_scan_script(zl_lexer *lexer);
int zl_scan_property(zl_lexer *lexer);
int zl_scan_offset(zl_lexer *lexer);

// quoted.c

int zl_lex_single_quotes(zl_lexer *lexer);
int zl_lex_double_quotes(zl_lexer *lexer);
int zl_lex_heredoc_start(zl_lexer *lexer);
int zl_lex_heredoc_end(zl_lexer *lexer);
// The next token inside quotes or a heredoc.
int zl_lex_template(zl_lexer *lexer);

static inline bool zl_starts_label(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26 || byte == '_' || (unsigned char)byte >= 0x80;
}

static inline const char *zl_skip_label(const char *at) {
    while (zl_starts_label(*at) || zl_is_digit(*at)) {
        at++;
    }
    return at;
}

static inline const char *zl_skip_line_break(const char *at) {
    at += *at == '\r';
    return at + (*at == '\n');
}

static inline void zl_lexer_push(zl_lexer *lexer, zl_lexer_mode mode) {
    *ZL_PUSH(lexer->arena, lexer->modes) = lexer->mode;
    lexer->mode = mode;
}

static inline void zl_lexer_pop(zl_lexer *lexer) {
    if (lexer->modes.count) lexer->mode = lexer->modes.items[--lexer->modes.count];
}

// Counts the line breaks inside the current token.
static inline int zl_lexer_multiline(zl_lexer *lexer, int token) {
    lexer->line += zl_count_lines(lexer->start, lexer->cursor);
    return token;
}

// Gives the token its own text as a value, less the first `skip` bytes.
static inline int zl_lexer_text(zl_lexer *lexer, int token, size_t skip) {
    if (lexer->parsing) {
        zl_string *text = zl_arena_string(lexer->arena, lexer->start + skip, lexer->cursor - lexer->start - skip);
        lexer->value = zl_node_literal(lexer->arena, lexer->line, zl_string_value(text));
    }
    return token;
}
