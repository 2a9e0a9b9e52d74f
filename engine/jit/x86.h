// Encoding x86-64 instructions into sections whose final addresses are known.
#pragma once
#include "base/arena.h"

#pragma GCC visibility push(hidden)

typedef enum x86_register : int8_t {
    X86_NONE = -1,
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM14 = XMM0 + 14,
    XMM15,
    X86_REGISTER_COUNT,
} x86_register;

// Each is next to its opposite.
typedef enum x86_condition : uint8_t {
    X86_OVERFLOW,
    X86_NO_OVERFLOW,
    X86_BELOW,
    X86_NOT_BELOW,
    X86_EQUAL,
    X86_NOT_EQUAL,
    X86_NOT_ABOVE,
    X86_ABOVE,
    X86_LESS = 12,
    X86_NOT_LESS,
    X86_NOT_GREATER,
    X86_GREATER,
    X86_ALWAYS,
} x86_condition;

// A mandatory prefix in the top byte, then up to three bytes of opcode. Each takes a register and an operand.
typedef enum x86_opcode : uint32_t {
    X86_ADD = 0x03,
    X86_OR = 0x0B,
    X86_AND = 0x23,
    X86_SUB = 0x2B,
    X86_XOR = 0x33,
    X86_CMP = 0x3B,
    X86_CMP_REVERSED = 0x39,
    X86_TEST = 0x85,
    X86_STORE_BYTE = 0x88,
    X86_STORE = 0x89,
    X86_LOAD = 0x8B,
    X86_LEA = 0x8D,
    X86_IMUL = 0x0FAF,
    X86_IMUL_IMMEDIATE = 0x69,
    X86_LOAD_BYTE = 0x0FB6,
    X86_LOAD_WORD = 0x0FB7,
    X86_BT = 0x0FA3,
    X86_CMOV = 0x0F40,
    X86_SET = 0x0F90,
    X86_MOVAPS = 0x0F28,
    X86_XORPS = 0x0F57,
    X86_LOAD_FLOAT = 0xF2000F10,
    X86_STORE_FLOAT = 0xF2000F11,
    X86_CVTSI2SD = 0xF2000F2A,
    X86_CVTTSD2SI = 0xF2000F2C,
    X86_SQRTSD = 0xF2000F51,
    X86_ADDSD = 0xF2000F58,
    X86_MULSD = 0xF2000F59,
    X86_SUBSD = 0xF2000F5C,
    X86_DIVSD = 0xF2000F5E,
    X86_CMPSD = 0xF2000FC2,
    X86_UCOMISD = 0x66000F2E,
    X86_MOVQ_TO_FLOAT = 0x66000F6E,
    X86_MOVQ_FROM_FLOAT = 0x66000F7E,
    X86_ROUNDSD = 0x660F3A0B,
} x86_opcode;

// An opcode, then the number that stands in the register's place.
typedef enum x86_unary : uint16_t {
    X86_INC = 0xFF00,
    X86_DEC = 0xFF01,
    X86_CALL = 0xFF02,
    X86_JMP = 0xFF04,
    X86_PUSH = 0xFF06,
    X86_IMUL_WIDE = 0xF705,
    X86_IDIV = 0xF707,
    X86_SHL = 0xC104, // These three are followed by a byte.
    X86_SHR = 0xC105,
    X86_SAR = 0xC107,
} x86_unary;

// A register, or memory. Memory with no base is at `address`.
typedef struct x86_operand {
    bool is_memory;
    x86_register base;
    x86_register index;
    uint8_t scale;
    int32_t offset;
    const void *address;
} x86_operand;

typedef struct x86_section {
    zl_arena *arena;
    const uint8_t *address; // Where it will run.
    ZL_VECTOR(uint8_t) bytes;
} x86_section;

static inline x86_operand x86_in(x86_register which) {
    return (x86_operand){.base = which, .index = X86_NONE};
}

static inline x86_operand x86_at(x86_register base, int32_t offset) {
    return (x86_operand){.is_memory = true, .base = base, .index = X86_NONE, .offset = offset};
}

static inline x86_operand x86_absolute(const void *address) {
    return (x86_operand){.is_memory = true, .base = X86_NONE, .index = X86_NONE, .address = address};
}

static inline bool x86_fits_32(int64_t number) {
    return number == (int32_t)number;
}

static inline const uint8_t *x86_here(const x86_section *section) {
    return section->address + section->bytes.count;
}

// Whether an instruction of the section can name the address.
bool x86_reaches(const x86_section *section, const void *address);
void x86_bytes(x86_section *section, const void *bytes, size_t count);
void x86_number(x86_section *section, int64_t number, size_t size);
// With no-ops.
void x86_align(x86_section *section, size_t alignment);

// `width` is the operand's size in bytes; 4 where the opcode itself decides.
void x86_op(x86_section *section, x86_opcode opcode, int width, x86_register which, x86_operand operand);
// The same, with a constant of `size` bytes after it.
void x86_op_with(x86_section *section, x86_opcode opcode, int width, x86_register which, x86_operand operand,
                 int32_t constant, int size);
void x86_unary_op(x86_section *section, x86_unary opcode, int width, x86_operand operand);
void x86_shift(x86_section *section, x86_unary opcode, x86_register which, int count);
// For X86_SHL and X86_SAR.
void x86_shift_by(x86_section *section, x86_unary opcode, x86_register result, x86_register input, x86_register count);
// For X86_ADD to X86_CMP, X86_TEST and X86_STORE.
void x86_immediate(x86_section *section, x86_opcode opcode, int width, x86_operand operand, int32_t constant);
// Between registers of either kind and memory. Like the next, it leaves the flags alone.
void x86_move(x86_section *section, x86_operand target, x86_operand source);
void x86_constant(x86_section *section, x86_register which, int64_t constant);
void x86_push(x86_section *section, x86_register which);
void x86_pop(x86_section *section, x86_register which);
void x86_return(x86_section *section);
void x86_call(x86_section *section, const void *target);
void x86_jump(x86_section *section, x86_condition condition, const void *target);

// A jump whose target comes later: gives where it ends. A short one must land within 127 bytes.
uint32_t x86_jump_forward(x86_section *section, x86_condition condition);
void x86_aim(x86_section *section, uint32_t jump, const void *target);
uint32_t x86_skip(x86_section *section, x86_condition condition);
void x86_land(x86_section *section, uint32_t skip);

#pragma GCC visibility pop
