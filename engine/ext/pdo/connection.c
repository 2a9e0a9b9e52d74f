// The PDO class.
#include "code/library.h"
#include "ext/pdo/pdo.h"
#include "request/engine.h"
#include "request/stream.h"

//@ extension PDO
//@ #[NotSerializable] #[NotCloneable] class PDO handlers(pdo_handlers)
//@ const int PDO::PARAM_INPUT_OUTPUT = 0x80000000
//@ const string PDO::ERR_NONE = "00000"

static const char driver_prefix[] = "pdo_";

static zl_pdo *connected(zl_context *cx, zl_object *object) {
    zl_pdo *pdo = ZL_DATA(zl_pdo, object);
    if (!pdo->driver) zl_throw(cx, ZL_ERROR, "%s object is uninitialized", object->class->name->bytes);
    return pdo->driver ? pdo : NULL;
}

zl_pdo *zl_pdo_of(zl_context *cx, zl_object *object) {
    zl_pdo *pdo = connected(cx, object);
    if (pdo) zl_pdo_clear(cx, &pdo->error);
    return pdo;
}

//@ function pdo_drivers(): array
//@ static function PDO::getAvailableDrivers(): ~array
static zl_array *available_drivers(zl_context *cx) {
    zl_array *names = zl_array_new(cx, 3);
    for (const char *const *library = zl_native_libraries; *library; library++) {
        if (strncmp(*library, driver_prefix, strlen(driver_prefix)) != 0) continue;
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, *library + strlen(driver_prefix))));
    }
    return names;
}

static const zl_pdo_driver *find_driver(zl_context *cx, const char *name, size_t length) {
    size_t skip = strlen(driver_prefix);
    for (const char *const *library = zl_native_libraries; *library; library++) {
        bool matches = strncmp(*library, driver_prefix, skip) == 0 && strlen(*library) == skip + length &&
                       memcmp(*library + skip, name, length) == 0;
        if (matches) return zl_library_symbol(cx, *library, "zl_pdo_driver_entry");
    }
    zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0, "could not find driver");
    return NULL;
}

zl_string *zl_pdo_source_part(zl_context *cx, const char *source, const char *name) {
    zl_string *found = NULL;
    while (*(source += strspn(source, "; \t"))) {
        size_t name_length = strcspn(source, "=");
        bool wanted = name_length == strlen(name) && memcmp(source, name, name_length) == 0;
        zl_buffer value = {0};
        // Two semicolons stand for one.
        for (source += name_length + (source[name_length] == '='); *source && (*source != ';' || *++source == ';');
             source++) {
            if (wanted) zl_buffer_add_byte(cx, &value, *source);
        }
        if (!wanted) continue;
        zl_string_release(cx, found);
        found = zl_buffer_finish(cx, &value);
    }
    return found;
}

int64_t zl_pdo_option(zl_context *cx, const zl_array *options, int64_t attribute, int64_t otherwise) {
    const zl_value *value = options ? zl_array_find_int(options, attribute) : NULL;
    return value ? zl_to_int(cx, *value) : otherwise;
}

bool zl_pdo_int_attribute(zl_context *cx, zl_value value, int64_t *number) {
    zl_value converted = zl_is(value, ZL_STRING) ? zl_numeric_value(value.string) : value;
    *number = zl_is_bool(converted) ? converted.tag == ZL_TRUE : converted.integer;
    if (converted.tag == ZL_INT || zl_is_bool(converted)) return true;
    zl_throw(cx, ZL_TYPE_ERROR, "Attribute value must be of type int for selected attribute, %s given",
             zl_value_name(value));
    return false;
}

bool zl_pdo_bool_attribute(zl_context *cx, zl_value value, bool *truth) {
    if (value.tag == ZL_INT || zl_is_bool(value)) {
        *truth = zl_to_bool(cx, value);
        return true;
    }
    zl_throw(cx, ZL_TYPE_ERROR, "Attribute value must be of type bool for selected attribute, %s given",
             zl_value_name(value));
    return false;
}

// Reads `[class, arguments]`, which is argument `number`. `*arguments` is borrowed.
static const zl_class *read_statement_class(zl_context *cx, zl_value value, uint32_t number, zl_array **arguments) {
    if (!zl_is(value, ZL_ARRAY)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "PDO::ATTR_STATEMENT_CLASS value must be of type array, %s given",
                          zl_value_name(value));
        return NULL;
    }
    const zl_value *name = zl_array_find_int(value.array, 0);
    const zl_value *given = zl_array_find_int(value.array, 1);
    const zl_class *class = name && zl_is(*name, ZL_STRING) ? zl_load_class(cx, name->string) : NULL;
    const zl_function *constructor = class ? class->magic[ZL_MAGIC_CONSTRUCT] : NULL;
    if (!name) {
        zl_throw_argument(
            cx, ZL_VALUE_ERROR, number,
            "PDO::ATTR_STATEMENT_CLASS value must be an array with the format array(classname, constructor_args)");
    } else if (!class) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "PDO::ATTR_STATEMENT_CLASS class must be a valid class");
    } else if (!zl_class_is(class, ZL_CLASS(cx, PDOStatement))) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number,
                          "PDO::ATTR_STATEMENT_CLASS class must be derived from PDOStatement");
    } else if (constructor && constructor->flags & ZL_PUBLIC) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "User-supplied statement class cannot have a public constructor");
    } else if (given && !zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_NULL, *given)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number,
                          "PDO::ATTR_STATEMENT_CLASS constructor_args must be of type ?array, %s given",
                          zl_value_name(*given));
    }
    *arguments = given && zl_is(*given, ZL_ARRAY) ? given->array : NULL;
    return cx->exception ? NULL : class;
}

static bool set_choice(zl_context *cx, int64_t *setting, zl_value value, uint32_t number, const char *complaint) {
    int64_t choice;
    if (!zl_pdo_int_attribute(cx, value, &choice)) return false;
    if (choice >= 0 && choice <= 2) {
        *setting = choice;
        return true;
    }
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "%s", complaint);
    return false;
}

static bool set_attribute(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value, uint32_t number) {
    int64_t mode;
    zl_array *arguments;
    switch (attribute) {
    case PDO_ATTR_ERRMODE:
        return set_choice(cx, &pdo->error_mode, value, number,
                          "Error mode must be one of the PDO::ERRMODE_* constants");
    case PDO_ATTR_CASE:
        return set_choice(cx, &pdo->letter_case, value, number,
                          "Case folding mode must be one of the PDO::CASE_* constants");
    case PDO_ATTR_ORACLE_NULLS: return zl_pdo_int_attribute(cx, value, &pdo->nulls);
    case PDO_ATTR_STRINGIFY_FETCHES: return zl_pdo_bool_attribute(cx, value, &pdo->stringifies);
    case PDO_ATTR_DEFAULT_FETCH_MODE:
        if (!zl_pdo_int_attribute(cx, value, &mode)) return false;
        if (mode == PDO_FETCH_DEFAULT)
            zl_throw_argument(cx, ZL_VALUE_ERROR, number, "Fetch mode must be a bitmask of PDO::FETCH_* constants");
        if (!cx->exception) pdo->fetch_mode = mode;
        return !cx->exception;
    case PDO_ATTR_STATEMENT_CLASS: {
        if (pdo->persistent)
            return zl_pdo_refuse(cx, pdo, &pdo->error, "HY000",
                                 "PDO::ATTR_STATEMENT_CLASS cannot be used with persistent PDO instances");
        const zl_class *class = read_statement_class(cx, value, number, &arguments);
        if (!class) return false;
        zl_array *old = pdo->statement_arguments;
        pdo->statement_class = class;
        pdo->statement_arguments = arguments ? zl_array_retain(arguments) : NULL;
        zl_array_release(cx, old);
        return true;
    }
    default: return pdo->driver->set_attribute(cx, pdo, attribute, value) || zl_pdo_report(cx, pdo, &pdo->error);
    }
}

// The class that a connection through `driver` gets when scripts ask for `asked`; NULL if that cannot be.
static const zl_class *class_for_driver(zl_context *cx, const zl_pdo_driver *driver, const zl_class *asked,
                                        const char *method) {
    const zl_class *base = ZL_CLASS(cx, PDO);
    zl_string *name = zl_string_from_c(cx, driver->class_name);
    const zl_class *own = zl_find_class(cx, name);
    zl_string_release(cx, name);
    bool connects = strcmp(method, "connect") == 0;
    if (asked == base) return connects ? own : base;
    const zl_class *ancestor = asked;
    while (!zl_class_is_builtin(ancestor))
        ancestor = ancestor->parent;
    if (ancestor == own || (ancestor == base && !connects)) return asked;
    zl_throw_class(
        cx, ZL_CLASS(cx, PDOException), 0,
        "%s::%s() cannot be used for connecting to the \"%s\" driver, either call %s::%s() or PDO::%s() instead",
        asked->name->bytes, method, driver->name, driver->class_name, method, method);
    return NULL;
}

static const char *configured_source(const zl_context *cx, const zl_string *alias) {
    static const char prefix[] = "pdo.dsn.";
    for (uint32_t i = cx->engine->configured.count; i-- > 0;) {
        const zl_configured *entry = &cx->engine->configured.items[i];
        bool is_source = !entry->section && strncmp(entry->name, prefix, strlen(prefix)) == 0;
        if (is_source && zl_string_is(alias, entry->name + strlen(prefix))) return entry->value;
    }
    return NULL;
}

// The source itself, or the one that php.ini's pdo.dsn.NAME or a file holds. NULL after an exception.
static zl_string *resolve_source(zl_context *cx, zl_string *given) {
    const char *configured = strchr(given->bytes, ':') ? NULL : configured_source(cx, given);
    if (configured) return zl_string_from_c(cx, configured);
    if (strncmp(given->bytes, "uri:", strlen("uri:")) != 0) return zl_string_retain(given);
    zl_raise(cx, ZL_E_DEPRECATED,
             "Looking up the DSN from a URI is deprecated due to possible security concerns with DSNs coming from "
             "remote URIs");
    zl_string *uri = zl_string_from_c(cx, given->bytes + strlen("uri:"));
    zl_stream *file = cx->exception ? NULL : zl_stream_open(cx, uri, "rb", ZL_OPEN_REPORT, NULL);
    zl_string *line = file ? zl_stream_read_line(cx, file, PATH_MAX) : NULL;
    zl_stream_close(cx, file);
    zl_string_release(cx, uri);
    if (line) return zl_string_resize(cx, line, strcspn(line->bytes, "\r\n"));
    if (!cx->exception) zl_throw_argument_class(cx, ZL_CLASS(cx, PDOException), 1, "must be a valid data source URI");
    return NULL;
}

static const zl_pdo_driver *driver_for(zl_context *cx, const zl_string *source) {
    const char *colon = strchr(source->bytes, ':');
    if (colon) return find_driver(cx, source->bytes, (size_t)(colon - source->bytes));
    zl_throw_argument_class(cx, ZL_CLASS(cx, PDOException), 1, "must be a valid data source name");
    return NULL;
}

static void disconnect(zl_context *cx, zl_object *object) {
    zl_pdo *pdo = ZL_DATA(zl_pdo, object);
    if (pdo->driver) pdo->driver->close(cx, pdo);
    zl_string_release(cx, pdo->error.message);
    zl_array_release(cx, pdo->statement_arguments);
}

static void open_connection(zl_context *cx, zl_object *object, const zl_pdo_driver *driver, const zl_string *source,
                            zl_string *user, zl_string *password, zl_array *options) {
    zl_pdo *pdo = ZL_DATA(zl_pdo, object);
    if (pdo->driver) {
        zl_throw(cx, ZL_ERROR, "%s object is already connected", object->class->name->bytes);
        return;
    }
    const zl_value *persistent = options ? zl_array_find_int(options, PDO_ATTR_PERSISTENT) : NULL;
    pdo->persistent = persistent && zl_to_bool(cx, *persistent);
    pdo->error_mode = PDO_ERRMODE_EXCEPTION;
    pdo->fetch_mode = PDO_FETCH_BOTH;
    pdo->statement_class = ZL_CLASS(cx, PDOStatement);
    if (!driver->connect(cx, pdo, strchr(source->bytes, ':') + 1, user, password, options)) {
        zl_pdo_throw_connection_error(cx, &pdo->error);
        return;
    }
    pdo->driver = driver;
    for (uint32_t position = 0; options && position < options->used && !cx->exception; position++) {
        zl_value key = zl_array_key_at(options, position);
        if (key.tag == ZL_INT && zl_is_defined(options->values[position]))
            set_attribute(cx, pdo, key.integer, zl_deref(options->values[position]), 4);
    }
}

//@ function PDO::__construct(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null,
//@     ?array $options = null)
static void pdo_construct(zl_context *cx, zl_object *self, zl_string *given, zl_string *user, zl_string *password,
                          zl_array *options) {
    zl_string *source = resolve_source(cx, given);
    const zl_pdo_driver *driver = source ? driver_for(cx, source) : NULL;
    if (driver && class_for_driver(cx, driver, self->class, "__construct"))
        open_connection(cx, self, driver, source, user, password, options);
    zl_string_release(cx, source);
}

//@ static function PDO::connect(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null,
//@     ?array $options = null): static
static zl_object *pdo_connect(zl_context *cx, zl_string *given, zl_string *user, zl_string *password,
                              zl_array *options) {
    zl_string *source = resolve_source(cx, given);
    const zl_pdo_driver *driver = source ? driver_for(cx, source) : NULL;
    const zl_class *class = driver ? class_for_driver(cx, driver, cx->frame->called_class, "connect") : NULL;
    zl_object *object = class ? zl_object_new(cx, class) : NULL;
    if (object) open_connection(cx, object, driver, source, user, password, options);
    zl_string_release(cx, source);
    return object;
}

static bool change_transaction(zl_context *cx, zl_object *self, const char *command) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    if (!pdo) return false;
    if (pdo->driver->in_transaction(pdo) == (command == NULL)) {
        zl_throw_class(cx, ZL_CLASS(cx, PDOException), 0,
                       command ? "There is no active transaction" : "There is already an active transaction");
        return false;
    }
    if (!command) command = pdo->driver->begin_command ? pdo->driver->begin_command(pdo) : "BEGIN";
    zl_string *query = zl_string_from_c(cx, command);
    int64_t affected;
    bool done = pdo->driver->run(cx, pdo, query, &affected);
    zl_string_release(cx, query);
    return done || zl_pdo_report(cx, pdo, &pdo->error);
}

//@ function PDO::beginTransaction(): ~bool
static bool pdo_begin(zl_context *cx, zl_object *self) {
    return change_transaction(cx, self, NULL);
}

//@ function PDO::commit(): ~bool
static bool pdo_commit(zl_context *cx, zl_object *self) {
    return change_transaction(cx, self, "COMMIT");
}

//@ function PDO::errorCode(): ~?string
static zl_string *pdo_error_code(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = connected(cx, self);
    return pdo ? zl_pdo_error_code(cx, &pdo->error) : NULL;
}

//@ function PDO::errorInfo(): ~array
static zl_array *pdo_error_info(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = connected(cx, self);
    return pdo ? zl_pdo_error_info(cx, &pdo->error) : NULL;
}

static zl_pdo *for_query(zl_context *cx, zl_object *self, const zl_string *query) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    if (query->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    return cx->exception ? NULL : pdo;
}

//@ function PDO::exec(string $statement): ~int|false
static zl_value pdo_exec(zl_context *cx, zl_object *self, zl_string *query) {
    zl_pdo *pdo = for_query(cx, self, query);
    int64_t affected;
    if (!pdo) return zl_undefined();
    return pdo->driver->run(cx, pdo, query, &affected) ? zl_int(affected)
                                                       : zl_bool(zl_pdo_report(cx, pdo, &pdo->error));
}

//@ function PDO::getAttribute(int $attribute): ~mixed
static zl_value pdo_get_attribute(zl_context *cx, zl_object *self, int64_t attribute) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    if (!pdo) return zl_undefined();
    switch (attribute) {
    case PDO_ATTR_PERSISTENT: return zl_bool(pdo->persistent);
    case PDO_ATTR_CASE: return zl_int(pdo->letter_case);
    case PDO_ATTR_ERRMODE: return zl_int(pdo->error_mode);
    case PDO_ATTR_ORACLE_NULLS: return zl_int(pdo->nulls);
    case PDO_ATTR_DEFAULT_FETCH_MODE: return zl_int(pdo->fetch_mode);
    case PDO_ATTR_STRINGIFY_FETCHES: return zl_bool(pdo->stringifies);
    case PDO_ATTR_DRIVER_NAME: return zl_string_value(zl_string_from_c(cx, pdo->driver->name));
    case PDO_ATTR_STATEMENT_CLASS: {
        zl_value parts[] = {zl_string_value(pdo->statement_class->name), zl_null()};
        if (pdo->statement_arguments) parts[1] = zl_array_value(pdo->statement_arguments);
        return zl_array_value(zl_array_from_values(cx, parts, pdo->statement_arguments ? 2 : 1));
    }
    default: {
        zl_value value = pdo->driver->get_attribute(cx, pdo, NULL, attribute);
        return zl_is_defined(value)
                   ? value
                   : zl_bool(zl_pdo_refuse(cx, pdo, &pdo->error, "IM001", "driver does not support that attribute"));
    }
    }
}

//@ function PDO::inTransaction(): ~bool
static bool pdo_in_transaction(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = connected(cx, self);
    return pdo && pdo->driver->in_transaction(pdo);
}

//@ function PDO::lastInsertId(?string $name = null): ~string|false
static zl_string *pdo_last_insert_id(zl_context *cx, zl_object *self, zl_string *name) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    return pdo ? pdo->driver->last_insert_id(cx, pdo, name) : NULL;
}

// A failure is recorded on the connection, since scripts get no statement to ask.
static zl_object *abandon(zl_context *cx, zl_pdo *pdo, zl_object *object) {
    zl_pdo_error *error = &ZL_DATA(zl_pdo_statement, object)->error;
    zl_pdo_fail(cx, &pdo->error, error->state, error->code, error->message ? error->message->bytes : NULL);
    zl_object_release(cx, object);
    return NULL;
}

static zl_object *new_statement(zl_context *cx, zl_object *self, const zl_class *class, zl_string *query,
                                const zl_array *options) {
    zl_pdo *pdo = ZL_DATA(zl_pdo, self);
    zl_object *object = zl_object_new(cx, class);
    if (!object) return NULL;
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, object);
    *statement = (zl_pdo_statement){zl_object_retain(self), pdo, .query = zl_string_retain(query),
                                    .fetching = {pdo->fetch_mode}};
    zl_replace(cx, &object->slots[0], zl_string_value(zl_string_retain(query)));
    if (pdo->driver->prepare(cx, statement, options)) return object;
    zl_pdo_report(cx, pdo, &statement->error);
    return abandon(cx, pdo, object);
}

static zl_object *construct_statement(zl_context *cx, zl_object *object, zl_array *arguments) {
    zl_callable constructor = {object->class->magic[ZL_MAGIC_CONSTRUCT], object, object->class};
    if (constructor.function) {
        zl_release(cx, zl_call_with(cx, &constructor, 0, NULL, arguments));
    } else if (arguments) {
        zl_throw(cx, ZL_ERROR, "User-supplied statement does not accept constructor arguments");
    }
    return object;
}

//@ function PDO::prepare(string $query, array $options = []): ~PDOStatement|false
static zl_object *pdo_prepare(zl_context *cx, zl_object *self, zl_string *query, zl_array *options) {
    zl_pdo *pdo = for_query(cx, self, query);
    if (!pdo) return NULL;
    const zl_value *custom = zl_array_find_int(options, PDO_ATTR_STATEMENT_CLASS);
    zl_array *arguments = pdo->statement_arguments;
    const zl_class *class = custom ? read_statement_class(cx, *custom, 2, &arguments) : pdo->statement_class;
    zl_object *object = class ? new_statement(cx, self, class, query, options) : NULL;
    return object ? construct_statement(cx, object, custom ? arguments : pdo->statement_arguments) : NULL;
}

//@ function PDO::query(string $query, ?int $fetchMode = null, mixed ...$fetchModeArgs): ~PDOStatement|false
static zl_object *pdo_query(zl_context *cx, zl_object *self, zl_string *query, zl_optional_int mode,
                            zl_arguments arguments) {
    zl_pdo *pdo = for_query(cx, self, query);
    zl_object *object = pdo ? new_statement(cx, self, pdo->statement_class, query, NULL) : NULL;
    if (!object) return NULL;
    zl_pdo_statement *statement = ZL_DATA(zl_pdo_statement, object);
    bool ready =
        !mode.present || zl_pdo_read_mode(cx, statement, mode.value, arguments, 2, false, &statement->fetching);
    return ready && zl_pdo_execute(cx, statement) ? construct_statement(cx, object, pdo->statement_arguments)
                                                  : abandon(cx, pdo, object);
}

//@ function PDO::quote(string $string, int $type = PDO::PARAM_STR): ~string|false
static zl_string *pdo_quote(zl_context *cx, zl_object *self, zl_string *text, int64_t type) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    return pdo ? pdo->driver->quote(cx, pdo, text, type) : NULL;
}

//@ function PDO::rollBack(): ~bool
static bool pdo_roll_back(zl_context *cx, zl_object *self) {
    return change_transaction(cx, self, "ROLLBACK");
}

//@ function PDO::setAttribute(int $attribute, mixed $value): ~bool
static bool pdo_set_attribute(zl_context *cx, zl_object *self, int64_t attribute, zl_value value) {
    zl_pdo *pdo = zl_pdo_of(cx, self);
    return pdo && set_attribute(cx, pdo, attribute, value, 2);
}

static void traverse_pdo(zl_visitor *visitor, zl_object *object) {
    zl_pdo *pdo = ZL_DATA(zl_pdo, object);
    if (pdo->statement_arguments) zl_visit(visitor, zl_array_value(pdo->statement_arguments));
    if (pdo->driver && pdo->driver->traverse) pdo->driver->traverse(visitor, pdo);
}

static const zl_object_handlers pdo_handlers = {
    .data_size = sizeof(zl_pdo), .release = disconnect, .traverse = traverse_pdo};
