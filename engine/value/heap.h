// The request's heap: size classes with free lists, in one reserved address range.
// Allocation never fails: memory_limit is a fatal error. Everything goes when the request ends.
#pragma once
#include "value/value.h"

enum {
    ZL_PAGE_SHIFT = 12,
    ZL_SMALL_LIMIT = 128,     // Up to here classes are 16 bytes apart; above, four to each doubling.
    ZL_CLASS_LIMIT = 4 << 20, // Larger blocks are mapped alone.
    ZL_REFERENCE_CLASS = 69,  // References have slabs of their own, so that the collector can list them.
    ZL_SIZE_CLASS_COUNT = 70, // Class 0 marks a free page.
};

typedef struct zl_free_block {
    struct zl_free_block *next;
} zl_free_block;

typedef struct zl_page {
    uint8_t size_class;
    uint8_t offset; // Pages back to the start of a slab that has several blocks.
} zl_page;

// What the system has provided of the range, which outlives a request.
typedef struct zl_heap_range {
    size_t committed; // Bytes that are accessible.
    size_t touched;   // The highest `top` since memory was last returned.
    size_t needed;    // The highest `top` of the last few requests.
    size_t collapsed; // How far the warm part has been moved to huge pages.
    size_t reset_count;
} zl_heap_range;

typedef struct zl_heap {
    char *base;
    size_t reserved; // 0 under ZLIFE_ALLOC=system, which sends every block down the slow paths.
    zl_page *pages;
    size_t used; // Bytes in live blocks.
    zl_free_block *free_lists[ZL_SIZE_CLASS_COUNT];
    size_t peak;
    size_t claimed; // Bytes of slabs, lone blocks and VM stacks: what memory_limit bounds.
    size_t claimed_peak;
    size_t limit;
    size_t top; // Bytes of the range handed out so far.
    zl_heap_range range;
    size_t compact_at;
    size_t collect_at;
    struct zl_free_run *free_runs;
    struct zl_lone_block *lone_blocks;
    bool exhausted; // The limit was hit; error reporting and shutdown run on a reserve.
} zl_heap;

extern const uint32_t zl_class_sizes[ZL_SIZE_CLASS_COUNT];

bool zl_heap_create(zl_heap *heap, bool is_reused);
void zl_heap_destroy(zl_heap *heap);
void zl_heap_reset(zl_heap *heap);
void zl_heap_free_lone_blocks(zl_heap *heap);
// Turns empty slabs into free pages; returns how many bytes that freed.
size_t zl_heap_compact(zl_heap *heap);
// False when more than `limit` is in use already.
bool zl_heap_set_limit(zl_heap *heap, size_t limit);
// Counts memory held elsewhere against memory_limit, or gives it back.
void zl_heap_claim(zl_context *cx, size_t size);
void zl_heap_unclaim(zl_context *cx, size_t size);
void zl_heap_each_reference(zl_heap *heap, void (*visit)(void *data, zl_reference *reference), void *data);

void *zl_alloc_slow(zl_context *cx, size_t size, uint32_t size_class);
void zl_free_lone(zl_context *cx, void *block);
size_t zl_lone_block_size(const void *block);

// For 0 < size <= ZL_CLASS_LIMIT.
ZL_INLINE uint32_t zl_size_class(size_t size) {
    if (ZL_LIKELY(size <= ZL_SMALL_LIMIT)) return (uint32_t)((size + 15) >> 4);
    uint32_t shift = 61 - (uint32_t)__builtin_clzll(size - 1);
    return (uint32_t)((size - 1) >> shift) + 4 * shift - 15;
}

// The context starts with its heap.
ZL_INLINE zl_heap *zl_heap_of(zl_context *cx) {
    return (zl_heap *)cx;
}

ZL_INLINE void *zl_alloc_in_class(zl_context *cx, size_t size, uint32_t size_class) {
    zl_heap *heap = zl_heap_of(cx);
    zl_free_block *block = heap->free_lists[size_class];
    if (ZL_UNLIKELY(!block)) return zl_alloc_slow(cx, size, size_class);
    heap->free_lists[size_class] = block->next;
    __builtin_prefetch(block->next, 1);
    heap->used += size <= ZL_SMALL_LIMIT ? zl_round_up(size, 16) : zl_class_sizes[size_class];
    return block;
}

// Uninitialised, aligned to 16 bytes.
ZL_INLINE ZL_MUST_USE void *zl_alloc(zl_context *cx, size_t size) {
    if (ZL_UNLIKELY(size > ZL_CLASS_LIMIT)) return zl_alloc_slow(cx, size, 0);
    return zl_alloc_in_class(cx, size, zl_size_class(size));
}

// NULL is allowed.
ZL_INLINE void zl_free(zl_context *cx, void *block) {
    zl_heap *heap = zl_heap_of(cx);
    size_t offset = (uintptr_t)block - (uintptr_t)heap->base;
    if (ZL_UNLIKELY(offset >= heap->reserved)) {
        zl_free_lone(cx, block);
        return;
    }
    uint32_t size_class = heap->pages[offset >> ZL_PAGE_SHIFT].size_class;
    ((zl_free_block *)block)->next = heap->free_lists[size_class];
    heap->free_lists[size_class] = block;
    heap->used -= zl_class_sizes[size_class];
}

// How many bytes the block really has.
ZL_INLINE size_t zl_block_size(zl_context *cx, const void *block) {
    zl_heap *heap = zl_heap_of(cx);
    size_t offset = (uintptr_t)block - (uintptr_t)heap->base;
    if (ZL_UNLIKELY(offset >= heap->reserved)) return zl_lone_block_size(block);
    return zl_class_sizes[heap->pages[offset >> ZL_PAGE_SHIFT].size_class];
}

// count * size + extra; overflow is a fatal error.
size_t zl_checked_size(zl_context *cx, size_t count, size_t size, size_t extra);
ZL_MUST_USE void *zl_alloc_array(zl_context *cx, size_t count, size_t size);
ZL_MUST_USE void *zl_alloc_zeroed(zl_context *cx, size_t size);
// `block` may be NULL. Growing by small steps takes amortised constant time.
ZL_MUST_USE void *zl_realloc(zl_context *cx, void *block, size_t size);
