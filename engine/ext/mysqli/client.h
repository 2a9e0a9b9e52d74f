// Connections to MySQL and MariaDB, their results and prepared statements, as mysqli and PDO's driver both use them.
#pragma once
#include "ext/standard/row.h"
#include "request/ini.h"
#include "vm/builtin.h"
#include "zlife.h"

#include <mariadb/mysql.h>
#include <stdio.h>
#include <stdlib.h>

// Applications read features from this: WordPress takes the connector's own "3.3" for a MySQL without utf8mb4.
#define ZL_MYSQL_CLIENT_INFO "mysqlnd " ZL_PHP_VERSION

typedef enum zl_mysql_counter {
    ZL_MYSQL_RESULT_SET_QUERIES,
    ZL_MYSQL_NON_RESULT_SET_QUERIES,
    ZL_MYSQL_NO_INDEX_USED,
    ZL_MYSQL_BAD_INDEX_USED,
    ZL_MYSQL_SLOW_QUERIES,
    ZL_MYSQL_BUFFERED_SETS,
    ZL_MYSQL_UNBUFFERED_SETS,
    ZL_MYSQL_PREPARED_SETS,
    ZL_MYSQL_BUFFERED_ROWS,
    ZL_MYSQL_PREPARED_ROWS,
    ZL_MYSQL_CONNECTED,
    ZL_MYSQL_NOT_CONNECTED,
    ZL_MYSQL_REUSED,
    ZL_MYSQL_ACTIVE,
    ZL_MYSQL_ACTIVE_PERSISTENT,
    ZL_MYSQL_QUERIES,
    ZL_MYSQL_EXECUTIONS,
    ZL_MYSQL_COUNTER_COUNT,
} zl_mysql_counter;

// What LOAD DATA LOCAL may send, and the file that it is sending.
typedef struct zl_mysql_local_files {
    bool allows_all;
    zl_string *folder; // May be NULL.
    zl_context *cx;
    int descriptor;
    int error;
} zl_mysql_local_files;

// It holds until the next call of the library.
typedef struct zl_mysql_error {
    unsigned code;
    const char *state;
    const char *message;
} zl_mysql_error;

// Counted, since results and statements may be released after the object that opened it.
typedef struct zl_mysql {
    MYSQL *handle; // NULL once closed.
    size_t refs;
    bool connected;
    bool native_numbers;
    char *pool_key;                    // From malloc; NULL unless the connection is persistent.
    struct zl_mysql_result *streaming; // The result that is still reading from it.
    struct zl_mysql_result *stored;    // The list of results whose rows a statement holds.
    const MYSQL_STMT *executed;        // The statement that ran last; NULL after a plain query.
    zl_mysql_local_files local_files;
    uint64_t counts[ZL_MYSQL_COUNTER_COUNT];
    zl_cleanup cleanup;
} zl_mysql;

typedef struct zl_mysql_target {
    const char *host; // Each may be NULL.
    const char *user;
    const char *password;
    const char *database;
    const char *socket;
    unsigned port;
    unsigned long flags;
    bool persistent;
} zl_mysql_target;

// Its rows are in one of `handle`, `statement` and `values`; in none if it only describes columns, or was cut off.
typedef struct zl_mysql_result {
    MYSQL_RES *handle;
    MYSQL_STMT *statement;       // Borrowed.
    zl_array *values;            // Row after row.
    struct zl_mysql_cell *cells; // The statement's current row.
    struct zl_mysql_result *next_stored;
    struct zl_mysql_result **stored_at; // What points at it in that list.
    zl_mysql *link;
    zl_cleanup cleanup;
    const MYSQL_FIELD *fields;
    MYSQL_FIELD *copied_fields; // NULL if they are those of `handle`.
    uint32_t count;
    bool buffered;
    MYSQL_ROW row;
    const unsigned long *lengths; // Of `row`.
    uint64_t row_count;           // So far, if it is not buffered.
    uint64_t position;            // How many rows were read.
    zl_columns columns;
} zl_mysql_result;

typedef struct zl_mysql_statement {
    MYSQL_STMT *handle; // NULL once closed.
    zl_mysql *link;
    zl_cleanup cleanup;
} zl_mysql_statement;

// link.c

zl_mysql *zl_mysql_new(zl_context *cx);
bool zl_mysql_connect(zl_context *cx, zl_mysql *link, const zl_mysql_target *target);
// Also drops the opener's count.
void zl_mysql_close(zl_context *cx, zl_mysql *link);
void zl_mysql_release(zl_context *cx, zl_mysql *link);
// These tell whether they succeeded. Between the last two, the library refuses every other command.
bool zl_mysql_query(zl_context *cx, zl_mysql *link, const zl_string *query);
bool zl_mysql_send(zl_context *cx, zl_mysql *link, const zl_string *query);
bool zl_mysql_receive(zl_context *cx, zl_mysql *link);

static inline bool zl_mysql_is_awaiting(const zl_mysql *link) {
    return link->handle && link->handle->status == MYSQL_STATUS_QUERY_SENT;
}

// Adds the text as it must stand between single quotes.
void zl_mysql_escape(zl_context *cx, const zl_mysql *link, zl_buffer *out, const zl_string *text);
// An int, or a string when it is too large for one; -1 for the library's "unknown".
zl_value zl_mysql_count(zl_context *cx, uint64_t count);

// error.c

// `link` may be NULL.
zl_mysql_error zl_mysql_link_error(const zl_mysql *link);
zl_mysql_error zl_mysql_statement_error(const zl_mysql_statement *statement);

// local_file.c

// mysql_options(), with a relative path taken from the request's working directory. `text` may be NULL.
bool zl_mysql_set_text_option(zl_context *cx, MYSQL *handle, enum mysql_option option, const char *text);
// `folder` may be NULL or empty for none.
void zl_mysql_set_local_folder(zl_context *cx, zl_mysql *link, zl_string *folder);
// Tells the library of a change to `local_files`.
void zl_mysql_serve_local_files(zl_context *cx, zl_mysql *link);

// statistics.c

void zl_mysql_tally(zl_context *cx, zl_mysql *link, zl_mysql_counter counter, int64_t amount);
void zl_mysql_tally_answer(zl_context *cx, zl_mysql *link, bool has_rows);

// rows.c

// The result of the last query; NULL if it has none, or on an error.
zl_mysql_result *zl_mysql_take_result(zl_context *cx, zl_mysql *link, bool buffered);
void zl_mysql_free_result(zl_context *cx, zl_mysql_result *result); // Takes NULL.
bool zl_mysql_next_row(zl_mysql_result *result);
void zl_mysql_seek(zl_mysql_result *result, uint64_t row);
// Its `columns`, described.
zl_columns *zl_mysql_columns(zl_context *cx, zl_mysql_result *result);
zl_mysql_result *zl_mysql_new_result(zl_context *cx, zl_mysql *link, bool buffered);
void zl_mysql_describe(zl_context *cx, zl_mysql_result *result, const MYSQL_FIELD *fields, uint32_t count);
// Whether scripts get its values as ints.
bool zl_mysql_is_integer(const MYSQL_FIELD *field);
// For a column of bits or, with `native`, of what may be numbers.
zl_value zl_mysql_converted_value(zl_context *cx, const MYSQL_FIELD *field, const char *text, size_t length,
                                  bool native);

// With `native`, numbers come as ints and floats.
ZL_INLINE zl_value zl_mysql_field_value(zl_context *cx, const MYSQL_FIELD *field, const char *text, size_t length,
                                        bool native) {
    bool converts = field->type == MYSQL_TYPE_BIT || (native && field->type <= MYSQL_TYPE_INT24);
    return converts ? zl_mysql_converted_value(cx, field, text, length, native) : zl_text_value(cx, text, length);
}

// prepared.c

// `statement` must stay where it is until it is closed.
void zl_mysql_open_statement(zl_context *cx, zl_mysql_statement *statement, zl_mysql *link);
void zl_mysql_close_statement(zl_context *cx, zl_mysql_statement *statement);
// `values` is a list of nulls, ints, floats and strings, one for each parameter.
bool zl_mysql_execute(zl_context *cx, zl_mysql_statement *statement, const zl_array *values);
// Its columns, and with `with_rows` all its rows; NULL if it has no columns, or on an error.
// Free it, or detach its rows, before the statement runs again or is closed.
zl_mysql_result *zl_mysql_statement_result(zl_context *cx, zl_mysql_statement *statement, bool with_rows);
void zl_mysql_detach_rows(zl_context *cx, zl_mysql_result *result);
// The library cannot read a statement's rows once its connection has been closed or has changed user.
void zl_mysql_detach_all_rows(zl_context *cx, zl_mysql *link);
// For rows.c, on a result that has a `statement`; the last takes any.
bool zl_mysql_fetch_cells(zl_mysql_result *result);
zl_value zl_mysql_cell_value(zl_context *cx, const zl_mysql_result *result, uint32_t column);
void zl_mysql_drop_stored_rows(zl_mysql_result *result);

// Of the current row.
ZL_INLINE zl_value zl_mysql_column(zl_context *cx, const zl_mysql_result *result, uint32_t column) {
    if (result->statement) return zl_mysql_cell_value(cx, result, column);
    if (result->values && result->position)
        return zl_retain(result->values->values[(result->position - 1) * result->count + column]);
    if (!result->row || !result->row[column]) return zl_null();
    return zl_mysql_field_value(cx, &result->fields[column], result->row[column], result->lengths[column],
                                result->link->native_numbers);
}
