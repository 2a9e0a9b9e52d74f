// Starting and stopping the engine with httpd, and standing in for mod_php in its configuration.
#include "sapi_apache/module.h"

#include <ap_mpm.h>
#include <apr_shm.h>
#include <http_core.h>
#include <http_main.h>

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

// mod_http2 has threads of its own, and a server-side include takes a second context.
enum { CONTEXTS_PER_THREAD = 4 };

zlife_server_config *zlife_main_config(void) {
    return ap_get_module_config(ap_server_conf->module_config, &zlife_module);
}

static apr_status_t remove_stand_in(void *stand_in) {
    ap_remove_module(stand_in);
    return APR_SUCCESS;
}

static void register_no_hooks(apr_pool_t *pool) {
}

// <IfModule> first looks among the names of the linked modules, so an empty module answers to each of mod_php's.
void zlife_answer_to_php(apr_pool_t *pool) {
    static const char *const names[] = {"mod_php.c", "php_module"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        module *stand_in = apr_pmemdup(pool, &(module){STANDARD20_MODULE_STUFF}, sizeof(module));
        stand_in->name = names[i];
        stand_in->register_hooks = register_no_hooks;
        const char *error = ap_add_module(stand_in, pool, "php_module");
        if (error) {
            // Going on would open every folder that such a block protects.
            ap_log_perror(APLOG_MARK, APLOG_STARTUP | APLOG_CRIT, 0, pool, "mod_zlife cannot answer to %s: %s",
                          names[i], error);
            exit(1);
        }
        // They go first: httpd fully unlinks only its newest module, and ours stays in memory to be linked again.
        apr_pool_pre_cleanup_register(pool, stand_in, remove_stand_in);
    }
}

int zlife_refuse_mod_php(apr_pool_t *config_pool, apr_pool_t *log_pool, apr_pool_t *temporary_pool) {
    for (const module *other = ap_top_module; other; other = other->next) {
        if (strncmp(other->name, "mod_php", 7) != 0 || other->register_hooks == register_no_hooks) continue;
        ap_log_perror(APLOG_MARK, APLOG_STARTUP | APLOG_CRIT, 0, config_pool,
                      "mod_zlife replaces mod_php and cannot be loaded beside it: remove the LoadModule line for "
                      "php_module (on Debian, a2dismod php8.x)");
        return DONE;
    }
    return OK;
}

// The board outlives restarts, so that it also shows the children that are finishing their requests.
static zl_status_board *find_board(server_rec *server) {
    static const char key[] = "mod_zlife status board " ZL_VERSION;
    zl_status_board **board = ap_retained_data_get(key);
    if (!board) board = ap_retained_data_create(key, sizeof(zl_status_board *));
    if (*board) return *board;
    int daemons = 1, threads = 1;
    ap_mpm_query(AP_MPMQ_HARD_LIMIT_DAEMONS, &daemons);
    ap_mpm_query(AP_MPMQ_HARD_LIMIT_THREADS, &threads);
    size_t processes = 2 * (size_t)daemons, requests = (size_t)daemons * (size_t)threads * CONTEXTS_PER_THREAD;
    apr_shm_t *memory;
    if (apr_shm_create(&memory, zl_status_board_size(processes, requests), NULL, server->process->pool) != APR_SUCCESS)
        return NULL;
    return *board = zl_status_board_create(apr_shm_baseaddr_get(memory), processes, requests);
}

// With no configuration of our own, the site keeps that of Debian's newest mod_php, and all that it protects.
static const char *find_ini_folder(apr_pool_t *pool) {
    if (getenv("PHPRC") || access(ZL_CONFIG_FOLDER "/php.ini", F_OK) == 0) return NULL;
    glob_t found;
    if (glob("/etc/php/*/apache2/php.ini", 0, NULL, &found) != 0) return NULL;
    const char *folder = ap_make_dirstr_parent(pool, found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return folder;
}

static bool discard(void *data, const char *bytes, size_t length) {
    return true;
}

static void log_startup_message(void *server, int priority, const char *message) {
    ap_log_error(APLOG_MARK, priority < APLOG_WARNING ? priority : APLOG_WARNING, 0, server, "%s", message);
}

static apr_status_t stop_engine(void *data) {
    zlife_server_config *config = data;
    if (config->engine && zl_engine_shutdown(config->engine)) config->engine = NULL;
    return APR_SUCCESS;
}

int zlife_start_engine(apr_pool_t *config_pool, apr_pool_t *log_pool, apr_pool_t *temporary_pool, server_rec *server) {
    static const zl_host startup_host = {.write = discard, .log = log_startup_message};
    if (ap_state_query(AP_SQ_MAIN_STATE) == AP_SQ_MS_CREATE_PRE_CONFIG) return OK;

    zlife_server_config *config = zlife_main_config();
    if (config->ini_path && access(config->ini_path, R_OK) != 0) {
        ap_log_error(APLOG_MARK, APLOG_WARNING, errno, server, "PHPIniDir %s cannot be read", config->ini_path);
    }
    const char *ini_path = config->ini_path ? config->ini_path : find_ini_folder(config_pool);
    const char *scan_path = config->scan_path;
    if (!scan_path && ini_path && ap_is_directory(temporary_pool, ini_path))
        scan_path = ap_make_full_path(config_pool, ini_path, "conf.d");
    config->board = find_board(server);
    config->engine = zl_engine_startup(&(zl_engine_options){
        .sapi = ZL_SAPI_APACHE,
        .ini_path = ini_path,
        .ini_scan_path = scan_path,
        .serves_many = true,
        .board = config->board,
        .host = &startup_host,
        .host_data = server,
    });
    if (!config->engine) {
        ap_log_error(APLOG_MARK, APLOG_CRIT, 0, server, "The system refused the memory to start the PHP engine");
        return HTTP_INTERNAL_SERVER_ERROR;
    }
    apr_pool_cleanup_register(config_pool, config, stop_engine, apr_pool_cleanup_null);

    config->enabled = zlife_parse_flag(zl_engine_configured(config->engine, "engine"), true);
    config->xbithack = zlife_parse_flag(zl_engine_configured(config->engine, "xbithack"), false);
    config->last_modified = zlife_parse_flag(zl_engine_configured(config->engine, "last_modified"), false);
    if (zlife_parse_flag(zl_engine_configured(config->engine, "expose_php"), false)) {
        ap_add_version_component(config_pool, "PHP/" ZL_PHP_VERSION);
    }
    return OK;
}

void zlife_start_child(apr_pool_t *pool, server_rec *server) {
    apr_pool_cleanup_register(pool, zlife_main_config(), stop_engine, apr_pool_cleanup_null);
}
