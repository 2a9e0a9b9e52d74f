// What the array functions share.
#pragma once
#include "value/keys.h"
#include "vm/builtin.h"

// Lists are filled through a pointer, which stays in a register: start at `list->values`, then tell the list the end.
ZL_INLINE zl_array *zl_list_end(zl_array *list, const zl_value *end) {
    list->count = list->used = (uint32_t)(end - list->values);
    return list;
}

// Copies the elements among `count` slots, and gives the end of the copies.
ZL_INLINE zl_value *zl_copy_elements(zl_value *out, const zl_value *slots, size_t count) {
    for (const zl_value *slot = slots, *end = slots + count; slot < end; slot++) {
        if (ZL_LIKELY(zl_is_defined(*slot))) *out++ = zl_retain_element(*slot);
    }
    return out;
}

// Whether a copy made element by element could not be told from it, so that a function may return the array itself.
static inline bool zl_array_is_pristine(const zl_array *array) {
    if (array->pointer != 0) return false;
    return array->keys ? array->next_index == INT64_MIN : array->next_index <= (int64_t)array->used;
}

static inline bool zl_array_is_pristine_list(const zl_array *array) {
    return zl_array_is_dense(array) && zl_array_is_pristine(array);
}

static inline zl_array *zl_array_new_for(zl_context *cx, const zl_array *source, size_t capacity) {
    return source->keys ? zl_array_new_map(cx, capacity) : zl_array_new(cx, capacity);
}

// Loops over maps spend most of their time calling the general functions of value/array.h, so the next few do the
// usual case in line, with each key hashed once.

ZL_INLINE zl_key_entry zl_entry_at(const zl_array *array, uint32_t position) {
    return array->keys ? array->keys->entries[position] : zl_key_entry_for(zl_int(position));
}

ZL_INLINE zl_value zl_entry_key(zl_key_entry entry) {
    return entry.hash & ZL_HASH_STRING_BIT ? zl_string_value(entry.string) : zl_int(entry.integer);
}

ZL_INLINE zl_value *zl_array_find_entry(const zl_array *array, zl_key_entry wanted) {
    const zl_keys *keys = array->keys;
    bool is_name = wanted.hash & ZL_HASH_STRING_BIT;
    if (!keys) return is_name ? NULL : zl_array_find_int(array, wanted.integer);
    for (uint32_t at = zl_keys_heads(keys)[wanted.hash & keys->mask]; at != ZL_NO_POSITION;
         at = keys->entries[at].next) {
        const zl_key_entry *entry = &keys->entries[at];
        if (entry->hash != wanted.hash || at >= array->used) continue;
        if (entry->integer == wanted.integer || (is_name && zl_string_equals(entry->string, wanted.string))) {
            return zl_is_defined(array->values[at]) ? &array->values[at] : NULL;
        }
    }
    return NULL;
}

// As zl_array_add_new().
ZL_INLINE void zl_array_add_entry(zl_context *cx, zl_array *array, zl_key_entry entry, zl_value value) {
    zl_keys *keys = array->keys;
    uint32_t used = array->used;
    if (!keys || keys->refs != 1 || keys->used != used || used == keys->capacity || used == array->capacity) {
        zl_array_add_new(cx, array, zl_entry_key(entry), value);
        return;
    }
    if (entry.hash & ZL_HASH_STRING_BIT) {
        zl_string_retain(entry.string);
    } else if (entry.integer >= array->next_index) {
        array->next_index = entry.integer + (entry.integer != INT64_MAX);
    }
    zl_keys_append(keys, entry);
    array->values[used] = value;
    array->used = used + 1;
    array->count++;
}

// As zl_array_set_key().
ZL_INLINE void zl_array_set_entry(zl_context *cx, zl_array *array, zl_key_entry entry, zl_value value) {
    zl_value *slot = zl_array_find_entry(array, entry);
    if (slot) {
        zl_replace(cx, slot, value);
    } else {
        zl_array_add_entry(cx, array, entry, value);
    }
}

// Adds an element of `source` under its key, which `array` lacks.
ZL_INLINE void zl_array_add_from(zl_context *cx, zl_array *array, const zl_array *source, uint32_t position) {
    zl_array_add_entry(cx, array, zl_entry_at(source, position), zl_retain_element(source->values[position]));
}

// Takes `value` over, and adds it under a string key that `array` lacks, or under the next index for an integer one.
ZL_INLINE void zl_array_add_renumbered(zl_context *cx, zl_array *array, zl_value key, zl_value value) {
    if (key.tag == ZL_INT) {
        zl_array_push(cx, array, value);
    } else {
        zl_array_add_entry(cx, array, zl_key_entry_for(key), value);
    }
}

// A choice among an array's positions.
typedef struct zl_selection {
    bool *chosen;
    bool small[256];
} zl_selection;

// With every position `chosen` or not.
void zl_selection_start(zl_context *cx, zl_selection *selection, const zl_array *array, bool chosen);
// Ends the selection, and gives the chosen elements under their keys.
ZL_MUST_USE zl_array *zl_selection_finish(zl_context *cx, zl_selection *selection, zl_array *array);

// Takes `array` over and stores it in a by-reference argument; loops over the old one keep their positions.
void zl_array_install(zl_context *cx, zl_reference *variable, zl_array *array);

// Unless all are arrays, throws PHP's TypeError and gives false. `first_number` is that of `values[0]`.
bool zl_check_arrays(zl_context *cx, const zl_value *values, uint32_t count, uint32_t first_number);

// The key that a value makes once converted to a string, as array_combine() does. The caller releases it.
ZL_MUST_USE zl_value zl_text_key_slow(zl_context *cx, zl_value value);

ZL_INLINE ZL_MUST_USE zl_value zl_text_key(zl_context *cx, zl_value value) {
    if (ZL_LIKELY(zl_is(value, ZL_STRING))) return zl_retain(zl_key_of(value.string));
    return value.tag == ZL_INT ? value : zl_text_key_slow(cx, value);
}

// count(), for an array or a Countable.
int64_t zl_count(zl_context *cx, zl_value value);
// `$array[$offset] = $value`, with its errors. Takes `value` over.
void zl_array_set_offset(zl_context *cx, zl_array *array, zl_value offset, zl_value value);
