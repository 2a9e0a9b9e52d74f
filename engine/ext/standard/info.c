// phpinfo() and phpcredits(): as text on the command line, and otherwise as a page.
#include "ext/standard/info.h"

#include "code/catalog.h"
#include "ext/standard/dump.h"
#include "ext/standard/html.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/input.h"
#include "request/output.h"
#include "vm/builtin.h"

#include <sys/utsname.h>

//@ constants
enum {
    INFO_GENERAL = 1,
    INFO_CREDITS = 2,
    INFO_CONFIGURATION = 4,
    INFO_MODULES = 8,
    INFO_ENVIRONMENT = 16,
    INFO_VARIABLES = 32,
    INFO_LICENSE = 64,
    CREDITS_GROUP = 1,
    CREDITS_GENERAL = 2,
    CREDITS_SAPI = 4,
    CREDITS_MODULES = 8,
    CREDITS_DOCS = 16,
    CREDITS_FULLPAGE = 32,
    CREDITS_QA = 64,
};
//@ const int INFO_ALL = 0xFFFFFFFF
//@ const int CREDITS_ALL = 0xFFFFFFFF

static bool as_text(zl_context *cx) {
    return zl_current_sapi(cx) == ZL_SAPI_CLI;
}

static void print_markup(zl_context *cx, const char *html, const char *text) {
    zl_output_text(cx, as_text(cx) ? text : html);
}

static void print_text(zl_context *cx, const char *text) {
    zl_string *plain = zl_string_from_c(cx, text);
    zl_string *escaped = zl_html_escape(cx, plain, ENT_QUOTES | ENT_SUBSTITUTE, NULL, false, true);
    zl_echo(cx, as_text(cx) ? plain : escaped);
    zl_string_release(cx, escaped);
    zl_string_release(cx, plain);
}

static void begin_page(zl_context *cx, const char *title) {
    if (!as_text(cx)) {
        zl_output_format(
            cx,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta name=\"robots\" content=\"noindex\"><title>%s</title>\n"
            "<style>:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }\n"
            "body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem } table { border-collapse: collapse; width: "
            "100%% }\n"
            "td { border-bottom: 1px solid #8885; padding: .2rem .6rem; vertical-align: top }\n"
            ".e { font-weight: 600; width: 18rem } .v { overflow-wrap: anywhere; white-space: pre-wrap }</style>\n"
            "</head>\n<body>\n<h1>",
            title);
    }
    zl_output_text(cx, title);
    print_markup(cx, "</h1>\n", "\n");
}

static void begin_section(zl_context *cx, const char *title) {
    print_markup(cx, "<h2>", "\n");
    print_text(cx, title);
    print_markup(cx, "</h2>\n<table>\n", "\n\n");
}

static void end_section(zl_context *cx) {
    print_markup(cx, "</table>\n", "");
}

// `second` may be NULL.
static void print_row(zl_context *cx, const char *name, const char *first, const char *second) {
    print_markup(cx, "<tr><td class=\"e\">", "");
    print_text(cx, name);
    for (const char *value = first; value; value = second, second = NULL) {
        print_markup(cx, "</td><td class=\"v\">", " => ");
        print_text(cx, *value ? value : "no value");
    }
    print_markup(cx, "</td></tr>\n", "\n");
}

static void print_general(zl_context *cx) {
    static const char *const hosts[] = {
        [ZL_SAPI_CLI] = "Command Line Interface",
        [ZL_SAPI_CLI_SERVER] = "Built-in HTTP server",
        [ZL_SAPI_CGI] = "CGI/FastCGI",
        [ZL_SAPI_APACHE] = "Apache 2 Handler",
        [ZL_SAPI_FASTCGI] = "CGI/FastCGI",
        [ZL_SAPI_FPM] = "FPM/FastCGI",
        [ZL_SAPI_EMBED] = "PHP Embedded Library",
    };
    const zl_engine *engine = cx->engine;
    struct utsname system = {0};
    uname(&system);
    zl_string *name =
        zl_string_format(cx, "%s %s %s %s", system.sysname, system.nodename, system.release, system.machine);
    print_markup(cx, "<table>\n", "");
    print_row(cx, "PHP Version", ZL_PHP_VERSION, NULL);
    print_row(cx, "Engine", "zlife " ZL_VERSION, NULL);
    print_row(cx, "System", name->bytes, NULL);
    print_row(cx, "Server API", hosts[zl_current_sapi(cx)], NULL);
    print_row(cx, "Configuration File (php.ini) Path", ZL_CONFIG_FOLDER, NULL);
    print_row(cx, "Loaded Configuration File", engine->ini_file ? engine->ini_file : "(none)", NULL);
    print_row(cx, "Scan this dir for additional .ini files", engine->ini_scan_path ? engine->ini_scan_path : "(none)",
              NULL);
    for (uint32_t i = 0; i < engine->scanned_files.count; i++)
        print_row(cx, "Additional .ini file parsed", engine->scanned_files.items[i], NULL);
    print_row(cx, "Thread Safety", "enabled", NULL);
    end_section(cx);
    zl_string_release(cx, name);
}

void zl_print_extension_info(zl_context *cx, const char *extension) {
    begin_section(cx, extension);
    bool has_settings = false;
    for (uint32_t i = 0; i < zl_catalog_of(cx)->settings.count; i++) {
        const zl_native_ini *setting = zl_catalog_of(cx)->settings.entries[i].item;
        if (strcmp(setting->extension, extension) != 0) continue;
        if (!has_settings) print_row(cx, "Directive", "Local Value", "Master Value");
        has_settings = true;
        const zl_string *master = zl_ini_default(cx, setting);
        zl_string *local = zl_string_from_c(cx, zl_ini_text(cx, setting)); // An output handler could change it.
        print_row(cx, setting->name, local->bytes, master ? master->bytes : "");
        zl_string_release(cx, local);
    }
    if (!has_settings) print_row(cx, extension, "enabled", NULL);
    end_section(cx);
}

// With a `variable`, rows are named as its elements.
static void print_array(zl_context *cx, const char *variable, const zl_array *array) {
    ZL_ARRAY_EACH (array, position) {
        zl_string *key = zl_to_string(cx, zl_array_key_at(array, position));
        zl_string *name = variable ? zl_string_format(cx, "$%s['%s']", variable, key->bytes) : zl_string_retain(key);
        zl_buffer value = {0};
        zl_buffer_add_print_r(
            cx, &value, zl_string_is(key, "PHP_AUTH_PW") ? zl_string_value(ZL_STR("******")) : array->values[position]);
        zl_string *text = zl_buffer_finish(cx, &value);
        print_row(cx, name->bytes, text->bytes, NULL);
        zl_string_release(cx, text);
        zl_string_release(cx, name);
        zl_string_release(cx, key);
    }
}

static void print_variables(zl_context *cx) {
    static const char *const names[] = {"_GET", "_POST", "_COOKIE", "_FILES", "_SERVER", "_ENV"};
    begin_section(cx, "PHP Variables");
    for (zl_superglobal which = ZL_SUPERGLOBAL_GET; which <= ZL_SUPERGLOBAL_ENV; which++)
        print_array(cx, names[which], zl_input_original(cx, which));
    end_section(cx);
}

static void print_credits(zl_context *cx) {
    begin_section(cx, "Credits");
    print_row(cx, "The PHP language", "The PHP project and its contributors", NULL);
    print_row(cx, "This engine", "mod_zlife, an independent implementation", NULL);
    end_section(cx);
}

//@ function phpinfo(int $flags = INFO_ALL): true
static void fn_phpinfo(zl_context *cx, int64_t flags) {
    begin_page(cx, "phpinfo()");
    if (flags & INFO_GENERAL) print_general(cx);
    if (flags & (INFO_CONFIGURATION | INFO_MODULES)) zl_print_extension_info(cx, "Core");
    for (const char *const *name = zl_catalog_of(cx)->extensions; *name && flags & INFO_MODULES; name++) {
        if (strcmp(*name, "Core") != 0 && zl_extension_is_loaded(cx->engine, *name)) zl_print_extension_info(cx, *name);
    }
    if (flags & INFO_ENVIRONMENT) {
        zl_array *environment = zl_environment(cx);
        begin_section(cx, "Environment");
        print_array(cx, NULL, environment);
        end_section(cx);
        zl_array_release(cx, environment);
    }
    if (flags & INFO_VARIABLES) print_variables(cx);
    if (flags & INFO_CREDITS) print_credits(cx);
    print_markup(cx, "</body></html>\n", "");
}

//@ function phpcredits(int $flags = CREDITS_ALL): true
static void fn_phpcredits(zl_context *cx, int64_t flags) {
    bool whole_page = flags & CREDITS_FULLPAGE || as_text(cx);
    if (whole_page) begin_page(cx, "PHP Credits");
    if (flags & ~CREDITS_FULLPAGE) print_credits(cx);
    if (whole_page) print_markup(cx, "</body></html>\n", "");
}
