// What PDO's PostgreSQL driver shares with Pdo\Pgsql's own methods.
#pragma once
#include "ext/pdo/pdo.h"
#include "ext/pgsql/pgsql.h"
#include "request/stream.h"

typedef struct zl_pdo_pg {
    zl_pg client;
    zl_callable on_notice;
    uint64_t statements_named;
    bool emulates;
    bool disables_prepares;
} zl_pdo_pg;

extern const zl_pdo_driver zl_pdo_driver_entry;

// Passes on the notices that came with a result, and records its error if it is one.
bool zl_pdo_pg_check(zl_context *cx, zl_pdo *pdo, const zl_pg_result *result, zl_pdo_error *error);
// Records the connection's last error, and gives false.
bool zl_pdo_pg_fail(zl_context *cx, const zl_pdo *pdo, zl_pdo_error *error, const char *state);
// NULL on failure. `owner` is the PDO object.
zl_stream *zl_pdo_pg_open_large_object(zl_context *cx, zl_object *owner, Oid oid, bool writable);
// InvalidOid for any other value.
Oid zl_pdo_pg_large_object_in(zl_value value);
