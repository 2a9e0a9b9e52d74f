// Running shell commands, and quoting for the shell.
#include "ext/standard/files.h"
#include "ext/standard/process.h"
#include "ext/standard/text.h"
#include "request/output.h"
#include "request/response.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

static void end_command(zl_context *cx, void *child) {
    zl_child_wait(cx, child);
}

// A stream holds its command as a resource that scripts never see, and so waits for it once the pipe is closed.
static const zl_resource_type command_type = {"command", end_command};

zl_stream *zl_open_command(zl_context *cx, const char *text, const char *mode) {
    zl_child *child = zl_alloc_zeroed(cx, sizeof *child);
    zl_resource *resource = zl_resource_new(cx, &command_type, child);
    resource->block = child;
    cx->last_resource_id--;

    bool reads = *mode == 'r';
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        zl_release(cx, zl_resource_value(resource));
        return NULL;
    }
    zl_descriptor *far_end = zl_alloc(cx, sizeof *far_end);
    zl_descriptor_own(cx, far_end, ends[reads]);
    zl_stream *stream = zl_stream_from_descriptor(cx, ends[!reads], mode);
    stream->position = 0;
    stream->companion = zl_resource_value(resource);
    zl_redirection redirection = {far_end->number, reads ? STDOUT_FILENO : STDIN_FILENO};
    bool started = zl_child_start(cx, child, &(zl_launch){text, .redirections = &redirection, .redirection_count = 1});
    int error = errno;
    zl_descriptor_close(far_end);
    zl_free(cx, far_end);
    if (started) return stream;
    zl_stream_close(cx, stream);
    errno = error;
    return NULL;
}

int zl_close_command(zl_context *cx, zl_stream *stream) {
    zl_value companion = zl_retain(stream->companion);
    zl_resource_close(cx, stream->resource);
    bool is_command = zl_is(companion, ZL_RESOURCE) && companion.resource->type == &command_type;
    int code = is_command ? zl_child_wait(cx, companion.resource->data) : 0;
    zl_release(cx, companion);
    return code;
}

//@ function popen(path $command, string $mode)
static zl_value fn_popen(zl_context *cx, zl_string *text, zl_string *mode) {
    bool is_valid = (mode->bytes[0] == 'r' || mode->bytes[0] == 'w') && mode->length <= 3 &&
                    strspn(mode->bytes + 1, "be") == mode->length - 1;
    if (!is_valid) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of \"r\", \"rb\", \"w\", or \"wb\"");
        return zl_undefined();
    }
    zl_stream *stream = zl_open_command(cx, text->bytes, mode->bytes);
    zl_check_call(cx, stream);
    return zl_stream_value(stream);
}

//@ function pclose(resource $handle): int
static int64_t fn_pclose(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && !(stream->flags & ZL_STREAM_NO_FCLOSE) ? zl_exit_code(zl_close_command(cx, stream)) : -1;
}

static zl_stream *start_command(zl_context *cx, const zl_string *text) {
    if (!text->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
        return NULL;
    }
    zl_stream *stream = zl_open_command(cx, text->bytes, "rb");
    if (!stream) zl_warn(cx, "Unable to fork [%s]", text->bytes);
    return stream;
}

static void finish_command(zl_context *cx, zl_stream *stream, zl_reference *exit_code) {
    int code = stream ? zl_exit_code(zl_close_command(cx, stream)) : -1;
    zl_stream_close(cx, stream);
    if (exit_code && !cx->exception) zl_reference_assign(cx, exit_code, zl_int(code));
}

// Takes `line` over.
static zl_string *trim_end(zl_context *cx, zl_string *line) {
    size_t length = line->length;
    while (length > 0 && zl_is_white_space(line->bytes[length - 1]))
        length--;
    return zl_string_resize(cx, line, length);
}

//@ function exec(path $command, &$output = null, &$result_code = null): string|false
static zl_string *fn_exec(zl_context *cx, zl_string *text, zl_reference *output, zl_reference *exit_code) {
    if (output && text->length && !zl_is(output->value, ZL_ARRAY) &&
        !zl_reference_assign(cx, output, zl_array_value(zl_empty_array()))) {
        return NULL;
    }
    zl_stream *stream = start_command(cx, text);
    zl_string *last = stream ? zl_empty_string() : NULL;
    for (zl_string *line; stream && (line = zl_stream_read_line(cx, stream, SIZE_MAX));) {
        zl_string_release(cx, last);
        last = trim_end(cx, line);
        if (!output || !zl_is(output->value, ZL_ARRAY)) continue;
        zl_array_push(cx, zl_array_separate(cx, &output->value), zl_retain(zl_string_value(last)));
    }
    finish_command(cx, stream, exit_code);
    return last;
}

//@ function system(path $command, &$result_code = null): string|false
static zl_string *fn_system(zl_context *cx, zl_string *text, zl_reference *exit_code) {
    zl_stream *stream = start_command(cx, text);
    zl_string *last = stream ? zl_empty_string() : NULL;
    for (zl_string *line; stream && (line = zl_stream_read_line(cx, stream, SIZE_MAX));) {
        zl_echo(cx, line);
        if (!cx->request->top_handler) zl_response_flush(cx);
        zl_string_release(cx, last);
        last = trim_end(cx, line);
    }
    finish_command(cx, stream, exit_code);
    return last;
}

//@ function passthru(path $command, &$result_code = null): ?false
static zl_value fn_passthru(zl_context *cx, zl_string *text, zl_reference *exit_code) {
    zl_stream *stream = start_command(cx, text);
    if (stream) zl_stream_pass_through(cx, stream);
    finish_command(cx, stream, exit_code);
    return stream ? zl_null() : zl_bool(false);
}

//@ function shell_exec(path $command): string|false|null
static zl_value fn_shell_exec(zl_context *cx, zl_string *text) {
    zl_stream *stream = start_command(cx, text);
    if (!stream) return zl_bool(false);
    zl_string *output = zl_stream_read_all(cx, stream, SIZE_MAX);
    finish_command(cx, stream, NULL);
    if (output->length) return zl_string_value(output);
    zl_string_release(cx, output);
    return zl_null();
}

// Copies the character at `*at` if it has several bytes, which the shell must not see apart, or drops a byte that
// starts none. False for a character of one byte.
static bool skip_wide_character(zl_context *cx, zl_buffer *out, const char **at, const char *end) {
    if (!(**at & 0x80)) return false;
    mbstate_t state = {0};
    size_t length = MB_CUR_MAX > 1 ? mbrlen(*at, (size_t)(end - *at), &state) : 1;
    if (length <= (size_t)(end - *at)) zl_buffer_add(cx, out, *at, length);
    *at += length <= (size_t)(end - *at) ? length : 1;
    return true;
}

static bool check_length(zl_context *cx, size_t length, const char *what) {
    enum { LEAST_LIMIT = 4096 }; // By POSIX; asking for the real one is a system call.
    size_t limit = length <= LEAST_LIMIT - 3 ? LEAST_LIMIT : (size_t)sysconf(_SC_ARG_MAX);
    if (length <= limit - 3) return true;
    zl_throw(cx, ZL_VALUE_ERROR, "%s exceeds the allowed length of %zu bytes", what, limit);
    return false;
}

zl_string *zl_escape_command(zl_context *cx, const zl_string *text) {
    zl_buffer out = {0};
    const char *closing_quote = NULL;
    for (const char *at = text->bytes, *end = zl_string_end(text); at < end;) {
        if (*at != '\xFF' && skip_wide_character(cx, &out, &at, end)) continue;
        bool escapes = strchr("#&;`|*?~<>^()[]{}$\\\n\xFF", *at);
        // A pair of quotes stays as it is.
        if (at == closing_quote) {
            closing_quote = NULL;
        } else if (*at == '"' || *at == '\'') {
            escapes = closing_quote || !(closing_quote = memchr(at + 1, *at, (size_t)(end - at - 1)));
        }
        if (escapes) zl_buffer_add_byte(cx, &out, '\\');
        zl_buffer_add_byte(cx, &out, *at++);
    }
    return zl_buffer_finish(cx, &out);
}

//@ function escapeshellcmd(path $command): string
static zl_string *fn_escapeshellcmd(zl_context *cx, zl_string *text) {
    return check_length(cx, text->length, "Command") ? zl_escape_command(cx, text) : NULL;
}

//@ function escapeshellarg(path $arg): string
static zl_string *fn_escapeshellarg(zl_context *cx, zl_string *text) {
    if (!check_length(cx, text->length, "Argument")) return NULL;
    zl_buffer out = {0};
    zl_buffer_add_byte(cx, &out, '\'');
    for (const char *at = text->bytes, *end = zl_string_end(text); at < end;) {
        if (skip_wide_character(cx, &out, &at, end)) continue;
        if (*at == '\'') zl_buffer_add_text(cx, &out, "'\\'");
        zl_buffer_add_byte(cx, &out, *at++);
    }
    zl_buffer_add_byte(cx, &out, '\'');
    return zl_buffer_finish(cx, &out);
}

//@ function proc_nice(int $priority): bool
static bool fn_proc_nice(zl_context *cx, int64_t change) {
    // A thread cannot get its priority back, and a server's goes on to other requests.
    if (zl_current_sapi(cx) != ZL_SAPI_CLI && zl_current_sapi(cx) != ZL_SAPI_CGI) {
        zl_warn(cx, "A server's thread may not change its priority");
        return false;
    }
    errno = 0;
    if (nice((int)change) != -1 || !errno) return true;
    zl_warn(cx, "Only a super user may attempt to increase the priority of a process");
    return false;
}
