// Native stacks, and switching between them. Sanitizers are told of each switch.
#pragma once
#include "base/common.h"

typedef struct zl_stack {
    char *base; // Lowest usable address; a guard page lies below.
    size_t size;
    void *resume_point; // Where the stack's code stopped.
    void *return_point; // Where its resumer stopped.
    void (*entry)(void *data);
    void *data;
    bool finished;
    struct {
        void *fake_stack;
        const void *return_base;
        size_t return_size;
        void *fiber;
        void *return_fiber;
    } sanitizer;
} zl_stack;

// Reserves address space; pages are touched on use. False when the kernel refuses.
bool zl_stack_create(zl_stack *stack, size_t size);
void zl_stack_destroy(zl_stack *stack);
// Returns to the system all but the top `keep` bytes.
void zl_stack_trim(zl_stack *stack, size_t keep);

// Makes the next resume call `entry` from the top of the stack, forgetting whatever was suspended there.
void zl_stack_prepare(zl_stack *stack, void (*entry)(void *data), void *data);
// Runs the stack until it suspends or its entry returns (then `finished` is set).
void zl_stack_resume(zl_stack *stack);
// Called on `stack`: goes back to its resumer.
void zl_stack_suspend(zl_stack *stack);
