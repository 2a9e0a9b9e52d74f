// Resources, and the list of things outside the heap that a request must give back however it ends.
#pragma once
#include "value/value.h"

typedef struct zl_resource_type {
    const char *name;
    void (*close)(zl_context *cx, void *data);  // May be NULL.
    void (*finish)(zl_context *cx, void *data); // Runs first, while scripts still see it as open. May be NULL.
} zl_resource_type;

struct zl_resource {
    uint32_t refs;
    uint8_t color;
    int64_t id;
    const zl_resource_type *type; // NULL once closed.
    void *data;
    void *block; // Request memory that is freed with the resource, closed or not. May be NULL.
    zl_resource *older;
    zl_resource *newer;
};

ZL_MUST_USE zl_resource *zl_resource_new(zl_context *cx, const zl_resource_type *type, void *data);
// Also happens when the last count goes. Closing twice is harmless.
void zl_resource_close(zl_context *cx, zl_resource *resource);
// Newest first. After a fatal error in one, another call goes on with the rest.
void zl_resources_close_all(zl_context *cx);
// The data, or NULL with PHP's TypeError "supplied resource is not a valid ... resource".
void *zl_resource_data(zl_context *cx, zl_resource *resource, const zl_resource_type *type);

// Embed one in request memory beside whatever a library allocated or opened. A zeroed one is not registered.
typedef struct zl_cleanup {
    void (*run)(void *data); // Runs no PHP code and takes no request memory.
    void *data;
    struct zl_cleanup *next;
    struct zl_cleanup **link;
} zl_cleanup;

void zl_cleanup_register(zl_context *cx, zl_cleanup *cleanup, void (*run)(void *data), void *data);
// Both do nothing to a clean-up that is not registered.
void zl_cleanup_cancel(zl_cleanup *cleanup);
void zl_cleanup_run(zl_cleanup *cleanup);
