// Which value is in which register, within a block.
#include "jit/emitter.h"

static void vacate(x86_emitter *emitter, uint32_t which) {
    x86_allocation *allocation = &emitter->allocation;
    allocation->values[which]->place = X86_NONE;
    allocation->occupied &= ~(1U << which);
    allocation->spilled &= ~(1U << which);
}

void x86_occupy(x86_emitter *emitter, ir_node *node, x86_register which) {
    emitter->allocation.values[which] = node;
    emitter->allocation.occupied |= 1U << which;
    node->place = which;
}

static void number_uses(const x86_emitter *emitter, const ir_block *block) {
    uint32_t position = emitter->position;
    for (ir_node *node = block->first; node; node = node->next) {
        uint32_t use = position + 1;
        position += !node->is_folded;
        for (uint32_t i = 0; i < node->input_count; i++) {
            if (node->inputs[i]) node->inputs[i]->last_use = use;
        }
        for (uint32_t i = 0; node->snapshot && i < node->snapshot->count; i++)
            node->snapshot->nodes[i]->last_use = use;
    }
}

void x86_begin_block(x86_emitter *emitter, ir_block *block) {
    X86_EACH_REGISTER(emitter->allocation.occupied, which) vacate(emitter, which);
    const x86_allocation *start = &block->machine->allocation;
    X86_EACH_REGISTER(start->occupied, which) {
        ir_node *node = start->values[which];
        if (node->block == block || ir_is_live_into(block, node)) x86_occupy(emitter, node, (x86_register)which);
    }
    emitter->allocation.spilled = start->spilled & emitter->allocation.occupied;
    emitter->block = block;
    emitter->last_taken = NULL;
    number_uses(emitter, block);
}

bool x86_is_needed_later(const x86_emitter *emitter, const ir_node *node) {
    ir_block *const *successors = emitter->block->successors;
    if (node->last_use > emitter->position) return true;
    return node->bit && ((successors[0] && ir_is_live_into(successors[0], node)) ||
                         (successors[1] && ir_is_live_into(successors[1], node)));
}

void x86_free_dead_registers(x86_emitter *emitter) {
    X86_EACH_REGISTER(emitter->allocation.occupied, which) {
        if (!x86_is_needed_later(emitter, emitter->allocation.values[which])) vacate(emitter, which);
    }
}

x86_operand x86_stack_slot(x86_emitter *emitter, ir_node *node) {
    if (!node->spill) node->spill = (uint16_t)++emitter->stack_slots;
    return x86_at(RSP, emitter->pushed + (node->spill - 1) * (int32_t)sizeof(uint64_t));
}

x86_operand x86_frame_at(const x86_emitter *emitter, int64_t offset) {
    return emitter->has_frame ? x86_at(RBP, (int32_t)offset - JIT_FRAME_BIAS) : x86_at(R13, (int32_t)offset);
}

void x86_evict(x86_emitter *emitter, x86_register which) {
    ir_node *node = emitter->allocation.values[which];
    if (!(emitter->allocation.spilled >> which & 1))
        x86_move(emitter->code, x86_stack_slot(emitter, node), x86_in(which));
    vacate(emitter, (uint32_t)which);
    emitter->last_taken = NULL;
}

// Of the candidates, those that the hot path ahead reads last or not at all. What only exits need goes first.
static uint32_t least_urgent(const x86_emitter *emitter, uint32_t candidates) {
    enum { HORIZON = 80 };
    const ir_node *node = emitter->node;
    for (int steps = 0; node && steps < HORIZON; steps++) {
        ir_block *const *successors = node->block->successors;
        node = node->next || !successors[0] ? node->next : successors[successors[0]->is_cold && successors[1]]->first;
        for (uint32_t i = 0; node && i < node->input_count; i++) {
            const ir_node *input = node->inputs[i];
            uint32_t others = input && input->place != X86_NONE ? candidates & ~(1U << input->place) : candidates;
            if (!others) return candidates;
            candidates = others;
        }
    }
    return candidates;
}

static uint32_t class_of(const x86_emitter *emitter, const ir_node *node) {
    return emitter->allocatable & (node->is_float ? X86_FLOATS : X86_GENERAL);
}

static x86_register first_of(uint32_t registers, uint32_t favoured) {
    return (x86_register)__builtin_ctz(registers & favoured ? registers & favoured : registers);
}

// Where the parameter that it is passed to lives, if that is decided.
static uint32_t wanted_for(const ir_node *node) {
    const x86_block *target = node->feeds ? node->feeds->block->machine : NULL;
    X86_EACH_REGISTER(target ? target->allocation.occupied : 0, which) {
        if (target->allocation.values[which] == node->feeds) return 1U << which;
    }
    return 0;
}

// Values that last are best in the registers that C keeps, and brief ones out of their way.
static x86_register choose(const ir_node *node, uint32_t free, x86_register preferred) {
    uint32_t favoured = wanted_for(node) & free;
    if (!favoured && preferred != X86_NONE) favoured = 1U << preferred & free;
    if (!favoured) favoured = node->bit || node->uses > 2 ? X86_KEPT_BY_C : ~(uint32_t)X86_KEPT_BY_C;
    return first_of(free, favoured);
}

x86_register x86_define(x86_emitter *emitter, ir_node *node, x86_register preferred) {
    x86_free_dead_registers(emitter);
    uint32_t registers = class_of(emitter, node);
    if (!(registers & ~emitter->allocation.occupied))
        x86_evict(emitter, first_of(least_urgent(emitter, registers), emitter->allocation.spilled));
    x86_register which = choose(node, registers & ~emitter->allocation.occupied, preferred);
    x86_occupy(emitter, node, which);
    return which;
}

void x86_load(x86_emitter *emitter, x86_register target, const ir_node *node) {
    if (node->operation == IR_CONSTANT) {
        x86_constant(emitter->code, target >= XMM0 ? RAX : target, node->constant);
        if (target >= XMM0) x86_move(emitter->code, x86_in(target), x86_in(RAX));
    } else if (node->operation == IR_FRAME) {
        x86_op(emitter->code, X86_LEA, 8, target, x86_frame_at(emitter, node->constant));
    } else if (node->operation == IR_CONTEXT || node->place != X86_NONE) {
        x86_move(emitter->code, x86_in(target), x86_in(node->operation == IR_CONTEXT ? R12 : node->place));
    } else {
        x86_move(emitter->code, x86_in(target), x86_stack_slot(emitter, (ir_node *)node));
    }
}

x86_register x86_register_of(x86_emitter *emitter, ir_node *node, x86_register scratch) {
    if (node->place != X86_NONE) return node->place;
    if (node->operation == IR_CONTEXT) return R12;
    uint32_t free = class_of(emitter, node) & ~emitter->allocation.occupied;
    bool stays = free && !ir_is_fixed(node) && x86_is_needed_later(emitter, node);
    x86_register which = stays ? choose(node, free, X86_NONE) : scratch;
    x86_load(emitter, which, node);
    if (stays) {
        x86_occupy(emitter, node, which);
        emitter->allocation.spilled |= 1U << which;
    }
    return which;
}

x86_operand x86_address_of(x86_emitter *emitter, const ir_node *access) {
    ir_node *base = access->inputs[0];
    ir_node *index = access->inputs[1];
    if (base->operation == IR_FRAME && !index) return x86_frame_at(emitter, base->constant + access->constant);
    const void *fixed = ir_is_constant(base) ? (const void *)(base->constant + access->constant) : NULL;
    if (fixed && !index && x86_reaches(emitter->code, fixed)) return x86_absolute(fixed);
    x86_operand operand = x86_at(x86_register_of(emitter, base, R11), (int32_t)access->constant);
    if (!index) return operand;
    operand.index = x86_register_of(emitter, index, operand.base == R11 ? RAX : R11);
    operand.scale = access->scale;
    if (operand.index != RAX) return operand;
    x86_op(emitter->code, X86_LEA, 8, R11, operand);
    return x86_at(R11, 0);
}

x86_operand x86_operand_of(x86_emitter *emitter, ir_node *node, x86_register scratch) {
    if (node->is_folded) return x86_address_of(emitter, node);
    if (node->place == X86_NONE && !ir_is_fixed(node)) return x86_stack_slot(emitter, node);
    return x86_in(x86_register_of(emitter, node, scratch));
}
