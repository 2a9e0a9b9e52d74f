// Making and freeing objects, and their handles.
#include "value/error.h"
#include "value/lifetime.h"

const zl_object_handlers zl_standard_handlers;

void zl_objects_grow(zl_context *cx) {
    enum { FIRST_CAPACITY = 128, LARGEST_STEP = 16384 };
    zl_object_store *store = &cx->objects;
    // Small steps, since this is also where the count of objects is checked.
    size_t capacity = store->capacity ? store->capacity + zl_min_size(store->capacity, LARGEST_STEP) : FIRST_CAPACITY;
    if (capacity > INT32_MAX) zl_fatal(cx, "Too many objects");
    store->table = zl_realloc(cx, store->table, capacity * sizeof(zl_object *));
    store->capacity = (uint32_t)capacity;
    if (store->used >= store->collect_at) atomic_fetch_or(&cx->interrupt, ZL_INTERRUPT_COLLECT);
}

zl_object *zl_object_by_handle(zl_context *cx, uint32_t handle) {
    if (handle == 0 || handle >= cx->objects.used) return NULL;
    zl_object *object = cx->objects.table[handle];
    return (uintptr_t)object & 1 ? NULL : object;
}

zl_object *zl_object_allocate(zl_context *cx, const zl_class *class, const zl_value *defaults) {
    size_t data_size = zl_round_up(class->handlers->data_size, 16);
    zl_object *object = zl_object_blank(cx, class, data_size, class->slot_count);
    if (data_size) memset((char *)object - data_size, 0, data_size);
    for (uint32_t i = 0; i < class->slot_count; i++)
        object->slots[i] = zl_retain(defaults[i]);
    if (class->handlers->initialize) class->handlers->initialize(cx, object);
    return object;
}

zl_object *zl_object_new(zl_context *cx, const zl_class *class) {
    if (ZL_UNLIKELY(class->flags & ZL_CLASS_NOT_INSTANTIABLE)) {
        bool is_class = !(class->flags & (ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT | ZL_CLASS_ENUM));
        const char *kind = is_class ? "abstract class" : zl_class_kind_name(class->flags);
        zl_throw(cx, ZL_ERROR, "Cannot instantiate %s %s", kind, class->name->bytes);
        return NULL;
    }
    if (!(class->flags & ZL_CLASS_LAZY_INITIALIZERS)) return zl_object_allocate(cx, class, class->defaults);
    const zl_value *defaults = zl_class_defaults(cx, class);
    return defaults ? zl_object_allocate(cx, class, defaults) : NULL;
}

zl_array *zl_object_dynamic(zl_context *cx, zl_object *object) {
    object->dynamic = zl_array_unshare(cx, object->dynamic ? object->dynamic : zl_empty_array());
    return object->dynamic;
}

void zl_object_destruct(zl_context *cx, zl_object *object) {
    if (object->flags & ZL_OBJECT_DESTRUCTED) return;
    object->flags |= ZL_OBJECT_DESTRUCTED;
    if (object->class->magic[ZL_MAGIC_DESTRUCT] || !object->class->handlers->goes_quietly) zl_reveal_frames(cx);
    uint32_t depth = cx->destroy_depth;
    cx->destroy_depth = 0; // What the destructor releases goes at once.
    if (object->class->magic[ZL_MAGIC_DESTRUCT] && !(object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY))) {
        zl_call_destructor(cx, object);
    }
    if (object->class->handlers->destruct) object->class->handlers->destruct(cx, object);
    cx->destroy_depth = depth;
}

ZL_INLINE void release_contents(zl_context *cx, zl_object *object) {
    const zl_class *class = object->class;
    object->flags |= ZL_OBJECT_RELEASED | ZL_OBJECT_DESTRUCTED;
    if (ZL_UNLIKELY(object->flags & (ZL_OBJECT_WEAKLY_HELD | ZL_OBJECT_LAZY | ZL_OBJECT_PROXY))) {
        if (object->flags & ZL_OBJECT_WEAKLY_HELD) zl_weak_forget(cx, object);
        if (object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) zl_lazy_forget(cx, object);
    }
    if (object->dynamic) {
        zl_array *dynamic = object->dynamic;
        object->dynamic = NULL;
        zl_array_release(cx, dynamic);
    }
    for (uint32_t i = 0, count = class->slot_count; i < count; i++) {
        zl_value value = object->slots[i];
        if (!zl_is_counted(value)) continue;
        object->slots[i].tag = ZL_UNDEFINED;
        if (ZL_UNLIKELY(value.tag == ZL_TAG_REFERENCE) && value.reference->sources) {
            zl_reference_unbind_type(cx, value.reference, class->slot_properties[i]);
        }
        zl_release_inline(cx, value);
    }
    if (!class->handlers->release) return;
    if (!class->handlers->goes_quietly) zl_reveal_frames(cx);
    class->handlers->release(cx, object);
}

void zl_object_release_contents(zl_context *cx, zl_object *object) {
    if (!(object->flags & ZL_OBJECT_RELEASED)) release_contents(cx, object);
}

static ZL_NOINLINE void free_with_data(zl_context *cx, zl_object *object) {
    zl_free(cx, (char *)object - zl_round_up(object->class->handlers->data_size, 16));
}

void zl_object_destroy(zl_context *cx, zl_object *object) {
    const zl_class *class = object->class;
    if (ZL_UNLIKELY(class->magic[ZL_MAGIC_DESTRUCT] || class->handlers->destruct)) {
        object->refs = 1;
        zl_object_destruct(cx, object);
        if (--object->refs != 0) return;
    }
    zl_object_store *store = &cx->objects;
    uint32_t handle = object->handle;
    store->table[handle] = (zl_object *)1; // Hidden from the collector, but not yet free for reuse.
    object->refs = 1;
    if (ZL_LIKELY(!(object->flags & ZL_OBJECT_RELEASED))) release_contents(cx, object);
    store->table[handle] = (zl_object *)((uintptr_t)store->first_free << 1 | 1);
    store->first_free = handle;
    // A branch, so that freeing a plain object need not wait for the size.
    if (ZL_LIKELY(class->handlers == &zl_standard_handlers)) {
        zl_free(cx, object);
    } else {
        free_with_data(cx, object);
    }
}

void zl_objects_mark_destructed(zl_context *cx) {
    for (uint32_t handle = 1; handle < cx->objects.used; handle++) {
        zl_object *object = zl_object_by_handle(cx, handle);
        if (object) object->flags |= ZL_OBJECT_DESTRUCTED;
    }
}
