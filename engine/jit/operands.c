// Reading an instruction's operands, and storing its result.
#include "jit/builder.h"

static zl_operand_kind kind_of(const zl_instruction *ip, jit_operand operand) {
    return ip->kinds >> 2 * operand & 3;
}

static int32_t offset_of(const zl_instruction *ip, jit_operand operand) {
    return operand == JIT_A ? ip->a : operand == JIT_B ? ip->b : ip->c;
}

static ir_address tag_at(ir_address address) {
    return ir_past(address, offsetof(zl_value, tag));
}

static ir_address inside_reference(ir_node *reference) {
    return ir_at(reference, offsetof(zl_reference, value));
}

// Writing a number over a number leaves what is known of tags, and of elements that are arrays.
static uint32_t memory_of_payload(uint32_t memory, uint32_t kinds) {
    return memory & JIT_MEMORY_ELEMENT && kinds & JIT_NUMBER ? memory | JIT_MEMORY_ELEMENT_NUMBER : memory;
}

static void load_tag(jit_builder *builder, jit_slot hand, ir_address address, uint32_t memory, uint32_t kinds) {
    ir_node *tag = ir_load(builder->graph, tag_at(address), 4, memory);
    if (ir_is_constant(tag)) kinds = jit_kinds_of_tag(tag);
    *jit_at(builder, hand) = (jit_value){.tag = tag, .kinds = (uint16_t)kinds, .lender = JIT_HEAP, .flags = JIT_DIRTY};
}

static void load_payload(jit_builder *builder, jit_slot hand, ir_address address, uint32_t memory, uint32_t seen) {
    jit_value *value = jit_at(builder, hand);
    if (!(value->kinds & JIT_COUNTED)) value->lender = JIT_OWNED;
    if (jit_is(value, JIT_TAG_ONLY)) return;
    memory = memory_of_payload(memory, value->kinds);
    bool is_float = (value->kinds & (seen ? seen : JIT_KINDS) & ZL_TYPE_MIXED) == ZL_TYPE_FLOAT;
    value->payload =
        is_float ? ir_load_float(builder->graph, address, memory) : ir_load(builder->graph, address, 8, memory);
}

// Splits or guards, so that afterwards the slot either is a reference or has not been seen to be one.
static bool is_reference(jit_builder *builder, jit_slot slot, uint32_t seen) {
    const jit_value *value = jit_at(builder, slot);
    if (jit_is(value, JIT_REFERENCE)) return true;
    if (!(value->kinds & seen & JIT_REFERENCE)) return false;
    return JIT_CHOOSE(builder, slot, seen & JIT_PLAIN ? JIT_KINDS : JIT_REFERENCE, JIT_REFERENCE, JIT_KINDS) ==
           JIT_REFERENCE;
}

static jit_place open_reference(jit_builder *builder, jit_slot hand, ir_node *reference, uint32_t seen) {
    jit_place place = {hand, inside_reference(reference), JIT_MEMORY_REFERENCE, reference};
    load_tag(builder, hand, place.address, place.memory, JIT_DEFINED);
    load_payload(builder, hand, place.address, place.memory, seen);
    return place;
}

jit_slot jit_operand_slot(jit_builder *builder, jit_operand operand) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot hand = JIT_FIRST_HAND + operand;
    if (builder->operands[operand]) return builder->operands[operand];
    if (kind_of(ip, operand) == ZL_CONSTANT) {
        jit_set(builder, hand, jit_constant(builder, jit_literal(builder, offset_of(ip, operand))));
        return builder->operands[operand] = hand;
    }
    jit_slot slot = jit_register(builder, offset_of(ip, operand));
    if (kind_of(ip, operand) == ZL_LOCAL && is_reference(builder, slot, jit_seen(builder, operand)))
        slot = open_reference(builder, hand, jit_word(builder, slot), jit_seen(builder, operand)).slot;
    return builder->operands[operand] = slot;
}

jit_slot jit_read(jit_builder *builder, jit_operand operand) {
    jit_slot slot = jit_operand_slot(builder, operand);
    if (jit_at(builder, slot)->kinds & jit_seen(builder, operand) & (JIT_UNDEFINED | JIT_REFERENCE))
        JIT_CHOOSE(builder, slot, jit_seen(builder, operand), ZL_TYPE_MIXED);
    jit_expect_seen(builder, slot, jit_seen(builder, operand));
    return slot;
}

jit_slot jit_read_quietly(jit_builder *builder, jit_operand operand) {
    jit_slot slot = jit_operand_slot(builder, operand);
    jit_expect(builder, slot, JIT_UNDEFINED | ZL_TYPE_MIXED);
    return slot;
}

void jit_copy_operand(jit_builder *builder, jit_operand operand, jit_slot to) {
    jit_slot slot = jit_operand_slot(builder, operand);
    if (slot < JIT_HANDS || kind_of(builder->at.ip, operand) == ZL_TEMPORARY) {
        jit_move(builder, slot, to);
        builder->operands[operand] = JIT_FIRST_HAND + operand;
    } else {
        jit_set(builder, to, jit_borrow(builder, slot));
    }
}

jit_place jit_open(jit_builder *builder, jit_slot hand, ir_address address, uint32_t memory, uint32_t seen) {
    load_tag(builder, hand, address, memory, JIT_ANYTHING);
    if (is_reference(builder, hand, seen))
        return open_reference(builder, hand, ir_load(builder->graph, address, 8, memory), seen);
    bool may_be_absent = seen & JIT_UNDEFINED || jit_is(jit_at(builder, hand), JIT_UNDEFINED);
    if (may_be_absent) {
        jit_expect(builder, hand, JIT_UNDEFINED | jit_likely_kinds(seen));
    } else {
        jit_expect_seen(builder, hand, seen);
    }
    load_payload(builder, hand, address, memory, seen);
    return (jit_place){hand, address, memory};
}

jit_place jit_open_target(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot slot = jit_register(builder, ip->a);
    uint32_t seen = jit_seen(builder, JIT_A);
    if (zl_kind_a(ip) == ZL_LOCAL) {
        if (is_reference(builder, slot, seen))
            return open_reference(builder, JIT_FIRST_HAND, jit_word(builder, slot), seen);
        return (jit_place){slot};
    }
    JIT_CHOOSE(builder, slot, seen & JIT_INDIRECT ? JIT_INDIRECT : seen, JIT_INDIRECT);
    builder->operands[JIT_A] = slot;
    uint32_t memory = jit_at(builder, slot)->memory;
    return jit_open(builder, JIT_FIRST_HAND, ir_at(jit_word(builder, slot), 0), memory ? memory : JIT_MEMORY_ANY, seen);
}

void jit_require_untyped(jit_builder *builder, ir_node *reference) {
    if (!reference) return;
    ir_node *sources = JIT_FIELD(builder, reference, zl_reference, sources, JIT_MEMORY_CONTEXT);
    jit_require(builder, jit_compare(builder, sources, IR_EQUAL, 0));
}

void jit_prepare_local(jit_builder *builder, jit_slot local, uint32_t seen) {
    if (is_reference(builder, local, seen)) {
        jit_require_untyped(builder, jit_word(builder, local));
        return;
    }
    bool was_scalar = seen && !(seen & JIT_KINDS & ~JIT_SCALAR);
    const jit_value *old = jit_at(builder, local);
    if (was_scalar && old->kinds & JIT_COUNTED && old->kinds & JIT_SCALAR && old->lender == JIT_OWNED) {
        jit_expect(builder, local, JIT_SCALAR);
    } else {
        jit_expect(builder, local, JIT_KINDS & ~JIT_REFERENCE);
    }
}

void jit_replace_local(jit_builder *builder, jit_slot local, jit_slot source) {
    if (jit_at(builder, local)->kinds & JIT_COUNTED) {
        jit_move(builder, local, JIT_OLD_HAND);
    } else {
        jit_call_in(builder, local, JIT_KINDS, JIT_NO_SLOT);
    }
    jit_move(builder, source, local);
    jit_release(builder, JIT_OLD_HAND);
}

static void assign_slowly(zl_context *cx, zl_value *local, zl_value value) {
    zl_release(cx, zl_assign(cx, local, value, zl_is_strict(cx->frame)));
}

// What was known of a global is lost if a release has come between its check and this.
void jit_assign_local(jit_builder *builder, jit_slot local, jit_slot source) {
    const jit_value *old = jit_at(builder, local);
    if (jit_is(old, JIT_REFERENCE)) {
        jit_assign(builder, open_reference(builder, JIT_OLD_HAND, jit_word(builder, local), 0), source, true);
    } else if (old->kinds & JIT_REFERENCE) {
        jit_surrender(builder, local);
        jit_value value = jit_take(builder, source, true);
        ir_node *payload = value.payload ? ir_as(builder->graph, value.payload, false) : value.tag;
        JIT_RUNTIME(builder, assign_slowly, ir_frame(builder->graph, jit_offset_of(local)), payload, value.tag);
        jit_set_unknown(builder, local, JIT_ANYTHING);
        jit_raise_if_thrown(builder);
    } else {
        jit_replace_local(builder, local, source);
    }
}

void jit_store_value(jit_builder *builder, ir_address address, uint32_t memory, jit_value value) {
    ir_graph *graph = builder->graph;
    bool has_payload = !jit_is(&value, JIT_TAG_ONLY);
    if (has_payload) ir_store(graph, address, 8, value.payload);
    ir_store(graph, tag_at(address), 8, value.tag);
    ir_forget(graph, memory_of_payload(memory, JIT_NUMBER));
    if (has_payload) ir_note_contents(graph, address, 8, value.payload);
    ir_note_contents(graph, tag_at(address), 4, value.tag);
}

static void store_number(jit_builder *builder, jit_place place, ir_node *number) {
    ir_store(builder->graph, place.address, 8, number);
    ir_forget(builder->graph, place.memory == JIT_MEMORY_ELEMENT ? JIT_MEMORY_ELEMENT_NUMBER : place.memory);
    ir_note_contents(builder->graph, place.address, 8, number);
}

void jit_assign(jit_builder *builder, jit_place place, jit_slot source, bool consumes) {
    if (place.slot >= JIT_HANDS) {
        if (!consumes) jit_set(builder, JIT_RESULT_HAND, jit_borrow(builder, source));
        jit_assign_local(builder, place.slot, consumes ? source : JIT_RESULT_HAND);
        return;
    }
    jit_value *old = jit_at(builder, place.slot);
    jit_take_from_heap(builder, place.slot);
    jit_value value = jit_take(builder, source, consumes);
    if (jit_is(old, JIT_NUMBER) && ir_same(old->tag, value.tag)) {
        store_number(builder, place, value.payload);
    } else {
        jit_store_value(builder, place.address, place.memory, value);
    }
    jit_release(builder, place.slot);
}

// JIT_NO_SLOT if the operand is no temporary, or has been moved.
static jit_slot temporary_of(const jit_builder *builder, jit_operand operand) {
    bool is_there =
        kind_of(builder->at.ip, operand) == ZL_TEMPORARY && builder->operands[operand] != JIT_FIRST_HAND + operand;
    jit_slot slot = is_there ? jit_register(builder, offset_of(builder->at.ip, operand)) : JIT_NO_SLOT;
    return slot && jit_at(builder, slot)->kinds ? slot : JIT_NO_SLOT;
}

void jit_drop_borrowed(jit_builder *builder, jit_slot spared) {
    for (jit_operand operand = JIT_A; operand <= JIT_B; operand++) {
        jit_slot hand = JIT_FIRST_HAND + operand;
        jit_slot temporary = temporary_of(builder, operand);
        if (hand != spared && jit_at(builder, hand)->lender != JIT_OWNED) jit_release(builder, hand);
        if (!temporary) continue;
        jit_at(builder, temporary)->flags |= JIT_SPENT;
        if (jit_at(builder, temporary)->lender != JIT_OWNED || !(jit_at(builder, temporary)->kinds & JIT_COUNTED))
            jit_release(builder, temporary);
    }
}

void jit_consume(jit_builder *builder) {
    jit_drop_borrowed(builder, JIT_NO_SLOT);
    for (jit_slot hand = JIT_OLD_HAND; hand >= JIT_FIRST_HAND; hand--)
        jit_release(builder, hand);
    for (jit_operand operand = JIT_A; operand <= JIT_B; operand++) {
        if (temporary_of(builder, operand)) jit_release(builder, temporary_of(builder, operand));
    }
}

void jit_store_result(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    switch (zl_kind_c(ip)) {
    case ZL_NONE: jit_release(builder, JIT_RESULT_HAND); break;
    case ZL_LOCAL: jit_assign_local(builder, jit_register(builder, ip->c), JIT_RESULT_HAND); break;
    default: jit_move(builder, JIT_RESULT_HAND, jit_register(builder, ip->c));
    }
}

void jit_deliver(jit_builder *builder) {
    jit_consume(builder);
    jit_store_result(builder);
}

void jit_produce(jit_builder *builder, jit_value result) {
    jit_set(builder, JIT_RESULT_HAND, result);
    jit_deliver(builder);
}

// Rare compared with the instruction that leads there.
static bool is_rare(const jit_builder *builder, uint32_t position) {
    enum { RARITY = 24 };
    return builder->speculates && jit_count_at(builder->at.frame, position) * RARITY < builder->at.site.count;
}

jit_edge *jit_jump_if(jit_builder *builder, ir_condition condition, int32_t distance) {
    ir_truth truth = ir_decide(builder->graph, &condition);
    if (truth != IR_UNKNOWN) return truth == IR_TRUE ? jit_jump(builder, distance) : NULL;
    uint32_t position = builder->at.position;
    ir_block *onward = ir_branch(builder->graph, condition, distance > 0 && is_rare(builder, position + 1));
    builder->graph->block->is_cold |=
        is_rare(builder, position + (uint32_t)(distance / (int32_t)sizeof(zl_instruction)));
    jit_edge *edge = jit_jump(builder, distance);
    builder->graph->block = onward;
    return edge;
}

jit_edge *jit_decide(jit_builder *builder, ir_condition condition) {
    const zl_instruction *ip = builder->at.ip;
    zl_operand_kind use = zl_kind_c(ip);
    if (use == ZL_JUMP_IF_FALSE || use == ZL_STORE_NEGATED) condition = ir_not(condition);
    jit_consume(builder);
    if (use == ZL_JUMP_IF_TRUE || use == ZL_JUMP_IF_FALSE) return jit_jump_if(builder, condition, ip->c);
    jit_set(builder, jit_register(builder, ip->c), jit_bool(builder, condition));
    return NULL;
}

static void learn(jit_builder *builder, jit_state *state, jit_slot slot, uint32_t kinds) {
    if (state->slots[slot].kinds & kinds & JIT_KINDS) jit_refine(builder, state, slot, kinds);
}

void jit_decide_kinds(jit_builder *builder, jit_slot slot, uint32_t kinds) {
    zl_operand_kind use = zl_kind_c(builder->at.ip);
    uint32_t birth = jit_at(builder, slot)->birth;
    jit_edge *taken = jit_decide(builder, jit_kind_test(builder, slot, kinds));
    if ((use != ZL_JUMP_IF_TRUE && use != ZL_JUMP_IF_FALSE) || slot < JIT_HANDS ||
        jit_at(builder, slot)->birth != birth)
        return;
    if (use == ZL_JUMP_IF_FALSE) kinds = JIT_KINDS & ~kinds;
    if (taken) learn(builder, &taken->state, slot, kinds);
    if (builder->graph->block) learn(builder, &builder->state, slot, JIT_KINDS & ~kinds);
}
