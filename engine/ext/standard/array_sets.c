// Arrays as sets: differences, intersections and unique values.
#include "ext/standard/arrays.h"
#include "ext/standard/sorting.h"

typedef enum matching { IGNORED, BUILT_IN, BY_CALLBACK } matching;

typedef struct operation {
    zl_array *array;
    zl_arguments others;
    bool intersects;
    matching keys;
    matching values;
    zl_order key_order;
    zl_order value_order;
    bool *kept;
} operation;

// Values as text, in a table that is thrown away. A slot has a key's hash, and its index from 1.
typedef struct text_slot {
    uint32_t hash;
    uint32_t number;
} text_slot;

enum { SMALL_SET_SIZE = 16 };

typedef struct text_set {
    text_slot *slots;
    zl_value *keys;
    size_t mask;
    uint32_t count;
    text_slot small_slots[4 * SMALL_SET_SIZE];
    zl_value small_keys[SMALL_SET_SIZE];
} text_set;

static void set_start(zl_context *cx, text_set *set, size_t count) {
    size_t size = (size_t)(count < 256 ? 4 : 2) << (64 - __builtin_clzll(count | 3));
    bool is_small = count < SMALL_SET_SIZE;
    set->slots = is_small ? set->small_slots : zl_alloc(cx, size * sizeof *set->slots + count * sizeof *set->keys);
    set->keys = is_small ? set->small_keys : (zl_value *)(set->slots + size);
    set->mask = size - 1;
    set->count = 0;
    memset(set->slots, 0, size * sizeof *set->slots);
}

static void set_free(zl_context *cx, text_set *set) {
    for (uint32_t i = 0; i < set->count; i++)
        zl_release(cx, set->keys[i]);
    if (set->slots != set->small_slots) zl_free(cx, set->slots);
}

// Whether the value was there.
ZL_INLINE bool set_visit(zl_context *cx, text_set *set, zl_value value, bool adds) {
    // A plain string is held by its array for as long as the set lasts, so it goes uncounted.
    zl_value key = ZL_LIKELY(zl_is(value, ZL_STRING)) ? zl_key_of(value.string) : zl_text_key(cx, zl_deref(value));
    if (zl_is(value, ZL_STRING)) key.tag = zl_kind_of(key);
    uint32_t hash = zl_key_entry_for(key).hash;
    text_slot *slot;
    for (size_t index = hash; (slot = &set->slots[index & set->mask])->number; index++) {
        if (slot->hash != hash) continue;
        zl_value other = set->keys[slot->number - 1];
        if (other.integer == key.integer || (key.tag != ZL_INT && zl_string_equals(other.string, key.string))) break;
    }
    bool present = slot->number;
    if (adds && !present) {
        set->keys[set->count++] = key;
        *slot = (text_slot){hash, set->count};
    } else {
        zl_release(cx, key);
    }
    return present;
}

static void match_values(zl_context *cx, operation *job, const zl_array *other) {
    text_set set;
    set_start(cx, &set, other->count);
    ZL_ARRAY_EACH (other, position) {
        if (!cx->exception) set_visit(cx, &set, other->values[position], true);
    }
    ZL_ARRAY_EACH (job->array, position) {
        if (!job->kept[position] || cx->exception) continue;
        job->kept[position] = set_visit(cx, &set, job->array->values[position], false) == job->intersects;
    }
    set_free(cx, &set);
}

static zl_sort_item item_of(zl_value value) {
    return (zl_sort_item){.payload = value.pointer, .tag = (uint32_t)value.tag};
}

static int compare(zl_context *cx, zl_order *order, zl_sort_item left, zl_sort_item right) {
    return cx->exception ? 0 : order->compare(cx, order, left, right);
}

static bool values_match(zl_context *cx, operation *job, uint32_t position, zl_value other) {
    return job->values == IGNORED ||
           compare(cx, &job->value_order, item_of(job->array->values[position]), item_of(other)) == 0;
}

static void match_keys(zl_context *cx, operation *job) {
    const zl_array *array = job->array;
    bool *kept = job->kept;
    bool intersects = job->intersects;
    bool has_values = job->values != IGNORED;
    for (uint32_t i = 0; i < job->others.count; i++) {
        const zl_array *other = job->others.values[i].array;
        ZL_ARRAY_EACH (array, position) {
            if (!kept[position]) continue;
            const zl_value *match = array->keys ? zl_array_find_entry(other, array->keys->entries[position])
                                                : zl_array_find_int(other, position);
            kept[position] = (match && (!has_values || values_match(cx, job, position, *match))) == intersects;
        }
    }
}

// A callback gives only an order, so the arrays are sorted by it and walked side by side.
typedef struct sorted_array {
    const zl_array *array;
    zl_sort_items list;
    uint32_t next;
} sorted_array;

static zl_order *main_order(operation *job) {
    return job->keys == IGNORED ? &job->value_order : &job->key_order;
}

static bool advance_to(zl_context *cx, operation *job, zl_sort_item item, sorted_array *other) {
    int result = 1;
    while (other->next < other->list.count &&
           (result = compare(cx, main_order(job), item, other->list.items[other->next])) > 0)
        other->next++;
    if (result != 0) return false;
    zl_value value = other->array->values[other->list.items[other->next].position];
    if (job->keys != IGNORED && !values_match(cx, job, item.position, value)) return false;
    other->next++;
    return true;
}

// Callbacks that only tell equal keys from unequal ones are common, and work with a difference.
static bool scan_for(zl_context *cx, operation *job, zl_sort_item item, const sorted_array *other) {
    for (const zl_sort_item *key = other->list.items; key < other->list.items + other->list.count; key++) {
        if (compare(cx, &job->key_order, item, *key) == 0) {
            return values_match(cx, job, item.position, other->array->values[key->position]);
        }
    }
    return false;
}

// Gives the first array that decides against keeping the item, or NULL.
static sorted_array *find_objector(zl_context *cx, operation *job, zl_sort_item item, sorted_array *others) {
    for (sorted_array *other = others; other < others + job->others.count; other++) {
        bool found = job->keys != IGNORED && !job->intersects ? scan_for(cx, job, item, other)
                                                              : advance_to(cx, job, item, other);
        if (found != job->intersects) return other;
    }
    return NULL;
}

// Whether an item shares the fate of the one before it.
static bool goes_along(zl_context *cx, operation *job, const zl_sort_item *item, const sorted_array *objector) {
    if (!job->intersects || !objector)
        return job->keys == IGNORED && compare(cx, &job->value_order, item[-1], *item) == 0;
    return objector->next == objector->list.count ||
           compare(cx, main_order(job), *item, objector->list.items[objector->next]) < 0;
}

static void match_sorted(zl_context *cx, operation *job) {
    sorted_array *arrays = zl_alloc_array(cx, job->others.count + 1, sizeof *arrays);
    for (uint32_t i = 0; i <= job->others.count; i++) {
        arrays[i].array = i ? job->others.values[i - 1].array : job->array;
        arrays[i].next = 0;
        zl_sort_items_of(cx, &arrays[i].list, arrays[i].array, job->keys != IGNORED);
        zl_sort_by_comparing(cx, arrays[i].list.items, arrays[i].list.count, main_order(job));
    }
    const zl_sort_item *end = arrays->list.items + arrays->list.count;
    for (const zl_sort_item *item = arrays->list.items; item < end && !cx->exception;) {
        const sorted_array *objector = find_objector(cx, job, *item, arrays + 1);
        do {
            job->kept[item->position] = !objector;
        } while (++item < end && goes_along(cx, job, item, objector));
    }
    for (uint32_t i = 0; i <= job->others.count; i++)
        zl_sort_items_free(cx, &arrays[i].list);
    zl_free(cx, arrays);
}

static zl_array *run(zl_context *cx, operation *job) {
    if (job->others.count == 0 && !job->intersects && job->keys == IGNORED && job->values == BUILT_IN)
        return zl_array_retain(job->array);
    if (job->values == BUILT_IN) job->value_order = zl_order_of_flags(SORT_STRING, false);
    zl_selection selection;
    zl_selection_start(cx, &selection, job->array, true);
    job->kept = selection.chosen;
    if (job->keys == BUILT_IN) {
        match_keys(cx, job);
    } else if (job->keys == BY_CALLBACK || job->values == BY_CALLBACK) {
        match_sorted(cx, job);
    } else {
        for (uint32_t i = 0; i < job->others.count && job->array->count; i++) {
            const zl_array *other = job->others.values[i].array;
            if (other->count || job->intersects) match_values(cx, job, other);
        }
    }
    return zl_selection_finish(cx, &selection, job->array);
}

// The callbacks are the last arguments: that for values, then that for keys.
static zl_array *run_with_callbacks(zl_context *cx, operation job) {
    uint32_t needed = (job.keys == BY_CALLBACK) + (job.values == BY_CALLBACK);
    if (job.others.count < needed) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%s() expects at least %u arguments, %u given",
                 cx->frame->function->name->bytes, needed + 1, job.others.count + 1);
        return NULL;
    }
    job.others.count -= needed;
    zl_callable callbacks[2];
    uint32_t resolved = 0;
    while (resolved < needed &&
           zl_callable_argument(cx, cx->frame, 1 + job.others.count + resolved, &callbacks[resolved]))
        resolved++;
    job.value_order = zl_order_of_callback(&callbacks[0]);
    job.key_order = zl_order_of_callback(&callbacks[needed - 1]);
    job.value_order.unstable = job.key_order.unstable = true;
    bool is_ready = resolved == needed && zl_check_arrays(cx, job.others.values, job.others.count, 2);
    zl_array *result = is_ready ? run(cx, &job) : NULL;
    while (resolved > 0)
        zl_callable_finish(cx, &callbacks[--resolved]);
    return result;
}

//@ pure function array_intersect(array $array, array ...$arrays): array
static zl_array *fn_array_intersect(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = true, .keys = IGNORED, .values = BUILT_IN});
}

//@ pure function array_intersect_key(array $array, array ...$arrays): array
static zl_array *fn_array_intersect_key(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = true, .keys = BUILT_IN, .values = IGNORED});
}

//@ pure function array_intersect_assoc(array $array, array ...$arrays): array
static zl_array *fn_array_intersect_assoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = true, .keys = BUILT_IN, .values = BUILT_IN});
}

//@ function array_intersect_ukey(array $array, ...$rest): array
static zl_array *fn_array_intersect_ukey(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = true, .keys = BY_CALLBACK, .values = IGNORED});
}

//@ function array_intersect_uassoc(array $array, ...$rest): array
static zl_array *fn_array_intersect_uassoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = true, .keys = BY_CALLBACK, .values = BUILT_IN});
}

//@ function array_uintersect(array $array, ...$rest): array
static zl_array *fn_array_uintersect(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = true, .keys = IGNORED, .values = BY_CALLBACK});
}

//@ function array_uintersect_assoc(array $array, ...$rest): array
static zl_array *fn_array_uintersect_assoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = true, .keys = BUILT_IN, .values = BY_CALLBACK});
}

//@ function array_uintersect_uassoc(array $array, ...$rest): array
static zl_array *fn_array_uintersect_uassoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(
        cx, (operation){array, others, .intersects = true, .keys = BY_CALLBACK, .values = BY_CALLBACK});
}

//@ pure function array_diff(array $array, array ...$arrays): array
static zl_array *fn_array_diff(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = false, .keys = IGNORED, .values = BUILT_IN});
}

//@ pure function array_diff_key(array $array, array ...$arrays): array
static zl_array *fn_array_diff_key(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = false, .keys = BUILT_IN, .values = IGNORED});
}

//@ pure function array_diff_assoc(array $array, array ...$arrays): array
static zl_array *fn_array_diff_assoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run(cx, &(operation){array, others, .intersects = false, .keys = BUILT_IN, .values = BUILT_IN});
}

//@ function array_diff_ukey(array $array, ...$rest): array
static zl_array *fn_array_diff_ukey(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = false, .keys = BY_CALLBACK, .values = IGNORED});
}

//@ function array_diff_uassoc(array $array, ...$rest): array
static zl_array *fn_array_diff_uassoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = false, .keys = BY_CALLBACK, .values = BUILT_IN});
}

//@ function array_udiff(array $array, ...$rest): array
static zl_array *fn_array_udiff(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = false, .keys = IGNORED, .values = BY_CALLBACK});
}

//@ function array_udiff_assoc(array $array, ...$rest): array
static zl_array *fn_array_udiff_assoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(cx,
                              (operation){array, others, .intersects = false, .keys = BUILT_IN, .values = BY_CALLBACK});
}

//@ function array_udiff_uassoc(array $array, ...$rest): array
static zl_array *fn_array_udiff_uassoc(zl_context *cx, zl_array *array, zl_arguments others) {
    return run_with_callbacks(
        cx, (operation){array, others, .intersects = false, .keys = BY_CALLBACK, .values = BY_CALLBACK});
}

static void drop_repeated_texts(zl_context *cx, const zl_array *array, bool *kept) {
    text_set seen;
    set_start(cx, &seen, array->count);
    ZL_ARRAY_EACH (array, position) {
        if (!cx->exception) kept[position] = !set_visit(cx, &seen, array->values[position], true);
    }
    set_free(cx, &seen);
}

static void drop_repeats_in_order(zl_context *cx, const zl_array *array, bool *kept, zl_order order) {
    zl_sort_items list;
    zl_sort_items_of(cx, &list, array, false);
    if (!zl_sort_by_rank(cx, list.items, list.count, &order)) zl_sort_by_comparing(cx, list.items, list.count, &order);
    uint32_t last = list.items[0].position;
    for (uint32_t i = 1; i < list.count; i++) {
        uint32_t position = list.items[i].position;
        bool repeats = compare(cx, &order, item_of(array->values[last]), item_of(array->values[position])) == 0;
        if (repeats) kept[last > position ? last : position] = false;
        if (!repeats || position < last) last = position;
    }
    zl_sort_items_free(cx, &list);
}

//@ pure function array_unique(array $array, int $flags = SORT_STRING): array
static zl_array *fn_array_unique(zl_context *cx, zl_array *array, int64_t flags) {
    if (array->count <= 1) return zl_array_retain(array);
    zl_selection selection;
    zl_selection_start(cx, &selection, array, true);
    if (flags == SORT_STRING) {
        drop_repeated_texts(cx, array, selection.chosen);
    } else {
        drop_repeats_in_order(cx, array, selection.chosen, zl_order_of_flags(flags, false));
    }
    return zl_selection_finish(cx, &selection, array);
}
