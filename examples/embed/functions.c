// The C functions that the program's scripts can call.
#include "request/request.h"
#include "vm/builtin.h"

#include "job.h"

//@ module jobs version "1.0.0"

//@ function job_number(): int
static int64_t job_number(zl_context *cx) {
    const job *self = cx->request->options.host_data;
    return self->number;
}
