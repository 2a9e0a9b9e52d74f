// What the parts of the Apache module share.
#pragma once
#include "zlife.h"

#include <httpd.h>

#include <apr_strings.h>
#include <http_config.h>
#include <http_log.h>
#include <http_protocol.h>
#include <http_request.h>

APLOG_USE_MODULE(zlife);

// Only the main server's is used.
typedef struct zlife_server_config {
    const char *ini_path;
    const char *scan_path;
    zl_engine *engine; // NULL until post_config.
    zl_status_board *board;
    bool enabled;  // php.ini's `engine`.
    bool xbithack; // Likewise.
    bool last_modified;
} zlife_server_config;

zlife_server_config *zlife_main_config(void);

// directives.c

extern const command_rec zlife_directives[];
// A directory's configuration is an apr_array_header_t of zl_request_setting, with each name once.
void *zlife_create_directory_config(apr_pool_t *pool, char *directory);
void *zlife_merge_directory_config(apr_pool_t *pool, void *outer, void *inner);
void *zlife_create_server_config(apr_pool_t *pool, server_rec *server);
// As PHP reads a flag; `otherwise` for NULL.
bool zlife_parse_flag(const char *value, bool otherwise);
// The value that the directives give a setting in this request, or NULL.
const char *zlife_directory_setting(const request_rec *r, const char *name);

// startup.c

// Makes <IfModule mod_php.c> and <IfModule php_module> true.
void zlife_answer_to_php(apr_pool_t *pool);
int zlife_refuse_mod_php(apr_pool_t *config_pool, apr_pool_t *log_pool, apr_pool_t *temporary_pool);
int zlife_start_engine(apr_pool_t *config_pool, apr_pool_t *log_pool, apr_pool_t *temporary_pool, server_rec *server);
void zlife_start_child(apr_pool_t *pool, server_rec *server);

// handler.c, host.c, server_calls.c and status.c

// The `host_data` of one request.
typedef struct zlife_exchange {
    request_rec *r;
    zl_context *cx;
    apr_bucket_brigade *brigade; // Empty between calls.
    const request_rec *included; // The subrequest that virtual() is running, or NULL.
    bool has_variables;
    bool body_ended;
} zlife_exchange;

extern const zl_host zlife_host;
extern const zl_server_calls zlife_server_calls;

int zlife_handle_script(request_rec *r);
int zlife_handle_status(request_rec *r);
// The request's environment, with the CGI variables added the first time.
apr_table_t *zlife_variables(zlife_exchange *exchange);
void zlife_visit_table(const apr_table_t *table, zl_pair_visitor visit, void *sink);
