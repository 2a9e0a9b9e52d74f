// From a finished graph to machine code, in one pass that allocates registers as it goes.
//
// A live value is in one register, in its stack slot, or in both. The first edge to reach a merge decides where each
// value is, and the others conform; hot blocks go first, so cold ones do the moving.
// RBP holds the frame and R12 the context. RAX, R11, XMM14 and XMM15 are scratch.
#pragma once
#include "jit/cache.h"
#include "jit/exit.h"
#include "jit/ir.h"

#pragma GCC visibility push(hidden)

enum {
    X86_KEPT_BY_C = 1 << RBX | 1 << R13 | 1 << R14 | 1 << R15,
    X86_GENERAL = X86_KEPT_BY_C | 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI | 1 << R8 | 1 << R9 | 1 << R10,
    X86_FLOATS = (1 << XMM14) - (1 << XMM0),
};

// An exit's record, with nodes in the place of locations.
typedef struct jit_snapshot {
    ir_snapshot values;
    const jit_exit *record;
    const jit_step *steps;
} jit_snapshot;

typedef struct x86_allocation {
    ir_node *values[X86_REGISTER_COUNT];
    uint32_t occupied;
    uint32_t spilled; // The registers whose values are in their stack slots too.
} x86_allocation;

typedef struct x86_patch {
    x86_section *section;
    uint32_t end; // Of the instruction, whose last four bytes are to be filled in.
    struct x86_patch *next;
} x86_patch;

typedef struct x86_block {
    x86_allocation allocation; // At its start.
    const uint8_t *address;
    x86_patch *waiting;
    bool is_skipped; // Only a jump, which its predecessor makes itself.
} x86_block;

typedef struct x86_emitter {
    zl_jit *jit;
    ir_graph *graph;
    x86_section sections[JIT_SECTIONS];
    x86_section *code; // The current block's.
    ir_block *block;
    const ir_node *node;
    uint32_t position; // Of the node; it only grows.
    x86_allocation allocation;
    uint32_t allocatable;
    bool has_frame; // Before the prologue, the frame is still in R13 and there are no stack slots.
    uint32_t stack_slots;
    int32_t pushed; // Bytes below the stack slots.
    x86_patch *frame_sizes;
    const ir_node *in_rax;         // A result that its overflow check has computed already.
    const ir_snapshot *last_taken; // While no value has moved, guards with this snapshot share an exit.
    const uint8_t *last_exit;

    const uint8_t *start;
    const uint8_t *direct_entry;
} x86_emitter;

// registers.c

void x86_begin_block(x86_emitter *emitter, ir_block *block);
// Whether anything after the current node uses it.
bool x86_is_needed_later(const x86_emitter *emitter, const ir_node *node);
void x86_free_dead_registers(x86_emitter *emitter);
// Gives the node a register, which may be an input's, and `preferred` if that is free.
x86_register x86_define(x86_emitter *emitter, ir_node *node, x86_register preferred);
void x86_occupy(x86_emitter *emitter, ir_node *node, x86_register which);
void x86_evict(x86_emitter *emitter, x86_register which);
// These use `scratch` where they need to. An address needs both RAX and R11 for a moment, and leaves RAX free.
void x86_load(x86_emitter *emitter, x86_register target, const ir_node *node);
x86_register x86_register_of(x86_emitter *emitter, ir_node *node, x86_register scratch);
x86_operand x86_operand_of(x86_emitter *emitter, ir_node *node, x86_register scratch);
x86_operand x86_address_of(x86_emitter *emitter, const ir_node *access);
x86_operand x86_stack_slot(x86_emitter *emitter, ir_node *node);
x86_operand x86_frame_at(const x86_emitter *emitter, int64_t offset);

// edges.c

typedef struct x86_transfer {
    x86_operand target;
    ir_node *value;
} x86_transfer;

// As if all at once.
void x86_move_all(x86_emitter *emitter, x86_transfer *transfers, uint32_t count);
// Puts values where the jump's target wants them, and leaves the allocation as it is.
void x86_emit_edge(x86_emitter *emitter, const ir_node *jump, ir_block *target);

// emit_calls.c

// Pushes the registers, and a word of padding first if asked; gives the bytes taken.
int32_t x86_save(x86_section *section, uint32_t registers, bool pads);
void x86_restore(x86_section *section, uint32_t registers, bool pads);
// The address of code that leaves by the snapshot.
const uint8_t *x86_exit_for(x86_emitter *emitter, const ir_snapshot *snapshot);
void x86_emit_count(x86_emitter *emitter, ir_node *node);
void x86_emit_call(x86_emitter *emitter, ir_node *node);
void x86_emit_enter(x86_emitter *emitter, ir_node *node);
void x86_emit_prologue(x86_emitter *emitter);
void x86_emit_leave(x86_emitter *emitter, ir_node *node);

// emit_values.c

x86_condition x86_emit_comparison(x86_emitter *emitter, ir_node *node);
// Any node from IR_ADD to IR_ADD_TO_MEMORY.
void x86_emit_value(x86_emitter *emitter, ir_node *node);

// emit.c

void x86_add_patch(x86_emitter *emitter, x86_patch **list, uint32_t end);
// Fills the emitter's sections; gives the size of the native frame.
uint32_t x86_emit_graph(x86_emitter *emitter);

#define X86_EACH_REGISTER(set, which)                                                                                  \
    for (uint32_t remaining = (set), which; remaining && (which = (uint32_t)__builtin_ctz(remaining), true);           \
         remaining &= remaining - 1)

#pragma GCC visibility pop
