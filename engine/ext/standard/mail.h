// What mail() shares with mb_send_mail().
#pragma once
#include "value/context.h"

// An array of additional headers as text. Check cx->exception.
ZL_MUST_USE zl_string *zl_mail_headers(zl_context *cx, const zl_array *headers);
