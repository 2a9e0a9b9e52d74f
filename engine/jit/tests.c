// Truth, comparisons and tests of type.
#include "jit/lowering.h"

enum { FEW_KINDS = 2 };

static uint32_t candidates_of(const jit_builder *builder, jit_slot slot, uint32_t seen) {
    uint32_t known = jit_at(builder, slot)->kinds & JIT_KINDS;
    return known & seen ? known & seen : known;
}

// The kinds that have no payload count as one.
static int variety_of(uint32_t kinds) {
    return __builtin_popcount(kinds & ZL_TYPE_MIXED & ~JIT_TAG_ONLY) + !!(kinds & JIT_TAG_ONLY);
}

// For a helper that gives 1, 0, or -1 when it cannot tell.
static ir_condition answer_of(jit_builder *builder, ir_node *call) {
    jit_require(builder, jit_compare(builder, call, IR_NOT_LESS, 0));
    return jit_compare(builder, call, IR_NOT_EQUAL, 0);
}

static ir_condition truth_of_object(jit_builder *builder, jit_slot slot) {
    const jit_value *value = jit_at(builder, slot);
    bool is_plain =
        value->class && !value->class->handlers->cast &&
        (value->flags & JIT_EXACT || !(value->class->flags & ZL_CLASS_INTERFACE || zl_class_is_builtin(value->class)));
    if (!is_plain) {
        ir_node *handlers = JIT_FIELD(builder, jit_class_of(builder, slot), zl_class, handlers, IR_IMMUTABLE);
        jit_require(builder, jit_compare(builder, JIT_FIELD(builder, handlers, zl_object_handlers, cast, IR_IMMUTABLE),
                                         IR_EQUAL, 0));
    }
    return ir_always(builder->graph, true);
}

// Longer than its first byte says: 1 for "0", else 0.
static ir_condition truth_of_string(jit_builder *builder, ir_node *string) {
    ir_node *first = jit_byte_at(builder, string, jit_number(builder, 0));
    return ir_compare(jit_length(builder, string), IR_ABOVE,
                      ir_test(builder->graph, jit_compare(builder, first, IR_EQUAL, '0')));
}

ir_condition jit_truth(jit_builder *builder, jit_slot slot, uint32_t seen) {
    if (seen && variety_of(candidates_of(builder, slot, seen)) > FEW_KINDS + 1) {
        jit_expect(builder, slot, JIT_UNDEFINED | ZL_TYPE_MIXED);
        return answer_of(builder, JIT_LEAF(builder, jit_quick_truth, jit_word(builder, slot), jit_tag(builder, slot)));
    }
    switch (JIT_CHOOSE(builder, slot, seen, JIT_TAG_ONLY, ZL_TYPE_INT, ZL_TYPE_STRING, ZL_TYPE_ARRAY, ZL_TYPE_OBJECT)) {
    case JIT_TAG_ONLY: return jit_kind_test(builder, slot, ZL_TYPE_TRUE);
    case ZL_TYPE_INT: return jit_compare(builder, jit_word(builder, slot), IR_NOT_EQUAL, 0);
    case ZL_TYPE_STRING: return truth_of_string(builder, jit_word(builder, slot));
    case ZL_TYPE_ARRAY: return jit_compare(builder, jit_array_count(builder, jit_word(builder, slot)), IR_NOT_EQUAL, 0);
    default: return truth_of_object(builder, slot);
    }
}

static ir_condition compare_numbers(jit_builder *builder, jit_slot left, jit_slot right, ir_comparison on_ints,
                                    ir_comparison on_floats) {
    uint32_t kinds = JIT_CHOOSE(builder, left, jit_seen(builder, JIT_A), ZL_TYPE_INT, ZL_TYPE_FLOAT);
    kinds |= JIT_CHOOSE(builder, right, jit_seen(builder, JIT_B), ZL_TYPE_INT, ZL_TYPE_FLOAT);
    ir_node *first = kinds == ZL_TYPE_INT ? jit_word(builder, left) : jit_float(builder, left);
    return kinds == ZL_TYPE_INT ? ir_compare(first, on_ints, jit_word(builder, right))
                                : ir_compare(first, on_floats, jit_float(builder, right));
}

static bool is_empty_array(const jit_value *value) {
    return ir_is_constant(value->payload) && ((const zl_array *)value->payload->constant)->count == 0;
}

static ir_condition identical_of_kind(jit_builder *builder, jit_slot left, jit_slot right, uint32_t kinds) {
    if (kinds == (ZL_TYPE_NULL | ZL_TYPE_BOOL))
        return ir_compare(jit_tag(builder, left), IR_EQUAL, jit_tag(builder, right));
    if (kinds == ZL_TYPE_FLOAT) return ir_compare(jit_float(builder, left), IR_FLOAT_EQUAL, jit_float(builder, right));
    ir_node *first = jit_word(builder, left);
    ir_node *second = jit_word(builder, right);
    if (kinds == ZL_TYPE_STRING) return jit_same_strings(builder, first, second);
    if (kinds != ZL_TYPE_ARRAY) return ir_compare(first, IR_EQUAL, second);
    if (is_empty_array(jit_at(builder, right)))
        return jit_compare(builder, jit_array_count(builder, first), IR_EQUAL, 0);
    return answer_of(
        builder, JIT_LEAF(builder, jit_quick_identity, first, jit_tag(builder, left), second, jit_tag(builder, right)));
}

// The side with fewer kinds goes on the right, and is settled first.
static void lower_identical(jit_builder *builder) {
    jit_slot slots[] = {jit_read(builder, JIT_A), jit_read(builder, JIT_B)};
    uint32_t seen[] = {jit_seen(builder, JIT_A), jit_seen(builder, JIT_B)};
    int varieties[] = {variety_of(candidates_of(builder, slots[0], seen[0])),
                       variety_of(candidates_of(builder, slots[1], seen[1]))};
    int right =
        varieties[1] <= varieties[0] && !(slots[0] == JIT_FIRST_HAND && zl_kind_a(builder->at.ip) == ZL_CONSTANT);
    int left = !right;
    const jit_value *simpler = jit_at(builder, slots[right]);
    if (jit_is(simpler, JIT_TAG_ONLY) && ir_is_constant(simpler->tag)) {
        jit_decide_kinds(builder, slots[left], simpler->kinds);
    } else if (varieties[right] > FEW_KINDS) {
        jit_decide(builder, answer_of(builder, JIT_LEAF(builder, jit_quick_identity, jit_word(builder, slots[0]),
                                                        jit_tag(builder, slots[0]), jit_word(builder, slots[1]),
                                                        jit_tag(builder, slots[1]))));
    } else {
        uint16_t kinds =
            (uint16_t)JIT_CHOOSE(builder, slots[right], seen[right], ZL_TYPE_INT, ZL_TYPE_STRING, ZL_TYPE_OBJECT,
                                 ZL_TYPE_NULL | ZL_TYPE_BOOL, ZL_TYPE_ARRAY, ZL_TYPE_FLOAT);
        bool alike = JIT_CHOOSE(builder, slots[left], seen[left] ? seen[left] : JIT_KINDS, kinds,
                                ZL_TYPE_MIXED & ~kinds) == kinds;
        jit_decide(builder, alike ? identical_of_kind(builder, slots[left], slots[right], kinds)
                                  : ir_always(builder->graph, false));
    }
}

static bool is_surely_not_numeric(const ir_node *string) {
    return ir_is_constant(string) && !zl_is_defined(zl_numeric_value((const zl_string *)string->constant));
}

static ir_condition equal(jit_builder *builder, jit_slot left, jit_slot right) {
    const jit_value *second = jit_at(builder, right);
    if (jit_is(second, ZL_TYPE_BOOL) && ir_is_constant(second->tag)) {
        ir_condition truth = jit_truth(builder, jit_read(builder, JIT_A), jit_seen(builder, JIT_A));
        return second->kinds == ZL_TYPE_TRUE ? truth : ir_not(truth);
    }
    if (JIT_CHOOSE(builder, left, jit_seen(builder, JIT_A), ZL_TYPE_INT, ZL_TYPE_STRING, ZL_TYPE_FLOAT) !=
        ZL_TYPE_STRING)
        return compare_numbers(builder, left, right, IR_EQUAL, IR_FLOAT_EQUAL);
    JIT_CHOOSE(builder, right, jit_seen(builder, JIT_B), ZL_TYPE_STRING);
    ir_node *strings[] = {jit_word(builder, left), jit_word(builder, right)};
    if (is_surely_not_numeric(strings[0]) || is_surely_not_numeric(strings[1]))
        return jit_same_strings(builder, strings[0], strings[1]);
    return jit_compare(builder, JIT_LEAF(builder, jit_equal_strings, strings[0], strings[1]), IR_NOT_EQUAL, 0);
}

static void lower_comparison(jit_builder *builder) {
    jit_slot left = jit_operand_slot(builder, JIT_A);
    jit_slot right = jit_operand_slot(builder, JIT_B);
    switch (builder->at.ip->opcode) {
    case ZL_OP_EQUAL: jit_decide(builder, equal(builder, left, right)); break;
    case ZL_OP_LESS: jit_decide(builder, compare_numbers(builder, left, right, IR_LESS, IR_FLOAT_LESS)); break;
    default: jit_decide(builder, compare_numbers(builder, left, right, IR_NOT_GREATER, IR_FLOAT_AT_MOST));
    }
}

void jit_require_builtin(jit_builder *builder) {
    if (builder->at.ip->e) jit_require_definition(builder, builder->at.ip->e, NULL);
}

static void lower_truth(jit_builder *builder) {
    jit_slot slot = builder->at.ip->flags ? jit_operand_slot(builder, JIT_A) : jit_read(builder, JIT_A);
    if (jit_is(jit_at(builder, slot), JIT_TAG_ONLY)) {
        jit_decide_kinds(builder, slot, ZL_TYPE_TRUE);
    } else {
        jit_decide(builder, jit_truth(builder, slot, jit_seen(builder, JIT_A)));
    }
}

void jit_lower_test(jit_builder *builder) {
    switch (builder->at.ip->opcode) {
    case ZL_OP_TRUTH: lower_truth(builder); break;
    case ZL_OP_IDENTICAL: lower_identical(builder); break;
    case ZL_OP_HAS_TYPE:
        jit_require_builtin(builder);
        jit_decide_kinds(builder, jit_read(builder, JIT_A), builder->at.ip->flags);
        break;
    case ZL_OP_IS_SET:
        jit_decide_kinds(builder, jit_read_quietly(builder, JIT_A), ZL_TYPE_MIXED & ~ZL_TYPE_NULL);
        break;
    default: lower_comparison(builder);
    }
}
