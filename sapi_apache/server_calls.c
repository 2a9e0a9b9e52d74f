// What virtual() and the apache_*() functions ask of httpd.
#include "sapi_apache/module.h"

static apr_table_t *table_of(zlife_exchange *exchange, zl_server_table which) {
    if (which == ZL_SERVER_NOTES) return exchange->r->notes;
    zlife_variables(exchange);
    const request_rec *r = exchange->r;
    while (which == ZL_SERVER_TOP_VARIABLES && r->prev)
        r = r->prev;
    return r->subprocess_env;
}

static const char *get(void *data, zl_server_table table, const char *name) {
    return apr_table_get(table_of(data, table), name);
}

static void set(void *data, zl_server_table table, const char *name, const char *value) {
    apr_table_set(table_of(data, table), name, value);
}

static const char *version(void *data) {
    return ap_get_server_banner();
}

static void each_module(void *data, zl_pair_visitor visit, void *sink) {
    for (module *const *loaded = ap_loaded_modules; *loaded; loaded++)
        visit(sink, (*loaded)->name, "");
}

static void each_response_header(void *data, zl_pair_visitor visit, void *sink) {
    zlife_visit_table(((zlife_exchange *)data)->r->headers_out, visit, sink);
}

static void describe(request_rec *r, zl_pair_visitor visit, void *sink) {
    const zl_pair facts[] = {
        {"#status", apr_itoa(r->pool, r->status)},
        {"the_request", r->the_request},
        {"status_line", r->status_line},
        {"method", r->method},
        {"#mtime", apr_off_t_toa(r->pool, apr_time_sec(r->mtime))},
        {"#clength", apr_off_t_toa(r->pool, r->clength)},
        {"range", r->range},
        {"#chunked", apr_itoa(r->pool, r->chunked)},
        {"content_type", r->content_type},
        {"handler", r->handler},
        {"#no_cache", apr_itoa(r->pool, r->no_cache)},
        {"#no_local_copy", apr_itoa(r->pool, r->no_local_copy)},
        {"unparsed_uri", r->unparsed_uri},
        {"uri", r->uri},
        {"filename", r->filename},
        {"path_info", r->path_info},
        {"args", r->args},
        {"#allowed", apr_off_t_toa(r->pool, r->allowed)},
        {"#sent_bodyct", apr_off_t_toa(r->pool, r->sent_bodyct)},
        {"#bytes_sent", apr_off_t_toa(r->pool, r->bytes_sent)},
        {"#request_time", apr_off_t_toa(r->pool, apr_time_sec(r->request_time))},
    };
    for (size_t i = 0; i < sizeof facts / sizeof facts[0]; i++) {
        if (facts[i].value) visit(sink, facts[i].name, facts[i].value);
    }
}

static const char *look_up(void *data, const char *uri, zl_pair_visitor visit, void *sink) {
    request_rec *r = ((zlife_exchange *)data)->r;
    request_rec *found = ap_sub_req_lookup_uri(uri, r, r->output_filters);
    bool exists = found->status == HTTP_OK;
    if (exists) describe(found, visit, sink);
    ap_destroy_sub_req(found);
    return exists ? NULL : "error finding URI";
}

static const char *include(void *data, const char *uri) {
    zlife_exchange *exchange = data;
    request_rec *found = ap_sub_req_lookup_uri(uri, exchange->r, exchange->r->output_filters);
    const char *problem = "error finding URI";
    if (found->status == HTTP_OK) {
        exchange->included = found;
        problem = ap_run_sub_req(found) == OK ? NULL : "request execution failed";
        exchange->included = NULL;
    }
    ap_destroy_sub_req(found);
    return problem;
}

const zl_server_calls zlife_server_calls = {
    .get = get,
    .set = set,
    .version = version,
    .each_module = each_module,
    .each_response_header = each_response_header,
    .look_up = look_up,
    .include = include,
};
