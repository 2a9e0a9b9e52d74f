// The request's body, kept so that php://input can read it again: in memory while it is small, then in a file.
#include "request/input.h"

#include "request/boot.h"
#include "request/ini.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <unistd.h>

enum { MEMORY_LIMIT = 512 << 10, PIECE_SIZE = 32 << 10 };

//@ fresh state
typedef struct stored_body {
    zl_buffer memory; // Its first bytes; the file has the rest.
    zl_descriptor file;
    uint64_t length;
    bool has_file;
    bool ended;
} stored_body;

size_t zl_body_consume(zl_context *cx, char *bytes, size_t size) {
    const zl_request_options *options = &cx->request->options;
    stored_body *body = ZL_STATE(cx, stored_body);
    if (body->ended || !options->host->read_body) return 0;
    size_t length = options->host->read_body(options->host_data, bytes, size);
    body->ended = length == 0;
    return length;
}

static bool open_file(zl_context *cx, stored_body *body) {
    char path[PATH_MAX];
    int descriptor = zl_path_create_temporary(cx, zl_ini_text(cx, ZL_INI(upload_tmp_dir)), "php", path);
    if (descriptor < 0) descriptor = zl_path_create_temporary(cx, NULL, "php", path);
    if (descriptor < 0) return false;
    unlink(path);
    zl_descriptor_own(cx, &body->file, descriptor);
    body->has_file = true;
    return true;
}

static void drop(zl_context *cx, stored_body *body) {
    zl_buffer_free(cx, &body->memory);
    body->memory = (zl_buffer){0};
    body->length = 0;
    body->ended = true;
}

// False at the end.
static bool store_piece(zl_context *cx, stored_body *body) {
    char piece[PIECE_SIZE];
    size_t length = zl_body_consume(cx, piece, sizeof piece);
    if (length == 0) return false;
    if (body->memory.length < MEMORY_LIMIT) {
        zl_buffer_add(cx, &body->memory, piece, length);
    } else if (!(body->has_file || open_file(cx, body)) || write(body->file.number, piece, length) != (ssize_t)length) {
        drop(cx, body);
        zl_warn(cx, "POST data can't be buffered; all data discarded");
        return false;
    }
    body->length += length;
    return true;
}

bool zl_body_load(zl_context *cx, uint64_t limit) {
    stored_body *body = ZL_STATE(cx, stored_body);
    while (limit == 0 || body->length <= limit) {
        if (!store_piece(cx, body)) return true;
    }
    drop(cx, body);
    return false;
}

static size_t read_at(zl_context *cx, uint64_t offset, char *bytes, size_t size) {
    stored_body *body = ZL_STATE(cx, stored_body);
    while (offset >= body->length) {
        if (!store_piece(cx, body)) return 0;
    }
    if (offset < body->memory.length) {
        size = zl_min_size(size, body->memory.length - offset);
        memcpy(bytes, body->memory.bytes + offset, size);
        return size;
    }
    ssize_t length = pread(body->file.number, bytes, size, (off_t)(offset - body->memory.length));
    return length > 0 ? (size_t)length : 0;
}

size_t zl_body_read(zl_context *cx, uint64_t offset, char *bytes, size_t size) {
    zl_note_client_use(cx, "the request's body");
    return read_at(cx, offset, bytes, size);
}

zl_string *zl_body_text(zl_context *cx) {
    zl_string *text = zl_string_alloc(cx, ZL_STATE(cx, stored_body)->length, 1);
    for (size_t done = 0, length; done < text->length; done += length) {
        length = read_at(cx, done, text->bytes + done, text->length - done);
        if (length == 0) return zl_string_resize(cx, text, done);
    }
    return text;
}
