// OPcache's settings and functions, mapped onto the unit cache. That is always on and always sees edits, so the
// settings that size or tune OPcache are accepted and change nothing.
#include "code/catalog.h"
#include "code/unit_cache.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/lifecycle.h"
#include "request/path.h"
#include "vm/builtin.h"

//@ extension Zend OPcache

//@ ini opcache.blacklist_filename = "" system
//@ ini opcache.dups_fix = "0" all
//@ ini opcache.enable = "1" all
//@ ini opcache.enable_cli = "0" system
//@ ini opcache.enable_file_override = "0" system
//@ ini opcache.error_log = "" system
//@ ini opcache.file_cache = null system
//@ ini opcache.file_cache_consistency_checks = "1" system
//@ ini opcache.file_cache_only = "0" system
//@ ini opcache.file_cache_read_only = "0" system
//@ ini opcache.file_update_protection = "2" all
//@ ini opcache.force_restart_timeout = "180" system
//@ ini opcache.huge_code_pages = "0" system
//@ ini opcache.interned_strings_buffer = "8" system
//@ ini opcache.jit = "disable" all
//@ ini opcache.jit_bisect_limit = "0" all
//@ ini opcache.jit_blacklist_root_trace = "16" all
//@ ini opcache.jit_blacklist_side_trace = "8" all
//@ ini opcache.jit_buffer_size = "64M" system
//@ ini opcache.jit_debug = "0" all
//@ ini opcache.jit_hot_func = "127" system
//@ ini opcache.jit_hot_loop = "61" system
//@ ini opcache.jit_hot_return = "8" system
//@ ini opcache.jit_hot_side_exit = "8" all
//@ ini opcache.jit_max_exit_counters = "8192" system
//@ ini opcache.jit_max_loop_unrolls = "8" all
//@ ini opcache.jit_max_polymorphic_calls = "2" all
//@ ini opcache.jit_max_recursive_calls = "2" all
//@ ini opcache.jit_max_recursive_returns = "2" all
//@ ini opcache.jit_max_root_traces = "1024" system
//@ ini opcache.jit_max_side_traces = "128" system
//@ ini opcache.jit_max_trace_length = "1024" all
//@ ini opcache.jit_prof_threshold = "0.005" all
//@ ini opcache.lockfile_path = "/tmp" system
//@ ini opcache.log_verbosity_level = "1" system
//@ ini opcache.max_accelerated_files = "10000" system
//@ ini opcache.max_file_size = "0" system
//@ ini opcache.max_wasted_percentage = "5" system
//@ ini opcache.memory_consumption = "128" system
//@ ini opcache.opt_debug_level = "0" system
//@ ini opcache.optimization_level = "0x7FFEBFFF" system
//@ ini opcache.preferred_memory_model = "" system
//@ ini opcache.preload = "" system on_change(check_preload)
//@ ini opcache.preload_user = "" system
//@ ini opcache.protect_memory = "0" system
//@ ini opcache.record_warnings = "0" system
//@ ini opcache.restrict_api = "" system
//@ ini opcache.revalidate_freq = "2" all
//@ ini opcache.revalidate_path = "0" all
//@ ini opcache.save_comments = "1" system
//@ ini opcache.use_cwd = "1" system
//@ ini opcache.validate_permission = "0" system
//@ ini opcache.validate_root = "0" system
//@ ini opcache.validate_timestamps = "1" all

static bool check_preload(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (value && value->length > 0) zl_warn(cx, "opcache.preload is ignored: each request includes what it uses");
    return true;
}

static bool is_enabled(zl_context *cx) {
    return zl_ini_bool(cx, ZL_INI(opcache_enable)) &&
           (zl_current_sapi(cx) != ZL_SAPI_CLI || zl_ini_bool(cx, ZL_INI(opcache_enable_cli)));
}

static bool is_permitted(zl_context *cx) {
    const char *prefix = zl_ini_text(cx, ZL_INI(opcache_restrict_api)), *script = cx->request->options.script;
    if (!*prefix || (script && strncmp(script, prefix, strlen(prefix)) == 0)) return true;
    zl_raise(cx, ZL_E_WARNING, "Zend OPcache API is restricted by \"restrict_api\" configuration directive");
    return false;
}

//@ function opcache_reset(): bool
static bool fn_opcache_reset(zl_context *cx) {
    if (!is_permitted(cx) || !is_enabled(cx)) return false;
    zl_engine_reset_code(cx->engine);
    return true;
}

// NULL if there is no such file.
static zl_string *real_path(zl_context *cx, zl_string *path) {
    zl_string *found = zl_string_has_nul(path) ? NULL : zl_path_find_included(cx, path);
    if (!found || zl_path_allowed(cx, found->bytes, true)) return found;
    zl_string_release(cx, found);
    return NULL;
}

//@ function opcache_invalidate(string $filename, bool $force = false): bool
static bool fn_opcache_invalidate(zl_context *cx, zl_string *path, bool force) {
    if (!is_permitted(cx) || !is_enabled(cx)) return false;
    zl_note_file_change(cx);
    zl_string *real = real_path(cx, path);
    zl_string_release(cx, real);
    return real;
}

//@ function opcache_compile_file(string $filename): bool
static bool fn_opcache_compile_file(zl_context *cx, zl_string *path) {
    if (!is_enabled(cx)) {
        zl_raise(cx, ZL_E_NOTICE, "Zend OPcache has not been properly started, can't compile file");
        return false;
    }
    zl_string *real = real_path(cx, path);
    const zl_unit *unit = real ? zl_unit_of_path(cx, real) : NULL;
    zl_string_release(cx, real);
    if (!unit) zl_raise(cx, ZL_E_WARNING, "Zend OPcache could not compile file %s", path->bytes);
    return unit && (unit->main || zl_unit_load(cx, unit));
}

//@ function opcache_is_script_cached(string $filename): bool
static bool fn_opcache_is_script_cached(zl_context *cx, zl_string *path) {
    zl_string *real = is_permitted(cx) && is_enabled(cx) ? real_path(cx, path) : NULL;
    bool cached = real && zl_unit_cache_peek(cx, real, zl_file_parse_options(cx));
    zl_string_release(cx, real);
    return cached;
}

//@ function opcache_is_script_cached_in_file_cache(string $filename): bool
static bool fn_opcache_is_script_cached_in_file_cache(zl_context *cx, zl_string *path) {
    is_permitted(cx);
    return false; // Compiled code is kept only in memory.
}

typedef struct field {
    zl_string *name;
    zl_value value;
} field;

#define RECORD(cx, ...) record(cx, (field[]){__VA_ARGS__}, sizeof((field[]){__VA_ARGS__}) / sizeof(field))

static zl_value record(zl_context *cx, const field *fields, size_t count) {
    zl_array *array = zl_array_new_map(cx, count);
    for (size_t i = 0; i < count; i++)
        zl_array_set(cx, array, fields[i].name, fields[i].value);
    return zl_array_value(array);
}

static zl_value describe_scripts(zl_context *cx) {
    zl_array *scripts = zl_unit_cache_list(cx);
    ZL_ARRAY_EACH (scripts, position) {
        zl_value *entry = &scripts->values[position];
        *entry = RECORD(cx, {ZL_STR("full_path"), zl_array_key_at(scripts, position)},
                        {ZL_STR("memory_consumption"), *entry});
    }
    return zl_array_value(scripts);
}

// The cache has no fixed size, so "free" is what is left of the size that the administrator allowed OPcache.
static zl_value describe_memory(zl_context *cx) {
    int64_t dead = (int64_t)cx->generation->dead_bytes, used = (int64_t)cx->generation->used;
    int64_t size = (int64_t)(uint32_t)zl_ini_int(cx, ZL_INI(opcache_memory_consumption)) << 20;
    if (dead > used) dead = used;
    if (size < used) size = used;
    return RECORD(cx, {ZL_STR("used_memory"), zl_int(used - dead)}, {ZL_STR("free_memory"), zl_int(size - used)},
                  {ZL_STR("wasted_memory"), zl_int(dead)},
                  {ZL_STR("current_wasted_percentage"), zl_float(100.0 * (double)dead / (double)size)});
}

// Counting hits would make every include write to memory that all threads share; requests stand in for them.
static zl_value describe_statistics(zl_context *cx) {
    zl_engine *engine = cx->engine;
    zl_unit_cache_counts counts = zl_unit_cache_count(cx->generation->units);
    pthread_mutex_lock(&engine->lock);
    int64_t hits = (int64_t)engine->request_count, misses = (int64_t)counts.compilations;
    pthread_mutex_unlock(&engine->lock);
    return RECORD(
        cx, {ZL_STR("num_cached_scripts"), zl_int((int64_t)counts.scripts)},
        {ZL_STR("num_cached_keys"), zl_int((int64_t)counts.scripts)}, {ZL_STR("max_cached_keys"), zl_int(INT32_MAX)},
        {ZL_STR("hits"), zl_int(hits)}, {ZL_STR("start_time"), zl_int(engine->start_time / 1000000)},
        {ZL_STR("last_restart_time"), zl_int(0)}, {ZL_STR("oom_restarts"), zl_int(0)},
        {ZL_STR("hash_restarts"), zl_int(0)}, {ZL_STR("manual_restarts"), zl_int((int64_t)cx->generation->serial - 1)},
        {ZL_STR("misses"), zl_int(misses)}, {ZL_STR("blacklist_misses"), zl_int(0)},
        {ZL_STR("blacklist_miss_ratio"), zl_float(0)},
        {ZL_STR("opcache_hit_rate"), zl_float(100.0 * (double)hits / (double)(hits + misses))});
}

//@ function opcache_get_status(bool $include_scripts = true): array|false
static zl_array *fn_opcache_get_status(zl_context *cx, bool with_scripts) {
    if (!is_permitted(cx) || !is_enabled(cx)) return NULL;
    zl_value status =
        RECORD(cx, {ZL_STR("opcache_enabled"), zl_bool(true)}, {ZL_STR("cache_full"), zl_bool(false)},
               {ZL_STR("restart_pending"), zl_bool(false)}, {ZL_STR("restart_in_progress"), zl_bool(false)},
               {ZL_STR("memory_usage"), describe_memory(cx)}, {ZL_STR("opcache_statistics"), describe_statistics(cx)});
    if (with_scripts) zl_array_set(cx, status.array, ZL_STR("scripts"), describe_scripts(cx));
    return status.array;
}

static zl_value typed_setting(zl_context *cx, const zl_native_ini *setting) {
    const char *model = setting->default_value ? setting->default_value : "";
    if (setting == ZL_INI(opcache_memory_consumption)) return zl_int((int64_t)(uint32_t)zl_ini_int(cx, setting) << 20);
    if (!zl_is_digit(*model)) return zl_string_value(zl_string_from_c(cx, zl_ini_text(cx, setting)));
    if (strchr(model, '.')) return zl_float(zl_to_float(cx, zl_string_value(zl_ini_string(cx, setting))));
    bool is_count = strstr(setting->name, "jit") || strstr(setting->name, "_level") || strstr(setting->name, "_size");
    return model[1] || *model > '1' || is_count ? zl_int(zl_ini_int(cx, setting)) : zl_bool(zl_ini_bool(cx, setting));
}

//@ function opcache_get_configuration(): array|false
static zl_array *fn_opcache_get_configuration(zl_context *cx) {
    if (!is_permitted(cx)) return NULL;
    zl_array *directives = zl_array_new_map(cx, 64);
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        const zl_native_ini *setting = zl_catalog_of(cx)->settings.entries[i].item;
        if (strncmp(setting->name, "opcache.", 8) != 0) continue;
        zl_string *name = zl_string_from_c(cx, setting->name);
        zl_array_set(cx, directives, name, typed_setting(cx, setting));
        zl_string_release(cx, name);
    }
    zl_value version = RECORD(cx, {ZL_STR("version"), zl_string_value(ZL_STR(ZL_PHP_VERSION))},
                              {ZL_STR("opcache_product_name"), zl_string_value(ZL_STR("zlife"))});
    return RECORD(cx, {ZL_STR("directives"), zl_array_value(directives)}, {ZL_STR("version"), version},
                  {ZL_STR("blacklist"), zl_array_value(zl_empty_array())})
        .array;
}
