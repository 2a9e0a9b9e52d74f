// The chains of filters on a stream.
#include "request/stream_private.h"
#include "vm/builtin.h"

//@ state
typedef struct filter_state {
    zl_array *factories;
} filter_state;

zl_array *zl_stream_filters(zl_context *cx) {
    filter_state *state = ZL_STATE(cx, filter_state);
    if (state->factories) return state->factories;
    state->factories = zl_array_new_map(cx, 16);
    for (const zl_named_filter *entry = zl_builtin_filters; entry->name; entry++) {
        zl_string *name = zl_string_from_c(cx, entry->name);
        zl_array_set(cx, state->factories, name, zl_int((intptr_t)entry->create));
        zl_string_release(cx, name);
    }
    return state->factories;
}

zl_stream_filter *zl_filter_new(zl_context *cx, const zl_filter_type *type) {
    zl_stream_filter *filter = zl_alloc_zeroed(cx, sizeof *filter + type->data_size);
    filter->type = type;
    filter->refs = 1;
    return filter;
}

void zl_filter_release(zl_context *cx, zl_stream_filter *filter) {
    if (--filter->refs) return;
    if (filter->type->release) filter->type->release(cx, filter);
    zl_free(cx, filter);
}

zl_value *zl_filter_find(zl_context *cx, const zl_array *table, const zl_string *name) {
    zl_value *found = zl_array_find_bytes(table, name->bytes, name->length);
    char *pattern = memcpy(zl_alloc(cx, name->length + 1), name->bytes, name->length);
    for (char *dot = pattern + name->length; !found && (dot = memrchr(pattern, '.', (size_t)(dot - pattern)));) {
        dot[1] = '*';
        found = zl_array_find_bytes(table, pattern, (size_t)(dot + 2 - pattern));
    }
    zl_free(cx, pattern);
    return found;
}

zl_stream_filter *zl_filter_create(zl_context *cx, zl_string *name, zl_value parameters) {
    const zl_value *factory = zl_filter_find(cx, zl_stream_filters(cx), name);
    zl_stream_filter *filter = factory ? ((zl_filter_factory)factory->integer)(cx, name, parameters) : NULL;
    if (!filter) zl_warn(cx, "Unable to %s filter \"%s\"", factory ? "create or locate" : "locate", name->bytes);
    return filter;
}

static zl_filter_status run_filter(zl_context *cx, zl_stream_filter *filter, zl_string **text, int flags) {
    zl_buffer output = {0};
    filter->consumed = (*text)->length;
    zl_filter_status status = ZL_FILTER_FAILED;
    if (zl_check_depth(cx)) status = filter->type->run(cx, filter, *text, &output, flags);
    zl_string_release(cx, *text);
    if (status != ZL_FILTER_PASSED) output.length = 0;
    *text = zl_buffer_finish(cx, &output);
    return status;
}

// `later_flags` are for the filters after the first.
static zl_filter_status run_chain(zl_context *cx, zl_stream_filter *filter, zl_string **text, int flags,
                                  int later_flags, size_t *consumed) {
    zl_filter_status status = ZL_FILTER_PASSED;
    if (filter) filter->refs++; // PHP code may remove a filter while it runs.
    for (; filter; flags = later_flags, consumed = NULL) {
        status = run_filter(cx, filter, text, flags);
        if (consumed) *consumed = filter->consumed;
        // At the end every filter must give up what it holds, even if the one before had nothing more.
        bool goes_on = status == ZL_FILTER_PASSED || (status == ZL_FILTER_HUNGRY && later_flags & ZL_FILTER_CLOSE);
        zl_stream_filter *next = goes_on ? filter->next : NULL;
        if (next) next->refs++;
        zl_filter_release(cx, filter);
        filter = next;
    }
    return status;
}

zl_filter_status zl_filters_run(zl_context *cx, zl_stream_filter *first, zl_string **text, int flags,
                                size_t *consumed) {
    return run_chain(cx, first, text, flags, flags, consumed);
}

bool zl_filter_flush(zl_context *cx, zl_stream_filter *filter, bool closing) {
    zl_stream *stream = filter->stream;
    if (!stream) return false;
    bool writes = filter->writes;
    int flags = closing ? ZL_FILTER_CLOSE : ZL_FILTER_FLUSH;
    int later_flags = closing && !(stream->flags & ZL_STREAM_CLOSING) ? 0 : flags;
    zl_string *text = zl_empty_string();
    zl_filter_status status = run_chain(cx, filter, &text, flags, later_flags, NULL);
    if (!writes) zl_stream_add_buffered(cx, stream, text);
    if (writes && text->length) zl_stream_write_raw(cx, stream, text->bytes, text->length);
    zl_string_release(cx, text);
    return status != ZL_FILTER_FAILED;
}

static zl_stream_filter **chain_of(zl_stream_filter *filter) {
    return filter->writes ? &filter->stream->write_filters : &filter->stream->read_filters;
}

static bool filter_buffered(zl_context *cx, zl_stream *stream, zl_stream_filter *filter) {
    zl_string *text = zl_string_new(cx, stream->buffer.bytes + stream->taken, zl_stream_buffered(stream));
    filter->refs++;
    bool failed = run_filter(cx, filter, &text, 0) == ZL_FILTER_FAILED;
    if (failed) {
        zl_warn(cx, "Filter failed to process pre-buffered data");
        zl_filter_detach(cx, filter);
    } else {
        stream->taken = stream->buffer.length = 0;
        zl_stream_add_buffered(cx, stream, text);
    }
    bool attached = filter->stream;
    zl_string_release(cx, text);
    zl_filter_release(cx, filter);
    return attached;
}

bool zl_filter_attach(zl_context *cx, zl_stream *stream, zl_stream_filter *filter, bool writes, bool first) {
    if (!stream->resource->type) {
        zl_filter_release(cx, filter);
        return false;
    }
    filter->stream = stream;
    filter->writes = writes;
    zl_stream_filter **link = chain_of(filter);
    while (!first && *link)
        link = &(*link)->next;
    filter->next = *link;
    *link = filter;
    return writes || first || !zl_stream_buffered(stream) || filter_buffered(cx, stream, filter);
}

void zl_filter_detach(zl_context *cx, zl_stream_filter *filter) {
    if (!filter->stream) return;
    zl_stream_filter **link = chain_of(filter);
    while (*link != filter)
        link = &(*link)->next;
    *link = filter->next;
    filter->stream = NULL;
    filter->next = NULL;
    zl_resource *resource = filter->resource;
    filter->resource = NULL;
    if (resource) {
        zl_resource_close(cx, resource);
        zl_release(cx, zl_resource_value(resource));
    }
    zl_filter_release(cx, filter);
}
