// Facts about the engine, the process and the running script.
#include "code/catalog.h"
#include "request/engine.h"
#include "request/lifecycle.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

//@ function php_sapi_name(): string|false
static zl_string *fn_php_sapi_name(zl_context *cx) {
    return zl_string_from_c(cx, zl_sapi_name(cx));
}

//@ function phpversion(?string $extension = null): string|false
static zl_string *fn_phpversion(zl_context *cx, zl_string *extension) {
    if (!extension) return ZL_STR(ZL_PHP_VERSION);
    if (!zl_extension_is_loaded(cx->engine, extension->bytes)) return NULL;
    return zl_string_from_c(cx, zl_extension_version(cx, extension->bytes));
}

//@ function php_uname(string $mode = "a"): string
static zl_string *fn_php_uname(zl_context *cx, zl_string *mode) {
    if (mode->length != 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a single character");
        return NULL;
    }
    struct utsname system = {0};
    uname(&system);
    switch (mode->bytes[0]) {
    case 's': return zl_string_from_c(cx, system.sysname);
    case 'n': return zl_string_from_c(cx, system.nodename);
    case 'r': return zl_string_from_c(cx, system.release);
    case 'v': return zl_string_from_c(cx, system.version);
    case 'm': return zl_string_from_c(cx, system.machine);
    case 'a':
        return zl_string_format(cx, "%s %s %s %s %s", system.sysname, system.nodename, system.release, system.version,
                                system.machine);
    default:
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be one of \"a\", \"m\", \"n\", \"r\", \"s\", or \"v\"");
        return NULL;
    }
}

//@ function getmypid(): int|false
static zl_value fn_getmypid(zl_context *cx) {
    return zl_int(getpid());
}

static bool stat_script(zl_context *cx, struct stat *status) {
    return cx->request->script && stat(cx->request->script->bytes, status) == 0;
}

//@ function getmyuid(): int|false
static zl_value fn_getmyuid(zl_context *cx) {
    struct stat status;
    return zl_int(stat_script(cx, &status) ? status.st_uid : getuid());
}

//@ function getmygid(): int|false
static zl_value fn_getmygid(zl_context *cx) {
    struct stat status;
    return zl_int(stat_script(cx, &status) ? status.st_gid : getgid());
}

//@ function getmyinode(): int|false
static zl_value fn_getmyinode(zl_context *cx) {
    struct stat status;
    return stat_script(cx, &status) ? zl_int((int64_t)status.st_ino) : zl_bool(false);
}

//@ function getlastmod(): int|false
static zl_value fn_getlastmod(zl_context *cx) {
    struct stat status;
    return stat_script(cx, &status) ? zl_int(status.st_mtime) : zl_bool(false);
}

//@ function get_current_user(): string
static zl_string *fn_get_current_user(zl_context *cx) {
    char buffer[16384];
    struct passwd entry, *found = NULL;
    getpwuid_r((uid_t)fn_getmyuid(cx).integer, &entry, buffer, sizeof buffer, &found);
    return zl_string_from_c(cx, found ? found->pw_name : "");
}

//@ function sys_getloadavg(): array|false
static zl_array *fn_sys_getloadavg(zl_context *cx) {
    double loads[3];
    if (getloadavg(loads, 3) != 3) return NULL;
    return zl_array_from_values(cx, (zl_value[]){zl_float(loads[0]), zl_float(loads[1]), zl_float(loads[2])}, 3);
}

// Every extension is built in, so there is none that could still be loaded.
//@ function dl(string $extension_filename): bool
static bool fn_dl(zl_context *cx, zl_string *file) {
    zl_string *name = zl_string_new(cx, file->bytes, strcspn(file->bytes, "."));
    bool loaded = false;
    if (!zl_ini_bool(cx, ZL_INI(enable_dl))) {
        zl_warn(cx, "Dynamically loaded extensions aren't enabled");
    } else if (file->length >= PATH_MAX) {
        zl_warn(cx, "Filename exceeds the maximum allowed length of %d characters", PATH_MAX);
    } else if (strchr(file->bytes, '/')) {
        zl_warn(cx, "Temporary module name should contain only filename");
    } else if ((loaded = zl_extension_is_loaded(cx->engine, name->bytes))) {
        zl_raise(cx, ZL_E_WARNING, "Module \"%s\" is already loaded", name->bytes);
    } else {
        zl_warn(cx, "Unable to load dynamic library '%s' (zlife loads extensions at start-up only; use extension=)",
                file->bytes);
    }
    zl_string_release(cx, name);
    return loaded;
}

//@ state
typedef struct process_title {
    zl_string *text;
} process_title;

//@ function cli_set_process_title(string $title): bool
static bool fn_cli_set_process_title(zl_context *cx, zl_string *text) {
    const zl_engine_options *options = &cx->engine->options;
    if (!options->title) return false;
    strncpy(options->title, text->bytes, options->title_size);
    process_title *title = ZL_STATE(cx, process_title);
    zl_string_release(cx, title->text);
    title->text = zl_string_retain(text);
    return true;
}

//@ function cli_get_process_title(): ?string
static zl_string *fn_cli_get_process_title(zl_context *cx) {
    zl_string *text = ZL_STATE(cx, process_title)->text;
    return text ? zl_string_retain(text) : zl_empty_string();
}

//@ extension Core

//@ const string PHP_VERSION = ZL_PHP_VERSION
//@ const int PHP_MAJOR_VERSION = 8
//@ const int PHP_MINOR_VERSION = 5
//@ const int PHP_RELEASE_VERSION = 9
//@ const string PHP_EXTRA_VERSION = ""
//@ const int PHP_VERSION_ID = ZL_PHP_VERSION_ID
//@ const string ZLIFE_VERSION = ZL_VERSION
//@ const string PHP_BUILD_DATE = __DATE__ " 00:00:00"
//@ const string PHP_OS = "Linux"
//@ const string PHP_OS_FAMILY = "Linux"
//@ const string DEFAULT_INCLUDE_PATH = ".:/usr/share/php"
//@ const string PEAR_INSTALL_DIR = "/usr/share/php"
//@ const string PEAR_EXTENSION_DIR = "/usr/lib/zlife"
//@ const string PHP_EXTENSION_DIR = "/usr/lib/zlife"
//@ const string PHP_PREFIX = "/usr"
//@ const string PHP_BINDIR = "/usr/bin"
//@ const string PHP_SBINDIR = "/usr/sbin"
//@ const string PHP_MANDIR = "/usr/share/man"
//@ const string PHP_LIBDIR = "/usr/lib/zlife"
//@ const string PHP_DATADIR = "/usr/share/zlife"
//@ const string PHP_SYSCONFDIR = "/etc"
//@ const string PHP_LOCALSTATEDIR = "/var"
//@ const string PHP_SHLIB_SUFFIX = "so"

//@ const PHP_SAPI
static zl_value constant_php_sapi(zl_context *cx) {
    return zl_string_value(fn_php_sapi_name(cx));
}

//@ const PHP_BINARY
static zl_value constant_php_binary(zl_context *cx) {
    char path[PATH_MAX];
    ssize_t length = zl_current_sapi(cx) == ZL_SAPI_APACHE ? 0 : readlink("/proc/self/exe", path, sizeof path);
    return zl_string_value(length > 0 ? zl_string_new(cx, path, (size_t)length) : zl_empty_string());
}

//@ const PHP_CLI_PROCESS_TITLE
static zl_value constant_php_cli_process_title(zl_context *cx) {
    return zl_bool(cx->engine->options.title);
}

//@ function extension_loaded(string $extension): bool
static bool fn_extension_loaded(zl_context *cx, zl_string *name) {
    return !zl_string_has_nul(name) && zl_extension_is_loaded(cx->engine, name->bytes);
}

//@ function get_loaded_extensions(bool $zend_extensions = false): array
static zl_array *fn_get_loaded_extensions(zl_context *cx, bool zend_extensions) {
    zl_array *names = zl_array_new(cx, 32);
    for (const char *const *name = zl_catalog_of(cx)->extensions; *name; name++) {
        if (!zl_extension_is_loaded(cx->engine, *name) || (zend_extensions && strncmp(*name, "Zend ", 5) != 0))
            continue;
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, *name)));
    }
    return names;
}
