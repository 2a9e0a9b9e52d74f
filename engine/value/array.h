// PHP arrays: a vector of values and an optional key table.
//
// Without a table the array is packed: an element's key is its position. With one, entry i of the table is the key
// of value i. Either kind may have holes (undefined values) where elements were deleted.
// A table is shared between arrays, each of which sees only its first `used` entries.
//
// Functions that change an array need it unshared: fresh, or from zl_array_separate(). They borrow the key and take
// the value over. A pointer to an element holds until the array changes or PHP code runs.
#pragma once
#include "value/string.h"

enum { ZL_ARRAY_MAX_SIZE = 1 << 30, ZL_NO_POSITION = UINT32_MAX };
enum { ZL_HASH_STRING_BIT = 1U << 31 };

enum {
    ZL_ARRAY_OWN_VECTOR = 1, // The values are in a block of their own, not right behind the header.
    ZL_ARRAY_VISITING = 2,   // See zl_array_enter().
};

typedef struct zl_key_entry {
    union {
        zl_string *string;
        int64_t integer;
    };
    uint32_t hash; // Has ZL_HASH_STRING_BIT for a string.
    uint32_t next; // In the same hash chain, towards older entries.
} zl_key_entry;

// The heads of the hash chains follow the entries.
typedef struct zl_keys {
    uint32_t refs; // 0 means static.
    uint32_t used;
    uint32_t capacity;
    uint32_t mask;
    zl_key_entry entries[];
} zl_keys;

struct zl_array {
    uint32_t refs; // 0 means static.
    uint8_t color;
    uint8_t flags;
    uint16_t cursors; // How many live iterations track a position here; saturates.
    uint32_t count;   // Elements.
    uint32_t used;    // Elements and holes.
    zl_value *values;
    zl_keys *keys;
    uint32_t capacity;
    uint32_t pointer;   // The position of current(); may rest on a hole or past the end.
    int64_t next_index; // For append; INT64_MIN if none yet. A packed array's is at least `used`, whatever is here.
};

extern const zl_array zl_static_empty_array;

ZL_INLINE zl_array *zl_empty_array(void) {
    return (zl_array *)&zl_static_empty_array;
}

// Both take any key later. A map starts with its key table, for callers that know they need one.
ZL_MUST_USE zl_array *zl_array_new(zl_context *cx, size_t capacity);
ZL_MUST_USE zl_array *zl_array_new_map(zl_context *cx, size_t capacity);
// Shares the keys of `model` and has its layout, but no value is set: the caller stores each of the `used` values,
// with zl_undefined() exactly where the model has a hole, before anything else looks at the array.
ZL_MUST_USE zl_array *zl_array_new_like(zl_context *cx, const zl_array *model);
// Positions stay the same in the copy.
ZL_MUST_USE zl_array *zl_array_copy(zl_context *cx, const zl_array *array);
// A list of the given values, retained.
ZL_MUST_USE zl_array *zl_array_from_values(zl_context *cx, const zl_value *values, size_t count);
// Makes room for `capacity` elements and holes.
void zl_array_reserve(zl_context *cx, zl_array *array, size_t capacity);

ZL_INLINE zl_array *zl_array_retain(zl_array *array) {
    if (array->refs != 0) array->refs++;
    return array;
}

// NULL is allowed.
ZL_INLINE void zl_array_release(zl_context *cx, zl_array *array) {
    if (array) zl_release(cx, zl_array_value(array));
}

// Takes `array` over and gives an unshared one.
ZL_INLINE ZL_MUST_USE zl_array *zl_array_unshare(zl_context *cx, zl_array *array) {
    if (ZL_LIKELY(array->refs == 1)) return array;
    zl_array *copy = zl_array_copy(cx, array);
    if (array->refs != 0) array->refs--;
    return copy;
}

// The array in `slot`, made unshared.
ZL_INLINE zl_array *zl_array_separate(zl_context *cx, zl_value *slot) {
    if (ZL_UNLIKELY(slot->array->refs != 1)) {
        *slot = (zl_value){.array = zl_array_unshare(cx, slot->array), .tag = ZL_TAG_ARRAY};
    }
    return slot->array;
}

// Keys. A "key" parameter is an int or a string value, used as it is. zl_key_of() applies PHP's rule that "12" is 12.

bool zl_parse_int_key(const char *bytes, size_t length, int64_t *number);

ZL_INLINE zl_value zl_key_of(zl_string *name) {
    int64_t number;
    if (ZL_UNLIKELY((unsigned char)name->bytes[0] <= '9') && zl_parse_int_key(name->bytes, name->length, &number)) {
        return zl_int(number);
    }
    return zl_string_value(name);
}

// Borrowed.
ZL_INLINE zl_value zl_array_key_at(const zl_array *array, uint32_t position) {
    if (!array->keys) return zl_int(position);
    const zl_key_entry *entry = &array->keys->entries[position];
    return entry->hash & ZL_HASH_STRING_BIT ? zl_string_value(entry->string) : zl_int(entry->integer);
}

// Look-ups give the element, which may be a reference, or NULL.

zl_value *zl_array_find(const zl_array *array, zl_string *name);
zl_value *zl_array_find_bytes(const zl_array *array, const char *bytes, size_t length);
zl_value *zl_array_find_hashed_int(const zl_array *array, int64_t index);

ZL_INLINE zl_value *zl_array_find_int(const zl_array *array, int64_t index) {
    if (array->keys) return zl_array_find_hashed_int(array, index);
    return (uint64_t)index < array->used && zl_is_defined(array->values[index]) ? &array->values[index] : NULL;
}

ZL_INLINE zl_value *zl_array_find_key(const zl_array *array, zl_value key) {
    return key.tag == ZL_INT ? zl_array_find_int(array, key.integer) : zl_array_find(array, key.string);
}

// An entry of an array of options or of stored fields: borrowed, never a reference, and undefined when it is missing.
// `array` may be NULL.
static inline zl_value zl_array_field(const zl_array *array, const char *name) {
    const zl_value *value = array ? zl_array_find_bytes(array, name, strlen(name)) : NULL;
    return value ? zl_deref(*value) : zl_undefined();
}

// The element, added as null if it was missing.
zl_value *zl_array_slot(zl_context *cx, zl_array *array, zl_value key);
// Adds a key that is known to be missing.
zl_value *zl_array_add_new(zl_context *cx, zl_array *array, zl_value key, zl_value value);
// Replaces an existing element outright, even a reference.
void zl_array_set_key(zl_context *cx, zl_array *array, zl_value key, zl_value value);

static inline void zl_array_set(zl_context *cx, zl_array *array, zl_string *name, zl_value value) {
    zl_array_set_key(cx, array, zl_string_value(name), value);
}

static inline void zl_array_set_int(zl_context *cx, zl_array *array, int64_t index, zl_value value) {
    zl_array_set_key(cx, array, zl_int(index), value);
}

zl_value *zl_array_push_slow(zl_context *cx, zl_array *array, zl_value value);

// Appends. When the next index is taken (PHP_INT_MAX), throws, releases the value and gives NULL.
ZL_INLINE zl_value *zl_array_push(zl_context *cx, zl_array *array, zl_value value) {
    if (ZL_UNLIKELY(array->keys || array->used == array->capacity || array->next_index > (int64_t)array->used)) {
        return zl_array_push_slow(cx, array, value);
    }
    zl_value *slot = &array->values[array->used++];
    array->count++;
    *slot = value;
    return slot;
}

// Removes the element at a position and hands its value to the caller.
ZL_MUST_USE zl_value zl_array_take_at(zl_context *cx, zl_array *array, uint32_t position);
bool zl_array_remove(zl_context *cx, zl_array *array, zl_value key);
// array_pop() and array_shift() on an array that is not empty, with their renumbering. Shifting a list is O(1).
ZL_MUST_USE zl_value zl_array_pop(zl_context *cx, zl_array *array);
ZL_MUST_USE zl_value zl_array_shift(zl_context *cx, zl_array *array);

// Values 0 to count - 1 are its elements, under those keys.
ZL_INLINE bool zl_array_is_dense(const zl_array *array) {
    return !array->keys && array->count == array->used;
}

bool zl_array_is_list(const zl_array *array);

// The first element at or after a position, or `used`.
ZL_INLINE uint32_t zl_array_skip_holes(const zl_array *array, uint32_t position) {
    while (position < array->used && !zl_is_defined(array->values[position]))
        position++;
    return position;
}

// The last element before a position, or ZL_NO_POSITION.
uint32_t zl_array_previous(const zl_array *array, uint32_t position);

// Visits the position of each element: read `array->values[position]` and zl_array_key_at().
#define ZL_ARRAY_EACH(array, position)                                                                                 \
    for (uint32_t position = zl_array_skip_holes(array, 0); position < (array)->used;                                  \
         position = zl_array_skip_holes(array, position + 1))

// Guards a recursive walk: false when the walk is already inside this array.
static inline bool zl_array_enter(zl_array *array) {
    if (array->refs == 0) return true;
    if (array->flags & ZL_ARRAY_VISITING) return false;
    array->flags |= ZL_ARRAY_VISITING;
    return true;
}

static inline void zl_array_leave(zl_array *array) {
    if (array->refs != 0) array->flags &= ~ZL_ARRAY_VISITING;
}

// A cursor is a position that stays right while the array is changed, compacted or separated.
typedef struct zl_cursor zl_cursor;

ZL_MUST_USE zl_cursor *zl_cursor_open(zl_context *cx);
void zl_cursor_close(zl_context *cx, zl_cursor *cursor);
// The cursor's position in `array`, to read or set at once. In an array it has not seen, it starts at 0.
uint32_t *zl_cursor_position(zl_context *cx, zl_cursor *cursor, zl_array *array);
// For functions that rebuild an array: moves the cursors of `from` to `to`, each position through `translate`.
void zl_cursors_move(zl_context *cx, zl_array *from, zl_array *to, uint32_t (*translate)(void *data, uint32_t position),
                     void *data);
