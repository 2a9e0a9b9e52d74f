// SplHeap and SplPriorityQueue.
#include "ext/spl/spl.h"

//@ constants SplPriorityQueue
enum { EXTR_BOTH = 3, EXTR_PRIORITY = 2, EXTR_DATA = 1 };

typedef struct entry {
    zl_value priority; // A heap's element.
    zl_value data;     // Undefined in a heap.
} entry;

typedef struct heap {
    entry *entries;
    size_t count;
    size_t capacity;
    const zl_function *compare; // NULL unless a script wrote it.
    int64_t flags;              // 0 for a heap.
    bool least_first;
    bool is_corrupted;
    bool is_changing;
} heap;

static heap *heap_of(zl_object *self) {
    return ZL_DATA(heap, self);
}

static void initialize(zl_context *cx, zl_object *self) {
    heap_of(self)->compare = zl_find_override(self, ZL_STR("compare"));
    heap_of(self)->least_first = zl_class_is(self->class, ZL_CLASS(cx, SplMinHeap));
    heap_of(self)->flags = zl_class_is(self->class, ZL_CLASS(cx, SplPriorityQueue)) ? EXTR_DATA : 0;
}

static void release(zl_context *cx, zl_object *self) {
    heap old = *heap_of(self);
    *heap_of(self) = (heap){.flags = old.flags};
    for (size_t i = 0; i < old.count; i++) {
        zl_release(cx, old.entries[i].data);
        zl_release(cx, old.entries[i].priority);
    }
    zl_free(cx, old.entries);
}

static void append(zl_context *cx, heap *items, entry item) {
    if (items->count == items->capacity) {
        size_t capacity = items->capacity ? 2 * items->capacity : 16;
        items->entries = zl_realloc(cx, items->entries, zl_checked_size(cx, capacity, sizeof item, 0));
        items->capacity = capacity;
    }
    items->entries[items->count++] = (entry){zl_retain(item.priority), zl_retain(item.data)};
}

static void clone_heap(zl_context *cx, zl_object *copy, zl_object *original) {
    const heap *source = heap_of(original);
    *heap_of(copy) = (heap){NULL, 0, 0, source->compare, source->flags, source->least_first, source->is_corrupted};
    for (size_t i = 0; i < source->count; i++)
        append(cx, heap_of(copy), source->entries[i]);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    for (size_t i = 0; i < heap_of(self)->count; i++) {
        zl_visit(visitor, heap_of(self)->entries[i].priority);
        zl_visit(visitor, heap_of(self)->entries[i].data);
    }
}

static bool check_intact(zl_context *cx, const heap *items) {
    if (items->is_corrupted)
        ZL_SPL_THROW(cx, RuntimeException, "Heap is corrupted, heap properties are no longer ensured.");
    return !items->is_corrupted;
}

static bool check_at_rest(zl_context *cx, const heap *items) {
    if (items->is_changing)
        ZL_SPL_THROW(cx, RuntimeException, "Heap cannot be changed when it is already being modified.");
    return !items->is_changing;
}

static const zl_object_handlers heap_handlers = {
    .data_size = sizeof(heap),
    .initialize = initialize,
    .release = release,
    .clone = clone_heap,
    .traverse = traverse,
};

//@ class SplPriorityQueue implements Countable, Iterator handlers(heap_handlers)
//@ abstract class SplHeap implements Countable, Iterator handlers(heap_handlers)
//@ abstract protected function SplHeap::compare(mixed $value1, mixed $value2): ~int
//@ class SplMinHeap extends SplHeap
//@ class SplMaxHeap extends SplHeap

//@ protected function SplMinHeap::compare(mixed $value1, mixed $value2): ~int
static int64_t compare_for_least(zl_context *cx, zl_object *self, zl_value left, zl_value right) {
    return zl_compare(cx, right, left);
}

//@ protected function SplMaxHeap::compare(mixed $value1, mixed $value2): ~int
//@ function SplPriorityQueue::compare(mixed $priority1, mixed $priority2): ~int
static int64_t compare_for_greatest(zl_context *cx, zl_object *self, zl_value left, zl_value right) {
    return zl_compare(cx, left, right);
}

static int64_t compare_slowly(zl_context *cx, zl_object *self, zl_value left, zl_value right) {
    const heap *items = heap_of(self);
    if (cx->exception) return 0;
    if (!items->compare) return (items->least_first ? compare_for_least : compare_for_greatest)(cx, self, left, right);
    zl_value result = zl_call_method(cx, self, items->compare, 2, (zl_value[]){left, right});
    int64_t order = zl_is_defined(result) ? zl_to_int(cx, result) : 0;
    zl_release(cx, result);
    return order;
}

ZL_INLINE int64_t compare(zl_context *cx, zl_object *self, size_t left_index, size_t right_index) {
    const heap *items = heap_of(self);
    zl_value left = items->entries[left_index].priority;
    zl_value right = items->entries[right_index].priority;
    if (items->compare || left.tag != ZL_INT || right.tag != ZL_INT) return compare_slowly(cx, self, left, right);
    int order = (left.integer > right.integer) - (left.integer < right.integer);
    return items->least_first ? -order : order;
}

// Entries move by swaps, so the heap is whole whenever a comparison runs PHP code.
static void swap(heap *items, size_t left, size_t right) {
    entry item = items->entries[left];
    items->entries[left] = items->entries[right];
    items->entries[right] = item;
}

static void end_change(zl_context *cx, heap *items) {
    items->is_changing = false;
    if (cx->exception) items->is_corrupted = true;
}

//@ function SplPriorityQueue::insert(mixed $value, mixed $priority): ~true
static void insert(zl_context *cx, zl_object *self, zl_value data, zl_value priority) {
    heap *items = heap_of(self);
    if (!check_intact(cx, items) || !check_at_rest(cx, items)) return;
    append(cx, items, (entry){priority, data});
    items->is_changing = true;
    for (size_t i = items->count - 1; i > 0 && compare(cx, self, (i - 1) / 2, i) < 0; i = (i - 1) / 2)
        swap(items, (i - 1) / 2, i);
    end_change(cx, items);
}

//@ function SplHeap::insert(mixed $value): ~true
static void insert_element(zl_context *cx, zl_object *self, zl_value value) {
    insert(cx, self, zl_undefined(), value);
}

static void remove_top(zl_context *cx, zl_object *self) {
    heap *items = heap_of(self);
    entry removed = items->entries[0];
    items->entries[0] = items->entries[--items->count];
    items->is_changing = true;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < items->count; parent = child) {
        // Where a second child is missing, PHP compares with the sinking entry, which decides the order of equals.
        size_t rival = child + 1 < items->count ? child + 1 : parent;
        if (compare(cx, self, rival, child) > 0) child = rival;
        if (child == parent || compare(cx, self, parent, child) >= 0) break;
        swap(items, parent, child);
    }
    end_change(cx, items);
    zl_release(cx, removed.data);
    zl_release(cx, removed.priority);
}

static zl_value present(zl_context *cx, entry item, int64_t flags) {
    if (flags != EXTR_BOTH) return zl_retain(flags == EXTR_DATA ? item.data : item.priority);
    zl_array *pair = zl_array_new(cx, 2);
    zl_array_set(cx, pair, ZL_STR("data"), zl_retain(item.data));
    zl_array_set(cx, pair, ZL_STR("priority"), zl_retain(item.priority));
    return zl_array_value(pair);
}

//@ function SplHeap::current(): ~mixed
//@ function SplPriorityQueue::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    return heap_of(self)->count ? present(cx, heap_of(self)->entries[0], heap_of(self)->flags) : zl_null();
}

static bool check_top(zl_context *cx, const heap *items, const char *action) {
    if (check_intact(cx, items) && !items->count) ZL_SPL_THROW(cx, RuntimeException, "Can't %s an empty heap", action);
    return !cx->exception;
}

//@ function SplHeap::extract(): ~mixed
//@ function SplPriorityQueue::extract(): ~mixed
static zl_value extract(zl_context *cx, zl_object *self) {
    if (!check_at_rest(cx, heap_of(self)) || !check_top(cx, heap_of(self), "extract from")) return zl_undefined();
    zl_value value = current(cx, self);
    remove_top(cx, self);
    return value;
}

//@ function SplHeap::top(): ~mixed
//@ function SplPriorityQueue::top(): ~mixed
static zl_value top(zl_context *cx, zl_object *self) {
    return check_top(cx, heap_of(self), "peek at") ? current(cx, self) : zl_undefined();
}

//@ function SplHeap::count(): ~int
//@ function SplPriorityQueue::count(): ~int
static int64_t count_elements(zl_context *cx, zl_object *self) {
    return (int64_t)heap_of(self)->count;
}

//@ function SplHeap::isEmpty(): ~bool
//@ function SplPriorityQueue::isEmpty(): ~bool
static bool is_empty(zl_context *cx, zl_object *self) {
    return heap_of(self)->count == 0;
}

//@ function SplHeap::rewind(): ~void
//@ function SplPriorityQueue::rewind(): ~void
static void stay(zl_context *cx, zl_object *self) {
}

//@ function SplHeap::key(): ~int
//@ function SplPriorityQueue::key(): ~int
static int64_t key(zl_context *cx, zl_object *self) {
    return count_elements(cx, self) - 1;
}

//@ function SplHeap::next(): ~void
//@ function SplPriorityQueue::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    if (check_at_rest(cx, heap_of(self)) && check_intact(cx, heap_of(self)) && heap_of(self)->count)
        remove_top(cx, self);
}

//@ function SplHeap::valid(): ~bool
//@ function SplPriorityQueue::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    return heap_of(self)->count;
}

//@ function SplHeap::recoverFromCorruption(): ~true
//@ function SplPriorityQueue::recoverFromCorruption(): ~true
static void recover(zl_context *cx, zl_object *self) {
    heap_of(self)->is_corrupted = false;
}

//@ function SplHeap::isCorrupted(): ~bool
//@ function SplPriorityQueue::isCorrupted(): ~bool
static bool is_corrupted(zl_context *cx, zl_object *self) {
    return heap_of(self)->is_corrupted;
}

//@ function SplPriorityQueue::setExtractFlags(int $flags): ~int
static int64_t set_extract_flags(zl_context *cx, zl_object *self, int64_t flags) {
    if (flags & EXTR_BOTH) return heap_of(self)->flags = flags & EXTR_BOTH;
    ZL_SPL_THROW(cx, RuntimeException, "Must specify at least one extract flag");
    return 0;
}

//@ function SplPriorityQueue::getExtractFlags(): ~int
static int64_t get_extract_flags(zl_context *cx, zl_object *self) {
    return heap_of(self)->flags;
}

static zl_value to_list(zl_context *cx, const heap *items) {
    zl_array *list = zl_array_new(cx, items->count);
    for (size_t i = 0; i < items->count; i++)
        zl_array_push(cx, list, present(cx, items->entries[i], items->flags ? EXTR_BOTH : 0));
    return zl_array_value(list);
}

//@ function SplHeap::__debugInfo(): ~array
//@ function SplPriorityQueue::__debugInfo(): ~array
static zl_array *debug_info(zl_context *cx, zl_object *self) {
    const heap *items = heap_of(self);
    const char *class = items->flags ? "SplPriorityQueue" : "SplHeap";
    zl_array *members = zl_spl_members(cx, self);
    zl_spl_add_private(cx, members, class, "flags", zl_int(items->flags));
    zl_spl_add_private(cx, members, class, "isCorrupted", zl_bool(items->is_corrupted));
    zl_spl_add_private(cx, members, class, "heap", to_list(cx, items));
    return members;
}

//@ function SplHeap::__serialize(): ~array
//@ function SplPriorityQueue::__serialize(): ~array
static zl_array *to_parts(zl_context *cx, zl_object *self) {
    const heap *items = heap_of(self);
    if (items->is_changing) ZL_SPL_THROW(cx, RuntimeException, "Cannot serialize heap while it is being modified.");
    if (cx->exception || !check_intact(cx, items)) return NULL;
    zl_array *state = zl_array_new(cx, 2);
    zl_array_set(cx, state, ZL_STR("flags"), zl_int(items->flags));
    zl_array_set(cx, state, ZL_STR("heap_elements"), to_list(cx, items));
    zl_array *parts = zl_array_new(cx, 2);
    zl_array_push(cx, parts, zl_array_value(zl_spl_members(cx, self)));
    zl_array_push(cx, parts, zl_array_value(state));
    return parts;
}

static bool restore_entry(zl_context *cx, zl_object *self, zl_value element) {
    if (!heap_of(self)->flags) {
        insert_element(cx, self, element);
        return true;
    }
    if (!zl_is(element, ZL_ARRAY) || element.array->count != 2) return false;
    const zl_value *data = zl_array_find(element.array, ZL_STR("data"));
    const zl_value *priority = zl_array_find(element.array, ZL_STR("priority"));
    if (data && priority) insert(cx, self, zl_deref(*data), zl_deref(*priority));
    return data && priority;
}

static bool restore(zl_context *cx, zl_object *self, const zl_array *parts) {
    zl_value members = zl_spl_part(parts, 0, ZL_ARRAY);
    zl_value state = zl_spl_part(parts, 1, ZL_ARRAY);
    if (parts->count != 2 || !zl_is_defined(members) || !zl_is_defined(state)) return false;
    zl_spl_load_members(cx, self, members.array);
    const zl_value *flags = zl_array_find(state.array, ZL_STR("flags"));
    const zl_value *elements = zl_array_find(state.array, ZL_STR("heap_elements"));
    if (cx->exception || !flags || flags->tag != ZL_INT || !elements || !zl_is(*elements, ZL_ARRAY)) return false;
    if (heap_of(self)->flags ? !(flags->integer & EXTR_BOTH) : flags->integer != 0) return false;
    heap_of(self)->flags = flags->integer & EXTR_BOTH;
    ZL_ARRAY_EACH (elements->array, position) {
        if (!cx->exception && !restore_entry(cx, self, zl_deref(elements->array->values[position]))) return false;
    }
    return true;
}

//@ function SplHeap::__unserialize(array $data): ~void
//@ function SplPriorityQueue::__unserialize(array $data): ~void
static void from_parts(zl_context *cx, zl_object *self, zl_array *parts) {
    if (check_intact(cx, heap_of(self)) && check_at_rest(cx, heap_of(self)) && !restore(cx, self, parts)) {
        zl_throw(cx, ZL_EXCEPTION, "Invalid serialization data for %s object", self->class->name->bytes);
    }
}
