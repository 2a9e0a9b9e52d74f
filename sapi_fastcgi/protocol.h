// FastCGI's records, on one connection that carries one request at a time. Any fault breaks that connection alone.
#pragma once
#include "sapi_fastcgi/gateway.h"

typedef enum fastcgi_stream { FASTCGI_OUTPUT = 6, FASTCGI_ERRORS = 7 } fastcgi_stream;

typedef struct fastcgi {
    int socket;       // Does not block.
    int most_at_once; // What a web server that asks is told.
    _Atomic bool is_broken;
    bool stays_open;
    bool body_ended;
    uint16_t request;
    size_t content_left; // Of the record being read.
    size_t padding_left;
    size_t input_start;
    size_t input_end;
    size_t output_length;
    char input[16 << 10];
    char output[80 << 10];
} fastcgi;

void fastcgi_open(fastcgi *self, int socket);
// Reads up to the body, and gives the variables to `request`. False if none came: then the connection is either
// broken, or idle with nothing buffered.
bool fastcgi_receive(fastcgi *self, gateway *request);
// 0 at the end of the body.
size_t fastcgi_read_body(fastcgi *self, char *bytes, size_t size);
// These give false once the connection is broken.
bool fastcgi_queue(fastcgi *self, fastcgi_stream stream, const char *bytes, size_t length);
bool fastcgi_flush(fastcgi *self);
// Ends the request. True if the connection may carry another.
bool fastcgi_finish(fastcgi *self);

static inline bool fastcgi_has_input(const fastcgi *self) {
    return self->input_start < self->input_end;
}
