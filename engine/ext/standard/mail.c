// mail().
#include "ext/standard/mail.h"
#include "ext/standard/files.h"
#include "ext/standard/process.h"
#include "ext/standard/text.h"
#include "request/ini.h"
#include "request/lifecycle.h"

#include <errno.h>
#include <strings.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

static bool check_line_mode(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || !value->length || zl_string_is(value, "crlf") || zl_string_is(value, "lf") ||
           zl_string_is(value, "mixed") || zl_string_is(value, "os");
}

static bool check_log(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || !value->length || zl_string_is(value, "syslog") || zl_ini_is_trusted(cx) ||
           zl_path_allowed(cx, value->bytes, true);
}

static bool check_parameters(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return zl_ini_is_trusted(cx);
}

//@ extension Core
//@ ini mail.add_x_header = "0" perdir
//@ ini mail.cr_lf_mode = "crlf" perdir on_change(check_line_mode)
//@ ini mail.force_extra_parameters = null perdir on_change(check_parameters)
//@ ini mail.log = null perdir on_change(check_log)
//@ ini mail.mixed_lf_and_crlf = "0" perdir
//@ ini sendmail_from = null all
//@ ini sendmail_path = "/usr/sbin/sendmail -t -i" system
//@ ini SMTP = "localhost" all
//@ ini smtp_port = "25" all
//@ extension standard

static void log_mail(zl_context *cx, const char *to, const char *subject, const char *headers) {
    zl_string *path = zl_ini_string(cx, ZL_INI(mail_log));
    if (!path || !path->length) return;
    const zl_string *file = zl_current_file(cx);
    zl_string *line = zl_string_format(cx, "mail() on [%s:%u]: To: %s -- Headers: %s -- Subject: %s",
                                       file ? file->bytes : "", zl_current_line(cx), to, headers, subject);
    for (char *at = line->bytes; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    if (zl_string_is(path, "syslog")) {
        zl_syslog(cx, LOG_NOTICE, line->bytes, line->length);
    } else if (!zl_log_to_file(cx, path->bytes, line->bytes)) {
        zl_warn_about(cx, path->bytes, "Failed to open stream: %s", zl_error_text(errno));
    }
    zl_string_release(cx, line);
}

// An empty line would end the headers, and let the rest be taken for the message.
static bool has_malformed_line_ends(const char *headers) {
    if (*headers && (*headers <= ' ' || *headers > '~' || *headers == ':')) return true;
    while ((headers = strpbrk(headers, "\r\n"))) {
        headers += headers[0] == '\r' && headers[1] == '\n' ? 2 : 1;
        if (!*headers || *headers == '\r' || *headers == '\n') return true;
    }
    return false;
}

static void compose(zl_context *cx, zl_buffer *out, const char *to, const char *subject, const char *message,
                    const char *headers) {
    const char *mode = zl_ini_text(cx, ZL_INI(mail_cr_lf_mode));
    bool is_default = !*mode || strcmp(mode, "crlf") == 0;
    const char *line_end = is_default && !zl_ini_bool(cx, ZL_INI(mail_mixed_lf_and_crlf)) ? "\r\n" : "\n";
    zl_buffer_format(cx, out, "To: %s%sSubject: %s%s", to, line_end, subject, line_end);
    if (zl_ini_bool(cx, ZL_INI(mail_add_x_header)) && zl_current_file(cx)) {
        zl_string *name = zl_basename(cx, zl_current_file(cx), NULL);
        struct stat script = {.st_uid = getuid()};
        if (cx->request->script) stat(cx->request->script->bytes, &script);
        zl_buffer_format(cx, out, "X-PHP-Originating-Script: %u:%.*s%s", script.st_uid,
                         (int)strcspn(name->bytes, "\r\n"), name->bytes, line_end);
        zl_string_release(cx, name);
    }
    if (*headers) zl_buffer_format(cx, out, "%s%s", headers, line_end);
    zl_buffer_add_text(cx, out, line_end);
    for (const char *pair; strcmp(mode, "lf") == 0 && (pair = strstr(message, "\r\n")); message = pair + 1) {
        zl_buffer_add(cx, out, message, (size_t)(pair - message));
    }
    zl_buffer_add_text(cx, out, message);
    zl_buffer_add_text(cx, out, line_end);
}

static bool check_status(zl_context *cx, int status) {
    if (status < 0) {
        zl_warn(cx, "Sendmail pclose failed");
    } else if (WIFSIGNALED(status)) {
        zl_warn(cx, "Sendmail killed by signal %d (%s)", WTERMSIG(status), sigdescr_np(WTERMSIG(status)) ?: "Unknown");
    } else if (WEXITSTATUS(status) != EX_OK && WEXITSTATUS(status) != EX_TEMPFAIL) {
        zl_warn(cx, "Sendmail exited with non-zero exit code %d", WEXITSTATUS(status));
    } else {
        return true;
    }
    return false;
}

// `headers` and `arguments` may be empty.
static bool send_mail(zl_context *cx, const char *to, const char *subject, const char *message, const char *headers,
                      const char *arguments) {
    log_mail(cx, to, subject, headers);
    if (cx->exception || !*zl_ini_text(cx, ZL_INI(sendmail_path))) return false;
    if (has_malformed_line_ends(headers)) {
        zl_warn(cx, "Multiple or malformed newlines found in additional_header");
        return false;
    }
    zl_string *command =
        zl_string_format(cx, "%s%s%s", zl_ini_text(cx, ZL_INI(sendmail_path)), *arguments ? " " : "", arguments);
    zl_stream *stream = zl_open_command(cx, command->bytes, "w");
    if (!stream) zl_warn(cx, "Could not execute mail delivery program '%s'", command->bytes);
    zl_string_release(cx, command);
    if (!stream) return false;
    zl_buffer text = {0};
    compose(cx, &text, to, subject, message, headers);
    stream->flags |= ZL_STREAM_QUIET;
    zl_stream_write(cx, stream, text.bytes, text.length);
    zl_buffer_free(cx, &text);
    int status = zl_close_command(cx, stream);
    zl_stream_close(cx, stream);
    return check_status(cx, status);
}

static bool is_folding(const char *at) {
    return at[0] == '\r' && at[1] == '\n' && (at[2] == ' ' || at[2] == '\t');
}

static size_t trimmed_length(const zl_string *text) {
    size_t length = text->length;
    while (length > 0 && zl_is_white_space(text->bytes[length - 1]))
        length--;
    return length;
}

// Control characters become spaces, so that the text cannot start another header.
static zl_string *as_header_value(zl_context *cx, zl_string *text) {
    zl_string *value = zl_string_resize(cx, zl_string_retain(text), trimmed_length(text));
    for (char *at = value->bytes; *at; at++) {
        if (is_folding(at)) {
            at += 1 + strspn(at + 2, " \t");
        } else if ((unsigned char)*at < ' ' || *at == 0x7f) {
            *at = ' ';
        }
    }
    return value;
}

static const char *fault_in_value(const zl_string *value) {
    for (const char *at = value->bytes; at < zl_string_end(value); at++) {
        if (is_folding(at)) {
            at++;
        } else if (*at == '\r') {
            return at[1] == '\n' ? "CRLF characters that are used as a line separator and are" : "CR character that is";
        } else if (!*at || (*at == '\n' && at[1] != ' ' && at[1] != '\t')) {
            return *at ? "LF character that is" : "NULL character that is";
        }
    }
    return NULL;
}

static void add_header(zl_context *cx, zl_buffer *out, const zl_string *name, const zl_string *value) {
    for (size_t i = 0; i < name->length; i++) {
        if (name->bytes[i] > ' ' && name->bytes[i] <= '~' && name->bytes[i] != ':') continue;
        zl_throw(cx, ZL_VALUE_ERROR, "Header name \"%s\" contains invalid characters", name->bytes);
        return;
    }
    const char *fault = fault_in_value(value);
    if (fault) zl_throw(cx, ZL_VALUE_ERROR, "Header \"%s\" contains %s not allowed in the header", name->bytes, fault);
    zl_buffer_format(cx, out, "%s%s: %s", out->length ? "\r\n" : "", name->bytes, value->bytes);
}

static void add_repeated_header(zl_context *cx, zl_buffer *out, const zl_string *name, const zl_array *values) {
    static const char *const single[] = {"orig-date", "from",       "sender",     "reply-to",   "cc",
                                         "bcc",       "message-id", "references", "in-reply-to"};
    for (size_t i = 0; i < ZL_COUNT_OF(single); i++) {
        if (zl_string_is_folded(name, single[i]))
            zl_throw(cx, ZL_TYPE_ERROR, "Header \"%s\" must be of type string, array given", single[i]);
    }
    ZL_ARRAY_EACH (values, position) {
        zl_value key = zl_array_key_at(values, position);
        zl_value value = zl_deref(values->values[position]);
        if (cx->exception) return;
        if (key.tag != ZL_INT) {
            zl_throw(cx, ZL_TYPE_ERROR, "Header \"%s\" must only contain numeric keys, \"%s\" found", name->bytes,
                     key.string->bytes);
        } else if (!zl_is(value, ZL_STRING)) {
            zl_throw(cx, ZL_TYPE_ERROR, "Header \"%s\" must only contain values of type string, %s found", name->bytes,
                     zl_value_name(value));
        } else {
            add_header(cx, out, name, value.string);
        }
    }
}

zl_string *zl_mail_headers(zl_context *cx, const zl_array *headers) {
    zl_buffer out = {0};
    ZL_ARRAY_EACH (headers, position) {
        zl_value name = zl_array_key_at(headers, position);
        zl_value value = zl_deref(headers->values[position]);
        if (name.tag == ZL_INT) {
            zl_throw(cx, ZL_TYPE_ERROR, "Header name cannot be numeric, %" PRId64 " given", name.integer);
        } else if (zl_string_is_folded(name.string, "to") || zl_string_is_folded(name.string, "subject")) {
            zl_throw(cx, ZL_VALUE_ERROR, "The additional headers cannot contain the parameter \"%s\"",
                     name.string->length == 2 ? "To" : "Subject");
        } else if (zl_is(value, ZL_STRING)) {
            add_header(cx, &out, name.string, value.string);
        } else if (zl_is(value, ZL_ARRAY)) {
            add_repeated_header(cx, &out, name.string, value.array);
        } else {
            zl_throw(cx, ZL_TYPE_ERROR, "Header \"%s\" must be of type array|string, %s given", name.string->bytes,
                     zl_value_name(value));
        }
        if (cx->exception) break;
    }
    return zl_buffer_finish(cx, &out);
}

//@ function mail(path $to, path $subject, path $message, array|string $additional_headers = [],
//@     path $additional_params = ""): bool
static bool fn_mail(zl_context *cx, zl_string *to, zl_string *subject, zl_string *message, zl_value extra,
                    zl_string *arguments) {
    if (zl_is(extra, ZL_STRING) && zl_string_has_nul(extra.string)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must not contain any null bytes");
        return false;
    }
    zl_string *texts[] = {
        as_header_value(cx, to),
        as_header_value(cx, subject),
        zl_is(extra, ZL_ARRAY) ? zl_mail_headers(cx, extra.array)
                               : zl_string_slice(cx, extra.string, 0, trimmed_length(extra.string)),
        zl_escape_command(cx, zl_ini_string(cx, ZL_INI(mail_force_extra_parameters)) ?: arguments),
    };
    bool sent = !cx->exception &&
                send_mail(cx, texts[0]->bytes, texts[1]->bytes, message->bytes, texts[2]->bytes, texts[3]->bytes);
    for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
        zl_string_release(cx, texts[i]);
    return sent;
}
