// Contexts, and the settings and facts of an open stream.
#include "ext/standard/files.h"
#include "ext/standard/stream_wrappers.h"

#include <unistd.h>

static bool set_options(zl_context *cx, zl_stream_context *context, const zl_array *options) {
    ZL_ARRAY_EACH (options, position) {
        zl_value wrapper = zl_array_key_at(options, position);
        zl_value group = zl_deref(options->values[position]);
        if (wrapper.tag == ZL_INT || !zl_is(group, ZL_ARRAY)) {
            zl_throw(cx, ZL_VALUE_ERROR, "Options should have the form [\"wrappername\"][\"optionname\"] = $value");
            return false;
        }
        zl_retain(group);
        ZL_ARRAY_EACH (group.array, inner) {
            zl_value name = zl_array_key_at(group.array, inner);
            if (name.tag != ZL_INT)
                zl_stream_context_set(cx, context, wrapper.string, name.string, group.array->values[inner]);
        }
        zl_release(cx, group);
    }
    return true;
}

static void set_parameters(zl_context *cx, zl_stream_context *context, const zl_array *parameters) {
    const zl_value *notifier = zl_array_find(parameters, ZL_STR("notification"));
    if (notifier) {
        zl_callable callable;
        zl_string *fault = NULL;
        if (!zl_resolve_callable(cx, zl_deref(*notifier), &callable, &fault)) {
            if (fault)
                zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be an array with valid callbacks as values, %s",
                                  fault->bytes);
            zl_string_release(cx, fault);
            return;
        }
        zl_callable_finish(cx, &callable);
        zl_replace(cx, &context->notifier, zl_retain(zl_deref(*notifier)));
    }
    const zl_value *found = zl_array_find(parameters, ZL_STR("options"));
    if (!found) return;
    zl_value options = zl_retain(zl_deref(*found));
    if (zl_is(options, ZL_ARRAY)) {
        set_options(cx, context, options.array);
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "Invalid stream/context parameter");
    }
    zl_release(cx, options);
}

// A stream that has no context gets one of its own.
static zl_stream_context *context_argument(zl_context *cx, zl_resource *resource) {
    if (resource->type == &zl_stream_context_type) return resource->data;
    zl_stream *stream = zl_stream_from_value(zl_resource_value(resource));
    if (!stream) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid stream/context");
        return NULL;
    }
    if (!stream->context) stream->context = zl_stream_context_new(cx);
    return stream->context;
}

//@ function stream_context_create(?array $options = null, ?array $params = null)
static zl_value fn_stream_context_create(zl_context *cx, zl_array *options, zl_array *parameters) {
    zl_stream_context *context = zl_stream_context_new(cx);
    if ((!options || set_options(cx, context, options)) && parameters) set_parameters(cx, context, parameters);
    return zl_resource_value(context->resource);
}

//@ function stream_context_get_default(?array $options = null)
static zl_value fn_stream_context_get_default(zl_context *cx, zl_array *options) {
    zl_stream_context *context = zl_stream_context_of(cx, NULL);
    if (options) set_options(cx, context, options);
    return zl_retain(zl_resource_value(context->resource));
}

//@ function stream_context_set_default(array $options)
static zl_value fn_stream_context_set_default(zl_context *cx, zl_array *options) {
    return fn_stream_context_get_default(cx, options);
}

//@ function stream_context_get_options(resource $stream_or_context): array
static zl_array *fn_stream_context_get_options(zl_context *cx, zl_resource *resource) {
    zl_stream_context *context = context_argument(cx, resource);
    return context ? zl_retain(context->options).array : NULL;
}

//@ function stream_context_set_options(resource $context, array $options): true
static void fn_stream_context_set_options(zl_context *cx, zl_resource *resource, zl_array *options) {
    zl_stream_context *context = context_argument(cx, resource);
    if (!context) return;
    zl_value held = zl_retain(zl_resource_value(context->resource)); // A destructor may close its stream.
    set_options(cx, context, options);
    zl_release(cx, held);
}

//@ function stream_context_set_option(resource $context, array|string $wrapper_or_options,
//@     ?string $option_name = null, mixed $value = UNKNOWN): true
static void fn_stream_context_set_option(zl_context *cx, zl_resource *resource, zl_value wrapper, zl_string *name,
                                         zl_value value) {
    if (cx->frame->argument_count == 2) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Calling stream_context_set_option() with 2 arguments is deprecated, use "
                 "stream_context_set_options() instead");
    }
    zl_stream_context *context = cx->exception ? NULL : context_argument(cx, resource);
    if (!context) return;
    bool is_array = zl_is(wrapper, ZL_ARRAY);
    if ((name != NULL) == is_array) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "%s be null when argument #2 ($wrapper_or_options) is %s",
                          is_array ? "must" : "cannot", is_array ? "an array" : "a string");
    } else if (zl_is_defined(value) == is_array) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "%s be provided when argument #2 ($wrapper_or_options) is %s",
                          is_array ? "cannot" : "must", is_array ? "an array" : "a string");
    } else if (is_array) {
        fn_stream_context_set_options(cx, resource, wrapper.array);
    } else {
        zl_stream_context_set(cx, context, wrapper.string, name, value);
    }
}

//@ function stream_context_set_params(resource $context, array $params): true
static void fn_stream_context_set_params(zl_context *cx, zl_resource *resource, zl_array *parameters) {
    zl_stream_context *context = context_argument(cx, resource);
    if (!context) return;
    zl_value held = zl_retain(zl_resource_value(context->resource));
    set_parameters(cx, context, parameters);
    zl_release(cx, held);
}

//@ function stream_context_get_params(resource $context): array
static zl_array *fn_stream_context_get_params(zl_context *cx, zl_resource *resource) {
    zl_stream_context *context = context_argument(cx, resource);
    if (!context) return NULL;
    zl_array *parameters = zl_array_new(cx, 2);
    if (zl_is_defined(context->notifier))
        zl_array_set(cx, parameters, ZL_STR("notification"), zl_retain(context->notifier));
    zl_array_set(cx, parameters, ZL_STR("options"), zl_retain(context->options));
    return parameters;
}

static void set_text(zl_context *cx, zl_array *facts, zl_string *name, const char *text) {
    zl_array_set(cx, facts, name, zl_string_value(zl_string_from_c(cx, text)));
}

//@ function stream_get_meta_data(resource $stream): array
//@ function socket_get_status(resource $stream): array
static zl_array *fn_stream_get_meta_data(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return NULL;
    zl_array *facts = zl_array_new_map(cx, 12);
    if (stream->type->describe) {
        stream->type->describe(cx, stream, facts);
    } else {
        zl_array_set(cx, facts, ZL_STR("timed_out"), zl_bool(false));
        zl_array_set(cx, facts, ZL_STR("blocked"), zl_bool(true));
        zl_array_set(cx, facts, ZL_STR("eof"), zl_bool(zl_stream_eof(cx, stream)));
    }
    if (zl_is_defined(stream->wrapper_data))
        zl_array_set(cx, facts, ZL_STR("wrapper_data"), zl_retain(stream->wrapper_data));
    if (stream->wrapper) set_text(cx, facts, ZL_STR("wrapper_type"), stream->wrapper->label);
    set_text(cx, facts, ZL_STR("stream_type"), stream->type->label);
    set_text(cx, facts, ZL_STR("mode"), stream->mode);
    zl_array_set(cx, facts, ZL_STR("unread_bytes"), zl_int((int64_t)zl_stream_buffered(stream)));
    zl_array_set(cx, facts, ZL_STR("seekable"), zl_bool(stream->type->seek && !(stream->flags & ZL_STREAM_NO_SEEK)));
    if (stream->uri) zl_array_set(cx, facts, ZL_STR("uri"), zl_retain(zl_string_value(stream->uri)));
    return facts;
}

static bool set_option(zl_context *cx, zl_resource *resource, zl_stream_option option, int64_t value) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_set_option(cx, stream, option, value) == ZL_OPTION_DONE;
}

//@ function stream_supports_lock(resource $stream): bool
static bool fn_stream_supports_lock(zl_context *cx, zl_resource *stream) {
    return set_option(cx, stream, ZL_STREAM_LOCK, 0);
}

//@ function stream_set_write_buffer(resource $stream, int $size): int
//@ function set_file_buffer(resource $stream, int $size): int
static int64_t fn_stream_set_write_buffer(zl_context *cx, zl_resource *stream, int64_t size) {
    return set_option(cx, stream, ZL_STREAM_SET_WRITE_BUFFER, size) ? 0 : -1;
}

//@ function stream_set_read_buffer(resource $stream, int $size): int
static int64_t fn_stream_set_read_buffer(zl_context *cx, zl_resource *stream, int64_t size) {
    return set_option(cx, stream, ZL_STREAM_SET_READ_BUFFER, size) ? 0 : -1;
}

//@ function stream_set_blocking(resource $stream, bool $enable): bool
//@ function socket_set_blocking(resource $stream, bool $enable): bool
static bool fn_stream_set_blocking(zl_context *cx, zl_resource *resource, bool blocks) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    return stream && zl_stream_set_option(cx, stream, ZL_STREAM_SET_BLOCKING, blocks) != ZL_OPTION_FAILED;
}

//@ function stream_set_timeout(resource $stream, int $seconds, int $microseconds = 0): bool
//@ #[Deprecated(since: '8.5', message: 'use stream_set_timeout() instead')]
//@     function socket_set_timeout(resource $stream, int $seconds, int $microseconds = 0): bool
static bool fn_stream_set_timeout(zl_context *cx, zl_resource *stream, int64_t seconds, int64_t microseconds) {
    int64_t total;
    if (__builtin_mul_overflow(seconds, 1000000, &total) || __builtin_add_overflow(total, microseconds, &total))
        total = -1;
    return set_option(cx, stream, ZL_STREAM_SET_TIMEOUT, total);
}

//@ function stream_set_chunk_size(resource $stream, int $size): int
static int64_t fn_stream_set_chunk_size(zl_context *cx, zl_resource *resource, int64_t size) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (stream && size > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too large");
    if (cx->exception || !zl_check_at_least(cx, size, 1, 2)) return 0;
    size_t old = stream->chunk_size;
    stream->chunk_size = (size_t)size;
    return (int64_t)old;
}

//@ function stream_get_line(resource $stream, int $length, string $ending = ""): string|false
static zl_string *fn_stream_get_line(zl_context *cx, zl_resource *resource, int64_t length, zl_string *ending) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream || !zl_check_at_least(cx, length, 0, 2)) return NULL;
    return zl_stream_read_record(cx, stream, length ? (size_t)length : ZL_STREAM_CHUNK_SIZE, ending);
}

//@ function stream_is_local($stream): bool
static bool fn_stream_is_local(zl_context *cx, zl_value subject) {
    if (zl_is(subject, ZL_RESOURCE)) {
        const zl_stream *stream = zl_resource_data(cx, subject.resource, &zl_stream_resource_type);
        return stream && stream->wrapper && !stream->wrapper->is_url;
    }
    zl_string *url = zl_to_string(cx, subject);
    zl_stream_target target;
    bool is_local = zl_stream_locate(cx, url->bytes, 0, &target) && !target.wrapper->is_url;
    zl_string_release(cx, url);
    return is_local;
}

//@ function stream_isatty(resource $stream): bool
static bool fn_stream_isatty(zl_context *cx, zl_resource *resource) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return false;
    // A wrapper with no stream_cast() is no terminal, and that is no fault.
    uint32_t added = ZL_STREAM_QUIET & ~stream->flags;
    stream->flags |= added;
    int descriptor = zl_stream_descriptor(cx, stream, true, false);
    stream->flags &= ~added;
    return isatty(descriptor);
}
