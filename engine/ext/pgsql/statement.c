// pg_insert(), pg_update(), pg_delete() and pg_select(): statements written from arrays.
#include "ext/pgsql/table.h"

typedef struct statement {
    zl_object *connection;
    zl_string *table;
    int64_t flags;
    zl_buffer text;
    bool failed;
} statement;

static bool converts(const statement *self) {
    return !(self->flags & (PGSQL_DML_NO_CONV | PGSQL_DML_ESCAPE));
}

// Takes `text` over; NULL is a failure.
static void add_text(zl_context *cx, statement *self, zl_string *text) {
    if (text) zl_buffer_add_string(cx, &self->text, text);
    self->failed |= !text;
    zl_string_release(cx, text);
}

static void add_name(zl_context *cx, statement *self, const zl_string *name) {
    PGconn *handle = zl_pg_handle_of(cx, self->connection);
    add_text(cx, self, handle ? zl_pg_quote_name(cx, handle, name) : NULL);
}

// One that comes in quotes loses them first, so that whatever it holds stays a name.
static void add_table_part(zl_context *cx, statement *self, const char *start, const char *end) {
    bool is_quoted = end - start > 2 && *start == '"' && end[-1] == '"';
    zl_buffer plain = {0};
    for (const char *at = start + is_quoted; at < end - is_quoted;
         at += is_quoted && at[0] == '"' && at[1] == '"' ? 2 : 1)
        zl_buffer_add_byte(cx, &plain, *at);
    zl_string *name = zl_buffer_finish(cx, &plain);
    add_name(cx, self, name);
    zl_string_release(cx, name);
}

// The flags are argument `number`.
static statement begin(zl_context *cx, const char *verb, zl_object *connection, zl_string *table, int64_t flags,
                       uint32_t number) {
    enum {
        KNOWN_FLAGS = PGSQL_CONV_FORCE_NULL | PGSQL_DML_NO_CONV | PGSQL_DML_ESCAPE | PGSQL_DML_EXEC | PGSQL_DML_ASYNC |
                      PGSQL_DML_STRING
    };
    if (table->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
    } else if (flags & ~KNOWN_FLAGS) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                          "must be a valid bit mask of PGSQL_CONV_FORCE_NULL, PGSQL_DML_NO_CONV, PGSQL_DML_ESCAPE, "
                          "PGSQL_DML_EXEC, PGSQL_DML_ASYNC, and PGSQL_DML_STRING");
    }
    statement self = {connection, table, flags};
    zl_buffer_add_text(cx, &self.text, verb);
    const char *dot = strchr(table->bytes, '.');
    if (dot) add_table_part(cx, &self, table->bytes, dot);
    if (dot) zl_buffer_add_byte(cx, &self.text, '.');
    add_table_part(cx, &self, dot ? dot + 1 : table->bytes, table->bytes + table->length);
    return self;
}

static void add_column(zl_context *cx, statement *self, zl_value key) {
    if (!zl_pg_check_column_key(cx, key)) {
        self->failed = true;
    } else if (self->flags & PGSQL_DML_ESCAPE) {
        add_name(cx, self, key.string);
    } else {
        zl_buffer_add_string(cx, &self->text, key.string);
    }
}

static zl_string *value_text(zl_context *cx, const statement *self, zl_value value) {
    if (zl_is(value, ZL_NULL)) return ZL_STR("NULL");
    if (value.tag == ZL_INT || value.tag == ZL_FLOAT) return zl_pg_number_text(cx, value);
    if (!zl_is(value, ZL_STRING)) {
        zl_throw(cx, ZL_TYPE_ERROR, "Value must be of type string|int|float|null, %s given", zl_value_name(value));
        return NULL;
    }
    if (!(self->flags & PGSQL_DML_ESCAPE)) return zl_string_retain(value.string);
    PGconn *handle = zl_pg_handle_of(cx, self->connection);
    return handle ? zl_pg_quote(cx, handle, value.string, false) : NULL;
}

typedef enum listing { COLUMNS = 1, VALUES = 2, ASSIGNMENTS = COLUMNS | VALUES, CONDITIONS = ASSIGNMENTS | 4 } listing;

static void add_list(zl_context *cx, statement *self, const char *opening, const zl_array *values, listing form) {
    const char *separator = opening;
    ZL_ARRAY_EACH (values, at) {
        if (self->failed) return;
        zl_value value = zl_deref(values->values[at]);
        bool is_null = converts(self) && zl_is(value, ZL_STRING) && zl_string_is(value.string, "NULL");
        zl_buffer_add_text(cx, &self->text, separator);
        if (form & COLUMNS) add_column(cx, self, zl_array_key_at(values, at));
        if (form >= ASSIGNMENTS) zl_buffer_add_text(cx, &self->text, form == CONDITIONS && is_null ? " IS " : "=");
        if (form & VALUES && !self->failed) add_text(cx, self, value_text(cx, self, value));
        separator = form == CONDITIONS ? " AND " : ",";
    }
}

// Never NULL.
static zl_array *prepare_values(zl_context *cx, statement *self, zl_array *values, int64_t more_flags) {
    if (self->failed || !converts(self) || values->count == 0) return zl_array_retain(values);
    zl_array *converted = zl_pg_convert(cx, self->connection, self->table, values, self->flags | more_flags);
    self->failed = !converted;
    return converted ?: zl_empty_array();
}

// No condition may be dropped, as a null is for a column that has a default: the statement would reach other rows.
static void add_conditions(zl_context *cx, statement *self, zl_array *given) {
    zl_array *conditions = prepare_values(cx, self, given, PGSQL_CONV_IGNORE_DEFAULT | PGSQL_CONV_IGNORE_NOT_NULL);
    add_list(cx, self, " WHERE ", conditions, CONDITIONS);
    zl_array_release(cx, conditions);
    zl_buffer_add_byte(cx, &self->text, ';');
}

// NULL if it could not be written.
static zl_string *finish(zl_context *cx, statement *self) {
    if (!self->failed && !cx->exception) return zl_buffer_finish(cx, &self->text);
    zl_buffer_free(cx, &self->text);
    return NULL;
}

static bool execute(zl_context *cx, const statement *self, const zl_string *text) {
    PGconn *handle = zl_pg_handle_of(cx, self->connection);
    if (self->flags & PGSQL_DML_ASYNC) return PQsendQuery(handle, text->bytes);
    if (zl_pg_command(handle, text->bytes) == PGRES_COMMAND_OK) return true;
    zl_warn(cx, "%s", PQerrorMessage(handle));
    return false;
}

static zl_value conclude(zl_context *cx, statement *self) {
    zl_string *text = finish(cx, self);
    bool done = text && self->flags & (PGSQL_DML_EXEC | PGSQL_DML_ASYNC) && execute(cx, self, text);
    if (text && self->flags & PGSQL_DML_STRING) return zl_string_value(text);
    zl_string_release(cx, text);
    return zl_bool(done);
}

//@ function pg_insert(PgSql\Connection $connection, path $table_name, array $values, int $flags = PGSQL_DML_EXEC):
//@     PgSql\Result|string|bool
static zl_value fn_pg_insert(zl_context *cx, zl_object *connection, zl_string *table, zl_array *given, int64_t flags) {
    statement self = begin(cx, "INSERT INTO ", connection, table, flags, 4);
    zl_array *values = prepare_values(cx, &self, given, 0);
    add_list(cx, &self, " (", values, COLUMNS);
    add_list(cx, &self, ") VALUES (", values, VALUES);
    zl_buffer_add_text(cx, &self.text, values->count ? ");" : " DEFAULT VALUES");
    zl_array_release(cx, values);
    if (!(flags & PGSQL_DML_EXEC)) return conclude(cx, &self);
    zl_string *text = finish(cx, &self);
    zl_object *result = text ? zl_pg_query(cx, connection, text) : NULL;
    zl_string_release(cx, text);
    return result ? zl_object_value(result) : zl_bool(false);
}

//@ function pg_update(PgSql\Connection $connection, path $table_name, array $values, array $conditions,
//@     int $flags = PGSQL_DML_EXEC): string|bool
static zl_value fn_pg_update(zl_context *cx, zl_object *connection, zl_string *table, zl_array *given,
                             zl_array *conditions, int64_t flags) {
    statement self = begin(cx, "UPDATE ", connection, table, flags, 5);
    zl_array *values = prepare_values(cx, &self, given, 0);
    self.failed |= values->count == 0 || conditions->count == 0;
    add_list(cx, &self, " SET ", values, ASSIGNMENTS);
    zl_array_release(cx, values);
    add_conditions(cx, &self, conditions);
    return conclude(cx, &self);
}

//@ function pg_delete(PgSql\Connection $connection, path $table_name, array $conditions, int $flags = PGSQL_DML_EXEC):
//@     string|bool
static zl_value fn_pg_delete(zl_context *cx, zl_object *connection, zl_string *table, zl_array *conditions,
                             int64_t flags) {
    statement self = begin(cx, "DELETE FROM ", connection, table, flags, 4);
    self.failed |= conditions->count == 0;
    add_conditions(cx, &self, conditions);
    return conclude(cx, &self);
}

//@ function pg_select(PgSql\Connection $connection, path $table_name, array $conditions = [],
//@     int $flags = PGSQL_DML_EXEC, int $mode = PGSQL_ASSOC): array|string|false
static zl_value fn_pg_select(zl_context *cx, zl_object *connection, zl_string *table, zl_array *conditions,
                             int64_t flags, int64_t mode) {
    statement self = begin(cx, "SELECT * FROM ", connection, table, flags, 4);
    if (!(mode & ZL_ROW_BOTH) && !cx->exception)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 5, "must be one of PGSQL_ASSOC, PGSQL_NUM, or PGSQL_BOTH");
    add_conditions(cx, &self, conditions);
    zl_string *text = finish(cx, &self);
    if (!text || flags & PGSQL_DML_STRING) return text ? zl_string_value(text) : zl_bool(false);
    zl_object *result = zl_pg_result_object(cx, connection, PQexec(zl_pg_handle_of(cx, connection), text->bytes));
    bool has_rows = result && PQresultStatus(zl_pg_result_in(result)->handle) == PGRES_TUPLES_OK;
    zl_value rows = has_rows ? zl_array_value(zl_pg_all_rows(cx, result, mode & ZL_ROW_BOTH)) : zl_bool(false);
    if (!has_rows) zl_complain(cx, ZL_E_NOTICE, "Failed to execute '%s'", text->bytes);
    zl_object_release(cx, result);
    zl_string_release(cx, text);
    return rows;
}
