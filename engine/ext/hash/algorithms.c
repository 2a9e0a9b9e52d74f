// The table of algorithms, and those that libraries provide.
#include "ext/hash/families.h"

// The EVP interface would load providers, and take a lock for each digest.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <nettle/gosthash94.h>
#include <nettle/md2.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha3.h>
#include <openssl/md4.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <openssl/whrlpool.h>

#define OPENSSL_FAMILY(name, PREFIX, initialize)                                                                       \
    static void name##_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state,                          \
                             const zl_array *options) {                                                                \
        initialize;                                                                                                    \
    }                                                                                                                  \
    static void name##_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes,             \
                              size_t length) {                                                                         \
        PREFIX##_Update(state, bytes, length);                                                                         \
    }                                                                                                                  \
    static void name##_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {                \
        PREFIX##_Final(digest, state);                                                                                 \
    }                                                                                                                  \
    static const zl_hash_family name##_family = {name##_start, name##_update, name##_finish}

// FIPS 180-4 derives the first state of SHA-512/t from its name.
static void start_sha512(const zl_hash_algorithm *algorithm, SHA512_CTX *state) {
    algorithm->digest_size == SHA384_DIGEST_LENGTH ? SHA384_Init(state) : SHA512_Init(state);
    if (algorithm->digest_size >= SHA384_DIGEST_LENGTH) return;
    SHA512_CTX derived = *state;
    unsigned char ignored[SHA512_DIGEST_LENGTH];
    for (size_t i = 0; i < ZL_COUNT_OF(derived.h); i++)
        derived.h[i] ^= 0xA5A5A5A5A5A5A5A5;
    SHA512_Update(&derived, algorithm->digest_size == 28 ? "SHA-512/224" : "SHA-512/256", strlen("SHA-512/256"));
    SHA512_Final(ignored, &derived);
    memcpy(state->h, derived.h, sizeof state->h);
    state->md_len = algorithm->digest_size;
}

OPENSSL_FAMILY(md4, MD4, MD4_Init(state));
OPENSSL_FAMILY(md5, MD5, MD5_Init(state));
OPENSSL_FAMILY(sha1, SHA1, SHA1_Init(state));
OPENSSL_FAMILY(sha256, SHA256, algorithm->digest_size == 28 ? SHA224_Init(state) : SHA256_Init(state));
OPENSSL_FAMILY(sha512, SHA512, start_sha512(algorithm, state));
OPENSSL_FAMILY(whirlpool, WHIRLPOOL, WHIRLPOOL_Init(state));

// From LibRHash's archive. Its public interface allocates a state that cannot be copied; these keep theirs in place.
void rhash_snefru256_init(void *state);
void rhash_snefru_update(void *state, const unsigned char *bytes, size_t length);
void rhash_snefru_final(void *state, unsigned char *digest);

static void snefru_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    rhash_snefru256_init(state);
}

static void snefru_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    rhash_snefru_update(state, bytes, length);
}

static void snefru_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    rhash_snefru_final(state, digest);
}

static const zl_hash_family snefru_family = {snefru_start, snefru_update, snefru_finish};

static const struct nettle_hash *nettle_algorithm(const zl_hash_algorithm *algorithm) {
    switch (algorithm->block_size) {
    case MD2_BLOCK_SIZE: return &nettle_md2;
    case GOSTHASH94_BLOCK_SIZE: return algorithm->variant ? &nettle_gosthash94cp : &nettle_gosthash94;
    case SHA3_224_BLOCK_SIZE: return &nettle_sha3_224;
    case SHA3_256_BLOCK_SIZE: return &nettle_sha3_256;
    case SHA3_384_BLOCK_SIZE: return &nettle_sha3_384;
    default: return &nettle_sha3_512;
    }
}

static void nettle_start(zl_context *cx, const zl_hash_algorithm *algorithm, void *state, const zl_array *options) {
    nettle_algorithm(algorithm)->init(state);
}

static void nettle_update(const zl_hash_algorithm *algorithm, void *state, const unsigned char *bytes, size_t length) {
    nettle_algorithm(algorithm)->update(state, length, bytes);
}

static void nettle_finish(const zl_hash_algorithm *algorithm, void *state, unsigned char *digest) {
    nettle_algorithm(algorithm)->digest(state, algorithm->digest_size, digest);
}

static const zl_hash_family nettle_family = {nettle_start, nettle_update, nettle_finish};

// In the order of hash_algos().
const zl_hash_algorithm zl_hash_algorithms[] = {
    {"md2", 16, 16, 0, &nettle_family},
    {"md4", 16, 64, 0, &md4_family},
    {"md5", 16, 64, 0, &md5_family},
    {"sha1", 20, 64, 0, &sha1_family},
    {"sha224", 28, 64, 0, &sha256_family},
    {"sha256", 32, 64, 0, &sha256_family},
    {"sha384", 48, 128, 0, &sha512_family},
    {"sha512/224", 28, 128, 0, &sha512_family},
    {"sha512/256", 32, 128, 0, &sha512_family},
    {"sha512", 64, 128, 0, &sha512_family},
    {"sha3-224", 28, 144, 0, &nettle_family},
    {"sha3-256", 32, 136, 0, &nettle_family},
    {"sha3-384", 48, 104, 0, &nettle_family},
    {"sha3-512", 64, 72, 0, &nettle_family},
    {"ripemd128", 16, 64, 0, &zl_hash_ripemd},
    {"ripemd160", 20, 64, 0, &zl_hash_ripemd},
    {"ripemd256", 32, 64, 0, &zl_hash_ripemd},
    {"ripemd320", 40, 64, 0, &zl_hash_ripemd},
    {"whirlpool", 64, 64, 0, &whirlpool_family},
    {"tiger128,3", 16, 64, 3, &zl_hash_tiger},
    {"tiger160,3", 20, 64, 3, &zl_hash_tiger},
    {"tiger192,3", 24, 64, 3, &zl_hash_tiger},
    {"tiger128,4", 16, 64, 4, &zl_hash_tiger},
    {"tiger160,4", 20, 64, 4, &zl_hash_tiger},
    {"tiger192,4", 24, 64, 4, &zl_hash_tiger},
    {"snefru", 32, 32, 0, &snefru_family},
    {"snefru256", 32, 32, 0, &snefru_family},
    {"gost", 32, 32, 0, &nettle_family},
    {"gost-crypto", 32, 32, 1, &nettle_family},
    {"adler32", 4, 0, ZL_ADLER32, &zl_hash_checksum},
    {"crc32", 4, 0, ZL_CRC_BZIP2, &zl_hash_checksum},
    {"crc32b", 4, 0, ZL_CRC_ZLIB, &zl_hash_checksum},
    {"crc32c", 4, 0, ZL_CRC_CASTAGNOLI, &zl_hash_checksum},
    {"fnv132", 4, 0, ZL_FNV1, &zl_hash_checksum},
    {"fnv1a32", 4, 0, ZL_FNV1A, &zl_hash_checksum},
    {"fnv164", 8, 0, ZL_FNV1, &zl_hash_checksum},
    {"fnv1a64", 8, 0, ZL_FNV1A, &zl_hash_checksum},
    {"joaat", 4, 0, ZL_JOAAT, &zl_hash_checksum},
    {"murmur3a", 4, 0, 0, &zl_hash_murmur},
    {"murmur3c", 16, 0, 0, &zl_hash_murmur},
    {"murmur3f", 16, 0, 1, &zl_hash_murmur},
    {"xxh32", 4, 0, 0, &zl_hash_xxh},
    {"xxh64", 8, 0, 0, &zl_hash_xxh},
    {"xxh3", 8, 0, 0, &zl_hash_xxh3},
    {"xxh128", 16, 0, 0, &zl_hash_xxh3},
    {"haval128,3", 16, 128, 3, &zl_hash_haval},
    {"haval160,3", 20, 128, 3, &zl_hash_haval},
    {"haval192,3", 24, 128, 3, &zl_hash_haval},
    {"haval224,3", 28, 128, 3, &zl_hash_haval},
    {"haval256,3", 32, 128, 3, &zl_hash_haval},
    {"haval128,4", 16, 128, 4, &zl_hash_haval},
    {"haval160,4", 20, 128, 4, &zl_hash_haval},
    {"haval192,4", 24, 128, 4, &zl_hash_haval},
    {"haval224,4", 28, 128, 4, &zl_hash_haval},
    {"haval256,4", 32, 128, 4, &zl_hash_haval},
    {"haval128,5", 16, 128, 5, &zl_hash_haval},
    {"haval160,5", 20, 128, 5, &zl_hash_haval},
    {"haval192,5", 24, 128, 5, &zl_hash_haval},
    {"haval224,5", 28, 128, 5, &zl_hash_haval},
    {"haval256,5", 32, 128, 5, &zl_hash_haval},
    {""},
};

const zl_hash_algorithm *zl_hash_find(const char *name, size_t length) {
    char key[sizeof zl_hash_algorithms->name] = {0};
    if (length >= sizeof key || (length && !name[length - 1])) return NULL;
    for (size_t i = 0; i < length; i++)
        key[i] = zl_lower(name[i]);
    for (const zl_hash_algorithm *algorithm = zl_hash_algorithms; algorithm->family; algorithm++) {
        if (memcmp(algorithm->name, key, sizeof key) == 0) return algorithm;
    }
    return NULL;
}

void zl_hash_digest(zl_context *cx, const zl_hash_algorithm *algorithm, const void *bytes, size_t length,
                    unsigned char *digest) {
    const zl_hash_family *family = algorithm->family;
    if (family->digest) return family->digest(algorithm, bytes, length, digest);
    zl_hash_state state;
    family->start(cx, algorithm, &state, zl_empty_array());
    family->update(algorithm, &state, bytes, length);
    family->finish(algorithm, &state, digest);
}
