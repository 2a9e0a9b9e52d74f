// Finding and reading php.ini, its scan folders and .user.ini files.
#include "request/engine.h"

#include "code/unit_cache.h"
#include "request/ini.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

//@ const string PHP_CONFIG_FILE_PATH = ZL_CONFIG_FOLDER
//@ const string PHP_CONFIG_FILE_SCAN_DIR = ZL_CONFIG_FOLDER "/conf.d"

const char *zl_engine_configured(const zl_engine *engine, const char *name) {
    for (uint32_t i = engine->configured.count; i-- > 0;) {
        const zl_configured *entry = &engine->configured.items[i];
        if (!entry->section && !entry->offset && strcmp(entry->name, name) == 0) return entry->value;
    }
    return NULL;
}

static void add_configured(zl_engine *engine, zl_configured entry) {
    *ZL_PUSH(&engine->arena, engine->configured) = entry;
}

static void read_section(zl_context *cx, void *data, zl_string *name) {
    const char **section = data;
    bool local = strncasecmp(name->bytes, "PATH=", 5) == 0 || strncasecmp(name->bytes, "HOST=", 5) == 0;
    *section = local ? zl_engine_keep(cx->engine, name->bytes) : NULL;
}

static void read_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    zl_engine *engine = cx->engine;
    add_configured(engine, (zl_configured){
                               .name = zl_engine_keep(engine, name->bytes),
                               .offset = offset ? zl_engine_keep(engine, offset->bytes) : NULL,
                               .value = zl_engine_keep(engine, value.string->bytes),
                               .section = *(const char **)data,
                           });
}

static void log_problem(zl_context *cx, zl_string *problem) {
    const zl_request_options *options = &cx->request->options;
    zl_string *line = zl_string_format(cx, "PHP:  %.*s", (int)strcspn(problem->bytes, "\n"), problem->bytes);
    options->host->log(options->host_data, LOG_WARNING, line->bytes);
    zl_string_release(cx, line);
    zl_string_release(cx, problem);
}

static bool parse_text(zl_context *cx, const zl_ini_reader *reader, const zl_string *text) {
    // PHP would stop there and say nothing.
    if (zl_string_has_nul(text)) {
        log_problem(cx,
                    zl_string_format(cx, "%s has a NUL byte, and is read only up to it; save it as UTF-8, not UTF-16",
                                     reader->file));
    }
    zl_string *error = zl_ini_parse(cx, reader, text);
    if (error) log_problem(cx, error);
    return !error && !zl_string_has_nul(text);
}

static bool parse_file(zl_context *cx, zl_ini_reader reader, const char *path) {
    struct stat status;
    zl_string *text = zl_read_whole_file(cx, path, &status);
    if (!text) return false;
    reader.file = path;
    parse_text(cx, &reader, text);
    zl_string_release(cx, text);
    return true;
}

static bool load_file(zl_context *cx, const char *path) {
    const char *section = NULL;
    return parse_file(cx, (zl_ini_reader){.section = read_section, .entry = read_entry, .data = &section}, path);
}

static bool load_main_file(zl_context *cx, const char *path) {
    char real[PATH_MAX];
    if (!realpath(path, real) || !load_file(cx, real)) return false;
    cx->engine->ini_file = zl_engine_keep(cx->engine, real);
    add_configured(cx->engine, (zl_configured){.name = "cfg_file_path", .value = cx->engine->ini_file});
    return true;
}

// `place` is a file, or a folder with php-SAPI.ini or php.ini in it.
static bool load_main_file_from(zl_context *cx, const char *place) {
    struct stat status;
    if (!place || stat(place, &status) != 0) return false;
    if (!S_ISDIR(status.st_mode)) return load_main_file(cx, place);
    zl_string *special = zl_string_format(cx, "%s/php-%s.ini", place, zl_sapi_name(cx));
    zl_string *general = zl_string_format(cx, "%s/php.ini", place);
    bool found = load_main_file(cx, special->bytes) || load_main_file(cx, general->bytes);
    zl_string_release(cx, general);
    zl_string_release(cx, special);
    return found;
}

static int is_ini_name(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, ".ini") == 0;
}

static int compare_names(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static void scan_folder(zl_context *cx, const char *folder) {
    zl_engine *engine = cx->engine;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_ini_name, compare_names);
    if (count < 0) return;
    for (int i = 0; i < count; i++) {
        const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
        zl_string *path = zl_string_format(cx, "%s%s%s", folder, slash, entries[i]->d_name);
        if (load_file(cx, path->bytes)) {
            const char *kept = zl_engine_keep(engine, path->bytes);
            *ZL_PUSH(&engine->arena, engine->scanned_files) = kept;
        }
        zl_string_release(cx, path);
        free(entries[i]);
    }
    free((void *)entries);
}

// In PHP_INI_SCAN_DIR's list, an empty item stands for the usual folder.
static void scan_folders(zl_context *cx) {
    zl_engine *engine = cx->engine;
    const char *usual = engine->options.ini_scan_path ? engine->options.ini_scan_path : ZL_CONFIG_FOLDER "/conf.d";
    const char *list = getenv("PHP_INI_SCAN_DIR");
    if (!list) list = usual;
    if (!*list) return;
    engine->ini_scan_path = zl_engine_keep(engine, list);
    do {
        zl_string *folder = zl_string_new(cx, list, strcspn(list, ":"));
        if (folder->length > 0 || *usual) scan_folder(cx, folder->length > 0 ? folder->bytes : usual);
        list += folder->length;
        zl_string_release(cx, folder);
    } while (*list++);
}

// PHP ignores these silently, and an administrator then runs without the setting that they believe in.
static void check_spelling(zl_context *cx, const char *name) {
    char plain[64];
    size_t length = 0;
    for (const char *next = name; *next && length < sizeof plain; next++) {
        if (*next > ' ' && *next <= '~') plain[length++] = zl_lower(*next);
    }
    const zl_native_ini *meant = zl_ini_find(cx, plain, length);
    if (!meant) return;
    log_problem(cx, zl_string_format(cx,
                                     "the setting '%s' is ignored; write '%s', in that letter case and with no "
                                     "invisible character such as a no-break space",
                                     name, meant->name));
}

static void apply_setting(zl_context *cx, const zl_native_ini *setting, const char *text) {
    zl_string *value = zl_string_from_c(cx, text);
    if (zl_ini_set(cx, setting, value, ZL_INI_HOST))
        zl_ini_set_default(cx->engine, setting, zl_ini_string(cx, setting));
    zl_string_release(cx, value);
}

// The first pass is for the settings that decide where the others' diagnostics go, or what they may be.
static bool applies_early(const zl_native_ini *setting) {
    return !setting->on_change || setting == ZL_INI(error_reporting) || setting == ZL_INI(error_log);
}

// `values` has each setting's configured text, or NULL.
static void apply_settings(zl_context *cx, const char *const *values) {
    // In the order of declaration, which is that of PHP's diagnostics.
    const zl_native_ini **settings = zl_alloc(cx, zl_catalog_of(cx)->settings.count * sizeof(void *));
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        const zl_native_ini *setting = zl_catalog_of(cx)->settings.entries[i].item;
        settings[setting->index] = setting;
    }
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        if (values[i] && applies_early(settings[i])) apply_setting(cx, settings[i], values[i]);
    }
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        if (values[i] && !applies_early(settings[i])) apply_setting(cx, settings[i], values[i]);
    }
    zl_free(cx, (void *)settings);
}

static void lock_settings(zl_context *cx, const zl_configured *first, const zl_configured *end) {
    for (const zl_configured *entry = first; entry < end; entry++) {
        const zl_native_ini *setting = entry->locked ? zl_ini_find(cx, entry->name, strlen(entry->name)) : NULL;
        if (setting) cx->engine->settings[setting->index].locked = true;
    }
}

void zl_configuration_apply(zl_context *cx) {
    zl_engine *engine = cx->engine;
    if (engine->applied_count == engine->configured.count) return;
    const zl_configured *first = engine->configured.items + engine->applied_count;
    const zl_configured *end = engine->configured.items + engine->configured.count;
    engine->applied_count = engine->configured.count;
    const char **values = zl_alloc_zeroed(cx, zl_catalog_of(cx)->settings.count * sizeof(char *));
    // Even the default is under max_memory_limit.
    values[ZL_INI(memory_limit)->index] = zl_ini_default(cx, ZL_INI(memory_limit))->bytes;
    for (const zl_configured *entry = first; entry < end; entry++) {
        const zl_native_ini *setting = zl_ini_find(cx, entry->name, strlen(entry->name));
        if (!setting) check_spelling(cx, entry->name);
        if (setting && !entry->section && !entry->offset) values[setting->index] = entry->value;
    }
    apply_settings(cx, values);
    zl_free(cx, (void *)values);
    lock_settings(cx, first, end);
}

// A visitor must learn nothing from a server that has no php.ini.
static const zl_pair server_defaults[] = {
    {"display_errors", "0"}, {"display_startup_errors", "0"}, {"log_errors", "1"}, {"expose_php", "0"}, {NULL},
};

static void add_defaults(zl_engine *engine, const zl_pair *defaults) {
    for (const zl_pair *pair = defaults; pair && pair->name; pair++)
        add_configured(engine, (zl_configured){.name = pair->name, .value = pair->value});
}

void zl_configuration_read(zl_context *cx) {
    zl_engine *engine = cx->engine;
    const zl_engine_options *options = &engine->options;
    if (options->sapi == ZL_SAPI_APACHE || zl_is_fastcgi(options->sapi)) add_defaults(engine, server_defaults);
    add_defaults(engine, options->ini_defaults);
    if (options->ini_path) {
        load_main_file_from(cx, options->ini_path);
    } else if (!options->no_ini_files && !load_main_file_from(cx, getenv("PHPRC"))) {
        load_main_file_from(cx, ZL_CONFIG_FOLDER);
    }
    if (!options->no_ini_files) scan_folders(cx);
    if (options->ini_overrides) {
        const char *section = NULL;
        zl_ini_reader reader = {.file = "Unknown", .section = read_section, .entry = read_entry, .data = &section};
        zl_string *text = zl_string_from_c(cx, options->ini_overrides);
        parse_text(cx, &reader, text);
        zl_string_release(cx, text);
    }
}

typedef struct host_file {
    const char *path;
    zl_ini_visitor visit;
    void *sink;
    bool is_sound;
} host_file;

static void visit_section(zl_context *cx, void *data, zl_string *name) {
    const host_file *file = data;
    file->visit(file->sink, NULL, NULL, name->bytes);
}

static void visit_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    const host_file *file = data;
    file->visit(file->sink, name->bytes, offset ? offset->bytes : NULL, value.string->bytes);
}

static void read_host_file(zl_context *cx) {
    host_file *file = cx->engine->startup_data;
    struct stat status;
    zl_string *text = zl_read_whole_file(cx, file->path, &status);
    if (!text) {
        log_problem(cx, zl_string_format(cx, "cannot read %s: %s", file->path, zl_error_text(errno)));
        return;
    }
    zl_ini_reader reader = {.file = file->path, .section = visit_section, .entry = visit_entry, .data = file};
    file->is_sound = parse_text(cx, &reader, text);
    zl_string_release(cx, text);
}

bool zl_engine_read_ini(zl_engine *engine, const char *path, zl_ini_visitor visit, void *sink) {
    host_file file = {path, visit, sink};
    return zl_run_startup_request(engine, read_host_file, &file) && file.is_sound;
}

static void apply_local_setting(zl_context *cx, const char *name, zl_string *value, uint32_t authority) {
    const zl_native_ini *setting = zl_ini_find(cx, name, strlen(name));
    if (setting) zl_ini_change(cx, setting, value, authority, ZL_INI_HOST);
}

static void read_site_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    const zl_native_ini *setting = offset ? NULL : zl_ini_find(cx, name->bytes, name->length);
    if (setting) zl_ini_change_for_site(cx, setting, value.string);
}

static void read_user_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    if (!offset) apply_local_setting(cx, name->bytes, value.string, ZL_INI_PERDIR);
}

static void read_admin_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    if (!offset) apply_local_setting(cx, name->bytes, value.string, ZL_INI_SYSTEM);
}

// The web server may give settings in a FastCGI parameter.
static void apply_parameter(zl_context *cx, zl_ini_reader reader) {
    const zl_request_options *options = &cx->request->options;
    const char *given = options->host->variable(options->host_data, reader.file);
    if (!given) return;
    zl_string *text = zl_string_from_c(cx, given);
    parse_text(cx, &reader, text);
    zl_string_release(cx, text);
}

// The length of `folder`, without trailing slashes, if the path lies in it; else -1.
static ssize_t folder_prefix(const char *folder, const char *path) {
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return strncmp(folder, path, length) == 0 && path[length] == '/' ? (ssize_t)length : -1;
}

static void apply_sections(zl_context *cx, const char *script) {
    const zl_request_options *options = &cx->request->options;
    const char *host = options->host->variable(options->host_data, "SERVER_NAME");
    for (uint32_t i = 0; i < cx->engine->configured.count; i++) {
        const zl_configured *entry = &cx->engine->configured.items[i];
        if (!entry->section || entry->offset) continue;
        const char *place = entry->section + strlen("PATH=");
        if (zl_lower(*entry->section) == 'p' ? folder_prefix(place, script) < 0
                                             : !host || strcasecmp(place, host) != 0) {
            continue;
        }
        zl_string *value = zl_string_from_c(cx, entry->value);
        apply_local_setting(cx, entry->name, value, ZL_INI_SYSTEM);
        zl_string_release(cx, value);
    }
}

// From the document root down to the script's folder.
static void apply_user_files(zl_context *cx, const char *script) {
    const zl_request_options *options = &cx->request->options;
    const char *name = zl_ini_text(cx, ZL_INI(user_ini_filename));
    const char *root = options->host->variable(options->host_data, "DOCUMENT_ROOT");
    if (!*name || !root) return;
    ssize_t start = folder_prefix(root, script);
    for (const char *end = start < 0 ? strrchr(script, '/') : script + start; end; end = strchr(end + 1, '/')) {
        zl_string *path = zl_string_format(cx, "%.*s/%s", (int)(end - script), script, name);
        parse_file(cx, (zl_ini_reader){.entry = read_site_entry}, path->bytes);
        zl_string_release(cx, path);
    }
}

void zl_configuration_apply_local(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    if (!options->script || !options->host->variable) return;
    if (zl_current_sapi(cx) == ZL_SAPI_FPM) {
        apply_parameter(cx, (zl_ini_reader){.file = "PHP_VALUE", .entry = read_user_entry});
        apply_parameter(cx, (zl_ini_reader){.file = "PHP_ADMIN_VALUE", .entry = read_admin_entry});
    }
    apply_sections(cx, options->script);
    apply_user_files(cx, options->script);
}
