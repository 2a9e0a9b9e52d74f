// The filters of filter_var().
#pragma once
#include "vm/builtin.h"

//@ constants
enum {
    INPUT_POST = 0,
    INPUT_GET = 1,
    INPUT_COOKIE = 2,
    INPUT_ENV = 4,
    INPUT_SERVER = 5,
    FILTER_FLAG_NONE = 0,
    FILTER_REQUIRE_SCALAR = 33554432,
    FILTER_REQUIRE_ARRAY = 16777216,
    FILTER_FORCE_ARRAY = 67108864,
    FILTER_NULL_ON_FAILURE = 134217728,
    FILTER_THROW_ON_FAILURE = 268435456,
    FILTER_VALIDATE_INT = 257,
    FILTER_VALIDATE_BOOLEAN = 258,
    FILTER_VALIDATE_BOOL = 258,
    FILTER_VALIDATE_FLOAT = 259,
    FILTER_VALIDATE_REGEXP = 272,
    FILTER_VALIDATE_DOMAIN = 277,
    FILTER_VALIDATE_URL = 273,
    FILTER_VALIDATE_EMAIL = 274,
    FILTER_VALIDATE_IP = 275,
    FILTER_VALIDATE_MAC = 276,
    FILTER_DEFAULT = 516,
    FILTER_UNSAFE_RAW = 516,
    FILTER_SANITIZE_ENCODED = 514,
    FILTER_SANITIZE_SPECIAL_CHARS = 515,
    FILTER_SANITIZE_FULL_SPECIAL_CHARS = 522,
    FILTER_SANITIZE_EMAIL = 517,
    FILTER_SANITIZE_URL = 518,
    FILTER_SANITIZE_NUMBER_INT = 519,
    FILTER_SANITIZE_NUMBER_FLOAT = 520,
    FILTER_SANITIZE_ADD_SLASHES = 523,
    FILTER_CALLBACK = 1024,
    FILTER_FLAG_ALLOW_OCTAL = 1,
    FILTER_FLAG_ALLOW_HEX = 2,
    FILTER_FLAG_STRIP_LOW = 4,
    FILTER_FLAG_STRIP_HIGH = 8,
    FILTER_FLAG_STRIP_BACKTICK = 512,
    FILTER_FLAG_ENCODE_LOW = 16,
    FILTER_FLAG_ENCODE_HIGH = 32,
    FILTER_FLAG_ENCODE_AMP = 64,
    FILTER_FLAG_NO_ENCODE_QUOTES = 128,
    FILTER_FLAG_EMPTY_STRING_NULL = 256,
    FILTER_FLAG_ALLOW_FRACTION = 4096,
    FILTER_FLAG_ALLOW_THOUSAND = 8192,
    FILTER_FLAG_ALLOW_SCIENTIFIC = 16384,
    FILTER_FLAG_PATH_REQUIRED = 262144,
    FILTER_FLAG_QUERY_REQUIRED = 524288,
    FILTER_FLAG_IPV4 = 1048576,
    FILTER_FLAG_IPV6 = 2097152,
    FILTER_FLAG_NO_RES_RANGE = 4194304,
    FILTER_FLAG_NO_PRIV_RANGE = 8388608,
    FILTER_FLAG_GLOBAL_RANGE = 536870912,
    FILTER_FLAG_HOSTNAME = 1048576,
    FILTER_FLAG_EMAIL_UNICODE = 1048576,
};

enum { FILTER_SANITIZE_STRING = 513, FILTER_SANITIZE_STRIPPED = FILTER_SANITIZE_STRING };
//@ const int FILTER_SANITIZE_STRING deprecated(" since 8.1, use htmlspecialchars() instead")
//@ const int FILTER_SANITIZE_STRIPPED deprecated(" since 8.1, use htmlspecialchars() instead")

typedef struct zl_input_filter {
    int64_t id;
    int64_t flags;
    zl_value options; // An array, a callback, or undefined.
} zl_input_filter;

// Undefined when the text does not pass, or on an exception.
typedef zl_value zl_filter_function(zl_context *cx, zl_string *text, const zl_input_filter *filter);

zl_filter_function zl_validate_int, zl_validate_bool, zl_validate_float, zl_validate_regexp, zl_validate_domain,
    zl_validate_url, zl_validate_email, zl_validate_ip, zl_validate_mac;
zl_filter_function zl_sanitize_string, zl_sanitize_encoded, zl_sanitize_special, zl_sanitize_full_special,
    zl_sanitize_raw, zl_sanitize_characters, zl_sanitize_slashes;

// Borrowed; undefined when it was not given.
zl_value zl_filter_option(const zl_input_filter *filter, zl_string *name);
