// The zlife-status handler: the running requests and the code caches of all children, as a page, JSON or OpenMetrics.
#include "sapi_apache/module.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct snapshot {
    apr_array_header_t *processes; // zl_status_process
    apr_array_header_t *requests;  // zl_status_request, the oldest first.
} snapshot;

static const struct {
    const char *key;
    const char *title;
    size_t offset;
    bool is_counter;
} figures[] = {
    {"requests", "Requests served", offsetof(zl_status_process, requests), true},
    {"contexts", "Contexts", offsetof(zl_status_process, contexts), false},
    {"generation", "Generation", offsetof(zl_status_process, generation), false},
    {"scripts", "Cached scripts", offsetof(zl_status_process, scripts), false},
    {"compilations", "Compilations", offsetof(zl_status_process, compilations), true},
    {"code_bytes", "Code (bytes)", offsetof(zl_status_process, code_bytes), false},
    {"dead_bytes", "Dead code (bytes)", offsetof(zl_status_process, dead_bytes), false},
    {"checkpoints", "Checkpoints", offsetof(zl_status_process, checkpoints), false},
    {"checkpoint_bytes", "Checkpoints (bytes)", offsetof(zl_status_process, checkpoint_bytes), false},
};

enum { FIGURE_COUNT = sizeof figures / sizeof figures[0] };

static uint64_t figure_of(const zl_status_process *process, size_t index) {
    return *(const uint64_t *)((const char *)process + figures[index].offset);
}

static void keep_process(void *data, const zl_status_process *process) {
    apr_array_header_t *processes = data;
    zl_status_process *copy = apr_array_push(processes);
    *copy = *process;
    copy->refusal = apr_pstrdup(processes->pool, ap_escape_logitem(processes->pool, process->refusal));
}

// Escaped as in httpd's logs, which leaves only printable ASCII.
static void keep_request(void *data, const zl_status_request *request) {
    apr_array_header_t *requests = data;
    zl_status_request *copy = apr_array_push(requests);
    *copy = *request;
    copy->method = apr_pstrdup(requests->pool, ap_escape_logitem(requests->pool, request->method));
    copy->uri = apr_pstrdup(requests->pool, ap_escape_logitem(requests->pool, request->uri));
}

static int compare_ages(const void *left, const void *right) {
    double difference = ((const zl_status_request *)right)->seconds - ((const zl_status_request *)left)->seconds;
    return (difference > 0) - (difference < 0);
}

static void print_quoted(request_rec *r, const char *text) {
    ap_rputc('"', r);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') ap_rputc('\\', r);
        ap_rputc(*text, r);
    }
    ap_rputc('"', r);
}

static void print_json(request_rec *r, snapshot state) {
    ap_set_content_type(r, "application/json");
    ap_rputs("{\"version\":\"" ZL_VERSION "\",\"children\":[", r);
    for (int i = 0; i < state.processes->nelts; i++) {
        const zl_status_process *process = &APR_ARRAY_IDX(state.processes, i, zl_status_process);
        ap_rprintf(r, "%s{\"pid\":%d", i > 0 ? "," : "", process->pid);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            ap_rprintf(r, ",\"%s\":%" PRIu64, figures[figure].key, figure_of(process, figure));
        ap_rputs(",\"checkpoint_refusal\":", r);
        print_quoted(r, process->refusal);
        ap_rputc('}', r);
    }
    ap_rputs("],\"requests\":[", r);
    for (int i = 0; i < state.requests->nelts; i++) {
        const zl_status_request *request = &APR_ARRAY_IDX(state.requests, i, zl_status_request);
        ap_rprintf(r,
                   "%s{\"pid\":%d,\"seconds\":%.3f,\"memory_bytes\":%" APR_SIZE_T_FMT ",\"phase\":\"%s\",\"method\":",
                   i > 0 ? "," : "", request->pid, request->seconds, request->memory, request->phase);
        print_quoted(r, request->method);
        ap_rputs(",\"url\":", r);
        print_quoted(r, request->uri);
        ap_rputc('}', r);
    }
    ap_rputs("]}\n", r);
}

// URLs would make a series for each visitor's whim, so requests are only summed up.
static void print_metrics(request_rec *r, snapshot state) {
    ap_set_content_type(r, "application/openmetrics-text; version=1.0.0; charset=utf-8");
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        const char *key = figures[figure].key;
        bool counts = figures[figure].is_counter;
        ap_rprintf(r, "# TYPE zlife_%s %s\n# HELP zlife_%s %s\n", key, counts ? "counter" : "gauge", key,
                   figures[figure].title);
        for (int i = 0; i < state.processes->nelts; i++) {
            const zl_status_process *process = &APR_ARRAY_IDX(state.processes, i, zl_status_process);
            ap_rprintf(r, "zlife_%s%s{pid=\"%d\"} %" PRIu64 "\n", key, counts ? "_total" : "", process->pid,
                       figure_of(process, figure));
        }
    }
    const zl_status_request *requests = (const zl_status_request *)state.requests->elts;
    size_t memory = 0;
    for (int i = 0; i < state.requests->nelts; i++)
        memory += requests[i].memory;
    ap_rprintf(r, "# TYPE zlife_running_requests gauge\nzlife_running_requests %d\n", state.requests->nelts);
    ap_rprintf(r, "# TYPE zlife_request_memory_bytes gauge\nzlife_request_memory_bytes %" APR_SIZE_T_FMT "\n", memory);
    ap_rprintf(r, "# TYPE zlife_oldest_request_seconds gauge\nzlife_oldest_request_seconds %.3f\n# EOF\n",
               state.requests->nelts > 0 ? requests[0].seconds : 0.0);
}

static void print_request_table(request_rec *r, const apr_array_header_t *requests) {
    ap_rprintf(r, "<h2>Running requests (%d)</h2>\n", requests->nelts);
    if (requests->nelts == 0) {
        ap_rputs("<p>No script is running.</p>\n", r);
        return;
    }
    ap_rputs("<div><table>\n<tr><th>Child<th>Age (s)<th>Memory (KiB)<th class=text>Phase<th class=text>Request\n", r);
    for (int i = 0; i < requests->nelts; i++) {
        const zl_status_request *request = &APR_ARRAY_IDX(requests, i, zl_status_request);
        ap_rprintf(r, "<tr><td>%d<td>%.1f<td>%" APR_SIZE_T_FMT "<td class=text>%s<td class=text><code>%s %s</code>\n",
                   request->pid, request->seconds, request->memory >> 10, request->phase,
                   ap_escape_html(r->pool, request->method), ap_escape_html(r->pool, request->uri));
    }
    ap_rputs("</table></div>\n", r);
}

static void print_refusals(request_rec *r, const apr_array_header_t *processes) {
    apr_table_t *shown = apr_table_make(r->pool, 1);
    for (int i = 0; i < processes->nelts; i++) {
        const char *refusal = APR_ARRAY_IDX(processes, i, zl_status_process).refusal;
        if (!*refusal || apr_table_get(shown, refusal)) continue;
        apr_table_setn(shown, refusal, "");
        ap_rprintf(r, "<p><code>%s</code></p>\n", ap_escape_html(r->pool, refusal));
    }
}

static void print_page(request_rec *r, snapshot state) {
    ap_set_content_type(r, "text/html; charset=utf-8");
    ap_rputs("<!doctype html>\n<html lang=en><meta name=viewport content=\"width=device-width\">\n"
             "<title>mod_zlife status</title>\n<style>\n"
             ":root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }\n"
             "body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }\n"
             "div { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
             "th, td { padding: .3rem .8rem; border-bottom: 1px solid #8885; text-align: right; vertical-align: top }\n"
             ".text { text-align: left } code { display: block; min-width: 14rem; overflow-wrap: anywhere }\n</style>\n"
             "<h1>mod_zlife status</h1>\n<p>Version " ZL_VERSION ", PHP " ZL_PHP_VERSION
             ". Also as <a href=\"?json\">JSON</a> and <a href=\"?metrics\">OpenMetrics</a>.</p>\n",
             r);
    print_request_table(r, state.requests);
    ap_rputs("<h2>Children that have run PHP</h2>\n<div><table>\n<tr><th>Child", r);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        ap_rprintf(r, "<th>%s", figures[figure].title);
    for (int i = 0; i < state.processes->nelts; i++) {
        const zl_status_process *process = &APR_ARRAY_IDX(state.processes, i, zl_status_process);
        ap_rprintf(r, "\n<tr><td>%d", process->pid);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            ap_rprintf(r, "<td>%" PRIu64, figure_of(process, figure));
    }
    ap_rputs("\n</table></div>\n", r);
    print_refusals(r, state.processes);
}

static bool asks_for(const request_rec *r, const char *word, const char *media_type) {
    const char *accepted = apr_table_get(r->headers_in, "Accept");
    return r->args ? strcmp(r->args, word) == 0 : accepted && strstr(accepted, media_type);
}

int zlife_handle_status(request_rec *r) {
    if (!r->handler || strcmp(r->handler, "zlife-status") != 0) return DECLINED;
    ap_allow_standard_methods(r, REPLACE_ALLOW, M_GET, -1);
    if (r->method_number != M_GET) return HTTP_METHOD_NOT_ALLOWED;
    zl_status_board *board = zlife_main_config()->board;
    if (!board) return HTTP_SERVICE_UNAVAILABLE;

    snapshot state = {apr_array_make(r->pool, 4, sizeof(zl_status_process)),
                      apr_array_make(r->pool, 16, sizeof(zl_status_request))};
    zl_status_each_process(board, keep_process, state.processes);
    zl_status_each_request(board, keep_request, state.requests);
    qsort(state.requests->elts, (size_t)state.requests->nelts, sizeof(zl_status_request), compare_ages);
    apr_table_setn(r->headers_out, "Cache-Control", "no-store");
    apr_table_setn(r->headers_out, "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    apr_table_setn(r->headers_out, "X-Content-Type-Options", "nosniff");
    if (asks_for(r, "metrics", "application/openmetrics-text")) {
        print_metrics(r, state);
    } else if (asks_for(r, "json", "application/json")) {
        print_json(r, state);
    } else {
        print_page(r, state);
    }
    return OK;
}
