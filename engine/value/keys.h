// Key tables, and what the array code shares. Private to value/, the JIT, and code that makes static arrays.
#pragma once
#include "value/context.h"

enum {
    ZL_KEY_DEAD = UINT32_MAX - 1, // In `next`: the entry is in no chain, and its key is gone.
    ZL_SHARED_KEYS_LIMIT = 32,    // Only tables this small grow while shared, which keeps their chains short.
};

ZL_INLINE uint32_t *zl_keys_heads(const zl_keys *keys) {
    return (uint32_t *)(keys->entries + keys->capacity);
}

ZL_INLINE uint32_t zl_hash_int(int64_t index) {
    enum { FEW = 4096 }; // Too few for any choice of them to make a long chain.
    if ((uint64_t)index < FEW) return (uint32_t)index;
    // Runs of 16 neighbours stay neighbours, for the cache's sake; the seed decides where each run lands.
    __uint128_t product = (__uint128_t)(((uint64_t)index >> 4) ^ zl_hash_seed) * 0x9E3779B97F4A7C15U;
    uint64_t mixed = (uint64_t)product ^ (uint64_t)(product >> 64);
    return ((uint32_t)((mixed * zl_hash_seed) >> 32) + (uint32_t)index) & ~(uint32_t)ZL_HASH_STRING_BIT;
}

ZL_INLINE zl_key_entry zl_key_entry_for(zl_value key) {
    uint32_t hash = key.tag == ZL_INT ? zl_hash_int(key.integer) : zl_string_hash(key.string);
    return (zl_key_entry){.integer = key.integer, .hash = hash};
}

// Adds an entry, without counting its key, to a table that has room.
ZL_INLINE void zl_keys_append(zl_keys *keys, zl_key_entry entry) {
    uint32_t *head = &zl_keys_heads(keys)[entry.hash & keys->mask];
    entry.next = *head;
    *head = keys->used;
    keys->entries[keys->used++] = entry;
}

// The newest entry with a key is the only one that can be alive, and chains list the newest first.
ZL_INLINE zl_value *zl_element_or_null(const zl_array *array, uint32_t position) {
    return zl_is_defined(array->values[position]) ? &array->values[position] : NULL;
}

ZL_INLINE zl_value *zl_keys_find(const zl_array *array, const zl_string *name, const char *bytes, size_t length,
                                 uint32_t hash) {
    const zl_keys *keys = array->keys;
    for (uint32_t at = zl_keys_heads(keys)[hash & keys->mask]; at != ZL_NO_POSITION; at = keys->entries[at].next) {
        const zl_key_entry *entry = &keys->entries[at];
        if (entry->hash != hash || at >= array->used) continue;
        if (ZL_LIKELY(entry->string == name) ||
            (entry->string->length == length && memcmp(entry->string->bytes, bytes, length) == 0)) {
            return zl_element_or_null(array, at);
        }
    }
    return NULL;
}

ZL_INLINE zl_value *zl_keys_find_int(const zl_array *array, int64_t index) {
    const zl_keys *keys = array->keys;
    uint32_t hash = zl_hash_int(index);
    for (uint32_t at = zl_keys_heads(keys)[hash & keys->mask]; at != ZL_NO_POSITION; at = keys->entries[at].next) {
        const zl_key_entry *entry = &keys->entries[at];
        if (entry->integer == index && entry->hash == hash && at < array->used) return zl_element_or_null(array, at);
    }
    return NULL;
}

size_t zl_keys_size(uint32_t capacity);
// Sets up an empty table in zl_keys_size() bytes.
zl_keys *zl_keys_format(void *block, uint32_t capacity);
zl_keys *zl_keys_new(zl_context *cx, uint32_t capacity);
// A new table with the first `count` entries.
zl_keys *zl_keys_copy(zl_context *cx, const zl_keys *keys, uint32_t count, uint32_t capacity);
// Takes the entry out of its chain and releases its key. The table must be unshared.
void zl_keys_remove(zl_context *cx, zl_keys *keys, uint32_t position);
// Drops the entries from `count` on. The table must be unshared.
void zl_keys_truncate(zl_context *cx, zl_keys *keys, uint32_t count);
void zl_keys_destroy(zl_context *cx, zl_keys *keys);

ZL_INLINE zl_keys *zl_keys_retain(zl_keys *keys) {
    if (keys && keys->refs != 0) keys->refs++;
    return keys;
}

ZL_INLINE void zl_keys_release(zl_context *cx, zl_keys *keys) {
    if (keys && keys->refs != 0 && --keys->refs == 0) zl_keys_destroy(cx, keys);
}

// A vector in a block of its own is preceded by a value whose `integer` says how many more lie before it: shifting
// a list moves that marker up.
ZL_INLINE void zl_array_free_storage(zl_context *cx, zl_array *array) {
    zl_keys_release(cx, array->keys);
    if (array->flags & ZL_ARRAY_OWN_VECTOR) zl_free(cx, array->values - 1 - array->values[-1].integer);
    zl_free(cx, array);
}

// What an array tells its cursors.
void zl_cursors_copy(zl_context *cx, const zl_array *array, zl_array *copy);
void zl_cursors_forget(zl_context *cx, zl_array *array);
// Before holes are squeezed out.
void zl_cursors_compact(zl_context *cx, zl_array *array);
// After elements went from the front or the back.
void zl_cursors_shift(zl_context *cx, zl_array *array, uint32_t removed_at_front);
