// Reference counts. A copy borrows from where it was read, and takes a count only when its lender is threatened.
#include "jit/builder.h"

#define EACH_SLOT(builder, slot) for (jit_slot slot = JIT_FIRST_HAND; slot < (builder)->state.count; slot++)

static ir_node *count_by(jit_builder *builder, ir_operation operation, jit_slot slot) {
    const jit_value *value = jit_at(builder, slot);
    if (!(value->kinds & JIT_COUNTED)) return NULL;
    ir_node *tag = value->flags & JIT_HEADER ? jit_number(builder, ZL_TAG_OBJECT) : jit_tag(builder, slot);
    return ir_append(builder->graph, operation, IR_INPUTS(jit_word(builder, slot), tag));
}

// Its tag in the frame may say that it is borrowed.
static void change_lender(jit_builder *builder, jit_slot slot, uint32_t lender) {
    jit_value *value = jit_at(builder, slot);
    if (!(value->flags & JIT_HEADER)) {
        jit_tag(builder, slot);
        value->flags |= JIT_TAG_DIRTY;
    }
    value->lender = (uint16_t)lender;
    builder->snapshot = NULL;
}

void jit_own(jit_builder *builder, jit_slot slot) {
    if (!jit_is_borrowed(jit_at(builder, slot))) return;
    count_by(builder, IR_RETAIN, slot);
    change_lender(builder, slot, JIT_OWNED);
}

// A slot that is spared keeps nothing alive, so its own borrowers are not spared.
void jit_call_in(jit_builder *builder, uint32_t lender, uint32_t kinds, jit_slot spared) {
    bool spares = spared != JIT_NO_SLOT && jit_at(builder, spared)->lender == lender;
    EACH_SLOT(builder, slot) {
        const jit_value *value = jit_at(builder, slot);
        bool is_threatened = value->lender == lender || (spares && value->lender == spared);
        if (is_threatened && value->kinds & kinds && slot != spared) jit_own(builder, slot);
    }
}

void jit_surrender(jit_builder *builder, jit_slot slot) {
    jit_own(builder, slot);
    jit_call_in(builder, slot, JIT_KINDS, JIT_NO_SLOT);
}

bool jit_is_lent_from_outside(const jit_builder *builder, jit_slot slot) {
    uint32_t lender = jit_at(builder, slot)->lender;
    bool is_string = jit_is(jit_at(builder, slot), JIT_SCALAR | ZL_TYPE_STRING);
    return lender != JIT_OWNED &&
           (is_string || (lender != JIT_HEAP && lender < builder->at.frame->base + ZL_FRAME_HEADER_REGISTERS));
}

void jit_relend(jit_builder *builder, jit_slot from, uint32_t to) {
    EACH_SLOT(builder, slot) {
        if (jit_at(builder, slot)->lender == from) jit_at(builder, slot)->lender = (uint16_t)to;
    }
}

// The slot gets the count that the heap had; one that it has taken meanwhile goes. Releasing a string calls in no
// loans from the heap, so those are settled here.
void jit_take_from_heap(jit_builder *builder, jit_slot slot) {
    jit_value *old = jit_at(builder, slot);
    if (!(old->kinds & JIT_COUNTED)) return;
    if (old->lender == JIT_OWNED) count_by(builder, IR_RELEASE_SHARED, slot);
    old->lender = JIT_OWNED;
    EACH_SLOT(builder, other) {
        jit_value *value = jit_at(builder, other);
        if (value->lender == JIT_HEAP && value->payload == old->payload) value->lender = (uint16_t)slot;
    }
    jit_call_in(builder, JIT_HEAP, jit_is(old, JIT_SCALAR | ZL_TYPE_STRING) ? ZL_TYPE_STRING : JIT_KINDS, JIT_NO_SLOT);
}

// A borrower of the very same value can have the count, which cancels a retain and a release.
static bool bequeath(jit_builder *builder, jit_slot owner) {
    const ir_node *payload = jit_at(builder, owner)->payload;
    EACH_SLOT(builder, heir) {
        const jit_value *value = jit_at(builder, heir);
        bool borrows = jit_is_borrowed(value) && (value->lender == owner || value->lender == JIT_HEAP);
        if (!payload || !borrows || value->payload != payload || !(value->kinds & JIT_COUNTED)) continue;
        change_lender(builder, heir, JIT_OWNED);
        jit_relend(builder, owner, heir);
        return true;
    }
    return false;
}

// Settles with its borrowers; true if it still has a count to give up.
static bool wind_up(jit_builder *builder, jit_slot slot) {
    const jit_value *value = jit_at(builder, slot);
    if (value->lender != JIT_OWNED) {
        jit_relend(builder, slot, value->lender);
        return false;
    }
    bool has_count = value->kinds & JIT_COUNTED && !(value->flags & JIT_NO_COUNT);
    if (has_count && bequeath(builder, slot)) return false;
    jit_call_in(builder, slot, JIT_KINDS, JIT_NO_SLOT);
    return has_count;
}

static void vacate(jit_builder *builder, jit_slot slot) {
    if (jit_is_local(builder, slot)) {
        jit_set(builder, slot, jit_constant(builder, zl_undefined()));
    } else {
        jit_kill(builder, slot);
    }
}

// A destructor may run, and change whatever is on the heap or has a global name.
static void release_noisily(jit_builder *builder, jit_slot slot) {
    bool is_header = jit_at(builder, slot)->flags & JIT_HEADER;
    ir_node *tag = is_header ? jit_number(builder, ZL_TAG_OBJECT) : jit_tag(builder, slot);
    ir_node *payload = jit_word(builder, slot);
    vacate(builder, slot);
    jit_call_in(builder, JIT_HEAP, JIT_KINDS, JIT_NO_SLOT);
    if (builder->exposed_end) jit_publish(builder);
    const ir_snapshot *snapshot = jit_snapshot_for(builder, builder->at.raising_kind, false, 0);
    ir_append(builder->graph, IR_RELEASE, IR_INPUTS(payload, tag))->snapshot = snapshot;
    ir_forget(builder->graph, JIT_MEMORY_ANY);
    if (builder->exposed_end) jit_after_call(builder);
}

void jit_release(jit_builder *builder, jit_slot slot) {
    const jit_value *value = jit_at(builder, slot);
    if (!value->kinds) return;
    bool has_count = wind_up(builder, slot);
    if (has_count && !jit_is(value, JIT_SCALAR | ZL_TYPE_STRING)) {
        release_noisily(builder, slot);
        return;
    }
    if (has_count) count_by(builder, IR_RELEASE_STRING, slot);
    vacate(builder, slot);
}

void jit_release_shared(jit_builder *builder, jit_slot slot) {
    if (jit_at(builder, slot)->kinds && wind_up(builder, slot)) count_by(builder, IR_RELEASE_SHARED, slot);
    jit_kill(builder, slot);
}

// A parameter counts as read only because a backtrace may show it.
static bool is_wanted_later(const jit_builder *builder, jit_slot slot) {
    const jit_frame *frame = builder->at.frame;
    bool is_parameter = slot < frame->base + ZL_FRAME_HEADER_REGISTERS + frame->function->parameter_count;
    return jit_is_local(builder, slot) && (is_parameter ? builder->loop_depth > 0 && !frame->caller
                                                        : jit_will_read(builder, slot, builder->at.position + 1));
}

// An owner that is about to go gives its count to the heap, and borrows from there meanwhile.
jit_value jit_take(jit_builder *builder, jit_slot slot, bool consumes) {
    jit_value value = jit_borrow(builder, slot);
    const jit_value *source = jit_at(builder, slot);
    if (source->lender != JIT_OWNED || (!consumes && (is_wanted_later(builder, slot) || slot < builder->exposed_end))) {
        count_by(builder, IR_RETAIN, slot);
    } else if (source->kinds & JIT_COUNTED) {
        change_lender(builder, slot, JIT_HEAP);
    }
    if (consumes) jit_release(builder, slot);
    value.lender = JIT_OWNED;
    return value;
}

void jit_link_frames(jit_builder *builder) {
    ir_graph *graph = builder->graph;
    const jit_frame *frame = builder->at.frame;
    for (; frame->depth > (int32_t)builder->state.written; frame = frame->caller) {
        ir_node *callee = ir_frame(graph, jit_offset_of(frame->base));
        ir_node *caller = ir_frame(graph, jit_offset_of(frame->caller->base));
        JIT_SET_FIELD(builder, callee, zl_frame, function, ir_pointer(graph, frame->function));
        JIT_SET_FIELD(builder, callee, zl_frame, argument_count, jit_number(builder, frame->scope->argument_count));
        JIT_SET_FIELD(builder, callee, zl_frame, caller, caller);
        JIT_SET_FIELD(builder, caller, zl_frame, ip,
                      ir_pointer(graph, frame->caller->function->code + frame->scope->call_position));
    }
    builder->state.written = (uint32_t)builder->at.frame->depth;
}

void jit_publish(jit_builder *builder) {
    EACH_SLOT(builder, slot) {
        const jit_value *value = jit_at(builder, slot);
        if (value->lender == JIT_HEAP || jit_is_exposed(builder, value->lender) || jit_is_exposed(builder, slot) ||
            value->flags & JIT_HEADER)
            jit_own(builder, slot);
        if (slot >= JIT_HANDS) jit_flush(builder, slot, JIT_DIRTY);
    }
    jit_link_frames(builder);
    ir_node *frame = ir_frame(builder->graph, jit_offset_of(builder->at.frame->base));
    JIT_SET_FIELD(builder, frame, zl_frame, ip, ir_pointer(builder->graph, builder->at.ip));
    builder->hot_calls += !builder->graph->block->is_cold;
}

void jit_after_call(jit_builder *builder) {
    for (jit_slot slot = JIT_HANDS; slot < builder->state.count; slot++) {
        if (jit_is_exposed(builder, slot)) jit_set_unknown(builder, slot, JIT_ANYTHING);
        jit_drop_nodes(jit_at(builder, slot));
    }
    ir_forget(builder->graph, IR_EVERYTHING);
    builder->snapshot = NULL;
}
