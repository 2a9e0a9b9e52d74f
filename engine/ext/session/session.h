// Sessions: the request's one, and the stores that keep them.
#pragma once
#include "request/ini.h"
#include "vm/builtin.h"

//@ constants
typedef enum zl_session_status { PHP_SESSION_DISABLED, PHP_SESSION_NONE, PHP_SESSION_ACTIVE } zl_session_status;

enum { ZL_SESSION_ID_LIMIT = 256 };

typedef struct zl_session_store {
    const char *name;
    bool (*open)(zl_context *cx, zl_string *path, zl_string *name);
    bool (*close)(zl_context *cx);
    zl_string *(*read)(zl_context *cx, zl_string *id); // NULL on failure.
    bool (*write)(zl_context *cx, zl_string *id, zl_string *data);
    bool (*touch)(zl_context *cx, zl_string *id, zl_string *data); // In place of `write`, when nothing has changed.
    bool (*destroy)(zl_context *cx, zl_string *id);
    int64_t (*collect)(zl_context *cx, int64_t lifetime); // How many it removed, or -1.
    zl_string *(*create_id)(zl_context *cx);              // NULL on failure.
    bool (*exists)(zl_context *cx, zl_string *id);
} zl_session_store;

extern const zl_session_store zl_session_files, zl_session_user;

typedef enum zl_session_callback {
    ZL_SESSION_OPEN,
    ZL_SESSION_CLOSE,
    ZL_SESSION_READ,
    ZL_SESSION_WRITE,
    ZL_SESSION_DESTROY,
    ZL_SESSION_COLLECT,
    ZL_SESSION_CREATE_ID,
    ZL_SESSION_VALIDATE_ID,
    ZL_SESSION_TOUCH,
    ZL_SESSION_CALLBACKS,
} zl_session_callback;

//@ state
typedef struct zl_session {
    zl_string *id;           // May be NULL, like all the pointers here.
    zl_reference *variables; // $_SESSION
    zl_string *stored_data;  // As it was read.
    zl_string *start_file;
    zl_constant *sid;
    zl_string *handler_class;
    const zl_session_store *parent_store; // What a script's handler replaced, for SessionHandler.
    zl_callable callbacks[ZL_SESSION_CALLBACKS];
    uint32_t start_line;
    bool active;
    bool store_open;
    bool sends_cookie;
    bool id_in_urls; // No cookie brought it, and the settings let URLs carry it.
    bool in_callback;
    bool installing_handler;
    bool parent_open;        // SessionHandler::open() has been called.
    bool closes_on_shutdown; // By the shutdown function that session_set_save_handler() registers.
    bool shutdown_registered;
} zl_session;

static inline zl_session *zl_session_of(zl_context *cx) {
    return ZL_STATE(cx, zl_session);
}

// NULL when the name is no store's.
const zl_session_store *zl_session_find_store(zl_context *cx, const zl_string *name);
const zl_session_store *zl_session_current_store(zl_context *cx);
// False, after a warning that starts with `subject` ("Session name"), when a session is active or output has begun.
bool zl_session_can_change(zl_context *cx, const char *subject);
// Warns, and adds where the session started or where output did.
void zl_session_complain_active(zl_context *cx, zl_level level, const char *message);
void zl_session_complain_sent(zl_context *cx, const char *message);

bool zl_session_id_is_valid(const zl_string *id);
ZL_MUST_USE zl_string *zl_session_random_id(zl_context *cx);
// Takes `id` over.
void zl_session_set_id(zl_context *cx, zl_string *id);
// One that the open store does not have yet; NULL on failure.
ZL_MUST_USE zl_string *zl_session_unused_id(zl_context *cx);
// Looks where the settings allow. Any of the arrays may be NULL.
void zl_session_find_id(zl_context *cx, const zl_array *cookies, const zl_array *query, const zl_array *fields);
// Checks a session.save_path against open_basedir.
bool zl_session_path_is_allowed(zl_context *cx, const zl_string *path);

bool zl_session_start(zl_context *cx);
// Opens the store and reads the data of the current id, or of a new one.
bool zl_session_load(zl_context *cx);
// Ends an active session, with or without saving it.
void zl_session_close(zl_context *cx, bool saves);
bool zl_session_destroy(zl_context *cx);
bool zl_session_regenerate(zl_context *cx, bool destroy_old);
// Leaves no id and no tie to $_SESSION.
void zl_session_forget(zl_context *cx);
// $_SESSION, unshared; NULL unless it is an array.
zl_array *zl_session_variables(zl_context *cx);
void zl_session_reset_variables(zl_context *cx);
// Destroys the session if the data is not valid.
bool zl_session_take_data(zl_context *cx, zl_string *data);

bool zl_session_format_exists(const zl_string *name);
// NULL on failure, and when there is nothing to write.
ZL_MUST_USE zl_string *zl_session_encode(zl_context *cx);
bool zl_session_decode(zl_context *cx, zl_string *data);
