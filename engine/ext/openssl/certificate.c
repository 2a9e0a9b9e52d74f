// X.509 certificates, and PKCS #12 bundles of them.
#include "ext/openssl/library.h"

#include <openssl/pkcs12.h>

//@ const int X509_PURPOSE_SSL_CLIENT
//@ const int X509_PURPOSE_SSL_SERVER
//@ const int X509_PURPOSE_NS_SSL_SERVER
//@ const int X509_PURPOSE_SMIME_SIGN
//@ const int X509_PURPOSE_SMIME_ENCRYPT
//@ const int X509_PURPOSE_CRL_SIGN
//@ const int X509_PURPOSE_ANY
//@ const int X509_PURPOSE_OCSP_HELPER
//@ const int X509_PURPOSE_TIMESTAMP_SIGN

//@ function openssl_x509_read(OpenSSLCertificate|string $certificate): OpenSSLCertificate|false
static zl_object *fn_openssl_x509_read(zl_context *cx, zl_value given) {
    ZL_SSL_SCOPE(cx);
    return zl_certificate_object(cx, zl_ssl_require_certificate(ssl, given, 1));
}

static bool write_certificate(BIO *out, X509 *certificate, bool no_text) {
    return (no_text || X509_print(out, certificate)) && PEM_write_bio_X509(out, certificate) && BIO_flush(out) > 0;
}

//@ function openssl_x509_export(OpenSSLCertificate|string $certificate, &$output, bool $no_text = true): bool
static bool fn_openssl_x509_export(zl_context *cx, zl_value given, zl_reference *output, bool no_text) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 1);
    BIO *out = zl_ssl_output(ssl);
    return certificate && write_certificate(out, certificate, no_text) &&
           zl_reference_assign(cx, output, zl_ssl_contents(cx, out));
}

//@ function openssl_x509_export_to_file(OpenSSLCertificate|string $certificate, path $output_filename,
//@     bool $no_text = true): bool
static bool fn_openssl_x509_export_to_file(zl_context *cx, zl_value given, zl_string *path, bool no_text) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 1);
    BIO *out = certificate ? zl_ssl_create(ssl, path, 2) : NULL;
    return out && write_certificate(out, certificate, no_text);
}

//@ function openssl_x509_fingerprint(OpenSSLCertificate|string $certificate, string $digest_algo = "sha1",
//@     bool $binary = false): string|false
static zl_string *fn_openssl_x509_fingerprint(zl_context *cx, zl_value given, zl_string *name, bool binary) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 1);
    const EVP_MD *method = certificate ? zl_ssl_digest(ssl, zl_string_value(name)) : NULL;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!method || !X509_digest(certificate, method, digest, &length)) return NULL;
    return binary ? zl_string_new(cx, (char *)digest, length) : zl_hex_encode(cx, digest, length);
}

//@ function openssl_x509_check_private_key(OpenSSLCertificate|string $certificate,
//@     #[SensitiveParameter] $private_key): bool
static bool fn_openssl_x509_check_private_key(zl_context *cx, zl_value given, zl_value given_key) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_certificate(ssl, given, ZL_ARGUMENT(1));
    EVP_PKEY *key = certificate ? zl_ssl_private_key(ssl, given_key, NULL, 2) : NULL;
    return key && X509_check_private_key(certificate, key);
}

//@ function openssl_x509_verify(OpenSSLCertificate|string $certificate, $public_key): int
static int64_t fn_openssl_x509_verify(zl_context *cx, zl_value given, zl_value given_key) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_certificate(ssl, given, ZL_ARGUMENT(1));
    EVP_PKEY *key = certificate ? zl_ssl_public_key(ssl, given_key, 2) : NULL;
    return key ? X509_verify(certificate, key) : -1;
}

//@ function openssl_x509_checkpurpose(OpenSSLCertificate|string $certificate, int $purpose, array $ca_info = [],
//@     ?string $untrusted_certificates_file = null): int|bool
static zl_value fn_openssl_x509_checkpurpose(zl_context *cx, zl_value given, int64_t purpose, zl_array *locations,
                                             zl_string *untrusted) {
    ZL_SSL_SCOPE(cx);
    zl_certificates *chain = untrusted ? zl_ssl_certificate_file(ssl, untrusted, 4) : NULL;
    X509_STORE *store = chain || !untrusted ? zl_ssl_store(ssl, locations, 3) : NULL;
    X509 *certificate = store ? zl_ssl_certificate(ssl, given, ZL_ARGUMENT(1)) : NULL;
    X509_STORE_CTX *check = ZL_OWN(ssl, X509_STORE_CTX, X509_STORE_CTX_new());
    if (!certificate || !X509_STORE_CTX_init(check, store, certificate, chain)) return zl_int(-1);
    if (purpose >= 0) X509_STORE_CTX_set_purpose(check, (int)purpose);
    int verdict = X509_verify_cert(check);
    return verdict < 0 ? zl_int(verdict) : zl_bool(verdict);
}

static zl_value text_value(zl_context *cx, const char *text) {
    return zl_string_value(zl_string_from_c(cx, text ? text : ""));
}

// For a text that the library has allocated.
static zl_value taken_text(zl_ssl *ssl, char *text) {
    return text_value(ssl->cx, zl_ssl_hold(ssl, text, (void (*)(void))free));
}

static zl_value raw_value(zl_context *cx, const ASN1_STRING *string) {
    return zl_text_value(cx, (const char *)ASN1_STRING_get0_data(string), (size_t)ASN1_STRING_length(string));
}

zl_value zl_ssl_name_fields(zl_ssl *ssl, const X509_NAME *name, bool short_names) {
    zl_context *cx = ssl->cx;
    zl_array *fields = zl_array_new_map(cx, 8);
    for (int i = 0; i < X509_NAME_entry_count(name); i++) {
        const X509_NAME_ENTRY *entry = X509_NAME_get_entry(name, i);
        unsigned char *text;
        int length = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(entry));
        if (length < 0) continue;
        zl_value value = zl_text_value(cx, zl_ssl_hold(ssl, text, (void (*)(void))free), (size_t)length);
        zl_value key =
            text_value(cx, (short_names ? OBJ_nid2sn : OBJ_nid2ln)(OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry))));
        zl_value *slot = zl_array_slot(cx, fields, key);
        if (zl_is(*slot, ZL_STRING)) zl_replace(cx, slot, zl_array_value(zl_array_from_values(cx, slot, 1)));
        if (zl_is(*slot, ZL_ARRAY)) zl_array_push(cx, slot->array, value);
        if (zl_is(*slot, ZL_NULL)) *slot = value;
        zl_release(cx, key);
    }
    return zl_array_value(fields);
}

static zl_value time_value(zl_ssl *ssl, const ASN1_TIME *time) {
    struct tm fields;
    if (ASN1_TIME_to_tm(time, &fields)) return zl_int(timegm(&fields));
    zl_ssl_fail(ssl, "Illegal length in timestamp");
    return zl_int(-1);
}

static zl_value purposes_of(zl_context *cx, X509 *certificate, bool short_names) {
    zl_array *purposes = zl_array_new(cx, 12);
    for (int i = 0; i < X509_PURPOSE_get_count(); i++) {
        const X509_PURPOSE *purpose = X509_PURPOSE_get0(i);
        int id = X509_PURPOSE_get_id(purpose);
        zl_array *row = zl_array_new(cx, 3);
        zl_array_push(cx, row, zl_bool(X509_check_purpose(certificate, id, false)));
        zl_array_push(cx, row, zl_bool(X509_check_purpose(certificate, id, true)));
        zl_array_push(cx, row,
                      text_value(cx, short_names ? X509_PURPOSE_get0_sname(purpose) : X509_PURPOSE_get0_name(purpose)));
        zl_array_set_int(cx, purposes, id, zl_array_value(row));
    }
    return zl_array_value(purposes);
}

// Written whole, since the library would stop at a NUL and so let one name pass for another.
static bool print_alternative_names(zl_ssl *ssl, BIO *out, X509_EXTENSION *extension) {
    GENERAL_NAMES *names = ZL_OWN(ssl, GENERAL_NAMES, X509V3_EXT_d2i(extension));
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        const char *label = name->type == GEN_EMAIL ? "email:"
                            : name->type == GEN_DNS ? "DNS:"
                            : name->type == GEN_URI ? "URI:"
                                                    : NULL;
        BIO_printf(out, "%s%s", i ? ", " : "", label ? label : "");
        label ? BIO_write(out, name->d.ia5->data, name->d.ia5->length) : GENERAL_NAME_print(out, name);
    }
    return names;
}

static zl_value extensions_of(zl_ssl *ssl, X509 *certificate) {
    zl_array *extensions = zl_array_new_map(ssl->cx, 8);
    for (int i = 0; i < X509_get_ext_count(certificate); i++) {
        X509_EXTENSION *extension = X509_get_ext(certificate, i);
        int id = OBJ_obj2nid(X509_EXTENSION_get_object(extension));
        char number[256];
        OBJ_obj2txt(number, sizeof number, X509_EXTENSION_get_object(extension), true);
        BIO *out = zl_ssl_output(ssl);
        bool printed = id == NID_subject_alt_name ? print_alternative_names(ssl, out, extension)
                                                  : X509V3_EXT_print(out, extension, 0, 0);
        zl_ssl_set(ssl->cx, extensions, id ? OBJ_nid2sn(id) : number,
                   printed ? zl_ssl_contents(ssl->cx, out) : raw_value(ssl->cx, X509_EXTENSION_get_data(extension)));
    }
    return zl_array_value(extensions);
}

//@ function openssl_x509_parse(OpenSSLCertificate|string $certificate, bool $short_names = true): array|false
static zl_array *fn_openssl_x509_parse(zl_context *cx, zl_value given, bool short_names) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_certificate(ssl, given, ZL_ARGUMENT(1));
    if (!certificate) return NULL;
    BIGNUM *serial =
        zl_ssl_hold(ssl, ASN1_INTEGER_to_BN(X509_get0_serialNumber(certificate), NULL), (void (*)(void))BN_free);
    const char *alias = (const char *)X509_alias_get0(certificate, NULL);
    int signature = X509_get_signature_nid(certificate);
    zl_array *fields = zl_array_new_map(cx, 18);
    zl_ssl_set(cx, fields, "name", taken_text(ssl, X509_NAME_oneline(X509_get_subject_name(certificate), NULL, 0)));
    zl_ssl_set(cx, fields, "subject", zl_ssl_name_fields(ssl, X509_get_subject_name(certificate), short_names));
    zl_ssl_set(cx, fields, "hash", zl_string_value(zl_string_format(cx, "%08lx", X509_subject_name_hash(certificate))));
    zl_ssl_set(cx, fields, "issuer", zl_ssl_name_fields(ssl, X509_get_issuer_name(certificate), short_names));
    zl_ssl_set(cx, fields, "version", zl_int(X509_get_version(certificate)));
    zl_ssl_set(cx, fields, "serialNumber",
               taken_text(ssl, i2s_ASN1_INTEGER(NULL, X509_get0_serialNumber(certificate))));
    zl_ssl_set(cx, fields, "serialNumberHex", taken_text(ssl, serial ? BN_bn2hex(serial) : NULL));
    zl_ssl_set(cx, fields, "validFrom", raw_value(cx, X509_get0_notBefore(certificate)));
    zl_ssl_set(cx, fields, "validTo", raw_value(cx, X509_get0_notAfter(certificate)));
    zl_ssl_set(cx, fields, "validFrom_time_t", time_value(ssl, X509_get0_notBefore(certificate)));
    zl_ssl_set(cx, fields, "validTo_time_t", time_value(ssl, X509_get0_notAfter(certificate)));
    if (alias) zl_ssl_set(cx, fields, "alias", text_value(cx, alias));
    zl_ssl_set(cx, fields, "signatureTypeSN", text_value(cx, OBJ_nid2sn(signature)));
    zl_ssl_set(cx, fields, "signatureTypeLN", text_value(cx, OBJ_nid2ln(signature)));
    zl_ssl_set(cx, fields, "signatureTypeNID", zl_int(signature));
    zl_ssl_set(cx, fields, "purposes", purposes_of(cx, certificate, short_names));
    zl_ssl_set(cx, fields, "extensions", extensions_of(ssl, certificate));
    return fields;
}

zl_certificates *zl_ssl_certificate_list(zl_ssl *ssl, zl_value given, zl_ssl_place place, const char *item_detail) {
    zl_certificates *list = ZL_OWN(ssl, zl_certificates, sk_X509_new_null());
    bool several = zl_is(given, ZL_ARRAY), complete = true;
    if (several) place.detail = item_detail;
    zl_retain(given);
    for (uint32_t i = 0; complete && i < (several ? given.array->used : 1); i++) {
        zl_value item = several ? given.array->values[i] : given;
        X509 *certificate = zl_is_defined(item) ? zl_ssl_certificate(ssl, item, place) : NULL;
        complete = !zl_is_defined(item) || (certificate && X509_add_cert(list, certificate, X509_ADD_FLAG_UP_REF));
    }
    zl_release(ssl->cx, given);
    return complete ? list : NULL;
}

static PKCS12 *make_bundle(zl_ssl *ssl, zl_value given, zl_value given_key, zl_string *passphrase, zl_array *options) {
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 1);
    if (!certificate) return NULL;
    EVP_PKEY *key = zl_ssl_private_key(ssl, given_key, NULL, 3);
    if (!key) return zl_ssl_fail(ssl, "Cannot get private key from parameter 3"), NULL;
    if (!X509_check_private_key(certificate, key))
        return zl_ssl_fail(ssl, "Private key does not correspond to cert"), NULL;
    zl_value extra = zl_array_field(options, "extracerts");
    zl_certificates *chain = zl_is_defined(extra)
                                 ? zl_ssl_certificate_list(ssl, extra, (zl_ssl_place){5, "option extracerts "},
                                                           "option extracerts array item ")
                                 : NULL;
    if (zl_is_defined(extra) && !chain) return zl_ssl_fail(ssl, "Cannot get certificate for extracerts"), NULL;
    zl_value name = zl_array_field(options, "friendly_name");
    return ZL_OWN(ssl, PKCS12,
                  PKCS12_create(passphrase->bytes, zl_is(name, ZL_STRING) ? name.string->bytes : NULL, key, certificate,
                                chain, 0, 0, 0, 0, 0));
}

//@ function openssl_pkcs12_export(OpenSSLCertificate|string $certificate, &$output, #[SensitiveParameter] $private_key,
//@     #[SensitiveParameter] string $passphrase, array $options = []): bool
static bool fn_openssl_pkcs12_export(zl_context *cx, zl_value certificate, zl_reference *output, zl_value key,
                                     zl_string *passphrase, zl_array *options) {
    ZL_SSL_SCOPE(cx);
    PKCS12 *bundle = make_bundle(ssl, certificate, key, passphrase, options);
    BIO *out = zl_ssl_output(ssl);
    return bundle && i2d_PKCS12_bio(out, bundle) && zl_reference_assign(cx, output, zl_ssl_contents(cx, out));
}

//@ function openssl_pkcs12_export_to_file(OpenSSLCertificate|string $certificate, path $output_filename,
//@     #[SensitiveParameter] $private_key, #[SensitiveParameter] string $passphrase, array $options = []): bool
static bool fn_openssl_pkcs12_export_to_file(zl_context *cx, zl_value certificate, zl_string *path, zl_value key,
                                             zl_string *passphrase, zl_array *options) {
    ZL_SSL_SCOPE(cx);
    PKCS12 *bundle = make_bundle(ssl, certificate, key, passphrase, options);
    BIO *out = bundle ? zl_ssl_create(ssl, path, 2) : NULL;
    return out && i2d_PKCS12_bio(out, bundle) && BIO_flush(out) > 0;
}

zl_value zl_ssl_certificate_texts(zl_ssl *ssl, const zl_certificates *list) {
    zl_array *texts = zl_array_new(ssl->cx, 4);
    for (int i = 0; i < sk_X509_num(list); i++) {
        BIO *out = zl_ssl_output(ssl);
        if (PEM_write_bio_X509(out, sk_X509_value(list, i)))
            zl_array_push(ssl->cx, texts, zl_ssl_contents(ssl->cx, out));
    }
    return zl_array_value(texts);
}

//@ function openssl_pkcs12_read(string $pkcs12, &$certificates, #[SensitiveParameter] string $passphrase): bool
static bool fn_openssl_pkcs12_read(zl_context *cx, zl_string *bytes, zl_reference *output, zl_string *passphrase) {
    ZL_SSL_SCOPE(cx);
    PKCS12 *bundle = ZL_OWN(ssl, PKCS12, d2i_PKCS12_bio(zl_ssl_input(ssl, bytes), NULL));
    EVP_PKEY *key = NULL;
    X509 *certificate = NULL;
    zl_certificates *chain = NULL;
    if (!bundle || !PKCS12_parse(bundle, passphrase->bytes, &key, &certificate, &chain)) return false;
    ZL_OWN(ssl, EVP_PKEY, key);
    ZL_OWN(ssl, X509, certificate);
    ZL_OWN(ssl, zl_certificates, chain);
    zl_array *parts = zl_array_new_map(cx, 3);
    BIO *out = zl_ssl_output(ssl);
    if (certificate && PEM_write_bio_X509(out, certificate)) zl_ssl_set(cx, parts, "cert", zl_ssl_contents(cx, out));
    out = zl_ssl_output(ssl);
    if (key && PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL))
        zl_ssl_set(cx, parts, "pkey", zl_ssl_contents(cx, out));
    if (sk_X509_num(chain) > 0) zl_ssl_set(cx, parts, "extracerts", zl_ssl_certificate_texts(ssl, chain));
    return zl_reference_assign(cx, output, zl_array_value(parts));
}
