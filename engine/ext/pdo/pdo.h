// PDO's connections and statements, and what a driver provides.
#pragma once
#include "ext/standard/row.h"

enum {
    PDO_PARAM_NULL = 0,
    PDO_PARAM_BOOL = 5,
    PDO_PARAM_INT = 1,
    PDO_PARAM_STR = 2,
    PDO_PARAM_LOB = 3,
    PDO_PARAM_STMT = 4,
    PDO_PARAM_STR_NATL = 1 << 30,
    PDO_PARAM_STR_CHAR = 1 << 29,
    PDO_PARAM_EVT_ALLOC = 0,
    PDO_PARAM_EVT_FREE,
    PDO_PARAM_EVT_EXEC_PRE,
    PDO_PARAM_EVT_EXEC_POST,
    PDO_PARAM_EVT_FETCH_PRE,
    PDO_PARAM_EVT_FETCH_POST,
    PDO_PARAM_EVT_NORMALIZE,
    PDO_FETCH_DEFAULT = 0,
    PDO_FETCH_LAZY,
    PDO_FETCH_ASSOC,
    PDO_FETCH_NUM,
    PDO_FETCH_BOTH,
    PDO_FETCH_OBJ,
    PDO_FETCH_BOUND,
    PDO_FETCH_COLUMN,
    PDO_FETCH_CLASS,
    PDO_FETCH_INTO,
    PDO_FETCH_FUNC,
    PDO_FETCH_NAMED,
    PDO_FETCH_KEY_PAIR,
    PDO_FETCH_GROUP = 32,
    PDO_FETCH_UNIQUE = 64,
    PDO_FETCH_CLASSTYPE = 128,
    PDO_FETCH_PROPS_LATE = 256,
    PDO_FETCH_SERIALIZE = 512,
    PDO_ATTR_AUTOCOMMIT = 0,
    PDO_ATTR_PREFETCH,
    PDO_ATTR_TIMEOUT,
    PDO_ATTR_ERRMODE,
    PDO_ATTR_SERVER_VERSION,
    PDO_ATTR_CLIENT_VERSION,
    PDO_ATTR_SERVER_INFO,
    PDO_ATTR_CONNECTION_STATUS,
    PDO_ATTR_CASE,
    PDO_ATTR_CURSOR_NAME,
    PDO_ATTR_CURSOR,
    PDO_ATTR_ORACLE_NULLS,
    PDO_ATTR_PERSISTENT,
    PDO_ATTR_STATEMENT_CLASS,
    PDO_ATTR_FETCH_TABLE_NAMES,
    PDO_ATTR_FETCH_CATALOG_NAMES,
    PDO_ATTR_DRIVER_NAME,
    PDO_ATTR_STRINGIFY_FETCHES,
    PDO_ATTR_MAX_COLUMN_LEN,
    PDO_ATTR_DEFAULT_FETCH_MODE,
    PDO_ATTR_EMULATE_PREPARES,
    PDO_ATTR_DEFAULT_STR_PARAM,
    PDO_ERRMODE_SILENT = 0,
    PDO_ERRMODE_WARNING,
    PDO_ERRMODE_EXCEPTION,
    PDO_CASE_NATURAL = 0,
    PDO_CASE_UPPER,
    PDO_CASE_LOWER,
    PDO_NULL_NATURAL = 0,
    PDO_NULL_EMPTY_STRING,
    PDO_NULL_TO_STRING,
    PDO_FETCH_ORI_NEXT = 0,
    PDO_FETCH_ORI_PRIOR,
    PDO_FETCH_ORI_FIRST,
    PDO_FETCH_ORI_LAST,
    PDO_FETCH_ORI_ABS,
    PDO_FETCH_ORI_REL,
    PDO_CURSOR_FWDONLY = 0,
    PDO_CURSOR_SCROLL,
};

enum { ZL_PDO_FETCH_KIND = 15, ZL_PDO_PARAM_KIND = 0xFFFF };

typedef struct zl_pdo_error {
    char state[6]; // Empty before any operation.
    int64_t code;
    zl_string *message; // NULL when the driver has nothing to add.
} zl_pdo_error;

typedef struct zl_pdo {
    const struct zl_pdo_driver *driver; // NULL until connected.
    void *link;                         // The driver's.
    zl_pdo_error error;
    int64_t error_mode;
    int64_t letter_case;
    int64_t nulls;
    int64_t fetch_mode;
    bool stringifies;
    bool persistent;
    const zl_class *statement_class;
    zl_array *statement_arguments; // May be NULL.
} zl_pdo;

// A parameter, or a column that bindColumn() named.
typedef struct zl_pdo_binding {
    zl_value key;   // A position from 0, or a name; a parameter's has its colon.
    zl_value value; // May be a reference.
    int64_t type;
} zl_pdo_binding;

typedef struct zl_pdo_bindings {
    zl_pdo_binding *items;
    uint32_t count;
    zl_array *index; // From key to position in `items`; NULL while there are none.
} zl_pdo_bindings;

typedef struct zl_pdo_fetching {
    int64_t mode;
    int64_t column;
    const zl_class *class;
    int64_t orientation;
    int64_t offset;
    zl_value subject;     // The constructor's arguments, the object to fill, or the function.
    zl_callable function; // That function, resolved; only during fetchAll().
} zl_pdo_fetching;

typedef struct zl_pdo_statement {
    zl_object *owner; // The PDO object; NULL for a statement that scripts made themselves.
    zl_pdo *pdo;
    void *handle; // The driver's.
    zl_string *query;
    zl_string *sent_query; // With its parameters written in, when a driver emulates them.
    zl_pdo_error error;
    zl_pdo_bindings parameters;
    zl_pdo_bindings columns;
    zl_pdo_fetching fetching;
    zl_columns result; // Described once it has been executed.
    uint32_t column_count;
    int64_t row_count;
    bool executed;
    bool busy; // Running PHP code in the middle of an operation.
} zl_pdo_statement;

// A function that fails has called zl_pdo_fail() or thrown. Those marked so may be NULL.
typedef struct zl_pdo_driver {
    const char *name;
    const char *class_name;
    bool has_standard_quoting; // PostgreSQL's: a backslash escapes only in E'', and there are $$ strings but no #
                               // comments.
    bool (*connect)(zl_context *cx, zl_pdo *pdo, const char *source, zl_string *user, zl_string *password,
                    const zl_array *options);
    void (*close)(zl_context *cx, zl_pdo *pdo);
    void (*traverse)(zl_visitor *visitor, zl_pdo *pdo); // Or NULL.
    bool (*run)(zl_context *cx, zl_pdo *pdo, const zl_string *query, int64_t *affected);
    zl_string *(*quote)(zl_context *cx, zl_pdo *pdo, const zl_string *text, int64_t type);
    const char *(*begin_command)(const zl_pdo *pdo); // Or NULL for "BEGIN".
    bool (*in_transaction)(const zl_pdo *pdo);
    zl_string *(*last_insert_id)(zl_context *cx, zl_pdo *pdo, const zl_string *name);
    // Undefined and false decline. `statement` is NULL for the connection's.
    zl_value (*get_attribute)(zl_context *cx, zl_pdo *pdo, zl_pdo_statement *statement, int64_t attribute);
    bool (*set_attribute)(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value);

    bool (*prepare)(zl_context *cx, zl_pdo_statement *statement, const zl_array *options);
    void (*destroy)(zl_context *cx, zl_pdo_statement *statement);
    // These two set `column_count` and `row_count`.
    bool (*execute)(zl_context *cx, zl_pdo_statement *statement);
    bool (*next_rowset)(zl_context *cx, zl_pdo_statement *statement); // Or NULL.
    // False, with no error, at the end.
    bool (*fetch)(zl_context *cx, zl_pdo_statement *statement);
    // The same for a PDO::FETCH_ORI_* other than the next row. Or NULL.
    bool (*scroll)(zl_context *cx, zl_pdo_statement *statement, int64_t orientation, int64_t offset);
    void (*close_cursor)(zl_context *cx, zl_pdo_statement *statement);
    const char *(*column_name)(const void *handle, uint32_t column);
    zl_value (*column_value)(zl_context *cx, zl_pdo_statement *statement, uint32_t column);
    void (*describe_column)(zl_context *cx, zl_pdo_statement *statement, uint32_t column, zl_array *facts);
} zl_pdo_driver;

// error.c

// Records the failure and gives false. `message` may be NULL.
bool zl_pdo_fail(zl_context *cx, zl_pdo_error *error, const char *state, int64_t code, const char *message);
void zl_pdo_clear(zl_context *cx, zl_pdo_error *error);
// Warns or throws as the error mode says, if anything was recorded. Gives false.
bool zl_pdo_report(zl_context *cx, const zl_pdo *pdo, const zl_pdo_error *error);
// For PDO's own errors, which have no driver's code.
bool zl_pdo_refuse(zl_context *cx, const zl_pdo *pdo, zl_pdo_error *error, const char *state, const char *detail);
void zl_pdo_throw_connection_error(zl_context *cx, const zl_pdo_error *error);
zl_string *zl_pdo_error_code(zl_context *cx, const zl_pdo_error *error);
zl_array *zl_pdo_error_info(zl_context *cx, const zl_pdo_error *error);

// states.c

const char *zl_pdo_describe_state(const char *state);

// connection.c

// NULL, with an Error, before it is connected. Clears the last error.
zl_pdo *zl_pdo_of(zl_context *cx, zl_object *object);
// These throw PHP's TypeError for a value of the wrong kind.
bool zl_pdo_int_attribute(zl_context *cx, zl_value value, int64_t *number);
bool zl_pdo_bool_attribute(zl_context *cx, zl_value value, bool *truth);
// `options` may be NULL.
int64_t zl_pdo_option(zl_context *cx, const zl_array *options, int64_t attribute, int64_t otherwise);
// The value of `name=` in "a=1;b=2", or NULL.
zl_string *zl_pdo_source_part(zl_context *cx, const char *source, const char *name);

// statement.c

// NULL, with an Error, for one that no connection made or that is busy.
zl_pdo_statement *zl_pdo_statement_of(zl_context *cx, zl_object *object);
bool zl_pdo_execute(zl_context *cx, zl_pdo_statement *statement);
// A parameter's value for a driver: plain, with a stream read in, as null, an int or a string. Owned.
// Without `forces_int`, a string or a float that was bound as an integer stays as it is, for the server to judge.
zl_value zl_pdo_parameter_value(zl_context *cx, const zl_pdo_binding *parameter, bool forces_int);

// fetch.c

// `key` is a position or a name; -1 if there is no such column.
int64_t zl_pdo_column_number(const zl_pdo_statement *statement, zl_value key);
// Checks a mode, which is argument `number`, and those that follow it. `all` is for fetchAll().
bool zl_pdo_read_mode(zl_context *cx, const zl_pdo_statement *statement, int64_t mode, zl_arguments arguments,
                      uint32_t number, bool all, zl_pdo_fetching *fetching);

// placeholders.c

// The query with each placeholder replaced by what `write` adds; NULL if that, or PHP's rules, refuse.
// With `needs_values`, each must have a parameter, and no parameter may be left over.
zl_string *zl_pdo_substitute(zl_context *cx, zl_pdo_statement *statement, bool needs_values,
                             bool (*write)(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                                           zl_buffer *query));
