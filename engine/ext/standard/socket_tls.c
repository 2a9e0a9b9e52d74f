// TLS on a socket stream, through OpenSSL, which is loaded on first use since most processes never need it.
#include "ext/standard/socket.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

static const char LIBRARY[] = "libssl.so.3";

// clang-format off
#define OPENSSL_FUNCTIONS(X)                                                                                           \
    X(TLS_method) X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) X(SSL_CTX_set_options) X(SSL_CTX_set_verify)          \
    X(SSL_CTX_set_verify_depth) X(SSL_CTX_load_verify_locations) X(SSL_CTX_set_default_verify_paths)                   \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_set_default_passwd_cb_userdata)     \
    X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_security_level) X(SSL_new) X(SSL_free) X(SSL_set_fd) X(SSL_ctrl)          \
    X(SSL_set_alpn_protos) X(SSL_get0_alpn_selected) X(SSL_set_connect_state) X(SSL_set_accept_state)                  \
    X(SSL_do_handshake) X(SSL_get_error) X(SSL_read) X(SSL_write) X(SSL_pending) X(SSL_get_session)            \
    X(SSL_set_session) X(SSL_SESSION_dup) X(SSL_SESSION_free)                                                          \
    X(SSL_shutdown) X(SSL_get0_peer_certificate) X(SSL_get_version) X(SSL_get_current_cipher) X(SSL_CIPHER_get_name)   \
    X(SSL_CIPHER_get_bits) X(SSL_CIPHER_get_version)                                                                   \
    X(X509_check_host) X(X509_check_ip_asc) X(X509_digest) X(EVP_get_digestbyname) X(ERR_clear_error)                  \
    X(ERR_get_error) X(ERR_error_string_n) X(BIO_new_mem_buf) X(BIO_free) X(PEM_read_bio_X509) X(X509_free)           \
    X(SSL_CTX_get_cert_store) X(X509_STORE_add_cert)
// clang-format on

typedef struct zl_tls {
#define DECLARE(name) __typeof__(name) *name;
    OPENSSL_FUNCTIONS(DECLARE)
    SSL_CTX *settings;
    SSL *session;
    zl_cleanup cleanup;
    zl_value options; // The context's "ssl" array, as it was at the start.
    bool is_client;
    bool is_verified;
} zl_tls;

static void free_session(void *data) {
    zl_tls *tls = data;
    tls->SSL_free(tls->session);
    tls->SSL_CTX_free(tls->settings);
}

static zl_tls *load(zl_context *cx) {
    zl_tls *tls = zl_alloc_zeroed(cx, sizeof *tls);
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
    bool is_complete = library;
#define FIND(name) is_complete = is_complete && (tls->name = dlsym(library, #name));
    OPENSSL_FUNCTIONS(FIND)
    if (is_complete) return tls;
    zl_free(cx, tls);
    zl_warn(cx, "Unable to load OpenSSL: %s", dlerror());
    return NULL;
}

static zl_value option(const zl_tls *tls, const char *name) {
    const zl_value *value = zl_array_find_bytes(tls->options.array, name, strlen(name));
    return value ? *value : zl_undefined();
}

static bool flag(zl_context *cx, const zl_tls *tls, const char *name, bool otherwise) {
    return zl_is_defined(option(tls, name)) ? zl_to_bool(cx, option(tls, name)) : otherwise;
}

static const char *text(const zl_tls *tls, const char *name) {
    return zl_is(option(tls, name), ZL_STRING) ? option(tls, name).string->bytes : NULL;
}

// NULL if it is not set. One that open_basedir forbids becomes a path that cannot be opened.
static const char *path(zl_context *cx, const zl_tls *tls, const char *name, char *buffer) {
    return text(tls, name) ? zl_path_resolve(cx, text(tls, name), buffer) ?: "" : NULL;
}

static bool report_errors(zl_context *cx, const zl_tls *tls, const char *what) {
    char reason[256];
    unsigned long code = tls->ERR_get_error();
    if (code) tls->ERR_error_string_n(code, reason, sizeof reason);
    tls->ERR_clear_error();
    zl_warn(cx, "%s%s", what, code ? reason : zl_error_text(errno));
    return false;
}

// For certificates behind a wrapper, as in a phar.
static bool trust_url(zl_context *cx, const zl_tls *tls, zl_string *url) {
    zl_stream_target target;
    if (zl_stream_locate(cx, url->bytes, 0, &target) && target.wrapper->is_url) {
        zl_warn(cx, "remote cafile streams are disabled for security purposes");
        return false;
    }
    zl_string *list = zl_stream_read_file(cx, url, 0);
    BIO *in = list && list->length <= INT_MAX ? tls->BIO_new_mem_buf(list->bytes, (int)list->length) : NULL;
    int count = 0;
    for (X509 *certificate; in && (certificate = tls->PEM_read_bio_X509(in, NULL, NULL, ""));) {
        count += tls->X509_STORE_add_cert(tls->SSL_CTX_get_cert_store(tls->settings), certificate);
        tls->X509_free(certificate);
    }
    tls->BIO_free(in);
    tls->ERR_clear_error();
    if (!count)
        zl_warn(cx, list ? "no valid certs found cafile stream: `%s'" : "failed loading cafile stream: `%s'",
                url->bytes);
    zl_string_release(cx, list);
    return count > 0;
}

// Accepting a self-signed certificate must not excuse any other fault, such as its having expired.
static int accept_self_signed(int is_trusted, X509_STORE_CTX *store) {
    if (is_trusted) return 1;
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    __typeof__(X509_STORE_CTX_get_error) *get_error = dlsym(library, "X509_STORE_CTX_get_error");
    return get_error(store) == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT;
}

static bool configure_trust(zl_context *cx, zl_tls *tls) {
    if (!flag(cx, tls, "verify_peer", tls->is_client)) return true;
    char file_buffer[PATH_MAX];
    char folder_buffer[PATH_MAX];
    bool is_url = text(tls, "cafile") && zl_path_scheme_length(text(tls, "cafile"));
    const char *file = is_url ? NULL : path(cx, tls, "cafile", file_buffer);
    const char *folder = path(cx, tls, "capath", folder_buffer);
    tls->SSL_CTX_set_verify(tls->settings, SSL_VERIFY_PEER,
                            flag(cx, tls, "allow_self_signed", false) ? accept_self_signed : NULL);
    if (option(tls, "verify_depth").tag == ZL_INT)
        tls->SSL_CTX_set_verify_depth(tls->settings, (int)option(tls, "verify_depth").integer);
    if (is_url && !trust_url(cx, tls, option(tls, "cafile").string)) return false;
    if (file || folder ? tls->SSL_CTX_load_verify_locations(tls->settings, file, folder)
                       : is_url || tls->SSL_CTX_set_default_verify_paths(tls->settings))
        return true;
    return report_errors(cx, tls, "Failed loading the trusted certificates: ");
}

static bool configure_identity(zl_context *cx, zl_tls *tls) {
    char certificate_buffer[PATH_MAX];
    char key_buffer[PATH_MAX];
    const char *certificate = path(cx, tls, "local_cert", certificate_buffer);
    if (!certificate) return true;
    const char *key = path(cx, tls, "local_pk", key_buffer) ?: certificate;
    // Without a passphrase OpenSSL would ask for one on the terminal.
    tls->SSL_CTX_set_default_passwd_cb_userdata(tls->settings, (void *)(text(tls, "passphrase") ?: ""));
    if (tls->SSL_CTX_use_certificate_chain_file(tls->settings, certificate) != 1)
        return report_errors(cx, tls, "Unable to set local cert chain file: ");
    return tls->SSL_CTX_use_PrivateKey_file(tls->settings, key, SSL_FILETYPE_PEM) == 1 ||
           report_errors(cx, tls, "Unable to set private key file: ");
}

static bool configure(zl_context *cx, zl_tls *tls, int64_t method) {
    unsigned versions = (unsigned)(method & STREAM_CRYPTO_METHOD_TLS_SERVER) / STREAM_CRYPTO_PROTO_TLSv1_0;
    if (!versions) {
        zl_warn(cx, "No supported protocol version was chosen");
        return false;
    }
    tls->settings = tls->SSL_CTX_new(tls->TLS_method());
    if (!tls->settings) return report_errors(cx, tls, "SSL context creation failure: ");
    zl_cleanup_register(cx, &tls->cleanup, free_session, tls);
    tls->SSL_CTX_ctrl(tls->settings, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_VERSION + __builtin_ctz(versions), NULL);
    tls->SSL_CTX_ctrl(tls->settings, SSL_CTRL_SET_MAX_PROTO_VERSION, TLS1_VERSION + 31 - __builtin_clz(versions), NULL);
    tls->SSL_CTX_ctrl(tls->settings, SSL_CTRL_MODE, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER,
                      NULL);
    tls->SSL_CTX_set_options(tls->settings, SSL_OP_IGNORE_UNEXPECTED_EOF);
    if (option(tls, "security_level").tag == ZL_INT)
        tls->SSL_CTX_set_security_level(tls->settings, (int)option(tls, "security_level").integer);
    if (text(tls, "ciphers") && tls->SSL_CTX_set_cipher_list(tls->settings, text(tls, "ciphers")) != 1)
        return report_errors(cx, tls, "Unable to set the ciphers: ");
    return configure_trust(cx, tls) && configure_identity(cx, tls);
}

static const char *peer_name(const zl_socket *socket) {
    return text(socket->tls, "peer_name") ?: socket->host ? socket->host->bytes : "";
}

static void offer_protocols(zl_context *cx, const zl_tls *tls, const char *list) {
    zl_buffer wire = {0};
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = zl_min_size(strcspn(list, ","), UINT8_MAX);
        zl_buffer_add_byte(cx, &wire, (char)length);
        zl_buffer_add(cx, &wire, list, length);
    }
    tls->SSL_set_alpn_protos(tls->session, (const unsigned char *)wire.bytes, (unsigned)wire.length);
    zl_buffer_free(cx, &wire);
}

// With a copy, since TLS 1.3 spends a session that it resumes.
static void resume_session(zl_tls *tls, const zl_socket *earlier) {
    const SSL_SESSION *original = earlier && earlier->tls ? tls->SSL_get_session(earlier->tls->session) : NULL;
    SSL_SESSION *copy = original ? tls->SSL_SESSION_dup(original) : NULL;
    if (copy) tls->SSL_set_session(tls->session, copy);
    tls->SSL_SESSION_free(copy);
}

static bool open_session(zl_context *cx, zl_socket *socket) {
    zl_tls *tls = socket->tls;
    tls->session = tls->SSL_new(tls->settings);
    if (!tls->session || !tls->SSL_set_fd(tls->session, socket->descriptor.number))
        return report_errors(cx, tls, "SSL handle creation failure: ");
    resume_session(tls, socket->resumed);
    socket->resumed = NULL;
    (tls->is_client ? tls->SSL_set_connect_state : tls->SSL_set_accept_state)(tls->session);
    const char *name = peer_name(socket);
    bool is_address = strchr(name, ':') || inet_pton(AF_INET, name, &(struct in_addr){0}) == 1;
    if (tls->is_client && *name && !is_address && flag(cx, tls, "SNI_enabled", true)) {
        tls->SSL_ctrl(tls->session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, (void *)name);
    }
    if (tls->is_client && text(tls, "alpn_protocols")) offer_protocols(cx, tls, text(tls, "alpn_protocols"));
    return zl_descriptor_set_blocking(socket->descriptor.number, false);
}

static bool has_digest(zl_context *cx, const zl_tls *tls, const X509 *certificate, const char *algorithm,
                       zl_value expected) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    const EVP_MD *method = tls->EVP_get_digestbyname(algorithm);
    if (!zl_is(expected, ZL_STRING) || !method || !tls->X509_digest(certificate, method, digest, &length)) return false;
    zl_string *actual = zl_hex_encode(cx, digest, length);
    bool matches = zl_string_equals_folded(actual, expected.string);
    zl_string_release(cx, actual);
    return matches;
}

static bool has_fingerprint(zl_context *cx, const zl_tls *tls, const X509 *certificate, zl_value expected) {
    if (zl_is(expected, ZL_STRING))
        return has_digest(cx, tls, certificate, expected.string->length == 32 ? "md5" : "sha1", expected);
    if (!zl_is(expected, ZL_ARRAY)) return false;
    ZL_ARRAY_EACH (expected.array, position) {
        zl_value algorithm = zl_array_key_at(expected.array, position);
        if (algorithm.tag == ZL_INT ||
            !has_digest(cx, tls, certificate, algorithm.string->bytes, zl_deref(expected.array->values[position])))
            return false;
    }
    return expected.array->count;
}

static bool check_peer(zl_context *cx, const zl_socket *socket) {
    const zl_tls *tls = socket->tls;
    bool checks_chain = flag(cx, tls, "verify_peer", tls->is_client);
    bool checks_name = flag(cx, tls, "verify_peer_name", tls->is_client) && (tls->is_client || text(tls, "peer_name"));
    zl_value fingerprint = option(tls, "peer_fingerprint");
    if (!checks_chain && !checks_name && !zl_is_defined(fingerprint)) return true;
    X509 *certificate = tls->SSL_get0_peer_certificate(tls->session);
    const char *name = peer_name(socket);
    if (!certificate) {
        zl_warn(cx, "Could not get peer certificate");
    } else if (zl_is_defined(fingerprint) && !has_fingerprint(cx, tls, certificate, fingerprint)) {
        zl_warn(cx, "peer_fingerprint match failure");
    } else if (checks_name && tls->X509_check_ip_asc(certificate, name, 0) != 1 &&
               tls->X509_check_host(certificate, name, 0, 0, NULL) != 1) {
        zl_warn(cx, "Peer certificate did not match expected name `%s'", name);
    } else {
        return true;
    }
    return false;
}

// Turns the result of an operation into that of a system call.
static ssize_t translate(const zl_tls *tls, int result, short *events) {
    if (result > 0) return result;
    int error = tls->SSL_get_error(tls->session, result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
        *events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
        errno = EAGAIN;
    } else if (error != SSL_ERROR_SYSCALL || !errno || errno == EAGAIN) {
        errno = EPROTO;
    }
    return error == SSL_ERROR_ZERO_RETURN ? 0 : -1;
}

static int shake_hands(zl_context *cx, zl_socket *socket) {
    const zl_tls *tls = socket->tls;
    short events;
    tls->ERR_clear_error();
    while (translate(tls, tls->SSL_do_handshake(tls->session), &events) <= 0) {
        if (errno != EAGAIN) {
            report_errors(cx, tls, "SSL operation failed with code 1. OpenSSL Error messages:\n");
            return -1;
        }
        if (!socket->blocks) return 0;
        if (zl_socket_wait(socket->descriptor.number, events, socket->timeout) <= 0) {
            zl_warn(cx, "SSL: Handshake timed out");
            return -1;
        }
    }
    return check_peer(cx, socket) ? 1 : -1;
}

static bool begin(zl_context *cx, zl_stream *stream, int64_t method) {
    zl_socket *socket = zl_socket_of(stream);
    if (zl_stream_buffered(stream)) {
        zl_warn(cx, "Unread plain text would be taken for encrypted data");
        return false;
    }
    zl_tls *tls = socket->tls = load(cx);
    if (!tls) return false;
    const zl_value *options = stream->context ? zl_array_find(stream->context->options.array, ZL_STR("ssl")) : NULL;
    tls->options = options ? zl_retain(*options) : zl_array_value(zl_empty_array());
    tls->is_client = method & 1;
    return configure(cx, tls, method) && open_session(cx, socket);
}

int zl_tls_start(zl_context *cx, zl_stream *stream, int64_t method) {
    zl_socket *socket = zl_socket_of(stream);
    if (socket->is_negotiating) return -1;
    // A warning's handler must not close the stream, or end its encryption, half way.
    uint32_t was_protected = stream->flags & ZL_STREAM_NO_FCLOSE;
    stream->flags |= ZL_STREAM_NO_FCLOSE;
    socket->is_negotiating = true;
    int result = socket->tls || begin(cx, stream, method) ? shake_hands(cx, socket) : -1;
    socket->is_negotiating = false;
    stream->flags = (stream->flags & ~ZL_STREAM_NO_FCLOSE) | was_protected;
    if (result < 0) zl_tls_stop(cx, socket);
    if (result > 0) socket->tls->is_verified = true;
    return result;
}

void zl_tls_stop(zl_context *cx, zl_socket *socket) {
    zl_tls *tls = socket->tls;
    if (!tls || socket->is_negotiating) return;
    socket->tls = NULL;
    if (tls->is_verified) tls->SSL_shutdown(tls->session);
    zl_cleanup_run(&tls->cleanup);
    zl_descriptor_set_blocking(socket->descriptor.number, socket->blocks);
    zl_release(cx, tls->options);
    zl_free(cx, tls);
}

// OpenSSL would finish a handshake by itself, and so skip the checks of the peer.
static bool is_usable(const zl_tls *tls) {
    tls->ERR_clear_error();
    errno = tls->is_verified ? 0 : ENOTCONN;
    return tls->is_verified;
}

ssize_t zl_tls_read(zl_socket *socket, char *bytes, size_t size, short *events) {
    const zl_tls *tls = socket->tls;
    return is_usable(tls) ? translate(tls, tls->SSL_read(tls->session, bytes, (int)zl_min_size(size, INT_MAX)), events)
                          : -1;
}

ssize_t zl_tls_write(zl_socket *socket, const char *bytes, size_t length, short *events) {
    const zl_tls *tls = socket->tls;
    return is_usable(tls)
               ? translate(tls, tls->SSL_write(tls->session, bytes, (int)zl_min_size(length, INT_MAX)), events)
               : -1;
}

bool zl_tls_has_pending(const zl_socket *socket) {
    return socket->tls->is_verified && socket->tls->SSL_pending(socket->tls->session) > 0;
}

zl_array *zl_tls_describe(zl_context *cx, const zl_socket *socket) {
    const zl_tls *tls = socket->tls;
    if (!tls->is_verified) return zl_empty_array();
    const SSL_CIPHER *cipher = tls->SSL_get_current_cipher(tls->session);
    zl_array *facts = zl_array_new(cx, 5);
    zl_array_set(cx, facts, ZL_STR("protocol"),
                 zl_string_value(zl_string_from_c(cx, tls->SSL_get_version(tls->session))));
    zl_array_set(cx, facts, ZL_STR("cipher_name"),
                 zl_string_value(zl_string_from_c(cx, tls->SSL_CIPHER_get_name(cipher))));
    zl_array_set(cx, facts, ZL_STR("cipher_bits"), zl_int(tls->SSL_CIPHER_get_bits(cipher, NULL)));
    zl_array_set(cx, facts, ZL_STR("cipher_version"),
                 zl_string_value(zl_string_from_c(cx, tls->SSL_CIPHER_get_version(cipher))));
    const unsigned char *protocol;
    unsigned length;
    tls->SSL_get0_alpn_selected(tls->session, &protocol, &length);
    if (length) zl_array_set(cx, facts, ZL_STR("alpn_protocol"), zl_text_value(cx, (const char *)protocol, length));
    return facts;
}
