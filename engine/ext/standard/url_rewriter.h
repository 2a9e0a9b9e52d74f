// Adding variables to the links and forms of a page as it is written.
#pragma once
#include "value/context.h"

// For session.use_trans_sid. Replaces the pair that was given before.
void zl_rewrite_session_urls(zl_context *cx, zl_string *name, zl_string *id);
