// SplObjectStorage, and MultipleIterator, which keeps its iterators the same way.
#include "ext/spl/spl.h"
#include "ext/standard/arrays.h"

typedef struct storage {
    // Handles, or what getHash() gave, to lists of an object and its information. Its pointer is the iterator's.
    zl_value pairs;
    const zl_function *get_hash; // NULL unless a script wrote it.
    int64_t index;
    int64_t flags; // MultipleIterator's.
} storage;

enum { OBJECT, INFORMATION };

static storage *storage_of(zl_object *self) {
    return ZL_DATA(storage, self);
}

static zl_array *pairs_of(zl_object *self) {
    return storage_of(self)->pairs.array;
}

static zl_value part_at(const zl_array *pairs, uint32_t position, int part) {
    return pairs->values[position].array->values[part];
}

// The caller releases it. Undefined on an exception.
static zl_value key_for(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_function *get_hash = storage_of(self)->get_hash;
    if (ZL_LIKELY(!get_hash)) return zl_int(object->handle);
    zl_value hash =
        cx->exception ? zl_undefined() : zl_call_method(cx, self, get_hash, 1, (zl_value[]){zl_object_value(object)});
    if (zl_is(hash, ZL_STRING) || !zl_is_defined(hash)) return hash;
    zl_throw(cx, ZL_TYPE_ERROR, "%s::getHash(): Return value must be of type string, %s returned",
             self->class->name->bytes, zl_value_name(hash));
    zl_release(cx, hash);
    return zl_undefined();
}

// The object's information, borrowed; or undefined.
static zl_value look_up(zl_context *cx, zl_object *self, zl_object *object) {
    zl_value key = key_for(cx, self, object);
    const zl_value *pair = zl_is_defined(key) ? zl_array_find_key(pairs_of(self), key) : NULL;
    zl_release(cx, key);
    return pair ? pair->array->values[INFORMATION] : zl_undefined();
}

static void set_information(zl_context *cx, zl_value *pair, zl_value information) {
    zl_replace(cx, &zl_array_separate(cx, pair)->values[INFORMATION], zl_retain(information));
}

//@ #[Deprecated(since: '8.5', message: 'use method SplObjectStorage::offsetSet() instead')]
//@     function SplObjectStorage::attach(object $object, mixed $info = null): ~void
//@ function SplObjectStorage::offsetSet(#[HiddenType] object $object, mixed $info = null): ~void
static void attach(zl_context *cx, zl_object *self, zl_object *object, zl_value information) {
    zl_value key = key_for(cx, self, object);
    if (!zl_is_defined(key)) return;
    zl_array *pairs = zl_array_separate(cx, &storage_of(self)->pairs);
    zl_value *pair = zl_array_find_key(pairs, key);
    if (pair) {
        set_information(cx, pair, information);
    } else {
        zl_array_add_new(
            cx, pairs, key,
            zl_array_value(zl_array_from_values(cx, (zl_value[]){zl_object_value(object), information}, 2)));
    }
    zl_release(cx, key);
}

//@ function SplObjectStorage::rewind(): ~void
static void rewind_storage(zl_context *cx, zl_object *self) {
    if (pairs_of(self)->pointer) zl_array_separate(cx, &storage_of(self)->pairs)->pointer = 0;
    storage_of(self)->index = 0;
}

static void remove_object(zl_context *cx, zl_object *self, zl_object *object) {
    zl_value key = key_for(cx, self, object);
    if (zl_is_defined(key)) zl_array_remove(cx, zl_array_separate(cx, &storage_of(self)->pairs), key);
    zl_release(cx, key);
}

//@ #[Deprecated(since: '8.5', message: 'use method SplObjectStorage::offsetUnset() instead')]
//@     function SplObjectStorage::detach(object $object): ~void
//@ function SplObjectStorage::offsetUnset(#[HiddenType] object $object): ~void
//@ function MultipleIterator::detachIterator(Iterator $iterator): ~void
static void detach(zl_context *cx, zl_object *self, zl_object *object) {
    remove_object(cx, self, object);
    rewind_storage(cx, self);
}

//@ #[Deprecated(since: '8.5', message: 'use method SplObjectStorage::offsetExists() instead')]
//@     function SplObjectStorage::contains(object $object): ~bool
//@ function SplObjectStorage::offsetExists(#[HiddenType] object $object): ~bool
//@ function MultipleIterator::containsIterator(Iterator $iterator): ~bool
static bool contains(zl_context *cx, zl_object *self, zl_object *object) {
    return zl_is_defined(look_up(cx, self, object));
}

//@ function SplObjectStorage::offsetGet(#[HiddenType] object $object): ~mixed
static zl_value offset_get(zl_context *cx, zl_object *self, zl_object *object) {
    zl_value information = look_up(cx, self, object);
    if (!zl_is_defined(information) && !cx->exception) ZL_SPL_THROW(cx, UnexpectedValueException, "Object not found");
    return zl_retain(information);
}

static void initialize(zl_context *cx, zl_object *self) {
    storage_of(self)->pairs = zl_array_value(zl_empty_array());
    storage_of(self)->get_hash = self->class->magic[ZL_MAGIC_COUNT] ? zl_find_override(self, ZL_STR("gethash")) : NULL;
}

static void release(zl_context *cx, zl_object *self) {
    zl_replace(cx, &storage_of(self)->pairs, zl_array_value(zl_empty_array()));
}

static void clone_storage(zl_context *cx, zl_object *copy, zl_object *original) {
    *storage_of(copy) = *storage_of(original);
    zl_retain(storage_of(copy)->pairs);
    rewind_storage(cx, copy);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, storage_of(self)->pairs);
}

static bool is_direct(zl_object *self, zl_value offset, zl_magic method) {
    return zl_is(offset, ZL_OBJECT) && !storage_of(self)->get_hash && !zl_is_overridden(self, method);
}

static bool reads_directly(zl_object *self, zl_value offset) {
    return is_direct(self, offset, ZL_MAGIC_OFFSET_GET) && !zl_is_overridden(self, ZL_MAGIC_OFFSET_EXISTS);
}

static zl_value read_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_access access) {
    if (!reads_directly(self, offset)) return zl_standard_read_dimension(cx, self, offset, access);
    return access == ZL_ACCESS_QUIET ? zl_or_null(look_up(cx, self, offset.object))
                                     : offset_get(cx, self, offset.object);
}

static void write_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    if (is_direct(self, offset, ZL_MAGIC_OFFSET_SET)) {
        attach(cx, self, offset.object, value);
    } else {
        zl_standard_write_dimension(cx, self, offset, value);
    }
}

static bool has_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_presence presence) {
    if (!reads_directly(self, offset)) return zl_standard_has_dimension(cx, self, offset, presence);
    zl_value information = look_up(cx, self, offset.object);
    return presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, information) : zl_is_defined(information);
}

static void unset_dimension(zl_context *cx, zl_object *self, zl_value offset) {
    if (is_direct(self, offset, ZL_MAGIC_OFFSET_UNSET)) {
        remove_object(cx, self, offset.object);
    } else {
        zl_standard_unset_dimension(cx, self, offset);
    }
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    const zl_class *class = ZL_CLASS(cx, SplObjectStorage);
    if (!zl_instance_of(left, class) || !zl_instance_of(right, class)) return zl_standard_compare(cx, left, right);
    zl_value left_pairs = zl_retain(storage_of(left.object)->pairs);
    zl_value right_pairs = zl_retain(storage_of(right.object)->pairs);
    bool are_equal = zl_check_depth(cx) && zl_equals(cx, left_pairs, right_pairs);
    zl_release(cx, left_pairs);
    zl_release(cx, right_pairs);
    return are_equal ? zl_standard_compare(cx, left, right) : 1;
}

#define STORAGE_HANDLERS                                                                                               \
    .data_size = sizeof(storage), .initialize = initialize, .release = release, .clone = clone_storage,                \
    .traverse = traverse

static const zl_object_handlers multiple_handlers = {STORAGE_HANDLERS};
static const zl_object_handlers storage_handlers = {
    STORAGE_HANDLERS,
    .read_dimension = read_dimension,
    .write_dimension = write_dimension,
    .has_dimension = has_dimension,
    .unset_dimension = unset_dimension,
    .compare = compare,
};

//@ class SplObjectStorage implements Countable, SeekableIterator, Serializable, ArrayAccess handlers(storage_handlers)

typedef enum bulk_action { ADD_ALL, REMOVE_ALL, REMOVE_OTHERS } bulk_action;

static int64_t act_on_all(zl_context *cx, zl_object *self, zl_object *other, bulk_action action) {
    zl_array *pairs = zl_array_retain(pairs_of(action == REMOVE_OTHERS ? self : other));
    ZL_ARRAY_EACH (pairs, position) {
        zl_object *object = part_at(pairs, position, OBJECT).object;
        if (action == ADD_ALL) {
            attach(cx, self, object, part_at(pairs, position, INFORMATION));
        } else if (action == REMOVE_ALL || !contains(cx, other, object)) {
            remove_object(cx, self, object);
        }
        if (cx->exception) break;
    }
    zl_array_release(cx, pairs);
    if (action != ADD_ALL) rewind_storage(cx, self);
    storage_of(self)->index = 0;
    return pairs_of(self)->count;
}

//@ function SplObjectStorage::addAll(SplObjectStorage $storage): ~int
static int64_t add_all(zl_context *cx, zl_object *self, zl_object *other) {
    return act_on_all(cx, self, other, ADD_ALL);
}

//@ function SplObjectStorage::removeAll(SplObjectStorage $storage): ~int
static int64_t remove_all(zl_context *cx, zl_object *self, zl_object *other) {
    return act_on_all(cx, self, other, REMOVE_ALL);
}

//@ function SplObjectStorage::removeAllExcept(SplObjectStorage $storage): ~int
static int64_t remove_all_except(zl_context *cx, zl_object *self, zl_object *other) {
    return act_on_all(cx, self, other, REMOVE_OTHERS);
}

static uint32_t current_position(zl_object *self) {
    return zl_array_skip_holes(pairs_of(self), pairs_of(self)->pointer);
}

//@ function SplObjectStorage::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    return current_position(self) < pairs_of(self)->used;
}

//@ function SplObjectStorage::getInfo(): ~mixed
static zl_value get_info(zl_context *cx, zl_object *self) {
    return valid(cx, self) ? zl_retain(part_at(pairs_of(self), current_position(self), INFORMATION)) : zl_null();
}

//@ function SplObjectStorage::setInfo(mixed $info): ~void
static void set_info(zl_context *cx, zl_object *self, zl_value information) {
    if (!valid(cx, self)) return;
    set_information(cx, &zl_array_separate(cx, &storage_of(self)->pairs)->values[current_position(self)], information);
}

//@ function SplObjectStorage::count(int $mode = COUNT_NORMAL): ~int
static int64_t count_elements(zl_context *cx, zl_object *self, int64_t mode) {
    return pairs_of(self)->count;
}

//@ function SplObjectStorage::key(): ~int
static int64_t key(zl_context *cx, zl_object *self) {
    return storage_of(self)->index;
}

//@ function SplObjectStorage::current(): ~object
static zl_object *current(zl_context *cx, zl_object *self) {
    if (valid(cx, self)) return zl_retain(part_at(pairs_of(self), current_position(self), OBJECT)).object;
    ZL_SPL_THROW(cx, RuntimeException, "Called current() on invalid iterator");
    return NULL;
}

//@ function SplObjectStorage::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    uint32_t position = current_position(self);
    if (position < pairs_of(self)->used) zl_array_separate(cx, &storage_of(self)->pairs)->pointer = position + 1;
    storage_of(self)->index++;
}

//@ function SplObjectStorage::seek(int $offset): void
static void seek(zl_context *cx, zl_object *self, int64_t offset) {
    if ((uint64_t)offset >= pairs_of(self)->count) {
        ZL_SPL_THROW(cx, OutOfBoundsException, "Seek position %" PRId64 " is out of range", offset);
        return;
    }
    if (offset < storage_of(self)->index || offset == 0) rewind_storage(cx, self);
    while (storage_of(self)->index < offset)
        next(cx, self);
}

static bool read_pair(zl_context *cx, zl_object *self, zl_spl_reader *reader) {
    if (!zl_spl_reader_skip(reader, ";") || !*reader->at || !strchr("OCr", *reader->at)) return false;
    zl_value object = zl_spl_reader_take(cx, reader, ZL_TYPE_MIXED);
    if (!zl_is_defined(object)) return false;
    zl_value information = zl_spl_reader_skip(reader, ",") ? zl_spl_reader_take(cx, reader, ZL_TYPE_MIXED) : zl_null();
    bool is_pair = zl_is(object, ZL_OBJECT) && zl_is_defined(information);
    if (is_pair) attach(cx, self, object.object, information);
    zl_release(cx, object);
    zl_release(cx, information);
    return is_pair && !cx->exception;
}

static bool read_serialized(zl_context *cx, zl_object *self, zl_spl_reader *reader) {
    zl_value size = zl_spl_reader_skip(reader, "x:") ? zl_spl_reader_take(cx, reader, ZL_TYPE_INT) : zl_undefined();
    if (!zl_is_defined(size) || size.integer < 0) return false;
    reader->at--; // The count's semicolon also comes before the first pair.
    for (int64_t i = 0; i < size.integer; i++) {
        if (!read_pair(cx, self, reader)) return false;
    }
    return zl_spl_reader_skip(reader, ";") && zl_spl_reader_members(cx, reader, self);
}

//@ function SplObjectStorage::unserialize(string $data): ~void
static void unserialize(zl_context *cx, zl_object *self, zl_string *text) {
    if (!text->length) return;
    zl_spl_reader reader = zl_spl_reader_open(cx, text);
    zl_spl_reader_close(cx, &reader, read_serialized(cx, self, &reader));
}

//@ function SplObjectStorage::serialize(): ~string
static zl_string *serialize(zl_context *cx, zl_object *self) {
    zl_array *pairs = zl_array_retain(pairs_of(self));
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_buffer out = {0};
    zl_buffer_add_text(cx, &out, "x:");
    zl_serialize(cx, serializer, &out, zl_int(pairs->count));
    ZL_ARRAY_EACH (pairs, position) {
        for (int part = OBJECT; part <= INFORMATION && !cx->exception; part++) {
            zl_serialize(cx, serializer, &out, part_at(pairs, position, part));
            zl_buffer_add_byte(cx, &out, part == OBJECT ? ',' : ';');
        }
    }
    zl_spl_serialize_members(cx, serializer, &out, self);
    zl_serializer_close(cx, serializer);
    zl_array_release(cx, pairs);
    return zl_buffer_finish(cx, &out);
}

//@ function SplObjectStorage::getHash(object $object): ~string
static zl_string *get_hash(zl_context *cx, zl_object *self, zl_object *object) {
    return zl_string_format(cx, "%016x0000000000000000", object->handle);
}

//@ function SplObjectStorage::__serialize(): ~array
static zl_array *to_parts(zl_context *cx, zl_object *self) {
    const zl_array *pairs = pairs_of(self);
    zl_array *flat = zl_array_new(cx, 2 * (size_t)pairs->count);
    zl_value *out = flat->values;
    ZL_ARRAY_EACH (pairs, position) {
        out = zl_copy_elements(out, pairs->values[position].array->values, 2);
    }
    zl_array *parts = zl_array_new(cx, 2);
    zl_array_push(cx, parts, zl_array_value(zl_list_end(flat, out)));
    zl_array_push(cx, parts, zl_array_value(zl_spl_members(cx, self)));
    return parts;
}

//@ function SplObjectStorage::__unserialize(array $data): ~void
static void from_parts(zl_context *cx, zl_object *self, zl_array *parts) {
    zl_value flat = zl_spl_part(parts, 0, ZL_ARRAY);
    zl_value members = zl_spl_part(parts, 1, ZL_ARRAY);
    if (!zl_is_defined(flat) || !zl_is_defined(members)) {
        zl_spl_throw_incomplete(cx);
        return;
    }
    if (flat.array->count % 2) ZL_SPL_THROW(cx, UnexpectedValueException, "Odd number of elements");
    ZL_ARRAY_EACH (flat.array, position) {
        zl_value object = flat.array->values[position];
        if (!cx->exception && !zl_is(object, ZL_OBJECT)) ZL_SPL_THROW(cx, UnexpectedValueException, "Non-object key");
        if (cx->exception) return;
        position = zl_array_skip_holes(flat.array, position + 1);
        zl_value information = zl_or_null(flat.array->values[position]);
        attach(cx, self, object.object, information);
        zl_release(cx, information);
    }
    zl_spl_load_members(cx, self, members.array);
}

//@ function SplObjectStorage::__debugInfo(): ~array
//@ function MultipleIterator::__debugInfo(): ~array
static zl_array *debug_info(zl_context *cx, zl_object *self) {
    const zl_array *pairs = pairs_of(self);
    zl_array *list = zl_array_new(cx, pairs->count);
    ZL_ARRAY_EACH (pairs, position) {
        zl_array *pair = zl_array_new(cx, 2);
        zl_array_set(cx, pair, ZL_STR("obj"), zl_retain(part_at(pairs, position, OBJECT)));
        zl_array_set(cx, pair, ZL_STR("inf"), zl_retain(part_at(pairs, position, INFORMATION)));
        zl_array_push(cx, list, zl_array_value(pair));
    }
    zl_array *members = zl_spl_members(cx, self);
    zl_spl_add_private(cx, members, "SplObjectStorage", "storage", zl_array_value(list));
    return members;
}

//@ class MultipleIterator implements Iterator handlers(multiple_handlers)

//@ constants MultipleIterator
enum { MIT_NEED_ANY = 0, MIT_NEED_ALL = 1, MIT_KEYS_NUMERIC = 0, MIT_KEYS_ASSOC = 2 };

//@ function MultipleIterator::__construct(
//@     int $flags = MultipleIterator::MIT_NEED_ALL | MultipleIterator::MIT_KEYS_NUMERIC)
//@ function MultipleIterator::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    storage_of(self)->flags = flags;
}

//@ function MultipleIterator::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    return storage_of(self)->flags;
}

//@ function MultipleIterator::attachIterator(Iterator $iterator, string|int|null $info = null): ~void
static void attach_iterator(zl_context *cx, zl_object *self, zl_object *iterator, zl_value name) {
    ZL_ARRAY_EACH (pairs_of(self), position) {
        if (zl_is(name, ZL_NULL)) break;
        if (zl_identical(cx, name, part_at(pairs_of(self), position, INFORMATION))) {
            ZL_SPL_THROW(cx, InvalidArgumentException, "Key duplication error");
            return;
        }
    }
    attach(cx, self, iterator, name);
}

//@ function MultipleIterator::countIterators(): ~int
static int64_t count_iterators(zl_context *cx, zl_object *self) {
    return pairs_of(self)->count;
}

static void move_each(zl_context *cx, zl_object *self, void (*move)(zl_context *cx, zl_object *iterator)) {
    zl_array *pairs = zl_array_retain(pairs_of(self));
    ZL_ARRAY_EACH (pairs, position) {
        if (!cx->exception) move(cx, part_at(pairs, position, OBJECT).object);
    }
    zl_array_release(cx, pairs);
}

//@ function MultipleIterator::rewind(): ~void
static void rewind_each(zl_context *cx, zl_object *self) {
    move_each(cx, self, zl_iterator_rewind);
}

//@ function MultipleIterator::next(): ~void
static void next_each(zl_context *cx, zl_object *self) {
    move_each(cx, self, zl_iterator_next);
}

//@ function MultipleIterator::valid(): ~bool
static bool valid_each(zl_context *cx, zl_object *self) {
    zl_array *pairs = zl_array_retain(pairs_of(self));
    bool needs_all = storage_of(self)->flags & MIT_NEED_ALL;
    bool is_valid = false;
    ZL_ARRAY_EACH (pairs, position) {
        is_valid = zl_iterator_valid(cx, part_at(pairs, position, OBJECT).object);
        if (is_valid != needs_all || cx->exception) break;
    }
    zl_array_release(cx, pairs);
    return is_valid;
}

static void gather_one(zl_context *cx, zl_array *result, const zl_value pair[2], int64_t flags, bool of_keys) {
    zl_value value = zl_null();
    if (zl_iterator_valid(cx, pair[OBJECT].object)) {
        value = (of_keys ? zl_iterator_key : zl_iterator_current)(cx, pair[OBJECT].object);
    } else if (flags & MIT_NEED_ALL && !cx->exception) {
        ZL_SPL_THROW(cx, RuntimeException, "Called %s() with non valid sub iterator", of_keys ? "key" : "current");
    }
    if (cx->exception) return;
    if (!(flags & MIT_KEYS_ASSOC)) {
        zl_array_push(cx, result, value);
    } else if (zl_is(pair[INFORMATION], ZL_NULL)) {
        zl_release(cx, value);
        ZL_SPL_THROW(cx, InvalidArgumentException, "Sub-Iterator is associated with NULL");
    } else {
        zl_array_set_offset(cx, result, pair[INFORMATION], value);
    }
}

static zl_array *gather(zl_context *cx, zl_object *self, bool of_keys) {
    zl_array *pairs = zl_array_retain(pairs_of(self));
    if (!pairs->count)
        ZL_SPL_THROW(cx, RuntimeException, "Called %s() on an invalid iterator", of_keys ? "key" : "current");
    zl_array *result = zl_array_new(cx, pairs->count);
    ZL_ARRAY_EACH (pairs, position) {
        if (!cx->exception)
            gather_one(cx, result, pairs->values[position].array->values, storage_of(self)->flags, of_keys);
    }
    zl_array_release(cx, pairs);
    return result;
}

//@ function MultipleIterator::key(): ~array
static zl_array *gather_keys(zl_context *cx, zl_object *self) {
    return gather(cx, self, true);
}

//@ function MultipleIterator::current(): ~array
static zl_array *gather_values(zl_context *cx, zl_object *self) {
    return gather(cx, self, false);
}
