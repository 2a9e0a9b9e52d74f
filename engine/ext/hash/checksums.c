// Checksums and other hashes that are not cryptographic.
#include "ext/hash/families.h"
#include "tables/hash_constants.h"
#include "vm/builtin.h"

#include <libdeflate.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static void checksum_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    uint64_t *sum = state;
    switch (algorithm->variant) {
    case ZL_ADLER32: *sum = 1; break;
    case ZL_FNV1:
    case ZL_FNV1A: *sum = algorithm->digest_size == 4 ? 0x811C9DC5 : 0xCBF29CE484222325; break;
    case ZL_JOAAT: *sum = 0; break;
    default: *sum = UINT32_MAX;
    }
}

#ifdef __x86_64__
// Takes whole words, and gives how many bytes those were.
__attribute__((target("sse4.2"))) static size_t castagnoli_wide(uint32_t *crc, const unsigned char *bytes,
                                                                size_t length) {
    uint64_t sum = *crc, word;
    size_t done = 0;
    for (; length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        sum = __builtin_ia32_crc32di(sum, word);
    }
    *crc = (uint32_t)sum;
    return done;
}
#endif

static uint32_t castagnoli(uint32_t crc, const unsigned char *bytes, size_t length) {
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) done = castagnoli_wide(&crc, bytes, length);
#endif
    for (; done < length; done++)
        crc = crc >> 8 ^ castagnoli_crc_table[(crc ^ bytes[done]) & 255];
    return crc;
}

static uint32_t bzip2_crc(uint32_t crc, const unsigned char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        crc = crc << 8 ^ bzip2_crc_table[crc >> 24 ^ bytes[i]];
    return crc;
}

static uint64_t fnv(const zl_hash_algorithm *algorithm, uint64_t sum, const unsigned char *bytes, size_t length) {
    uint64_t prime = algorithm->digest_size == 4 ? 0x01000193 : 0x100000001B3;
    for (size_t i = 0; algorithm->variant == ZL_FNV1 && i < length; i++)
        sum = sum * prime ^ bytes[i];
    for (size_t i = 0; algorithm->variant == ZL_FNV1A && i < length; i++)
        sum = (sum ^ bytes[i]) * prime;
    return sum;
}

static uint32_t joaat(uint32_t sum, const unsigned char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        sum = (sum + bytes[i]) * 1025;
        sum ^= sum >> 6;
    }
    return sum;
}

static void checksum_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes,
                            size_t length) {
    uint64_t *sum = state;
    uint32_t low = (uint32_t)*sum;
    switch (algorithm->variant) {
    case ZL_ADLER32: *sum = libdeflate_adler32(low, bytes, length); break;
    case ZL_CRC_ZLIB: *sum = ~libdeflate_crc32(~low, bytes, length); break;
    case ZL_CRC_BZIP2: *sum = bzip2_crc(low, bytes, length); break;
    case ZL_CRC_CASTAGNOLI: *sum = castagnoli(low, bytes, length); break;
    case ZL_JOAAT: *sum = joaat(low, bytes, length); break;
    default: *sum = fnv(algorithm, *sum, bytes, length);
    }
}

static void checksum_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    uint64_t sum = *(uint64_t *)state;
    uint32_t low = (uint32_t)sum;
    if (algorithm->variant == ZL_CRC_BZIP2) sum = __builtin_bswap32(~low);
    if (algorithm->variant == ZL_CRC_ZLIB || algorithm->variant == ZL_CRC_CASTAGNOLI) sum = ~low;
    if (algorithm->variant == ZL_JOAAT) sum = (low * 9 ^ low * 9 >> 11) * 32769;
    zl_store_big_endian(digest, sum, algorithm->digest_size);
}

const zl_hash_family zl_hash_checksum = {checksum_start, checksum_update, checksum_finish};

static uint64_t seed_option(zl_context *cx, const zl_array *options, const char *consequence) {
    zl_value seed = zl_array_field(options, "seed");
    if (zl_is(seed, ZL_INT)) return (uint64_t)seed.integer;
    if (zl_is_defined(seed)) {
        zl_complain(cx, ZL_E_DEPRECATED, "Passing a seed of a type other than int is deprecated because it %s",
                    consequence);
    }
    return 0;
}

static const char seed_becomes_zero[] = "is the same as setting the seed to 0";

// MurmurHash3: one 32-bit lane, four of them, or two of 64 bits.
typedef struct murmur_state {
    zl_block_input input;
    uint32_t narrow[4];
    uint64_t wide[2];
} murmur_state;

static void murmur_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    uint32_t seed = (uint32_t)seed_option(cx, options, seed_becomes_zero);
    *(murmur_state *)state = (murmur_state){.narrow = {seed, seed, seed, seed}, .wide = {seed, seed}};
}

// The last, partial block is absorbed with no stirring.
ZL_INLINE void murmur_one_lane(murmur_state *state, const unsigned char *block, bool stir) {
    uint32_t word, *lane = state->narrow;
    memcpy(&word, block, sizeof word);
    *lane ^= __builtin_rotateleft32(word * 0xCC9E2D51, 15) * 0x1B873593;
    if (stir) *lane = __builtin_rotateleft32(*lane, 13) * 5 + 0xE6546B64;
}

ZL_INLINE void murmur_four_lanes(murmur_state *state, const unsigned char *block, bool stir) {
    static const uint32_t factors[] = {0x239B961B, 0xAB0E9789, 0x38B34AE5, 0xA1E38B93};
    static const uint32_t addends[] = {0x561CCD1B, 0x0BCAA747, 0x96CD1C35, 0x32AC3B17};
    uint32_t words[4], *lanes = state->narrow;
    memcpy(words, block, sizeof words);
    for (uint32_t i = 0; i < 4; i++) {
        lanes[i] ^= __builtin_rotateleft32(words[i] * factors[i], 15 + i) * factors[(i + 1) % 4];
        if (stir) lanes[i] = (__builtin_rotateleft32(lanes[i], 19 - 2 * i) + lanes[(i + 1) % 4]) * 5 + addends[i];
    }
}

ZL_INLINE void murmur_wide_lanes(murmur_state *state, const unsigned char *block, bool stir) {
    static const uint64_t factors[] = {0x87C37B91114253D5, 0x4CF5AD432745937F}, addends[] = {0x52DCE729, 0x38495AB5};
    uint64_t words[2], *lanes = state->wide;
    memcpy(words, block, sizeof words);
    for (uint32_t i = 0; i < 2; i++) {
        lanes[i] ^= __builtin_rotateleft64(words[i] * factors[i], 31 + 2 * i) * factors[!i];
        if (stir) lanes[i] = (__builtin_rotateleft64(lanes[i], 27 + 4 * i) + lanes[!i]) * 5 + addends[i];
    }
}

ZL_INLINE void murmur_short_block(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block) {
    murmur_one_lane(state, block, true);
}

ZL_INLINE void murmur_long_block(const zl_hash_algorithm *algorithm, void *state, const unsigned char *block) {
    algorithm->variant ? murmur_wide_lanes(state, block, true) : murmur_four_lanes(state, block, true);
}

static void murmur_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    if (algorithm->digest_size == 4) {
        zl_blocks_update(algorithm, state, bytes, length, 4, murmur_short_block);
    } else {
        zl_blocks_update(algorithm, state, bytes, length, 16, murmur_long_block);
    }
}

static uint64_t murmur_avalanche(uint64_t lane, bool wide) {
    if (wide) {
        lane = (lane ^ lane >> 33) * 0xFF51AFD7ED558CCD;
        lane = (lane ^ lane >> 33) * 0xC4CEB9FE1A85EC53;
        return lane ^ lane >> 33;
    }
    uint32_t low = (uint32_t)lane;
    low = (low ^ low >> 16) * 0x85EBCA6B;
    low = (low ^ low >> 13) * 0xC2B2AE35;
    return low ^ low >> 16;
}

static void murmur_spread(uint64_t *lanes, size_t count) {
    for (size_t i = 1; i < count; i++)
        lanes[0] += lanes[i];
    for (size_t i = 1; i < count; i++)
        lanes[i] += lanes[0];
}

static void murmur_finish(const zl_hash_algorithm *algorithm, void *data, unsigned char *digest) {
    murmur_state *state = data;
    bool wide = algorithm->variant;
    size_t size = wide ? 8 : 4, count = algorithm->digest_size / size;
    unsigned char tail[16] = {0};
    memcpy(tail, state->input.pending, state->input.length % algorithm->digest_size);
    (wide ? murmur_wide_lanes : count == 4 ? murmur_four_lanes : murmur_one_lane)(state, tail, false);
    uint64_t lanes[4];
    for (size_t i = 0; i < count; i++)
        lanes[i] = (wide ? state->wide[i] : state->narrow[i]) ^ (uint32_t)state->input.length;
    murmur_spread(lanes, count);
    for (size_t i = 0; i < count; i++)
        lanes[i] = murmur_avalanche(lanes[i], wide);
    murmur_spread(lanes, count);
    for (size_t i = 0; i < count; i++)
        zl_store_big_endian(digest + i * size, lanes[i], size);
}

const zl_hash_family zl_hash_murmur = {murmur_start, murmur_update, murmur_finish};

static void xxh_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    uint64_t seed = seed_option(cx, options, seed_becomes_zero);
    algorithm->digest_size == 4 ? XXH32_reset(state, (uint32_t)seed) : XXH64_reset(state, seed);
}

static void xxh_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    algorithm->digest_size == 4 ? XXH32_update(state, bytes, length) : XXH64_update(state, bytes, length);
}

static void xxh_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    uint64_t sum = algorithm->digest_size == 4 ? XXH32_digest(state) : XXH64_digest(state);
    zl_store_big_endian(digest, sum, algorithm->digest_size);
}

const zl_hash_family zl_hash_xxh = {xxh_start, xxh_update, xxh_finish};

// The library's state wants more alignment than ours has, and points at its secret; so each step works on a copy.
typedef struct xxh3_state {
    unsigned char library[sizeof(XXH3_state_t)];
    unsigned char secret[256];
    bool has_secret;
} xxh3_state;

_Static_assert(sizeof(xxh3_state) <= ZL_HASH_STATE_LIMIT, "the largest state must fit");

static void xxh3_load(XXH3_state_t *library, const xxh3_state *state) {
    memcpy(library, state->library, sizeof *library);
    if (state->has_secret) library->extSecret = state->secret;
}

static void xxh3_use_secret(zl_context *cx, const char *name, XXH3_state_t *library, xxh3_state *state,
                            zl_value given) {
    zl_retain(given);
    if (!zl_is(given, ZL_STRING)) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Passing a secret of a type other than string is deprecated because it implicitly converts to a "
                    "string, potentially hiding bugs");
    }
    zl_string *secret = zl_to_string(cx, given);
    size_t length = zl_min_size(secret->length, sizeof state->secret);
    memcpy(state->secret, secret->bytes, length);
    if (length >= XXH3_SECRET_SIZE_MIN) {
        state->has_secret = XXH3_64bits_reset_withSecret(library, state->secret, length) == XXH_OK;
    } else if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "%s: Secret length must be >= %d bytes, %zu bytes passed", name, XXH3_SECRET_SIZE_MIN,
                 length);
    }
    if (length < secret->length) {
        zl_warn(cx, "%s: Secret content exceeding %zu bytes discarded", name, sizeof state->secret);
    }
    zl_string_release(cx, secret);
    zl_release(cx, given);
}

static void xxh3_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *data, const zl_array *options) {
    xxh3_state *state = data;
    XXH3_state_t library = {0};
    zl_value secret = zl_array_field(options, "secret");
    if (zl_is_defined(secret) && zl_is_defined(zl_array_field(options, "seed"))) {
        zl_throw(cx, ZL_ERROR, "%s: Only one of seed or secret is to be passed for initialization", algorithm->name);
        return;
    }
    state->has_secret = false;
    XXH3_64bits_reset_withSeed(&library, seed_option(cx, options, "is ignored"));
    if (zl_is_defined(secret)) xxh3_use_secret(cx, algorithm->name, &library, state, secret);
    memcpy(state->library, &library, sizeof library);
}

static void xxh3_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    XXH3_state_t library;
    xxh3_load(&library, state);
    XXH3_64bits_update(&library, bytes, length);
    memcpy(state, &library, sizeof library);
}

static void xxh3_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    XXH3_state_t library;
    xxh3_load(&library, state);
    if (algorithm->digest_size == 8) return zl_store_big_endian(digest, XXH3_64bits_digest(&library), 8);
    XXH128_canonicalFromHash((XXH128_canonical_t *)digest, XXH3_128bits_digest(&library));
}

static void xxh3_digest(const zl_hash_algorithm *algorithm, const unsigned char *bytes, size_t length,
                        unsigned char *digest) {
    if (algorithm->digest_size == 8) return zl_store_big_endian(digest, XXH3_64bits(bytes, length), 8);
    XXH128_canonicalFromHash((XXH128_canonical_t *)digest, XXH3_128bits(bytes, length));
}

const zl_hash_family zl_hash_xxh3 = {xxh3_start, xxh3_update, xxh3_finish, xxh3_digest};

//@ extension standard
//@ pure function crc32(string $string): int
static int64_t fn_crc32(zl_context *cx, zl_string *string) {
    return libdeflate_crc32(0, string->bytes, string->length);
}
