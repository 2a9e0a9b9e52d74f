// Resources, and the request's clean-up list.
#include "value/error.h"
#include "value/lifetime.h"

zl_resource *zl_resource_new(zl_context *cx, const zl_resource_type *type, void *data) {
    zl_resource *resource = zl_alloc(cx, sizeof *resource);
    *resource = (zl_resource){
        .refs = 1,
        .id = ++cx->last_resource_id,
        .type = type,
        .data = data,
        .older = cx->newest_resource,
    };
    if (resource->older) resource->older->newer = resource;
    cx->newest_resource = resource;
    return resource;
}

void zl_resource_close(zl_context *cx, zl_resource *resource) {
    if (resource->type && resource->type->finish) resource->type->finish(cx, resource->data);
    const zl_resource_type *type = resource->type;
    if (!type) return;
    void *data = resource->data;
    resource->type = NULL;
    resource->data = NULL;
    if (type->close) type->close(cx, data);
}

void zl_resource_destroy(zl_context *cx, zl_resource *resource) {
    zl_reveal_frames(cx);
    resource->refs = 1; // Closing can run PHP code that sees it.
    zl_resource_close(cx, resource);
    if (--resource->refs != 0) return;
    *(resource->newer ? &resource->newer->older : &cx->newest_resource) = resource->older;
    if (resource->older) resource->older->newer = resource->newer;
    zl_free(cx, resource->block);
    zl_free(cx, resource);
}

void zl_resources_close_all(zl_context *cx) {
    int64_t newest_seen;
    do {
        newest_seen = cx->last_resource_id;
        for (zl_resource *resource = cx->newest_resource; resource; resource = resource->older) {
            resource->refs++; // For good: the heap is about to go, and the list must hold while closing frees others.
            zl_resource_close(cx, resource);
        }
    } while (newest_seen != cx->last_resource_id);
}

void *zl_resource_data(zl_context *cx, zl_resource *resource, const zl_resource_type *type) {
    if (ZL_LIKELY(resource->type == type)) return resource->data;
    zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied resource is not a valid %s resource", type->name);
    return NULL;
}

void zl_cleanup_register(zl_context *cx, zl_cleanup *cleanup, void (*run)(void *data), void *data) {
    *cleanup = (zl_cleanup){run, data, cx->cleanups, &cx->cleanups};
    if (cleanup->next) cleanup->next->link = &cleanup->next;
    cx->cleanups = cleanup;
}

void zl_cleanup_cancel(zl_cleanup *cleanup) {
    if (!cleanup->link) return;
    *cleanup->link = cleanup->next;
    if (cleanup->next) cleanup->next->link = cleanup->link;
    cleanup->link = NULL;
}

void zl_cleanup_run(zl_cleanup *cleanup) {
    if (!cleanup->link) return;
    zl_cleanup_cancel(cleanup);
    cleanup->run(cleanup->data);
}
