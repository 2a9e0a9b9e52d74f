// The beginnings and ends of objects and references, as the value layer and the VM share them.
#pragma once
#include "value/context.h"

typedef struct zl_type_sources {
    size_t count;
    const zl_property *items[];
} zl_type_sources;

// Both do nothing for a property with no type.
void zl_reference_bind_type(zl_context *cx, zl_reference *reference, const zl_property *property);
void zl_reference_unbind_type(zl_context *cx, zl_reference *reference, const zl_property *property);

void zl_object_destroy(zl_context *cx, zl_object *object);
void zl_resource_destroy(zl_context *cx, zl_resource *resource);
void zl_objects_grow(zl_context *cx);

// For loops, where most of what is freed is strings.
ZL_INLINE void zl_release_inline(zl_context *cx, zl_value value) {
    if (!zl_is_counted(value) || --value.counted->refs != 0) return;
    if (value.tag == ZL_TAG_STRING) {
        zl_free(cx, value.string);
    } else {
        zl_destroy(cx, value);
    }
}

// An object with a handle and `slot_count` slots, none of them set. Its data is not zeroed.
ZL_INLINE zl_object *zl_object_blank(zl_context *cx, const zl_class *class, size_t data_size, size_t slot_count) {
    zl_object_store *store = &cx->objects;
    bool reuse = store->first_free && !store->keep_handles;
    if (ZL_UNLIKELY(!reuse && store->used >= store->capacity)) zl_objects_grow(cx);
    data_size = zl_round_up(data_size, 16);
    char *block = zl_alloc(cx, data_size + sizeof(zl_object) + slot_count * sizeof(zl_value));
    zl_object *object = (zl_object *)(block + data_size);
    uint32_t handle = reuse ? store->first_free : store->used++;
    if (reuse) store->first_free = (uint32_t)((uintptr_t)store->table[handle] >> 1);
    store->table[handle] = object;
    *object = (zl_object){.refs = 1, .handle = handle, .class_id = class->id, .class = class};
    return object;
}

// For a few values that were just written: memcpy() would cost a call, and its wide loads would wait for the stores.
ZL_INLINE void zl_copy_values(zl_value *target, const zl_value *source, size_t count) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < count; i++) {
        int64_t payload = source[i].integer;
        __asm__("" : "+r"(payload)); // Hides the pattern from the optimiser.
        target[i] = (zl_value){.integer = payload, .tag = source[i].tag};
    }
}

// For a class with standard handlers and static defaults.
ZL_INLINE zl_object *zl_object_plain(zl_context *cx, const zl_class *class) {
    uint32_t count = class->slot_count;
    zl_object *object = zl_object_blank(cx, class, 0, count);
    zl_copy_values(object->slots, class->defaults, count);
    return object;
}
