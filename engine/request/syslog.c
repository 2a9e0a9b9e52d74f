// openlog() and syslog(). The C library keeps their settings for the whole process, so a request talks to the logger
// itself.
#include "request/ini.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <paths.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

//@ extension standard
//@ const int LOG_EMERG
//@ const int LOG_ALERT
//@ const int LOG_CRIT
//@ const int LOG_ERR
//@ const int LOG_WARNING
//@ const int LOG_NOTICE
//@ const int LOG_INFO
//@ const int LOG_DEBUG
//@ const int LOG_KERN
//@ const int LOG_USER
//@ const int LOG_MAIL
//@ const int LOG_DAEMON
//@ const int LOG_AUTH
//@ const int LOG_SYSLOG
//@ const int LOG_LPR
//@ const int LOG_NEWS
//@ const int LOG_UUCP
//@ const int LOG_CRON
//@ const int LOG_AUTHPRIV
//@ const int LOG_LOCAL0
//@ const int LOG_LOCAL1
//@ const int LOG_LOCAL2
//@ const int LOG_LOCAL3
//@ const int LOG_LOCAL4
//@ const int LOG_LOCAL5
//@ const int LOG_LOCAL6
//@ const int LOG_LOCAL7
//@ const int LOG_PID
//@ const int LOG_CONS
//@ const int LOG_ODELAY
//@ const int LOG_NDELAY
//@ const int LOG_NOWAIT
//@ const int LOG_PERROR

//@ state
typedef struct syslog_state {
    zl_string *name; // NULL until openlog().
    int flags;
    int facility;
} syslog_state;

//@ function closelog(): true
static void fn_closelog(zl_context *cx) {
    syslog_state *state = ZL_STATE(cx, syslog_state);
    zl_string_release(cx, state->name);
    *state = (syslog_state){0};
}

//@ function openlog(string $prefix, int $flags, int $facility): true
static void fn_openlog(zl_context *cx, zl_string *name, int64_t flags, int64_t facility) {
    fn_closelog(cx);
    *ZL_STATE(cx, syslog_state) = (syslog_state){zl_string_retain(name), (int)flags, facility & LOG_FACMASK};
}

static int configured_facility(zl_context *cx) {
    static const char *const names[] = {"kern",   "user",   "mail",   "daemon", "auth",     "syslog",
                                        "lpr",    "news",   "uucp",   "cron",   "authpriv", "ftp",
                                        "",       "",       "",       "",       "local0",   "local1",
                                        "local2", "local3", "local4", "local5", "local6",   "local7"};
    const char *name = zl_ini_text(cx, ZL_INI(syslog_facility));
    if (strncmp(name, "LOG_", 4) == 0) name += 4;
    for (size_t i = 0; *name && i < ZL_COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) return (int)i << 3;
    }
    return LOG_USER;
}

static void send_line(zl_context *cx, int priority, const zl_buffer *line) {
    const syslog_state *state = ZL_STATE(cx, syslog_state);
    if (!(priority & LOG_FACMASK)) priority |= state->facility ? state->facility : configured_facility(cx);
    zl_buffer packet = {0};
    zl_buffer_format(cx, &packet, "<%d>", priority);
    size_t start = packet.length;
    zl_buffer_add_text(cx, &packet, state->name ? state->name->bytes : zl_ini_text(cx, ZL_INI(syslog_ident)));
    if (state->flags & LOG_PID) zl_buffer_format(cx, &packet, "[%d]", getpid());
    zl_buffer_format(cx, &packet, ": %.*s\n", (int)line->length, line->length ? line->bytes : "");
    if (state->flags & LOG_PERROR) write(STDERR_FILENO, packet.bytes + start, packet.length - start);
    const struct sockaddr_un logger = {AF_UNIX, _PATH_LOG};
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(descriptor, packet.bytes, packet.length - 1, MSG_NOSIGNAL, (const struct sockaddr *)&logger, sizeof logger);
    close(descriptor);
    zl_buffer_free(cx, &packet);
}

void zl_syslog(zl_context *cx, int priority, const char *message, size_t length) {
    const char *filter = zl_ini_text(cx, ZL_INI(syslog_filter));
    bool is_raw = strcmp(filter, "raw") == 0;
    priority &= LOG_FACMASK | LOG_PRIMASK;
    zl_buffer line = {0};
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)message[i];
        bool is_escaped = byte > '~' ? byte == 0x7f || strcmp(filter, "ascii") == 0
                                     : byte < ' ' && (!byte || strcmp(filter, "all") != 0);
        if (byte == '\n' && !is_raw) {
            send_line(cx, priority, &line);
            line.length = 0;
        } else {
            zl_buffer_format(cx, &line, is_escaped && !is_raw ? "\\x%02x" : "%c", byte);
        }
    }
    send_line(cx, priority, &line);
    zl_buffer_free(cx, &line);
}

//@ function syslog(int $priority, string $message): true
static void fn_syslog(zl_context *cx, int64_t priority, zl_string *message) {
    zl_syslog(cx, (int)priority, message->bytes, message->length);
}
