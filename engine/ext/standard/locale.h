// The request's locale. setlocale() installs it on the request's thread, so libc's functions follow it.
#pragma once
#include "value/context.h"

// Installs it even if the script has set none, for a function of libc that needs its UTF-8 characters.
void zl_locale_install(zl_context *cx);
char zl_locale_decimal_point(zl_context *cx);
// The name of the LC_CTYPE locale that the script has set; NULL if it has set none, or "C".
const char *zl_locale_ctype_name(zl_context *cx);
