// zlife -S: a web server for development, which serves one request at a time.
#pragma once
#include "sapi_cli/command.h"

// Returns only on a failure, with the exit status.
int serve(zl_engine *engine, const command *line);
