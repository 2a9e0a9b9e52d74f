// Checking guesses, and describing the state for when one is wrong.
#include "jit/builder.h"

typedef struct description {
    jit_builder *builder;
    ZL_VECTOR(jit_step) steps;
    ZL_VECTOR(ir_node *) nodes;
} description;

static void add_step(description *made, uint32_t word, jit_action action, ir_node *node) {
    jit_step step = {(uint16_t)word, action, node ? JIT_FROM_NODE : JIT_FROM_NOWHERE, made->nodes.count};
    *ZL_PUSH(made->builder->arena, made->steps) = step;
    if (node) *ZL_PUSH(made->builder->arena, made->nodes) = node->operation == IR_REINTERPRET ? node->inputs[0] : node;
}

static void add_undefined(description *made, jit_slot slot) {
    jit_step *last = made->steps.count ? &made->steps.items[made->steps.count - 1] : NULL;
    if (last && last->action == JIT_UNDEFINE && last->word / 2 + (uint32_t)last->value == slot) {
        last->value++;
    } else {
        *ZL_PUSH(made->builder->arena, made->steps) = (jit_step){(uint16_t)(2 * slot), JIT_UNDEFINE, .value = 1};
    }
}

static void describe_header(description *made, jit_slot slot, const jit_value *value) {
    if (value->flags & JIT_TAG_DIRTY)
        add_step(made, 2 * slot, value->flags & JIT_HALF ? JIT_SET_HALF : JIT_SET_WORD, value->tag);
    if (value->flags & JIT_PAYLOAD_DIRTY) add_step(made, 2 * slot + 1, JIT_SET_WORD, value->payload);
    if (jit_is_borrowed(value)) add_step(made, 2 * slot + 1, JIT_RETAIN_OBJECT, NULL);
}

static void describe_value(description *made, jit_slot slot, const jit_value *value) {
    if (value->flags & JIT_PAYLOAD_DIRTY && !jit_is(value, JIT_TAG_ONLY))
        add_step(made, 2 * slot, JIT_SET_WORD, value->payload);
    ir_node *tag = value->flags & JIT_TAG_DIRTY ? value->tag : NULL;
    if (tag && value->kinds == JIT_UNDEFINED) {
        add_undefined(made, slot);
    } else if (tag && tag->operation == IR_OWNER_TAG) {
        add_step(made, 2 * slot + 1, tag->constant >> 16 ? JIT_SET_OBJECT_OWNER : JIT_SET_ARRAY_OWNER, tag->inputs[0]);
    } else if (tag) {
        add_step(made, 2 * slot + 1, JIT_SET_WORD, tag);
    }
    if (jit_is_borrowed(value) && (!tag || value->kinds & JIT_COUNTED))
        add_step(made, 2 * slot, tag ? JIT_RETAIN : JIT_RETAIN_MARKED, NULL);
}

static void describe_slots(description *made, jit_exit_kind kind) {
    const jit_state *state = &made->builder->state;
    for (jit_slot slot = JIT_HANDS; slot < state->count && kind != JIT_EXIT_LEFT; slot++) {
        const jit_value *value = &state->slots[slot];
        if (!(value->flags & (JIT_DIRTY | JIT_SPENT)) && value->lender == JIT_OWNED) continue;
        (value->flags & JIT_HEADER ? describe_header : describe_value)(made, slot, value);
        if (value->flags & JIT_SPENT && value->kinds & JIT_COUNTED) add_step(made, 2 * slot, JIT_RELEASE, NULL);
    }
    for (jit_slot hand = JIT_FIRST_HAND; hand < JIT_HANDS; hand++) {
        const jit_value *value = &state->slots[hand];
        bool is_result = hand == JIT_RESULT_HAND && kind == JIT_EXIT_FINISHING;
        // A borrowed one matters only while a destructor runs, which might free its lender.
        bool matters = value->kinds & JIT_COUNTED && (value->lender == JIT_OWNED || kind >= JIT_EXIT_RAISING);
        if (is_result || matters) describe_value(made, hand, value);
        if (matters && !is_result) add_step(made, 2 * hand, JIT_RELEASE, NULL);
    }
}

const ir_snapshot *jit_snapshot_for(jit_builder *builder, jit_exit_kind kind, bool counts, uint32_t target) {
    description made = {builder};
    describe_slots(&made, kind);
    jit_exit *record = zl_arena_alloc(builder->arena, sizeof *record);
    *record = (jit_exit){
        .scope = (uint32_t)((const char *)builder->at.frame->scope - builder->jit->generation->base),
        .position = builder->at.position,
        .target = target,
        .step_count = (uint16_t)made.steps.count,
        .digest = counts ? builder->at.digest : 0,
        .kind = kind,
        .counts = counts,
    };

    jit_snapshot *snapshot = zl_arena_alloc(builder->arena, sizeof *snapshot);
    *snapshot = (jit_snapshot){{made.nodes.items, made.nodes.count}, record, made.steps.items};
    return &snapshot->values;
}

void jit_exit_to(jit_builder *builder, jit_exit_kind kind, bool counts) {
    const ir_snapshot *snapshot = jit_snapshot_for(builder, kind, counts, 0);
    ir_end(builder->graph, IR_EXIT, 0, NULL)->snapshot = snapshot;
}

void jit_give_up(jit_builder *builder) {
    jit_leave_for(builder, &builder->at.attempt->fallbacks);
    _longjmp(builder->at.attempt->abandon, 1);
}

jit_edge *jit_branch_off(jit_builder *builder, ir_condition condition, bool is_cold, jit_edge **list) {
    ir_block *otherwise = ir_branch(builder->graph, condition, is_cold);
    ir_block *onward = builder->graph->block;
    builder->graph->block = otherwise;
    jit_edge *edge = jit_leave_for(builder, list);
    builder->graph->block = onward;
    return edge;
}

// In stress mode the context counts guards down, and the one that reaches zero fails.
static void fail_at_random(jit_builder *builder) {
    ir_node *left = ir_binary_with(builder->graph, IR_ADD, JIT_CONTEXT_FIELD(builder, guards_to_pass), -1);
    JIT_SET_FIELD(builder, ir_context(builder->graph), zl_context, guards_to_pass, left);
    ir_guard(builder->graph, jit_compare(builder, left, IR_GREATER, 0),
             jit_snapshot_for(builder, builder->at.exit_kind, false, 0));
}

void jit_require(jit_builder *builder, ir_condition condition) {
    ir_truth truth = ir_decide(builder->graph, &condition);
    if (truth == IR_FALSE) jit_give_up(builder);
    if (builder->jit->settings.stresses && builder->graph->prologue) fail_at_random(builder);
    if (truth == IR_TRUE) return;
    if (jit_has(builder, JIT_FALLS_BACK)) {
        jit_branch_off(builder, condition, true, &builder->at.attempt->fallbacks);
        return;
    }
    if (!builder->snapshot) builder->snapshot = jit_snapshot_for(builder, builder->at.exit_kind, true, 0);
    ir_guard(builder->graph, condition, builder->snapshot);
}

bool jit_split(jit_builder *builder, ir_condition condition) {
    ir_truth truth = ir_decide(builder->graph, &condition);
    if (truth == IR_UNKNOWN) jit_branch_off(builder, condition, false, &builder->at.attempt->retries);
    return truth != IR_FALSE;
}

bool jit_follow(jit_builder *builder, ir_condition condition, bool saw_true, bool saw_false) {
    if ((saw_true && saw_false) || ir_decide(builder->graph, &condition) != IR_UNKNOWN)
        return jit_split(builder, condition);
    jit_require(builder, saw_true ? condition : ir_not(condition));
    return saw_true;
}

void jit_raise_if(jit_builder *builder, ir_condition condition) {
    ir_guard(builder->graph, ir_not(condition), jit_snapshot_for(builder, builder->at.raising_kind, false, 0));
}

void jit_check_interrupts(jit_builder *builder, uint32_t target) {
    const ir_snapshot *snapshot = jit_snapshot_for(builder, JIT_EXIT_INTERRUPT, false, target);
    ir_guard(builder->graph, jit_compare(builder, JIT_CONTEXT_FIELD(builder, interrupt), IR_EQUAL, 0), snapshot);
}

static ir_condition is_kind(jit_builder *builder, ir_node *tag, uint32_t kind_bit) {
    return jit_compare(builder, tag, kind_bit & ZL_TYPE_BOOL ? IR_EQUAL : IR_BYTE_EQUAL, __builtin_ctz(kind_bit));
}

ir_condition jit_kind_test(jit_builder *builder, jit_slot slot, uint32_t kinds) {
    uint32_t known = jit_at(builder, slot)->kinds & JIT_KINDS;
    uint32_t inside = known & kinds;
    uint32_t outside = known & ~kinds;
    if (!inside || !outside) return ir_always(builder->graph, inside);
    ir_node *tag = jit_tag(builder, slot);
    if (__builtin_popcount(inside) == 1) return is_kind(builder, tag, inside);
    if (__builtin_popcount(outside) == 1) return ir_not(is_kind(builder, tag, outside));
    return ir_compare(jit_number(builder, inside), IR_HAS_BIT, tag);
}

void jit_expect(jit_builder *builder, jit_slot slot, uint32_t kinds) {
    if (jit_is(jit_at(builder, slot), kinds)) return;
    jit_require(builder, jit_kind_test(builder, slot, kinds));
    jit_refine(builder, &builder->state, slot, kinds);
}

// A test that has shown one outcome so far will show the other soon.
uint32_t jit_likely_kinds(uint32_t seen) {
    enum { FEW = 3 };
    seen = (seen & ZL_TYPE_BOOL ? seen | ZL_TYPE_BOOL : seen) & ZL_TYPE_MIXED;
    return seen && __builtin_popcount(seen) <= FEW ? seen : ZL_TYPE_MIXED;
}

void jit_expect_seen(jit_builder *builder, jit_slot slot, uint32_t seen) {
    const jit_value *value = jit_at(builder, slot);
    seen = jit_likely_kinds(seen & value->kinds);
    bool is_worth_a_guard =
        !jit_is(value, ZL_TYPE_MIXED) || (value->kinds & JIT_COUNTED && !(jit_with_counts(seen) & JIT_COUNTED));
    if (is_worth_a_guard) jit_expect(builder, slot, seen);
}

uint32_t jit_choose_among(jit_builder *builder, jit_slot slot, uint32_t seen, const uint16_t *groups) {
    const jit_value *value = jit_at(builder, slot);
    for (uint32_t earlier = 0; *groups; earlier |= *groups++) {
        uint32_t group = *groups & ~earlier;
        uint32_t candidates = value->kinds & seen & JIT_KINDS;
        if (!(group & (candidates ? candidates : value->kinds))) continue;
        ir_condition test = jit_kind_test(builder, slot, group);
        jit_edge *last_retry = builder->at.attempt->retries;
        bool holds = jit_follow(builder, test, true, candidates & ~group);
        jit_edge *retry = builder->at.attempt->retries;
        if (retry != last_retry) jit_refine(builder, &retry->state, slot, JIT_KINDS & ~group);
        jit_refine(builder, &builder->state, slot, holds ? group : JIT_KINDS & ~group);
        if (holds) return *groups;
    }
    jit_give_up(builder);
}

ir_node *jit_call_leaf(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments) {
    ir_node *call = ir_append(builder->graph, IR_CALL, count, arguments);
    call->constant = (intptr_t)function;
    return call;
}

ir_node *jit_call_helper(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments) {
    const ir_snapshot *snapshot = jit_snapshot_for(builder, JIT_EXIT_BEFORE, false, 0);
    ir_node *call = jit_call_leaf(builder, function, count, arguments);
    call->snapshot = snapshot;
    return call;
}

jit_value jit_returned(jit_builder *builder, ir_node *call, uint32_t kinds) {
    jit_value value = {call, ir_append(builder->graph, IR_SECOND, 0, NULL), .kinds = jit_with_counts(kinds)};
    jit_narrow(builder, &value, kinds);
    return value;
}
