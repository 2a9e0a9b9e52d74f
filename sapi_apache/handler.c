// The content handler: decides whether a request is a script's, then starts, runs and shuts it down.
#include "sapi_apache/module.h"

#include <http_core.h>

static bool is_on(const request_rec *r, const char *name, bool in_php_ini) {
    return zlife_parse_flag(zlife_directory_setting(r, name), in_php_ini);
}

static bool asks_for_source(const request_rec *r) {
    return strcmp(r->handler, "application/x-httpd-php-source") == 0;
}

static bool is_ours(const request_rec *r, const zlife_server_config *config) {
    if (strcmp(r->handler, "application/x-httpd-php") == 0 || strcmp(r->handler, "php-script") == 0) return true;
    if (strcmp(r->handler, "text/html") != 0) return asks_for_source(r);
    return r->finfo.protection & APR_UEXECUTE && is_on(r, "xbithack", config->xbithack);
}

static int check_script(request_rec *r) {
    if (r->used_path_info == AP_REQ_REJECT_PATH_INFO && r->path_info && *r->path_info) return HTTP_NOT_FOUND;
    if (r->finfo.filetype == APR_NOFILE) {
        ap_log_rerror(APLOG_MARK, APLOG_ERR, 0, r, "script '%s' not found or unable to stat", r->filename);
        return HTTP_NOT_FOUND;
    }
    if (r->finfo.filetype == APR_DIR) {
        ap_log_rerror(APLOG_MARK, APLOG_ERR, 0, r, "attempt to invoke directory '%s' as script", r->filename);
        return HTTP_FORBIDDEN;
    }
    return OK;
}

// The running request whose virtual() this one is, or NULL.
static const zlife_exchange *find_includer(const request_rec *r) {
    const zlife_exchange *outer = r->main ? ap_get_module_config(r->main->request_config, &zlife_module) : NULL;
    for (; outer && r; r = r->prev) {
        if (r == outer->included) return outer;
    }
    return NULL;
}

static zl_request_options options_for(zlife_exchange *exchange) {
    request_rec *r = exchange->r;
    const apr_array_header_t *settings = ap_get_module_config(r->per_dir_config, &zlife_module);
    const char *length = apr_table_get(r->headers_in, "Content-Length");
    return (zl_request_options){
        .host = &zlife_host,
        .host_data = exchange,
        .method = r->method,
        .uri = r->unparsed_uri,
        .query = r->args,
        .cookies = apr_table_get(r->headers_in, "Cookie"),
        .authorization = apr_table_get(r->headers_in, "Authorization"),
        .content_type = apr_table_get(r->headers_in, "Content-Type"),
        .content_length = length ? apr_atoi64(length) : 0,
        .status = r->status,
        .start_time = r->request_time,
        .script = r->filename,
        .enters_script_folder = true,
        .settings = (const zl_request_setting *)settings->elts,
        .setting_count = (size_t)settings->nelts,
    };
}

// What httpd knows of the script's file says nothing about its output.
static void prepare_response(request_rec *r, const zlife_server_config *config) {
    r->no_local_copy = 1;
    if (!apr_is_empty_table(r->headers_out)) {
        static const char *const stale[] = {"Content-Length", "Last-Modified", "Expires", "ETag"};
        for (size_t i = 0; i < sizeof stale / sizeof stale[0]; i++)
            apr_table_unset(r->headers_out, stale[i]);
    }
    if (is_on(r, "last_modified", config->last_modified)) {
        ap_update_mtime(r, r->finfo.mtime);
        ap_set_last_modified(r);
    }
}

static int run_request(zlife_exchange *exchange, const zlife_server_config *config) {
    request_rec *r = exchange->r;
    prepare_response(r, config);
    zl_request_options options = options_for(exchange);
    exchange->cx = zl_request_start(config->engine, &options);
    if (!exchange->cx) {
        ap_log_rerror(APLOG_MARK, APLOG_ERR, 0, r, "The system refused the memory for a PHP request");
        return HTTP_SERVICE_UNAVAILABLE;
    }
    zl_script script = {.action = asks_for_source(r) ? ZL_HIGHLIGHT : ZL_RUN_FILE, .name = r->filename};
    zl_request_run(exchange->cx, &script);
    zl_request_summary summary = zl_request_shutdown(exchange->cx);
    apr_table_setn(r->notes, "mod_php_memory_usage", apr_off_t_toa(r->pool, (apr_off_t)summary.peak_memory));
    return OK;
}

int zlife_handle_script(request_rec *r) {
    const zlife_server_config *config = zlife_main_config();
    if (!r->handler || !is_ours(r, config) || !is_on(r, "engine", config->enabled)) return DECLINED;
    int status = check_script(r);
    if (status != OK) return status;

    zlife_exchange exchange = {.r = r, .brigade = apr_brigade_create(r->pool, r->connection->bucket_alloc)};
    ap_set_module_config(r->request_config, &zlife_module, &exchange);
    const zlife_exchange *includer = asks_for_source(r) ? NULL : find_includer(r);
    if (includer) {
        exchange.cx = includer->cx;
        zl_request_nest(exchange.cx, r->filename, &exchange);
    } else {
        status = run_request(&exchange, config);
    }
    ap_set_module_config(r->request_config, &zlife_module, NULL);
    return status;
}
