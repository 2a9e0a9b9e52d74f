// The lines that were typed before.
#include "ext/readline/editor.h"
#include "request/request.h"
#include "request/stream.h"

#include <fcntl.h>

//@ function readline_add_history(string $prompt): true
static void add_line(zl_context *cx, zl_string *line) {
    history(zl_line_editor_of(cx)->history, &(HistEvent){0}, H_ENTER, line->bytes);
}

//@ function readline_clear_history(): true
static void clear_lines(zl_context *cx) {
    history(zl_line_editor_of(cx)->history, &(HistEvent){0}, H_CLEAR);
}

//@ function readline_list_history(): array
static zl_array *list_lines(zl_context *cx) {
    History *lines = zl_line_editor_of(cx)->history;
    zl_array *list = zl_array_new(cx, 8);
    HistEvent event;
    for (int move = H_LAST; history(lines, &event, move) == 0; move = H_PREV)
        zl_array_push(cx, list, zl_string_value(zl_string_from_c(cx, event.str)));
    return list;
}

// NULL after open_basedir's warning.
static const char *history_path(zl_context *cx, const zl_string *name, char *buffer) {
    if (name) return zl_path_resolve(cx, name->bytes, buffer);
    snprintf(buffer, PATH_MAX, "%s/.history", zl_getenv(cx, "HOME") ?: "");
    return zl_path_allowed(cx, buffer, true) ? buffer : NULL;
}

static zl_stream *open_file(zl_context *cx, const char *path, int flags) {
    int descriptor = path ? zl_path_open(cx, path, flags, S_IRUSR | S_IWUSR) : -1;
    return descriptor < 0 ? NULL : zl_stream_from_descriptor(cx, descriptor, flags == O_RDONLY ? "r" : "w");
}

// It reads libedit's format as well as GNU Readline's plain lines, since PHP is built with either.
//@ function readline_read_history(?path $filename = null): bool
static bool read_lines(zl_context *cx, zl_string *name) {
    char buffer[PATH_MAX];
    const char *path = history_path(cx, name, buffer);
    if (path && history(zl_line_editor_of(cx)->history, &(HistEvent){0}, H_LOAD, path) >= 0) return true;
    zl_stream *file = open_file(cx, path, O_RDONLY);
    if (!file) return false;
    for (zl_string *line; (line = zl_stream_read_line(cx, file, SIZE_MAX)); zl_string_release(cx, line)) {
        line = zl_string_resize(cx, line, strcspn(line->bytes, "\r\n"));
        if (line->length) add_line(cx, line);
    }
    zl_stream_close(cx, file);
    return true;
}

//@ function readline_write_history(?path $filename = null): bool
static bool write_lines(zl_context *cx, zl_string *name) {
    char buffer[PATH_MAX];
    zl_stream *file = open_file(cx, history_path(cx, name, buffer), O_WRONLY | O_CREAT | O_TRUNC);
    if (!file) return false;
    zl_array *lines = list_lines(cx);
    zl_buffer text = {0};
    for (uint32_t i = 0; i < lines->count; i++)
        zl_buffer_format(cx, &text, "%s\n", lines->values[i].string->bytes);
    bool written = text.length == 0 || zl_stream_write(cx, file, text.bytes, text.length) == (ssize_t)text.length;
    zl_buffer_free(cx, &text);
    zl_array_release(cx, lines);
    zl_stream_close(cx, file);
    return written;
}
