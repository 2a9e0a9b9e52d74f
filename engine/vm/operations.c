// The runtime functions of operators, tests and jumps.
#include "vm/runtime.h"

// `$a += $b` and `$a .= $b` on a local grow its value in place.
static bool updates_own_operand(const zl_frame *frame, const zl_instruction *ip) {
    return zl_kind_a(ip) == ZL_LOCAL && zl_kind_c(ip) == ZL_LOCAL && ip->a == ip->c &&
           zl_is_defined(*zl_register(frame, ip->a));
}

ZL_RUNTIME(operate) {
    zl_operator operation = (zl_operator)(ip->opcode - ZL_OP_ADD);
    if (updates_own_operand(frame, ip)) {
        zl_value operand = zl_take_b(cx, frame, ip);
        if (!cx->exception)
            operand = zl_update_slot(cx, zl_register(frame, ip->a), NULL, operation, operand, zl_is_strict(frame));
        zl_release(cx, operand);
        return zl_proceed(cx, ip);
    }
    zl_value left = zl_take_a(cx, frame, ip);
    zl_value right = zl_take_b(cx, frame, ip);
    zl_value result = cx->exception ? zl_undefined() : zl_operate(cx, operation, left, right);
    zl_release(cx, left);
    zl_release(cx, right);
    return zl_finish(cx, frame, ip, result);
}

// A chain's own string is unshared, so anything can be appended to it in place.
ZL_RUNTIME(concat) {
    if (zl_kind_a(ip) != ZL_TEMPORARY) return zl_run_operate(cx, frame, ip);
    zl_value left = zl_take_a(cx, frame, ip);
    zl_value result = zl_update_slot(cx, &left, NULL, ZL_CONCAT, zl_take_b(cx, frame, ip), false);
    zl_release(cx, left);
    return zl_finish(cx, frame, ip, result);
}

ZL_RUNTIME(bit_not) {
    zl_value value = zl_take_a(cx, frame, ip);
    zl_value result = cx->exception ? zl_undefined() : zl_bit_not(cx, value);
    zl_release(cx, value);
    return zl_finish(cx, frame, ip, result);
}

ZL_RUNTIME(spaceship) {
    zl_value left = zl_take_a(cx, frame, ip);
    zl_value right = zl_take_b(cx, frame, ip);
    int order = zl_compare(cx, left, right);
    zl_release(cx, left);
    zl_release(cx, right);
    return zl_finish(cx, frame, ip, zl_int(order));
}

static zl_value cast(zl_context *cx, zl_value value, zl_kind kind) {
    switch (kind) {
    case ZL_INT: return zl_int(zl_to_int(cx, value));
    case ZL_FLOAT: return zl_float(zl_to_float(cx, value));
    case ZL_STRING: return zl_string_value(zl_to_string(cx, value));
    case ZL_ARRAY: return zl_array_value(zl_to_array(cx, value));
    default: return zl_object_value(zl_to_object(cx, value));
    }
}

ZL_RUNTIME(cast) {
    zl_value value = zl_take_a(cx, frame, ip);
    zl_value result = cast(cx, value, (zl_kind)ip->flags);
    zl_release(cx, value);
    return zl_finish(cx, frame, ip, result);
}

ZL_RUNTIME(nothing) {
    return ip + 1;
}

ZL_RUNTIME(move) {
    bool as_it_is = zl_kind_a(ip) == ZL_TEMPORARY && zl_kind_c(ip) == ZL_TEMPORARY;
    return zl_finish(cx, frame, ip, as_it_is ? *zl_register(frame, ip->a) : zl_take_a(cx, frame, ip));
}

ZL_RUNTIME(echo) {
    zl_value value = zl_take_a(cx, frame, ip);
    zl_string *text = zl_to_string(cx, value);
    if (text->length > 0) zl_echo(cx, text);
    zl_string_release(cx, text);
    zl_release(cx, value);
    return zl_proceed(cx, ip);
}

ZL_RUNTIME(truth) {
    zl_value value = zl_take_a_quietly(cx, frame, ip, ip->flags);
    bool truth = zl_to_bool(cx, value);
    zl_release(cx, value);
    return zl_finish_test(cx, frame, ip, truth);
}

static bool compare(zl_context *cx, zl_opcode opcode, zl_value left, zl_value right) {
    switch (opcode) {
    case ZL_OP_IDENTICAL: return zl_identical(cx, left, right);
    case ZL_OP_EQUAL: return zl_equals(cx, left, right);
    case ZL_OP_LESS: return zl_compare(cx, left, right) < 0;
    default: return zl_compare(cx, left, right) <= 0;
    }
}

ZL_RUNTIME(compare) {
    zl_value left = zl_take_a(cx, frame, ip);
    zl_value right = zl_take_b(cx, frame, ip);
    bool outcome = compare(cx, ip->opcode, left, right);
    zl_release(cx, left);
    zl_release(cx, right);
    return zl_finish_test(cx, frame, ip, outcome);
}

static zl_next test_kind(zl_context *cx, zl_frame *frame, const zl_instruction *ip, uint32_t mask, bool quiet) {
    zl_value value = zl_take_a_quietly(cx, frame, ip, quiet);
    zl_release(cx, value);
    return zl_finish_test(cx, frame, ip, zl_accepts(mask, value));
}

ZL_RUNTIME(has_type) {
    return cx->slots[ip->e] ? zl_run_intrinsic(cx, frame, ip) : test_kind(cx, frame, ip, ip->flags, false);
}

ZL_RUNTIME(is_set) {
    return test_kind(cx, frame, ip, ZL_TYPE_MIXED & ~ZL_TYPE_NULL, true);
}

ZL_RUNTIME(asserts) {
    return zl_finish_test(cx, frame, ip, cx->settings.assertions > 0);
}

ZL_RUNTIME(jump) {
    return zl_finish_jump(cx, zl_jump(ip, ip->d));
}

ZL_RUNTIME(keep_if) {
    bool if_set = ip->opcode == ZL_OP_KEEP_IF_SET;
    zl_value value = zl_take_a_quietly(cx, frame, ip, if_set);
    if (if_set ? !zl_is(value, ZL_NULL) : zl_to_bool(cx, value))
        return zl_finish(cx, frame, ip, value) ? zl_jump(ip, ip->d) : NULL;
    zl_release(cx, value);
    return zl_proceed(cx, ip);
}

ZL_RUNTIME(skip_if_null) {
    zl_value value = zl_take_a_quietly(cx, frame, ip, ip->flags == ZL_ACCESS_QUIET);
    zl_release(cx, value);
    if (!zl_is(value, ZL_NULL)) return zl_proceed(cx, ip);
    return zl_finish(cx, frame, ip, value) ? zl_jump(ip, ip->d) : NULL;
}

ZL_RUNTIME(switch) {
    zl_value subject = zl_deref(zl_peek(frame, ip, zl_kind_a(ip), ip->a));
    if (zl_kind_of(subject) != ip->flags) return ip + 1;
    const zl_value *distance = zl_array_find_key(zl_peek(frame, ip, ZL_CONSTANT, ip->b).array, subject);
    return zl_finish_jump(cx, zl_jump(ip, distance ? distance->integer : ip->d));
}

ZL_RUNTIME(no_match) {
    zl_value subject = zl_take_a_quietly(cx, frame, ip, true);
    zl_buffer text = {0};
    size_t limit = (size_t)cx->settings.exception_string_length;
    bool hidden = cx->settings.exception_ignore_arguments || (zl_is(subject, ZL_STRING) && limit == 0);
    if (hidden || !zl_buffer_add_scalar(cx, &text, subject, limit))
        zl_buffer_format(cx, &text, "of type %s", zl_type_name(subject));
    zl_throw_class(cx, ZL_CLASS(cx, UnhandledMatchError), 0, "Unhandled match case %.*s", (int)text.length, text.bytes);
    zl_buffer_free(cx, &text);
    zl_release(cx, subject);
    return NULL;
}

ZL_RUNTIME(check_return) {
    zl_value result = zl_kind_a(ip) == ZL_TEMPORARY ? *zl_register(frame, ip->a) : zl_take_a(cx, frame, ip);
    if (!cx->exception) zl_verify_return(cx, frame, &result);
    return zl_finish(cx, frame, ip, result);
}

ZL_RUNTIME(begin_silence) {
    *zl_register(frame, ip->c) = zl_int(cx->settings.error_reporting);
    cx->settings.error_reporting &= ZL_E_FATAL;
    return ip + 1;
}

//@ state
typedef struct tick_state {
    uint32_t count;
} tick_state;

ZL_RUNTIME(tick) {
    tick_state *state = ZL_STATE(cx, tick_state);
    if (++state->count < ip->e) return ip + 1;
    state->count = 0;
    ++*zl_fiber_blocks(cx);
    zl_run_tick_functions(cx);
    --*zl_fiber_blocks(cx);
    return zl_proceed(cx, ip);
}
