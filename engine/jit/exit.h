// Leaving compiled code, or looking into it: the records from which the interpreter's frames are rebuilt.
#pragma once
#include "jit/profile.h"

#pragma GCC visibility push(hidden)

enum {
    // RBP points this far into the outermost frame, so that a byte's displacement reaches more of it.
    JIT_FRAME_BIAS = 128,
    // Values that an instruction holds outside any frame. Slots count them first, then the frames' registers.
    JIT_HANDS = 6,
    JIT_RESULT_HAND = 5,
    // Follows a call that has a record, with the distance to it: `test eax, constant` does nothing that matters there.
    JIT_RECORD_MARK = 0xA9,
};

// A function's frame within a piece of code: the outermost, or an inlined one.
typedef struct jit_scope {
    const zl_function *function;
    const struct jit_scope *caller;
    jit_entry *entry;
    uint32_t offset;         // From the outermost frame.
    uint32_t call_position;  // In the caller.
    uint32_t argument_count; // An inlined one's.
    uint32_t native_size;    // The outermost one's.
} jit_scope;

typedef enum jit_exit_kind : uint8_t {
    JIT_EXIT_BEFORE,    // The instruction has done nothing yet.
    JIT_EXIT_FINISHING, // A call has returned its result, which is in hand.
    JIT_EXIT_INTERRUPT, // The instruction has jumped to `target`.
    JIT_EXIT_RAISING,   // The instruction has thrown.
    JIT_EXIT_LEAVING,   // Likewise, while the frame's locals were being released.
    JIT_EXIT_LEFT,      // Likewise, after the outermost frame had gone.
} jit_exit_kind;

typedef enum jit_action : uint8_t {
    JIT_SET_WORD,
    JIT_SET_HALF,
    JIT_SET_ARRAY_OWNER, // The tag of a target, from the address of what it lies in.
    JIT_SET_OBJECT_OWNER,
    JIT_UNDEFINE,      // `value` slots.
    JIT_RETAIN,        // A value that the code had only borrowed.
    JIT_RETAIN_MARKED, // The same, and its tag in the frame says so.
    JIT_RETAIN_OBJECT, // In a frame's header.
    JIT_RELEASE,       // A value that no frame answers for.
} jit_action;

typedef enum jit_source : uint8_t {
    JIT_FROM_NOWHERE,
    JIT_FROM_REGISTER,
    JIT_FROM_STACK,
    JIT_FROM_VALUE,
    JIT_FROM_GENERATION, // `value` is an offset in it.

    JIT_FROM_NODE, // Until the code is emitted.
} jit_source;

typedef struct jit_step {
    uint16_t word; // Two to a slot.
    jit_action action;
    jit_source source;
    int64_t value;
} jit_step;

typedef struct jit_exit {
    uint32_t scope; // As an offset in the generation.
    uint32_t position;
    uint32_t target;
    uint32_t saved; // A bit for each register that is on the stack.

    uint16_t step_count;
    uint16_t digest; // Of the instruction's feedback, if this exit counts against the code.
    jit_exit_kind kind;
    bool counts;

} jit_exit;

// The top of the native stack as compiled code calls C.
typedef struct zl_hidden_frames {
    char *frame_register;
    const uint8_t *return_address;
    uint64_t saved[]; // In the order of their numbers.
} zl_hidden_frames;

// Where the interpreter goes on. The stub finds the end of the code's native frame in `frame_register`.
typedef struct jit_continuation {
    zl_handler handler;
    const zl_instruction *ip;
} jit_continuation;

jit_continuation jit_take_exit(zl_context *cx, zl_hidden_frames *stack);
// Frees a value whose count is zero. No handler comes back unless a destructor has thrown.
jit_continuation jit_destroy(zl_context *cx, void *payload, uint64_t tag, zl_hidden_frames *stack);

// Where a call's result goes. That of one which an assignment implies goes nowhere.
static inline zl_operand_kind jit_result_kind(const zl_instruction *ip) {
    return zl_consumes_c(ip) ? ZL_NONE : zl_kind_c(ip);
}

// As zl_finish_call(), for an implied call too, and for a built-in, which may give nothing.
zl_next jit_finish_call_with(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result);

// Around the part of a helper that allocates, so that memory_limit finds the frames. Its call must have a record.
#define JIT_HIDING(cx, expression)                                                                                     \
    ({                                                                                                                 \
        (cx)->hidden_frames = __builtin_frame_address(0);                                                              \
        __auto_type hidden_result = (expression);                                                                      \
        (cx)->hidden_frames = NULL;                                                                                    \
        hidden_result;                                                                                                 \
    })

#pragma GCC visibility pop
