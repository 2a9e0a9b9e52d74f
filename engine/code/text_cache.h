// Compiled text that is no file's: that of eval(), of the command line, and of includes through a wrapper.
#pragma once
#include "compile/compile.h"

// The same text under the same name compiles once in a generation. Text that declares something compiles each time,
// so that its classes and static variables are new, unless `shares_declarations` is set.
const zl_unit *zl_compile_cached(zl_context *cx, const zl_string *source, const zl_string *name,
                                 zl_parse_options options, bool shares_declarations);
