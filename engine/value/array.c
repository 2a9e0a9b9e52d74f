// PHP arrays: making, searching, growing and shrinking them. The layout is described in array.h.
#include "value/error.h"
#include "value/keys.h"

enum {
    INLINE_LIMIT = 29, // Up to this many values share the header's block.
    FIRST_CAPACITY = 5,
};

const zl_array zl_static_empty_array = {
    .values = (zl_value *)(&zl_static_empty_array + 1),
    .next_index = INT64_MIN,
};

static zl_value *new_vector(zl_context *cx, size_t capacity) {
    if (ZL_UNLIKELY(capacity > ZL_ARRAY_MAX_SIZE)) {
        zl_fatal(cx, "Possible integer overflow in memory allocation (%zu * %zu + %zu)", capacity, sizeof(zl_value),
                 sizeof(zl_value));
    }
    zl_value *block = zl_alloc(cx, (capacity + 1) * sizeof(zl_value));
    block->integer = 0;
    return block + 1;
}

zl_array *zl_array_new(zl_context *cx, size_t capacity) {
    bool own_vector = capacity > INLINE_LIMIT;
    zl_value *vector = own_vector ? new_vector(cx, capacity) : NULL;
    zl_array *array = zl_alloc(cx, sizeof *array + (own_vector ? 0 : capacity * sizeof(zl_value)));
    *array = (zl_array){
        .refs = 1,
        .flags = own_vector ? ZL_ARRAY_OWN_VECTOR : 0,
        .values = own_vector ? vector : (zl_value *)(array + 1),
        .capacity = (uint32_t)capacity,
        .next_index = INT64_MIN,
    };
    return array;
}

zl_array *zl_array_new_map(zl_context *cx, size_t capacity) {
    zl_array *array = zl_array_new(cx, capacity);
    array->keys = zl_keys_new(cx, (uint32_t)capacity);
    return array;
}

static zl_array *new_like(zl_context *cx, const zl_array *model, size_t capacity) {
    zl_array *array = zl_array_new(cx, capacity);
    array->keys = zl_keys_retain(model->keys);
    array->count = model->count;
    array->used = model->used;
    array->next_index = model->next_index;
    return array;
}

zl_array *zl_array_new_like(zl_context *cx, const zl_array *model) {
    return new_like(cx, model, model->used);
}

zl_array *zl_array_copy(zl_context *cx, const zl_array *array) {
    // A copy is made in order to be changed, often by adding to it.
    uint32_t used = array->used;
    zl_array *copy = new_like(cx, array, used == 0 ? FIRST_CAPACITY : used + 3);
    copy->pointer = array->pointer;
    const zl_value *source = array->values;
    zl_value *target = copy->values;
    for (uint32_t i = 0; i < used; i++) {
        zl_value value = source[i];
        if (zl_is_counted(value)) {
            // A reference to the array itself must stay one, or the copy would hold the original.
            bool lone = value.tag == ZL_TAG_REFERENCE && value.reference->refs == 1;
            if (ZL_UNLIKELY(lone) && value.reference->value.pointer != array) value = value.reference->value;
            zl_retain(value);
        }
        target[i] = value;
    }
    if (ZL_UNLIKELY(array->cursors)) zl_cursors_copy(cx, array, copy);
    return copy;
}

zl_array *zl_array_from_values(zl_context *cx, const zl_value *values, size_t count) {
    zl_array *array = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++)
        array->values[i] = zl_retain(values[i]);
    array->count = array->used = (uint32_t)count;
    return array;
}

static void grow_vector(zl_context *cx, zl_array *array, size_t capacity) {
    bool own_vector = array->flags & ZL_ARRAY_OWN_VECTOR;
    zl_value *old = array->values;
    if (own_vector && old[-1].integer == 0 && capacity <= ZL_ARRAY_MAX_SIZE) {
        array->values = (zl_value *)zl_realloc(cx, old - 1, (capacity + 1) * sizeof(zl_value)) + 1;
    } else {
        array->values = memcpy(new_vector(cx, capacity), old, array->used * sizeof(zl_value));
        if (own_vector) zl_free(cx, old - 1 - old[-1].integer);
    }
    array->flags |= ZL_ARRAY_OWN_VECTOR;
    array->capacity = (uint32_t)capacity;
}

// With the marker before it, the vector fills a power of two.
static size_t next_capacity(const zl_array *array) {
    return ((size_t)1 << (64 - __builtin_clzll((array->used + array->used / 2 + 1) | 7))) - 1;
}

static void replace_keys(zl_context *cx, zl_array *array, zl_keys *keys) {
    zl_keys_release(cx, array->keys);
    array->keys = keys;
}

void zl_array_reserve(zl_context *cx, zl_array *array, size_t capacity) {
    if (capacity <= array->capacity) return;
    grow_vector(cx, array, capacity);
    if (array->keys && array->keys->capacity < capacity) {
        replace_keys(cx, array, zl_keys_copy(cx, array->keys, array->used, (uint32_t)capacity));
    }
}

bool zl_parse_int_key(const char *bytes, size_t length, int64_t *number) {
    enum { MOST_DIGITS = 19 };
    bool negative = length > 0 && bytes[0] == '-';
    size_t digits = length - negative;
    if (digits == 0 || digits > MOST_DIGITS || (bytes[negative] == '0' && length > 1)) return false;
    uint64_t magnitude = 0;
    for (size_t i = negative; i < length; i++) {
        if (!zl_is_digit(bytes[i])) return false;
        magnitude = magnitude * 10 + (uint64_t)(bytes[i] - '0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative) return false;
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

zl_value *zl_array_find(const zl_array *array, zl_string *name) {
    return array->keys ? zl_keys_find(array, name, name->bytes, name->length, zl_string_hash(name)) : NULL;
}

zl_value *zl_array_find_bytes(const zl_array *array, const char *bytes, size_t length) {
    return array->keys ? zl_keys_find(array, NULL, bytes, length, zl_hash_bytes(bytes, length)) : NULL;
}

zl_value *zl_array_find_hashed_int(const zl_array *array, int64_t index) {
    return zl_keys_find_int(array, index);
}

static int64_t next_index(const zl_array *array) {
    if (!array->keys && array->next_index < (int64_t)array->used && array->used > 0) return array->used;
    return array->next_index;
}

// Gives the array a table of its own, with no holes.
static void rebuild_keys(zl_context *cx, zl_array *array, uint32_t capacity) {
    zl_keys *keys = zl_keys_new(cx, capacity);
    array->next_index = next_index(array);
    if (array->cursors) zl_cursors_compact(cx, array);
    uint32_t pointer = ZL_NO_POSITION;
    ZL_ARRAY_EACH (array, position) {
        if (position >= array->pointer && pointer == ZL_NO_POSITION) pointer = keys->used;
        array->values[keys->used] = array->values[position];
        zl_keys_append(keys, zl_key_entry_for(zl_retain(zl_array_key_at(array, position))));
    }
    array->used = keys->used;
    array->pointer = pointer == ZL_NO_POSITION ? array->used : pointer;
    replace_keys(cx, array, keys);
}

static void make_room(zl_context *cx, zl_array *array) {
    if (array->keys && array->count < array->used - array->used / 4) {
        rebuild_keys(cx, array, array->capacity);
    } else {
        grow_vector(cx, array, next_capacity(array));
    }
}

ZL_INLINE bool has_entry_at(const zl_keys *keys, uint32_t position, zl_key_entry entry) {
    return position < keys->used && keys->entries[position].integer == entry.integer &&
           keys->entries[position].hash == entry.hash;
}

// Arrays that are built alike, a literal key at a time, find each other's table here.
static void branch_keys(zl_context *cx, zl_array *array, zl_key_entry entry) {
    uint32_t used = array->used;
    uintptr_t mix = ((uintptr_t)array->keys >> 4) * 31 + entry.hash + used;
    zl_key_transition *transition = &cx->key_transitions[mix % ZL_KEY_TRANSITION_COUNT];
    bool known = transition->to && transition->from == array->keys && transition->position == used;
    if (!known || !has_entry_at(transition->to, used, entry)) {
        uint32_t capacity = used < 8 ? 8 : used < 16 ? 16 : ZL_SHARED_KEYS_LIMIT;
        zl_keys *keys = array->keys ? zl_keys_copy(cx, array->keys, used, capacity) : zl_keys_new(cx, capacity);
        zl_keys_append(keys, entry);
        zl_keys_release(cx, transition->from);
        zl_keys_release(cx, transition->to);
        *transition = (zl_key_transition){zl_keys_retain(array->keys), keys, used};
    }
    replace_keys(cx, array, zl_keys_retain(transition->to));
}

// Makes entry `used` of the array's table the given key.
static ZL_NOINLINE void add_key(zl_context *cx, zl_array *array, zl_value key, zl_key_entry entry) {
    zl_keys *keys = array->keys;
    bool literal = key.tag == ZL_STRING && array->used < ZL_SHARED_KEYS_LIMIT;
    if (!keys && (array->used > 0 || !literal)) {
        rebuild_keys(cx, array, array->capacity);
        keys = array->keys;
    }
    uint32_t used = array->used;
    if (keys && keys->refs == 1) zl_keys_truncate(cx, keys, used);
    bool has_room = keys && keys->used == used && used < keys->capacity;
    if (!has_room || !(keys->refs == 1 || (keys->refs > 1 && literal))) {
        if (literal && (!keys || keys->refs != 1)) {
            branch_keys(cx, array, entry);
            return;
        }
        replace_keys(cx, array, zl_keys_copy(cx, keys, used, array->capacity));
    }
    zl_retain(key);
    zl_keys_append(array->keys, entry);
}

ZL_INLINE zl_value *append_value(zl_array *array, zl_value value) {
    zl_value *slot = &array->values[array->used++];
    array->count++;
    *slot = value;
    return slot;
}

static zl_value *add_keyed(zl_context *cx, zl_array *array, zl_value key, zl_value value) {
    if (ZL_UNLIKELY(array->used == array->capacity)) make_room(cx, array);
    zl_key_entry entry = zl_key_entry_for(key);
    zl_keys *keys = array->keys;
    if (keys && keys->refs == 1 && keys->used == array->used && keys->used < keys->capacity) {
        zl_retain(key);
        zl_keys_append(keys, entry);
    } else if (!keys || !has_entry_at(keys, array->used, entry) || keys->entries[array->used].next == ZL_KEY_DEAD) {
        add_key(cx, array, key, entry);
    }
    if (key.tag == ZL_INT && key.integer >= array->next_index) {
        array->next_index = key.integer == INT64_MAX ? INT64_MAX : key.integer + 1;
    }
    return append_value(array, value);
}

// An array stays packed while its keys ascend and at least about half of it is filled.
static bool can_stay_packed(const zl_array *array, int64_t index) {
    enum { FREE_GAP = 8 };
    return !array->keys && index >= array->used && index < 2 * (int64_t)array->count + FREE_GAP;
}

zl_value *zl_array_add_new(zl_context *cx, zl_array *array, zl_value key, zl_value value) {
    if (key.tag != ZL_INT || !can_stay_packed(array, key.integer)) return add_keyed(cx, array, key, value);
    if (key.integer >= array->capacity) grow_vector(cx, array, zl_max_size(next_capacity(array), key.integer + 1));
    while (array->used < key.integer)
        array->values[array->used++] = zl_undefined();
    return append_value(array, value);
}

zl_value *zl_array_slot(zl_context *cx, zl_array *array, zl_value key) {
    zl_value *slot = zl_array_find_key(array, key);
    return slot ? slot : zl_array_add_new(cx, array, key, zl_null());
}

void zl_array_set_key(zl_context *cx, zl_array *array, zl_value key, zl_value value) {
    zl_value *slot = zl_array_find_key(array, key);
    if (slot) {
        zl_replace(cx, slot, value);
    } else {
        zl_array_add_new(cx, array, key, value);
    }
}

zl_value *zl_array_push_slow(zl_context *cx, zl_array *array, zl_value value) {
    int64_t index = next_index(array);
    if (index == INT64_MAX && zl_array_find_int(array, index)) {
        zl_release(cx, value);
        zl_throw(cx, ZL_ERROR, "Cannot add element to the array as the next element is already occupied");
        return NULL;
    }
    return zl_array_add_new(cx, array, zl_int(index == INT64_MIN ? 0 : index), value);
}

zl_value zl_array_take_at(zl_context *cx, zl_array *array, uint32_t position) {
    zl_value value = array->values[position];
    array->values[position] = zl_undefined();
    array->count--;
    bool owns_keys = array->keys && array->keys->refs == 1;
    if (owns_keys) zl_keys_remove(cx, array->keys, position);
    if (position + 1 == array->used) {
        array->next_index = next_index(array);
        while (array->used > 0 && !zl_is_defined(array->values[array->used - 1]))
            array->used--;
        if (owns_keys) zl_keys_truncate(cx, array->keys, array->used);
        if (array->pointer > array->used) array->pointer = array->used;
        if (ZL_UNLIKELY(array->cursors)) zl_cursors_shift(cx, array, 0);
    }
    // Keeping the pointer off holes makes taking the first element, again and again, linear in all.
    if (position == array->pointer) array->pointer = zl_array_skip_holes(array, position);
    return value;
}

bool zl_array_remove(zl_context *cx, zl_array *array, zl_value key) {
    zl_value *slot = zl_array_find_key(array, key);
    if (slot) zl_release(cx, zl_array_take_at(cx, array, (uint32_t)(slot - array->values)));
    return slot;
}

zl_value zl_array_pop(zl_context *cx, zl_array *array) {
    uint32_t position = zl_array_previous(array, array->used);
    zl_value key = zl_array_key_at(array, position);
    bool was_last_index = key.tag == ZL_INT && key.integer != INT64_MAX && key.integer + 1 == next_index(array);
    array->used = position + 1;
    zl_value value = zl_array_take_at(cx, array, position);
    if (was_last_index) array->next_index = key.integer;
    array->pointer = 0;
    return value;
}

static void renumber(zl_context *cx, zl_array *array) {
    bool has_names = false;
    for (uint32_t position = 0; array->keys && position < array->used && !has_names; position++) {
        has_names = zl_is_defined(array->values[position]) && array->keys->entries[position].hash & ZL_HASH_STRING_BIT;
    }
    zl_keys *keys = has_names ? zl_keys_new(cx, array->capacity) : NULL;
    if (array->cursors) zl_cursors_compact(cx, array);
    uint32_t used = 0;
    array->next_index = 0;
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (key.tag == ZL_INT) key.integer = array->next_index++;
        if (keys) zl_keys_append(keys, zl_key_entry_for(zl_retain(key)));
        array->values[used++] = array->values[position];
    }
    array->used = used;
    replace_keys(cx, array, keys);
}

zl_value zl_array_shift(zl_context *cx, zl_array *array) {
    zl_value value;
    if (zl_array_is_dense(array)) {
        value = array->values[0];
        if (array->flags & ZL_ARRAY_OWN_VECTOR) array->values[0].integer = array->values[-1].integer + 1;
        array->values++;
        array->capacity--;
        array->next_index = array->used = --array->count;
        if (ZL_UNLIKELY(array->cursors)) zl_cursors_shift(cx, array, 1);
    } else {
        value = zl_array_take_at(cx, array, zl_array_skip_holes(array, 0));
        renumber(cx, array);
    }
    array->pointer = 0;
    return value;
}

bool zl_array_is_list(const zl_array *array) {
    if (zl_array_is_dense(array)) return true;
    int64_t expected = 0;
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (key.tag != ZL_INT || key.integer != expected++) return false;
    }
    return true;
}

uint32_t zl_array_previous(const zl_array *array, uint32_t position) {
    if (position > array->used) position = array->used;
    while (position > 0) {
        if (zl_is_defined(array->values[--position])) return position;
    }
    return ZL_NO_POSITION;
}
