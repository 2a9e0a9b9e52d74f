// Signing, encrypting and agreeing on secrets with asymmetric keys.
#include "ext/openssl/library.h"

#include <limits.h>

//@ const int OPENSSL_PKCS1_PADDING = RSA_PKCS1_PADDING
//@ const int OPENSSL_NO_PADDING = RSA_NO_PADDING
//@ const int OPENSSL_PKCS1_OAEP_PADDING = RSA_PKCS1_OAEP_PADDING
//@ const int OPENSSL_PKCS1_PSS_PADDING = RSA_PKCS1_PSS_PADDING

static unsigned char *room_for(zl_ssl *ssl, size_t size) {
    return (unsigned char *)((zl_string *)zl_ssl_hold(ssl, zl_string_blank(ssl->cx, size), NULL))->bytes;
}

static bool set_padding(zl_ssl *ssl, EVP_PKEY_CTX *context, EVP_PKEY *key, int64_t padding) {
    if (padding == 0) return true;
    if (!EVP_PKEY_is_a(key, "RSA")) return zl_ssl_fail(ssl, "Padding parameter is only supported for RSA keys");
    if (padding != RSA_PKCS1_PADDING && padding != RSA_PKCS1_PSS_PADDING)
        return zl_ssl_fail(ssl, "Unknown padding type");
    return EVP_PKEY_CTX_set_rsa_padding(context, (int)padding) > 0;
}

// NULL on failure; `known` says whether the digest was.
static EVP_MD_CTX *start_signature(zl_ssl *ssl, EVP_PKEY *key, zl_value algorithm, int64_t padding, bool signs,
                                   bool *known) {
    bool none = zl_is(algorithm, ZL_INT) && algorithm.integer == 0;
    const EVP_MD *digest = none ? NULL : zl_ssl_digest(ssl, algorithm);
    EVP_MD_CTX *context = ZL_OWN(ssl, EVP_MD_CTX, EVP_MD_CTX_new());
    EVP_PKEY_CTX *inner;
    *known = none || digest;
    if (!*known || (signs ? EVP_DigestSignInit : EVP_DigestVerifyInit)(context, &inner, digest, NULL, key) <= 0)
        return NULL;
    return set_padding(ssl, inner, key, padding) ? context : NULL;
}

//@ function openssl_sign(string $data, &$signature, #[SensitiveParameter] $private_key,
//@     string|int $algorithm = OPENSSL_ALGO_SHA1, int $padding = 0): bool
static bool fn_openssl_sign(zl_context *cx, zl_string *data, zl_reference *signature, zl_value given,
                            zl_value algorithm, int64_t padding) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = zl_ssl_private_key(ssl, given, NULL, 3);
    if (!key) return zl_ssl_fail(ssl, "Supplied key param cannot be coerced into a private key");
    bool known;
    EVP_MD_CTX *context = start_signature(ssl, key, algorithm, padding, true, &known);
    size_t length = (size_t)EVP_PKEY_get_size(key);
    unsigned char *bytes = room_for(ssl, length);
    return context && EVP_DigestSign(context, bytes, &length, zl_octets(data), data->length) > 0 &&
           zl_ssl_assign(cx, signature, bytes, length);
}

//@ function openssl_verify(string $data, string $signature, $public_key, string|int $algorithm = OPENSSL_ALGO_SHA1,
//@     int $padding = 0): int|false
static zl_value fn_openssl_verify(zl_context *cx, zl_string *data, zl_string *signature, zl_value given,
                                  zl_value algorithm, int64_t padding) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = zl_ssl_public_key(ssl, given, 3);
    if (!key) return zl_bool(zl_ssl_fail(ssl, "Supplied key param cannot be coerced into a public key"));
    bool known;
    EVP_MD_CTX *context = start_signature(ssl, key, algorithm, padding, false, &known);
    if (!context) return known ? zl_int(-1) : zl_bool(false);
    int verdict = EVP_DigestVerify(context, zl_octets(signature), signature->length, zl_octets(data), data->length);
    return zl_int(verdict < 0 ? -1 : verdict);
}

typedef struct raw_operation {
    int (*start)(EVP_PKEY_CTX *context);
    int (*run)(EVP_PKEY_CTX *context, unsigned char *out, size_t *length, const unsigned char *in, size_t size);
    bool is_private;
    const char *complaint;
} raw_operation;

static bool operate(zl_context *cx, raw_operation operation, zl_string *data, zl_reference *output, zl_value given,
                    int64_t padding, zl_string *digest_name) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = operation.is_private ? zl_ssl_private_key(ssl, given, NULL, 3) : zl_ssl_public_key(ssl, given, 3);
    if (!key) return zl_ssl_fail(ssl, "%s", operation.complaint);
    EVP_PKEY_CTX *context = ZL_OWN(ssl, EVP_PKEY_CTX, EVP_PKEY_CTX_new(key, NULL));
    if (!context || operation.start(context) <= 0 || EVP_PKEY_CTX_set_rsa_padding(context, (int)padding) <= 0)
        return false;
    if (digest_name && padding == RSA_PKCS1_OAEP_PADDING) {
        const EVP_MD *digest = EVP_get_digestbyname(digest_name->bytes);
        if (!digest) return zl_ssl_fail(ssl, "Unknown digest algorithm: %s", digest_name->bytes);
        if (EVP_PKEY_CTX_set_rsa_oaep_md(context, digest) <= 0) return false;
    }
    size_t length = (size_t)EVP_PKEY_get_size(key);
    unsigned char *bytes = room_for(ssl, length);
    return operation.run(context, bytes, &length, zl_octets(data), data->length) > 0 &&
           zl_ssl_assign(cx, output, bytes, length);
}

//@ function openssl_private_encrypt(#[SensitiveParameter] string $data, &$encrypted_data,
//@     #[SensitiveParameter] $private_key, int $padding = OPENSSL_PKCS1_PADDING): bool
static bool fn_openssl_private_encrypt(zl_context *cx, zl_string *data, zl_reference *output, zl_value key,
                                       int64_t padding) {
    raw_operation operation = {EVP_PKEY_sign_init, EVP_PKEY_sign, true, "key param is not a valid private key"};
    return operate(cx, operation, data, output, key, padding, NULL);
}

//@ function openssl_private_decrypt(string $data, #[SensitiveParameter] &$decrypted_data,
//@     #[SensitiveParameter] $private_key, int $padding = OPENSSL_PKCS1_PADDING, ?string $digest_algo = null): bool
static bool fn_openssl_private_decrypt(zl_context *cx, zl_string *data, zl_reference *output, zl_value key,
                                       int64_t padding, zl_string *digest) {
    raw_operation operation = {EVP_PKEY_decrypt_init, EVP_PKEY_decrypt, true,
                               "key parameter is not a valid private key"};
    return operate(cx, operation, data, output, key, padding, digest);
}

//@ function openssl_public_encrypt(#[SensitiveParameter] string $data, &$encrypted_data, $public_key,
//@     int $padding = OPENSSL_PKCS1_PADDING, ?string $digest_algo = null): bool
static bool fn_openssl_public_encrypt(zl_context *cx, zl_string *data, zl_reference *output, zl_value key,
                                      int64_t padding, zl_string *digest) {
    raw_operation operation = {EVP_PKEY_encrypt_init, EVP_PKEY_encrypt, false,
                               "key parameter is not a valid public key"};
    return operate(cx, operation, data, output, key, padding, digest);
}

//@ function openssl_public_decrypt(string $data, #[SensitiveParameter] &$decrypted_data, $public_key,
//@     int $padding = OPENSSL_PKCS1_PADDING): bool
static bool fn_openssl_public_decrypt(zl_context *cx, zl_string *data, zl_reference *output, zl_value key,
                                      int64_t padding) {
    raw_operation operation = {EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover, false,
                               "key parameter is not a valid public key"};
    return operate(cx, operation, data, output, key, padding, NULL);
}

static zl_string *derive(zl_ssl *ssl, EVP_PKEY *own, EVP_PKEY *peer, size_t length) {
    EVP_PKEY_CTX *context = own && peer ? ZL_OWN(ssl, EVP_PKEY_CTX, EVP_PKEY_CTX_new(own, NULL)) : NULL;
    if (!context || EVP_PKEY_derive_init(context) <= 0 || EVP_PKEY_derive_set_peer(context, peer) <= 0) return NULL;
    if (!length && EVP_PKEY_derive(context, NULL, &length) <= 0) return NULL;
    unsigned char *secret = room_for(ssl, length);
    return EVP_PKEY_derive(context, secret, &length) > 0 ? zl_string_new(ssl->cx, (char *)secret, length) : NULL;
}

//@ function openssl_pkey_derive($public_key, #[SensitiveParameter] $private_key, int $key_length = 0): string|false
static zl_string *fn_openssl_pkey_derive(zl_context *cx, zl_value peer, zl_value given, int64_t length) {
    ZL_SSL_SCOPE(cx);
    if (cx->frame->argument_count > 2) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "the $key_length parameter is deprecated as it is either ignored or truncates the key");
    }
    EVP_PKEY *own = zl_require_at_least(cx, length, 0, 3) ? zl_ssl_private_key(ssl, given, NULL, 2) : NULL;
    return derive(ssl, own, own ? zl_ssl_public_key(ssl, peer, 1) : NULL, (size_t)length);
}

//@ function openssl_dh_compute_key(string $public_key, #[SensitiveParameter] OpenSSLAsymmetricKey $private_key):
//@     string|false
static zl_string *fn_openssl_dh_compute_key(zl_context *cx, zl_string *number, zl_object *object) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *own = ZL_DATA(zl_ssl_object, object)->library, *peer = ZL_OWN(ssl, EVP_PKEY, EVP_PKEY_new());
    if (!EVP_PKEY_is_a(own, "DH") || EVP_PKEY_copy_parameters(peer, own) <= 0) return NULL;
    // The library wants as many bytes as the prime has.
    size_t size = zl_max_size((size_t)EVP_PKEY_get_size(own), number->length);
    unsigned char *bytes = memset(room_for(ssl, size), 0, size);
    memcpy(bytes + size - number->length, number->bytes, number->length);
    return EVP_PKEY_set1_encoded_public_key(peer, bytes, size) > 0 ? derive(ssl, own, peer, 0) : NULL;
}

//@ function openssl_spki_new(#[SensitiveParameter] OpenSSLAsymmetricKey $private_key, string $challenge,
//@     int $digest_algo = OPENSSL_ALGO_MD5): string|false
static zl_string *fn_openssl_spki_new(zl_context *cx, zl_object *object, zl_string *challenge, int64_t algorithm) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = ZL_DATA(zl_ssl_object, object)->library;
    const EVP_MD *digest = zl_ssl_digest(ssl, zl_int(algorithm));
    NETSCAPE_SPKI *spki = ZL_OWN(ssl, NETSCAPE_SPKI, NETSCAPE_SPKI_new());
    if (!digest || challenge->length > INT_MAX) return NULL;
    if (!ASN1_STRING_set(spki->spkac->challenge, challenge->bytes, (int)challenge->length) ||
        !NETSCAPE_SPKI_set_pubkey(spki, key) || NETSCAPE_SPKI_sign(spki, key, digest) <= 0) {
        return zl_ssl_fail(ssl, "Unable to sign with specified digest algorithm"), NULL;
    }
    char *text = zl_ssl_hold(ssl, NETSCAPE_SPKI_b64_encode(spki), (void (*)(void))free);
    return text ? zl_string_format(cx, "SPKAC=%s", text) : NULL;
}

static NETSCAPE_SPKI *read_spki(zl_ssl *ssl, const zl_string *text) {
    zl_string *bytes = zl_ssl_hold(ssl, zl_base64_decode(ssl->cx, text->bytes, text->length, true), NULL);
    const unsigned char *at = bytes ? zl_octets(bytes) : NULL;
    NETSCAPE_SPKI *spki = at ? ZL_OWN(ssl, NETSCAPE_SPKI, d2i_NETSCAPE_SPKI(NULL, &at, (long)bytes->length)) : NULL;
    if (!spki) zl_ssl_fail(ssl, text->length ? "Unable to decode supplied SPKAC" : "Invalid SPKAC");
    return spki;
}

//@ function openssl_spki_verify(string $spki): bool
static bool fn_openssl_spki_verify(zl_context *cx, zl_string *text) {
    ZL_SSL_SCOPE(cx);
    NETSCAPE_SPKI *spki = read_spki(ssl, text);
    EVP_PKEY *key = spki ? X509_PUBKEY_get0(spki->spkac->pubkey) : NULL;
    return key && NETSCAPE_SPKI_verify(spki, key) > 0;
}

//@ function openssl_spki_export(string $spki): string|false
static zl_string *fn_openssl_spki_export(zl_context *cx, zl_string *text) {
    ZL_SSL_SCOPE(cx);
    NETSCAPE_SPKI *spki = read_spki(ssl, text);
    BIO *out = zl_ssl_output(ssl);
    return spki && PEM_write_bio_X509_PUBKEY(out, spki->spkac->pubkey) ? zl_ssl_contents(cx, out).string : NULL;
}

//@ function openssl_spki_export_challenge(string $spki): string|false
static zl_string *fn_openssl_spki_export_challenge(zl_context *cx, zl_string *text) {
    ZL_SSL_SCOPE(cx);
    NETSCAPE_SPKI *spki = read_spki(ssl, text);
    return spki ? zl_string_new(cx, (const char *)spki->spkac->challenge->data, (size_t)spki->spkac->challenge->length)
                : NULL;
}
