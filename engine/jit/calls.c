// Calls: of a function that is known or not, and of a built-in.
#include "jit/lowering.h"

static const zl_function *choose_callee(jit_builder *builder, const jit_call *call) {
    enum { LEAST_SHARE = 8 };
    ir_node *function = jit_tag(builder, call->header);
    if (ir_is_constant(function)) return (const zl_function *)function->constant;
    uint32_t count = jit_target_count(builder);
    bool is_alone = count == 1 && !jit_has(builder, JIT_MANY | JIT_FALLS_BACK);
    for (uint32_t i = 0; i < count; i++) {
        const zl_function *candidate = jit_target_at(builder, i);
        bool is_common = builder->at.site.hits[i] * LEAST_SHARE >= zl_min_size(builder->at.site.count, UINT8_MAX);
        if (!is_alone &&
            (!is_common || jit_has(builder, JIT_VARIED) || !jit_should_inline(builder, candidate, call->count)))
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

static void store_result(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    if (jit_at(builder, JIT_RESULT_HAND)->kinds & seen & JIT_REFERENCE)
        JIT_CHOOSE(builder, JIT_RESULT_HAND, JIT_KINDS, ZL_TYPE_MIXED);
    jit_expect_seen(builder, JIT_RESULT_HAND, jit_has(builder, JIT_FALLS_BACK) ? 0 : seen);
    if (jit_result_kind(ip) == ZL_NONE) {
        jit_release(builder, JIT_RESULT_HAND);
        return;
    }
    if (zl_kind_c(ip) == ZL_LOCAL) jit_prepare_local(builder, jit_register(builder, ip->c), jit_seen(builder, JIT_C));
    jit_store_result(builder);
}

static void store_result_generically(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot c = jit_result_kind(ip) == ZL_NONE ? JIT_NO_SLOT : jit_register(builder, ip->c);
    if (jit_result_kind(ip) == ZL_LOCAL) jit_surrender(builder, c);
    jit_surrender(builder, JIT_RESULT_HAND);
    ir_node *payload = jit_word(builder, JIT_RESULT_HAND);
    ir_node *tag = jit_tag(builder, JIT_RESULT_HAND);
    jit_kill(builder, JIT_RESULT_HAND);
    ir_node *frame = ir_frame(builder->graph, jit_offset_of(builder->at.frame->base));
    ir_node *next = JIT_RUNTIME(builder, jit_finish_call_with, frame, ir_pointer(builder->graph, ip), payload, tag);
    if (c) jit_set_unknown(builder, c, JIT_ANYTHING);
    jit_raise_if(builder, jit_compare(builder, next, IR_EQUAL, 0));
}

void jit_finish_call(jit_builder *builder, const jit_call *call) {
    builder->state.count = call->slot_count;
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
    for (jit_slot slot = call->header; slot < jit_place_of(call, call->count); slot++)
        jit_surrender(builder, slot);
    jit_publish_as_current(builder);
    fill_header(builder, call);
    for (uint32_t i = call->count; is_direct && i < function->parameter_count; i++)
        jit_initialize(builder, ir_at(ir_frame(graph, jit_offset_of(jit_place_of(call, i))), 0),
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
    jit_finish_call(builder, call);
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
        jit_value *argument = jit_at(builder, jit_place_of(call, i));
        if (!are_kept || !may_lend_to(call->function, i)) jit_surrender(builder, jit_place_of(call, i));
        if (!jit_is_borrowed(argument)) continue;
        jit_tag(builder, jit_place_of(call, i));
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
        if (jit_at(builder, jit_place_of(call, i))->lender != JIT_OWNED) jit_release(builder, jit_place_of(call, i));
    }
    for (uint32_t i = 0; i < call->count; i++)
        jit_release(builder, jit_place_of(call, i));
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
    jit_place_arguments(builder, call);
    if (builder->at.ip->opcode == ZL_OP_CALL) lend_this(builder, call->header);
    set_up_builtin_frame(builder, call, hand_arguments_to_builtin(builder, call, are_kept));
    ir_node *glue =
        JIT_LEAF(builder, call->function->native, ir_context(graph), ir_frame(graph, jit_offset_of(call->header)));
    jit_value result = jit_returned(builder, glue, JIT_UNDEFINED | ZL_TYPE_MIXED | JIT_REFERENCE);
    jit_after_call(builder);
    jit_set(builder, JIT_RESULT_HAND, result);
    for (uint32_t i = 0; i < call->count; i++) {
        jit_slot slot = jit_place_of(call, i);
        bool is_reference = jit_is(jit_at(builder, slot), JIT_REFERENCE);
        if (!is_reference && (!are_kept || !may_lend_to(call->function, i)))
            jit_set_unknown(builder, slot, JIT_ANYTHING);
        jit_at(builder, slot)->flags |= JIT_SPENT;
    }
    jit_raise_if_thrown(builder);
    jit_narrow(builder, jit_at(builder, JIT_RESULT_HAND), kinds_returned_by(call->function));
    release_arguments(builder, call);
    jit_finish_call(builder, call);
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
    jit_place_arguments(builder, call);
    for (jit_slot slot = call->header; slot < jit_place_of(call, call->count); slot++) {
        if (slot < jit_place_of(call, 0)) jit_kill(builder, slot);
        if (slot >= jit_place_of(call, 0)) jit_at(builder, slot)->flags |= JIT_SPENT;
    }
    release_arguments(builder, call);
    jit_finish_call(builder, call);
}

static void check_unknown_callee(jit_builder *builder, jit_slot header) {
    if (jit_has(builder, JIT_BY_REFERENCE)) builder->at.site.traits |= JIT_FALLS_BACK;
    jit_require(builder, jit_compare(builder, jit_reference_mask(builder, header), IR_EQUAL, 0));
    if (zl_kind_c(builder->at.ip) != ZL_NONE) return;
    ir_node *flags = JIT_FIELD(builder, jit_tag(builder, header), zl_function, flags, IR_IMMUTABLE);
    jit_require(builder, jit_compare(builder, flags, IR_SHARES_NO_BITS, ZL_FUNCTION_NO_DISCARD));
}

void jit_call_checked(jit_builder *builder, const jit_call *call, bool inlines) {
    lend_this(builder, call->header);
    if (inlines) {
        jit_inline(builder, call);
    } else {
        call_handler(builder, call, true);
    }
}

static void call_code(jit_builder *builder, const jit_call *call) {
    const zl_function *function = call->function;
    bool is_direct = function && jit_has_direct_entry(function) && call->count <= function->parameter_count;
    bool inlines = function && jit_should_inline(builder, function, call->count);
    bool is_checked = (is_direct || inlines) && jit_check_arguments(builder, call);
    inlines = inlines && is_checked && settle_flags(builder, call->header);
    jit_place_arguments(builder, call);
    if (inlines || (is_direct && is_checked)) {
        jit_call_checked(builder, call, inlines);
        return;
    }
    lend_this(builder, call->header);
    call_handler(builder, call, false);
}

void jit_lower_call(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->opcode == ZL_OP_CALL_BOUND && zl_kind_a(ip) == ZL_NONE) jit_give_up(builder);
    jit_call call = {NULL, jit_register(builder, ip->d), ip->flags & ZL_CALL_ARGUMENT_COUNT, builder->state.count};
    call.function =
        ip->opcode == ZL_OP_CALL_BUILTIN ? jit_in_generation(builder, ip->e) : choose_callee(builder, &call);
    if (!call.function) check_unknown_callee(builder, call.header);
    if (call.function && call.function->flags & ZL_FUNCTION_NO_DISCARD && zl_kind_c(ip) == ZL_NONE)
        jit_give_up(builder);
    jit_read_arguments(builder, &call);
    bool is_builtin = call.function && call.function->native && is_plain_builtin(builder, &call);
    (is_builtin ? lower_builtin : call_code)(builder, &call);
}
