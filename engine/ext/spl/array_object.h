// The data of ArrayObject and ArrayIterator.
#pragma once
#include "ext/spl/spl.h"

enum { ZL_STD_PROP_LIST = 1, ZL_ARRAY_AS_PROPS = 2, ZL_CHILD_ARRAYS_ONLY = 4, ZL_ARRAY_OBJECT_FLAGS = 0xFFFF };

typedef struct zl_array_object {
    // An array; another of these, whose storage is used; any other object, whose properties are; or undefined for
    // its own properties.
    zl_value storage;
    const zl_class *iterator_class; // NULL for ArrayIterator.
    uint32_t flags;
    uint32_t position;
    bool is_sorting;
    // Those whose storage is this one, so that their positions can follow its changes.
    struct zl_array_object *first_view;
    struct zl_array_object *next_view;
    struct zl_array_object **view_link;
} zl_array_object;

extern const zl_object_handlers zl_array_object_handlers;

static inline zl_array_object *zl_array_object_of(zl_object *object) {
    return ZL_DATA(zl_array_object, object);
}

// Where the elements really are: in the array of `owner`, or else in the properties of `object`.
typedef struct zl_store {
    zl_array_object *owner;
    zl_object *object;
} zl_store;

zl_store zl_store_of(zl_object *self);
zl_value *zl_store_next_property(zl_store store, uint32_t *position);

// Moves `*position` to the first public element at or after it, and gives that element; NULL at the end.
static inline zl_value *zl_store_element(zl_store store, uint32_t *position) {
    if (ZL_UNLIKELY(store.object)) return zl_store_next_property(store, position);
    zl_array *array = store.owner->storage.array;
    *position = zl_array_skip_holes(array, *position);
    return *position < array->used ? &array->values[*position] : NULL;
}

// Borrowed.
zl_value zl_store_key_at(zl_store store, uint32_t position);
ZL_MUST_USE zl_array *zl_store_to_array(zl_context *cx, zl_store store);
int64_t zl_store_count(zl_store store);
// False, with an Error, while it is being sorted.
bool zl_store_may_change(zl_context *cx, zl_store store);
// Gives it the same elements in another order. Takes `array` over.
void zl_store_reorder(zl_context *cx, zl_store store, zl_array *array);

// `storage` is an array or an object. With `inherits_flags`, those of another array object are taken on.
void zl_array_object_set_storage(zl_context *cx, zl_object *self, zl_value storage, bool inherits_flags);
// The same with no check; undefined is allowed.
void zl_array_object_link(zl_context *cx, zl_object *self, zl_value storage);

// The operations of ArrayAccess, whatever a subclass has put in their place.
ZL_MUST_USE zl_value zl_array_object_read(zl_context *cx, zl_object *self, zl_value offset, zl_access access);
void zl_array_object_write(zl_context *cx, zl_object *self, zl_value offset, zl_value value);
bool zl_array_object_has(zl_context *cx, zl_object *self, zl_value offset, zl_presence presence);
void zl_array_object_unset(zl_context *cx, zl_object *self, zl_value offset);
