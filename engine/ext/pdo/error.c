// How PDO records and reports errors.
#include "ext/pdo/pdo.h"

//@ extension PDO
//@ class PDOException extends RuntimeException
//@ protected PDOException::$code = 0
//@ public ?array PDOException::$errorInfo = null

bool zl_pdo_fail(zl_context *cx, zl_pdo_error *error, const char *state, int64_t code, const char *message) {
    zl_string *text = message ? zl_string_from_c(cx, message) : NULL;
    zl_string_release(cx, error->message);
    *error = (zl_pdo_error){.code = code, .message = text};
    memcpy(error->state, state, strnlen(state, sizeof error->state - 1));
    return false;
}

void zl_pdo_clear(zl_context *cx, zl_pdo_error *error) {
    zl_string_release(cx, error->message);
    *error = (zl_pdo_error){"00000"};
}

zl_string *zl_pdo_error_code(zl_context *cx, const zl_pdo_error *error) {
    return error->state[0] ? zl_string_from_c(cx, error->state) : NULL;
}

zl_array *zl_pdo_error_info(zl_context *cx, const zl_pdo_error *error) {
    zl_array *info = zl_array_new(cx, 3);
    zl_array_push(cx, info, zl_string_value(zl_string_from_c(cx, error->state)));
    zl_array_push(cx, info, error->message ? zl_int(error->code) : zl_null());
    zl_array_push(cx, info, error->message ? zl_string_value(zl_string_retain(error->message)) : zl_null());
    return info;
}

// Takes the message, the code and the array over.
static void throw_exception(zl_context *cx, zl_string *message, zl_value code, zl_array *info) {
    zl_object *exception = zl_exception_new(cx, ZL_CLASS(cx, PDOException), message, 0);
    zl_replace(cx, &exception->slots[ZL_THROWABLE_CODE], code);
    zl_replace(cx, &exception->slots[ZL_THROWABLE_PREVIOUS + 1], zl_array_value(info));
    zl_string_release(cx, message);
    zl_throw_object(cx, exception);
}

static bool announce(zl_context *cx, const zl_pdo *pdo, const zl_pdo_error *error, zl_string *message, zl_array *info) {
    if (pdo->error_mode == PDO_ERRMODE_EXCEPTION) {
        throw_exception(cx, message, zl_string_value(zl_string_from_c(cx, error->state)), info);
        return false;
    }
    zl_warn(cx, "%s", message->bytes);
    zl_string_release(cx, message);
    zl_array_release(cx, info);
    return false;
}

bool zl_pdo_report(zl_context *cx, const zl_pdo *pdo, const zl_pdo_error *error) {
    if (cx->exception || pdo->error_mode == PDO_ERRMODE_SILENT || !error->message) return false;
    zl_string *message = zl_string_format(cx, "SQLSTATE[%s]: %s: %" PRId64 " %s", error->state,
                                          zl_pdo_describe_state(error->state), error->code, error->message->bytes);
    return announce(cx, pdo, error, message, zl_pdo_error_info(cx, error));
}

bool zl_pdo_refuse(zl_context *cx, const zl_pdo *pdo, zl_pdo_error *error, const char *state, const char *detail) {
    zl_pdo_fail(cx, error, state, 0, NULL);
    zl_string *message = zl_string_format(cx, "SQLSTATE[%s]: %s: %s", state, zl_pdo_describe_state(state), detail);
    zl_array *info = zl_array_new(cx, 2);
    zl_array_push(cx, info, zl_string_value(zl_string_from_c(cx, state)));
    zl_array_push(cx, info, zl_int(0));
    return announce(cx, pdo, error, message, info);
}

void zl_pdo_throw_connection_error(zl_context *cx, const zl_pdo_error *error) {
    if (cx->exception) return;
    zl_string *message =
        zl_string_format(cx, "SQLSTATE[%s] [%" PRId64 "] %s", error->state, error->code, error->message->bytes);
    throw_exception(cx, message, zl_int(error->code), zl_pdo_error_info(cx, error));
}
