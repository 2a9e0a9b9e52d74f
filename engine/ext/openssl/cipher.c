// Symmetric ciphers, digests, envelopes and random bytes.
#include "ext/openssl/library.h"
#include "ext/random/random.h"

#include <limits.h>

//@ constants
enum { OPENSSL_RAW_DATA = 1, OPENSSL_ZERO_PADDING = 2, OPENSSL_DONT_ZERO_PAD_KEY = 4 };

static bool fits_int(zl_context *cx, uint64_t length, uint32_t number) {
    if (length > INT_MAX - EVP_MAX_BLOCK_LENGTH) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "is too long");
    return !cx->exception;
}

typedef struct cipher_job {
    EVP_CIPHER_CTX *context;
    const EVP_CIPHER *cipher;
    bool encrypts;
    int64_t options;
    const zl_string *tag; // When decrypting.
    int tag_length;
} cipher_job;

static bool has_mode(const cipher_job *job, int mode) {
    return EVP_CIPHER_get_mode(job->cipher) == mode;
}

// The CBC-HMAC ciphers have the flag too, but authenticate only within TLS records.
static bool is_authenticated(const cipher_job *job) {
    return (EVP_CIPHER_get_flags(job->cipher) & EVP_CIPH_FLAG_AEAD_CIPHER) && !has_mode(job, EVP_CIPH_CBC_MODE);
}

// The bytes, with zeros after them up to `size`.
static const unsigned char *padded(zl_ssl *ssl, const zl_string *bytes, size_t size) {
    if (bytes->length >= size) return zl_octets(bytes);
    zl_string *copy = zl_ssl_hold(ssl, zl_string_blank(ssl->cx, size), NULL);
    memset(zl_append(copy->bytes, bytes->bytes, bytes->length), 0, size - bytes->length);
    return zl_octets(copy);
}

static bool fit_vector(zl_ssl *ssl, const cipher_job *job, const zl_string *vector) {
    size_t wanted = (size_t)EVP_CIPHER_get_iv_length(job->cipher);
    if (job->encrypts && wanted && !vector->length && !is_authenticated(job)) {
        zl_ssl_fail(ssl, "Using an empty Initialization Vector (iv) is potentially insecure and not recommended");
    }
    // CCM reports a length of 12, but starts with 7.
    if (vector->length == wanted && !has_mode(job, EVP_CIPH_CCM_MODE)) return true;
    if (is_authenticated(job)) {
        return (vector->length &&
                EVP_CIPHER_CTX_ctrl(job->context, EVP_CTRL_AEAD_SET_IVLEN, (int)vector->length, NULL) == 1) ||
               zl_ssl_fail(ssl, "Setting of IV length for AEAD mode failed");
    }
    if (vector->length > wanted) {
        zl_ssl_fail(ssl,
                    "IV passed is %zu bytes long which is longer than the %zu expected by selected cipher, truncating",
                    vector->length, wanted);
    } else if (vector->length) {
        zl_ssl_fail(ssl,
                    "IV passed is only %zu bytes long, cipher expects an IV of precisely %zu bytes, padding with \\0",
                    vector->length, wanted);
    }
    return true;
}

static bool set_tag(zl_ssl *ssl, const cipher_job *job) {
    if ((has_mode(job, EVP_CIPH_OCB_MODE) || (job->encrypts && has_mode(job, EVP_CIPH_CCM_MODE))) &&
        EVP_CIPHER_CTX_ctrl(job->context, EVP_CTRL_AEAD_SET_TAG, job->tag_length, NULL) <= 0) {
        return zl_ssl_fail(ssl, "Setting tag length for AEAD cipher failed");
    }
    if (!job->tag || !job->tag->length) return true;
    if (!is_authenticated(job))
        return !zl_ssl_fail(ssl, "The tag cannot be used because the cipher algorithm does not support AEAD");
    return EVP_CIPHER_CTX_ctrl(job->context, EVP_CTRL_AEAD_SET_TAG, job->tag_length, (void *)job->tag->bytes) > 0 ||
           zl_ssl_fail(ssl, "Setting tag for AEAD cipher decryption failed");
}

static bool start(zl_ssl *ssl, cipher_job *job, zl_string *name, const zl_string *key, const zl_string *vector) {
    if (!fits_int(ssl->cx, key->length, 3) || !fits_int(ssl->cx, vector->length, 5)) return false;
    job->cipher = zl_ssl_cipher(ssl, zl_string_value(name));
    job->context = ZL_OWN(ssl, EVP_CIPHER_CTX, EVP_CIPHER_CTX_new());
    if (!job->cipher || !EVP_CipherInit_ex(job->context, job->cipher, NULL, NULL, NULL, job->encrypts)) return false;
    if (!fit_vector(ssl, job, vector) || !set_tag(ssl, job)) return false;
    size_t key_size = (size_t)EVP_CIPHER_get_key_length(job->cipher);
    bool exact = key->length < key_size && job->options & OPENSSL_DONT_ZERO_PAD_KEY;
    if ((exact || key->length > key_size) && EVP_CIPHER_CTX_set_key_length(job->context, (int)key->length) <= 0 &&
        exact) {
        return zl_ssl_fail(ssl, "Key length cannot be set for the cipher algorithm");
    }
    if (job->options & OPENSSL_ZERO_PADDING) EVP_CIPHER_CTX_set_padding(job->context, 0);
    return EVP_CipherInit_ex(job->context, NULL, NULL, padded(ssl, key, key_size),
                             padded(ssl, vector, EVP_MAX_IV_LENGTH), job->encrypts);
}

// What it gives lasts as long as the scope.
static zl_string *transform(zl_ssl *ssl, EVP_CIPHER_CTX *context, const zl_string *data, bool finishes) {
    zl_string *result = zl_ssl_hold(ssl, zl_string_blank(ssl->cx, data->length + EVP_MAX_BLOCK_LENGTH), NULL);
    unsigned char *out = (unsigned char *)result->bytes;
    int length = 0, last = 0;
    if (!EVP_CipherUpdate(context, out, &length, zl_octets(data), (int)data->length)) return NULL;
    if (finishes && !EVP_CipherFinal_ex(context, out + length, &last)) return NULL;
    result->bytes[result->length = (size_t)(length + last)] = '\0';
    return result;
}

static zl_string *run(zl_ssl *ssl, const cipher_job *job, const zl_string *data, const zl_string *associated) {
    if (!fits_int(ssl->cx, data->length, 1) || !fits_int(ssl->cx, associated->length, 7)) return NULL;
    bool counted = has_mode(job, EVP_CIPH_CCM_MODE);
    int ignored;
    if (counted && !EVP_CipherUpdate(job->context, NULL, &ignored, NULL, (int)data->length)) {
        zl_ssl_fail(ssl, "Setting of data length failed");
        return NULL;
    }
    if (is_authenticated(job) && associated->length &&
        !EVP_CipherUpdate(job->context, NULL, &ignored, zl_octets(associated), (int)associated->length)) {
        zl_ssl_fail(ssl, "Setting of additional application data failed");
        return NULL;
    }
    return transform(ssl, job->context, data, job->encrypts || !counted);
}

static bool give_tag(zl_ssl *ssl, const cipher_job *job, zl_reference *variable) {
    if (!is_authenticated(job)) return !variable || zl_reference_assign(ssl->cx, variable, zl_null());
    if (!variable) return zl_ssl_fail(ssl, "A tag should be provided when using AEAD mode");
    unsigned char tag[EVP_GCM_TLS_TAG_LEN];
    if (job->tag_length < 1 || job->tag_length > (int)sizeof tag ||
        EVP_CIPHER_CTX_ctrl(job->context, EVP_CTRL_AEAD_GET_TAG, job->tag_length, tag) != 1) {
        return zl_ssl_fail(ssl, "Retrieving verification tag failed");
    }
    return zl_ssl_assign(ssl->cx, variable, tag, (size_t)job->tag_length);
}

//@ function openssl_encrypt(#[SensitiveParameter] string $data, string $cipher_algo,
//@     #[SensitiveParameter] string $passphrase, int $options = 0, string $iv = "", &$tag = null, string $aad = "",
//@     int $tag_length = 16): string|false
static zl_string *fn_openssl_encrypt(zl_context *cx, zl_string *data, zl_string *name, zl_string *key, int64_t options,
                                     zl_string *vector, zl_reference *tag, zl_string *associated, int64_t tag_length) {
    ZL_SSL_SCOPE(cx);
    cipher_job job = {
        .encrypts = true, .options = options, .tag_length = (int)zl_min_size((size_t)tag_length, INT_MAX)};
    zl_string *result = start(ssl, &job, name, key, vector) ? run(ssl, &job, data, associated) : NULL;
    if (!result || !give_tag(ssl, &job, tag)) return NULL;
    return options & OPENSSL_RAW_DATA ? zl_string_retain(result) : zl_base64_encode(cx, result->bytes, result->length);
}

//@ function openssl_decrypt(string $data, string $cipher_algo, #[SensitiveParameter] string $passphrase,
//@     int $options = 0, string $iv = "", ?string $tag = null, string $aad = ""): string|false
static zl_string *fn_openssl_decrypt(zl_context *cx, zl_string *data, zl_string *name, zl_string *key, int64_t options,
                                     zl_string *vector, zl_string *tag, zl_string *associated) {
    ZL_SSL_SCOPE(cx);
    if (!zl_require_not_empty(cx, name, 2) || (tag && !fits_int(cx, tag->length, 6))) return NULL;
    if (!(options & OPENSSL_RAW_DATA))
        data = zl_ssl_hold(ssl, zl_base64_decode(cx, data->bytes, data->length, false), NULL);
    cipher_job job = {.options = options, .tag = tag, .tag_length = tag ? (int)tag->length : 0};
    zl_string *result = start(ssl, &job, name, key, vector) ? run(ssl, &job, data, associated) : NULL;
    return result ? zl_string_retain(result) : NULL;
}

static zl_value measure(zl_context *cx, zl_string *name, int (*length_of)(const EVP_CIPHER *cipher)) {
    ZL_SSL_SCOPE(cx);
    const EVP_CIPHER *cipher = zl_require_not_empty(cx, name, 1) ? zl_ssl_cipher(ssl, zl_string_value(name)) : NULL;
    return cipher ? zl_int(length_of(cipher)) : zl_bool(false);
}

//@ function openssl_cipher_iv_length(string $cipher_algo): int|false
static zl_value fn_openssl_cipher_iv_length(zl_context *cx, zl_string *name) {
    return measure(cx, name, EVP_CIPHER_get_iv_length);
}

//@ function openssl_cipher_key_length(string $cipher_algo): int|false
static zl_value fn_openssl_cipher_key_length(zl_context *cx, zl_string *name) {
    return measure(cx, name, EVP_CIPHER_get_key_length);
}

//@ function openssl_seal(#[SensitiveParameter] string $data, &$sealed_data, &$encrypted_keys, array $public_key,
//@     string $cipher_algo, &$iv = null): int|false
static zl_value fn_openssl_seal(zl_context *cx, zl_string *data, zl_reference *sealed, zl_reference *sealed_keys,
                                zl_array *given, zl_string *name, zl_reference *vector_variable) {
    ZL_SSL_SCOPE(cx);
    if (!given->count) zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must not be empty");
    const EVP_CIPHER *cipher = fits_int(cx, data->length, 1) ? zl_ssl_cipher(ssl, zl_string_value(name)) : NULL;
    int vector_size = cipher ? EVP_CIPHER_get_iv_length(cipher) : 0;
    if (vector_size && !vector_variable)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 6, "cannot be null for the chosen cipher algorithm");
    EVP_CIPHER_CTX *context = ZL_OWN(ssl, EVP_CIPHER_CTX, EVP_CIPHER_CTX_new());
    unsigned char secret[EVP_MAX_KEY_LENGTH], vector[EVP_MAX_IV_LENGTH];
    if (!cipher || !zl_random_bytes(cx, vector, sizeof vector) || cx->exception ||
        !EVP_EncryptInit(context, cipher, NULL, NULL) || EVP_CIPHER_CTX_rand_key(context, secret) <= 0 ||
        !EVP_EncryptInit_ex(context, NULL, NULL, secret, vector)) {
        return zl_bool(false);
    }
    zl_array *keys = zl_array_new(cx, given->count);
    ZL_ARRAY_EACH (given, position) {
        EVP_PKEY *key = zl_ssl_public_key(ssl, given->values[position], 4);
        if (!key && !zl_ssl_fail(ssl, "Not a public key (%uth member of pubkeys)", keys->count + 1)) break;
        EVP_PKEY_CTX *wrapper = ZL_OWN(ssl, EVP_PKEY_CTX, EVP_PKEY_CTX_new(key, NULL));
        zl_string *wrapped = zl_ssl_hold(ssl, zl_string_blank(cx, (size_t)EVP_PKEY_get_size(key)), NULL);
        size_t length = wrapped->length;
        if (EVP_PKEY_encrypt_init(wrapper) <= 0 ||
            EVP_PKEY_encrypt(wrapper, (unsigned char *)wrapped->bytes, &length, secret,
                             (size_t)EVP_CIPHER_get_key_length(cipher)) <= 0)
            break;
        zl_array_push(cx, keys, zl_text_value(cx, wrapped->bytes, length));
    }
    OPENSSL_cleanse(secret, sizeof secret);
    zl_string *result = keys->count == given->count ? transform(ssl, context, data, true) : NULL;
    if (result && result->length) {
        zl_ssl_assign(cx, sealed, result->bytes, result->length);
        zl_reference_assign(cx, sealed_keys, zl_retain(zl_array_value(keys)));
        if (vector_variable) zl_ssl_assign(cx, vector_variable, vector, (size_t)vector_size);
    }
    zl_array_release(cx, keys);
    return result ? zl_int((int64_t)result->length) : zl_bool(false);
}

//@ function openssl_open(string $data, #[SensitiveParameter] &$output, string $encrypted_key,
//@     #[SensitiveParameter] $private_key, string $cipher_algo, ?string $iv = null): bool
static bool fn_openssl_open(zl_context *cx, zl_string *data, zl_reference *output, zl_string *secret, zl_value given,
                            zl_string *name, zl_string *vector) {
    ZL_SSL_SCOPE(cx);
    if (!fits_int(cx, data->length, 1) || !fits_int(cx, secret->length, 3)) return false;
    EVP_PKEY *key = zl_ssl_private_key(ssl, given, NULL, 4);
    if (!key) return zl_ssl_fail(ssl, "Unable to coerce parameter 4 into a private key");
    const EVP_CIPHER *cipher = zl_ssl_cipher(ssl, zl_string_value(name));
    size_t vector_size = cipher ? (size_t)EVP_CIPHER_get_iv_length(cipher) : 0;
    if (vector_size && !vector)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 6, "cannot be null for the chosen cipher algorithm");
    if (!cipher || cx->exception) return false;
    if (vector_size && vector->length != vector_size) return zl_ssl_fail(ssl, "IV length is invalid");
    EVP_CIPHER_CTX *context = ZL_OWN(ssl, EVP_CIPHER_CTX, EVP_CIPHER_CTX_new());
    if (!EVP_OpenInit(context, cipher, zl_octets(secret), (int)secret->length, vector ? zl_octets(vector) : NULL, key))
        return false;
    zl_string *result = transform(ssl, context, data, true);
    return result && result->length && zl_ssl_assign(cx, output, result->bytes, result->length);
}

//@ function openssl_digest(string $data, string $digest_algo, bool $binary = false): string|false
static zl_string *fn_openssl_digest(zl_context *cx, zl_string *data, zl_string *name, bool binary) {
    ZL_SSL_SCOPE(cx);
    const EVP_MD *method = zl_ssl_digest(ssl, zl_string_value(name));
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!method || !EVP_Digest(data->bytes, data->length, digest, &length, method, NULL)) return NULL;
    return binary ? zl_string_new(cx, (char *)digest, length) : zl_hex_encode(cx, digest, length);
}

//@ function openssl_pbkdf2(#[SensitiveParameter] string $password, string $salt, int $key_length, int $iterations,
//@     string $digest_algo = "sha1"): string|false
static zl_string *fn_openssl_pbkdf2(zl_context *cx, zl_string *password, zl_string *salt, int64_t length,
                                    int64_t rounds, zl_string *name) {
    ZL_SSL_SCOPE(cx);
    if (!fits_int(cx, password->length, 1) || !fits_int(cx, salt->length, 2) || !zl_require_positive(cx, length, 3) ||
        !fits_int(cx, (uint64_t)length, 3) || !fits_int(cx, rounds > 0 ? (uint64_t)rounds : 0, 4)) {
        return NULL;
    }
    const EVP_MD *digest = name->length ? zl_ssl_digest(ssl, zl_string_value(name)) : EVP_sha1();
    zl_string *key = zl_ssl_hold(ssl, zl_string_blank(cx, (size_t)length), NULL);
    bool derived =
        digest && PKCS5_PBKDF2_HMAC(password->bytes, (int)password->length, zl_octets(salt), (int)salt->length,
                                    (int)rounds, digest, (int)length, (unsigned char *)key->bytes);
    return derived ? zl_string_retain(key) : NULL;
}

//@ function openssl_random_pseudo_bytes(int $length, &$strong_result = null): string
static zl_string *fn_openssl_random_pseudo_bytes(zl_context *cx, int64_t length, zl_reference *strong) {
    if (!zl_require_positive(cx, length, 1)) return NULL;
    zl_string *bytes = zl_string_alloc(cx, 1, (size_t)length);
    if (zl_random_bytes(cx, bytes->bytes, bytes->length) && strong) zl_reference_assign(cx, strong, zl_bool(true));
    return bytes;
}

// Gathered first, so that no request memory is taken inside the library's callbacks.
typedef struct name_list {
    const char *names[1024];
    size_t count;
    bool aliases;
} name_list;

static void gather_name(const OBJ_NAME *name, void *data) {
    name_list *list = data;
    if ((list->aliases || !name->alias) && list->count < ZL_COUNT_OF(list->names))
        list->names[list->count++] = name->name;
}

static bool is_available_cipher(const char *name) {
    ERR_set_mark();
    EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, EVP_CIPHER_get0_name(EVP_get_cipherbyname(name)), NULL);
    ERR_pop_to_mark();
    EVP_CIPHER_free(cipher);
    return cipher;
}

static zl_array *list_methods(zl_context *cx, int type, bool aliases) {
    name_list list = {.aliases = aliases};
    OPENSSL_init_crypto(OPENSSL_INIT_ADD_ALL_CIPHERS | OPENSSL_INIT_ADD_ALL_DIGESTS, NULL);
    OBJ_NAME_do_all_sorted(type, gather_name, &list);
    zl_array *seen = zl_array_new_map(cx, list.count), *names = zl_array_new(cx, list.count);
    for (size_t i = 0; i < list.count; i++) {
        bool is_cipher = type == OBJ_NAME_TYPE_CIPHER_METH;
        if (is_cipher && !is_available_cipher(list.names[i])) continue;
        zl_string *written = zl_string_from_c(cx, list.names[i]), *name = zl_string_lower(cx, written);
        if (!zl_array_find(seen, name))
            zl_array_push(cx, names, zl_retain(zl_string_value(is_cipher || !aliases ? name : written)));
        zl_array_set(cx, seen, name, zl_null());
        zl_string_release(cx, written);
        zl_string_release(cx, name);
    }
    zl_array_release(cx, seen);
    return names;
}

//@ function openssl_get_md_methods(bool $aliases = false): array
static zl_array *fn_openssl_get_md_methods(zl_context *cx, bool aliases) {
    return list_methods(cx, OBJ_NAME_TYPE_MD_METH, aliases);
}

//@ function openssl_get_cipher_methods(bool $aliases = false): array
static zl_array *fn_openssl_get_cipher_methods(zl_context *cx, bool aliases) {
    return list_methods(cx, OBJ_NAME_TYPE_CIPHER_METH, aliases);
}
