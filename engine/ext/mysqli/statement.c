// The mysqli_stmt class.
#include "ext/mysqli/mysqli.h"

//@ #[NotSerializable] #[NotCloneable] class mysqli_stmt handlers(statement_handlers)
//@ public string|int mysqli_stmt::$affected_rows
//@ public string|int mysqli_stmt::$insert_id
//@ public string|int mysqli_stmt::$num_rows
//@ public int mysqli_stmt::$param_count
//@ public int mysqli_stmt::$field_count
//@ public int mysqli_stmt::$errno
//@ public string mysqli_stmt::$error
//@ public array mysqli_stmt::$error_list
//@ public string mysqli_stmt::$sqlstate
//@ public int mysqli_stmt::$id

enum { UPDATE_MAX_LENGTH, CURSOR_TYPE, ATTRIBUTE_COUNT };

typedef struct statement {
    zl_mysql_statement prepared;
    zl_object *owner;
    zl_mysql_result *result;
    zl_string *types; // A letter for each of `inputs`.
    zl_array *inputs; // Lists of references; NULL until bound.
    zl_array *outputs;
    zl_array *long_data; // By parameter.
    zl_string *query;
    int64_t attributes[ATTRIBUTE_COUNT]; // They change nothing, since all rows are stored at once.
    bool is_prepared;
} statement;

static statement *opened(zl_context *cx, zl_object *object) {
    statement *self = ZL_DATA(statement, object);
    if (!self->prepared.handle) zl_mysqli_throw_closed(cx, object);
    return self->prepared.handle ? self : NULL;
}

static statement *statement_of(zl_context *cx, zl_object *object) {
    statement *self = opened(cx, object);
    if (self && !self->is_prepared)
        zl_throw(cx, ZL_ERROR, "%s object is not fully initialized", object->class->name->bytes);
    return self && self->is_prepared ? self : NULL;
}

static zl_mysql_error error_of(const statement *self) {
    return self ? zl_mysql_statement_error(&self->prepared) : zl_mysql_link_error(NULL);
}

static void replace_array(zl_context *cx, zl_array **place, zl_array *array) {
    zl_array *old = *place;
    *place = array;
    zl_array_release(cx, old);
}

static void drop_result(zl_context *cx, statement *self) {
    zl_mysql_free_result(cx, self->result);
    self->result = NULL;
}

static void release_statement(zl_context *cx, zl_object *object) {
    statement *self = ZL_DATA(statement, object);
    drop_result(cx, self);
    zl_mysql_close_statement(cx, &self->prepared);
    statement old = *self;
    *self = (statement){0};
    zl_string_release(cx, old.types);
    zl_string_release(cx, old.query);
    zl_array_release(cx, old.inputs);
    zl_array_release(cx, old.outputs);
    zl_array_release(cx, old.long_data);
    if (old.owner) zl_object_release(cx, old.owner);
}

static void traverse_statement(zl_visitor *visitor, zl_object *object) {
    const statement *self = ZL_DATA(statement, object);
    if (self->owner) zl_visit(visitor, zl_object_value(self->owner));
    if (self->inputs) zl_visit(visitor, zl_array_value(self->inputs));
    if (self->outputs) zl_visit(visitor, zl_array_value(self->outputs));
}

//@ function mysqli_stmt_close(mysqli_stmt $statement): true
//@ function mysqli_stmt::close(): ~true
static void close_statement(zl_context *cx, zl_object *object) {
    if (opened(cx, object)) release_statement(cx, object);
}

//@ function mysqli_stmt_prepare(mysqli_stmt $statement, string $query): bool
//@ function mysqli_stmt::prepare(string $query): ~bool
static bool prepare(zl_context *cx, zl_object *object, zl_string *query) {
    statement *self = opened(cx, object);
    if (!self) return false;
    drop_result(cx, self);
    zl_string_release(cx, self->query);
    self->query = zl_string_retain(query);
    self->is_prepared = !mysql_stmt_prepare(self->prepared.handle, query->bytes, query->length);
    return self->is_prepared || zl_mysqli_report(cx, error_of(self));
}

//@ function mysqli_stmt::__construct(mysqli $mysql, ?string $query = null)
static void construct(zl_context *cx, zl_object *object, zl_object *owner, zl_string *query) {
    zl_mysql *link = zl_mysqli_link_of(cx, owner);
    statement *self = ZL_DATA(statement, object);
    if (!link || self->owner) return;
    zl_mysql_open_statement(cx, &self->prepared, link);
    self->owner = zl_object_retain(owner);
    if (query) prepare(cx, object, query);
}

// Closing a statement clears its connection's error, which scripts read after a failure.
static void discard(zl_context *cx, zl_object *object) {
    const statement *self = ZL_DATA(statement, object);
    MYSQL *handle = self->prepared.link ? self->prepared.link->handle : NULL;
    zl_mysql_error error = error_of(self);
    char state[SQLSTATE_LENGTH + 1];
    char message[MYSQL_ERRMSG_SIZE];
    snprintf(state, sizeof state, "%s", error.state);
    snprintf(message, sizeof message, "%s", error.message);
    zl_object_release(cx, object);
    if (!handle || !error.code) return;
    handle->net.last_errno = error.code;
    memcpy(handle->net.sqlstate, state, sizeof state);
    memcpy(handle->net.last_error, message, sizeof message);
}

//@ function mysqli_prepare(mysqli $mysql, string $query): mysqli_stmt|false
//@ function mysqli::prepare(string $query): ~mysqli_stmt|false
static zl_object *new_statement(zl_context *cx, zl_object *owner, zl_string *query) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, mysqli_stmt));
    construct(cx, object, owner, query);
    if (!cx->exception && (!query || ZL_DATA(statement, object)->is_prepared)) return object;
    discard(cx, object);
    return NULL;
}

//@ function mysqli_stmt_init(mysqli $mysql): mysqli_stmt|false
//@ function mysqli::stmt_init(): ~mysqli_stmt|false
static zl_object *new_empty_statement(zl_context *cx, zl_object *owner) {
    return new_statement(cx, owner, NULL);
}

static zl_array *reference_list(zl_context *cx, zl_arguments variables) {
    zl_array *list = zl_array_new(cx, variables.count);
    for (uint32_t i = 0; i < variables.count; i++)
        zl_array_push(cx, list, zl_retain(variables.values[i]));
    return list;
}

static void set_inputs(zl_context *cx, statement *self, zl_string *types, zl_array *inputs) {
    zl_string_release(cx, self->types);
    self->types = types;
    replace_array(cx, &self->inputs, inputs);
}

//@ function mysqli_stmt_bind_param(mysqli_stmt $statement, string $types, mixed &...$vars): bool
//@ function mysqli_stmt::bind_param(string $types, mixed &...$vars): ~bool
static bool bind_inputs(zl_context *cx, zl_object *object, zl_string *types, zl_arguments variables) {
    statement *self = statement_of(cx, object);
    if (!self) return false;
    if (types->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must not be empty");
    } else if (types->length != variables.count) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR,
                 "The number of elements in the type definition string must match the number of bind variables");
    } else if (variables.count != mysql_stmt_param_count(self->prepared.handle)) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR,
                 "The number of variables must match the number of parameters in the prepared statement");
    } else if (strspn(types->bytes, "bdis") != types->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          "must only contain the \"b\", \"d\", \"i\", \"s\" type specifiers");
    } else {
        set_inputs(cx, self, zl_string_retain(types), reference_list(cx, variables));
    }
    return true;
}

//@ function mysqli_stmt_bind_result(mysqli_stmt $statement, mixed &...$vars): bool
//@ function mysqli_stmt::bind_result(mixed &...$vars): ~bool
static bool bind_outputs(zl_context *cx, zl_object *object, zl_arguments variables) {
    statement *self = statement_of(cx, object);
    if (self && variables.count != mysql_stmt_field_count(self->prepared.handle))
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR,
                 "Number of bind variables doesn't match number of fields in prepared statement");
    if (self && !cx->exception) replace_array(cx, &self->outputs, reference_list(cx, variables));
    return true;
}

//@ function mysqli_stmt_send_long_data(mysqli_stmt $statement, int $param_num, string $data): bool
//@ function mysqli_stmt::send_long_data(int $param_num, string $data): ~bool
static bool add_long_data(zl_context *cx, zl_object *object, int64_t parameter, zl_string *data) {
    if (parameter < 0)
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must be greater than or equal to 0");
    statement *self = cx->exception ? NULL : statement_of(cx, object);
    if (!self || (uint64_t)parameter >= mysql_stmt_param_count(self->prepared.handle)) return false;
    if (!self->long_data) self->long_data = zl_array_new_map(cx, 2);
    zl_value *gathered = zl_array_slot(cx, self->long_data, zl_int(parameter));
    zl_replace(cx, gathered,
               zl_string_value(zl_is(*gathered, ZL_STRING) ? zl_string_concat(cx, gathered->string, data)
                                                           : zl_string_retain(data)));
    return true;
}

static zl_array *input_values(zl_context *cx, statement *self) {
    zl_array *values = zl_array_new(cx, self->inputs ? self->inputs->count : 0);
    if (!self->inputs) return values;
    zl_array *inputs = zl_array_retain(self->inputs);
    zl_string *types = self->types ? zl_string_retain(self->types) : NULL;
    ZL_ARRAY_EACH (inputs, at) {
        char type = types ? types->bytes[values->count] : 's';
        const zl_value *sent = self->long_data ? zl_array_find_int(self->long_data, values->count) : NULL;
        zl_value value = sent ? *sent : zl_deref(inputs->values[at]);
        if (!zl_is(value, ZL_NULL))
            value = type == 'i'   ? zl_int(zl_to_int(cx, value))
                    : type == 'd' ? zl_float(zl_to_float(cx, value))
                                  : zl_string_value(zl_to_string(cx, value));
        zl_array_push(cx, values, value);
    }
    replace_array(cx, &self->long_data, NULL);
    zl_string_release(cx, types);
    zl_array_release(cx, inputs);
    return values;
}

static bool take_result(zl_context *cx, statement *self) {
    if (!mysql_stmt_field_count(self->prepared.handle)) return true;
    self->result = zl_mysql_statement_result(cx, &self->prepared, true);
    return self->result || zl_mysqli_report(cx, error_of(self));
}

static void use_values(zl_context *cx, statement *self, zl_array *values, uint32_t argument) {
    unsigned long expected = mysql_stmt_param_count(self->prepared.handle);
    if (!zl_array_is_list(values)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be a list array");
    } else if (values->count != expected) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must consist of exactly %lu elements, %u present", expected,
                          values->count);
    } else {
        set_inputs(cx, self, NULL, zl_array_retain(values));
    }
}

//@ function mysqli_stmt_execute(mysqli_stmt $statement, ?array $params = null): bool
//@ #[Deprecated(since: '8.5', message: 'use mysqli_stmt_execute() instead')]
//@     function mysqli_execute(mysqli_stmt $statement, ?array $params = null): bool
//@ function mysqli_stmt::execute(?array $params = null): ~bool
static bool execute(zl_context *cx, zl_object *object, zl_array *given) {
    enum { NOT_BOUND = 2031 };
    statement *self = statement_of(cx, object);
    if (self && given) use_values(cx, self, given, zl_mysqli_first_argument(cx));
    if (!self || cx->exception) return false;
    zl_array *values = input_values(cx, self);
    bool ready = !cx->exception && statement_of(cx, object);
    if (ready && values->count != mysql_stmt_param_count(self->prepared.handle))
        ready = zl_mysqli_report(
            cx, (zl_mysql_error){NOT_BOUND, "HY000", "No data supplied for parameters in prepared statement"});
    drop_result(cx, self);
    bool done = ready && (zl_mysql_execute(cx, &self->prepared, values) ? take_result(cx, self)
                                                                        : zl_mysqli_report(cx, error_of(self)));
    zl_array_release(cx, values);
    if (done) zl_mysqli_report_index(cx, self->prepared.link, self->query);
    return done;
}

//@ function mysqli_stmt_get_result(mysqli_stmt $statement): mysqli_result|false
//@ function mysqli_stmt::get_result(): ~mysqli_result|false
static zl_object *get_result(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    zl_mysql_result *result = self ? self->result : NULL;
    if (self) self->result = NULL;
    if (result) zl_mysql_detach_rows(cx, result);
    return zl_mysqli_result_object(cx, result);
}

//@ function mysqli_execute_query(mysqli $mysql, string $query, ?array $params = null): mysqli_result|bool
//@ function mysqli::execute_query(string $query, ?array $params = null): mysqli_result|bool
static zl_value execute_query(zl_context *cx, zl_object *owner, zl_string *query, zl_array *values) {
    zl_object *object = new_statement(cx, owner, query);
    if (!object) return zl_bool(false);
    if (values) use_values(cx, ZL_DATA(statement, object), values, zl_mysqli_first_argument(cx) + 1);
    bool done = !cx->exception && execute(cx, object, NULL);
    zl_object *result = done ? get_result(cx, object) : NULL;
    MYSQL *handle = ZL_DATA(statement, object)->prepared.link->handle;
    uint64_t affected = handle ? handle->affected_rows : 0;
    discard(cx, object);
    if (handle) handle->affected_rows = affected;
    return result ? zl_object_value(result) : zl_bool(done);
}

//@ function mysqli_stmt_fetch(mysqli_stmt $statement): ?bool
//@ function mysqli_stmt::fetch(): ~?bool
static zl_value fetch(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    if (!self || !self->result || !zl_mysql_next_row(self->result)) return zl_null();
    if (!self->outputs) return zl_bool(true);
    zl_array *outputs = zl_array_retain(self->outputs);
    for (uint32_t i = 0; i < outputs->count && self->result && i < self->result->count; i++)
        zl_reference_assign(cx, outputs->values[i].reference, zl_mysql_column(cx, self->result, i));
    zl_array_release(cx, outputs);
    return zl_bool(true);
}

//@ function mysqli_stmt_result_metadata(mysqli_stmt $statement): mysqli_result|false
//@ function mysqli_stmt::result_metadata(): ~mysqli_result|false
static zl_object *describe_result(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    return zl_mysqli_result_object(cx, self ? zl_mysql_statement_result(cx, &self->prepared, false) : NULL);
}

// Executing has stored the rows already.
//@ function mysqli_stmt_store_result(mysqli_stmt $statement): bool
//@ function mysqli_stmt::store_result(): ~bool
static bool store_result(zl_context *cx, zl_object *object) {
    return statement_of(cx, object) != NULL;
}

//@ function mysqli_stmt_free_result(mysqli_stmt $statement): void
//@ function mysqli_stmt::free_result(): ~void
static void free_result(zl_context *cx, zl_object *object) {
    if (statement_of(cx, object)) drop_result(cx, ZL_DATA(statement, object));
}

//@ function mysqli_stmt_reset(mysqli_stmt $statement): bool
//@ function mysqli_stmt::reset(): ~bool
static bool reset(zl_context *cx, zl_object *object) {
    statement *self = statement_of(cx, object);
    if (!self) return false;
    drop_result(cx, self);
    replace_array(cx, &self->long_data, NULL);
    return !mysql_stmt_reset(self->prepared.handle) || zl_mysqli_report(cx, error_of(self));
}

//@ function mysqli_stmt_data_seek(mysqli_stmt $statement, int $offset): void
//@ function mysqli_stmt::data_seek(int $offset): ~void
static void seek_row(zl_context *cx, zl_object *object, int64_t row) {
    if (row < 0)
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must be greater than or equal to 0");
    const statement *self = cx->exception ? NULL : statement_of(cx, object);
    if (self && self->result) zl_mysql_seek(self->result, (uint64_t)row);
}

//@ function mysqli_stmt_more_results(mysqli_stmt $statement): bool
//@ function mysqli_stmt::more_results(): ~bool
static bool more_results(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self && mysql_stmt_more_results(self->prepared.handle);
}

//@ function mysqli_stmt_next_result(mysqli_stmt $statement): bool
//@ function mysqli_stmt::next_result(): ~bool
static bool next_result(zl_context *cx, zl_object *object) {
    if (!more_results(cx, object)) return false;
    statement *self = ZL_DATA(statement, object);
    drop_result(cx, self);
    return mysql_stmt_next_result(self->prepared.handle) == 0 ? take_result(cx, self)
                                                              : zl_mysqli_report(cx, error_of(self));
}

//@ function mysqli_stmt_get_warnings(mysqli_stmt $statement): mysqli_warning|false
//@ function mysqli_stmt::get_warnings(): ~mysqli_warning|false
static zl_object *get_warnings(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return zl_mysqli_warnings(cx, self ? self->prepared.link : NULL);
}

static int64_t *attribute_of(zl_context *cx, zl_object *object, int64_t attribute) {
    statement *self = statement_of(cx, object);
    if (self && (uint64_t)attribute >= ATTRIBUTE_COUNT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          "must be either MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH or MYSQLI_STMT_ATTR_CURSOR_TYPE");
    }
    return self && !cx->exception ? &self->attributes[attribute] : NULL;
}

//@ function mysqli_stmt_attr_get(mysqli_stmt $statement, int $attribute): int
//@ function mysqli_stmt::attr_get(int $attribute): ~int
static int64_t get_attribute(zl_context *cx, zl_object *object, int64_t attribute) {
    const int64_t *place = attribute_of(cx, object, attribute);
    return place ? *place : 0;
}

//@ function mysqli_stmt_attr_set(mysqli_stmt $statement, int $attribute, int $value): bool
//@ function mysqli_stmt::attr_set(int $attribute, int $value): ~bool
static bool set_attribute(zl_context *cx, zl_object *object, int64_t attribute, int64_t value) {
    int64_t *place = attribute_of(cx, object, attribute);
    if (place && value != 0 && value != 1) {
        zl_throw_argument(
            cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx) + 1,
            attribute == CURSOR_TYPE
                ? "must be one of the MYSQLI_CURSOR_TYPE_* constants for attribute MYSQLI_STMT_ATTR_CURSOR_TYPE"
                : "must be 0 or 1 for attribute MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH");
    } else if (place) {
        *place = value;
    }
    return true;
}

//@ function mysqli_stmt_affected_rows(mysqli_stmt $statement): string|int
static zl_value affected_rows(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? zl_mysql_count(cx, mysql_stmt_affected_rows(self->prepared.handle)) : zl_undefined();
}

//@ function mysqli_stmt_insert_id(mysqli_stmt $statement): string|int
static zl_value insert_id(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? zl_mysql_count(cx, mysql_stmt_insert_id(self->prepared.handle)) : zl_undefined();
}

//@ function mysqli_stmt_num_rows(mysqli_stmt $statement): string|int
//@ function mysqli_stmt::num_rows(): ~string|int
static zl_value row_count(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return zl_mysql_count(cx, self && self->result ? self->result->row_count : 0);
}

//@ function mysqli_stmt_field_count(mysqli_stmt $statement): int
static int64_t field_count(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? mysql_stmt_field_count(self->prepared.handle) : 0;
}

//@ function mysqli_stmt_param_count(mysqli_stmt $statement): int
static int64_t parameter_count(zl_context *cx, zl_object *object) {
    const statement *self = statement_of(cx, object);
    return self ? (int64_t)mysql_stmt_param_count(self->prepared.handle) : 0;
}

//@ function mysqli_stmt_errno(mysqli_stmt $statement): int
static int64_t error_code(zl_context *cx, zl_object *object) {
    return error_of(opened(cx, object)).code;
}

//@ function mysqli_stmt_error(mysqli_stmt $statement): string
static zl_string *error_message(zl_context *cx, zl_object *object) {
    return zl_string_from_c(cx, error_of(opened(cx, object)).message);
}

//@ function mysqli_stmt_sqlstate(mysqli_stmt $statement): string
static zl_string *error_state(zl_context *cx, zl_object *object) {
    return zl_string_from_c(cx, error_of(opened(cx, object)).state);
}

//@ function mysqli_stmt_error_list(mysqli_stmt $statement): array
static zl_array *error_list(zl_context *cx, zl_object *object) {
    return zl_mysqli_error_list(cx, error_of(opened(cx, object)));
}

static zl_value read_statement(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    const statement *self = ZL_DATA(statement, object);
    zl_value value = self->prepared.handle ? zl_mysqli_error_property(cx, error_of(self), name) : zl_undefined();
    if (zl_is_defined(value)) return value;
    if (access == ZL_ACCESS_QUIET ? !self->is_prepared : !statement_of(cx, object)) return zl_null();
    if (zl_string_is(name, "affected_rows")) return affected_rows(cx, object);
    if (zl_string_is(name, "insert_id")) return insert_id(cx, object);
    if (zl_string_is(name, "num_rows")) return row_count(cx, object);
    if (zl_string_is(name, "id")) return zl_int((int64_t)self->prepared.handle->stmt_id);
    return zl_int(zl_string_is(name, "param_count") ? parameter_count(cx, object) : field_count(cx, object));
}

static const zl_object_handlers statement_handlers = {.data_size = sizeof(statement),
                                                      .release = release_statement,
                                                      .traverse = traverse_statement,
                                                      .read_property = read_statement,
                                                      ZL_MYSQLI_PROPERTY_HANDLERS};
