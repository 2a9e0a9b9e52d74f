// Escaping text for HTML and XML.
#pragma once
#include "value/context.h"

//@ constants
enum {
    HTML_SPECIALCHARS = 0,
    HTML_ENTITIES = 1,
    ENT_COMPAT = 2,
    ENT_QUOTES = 3,
    ENT_NOQUOTES = 0,
    ENT_IGNORE = 4,
    ENT_SUBSTITUTE = 8,
    ENT_DISALLOWED = 128,
    ENT_HTML401 = 0,
    ENT_XML1 = 16,
    ENT_XHTML = 32,
    ENT_HTML5 = 48,
};

// htmlspecialchars(), or htmlentities() with `all`. A NULL charset is the default one.
ZL_MUST_USE zl_string *zl_html_escape(zl_context *cx, zl_string *text, int64_t flags, const zl_string *charset,
                                      bool all, bool double_encode);
