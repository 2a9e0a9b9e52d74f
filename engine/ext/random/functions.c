// The Mersenne Twister, and the functions that draw from the request's own or from the kernel.
#include "ext/random/engines.h"
#include "ext/standard/text.h"

//@ const int MT_RAND_MT19937 = ZL_TWISTER_STANDARD
//@ const int MT_RAND_PHP = ZL_TWISTER_LEGACY
//@     deprecated(" since 8.3, as it uses a biased non-standard variant of Mt19937")

ZL_INLINE uint32_t twist(uint32_t far, uint32_t word, uint32_t next, bool legacy) {
    return far ^ ((word & 0x80000000) | (next & 0x7FFFFFFF)) >> 1 ^ (-((legacy ? word : next) & 1) & 0x9908B0DF);
}

static ZL_NOINLINE void reload(zl_twister *twister) {
    enum { SIZE = ZL_TWISTER_SIZE, SHIFT = 397 };
    uint32_t *words = twister->words;
    bool legacy = twister->legacy;
    for (size_t i = 0; i < SIZE - SHIFT; i++)
        words[i] = twist(words[i + SHIFT], words[i], words[i + 1], legacy);
    for (size_t i = SIZE - SHIFT; i < SIZE - 1; i++)
        words[i] = twist(words[i + SHIFT - SIZE], words[i], words[i + 1], legacy);
    words[SIZE - 1] = twist(words[SHIFT - 1], words[SIZE - 1], words[0], legacy);
    twister->next = 0;
}

void zl_twister_seed(zl_context *cx, zl_twister *twister, zl_optional_int seed, int64_t mode) {
    if (mode == ZL_TWISTER_LEGACY) zl_raise(cx, ZL_E_DEPRECATED, "The MT_RAND_PHP variant of Mt19937 is deprecated");
    if (!seed.present) zl_random_bytes(cx, &seed.value, sizeof seed.value);
    twister->legacy = mode == ZL_TWISTER_LEGACY;
    uint32_t word = twister->words[0] = (uint32_t)seed.value;
    for (uint32_t i = 1; i < ZL_TWISTER_SIZE; i++)
        word = twister->words[i] = 1812433253 * (word ^ word >> 30) + i;
    reload(twister);
}

zl_random_bits zl_twister_generate(zl_context *cx, void *state) {
    zl_twister *twister = state;
    if (ZL_UNLIKELY(twister->next >= ZL_TWISTER_SIZE)) reload(twister);
    uint32_t word = twister->words[twister->next++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    return (zl_random_bits){word ^ word >> 18, sizeof word};
}

int64_t zl_twister_range(zl_context *cx, zl_twister *twister, int64_t low, int64_t high) {
    uint64_t offset;
    if (ZL_UNLIKELY(twister->legacy)) {
        double fraction = (double)(zl_twister_generate(cx, twister).bits >> 1) / 0x1p31;
        offset = (uint64_t)(((double)high - (double)low + 1) * fraction);
    } else {
        zl_random_source source = {zl_twister_generate, twister};
        offset = zl_random_up_to(cx, source, (uint64_t)high - (uint64_t)low, false);
    }
    return (int64_t)((uint64_t)low + offset);
}

//@ fresh state
typedef struct twister_state {
    zl_twister twister;
    bool seeded;
} twister_state;

//@ function mt_srand(?int $seed = null, int $mode = MT_RAND_MT19937): void
//@ function srand(?int $seed = null, int $mode = MT_RAND_MT19937): void
static void fn_mt_srand(zl_context *cx, zl_optional_int seed, int64_t mode) {
    twister_state *state = ZL_STATE(cx, twister_state);
    zl_twister_seed(cx, &state->twister, seed, mode);
    state->seeded = true;
}

static zl_twister *default_twister(zl_context *cx) {
    twister_state *state = ZL_STATE(cx, twister_state);
    if (ZL_UNLIKELY(!state->seeded)) fn_mt_srand(cx, (zl_optional_int){0}, ZL_TWISTER_STANDARD);
    return &state->twister;
}

zl_random_source zl_default_random(zl_context *cx) {
    return (zl_random_source){zl_twister_generate, default_twister(cx)};
}

static int64_t draw(zl_context *cx, zl_value low, zl_value high) {
    if (zl_is_defined(low) && zl_is_defined(high)) {
        return zl_twister_range(cx, default_twister(cx), low.integer, high.integer);
    }
    if (cx->frame->argument_count == 0) return (int64_t)(zl_twister_generate(cx, default_twister(cx)).bits >> 1);
    zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%s() expects exactly 2 arguments, 1 given",
             cx->frame->function->name->bytes);
    return 0;
}

static bool is_reversed(zl_value low, zl_value high) {
    return zl_is_defined(low) && zl_is_defined(high) && high.integer < low.integer;
}

//@ function mt_rand(int $min = UNKNOWN, int $max = UNKNOWN): int
static int64_t fn_mt_rand(zl_context *cx, zl_value low, zl_value high) {
    if (!is_reversed(low, high)) return draw(cx, low, high);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to argument #1 ($min)");
    return 0;
}

//@ function rand(int $min = UNKNOWN, int $max = UNKNOWN): int
static int64_t fn_rand(zl_context *cx, zl_value low, zl_value high) {
    return is_reversed(low, high) ? draw(cx, high, low) : draw(cx, low, high);
}

//@ pure function mt_getrandmax(): int
//@ pure function getrandmax(): int
static int64_t fn_getrandmax(zl_context *cx) {
    return INT32_MAX;
}

//@ #[Deprecated(since: '8.4', message: 'use \\Random\\Randomizer::getFloat() instead')] function lcg_value(): float
static double fn_lcg_value(zl_context *cx) {
    return (double)(zl_random_gather(cx, zl_secure_random(), 8) >> 11 | 1) * 0x1p-53;
}

//@ function random_bytes(int $length): string
static zl_string *fn_random_bytes(zl_context *cx, int64_t length) {
    if (!zl_require_positive(cx, length, 1)) return NULL;
    zl_string *result = zl_string_alloc(cx, 1, (size_t)length);
    zl_random_bytes(cx, result->bytes, result->length);
    return result;
}

//@ function random_int(int $min, int $max): int
static int64_t fn_random_int(zl_context *cx, int64_t low, int64_t high) {
    if (low > high) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be less than or equal to argument #2 ($max)");
        return 0;
    }
    return (int64_t)((uint64_t)low + zl_random_up_to(cx, zl_secure_random(), (uint64_t)high - (uint64_t)low, true));
}

//@ #[StrictProperties] class Random\RandomError extends Error
//@ #[StrictProperties] class Random\BrokenRandomEngineError extends Random\RandomError
//@ #[StrictProperties] class Random\RandomException extends Exception

//@ extension standard
//@ function str_shuffle(string $string): string
static zl_string *fn_str_shuffle(zl_context *cx, zl_string *string) {
    return zl_random_shuffle_bytes(cx, zl_default_random(cx), string);
}
