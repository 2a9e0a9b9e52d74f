// The json_* functions.
#include "ext/json/json.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <limits.h>

//@ interface JsonSerializable
//@ function JsonSerializable::jsonSerialize(): ~mixed
//@ class JsonException extends Exception

//@ state
typedef struct json_state {
    zl_json_error last_error;
} json_state;

static const char *const messages[] = {
    [JSON_ERROR_NONE] = "No error",
    [JSON_ERROR_DEPTH] = "Maximum stack depth exceeded",
    [JSON_ERROR_STATE_MISMATCH] = "State mismatch (invalid or malformed JSON)",
    [JSON_ERROR_CTRL_CHAR] = "Control character error, possibly incorrectly encoded",
    [JSON_ERROR_SYNTAX] = "Syntax error",
    [JSON_ERROR_UTF8] = "Malformed UTF-8 characters, possibly incorrectly encoded",
    [JSON_ERROR_RECURSION] = "Recursion detected",
    [JSON_ERROR_INF_OR_NAN] = "Inf and NaN cannot be JSON encoded",
    [JSON_ERROR_UNSUPPORTED_TYPE] = "Type is not supported",
    [JSON_ERROR_INVALID_PROPERTY_NAME] = "The decoded property name is invalid",
    [JSON_ERROR_UTF16] = "Single unpaired UTF-16 surrogate in unicode escape",
    [JSON_ERROR_NON_BACKED_ENUM] = "Non-backed enums have no default serialization",
};

static void report(zl_context *cx, zl_json_error error, bool throws) {
    if (!throws) {
        ZL_STATE(cx, json_state)->last_error = error;
    } else if (error) {
        zl_throw_class(cx, ZL_CLASS(cx, JsonException), error, "%s", messages[error]);
    }
}

//@ function json_encode(mixed $value, int $flags = 0, int $depth = 512): string|false
static zl_string *fn_json_encode(zl_context *cx, zl_value value, int64_t flags, int64_t depth) {
    zl_buffer out = {0};
    zl_json_error error = zl_json_encode(cx, &out, value, flags, (int)depth);
    bool partial = flags & JSON_PARTIAL_OUTPUT_ON_ERROR;
    report(cx, error, flags & JSON_THROW_ON_ERROR && !partial);
    if (!error || partial) return zl_buffer_finish(cx, &out);
    zl_buffer_free(cx, &out);
    return NULL;
}

static bool decode(zl_context *cx, zl_string *text, int64_t flags, int64_t depth, uint32_t depth_number,
                   zl_value *result) {
    bool throws = flags & JSON_THROW_ON_ERROR;
    if (text->length && (depth <= 0 || depth > INT_MAX)) {
        report(cx, JSON_ERROR_NONE, throws);
        if (zl_require_positive(cx, depth, depth_number)) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, depth_number, "must be less than %d", INT_MAX);
        }
        return false;
    }
    zl_json_error error = zl_json_decode(cx, text, flags, depth, result);
    report(cx, error, throws);
    return !error;
}

//@ function json_decode(string $json, ?bool $associative = null, int $depth = 512, int $flags = 0): mixed
static zl_value fn_json_decode(zl_context *cx, zl_string *text, zl_optional_bool associative, int64_t depth,
                               int64_t flags) {
    if (associative.present) flags = (flags & ~JSON_OBJECT_AS_ARRAY) | (associative.value ? JSON_OBJECT_AS_ARRAY : 0);
    zl_value result;
    return decode(cx, text, flags, depth, 3, &result) ? result : zl_null();
}

//@ function json_validate(string $json, int $depth = 512, int $flags = 0): bool
static bool fn_json_validate(zl_context *cx, zl_string *text, int64_t depth, int64_t flags) {
    if (flags == 0 || flags == JSON_INVALID_UTF8_IGNORE) return decode(cx, text, flags, depth, 2, NULL);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be a valid flag (allowed flags: JSON_INVALID_UTF8_IGNORE)");
    return false;
}

//@ function json_last_error(): int
static int64_t fn_json_last_error(zl_context *cx) {
    return ZL_STATE(cx, json_state)->last_error;
}

//@ function json_last_error_msg(): string
static zl_string *fn_json_last_error_msg(zl_context *cx) {
    return zl_string_from_c(cx, messages[fn_json_last_error(cx)]);
}
