// SplDoublyLinkedList, SplQueue and SplStack. The elements are in a ring, so any index is reached at once.
#include "ext/spl/spl.h"
#include "ext/standard/arrays.h"

//@ constants SplDoublyLinkedList
enum { IT_MODE_LIFO = 2, IT_MODE_FIFO = 0, IT_MODE_DELETE = 1, IT_MODE_KEEP = 0 };

enum { MODE_MASK = 3, MODE_FROZEN = 4 };

// The list's own position, or that of a foreach.
typedef struct walker {
    enum { AT_END, AT_ELEMENT, AT_GAP, DETACHED } place; // A gap is before element `index`.
    size_t index;
    int64_t key;
    int64_t mode; // A loop keeps the one it started with.
    struct walker *next;
    struct walker **link;
} walker;

typedef struct ring {
    zl_value *values;
    size_t capacity; // A power of two, or 0.
    size_t first;
    size_t count;
    int64_t mode;
    walker own; // Those of foreach loops follow it.
} ring;

static ring *ring_of(zl_object *self) {
    return ZL_DATA(ring, self);
}

ZL_INLINE zl_value *at(const ring *list, size_t index) {
    return &list->values[(list->first + index) & (list->capacity - 1)];
}

static void grow(zl_context *cx, ring *list) {
    size_t capacity = list->capacity ? 2 * list->capacity : 8;
    zl_value *values = zl_alloc_array(cx, capacity, sizeof *values);
    for (size_t i = 0; i < list->count; i++)
        values[i] = *at(list, i);
    zl_free(cx, list->values);
    list->values = values;
    list->capacity = capacity;
    list->first = 0;
}

ZL_INLINE void insert(zl_context *cx, ring *list, size_t index, zl_value value) {
    if (ZL_UNLIKELY(list->count == list->capacity)) grow(cx, list);
    if (index < list->count - index) {
        list->first--;
        for (size_t i = 0; i < index; i++)
            *at(list, i) = *at(list, i + 1);
    } else {
        for (size_t i = list->count; i > index; i--)
            *at(list, i) = *at(list, i - 1);
    }
    *at(list, index) = zl_retain(value);
    list->count++;
    for (walker *each = &list->own; each; each = each->next)
        each->index += each->index >= index;
}

// Hands the value to the caller. Walkers that were at it are left in `place`.
ZL_INLINE zl_value take(ring *list, size_t index, int place) {
    zl_value value = *at(list, index);
    if (index < --list->count - index) {
        for (size_t i = index; i > 0; i--)
            *at(list, i) = *at(list, i - 1);
        list->first++;
    } else {
        for (size_t i = index; i < list->count; i++)
            *at(list, i) = *at(list, i + 1);
    }
    for (walker *each = &list->own; each; each = each->next) {
        if (each->place == AT_ELEMENT && each->index == index) each->place = place;
        each->index -= each->index > index;
    }
    return value;
}

static void clear(zl_context *cx, ring *list) {
    while (list->count)
        zl_release(cx, take(list, list->count - 1, DETACHED));
}

static zl_array *to_list(zl_context *cx, const ring *list) {
    zl_array *array = zl_array_new(cx, list->count);
    for (size_t i = 0; i < list->count; i++)
        zl_array_push(cx, array, zl_retain(*at(list, i)));
    return array;
}

static void walker_rewind(zl_context *cx, zl_object *self, void *state) {
    ring *list = ring_of(self);
    walker *walk = state;
    if (walk != &list->own && !walk->link) {
        walk->next = list->own.next;
        if (walk->next) walk->next->link = &walk->next;
        walk->link = &list->own.next;
        list->own.next = walk;
    }
    walk->mode = list->mode;
    walk->index = list->mode & IT_MODE_LIFO ? list->count - 1 : 0;
    walk->key = (int64_t)walk->index;
    walk->place = list->count ? AT_ELEMENT : AT_END;
}

static bool walker_valid(zl_context *cx, zl_object *self, void *state) {
    return ((walker *)state)->place != AT_END;
}

static zl_value walker_current(zl_context *cx, zl_object *self, void *state) {
    const walker *walk = state;
    return walk->place == AT_ELEMENT ? zl_retain(*at(ring_of(self), walk->index)) : zl_null();
}

static zl_value walker_key(zl_context *cx, zl_object *self, void *state) {
    return zl_int(((walker *)state)->key);
}

static void walker_move(zl_context *cx, ring *list, walker *walk, int64_t mode) {
    bool backwards = mode & IT_MODE_LIFO;
    if (walk->place == AT_END) return;
    walk->index += backwards ? (size_t)-1 : walk->place == AT_ELEMENT;
    walk->place = walk->place != DETACHED && walk->index < list->count ? AT_ELEMENT : AT_END;
    bool deletes = mode & IT_MODE_DELETE;
    walk->key += backwards ? -1 : !deletes;
    if (deletes && list->count) zl_release(cx, take(list, backwards ? list->count - 1 : 0, DETACHED));
}

static void walker_next(zl_context *cx, zl_object *self, void *state) {
    walker_move(cx, ring_of(self), state, ((walker *)state)->mode);
}

static void walker_release(zl_context *cx, void *state) {
    walker *walk = state;
    if (walk->link) *walk->link = walk->next;
    if (walk->next) walk->next->link = walk->link;
    *walk = (walker){AT_END};
}

// Nested loops over one list each have their own position.
static zl_object *iterate(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(walker), walker_rewind, walker_valid,  walker_current,
                                           walker_key,     walker_next,   walker_release};
    return zl_overrides_iteration(self) ? zl_object_retain(self) : zl_internal_iterator_new(cx, self, &iteration);
}

static void initialize(zl_context *cx, zl_object *self) {
    if (zl_class_is(self->class, ZL_CLASS(cx, SplQueue))) ring_of(self)->mode = MODE_FROZEN;
    if (zl_class_is(self->class, ZL_CLASS(cx, SplStack))) ring_of(self)->mode = MODE_FROZEN | IT_MODE_LIFO;
}

static void release(zl_context *cx, zl_object *self) {
    ring *list = ring_of(self);
    while (list->own.next)
        walker_release(cx, list->own.next);
    clear(cx, list);
    zl_free(cx, list->values);
    *list = (ring){0};
}

static void clone_list(zl_context *cx, zl_object *copy, zl_object *original) {
    for (size_t i = 0; i < ring_of(original)->count; i++)
        insert(cx, ring_of(copy), i, *at(ring_of(original), i));
    ring_of(copy)->own = (walker){ring_of(copy)->count ? AT_ELEMENT : AT_END};
    ring_of(copy)->mode = ring_of(original)->mode;
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    for (size_t i = 0; i < ring_of(self)->count; i++)
        zl_visit(visitor, *at(ring_of(self), i));
}

static const zl_object_handlers list_handlers = {
    .data_size = sizeof(ring),
    .initialize = initialize,
    .release = release,
    .clone = clone_list,
    .traverse = traverse,
    .iterate = iterate,
};

//@ class SplDoublyLinkedList implements Iterator, Countable, ArrayAccess, Serializable handlers(list_handlers)
//@ class SplQueue extends SplDoublyLinkedList
//@ class SplStack extends SplDoublyLinkedList

// Turns a script's index, which starts at the top of a stack, into the ring's.
static bool check_index(zl_context *cx, const ring *list, int64_t *index, size_t extra) {
    if ((uint64_t)*index >= list->count + extra) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, OutOfRangeException), 1, "is out of range");
        return false;
    }
    if (list->mode & IT_MODE_LIFO && (size_t)*index < list->count) *index = (int64_t)list->count - 1 - *index;
    return true;
}

//@ function SplDoublyLinkedList::add(int $index, mixed $value): ~void
static void add(zl_context *cx, zl_object *self, int64_t index, zl_value value) {
    if (check_index(cx, ring_of(self), &index, 1)) insert(cx, ring_of(self), (size_t)index, value);
}

static bool check_filled(zl_context *cx, const ring *list, const char *action) {
    if (!list->count) ZL_SPL_THROW(cx, RuntimeException, "Can't %s an empty datastructure", action);
    return list->count;
}

//@ function SplDoublyLinkedList::pop(): ~mixed
static zl_value pop(zl_context *cx, zl_object *self) {
    ring *list = ring_of(self);
    return check_filled(cx, list, "pop from") ? take(list, list->count - 1, DETACHED) : zl_undefined();
}

//@ function SplDoublyLinkedList::shift(): ~mixed
//@ function SplQueue::dequeue(): ~mixed
static zl_value shift(zl_context *cx, zl_object *self) {
    return check_filled(cx, ring_of(self), "shift from") ? take(ring_of(self), 0, DETACHED) : zl_undefined();
}

//@ function SplDoublyLinkedList::push(mixed $value): ~void
//@ function SplQueue::enqueue(mixed $value): ~void
static void push(zl_context *cx, zl_object *self, zl_value value) {
    insert(cx, ring_of(self), ring_of(self)->count, value);
}

//@ function SplDoublyLinkedList::unshift(mixed $value): ~void
static void unshift(zl_context *cx, zl_object *self, zl_value value) {
    insert(cx, ring_of(self), 0, value);
}

//@ function SplDoublyLinkedList::top(): ~mixed
static zl_value top(zl_context *cx, zl_object *self) {
    const ring *list = ring_of(self);
    return check_filled(cx, list, "peek at") ? zl_retain(*at(list, list->count - 1)) : zl_undefined();
}

//@ function SplDoublyLinkedList::bottom(): ~mixed
static zl_value bottom(zl_context *cx, zl_object *self) {
    return check_filled(cx, ring_of(self), "peek at") ? zl_retain(*at(ring_of(self), 0)) : zl_undefined();
}

//@ function SplDoublyLinkedList::__debugInfo(): ~array
static zl_array *debug_info(zl_context *cx, zl_object *self) {
    zl_array *members = zl_spl_members(cx, self);
    zl_spl_add_private(cx, members, "SplDoublyLinkedList", "flags", zl_int(ring_of(self)->mode));
    zl_spl_add_private(cx, members, "SplDoublyLinkedList", "dllist", zl_array_value(to_list(cx, ring_of(self))));
    return members;
}

//@ function SplDoublyLinkedList::count(): ~int
static int64_t count_elements(zl_context *cx, zl_object *self) {
    return (int64_t)ring_of(self)->count;
}

//@ function SplDoublyLinkedList::isEmpty(): ~bool
static bool is_empty(zl_context *cx, zl_object *self) {
    return (zl_is_overridden(self, ZL_MAGIC_COUNT) ? zl_count(cx, zl_object_value(self)) : count_elements(cx, self)) ==
           0;
}

//@ function SplDoublyLinkedList::toArray(): ~array
static zl_array *to_array(zl_context *cx, zl_object *self) {
    return to_list(cx, ring_of(self));
}

//@ function SplDoublyLinkedList::setIteratorMode(int $mode): ~int
static int64_t set_iterator_mode(zl_context *cx, zl_object *self, int64_t mode) {
    ring *list = ring_of(self);
    if (list->mode & MODE_FROZEN && (list->mode ^ mode) & IT_MODE_LIFO) {
        ZL_SPL_THROW(cx, RuntimeException, "Iterators' LIFO/FIFO modes for SplStack/SplQueue objects are frozen");
        return 0;
    }
    return list->mode = (mode & MODE_MASK) | (list->mode & MODE_FROZEN);
}

//@ function SplDoublyLinkedList::getIteratorMode(): ~int
static int64_t get_iterator_mode(zl_context *cx, zl_object *self) {
    return ring_of(self)->mode;
}

//@ function SplDoublyLinkedList::offsetExists(#[HiddenType] int $index): ~bool
static bool offset_exists(zl_context *cx, zl_object *self, int64_t index) {
    return (uint64_t)index < ring_of(self)->count;
}

//@ function SplDoublyLinkedList::offsetGet(#[HiddenType] int $index): ~mixed
static zl_value offset_get(zl_context *cx, zl_object *self, int64_t index) {
    return check_index(cx, ring_of(self), &index, 0) ? zl_retain(*at(ring_of(self), (size_t)index)) : zl_undefined();
}

//@ function SplDoublyLinkedList::offsetSet(#[HiddenType] ?int $index, mixed $value): ~void
static void offset_set(zl_context *cx, zl_object *self, zl_optional_int index, zl_value value) {
    if (!index.present) {
        push(cx, self, value);
    } else if (check_index(cx, ring_of(self), &index.value, 0)) {
        zl_replace(cx, at(ring_of(self), (size_t)index.value), zl_retain(value));
    }
}

//@ function SplDoublyLinkedList::offsetUnset(#[HiddenType] int $index): ~void
static void offset_unset(zl_context *cx, zl_object *self, int64_t index) {
    ring *list = ring_of(self);
    if (!check_index(cx, list, &index, 0)) return;
    if (list->own.index == (size_t)index) list->own.place = AT_END;
    zl_release(cx, take(list, (size_t)index, AT_GAP));
}

//@ function SplDoublyLinkedList::rewind(): ~void
static void rewind_list(zl_context *cx, zl_object *self) {
    walker_rewind(cx, self, &ring_of(self)->own);
}

//@ function SplDoublyLinkedList::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    return walker_current(cx, self, &ring_of(self)->own);
}

//@ function SplDoublyLinkedList::key(): ~int
static int64_t key(zl_context *cx, zl_object *self) {
    return ring_of(self)->own.key;
}

//@ function SplDoublyLinkedList::prev(): ~void
static void previous(zl_context *cx, zl_object *self) {
    walker_move(cx, ring_of(self), &ring_of(self)->own, ring_of(self)->mode ^ IT_MODE_LIFO);
}

//@ function SplDoublyLinkedList::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    walker_move(cx, ring_of(self), &ring_of(self)->own, ring_of(self)->mode);
}

//@ function SplDoublyLinkedList::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    return walker_valid(cx, self, &ring_of(self)->own);
}

static bool read_serialized(zl_context *cx, zl_object *self, zl_spl_reader *reader) {
    zl_value value = zl_spl_reader_take(cx, reader, ZL_TYPE_INT);
    if (zl_is_defined(value)) ring_of(self)->mode = value.integer;
    while (zl_is_defined(value) && zl_spl_reader_skip(reader, ":")) {
        value = zl_spl_reader_take(cx, reader, ZL_TYPE_MIXED);
        if (zl_is_defined(value)) push(cx, self, value);
        zl_release(cx, value);
    }
    return zl_is_defined(value) && !*reader->at;
}

//@ function SplDoublyLinkedList::unserialize(string $data): ~void
static void unserialize(zl_context *cx, zl_object *self, zl_string *text) {
    if (!text->length) return;
    clear(cx, ring_of(self));
    zl_spl_reader reader = zl_spl_reader_open(cx, text);
    zl_spl_reader_close(cx, &reader, read_serialized(cx, self, &reader));
}

//@ function SplDoublyLinkedList::serialize(): ~string
static zl_string *serialize(zl_context *cx, zl_object *self) {
    zl_array *elements = to_array(cx, self);
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_buffer out = {0};
    zl_serialize(cx, serializer, &out, zl_int(ring_of(self)->mode));
    for (uint32_t i = 0; i < elements->count && !cx->exception; i++) {
        zl_buffer_add_byte(cx, &out, ':');
        zl_serialize(cx, serializer, &out, elements->values[i]);
    }
    zl_serializer_close(cx, serializer);
    zl_array_release(cx, elements);
    return zl_buffer_finish(cx, &out);
}

//@ function SplDoublyLinkedList::__serialize(): ~array
static zl_array *to_parts(zl_context *cx, zl_object *self) {
    zl_array *parts = zl_array_new(cx, 3);
    zl_array_push(cx, parts, zl_int(ring_of(self)->mode));
    zl_array_push(cx, parts, zl_array_value(to_array(cx, self)));
    zl_array_push(cx, parts, zl_array_value(zl_spl_members(cx, self)));
    return parts;
}

//@ function SplDoublyLinkedList::__unserialize(array $data): ~void
static void from_parts(zl_context *cx, zl_object *self, zl_array *parts) {
    zl_value mode = zl_spl_part(parts, 0, ZL_INT);
    zl_value elements = zl_spl_part(parts, 1, ZL_ARRAY);
    zl_value members = zl_spl_part(parts, 2, ZL_ARRAY);
    if (!zl_is_defined(mode) || !zl_is_defined(elements) || !zl_is_defined(members)) {
        zl_spl_throw_incomplete(cx);
        return;
    }
    ring_of(self)->mode = mode.integer;
    ZL_ARRAY_EACH (elements.array, position) {
        push(cx, self, zl_deref(elements.array->values[position]));
    }
    zl_spl_load_members(cx, self, members.array);
}
