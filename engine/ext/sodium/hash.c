// Hashes, derived keys and password hashing.
#include "ext/sodium/support.h"

static bool check_hash_sizes(zl_context *cx, const zl_string *key, int64_t length) {
    if (length < crypto_generichash_BYTES_MIN || length > crypto_generichash_BYTES_MAX)
        return zl_sodium_fail(cx, 0, "unsupported output length");
    if (key->length == 0 ||
        (key->length >= crypto_generichash_KEYBYTES_MIN && key->length <= crypto_generichash_KEYBYTES_MAX))
        return true;
    return zl_sodium_fail(cx, 0, "unsupported key length");
}

//@ function sodium_crypto_generichash(string $message, #[SensitiveParameter] string $key = "", int $length =
//@     SODIUM_CRYPTO_GENERICHASH_BYTES): string
static zl_string *fn_generichash(zl_context *cx, zl_string *message, zl_string *key, int64_t length) {
    if (!check_hash_sizes(cx, key, length)) return NULL;
    zl_string *out = blank(cx, (size_t)length);
    int status =
        crypto_generichash(bytes_of(out), out->length, bytes_of(message), message->length, bytes_of(key), key->length);
    return zl_sodium_result(cx, out, status, "internal error");
}

//@ function sodium_crypto_generichash_init(#[SensitiveParameter] string $key = "", int $length =
//@     SODIUM_CRYPTO_GENERICHASH_BYTES): string
static zl_string *fn_generichash_init(zl_context *cx, zl_string *key, int64_t length) {
    crypto_generichash_state state = {0};
    if (!check_hash_sizes(cx, key, length)) return NULL;
    crypto_generichash_init(&state, bytes_of(key), key->length, (size_t)length);
    return zl_string_new(cx, (const char *)&state, sizeof state);
}

// Copies it out, since the state needs more alignment than a string has. NULL on an exception.
static zl_string *load_state(zl_context *cx, zl_reference *reference, crypto_generichash_state *state) {
    // The library trusts the count of buffered bytes that it keeps here, and a script could forge it.
    enum { BUFFERED_OFFSET = 352, BUFFER_SIZE = 256 };
    zl_string *text = zl_sodium_own_string(cx, reference, NULL);
    size_t buffered = SIZE_MAX;
    if (text && text->length == sizeof *state) memcpy(&buffered, text->bytes + BUFFERED_OFFSET, sizeof buffered);
    if (!text || buffered > BUFFER_SIZE) return text ? zl_sodium_fail(cx, 0, "incorrect state length") : NULL;
    memcpy(state, text->bytes, sizeof *state);
    return text;
}

//@ function sodium_crypto_generichash_update(string &$state, string $message): true
static void fn_generichash_update(zl_context *cx, zl_reference *reference, zl_string *message) {
    crypto_generichash_state state;
    zl_string *text = load_state(cx, reference, &state);
    if (!text) return;
    crypto_generichash_update(&state, bytes_of(message), message->length);
    memcpy(text->bytes, &state, sizeof state);
}

//@ function sodium_crypto_generichash_final(string &$state, int $length = SODIUM_CRYPTO_GENERICHASH_BYTES): string
static zl_string *fn_generichash_final(zl_context *cx, zl_reference *reference, int64_t length) {
    crypto_generichash_state state;
    zl_string *text = load_state(cx, reference, &state);
    if (!text || !check_hash_sizes(cx, zl_empty_string(), length)) return NULL;
    zl_string *out = blank(cx, (size_t)length);
    sodium_memzero(text->bytes, text->length);
    return zl_sodium_result(cx, out, crypto_generichash_final(&state, bytes_of(out), out->length), "internal error");
}

//@ function sodium_crypto_shorthash_keygen(): string
static zl_string *fn_shorthash_keygen(zl_context *cx) {
    return zl_sodium_random(cx, crypto_shorthash_KEYBYTES);
}

//@ function sodium_crypto_shorthash(string $message, #[SensitiveParameter] string $key): string
static zl_string *fn_shorthash(zl_context *cx, zl_string *message, zl_string *key) {
    if (!SIZED(2, key, crypto_shorthash_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_shorthash_BYTES);
    return zl_sodium_result(cx, out, crypto_shorthash(bytes_of(out), bytes_of(message), message->length, bytes_of(key)),
                            "internal error");
}

//@ function sodium_crypto_kdf_derive_from_key(int $subkey_length, int $subkey_id, string $context,
//@     #[SensitiveParameter] string $key): string
static zl_string *fn_kdf_derive_from_key(zl_context *cx, int64_t length, int64_t id, zl_string *context,
                                         zl_string *key) {
    if (length < crypto_kdf_BYTES_MIN)
        return zl_sodium_fail(cx, 1, "must be greater than or equal to SODIUM_CRYPTO_KDF_BYTES_MIN");
    if (length > crypto_kdf_BYTES_MAX)
        return zl_sodium_fail(cx, 1, "must be less than or equal to SODIUM_CRYPTO_KDF_BYTES_MAX");
    if (id < 0) return zl_sodium_fail(cx, 2, "must be greater than or equal to 0");
    if (!SIZED(3, context, crypto_kdf_CONTEXTBYTES) || !SIZED(4, key, crypto_kdf_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, (size_t)length);
    int status = crypto_kdf_derive_from_key(bytes_of(out), out->length, (uint64_t)id, context->bytes, bytes_of(key));
    return zl_sodium_result(cx, out, status, "internal error");
}

// `argument` is the number of the first limit.
static bool check_work(zl_context *cx, const zl_string *password, int64_t operations, int64_t memory,
                       uint32_t argument) {
    if (operations <= 0 || memory <= 0)
        return zl_sodium_fail(cx, argument + (operations > 0), "must be greater than 0");
    if (password->length == 0) zl_raise(cx, ZL_E_WARNING, "empty password");
    return !cx->exception;
}

// Takes `out` over, and ends it at its NUL.
static zl_string *encoded_result(zl_context *cx, zl_string *out, int status) {
    return zl_sodium_result(cx, status == 0 ? zl_string_resize(cx, out, strlen(out->bytes)) : out, status,
                            "internal error");
}

//@ function sodium_crypto_pwhash(int $length, #[SensitiveParameter] string $password, string $salt, int $opslimit, int
//@     $memlimit, int $algo = SODIUM_CRYPTO_PWHASH_ALG_DEFAULT): string
static zl_string *fn_pwhash(zl_context *cx, int64_t length, zl_string *password, zl_string *salt, int64_t operations,
                            int64_t memory, int64_t algorithm) {
    if (length <= 0) return zl_sodium_fail(cx, 1, "must be greater than 0");
    if (algorithm != crypto_pwhash_ALG_ARGON2I13 && algorithm != crypto_pwhash_ALG_ARGON2ID13)
        return zl_sodium_fail(cx, 0, "unsupported password hashing algorithm");
    if (!check_work(cx, password, operations, memory, 4) || !SIZED(3, salt, crypto_pwhash_SALTBYTES)) return NULL;
    zl_string *out = blank(cx, (size_t)length);
    int status = crypto_pwhash(bytes_of(out), out->length, password->bytes, password->length, bytes_of(salt),
                               (uint64_t)operations, (size_t)memory, (int)algorithm);
    return zl_sodium_result(cx, out, status, "internal error");
}

//@ function sodium_crypto_pwhash_str(#[SensitiveParameter] string $password, int $opslimit, int $memlimit): string
static zl_string *fn_pwhash_str(zl_context *cx, zl_string *password, int64_t operations, int64_t memory) {
    if (!check_work(cx, password, operations, memory, 2)) return NULL;
    zl_string *out = blank(cx, crypto_pwhash_STRBYTES);
    return encoded_result(
        cx, out,
        crypto_pwhash_str(out->bytes, password->bytes, password->length, (uint64_t)operations, (size_t)memory));
}

//@ function sodium_crypto_pwhash_str_verify(string $hash, #[SensitiveParameter] string $password): bool
static bool fn_pwhash_str_verify(zl_context *cx, zl_string *hash, zl_string *password) {
    return check_work(cx, password, 1, 1, 0) &&
           crypto_pwhash_str_verify(hash->bytes, password->bytes, password->length) == 0;
}

//@ function sodium_crypto_pwhash_str_needs_rehash(string $password, int $opslimit, int $memlimit): bool
static bool fn_pwhash_str_needs_rehash(zl_context *cx, zl_string *hash, int64_t operations, int64_t memory) {
    return crypto_pwhash_str_needs_rehash(hash->bytes, (uint64_t)operations, (size_t)memory) != 0;
}

//@ function sodium_crypto_pwhash_scryptsalsa208sha256(int $length, #[SensitiveParameter] string $password, string
//@     $salt, int $opslimit, int $memlimit): string
static zl_string *fn_scrypt(zl_context *cx, int64_t length, zl_string *password, zl_string *salt, int64_t operations,
                            int64_t memory) {
    if (length <= 0) return zl_sodium_fail(cx, 1, "must be greater than 0");
    if (!check_work(cx, password, operations, memory, 4) ||
        !SIZED(3, salt, crypto_pwhash_scryptsalsa208sha256_SALTBYTES))
        return NULL;
    zl_string *out = blank(cx, (size_t)length);
    int status = crypto_pwhash_scryptsalsa208sha256(bytes_of(out), out->length, password->bytes, password->length,
                                                    bytes_of(salt), (uint64_t)operations, (size_t)memory);
    return zl_sodium_result(cx, out, status, "internal error");
}

//@ function sodium_crypto_pwhash_scryptsalsa208sha256_str(#[SensitiveParameter] string $password, int $opslimit, int
//@     $memlimit): string
static zl_string *fn_scrypt_str(zl_context *cx, zl_string *password, int64_t operations, int64_t memory) {
    if (!check_work(cx, password, operations, memory, 2)) return NULL;
    zl_string *out = blank(cx, crypto_pwhash_scryptsalsa208sha256_STRBYTES);
    return encoded_result(cx, out,
                          crypto_pwhash_scryptsalsa208sha256_str(out->bytes, password->bytes, password->length,
                                                                 (uint64_t)operations, (size_t)memory));
}

//@ function sodium_crypto_pwhash_scryptsalsa208sha256_str_verify(string $hash, #[SensitiveParameter] string $password):
//@     bool
static bool fn_scrypt_str_verify(zl_context *cx, zl_string *hash, zl_string *password) {
    if (!check_work(cx, password, 1, 1, 0)) return false;
    if (hash->length == crypto_pwhash_scryptsalsa208sha256_STRBYTES - 1) {
        return crypto_pwhash_scryptsalsa208sha256_str_verify(hash->bytes, password->bytes, password->length) == 0;
    }
    zl_raise(cx, ZL_E_WARNING, "wrong size for the hashed password");
    return false;
}
