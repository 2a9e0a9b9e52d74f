// The cycle collector. Every cycle passes through an object or a reference, and both can be listed, so it needs no
// buffer of roots: it subtracts the counts that containers hold of each other, and what is left at zero and out of
// reach of anything with a count to spare is garbage.
#include "value/error.h"

#include <stdlib.h>

enum { BLACK, GREY };

typedef struct value_list {
    zl_value *items;
    size_t count;
    size_t capacity;
} value_list;

struct zl_visitor {
    zl_context *cx;
    enum { SUBTRACT, REVIVE, RESTORE } phase;
    value_list nodes;   // Every container met.
    value_list pending; // Revived, with children still to revive.
    value_list entries; // Keys and values, in pairs, of live weak maps whose key has not been revived.
    size_t object_count;
};

// On malloc's heap: a collection must not hit memory_limit while counts are off.
static void append(value_list *list, zl_value value) {
    if (ZL_UNLIKELY(list->count == list->capacity)) {
        list->capacity = list->capacity ? 2 * list->capacity : 4096;
        list->items = realloc(list->items, list->capacity * sizeof value);
        if (!list->items) abort();
    }
    list->items[list->count++] = value;
}

static void add_node(zl_visitor *visitor, zl_value value) {
    if (value.counted->color == GREY) return;
    value.counted->color = GREY;
    append(&visitor->nodes, value);
}

static void revive(zl_visitor *visitor, zl_value value) {
    if (value.counted->color == BLACK) return;
    value.counted->color = BLACK;
    append(&visitor->pending, value);
}

ZL_INLINE bool is_container(zl_value value) {
    return value.tag == ZL_TAG_OBJECT || value.tag == ZL_TAG_ARRAY || value.tag == ZL_TAG_REFERENCE;
}

ZL_INLINE void visit(zl_visitor *visitor, zl_value value) {
    if (!is_container(value)) return;
    if (visitor->phase == SUBTRACT) {
        value.counted->refs--;
        add_node(visitor, value);
        return;
    }
    value.counted->refs++;
    if (visitor->phase == REVIVE) revive(visitor, value);
}

void zl_visit(zl_visitor *visitor, zl_value value) {
    // A count may be zero just now, which zl_array_value() takes for static; so go by the colour.
    if (value.tag == ZL_ARRAY && value.array->color == GREY) value.tag = ZL_TAG_ARRAY;
    visit(visitor, value);
}

void zl_visit_entry(zl_visitor *visitor, zl_object *key, zl_value value) {
    if (visitor->phase == REVIVE && key->color == GREY && zl_is_counted(value)) {
        append(&visitor->entries, zl_object_value(key));
        append(&visitor->entries, value);
    } else {
        visit(visitor, value);
    }
}

static void visit_children(zl_visitor *visitor, zl_value node) {
    if (node.tag == ZL_TAG_REFERENCE) {
        visit(visitor, node.reference->value);
    } else if (node.tag == ZL_TAG_ARRAY) {
        for (uint32_t i = 0; i < node.array->used; i++)
            visit(visitor, node.array->values[i]);
    } else if (!(node.object->flags & ZL_OBJECT_RELEASED)) {
        zl_object *object = node.object;
        for (uint32_t i = 0; i < object->class->slot_count; i++)
            visit(visitor, object->slots[i]);
        if (object->dynamic) zl_visit(visitor, zl_array_value(object->dynamic));
        if (object->class->handlers->traverse) object->class->handlers->traverse(visitor, object);
        if (object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) zl_lazy_traverse(visitor->cx, visitor, object);
    }
}

static bool has_container(const zl_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (is_container(values[i])) return true;
    }
    return false;
}

// One that holds no container is in no cycle, and garbage only if other garbage leads to it. One with a destructor is
// a start all the same, so that destructors run in the order of their objects.
static bool is_worth_starting_from(const zl_object *object) {
    const zl_class *class = object->class;
    if (class->handlers != &zl_standard_handlers || class->magic[ZL_MAGIC_DESTRUCT] || object->flags) return true;
    return has_container(object->slots, class->slot_count) ||
           (object->dynamic && has_container(object->dynamic->values, object->dynamic->used));
}

static void add_reference(void *visitor, zl_reference *reference) {
    if (reference->value.tag == ZL_TAG_ARRAY) add_node(visitor, zl_reference_value(reference));
}

static void revive_pending(zl_visitor *visitor) {
    while (visitor->pending.count > 0)
        visit_children(visitor, visitor->pending.items[--visitor->pending.count]);
}

// A value lives if its map and its key both do, and it may lead to other keys. After a few passes over a long chain
// of that kind, the rest is taken to be alive.
static void revive_entries(zl_visitor *visitor) {
    enum { PASS_LIMIT = 16 };
    value_list *entries = &visitor->entries;
    for (size_t pass = 0, revived = 1; revived > 0; pass++) {
        revived = 0;
        for (size_t i = 0; i < entries->count; i += 2) {
            zl_value value = entries->items[i + 1];
            if (!zl_is_defined(value) || (entries->items[i].object->color == GREY && pass < PASS_LIMIT)) continue;
            entries->items[i + 1] = zl_undefined();
            visit(visitor, value);
            revive_pending(visitor);
            revived++;
        }
    }
}

// Leaves the garbage in `visitor->nodes`, and all counts and colours as they were.
static void find_garbage(zl_visitor *visitor) {
    zl_context *cx = visitor->cx;
    value_list *nodes = &visitor->nodes;
    nodes->count = visitor->object_count = 0;
    visitor->phase = SUBTRACT;
    for (uint32_t handle = 1; handle < cx->objects.used; handle++) {
        zl_object *object = zl_object_by_handle(cx, handle);
        visitor->object_count += object != NULL;
        if (object && is_worth_starting_from(object)) add_node(visitor, zl_object_value(object));
    }
    zl_heap_each_reference(&cx->heap, add_reference, visitor);
    for (size_t i = 0; i < nodes->count; i++)
        visit_children(visitor, nodes->items[i]);

    visitor->phase = REVIVE;
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i].counted->refs > 0) revive(visitor, nodes->items[i]);
        revive_pending(visitor);
    }
    revive_entries(visitor);

    visitor->phase = RESTORE;
    for (; visitor->entries.count > 0; visitor->entries.count -= 2)
        visit(visitor, visitor->entries.items[visitor->entries.count - 1]);
    size_t garbage = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i].counted->color == BLACK) continue;
        visit_children(visitor, nodes->items[i]);
        nodes->items[garbage++] = nodes->items[i];
    }
    nodes->count = garbage;
    for (size_t i = 0; i < garbage; i++)
        nodes->items[i].counted->color = BLACK;
}

static bool needs_destructor(zl_value node) {
    if (node.tag != ZL_TAG_OBJECT || node.object->flags & ZL_OBJECT_DESTRUCTED) return false;
    return node.object->class->magic[ZL_MAGIC_DESTRUCT] || node.object->class->handlers->destruct;
}

// False if there were none to run. Otherwise the garbage has to be found anew, since destructors can revive it.
static bool run_destructors(zl_context *cx, value_list *garbage) {
    size_t count = 0;
    for (size_t i = 0; i < garbage->count; i++) {
        if (needs_destructor(garbage->items[i])) garbage->items[count++] = zl_retain(garbage->items[i]);
    }
    zl_destruct_garbage(cx, garbage->items, count);
    for (size_t i = 0; i < count; i++)
        zl_release(cx, garbage->items[i]);
    return count > 0;
}

// Emptying the objects and references breaks every cycle; counting does the rest.
static size_t free_garbage(zl_context *cx, value_list *garbage) {
    size_t reported = 0;
    size_t count = 0;
    for (size_t i = 0; i < garbage->count; i++) {
        zl_value node = garbage->items[i];
        reported += node.tag != ZL_TAG_REFERENCE;
        if (node.tag == ZL_TAG_OBJECT && node.object->dynamic && node.object->dynamic->refs == 1) reported--;
        if (node.tag != ZL_TAG_ARRAY) garbage->items[count++] = zl_retain(node);
    }
    // Emptying one object can run PHP code, which must not reach another through a weak reference.
    for (size_t i = 0; i < count; i++) {
        zl_value node = garbage->items[i];
        if (node.tag != ZL_TAG_OBJECT || !(node.object->flags & ZL_OBJECT_WEAKLY_HELD)) continue;
        zl_weak_forget(cx, node.object);
        node.object->flags &= ~ZL_OBJECT_WEAKLY_HELD;
    }
    for (size_t i = 0; i < count; i++) {
        if (garbage->items[i].tag == ZL_TAG_OBJECT) {
            zl_object_release_contents(cx, garbage->items[i].object);
        } else {
            zl_replace(cx, &garbage->items[i].reference->value, zl_null());
        }
    }
    for (size_t i = 0; i < count; i++)
        zl_release(cx, garbage->items[i]);
    return reported;
}

static void schedule_next(zl_context *cx, size_t live) {
    enum { LEAST_OBJECTS = 32768, LEAST_BYTES = 16 << 20, LEAST_STEP = 256 << 10 };

    cx->objects.collect_at = (uint32_t)zl_min_size(INT32_MAX, zl_max_size(LEAST_OBJECTS, 2 * live));
    size_t used = cx->heap.used;
    size_t room = cx->heap.limit > used ? cx->heap.limit - used : 0;
    cx->heap.collect_at = used + zl_max_size(LEAST_STEP, zl_min_size(zl_max_size(used, LEAST_BYTES), room / 2));
}

static void free_visitor(void *data) {
    zl_visitor *visitor = data;
    free(visitor->nodes.items);
    free(visitor->pending.items);
    free(visitor->entries.items);
}

size_t zl_collect_cycles(zl_context *cx) {
    enum { ROUND_LIMIT = 4 }; // Destructors can go on making garbage that has destructors.
    if (cx->collector.running) return 0;
    struct {
        zl_visitor visitor;
        zl_cleanup cleanup;
    } *run = zl_alloc_zeroed(cx, sizeof *run);
    run->visitor.cx = cx;
    zl_cleanup_register(cx, &run->cleanup, free_visitor, &run->visitor);
    cx->collector.running = true;
    size_t collected = 0;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        find_garbage(&run->visitor);
        if (run_destructors(cx, &run->visitor.nodes)) continue;
        collected = free_garbage(cx, &run->visitor.nodes);
        break;
    }
    schedule_next(cx, run->visitor.object_count - zl_min_size(collected, run->visitor.object_count));
    zl_cleanup_run(&run->cleanup);
    zl_free(cx, run);
    cx->collector.running = false;
    cx->collector.runs++;
    cx->collector.collected += collected;

    return collected;
}
