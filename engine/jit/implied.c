// Calls that reading or assigning implies: of a property's hook, or of a method of ArrayAccess.
#include "jit/lowering.h"

// The instruction has no registers for a frame, so this one goes above all others. Its arguments are `count`
// operands, from `first` on.
static void call_implied(jit_builder *builder, jit_slot object, const zl_function *method, jit_operand first,
                         uint32_t count) {
    jit_call call = {method, builder->state.count, count, builder->state.count};
    bool is_plain = jit_has_direct_entry(method) && !method->by_reference && method->parameter_count == count &&
                    !(method->flags & ZL_FUNCTION_RETURNS_REFERENCE);
    if (!is_plain || !builder->checks_depth || !jit_has_room(builder, ZL_FRAME_HEADER_REGISTERS + count))
        jit_give_up(builder);
    for (uint32_t i = 0; i < count; i++) {
        if (!jit_check_argument(builder, jit_read(builder, first + i), method, i)) jit_give_up(builder);
    }
    jit_make_room(builder, jit_place_of(&call, count));
    for (uint32_t i = 0; i < count; i++)
        jit_copy_operand(builder, first + i, jit_place_of(&call, i));
    jit_set(builder, JIT_RESULT_HAND, jit_borrow(builder, object));
    jit_consume(builder);
    jit_open_method_header(builder, call.header, ir_pointer(builder->graph, method),
                           ZL_FRAME_FROM_C | ZL_FRAME_DYNAMIC);
    jit_call_checked(builder, &call, jit_should_inline(builder, method, count));
}

bool jit_call_hook(jit_builder *builder, jit_slot object, const zl_property *property) {
    const zl_function *function = builder->at.frame->function;
    const zl_function *hook = jit_hook_for(function, builder->at.ip, property);
    if (!hook) return false;
    bool assigns = zl_consumes_c(builder->at.ip);
    if (assigns && !zl_may_set(property, function->scope)) jit_give_up(builder);
    call_implied(builder, object, hook, JIT_C, assigns);
    return true;
}

bool jit_call_offset_method(jit_builder *builder) {
    if (!jit_has(builder, JIT_IMPLIES_CALL) || jit_seen(builder, JIT_A) & (ZL_TYPE_ARRAY | ZL_TYPE_STRING))
        return false;
    bool assigns = zl_consumes_c(builder->at.ip);
    jit_slot object = jit_object_operand(builder, assigns ? JIT_UPDATE : JIT_FETCH);
    const zl_class *class = jit_choose_class_from(builder, object, JIT_FIRST_CONTAINER_CLASS);
    const zl_function *method = class ? jit_offset_method_for(builder->at.ip, class) : NULL;
    if (!method) jit_give_up(builder);
    call_implied(builder, object, method, JIT_B, 1 + assigns);
    return true;
}
