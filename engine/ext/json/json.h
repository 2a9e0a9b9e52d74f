// JSON's options and errors.
#pragma once
#include "value/context.h"

//@ constants
enum {
    JSON_HEX_TAG = 1 << 0,
    JSON_HEX_AMP = 1 << 1,
    JSON_HEX_APOS = 1 << 2,
    JSON_HEX_QUOT = 1 << 3,
    JSON_FORCE_OBJECT = 1 << 4,
    JSON_NUMERIC_CHECK = 1 << 5,
    JSON_UNESCAPED_SLASHES = 1 << 6,
    JSON_PRETTY_PRINT = 1 << 7,
    JSON_UNESCAPED_UNICODE = 1 << 8,
    JSON_PARTIAL_OUTPUT_ON_ERROR = 1 << 9,
    JSON_PRESERVE_ZERO_FRACTION = 1 << 10,
    JSON_UNESCAPED_LINE_TERMINATORS = 1 << 11,
    JSON_OBJECT_AS_ARRAY = 1 << 0,
    JSON_BIGINT_AS_STRING = 1 << 1,
    JSON_INVALID_UTF8_IGNORE = 1 << 20,
    JSON_INVALID_UTF8_SUBSTITUTE = 1 << 21,
    JSON_THROW_ON_ERROR = 1 << 22,
};

//@ constants
typedef enum zl_json_error {
    JSON_ERROR_NONE,
    JSON_ERROR_DEPTH,
    JSON_ERROR_STATE_MISMATCH,
    JSON_ERROR_CTRL_CHAR,
    JSON_ERROR_SYNTAX,
    JSON_ERROR_UTF8,
    JSON_ERROR_RECURSION,
    JSON_ERROR_INF_OR_NAN,
    JSON_ERROR_UNSUPPORTED_TYPE,
    JSON_ERROR_INVALID_PROPERTY_NAME,
    JSON_ERROR_UTF16,
    JSON_ERROR_NON_BACKED_ENUM,
} zl_json_error;

// On an error, what was added is whole only under JSON_PARTIAL_OUTPUT_ON_ERROR. Check cx->exception too.
zl_json_error zl_json_encode(zl_context *cx, zl_buffer *out, zl_value value, int64_t flags, int64_t depth);
// With a NULL `result`, it only checks the text. Otherwise the result is set if there is no error.
zl_json_error zl_json_decode(zl_context *cx, const zl_string *text, int64_t flags, int64_t depth, zl_value *result);
