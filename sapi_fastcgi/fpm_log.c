// The error log, the slow log and the access log. Each entry is one write, so processes can share a file.
#include "sapi_fastcgi/fpm.h"

#include "sapi_cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define SYSLOG_NAMES
#include <syslog.h>

static const struct {
    const char *name;
    int priority;
} levels[] = {
    {"DEBUG", LOG_DEBUG}, {"NOTICE", LOG_NOTICE}, {"WARNING", LOG_WARNING}, {"ERROR", LOG_ERR}, {"ALERT", LOG_ALERT},
};

int64_t fpm_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * FPM_MICROSECONDS + now.tv_nsec / 1000;
}

// One entry, as it is put together.
typedef struct line {
    FILE *out;
    char *bytes;
    size_t length;
} line;

static bool begin_line(line *self) {
    return (self->out = open_memstream(&self->bytes, &self->length));
}

static void end_line(line *self, int descriptor, int copy) {
    fputc('\n', self->out);
    fclose(self->out);
    if (descriptor >= 0) write_all(descriptor, self->bytes, self->length);
    if (copy >= 0) write_all(copy, self->bytes, self->length);
    free(self->bytes);
}

// A visitor's text must not be able to forge an entry.
static void add_text(FILE *out, const char *text, bool is_quoted) {
    for (; *text; text++) {
        bool is_plain = (unsigned char)*text >= ' ' && *text != 127 && !(is_quoted && (*text == '"' || *text == '\\'));
        fprintf(out, is_plain ? "%c" : "\\x%02X", (unsigned char)*text);
    }
}

void fpm_print_time(FILE *out, const char *format, int64_t time) {
    char text[128];
    struct tm parts;
    localtime_r(&(time_t){time / FPM_MICROSECONDS}, &parts);
    fwrite(text, 1, strftime(text, sizeof text, format ? format : "%d/%b/%Y:%H:%M:%S %z", &parts), out);
}

static bool begin_stamped_line(line *self) {
    if (!begin_line(self)) return false;
    fpm_print_time(self->out, "[%d-%b-%Y %H:%M:%S] ", fpm_now());
    return true;
}

bool fpm_report(const fpm_log *log, fpm_level level, const fpm_pool *pool, const char *format, ...) {
    if (level < log->level) return false;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0) return false;
    if (length > log->limit && log->limit > 3) strcpy(message + log->limit - 3, "...");
    line entry;
    if (begin_stamped_line(&entry)) {
        long stamp_length = ftell(entry.out);
        fprintf(entry.out, "%s: ", levels[level].name);
        if (pool) fprintf(entry.out, "[pool %s] ", pool->name);
        add_text(entry.out, message, false);
        fflush(entry.out);
        if (log->descriptor < 0) syslog(levels[level].priority, "%s", entry.bytes + stamp_length);
        end_line(&entry, log->descriptor, log->terminal);
    }
    free(message);
    return false;
}

void fpm_log_bare(const fpm_log *log, const char *bytes, size_t length) {
    line entry;
    if (log->descriptor < 0) syslog(LOG_WARNING, "%.*s", (int)length, bytes);
    if (!begin_line(&entry)) return;
    fwrite(bytes, 1, length, entry.out);
    end_line(&entry, log->descriptor, log->terminal);
}

bool fpm_is_standard_error(const char *path) {
    return strcmp(path, "/dev/stderr") == 0 || strcmp(path, "/proc/self/fd/2") == 0;
}

static bool reopen(fpm *self, const char *path, int *descriptor) {
    if (!path) return true;
    // A socket, as under systemd, cannot be opened again by name.
    int opened = fpm_is_standard_error(path) ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)
                                             : open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (opened < 0) return fpm_report(&self->log, FPM_ERROR, NULL, "failed to open log (%s): %m", path);
    if (*descriptor > STDERR_FILENO) close(*descriptor);
    *descriptor = opened;
    return true;
}

static bool open_syslog(fpm *self) {
    const CODE *facility = facilitynames;
    while (facility->c_name &&
           strcasecmp(facility->c_name, self->syslog_facility ? self->syslog_facility : "daemon") != 0)
        facility++;
    if (!facility->c_name) return fpm_report(&self->log, FPM_ERROR, NULL, "syslog.facility is not a facility");
    openlog(self->syslog_ident ? self->syslog_ident : "php-fpm", LOG_PID | LOG_NDELAY, facility->c_val);
    self->log.descriptor = -1;
    return true;
}

bool fpm_open_logs(fpm *self) {
    size_t level = 0;
    while (level < ZL_COUNT_OF(levels) &&
           strcasecmp(levels[level].name, self->level_name ? self->level_name : "notice") != 0)
        level++;
    if (level == ZL_COUNT_OF(levels))
        return fpm_report(&self->log, FPM_ERROR, NULL, "log_level must be alert, error, warning, notice or debug");
    self->log.level = (fpm_level)level;
    FPM_EACH_POOL (self, pool) {
        if (!reopen(self, pool->access_log, &pool->access_descriptor)) return false;
        if (!reopen(self, pool->slow_timeout ? pool->slow_log : NULL, &pool->slow_descriptor)) return false;
    }
    if (strcasecmp(self->error_log, "syslog") == 0) return open_syslog(self);
    return reopen(self, self->error_log, &self->log.descriptor);
}

void fpm_log_slow(const fpm_pool *pool, const char *script, const char *message) {
    line entry;
    if (!begin_stamped_line(&entry)) return;
    fprintf(entry.out, " [pool %s] pid %d\nscript_filename = ", pool->name, getpid());
    add_text(entry.out, script, false);
    fprintf(entry.out, "\n%s\n", message);
    end_line(&entry, pool->slow_descriptor, -1);
}

typedef struct field {
    char letter; // NUL when it is malformed.
    char modifier[128];
} field;

// Reads what follows a `%`.
static field read_field(const char **format) {
    field read = {0};
    if (**format == '{') {
        size_t length = strcspn(++*format, "}");
        if (!(*format)[length] || length >= sizeof read.modifier) return read;
        memcpy(read.modifier, *format, length);
        *format += length + 1;
    }
    if (**format && strchr("%CdeflmMnopPqQrRstTu", **format)) read.letter = *(*format)++;
    return read;
}

const char *fpm_check_access_format(const char *format) {
    for (const char *start; (start = strchr(format, '%'));) {
        format = start + 1;
        if (!read_field(&format).letter) return start;
    }
    return NULL;
}

static const char *response_header(gateway *request, const char *name) {
    size_t length = strlen(name);
    for (const char *next = request->head; next && *next; next = strchr(next, '\n') + 1) {
        if (strncasecmp(next, name, length) != 0 || next[length] != ':') continue;
        next += length + 1 + strspn(next + length + 1, " ");
        return arena_format(&request->arena, "%.*s", (int)strcspn(next, "\r"), next);
    }
    return NULL;
}

static const char *text_of(const field *wanted, const fpm_pool *pool, gateway *request) {
    const char *query = gateway_variable(request, "QUERY_STRING");
    switch (wanted->letter) {
    case '%': return "%";
    case 'e': return gateway_variable(request, wanted->modifier);
    case 'f': return gateway_variable(request, "SCRIPT_FILENAME");
    case 'm': return gateway_variable(request, "REQUEST_METHOD");
    case 'n': return pool->name;
    case 'o': return response_header(request, wanted->modifier);
    case 'q': return query ? query : "";
    case 'Q': return query && *query ? "?" : "";
    case 'r': return gateway_variable(request, "SCRIPT_NAME");
    case 'R': return gateway_variable(request, "REMOTE_ADDR");
    default: return gateway_variable(request, "REMOTE_USER") ?: "";
    }
}

static void add_field(FILE *out, const field *wanted, const fpm_pool *pool, gateway *request, const fpm_slot *slot) {
    const char *unit = wanted->modifier;
    switch (wanted->letter) {
    case 'C': fprintf(out, "%.2f", slot->cpu); break;
    case 'd':
        if (strncmp(unit, "micro", 5) == 0) {
            fprintf(out, "%" PRId64, slot->duration);
        } else {
            fprintf(out, "%.3f", (double)slot->duration / (strncmp(unit, "mil", 3) == 0 ? 1e3 : 1e6));
        }
        break;
    case 'l': fprintf(out, "%" PRId64, slot->content_length); break;
    case 'M': fprintf(out, "%zu", slot->memory >> (*unit == 'k' ? 10 : *unit == 'm' ? 20 : 0)); break;
    case 'p': fprintf(out, "%d", getpid()); break;
    case 'P': fprintf(out, "%d", getppid()); break;
    case 's': fprintf(out, "%d", request->status); break;
    case 't': fpm_print_time(out, *unit ? unit : NULL, slot->request_time); break;
    case 'T': fpm_print_time(out, *unit ? unit : NULL, slot->request_time + slot->duration); break;
    default: add_text(out, text_of(wanted, pool, request) ?: "-", true);
    }
}

// Only a plain request that succeeded is left out, so that the path cannot hide anything else.
static bool is_unlogged(const fpm_pool *pool, gateway *request, const fpm_slot *slot) {
    const char *path = gateway_variable(request, "SCRIPT_NAME");
    bool only_reads = strcmp(slot->method, "GET") == 0 || strcmp(slot->method, "HEAD") == 0;
    if (!path || !only_reads || *slot->query || slot->content_length || request->status / 100 != 2) return false;
    for (uint32_t i = 0; i < pool->unlogged_paths.count; i++) {
        if (strcmp(pool->unlogged_paths.items[i], path) == 0) return true;
    }
    return false;
}

void fpm_log_access(const fpm_pool *pool, gateway *request, const fpm_slot *slot) {
    line entry;
    if (pool->access_descriptor < 0 || is_unlogged(pool, request, slot) || !begin_line(&entry)) return;
    for (const char *format = pool->access_format; *format;) {
        if (*format++ == '%') {
            field wanted = read_field(&format);
            add_field(entry.out, &wanted, pool, request, slot);
        } else {
            fputc(format[-1], entry.out);
        }
    }
    end_line(&entry, pool->access_descriptor, -1);
}
