// Public-key cryptography: boxes, signatures, key exchange, and the curves beneath them.
#include "ext/sodium/support.h"

//@ function sodium_crypto_box_keypair(): string
static zl_string *fn_box_keypair(zl_context *cx) {
    zl_string *out = blank(cx, crypto_box_KEYPAIRBYTES);
    return zl_sodium_result(cx, out, crypto_box_keypair(bytes_of(out) + crypto_box_SECRETKEYBYTES, bytes_of(out)),
                            "internal error");
}

//@ function sodium_crypto_box_seed_keypair(#[SensitiveParameter] string $seed): string
static zl_string *fn_box_seed_keypair(zl_context *cx, zl_string *seed) {
    if (!SIZED(1, seed, crypto_box_SEEDBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_box_KEYPAIRBYTES);
    return zl_sodium_result(
        cx, out, crypto_box_seed_keypair(bytes_of(out) + crypto_box_SECRETKEYBYTES, bytes_of(out), bytes_of(seed)),
        "internal error");
}

//@ function sodium_crypto_box_secretkey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_box_secretkey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_box_KEYPAIRBYTES) ? zl_string_new(cx, pair->bytes, crypto_box_SECRETKEYBYTES) : NULL;
}

//@ function sodium_crypto_box_publickey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_box_publickey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_box_KEYPAIRBYTES)
               ? zl_string_new(cx, pair->bytes + crypto_box_SECRETKEYBYTES, crypto_box_PUBLICKEYBYTES)
               : NULL;
}

//@ function sodium_crypto_box_keypair_from_secretkey_and_publickey(#[SensitiveParameter] string $secret_key, string
//@     $public_key): string
static zl_string *fn_box_keypair_from_secretkey_and_publickey(zl_context *cx, zl_string *secret, zl_string *public) {
    if (!SIZED(1, secret, crypto_box_SECRETKEYBYTES) || !SIZED(2, public, crypto_box_PUBLICKEYBYTES)) return NULL;
    return zl_string_concat(cx, secret, public);
}

//@ function sodium_crypto_kx_keypair(): string
static zl_string *fn_kx_keypair(zl_context *cx) {
    zl_string *out = blank(cx, crypto_kx_KEYPAIRBYTES);
    return zl_sodium_result(cx, out, crypto_kx_keypair(bytes_of(out) + crypto_kx_SECRETKEYBYTES, bytes_of(out)),
                            "internal error");
}

//@ function sodium_crypto_kx_seed_keypair(#[SensitiveParameter] string $seed): string
static zl_string *fn_kx_seed_keypair(zl_context *cx, zl_string *seed) {
    if (!SIZED(1, seed, crypto_kx_SEEDBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_kx_KEYPAIRBYTES);
    return zl_sodium_result(
        cx, out, crypto_kx_seed_keypair(bytes_of(out) + crypto_kx_SECRETKEYBYTES, bytes_of(out), bytes_of(seed)),
        "internal error");
}

//@ function sodium_crypto_kx_secretkey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_kx_secretkey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_kx_KEYPAIRBYTES) ? zl_string_new(cx, pair->bytes, crypto_kx_SECRETKEYBYTES) : NULL;
}

//@ function sodium_crypto_kx_publickey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_kx_publickey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_kx_KEYPAIRBYTES)
               ? zl_string_new(cx, pair->bytes + crypto_kx_SECRETKEYBYTES, crypto_kx_PUBLICKEYBYTES)
               : NULL;
}

//@ function sodium_crypto_sign_keypair(): string
static zl_string *fn_sign_keypair(zl_context *cx) {
    zl_string *out = blank(cx, crypto_sign_KEYPAIRBYTES);
    return zl_sodium_result(cx, out, crypto_sign_keypair(bytes_of(out) + crypto_sign_SECRETKEYBYTES, bytes_of(out)),
                            "internal error");
}

//@ function sodium_crypto_sign_seed_keypair(#[SensitiveParameter] string $seed): string
static zl_string *fn_sign_seed_keypair(zl_context *cx, zl_string *seed) {
    if (!SIZED(1, seed, crypto_sign_SEEDBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_sign_KEYPAIRBYTES);
    return zl_sodium_result(
        cx, out, crypto_sign_seed_keypair(bytes_of(out) + crypto_sign_SECRETKEYBYTES, bytes_of(out), bytes_of(seed)),
        "internal error");
}

//@ function sodium_crypto_sign_secretkey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_sign_secretkey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_sign_KEYPAIRBYTES) ? zl_string_new(cx, pair->bytes, crypto_sign_SECRETKEYBYTES) : NULL;
}

//@ function sodium_crypto_sign_publickey(#[SensitiveParameter] string $key_pair): string
static zl_string *fn_sign_publickey(zl_context *cx, zl_string *pair) {
    return SIZED(1, pair, crypto_sign_KEYPAIRBYTES)
               ? zl_string_new(cx, pair->bytes + crypto_sign_SECRETKEYBYTES, crypto_sign_PUBLICKEYBYTES)
               : NULL;
}

//@ function sodium_crypto_sign_keypair_from_secretkey_and_publickey(#[SensitiveParameter] string $secret_key, string
//@     $public_key): string
static zl_string *fn_sign_keypair_from_secretkey_and_publickey(zl_context *cx, zl_string *secret, zl_string *public) {
    if (!SIZED(1, secret, crypto_sign_SECRETKEYBYTES) || !SIZED(2, public, crypto_sign_PUBLICKEYBYTES)) return NULL;
    return zl_string_concat(cx, secret, public);
}

//@ function sodium_crypto_box_publickey_from_secretkey(#[SensitiveParameter] string $secret_key): string
//@ function sodium_crypto_scalarmult_base(#[SensitiveParameter] string $secret_key): string
static zl_string *fn_box_publickey_from_secretkey(zl_context *cx, zl_string *secret) {
    if (!SIZED(1, secret, crypto_box_SECRETKEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_box_PUBLICKEYBYTES);
    return zl_sodium_result(cx, out, crypto_scalarmult_base(bytes_of(out), bytes_of(secret)), "internal error");
}

//@ function sodium_crypto_box(#[SensitiveParameter] string $message, string $nonce, #[SensitiveParameter] string
//@     $key_pair): string
static zl_string *fn_box(zl_context *cx, zl_string *message, zl_string *nonce, zl_string *pair) {
    if (!SIZED(2, nonce, crypto_box_NONCEBYTES) || !SIZED(3, pair, crypto_box_KEYPAIRBYTES)) return NULL;
    zl_string *out = blank(cx, message->length + crypto_box_MACBYTES);
    return zl_sodium_result(cx, out,
                            crypto_box_easy(bytes_of(out), bytes_of(message), message->length, bytes_of(nonce),
                                            bytes_of(pair) + crypto_box_SECRETKEYBYTES, bytes_of(pair)),
                            "internal error");
}

//@ function sodium_crypto_box_open(string $ciphertext, string $nonce, #[SensitiveParameter] string $key_pair):
//@     string|false
static zl_string *fn_box_open(zl_context *cx, zl_string *sealed, zl_string *nonce, zl_string *pair) {
    if (!SIZED(2, nonce, crypto_box_NONCEBYTES) || !SIZED(3, pair, crypto_box_KEYPAIRBYTES)) return NULL;
    if (sealed->length < crypto_box_MACBYTES) return NULL;
    zl_string *out = blank(cx, sealed->length - crypto_box_MACBYTES);
    return zl_sodium_result(cx, out,
                            crypto_box_open_easy(bytes_of(out), bytes_of(sealed), sealed->length, bytes_of(nonce),
                                                 bytes_of(pair) + crypto_box_SECRETKEYBYTES, bytes_of(pair)),
                            NULL);
}

//@ function sodium_crypto_box_seal(#[SensitiveParameter] string $message, string $public_key): string
static zl_string *fn_box_seal(zl_context *cx, zl_string *message, zl_string *public) {
    if (!SIZED(2, public, crypto_box_PUBLICKEYBYTES)) return NULL;
    zl_string *out = blank(cx, message->length + crypto_box_SEALBYTES);
    return zl_sodium_result(cx, out,
                            crypto_box_seal(bytes_of(out), bytes_of(message), message->length, bytes_of(public)),
                            "internal error");
}

//@ function sodium_crypto_box_seal_open(string $ciphertext, #[SensitiveParameter] string $key_pair): string|false
static zl_string *fn_box_seal_open(zl_context *cx, zl_string *sealed, zl_string *pair) {
    if (!SIZED(2, pair, crypto_box_KEYPAIRBYTES)) return NULL;
    if (sealed->length < crypto_box_SEALBYTES) return NULL;
    zl_string *out = blank(cx, sealed->length - crypto_box_SEALBYTES);
    return zl_sodium_result(cx, out,
                            crypto_box_seal_open(bytes_of(out), bytes_of(sealed), sealed->length,
                                                 bytes_of(pair) + crypto_box_SECRETKEYBYTES, bytes_of(pair)),
                            NULL);
}

//@ function sodium_crypto_sign(string $message, #[SensitiveParameter] string $secret_key): string
static zl_string *fn_sign(zl_context *cx, zl_string *message, zl_string *secret) {
    if (!SIZED(2, secret, crypto_sign_SECRETKEYBYTES)) return NULL;
    zl_string *out = blank(cx, message->length + crypto_sign_BYTES);
    return zl_sodium_result(cx, out,
                            crypto_sign(bytes_of(out), NULL, bytes_of(message), message->length, bytes_of(secret)),
                            "internal error");
}

//@ function sodium_crypto_sign_open(string $signed_message, string $public_key): string|false
static zl_string *fn_sign_open(zl_context *cx, zl_string *sealed, zl_string *public) {
    if (!SIZED(2, public, crypto_sign_PUBLICKEYBYTES)) return NULL;
    if (sealed->length < crypto_sign_BYTES) return NULL;
    zl_string *out = blank(cx, sealed->length - crypto_sign_BYTES);
    return zl_sodium_result(
        cx, out, crypto_sign_open(bytes_of(out), NULL, bytes_of(sealed), sealed->length, bytes_of(public)), NULL);
}

//@ function sodium_crypto_sign_detached(string $message, #[SensitiveParameter] string $secret_key): string
static zl_string *fn_sign_detached(zl_context *cx, zl_string *message, zl_string *secret) {
    if (!SIZED(2, secret, crypto_sign_SECRETKEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_sign_BYTES);
    return zl_sodium_result(
        cx, out, crypto_sign_detached(bytes_of(out), NULL, bytes_of(message), message->length, bytes_of(secret)),
        "internal error");
}

//@ function sodium_crypto_sign_verify_detached(string $signature, string $message, string $public_key): bool
static bool fn_sign_verify_detached(zl_context *cx, zl_string *signature, zl_string *message, zl_string *public) {
    if (!SIZED(1, signature, crypto_sign_BYTES) || !SIZED(3, public, crypto_sign_PUBLICKEYBYTES)) return false;
    return crypto_sign_verify_detached(bytes_of(signature), bytes_of(message), message->length, bytes_of(public)) == 0;
}

//@ function sodium_crypto_sign_publickey_from_secretkey(#[SensitiveParameter] string $secret_key): string
static zl_string *fn_sign_publickey_from_secretkey(zl_context *cx, zl_string *secret) {
    if (!SIZED(1, secret, crypto_sign_SECRETKEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_sign_PUBLICKEYBYTES);
    return zl_sodium_result(cx, out, crypto_sign_ed25519_sk_to_pk(bytes_of(out), bytes_of(secret)), "internal error");
}

//@ function sodium_crypto_sign_ed25519_pk_to_curve25519(string $public_key): string
static zl_string *fn_sign_ed25519_pk_to_curve25519(zl_context *cx, zl_string *key) {
    if (!SIZED(1, key, crypto_sign_PUBLICKEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_box_PUBLICKEYBYTES);
    return zl_sodium_result(cx, out, crypto_sign_ed25519_pk_to_curve25519(bytes_of(out), bytes_of(key)),
                            "conversion failed");
}

//@ function sodium_crypto_sign_ed25519_sk_to_curve25519(#[SensitiveParameter] string $secret_key): string
static zl_string *fn_sign_ed25519_sk_to_curve25519(zl_context *cx, zl_string *key) {
    if (!SIZED(1, key, crypto_sign_SECRETKEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_box_SECRETKEYBYTES);
    return zl_sodium_result(cx, out, crypto_sign_ed25519_sk_to_curve25519(bytes_of(out), bytes_of(key)),
                            "conversion failed");
}

static zl_array *session_keys(zl_context *cx, typeof(crypto_kx_client_session_keys) *derive, zl_string *pair,
                              zl_string *other) {
    if (!SIZED(1, pair, crypto_kx_KEYPAIRBYTES) || !SIZED(2, other, crypto_kx_PUBLICKEYBYTES)) return NULL;
    zl_array *keys = zl_array_new(cx, 2);
    zl_string *receiving = zl_array_push(cx, keys, zl_string_value(blank(cx, crypto_kx_SESSIONKEYBYTES)))->string;
    zl_string *sending = zl_array_push(cx, keys, zl_string_value(blank(cx, crypto_kx_SESSIONKEYBYTES)))->string;
    if (derive(bytes_of(receiving), bytes_of(sending), bytes_of(pair) + crypto_kx_SECRETKEYBYTES, bytes_of(pair),
               bytes_of(other)) == 0)
        return keys;
    zl_array_release(cx, keys);
    return zl_sodium_fail(cx, 0, "internal error");
}

//@ function sodium_crypto_kx_client_session_keys(#[SensitiveParameter] string $client_key_pair, string $server_key):
//@     array
static zl_array *fn_kx_client_session_keys(zl_context *cx, zl_string *pair, zl_string *other) {
    return session_keys(cx, crypto_kx_client_session_keys, pair, other);
}

//@ function sodium_crypto_kx_server_session_keys(#[SensitiveParameter] string $server_key_pair, string $client_key):
//@     array
static zl_array *fn_kx_server_session_keys(zl_context *cx, zl_string *pair, zl_string *other) {
    return session_keys(cx, crypto_kx_server_session_keys, pair, other);
}

//@ function sodium_crypto_scalarmult(string $n, string $p): string
static zl_string *fn_scalarmult(zl_context *cx, zl_string *scalar, zl_string *point) {
    if (!SIZED(1, scalar, crypto_scalarmult_SCALARBYTES) || !SIZED(2, point, crypto_scalarmult_BYTES)) return NULL;
    zl_string *out = blank(cx, crypto_scalarmult_BYTES);
    return zl_sodium_result(cx, out, crypto_scalarmult(bytes_of(out), bytes_of(scalar), bytes_of(point)),
                            "internal error");
}

//@ function sodium_crypto_scalarmult_ristretto255(string $n, string $p): string
static zl_string *fn_scalarmult_ristretto255(zl_context *cx, zl_string *scalar, zl_string *point) {
    if (!SIZED(1, scalar, crypto_scalarmult_ristretto255_SCALARBYTES) ||
        !SIZED(2, point, crypto_scalarmult_ristretto255_BYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_scalarmult_ristretto255_BYTES);
    return zl_sodium_result(cx, out, crypto_scalarmult_ristretto255(bytes_of(out), bytes_of(scalar), bytes_of(point)),
                            "Result is identity element");
}

//@ function sodium_crypto_scalarmult_ristretto255_base(string $n): string
static zl_string *fn_scalarmult_ristretto255_base(zl_context *cx, zl_string *scalar) {
    if (!SIZED(1, scalar, crypto_scalarmult_ristretto255_SCALARBYTES)) return NULL;
    if (sodium_is_zero(bytes_of(scalar), scalar->length)) return zl_sodium_fail(cx, 1, "must not be zero");
    zl_string *out = blank(cx, crypto_scalarmult_ristretto255_BYTES);
    return zl_sodium_result(cx, out, crypto_scalarmult_ristretto255_base(bytes_of(out), bytes_of(scalar)),
                            "internal error");
}

//@ function sodium_crypto_core_ristretto255_scalar_invert(string $s): string
static zl_string *fn_core_ristretto255_scalar_invert(zl_context *cx, zl_string *scalar) {
    if (!SIZED(1, scalar, crypto_core_ristretto255_SCALARBYTES)) return NULL;
    if (sodium_is_zero(bytes_of(scalar), scalar->length)) return zl_sodium_fail(cx, 1, "must not be zero");
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    return zl_sodium_result(cx, out, crypto_core_ristretto255_scalar_invert(bytes_of(out), bytes_of(scalar)),
                            "internal error");
}

//@ function sodium_crypto_core_ristretto255_add(string $p, string $q): string
static zl_string *fn_core_ristretto255_add(zl_context *cx, zl_string *left, zl_string *right) {
    if (!SIZED(1, left, crypto_core_ristretto255_BYTES) || !SIZED(2, right, crypto_core_ristretto255_BYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_BYTES);
    return zl_sodium_result(cx, out, crypto_core_ristretto255_add(bytes_of(out), bytes_of(left), bytes_of(right)),
                            "Invalid points");
}

//@ function sodium_crypto_core_ristretto255_sub(string $p, string $q): string
static zl_string *fn_core_ristretto255_sub(zl_context *cx, zl_string *left, zl_string *right) {
    if (!SIZED(1, left, crypto_core_ristretto255_BYTES) || !SIZED(2, right, crypto_core_ristretto255_BYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_BYTES);
    return zl_sodium_result(cx, out, crypto_core_ristretto255_sub(bytes_of(out), bytes_of(left), bytes_of(right)),
                            "Invalid points");
}

//@ function sodium_crypto_core_ristretto255_from_hash(string $s): string
static zl_string *fn_core_ristretto255_from_hash(zl_context *cx, zl_string *hash) {
    if (!SIZED(1, hash, crypto_core_ristretto255_HASHBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_BYTES);
    return zl_sodium_result(cx, out, crypto_core_ristretto255_from_hash(bytes_of(out), bytes_of(hash)),
                            "internal error");
}

//@ function sodium_crypto_core_ristretto255_is_valid_point(string $s): bool
static bool fn_core_ristretto255_is_valid_point(zl_context *cx, zl_string *point) {
    return SIZED(1, point, crypto_core_ristretto255_BYTES) && crypto_core_ristretto255_is_valid_point(bytes_of(point));
}

//@ function sodium_crypto_core_ristretto255_random(): string
static zl_string *fn_core_ristretto255_random(zl_context *cx) {
    zl_string *out = blank(cx, crypto_core_ristretto255_BYTES);
    crypto_core_ristretto255_random(bytes_of(out));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_random(): string
static zl_string *fn_core_ristretto255_scalar_random(zl_context *cx) {
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_random(bytes_of(out));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_add(string $x, string $y): string
static zl_string *fn_core_ristretto255_scalar_add(zl_context *cx, zl_string *left, zl_string *right) {
    if (!SIZED(1, left, crypto_core_ristretto255_SCALARBYTES) || !SIZED(2, right, crypto_core_ristretto255_SCALARBYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_add(bytes_of(out), bytes_of(left), bytes_of(right));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_sub(string $x, string $y): string
static zl_string *fn_core_ristretto255_scalar_sub(zl_context *cx, zl_string *left, zl_string *right) {
    if (!SIZED(1, left, crypto_core_ristretto255_SCALARBYTES) || !SIZED(2, right, crypto_core_ristretto255_SCALARBYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_sub(bytes_of(out), bytes_of(left), bytes_of(right));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_mul(string $x, string $y): string
static zl_string *fn_core_ristretto255_scalar_mul(zl_context *cx, zl_string *left, zl_string *right) {
    if (!SIZED(1, left, crypto_core_ristretto255_SCALARBYTES) || !SIZED(2, right, crypto_core_ristretto255_SCALARBYTES))
        return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_mul(bytes_of(out), bytes_of(left), bytes_of(right));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_complement(string $s): string
static zl_string *fn_core_ristretto255_scalar_complement(zl_context *cx, zl_string *scalar) {
    if (!SIZED(1, scalar, crypto_core_ristretto255_SCALARBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_complement(bytes_of(out), bytes_of(scalar));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_negate(string $s): string
static zl_string *fn_core_ristretto255_scalar_negate(zl_context *cx, zl_string *scalar) {
    if (!SIZED(1, scalar, crypto_core_ristretto255_SCALARBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_negate(bytes_of(out), bytes_of(scalar));
    return out;
}

//@ function sodium_crypto_core_ristretto255_scalar_reduce(string $s): string
static zl_string *fn_core_ristretto255_scalar_reduce(zl_context *cx, zl_string *scalar) {
    if (!SIZED(1, scalar, crypto_core_ristretto255_NONREDUCEDSCALARBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_core_ristretto255_SCALARBYTES);
    crypto_core_ristretto255_scalar_reduce(bytes_of(out), bytes_of(scalar));
    return out;
}
