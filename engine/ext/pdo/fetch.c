// Fetching rows, in each of PDO's modes.
#include "ext/pdo/pdo.h"
#include "ext/standard/row_object.h"
#include "request/stream.h"

//@ extension PDO

static zl_value value_of_column(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    const zl_pdo *pdo = statement->pdo;
    zl_value value = pdo->driver->column_value(cx, statement, column);
    if (zl_is(value, ZL_NULL)) return pdo->nulls == PDO_NULL_TO_STRING ? zl_string_value(zl_empty_string()) : value;
    if (zl_is_bool(value) && pdo->stringifies) return zl_string_value(zl_byte_string(value.tag == ZL_TRUE ? '1' : '0'));
    if (zl_kind_of(value) < ZL_STRING && pdo->stringifies) return zl_string_value(zl_to_string(cx, value));
    if (!zl_is(value, ZL_STRING)) return value;
    if (value.string->length == 0 && pdo->nulls == PDO_NULL_EMPTY_STRING) zl_replace(cx, &value, zl_null());
    return value;
}

static zl_value as_bound_type(zl_context *cx, zl_value value, int64_t type) {
    if (zl_is(value, ZL_NULL)) return value;
    switch (type & ZL_PDO_PARAM_KIND) {
    case PDO_PARAM_NULL: return zl_null();
    case PDO_PARAM_INT: return zl_int(zl_to_int(cx, value));
    case PDO_PARAM_BOOL: return zl_bool(zl_to_bool(cx, value));
    case PDO_PARAM_LOB:
        return zl_is(value, ZL_STRING) ? zl_stream_value(zl_stream_from_string(cx, value.string, NULL))
                                       : zl_retain(value);
    default: {
        zl_stream *stream = zl_stream_from_value(value);
        return zl_string_value(stream ? zl_stream_read_all(cx, stream, SIZE_MAX) : zl_to_string(cx, value));
    }
    }
}

int64_t zl_pdo_column_number(const zl_pdo_statement *statement, zl_value key) {
    uint32_t count = statement->result.names ? statement->result.names->count : 0;
    if (key.tag == ZL_INT) return key.integer >= 0 && key.integer < count ? key.integer : -1;
    for (uint32_t i = 0; i < count; i++) {
        if (zl_string_equals(statement->result.names->values[i].string, key.string)) return i;
    }
    return -1;
}

static bool advance(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_fetching *how) {
    if (!statement->executed) return false;
    statement->busy = true;
    const zl_pdo_driver *driver = statement->pdo->driver;
    bool found = how->orientation != PDO_FETCH_ORI_NEXT && driver->scroll
                     ? driver->scroll(cx, statement, how->orientation, how->offset)
                     : driver->fetch(cx, statement);
    for (uint32_t i = 0; found && i < statement->columns.count; i++) {
        const zl_pdo_binding *binding = &statement->columns.items[i];
        int64_t column = zl_pdo_column_number(statement, binding->key);
        if (column < 0) continue;
        zl_value value = value_of_column(cx, statement, (uint32_t)column);
        zl_reference_assign(cx, binding->value.reference, as_bound_type(cx, value, binding->type));
        zl_release(cx, value);
    }
    statement->busy = false;
    return found ? !cx->exception : zl_pdo_report(cx, statement->pdo, &statement->error);
}

static void add_named(zl_context *cx, zl_array *row, zl_value key, zl_value value) {
    zl_value *earlier = zl_array_find_key(row, key);
    if (!earlier) {
        zl_array_add_new(cx, row, key, value);
        return;
    }
    if (!zl_is(*earlier, ZL_ARRAY)) zl_replace(cx, earlier, zl_array_value(zl_array_from_values(cx, earlier, 1)));
    zl_array_push(cx, earlier->array, value);
}

static zl_value read_column(zl_context *cx, const void *statement, uint32_t column) {
    return value_of_column(cx, (zl_pdo_statement *)statement, column);
}

// The columns from `first` on.
static zl_array *row_as_array(zl_context *cx, zl_pdo_statement *statement, int64_t kind, uint32_t first) {
    uint32_t count = statement->result.names->count;
    int64_t mode = kind == PDO_FETCH_NUM    ? ZL_ROW_BY_NUMBER
                   : kind == PDO_FETCH_BOTH ? ZL_ROW_BOTH | ZL_ROW_NAME_FIRST
                                            : ZL_ROW_BY_NAME;
    if (first == 0 && kind != PDO_FETCH_NAMED) return zl_row(cx, &statement->result, mode, read_column, statement);
    zl_array *row = zl_array_new(cx, kind == PDO_FETCH_BOTH ? 2 * count : count);
    for (uint32_t i = first; i < count; i++) {
        zl_value value = value_of_column(cx, statement, i);
        zl_value key = zl_key_of(statement->result.names->values[i].string);
        if (kind == PDO_FETCH_NAMED) {
            add_named(cx, row, key, value);
        } else {
            zl_array_set_key(cx, row, kind == PDO_FETCH_NUM ? zl_int(i - first) : key, value);
        }
        if (kind == PDO_FETCH_BOTH && !zl_array_find_int(row, i)) zl_array_set_int(cx, row, i, zl_retain(value));
    }
    return row;
}

static zl_value row_as_instance(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_fetching *how,
                                uint32_t first) {
    const zl_class *class = how->class;
    zl_value name = how->mode & PDO_FETCH_CLASSTYPE && first < statement->result.names->count
                        ? value_of_column(cx, statement, first++)
                        : zl_undefined();
    zl_array *row = row_as_array(cx, statement, PDO_FETCH_ASSOC, first);
    if (zl_is_defined(name)) class = zl_is(name, ZL_STRING) ? zl_load_class(cx, name.string) : NULL;
    if (zl_is_defined(name) && !class) class = ZL_CLASS(cx, stdClass);
    zl_release(cx, name);
    if (!class) zl_pdo_refuse(cx, statement->pdo, &statement->error, "HY000", "No fetch class specified");
    zl_object *object = class && !cx->exception ? zl_object_new(cx, class) : NULL;
    if (!object) {
        zl_array_release(cx, row);
        return zl_undefined();
    }
    zl_array *arguments = zl_is(how->subject, ZL_ARRAY) ? how->subject.array : NULL;
    if (how->mode & PDO_FETCH_PROPS_LATE) zl_row_construct(cx, object, arguments);
    zl_row_fill(cx, object, row, class);
    if (!(how->mode & PDO_FETCH_PROPS_LATE)) zl_row_construct(cx, object, arguments);
    return zl_object_value(object);
}

static zl_value row_through_function(zl_context *cx, zl_array *row, const zl_callable *function) {
    zl_value result = zl_call_with(cx, function, 0, NULL, row);
    zl_array_release(cx, row);
    return result;
}

static zl_value column_at(zl_context *cx, zl_pdo_statement *statement, int64_t column) {
    if (column >= 0 && column < statement->result.names->count) return value_of_column(cx, statement, (uint32_t)column);
    zl_throw(cx, ZL_VALUE_ERROR,
             column < 0 ? "Column index must be greater than or equal to 0" : "Invalid column index");
    return zl_undefined();
}

// A connection's default mode comes without the arguments that some modes need.
static zl_value lacking(zl_context *cx, zl_pdo_statement *statement, const char *complaint) {
    zl_pdo_refuse(cx, statement->pdo, &statement->error, "HY000", complaint);
    return zl_undefined();
}

static zl_value lazy_row(zl_context *cx, zl_object *self);

// The current row; undefined on a failure. `how` must be the caller's own copy, since PHP code may run.
static zl_value current_row(zl_context *cx, zl_object *self, const zl_pdo_fetching *how, uint32_t first) {
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, self);
    int64_t kind = how->mode & ZL_PDO_FETCH_KIND;
    switch (kind) {
    case PDO_FETCH_BOUND: return zl_bool(true);
    case PDO_FETCH_LAZY: return lazy_row(cx, self);
    case PDO_FETCH_COLUMN: return column_at(cx, statement, how->column);
    case PDO_FETCH_CLASS: return row_as_instance(cx, statement, how, first);
    case PDO_FETCH_FUNC:
        if (!how->function.function) return lacking(cx, statement, "No fetch function specified");
        return row_through_function(cx, row_as_array(cx, statement, PDO_FETCH_NUM, first), &how->function);
    case PDO_FETCH_OBJ: {
        zl_object *object = zl_object_new(cx, ZL_CLASS(cx, stdClass));
        object->dynamic = zl_array_to_properties(cx, row_as_array(cx, statement, PDO_FETCH_ASSOC, first));
        return zl_object_value(object);
    }
    case PDO_FETCH_INTO:
        if (how->subject.tag != ZL_TAG_OBJECT) return lacking(cx, statement, "No fetch-into object specified.");
        zl_row_fill(cx, how->subject.object, row_as_array(cx, statement, PDO_FETCH_ASSOC, first), NULL);
        return zl_retain(how->subject);
    default: return zl_array_value(row_as_array(cx, statement, kind, first));
    }
}

// A value from the database as an array key. Owned.
static zl_value key_column(zl_context *cx, zl_pdo_statement *statement) {
    zl_value value = column_at(cx, statement, 0);
    if (value.tag != ZL_INT) zl_replace(cx, &value, zl_string_value(zl_to_string(cx, value)));
    if (value.tag != ZL_INT && zl_key_of(value.string).tag == ZL_INT) zl_replace(cx, &value, zl_key_of(value.string));
    return value;
}

static bool add_pair(zl_context *cx, zl_pdo_statement *statement, zl_array *pairs) {
    if (statement->result.names->count != 2) {
        return zl_pdo_refuse(cx, statement->pdo, &statement->error, "HY000",
                             "PDO::FETCH_KEY_PAIR fetch mode requires the result set to contain exactly 2 columns.");
    }
    zl_value key = key_column(cx, statement);
    zl_array_set_key(cx, pairs, key, value_of_column(cx, statement, 1));
    zl_release(cx, key);
    return true;
}

// False at the end.
static zl_value fetch_one(zl_context *cx, zl_object *self, zl_pdo_fetching how) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (statement) zl_pdo_clear(cx, &statement->error);
    if (!statement || !advance(cx, statement, &how)) return zl_bool(false);
    if ((how.mode & ZL_PDO_FETCH_KIND) == PDO_FETCH_KEY_PAIR) {
        zl_value pair = zl_array_value(zl_array_new(cx, 1));
        if (!add_pair(cx, statement, pair.array)) zl_replace(cx, &pair, zl_bool(false));
        return pair;
    }
    zl_retain(how.subject);
    zl_value row = current_row(cx, self, &how, 0);
    zl_release(cx, how.subject);
    return zl_is_defined(row) ? row : zl_bool(false);
}

static bool check_mode(zl_context *cx, int64_t mode, uint32_t number, bool all) {
    enum {
        CLASS_FLAGS = PDO_FETCH_CLASSTYPE | PDO_FETCH_PROPS_LATE | PDO_FETCH_SERIALIZE,
        FLAGS = CLASS_FLAGS | PDO_FETCH_GROUP | PDO_FETCH_UNIQUE
    };
    int64_t kind = mode & ZL_PDO_FETCH_KIND;
    const char *problem = NULL;
    if (mode & ~(FLAGS | ZL_PDO_FETCH_KIND) || kind > PDO_FETCH_KEY_PAIR) {
        problem = "must be a bitmask of PDO::FETCH_* constants";
    } else if (mode & CLASS_FLAGS && kind != PDO_FETCH_CLASS) {
        problem = "cannot use PDO::FETCH_CLASSTYPE, PDO::FETCH_PROPS_LATE, or PDO::FETCH_SERIALIZE fetch flags with a "
                  "fetch mode other than PDO::FETCH_CLASS";
    } else if (kind == PDO_FETCH_FUNC && !all) {
        problem = "PDO::FETCH_FUNC can only be used with PDOStatement::fetchAll()";
    } else if (all && (kind == PDO_FETCH_LAZY || kind == PDO_FETCH_INTO)) {
        problem = kind == PDO_FETCH_LAZY ? "PDO::FETCH_LAZY cannot be used with PDOStatement::fetchAll()"
                                         : "PDO::FETCH_INTO cannot be used with PDOStatement::fetchAll()";
    }
    if (problem) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "%s", problem);
    return !problem;
}

static bool check_argument_count(zl_context *cx, uint32_t given, uint32_t least, uint32_t most, uint32_t number) {
    if (given >= least && given <= most) return true;
    zl_string *name = zl_function_display_name(cx, cx->frame->function);
    uint32_t bound = number + (given < least ? least : most);
    const char *relation = given < least ? "at least" : "at most";
    zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%s() expects %s %u argument%s for the fetch mode provided, %u given",
             name->bytes, least == most ? "exactly" : relation, bound, bound == 1 ? "" : "s", number + given);
    zl_string_release(cx, name);
    return false;
}

static bool check_type(zl_context *cx, zl_value value, uint32_t mask, uint32_t number, const char *name) {
    if (!zl_accepts(mask, value))
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be of type %s, %s given", name, zl_value_name(value));
    return !cx->exception;
}

// The constructor's arguments are argument `number`, right after the class.
static bool check_constructor(zl_context *cx, const zl_pdo_fetching *how, uint32_t number) {
    if (!zl_to_bool(cx, how->subject) || how->class->magic[ZL_MAGIC_CONSTRUCT]) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                      "must be empty when class provided in argument #%u does not have a constructor", number - 1);
    return false;
}

static bool read_class(zl_context *cx, zl_arguments arguments, uint32_t number, zl_pdo_fetching *how) {
    how->class = ZL_CLASS(cx, stdClass);
    zl_value name = arguments.count ? arguments.values[0] : zl_null();
    if (!check_type(cx, name, ZL_TYPE_STRING | ZL_TYPE_NULL, number + 1, "string")) return false;
    if (zl_is(name, ZL_STRING)) how->class = zl_load_class(cx, name.string);
    if (!how->class) zl_throw_argument(cx, ZL_TYPE_ERROR, number + 1, "must be a valid class");
    if (arguments.count < 2 || cx->exception ||
        !check_type(cx, arguments.values[1], ZL_TYPE_ARRAY | ZL_TYPE_NULL, number + 2, "?array"))
        return !cx->exception;
    how->subject = arguments.values[1];
    return check_constructor(cx, how, number + 2);
}

static bool read_function(zl_context *cx, zl_value function, zl_callable *callable) {
    zl_string *error = NULL;
    if (zl_is(function, ZL_NULL)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be a callable, null given");
        return false;
    }
    if (zl_resolve_callable(cx, function, callable, &error)) return true;
    if (!cx->exception) zl_throw(cx, ZL_TYPE_ERROR, "%s", error->bytes);
    zl_string_release(cx, error);
    return false;
}

static bool read_arguments(zl_context *cx, zl_arguments arguments, uint32_t number, bool all, zl_pdo_fetching *how) {
    zl_value first =
        arguments.count ? arguments.values[0] : zl_int(how->mode & (PDO_FETCH_GROUP | PDO_FETCH_UNIQUE) ? 1 : 0);
    switch (how->mode & ZL_PDO_FETCH_KIND) {
    case PDO_FETCH_COLUMN:
        if (!check_argument_count(cx, arguments.count, !all, 1, number) ||
            !check_type(cx, first, ZL_TYPE_INT, number + 1, "int"))
            return false;
        how->column = first.integer;
        if (how->column < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, number + 1, "must be greater than or equal to 0");
        return !cx->exception;
    case PDO_FETCH_CLASS:
        return check_argument_count(cx, arguments.count, !all && !(how->mode & PDO_FETCH_CLASSTYPE), 2, number) &&
               read_class(cx, arguments, number, how);
    case PDO_FETCH_INTO:
        how->subject = first;
        return check_argument_count(cx, arguments.count, 1, 1, number) &&
               check_type(cx, first, ZL_TYPE_OBJECT, number + 1, "object");
    case PDO_FETCH_FUNC:
        how->subject = first;
        return check_argument_count(cx, arguments.count, 1, 1, number) && read_function(cx, first, &how->function);
    default: return check_argument_count(cx, arguments.count, 0, 0, number);
    }
}

bool zl_pdo_read_mode(zl_context *cx, const zl_pdo_statement *statement, int64_t mode, zl_arguments arguments,
                      uint32_t number, bool all, zl_pdo_fetching *fetching) {
    zl_pdo_fetching how = {mode};
    if (!check_mode(cx, mode, number, all) || !read_arguments(cx, arguments, number, all, &how)) return false;
    if ((mode & ZL_PDO_FETCH_KIND) == PDO_FETCH_DEFAULT) {
        how = all ? statement->fetching : (zl_pdo_fetching){statement->pdo->fetch_mode};
        how.mode |= mode;
    }
    zl_value old = fetching->subject;
    *fetching = how;
    zl_retain(how.subject);
    zl_release(cx, old);
    return true;
}

//@ function PDOStatement::fetch(int $mode = PDO::FETCH_DEFAULT, int $cursorOrientation = PDO::FETCH_ORI_NEXT,
//@     int $cursorOffset = 0): ~mixed
static zl_value fetch(zl_context *cx, zl_object *self, int64_t mode, int64_t orientation, int64_t offset) {
    zl_pdo_fetching how = ZL_DATA(zl_pdo_statement, self)->fetching;
    if (mode != PDO_FETCH_DEFAULT) how.mode = mode;
    how.orientation = orientation;
    how.offset = offset;
    return check_mode(cx, how.mode, 1, false) ? fetch_one(cx, self, how) : zl_undefined();
}

static bool add_row(zl_context *cx, zl_object *self, const zl_pdo_fetching *how, zl_array *rows) {
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, self);
    if ((how->mode & ZL_PDO_FETCH_KIND) == PDO_FETCH_KEY_PAIR) return add_pair(cx, statement, rows);
    bool keyed = how->mode & (PDO_FETCH_GROUP | PDO_FETCH_UNIQUE);
    zl_value key = keyed ? key_column(cx, statement) : zl_undefined();
    zl_value row = cx->exception ? zl_undefined() : current_row(cx, self, how, keyed);
    if (zl_is_defined(row) && how->mode & PDO_FETCH_UNIQUE) {
        zl_array_set_key(cx, rows, key, row);
    } else if (zl_is_defined(row)) {
        zl_value *group = keyed ? zl_array_slot(cx, rows, key) : NULL;
        if (group && zl_is(*group, ZL_NULL)) *group = zl_array_value(zl_array_new(cx, 4));
        zl_array_push(cx, group ? group->array : rows, row);
    }
    zl_release(cx, key);
    return zl_is_defined(row) && !cx->exception;
}

//@ function PDOStatement::fetchAll(int $mode = PDO::FETCH_DEFAULT, mixed ...$args): ~array
static zl_array *fetch_all(zl_context *cx, zl_object *self, int64_t mode, zl_arguments arguments) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    zl_pdo_fetching how = {0};
    if (!statement || !zl_pdo_read_mode(cx, statement, mode, arguments, 1, true, &how)) return NULL;
    zl_pdo_clear(cx, &statement->error);
    zl_array *rows = zl_array_new(cx, 8);
    while (advance(cx, statement, &how) && add_row(cx, self, &how, rows))
        continue;
    zl_callable_finish(cx, &how.function);
    zl_release(cx, how.subject);
    return rows;
}

//@ function PDOStatement::fetchColumn(int $column = 0): ~mixed
static zl_value fetch_column(zl_context *cx, zl_object *self, int64_t column) {
    return fetch_one(cx, self, (zl_pdo_fetching){PDO_FETCH_COLUMN, column});
}

//@ function PDOStatement::fetchObject(?string $class = "stdClass", array $constructorArgs = []): ~object|false
static zl_object *fetch_object(zl_context *cx, zl_object *self, zl_string *class, zl_array *constructor_arguments) {
    zl_pdo_fetching how = {PDO_FETCH_CLASS, .subject = zl_array_value(constructor_arguments)};
    how.class = class ? zl_load_class(cx, class) : ZL_CLASS(cx, stdClass);
    if (!how.class && !cx->exception)
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid class name, %s given", class->bytes);
    zl_value row = how.class && check_constructor(cx, &how, 2) ? fetch_one(cx, self, how) : zl_null();
    return row.tag == ZL_TAG_OBJECT ? row.object : NULL;
}

//@ function PDOStatement::setFetchMode(int $mode, mixed ...$args): ~true
static void set_fetch_mode(zl_context *cx, zl_object *self, int64_t mode, zl_arguments arguments) {
    zl_pdo_statement *statement = zl_pdo_statement_of(cx, self);
    if (statement) zl_pdo_read_mode(cx, statement, mode, arguments, 1, false, &statement->fetching);
}

// Iteration cannot go back, so a row is fetched when it is first asked for.
typedef struct row_cursor {
    zl_value row; // Undefined until fetched.
    int64_t number;
} row_cursor;

static bool cursor_valid(zl_context *cx, zl_object *self, void *state) {
    row_cursor *cursor = state;
    if (!zl_is_defined(cursor->row)) cursor->row = fetch_one(cx, self, ZL_DATA(zl_pdo_statement, self)->fetching);
    return cursor->row.tag != ZL_FALSE;
}

static void cursor_rewind(zl_context *cx, zl_object *self, void *state) {
    cursor_valid(cx, self, state);
}

static zl_value cursor_current(zl_context *cx, zl_object *self, void *state) {
    return cursor_valid(cx, self, state) ? zl_retain(((row_cursor *)state)->row) : zl_null();
}

static zl_value cursor_key(zl_context *cx, zl_object *self, void *state) {
    return cursor_valid(cx, self, state) ? zl_int(((row_cursor *)state)->number) : zl_null();
}

static void cursor_release(zl_context *cx, void *state) {
    zl_replace(cx, &((row_cursor *)state)->row, zl_undefined());
}

static void cursor_next(zl_context *cx, zl_object *self, void *state) {
    cursor_release(cx, state);
    ((row_cursor *)state)->number++;
    cursor_valid(cx, self, state);
}

//@ function PDOStatement::getIterator(): Iterator
static zl_object *get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration rows = {sizeof(row_cursor), cursor_rewind, cursor_valid,  cursor_current,
                                      cursor_key,         cursor_next,   cursor_release};
    return zl_pdo_statement_of(cx, self) ? zl_internal_iterator_new(cx, self, &rows) : NULL;
}

// A PDORow reads its statement's current row.

//@ #[NotSerializable] #[NotCloneable] final class PDORow handlers(row_handlers)
//@ public string PDORow::$queryString

static zl_value lazy_row(zl_context *cx, zl_object *self) {
    zl_object *row = zl_object_new(cx, ZL_CLASS(cx, PDORow));
    *ZL_DATA(zl_object *, row) = zl_object_retain(self);
    row->slots[0] = zl_string_value(zl_string_retain(ZL_DATA(zl_pdo_statement, self)->query));
    return zl_object_value(row);
}

static zl_pdo_statement *statement_of_row(zl_object *row) {
    return ZL_DATA(zl_pdo_statement, *ZL_DATA(zl_object *, row));
}

static zl_value read_row(zl_context *cx, zl_object *row, zl_value offset, zl_access access) {
    if (!zl_is_defined(offset)) zl_throw(cx, ZL_ERROR, "Cannot append to PDORow offset");
    zl_string *name = zl_to_string(cx, offset);
    int64_t column = cx->exception ? -1 : zl_pdo_column_number(statement_of_row(row), zl_key_of(name));
    bool is_query = zl_string_is(name, "queryString");
    zl_string_release(cx, name);
    if (column >= 0) return value_of_column(cx, statement_of_row(row), (uint32_t)column);
    return is_query ? zl_retain(row->slots[0]) : zl_null();
}

static bool row_has(zl_context *cx, zl_object *row, zl_value offset, zl_presence presence) {
    zl_value value = read_row(cx, row, offset, ZL_ACCESS_QUIET);
    bool present = presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, value) : !zl_is(value, ZL_NULL);
    zl_release(cx, value);
    return present;
}

static zl_value read_row_property(zl_context *cx, zl_object *row, zl_string *name, zl_access access) {
    return read_row(cx, row, zl_string_value(name), access);
}

static bool row_has_property(zl_context *cx, zl_object *row, zl_string *name, zl_presence presence) {
    return row_has(cx, row, zl_string_value(name), presence);
}

static void write_row(zl_context *cx, zl_object *row, zl_value offset, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot %s to PDORow offset", zl_is_defined(offset) ? "write" : "append");
}

static void write_row_property(zl_context *cx, zl_object *row, zl_string *name, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot write to PDORow property");
}

static void unset_in_row(zl_context *cx, zl_object *row, zl_value offset) {
    zl_throw(cx, ZL_ERROR, "Cannot delete PDORow offset");
}

static void unset_row_property(zl_context *cx, zl_object *row, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot delete PDORow property");
}

static zl_array *row_properties(zl_context *cx, zl_object *row, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return zl_empty_array();
    zl_array *properties = zl_array_unshare(cx, zl_standard_properties(cx, row));
    zl_array *columns = row_as_array(cx, statement_of_row(row), PDO_FETCH_ASSOC, 0);
    zl_array_union(cx, properties, columns);
    zl_array_release(cx, columns);
    return properties;
}

static void release_row(zl_context *cx, zl_object *row) {
    zl_object_release(cx, *ZL_DATA(zl_object *, row));
}

static void refuse_new_row(zl_context *cx, const zl_class *class) {
    zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "You may not create a PDORow manually");
}

static const zl_object_handlers row_handlers = {
    .data_size = sizeof(zl_object *),
    .release = release_row,
    .refuse_new = refuse_new_row,
    .read_property = read_row_property,
    .write_property = write_row_property,
    .has_property = row_has_property,
    .unset_property = unset_row_property,
    .properties = row_properties,
    .read_dimension = read_row,
    .write_dimension = write_row,
    .has_dimension = row_has,
    .unset_dimension = unset_in_row,
};
