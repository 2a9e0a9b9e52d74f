// A function's code as it is kept until it first runs, which about half of an application's never does. Packed, it
// takes a quarter of the room.
#include "compile/packing.h"

#include "base/varint.h"

// These go above an instruction's `kinds`.
enum { HAS_FLAGS = 1 << 6, HAS_WORD = 1 << 7 };

// Nearly every operand is a distance between values or instructions.
static uint8_t *put_operand(uint8_t *bytes, int32_t operand) {
    enum { UNIT = sizeof(zl_value) };
    return zl_varint_put(bytes, operand % UNIT ? zl_zigzag(operand) << 1 | 1 : zl_zigzag(operand / UNIT) << 1);
}

ZL_INLINE int32_t take_operand(const uint8_t **bytes) {
    uint64_t number = zl_varint_take(bytes);
    return (int32_t)(zl_unzigzag(number >> 1) * (number & 1 ? 1 : (int64_t)sizeof(zl_value)));
}

uint8_t *zl_pack_instruction(uint8_t *bytes, const zl_instruction *ip) {
    *bytes++ = ip->opcode;
    *bytes++ = ip->kinds | (ip->flags ? HAS_FLAGS : 0) | (ip->cache ? HAS_WORD : 0);
    bytes = put_operand(put_operand(put_operand(bytes, ip->a), ip->b), ip->c);
    if (ip->flags) bytes = zl_varint_put(bytes, ip->flags);
    return ip->cache ? zl_varint_put(put_operand(bytes, ip->d), ip->e) : bytes;
}

// Most payloads point into the generation.
uint8_t *zl_pack_constant(zl_context *cx, uint8_t *bytes, zl_value value) {
    uint64_t offset = (uint64_t)value.integer - (uintptr_t)cx->code_base;
    bool is_offset = offset <= UINT32_MAX;
    bytes = zl_varint_put(bytes, value.tag);
    bytes = zl_varint_put(bytes, is_offset ? offset + 1 : 0);
    return is_offset ? bytes : zl_varint_put(bytes, zl_zigzag(value.integer));
}

// The caller publishes the code in a way that ThreadSanitizer cannot follow.
#pragma clang attribute push(__attribute__((no_sanitize("thread"))), apply_to = function)

static void unpack_instruction(const uint8_t **bytes, zl_instruction *ip) {
    ip->opcode = *(*bytes)++;
    uint8_t kinds = *(*bytes)++;
    ip->kinds = kinds & ~(HAS_FLAGS | HAS_WORD);
    ip->a = take_operand(bytes);
    ip->b = take_operand(bytes);
    ip->c = take_operand(bytes);
    if (kinds & HAS_FLAGS) ip->flags = (uint16_t)zl_varint_take(bytes);
    if (!(kinds & HAS_WORD)) return;
    ip->d = take_operand(bytes);
    ip->e = (uint32_t)zl_varint_take(bytes);
}

static void unpack_constant(zl_context *cx, const uint8_t **bytes, zl_value *value) {
    value->tag = zl_varint_take(bytes);
    uint64_t offset = zl_varint_take(bytes);
    value->integer = offset ? (intptr_t)cx->code_base + (int64_t)offset - 1 : zl_unzigzag(zl_varint_take(bytes));
}

zl_instruction *zl_unpack_code(zl_context *cx, const zl_body *body) {
    zl_instruction *code = zl_generation_alloc(cx, zl_unpacked_size(body));
    const uint8_t *bytes = body->packed_code;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        unpack_instruction(&bytes, &code[i]);
    zl_value *constants = (zl_value *)(code + body->instruction_count);
    for (uint32_t i = 0; i < body->constant_count; i++)
        unpack_constant(cx, &bytes, &constants[i]);
    return code;
}

#pragma clang attribute pop
