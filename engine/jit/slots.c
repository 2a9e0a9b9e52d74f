// The model of the interpreter's registers: what is known of each, and what has not been stored yet.
#include "jit/builder.h"

enum { HAS_COUNTS = ZL_TYPE_STRING | ZL_TYPE_ARRAY | ZL_TYPE_OBJECT | ZL_TYPE_RESOURCE | JIT_REFERENCE };

uint16_t jit_with_counts(uint32_t kinds) {
    return (uint16_t)(kinds & HAS_COUNTS ? kinds | JIT_COUNTED : kinds & ~JIT_COUNTED);
}

uint16_t jit_kinds_of_tag(const ir_node *tag) {
    return (uint16_t)(1U << (zl_kind)tag->constant | (tag->constant & ZL_COUNTED ? JIT_COUNTED : 0));
}

jit_value jit_constant(jit_builder *builder, zl_value constant) {
    jit_value value = {.tag = jit_number(builder, (int64_t)constant.tag), .kinds = 1 << zl_kind_of(constant)};
    if (!jit_is(&value, JIT_TAG_ONLY))
        value.payload =
            constant.tag == ZL_FLOAT ? ir_float(builder->graph, constant.real) : jit_number(builder, constant.integer);
    return value;
}

jit_value jit_typed(jit_builder *builder, zl_kind kind, ir_node *payload) {
    uint16_t kinds = jit_with_counts(1U << kind);
    return (jit_value){payload, jit_number(builder, kind | (kinds & JIT_COUNTED ? ZL_COUNTED : 0)), .kinds = kinds};
}

jit_value jit_bool(jit_builder *builder, ir_condition condition) {
    ir_node *tag = ir_binary_with(builder->graph, IR_ADD, ir_test(builder->graph, condition), ZL_FALSE);
    return (jit_value){.tag = tag, .kinds = ir_is_constant(tag) ? 1 << tag->constant : ZL_TYPE_BOOL};
}

void jit_narrow(jit_builder *builder, jit_value *value, uint32_t kinds) {
    value->kinds &= kinds | JIT_COUNTED;
    if (!(value->kinds & HAS_COUNTS)) value->kinds &= ~JIT_COUNTED;
    uint32_t left = value->kinds & JIT_KINDS;
    bool may_be_static = left & (ZL_TYPE_STRING | ZL_TYPE_ARRAY) && value->kinds & JIT_COUNTED;
    if (__builtin_popcount(left) != 1 || may_be_static || left == JIT_INDIRECT || ir_is_constant(value->tag)) return;
    value->tag = jit_number(builder, __builtin_ctz(left) | (value->kinds & JIT_COUNTED ? ZL_COUNTED : 0));
}

void jit_refine(jit_builder *builder, jit_state *state, jit_slot slot, uint32_t kinds) {
    const ir_node *tag = state->slots[slot].tag;
    jit_narrow(builder, &state->slots[slot], kinds);
    for (jit_slot other = JIT_FIRST_HAND; tag && !ir_is_constant(tag) && other < state->count; other++) {
        jit_value *value = &state->slots[other];
        if (value->tag == tag && value->kinds & kinds & JIT_KINDS) jit_narrow(builder, value, kinds);
    }
    builder->snapshot = NULL;
}

void jit_learn_class(jit_state *state, jit_slot slot, const zl_class *class, bool is_exact) {
    const ir_node *object = state->slots[slot].payload;
    for (jit_slot other = JIT_FIRST_HAND; other < state->count; other++) {
        jit_value *value = &state->slots[other];
        if (other != slot && (!object || value->payload != object)) continue;
        if (!is_exact && value->class && (value->flags & JIT_EXACT || zl_class_is(value->class, class))) continue;
        value->class = class;
        value->flags |= is_exact ? JIT_EXACT : 0;
    }
}

static ir_address word_of(const jit_builder *builder, jit_slot slot, bool is_tag) {
    bool is_second = is_tag != !!(jit_at(builder, slot)->flags & JIT_HEADER);
    return ir_at(ir_frame(builder->graph, jit_offset_of(slot)), is_second * sizeof(uint64_t));
}

// The top half of a value's tag matters only in a target, and may otherwise hold ZL_BORROWED_MARK.
ir_node *jit_tag(jit_builder *builder, jit_slot slot) {
    jit_value *value = jit_at(builder, slot);
    if (value->tag) return value->tag;
    bool is_whole = value->kinds & JIT_INDIRECT || (value->flags & (JIT_HEADER | JIT_HALF)) == JIT_HEADER;
    return value->tag = ir_load(builder->graph, word_of(builder, slot, true), is_whole ? 8 : 4, IR_UNTRACKED);
}

ir_node *jit_payload(jit_builder *builder, jit_slot slot) {
    jit_value *value = jit_at(builder, slot);
    if (value->payload) return value->payload;
    if (jit_is(value, JIT_TAG_ONLY)) return jit_number(builder, 0);
    ir_address address = word_of(builder, slot, false);
    return value->payload = jit_is(value, ZL_TYPE_FLOAT) ? ir_load_float(builder->graph, address, IR_UNTRACKED)
                                                         : ir_load(builder->graph, address, 8, IR_UNTRACKED);
}

ir_node *jit_word(jit_builder *builder, jit_slot slot) {
    return ir_as(builder->graph, jit_payload(builder, slot), false);
}

ir_node *jit_float(jit_builder *builder, jit_slot slot) {
    if (jit_is(jit_at(builder, slot), ZL_TYPE_INT))
        return ir_unary(builder->graph, IR_TO_FLOAT, jit_word(builder, slot));
    return ir_as(builder->graph, jit_payload(builder, slot), true);
}

static jit_value loaded(jit_builder *builder, jit_slot slot) {
    jit_tag(builder, slot);
    jit_payload(builder, slot);
    jit_value value = *jit_at(builder, slot);
    value.flags &= JIT_EXACT;
    return value;
}

jit_value jit_borrow(jit_builder *builder, jit_slot slot) {
    jit_value value = loaded(builder, slot);
    value.lender = value.kinds & JIT_COUNTED ? (uint16_t)slot : JIT_OWNED;
    return value;
}

bool jit_has_room(const jit_builder *builder, size_t count) {
    return builder->state.count + count <= builder->slot_limit;
}

void jit_make_room(jit_builder *builder, jit_slot end) {
    while (builder->state.count < end)
        builder->state.slots[builder->state.count++] = (jit_value){0};
}

static bool has_scalar_in_frame(const jit_value *value) {
    return value->kinds &&
           (value->flags & JIT_TAG_DIRTY ? value->flags & JIT_SCALAR_IN_FRAME : jit_is(value, JIT_SCALAR));
}

void jit_set(jit_builder *builder, jit_slot slot, jit_value value) {
    jit_value *old = jit_at(builder, slot);
    if (!(value.flags & JIT_HEADER)) {
        if (ir_is_constant(value.tag)) value.kinds = jit_kinds_of_tag(value.tag);
        if (!(value.kinds & JIT_COUNTED)) value.lender = JIT_OWNED;
        if (jit_is(&value, JIT_TAG_ONLY)) value.payload = NULL;
        if (has_scalar_in_frame(old) && jit_is(&value, JIT_SCALAR)) value.flags |= JIT_SCALAR_IN_FRAME;
    }
    bool keeps_tag = old->kinds && !(old->flags & (JIT_TAG_DIRTY | JIT_HEADER)) && ir_same(old->tag, value.tag) &&
                     (old->lender == JIT_OWNED) == (value.lender == JIT_OWNED) && slot >= JIT_HANDS;
    value.flags |= (value.tag && !keeps_tag ? JIT_TAG_DIRTY : 0) | (value.payload ? JIT_PAYLOAD_DIRTY : 0);
    *old = value;
    old->birth = ++builder->births;
    builder->snapshot = NULL;
}

void jit_move(jit_builder *builder, jit_slot from, jit_slot to) {
    if (from == to) return;
    jit_set(builder, to, loaded(builder, from));
    jit_relend(builder, from, to);
    jit_kill(builder, from);
}

void jit_set_unknown(jit_builder *builder, jit_slot slot, uint32_t kinds) {
    jit_kill(builder, slot);
    jit_at(builder, slot)->kinds = jit_with_counts(kinds);
    jit_at(builder, slot)->birth = ++builder->births;
    jit_narrow(builder, jit_at(builder, slot), kinds);
}

void jit_kill(jit_builder *builder, jit_slot slot) {
    *jit_at(builder, slot) = (jit_value){0};

    builder->snapshot = NULL;
}

static void store_tag(jit_builder *builder, jit_slot slot) {
    const jit_value *value = jit_at(builder, slot);
    ir_address address = word_of(builder, slot, true);
    bool is_marked =
        jit_is_borrowed(value) && value->kinds & JIT_COUNTED && !(value->flags & (JIT_HEADER | JIT_UNMARKED));
    ir_store(builder->graph, address, is_marked || value->flags & JIT_HALF ? 4 : 8, value->tag);
    if (is_marked) ir_store(builder->graph, ir_past(address, 4), 4, jit_number(builder, ZL_BORROWED_MARK >> 32));
}

void jit_flush(jit_builder *builder, jit_slot slot, uint32_t words) {
    jit_value *value = jit_at(builder, slot);
    words &= value->flags;
    if (!words) return;
    if (words & JIT_PAYLOAD_DIRTY && !jit_is(value, JIT_TAG_ONLY))
        ir_store(builder->graph, word_of(builder, slot, false), 8, value->payload);
    if (words & JIT_TAG_DIRTY) store_tag(builder, slot);
    value->flags &= ~words;
    builder->snapshot = NULL;
}

void jit_drop_nodes(jit_value *value) {
    if (!ir_is_constant(value->payload) && !(value->flags & JIT_PAYLOAD_DIRTY)) value->payload = NULL;
    if (!ir_is_constant(value->tag) && !(value->flags & JIT_TAG_DIRTY)) value->tag = NULL;
}

bool jit_will_read(const jit_builder *builder, jit_slot slot, uint32_t position) {
    uint32_t index = slot - (builder->at.frame->base + ZL_FRAME_HEADER_REGISTERS);
    return !jit_is_local(builder, slot) || index >= 64 || builder->at.frame->live[position] >> index & 1;
}

// No script can tell when a string goes, so one that is only borrowed goes too.
static void prune(jit_builder *builder, jit_slot slot) {
    jit_value *value = jit_at(builder, slot);
    bool owes_nothing =
        !(value->kinds & JIT_COUNTED) || (jit_is_borrowed(value) && jit_is(value, JIT_SCALAR | ZL_TYPE_STRING));
    if (!owes_nothing || (!value->payload && (!(value->flags & JIT_TAG_DIRTY) || value->kinds == JIT_UNDEFINED)))
        return;
    if (value->lender != JIT_OWNED) jit_relend(builder, slot, value->lender);
    if (value->lender != JIT_OWNED || !has_scalar_in_frame(value)) {
        jit_set(builder, slot, jit_constant(builder, zl_undefined()));
    } else if (value->flags & JIT_TAG_DIRTY) {
        jit_set_unknown(builder, slot, JIT_SCALAR);
    } else {
        value->payload = NULL;
        value->flags &= ~JIT_PAYLOAD_DIRTY;
        builder->snapshot = NULL;
    }
}

void jit_prune(jit_builder *builder, uint32_t position) {
    const jit_frame *frame = builder->at.frame;
    uint32_t count = frame->function->local_count;
    uint64_t dead = ~frame->live[position] & (count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX);
    for (; dead; dead &= dead - 1)
        prune(builder, frame->base + ZL_FRAME_HEADER_REGISTERS + (uint32_t)__builtin_ctzll(dead));
}
