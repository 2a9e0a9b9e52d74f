// Uploads and downloads, whole or a piece at a time.
#include "ext/ftp/connection.h"

#include <poll.h>

//@ constants
enum { FTP_ASCII = 1, FTP_TEXT = 1, FTP_BINARY = 2, FTP_IMAGE = 2, FTP_AUTORESUME = -1 };
//@ constants
typedef enum progress { FTP_FAILED, FTP_FINISHED, FTP_MOREDATA } progress;

enum { PIECE_SIZE = 32 << 10 };

// Lines end in CR LF on the wire and in LF here. An empty piece is the end.
static void convert_line_ends(zl_context *cx, zl_ftp_transfer *transfer, const char *bytes, size_t length,
                              zl_buffer *out) {
    for (size_t i = 0; i < length; i++) {
        bool adds_return = transfer->uploads ? bytes[i] == '\n' && !transfer->holds_return
                                             : bytes[i] != '\n' && transfer->holds_return;
        if (adds_return) zl_buffer_add_byte(cx, out, '\r');
        transfer->holds_return = bytes[i] == '\r';
        if (transfer->uploads || !transfer->holds_return) zl_buffer_add_byte(cx, out, bytes[i]);
    }
    if (length == 0 && transfer->holds_return && !transfer->uploads) zl_buffer_add_byte(cx, out, '\r');
}

static progress move_piece(zl_context *cx, zl_ftp_transfer *transfer) {
    zl_buffer piece = {0};
    zl_buffer text = {0};
    zl_stream *from = transfer->uploads ? transfer->local : transfer->data;
    zl_stream *to = transfer->uploads ? transfer->data : transfer->local;
    ssize_t count = zl_stream_read(cx, from, zl_buffer_reserve(cx, &piece, PIECE_SIZE), PIECE_SIZE);
    piece.length = count > 0 ? (size_t)count : 0;
    if (transfer->is_text) convert_line_ends(cx, transfer, piece.bytes, piece.length, &text);
    const zl_buffer *out = transfer->is_text ? &text : &piece;
    bool written = out->length == 0 || zl_stream_write(cx, to, out->bytes, out->length) == (ssize_t)out->length;
    zl_buffer_free(cx, &text);
    zl_buffer_free(cx, &piece);
    return count < 0 || !written || cx->exception ? FTP_FAILED : count == 0 ? FTP_FINISHED : FTP_MOREDATA;
}

static bool would_wait(const zl_ftp_transfer *transfer) {
    const zl_socket *socket = zl_socket_of(transfer->data);
    if (!socket || zl_stream_buffered(transfer->data) || (socket->tls && zl_tls_has_pending(socket))) return false;
    return zl_socket_wait(socket->descriptor.number, transfer->uploads ? POLLOUT : POLLIN, 0) == 0;
}

static progress carry_on(zl_context *cx, zl_ftp_connection *self, bool waits) {
    if (!waits && would_wait(&self->transfer)) return FTP_MOREDATA;
    self->is_busy = true;
    progress outcome = move_piece(cx, &self->transfer);
    while (waits && outcome == FTP_MOREDATA)
        outcome = move_piece(cx, &self->transfer);
    self->is_busy = false;
    if (outcome == FTP_MOREDATA) return outcome;
    zl_ftp_transfer ended = self->transfer;
    self->transfer = (zl_ftp_transfer){0};
    bool is_confirmed = zl_ftp_end_transfer(cx, &self->ftp, ended.data) || zl_ftp_complain(cx, &self->ftp);
    zl_release(cx, zl_stream_value(ended.local));
    return is_confirmed ? outcome : FTP_FAILED;
}

typedef struct order {
    const char *verb;
    zl_string *remote;
    zl_string *path;       // The local file, or NULL for
    zl_resource *resource; // a stream.
    int64_t mode;
    int64_t offset;
    bool waits;
} order;

// Where the transfer starts, which for FTP_AUTORESUME is where the copy ends.
static int64_t starting_offset(zl_context *cx, zl_ftp_connection *self, const order *what, zl_stream *local,
                               bool uploads) {
    if (what->offset != FTP_AUTORESUME || !self->seeks_local) return what->offset;
    if (uploads) return zl_ftp_size(cx, &self->ftp, what->remote);
    if (local) return zl_stream_seek(cx, local, 0, SEEK_END) ? local->position : 0;
    struct stat status;
    return zl_stream_stat_path(cx, what->path->bytes, ZL_STAT_QUIET, &status) ? status.st_size : 0;
}

static zl_stream *open_local(zl_context *cx, const order *what, const char *mode) {
    if (what->resource) return zl_stream_from_value(zl_retain(zl_resource_value(what->resource)));
    zl_stream *file = zl_stream_open(cx, what->path, mode, ZL_OPEN_REPORT, NULL);
    if (!file && *mode != 'r') zl_warn(cx, "Error opening %s", what->path->bytes);
    return file;
}

// A file is opened for a download only once the server has agreed, so that a refusal leaves it as it was.
static bool start(zl_context *cx, zl_ftp_connection *self, const order *what) {
    bool uploads = strcmp(what->verb, "RETR") != 0;
    zl_stream *local = uploads || what->resource ? open_local(cx, what, "rb") : NULL;
    if (uploads && !local) return false;
    int64_t offset = starting_offset(cx, self, what, local, uploads);
    bool seeks = offset > 0 && self->seeks_local;
    zl_stream *data =
        zl_ftp_start_transfer(cx, &self->ftp, what->mode == FTP_ASCII ? 'A' : 'I', what->verb, what->remote, offset);
    if (data && !local) local = open_local(cx, what, seeks ? "cb" : "wb");
    if (data && local) {
        if (seeks) zl_stream_seek(cx, local, offset, SEEK_SET);
        self->transfer = (zl_ftp_transfer){data, local, uploads, what->mode == FTP_ASCII};
        return true;
    }
    zl_release(cx, zl_stream_value(local));
    if (data) zl_ftp_end_transfer(cx, &self->ftp, data);
    return !data && zl_ftp_complain(cx, &self->ftp);
}

static progress transfer(zl_context *cx, zl_object *object, order what) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    uint32_t local_argument = strcmp(what.verb, "RETR") == 0 ? 2 : 3;
    if (!zl_ftp_of(cx, object) || (what.resource && !zl_stream_argument(cx, what.resource, local_argument)))
        return FTP_FAILED;
    if (what.mode != FTP_ASCII && what.mode != FTP_BINARY) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be either FTP_ASCII or FTP_BINARY");
        return FTP_FAILED;
    }
    self->is_busy = true;
    bool started = start(cx, self, &what);
    self->is_busy = false;
    return started ? carry_on(cx, self, what.waits) : FTP_FAILED;
}

//@ function ftp_nb_continue(FTP\Connection $ftp): int
static int64_t fn_ftp_nb_continue(zl_context *cx, zl_object *object) {
    zl_ftp_connection *self = zl_ftp_connection_of(cx, object);
    if (self && self->transfer.data) return carry_on(cx, self, false);
    if (self) zl_warn(cx, "No non-blocking transfer to continue");
    return FTP_FAILED;
}

//@ function ftp_get(FTP\Connection $ftp, path $local_filename, path $remote_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): bool
static bool fn_ftp_get(zl_context *cx, zl_object *object, zl_string *path, zl_string *remote, int64_t mode,
                       int64_t offset) {
    return transfer(cx, object, (order){"RETR", remote, path, NULL, mode, offset, true});
}

//@ function ftp_nb_get(FTP\Connection $ftp, path $local_filename, string $remote_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): int|false
static zl_value fn_ftp_nb_get(zl_context *cx, zl_object *object, zl_string *path, zl_string *remote, int64_t mode,
                              int64_t offset) {
    return zl_int(transfer(cx, object, (order){"RETR", remote, path, NULL, mode, offset}));
}

//@ function ftp_fget(FTP\Connection $ftp, resource $stream, string $remote_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): bool
static bool fn_ftp_fget(zl_context *cx, zl_object *object, zl_resource *stream, zl_string *remote, int64_t mode,
                        int64_t offset) {
    return transfer(cx, object, (order){"RETR", remote, NULL, stream, mode, offset, true});
}

//@ function ftp_nb_fget(FTP\Connection $ftp, resource $stream, string $remote_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): int
static int64_t fn_ftp_nb_fget(zl_context *cx, zl_object *object, zl_resource *stream, zl_string *remote, int64_t mode,
                              int64_t offset) {
    return transfer(cx, object, (order){"RETR", remote, NULL, stream, mode, offset});
}

//@ function ftp_put(FTP\Connection $ftp, path $remote_filename, path $local_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): bool
static bool fn_ftp_put(zl_context *cx, zl_object *object, zl_string *remote, zl_string *path, int64_t mode,
                       int64_t offset) {
    return transfer(cx, object, (order){"STOR", remote, path, NULL, mode, offset, true});
}

//@ function ftp_nb_put(FTP\Connection $ftp, path $remote_filename, path $local_filename, int $mode = FTP_BINARY,
//@     int $offset = 0): int|false
static zl_value fn_ftp_nb_put(zl_context *cx, zl_object *object, zl_string *remote, zl_string *path, int64_t mode,
                              int64_t offset) {
    return zl_int(transfer(cx, object, (order){"STOR", remote, path, NULL, mode, offset}));
}

//@ function ftp_fput(FTP\Connection $ftp, string $remote_filename, resource $stream, int $mode = FTP_BINARY,
//@     int $offset = 0): bool
static bool fn_ftp_fput(zl_context *cx, zl_object *object, zl_string *remote, zl_resource *stream, int64_t mode,
                        int64_t offset) {
    return transfer(cx, object, (order){"STOR", remote, NULL, stream, mode, offset, true});
}

//@ function ftp_nb_fput(FTP\Connection $ftp, string $remote_filename, resource $stream, int $mode = FTP_BINARY,
//@     int $offset = 0): int
static int64_t fn_ftp_nb_fput(zl_context *cx, zl_object *object, zl_string *remote, zl_resource *stream, int64_t mode,
                              int64_t offset) {
    return transfer(cx, object, (order){"STOR", remote, NULL, stream, mode, offset});
}

//@ function ftp_append(FTP\Connection $ftp, path $remote_filename, path $local_filename, int $mode = FTP_BINARY): bool
static bool fn_ftp_append(zl_context *cx, zl_object *object, zl_string *remote, zl_string *path, int64_t mode) {
    return transfer(cx, object, (order){"APPE", remote, path, NULL, mode, 0, true});
}
