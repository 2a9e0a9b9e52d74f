// Reading HTTP/1 requests from a socket.
#include "sapi_cli/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const char *http_header(const http_connection *connection, const char *name) {
    for (size_t i = 0; i < connection->header_count; i++) {
        if (strcasecmp(connection->headers[i].name, name) == 0) return connection->headers[i].value;
    }
    return NULL;
}

static char *take_line(char **rest) {
    char *line = strsep(rest, "\n");
    if (line) line[strcspn(line, "\r")] = '\0';
    return line;
}

static bool parse_request_line(http_connection *connection, char *line) {
    connection->method = strsep(&line, " ");
    connection->target = strsep(&line, " ");
    connection->version = 9;
    if (!connection->target || !*connection->target) return false;
    if (!line) return true;
    if (strlen(line) != 8 || strncmp(line, "HTTP/", 5) != 0 || line[6] != '.') return false;
    connection->version = (line[5] - '0') * 1000 + (line[7] - '0');
    return true;
}

static bool parse_head(http_connection *connection, char *rest) {
    if (!parse_request_line(connection, take_line(&rest))) return false;
    for (char *line; (line = take_line(&rest)) && *line;) {
        const char *name = strsep(&line, ":");
        if (connection->header_count == HTTP_HEADER_LIMIT) return false;
        connection->headers[connection->header_count++] = (zl_pair){name, line ? line + strspn(line, " \t") : ""};
    }
    const char *encoding = http_header(connection, "Transfer-Encoding");
    const char *length = http_header(connection, "Content-Length");
    connection->chunked = encoding && strcasecmp(encoding, "chunked") == 0;
    if (connection->chunked || !length) return true;
    connection->content_length = strtoll(length, NULL, 10);
    connection->remaining = (uint64_t)connection->content_length;
    return connection->content_length >= 0;
}

http_progress http_receive_head(http_connection *connection) {
    ssize_t length =
        read(connection->socket, connection->bytes + connection->received, HTTP_HEAD_LIMIT - connection->received);
    if (length <= 0) return HTTP_CLOSED;
    connection->received += (size_t)length;
    connection->bytes[connection->received] = '\0';
    char *start = connection->bytes + strspn(connection->bytes, "\r\n");
    for (char *newline = start; (newline = strchr(newline, '\n'));) {
        newline += newline[1] == '\r' ? 2 : 1;
        if (*newline != '\n') continue;
        *newline = '\0';
        connection->taken = (size_t)(newline + 1 - connection->bytes);
        return parse_head(connection, start) ? HTTP_COMPLETE : HTTP_MALFORMED;
    }
    return strlen(connection->bytes) < connection->received || connection->received == HTTP_HEAD_LIMIT
               ? HTTP_MALFORMED
               : HTTP_INCOMPLETE;
}

static size_t read_raw(http_connection *connection, char *bytes, size_t size) {
    size_t buffered = connection->received - connection->taken;
    if (buffered == 0) {
        ssize_t length = read(connection->socket, bytes, size);
        return length > 0 ? (size_t)length : 0;
    }
    if (size > buffered) size = buffered;
    memcpy(bytes, connection->bytes + connection->taken, size);
    connection->taken += size;
    return size;
}

// Skips the line ending of the chunk before. 0 for the last chunk.
static uint64_t read_chunk_size(http_connection *connection) {
    char line[64] = "";
    size_t length = 0;
    for (char byte; read_raw(connection, &byte, 1) == 1 && (byte != '\n' || length == 0);) {
        if (byte != '\r' && byte != '\n' && length < sizeof line - 1) line[length++] = byte;
    }
    return strtoull(line, NULL, 16);
}

size_t http_read_body(http_connection *connection, char *bytes, size_t size) {
    if (connection->chunked && connection->remaining == 0) {
        connection->remaining = read_chunk_size(connection);
        connection->chunked = connection->remaining > 0;
    }
    if (connection->remaining == 0) return 0;
    size_t length = read_raw(connection, bytes, size < connection->remaining ? size : connection->remaining);
    connection->remaining -= length;
    return length;
}
