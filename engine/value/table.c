// Ordered maps from static strings to pointers, in a generation's memory.
#include "value/context.h"

// The index has twice as many cells as there are entries.
ZL_INLINE uint32_t mask_of(const zl_table *table) {
    return 2 * table->capacity - 1;
}

ZL_INLINE zl_table_entry *entry_of(const zl_table *table, uint32_t cell) {
    return &table->entries[(cell & mask_of(table)) - 1];
}

ZL_INLINE uint32_t *find_cell(const zl_table *table, zl_string *key) {
    uint32_t mask = mask_of(table);
    uint32_t hash = zl_string_hash(key);
    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t *cell = &table->index[at];
        if (*cell == 0) return cell;
        if ((*cell ^ hash) <= mask && zl_string_equals(entry_of(table, *cell)->key, key)) return cell;
    }
}

static uint32_t cell_for(const zl_table *table, zl_string *key, uint32_t position) {
    return (zl_string_hash(key) & ~mask_of(table)) | (position + 1);
}

const void *zl_table_find(const zl_table *table, zl_string *key) {
    if (table->count == 0) return NULL;
    uint32_t cell = *find_cell(table, key);
    return cell ? entry_of(table, cell)->item : NULL;
}

const void *zl_table_find_folded(zl_context *cx, const zl_table *table, zl_string *name) {
    zl_string *key = zl_string_lower(cx, name);
    const void *item = zl_table_find(table, key);
    zl_string_release(cx, key);
    return item;
}

void zl_table_reserve(zl_context *cx, zl_table *table, uint32_t capacity) {
    if (capacity <= table->capacity) return;
    capacity = 2U << (31 - __builtin_clz((capacity - 1) | 1));
    zl_table_entry *entries = zl_generation_alloc(cx, capacity * (sizeof *entries + 2 * sizeof(uint32_t)));
    if (table->count) memcpy(entries, table->entries, table->count * sizeof *entries);
    *table = (zl_table){entries, (uint32_t *)(entries + capacity), table->count, capacity};
    for (uint32_t i = 0; i < table->count; i++)
        *find_cell(table, entries[i].key) = cell_for(table, entries[i].key, i);
}

void zl_table_set(zl_context *cx, zl_table *table, zl_string *key, const void *item) {
    if (table->count == table->capacity && !zl_table_find(table, key)) zl_table_reserve(cx, table, table->count + 3);
    uint32_t *cell = find_cell(table, key);
    if (*cell == 0) *cell = cell_for(table, key, table->count++);
    *entry_of(table, *cell) = (zl_table_entry){key, item};
}
