// Loops. The header guesses that each turn ends as the first began; when one does not, the guess is widened and the
// body is built again.
#include "jit/builder.h"

enum { PEELED_SIZE_LIMIT = 48 };

enum { ASSIGNED = 1, OWNED = 2, UNUSED = 4, TAG_VARIES = 8 };

typedef struct slot_shape {
    uint16_t kinds;
    uint16_t traits;
} slot_shape;

// What the body has been found to do.
typedef struct jit_loop_shape {
    bool is_tight; // It calls nothing, so its variables are best kept in registers.
    uint32_t forgets;
    slot_shape slots[];
} jit_loop_shape;

static bool is_call(const zl_instruction *ip) {
    return ip->opcode >= ZL_OP_CALL && ip->opcode != ZL_OP_RETURN;
}

// A first guess from the bytecode and its feedback, which spares most second attempts.
static void guess_from(jit_builder *builder, jit_loop_shape *shape, const zl_instruction *ip, const jit_site *site) {
    if (is_call(ip)) shape->is_tight = false;
    if (zl_kind_a(ip) == ZL_LOCAL && jit_changes_operands(ip)) {
        shape->slots[jit_register(builder, ip->a) + (ip->opcode == ZL_OP_ITERATE_NEXT)].traits |= ASSIGNED;
    }
    if (ip->opcode == ZL_OP_ITERATE_NEXT && zl_kind_b(ip) == ZL_LOCAL)
        shape->slots[jit_register(builder, ip->b)].traits |= ASSIGNED;
    if (zl_kind_c(ip) != ZL_LOCAL ||
        !(zl_opcode_traits[ip->opcode] & ZL_MAKES_LOCAL || ip->opcode == ZL_OP_ITERATE_NEXT))
        return;
    slot_shape *slot = &shape->slots[jit_register(builder, ip->c)];
    slot->traits |= ASSIGNED;
    if (!(site->kinds[JIT_C] & JIT_REFERENCE)) slot->kinds |= jit_with_counts(site->kinds[JIT_RESULT] & ZL_TYPE_MIXED);
}

static JIT_RACY jit_loop_shape *shape_of(jit_builder *builder, jit_loop *loop) {
    if (loop->shape) return loop->shape;
    const jit_frame *frame = builder->at.frame;
    loop->shape = zl_arena_zeroed(builder->arena, sizeof *loop->shape + builder->state.count * sizeof(slot_shape));
    loop->shape->is_tight = true;
    for (uint32_t at = loop->start; at <= loop->end; at++) {
        if (!builder->speculates || jit_count_at(frame, at))
            guess_from(builder, loop->shape, &frame->function->code[at], &frame->profile->sites[at]);
    }
    return loop->shape;
}

typedef struct header {
    ir_block *block;
    uint32_t position;
    jit_state state;
    const struct ir_fact *facts;

    uint32_t forgets;
    uint32_t hot_calls;
    ZL_VECTOR(ir_node *) arguments;
} header;

static bool is_parameter_of(const header *head, const ir_node *node) {
    return node && node->operation == IR_PARAMETER && node->block == head->block;
}

static ir_node *pass_in(jit_builder *builder, header *head, ir_node *node, bool is_float) {
    *ZL_PUSH(builder->arena, head->arguments) = ir_as(builder->graph, node, is_float);
    return ir_parameter(builder->graph, head->block, is_float);
}

static void open_assigned(jit_builder *builder, header *head, jit_slot slot, slot_shape shape, bool is_tight) {
    uint32_t position = head->position;
    jit_value *value = jit_at(builder, slot);
    uint16_t kinds = value->kinds | shape.kinds;
    // A scalar that nothing will read is forgotten on the way round.
    if (jit_is(value, JIT_SCALAR) && !jit_will_read(builder, slot, position)) kinds |= JIT_SCALAR;
    bool is_cached = is_tight && jit_will_read(builder, slot, position) &&
                     (value->payload || (value->tag && jit_is(value, ZL_TYPE_NULL | ZL_TYPE_BOOL)));
    bool keeps_tag = ir_is_constant(value->tag) && kinds == value->kinds && !(shape.traits & TAG_VARIES);
    jit_flush(builder, slot, !is_cached ? JIT_DIRTY : keeps_tag ? JIT_TAG_DIRTY : 0);
    jit_value opened = {
        .tag = keeps_tag ? value->tag : NULL, .birth = ++builder->births, .kinds = kinds, .lender = value->lender};
    if (is_cached && !keeps_tag) {
        opened.tag = pass_in(builder, head, jit_tag(builder, slot), false);
        opened.flags |= JIT_TAG_DIRTY;
    }
    if (is_cached && !jit_is(&opened, JIT_TAG_ONLY)) {
        opened.payload =
            pass_in(builder, head, jit_payload(builder, slot), jit_is(&opened, ZL_TYPE_FLOAT | JIT_TAG_ONLY));
        opened.flags |= JIT_PAYLOAD_DIRTY;
    }
    *value = opened;
}

static void open_slot(jit_builder *builder, header *head, jit_slot slot, const jit_loop_shape *shape) {
    jit_value *value = jit_at(builder, slot);
    slot_shape own = shape->slots[slot];
    if (own.traits & UNUSED) jit_kill(builder, slot);
    if (!value->kinds) return;
    if (own.traits & OWNED || (!shape->is_tight && !(own.traits & ASSIGNED) && value->lender == JIT_HEAP))
        jit_own(builder, slot);
    if (own.traits & ASSIGNED) {
        open_assigned(builder, head, slot, own, shape->is_tight);
        return;
    }
    bool is_constant =
        (!value->tag || ir_is_constant(value->tag)) && (!value->payload || ir_is_constant(value->payload));
    if (!shape->is_tight || !is_constant) jit_flush(builder, slot, JIT_DIRTY);
    if (!shape->is_tight) jit_drop_nodes(value);
}

static header open_header(jit_builder *builder, uint32_t position, const jit_loop_shape *shape) {
    ir_graph *graph = builder->graph;
    header head = {ir_new_block(graph, false), position, .forgets = shape->is_tight ? shape->forgets : IR_EVERYTHING};
    for (jit_slot slot = JIT_HANDS; slot < builder->state.count; slot++)
        open_slot(builder, &head, slot, shape);
    if (!shape->is_tight) jit_link_frames(builder);
    builder->state.current = JIT_NONE_IS_CURRENT;
    ir_jump(graph, head.block, head.arguments.items);
    graph->block = head.block;
    ir_place(graph);
    ir_forget(graph, head.forgets);
    head.facts = head.block->facts;

    head.hot_calls = builder->hot_calls;
    jit_edge *copy = NULL;
    head.state = jit_leave_for(builder, &copy)->state;
    jit_restore(builder, copy);
    return head;
}

// True if the shape had to be widened for this slot.
static bool widen_slot(const jit_builder *builder, const header *head, jit_slot slot, slot_shape *shape) {
    const jit_value *first = &head->state.slots[slot];
    const jit_value *last = jit_at(builder, slot);
    slot_shape before = *shape;
    if (!first->kinds) return false;
    if (!last->kinds) shape->traits |= UNUSED;
    if (last->birth != first->birth) shape->traits |= ASSIGNED;
    if (last->kinds & ~first->kinds) shape->kinds |= last->kinds;
    if (jit_is_borrowed(first) && last->lender != first->lender && last->kinds & JIT_COUNTED) shape->traits |= OWNED;
    if (shape->traits & ASSIGNED && ir_is_constant(first->tag) && !ir_same(first->tag, last->tag))
        shape->traits |= TAG_VARIES;
    return shape->kinds != before.kinds || shape->traits != before.traits;
}

static bool widen(jit_builder *builder, const header *head, jit_loop_shape *shape) {
    uint32_t forgotten = ir_forgotten_since(builder->graph->block->facts, head->facts) & JIT_MEMORY_ANY;
    bool changed = forgotten & ~head->forgets;
    shape->forgets |= forgotten;
    if (!shape->is_tight && builder->hot_calls == head->hot_calls && !head->block->is_cold)
        changed = shape->is_tight = true;
    for (jit_slot slot = JIT_HANDS; slot < builder->state.count; slot++)
        changed |= widen_slot(builder, head, slot, &shape->slots[slot]);
    return changed;
}

static void close_loop(jit_builder *builder, header *head) {
    head->arguments.count = 0;
    for (jit_slot slot = JIT_HANDS; slot < builder->state.count; slot++) {
        const jit_value *first = &head->state.slots[slot];
        if (!first->kinds) continue;
        if (first->lender == JIT_OWNED) jit_own(builder, slot);
        jit_flush(builder, slot, JIT_DIRTY & ~first->flags);
        if (is_parameter_of(head, first->tag)) *ZL_PUSH(builder->arena, head->arguments) = jit_tag(builder, slot);
        if (is_parameter_of(head, first->payload))
            *ZL_PUSH(builder->arena, head->arguments) =
                ir_as(builder->graph, jit_payload(builder, slot), first->payload->is_float);
    }
    ir_jump(builder->graph, head->block, head->arguments.items);
}

static void walk_body(jit_builder *builder, jit_loop *loop) {
    jit_walk(builder, loop->start, loop->end, loop);
    if (builder->graph->block) jit_go(builder, loop->end + 1);
}

static bool enter(jit_builder *builder, const jit_loop *loop) {
    if (!jit_merge(builder, &builder->at.frame->pending[loop->start])) return false;
    jit_prune(builder, loop->start);
    return true;
}

// The graph as it was before a header was tried.
typedef struct checkpoint {
    jit_edge *entry;
    ir_node *last;
    const struct ir_fact *facts;
    uint32_t block_count;
    uint32_t layout_count;
    uint32_t inlined_size;
} checkpoint;

static void go_back(jit_builder *builder, const checkpoint *saved) {
    ir_graph *graph = builder->graph;
    while (graph->blocks.count > saved->block_count)
        graph->blocks.items[--graph->blocks.count]->is_discarded = true;
    graph->layout.count = saved->layout_count;
    ir_block *block = saved->entry->block;
    block->last = saved->last;
    *(block->last ? &block->last->next : &block->first) = NULL;
    block->facts = saved->facts;
    builder->inlined_size = saved->inlined_size;
    jit_restore(builder, saved->entry);
}

static void build_loop(jit_builder *builder, jit_loop *loop, jit_loop_shape *shape) {
    ir_graph *graph = builder->graph;
    ir_place(graph);
    checkpoint saved = {
        NULL, graph->block->last, graph->block->facts, graph->blocks.count, graph->layout.count, builder->inlined_size};
    jit_leave_for(builder, &saved.entry);
    for (;;) {
        go_back(builder, &saved);
        header head = open_header(builder, loop->start, shape);
        walk_body(builder, loop);
        if (!enter(builder, loop)) return;
        if (widen(builder, &head, shape)) continue;
        close_loop(builder, &head);
        return;
    }
}

static bool is_entered_in_the_middle(const jit_frame *frame, const jit_loop *loop) {
    for (uint32_t at = loop->start + 1; at <= loop->end; at++) {
        if (frame->pending[at]) return true;
    }
    return false;
}

// A first turn on its own leaves the checks of whatever does not change outside the loop.
static bool is_worth_peeling(const jit_builder *builder, const jit_loop *loop, const jit_loop_shape *shape) {
    enum { LEAST_TURNS = 4 };
    const jit_frame *frame = builder->at.frame;
    return loop->is_innermost && shape->is_tight && loop->end - loop->start < PEELED_SIZE_LIMIT &&
           builder->speculates && !builder->graph->block->is_cold &&
           jit_count_at(frame, loop->start) > LEAST_TURNS * jit_count_at(frame, loop->end + 1);
}

// A loop is usually entered at its test, which comes last. That first part of a turn is built on its own.
void jit_walk_loop(jit_builder *builder, jit_loop *loop) {
    jit_frame *frame = builder->at.frame;
    if (builder->graph->block) jit_leave_for(builder, &frame->pending[loop->start]);
    if (is_entered_in_the_middle(frame, loop)) walk_body(builder, loop);
    if (!enter(builder, loop)) return;
    jit_loop_shape *shape = shape_of(builder, loop);
    builder->loop_depth++;
    if (is_worth_peeling(builder, loop, shape)) {
        const struct ir_fact *before = builder->graph->block->facts;
        walk_body(builder, loop);
        if (enter(builder, loop))
            shape->forgets |= ir_forgotten_since(builder->graph->block->facts, before) & JIT_MEMORY_ANY;
    } else {
        shape->forgets = JIT_MEMORY_ANY;
    }
    if (builder->graph->block) build_loop(builder, loop, shape);
    builder->loop_depth--;
}
