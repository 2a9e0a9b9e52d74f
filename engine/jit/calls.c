// Calls: of a function that is known or not, and of a built-in.
#include "jit/lowering.h"

static jit_slot register_of(const jit_call *call, uint32_t index) {
    return call->header + ZL_FRAME_HEADER_REGISTERS + index;
}

// Which operand an argument is, or JIT_C if it is in its place already.
static jit_operand rider_of(const jit_builder *builder, const jit_call *call, uint32_t index) {
    if (index + 2 == call->count && zl_kind_a(builder->at.ip) != ZL_NONE) return JIT_A;
    return index + 1 == call->count && zl_kind_b(builder->at.ip) != ZL_NONE ? JIT_B : JIT_C;
}

jit_slot jit_argument(jit_builder *builder, const jit_call *call, uint32_t index) {
    jit_operand rider = rider_of(builder, call, index);
    return rider == JIT_C ? register_of(call, index) : JIT_FIRST_HAND + rider;
}

static bool takes_reference(const jit_call *call, uint32_t index) {
    return call->function && zl_takes_reference(call->function, index);
}

static void read_argument(jit_builder *builder, const jit_call *call, uint32_t index) {
    const zl_instruction *ip = builder->at.ip;
    jit_operand rider = rider_of(builder, call, index);
    jit_slot slot = jit_argument(builder, call, index);
    if (!takes_reference(call, index)) {
        if (rider != JIT_C && jit_read(builder, rider) != slot)
            jit_set(builder, slot, jit_borrow(builder, builder->operands[rider]));
    } else if (rider == JIT_C) {
        if (zl_needs_reference(call->function, index) && ip->opcode == ZL_OP_CALL)
            jit_expect(builder, slot, JIT_REFERENCE);
    } else if ((rider == JIT_A ? zl_kind_a(ip) : zl_kind_b(ip)) == ZL_LOCAL) {
        jit_slot local = jit_register(builder, rider == JIT_A ? ip->a : ip->b);
        jit_make_reference(builder, local, jit_seen(builder, rider));
        jit_set(builder, slot, jit_borrow(builder, local));
    } else {
        jit_give_up(builder);
    }
}

static void place_arguments(jit_builder *builder, const jit_call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        jit_move(builder, jit_argument(builder, call, i), register_of(call, i));
}

static const zl_function *choose_callee(jit_builder *builder, jit_slot header) {
    enum { LEAST_SHARE = 8 };
    ir_node *function = jit_tag(builder, header);
    if (ir_is_constant(function)) return (const zl_function *)function->constant;
    uint32_t count = jit_target_count(builder);
    bool is_alone = count == 1 && !jit_has(builder, JIT_MANY | JIT_FALLS_BACK);
    for (uint32_t i = 0; i < count; i++) {
        const zl_function *candidate = jit_target_at(builder, i);
        bool is_common = builder->at.site.hits[i] * LEAST_SHARE >= zl_min_size(builder->at.site.count, UINT8_MAX);
        if (!is_alone && (!is_common || jit_has(builder, JIT_VARIED) || !jit_should_inline(builder, candidate)))
            continue;
        if (jit_follow(builder, ir_compare(function, IR_EQUAL, ir_pointer(builder->graph, candidate)), true, !is_alone))
            return candidate;
    }
    return NULL;
}

static void set_has_count(jit_value *word, bool has_count) {
    word->flags = (uint16_t)((word->flags & ~JIT_NO_COUNT) | (has_count ? 0 : JIT_NO_COUNT));
}

// False if the header's flags are not known, and have not always been the same.
static bool settle_flags(jit_builder *builder, jit_slot header) {
    ir_node *flags = jit_tag(builder, header + JIT_FLAGS);
    if (ir_is_constant(flags)) return true;
    uint32_t seen = builder->at.site.frame_flags;
    if (jit_has(builder, JIT_VARIED | JIT_FALLS_BACK) || seen & ZL_FRAME_MAGIC_NAME) return false;
    jit_require(builder, jit_compare(builder, flags, IR_EQUAL, seen));
    jit_at(builder, header + JIT_FLAGS)->tag = jit_number(builder, seen);
    set_has_count(jit_at(builder, header + JIT_CALLEE), seen & ZL_FRAME_OWNS_THIS);
    set_has_count(jit_at(builder, header + JIT_CLOSURE), seen & ZL_FRAME_OWNS_CLOSURE);
    return true;
}

// A callee needs no count of a $this that the caller's own frame keeps alive.
static void lend_this(jit_builder *builder, jit_slot header) {
    jit_value *this = jit_at(builder, header + JIT_CALLEE);
    jit_value *flags = jit_at(builder, header + JIT_FLAGS);
    bool is_kept = this->lender >= JIT_HANDS && this->lender < header && !jit_is_exposed(builder, this->lender);
    if (!jit_is_borrowed(this) || !is_kept || !ir_is_constant(flags->tag)) return;
    this->flags |= JIT_NO_COUNT;
    flags->tag = jit_number(builder, flags->tag->constant & ~ZL_FRAME_OWNS_THIS);
    flags->flags |= JIT_TAG_DIRTY;
    builder->snapshot = NULL;
}

static bool has_plain_default(const zl_parameter *parameter) {
    return !parameter->default_value.thunk &&
           zl_accepts(parameter->accepts & ZL_TYPE_MIXED, parameter->default_value.value);
}

uint32_t jit_first_plain_default(const zl_function *function) {
    uint32_t first = function->parameter_count;
    while (first > function->required_count && has_plain_default(&function->parameters[first - 1]))
        first--;
    return first;
}

bool jit_check_argument(jit_builder *builder, jit_slot slot, const zl_function *function, uint32_t index) {
    const zl_parameter *parameter = &function->parameters[index];
    if (!zl_type_is_declared(&parameter->type)) return true;
    if (!(parameter->flags & ZL_PARAMETER_BY_REFERENCE))
        return jit_require_type(builder, slot, &parameter->type, function->scope);
    jit_expect(builder, slot, JIT_REFERENCE);
    jit_open(builder, JIT_OLD_HAND, ir_at(jit_word(builder, slot), offsetof(zl_reference, value)), JIT_MEMORY_REFERENCE,
             0);
    bool is_quick = jit_require_type(builder, JIT_OLD_HAND, &parameter->type, function->scope);
    jit_release_shared(builder, JIT_OLD_HAND);
    return is_quick;
}

// True if the callee has nothing left to check or to bind.
static bool check_arguments(jit_builder *builder, const jit_call *call) {
    const zl_function *function = call->function;
    if (jit_has(builder, JIT_COERCES | JIT_FALLS_BACK) || !jit_has_direct_entry(function)) return false;
    if (call->count > function->parameter_count || call->count < jit_first_plain_default(function)) return false;
    for (uint32_t i = 0; i < call->count; i++) {
        jit_slot slot = jit_argument(builder, call, i);
        if (!jit_check_argument(builder, jit_widen_int(builder, slot, &function->parameters[i].type, slot), function,
                                i))
            return false;
    }
    return true;
}

static void store_result(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    if (jit_at(builder, JIT_RESULT_HAND)->kinds & seen & JIT_REFERENCE)
        JIT_CHOOSE(builder, JIT_RESULT_HAND, JIT_KINDS, ZL_TYPE_MIXED);
    jit_expect_seen(builder, JIT_RESULT_HAND, jit_has(builder, JIT_FALLS_BACK) ? 0 : seen);
    if (zl_kind_c(ip) == ZL_LOCAL) jit_prepare_local(builder, jit_register(builder, ip->c), jit_seen(builder, JIT_C));
    jit_store_result(builder);
}

static void store_result_generically(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot c = zl_kind_c(ip) == ZL_NONE ? JIT_NO_SLOT : jit_register(builder, ip->c);
    if (zl_kind_c(ip) == ZL_LOCAL) jit_surrender(builder, c);
    jit_surrender(builder, JIT_RESULT_HAND);
    ir_node *payload = jit_word(builder, JIT_RESULT_HAND);
    ir_node *tag = jit_tag(builder, JIT_RESULT_HAND);
    jit_kill(builder, JIT_RESULT_HAND);
    ir_node *frame = ir_frame(builder->graph, jit_offset_of(builder->at.frame->base));
    ir_node *next = JIT_RUNTIME(builder, jit_finish_call_with, frame, ir_pointer(builder->graph, ip), payload, tag);
    if (c) jit_set_unknown(builder, c, JIT_ANYTHING);
    jit_raise_if(builder, jit_compare(builder, next, IR_EQUAL, 0));
}

void jit_finish_call(jit_builder *builder) {
    builder->at.exit_kind = JIT_EXIT_FINISHING;
    builder->snapshot = NULL;
    jit_attempt_with(builder, store_result, store_result_generically,
                     &builder->at.frame->pending[builder->at.position + 1]);
    builder->at.exit_kind = JIT_EXIT_BEFORE;
    builder->snapshot = NULL;
}

static void fill_header(jit_builder *builder, const jit_call *call) {
    ir_graph *graph = builder->graph;
    ir_node *callee = ir_frame(graph, jit_offset_of(call->header));
    JIT_SET_FIELD(builder, callee, zl_frame, argument_count, jit_number(builder, call->count));
    JIT_SET_FIELD(builder, callee, zl_frame, caller, ir_frame(graph, jit_offset_of(builder->at.frame->base)));
}

static void call_handler(jit_builder *builder, const jit_call *call, bool is_direct) {
    ir_graph *graph = builder->graph;
    const zl_function *function = call->function;
    ir_node *callee = function ? ir_pointer(graph, function) : jit_tag(builder, call->header);
    for (jit_slot slot = call->header; slot < register_of(call, call->count); slot++)
        jit_surrender(builder, slot);
    jit_publish_as_current(builder);
    fill_header(builder, call);
    for (uint32_t i = call->count; is_direct && i < function->parameter_count; i++)
        jit_initialize(builder, ir_at(ir_frame(graph, jit_offset_of(register_of(call, i))), 0),
                       jit_constant(builder, function->parameters[i].default_value.value));
    for (jit_slot slot = call->header; slot < builder->state.count; slot++)
        jit_kill(builder, slot);
    ir_node *enter = ir_append(graph, IR_ENTER, IR_INPUTS(callee, ir_frame(graph, jit_offset_of(call->header))));
    enter->constant = is_direct ? offsetof(zl_function, direct) : offsetof(zl_function, entry);
    graph->calls_handlers = true;
    bool may_give_reference = !function || function->flags & (ZL_FUNCTION_RETURNS_REFERENCE | ZL_FUNCTION_TRAMPOLINE);
    jit_value result =
        jit_returned(builder, enter, JIT_UNDEFINED | ZL_TYPE_MIXED | (may_give_reference ? JIT_REFERENCE : 0));
    if (function && function->body && !(function->flags & ZL_FUNCTION_GENERATOR))
        jit_assume_type(builder, &result, &function->return_type, function->scope);
    jit_after_call(builder);
    jit_set(builder, JIT_RESULT_HAND, result);
    jit_finish_call(builder);
}

// Whether the glue will take the arguments as they are, and so leave its frame alone.
static bool check_builtin_arguments(jit_builder *builder, const jit_call *call) {
    const zl_function *function = call->function;
    if (call->count < function->required_count || (call->count && !zl_parameter_for(function, call->count - 1)))
        return false;
    for (uint32_t i = 0; i < call->count; i++) {
        const zl_parameter *parameter = zl_parameter_for(function, i);
        jit_slot slot = jit_argument(builder, call, i);
        uint32_t kinds = parameter->accepts & ZL_TYPE_MIXED;
        if (parameter->flags & ZL_PARAMETER_BY_REFERENCE || jit_is(jit_at(builder, slot), kinds)) continue;
        if (jit_has(builder, JIT_COERCES | JIT_FALLS_BACK) || !(jit_at(builder, slot)->kinds & kinds)) return false;
        jit_expect(builder, slot, kinds);
    }
    return true;
}

static bool may_lend_to(const zl_function *builtin, uint32_t index) {
    const zl_parameter *parameter = zl_parameter_for(builtin, index);
    return !(parameter->flags & (ZL_PARAMETER_BY_REFERENCE | ZL_PARAMETER_UNCHECKED));
}

// The arguments stay ours to release.
static uint32_t hand_arguments_to_builtin(jit_builder *builder, const jit_call *call, bool are_kept) {
    uint32_t flags = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        jit_value *argument = jit_at(builder, register_of(call, i));
        if (!are_kept || !may_lend_to(call->function, i)) jit_surrender(builder, register_of(call, i));
        if (!jit_is_borrowed(argument)) continue;
        jit_tag(builder, register_of(call, i));
        argument->flags |= JIT_UNMARKED | JIT_TAG_DIRTY;
        flags = ZL_FRAME_BORROWS;
    }
    return flags;
}

static void set_up_builtin_frame(jit_builder *builder, const jit_call *call, uint32_t flags) {
    ir_graph *graph = builder->graph;
    ir_node *callee = ir_frame(graph, jit_offset_of(call->header));
    bool is_prepared = builder->at.ip->opcode == ZL_OP_CALL;
    ir_node *receiver = is_prepared && call->function->scope ? jit_word(builder, call->header) : NULL;
    if (is_prepared) flags |= (uint32_t)jit_tag(builder, call->header + JIT_FLAGS)->constant;
    if (is_prepared) jit_take_header(builder, call->header);
    if (flags & ZL_FRAME_OWNS_THIS) jit_own(builder, JIT_FIRST_HAND);
    jit_publish(builder);
    JIT_SET_FIELD(builder, callee, zl_frame, function, ir_pointer(graph, call->function));
    if (receiver) JIT_SET_FIELD(builder, callee, zl_frame, this, receiver);
    JIT_SET_FIELD(builder, callee, zl_frame, flags, jit_number(builder, flags));
    fill_header(builder, call);
    JIT_SET_FIELD(builder, ir_context(graph), zl_context, frame, callee);
    builder->state.current = JIT_NONE_IS_CURRENT;
}

static void release_arguments(jit_builder *builder, const jit_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        if (jit_at(builder, register_of(call, i))->lender != JIT_OWNED) jit_release(builder, register_of(call, i));
    }
    for (uint32_t i = 0; i < call->count; i++)
        jit_release(builder, register_of(call, i));
    jit_release(builder, JIT_FIRST_HAND);
}

// A C function of one of these types can return nothing else.
static uint32_t kinds_returned_by(const zl_function *builtin) {
    uint32_t mask = builtin->return_type.mask;
    bool is_plain = mask == ZL_TYPE_INT || mask == ZL_TYPE_FLOAT || mask == ZL_TYPE_BOOL;
    return is_plain && !builtin->scope && !builtin->return_type.class_count
               ? mask
               : JIT_UNDEFINED | ZL_TYPE_MIXED | JIT_REFERENCE;
}

static void call_builtin(jit_builder *builder, const jit_call *call) {
    ir_graph *graph = builder->graph;
    bool are_kept = check_builtin_arguments(builder, call);
    place_arguments(builder, call);
    if (builder->at.ip->opcode == ZL_OP_CALL) lend_this(builder, call->header);
    set_up_builtin_frame(builder, call, hand_arguments_to_builtin(builder, call, are_kept));
    ir_node *glue =
        JIT_LEAF(builder, call->function->native, ir_context(graph), ir_frame(graph, jit_offset_of(call->header)));
    jit_value result = jit_returned(builder, glue, JIT_UNDEFINED | ZL_TYPE_MIXED | JIT_REFERENCE);
    jit_after_call(builder);
    jit_set(builder, JIT_RESULT_HAND, result);
    for (uint32_t i = 0; i < call->count; i++) {
        jit_slot slot = register_of(call, i);
        bool is_reference = jit_is(jit_at(builder, slot), JIT_REFERENCE);
        if (!is_reference && (!are_kept || !may_lend_to(call->function, i)))
            jit_set_unknown(builder, slot, JIT_ANYTHING);
        jit_at(builder, slot)->flags |= JIT_SPENT;
    }
    jit_raise_if_thrown(builder);
    jit_narrow(builder, jit_at(builder, JIT_RESULT_HAND), kinds_returned_by(call->function));
    release_arguments(builder, call);
    jit_finish_call(builder);
}

static bool is_plain_builtin(jit_builder *builder, const jit_call *call) {
    if (builder->at.ip->opcode == ZL_OP_CALL_BUILTIN) return true;
    if (call->function->entry != zl_enter_builtin || !settle_flags(builder, call->header)) return false;
    return !(jit_tag(builder, call->header + JIT_FLAGS)->constant & ZL_FRAME_OWNS_CLOSURE);
}

static void lower_builtin(jit_builder *builder, const jit_call *call) {
    jit_value result;
    if (!jit_lower_intrinsic(builder, call, &result)) {
        call_builtin(builder, call);
        return;
    }
    jit_set(builder, JIT_RESULT_HAND, result);
    place_arguments(builder, call);
    for (jit_slot slot = call->header; slot < register_of(call, call->count); slot++) {
        if (slot < register_of(call, 0)) jit_kill(builder, slot);
        if (slot >= register_of(call, 0)) jit_at(builder, slot)->flags |= JIT_SPENT;
    }
    release_arguments(builder, call);
    jit_finish_call(builder);
}

static void check_unknown_callee(jit_builder *builder, jit_slot header) {
    if (jit_has(builder, JIT_BY_REFERENCE)) builder->at.site.traits |= JIT_FALLS_BACK;
    jit_require(builder, jit_compare(builder, jit_reference_mask(builder, header), IR_EQUAL, 0));
    if (zl_kind_c(builder->at.ip) != ZL_NONE) return;
    ir_node *flags = JIT_FIELD(builder, jit_tag(builder, header), zl_function, flags, IR_IMMUTABLE);
    jit_require(builder, jit_compare(builder, flags, IR_SHARES_NO_BITS, ZL_FUNCTION_NO_DISCARD));
}

void jit_lower_call(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_call call = {NULL, jit_register(builder, ip->d), ip->flags & ZL_CALL_ARGUMENT_COUNT};
    call.function = ip->opcode == ZL_OP_CALL ? choose_callee(builder, call.header) : jit_in_generation(builder, ip->e);
    if (!call.function) check_unknown_callee(builder, call.header);
    if (call.function && call.function->flags & ZL_FUNCTION_NO_DISCARD && zl_kind_c(ip) == ZL_NONE)
        jit_give_up(builder);
    for (uint32_t i = 0; i < call.count; i++)
        read_argument(builder, &call, i);
    if (call.function && call.function->native && is_plain_builtin(builder, &call)) {
        lower_builtin(builder, &call);
        return;
    }
    bool is_direct = call.function && check_arguments(builder, &call);
    bool inlines = is_direct && jit_should_inline(builder, call.function) && settle_flags(builder, call.header);
    place_arguments(builder, &call);
    lend_this(builder, call.header);
    if (inlines) {
        jit_inline(builder, &call);
    } else {
        call_handler(builder, &call, is_direct);
    }
}
