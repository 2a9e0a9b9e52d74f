// Connections to MySQL and MariaDB, their results and prepared statements, as mysqli and PDO's driver both use them.
#pragma once
#include "request/ini.h"
#include "vm/builtin.h"
#include "zlife.h"

#include <mariadb/mysql.h>
#include <stdio.h>
#include <stdlib.h>

// Applications read features from this: WordPress takes the connector's own "3.3" for a MySQL without utf8mb4.
#define ZL_MYSQL_CLIENT_INFO "mysqlnd " ZL_PHP_VERSION

// Counted, since results and statements may be released after the object that opened it.
typedef struct zl_mysql {
    MYSQL *handle; // NULL once closed.
    size_t refs;
    bool connected;
    bool native_numbers;
    char *pool_key;                    // From malloc; NULL unless the connection is persistent.
    struct zl_mysql_result *streaming; // The result that is still reading from it.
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

typedef struct zl_mysql_result {
    MYSQL_RES *handle; // NULL for a prepared statement's, whose rows are in `rows`, and once cut off.
    zl_mysql *link;
    zl_cleanup cleanup;
    MYSQL_FIELD *fields; // A copy in request memory.
    uint32_t count;
    bool buffered;
    MYSQL_ROW row;
    zl_array *rows;
    uint64_t position; // How many rows were read.
    zl_array *names;   // As a list.
    zl_array *layout;  // The keys that associative rows share; NULL when two columns have one name.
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
zl_string *zl_mysql_escape(zl_context *cx, const zl_mysql *link, const zl_string *text);
// An int, or a string when it is too large for one; -1 for the library's "unknown".
zl_value zl_mysql_count(zl_context *cx, uint64_t count);

// rows.c

// The result of the last query; NULL if it has none, or on an error.
zl_mysql_result *zl_mysql_take_result(zl_context *cx, zl_mysql *link, bool buffered);
void zl_mysql_free_result(zl_context *cx, zl_mysql_result *result); // Takes NULL.
bool zl_mysql_next_row(zl_mysql_result *result);
void zl_mysql_seek(zl_mysql_result *result, uint64_t row);
uint64_t zl_mysql_row_count(const zl_mysql_result *result);
zl_value zl_mysql_column(zl_context *cx, const zl_mysql_result *result, uint32_t column);

// `statement` must stay where it is until it is closed.
void zl_mysql_open_statement(zl_context *cx, zl_mysql_statement *statement, zl_mysql *link);
void zl_mysql_close_statement(zl_context *cx, zl_mysql_statement *statement);
// `values` is a list of nulls, ints, floats and strings, one for each parameter.
bool zl_mysql_execute(zl_context *cx, zl_mysql_statement *statement, const zl_array *values);
// Its columns, and with `with_rows` all its rows; NULL if it has no columns, or on an error.
zl_mysql_result *zl_mysql_statement_result(zl_context *cx, zl_mysql_statement *statement, bool with_rows);
