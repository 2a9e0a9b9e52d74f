// The packed form of a function's code: its instructions, then its constants.
#pragma once
#include "compile/bytecode.h"
#include "value/context.h"

// Each writes at most this many bytes, and gives their end.
enum { ZL_MOST_PACKED_SIZE = 32 };
uint8_t *zl_pack_instruction(uint8_t *bytes, const zl_instruction *ip);
uint8_t *zl_pack_constant(zl_context *cx, uint8_t *bytes, zl_value value);

static inline size_t zl_unpacked_size(const zl_body *body) {
    return body->instruction_count * sizeof(zl_instruction) + body->constant_count * sizeof(zl_value);
}

// In the generation, with empty caches and no handlers.
zl_instruction *zl_unpack_code(zl_context *cx, const zl_body *body);
