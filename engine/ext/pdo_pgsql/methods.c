// Pdo\Pgsql's own methods: copying, large objects and messages from the server.
#include "ext/pdo_pgsql/driver.h"

#include <poll.h>
#include <postgresql/libpq/libpq-fs.h>

static zl_pdo *own_pdo(zl_context *cx, zl_object *self) {
    zl_pdo *pdo = cx->exception ? NULL : zl_pdo_of(cx, self);
    if (pdo && pdo->driver != &zl_pdo_driver_entry)
        zl_throw(cx, ZL_ERROR, "Call to undefined method %s::%s()", self->class->name->bytes,
                 cx->frame->function->name->bytes);
    return cx->exception ? NULL : pdo;
}

// NULL once the collector has closed it.
static PGconn *handle_of(const zl_pdo *pdo) {
    return pdo->link ? ((const zl_pdo_pg *)pdo->link)->client.handle : NULL;
}

static bool report(zl_context *cx, zl_pdo *pdo) {
    zl_pdo_pg_fail(cx, pdo, &pdo->error, "HY000");
    return zl_pdo_report(cx, pdo, &pdo->error);
}

//@ function Pdo\Pgsql::escapeIdentifier(string $input): string
static zl_string *escape_identifier(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_pdo *pdo = own_pdo(cx, self);
    zl_string *quoted = pdo ? zl_pg_quote_name(cx, handle_of(pdo), name) : NULL;
    if (!quoted && !cx->exception)
        zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "%s", pdo ? PQerrorMessage(handle_of(pdo)) : "");
    return quoted;
}

// Takes `result` over.
static bool end_copy(zl_context *cx, zl_pdo *pdo, zl_pg_result *result) {
    bool done = zl_pdo_pg_check(cx, pdo, result, &pdo->error);
    zl_pg_discard(cx, result);
    return done || zl_pdo_report(cx, pdo, &pdo->error);
}

static zl_string *next_line(zl_context *cx, void *stream) {
    return zl_stream_read_line(cx, stream, SIZE_MAX);
}

//@ function Pdo\Pgsql::copyFromArray(string $tableName, array $rows, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::copyFromArray() instead')]
//@     function PDO::pgsqlCopyFromArray(string $tableName, array $rows, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): ~bool
static bool copy_from_array(zl_context *cx, zl_object *self, zl_string *table, zl_array *rows, zl_string *separator,
                            zl_string *null, zl_string *columns) {
    zl_array *lines = zl_pg_lines(cx, zl_array_value(rows));
    zl_pdo *pdo = own_pdo(cx, self);
    zl_pg_copy copy = {table, columns, separator, null};
    bool done = pdo && end_copy(cx, pdo, zl_pg_copy_in(cx, handle_of(pdo), &copy, zl_pg_next_line, lines));
    zl_array_release(cx, lines);
    return done;
}

//@ function Pdo\Pgsql::copyToArray(string $tableName, string $separator = "\t", string $nullAs = "\\\\N",
//@     ?string $fields = null): array|false
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::copyToArray() instead')]
//@     function PDO::pgsqlCopyToArray(string $tableName, string $separator = "\t", string $nullAs = "\\\\N",
//@     ?string $fields = null): ~array|false
static zl_array *copy_to_array(zl_context *cx, zl_object *self, zl_string *table, zl_string *separator, zl_string *null,
                               zl_string *columns) {
    zl_pdo *pdo = own_pdo(cx, self);
    zl_array *lines = zl_array_new(cx, 8);
    zl_pg_copy copy = {table, columns, separator, null};
    if (pdo && end_copy(cx, pdo, zl_pg_copy_out(cx, handle_of(pdo), &copy, zl_pg_add_line, lines))) return lines;
    zl_array_release(cx, lines);
    return NULL;
}

static bool fail_with_file(zl_context *cx, zl_pdo *pdo, const char *problem) {
    zl_pdo_fail(cx, &pdo->error, "HY000", PGRES_FATAL_ERROR, problem);
    return zl_pdo_report(cx, pdo, &pdo->error);
}

//@ function Pdo\Pgsql::copyFromFile(string $tableName, path $filename, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::copyFromFile() instead')]
//@     function PDO::pgsqlCopyFromFile(string $tableName, path $filename, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): ~bool
static bool copy_from_file(zl_context *cx, zl_object *self, zl_string *table, zl_string *path, zl_string *separator,
                           zl_string *null, zl_string *columns) {
    zl_pdo *pdo = own_pdo(cx, self);
    zl_stream *file = pdo ? zl_stream_open(cx, path, "rb", 0, zl_stream_context_of(cx, NULL)) : NULL;
    if (!file) return pdo && fail_with_file(cx, pdo, "Unable to open the file");
    zl_pg_copy copy = {table, columns, separator, null};
    bool done = end_copy(cx, pdo, zl_pg_copy_in(cx, handle_of(pdo), &copy, next_line, file));
    zl_stream_close(cx, file);
    return done;
}

typedef struct output {
    zl_stream *file;
    bool failed;
} output;

static void write_line(zl_context *cx, void *data, zl_string *line) {
    output *self = data;
    self->failed = self->failed || zl_stream_write(cx, self->file, line->bytes, line->length) != (ssize_t)line->length;
}

//@ function Pdo\Pgsql::copyToFile(string $tableName, path $filename, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::copyToFile() instead')]
//@     function PDO::pgsqlCopyToFile(string $tableName, path $filename, string $separator = "\t",
//@     string $nullAs = "\\\\N", ?string $fields = null): ~bool
static bool copy_to_file(zl_context *cx, zl_object *self, zl_string *table, zl_string *path, zl_string *separator,
                         zl_string *null, zl_string *columns) {
    zl_pdo *pdo = own_pdo(cx, self);
    output out = {pdo ? zl_stream_open(cx, path, "wb", 0, zl_stream_context_of(cx, NULL)) : NULL};
    if (!out.file) return pdo && fail_with_file(cx, pdo, "Unable to open the file for writing");
    zl_pg_copy copy = {table, columns, separator, null};
    bool done = end_copy(cx, pdo, zl_pg_copy_out(cx, handle_of(pdo), &copy, write_line, &out));
    zl_stream_close(cx, out.file);
    return done && (!out.failed || fail_with_file(cx, pdo, "Unable to write to file"));
}

// The stream's companion is the PDO object.
typedef struct large_object {
    Oid oid;
    int descriptor;
} large_object;

static PGconn *handle_behind(const zl_stream *stream) {
    return handle_of(ZL_DATA(zl_pdo, stream->companion.object));
}

static int descriptor_of(const zl_stream *stream) {
    return ZL_STREAM_DATA(const large_object, stream)->descriptor;
}

static ssize_t read_object(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    int count = lo_read(handle_behind(stream), descriptor_of(stream), bytes, zl_min_size(size, 1 << 24));
    stream->at_end = count <= 0;
    return count;
}

static ssize_t write_object(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    return lo_write(handle_behind(stream), descriptor_of(stream), bytes, zl_min_size(length, 1 << 24));
}

static bool seek_object(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    int64_t reached = lo_lseek64(handle_behind(stream), descriptor_of(stream), offset, whence);
    if (reached >= 0) *position = reached;
    return reached >= 0;
}

// It has no `close`: the server closes the object with its transaction, and closing it later would abort another.
static const zl_stream_type large_object_type = {"pdo_pgsql lob stream", sizeof(large_object), read_object,
                                                 write_object, seek_object};

zl_stream *zl_pdo_pg_open_large_object(zl_context *cx, zl_object *owner, Oid oid, bool writable) {
    int descriptor = lo_open(handle_of(ZL_DATA(zl_pdo, owner)), oid, writable ? INV_READ | INV_WRITE : INV_READ);
    if (descriptor < 0) return NULL;
    zl_stream *stream = zl_stream_new(cx, &large_object_type, writable ? "r+b" : "rb");
    *ZL_STREAM_DATA(large_object, stream) = (large_object){oid, descriptor};
    stream->companion = zl_object_value(zl_object_retain(owner));
    return stream;
}

Oid zl_pdo_pg_large_object_in(zl_value value) {
    const zl_stream *stream = zl_stream_from_value(value);
    return stream && stream->type == &large_object_type ? ZL_STREAM_DATA(const large_object, stream)->oid : InvalidOid;
}

static Oid oid_in(const zl_string *text) {
    zl_value number = zl_numeric_value(text);
    return number.tag == ZL_INT && (uint64_t)number.integer <= UINT32_MAX ? (Oid)number.integer : InvalidOid;
}

//@ function Pdo\Pgsql::lobCreate(): string|false
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::lobCreate() instead')]
//@     function PDO::pgsqlLOBCreate(): ~string|false
static zl_string *create_object(zl_context *cx, zl_object *self) {
    zl_pdo *pdo = own_pdo(cx, self);
    Oid oid = pdo ? lo_create(handle_of(pdo), InvalidOid) : InvalidOid;
    if (pdo && oid == InvalidOid) report(cx, pdo);
    return oid == InvalidOid ? NULL : zl_string_from_int(cx, oid);
}

//@ function Pdo\Pgsql::lobOpen(string $oid, string $mode = "rb")
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::lobOpen() instead')]
//@     function PDO::pgsqlLOBOpen(string $oid, string $mode = "rb")
static zl_value open_object(zl_context *cx, zl_object *self, zl_string *oid, zl_string *mode) {
    zl_pdo *pdo = own_pdo(cx, self);
    zl_stream *stream = pdo ? zl_pdo_pg_open_large_object(cx, self, oid_in(oid), strpbrk(mode->bytes, "w+")) : NULL;
    if (pdo && !stream) report(cx, pdo);
    return zl_stream_value(stream);
}

//@ function Pdo\Pgsql::lobUnlink(string $oid): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::lobUnlink() instead')]
//@     function PDO::pgsqlLOBUnlink(string $oid): ~bool
static bool remove_object(zl_context *cx, zl_object *self, zl_string *oid) {
    zl_pdo *pdo = own_pdo(cx, self);
    return pdo && (lo_unlink(handle_of(pdo), oid_in(oid)) >= 0 || report(cx, pdo));
}

//@ function Pdo\Pgsql::getNotify(int $fetchMode = PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): array|false
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::getNotify() instead')]
//@     function PDO::pgsqlGetNotify(int $fetchMode = PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): ~array|false
static zl_array *get_notification(zl_context *cx, zl_object *self, int64_t mode, int64_t milliseconds) {
    if (milliseconds < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    const zl_pdo *pdo = own_pdo(cx, self);
    if (!pdo) return NULL;
    if (mode == PDO_FETCH_DEFAULT) mode = pdo->fetch_mode;
    zl_array *notification =
        zl_pg_next_notification(cx, handle_of(pdo), mode != PDO_FETCH_ASSOC, mode != PDO_FETCH_NUM);
    if (notification || poll(&(struct pollfd){PQsocket(handle_of(pdo)), POLLIN}, 1,
                             (int)zl_min_size((size_t)milliseconds, INT32_MAX)) <= 0)
        return notification;
    return zl_pg_next_notification(cx, handle_of(pdo), mode != PDO_FETCH_ASSOC, mode != PDO_FETCH_NUM);
}

//@ function Pdo\Pgsql::getPid(): int
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::getPid() instead')]
//@     function PDO::pgsqlGetPid(): ~int
static int64_t server_process(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = own_pdo(cx, self);
    return pdo ? PQbackendPID(handle_of(pdo)) : 0;
}

//@ function Pdo\Pgsql::setNoticeCallback(?callable $callback): void
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Pgsql::setNoticeCallback() instead')]
//@     function PDO::pgsqlSetNoticeCallback(?callable $callback): ~void
static void set_notice_callback(zl_context *cx, zl_object *self, zl_callable *callback) {
    const zl_pdo *pdo = own_pdo(cx, self);
    if (!pdo) return;
    zl_pdo_pg *link = pdo->link;
    zl_callable old = link->on_notice;
    link->on_notice = callback ? zl_callable_retain(callback) : (zl_callable){0};
    link->client.keeps_notices = callback != NULL;
    zl_callable_release(cx, &old);
}
