// Images of a context. Everything goes back to the address that it came from, so no pointer needs mending.
#include "vm/image.h"

#include "vm/runtime.h"

enum { REQUEST_PART = offsetof(zl_context, memory), PART_COUNT = 4 };

struct zl_image {
    _Alignas(zl_context) char context[REQUEST_PART];
    zl_frame *frame;
    const zl_function *function; // The frame's.
    void *slots[];               // In the order of the undo log. The parts follow.
};

typedef struct parts {
    struct {
        void *start;
        size_t size;
    } items[PART_COUNT];
} parts;

static parts parts_of(const zl_context *cx, const zl_frame *frame, const zl_function *function) {
    return (parts){{
        {cx->heap.base, cx->heap.top},
        {cx->heap.pages, (cx->heap.top >> ZL_PAGE_SHIFT) * sizeof(zl_page)},
        {cx->undo.slots, cx->undo.count * sizeof *cx->undo.slots},
        {(void *)frame, function->frame_size},
    }};
}

size_t zl_image_size(const zl_context *cx, const zl_frame *frame) {
    size_t size = sizeof(zl_image) + cx->undo.count * sizeof(void *);
    parts all = parts_of(cx, frame, frame->function);
    for (size_t i = 0; i < PART_COUNT; i++)
        size += all.items[i].size;
    return size;
}

void zl_image_save(const zl_context *cx, zl_frame *frame, zl_image *image) {
    memcpy(image->context, cx, REQUEST_PART);
    image->frame = frame;
    image->function = frame->function;
    for (size_t i = 0; i < cx->undo.count; i++)
        image->slots[i] = cx->slots[cx->undo.slots[i]];
    char *next = (char *)(image->slots + cx->undo.count);
    parts all = parts_of(cx, frame, frame->function);
    for (size_t i = 0; i < PART_COUNT; i++)
        next = mempcpy(next, all.items[i].start, all.items[i].size);
}

// What describes the process's mappings, the native stack and other threads' requests stays as it is.
static void restore_context(zl_context *cx, const zl_image *image) {
    const zl_context *saved = (const zl_context *)image->context;
    zl_heap_range range = cx->heap.range;
    struct zl_guard *guard = cx->guard;
    size_t start = offsetof(zl_context, destroy_depth);
    memcpy((char *)cx + start, image->context + start, REQUEST_PART - start);
    cx->guard = guard;
    cx->frame = image->frame;
    cx->heap = saved->heap;
    cx->heap.range = range;
    cx->heap.range.needed = zl_max_size(range.needed, cx->heap.top);
}

void zl_image_restore(zl_context *cx, const zl_image *image) {
    zl_context_let_go(cx);
    restore_context(cx, image);
    const char *next = (const char *)(image->slots + cx->undo.count);
    parts all = parts_of(cx, image->frame, image->function);
    for (size_t i = 0; i < PART_COUNT; next += all.items[i++].size)
        memcpy(all.items[i].start, next, all.items[i].size);
    for (size_t i = 0; i < cx->undo.count; i++)
        cx->slots[cx->undo.slots[i]] = image->slots[i];
}
