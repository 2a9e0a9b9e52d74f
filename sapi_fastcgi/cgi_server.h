// zlife-cgi as a FastCGI server.
#pragma once
#include "sapi_cli/command.h"

bool input_is_listener(void);
// Until a signal ends it. A NULL address stands for standard input. Gives the exit status.
int serve_fastcgi(zl_engine *engine, const char *address);
