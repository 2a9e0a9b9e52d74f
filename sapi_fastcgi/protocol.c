// Reading and writing the records of FastCGI 1.0, as a responder.
#include "sapi_fastcgi/protocol.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

enum { BEGIN = 1, ABORT, END, PARAMETERS, INPUT, GET_VALUES = 9, VALUES, UNKNOWN_TYPE };
enum { COMPLETE, CANNOT_MULTIPLEX, UNKNOWN_ROLE = 3 };
enum { HEADER_SIZE = 8, RESPONDER = 1, KEEP_CONNECTION = 1, MOST_CONTENT = 65528, MOST_PARAMETER_BYTES = 1 << 20 };

// Milliseconds of silence. A web server sends the head of a request at once, and its body at the visitor's pace.
enum { HEAD_PATIENCE = 5000, BODY_PATIENCE = 300000 };

typedef struct record {
    int type; // 0 when the connection is broken.
    uint16_t request;
} record;

void fastcgi_open(fastcgi *self, int socket) {
    self->socket = socket;
    self->is_broken = false;
    self->request = 0;
    self->content_left = self->padding_left = self->input_start = self->input_end = self->output_length = 0;
}

static bool fail(fastcgi *self) {
    self->is_broken = true;
    return false;
}

// After a call that failed: whether to make it again.
static bool wait_for(fastcgi *self, short event, int patience) {
    if (errno != EAGAIN && errno != EINTR) return fail(self);
    return poll(&(struct pollfd){self->socket, event}, 1, patience) != 0 || fail(self);
}

// With no patience, an empty socket is no fault.
static bool fill(fastcgi *self, int patience) {
    while (!self->is_broken && !fastcgi_has_input(self)) {
        ssize_t length = recv(self->socket, self->input, sizeof self->input, 0);
        if (length == 0) return fail(self);
        if (length < 0 && ((patience == 0 && errno == EAGAIN) || !wait_for(self, POLLIN, patience))) return false;
        self->input_start = 0;
        self->input_end = length > 0 ? (size_t)length : 0;
    }
    return !self->is_broken;
}

// A NULL `bytes` skips them.
static bool take(fastcgi *self, void *bytes, size_t length, int patience) {
    while (length > 0 && fill(self, patience)) {
        size_t piece = zl_min_size(length, self->input_end - self->input_start);
        if (bytes) bytes = mempcpy(bytes, self->input + self->input_start, piece);
        self->input_start += piece;
        length -= piece;
    }
    return !self->is_broken;
}

static bool take_content(fastcgi *self, void *bytes, size_t length, int patience) {
    if (length > self->content_left) return fail(self);
    self->content_left -= length;
    return take(self, bytes, length, patience);
}

static bool skip_record(fastcgi *self, int patience) {
    size_t length = self->content_left + self->padding_left;
    self->content_left = self->padding_left = 0;
    return take(self, NULL, length, patience);
}

static record next_record(fastcgi *self, int patience) {
    uint8_t header[HEADER_SIZE];
    if (!skip_record(self, patience) || !take(self, header, sizeof header, patience)) return (record){0};
    if (header[0] != 1 || header[1] == 0) return (record){fail(self)};
    self->content_left = (size_t)(header[4] << 8 | header[5]);
    self->padding_left = header[6];
    return (record){header[1], (uint16_t)(header[2] << 8 | header[3])};
}

bool fastcgi_flush(fastcgi *self) {
    for (size_t sent = 0; sent < self->output_length && !self->is_broken;) {
        ssize_t length = send(self->socket, self->output + sent, self->output_length - sent, MSG_NOSIGNAL);
        if (length >= 0) {
            sent += (size_t)length;
        } else {
            wait_for(self, POLLOUT, BODY_PATIENCE);
        }
    }
    self->output_length = 0;
    return !self->is_broken;
}

static void put_record(fastcgi *self, int type, uint16_t request, const void *content, size_t length) {
    if (self->output_length + HEADER_SIZE + length > sizeof self->output) fastcgi_flush(self);
    uint8_t header[HEADER_SIZE] = {1, type, request >> 8, request & 255, length >> 8, length & 255};
    memcpy(mempcpy(self->output + self->output_length, header, sizeof header), content, length);
    self->output_length += HEADER_SIZE + length;
}

static void put_end(fastcgi *self, uint16_t request, uint8_t outcome) {
    put_record(self, END, request, (uint8_t[8]){[4] = outcome}, 8);
}

bool fastcgi_queue(fastcgi *self, fastcgi_stream stream, const char *bytes, size_t length) {
    for (size_t piece; length > 0 && !self->is_broken; bytes += piece, length -= piece) {
        piece = zl_min_size(length, MOST_CONTENT);
        put_record(self, stream, self->request, bytes, piece);
    }
    return !self->is_broken;
}

static bool read_length(const uint8_t **next, const uint8_t *end, size_t *length) {
    const uint8_t *at = *next;
    if (at == end || (*at >= 128 && end - at < 4)) return false;
    *length = *at < 128 ? *at : (size_t)(at[0] & 127) << 24 | (size_t)(at[1] << 16 | at[2] << 8 | at[3]);
    *next += *at < 128 ? 1 : 4;
    return true;
}

// In place: the two lengths before a pair leave room for its two NULs.
static bool decode_pairs(char *bytes, size_t length, zl_pair_visitor visit, void *sink) {
    const uint8_t *next = (uint8_t *)bytes, *end = next + length;
    while (next < end) {
        char *name = (char *)next;
        size_t name_length, value_length;
        if (!read_length(&next, end, &name_length) || !read_length(&next, end, &value_length)) return false;
        if (name_length + value_length > (size_t)(end - next)) return false;
        char *value = name + name_length + 1;
        memmove(name, next, name_length);
        memmove(value, next + name_length, value_length);
        name[name_length] = value[value_length] = '\0';
        next += name_length + value_length;
        visit(sink, name, value);
    }
    return true;
}

typedef struct value_list {
    int most_at_once;
    size_t length;
    char bytes[256];
} value_list;

static void answer_question(void *sink, const char *name, const char *unused) {
    value_list *list = sink;
    bool is_limit = strcmp(name, "FCGI_MAX_CONNS") == 0 || strcmp(name, "FCGI_MAX_REQS") == 0;
    if ((!is_limit && strcmp(name, "FCGI_MPXS_CONNS") != 0) || list->length > sizeof list->bytes - 32) return;
    char value[12];
    int length = snprintf(value, sizeof value, "%d", is_limit ? list->most_at_once : 0);
    list->length += (size_t)sprintf(list->bytes + list->length, "%c%c%s%s", (int)strlen(name), length, name, value);
}

// For a record that is not part of the running request.
static void answer_aside(fastcgi *self, record given) {
    char questions[1024];
    size_t length = self->content_left;
    value_list answers = {self->most_at_once};
    if (given.request != 0) {
        if (given.type != BEGIN) return; // The request that it belongs to has ended.
        put_end(self, given.request, CANNOT_MULTIPLEX);
    } else if (given.type != GET_VALUES) {
        put_record(self, UNKNOWN_TYPE, 0, (uint8_t[8]){given.type}, 8);
    } else if (length <= sizeof questions && take_content(self, questions, length, HEAD_PATIENCE) &&
               decode_pairs(questions, length, answer_question, &answers)) {
        put_record(self, VALUES, 0, answers.bytes, answers.length);
    } else {
        fail(self);
    }
    fastcgi_flush(self);
}

// Goes to the request's next record, which must be of this type.
static bool expect(fastcgi *self, int type, int patience) {
    record next;
    while ((next = next_record(self, patience)).type && next.request != self->request)
        answer_aside(self, next);
    if (next.type == ABORT) {
        put_end(self, self->request, COMPLETE);
        fastcgi_flush(self);
    }
    return next.type == type || fail(self);
}

static bool begin(fastcgi *self, uint16_t request) {
    uint8_t body[8];
    if (!take_content(self, body, sizeof body, HEAD_PATIENCE)) return false;
    self->request = request;
    self->stays_open = body[2] & KEEP_CONNECTION;
    self->body_ended = false;
    if ((body[0] << 8 | body[1]) == RESPONDER) return true;
    put_end(self, request, UNKNOWN_ROLE);
    fastcgi_flush(self);
    return fail(self);
}

static void add_variable(void *request, const char *name, const char *value) {
    gateway_add(request, name, value);
}

static bool read_parameters(fastcgi *self, gateway *request) {
    char *bytes = NULL;
    size_t length = 0, capacity = 0;
    while (expect(self, PARAMETERS, HEAD_PATIENCE) && self->content_left > 0) {
        size_t piece = self->content_left;
        if (length + piece > MOST_PARAMETER_BYTES) return fail(self);
        if (length + piece > capacity) {
            capacity = 2 * length + piece;
            char *larger = zl_arena_alloc(&request->arena, capacity);
            bytes = bytes ? memcpy(larger, bytes, length) : larger;
        }
        take_content(self, bytes + length, piece, HEAD_PATIENCE);
        length += piece;
    }
    if (self->is_broken || (bytes && !decode_pairs(bytes, length, add_variable, request))) return fail(self);
    gateway_add(request, "FCGI_ROLE", "RESPONDER");
    return true;
}

bool fastcgi_receive(fastcgi *self, gateway *request) {
    while (skip_record(self, HEAD_PATIENCE) && fill(self, 0)) {
        record next = next_record(self, HEAD_PATIENCE);
        if (next.type == BEGIN && next.request != 0) return begin(self, next.request) && read_parameters(self, request);
        if (next.type) answer_aside(self, next);
    }
    return false;
}

static bool find_body(fastcgi *self, int patience) {
    if (!self->body_ended && self->content_left == 0)
        self->body_ended = !expect(self, INPUT, patience) || self->content_left == 0;
    return !self->body_ended && !self->is_broken;
}

size_t fastcgi_read_body(fastcgi *self, char *bytes, size_t size) {
    if (!find_body(self, BODY_PATIENCE) || !fill(self, BODY_PATIENCE)) return 0;
    size = zl_min_size(size, zl_min_size(self->content_left, self->input_end - self->input_start));
    return take_content(self, bytes, size, BODY_PATIENCE) ? size : 0;
}

bool fastcgi_finish(fastcgi *self) {
    put_record(self, FASTCGI_OUTPUT, self->request, "", 0);
    put_end(self, self->request, COMPLETE);
    fastcgi_flush(self);
    // Closing with input unread would reset the connection, and could lose the response.
    while (find_body(self, HEAD_PATIENCE))
        skip_record(self, HEAD_PATIENCE);
    return skip_record(self, HEAD_PATIENCE) && self->stays_open;
}
