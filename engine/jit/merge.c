// Where paths meet: one model of the slots from several.
#include "jit/builder.h"

jit_edge *jit_leave_for(jit_builder *builder, jit_edge **list) {
    size_t size = builder->state.count * sizeof(jit_value);
    jit_edge *edge = zl_arena_alloc(builder->arena, sizeof *edge + size);
    *edge = (jit_edge){builder->graph->block, builder->state, *list};
    edge->state.slots = memcpy(edge + 1, builder->state.slots, size);
    builder->graph->block = NULL;
    return *list = edge;
}

void jit_restore(jit_builder *builder, const jit_edge *edge) {
    jit_value *slots = builder->state.slots;
    builder->state = edge->state;
    builder->state.slots = memcpy(slots, edge->state.slots, edge->state.count * sizeof(jit_value));
    builder->graph->block = edge->block;
    builder->snapshot = NULL;
}

typedef struct meeting {
    jit_builder *builder;
    ZL_VECTOR(jit_edge *) edges;
    ir_block *block;
    ZL_VECTOR(ir_node *) arguments; // For each parameter, one from each edge.
} meeting;

static jit_value *value_on(const meeting *merge, uint32_t edge, jit_slot slot) {
    return &merge->edges.items[edge]->state.slots[slot];
}

// Lets code be added to the end of an edge.
static jit_builder *on(meeting *merge, uint32_t edge) {
    merge->builder->state = merge->edges.items[edge]->state;
    merge->builder->graph->block = merge->edges.items[edge]->block;
    return merge->builder;
}

static bool is_identical(const jit_value *one, const jit_value *other) {
    return one->payload == other->payload && one->tag == other->tag && one->kinds == other->kinds &&
           one->flags == other->flags && one->lender == other->lender && one->class == other->class &&
           one->declared == other->declared && one->memory == other->memory && one->birth == other->birth;
}

// A value stays borrowed only if it has the same lender wherever it may be counted. A header that has no count on
// some paths says so in its flags, which then differ, and nothing looks further.
static uint16_t merge_lenders(meeting *merge, jit_slot slot) {
    const jit_value *first = NULL;
    bool agree = true;
    for (uint32_t i = 0; i < merge->edges.count; i++) {
        const jit_value *value = value_on(merge, i, slot);
        if (!(value->kinds & JIT_COUNTED)) continue;
        if (!first) first = value;
        agree &= value->lender == first->lender && !((value->flags ^ first->flags) & JIT_NO_COUNT);
    }
    if (agree && first && first->lender != JIT_OWNED) return first->lender;
    for (uint32_t i = 0; i < merge->edges.count; i++)
        jit_own(on(merge, i), slot);
    return JIT_OWNED;
}

static void merge_class(jit_value *merged, const jit_value *value) {
    if (!(value->kinds & ZL_TYPE_OBJECT)) return;
    if (!(merged->kinds & ZL_TYPE_OBJECT)) {
        merged->class = value->class;
        merged->declared = value->declared;
        merged->flags = (uint16_t)((merged->flags & ~JIT_EXACT) | (value->flags & JIT_EXACT));
    }
    if (merged->class != value->class || !(value->flags & JIT_EXACT)) merged->flags &= ~JIT_EXACT;
    while (merged->class && !(value->class && zl_class_is(value->class, merged->class)))
        merged->class = merged->class->parent;
    if (merged->declared != value->declared) merged->declared = NULL;
}

static jit_value merge_knowledge(const meeting *merge, jit_slot slot) {
    enum { KEPT_IF_ALL = JIT_NO_COUNT | JIT_TAKES_VALUES | JIT_SCALAR_IN_FRAME };
    jit_value merged = *value_on(merge, 0, slot);
    for (uint32_t i = 1; i < merge->edges.count; i++) {
        const jit_value *value = value_on(merge, i, slot);
        merge_class(&merged, value);
        merged.kinds |= value->kinds;
        if (value->birth != merged.birth) merged.birth = ++merge->builder->births;
        merged.memory = merged.memory && value->memory ? merged.memory | value->memory : 0;
        merged.flags &= value->flags | ~KEPT_IF_ALL;
    }
    merged.flags &= ~JIT_DIRTY;
    return merged;
}

// One of a slot's two words, named by its dirty flag.
static ir_node *word_of(const jit_value *value, uint32_t word) {
    return word == JIT_TAG_DIRTY ? value->tag : value->payload;
}

static ir_node *merge_into_parameter(meeting *merge, jit_slot slot, uint32_t word, bool is_float) {
    for (uint32_t i = 0; i < merge->edges.count; i++) {
        jit_builder *builder = on(merge, i);
        ir_node *node = word == JIT_TAG_DIRTY ? jit_tag(builder, slot) : jit_payload(builder, slot);
        *ZL_PUSH(builder->arena, merge->arguments) = ir_as(builder->graph, node, is_float);
    }
    return ir_parameter(merge->builder->graph, merge->block, is_float);
}

// Where a hot path has the word only in the frame, the others store it there too.
static ir_node *merge_word(meeting *merge, jit_slot slot, uint32_t word, jit_value *merged) {
    ir_node *common = word_of(value_on(merge, 0, slot), word);
    uint32_t dirty = 0;
    bool is_cached = false;
    bool stays_in_frame = false;
    for (uint32_t i = 0; i < merge->edges.count; i++) {
        const jit_value *value = value_on(merge, i, slot);
        bool is_cold = merge->edges.items[i]->block->is_cold;
        ir_node *node = word_of(value, word);
        if (!ir_same(node, common)) common = NULL;
        dirty |= value->flags & word;
        is_cached |= node && (!is_cold || slot < JIT_HANDS);
        stays_in_frame |= !node && !is_cold && (word == JIT_TAG_DIRTY || !jit_is(value, JIT_TAG_ONLY));
    }
    if (!common && slot >= JIT_HANDS && (stays_in_frame || !is_cached)) {
        for (uint32_t i = 0; dirty && i < merge->edges.count; i++)
            jit_flush(on(merge, i), slot, word);
        return NULL;
    }
    merged->flags |= dirty;
    return common ? common
                  : merge_into_parameter(merge, slot, word,
                                         word != JIT_TAG_DIRTY && jit_is(merged, ZL_TYPE_FLOAT | JIT_TAG_ONLY));
}

static jit_value merge_slot(meeting *merge, jit_slot slot) {
    bool is_alike = true;
    for (uint32_t i = 0; i < merge->edges.count; i++) {
        if (!value_on(merge, i, slot)->kinds) return (jit_value){0};
        is_alike &= is_identical(value_on(merge, 0, slot), value_on(merge, i, slot));
    }
    if (is_alike) return *value_on(merge, 0, slot);
    uint16_t lender = merge_lenders(merge, slot);
    jit_value merged = merge_knowledge(merge, slot);
    merged.lender = lender;
    merged.tag = merge_word(merge, slot, JIT_TAG_DIRTY, &merged);
    merged.payload = jit_is(&merged, JIT_TAG_ONLY) ? NULL : merge_word(merge, slot, JIT_PAYLOAD_DIRTY, &merged);
    return merged;
}

static void end_edges(meeting *merge) {
    uint32_t count = merge->block->parameters.count;
    ir_node **arguments = zl_arena_alloc(merge->builder->arena, count * sizeof(ir_node *));
    for (uint32_t i = 0; i < merge->edges.count; i++) {
        for (uint32_t j = 0; j < count; j++)
            arguments[j] = merge->arguments.items[j * merge->edges.count + i];
        ir_jump(on(merge, i)->graph, merge->block, arguments);
    }
}

// The newest edge comes first, since its block is the likeliest to be the last one laid out.
static void merge_edges(meeting *merge) {
    jit_builder *builder = merge->builder;
    jit_state merged = merge->edges.items[0]->state;
    merged.slots = builder->state.slots;
    merge->block = ir_new_block(builder->graph, false);
    for (uint32_t i = 1; i < merge->edges.count; i++) {
        const jit_state *state = &merge->edges.items[i]->state;
        if (state->written < merged.written) merged.written = state->written;
        if (state->current != merged.current) merged.current = JIT_NONE_IS_CURRENT;
    }
    for (jit_slot slot = JIT_FIRST_HAND; slot < merged.count; slot++)
        merged.slots[slot] = merge_slot(merge, slot);
    end_edges(merge);
    builder->state = merged;
    builder->graph->block = merge->block;
    builder->snapshot = NULL;
}

bool jit_merge(jit_builder *builder, jit_edge **list) {
    meeting merge = {builder};
    for (jit_edge *edge = *list; edge; edge = edge->next) {
        if (!edge->block->is_discarded) *ZL_PUSH(builder->arena, merge.edges) = edge;
    }
    *list = NULL;
    if (merge.edges.count == 1) jit_restore(builder, merge.edges.items[0]);
    if (merge.edges.count > 1) merge_edges(&merge);
    return merge.edges.count > 0;
}
