// Reading HTTP/1 requests from a socket, for the development server.
#pragma once
#include "zlife.h"

#include <netdb.h>

enum { HTTP_HEAD_LIMIT = 80 << 10, HTTP_HEADER_LIMIT = 256 };

typedef struct http_connection {
    int socket;
    char client_address[NI_MAXHOST];
    char client_port[NI_MAXSERV];
    const char *method;
    const char *target;
    int version; // 1000 * major + minor.
    zl_pair headers[HTTP_HEADER_LIMIT];
    size_t header_count;
    int64_t content_length;
    uint64_t remaining; // Of the body, or of its chunk.
    bool chunked;
    size_t received;
    size_t taken;
    char bytes[HTTP_HEAD_LIMIT + 1];
} http_connection;

typedef enum http_progress { HTTP_INCOMPLETE, HTTP_COMPLETE, HTTP_CLOSED, HTTP_MALFORMED } http_progress;

// Reads what has arrived, and parses the head once it is whole.
http_progress http_receive_head(http_connection *connection);
// The first header of that name, or NULL.
const char *http_header(const http_connection *connection, const char *name);
// 0 at the end of the body, or when it breaks off.
size_t http_read_body(http_connection *connection, char *bytes, size_t size);
