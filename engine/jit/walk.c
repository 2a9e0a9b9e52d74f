// The walk over a function's instructions, in the order that they lie in.
#include "jit/lowering.h"

enum { NODE_LIMIT = 1 << 20, RETRY_LIMIT = 10 };

static const jit_lowering lowerings[ZL_OPCODE_COUNT] = {
    [ZL_OP_ADD... ZL_OP_BIT_XOR] = jit_lower_arithmetic,
    [ZL_OP_BIT_NOT] = jit_lower_arithmetic,
    [ZL_OP_SPACESHIP] = jit_lower_arithmetic,
    [ZL_OP_CAST] = jit_lower_cast,
    [ZL_OP_UPDATE] = jit_lower_update,
    [ZL_OP_CONCAT] = jit_lower_string,
    [ZL_OP_ECHO] = jit_lower_string,
    [ZL_OP_LENGTH] = jit_lower_string,
    [ZL_OP_ORD] = jit_lower_string,
    [ZL_OP_NOTHING... ZL_OP_FREE] = jit_lower_control,
    [ZL_OP_JUMP... ZL_OP_SWITCH] = jit_lower_control,
    [ZL_OP_ENTER_FINALLY] = jit_lower_control,
    [ZL_OP_LEAVE_FINALLY] = jit_lower_control,
    [ZL_OP_TRUTH... ZL_OP_IS_SET] = jit_lower_test,
    [ZL_OP_ITERATE... ZL_OP_ITERATE_NEXT] = jit_lower_iteration,
    [ZL_OP_UNSET_VARIABLE] = jit_lower_variable,
    [ZL_OP_MAKE_REFERENCE... ZL_OP_BIND_STATIC] = jit_lower_variable,
    [ZL_OP_THIS] = jit_lower_variable,
    [ZL_OP_MAKE_CLOSURE] = jit_lower_variable,
    [ZL_OP_KEY_EXISTS] = jit_lower_array_read,
    [ZL_OP_COUNT] = jit_lower_array_read,
    [ZL_OP_FETCH_DIMENSION] = jit_lower_array_read,
    [ZL_OP_HAS_DIMENSION] = jit_lower_array_read,
    [ZL_OP_TARGET_DIMENSION] = jit_lower_array_write,
    [ZL_OP_UPDATE_DIMENSION] = jit_lower_array_write,
    [ZL_OP_UNSET_DIMENSION] = jit_lower_array_write,
    [ZL_OP_ADD_ELEMENT] = jit_lower_array_write,
    [ZL_OP_MAKE_ARRAY] = jit_lower_make_array,
    [ZL_OP_FETCH_PROPERTY... ZL_OP_HAS_PROPERTY] = jit_lower_property,
    [ZL_OP_INSTANCE_OF] = jit_lower_named,
    [ZL_OP_FETCH_STATIC... ZL_OP_UPDATE_STATIC] = jit_lower_named,
    [ZL_OP_CONSTANT... ZL_OP_CLASS_NAME] = jit_lower_named,
    [ZL_OP_PREPARE_FUNCTION... ZL_OP_PREPARE_STATIC] = jit_lower_prepare,
    [ZL_OP_PREPARE_CALLBACK... ZL_OP_PASS_LOCAL] = jit_lower_prepare,
    [ZL_OP_CALL... ZL_OP_CALL_BOUND] = jit_lower_call,
    [ZL_OP_RETURN] = jit_lower_return,
};

jit_frame *jit_new_frame(jit_builder *builder, const zl_function *function, jit_slot base) {
    jit_frame *caller = builder->at.frame;
    jit_scope *scope = zl_generation_try_alloc(builder->jit->generation, sizeof *scope);
    if (!scope) _longjmp(builder->too_large, 1);
    *scope = (jit_scope){function, caller ? caller->scope : NULL, builder->entry, (uint32_t)jit_offset_of(base),
                         builder->at.position};
    jit_frame *frame = zl_arena_alloc(builder->arena, sizeof *frame);
    *frame = (jit_frame){caller, function, jit_profile_of(function), scope, base, caller ? caller->depth + 1 : 0};
    frame->pending = zl_arena_zeroed(builder->arena, (function->body->instruction_count + 1) * sizeof(jit_edge *));
    jit_analyse(builder, frame);
    jit_make_room(builder, base + function->frame_size / sizeof(zl_value));
    return frame;
}

JIT_RACY uint32_t jit_count_at(const jit_frame *frame, uint32_t position) {
    return position < frame->function->body->instruction_count ? frame->profile->sites[position].count : 0;
}

// An instruction that has never run has only guesses to go by, so it must not depend on them.
JIT_RACY void jit_visit(jit_builder *builder, uint32_t position) {
    jit_point *at = &builder->at;
    at->ip = at->frame->function->code + position;
    at->position = position;
    const jit_site *site = &at->frame->profile->sites[position];
    __builtin_memcpy_inline(&at->site, site, sizeof at->site);
    for (int i = 0; i < JIT_TARGET_LIMIT; i++) // They lead to what another thread may just have made.
        at->site.targets[i] = __atomic_load_n(&site->targets[i], __ATOMIC_ACQUIRE);
    at->digest = jit_digest(&at->site);
    if (!at->site.count || !builder->speculates) at->site.traits |= JIT_FALLS_BACK;
    at->exit_kind = JIT_EXIT_BEFORE;
    at->raising_kind = JIT_EXIT_RAISING;
    builder->snapshot = NULL;
}

static void leave_unreached(jit_builder *builder, uint32_t position) {
    jit_point from = builder->at;
    jit_visit(builder, position);
    if (!builder->graph->block->position) builder->graph->block->is_cold = true;
    jit_exit_to(builder, JIT_EXIT_BEFORE, true);
    builder->at = from;
}

jit_edge *jit_go(jit_builder *builder, uint32_t position) {
    jit_frame *frame = builder->at.frame;
    if (!builder->speculates || jit_count_at(frame, position)) return jit_leave_for(builder, &frame->pending[position]);
    leave_unreached(builder, position);
    return NULL;
}

jit_edge *jit_jump(jit_builder *builder, int64_t distance) {
    uint32_t target = builder->at.position + (uint32_t)(distance / (int64_t)sizeof(zl_instruction));
    if (distance <= 0) jit_check_interrupts(builder, target);
    return jit_go(builder, target);
}

// The next pass reads its operands afresh.
static void start_again(jit_builder *builder, const jit_edge *edge) {
    jit_restore(builder, edge);
    for (jit_slot hand = JIT_FIRST_HAND; hand < JIT_HANDS; hand++) {
        if (hand != JIT_RESULT_HAND || builder->at.exit_kind != JIT_EXIT_FINISHING) jit_release_shared(builder, hand);
    }
}

static ZL_NOINLINE void try_lowering(jit_builder *builder, jit_lowering lowering) {
    memset(builder->operands, 0, sizeof builder->operands);
    if (_setjmp(builder->at.attempt->abandon) == 0) lowering(builder);
}

static void fall_back(jit_builder *builder, jit_edge *edges, jit_lowering fallback) {
    jit_edge *ready = NULL;
    for (; edges; edges = edges->next) {
        start_again(builder, edges);
        jit_leave_for(builder, &ready);
    }
    if (jit_merge(builder, &ready)) fallback(builder);
}

void jit_attempt_with(jit_builder *builder, jit_lowering lowering, jit_lowering fallback, jit_edge **done) {
    jit_attempt attempt;
    attempt.retries = attempt.fallbacks = NULL;
    jit_attempt *outer = builder->at.attempt;
    builder->at.attempt = &attempt;
    try_lowering(builder, lowering);
    for (uint32_t passes = 0; attempt.retries || attempt.fallbacks; passes++) {
        if (builder->graph->block) jit_leave_for(builder, done);
        jit_edge *retry = attempt.retries;
        if (!retry) {
            fall_back(builder, attempt.fallbacks, fallback);
            break;
        }
        attempt.retries = retry->next;
        start_again(builder, retry);
        try_lowering(builder, passes < RETRY_LIMIT ? lowering : jit_give_up);
    }
    builder->at.attempt = outer;
}

static void lower_with_destination(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (zl_opcode_traits[ip->opcode] & ZL_MAKES_LOCAL && zl_kind_c(ip) == ZL_LOCAL && ip->opcode < ZL_OP_CALL)
        jit_prepare_local(builder, jit_register(builder, ip->c), jit_seen(builder, JIT_C));
    lowerings[ip->opcode](builder);
}

static void lower(jit_builder *builder, uint32_t position) {
    if (builder->graph->node_count > NODE_LIMIT) _longjmp(builder->too_large, 1);
    jit_visit(builder, position);
    jit_prune(builder, position);
    if (builder->speculates && !builder->at.site.count) {
        leave_unreached(builder, position);
    } else if (lowerings[builder->at.ip->opcode]) {
        jit_attempt_with(builder, lower_with_destination, jit_lower_generically,
                         &builder->at.frame->pending[position + 1]);
    } else {
        jit_lower_generically(builder);
    }
}

// A test of what each path knows already, or a call of what each has chosen, is best done before they meet.
static bool is_better_apart(const jit_builder *builder, const zl_instruction *ip, const jit_edge *edges) {
    bool tests = ip->opcode == ZL_OP_TRUTH && zl_kind_a(ip) == ZL_TEMPORARY && zl_kind_c(ip) != ZL_STORE &&
                 zl_kind_c(ip) != ZL_STORE_NEGATED;
    if (!tests && ip->opcode != ZL_OP_CALL) return false;
    const ir_node *previous = NULL;
    for (; edges; edges = edges->next) {
        if (edges->block->is_discarded) continue;
        const jit_value *value = &edges->state.slots[jit_register(builder, tests ? ip->a : ip->d)];
        if (tests ? !jit_is(value, JIT_TAG_ONLY) : !ir_is_constant(value->tag) || ir_same(value->tag, previous))
            return false;
        previous = value->tag;
    }
    return true;
}

static void step(jit_builder *builder, uint32_t position) {
    jit_edge **pending = &builder->at.frame->pending[position];
    if (*pending && builder->graph->block) jit_leave_for(builder, pending);
    if (*pending && (*pending)->next &&
        is_better_apart(builder, builder->at.frame->function->code + position, *pending)) {
        jit_edge *edge = *pending;
        for (*pending = NULL; edge; edge = edge->next) {
            if (edge->block->is_discarded) continue;
            jit_restore(builder, edge);
            lower(builder, position);
            if (builder->graph->block) jit_leave_for(builder, pending + 1);
        }
    } else if (builder->graph->block || (*pending && jit_merge(builder, pending))) {
        lower(builder, position);
    }
}

void jit_walk(jit_builder *builder, uint32_t first, uint32_t last, const jit_loop *inside) {
    for (uint32_t position = first; position <= last; position++) {
        jit_loop *loop = builder->at.frame->loops[position];
        if (loop && loop != inside) {
            jit_walk_loop(builder, loop);
            position = loop->end;
        } else {
            step(builder, position);
        }
    }
}
