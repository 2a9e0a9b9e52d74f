// A digest's state as PHP serialises it: a list of 32-bit numbers and strings.
#include "ext/hash/families.h"
#include "ext/standard/text.h"

#include <openssl/md4.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

// Where the library keeps the chaining words, the count of bits (in two halves), the pending bytes and their number.
typedef struct state_layout {
    size_t words_size;
    size_t count;
    size_t count_size;
    size_t pending;
    size_t used;
} state_layout;

#define LAYOUT(type, pending)                                                                                          \
    (state_layout) {                                                                                                   \
        offsetof(type, Nl), offsetof(type, Nl), 2 * sizeof((type){0}.Nl), offsetof(type, pending), offsetof(type, num) \
    }

// Zeroed for an algorithm whose state cannot be saved.
static state_layout layout_of(const zl_hash_algorithm *algorithm) {
    const char *name = algorithm->name;
    if (algorithm->family == &zl_hash_checksum) return (state_layout){algorithm->digest_size};
    if (strcmp(name, "md4") == 0) return LAYOUT(MD4_CTX, data);
    if (strcmp(name, "md5") == 0) return LAYOUT(MD5_CTX, data);
    if (strcmp(name, "sha1") == 0) return LAYOUT(SHA_CTX, data);
    if (strncmp(name, "sha", 3) != 0 || name[4] == '-') return (state_layout){0};
    return algorithm->block_size == SHA256_CBLOCK ? LAYOUT(SHA256_CTX, data) : LAYOUT(SHA512_CTX, u);
}

// MD5's list starts with a count of bytes, cut after 29 bits, and ends with sixteen unused numbers.
enum { MD5_LOW_BITS = 29, MD5_UNUSED = 16 };

static bool is_md5(const zl_hash_algorithm *algorithm) {
    return strcmp(algorithm->name, "md5") == 0;
}

static void save_numbers(zl_context *cx, zl_array *list, const void *bytes, size_t size) {
    for (size_t i = 0; i < size / sizeof(int32_t); i++)
        zl_array_push(cx, list, zl_int(((const int32_t *)bytes)[i]));
}

zl_array *zl_hash_save(zl_context *cx, const zl_hash_algorithm *algorithm, const zl_hash_state *state) {
    state_layout layout = layout_of(algorithm);
    if (!layout.words_size) return NULL;
    const uint32_t *count = (const uint32_t *)(state->bytes + layout.count);
    zl_array *list = zl_array_new(cx, 24);
    if (is_md5(algorithm)) {
        save_numbers(cx, list, (uint32_t[]){count[0] >> (32 - MD5_LOW_BITS), count[1]}, layout.count_size);
    }
    save_numbers(cx, list, state->bytes, layout.words_size + (is_md5(algorithm) ? 0 : layout.count_size));
    if (!algorithm->block_size) return list;
    char pending[ZL_HASH_BLOCK_LIMIT] = {0};
    memcpy(pending, state->bytes + layout.pending, count[0] / 8 % algorithm->block_size);
    zl_array_push(cx, list, zl_text_value(cx, pending, algorithm->block_size));
    if (is_md5(algorithm)) save_numbers(cx, list, (int32_t[MD5_UNUSED]){0}, MD5_UNUSED * sizeof(int32_t));
    return list;
}

static bool load_numbers(const zl_array *list, int64_t *next, void *bytes, size_t size) {
    for (size_t i = 0; i < size / sizeof(int32_t); i++, ++*next) {
        const zl_value *number = zl_array_find_int(list, *next);
        if (!number || !zl_is(*number, ZL_INT)) return false;
        ((uint32_t *)bytes)[i] = (uint32_t)number->integer;
    }
    return true;
}

int zl_hash_load(const zl_hash_algorithm *algorithm, zl_hash_state *state, const zl_array *list) {
    state_layout layout = layout_of(algorithm);
    if (!layout.words_size) return -1;
    uint32_t *count = (uint32_t *)(state->bytes + layout.count);
    int64_t next = 0;
    bool good =
        (!is_md5(algorithm) || load_numbers(list, &next, count, layout.count_size)) &&
        load_numbers(list, &next, state->bytes, layout.words_size + (is_md5(algorithm) ? 0 : layout.count_size));
    if (good && !algorithm->block_size) return 0;
    const zl_value *pending = zl_array_find_int(list, next);
    if (!good || !pending || !zl_is(*pending, ZL_STRING) || pending->string->length != algorithm->block_size) {
        return -1000 - (int)next * (int)sizeof(int32_t);
    }
    if (is_md5(algorithm)) count[0] <<= 32 - MD5_LOW_BITS;
    unsigned used = count[0] / 8 % algorithm->block_size;
    memcpy(state->bytes + layout.pending, pending->string->bytes, used);
    memcpy(state->bytes + layout.used, &used, sizeof used);
    return 0;
}
