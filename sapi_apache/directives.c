// php_value and its kin, PHPIniDir and PHPIniScanDir.
#include "sapi_apache/module.h"

#include <http_core.h>

#include <stdlib.h>

typedef struct directive_kind {
    bool admin;
    bool is_flag;
} directive_kind;

void *zlife_create_directory_config(apr_pool_t *pool, char *directory) {
    return apr_array_make(pool, 1, sizeof(zl_request_setting));
}

void *zlife_create_server_config(apr_pool_t *pool, server_rec *server) {
    return apr_pcalloc(pool, sizeof(zlife_server_config));
}

static zl_request_setting *find_setting(const apr_array_header_t *settings, const char *name) {
    for (int i = 0; i < settings->nelts; i++) {
        zl_request_setting *setting = &APR_ARRAY_IDX(settings, i, zl_request_setting);
        if (strcmp(setting->name, name) == 0) return setting;
    }
    return NULL;
}

// What an administrator has set, only an administrator's directive replaces.
static void put_setting(apr_array_header_t *settings, zl_request_setting setting) {
    zl_request_setting *old = find_setting(settings, setting.name);
    if (!old) {
        APR_ARRAY_PUSH(settings, zl_request_setting) = setting;
    } else if (setting.admin || !old->admin) {
        *old = setting;
    }
}

void *zlife_merge_directory_config(apr_pool_t *pool, void *outer, void *inner) {
    const apr_array_header_t *added = inner;
    if (added->nelts == 0) return outer;
    apr_array_header_t *merged = apr_array_copy(pool, outer);
    for (int i = 0; i < added->nelts; i++)
        put_setting(merged, APR_ARRAY_IDX(added, i, zl_request_setting));
    return merged;
}

const char *zlife_directory_setting(const request_rec *r, const char *name) {
    const zl_request_setting *setting = find_setting(ap_get_module_config(r->per_dir_config, &zlife_module), name);
    return setting ? setting->value : NULL;
}

bool zlife_parse_flag(const char *value, bool otherwise) {
    if (!value) return otherwise;
    return !ap_cstr_casecmp(value, "on") || !ap_cstr_casecmp(value, "yes") || !ap_cstr_casecmp(value, "true") ||
           strtol(value, NULL, 10) != 0;
}

static const char *set_setting(cmd_parms *command, void *settings, const char *name, const char *value) {
    const directive_kind *kind = command->info;
    if (kind->is_flag) {
        value = ap_cstr_casecmp(value, "on") == 0 || strcmp(value, "1") == 0 ? "1" : "0";
    } else if (ap_cstr_casecmp(value, "none") == 0) {
        value = "";
    }
    bool in_htaccess = !(command->override & (RSRC_CONF | ACCESS_CONF));
    put_setting(settings, (zl_request_setting){name, value, kind->admin, in_htaccess});
    return NULL;
}

// The engine has one configuration, so a virtual host cannot have its own; as with mod_php, the first one counts.
static const char *set_path(cmd_parms *command, void *unused, const char *path) {
    const char **field = (const char **)((char *)zlife_main_config() + (size_t)command->info);
    if (*field)
        return apr_psprintf(command->pool, "Only the first %s directive is honored per configuration tree",
                            command->cmd->name);
    *field = ap_server_root_relative(command->pool, path);
    return *field ? NULL : apr_psprintf(command->pool, "%s: invalid path %s", command->cmd->name, path);
}

#define KIND(admin, is_flag)                                                                                           \
    (void *)&(const directive_kind) {                                                                                  \
        admin, is_flag                                                                                                 \
    }

const command_rec zlife_directives[] = {
    AP_INIT_TAKE2("php_value", set_setting, KIND(false, false), OR_OPTIONS, "A PHP setting and its value"),
    AP_INIT_TAKE2("php_flag", set_setting, KIND(false, true), OR_OPTIONS, "A PHP setting, and On or Off"),
    AP_INIT_TAKE2("php_admin_value", set_setting, KIND(true, false), ACCESS_CONF | RSRC_CONF,
                  "A PHP setting and a value that scripts cannot change"),
    AP_INIT_TAKE2("php_admin_flag", set_setting, KIND(true, true), ACCESS_CONF | RSRC_CONF,
                  "A PHP setting, and an On or Off that scripts cannot change"),
    AP_INIT_TAKE1("PHPIniDir", set_path, (void *)offsetof(zlife_server_config, ini_path), RSRC_CONF,
                  "php.ini, or the folder that holds it"),
    AP_INIT_TAKE1("PHPIniScanDir", set_path, (void *)offsetof(zlife_server_config, scan_path), RSRC_CONF,
                  "A folder of further .ini files"),
    {NULL},
};
