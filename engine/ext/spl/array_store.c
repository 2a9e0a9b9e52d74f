// How ArrayObject and ArrayIterator keep their elements, and behave as arrays.
#include "ext/spl/array_object.h"

static bool is_array_object(zl_value value) {
    return zl_is(value, ZL_OBJECT) && value.object->class->handlers == &zl_array_object_handlers;
}

zl_store zl_store_of(zl_object *self) {
    zl_array_object *data = zl_array_object_of(self);
    for (; is_array_object(data->storage); data = zl_array_object_of(self))
        self = data->storage.object;
    if (ZL_LIKELY(zl_is(data->storage, ZL_ARRAY))) return (zl_store){data};
    return (zl_store){data, zl_is_defined(data->storage) ? data->storage.object : self};
}

// An object's positions are those of its declared properties, then those of its dynamic ones.

zl_value *zl_store_next_property(zl_store store, uint32_t *position) {
    const zl_class *class = store.object->class;
    for (; *position < class->layout_count; ++*position) {
        const zl_property *property = class->layout[*position];
        if (property->slot == ZL_NO_SLOT || !(property->flags & ZL_PUBLIC)) continue;
        if (zl_is_defined(store.object->slots[property->slot])) return &store.object->slots[property->slot];
    }
    zl_array *dynamic = store.object->dynamic ? store.object->dynamic : zl_empty_array();
    uint32_t inner = zl_array_skip_holes(dynamic, *position - class->layout_count);
    *position = class->layout_count + inner;
    return inner < dynamic->used ? &dynamic->values[inner] : NULL;
}

zl_value zl_store_key_at(zl_store store, uint32_t position) {
    if (ZL_LIKELY(!store.object)) return zl_array_key_at(store.owner->storage.array, position);
    const zl_class *class = store.object->class;
    if (position < class->layout_count) return zl_string_value(class->layout[position]->name);
    return zl_array_key_at(store.object->dynamic, position - class->layout_count);
}

zl_array *zl_store_to_array(zl_context *cx, zl_store store) {
    return store.object ? zl_spl_members(cx, store.object) : zl_array_retain(store.owner->storage.array);
}

int64_t zl_store_count(zl_store store) {
    if (!store.object) return store.owner->storage.array->count;
    int64_t count = 0;
    for (uint32_t position = 0; zl_store_element(store, &position); position++)
        count++;
    return count;
}

bool zl_store_may_change(zl_context *cx, zl_store store) {
    if (store.owner->is_sorting) zl_throw(cx, ZL_ERROR, "Modification of ArrayObject during sorting is prohibited");
    return !store.owner->is_sorting;
}

static const zl_property *declared_property(const zl_object *object, const zl_string *key) {
    for (uint32_t i = 0; i < object->class->layout_count; i++) {
        const zl_property *property = object->class->layout[i];
        if (property->slot != ZL_NO_SLOT && zl_string_equals(property->mangled_name, key)) return property;
    }
    return NULL;
}

void zl_store_reorder(zl_context *cx, zl_store store, zl_array *array) {
    if (!store.object) {
        zl_replace(cx, &store.owner->storage, zl_array_value(array));
        return;
    }
    array = zl_array_unshare(cx, zl_array_to_properties(cx, array));
    for (uint32_t i = 0; i < store.object->class->layout_count; i++) {
        zl_array_remove(cx, array, zl_string_value(store.object->class->layout[i]->mangled_name));
    }
    zl_array *old = store.object->dynamic;
    store.object->dynamic = array;
    zl_array_release(cx, old);
}

// The view after this one in a walk over all that use the storage of `owner`, which is itself the first.
static zl_array_object *next_view(const zl_array_object *owner, zl_array_object *view) {
    if (view->first_view) return view->first_view;
    while (view != owner && !view->next_view)
        view = zl_array_object_of(view->storage.object);
    return view == owner ? NULL : view->next_view;
}

static void unlink_view(zl_array_object *view) {
    if (!view->view_link) return;
    *view->view_link = view->next_view;
    if (view->next_view) view->next_view->view_link = view->view_link;
    view->view_link = NULL;
    view->next_view = NULL;
}

void zl_array_object_link(zl_context *cx, zl_object *self, zl_value storage) {
    zl_array_object *data = zl_array_object_of(self);
    unlink_view(data);
    if (is_array_object(storage)) {
        zl_array_object *viewed = zl_array_object_of(storage.object);
        data->view_link = &viewed->first_view;
        data->next_view = viewed->first_view;
        if (data->next_view) data->next_view->view_link = &data->next_view;
        viewed->first_view = data;
    }
    for (zl_array_object *view = data; view; view = next_view(data, view))
        view->position = 0;
    zl_replace(cx, &data->storage, zl_retain(storage));
}

static bool leads_to(zl_value storage, const zl_object *object) {
    while (is_array_object(storage) && storage.object != object)
        storage = zl_array_object_of(storage.object)->storage;
    return is_array_object(storage);
}

void zl_array_object_set_storage(zl_context *cx, zl_object *self, zl_value storage, bool inherits_flags) {
    if (zl_is(storage, ZL_OBJECT)) {
        const zl_class *class = storage.object->class;
        bool is_iterator = zl_class_is(self->class, ZL_CLASS(cx, ArrayIterator));
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Using an object as a backing array for %s is deprecated, as it allows violating class "
                    "constraints and invariants",
                    is_iterator ? "ArrayIterator" : "ArrayObject");
        if (is_array_object(storage)) {
            if (inherits_flags) zl_array_object_of(self)->flags |= zl_array_object_of(storage.object)->flags;
            if (leads_to(storage, self)) storage = zl_undefined();
        } else if (class->handlers->properties) {
            ZL_SPL_THROW(cx, InvalidArgumentException, "Overloaded object of type %s is not compatible with %s",
                         class->name->bytes, self->class->name->bytes);
        } else if (class->flags & ZL_CLASS_ENUM) {
            ZL_SPL_THROW(cx, InvalidArgumentException, "Enums are not compatible with %s", self->class->name->bytes);
        } else if (storage.object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) {
            storage.object = zl_lazy_resolve(cx, storage.object);
        }
    }
    if (!cx->exception && zl_store_may_change(cx, zl_store_of(self))) zl_array_object_link(cx, self, storage);
}

// The caller releases it. Undefined on an exception.
static zl_value key_for(zl_context *cx, zl_object *self, zl_value offset, zl_access access) {
    zl_value key = offset.tag == ZL_INT ? offset : zl_to_key(cx, offset);
    if (cx->exception) return zl_undefined();
    if (zl_is_defined(key)) return zl_store_of(self).object ? zl_string_value(zl_to_string(cx, key)) : zl_retain(key);
    const char *type = zl_type_name(offset);
    if (access == ZL_ACCESS_QUIET) {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s in isset or empty", type);
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot %s offset of type %s on %s", access == ZL_ACCESS_UNSET ? "unset" : "access",
                 type, self->class->name->bytes);
    }
    return key;
}

static zl_value *find(zl_store store, zl_value key) {
    if (ZL_LIKELY(!store.object)) return zl_array_find_key(store.owner->storage.array, key);
    const zl_property *property = key.tag == ZL_INT ? NULL : declared_property(store.object, key.string);
    if (!property) return store.object->dynamic ? zl_array_find_key(store.object->dynamic, key) : NULL;
    return zl_is_defined(store.object->slots[property->slot]) ? &store.object->slots[property->slot] : NULL;
}

// Adding to an array may close up its holes. An undefined key appends.
static zl_value *add_among_holes(zl_context *cx, zl_array_object *owner, zl_array *array, zl_value key) {
    zl_buffer cursors = {0};
    for (zl_array_object *view = owner; view; view = next_view(owner, view)) {
        zl_cursor *cursor = zl_cursor_open(cx);
        *zl_cursor_position(cx, cursor, array) = view->position;
        zl_buffer_add(cx, &cursors, (const char *)&cursor, sizeof cursor);
    }
    zl_value *slot = zl_is_defined(key) ? zl_array_slot(cx, array, key) : zl_array_push(cx, array, zl_null());
    zl_cursor **cursor = (zl_cursor **)cursors.bytes;
    for (zl_array_object *view = owner; view; view = next_view(owner, view), cursor++) {
        view->position = *zl_cursor_position(cx, *cursor, array);
        zl_cursor_close(cx, *cursor);
    }
    zl_buffer_free(cx, &cursors);
    return slot;
}

// The element, added if need be; NULL on an exception.
static zl_value *slot_for(zl_context *cx, zl_store store, zl_value key) {
    if (!zl_store_may_change(cx, store)) return NULL;
    if (!store.object) {
        zl_array *array = zl_array_separate(cx, &store.owner->storage);
        if (array->count != array->used && (store.owner->position || store.owner->first_view)) {
            return add_among_holes(cx, store.owner, array, key);
        }
        return zl_is_defined(key) ? zl_array_slot(cx, array, key) : zl_array_push(cx, array, zl_null());
    }
    zl_array *dynamic = zl_object_dynamic(cx, store.object);
    zl_string *name = zl_is_defined(key) ? zl_to_string(cx, key) : zl_byte_string('0');
    for (int64_t index = 1; !zl_is_defined(key) && zl_array_find(dynamic, name); index++) {
        zl_string_release(cx, name);
        name = zl_string_from_int(cx, index);
    }
    zl_value *slot = zl_array_slot(cx, dynamic, zl_string_value(name));
    zl_string_release(cx, name);
    return slot;
}

// The engine counts on the types of declared properties, so those are reached as their own class would reach them.
static const zl_property *property_for(zl_store store, zl_value key) {
    return store.object && zl_is(key, ZL_STRING) ? declared_property(store.object, key.string) : NULL;
}

static zl_value reference_to(zl_context *cx, zl_store store, zl_value key) {
    const zl_property *property = property_for(store, key);
    zl_value *slot = property ? NULL : slot_for(cx, store, key);
    zl_reference *reference = property ? zl_property_reference(cx, store.object, property->name, property->owner)
                              : slot   ? zl_make_reference(cx, slot)
                                       : NULL;
    return reference ? zl_retain(zl_reference_value(reference)) : zl_undefined();
}

zl_value zl_array_object_read(zl_context *cx, zl_object *self, zl_value offset, zl_access access) {
    zl_value key = zl_is_defined(offset) ? key_for(cx, self, offset, access) : offset;
    if (!zl_is_defined(key)) return cx->exception ? key : zl_null();
    const zl_value *element = find(zl_store_of(self), key);
    zl_value result = element && access <= ZL_ACCESS_QUIET ? zl_retain(zl_deref(*element)) : zl_null();
    if (!element && (access == ZL_ACCESS_READ || access == ZL_ACCESS_READ_WRITE)) zl_warn_undefined_key(cx, key);
    if (access > ZL_ACCESS_QUIET && (element || access != ZL_ACCESS_UNSET))
        result = reference_to(cx, zl_store_of(self), key);
    zl_release(cx, key);
    return result;
}

void zl_array_object_write(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    zl_value key = zl_kind_of(offset) <= ZL_NULL ? zl_undefined() : key_for(cx, self, offset, ZL_ACCESS_WRITE);
    if (cx->exception) return;
    zl_store store = zl_store_of(self);
    const zl_property *property = property_for(store, key);
    zl_value *slot = property ? NULL : slot_for(cx, store, key);
    if (property) zl_initialize_property(cx, store.object, property, value);
    if (slot) zl_replace(cx, slot, zl_retain(value));
    zl_release(cx, key);
}

bool zl_array_object_has(zl_context *cx, zl_object *self, zl_value offset, zl_presence presence) {
    zl_value key = key_for(cx, self, offset, ZL_ACCESS_QUIET);
    const zl_value *element = zl_is_defined(key) ? find(zl_store_of(self), key) : NULL;
    zl_release(cx, key);
    if (!element || presence == ZL_PRESENCE_EXISTS) return element;
    return presence == ZL_PRESENCE_SET ? !zl_is(zl_deref(*element), ZL_NULL) : zl_to_bool(cx, *element);
}

static void remove_key(zl_context *cx, zl_store store, zl_value key) {
    const zl_property *property = property_for(store, key);
    if (property) {
        zl_unset_property(cx, store.object, property->name, property->owner);
    } else if (store.object) {
        zl_array_remove(cx, zl_object_dynamic(cx, store.object), key);
    } else {
        zl_array *array = zl_array_separate(cx, &store.owner->storage);
        zl_value removed = zl_array_take_at(cx, array, (uint32_t)(zl_array_find_key(array, key) - array->values));
        for (zl_array_object *view = store.owner; view; view = next_view(store.owner, view)) {
            if (view->position > array->used) view->position = array->used;
        }
        zl_release(cx, removed);
    }
}

void zl_array_object_unset(zl_context *cx, zl_object *self, zl_value offset) {
    zl_value key = key_for(cx, self, offset, ZL_ACCESS_UNSET);
    zl_store store = zl_store_of(self);
    if (zl_is_defined(key) && zl_store_may_change(cx, store) && find(store, key)) remove_key(cx, store, key);
    zl_release(cx, key);
}

static zl_value call_with(zl_context *cx, zl_object *self, zl_magic method, zl_value offset) {
    return zl_call_method(cx, self, self->class->magic[method], 1, &offset);
}

static bool has_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_presence presence) {
    bool gets = presence == ZL_PRESENCE_NOT_EMPTY && zl_is_overridden(self, ZL_MAGIC_OFFSET_GET);
    if (zl_is_overridden(self, ZL_MAGIC_OFFSET_EXISTS)) {
        if (!zl_spl_truth(cx, call_with(cx, self, ZL_MAGIC_OFFSET_EXISTS, offset))) return false;
        if (presence != ZL_PRESENCE_NOT_EMPTY) return true;
    } else if (gets && !zl_array_object_has(cx, self, offset, ZL_PRESENCE_EXISTS)) {
        return false;
    }
    if (gets) return zl_spl_truth(cx, call_with(cx, self, ZL_MAGIC_OFFSET_GET, offset));
    return zl_array_object_has(cx, self, offset, presence);
}

static zl_value read_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_access access) {
    bool gets = zl_is_overridden(self, ZL_MAGIC_OFFSET_GET);
    if (access == ZL_ACCESS_QUIET && (gets || zl_is_overridden(self, ZL_MAGIC_OFFSET_EXISTS))) {
        if (!has_dimension(cx, self, offset, ZL_PRESENCE_SET)) return zl_null();
        if (gets) access = ZL_ACCESS_READ;
    }
    return (gets ? zl_standard_read_dimension : zl_array_object_read)(cx, self, offset, access);
}

static void write_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    (zl_is_overridden(self, ZL_MAGIC_OFFSET_SET) ? zl_standard_write_dimension : zl_array_object_write)(cx, self,
                                                                                                        offset, value);
}

static void unset_dimension(zl_context *cx, zl_object *self, zl_value offset) {
    (zl_is_overridden(self, ZL_MAGIC_OFFSET_UNSET) ? zl_standard_unset_dimension : zl_array_object_unset)(cx, self,
                                                                                                          offset);
}

static bool handles_property(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_array_object_of(self)->flags & ZL_ARRAY_AS_PROPS &&
           !zl_standard_has_property(cx, self, name, ZL_PRESENCE_EXISTS);
}

static zl_value read_property(zl_context *cx, zl_object *self, zl_string *name, zl_access access) {
    return read_dimension(cx, self, zl_string_value(name), access);
}

static void write_property(zl_context *cx, zl_object *self, zl_string *name, zl_value value) {
    write_dimension(cx, self, zl_string_value(name), value);
}

static bool has_property(zl_context *cx, zl_object *self, zl_string *name, zl_presence presence) {
    return has_dimension(cx, self, zl_string_value(name), presence);
}

static void unset_property(zl_context *cx, zl_object *self, zl_string *name) {
    unset_dimension(cx, self, zl_string_value(name));
}

static zl_array *properties(zl_context *cx, zl_object *self, zl_purpose purpose) {
    bool shows_elements = purpose == ZL_PURPOSE_CAST || purpose == ZL_PURPOSE_EXPORT || purpose == ZL_PURPOSE_JSON;
    if (!shows_elements || zl_array_object_of(self)->flags & ZL_STD_PROP_LIST) return NULL;
    return zl_store_to_array(cx, zl_store_of(self));
}

static zl_value current_reference(zl_context *cx, zl_object *self) {
    if (zl_is_overridden(self, ZL_MAGIC_CURRENT)) {
        zl_throw(cx, ZL_ERROR, "An iterator cannot be used with foreach by reference");
        return zl_undefined();
    }
    zl_store store = zl_store_of(self);
    uint32_t *position = &zl_array_object_of(self)->position;
    if (!zl_store_element(store, position)) return zl_reference_value(zl_reference_new(cx, zl_null()));
    zl_value key = zl_store_key_at(store, *position);
    const zl_property *property = property_for(store, key);
    if (!property || !(property->flags & ZL_READONLY)) return reference_to(cx, store, key);
    zl_throw(cx, ZL_ERROR, "Cannot acquire reference to readonly property %s::$%s", property->owner->name->bytes,
             property->name->bytes);
    return zl_undefined();
}

static bool step(zl_context *cx, zl_object *self, bool advances, zl_value *value, zl_value *key) {
    if (!zl_class_is_builtin(self->class) && zl_overrides_iteration(self)) return false;
    zl_store store = zl_store_of(self);
    uint32_t *position = &zl_array_object_of(self)->position;
    if (advances && zl_store_element(store, position)) ++*position;
    const zl_value *element = zl_store_element(store, position);
    *value = element ? zl_retain(zl_deref(*element)) : zl_undefined();
    if (element && key) *key = zl_retain(zl_store_key_at(store, *position));
    return true;
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    if (!is_array_object(left) || !is_array_object(right)) return zl_standard_compare(cx, left, right);
    zl_value left_elements = zl_array_value(zl_store_to_array(cx, zl_store_of(left.object)));
    zl_value right_elements = zl_array_value(zl_store_to_array(cx, zl_store_of(right.object)));
    int result = zl_check_depth(cx) ? zl_compare(cx, left_elements, right_elements) : 1;
    zl_release(cx, left_elements);
    zl_release(cx, right_elements);
    return result ? result : zl_standard_compare(cx, left, right);
}

static void initialize(zl_context *cx, zl_object *self) {
    zl_array_object_of(self)->storage = zl_array_value(zl_empty_array());
}

static void release(zl_context *cx, zl_object *self) {
    zl_array_object *data = zl_array_object_of(self);
    while (data->first_view)
        unlink_view(data->first_view);
    zl_array_object_link(cx, self, zl_array_value(zl_empty_array()));
}

static void clone_array_object(zl_context *cx, zl_object *copy, zl_object *original) {
    const zl_array_object *source = zl_array_object_of(original);
    zl_array_object_of(copy)->flags = source->flags;
    zl_array_object_of(copy)->iterator_class = source->iterator_class;
    zl_value storage = zl_undefined();
    if (zl_is_defined(source->storage)) {
        storage = zl_class_is(original->class, ZL_CLASS(cx, ArrayObject))
                      ? zl_array_value(zl_store_to_array(cx, zl_store_of(original)))
                      : zl_retain(zl_object_value(original));
    }
    zl_array_object_link(cx, copy, storage);
    zl_release(cx, storage);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, zl_array_object_of(self)->storage);
}

const zl_object_handlers zl_array_object_handlers = {
    .data_size = sizeof(zl_array_object),
    .initialize = initialize,
    .release = release,
    .clone = clone_array_object,
    .traverse = traverse,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .unset_property = unset_property,
    .handles_property = handles_property,
    .properties = properties,
    .read_dimension = read_dimension,
    .write_dimension = write_dimension,
    .has_dimension = has_dimension,
    .unset_dimension = unset_dimension,
    .step = step,
    .current_reference = current_reference,
    .compare = compare,
};

//@ class ArrayObject implements IteratorAggregate, ArrayAccess, Serializable, Countable
//@     handlers(zl_array_object_handlers)
//@ const int ArrayObject::STD_PROP_LIST = ZL_STD_PROP_LIST
//@ const int ArrayObject::ARRAY_AS_PROPS = ZL_ARRAY_AS_PROPS

//@ class ArrayIterator implements SeekableIterator, ArrayAccess, Serializable, Countable
//@     handlers(zl_array_object_handlers)
//@ const int ArrayIterator::STD_PROP_LIST = ZL_STD_PROP_LIST
//@ const int ArrayIterator::ARRAY_AS_PROPS = ZL_ARRAY_AS_PROPS
