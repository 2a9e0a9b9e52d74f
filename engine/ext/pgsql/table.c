// pg_meta_data() and pg_convert().
#include "ext/pgsql/table.h"

#include <math.h>
#include <stdlib.h>

//@ const int PGSQL_CONV_IGNORE_DEFAULT
//@ const int PGSQL_CONV_FORCE_NULL
//@ const int PGSQL_CONV_IGNORE_NOT_NULL
//@ const int PGSQL_DML_NO_CONV
//@ const int PGSQL_DML_EXEC
//@ const int PGSQL_DML_ASYNC
//@ const int PGSQL_DML_STRING
//@ const int PGSQL_DML_ESCAPE

static const char description_query[] =
    "SELECT a.attname, a.attnum, t.typname, a.attlen, a.attnotnull, a.atthasdef, a.attndims, t.typtype = 'e', "
    "t.typtype = 'b', t.typtype = 'c', t.typtype = 'p', pg_catalog.col_description(c.oid, a.attnum) "
    "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
    "JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid JOIN pg_catalog.pg_type t ON t.oid = a.atttypid "
    "WHERE a.attnum > 0 AND n.nspname = $1 AND c.relname = $2 ORDER BY a.attnum";

static zl_array *describe_column(zl_context *cx, const PGresult *result, int row, bool extended) {
    enum { BASIC_FACTS = 7 };
    const struct {
        zl_string *name;
        zl_kind kind;
    } facts[] = {
        {ZL_STR("num"), ZL_INT},        {ZL_STR("type"), ZL_STRING},        {ZL_STR("len"), ZL_INT},
        {ZL_STR("not null"), ZL_TRUE},  {ZL_STR("has default"), ZL_TRUE},   {ZL_STR("array dims"), ZL_INT},
        {ZL_STR("is enum"), ZL_TRUE},   {ZL_STR("is base"), ZL_TRUE},       {ZL_STR("is composite"), ZL_TRUE},
        {ZL_STR("is pseudo"), ZL_TRUE}, {ZL_STR("description"), ZL_STRING},
    };
    zl_array *column = zl_array_new_map(cx, ZL_COUNT_OF(facts));
    for (size_t i = 0; i < (extended ? ZL_COUNT_OF(facts) : BASIC_FACTS); i++) {
        const char *text = PQgetvalue(result, row, (int)i + 1);
        zl_value value = facts[i].kind == ZL_INT    ? zl_int(strtol(text, NULL, 10))
                         : facts[i].kind == ZL_TRUE ? zl_bool(*text == 't')
                                                    : zl_string_value(zl_string_from_c(cx, text));
        zl_array_set(cx, column, facts[i].name, value);
    }
    return column;
}

//@ function pg_meta_data(PgSql\Connection $connection, path $table_name, bool $extended = false): array|false
zl_array *zl_pg_describe_table(zl_context *cx, zl_object *connection, zl_string *table, bool extended) {
    if (table->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
    } else if (strspn(table->bytes, ".") == table->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be specified (%s)", table->bytes);
    }
    PGconn *handle = zl_pg_handle_of(cx, connection);
    if (!handle) return NULL;
    const char *dot = strchr(table->bytes, '.');
    zl_string *schema = dot ? zl_string_new(cx, table->bytes, (size_t)(dot - table->bytes)) : ZL_STR("public");
    const char *names[] = {schema->bytes, dot ? dot + 1 : table->bytes};
    zl_pg_result *result = zl_pg_keep(cx, PQexecParams(handle, description_query, 2, NULL, names, NULL, NULL, 0));
    int count = PQntuples(result->handle);
    zl_array *columns = count ? zl_array_new_map(cx, (size_t)count) : NULL;
    for (int row = 0; row < count; row++) {
        zl_string *name = zl_string_from_c(cx, PQgetvalue(result->handle, row, 0));
        zl_array_set_key(cx, columns, zl_key_of(name),
                         zl_array_value(describe_column(cx, result->handle, row, extended)));
        zl_string_release(cx, name);
    }
    zl_pg_discard(cx, result);
    zl_string_release(cx, schema);
    if (!columns) zl_warn(cx, "Table '%s' doesn't exists", table->bytes);
    return columns;
}

typedef enum family { TEXT, BOOLEAN, INTEGER, DECIMAL, BYTES, TIMESTAMP, FORMATTED } family;

// `words` has a space before and after each.
static bool is_among(const zl_string *word, const char *words) {
    for (const char *at = words; at[1]; at = strchr(at + 1, ' ')) {
        if (strcspn(at + 1, " ") == word->length && zl_bytes_equal_folded(at + 1, word->bytes, word->length))
            return true;
    }
    return false;
}

static family family_of(const zl_string *type) {
    static const char *const members[] = {
        [BOOLEAN] = " bool ",
        [INTEGER] = " oid int2 int4 int8 ",
        [DECIMAL] = " float4 float8 numeric money ",
        [BYTES] = " bytea ",
        [TIMESTAMP] = " timestamp timestamptz ",
        [FORMATTED] = " date time timetz interval inet cidr macaddr ",
    };
    for (family each = BOOLEAN; each <= FORMATTED; each++) {
        if (is_among(type, members[each])) return each;
    }
    return TEXT;
}

zl_string *zl_pg_number_text(zl_context *cx, zl_value number) {
    if (number.tag == ZL_INT) return zl_string_from_int(cx, number.integer);
    if (isnan(number.real)) return ZL_STR("'NaN'");
    if (isinf(number.real)) return number.real < 0 ? ZL_STR("'-Infinity'") : ZL_STR("'Infinity'");
    zl_buffer text = {0};
    zl_buffer_add_float(cx, &text, number.real, -1);
    return zl_buffer_finish(cx, &text);
}

// NULL if it does not suit the family. Only what is known to be a number goes without quotes.
static zl_string *convert_text(zl_context *cx, PGconn *handle, family family, zl_string *text, int64_t flags) {
    if (text->length == 0 && (family != TEXT || flags & PGSQL_CONV_FORCE_NULL)) return ZL_STR("NULL");
    if (family == BOOLEAN) {
        if (is_among(text, " 1 t y true yes ")) return ZL_STR("'t'");
        return is_among(text, " 0 f n false no ") ? ZL_STR("'f'") : NULL;
    }
    if (family == TIMESTAMP && is_among(text, " now() ")) return ZL_STR("NOW()");
    bool is_infinite = family == DECIMAL && is_among(text, " inf +inf -inf infinity +infinity -infinity ");
    if ((family != INTEGER && family != DECIMAL) || is_infinite) return zl_pg_quote(cx, handle, text, family == BYTES);
    bool is_number = strspn(text->bytes, family == INTEGER ? "+-0123456789" : "+-0123456789.eE") == text->length &&
                     zl_is_defined(zl_numeric_value(text));
    return is_number ? zl_string_retain(text) : NULL;
}

// Undefined if it does not suit the family.
static zl_value convert_value(zl_context *cx, PGconn *handle, family family, zl_value value, int64_t flags) {
    zl_string *text = NULL;
    if (zl_is(value, ZL_NULL)) {
        text = ZL_STR("NULL");
    } else if (zl_is(value, ZL_STRING)) {
        text = convert_text(cx, handle, family, value.string, flags);
    } else if (family == BOOLEAN) {
        text = value.tag == ZL_FLOAT ? NULL : zl_to_bool(cx, value) ? ZL_STR("'t'") : ZL_STR("'f'");
    } else if (!zl_is_bool(value)) {
        if (family == INTEGER && value.tag == ZL_FLOAT) return zl_int(zl_float_to_int(value.real));
        if (family == INTEGER || family == DECIMAL) return value;
        if (family == TEXT || family == BYTES) text = zl_pg_number_text(cx, value);
    }
    return text ? zl_string_value(text) : zl_undefined();
}

static zl_value fact_of(const zl_array *column, const char *name) {
    return *zl_array_find_bytes(column, name, strlen(name));
}

static bool refuse_value(zl_context *cx, const zl_string *name, const zl_string *type) {
    family family = family_of(type);
    const char *wanted = family == BOOLEAN   ? "string|null|int|bool"
                         : family == INTEGER ? "int|null"
                         : family == DECIMAL ? "float|int|null"
                                             : "string|null";
    if (!cx->exception)
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "Field \"%s\" must be of type %s, %s given", name->bytes, wanted,
                            type->bytes);
    return false;
}

static bool add_converted(zl_context *cx, PGconn *handle, zl_array *converted, const zl_string *name,
                          const zl_array *column, zl_value value, int64_t flags) {
    const zl_string *type = fact_of(column, "type").string;
    zl_value sql = convert_value(cx, handle, family_of(type), value, flags);
    if (!zl_is_defined(sql)) return refuse_value(cx, name, type);
    if (zl_is(sql, ZL_STRING) && zl_string_is(sql.string, "NULL") && fact_of(column, "not null").tag == ZL_TRUE) {
        bool has_default = fact_of(column, "has default").tag == ZL_TRUE;
        if (has_default && !(flags & PGSQL_CONV_IGNORE_DEFAULT)) return true;
        if (!(flags & PGSQL_CONV_IGNORE_NOT_NULL)) {
            zl_complain(cx, ZL_E_NOTICE, "Detected NULL for 'NOT NULL' field '%s'", name->bytes);
            return refuse_value(cx, name, type);
        }
    }
    zl_string *quoted = zl_pg_quote_name(cx, handle, name);
    if (quoted) zl_array_set(cx, converted, quoted, zl_retain(sql));
    zl_string_release(cx, quoted);
    zl_release(cx, sql);
    return quoted;
}

bool zl_pg_check_column_key(zl_context *cx, zl_value key) {
    if (key.tag == ZL_INT)
        zl_throw(cx, ZL_VALUE_ERROR, "Array of values must be an associative array with string keys");
    return key.tag != ZL_INT;
}

static const zl_array *column_for(zl_context *cx, const zl_array *columns, zl_value key, zl_value value) {
    if (!zl_pg_check_column_key(cx, key)) return NULL;
    const zl_value *column = zl_array_find(columns, key.string);
    if (!column) {
        zl_complain(cx, ZL_E_NOTICE, "Invalid field name (%s) in values", key.string->bytes);
    } else if (zl_kind_of(value) > ZL_STRING) {
        zl_throw(cx, ZL_TYPE_ERROR, "Values must be of type string|int|float|bool|null, %s given",
                 zl_value_name(value));
    }
    return column && !cx->exception ? column->array : NULL;
}

zl_array *zl_pg_convert(zl_context *cx, zl_object *connection, zl_string *table, const zl_array *values,
                        int64_t flags) {
    zl_array *columns = zl_pg_describe_table(cx, connection, table, false);
    if (!columns) return NULL;
    PGconn *handle = zl_pg_handle_of(cx, connection);
    zl_array *converted = zl_array_new_map(cx, values->count);
    ZL_ARRAY_EACH (values, at) {
        zl_value key = zl_array_key_at(values, at);
        zl_value value = zl_deref(values->values[at]);
        const zl_array *column = column_for(cx, columns, key, value);
        if (column && add_converted(cx, handle, converted, key.string, column, value, flags)) continue;
        zl_array_release(cx, converted);
        converted = NULL;
        break;
    }
    zl_array_release(cx, columns);
    return converted;
}

//@ function pg_convert(PgSql\Connection $connection, path $table_name, array $values, int $flags = 0): array|false
static zl_array *fn_pg_convert(zl_context *cx, zl_object *connection, zl_string *table, zl_array *values,
                               int64_t flags) {
    if (!(flags & ~(PGSQL_CONV_IGNORE_DEFAULT | PGSQL_CONV_FORCE_NULL | PGSQL_CONV_IGNORE_NOT_NULL)))
        return zl_pg_convert(cx, connection, table, values, flags);
    zl_throw_argument(
        cx, ZL_VALUE_ERROR, 4,
        "must be a valid bit mask of PGSQL_CONV_IGNORE_DEFAULT, PGSQL_CONV_FORCE_NULL, and PGSQL_CONV_IGNORE_NOT_NULL");
    return NULL;
}
