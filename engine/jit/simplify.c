// Making arithmetic, comparisons and memory accesses, folded and numbered.
#include "jit/ir.h"

static bool fits_displacement(int64_t number) {
    return number > -(1 << 30) && number < 1 << 30;
}

static ir_node *numbered(ir_graph *graph, ir_operation operation, bool is_float, ir_node *left, ir_node *right) {
    ir_key key = {operation, left, right};
    ir_node *node = ir_recall(graph, key, IR_IMMUTABLE);
    if (node) return node;
    node = ir_append(graph, operation, right ? 2 : 1, (ir_node *[]){left, right});
    node->is_float = is_float;
    ir_note(graph, key, node);
    return node;
}

static int64_t compute(ir_operation operation, int64_t left, int64_t right) {
    switch (operation) {
    case IR_ADD: return (int64_t)((uint64_t)left + (uint64_t)right);
    case IR_SUBTRACT: return (int64_t)((uint64_t)left - (uint64_t)right);
    case IR_MULTIPLY: return (int64_t)((uint64_t)left * (uint64_t)right);
    case IR_AND: return left & right;
    case IR_OR: return left | right;
    case IR_XOR: return left ^ right;
    case IR_SHIFT_LEFT: return (int64_t)((uint64_t)left << (right & 63));
    case IR_SHIFT_RIGHT: return left >> (right & 63);
    case IR_DIVIDE: return right > 0 ? left / right : 0;
    default: return right > 0 ? left % right : 0;
    }
}

static bool is_neutral(ir_operation operation, int64_t right) {
    if (operation == IR_MULTIPLY || operation == IR_DIVIDE) return right == 1;
    return operation != IR_MODULO && right == (operation == IR_AND ? -1 : 0);
}

ir_node *ir_binary(ir_graph *graph, ir_operation operation, ir_node *left, ir_node *right) {
    if (operation >= IR_FLOAT_ADD) return numbered(graph, operation, true, left, right);
    if (ir_is_constant(left) && ir_is_constant(right))
        return ir_constant(graph, compute(operation, left->constant, right->constant));
    if (ir_is_constant(left) && operation <= IR_XOR) return ir_binary(graph, operation, right, left);
    if (ir_is_constant(right) && is_neutral(operation, right->constant)) return left;
    return numbered(graph, operation, false, left, right);
}

ir_node *ir_binary_with(ir_graph *graph, ir_operation operation, ir_node *left, int64_t right) {
    return ir_binary(graph, operation, left, ir_constant(graph, right));
}

ir_node *ir_unary(ir_graph *graph, ir_operation operation, ir_node *input) {
    if (operation == IR_TO_FLOAT && ir_is_constant(input)) return ir_float(graph, (double)input->constant);
    return numbered(graph, operation, operation != IR_TO_INT, input, NULL);
}

ir_node *ir_as(ir_graph *graph, ir_node *input, bool is_float) {
    if (input->is_float == is_float) return input;
    if (input->operation == IR_REINTERPRET) return input->inputs[0];
    if (!ir_is_constant(input)) return numbered(graph, IR_REINTERPRET, is_float, input, NULL);
    ir_node *constant = ir_constant(graph, input->constant);
    constant->is_float = is_float;
    return constant;
}

static ir_truth evaluate(ir_comparison comparison, int64_t left, int64_t right) {
    int64_t unused;
    bool truth;
    switch (comparison & ~1) {
    case IR_EQUAL: truth = left == right; break;
    case IR_LESS: truth = left < right; break;
    case IR_GREATER: truth = left > right; break;
    case IR_BELOW: truth = (uint64_t)left < (uint64_t)right; break;
    case IR_ABOVE: truth = (uint64_t)left > (uint64_t)right; break;
    case IR_SHARES_BITS: truth = left & right; break;
    case IR_HAS_BIT: truth = left >> (right & 31) & 1; break;
    case IR_SUM_FITS: truth = !__builtin_add_overflow(left, right, &unused); break;
    case IR_DIFFERENCE_FITS: truth = !__builtin_sub_overflow(left, right, &unused); break;
    case IR_PRODUCT_FITS: truth = !__builtin_mul_overflow(left, right, &unused); break;
    case IR_BYTE_EQUAL: truth = (uint8_t)left == (uint8_t)right; break;
    default: return IR_UNKNOWN;
    }
    return truth != (comparison & 1) ? IR_TRUE : IR_FALSE;
}

// How many bits its value needs if it cannot be negative; else 64.
static int magnitude(const ir_node *node) {
    switch (node->operation) {
    case IR_CONSTANT: return node->constant < 0 ? 64 : 64 - __builtin_clzll((uint64_t)node->constant | 1);
    case IR_LOAD: return node->width * 8;
    case IR_TEST: return 1;
    case IR_AND: return ir_is_constant(node->inputs[1]) ? magnitude(node->inputs[1]) : 64;
    default: return 64;
    }
}

static ir_truth decide_by_range(ir_condition condition) {
    int left = magnitude(condition.left);
    int right = magnitude(condition.right);
    bool holds = false;
    switch (condition.comparison & ~1) {
    case IR_SUM_FITS:
    case IR_DIFFERENCE_FITS: holds = left < 63 && right < 63; break;
    case IR_PRODUCT_FITS: holds = left + right < 64; break;
    case IR_BELOW: holds = left < 63 && ir_is_constant(condition.right) && condition.right->constant >> left; break;
    default: break;
    }
    if (!holds) return IR_UNKNOWN;
    return condition.comparison & 1 ? IR_FALSE : IR_TRUE;
}

// Puts a constant on the right.
static void order_sides(ir_condition *condition) {
    ir_comparison base = condition->comparison & ~1;
    bool is_ordering = base >= IR_LESS && base <= IR_ABOVE;
    bool commutes = base == IR_EQUAL || base == IR_SUM_FITS || base == IR_PRODUCT_FITS;
    if (!ir_is_constant(condition->left) || !(is_ordering || commutes)) return;
    if (is_ordering) condition->comparison += base == IR_LESS || base == IR_BELOW ? 2 : -2;
    *condition = ir_compare(condition->right, condition->comparison, condition->left);
}

// Comparing the number that a test made, or that plus a constant, is making the test.
static void see_through_test(ir_condition *condition) {
    const ir_node *test = condition->left;
    if (!ir_is_constant(condition->right) || condition->comparison > IR_NOT_ABOVE) return;
    int64_t bias = 0;
    if (test->operation == IR_ADD && ir_is_constant(test->inputs[1])) {
        bias = test->inputs[1]->constant;
        test = test->inputs[0];
    }
    if (test->operation != IR_TEST || bias == INT64_MAX) return;
    ir_truth if_set = evaluate(condition->comparison, bias + 1, condition->right->constant);
    if (if_set == evaluate(condition->comparison, bias, condition->right->constant)) return;
    *condition = ir_compare(test->inputs[0], test->comparison ^ (if_set == IR_FALSE), test->inputs[1]);
}

ir_truth ir_decide(ir_graph *graph, ir_condition *condition) {
    if (ir_is_constant(condition->left) && ir_is_constant(condition->right))
        return evaluate(condition->comparison, condition->left->constant, condition->right->constant);
    order_sides(condition);
    see_through_test(condition);
    if (condition->left == condition->right && condition->comparison <= IR_NOT_ABOVE)
        return evaluate(condition->comparison, 0, 0);
    ir_truth truth = decide_by_range(*condition);
    return truth == IR_UNKNOWN ? ir_recall_condition(graph, *condition) : truth;
}

ir_node *ir_test(ir_graph *graph, ir_condition condition) {
    ir_truth truth = ir_decide(graph, &condition);
    if (truth != IR_UNKNOWN) return ir_constant(graph, truth == IR_TRUE);
    ir_node *node = ir_append(graph, IR_TEST, IR_INPUTS(condition.left, condition.right));
    node->comparison = condition.comparison;
    return node;
}

ir_node *ir_select(ir_graph *graph, ir_condition condition, ir_node *if_true, ir_node *if_false) {
    ir_truth truth = ir_decide(graph, &condition);
    if (truth != IR_UNKNOWN) return truth == IR_TRUE ? if_true : if_false;
    ir_node *node = ir_append(graph, IR_SELECT, IR_INPUTS(condition.left, condition.right, if_true, if_false));
    node->comparison = condition.comparison;
    return node;
}

ir_address ir_at(ir_node *base, int64_t offset) {
    if (base->operation != IR_ADDRESS) return (ir_address){base, NULL, (int32_t)offset};
    return (ir_address){base->inputs[0], base->inputs[1], (int32_t)(base->constant + offset), base->scale};
}

ir_address ir_indexed(ir_graph *graph, ir_node *base, ir_node *index, uint32_t size, int32_t offset) {
    if (ir_is_constant(index) && fits_displacement(index->constant) && fits_displacement(index->constant * size))
        return ir_at(base, offset + index->constant * size);
    if (size == 16) return (ir_address){base, ir_binary(graph, IR_ADD, index, index), offset, 8};
    return (ir_address){base, index, offset, (uint8_t)size};
}

static ir_node *add_access(ir_graph *graph, ir_operation operation, ir_address address, uint32_t width,
                           ir_node *value) {
    ir_node *node = ir_append(graph, operation, value ? 3 : 2, (ir_node *[]){address.base, address.index, value});
    node->constant = address.offset;
    node->scale = address.scale;
    node->width = (uint8_t)width;
    return node;
}

ir_node *ir_address_of(ir_graph *graph, ir_address address) {
    if (!address.index && address.offset == 0) return address.base;
    return add_access(graph, IR_ADDRESS, address, 0, NULL);
}

static ir_node *load(ir_graph *graph, ir_address address, uint32_t width, uint32_t memory, bool is_float) {
    ir_node *node = memory ? ir_recall(graph, ir_key_of_address(address, width), memory) : NULL;
    if (node) return ir_as(graph, node, is_float);
    node = add_access(graph, IR_LOAD, address, width, NULL);
    node->is_float = is_float;
    if (memory) ir_note_contents(graph, address, width, node);
    return node;
}

ir_node *ir_load(ir_graph *graph, ir_address address, uint32_t width, uint32_t memory) {
    return load(graph, address, width, memory, false);
}

ir_node *ir_load_float(ir_graph *graph, ir_address address, uint32_t memory) {
    return load(graph, address, sizeof(double), memory, true);
}

void ir_store(ir_graph *graph, ir_address address, uint32_t width, ir_node *value) {
    add_access(graph, IR_STORE, address, width, value->operation == IR_REINTERPRET ? value->inputs[0] : value);
}

void ir_add_to_memory(ir_graph *graph, ir_address address, uint32_t width, int32_t amount) {
    add_access(graph, IR_ADD_TO_MEMORY, address, width, ir_constant(graph, amount));
}
