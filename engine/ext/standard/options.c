// Reading and changing settings and the environment, and parsing ini text.
#include "code/catalog.h"
#include "request/boot.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/stream.h"
#include "vm/builtin.h"

//@ const int INI_USER = ZL_INI_USER
//@ const int INI_PERDIR = ZL_INI_PERDIR
//@ const int INI_SYSTEM = ZL_INI_SYSTEM
//@ const int INI_ALL = ZL_INI_ALL

static zl_string *current_value(zl_context *cx, const zl_native_ini *setting) {
    zl_string *value = zl_ini_string(cx, setting);
    return value ? zl_string_retain(value) : zl_empty_string();
}

//@ function ini_get(string $option): string|false
static zl_string *fn_ini_get(zl_context *cx, zl_string *name) {
    const zl_native_ini *setting = zl_ini_find(cx, name->bytes, name->length);
    return setting ? current_value(cx, setting) : NULL;
}

//@ function ini_set(string $option, string|int|float|bool|null $value): string|false
//@ function ini_alter(string $option, string|int|float|bool|null $value): string|false
static zl_string *fn_ini_set(zl_context *cx, zl_string *name, zl_value value) {
    const zl_native_ini *setting = zl_ini_find(cx, name->bytes, name->length);
    if (!setting) return NULL;
    zl_string *text = zl_to_string(cx, value), *old = current_value(cx, setting);
    bool changed = zl_ini_change(cx, setting, text, ZL_INI_USER, ZL_INI_RUNTIME);
    zl_string_release(cx, text);
    if (changed) return old;
    zl_string_release(cx, old);
    return NULL;
}

//@ function ini_restore(string $option): void
static void fn_ini_restore(zl_context *cx, zl_string *name) {
    const zl_native_ini *setting = zl_ini_find(cx, name->bytes, name->length);
    if (!setting || zl_ini_string(cx, setting) == zl_ini_default(cx, setting)) return;
    zl_ini_change(cx, setting, zl_ini_default(cx, setting), ZL_INI_USER, ZL_INI_RUNTIME);
}

static zl_value string_or_null(zl_string *string) {
    return string ? zl_retain(zl_string_value(string)) : zl_null();
}

static zl_value describe_setting(zl_context *cx, const zl_native_ini *setting) {
    zl_array *details = zl_array_new_map(cx, 3);
    zl_array_set(cx, details, ZL_STR("global_value"), string_or_null(zl_ini_default(cx, setting)));
    zl_array_set(cx, details, ZL_STR("local_value"), string_or_null(zl_ini_string(cx, setting)));
    zl_array_set(cx, details, ZL_STR("access"), zl_int(zl_ini_access(cx, setting)));
    return zl_array_value(details);
}

//@ function ini_get_all(?string $extension = null, bool $details = true): array|false
static zl_array *fn_ini_get_all(zl_context *cx, zl_string *extension, bool details) {
    if (extension && !zl_extension_is_loaded(cx->engine, extension->bytes)) {
        zl_warn(cx, "Extension \"%s\" cannot be found", extension->bytes);
        return NULL;
    }
    if (extension && zl_string_is_folded(extension, "core")) extension = NULL;
    zl_array *all = zl_array_new_map(cx, 0);
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        const zl_native_ini *setting = zl_catalog_of(cx)->settings.entries[i].item;
        if (extension && !zl_string_is_folded(extension, setting->extension)) continue;
        zl_string *name = zl_string_from_c(cx, setting->name);
        zl_array_set(cx, all, name,
                     details ? describe_setting(cx, setting) : string_or_null(zl_ini_string(cx, setting)));
        zl_string_release(cx, name);
    }
    return all;
}

//@ function ini_parse_quantity(string $shorthand): int
static int64_t fn_ini_parse_quantity(zl_context *cx, zl_string *text) {
    zl_string *problem;
    int64_t quantity = zl_ini_parse_quantity(cx, text, &problem);
    if (problem) zl_raise(cx, ZL_E_WARNING, "%s", problem->bytes);
    zl_string_release(cx, problem);
    return quantity;
}

// Takes `value` over and stores it as `name = value` or `name[offset] = value` would.
static void store_entry(zl_context *cx, zl_value *slot, zl_string *offset, zl_value value) {
    if (!offset) {
        zl_replace(cx, slot, value);
        return;
    }
    if (!zl_is(*slot, ZL_ARRAY)) zl_replace(cx, slot, zl_array_value(zl_empty_array()));
    zl_array *list = zl_array_separate(cx, slot);
    if (offset->length == 0) {
        zl_array_push(cx, list, value);
    } else {
        zl_array_set_key(cx, list, zl_key_of(offset), value);
    }
}

//@ function get_cfg_var(string $option): array|string|false
static zl_value fn_get_cfg_var(zl_context *cx, zl_string *name) {
    zl_value result = zl_bool(false);
    for (uint32_t i = 0; i < cx->engine->configured.count; i++) {
        const zl_configured *entry = &cx->engine->configured.items[i];
        if (entry->section || !zl_string_is(name, entry->name)) continue;
        zl_string *offset = entry->offset ? zl_string_from_c(cx, entry->offset) : NULL;
        store_entry(cx, &result, offset, zl_string_value(zl_string_from_c(cx, entry->value)));
        zl_string_release(cx, offset);
    }
    return result;
}

//@ function php_ini_loaded_file(): string|false
static zl_string *fn_php_ini_loaded_file(zl_context *cx) {
    return cx->engine->ini_file ? zl_string_from_c(cx, cx->engine->ini_file) : NULL;
}

//@ function php_ini_scanned_files(): string|false
static zl_string *fn_php_ini_scanned_files(zl_context *cx) {
    uint32_t count = cx->engine->scanned_files.count;
    zl_buffer list = {0};
    for (uint32_t i = 0; i < count; i++)
        zl_buffer_format(cx, &list, "%s%s\n", cx->engine->scanned_files.items[i], i + 1 < count ? "," : "");
    return count > 0 ? zl_buffer_finish(cx, &list) : NULL;
}

typedef struct ini_result {
    zl_array *all;
    zl_array *section; // Within `all`, or the same.
} ini_result;

static void begin_section(zl_context *cx, void *data, zl_string *name) {
    ini_result *result = data;
    result->section = zl_array_new(cx, 0);
    zl_array_set_key(cx, result->all, zl_key_of(name), zl_array_value(result->section));
}

static void add_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    store_entry(cx, zl_array_slot(cx, ((ini_result *)data)->section, zl_key_of(name)), offset, zl_retain(value));
}

static bool check_scanner_mode(zl_context *cx, int64_t mode) {
    if (mode >= ZL_INI_SCANNER_NORMAL && mode <= ZL_INI_SCANNER_TYPED) return true;
    zl_raise(cx, ZL_E_WARNING, "Invalid scanner mode");
    return false;
}

static zl_array *parse_ini(zl_context *cx, zl_string *text, const char *file, bool sections, int64_t mode) {
    ini_result result = {.all = zl_array_new(cx, 0)};
    result.section = result.all;
    zl_ini_reader reader = {(zl_ini_mode)mode, file, sections ? begin_section : NULL, add_entry, &result};
    zl_string *error = zl_ini_parse(cx, &reader, text);
    if (!error) return result.all;
    zl_raise(cx, ZL_E_WARNING, "%s", error->bytes);
    zl_string_release(cx, error);
    zl_array_release(cx, result.all);
    return NULL;
}

//@ function parse_ini_string(string $ini_string, bool $process_sections = false,
//@     int $scanner_mode = INI_SCANNER_NORMAL): array|false
static zl_array *fn_parse_ini_string(zl_context *cx, zl_string *text, bool sections, int64_t mode) {
    return check_scanner_mode(cx, mode) ? parse_ini(cx, text, "Unknown", sections, mode) : NULL;
}

//@ function parse_ini_file(path $filename, bool $process_sections = false,
//@     int $scanner_mode = INI_SCANNER_NORMAL): array|false
static zl_array *fn_parse_ini_file(zl_context *cx, zl_string *path, bool sections, int64_t mode) {
    if (path->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    if (cx->exception) return NULL;
    zl_string *text = zl_stream_read_file(cx, path, ZL_OPEN_USE_PATH | ZL_OPEN_REPORT | ZL_OPEN_FOR_INCLUDE);
    zl_array *result = text && check_scanner_mode(cx, mode) ? parse_ini(cx, text, path->bytes, sections, mode) : NULL;
    zl_string_release(cx, text);
    return result;
}

//@ function set_time_limit(int $seconds): bool
static bool fn_set_time_limit(zl_context *cx, int64_t seconds) {
    zl_string *text = zl_string_from_int(cx, seconds);
    bool changed = zl_ini_change(cx, ZL_INI(max_execution_time), text, ZL_INI_USER, ZL_INI_RUNTIME);
    zl_string_release(cx, text);
    return changed;
}

//@ function getenv(?string $name = null, bool $local_only = false): array|string|false
static zl_value fn_getenv(zl_context *cx, zl_string *name, bool local_only) {
    if (!name && !local_only && zl_is_fastcgi(zl_current_sapi(cx))) zl_note_client_use(cx, "getenv()");
    if (!name) return zl_array_value(local_only ? zl_environment(cx) : zl_visible_environment(cx));
    const char *value = local_only ? zl_getenv(cx, name->bytes) : zl_visible_getenv(cx, name->bytes);
    return value ? zl_string_value(zl_string_from_c(cx, value)) : zl_bool(false);
}

//@ function putenv(string $assignment): bool
static bool fn_putenv(zl_context *cx, zl_string *assignment) {
    size_t length = strcspn(assignment->bytes, "=");
    if (length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must have a valid syntax");
        return false;
    }
    zl_string *name = zl_string_new(cx, assignment->bytes, length);
    zl_string *value = assignment->bytes[length] ? zl_string_from_c(cx, assignment->bytes + length + 1) : NULL;
    zl_setenv(cx, name, value);
    zl_string_release(cx, value);
    zl_string_release(cx, name);
    return true;
}

//@ extension Core

//@ function error_reporting(?int $error_level = null): int
static int64_t fn_error_reporting(zl_context *cx, zl_optional_int level) {
    int32_t old = cx->settings.error_reporting;
    if (level.present && level.value != old) {
        zl_string *text = zl_string_from_int(cx, level.value);
        zl_ini_set(cx, ZL_INI(error_reporting), text, ZL_INI_RUNTIME);
        zl_string_release(cx, text);
    }
    return old;
}
