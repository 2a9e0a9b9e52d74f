// The lexer's modes, and the tokens that no regular expression finishes: HTML, comments and numbers.
#include "syntax/lexer.h"

#include "base/number.h"
#include "syntax/grammar.h"

#include <stdio.h>

static zl_diagnostic make_diagnostic(zl_lexer *lexer, zl_level level, uint32_t line, const char *format,
                                     va_list arguments) {
    char text[512];
    int length = vsnprintf(text, sizeof text, format, arguments);
    return (zl_diagnostic){level, line, zl_arena_string(lexer->arena, text, zl_min_size(length, sizeof text - 1))};
}

void zl_syntax_error(zl_lexer *lexer, zl_level level, uint32_t line, const char *format, ...) {
    if (!lexer->parsing || lexer->result.error.message) return;
    va_list arguments;
    va_start(arguments, format);
    lexer->result.error = make_diagnostic(lexer, level, line, format, arguments);
    va_end(arguments);
}

void zl_syntax_warning(zl_lexer *lexer, zl_level level, uint32_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *ZL_PUSH(lexer->arena, lexer->result.warnings) = make_diagnostic(lexer, level, line, format, arguments);
    va_end(arguments);
}

uint32_t zl_count_lines(const char *start, const char *end) {
    uint32_t lines = 0;
    for (const char *at = start; at < end; at++) {
        lines += (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n'));
    }
    return lines;
}

void zl_lexer_open_bracket(zl_lexer *lexer, char opening) {
    *ZL_PUSH(lexer->arena, lexer->brackets) = (zl_bracket){opening, lexer->line};
}

// `closing` is NUL at the end of the source.
static ZL_COLD void report_unclosed(zl_lexer *lexer, zl_bracket bracket, char closing) {
    char place[32] = "";
    char mismatch[32] = "";
    if (bracket.line != lexer->line) snprintf(place, sizeof place, " on line %u", bracket.line);
    if (closing) snprintf(mismatch, sizeof mismatch, " does not match '%c'", closing);
    zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "Unclosed '%c'%s%s", bracket.opening, place, mismatch);
}

void zl_lexer_close_bracket(zl_lexer *lexer, char closing) {
    if (lexer->brackets.count == 0) {
        zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "Unmatched '%c'", closing);
        return;
    }
    zl_bracket bracket = lexer->brackets.items[--lexer->brackets.count];
    char opening = closing == ')' ? '(' : closing == ']' ? '[' : '{';
    if (bracket.opening != opening) report_unclosed(lexer, bracket, closing);
}

int zl_lex_line_comment(zl_lexer *lexer) {
    const char *at = lexer->cursor;
    for (;; at++) {
        at += strcspn(at, "\r\n?");
        if (at == lexer->limit || *at == '\r' || *at == '\n' || (at[0] == '?' && at[1] == '>')) break;
    }
    lexer->cursor = at;
    return T_COMMENT;
}

int zl_lex_block_comment(zl_lexer *lexer, bool is_doc_comment) {
    const char *end = memchr(lexer->cursor, '/', lexer->limit - lexer->cursor);
    while (end && (end == lexer->cursor || end[-1] != '*')) {
        end = memchr(end + 1, '/', lexer->limit - end - 1);
    }
    lexer->cursor = end ? end + 1 : lexer->limit;
    if (!end) zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "Unterminated comment starting line %u", lexer->line);
    if (is_doc_comment && lexer->parsing) {
        lexer->doc_comment = zl_arena_string(lexer->arena, lexer->start, lexer->cursor - lexer->start);
    }
    return zl_lexer_multiline(lexer, is_doc_comment ? T_DOC_COMMENT : T_COMMENT);
}

static int number_token(zl_lexer *lexer, zl_value value) {
    if (lexer->parsing) lexer->value = zl_node_literal(lexer->arena, lexer->line, value);
    return zl_is(value, ZL_INT) ? T_LNUMBER : T_DNUMBER;
}

int zl_lex_float(zl_lexer *lexer) {
    char *digits = zl_arena_alloc(lexer->arena, lexer->cursor - lexer->start + 1);
    size_t length = 0;
    for (const char *at = lexer->start; at < lexer->cursor; at++) {
        if (*at != '_') digits[length++] = *at;
    }
    digits[length] = '\0';
    double number;
    zl_parse_float(digits, length, &number);
    return number_token(lexer, zl_float(number));
}

int zl_lex_integer(zl_lexer *lexer, size_t prefix_length, int base) {
    int64_t integer = 0;
    double real = 0;
    bool overflows = false;
    for (const char *at = lexer->start + prefix_length; at < lexer->cursor; at++) {
        if (*at == '_') continue;
        int digit = zl_is_digit(*at) ? *at - '0' : zl_lower(*at) - 'a' + 10;
        if (digit >= base) {
            zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "Invalid numeric literal");
            break;
        }
        overflows |=
            __builtin_mul_overflow(integer, base, &integer) || __builtin_add_overflow(integer, digit, &integer);
        real = real * base + digit;
    }
    if (overflows && base == 10) return zl_lex_float(lexer);
    return number_token(lexer, overflows ? zl_float(real) : zl_int(integer));
}

int zl_lex_offset_number(zl_lexer *lexer) {
    if (zl_lex_integer(lexer, 0, 10) == T_LNUMBER) return T_NUM_STRING;
    return zl_lexer_text(lexer, T_NUM_STRING, 0);
}

// The end of the opening tag at `at`, which starts with "<?", or NULL if it is none.
static const char *match_open_tag(const zl_lexer *lexer, const char *at) {
    if (at[2] == '=') return at + 3;
    if (lexer->limit - at >= 5 && zl_bytes_equal_folded(at + 2, "php", 3)) {
        if (at[5] == ' ' || at[5] == '\t') return at + 6;
        if (at[5] == '\r' || at[5] == '\n' || at + 5 == lexer->limit) return zl_skip_line_break(at + 5);
    }
    return lexer->short_open_tag ? at + 2 : NULL;
}

static int lex_html(zl_lexer *lexer) {
    const char *at = lexer->start;
    while ((at = memmem(at, lexer->limit - at, "<?", 2)) && !match_open_tag(lexer, at)) {
        at += 2;
    }
    if (at != lexer->start) {
        lexer->cursor = at ? at : lexer->limit;
        return zl_lexer_multiline(lexer, zl_lexer_text(lexer, T_INLINE_HTML, 0));
    }
    lexer->cursor = match_open_tag(lexer, at);
    lexer->mode = ZL_MODE_SCRIPT;
    return zl_lexer_multiline(lexer, at[2] == '=' ? T_OPEN_TAG_WITH_ECHO : T_OPEN_TAG);
}

static int lex_variable_name(zl_lexer *lexer) {
    lexer->mode = ZL_MODE_SCRIPT;
    const char *end = zl_skip_label(lexer->start);
    if (!zl_starts_label(*lexer->start) || (*end != '[' && *end != '}')) return zl_scan_script(lexer);
    lexer->cursor = end;
    return zl_lexer_text(lexer, T_STRING_VARNAME, 0);
}

static int scan(zl_lexer *lexer) {
    switch (lexer->mode) {
    case ZL_MODE_SCRIPT: return zl_scan_script(lexer);
    case ZL_MODE_HTML: return lex_html(lexer);
    case ZL_MODE_PROPERTY: return zl_scan_property(lexer);
    case ZL_MODE_OFFSET: return zl_scan_offset(lexer);
    case ZL_MODE_VARIABLE_NAME: return lex_variable_name(lexer);
    case ZL_MODE_HEREDOC_END: return zl_lex_heredoc_end(lexer);
    default: return zl_lex_template(lexer);
    }
}

int zl_lexer_next(zl_lexer *lexer) {
    lexer->line += lexer->newline_pending;
    lexer->newline_pending = false;
    lexer->start = lexer->cursor;
    if (ZL_UNLIKELY(lexer->cursor >= lexer->limit)) {
        if (lexer->brackets.count) report_unclosed(lexer, lexer->brackets.items[lexer->brackets.count - 1], '\0');
        return 0;
    }
    uint32_t line = lexer->line;
    int kind = scan(lexer);
    if (ZL_UNLIKELY(lexer->tokens)) {
        zl_span span = {lexer->start - lexer->source, lexer->cursor - lexer->start};
        *ZL_PUSH(lexer->arena, *lexer->tokens) = (zl_token){kind, line, span};
    }
    return kind;
}

zl_lexer zl_lexer_open(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens) {
    zl_lexer lexer = {
        .cursor = source->bytes,
        .source = source->bytes,
        .limit = source->bytes + source->length,
        .arena = arena,
        .line = 1,
        .mode = options.starts_in_php ? ZL_MODE_SCRIPT : ZL_MODE_HTML,
        .short_open_tag = options.short_open_tag,
        .tokens_left = options.most_tokens,
        .tokens = tokens,
    };
    if (source->length > UINT32_MAX) {
        lexer.result.error = (zl_diagnostic){ZL_E_COMPILE_ERROR, 1, ZL_STR("Source text must be smaller than 4 GiB")};
        lexer.limit = lexer.cursor;
    }
    if (options.skip_shebang && strncmp(lexer.cursor, "#!", 2) == 0) {
        const char *end = lexer.cursor + strcspn(lexer.cursor, "\r\n");
        if (*end) {
            lexer.cursor = zl_skip_line_break(end);
            lexer.line++;
        }
    }
    return lexer;
}

bool zl_token_is_ignorable(int64_t kind) {
    return kind == T_WHITESPACE || kind == T_OPEN_TAG || kind == T_COMMENT || kind == T_DOC_COMMENT;
}

zl_parse_result zl_tokenize(zl_arena *arena, const zl_string *source, zl_parse_options options, zl_tokens *tokens) {
    zl_lexer lexer = zl_lexer_open(arena, source, options, tokens);
    int until_halt = -1; // What follows `__halt_compiler ( ) ;` is data.
    for (int kind; until_halt != 0 && (kind = zl_lexer_next(&lexer));) {
        if (until_halt > 0) until_halt -= !zl_token_is_ignorable(kind);
        if (until_halt < 0 && kind == T_HALT_COMPILER) until_halt = 3;
    }
    if (lexer.cursor < lexer.limit) {
        zl_span rest = {lexer.cursor - lexer.source, lexer.limit - lexer.cursor};
        uint32_t line = tokens->items[tokens->count - 1].line;
        *ZL_PUSH(arena, *tokens) = (zl_token){T_INLINE_HTML, line, rest};
    }
    return lexer.result;
}
