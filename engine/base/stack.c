// Native stacks, switched by Boost.Context's fcontext.
#include "base/stack.h"

#include <sys/mman.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

// Wider than any C frame, so that none can step over it.
enum { GUARD_SIZE = 64 << 10, PAGE_BYTES = 4096 };

// Boost declares these in a C++ header, with C linkage.
typedef struct transfer {
    void *from;
    void *data;
} transfer;

transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *top, size_t size, void (*entry)(transfer));

bool zl_stack_create(zl_stack *stack, size_t size) {
    size = zl_round_up(size, PAGE_BYTES);
    char *memory = mmap(NULL, GUARD_SIZE + size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return false;
    if (mprotect(memory, GUARD_SIZE, PROT_NONE) != 0) {
        munmap(memory, GUARD_SIZE + size);
        return false;
    }
    // A huge page would make each shallow stack cost two megabytes.
    madvise(memory + GUARD_SIZE, size, MADV_NOHUGEPAGE);
    *stack = (zl_stack){.base = memory + GUARD_SIZE, .size = size, .finished = true};
    return true;
}

// Drops what the sanitizers know of frames that will never return.
static void forget_frames(zl_stack *stack) {
#if __has_feature(address_sanitizer)
    char *lowest = stack->resume_point;
    if (lowest) ASAN_UNPOISON_MEMORY_REGION(lowest, (size_t)(stack->base + stack->size - lowest));
    stack->sanitizer.fake_stack = NULL;
#endif
#if __has_feature(thread_sanitizer)
    if (stack->sanitizer.fiber) __tsan_destroy_fiber(stack->sanitizer.fiber);
    stack->sanitizer.fiber = NULL;
#endif
}

void zl_stack_destroy(zl_stack *stack) {
    if (!stack->base) return;
    forget_frames(stack);
    munmap(stack->base - GUARD_SIZE, GUARD_SIZE + stack->size);
    stack->base = NULL;
}

void zl_stack_trim(zl_stack *stack, size_t keep) {
    keep = zl_round_up(keep, PAGE_BYTES);
    if (keep < stack->size) madvise(stack->base, stack->size - keep, MADV_DONTNEED);
}

ZL_INLINE void arrive(zl_stack *stack, transfer arrival) {
    stack->return_point = arrival.from;
#if __has_feature(address_sanitizer)
    __sanitizer_finish_switch_fiber(stack->sanitizer.fake_stack, &stack->sanitizer.return_base,
                                    &stack->sanitizer.return_size);
#endif
}

ZL_INLINE transfer leave(zl_stack *stack) {
    void *return_point = stack->return_point;
#if __has_feature(address_sanitizer)
    __sanitizer_start_switch_fiber(stack->finished ? NULL : &stack->sanitizer.fake_stack, stack->sanitizer.return_base,
                                   stack->sanitizer.return_size);
#endif
#if __has_feature(thread_sanitizer)
    __tsan_switch_to_fiber(stack->sanitizer.return_fiber, 0);
#endif
    return jump_fcontext(return_point, NULL);
}

static void run_entry(transfer arrival) {
    zl_stack *stack = arrival.data;
    arrive(stack, arrival);
    stack->entry(stack->data);
    stack->finished = true;
    leave(stack);
}

void zl_stack_prepare(zl_stack *stack, void (*entry)(void *data), void *data) {
    forget_frames(stack);
    stack->entry = entry;
    stack->data = data;
    stack->finished = false;
    stack->resume_point = make_fcontext(stack->base + stack->size, stack->size, run_entry);
#if __has_feature(thread_sanitizer)
    stack->sanitizer.fiber = __tsan_create_fiber(0);
#endif
}

void zl_stack_resume(zl_stack *stack) {
    void *resume_point = stack->resume_point;
#if __has_feature(address_sanitizer)
    void *own_fake_stack = NULL;
    __sanitizer_start_switch_fiber(&own_fake_stack, stack->base, stack->size);
#endif
#if __has_feature(thread_sanitizer)
    stack->sanitizer.return_fiber = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(stack->sanitizer.fiber, 0);
#endif
    stack->resume_point = jump_fcontext(resume_point, stack).from;
#if __has_feature(address_sanitizer)
    __sanitizer_finish_switch_fiber(own_fake_stack, NULL, NULL);
#endif
}

void zl_stack_suspend(zl_stack *stack) {
    arrive(stack, leave(stack));
}
