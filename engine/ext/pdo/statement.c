// PDOStatement: binding, executing and asking about a statement.
#include "ext/pdo/pdo.h"
#include "request/stream.h"

//@ extension PDO
//@ #[NotSerializable] #[NotCloneable] class PDOStatement implements IteratorAggregate handlers(statement_handlers)
//@ public string PDOStatement::$queryString

zl_pdo_statement *zl_pdo_statement_of(zl_context *cx, zl_object *object) {
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, object);
    if (!statement->owner) zl_throw(cx, ZL_ERROR, "%s object is uninitialized", object->class->name->bytes);
    if (statement->busy) zl_throw(cx, ZL_ERROR, "%s object is in use", object->class->name->bytes);
    return cx->exception ? NULL : statement;
}

static void clear_bindings(zl_context *cx, zl_pdo_bindings *bindings) {
    zl_pdo_bindings old = *bindings;
    *bindings = (zl_pdo_bindings){0};
    for (uint32_t i = 0; i < old.count; i++) {
        zl_release(cx, old.items[i].key);
        zl_release(cx, old.items[i].value);
    }
    zl_free(cx, old.items);
    zl_array_release(cx, old.index);
}

// Takes the key and the value over.
static void add_binding(zl_context *cx, zl_pdo_bindings *bindings, zl_pdo_binding binding) {
    if (!bindings->index) bindings->index = zl_array_new(cx, 8);
    zl_value *position = zl_array_slot(cx, bindings->index, binding.key);
    if (position->tag == ZL_INT) {
        zl_pdo_binding old = bindings->items[position->integer];
        bindings->items[position->integer] = binding;
        zl_release(cx, old.key);
        zl_release(cx, old.value);
        return;
    }
    *position = zl_int(bindings->count);
    bindings->items = zl_realloc(cx, bindings->items, (bindings->count + 1) * sizeof binding);
    bindings->items[bindings->count++] = binding;
}

static zl_value parameter_key(zl_context *cx, zl_value key) {
    if (key.tag == ZL_INT || key.string->bytes[0] == ':') return zl_retain(key);
    return zl_string_value(zl_string_concat(cx, zl_byte_string(':'), key.string));
}

static bool bind(zl_context *cx, zl_object *self, bool is_column, zl_value key, zl_value value, int64_t type) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (key.tag == ZL_INT ? key.integer < 1 : key.string->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                          key.tag == ZL_INT ? "must be greater than or equal to 1" : "must not be empty");
    }
    if (cx->exception) return false;
    if (key.tag == ZL_INT) key.integer--;
    if (is_column && key.tag != ZL_INT && statement->result.names && zl_pdo_column_number(statement, key) < 0) {
        zl_string *detail = zl_string_format(
            cx, "Did not find column name '%s' in the defined columns; it will not be bound", key.string->bytes);
        zl_pdo_refuse(cx, statement->pdo, &statement->error, "HY000", detail->bytes);
        zl_string_release(cx, detail);
        return true;
    }
    bool is_text =
        (type & ZL_PDO_PARAM_KIND) == PDO_PARAM_STR && zl_kind_of(value) > ZL_NULL && value.tag != ZL_TAG_REFERENCE;
    value = is_text ? zl_string_value(zl_to_string(cx, value)) : zl_retain(value);
    add_binding(cx, is_column ? &statement->columns : &statement->parameters,
                (zl_pdo_binding){is_column ? zl_retain(key) : parameter_key(cx, key), value, type});
    return true;
}

//@ function PDOStatement::bindColumn(string|int $column, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0,
//@     mixed $driverOptions = null): ~bool
static bool bind_column(zl_context *cx, zl_object *self, zl_value key, zl_reference *variable, int64_t type,
                        int64_t length, zl_value options) {
    return bind(cx, self, true, key, zl_reference_value(variable), type);
}

//@ function PDOStatement::bindParam(string|int $param, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0,
//@     mixed $driverOptions = null): ~bool
static bool bind_parameter(zl_context *cx, zl_object *self, zl_value key, zl_reference *variable, int64_t type,
                           int64_t length, zl_value options) {
    return bind(cx, self, false, key, zl_reference_value(variable), type);
}

//@ function PDOStatement::bindValue(string|int $param, mixed $value, int $type = PDO::PARAM_STR): ~bool
static bool bind_value(zl_context *cx, zl_object *self, zl_value key, zl_value value, int64_t type) {
    return bind(cx, self, false, key, value, type);
}

zl_value zl_pdo_parameter_value(zl_context *cx, const zl_pdo_binding *parameter, bool forces_int) {
    int64_t kind = parameter->type & ZL_PDO_PARAM_KIND;
    zl_value value = zl_retain(zl_deref(parameter->value));
    zl_stream *stream = kind == PDO_PARAM_LOB ? zl_stream_from_value(value) : NULL;
    zl_value result = zl_null();
    if (stream) {
        result = zl_string_value(zl_stream_read_all(cx, stream, SIZE_MAX));
    } else if (kind != PDO_PARAM_NULL && !zl_is(value, ZL_NULL)) {
        bool is_number = kind == PDO_PARAM_INT || kind == PDO_PARAM_BOOL;
        bool stays = is_number && !forces_int && (value.tag == ZL_FLOAT || zl_is(value, ZL_STRING));
        result = stays       ? zl_retain(value)
                 : is_number ? zl_int(zl_to_int(cx, value))
                             : zl_string_value(zl_to_string(cx, value));
    }
    zl_release(cx, value);
    return result;
}

static void describe_columns(zl_context *cx, zl_pdo_statement *statement) {
    const zl_pdo *pdo = statement->pdo;
    if (pdo->letter_case != PDO_CASE_NATURAL) zl_columns_release(cx, &statement->result);
    zl_columns_describe(cx, &statement->result, statement->column_count, pdo->driver->column_name, statement->handle);
    for (uint32_t i = 0; pdo->letter_case != PDO_CASE_NATURAL && i < statement->column_count; i++) {
        zl_value *place = &statement->result.names->values[i];
        zl_string *name = zl_string_resize(cx, place->string, place->string->length);
        for (size_t at = 0; at < name->length; at++)
            name->bytes[at] = (pdo->letter_case == PDO_CASE_UPPER ? zl_upper : zl_lower)(name->bytes[at]);
        *place = zl_string_value(name);
    }
}

bool zl_pdo_execute(zl_context *cx, zl_pdo_statement *statement) {
    zl_pdo_clear(cx, &statement->error);
    statement->busy = true;
    statement->executed = statement->pdo->driver->execute(cx, statement);
    statement->busy = false;
    if (!statement->executed) return zl_pdo_report(cx, statement->pdo, &statement->error);
    describe_columns(cx, statement);
    return true;
}

//@ function PDOStatement::closeCursor(): ~bool
static bool close_cursor(zl_context *cx, zl_object *self) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (!statement) return false;
    zl_pdo_clear(cx, &statement->error);
    statement->pdo->driver->close_cursor(cx, statement);
    statement->executed = false;
    return true;
}

//@ function PDOStatement::columnCount(): ~int
static int64_t column_count(zl_context *cx, zl_object *self) {
    const zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    return statement ? statement->column_count : 0;
}

//@ function PDOStatement::debugDumpParams(): ~?bool
static zl_value dump_parameters(zl_context *cx, zl_object *self) {
    const zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (!statement) return zl_undefined();
    zl_buffer text = {0};
    zl_buffer_format(cx, &text, "SQL: [%zu] %s\n", statement->query->length, statement->query->bytes);
    if (statement->sent_query)
        zl_buffer_format(cx, &text, "Sent SQL: [%zu] %s\n", statement->sent_query->length,
                         statement->sent_query->bytes);
    zl_buffer_format(cx, &text, "Params:  %u\n", statement->parameters.count);
    for (uint32_t i = 0; i < statement->parameters.count; i++) {
        const zl_pdo_binding *parameter = &statement->parameters.items[i];
        const zl_string *name = parameter->key.tag == ZL_INT ? zl_empty_string() : parameter->key.string;
        if (parameter->key.tag == ZL_INT) {
            zl_buffer_format(cx, &text, "Key: Position #%" PRId64 ":\nparamno=%" PRId64, parameter->key.integer,
                             parameter->key.integer);
        } else {
            zl_buffer_format(cx, &text, "Key: Name: [%zu] %s\nparamno=-1", name->length, name->bytes);
        }
        zl_buffer_format(cx, &text, "\nname=[%zu] \"%s\"\nis_param=1\nparam_type=%d\n", name->length, name->bytes,
                         (int)parameter->type);
    }
    zl_output_write(cx, text.bytes, text.length);
    zl_buffer_free(cx, &text);
    return zl_null();
}

//@ function PDOStatement::errorCode(): ~?string
static zl_string *error_code(zl_context *cx, zl_object *self) {
    const zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    return statement ? zl_pdo_error_code(cx, &statement->error) : NULL;
}

//@ function PDOStatement::errorInfo(): ~array
static zl_array *error_info(zl_context *cx, zl_object *self) {
    const zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    return statement ? zl_pdo_error_info(cx, &statement->error) : NULL;
}

//@ function PDOStatement::execute(?array $params = null): ~bool
static bool execute(zl_context *cx, zl_object *self, zl_array *parameters) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (!statement) return false;
    if (parameters) {
        clear_bindings(cx, &statement->parameters);
        ZL_ARRAY_EACH (parameters, position) {
            zl_value value = zl_retain(zl_deref(parameters->values[position]));
            add_binding(
                cx, &statement->parameters,
                (zl_pdo_binding){parameter_key(cx, zl_array_key_at(parameters, position)), value, PDO_PARAM_STR});
        }
    }
    return zl_pdo_execute(cx, statement);
}

//@ function PDOStatement::getAttribute(int $name): ~mixed
static zl_value get_attribute(zl_context *cx, zl_object *self, int64_t attribute) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (!statement) return zl_undefined();
    zl_value value = statement->pdo->driver->get_attribute(cx, statement->pdo, statement, attribute);
    if (zl_is_defined(value) || cx->exception) return value;
    return zl_bool(
        zl_pdo_refuse(cx, statement->pdo, &statement->error, "IM001", "driver doesn't support getting that attribute"));
}

//@ function PDOStatement::getColumnMeta(int $column): ~array|false
static zl_array *column_meta(zl_context *cx, zl_object *self, int64_t column) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (column < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to 0");
    if (cx->exception || !statement->result.names || column >= statement->result.names->count ||
        column >= statement->column_count)
        return NULL;
    zl_array *facts = zl_array_new(cx, 8);
    statement->pdo->driver->describe_column(cx, statement, (uint32_t)column, facts);
    zl_array_set(cx, facts, ZL_STR("name"), zl_retain(statement->result.names->values[column]));
    return facts;
}

//@ function PDOStatement::nextRowset(): ~bool
static bool next_rowset(zl_context *cx, zl_object *self) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (!statement) return false;
    zl_pdo *pdo = statement->pdo;
    if (!pdo->driver->next_rowset)
        return zl_pdo_refuse(cx, pdo, &statement->error, "IM001", "driver does not support multiple rowsets");
    zl_pdo_clear(cx, &statement->error);
    if (!pdo->driver->next_rowset(cx, statement)) return zl_pdo_report(cx, pdo, &statement->error);
    describe_columns(cx, statement);
    return true;
}

//@ function PDOStatement::rowCount(): ~int
static int64_t row_count(zl_context *cx, zl_object *self) {
    const zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    return statement ? statement->row_count : 0;
}

//@ function PDOStatement::setAttribute(int $attribute, mixed $value): ~bool
static bool set_attribute(zl_context *cx, zl_object *self, int64_t attribute, zl_value value) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    return statement && zl_pdo_refuse(cx, statement->pdo, &statement->error, "IM001",
                                      "This driver doesn't support setting attributes");
}

static void release_statement(zl_context *cx, zl_object *object) {
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, object);
    if (!statement->owner) return;
    statement->pdo->driver->destroy(cx, statement);
    zl_columns_release(cx, &statement->result);
    clear_bindings(cx, &statement->parameters);
    clear_bindings(cx, &statement->columns);
    zl_release(cx, statement->fetching.subject);
    zl_string_release(cx, statement->error.message);
    zl_string_release(cx, statement->sent_query);
    zl_string_release(cx, statement->query);
    zl_object_release(cx, statement->owner);
}

static void traverse_statement(zl_visitor *visitor, zl_object *object) {
    const zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, object);
    if (statement->owner) zl_visit(visitor, zl_object_value(statement->owner));
    zl_visit(visitor, statement->fetching.subject);
    for (uint32_t i = 0; i < statement->parameters.count; i++)
        zl_visit(visitor, statement->parameters.items[i].value);
    for (uint32_t i = 0; i < statement->columns.count; i++)
        zl_visit(visitor, statement->columns.items[i].value);
}

static bool is_query_string(zl_context *cx, zl_object *object, zl_string *name) {
    return zl_string_is(name, "queryString") && zl_is_defined(object->slots[0]);
}

static void refuse_unset(zl_context *cx, zl_object *object, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Property queryString is read only");
}

static void refuse_write(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    refuse_unset(cx, object, name);
}

static const zl_object_handlers statement_handlers = {
    .data_size = sizeof(zl_pdo_statement),
    .release = release_statement,
    .traverse = traverse_statement,
    .write_property = refuse_write,
    .unset_property = refuse_unset,
    .handles_property = is_query_string,
};
