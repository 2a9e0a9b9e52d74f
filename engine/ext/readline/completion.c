// Completing the word before the cursor.
#include "ext/readline/editor.h"

#include <stdio.h>

typedef struct completion {
    zl_line_editor *editor;
    unsigned char outcome;
} completion;

// The script's suggestions that start with the word, as a list.
static zl_array *find_matches(zl_context *cx, const zl_line_editor *editor, zl_string *word, int64_t start) {
    zl_value arguments[] = {zl_string_value(word), zl_int(start), zl_int(start + (int64_t)word->length)};
    zl_callable callback = zl_callable_retain(&editor->complete);
    zl_value answer = zl_call(cx, &callback, ZL_COUNT_OF(arguments), arguments);
    zl_callable_release(cx, &callback);
    const zl_array *suggestions = zl_is(answer, ZL_ARRAY) ? answer.array : zl_empty_array();
    zl_array *matches = zl_array_new(cx, suggestions->count);
    ZL_ARRAY_EACH (suggestions, at) {
        zl_string *text = zl_to_string(cx, suggestions->values[at]);
        if (strncmp(text->bytes, word->bytes, word->length) == 0)
            zl_array_push(cx, matches, zl_retain(zl_string_value(text)));
        zl_string_release(cx, text);
    }
    zl_release(cx, answer);
    return matches;
}

// In whole UTF-8 characters.
static size_t common_length(const zl_array *matches) {
    const char *first = matches->values[0].string->bytes;
    size_t length = strlen(first);
    for (uint32_t i = 1; i < matches->count; i++) {
        while (strncmp(first, matches->values[i].string->bytes, length) != 0 ||
               (length && (first[length] & 0xC0) == 0x80))
            length--;
    }
    return length;
}

// Types what all the matches have in common, or else shows them.
static unsigned char offer(zl_context *cx, const zl_line_editor *editor, const zl_array *matches, size_t typed) {
    size_t length = common_length(matches);
    if (matches->count > 1 && length <= typed) {
        for (uint32_t i = 0; i < matches->count; i++)
            printf("%s%s", i ? "  " : "\n", matches->values[i].string->bytes);
        putchar('\n');
        return CC_REDISPLAY;
    }
    bool is_whole = matches->count == 1 && !editor->omits_separator;
    zl_string *rest = zl_string_format(cx, "%.*s%s", (int)(length - typed), matches->values[0].string->bytes + typed,
                                       is_whole ? editor->separator->bytes : "");
    el_insertstr(editor->terminal, rest->bytes);
    zl_string_release(cx, rest);
    return CC_REFRESH;
}

static void complete(zl_context *cx, void *data) {
    completion *self = data;
    const LineInfo *line = el_line(self->editor->terminal);
    const char *start = line->cursor;
    while (start > line->buffer && !strchr(" \t\n\"\\'`@$><=;|&{(", start[-1]))
        start--;
    zl_string *word = zl_string_new(cx, start, (size_t)(line->cursor - start));
    zl_array *matches = find_matches(cx, self->editor, word, start - line->buffer);
    if (matches->count) self->outcome = offer(cx, self->editor, matches, word->length);
    zl_array_release(cx, matches);
    zl_string_release(cx, word);
}

unsigned char zl_complete_word(EditLine *terminal, int key) {
    completion self = {.outcome = CC_ERROR};
    el_get(terminal, EL_CLIENTDATA, &self.editor);
    zl_context *cx = self.editor->cx;
    if (self.editor->complete.function) self.editor->bailed_out = !zl_run_guarded(cx, complete, &self);
    return self.editor->bailed_out || cx->exception ? CC_EOF : self.outcome;
}

//@ function readline_completion_function(callable $callback): bool
static bool fn_readline_completion_function(zl_context *cx, zl_callable *callback) {
    zl_line_editor *editor = zl_line_editor_of(cx);
    zl_callable old = editor->complete;
    editor->complete = zl_callable_retain(callback);
    zl_callable_release(cx, &old);
    return true;
}
