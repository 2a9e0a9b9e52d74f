// Stable sorting of an array's positions.
#pragma once
#include "vm/builtin.h"

//@ constants
enum {
    SORT_ASC = 4,
    SORT_DESC = 3,
    SORT_REGULAR = 0,
    SORT_NUMERIC = 1,
    SORT_STRING = 2,
    SORT_LOCALE_STRING = 5,
    SORT_NATURAL = 6,
    SORT_FLAG_CASE = 8,
};

// What is sorted by, borrowed, and where it came from.
typedef struct zl_sort_item {
    union {
        void *payload;
        uint64_t rank; // See zl_sort_by_rank().
    };
    uint32_t tag;
    uint32_t position;
} zl_sort_item;

ZL_INLINE zl_value zl_item_value(zl_sort_item item) {
    return (zl_value){.pointer = item.payload, .tag = item.tag};
}

typedef struct zl_order zl_order;

struct zl_order {
    int (*compare)(zl_context *cx, zl_order *order, zl_sort_item left, zl_sort_item right);
    int64_t flags; // SORT_*
    bool descending;
    bool unstable; // Equal items are left as the algorithm happens to leave them.
    bool has_complained;
    const zl_callable *callback;
};

zl_order zl_order_of_flags(int64_t flags, bool descending);
// As usort() calls it.
zl_order zl_order_of_callback(const zl_callable *callback);

// The items of an array's values or keys, in its order. End with zl_sort_items_free().
typedef struct zl_sort_items {
    zl_sort_item *items;
    uint32_t count;
    zl_sort_item small[32];
} zl_sort_items;

void zl_sort_items_of(zl_context *cx, zl_sort_items *list, const zl_array *array, bool of_keys);

static inline void zl_sort_items_free(zl_context *cx, zl_sort_items *list) {
    if (list->items != list->small) zl_free(cx, list->items);
}

// Makes the comparisons that PHP makes, so that the result is PHP's even when they contradict each other.
void zl_sort_by_comparing(zl_context *cx, zl_sort_item *items, size_t count, zl_order *order);
// Much faster, when the items are all numbers or all strings and so have a true order. Only their positions survive.
// False, with nothing changed, otherwise.
bool zl_sort_by_rank(zl_context *cx, zl_sort_item *items, size_t count, zl_order *order);

// Sorts the array that a variable holds.
void zl_sort_variable(zl_context *cx, zl_reference *variable, zl_order order, bool by_keys, bool keeps_keys);
