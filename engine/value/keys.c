// Key tables: the ordered keys of an array, with a hash index.
#include "value/keys.h"

static uint32_t head_count(uint32_t capacity) {
    return 2U << (32 - __builtin_clz(capacity - 1 + (capacity <= 1)) - (capacity >= 1U << 30));
}

size_t zl_keys_size(uint32_t capacity) {
    return sizeof(zl_keys) + capacity * sizeof(zl_key_entry) + head_count(capacity) * sizeof(uint32_t);
}

zl_keys *zl_keys_format(void *block, uint32_t capacity) {
    zl_keys *keys = block;
    *keys = (zl_keys){.refs = 1, .capacity = capacity, .mask = head_count(capacity) - 1};
    memset(zl_keys_heads(keys), 0xFF, head_count(capacity) * sizeof(uint32_t));
    return keys;
}

zl_keys *zl_keys_new(zl_context *cx, uint32_t capacity) {
    enum { USUAL_CAPACITY = 8 }; // With a constant size the allocation and the memset are inlined.
    if (capacity <= USUAL_CAPACITY) return zl_keys_format(zl_alloc(cx, zl_keys_size(USUAL_CAPACITY)), USUAL_CAPACITY);
    return zl_keys_format(zl_alloc(cx, zl_keys_size(capacity)), capacity);
}

zl_keys *zl_keys_copy(zl_context *cx, const zl_keys *keys, uint32_t count, uint32_t capacity) {
    zl_keys *copy = zl_keys_new(cx, capacity);
    for (uint32_t i = 0; i < count; i++) {
        zl_key_entry entry = keys->entries[i];
        if (ZL_UNLIKELY(entry.next == ZL_KEY_DEAD)) {
            copy->entries[copy->used++] = entry;
            continue;
        }
        if (entry.hash & ZL_HASH_STRING_BIT) zl_string_retain(entry.string);
        zl_keys_append(copy, entry);
    }
    return copy;
}

void zl_keys_remove(zl_context *cx, zl_keys *keys, uint32_t position) {
    zl_key_entry *entry = &keys->entries[position];
    if (entry->next == ZL_KEY_DEAD) return;
    uint32_t *link = &zl_keys_heads(keys)[entry->hash & keys->mask];
    while (*link != position)
        link = &keys->entries[*link].next;
    *link = entry->next;
    if (entry->hash & ZL_HASH_STRING_BIT) zl_string_release(cx, entry->string);
    *entry = (zl_key_entry){.next = ZL_KEY_DEAD};
}

void zl_keys_truncate(zl_context *cx, zl_keys *keys, uint32_t count) {
    while (keys->used > count)
        zl_keys_remove(cx, keys, --keys->used);
}

void zl_keys_destroy(zl_context *cx, zl_keys *keys) {
    for (uint32_t i = 0; i < keys->used; i++) {
        if (keys->entries[i].hash & ZL_HASH_STRING_BIT) zl_string_release(cx, keys->entries[i].string);
    }
    zl_free(cx, keys);
}
