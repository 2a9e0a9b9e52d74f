// Lexing quoted strings and heredocs: their escapes, their interpolation and their indentation.
#include "syntax/lexer.h"

#include "syntax/grammar.h"

static zl_string *copy_text(zl_lexer *lexer, const char *start, const char *end) {
    return zl_arena_string(lexer->arena, start, end - start);
}

static void truncate_text(zl_string *text, const char *end) {
    text->length = end - text->bytes;
    text->bytes[text->length] = '\0';
}

static int string_token(zl_lexer *lexer, int token, zl_string *text) {
    lexer->value = zl_node_literal(lexer->arena, lexer->line, zl_string_value(text));
    return zl_lexer_multiline(lexer, token);
}

int zl_lex_single_quotes(zl_lexer *lexer) {
    const char *end = lexer->cursor;
    for (; end < lexer->limit && *end != '\''; end++) {
        if (*end == '\\' && end + 1 < lexer->limit) end++;
    }
    zl_string *text = copy_text(lexer, lexer->cursor, end);
    if (end == lexer->limit) {
        lexer->cursor = end;
        lexer->value = zl_node_literal(lexer->arena, lexer->line, zl_string_value(text));
        return T_ENCAPSED_AND_WHITESPACE;
    }
    lexer->cursor = end + 1;
    char *out = memchr(text->bytes, '\\', text->length);
    if (out) {
        for (const char *in = out; in < text->bytes + text->length; in++) {
            in += in[0] == '\\' && (in[1] == '\\' || in[1] == '\'');
            *out++ = *in;
        }
        truncate_text(text, out);
    }
    return string_token(lexer, T_CONSTANT_ENCAPSED_STRING, text);
}

// Decodes in place: no escape is shorter than what it stands for.
typedef struct escape_decoder {
    zl_lexer *lexer;
    const char *in;
    char *out;
    uint32_t line;
} escape_decoder;

// 16 when it is not a digit.
static unsigned hex_digit(char byte) {
    if (zl_is_digit(byte)) return byte - '0';
    return zl_lower(byte) >= 'a' && zl_lower(byte) <= 'f' ? zl_lower(byte) - 'a' + 10 : 16;
}

static unsigned read_digits(escape_decoder *decoder, unsigned base, int most) {
    unsigned number = 0;
    for (; most > 0 && hex_digit(*decoder->in) < base; most--) {
        number = number * base + hex_digit(*decoder->in++);
    }
    return number;
}

static void decode_code_point(escape_decoder *decoder) {
    const char *digits = decoder->in;
    size_t point = 0;
    for (; hex_digit(*decoder->in) < 16; decoder->in++) {
        point = zl_min_size(point * 16 + hex_digit(*decoder->in), UINT32_MAX);
    }
    bool well_formed = decoder->in > digits && *decoder->in == '}';
    if (!well_formed || point > 0x10FFFF) {
        zl_syntax_error(decoder->lexer, ZL_E_PARSE, decoder->line, "Invalid UTF-8 codepoint escape sequence%s",
                        well_formed ? ": Codepoint too large" : "");
        return;
    }
    decoder->in++;
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *decoder->out++ = (char)("\0\xC0\xE0\xF0"[trailing] | point >> 6 * trailing);
    while (trailing-- > 0) {
        *decoder->out++ = (char)(0x80 | (point >> 6 * trailing & 0x3F));
    }
}

// The backslash has been read.
static void decode_escape(escape_decoder *decoder, char quote) {
    static const char letters[] = "nrtfve\\$";
    char letter = *decoder->in;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    if (simple || (letter && letter == quote)) {
        *decoder->out++ = simple ? "\n\r\t\f\v\x1B\\$"[simple - letters] : quote;
        decoder->in++;
    } else if (zl_lower(letter) == 'x' && hex_digit(decoder->in[1]) < 16) {
        decoder->in++;
        *decoder->out++ = (char)read_digits(decoder, 16, 2);
    } else if (letter == 'u' && decoder->in[1] == '{') {
        decoder->in += 2;
        decode_code_point(decoder);
    } else if (hex_digit(letter) < 8) {
        unsigned byte = read_digits(decoder, 8, 3);
        if (byte > 0xFF) {
            zl_syntax_warning(decoder->lexer, ZL_E_COMPILE_WARNING, decoder->line,
                              "Octal escape sequence overflow \\%o is greater than \\377", byte);
        }
        *decoder->out++ = (char)byte;
    } else {
        *decoder->out++ = '\\';
    }
}

static zl_string *decode_escapes(zl_lexer *lexer, zl_string *text, char quote, uint32_t line) {
    char *first = memchr(text->bytes, '\\', text->length);
    if (!first) return text;
    escape_decoder decoder = {lexer, first, first, line + zl_count_lines(text->bytes, first)};
    while (decoder.in < text->bytes + text->length) {
        char byte = *decoder.in++;
        if (byte == '\\') {
            decode_escape(&decoder, quote);
        } else {
            decoder.line += byte == '\n';
            *decoder.out++ = byte;
        }
    }
    truncate_text(text, decoder.out);
    return text;
}

static bool starts_interpolation(const char *at) {
    return at[0] == '$' ? at[1] == '{' || zl_starts_label(at[1]) : at[0] == '{' && at[1] == '$';
}

// Stops at the closing quote, an interpolation or the end of the source.
static const char *skip_quoted_text(const zl_lexer *lexer, const char *at, char quote) {
    for (; at < lexer->limit && *at != quote && !starts_interpolation(at); at++) {
        if (*at == '\\' && at + 1 < lexer->limit) at++;
    }
    return at;
}

int zl_lex_double_quotes(zl_lexer *lexer) {
    const char *end = skip_quoted_text(lexer, lexer->cursor, '"');
    if (*end != '"') {
        lexer->mode = ZL_MODE_DOUBLE_QUOTES;
        return '"';
    }
    zl_string *text = decode_escapes(lexer, copy_text(lexer, lexer->cursor, end), '"', lexer->line);
    lexer->cursor = end + 1;
    return string_token(lexer, T_CONSTANT_ENCAPSED_STRING, text);
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool closes_heredoc(const zl_lexer *lexer, const zl_heredoc *heredoc, const char *line_start) {
    const char *label = skip_blanks(line_start);
    return heredoc->label_length < (size_t)(lexer->limit - label) &&
           memcmp(label, heredoc->label, heredoc->label_length) == 0 &&
           zl_skip_label(label) == label + heredoc->label_length;
}

int zl_lex_heredoc_start(zl_lexer *lexer) {
    const char *label = skip_blanks(strchr(lexer->start, '<') + 3);
    zl_heredoc heredoc = {.body = lexer->cursor, .body_line = ++lexer->line, .is_nowdoc = *label == '\''};
    heredoc.label = label + !zl_starts_label(*label);
    heredoc.label_length = zl_skip_label(heredoc.label) - heredoc.label;
    *ZL_PUSH(lexer->arena, lexer->heredocs) = heredoc;
    lexer->mode = heredoc.is_nowdoc ? ZL_MODE_NOWDOC : ZL_MODE_HEREDOC;
    if (closes_heredoc(lexer, &heredoc, lexer->cursor)) lexer->mode = ZL_MODE_HEREDOC_END;
    return T_START_HEREDOC;
}

static int lex_heredoc_text(zl_lexer *lexer) {
    zl_heredoc *heredoc = &lexer->heredocs.items[lexer->heredocs.count - 1];
    zl_heredoc_part part = {zl_node_literal(lexer->arena, lexer->line, zl_null()), lexer->start, lexer->start};
    while (part.end < lexer->limit && (heredoc->is_nowdoc || !starts_interpolation(part.end))) {
        if (is_line_break(*part.end)) {
            const char *next_line = zl_skip_line_break(part.end);
            part.is_last = closes_heredoc(lexer, heredoc, next_line);
            if (part.is_last) break;
            part.end = next_line;
        } else {
            part.end += 1 + (*part.end == '\\' && part.end + 1 < lexer->limit && !is_line_break(part.end[1]));
        }
    }
    *ZL_PUSH(lexer->arena, heredoc->parts) = part;
    lexer->value = part.node;
    lexer->line += zl_count_lines(part.start, part.end);
    lexer->cursor = part.is_last ? zl_skip_line_break(part.end) : part.end;
    lexer->newline_pending = part.is_last;
    if (part.is_last) lexer->mode = ZL_MODE_HEREDOC_END;
    return T_ENCAPSED_AND_WHITESPACE;
}

static void report_mixed_indentation(zl_lexer *lexer, uint32_t line) {
    zl_syntax_error(lexer, ZL_E_PARSE, line, "Invalid indentation - tabs and spaces cannot be mixed");
}

static void report_shallow_indentation(zl_lexer *lexer, uint32_t line, size_t width) {
    zl_syntax_error(lexer, ZL_E_PARSE, line,
                    "Invalid body indentation level (expecting an indentation level of at least %zu)", width);
}

// A line with nothing but white space may have less than `width` of it.
static const char *skip_indentation(zl_lexer *lexer, const char *at, size_t width, char blank, uint32_t line) {
    for (size_t i = 0; i < width && !is_line_break(*at); i++, at++) {
        if (*at == blank) continue;
        if (*at == ' ' || *at == '\t') {
            report_mixed_indentation(lexer, line);
        } else {
            report_shallow_indentation(lexer, line, width);
        }
        break;
    }
    return at;
}

static zl_string *unindent(zl_lexer *lexer, const zl_heredoc_part *part, size_t width, char blank) {
    zl_string *text = copy_text(lexer, part->start, part->end);
    if (width == 0) return text;
    uint32_t line = part->node->line;
    const char *in = part->start;
    char *out = text->bytes;
    if (is_line_break(in[-1])) in = skip_indentation(lexer, in, width, blank, line);
    while (in < part->end) {
        char byte = *out++ = *in++;
        if (byte == '\n' || (byte == '\r' && *in != '\n')) in = skip_indentation(lexer, in, width, blank, ++line);
    }
    truncate_text(text, out);
    return text;
}

int zl_lex_heredoc_end(zl_lexer *lexer) {
    const zl_heredoc *heredoc = &lexer->heredocs.items[--lexer->heredocs.count];
    size_t width = skip_blanks(lexer->start) - lexer->start;
    char blank = *lexer->start;
    if (memchr(lexer->start, blank == ' ' ? '\t' : ' ', width)) {
        uint32_t count = heredoc->parts.count;
        report_mixed_indentation(lexer, count ? heredoc->parts.items[count - 1].node->line : lexer->line);
    }
    if (width && !heredoc->is_nowdoc && starts_interpolation(heredoc->body)) {
        report_shallow_indentation(lexer, heredoc->body_line, width);
    }
    for (uint32_t i = 0; i < heredoc->parts.count; i++) {
        const zl_heredoc_part *part = &heredoc->parts.items[i];
        zl_string *text = unindent(lexer, part, width, blank);
        if (!heredoc->is_nowdoc) decode_escapes(lexer, text, '\0', part->node->line);
        part->node->value = zl_string_value(text);
    }
    lexer->cursor = lexer->start + width + heredoc->label_length;
    lexer->mode = ZL_MODE_SCRIPT;
    return T_END_HEREDOC;
}

static int lex_interpolation(zl_lexer *lexer) {
    const char *at = lexer->start;
    if (at[0] == '{' || at[1] == '{') {
        lexer->cursor += at[0] == '{' ? 1 : 2;
        zl_lexer_push(lexer, at[0] == '{' ? ZL_MODE_SCRIPT : ZL_MODE_VARIABLE_NAME);
        zl_lexer_open_bracket(lexer, '{');
        return at[0] == '{' ? T_CURLY_OPEN : T_DOLLAR_OPEN_CURLY_BRACES;
    }
    const char *end = lexer->cursor = zl_skip_label(at + 1);
    const char *arrow = end + (*end == '?');
    if (*end == '[') zl_lexer_push(lexer, ZL_MODE_OFFSET);
    if (arrow[0] == '-' && arrow[1] == '>' && zl_starts_label(arrow[2])) zl_lexer_push(lexer, ZL_MODE_PROPERTY);
    return zl_lexer_text(lexer, T_VARIABLE, 1);
}

int zl_lex_template(zl_lexer *lexer) {
    if (lexer->mode != ZL_MODE_NOWDOC && starts_interpolation(lexer->start)) return lex_interpolation(lexer);
    if (lexer->mode == ZL_MODE_NOWDOC || lexer->mode == ZL_MODE_HEREDOC) return lex_heredoc_text(lexer);
    char quote = lexer->mode == ZL_MODE_DOUBLE_QUOTES ? '"' : '`';
    if (*lexer->start == quote) {
        lexer->cursor++;
        lexer->mode = ZL_MODE_SCRIPT;
        return quote;
    }
    lexer->cursor = skip_quoted_text(lexer, lexer->start, quote);
    zl_string *text = decode_escapes(lexer, copy_text(lexer, lexer->start, lexer->cursor), quote, lexer->line);
    return string_token(lexer, T_ENCAPSED_AND_WHITESPACE, text);
}
