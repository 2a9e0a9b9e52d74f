// A context's memory and stacks, and its passage from one request to the next.
#include "base/stack.h"
#include "code/generation.h"
#include "code/library.h"
#include "value/overdraft.h"
#include "vm/runtime.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    STACK_STEP = 256 << 10,
    STACK_MARGIN = 4 << 20, // Frames may overshoot a limit before they are checked.
    NATIVE_ALLOWANCE = 16 << 20,
    WARM_STACK = 1 << 20,
    FIRST_COLLECTION_OBJECTS = 32768,
};

static const size_t stack_size = (size_t)1 << 30;

struct zl_context_memory {
    zl_stack native;
    bool running;
    bool went_deep;
    void (*run)(zl_context *cx, void *data);
    void *data;
};

static size_t slots_end(void) {
    return zl_round_up(sizeof(zl_context) + ZL_SLOT_LIMIT * sizeof(void *), 1 << ZL_PAGE_SHIFT);
}

// The undo log lies after the slots, and the stack of frames after that.
static size_t stack_offset(void) {
    return slots_end() + ZL_SLOT_LIMIT * sizeof(uint32_t);
}

zl_context *zl_context_create(zl_engine *engine, bool is_reused) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    zl_context *cx = mmap(NULL, stack_offset() + stack_size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (cx == MAP_FAILED) return NULL;
    cx->engine = engine;
    cx->memory = calloc(1, sizeof *cx->memory);
    if (cx->memory && zl_heap_create(&cx->heap, is_reused) && zl_stack_create(&cx->memory->native, stack_size))
        return cx;
    zl_context_destroy(cx);
    return NULL;
}

void zl_context_destroy(zl_context *cx) {
    for (size_t i = 0; i < ZL_STATE_LIMIT; i++)
        free(cx->lasting_states[i]);
    if (cx->memory && cx->memory->native.base) zl_stack_destroy(&cx->memory->native);
    free(cx->memory);
    zl_heap_destroy(&cx->heap);
    munmap(cx, stack_offset() + stack_size);
}

void zl_init_vm_stack(zl_vm_stack *stack, char *base, size_t size, char *native_base, size_t native_size,
                      size_t allowance) {
    *stack = (zl_vm_stack){
        .base = base,
        .limit = base + STACK_STEP,
        .end = base + size - STACK_MARGIN,
        .native_top = native_base + native_size,
        .native_limit = native_base + native_size - allowance,
        .native_end = native_base + STACK_MARGIN,
    };
}

// The list of kept slots grows down from the end of the undo log. No slot is in both, so they cannot meet.
static uint32_t *kept_slots(zl_context *cx) {
    return (uint32_t *)((char *)cx + stack_offset()) - cx->kept_slot_count;
}

static void forget_generation(zl_context *cx) {
    memset(cx->site_cache, 0, sizeof cx->site_cache);
    for (; cx->kept_slot_count > 0; cx->kept_slot_count--)
        cx->slots[*kept_slots(cx)] = NULL;
}

void zl_context_begin(zl_context *cx, zl_generation *generation) {
    cx->generation = generation;
    cx->code_base = generation->base;
    if (cx->cached_generation && cx->cached_generation != generation->serial + 1) forget_generation(cx);
    cx->cached_generation = generation->serial + 1;
    const zl_stack *native = &cx->memory->native;
    zl_init_vm_stack(&cx->stack, (char *)cx + stack_offset(), stack_size, native->base, native->size, NATIVE_ALLOWANCE);
    cx->undo.slots = (uint32_t *)((char *)cx + slots_end());
    cx->objects = (zl_object_store){.used = 1, .collect_at = FIRST_COLLECTION_OBJECTS};
    cx->settings = (zl_settings){
        .error_reporting = ZL_E_ALL,
        .precision = 14,
        .serialize_precision = -1,
        .assertions = 1,
        .exception_string_length = 15,
        .short_open_tag = true,
        .collector_enabled = true,
    };
    cx->globals = zl_array_new_map(cx, 24);
}

void zl_context_let_go(zl_context *cx) {
    while (cx->cleanups)
        zl_cleanup_run(cx->cleanups);
    for (size_t i = 0; i < cx->undo.count; i++)
        cx->slots[cx->undo.slots[i]] = NULL;
    zl_heap_free_lone_blocks(&cx->heap);
}

void zl_context_reset(zl_context *cx) {
    zl_context_let_go(cx);
    if (cx->memory->went_deep) {
        madvise((char *)cx + stack_offset() + WARM_STACK, stack_size - WARM_STACK, MADV_DONTNEED);
        if (!cx->memory->running) zl_stack_trim(&cx->memory->native, WARM_STACK);
        cx->memory->went_deep = cx->memory->running;
    }
    zl_heap_reset(&cx->heap);
    zl_engine *engine = cx->engine;
    atomic_store(&cx->interrupt, 0);
    cx->frame = NULL;
    cx->exception = NULL;
    memset(&cx->destroy_depth, 0, offsetof(zl_context, memory) - offsetof(zl_context, destroy_depth));
    cx->engine = engine;
}

static void run_on_own_stack(void *data) {
    zl_context *cx = data;
    cx->memory->run(cx, cx->memory->data);
}

void zl_context_run(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data) {
    struct zl_context_memory *memory = cx->memory;
    if (memory->running) {
        run(cx, data);
        return;
    }
    memory->running = true;
    memory->run = run;
    memory->data = data;
    zl_stack_prepare(&memory->native, run_on_own_stack, cx);
    zl_stack_resume(&memory->native);
    memory->running = false;
}

void zl_slot_set(zl_context *cx, uint32_t slot, const void *definition) {
    if (!cx->slots[slot]) cx->undo.slots[cx->undo.count++] = slot;
    cx->slots[slot] = (void *)definition;
}

void zl_slot_keep(zl_context *cx, uint32_t slot, const void *definition) {
    cx->kept_slot_count++;
    *kept_slots(cx) = slot;
    cx->slots[slot] = (void *)definition;
}

void *zl_lasting_state(zl_context *cx, uint32_t index, size_t size) {
    if (!cx->lasting_states[index]) cx->lasting_states[index] = calloc(1, size);
    if (!cx->lasting_states[index]) zl_fatal(cx, "Out of memory (tried to allocate %zu bytes)", size);
    return cx->lasting_states[index];
}

void zl_throw_stack_overflow(zl_context *cx) {
    enum { ROOM_TO_THROW = 256 << 10 };
    cx->memory->went_deep = true;
    ptrdiff_t size = cx->stack.native_top - cx->stack.native_limit;
    cx->stack.native_limit -= ROOM_TO_THROW;
    zl_throw(cx, ZL_ERROR,
             "Maximum call stack size of %td bytes (zend.max_allowed_stack_size - zend.reserved_stack_size) reached. "
             "Infinite recursion?",
             size);
    cx->stack.native_limit += ROOM_TO_THROW;
}

// As in PHP, that kind of recursion is to end in an Error, by running out of native stack.
static bool recurses_through_engine(const zl_context *cx) {
    enum { SAMPLE_SIZE = 16 };
    const zl_frame *frame = cx->frame;
    for (int i = 0; frame && i < SAMPLE_SIZE; i++, frame = frame->caller) {
        if (frame->flags & (ZL_FRAME_FROM_C | ZL_FRAME_GENERATOR)) return true;
    }
    return false;
}

// Depth counts against memory_limit. Each call of PHP code also takes native stack, so that grows in step.
bool zl_grow_stack(zl_context *cx, const char *end) {
    zl_vm_stack *stack = &cx->stack;
    size_t step = zl_round_up((size_t)(end - stack->limit), STACK_STEP);
    if (stack->limit + step > stack->end) {
        zl_throw_stack_overflow(cx);
        return false;
    }
    if (!zl_check_depth(cx)) return false;
    zl_heap_claim(cx, step);
    stack->limit += step;
    size_t native_step = recurses_through_engine(cx) ? step : 2 * step;
    if (stack->native_limit - native_step >= stack->native_end) stack->native_limit -= native_step;
    cx->memory->went_deep |= stack->limit - stack->base > WARM_STACK;
    return true;
}

void zl_give_back_stack(zl_context *cx) {
    zl_heap_unclaim(cx, (size_t)(cx->stack.limit - cx->stack.base) - STACK_STEP);
    cx->stack.limit = cx->stack.base + STACK_STEP;
}

void zl_handle_interrupts(zl_context *cx) {
    uint32_t interrupts = atomic_exchange(&cx->interrupt, 0);
    if (interrupts & ~ZL_INTERRUPT_COLLECT) zl_serve_interrupts(cx, interrupts & ~ZL_INTERRUPT_COLLECT);
    if (interrupts & ZL_INTERRUPT_COLLECT && cx->settings.collector_enabled) zl_collect_cycles(cx);
    if (cx->heap.claimed > cx->heap.limit) zl_heap_claim(cx, 0); // Calls in an overdraft.
}

//@ state
typedef struct overdraft_state {
    uint32_t permits;
} overdraft_state;

uint32_t *zl_overdraft_permits(zl_context *cx) {
    return &ZL_STATE(cx, overdraft_state)->permits;
}

bool zl_may_overdraw(zl_context *cx) {
    const overdraft_state *state = ZL_STATE_IF_USED(cx, overdraft_state);
    if (state && state->permits > 0) return true;
    const char *extension = cx->frame && !cx->hidden_frames ? cx->frame->function->origin.extension : NULL;
    for (const char *const *library = zl_native_libraries; extension && *library; library++) {
        if (strcasecmp(*library, extension) == 0) return true;
    }
    return false;
}
