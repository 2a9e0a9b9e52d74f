// Settings by name, and php.ini's syntax. Reading and changing a known setting is declared in vm/builtin.h.
#pragma once
#include "code/native.h"
#include "request/request.h"

typedef struct zl_ini_entry {
    zl_string *value; // May be NULL.
    int64_t number;
    bool truth;
    bool locked; // By php_admin_value.
} zl_ini_entry;

// Gives their declared defaults to the settings that have just joined the engine's catalog.
void zl_ini_add_settings(zl_engine *engine, const zl_native_list *added);
// During start-up only: the value that each request begins with.
void zl_ini_set_default(zl_engine *engine, const zl_native_ini *setting, const zl_string *value);
// Runs the eager on_change functions, then applies the host's settings.
void zl_ini_request_startup(zl_context *cx);

// NULL if no extension declares it.
const zl_native_ini *zl_ini_find(zl_context *cx, const char *name, size_t length);
// Never NULL.
const char *zl_ini_text(zl_context *cx, const zl_native_ini *setting);

// Who may change it now: ZL_INI_USER and so on.
uint32_t zl_ini_access(zl_context *cx, const zl_native_ini *setting);
// As zl_ini_set(), for a caller with this ZL_INI_* authority. What ZL_INI_SYSTEM sets, nothing less can change.
bool zl_ini_change(zl_context *cx, const zl_native_ini *setting, zl_string *value, uint32_t authority,
                   zl_ini_stage stage);
// For .htaccess and .user.ini.
void zl_ini_change_for_site(zl_context *cx, const zl_native_ini *setting, zl_string *value);
// For an on_change function: whether php.ini or php_admin_value gives the value, and not a script or an .htaccess.
bool zl_ini_is_trusted(zl_context *cx);
// From an on_change function that accepts the change: the value to store in place of the one asked for.
void zl_ini_substitute(zl_context *cx, zl_string *value);

// Reads "128M" and the like. `problem`, if given, gets PHP's description of what is wrong, or NULL.
int64_t zl_ini_parse_quantity(zl_context *cx, const zl_string *text, zl_string **problem);

//@ extension standard
//@ constants strip(ZL_)
typedef enum zl_ini_mode { ZL_INI_SCANNER_NORMAL, ZL_INI_SCANNER_RAW, ZL_INI_SCANNER_TYPED } zl_ini_mode;

typedef struct zl_ini_reader {
    zl_ini_mode mode;
    const char *file; // For messages.
    void (*section)(zl_context *cx, void *data, zl_string *name);
    // `offset` is that of `name[offset] =`, else NULL.
    void (*entry)(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value);
    void *data;
} zl_ini_reader;

// NULL, or the syntax error that stopped it, with its file and line.
ZL_MUST_USE zl_string *zl_ini_parse(zl_context *cx, const zl_ini_reader *reader, const zl_string *text);
