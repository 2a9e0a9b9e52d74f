// The hash_* functions, HashContext, md5() and sha1().
#include "ext/hash/hash.h"
#include "ext/standard/serialize.h"
#include "ext/standard/text.h"
#include "request/stream.h"
#include "vm/builtin.h"

//@ constants
enum { HASH_HMAC = 1 };

enum { INNER_PAD = 0x36, OUTER_PAD = 0x5C };

typedef struct hasher {
    const zl_hash_algorithm *algorithm; // NULL once a HashContext is finished.
    bool keyed;
    unsigned char key[ZL_HASH_BLOCK_LIMIT];
    zl_hash_state state;
} hasher;

static bool start(zl_context *cx, hasher *hash, const zl_hash_algorithm *algorithm, const zl_array *options) {
    hash->algorithm = algorithm;
    hash->keyed = false;
    if (algorithm) algorithm->family->start(cx, algorithm, &hash->state, options);
    return !cx->exception;
}

static void update(hasher *hash, const void *bytes, size_t length) {
    hash->algorithm->family->update(hash->algorithm, &hash->state, bytes, length);
}

static void start_with_key(zl_context *cx, hasher *hash, unsigned char pad) {
    unsigned char block[ZL_HASH_BLOCK_LIMIT];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = hash->key[i] ^ pad;
    hash->algorithm->family->start(cx, hash->algorithm, &hash->state, zl_empty_array());
    update(hash, block, hash->algorithm->block_size);
}

static void start_keyed(zl_context *cx, hasher *hash, const zl_hash_algorithm *algorithm, const void *key,
                        size_t length) {
    hash->algorithm = algorithm;
    hash->keyed = true;
    memset(hash->key, 0, sizeof hash->key);
    if (length > algorithm->block_size) {
        zl_hash_digest(cx, algorithm, key, length, hash->key);
    } else {
        memcpy(hash->key, key, length);
    }
    start_with_key(cx, hash, INNER_PAD);
}

static void finish(zl_context *cx, hasher *hash, unsigned char *digest) {
    const zl_hash_algorithm *algorithm = hash->algorithm;
    algorithm->family->finish(algorithm, &hash->state, digest);
    if (!hash->keyed) return;
    start_with_key(cx, hash, OUTER_PAD);
    update(hash, digest, algorithm->digest_size);
    algorithm->family->finish(algorithm, &hash->state, digest);
    explicit_bzero(hash->key, sizeof hash->key);
}

static zl_string *present(zl_context *cx, const unsigned char *digest, size_t size, bool binary) {
    return binary ? zl_string_new(cx, (const char *)digest, size) : zl_hex_encode(cx, digest, size);
}

static zl_string *result_of(zl_context *cx, hasher *hash, bool binary) {
    unsigned char digest[ZL_DIGEST_LIMIT];
    finish(cx, hash, digest);
    return present(cx, digest, hash->algorithm->digest_size, binary);
}

// Argument 1 of the running function.
static const zl_hash_algorithm *require_algorithm(zl_context *cx, const zl_string *name, bool cryptographic) {
    const zl_hash_algorithm *algorithm = zl_hash_find(name->bytes, name->length);
    if (algorithm && (algorithm->block_size || !cryptographic)) return algorithm;
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid %shashing algorithm",
                      cryptographic ? "cryptographic " : "");
    return NULL;
}

static zl_string *hash_text(zl_context *cx, const zl_hash_algorithm *algorithm, const zl_string *text, bool binary) {
    unsigned char digest[ZL_DIGEST_LIMIT];
    zl_hash_digest(cx, algorithm, text->bytes, text->length, digest);
    return present(cx, digest, algorithm->digest_size, binary);
}

// The bytes read, or -1. A user's stream may finish a HashContext meanwhile.
static int64_t update_from_stream(zl_context *cx, hasher *hash, zl_resource *resource, uint64_t limit) {
    char chunk[16384];
    uint64_t done = 0;
    for (zl_stream *stream; done < limit && (stream = zl_stream_from_value(zl_resource_value(resource)));) {
        ssize_t got = zl_stream_read(cx, stream, chunk, zl_min_size(sizeof chunk, limit - done));
        if (got < 0 && done == 0) return -1;
        if (got <= 0 || !hash->algorithm) break;
        update(hash, chunk, (size_t)got);
        done += (uint64_t)got;
    }
    return (int64_t)done;
}

static bool update_from_file(zl_context *cx, hasher *hash, zl_string *path, zl_resource *context) {
    zl_stream_context *options = zl_stream_context_of(cx, context);
    zl_stream *stream = cx->exception ? NULL : zl_stream_open(cx, path, "rb", ZL_OPEN_REPORT, options);
    if (!stream) return false;
    bool read = update_from_stream(cx, hash, stream->resource, UINT64_MAX) >= 0;
    zl_stream_close(cx, stream);
    return read;
}

static zl_string *hash_file(zl_context *cx, const zl_hash_algorithm *algorithm, zl_string *path, bool binary,
                            const zl_array *options) {
    hasher hash;
    if (!start(cx, &hash, algorithm, options) || !update_from_file(cx, &hash, path, NULL)) return NULL;
    return result_of(cx, &hash, binary);
}

//@ function hash(string $algo, string $data, bool $binary = false, array $options = []): string
static zl_string *fn_hash(zl_context *cx, zl_string *name, zl_string *data, bool binary, zl_array *options) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, false);
    if (algorithm && options->count == 0) return hash_text(cx, algorithm, data, binary);
    hasher hash;
    if (!start(cx, &hash, algorithm, options)) return NULL;
    update(&hash, data->bytes, data->length);
    return result_of(cx, &hash, binary);
}

//@ function hash_file(string $algo, path $filename, bool $binary = false, array $options = []): string|false
static zl_string *fn_hash_file(zl_context *cx, zl_string *name, zl_string *path, bool binary, zl_array *options) {
    return hash_file(cx, require_algorithm(cx, name, false), path, binary, options);
}

//@ function hash_hmac(string $algo, string $data, #[SensitiveParameter] string $key, bool $binary = false): string
static zl_string *fn_hash_hmac(zl_context *cx, zl_string *name, zl_string *data, zl_string *key, bool binary) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, true);
    if (!algorithm) return NULL;
    hasher hash;
    start_keyed(cx, &hash, algorithm, key->bytes, key->length);
    update(&hash, data->bytes, data->length);
    return result_of(cx, &hash, binary);
}

//@ function hash_hmac_file(string $algo, path $filename, #[SensitiveParameter] string $key, bool $binary = false):
//@     string|false
static zl_string *fn_hash_hmac_file(zl_context *cx, zl_string *name, zl_string *path, zl_string *key, bool binary) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, true);
    if (!algorithm) return NULL;
    hasher hash;
    start_keyed(cx, &hash, algorithm, key->bytes, key->length);
    return update_from_file(cx, &hash, path, NULL) ? result_of(cx, &hash, binary) : NULL;
}

static zl_array *list_algorithms(zl_context *cx, bool cryptographic) {
    zl_array *names = zl_array_new(cx, 64);
    for (const zl_hash_algorithm *algorithm = zl_hash_algorithms; algorithm->family; algorithm++) {
        if (cryptographic && !algorithm->block_size) continue;
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, algorithm->name)));
    }
    return names;
}

//@ function hash_algos(): array
static zl_array *fn_hash_algos(zl_context *cx) {
    return list_algorithms(cx, false);
}

//@ function hash_hmac_algos(): array
static zl_array *fn_hash_hmac_algos(zl_context *cx) {
    return list_algorithms(cx, true);
}

bool zl_secrets_equal(const zl_string *known, const zl_string *given) {
    if (known->length != given->length) return false;
    unsigned char difference = 0;
    for (size_t i = 0; i < known->length; i++)
        difference |= (unsigned char)(known->bytes[i] ^ given->bytes[i]);
    __asm__("" : "+r"(difference)); // The optimiser must not see that only zero matters, and stop early.
    return difference == 0;
}

// Nothing is coerced: a missing secret, which is null, must not equal an empty string.
//@ unchecked function hash_equals(#[SensitiveParameter] string $known_string,
//@     #[SensitiveParameter] string $user_string): bool
static bool fn_hash_equals(zl_context *cx, zl_value known, zl_value given) {
    if (zl_is(known, ZL_STRING) && zl_is(given, ZL_STRING)) return zl_secrets_equal(known.string, given.string);
    bool second = zl_is(known, ZL_STRING);
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1 + second, "must be of type string, %s given",
                      zl_value_name(second ? given : known));
    return false;
}

// One block of PBKDF2. Both padded keys are hashed once, not in each round.
static void derive_block(zl_context *cx, const hasher *keyed, const zl_string *salt, uint32_t number, int64_t rounds,
                         unsigned char *block) {
    const zl_hash_algorithm *algorithm = keyed->algorithm;
    unsigned char digest[ZL_DIGEST_LIMIT];
    hasher hash = *keyed, outer = *keyed;
    start_with_key(cx, &outer, OUTER_PAD);
    number = __builtin_bswap32(number);
    update(&hash, salt->bytes, salt->length);
    update(&hash, &number, sizeof number);
    finish(cx, &hash, digest);
    memcpy(block, digest, algorithm->digest_size);
    while (--rounds > 0 && !(cx->interrupt & ZL_INTERRUPT_TIMEOUT)) {
        for (int side = 0; side < 2; side++) {
            hash.state = side ? outer.state : keyed->state;
            update(&hash, digest, algorithm->digest_size);
            algorithm->family->finish(algorithm, &hash.state, digest);
        }
        for (size_t i = 0; i < algorithm->digest_size; i++)
            block[i] ^= digest[i];
    }
    if (rounds > 0) zl_serve_interrupts(cx, ZL_INTERRUPT_TIMEOUT);
}

//@ function hash_pbkdf2(string $algo, #[SensitiveParameter] string $password, string $salt, int $iterations,
//@     int $length = 0, bool $binary = false, array $options = []): string
static zl_string *fn_hash_pbkdf2(zl_context *cx, zl_string *name, zl_string *password, zl_string *salt, int64_t rounds,
                                 int64_t length, bool binary, zl_array *options) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, true);
    if (!algorithm || !zl_require_positive(cx, rounds, 4) || !zl_require_at_least(cx, length, 0, 5)) return NULL;
    zl_string *result = zl_string_alloc(cx, 1, length ? (size_t)length : algorithm->digest_size * (binary ? 1U : 2U));
    hasher keyed;
    start_keyed(cx, &keyed, algorithm, password->bytes, password->length);
    for (size_t done = 0, number = 1; done < result->length; number++) {
        unsigned char block[ZL_DIGEST_LIMIT];
        derive_block(cx, &keyed, salt, (uint32_t)number, rounds, block);
        zl_string *piece = present(cx, block, algorithm->digest_size, binary);
        memcpy(result->bytes + done, piece->bytes, zl_min_size(piece->length, result->length - done));
        done += piece->length;
        zl_string_release(cx, piece);
    }
    return result;
}

//@ function hash_hkdf(string $algo, #[SensitiveParameter] string $key, int $length = 0, string $info = "",
//@     string $salt = ""): string
static zl_string *fn_hash_hkdf(zl_context *cx, zl_string *name, zl_string *key, int64_t length, zl_string *info,
                               zl_string *salt) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, true);
    if (!algorithm || !zl_require_not_empty(cx, key, 2) || !zl_require_at_least(cx, length, 0, 3)) return NULL;
    size_t size = algorithm->digest_size;
    if ((size_t)length > 255 * size) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be less than or equal to %zu", 255 * size);
        return NULL;
    }
    unsigned char extracted[ZL_DIGEST_LIMIT], block[ZL_DIGEST_LIMIT], number = 1;
    hasher hash;
    start_keyed(cx, &hash, algorithm, salt->bytes, salt->length);
    update(&hash, key->bytes, key->length);
    finish(cx, &hash, extracted);
    zl_string *result = zl_string_blank(cx, length ? (size_t)length : size);
    for (size_t done = 0; done < result->length; done += size, number++) {
        start_keyed(cx, &hash, algorithm, extracted, size);
        if (done) update(&hash, block, size);
        update(&hash, info->bytes, info->length);
        update(&hash, &number, 1);
        finish(cx, &hash, block);
        memcpy(result->bytes + done, block, zl_min_size(size, result->length - done));
    }
    return result;
}

static void clone_context(zl_context *cx, zl_object *copy, zl_object *original) {
    *ZL_DATA(hasher, copy) = *ZL_DATA(hasher, original);
    if (!ZL_DATA(hasher, copy)->algorithm) zl_throw(cx, ZL_VALUE_ERROR, "Cannot clone a finalized HashContext");
}

//@ final class HashContext handlers(context_handlers)
static const zl_object_handlers context_handlers = {.data_size = sizeof(hasher), .clone = clone_context};

//@ private function HashContext::__construct()
static void context_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION, "Illegal call to private/final constructor");
}

//@ function HashContext::__debugInfo(): array
static zl_array *context_debug_info(zl_context *cx, zl_object *self) {
    const zl_hash_algorithm *algorithm = ZL_DATA(hasher, self)->algorithm;
    zl_array *shown = zl_array_new_map(cx, 1);
    if (algorithm) zl_array_set(cx, shown, ZL_STR("algo"), zl_string_value(zl_string_from_c(cx, algorithm->name)));
    return shown;
}

enum { SAVED_FORMAT = 2 };

static const char keyed_refusal[] = "HashContext with HASH_HMAC option cannot be serialized";

//@ function HashContext::__serialize(): array
static zl_array *context_serialize(zl_context *cx, zl_object *self) {
    const hasher *hash = ZL_DATA(hasher, self);
    zl_array *state = hash->algorithm && !hash->keyed ? zl_hash_save(cx, hash->algorithm, &hash->state) : NULL;
    if (!state) {
        zl_throw(cx, ZL_EXCEPTION,
                 hash->keyed ? keyed_refusal : "HashContext for algorithm \"%s\" cannot be serialized",
                 hash->algorithm ? hash->algorithm->name : "");
        return NULL;
    }
    zl_array *data = zl_array_new(cx, 5);
    zl_array_push(cx, data, zl_string_value(zl_string_from_c(cx, hash->algorithm->name)));
    zl_array_push(cx, data, zl_int(0));
    zl_array_push(cx, data, zl_array_value(state));
    zl_array_push(cx, data, zl_int(SAVED_FORMAT));
    zl_array_push(cx, data, zl_array_value(zl_standard_properties(cx, self)));
    return data;
}

static const char *fault_in(const hasher *hash, const zl_array *data) {
    static const uint32_t kinds[] = {ZL_TYPE_STRING, ZL_TYPE_INT, ZL_TYPE_MIXED, ZL_TYPE_INT, ZL_TYPE_ARRAY};
    if (hash->algorithm) return "HashContext::__unserialize called on initialized object";
    for (size_t i = 0; i < ZL_COUNT_OF(kinds); i++) {
        const zl_value *field = zl_array_find_int(data, (int64_t)i);
        if (!field || !zl_accepts(kinds[i], *field)) return "Incomplete or ill-formed serialization data";
    }
    const zl_string *name = zl_array_find_int(data, 0)->string;
    if (zl_array_find_int(data, 1)->integer & HASH_HMAC) return keyed_refusal;
    return zl_hash_find(name->bytes, name->length) ? NULL : "Unknown hash algorithm";
}

//@ function HashContext::__unserialize(array $data): void
static void context_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    hasher *hash = ZL_DATA(hasher, self);
    const char *fault = fault_in(hash, data);
    if (fault) return zl_throw(cx, ZL_EXCEPTION, "%s", fault);
    const zl_string *name = zl_array_find_int(data, 0)->string;
    const zl_value *state = zl_array_find_int(data, 2);
    start(cx, hash, zl_hash_find(name->bytes, name->length), zl_empty_array());
    bool known = zl_is(*state, ZL_ARRAY) && zl_array_find_int(data, 3)->integer == SAVED_FORMAT;
    int code = known ? zl_hash_load(hash->algorithm, &hash->state, state->array) : -1;
    if (code == 0) return (void)zl_restore_members(cx, self, zl_array_find_int(data, 4));
    hash->algorithm = NULL;
    zl_throw(cx, ZL_EXCEPTION, "Incomplete or ill-formed serialization data (\"%s\" code %d)", name->bytes, code);
}

//@ function hash_init(string $algo, int $flags = 0, #[SensitiveParameter] string $key = "", array $options = []):
//@     HashContext
static zl_object *fn_hash_init(zl_context *cx, zl_string *name, int64_t flags, zl_string *key, zl_array *options) {
    const zl_hash_algorithm *algorithm = require_algorithm(cx, name, false);
    if (!algorithm) return NULL;
    if (flags & HASH_HMAC && (!algorithm->block_size || key->length == 0)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, algorithm->block_size ? 3 : 1, "%s",
                          algorithm->block_size ? "must not be empty when HMAC is requested"
                                                : "must be a cryptographic hashing algorithm if HMAC is requested");
        return NULL;
    }
    zl_object *context = zl_object_new(cx, ZL_CLASS(cx, HashContext));
    if (flags & HASH_HMAC) {
        start_keyed(cx, ZL_DATA(hasher, context), algorithm, key->bytes, key->length);
    } else {
        start(cx, ZL_DATA(hasher, context), algorithm, options);
    }
    return context;
}

static hasher *require_open(zl_context *cx, zl_object *context) {
    if (ZL_DATA(hasher, context)->algorithm) return ZL_DATA(hasher, context);
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid, non-finalized HashContext");
    return NULL;
}

//@ function hash_update(HashContext $context, string $data): true
static void fn_hash_update(zl_context *cx, zl_object *context, zl_string *data) {
    hasher *hash = require_open(cx, context);
    if (hash) update(hash, data->bytes, data->length);
}

//@ function hash_update_stream(HashContext $context, resource $stream, int $length = -1): int
static int64_t fn_hash_update_stream(zl_context *cx, zl_object *context, zl_resource *stream, int64_t length) {
    hasher *hash = require_open(cx, context);
    if (!hash || !zl_stream_argument(cx, stream, 2)) return 0;
    int64_t read = update_from_stream(cx, hash, stream, (uint64_t)length);
    return read < 0 ? 0 : read;
}

//@ function hash_update_file(HashContext $context, path $filename, ?resource $stream_context = null): bool
static bool fn_hash_update_file(zl_context *cx, zl_object *context, zl_string *path, zl_resource *stream_context) {
    hasher *hash = require_open(cx, context);
    return hash && update_from_file(cx, hash, path, stream_context);
}

//@ function hash_final(HashContext $context, bool $binary = false): string
static zl_string *fn_hash_final(zl_context *cx, zl_object *context, bool binary) {
    hasher *hash = require_open(cx, context);
    if (!hash) return NULL;
    zl_string *result = result_of(cx, hash, binary);
    hash->algorithm = NULL;
    return result;
}

//@ function hash_copy(HashContext $context): HashContext
static zl_object *fn_hash_copy(zl_context *cx, zl_object *context) {
    return require_open(cx, context) ? zl_clone(cx, context, NULL) : NULL;
}

//@ extension standard

//@ pure function md5(string $string, bool $binary = false): string
static zl_string *fn_md5(zl_context *cx, zl_string *text, bool binary) {
    return hash_text(cx, zl_hash_find("md5", 3), text, binary);
}

//@ pure function sha1(string $string, bool $binary = false): string
static zl_string *fn_sha1(zl_context *cx, zl_string *text, bool binary) {
    return hash_text(cx, zl_hash_find("sha1", 4), text, binary);
}

//@ function md5_file(path $filename, bool $binary = false): string|false
static zl_string *fn_md5_file(zl_context *cx, zl_string *path, bool binary) {
    return hash_file(cx, zl_hash_find("md5", 3), path, binary, zl_empty_array());
}

//@ function sha1_file(path $filename, bool $binary = false): string|false
static zl_string *fn_sha1_file(zl_context *cx, zl_string *path, bool binary) {
    return hash_file(cx, zl_hash_find("sha1", 4), path, binary, zl_empty_array());
}
