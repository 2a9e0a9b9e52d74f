// What the builder needs to know of a function's bytecode beforehand: its loops, and which locals are live where.
#include "jit/builder.h"

bool jit_changes_operands(const zl_instruction *ip) {
    switch (ip->opcode) {
    case ZL_OP_FREE:
    case ZL_OP_ITERATE_NEXT:
    case ZL_OP_UNSET_VARIABLE:
    case ZL_OP_UPDATE:
    case ZL_OP_MAKE_REFERENCE:
    case ZL_OP_BIND_GLOBAL:
    case ZL_OP_BIND_STATIC:
    case ZL_OP_TARGET_DIMENSION:
    case ZL_OP_UPDATE_DIMENSION:
    case ZL_OP_UNSET_DIMENSION:
    case ZL_OP_ADD_ELEMENT:
    case ZL_OP_SPREAD_ELEMENTS:
    case ZL_OP_SPREAD_ARGUMENTS: return true;
    default: return false;
    }
}

static uint32_t position_at(uint32_t position, int64_t distance) {
    return position + (uint32_t)(distance / (int64_t)sizeof(zl_instruction));
}

// A finally block is walked where it is entered, so its jumps do not matter.
static bool find_target(const zl_instruction *ip, uint32_t position, uint32_t *target) {
    int32_t distance;
    bool jumps = zl_jump_distance(ip, &distance);
    *target = position_at(position, distance);
    return jumps;
}

static const zl_array *table_of(const zl_instruction *ip) {
    return ip->opcode == ZL_OP_SWITCH ? zl_peek(NULL, ip, ZL_CONSTANT, ip->b).array : zl_empty_array();
}

static void note_jump(jit_builder *builder, jit_frame *frame, uint32_t from, uint32_t to) {
    if (to > from) return;
    if (!frame->loops[to]) frame->loops[to] = zl_arena_alloc(builder->arena, sizeof(jit_loop));
    *frame->loops[to] = (jit_loop){to, from, true};
}

// Where two overlap, the first grows to hold the second.
static void find_loops(jit_builder *builder, jit_frame *frame, uint32_t count) {
    for (uint32_t at = 0, target; at < count; at++) {
        const zl_instruction *ip = &frame->function->code[at];
        if (find_target(ip, at, &target)) note_jump(builder, frame, at, target);
        ZL_ARRAY_EACH (table_of(ip), entry)
            note_jump(builder, frame, at, position_at(at, table_of(ip)->values[entry].integer));
    }
    for (uint32_t start = count; start-- > 0;) {
        jit_loop *loop = frame->loops[start];
        for (uint32_t at = start + 1; loop && at <= loop->end; at++) {
            if (!frame->loops[at]) continue;
            loop->is_innermost = false;
            at = frame->loops[at]->end;
            if (at > loop->end) loop->end = at;
        }
    }
}

static uint64_t bit_of(zl_operand_kind kind, int32_t offset) {
    uint32_t index = (uint32_t)(offset - ZL_FRAME_HEADER_SIZE) / sizeof(zl_value);
    return kind == ZL_LOCAL && index < 64 ? (uint64_t)1 << index : 0;
}

static uint64_t live_before(const jit_frame *frame, uint32_t position) {
    const zl_instruction *ip = &frame->function->code[position];
    uint32_t traits = zl_opcode_traits[ip->opcode];
    uint64_t b = bit_of(zl_kind_b(ip), ip->b);
    uint64_t c = traits & ZL_TESTS ? 0 : bit_of(zl_kind_c(ip), ip->c);
    bool goes_on = ip->opcode != ZL_OP_JUMP && ip->opcode != ZL_OP_RETURN && ip->opcode != ZL_OP_THROW;
    uint64_t live = goes_on ? frame->live[position + 1] : 0;
    uint32_t target;
    if (ip->opcode == ZL_OP_ITERATE_NEXT) return live | (frame->live[position_at(position, ip->d)] & ~(b | c));
    if (find_target(ip, position, &target)) live |= frame->live[target];
    if (ip->opcode == ZL_OP_NEW) live |= frame->live[position + 2];
    ZL_ARRAY_EACH (table_of(ip), entry)
        live |= frame->live[position_at(position, table_of(ip)->values[entry].integer)];
    const zl_function *closure = ip->opcode == ZL_OP_MAKE_CLOSURE ? ip->pointer : NULL;
    live = traits & ZL_MAKES_LOCAL ? live & ~c : live | c;
    for (uint32_t i = 0; closure && i < closure->capture_count; i++)
        live |= bit_of(ZL_LOCAL, closure->body->captures[i].source);
    return live | bit_of(zl_kind_a(ip), ip->a) | b;
}

// Backtraces read parameters, and any instruction may lead to a catch.
static void find_live_locals(jit_frame *frame, uint32_t count) {
    const zl_function *function = frame->function;
    uint32_t shown = function->parameter_count;
    bool keeps_all = function->body->uses_names || function->body->try_count || shown >= 64;
    uint64_t always = keeps_all ? UINT64_MAX : ((uint64_t)1 << shown) - 1;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = count; at-- > 0;) {
            uint64_t live = keeps_all ? always : live_before(frame, at) | always;
            changed |= live != frame->live[at] && frame->loops[at];
            frame->live[at] = live;
        }
    }
}

void jit_analyse(jit_builder *builder, jit_frame *frame) {
    uint32_t count = frame->function->body->instruction_count;
    frame->loops = zl_arena_zeroed(builder->arena, count * sizeof(jit_loop *));
    frame->live = zl_arena_zeroed(builder->arena, (count + 2) * sizeof(uint64_t));
    find_loops(builder, frame, count);
    find_live_locals(frame, count);
}
