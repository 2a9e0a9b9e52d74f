// Emitting a graph's blocks, and the jumps between them.
#include "jit/emitter.h"

void x86_add_patch(x86_emitter *emitter, x86_patch **list, uint32_t end) {
    x86_patch *patch = zl_arena_alloc(emitter->graph->arena, sizeof *patch);
    *patch = (x86_patch){emitter->code, end, *list};
    *list = patch;
}

static bool is_skipped(const ir_block *block) {
    return block->machine && block->machine->is_skipped;
}

static const ir_block *next_block(const x86_emitter *emitter) {
    const ir_graph *graph = emitter->graph;
    for (uint32_t i = emitter->block->position; i < graph->layout.count; i++) {
        const ir_block *block = graph->layout.items[i];
        if (block->is_cold == emitter->block->is_cold && !is_skipped(block)) return block;
    }
    return NULL;
}

static void jump_to(x86_emitter *emitter, x86_condition condition, const ir_block *target) {
    if (target->machine->address) {
        x86_jump(emitter->code, condition, target->machine->address);
    } else if (condition != X86_ALWAYS || target != next_block(emitter)) {
        x86_add_patch(emitter, &target->machine->waiting, x86_jump_forward(emitter->code, condition));
    }
}

// Gives the block to jump to for that side of a branch: past one that would only jump on.
static const ir_block *open_side(x86_emitter *emitter, ir_block *side) {
    side->machine = zl_arena_alloc(emitter->graph->arena, sizeof *side->machine);
    *side->machine = (x86_block){emitter->allocation};
    ir_block *target = side->successors[0];
    if (side->first->operation == IR_EXIT) {
        side->machine->address = x86_exit_for(emitter, side->first->snapshot);
        side->machine->is_skipped = true;
        return side;
    }
    if (side->first->operation != IR_JUMP || (!target->machine && side->is_cold != emitter->block->is_cold))
        return side;
    uint32_t size = emitter->code->bytes.count;
    x86_emit_edge(emitter, side->first, target);
    side->machine->is_skipped = emitter->code->bytes.count == size;
    emitter->code->bytes.count = size;
    return side->machine->is_skipped ? target : side;
}

static void emit_branch(x86_emitter *emitter, ir_node *node) {
    x86_condition condition = x86_emit_comparison(emitter, node);
    x86_free_dead_registers(emitter);
    const ir_block *if_true = open_side(emitter, emitter->block->successors[0]);
    const ir_block *if_false = open_side(emitter, emitter->block->successors[1]);
    bool inverts = if_true == next_block(emitter) ||
                   ((if_false->is_cold || is_skipped(if_false)) && if_false != next_block(emitter));
    jump_to(emitter, condition ^ inverts, inverts ? if_false : if_true);
    jump_to(emitter, X86_ALWAYS, inverts ? if_true : if_false);
}

static void emit_node(x86_emitter *emitter, ir_node *node) {
    x86_condition condition;
    switch (node->operation) {
    case IR_GUARD:
        condition = x86_emit_comparison(emitter, node);
        x86_jump(emitter->code, condition ^ 1, x86_exit_for(emitter, node->snapshot));
        break;
    case IR_RETAIN:
    case IR_RELEASE_SHARED:
    case IR_RELEASE_STRING:
    case IR_RELEASE: x86_emit_count(emitter, node); break;
    case IR_CALL: x86_emit_call(emitter, node); break;
    case IR_ENTER: x86_emit_enter(emitter, node); break;
    case IR_PROLOGUE: x86_emit_prologue(emitter); break;
    case IR_JUMP:
        x86_emit_edge(emitter, node, emitter->block->successors[0]);
        jump_to(emitter, X86_ALWAYS, emitter->block->successors[0]);
        break;
    case IR_BRANCH: emit_branch(emitter, node); break;
    case IR_EXIT: x86_jump(emitter->code, X86_ALWAYS, x86_exit_for(emitter, node->snapshot)); break;
    case IR_RETURN:
    case IR_LEAVE_FOR: x86_emit_leave(emitter, node); break;
    default: x86_emit_value(emitter, node);
    }
}

static void set_has_frame(x86_emitter *emitter, bool has_frame) {
    emitter->has_frame = has_frame;
    emitter->allocatable = (X86_GENERAL | X86_FLOATS) & (has_frame ? UINT32_MAX : ~(1U << R13 | 1U << R14));
}

static void emit_block(x86_emitter *emitter, ir_block *block) {
    enum { LOOP_ALIGNMENT = 16 };
    if (block->latch && !block->is_cold) x86_align(emitter->code, LOOP_ALIGNMENT);
    block->machine->address = x86_here(emitter->code);
    for (const x86_patch *patch = block->machine->waiting; patch; patch = patch->next)
        x86_aim(patch->section, patch->end, block->machine->address);
    x86_begin_block(emitter, block);
    set_has_frame(emitter, block->position > emitter->graph->prologue->position);
    for (ir_node *node = block->first; node; node = node->next) {
        if (node->is_folded) continue;
        emitter->node = node;
        emitter->position++;
        emit_node(emitter, node);
        if (node->operation == IR_PROLOGUE) set_has_frame(emitter, true);
        if (node->operation >= IR_STORE) x86_free_dead_registers(emitter);
    }
}

uint32_t x86_emit_graph(x86_emitter *emitter) {
    enum { STACK_ALIGNMENT = 16 };
    ir_graph *graph = emitter->graph;
    emitter->position = graph->layout.count; // Above the marks that finding the live values has left.
    emitter->stack_slots = graph->calls_handlers;
    graph->layout.items[0]->machine = zl_arena_zeroed(graph->arena, sizeof(x86_block));
    for (jit_section section = JIT_HOT; section <= JIT_COLD; section++) {
        emitter->code = &emitter->sections[section];
        for (uint32_t i = 0; i < graph->layout.count; i++) {
            ir_block *block = graph->layout.items[i];
            if (block->is_cold == (section == JIT_COLD) && !is_skipped(block)) emit_block(emitter, block);
        }
    }
    uint32_t size = (uint32_t)zl_round_up(emitter->stack_slots * sizeof(uint64_t), STACK_ALIGNMENT);
    for (const x86_patch *patch = emitter->frame_sizes; patch; patch = patch->next)
        memcpy(patch->section->bytes.items + patch->end - sizeof size, &size, sizeof size);
    return size;
}
