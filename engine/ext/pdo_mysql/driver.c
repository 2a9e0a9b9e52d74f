// PDO's MySQL and MariaDB driver, and Pdo\Mysql.
#include "ext/mysqli/client.h"
#include "ext/pdo/pdo.h"

//@ ini pdo_mysql.default_socket = "/var/run/mysqld/mysqld.sock" system
//@ #[NotSerializable] class Pdo\Mysql extends PDO
//@ constants Pdo\Mysql
enum {
    ATTR_USE_BUFFERED_QUERY = 1000,
    ATTR_LOCAL_INFILE,
    ATTR_INIT_COMMAND,
    ATTR_COMPRESS,
    ATTR_DIRECT_QUERY,
    ATTR_FOUND_ROWS,
    ATTR_IGNORE_SPACE,
    ATTR_SSL_KEY,
    ATTR_SSL_CERT,
    ATTR_SSL_CA,
    ATTR_SSL_CAPATH,
    ATTR_SSL_CIPHER,
    ATTR_SERVER_PUBLIC_KEY,
    ATTR_MULTI_STATEMENTS,
    ATTR_SSL_VERIFY_SERVER_CERT,
    ATTR_LOCAL_INFILE_DIRECTORY,
};

//@ const int PDO::MYSQL_ATTR_USE_BUFFERED_QUERY = ATTR_USE_BUFFERED_QUERY
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_USE_BUFFERED_QUERY instead")
//@ const int PDO::MYSQL_ATTR_LOCAL_INFILE = ATTR_LOCAL_INFILE
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_LOCAL_INFILE instead")
//@ const int PDO::MYSQL_ATTR_INIT_COMMAND = ATTR_INIT_COMMAND
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_INIT_COMMAND instead")
//@ const int PDO::MYSQL_ATTR_COMPRESS = ATTR_COMPRESS
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_COMPRESS instead")
//@ const int PDO::MYSQL_ATTR_DIRECT_QUERY = ATTR_DIRECT_QUERY
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_DIRECT_QUERY instead")
//@ const int PDO::MYSQL_ATTR_FOUND_ROWS = ATTR_FOUND_ROWS
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_FOUND_ROWS instead")
//@ const int PDO::MYSQL_ATTR_IGNORE_SPACE = ATTR_IGNORE_SPACE
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_IGNORE_SPACE instead")
//@ const int PDO::MYSQL_ATTR_SSL_KEY = ATTR_SSL_KEY
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_KEY instead")
//@ const int PDO::MYSQL_ATTR_SSL_CERT = ATTR_SSL_CERT
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_CERT instead")
//@ const int PDO::MYSQL_ATTR_SSL_CA = ATTR_SSL_CA
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_CA instead")
//@ const int PDO::MYSQL_ATTR_SSL_CAPATH = ATTR_SSL_CAPATH
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_CAPATH instead")
//@ const int PDO::MYSQL_ATTR_SSL_CIPHER = ATTR_SSL_CIPHER
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_CIPHER instead")
//@ const int PDO::MYSQL_ATTR_SERVER_PUBLIC_KEY = ATTR_SERVER_PUBLIC_KEY
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SERVER_PUBLIC_KEY instead")
//@ const int PDO::MYSQL_ATTR_MULTI_STATEMENTS = ATTR_MULTI_STATEMENTS
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_MULTI_STATEMENTS instead")
//@ const int PDO::MYSQL_ATTR_SSL_VERIFY_SERVER_CERT = ATTR_SSL_VERIFY_SERVER_CERT
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_SSL_VERIFY_SERVER_CERT instead")
//@ const int PDO::MYSQL_ATTR_LOCAL_INFILE_DIRECTORY = ATTR_LOCAL_INFILE_DIRECTORY
//@     deprecated(" since 8.5, use Pdo\\Mysql::ATTR_LOCAL_INFILE_DIRECTORY instead")

typedef struct link {
    zl_mysql *client;
    bool emulates;
    bool buffered;
    bool names_tables;
    bool is_national;            // Strings are, unless they say otherwise.
    const struct cursor *latest; // Whose further results the connection holds, or NULL.
} link_state;

typedef struct cursor {
    zl_mysql_statement prepared; // Its handle is NULL when parameters are written into the query.
    zl_mysql_result *result;
    zl_array *full_names; // "table.column", under PDO::ATTR_FETCH_TABLE_NAMES; else NULL.
    zl_array *values;     // Being gathered for an execution.
} cursor;

static link_state *link_of(const zl_pdo *pdo) {
    return pdo->link;
}

static MYSQL *handle_of(const zl_pdo *pdo) {
    return link_of(pdo)->client->handle;
}

static bool fail_with(zl_context *cx, zl_mysql_error cause, zl_pdo_error *error) {
    return zl_pdo_fail(cx, error, cause.state, cause.code, cause.message);
}

static bool fail(zl_context *cx, zl_pdo *pdo) {
    return fail_with(cx, zl_mysql_link_error(link_of(pdo)->client), &pdo->error);
}

static bool fail_statement(zl_context *cx, zl_pdo_statement *statement) {
    const zl_mysql_statement *prepared = &((cursor *)statement->handle)->prepared;
    const zl_mysql *client = link_of(statement->pdo)->client;
    return fail_with(cx, prepared->handle ? zl_mysql_statement_error(prepared) : zl_mysql_link_error(client),
                     &statement->error);
}

static void allow_local_files(zl_context *cx, zl_mysql *client, const zl_array *options) {
    const zl_value *folder = options ? zl_array_find_int(options, ATTR_LOCAL_INFILE_DIRECTORY) : NULL;
    if (folder && zl_is(zl_deref(*folder), ZL_STRING)) zl_mysql_set_local_folder(cx, client, zl_deref(*folder).string);
    client->local_files.allows_all = zl_pdo_option(cx, options, ATTR_LOCAL_INFILE, false);
}

static void apply_options(zl_context *cx, MYSQL *handle, const zl_array *options) {
    static const int texts[][2] = {
        {ATTR_INIT_COMMAND, MYSQL_INIT_COMMAND},
        {ATTR_SSL_KEY, MYSQL_OPT_SSL_KEY},
        {ATTR_SSL_CERT, MYSQL_OPT_SSL_CERT},
        {ATTR_SSL_CA, MYSQL_OPT_SSL_CA},
        {ATTR_SSL_CAPATH, MYSQL_OPT_SSL_CAPATH},
        {ATTR_SSL_CIPHER, MYSQL_OPT_SSL_CIPHER},
        {ATTR_SERVER_PUBLIC_KEY, MYSQL_SERVER_PUBLIC_KEY},
    };
    enum { DEFAULT_TIMEOUT = 30 };
    my_bool secure = false;
    for (size_t i = 0; options && i < ZL_COUNT_OF(texts); i++) {
        const zl_value *value = zl_array_find_int(options, texts[i][0]);
        if (!value || !zl_is(zl_deref(*value), ZL_STRING)) continue;
        zl_mysql_set_text_option(cx, handle, texts[i][1], zl_deref(*value).string->bytes);
        secure |= texts[i][0] >= ATTR_SSL_KEY && texts[i][0] <= ATTR_SSL_CIPHER;
    }
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &secure);
    mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){secure && zl_pdo_option(cx, options, ATTR_SSL_VERIFY_SERVER_CERT, true)});
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT,
                  &(unsigned){(unsigned)zl_pdo_option(cx, options, PDO_ATTR_TIMEOUT, DEFAULT_TIMEOUT)});
}

static unsigned long client_flags(zl_context *cx, const zl_array *options) {
    return (zl_pdo_option(cx, options, ATTR_MULTI_STATEMENTS, true) ? CLIENT_MULTI_STATEMENTS : 0) |
           (zl_pdo_option(cx, options, ATTR_FOUND_ROWS, false) ? CLIENT_FOUND_ROWS : 0) |
           (zl_pdo_option(cx, options, ATTR_IGNORE_SPACE, false) ? CLIENT_IGNORE_SPACE : 0) |
           (zl_pdo_option(cx, options, ATTR_COMPRESS, false) ? CLIENT_COMPRESS : 0);
}

static const char *text_or(const zl_string *text, const char *otherwise) {
    return text ? text->bytes : otherwise;
}

static bool open_link(zl_context *cx, zl_pdo *pdo, const char *source, zl_string *user, zl_string *password,
                      const zl_array *options) {
    enum { HOST, PORT, DATABASE, SOCKET, CHARSET, USER, PASSWORD, PART_COUNT };
    static const char *const names[] = {"host", "port", "dbname", "unix_socket", "charset", "user", "password"};
    zl_string *parts[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++)
        parts[i] = zl_pdo_source_part(cx, source, names[i]);
    zl_mysql *client = zl_mysql_new(cx);
    apply_options(cx, client->handle, options);
    allow_local_files(cx, client, options);
    if (parts[CHARSET]) mysql_options(client->handle, MYSQL_SET_CHARSET_NAME, parts[CHARSET]->bytes);
    zl_mysql_target target = {
        .host = text_or(parts[HOST], "localhost"),
        .user = text_or(user ?: parts[USER], ""),
        .password = text_or(password ?: parts[PASSWORD], ""),
        .database = text_or(parts[DATABASE], NULL),
        .socket = text_or(parts[SOCKET], zl_ini_text(cx, ZL_INI(pdo_mysql_default_socket))),
        .port = parts[PORT] ? (unsigned)zl_to_int(cx, zl_string_value(parts[PORT])) : MYSQL_PORT,
        .flags = client_flags(cx, options),
        .persistent = zl_pdo_option(cx, options, PDO_ATTR_PERSISTENT, false),
    };
    bool connected = zl_mysql_connect(cx, client, &target) || fail_with(cx, zl_mysql_link_error(client), &pdo->error);
    for (int i = 0; i < PART_COUNT; i++)
        zl_string_release(cx, parts[i]);
    if (!connected) {
        zl_mysql_close(cx, client);
        return false;
    }
    pdo->link = zl_alloc(cx, sizeof(link_state));
    *link_of(pdo) = (link_state){client, true, true};
    return true;
}

static void close_link(zl_context *cx, zl_pdo *pdo) {
    zl_mysql_close(cx, link_of(pdo)->client);
    zl_free(cx, pdo->link);
    pdo->link = NULL;
}

static bool skip_results(MYSQL *handle) {
    while (mysql_more_results(handle)) {
        if (mysql_next_result(handle) > 0) return false;
        mysql_free_result(mysql_store_result(handle));
    }
    return true;
}

static bool run(zl_context *cx, zl_pdo *pdo, const zl_string *query, int64_t *affected) {
    MYSQL *handle = handle_of(pdo);
    if (!zl_mysql_query(cx, link_of(pdo)->client, query)) return fail(cx, pdo);
    link_of(pdo)->latest = NULL;
    *affected = mysql_field_count(handle) ? 0 : (int64_t)mysql_affected_rows(handle);
    mysql_free_result(mysql_store_result(handle));
    return skip_results(handle) || fail(cx, pdo);
}

static zl_string *quote(zl_context *cx, zl_pdo *pdo, const zl_string *text, int64_t type) {
    bool is_national = type & PDO_PARAM_STR_NATL || (link_of(pdo)->is_national && !(type & PDO_PARAM_STR_CHAR));
    zl_buffer buffer = {0};
    zl_buffer_add_text(cx, &buffer,
                       (type & ZL_PDO_PARAM_KIND) == PDO_PARAM_LOB ? "_binary'"
                       : is_national                               ? "N'"
                                                                   : "'");
    zl_mysql_escape(cx, link_of(pdo)->client, &buffer, text);
    zl_buffer_add_text(cx, &buffer, "'");
    return zl_buffer_finish(cx, &buffer);
}

static bool in_transaction(const zl_pdo *pdo) {
    return handle_of(pdo)->server_status & SERVER_STATUS_IN_TRANS;
}

static zl_string *last_insert_id(zl_context *cx, zl_pdo *pdo, const zl_string *name) {
    return zl_string_format(cx, "%llu", mysql_insert_id(handle_of(pdo)));
}

static zl_value get_attribute(zl_context *cx, zl_pdo *pdo, zl_pdo_statement *statement, int64_t attribute) {
    MYSQL *handle = handle_of(pdo);
    const zl_mysql_local_files *files = &link_of(pdo)->client->local_files;
    switch (attribute) {
    case PDO_ATTR_CLIENT_VERSION: return zl_string_value(zl_string_from_c(cx, ZL_MYSQL_CLIENT_INFO));
    case PDO_ATTR_SERVER_VERSION: return zl_string_value(zl_string_from_c(cx, mysql_get_server_info(handle)));
    case PDO_ATTR_CONNECTION_STATUS: return zl_string_value(zl_string_from_c(cx, mysql_get_host_info(handle)));
    case PDO_ATTR_SERVER_INFO: return zl_string_value(zl_string_from_c(cx, mysql_stat(handle) ?: ""));
    case PDO_ATTR_AUTOCOMMIT: return zl_bool(handle->server_status & SERVER_STATUS_AUTOCOMMIT);
    case PDO_ATTR_EMULATE_PREPARES:
    case ATTR_DIRECT_QUERY: return zl_bool(link_of(pdo)->emulates);
    case ATTR_USE_BUFFERED_QUERY: return zl_bool(link_of(pdo)->buffered);
    case PDO_ATTR_FETCH_TABLE_NAMES: return zl_bool(link_of(pdo)->names_tables);
    case PDO_ATTR_DEFAULT_STR_PARAM: return zl_int(link_of(pdo)->is_national ? PDO_PARAM_STR_NATL : PDO_PARAM_STR_CHAR);
    case ATTR_LOCAL_INFILE: return zl_bool(files->allows_all);
    case ATTR_LOCAL_INFILE_DIRECTORY: return files->folder ? zl_retain(zl_string_value(files->folder)) : zl_null();
    default: return zl_undefined();
    }
}

static bool set_attribute(zl_context *cx, zl_pdo *pdo, int64_t attribute, zl_value value) {
    bool truth;
    int64_t type;
    switch (attribute) {
    case PDO_ATTR_EMULATE_PREPARES:
    case ATTR_DIRECT_QUERY: return zl_pdo_bool_attribute(cx, value, &link_of(pdo)->emulates);
    case ATTR_USE_BUFFERED_QUERY: return zl_pdo_bool_attribute(cx, value, &link_of(pdo)->buffered);
    case PDO_ATTR_FETCH_TABLE_NAMES: return zl_pdo_bool_attribute(cx, value, &link_of(pdo)->names_tables);
    case PDO_ATTR_DEFAULT_STR_PARAM:
        if (!zl_pdo_int_attribute(cx, value, &type)) return false;
        link_of(pdo)->is_national = type == PDO_PARAM_STR_NATL;
        return true;
    case PDO_ATTR_AUTOCOMMIT:
        return zl_pdo_bool_attribute(cx, value, &truth) && !mysql_autocommit(handle_of(pdo), truth);
    default: return false;
    }
}

static bool write_marker(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                         zl_buffer *query) {
    zl_array *values = ((cursor *)statement->handle)->values;
    if (values) zl_array_push(cx, values, zl_pdo_parameter_value(cx, parameter, false));
    zl_buffer_add_text(cx, query, "?");
    return !cx->exception;
}

static bool write_literal(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                          zl_buffer *query) {
    int64_t type = parameter->type;
    bool is_flag = (type & ZL_PDO_PARAM_KIND) == PDO_PARAM_BOOL;
    zl_value value = zl_pdo_parameter_value(cx, parameter, !is_flag);
    if (is_flag && !zl_is(value, ZL_NULL)) zl_replace(cx, &value, zl_int(zl_to_bool(cx, value)));
    zl_string *text = zl_is(value, ZL_STRING) ? quote(cx, statement->pdo, value.string, type)
                      : value.tag == ZL_INT   ? zl_to_string(cx, value)
                                              : ZL_STR("NULL");
    zl_buffer_add(cx, query, text->bytes, text->length);
    zl_string_release(cx, text);
    zl_release(cx, value);
    return !cx->exception;
}

static bool prepare(zl_context *cx, zl_pdo_statement *statement, const zl_array *options) {
    enum { CANNOT_BE_PREPARED = 1295 };
    cursor *self = statement->handle = zl_alloc_zeroed(cx, sizeof *self);
    if (zl_pdo_option(cx, options, PDO_ATTR_EMULATE_PREPARES, link_of(statement->pdo)->emulates)) return true;
    zl_string *query = zl_pdo_substitute(cx, statement, false, write_marker);
    if (!query) return false;
    zl_mysql_open_statement(cx, &self->prepared, link_of(statement->pdo)->client);
    bool failed = mysql_stmt_prepare(self->prepared.handle, query->bytes, query->length);
    zl_string_release(cx, query);
    if (failed && mysql_stmt_errno(self->prepared.handle) != CANNOT_BE_PREPARED) return fail_statement(cx, statement);
    if (failed) zl_mysql_close_statement(cx, &self->prepared);
    return true;
}

static void drop_result(zl_context *cx, cursor *self) {
    zl_mysql_free_result(cx, self->result);
    zl_array_release(cx, self->full_names);
    self->result = NULL;
    self->full_names = NULL;
}

static void close_cursor(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    drop_result(cx, self);
    if (link_of(statement->pdo)->latest != self) return;
    link_of(statement->pdo)->latest = NULL;
    if (!self->prepared.handle) skip_results(handle_of(statement->pdo));
    while (self->prepared.handle && mysql_stmt_more_results(self->prepared.handle) &&
           mysql_stmt_next_result(self->prepared.handle) == 0)
        mysql_stmt_store_result(self->prepared.handle);
}

// The collector may have closed the connection first.
static void destroy(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    if (statement->pdo->link) close_cursor(cx, statement);
    drop_result(cx, self);
    zl_mysql_close_statement(cx, &self->prepared);
    zl_free(cx, self);
}

static zl_array *list_full_names(zl_context *cx, const zl_mysql_result *result) {
    zl_array *names = zl_array_new(cx, result->count);
    for (const MYSQL_FIELD *field = result->fields; field < result->fields + result->count; field++)
        zl_array_push(cx, names, zl_string_value(zl_string_format(cx, "%s.%s", field->table, field->name)));
    return names;
}

static bool take_result(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    link_state *link = link_of(statement->pdo);
    link->latest = self;
    link->client->native_numbers = !statement->pdo->stringifies;
    MYSQL_STMT *prepared = self->prepared.handle;
    uint32_t count = prepared ? mysql_stmt_field_count(prepared) : mysql_field_count(link->client->handle);
    if (count)
        self->result = prepared ? zl_mysql_statement_result(cx, &self->prepared, true)
                                : zl_mysql_take_result(cx, link->client, link->buffered);
    if (count && !self->result) return fail_statement(cx, statement);
    if (count && link->names_tables) self->full_names = list_full_names(cx, self->result);
    statement->column_count = count;
    statement->row_count = (int64_t)(count      ? self->result->row_count
                                     : prepared ? mysql_stmt_affected_rows(prepared)
                                                : mysql_affected_rows(link->client->handle));
    return true;
}

static bool execute(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    close_cursor(cx, statement);
    self->values = self->prepared.handle ? zl_array_new(cx, statement->parameters.count) : NULL;
    bool is_plain = !self->values && statement->parameters.count == 0;
    zl_string *query = is_plain ? zl_string_retain(statement->query)
                                : zl_pdo_substitute(cx, statement, true, self->values ? write_marker : write_literal);
    bool complete = query && (!self->values || self->values->count == mysql_stmt_param_count(self->prepared.handle) ||
                              zl_pdo_fail(cx, &statement->error, "HY093", 0, NULL));
    bool sent = complete && (self->values ? zl_mysql_execute(cx, &self->prepared, self->values)
                                          : zl_mysql_query(cx, link_of(statement->pdo)->client, query));
    zl_string_release(cx, self->values ? query : statement->sent_query);
    if (!self->values) statement->sent_query = query;
    zl_array_release(cx, self->values);
    self->values = NULL;
    return complete && (sent ? take_result(cx, statement) : fail_statement(cx, statement));
}

static bool next_rowset(zl_context *cx, zl_pdo_statement *statement) {
    cursor *self = statement->handle;
    drop_result(cx, self);
    if (link_of(statement->pdo)->latest != self || !mysql_more_results(handle_of(statement->pdo))) return false;
    int status = self->prepared.handle ? mysql_stmt_next_result(self->prepared.handle)
                                       : mysql_next_result(handle_of(statement->pdo));
    return status == 0 ? take_result(cx, statement) : status > 0 && fail_statement(cx, statement);
}

static bool fetch(zl_context *cx, zl_pdo_statement *statement) {
    zl_mysql_result *result = ((cursor *)statement->handle)->result;
    if (!result) return false;
    return zl_mysql_next_row(result) ||
           (!result->buffered && mysql_errno(result->link->handle) && fail_statement(cx, statement));
}

static const char *column_name(const void *handle, uint32_t column) {
    const cursor *self = handle;
    return self->full_names ? self->full_names->values[column].string->bytes : self->result->fields[column].name;
}

static zl_value column_value(zl_context *cx, zl_pdo_statement *statement, uint32_t column) {
    const zl_mysql_result *result = ((cursor *)statement->handle)->result;
    return result && column < result->count ? zl_mysql_column(cx, result, column) : zl_null();
}

static const char *type_name(enum enum_field_types type) {
    static const char *const low[] = {"DECIMAL",  "TINY",      "SHORT",    "LONG",    "FLOAT", "DOUBLE",
                                      "NULL",     "TIMESTAMP", "LONGLONG", "INT24",   "DATE",  "TIME",
                                      "DATETIME", "YEAR",      "NEWDATE",  "VARCHAR", "BIT"};
    static const char *const high[] = {"JSON",      "NEWDECIMAL", "ENUM",       "SET",    "TINY_BLOB", "MEDIUM_BLOB",
                                       "LONG_BLOB", "BLOB",       "VAR_STRING", "STRING", "GEOMETRY"};
    return type <= MYSQL_TYPE_BIT                                   ? low[type]
           : type >= MYSQL_TYPE_JSON && type <= MYSQL_TYPE_GEOMETRY ? high[type - MYSQL_TYPE_JSON]
                                                                    : "";
}

static void describe_column(zl_context *cx, zl_pdo_statement *statement, uint32_t column, zl_array *facts) {
    static const char *const flag_names[] = {"not_null", "primary_key", "unique_key", "multiple_key", "blob"};
    const zl_mysql_result *result = ((cursor *)statement->handle)->result;
    if (!result || column >= result->count) return;
    const MYSQL_FIELD *field = &result->fields[column];
    zl_array *flags = zl_array_new(cx, 2);
    for (size_t i = 0; i < ZL_COUNT_OF(flag_names); i++) {
        if (field->flags & 1U << i) zl_array_push(cx, flags, zl_string_value(zl_string_from_c(cx, flag_names[i])));
    }
    bool is_int = (field->type >= MYSQL_TYPE_TINY && field->type <= MYSQL_TYPE_LONG) ||
                  field->type == MYSQL_TYPE_LONGLONG || field->type == MYSQL_TYPE_INT24 ||
                  field->type == MYSQL_TYPE_BIT || field->type == MYSQL_TYPE_YEAR;
    zl_array_set(cx, facts, ZL_STR("native_type"), zl_string_value(zl_string_from_c(cx, type_name(field->type))));
    zl_array_set(cx, facts, ZL_STR("pdo_type"), zl_int(is_int ? PDO_PARAM_INT : PDO_PARAM_STR));
    zl_array_set(cx, facts, ZL_STR("flags"), zl_array_value(flags));
    zl_array_set(cx, facts, ZL_STR("table"), zl_string_value(zl_string_from_c(cx, field->table)));
    zl_array_set(cx, facts, ZL_STR("name"), zl_null());
    zl_array_set(cx, facts, ZL_STR("len"), zl_int((int64_t)field->length));
    zl_array_set(cx, facts, ZL_STR("precision"), zl_int(field->decimals));
}

const zl_pdo_driver zl_pdo_driver_entry = {
    .name = "mysql",
    .class_name = "Pdo\\Mysql",
    .connect = open_link,
    .close = close_link,
    .run = run,
    .quote = quote,
    .in_transaction = in_transaction,
    .last_insert_id = last_insert_id,
    .get_attribute = get_attribute,
    .set_attribute = set_attribute,
    .prepare = prepare,
    .destroy = destroy,
    .execute = execute,
    .next_rowset = next_rowset,
    .fetch = fetch,
    .close_cursor = close_cursor,
    .column_name = column_name,
    .column_value = column_value,
    .describe_column = describe_column,
};

//@ function Pdo\Mysql::getWarningCount(): int
static int64_t warning_count(zl_context *cx, zl_object *self) {
    const zl_pdo *pdo = zl_pdo_of(cx, self);
    return pdo && pdo->driver == &zl_pdo_driver_entry ? mysql_warning_count(handle_of(pdo)) : 0;
}
