// Moving values to where the next block, or a callee, expects them.
#include "jit/emitter.h"

typedef struct move {
    x86_operand target;
    x86_operand source;
} move;

static bool same_place(x86_operand one, x86_operand other) {
    return one.is_memory == other.is_memory && one.base == other.base && one.offset == other.offset;
}

static void emit_move(x86_emitter *emitter, x86_operand target, x86_operand source) {
    if (target.is_memory && source.is_memory) {
        x86_move(emitter->code, x86_in(R11), source);
        source = x86_in(R11);
    }
    x86_move(emitter->code, target, source);
}

static bool is_still_read(const move *moves, uint32_t count, x86_operand place) {
    for (uint32_t i = 0; i < count; i++) {
        if (same_place(moves[i].source, place)) return true;
    }
    return false;
}

// When every target is still to be read, the moves form cycles; RAX opens one.
static void emit_moves(x86_emitter *emitter, move *moves, uint32_t count) {
    while (count > 0) {
        uint32_t ready = 0;
        while (ready < count && is_still_read(moves, count, moves[ready].target))
            ready++;
        if (ready < count) {
            emit_move(emitter, moves[ready].target, moves[ready].source);
            moves[ready] = moves[--count];
            continue;
        }
        emit_move(emitter, x86_in(RAX), moves->target);
        for (uint32_t i = 0; i < count; i++) {
            if (same_place(moves[i].source, moves->target)) moves[i].source = x86_in(RAX);
        }
    }
}

void x86_move_all(x86_emitter *emitter, x86_transfer *transfers, uint32_t count) {
    move *moves = zl_arena_alloc(emitter->graph->arena, count * sizeof *moves);
    uint32_t move_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (ir_is_fixed(transfers[i].value)) continue;
        moves[move_count] = (move){transfers[i].target, x86_operand_of(emitter, transfers[i].value, X86_NONE)};
        move_count += !same_place(moves[move_count].target, moves[move_count].source);
    }
    emit_moves(emitter, moves, move_count);
    for (uint32_t i = 0; i < count; i++) {
        x86_operand target = transfers[i].target;
        if (!ir_is_fixed(transfers[i].value)) continue;
        x86_load(emitter, target.is_memory ? RAX : target.base, transfers[i].value);
        if (target.is_memory) x86_move(emitter->code, target, x86_in(RAX));
    }
}

static void assign(x86_allocation *allocation, ir_node *node, uint32_t which) {
    allocation->values[which] = node;
    allocation->occupied |= 1U << which;
}

// The registers that hold what the loop's hot blocks read; none if those call PHP code, which takes them all.
static uint32_t worth_keeping(const x86_emitter *emitter, const ir_block *header) {
    uint32_t registers = 0;
    for (uint32_t at = header->position; at <= header->latch->position; at++) {
        const ir_block *block = emitter->graph->layout.items[at - 1];
        for (const ir_node *node = block->first; node && block->is_cold == header->is_cold; node = node->next) {
            if (node->operation == IR_ENTER) return 0;
            for (uint32_t i = 0; i < node->input_count; i++) {
                if (node->inputs[i] && node->inputs[i]->place != X86_NONE) registers |= 1U << node->inputs[i]->place;
            }
        }
    }
    return registers;
}

static void place_parameters(const x86_emitter *emitter, const ir_node *jump, const ir_block *target) {
    enum { SPARE_REGISTERS = 3 };
    x86_allocation *wanted = &target->machine->allocation;
    for (uint32_t i = 0; i < jump->input_count; i++) {
        const ir_node *argument = jump->inputs[i];
        if (!argument) continue;
        ir_node *parameter = target->parameters.items[i];
        uint32_t free = emitter->allocatable & (parameter->is_float ? X86_FLOATS : X86_GENERAL) & ~wanted->occupied;
        uint32_t unused = free & ~emitter->allocation.occupied;
        if (target->latch && __builtin_popcount(free) <= SPARE_REGISTERS) continue;
        if (argument->place != X86_NONE && free >> argument->place & 1) {
            assign(wanted, parameter, (uint32_t)argument->place);
        } else if (free) {
            assign(wanted, parameter, (uint32_t)__builtin_ctz(unused ? unused : free));
        }
    }
}

static void adopt_allocation(const x86_emitter *emitter, const ir_node *jump, ir_block *target) {
    const x86_allocation *current = &emitter->allocation;
    target->machine = zl_arena_zeroed(emitter->graph->arena, sizeof *target->machine);
    x86_allocation *wanted = &target->machine->allocation;
    X86_EACH_REGISTER(target->latch ? worth_keeping(emitter, target) : current->occupied, which) {
        if (ir_is_live_into(target, current->values[which])) assign(wanted, current->values[which], which);
    }
    wanted->spilled = wanted->occupied & current->spilled;
    place_parameters(emitter, jump, target);
}

static x86_register place_in(const x86_allocation *allocation, const ir_node *node) {
    X86_EACH_REGISTER(allocation->occupied, which) {
        if (allocation->values[which] == node) return (x86_register)which;
    }
    return X86_NONE;
}

void x86_emit_edge(x86_emitter *emitter, const ir_node *jump, ir_block *target) {
    if (!target->machine) adopt_allocation(emitter, jump, target);
    const x86_allocation *current = &emitter->allocation;
    const x86_allocation *wanted = &target->machine->allocation;
    X86_EACH_REGISTER(current->occupied & ~current->spilled, which) {
        ir_node *node = current->values[which];
        if (!ir_is_live_into(target, node)) continue;
        x86_register place = place_in(wanted, node);
        if (place == X86_NONE || wanted->spilled >> place & 1)
            x86_move(emitter->code, x86_stack_slot(emitter, node), x86_in((x86_register)which));
    }
    size_t most = (size_t)__builtin_popcount(wanted->occupied) + jump->input_count;
    x86_transfer *transfers = zl_arena_alloc(emitter->graph->arena, most * sizeof *transfers);
    uint32_t count = 0;
    X86_EACH_REGISTER(wanted->occupied, which) {
        ir_node *node = wanted->values[which];
        if (node->block != target && node->place != (x86_register)which)
            transfers[count++] = (x86_transfer){x86_in((x86_register)which), node};
    }
    for (uint32_t i = 0; i < jump->input_count; i++) {
        if (!jump->inputs[i]) continue;
        ir_node *parameter = target->parameters.items[i];
        x86_register place = place_in(wanted, parameter);
        transfers[count++] =
            (x86_transfer){place == X86_NONE ? x86_stack_slot(emitter, parameter) : x86_in(place), jump->inputs[i]};
    }
    x86_move_all(emitter, transfers, count);
}
