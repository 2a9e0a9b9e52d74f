// Making, reading and describing asymmetric keys.
#include "ext/openssl/library.h"

#include <limits.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/param_build.h>

//@ constants
enum {
    OPENSSL_KEYTYPE_RSA,
    OPENSSL_KEYTYPE_DSA,
    OPENSSL_KEYTYPE_DH,
    OPENSSL_KEYTYPE_EC,
    OPENSSL_KEYTYPE_X25519,
    OPENSSL_KEYTYPE_ED25519,
    OPENSSL_KEYTYPE_X448,
    OPENSSL_KEYTYPE_ED448
};

enum { LEAST_BITS = 384 };

typedef struct key_field {
    const char *name;
    const char *parameter;
} key_field;

#define PAIR                                                                                                           \
    {"priv_key", OSSL_PKEY_PARAM_PRIV_KEY}, {                                                                          \
        "pub_key", OSSL_PKEY_PARAM_PUB_KEY                                                                             \
    }

// By key type.
static const struct key_kind {
    const char *name;
    key_field fields[9];
} kinds[] = {
    {"rsa",
     {{"n", OSSL_PKEY_PARAM_RSA_N},
      {"e", OSSL_PKEY_PARAM_RSA_E},
      {"d", OSSL_PKEY_PARAM_RSA_D},
      {"p", OSSL_PKEY_PARAM_RSA_FACTOR1},
      {"q", OSSL_PKEY_PARAM_RSA_FACTOR2},
      {"dmp1", OSSL_PKEY_PARAM_RSA_EXPONENT1},
      {"dmq1", OSSL_PKEY_PARAM_RSA_EXPONENT2},
      {"iqmp", OSSL_PKEY_PARAM_RSA_COEFFICIENT1}}},
    {"dsa", {{"p", OSSL_PKEY_PARAM_FFC_P}, {"q", OSSL_PKEY_PARAM_FFC_Q}, {"g", OSSL_PKEY_PARAM_FFC_G}, PAIR}},
    {"dh", {{"p", OSSL_PKEY_PARAM_FFC_P}, {"g", OSSL_PKEY_PARAM_FFC_G}, PAIR}},
    {"ec", {{"x", OSSL_PKEY_PARAM_EC_PUB_X}, {"y", OSSL_PKEY_PARAM_EC_PUB_Y}, {"d", OSSL_PKEY_PARAM_PRIV_KEY}}},
    {"x25519", {PAIR}},
    {"ed25519", {PAIR}},
    {"x448", {PAIR}},
    {"ed448", {PAIR}},
};

static BIGNUM *own_number(zl_ssl *ssl, BIGNUM *number) {
    return zl_ssl_hold(ssl, number, (void (*)(void))BN_clear_free);
}

static EVP_PKEY_CTX *context_for(zl_ssl *ssl, const char *name) {
    return ZL_OWN(ssl, EVP_PKEY_CTX, EVP_PKEY_CTX_new_from_name(NULL, name, NULL));
}

static EVP_PKEY *generate(zl_ssl *ssl, EVP_PKEY_CTX *context) {
    EVP_PKEY *key = NULL;
    EVP_PKEY_generate(context, &key);
    return ZL_OWN(ssl, EVP_PKEY, key);
}

static EVP_PKEY *generate_within(zl_ssl *ssl, EVP_PKEY *domain) {
    EVP_PKEY_CTX *context = domain ? ZL_OWN(ssl, EVP_PKEY_CTX, EVP_PKEY_CTX_new(domain, NULL)) : NULL;
    return context && EVP_PKEY_keygen_init(context) > 0 ? generate(ssl, context) : NULL;
}

static int curve_named(zl_ssl *ssl, const char *name) {
    int curve = OBJ_sn2nid(name);
    if (curve == NID_undef) zl_ssl_fail(ssl, "Unknown elliptic curve (short) name %s", name);
    return curve;
}

EVP_PKEY *zl_ssl_generate_key(zl_ssl *ssl, const zl_ssl_settings *settings) {
    zl_value type_option = zl_array_field(settings->options, "private_key_type"),
             size = zl_array_field(settings->options, "private_key_bits");
    const char *default_bits = zl_ssl_setting(ssl, settings, NULL, "default_bits"),
               *curve = zl_ssl_setting(ssl, settings, "curve_name", NULL);
    uint64_t type = zl_is(type_option, ZL_INT) ? (uint64_t)type_option.integer : OPENSSL_KEYTYPE_RSA;
    int bits = zl_is(size, ZL_INT) ? (int)size.integer : default_bits ? atoi(default_bits) : 2048;
    if (type >= ZL_COUNT_OF(kinds)) return zl_ssl_fail(ssl, "Unsupported private key type"), NULL;
    if (type < OPENSSL_KEYTYPE_EC && bits < LEAST_BITS) {
        return zl_ssl_fail(ssl, "Private key length must be at least %d bits, configured to %d", LEAST_BITS, bits),
               NULL;
    }
    if (type == OPENSSL_KEYTYPE_EC && !curve)
        return zl_ssl_fail(ssl, "Missing configuration value: \"curve_name\" not set"), NULL;
    EVP_PKEY_CTX *context =
        context_for(ssl, type == OPENSSL_KEYTYPE_EC && strcmp(curve, "SM2") == 0 ? "SM2" : kinds[type].name);
    if (type == OPENSSL_KEYTYPE_DSA || type == OPENSSL_KEYTYPE_DH) {
        bool ready = EVP_PKEY_paramgen_init(context) > 0 &&
                     (type == OPENSSL_KEYTYPE_DSA ? EVP_PKEY_CTX_set_dsa_paramgen_bits
                                                  : EVP_PKEY_CTX_set_dh_paramgen_prime_len)(context, bits) > 0;
        return ready ? generate_within(ssl, generate(ssl, context)) : NULL;
    }
    if (EVP_PKEY_keygen_init(context) <= 0 ||
        (type == OPENSSL_KEYTYPE_RSA && EVP_PKEY_CTX_set_rsa_keygen_bits(context, bits) <= 0))
        return NULL;
    if (type == OPENSSL_KEYTYPE_EC && (!curve_named(ssl, curve) || EVP_PKEY_CTX_set_group_name(context, curve) <= 0))
        return NULL;
    return generate(ssl, context);
}

static BIGNUM *number_field(zl_ssl *ssl, const zl_array *fields, const char *name) {
    zl_value value = zl_array_field(fields, name);
    if (!zl_is(value, ZL_STRING) || value.string->length > INT_MAX) return NULL;
    return own_number(ssl, BN_bin2bn(zl_octets(value.string), (int)value.string->length, NULL));
}

static EVP_PKEY *from_parameters(zl_ssl *ssl, const char *name, OSSL_PARAM_BLD *builder) {
    OSSL_PARAM *parameters = ZL_OWN(ssl, OSSL_PARAM, OSSL_PARAM_BLD_to_param(builder));
    EVP_PKEY_CTX *context = context_for(ssl, name);
    EVP_PKEY *key = NULL;
    if (parameters && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters);
    return ZL_OWN(ssl, EVP_PKEY, key);
}

// RSA, DSA or Diffie-Hellman.
static EVP_PKEY *from_numbers(zl_ssl *ssl, size_t type, const zl_array *fields, bool *is_private) {
    OSSL_PARAM_BLD *builder = ZL_OWN(ssl, OSSL_PARAM_BLD, OSSL_PARAM_BLD_new());
    for (const key_field *field = kinds[type].fields; field->name; field++) {
        BIGNUM *number = number_field(ssl, fields, field->name);
        if (number) OSSL_PARAM_BLD_push_BN(builder, field->parameter, number);
    }
    BIGNUM *secret = number_field(ssl, fields, type == OPENSSL_KEYTYPE_RSA ? "d" : "priv_key");
    if (type == OPENSSL_KEYTYPE_RSA) return secret ? from_parameters(ssl, "rsa", builder) : NULL;
    BIGNUM *prime = number_field(ssl, fields, "p"), *generator = number_field(ssl, fields, "g"),
           *known = number_field(ssl, fields, "pub_key");
    if (!prime || !generator) return NULL;
    if (secret && !known) {
        BIGNUM *derived = own_number(ssl, BN_new());
        if (!BN_mod_exp_mont_consttime(derived, generator, secret, prime, ZL_OWN(ssl, BN_CTX, BN_CTX_new()), NULL))
            return NULL;
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PUB_KEY, derived);
    }
    *is_private = secret || !known;
    EVP_PKEY *key = from_parameters(ssl, kinds[type].name, builder);
    return secret || known ? key : generate_within(ssl, key);
}

static EC_GROUP *custom_curve(zl_ssl *ssl, const zl_array *fields) {
    BIGNUM *p = number_field(ssl, fields, "p"), *a = number_field(ssl, fields, "a"),
           *b = number_field(ssl, fields, "b");
    BIGNUM *order = number_field(ssl, fields, "order"), *x = number_field(ssl, fields, "g_x"),
           *y = number_field(ssl, fields, "g_y");
    if (!p || !a || !b || !order)
        return zl_ssl_fail(ssl, "Missing params: curve_name%s", p || a || b || order ? " or p, a, b, order" : ""), NULL;
    EC_GROUP *group = ZL_OWN(ssl, EC_GROUP, EC_GROUP_new_curve_GFp(p, a, b, NULL));
    EC_POINT *point = group ? ZL_OWN(ssl, EC_POINT, EC_POINT_new(group)) : NULL;
    zl_value encoded = zl_array_field(fields, "generator");
    if (!zl_is(encoded, ZL_STRING) && (!x || !y))
        return zl_ssl_fail(ssl, "Missing params: generator or g_x and g_y"), NULL;
    bool placed = point && (zl_is(encoded, ZL_STRING) ? EC_POINT_oct2point(group, point, zl_octets(encoded.string),
                                                                           encoded.string->length, NULL)
                                                      : EC_POINT_set_affine_coordinates(group, point, x, y, NULL));
    return placed && EC_GROUP_set_generator(group, point, order, number_field(ssl, fields, "cofactor")) ? group : NULL;
}

static bool push_point(zl_ssl *ssl, OSSL_PARAM_BLD *builder, const char *name, const EC_GROUP *group,
                       const EC_POINT *point) {
    size_t size = EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, NULL, 0, NULL);
    zl_string *bytes = zl_ssl_hold(ssl, zl_string_blank(ssl->cx, size), NULL);
    return size &&
           EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, (unsigned char *)bytes->bytes, size, NULL) &&
           OSSL_PARAM_BLD_push_octet_string(builder, name, bytes->bytes, size);
}

static EVP_PKEY *from_curve(zl_ssl *ssl, const zl_array *fields, bool *is_private) {
    zl_value name = zl_array_field(fields, "curve_name");
    int curve = zl_is(name, ZL_STRING) ? curve_named(ssl, name.string->bytes) : NID_undef;
    EC_GROUP *group = curve                    ? ZL_OWN(ssl, EC_GROUP, EC_GROUP_new_by_curve_name(curve))
                      : zl_is(name, ZL_STRING) ? NULL
                                               : custom_curve(ssl, fields);
    if (!group) return NULL;
    OSSL_PARAM_BLD *builder = ZL_OWN(ssl, OSSL_PARAM_BLD, OSSL_PARAM_BLD_new());
    if (curve) {
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, OBJ_nid2sn(curve), 0);
    } else {
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_EC_FIELD_TYPE, SN_X9_62_prime_field, 0);
        static const char *const names[] = {"p", "a", "b", "order", "cofactor"}; // The library's are the same.
        for (size_t i = 0; i < ZL_COUNT_OF(names); i++) {
            BIGNUM *number = number_field(ssl, fields, names[i]);
            if (number) OSSL_PARAM_BLD_push_BN(builder, names[i], number);
        }
        push_point(ssl, builder, OSSL_PKEY_PARAM_EC_GENERATOR, group, EC_GROUP_get0_generator(group));
    }
    BIGNUM *secret = number_field(ssl, fields, "d"), *x = number_field(ssl, fields, "x"),
           *y = number_field(ssl, fields, "y");
    EC_POINT *point = secret || (x && y) ? ZL_OWN(ssl, EC_POINT, EC_POINT_new(group)) : NULL;
    if (secret) OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, secret);
    if (point && (!(secret ? EC_POINT_mul(group, point, secret, NULL, NULL, NULL)
                           : EC_POINT_set_affine_coordinates(group, point, x, y, NULL)) ||
                  !push_point(ssl, builder, OSSL_PKEY_PARAM_PUB_KEY, group, point))) {
        return NULL;
    }
    *is_private = secret || !point;
    EVP_PKEY *key = from_parameters(ssl, curve == NID_sm2 ? "SM2" : "EC", builder);
    return point ? key : generate_within(ssl, key);
}

static EVP_PKEY *from_bytes(zl_ssl *ssl, const char *name, const zl_array *fields, bool *is_private) {
    zl_value secret = zl_array_field(fields, "priv_key"), known = zl_array_field(fields, "pub_key");
    *is_private = zl_is(secret, ZL_STRING) || !zl_is(known, ZL_STRING);
    zl_value given = *is_private ? secret : known;
    if (!zl_is(given, ZL_STRING)) return ZL_OWN(ssl, EVP_PKEY, EVP_PKEY_Q_keygen(NULL, NULL, name));
    return ZL_OWN(ssl, EVP_PKEY,
                  (*is_private ? EVP_PKEY_new_raw_private_key_ex : EVP_PKEY_new_raw_public_key_ex)(
                      NULL, name, NULL, zl_octets(given.string), given.string->length));
}

//@ function openssl_pkey_new(?array $options = null): OpenSSLAsymmetricKey|false
static zl_object *fn_openssl_pkey_new(zl_context *cx, zl_array *options) {
    ZL_SSL_SCOPE(cx);
    bool is_private = true;
    for (size_t type = 0; type < ZL_COUNT_OF(kinds); type++) {
        zl_value fields = zl_array_field(options, kinds[type].name);
        if (!zl_is(fields, ZL_ARRAY)) continue;
        EVP_PKEY *key = type < OPENSSL_KEYTYPE_EC    ? from_numbers(ssl, type, fields.array, &is_private)
                        : type == OPENSSL_KEYTYPE_EC ? from_curve(ssl, fields.array, &is_private)
                                                     : from_bytes(ssl, kinds[type].name, fields.array, &is_private);
        return zl_key_object(cx, key, is_private);
    }
    zl_ssl_settings settings;
    return zl_ssl_read_settings(ssl, &settings, options) ? zl_key_object(cx, zl_ssl_generate_key(ssl, &settings), true)
                                                         : NULL;
}

static zl_value field_value(zl_ssl *ssl, const EVP_PKEY *key, size_t type, const char *parameter) {
    if (type > OPENSSL_KEYTYPE_EC) {
        unsigned char bytes[64];
        size_t length;
        bool present = EVP_PKEY_get_octet_string_param(key, parameter, bytes, sizeof bytes, &length);
        return present ? zl_text_value(ssl->cx, (char *)bytes, length) : zl_undefined();
    }
    BIGNUM *number = NULL;
    EVP_PKEY_get_bn_param(key, parameter, &number);
    if (!own_number(ssl, number)) return zl_undefined();
    zl_string *bytes = zl_string_blank(ssl->cx, (size_t)BN_num_bytes(number));
    BN_bn2bin(number, (unsigned char *)bytes->bytes);
    return zl_string_value(bytes);
}

static zl_value fields_of(zl_ssl *ssl, const EVP_PKEY *key, size_t type) {
    zl_array *fields = zl_array_new_map(ssl->cx, 8);
    char text[80];
    if (type == OPENSSL_KEYTYPE_EC && EVP_PKEY_get_group_name(key, text, sizeof text, NULL)) {
        zl_ssl_set(ssl->cx, fields, "curve_name", zl_text_value(ssl->cx, text, strlen(text)));
        OBJ_obj2txt(text, sizeof text, OBJ_nid2obj(OBJ_txt2nid(text)), true);
        zl_ssl_set(ssl->cx, fields, "curve_oid", zl_text_value(ssl->cx, text, strlen(text)));
    }
    for (const key_field *field = kinds[type].fields; field->name; field++) {
        zl_value value = field_value(ssl, key, type, field->parameter);
        if (zl_is_defined(value)) zl_ssl_set(ssl->cx, fields, field->name, value);
    }
    return zl_array_value(fields);
}

//@ function openssl_pkey_get_details(OpenSSLAsymmetricKey $key): array|false
static zl_array *fn_openssl_pkey_get_details(zl_context *cx, zl_object *object) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = ZL_DATA(zl_ssl_object, object)->library;
    BIO *text = zl_ssl_output(ssl);
    PEM_write_bio_PUBKEY(text, key);
    zl_array *details = zl_array_new_map(cx, 4);
    zl_ssl_set(cx, details, "bits", zl_int(EVP_PKEY_get_bits(key)));
    zl_ssl_set(cx, details, "key", zl_ssl_contents(cx, text));
    int64_t type = ZL_COUNT_OF(kinds) - 1;
    while (type >= 0 && !EVP_PKEY_is_a(key, kinds[type].name))
        type--;
    if (EVP_PKEY_is_a(key, "SM2")) type = OPENSSL_KEYTYPE_EC;
    if (type >= 0) zl_ssl_set(cx, details, kinds[type].name, fields_of(ssl, key, (size_t)type));
    zl_ssl_set(cx, details, "type", zl_int(type));
    return details;
}

// To the file if there is a path, else to the variable.
static bool export(zl_context *cx, zl_value given, zl_string *path, zl_reference *variable, zl_string *passphrase,
                   zl_array *options) {
    ZL_SSL_SCOPE(cx);
    EVP_PKEY *key = zl_ssl_private_key(ssl, given, passphrase, 1);
    if (!key) return zl_ssl_fail(ssl, "Cannot get key from parameter 1");
    zl_ssl_settings settings;
    if (!zl_ssl_read_settings(ssl, &settings, options)) return false;
    zl_value wanted = zl_array_field(options, "encrypt_key"), chosen = zl_array_field(options, "encrypt_key_cipher");
    const char *configured = zl_ssl_setting(ssl, &settings, NULL, "encrypt_key");
    bool encrypts =
        passphrase && (zl_is_defined(wanted) ? zl_is(wanted, ZL_TRUE) : !configured || strcmp(configured, "no") != 0);
    const EVP_CIPHER *cipher = !encrypts               ? NULL
                               : zl_is(chosen, ZL_INT) ? zl_ssl_cipher(ssl, chosen)
                                                       : EVP_des_ede3_cbc();
    BIO *out = encrypts && !cipher ? NULL : path ? zl_ssl_file(ssl, path, 2, true) : zl_ssl_output(ssl);
    if (!out || !PEM_write_bio_PrivateKey(out, key, cipher, cipher ? zl_octets(passphrase) : NULL,
                                          cipher ? (int)passphrase->length : 0, NULL, NULL))
        return false;
    return path ? BIO_flush(out) > 0 : zl_reference_assign(cx, variable, zl_ssl_contents(cx, out));
}

//@ function openssl_pkey_export(#[SensitiveParameter] $key, &$output, #[SensitiveParameter] ?string $passphrase = null,
//@     ?array $options = null): bool
static bool fn_openssl_pkey_export(zl_context *cx, zl_value key, zl_reference *output, zl_string *passphrase,
                                   zl_array *options) {
    return export(cx, key, NULL, output, passphrase, options);
}

//@ function openssl_pkey_export_to_file(#[SensitiveParameter] $key, path $output_filename,
//@     #[SensitiveParameter] ?string $passphrase = null, ?array $options = null): bool
static bool fn_openssl_pkey_export_to_file(zl_context *cx, zl_value key, zl_string *path, zl_string *passphrase,
                                           zl_array *options) {
    return export(cx, key, path, NULL, passphrase, options);
}

//@ function openssl_pkey_get_public($public_key): OpenSSLAsymmetricKey|false
//@ function openssl_get_publickey($public_key): OpenSSLAsymmetricKey|false
static zl_object *fn_openssl_pkey_get_public(zl_context *cx, zl_value given) {
    ZL_SSL_SCOPE(cx);
    return zl_key_object(cx, zl_ssl_public_key(ssl, given, 1), false);
}

//@ function openssl_pkey_get_private(#[SensitiveParameter] $private_key,
//@     #[SensitiveParameter] ?string $passphrase = null): OpenSSLAsymmetricKey|false
//@ function openssl_get_privatekey(#[SensitiveParameter] $private_key,
//@     #[SensitiveParameter] ?string $passphrase = null): OpenSSLAsymmetricKey|false
static zl_object *fn_openssl_pkey_get_private(zl_context *cx, zl_value given, zl_string *passphrase) {
    ZL_SSL_SCOPE(cx);
    return zl_key_object(cx, zl_ssl_private_key(ssl, given, passphrase, 1), true);
}

//@ #[Deprecated(since: '8.0', message: 'as OpenSSLAsymmetricKey objects are freed automatically')]
//@     function openssl_pkey_free(OpenSSLAsymmetricKey $key): void
//@ #[Deprecated(since: '8.0', message: 'as OpenSSLAsymmetricKey objects are freed automatically')]
//@     function openssl_free_key(OpenSSLAsymmetricKey $key): void
//@ #[Deprecated(since: '8.0', message: 'as OpenSSLCertificate objects are freed automatically')]
//@     function openssl_x509_free(OpenSSLCertificate $certificate): void
static void fn_openssl_free(zl_context *cx, zl_object *object) {
}

//@ function openssl_get_curve_names(): array|false
static zl_array *fn_openssl_get_curve_names(zl_context *cx) {
    EC_builtin_curve curves[256];
    size_t count = zl_min_size(EC_get_builtin_curves(curves, ZL_COUNT_OF(curves)), ZL_COUNT_OF(curves));
    zl_array *names = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++)
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, OBJ_nid2sn(curves[i].nid))));
    return names;
}
