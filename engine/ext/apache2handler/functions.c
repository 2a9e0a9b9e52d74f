// virtual(), and the functions that ask the web server.
#include "request/boot.h"
#include "request/output.h"
#include "request/response.h"
#include "vm/builtin.h"
#include "vm/coroutine.h"
#include "vm/runtime.h"

#include <stdlib.h>

//@ ini engine = "1" all
//@ ini xbithack = "0" all
//@ ini last_modified = "0" all

static const zl_server_calls *server_of(zl_context *cx) {
    return cx->request->options.host->server;
}

static void *host_data_of(zl_context *cx) {
    zl_note_client_use(cx, "the web server's request");
    return cx->request->options.host_data;
}

static zl_string *string_or_false(zl_context *cx, const char *text) {
    return text ? zl_string_from_c(cx, text) : NULL;
}

typedef struct collector {
    zl_context *cx;
    zl_array *array;
} collector;

static void set_entry(const collector *sink, const char *name, zl_value value) {
    zl_string *key = zl_string_from_c(sink->cx, name);
    zl_array_set_key(sink->cx, sink->array, zl_key_of(key), value);
    zl_string_release(sink->cx, key);
}

static void collect_pair(void *data, const char *name, const char *value) {
    const collector *sink = data;
    set_entry(sink, name, zl_string_value(zl_string_from_c(sink->cx, value)));
}

//@ function apache_request_headers(): array
//@ function getallheaders(): array
static zl_array *fn_apache_request_headers(zl_context *cx) {
    collector sink = {cx, zl_array_new_map(cx, 16)};
    cx->request->options.host->each_header(host_data_of(cx), collect_pair, &sink);
    return sink.array;
}

//@ function apache_response_headers(): array
static zl_array *fn_apache_response_headers(zl_context *cx) {
    collector sink = {cx, zl_array_new_map(cx, 8)};
    if (server_of(cx)) server_of(cx)->each_response_header(host_data_of(cx), collect_pair, &sink);
    const zl_response *response = zl_response_of(cx);
    if (!response->headers || (server_of(cx) && response->headers_sent)) return sink.array;
    ZL_ARRAY_EACH (response->headers, position) {
        const char *line = response->headers->values[position].string->bytes, *colon = strchr(line, ':');
        if (!colon || colon == line) continue;
        zl_string *name = zl_string_new(cx, line, (size_t)(colon - line));
        collect_pair(&sink, name->bytes, colon + 1 + strspn(colon + 1, " \t"));
        zl_string_release(cx, name);
    }
    return sink.array;
}

//@ function apache_note(string $note_name, ?string $note_value = null): string|false
static zl_string *fn_apache_note(zl_context *cx, zl_string *name, zl_string *value) {
    zl_string *old = string_or_false(cx, server_of(cx)->get(host_data_of(cx), ZL_SERVER_NOTES, name->bytes));
    if (value) server_of(cx)->set(host_data_of(cx), ZL_SERVER_NOTES, name->bytes, value->bytes);
    return old;
}

//@ function apache_getenv(string $variable, bool $walk_to_top = false): string|false
static zl_string *fn_apache_getenv(zl_context *cx, zl_string *name, bool top) {
    return string_or_false(
        cx, server_of(cx)->get(host_data_of(cx), top ? ZL_SERVER_TOP_VARIABLES : ZL_SERVER_VARIABLES, name->bytes));
}

//@ function apache_setenv(string $variable, string $value, bool $walk_to_top = false): bool
static bool fn_apache_setenv(zl_context *cx, zl_string *name, zl_string *value, bool top) {
    server_of(cx)->set(host_data_of(cx), top ? ZL_SERVER_TOP_VARIABLES : ZL_SERVER_VARIABLES, name->bytes,
                       value->bytes);
    return true;
}

//@ function apache_get_version(): string|false
static zl_string *fn_apache_get_version(zl_context *cx) {
    return string_or_false(cx, server_of(cx)->version(host_data_of(cx)));
}

static void collect_module(void *data, const char *file, const char *unused) {
    const collector *sink = data;
    zl_array_push(sink->cx, sink->array, zl_string_value(zl_string_new(sink->cx, file, strcspn(file, "."))));
}

//@ function apache_get_modules(): array
static zl_array *fn_apache_get_modules(zl_context *cx) {
    collector sink = {cx, zl_array_new(cx, 32)};
    server_of(cx)->each_module(host_data_of(cx), collect_module, &sink);
    return sink.array;
}

static void collect_fact(void *sink, const char *name, const char *value) {
    if (*name == '#') {
        set_entry(sink, name + 1, zl_int(strtoll(value, NULL, 10)));
    } else {
        collect_pair(sink, name, value);
    }
}

static bool check_subrequest(zl_context *cx, const zl_string *uri, const char *problem) {
    if (problem) zl_warn(cx, "Unable to include '%s' - %s", uri->bytes, problem);
    return !problem;
}

//@ function apache_lookup_uri(path $filename): object|false
static zl_object *fn_apache_lookup_uri(zl_context *cx, zl_string *uri) {
    collector sink = {cx, zl_array_new_map(cx, 24)};
    bool found = check_subrequest(cx, uri, server_of(cx)->look_up(host_data_of(cx), uri->bytes, collect_fact, &sink));
    zl_object *facts = found ? zl_to_object(cx, zl_array_value(sink.array)) : NULL;
    zl_array_release(cx, sink.array);
    return facts;
}

//@ function virtual(path $uri): bool
static bool fn_virtual(zl_context *cx, zl_string *uri) {
    zl_output_end_all(cx);
    zl_response_flush(cx);
    if (cx->exception || !zl_check_depth(cx)) return false;
    if (zl_response_of(cx)->finished) return check_subrequest(cx, uri, "the response has ended");
    // The server's frames must be left in the order of their entry, so a fiber that holds some cannot be suspended.
    bool blocks = zl_in_fiber(cx);
    *zl_fiber_blocks(cx) += blocks;
    const char *problem = server_of(cx)->include(host_data_of(cx), uri->bytes);
    *zl_fiber_blocks(cx) -= blocks;
    if (!cx->request->nested_bail_out) return check_subrequest(cx, uri, problem);
    cx->request->nested_bail_out = false;
    zl_bail_out(cx);
}
