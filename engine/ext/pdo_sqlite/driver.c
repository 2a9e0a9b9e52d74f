// PDO's SQLite driver, and Pdo\Sqlite.
#include "ext/pdo/pdo.h"
#include "ext/sqlite3/database.h"

//@ #[NotSerializable] class Pdo\Sqlite extends PDO
//@ const int Pdo\Sqlite::DETERMINISTIC = SQLITE_DETERMINISTIC
//@ const int Pdo\Sqlite::OPEN_READONLY = SQLITE_OPEN_READONLY
//@ const int Pdo\Sqlite::OPEN_READWRITE = SQLITE_OPEN_READWRITE
//@ const int Pdo\Sqlite::OPEN_CREATE = SQLITE_OPEN_CREATE

//@ constants Pdo\Sqlite
enum {
    ATTR_OPEN_FLAGS = 1000,
    ATTR_READONLY_STATEMENT,
    ATTR_EXTENDED_RESULT_CODES,
    ATTR_BUSY_STATEMENT,
    ATTR_EXPLAIN_STATEMENT,
    ATTR_TRANSACTION_MODE,
    TRANSACTION_MODE_DEFERRED = 0,
    TRANSACTION_MODE_IMMEDIATE,
    TRANSACTION_MODE_EXCLUSIVE,
    EXPLAIN_MODE_PREPARED = 0,
    EXPLAIN_MODE_EXPLAIN,
    EXPLAIN_MODE_EXPLAIN_QUERY_PLAN,
};

//@ const int Pdo\Sqlite::OK = SQLITE_OK
//@ const int Pdo\Sqlite::DENY = SQLITE_DENY
//@ const int Pdo\Sqlite::IGNORE = SQLITE_IGNORE
//@ const int PDO::SQLITE_DETERMINISTIC = SQLITE_DETERMINISTIC
//@     deprecated(" since 8.5, use Pdo\\Sqlite::DETERMINISTIC instead")
//@ const int PDO::SQLITE_ATTR_OPEN_FLAGS = ATTR_OPEN_FLAGS
//@     deprecated(" since 8.5, use Pdo\\Sqlite::ATTR_OPEN_FLAGS instead")
//@ const int PDO::SQLITE_OPEN_READONLY = SQLITE_OPEN_READONLY
//@     deprecated(" since 8.5, use Pdo\\Sqlite::OPEN_READONLY instead")
//@ const int PDO::SQLITE_OPEN_READWRITE = SQLITE_OPEN_READWRITE
//@     deprecated(" since 8.5, use Pdo\\Sqlite::OPEN_READWRITE instead")
//@ const int PDO::SQLITE_OPEN_CREATE = SQLITE_OPEN_CREATE
//@     deprecated(" since 8.5, use Pdo\\Sqlite::OPEN_CREATE instead")
//@ const int PDO::SQLITE_ATTR_READONLY_STATEMENT = ATTR_READONLY_STATEMENT
//@     deprecated(" since 8.5, use Pdo\\Sqlite::ATTR_READONLY_STATEMENT instead")
//@ const int PDO::SQLITE_ATTR_EXTENDED_RESULT_CODES = ATTR_EXTENDED_RESULT_CODES
//@     deprecated(" since 8.5, use Pdo\\Sqlite::ATTR_EXTENDED_RESULT_CODES instead")

typedef struct link {
    zl_sqlite *database;
    int64_t transaction_mode;
} link_state;

typedef struct cursor {
    zl_sqlite_statement statement;
    bool has_first_row; // Executing has stepped onto it already.
    bool done;
} cursor;

static zl_sqlite *database_of(const zl_pdo *pdo) {
    return ((link_state *)pdo->link)->database;
}

static bool fail(zl_context *cx, const zl_sqlite *database, zl_pdo_error *error) {
    int code = sqlite3_errcode(database->handle);
    const char *state = "HY000";
    switch (code) {
    case SQLITE_NOTFOUND: state = "42S02"; break;
    case SQLITE_INTERRUPT: state = "01002"; break;
    case SQLITE_NOLFS: state = "HYC00"; break;
    case SQLITE_TOOBIG: state = "22001"; break;
    case SQLITE_CONSTRAINT: state = "23000"; break;
    default: break;
    }
    return zl_pdo_fail(cx, error, state, code, sqlite3_errmsg(database->handle));
}

static void refuse_answer(zl_context *cx, zl_sqlite *database, zl_value answer) {
    if (answer.tag == ZL_INT) {
        zl_throw_in_builtin(cx, ZL_VALUE_ERROR,
                            "Return value of the authorizer callback must be one of Pdo\\Sqlite::OK, "
                            "Pdo\\Sqlite::DENY, or Pdo\\Sqlite::IGNORE");
    } else {
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR,
                            "Return value of the authorizer callback must be of type int, %s returned",
                            zl_value_name(answer));
    }
}

static bool open_database(zl_context *cx, zl_pdo *pdo, const char *source, zl_string *user, zl_string *password,
                          const zl_array *options) {
    enum { DEFAULT_TIMEOUT = 60 };
    if (!zl_sqlite_may_open(cx, source)) {
        zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "open_basedir prohibits opening %s", source);
        return false;
    }
    int status;
    int flags = (int)zl_pdo_option(cx, options, ATTR_OPEN_FLAGS, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    zl_sqlite *database = zl_sqlite_open(cx, source, flags | (zl_has_open_basedir(cx) ? 0 : SQLITE_OPEN_URI), &status);
    if (status != SQLITE_OK) {
        fail(cx, database, &pdo->error);
        zl_sqlite_close(cx, database);
        return false;
    }
    sqlite3_busy_timeout(database->handle, DEFAULT_TIMEOUT * 1000);
    database->refuse_answer = refuse_answer;
    pdo->link = zl_alloc(cx, sizeof(link_state));
    *(link_state *)pdo->link = (link_state){database};
    return true;
}

static void close_database(zl_context *cx, zl_pdo *pdo) {
    zl_sqlite_close(cx, database_of(pdo));
    zl_free(cx, pdo->link);
}

static void traverse(zl_visitor *visitor, zl_pdo *pdo) {
    zl_sqlite_traverse(visitor, database_of(pdo));
}

static bool run(zl_context *cx, zl_pdo *pdo, const zl_string *query, int64_t *affected) {
    zl_sqlite *database = database_of(pdo);
    if (zl_sqlite_run(cx, database, query->bytes) != SQLITE_OK) return fail(cx, database, &pdo->error);
    *affected = sqlite3_changes64(database->handle);
    return true;
}

static zl_string *quote(zl_context *cx, zl_pdo *pdo, const zl_string *text, int64_t type) {
    if (!zl_string_has_nul(text)) return zl_sqlite_escape(cx, text, "'");
    const char *problem = "SQLite PDO::quote does not support null bytes";
    if (pdo->error_mode == PDO_ERRMODE_EXCEPTION) zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "%s", problem);
    if (pdo->error_mode == PDO_ERRMODE_WARNING) zl_warn(cx, "%s", problem);
    return NULL;
}

static const char *begin_command(const zl_pdo *pdo) {
    static const char *const commands[] = {"BEGIN DEFERRED", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"};
    return commands[((link_state *)pdo->link)->transaction_mode];
}

static bool in_transaction(const zl_pdo *pdo) {
    return !sqlite3_get_autocommit(database_of(pdo)->handle);
}

static zl_string *last_insert_id(zl_context *cx, zl_pdo *pdo, const zl_string *name) {
    return zl_string_from_int(cx, sqlite3_last_insert_rowid(database_of(pdo)->handle));
}

static zl_value get_attribute(zl_context *cx, zl_pdo *pdo, zl_pdo_statement *statement, int64_t attribute) {
    if (!statement) {
        if (attribute == ATTR_TRANSACTION_MODE) return zl_int(((link_state *)pdo->link)->transaction_mode);
        bool is_version = attribute == PDO_ATTR_CLIENT_VERSION || attribute == PDO_ATTR_SERVER_VERSION;
        return is_version ? zl_string_value(zl_string_from_c(cx, sqlite3_libversion())) : zl_undefined();
    }
    sqlite3_stmt *handle = ((cursor *)statement->handle)->statement.handle;
    switch (attribute) {
    case ATTR_READONLY_STATEMENT: return zl_bool(sqlite3_stmt_readonly(handle));
    case ATTR_BUSY_STATEMENT: return zl_bool(sqlite3_stmt_busy(handle));
    case ATTR_EXPLAIN_STATEMENT: return zl_int(sqlite3_stmt_isexplain(handle));
    case PDO_ATTR_EMULATE_PREPARES: return zl_bool(false);
    default: return zl_undefined();
    }
}

static bool set_attribute(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value) {
    int64_t number;
    bool known =
        attribute == PDO_ATTR_TIMEOUT || attribute == ATTR_EXTENDED_RESULT_CODES || attribute == ATTR_TRANSACTION_MODE;
    if (!known || !zl_pdo_int_attribute(cx, value, &number)) return false;
    sqlite3 *handle = database_of(pdo)->handle;
    if (attribute == PDO_ATTR_TIMEOUT)
        return sqlite3_busy_timeout(handle, number > INT32_MAX / 1000 ? INT32_MAX
                                            : number < 0              ? 0
                                                                      : (int)number * 1000) == SQLITE_OK;
    if (attribute == ATTR_EXTENDED_RESULT_CODES) return sqlite3_extended_result_codes(handle, number != 0) == SQLITE_OK;
    if (number < TRANSACTION_MODE_DEFERRED || number > TRANSACTION_MODE_EXCLUSIVE) return false;
    ((link_state *)pdo->link)->transaction_mode = number;
    return true;
}

static bool prepare(zl_context *cx, zl_pdo_statement *statement, const zl_array *options) {
    cursor *self = statement->handle = zl_alloc_zeroed(cx, sizeof *self);
    if (zl_pdo_option(cx, options, PDO_ATTR_CURSOR, PDO_CURSOR_FWDONLY) != PDO_CURSOR_FWDONLY) return false;
    zl_sqlite *database = database_of(statement->pdo);
    return zl_sqlite_prepare(cx, database, &self->statement, statement->query) == SQLITE_OK ||
           fail(cx, database, &statement->error);
}

static void destroy(zl_context *cx, zl_pdo_statement *statement) {
    zl_sqlite_finalize(cx, &((cursor *)statement->handle)->statement);
    zl_free(cx, statement->handle);
}

static void close_cursor(zl_context *cx, zl_pdo_statement *statement) {
    zl_sqlite_reset(cx, &((cursor *)statement->handle)->statement);
}

static bool bind_parameters(zl_context *cx, zl_pdo_statement *statement, zl_sqlite_statement *prepared) {
    for (uint32_t i = 0; i < statement->parameters.count && prepared->handle; i++) {
        zl_pdo_binding *parameter = &statement->parameters.items[i];
        int position = parameter->key.tag == ZL_INT
                           ? (int)zl_min_size((size_t)parameter->key.integer, INT32_MAX - 1) + 1
                           : sqlite3_bind_parameter_index(prepared->handle, parameter->key.string->bytes);
        zl_value value = zl_pdo_parameter_value(cx, parameter, true);
        bool is_blob = (parameter->type & ZL_PDO_PARAM_KIND) == PDO_PARAM_LOB;
        int status = zl_sqlite_bind(prepared, position, value, is_blob);
        // What was read from a stream takes its place, for the next execution.
        if (is_blob && zl_is(parameter->value, ZL_RESOURCE)) {
            zl_replace(cx, &parameter->value, zl_retain(value));
        } else if (is_blob && zl_is(zl_deref(parameter->value), ZL_RESOURCE)) {
            zl_reference_assign(cx, parameter->value.reference, zl_retain(value));
        }
        zl_release(cx, value);
        if (cx->exception) return false;
        if (status != SQLITE_OK) return fail(cx, prepared->database, &statement->error);
    }
    return true;
}

// Whether there is a row.
static bool step(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    int status = zl_sqlite_step(cx, &self->statement);
    self->done = status != SQLITE_ROW;
    if (self->done && status != SQLITE_DONE) fail(cx, self->statement.database, &statement->error);
    if (self->done) close_cursor(cx, statement);
    return !self->done;
}

static bool execute(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    close_cursor(cx, statement);
    if (!bind_parameters(cx, statement, &self->statement)) return false;
    self->has_first_row = step(cx, statement);
    statement->column_count = (uint32_t)sqlite3_column_count(self->statement.handle);
    if (self->done) statement->row_count = sqlite3_changes64(self->statement.database->handle);
    return !statement->error.message && !cx->exception;
}

static bool fetch(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    bool found = self->has_first_row || (!self->done && step(cx, statement));
    self->has_first_row = false;
    return found;
}

static const char *column_name(const void *handle, uint32_t column) {
    return zl_sqlite_column_name(&((const cursor *)handle)->statement, column);
}

static zl_value column_value(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    return zl_sqlite_column(cx, &((cursor *)statement->handle)->statement, (int)column);
}

static void describe_column(zl_context *cx, zl_pdo_statement *statement, uint32_t column, zl_array *facts) {
    static const struct {
        const char *name;
        int type;
    } kinds[] = {
        [SQLITE_INTEGER] = {"integer", PDO_PARAM_INT}, [SQLITE_FLOAT] = {"double", PDO_PARAM_STR},
        [SQLITE_TEXT] = {"string", PDO_PARAM_STR},     [SQLITE_BLOB] = {"string", PDO_PARAM_STR},
        [SQLITE_NULL] = {"null", PDO_PARAM_NULL},
    };
    sqlite3_stmt *handle = ((cursor *)statement->handle)->statement.handle;
    int kind = sqlite3_column_type(handle, (int)column);
    const char *declared = sqlite3_column_decltype(handle, (int)column);
    const char *table = sqlite3_column_table_name(handle, (int)column);
    zl_array_set(cx, facts, ZL_STR("native_type"), zl_string_value(zl_string_from_c(cx, kinds[kind].name)));
    zl_array_set(cx, facts, ZL_STR("pdo_type"), zl_int(kinds[kind].type));
    if (declared) zl_array_set(cx, facts, ZL_STR("sqlite:decl_type"), zl_string_value(zl_string_from_c(cx, declared)));
    if (table) zl_array_set(cx, facts, ZL_STR("table"), zl_string_value(zl_string_from_c(cx, table)));
    zl_value blob = zl_string_value(ZL_STR("blob"));
    zl_array_set(cx, facts, ZL_STR("flags"), zl_array_value(zl_array_from_values(cx, &blob, kind == SQLITE_BLOB)));
    zl_array_set(cx, facts, ZL_STR("name"), zl_null());
    zl_array_set(cx, facts, ZL_STR("len"), zl_int(-1));
    zl_array_set(cx, facts, ZL_STR("precision"), zl_int(0));
}

const zl_pdo_driver zl_pdo_driver_entry = {
    .name = "sqlite",
    .class_name = "Pdo\\Sqlite",
    .connect = open_database,
    .close = close_database,
    .traverse = traverse,
    .run = run,
    .quote = quote,
    .begin_command = begin_command,
    .in_transaction = in_transaction,
    .last_insert_id = last_insert_id,
    .get_attribute = get_attribute,
    .set_attribute = set_attribute,
    .prepare = prepare,
    .destroy = destroy,
    .execute = execute,
    .fetch = fetch,
    .close_cursor = close_cursor,
    .column_name = column_name,
    .column_value = column_value,
    .describe_column = describe_column,
};

// PDO has some of these methods too, under older names, whatever its driver.
static zl_sqlite *own_database(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = zl_pdo_of(cx, self);
    if (pdo && pdo->driver == &zl_pdo_driver_entry) return database_of(pdo);
    if (pdo)
        zl_throw(cx, ZL_ERROR, "Call to undefined method %s::%s()", self->class->name->bytes,
                 cx->frame->function->name->bytes);
    return NULL;
}

//@ function Pdo\Sqlite::createAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Sqlite::createAggregate() instead')]
//@     function PDO::sqliteCreateAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): ~bool
static bool create_aggregate(zl_context *cx, zl_object *self, zl_string *name, zl_callable *step_function,
                             zl_callable *finisher, int64_t count) {
    zl_sqlite *database = own_database(cx, self);
    return database && zl_sqlite_add_function(cx, database, name, step_function, finisher, count, 0);
}

//@ function Pdo\Sqlite::createCollation(string $name, callable $callback): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Sqlite::createCollation() instead')]
//@     function PDO::sqliteCreateCollation(string $name, callable $callback): ~bool
static bool create_collation(zl_context *cx, zl_object *self, zl_string *name, zl_callable *compare) {
    zl_sqlite *database = own_database(cx, self);
    return database && zl_sqlite_add_collation(cx, database, name, compare);
}

//@ function Pdo\Sqlite::createFunction(string $function_name, callable $callback, int $num_args = -1, int $flags = 0): bool
//@ #[Deprecated(since: '8.5', message: 'use Pdo\Sqlite::createFunction() instead')]
//@     function PDO::sqliteCreateFunction(string $name, callable $callback, int $numArgs = -1, int $flags = 0): ~bool
static bool create_function(zl_context *cx, zl_object *self, zl_string *name, zl_callable *function, int64_t count,
                            int64_t flags) {
    zl_sqlite *database = own_database(cx, self);
    return database && zl_sqlite_add_function(cx, database, name, function, NULL, count, flags);
}

//@ function Pdo\Sqlite::loadExtension(path $name): void
static void load_extension(zl_context *cx, zl_object *self, zl_string *name) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    zl_sqlite *database = cx->exception ? NULL : own_database(cx, self);
    char buffer[PATH_MAX];
    if (database && !zl_sqlite_load_extension(database, zl_path_resolve(cx, name->bytes, buffer))) {
        zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "Unable to load extension \"%s\"", name->bytes);
    }
}

//@ function Pdo\Sqlite::openBlob(path $table, path $column, int $rowid, ?path $dbname = "main",
//@     int $flags = Pdo\Sqlite::OPEN_READONLY)
static zl_value open_blob(zl_context *cx, zl_object *self, zl_string *table, zl_string *column, int64_t row,
                          zl_string *schema, int64_t flags) {
    zl_sqlite *database = own_database(cx, self);
    if (!database) return zl_undefined();
    zl_stream *stream = zl_sqlite_open_blob(cx, database, schema ? schema->bytes : "main", table->bytes, column->bytes,
                                            row, flags & SQLITE_OPEN_READWRITE);
    if (!stream) zl_raise(cx, ZL_E_WARNING, "Unable to open blob: %s", sqlite3_errmsg(database->handle));
    return zl_stream_value(stream);
}

//@ function Pdo\Sqlite::setAuthorizer(?callable $callback): void
static void set_authorizer(zl_context *cx, zl_object *self, zl_callable *authorizer) {
    zl_sqlite *database = own_database(cx, self);
    if (database) zl_sqlite_set_authorizer(cx, database, authorizer);
}
