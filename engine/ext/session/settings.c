// The session's settings.
#include "ext/session/session.h"

#include "request/path.h"
#include "request/response.h"

#include <stdlib.h>

//@ ini session.save_path = "" all on_change(change_save_path)
//@ ini session.name = "PHPSESSID" all on_change(change_name)
//@ ini session.save_handler = "files" all on_change(change_store)
//@ ini session.serialize_handler = "php" all on_change(change_format)
//@ ini session.auto_start = "0" 2
//@ ini session.gc_probability = "1" all on_change(change_probability)
//@ ini session.gc_divisor = "100" all on_change(change_divisor)
//@ ini session.gc_maxlifetime = "1440" all on_change(change_any)
//@ ini session.cookie_lifetime = "0" all on_change(change_lifetime)
//@ ini session.cookie_path = "/" all on_change(change_any)
//@ ini session.cookie_domain = "" all on_change(change_any)
//@ ini session.cookie_secure = "0" all on_change(change_any)
//@ ini session.cookie_partitioned = "0" all on_change(change_any)
//@ ini session.cookie_httponly = "0" all on_change(change_any)
//@ ini session.cookie_samesite = "" all on_change(change_any)
//@ ini session.use_cookies = "1" all on_change(change_any)
//@ ini session.use_only_cookies = "1" all on_change(change_only_cookies)
//@ ini session.use_strict_mode = "0" all on_change(change_any)
//@ ini session.use_trans_sid = "0" all on_change(change_transparent_id)
//@ ini session.referer_check = "" all on_change(change_referer_check)
//@ ini session.cache_limiter = "nocache" all on_change(change_any)
//@ ini session.cache_expire = "180" all on_change(change_any)
//@ ini session.sid_length = "32" all on_change(change_id_length)
//@ ini session.sid_bits_per_character = "4" all on_change(change_id_bits)
//@ ini session.lazy_write = "1" all on_change(change_any)

void zl_session_complain_active(zl_context *cx, zl_level level, const char *message) {
    const zl_session *session = zl_session_of(cx);
    if (session->start_file) {
        zl_complain(cx, level, "%s (started from %s on line %u)", message, session->start_file->bytes,
                    session->start_line);
    } else {
        bool automatic = zl_ini_bool(cx, ZL_INI(session_auto_start));
        zl_complain(cx, level, "%s%s", message, automatic ? " (session started automatically)" : "");
    }
}

void zl_session_complain_sent(zl_context *cx, const char *message) {
    const zl_response *response = zl_response_of(cx);
    if (response->output_file) {
        zl_warn(cx, "%s after headers have already been sent (sent from %s on line %u)", message,
                response->output_file->bytes, response->output_line);
    } else {
        zl_warn(cx, "%s after headers have already been sent", message);
    }
}

bool zl_session_can_change(zl_context *cx, const char *subject) {
    bool active = zl_session_of(cx)->active;
    if (!active && (!zl_response_of(cx)->headers_sent || cx->request->phase == ZL_PHASE_MODULE_STARTUP)) return true;
    zl_string *message =
        zl_string_format(cx, "%s cannot be changed%s", subject, active ? " when a session is active" : "");
    if (active) {
        zl_session_complain_active(cx, ZL_E_WARNING, message->bytes);
    } else {
        zl_session_complain_sent(cx, message->bytes);
    }
    zl_string_release(cx, message);
    return false;
}

static bool change_any(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return zl_session_can_change(cx, "Session ini settings");
}

static bool refuse(zl_context *cx, const char *message) {
    zl_warn(cx, "%s", message);
    return false;
}

bool zl_session_path_is_allowed(zl_context *cx, const zl_string *path) {
    const char *folder = path->bytes;
    for (int i = 0; i < 2 && strchr(folder, ';'); i++)
        folder = strchr(folder, ';') + 1;
    return !zl_string_has_nul(path) && (!*folder || zl_path_allowed(cx, folder, true));
}

static bool change_save_path(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_any(cx, value, stage) && (zl_ini_is_trusted(cx) || zl_session_path_is_allowed(cx, value));
}

static bool change_name(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (!change_any(cx, value, stage)) return false;
    bool plain = value->length > 0 && strcspn(value->bytes, "=,;.[ \t\r\n\013\014") == value->length;
    if (plain && !zl_is_defined(zl_numeric_value(value))) return true;
    zl_warn(cx,
            "session.name \"%s\" must not be numeric, empty, contain null bytes or any of the following characters "
            "\"=,;.[ \\t\\r\\n\\013\\014\"",
            value->bytes);
    return false;
}

// An unknown name in php.ini stands, so that sessions fail rather than go somewhere else.
static bool change_store(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (!change_any(cx, value, stage)) return false;
    const zl_session_store *store = zl_session_find_store(cx, value);
    if (store == &zl_session_user && !zl_session_of(cx)->installing_handler) {
        zl_complain(cx, ZL_E_WARNING, "Session save handler \"%s\" cannot be set by ini_set()", value->bytes);
        return false;
    }
    if (store || stage != ZL_INI_RUNTIME) return true;
    zl_warn(cx, "Session save handler \"%s\" cannot be found", value->bytes);
    return false;
}

static bool change_format(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (!change_any(cx, value, stage)) return false;
    if (zl_session_format_exists(value) || stage != ZL_INI_RUNTIME) return true;
    zl_warn(cx, "Serialization handler \"%s\" cannot be found", value->bytes);
    return false;
}

static bool change_probability(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_any(cx, value, stage) &&
           (zl_ini_parse_int(value) >= 0 || refuse(cx, "session.gc_probability must be greater than or equal to 0"));
}

static bool change_divisor(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_any(cx, value, stage) &&
           (zl_ini_parse_int(value) > 0 || refuse(cx, "session.gc_divisor must be greater than 0"));
}

static bool change_lifetime(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_any(cx, value, stage) &&
           (strtoll(value->bytes, NULL, 10) >= 0 || refuse(cx, "CookieLifetime cannot be negative"));
}

static bool change_deprecated(zl_context *cx, bool deprecated, const char *subject) {
    if (!zl_session_can_change(cx, "Session ini settings")) return false;
    if (deprecated) zl_complain(cx, ZL_E_DEPRECATED, "%s INI setting is deprecated", subject);
    return true;
}

static bool change_only_cookies(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_deprecated(cx, !zl_ini_parse_bool(value), "Disabling session.use_only_cookies");
}

static bool change_transparent_id(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_deprecated(cx, zl_ini_parse_bool(value), "Enabling session.use_trans_sid");
}

static bool change_referer_check(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_deprecated(cx, value->length > 0, "Usage of session.referer_check");
}

static bool is_between(const zl_string *value, int64_t low, int64_t high) {
    char *end;
    int64_t number = strtoll(value->bytes, &end, 10);
    return !*end && number >= low && number <= high;
}

static bool change_id_length(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_deprecated(cx, zl_ini_parse_int(value) != 32, "session.sid_length") &&
           (is_between(value, 22, ZL_SESSION_ID_LIMIT) ||
            refuse(cx, "session.configuration \"session.sid_length\" must be between 22 and 256"));
}

static bool change_id_bits(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_deprecated(cx, zl_ini_parse_int(value) != 4, "session.sid_bits_per_character") &&
           (is_between(value, 4, 6) ||
            refuse(cx, "session.configuration \"session.sid_bits_per_character\" must be between 4 and 6"));
}
