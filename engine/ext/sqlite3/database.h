// An SQLite connection and its statements, as the SQLite3 classes and PDO's driver both use them.
// SQLite calls back into PHP code, which no fatal error may jump out of: each callback catches one, and
// zl_sqlite_returned() raises it again once SQLite has returned.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

#include <sqlite3.h>

// Counted, since statements and blobs may be released after the object that opened it.
typedef struct zl_sqlite {
    sqlite3 *handle; // NULL once closed.
    zl_context *cx;
    size_t refs;
    uint32_t calls_running;
    bool bailed_out;
    zl_cleanup cleanup;
    zl_callable authorizer;
    void (*refuse_answer)(zl_context *cx, struct zl_sqlite *database, zl_value answer); // For a bad one of its.
    bool throws;                                                                        // SQLite3::enableExceptions()
    struct zl_sqlite_callback *callbacks;
    struct zl_sqlite_statement *statements;
} zl_sqlite;

typedef struct zl_sqlite_statement {
    sqlite3_stmt *handle; // NULL once finalised, and for a query that is only a comment.
    zl_sqlite *database;
    bool running;
    zl_cleanup cleanup;
    struct zl_sqlite_statement *next;
    struct zl_sqlite_statement **link;
} zl_sqlite_statement;

// Neither a URI nor the name of a temporary database.
bool zl_sqlite_is_path(const char *name);
// False, silently, if open_basedir forbids a database of this name.
bool zl_sqlite_may_open(zl_context *cx, const char *name);
// The name of the file system through which this context's connections must open their files.
const char *zl_sqlite_file_system(zl_context *cx);
// Even when `*status` is an error there is a database, to ask for the message and to close.
zl_sqlite *zl_sqlite_open(zl_context *cx, const char *name, int flags, int *status);
// Also finalises its statements, and drops the opener's count.
void zl_sqlite_close(zl_context *cx, zl_sqlite *database);
void zl_sqlite_traverse(zl_visitor *visitor, const zl_sqlite *database);
void zl_sqlite_returned(zl_context *cx, zl_sqlite *database);
int zl_sqlite_run(zl_context *cx, zl_sqlite *database, const char *query);
// False for a NULL path too.
bool zl_sqlite_load_extension(zl_sqlite *database, const char *path);

// `finisher` makes it an aggregate, and may be NULL.
bool zl_sqlite_add_function(zl_context *cx, zl_sqlite *database, const zl_string *name, const zl_callable *function,
                            const zl_callable *finisher, int64_t count, int64_t flags);
bool zl_sqlite_add_collation(zl_context *cx, zl_sqlite *database, const zl_string *name, const zl_callable *compare);
// NULL removes it.
void zl_sqlite_set_authorizer(zl_context *cx, zl_sqlite *database, const zl_callable *authorizer);
void zl_sqlite_install_authorizer(zl_sqlite *database);
void zl_sqlite_release_callbacks(zl_context *cx, zl_sqlite *database);

// `statement` must stay where it is until zl_sqlite_finalize().
int zl_sqlite_prepare(zl_context *cx, zl_sqlite *database, zl_sqlite_statement *statement, const zl_string *query);
void zl_sqlite_finalize(zl_context *cx, zl_sqlite_statement *statement);
int zl_sqlite_step(zl_context *cx, zl_sqlite_statement *statement);
void zl_sqlite_reset(zl_context *cx, zl_sqlite_statement *statement);
// Null, an int, a float, or a string as text or as a blob.
int zl_sqlite_bind(zl_sqlite_statement *statement, int position, zl_value value, bool is_blob);
zl_value zl_sqlite_column(zl_context *cx, const zl_sqlite_statement *statement, int column);
// `statement` is a zl_sqlite_statement.
const char *zl_sqlite_column_name(const void *statement, uint32_t column);
zl_string *zl_sqlite_escape(zl_context *cx, const zl_string *text, const char *quote);

// NULL on failure.
zl_stream *zl_sqlite_open_blob(zl_context *cx, zl_sqlite *database, const char *schema, const char *table,
                               const char *column, int64_t row, bool writable);
