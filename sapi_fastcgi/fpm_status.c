// The scoreboard, and the status and ping pages. A "process" of php-fpm's is a thread here.
#include "sapi_fastcgi/fpm.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

// Retired workers keep their slots until their last requests end.
static size_t slot_count(const fpm_pool *pool) {
    return 2 * (size_t)pool->max_children + 16;
}

size_t fpm_scoreboard_size(const fpm_pool *pool) {
    return sizeof(fpm_scoreboard) + slot_count(pool) * sizeof(fpm_slot);
}

fpm_slot *fpm_claim_slot(fpm_pool *pool) {
    for (fpm_slot *slot = pool->scoreboard->slots; slot < pool->scoreboard->slots + slot_count(pool); slot++) {
        if (!atomic_compare_exchange_strong(&slot->owner, &(pid_t){0}, getpid())) continue;
        slot->is_busy = false;
        memset(&slot->start_time, 0, sizeof *slot - offsetof(fpm_slot, start_time));
        slot->start_time = fpm_now();
        return slot;
    }
    return NULL;
}

void fpm_free_slots(fpm_pool *pool, pid_t owner) {
    for (size_t i = 0; i < slot_count(pool); i++)
        atomic_compare_exchange_strong(&pool->scoreboard->slots[i].owner, &(pid_t){owner}, 0);
}

void fpm_raise_to(_Atomic uint64_t *most, uint64_t value) {
    for (uint64_t seen = *most; seen < value && !atomic_compare_exchange_weak(most, &seen, value);) {
    }
}

// The last byte stays NUL throughout, for the readers.
static void copy_variable(char *field, size_t size, gateway *request, const char *name) {
    const char *value = gateway_variable(request, name);
    *(char *)mempcpy(field, value ? value : "", value ? strnlen(value, size - 1) : 0) = '\0';
}

void fpm_record_start(fpm_pool *pool, fpm_slot *slot, gateway *request) {
    const char *length = gateway_variable(request, "CONTENT_LENGTH");
    slot->request_time = fpm_now();
    slot->content_length = length ? strtoll(length, NULL, 10) : 0;
    slot->requests++;
    copy_variable(slot->method, sizeof slot->method, request, "REQUEST_METHOD");
    copy_variable(slot->user, sizeof slot->user, request, "REMOTE_USER");
    copy_variable(slot->uri, sizeof slot->uri, request, "SCRIPT_NAME");
    copy_variable(slot->query, sizeof slot->query, request, "QUERY_STRING");
    copy_variable(slot->script, sizeof slot->script, request, "SCRIPT_FILENAME");
    slot->is_busy = true;
    pool->scoreboard->accepted++;
}

typedef struct fact_sink {
    zl_pair_visitor visit;
    void *sink;
} fact_sink;

static void tell_number(const fact_sink *out, const char *name, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    out->visit(out->sink, name, text);
}

static void tell_slot(const fact_sink *out, const fpm_slot *slot, int64_t now) {
    bool is_busy = slot->is_busy;
    char cpu[32];
    int hundredths = is_busy ? 0 : (int)(slot->cpu * 100);
    snprintf(cpu, sizeof cpu, "%d.%02d", hundredths / 100, hundredths % 100);
    out->visit(out->sink, NULL, NULL);
    tell_number(out, "#pid", slot->owner);
    out->visit(out->sink, "state", is_busy ? "Running" : "Idle");
    tell_number(out, "#start-time", slot->start_time / FPM_MICROSECONDS);
    tell_number(out, "#start-since", (now - slot->start_time) / FPM_MICROSECONDS);
    tell_number(out, "#requests", (int64_t)slot->requests);
    tell_number(out, "#request-duration", is_busy ? fpm_now() - slot->request_time : slot->duration);
    out->visit(out->sink, "request-method", *slot->method ? slot->method : "-");
    out->visit(out->sink, "request-uri", *slot->uri ? slot->uri : "-");
    out->visit(out->sink, "query-string", slot->query);
    tell_number(out, "#request-length", slot->content_length);
    out->visit(out->sink, "user", *slot->user ? slot->user : "-");
    out->visit(out->sink, "script", *slot->script ? slot->script : "-");
    out->visit(out->sink, "#last-request-cpu", cpu);
    tell_number(out, "#last-request-memory", is_busy ? 0 : (int64_t)slot->memory);
}

// Of a TCP listener, Linux gives the queue's length and limit in these two fields.
static struct tcp_info measure_queue(fpm_pool *pool) {
    struct tcp_info facts = {0};
    getsockopt(pool->sockets[0].listener, IPPROTO_TCP, TCP_INFO, &facts, &(socklen_t){sizeof facts});
    fpm_raise_to(&pool->scoreboard->most_queued, facts.tcpi_unacked);
    return facts;
}

void fpm_each_fact(fpm_pool *pool, zl_pair_visitor visit, void *sink) {
    const fact_sink out = {visit, sink};
    const fpm_scoreboard *board = pool->scoreboard;
    const fpm_slot *end = board->slots + slot_count(pool);
    int64_t now = fpm_now(), total = 0, active = 0;
    for (const fpm_slot *slot = board->slots; slot < end; slot++) {
        total += slot->owner != 0;
        active += slot->owner && slot->is_busy;
    }
    struct tcp_info queue = measure_queue(pool);
    visit(sink, "pool", pool->name);
    visit(sink, "process-manager", fpm_manager_names[pool->manager]);
    tell_number(&out, "#start-time", board->start_time / FPM_MICROSECONDS);
    tell_number(&out, "#start-since", (now - board->start_time) / FPM_MICROSECONDS);
    tell_number(&out, "#accepted-conn", (int64_t)board->accepted);
    tell_number(&out, "#listen-queue", queue.tcpi_unacked);
    tell_number(&out, "#max-listen-queue", (int64_t)board->most_queued);
    tell_number(&out, "#listen-queue-len", queue.tcpi_sacked);
    tell_number(&out, "#idle-processes", total - active);
    tell_number(&out, "#active-processes", active);
    tell_number(&out, "#total-processes", total);
    tell_number(&out, "#max-active-processes", (int64_t)board->most_active);
    tell_number(&out, "#max-children-reached", (int64_t)board->saturations);
    tell_number(&out, "#slow-requests", (int64_t)board->slow_requests);
    tell_number(&out, "#memory-peak", (int64_t)board->memory_peak);
    for (const fpm_slot *slot = board->slots; slot < end; slot++) {
        if (!slot->owner) continue;
        fpm_slot copy = *slot;
        tell_slot(&out, &copy, now);
    }
}

typedef enum page_format { PLAIN, JSON, XML, HTML, METRICS } page_format;

// The texts come before the pool's facts, the first worker's and each further worker's, and at the end.
static const struct {
    const char *flag;
    const char *type;
    const char *start;
    const char *first;
    const char *next;
    const char *end;
    const char *full_end;
} formats[] = {
    [PLAIN] = {"", "text/plain;charset=UTF-8", "", "\n************************\n", "\n************************\n", "",
               ""},
    [JSON] = {"json", "application/json", "{", ", \"processes\":[{", "},{", "}", "}]}"},
    [XML] = {"xml", "text/xml;charset=UTF-8", "<?xml version=\"1.0\" ?>\n<status>\n", "<processes>\n<process>\n",
             "</process>\n<process>\n", "</status>", "</process>\n</processes>\n</status>"},
    [HTML] = {"html", "text/html;charset=UTF-8", "<!DOCTYPE html>\n<title>FPM status</title>\n<table>\n",
              "</table>\n<hr>\n<table>\n", "</table>\n<hr>\n<table>\n", "</table>\n", "</table>\n"},
    [METRICS] = {"openmetrics", "application/openmetrics-text; version=1.0.0; charset=utf-8",
                 "# TYPE phpfpm_up gauge\nphpfpm_up 1\n", "", "", "# EOF\n", ""},
};

typedef struct page {
    FILE *out;
    gateway *request;
    page_format format;
    bool is_full;
    size_t worker_count;
    size_t fact_count; // Of the pool, or of this worker.
    const char *uri;
} page;

// A byte outside ASCII becomes a percent escape, since a visitor's text need not be UTF-8.
static void add_escaped(const page *self, const char *text) {
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte > '~') {
            fprintf(self->out, "%%%02X", byte);
        } else if (self->format == JSON) {
            fprintf(self->out, byte == '"' || byte == '\\' ? "\\%c" : "%c", byte);
        } else {
            fprintf(self->out, self->format != PLAIN && strchr("<>&", byte) ? "&#%d;" : "%c", byte);
        }
    }
}

static const char *respell(page *self, const char *name, char separator) {
    char *label = arena_format(&self->request->arena, "%s", name);
    for (char *hyphen = label; (hyphen = strchr(hyphen, '-')); hyphen++)
        *hyphen = separator;
    return label;
}

static void add_metric(page *self, const char *name, const char *value) {
    if (strcmp(name, "start-time") == 0) return;
    if (strcmp(name, "accepted-conn") == 0) name = "accepted-connections";
    if (strcmp(name, "listen-queue-len") == 0) name = "listen-queue-length";
    const char *label = respell(self, name, '_');
    bool counts = strstr("start-since accepted-connections max-children-reached slow-requests", name);
    fprintf(self->out, "# TYPE phpfpm_%s %s\nphpfpm_%s %s\n", label, counts ? "counter" : "gauge", label, value);
}

static void add_row(page *self, const char *name, const char *value, bool is_number) {
    const char *label = respell(self, name, self->format == XML ? '-' : ' ');
    if (self->format == PLAIN && strcmp(name, "request-uri") == 0) label = "request URI";
    const char *quote = is_number ? "" : "\"";
    switch (self->format) {
    case JSON: fprintf(self->out, "%s\"%s\":%s", self->fact_count++ ? "," : "", label, quote); break;
    case XML: fprintf(self->out, "<%s>", label); break;
    case HTML: fprintf(self->out, "<tr><th>%s</th><td>", label); break;
    default: fprintf(self->out, "%s:%*s", label, 21 - (int)strlen(label), "");
    }
    if ((self->format == PLAIN || self->format == HTML) && strcmp(name, "start-time") == 0) {
        fpm_print_time(self->out, NULL, strtoll(value, NULL, 10) * FPM_MICROSECONDS);
    } else {
        add_escaped(self, value);
    }
    if (self->format == XML) fprintf(self->out, "</%s>", label);
    fputs(self->format == JSON ? quote : self->format == HTML ? "</td></tr>\n" : "\n", self->out);
}

static void add_fact(void *sink, const char *name, const char *value) {
    page *self = sink;
    self->worker_count += !name;
    if (self->worker_count > 0 && !self->is_full) return;
    if (!name) {
        fputs(self->worker_count == 1 ? formats[self->format].first : formats[self->format].next, self->out);
        self->fact_count = 0;
    } else if (self->format == METRICS) {
        if (*name == '#') add_metric(self, name + 1, value);
    } else if (strcmp(name, "request-uri") == 0) {
        self->uri = value;
    } else if (strcmp(name, "query-string") == 0) {
        add_row(self, "request-uri", arena_format(&self->request->arena, "%s%s%s", self->uri, *value ? "?" : "", value),
                false);
    } else {
        add_row(self, strcmp(name, "#request-length") == 0 ? "content-length" : name + (*name == '#'), value,
                *name == '#');
    }
}

static bool has_flag(const char *query, const char *flag) {
    for (; query && *query; query += strcspn(query, "&"), query += *query == '&') {
        if (strcspn(query, "=&") == strlen(flag) && strncmp(query, flag, strlen(flag)) == 0) return true;
    }
    return false;
}

static void answer(gateway *request, const char *type, const char *body) {
    const zl_pair headers[] = {
        {"Content-type", type},
        {"Expires", "Thu, 01 Jan 1970 00:00:00 GMT"},
        {"Cache-Control", "no-cache, no-store, must-revalidate, max-age=0"},
        {NULL},
    };
    gateway_answer(request, 200, headers, body);
}

static void answer_status(fpm_pool *pool, gateway *request) {
    const char *query = gateway_variable(request, "QUERY_STRING");
    char *body;
    size_t length;
    page self = {open_memstream(&body, &length), request, METRICS};
    if (!self.out) return gateway_refuse(request, 503, "The system refused the memory for a request.");
    while (self.format != PLAIN && !has_flag(query, formats[self.format].flag))
        self.format--;
    self.is_full = self.format != METRICS && has_flag(query, "full");
    fputs(formats[self.format].start, self.out);
    fpm_each_fact(pool, add_fact, &self);
    fputs(self.is_full && self.worker_count ? formats[self.format].full_end : formats[self.format].end, self.out);
    fclose(self.out);
    answer(request, formats[self.format].type, body);
    free(body);
}

bool fpm_answer_status(fpm_pool *pool, gateway *request) {
    const char *path = pool->status_path || pool->ping_path ? gateway_variable(request, "SCRIPT_NAME") : NULL;
    if (path && pool->ping_path && strcmp(path, pool->ping_path) == 0) {
        answer(request, formats[PLAIN].type, pool->ping_response ? pool->ping_response : "");
    } else if (path && pool->status_path && strcmp(path, pool->status_path) == 0) {
        answer_status(pool, request);
    }
    return request->refused;
}
