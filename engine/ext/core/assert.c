// assert() and its settings. The compiler supplies the default description, and skips the call when it is switched off.
#include "vm/builtin.h"

//@ extension standard

//@ class AssertionError extends Error

enum { OPTION_ACTIVE = 1, OPTION_CALLBACK, OPTION_BAIL, OPTION_WARNING, OPTION_EXCEPTION };

//@ const int ASSERT_ACTIVE = OPTION_ACTIVE deprecated(" since 8.3, as assert_options() is deprecated")
//@ const int ASSERT_CALLBACK = OPTION_CALLBACK deprecated(" since 8.3, as assert_options() is deprecated")
//@ const int ASSERT_BAIL = OPTION_BAIL deprecated(" since 8.3, as assert_options() is deprecated")
//@ const int ASSERT_WARNING = OPTION_WARNING deprecated(" since 8.3, as assert_options() is deprecated")
//@ const int ASSERT_EXCEPTION = OPTION_EXCEPTION deprecated(" since 8.3, as assert_options() is deprecated")

//@ state
typedef struct assert_state {
    zl_value callback; // Overrides the setting when it is defined.
    bool in_assert_options;
} assert_state;

static bool deprecate_setting(zl_context *cx, const char *name, bool differs_from_default, zl_ini_stage stage) {
    if (differs_from_default && stage != ZL_INI_STARTUP && !ZL_STATE(cx, assert_state)->in_assert_options) {
        zl_complain(cx, ZL_E_DEPRECATED, "assert.%s INI setting is deprecated", name);
    }
    return true;
}

static bool on_active(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return deprecate_setting(cx, "active", !zl_ini_parse_bool(value), stage);
}

static bool on_bail(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return deprecate_setting(cx, "bail", zl_ini_parse_bool(value), stage);
}

static bool on_warning(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return deprecate_setting(cx, "warning", !zl_ini_parse_bool(value), stage);
}

static bool on_exception(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return deprecate_setting(cx, "exception", !zl_ini_parse_bool(value), stage);
}

static bool on_callback(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    zl_replace(cx, &ZL_STATE(cx, assert_state)->callback, zl_undefined());
    return deprecate_setting(cx, "callback", value && value->length, stage);
}

//@ ini assert.active = "1" all on_change(on_active)
//@ ini assert.bail = "0" all on_change(on_bail)
//@ ini assert.warning = "1" all on_change(on_warning)
//@ ini assert.callback = null all on_change(on_callback)
//@ ini assert.exception = "1" all on_change(on_exception)

static zl_value current_callback(zl_context *cx) {
    zl_value callback = ZL_STATE(cx, assert_state)->callback;
    if (zl_is_defined(callback)) return zl_retain(callback);
    zl_string *name = zl_ini_string(cx, ZL_INI(assert_callback));
    return name && name->length ? zl_retain(zl_string_value(name)) : zl_null();
}

static void run_callback(zl_context *cx, zl_value description) {
    zl_value callback = current_callback(cx);
    if (zl_is(callback, ZL_NULL)) return;
    zl_callable callable;
    zl_string *error = NULL;
    if (zl_resolve_callable(cx, callback, &callable, &error)) {
        zl_value file = zl_string_value(zl_current_file(cx) ?: ZL_STR("[no active file]"));
        zl_value arguments[] = {file, zl_int(zl_current_line(cx)), zl_null(), description};
        zl_release(cx, zl_call(cx, &callable, zl_is(description, ZL_NULL) ? 3 : 4, arguments));
        zl_callable_finish(cx, &callable);
    } else if (!cx->exception) {
        zl_string *name = zl_callable_name(cx, callback);
        zl_throw(cx, ZL_ERROR, "Invalid callback %s, %s", name->bytes, error->bytes);
        zl_string_release(cx, name);
    }
    zl_string_release(cx, error);
    zl_release(cx, callback);
}

// An exception cannot be caught on the way out, so it is shown as a warning.
static void bail(zl_context *cx) {
    if (cx->exception && zl_exception_is_exit(cx->exception)) return;
    zl_object *exception = zl_exception_take(cx);
    if (exception) {
        zl_string *text = zl_to_string(cx, zl_object_value(exception));
        zl_string *message = zl_string_format(cx, "Uncaught %s\n  thrown", text->bytes);
        zl_raise_at(cx, ZL_E_WARNING, NULL, 0, message);
        zl_string_release(cx, message);
        zl_string_release(cx, text);
        zl_object_release(cx, exception);
    }
    zl_throw_exit(cx);
}

//@ function assert(mixed $assertion, Throwable|string|null $description = null): bool
static bool fn_assert(zl_context *cx, zl_value assertion, zl_value description) {
    if (zl_to_bool(cx, assertion) || !zl_ini_bool(cx, ZL_INI(assert_active))) return true;
    if (zl_is(description, ZL_OBJECT)) {
        zl_throw_object(cx, zl_object_retain(description.object));
        return false;
    }
    run_callback(cx, description);
    const char *text = zl_is(description, ZL_STRING) ? description.string->bytes : NULL;
    if (zl_ini_bool(cx, ZL_INI(assert_exception))) {
        zl_throw_class(cx, ZL_CLASS(cx, AssertionError), ZL_E_ERROR, "%s", text ?: "assert(false)");
    } else if (zl_ini_bool(cx, ZL_INI(assert_warning))) {
        zl_warn(cx, "%s failed", text ?: "Assertion");
    }
    if (zl_ini_bool(cx, ZL_INI(assert_bail))) bail(cx);
    return false;
}

static zl_value exchange_flag(zl_context *cx, const zl_native_ini *setting, zl_value value) {
    zl_value old = zl_int(zl_ini_bool(cx, setting));
    if (!zl_is_defined(value)) return old;
    zl_string *text = zl_to_string(cx, value);
    assert_state *state = ZL_STATE(cx, assert_state);
    state->in_assert_options = true;
    if (!cx->exception) zl_ini_set(cx, setting, text, ZL_INI_RUNTIME);
    state->in_assert_options = false;
    zl_string_release(cx, text);
    return old;
}

//@ #[Deprecated(since: '8.3')] function assert_options(int $option, mixed $value = UNKNOWN): mixed
static zl_value fn_assert_options(zl_context *cx, int64_t option, zl_value value) {
    switch (option) {
    case OPTION_ACTIVE: return exchange_flag(cx, ZL_INI(assert_active), value);
    case OPTION_BAIL: return exchange_flag(cx, ZL_INI(assert_bail), value);
    case OPTION_WARNING: return exchange_flag(cx, ZL_INI(assert_warning), value);
    case OPTION_EXCEPTION: return exchange_flag(cx, ZL_INI(assert_exception), value);
    case OPTION_CALLBACK: {
        zl_value old = current_callback(cx);
        if (zl_is_defined(value)) zl_replace(cx, &ZL_STATE(cx, assert_state)->callback, zl_retain(value));
        return old;
    }
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be an ASSERT_* constant"); return zl_undefined();
    }
}
