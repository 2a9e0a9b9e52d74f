// getopt().
#include "request/input.h"
#include "vm/builtin.h"
#include "vm/variables.h"

typedef enum option_kind { UNKNOWN, FLAG, REQUIRES_VALUE, MAY_HAVE_VALUE } option_kind;

typedef struct option_parser {
    zl_context *cx;
    const zl_string *letters;
    zl_array *long_names; // To kinds.
    zl_array *words;      // A list of strings.
    uint32_t next;
    zl_array *found;
} option_parser;

static option_kind kind_after(const char *colons) {
    return colons[0] != ':' ? FLAG : colons[1] == ':' ? MAY_HAVE_VALUE : REQUIRES_VALUE;
}

static bool is_option_letter(char byte) {
    return zl_is_digit(byte) || (zl_lower(byte) >= 'a' && zl_lower(byte) <= 'z');
}

static option_kind kind_of_letter(const zl_string *letters, char letter) {
    for (const char *next = letters->bytes; is_option_letter(*next); next += kind_after(next + 1)) {
        if (*next == letter) return kind_after(next + 1);
    }
    return UNKNOWN;
}

// A NULL text is an option without a value.
static void record(option_parser *parser, const char *name, size_t length, const char *text) {
    zl_context *cx = parser->cx;
    zl_string *key = zl_string_new(cx, name, length);
    zl_value value = text ? zl_string_value(zl_string_from_c(cx, text)) : zl_bool(false);
    zl_value *slot = zl_array_slot(cx, parser->found, zl_key_of(key));
    zl_string_release(cx, key);
    if (zl_is(*slot, ZL_NULL)) {
        *slot = value;
        return;
    }
    if (!zl_is(*slot, ZL_ARRAY)) zl_replace(cx, slot, zl_array_value(zl_array_from_values(cx, slot, 1)));
    zl_array_push(cx, slot->array, value);
}

// `attached` is the value that was in the option's own word, or NULL.
static void take_option(option_parser *parser, const char *name, size_t length, option_kind kind,
                        const char *attached) {
    if (kind == REQUIRES_VALUE && !attached) {
        if (parser->next == parser->words->count) return;
        attached = parser->words->values[parser->next++].string->bytes;
    }
    if (kind != UNKNOWN) record(parser, name, length, kind == FLAG ? NULL : attached);
}

static void read_long_option(option_parser *parser, const char *word) {
    size_t length = strcspn(word, "=");
    if (word[length] && !word[length + 1]) length++;
    const zl_value *kind = zl_array_find_bytes(parser->long_names, word, length);
    if (kind) take_option(parser, word, length, (option_kind)kind->integer, word[length] ? word + length + 1 : NULL);
}

static void read_letters(option_parser *parser, const char *word) {
    for (; *word && *word != ':'; word++) {
        option_kind kind = kind_of_letter(parser->letters, *word);
        take_option(parser, word, 1, kind, word[1] ? word + 1 + (word[1] == '=') : NULL);
        if (kind > FLAG) return;
    }
}

static zl_array *strings_of(zl_context *cx, zl_array *values) {
    zl_array_retain(values);
    zl_array *strings = zl_array_new(cx, values->count);
    ZL_ARRAY_EACH (values, position) {
        zl_array_push(cx, strings, zl_string_value(zl_to_string(cx, values->values[position])));
    }
    zl_array_release(cx, values);
    return strings;
}

static zl_array *kinds_of_long_names(zl_context *cx, zl_array *given) {
    zl_array *names = strings_of(cx, given), *kinds = zl_array_new_map(cx, names->count);
    ZL_ARRAY_EACH (names, position) {
        const zl_string *text = names->values[position].string;
        size_t length = text->length;
        while (length > 0 && text->length - length < 2 && text->bytes[length - 1] == ':')
            length--;
        zl_string *name = zl_string_new(cx, text->bytes, length);
        if (!zl_array_find(kinds, name)) zl_array_set(cx, kinds, name, zl_int(kind_after(text->bytes + length)));
        zl_string_release(cx, name);
    }
    zl_array_release(cx, names);
    return kinds;
}

static zl_array *find_arguments(zl_context *cx) {
    const zl_value *arguments = zl_server_variable(cx, ZL_STR("argv"));
    if (!arguments) arguments = zl_variable_find(cx->globals, ZL_STR("argv"));
    return arguments && zl_is(zl_deref(*arguments), ZL_ARRAY) ? strings_of(cx, zl_deref(*arguments).array) : NULL;
}

//@ function getopt(string $short_options, array $long_options = [], &$rest_index = null): array|false
static zl_array *fn_getopt(zl_context *cx, zl_string *letters, zl_array *long_options, zl_reference *rest_index) {
    if (rest_index) zl_reference_assign(cx, rest_index, zl_int(1));
    zl_array *words = find_arguments(cx);
    if (!words) return NULL;
    option_parser parser = {cx, letters, kinds_of_long_names(cx, long_options), words, 1, zl_array_new(cx, 0)};
    while (parser.next < words->count) {
        const char *word = words->values[parser.next].string->bytes;
        if (word[0] != '-' || !word[1]) break;
        parser.next++;
        if (strcmp(word, "--") == 0) break;
        if (word[1] == '-') {
            read_long_option(&parser, word + 2);
        } else {
            read_letters(&parser, word + 1);
        }
    }
    if (rest_index) zl_reference_assign(cx, rest_index, zl_int(parser.next));
    zl_array_release(cx, parser.long_names);
    zl_array_release(cx, words);
    return parser.found;
}
