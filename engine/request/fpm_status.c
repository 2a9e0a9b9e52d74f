// fpm_get_status(), from the facts that the host lists.
#include "request/boot.h"
#include "request/request.h"
#include "vm/builtin.h"

#include <stdlib.h>

typedef struct status_sink {
    zl_context *cx;
    zl_array *current; // The pool's facts, then the newest worker's.
    zl_array *workers;
} status_sink;

static void add_fact(void *data, const char *name, const char *text) {
    status_sink *sink = data;
    zl_context *cx = sink->cx;
    if (!name) {
        sink->current = zl_array_new_map(cx, 16);
        zl_array_push(cx, sink->workers, zl_array_value(sink->current));
        return;
    }
    zl_value value;
    if (*name != '#') {
        value = zl_string_value(zl_string_from_c(cx, text));
    } else {
        zl_string *digits = zl_string_from_c(cx, text);
        value =
            strchr(text, '.') ? zl_float(zl_to_float(cx, zl_string_value(digits))) : zl_int(strtoll(text, NULL, 10));
        zl_string_release(cx, digits);
    }
    zl_string *key = zl_string_from_c(cx, name + (*name == '#'));
    zl_array_set(cx, sink->current, key, value);
    zl_string_release(cx, key);
}

//@ function fpm_get_status(): array|false
static zl_array *fn_fpm_get_status(zl_context *cx) {
    zl_note_client_use(cx, "fpm_get_status()");
    const zl_request_options *options = &cx->request->options;
    if (!options->host->each_status) return NULL;
    zl_array *status = zl_array_new_map(cx, 16);
    status_sink sink = {cx, status, zl_array_new(cx, 8)};
    options->host->each_status(options->host_data, add_fact, &sink);
    zl_array_set(cx, status, ZL_STR("procs"), zl_array_value(sink.workers));
    return status;
}
