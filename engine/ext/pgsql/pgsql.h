// What the files of the pg_* functions share.
#pragma once
#include "ext/pgsql/client.h"

enum { ZL_PG_BY_NAME = 1, ZL_PG_BY_NUMBER = 2 };

// NULL, with an Error, once it is closed. A NULL object is the connection that was opened last.
PGconn *zl_pg_handle_of(zl_context *cx, zl_object *connection);
// For a function whose connection may be left out: moves the arguments down if it was. `rest` has those that follow it.
zl_object *zl_pg_shift_connection(zl_context *cx, zl_value first, zl_value *rest, uint32_t count);
// Warns with the connection's last message after `action`, and gives false.
bool zl_pg_complain(zl_context *cx, PGconn *handle, const char *action);
// A list of each element as a string, or null.
zl_array *zl_pg_texts(zl_context *cx, const zl_array *values);

// Takes `handle` over; NULL for NULL.
zl_object *zl_pg_result_object(zl_context *cx, zl_object *connection, PGresult *handle);
zl_pg_result *zl_pg_result_in(zl_object *object);
