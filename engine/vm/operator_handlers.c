// Fast paths of operators, tests, moves and jumps.
#include "base/number.h"
#include "vm/handler.h"

// In these families a constant b that is an integer has the kind ZL_NONE, which spares testing its tag.
ZL_INLINE zl_value number_b(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind) {
    return kind == ZL_NONE ? zl_int(zl_peek(frame, ip, ZL_CONSTANT, ip->b).integer) : zl_peek(frame, ip, kind, ip->b);
}

ZL_INLINE bool both_ints(zl_value left, zl_value right) {
    return left.tag == ZL_INT && right.tag == ZL_INT;
}

ZL_INLINE bool as_floats(zl_value left, zl_value right, double *first, double *second) {
    if (ZL_LIKELY(left.tag == ZL_FLOAT)) {
        *first = left.real;
    } else if (left.tag == ZL_INT) {
        *first = (double)left.integer;
    } else {
        return false;
    }
    if (ZL_LIKELY(right.tag == ZL_FLOAT)) {
        *second = right.real;
    } else if (right.tag == ZL_INT) {
        *second = (double)right.integer;
    } else {
        return false;
    }
    return true;
}

ZL_INLINE bool compute_ints(zl_operator operation, int64_t left, int64_t right, int64_t *result) {
    switch (operation) {
    case ZL_ADD: return !__builtin_add_overflow(left, right, result);
    case ZL_SUBTRACT: return !__builtin_sub_overflow(left, right, result);
    case ZL_MULTIPLY: return !__builtin_mul_overflow(left, right, result);
    case ZL_DIVIDE: return right > 0 && left % right == 0 && (*result = left / right, true);
    case ZL_MODULO: return right > 0 && (*result = left % right, true);
    case ZL_SHIFT_LEFT: return (uint64_t)right < 64 && (*result = (int64_t)((uint64_t)left << right), true);
    case ZL_SHIFT_RIGHT: return (uint64_t)right < 64 && (*result = left >> right, true);
    case ZL_BIT_AND: *result = left & right; return true;
    case ZL_BIT_OR: *result = left | right; return true;
    default: *result = left ^ right; return true;
    }
}

ZL_INLINE zl_next try_arithmetic(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                 zl_operator operation, zl_value left, zl_value right) {
    if (ZL_LIKELY(both_ints(left, right))) {
        int64_t result;
        if (ZL_LIKELY(compute_ints(operation, left.integer, right.integer, &result)))
            return zl_produce(cx, frame, ip, kind, zl_int(result), zl_null());
        if (operation != ZL_DIVIDE || right.integer <= 0) return NULL;
    }
    double first, second;
    if (operation > ZL_DIVIDE || !as_floats(left, right, &first, &second) || (operation == ZL_DIVIDE && second == 0))
        return NULL;
    double result = operation == ZL_ADD ? first + second : first - second;
    if (operation >= ZL_MULTIPLY) result = operation == ZL_MULTIPLY ? first * second : first / second;
    return zl_produce(cx, frame, ip, kind, zl_float(result), zl_null());
}

// References are looked through only after the plain attempt has failed.
#define RETRY_THROUGH_REFERENCES(attempt, ...)                                                                         \
    zl_value left = zl_peek(frame, ip, A, ip->a);                                                                      \
    zl_value right = number_b(frame, ip, B);                                                                           \
    zl_next next = attempt(cx, frame, ip, __VA_ARGS__, left, right);                                                   \
    if (ZL_LIKELY(next) || (A != ZL_LOCAL && B != ZL_LOCAL)) return next;                                              \
    return attempt(cx, frame, ip, __VA_ARGS__, A == ZL_LOCAL ? zl_deref(left) : left,                                  \
                   B == ZL_LOCAL ? zl_deref(right) : right)

#define ARITHMETIC(name, operation)                                                                                    \
    ZL_FAST(name) {                                                                                                    \
        RETRY_THROUGH_REFERENCES(try_arithmetic, C, operation);                                                        \
    }                                                                                                                  \
    ZL_FAMILY(name, A_VALUE, B_ANY, C_RESULT)

ARITHMETIC(add, ZL_ADD);
ARITHMETIC(subtract, ZL_SUBTRACT);
ARITHMETIC(multiply, ZL_MULTIPLY);
ARITHMETIC(divide, ZL_DIVIDE);
ARITHMETIC(modulo, ZL_MODULO);
ARITHMETIC(shift_left, ZL_SHIFT_LEFT);
ARITHMETIC(shift_right, ZL_SHIFT_RIGHT);
ARITHMETIC(bit_and, ZL_BIT_AND);
ARITHMETIC(bit_or, ZL_BIT_OR);
ARITHMETIC(bit_xor, ZL_BIT_XOR);

ZL_INLINE zl_next try_order(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind use,
                            bool or_equal, zl_value left, zl_value right) {
    if (ZL_LIKELY(both_ints(left, right))) {
        return zl_decide(cx, frame, ip, use, or_equal ? left.integer <= right.integer : left.integer < right.integer,
                         zl_null());
    }
    double first, second;
    if (!as_floats(left, right, &first, &second)) return NULL;
    return zl_decide(cx, frame, ip, use, or_equal ? first <= second : first < second, zl_null());
}

ZL_FAST(less) {
    RETRY_THROUGH_REFERENCES(try_order, C, false);
}
ZL_FAMILY(less, A_VALUE, B_ANY, C_ANY);

ZL_FAST(less_or_equal) {
    RETRY_THROUGH_REFERENCES(try_order, C, true);
}
ZL_FAMILY(less_or_equal, A_VALUE, B_ANY, C_ANY);

ZL_FAST(spaceship) {
    zl_value left = zl_peek(frame, ip, A, ip->a);
    zl_value right = zl_peek(frame, ip, B, ip->b);
    if (!both_ints(left, right)) return NULL;
    return zl_produce(cx, frame, ip, C, zl_int((left.integer > right.integer) - (left.integer < right.integer)),
                      zl_null());
}
ZL_FAMILY(spaceship, A_REGISTER, B_REGISTER, C_RESULT);

// Releases b if that cannot run a destructor.
ZL_INLINE bool drop_quietly(zl_context *cx, zl_operand_kind kind, zl_value value) {
    if (kind != ZL_TEMPORARY || !zl_is_counted(value)) return true;
    if (value.tag != ZL_TAG_STRING && value.counted->refs == 1) return false;
    zl_release_inline(cx, value);
    return true;
}

ZL_FAST(identical) {
    zl_value left = zl_look(frame, ip, A, ip->a);
    zl_value right = B == ZL_LOCAL ? zl_look(frame, ip, B, ip->b) : number_b(frame, ip, B);
    if (both_ints(left, right)) return zl_decide(cx, frame, ip, C, left.integer == right.integer, zl_null());
    if ((A == ZL_LOCAL && !zl_is_defined(left)) || (B == ZL_LOCAL && !zl_is_defined(right))) return NULL;
    int same = zl_quick_identity(left, right);
    return same >= 0 && drop_quietly(cx, B, right) ? zl_decide(cx, frame, ip, C, same, zl_spent(A, left)) : NULL;
}
ZL_FAMILY(identical, A_REGISTER, B_ANY, C_ANY);

ZL_FAST(equal) {
    zl_value left = zl_look(frame, ip, A, ip->a);
    zl_value right = B == ZL_LOCAL ? zl_look(frame, ip, B, ip->b) : number_b(frame, ip, B);
    if (both_ints(left, right)) return zl_decide(cx, frame, ip, C, left.integer == right.integer, zl_null());
    double first, second;
    if (as_floats(left, right, &first, &second)) return zl_decide(cx, frame, ip, C, first == second, zl_null());
    if (!zl_is(left, ZL_STRING) || !zl_is(right, ZL_STRING)) return NULL;
    bool same = zl_strings_are_equal(left.string, right.string);
    zl_release_inline(cx, zl_spent(B, right));
    return zl_decide(cx, frame, ip, C, same, zl_spent(A, left));
}
ZL_FAMILY(equal, A_VALUE, B_ANY, C_ANY);

ZL_FAST(truth) {
    zl_value value = zl_peek(frame, ip, A, ip->a);
    if (value.tag == ZL_TRUE) return zl_decide(cx, frame, ip, C, true, zl_null());
    if (value.tag == ZL_FALSE) return zl_decide(cx, frame, ip, C, false, zl_null());
    if (A == ZL_LOCAL && !zl_is_defined(value) && !ip->flags) return NULL;
    int outcome = zl_quick_truth(A == ZL_LOCAL ? zl_deref(value) : value);
    return outcome < 0 ? NULL : zl_decide(cx, frame, ip, C, outcome, zl_spent(A, value));
}
ZL_FAMILY(truth, A_REGISTER, B_NONE, C_ANY);

ZL_FAST(has_type) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if ((A == ZL_LOCAL && !zl_is_defined(value)) || cx->slots[ip->e]) return NULL;
    return zl_decide(cx, frame, ip, C, zl_accepts(ip->flags, value), zl_spent(A, value));
}
ZL_FAMILY(has_type, A_REGISTER, B_NONE, C_ANY);

ZL_FAST(is_set) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    return zl_decide(cx, frame, ip, C, zl_kind_of(value) > ZL_NULL, zl_spent(A, value));
}
ZL_FAMILY(is_set, A_REGISTER, B_NONE, C_ANY);

ZL_FAST(length) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (!zl_is(value, ZL_STRING) || cx->slots[ip->e]) return NULL;
    return zl_produce(cx, frame, ip, C, zl_int((int64_t)value.string->length), zl_spent(A, value));
}
ZL_FAMILY(length, A_VALUE, B_NONE, C_RESULT);

ZL_FAST(ord) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (!zl_is(value, ZL_STRING) || value.string->length != 1 || cx->slots[ip->e]) return NULL;
    return zl_produce(cx, frame, ip, C, zl_int((unsigned char)value.string->bytes[0]), zl_spent(A, value));
}
ZL_FAMILY(ord, A_VALUE, B_NONE, C_RESULT);

ZL_FAST(cast) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (zl_kind_of(value) == ip->flags) return zl_produce(cx, frame, ip, C, zl_own(A, value), zl_null());
    if (value.tag == ZL_INT && ip->flags == ZL_FLOAT)
        return zl_produce(cx, frame, ip, C, zl_float((double)value.integer), zl_null());
    if (value.tag != ZL_FLOAT || ip->flags != ZL_INT || !zl_float_fits_int(value.real)) return NULL;
    return zl_produce(cx, frame, ip, C, zl_int((int64_t)value.real), zl_null());
}
ZL_FAMILY(cast, A_REGISTER, B_NONE, C_RESULT);

typedef struct text {
    const char *bytes;
    size_t length;
} text;

// `digits` is where an integer's text goes.
ZL_INLINE text as_text(zl_value value, char digits[ZL_INT_TEXT_SIZE]) {
    if (ZL_LIKELY(value.tag != ZL_INT)) return (text){value.string->bytes, value.string->length};
    const char *start = zl_format_int(digits + ZL_INT_TEXT_SIZE, value.integer);
    return (text){start, (size_t)(digits + ZL_INT_TEXT_SIZE - start)};
}

zl_string *zl_join_texts(zl_context *cx, zl_value left, zl_value right, uint32_t room) {
    char digits[2][ZL_INT_TEXT_SIZE];
    text first = as_text(left, digits[0]);
    text second = as_text(right, digits[1]);
    size_t length = first.length + second.length;
    zl_string *result = zl_alloc(cx, sizeof *result + length + room + 1);
    *result = (zl_string){.refs = 1, .length = length};
    zl_append(result->bytes, first.bytes, first.length);
    zl_append(result->bytes + first.length, second.bytes, second.length);
    result->bytes[length] = '\0';
    return result;
}

// NULL when an operand is neither a string nor an integer.
static ZL_NOINLINE zl_string *join(zl_context *cx, zl_value left, zl_value right, uint32_t room) {
    if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_INT, left) || !zl_accepts(ZL_TYPE_STRING | ZL_TYPE_INT, right))
        return NULL;
    bool are_strings = left.tag != ZL_INT && right.tag != ZL_INT;
    if (are_strings && left.string->length == 0 && room == 0) return zl_string_retain(right.string);
    if (are_strings && right.string->length == 0) return zl_string_retain(left.string);
    return zl_join_texts(cx, left, right, room);
}

ZL_NOINLINE zl_string *zl_append_int(zl_context *cx, zl_string *string, int64_t number) {
    char digits[ZL_INT_TEXT_SIZE];
    const char *start = zl_format_int(digits + sizeof digits, number);
    return zl_string_append(cx, string, start, (size_t)(digits + sizeof digits - start));
}

ZL_FAST(concat) {
    zl_value left = zl_look(frame, ip, A, ip->a);
    zl_value right = zl_look(frame, ip, B, ip->b);
    frame->ip = ip;
    if (A == ZL_TEMPORARY && left.tag == ZL_TAG_STRING && left.string->refs == 1) {
        left.string = zl_quick_append(cx, left.string, B, right);
        return left.string ? zl_produce(cx, frame, ip, C, left, zl_null()) : NULL;
    }
    zl_string *result = join(cx, left, right, (uint32_t)ip->d);
    if (!result) return NULL;
    zl_release_inline(cx, zl_spent(B, right));
    zl_release_inline(cx, zl_spent(A, left));
    return zl_produce(cx, frame, ip, C, zl_string_value(result), zl_null());
}
ZL_FAMILY(concat, A_VALUE, B_VALUE, C_RESULT);

// `$a .= b`
ZL_FAST(extend) {
    enum { FIRST_ROOM = 13 };
    zl_value *slot = zl_deref_slot(zl_register(frame, ip->a));
    zl_value right = zl_look(frame, ip, B, ip->b);
    frame->ip = ip;
    if (ZL_LIKELY(slot->tag == ZL_TAG_STRING && slot->string->refs == 1)) {
        zl_string *longer = zl_quick_append(cx, slot->string, B, right);
        if (longer) slot->string = longer;
        return longer ? ip + 1 : NULL;
    }
    zl_string *result = zl_is(*slot, ZL_STRING) ? join(cx, *slot, right, slot->string->length ? FIRST_ROOM : 0) : NULL;
    if (!result) return NULL;
    zl_release_inline(cx, zl_spent(B, right));
    zl_release_inline(cx, *slot);
    *slot = zl_string_value(result);
    return ip + 1;
}
ZL_FAMILY(extend, A_LOCAL, B_VALUE, C_RESULT);

ZL_FAST(move) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (A == ZL_LOCAL ? !zl_is_defined(value) : A == ZL_TEMPORARY && C == ZL_LOCAL && value.tag == ZL_TAG_REFERENCE)
        return NULL;
    return zl_produce(cx, frame, ip, C, zl_own(A, value), zl_null());
}
ZL_FAMILY(move, A_VALUE, B_NONE, C_RESULT);

ZL_FAST(free_value) {
    zl_value *slot = zl_register(frame, ip->a);
    zl_value value = *slot;
    slot->tag = ZL_UNDEFINED;
    return zl_release_then(cx, frame, ip, value, ip + 1);
}
ZL_FAMILY(free_value, A_LOCAL, B_NONE, C_NONE);

ZL_FAST(assign) {
    zl_value *slot = zl_quick_target(frame, ip, A);
    zl_value value = zl_look(frame, ip, C, ip->c);
    if (!slot || slot->tag == ZL_TAG_REFERENCE || !zl_accepts(ZL_TYPE_MIXED, value)) return NULL;
    return zl_quick_store(cx, frame, ip, C, slot, value);
}
ZL_FAMILY(assign, A_REGISTER, B_NONE, C_VALUE);

ZL_FAST(update) {
    zl_value *slot = zl_quick_target(frame, ip, A);
    return slot ? zl_quick_update(cx, frame, ip, C, slot) : NULL;
}
ZL_FAMILY(update, A_REGISTER, B_NONE, C_ANY);

// `$a++` as a statement.
ZL_FAST(increment) {
    zl_value *slot = zl_register(frame, ip->a);
    if (ZL_UNLIKELY(slot->tag != ZL_INT || slot->integer == INT64_MAX)) return zl_quick_update(cx, frame, ip, C, slot);
    slot->integer++;
    return ip + 1;
}
ZL_FAMILY(increment, A_LOCAL, B_NONE, C_NONE);

ZL_FAST(share_reference) {
    const zl_value *slot = zl_quick_target(frame, ip, A);
    if (!slot || slot->tag != ZL_TAG_REFERENCE) return NULL;
    *zl_register(frame, ip->c) = zl_retain(*slot);
    return ip + 1;
}
ZL_FAMILY(share_reference, A_REGISTER, B_NONE, C_TEMPORARY);

ZL_FAST(jump) {
    return zl_take_jump(cx, frame, ip, ip->d);
}
ZL_FAMILY(jump, A_NONE, B_NONE, C_NONE);

ZL_FAST(keep_if) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    int keeps = ip->opcode == ZL_OP_KEEP_IF_SET ? zl_kind_of(value) > ZL_NULL : zl_quick_truth(value);
    if (keeps < 0 || (A == ZL_LOCAL && !zl_is_defined(value)) || value.tag == ZL_TAG_REFERENCE) return NULL;
    if (!keeps) return zl_release_then(cx, frame, ip, zl_spent(A, value), ip + 1);
    *zl_register(frame, ip->c) = zl_own(A, value);
    return zl_not_null(zl_jump(ip, ip->d));
}
ZL_FAMILY(keep_if, A_REGISTER, B_NONE, C_TEMPORARY);

ZL_FAST(skip_if_null) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (zl_kind_of(value) > ZL_NULL) return ip + 1;
    if (!zl_is_defined(value)) return NULL;
    *zl_register(frame, ip->c) = zl_null();
    return zl_not_null(zl_jump(ip, ip->d));
}
ZL_FAMILY(skip_if_null, A_LOCAL, B_NONE, C_TEMPORARY);

ZL_FAST(switch_on) {
    zl_value subject = zl_look(frame, ip, A, ip->a);
    if (zl_kind_of(subject) != ip->flags) return ip + 1;
    const zl_value *distance = zl_array_find_key(zl_peek(frame, ip, ZL_CONSTANT, ip->b).array, subject);
    return zl_take_jump(cx, frame, ip, distance ? distance->integer : ip->d);
}
ZL_FAMILY(switch_on, A_LOCAL, B_CONSTANT, C_NONE);

ZL_FAST(constant) {
    const zl_constant *constant = cx->slots[ip->d];
    if (!constant) constant = cx->slots[ip->e];
    if (!constant || constant->flags) return NULL;
    return zl_produce(cx, frame, ip, C, zl_retain(constant->value), zl_null());
}
ZL_FAMILY(constant, A_CONSTANT, B_NONE, C_RESULT);

ZL_FAST(echo) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (!zl_is(value, ZL_STRING)) return NULL;
    frame->ip = ip;
    if (value.string->length > 0) zl_echo(cx, value.string);
    zl_release_inline(cx, zl_spent(A, value));
    return cx->exception ? &zl_raising : ip + 1;
}
ZL_FAMILY(echo, A_CONSTANT_OR_TEMPORARY, B_NONE, C_NONE);

static zl_handler choose_update(const zl_instruction *ip) {
    if (zl_update_binds(ip)) return NULL;
    if (zl_update_assigns(ip)) return assign_handlers[ip->kinds];
    return ip->flags == ZL_UPDATE_INCREMENT && zl_kind_a(ip) == ZL_LOCAL ? increment_handlers[ip->kinds]
                                                                         : update_handlers[ip->kinds];
}

zl_handler zl_choose_operator_handler(const zl_instruction *ip) {
    uint32_t kinds = ip->kinds;
    uint32_t numeric = zl_constant_b(ip).tag == ZL_INT ? kinds & ~ZL_KIND_B_BITS : kinds;
    switch (ip->opcode) {
    case ZL_OP_ADD: return add_handlers[numeric];
    case ZL_OP_SUBTRACT: return subtract_handlers[numeric];
    case ZL_OP_MULTIPLY: return multiply_handlers[numeric];
    case ZL_OP_DIVIDE: return divide_handlers[numeric];
    case ZL_OP_MODULO: return modulo_handlers[numeric];
    case ZL_OP_SHIFT_LEFT: return shift_left_handlers[numeric];
    case ZL_OP_SHIFT_RIGHT: return shift_right_handlers[numeric];
    case ZL_OP_BIT_AND: return bit_and_handlers[numeric];
    case ZL_OP_BIT_OR: return bit_or_handlers[numeric];
    case ZL_OP_BIT_XOR: return bit_xor_handlers[numeric];
    case ZL_OP_LESS: return less_handlers[numeric];
    case ZL_OP_LESS_OR_EQUAL: return less_or_equal_handlers[numeric];
    case ZL_OP_IDENTICAL: return identical_handlers[numeric];
    case ZL_OP_EQUAL: return equal_handlers[numeric];
    case ZL_OP_SPACESHIP: return spaceship_handlers[kinds];
    case ZL_OP_TRUTH: return truth_handlers[kinds];
    case ZL_OP_HAS_TYPE: return has_type_handlers[kinds];
    case ZL_OP_IS_SET: return is_set_handlers[kinds];
    case ZL_OP_LENGTH: return length_handlers[kinds];
    case ZL_OP_ORD: return ord_handlers[kinds];
    case ZL_OP_CAST: return cast_handlers[kinds];
    case ZL_OP_CONCAT: {
        bool in_place = zl_kind_a(ip) == ZL_LOCAL && zl_kind_c(ip) == ZL_LOCAL && ip->a == ip->c;
        return in_place ? extend_handlers[kinds] : concat_handlers[kinds];
    }
    case ZL_OP_MOVE: return move_handlers[kinds];
    case ZL_OP_FREE: return ip->flags == ZL_LIVE_VALUE ? free_value_handlers[kinds] : NULL;
    case ZL_OP_UNSET_VARIABLE: return free_value_handlers[kinds];
    case ZL_OP_UPDATE: return choose_update(ip);
    case ZL_OP_MAKE_REFERENCE: return share_reference_handlers[kinds];
    case ZL_OP_JUMP: return jump_handlers[kinds];
    case ZL_OP_KEEP_IF_SET:
    case ZL_OP_KEEP_IF_TRUE: return keep_if_handlers[kinds];
    case ZL_OP_SKIP_IF_NULL: return skip_if_null_handlers[kinds];
    case ZL_OP_SWITCH: return switch_on_handlers[kinds];
    case ZL_OP_CONSTANT: return constant_handlers[kinds];
    case ZL_OP_ECHO: return echo_handlers[kinds];
    default: return NULL;
    }
}
