// Escaping text for HTML and XML, and undoing it.
#include "ext/standard/html.h"
#include "base/utf8.h"
#include "ext/standard/html_charset.h"
#include "vm/builtin.h"

enum { SINGLE_QUOTES = 1, DOUBLE_QUOTES = 2, DOCTYPE = ENT_HTML5, LONGEST_ENTITY = 40 };

typedef struct html_options {
    int64_t flags;
    html_charset charset;
    bool all; // Every entity, not only the five basic ones.
    bool double_encode;
    bool failed;
} html_options;

static int standard_of(int64_t flags) {
    return (flags & DOCTYPE) == ENT_HTML5 ? ENTITY_HTML5 : ENTITY_HTML4;
}

static bool is_basic(uint32_t character) {
    return character == '&' || character == '<' || character == '>' || character == '"' || character == '\'';
}

static bool is_spared_quote(uint32_t character, int64_t flags) {
    return (character == '\'' && !(flags & SINGLE_QUOTES)) || (character == '"' && !(flags & DOUBLE_QUOTES));
}

static bool is_allowed(uint32_t character, int64_t flags) {
    int64_t doctype = flags & DOCTYPE;
    if (character < ' ') {
        return character == '\t' || character == '\n' || character == '\r' ||
               (character == '\f' && doctype == ENT_HTML5);
    }
    if (zl_is_surrogate(character)) return false;
    if (doctype == ENT_XML1 || doctype == ENT_XHTML) return character != 0xFFFE && character != 0xFFFF;
    if (character >= 0x7F && character < 0xA0) return false;
    return doctype == ENT_HTML401 || ((character & 0xFFFF) < 0xFFFE && (character < 0xFDD0 || character > 0xFDEF));
}

static bool is_allowed_as_number(uint32_t character, int64_t flags) {
    if ((flags & DOCTYPE) == ENT_HTML401) return true;
    if ((flags & DOCTYPE) == ENT_HTML5 && (character == '\r' || zl_is_surrogate(character))) return character != '\r';
    return is_allowed(character, flags);
}

typedef struct character_reference {
    const char *end; // NULL when the text holds none.
    uint32_t character;
    uint32_t second;
    bool is_number;
} character_reference;

static character_reference read_number(const char *at) {
    unsigned base = (*at | 0x20) == 'x' ? 16 : 10;
    at += base == 16;
    const char *digits = at;
    uint32_t character = 0;
    for (; zl_digit_value(*at) < base && character <= ZL_LAST_CHARACTER; at++)
        character = character * base + zl_digit_value(*at);
    bool valid = at > digits && *at == ';' && character <= ZL_LAST_CHARACTER;
    return (character_reference){valid ? at + 1 : NULL, character, 0, true};
}

// `at` follows an ampersand.
static character_reference read_reference(const char *at, int64_t flags, bool all) {
    if (*at == '#') return read_number(at + 1);
    const char *name = at;
    while (zl_digit_value(*at) < 36)
        at++;
    size_t length = (size_t)(at - name);
    if (*at != ';') return (character_reference){0};
    if (length == 4 && memcmp(name, "apos", 4) == 0 && flags & DOCTYPE) return (character_reference){at + 1, '\''};
    all &= (flags & DOCTYPE) != ENT_XML1;
    const html_entity *entity = zl_entity_named(name, length, all ? standard_of(flags) : ENTITY_HTML4);
    if (!entity || (!all && !is_basic(entity->character))) return (character_reference){0};
    return (character_reference){at + 1, entity->character, entity->second};
}

ZL_INLINE char *write_basic(char *out, uint32_t character, const html_options *options) {
    switch (character) {
    case '&': return zl_append(out, "&amp;", 5);
    case '<': return zl_append(out, "&lt;", 4);
    case '>': return zl_append(out, "&gt;", 4);
    case '"': return zl_append(out, "&quot;", 6);
    default: {
        bool named = options->all ? standard_of(options->flags) == ENTITY_HTML5 : options->flags & DOCTYPE;
        return zl_append(out, named ? "&apos;" : "&#039;", 6);
    }
    }
}

static char *write_replacement(char *out, const html_options *options) {
    if (options->charset == CHARSET_UTF8) return zl_utf8_write(out, ZL_REPLACEMENT_CHARACTER);
    return zl_append(out, "&#xFFFD;", 8);
}

// The end of the reference at an ampersand that need not be escaped, or NULL.
static const char *kept_reference(const char *at, int64_t flags) {
    character_reference reference = read_reference(at + 1, flags, true);
    if (!reference.end || !reference.is_number || !(flags & ENT_DISALLOWED)) return reference.end;
    return is_allowed_as_number(reference.character, flags) ? reference.end : NULL;
}

// An HTML5 entity may take the next character with it.
static const html_entity *entity_at(uint32_t character, const char **at, const char *end, const html_options *options) {
    int standard = standard_of(options->flags);
    const char *next = *at;
    uint32_t second = standard == ENTITY_HTML5 && next < end ? zl_html_read(options->charset, &next, end) : 0;
    const html_entity *pair = second == 'j' || second > 0x300 ? zl_entity_for(character, second, standard) : NULL;
    if (pair) *at = next;
    return pair ? pair : zl_entity_for(character, 0, standard);
}

static char *escape_character(char *out, const char **at, const char *end, html_options *options) {
    const char *start = *at;
    uint32_t character = zl_html_read(options->charset, at, end);
    if (character == ZL_BAD_CHARACTER) {
        options->failed |= !(options->flags & (ENT_IGNORE | ENT_SUBSTITUTE));
        return options->flags & ENT_IGNORE ? out : write_replacement(out, options);
    }
    if (is_spared_quote(character, options->flags)) return zl_append(out, start, 1);
    const html_entity *entity = options->all && character != '&' ? entity_at(character, at, end, options) : NULL;
    if (entity) return zl_entity_write(out, entity);
    if (is_basic(character)) return write_basic(out, character, options);
    bool is_unicode = options->charset == CHARSET_UTF8 || options->charset == CHARSET_LATIN1 ||
                      (options->all && character != 0xFFFF) || character <= '}';
    if (options->flags & ENT_DISALLOWED && is_unicode && !is_allowed(character, options->flags)) {
        return write_replacement(out, options);
    }
    return zl_append(out, start, (size_t)(*at - start));
}

ZL_INLINE char *escape_any(char *out, const char **at, const char *end, const void *options) {
    return escape_character(out, at, end, (html_options *)options);
}

ZL_INLINE char *escape_basic(char *out, const char **at, const char *end, const void *data) {
    char byte = **at;
    if (byte & 0x80) return escape_character(out, at, end, (html_options *)data);
    ++*at;
    return write_basic(out, (unsigned char)byte, data);
}

ZL_INLINE zl_vector mark_basic(zl_vector bytes, const void *data) {
    int64_t flags = ((const html_options *)data)->flags;
    return ((bytes | 2) == '>') | (bytes == '&') | (bytes == (unsigned char)(flags & DOUBLE_QUOTES ? '"' : '&')) |
           (bytes == (unsigned char)(flags & SINGLE_QUOTES ? '\'' : '&')) | (bytes >= 0x80);
}

ZL_INLINE zl_vector mark_all_but_words(zl_vector bytes, const void *data) {
    return ~(zl_vector_alphanumeric(bytes) | (bytes == ' ')) | (bytes == 'f');
}

static void add_escaped(zl_context *cx, zl_buffer *out, const char *at, const char *end, html_options *options) {
    if (options->flags & ENT_DISALLOWED || (options->all && standard_of(options->flags) == ENTITY_HTML5)) {
        zl_buffer_add_escaped(cx, out, at, end, mark_all_but_words, options, 20, escape_any);
    } else if (options->all) {
        zl_buffer_add_escaped(cx, out, at, end, mark_basic, options, 10, escape_basic);
    } else {
        zl_buffer_add_escaped(cx, out, at, end, mark_basic, options, 8, escape_basic);
    }
}

static zl_string *escape(zl_context *cx, const zl_string *text, html_options *options) {
    zl_buffer out = {0};
    zl_buffer_reserve(cx, &out, text->length + 8 * zl_min_size(text->length, 512) + ZL_VECTOR_SIZE);
    const char *start = text->bytes, *end = zl_string_end(text);
    for (const char *at = start; !options->double_encode && (at = memchr(at, '&', (size_t)(end - at))); at++) {
        const char *kept = kept_reference(at, options->flags);
        if (!kept) continue;
        add_escaped(cx, &out, start, at, options);
        zl_buffer_add_span(cx, &out, at, start = kept);
    }
    add_escaped(cx, &out, start, end, options);
    if (options->failed) out.length = 0;
    return zl_buffer_finish(cx, &out);
}

static html_options options_for(zl_context *cx, int64_t flags, const zl_string *charset, bool all) {
    html_options options = {.flags = flags, .charset = zl_html_charset(cx, charset)};
    options.all = all && options.charset <= CHARSET_UTF8 && (flags & DOCTYPE) != ENT_XML1;
    return options;
}

zl_string *zl_html_escape(zl_context *cx, zl_string *text, int64_t flags, const zl_string *charset, bool all,
                          bool double_encode) {
    html_options options = options_for(cx, flags, charset, all);
    options.double_encode = double_encode;
    if (all && options.charset > CHARSET_UTF8 && text->length) {
        zl_complain(cx, ZL_E_NOTICE,
                    "Only basic entities substitution is supported for multi-byte encodings other than UTF-8; "
                    "functionality is equivalent to htmlspecialchars");
    }
    const char *end = zl_string_end(text);
    if (!all && !(flags & ENT_DISALLOWED) && zl_scan(text->bytes, end, mark_basic, &options) == end) {
        return zl_string_retain(text);
    }
    return escape(cx, text, &options);
}

//@ function htmlspecialchars(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401,
//@     ?string $encoding = null, bool $double_encode = true): string
static zl_string *fn_htmlspecialchars(zl_context *cx, zl_string *text, int64_t flags, zl_string *charset, bool twice) {
    return zl_html_escape(cx, text, flags, charset, false, twice);
}

//@ function htmlentities(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401,
//@     ?string $encoding = null, bool $double_encode = true): string
static zl_string *fn_htmlentities(zl_context *cx, zl_string *text, int64_t flags, zl_string *charset, bool twice) {
    return zl_html_escape(cx, text, flags, charset, true, twice);
}

static char *write_characters(char *out, uint32_t character, uint32_t second, const html_options *options) {
    if (is_spared_quote(character, options->flags)) return NULL;
    out = zl_html_write(options->charset, out, character);
    return out && second ? zl_html_write(options->charset, out, second) : out;
}

static bool may_decode(const character_reference *reference, const html_options *options) {
    uint32_t character = reference->character;
    if (!reference->end || (reference->second && options->charset != CHARSET_UTF8)) return false;
    if (!reference->is_number) return true;
    if (!options->all) return is_basic(character);
    return is_allowed(character, options->flags) && is_allowed_as_number(character, options->flags);
}

static char *decode_reference(char *out, const char **at, const char *end, const void *data) {
    const html_options *options = data;
    character_reference reference = read_reference(++*at, options->flags, options->all);
    char *written =
        may_decode(&reference, options) ? write_characters(out, reference.character, reference.second, options) : NULL;
    if (!written) return zl_append(out, "&", 1);
    *at = reference.end;
    return written;
}

ZL_INLINE char *unescape(char *out, const char **at, const char *end, const void *data) {
    const char *next = (*at)++; // A copy, so that the caller's can stay in a register.
    if (next[1] != '#' && !zl_is_letter(next[1])) return zl_append(out, "&", 1);
    out = decode_reference(out, &next, end, data);
    *at = next;
    return out;
}

ZL_INLINE zl_vector mark_ampersands(zl_vector bytes, const void *data) {
    return bytes == '&';
}

//@ pure function htmlspecialchars_decode(string $string,
//@     int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401): string
static zl_string *fn_htmlspecialchars_decode(zl_context *cx, zl_string *text, int64_t flags) {
    return zl_string_escape(cx, text, mark_ampersands, &(html_options){flags, CHARSET_UTF8}, 2, unescape);
}

//@ function html_entity_decode(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401,
//@     ?string $encoding = null): string
static zl_string *fn_html_entity_decode(zl_context *cx, zl_string *text, int64_t flags, zl_string *charset) {
    if (!memchr(text->bytes, '&', text->length)) return zl_string_retain(text);
    html_options options = {flags, zl_html_charset(cx, charset), .all = true};
    return zl_string_escape(cx, text, mark_ampersands, &options, 2, unescape);
}

static void add_translation(zl_context *cx, zl_array *table, uint32_t character, uint32_t second,
                            html_options *options) {
    char text[8], entity[LONGEST_ENTITY];
    const char *at = text, *end = write_characters(text, character, second, options);
    if (!end) return;
    zl_value key = zl_text_value(cx, text, (size_t)(end - text));
    size_t length = (size_t)(escape_character(entity, &at, end, options) - entity);
    zl_array_set_key(cx, table, key, zl_text_value(cx, entity, length));
    zl_release(cx, key);
}

//@ function get_html_translation_table(int $table = HTML_SPECIALCHARS,
//@     int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, string $encoding = "UTF-8"): array
static zl_array *fn_get_html_translation_table(zl_context *cx, int64_t kind, int64_t flags, zl_string *charset) {
    html_options options =
        options_for(cx, flags, cx->frame->argument_count > 2 ? charset : NULL, kind != HTML_SPECIALCHARS);
    int standard = options.all ? standard_of(flags) : ENTITY_HTML4;
    zl_array *table = zl_array_new_map(cx, 8);
    for (const html_entity *entity = NULL; (entity = zl_entity_after(entity, standard));) {
        if (!options.all && !is_basic(entity->character)) break;
        add_translation(cx, table, entity->character, entity->second, &options);
        if (entity->character == '&') add_translation(cx, table, '\'', 0, &options); // HTML 4 has no name for it.
    }
    return table;
}
