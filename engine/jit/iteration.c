// foreach over an array.
#include "jit/lowering.h"

static void start(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    JIT_CHOOSE(builder, jit_operand_slot(builder, JIT_A), jit_seen(builder, JIT_A), ZL_TYPE_ARRAY);
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_deliver(builder);
    jit_set(builder, jit_register(builder, ip->c) + 1, jit_constant(builder, zl_int(0)));
    jit_jump(builder, ip->d);
}

static jit_value hashed_key(jit_builder *builder, ir_node *keys, ir_node *position, jit_slot lender) {
    ir_graph *graph = builder->graph;
    ir_address entry = ir_indexed(graph, keys, position, sizeof(zl_key_entry), offsetof(zl_keys, entries));
    ir_node *top_of_hash = ir_load(graph, ir_past(entry, offsetof(zl_key_entry, hash) + 3), 1, JIT_MEMORY_ARRAY);
    bool saw_strings = jit_has(builder, JIT_STRING_KEYS | JIT_FALLS_BACK);
    bool is_string = jit_follow(builder, jit_compare(builder, top_of_hash, IR_SHARES_BITS, ZL_HASH_STRING_BIT >> 24),
                                saw_strings, jit_has(builder, JIT_INT_KEYS | JIT_FALLS_BACK));
    ir_node *word = ir_load(graph, entry, 8, JIT_MEMORY_ARRAY);
    if (!is_string) return jit_typed(builder, ZL_INT, word);
    jit_value key = jit_string_at(builder, word);
    key.lender = (uint16_t)lender;
    return key;
}

static jit_value key_at(jit_builder *builder, jit_slot subject, ir_node *position) {
    ir_node *keys = JIT_ARRAY_FIELD(builder, jit_word(builder, subject), keys);
    bool is_hashed =
        jit_follow(builder, jit_compare(builder, keys, IR_NOT_EQUAL, 0), jit_has(builder, JIT_HASHED | JIT_FALLS_BACK),
                   jit_has(builder, JIT_PACKED | JIT_FALLS_BACK));
    return is_hashed ? hashed_key(builder, keys, position, subject) : jit_typed(builder, ZL_INT, position);
}

static void hand_over(jit_builder *builder, jit_slot hand, zl_operand_kind kind, int32_t offset) {
    if (kind == ZL_LOCAL) jit_assign_local(builder, jit_register(builder, offset), hand);
    if (kind == ZL_TEMPORARY) jit_move(builder, hand, jit_register(builder, offset));
}

static void take_element(jit_builder *builder, jit_slot subject, ir_node *position) {
    const zl_instruction *ip = builder->at.ip;
    if (zl_kind_c(ip) == ZL_LOCAL) jit_prepare_local(builder, jit_register(builder, ip->c), jit_seen(builder, JIT_C));
    if (zl_kind_b(ip) == ZL_LOCAL) jit_prepare_local(builder, jit_register(builder, ip->b), jit_seen(builder, JIT_B));
    ir_address address = jit_element_at(builder, jit_word(builder, subject), position);
    jit_place element =
        jit_open(builder, JIT_RESULT_HAND, address, JIT_MEMORY_ELEMENT, jit_seen(builder, JIT_RESULT) & ~JIT_UNDEFINED);
    jit_expect(builder, JIT_RESULT_HAND, ZL_TYPE_MIXED);
    jit_lend_element(builder, element, subject);
    if (zl_kind_b(ip) != ZL_NONE) jit_set(builder, JIT_FIRST_HAND + JIT_B, key_at(builder, subject, position));
    jit_set(builder, subject + 1, jit_typed(builder, ZL_INT, ir_binary_with(builder->graph, IR_ADD, position, 1)));
    hand_over(builder, JIT_RESULT_HAND, zl_kind_c(ip), ip->c);
    hand_over(builder, JIT_FIRST_HAND + JIT_B, zl_kind_b(ip), ip->b);
    jit_jump(builder, ip->d);
}

static ir_node *next_position(jit_builder *builder, jit_slot subject) {
    ir_graph *graph = builder->graph;
    jit_refine(builder, &builder->state, subject + 1, ZL_TYPE_INT);
    ir_node *position = jit_word(builder, subject + 1);
    if (!jit_has(builder, JIT_HOLES)) return position;
    ir_node *array = jit_word(builder, subject);
    ir_key search = {IR_CALL | 2 << 8, array, position};
    ir_node *found = ir_recall(graph, search, JIT_MEMORY_ARRAY);
    if (found) return found;
    ir_join join = {0};
    ir_node *count = jit_array_count(builder, array);
    ir_join_if(graph, &join, ir_compare(count, IR_EQUAL, JIT_ARRAY_FIELD(builder, array, used)), position, NULL);
    ir_note(graph, search, found = ir_join_end(graph, &join, JIT_LEAF(builder, jit_skip_holes, array, position), NULL));
    return found;
}

static void step(jit_builder *builder) {
    jit_slot subject = jit_register(builder, builder->at.ip->a);
    JIT_CHOOSE(builder, subject, jit_seen(builder, JIT_A), ZL_TYPE_ARRAY);
    ir_node *position = next_position(builder, subject);
    ir_condition has_more = ir_compare(position, IR_BELOW, JIT_ARRAY_FIELD(builder, jit_word(builder, subject), used));
    if (!jit_split(builder, has_more)) return;
    bool has_had_elements = !builder->speculates || jit_seen(builder, JIT_RESULT);
    if (has_had_elements) {
        take_element(builder, subject, position);
    } else {
        jit_exit_to(builder, JIT_EXIT_BEFORE, true);
    }
}

void jit_lower_iteration(jit_builder *builder) {
    if (builder->at.ip->flags) jit_give_up(builder);
    (builder->at.ip->opcode == ZL_OP_ITERATE ? start : step)(builder);
}
