// The system's iconv, with PHP's diagnostics.
#pragma once
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <iconv.h>

typedef enum zl_iconv_error {
    ZL_ICONV_OK,
    ZL_ICONV_WRONG_CHARSET,
    ZL_ICONV_ILLEGAL,
    ZL_ICONV_INCOMPLETE,
    ZL_ICONV_TOO_BIG,
    ZL_ICONV_MALFORMED,
} zl_iconv_error;

// In its first state, and borrowed until the next call; NULL for a conversion that there is none for.
iconv_t zl_iconv_open(zl_context *cx, const char *to, const char *from);
zl_iconv_error zl_iconv_error_of(int error_number);
// Adds as much as could be converted.
zl_iconv_error zl_iconv_add(zl_context *cx, zl_buffer *out, const char *bytes, size_t length, const char *to,
                            const char *from);
// Warns of an error; true if there is none.
bool zl_iconv_check(zl_context *cx, zl_iconv_error error, const char *to, const char *from);
// The name, or for NULL the internal encoding's. NULL, with a warning, for one that is too long.
const char *zl_iconv_charset(zl_context *cx, const zl_string *name);
