// What the files of the pg_* functions share.
#pragma once
#include "ext/pgsql/client.h"
#include "ext/standard/row.h"

// NULL, with an Error, once it is closed. A NULL object is the connection that was opened last.
PGconn *zl_pg_handle_of(zl_context *cx, zl_object *connection);
// Borrowed. For NULL, the connection that was opened last, or NULL with an Error.
zl_object *zl_pg_or_last_opened(zl_context *cx, zl_object *connection);
zl_pg *zl_pg_link_in(zl_object *connection);
// Moves the notices that have come to where pg_last_notice() finds them, and raises them under pgsql.log_notice.
void zl_pg_collect_notices(zl_context *cx, zl_object *connection);
// For a function whose connection may be left out: moves the arguments down if it was. `rest` has those that follow it.
zl_object *zl_pg_shift_connection(zl_context *cx, zl_value first, zl_value *rest, uint32_t count);
// Warns with the connection's last message after `action`, and gives false.
bool zl_pg_complain(zl_context *cx, PGconn *handle, const char *action);
// pg_query().
zl_object *zl_pg_query(zl_context *cx, zl_object *connection, zl_string *query);

// Takes `handle` over; NULL for NULL.
zl_object *zl_pg_result_object(zl_context *cx, zl_object *connection, PGresult *handle);
zl_pg_result *zl_pg_result_in(zl_object *object);
// pg_fetch_all().
zl_array *zl_pg_all_rows(zl_context *cx, zl_object *result, int64_t mode);
