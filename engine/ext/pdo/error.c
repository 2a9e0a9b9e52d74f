// How PDO records and reports errors.
#include "ext/pdo/pdo.h"

//@ extension PDO
//@ class PDOException extends RuntimeException
//@ protected PDOException::$code = 0
//@ public ?array PDOException::$errorInfo = null

static const char *describe_state(const char *state) {
    static const struct {
        char state[6];
        const char *text;
    } states[] = {
        {"01000", "Warning"},
        {"01002", "Disconnect error"},
        {"01004", "String data, right truncated"},
        {"08004", "Server rejected connection"},
        {"08006", "Connection failure"},
        {"08S01", "Communication link failure"},
        {"0A000", "Feature not supported"},
        {"21000", "Cardinality violation"},
        {"21S01", "Insert value list does not match column list"},
        {"22001", "String data, right truncated"},
        {"22003", "Numeric value out of range"},
        {"22004", "Null value not allowed"},
        {"22007", "Invalid datetime format"},
        {"22008", "Datetime field overflow"},
        {"22012", "Division by zero"},
        {"23000", "Integrity constraint violation"},
        {"24000", "Invalid cursor state"},
        {"25000", "Invalid transaction state"},
        {"28000", "Invalid authorization specification"},
        {"3D000", "Invalid catalog name"},
        {"40001", "Serialization failure"},
        {"42000", "Syntax error or access violation"},
        {"42S01", "Base table or view already exists"},
        {"42S02", "Base table or view not found"},
        {"42S11", "Index already exists"},
        {"42S12", "Index not found"},
        {"42S21", "Column already exists"},
        {"42S22", "Column not found"},
        {"HY000", "General error"},
        {"HY001", "Memory allocation error"},
        {"HY093", "Invalid parameter number"},
        {"HY105", "Invalid parameter type"},
        {"HYC00", "Optional feature not implemented"},
        {"IM001", "Driver does not support this function"},
    };
    for (size_t i = 0; i < ZL_COUNT_OF(states); i++) {
        if (strcmp(states[i].state, state) == 0) return states[i].text;
    }
    return "<<Unknown error>>";
}

bool zl_pdo_fail(zl_context *cx, zl_pdo_error *error, const char *state, int64_t code, const char *message) {
    zl_string *text = message ? zl_string_from_c(cx, message) : NULL;
    zl_string_release(cx, error->message);
    *error = (zl_pdo_error){.code = code, .message = text};
    memcpy(error->state, state, strnlen(state, sizeof error->state - 1));
    return false;
}

void zl_pdo_clear(zl_context *cx, zl_pdo_error *error) {
    zl_pdo_fail(cx, error, "00000", 0, NULL);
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
                                          describe_state(error->state), error->code, error->message->bytes);
    return announce(cx, pdo, error, message, zl_pdo_error_info(cx, error));
}

bool zl_pdo_refuse(zl_context *cx, const zl_pdo *pdo, zl_pdo_error *error, const char *state, const char *detail) {
    zl_pdo_fail(cx, error, state, 0, NULL);
    zl_string *message = zl_string_format(cx, "SQLSTATE[%s]: %s: %s", state, describe_state(state), detail);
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
