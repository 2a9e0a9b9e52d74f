// Certificate signing requests.
#include "ext/openssl/library.h"

#include <limits.h>

// A request that is being filled in. The library keeps extra names of objects and the string mask for the whole
// process, so those of the configuration are applied here instead.
typedef struct form {
    zl_ssl *ssl;
    const zl_ssl_settings *settings;
    X509_REQ *request;
    unsigned long mask;
} form;

// Each line of the file has a number, a short name and a long one.
static ASN1_OBJECT *object_in_file(const form *it, const char *name) {
    BIO *in = zl_ssl_open(it->ssl, it->settings->oid_file, false);
    for (char line[512], *rest; in && BIO_gets(in, line, sizeof line) > 0;) {
        const char *number = strtok_r(line, " \t\r\n", &rest),
                   *brief = number ? strtok_r(NULL, " \t\r\n", &rest) : NULL;
        const char *full = brief ? strtok_r(NULL, "\r\n", &rest) : NULL;
        if ((brief && strcmp(brief, name) == 0) || (full && strcmp(full + strspn(full, " \t"), name) == 0))
            return OBJ_txt2obj(number, 1);
    }
    return NULL;
}

static ASN1_OBJECT *object_named(const form *it, const char *name) {
    ERR_set_mark();
    const char *section = NCONF_get_string(it->settings->file, NULL, "oid_section");
    const char *number = section ? NCONF_get_string(it->settings->file, section, name) : NULL;
    ASN1_OBJECT *object = OBJ_txt2obj(name, 0) ?: number ? OBJ_txt2obj(number, 1) : object_in_file(it, name);
    ERR_pop_to_mark();
    return ZL_OWN(it->ssl, ASN1_OBJECT, object);
}

static unsigned long string_mask(const char *name) {
    if (!name) return B_ASN1_UTF8STRING;
    if (strncmp(name, "MASK:", 5) == 0) return strtoul(name + 5, NULL, 0);
    if (strcmp(name, "nombstr") == 0) return ~(unsigned long)(B_ASN1_BMPSTRING | B_ASN1_UTF8STRING);
    if (strcmp(name, "pkix") == 0) return ~(unsigned long)B_ASN1_T61STRING;
    return strcmp(name, "default") == 0 ? ULONG_MAX : B_ASN1_UTF8STRING;
}

static ASN1_STRING *encode(const form *it, const ASN1_OBJECT *field, const char *text) {
    const ASN1_STRING_TABLE *rule = ASN1_STRING_TABLE_get(OBJ_obj2nid(field));
    unsigned long types = !rule                          ? DIRSTRING_TYPE & it->mask
                          : rule->flags & STABLE_NO_MASK ? rule->mask
                                                         : rule->mask & it->mask;
    ASN1_STRING *string = NULL;
    ASN1_mbstring_ncopy(&string, (const unsigned char *)text, -1, MBSTRING_UTF8, types, rule ? rule->minsize : 0,
                        rule ? rule->maxsize : 0);
    return ZL_OWN(it->ssl, ASN1_STRING, string);
}

static bool try_entry(const form *it, const ASN1_OBJECT *field, const char *text, bool is_attribute) {
    const ASN1_STRING *string = field ? encode(it, field, text) : NULL;
    if (!string) return false;
    return is_attribute ? X509_REQ_add1_attr_by_OBJ(it->request, field, string->type, string->data, string->length)
                        : X509_NAME_add_entry_by_OBJ(X509_REQ_get_subject_name(it->request), field, string->type,
                                                     string->data, string->length, -1, 0);
}

#define ENTRY_FAILED                                                                                                   \
    "(failed; check error queue and value of string_mask OpenSSL option if illegal characters are reported)"

static bool add_entry(const form *it, const ASN1_OBJECT *field, const char *text, bool is_attribute) {
    return try_entry(it, field, text, is_attribute) ||
           zl_ssl_fail(it->ssl, "%s %d -> %s " ENTRY_FAILED,
                       is_attribute ? "attributes: add_attr_by_NID" : "dn: add_entry_by_NID", OBJ_obj2nid(field), text);
}

static bool add_values(const form *it, const ASN1_OBJECT *field, zl_value value, bool is_attribute) {
    bool several = zl_is(value, ZL_ARRAY) && !is_attribute, added = true;
    zl_retain(value);
    for (uint32_t i = 0; added && i < (several ? value.array->used : 1); i++) {
        if (several && !zl_is_defined(value.array->values[i])) continue;
        zl_string *text = zl_ssl_text(it->ssl, several ? value.array->values[i] : value);
        added = text && add_entry(it, field, text->bytes, is_attribute);
    }
    zl_release(it->ssl->cx, value);
    return added;
}

static bool add_given(const form *it, const zl_array *fields, bool are_attributes) {
    ZL_ARRAY_EACH (fields, position) {
        zl_value key = zl_array_key_at(fields, position);
        if (!zl_is(key, ZL_STRING)) continue;
        const ASN1_OBJECT *field = object_named(it, key.string->bytes);
        if (field && !add_values(it, field, zl_deref(fields->values[position]), are_attributes)) return false;
        if (!field)
            zl_ssl_fail(it->ssl,
                        are_attributes ? "attributes: %s is not a recognized attribute name"
                                       : "dn: %s is not a recognized name",
                        key.string->bytes);
    }
    return true;
}

// The file gives defaults as "countryName_default", or as "0.organizationName_default" where a field repeats.
static bool add_default_names(const form *it, const STACK_OF(CONF_VALUE) * section) {
    for (int i = 0; i < sk_CONF_VALUE_num(section); i++) {
        const CONF_VALUE *line = sk_CONF_VALUE_value(section, i);
        const char *mark = strpbrk(line->name, ":,."), *name = mark ? mark + 1 : line->name,
                   *suffix = strstr(name, "_default");
        if (!suffix || suffix[strlen("_default")]) continue;
        zl_string *bare = zl_ssl_hold(it->ssl, zl_string_new(it->ssl->cx, name, (size_t)(suffix - name)), NULL);
        const ASN1_OBJECT *field = object_named(it, bare->bytes);
        if (field && X509_NAME_get_index_by_OBJ(X509_REQ_get_subject_name(it->request), field, -1) >= 0) continue;
        if (!add_entry(it, field, line->value, false)) return false;
    }
    return true;
}

static bool add_default_attributes(const form *it, const STACK_OF(CONF_VALUE) * section) {
    for (int i = 0; i < sk_CONF_VALUE_num(section); i++) {
        const CONF_VALUE *line = sk_CONF_VALUE_value(section, i);
        const ASN1_OBJECT *field = object_named(it, line->name);
        if (field && X509_REQ_get_attr_by_OBJ(it->request, field, -1) >= 0) continue;
        if (!try_entry(it, field, line->value, true))
            return zl_ssl_fail(it->ssl, "add1_attr_by_txt %s -> %s " ENTRY_FAILED, line->name, line->value);
    }
    return true;
}

static bool describe(zl_ssl *ssl, X509_REQ *request, const zl_ssl_settings *settings, const zl_array *names,
                     const zl_array *attributes) {
    const form it = {ssl, settings, request, string_mask(zl_ssl_setting(ssl, settings, NULL, "string_mask"))};
    const char *name_section = zl_ssl_setting(ssl, settings, NULL, "distinguished_name");
    const char *attribute_section = zl_ssl_setting(ssl, settings, NULL, "attributes");
    if (!name_section || !add_given(&it, names, false) ||
        !add_default_names(&it, NCONF_get_section(settings->file, name_section)))
        return false;
    if (!attributes) return true;
    return add_given(&it, attributes, true) &&
           (!attribute_section || add_default_attributes(&it, NCONF_get_section(settings->file, attribute_section)));
}

// These keys sign whole messages.
static const EVP_MD *digest_for(const zl_ssl_settings *settings, const EVP_PKEY *key) {
    return EVP_PKEY_is_a(key, "ED25519") || EVP_PKEY_is_a(key, "ED448") ? NULL : settings->digest;
}

//@ function openssl_csr_new(array $distinguished_names, #[SensitiveParameter] &$private_key, ?array $options = null,
//@     ?array $extra_attributes = null): OpenSSLCertificateSigningRequest|bool
static zl_value fn_openssl_csr_new(zl_context *cx, zl_array *names, zl_reference *key_variable, zl_array *options,
                                   zl_array *attributes) {
    ZL_SSL_SCOPE(cx);
    zl_ssl_settings settings;
    if (!zl_ssl_read_settings(ssl, &settings, options)) return zl_bool(false);
    zl_value given = zl_retain(key_variable->value);
    EVP_PKEY *existing = zl_ssl_private_key(ssl, given, NULL, 2),
             *key = existing || cx->exception ? existing : zl_ssl_generate_key(ssl, &settings);
    zl_release(cx, given);
    if (!key) return zl_bool(zl_ssl_fail(ssl, "Unable to generate a private key"));
    X509_REQ *request = ZL_OWN(ssl, X509_REQ, X509_REQ_new());
    if (!describe(ssl, request, &settings, names, attributes) || !X509_REQ_set_pubkey(request, key))
        return zl_bool(false);
    const char *section = zl_ssl_setting(ssl, &settings, "req_extensions", "req_extensions");
    X509V3_CTX context;
    X509V3_set_ctx(&context, NULL, NULL, request, NULL, 0);
    X509V3_set_nconf(&context, settings.file);
    if (section && !X509V3_EXT_REQ_add_nconf(settings.file, &context, section, request)) {
        return zl_bool(zl_ssl_fail(ssl, "Error loading extension section %s", section));
    }
    if (X509_REQ_sign(request, key, digest_for(&settings, key)) <= 0)
        return zl_bool(zl_ssl_fail(ssl, "Error signing request"));
    zl_object *result = zl_request_object(cx, request);
    if (!existing) zl_reference_assign(cx, key_variable, zl_object_value(zl_key_object(cx, key, true)));
    return result ? zl_object_value(result) : zl_bool(false);
}

static X509_REQ *require_request(zl_ssl *ssl, zl_value given) {
    X509_REQ *request = zl_ssl_request(ssl, given);
    if (!request) zl_ssl_fail(ssl, "X.509 Certificate Signing Request cannot be retrieved");
    return request;
}

static bool set_serial(zl_ssl *ssl, X509 *certificate, int64_t serial, const zl_string *digits) {
    if (!digits) return ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), serial);
    char buffer[256];
    if (digits->length > 200) return zl_ssl_fail(ssl, "Error parsing serial number because it is too long");
    return a2i_ASN1_INTEGER(zl_ssl_input(ssl, digits), X509_get_serialNumber(certificate), buffer, sizeof buffer) ||
           zl_ssl_fail(ssl, "Error parsing serial number");
}

// `issuer` is the certificate itself when it is self-signed.
static bool fill_in(zl_ssl *ssl, X509 *certificate, X509_REQ *request, X509 *issuer, int64_t days,
                    const zl_ssl_settings *settings) {
    EVP_PKEY *subject_key = X509_REQ_get0_pubkey(request);
    if (!subject_key || X509_REQ_verify(request, subject_key) <= 0)
        return zl_ssl_fail(ssl, "Signature did not match the certificate request");
    const char *section = zl_ssl_setting(ssl, settings, "x509_extensions", "x509_extensions");
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509V3_set_nconf(&context, settings->file);
    return X509_set_version(certificate, X509_VERSION_3) &&
           X509_set_subject_name(certificate, X509_REQ_get_subject_name(request)) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
           X509_gmtime_adj(X509_getm_notAfter(certificate), days * 86400) &&
           X509_set_pubkey(certificate, subject_key) &&
           (!section || X509V3_EXT_add_nconf(settings->file, &context, section, certificate));
}

//@ function openssl_csr_sign(OpenSSLCertificateSigningRequest|string $csr,
//@     OpenSSLCertificate|string|null $ca_certificate, #[SensitiveParameter] $private_key, int $days,
//@     ?array $options = null, int $serial = 0, ?string $serial_hex = null): OpenSSLCertificate|false
static zl_object *fn_openssl_csr_sign(zl_context *cx, zl_value given, zl_value authority, zl_value given_key,
                                      int64_t days, zl_array *options, int64_t serial, zl_string *serial_digits) {
    ZL_SSL_SCOPE(cx);
    X509_REQ *request = require_request(ssl, given);
    X509 *certificate = ZL_OWN(ssl, X509, X509_new());
    X509 *issuer = !request                    ? NULL
                   : zl_is(authority, ZL_NULL) ? certificate
                                               : zl_ssl_require_certificate(ssl, authority, 2);
    if (!issuer) return NULL;
    EVP_PKEY *key = zl_ssl_private_key(ssl, given_key, NULL, 3);
    if (!key) return zl_ssl_fail(ssl, "Cannot get private key from parameter 3"), NULL;
    if (issuer != certificate && !X509_check_private_key(issuer, key))
        return zl_ssl_fail(ssl, "Private key does not correspond to signing cert"), NULL;
    if (days < 0 || days > LONG_MAX / 86400)
        return zl_ssl_fail(ssl, "Days must be between 0 and %ld", LONG_MAX / 86400), NULL;
    zl_ssl_settings settings;
    if (!zl_ssl_read_settings(ssl, &settings, options) || !set_serial(ssl, certificate, serial, serial_digits) ||
        !fill_in(ssl, certificate, request, issuer, days, &settings)) {
        return NULL;
    }
    bool is_signed =
        X509_sign(certificate, key, digest_for(&settings, key)) > 0 || zl_ssl_fail(ssl, "Failed to sign it");
    return is_signed ? zl_certificate_object(cx, certificate) : NULL;
}

static bool write_request(BIO *out, X509_REQ *request, bool no_text) {
    return (no_text || X509_REQ_print(out, request)) && PEM_write_bio_X509_REQ(out, request) && BIO_flush(out) > 0;
}

//@ function openssl_csr_export(OpenSSLCertificateSigningRequest|string $csr, &$output, bool $no_text = true): bool
static bool fn_openssl_csr_export(zl_context *cx, zl_value given, zl_reference *output, bool no_text) {
    ZL_SSL_SCOPE(cx);
    X509_REQ *request = require_request(ssl, given);
    BIO *out = zl_ssl_output(ssl);
    return request && write_request(out, request, no_text) && zl_reference_assign(cx, output, zl_ssl_contents(cx, out));
}

//@ function openssl_csr_export_to_file(OpenSSLCertificateSigningRequest|string $csr, path $output_filename,
//@     bool $no_text = true): bool
static bool fn_openssl_csr_export_to_file(zl_context *cx, zl_value given, zl_string *path, bool no_text) {
    ZL_SSL_SCOPE(cx);
    X509_REQ *request = require_request(ssl, given);
    BIO *out = request ? zl_ssl_create(ssl, path, 2) : NULL;
    return out && write_request(out, request, no_text);
}

//@ function openssl_csr_get_subject(OpenSSLCertificateSigningRequest|string $csr, bool $short_names = true):
//@     array|false
static zl_array *fn_openssl_csr_get_subject(zl_context *cx, zl_value given, bool short_names) {
    ZL_SSL_SCOPE(cx);
    X509_REQ *request = zl_ssl_request(ssl, given);
    return request ? zl_ssl_name_fields(ssl, X509_REQ_get_subject_name(request), short_names).array : NULL;
}

//@ function openssl_csr_get_public_key(OpenSSLCertificateSigningRequest|string $csr, bool $short_names = true):
//@     OpenSSLAsymmetricKey|false
static zl_object *fn_openssl_csr_get_public_key(zl_context *cx, zl_value given, bool short_names) {
    ZL_SSL_SCOPE(cx);
    X509_REQ *request = zl_ssl_request(ssl, given);
    return request ? zl_key_object(cx, X509_REQ_get0_pubkey(request), false) : NULL;
}
