// Sorting numbers and strings without comparing them: each becomes a 64-bit rank, and ranks are dealt into buckets.
#include "ext/standard/sorting.h"

#include <endian.h>

enum { COUNTING_LIMIT = 14, INSERTION_LIMIT = 24, MOST_BUCKET_BITS = 11, PREFIX_LIMIT = 256 };

static const uint64_t SIGN_BIT = (uint64_t)1 << 63;

static void sort_by_insertion(zl_sort_item *items, size_t count) {
    for (size_t index = 1; index < count; index++) {
        if (items[index - 1].rank <= items[index].rank) continue;
        zl_sort_item item = items[index];
        size_t place = index;
        do {
            items[place] = items[place - 1];
        } while (--place > 0 && items[place - 1].rank > item.rank);
        items[place] = item;
    }
}

static unsigned bit_width(uint64_t number) {
    return 64 - (unsigned)__builtin_clzll(number);
}

// Leaves each item within a short bucket of its place. Every level takes five bits or more off the range.
static void distribute(zl_sort_item *items, zl_sort_item *spare, size_t count) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = items[i].rank < lowest ? items[i].rank : lowest;
        highest = items[i].rank > highest ? items[i].rank : highest;
    }
    if (lowest == highest) return;
    unsigned bits = (unsigned)zl_min_size(bit_width(count), MOST_BUCKET_BITS);
    unsigned shift = bit_width(highest - lowest) > bits ? bit_width(highest - lowest) - bits : 0;
    size_t buckets = ((highest - lowest) >> shift) + 1;

    uint32_t next[(1 << MOST_BUCKET_BITS) + 1];
    memset(next, 0, (buckets + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[((items[i].rank - lowest) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[(items[i].rank - lowest) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t bucket = 0, start = 0; shift && bucket < buckets; start = next[bucket++]) {
        if (next[bucket] - start > INSERTION_LIMIT) distribute(items + start, spare, next[bucket] - start);
    }
}

// An item's place is the number that come before it. Counting them all takes no branch that could be mispredicted.
static void sort_by_counting(zl_sort_item *items, size_t count) {
    zl_sort_item copies[COUNTING_LIMIT];
    uint8_t places[COUNTING_LIMIT];
    for (size_t i = 0; i < count; i++) {
        copies[i] = items[i];
        size_t place = 0;
        for (size_t earlier = 0; earlier < i; earlier++) {
            bool precedes = copies[earlier].rank <= copies[i].rank;
            place += precedes;
            places[earlier] += !precedes;
        }
        places[i] = (uint8_t)place;
    }
    for (size_t i = 0; i < count; i++)
        items[places[i]] = copies[i];
}

static void sort_ranks(zl_sort_item *items, zl_sort_item *spare, size_t count) {
    if (count <= COUNTING_LIMIT) {
        sort_by_counting(items, count);
        return;
    }
    if (count > INSERTION_LIMIT) distribute(items, spare, count);
    sort_by_insertion(items, count);
}

typedef struct string_sort {
    zl_order order; // For strings that are alike too far.
    zl_context *cx;
    const zl_string **strings; // An item's `tag` is an index here.
    zl_sort_item *spare;
    uint64_t inversion;
} string_sort;

// Seven bytes, then how many of them there are; 8 if more follow.
ZL_INLINE uint64_t rank_of_string(const zl_string *string, size_t offset) {
    size_t rest = string->length - offset;
    uint64_t bytes;
    if (rest >= 7) {
        memcpy(&bytes, string->bytes + offset, 8);
        return (be64toh(bytes) & ~(uint64_t)0xFF) | (rest > 7 ? 8 : 7);
    }
    // The header comes before the bytes, so the eight that end at the NUL can always be read.
    memcpy(&bytes, (const char *)string + offsetof(zl_string, bytes) + string->length - 7, 8);
    return be64toh(bytes) << 8 * (7 - rest) | rest;
}

static int compare_indexed(zl_context *cx, zl_order *order, zl_sort_item left, zl_sort_item right) {
    const string_sort *job = (const string_sort *)order;
    return zl_string_compare(job->strings[left.tag], job->strings[right.tag]);
}

// The strings are alike before `offset`.
static void sort_strings(string_sort *job, zl_sort_item *items, size_t count, size_t offset) {
    if (offset > PREFIX_LIMIT) {
        zl_sort_by_comparing(job->cx, items, count, &job->order);
        return;
    }
    for (size_t i = 0; i < count; i++)
        items[i].rank = rank_of_string(job->strings[items[i].tag], offset) ^ job->inversion;
    sort_ranks(items, job->spare, count);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && items[end].rank == items[start].rank; end++) {
        }
        bool goes_on = (uint8_t)(items[start].rank ^ job->inversion) == 8;
        if (end - start > 1 && goes_on) sort_strings(job, items + start, end - start, offset + 7);
    }
}

// Two numeric strings compare as numbers, but one compares as text with any that is not.
static bool compare_as_bytes(const zl_sort_item *items, size_t count, int64_t flags) {
    size_t numeric = 0;
    for (size_t i = 0; i < count && flags == SORT_REGULAR && numeric < 2; i++) {
        const zl_string *string = items[i].payload;
        numeric += (unsigned char)string->bytes[0] <= '9' && zl_is_defined(zl_numeric_value(string));
    }
    return flags == SORT_STRING || (flags == SORT_REGULAR && numeric < 2);
}

static bool floats_can_stand_for(const zl_sort_item *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        zl_value value = zl_item_value(items[i]);
        if (value.tag == ZL_FLOAT ? __builtin_isnan(value.real) : (uint64_t)value.integer + (1ULL << 53) > 1ULL << 54) {
            return false;
        }
    }
    return true;
}

static uint64_t rank_as_float(zl_value value) {
    uint64_t bits = (uint64_t)zl_float((value.tag == ZL_FLOAT ? value.real : (double)value.integer) + 0.0).integer;
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static void sort_all_strings(zl_context *cx, zl_sort_item *items, zl_sort_item *spare, size_t count, bool descending) {
    const zl_string *few[INSERTION_LIMIT];
    const zl_string **strings = spare ? zl_alloc_array(cx, count, sizeof *strings) : few;
    for (size_t i = 0; i < count; i++) {
        strings[i] = items[i].payload;
        items[i].tag = (uint32_t)i;
    }
    string_sort job = {{compare_indexed, .descending = descending}, cx, strings, spare, -(uint64_t)descending};
    sort_strings(&job, items, count, 0);
    if (spare) zl_free(cx, strings);
}

bool zl_sort_by_rank(zl_context *cx, zl_sort_item *items, size_t count, zl_order *order) {
    if (order->callback) return false;
    uint32_t kinds = 0;
    for (size_t i = 0; i < count; i++)
        kinds |= 1U << (uint8_t)items[i].tag;
    bool are_strings = kinds == ZL_TYPE_STRING && compare_as_bytes(items, count, order->flags);
    bool are_integers = kinds == ZL_TYPE_INT && order->flags == SORT_REGULAR;
    if (!are_strings && !are_integers &&
        (kinds & ~(uint32_t)(ZL_TYPE_INT | ZL_TYPE_FLOAT) ||
         (order->flags != SORT_REGULAR && order->flags != SORT_NUMERIC) || !floats_can_stand_for(items, count))) {
        return false;
    }
    zl_sort_item *spare = count > INSERTION_LIMIT ? zl_alloc_array(cx, count, sizeof *spare) : NULL;
    if (are_strings) {
        sort_all_strings(cx, items, spare, count, order->descending);
    } else {
        for (size_t i = 0; i < count; i++) {
            uint64_t rank = are_integers ? items[i].rank ^ SIGN_BIT : rank_as_float(zl_item_value(items[i]));
            items[i].rank = order->descending ? ~rank : rank;
        }
        sort_ranks(items, spare, count);
    }
    if (spare) zl_free(cx, spare);
    return true;
}
