// RIPEMD, Tiger and HAVAL, whose variants no maintained library has in full.
#include "ext/hash/families.h"
#include "tables/hash_constants.h"

typedef struct digest_state {
    zl_block_input input;
    union {
        uint32_t words[10];
        uint64_t wide[3];
    };
} digest_state;

// A first byte, zeros, `trailer_size` bytes of the caller's, and the length in bits, to the end of a block.
static void pad(const zl_hash_algorithm *algorithm, digest_state *state, unsigned char first, const void *trailer,
                size_t trailer_size) {
    unsigned char padding[2 * sizeof state->input.pending] = {first};
    uint64_t bits = state->input.length * 8;
    size_t used = state->input.length % algorithm->block_size;
    size_t size = zl_round_up(used + 1 + trailer_size + sizeof bits, algorithm->block_size) - used;
    memcpy(padding + size - sizeof bits - trailer_size, trailer, trailer_size);
    memcpy(padding + size - sizeof bits, &bits, sizeof bits);
    algorithm->family->update(algorithm, state, padding, size);
}

ZL_INLINE uint32_t ripemd_mix(size_t round, uint32_t x, uint32_t y, uint32_t z) {
    switch (round) {
    case 0: return x ^ y ^ z;
    case 1: return (x & y) | (~x & z);
    case 2: return (x | ~y) ^ z;
    case 3: return (x & z) | (y & ~z);
    default: return x ^ (y | ~z);
    }
}

// A line has four registers in four rounds, or five in five.
ZL_INLINE void ripemd_round(uint32_t *line, size_t rounds, size_t round, bool right, const uint32_t *block) {
    static const uint8_t shuffle[] = {7, 4, 13, 1, 10, 6, 15, 3, 12, 0, 9, 5, 2, 14, 11, 8};
    static const uint8_t shifts[5][16] = {{11, 14, 15, 12, 5, 8, 7, 9, 11, 13, 14, 15, 6, 7, 9, 8},
                                          {12, 13, 11, 15, 6, 9, 9, 7, 12, 15, 11, 13, 7, 8, 7, 7},
                                          {13, 15, 14, 11, 7, 7, 6, 8, 13, 14, 13, 12, 5, 5, 6, 9},
                                          {14, 11, 12, 14, 8, 6, 5, 5, 15, 12, 15, 14, 9, 9, 8, 6},
                                          {15, 12, 13, 13, 9, 5, 8, 6, 14, 11, 12, 11, 8, 6, 5, 5}};
    static const uint32_t constants[2][5] = {{0, 0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xA953FD4E},
                                             {0x50A28BE6, 0x5C4DD124, 0x6D703EF3, 0x7A6D76E9}};
    uint32_t constant = right && round == rounds - 1 ? 0 : constants[right][round];
#pragma unroll
    for (size_t step = 0; step < 16; step++) {
        size_t word = right ? (9 * step + 5) % 16 : step;
        for (size_t i = 0; i < round; i++)
            word = shuffle[word];
        uint32_t mixed = ripemd_mix(right ? rounds - 1 - round : round, line[1], line[2], line[3]);
        uint32_t next = __builtin_rotateleft32(line[0] + mixed + block[word] + constant, shifts[round][word]);
        line[0] = line[rounds - 1];
        if (rounds == 5) next += line[4];
        if (rounds == 5) line[4] = line[3];
        line[3] = rounds == 5 ? __builtin_rotateleft32(line[2], 10) : line[2];
        line[2] = line[1];
        line[1] = next;
    }
}

// The double-length variants keep both lines, and swap one register after each round.
ZL_INLINE void ripemd_block(uint32_t *words, size_t rounds, bool doubled, const unsigned char *bytes) {
    uint32_t block[16], left[5], right[5];
    memcpy(block, bytes, sizeof block);
    memcpy(left, words, sizeof left);
    memcpy(right, words + (doubled ? rounds : 0), sizeof right);
#pragma unroll
    for (size_t round = 0; round < rounds; round++) {
        ripemd_round(left, rounds, round, false, block);
        ripemd_round(right, rounds, round, true, block);
        size_t swapped = rounds == 4 ? round : (2 * round + 1) % 5;
        uint32_t difference = doubled ? left[swapped] ^ right[swapped] : 0;
        left[swapped] ^= difference;
        right[swapped] ^= difference;
    }
    uint32_t first = words[0];
    for (size_t i = 0; i < rounds; i++) {
        if (doubled) {
            words[i] += left[i];
            words[rounds + i] += right[i];
        } else {
            words[i] = (i + 1 < rounds ? words[i + 1] : first) + left[(i + 2) % rounds] + right[(i + 3) % rounds];
        }
    }
}

static void ripemd_compress(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block) {
    uint32_t *words = ((digest_state *)state)->words;
    if (algorithm->digest_size % 5 == 0) {
        ripemd_block(words, 5, algorithm->digest_size > 20, block);
    } else {
        ripemd_block(words, 4, algorithm->digest_size > 20, block);
    }
}

static void ripemd_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *data, const zl_array *options) {
    digest_state *state = data;
    *state = (digest_state){.words = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0, 0x76543210,
                                      0xFEDCBA98, 0x89ABCDEF, 0x01234567, 0x3C2D1E0F}};
    if (algorithm->digest_size == 32) memmove(state->words + 4, state->words + 5, 4 * sizeof(uint32_t));
}

static void ripemd_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    zl_blocks_update(algorithm, state, bytes, length, 64, ripemd_compress);
}

static void ripemd_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    pad(algorithm, state, 0x80, "", 0);
    memcpy(digest, ((digest_state *)state)->words, algorithm->digest_size);
}

const zl_hash_family zl_hash_ripemd = {ripemd_start, ripemd_update, ripemd_finish};

static void tiger_schedule(uint64_t *x) {
    x[0] -= x[7] ^ 0xA5A5A5A5A5A5A5A5;
    x[1] ^= x[0];
    x[2] += x[1];
    x[3] -= x[2] ^ ~x[1] << 19;
    x[4] ^= x[3];
    x[5] += x[4];
    x[6] -= x[5] ^ ~x[4] >> 23;
    x[7] ^= x[6];
    x[0] += x[7];
    x[1] -= x[0] ^ ~x[7] << 19;
    x[2] ^= x[1];
    x[3] += x[2];
    x[4] -= x[3] ^ ~x[2] >> 23;
    x[5] ^= x[4];
    x[6] += x[5];
    x[7] -= x[6] ^ 0x0123456789ABCDEF;
}

static void tiger_compress(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block) {
    uint64_t *wide = ((digest_state *)state)->wide, a = wide[0], b = wide[1], c = wide[2], x[8];
    memcpy(x, block, sizeof x);
    for (uint64_t pass = 0; pass < algorithm->variant; pass++) {
        if (pass) tiger_schedule(x);
#pragma unroll
        for (size_t i = 0; i < 8; i++) {
            uint64_t mixed = c ^ x[i], even = 0, odd = 0;
            for (size_t box = 0; box < 4; box++) {
                even ^= tiger_boxes[box][mixed >> 16 * box & 255];
                odd ^= tiger_boxes[3 - box][mixed >> (16 * box + 8) & 255];
            }
            c = a - even;
            a = (b + odd) * (pass < 2 ? 5 + 2 * pass : 9);
            b = mixed;
        }
    }
    wide[0] ^= a;
    wide[1] = b - wide[1];
    wide[2] += c;
}

static void tiger_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    *(digest_state *)state = (digest_state){.wide = {0x0123456789ABCDEF, 0xFEDCBA9876543210, 0xF096A5B4C3B2E187}};
}

static void tiger_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    zl_blocks_update(algorithm, state, bytes, length, 64, tiger_compress);
}

static void tiger_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    pad(algorithm, state, 1, "", 0);
    memcpy(digest, ((digest_state *)state)->wide, algorithm->digest_size);
}

const zl_hash_family zl_hash_tiger = {tiger_start, tiger_update, tiger_finish};

ZL_INLINE uint32_t haval_mix(size_t pass, const uint32_t *x) {
    switch (pass) {
    case 0: return (x[1] & (x[0] ^ x[4])) ^ (x[2] & x[5]) ^ (x[3] & x[6]) ^ x[0];
    case 1:
        return (x[2] & ((x[1] & ~x[3]) ^ (x[4] & x[5]) ^ x[6] ^ x[0])) ^ (x[4] & (x[1] ^ x[5])) ^ (x[3] & x[5]) ^ x[0];
    case 2: return (x[3] & ((x[1] & x[2]) ^ x[6] ^ x[0])) ^ (x[1] & x[4]) ^ (x[2] & x[5]) ^ x[0];
    case 3:
        return (x[4] & ((x[5] & ~x[2]) ^ (x[3] & ~x[6]) ^ x[1] ^ x[6] ^ x[0])) ^
               (x[3] & ((x[1] & x[2]) ^ x[5] ^ x[6])) ^ (x[2] & x[6]) ^ x[0];
    default: return (x[0] & ((x[1] & x[2] & x[3]) ^ ~x[5])) ^ (x[1] & x[4]) ^ (x[2] & x[5]) ^ (x[3] & x[6]);
    }
}

ZL_INLINE void haval_block(uint32_t *words, size_t passes, const unsigned char *bytes) {
    // Which register goes to each argument of the mixing function, from the sixth down.
    static const char permutations[3][5][8] = {{"1035624", "4210536", "6123450"},
                                               {"2614530", "3520164", "1436025", "6405213"},
                                               {"3410526", "6210345", "2604315", "1532046", "2506431"}};
    static const uint8_t orders[4][32] = {{5,  14, 26, 18, 11, 28, 7,  16, 0,  23, 20, 22, 1, 10, 4,  8,
                                           30, 3,  21, 9,  17, 24, 29, 6,  19, 12, 15, 13, 2, 25, 31, 27},
                                          {19, 9,  4, 20, 28, 17, 8,  22, 29, 14, 25, 12, 24, 30, 16, 26,
                                           31, 15, 7, 3,  1,  0,  18, 27, 13, 6,  21, 10, 23, 11, 5,  2},
                                          {24, 4,  0,  14, 2, 7,  28, 23, 26, 6,  30, 20, 18, 25, 19, 3,
                                           22, 11, 31, 21, 8, 27, 12, 9,  1,  29, 5,  15, 17, 10, 16, 13},
                                          {27, 3, 21, 26, 17, 11, 20, 29, 19, 0,  12, 7,  13, 8, 31, 10,
                                           5,  9, 14, 30, 18, 6,  28, 24, 2,  23, 16, 22, 4,  1, 25, 15}};
    uint32_t block[32], registers[8];
    memcpy(block, bytes, sizeof block);
    memcpy(registers, words, sizeof registers);
#pragma unroll
    for (size_t step = 0; step < 32 * passes; step++) {
        size_t pass = step / 32;
        uint32_t x[7], *last = &registers[(7 - step) % 8];
        for (size_t i = 0; i < 7; i++)
            x[6 - i] = registers[((size_t)(permutations[passes - 3][pass][i] - '0') - step) % 8];
        uint32_t input = pass ? block[orders[pass - 1][step % 32]] + pi_words[step - 24] : block[step];
        *last = __builtin_rotateright32(haval_mix(pass, x), 7) + __builtin_rotateright32(*last, 11) + input;
    }
    for (size_t i = 0; i < 8; i++)
        words[i] += registers[i];
}

static void haval_compress(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block) {
    uint32_t *words = ((digest_state *)state)->words;
    if (algorithm->variant == 3) haval_block(words, 3, block);
    if (algorithm->variant == 4) haval_block(words, 4, block);
    if (algorithm->variant == 5) haval_block(words, 5, block);
}

static void haval_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    *(digest_state *)state = (digest_state){0};
    memcpy(((digest_state *)state)->words, pi_words, 8 * sizeof *pi_words);
}

static void haval_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    zl_blocks_update(algorithm, state, bytes, length, 128, haval_compress);
}

// The words past the digest are cut into as many fields as it has words. Each word takes one field of each.
static void haval_fold(uint32_t *words, size_t kept) {
    static const uint8_t edges[3][7] = {{0, 8, 16, 24, 32}, {0, 6, 12, 19, 25, 32}, {0, 5, 10, 16, 21, 26, 32}};
    static const uint8_t edges_of_seven[] = {32, 27, 22, 18, 13, 9, 4, 0};
    for (size_t i = 0; i < kept && kept < 8; i++) {
        if (kept == 7) {
            words[i] += (uint32_t)((words[7] & ((1ULL << edges_of_seven[i]) - 1)) >> edges_of_seven[i + 1]);
            continue;
        }
        const uint8_t *edge = edges[kept - 4];
        uint32_t gathered = 0;
        size_t field = i;
        for (size_t from = 7; from >= kept; from--) {
            field = (i + kept - (7 - from)) % kept;
            gathered |= words[from] & (uint32_t)((1ULL << edge[field + 1]) - (1ULL << edge[field]));
        }
        words[i] += __builtin_rotateright32(gathered, edge[field]);
    }
}

static void haval_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    uint16_t trailer = (uint16_t)(1 | algorithm->variant << 3 | algorithm->digest_size << 9);
    pad(algorithm, state, 1, &trailer, sizeof trailer);
    haval_fold(((digest_state *)state)->words, algorithm->digest_size / 4);
    memcpy(digest, ((digest_state *)state)->words, algorithm->digest_size);
}

const zl_hash_family zl_hash_haval = {haval_start, haval_update, haval_finish};
