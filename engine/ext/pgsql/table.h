// Tables as pg_meta_data() describes them, and values as SQL for their columns.
#pragma once
#include "ext/pgsql/pgsql.h"

enum {
    PGSQL_CONV_IGNORE_DEFAULT = 2,
    PGSQL_CONV_FORCE_NULL = 4,
    PGSQL_CONV_IGNORE_NOT_NULL = 8,
    PGSQL_DML_NO_CONV = 256,
    PGSQL_DML_EXEC = 512,
    PGSQL_DML_ASYNC = 1024,
    PGSQL_DML_STRING = 2048,
    PGSQL_DML_ESCAPE = 4096,
};

// Both take the table's name as argument 2, and give NULL after a diagnostic or an exception.
zl_array *zl_pg_describe_table(zl_context *cx, zl_object *connection, zl_string *table, bool extended);
// From quoted names to SQL text or numbers.
zl_array *zl_pg_convert(zl_context *cx, zl_object *connection, zl_string *table, const zl_array *values, int64_t flags);
// False, with a ValueError, unless it is a string.
bool zl_pg_check_column_key(zl_context *cx, zl_value key);
// A number as SQL, with none of its digits lost.
zl_string *zl_pg_number_text(zl_context *cx, zl_value number);
