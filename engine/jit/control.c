// Moves, jumps, switches and finally blocks.
#include "jit/lowering.h"

#include <stdlib.h>

typedef struct jit_finally {
    struct jit_finally *outer;
    uint32_t way_back;
} jit_finally;

static void lower_move(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (zl_kind_a(ip) == ZL_TEMPORARY && zl_kind_c(ip) == ZL_TEMPORARY) {
        jit_move(builder, jit_register(builder, ip->a), jit_register(builder, ip->c));
        return;
    }
    jit_read(builder, JIT_A);
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_deliver(builder);
}

// A path that frees a temporary early still lies in its live range, where unwinding expects it to be undefined.
static bool stays_in_range(const jit_builder *builder) {
    const zl_body *body = builder->at.frame->function->body;
    for (uint32_t i = 0; i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (range->offset == builder->at.ip->a && range->start <= builder->at.position &&
            builder->at.position < range->end)
            return true;
    }
    return false;
}

static void lower_free(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot slot = jit_register(builder, ip->a);
    if (ip->flags == ZL_LIVE_ITERATION) {
        if (!jit_is(jit_at(builder, slot), ZL_TYPE_ARRAY))
            JIT_CHOOSE(builder, slot + 1, jit_seen(builder, JIT_B), ZL_TYPE_INT);
        jit_kill(builder, slot + 1);
    } else if (ip->flags != ZL_LIVE_VALUE) {
        jit_give_up(builder);
    }
    jit_move(builder, slot, JIT_OLD_HAND);
    if (stays_in_range(builder)) {
        jit_set(builder, slot, jit_constant(builder, zl_undefined()));
        if (ip->flags == ZL_LIVE_ITERATION) jit_set(builder, slot + 1, jit_constant(builder, zl_int(0)));
    }
    jit_release(builder, JIT_OLD_HAND);
}

// Runs `if_true` where the condition holds and `if_false` where it does not. The first must end its block.
static void branch(jit_builder *builder, ir_condition condition, jit_lowering if_true, jit_lowering if_false) {
    ir_truth truth = ir_decide(builder->graph, &condition);
    jit_slot operand = builder->operands[JIT_A];
    jit_edge *otherwise = truth == IR_UNKNOWN ? jit_branch_off(builder, condition, false, &(jit_edge *){0}) : NULL;
    if (truth != IR_FALSE) if_true(builder);
    if (otherwise) jit_restore(builder, otherwise);
    builder->operands[JIT_A] = operand;
    if (truth != IR_TRUE) if_false(builder);
}

static void narrow_operand(jit_builder *builder, uint32_t kinds) {
    if (jit_at(builder, builder->operands[JIT_A])->kinds & kinds)
        jit_refine(builder, &builder->state, builder->operands[JIT_A], kinds);
}

static void keep_and_jump(jit_builder *builder) {
    narrow_operand(builder, ZL_TYPE_MIXED & ~ZL_TYPE_NULL);
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_deliver(builder);
    jit_jump(builder, builder->at.ip->d);
}

static void drop_unset(jit_builder *builder) {
    narrow_operand(builder, JIT_UNDEFINED | ZL_TYPE_NULL);
    jit_consume(builder);
}

static void skip_with_null(jit_builder *builder) {
    drop_unset(builder);
    jit_set(builder, jit_register(builder, builder->at.ip->c), jit_constant(builder, zl_null()));
    jit_jump(builder, builder->at.ip->d);
}

static void go_on_with_object(jit_builder *builder) {
    narrow_operand(builder, ZL_TYPE_MIXED & ~ZL_TYPE_NULL);
    jit_consume(builder);
}

static void lower_short_circuit(jit_builder *builder) {
    zl_opcode opcode = builder->at.ip->opcode;
    jit_slot slot = opcode == ZL_OP_KEEP_IF_SET ? jit_read_quietly(builder, JIT_A) : jit_read(builder, JIT_A);
    if (opcode == ZL_OP_KEEP_IF_TRUE) {
        branch(builder, jit_truth(builder, slot, jit_seen(builder, JIT_A)), keep_and_jump, jit_consume);
    } else if (opcode == ZL_OP_KEEP_IF_SET) {
        branch(builder, jit_kind_test(builder, slot, ZL_TYPE_MIXED & ~ZL_TYPE_NULL), keep_and_jump, drop_unset);
    } else {
        branch(builder, jit_kind_test(builder, slot, ZL_TYPE_NULL), skip_with_null, go_on_with_object);
    }
}

static int by_size(const void *one, const void *other) {
    return (*(const int32_t *)one > *(const int32_t *)other) - (*(const int32_t *)one < *(const int32_t *)other);
}

// The distances are sorted, and `distance` is one of them.
static void jump_among(jit_builder *builder, ir_node *distance, const int32_t *distances, uint32_t count) {
    if (count == 1) {
        jit_jump(builder, distances[0]);
        return;
    }
    ir_block *upper = ir_branch(builder->graph, jit_compare(builder, distance, IR_LESS, distances[count / 2]), false);
    jump_among(builder, distance, distances, count / 2);
    builder->graph->block = upper;
    jump_among(builder, distance, distances + count / 2, count - count / 2);
}

static void switch_by_table(jit_builder *builder, const zl_array *table, ir_node *subject) {
    ir_graph *graph = builder->graph;
    const zl_instruction *ip = builder->at.ip;
    int32_t *distances = zl_arena_alloc(builder->arena, (table->count + 1) * sizeof *distances);
    uint32_t count = 0;
    distances[count++] = ip->d;
    ZL_ARRAY_EACH (table, position)
        distances[count++] = (int32_t)table->values[position].integer;
    qsort(distances, count, sizeof *distances, by_size);
    uint32_t distinct = 1;
    for (uint32_t i = 1; i < count; i++) {
        if (distances[i] != distances[distinct - 1]) distances[distinct++] = distances[i];
    }
    ir_node *entry = JIT_LEAF(builder, ip->flags == ZL_INT ? (const void *)jit_find_int : (const void *)jit_find_name,
                              ir_pointer(graph, table), subject);
    ir_node *found = JIT_FIELD(builder, entry, zl_value, integer, IR_UNTRACKED);
    ir_condition is_absent = ir_compare(entry, IR_EQUAL, ir_pointer(graph, &jit_absent));
    jump_among(builder, ir_select(graph, is_absent, jit_number(builder, ip->d), found), distances, distinct);
}

static void switch_by_comparing(jit_builder *builder, const zl_array *table, ir_node *subject) {
    ZL_ARRAY_EACH (table, position) {
        if (!builder->graph->block) return;
        zl_value key = zl_array_key_at(table, position);
        ir_condition matches = key.tag == ZL_INT
                                   ? jit_compare(builder, subject, IR_EQUAL, key.integer)
                                   : jit_same_strings(builder, subject, ir_pointer(builder->graph, key.string));
        jit_jump_if(builder, matches, (int32_t)table->values[position].integer);
    }
    if (builder->graph->block) jit_jump(builder, builder->at.ip->d);
}

// A subject of another kind goes on to the comparisons.
static void lower_switch(jit_builder *builder) {
    enum { FEW_INTS = 8, FEW_STRINGS = 4 };
    const zl_instruction *ip = builder->at.ip;
    const zl_array *table = jit_literal(builder, ip->b).array;
    jit_slot slot = jit_operand_slot(builder, JIT_A);
    uint16_t kind = 1 << ip->flags;
    uint32_t seen = jit_has(builder, JIT_FALLS_BACK) ? JIT_KINDS & ~JIT_REFERENCE : jit_seen(builder, JIT_A);
    bool matches = JIT_CHOOSE(builder, slot, seen, kind, JIT_KINDS & ~JIT_REFERENCE) == kind;
    ir_node *subject = matches ? jit_word(builder, slot) : NULL;
    jit_consume(builder);
    if (!matches) return;
    bool is_quick = ip->flags == ZL_INT || ir_is_constant(jit_length(builder, subject));
    (table->count <= (is_quick ? FEW_INTS : FEW_STRINGS) ? switch_by_comparing : switch_by_table)(builder, table,
                                                                                                  subject);
}

// The block is built afresh for each way into it.
static void enter_finally(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_frame *frame = builder->at.frame;
    jit_slot registers = jit_register(builder, ip->b);
    if (zl_kind_a(ip) == ZL_NONE) {
        jit_set(builder, registers + 1, jit_constant(builder, zl_undefined()));
    } else {
        jit_copy_operand(builder, JIT_A, registers + 1);
    }
    jit_finally entered = {frame->finally, builder->at.position + 1};
    jit_set(builder, registers, jit_constant(builder, zl_int(entered.way_back)));
    uint32_t start = (uint32_t)(zl_jump(ip, ip->d) - frame->function->code);
    const zl_try_region *region = frame->function->body->try_regions;
    while (region->finally_offset != ip->b || start < region->finally_start || start > region->finally_end)
        region++;
    jit_point point = builder->at;
    frame->finally = &entered;
    jit_go(builder, start);
    jit_walk(builder, region->finally_start, region->finally_end, NULL);
    frame->finally = entered.outer;
    builder->at = point;
}

static void leave_finally(jit_builder *builder) {
    const jit_finally *entered = builder->at.frame->finally;
    if (!entered) {
        jit_exit_to(builder, JIT_EXIT_BEFORE, false);
        return;
    }
    jit_slot registers = jit_register(builder, builder->at.ip->a);
    jit_kill(builder, registers);
    if (jit_at(builder, registers + 1)->kinds == JIT_UNDEFINED) jit_kill(builder, registers + 1);
    jit_go(builder, entered->way_back);
}

void jit_lower_control(jit_builder *builder) {
    switch (builder->at.ip->opcode) {
    case ZL_OP_NOTHING: break;
    case ZL_OP_MOVE: lower_move(builder); break;
    case ZL_OP_FREE: lower_free(builder); break;
    case ZL_OP_JUMP: jit_jump(builder, builder->at.ip->d); break;
    case ZL_OP_SWITCH: lower_switch(builder); break;
    case ZL_OP_ENTER_FINALLY: enter_finally(builder); break;
    case ZL_OP_LEAVE_FINALLY: leave_finally(builder); break;
    default: lower_short_circuit(builder);
    }
}
