// The request's locale. setlocale() installs it on the request's thread, so libc's functions follow it.
#pragma once
#include "value/context.h"

char zl_locale_decimal_point(zl_context *cx);
// The name of the LC_CTYPE locale that the script has set; NULL if it has set none, or "C".
const char *zl_locale_ctype_name(zl_context *cx);
