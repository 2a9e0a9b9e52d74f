// Building a callee in its caller's graph, and returning from any function.
#include "jit/lowering.h"

enum {
    TINY_SIZE = 8, // Smaller than the call would be.
    SMALL_SIZE = 16,
    LOOP_SIZE = 80, // For a call that runs on each turn of a loop.
    TOTAL_SIZE = 320,
    BODY_LIMIT = 240,
    DEPTH_LIMIT = 5,
    EXTRA_ARGUMENT_LIMIT = 8,
};

// The instructions that have run; or UINT32_MAX if it returns in a way that only its own handler can.
static JIT_RACY uint32_t size_in_use(const zl_function *function) {
    const jit_site *sites = jit_profile_of(function)->sites;
    uint32_t size = 0;
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        if (function->code[i].opcode == ZL_OP_RETURN && sites[i].traits & (JIT_COERCES | JIT_FALLS_BACK))
            return UINT32_MAX;
        size += sites[i].count > 0;
    }
    return sites->count ? size : UINT32_MAX;
}

static uint32_t times_active(const jit_frame *frame, const zl_function *function) {
    uint32_t times = 0;
    for (; frame; frame = frame->caller)
        times += frame->function == function;
    return times;
}

static uint32_t extra_count(const zl_function *function, uint32_t argument_count) {
    return argument_count > function->parameter_count ? argument_count - function->parameter_count : 0;
}

bool jit_should_inline(jit_builder *builder, const zl_function *function, uint32_t argument_count) {
    const jit_frame *frame = builder->at.frame;
    enum { UNSUITABLE = ZL_FUNCTION_GENERATOR | ZL_FUNCTION_RETURNS_REFERENCE };
    if (!jit_is_plain_code(function) || !jit_profile_of(function) || function->flags & UNSUITABLE ||
        !builder->speculates)
        return false;
    if (function->body->uses_names || function->body->try_count || function->body->instruction_count > BODY_LIMIT)
        return false;
    if (extra_count(function, argument_count) > (function->by_reference ? 0 : EXTRA_ARGUMENT_LIMIT)) return false;
    if (frame->depth >= DEPTH_LIMIT || !jit_has_room(builder, function->frame_size / sizeof(zl_value))) return false;
    uint32_t size = size_in_use(function);
    if (size <= TINY_SIZE) return times_active(frame, function) == 0 && builder->inlined_size < 2 * TOTAL_SIZE;
    if (builder->graph->block->is_cold || builder->exposed_end || times_active(frame, function) > 1) return false;
    bool is_frequent = builder->at.site.count * 4U >= jit_count_at(frame, 0);
    return is_frequent && size <= (builder->loop_depth ? LOOP_SIZE : SMALL_SIZE) &&
           builder->inlined_size + size <= TOTAL_SIZE;
}

// A closure's captured values never change, so they are borrowed from it.
void jit_start_locals(jit_builder *builder) {
    const jit_frame *frame = builder->at.frame;
    const zl_function *function = frame->function;
    jit_slot slot = frame->base + ZL_FRAME_HEADER_REGISTERS + function->parameter_count +
                    !!(function->flags & ZL_FUNCTION_VARIADIC);
    for (uint32_t i = 0; i < function->capture_count; i++) {
        const zl_capture *capture = &function->body->captures[i];
        ir_address address = jit_slot_of(jit_word(builder, frame->base + JIT_CLOSURE), i);
        uint32_t kinds =
            capture->by_reference ? JIT_REFERENCE : ZL_TYPE_MIXED | (capture->implicit ? JIT_UNDEFINED : 0);
        jit_value value = {ir_load(builder->graph, address, 8, IR_IMMUTABLE),
                           ir_load(builder->graph, ir_past(address, offsetof(zl_value, tag)), 4, IR_IMMUTABLE),
                           .kinds = jit_with_counts(kinds), .lender = (uint16_t)(frame->base + JIT_CLOSURE)};
        jit_narrow(builder, &value, kinds);
        jit_kill(builder, slot);
        jit_set(builder, slot++, value);
    }
    for (; slot < frame->base + ZL_FRAME_HEADER_REGISTERS + function->local_count; slot++) {
        jit_kill(builder, slot);
        jit_set(builder, slot, jit_constant(builder, zl_undefined()));
    }
}

void jit_learn_this(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    if (function->scope && !(function->flags & (ZL_STATIC | ZL_FUNCTION_FOREIGN_THIS)))
        jit_learn_class(&builder->state, builder->at.frame->base, function->scope,
                        function->scope->flags & ZL_FINAL &&
                            !(function->flags & (ZL_FUNCTION_CLOSURE | ZL_FUNCTION_SCRIPT | ZL_FUNCTION_THUNK)));
}

void jit_take_header(jit_builder *builder, jit_slot header) {
    for (jit_slot word = header, hand = JIT_FIRST_HAND; word <= header + JIT_CLOSURE; word += JIT_CLOSURE, hand++) {
        if (jit_at(builder, word)->flags & JIT_NO_COUNT) {
            jit_release(builder, word);
            continue;
        }
        jit_value object = jit_object_in_header(builder, word);
        object.lender = jit_at(builder, word)->lender;
        jit_set(builder, hand, object);
        jit_relend(builder, word, hand);
        jit_kill(builder, word);
    }
    jit_kill(builder, header + JIT_FLAGS);
}

static void finish_inlined(jit_builder *builder, const jit_call *call, jit_slot header) {
    jit_take_header(builder, header);
    jit_release(builder, JIT_FIRST_HAND);
    jit_release(builder, JIT_FIRST_HAND + 1);
    jit_finish_call(builder, call);
    if (builder->graph->block) jit_leave_for(builder, &builder->at.frame->pending[builder->at.position + 1]);
}

// Each return can then go straight to the branch that it decides.
static bool is_tested_next(const jit_builder *builder, const jit_edge *returns) {
    for (; returns; returns = returns->next) {
        if (!returns->block->is_discarded && !jit_is(&returns->state.slots[JIT_RESULT_HAND], JIT_TAG_ONLY))
            return false;
    }
    return builder->at.ip[1].opcode == ZL_OP_TRUTH && jit_result_kind(builder->at.ip) == ZL_TEMPORARY;
}

static void move_header_slot(jit_builder *builder, jit_slot from, jit_slot to, bool has_payload) {
    if (has_payload) jit_word(builder, from);
    jit_value *moved = jit_at(builder, to);
    *moved = *jit_at(builder, from);
    moved->flags |= (moved->tag ? JIT_TAG_DIRTY : 0) | (moved->payload ? JIT_PAYLOAD_DIRTY : 0);
    jit_relend(builder, from, to);
    jit_kill(builder, from);
}

// As in the interpreter, arguments that no parameter takes stay where they are, and the frame moves above them.
static jit_slot move_above_extras(jit_builder *builder, const jit_call *call) {
    jit_slot header = jit_place_of(call, call->count);
    uint32_t flags = (uint32_t)jit_tag(builder, call->header + JIT_FLAGS)->constant | ZL_FRAME_EXTRA_ARGUMENTS;
    jit_at(builder, call->header + JIT_FLAGS)->tag = jit_number(builder, flags);
    jit_make_room(builder, header + ZL_FRAME_HEADER_REGISTERS + call->function->parameter_count);
    move_header_slot(builder, call->header + JIT_CALLEE, header + JIT_CALLEE,
                     call->function->scope || flags & ZL_FRAME_HAS_THIS);
    move_header_slot(builder, call->header + JIT_FLAGS, header + JIT_FLAGS, false);
    move_header_slot(builder, call->header + JIT_CLOSURE, header + JIT_CLOSURE, flags & ZL_FRAME_OWNS_CLOSURE);
    for (uint32_t i = 0; i < call->function->parameter_count; i++)
        jit_move(builder, jit_place_of(call, i), header + ZL_FRAME_HEADER_REGISTERS + i);
    return header;
}

static void collect_variadic(jit_builder *builder, uint32_t count) {
    const jit_frame *frame = builder->at.frame;
    jit_slot slot = frame->base + ZL_FRAME_HEADER_REGISTERS + frame->function->parameter_count;
    jit_set(builder, slot, jit_constant(builder, zl_array_value(zl_empty_array())));
    jit_visit(builder, 0);
    if (count) jit_set(builder, slot, jit_gather(builder, zl_empty_array(), frame->base - count, count, false));
}

static jit_frame *open_frame(jit_builder *builder, const jit_call *call) {
    const zl_function *function = call->function;
    uint32_t extras = extra_count(function, call->count);
    for (jit_slot slot = jit_place_of(call, call->count); slot < builder->state.count; slot++)
        jit_kill(builder, slot);
    jit_slot header = extras ? move_above_extras(builder, call) : call->header;
    uint32_t slot_count = builder->state.count;
    jit_frame *frame = builder->at.frame = jit_new_frame(builder, function, header);
    frame->scope->argument_count = call->count;
    frame->caller_slot_count = slot_count;
    jit_at(builder, header)->tag = NULL; // Linking the frame stores the function.
    jit_at(builder, header)->flags &= ~JIT_TAG_DIRTY;
    for (uint32_t i = call->count; i < function->parameter_count; i++)
        jit_set(builder, jit_place_of(call, i), jit_constant(builder, function->parameters[i].default_value.value));
    jit_start_locals(builder);
    jit_learn_this(builder);
    if (function->flags & ZL_FUNCTION_VARIADIC) collect_variadic(builder, extras);
    return frame;
}

void jit_inline(jit_builder *builder, const jit_call *call) {
    jit_point point = builder->at;
    builder->inlined_size += size_in_use(call->function);
    jit_frame *frame = open_frame(builder, call);
    jit_walk(builder, 0, call->function->body->instruction_count - 1, NULL);
    builder->at = point;
    if (!is_tested_next(builder, frame->returns)) {
        if (jit_merge(builder, &frame->returns)) finish_inlined(builder, call, frame->base);
        return;
    }
    for (const jit_edge *edge = frame->returns; edge; edge = edge->next) {
        if (edge->block->is_discarded) continue;
        jit_restore(builder, edge);
        finish_inlined(builder, call, frame->base);
    }
}

// A destructor that throws leaves the frame, which releases all of them again; so each is left undefined first.
static void release_extras(jit_builder *builder, const jit_frame *frame) {
    jit_slot first = frame->base - extra_count(frame->function, frame->scope->argument_count);
    for (jit_slot slot = first; slot < frame->base; slot++) {
        jit_move(builder, slot, JIT_OLD_HAND);
        jit_set(builder, slot, jit_constant(builder, zl_undefined()));
        jit_release(builder, JIT_OLD_HAND);
    }
    for (jit_slot slot = first; slot < frame->base; slot++)
        jit_kill(builder, slot);
}

static void return_to_inliner(jit_builder *builder) {
    jit_frame *frame = builder->at.frame;
    release_extras(builder, frame);
    for (jit_slot slot = frame->base + ZL_FRAME_HEADER_REGISTERS; slot < builder->state.count; slot++)
        jit_kill(builder, slot);
    builder->state.count = frame->caller_slot_count;
    if (builder->state.written >= (uint32_t)frame->depth) builder->state.written = (uint32_t)frame->depth - 1;
    if (builder->state.current == frame->depth) builder->state.current = JIT_NONE_IS_CURRENT;
    jit_leave_for(builder, &frame->returns);
}

// Its closure holds its $this, so a frame has a count of one of them at most.
static void release_outermost_header(jit_builder *builder, ir_node *flags) {
    ir_graph *graph = builder->graph;
    const zl_function *function = builder->at.frame->function;
    bool is_closure = function->flags & ZL_FUNCTION_CLOSURE;
    bool may_be_either = !is_closure && jit_has(builder, JIT_UNUSUAL_FRAME);
    if (!is_closure && !may_be_either && (!function->scope || function->flags & ZL_STATIC)) return;
    const ir_snapshot *snapshot = jit_snapshot_for(builder, JIT_EXIT_LEFT, false, 0);
    ir_join join = {0};
    ir_join_if(graph, &join, jit_compare(builder, flags, IR_SHARES_NO_BITS, ZL_FRAME_OWNS_THIS | ZL_FRAME_OWNS_CLOSURE),
               NULL, NULL);
    ir_node *frame = ir_frame(graph, 0);
    ir_node *object = is_closure ? JIT_FIELD(builder, frame, zl_frame, closure, IR_UNTRACKED)
                                 : JIT_FIELD(builder, frame, zl_frame, this, IR_UNTRACKED);
    if (may_be_either)
        object = ir_select(graph, jit_compare(builder, flags, IR_SHARES_BITS, ZL_FRAME_OWNS_CLOSURE),
                           JIT_FIELD(builder, frame, zl_frame, closure, IR_UNTRACKED), object);
    ir_append(graph, IR_RELEASE, IR_INPUTS(object, jit_number(builder, ZL_TAG_OBJECT)))->snapshot = snapshot;
    ir_join_end(graph, &join, NULL, NULL);
}

static void return_to_native(jit_builder *builder) {
    ir_graph *graph = builder->graph;
    jit_own(builder, JIT_RESULT_HAND);
    if (builder->state.current != JIT_CALLER_IS_CURRENT)
        JIT_SET_FIELD(builder, ir_context(graph), zl_context, frame,
                      JIT_FIELD(builder, ir_frame(graph, 0), zl_frame, caller, IR_UNTRACKED));
    release_outermost_header(builder, JIT_FIELD(builder, ir_frame(graph, 0), zl_frame, flags, IR_UNTRACKED));
    const jit_value *result = jit_at(builder, JIT_RESULT_HAND);
    ir_end(graph, IR_RETURN, IR_INPUTS(jit_is(result, JIT_TAG_ONLY) ? NULL : result->payload, result->tag));
}

static void require_usual_frame(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    if (function->body->uses_names) jit_give_up(builder);
    uint32_t unusual = ZL_FRAME_EXTRA_ARGUMENTS | ZL_FRAME_NAMED_ARGUMENTS;
    if (function->flags & ZL_FUNCTION_CLOSURE) unusual |= ZL_FRAME_OWNS_THIS;
    if (!(function->flags & ZL_FUNCTION_CLOSURE) && !jit_has(builder, JIT_UNUSUAL_FRAME))
        unusual |= ZL_FRAME_OWNS_CLOSURE;
    if (jit_has(builder, JIT_MANY)) builder->at.site.traits |= JIT_FALLS_BACK;
    jit_require(builder,
                jit_compare(builder, JIT_FIELD(builder, ir_frame(builder->graph, 0), zl_frame, flags, IR_UNTRACKED),
                            IR_SHARES_NO_BITS, unusual));
}

static void check_result(jit_builder *builder, jit_slot result) {
    const zl_function *function = builder->at.frame->function;
    const zl_type *type = &function->return_type;
    if (type->mask & ZL_TYPE_STATIC && jit_is(jit_at(builder, result), ZL_TYPE_OBJECT)) {
        ir_node *called = jit_called_class(builder);
        jit_require(builder, ir_compare(jit_class_of(builder, result), IR_EQUAL, called));
        return;
    }
    if (jit_has(builder, JIT_COERCES)) builder->at.site.traits |= JIT_FALLS_BACK;
    if (!jit_require_type(builder, result, type, function->scope)) jit_give_up(builder);
}

void jit_lower_return(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const jit_frame *frame = builder->at.frame;
    if (zl_kind_a(ip) == ZL_NONE) jit_give_up(builder);
    if (!frame->caller) require_usual_frame(builder);
    jit_slot result = jit_read(builder, JIT_A);
    if (ip->flags) {
        result = builder->operands[JIT_A] =
            jit_widen_int(builder, result, &frame->function->return_type, JIT_FIRST_HAND);
        check_result(builder, result);
    }
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    builder->at.raising_kind = JIT_EXIT_LEAVING;
    jit_slot first = frame->base + ZL_FRAME_HEADER_REGISTERS;
    // What is only borrowed goes first, since a release that follows would make it take a count.
    for (jit_slot slot = first; slot < first + frame->function->local_count; slot++) {
        if (jit_is_lent_from_outside(builder, slot)) jit_release(builder, slot);
    }
    for (jit_slot slot = first; slot < first + frame->function->local_count; slot++) {
        if (jit_at(builder, slot)->kinds & JIT_COUNTED) jit_release(builder, slot);
        jit_call_in(builder, slot, JIT_KINDS, JIT_NO_SLOT);
    }
    (frame->caller ? return_to_inliner : return_to_native)(builder);
}
