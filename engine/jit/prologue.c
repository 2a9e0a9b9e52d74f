// How a graph begins: at a function's start, with the checks of its arguments, or in a frame that is running already.
#include "jit/lowering.h"

enum { INSTRUCTION_LIMIT = 20000, FRAME_SLOT_LIMIT = 2000, INLINED_SLOT_ROOM = 256 };

static jit_slot local_slot(uint32_t index) {
    return JIT_HANDS + ZL_FRAME_HEADER_REGISTERS + index;
}

static void enter_slowly(jit_builder *builder) {
    ir_end(builder->graph, IR_LEAVE_FOR, 0, NULL)->constant = (intptr_t)zl_enter_slowly;
}

static void fill_defaults(jit_builder *builder) {
    ir_graph *graph = builder->graph;
    const zl_function *function = builder->at.frame->function;
    uint32_t first = jit_first_plain_default(function);
    ir_node *given = JIT_FIELD(builder, ir_frame(graph, 0), zl_frame, argument_count, IR_UNTRACKED);
    jit_require(builder, jit_compare(builder, ir_binary_with(graph, IR_SUBTRACT, given, first), IR_NOT_ABOVE,
                                     function->parameter_count - first));
    ir_join filled = {0};
    for (uint32_t i = function->parameter_count; i-- > first;) {
        ir_join_if(graph, &filled, jit_compare(builder, given, IR_ABOVE, i), NULL, NULL);
        jit_initialize(builder, ir_at(ir_frame(graph, jit_offset_of(local_slot(i))), 0),
                       jit_constant(builder, function->parameters[i].default_value.value));
    }
    ir_join_end(graph, &filled, NULL, NULL);
}

// The position is the parameter's index.
static void check_parameter(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    uint32_t index = builder->at.position;
    jit_slot slot = local_slot(index);
    bool widens = (function->parameters[index].type.mask & JIT_NUMBER) == ZL_TYPE_FLOAT;
    if (widens && JIT_CHOOSE(builder, slot, JIT_KINDS, JIT_KINDS & ~ZL_TYPE_INT, ZL_TYPE_INT) == ZL_TYPE_INT) {
        jit_set(builder, slot, jit_typed(builder, ZL_FLOAT, jit_float(builder, slot)));
        jit_flush(builder, slot, JIT_DIRTY);
    } else if (!jit_check_argument(builder, slot, function, index)) {
        jit_give_up(builder);
    }
    jit_kill(builder, slot);
}

static void check_with(jit_builder *builder, jit_lowering check) {
    jit_edge *passed = NULL;
    jit_attempt_with(builder, check, enter_slowly, &passed);
    if (builder->graph->block) jit_leave_for(builder, &passed);
    if (jit_merge(builder, &passed)) ir_forget(builder->graph, IR_EVERYTHING);
}

// False if no call can pass, so that all have to take the slow way.
static bool check_arguments(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    builder->at.site.traits = JIT_FALLS_BACK;
    check_with(builder, fill_defaults);
    for (uint32_t i = 0; i < function->parameter_count && builder->graph->block; i++) {
        if (!zl_type_is_declared(&function->parameters[i].type)) continue;
        builder->at.position = i;
        jit_set_unknown(builder, local_slot(i), ZL_TYPE_MIXED | JIT_REFERENCE);
        check_with(builder, check_parameter);
    }
    return builder->graph->block;
}

static JIT_RACY bool calls_functions(const jit_builder *builder) {
    const jit_frame *frame = builder->at.frame;
    for (uint32_t at = 0; at < frame->function->body->instruction_count; at++) {
        zl_opcode opcode = frame->function->code[at].opcode;
        if (frame->profile->sites[at].traits & JIT_IMPLIES_CALL) return true;
        if ((opcode == ZL_OP_CALL || opcode == ZL_OP_CALL_BOUND) && (!builder->speculates || jit_count_at(frame, at)))
            return true;
    }
    return false;
}

// Without calls it cannot recurse, and its frame may overshoot the stack's limit.
static void check_limits(jit_builder *builder) {
    ir_graph *graph = builder->graph;
    builder->checks_depth = calls_functions(builder);
    if (!builder->checks_depth) return;
    const ir_snapshot *snapshot = jit_snapshot_for(builder, JIT_EXIT_INTERRUPT, false, 0);
    ir_node *end = ir_frame(graph, (int32_t)builder->at.frame->function->frame_size);
    ir_guard(graph, ir_compare(end, IR_NOT_ABOVE, JIT_CONTEXT_FIELD(builder, stack.limit)), snapshot);
    ir_guard(graph, jit_compare(builder, JIT_CONTEXT_FIELD(builder, interrupt), IR_EQUAL, 0), snapshot);
}

static void start_call(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    builder->state.current = JIT_CALLER_IS_CURRENT;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const zl_parameter *parameter = &function->parameters[i];
        bool by_reference = parameter->flags & ZL_PARAMETER_BY_REFERENCE;
        jit_set_unknown(builder, local_slot(i),
                        !by_reference ? ZL_TYPE_MIXED
                                      : JIT_REFERENCE | (i < function->required_count ? 0 : ZL_TYPE_MIXED));
        if (!by_reference) jit_assume_type(builder, jit_at(builder, local_slot(i)), &parameter->type, function->scope);
    }
    if (function->flags & ZL_FUNCTION_VARIADIC)
        jit_set_unknown(builder, local_slot(function->parameter_count), ZL_TYPE_ARRAY);
    jit_start_locals(builder);
    check_limits(builder);
}

// Nothing says which temporaries are in use, so all count as that until a path shows otherwise.
static void start_in_running_frame(jit_builder *builder) {
    const zl_body *body = builder->at.frame->function->body;
    uint32_t position = builder->entry->position;
    builder->checks_depth = true; // The interpreter did, when it made the frame.
    for (jit_slot slot = local_slot(0); slot < builder->state.count; slot++)
        jit_set_unknown(builder, slot, jit_is_local(builder, slot) ? JIT_ANYTHING : JIT_KINDS);
    for (uint32_t i = 0; i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (range->kind == ZL_LIVE_CALL && range->start <= position && position <= range->end)
            jit_set_unknown_header(builder, jit_register(builder, range->offset));
    }
}

static void begin_body(jit_builder *builder) {
    ir_graph *graph = builder->graph;
    const zl_function *function = builder->entry->function;
    ir_append(graph, IR_PROLOGUE, 0, NULL);
    graph->prologue = graph->block;
    graph->block->facts = NULL;
    jit_visit(builder, builder->entry->position);
    jit_set_unknown_header(builder, JIT_HANDS);
    jit_at(builder, JIT_HANDS + JIT_CALLEE)->flags |= JIT_NO_COUNT;
    jit_at(builder, JIT_HANDS + JIT_CLOSURE)->flags |= JIT_NO_COUNT;
    jit_learn_this(builder);
    if (function->body->uses_names) builder->exposed_end = local_slot(function->local_count);
    (builder->entry->is_call ? start_call : start_in_running_frame)(builder);
}

bool jit_build(jit_builder *builder) {
    const zl_function *function = builder->entry->function;
    uint32_t slot_count = function->frame_size / sizeof(zl_value);
    if (function->body->instruction_count > INSTRUCTION_LIMIT || slot_count > FRAME_SLOT_LIMIT) return false;
    if (_setjmp(builder->too_large)) return false;
    builder->slot_limit = JIT_HANDS + slot_count + INLINED_SLOT_ROOM;
    builder->state = (jit_state){zl_arena_alloc(builder->arena, builder->slot_limit * sizeof(jit_value)), JIT_HANDS};
    memset(builder->state.slots, 0, JIT_HANDS * sizeof(jit_value));
    builder->graph->block = ir_new_block(builder->graph, false);
    jit_frame *frame = builder->at.frame = jit_new_frame(builder, function, JIT_HANDS);
    if (builder->entry->is_call && jit_has_direct_entry(function) && !check_arguments(builder)) return false;
    begin_body(builder);
    jit_leave_for(builder, &frame->pending[builder->entry->position]);
    jit_walk(builder, 0, function->body->instruction_count - 1, NULL);
    return true;
}
