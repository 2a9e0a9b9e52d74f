// Sending mail through the sendmail_path program.
#pragma once
#include "value/context.h"

// `headers` and `arguments` may be empty.
bool zl_mail(zl_context *cx, const char *to, const char *subject, const char *message, const char *headers,
             const char *arguments);
// An array of additional headers as text. Check cx->exception.
ZL_MUST_USE zl_string *zl_mail_headers(zl_context *cx, const zl_array *headers);
