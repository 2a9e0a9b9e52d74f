// Merging arrays, and replacing the elements of one with those of others.
#include "ext/standard/arrays.h"

// Whether merging would leave all its keys as they are.
static bool keeps_its_keys(const zl_array *array) {
    return array->keys ? array->next_index == INT64_MIN : zl_array_is_dense(array) && array->next_index <= array->used;
}

static void merge_into(zl_context *cx, zl_array *result, const zl_array *source) {
    if (!result->keys && !source->keys && result->capacity - result->used >= source->count) {
        zl_list_end(result, zl_copy_elements(result->values + result->used, source->values, source->used));
        return;
    }
    ZL_ARRAY_EACH (source, position) {
        zl_value value = zl_retain_element(source->values[position]);
        if (source->keys && source->keys->entries[position].hash & ZL_HASH_STRING_BIT) {
            zl_array_set_entry(cx, result, source->keys->entries[position], value);
        } else {
            zl_array_push(cx, result, value);
        }
    }
}

// A start for the result, with the elements of `first`.
static zl_array *start_merge(zl_context *cx, const zl_array *first, size_t capacity) {
    zl_array *result;
    if (first->keys && keeps_its_keys(first)) {
        result = zl_array_copy(cx, first);
        result->pointer = 0;
        if (capacity > 2 * (size_t)first->count) zl_array_reserve(cx, result, capacity);
    } else {
        result = zl_array_new(cx, capacity);
        merge_into(cx, result, first);
    }
    return result;
}

//@ pure function array_merge(array ...$arrays): array
static zl_array *fn_array_merge(zl_context *cx, zl_arguments arrays) {
    size_t total = 0;
    uint32_t first = 0;
    for (uint32_t i = arrays.count; i-- > 0;) {
        total += arrays.values[i].array->count;
        if (arrays.values[i].array->count) first = i;
    }
    if (total == 0) return zl_empty_array();
    zl_array *start = arrays.values[first].array;
    if (total == start->count && keeps_its_keys(start) && start->pointer == 0) return zl_array_retain(start);
    if (total >= ZL_ARRAY_MAX_SIZE) {
        zl_throw(cx, ZL_ERROR, "The total number of elements must be lower than %d", ZL_ARRAY_MAX_SIZE);
        return NULL;
    }
    zl_array *result = start_merge(cx, start, total);
    for (uint32_t i = first + 1; i < arrays.count; i++)
        merge_into(cx, result, arrays.values[i].array);
    return result;
}

typedef void (*combiner)(zl_context *cx, zl_array *result, const zl_array *source);

// Only a reference can lead back into an array, so a walk meets an array of `source` twice only in a cycle.
static void combine_nested(zl_context *cx, zl_value *slot, zl_array *source, combiner combine) {
    if (!zl_check_depth(cx)) return;
    if (!zl_array_enter(source)) {
        zl_throw(cx, ZL_ERROR, "Recursion detected");
        return;
    }
    combine(cx, zl_array_separate(cx, slot), source);
    zl_array_leave(source);
}

static void merge_recursively(zl_context *cx, zl_array *result, const zl_array *source);

static void merge_element(zl_context *cx, zl_value *slot, zl_value addition) {
    zl_value present = zl_deref(*slot);
    zl_array *merged = zl_is(present, ZL_NULL) ? zl_array_from_values(cx, &present, 1) : zl_to_array(cx, present);
    zl_replace(cx, slot, zl_array_value(merged));
    if (!zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT, addition)) {
        zl_array_push(cx, zl_array_separate(cx, slot), zl_retain(addition));
        return;
    }
    zl_array *source = zl_to_array(cx, addition);
    combine_nested(cx, slot, source, merge_recursively);
    zl_array_release(cx, source);
}

static void merge_recursively(zl_context *cx, zl_array *result, const zl_array *source) {
    ZL_ARRAY_EACH (source, position) {
        zl_value key = zl_array_key_at(source, position);
        zl_value *slot = key.tag == ZL_INT ? NULL : zl_array_find(result, key.string);
        if (slot) {
            zl_value addition = zl_retain(zl_deref(source->values[position]));
            merge_element(cx, slot, addition);
            zl_release(cx, addition);
        } else {
            zl_array_add_renumbered(cx, result, key, zl_retain_element(source->values[position]));
        }
        if (cx->exception) return;
    }
}

//@ pure function array_merge_recursive(array ...$arrays): array
static zl_array *fn_array_merge_recursive(zl_context *cx, zl_arguments arrays) {
    if (arrays.count == 0) return zl_empty_array();
    zl_array *result = start_merge(cx, arrays.values[0].array, arrays.values[0].array->count);
    for (uint32_t i = 1; i < arrays.count && !cx->exception; i++)
        merge_recursively(cx, result, arrays.values[i].array);
    return result;
}

static void replace_flat(zl_context *cx, zl_array *result, const zl_array *source) {
    ZL_ARRAY_EACH (source, position) {
        zl_array_set_entry(cx, result, zl_entry_at(source, position), zl_retain_element(source->values[position]));
    }
}

static void replace_recursively(zl_context *cx, zl_array *result, const zl_array *source) {
    ZL_ARRAY_EACH (source, position) {
        zl_value key = zl_array_key_at(source, position);
        zl_value replacement = zl_deref(source->values[position]);
        zl_value *slot = zl_is(replacement, ZL_ARRAY) ? zl_array_find_key(result, key) : NULL;
        if (slot && zl_is(zl_deref(*slot), ZL_ARRAY)) {
            zl_retain(replacement);
            *slot = zl_unwrap(cx, *slot);
            combine_nested(cx, slot, replacement.array, replace_recursively);
            zl_release(cx, replacement);
        } else {
            zl_array_set_key(cx, result, key, zl_retain_element(source->values[position]));
        }
        if (cx->exception) return;
    }
}

static zl_array *replace_with(zl_context *cx, zl_array *array, zl_arguments replacements, combiner replace) {
    zl_array *result = zl_array_retain(array);
    for (uint32_t i = 0; i < replacements.count && !cx->exception; i++) {
        if (replacements.values[i].array->count == 0) continue;
        result = zl_array_unshare(cx, result);
        replace(cx, result, replacements.values[i].array);
    }
    return result;
}

//@ pure function array_replace(array $array, array ...$replacements): array
static zl_array *fn_array_replace(zl_context *cx, zl_array *array, zl_arguments replacements) {
    return replace_with(cx, array, replacements, replace_flat);
}

//@ pure function array_replace_recursive(array $array, array ...$replacements): array
static zl_array *fn_array_replace_recursive(zl_context *cx, zl_array *array, zl_arguments replacements) {
    return replace_with(cx, array, replacements, replace_recursively);
}
