// The few routines that all of a generation's code shares. They keep every register that may hold a value.
#include "jit/emitter.h"

#define KEEPS_REGISTERS __attribute__((preserve_all))

static KEEPS_REGISTERS ZL_NOINLINE void free_lone_string(zl_context *cx, void *string) {
    zl_free_lone(cx, string);
}

// The slow way is a function of the same convention, so that this one has next to nothing to save.
static KEEPS_REGISTERS void free_string(zl_context *cx, void *string) {
    if (ZL_UNLIKELY((uintptr_t)string - (uintptr_t)cx->heap.base >= cx->heap.reserved)) {
        free_lone_string(cx, string);
    } else {
        zl_free(cx, string);
    }
}

// The string is in RAX.
static void emit_free(zl_jit *jit, x86_section *code) {
    enum { ARGUMENTS = 1 << RSI | 1 << RDI };
    jit->stubs.free = x86_here(code);
    x86_save(code, ARGUMENTS, true);
    x86_move(code, x86_in(RDI), x86_in(R12));
    x86_move(code, x86_in(RSI), x86_in(RAX));
    x86_unary_op(code, X86_CALL, 4, jit_target(jit, code, free_string));
    x86_restore(code, ARGUMENTS, true);
    x86_return(code);
}

// Builds a zl_hidden_frames. An odd number of registers leaves the stack aligned.
static void hide_frames(x86_section *code, uint32_t registers) {
    x86_unary_op(code, X86_PUSH, 4, x86_at(RSP, x86_save(code, registers, false)));
    x86_push(code, RBP);
    x86_move(code, x86_in(RDI), x86_in(R12));
}

// Gives the address of its last part, which follows a jit_continuation.
static const uint8_t *emit_exit(zl_jit *jit, x86_section *code) {
    jit->stubs.exit = x86_here(code);
    hide_frames(code, X86_GENERAL | X86_FLOATS);
    x86_move(code, x86_in(RSI), x86_in(RSP));
    x86_unary_op(code, X86_CALL, 4, jit_target(jit, code, jit_take_exit));
    const uint8_t *continuing = x86_here(code);
    x86_op(code, X86_LEA, 8, R13, x86_at(RBP, -JIT_FRAME_BIAS));
    x86_move(code, x86_in(R14), x86_in(RDX));
    x86_move(code, x86_in(RSP), x86_at(RSP, offsetof(zl_hidden_frames, frame_register)));
    x86_pop(code, RBP);
    x86_unary_op(code, X86_JMP, 4, x86_in(RAX));
    return continuing;
}

// The payload is in RAX and the tag in R11.
static void emit_destroy(zl_jit *jit, x86_section *code, uint32_t registers, const uint8_t *continuing) {
    x86_immediate(code, X86_CMP, 4, x86_in(R11), ZL_TAG_STRING);
    x86_jump(code, X86_EQUAL, jit->stubs.free);
    hide_frames(code, registers);
    x86_move(code, x86_in(RSI), x86_in(RAX));
    x86_move(code, x86_in(RDX), x86_in(R11));
    x86_move(code, x86_in(RCX), x86_in(RSP));
    x86_unary_op(code, X86_CALL, 4, jit_target(jit, code, jit_destroy));
    x86_op(code, X86_TEST, 8, RAX, x86_in(RAX));
    x86_jump(code, X86_NOT_EQUAL, continuing);
    x86_immediate(code, X86_ADD, 8, x86_in(RSP), sizeof(zl_hidden_frames));
    x86_restore(code, registers, false);
    x86_return(code);
}

void jit_emit_stubs(zl_jit *jit, x86_section *section) {
    enum { STUB_ALIGNMENT = 32 };
    const uint8_t *continuing = emit_exit(jit, section);
    x86_align(section, STUB_ALIGNMENT);
    emit_free(jit, section);
    for (int has_floats = 0; has_floats <= 1; has_floats++) {
        x86_align(section, STUB_ALIGNMENT);
        jit->stubs.destroy[has_floats] = x86_here(section);
        emit_destroy(jit, section, X86_GENERAL | (has_floats ? X86_FLOATS : 0), continuing);
    }
}
