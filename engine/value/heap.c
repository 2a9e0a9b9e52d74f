// The request's heap: slabs for each size class, lone blocks above them, and memory_limit.
#include "base/pages.h"
#include "value/blocks.h"
#include "value/error.h"
#include "value/overdraft.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE_SIZE = 1 << ZL_PAGE_SHIFT,
    SMALL_SLAB_PAGES = 4,
    COMMIT_STEP = ZL_HUGE_PAGE_SIZE,
    SMALL_PAGES_SIZE = ZL_HUGE_PAGE_SIZE, // A short request never pays for zeroing a huge page.
    WARM_SIZE = 8 << 20,                  // Stays resident between requests.

    FIRST_COMPACTION = 32 << 20,
    FIRST_COLLECTION = 32 << 20,
    EXHAUSTION_RESERVE = 2 << 20,
    FREE_REFERENCE_TAG = 0,
};

static const size_t reserved_size = (size_t)32 << 30;

#define DOUBLING(shift) 5U << (shift), 6U << (shift), 7U << (shift), 8U << (shift)
const uint32_t zl_class_sizes[ZL_SIZE_CLASS_COUNT] = {
    0,
    16,
    32,
    48,
    64,
    80,
    96,
    112,
    128,
    DOUBLING(5),
    DOUBLING(6),
    DOUBLING(7),
    DOUBLING(8),
    DOUBLING(9),
    DOUBLING(10),
    DOUBLING(11),
    DOUBLING(12),
    DOUBLING(13),
    DOUBLING(14),
    DOUBLING(15),
    DOUBLING(16),
    DOUBLING(17),
    DOUBLING(18),
    DOUBLING(19),
    sizeof(zl_reference),
};

typedef struct zl_free_run {
    struct zl_free_run *next;
    size_t pages;
} zl_free_run;

typedef struct zl_lone_block {
    struct zl_lone_block *next;
    struct zl_lone_block **link;
    size_t size; // Without this header.
    size_t size_class;
} zl_lone_block;

static size_t page_map_size(void) {
    return (reserved_size >> ZL_PAGE_SHIFT) * sizeof(zl_page);
}

static size_t slab_pages(uint32_t size_class) {
    size_t size = zl_class_sizes[size_class];
    if (size <= 1024) return SMALL_SLAB_PAGES;
    if (size % PAGE_SIZE == 0) return size / PAGE_SIZE;
    return size >> (29 - __builtin_clz((uint32_t)size - 1)); // 5 to 8 pages, with nothing left over.
}

static void start_accounting(zl_heap *heap) {
    *heap = (zl_heap){
        .base = heap->base,
        .reserved = heap->reserved,
        .pages = heap->pages,
        .range = heap->range,
        .limit = SIZE_MAX,
        .compact_at = FIRST_COMPACTION,
        .collect_at = FIRST_COLLECTION,
    };
}

bool zl_heap_create(zl_heap *heap, bool is_reused) {
    *heap = (zl_heap){.range.collapsed = is_reused ? 0 : WARM_SIZE};
    start_accounting(heap);
    const char *allocator = getenv("ZLIFE_ALLOC");
    if (allocator && strcmp(allocator, "system") == 0) return true;

    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *range = mmap(NULL, page_map_size() + reserved_size + COMMIT_STEP, PROT_NONE, flags, -1, 0);
    if (range == MAP_FAILED) return false;
    heap->pages = (zl_page *)range;
    heap->base = (char *)zl_round_up((uintptr_t)range + page_map_size(), COMMIT_STEP);
    heap->reserved = reserved_size;
    size_t small_size = is_reused ? WARM_SIZE : SMALL_PAGES_SIZE;
    madvise(heap->base + small_size, reserved_size - small_size, MADV_HUGEPAGE);
    return mprotect(range, page_map_size(), PROT_READ | PROT_WRITE) == 0;
}

static void free_lone_block(zl_heap *heap, zl_lone_block *block) {
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
    heap->used -= block->size;
    heap->claimed -= block->size;
    if (heap->reserved) {
        munmap(block, sizeof *block + block->size);
    } else {
        free(block);
    }
}

void zl_heap_free_lone_blocks(zl_heap *heap) {
    while (heap->lone_blocks)
        free_lone_block(heap, heap->lone_blocks);
}

static void return_memory_above(zl_heap *heap, size_t size) {
    madvise(heap->base + size, heap->range.committed - size, MADV_DONTNEED);
    heap->range.touched = size;
}

// So that one large request, such as the first, does not decide what all the others keep.
static void keep_what_is_needed(zl_heap *heap) {
    enum { PERIOD = 32, SLACK = 256 << 10 };
    zl_heap_range *range = &heap->range;
    if (++range->reset_count % PERIOD != 0) return;
    size_t kept = zl_round_up(range->needed, SLACK);
    if (kept % COMMIT_STEP >= ZL_WORTH_A_HUGE_PAGE) kept = zl_round_up(kept, COMMIT_STEP);
    if (kept + SLACK < range->touched) {
        return_memory_above(heap, kept);
        range->collapsed = zl_min_size(range->collapsed, kept / COMMIT_STEP * COMMIT_STEP);
    }
    range->needed = 0;
}

void zl_heap_reset(zl_heap *heap) {
    zl_heap_range *range = &heap->range;
    zl_heap_free_lone_blocks(heap);
    range->touched = zl_max_size(range->touched, range->needed);
    if (range->touched > WARM_SIZE) return_memory_above(heap, WARM_SIZE);
    range->needed = zl_min_size(range->needed, WARM_SIZE);
    keep_what_is_needed(heap);
    zl_collapse_pages(heap->base, &range->collapsed, range->touched);
    start_accounting(heap);
}

void zl_heap_destroy(zl_heap *heap) {
    zl_heap_free_lone_blocks(heap);
    if (heap->reserved) munmap(heap->pages, page_map_size() + reserved_size + COMMIT_STEP);
}

static size_t slab_start(const zl_heap *heap, const void *block) {
    size_t page = (size_t)((const char *)block - heap->base) >> ZL_PAGE_SHIFT;
    return page - heap->pages[page].offset;
}

// `tally` has a zeroed counter for each page.
static size_t free_empty_slabs(zl_heap *heap, uint32_t size_class, uint16_t *tally) {
    size_t pages = slab_pages(size_class);
    size_t blocks_per_slab = pages * PAGE_SIZE / zl_class_sizes[size_class];
    for (zl_free_block *block = heap->free_lists[size_class]; block; block = block->next) {
        tally[slab_start(heap, block)]++;
    }
    size_t freed = 0;
    for (zl_free_block **link = &heap->free_lists[size_class]; *link;) {
        size_t start = slab_start(heap, *link);
        if (tally[start] != blocks_per_slab) {
            link = &(*link)->next;
            continue;
        }
        *link = (*link)->next;
        if (heap->pages[start].size_class == 0) continue;
        for (size_t page = start; page < start + pages; page++)
            heap->pages[page].size_class = 0;
        freed += pages * PAGE_SIZE;
    }
    return freed;
}

static void list_free_runs(zl_heap *heap) {
    size_t end = heap->top >> ZL_PAGE_SHIFT;
    while (end > 0 && heap->pages[end - 1].size_class == 0)
        end--;
    heap->top = end << ZL_PAGE_SHIFT;
    heap->free_runs = NULL;
    while (end > 0) {
        size_t start = end;
        while (start > 0 && heap->pages[start - 1].size_class == 0)
            start--;
        if (end - start >= SMALL_SLAB_PAGES) {
            zl_free_run *run = (zl_free_run *)(heap->base + (start << ZL_PAGE_SHIFT));
            *run = (zl_free_run){heap->free_runs, end - start};
            heap->free_runs = run;
        }
        end = start < end ? start : end - 1;
    }
}

size_t zl_heap_compact(zl_heap *heap) {
    uint16_t *tally = calloc((heap->top >> ZL_PAGE_SHIFT) + 1, sizeof *tally);
    if (!tally) return 0;
    size_t freed = 0;
    for (uint32_t size_class = 1; size_class < ZL_SIZE_CLASS_COUNT; size_class++) {
        freed += free_empty_slabs(heap, size_class, tally);
    }
    free(tally);
    list_free_runs(heap);
    heap->claimed -= freed;
    heap->compact_at = zl_max_size(FIRST_COMPACTION, 2 * heap->claimed);
    return freed;
}

bool zl_heap_set_limit(zl_heap *heap, size_t limit) {
    if (limit < heap->claimed) zl_heap_compact(heap);
    if (limit < heap->claimed) return false;
    heap->limit = limit;
    heap->collect_at = zl_min_size(heap->collect_at, limit / 2);
    return true;
}

static bool exceeds_limit(const zl_heap *heap, size_t size) {
    size_t limit = heap->limit;
    if (heap->exhausted && limit < SIZE_MAX - EXHAUSTION_RESERVE) limit += EXHAUSTION_RESERVE;
    return size > limit || heap->claimed > limit - size;
}

static _Noreturn void report_exhaustion(zl_context *cx, size_t size) {
    zl_heap *heap = &cx->heap;
    size_t limit = heap->limit;
    // The report needs memory. When even the reserve is gone it gets a little more, which stays bounded because each
    // such failure ends a step of the life cycle.
    if (heap->exhausted) heap->limit = zl_max_size(limit, heap->claimed - EXHAUSTION_RESERVE / 2);
    heap->exhausted = true;
    zl_fatal(cx, "Allowed memory size of %zu bytes exhausted (tried to allocate %zu bytes)", limit, size);
}

static _Noreturn void report_no_memory(zl_context *cx, size_t size) {
    cx->heap.claimed -= size;
    zl_fatal(cx, "Out of memory (allocated %zu bytes) (tried to allocate %zu bytes)", cx->heap.claimed, size);
}

static void check_limit(zl_context *cx, size_t size) {
    zl_heap *heap = &cx->heap;
    if (!exceeds_limit(heap, size)) return;
    bool is_little = !heap->exhausted && size <= ZL_OVERDRAFT && heap->claimed + size - heap->limit <= ZL_OVERDRAFT;
    if (!is_little || !zl_may_overdraw(cx)) report_exhaustion(cx, size);
    atomic_fetch_or(&cx->interrupt, ZL_INTERRUPT_COLLECT);
}

void zl_heap_claim(zl_context *cx, size_t size) {
    zl_heap *heap = &cx->heap;
    bool mostly_free = heap->claimed >= heap->compact_at && heap->used < heap->claimed / 4 * 3;
    if (ZL_UNLIKELY(mostly_free || exceeds_limit(heap, size))) {
        zl_heap_compact(heap);
        check_limit(cx, size);
    }
    heap->claimed += size;
    heap->claimed_peak = zl_max_size(heap->claimed_peak, heap->claimed);
    heap->peak = zl_max_size(heap->peak, heap->used);
    if (ZL_UNLIKELY(heap->used + size >= heap->collect_at)) atomic_fetch_or(&cx->interrupt, ZL_INTERRUPT_COLLECT);
}

void zl_heap_unclaim(zl_context *cx, size_t size) {
    cx->heap.claimed -= size;
}

static char *take_free_run(zl_heap *heap, size_t pages) {
    enum { SEARCH_LIMIT = 64 };
    zl_free_run **link = &heap->free_runs;
    for (int tries = 0; *link && tries < SEARCH_LIMIT; tries++, link = &(*link)->next) {
        zl_free_run *run = *link;
        if (run->pages < pages) continue;
        run->pages -= pages;
        if (run->pages < SMALL_SLAB_PAGES) *link = run->next;
        return (char *)run + (run->pages << ZL_PAGE_SHIFT);
    }
    return NULL;
}

static char *take_pages(zl_context *cx, size_t pages) {
    zl_heap *heap = &cx->heap;
    size_t size = pages << ZL_PAGE_SHIFT;
    zl_heap_claim(cx, size);
    char *start = take_free_run(heap, pages);
    if (start) return start;
    if (heap->top + size > heap->range.committed) {
        size_t committed = zl_round_up(heap->top + size, COMMIT_STEP);
        if (committed > heap->reserved || mprotect(heap->base + heap->range.committed,
                                                   committed - heap->range.committed, PROT_READ | PROT_WRITE) != 0) {
            report_no_memory(cx, size);
        }
        heap->range.committed = committed;
    }
    start = heap->base + heap->top;
    heap->top += size;
    heap->range.needed = zl_max_size(heap->range.needed, heap->top);
    return start;
}

// Gives the slab's first block and puts the others on the free list.
static void *carve_slab(zl_context *cx, uint32_t size_class) {
    zl_heap *heap = &cx->heap;
    size_t size = zl_class_sizes[size_class];
    size_t pages = slab_pages(size_class);
    char *slab = take_pages(cx, pages);
    zl_page *page = &heap->pages[(size_t)(slab - heap->base) >> ZL_PAGE_SHIFT];
    for (size_t i = 0; i < pages; i++)
        page[i] = (zl_page){(uint8_t)size_class, (uint8_t)i};
    if (size_class == ZL_REFERENCE_CLASS) memset(slab, FREE_REFERENCE_TAG, pages * PAGE_SIZE);

    zl_free_block *list = heap->free_lists[size_class];
    for (char *block = slab + (pages * PAGE_SIZE / size - 1) * size; block > slab; block -= size) {
        ((zl_free_block *)block)->next = list;
        list = (zl_free_block *)block;
    }
    heap->free_lists[size_class] = list;
    heap->used += size;
    return slab;
}

static void link_lone_block(zl_heap *heap, zl_lone_block *block) {
    *block->link = block;
    if (block->next) block->next->link = &block->next;
    heap->peak = zl_max_size(heap->peak, heap->used);
}

// With its header, a mapped block fills whole huge pages.
static size_t lone_size(zl_context *cx, size_t size) {
    if (size > SIZE_MAX / 2) report_exhaustion(cx, size);
    return cx->heap.reserved ? zl_round_up(size + sizeof(zl_lone_block), COMMIT_STEP) - sizeof(zl_lone_block) : size;
}

static void *alloc_lone(zl_context *cx, size_t size, uint32_t size_class) {
    zl_heap *heap = &cx->heap;
    if (exceeds_limit(heap, size)) zl_heap_compact(heap);
    check_limit(cx, size);
    size = lone_size(cx, size);
    zl_heap_claim(cx, size);
    zl_lone_block *block;
    if (heap->reserved) {
        block = mmap(NULL, sizeof *block + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED) report_no_memory(cx, size);
        madvise(block, sizeof *block + size, MADV_HUGEPAGE);
    } else {
        block = malloc(sizeof *block + size);
        if (!block) report_no_memory(cx, size);
    }
    *block = (zl_lone_block){heap->lone_blocks, &heap->lone_blocks, size, size_class};
    heap->used += size;
    link_lone_block(heap, block);
    return block + 1;
}

void *zl_alloc_slow(zl_context *cx, size_t size, uint32_t size_class) {
    if (size > ZL_CLASS_LIMIT || !cx->heap.reserved) return alloc_lone(cx, size, size_class);
    return size ? carve_slab(cx, size_class) : zl_alloc(cx, 1);
}

void zl_free_lone(zl_context *cx, void *block) {
    if (block) free_lone_block(&cx->heap, (zl_lone_block *)block - 1);
}

size_t zl_lone_block_size(const void *block) {
    return ((const zl_lone_block *)block - 1)->size;
}

static void *remap(zl_context *cx, zl_lone_block *block, size_t size) {
    size_t old_size = block->size;
    size = lone_size(cx, size);
    if (size == old_size) return block + 1;
    size_t growth = size > old_size ? size - old_size : 0;
    zl_heap_claim(cx, growth);
    block = mremap(block, sizeof *block + old_size, sizeof *block + size, MREMAP_MAYMOVE);
    if (block == MAP_FAILED) report_no_memory(cx, growth);
    if (!growth) zl_heap_unclaim(cx, old_size - size);
    block->size = size;
    cx->heap.used += size - old_size;
    link_lone_block(&cx->heap, block);
    return block + 1;
}

void *zl_realloc(zl_context *cx, void *block, size_t size) {
    if (!block) return zl_alloc(cx, size);
    size_t old_size = zl_block_size(cx, block);
    if (size <= old_size && (size > old_size / 2 || old_size <= 64)) return block;
    if (cx->heap.reserved && size > ZL_CLASS_LIMIT && old_size > ZL_CLASS_LIMIT) {
        return remap(cx, (zl_lone_block *)block - 1, size);
    }
    // malloc's blocks have no size classes to make growth geometric.
    bool pad = !cx->heap.reserved && size > old_size && size < SIZE_MAX / 2 && size > 1024;
    void *moved = zl_alloc(cx, pad ? size + size / 8 : size);
    memcpy(moved, block, zl_min_size(size, old_size));
    zl_free(cx, block);
    return moved;
}

size_t zl_checked_size(zl_context *cx, size_t count, size_t size, size_t extra) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || __builtin_add_overflow(total, extra, &total)) {
        zl_fatal(cx, "Possible integer overflow in memory allocation (%zu * %zu + %zu)", count, size, extra);
    }
    return total;
}

void *zl_alloc_array(zl_context *cx, size_t count, size_t size) {
    return zl_alloc(cx, zl_checked_size(cx, count, size, 0));
}

void *zl_alloc_zeroed(zl_context *cx, size_t size) {
    return memset(zl_alloc(cx, size), 0, size);
}

void zl_heap_each_lone_block(zl_heap *heap, void (*visit)(void *data, char *block, size_t size), void *data) {
    for (zl_lone_block *block = heap->lone_blocks; block; block = block->next)
        visit(data, (char *)(block + 1), block->size);
}

void zl_heap_each_reference(zl_heap *heap, void (*visit)(void *data, zl_reference *reference), void *data) {
    for (zl_lone_block *block = heap->lone_blocks; block; block = block->next) {
        if (block->size_class == ZL_REFERENCE_CLASS) visit(data, (zl_reference *)(block + 1));
    }
    for (size_t page = 0; page < heap->top >> ZL_PAGE_SHIFT; page++) {
        if (heap->pages[page].size_class != ZL_REFERENCE_CLASS) continue;
        zl_reference *references = (zl_reference *)(heap->base + (page << ZL_PAGE_SHIFT));
        for (size_t i = 0; i < PAGE_SIZE / sizeof *references; i++) {
            if (references[i].value.tag != FREE_REFERENCE_TAG) visit(data, &references[i]);
        }
    }
}
