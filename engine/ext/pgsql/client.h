// Connections to PostgreSQL and their results, as the pg_* functions and PDO's driver both use them.
#pragma once
#include "vm/builtin.h"

#include <postgresql/libpq-fe.h>
#include <stdio.h>

// Both stay where they are while they are open.
typedef struct zl_pg {
    PGconn *handle;       // NULL once closed.
    zl_string *pool_key;  // NULL unless the connection is persistent.
    zl_array *type_names; // By OID, as they are asked for; NULL at first.
    FILE *trace;          // May be NULL.
    bool keeps_notices;
    FILE *notice_stream; // libpq reports them where no request memory may be taken. NULL before the first.
    char *notices;       // Each ends with a NUL.
    size_t notices_size;
    zl_cleanup cleanup;
} zl_pg;

typedef struct zl_pg_result {
    PGresult *handle; // NULL once freed.
    zl_cleanup cleanup;
} zl_pg_result;

// Even after a failure there is a handle, to ask for the message and to close.
bool zl_pg_connect(zl_context *cx, zl_pg *link, const zl_string *settings, bool persistent, bool waits);
void zl_pg_close(zl_context *cx, zl_pg *link);
// Writes the protocol's messages to a copy of the descriptor.
bool zl_pg_trace(zl_pg *link, int descriptor, int flags);
void zl_pg_untrace(zl_pg *link);
// A list of the notices that have come since the last call, as the server wrote them. NULL if there are none.
zl_array *zl_pg_take_notices(zl_context *cx, zl_pg *link);
// Both give NULL if there is none.
zl_string *zl_pg_table_name(zl_context *cx, PGconn *handle, Oid table);
zl_string *zl_pg_type_name(zl_context *cx, zl_pg *link, Oid type);

// Holds a result, which may be NULL, until it is discarded or the request ends.
zl_pg_result *zl_pg_keep(zl_context *cx, PGresult *handle);
void zl_pg_discard(zl_context *cx, zl_pg_result *result);
bool zl_pg_succeeded(const zl_pg_result *result);
// The first value that a query gives, or NULL. `parameter` may be NULL.
zl_string *zl_pg_look_up(zl_context *cx, PGconn *handle, const char *query, const char *parameter);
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
// Escaped, between quotes; NULL if the text is not in the connection's encoding.
zl_string *zl_pg_quote(zl_context *cx, PGconn *handle, const zl_string *text, bool as_bytes);
zl_string *zl_pg_unescape_bytes(zl_context *cx, const char *text);
// For a list of nulls and strings: what libpq takes as parameters. Free it with zl_free().
const char **zl_pg_parameters(zl_context *cx, const zl_array *values);

// `table` and `columns` (may be NULL) are SQL, as in PHP.
typedef struct zl_pg_copy {
    const zl_string *table;
    const zl_string *columns;
    const zl_string *separator;
    const zl_string *null;
} zl_pg_copy;

// Both give the result that tells how it went. `next` gives an owned line, or NULL at the end.
zl_pg_result *zl_pg_copy_in(zl_context *cx, PGconn *handle, const zl_pg_copy *copy,
                            zl_string *(*next)(zl_context *cx, void *data), void *data);
zl_pg_result *zl_pg_copy_out(zl_context *cx, PGconn *handle, const zl_pg_copy *copy,
                             void (*take)(zl_context *cx, void *data, zl_string *line), void *data);
// An array or a Traversable as a new list of strings, and the callbacks for such a list.
zl_array *zl_pg_lines(zl_context *cx, zl_value rows);
zl_string *zl_pg_next_line(zl_context *cx, void *lines);
void zl_pg_add_line(zl_context *cx, void *lines, zl_string *line);

// NULL if none has come. With keys by number, by name, or both.
zl_array *zl_pg_next_notification(zl_context *cx, PGconn *handle, bool by_number, bool by_name);
