// The Random\Engine classes.
#include "ext/random/engines.h"
#include "ext/standard/serialize.h"
#include "ext/standard/text.h"
#include "request/boot.h"

// After a checkpoint, every client would draw the same numbers.
static void note_own_seed(zl_context *cx) {
    zl_note_client_use(cx, "a random engine that seeds itself");
}

//@ interface Random\Engine
//@ function Random\Engine::generate(): string
//@ interface Random\CryptoSafeEngine extends Random\Engine

typedef unsigned __int128 uint128;

// The state of the two small engines. PCG has two words, the high one first.
typedef struct engine_words {
    uint64_t words[4];
} engine_words;

static void clone_data(zl_context *cx, zl_object *copy, zl_object *original) {
    size_t size = zl_round_up(original->class->handlers->data_size, 16);
    memcpy((char *)copy - size, (char *)original - size, size);
}

//@ #[StrictProperties] final class Random\Engine\Mt19937 implements Random\Engine handlers(twister_handlers)
static const zl_object_handlers twister_handlers = {.data_size = sizeof(zl_twister), .clone = clone_data};
//@ #[StrictProperties] final class Random\Engine\PcgOneseq128XslRr64 implements Random\Engine handlers(word_handlers)
//@ #[StrictProperties] final class Random\Engine\Xoshiro256StarStar implements Random\Engine handlers(word_handlers)
static const zl_object_handlers word_handlers = {.data_size = sizeof(engine_words), .clone = clone_data};
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable]
//@     final class Random\Engine\Secure implements Random\CryptoSafeEngine

static uint64_t *words_of(zl_object *engine) {
    return ZL_DATA(engine_words, engine)->words;
}

//@ function Random\Engine\Mt19937::__construct(?int $seed = null, int $mode = MT_RAND_MT19937)
static void twister_construct(zl_context *cx, zl_object *self, zl_optional_int seed, int64_t mode) {
    if (mode == ZL_TWISTER_STANDARD || mode == ZL_TWISTER_LEGACY) {
        if (!seed.present) note_own_seed(cx);
        zl_twister_seed(cx, ZL_DATA(zl_twister, self), seed, mode);
    } else {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either MT_RAND_MT19937 or MT_RAND_PHP");
    }
}

// Fills `size` bytes from a string, or from the kernel for null.
static bool read_seed(zl_context *cx, zl_value seed, uint64_t *words, size_t size) {
    if (zl_is(seed, ZL_NULL)) {
        note_own_seed(cx);
        return zl_random_bytes(cx, words, size);
    }
    if (seed.string->length != size) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a %zu byte (%zu bit) string", size, size * 8);
        return false;
    }
    memcpy(words, seed.string->bytes, size);
    return true;
}

static const uint128 pcg_multiplier = (uint128)2549297995355413924 << 64 | 4865540595714422341;
static const uint128 pcg_increment = (uint128)6364136223846793005 << 64 | 1442695040888963407;

static void pcg_step(uint64_t *words, uint128 multiplier, uint128 increment) {
    uint128 state = ((uint128)words[0] << 64 | words[1]) * multiplier + increment;
    words[0] = (uint64_t)(state >> 64);
    words[1] = (uint64_t)state;
}

static zl_random_bits pcg_generate(zl_context *cx, void *state) {
    uint64_t *words = state;
    pcg_step(words, pcg_multiplier, pcg_increment);
    return (zl_random_bits){__builtin_rotateright64(words[0] ^ words[1], words[0] >> 58), sizeof *words};
}

//@ function Random\Engine\PcgOneseq128XslRr64::__construct(string|int|null $seed = null)
static void pcg_construct(zl_context *cx, zl_object *self, zl_value seed) {
    uint64_t *words = words_of(self);
    if (zl_is(seed, ZL_INT)) {
        words[0] = 0;
        words[1] = (uint64_t)seed.integer;
    } else if (!read_seed(cx, seed, words, sizeof(uint128))) {
        return;
    }
    pcg_step(words, 1, pcg_increment);
    pcg_step(words, pcg_multiplier, pcg_increment);
}

//@ function Random\Engine\PcgOneseq128XslRr64::jump(int $advance): void
static void pcg_jump(zl_context *cx, zl_object *self, int64_t steps) {
    if (!zl_require_at_least(cx, steps, 0, 1)) return;
    // Each round's pair takes twice as many steps at once.
    for (uint128 multiplier = pcg_multiplier, increment = pcg_increment; steps > 0; steps /= 2) {
        if (steps & 1) pcg_step(words_of(self), multiplier, increment);
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
}

static zl_random_bits xoshiro_generate(zl_context *cx, void *state) {
    uint64_t *words = state;
    uint64_t bits = __builtin_rotateleft64(words[1] * 5, 7) * 9, shifted = words[1] << 17;
    words[2] ^= words[0];
    words[3] ^= words[1];
    words[1] ^= words[2];
    words[0] ^= words[3];
    words[2] ^= shifted;
    words[3] = __builtin_rotateleft64(words[3], 45);
    return (zl_random_bits){bits, sizeof bits};
}

static uint64_t split_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static bool is_stuck(const uint64_t *words) {
    return !(words[0] | words[1] | words[2] | words[3]);
}

//@ function Random\Engine\Xoshiro256StarStar::__construct(string|int|null $seed = null)
static void xoshiro_construct(zl_context *cx, zl_object *self, zl_value seed) {
    uint64_t *words = words_of(self);
    if (zl_is(seed, ZL_INT)) {
        for (uint64_t i = 0; i < 4; i++)
            words[i] = split_mix((uint64_t)seed.integer + (i + 1) * 0x9E3779B97F4A7C15);
    } else if (read_seed(cx, seed, words, sizeof(engine_words)) && is_stuck(words)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not consist entirely of NUL bytes");
    }
}

static void xoshiro_advance(zl_context *cx, uint64_t *words, const uint64_t polynomial[4]) {
    uint64_t sum[4] = {0};
    for (size_t bit = 0; bit < 256; bit++) {
        for (size_t i = 0; i < 4 && polynomial[bit / 64] >> bit % 64 & 1; i++)
            sum[i] ^= words[i];
        xoshiro_generate(cx, words);
    }
    memcpy(words, sum, sizeof sum);
}

//@ function Random\Engine\Xoshiro256StarStar::jump(): void
static void xoshiro_jump(zl_context *cx, zl_object *self) {
    static const uint64_t by_2_128[] = {0x180EC6D33CFD0ABA, 0xD5A61266F0C9392C, 0xA9582618E03FC9AA, 0x39ABDC4529B1661C};
    xoshiro_advance(cx, words_of(self), by_2_128);
}

//@ function Random\Engine\Xoshiro256StarStar::jumpLong(): void
static void xoshiro_jump_long(zl_context *cx, zl_object *self) {
    static const uint64_t by_2_192[] = {0x76E15D3EFEFDCBBF, 0xC5004E441C522FB3, 0x77710069854EE241, 0x39109BB02ACBE635};
    xoshiro_advance(cx, words_of(self), by_2_192);
}

static zl_random_bits call_generate(zl_context *cx, void *engine) {
    zl_value bytes = zl_call_method_named(cx, engine, ZL_STR("generate"), 0, NULL);
    zl_random_bits drawn = {0};
    if (!zl_is(bytes, ZL_STRING)) return drawn;
    drawn.size = (uint32_t)zl_min_size(bytes.string->length, sizeof drawn.bits);
    memcpy(&drawn.bits, bytes.string->bytes, drawn.size);
    zl_release(cx, bytes);
    if (drawn.size == 0) {
        zl_throw_class(cx, ZL_CLASS(cx, Random_BrokenRandomEngineError), 0,
                       "A random engine must return a non-empty string");
    }
    return drawn;
}

zl_random_source zl_engine_source(zl_context *cx, zl_object *engine) {
    const zl_class *class = engine->class;
    if (!zl_class_is_builtin(class)) return (zl_random_source){call_generate, engine};
    if (class == ZL_CLASS(cx, Random_Engine_Secure)) return zl_secure_random();
    if (class == ZL_CLASS(cx, Random_Engine_Mt19937)) {
        return (zl_random_source){zl_twister_generate, ZL_DATA(zl_twister, engine)};
    }
    bool is_pcg = class == ZL_CLASS(cx, Random_Engine_PcgOneseq128XslRr64);
    return (zl_random_source){is_pcg ? pcg_generate : xoshiro_generate, words_of(engine)};
}

//@ function Random\Engine\Mt19937::generate(): string
//@ function Random\Engine\PcgOneseq128XslRr64::generate(): string
//@ function Random\Engine\Xoshiro256StarStar::generate(): string
//@ function Random\Engine\Secure::generate(): string
static zl_string *engine_generate(zl_context *cx, zl_object *self) {
    zl_random_source source = zl_engine_source(cx, self);
    zl_random_bits drawn = source.generate(cx, source.state);
    return zl_string_new(cx, (const char *)&drawn.bits, drawn.size);
}

// A state is saved as a list of words in hexadecimal; the twister's position and mode follow.
typedef struct saved_words {
    char *bytes;
    size_t size;
    uint32_t count;
    zl_twister *twister;
} saved_words;

static saved_words words_to_save(zl_context *cx, zl_object *engine) {
    zl_random_source source = zl_engine_source(cx, engine);
    if (source.generate == zl_twister_generate) return (saved_words){source.state, 4, ZL_TWISTER_SIZE, source.state};
    return (saved_words){source.state, 8, source.generate == pcg_generate ? 2 : 4};
}

static zl_value save_state(zl_context *cx, zl_object *engine) {
    saved_words words = words_to_save(cx, engine);
    zl_array *list = zl_array_new(cx, words.count + 2);
    for (size_t i = 0; i < words.count; i++)
        zl_array_push(cx, list, zl_string_value(zl_hex_encode(cx, words.bytes + i * words.size, words.size)));
    if (words.twister) {
        zl_array_push(cx, list, zl_int(words.twister->next));
        zl_array_push(cx, list, zl_int(words.twister->legacy));
    }
    return zl_array_value(list);
}

static bool is_int_up_to(const zl_value *value, uint64_t most) {
    return value && zl_is(*value, ZL_INT) && (uint64_t)value->integer <= most;
}

static bool load_state(zl_context *cx, zl_object *engine, const zl_value *state) {
    saved_words words = words_to_save(cx, engine);
    if (!state || !zl_is(*state, ZL_ARRAY) || state->array->count != words.count + (words.twister ? 2 : 0))
        return false;
    for (uint32_t i = 0; i < words.count; i++) {
        const zl_value *word = zl_array_find_int(state->array, i);
        if (!word || !zl_is(*word, ZL_STRING) || word->string->length != 2 * words.size) return false;
        if (!zl_hex_decode(words.bytes + i * words.size, word->string->bytes, words.size)) return false;
    }
    if (!words.twister) return words.count == 2 || !is_stuck(words_of(engine));
    const zl_value *next = zl_array_find_int(state->array, ZL_TWISTER_SIZE);
    const zl_value *mode = zl_array_find_int(state->array, ZL_TWISTER_SIZE + 1);
    if (!is_int_up_to(next, ZL_TWISTER_SIZE) || !is_int_up_to(mode, ZL_TWISTER_LEGACY)) return false;
    words.twister->next = (uint32_t)next->integer;
    words.twister->legacy = mode->integer;
    return true;
}

void zl_random_refuse_data(zl_context *cx, const zl_object *object) {
    zl_throw(cx, ZL_EXCEPTION, "Invalid serialization data for %s object", object->class->name->bytes);
}

//@ function Random\Engine\Mt19937::__serialize(): array
//@ function Random\Engine\PcgOneseq128XslRr64::__serialize(): array
//@ function Random\Engine\Xoshiro256StarStar::__serialize(): array
static zl_array *engine_serialize(zl_context *cx, zl_object *self) {
    zl_array *data = zl_array_new(cx, 2);
    zl_array_push(cx, data, zl_array_value(zl_empty_array()));
    zl_array_push(cx, data, save_state(cx, self));
    return data;
}

//@ function Random\Engine\Mt19937::__unserialize(array $data): void
//@ function Random\Engine\PcgOneseq128XslRr64::__unserialize(array $data): void
//@ function Random\Engine\Xoshiro256StarStar::__unserialize(array $data): void
static void engine_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    if (data->count != 2 || !zl_restore_members(cx, self, zl_array_find_int(data, 0)) ||
        !load_state(cx, self, zl_array_find_int(data, 1))) {
        zl_random_refuse_data(cx, self);
    }
}

//@ function Random\Engine\Mt19937::__debugInfo(): array
//@ function Random\Engine\PcgOneseq128XslRr64::__debugInfo(): array
//@ function Random\Engine\Xoshiro256StarStar::__debugInfo(): array
static zl_array *engine_debug_info(zl_context *cx, zl_object *self) {
    zl_array *shown = zl_array_new_map(cx, 1);
    zl_array_set(cx, shown, ZL_STR("__states"), save_state(cx, self));
    return shown;
}
