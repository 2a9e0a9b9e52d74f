// The module record and its hooks.
#include "sapi_apache/module.h"

static void register_hooks(apr_pool_t *pool) {
    zlife_answer_to_php(pool);
    ap_hook_pre_config(zlife_refuse_mod_php, NULL, NULL, APR_HOOK_REALLY_FIRST);
    ap_hook_post_config(zlife_start_engine, NULL, NULL, APR_HOOK_MIDDLE);
    ap_hook_child_init(zlife_start_child, NULL, NULL, APR_HOOK_MIDDLE);
    ap_hook_handler(zlife_handle_script, NULL, NULL, APR_HOOK_MIDDLE);
    ap_hook_handler(zlife_handle_status, NULL, NULL, APR_HOOK_MIDDLE);
}

__attribute__((visibility("default"))) module zlife_module = {
    STANDARD20_MODULE_STUFF,
    .create_dir_config = zlife_create_directory_config,
    .merge_dir_config = zlife_merge_directory_config,
    .create_server_config = zlife_create_server_config,
    .cmds = zlife_directives,
    .register_hooks = register_hooks,
};
