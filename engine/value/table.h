// An ordered map from static strings to pointers, in a generation's memory. It is filled by one thread, then only read.
// A zeroed table is empty.
#pragma once
#include "value/string.h"

typedef struct zl_table_entry {
    zl_string *key;
    const void *item;
} zl_table_entry;

typedef struct zl_table {
    zl_table_entry *entries;
    uint32_t *index; // Open addressing; a position plus one, under the top bits of its key's hash.
    uint32_t count;
    uint32_t capacity;
} zl_table;

const void *zl_table_find(const zl_table *table, zl_string *key);
// For a table whose keys are lower case: looks a name up in any case.
const void *zl_table_find_folded(zl_context *cx, const zl_table *table, zl_string *name);
void zl_table_reserve(zl_context *cx, zl_table *table, uint32_t capacity);
// A key that is there already keeps its place.
void zl_table_set(zl_context *cx, zl_table *table, zl_string *key, const void *item);

#define ZL_TABLE_EACH(table, entry)                                                                                    \
    for (const zl_table_entry *entry = (table)->entries; entry && entry < (table)->entries + (table)->count; entry++)
