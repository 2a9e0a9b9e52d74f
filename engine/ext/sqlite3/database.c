// SQLite connections, statements and blobs.
#include "ext/sqlite3/database.h"

#include "ext/standard/row.h"

// Keeping count of its memory would make every allocation of every thread take one lock.
//@ hook module_startup
static void configure_library(zl_context *cx) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static void close_handle(void *data) {
    zl_sqlite *database = data;
    sqlite3_close_v2(database->handle);
    database->handle = NULL;
}

zl_sqlite *zl_sqlite_open(zl_context *cx, const char *name, int flags, int *status) {
    char buffer[PATH_MAX];
    if (zl_sqlite_is_path(name)) name = zl_path_absolute(cx, name, buffer) ?: name; // A checkpoint learns of it too.
    zl_sqlite *database = zl_alloc_zeroed(cx, sizeof *database);
    database->cx = cx;
    database->refs = 1;
    // A connection stays on its request's thread, so it needs no lock of its own.
    *status = sqlite3_open_v2(name, &database->handle, flags | SQLITE_OPEN_NOMUTEX, zl_sqlite_file_system(cx));
    zl_cleanup_register(cx, &database->cleanup, close_handle, database);
    if (*status == SQLITE_OK) zl_sqlite_install_authorizer(database);
    return database;
}

static void release_database(zl_context *cx, zl_sqlite *database) {
    if (--database->refs == 0) zl_free(cx, database);
}

void zl_sqlite_close(zl_context *cx, zl_sqlite *database) {
    for (zl_sqlite_statement *statement = database->statements; statement; statement = statement->next)
        zl_cleanup_run(&statement->cleanup);
    zl_cleanup_run(&database->cleanup);
    zl_sqlite_release_callbacks(cx, database);
    release_database(cx, database);
}

void zl_sqlite_returned(zl_context *cx, zl_sqlite *database) {
    if (!database->bailed_out) return;
    database->bailed_out = false;
    zl_bail_out(cx);
}

int zl_sqlite_run(zl_context *cx, zl_sqlite *database, const char *query) {
    int status = sqlite3_exec(database->handle, query, NULL, NULL, NULL);
    zl_sqlite_returned(cx, database);
    return status;
}

// Finalising an unfinished aggregate calls back, which must run no PHP code from here.
static void finalize_handle(void *data) {
    zl_sqlite_statement *statement = data;
    bool bailed_out = statement->database->bailed_out;
    statement->database->bailed_out = true;
    sqlite3_finalize(statement->handle);
    statement->database->bailed_out = bailed_out;
    statement->handle = NULL;
}

int zl_sqlite_prepare(zl_context *cx, zl_sqlite *database, zl_sqlite_statement *statement, const zl_string *query) {
    *statement =
        (zl_sqlite_statement){.database = database, .next = database->statements, .link = &database->statements};
    if (statement->next) statement->next->link = &statement->next;
    database->statements = statement;
    database->refs++;
    zl_cleanup_register(cx, &statement->cleanup, finalize_handle, statement);
    int status = sqlite3_prepare_v2(database->handle, query->bytes, (int)zl_min_size(query->length + 1, INT32_MAX),
                                    &statement->handle, NULL);
    zl_sqlite_returned(cx, database);
    return status;
}

void zl_sqlite_finalize(zl_context *cx, zl_sqlite_statement *statement) {
    if (!statement->database) return;
    zl_cleanup_run(&statement->cleanup);
    *statement->link = statement->next;
    if (statement->next) statement->next->link = statement->link;
    release_database(cx, statement->database);
    statement->database = NULL;
}

int zl_sqlite_step(zl_context *cx, zl_sqlite_statement *statement) {
    if (!statement->handle) return SQLITE_DONE;
    statement->running = true;
    int status = sqlite3_step(statement->handle);
    statement->running = false;
    zl_sqlite_returned(cx, statement->database);
    return status;
}

void zl_sqlite_reset(zl_context *cx, zl_sqlite_statement *statement) {
    statement->running = true;
    sqlite3_reset(statement->handle);
    statement->running = false;
    zl_sqlite_returned(cx, statement->database);
}

int zl_sqlite_bind(zl_sqlite_statement *statement, int position, zl_value value, bool is_blob) {
    if (value.tag == ZL_INT) return sqlite3_bind_int64(statement->handle, position, value.integer);
    if (value.tag == ZL_FLOAT) return sqlite3_bind_double(statement->handle, position, value.real);
    if (!zl_is(value, ZL_STRING)) return sqlite3_bind_null(statement->handle, position);
    if (is_blob)
        return sqlite3_bind_blob64(statement->handle, position, value.string->bytes, value.string->length,
                                   SQLITE_TRANSIENT);
    return sqlite3_bind_text64(statement->handle, position, value.string->bytes, value.string->length, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

zl_value zl_sqlite_column(zl_context *cx, const zl_sqlite_statement *statement, int column) {
    // The value can be read in place, since no other thread uses the connection.
    sqlite3_value *value = sqlite3_column_value(statement->handle, column);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return zl_null();
    if (type == SQLITE_INTEGER) return zl_int(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT) return zl_float(sqlite3_value_double(value));
    const char *bytes = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    return zl_text_value(cx, bytes, bytes ? (size_t)sqlite3_value_bytes(value) : 0);
}

const char *zl_sqlite_column_name(const void *statement, uint32_t column) {
    return sqlite3_column_name(((const zl_sqlite_statement *)statement)->handle, (int)column) ?: "";
}

zl_string *zl_sqlite_escape(zl_context *cx, const zl_string *text, const char *quote) {
    zl_buffer buffer = {0};
    zl_buffer_add_text(cx, &buffer, quote);
    for (const char *at = text->bytes; *at;) {
        size_t plain = strcspn(at, "'");
        zl_buffer_add(cx, &buffer, at, plain);
        at += plain;
        if (!*at) break;
        zl_buffer_add_text(cx, &buffer, "''");
        at++;
    }
    zl_buffer_add_text(cx, &buffer, quote);
    return zl_buffer_finish(cx, &buffer);
}

typedef struct blob {
    sqlite3_blob *handle;
    zl_cleanup cleanup;
    int64_t position;
    int64_t size;
    bool writable;
} blob;

static void close_blob_handle(void *handle) {
    sqlite3_blob_close(handle);
}

static ssize_t read_blob(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    blob *self = ZL_STREAM_DATA(blob, stream);
    size = zl_min_size(size, (size_t)(self->size - self->position));
    if (size && sqlite3_blob_read(self->handle, bytes, (int)size, (int)self->position) != SQLITE_OK) return -1;
    self->position += (int64_t)size;
    stream->at_end = self->position == self->size;
    return (ssize_t)size;
}

static ssize_t write_blob(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    blob *self = ZL_STREAM_DATA(blob, stream);
    if (!self->writable || length > (size_t)(self->size - self->position)) {
        zl_warn(cx, self->writable ? "It is not possible to increase the size of a BLOB"
                                   : "Can't write to blob stream: is open as read only");
        return -1;
    }
    if (sqlite3_blob_write(self->handle, bytes, (int)length, (int)self->position) != SQLITE_OK) return -1;
    self->position += (int64_t)length;
    stream->at_end = self->position == self->size;
    return (ssize_t)length;
}

static bool seek_blob(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    blob *self = ZL_STREAM_DATA(blob, stream);
    int64_t origin = whence == SEEK_END ? self->size : whence == SEEK_CUR ? self->position : 0;
    bool inside = offset >= -origin && offset <= self->size - origin;
    self->position = inside ? origin + offset : offset < 0 ? 0 : self->size;
    *position = inside ? self->position : -1;
    return inside;
}

static bool stat_blob(zl_context *cx, zl_stream *stream, struct stat *status) {
    *status = (struct stat){.st_size = ZL_STREAM_DATA(blob, stream)->size};
    return true;
}

static void close_blob(zl_context *cx, zl_stream *stream) {
    zl_cleanup_run(&ZL_STREAM_DATA(blob, stream)->cleanup);
}

zl_stream *zl_sqlite_open_blob(zl_context *cx, zl_sqlite *database, const char *schema, const char *table,
                               const char *column, int64_t row, bool writable) {
    static const zl_stream_type type = {"SQLite3", sizeof(blob),        read_blob,        write_blob,
                                        seek_blob, .close = close_blob, .stat = stat_blob};
    zl_stream *stream = zl_stream_new(cx, &type, writable ? "r+b" : "rb");
    blob *self = ZL_STREAM_DATA(blob, stream);
    if (sqlite3_blob_open(database->handle, schema, table, column, row, writable, &self->handle) != SQLITE_OK) {
        zl_stream_close(cx, stream);
        return NULL;
    }
    zl_cleanup_register(cx, &self->cleanup, close_blob_handle, self->handle);
    self->size = sqlite3_blob_bytes(self->handle);
    self->writable = writable;
    return stream;
}

bool zl_sqlite_load_extension(zl_sqlite *database, const char *path) {
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
    bool loaded = path && sqlite3_load_extension(database->handle, path, NULL, NULL) == SQLITE_OK;
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    return loaded;
}
