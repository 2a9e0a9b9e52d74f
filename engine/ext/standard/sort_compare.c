// Sorting by comparison: a quicksort that leaves short runs to insertion.
// Scripts see the sequence of comparisons, and with values that have no true order it decides the result.
#include "ext/standard/sorting.h"

enum { INSERTION_LIMIT = 16, LINEAR_LIMIT = 6, WIDE_SAMPLE_SIZE = 1024 };

typedef struct sorter {
    zl_context *cx;
    zl_order *order;
} sorter;

ZL_INLINE bool follows(sorter sort, const zl_sort_item *left, const zl_sort_item *right) {
    int result = ZL_UNLIKELY(sort.cx->exception) ? 0 : sort.order->compare(sort.cx, sort.order, *left, *right);
    if (result == 0) return !sort.order->unstable && left->position > right->position;
    return (result > 0) != sort.order->descending;
}

static void swap(zl_sort_item *left, zl_sort_item *right) {
    zl_sort_item item = *left;
    *left = *right;
    *right = item;
}

static bool order_pair(sorter sort, zl_sort_item *left, zl_sort_item *right) {
    bool swaps = follows(sort, left, right);
    if (swaps) swap(left, right);
    return swaps;
}

// Two to five items.
static void sort_few(sorter sort, zl_sort_item *const *items, size_t count) {
    if (count == 2) {
        order_pair(sort, items[0], items[1]);
    } else if (!follows(sort, items[0], items[1])) {
        if (order_pair(sort, items[1], items[2])) order_pair(sort, items[0], items[1]);
    } else if (!follows(sort, items[2], items[1])) {
        swap(items[0], items[2]);
    } else {
        swap(items[0], items[1]);
        order_pair(sort, items[1], items[2]);
    }
    for (size_t next = 3; next < count; next++) {
        for (size_t i = next; i > 0 && order_pair(sort, items[i - 1], items[i]); i--) {
        }
    }
}

// Where an item belongs that is known to come before the one to its left.
static size_t find_place(sorter sort, const zl_sort_item *items, size_t index) {
    const zl_sort_item *item = &items[index];
    size_t place = index - 1;
    if (index < LINEAR_LIMIT) {
        while (place > 0 && follows(sort, &items[place - 1], item))
            place--;
        return place;
    }
    for (; place >= 2; place -= 2) {
        if (!follows(sort, &items[place - 2], item)) return place - follows(sort, &items[place - 1], item);
    }
    return place && follows(sort, item, &items[0]);
}

static void sort_by_insertion(sorter sort, zl_sort_item *items, size_t count) {
    if (count < LINEAR_LIMIT) {
        zl_sort_item *few[LINEAR_LIMIT];
        for (size_t i = 0; i < count; i++)
            few[i] = &items[i];
        if (count > 1) sort_few(sort, few, count);
        return;
    }
    for (size_t index = 1; index < count; index++) {
        if (!follows(sort, &items[index - 1], &items[index])) continue;
        zl_sort_item item = items[index];
        size_t place = find_place(sort, items, index);
        for (size_t i = index; i > place; i--)
            items[i] = items[i - 1];
        items[place] = item;
    }
}

// Gives the pivot's final index.
static size_t partition(sorter sort, zl_sort_item *items, size_t count) {
    zl_sort_item *middle = items + count / 2;
    zl_sort_item *high = items + count - 1;
    if (count >= WIDE_SAMPLE_SIZE) {
        sort_few(sort, (zl_sort_item *[]){items, items + count / 4, middle, middle + count / 4, high}, 5);
    } else {
        sort_few(sort, (zl_sort_item *[]){items, middle, high}, 3);
    }
    zl_sort_item *pivot = items + 1;
    swap(pivot, middle);
    zl_sort_item *low = items + 2;
    for (; low < high; low++) {
        if (follows(sort, pivot, low)) continue;
        while (--high > low && follows(sort, high, pivot)) {
        }
        if (high == low) break;
        swap(low, high);
    }
    swap(pivot, low - 1);
    return (size_t)(low - 1 - items);
}

static void sift_down(sorter sort, zl_sort_item *items, size_t parent, size_t count) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && follows(sort, &items[child + 1], &items[child]);
        if (!order_pair(sort, &items[child], &items[parent])) return;
    }
}

static void sort_by_heap(sorter sort, zl_sort_item *items, size_t count) {
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(sort, items, parent, count);
    while (--count > 0) {
        swap(items, items + count);
        sift_down(sort, items, 0, count);
    }
}

// `patience` runs out only on input built to make every pivot a bad one.
static void sort_range(sorter sort, zl_sort_item *items, size_t count, unsigned patience) {
    while (count > INSERTION_LIMIT && !sort.cx->exception) {
        if (patience-- == 0) {
            sort_by_heap(sort, items, count);
            return;
        }
        size_t below = partition(sort, items, count);
        size_t above = count - below - 1;
        if (below < above) {
            sort_range(sort, items, below, patience);
            items += below + 1;
        } else {
            sort_range(sort, items + below + 1, above, patience);
        }
        count = zl_max_size(below, above);
    }
    if (!sort.cx->exception) sort_by_insertion(sort, items, count);
}

void zl_sort_by_comparing(zl_context *cx, zl_sort_item *items, size_t count, zl_order *order) {
    sort_range((sorter){cx, order}, items, count, 128);
}
