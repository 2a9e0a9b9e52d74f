// SplFixedArray.
#include "ext/spl/spl.h"
#include "ext/standard/arrays.h"
#include "ext/standard/files.h"

// The elements are a dense list with no references, which toArray() can share.
typedef struct fixed_array {
    zl_value list;
} fixed_array;

static zl_value *list_of(zl_object *self) {
    return &ZL_DATA(fixed_array, self)->list;
}

static uint32_t size_of(zl_object *self) {
    return list_of(self)->array->count;
}

static void initialize(zl_context *cx, zl_object *self) {
    *list_of(self) = zl_array_value(zl_empty_array());
}

static void release(zl_context *cx, zl_object *self) {
    zl_replace(cx, list_of(self), zl_array_value(zl_empty_array()));
}

static void clone_fixed(zl_context *cx, zl_object *copy, zl_object *original) {
    *list_of(copy) = zl_retain(*list_of(original));
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, *list_of(self));
}

static int64_t index_of_other(zl_context *cx, zl_value offset) {
    if (!zl_is_defined(offset)) {
        zl_throw(cx, ZL_ERROR, "[] operator not supported for SplFixedArray");
        return -1;
    }
    zl_value key = zl_is(offset, ZL_NULL) ? offset : zl_to_key(cx, offset);
    if (key.tag == ZL_INT) return cx->exception ? -1 : key.integer;
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s on SplFixedArray", zl_type_name(offset));
    return -1;
}

ZL_INLINE int64_t index_of(zl_context *cx, zl_value offset) {
    return ZL_LIKELY(offset.tag == ZL_INT) ? offset.integer : index_of_other(cx, offset);
}

ZL_INLINE bool check_index(zl_context *cx, zl_object *self, int64_t index) {
    if (ZL_LIKELY((uint64_t)index < size_of(self))) return true;
    if (!cx->exception) ZL_SPL_THROW(cx, OutOfBoundsException, "Index invalid or out of range");
    return false;
}

static const zl_value *find(zl_context *cx, zl_object *self, zl_value offset) {
    int64_t index = index_of(cx, offset);
    return zl_array_find_int(list_of(self)->array, index);
}

//@ function SplFixedArray::offsetExists($index): ~bool
static bool offset_exists(zl_context *cx, zl_object *self, zl_value offset) {
    const zl_value *element = find(cx, self, offset);
    return element && !zl_is(*element, ZL_NULL);
}

//@ function SplFixedArray::offsetGet($index): ~mixed
static zl_value offset_get(zl_context *cx, zl_object *self, zl_value offset) {
    int64_t index = index_of(cx, offset);
    return check_index(cx, self, index) ? zl_retain(list_of(self)->array->values[index]) : zl_undefined();
}

//@ function SplFixedArray::offsetSet($index, mixed $value): ~void
static void offset_set(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    int64_t index = index_of(cx, offset);
    if (check_index(cx, self, index))
        zl_replace(cx, &zl_array_separate(cx, list_of(self))->values[index], zl_retain(value));
}

//@ function SplFixedArray::offsetUnset($index): ~void
static void offset_unset(zl_context *cx, zl_object *self, zl_value offset) {
    offset_set(cx, self, offset, zl_null());
}

static bool has_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_presence presence) {
    if (zl_is_overridden(self, ZL_MAGIC_OFFSET_EXISTS)) {
        return zl_spl_truth(cx, zl_call_method(cx, self, self->class->magic[ZL_MAGIC_OFFSET_EXISTS], 1, &offset));
    }
    const zl_value *element = find(cx, self, offset);
    return element && (presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, *element) : !zl_is(*element, ZL_NULL));
}

static zl_value read_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_access access) {
    if (access == ZL_ACCESS_QUIET && !has_dimension(cx, self, offset, ZL_PRESENCE_SET)) return zl_null();
    if (!zl_is_overridden(self, ZL_MAGIC_OFFSET_GET)) return offset_get(cx, self, offset);
    return zl_standard_read_dimension(cx, self, offset, access == ZL_ACCESS_QUIET ? ZL_ACCESS_READ : access);
}

static void write_dimension(zl_context *cx, zl_object *self, zl_value offset, zl_value value) {
    (zl_is_overridden(self, ZL_MAGIC_OFFSET_SET) ? zl_standard_write_dimension : offset_set)(cx, self, offset, value);
}

static void unset_dimension(zl_context *cx, zl_object *self, zl_value offset) {
    (zl_is_overridden(self, ZL_MAGIC_OFFSET_UNSET) ? zl_standard_unset_dimension : offset_unset)(cx, self, offset);
}

//@ function SplFixedArray::__serialize(): array
static zl_array *elements_and_members(zl_context *cx, zl_object *self) {
    zl_array *members = zl_standard_properties(cx, self);
    zl_array *all = zl_array_retain(list_of(self)->array);
    if (members->count) zl_array_union(cx, all = zl_array_unshare(cx, all), members);
    zl_array_release(cx, members);
    return all;
}

static zl_array *properties(zl_context *cx, zl_object *self, zl_purpose purpose) {
    return purpose == ZL_PURPOSE_VARIABLES ? NULL : elements_and_members(cx, self);
}

static const zl_object_handlers fixed_handlers = {
    .data_size = sizeof(fixed_array),
    .initialize = initialize,
    .release = release,
    .clone = clone_fixed,
    .traverse = traverse,
    .properties = properties,
    .read_dimension = read_dimension,
    .write_dimension = write_dimension,
    .has_dimension = has_dimension,
    .unset_dimension = unset_dimension,
};

//@ class SplFixedArray implements IteratorAggregate, ArrayAccess, Countable, JsonSerializable handlers(fixed_handlers)

//@ function SplFixedArray::setSize(int $size): ~true
static void set_size(zl_context *cx, zl_object *self, int64_t size) {
    if (!zl_check_at_least(cx, size, 0, 1) || size == size_of(self)) return;
    zl_array *list = zl_array_separate(cx, list_of(self));
    if (size > list->capacity) zl_array_reserve(cx, list, zl_max_size((size_t)size, list->count + list->count / 8));
    // Destructors must find the array at its new size.
    zl_array *dropped = zl_array_new(cx, size < list->count ? list->count - (size_t)size : 0);
    for (size_t i = (size_t)size; i < list->count; i++)
        zl_array_push(cx, dropped, list->values[i]);
    for (size_t i = list->count; i < (size_t)size; i++)
        list->values[i] = zl_null();
    zl_list_end(list, list->values + size);
    zl_array_release(cx, dropped);
}

//@ function SplFixedArray::__construct(int $size = 0)
static void construct(zl_context *cx, zl_object *self, int64_t size) {
    if (zl_check_at_least(cx, size, 0, 1) && size_of(self) == 0) set_size(cx, self, size);
}

static void append(zl_context *cx, zl_object *self, zl_value value) {
    zl_array_push(cx, zl_array_separate(cx, list_of(self)), zl_retain(zl_deref(value)));
}

//@ #[Deprecated(since: '8.4',
//@     message: 'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')]
//@     function SplFixedArray::__wakeup(): ~void
static void wake_up(zl_context *cx, zl_object *self) {
    zl_array *members = size_of(self) == 0 ? self->dynamic : NULL;
    if (!members) return;
    self->dynamic = NULL;
    ZL_ARRAY_EACH (members, position) {
        append(cx, self, members->values[position]);
    }
    zl_array_release(cx, members);
}

//@ function SplFixedArray::__unserialize(array $data): void
static void from_parts(zl_context *cx, zl_object *self, zl_array *parts) {
    if (size_of(self) != 0) return;
    zl_array *members = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (parts, position) {
        if (zl_array_key_at(parts, position).tag == ZL_INT) {
            append(cx, self, parts->values[position]);
        } else {
            zl_array_add_from(cx, members, parts, position);
        }
    }
    zl_spl_load_members(cx, self, members);
    zl_array_release(cx, members);
}

//@ function SplFixedArray::count(): ~int
//@ function SplFixedArray::getSize(): ~int
static int64_t get_size(zl_context *cx, zl_object *self) {
    return size_of(self);
}

//@ function SplFixedArray::toArray(): ~array
//@ function SplFixedArray::jsonSerialize(): array
static zl_array *to_array(zl_context *cx, zl_object *self) {
    return zl_retain(*list_of(self)).array;
}

// -1 on an exception.
static int64_t size_for_keys(zl_context *cx, const zl_array *array) {
    int64_t last = -1;
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (key.tag != ZL_INT || key.integer < 0) {
            ZL_SPL_THROW(cx, InvalidArgumentException, "array must contain only positive integer keys");
            return -1;
        }
        if (key.integer > last) last = key.integer;
    }
    if (last == INT64_MAX) ZL_SPL_THROW(cx, InvalidArgumentException, "integer overflow detected");
    return last == INT64_MAX ? -1 : last + 1;
}

//@ static function SplFixedArray::fromArray(array $array, bool $preserveKeys = true): ~SplFixedArray
static zl_object *from_array(zl_context *cx, zl_array *array, bool keeps_keys) {
    int64_t size = keeps_keys ? size_for_keys(cx, array) : array->count;
    if (size < 0) return NULL;
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, SplFixedArray));
    set_size(cx, self, size);
    int64_t next = 0;
    ZL_ARRAY_EACH (array, position) {
        offset_set(cx, self, keeps_keys ? zl_array_key_at(array, position) : zl_int(next++),
                   zl_deref(array->values[position]));
    }
    return self;
}

static void walk_rewind(zl_context *cx, zl_object *self, void *index) {
    *(int64_t *)index = 0;
}

static bool walk_valid(zl_context *cx, zl_object *self, void *index) {
    return *(int64_t *)index < size_of(self);
}

static zl_value walk_key(zl_context *cx, zl_object *self, void *index) {
    return zl_int(*(int64_t *)index);
}

static zl_value walk_current(zl_context *cx, zl_object *self, void *index) {
    return offset_get(cx, self, walk_key(cx, self, index));
}

static void walk_next(zl_context *cx, zl_object *self, void *index) {
    ++*(int64_t *)index;
}

//@ function SplFixedArray::getIterator(): Iterator
static zl_object *get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(int64_t), walk_rewind, walk_valid, walk_current, walk_key, walk_next};
    return zl_internal_iterator_new(cx, self, &iteration);
}
