// Machine code for arithmetic, comparisons, loads and stores.
#include "jit/emitter.h"

static bool is_immediate(const ir_node *node) {
    return ir_is_constant(node) && x86_fits_32(node->constant);
}

static bool mentions(x86_operand operand, x86_register which) {
    return operand.base == which || operand.index == which;
}

static const x86_opcode opcodes[] = {
    [IR_ADD] = X86_ADD,
    [IR_MULTIPLY] = X86_IMUL,
    [IR_AND] = X86_AND,
    [IR_OR] = X86_OR,
    [IR_XOR] = X86_XOR,
    [IR_SUBTRACT] = X86_SUB,
    [IR_FLOAT_ADD] = X86_ADDSD,
    [IR_FLOAT_MULTIPLY] = X86_MULSD,
    [IR_FLOAT_SUBTRACT] = X86_SUBSD,
    [IR_FLOAT_DIVIDE] = X86_DIVSD,
};

static void operate_with(x86_section *code, ir_operation operation, x86_register result, x86_register left,
                         int32_t constant) {
    if (operation == IR_MULTIPLY) {
        x86_op_with(code, X86_IMUL_IMMEDIATE, 8, result, x86_in(left), constant, sizeof constant);
        return;
    }
    x86_move(code, x86_in(result), x86_in(left));
    x86_immediate(code, opcodes[operation], 8, x86_in(result), constant);
}

// The operation that the check is for comes next, as a rule, and takes its result from RAX.
static x86_condition check_overflow(x86_emitter *emitter, ir_node *node) {
    ir_comparison base = node->comparison & ~1;
    ir_operation operation = base == IR_SUM_FITS ? IR_ADD : base == IR_PRODUCT_FITS ? IR_MULTIPLY : IR_SUBTRACT;
    ir_node *right = node->inputs[1];
    x86_load(emitter, RAX, node->inputs[0]);
    if (is_immediate(right)) {
        operate_with(emitter->code, operation, RAX, RAX, (int32_t)right->constant);
    } else {
        x86_op(emitter->code, opcodes[operation], 8, RAX, x86_operand_of(emitter, right, R11));
    }
    const ir_node *next = node->operation == IR_GUARD ? node->next : NULL;
    if (next && next->operation == operation && ir_same(next->inputs[0], node->inputs[0]) &&
        ir_same(next->inputs[1], right))
        emitter->in_rax = next;
    return X86_NO_OVERFLOW;
}

// An unordered result sets the carry flag, so "above" is false for NaN.
static x86_condition compare_floats(x86_emitter *emitter, ir_node *node) {
    x86_operand left = x86_operand_of(emitter, node->inputs[0], XMM14);
    x86_register right = x86_register_of(emitter, node->inputs[1], XMM15);
    if ((node->comparison & ~1) != IR_FLOAT_EQUAL) {
        x86_op(emitter->code, X86_UCOMISD, 4, right, left);
        return (node->comparison & ~1) == IR_FLOAT_LESS ? X86_ABOVE : X86_NOT_BELOW;
    }
    x86_move(emitter->code, x86_in(XMM15), x86_in(right));
    x86_op_with(emitter->code, X86_CMPSD, 4, XMM15, left, 0, 1);
    x86_move(emitter->code, x86_in(RAX), x86_in(XMM15));
    x86_op(emitter->code, X86_TEST, 4, RAX, x86_in(RAX));
    return X86_NOT_EQUAL;
}

static void compare_ints(x86_emitter *emitter, ir_node *node, bool is_test, int width) {
    ir_node *left = node->inputs[0];
    ir_node *right = node->inputs[1];
    if (right->is_folded) {
        x86_operand memory = x86_address_of(emitter, right);
        x86_op(emitter->code, X86_CMP, width, x86_register_of(emitter, left, RAX), memory);
        return;
    }
    x86_operand first = x86_operand_of(emitter, left, R11);
    if (left->operation == IR_LOAD && left->width < width && (left->is_folded || left->width == 4) &&
        node->comparison != IR_LESS && node->comparison != IR_NOT_LESS && node->comparison != IR_GREATER &&
        node->comparison != IR_NOT_GREATER && is_immediate(right) && right->constant >= 0)
        width = left->width;
    if (!is_immediate(right)) {
        x86_op(emitter->code, is_test ? X86_TEST : X86_CMP_REVERSED, width, x86_register_of(emitter, right, RAX),
               first);
    } else if (right->constant == 0 && !first.is_memory && !is_test && width > 1) {
        x86_op(emitter->code, X86_TEST, width, first.base, first);
    } else {
        x86_immediate(emitter->code, is_test ? X86_TEST : X86_CMP, width, first, (int32_t)right->constant);
    }
}

static x86_condition compare(x86_emitter *emitter, ir_node *node) {
    static const x86_condition orders[] = {
        [IR_EQUAL] = X86_EQUAL, [IR_LESS] = X86_LESS,   [IR_GREATER] = X86_GREATER,
        [IR_BELOW] = X86_BELOW, [IR_ABOVE] = X86_ABOVE, [IR_SHARES_BITS] = X86_NOT_EQUAL,
    };
    ir_comparison base = node->comparison & ~1;
    if (base <= IR_SHARES_BITS || base == IR_BYTE_EQUAL) {
        compare_ints(emitter, node, base == IR_SHARES_BITS, base == IR_BYTE_EQUAL ? 1 : 8);
        return base == IR_BYTE_EQUAL ? X86_EQUAL : orders[base];
    }
    if (base != IR_HAS_BIT)
        return base >= IR_FLOAT_EQUAL ? compare_floats(emitter, node) : check_overflow(emitter, node);
    x86_register bits = x86_register_of(emitter, node->inputs[0], RAX);
    x86_op(emitter->code, X86_BT, 4, x86_register_of(emitter, node->inputs[1], R11), x86_in(bits));
    return X86_BELOW;
}

x86_condition x86_emit_comparison(x86_emitter *emitter, ir_node *node) {
    return compare(emitter, node) ^ (node->comparison & 1);
}

static void emit_with_constant(x86_emitter *emitter, ir_node *node) {
    x86_register left = x86_register_of(emitter, node->inputs[0], RAX);
    x86_register result = x86_define(emitter, node, left);
    int64_t constant = node->inputs[1]->constant;
    if (node->operation == IR_ADD && result != left) {
        x86_op(emitter->code, X86_LEA, 8, result, x86_at(left, (int32_t)constant));
    } else if (constant == UINT32_MAX) {
        x86_op(emitter->code, X86_LOAD, 4, result, x86_in(left));
    } else {
        operate_with(emitter->code, node->operation, result, left, (int32_t)constant);
    }
}

static void emit_binary(x86_emitter *emitter, ir_node *node) {
    ir_node *second = node->inputs[1];
    bool keeps_low_half = node->operation == IR_AND && ir_is_constant(second) && second->constant == UINT32_MAX;
    if (!node->is_float && (is_immediate(second) || keeps_low_half)) {
        emit_with_constant(emitter, node);
        return;
    }
    x86_register scratch = node->is_float ? XMM15 : RAX;
    x86_operand right = x86_operand_of(emitter, second, node->is_float ? XMM14 : R11);
    x86_register left = x86_register_of(emitter, node->inputs[0], scratch);
    x86_register result = x86_define(emitter, node, left);
    if (node->operation == IR_ADD && !right.is_memory && result != left) {
        x86_op(emitter->code, X86_LEA, 8, result, (x86_operand){true, left, right.base, 1});
        return;
    }
    if (node->operation <= IR_XOR && !right.is_memory && right.base == result) {
        right = x86_in(left);
        left = result;
    }
    x86_register work = result != left && mentions(right, result) ? scratch : result;
    x86_move(emitter->code, x86_in(work), x86_in(left));
    x86_op(emitter->code, opcodes[node->operation], node->is_float ? 4 : 8, work, right);
    x86_move(emitter->code, x86_in(result), x86_in(work));
}

static void emit_shift(x86_emitter *emitter, ir_node *node, x86_unary opcode) {
    x86_register input = x86_register_of(emitter, node->inputs[0], RAX);
    if (!ir_is_constant(node->inputs[1])) {
        x86_register count = x86_register_of(emitter, node->inputs[1], R11);
        x86_shift_by(emitter->code, opcode, x86_define(emitter, node, input), input, count);
        return;
    }
    x86_register result = x86_define(emitter, node, input);
    x86_move(emitter->code, x86_in(result), x86_in(input));
    x86_shift(emitter->code, opcode, result, (int)node->inputs[1]->constant);
}

// RAX = R11 / divisor, by Granlund and Montgomery's multiplication.
static void divide_by_constant(x86_section *code, int64_t divisor) {
    int bits = 64 - __builtin_clzll((uint64_t)divisor - 1);
    x86_constant(code, RAX, (int64_t)(((__uint128_t)1 << (63 + bits)) / (uint64_t)divisor + 1));
    x86_unary_op(code, X86_IMUL_WIDE, 8, x86_in(R11));
    x86_op(code, X86_LEA, 8, RAX, (x86_operand){true, RDX, R11, 1});
    x86_shift(code, X86_SAR, RAX, bits - 1);
    x86_move(code, x86_in(RDX), x86_in(R11));
    x86_shift(code, X86_SHR, RDX, 63);
    x86_op(code, X86_ADD, 8, RAX, x86_in(RDX));
}

static void emit_division(x86_emitter *emitter, ir_node *node) {
    static const uint8_t extend_rax_into_rdx[] = {0x48, 0x99};
    x86_section *code = emitter->code;
    const ir_node *divisor = node->inputs[1];
    bool is_constant = ir_is_constant(divisor) && divisor->constant > 1;
    x86_load(emitter, is_constant ? R11 : RAX, node->inputs[0]);
    if (!is_constant) x86_load(emitter, R11, divisor);
    x86_free_dead_registers(emitter);
    bool keeps_rdx = emitter->allocation.occupied >> RDX & 1;
    if (keeps_rdx) x86_push(code, RDX);
    if (is_constant) {
        divide_by_constant(code, divisor->constant);
    } else {
        x86_bytes(code, extend_rax_into_rdx, sizeof extend_rax_into_rdx);
        x86_unary_op(code, X86_IDIV, 8, x86_in(R11));
    }
    if (node->operation == IR_MODULO && is_constant) {
        x86_constant(code, RDX, divisor->constant);
        x86_op(code, X86_IMUL, 8, RAX, x86_in(RDX));
        x86_op(code, X86_SUB, 8, R11, x86_in(RAX));
    } else {
        x86_move(code, x86_in(R11), x86_in(node->operation == IR_MODULO ? RDX : RAX));
    }
    if (keeps_rdx) x86_pop(code, RDX);
    x86_move(code, x86_in(x86_define(emitter, node, X86_NONE)), x86_in(R11));
}

static void emit_unary(x86_emitter *emitter, ir_node *node) {
    enum { ROUND_DOWN = 9, ROUND_UP = 10 };
    x86_section *code = emitter->code;
    x86_register input = x86_register_of(emitter, node->inputs[0], node->inputs[0]->is_float ? XMM15 : RAX);
    x86_register result = x86_define(emitter, node, input);
    // The conversions keep half of their target, so they would wait for whatever wrote it last.
    if (node->is_float && result != input && node->operation != IR_REINTERPRET)
        x86_op(code, X86_XORPS, 4, result, x86_in(result));
    switch (node->operation) {
    case IR_SQUARE_ROOT: x86_op(code, X86_SQRTSD, 4, result, x86_in(input)); break;
    case IR_FLOOR: x86_op_with(code, X86_ROUNDSD, 4, result, x86_in(input), ROUND_DOWN, 1); break;
    case IR_CEILING: x86_op_with(code, X86_ROUNDSD, 4, result, x86_in(input), ROUND_UP, 1); break;
    case IR_TO_FLOAT: x86_op(code, X86_CVTSI2SD, 8, result, x86_in(input)); break;
    case IR_TO_INT: x86_op(code, X86_CVTTSD2SI, 8, result, x86_in(input)); break;
    default: x86_move(code, x86_in(result), x86_in(input));
    }
    if (node->operation != IR_OWNER_TAG) return;
    x86_shift(code, X86_SHL, result, 16);
    x86_immediate(code, X86_OR, 8, x86_in(result), (int32_t)node->constant);
}

static void emit_choice(x86_emitter *emitter, ir_node *node) {
    x86_condition condition = x86_emit_comparison(emitter, node);
    if (node->operation == IR_TEST) {
        x86_op(emitter->code, X86_SET + condition, 4, 0, x86_in(RAX));
        x86_op(emitter->code, X86_LOAD_BYTE, 4, x86_define(emitter, node, X86_NONE), x86_in(RAX));
        return;
    }
    x86_load(emitter, RAX, node->inputs[3]);
    x86_op(emitter->code, X86_CMOV + condition, 8, RAX, x86_operand_of(emitter, node->inputs[2], R11));
    x86_move(emitter->code, x86_in(x86_define(emitter, node, X86_NONE)), x86_in(RAX));
}

static void emit_load(x86_emitter *emitter, ir_node *node) {
    x86_operand address = x86_address_of(emitter, node);
    x86_register result = x86_define(emitter, node, X86_NONE);
    if (node->operation == IR_ADDRESS) {
        x86_op(emitter->code, X86_LEA, 8, result, address);
    } else if (node->width == 8) {
        x86_move(emitter->code, x86_in(result), address);
    } else {
        x86_opcode opcode = node->width == 4 ? X86_LOAD : node->width == 2 ? X86_LOAD_WORD : X86_LOAD_BYTE;
        x86_op(emitter->code, opcode, 4, result, address);
    }
}

static void emit_store(x86_emitter *emitter, ir_node *node) {
    x86_operand address = x86_address_of(emitter, node);
    ir_node *value = node->inputs[2];
    if (is_immediate(value) || (ir_is_constant(value) && node->width < 8)) {
        x86_opcode opcode = node->operation == IR_STORE ? X86_STORE : X86_ADD;
        x86_immediate(emitter->code, opcode, node->width, address, (int32_t)value->constant);
    } else if (node->width == 8) {
        x86_move(emitter->code, address, x86_in(x86_register_of(emitter, value, RAX)));
    } else {
        x86_opcode opcode = node->width == 1 ? X86_STORE_BYTE : X86_STORE;
        x86_op(emitter->code, opcode, node->width, x86_register_of(emitter, value, RAX), address);
    }
}

void x86_emit_value(x86_emitter *emitter, ir_node *node) {
    if (node == emitter->in_rax) {
        x86_move(emitter->code, x86_in(x86_define(emitter, node, node->inputs[0]->place)), x86_in(RAX));
        return;
    }
    switch (node->operation) {
    case IR_SHIFT_LEFT: emit_shift(emitter, node, X86_SHL); break;
    case IR_SHIFT_RIGHT: emit_shift(emitter, node, X86_SAR); break;
    case IR_DIVIDE:
    case IR_MODULO: emit_division(emitter, node); break;
    case IR_TEST:
    case IR_SELECT: emit_choice(emitter, node); break;
    case IR_ADDRESS:
    case IR_LOAD: emit_load(emitter, node); break;
    case IR_STORE:
    case IR_ADD_TO_MEMORY: emit_store(emitter, node); break;
    case IR_SECOND: break; // The call has placed it.
    default: (node->input_count == 2 ? emit_binary : emit_unary)(emitter, node);
    }
}
