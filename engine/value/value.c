// References, and freeing values whose count has reached zero.
#include "value/keys.h"
#include "value/lifetime.h"

// Deeper structures are freed from a list, so that no nesting can exhaust the native stack.
enum { DESTROY_DEPTH_LIMIT = 512 };

zl_reference *zl_reference_new(zl_context *cx, zl_value value) {
    zl_reference *reference = zl_alloc_in_class(cx, sizeof *reference, ZL_REFERENCE_CLASS);
    *reference = (zl_reference){.refs = 1, .value = value};
    return reference;
}

zl_reference *zl_make_reference(zl_context *cx, zl_value *slot) {
    if (slot->tag != ZL_TAG_REFERENCE) {
        *slot = zl_reference_value(zl_reference_new(cx, zl_is_defined(*slot) ? *slot : zl_null()));
    }
    return slot->reference;
}

zl_value zl_unwrap(zl_context *cx, zl_value value) {
    if (ZL_LIKELY(value.tag != ZL_TAG_REFERENCE)) return value;
    zl_value inner = zl_retain(value.reference->value);
    zl_release(cx, value);
    return inner;
}

void zl_reference_bind_type(zl_context *cx, zl_reference *reference, const zl_property *property) {
    if (!zl_type_is_declared(&property->type)) return;
    size_t count = reference->sources ? reference->sources->count : 0;
    reference->sources = zl_realloc(cx, reference->sources, sizeof(zl_type_sources) + (count + 1) * sizeof property);
    reference->sources->items[count] = property;
    reference->sources->count = count + 1;
}

void zl_reference_unbind_type(zl_context *cx, zl_reference *reference, const zl_property *property) {
    zl_type_sources *sources = reference->sources;
    for (size_t i = sources ? sources->count : 0; i-- > 0;) {
        if (sources->items[i] != property) continue;
        sources->items[i] = sources->items[--sources->count];
        if (sources->count == 0) {
            zl_free(cx, sources);
            reference->sources = NULL;
        }
        return;
    }
}

static void destroy_reference(zl_context *cx, zl_reference *reference) {
    zl_value value = reference->value;
    reference->value.tag = ZL_UNDEFINED; // How the collector tells a free block.
    if (reference->sources) zl_free(cx, reference->sources);
    zl_free(cx, reference);
    zl_release(cx, value);
}

static void destroy_array(zl_context *cx, zl_array *array) {
    if (ZL_UNLIKELY(array->cursors)) zl_cursors_forget(cx, array);
    for (const zl_value *value = array->values, *end = value + array->used; value < end; value++) {
        zl_release_inline(cx, *value);
    }
    zl_array_free_storage(cx, array);
}

ZL_INLINE void destroy_container(zl_context *cx, zl_value value) {
    if (value.tag == ZL_TAG_ARRAY) {
        destroy_array(cx, value.array);
    } else if (value.tag == ZL_TAG_OBJECT) {
        zl_object_destroy(cx, value.object);
    } else if (value.tag == ZL_TAG_REFERENCE) {
        destroy_reference(cx, value.reference);
    } else {
        zl_resource_destroy(cx, value.resource);
    }
}

// The list holds a count of each value, which keeps the collector off it.
static ZL_COLD void destroy_later(zl_context *cx, zl_value value) {
    value.counted->refs = 1;
    cx->doomed.items = zl_realloc(cx, cx->doomed.items, (cx->doomed.count + 1) * sizeof value);
    cx->doomed.items[cx->doomed.count++] = value;
}

static ZL_COLD void destroy_doomed(zl_context *cx) {
    while (cx->doomed.count > 0)
        zl_release(cx, cx->doomed.items[--cx->doomed.count]);
}

void zl_destroy(zl_context *cx, zl_value value) {
    if (value.tag == ZL_TAG_STRING) {
        zl_free(cx, value.string);
        return;
    }
    uint32_t depth = cx->destroy_depth;
    if (ZL_UNLIKELY(depth >= DESTROY_DEPTH_LIMIT)) {
        destroy_later(cx, value);
        return;
    }
    cx->destroy_depth = depth + 1;
    destroy_container(cx, value);
    if (ZL_UNLIKELY(cx->doomed.count) && depth == 0) destroy_doomed(cx);
    cx->destroy_depth = depth;
}
