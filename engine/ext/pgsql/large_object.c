// Large objects.
#include "ext/pgsql/pgsql.h"
#include "request/path.h"

#include <postgresql/libpq/libpq-fs.h>

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class PgSql\Lob handlers(object_handlers)

typedef struct large_object {
    zl_object *connection; // NULL once closed.
    int descriptor;
} large_object;

static void release_object(zl_context *cx, zl_object *object) {
    zl_object *connection = ZL_DATA(large_object, object)->connection;
    ZL_DATA(large_object, object)->connection = NULL;
    if (connection) zl_object_release(cx, connection);
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct PgSql\\Lob, use pg_lo_open() instead");
}

static const zl_object_handlers object_handlers = {
    .data_size = sizeof(large_object), .release = release_object, .refuse_new = refuse_new};

static PGconn *handle_of(zl_context *cx, zl_object *object) {
    zl_object *connection = ZL_DATA(large_object, object)->connection;
    if (!connection && !cx->exception) zl_throw(cx, ZL_ERROR, "PostgreSQL large object has already been closed");
    return zl_pg_handle_of(cx, connection);
}

static int descriptor_of(zl_object *object) {
    return ZL_DATA(large_object, object)->descriptor;
}

// InvalidOid for one that is left out.
static Oid read_oid(zl_context *cx, zl_value value) {
    if (zl_kind_of(value) <= ZL_NULL || cx->exception) return InvalidOid;
    zl_value number =
        zl_is(value, ZL_STRING) ? zl_parse_number(value.string->bytes, value.string->length, NULL) : value;
    if (number.tag == ZL_INT && number.integer > 0 && number.integer <= UINT32_MAX) return (Oid)number.integer;
    zl_throw(cx, ZL_VALUE_ERROR, "Invalid OID value passed");
    return InvalidOid;
}

//@ function pg_lo_create($connection = UNKNOWN, $oid = UNKNOWN): string|int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_create() instead')]
//@     function pg_locreate($connection = UNKNOWN, $oid = UNKNOWN): string|int|false
static zl_value create(zl_context *cx, zl_value first, zl_value wanted) {
    PGconn *handle = zl_pg_handle_of(cx, zl_pg_shift_connection(cx, first, &wanted, 1));
    Oid oid = read_oid(cx, wanted);
    if (cx->exception) return zl_undefined();
    oid = lo_create(handle, oid);
    if (oid == InvalidOid) zl_warn(cx, "Unable to create PostgreSQL large object");
    return oid == InvalidOid ? zl_bool(false) : zl_int(oid);
}

//@ function pg_lo_unlink($connection, $oid = UNKNOWN): bool
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_unlink() instead')]
//@     function pg_lounlink($connection, $oid = UNKNOWN): bool
static bool remove_object(zl_context *cx, zl_value first, zl_value which) {
    PGconn *handle = zl_pg_handle_of(cx, zl_pg_shift_connection(cx, first, &which, 1));
    Oid oid = read_oid(cx, which);
    if (cx->exception || lo_unlink(handle, oid) != -1) return true;
    zl_warn(cx, "Unable to delete PostgreSQL large object %u", oid);
    return false;
}

//@ function pg_lo_open($connection, $oid = UNKNOWN, string $mode = UNKNOWN): PgSql\Lob|false
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_open() instead')]
//@     function pg_loopen($connection, $oid = UNKNOWN, string $mode = UNKNOWN): PgSql\Lob|false
static zl_object *open_object(zl_context *cx, zl_value first, zl_value which, zl_value mode) {
    zl_value rest[] = {which, mode};
    zl_object *connection = zl_pg_shift_connection(cx, first, rest, 2);
    PGconn *handle = zl_pg_handle_of(cx, connection);
    Oid oid = read_oid(cx, rest[0]);
    const char *letters = zl_is(rest[1], ZL_STRING) ? rest[1].string->bytes : "";
    if (!strpbrk(letters, "rw") && !cx->exception)
        zl_throw(cx, ZL_VALUE_ERROR, "Mode must be one of 'r', 'r+', 'w', or 'w+'");
    if (cx->exception) return NULL;
    int descriptor =
        lo_open(handle, oid, (strpbrk(letters, "r+") ? INV_READ : 0) | (strpbrk(letters, "w+") ? INV_WRITE : 0));
    if (descriptor < 0) {
        zl_warn(cx, "Unable to open PostgreSQL large object");
        return NULL;
    }
    zl_object *object = zl_object_allocate(cx, zl_load_class(cx, ZL_STR("PgSql\\Lob")), NULL);
    *ZL_DATA(large_object, object) = (large_object){zl_object_retain(connection), descriptor};
    return object;
}

//@ function pg_lo_close(PgSql\Lob $lob): bool
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_close() instead')]
//@     function pg_loclose(PgSql\Lob $lob): bool
static bool close_object(zl_context *cx, zl_object *object) {
    PGconn *handle = handle_of(cx, object);
    bool closed = handle && lo_close(handle, descriptor_of(object)) == 0;
    release_object(cx, object);
    return closed;
}

//@ function pg_lo_read(PgSql\Lob $lob, int $length = 8192): string|false
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_read() instead')]
//@     function pg_loread(PgSql\Lob $lob, int $length = 8192): string|false
static zl_string *read_object(zl_context *cx, zl_object *object, int64_t length) {
    if (length < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater or equal than 0");
    PGconn *handle = handle_of(cx, object);
    if (!handle) return NULL;
    zl_string *bytes = zl_string_alloc(cx, (size_t)length, 1);
    int count = lo_read(handle, descriptor_of(object), bytes->bytes, bytes->length);
    if (count >= 0) return zl_string_resize(cx, bytes, (size_t)count);
    zl_string_release(cx, bytes);
    return NULL;
}

//@ function pg_lo_read_all(PgSql\Lob $lob): int
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_read_all() instead')]
//@     function pg_loreadall(PgSql\Lob $lob): int
static int64_t print_object(zl_context *cx, zl_object *object) {
    enum { CHUNK = 64 << 10 };
    int64_t total = 0;
    for (size_t length = 1; length > 0; total += (int64_t)length) {
        zl_string *bytes = read_object(cx, object, CHUNK);
        length = bytes ? bytes->length : 0;
        if (length) zl_echo(cx, bytes);
        zl_string_release(cx, bytes);
    }
    return total;
}

//@ function pg_lo_write(PgSql\Lob $lob, string $data, ?int $length = null): int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_write() instead')]
//@     function pg_lowrite(PgSql\Lob $lob, string $data, ?int $length = null): int|false
static zl_value write_object(zl_context *cx, zl_object *object, zl_string *bytes, zl_optional_int length) {
    if (length.present && (uint64_t)length.value > bytes->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          length.value < 0 ? "must be greater than or equal to 0"
                                           : "must be less than or equal to the length of argument #2 ($buf)");
    }
    PGconn *handle = handle_of(cx, object);
    int count = handle ? lo_write(handle, descriptor_of(object), bytes->bytes,
                                  length.present ? (size_t)length.value : bytes->length)
                       : -1;
    return count < 0 ? zl_bool(false) : zl_int(count);
}

//@ function pg_lo_seek(PgSql\Lob $lob, int $offset, int $whence = SEEK_CUR): bool
static bool seek_object(zl_context *cx, zl_object *object, int64_t offset, int64_t whence) {
    PGconn *handle = handle_of(cx, object);
    return handle && lo_lseek64(handle, descriptor_of(object), offset, (int)whence) >= 0;
}

//@ function pg_lo_tell(PgSql\Lob $lob): int
static int64_t tell_object(zl_context *cx, zl_object *object) {
    PGconn *handle = handle_of(cx, object);
    return handle ? lo_tell64(handle, descriptor_of(object)) : 0;
}

//@ function pg_lo_truncate(PgSql\Lob $lob, int $size): bool
static bool truncate_object(zl_context *cx, zl_object *object, int64_t size) {
    PGconn *handle = handle_of(cx, object);
    return handle && lo_truncate64(handle, descriptor_of(object), size) == 0;
}

// NULL unless the script may use the file.
static const char *allowed_path(zl_context *cx, zl_value name, char *buffer) {
    bool is_path = zl_is(name, ZL_STRING) && !zl_string_has_nul(name.string);
    if (!is_path && !cx->exception) zl_throw(cx, ZL_VALUE_ERROR, "Filename must be a string with no null bytes");
    const char *path = cx->exception ? NULL : zl_path_absolute(cx, name.string->bytes, buffer);
    return path && zl_path_allowed(cx, path, true) ? path : NULL;
}

//@ function pg_lo_import($connection, $filename = UNKNOWN, $oid = UNKNOWN): string|int|false
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_import() instead')]
//@     function pg_loimport($connection, $filename = UNKNOWN, $oid = UNKNOWN): string|int|false
static zl_value import_object(zl_context *cx, zl_value first, zl_value name, zl_value wanted) {
    zl_value rest[] = {name, wanted};
    char buffer[PATH_MAX];
    PGconn *handle = zl_pg_handle_of(cx, zl_pg_shift_connection(cx, first, rest, 2));
    Oid oid = read_oid(cx, rest[1]);
    const char *path = allowed_path(cx, rest[0], buffer);
    oid = path ? lo_import_with_oid(handle, path, oid) : InvalidOid;
    return oid == InvalidOid ? zl_bool(false) : zl_int(oid);
}

//@ function pg_lo_export($connection, $oid = UNKNOWN, $filename = UNKNOWN): bool
//@ #[Deprecated(since: '8.0', message: 'use pg_lo_export() instead')]
//@     function pg_loexport($connection, $oid = UNKNOWN, $filename = UNKNOWN): bool
static bool export_object(zl_context *cx, zl_value first, zl_value which, zl_value name) {
    zl_value rest[] = {which, name};
    char buffer[PATH_MAX];
    PGconn *handle = zl_pg_handle_of(cx, zl_pg_shift_connection(cx, first, rest, 2));
    Oid oid = read_oid(cx, rest[0]);
    const char *path = allowed_path(cx, rest[1], buffer);
    return path && lo_export(handle, oid, path) == 1;
}
