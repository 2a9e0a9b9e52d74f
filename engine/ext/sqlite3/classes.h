// What the SQLite3 class shares with its statements and results.
#pragma once
#include "ext/sqlite3/database.h"
#include "ext/standard/row.h"

// NULL, with an Error, while it is closed.
zl_sqlite *zl_sqlite_of(zl_context *cx, zl_object *object);
void zl_sqlite_throw_closed(zl_context *cx, const char *class_name);
// These warn or throw, and give false: with SQLite's last message after `action`, or with `message`, which is taken
// over.
bool zl_sqlite_complain(zl_context *cx, const zl_sqlite *database, const char *action);
bool zl_sqlite_refuse(zl_context *cx, const zl_sqlite *database, int code, zl_string *message);
