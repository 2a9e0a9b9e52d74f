// The session_*() functions.
#include "ext/session/session.h"

#include "request/response.h"

static bool change(zl_context *cx, const zl_native_ini *setting, zl_string *value) {
    return zl_ini_change(cx, setting, value, ZL_INI_USER, ZL_INI_RUNTIME);
}

// Gives the setting's old text; NULL if it may not change now.
static zl_string *exchange(zl_context *cx, const zl_native_ini *setting, zl_string *value, const char *subject) {
    if (value && !zl_session_can_change(cx, subject)) return NULL;
    zl_string *old = zl_string_retain(zl_ini_string(cx, setting));
    if (value) change(cx, setting, value);
    return old;
}

//@ function session_name(?path $name = null): string|false
static zl_string *fn_session_name(zl_context *cx, zl_string *name) {
    return exchange(cx, ZL_INI(session_name), name, "Session name");
}

//@ function session_save_path(?path $path = null): string|false
static zl_string *fn_session_save_path(zl_context *cx, zl_string *path) {
    return exchange(cx, ZL_INI(session_save_path), path, "Session save path");
}

//@ function session_cache_limiter(?string $value = null): string|false
static zl_string *fn_session_cache_limiter(zl_context *cx, zl_string *value) {
    return exchange(cx, ZL_INI(session_cache_limiter), value, "Session cache limiter");
}

//@ function session_cache_expire(?int $value = null): int|false
static zl_value fn_session_cache_expire(zl_context *cx, zl_optional_int minutes) {
    zl_value old = zl_int(zl_ini_int(cx, ZL_INI(session_cache_expire)));
    if (!minutes.present) return old;
    if (!zl_session_can_change(cx, "Session cache expiration")) return zl_session_of(cx)->active ? old : zl_bool(false);
    zl_string *text = zl_string_from_int(cx, minutes.value);
    change(cx, ZL_INI(session_cache_expire), text);
    zl_string_release(cx, text);
    return old;
}

//@ function session_module_name(?path $module = null): string|false
static zl_string *fn_session_module_name(zl_context *cx, zl_string *name) {
    if (name && !zl_session_can_change(cx, "Session save handler module")) return NULL;
    const zl_session_store *old = zl_session_current_store(cx), *store = name ? zl_session_find_store(cx, name) : NULL;
    if (store == &zl_session_user) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot be \"user\"");
        return NULL;
    }
    if (name && !store) {
        zl_warn(cx, "Session handler module \"%s\" cannot be found", name->bytes);
        return NULL;
    }
    if (name) change(cx, ZL_INI(session_save_handler), name);
    return zl_string_from_c(cx, old ? old->name : "");
}

//@ function session_id(?string $id = null): string|false
static zl_string *fn_session_id(zl_context *cx, zl_string *id) {
    const zl_session *session = zl_session_of(cx);
    bool guarded = session->active || zl_ini_bool(cx, ZL_INI(session_use_cookies));
    if (id && guarded && !zl_session_can_change(cx, "Session ID")) return NULL;
    zl_string *old = session->id ? zl_string_slice(cx, session->id, 0, strlen(session->id->bytes)) : zl_empty_string();
    if (id) zl_session_set_id(cx, zl_string_retain(id));
    return old;
}

//@ function session_create_id(path $prefix = ""): string|false
static zl_string *fn_session_create_id(zl_context *cx, zl_string *prefix) {
    if (prefix->length > ZL_SESSION_ID_LIMIT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot be longer than %d characters", ZL_SESSION_ID_LIMIT);
        return NULL;
    }
    if (prefix->length > 0 && !zl_session_id_is_valid(prefix)) {
        zl_warn(cx, "Prefix cannot contain special characters. Only the A-Z, a-z, 0-9, \"-\", and \",\" characters are "
                    "allowed");
        return NULL;
    }
    const zl_session *session = zl_session_of(cx);
    zl_string *id = session->active && !session->in_callback ? zl_session_unused_id(cx) : zl_session_random_id(cx);
    if (!id) {
        zl_warn(cx, "Failed to create new ID");
        return NULL;
    }
    zl_string *whole = zl_string_concat(cx, prefix, id);
    zl_string_release(cx, id);
    return whole;
}

static bool require_active(zl_context *cx, const char *what) {
    if (zl_session_of(cx)->active) return true;
    zl_warn(cx, "%s when there is no active session", what);
    return false;
}

//@ function session_regenerate_id(bool $delete_old_session = false): bool
static bool fn_session_regenerate_id(zl_context *cx, bool destroy_old) {
    if (!require_active(cx, "Session ID cannot be regenerated")) return false;
    if (!zl_response_of(cx)->headers_sent) return zl_session_regenerate(cx, destroy_old);
    zl_session_complain_sent(cx, "Session ID cannot be regenerated");
    return false;
}

//@ function session_decode(string $data): bool
static bool fn_session_decode(zl_context *cx, zl_string *data) {
    return require_active(cx, "Session data cannot be decoded") && zl_session_take_data(cx, data);
}

//@ function session_encode(): string|false
static zl_string *fn_session_encode(zl_context *cx) {
    return zl_session_encode(cx);
}

//@ function session_destroy(): bool
static bool fn_session_destroy(zl_context *cx) {
    return zl_session_destroy(cx);
}

static void empty_variables(zl_context *cx) {
    zl_reference *variables = zl_session_of(cx)->variables;
    if (variables && zl_is(variables->value, ZL_ARRAY))
        zl_replace(cx, &variables->value, zl_array_value(zl_empty_array()));
}

//@ function session_unset(): bool
static bool fn_session_unset(zl_context *cx) {
    if (!zl_session_of(cx)->active) return false;
    empty_variables(cx);
    return true;
}

//@ function session_gc(): int|false
static zl_value fn_session_gc(zl_context *cx) {
    if (!require_active(cx, "Session cannot be garbage collected")) return zl_bool(false);
    int64_t count = zl_session_current_store(cx)->collect(cx, zl_ini_int(cx, ZL_INI(session_gc_maxlifetime)));
    return count < 0 ? zl_bool(false) : zl_int(count);
}

static bool close_if_active(zl_context *cx, bool save) {
    bool active = zl_session_of(cx)->active;
    zl_session_close(cx, save);
    return active;
}

//@ function session_write_close(): bool
//@ function session_commit(): bool
static bool fn_session_write_close(zl_context *cx) {
    return close_if_active(cx, true);
}

//@ function session_abort(): bool
static bool fn_session_abort(zl_context *cx) {
    return close_if_active(cx, false);
}

//@ function session_reset(): bool
static bool fn_session_reset(zl_context *cx) {
    if (!zl_session_of(cx)->active) return false;
    zl_session_load(cx);
    return true;
}

//@ function session_status(): int
static int64_t fn_session_status(zl_context *cx) {
    if (zl_session_of(cx)->active) return PHP_SESSION_ACTIVE;
    bool usable =
        zl_session_current_store(cx) && zl_session_format_exists(zl_ini_string(cx, ZL_INI(session_serialize_handler)));
    return usable ? PHP_SESSION_NONE : PHP_SESSION_DISABLED;
}

static void set_start_option(zl_context *cx, const zl_string *key, zl_value value) {
    zl_string *name = zl_string_format(cx, "session.%s", key->bytes), *text = zl_to_string(cx, value);
    const zl_native_ini *setting = zl_ini_find(cx, name->bytes, name->length);
    if (!setting || !change(cx, setting, text)) zl_warn(cx, "Setting option \"%s\" failed", key->bytes);
    zl_string_release(cx, text);
    zl_string_release(cx, name);
}

// Gives read_and_close.
static bool apply_start_options(zl_context *cx, const zl_array *options) {
    bool closes = false;
    ZL_ARRAY_EACH (options, position) {
        zl_value key = zl_array_key_at(options, position), value = zl_deref(options->values[position]);
        if (zl_is(key, ZL_INT)) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be of type array with keys as string");
        } else if (!zl_is(value, ZL_STRING) && !zl_is(value, ZL_INT) && !zl_is_bool(value)) {
            zl_throw(cx, ZL_TYPE_ERROR, "session_start(): Option \"%s\" must be of type string|int|bool, %s given",
                     key.string->bytes, zl_value_name(value));
        } else if (!zl_string_is(key.string, "read_and_close")) {
            set_start_option(cx, key.string, value);
        } else if (zl_is(value, ZL_STRING) && !zl_is(zl_numeric_value(value.string), ZL_INT)) {
            zl_throw(
                cx, ZL_TYPE_ERROR,
                "session_start(): Option \"read_and_close\" value must be of type compatible with int, \"%s\" given",
                value.string->bytes);
        } else {
            closes = zl_to_int(cx, value) != 0;
        }
        if (cx->exception) break;
    }
    return closes;
}

//@ function session_start(array $options = []): bool
static bool fn_session_start(zl_context *cx, zl_array *options) {
    if (zl_session_of(cx)->active) {
        zl_session_complain_active(cx, ZL_E_NOTICE, "Ignoring session_start() because a session is already active");
        return true;
    }
    if (zl_ini_bool(cx, ZL_INI(session_use_cookies)) && zl_response_of(cx)->headers_sent) {
        zl_session_complain_sent(cx, "Session cannot be started");
        return false;
    }
    bool closes = apply_start_options(cx, options);
    if (cx->exception) return false;
    if (!zl_session_start(cx)) {
        empty_variables(cx);
        return false;
    }
    if (closes) zl_session_close(cx, false);
    return true;
}

enum { LIFETIME, PATH, DOMAIN, SECURE, PARTITIONED, HTTP_ONLY, SAME_SITE, COOKIE_PARAMETERS };

typedef struct cookie_parameter {
    zl_string *name;
    const zl_native_ini *setting;
    zl_kind kind; // ZL_TRUE for a bool.
} cookie_parameter;

static cookie_parameter parameter_at(size_t index) {
    const cookie_parameter parameters[COOKIE_PARAMETERS] = {
        [LIFETIME] = {ZL_STR("lifetime"), ZL_INI(session_cookie_lifetime), ZL_INT},
        [PATH] = {ZL_STR("path"), ZL_INI(session_cookie_path), ZL_STRING},
        [DOMAIN] = {ZL_STR("domain"), ZL_INI(session_cookie_domain), ZL_STRING},
        [SECURE] = {ZL_STR("secure"), ZL_INI(session_cookie_secure), ZL_TRUE},
        [PARTITIONED] = {ZL_STR("partitioned"), ZL_INI(session_cookie_partitioned), ZL_TRUE},
        [HTTP_ONLY] = {ZL_STR("httponly"), ZL_INI(session_cookie_httponly), ZL_TRUE},
        [SAME_SITE] = {ZL_STR("samesite"), ZL_INI(session_cookie_samesite), ZL_STRING},
    };
    return parameters[index];
}

//@ function session_get_cookie_params(): array
static zl_array *fn_session_get_cookie_params(zl_context *cx) {
    zl_array *result = zl_array_new_map(cx, COOKIE_PARAMETERS);
    for (size_t i = 0; i < COOKIE_PARAMETERS; i++) {
        cookie_parameter parameter = parameter_at(i);
        zl_value value = parameter.kind == ZL_INT    ? zl_int(zl_ini_int(cx, parameter.setting))
                         : parameter.kind == ZL_TRUE ? zl_bool(zl_ini_bool(cx, parameter.setting))
                                                     : zl_retain(zl_string_value(zl_ini_string(cx, parameter.setting)));
        zl_array_set(cx, result, parameter.name, value);
    }
    return result;
}

// `values` holds the positional arguments on entry. Borrowed.
static bool read_cookie_options(zl_context *cx, const zl_array *options, zl_value *values) {
    for (uint32_t i = PATH; i < COOKIE_PARAMETERS; i++) {
        if (!zl_is_defined(values[i])) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, i == HTTP_ONLY ? 5 : i + 1,
                          "must be null when argument #1 ($lifetime_or_options) is an array");
        return false;
    }
    values[LIFETIME] = zl_undefined();
    bool found = false;
    ZL_ARRAY_EACH (options, position) {
        zl_value key = zl_array_key_at(options, position);
        size_t index = zl_is(key, ZL_INT) ? COOKIE_PARAMETERS : 0;
        while (index < COOKIE_PARAMETERS && !zl_string_equals_folded(key.string, parameter_at(index).name))
            index++;
        if (index < COOKIE_PARAMETERS) {
            values[index] = options->values[position];
            found = true;
        } else if (zl_is(key, ZL_INT)) {
            zl_warn(cx, "Argument #1 ($lifetime_or_options) must contain only string keys");
        } else {
            zl_warn(cx, "Argument #1 ($lifetime_or_options) contains an unrecognized key \"%s\"", key.string->bytes);
        }
    }
    if (!found) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must contain at least 1 valid key");
    return !cx->exception;
}

//@ function session_set_cookie_params(array|int $lifetime_or_options, ?string $path = null, ?string $domain = null,
//@     ?bool $secure = null, ?bool $httponly = null): bool
static bool fn_session_set_cookie_params(zl_context *cx, zl_value first, zl_string *path, zl_string *domain,
                                         zl_optional_bool secure, zl_optional_bool http_only) {
    if (!zl_ini_bool(cx, ZL_INI(session_use_cookies))) {
        zl_warn(cx, "Session cookies cannot be used when session.use_cookies is disabled");
        return false;
    }
    if (!zl_session_can_change(cx, "Session cookie parameters")) return false;
    zl_value values[COOKIE_PARAMETERS] = {
        [LIFETIME] = first,
        [PATH] = path ? zl_string_value(path) : zl_undefined(),
        [DOMAIN] = domain ? zl_string_value(domain) : zl_undefined(),
        [SECURE] = secure.present ? zl_bool(secure.value) : zl_undefined(),
        [HTTP_ONLY] = http_only.present ? zl_bool(http_only.value) : zl_undefined(),
    };
    bool accepted = !zl_is(first, ZL_ARRAY) || read_cookie_options(cx, first.array, values);
    for (size_t i = 0; accepted && i < COOKIE_PARAMETERS; i++) {
        if (!zl_is_defined(values[i])) continue;
        cookie_parameter parameter = parameter_at(i);
        zl_string *text = parameter.kind == ZL_TRUE ? zl_byte_string(zl_to_bool(cx, values[i]) ? '1' : '0')
                                                    : zl_to_string(cx, values[i]);
        accepted = !cx->exception && change(cx, parameter.setting, text);
        zl_string_release(cx, text);
    }
    return accepted;
}
