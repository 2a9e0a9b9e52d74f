// error_log().
#include "request/request.h"
#include "request/stream.h"
#include "vm/builtin.h"

#include <syslog.h>

enum { TO_LOG, TO_MAIL, TO_SOCKET, TO_FILE, TO_HOST };

static bool mail_message(zl_context *cx, zl_string *message, zl_string *address, zl_string *headers) {
    zl_callable mail = {.function = zl_find_function(cx, ZL_STR("mail"))};
    if (!mail.function || !address) return false;
    zl_value arguments[] = {zl_string_value(address), zl_string_value(ZL_STR("PHP error_log message")),
                            zl_string_value(message), zl_string_value(headers ? headers : zl_empty_string())};
    return zl_is(zl_call(cx, &mail, ZL_COUNT_OF(arguments), arguments), ZL_TRUE);
}

static bool append_message(zl_context *cx, zl_string *message, zl_string *path) {
    zl_stream *stream = zl_stream_open(cx, path ? path : zl_empty_string(), "a", ZL_OPEN_REPORT, NULL);
    bool written = stream && zl_stream_write(cx, stream, message->bytes, message->length) == (ssize_t)message->length;
    zl_stream_close(cx, stream);
    return written;
}

//@ function error_log(string $message, int $message_type = 0, ?path $destination = null,
//@     ?string $additional_headers = null): bool
static bool fn_error_log(zl_context *cx, zl_string *message, int64_t type, zl_string *destination, zl_string *headers) {
    const zl_request_options *options = &cx->request->options;
    switch (type) {
    case TO_MAIL: return mail_message(cx, message, destination, headers);
    case TO_SOCKET: zl_throw(cx, ZL_VALUE_ERROR, "TCP/IP option is not available for error logging"); return false;
    case TO_FILE: return append_message(cx, message, destination);
    case TO_HOST: options->host->log(options->host_data, LOG_ERR, message->bytes); return true;
    default: zl_log(cx, LOG_NOTICE, message->bytes); return true;
    }
}
