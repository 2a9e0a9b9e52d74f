// Any instruction, by a call of its runtime function.
#include "jit/builder.h"

static void make_current(jit_builder *builder) {
    const jit_frame *frame = builder->at.frame;
    if (builder->state.current == frame->depth) return;
    JIT_SET_FIELD(builder, ir_context(builder->graph), zl_context, frame,
                  ir_frame(builder->graph, jit_offset_of(frame->base)));
    builder->state.current = frame->depth;
}

void jit_publish_as_current(jit_builder *builder) {
    jit_publish(builder);
    make_current(builder);
}

ir_node *jit_call_runtime(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments) {
    jit_publish_as_current(builder);
    ir_node *call = jit_call_leaf(builder, function, count, arguments);
    jit_after_call(builder);
    return call;
}

void jit_raise_if_thrown(jit_builder *builder) {
    jit_raise_if(builder, jit_compare(builder, JIT_CONTEXT_FIELD(builder, exception), IR_NOT_EQUAL, 0));
}

// The interpreter's own handler leaves the outermost frame.
static void leave_through_handler(jit_builder *builder) {
    if (builder->at.frame->caller) {
        jit_exit_to(builder, JIT_EXIT_BEFORE, false);
        return;
    }
    for (jit_slot slot = JIT_HANDS; slot < builder->state.count; slot++)
        jit_own(builder, slot);
    jit_publish_as_current(builder);
    ir_end(builder->graph, IR_LEAVE_FOR, IR_INPUTS(ir_pointer(builder->graph, builder->at.ip)))->constant =
        (intptr_t)zl_choose_single_handler(builder->at.ip);
}

static bool is_call(const zl_instruction *ip) {
    return ip->opcode >= ZL_OP_CALL && ip->opcode <= ZL_OP_CALL_BOUND;
}

// Whether its locals may be changed or made references, as by a callee that takes them so.
static bool may_change_locals(const zl_instruction *ip) {
    bool stands_for_function =
        ip->opcode == ZL_OP_HAS_TYPE || (ip->opcode >= ZL_OP_KEY_EXISTS && ip->opcode <= ZL_OP_ORD);
    return jit_changes_operands(ip) || ip->opcode == ZL_OP_PASS_LOCAL || ip->opcode == ZL_OP_CALL ||
           ip->opcode == ZL_OP_CALL_BOUND || (stands_for_function && ip->e);
}

typedef void (*slot_visitor)(jit_builder *builder, jit_slot slot, bool is_consumed);

static void visit_range(jit_builder *builder, jit_slot first, uint32_t count, bool is_consumed, slot_visitor visit) {
    for (jit_slot slot = first; slot < first + count; slot++)
        visit(builder, slot, is_consumed);
}

// Visits the slots that the runtime function changes or consumes, apart from its result.
static void visit_changed(jit_builder *builder, slot_visitor visit) {
    const zl_instruction *ip = builder->at.ip;
    bool has_pair = ip->opcode == ZL_OP_ITERATE_NEXT ||
                    (ip->opcode == ZL_OP_FREE && ip->flags != ZL_LIVE_VALUE && ip->flags != ZL_LIVE_SILENCE);
    if (zl_kind_a(ip) == ZL_TEMPORARY || (zl_kind_a(ip) == ZL_LOCAL && may_change_locals(ip)))
        visit_range(builder, jit_register(builder, ip->a), 1 + has_pair, zl_kind_a(ip) == ZL_TEMPORARY, visit);
    if (zl_kind_b(ip) == ZL_TEMPORARY ||
        (zl_kind_b(ip) == ZL_LOCAL && may_change_locals(ip) && (!jit_changes_operands(ip) || has_pair)))
        visit(builder, jit_register(builder, ip->b), zl_kind_b(ip) == ZL_TEMPORARY);
    bool is_assigned = zl_kind_c(ip) == ZL_LOCAL && zl_opcode_traits[ip->opcode] & ZL_MAKES_LOCAL;
    if (is_assigned || (zl_kind_c(ip) == ZL_LOCAL && has_pair) || (zl_kind_c(ip) == ZL_TEMPORARY && zl_consumes_c(ip)))
        visit(builder, jit_register(builder, ip->c), zl_kind_c(ip) == ZL_TEMPORARY);
    jit_slot d = zl_opcode_traits[ip->opcode] & ZL_REGISTER_D ? jit_register(builder, ip->d) : JIT_NO_SLOT;
    if (is_call(ip) || ip->opcode == ZL_OP_MAKE_CALLABLE)
        visit_range(builder, d, builder->state.count - d, true, visit);
    if (ip->opcode == ZL_OP_MAKE_ARRAY) visit_range(builder, d, ip->e, true, visit);
    if (ip->opcode == ZL_OP_ADD_ARGUMENT || ip->opcode == ZL_OP_SPREAD_ARGUMENTS)
        visit(builder, d + ZL_FRAME_HEADER_REGISTERS, false);
    const zl_function *closure = ip->opcode == ZL_OP_MAKE_CLOSURE ? ip->pointer : NULL;
    for (uint32_t i = 0; closure && i < closure->capture_count; i++)
        visit(builder, jit_register(builder, closure->body->captures[i].source), false);
}

static void surrender(jit_builder *builder, jit_slot slot, bool is_consumed) {
    jit_surrender(builder, slot);
}

static void forget(jit_builder *builder, jit_slot slot, bool is_consumed) {
    if (is_consumed) {
        jit_kill(builder, slot);
    } else {
        jit_set_unknown(builder, slot, JIT_ANYTHING);
    }
}

// The runtime reads whole tags, so an operand must not be marked as borrowed.
static void surrender_operands(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    visit_changed(builder, surrender);
    if (zl_kind_a(ip) == ZL_LOCAL) jit_own(builder, jit_register(builder, ip->a));
    if (zl_kind_b(ip) == ZL_LOCAL) jit_own(builder, jit_register(builder, ip->b));
    if (zl_kind_c(ip) == ZL_LOCAL && zl_consumes_c(ip)) jit_own(builder, jit_register(builder, ip->c));
}

static uint32_t result_kinds(const zl_instruction *ip) {
    switch (ip->opcode) {
    case ZL_OP_CONCAT:
    case ZL_OP_CLASS_NAME: return ZL_TYPE_STRING;
    case ZL_OP_MAKE_ARRAY:
    case ZL_OP_NEW_ARRAY: return ZL_TYPE_ARRAY;
    case ZL_OP_CLONE:
    case ZL_OP_MAKE_CALLABLE:
    case ZL_OP_MAKE_CLOSURE: return ZL_TYPE_OBJECT;
    case ZL_OP_CAST: return 1U << ip->flags;
    case ZL_OP_FETCH_VARIABLE:
    case ZL_OP_TARGET_DIMENSION:
    case ZL_OP_TARGET_PROPERTY:
    case ZL_OP_TARGET_STATIC: return JIT_KINDS;
    case ZL_OP_MOVE:
    case ZL_OP_CHECK_RETURN:
    case ZL_OP_MAKE_REFERENCE:
    case ZL_OP_PASS_LOCAL:
    case ZL_OP_ITERATE_NEXT:
    case ZL_OP_CALL ... ZL_OP_CALL_BOUND: return ZL_TYPE_MIXED | JIT_REFERENCE;
    default: return ZL_TYPE_MIXED;
    }
}

void jit_set_unknown_header(jit_builder *builder, jit_slot header) {
    for (jit_slot slot = header; slot < header + ZL_FRAME_HEADER_REGISTERS; slot++)
        jit_set(builder, slot, (jit_value){.kinds = ZL_TYPE_OBJECT | JIT_COUNTED, .flags = JIT_HEADER});
    jit_set(builder, header + JIT_FLAGS, (jit_value){.kinds = ZL_TYPE_INT, .flags = JIT_HEADER | JIT_HALF});
    jit_at(builder, header + JIT_FLAGS)->flags &= ~JIT_SCALAR_IN_FRAME;
}

static void note_result(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t traits = zl_opcode_traits[ip->opcode];
    bool stores = zl_kind_c(ip) == ZL_TEMPORARY || (traits & ZL_TESTS && zl_kind_c(ip) == ZL_STORE_NEGATED);
    bool gives_back = !(traits & (ZL_MAKES_C | ZL_TESTS)) && ip->opcode != ZL_OP_ITERATE_NEXT;
    if (!stores) return;
    jit_slot c = jit_register(builder, ip->c);
    if (ip->opcode >= ZL_OP_PREPARE_FUNCTION && ip->opcode <= ZL_OP_NEW) {
        jit_set_unknown_header(builder, c);
    } else if (!gives_back ||
               (ip->opcode != ZL_OP_ADD_ELEMENT && ip->opcode != ZL_OP_ADD_ARGUMENT && ip->flags & ZL_UPDATE_RESULT)) {
        jit_set_unknown(builder, c, result_kinds(ip));
    }
    if (ip->opcode == ZL_OP_ITERATE) jit_set_unknown(builder, c, JIT_ANYTHING);
    if (ip->opcode == ZL_OP_ITERATE) jit_set_unknown(builder, c + 1, JIT_KINDS);
    if (ip->opcode == ZL_OP_ITERATE_NEXT && zl_kind_b(ip) == ZL_TEMPORARY)
        jit_set_unknown(builder, jit_register(builder, ip->b), ZL_TYPE_MIXED);
}

// The result of an instruction that may jump is there only when it does.
static void follow(jit_builder *builder, ir_node *next) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t traits = zl_opcode_traits[ip->opcode];
    ir_condition goes_elsewhere = ir_compare(next, IR_NOT_EQUAL, ir_pointer(builder->graph, ip + 1));
    if (traits & ZL_TESTS && (zl_kind_c(ip) == ZL_JUMP_IF_TRUE || zl_kind_c(ip) == ZL_JUMP_IF_FALSE)) {
        jit_jump_if(builder, goes_elsewhere, ip->c);
    } else if (ip->opcode == ZL_OP_NEW) {
        jit_set_unknown(builder, jit_register(builder, ip->c) - 1, ZL_TYPE_OBJECT);
        if (ip->flags) jit_jump_if(builder, goes_elsewhere, 2 * sizeof *ip);
        note_result(builder);
    } else if (ip->opcode == ZL_OP_ITERATE) {
        note_result(builder);
        jit_jump(builder, ip->d);
    } else if (traits & ZL_JUMPS_D && !(ip->opcode == ZL_OP_CATCH && ip->flags)) {
        jit_edge *onward = jit_branch_off(builder, goes_elsewhere, false, &(jit_edge *){0});
        note_result(builder);
        jit_jump(builder, ip->d);
        jit_restore(builder, onward);
    } else {
        note_result(builder);
    }
}

void jit_lower_generically(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->opcode >= ZL_OP_RETURN) {
        leave_through_handler(builder);
        return;
    }
    if (ip->opcode == ZL_OP_SWITCH) {
        jit_exit_to(builder, JIT_EXIT_BEFORE, false); // Its own lowering has nothing left that could fail.
        return;
    }
    surrender_operands(builder);
    const void *function = ip->opcode == ZL_OP_ITERATE_NEXT ? zl_step_iteration
                           : is_call(ip)                    ? zl_run_any_call
                                                            : zl_runtime_functions[ip->opcode];
    ir_node *frame = ir_frame(builder->graph, jit_offset_of(builder->at.frame->base));
    ir_node *next = JIT_RUNTIME(builder, function, frame, ir_pointer(builder->graph, ip));
    visit_changed(builder, forget);
    if (ip->opcode == ZL_OP_THROW || ip->opcode == ZL_OP_NO_MATCH) {
        jit_exit_to(builder, JIT_EXIT_RAISING, false);
        return;
    }
    jit_raise_if(builder, jit_compare(builder, next, IR_EQUAL, 0));
    follow(builder, next);
}
