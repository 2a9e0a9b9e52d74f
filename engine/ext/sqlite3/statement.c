// SQLite3Stmt and SQLite3Result.
#include "ext/sqlite3/classes.h"

//@ #[NotSerializable] #[NotCloneable] class SQLite3Stmt handlers(statement_handlers)
//@ #[NotSerializable] #[NotCloneable] class SQLite3Result handlers(result_handlers)
//@ constants SQLite3Stmt
enum { EXPLAIN_MODE_PREPARED, EXPLAIN_MODE_EXPLAIN, EXPLAIN_MODE_EXPLAIN_QUERY_PLAN };

typedef struct statement {
    zl_sqlite_statement prepared;
    zl_object *owner;
    zl_array *values; // By position; NULL while nothing is bound.
    zl_array *types;
    zl_columns columns;
    bool is_described; // Since it last started: a change of schema can change its columns.
    uint32_t results;  // The last to go lets go of the locks.
    int first_step;    // What executing gave, until a fetch takes it; else 0.
} statement;

typedef struct result {
    zl_object *source; // NULL once finalised.
} result;

static statement *statement_of(zl_context *cx, zl_object *object) {
    statement *self = ZL_DATA(statement, object);
    if (!self->prepared.database || !self->prepared.database->handle) {
        zl_sqlite_throw_closed(cx, "SQLite3");
    } else if (!self->prepared.handle) {
        zl_sqlite_throw_closed(cx, "SQLite3Stmt");
    } else if (self->prepared.running) {
        zl_throw(cx, ZL_ERROR, "The SQLite3Stmt object is in use");
    }
    return cx->exception ? NULL : self;
}

static void clear_bindings(zl_context *cx, statement *self) {
    zl_array *values = self->values;
    zl_array_release(cx, self->types);
    self->values = self->types = NULL;
    zl_array_release(cx, values);
}

static void release_statement(zl_context *cx, zl_object *object) {
    statement *self = ZL_DATA(statement, object);
    zl_sqlite_finalize(cx, &self->prepared);
    clear_bindings(cx, self);
    zl_columns_release(cx, &self->columns);
    if (self->owner) zl_object_release(cx, self->owner);
}

static void traverse_statement(zl_visitor *visitor, zl_object *object) {
    const statement *self = ZL_DATA(statement, object);
    if (self->owner) zl_visit(visitor, zl_object_value(self->owner));
    if (self->values) zl_visit(visitor, zl_array_value(self->values));
}

static const zl_object_handlers statement_handlers = {
    .data_size = sizeof(statement), .release = release_statement, .traverse = traverse_statement};

static bool prepare_into(zl_context *cx, zl_object *object, zl_object *owner, const zl_string *query) {
    statement *self = ZL_DATA(statement, object);
    zl_sqlite *database = zl_sqlite_of(cx, owner);
    if (!database || query->length == 0 || self->owner) return false;
    self->owner = zl_object_retain(owner);
    return zl_sqlite_prepare(cx, database, &self->prepared, query) == SQLITE_OK ||
           zl_sqlite_complain(cx, database, "Unable to prepare statement: ");
}

//@ private function SQLite3Stmt::__construct(SQLite3 $sqlite3, string $query)
static void construct_statement(zl_context *cx, zl_object *self, zl_object *owner, zl_string *query) {
    prepare_into(cx, self, owner, query);
}

//@ function SQLite3::prepare(string $query): ~SQLite3Stmt|false
static zl_object *prepare(zl_context *cx, zl_object *self, zl_string *query) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, SQLite3Stmt));
    if (prepare_into(cx, object, self, query)) return object;
    zl_object_release(cx, object);
    return NULL;
}

static int64_t natural_type(zl_value value) {
    if (value.tag == ZL_FLOAT) return SQLITE_FLOAT;
    return value.tag == ZL_INT || value.tag == ZL_TRUE || value.tag == ZL_FALSE ? SQLITE_INTEGER : SQLITE_TEXT;
}

static bool bind(zl_context *cx, zl_object *object, zl_value key, zl_value value, int64_t type) {
    statement *self = statement_of(cx, object);
    if (!self) return false;
    int64_t position = key.integer;
    if (key.tag != ZL_INT) {
        bool marked = key.string->bytes[0] == ':' || key.string->bytes[0] == '@';
        zl_string *name = zl_string_format(cx, "%s%s", marked ? "" : ":", key.string->bytes);
        position = sqlite3_bind_parameter_index(self->prepared.handle, name->bytes);
        zl_string_release(cx, name);
    }
    if (position < 1 || position > INT32_MAX) return false;
    if (!self->values) {
        self->values = zl_array_new_map(cx, 8);
        self->types = zl_array_new_map(cx, 8);
    }
    zl_array_set_int(cx, self->types, position,
                     zl_int(cx->frame->argument_count > 2 ? type : natural_type(zl_deref(value))));
    self->values = zl_array_unshare(cx, self->values);
    zl_replace(cx, zl_array_slot(cx, self->values, zl_int(position)), zl_retain(value));
    return true;
}

//@ function SQLite3Stmt::bindParam(string|int $param, mixed &$var, int $type = SQLITE3_TEXT): ~bool
static bool bind_parameter(zl_context *cx, zl_object *self, zl_value key, zl_reference *variable, int64_t type) {
    return bind(cx, self, key, zl_reference_value(variable), type);
}

//@ function SQLite3Stmt::bindValue(string|int $param, mixed $value, int $type = SQLITE3_TEXT): ~bool
static bool bind_value(zl_context *cx, zl_object *self, zl_value key, zl_value value, int64_t type) {
    return bind(cx, self, key, value, type);
}

static zl_value as_type(zl_context *cx, zl_value value, int64_t type) {
    if (zl_is(value, ZL_NULL) || type == SQLITE_NULL) return zl_null();
    if (type == SQLITE_INTEGER) return zl_int(zl_to_int(cx, value));
    if (type == SQLITE_FLOAT) return zl_float(zl_to_float(cx, value));
    zl_stream *stream = type == SQLITE_BLOB ? zl_stream_from_value(value) : NULL;
    return zl_string_value(stream ? zl_stream_read_all(cx, stream, SIZE_MAX) : zl_to_string(cx, value));
}

// Converting a value can run code that binds, clears or closes.
static bool send_bindings(zl_context *cx, zl_object *object) {
    statement *self = ZL_DATA(statement, object);
    if (!self->values) return true;
    zl_array *values = zl_array_retain(self->values);
    ZL_ARRAY_EACH (values, at) {
        int64_t position = zl_array_key_at(values, at).integer;
        const zl_value *stated = self->types ? zl_array_find_int(self->types, position) : NULL;
        int64_t type = stated ? stated->integer : SQLITE_NULL;
        zl_value value = as_type(cx, zl_deref(values->values[at]), type);
        int status = !cx->exception && statement_of(cx, object)
                         ? zl_sqlite_bind(&self->prepared, (int)position, value, type == SQLITE_BLOB)
                         : SQLITE_OK;
        zl_release(cx, value);
        if (status != SQLITE_OK && status != SQLITE_RANGE)
            zl_sqlite_refuse(cx, self->prepared.database, status,
                             zl_string_format(cx, "Unable to bind parameter number %" PRId64, position));
    }
    zl_array_release(cx, values);
    return !cx->exception && statement_of(cx, object);
}

//@ function SQLite3Stmt::reset(): ~bool
static bool reset(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    if (!self) return false;
    zl_sqlite_reset(cx, &self->prepared);
    self->first_step = 0;
    self->is_described = false;
    return true;
}

//@ function SQLite3Stmt::clear(): ~bool
static bool clear(zl_context *cx, zl_object *object) {
    if (!reset(cx, object)) return false;
    sqlite3_clear_bindings(ZL_DATA(statement, object)->prepared.handle);
    clear_bindings(cx, ZL_DATA(statement, object));
    return true;
}

//@ function SQLite3Stmt::close(): ~true
static void close_statement(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    if (self) zl_sqlite_finalize(cx, &self->prepared);
}

static int step(zl_context *cx, statement *self) {
    int status = self->first_step ?: zl_sqlite_step(cx, &self->prepared);
    self->first_step = 0;
    if (status == SQLITE_DONE && sqlite3_column_count(self->prepared.handle) == 0) zl_sqlite_reset(cx, &self->prepared);
    if (status != SQLITE_ROW) self->is_described = false;
    if (status == SQLITE_ROW || status == SQLITE_DONE) return status;
    zl_sqlite_complain(cx, self->prepared.database, "Unable to execute statement: ");
    return SQLITE_ERROR;
}

//@ function SQLite3Stmt::execute(): ~SQLite3Result|false
static zl_object *execute(zl_context *cx, zl_object *object) {
    if (!reset(cx, object) || !send_bindings(cx, object)) return NULL;
    statement *self = ZL_DATA(statement, object);
    int status = step(cx, self);
    if (status == SQLITE_ERROR) return NULL;
    self->first_step = status;
    self->results++;
    zl_object *rows = zl_object_new(cx, ZL_CLASS(cx, SQLite3Result));
    ZL_DATA(result, rows)->source = zl_object_retain(object);
    return rows;
}

//@ function SQLite3Stmt::getSQL(bool $expand = false): ~string|false
static zl_string *get_sql(zl_context *cx, zl_object *object, bool expand) {
    const statement *self = statement_of(cx, object);
    if (!self || !send_bindings(cx, object)) return NULL;
    if (!expand) return zl_string_from_c(cx, sqlite3_sql(self->prepared.handle));
    zl_cleanup *kept = zl_alloc_zeroed(cx, sizeof *kept);
    char *text = sqlite3_expanded_sql(self->prepared.handle);
    zl_cleanup_register(cx, kept, sqlite3_free, text);
    zl_string *query = text ? zl_string_from_c(cx, text) : NULL;
    zl_cleanup_run(kept);
    zl_free(cx, kept);
    return query;
}

//@ function SQLite3Stmt::paramCount(): ~int
static int64_t parameter_count(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? sqlite3_bind_parameter_count(self->prepared.handle) : 0;
}

//@ function SQLite3Stmt::readOnly(): ~bool
static bool is_read_only(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self && sqlite3_stmt_readonly(self->prepared.handle);
}

//@ function SQLite3Stmt::busy(): bool
static bool is_busy(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self && !self->first_step && sqlite3_stmt_busy(self->prepared.handle);
}

//@ function SQLite3Stmt::explain(): int
static int64_t explain(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? sqlite3_stmt_isexplain(self->prepared.handle) : 0;
}

//@ function SQLite3::query(string $query): ~SQLite3Result|false
static zl_object *query(zl_context *cx, zl_object *self, zl_string *text) {
    zl_object *prepared = prepare(cx, self, text);
    if (!prepared) return NULL;
    zl_object *rows = ZL_DATA(statement, prepared)->prepared.handle ? execute(cx, prepared) : NULL;
    zl_object_release(cx, prepared);
    return rows;
}

static zl_value read_column(zl_context *cx, const void *prepared, uint32_t column) {
    return zl_sqlite_column(cx, prepared, (int)column);
}

static zl_array *current_row(zl_context *cx, statement *self, int64_t mode) {
    if (!self->is_described) {
        uint32_t count = (uint32_t)sqlite3_column_count(self->prepared.handle);
        zl_columns_describe(cx, &self->columns, count, zl_sqlite_column_name, &self->prepared);
        self->is_described = true;
    }
    return zl_row(cx, &self->columns, mode & ZL_ROW_BOTH, read_column, &self->prepared);
}

//@ function SQLite3::querySingle(string $query, bool $entireRow = false): ~mixed
static zl_value query_single(zl_context *cx, zl_object *self, zl_string *text, bool whole_row) {
    zl_object *object = prepare(cx, self, text);
    if (!object) return zl_bool(false);
    statement *prepared = ZL_DATA(statement, object);
    int status = step(cx, prepared);
    zl_value value = zl_bool(false);
    if (status == SQLITE_DONE) value = whole_row ? zl_array_value(zl_array_new(cx, 0)) : zl_null();
    if (status == SQLITE_ROW)
        value = whole_row ? zl_array_value(current_row(cx, prepared, ZL_ROW_BY_NAME))
                          : zl_sqlite_column(cx, &prepared->prepared, 0);
    zl_object_release(cx, object);
    return value;
}

static statement *source_of(zl_context *cx, zl_object *object) {
    zl_object *source = ZL_DATA(result, object)->source;
    if (source && ZL_DATA(statement, source)->prepared.handle) return statement_of(cx, source);
    zl_sqlite_throw_closed(cx, "SQLite3Result");
    return NULL;
}

static void release_result(zl_context *cx, zl_object *object) {
    zl_object *source = ZL_DATA(result, object)->source;
    if (!source) return;
    ZL_DATA(result, object)->source = NULL;
    statement *self = ZL_DATA(statement, source);
    if (--self->results == 0 && self->prepared.handle && !self->prepared.running) zl_sqlite_reset(cx, &self->prepared);
    zl_object_release(cx, source);
}

static void traverse_result(zl_visitor *visitor, zl_object *object) {
    if (ZL_DATA(result, object)->source) zl_visit(visitor, zl_object_value(ZL_DATA(result, object)->source));
}

static const zl_object_handlers result_handlers = {
    .data_size = sizeof(result), .release = release_result, .traverse = traverse_result};

//@ private function SQLite3Result::__construct()
static void construct_result(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION, "SQLite3Result cannot be directly instantiated");
}

//@ function SQLite3Result::numColumns(): ~int
static int64_t column_count(zl_context *cx, zl_object *object) {
    const statement *self = source_of(cx, object);
    return self ? sqlite3_column_count(self->prepared.handle) : 0;
}

//@ function SQLite3Result::columnName(int $column): ~string|false
static zl_string *column_name(zl_context *cx, zl_object *object, int64_t column) {
    bool exists = column < column_count(cx, object) && column >= 0;
    return exists ? zl_string_from_c(cx, zl_sqlite_column_name(&source_of(cx, object)->prepared, (uint32_t)column))
                  : NULL;
}

//@ function SQLite3Result::columnType(int $column): ~int|false
static zl_value column_type(zl_context *cx, zl_object *object, int64_t column) {
    const statement *self = source_of(cx, object);
    bool has_row = self && !self->first_step && sqlite3_data_count(self->prepared.handle) > 0;
    return has_row ? zl_int(sqlite3_column_type(self->prepared.handle, (int)column)) : zl_bool(false);
}

//@ function SQLite3Result::fetchArray(int $mode = SQLITE3_BOTH): ~array|false
static zl_array *fetch_array(zl_context *cx, zl_object *object, int64_t mode) {
    statement *self = source_of(cx, object);
    return self && step(cx, self) == SQLITE_ROW ? current_row(cx, self, mode) : NULL;
}

//@ function SQLite3Result::fetchAll(int $mode = SQLITE3_BOTH): array|false
static zl_array *fetch_all(zl_context *cx, zl_object *object, int64_t mode) {
    zl_array *rows = zl_array_new(cx, 8);
    for (zl_array *row; (row = fetch_array(cx, object, mode));)
        zl_array_push(cx, rows, zl_array_value(row));
    return rows;
}

//@ function SQLite3Result::reset(): ~bool
static bool reset_result(zl_context *cx, zl_object *object) {
    return source_of(cx, object) && reset(cx, ZL_DATA(result, object)->source);
}

//@ function SQLite3Result::finalize(): ~true
static void finalize_result(zl_context *cx, zl_object *object) {
    if (reset_result(cx, object)) release_result(cx, object);
}
