// WeakReference and WeakMap. Both know their targets by handle, and are told when one goes.
#include "vm/builtin.h"

//@ state
typedef struct weak_state {
    zl_array *references; // The handle of a target, to that of its one WeakReference.
    zl_array *maps;       // The handle of a key, to that of the map that has it, or to a set of such handles.
} weak_state;

typedef struct weak_reference {
    zl_object *target;
} weak_reference;

typedef struct weak_map {
    zl_array *entries; // Values by the handle of their key. Never shared.
    zl_context *cx;    // For the collector, which passes none.
} weak_map;

static weak_state *registry(zl_context *cx) {
    weak_state *state = ZL_STATE(cx, weak_state);
    if (!state->maps) {
        state->references = zl_array_new_map(cx, 8);
        state->maps = zl_array_new_map(cx, 8);
    }
    return state;
}

// Undefined when there is none.
static zl_value take(zl_context *cx, zl_array *array, int64_t index) {
    const zl_value *found = zl_array_find_int(array, index);
    return found ? zl_array_take_at(cx, array, (uint32_t)(found - array->values)) : zl_undefined();
}

static zl_array *entries_of(zl_object *map) {
    return ZL_DATA(weak_map, map)->entries;
}

static zl_value take_entry(zl_context *cx, int64_t map_handle, const zl_object *key) {
    return take(cx, entries_of(zl_object_by_handle(cx, (uint32_t)map_handle)), key->handle);
}

void zl_weak_forget(zl_context *cx, zl_object *object) {
    weak_state *state = registry(cx);
    object->flags &= ~ZL_OBJECT_WEAKLY_HELD;
    zl_value reference = take(cx, state->references, object->handle);
    if (zl_is_defined(reference))
        ZL_DATA(weak_reference, zl_object_by_handle(cx, (uint32_t)reference.integer))->target = NULL;
    zl_value maps = take(cx, state->maps, object->handle);
    if (zl_is(maps, ZL_INT)) zl_release(cx, take_entry(cx, maps.integer, object));
    if (!zl_is(maps, ZL_ARRAY)) return;
    // The key must be out of every map before a value's destructor runs.
    ZL_ARRAY_EACH (maps.array, position) {
        maps.array->values[position] = take_entry(cx, zl_array_key_at(maps.array, position).integer, object);
    }
    zl_release(cx, maps);
}

static void release_reference(zl_context *cx, zl_object *object) {
    weak_reference *reference = ZL_DATA(weak_reference, object);
    if (reference->target) take(cx, registry(cx)->references, reference->target->handle);
    reference->target = NULL;
}

static zl_value target_of(zl_object *object) {
    zl_object *target = ZL_DATA(weak_reference, object)->target;
    return target ? zl_retain(zl_object_value(target)) : zl_null();
}

static zl_array *describe_reference(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    zl_array *properties = zl_array_new_map(cx, 1);
    zl_array_set(cx, properties, ZL_STR("object"), target_of(object));
    return properties;
}

static const zl_object_handlers reference_handlers = {
    .data_size = sizeof(weak_reference),
    .release = release_reference,
    .properties = describe_reference,
};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class WeakReference handlers(reference_handlers)

//@ function WeakReference::__construct()
static void reference_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "Direct instantiation of WeakReference is not allowed, use WeakReference::create instead");
}

//@ static function WeakReference::create(object $object): WeakReference
static zl_object *reference_create(zl_context *cx, zl_object *target) {
    zl_array *references = registry(cx)->references;
    const zl_value *known = zl_array_find_int(references, target->handle);
    if (known) return zl_object_retain(zl_object_by_handle(cx, (uint32_t)known->integer));
    zl_object *reference = zl_object_new(cx, ZL_CLASS(cx, WeakReference));
    zl_array_set_int(cx, references, target->handle, zl_int(reference->handle));
    target->flags |= ZL_OBJECT_WEAKLY_HELD;
    ZL_DATA(weak_reference, reference)->target = target;
    return reference;
}

//@ function WeakReference::get(): ?object
static zl_object *reference_get(zl_context *cx, zl_object *self) {
    zl_value target = target_of(self);
    return zl_is(target, ZL_OBJECT) ? target.object : NULL;
}

static void register_key(zl_context *cx, const zl_object *map, zl_object *key) {
    key->flags |= ZL_OBJECT_WEAKLY_HELD;
    zl_value *maps = zl_array_slot(cx, registry(cx)->maps, zl_int(key->handle));
    if (zl_is(*maps, ZL_NULL)) {
        *maps = zl_int(map->handle);
        return;
    }
    if (zl_is(*maps, ZL_INT)) {
        zl_array *set = zl_array_new_map(cx, 2);
        zl_array_set_int(cx, set, maps->integer, zl_null());
        *maps = zl_array_value(set);
    }
    zl_array_set_int(cx, maps->array, map->handle, zl_null());
}

static void unregister_key(zl_context *cx, const zl_object *map, int64_t key_handle) {
    zl_array *registered = registry(cx)->maps;
    const zl_value *maps = zl_array_find_int(registered, key_handle);
    if (maps && zl_is(*maps, ZL_ARRAY) && maps->array->count > 1) {
        take(cx, maps->array, map->handle);
    } else {
        zl_release(cx, take(cx, registered, key_handle));
    }
}

static zl_value key_at(zl_context *cx, const zl_array *entries, uint32_t position) {
    return zl_object_value(zl_object_by_handle(cx, (uint32_t)zl_array_key_at(entries, position).integer));
}

static void initialize_map(zl_context *cx, zl_object *map) {
    *ZL_DATA(weak_map, map) = (weak_map){zl_array_new_map(cx, 0), cx};
}

static void release_map(zl_context *cx, zl_object *map) {
    zl_array *entries = entries_of(map);
    if (!entries) return;
    ZL_ARRAY_EACH (entries, position) {
        unregister_key(cx, map, zl_array_key_at(entries, position).integer);
    }
    ZL_DATA(weak_map, map)->entries = zl_empty_array();
    zl_array_release(cx, entries);
}

static void traverse_map(zl_visitor *visitor, zl_object *map) {
    const zl_array *entries = entries_of(map) ?: zl_empty_array();
    ZL_ARRAY_EACH (entries, position) {
        zl_visit_entry(visitor, key_at(ZL_DATA(weak_map, map)->cx, entries, position).object,
                       entries->values[position]);
    }
}

static void clone_map(zl_context *cx, zl_object *copy, zl_object *original) {
    const zl_array *entries = entries_of(original);
    if (!entries_of(copy)) initialize_map(cx, copy);
    ZL_ARRAY_EACH (entries, position) {
        zl_object *key = key_at(cx, entries, position).object;
        register_key(cx, copy, key);
        zl_array_set_int(cx, entries_of(copy), key->handle, zl_retain_element(entries->values[position]));
    }
}

static zl_array *describe_map(zl_context *cx, zl_object *map, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    const zl_array *entries = entries_of(map);
    zl_array *pairs = zl_array_new(cx, entries->count);
    ZL_ARRAY_EACH (entries, position) {
        zl_array *pair = zl_array_new_map(cx, 2);
        zl_array_set(cx, pair, ZL_STR("key"), zl_retain(key_at(cx, entries, position)));
        zl_array_set(cx, pair, ZL_STR("value"), zl_retain(entries->values[position]));
        zl_array_push(cx, pairs, zl_array_value(pair));
    }
    return pairs;
}

// NULL on an exception.
static zl_object *checked_key(zl_context *cx, zl_value offset) {
    if (zl_is(zl_deref(offset), ZL_OBJECT)) return zl_deref(offset).object;
    if (zl_is_defined(offset)) {
        zl_throw(cx, ZL_TYPE_ERROR, "WeakMap key must be an object");
    } else {
        zl_throw(cx, ZL_ERROR, "Cannot append to WeakMap");
    }
    return NULL;
}

static zl_value read_map(zl_context *cx, zl_object *map, zl_value offset, zl_access access) {
    const zl_object *key = checked_key(cx, offset);
    if (!key) return zl_undefined();
    zl_value *value = zl_array_find_int(entries_of(map), key->handle);
    if (!value && access == ZL_ACCESS_QUIET) return zl_null();
    if (!value) {
        zl_throw(cx, ZL_ERROR, "Object %s#%u not contained in WeakMap", key->class->name->bytes, key->handle);
        return zl_undefined();
    }
    return zl_retain(access >= ZL_ACCESS_WRITE ? zl_reference_value(zl_make_reference(cx, value)) : zl_deref(*value));
}

static bool has_in_map(zl_context *cx, zl_object *map, zl_value offset, zl_presence presence) {
    const zl_object *key = checked_key(cx, offset);
    const zl_value *value = key ? zl_array_find_int(entries_of(map), key->handle) : NULL;
    return value &&
           (presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, zl_deref(*value)) : !zl_is(zl_deref(*value), ZL_NULL));
}

//@ function WeakMap::offsetGet($object): mixed
static zl_value map_offset_get(zl_context *cx, zl_object *self, zl_value offset) {
    return read_map(cx, self, offset, ZL_ACCESS_READ);
}

//@ function WeakMap::offsetSet($object, mixed $value): void
static void map_offset_set(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    zl_object *key = checked_key(cx, offset);
    if (!key) return;
    if (!zl_array_find_int(entries_of(self), key->handle)) register_key(cx, self, key);
    zl_array_set_int(cx, entries_of(self), key->handle, zl_retain(value));
}

//@ function WeakMap::offsetExists($object): bool
static bool map_offset_exists(zl_context *cx, zl_object *self, zl_value offset) {
    return has_in_map(cx, self, offset, ZL_PRESENCE_SET);
}

//@ function WeakMap::offsetUnset($object): void
static void map_offset_unset(zl_context *cx, zl_object *self, zl_value offset) {
    const zl_object *key = checked_key(cx, offset);
    zl_value value = key ? take(cx, entries_of(self), key->handle) : zl_undefined();
    if (zl_is_defined(value)) unregister_key(cx, self, key->handle);
    zl_release(cx, value);
}

//@ function WeakMap::count(): int
static int64_t map_count(zl_context *cx, zl_object *self) {
    return entries_of(self)->count;
}

static const zl_object_handlers map_handlers = {
    .data_size = sizeof(weak_map),
    .initialize = initialize_map,
    .release = release_map,
    .clone = clone_map,
    .traverse = traverse_map,
    .properties = describe_map,
    .read_dimension = read_map,
    .write_dimension = map_offset_set,
    .has_dimension = has_in_map,
    .unset_dimension = map_offset_unset,
};

//@ #[StrictProperties] #[NotSerializable] final class WeakMap implements ArrayAccess, Countable, IteratorAggregate
//@   handlers(map_handlers)

// The iteration's state is a cursor.
static uint32_t *position_in(zl_context *cx, zl_object *map, void *state) {
    zl_cursor **cursor = state;
    if (!*cursor) *cursor = zl_cursor_open(cx);
    uint32_t *position = zl_cursor_position(cx, *cursor, entries_of(map));
    *position = zl_array_skip_holes(entries_of(map), *position);
    return position;
}

static void walk_rewind(zl_context *cx, zl_object *map, void *state) {
    *position_in(cx, map, state) = 0;
}

static bool walk_valid(zl_context *cx, zl_object *map, void *state) {
    return *position_in(cx, map, state) < entries_of(map)->used;
}

static zl_value walk_current(zl_context *cx, zl_object *map, void *state) {
    return walk_valid(cx, map, state) ? zl_retain(entries_of(map)->values[*position_in(cx, map, state)]) : zl_null();
}

static zl_value walk_current_reference(zl_context *cx, zl_object *map, void *state) {
    if (walk_valid(cx, map, state)) zl_make_reference(cx, &entries_of(map)->values[*position_in(cx, map, state)]);
    return walk_current(cx, map, state);
}

static zl_value walk_key(zl_context *cx, zl_object *map, void *state) {
    return walk_valid(cx, map, state) ? zl_retain(key_at(cx, entries_of(map), *position_in(cx, map, state)))
                                      : zl_null();
}

static void walk_next(zl_context *cx, zl_object *map, void *state) {
    if (walk_valid(cx, map, state)) ++*position_in(cx, map, state);
}

static void walk_release(zl_context *cx, void *state) {
    zl_cursor **cursor = state;
    if (*cursor) zl_cursor_close(cx, *cursor);
}

//@ function WeakMap::getIterator(): Iterator
static zl_object *map_get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {
        sizeof(zl_cursor *), walk_rewind,           walk_valid, walk_current, walk_key, walk_next,
        walk_release,        walk_current_reference};
    return zl_internal_iterator_new(cx, self, &iteration);
}
