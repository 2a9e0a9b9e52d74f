// Filters that scripts write as classes, and attaching filters to streams.
#include "ext/standard/stream_wrappers.h"
#include "request/request.h"

//@ constants
enum {
    PSFS_PASS_ON = 2,
    PSFS_FEED_ME = 1,
    PSFS_ERR_FATAL = 0,
    PSFS_FLAG_NORMAL = 0,
    PSFS_FLAG_FLUSH_INC = 1,
    PSFS_FLAG_FLUSH_CLOSE = 2,
    STREAM_FILTER_READ = 1,
    STREAM_FILTER_WRITE = 2,
    STREAM_FILTER_ALL = 3,
};

//@ class php_user_filter
//@ public string php_user_filter::$filtername = ""
//@ public mixed php_user_filter::$params = ""
//@ public php_user_filter::$stream = null

//@ function php_user_filter::filter(resource $in, resource $out, &$consumed, bool $closing): ~int
static int64_t default_filter(zl_context *cx, zl_object *self, zl_resource *in, zl_resource *out,
                              zl_reference *consumed, bool closing) {
    return PSFS_ERR_FATAL;
}

//@ function php_user_filter::onCreate(): ~bool
static bool default_on_create(zl_context *cx, zl_object *self) {
    return true;
}

//@ function php_user_filter::onClose(): ~void
static void default_on_close(zl_context *cx, zl_object *self) {
}

//@ final class StreamBucket
//@ public StreamBucket::$bucket = null
//@ public string StreamBucket::$data
//@ public int StreamBucket::$datalen
//@ public int StreamBucket::$dataLength
enum { SLOT_BUCKET, SLOT_DATA, SLOT_DATALEN, SLOT_DATA_LENGTH };

//@ state
typedef struct user_filter_state {
    zl_array *classes; // Filter names to class names.
} user_filter_state;

// A bucket's data is a string. A brigade's is a list of bucket resources.
static void close_bucket(zl_context *cx, void *data) {
    zl_string_release(cx, data);
}

static void close_brigade(zl_context *cx, void *data) {
    zl_array_release(cx, data);
}

static const zl_resource_type bucket_type = {"userfilter.bucket", close_bucket};
static const zl_resource_type brigade_type = {"userfilter.bucket brigade", close_brigade};

static zl_value new_bucket(zl_context *cx, zl_string *text) {
    return zl_resource_value(zl_resource_new(cx, &bucket_type, zl_string_retain(text)));
}

static zl_value new_brigade(zl_context *cx) {
    return zl_resource_value(zl_resource_new(cx, &brigade_type, zl_array_new(cx, 2)));
}

// Takes the bucket over.
static zl_object *bucket_object(zl_context *cx, zl_value bucket) {
    zl_string *text = bucket.resource->data;
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, StreamBucket));
    object->slots[SLOT_BUCKET] = bucket;
    object->slots[SLOT_DATA] = zl_string_value(zl_string_retain(text));
    object->slots[SLOT_DATALEN] = object->slots[SLOT_DATA_LENGTH] = zl_int((int64_t)text->length);
    return object;
}

//@ function stream_bucket_make_writeable(resource $brigade): ?StreamBucket
static zl_object *fn_stream_bucket_make_writeable(zl_context *cx, zl_resource *resource) {
    zl_array *buckets = zl_resource_data(cx, resource, &brigade_type);
    return buckets && buckets->count ? bucket_object(cx, zl_array_shift(cx, buckets)) : NULL;
}

//@ function stream_bucket_new(resource $stream, string $buffer): StreamBucket
static zl_object *fn_stream_bucket_new(zl_context *cx, zl_resource *stream, zl_string *text) {
    return zl_stream_argument(cx, stream, 1) ? bucket_object(cx, new_bucket(cx, text)) : NULL;
}

static void attach_bucket(zl_context *cx, zl_resource *brigade, zl_object *object, bool first) {
    zl_value bucket = zl_deref(object->slots[SLOT_BUCKET]);
    zl_value text = zl_deref(object->slots[SLOT_DATA]);
    if (!zl_is_defined(bucket)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must have a \"bucket\" property");
        return;
    }
    zl_array *buckets = zl_resource_data(cx, brigade, &brigade_type);
    if (buckets && !zl_is(bucket, ZL_RESOURCE)) {
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied argument is not a valid %s resource", bucket_type.name);
    }
    if (cx->exception || !zl_resource_data(cx, bucket.resource, &bucket_type)) return;
    if (zl_is(text, ZL_STRING)) {
        zl_string_release(cx, bucket.resource->data);
        bucket.resource->data = zl_retain(text).string;
    }
    // A bucket is in a brigade at most once.
    uint32_t position = bucket.resource->refs == 1 ? buckets->used : 0;
    while (position < buckets->used && buckets->values[position].resource != bucket.resource)
        position++;
    if (position == buckets->used) zl_array_push(cx, buckets, zl_retain(bucket));
    zl_value *values = buckets->values;
    if (first) memmove(values + 1, values, position * sizeof *values);
    if (!first) memmove(values + position, values + position + 1, (buckets->used - position - 1) * sizeof *values);
    values[first ? 0 : buckets->used - 1] = bucket;
}

//@ function stream_bucket_prepend(resource $brigade, StreamBucket $bucket): void
static void fn_stream_bucket_prepend(zl_context *cx, zl_resource *brigade, zl_object *bucket) {
    attach_bucket(cx, brigade, bucket, true);
}

//@ function stream_bucket_append(resource $brigade, StreamBucket $bucket): void
static void fn_stream_bucket_append(zl_context *cx, zl_resource *brigade, zl_object *bucket) {
    attach_bucket(cx, brigade, bucket, false);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name) {
    return zl_table_find(&object->class->properties, name) || (object->dynamic && zl_array_find(object->dynamic, name));
}

static zl_value call_if_present(zl_context *cx, zl_object *object, zl_string *key) {
    const zl_function *method = zl_table_find(&object->class->methods, key);
    return method && !cx->exception ? zl_call_method(cx, object, method, 0, NULL) : zl_undefined();
}

static int64_t call_filter(zl_context *cx, zl_object *object, zl_stream *stream, const zl_value arguments[4]) {
    uint32_t was_protected = stream->flags & ZL_STREAM_NO_FCLOSE;
    stream->flags |= ZL_STREAM_NO_FCLOSE;
    bool shows_stream = has_property(cx, object, ZL_STR("stream"));
    if (shows_stream) zl_write_property(cx, object, ZL_STR("stream"), object->class, zl_stream_value(stream));
    zl_value result = cx->exception ? zl_undefined() : zl_call_method_named(cx, object, ZL_STR("filter"), 4, arguments);
    // Left there, the stream would keep itself open.
    if (shows_stream && !cx->exception) zl_write_property(cx, object, ZL_STR("stream"), object->class, zl_null());
    stream->flags = (stream->flags & ~ZL_STREAM_NO_FCLOSE) | was_protected;
    int64_t status = zl_is_defined(result) ? zl_to_int(cx, result) : PSFS_ERR_FATAL;
    zl_release(cx, result);
    return status;
}

static zl_filter_status run_user(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output,
                                 int flags) {
    zl_object *object = *ZL_STREAM_DATA(zl_object *, filter);
    if (!filter->stream || cx->exception || cx->request->had_fatal_error) return ZL_FILTER_FAILED;
    zl_reference *consumed = zl_reference_new(cx, filter->writes ? zl_int(0) : zl_null());
    zl_value arguments[] = {new_brigade(cx), new_brigade(cx), zl_reference_value(consumed),
                            zl_bool(flags & ZL_FILTER_CLOSE)};
    zl_array *incoming = arguments[0].resource->data;
    const zl_array *outgoing = arguments[1].resource->data;
    if (input->length) zl_array_push(cx, incoming, new_bucket(cx, input));

    int64_t status = call_filter(cx, object, filter->stream, arguments);
    filter->consumed = (size_t)zl_to_int(cx, consumed->value);
    if (incoming->count) zl_warn(cx, "Unprocessed filter buckets remaining on input brigade");
    ZL_ARRAY_EACH (outgoing, position) {
        const zl_resource *bucket = outgoing->values[position].resource;
        if (bucket->type) zl_buffer_add_string(cx, output, bucket->data);
    }
    for (size_t i = 0; i < ZL_COUNT_OF(arguments); i++)
        zl_release(cx, arguments[i]);
    return status == PSFS_PASS_ON ? ZL_FILTER_PASSED : status == PSFS_FEED_ME ? ZL_FILTER_HUNGRY : ZL_FILTER_FAILED;
}

static void release_user(zl_context *cx, zl_stream_filter *filter) {
    zl_object *object = *ZL_STREAM_DATA(zl_object *, filter);
    zl_release(cx, call_if_present(cx, object, ZL_STR("onclose")));
    zl_object_release(cx, object);
}

static const zl_filter_type user_type = {sizeof(zl_object *), run_user, release_user};

static zl_stream_filter *create_user(zl_context *cx, zl_string *name, zl_value parameters) {
    zl_string *class_name = zl_filter_find(cx, ZL_STATE(cx, user_filter_state)->classes, name)->string;
    const zl_class *class = zl_load_class(cx, class_name);
    if (!class) {
        zl_warn(cx, "User-filter \"%s\" requires class \"%s\", but that class is not defined", name->bytes,
                class_name->bytes);
    }
    zl_object *object = class ? zl_object_new(cx, class) : NULL;
    if (!object) return NULL;
    zl_write_property(cx, object, ZL_STR("filtername"), class, zl_string_value(name));
    if (zl_is_defined(parameters) && !cx->exception) zl_write_property(cx, object, ZL_STR("params"), class, parameters);
    zl_value result = call_if_present(cx, object, ZL_STR("oncreate"));
    zl_release(cx, result);
    if (zl_is(result, ZL_FALSE) || cx->exception) {
        zl_object_release(cx, object);
        return NULL;
    }
    zl_stream_filter *filter = zl_filter_new(cx, &user_type);
    *ZL_STREAM_DATA(zl_object *, filter) = object;
    return filter;
}

//@ function stream_filter_register(string $filter_name, string $class): bool
static bool fn_stream_filter_register(zl_context *cx, zl_string *name, zl_string *class) {
    if (!name->length || !class->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, name->length ? 2 : 1, "must be a non-empty string");
        return false;
    }
    if (zl_array_find(zl_stream_filters(cx), name)) return false;
    user_filter_state *state = ZL_STATE(cx, user_filter_state);
    if (!state->classes) state->classes = zl_array_new_map(cx, 4);
    zl_array_set(cx, state->classes, name, zl_string_value(zl_string_retain(class)));
    zl_array_set(cx, zl_stream_filters(cx), name, zl_int((intptr_t)create_user));
    return true;
}

static const zl_resource_type filter_resource_type = {"stream filter"};

static zl_value add_filter(zl_context *cx, zl_resource *resource, zl_string *name, int64_t mode, zl_value parameters,
                           bool first) {
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream) return zl_undefined();
    if (!(mode & STREAM_FILTER_ALL)) {
        mode = (strpbrk(stream->mode, "r+") ? STREAM_FILTER_READ : 0) |
               (strpbrk(stream->mode, "wa+") ? STREAM_FILTER_WRITE : 0);
    }
    for (int side = STREAM_FILTER_READ; side <= STREAM_FILTER_WRITE; side++) {
        if (!(mode & side)) continue;
        zl_stream_filter *filter = zl_filter_create(cx, name, parameters);
        if (!filter || !zl_filter_attach(cx, stream, filter, side == STREAM_FILTER_WRITE, first)) break;
        if (side == STREAM_FILTER_READ && mode & STREAM_FILTER_WRITE) continue;
        filter->resource = zl_resource_new(cx, &filter_resource_type, filter);
        return zl_retain(zl_resource_value(filter->resource));
    }
    return zl_bool(false);
}

//@ function stream_filter_prepend(resource $stream, string $filter_name, int $mode = 0, mixed $params = UNKNOWN)
static zl_value fn_stream_filter_prepend(zl_context *cx, zl_resource *stream, zl_string *name, int64_t mode,
                                         zl_value parameters) {
    return add_filter(cx, stream, name, mode, parameters, true);
}

//@ function stream_filter_append(resource $stream, string $filter_name, int $mode = 0, mixed $params = UNKNOWN)
static zl_value fn_stream_filter_append(zl_context *cx, zl_resource *stream, zl_string *name, int64_t mode,
                                        zl_value parameters) {
    return add_filter(cx, stream, name, mode, parameters, false);
}

//@ function stream_filter_remove(resource $stream_filter): bool
static bool fn_stream_filter_remove(zl_context *cx, zl_resource *resource) {
    zl_stream_filter *filter = zl_resource_data(cx, resource, &filter_resource_type);
    if (!filter) return false;
    zl_value stream = zl_retain(zl_stream_value(filter->stream));
    bool flushed = zl_filter_flush(cx, filter, true);
    if (!flushed) zl_warn(cx, "Unable to flush filter, not removing");
    if (flushed && resource->type) zl_filter_detach(cx, filter);
    zl_release(cx, stream);
    return flushed;
}
