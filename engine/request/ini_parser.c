// php.ini's syntax, for the configuration files, -d and parse_ini_string().
#include "request/ini.h"

#include "vm/builtin.h"

#include <stdlib.h>

enum { NESTING_LIMIT = 1000 };

typedef struct parser {
    zl_context *cx;
    const zl_ini_reader *reader;
    const char *next; // The text ends at its first NUL.
    uint32_t line;
    uint32_t depth;
    zl_string *error;
} parser;

// Where a run of text stands. Each place has its own terminators.
typedef enum place { IN_VALUE, IN_OFFSET, IN_SECTION, IN_FALLBACK } place;

typedef struct keyword {
    const char *word;
    const char *token;
    zl_kind kind;
} keyword;

static const keyword keywords[] = {
    {"true", "BOOL_TRUE", ZL_TRUE},    {"on", "BOOL_TRUE", ZL_TRUE},    {"yes", "BOOL_TRUE", ZL_TRUE},
    {"false", "BOOL_FALSE", ZL_FALSE}, {"off", "BOOL_FALSE", ZL_FALSE}, {"no", "BOOL_FALSE", ZL_FALSE},
    {"none", "BOOL_FALSE", ZL_FALSE},  {"null", "NULL_NULL", ZL_NULL},
};

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static bool ends_line(char byte) {
    return byte == '\n' || byte == '\r' || byte == ';' || byte == '\0';
}

static const char *after_blanks(const char *text) {
    return text + strspn(text, " \t");
}

static const keyword *find_keyword(const char *word, size_t length) {
    for (size_t i = 0; i < ZL_COUNT_OF(keywords); i++) {
        if (strlen(keywords[i].word) == length && zl_bytes_equal_folded(keywords[i].word, word, length)) {
            return &keywords[i];
        }
    }
    return NULL;
}

static bool is_constant_name(const char *word, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char byte = zl_lower(word[i]);
        if (byte != '_' && (byte < 'a' || byte > 'z') && (i == 0 || !zl_is_digit(byte))) return false;
    }
    return length > 0;
}

static bool is_number(const char *word, size_t length) {
    size_t sign = word[0] == '-', whole = strspn(word + sign, "0123456789");
    if (sign + whole == length) return whole > 0;
    return !sign && word[whole] == '.' && length > 1 && whole + 1 + strspn(word + whole + 1, "0123456789") == length;
}

static size_t word_length(const char *text, place where) {
    static const char *const terminators[] = {
        [IN_VALUE] = "= \t\n\r;&|^~()!\"'",
        [IN_OFFSET] = "\n\r;\"']",
        [IN_SECTION] = "\n\r;\"']",
        [IN_FALLBACK] = "\n\r;\"'}",
    };
    const char *end = text;
    while (*end && !strchr(terminators[where], *end)) {
        if (*end == '$' && (end[1] == '{' || !end[1])) break;
        if (*end == '$') end++;
        end += *end == '\\' && end[1] && (where != IN_VALUE || (end > text && end[-1] == '$')) ? 2 : 1;
    }
    return (size_t)(end - text);
}

static bool fail(parser *p, const char *found, const char *expected) {
    if (!p->error) {
        p->error = zl_string_format(p->cx, "syntax error, unexpected %s%s%s in %s on line %u\n", found,
                                    expected ? ", expecting " : "", expected ? expected : "", p->reader->file, p->line);
    }
    return false;
}

// Names the token that comes next, as PHP's grammar does.
static bool fail_here(parser *p, place where, const char *expected) {
    const char *next = p->next;
    size_t length = word_length(next, where);
    const keyword *word = where == IN_VALUE ? find_keyword(next, length) : NULL;
    if (word) return fail(p, word->token, expected);
    if (is_constant_name(next, length)) return fail(p, "TC_CONSTANT", expected);
    if (length > 0) return fail(p, is_number(next, length) ? "TC_NUMBER" : "TC_STRING", expected);
    if (*next == '$') return fail(p, next[1] ? "TC_DOLLAR_CURLY" : "end of file", expected);
    if (*next == '\'') return fail(p, next[1] != '\'' && strchr(next + 1, '\'') ? "TC_RAW" : "end of file", expected);
    if (!ends_line(*next)) return fail(p, (char[]){'\'', *next, '\'', '\0'}, expected);
    if (where != IN_VALUE) return fail(p, "end of file", expected);
    if (strpbrk(next, "\r\n")) p->line++;
    return fail(p, "END_OF_LINE", expected);
}

static void count_line(parser *p, const char *byte) {
    if (*byte == '\n' || (*byte == '\r' && byte[1] != '\n')) p->line++;
}

static bool read_pieces(parser *p, place where, zl_buffer *text, bool *numeric);

// ${name} or ${name:-fallback}, from the configuration or else the environment.
static bool read_variable(parser *p, zl_buffer *text) {
    const char *start = p->next += 2;
    while (*p->next && !strchr("=\n\r\t;&|^$~(){}!\"[", *p->next) && strncmp(p->next, ":-", 2) != 0)
        p->next++;
    if (p->next == start)
        return fail(p, *start == '}' ? "'}'" : *start == ':' ? "TC_FALLBACK" : "end of file", "TC_VARNAME");
    const char *end = p->next;
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    zl_string *name = zl_string_new(p->cx, start, (size_t)(end - start));
    const char *value = zl_engine_configured(p->cx->engine, name->bytes);
    if (!value) value = zl_getenv(p->cx, name->bytes);
    zl_string_release(p->cx, name);

    size_t length = text->length;
    bool has_fallback = *p->next == ':';
    if (has_fallback) {
        p->next += 2;
        if (!read_pieces(p, IN_FALLBACK, text, NULL)) return false;
    }
    if (*p->next != '}') return fail(p, "end of file", has_fallback ? "'}'" : "TC_FALLBACK or '}'");
    p->next++;
    if (value) {
        text->length = length;
        zl_buffer_add_text(p->cx, text, value);
    }
    return true;
}

static bool read_double_quoted(parser *p, zl_buffer *text) {
    p->next++;
    while (*p->next != '"') {
        const char *byte = p->next;
        if (!*byte) return fail(p, "end of file", "TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'");
        if (byte[0] == '$' && byte[1] == '{') {
            if (!read_variable(p, text)) return false;
            continue;
        }
        // In "C:\path\" at the end of a line, the last backslash is plain.
        bool closes = byte[0] == '\\' && byte[1] == '"' && (byte[2] == '\0' || byte[2] == '\n' || byte[2] == '\r');
        if (byte[0] == '\\' && byte[1] && strchr("\\\"$", byte[1]) && !closes) byte++;
        count_line(p, byte);
        zl_buffer_add_byte(p->cx, text, *byte);
        p->next = byte + 1;
    }
    p->next = after_blanks(p->next + 1);
    return true;
}

static void add_word(parser *p, place where, size_t length, zl_buffer *text) {
    const zl_constant *constant = NULL;
    if (where != IN_SECTION && is_constant_name(p->next, length)) {
        zl_string *name = zl_string_new(p->cx, p->next, length);
        constant = zl_find_constant(p->cx, name);
        zl_string_release(p->cx, name);
    }
    if (constant) {
        zl_string *value = zl_to_string(p->cx, constant->value);
        zl_buffer_add_string(p->cx, text, value);
        zl_string_release(p->cx, value);
    } else {
        zl_buffer_add(p->cx, text, p->next, length);
    }
    p->next += length;
}

// Words, quoted strings, variables and the blanks between them. `numeric` is set when they were one bare number.
static bool read_pieces(parser *p, place where, zl_buffer *text, bool *numeric) {
    if (++p->depth > NESTING_LIMIT) return fail(p, "nesting", NULL);
    for (bool first = true; !p->error; first = false) {
        const char *start = p->next, *solid = after_blanks(start);
        size_t length = word_length(start, where);
        const char *closing = *start == '\'' && where != IN_FALLBACK ? strchr(start + 1, '\'') : NULL;
        if (*solid == '"') {
            p->next = solid;
            read_double_quoted(p, text);
        } else if (start[0] == '$' && start[1] == '{') {
            read_variable(p, text);
        } else if (closing && (closing > start + 1 || where == IN_VALUE)) {
            zl_buffer_add(p->cx, text, start + 1, (size_t)(closing - start - 1));
            p->next = closing + 1;
        } else if (solid > start && where == IN_VALUE && !ends_line(*solid)) {
            zl_buffer_add(p->cx, text, start, (size_t)(solid - start));
            p->next = solid;
        } else if (length > 0 && !(where == IN_VALUE && find_keyword(start, length))) {
            add_word(p, where, length, text);
        } else {
            break;
        }
        if (numeric) *numeric = first && length > 0 && is_number(start, length);
    }
    p->depth--;
    return !p->error;
}

static int take_int(zl_context *cx, zl_buffer *text) {
    zl_buffer_add_byte(cx, text, '\0');
    text->length = 0;
    return (int)strtol(text->bytes, NULL, 10);
}

static bool read_expression(parser *p, zl_buffer *text, bool *numeric);

// `text` is empty on entry.
static bool read_operand(parser *p, zl_buffer *text, bool *numeric) {
    const char *start = p->next;
    if (*start != '~' && *start != '!' && *start != '(') {
        if (!read_pieces(p, IN_VALUE, text, numeric)) return false;
        return p->next > start || fail_here(p, IN_VALUE, NULL);
    }
    if (++p->depth > NESTING_LIMIT) return fail(p, "nesting", NULL);
    p->next = after_blanks(start + 1);
    if (*start == '(') {
        if (!read_expression(p, text, numeric)) return false;
        if (*p->next != ')') return fail_here(p, IN_VALUE, "'^' or '|' or '&' or ')'");
        p->next = after_blanks(p->next + 1);
    } else {
        if (!read_operand(p, text, numeric)) return false;
        int operand = take_int(p->cx, text);
        zl_buffer_add_int(p->cx, text, *start == '~' ? ~operand : !operand);
        *numeric = true;
    }
    p->depth--;
    return true;
}

// The three binary operators have one precedence.
static bool read_expression(parser *p, zl_buffer *text, bool *numeric) {
    if (!read_operand(p, text, numeric)) return false;
    while (*p->next == '|' || *p->next == '&' || *p->next == '^') {
        char operation = *p->next;
        p->next = after_blanks(p->next + 1);
        int left = take_int(p->cx, text);
        if (!read_operand(p, text, numeric)) return false;
        int right = take_int(p->cx, text);
        zl_buffer_add_int(p->cx, text,
                          operation == '|'   ? left | right
                          : operation == '&' ? left & right
                                             : left ^ right);
        *numeric = true;
    }
    return true;
}

// Takes `text` over. An overflow keeps it a string.
static zl_value typed_number(zl_context *cx, zl_string *text) {
    zl_value number = zl_numeric_value(text);
    if (!zl_is(number, strchr(text->bytes, '.') ? ZL_FLOAT : ZL_INT)) return zl_string_value(text);
    zl_string_release(cx, text);
    return number;
}

static zl_value read_value(parser *p) {
    bool typed = p->reader->mode == ZL_INI_SCANNER_TYPED;
    size_t length = word_length(p->next, IN_VALUE);
    const keyword *word = find_keyword(p->next, length);
    zl_value value = zl_string_value(zl_empty_string());
    if (word) {
        p->next += length;
        if (word->kind == ZL_TRUE) value = zl_string_value(zl_byte_string('1'));
        if (typed) value = (zl_value){.tag = word->kind};
    } else if (!ends_line(*p->next)) {
        zl_buffer text = {0};
        bool numeric = false;
        read_expression(p, &text, &numeric);
        zl_string *string = zl_buffer_finish(p->cx, &text);
        value = typed && numeric ? typed_number(p->cx, string) : zl_string_value(string);
    }
    p->next = after_blanks(p->next);
    if (!ends_line(*p->next)) fail_here(p, IN_VALUE, NULL);
    return value;
}

static zl_value read_raw_value(parser *p) {
    const char *start = p->next, *end = start + strcspn(start, "\r\n");
    p->next = end;
    const char *last_quote = *start == '"' ? memrchr(start, '"', (size_t)(end - start)) : start;
    const char *comment = memchr(last_quote, ';', (size_t)(end - last_quote));
    if (comment) end = comment;
    while (end > start && is_blank(end[-1]))
        end--;
    size_t quotes = end - start > 1 && *start == '"' && end[-1] == '"';
    return zl_string_value(zl_string_new(p->cx, start + quotes, (size_t)(end - start) - 2 * quotes));
}

// What stands between brackets, with the opening one read. NULL on an error.
static zl_string *read_bracketed(parser *p, place where) {
    zl_buffer text = {0};
    if (where == IN_SECTION && p->reader->mode == ZL_INI_SCANNER_RAW) {
        size_t length = strcspn(p->next, "]\r\n");
        size_t quotes = length > 1 && p->next[0] == '"' && p->next[length - 1] == '"';
        zl_buffer_add(p->cx, &text, p->next + quotes, length - 2 * quotes);
        p->next += length;
    } else {
        read_pieces(p, where, &text, NULL);
    }
    if (*p->next != ']') fail(p, "end of file", "']'");
    if (p->error) {
        zl_buffer_free(p->cx, &text);
        return NULL;
    }
    p->next = after_blanks(p->next + 1);
    return zl_buffer_finish(p->cx, &text);
}

static void read_section(parser *p) {
    p->next++;
    zl_string *name = read_bracketed(p, IN_SECTION);
    if (name && p->reader->section) p->reader->section(p->cx, p->reader->data, name);
    zl_string_release(p->cx, name);
}

static void read_entry(parser *p) {
    const char *start = p->next, *end = start + strcspn(start, "=\n\r\t;&|^$~(){}!\"[");
    if (end == start) {
        fail(p, (char[]){'\'', *start, '\'', '\0'}, NULL);
        return;
    }
    p->next = end;
    while (is_blank(end[-1]))
        end--;
    zl_string *offset = NULL;
    const keyword *word = find_keyword(start, (size_t)(end - start));
    if (*p->next == '[') {
        p->next = after_blanks(p->next + 1);
        offset = read_bracketed(p, IN_OFFSET);
        if (offset && *p->next != '=')
            fail(p, !*p->next ? "end of file" : ends_line(*p->next) ? "END_OF_LINE" : "TC_LABEL", "'='");
    } else if (word) {
        fail(p, word->token, NULL);
    }
    p->next = after_blanks(p->next);
    if (!p->error && *p->next == '=') {
        p->next = after_blanks(p->next + 1);
        zl_value value = p->reader->mode == ZL_INI_SCANNER_RAW ? read_raw_value(p) : read_value(p);
        zl_string *name = zl_string_new(p->cx, start, (size_t)(end - start));
        // PHP has taken the value by the time that it sees what is wrong with the rest of the line.
        if (!p->error || (*p->next && strchr("=()~!", *p->next)))
            p->reader->entry(p->cx, p->reader->data, name, offset, value);
        zl_string_release(p->cx, name);
        zl_release(p->cx, value);
    }
    zl_string_release(p->cx, offset);
}

zl_string *zl_ini_parse(zl_context *cx, const zl_ini_reader *reader, const zl_string *text) {
    parser p = {.cx = cx, .reader = reader, .next = text->bytes, .line = 1};
    if (strncmp(p.next, "\xEF\xBB\xBF", 3) == 0) p.next += 3;
    while (*(p.next = after_blanks(p.next)) && !p.error) {
        if (*p.next == ';') {
            p.next += strcspn(p.next, "\r\n");
        } else if (ends_line(*p.next)) {
            count_line(&p, p.next++);
        } else if (*p.next == '[') {
            read_section(&p);
        } else {
            read_entry(&p);
        }
    }
    return p.error;
}
