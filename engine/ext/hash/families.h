// The implementations behind the table of algorithms.
#pragma once
#include "ext/hash/hash.h"

extern const zl_hash_family zl_hash_ripemd, zl_hash_tiger, zl_hash_haval, zl_hash_checksum, zl_hash_murmur, zl_hash_xxh,
    zl_hash_xxh3;

enum { ZL_ADLER32, ZL_CRC_BZIP2, ZL_CRC_ZLIB, ZL_CRC_CASTAGNOLI, ZL_FNV1, ZL_FNV1A, ZL_JOAAT };

// The input of an algorithm that takes whole blocks.
typedef struct zl_block_input {
    uint64_t length;
    unsigned char pending[128];
} zl_block_input;

typedef void (*zl_compress)(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block);

// `state` starts with its zl_block_input.
ZL_INLINE void zl_blocks_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes,
                                size_t length, size_t block_size, zl_compress compress) {
    zl_block_input *input = state;
    size_t used = input->length % block_size;
    input->length += length;
    if (used) {
        size_t taken = zl_min_size(length, block_size - used);
        memcpy(input->pending + used, bytes, taken);
        if (used + taken < block_size) return;
        compress(algorithm, state, input->pending);
        bytes += taken;
        length -= taken;
    }
    for (; length >= block_size; bytes += block_size, length -= block_size)
        compress(algorithm, state, bytes);
    memcpy(input->pending, bytes, length);
}

static inline void zl_store_big_endian(unsigned char *out, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++)
        out[i] = (unsigned char)(number >> 8 * (size - 1 - i));
}
