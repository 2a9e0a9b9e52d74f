// The environment as one request sees it: the process's, which is never written, under the request's own changes.
#include "request/request.h"

#include "request/boot.h"
#include "vm/builtin.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

//@ state
typedef struct environment_changes {
    zl_array *values; // Null stands for unset.
} environment_changes;

static zl_array *changes_of(zl_context *cx) {
    const environment_changes *changes = ZL_STATE_IF_USED(cx, environment_changes);
    return changes && changes->values ? changes->values : zl_empty_array();
}

const char *zl_getenv(zl_context *cx, const char *name) {
    const zl_value *changed = zl_array_find_bytes(changes_of(cx), name, strlen(name));
    if (!changed) return getenv(name);
    return zl_is(*changed, ZL_STRING) ? changed->string->bytes : NULL;
}

void zl_setenv(zl_context *cx, zl_string *name, zl_string *value) {
    environment_changes *changes = ZL_STATE(cx, environment_changes);
    if (!changes->values) changes->values = zl_array_new_map(cx, 8);
    zl_array_set(cx, changes->values, name, value ? zl_retain(zl_string_value(value)) : zl_null());
}

zl_array *zl_environment(zl_context *cx) {
    zl_array *variables = zl_array_new_map(cx, 32);
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || equals == *entry) continue;
        zl_string *name = zl_string_new(cx, *entry, (size_t)(equals - *entry));
        zl_array_set_key(cx, variables, zl_key_of(name), zl_string_value(zl_string_from_c(cx, equals + 1)));
        zl_string_release(cx, name);
    }
    const zl_array *changes = changes_of(cx);
    ZL_ARRAY_EACH (changes, position) {
        zl_value key = zl_key_of(zl_array_key_at(changes, position).string), value = changes->values[position];
        if (zl_is(value, ZL_NULL)) {
            zl_array_remove(cx, variables, key);
        } else {
            zl_array_set_key(cx, variables, key, zl_retain(value));
        }
    }
    return variables;
}

// A client can set it with a header.
static bool is_proxy_variable(const char *name) {
    return strcasecmp(name, "HTTP_PROXY") == 0;
}

const char *zl_visible_getenv(zl_context *cx, const char *name) {
    const zl_request_options *options = &cx->request->options;
    bool asks_host = zl_shares_process(cx) && options->host->variable && !is_proxy_variable(name);
    if (asks_host && cx->boot) zl_boot_note_variable(cx, name);
    const char *value = asks_host ? options->host->variable(options->host_data, name) : NULL;
    return value ? value : zl_getenv(cx, name);
}

typedef struct variable_sink {
    zl_context *cx;
    zl_array *variables;
} variable_sink;

static void add_variable(void *data, const char *name, const char *value) {
    variable_sink *sink = data;
    if (is_proxy_variable(name) || strcmp(name, "PHP_SELF") == 0) return;
    zl_string *key = zl_string_from_c(sink->cx, name);
    zl_array_set_key(sink->cx, sink->variables, zl_key_of(key), zl_string_value(zl_string_from_c(sink->cx, value)));
    zl_string_release(sink->cx, key);
}

zl_array *zl_visible_environment(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    variable_sink sink = {cx, zl_environment(cx)};
    if (zl_is_fastcgi(zl_current_sapi(cx)) && options->host->each_variable)
        options->host->each_variable(options->host_data, add_variable, &sink);
    return sink.variables;
}

char **zl_environment_block(zl_context *cx) {
    zl_array *variables = zl_environment(cx);
    zl_buffer text = {0};
    ZL_ARRAY_EACH (variables, position) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(variables, position));
        zl_buffer_format(cx, &text, "%s=%s", name->bytes, variables->values[position].string->bytes);
        zl_buffer_add_byte(cx, &text, '\0');
        zl_string_release(cx, name);
    }
    size_t count = variables->count;
    char **block = zl_alloc(cx, (count + 1) * sizeof(char *) + text.length);
    char *next = (char *)(block + count + 1);
    if (count > 0) memcpy(next, text.bytes, text.length);
    for (size_t i = 0; i < count; i++, next += strlen(next) + 1)
        block[i] = next;
    block[count] = NULL;
    zl_buffer_free(cx, &text);
    zl_array_release(cx, variables);
    return block;
}

const char *zl_request_header(zl_context *cx, const char *name) {
    zl_note_client_use(cx, "the client's headers");
    const zl_request_options *options = &cx->request->options;
    return options->host->header ? options->host->header(options->host_data, name) : NULL;
}
