// A call's arguments: reading them, checking their types, and moving them to their places.
#include "jit/lowering.h"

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

// Which operand an argument is, or JIT_C if it is in its place already.
static jit_operand rider_of(const jit_builder *builder, const jit_call *call, uint32_t index) {
    if (builder->at.ip->opcode == ZL_OP_CALL_BOUND) return JIT_C;
    if (index + 2 == call->count && zl_kind_a(builder->at.ip) != ZL_NONE) return JIT_A;
    return index + 1 == call->count && zl_kind_b(builder->at.ip) != ZL_NONE ? JIT_B : JIT_C;
}

jit_slot jit_argument(jit_builder *builder, const jit_call *call, uint32_t index) {
    if (call->places) return call->places[index];
    jit_operand rider = rider_of(builder, call, index);
    return rider == JIT_C ? jit_place_of(call, index) : JIT_FIRST_HAND + rider;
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

// From here on `count` includes the gaps, as the callee's frame will.
static void read_named_arguments(jit_builder *builder, jit_call *call) {
    const zl_function *function = call->function;
    if (!function || !function->body || function->by_reference || !jit_has_room(builder, 2 * function->parameter_count))
        jit_give_up(builder);
    jit_slot *places = zl_arena_zeroed(builder->arena, (function->parameter_count + 1) * sizeof *places);
    uint32_t count = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        uint32_t index = zl_parameter_at(builder->at.ip, function, i);
        if (index >= function->parameter_count || places[index]) jit_give_up(builder);
        places[index] = jit_place_of(call, i);
        jit_expect(builder, places[index], ZL_TYPE_MIXED);
        if (index >= count) count = index + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!places[i] && (i < function->required_count || !has_plain_default(&function->parameters[i])))
            jit_give_up(builder);
    }
    call->places = places;
    call->count = count;
}

void jit_read_arguments(jit_builder *builder, jit_call *call) {
    if (builder->at.ip->opcode == ZL_OP_CALL_BOUND) {
        read_named_arguments(builder, call);
        return;
    }
    for (uint32_t i = 0; i < call->count; i++)
        read_argument(builder, call, i);
}

// One may have to go where another still is, so all go by way of spare slots.
static void place_named_arguments(jit_builder *builder, const jit_call *call) {
    jit_make_room(builder, jit_place_of(call, call->count));
    jit_slot spare = builder->state.count;
    jit_make_room(builder, spare + call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->places[i]) {
            jit_move(builder, call->places[i], spare + i);
        } else {
            jit_set(builder, spare + i, jit_constant(builder, call->function->parameters[i].default_value.value));
        }
    }
    for (uint32_t i = 0; i < call->count; i++)
        jit_move(builder, spare + i, jit_place_of(call, i));
    builder->state.count = spare;
}

void jit_place_arguments(jit_builder *builder, const jit_call *call) {
    if (call->places) {
        place_named_arguments(builder, call);
        return;
    }
    for (uint32_t i = 0; i < call->count; i++)
        jit_move(builder, jit_argument(builder, call, i), jit_place_of(call, i));
}

bool jit_check_argument(jit_builder *builder, jit_slot slot, const zl_function *function, uint32_t index) {
    const zl_parameter *parameter = zl_parameter_for(function, index);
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

bool jit_check_arguments(jit_builder *builder, const jit_call *call) {
    const zl_function *function = call->function;
    if (jit_has(builder, JIT_COERCES | JIT_FALLS_BACK) || call->count < jit_first_plain_default(function)) return false;
    for (uint32_t i = 0; i < call->count; i++) {
        const zl_parameter *parameter = zl_parameter_for(function, i);
        jit_slot slot = jit_argument(builder, call, i);
        if (!parameter || slot == JIT_NO_SLOT) continue;
        if (!jit_check_argument(builder, jit_widen_int(builder, slot, &parameter->type, slot), function, i))
            return false;
    }
    return true;
}
