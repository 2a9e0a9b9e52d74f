// The SQLite3 class: a connection.
#include "ext/sqlite3/classes.h"
#include "request/ini.h"

//@ ini sqlite3.defensive = "1" user
//@ ini sqlite3.extension_dir = null system
//@ class SQLite3Exception extends Exception
//@ #[NotSerializable] #[NotCloneable] class SQLite3 handlers(connection_handlers)
//@ const int SQLITE3_ASSOC = ZL_ROW_BY_NAME
//@ const int SQLITE3_NUM = ZL_ROW_BY_NUMBER
//@ const int SQLITE3_BOTH = ZL_ROW_BOTH
//@ const int SQLITE3_INTEGER = SQLITE_INTEGER
//@ const int SQLITE3_FLOAT = SQLITE_FLOAT
//@ const int SQLITE3_TEXT = SQLITE_TEXT
//@ const int SQLITE3_BLOB = SQLITE_BLOB
//@ const int SQLITE3_NULL = SQLITE_NULL
//@ const int SQLITE3_OPEN_READONLY = SQLITE_OPEN_READONLY
//@ const int SQLITE3_OPEN_READWRITE = SQLITE_OPEN_READWRITE
//@ const int SQLITE3_OPEN_CREATE = SQLITE_OPEN_CREATE
//@ const int SQLITE3_DETERMINISTIC = SQLITE_DETERMINISTIC
//@ const int SQLite3::OK = SQLITE_OK
//@ const int SQLite3::DENY = SQLITE_DENY
//@ const int SQLite3::IGNORE = SQLITE_IGNORE
//@ const int SQLite3::CREATE_INDEX = SQLITE_CREATE_INDEX
//@ const int SQLite3::CREATE_TABLE = SQLITE_CREATE_TABLE
//@ const int SQLite3::CREATE_TEMP_INDEX = SQLITE_CREATE_TEMP_INDEX
//@ const int SQLite3::CREATE_TEMP_TABLE = SQLITE_CREATE_TEMP_TABLE
//@ const int SQLite3::CREATE_TEMP_TRIGGER = SQLITE_CREATE_TEMP_TRIGGER
//@ const int SQLite3::CREATE_TEMP_VIEW = SQLITE_CREATE_TEMP_VIEW
//@ const int SQLite3::CREATE_TRIGGER = SQLITE_CREATE_TRIGGER
//@ const int SQLite3::CREATE_VIEW = SQLITE_CREATE_VIEW
//@ const int SQLite3::DELETE = SQLITE_DELETE
//@ const int SQLite3::DROP_INDEX = SQLITE_DROP_INDEX
//@ const int SQLite3::DROP_TABLE = SQLITE_DROP_TABLE
//@ const int SQLite3::DROP_TEMP_INDEX = SQLITE_DROP_TEMP_INDEX
//@ const int SQLite3::DROP_TEMP_TABLE = SQLITE_DROP_TEMP_TABLE
//@ const int SQLite3::DROP_TEMP_TRIGGER = SQLITE_DROP_TEMP_TRIGGER
//@ const int SQLite3::DROP_TEMP_VIEW = SQLITE_DROP_TEMP_VIEW
//@ const int SQLite3::DROP_TRIGGER = SQLITE_DROP_TRIGGER
//@ const int SQLite3::DROP_VIEW = SQLITE_DROP_VIEW
//@ const int SQLite3::INSERT = SQLITE_INSERT
//@ const int SQLite3::PRAGMA = SQLITE_PRAGMA
//@ const int SQLite3::READ = SQLITE_READ
//@ const int SQLite3::SELECT = SQLITE_SELECT
//@ const int SQLite3::TRANSACTION = SQLITE_TRANSACTION
//@ const int SQLite3::UPDATE = SQLITE_UPDATE
//@ const int SQLite3::ATTACH = SQLITE_ATTACH
//@ const int SQLite3::DETACH = SQLITE_DETACH
//@ const int SQLite3::ALTER_TABLE = SQLITE_ALTER_TABLE
//@ const int SQLite3::REINDEX = SQLITE_REINDEX
//@ const int SQLite3::ANALYZE = SQLITE_ANALYZE
//@ const int SQLite3::CREATE_VTABLE = SQLITE_CREATE_VTABLE
//@ const int SQLite3::DROP_VTABLE = SQLITE_DROP_VTABLE
//@ const int SQLite3::FUNCTION = SQLITE_FUNCTION
//@ const int SQLite3::SAVEPOINT = SQLITE_SAVEPOINT
//@ const int SQLite3::COPY = SQLITE_COPY
//@ const int SQLite3::RECURSIVE = SQLITE_RECURSIVE

bool zl_sqlite_complain(zl_context *cx, const zl_sqlite *database, const char *action) {
    // A refused answer of the authorizer becomes the cause of this one.
    if (cx->exception && cx->exception->class != ZL_CLASS(cx, SQLite3Exception)) return false;
    const char *reason = sqlite3_errmsg(database->handle);
    if (database->throws) {
        zl_throw_class(cx, ZL_CLASS(cx, SQLite3Exception), sqlite3_errcode(database->handle), "%s%s", action, reason);
    } else {
        zl_warn(cx, "%s%s", action, reason);
    }
    return false;
}

bool zl_sqlite_refuse(zl_context *cx, const zl_sqlite *database, int code, zl_string *message) {
    if (database->throws) {
        zl_throw_class(cx, ZL_CLASS(cx, SQLite3Exception), code, "%s", message->bytes);
    } else {
        zl_warn(cx, "%s", message->bytes);
    }
    zl_string_release(cx, message);
    return false;
}

void zl_sqlite_throw_closed(zl_context *cx, const char *class_name) {
    zl_throw(cx, ZL_ERROR, "The %s object has not been correctly initialised or is already closed", class_name);
}

typedef struct connection {
    zl_sqlite *database; // NULL while closed.
    bool throws;
} connection;

zl_sqlite *zl_sqlite_of(zl_context *cx, zl_object *object) {
    zl_sqlite *database = ZL_DATA(connection, object)->database;
    if (!database) zl_sqlite_throw_closed(cx, "SQLite3");
    return database;
}

static void refuse_answer(zl_context *cx, zl_sqlite *database, zl_value answer) {
    zl_sqlite_refuse(
        cx, database, 0,
        answer.tag == ZL_INT
            ? zl_string_format(cx, "The authorizer callback returned an invalid value: %" PRId64, answer.integer)
            : ZL_STR("The authorizer callback returned an invalid type: expected int"));
}

//@ function SQLite3::__construct(path $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE,
//@     string $encryptionKey = "")
//@ function SQLite3::open(path $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE,
//@     string $encryptionKey = ""): ~void
static void open_connection(zl_context *cx, zl_object *self, zl_string *name, int64_t flags, zl_string *key) {
    connection *data = ZL_DATA(connection, self);
    if (data->database) zl_throw(cx, ZL_EXCEPTION, "Already initialised DB Object");
    if (!zl_sqlite_may_open(cx, name->bytes))
        zl_throw(cx, ZL_EXCEPTION, "open_basedir prohibits opening %s", name->bytes);
    if (cx->exception) return;
    int status;
    zl_sqlite *database = zl_sqlite_open(cx, name->bytes, (int)flags, &status);
    if (status != SQLITE_OK) {
        zl_throw(cx, ZL_EXCEPTION, "Unable to open database: %s",
                 database->handle ? sqlite3_errmsg(database->handle) : sqlite3_errstr(status));
        zl_sqlite_close(cx, database);
        return;
    }
    if (zl_ini_bool(cx, ZL_INI(sqlite3_defensive)))
        sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    database->refuse_answer = refuse_answer;
    database->throws = data->throws;
    data->database = database;
}

static void release_connection(zl_context *cx, zl_object *self) {
    zl_sqlite *database = ZL_DATA(connection, self)->database;
    ZL_DATA(connection, self)->database = NULL;
    if (database) zl_sqlite_close(cx, database);
}

static void traverse_connection(zl_visitor *visitor, zl_object *self) {
    if (ZL_DATA(connection, self)->database) zl_sqlite_traverse(visitor, ZL_DATA(connection, self)->database);
}

static const zl_object_handlers connection_handlers = {
    .data_size = sizeof(connection), .release = release_connection, .traverse = traverse_connection};

//@ function SQLite3::close(): ~bool
static bool close_connection(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = ZL_DATA(connection, self)->database;
    if (database && database->calls_running)
        return zl_sqlite_refuse(cx, database, SQLITE_BUSY, ZL_STR("Unable to close database: a statement is running"));
    release_connection(cx, self);
    return true;
}

//@ static function SQLite3::version(): ~array
static zl_array *version(zl_context *cx) {
    zl_array *result = zl_array_new_map(cx, 2);
    zl_array_set(cx, result, ZL_STR("versionString"), zl_string_value(zl_string_from_c(cx, sqlite3_libversion())));
    zl_array_set(cx, result, ZL_STR("versionNumber"), zl_int(sqlite3_libversion_number()));
    return result;
}

//@ function SQLite3::lastInsertRowID(): ~int
static int64_t last_row(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = zl_sqlite_of(cx, self);
    return database ? sqlite3_last_insert_rowid(database->handle) : 0;
}

//@ function SQLite3::lastErrorCode(): ~int
static int64_t last_error_code(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = ZL_DATA(connection, self)->database;
    return database ? sqlite3_errcode(database->handle) : 0;
}

//@ function SQLite3::lastExtendedErrorCode(): ~int
static int64_t last_extended_code(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = ZL_DATA(connection, self)->database;
    return database ? sqlite3_extended_errcode(database->handle) : 0;
}

//@ function SQLite3::lastErrorMsg(): ~string
static zl_string *last_error_message(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = ZL_DATA(connection, self)->database;
    return zl_string_from_c(cx, database ? sqlite3_errmsg(database->handle) : "");
}

//@ function SQLite3::changes(): ~int
static int64_t changes(zl_context *cx, zl_object *self) {
    const zl_sqlite *database = zl_sqlite_of(cx, self);
    return database ? sqlite3_changes64(database->handle) : 0;
}

//@ function SQLite3::busyTimeout(int $milliseconds): ~bool
static bool busy_timeout(zl_context *cx, zl_object *self, int64_t milliseconds) {
    const zl_sqlite *database = zl_sqlite_of(cx, self);
    return database && sqlite3_busy_timeout(database->handle,
                                            milliseconds > INT32_MAX ? INT32_MAX : (int)milliseconds) == SQLITE_OK;
}

//@ function SQLite3::loadExtension(path $name): ~bool
static bool load_extension(zl_context *cx, zl_object *self, zl_string *name) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    if (!database) return false;
    const char *folder = zl_ini_text(cx, ZL_INI(sqlite3_extension_dir));
    if (!folder || !*folder) return zl_sqlite_refuse(cx, database, 0, ZL_STR("SQLite Extensions are disabled"));
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    if (cx->exception) return false;
    if (strstr(name->bytes, ".."))
        return zl_sqlite_refuse(cx, database, 0, ZL_STR("Unable to open extensions outside the defined directory"));
    zl_string *path = zl_string_format(cx, "%s/%s", folder, name->bytes);
    bool loaded =
        zl_sqlite_load_extension(database, path->bytes) ||
        zl_sqlite_refuse(cx, database, 0, zl_string_format(cx, "Unable to load extension at '%s'", path->bytes));
    zl_string_release(cx, path);
    return loaded;
}

//@ function SQLite3::backup(SQLite3 $destination, path $sourceDatabase = "main",
//@     path $destinationDatabase = "main"): ~bool
static bool backup(zl_context *cx, zl_object *self, zl_object *other, zl_string *from, zl_string *to) {
    const zl_sqlite *source = zl_sqlite_of(cx, self);
    const zl_sqlite *target = source ? zl_sqlite_of(cx, other) : NULL;
    if (!target) return false;
    sqlite3_backup *copy = sqlite3_backup_init(target->handle, to->bytes, source->handle, from->bytes);
    int status = copy ? sqlite3_backup_step(copy, -1) : SQLITE_ERROR;
    if (sqlite3_backup_finish(copy) == SQLITE_OK && status == SQLITE_DONE) return true;
    const char *reason = status == SQLITE_BUSY     ? "source database is busy"
                         : status == SQLITE_LOCKED ? "source database is locked"
                                                   : sqlite3_errmsg(target->handle);
    return zl_sqlite_refuse(cx, source, status, zl_string_format(cx, "Backup failed: %s", reason));
}

//@ static function SQLite3::escapeString(string $string): ~string
static zl_string *escape_string(zl_context *cx, zl_string *text) {
    return zl_sqlite_escape(cx, text, "");
}

//@ function SQLite3::exec(string $query): ~bool
static bool run(zl_context *cx, zl_object *self, zl_string *query) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    return database && (zl_sqlite_run(cx, database, query->bytes) == SQLITE_OK || zl_sqlite_complain(cx, database, ""));
}

//@ function SQLite3::createFunction(string $name, callable $callback, int $argCount = -1, int $flags = 0): ~bool
static bool create_function(zl_context *cx, zl_object *self, zl_string *name, zl_callable *function, int64_t count,
                            int64_t flags) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    return database && name->length && zl_sqlite_add_function(cx, database, name, function, NULL, count, flags);
}

//@ function SQLite3::createAggregate(string $name, callable $stepCallback, callable $finalCallback,
//@     int $argCount = -1): ~bool
static bool create_aggregate(zl_context *cx, zl_object *self, zl_string *name, zl_callable *step, zl_callable *finisher,
                             int64_t count) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    return database && name->length && zl_sqlite_add_function(cx, database, name, step, finisher, count, 0);
}

//@ function SQLite3::createCollation(string $name, callable $callback): ~bool
static bool create_collation(zl_context *cx, zl_object *self, zl_string *name, zl_callable *compare) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    return database && name->length && zl_sqlite_add_collation(cx, database, name, compare);
}

//@ function SQLite3::openBlob(path $table, path $column, int $rowid, path $database = "main",
//@     int $flags = SQLITE3_OPEN_READONLY)
static zl_value open_blob(zl_context *cx, zl_object *self, zl_string *table, zl_string *column, int64_t row,
                          zl_string *schema, int64_t flags) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    if (!database) return zl_undefined();
    zl_stream *stream = zl_sqlite_open_blob(cx, database, schema->bytes, table->bytes, column->bytes, row,
                                            flags & SQLITE_OPEN_READWRITE);
    if (!stream) zl_sqlite_complain(cx, database, "Unable to open blob: ");
    return zl_stream_value(stream);
}

//@ function SQLite3::enableExceptions(bool $enable = false): ~bool
static bool enable_exceptions(zl_context *cx, zl_object *self, bool enable) {
    if (!enable)
        zl_raise(cx, ZL_E_DEPRECATED, "SQLite3::enableExceptions(): Use of warnings for SQLite3 is deprecated");
    connection *data = ZL_DATA(connection, self);
    bool before = data->throws;
    data->throws = enable;
    if (data->database) data->database->throws = enable;
    return before;
}

//@ function SQLite3::enableExtendedResultCodes(bool $enable = true): ~bool
static bool enable_extended_codes(zl_context *cx, zl_object *self, bool enable) {
    const zl_sqlite *database = ZL_DATA(connection, self)->database;
    return database && sqlite3_extended_result_codes(database->handle, enable) == SQLITE_OK;
}

//@ function SQLite3::setAuthorizer(?callable $callback): ~bool
static bool set_authorizer(zl_context *cx, zl_object *self, zl_callable *authorizer) {
    zl_sqlite *database = zl_sqlite_of(cx, self);
    if (database) zl_sqlite_set_authorizer(cx, database, authorizer);
    return true;
}
