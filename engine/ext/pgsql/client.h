// Connections to PostgreSQL and their results, as the pg_* functions and PDO's driver both use them.
#pragma once
#include "vm/builtin.h"

#include <postgresql/libpq-fe.h>

// Both stay where they are while they are open.
typedef struct zl_pg {
    PGconn *handle;      // NULL once closed.
    zl_string *pool_key; // NULL unless the connection is persistent.
    zl_cleanup cleanup;
} zl_pg;

typedef struct zl_pg_result {
    PGresult *handle; // NULL once freed.
    zl_cleanup cleanup;
} zl_pg_result;

// Even after a failure there is a handle, to ask for the message and to close.
bool zl_pg_connect(zl_context *cx, zl_pg *link, const zl_string *settings, bool persistent, bool waits);
void zl_pg_close(zl_context *cx, zl_pg *link);
// Frees what `result` held before. `handle` may be NULL. Whether it tells of success.
bool zl_pg_hold(zl_context *cx, zl_pg_result *result, PGresult *handle);
// Runs a command whose result is of no interest, and gives how it ended.
ExecStatusType zl_pg_command(PGconn *handle, const char *command);
// Copies text that libpq allocated, and frees it. NULL for NULL.
zl_string *zl_pg_adopt(zl_context *cx, void *text, size_t length);
zl_string *zl_pg_client_version(zl_context *cx);
// Without its last line feed and full stop.
zl_string *zl_pg_message(zl_context *cx, const char *message);
zl_string *zl_pg_quote_name(zl_context *cx, PGconn *handle, const zl_string *name);
zl_string *zl_pg_escape(zl_context *cx, PGconn *handle, const zl_string *text);
zl_string *zl_pg_escape_bytes(zl_context *cx, PGconn *handle, const zl_string *bytes);
zl_string *zl_pg_unescape_bytes(zl_context *cx, const char *text);
// For a list of nulls and strings: what libpq takes as parameters. Free it with zl_free().
const char **zl_pg_parameters(zl_context *cx, const zl_array *values);

// `table` and `columns` (may be NULL) are SQL, as in PHP. These leave the last result in `result`.
bool zl_pg_copy_in(zl_context *cx, PGconn *handle, zl_pg_result *result, const zl_string *table,
                   const zl_string *columns, const zl_string *separator, const zl_string *null, const zl_array *lines);
zl_array *zl_pg_copy_out(zl_context *cx, PGconn *handle, zl_pg_result *result, const zl_string *table,
                         const zl_string *columns, const zl_string *separator, const zl_string *null);
// NULL if none has come. With keys by number, by name, or both.
zl_array *zl_pg_next_notification(zl_context *cx, PGconn *handle, bool by_number, bool by_name);
