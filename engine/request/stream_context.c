// Stream contexts: options by wrapper.
#include "request/stream.h"
#include "vm/builtin.h"

//@ state
typedef struct context_state {
    zl_stream_context *default_context;
} context_state;

static void close_context(zl_context *cx, void *data) {
    zl_stream_context *context = data;
    zl_replace(cx, &context->options, zl_array_value(zl_empty_array()));
    zl_replace(cx, &context->notifier, zl_undefined());
}

const zl_resource_type zl_stream_context_type = {"stream-context", close_context};

zl_stream_context *zl_stream_context_new(zl_context *cx) {
    zl_stream_context *context = zl_alloc_zeroed(cx, sizeof *context);
    context->options = zl_array_value(zl_empty_array());
    context->resource = zl_resource_new(cx, &zl_stream_context_type, context);
    context->resource->block = context;
    return context;
}

zl_stream_context *zl_stream_context_of(zl_context *cx, zl_resource *resource) {
    if (!resource) {
        context_state *state = ZL_STATE(cx, context_state);
        if (!state->default_context) state->default_context = zl_stream_context_new(cx);
        return state->default_context;
    }
    if (resource->type == &zl_stream_context_type) return resource->data;
    zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied resource is not a valid Stream-Context resource");
    return NULL;
}

zl_value zl_stream_context_option(const zl_stream_context *context, const char *wrapper, const char *name) {
    const zl_value *options = context ? zl_array_find_bytes(context->options.array, wrapper, strlen(wrapper)) : NULL;
    const zl_value *option = options ? zl_array_find_bytes(options->array, name, strlen(name)) : NULL;
    return option ? *option : zl_undefined();
}

void zl_stream_context_set(zl_context *cx, zl_stream_context *context, zl_string *wrapper, zl_string *name,
                           zl_value value) {
    zl_value *options = zl_array_slot(cx, zl_array_separate(cx, &context->options), zl_string_value(wrapper));
    if (!zl_is(*options, ZL_ARRAY)) *options = zl_array_value(zl_empty_array());
    zl_array_set(cx, zl_array_separate(cx, options), name, zl_retain(zl_deref(value)));
}
