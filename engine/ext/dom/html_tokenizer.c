// HTML's tokens. The whole text is at hand, so each kind of token is read by a function, not by the standard's states.
#include "ext/dom/html_parser.h"

#include "base/scan.h"
#include "base/utf8.h"
#include "ext/standard/html_charset.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD, LAST_CHARACTER = 0x10FFFF, LONGEST_BARE_ENTITY = 6 };

// As in PHP, what is wrong only because the text ends is not reported.
static void note_error(html_parser *parser, html_error error) {
    if (parser->collects_errors && error.at < parser->end) *HTML_APPEND(parser->cx, parser->errors) = error;
}

static void complain_at(html_parser *parser, const char *at, const char *name) {
    note_error(parser, (html_error){name, at});
}

static void complain(html_parser *parser, const char *name) {
    complain_at(parser, parser->at, name);
}

void zl_html_complain(html_parser *parser, const char *name) {
    const html_token *token = &parser->token;
    if (token->source + token->source_length < parser->end)
        note_error(parser, (html_error){name, token->source, token->source_length ?: 1});
}

static bool is_letter(char byte) {
    return zl_lower(byte) >= 'a' && zl_lower(byte) <= 'z';
}

static bool is_alphanumeric(char byte) {
    return is_letter(byte) || zl_is_digit(byte);
}

static bool ends_name(char byte) {
    return html_is_space(byte) || byte == '/' || byte == '>';
}

static bool has_word(const html_parser *parser, const char *at, const char *word) {
    return (size_t)(parser->end - at) >= strlen(word) && zl_bytes_equal_folded(at, word, strlen(word));
}

static bool skip_space(html_parser *parser) {
    const char *start = parser->at;
    while (html_is_space(*parser->at)) {
        parser->at++;
    }
    return parser->at > start;
}

static html_piece since(const html_parser *parser, size_t start) {
    return (html_piece){start, parser->token.buffer.length - start};
}

static void add_character(html_parser *parser, uint32_t character) {
    zl_buffer *buffer = &parser->token.buffer;
    char *end = zl_utf8_write(zl_buffer_reserve(parser->cx, buffer, 4), character);
    buffer->length = (size_t)(end - buffer->bytes);
}

static void copy_to(html_parser *parser, const char *end) {
    zl_buffer_add(parser->cx, &parser->token.buffer, parser->at, (size_t)(end - parser->at));
    parser->at = end;
}

static void replace_nul(html_parser *parser) {
    complain(parser, "unexpected-null-character");
    add_character(parser, REPLACEMENT_CHARACTER);
    parser->at++;
}

static void copy_replacing_nul(html_parser *parser, const char *end) {
    for (const char *nul; (nul = memchr(parser->at, '\0', (size_t)(end - parser->at)));) {
        copy_to(parser, nul);
        replace_nul(parser);
    }
    copy_to(parser, end);
}

// The next such byte, or the end.
static const char *find(const html_parser *parser, const char *at, char byte) {
    return memchr(at, byte, (size_t)(parser->end - at)) ?: parser->end;
}

ZL_INLINE zl_vector mark_stops(zl_vector bytes, const void *last) {
    return (bytes == *(const unsigned char *)last) | (bytes == '&') | (bytes == 0);
}

// Copies up to that byte, a reference, a NUL or the end.
ZL_INLINE void copy_plain(html_parser *parser, char last, const char *end) {
    copy_to(parser, zl_scan(parser->at, end, mark_stops, &last));
}

// What a number in a reference stands for.
static uint32_t character_numbered(html_parser *parser, const char *at, uint32_t number) {
    const char *fault = !number                               ? "null-character-reference"
                        : number > LAST_CHARACTER             ? "character-reference-outside-unicode-range"
                        : number >= 0xD800 && number < 0xE000 ? "surrogate-character-reference"
                                                              : NULL;
    if (fault) {
        complain_at(parser, at, fault);
        return REPLACEMENT_CHARACTER;
    }
    if ((number >= 0xFDD0 && number <= 0xFDEF) || (number & 0xFFFE) == 0xFFFE)
        complain_at(parser, at, "noncharacter-character-reference");
    if (number == '\r' || (number < ' ' && !html_is_space((char)number)) || (number >= 0x7F && number < 0xA0))
        complain_at(parser, at, "control-character-reference");
    if (number < 0x80 || number >= 0xA0) return number;
    const char byte = (char)number, *next = &byte;
    uint32_t windows = zl_html_read(CHARSET_CP1252, &next, next + 1);
    return windows < REPLACEMENT_CHARACTER ? windows : number;
}

static void read_numeric_reference(html_parser *parser) {
    const char *hash = parser->at + 1;
    bool is_hexadecimal = zl_lower(hash[1]) == 'x';
    const char *digits = hash + 1 + is_hexadecimal, *at = digits;
    uint32_t number = 0;
    for (; zl_is_digit(*at) || (is_hexadecimal && is_letter(*at) && zl_lower(*at) <= 'f'); at++) {
        uint32_t digit = (uint32_t)(zl_is_digit(*at) ? *at - '0' : zl_lower(*at) - 'a' + 10);
        if (number <= LAST_CHARACTER) number = number * (is_hexadecimal ? 16 : 10) + digit;
    }
    if (at == digits) {
        copy_to(parser, at);
        complain(parser, "absence-of-digits-in-numeric-character-reference");
        return;
    }
    if (*at != ';') complain_at(parser, at, "missing-semicolon-after-character-reference");
    add_character(parser, character_numbered(parser, hash, number));
    parser->at = at + (*at == ';');
}

// The longest name at the start that needs no semicolon: one of HTML 4's for Latin-1, some also in capitals.
static const html_entity *bare_entity(const char *name, size_t length) {
    for (length = zl_min_size(length, LONGEST_BARE_ENTITY); length > 1; length--) {
        bool is_capital = zl_dom_has_token("AMP COPY GT LT QUOT REG", name, length, false);
        const html_entity *entity = zl_entity_named(name, length, is_capital ? ENTITY_HTML5 : ENTITY_HTML4);
        if (entity && entity->character <= 0xFF) return entity;
    }
    return NULL;
}

static void read_reference(html_parser *parser, bool in_attribute) {
    const char *name = parser->at + 1, *end = name;
    if (*name == '#') return read_numeric_reference(parser);
    while (is_alphanumeric(*end)) {
        end++;
    }
    const html_entity *entity = *end == ';' ? zl_entity_named(name, (size_t)(end - name), ENTITY_HTML5) : NULL;
    if (entity) {
        parser->at = end + 1;
    } else if ((entity = bare_entity(name, (size_t)(end - name)))) {
        const char *after = name + entity->name_length;
        if (in_attribute && (after < end || *after == '=')) return copy_to(parser, end);
        parser->at = after;
        complain(parser, "missing-semicolon-after-character-reference");
    } else {
        if (*end == ';' && end > name) complain_at(parser, end, "unknown-named-character-reference");
        return copy_to(parser, end);
    }
    add_character(parser, entity->character);
    if (entity->second) add_character(parser, entity->second);
}

// Up to `last` or `end`, with references read.
static void read_escapable(html_parser *parser, char last, const char *end, bool in_attribute) {
    for (copy_plain(parser, last, end); parser->at < end && *parser->at != last; copy_plain(parser, last, end)) {
        if (*parser->at == '&') {
            read_reference(parser, in_attribute);
        } else {
            replace_nul(parser);
        }
    }
}

static html_name *read_name(html_parser *parser, bool is_attribute) {
    zl_buffer *buffer = &parser->token.buffer;
    size_t start = buffer->length;
    do {
        char byte = *parser->at;
        if (!byte) {
            replace_nul(parser);
            continue;
        }
        if (is_attribute && (byte == '"' || byte == '\'' || byte == '<'))
            complain(parser, "unexpected-character-in-attribute-name");
        zl_buffer_add_byte(parser->cx, buffer, zl_lower(byte));
        parser->at++;
    } while (parser->at < parser->end && !ends_name(*parser->at) && !(is_attribute && *parser->at == '='));
    size_t length = buffer->length - start;
    buffer->length = start;
    return zl_html_name(parser, buffer->bytes + start, length);
}

static void read_unquoted_value(html_parser *parser) {
    if (*parser->at == '>') complain(parser, "missing-attribute-value");
    while (parser->at < parser->end && !html_is_space(*parser->at) && *parser->at != '>') {
        if (*parser->at == '&') {
            read_reference(parser, true);
        } else if (!*parser->at) {
            replace_nul(parser);
        } else {
            if (strchr("\"'<=`", *parser->at)) complain(parser, "unexpected-character-in-unquoted-attribute-value");
            copy_to(parser, parser->at + 1);
        }
    }
}

static void read_value(html_parser *parser) {
    skip_space(parser);
    char quote = *parser->at;
    if (quote != '"' && quote != '\'') return read_unquoted_value(parser);
    parser->at++;
    read_escapable(parser, quote, parser->end, true);
    if (parser->at == parser->end) return;
    if (!ends_name(*++parser->at)) complain(parser, "missing-whitespace-between-attributes");
}

static void read_attribute(html_parser *parser) {
    html_token *token = &parser->token;
    if (*parser->at == '=') complain(parser, "unexpected-equals-sign-before-attribute-name");
    html_name *name = read_name(parser, true);
    size_t start = token->buffer.length;
    skip_space(parser);
    if (*parser->at == '=') {
        parser->at++;
        read_value(parser);
    }
    if (name->used_in == token->source) return;
    name->used_in = token->source;
    *HTML_APPEND(parser->cx, token->attributes) = (html_attribute){name, since(parser, start)};
}

// A tag that the text ends in is dropped.
static void read_tag(html_parser *parser, bool is_end) {
    html_token *token = &parser->token;
    token->source = parser->at += 1 + is_end;
    token->name = read_name(parser, false);
    token->source_length = (size_t)(parser->at - token->source);
    token->closes_itself = false;
    for (skip_space(parser); parser->at < parser->end && *parser->at != '>'; skip_space(parser)) {
        if (*parser->at != '/') {
            read_attribute(parser);
            continue;
        }
        token->closes_itself = *++parser->at == '>';
        if (!token->closes_itself) complain(parser, "unexpected-solidus-in-tag");
    }
    if (parser->at == parser->end) return;
    if (is_end && token->attributes.count) complain_at(parser, parser->at - 1, "end-tag-with-attributes");
    if (is_end && token->closes_itself) complain_at(parser, parser->at - 1, "end-tag-with-trailing-solidus");
    parser->at++;
    token->label = (int)token->name->tag + (is_end ? END : 0);
}

static void skip_past_bracket(html_parser *parser) {
    parser->at = find(parser, parser->at, '>');
    parser->at += parser->at < parser->end;
}

static void read_bogus_comment(html_parser *parser, const char *start, const char *fault) {
    parser->at = start;
    complain(parser, fault);
    copy_replacing_nul(parser, find(parser, start, '>'));
    skip_past_bracket(parser);
    parser->token.label = COMMENT;
}

// At the dashes that end a comment, with as much of the rest as the text has.
static bool ends_comment(const html_parser *parser, const char *at) {
    size_t left = (size_t)(parser->end - at);
    return strncmp(at, "-->", zl_min_size(left, 3)) == 0 || strncmp(at, "--!>", zl_min_size(left, 4)) == 0;
}

static void read_comment(html_parser *parser) {
    const char *start = parser->at += strlen("<!--");
    parser->token.label = COMMENT;
    if (*start == '>' || has_word(parser, start, "->")) {
        skip_past_bracket(parser);
        return complain_at(parser, parser->at - 1, "abrupt-closing-of-empty-comment");
    }
    const char *end = find(parser, start, '-');
    for (; !ends_comment(parser, end); end = find(parser, end + 1, '-')) {
        if (end - start >= 2 && has_word(parser, end - 2, "<!--")) complain_at(parser, end + 2, "nested-comment");
    }
    copy_replacing_nul(parser, end);
    if (has_word(parser, end, "--!>")) complain_at(parser, end + 3, "incorrectly-closed-comment");
    skip_past_bracket(parser);
}

static bool is_quote(char byte) {
    return byte == '"' || byte == '\'';
}

// False if the doctype cannot go on.
static bool read_identifier(html_parser *parser, bool is_public) {
    html_token *token = &parser->token;
    char quote = *parser->at;
    if (quote == '>') {
        complain(parser, is_public ? "missing-doctype-public-identifier" : "missing-doctype-system-identifier");
    } else if (!is_quote(quote)) {
        complain(parser, is_public ? "missing-quote-before-doctype-public-identifier"
                                   : "missing-quote-before-doctype-system-identifier");
    }
    if (!is_quote(quote)) return false;
    size_t start = token->buffer.length;
    const char *end = ++parser->at;
    while (end < parser->end && *end != quote && *end != '>') {
        end++;
    }
    copy_replacing_nul(parser, end);
    *(is_public ? &token->doctype.public_id : &token->doctype.system_id) = since(parser, start);
    *(is_public ? &token->doctype.has_public_id : &token->doctype.has_system_id) = true;
    if (*end != quote)
        complain(parser, is_public ? "abrupt-doctype-public-identifier" : "abrupt-doctype-system-identifier");
    parser->at += *end == quote;
    return *end == quote;
}

static void expect_space_before_quote(html_parser *parser, const char *fault) {
    if (!skip_space(parser) && is_quote(*parser->at)) complain(parser, fault);
}

// What follows a doctype's name. False if that forces quirks.
static bool read_identifiers(html_parser *parser) {
    skip_space(parser);
    if (*parser->at == '>') return true;
    bool is_public = has_word(parser, parser->at, "public");
    if (!is_public && !has_word(parser, parser->at, "system")) {
        complain(parser, "invalid-character-sequence-after-doctype-name");
        return false;
    }
    parser->at += strlen("public");
    expect_space_before_quote(parser, is_public ? "missing-whitespace-after-doctype-public-keyword"
                                                : "missing-whitespace-after-doctype-system-keyword");
    if (is_public) {
        if (!read_identifier(parser, true)) return false;
        expect_space_before_quote(parser, "missing-whitespace-between-doctype-public-and-system-identifiers");
        if (*parser->at == '>') return true;
    }
    if (!read_identifier(parser, false)) return false;
    skip_space(parser);
    if (*parser->at != '>') complain(parser, "unexpected-character-after-doctype-system-identifier");
    return parser->at < parser->end;
}

static void read_doctype(html_parser *parser) {
    html_token *token = &parser->token;
    token->label = DOCTYPE;
    token->source = parser->at + 2;
    token->source_length = strlen("doctype");
    token->doctype = (typeof(token->doctype)){0};
    parser->at = token->source + token->source_length;
    if (!skip_space(parser) && *parser->at != '>') complain(parser, "missing-whitespace-before-doctype-name");
    if (*parser->at == '>') complain(parser, "missing-doctype-name");
    const char *end = parser->at;
    while (end < parser->end && !html_is_space(*end) && *end != '>') {
        end++;
    }
    copy_replacing_nul(parser, end);
    token->text = since(parser, 0);
    for (size_t i = 0; i < token->text.length; i++) {
        token->buffer.bytes[i] = zl_lower(token->buffer.bytes[i]);
    }
    token->doctype.forces_quirks = !read_identifiers(parser);
    skip_past_bracket(parser);
}

static void read_cdata(html_parser *parser) {
    const char *start = parser->at += strlen("<![CDATA[");
    const char *end = memmem(start, (size_t)(parser->end - start), "]]>", 3) ?: parser->end;
    parser->token.has_nul = memchr(start, '\0', (size_t)(end - start));
    parser->token.label = TEXT;
    copy_to(parser, end);
    skip_past_bracket(parser);
}

static void read_declaration(html_parser *parser) {
    const char *start = parser->at + 2;
    if (has_word(parser, start, "--")) return read_comment(parser);
    if (has_word(parser, start, "doctype")) return read_doctype(parser);
    if (strncmp(start, "[CDATA[", 7) != 0) return read_bogus_comment(parser, start, "incorrectly-opened-comment");
    const html_element *element = html_adjusted(parser);
    if (element && element->traits & FOREIGN) return read_cdata(parser);
    read_bogus_comment(parser, start, "cdata-in-html-content");
}

// At a bracket, which may be only text.
static bool starts_markup(const html_parser *parser) {
    const char *at = parser->at;
    return is_letter(at[1]) || at[1] == '!' || at[1] == '?' || (at[1] == '/' && at + 2 < parser->end && at[2] != '>');
}

static void read_markup(html_parser *parser) {
    const char *at = parser->at;
    if (is_letter(at[1])) return read_tag(parser, false);
    if (at[1] == '!') return read_declaration(parser);
    if (at[1] == '?') return read_bogus_comment(parser, at + 1, "unexpected-question-mark-instead-of-tag-name");
    if (is_letter(at[2])) return read_tag(parser, true);
    read_bogus_comment(parser, at + 2, "invalid-first-character-of-tag-name");
}

static void read_text(html_parser *parser) {
    for (;;) {
        copy_plain(parser, '<', parser->end);
        if (parser->at == parser->end || (*parser->at == '<' && starts_markup(parser))) return;
        if (*parser->at == '&') {
            read_reference(parser, false);
        } else if (!*parser->at) {
            complain(parser, "unexpected-null-character");
            parser->token.has_nul = true;
            copy_to(parser, parser->at + 1);
        } else if (has_word(parser, parser->at, "</>")) {
            complain_at(parser, parser->at + 2, "missing-end-tag-name");
            parser->at += 3;
        } else {
            copy_to(parser, parser->at + 1);
            if (*parser->at != '/') complain(parser, "invalid-first-character-of-tag-name");
        }
    }
}

static bool has_tag_name(const html_parser *parser, const char *at, const char *name) {
    return has_word(parser, at, name) && ends_name(at[strlen(name)]);
}

// Inside "<!--", a <script> tag keeps the next end tag from counting.
static const char *end_of_script(const html_parser *parser) {
    enum { PLAIN, ESCAPED, DOUBLY_ESCAPED } state = PLAIN;
    for (const char *at = parser->at; (at = state == PLAIN ? find(parser, at, '<') : at) < parser->end; at++) {
        if (*at == '>' && at[-1] == '-' && at[-2] == '-') state = PLAIN;
        if (*at != '<') continue;
        if (has_tag_name(parser, at, "</script")) {
            if (state != DOUBLY_ESCAPED) return at;
            state = ESCAPED;
        } else if (state == PLAIN && has_word(parser, at, "<!--")) {
            state = ESCAPED;
        } else if (state == ESCAPED && has_tag_name(parser, at, "<script")) {
            state = DOUBLY_ESCAPED;
        }
    }
    return parser->end;
}

// The element that a fragment is inside has no end tag.
static const char *end_of_content(const html_parser *parser) {
    if (parser->content == PLAIN_TEXT || parser->mode != IN_TEXT) return parser->end;
    if (parser->content == SCRIPT_TEXT) return end_of_script(parser);
    const char *name = (const char *)html_current(parser)->name->text, *at = find(parser, parser->at, '<');
    while (at < parser->end && !(at[1] == '/' && has_tag_name(parser, at + 2, name))) {
        at = find(parser, at + 1, '<');
    }
    return at;
}

static void read_content(html_parser *parser) {
    const char *end = end_of_content(parser);
    if (parser->content == ESCAPABLE_TEXT) {
        read_escapable(parser, '\r', end, false); // The text has no such byte.
    } else {
        copy_replacing_nul(parser, end);
    }
    parser->content = MARKUP;
}

static void read_token(html_parser *parser) {
    html_token *token = &parser->token;
    token->label = END_OF_FILE;
    token->source = parser->at;
    token->buffer.length = token->attributes.count = token->source_length = 0;
    token->has_nul = false;
    if (parser->at == parser->end) return;
    if (parser->content == MARKUP && *parser->at == '<' && starts_markup(parser)) {
        read_markup(parser);
    } else {
        (parser->content == MARKUP ? read_text : read_content)(parser);
        token->label = TEXT;
    }
    if (token->label != TEXT && token->label != COMMENT) return;
    token->text = since(parser, 0);
    token->source_length = (size_t)(parser->at - token->source);
}

void zl_html_next_token(html_parser *parser) {
    html_token *token = &parser->token;
    do {
        token->line += zl_scan_count(token->source, parser->at, zl_mark_byte, "\n");
        read_token(parser);
        if (parser->skips_newline && token->label == TEXT && token->text.length && token->buffer.bytes[0] == '\n')
            token->text = since(parser, 1);
        parser->skips_newline = false;
    } while (token->label == TEXT && !token->text.length);
}

html_piece zl_html_take_space(html_token *token) {
    html_piece space = {token->text.start};
    while (token->text.length && html_is_space(*html_bytes(token, token->text))) {
        token->text.start++;
        token->text.length--;
        space.length++;
    }
    return space;
}

const html_attribute *zl_html_attribute(const html_token *token, const char *name) {
    for (size_t i = 0; i < token->attributes.count; i++) {
        if (zl_xml_is(token->attributes.items[i].name->text, name)) return &token->attributes.items[i];
    }
    return NULL;
}

html_piece zl_html_only_space(html_token *token) {
    char *bytes = token->buffer.bytes + token->text.start;
    html_piece space = {token->text.start};
    for (size_t i = 0; i < token->text.length; i++) {
        if (html_is_space(bytes[i])) bytes[space.length++] = bytes[i];
    }
    token->text.length = 0;
    return space;
}
