// OpenSSL's objects, their lifetimes, and the forms in which scripts pass them.
#include "ext/openssl/library.h"
#include "request/path.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

//@ const string OPENSSL_VERSION_TEXT
//@ const int OPENSSL_VERSION_NUMBER
//@ const int OPENSSL_TLSEXT_SERVER_NAME = 1
//@ const string OPENSSL_DEFAULT_STREAM_CIPHERS = "HIGH:!aNULL:!eNULL:!EXPORT:!DES:!MD5:!RC4:!ADH"
//@ ini openssl.cafile = null 2
//@ ini openssl.capath = null 2

//@ constants
enum {
    OPENSSL_ALGO_SHA1 = 1,
    OPENSSL_ALGO_MD5,
    OPENSSL_ALGO_MD4,
    OPENSSL_ALGO_SHA224 = 6,
    OPENSSL_ALGO_SHA256,
    OPENSSL_ALGO_SHA384,
    OPENSSL_ALGO_SHA512,
    OPENSSL_ALGO_RMD160,
    OPENSSL_CIPHER_RC2_40 = 0,
    OPENSSL_CIPHER_RC2_128,
    OPENSSL_CIPHER_RC2_64,
    OPENSSL_CIPHER_DES,
    OPENSSL_CIPHER_3DES,
    OPENSSL_CIPHER_AES_128_CBC,
    OPENSSL_CIPHER_AES_192_CBC,
    OPENSSL_CIPHER_AES_256_CBC,
};

typedef struct zl_ssl_held {
    void *object;
    void (*release)(void); // NULL for a string of the request's.
    zl_cleanup cleanup;
    struct zl_ssl_held *next;
} zl_ssl_held;

//@ state
typedef struct openssl_errors {
    unsigned long codes[16];
    size_t first;
    size_t end;
} openssl_errors;

// Each of the library's free functions takes one pointer.
__attribute__((no_sanitize("function"))) static void release_held(void *data) {
    zl_ssl_held *held = data;
    ((void (*)(void *))held->release)(held->object);
}

void *zl_ssl_hold(zl_ssl *ssl, void *object, void (*release)(void)) {
    if (!object) return NULL;
    zl_ssl_held *held = zl_alloc(ssl->cx, sizeof *held);
    *held = (zl_ssl_held){object, release, .next = ssl->held};
    ssl->held = held;
    if (release) zl_cleanup_register(ssl->cx, &held->cleanup, release_held, held);
    return object;
}

void zl_ssl_end(zl_ssl *ssl) {
    for (zl_ssl_held *held; (held = ssl->held);) {
        ssl->held = held->next;
        held->release ? zl_cleanup_run(&held->cleanup) : zl_string_release(ssl->cx, held->object);
        zl_free(ssl->cx, held);
    }
    for (unsigned long code; (code = ERR_get_error());) {
        openssl_errors *errors = ZL_STATE(ssl->cx, openssl_errors);
        errors->codes[errors->end++ % ZL_COUNT_OF(errors->codes)] = code;
        errors->first += errors->end - errors->first >= ZL_COUNT_OF(errors->codes);
    }
}

// The library's queue belongs to the thread, which the next request or Apache's own TLS may use.
//@ hook post_shutdown
static void forget_errors(zl_context *cx) {
    ERR_clear_error();
}

//@ function openssl_error_string(): string|false
static zl_string *fn_openssl_error_string(zl_context *cx) {
    openssl_errors *errors = ZL_STATE(cx, openssl_errors);
    if (errors->first == errors->end) return NULL;
    char text[256];
    ERR_error_string_n(errors->codes[errors->first++ % ZL_COUNT_OF(errors->codes)], text, sizeof text);
    return zl_string_from_c(cx, text);
}

bool zl_ssl_fail(zl_ssl *ssl, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = zl_ssl_hold(ssl, zl_string_vformat(ssl->cx, format, arguments), NULL);
    va_end(arguments);
    if (!ssl->cx->exception) zl_warn(ssl->cx, "%s", message->bytes);
    return false;
}

static void release_object(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&ZL_DATA(zl_ssl_object, object)->cleanup);
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    const char *maker = class == ZL_CLASS(cx, OpenSSLCertificate)     ? "x509_read"
                        : class == ZL_CLASS(cx, OpenSSLAsymmetricKey) ? "pkey_new"
                                                                      : "csr_new";
    zl_throw(cx, ZL_ERROR, "Cannot directly construct %s, use openssl_%s() instead", class->name->bytes, maker);
}

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class OpenSSLCertificate handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable]
//@     final class OpenSSLCertificateSigningRequest handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class OpenSSLAsymmetricKey handlers(handlers)
static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_ssl_object), .release = release_object, .refuse_new = refuse_new};

static zl_object *wrap(zl_context *cx, const zl_class *class, void *library, void (*release)(void *library)) {
    if (!library) return NULL;
    zl_object *object = zl_object_allocate(cx, class, class->defaults);
    ZL_DATA(zl_ssl_object, object)->library = library;
    zl_cleanup_register(cx, &ZL_DATA(zl_ssl_object, object)->cleanup, release, library);
    return object;
}

static void free_certificate(void *certificate) {
    X509_free(certificate);
}

static void free_request(void *request) {
    X509_REQ_free(request);
}

static void free_key(void *key) {
    EVP_PKEY_free(key);
}

zl_object *zl_certificate_object(zl_context *cx, X509 *certificate) {
    return wrap(cx, ZL_CLASS(cx, OpenSSLCertificate), certificate && X509_up_ref(certificate) ? certificate : NULL,
                free_certificate);
}

zl_object *zl_request_object(zl_context *cx, X509_REQ *request) {
    // Through its encoding, since a plain copy would keep the private key that signed it.
    unsigned char *bytes = NULL;
    int length = i2d_X509_REQ(request, &bytes);
    X509_REQ *copy = length > 0 ? d2i_X509_REQ(NULL, &(const unsigned char *){bytes}, length) : NULL;
    OPENSSL_free(bytes);
    return wrap(cx, ZL_CLASS(cx, OpenSSLCertificateSigningRequest), copy, free_request);
}

zl_object *zl_key_object(zl_context *cx, EVP_PKEY *key, bool is_private) {
    zl_object *object =
        wrap(cx, ZL_CLASS(cx, OpenSSLAsymmetricKey), key && EVP_PKEY_up_ref(key) ? key : NULL, free_key);
    if (object) ZL_DATA(zl_ssl_object, object)->is_private = is_private;
    return object;
}

void zl_certificates_free(zl_certificates *list) {
    sk_X509_pop_free(list, X509_free);
}

zl_string *zl_ssl_text(zl_ssl *ssl, zl_value value) {
    zl_string *text = zl_ssl_hold(ssl, zl_to_string(ssl->cx, zl_deref(value)), NULL);
    return ssl->cx->exception ? NULL : text;
}

static bool names_file(const zl_string *text) {
    return text->length > strlen("file://") && strncmp(text->bytes, "file://", strlen("file://")) == 0;
}

const char *zl_ssl_path(zl_ssl *ssl, const zl_string *path, zl_ssl_place place) {
    if (!path || ssl->cx->exception) return NULL;
    if (zl_string_has_nul(path)) {
        zl_throw_argument(ssl->cx, ZL_VALUE_ERROR, place.number, "%smust not contain any null bytes", place.detail);
        return NULL;
    }
    char buffer[PATH_MAX];
    const char *given = path->bytes + (names_file(path) ? strlen("file://") : 0);
    if (path->length >= PATH_MAX) {
        zl_warn_about(ssl->cx, ssl->cx->frame->function->parameters[place.number - 1].name->bytes,
                      "%smust be a valid file path", place.detail);
        return NULL;
    }
    const char *resolved = *given ? zl_path_resolve(ssl->cx, given, buffer) : given;
    return resolved ? ((zl_string *)zl_ssl_hold(ssl, zl_string_from_c(ssl->cx, resolved), NULL))->bytes : NULL;
}

BIO *zl_ssl_open(zl_ssl *ssl, const char *path, bool writes) {
    int descriptor = path ? zl_path_open(ssl->cx, path, writes ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, 0666) : -1;
    if (descriptor < 0 && path) ERR_raise(ERR_LIB_BIO, BIO_R_NO_SUCH_FILE);
    return descriptor < 0 ? NULL : ZL_OWN(ssl, BIO, BIO_new_fp(fdopen(descriptor, writes ? "w" : "r"), BIO_CLOSE));
}

BIO *zl_ssl_file(zl_ssl *ssl, const zl_string *path, uint32_t number, bool writes) {
    return zl_ssl_open(ssl, zl_ssl_path(ssl, path, ZL_ARGUMENT(number)), writes);
}

BIO *zl_ssl_create(zl_ssl *ssl, const zl_string *path, uint32_t number) {
    const char *resolved = zl_ssl_path(ssl, path, ZL_ARGUMENT(number));
    BIO *out = zl_ssl_open(ssl, resolved, true);
    if (resolved && !out) zl_ssl_fail(ssl, "Error opening file %s", resolved);
    return out;
}

BIO *zl_ssl_input(zl_ssl *ssl, const zl_string *bytes) {
    return bytes->length <= INT_MAX ? ZL_OWN(ssl, BIO, BIO_new_mem_buf(bytes->bytes, (int)bytes->length)) : NULL;
}

BIO *zl_ssl_output(zl_ssl *ssl) {
    return ZL_OWN(ssl, BIO, BIO_new(BIO_s_mem()));
}

zl_value zl_ssl_contents(zl_context *cx, BIO *memory) {
    char *bytes;
    long length = BIO_get_mem_data(memory, &bytes);
    return zl_text_value(cx, bytes, (size_t)length);
}

bool zl_ssl_assign(zl_context *cx, zl_reference *variable, const void *bytes, size_t length) {
    return zl_reference_assign(cx, variable, zl_text_value(cx, bytes, length));
}

void zl_ssl_set(zl_context *cx, zl_array *array, const char *key, zl_value value) {
    zl_string *name = zl_string_from_c(cx, key);
    zl_array_set(cx, array, name, value);
    zl_string_release(cx, name);
}

static BIO *open_source(zl_ssl *ssl, const zl_string *text, zl_ssl_place place) {
    if (!text) return NULL;
    return names_file(text) ? zl_ssl_open(ssl, zl_ssl_path(ssl, text, place), false) : zl_ssl_input(ssl, text);
}

static BIO *open_value(zl_ssl *ssl, zl_value value, zl_ssl_place place) {
    return zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, value) ? open_source(ssl, zl_ssl_text(ssl, value), place) : NULL;
}

// Without this, the library would ask at the terminal.
static int give_passphrase(char *buffer, int size, int writing, void *data) {
    const zl_string *passphrase = data;
    if (!passphrase) return -1;
    size_t length = zl_min_size(passphrase->length, (size_t)size);
    memcpy(buffer, passphrase->bytes, length);
    return (int)length;
}

X509 *zl_ssl_certificate(zl_ssl *ssl, zl_value value, zl_ssl_place place) {
    if (zl_instance_of(value = zl_deref(value), ZL_CLASS(ssl->cx, OpenSSLCertificate))) {
        X509 *certificate = ZL_DATA(zl_ssl_object, value.object)->library;
        return X509_up_ref(certificate) ? ZL_OWN(ssl, X509, certificate) : NULL;
    }
    BIO *in = open_value(ssl, value, place);
    return in ? ZL_OWN(ssl, X509, PEM_read_bio_X509(in, NULL, give_passphrase, NULL)) : NULL;
}

X509 *zl_ssl_require_certificate(zl_ssl *ssl, zl_value value, uint32_t number) {
    X509 *certificate = zl_ssl_certificate(ssl, value, ZL_ARGUMENT(number));
    if (!certificate) zl_warn(ssl->cx, "X.509 Certificate cannot be retrieved");
    return certificate;
}

X509_REQ *zl_ssl_request(zl_ssl *ssl, zl_value value) {
    if (zl_is(value, ZL_OBJECT)) return ZL_DATA(zl_ssl_object, value.object)->library;
    BIO *in = open_value(ssl, value, ZL_ARGUMENT(1));
    return in ? ZL_OWN(ssl, X509_REQ, PEM_read_bio_X509_REQ(in, NULL, give_passphrase, NULL)) : NULL;
}

// Reading a key from PEM costs several times more than using it, and sites check every token against the same few.
// Only public keys, which are no secret and never change, are kept from one request to the next.
//@ lasting state
typedef struct recent_keys {
    struct {
        char *text;
        struct evp_pkey_st *key;
    } entries[8];
    unsigned next;
} recent_keys;

//@ hook context_destroy
static void forget_recent_keys(zl_context *cx) {
    recent_keys *recent = ZL_LASTING_STATE(cx, recent_keys);
    for (size_t i = 0; i < ZL_COUNT_OF(recent->entries); i++) {
        free(recent->entries[i].text);
        EVP_PKEY_free(recent->entries[i].key);
    }
}

static bool may_keep(zl_value given) {
    enum { LONGEST = 8192 };
    return zl_is(given, ZL_STRING) && given.string->length < LONGEST && !names_file(given.string) &&
           !zl_string_has_nul(given.string) && !strstr(given.string->bytes, "PRIVATE");
}

static EVP_PKEY *recall_key(zl_ssl *ssl, const zl_string *text) {
    recent_keys *recent = ZL_LASTING_STATE(ssl->cx, recent_keys);
    for (size_t i = 0; i < ZL_COUNT_OF(recent->entries) && recent->entries[i].text; i++) {
        if (strcmp(recent->entries[i].text, text->bytes) == 0 && EVP_PKEY_up_ref(recent->entries[i].key))
            return ZL_OWN(ssl, EVP_PKEY, recent->entries[i].key);
    }
    return NULL;
}

static void keep_key(zl_context *cx, const zl_string *text, EVP_PKEY *key) {
    recent_keys *recent = ZL_LASTING_STATE(cx, recent_keys);
    if (!key || !EVP_PKEY_up_ref(key)) return;
    unsigned place = recent->next++ % ZL_COUNT_OF(recent->entries);
    free(recent->entries[place].text);
    EVP_PKEY_free(recent->entries[place].key);
    recent->entries[place].text = strdup(text->bytes);
    recent->entries[place].key = key;
}

static EVP_PKEY *key_of_object(zl_ssl *ssl, const zl_ssl_object *object, bool is_private) {
    if (object->is_private == is_private)
        return EVP_PKEY_up_ref(object->library) ? ZL_OWN(ssl, EVP_PKEY, object->library) : NULL;
    zl_ssl_fail(ssl, is_private ? "Supplied key param is a public key"
                                : "Don't know how to get public key from this private key");
    return NULL;
}

static EVP_PKEY *read_key(zl_ssl *ssl, zl_value value, bool is_private, const zl_string *passphrase, uint32_t number) {
    zl_context *cx = ssl->cx;
    if (zl_is(value = zl_deref(value), ZL_ARRAY)) {
        const zl_value *key = zl_array_find_int(value.array, 0), *phrase = zl_array_find_int(value.array, 1);
        if (!key || !phrase) zl_throw(cx, ZL_VALUE_ERROR, "Key array must be of the form array(0 => key, 1 => phrase)");
        zl_retain(value);
        passphrase = cx->exception ? NULL : zl_ssl_text(ssl, *phrase);
        EVP_PKEY *read =
            passphrase && !zl_is(zl_deref(*key), ZL_ARRAY) ? read_key(ssl, *key, is_private, passphrase, number) : NULL;
        zl_release(cx, value);
        return read;
    }
    if (zl_instance_of(value, ZL_CLASS(cx, OpenSSLAsymmetricKey)))
        return key_of_object(ssl, ZL_DATA(zl_ssl_object, value.object), is_private);
    if (zl_instance_of(value, ZL_CLASS(cx, OpenSSLCertificate))) {
        return is_private ? NULL
                          : ZL_OWN(ssl, EVP_PKEY, X509_get_pubkey(ZL_DATA(zl_ssl_object, value.object)->library));
    }
    BIO *in = open_value(ssl, value, ZL_ARGUMENT(number));
    if (!in) return NULL;
    if (is_private)
        return ZL_OWN(ssl, EVP_PKEY, PEM_read_bio_PrivateKey(in, NULL, give_passphrase, (void *)passphrase));
    ERR_set_mark();
    X509 *certificate = ZL_OWN(ssl, X509, PEM_read_bio_X509(in, NULL, give_passphrase, NULL));
    ERR_pop_to_mark();
    BIO_reset(in);
    return ZL_OWN(ssl, EVP_PKEY,
                  certificate ? X509_get_pubkey(certificate) : PEM_read_bio_PUBKEY(in, NULL, give_passphrase, NULL));
}

EVP_PKEY *zl_ssl_public_key(zl_ssl *ssl, zl_value value, uint32_t number) {
    if (!may_keep(value)) return read_key(ssl, value, false, NULL, number);
    EVP_PKEY *key = recall_key(ssl, value.string);
    if (!key) keep_key(ssl->cx, value.string, key = read_key(ssl, value, false, NULL, number));
    return key;
}

EVP_PKEY *zl_ssl_private_key(zl_ssl *ssl, zl_value value, const zl_string *passphrase, uint32_t number) {
    return read_key(ssl, value, true, passphrase, number);
}

zl_certificates *zl_ssl_certificate_file(zl_ssl *ssl, const zl_string *path, uint32_t number) {
    const char *resolved = zl_ssl_path(ssl, path, ZL_ARGUMENT(number));
    BIO *in = zl_ssl_open(ssl, resolved, false);
    zl_certificates *list = ZL_OWN(ssl, zl_certificates, sk_X509_new_null());
    ERR_set_mark();
    for (X509 *certificate; in && (certificate = PEM_read_bio_X509(in, NULL, give_passphrase, NULL));)
        sk_X509_push(list, certificate);
    ERR_pop_to_mark();
    if (sk_X509_num(list) > 0) return list;
    if (resolved) zl_ssl_fail(ssl, in ? "No certificates in file, %s" : "Error opening the file, %s", resolved);
    return NULL;
}

X509_STORE *zl_ssl_store(zl_ssl *ssl, const zl_array *locations, uint32_t number) {
    X509_STORE *store = ZL_OWN(ssl, X509_STORE, X509_STORE_new());
    bool has_file = false, has_folder = false;
    ZL_ARRAY_EACH (locations, position) {
        const char *path = zl_ssl_path(ssl, zl_ssl_text(ssl, locations->values[position]), ZL_ITEM_OF(number));
        struct stat status;
        if (!path || (stat(path, &status) != 0 && !zl_ssl_fail(ssl, "Unable to stat %s", path))) continue;
        if (!S_ISREG(status.st_mode)) {
            has_folder |= X509_STORE_load_path(store, path) || zl_ssl_fail(ssl, "Error loading directory %s", path);
        } else {
            has_file |= X509_STORE_load_file(store, path) || zl_ssl_fail(ssl, "Error loading file %s", path);
        }
    }
    if (!has_file) X509_LOOKUP_load_file(X509_STORE_add_lookup(store, X509_LOOKUP_file()), NULL, X509_FILETYPE_DEFAULT);
    if (!has_folder)
        X509_LOOKUP_add_dir(X509_STORE_add_lookup(store, X509_LOOKUP_hash_dir()), NULL, X509_FILETYPE_DEFAULT);
    return ssl->cx->exception ? NULL : store;
}

static const char *name_of(zl_value algorithm, const char names[][13], size_t count) {
    if (zl_is(algorithm, ZL_STRING)) return algorithm.string->bytes;
    return (uint64_t)algorithm.integer < count ? names[algorithm.integer] : "";
}

// Given one of its old static algorithms, the library looks up the provider's on each use.
//@ state
typedef struct fetched_algorithms {
    zl_array *digests; // By name, as addresses.
    zl_array *ciphers;
} fetched_algorithms;

// Gives the algorithm, which may be NULL, and which now lasts as long as the request.
static void *remember(zl_context *cx, zl_array **table, const char *name, void *algorithm, void (*release)(void *)) {
    if (!algorithm) return NULL;
    zl_cleanup_register(cx, zl_alloc_zeroed(cx, sizeof(zl_cleanup)), release, algorithm);
    if (!*table) *table = zl_array_new_map(cx, 2);
    zl_ssl_set(cx, *table, name, zl_int((intptr_t)algorithm));
    return algorithm;
}

static void *recall(const zl_array *table, const char *name) {
    return zl_is(zl_array_field(table, name), ZL_INT) ? zl_array_field(table, name).pointer : NULL;
}

static void free_digest(void *digest) {
    EVP_MD_free(digest);
}

static void free_cipher(void *cipher) {
    EVP_CIPHER_free(cipher);
}

const EVP_MD *zl_ssl_digest(zl_ssl *ssl, zl_value algorithm) {
    static const char names[][13] = {"",       "SHA1",   "MD5",    "MD4",    "",         "",
                                     "SHA224", "SHA256", "SHA384", "SHA512", "RIPEMD160"};
    const char *name = name_of(algorithm, names, ZL_COUNT_OF(names));
    zl_array **table = &ZL_STATE(ssl->cx, fetched_algorithms)->digests;
    const EVP_MD *digest = recall(*table, name);
    if (digest) return digest;
    ERR_set_mark();
    digest = remember(ssl->cx, table, name, EVP_MD_fetch(NULL, name, NULL), free_digest)
                 ?: (void *)EVP_get_digestbyname(name);
    ERR_pop_to_mark();
    if (!digest) zl_ssl_fail(ssl, "Unknown digest algorithm");
    return digest;
}

const EVP_CIPHER *zl_ssl_cipher(zl_ssl *ssl, zl_value algorithm) {
    static const char names[][13] = {"RC2-40-CBC",   "RC2-CBC",     "RC2-64-CBC",  "DES-CBC",
                                     "DES-EDE3-CBC", "AES-128-CBC", "AES-192-CBC", "AES-256-CBC"};
    const char *name = name_of(algorithm, names, ZL_COUNT_OF(names));
    zl_array **table = &ZL_STATE(ssl->cx, fetched_algorithms)->ciphers;
    const EVP_CIPHER *cipher = recall(*table, name);
    if (cipher) return cipher;
    ERR_set_mark();
    cipher = remember(ssl->cx, table, name, EVP_CIPHER_fetch(NULL, name, NULL), free_cipher)
                 ?: (void *)EVP_get_cipherbyname(name);
    ERR_pop_to_mark();
    if (!cipher) zl_ssl_fail(ssl, "Unknown cipher algorithm");
    return cipher;
}

const char *zl_ssl_setting(zl_ssl *ssl, const zl_ssl_settings *settings, const char *option, const char *name) {
    zl_value value = option ? zl_array_field(settings->options, option) : zl_undefined();
    if (zl_is(value, ZL_STRING)) return zl_ssl_text(ssl, value) ? value.string->bytes : NULL;
    ERR_set_mark();
    const char *text = name ? NCONF_get_string(settings->file, settings->section, name) : NULL;
    ERR_pop_to_mark();
    return text;
}

static bool check_extensions(zl_ssl *ssl, const zl_ssl_settings *settings, const char *name, const char *path) {
    const char *section = zl_ssl_setting(ssl, settings, name, name);
    X509V3_CTX context;
    X509V3_set_ctx_test(&context);
    X509V3_set_nconf(&context, settings->file);
    return !section || X509V3_EXT_add_nconf(settings->file, &context, section, NULL) ||
           zl_ssl_fail(ssl, "Error loading %s section %s of %s", name, section, path);
}

static const char *find_oid_file(zl_ssl *ssl, const CONF *file) {
    ERR_set_mark();
    const char *name = NCONF_get_string(file, NULL, "oid_file");
    ERR_pop_to_mark();
    if (!name) return NULL;
    if (strlen(name) >= PATH_MAX) return zl_ssl_fail(ssl, "Path for oid_file option must be a valid file path"), NULL;
    return zl_ssl_path(ssl, zl_ssl_hold(ssl, zl_string_from_c(ssl->cx, name), NULL), ZL_ARGUMENT(1));
}

bool zl_ssl_read_settings(zl_ssl *ssl, zl_ssl_settings *settings, const zl_array *options) {
    *settings = (zl_ssl_settings){options, zl_ssl_hold(ssl, NCONF_new(NULL), (void (*)(void))NCONF_free)};
    zl_value given = zl_array_field(options, "config");
    const char *path = zl_is(given, ZL_STRING)
                           ? zl_ssl_path(ssl, given.string, ZL_ARGUMENT(1))
                           : zl_ssl_hold(ssl, CONF_get1_default_config_file(), (void (*)(void))free);
    if (!path || NCONF_load(settings->file, path, NULL) <= 0) return false;
    const char *section = zl_ssl_setting(ssl, settings, "config_section_name", NULL);
    settings->section = section ? section : "req";
    settings->oid_file = find_oid_file(ssl, settings->file);
    const char *digest = zl_ssl_setting(ssl, settings, "digest_alg", "default_md");
    settings->digest = digest ? EVP_get_digestbyname(digest) : NULL;
    if (!settings->digest && !(digest && strcmp(digest, "null") == 0)) settings->digest = EVP_sha256();
    return check_extensions(ssl, settings, "x509_extensions", path) &&
           check_extensions(ssl, settings, "req_extensions", path);
}

//@ function openssl_get_cert_locations(): array
static zl_array *fn_openssl_get_cert_locations(zl_context *cx) {
    zl_string *file = zl_ini_string(cx, ZL_INI(openssl_cafile)), *folder = zl_ini_string(cx, ZL_INI(openssl_capath));
    const char *fields[][2] = {
        {"default_cert_file", X509_get_default_cert_file()},
        {"default_cert_file_env", X509_get_default_cert_file_env()},
        {"default_cert_dir", X509_get_default_cert_dir()},
        {"default_cert_dir_env", X509_get_default_cert_dir_env()},
        {"default_private_dir", X509_get_default_private_dir()},
        {"default_default_cert_area", X509_get_default_cert_area()},
        {"ini_cafile", file ? file->bytes : ""},
        {"ini_capath", folder ? folder->bytes : ""},
    };
    zl_array *locations = zl_array_new_map(cx, ZL_COUNT_OF(fields));
    for (size_t i = 0; i < ZL_COUNT_OF(fields); i++)
        zl_ssl_set(cx, locations, fields[i][0], zl_string_value(zl_string_from_c(cx, fields[i][1])));
    return locations;
}
