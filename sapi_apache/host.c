// The engine's host callbacks: the body, the response and the variables of an Apache request.
#include "sapi_apache/module.h"

#include <http_connection.h>
#include <http_core.h>
#include <util_script.h>

static size_t read_body(void *data, char *bytes, size_t size) {
    zlife_exchange *exchange = data;
    apr_size_t length = 0;
    while (length == 0 && !exchange->body_ended) {
        apr_bucket_brigade *brigade = exchange->brigade;
        apr_status_t status =
            ap_get_brigade(exchange->r->input_filters, brigade, AP_MODE_READBYTES, APR_BLOCK_READ, (apr_off_t)size);
        length = size;
        if (status != APR_SUCCESS || APR_BRIGADE_EMPTY(brigade) ||
            apr_brigade_flatten(brigade, bytes, &length) != APR_SUCCESS) {
            length = 0;
            exchange->body_ended = true;
        } else {
            exchange->body_ended = APR_BUCKET_IS_EOS(APR_BRIGADE_LAST(brigade));
        }
        apr_brigade_cleanup(brigade);
    }
    return length;
}

static void set_status(request_rec *r, const zl_response_head *head) {
    r->status = head->status;
    const char *line = head->status_line;
    bool has_reason = line && strlen(line) > 12 && strncmp(line, "HTTP/1.", 7) == 0 && line[8] == ' ';
    r->status_line = has_reason ? apr_pstrdup(r->pool, line + 9) : NULL;
    if (has_reason && line[7] == '0') {
        r->proto_num = HTTP_VERSION(1, 0);
        apr_table_setn(r->subprocess_env, "force-response-1.0", "true");
    }
}

static void send_head(void *data, const zl_response_head *head) {
    request_rec *r = ((zlife_exchange *)data)->r;
    set_status(r, head);
    // The script's headers replace those that other modules have set, but its cookies join theirs.
    for (size_t i = 0; i < head->header_count && !apr_is_empty_table(r->headers_out); i++) {
        if (ap_cstr_casecmp(head->headers[i].name, "Set-Cookie") != 0)
            apr_table_unset(r->headers_out, head->headers[i].name);
    }
    const char *type = NULL;
    for (const zl_pair *header = head->headers; header < head->headers + head->header_count; header++) {
        if (ap_cstr_casecmp(header->name, "Content-Type") == 0) {
            type = header->value;
        } else if (ap_cstr_casecmp(header->name, "Content-Length") == 0) {
            ap_set_content_length(r, apr_atoi64(header->value));
        } else {
            apr_table_add(r->headers_out, header->name, header->value);
        }
    }
    ap_set_content_type(r, apr_pstrdup(r->pool, type));
}

// Passes the bytes, then `last` if there is one. A filter that keeps a transient bucket copies it.
static bool pass(zlife_exchange *exchange, const char *bytes, size_t length,
                 apr_bucket *(*last)(apr_bucket_alloc_t *)) {
    apr_bucket_brigade *brigade = exchange->brigade;
    if (length > 0) APR_BRIGADE_INSERT_TAIL(brigade, apr_bucket_transient_create(bytes, length, brigade->bucket_alloc));
    if (last) APR_BRIGADE_INSERT_TAIL(brigade, last(brigade->bucket_alloc));
    apr_status_t status = ap_pass_brigade(exchange->r->output_filters, brigade);
    apr_brigade_cleanup(brigade);
    return status == APR_SUCCESS && !exchange->r->connection->aborted;
}

static bool write_body(void *data, const char *bytes, size_t length) {
    return pass(data, bytes, length, NULL);
}

static bool flush(void *data) {
    return pass(data, NULL, 0, apr_bucket_flush_create);
}

static void finish(void *data, const char *bytes, size_t length, bool early) {
    zlife_exchange *exchange = data;
    conn_rec *connection = exchange->r->connection;
    // This thread stays busy, so an HTTP/1 client must bring its next request on another connection.
    bool hangs_up = early && !exchange->r->main && !connection->master;
    if (hangs_up) connection->keepalive = AP_CONN_CLOSE;
    pass(exchange, bytes, length, apr_bucket_eos_create);
    exchange->body_ended |= early;
    if (!hangs_up) return;
    ap_flush_conn(connection);
    apr_socket_shutdown(ap_get_conn_socket(connection), APR_SHUTDOWN_WRITE);
}

static void log_message(void *data, int priority, const char *message) {
    ap_log_rerror(APLOG_MARK, priority, 0, ((zlife_exchange *)data)->r, "%s", message);
}

apr_table_t *zlife_variables(zlife_exchange *exchange) {
    if (!exchange->has_variables) {
        exchange->has_variables = true;
        ap_add_common_vars(exchange->r);
        ap_add_cgi_vars(exchange->r);
    }
    return exchange->r->subprocess_env;
}

void zlife_visit_table(const apr_table_t *table, zl_pair_visitor visit, void *sink) {
    const apr_array_header_t *entries = apr_table_elts(table);
    for (int i = 0; i < entries->nelts; i++) {
        const apr_table_entry_t *entry = &APR_ARRAY_IDX(entries, i, apr_table_entry_t);
        if (entry->key) visit(sink, entry->key, entry->val ? entry->val : "");
    }
}

static void each_variable(void *data, zl_pair_visitor visit, void *sink) {
    const request_rec *r = ((zlife_exchange *)data)->r;
    zlife_visit_table(zlife_variables(data), visit, sink);
    visit(sink, "PHP_SELF", r->uri);
    if (r->user) visit(sink, "PHP_AUTH_USER", r->user);
}

static const char *find_variable(void *data, const char *name) {
    return apr_table_get(zlife_variables(data), name);
}

static void each_header(void *data, zl_pair_visitor visit, void *sink) {
    zlife_visit_table(((zlife_exchange *)data)->r->headers_in, visit, sink);
}

static const char *find_header(void *data, const char *name) {
    return apr_table_get(((zlife_exchange *)data)->r->headers_in, name);
}

const zl_host zlife_host = {
    .read_body = read_body,
    .send_head = send_head,
    .write = write_body,
    .flush = flush,
    .finish = finish,
    .log = log_message,
    .each_variable = each_variable,
    .variable = find_variable,
    .each_header = each_header,
    .header = find_header,
    .server = &zlife_server_calls,
};
