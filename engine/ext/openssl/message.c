// Signed and encrypted messages. CMS is a superset of PKCS #7 with the same flags, so one code serves both.
#include "ext/openssl/library.h"

#include <openssl/cms.h>

//@ const int PKCS7_DETACHED
//@ const int PKCS7_TEXT
//@ const int PKCS7_NOINTERN
//@ const int PKCS7_NOVERIFY
//@ const int PKCS7_NOCHAIN
//@ const int PKCS7_NOCERTS
//@ const int PKCS7_NOATTR
//@ const int PKCS7_BINARY
//@ const int PKCS7_NOSIGS
//@ const int PKCS7_NOOLDMIMETYPE
//@ const int PKCS7_NOSMIMECAP
//@ const int PKCS7_CRLFEOL
//@ const int PKCS7_NOCRL
//@ const int PKCS7_NO_DUAL_CONTENT
//@ const int OPENSSL_CMS_DETACHED = CMS_DETACHED
//@ const int OPENSSL_CMS_TEXT = CMS_TEXT
//@ const int OPENSSL_CMS_NOINTERN = CMS_NOINTERN
//@ const int OPENSSL_CMS_NOVERIFY = CMS_NOVERIFY
//@ const int OPENSSL_CMS_NOCERTS = CMS_NOCERTS
//@ const int OPENSSL_CMS_NOATTR = CMS_NOATTR
//@ const int OPENSSL_CMS_BINARY = CMS_BINARY
//@ const int OPENSSL_CMS_NOSIGS = CMS_NOSIGS
//@ const int OPENSSL_CMS_OLDMIMETYPE = SMIME_OLDMIME

//@ constants
enum { OPENSSL_ENCODING_DER, OPENSSL_ENCODING_SMIME, OPENSSL_ENCODING_PEM };

static bool check_encoding(zl_context *cx, int64_t encoding, uint32_t number) {
    if ((uint64_t)encoding > OPENSSL_ENCODING_PEM)
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be an OPENSSL_ENCODING_* constant");
    return !cx->exception;
}

// `content` gets what a multipart message has signed.
static CMS_ContentInfo *read_message(zl_ssl *ssl, BIO *in, int64_t encoding, BIO **content) {
    if (!in) return NULL;
    if (encoding != OPENSSL_ENCODING_SMIME) {
        return ZL_OWN(ssl, CMS_ContentInfo,
                      encoding == OPENSSL_ENCODING_DER ? d2i_CMS_bio(in, NULL) : PEM_read_bio_CMS(in, NULL, NULL, ""));
    }
    CMS_ContentInfo *message = ZL_OWN(ssl, CMS_ContentInfo, SMIME_read_CMS(in, content));
    ZL_OWN(ssl, BIO, *content);
    return message;
}

static bool write_message(zl_ssl *ssl, BIO *out, CMS_ContentInfo *message, BIO *content, const zl_array *headers,
                          int flags, int64_t encoding) {
    if (encoding != OPENSSL_ENCODING_SMIME) {
        return (encoding == OPENSSL_ENCODING_DER ? i2d_CMS_bio(out, message) : PEM_write_bio_CMS(out, message)) &&
               BIO_flush(out) > 0;
    }
    ZL_ARRAY_EACH (headers, position) {
        zl_value key = zl_array_key_at(headers, position);
        zl_string *text = zl_ssl_text(ssl, headers->values[position]);
        if (!text) return false;
        BIO_printf(out, "%s%s%s\n", zl_is(key, ZL_STRING) ? key.string->bytes : "", zl_is(key, ZL_STRING) ? ": " : "",
                   text->bytes);
    }
    BIO_reset(content);
    // The message is signed already.
    return SMIME_write_CMS(out, message, content, flags | CMS_REUSE_DIGEST) && BIO_flush(out) > 0;
}

// PKCS #7 has the older MIME types unless its flag says otherwise; for CMS the same bit asks for them.
static int64_t pkcs7_flags(int64_t flags) {
    return flags ^ SMIME_OLDMIME;
}

//@ function openssl_cms_encrypt(path $input_filename, path $output_filename, $certificate, ?array $headers,
//@     int $flags = 0, int $encoding = OPENSSL_ENCODING_SMIME, string|int $cipher_algo = OPENSSL_CIPHER_AES_128_CBC):
//@     bool
static bool fn_openssl_cms_encrypt(zl_context *cx, zl_string *input, zl_string *output, zl_value given,
                                   zl_array *headers, int64_t flags, int64_t encoding, zl_value algorithm) {
    ZL_SSL_SCOPE(cx);
    BIO *in = check_encoding(cx, encoding, 6) ? zl_ssl_file(ssl, input, 1, false) : NULL,
        *out = in ? zl_ssl_file(ssl, output, 2, true) : NULL;
    zl_certificates *recipients = out ? zl_ssl_certificate_list(ssl, given, ZL_ARGUMENT(3), "array item ") : NULL;
    const EVP_CIPHER *cipher = recipients ? zl_ssl_cipher(ssl, algorithm) : NULL;
    CMS_ContentInfo *message =
        cipher ? ZL_OWN(ssl, CMS_ContentInfo, CMS_encrypt(recipients, in, cipher, (unsigned)flags & ~CMS_PARTIAL))
               : NULL;
    return message && write_message(ssl, out, message, in, headers ? headers : zl_empty_array(), (int)flags, encoding);
}

//@ function openssl_pkcs7_encrypt(path $input_filename, path $output_filename, $certificate, ?array $headers,
//@     int $flags = 0, int $cipher_algo = OPENSSL_CIPHER_AES_128_CBC): bool
static bool fn_openssl_pkcs7_encrypt(zl_context *cx, zl_string *input, zl_string *output, zl_value recipients,
                                     zl_array *headers, int64_t flags, int64_t algorithm) {
    return fn_openssl_cms_encrypt(cx, input, output, recipients, headers, pkcs7_flags(flags), OPENSSL_ENCODING_SMIME,
                                  zl_int(algorithm));
}

//@ function openssl_cms_decrypt(path $input_filename, path $output_filename, #[SensitiveParameter] $certificate,
//@     #[SensitiveParameter] $private_key = null, int $encoding = OPENSSL_ENCODING_SMIME): bool
static bool fn_openssl_cms_decrypt(zl_context *cx, zl_string *input, zl_string *output, zl_value given,
                                   zl_value given_key, int64_t encoding) {
    ZL_SSL_SCOPE(cx);
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 3);
    if (!certificate) return false;
    EVP_PKEY *key = zl_ssl_private_key(ssl, zl_is(given_key, ZL_NULL) ? given : given_key, NULL, 4);
    if (!key) return zl_ssl_fail(ssl, "Unable to get private key");
    BIO *in = check_encoding(cx, encoding, 5) ? zl_ssl_file(ssl, input, 1, false) : NULL, *content = NULL;
    BIO *out = in ? zl_ssl_file(ssl, output, 2, true) : NULL;
    CMS_ContentInfo *message = out ? read_message(ssl, in, encoding, &content) : NULL;
    return message && CMS_decrypt(message, key, certificate, NULL, out, 0) && BIO_flush(out) > 0;
}

//@ function openssl_pkcs7_decrypt(path $input_filename, path $output_filename, #[SensitiveParameter] $certificate,
//@     #[SensitiveParameter] $private_key = null): bool
static bool fn_openssl_pkcs7_decrypt(zl_context *cx, zl_string *input, zl_string *output, zl_value certificate,
                                     zl_value key) {
    return fn_openssl_cms_decrypt(cx, input, output, certificate, key, OPENSSL_ENCODING_SMIME);
}

static BIO *open_or_warn(zl_ssl *ssl, const zl_string *path, bool writes) {
    const char *resolved = zl_ssl_path(ssl, path, ZL_ARGUMENT(1 + writes));
    BIO *file = zl_ssl_open(ssl, resolved, writes);
    if (resolved && !file) zl_ssl_fail(ssl, "Error opening %sput file %s!", writes ? "out" : "in", path->bytes);
    return file;
}

static bool sign(zl_context *cx, zl_string *input, zl_string *output, zl_value given, zl_value given_key,
                 zl_array *headers, int64_t flags, int64_t encoding, zl_string *extra, bool is_cms) {
    ZL_SSL_SCOPE(cx);
    zl_certificates *chain = extra ? zl_ssl_certificate_file(ssl, extra, 7 + is_cms) : NULL;
    if ((extra && !chain) || !check_encoding(cx, encoding, 7)) return false;
    EVP_PKEY *key = zl_ssl_private_key(ssl, given_key, NULL, 4);
    if (!key) return zl_ssl_fail(ssl, "Error getting private key");
    X509 *certificate = zl_ssl_require_certificate(ssl, given, 3);
    if (certificate && is_cms && encoding == OPENSSL_ENCODING_SMIME && flags & CMS_DETACHED) {
        return zl_ssl_fail(ssl, "Detached signatures not possible with S/MIME encoding");
    }
    BIO *in = certificate ? open_or_warn(ssl, input, false) : NULL, *out = in ? open_or_warn(ssl, output, true) : NULL;
    if (!out) return false;
    CMS_ContentInfo *message =
        ZL_OWN(ssl, CMS_ContentInfo, CMS_sign(certificate, key, chain, in, (unsigned)flags & ~CMS_PARTIAL));
    if (!message) return zl_ssl_fail(ssl, "Error creating %s structure!", is_cms ? "CMS" : "PKCS7");
    return write_message(ssl, out, message, in, headers ? headers : zl_empty_array(), (int)flags, encoding);
}

//@ function openssl_cms_sign(path $input_filename, path $output_filename, OpenSSLCertificate|string $certificate,
//@     #[SensitiveParameter] $private_key, ?array $headers, int $flags = 0, int $encoding = OPENSSL_ENCODING_SMIME,
//@     ?path $untrusted_certificates_filename = null): bool
static bool fn_openssl_cms_sign(zl_context *cx, zl_string *input, zl_string *output, zl_value certificate, zl_value key,
                                zl_array *headers, int64_t flags, int64_t encoding, zl_string *extra) {
    return sign(cx, input, output, certificate, key, headers, flags, encoding, extra, true);
}

//@ function openssl_pkcs7_sign(path $input_filename, path $output_filename, OpenSSLCertificate|string $certificate,
//@     #[SensitiveParameter] $private_key, ?array $headers, int $flags = PKCS7_DETACHED,
//@     ?path $untrusted_certificates_filename = null): bool
static bool fn_openssl_pkcs7_sign(zl_context *cx, zl_string *input, zl_string *output, zl_value certificate,
                                  zl_value key, zl_array *headers, int64_t flags, zl_string *extra) {
    return sign(cx, input, output, certificate, key, headers, pkcs7_flags(flags), OPENSSL_ENCODING_SMIME, extra, false);
}

static void free_signers(zl_certificates *list) {
    sk_X509_free(list);
}

static bool save_signers(zl_ssl *ssl, CMS_ContentInfo *message, const zl_string *path) {
    BIO *out = zl_ssl_file(ssl, path, 3, true);
    zl_certificates *signers = zl_ssl_hold(ssl, CMS_get0_signers(message), (void (*)(void))free_signers);
    for (int i = 0; out && i < sk_X509_num(signers); i++)
        PEM_write_bio_X509(out, sk_X509_value(signers, i));
    return out || zl_ssl_fail(ssl, "Signature OK, but cannot open file %s for writing", path->bytes);
}

typedef struct verification {
    zl_string *input, *signers, *untrusted, *content, *structure, *signature;
    zl_array *locations;
    int64_t flags, encoding;
    bool is_cms;
} verification;

// 1 if it is good, 0 if not, and -1 if it could not be checked.
static int verify(zl_context *cx, const verification *job) {
    ZL_SSL_SCOPE(cx);
    zl_certificates *others = job->untrusted ? zl_ssl_certificate_file(ssl, job->untrusted, 5) : NULL;
    X509_STORE *store = others || !job->untrusted ? zl_ssl_store(ssl, job->locations, 4) : NULL;
    BIO *in = store ? zl_ssl_file(ssl, job->input, 1, false) : NULL, *signed_content = NULL;
    bool detached = job->signature && job->flags & CMS_DETACHED;
    if (detached && job->encoding == OPENSSL_ENCODING_SMIME)
        return zl_ssl_fail(ssl, "Detached signatures not possible with S/MIME encoding");
    if (detached) signed_content = in;
    CMS_ContentInfo *message = in ? read_message(ssl, detached ? zl_ssl_file(ssl, job->signature, 8, false) : in,
                                                 job->encoding, &signed_content)
                                  : NULL;
    BIO *content = message && job->content ? zl_ssl_file(ssl, job->content, 6, true) : NULL;
    BIO *structure = message && job->structure ? zl_ssl_file(ssl, job->structure, 7, true) : NULL;
    if (!message || (job->content && !content) || (job->structure && !structure)) return -1;
    unsigned flags = (unsigned)job->flags & ~CMS_DETACHED;
    if (!job->is_cms)
        flags =
            (flags & ~(unsigned)CMS_NOSIGS) | (flags & PKCS7_NOSIGS ? CMS_NOSIGS : 0); // NOCHAIN is one of its bits.
    if (CMS_verify(message, others, store, signed_content, content, flags) <= 0) return 0;
    if (structure)
        PEM_ASN1_write_bio((i2d_of_void *)i2d_CMS_ContentInfo, job->is_cms ? PEM_STRING_CMS : PEM_STRING_PKCS7,
                           structure, message, NULL, NULL, 0, NULL, NULL);
    return !job->signers || save_signers(ssl, message, job->signers) ? 1 : -1;
}

//@ function openssl_cms_verify(path $input_filename, int $flags = 0, ?path $certificates = null, array $ca_info = [],
//@     ?path $untrusted_certificates_filename = null, ?path $content = null, ?path $pk7 = null, ?path $sigfile = null,
//@     int $encoding = OPENSSL_ENCODING_SMIME): bool
static bool fn_openssl_cms_verify(zl_context *cx, zl_string *input, int64_t flags, zl_string *signers,
                                  zl_array *locations, zl_string *untrusted, zl_string *content, zl_string *structure,
                                  zl_string *signature, int64_t encoding) {
    verification job = {input, signers, untrusted, content, structure, signature, locations, flags, encoding, true};
    return check_encoding(cx, encoding, 9) && verify(cx, &job) == 1;
}

//@ function openssl_pkcs7_verify(path $input_filename, int $flags, ?path $signers_certificates_filename = null,
//@     array $ca_info = [], ?path $untrusted_certificates_filename = null, ?path $content = null,
//@     ?path $output_filename = null): int|bool
static zl_value fn_openssl_pkcs7_verify(zl_context *cx, zl_string *input, int64_t flags, zl_string *signers,
                                        zl_array *locations, zl_string *untrusted, zl_string *content,
                                        zl_string *structure) {
    int verdict = verify(cx, &(verification){input, signers, untrusted, content, structure, NULL, locations, flags,
                                             OPENSSL_ENCODING_SMIME});
    return verdict < 0 ? zl_int(verdict) : zl_bool(verdict);
}

static void free_revocations(STACK_OF(X509_CRL) * list) {
    sk_X509_CRL_pop_free(list, X509_CRL_free);
}

//@ function openssl_cms_read(string $input_filename, &$certificates): bool
//@ function openssl_pkcs7_read(string $data, &$certificates): bool
static bool fn_openssl_cms_read(zl_context *cx, zl_string *text, zl_reference *output) {
    ZL_SSL_SCOPE(cx);
    if (!zl_reference_assign(cx, output, zl_array_value(zl_empty_array()))) return false;
    CMS_ContentInfo *message = read_message(ssl, zl_ssl_input(ssl, text), OPENSSL_ENCODING_PEM, NULL);
    if (!message) return false;
    zl_value texts = zl_ssl_certificate_texts(ssl, ZL_OWN(ssl, zl_certificates, CMS_get1_certs(message)));
    STACK_OF(X509_CRL) *revocations = zl_ssl_hold(ssl, CMS_get1_crls(message), (void (*)(void))free_revocations);
    for (int i = 0; i < sk_X509_CRL_num(revocations); i++) {
        BIO *out = zl_ssl_output(ssl);
        if (PEM_write_bio_X509_CRL(out, sk_X509_CRL_value(revocations, i)))
            zl_array_push(cx, texts.array, zl_ssl_contents(cx, out));
    }
    return zl_reference_assign(cx, output, texts);
}
