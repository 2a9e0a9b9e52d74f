// A session's life: finding its id, loading it, telling the client, and saving it.
#include "ext/session/session.h"
#include "code/library.h"

#include "ext/standard/cookie.h"
#include "ext/standard/url.h"
#include "ext/standard/url_rewriter.h"
#include "request/boot.h"
#include "request/engine.h"
#include "request/input.h"
#include "request/response.h"
#include "vm/variables.h"

#include <sys/stat.h>
#include <unistd.h>

static const char id_alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-";

const zl_session_store *zl_session_find_store(zl_context *cx, const zl_string *name) {
    if (zl_string_is_folded(name, "redis")) return zl_library_symbol(cx, "redis_session", "zl_session_redis");
    if (zl_string_is_folded(name, "files")) return &zl_session_files;
    return zl_string_is_folded(name, "user") ? &zl_session_user : NULL;
}

const zl_session_store *zl_session_current_store(zl_context *cx) {
    return zl_session_find_store(cx, zl_ini_string(cx, ZL_INI(session_save_handler)));
}

bool zl_session_id_is_valid(const zl_string *id) {
    return id->length > 0 && id->length <= ZL_SESSION_ID_LIMIT && strspn(id->bytes, id_alphabet) == id->length;
}

zl_string *zl_session_random_id(zl_context *cx) {
    zl_string *id = zl_string_alloc(cx, (size_t)zl_ini_int(cx, ZL_INI(session_sid_length)), 1);
    if (getentropy(id->bytes, id->length) != 0) zl_fatal(cx, "Failed to generate a session ID");
    int mask = (1 << zl_ini_int(cx, ZL_INI(session_sid_bits_per_character))) - 1;
    for (size_t i = 0; i < id->length; i++)
        id->bytes[i] = id_alphabet[id->bytes[i] & mask];
    return id;
}

static void replace_string(zl_context *cx, zl_string **place, zl_string *string) {
    zl_string_release(cx, *place);
    *place = string;
}

void zl_session_set_id(zl_context *cx, zl_string *id) {
    replace_string(cx, &zl_session_of(cx)->id, id);
}

static zl_array *superglobal(zl_context *cx, zl_string *name) {
    const zl_value *value = zl_variable_find(cx->globals, name);
    return value && zl_is(zl_deref(*value), ZL_ARRAY) ? zl_deref(*value).array : NULL;
}

// True if the array has the session's name, whatever its value.
static bool take_id_from(zl_context *cx, const zl_array *array) {
    const zl_value *found = array ? zl_array_find(array, zl_ini_string(cx, ZL_INI(session_name))) : NULL;
    if (!found) return false;
    zl_value id = zl_deref(*found);
    zl_session_of(cx)->sends_cookie = !zl_is(id, ZL_STRING);
    if (zl_is(id, ZL_STRING)) zl_session_set_id(cx, zl_retain(id).string);
    return true;
}

static bool comes_from_elsewhere(zl_context *cx) {
    const char *wanted = zl_ini_text(cx, ZL_INI(session_referer_check));
    const zl_array *server = *wanted ? superglobal(cx, ZL_STR("_SERVER")) : NULL;
    const zl_value *referer = server ? zl_array_find(server, ZL_STR("HTTP_REFERER")) : NULL;
    const char *text = referer && zl_is(*referer, ZL_STRING) ? referer->string->bytes : NULL;
    if (*wanted && !server) text = zl_request_header(cx, "Referer");
    return text && *text && !strstr(text, wanted);
}

void zl_session_find_id(zl_context *cx, const zl_array *cookies, const zl_array *query, const zl_array *fields) {
    zl_session *session = zl_session_of(cx);
    bool only_cookies = zl_ini_bool(cx, ZL_INI(session_use_only_cookies));
    session->id_in_urls = !only_cookies;
    session->sends_cookie = only_cookies || zl_ini_bool(cx, ZL_INI(session_use_cookies));
    if (!session->id) {
        if (zl_ini_bool(cx, ZL_INI(session_use_cookies)) && take_id_from(cx, cookies)) session->id_in_urls = false;
        if (!only_cookies && !session->id) take_id_from(cx, query);
        if (!only_cookies && !session->id) take_id_from(cx, fields);
        if (!only_cookies && comes_from_elsewhere(cx)) zl_session_set_id(cx, NULL);
    }
    // The id may be written into pages and headers.
    if (session->id && strpbrk(session->id->bytes, "\r\n\t <>'\"\\")) zl_session_set_id(cx, NULL);
}

zl_array *zl_session_variables(zl_context *cx) {
    zl_reference *variables = zl_session_of(cx)->variables;
    return variables && zl_is(variables->value, ZL_ARRAY) ? zl_array_separate(cx, &variables->value) : NULL;
}

static void untie_variables(zl_context *cx, zl_session *session) {
    zl_reference *old = session->variables;
    session->variables = NULL;
    if (old) zl_release(cx, zl_reference_value(old));
}

void zl_session_reset_variables(zl_context *cx) {
    zl_session *session = zl_session_of(cx);
    zl_variable_unset(cx, cx->globals, ZL_STR("_SESSION"));
    untie_variables(cx, session);
    session->variables = zl_reference_new(cx, zl_array_value(zl_empty_array()));
    zl_replace(cx, zl_variable_slot(cx, cx->globals, ZL_STR("_SESSION")),
               zl_retain(zl_reference_value(session->variables)));
}

static void send_cookie(zl_context *cx, const zl_session *session) {
    if (zl_response_of(cx)->headers_sent) {
        zl_session_complain_sent(cx, "Session cookies cannot be sent");
        return;
    }
    int64_t now = zl_now() / 1000000, lifetime = zl_ini_int(cx, ZL_INI(session_cookie_lifetime));
    zl_cookie_attributes attributes = {
        .expires = lifetime > 0 && lifetime < INT64_MAX - INT32_MAX - now ? now + lifetime : 0,
        .path = zl_ini_string(cx, ZL_INI(session_cookie_path)),
        .domain = zl_ini_string(cx, ZL_INI(session_cookie_domain)),
        .same_site = zl_ini_string(cx, ZL_INI(session_cookie_samesite)),
        .secure = zl_ini_bool(cx, ZL_INI(session_cookie_secure)),
        .http_only = zl_ini_bool(cx, ZL_INI(session_cookie_httponly)),
        .partitioned = zl_ini_bool(cx, ZL_INI(session_cookie_partitioned)),
    };
    zl_buffer text = {0};
    zl_buffer_format(cx, &text, "Set-Cookie: %s=", zl_ini_text(cx, ZL_INI(session_name)));
    zl_header_remove_prefixed(cx, text.bytes, text.length);
    zl_buffer_add_url_encoded(cx, &text, session->id->bytes, session->id->length, false);
    zl_buffer_add_cookie_attributes(cx, &text, &attributes, now);
    zl_string *line = zl_buffer_finish(cx, &text);
    zl_header_set(cx, line, false, 0);
    zl_string_release(cx, line);
}

static void define_sid(zl_context *cx, zl_session *session, zl_string *value) {
    static const zl_native_constant description = {
        .name = "SID", .extension = "session", .deprecation = " since 8.4, as GET/POST sessions were deprecated"};
    if (session->sid) {
        zl_replace(cx, &session->sid->value, zl_string_value(value));
    } else if (zl_find_constant(cx, ZL_STR("SID"))) {
        zl_string_release(cx, value);
    } else {
        session->sid = zl_define_constant(cx, ZL_STR("SID"), zl_string_value(value));
        session->sid->flags |= ZL_DEPRECATED;
        session->sid->native = &description;
        session->sid->file = NULL;
    }
}

// Tells the client, and the script, of the current id.
static void announce_id(zl_context *cx, zl_session *session) {
    bool uses_cookies = zl_ini_bool(cx, ZL_INI(session_use_cookies));
    // A script's handler, of the store or of a warning, may have destroyed the session.
    if (uses_cookies && session->sends_cookie && session->id) send_cookie(cx, session);
    session->sends_cookie = false;
    if (!session->id) return;
    zl_string *name = zl_ini_string(cx, ZL_INI(session_name));
    define_sid(cx, session,
               session->id_in_urls ? zl_string_format(cx, "%s=%s", name->bytes, session->id->bytes)
                                   : zl_empty_string());
    if (!zl_ini_bool(cx, ZL_INI(session_use_trans_sid)) || zl_ini_bool(cx, ZL_INI(session_use_only_cookies))) return;
    const zl_array *cookies = superglobal(cx, ZL_STR("_COOKIE"));
    if (!uses_cookies || !cookies || !zl_array_find(cookies, name)) zl_rewrite_session_urls(cx, name, session->id);
}

static void add_dated_header(zl_context *cx, const char *name, int64_t time) {
    zl_buffer text = {0};
    zl_buffer_format(cx, &text, "%s: ", name);
    zl_buffer_add_http_date(cx, &text, time);
    zl_string *line = zl_buffer_finish(cx, &text);
    zl_header_set(cx, line, true, 0);
    zl_string_release(cx, line);
}

static void allow_caching(zl_context *cx, const char *audience, int64_t seconds) {
    zl_string *line = zl_string_format(cx, "Cache-Control: %s, max-age=%" PRId64, audience, seconds);
    zl_header_set(cx, line, true, 0);
    zl_string_release(cx, line);
    struct stat status;
    if (cx->request->script && stat(cx->request->script->bytes, &status) == 0)
        add_dated_header(cx, "Last-Modified", status.st_mtime);
}

static bool send_cache_headers(zl_context *cx) {
    const zl_string *limiter = zl_ini_string(cx, ZL_INI(session_cache_limiter));
    if (limiter->length == 0) return true;
    if (zl_response_of(cx)->headers_sent) {
        zl_session_close(cx, false);
        zl_session_complain_sent(cx, "Session cache limiter cannot be sent");
        return false;
    }
    int64_t seconds = (int64_t)(int32_t)zl_ini_int(cx, ZL_INI(session_cache_expire)) * 60;
    bool private = zl_string_is_folded(limiter, "private"), none = zl_string_is_folded(limiter, "nocache");
    if (private || none) zl_header_set(cx, ZL_STR("Expires: Thu, 19 Nov 1981 08:52:00 GMT"), true, 0);
    if (none) {
        zl_header_set(cx, ZL_STR("Cache-Control: no-store, no-cache, must-revalidate"), true, 0);
        zl_header_set(cx, ZL_STR("Pragma: no-cache"), true, 0);
    } else if (private || zl_string_is_folded(limiter, "private_no_expire")) {
        allow_caching(cx, "private", seconds);
    } else if (zl_string_is_folded(limiter, "public")) {
        add_dated_header(cx, "Expires", zl_now() / 1000000 + seconds);
        allow_caching(cx, "public", seconds);
    }
    return true;
}

static void close_store(zl_context *cx, zl_session *session) {
    if (!session->store_open) return;
    session->store_open = false;
    const zl_session_store *store = zl_session_current_store(cx);
    if (store) store->close(cx);
}

// Ends the session, and reports "`what`: store (path: ...)".
static bool fail(zl_context *cx, bool throws, const char *what) {
    zl_session_close(cx, false);
    if (cx->exception) return false;
    zl_string *message = zl_string_format(cx, "%s: %s (path: %s)", what, zl_session_current_store(cx)->name,
                                          zl_ini_text(cx, ZL_INI(session_save_path)));
    if (throws) {
        zl_throw(cx, ZL_ERROR, "%s", message->bytes);
    } else {
        zl_warn(cx, "%s", message->bytes);
    }
    zl_string_release(cx, message);
    return false;
}

static bool open_store(zl_context *cx, zl_session *session, const zl_session_store *store) {
    bool opened =
        store->open(cx, zl_ini_string(cx, ZL_INI(session_save_path)), zl_ini_string(cx, ZL_INI(session_name)));
    session->store_open = opened || store == &zl_session_user;
    return opened;
}

// A script's handler can end the session under us.
static zl_string *current_id(const zl_session *session) {
    return session->id ? session->id : zl_empty_string();
}

//@ lasting state
typedef struct recent_collections {
    struct collection {
        uint32_t path_hash;
        int64_t next_time;
    } items[16];
} recent_collections;

// Reading a folder of many sessions takes long. Where that is left to chance, it gets a thousandth of the time at most.
static void collect_files_sparingly(zl_context *cx, int64_t lifetime) {
    enum { PAUSE_FACTOR = 1000, LONGEST_PAUSE = 60000000 };
    recent_collections *recent = ZL_LASTING_STATE(cx, recent_collections);
    const char *path = zl_ini_text(cx, ZL_INI(session_save_path));
    uint32_t hash = zl_hash_bytes(path, strlen(path));
    struct collection *last = &recent->items[hash % ZL_COUNT_OF(recent->items)];
    int64_t start = zl_monotonic_time();
    if (last->path_hash == hash && start < last->next_time) return;
    zl_session_files.collect(cx, lifetime);
    size_t pause = zl_min_size(PAUSE_FACTOR * (size_t)(zl_monotonic_time() - start), LONGEST_PAUSE);
    *last = (struct collection){hash, start + (int64_t)pause};
}

static void collect_sometimes(zl_context *cx, const zl_session_store *store) {
    int64_t probability = zl_ini_int(cx, ZL_INI(session_gc_probability));
    int64_t divisor = zl_ini_int(cx, ZL_INI(session_gc_divisor));
    uint64_t chance;
    if (probability <= 0 || getentropy(&chance, sizeof chance) != 0) return;
    if (chance % (uint64_t)divisor >= (uint64_t)probability) return;
    int64_t lifetime = zl_ini_int(cx, ZL_INI(session_gc_maxlifetime));
    if (store == &zl_session_files && probability < divisor) {
        collect_files_sparingly(cx, lifetime);
    } else {
        store->collect(cx, lifetime);
    }
}

bool zl_session_take_data(zl_context *cx, zl_string *data) {
    if (zl_session_decode(cx, data)) return true;
    zl_session_destroy(cx);
    zl_session_reset_variables(cx);
    zl_warn(cx, "Failed to decode session object. Session has been destroyed");
    return false;
}

bool zl_session_load(zl_context *cx) {
    zl_session *session = zl_session_of(cx);
    const zl_session_store *store = zl_session_current_store(cx);
    if (!store) return false;
    session->active = true;
    if (!open_store(cx, session, store)) return fail(cx, false, "Failed to initialize storage module");
    if (!*current_id(session)->bytes ||
        (zl_ini_bool(cx, ZL_INI(session_use_strict_mode)) && !store->exists(cx, session->id))) {
        zl_session_set_id(cx, NULL);
        zl_session_set_id(cx, store->create_id(cx));
        if (!session->id || cx->exception) return fail(cx, true, "Failed to create session ID");
        session->sends_cookie = true;
    }
    announce_id(cx, session);
    zl_session_reset_variables(cx);
    zl_string *data = store->read(cx, current_id(session));
    if (!data) return fail(cx, false, "Failed to read session data");
    collect_sometimes(cx, store);
    replace_string(cx, &session->stored_data, zl_string_retain(data));
    zl_session_take_data(cx, data);
    zl_string_release(cx, data);
    if (!session->start_file && zl_current_file(cx)) {
        session->start_file = zl_string_retain(zl_current_file(cx));
        session->start_line = zl_current_line(cx);
    }
    return true;
}

bool zl_session_start(zl_context *cx) {
    zl_note_client_use(cx, "the session");
    const zl_string *format = zl_ini_string(cx, ZL_INI(session_serialize_handler));
    if (!zl_session_current_store(cx)) {
        zl_warn(cx, "Cannot find session save handler \"%s\" - session startup failed",
                zl_ini_text(cx, ZL_INI(session_save_handler)));
        return false;
    }
    if (!zl_session_format_exists(format)) {
        zl_warn(cx, "Cannot find session serialization handler \"%s\" - session startup failed", format->bytes);
        return false;
    }
    if (zl_ini_bool(cx, ZL_INI(session_cookie_partitioned)) && !zl_ini_bool(cx, ZL_INI(session_cookie_secure))) {
        zl_warn(cx, "Partitioned session cookie cannot be used without also configuring it as secure");
        return false;
    }
    zl_session_find_id(cx, superglobal(cx, ZL_STR("_COOKIE")), superglobal(cx, ZL_STR("_GET")),
                       superglobal(cx, ZL_STR("_POST")));
    if (zl_session_load(cx) && (!zl_session_of(cx)->active || send_cache_headers(cx))) return zl_session_of(cx)->active;
    zl_session_set_id(cx, NULL);
    return false;
}

static void report_failed_write(zl_context *cx, const zl_session *session, bool touched) {
    const char *path = zl_ini_text(cx, ZL_INI(session_save_path));
    const zl_session_store *store = zl_session_current_store(cx);
    if (store != &zl_session_user) {
        zl_warn(cx,
                "Failed to write session data (%s). Please verify that the current setting of session.save_path is "
                "correct (%s)",
                store->name, path);
        return;
    }
    const zl_string *class = session->handler_class;
    zl_warn(cx,
            "Failed to write session data using user defined save handler. (session.save_path: %s, handler: %s%s%s)",
            path, class ? class->bytes : "", class ? "::" : "",
            !touched ? "write"
            : class  ? "updateTimestamp"
                     : "update_timestamp");
}

static void save(zl_context *cx, zl_session *session) {
    const zl_session_store *store = zl_session_current_store(cx);
    if (!session->variables || !zl_is(session->variables->value, ZL_ARRAY)) return;
    zl_string *data = session->store_open ? zl_session_encode(cx) : NULL;
    if (cx->exception) return; // What is stored is better than nothing.
    bool unchanged = data && session->stored_data && zl_ini_bool(cx, ZL_INI(session_lazy_write)) &&
                     zl_string_equals(data, session->stored_data);
    bool saved = session->store_open &&
                 (unchanged ? store->touch : store->write)(cx, current_id(session), data ? data : zl_empty_string());
    zl_string_release(cx, data);
    if (!saved && !cx->exception) report_failed_write(cx, session, unchanged);
}

void zl_session_close(zl_context *cx, bool saves) {
    zl_session *session = zl_session_of(cx);
    if (!session->active) return;
    if (saves) save(cx, session);
    close_store(cx, session);
    session->active = false;
}

void zl_session_forget(zl_context *cx) {
    zl_session *session = zl_session_of(cx);
    untie_variables(cx, session);
    close_store(cx, session);
    zl_session_set_id(cx, NULL);
    replace_string(cx, &session->stored_data, NULL);
    replace_string(cx, &session->start_file, NULL);
    session->active = false;
    session->parent_open = false;
}

bool zl_session_destroy(zl_context *cx) {
    const zl_session *session = zl_session_of(cx);
    if (!session->active) {
        zl_warn(cx, "Trying to destroy uninitialized session");
        return false;
    }
    bool destroyed = !session->id || zl_session_current_store(cx)->destroy(cx, session->id);
    if (!destroyed && !cx->exception) zl_warn(cx, "Session object destruction failed");
    zl_session_forget(cx);
    return destroyed;
}

zl_string *zl_session_unused_id(zl_context *cx) {
    const zl_session_store *store = zl_session_current_store(cx);
    bool can_check = store != &zl_session_user || zl_session_of(cx)->callbacks[ZL_SESSION_VALIDATE_ID].function;
    for (int attempt = 0; attempt < 3; attempt++) {
        zl_string *id = store->create_id(cx);
        if (!id || !can_check || !store->exists(cx, id)) return id;
        zl_string_release(cx, id);
    }
    return NULL;
}

static bool leave_old_session(zl_context *cx, zl_session *session, const zl_session_store *store, bool destroy) {
    if (destroy)
        return store->destroy(cx, current_id(session)) || fail(cx, false, "Session object destruction failed. ID");
    zl_string *data = zl_session_encode(cx);
    bool written = store->write(cx, current_id(session), data ? data : zl_empty_string());
    zl_string_release(cx, data);
    return written || fail(cx, false, "Session write failed. ID");
}

bool zl_session_regenerate(zl_context *cx, bool destroy_old) {
    zl_session *session = zl_session_of(cx);
    const zl_session_store *store = zl_session_current_store(cx);
    if (!leave_old_session(cx, session, store, destroy_old)) return false;
    close_store(cx, session);
    replace_string(cx, &session->stored_data, NULL);
    zl_session_set_id(cx, NULL);
    if (!open_store(cx, session, store)) return fail(cx, true, "Failed to open session");
    zl_string *id = zl_ini_bool(cx, ZL_INI(session_use_strict_mode)) ? zl_session_unused_id(cx) : NULL;
    zl_session_set_id(cx, id || cx->exception ? id : store->create_id(cx));
    if (!session->id) return fail(cx, true, "Failed to create new session ID");
    zl_string *data = store->read(cx, session->id);
    if (!data) return fail(cx, true, "Failed to create(read) session ID");
    zl_string_release(cx, data);
    if (!session->id) return false;
    session->sends_cookie = true;
    announce_id(cx, session);
    return true;
}

//@ hook request_startup
static void start_automatically(zl_context *cx) {
    if (zl_ini_bool(cx, ZL_INI(session_auto_start))) zl_session_start(cx);
}

//@ hook request_shutdown
static void save_at_the_end(zl_context *cx) {
    zl_session *session = ZL_STATE_IF_USED(cx, zl_session);
    // A fatal error inside a handler has left the session half read or half written.
    if (session && !session->in_callback) zl_session_close(cx, true);
}
