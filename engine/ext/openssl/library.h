// OpenSSL's objects, their lifetimes, and the forms in which scripts pass them.
#pragma once
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

// Owns what one call makes. When it ends, the library's errors go to openssl_error_string().
typedef struct zl_ssl {
    zl_context *cx;
    struct zl_ssl_held *held;
} zl_ssl;

void zl_ssl_end(zl_ssl *scope);
// Gives `object`, which may be NULL.
void *zl_ssl_hold(zl_ssl *ssl, void *object, void (*release)(void));

// Declares `ssl`, which ends with the block.
#define ZL_SSL_SCOPE(cx)                                                                                               \
    zl_ssl scope __attribute__((cleanup(zl_ssl_end))) = {cx};                                                          \
    __attribute__((unused)) zl_ssl *ssl = &scope
#define ZL_OWN(ssl, type, object) ({ (type *)zl_ssl_hold(ssl, object, (void (*)(void))type##_free); })

typedef STACK_OF(X509) zl_certificates;
void zl_certificates_free(zl_certificates *list);

// The data of the three classes.
typedef struct zl_ssl_object {
    void *library;
    bool is_private;
    zl_cleanup cleanup;
} zl_ssl_object;

// These take a count or a copy of their own; NULL for NULL.
zl_object *zl_certificate_object(zl_context *cx, X509 *certificate);
zl_object *zl_request_object(zl_context *cx, X509_REQ *request);
zl_object *zl_key_object(zl_context *cx, EVP_PKEY *key, bool is_private);

// Where an argument is, for messages: its number, and words such as "array item ".
typedef struct zl_ssl_place {
    uint32_t number;
    const char *detail;
} zl_ssl_place;

#define ZL_ARGUMENT(number) ((zl_ssl_place){number, ""})
#define ZL_ITEM_OF(number) ((zl_ssl_place){number, "array item "})

// What these give lasts as long as the scope; NULL is a failure.

// An absolute path that open_basedir allows.
const char *zl_ssl_path(zl_ssl *ssl, const zl_string *path, zl_ssl_place place);
BIO *zl_ssl_open(zl_ssl *ssl, const char *path, bool writes);
BIO *zl_ssl_file(zl_ssl *ssl, const zl_string *path, uint32_t number, bool writes);
BIO *zl_ssl_input(zl_ssl *ssl, const zl_string *bytes);
BIO *zl_ssl_output(zl_ssl *ssl);
zl_string *zl_ssl_text(zl_ssl *ssl, zl_value value);
// From an object, PEM text, or "file://" and a path.
X509 *zl_ssl_certificate(zl_ssl *ssl, zl_value value, zl_ssl_place place);
X509_REQ *zl_ssl_request(zl_ssl *ssl, zl_value value);
EVP_PKEY *zl_ssl_public_key(zl_ssl *ssl, zl_value value, uint32_t number);
EVP_PKEY *zl_ssl_private_key(zl_ssl *ssl, zl_value value, const zl_string *passphrase, uint32_t number);
// From one certificate or an array of them.
zl_certificates *zl_ssl_certificate_list(zl_ssl *ssl, zl_value given, zl_ssl_place place, const char *item_detail);
// These warn.
BIO *zl_ssl_create(zl_ssl *ssl, const zl_string *path, uint32_t number);
X509 *zl_ssl_require_certificate(zl_ssl *ssl, zl_value value, uint32_t number);
zl_certificates *zl_ssl_certificate_file(zl_ssl *ssl, const zl_string *path, uint32_t number);
X509_STORE *zl_ssl_store(zl_ssl *ssl, const zl_array *locations, uint32_t number);
// By name or OPENSSL_ALGO_* constant.
const EVP_MD *zl_ssl_digest(zl_ssl *ssl, zl_value algorithm);
// By name or OPENSSL_CIPHER_* constant.
const EVP_CIPHER *zl_ssl_cipher(zl_ssl *ssl, zl_value algorithm);

// Warns unless an exception is pending, and gives false.
bool zl_ssl_fail(zl_ssl *ssl, const char *format, ...) ZL_PRINTF(2);
ZL_MUST_USE zl_value zl_ssl_contents(zl_context *cx, BIO *memory);
bool zl_ssl_assign(zl_context *cx, zl_reference *variable, const void *bytes, size_t length);
// Takes `value` over.
void zl_ssl_set(zl_context *cx, zl_array *array, const char *key, zl_value value);
ZL_MUST_USE zl_value zl_ssl_name_fields(zl_ssl *ssl, const X509_NAME *name, bool short_names);
ZL_MUST_USE zl_value zl_ssl_certificate_texts(zl_ssl *ssl, const zl_certificates *list);

static inline const unsigned char *zl_octets(const zl_string *string) {
    return (const unsigned char *)string->bytes;
}

// The configuration file and the options that override it.
typedef struct zl_ssl_settings {
    const zl_array *options;
    CONF *file;
    const char *section;
    const EVP_MD *digest;
    const char *oid_file; // May be NULL.
} zl_ssl_settings;

bool zl_ssl_read_settings(zl_ssl *ssl, zl_ssl_settings *settings, const zl_array *options);
// An option, or else the file's `name`; or NULL.
const char *zl_ssl_setting(zl_ssl *ssl, const zl_ssl_settings *settings, const char *option, const char *name);
EVP_PKEY *zl_ssl_generate_key(zl_ssl *ssl, const zl_ssl_settings *settings);
