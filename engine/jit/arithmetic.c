// Operators on numbers, casts, and updates of any place.
#include "jit/lowering.h"

static jit_value on_floats(jit_builder *builder, zl_operator operation, jit_slot left, jit_slot right) {
    static const ir_operation operations[] = {IR_FLOAT_ADD, IR_FLOAT_SUBTRACT, IR_FLOAT_MULTIPLY, IR_FLOAT_DIVIDE};
    ir_graph *graph = builder->graph;
    if (operation == ZL_DIVIDE) {
        // Without its sign, only zero has no bit set.
        ir_node *bits = jit_word(builder, right);
        if (jit_is(jit_at(builder, right), ZL_TYPE_FLOAT)) bits = ir_binary(graph, IR_ADD, bits, bits);
        jit_require(builder, jit_compare(builder, bits, IR_NOT_EQUAL, 0));
    }
    ir_node *first = jit_float(builder, left);
    return jit_typed(builder, ZL_FLOAT, ir_binary(graph, operations[operation], first, jit_float(builder, right)));
}

static jit_value on_ints(jit_builder *builder, zl_operator operation, jit_slot left, jit_slot right, uint32_t results) {
    static const struct {
        ir_operation operation;
        ir_comparison fits;
    } ways[] = {
        [ZL_ADD] = {IR_ADD, IR_SUM_FITS},
        [ZL_SUBTRACT] = {IR_SUBTRACT, IR_DIFFERENCE_FITS},
        [ZL_MULTIPLY] = {IR_MULTIPLY, IR_PRODUCT_FITS},
        [ZL_DIVIDE] = {IR_DIVIDE},
        [ZL_MODULO] = {IR_MODULO},
        [ZL_SHIFT_LEFT] = {IR_SHIFT_LEFT},
        [ZL_SHIFT_RIGHT] = {IR_SHIFT_RIGHT},
        [ZL_BIT_AND] = {IR_AND},
        [ZL_BIT_OR] = {IR_OR},
        [ZL_BIT_XOR] = {IR_XOR},
    };
    ir_node *first = jit_word(builder, left);
    ir_node *second = jit_word(builder, right);
    if (operation == ZL_DIVIDE || operation == ZL_MODULO)
        jit_require(builder, jit_compare(builder, second, IR_GREATER, 0));
    if (operation == ZL_SHIFT_LEFT || operation == ZL_SHIFT_RIGHT)
        jit_require(builder, jit_compare(builder, second, IR_BELOW, 64));
    if (operation <= ZL_DIVIDE) {
        ir_condition is_int =
            operation == ZL_DIVIDE
                ? jit_compare(builder, ir_binary(builder->graph, IR_MODULO, first, second), IR_EQUAL, 0)
                : ir_compare(first, ways[operation].fits, second);
        if (!jit_follow(builder, is_int, results & ZL_TYPE_INT, results & ZL_TYPE_FLOAT))
            return on_floats(builder, operation, left, right);
    }
    return jit_typed(builder, ZL_INT, ir_binary(builder->graph, ways[operation].operation, first, second));
}

// `results` is what the operation has been seen to give, or 0.
static jit_value compute(jit_builder *builder, zl_operator operation, const jit_slot slots[2], const uint32_t seen[2],
                         uint32_t results) {
    if (operation == ZL_POWER) jit_give_up(builder);
    uint16_t floats = operation <= ZL_DIVIDE ? ZL_TYPE_FLOAT : 0;
    uint32_t kinds = JIT_CHOOSE(builder, slots[0], seen[0], ZL_TYPE_INT, floats);
    kinds |= JIT_CHOOSE(builder, slots[1], seen[1], ZL_TYPE_INT, floats);
    if (kinds != ZL_TYPE_INT) return on_floats(builder, operation, slots[0], slots[1]);
    // Floats among the operands explain those among the results.
    if (!(results & JIT_NUMBER) || (seen[0] | seen[1]) & ZL_TYPE_FLOAT)
        results = operation == ZL_DIVIDE ? JIT_NUMBER : ZL_TYPE_INT;
    return on_ints(builder, operation, slots[0], slots[1], results);
}

static jit_value order_of(jit_builder *builder, const jit_slot slots[2], const uint32_t seen[2]) {
    ir_graph *graph = builder->graph;
    JIT_CHOOSE(builder, slots[0], seen[0], ZL_TYPE_INT);
    JIT_CHOOSE(builder, slots[1], seen[1], ZL_TYPE_INT);
    ir_node *left = jit_word(builder, slots[0]);
    ir_node *right = jit_word(builder, slots[1]);
    ir_node *is_greater = ir_test(graph, ir_compare(left, IR_GREATER, right));
    return jit_typed(builder, ZL_INT,
                     ir_binary(graph, IR_SUBTRACT, is_greater, ir_test(graph, ir_compare(left, IR_LESS, right))));
}

void jit_lower_arithmetic(jit_builder *builder) {
    zl_opcode opcode = builder->at.ip->opcode;
    jit_slot slots[2] = {jit_operand_slot(builder, JIT_A)};
    uint32_t seen[2] = {jit_seen(builder, JIT_A), jit_seen(builder, JIT_B)};
    if (opcode == ZL_OP_BIT_NOT) {
        JIT_CHOOSE(builder, slots[0], seen[0], ZL_TYPE_INT);
        jit_produce(builder, jit_typed(builder, ZL_INT,
                                       ir_binary_with(builder->graph, IR_XOR, jit_word(builder, slots[0]), -1)));
        return;
    }
    slots[1] = jit_operand_slot(builder, JIT_B);
    jit_produce(builder, opcode == ZL_OP_SPACESHIP ? order_of(builder, slots, seen)
                                                   : compute(builder, (zl_operator)(opcode - ZL_OP_ADD), slots, seen,
                                                             jit_seen(builder, JIT_RESULT)));
}

static jit_value to_int(jit_builder *builder, jit_slot slot, uint32_t kinds) {
    if (kinds != ZL_TYPE_FLOAT)
        return jit_typed(builder, ZL_INT, ir_test(builder->graph, jit_kind_test(builder, slot, ZL_TYPE_TRUE)));
    ir_node *number = ir_unary(builder->graph, IR_TO_INT, jit_float(builder, slot));
    jit_require(builder, jit_compare(builder, number, IR_DIFFERENCE_FITS, 1));
    return jit_typed(builder, ZL_INT, number);
}

void jit_lower_cast(jit_builder *builder) {
    zl_kind kind = (zl_kind)builder->at.ip->flags;
    jit_slot slot = jit_operand_slot(builder, JIT_A);
    uint16_t same = 1 << kind;
    uint32_t seen = jit_seen(builder, JIT_A);
    uint32_t kinds = kind == ZL_INT ? JIT_CHOOSE(builder, slot, seen, same, ZL_TYPE_FLOAT, ZL_TYPE_NULL | ZL_TYPE_BOOL)
                                    : JIT_CHOOSE(builder, slot, seen, same, kind <= ZL_STRING ? ZL_TYPE_INT : 0);
    if (kinds == same) {
        jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
        jit_deliver(builder);
    } else if (kind == ZL_INT) {
        jit_produce(builder, to_int(builder, slot, kinds));
    } else if (kind == ZL_FLOAT) {
        jit_produce(builder, jit_typed(builder, ZL_FLOAT, jit_float(builder, slot)));
    } else {
        jit_produce(builder, jit_returned(builder, JIT_HELPER(builder, jit_int_to_string, jit_word(builder, slot)),
                                          ZL_TYPE_STRING));
    }
}

static void assign_operand(jit_builder *builder, jit_place place, const zl_property *property) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot source = jit_read(builder, JIT_C);
    if (property) source = jit_widen_int(builder, source, &property->type, JIT_FIRST_HAND + JIT_C);
    if (property && !jit_require_type(builder, source, &property->type, property->owner)) jit_give_up(builder);
    if (place.slot >= JIT_HANDS) jit_prepare_local(builder, place.slot, jit_seen(builder, JIT_A));
    jit_drop_borrowed(builder, place.slot);
    bool is_temporary = source >= JIT_HANDS && zl_kind_c(ip) == ZL_TEMPORARY;
    // It stays as the result, but if the old value's destructor throws, no live range answers for it yet.
    bool is_result = is_temporary && ip->flags & ZL_UPDATE_RESULT;
    if (is_result) jit_at(builder, source)->flags |= JIT_SPENT;
    jit_assign(builder, place, source, source < JIT_HANDS || (is_temporary && !is_result));
    if (is_result) jit_at(builder, source)->flags &= ~JIT_SPENT;
}

static void modify_number(jit_builder *builder, jit_place place, uint32_t seen, const zl_property *property) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t kind = ip->flags & ZL_UPDATE_KIND;
    bool is_step = kind >= ZL_UPDATE_INCREMENT;
    jit_slot operand = is_step ? JIT_FIRST_HAND + JIT_C : jit_operand_slot(builder, JIT_C);
    if (is_step) jit_set(builder, operand, jit_constant(builder, zl_int(kind == ZL_UPDATE_INCREMENT ? 1 : -1)));
    jit_value result = compute(builder, is_step ? ZL_ADD : (zl_operator)kind, (jit_slot[]){place.slot, operand},
                               (uint32_t[]){seen, is_step ? 0 : jit_seen(builder, JIT_C)}, 0);
    if (property && !(property->accepts & result.kinds)) jit_give_up(builder);
    jit_value given_back = ip->flags & ZL_UPDATE_POSTFIX ? jit_borrow(builder, place.slot) : result;
    if (!is_step && zl_kind_c(ip) == ZL_TEMPORARY) jit_kill(builder, jit_register(builder, ip->c));
    jit_set(builder, JIT_RESULT_HAND, result);
    jit_assign(builder, place, JIT_RESULT_HAND, true);
    jit_consume(builder);
    // A step's result may take an operand's place.
    if (ip->flags & ZL_UPDATE_RESULT) jit_set(builder, jit_register(builder, ip->c), given_back);
}

void jit_update(jit_builder *builder, jit_place place, uint32_t seen, const zl_property *property) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t kind = ip->flags & ZL_UPDATE_KIND;
    if (kind == ZL_UPDATE_BIND || (kind == ZL_CONCAT && ip->flags & ZL_UPDATE_RESULT)) jit_give_up(builder);
    jit_require_untyped(builder, place.reference);
    if (kind == ZL_UPDATE_ASSIGN) {
        assign_operand(builder, place, property);
    } else if (kind == ZL_CONCAT) {
        jit_append(builder, place, seen, JIT_C);
        if (zl_kind_c(ip) == ZL_TEMPORARY) jit_release(builder, jit_register(builder, ip->c));
    } else {
        modify_number(builder, place, seen, property);
        return;
    }
    jit_consume(builder);
}

void jit_lower_update(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->flags != ZL_UPDATE_BIND || zl_kind_a(ip) != ZL_LOCAL || zl_kind_c(ip) != ZL_TEMPORARY) {
        jit_update(builder, jit_open_target(builder), jit_seen(builder, JIT_A), NULL);
        return;
    }
    JIT_CHOOSE(builder, jit_register(builder, ip->c), jit_seen(builder, JIT_C), JIT_REFERENCE);
    jit_replace_local(builder, jit_register(builder, ip->a), jit_register(builder, ip->c));
}
