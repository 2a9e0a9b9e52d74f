// get_meta_tags().
#include "ext/standard/text.h"
#include "request/stream.h"
#include "vm/builtin.h"

typedef struct token {
    char kind; // A punctuation mark, or one of the following.
    const char *start;
    size_t length;
} token;

enum { WORD = 'w', QUOTED = 'q' };

static bool is_word_byte(char byte) {
    return zl_is_letter(byte) || zl_is_digit(byte);
}

static token next_token(const char **cursor) {
    const char *at = *cursor + strspn(*cursor, " \t\r\n");
    const char *end = at + (*at != '\0');
    token found = {*at};
    if (*at == '"' || *at == '\'') {
        // An apostrophe in the text has no partner, so a string also ends at a tag.
        end += strcspn(end, (char[]){*at, '<', '>', '\0'});
        found = (token){QUOTED, at + 1, (size_t)(end - at - 1)};
        end += *end == *at;
    } else if (is_word_byte(*at)) {
        while (is_word_byte(*end) || (*end && strchr("-_.:", *end)))
            end++;
        found = (token){WORD, at, (size_t)(end - at)};
    }
    *cursor = end;
    return found;
}

static bool is_word(token word, const char *text) {
    return word.kind == WORD && word.length == strlen(text) && zl_bytes_equal_folded(word.start, text, word.length);
}

static void add_tag(zl_context *cx, zl_array *tags, token name, token content) {
    zl_string *key = zl_string_blank(cx, name.length);
    for (size_t i = 0; i < name.length; i++)
        key->bytes[i] = strchr(".\\+*?[^]$() ", name.start[i]) ? '_' : zl_lower(name.start[i]);
    zl_array_set_key(cx, tags, zl_key_of(key), zl_text_value(cx, content.start, content.length));
    zl_string_release(cx, key);
}

// Stops after its `>`, or before the `<` of another.
static void read_meta(zl_context *cx, zl_array *tags, const char **cursor) {
    token name = {0};
    token content = {0};
    token *wanted = NULL;
    token current = {0};
    for (char before = 0; (current = next_token(cursor)).kind && !strchr("<>", current.kind); before = current.kind) {
        if (before == '=' && wanted && (current.kind == WORD || current.kind == QUOTED)) {
            *wanted = current;
            wanted = NULL;
        } else if (current.kind == WORD) {
            wanted = is_word(current, "name") ? &name : is_word(current, "content") ? &content : NULL;
        }
    }
    if (current.kind == '<') --*cursor;
    if (current.kind == '>' && name.kind) add_tag(cx, tags, name, content);
}

//@ function get_meta_tags(path $filename, bool $use_include_path = false): array|false
static zl_array *fn_get_meta_tags(zl_context *cx, zl_string *path, bool searches) {
    zl_string *page = zl_stream_read_file(cx, path, ZL_OPEN_REPORT | (searches ? ZL_OPEN_USE_PATH : 0));
    if (!page) return NULL;
    zl_array *tags = zl_array_new(cx, 4);
    for (const char *cursor = page->bytes; (cursor = strchr(cursor, '<'));) {
        const char *after = ++cursor;
        token first = next_token(&after);
        if (first.kind == '/' && is_word(next_token(&after), "head")) break;
        if (is_word(first, "meta")) read_meta(cx, tags, &cursor);
    }
    zl_string_release(cx, page);
    return tags;
}
