// What phpinfo() says of an extension.
#pragma once
#include "value/context.h"

void zl_print_extension_info(zl_context *cx, const char *extension);
