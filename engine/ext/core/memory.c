// The request's memory, its cycle collector and its resources.
#include "vm/builtin.h"

//@ function gc_mem_caches(): int
static int64_t fn_gc_mem_caches(zl_context *cx) {
    return (int64_t)zl_heap_compact(&cx->heap);
}

//@ function gc_collect_cycles(): int
static int64_t fn_gc_collect_cycles(zl_context *cx) {
    return (int64_t)zl_collect_cycles(cx);
}

//@ function gc_enabled(): bool
static bool fn_gc_enabled(zl_context *cx) {
    return cx->settings.collector_enabled;
}

//@ function gc_enable(): void
static void fn_gc_enable(zl_context *cx) {
    zl_ini_set(cx, ZL_INI(zend_enable_gc), ZL_STR("1"), ZL_INI_RUNTIME);
}

//@ function gc_disable(): void
static void fn_gc_disable(zl_context *cx) {
    zl_ini_set(cx, ZL_INI(zend_enable_gc), ZL_STR("0"), ZL_INI_RUNTIME);
}

// The collector has no buffer of roots and keeps no times, so those figures are zero.
//@ function gc_status(): array
static zl_array *fn_gc_status(zl_context *cx) {
    zl_array *status = zl_array_new_map(cx, 12);
    zl_array_set(cx, status, ZL_STR("running"), zl_bool(cx->collector.running));
    zl_array_set(cx, status, ZL_STR("protected"), zl_bool(false));
    zl_array_set(cx, status, ZL_STR("full"), zl_bool(false));
    zl_array_set(cx, status, ZL_STR("runs"), zl_int((int64_t)cx->collector.runs));
    zl_array_set(cx, status, ZL_STR("collected"), zl_int((int64_t)cx->collector.collected));
    zl_array_set(cx, status, ZL_STR("threshold"), zl_int(cx->objects.collect_at));
    zl_array_set(cx, status, ZL_STR("buffer_size"), zl_int(0));
    zl_array_set(cx, status, ZL_STR("roots"), zl_int(0));
    zl_array_set(cx, status, ZL_STR("application_time"), zl_float(0));
    zl_array_set(cx, status, ZL_STR("collector_time"), zl_float(0));
    zl_array_set(cx, status, ZL_STR("destructor_time"), zl_float(0));
    zl_array_set(cx, status, ZL_STR("free_time"), zl_float(0));
    return status;
}

static const char *type_name(const zl_resource *resource) {
    return resource->type ? resource->type->name : "Unknown";
}

//@ function get_resource_type(resource $resource): string
static zl_string *fn_get_resource_type(zl_context *cx, zl_resource *resource) {
    return zl_string_from_c(cx, type_name(resource));
}

//@ function get_resource_id(resource $resource): int
static int64_t fn_get_resource_id(zl_context *cx, zl_resource *resource) {
    return resource->id;
}

static bool is_resource_type(const zl_string *name) {
    static const char *const types[] = {
        "Unknown",        "stream",  "persistent stream", "stream filter",     "stream-context",
        "stream-factory", "process", "userfilter.filter", "userfilter.bucket", "userfilter.bucket brigade"};
    for (size_t i = 0; i < ZL_COUNT_OF(types); i++) {
        if (zl_string_is(name, types[i])) return true;
    }
    return false;
}

//@ function get_resources(?string $type = null): array
static zl_array *fn_get_resources(zl_context *cx, zl_string *type) {
    zl_resource *resource = cx->newest_resource;
    while (resource && resource->older) {
        resource = resource->older;
    }
    zl_array *resources = zl_array_new(cx, 0);
    for (; resource; resource = resource->newer) {
        if (resource->refs == 0 || (type && !zl_string_is(type, type_name(resource)))) continue;
        zl_array_set_int(cx, resources, resource->id, zl_retain(zl_resource_value(resource)));
    }
    if (type && resources->count == 0 && !is_resource_type(type)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid resource type");
    }
    return resources;
}

//@ extension standard

// Scripts expect the real usage to move in PHP's steps.
static int64_t in_chunks(size_t bytes) {
    return (int64_t)zl_round_up(zl_max_size(bytes, 1), 2 << 20);
}

//@ function memory_get_usage(bool $real_usage = false): int
static int64_t fn_memory_get_usage(zl_context *cx, bool real_usage) {
    return real_usage ? in_chunks(cx->heap.claimed) : (int64_t)cx->heap.used;
}

//@ function memory_get_peak_usage(bool $real_usage = false): int
static int64_t fn_memory_get_peak_usage(zl_context *cx, bool real_usage) {
    cx->heap.peak = zl_max_size(cx->heap.peak, cx->heap.used);
    return real_usage ? in_chunks(zl_max_size(cx->heap.claimed_peak, cx->heap.claimed)) : (int64_t)cx->heap.peak;
}

//@ function memory_reset_peak_usage(): void
static void fn_memory_reset_peak_usage(zl_context *cx) {
    cx->heap.peak = cx->heap.used;
    cx->heap.claimed_peak = cx->heap.claimed;
}
