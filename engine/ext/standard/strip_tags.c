// strip_tags().
#include "ext/standard/text.h"
#include "vm/builtin.h"

typedef enum tag_place { IN_TEXT, IN_TAG, IN_CODE, IN_DECLARATION, IN_COMMENT } tag_place;

typedef struct stripper {
    const char *start;
    const char *at;
    char *out;
    char *tag; // The tag so far lies at the end of the output, from here; it stays if it is allowed.
    const zl_string *allowed;
    tag_place place;
    size_t depth; // Of `<` inside a tag.
    int64_t parentheses;
    char quote;
    char code_quote;
    bool is_xml;
    bool spaces_open_tags;
} stripper;

static bool follows(const stripper *state, const char *text) {
    size_t length = strlen(text);
    return (size_t)(state->at - state->start) >= length && zl_bytes_equal_folded(state->at - length, text, length);
}

// Whether the list has "<name>" for a tag such as "</Name attribute>".
static bool is_allowed(zl_context *cx, const char *tag, const zl_string *allowed) {
    zl_buffer name = {0};
    bool started = false;
    for (const char *at = tag; *at != '>' && !(started && zl_is_white_space(*at)); at++) {
        if (zl_is_white_space(*at)) continue;
        started |= *at != '<';
        if (*at != '/' || (at[-1] != '<' && at[1] != '>')) zl_buffer_add_byte(cx, &name, zl_lower(*at));
    }
    zl_buffer_add_byte(cx, &name, '>');
    bool found = zl_find(allowed->bytes, zl_string_end(allowed), name.bytes, name.length);
    zl_buffer_free(cx, &name);
    return found;
}

static bool opens_tag(const stripper *state) {
    return state->spaces_open_tags || !zl_is_white_space(state->at[1]);
}

// For a `>`: whether it closes anything but an inner `<`, outside quotes.
static bool closes(stripper *state) {
    if (state->depth == 0) return !state->quote;
    state->depth--;
    return false;
}

static void toggle_quote(stripper *state, char byte) {
    if (!state->quote || state->quote == byte) state->quote ^= byte;
}

static void drop_tag(stripper *state) {
    state->out = state->tag;
    state->place = IN_TEXT;
}

static void read_text(stripper *state, char byte) {
    if (byte == '\0' || (byte == '>' && !closes(state))) return;
    if (byte == '<' && opens_tag(state)) {
        state->place = IN_TAG;
        state->tag = state->out;
        state->code_quote = 0;
    }
    *state->out++ = byte;
}

static void read_tag(zl_context *cx, stripper *state, char byte) {
    if (byte == '\0' || (byte == '<' && state->quote)) return;
    if (byte == '<' && opens_tag(state)) {
        state->depth++;
    } else if (byte == '>') {
        if (!closes(state) || (state->is_xml && state->at[-1] == '-')) return;
        *state->out++ = byte;
        state->is_xml = false;
        state->place = IN_TEXT;
        if (!state->allowed || !is_allowed(cx, state->tag, state->allowed)) drop_tag(state);
    } else if ((byte == '!' || byte == '?') && state->at[-1] == '<') {
        state->place = byte == '!' ? IN_DECLARATION : IN_CODE;
        state->parentheses = 0;
    } else {
        if (byte == '"' || byte == '\'') toggle_quote(state, byte);
        *state->out++ = byte;
    }
}

static void read_code(stripper *state, char byte) {
    if (byte == '(' || byte == ')') {
        if (!state->code_quote) state->parentheses += byte == '(' ? 1 : -1;
    } else if (byte == '>') {
        if (closes(state) && !state->parentheses && state->code_quote != '"' && state->at[-1] == '?') drop_tag(state);
    } else if ((byte == '"' || byte == '\'') && state->at[-1] != '\\') {
        state->code_quote = state->code_quote == byte ? '\0' : byte;
        toggle_quote(state, byte);
    } else if (zl_lower(byte) == 'l' && state->at - state->start > 4 && follows(state, "<?xm")) {
        state->place = IN_TAG;
        state->is_xml = true;
    }
}

static void read_declaration(stripper *state, char byte) {
    if (byte == '>' && closes(state)) drop_tag(state);
    if ((byte == '"' || byte == '\'') && state->at[-1] != '\\') toggle_quote(state, byte);
    if (byte == '-' && follows(state, "!-")) state->place = IN_COMMENT;
    if (zl_lower(byte) == 'e' && follows(state, "doctyp")) state->place = IN_TAG;
}

ZL_INLINE zl_vector mark_in_text(zl_vector bytes, const void *data) {
    return ((bytes | 2) == '>') | (bytes == 0);
}

ZL_INLINE zl_vector mark_in_tag(zl_vector bytes, const void *data) {
    return mark_in_text(bytes, NULL) | (bytes == '?') | zl_vector_between(bytes, '!', '"') | (bytes == '\'');
}

// Copies text and drops tags for as long as those hold nothing but a name.
static void strip_simple_tags(stripper *state, const char *end) {
    const char *at = state->at;
    char *out = state->out;
    bool is_plain = !state->allowed && !state->depth && !state->quote && !state->is_xml;
    for (;;) {
        zl_scan_copy(&out, &at, end, mark_in_text, NULL);
        if (at == end || *at != '<' || !is_plain || zl_is_white_space(at[1])) break;
        const char *close = at + 1;
        while (zl_is_letter(*close) || *close == '/' || zl_is_digit(*close))
            close++;
        if (*close != '>') break;
        at = close + 1;
    }
    state->at = at;
    state->out = out;
}

zl_string *zl_strip_tags(zl_context *cx, const zl_string *string, const zl_string *allowed, bool spaces_open_tags) {
    zl_string *result = zl_string_blank(cx, string->length + ZL_VECTOR_SIZE);
    stripper state = {string->bytes, string->bytes, result->bytes, .allowed = allowed,
                      .spaces_open_tags = spaces_open_tags};
    for (const char *end = zl_string_end(string);; state.at++) {
        if (state.place == IN_TEXT) strip_simple_tags(&state, end);
        if (state.place == IN_TAG) zl_scan_copy(&state.out, &state.at, end, mark_in_tag, NULL);
        if (state.at == end) break;
        switch (state.place) {
        case IN_TEXT: read_text(&state, *state.at); break;
        case IN_TAG: read_tag(cx, &state, *state.at); break;
        case IN_CODE: read_code(&state, *state.at); break;
        case IN_DECLARATION: read_declaration(&state, *state.at); break;
        case IN_COMMENT:
            if (*state.at == '>' && !state.quote && follows(&state, "--")) drop_tag(&state);
        }
    }
    return zl_string_cut(cx, result, state.place == IN_TEXT ? state.out : state.tag);
}

static zl_string *list_tags(zl_context *cx, const zl_array *names) {
    zl_buffer list = {0};
    ZL_ARRAY_EACH (names, position) {
        zl_string *name = zl_to_string(cx, zl_deref(names->values[position]));
        zl_buffer_format(cx, &list, "<%s>", name->bytes);
        zl_string_release(cx, name);
    }
    return zl_buffer_finish(cx, &list);
}

//@ function strip_tags(string $string, array|string|null $allowed_tags = null): string
static zl_string *fn_strip_tags(zl_context *cx, zl_string *string, zl_value allowed) {
    if (zl_is(allowed, ZL_NULL)) {
        const char *end = zl_string_end(string);
        if (zl_scan(string->bytes, end, mark_in_text, NULL) == end) return zl_string_retain(string);
        return zl_strip_tags(cx, string, NULL, false);
    }
    zl_string *list = zl_is(allowed, ZL_ARRAY) ? list_tags(cx, allowed.array) : zl_string_retain(allowed.string);
    zl_string *lower = zl_string_lower(cx, list), *result = zl_strip_tags(cx, string, lower, false);
    zl_string_release(cx, list);
    zl_string_release(cx, lower);
    return result;
}
