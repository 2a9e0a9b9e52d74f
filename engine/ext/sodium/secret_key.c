// Secret-key cryptography: authenticated encryption, streams and authentication.
#include "ext/sodium/support.h"

typedef struct aead {
    typeof(crypto_aead_aes256gcm_encrypt) *encrypt;
    typeof(crypto_aead_aes256gcm_decrypt) *decrypt;
    size_t nonce_size;
    const char *nonce_name;
    const char *key_name;
} aead;

// All four have these.
enum { AEAD_KEY_SIZE = 32, AEAD_TAG_SIZE = 16 };

#define AEAD(name)                                                                                                     \
    (&(const aead){name##_encrypt, name##_decrypt, name##_NPUBBYTES, #name "_NPUBBYTES", #name "_KEYBYTES"})

static bool check_aead(zl_context *cx, const aead *cipher, const zl_string *nonce, const zl_string *key) {
    if (cipher->encrypt == crypto_aead_aes256gcm_encrypt && !crypto_aead_aes256gcm_is_available()) {
        return zl_sodium_fail(cx, 0, "AES-256-GCM is not available on this CPU");
    }
    return zl_sodium_check_size(cx, 3, nonce, cipher->nonce_size, cipher->nonce_name) &&
           zl_sodium_check_size(cx, 4, key, AEAD_KEY_SIZE, cipher->key_name);
}

static zl_string *encrypt_with(zl_context *cx, const aead *cipher, zl_string *message, zl_string *extra,
                               zl_string *nonce, zl_string *key) {
    if (!check_aead(cx, cipher, nonce, key)) return NULL;
    zl_string *out = blank(cx, message->length + AEAD_TAG_SIZE);
    int status = cipher->encrypt(bytes_of(out), NULL, bytes_of(message), message->length, bytes_of(extra),
                                 extra->length, NULL, bytes_of(nonce), bytes_of(key));
    return zl_sodium_result(cx, out, status, "internal error");
}

static zl_string *decrypt_with(zl_context *cx, const aead *cipher, zl_string *sealed, zl_string *extra,
                               zl_string *nonce, zl_string *key) {
    if (!check_aead(cx, cipher, nonce, key) || sealed->length < AEAD_TAG_SIZE) return NULL;
    zl_string *out = blank(cx, sealed->length - AEAD_TAG_SIZE);
    int status = cipher->decrypt(bytes_of(out), NULL, NULL, bytes_of(sealed), sealed->length, bytes_of(extra),
                                 extra->length, bytes_of(nonce), bytes_of(key));
    return zl_sodium_result(cx, out, status, NULL);
}

//@ function sodium_crypto_aead_aes256gcm_is_available(): bool
static bool fn_aead_aes256gcm_is_available(zl_context *cx) {
    return crypto_aead_aes256gcm_is_available();
}

//@ function sodium_crypto_aead_aes256gcm_encrypt(#[SensitiveParameter] string $message, string $additional_data, string
//@     $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_aead_aes256gcm_encrypt(zl_context *cx, zl_string *text, zl_string *extra, zl_string *nonce,
                                            zl_string *key) {
    return encrypt_with(cx, AEAD(crypto_aead_aes256gcm), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_aes256gcm_decrypt(string $ciphertext, string $additional_data, string $nonce,
//@     #[SensitiveParameter] string $key): string|false
static zl_string *fn_aead_aes256gcm_decrypt(zl_context *cx, zl_string *text, zl_string *extra, zl_string *nonce,
                                            zl_string *key) {
    return decrypt_with(cx, AEAD(crypto_aead_aes256gcm), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_chacha20poly1305_encrypt(#[SensitiveParameter] string $message, string $additional_data,
//@     string $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_aead_chacha20poly1305_encrypt(zl_context *cx, zl_string *text, zl_string *extra, zl_string *nonce,
                                                   zl_string *key) {
    return encrypt_with(cx, AEAD(crypto_aead_chacha20poly1305), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_chacha20poly1305_decrypt(string $ciphertext, string $additional_data, string $nonce,
//@     #[SensitiveParameter] string $key): string|false
static zl_string *fn_aead_chacha20poly1305_decrypt(zl_context *cx, zl_string *text, zl_string *extra, zl_string *nonce,
                                                   zl_string *key) {
    return decrypt_with(cx, AEAD(crypto_aead_chacha20poly1305), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_chacha20poly1305_ietf_encrypt(#[SensitiveParameter] string $message, string
//@     $additional_data, string $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_aead_chacha20poly1305_ietf_encrypt(zl_context *cx, zl_string *text, zl_string *extra,
                                                        zl_string *nonce, zl_string *key) {
    return encrypt_with(cx, AEAD(crypto_aead_chacha20poly1305_ietf), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_chacha20poly1305_ietf_decrypt(string $ciphertext, string $additional_data, string
//@     $nonce, #[SensitiveParameter] string $key): string|false
static zl_string *fn_aead_chacha20poly1305_ietf_decrypt(zl_context *cx, zl_string *text, zl_string *extra,
                                                        zl_string *nonce, zl_string *key) {
    return decrypt_with(cx, AEAD(crypto_aead_chacha20poly1305_ietf), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_xchacha20poly1305_ietf_encrypt(#[SensitiveParameter] string $message, string
//@     $additional_data, string $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_aead_xchacha20poly1305_ietf_encrypt(zl_context *cx, zl_string *text, zl_string *extra,
                                                         zl_string *nonce, zl_string *key) {
    return encrypt_with(cx, AEAD(crypto_aead_xchacha20poly1305_ietf), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_xchacha20poly1305_ietf_decrypt(string $ciphertext, string $additional_data, string
//@     $nonce, #[SensitiveParameter] string $key): string|false
static zl_string *fn_aead_xchacha20poly1305_ietf_decrypt(zl_context *cx, zl_string *text, zl_string *extra,
                                                         zl_string *nonce, zl_string *key) {
    return decrypt_with(cx, AEAD(crypto_aead_xchacha20poly1305_ietf), text, extra, nonce, key);
}

//@ function sodium_crypto_aead_aes256gcm_keygen(): string
//@ function sodium_crypto_aead_chacha20poly1305_keygen(): string
//@ function sodium_crypto_aead_chacha20poly1305_ietf_keygen(): string
//@ function sodium_crypto_aead_xchacha20poly1305_ietf_keygen(): string
//@ function sodium_crypto_auth_keygen(): string
//@ function sodium_crypto_secretbox_keygen(): string
//@ function sodium_crypto_stream_keygen(): string
//@ function sodium_crypto_stream_xchacha20_keygen(): string
//@ function sodium_crypto_secretstream_xchacha20poly1305_keygen(): string
//@ function sodium_crypto_generichash_keygen(): string
//@ function sodium_crypto_kdf_keygen(): string
static zl_string *fn_keygen(zl_context *cx) {
    return zl_sodium_random(cx, 32); // Each of these takes a key of 256 bits.
}

//@ function sodium_crypto_secretbox(#[SensitiveParameter] string $message, string $nonce, #[SensitiveParameter] string
//@     $key): string
static zl_string *fn_secretbox(zl_context *cx, zl_string *message, zl_string *nonce, zl_string *key) {
    if (!SIZED(2, nonce, crypto_secretbox_NONCEBYTES) || !SIZED(3, key, crypto_secretbox_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, message->length + crypto_secretbox_MACBYTES);
    return zl_sodium_result(
        cx, out,
        crypto_secretbox_easy(bytes_of(out), bytes_of(message), message->length, bytes_of(nonce), bytes_of(key)),
        "internal error");
}

//@ function sodium_crypto_secretbox_open(string $ciphertext, string $nonce, #[SensitiveParameter] string $key):
//@     string|false
static zl_string *fn_secretbox_open(zl_context *cx, zl_string *sealed, zl_string *nonce, zl_string *key) {
    if (!SIZED(2, nonce, crypto_secretbox_NONCEBYTES) || !SIZED(3, key, crypto_secretbox_KEYBYTES)) return NULL;
    if (sealed->length < crypto_secretbox_MACBYTES) return NULL;
    zl_string *out = blank(cx, sealed->length - crypto_secretbox_MACBYTES);
    return zl_sodium_result(
        cx, out,
        crypto_secretbox_open_easy(bytes_of(out), bytes_of(sealed), sealed->length, bytes_of(nonce), bytes_of(key)),
        NULL);
}

//@ function sodium_crypto_auth(string $message, #[SensitiveParameter] string $key): string
static zl_string *fn_auth(zl_context *cx, zl_string *message, zl_string *key) {
    if (!SIZED(2, key, crypto_auth_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, crypto_auth_BYTES);
    return zl_sodium_result(cx, out, crypto_auth(bytes_of(out), bytes_of(message), message->length, bytes_of(key)),
                            "internal error");
}

//@ function sodium_crypto_auth_verify(string $mac, string $message, #[SensitiveParameter] string $key): bool
static bool fn_auth_verify(zl_context *cx, zl_string *mac, zl_string *message, zl_string *key) {
    if (!SIZED(3, key, crypto_auth_KEYBYTES) || !SIZED(1, mac, crypto_auth_BYTES)) return false;
    return crypto_auth_verify(bytes_of(mac), bytes_of(message), message->length, bytes_of(key)) == 0;
}

//@ function sodium_crypto_stream(int $length, string $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_stream(zl_context *cx, int64_t length, zl_string *nonce, zl_string *key) {
    if (length <= 0) return zl_sodium_fail(cx, 1, "must be greater than 0");
    if (!SIZED(2, nonce, crypto_stream_NONCEBYTES) || !SIZED(3, key, crypto_stream_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, (size_t)length);
    return zl_sodium_result(cx, out, crypto_stream(bytes_of(out), out->length, bytes_of(nonce), bytes_of(key)),
                            "internal error");
}

//@ function sodium_crypto_stream_xor(#[SensitiveParameter] string $message, string $nonce, #[SensitiveParameter] string
//@     $key): string
static zl_string *fn_stream_xor(zl_context *cx, zl_string *message, zl_string *nonce, zl_string *key) {
    if (!SIZED(2, nonce, crypto_stream_NONCEBYTES) || !SIZED(3, key, crypto_stream_KEYBYTES)) return NULL;
    zl_string *out = blank(cx, message->length);
    return zl_sodium_result(
        cx, out, crypto_stream_xor(bytes_of(out), bytes_of(message), message->length, bytes_of(nonce), bytes_of(key)),
        "internal error");
}

//@ function sodium_crypto_stream_xchacha20(int $length, string $nonce, #[SensitiveParameter] string $key): string
static zl_string *fn_stream_xchacha20(zl_context *cx, int64_t length, zl_string *nonce, zl_string *key) {
    if (length <= 0) return zl_sodium_fail(cx, 1, "must be greater than 0");
    if (!SIZED(2, nonce, crypto_stream_xchacha20_NONCEBYTES) || !SIZED(3, key, crypto_stream_xchacha20_KEYBYTES))
        return NULL;
    zl_string *out = blank(cx, (size_t)length);
    return zl_sodium_result(
        cx, out, crypto_stream_xchacha20(bytes_of(out), out->length, bytes_of(nonce), bytes_of(key)), "internal error");
}

//@ function sodium_crypto_stream_xchacha20_xor(#[SensitiveParameter] string $message, string $nonce,
//@     #[SensitiveParameter] string $key): string
static zl_string *fn_stream_xchacha20_xor(zl_context *cx, zl_string *message, zl_string *nonce, zl_string *key) {
    if (!SIZED(2, nonce, crypto_stream_xchacha20_NONCEBYTES) || !SIZED(3, key, crypto_stream_xchacha20_KEYBYTES))
        return NULL;
    zl_string *out = blank(cx, message->length);
    return zl_sodium_result(
        cx, out,
        crypto_stream_xchacha20_xor(bytes_of(out), bytes_of(message), message->length, bytes_of(nonce), bytes_of(key)),
        "internal error");
}

//@ function sodium_crypto_stream_xchacha20_xor_ic(#[SensitiveParameter] string $message, string $nonce, int $counter,
//@     #[SensitiveParameter] string $key): string
static zl_string *fn_stream_xchacha20_xor_ic(zl_context *cx, zl_string *message, zl_string *nonce, int64_t counter,
                                             zl_string *key) {
    if (!SIZED(2, nonce, crypto_stream_xchacha20_NONCEBYTES) || !SIZED(4, key, crypto_stream_xchacha20_KEYBYTES))
        return NULL;
    zl_string *out = blank(cx, message->length);
    return zl_sodium_result(cx, out,
                            crypto_stream_xchacha20_xor_ic(bytes_of(out), bytes_of(message), message->length,
                                                           bytes_of(nonce), (uint64_t)counter, bytes_of(key)),
                            "internal error");
}

typedef crypto_secretstream_xchacha20poly1305_state stream_state;

static stream_state *stream_state_in(zl_context *cx, zl_reference *reference) {
    zl_string *state = zl_sodium_own_string(cx, reference, NULL);
    if (state && state->length != sizeof(stream_state)) return zl_sodium_fail(cx, 0, "incorrect state length");
    return state ? (stream_state *)state->bytes : NULL;
}

static zl_array *pair_of(zl_context *cx, zl_string *first, zl_value second) {
    zl_array *pair = zl_array_new(cx, 2);
    zl_array_push(cx, pair, zl_string_value(first));
    zl_array_push(cx, pair, second);
    return pair;
}

//@ function sodium_crypto_secretstream_xchacha20poly1305_init_push(#[SensitiveParameter] string $key): array
static zl_array *fn_secretstream_xchacha20poly1305_init_push(zl_context *cx, zl_string *key) {
    if (!SIZED(1, key, crypto_secretstream_xchacha20poly1305_KEYBYTES)) return NULL;
    zl_string *state = blank(cx, sizeof(stream_state)),
              *header = blank(cx, crypto_secretstream_xchacha20poly1305_HEADERBYTES);
    crypto_secretstream_xchacha20poly1305_init_push((stream_state *)state->bytes, bytes_of(header), bytes_of(key));
    return pair_of(cx, state, zl_string_value(header));
}

//@ function sodium_crypto_secretstream_xchacha20poly1305_init_pull(string $header, #[SensitiveParameter] string $key):
//@     string
static zl_string *fn_secretstream_xchacha20poly1305_init_pull(zl_context *cx, zl_string *header, zl_string *key) {
    if (!SIZED(1, header, crypto_secretstream_xchacha20poly1305_HEADERBYTES) ||
        !SIZED(2, key, crypto_secretstream_xchacha20poly1305_KEYBYTES))
        return NULL;
    zl_string *out = blank(cx, sizeof(stream_state));
    return zl_sodium_result(
        cx, out,
        crypto_secretstream_xchacha20poly1305_init_pull((stream_state *)out->bytes, bytes_of(header), bytes_of(key)),
        "internal error");
}

//@ function sodium_crypto_secretstream_xchacha20poly1305_push(string &$state, #[SensitiveParameter] string $message,
//@     string $additional_data = "", int $tag = SODIUM_CRYPTO_SECRETSTREAM_XCHACHA20POLY1305_TAG_MESSAGE): string
static zl_string *fn_secretstream_xchacha20poly1305_push(zl_context *cx, zl_reference *reference, zl_string *message,
                                                         zl_string *extra, int64_t tag) {
    stream_state *state = stream_state_in(cx, reference);
    if (!state) return NULL;
    if (tag < 0 || tag > UINT8_MAX) return zl_sodium_fail(cx, 4, "must be in the range of 0-255");
    zl_string *out = blank(cx, message->length + crypto_secretstream_xchacha20poly1305_ABYTES);
    int status =
        crypto_secretstream_xchacha20poly1305_push(state, bytes_of(out), NULL, bytes_of(message), message->length,
                                                   bytes_of(extra), extra->length, (unsigned char)tag);
    return zl_sodium_result(cx, out, status, "internal error");
}

//@ function sodium_crypto_secretstream_xchacha20poly1305_pull(string &$state, string $ciphertext, string
//@     $additional_data = ""): array|false
static zl_array *fn_secretstream_xchacha20poly1305_pull(zl_context *cx, zl_reference *reference, zl_string *sealed,
                                                        zl_string *extra) {
    stream_state *state = stream_state_in(cx, reference);
    if (!state || sealed->length < crypto_secretstream_xchacha20poly1305_ABYTES) return NULL;
    zl_string *out = blank(cx, sealed->length - crypto_secretstream_xchacha20poly1305_ABYTES);
    unsigned char tag;
    int status = crypto_secretstream_xchacha20poly1305_pull(state, bytes_of(out), NULL, &tag, bytes_of(sealed),
                                                            sealed->length, bytes_of(extra), extra->length);
    return zl_sodium_result(cx, out, status, NULL) ? pair_of(cx, out, zl_int(tag)) : NULL;
}

//@ function sodium_crypto_secretstream_xchacha20poly1305_rekey(string &$state): void
static void fn_secretstream_xchacha20poly1305_rekey(zl_context *cx, zl_reference *reference) {
    stream_state *state = stream_state_in(cx, reference);
    if (state) crypto_secretstream_xchacha20poly1305_rekey(state);
}
