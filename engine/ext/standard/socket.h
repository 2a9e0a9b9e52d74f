// Streams over sockets, with or without TLS.
#pragma once
#include "request/stream.h"

#include <sys/socket.h>

typedef struct zl_socket {
    zl_descriptor descriptor;
    int64_t timeout; // In microseconds; negative for none.
    bool blocks;     // As the script sees it.
    bool timed_out;
    struct zl_tls *tls;              // NULL while it is in the clear.
    zl_string *host;                 // The name that it was asked to connect to, or NULL.
    const struct zl_socket *resumed; // Whose TLS session the handshake should resume, or NULL.
    int accept_method;               // A server's STREAM_CRYPTO_METHOD_* for its clients, or 0.
    bool is_negotiating;
    bool reports_progress;
    int64_t progress;
    int64_t expected;
} zl_socket;

typedef enum zl_transport { ZL_TCP, ZL_UDP, ZL_UNIX, ZL_UNIX_DATAGRAM, ZL_PAIRED, ZL_TRANSPORT_COUNT } zl_transport;

extern const zl_stream_type zl_socket_types[ZL_TRANSPORT_COUNT];

typedef struct zl_socket_address {
    union {
        struct sockaddr any;
        struct sockaddr_storage storage;
    };
    socklen_t length;
} zl_socket_address;

typedef struct zl_socket_error {
    int number;
    zl_string *text; // The caller releases it.
} zl_socket_error;

//@ constants
enum {
    STREAM_CLIENT_PERSISTENT = 1,
    STREAM_CLIENT_ASYNC_CONNECT = 2,
    STREAM_CLIENT_CONNECT = 4,
    STREAM_SERVER_BIND = 4,
    STREAM_SERVER_LISTEN = 8,
};

//@ constants
enum {
    STREAM_NOTIFY_CONNECT = 2,
    STREAM_NOTIFY_AUTH_REQUIRED = 3,
    STREAM_NOTIFY_AUTH_RESULT = 10,
    STREAM_NOTIFY_MIME_TYPE_IS = 4,
    STREAM_NOTIFY_FILE_SIZE_IS = 5,
    STREAM_NOTIFY_REDIRECTED = 6,
    STREAM_NOTIFY_PROGRESS = 7,
    STREAM_NOTIFY_FAILURE = 9,
    STREAM_NOTIFY_COMPLETED = 8,
    STREAM_NOTIFY_RESOLVE = 1,
    STREAM_NOTIFY_SEVERITY_INFO = 0,
    STREAM_NOTIFY_SEVERITY_WARN = 1,
    STREAM_NOTIFY_SEVERITY_ERR = 2,
};

// Calls the context's notification callback, if there is one. `message` may be NULL; a `code` makes it an error.
void zl_stream_notify(zl_context *cx, const zl_stream_context *context, int event, const char *message, int code,
                      int64_t transferred, int64_t expected);

// NULL for any other stream.
zl_socket *zl_socket_of(zl_stream *stream);
// Takes over one end of a socket pair.
ZL_MUST_USE zl_stream *zl_socket_adopt(zl_context *cx, int descriptor);
// Takes the descriptor over, for a stream from zl_socket_new().
void zl_socket_own(zl_context *cx, zl_stream *stream, int descriptor);
// A socket stream that has no descriptor yet. `type` is one of zl_socket_types.
ZL_MUST_USE zl_stream *zl_socket_new(zl_context *cx, const zl_stream_type *type);
// The default_socket_timeout setting, in microseconds.
int64_t zl_socket_default_timeout(zl_context *cx);
// poll() for one descriptor: positive when it is ready, 0 after the timeout.
int zl_socket_wait(int descriptor, short events, int64_t timeout);

// Both take "transport://host:port", and give NULL, with `error` filled in, on failure.
ZL_MUST_USE zl_stream *zl_socket_connect(zl_context *cx, const zl_string *url, int64_t flags, int64_t timeout,
                                         zl_stream_context *context, zl_socket_error *error);
ZL_MUST_USE zl_stream *zl_socket_listen(zl_context *cx, const zl_string *url, int64_t flags, zl_stream_context *context,
                                        zl_socket_error *error);
// The first address of "host:port".
bool zl_socket_parse_address(zl_context *cx, const zl_string *text, zl_socket_address *address);
// "host:port" or a path; NULL when it has no name.
ZL_MUST_USE zl_string *zl_socket_address_text(zl_context *cx, const zl_socket_address *address);

// 1 once the handshake is done, 0 if a socket that does not block must try again, -1 after a warning.
int zl_tls_start(zl_context *cx, zl_stream *stream, int64_t method);
void zl_tls_stop(zl_context *cx, zl_socket *socket);
// As recv() and send() without blocking. On EAGAIN, `events` gets what to poll for.
ssize_t zl_tls_read(zl_socket *socket, char *bytes, size_t size, short *events);
ssize_t zl_tls_write(zl_socket *socket, const char *bytes, size_t length, short *events);
// Whether decrypted bytes are waiting, which poll() cannot see.
bool zl_tls_has_pending(const zl_socket *socket);
// The "crypto" entry of stream_get_meta_data().
ZL_MUST_USE zl_array *zl_tls_describe(zl_context *cx, const zl_socket *socket);

// A method has a bit for each protocol version, and the lowest for a client.
//@ constants
enum {
    STREAM_CRYPTO_METHOD_ANY_CLIENT = 127,
    STREAM_CRYPTO_METHOD_SSLv2_CLIENT = 3,
    STREAM_CRYPTO_METHOD_SSLv3_CLIENT = 5,
    STREAM_CRYPTO_METHOD_SSLv23_CLIENT = 57,
    STREAM_CRYPTO_METHOD_TLS_CLIENT = 121,
    STREAM_CRYPTO_METHOD_TLSv1_0_CLIENT = 9,
    STREAM_CRYPTO_METHOD_TLSv1_1_CLIENT = 17,
    STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT = 33,
    STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT = 65,
    STREAM_CRYPTO_METHOD_ANY_SERVER = 126,
    STREAM_CRYPTO_METHOD_SSLv2_SERVER = 2,
    STREAM_CRYPTO_METHOD_SSLv3_SERVER = 4,
    STREAM_CRYPTO_METHOD_SSLv23_SERVER = 120,
    STREAM_CRYPTO_METHOD_TLS_SERVER = 120,
    STREAM_CRYPTO_METHOD_TLSv1_0_SERVER = 8,
    STREAM_CRYPTO_METHOD_TLSv1_1_SERVER = 16,
    STREAM_CRYPTO_METHOD_TLSv1_2_SERVER = 32,
    STREAM_CRYPTO_METHOD_TLSv1_3_SERVER = 64,
    STREAM_CRYPTO_PROTO_SSLv3 = 4,
    STREAM_CRYPTO_PROTO_TLSv1_0 = 8,
    STREAM_CRYPTO_PROTO_TLSv1_1 = 16,
    STREAM_CRYPTO_PROTO_TLSv1_2 = 32,
    STREAM_CRYPTO_PROTO_TLSv1_3 = 64,
};
