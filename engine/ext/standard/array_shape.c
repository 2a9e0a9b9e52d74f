// Making arrays out of the keys and values of others.
#include "ext/standard/arrays.h"
#include "ext/standard/text.h"

//@ constants
enum { CASE_LOWER = 0, CASE_UPPER = 1 };

//@ pure function array_values(array $array): array
static zl_array *fn_array_values(zl_context *cx, zl_array *array) {
    if (zl_array_is_dense(array) && array->next_index <= (int64_t)array->used) return zl_array_retain(array);
    zl_array *list = zl_array_new(cx, array->count);
    return zl_list_end(list, zl_copy_elements(list->values, array->values, array->used));
}

static void add_renumbered_from(zl_context *cx, zl_array *array, const zl_array *source, uint32_t position) {
    zl_array_add_renumbered(cx, array, zl_array_key_at(source, position), zl_retain_element(source->values[position]));
}

//@ pure function array_reverse(array $array, bool $preserve_keys = false): array
static zl_array *fn_array_reverse(zl_context *cx, zl_array *array, bool keeps_keys) {
    if (array->count == 0) return zl_empty_array();
    zl_array *result = keeps_keys ? zl_array_new_map(cx, array->count) : zl_array_new(cx, array->count);
    if (!array->keys && !keeps_keys) {
        zl_value *out = result->values;
        for (uint32_t position = array->used; position-- > 0;)
            out = zl_copy_elements(out, &array->values[position], 1);
        return zl_list_end(result, out);
    }
    for (uint32_t position = array->used; position-- > 0;) {
        if (!zl_is_defined(array->values[position])) continue;
        if (keeps_keys) zl_array_add_from(cx, result, array, position);
        if (!keeps_keys) add_renumbered_from(cx, result, array, position);
    }
    return result;
}

static zl_value *fill(zl_value *out, zl_value value, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = value;
    if (zl_is_counted(value)) value.counted->refs += (uint32_t)count;
    return out + count;
}

//@ function array_fill(int $start_index, int $count, mixed $value): array
static zl_array *fn_array_fill(zl_context *cx, int64_t start, int64_t count, zl_value value) {
    if (count < 0 || count > INT32_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, count < 0 ? "must be greater than or equal to 0" : "is too large");
        return NULL;
    }
    if (count == 0) return zl_empty_array();
    if (start > INT64_MAX - count + 1) {
        zl_throw(cx, ZL_ERROR, "Cannot add element to the array as the next element is already occupied");
        return NULL;
    }
    if (start >= 0 && start < count) {
        zl_array *array = zl_array_new(cx, (size_t)(start + count));
        zl_list_end(array, fill(fill(array->values, zl_undefined(), (size_t)start), value, (size_t)count));
        array->count = (uint32_t)count;
        return array;
    }
    zl_array *array = zl_array_new_map(cx, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        zl_array_add_new(cx, array, zl_int(start + i), zl_retain(value));
    return array;
}

// Takes `value` over.
ZL_INLINE void set_under_text(zl_context *cx, zl_array *array, zl_value name, zl_value value) {
    if (ZL_LIKELY(zl_is(name, ZL_STRING))) {
        zl_array_set_entry(cx, array, zl_key_entry_for(zl_key_of(name.string)), value);
        return;
    }
    zl_value key = zl_text_key(cx, zl_deref(name));
    zl_array_set_entry(cx, array, zl_key_entry_for(key), value);
    zl_release(cx, key);
}

//@ pure function array_fill_keys(array $keys, mixed $value): array
static zl_array *fn_array_fill_keys(zl_context *cx, zl_array *keys, zl_value value) {
    zl_array *array = zl_array_new(cx, keys->count);
    ZL_ARRAY_EACH (keys, position) {
        set_under_text(cx, array, keys->values[position], zl_retain(value));
    }
    return array;
}

//@ pure function array_combine(array $keys, array $values): array
static zl_array *fn_array_combine(zl_context *cx, zl_array *keys, zl_array *values) {
    if (keys->count != values->count) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "and argument #2 ($values) must have the same number of elements");
        return NULL;
    }
    zl_array *array = zl_array_new(cx, keys->count);
    uint32_t next = 0;
    ZL_ARRAY_EACH (keys, position) {
        next = zl_array_skip_holes(values, next);
        set_under_text(cx, array, keys->values[position], zl_retain_element(values->values[next++]));
    }
    return array;
}

//@ pure function array_pad(array $array, int $length, mixed $value): array
static zl_array *fn_array_pad(zl_context *cx, zl_array *array, int64_t length, zl_value value) {
    if (length < -ZL_ARRAY_MAX_SIZE || length > ZL_ARRAY_MAX_SIZE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not exceed the maximum allowed array size");
        return NULL;
    }
    size_t size = (size_t)(length < 0 ? -length : length);
    if (size <= array->count) return zl_array_retain(array);
    zl_array *result = zl_array_new(cx, size);
    if (length < 0) zl_list_end(result, fill(result->values, value, size - array->count));
    if (!array->keys) {
        zl_value *end = zl_copy_elements(result->values + result->used, array->values, array->used);
        return zl_list_end(result, fill(end, value, (size_t)(result->values + size - end)));
    }
    ZL_ARRAY_EACH (array, position) {
        add_renumbered_from(cx, result, array, position);
    }
    while (result->count < size)
        zl_array_push(cx, result, zl_retain(value));
    return result;
}

// Undefined, after a warning, unless the value is an integer or a string.
ZL_INLINE zl_value key_from_value(zl_context *cx, zl_value value, const char *verb) {
    value = zl_deref(value);
    if (zl_is(value, ZL_STRING)) return zl_key_of(value.string);
    if (value.tag == ZL_INT) return value;
    zl_warn(cx, "Can only %s string and integer values, entry skipped", verb);
    return zl_undefined();
}

//@ pure function array_flip(array $array): array
static zl_array *fn_array_flip(zl_context *cx, zl_array *array) {
    if (array->count == 0) return zl_empty_array();
    zl_array *flipped = zl_array_new_map(cx, array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_value key = key_from_value(cx, array->values[position], "flip");
        if (zl_is_defined(key))
            zl_array_set_entry(cx, flipped, zl_key_entry_for(key), zl_retain(zl_array_key_at(array, position)));
    }
    return flipped;
}

//@ pure function array_count_values(array $array): array
static zl_array *fn_array_count_values(zl_context *cx, zl_array *array) {
    zl_array *counts = zl_array_new(cx, zl_min_size(array->count, 511));
    ZL_ARRAY_EACH (array, position) {
        zl_value key = key_from_value(cx, array->values[position], "count");
        if (!zl_is_defined(key)) continue;
        zl_key_entry entry = zl_key_entry_for(key);
        zl_value *count = zl_array_find_entry(counts, entry);
        if (count) count->integer++;
        if (!count) zl_array_add_entry(cx, counts, entry, zl_int(1));
    }
    return counts;
}

//@ pure function array_change_key_case(array $array, int $case = CASE_LOWER): array
static zl_array *fn_array_change_key_case(zl_context *cx, zl_array *array, int64_t upper) {
    zl_array *result = zl_array_new_for(cx, array, array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (key.tag != ZL_INT) key = zl_string_value((upper ? zl_string_upper : zl_string_lower)(cx, key.string));
        zl_array_set_entry(cx, result, zl_key_entry_for(key), zl_retain_element(array->values[position]));
        zl_release(cx, key);
    }
    return result;
}

//@ pure function array_chunk(array $array, int $length, bool $preserve_keys = false): array
static zl_array *fn_array_chunk(zl_context *cx, zl_array *array, int64_t length, bool keeps_keys) {
    if (length < 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than 0");
        return NULL;
    }
    if (array->count == 0) return zl_empty_array();
    zl_array *chunks = zl_array_new(cx, (array->count - 1) / (size_t)length + 1);
    uint32_t position = 0;
    for (size_t rest = array->count, size; rest > 0; rest -= size) {
        size = zl_min_size(rest, (size_t)length);
        zl_array *chunk = zl_array_new(cx, size);
        if (!keeps_keys && array->count == array->used) {
            zl_list_end(chunk, zl_copy_elements(chunk->values, array->values + position, size));
            position += (uint32_t)size;
        }
        for (; chunk->count < size; position++) {
            position = zl_array_skip_holes(array, position);
            if (keeps_keys) zl_array_add_from(cx, chunk, array, position);
            if (!keeps_keys) zl_array_push(cx, chunk, zl_retain_element(array->values[position]));
        }
        zl_array_push(cx, chunks, zl_array_value(chunk));
    }
    return chunks;
}

// Like rows have a column at the same position.
typedef struct column {
    zl_value key;
    uint32_t position;
} column;

static zl_value read_object_cell(zl_context *cx, zl_object *row, zl_value key) {
    zl_string *name = zl_to_string(cx, key);
    const zl_class *scope = zl_current_scope(cx);
    bool exists = zl_has_property(cx, row, name, scope, ZL_PRESENCE_EXISTS) ||
                  (!cx->exception && zl_has_property(cx, row, name, scope, ZL_PRESENCE_SET));
    zl_value cell = exists ? zl_unwrap(cx, zl_read_property(cx, row, name, scope, ZL_ACCESS_READ)) : zl_undefined();
    zl_string_release(cx, name);
    return cell;
}

// Undefined when the row lacks it.
ZL_INLINE zl_value read_cell(zl_context *cx, zl_value row, column *wanted) {
    if (!zl_is(row, ZL_ARRAY))
        return zl_is(row, ZL_OBJECT) ? read_object_cell(cx, row.object, wanted->key) : zl_undefined();
    const zl_array *cells = row.array;
    if (!cells->keys || wanted->position >= cells->used || !zl_is_defined(cells->values[wanted->position]) ||
        cells->keys->entries[wanted->position].integer != wanted->key.integer ||
        (cells->keys->entries[wanted->position].hash >= ZL_HASH_STRING_BIT) == (wanted->key.tag == ZL_INT)) {
        const zl_value *cell = zl_array_find_key(cells, wanted->key);
        if (!cell) return zl_undefined();
        wanted->position = (uint32_t)(cell - cells->values);
    }
    return zl_retain(zl_deref(cells->values[wanted->position]));
}

void zl_array_set_offset(zl_context *cx, zl_array *array, zl_value offset, zl_value value) {
    zl_value key = offset;
    if (offset.tag != ZL_INT) key = zl_is(offset, ZL_STRING) ? zl_key_of(offset.string) : zl_to_key(cx, offset);
    if (zl_is_defined(key)) {
        zl_array_set_entry(cx, array, zl_key_entry_for(key), value);
        return;
    }
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s on array", zl_type_name(offset));
    zl_release(cx, value);
}

//@ function array_column(array $array, string|int|null $column_key, string|int|null $index_key = null): array
static zl_array *fn_array_column(zl_context *cx, zl_array *rows, zl_value column_key, zl_value index_key) {
    column values = {zl_is(column_key, ZL_STRING) ? zl_key_of(column_key.string) : column_key};
    column index = {zl_is(index_key, ZL_STRING) ? zl_key_of(index_key.string) : index_key};
    zl_array *result = zl_array_new(cx, rows->count);
    zl_kind least_row = zl_is(column_key, ZL_NULL) ? ZL_NULL : ZL_ARRAY;
    for (const zl_value *at = rows->values, *end = at + rows->used; at < end; at++) {
        if (zl_kind_of(*at) < least_row) continue;
        zl_value row = zl_retain(zl_deref(*at));
        zl_value value = zl_is(column_key, ZL_NULL) ? zl_retain(row) : read_cell(cx, row, &values);
        zl_value key = zl_is(index_key, ZL_NULL) || !zl_is_defined(value) ? zl_undefined() : read_cell(cx, row, &index);
        if (zl_is_defined(key)) {
            zl_array_set_offset(cx, result, key, value);
        } else if (zl_is_defined(value)) {
            zl_array_push(cx, result, value);
        }
        zl_release(cx, key);
        zl_release(cx, row);
        if (cx->exception) break;
    }
    return result;
}
