// Encoding x86-64 instructions.
#include "jit/x86.h"

enum { LONGEST_INSTRUCTION = 16 };

static uint8_t *room(x86_section *section, size_t size) {
    while (section->bytes.count + size > section->bytes.capacity)
        section->bytes.items = zl_arena_grow_vector(section->arena, section->bytes.items, &section->bytes.capacity, 1);
    return section->bytes.items + section->bytes.count;
}

static bool fits_8(int64_t number) {
    return number == (int8_t)number;
}

bool x86_reaches(const x86_section *section, const void *address) {
    const uint64_t reach = INT32_MAX - (1 << 16);
    return (uintptr_t)address - (uintptr_t)x86_here(section) + reach < 2 * reach;
}

void x86_bytes(x86_section *section, const void *bytes, size_t count) {
    memcpy(room(section, count), bytes, count);
    section->bytes.count += count;
}

void x86_number(x86_section *section, int64_t number, size_t size) {
    memcpy(room(section, sizeof number), &number, sizeof number);
    section->bytes.count += size;
}

void x86_align(x86_section *section, size_t alignment) {
    static const uint8_t no_ops[][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0F, 0x1F, 0x00},
        {0x0F, 0x1F, 0x40},
        {0x0F, 0x1F, 0x44},
        {0x66, 0x0F, 0x1F, 0x44},
        {0x0F, 0x1F, 0x80},
        {0x0F, 0x1F, 0x84},
    };
    for (size_t missing; (missing = -(uintptr_t)x86_here(section) % alignment) > 0;) {
        size_t size = zl_min_size(missing, ZL_COUNT_OF(no_ops));
        x86_bytes(section, no_ops[size - 1], size);
    }
}

static uint8_t *put_32(uint8_t *at, int32_t number) {
    memcpy(at, &number, sizeof number);
    return at + sizeof number;
}

static uint8_t *put_memory(uint8_t *at, int field, x86_operand operand) {
    int base = operand.base & 7;
    int mode = operand.offset == 0 && base != RBP ? 0 : fits_8(operand.offset) ? 1 : 2;
    bool is_indexed = operand.index != X86_NONE;
    *at++ = (uint8_t)(mode << 6 | field << 3 | (is_indexed ? RSP : base));
    if (is_indexed) {
        *at++ = (uint8_t)(__builtin_ctz(operand.scale) << 6 | (operand.index & 7) << 3 | base);
    } else if (base == RSP) {
        *at++ = RSP << 3 | RSP;
    }
    if (mode == 1) *at++ = (uint8_t)operand.offset;
    return mode == 2 ? put_32(at, operand.offset) : at;
}

static int high_bit(x86_register which) {
    return which != X86_NONE && which & 8;
}

void x86_op_with(x86_section *section, x86_opcode opcode, int width, x86_register which, x86_operand operand,
                 int32_t constant, int size) {
    uint8_t *start = room(section, LONGEST_INSTRUCTION);
    uint8_t *at = start;
    if (width == 2) *at++ = 0x66;
    if (opcode >> 24) *at++ = (uint8_t)(opcode >> 24);
    int extension = (width == 8) << 3 | high_bit(which) << 2 | high_bit(operand.index) << 1 | high_bit(operand.base);
    bool names_low_byte = width == 1 && (opcode == X86_STORE_BYTE || (!operand.is_memory && operand.base >= RSP));
    if (extension || names_low_byte) *at++ = (uint8_t)(0x40 | extension);
    if (opcode & 0xFF0000) *at++ = (uint8_t)(opcode >> 16);
    if (opcode & 0xFFFF00) *at++ = (uint8_t)(opcode >> 8);
    *at++ = (uint8_t)opcode;
    if (!operand.is_memory) {
        *at++ = (uint8_t)(0xC0 | (which & 7) << 3 | (operand.base & 7));
    } else if (operand.base != X86_NONE) {
        at = put_memory(at, which & 7, operand);
    } else {
        *at++ = (uint8_t)((which & 7) << 3 | RBP);
        uintptr_t end = (uintptr_t)x86_here(section) + (size_t)(at - start) + sizeof(int32_t) + (size_t)size;
        at = put_32(at, (int32_t)((uintptr_t)operand.address - end));
    }
    put_32(at, constant);
    section->bytes.count += (uint32_t)(at - start + size);
}

void x86_op(x86_section *section, x86_opcode opcode, int width, x86_register which, x86_operand operand) {
    x86_op_with(section, opcode, width, which, operand, 0, 0);
}

void x86_unary_op(x86_section *section, x86_unary opcode, int width, x86_operand operand) {
    x86_op(section, opcode >> 8, width, opcode & 7, operand);
}

void x86_shift(x86_section *section, x86_unary opcode, x86_register which, int count) {
    x86_op_with(section, opcode >> 8, 8, opcode & 7, x86_in(which), count & 63, 1);
}

// shlx and sarx, which take their count in any register.
void x86_shift_by(x86_section *section, x86_unary opcode, x86_register result, x86_register input, x86_register count) {
    uint8_t bytes[] = {
        0xC4,
        (uint8_t)(!high_bit(result) << 7 | 0x40 | !high_bit(input) << 5 | 2),
        (uint8_t)(0x80 | (~count & 15) << 3 | (opcode == X86_SHL ? 1 : 2)),
        0xF7,
        (uint8_t)(0xC0 | (result & 7) << 3 | (input & 7)),
    };
    x86_bytes(section, bytes, sizeof bytes);
}

void x86_immediate(x86_section *section, x86_opcode opcode, int width, x86_operand operand, int32_t constant) {
    int size = width < 4 ? width : 4;
    if (opcode == X86_STORE || opcode == X86_TEST) {
        x86_op_with(section, (opcode == X86_STORE ? 0xC6 : 0xF6) + (width > 1), width, 0, operand, constant, size);
    } else if (width > 1 && fits_8(constant)) {
        x86_op_with(section, 0x83, width, opcode >> 3, operand, constant, 1);
    } else {
        x86_op_with(section, 0x80 + (width > 1), width, opcode >> 3, operand, constant, size);
    }
}

void x86_move(x86_section *section, x86_operand target, x86_operand source) {
    bool to_float = !target.is_memory && target.base >= XMM0;
    bool from_float = !source.is_memory && source.base >= XMM0;
    if (target.is_memory) {
        x86_op(section, from_float ? X86_STORE_FLOAT : X86_STORE, from_float ? 4 : 8, source.base, target);
    } else if (source.is_memory) {
        x86_op(section, to_float ? X86_LOAD_FLOAT : X86_LOAD, to_float ? 4 : 8, target.base, source);
    } else if (from_float && !to_float) {
        x86_op(section, X86_MOVQ_FROM_FLOAT, 8, source.base, target);
    } else if (to_float && !from_float) {
        x86_op(section, X86_MOVQ_TO_FLOAT, 8, target.base, source);
    } else if (target.base != source.base) {
        x86_op(section, to_float ? X86_MOVAPS : X86_LOAD, to_float ? 4 : 8, target.base, source);
    }
}

static void with_register(x86_section *section, uint8_t opcode, bool is_wide, x86_register which) {
    if (is_wide || high_bit(which)) x86_number(section, 0x40 | is_wide << 3 | high_bit(which), 1);
    x86_number(section, opcode + (which & 7), 1);
}

void x86_constant(x86_section *section, x86_register which, int64_t constant) {
    bool is_unsigned_32 = (uint64_t)constant <= UINT32_MAX;
    if (!is_unsigned_32 && x86_fits_32(constant)) {
        x86_immediate(section, X86_STORE, 8, x86_in(which), (int32_t)constant);
    } else if (!is_unsigned_32 && x86_reaches(section, (const void *)constant)) {
        x86_op(section, X86_LEA, 8, which, x86_absolute((const void *)constant));
    } else {
        with_register(section, 0xB8, !is_unsigned_32, which);
        x86_number(section, constant, is_unsigned_32 ? 4 : 8);
    }
}

void x86_push(x86_section *section, x86_register which) {
    with_register(section, 0x50, false, which);
}

void x86_pop(x86_section *section, x86_register which) {
    with_register(section, 0x58, false, which);
}

void x86_return(x86_section *section) {
    x86_number(section, 0xC3, 1);
}

void x86_call(x86_section *section, const void *target) {
    x86_number(section, 0xE8, 5);
    x86_aim(section, section->bytes.count, target);
}

void x86_jump(x86_section *section, x86_condition condition, const void *target) {
    intptr_t distance = (intptr_t)target - (intptr_t)x86_here(section) - 2;
    if (!fits_8(distance)) {
        x86_aim(section, x86_jump_forward(section, condition), target);
        return;
    }
    x86_skip(section, condition);
    section->bytes.items[section->bytes.count - 1] = (uint8_t)distance;
}

uint32_t x86_jump_forward(x86_section *section, x86_condition condition) {
    x86_number(section, condition == X86_ALWAYS ? 0xE9 : 0x800F + (condition << 8), condition == X86_ALWAYS ? 5 : 6);
    return section->bytes.count;
}

void x86_aim(x86_section *section, uint32_t jump, const void *target) {
    put_32(section->bytes.items + jump - 4, (int32_t)((intptr_t)target - (intptr_t)(section->address + jump)));
}

uint32_t x86_skip(x86_section *section, x86_condition condition) {
    x86_number(section, condition == X86_ALWAYS ? 0xEB : 0x70 + condition, 2);
    return section->bytes.count;
}

void x86_land(x86_section *section, uint32_t skip) {
    assert(fits_8(section->bytes.count - skip));
    section->bytes.items[skip - 1] = (uint8_t)(section->bytes.count - skip);
}
