// The methods of ArrayObject, ArrayIterator and RecursiveArrayIterator.
#include "ext/spl/array_object.h"
#include "ext/standard/serialize.h"
#include "ext/standard/sorting.h"

enum { SERIALIZED_AS_SELF = 1 << 24 };

//@ function ArrayIterator::__construct(object|array $array = [], int $flags = 0)
static void construct(zl_context *cx, zl_object *self, zl_value storage, int64_t flags) {
    if (cx->frame->argument_count == 0 || !zl_store_may_change(cx, zl_store_of(self))) return;
    zl_array_object_of(self)->flags |= flags & ZL_ARRAY_OBJECT_FLAGS;
    zl_array_object_set_storage(cx, self, storage, cx->frame->argument_count == 1);
}

//@ function ArrayObject::__construct(object|array $array = [], int $flags = 0,
//@     string $iteratorClass = ArrayIterator::class)
static void construct_object(zl_context *cx, zl_object *self, zl_value storage, int64_t flags, zl_string *name) {
    if (cx->frame->argument_count > 2) {
        zl_array_object_of(self)->iterator_class = zl_spl_subclass(cx, name, ZL_CLASS(cx, ArrayIterator), 3);
    }
    if (!cx->exception) construct(cx, self, storage, flags);
}

//@ function ArrayObject::offsetExists(mixed $key): ~bool
//@ function ArrayIterator::offsetExists(mixed $key): ~bool
static bool offset_exists(zl_context *cx, zl_object *self, zl_value key) {
    return zl_array_object_has(cx, self, key, ZL_PRESENCE_EXISTS);
}

//@ function ArrayObject::offsetGet(mixed $key): ~mixed
//@ function ArrayIterator::offsetGet(mixed $key): ~mixed
static zl_value offset_get(zl_context *cx, zl_object *self, zl_value key) {
    return zl_array_object_read(cx, self, key, ZL_ACCESS_READ);
}

//@ function ArrayObject::offsetSet(mixed $key, mixed $value): ~void
//@ function ArrayIterator::offsetSet(mixed $key, mixed $value): ~void
static void offset_set(zl_context *cx, zl_object *self, zl_value key, zl_value value) {
    zl_array_object_write(cx, self, key, value);
}

//@ function ArrayObject::offsetUnset(mixed $key): ~void
//@ function ArrayIterator::offsetUnset(mixed $key): ~void
static void offset_unset(zl_context *cx, zl_object *self, zl_value key) {
    zl_array_object_unset(cx, self, key);
}

static const char *base_name(zl_context *cx, const zl_object *self) {
    return zl_class_is(self->class, ZL_CLASS(cx, ArrayObject)) ? "ArrayObject" : "ArrayIterator";
}

//@ function ArrayObject::append(mixed $value): ~void
//@ function ArrayIterator::append(mixed $value): ~void
static void append(zl_context *cx, zl_object *self, zl_value value) {
    if (zl_store_of(self).object) {
        zl_throw(cx, ZL_ERROR, "Cannot append properties to objects, use %s::offsetSet() instead", base_name(cx, self));
    } else {
        zl_write_dimension(cx, self, zl_undefined(), value);
    }
}

//@ function ArrayObject::getArrayCopy(): ~array
//@ function ArrayIterator::getArrayCopy(): ~array
static zl_array *get_array_copy(zl_context *cx, zl_object *self) {
    return zl_store_to_array(cx, zl_store_of(self));
}

//@ function ArrayObject::count(): ~int
//@ function ArrayIterator::count(): ~int
static int64_t count_elements(zl_context *cx, zl_object *self) {
    return zl_store_count(zl_store_of(self));
}

//@ function ArrayObject::getFlags(): ~int
//@ function ArrayIterator::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    return zl_array_object_of(self)->flags;
}

//@ function ArrayObject::setFlags(int $flags): ~void
//@ function ArrayIterator::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_array_object_of(self)->flags = flags & ZL_ARRAY_OBJECT_FLAGS;
}

static void sort(zl_context *cx, zl_object *self, zl_order order, bool by_keys) {
    zl_string *name = cx->frame->function->name;
    if (!zl_find_function(cx, name)) {
        zl_throw(cx, ZL_ERROR, "Cannot call method %s when function %s is disabled", name->bytes, name->bytes);
        return;
    }
    zl_store store = zl_store_of(self);
    if (!zl_store_may_change(cx, store)) return;
    zl_reference elements = {.refs = 1, .value = zl_array_value(zl_store_to_array(cx, store))};
    store.owner->is_sorting = true;
    zl_sort_variable(cx, &elements, order, by_keys, true);
    store.owner->is_sorting = false;
    zl_store_reorder(cx, store, elements.value.array);
}

//@ function ArrayObject::asort(int $flags = SORT_REGULAR): ~true
//@ function ArrayIterator::asort(int $flags = SORT_REGULAR): ~true
static void sort_values(zl_context *cx, zl_object *self, int64_t flags) {
    sort(cx, self, zl_order_of_flags(flags, false), false);
}

//@ function ArrayObject::ksort(int $flags = SORT_REGULAR): ~true
//@ function ArrayIterator::ksort(int $flags = SORT_REGULAR): ~true
static void sort_keys(zl_context *cx, zl_object *self, int64_t flags) {
    sort(cx, self, zl_order_of_flags(flags, false), true);
}

//@ function ArrayObject::uasort(callable $callback): ~true
//@ function ArrayIterator::uasort(callable $callback): ~true
static void sort_values_with(zl_context *cx, zl_object *self, zl_callable *compare) {
    sort(cx, self, zl_order_of_callback(compare), false);
}

//@ function ArrayObject::uksort(callable $callback): ~true
//@ function ArrayIterator::uksort(callable $callback): ~true
static void sort_keys_with(zl_context *cx, zl_object *self, zl_callable *compare) {
    sort(cx, self, zl_order_of_callback(compare), true);
}

//@ function ArrayObject::natsort(): ~true
//@ function ArrayIterator::natsort(): ~true
static void sort_naturally(zl_context *cx, zl_object *self) {
    sort_values(cx, self, SORT_NATURAL);
}

//@ function ArrayObject::natcasesort(): ~true
//@ function ArrayIterator::natcasesort(): ~true
static void sort_naturally_folded(zl_context *cx, zl_object *self) {
    sort_values(cx, self, SORT_NATURAL | SORT_FLAG_CASE);
}

static zl_value stored_flags(const zl_array_object *data) {
    return zl_int(data->flags | (zl_is_defined(data->storage) ? 0 : SERIALIZED_AS_SELF));
}

static void restore_storage(zl_context *cx, zl_object *self, int64_t flags, zl_value storage) {
    set_flags(cx, self, flags);
    if (flags & SERIALIZED_AS_SELF) {
        zl_array_object_link(cx, self, zl_undefined());
    } else if (zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT, storage)) {
        zl_array_object_set_storage(cx, self, storage, true);
    } else {
        ZL_SPL_THROW(cx, InvalidArgumentException, "Passed variable is not an array or object");
    }
}

static bool read_serialized(zl_context *cx, zl_object *self, zl_spl_reader *reader) {
    zl_value flags = zl_spl_reader_skip(reader, "x:") ? zl_spl_reader_take(cx, reader, ZL_TYPE_INT) : zl_undefined();
    if (!zl_is_defined(flags)) return false;
    zl_value storage = zl_null();
    if (!(flags.integer & SERIALIZED_AS_SELF)) {
        if (!*reader->at || !strchr("aOCr", *reader->at)) return false;
        storage = zl_spl_reader_take(cx, reader, ZL_TYPE_ARRAY | ZL_TYPE_OBJECT);
        if (!zl_is_defined(storage)) return false;
    }
    restore_storage(cx, self, flags.integer, storage);
    zl_release(cx, storage);
    return (zl_is(storage, ZL_NULL) || zl_spl_reader_skip(reader, ";")) && zl_spl_reader_members(cx, reader, self);
}

//@ function ArrayObject::unserialize(string $data): ~void
//@ function ArrayIterator::unserialize(string $data): ~void
static void unserialize(zl_context *cx, zl_object *self, zl_string *text) {
    if (!text->length || !zl_store_may_change(cx, zl_store_of(self))) return;
    zl_spl_reader reader = zl_spl_reader_open(cx, text);
    zl_spl_reader_close(cx, &reader, read_serialized(cx, self, &reader));
}

//@ function ArrayObject::serialize(): ~string
//@ function ArrayIterator::serialize(): ~string
static zl_string *serialize(zl_context *cx, zl_object *self) {
    zl_value storage = zl_retain(zl_array_object_of(self)->storage);
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_buffer out = {0};
    zl_buffer_add_text(cx, &out, "x:");
    zl_serialize(cx, serializer, &out, stored_flags(zl_array_object_of(self)));
    if (zl_is_defined(storage)) {
        zl_serialize(cx, serializer, &out, storage);
        zl_buffer_add_byte(cx, &out, ';');
    }
    zl_release(cx, storage);
    zl_spl_serialize_members(cx, serializer, &out, self);
    zl_serializer_close(cx, serializer);
    return zl_buffer_finish(cx, &out);
}

//@ function ArrayObject::__serialize(): ~array
//@ function ArrayIterator::__serialize(): ~array
static zl_array *to_parts(zl_context *cx, zl_object *self) {
    const zl_array_object *data = zl_array_object_of(self);
    bool has_own_iterator = data->iterator_class && data->iterator_class != ZL_CLASS(cx, ArrayIterator);
    zl_array *parts = zl_array_new(cx, 4);
    zl_array_push(cx, parts, stored_flags(data));
    zl_array_push(cx, parts, zl_or_null(data->storage));
    zl_array_push(cx, parts, zl_array_value(zl_spl_members(cx, self)));
    zl_array_push(cx, parts, has_own_iterator ? zl_string_value(data->iterator_class->name) : zl_null());
    return parts;
}

static void restore_iterator_class(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_load_class(cx, name);
    if (class && zl_class_is(class, ZL_CLASS(cx, ArrayIterator))) {
        zl_array_object_of(self)->iterator_class = class;
        return;
    }
    ZL_SPL_THROW(cx, InvalidArgumentException, "Cannot deserialize ArrayObject with iterator class '%s'; %s",
                 name->bytes, class ? "this class does not implement the Iterator interface" : "no such class exists");
}

//@ function ArrayObject::__unserialize(array $data): ~void
//@ function ArrayIterator::__unserialize(array $data): ~void
static void from_parts(zl_context *cx, zl_object *self, zl_array *parts) {
    zl_value flags = zl_spl_part(parts, 0, ZL_INT);
    const zl_value *storage = zl_array_find_int(parts, 1);
    zl_value members = zl_spl_part(parts, 2, ZL_ARRAY);
    const zl_value *name = zl_array_find_int(parts, 3);
    if (!zl_is_defined(flags) || !storage || !zl_is_defined(members) ||
        (name && !zl_accepts(ZL_TYPE_NULL | ZL_TYPE_STRING, *name))) {
        zl_spl_throw_incomplete(cx);
        return;
    }
    if (zl_store_may_change(cx, zl_store_of(self))) restore_storage(cx, self, flags.integer, *storage);
    zl_spl_load_members(cx, self, members.array);
    if (name && zl_is(*name, ZL_STRING) && !cx->exception) restore_iterator_class(cx, self, name->string);
}

static const zl_class *iterator_class(zl_context *cx, zl_object *self) {
    return zl_array_object_of(self)->iterator_class ?: ZL_CLASS(cx, ArrayIterator);
}

//@ function ArrayObject::getIterator(): ~Iterator
static zl_object *get_iterator(zl_context *cx, zl_object *self) {
    zl_object *iterator = zl_object_new(cx, iterator_class(cx, self));
    if (!iterator) return NULL;
    zl_array_object_of(iterator)->flags = zl_array_object_of(self)->flags;
    zl_array_object_link(cx, iterator, zl_object_value(self));
    return iterator;
}

//@ function ArrayObject::exchangeArray(object|array $array): ~array
static zl_array *exchange_array(zl_context *cx, zl_object *self, zl_value storage) {
    if (!zl_store_may_change(cx, zl_store_of(self))) return NULL;
    zl_array *old = get_array_copy(cx, self);
    zl_array_object_set_storage(cx, self, storage, true);
    return old;
}

//@ function ArrayObject::setIteratorClass(string $iteratorClass): ~void
static void set_iterator_class(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_spl_subclass(cx, name, ZL_CLASS(cx, ArrayIterator), 1);
    if (class) zl_array_object_of(self)->iterator_class = class;
}

//@ function ArrayObject::getIteratorClass(): ~string
static zl_string *get_iterator_class(zl_context *cx, zl_object *self) {
    return iterator_class(cx, self)->name;
}

static zl_value *current_element(zl_object *self) {
    return zl_store_element(zl_store_of(self), &zl_array_object_of(self)->position);
}

//@ function ArrayIterator::rewind(): ~void
static void rewind_iterator(zl_context *cx, zl_object *self) {
    zl_array_object_of(self)->position = 0;
}

//@ function ArrayIterator::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    const zl_value *element = current_element(self);
    return element ? zl_retain(zl_deref(*element)) : zl_null();
}

//@ function ArrayIterator::key(): ~string|int|null
static zl_value key(zl_context *cx, zl_object *self) {
    if (!current_element(self)) return zl_null();
    return zl_retain(zl_store_key_at(zl_store_of(self), zl_array_object_of(self)->position));
}

//@ function ArrayIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    if (current_element(self)) zl_array_object_of(self)->position++;
}

//@ function ArrayIterator::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    return current_element(self);
}

//@ function ArrayIterator::seek(int $offset): ~void
static void seek(zl_context *cx, zl_object *self, int64_t offset) {
    zl_store store = zl_store_of(self);
    const zl_array *array = store.object ? NULL : store.owner->storage.array;
    if (offset >= 0 && array && array->count == array->used) {
        zl_array_object_of(self)->position = offset < array->used ? (uint32_t)offset : array->used;
    } else if (offset >= 0) {
        rewind_iterator(cx, self);
        for (int64_t i = 0; i < offset && valid(cx, self); i++)
            next(cx, self);
    }
    if (offset >= 0 && valid(cx, self)) return;
    ZL_SPL_THROW(cx, OutOfBoundsException, "Seek position %" PRId64 " is out of range", offset);
}

//@ function ArrayObject::__debugInfo(): ~array
//@ function ArrayIterator::__debugInfo(): ~array
static zl_array *debug_info(zl_context *cx, zl_object *self) {
    zl_array *members = zl_spl_members(cx, self);
    zl_value storage = zl_array_object_of(self)->storage;
    if (zl_is_defined(storage)) zl_spl_add_private(cx, members, base_name(cx, self), "storage", zl_retain(storage));
    return members;
}

//@ class RecursiveArrayIterator extends ArrayIterator implements RecursiveIterator
//@ const int RecursiveArrayIterator::CHILD_ARRAYS_ONLY = ZL_CHILD_ARRAYS_ONLY

//@ function RecursiveArrayIterator::hasChildren(): ~bool
static bool has_children(zl_context *cx, zl_object *self) {
    const zl_value *element = current_element(self);
    uint32_t kinds = ZL_TYPE_ARRAY | (zl_array_object_of(self)->flags & ZL_CHILD_ARRAYS_ONLY ? 0 : ZL_TYPE_OBJECT);
    return element && zl_accepts(kinds, zl_deref(*element));
}

//@ function RecursiveArrayIterator::getChildren(): ~?RecursiveArrayIterator
static zl_object *get_children(zl_context *cx, zl_object *self) {
    if (!valid(cx, self)) return NULL;
    zl_value arguments[] = {current(cx, self), zl_int(get_flags(cx, self))};
    zl_object *children = NULL;
    if (!zl_is(arguments[0], ZL_OBJECT) || has_children(cx, self)) {
        if (zl_instance_of(arguments[0], self->class)) return arguments[0].object;
        children = zl_construct(cx, self->class, 2, arguments, NULL);
    }
    zl_release(cx, arguments[0]);
    return children;
}
