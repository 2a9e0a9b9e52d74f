// Reading a line, all at once or a key at a time.
#include "ext/readline/editor.h"

#include "ext/standard/locale.h"

#include <stdio.h>
#include <unistd.h>

//@ const string READLINE_LIB = "libedit"

static void end_editor(void *data) {
    const zl_line_editor *self = data;
    if (self->terminal) el_end(self->terminal);
    history_end(self->history);
}

static const char *prompt_of(EditLine *terminal) {
    const zl_line_editor *self;
    el_get(terminal, EL_CLIENTDATA, &self);
    return self->prompt->bytes;
}

static void set_up_terminal(zl_line_editor *self) {
    enum { INVISIBLE_MARK = 1 };
    el_set(self->terminal, EL_CLIENTDATA, self);
    el_set(self->terminal, EL_EDITOR, "emacs");
    el_set(self->terminal, EL_SIGNAL, 1);
    el_set(self->terminal, EL_PROMPT_ESC, prompt_of, INVISIBLE_MARK);
    el_set(self->terminal, EL_HIST, history, self->history);
    el_wset(self->terminal, EL_ADDFN, L"complete", L"Complete the word", zl_complete_word);
    el_set(self->terminal, EL_BIND, "^I", "complete", NULL);
    el_set(self->terminal, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(self->terminal, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(self->terminal, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(self->terminal, NULL);
}

zl_line_editor *zl_line_editor_of(zl_context *cx) {
    zl_line_editor *self = ZL_STATE(cx, zl_line_editor);
    if (self->cx) return self;
    zl_locale_install(cx);
    *self = (zl_line_editor){cx, .history = history_init(), .prompt = zl_empty_string(), .name = ZL_STR("other"),
                             .separator = zl_byte_string(' ')};
    if (!self->history) zl_fatal(cx, "Out of memory");
    history(self->history, &(HistEvent){0}, H_SETSIZE, INT32_MAX);
    zl_cleanup_register(cx, &self->cleanup, end_editor, self);
    return self;
}

// Opened late, so that a script can set the name first.
static EditLine *open_terminal(zl_line_editor *self) {
    if (self->terminal || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return self->terminal;
    self->terminal = el_init(self->name->bytes, stdin, stdout, stderr);
    if (self->terminal) set_up_terminal(self);
    return self->terminal;
}

// Scripts put \1 and \2 around what takes no room; libedit wants the same mark at both ends.
static void set_prompt(zl_context *cx, zl_line_editor *self, zl_string *given) {
    zl_string *prompt = zl_string_resize(cx, zl_string_retain(given), given->length);
    for (char *mark = prompt->bytes; (mark = strchr(mark, '\2'));)
        *mark = '\1';
    zl_string_release(cx, self->prompt);
    self->prompt = prompt;
}

// Undefined while the line goes on, and null at the end of the input. It takes no byte past the line.
static zl_value read_byte(zl_context *cx, zl_line_editor *self) {
    char byte;
    bool has_ended = read(STDIN_FILENO, &byte, 1) != 1;
    if (has_ended && self->typed.length == 0) return zl_null();
    if (has_ended || byte == '\n') return zl_string_value(zl_buffer_finish(cx, &self->typed));
    zl_buffer_add_byte(cx, &self->typed, byte);
    return zl_undefined();
}

// Likewise. It reads a whole line unless a handler is installed.
static zl_value read_keys(zl_context *cx, zl_line_editor *self) {
    enum { END_OF_INPUT = 4 };
    if (self->is_reading) zl_throw(cx, ZL_ERROR, "Cannot read a line while completing a word");
    if (cx->exception) return zl_null();
    int count;
    self->is_reading = true;
    const char *line = el_gets(self->terminal, &count);
    self->is_reading = false;
    if (self->bailed_out) zl_bail_out(cx);
    if (!line) return self->on_line.function && count == 0 ? zl_undefined() : zl_null();
    size_t length = (size_t)count;
    if (length == 1 && *line == END_OF_INPUT) return zl_null();
    bool is_whole = length > 0 && line[length - 1] == '\n';
    return is_whole || !self->on_line.function ? zl_string_value(zl_string_new(cx, line, length - is_whole))
                                               : zl_undefined();
}

static zl_value read_some(zl_context *cx, zl_line_editor *self) {
    return open_terminal(self) ? read_keys(cx, self) : read_byte(cx, self);
}

//@ function readline(?string $prompt = null): string|false
static zl_string *fn_readline(zl_context *cx, zl_string *prompt) {
    zl_line_editor *self = zl_line_editor_of(cx);
    set_prompt(cx, self, prompt ?: zl_empty_string());
    zl_value line = zl_undefined();
    while (!zl_is_defined(line))
        line = read_some(cx, self);
    return zl_is(line, ZL_STRING) ? line.string : NULL;
}

// Turning it on shows the prompt and starts a new line.
static void read_key_by_key(zl_line_editor *self, bool enabled) {
    if (!open_terminal(self)) return;
    el_set(self->terminal, EL_UNBUFFERED, (int)enabled);
    fflush(stdout);
}

//@ function readline_callback_handler_remove(): bool
static bool remove_handler(zl_context *cx) {
    zl_line_editor *self = zl_line_editor_of(cx);
    if (!self->on_line.function) return false;
    read_key_by_key(self, false);
    zl_callable_release(cx, &self->on_line);
    return true;
}

//@ function readline_callback_handler_install(string $prompt, callable $callback): true
static void install_handler(zl_context *cx, zl_string *prompt, zl_callable *callback) {
    zl_line_editor *self = zl_line_editor_of(cx);
    remove_handler(cx);
    set_prompt(cx, self, prompt);
    self->on_line = zl_callable_retain(callback);
    read_key_by_key(self, true);
}

//@ function readline_callback_read_char(): void
static void fn_readline_callback_read_char(zl_context *cx) {
    zl_line_editor *self = zl_line_editor_of(cx);
    zl_value line = self->on_line.function ? read_some(cx, self) : zl_undefined();
    if (zl_is_defined(line) && self->on_line.function && !cx->exception) {
        read_key_by_key(self, false);
        zl_callable callback = zl_callable_retain(&self->on_line);
        zl_release(cx, zl_call(cx, &callback, 1, &line));
        zl_callable_release(cx, &callback);
        if (self->on_line.function) read_key_by_key(self, true);
    }
    zl_release(cx, line);
}

// libedit draws the line afresh each time, so knowing of a new line is the same as showing it.
//@ function readline_redisplay(): void
//@ function readline_on_new_line(): void
static void show_line(zl_context *cx) {
    const zl_line_editor *self = zl_line_editor_of(cx);
    if (!self->terminal) return;
    fputc('\r', stdout);
    el_set(self->terminal, EL_REFRESH);
}

static zl_array *describe_editor(zl_context *cx, const zl_line_editor *self) {
    const char *typed = self->typed.bytes ?: "";
    LineInfo line = self->terminal ? *el_line(self->terminal)
                                   : (LineInfo){typed, typed + self->typed.length, typed + self->typed.length};
    zl_array *facts = zl_array_new_map(cx, 8);
    zl_array_set(cx, facts, ZL_STR("line_buffer"),
                 zl_string_value(zl_string_new(cx, line.buffer, (size_t)(line.lastchar - line.buffer))));
    zl_array_set(cx, facts, ZL_STR("point"), zl_int(line.cursor - line.buffer));
    zl_array_set(cx, facts, ZL_STR("end"), zl_int(line.lastchar - line.buffer));
    zl_array_set(cx, facts, ZL_STR("prompt"), zl_retain(zl_string_value(self->prompt)));
    zl_array_set(cx, facts, ZL_STR("completion_append_character"), zl_retain(zl_string_value(self->separator)));
    zl_array_set(cx, facts, ZL_STR("completion_suppress_append"), zl_bool(self->omits_separator));
    zl_array_set(cx, facts, ZL_STR("library_version"), zl_string_value(ZL_STR("EditLine wrapper")));
    zl_array_set(cx, facts, ZL_STR("readline_name"), zl_retain(zl_string_value(self->name)));
    return facts;
}

static void replace_line(zl_context *cx, zl_line_editor *self, const zl_string *text) {
    self->typed.length = 0;
    if (!self->terminal) {
        zl_buffer_add_string(cx, &self->typed, text);
        return;
    }
    el_deletestr(self->terminal, el_cursor(self->terminal, UINT16_MAX));
    el_insertstr(self->terminal, text->bytes);
}

static void change_setting(zl_context *cx, zl_line_editor *self, const zl_string *name, zl_string *text) {
    if (zl_string_is(name, "line_buffer")) replace_line(cx, self, text);
    if (zl_string_is(name, "completion_suppress_append")) self->omits_separator = zl_to_bool(cx, zl_string_value(text));
    if (zl_string_is(name, "completion_append_character")) self->separator = zl_byte_string(text->bytes[0]);
    if (!zl_string_is(name, "readline_name")) return;
    zl_string_release(cx, self->name);
    self->name = zl_string_retain(text);
}

//@ function readline_info(?string $var_name = null, $value = null): mixed
static zl_value fn_readline_info(zl_context *cx, zl_string *given, zl_value value) {
    zl_line_editor *self = zl_line_editor_of(cx);
    zl_array *facts = describe_editor(cx, self);
    if (!given) return zl_array_value(facts);
    zl_string *name = zl_string_lower(cx, given);
    const zl_value *found = zl_array_find(facts, name);
    zl_value old = found ? zl_retain(*found) : zl_null();
    zl_string *text = zl_is(value, ZL_NULL) ? NULL : zl_to_string(cx, value);
    if (text && !cx->exception) change_setting(cx, self, name, text);
    zl_string_release(cx, text);
    zl_string_release(cx, name);
    zl_array_release(cx, facts);
    return old;
}
