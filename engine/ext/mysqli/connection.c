// The mysqli class: a connection.
#include "ext/mysqli/mysqli.h"

//@ ini mysqli.allow_local_infile = "0" system
//@ ini mysqli.allow_persistent = "1" system
//@ ini mysqli.default_host = null all
//@ ini mysqli.default_port = "3306" all
//@ ini mysqli.default_pw = null all
//@ ini mysqli.default_socket = "/var/run/mysqld/mysqld.sock" all
//@ ini mysqli.default_user = null all
//@ ini mysqli.local_infile_directory = null system
//@ #[NotSerializable] #[NotCloneable] class mysqli handlers(connection_handlers)
//@ public string|int mysqli::$affected_rows
//@ public string mysqli::$client_info
//@ public int mysqli::$client_version
//@ public int mysqli::$connect_errno
//@ public ?string mysqli::$connect_error
//@ public int mysqli::$errno
//@ public string mysqli::$error
//@ public array mysqli::$error_list
//@ public int mysqli::$field_count
//@ public string mysqli::$host_info
//@ public ?string mysqli::$info
//@ public string|int mysqli::$insert_id
//@ public string mysqli::$server_info
//@ public int mysqli::$server_version
//@ public string mysqli::$sqlstate
//@ public int mysqli::$protocol_version
//@ public int mysqli::$thread_id
//@ public int mysqli::$warning_count

typedef struct connection {
    zl_mysql *link; // NULL before it is set up, and once closed.
    bool reaps_unbuffered;
} connection;

static zl_mysql *unconnected_link(zl_context *cx, zl_object *self) {
    zl_mysql *link = ZL_DATA(connection, self)->link;
    if (!link) zl_mysqli_throw_closed(cx, self);
    return link;
}

zl_mysql *zl_mysqli_link_of(zl_context *cx, zl_object *object) {
    zl_mysql *link = unconnected_link(cx, object);
    if (link && !link->connected)
        zl_throw(cx, ZL_ERROR, "%s object is not fully initialized", object->class->name->bytes);
    return link && link->connected ? link : NULL;
}

static MYSQL *handle_of(zl_context *cx, zl_object *self) {
    const zl_mysql *link = zl_mysqli_link_of(cx, self);
    return link ? link->handle : NULL;
}

// For the library's status, which is 0 when all went well.
static bool succeeded(zl_context *cx, zl_object *self, int status) {
    return status == 0 || zl_mysqli_report(cx, zl_mysql_link_error(ZL_DATA(connection, self)->link));
}

static void release_connection(zl_context *cx, zl_object *self) {
    zl_mysql *link = ZL_DATA(connection, self)->link;
    ZL_DATA(connection, self)->link = NULL;
    if (link) zl_mysql_close(cx, link);
}

static void set_up(zl_context *cx, zl_object *self) {
    const zl_mysql *link = ZL_DATA(connection, self)->link;
    if (link && !link->connected) return;
    release_connection(cx, self);
    zl_mysql *fresh = ZL_DATA(connection, self)->link = zl_mysql_new(cx);
    fresh->local_files.allows_all = zl_ini_bool(cx, ZL_INI(mysqli_allow_local_infile));
    zl_mysql_set_local_folder(cx, fresh, zl_ini_string(cx, ZL_INI(mysqli_local_infile_directory)));
}

//@ function mysqli_init(): mysqli|false
static zl_object *new_connection(zl_context *cx) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, mysqli));
    set_up(cx, self);
    return self;
}

//@ #[Deprecated(since: '8.1', message: 'replace calls to parent::init() with parent::__construct()')] function mysqli::init()
static zl_value initialize(zl_context *cx, zl_object *self) {
    set_up(cx, self);
    return zl_null();
}

static const char *or_setting(zl_context *cx, const zl_string *text, const zl_native_ini *setting) {
    return text ? text->bytes : zl_ini_text(cx, setting);
}

//@ function mysqli_real_connect(mysqli $mysql, ?string $hostname = null, ?string $username = null,
//@     #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket =
//@     null, int $flags = 0): bool
//@ function mysqli::real_connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string
//@     $password = null, ?string $database = null, ?int $port = null, ?string $socket = null, int $flags = 0): ~bool
static bool real_connect(zl_context *cx, zl_object *self, zl_string *host, zl_string *user, zl_string *password,
                         zl_string *database, zl_optional_int port, zl_string *socket, int64_t flags) {
    enum {
        DO_NOT_VERIFY = 64,
        PASSED_FLAGS = CLIENT_COMPRESS | CLIENT_INTERACTIVE | CLIENT_IGNORE_SPACE | CLIENT_NO_SCHEMA |
                       CLIENT_FOUND_ROWS | CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS
    };
    set_up(cx, self);
    zl_mysql *link = ZL_DATA(connection, self)->link;
    zl_mysql_target target = {
        .host = or_setting(cx, host && host->length ? host : NULL, ZL_INI(mysqli_default_host)),
        .user = or_setting(cx, user, ZL_INI(mysqli_default_user)),
        .password = or_setting(cx, password, ZL_INI(mysqli_default_pw)),
        .database = database ? database->bytes : NULL,
        .socket = or_setting(cx, socket && socket->length ? socket : NULL, ZL_INI(mysqli_default_socket)),
        .port = (unsigned)(port.present && port.value ? port.value : zl_ini_int(cx, ZL_INI(mysqli_default_port))),
        .flags = (unsigned long)flags & PASSED_FLAGS,
    };
    if (target.host && strncasecmp(target.host, "p:", 2) == 0) {
        target.host += 2;
        target.persistent = zl_ini_bool(cx, ZL_INI(mysqli_allow_persistent));
    }
    // "host:port" and "[address]:port" are one name to PHP's client.
    char name[256];
    unsigned inline_port;
    int fields = !target.host          ? 0
                 : *target.host == '[' ? sscanf(target.host, "[%255[^]]]:%u", name, &inline_port)
                 : strchr(target.host, ':') == strrchr(target.host, ':')
                     ? sscanf(target.host, "%255[^:]:%u", name, &inline_port)
                     : 0; // NOLINT(cert-err34-c)
    if (fields >= 1) target.host = name;
    if (fields == 2) target.port = inline_port;
    if (flags & CLIENT_SSL) mysql_options(link->handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){true});
    if (flags & (CLIENT_SSL_VERIFY_SERVER_CERT | DO_NOT_VERIFY))
        mysql_options(link->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){!(flags & DO_NOT_VERIFY)});
    bool connected = zl_mysql_connect(cx, link, &target);
    zl_mysqli_report_connection(cx, zl_mysql_link_error(connected ? NULL : link));
    return connected;
}

//@ function mysqli::connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string
//@     $password = null, ?string $database = null, ?int $port = null, ?string $socket = null): ~bool
static bool connect_again(zl_context *cx, zl_object *self, zl_string *host, zl_string *user, zl_string *password,
                          zl_string *database, zl_optional_int port, zl_string *socket) {
    return real_connect(cx, self, host, user, password, database, port, socket, 0);
}

//@ function mysqli::__construct(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string
//@     $password = null, ?string $database = null, ?int $port = null, ?string $socket = null)
static void construct(zl_context *cx, zl_object *self, zl_string *host, zl_string *user, zl_string *password,
                      zl_string *database, zl_optional_int port, zl_string *socket) {
    set_up(cx, self);
    if (cx->frame->argument_count) real_connect(cx, self, host, user, password, database, port, socket, 0);
}

//@ function mysqli_connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string
//@     $password = null, ?string $database = null, ?int $port = null, ?string $socket = null): mysqli|false
static zl_object *open_connection(zl_context *cx, zl_string *host, zl_string *user, zl_string *password,
                                  zl_string *database, zl_optional_int port, zl_string *socket) {
    zl_object *self = new_connection(cx);
    if (real_connect(cx, self, host, user, password, database, port, socket, 0)) return self;
    zl_object_release(cx, self);
    return NULL;
}

//@ function mysqli_close(mysqli $mysql): true
//@ function mysqli::close(): ~true
static void close_connection(zl_context *cx, zl_object *self) {
    if (unconnected_link(cx, self)) release_connection(cx, self);
}

// The options that PHP numbers in its own way.
enum {
    PUBLIC_KEY = 35,
    EXPIRED_PASSWORDS = 37,
    LOCAL_FOLDER = 43,
    NATIVE_NUMBERS = 201,
    COMMAND_BUFFER = 202,
    READ_BUFFER = 203,
};

static bool set_text_option(zl_context *cx, zl_object *self, int64_t option, zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    zl_mysql *link = cx->exception ? NULL : unconnected_link(cx, self);
    bool done = link != NULL;
    if (link && option == LOCAL_FOLDER) {
        zl_mysql_set_local_folder(cx, link, text);
        zl_mysql_serve_local_files(cx, link);
    } else if (link) {
        enum mysql_option name = option == PUBLIC_KEY ? MYSQL_SERVER_PUBLIC_KEY : (enum mysql_option)option;
        done = zl_mysql_set_text_option(cx, link->handle, name, text->bytes);
    }
    zl_string_release(cx, text);
    return done;
}

//@ function mysqli_options(mysqli $mysql, int $option, $value): bool
//@ function mysqli::options(int $option, $value): ~bool
//@ function mysqli_set_opt(mysqli $mysql, int $option, $value): bool
//@ function mysqli::set_opt(int $option, $value): ~bool
static bool set_option(zl_context *cx, zl_object *self, int64_t option, zl_value value) {
    if (option == MYSQL_INIT_COMMAND || option == MYSQL_SET_CHARSET_NAME || option == PUBLIC_KEY ||
        option == LOCAL_FOLDER)
        return set_text_option(cx, self, option, value);
    unsigned number = (unsigned)zl_to_int(cx, value);
    zl_mysql *link = cx->exception ? NULL : unconnected_link(cx, self);
    switch (link ? option : -1) {
    case NATIVE_NUMBERS: link->native_numbers = number; return true;
    case MYSQL_OPT_CONNECT_TIMEOUT:
    case MYSQL_OPT_READ_TIMEOUT: return !mysql_options(link->handle, (enum mysql_option)option, &number);
    case MYSQL_OPT_SSL_VERIFY_SERVER_CERT:
        return !mysql_options(link->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){number != 0});
    case EXPIRED_PASSWORDS:
        return !mysql_options(link->handle, MYSQL_OPT_CAN_HANDLE_EXPIRED_PASSWORDS, &(my_bool){number != 0});
    case MYSQL_OPT_LOCAL_INFILE:
        link->local_files.allows_all = number;
        zl_mysql_serve_local_files(cx, link);
        return true;
    case COMMAND_BUFFER:
    case READ_BUFFER: return true; // The library sizes its own buffers.
    default: return false;
    }
}

static const char *text_or_null(const zl_string *text) {
    return text && text->length ? text->bytes : NULL;
}

//@ function mysqli_ssl_set(mysqli $mysql, ?string $key, ?string $certificate, ?string $ca_certificate,
//@     ?string $ca_path, ?string $cipher_algos): true
//@ function mysqli::ssl_set(?string $key, ?string $certificate, ?string $ca_certificate, ?string $ca_path,
//@     ?string $cipher_algos): ~true
static void set_tls(zl_context *cx, zl_object *self, zl_string *key, zl_string *certificate, zl_string *authority,
                    zl_string *folder, zl_string *ciphers) {
    const zl_mysql *link = unconnected_link(cx, self);
    if (!link) return;
    zl_mysql_set_text_option(cx, link->handle, MYSQL_OPT_SSL_KEY, text_or_null(key));
    zl_mysql_set_text_option(cx, link->handle, MYSQL_OPT_SSL_CERT, text_or_null(certificate));
    zl_mysql_set_text_option(cx, link->handle, MYSQL_OPT_SSL_CA, text_or_null(authority));
    zl_mysql_set_text_option(cx, link->handle, MYSQL_OPT_SSL_CAPATH, text_or_null(folder));
    zl_mysql_set_text_option(cx, link->handle, MYSQL_OPT_SSL_CIPHER, text_or_null(ciphers));
    mysql_options(link->handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){true});
    if (text_or_null(authority) || text_or_null(folder))
        mysql_options(link->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){true});
}

// The link, once it takes one statement at a time.
static zl_mysql *single_statement_link(zl_context *cx, zl_object *self) {
    zl_mysql *link = zl_mysqli_link_of(cx, self);
    MYSQL *handle = link ? link->handle : NULL;
    if (handle && handle->client_flag & CLIENT_MULTI_STATEMENTS && !mysql_more_results(handle) &&
        !mysql_set_server_option(handle, MYSQL_OPTION_MULTI_STATEMENTS_OFF))
        handle->client_flag &= ~CLIENT_MULTI_STATEMENTS;
    return link;
}

//@ function mysqli_real_query(mysqli $mysql, string $query): bool
//@ function mysqli::real_query(string $query): ~bool
static bool send_query(zl_context *cx, zl_object *self, zl_string *query) {
    zl_mysql *link = single_statement_link(cx, self);
    return link && succeeded(cx, self, !zl_mysql_query(cx, link, query));
}

// Several statements are allowed only here, so that text which slips into any other query cannot add one.
//@ function mysqli_multi_query(mysqli $mysql, string $query): bool
//@ function mysqli::multi_query(string $query): ~bool
static bool send_queries(zl_context *cx, zl_object *self, zl_string *query) {
    MYSQL *handle = handle_of(cx, self);
    if (!handle || !succeeded(cx, self, mysql_set_server_option(handle, MYSQL_OPTION_MULTI_STATEMENTS_ON)))
        return false;
    handle->client_flag |= CLIENT_MULTI_STATEMENTS;
    return succeeded(cx, self, !zl_mysql_query(cx, ZL_DATA(connection, self)->link, query));
}

static zl_object *take_result(zl_context *cx, zl_object *self, bool buffered) {
    zl_mysql *link = zl_mysqli_link_of(cx, self);
    if (!link || !mysql_field_count(link->handle)) return NULL;
    zl_mysql_result *result = zl_mysql_take_result(cx, link, buffered);
    succeeded(cx, self, !result);
    return zl_mysqli_result_object(cx, result);
}

//@ function mysqli_store_result(mysqli $mysql, int $mode = 0): mysqli_result|false
//@ function mysqli::store_result(int $mode = 0): ~mysqli_result|false
static zl_object *store_result(zl_context *cx, zl_object *self, int64_t mode) {
    return take_result(cx, self, true);
}

//@ function mysqli_use_result(mysqli $mysql): mysqli_result|false
//@ function mysqli::use_result(): ~mysqli_result|false
static zl_object *use_result(zl_context *cx, zl_object *self) {
    return take_result(cx, self, false);
}

static zl_value answer_to_query(zl_context *cx, zl_object *self, bool buffered) {
    if (!mysql_field_count(handle_of(cx, self))) return zl_bool(true);
    zl_object *result = take_result(cx, self, buffered);
    return result ? zl_object_value(result) : zl_bool(false);
}

//@ function mysqli_query(mysqli $mysql, string $query, int $result_mode = MYSQLI_STORE_RESULT): mysqli_result|bool
//@ function mysqli::query(string $query, int $result_mode = MYSQLI_STORE_RESULT): ~mysqli_result|bool
static zl_value query(zl_context *cx, zl_object *self, zl_string *text, int64_t mode) {
    enum { UNBUFFERED = 1, ASYNCHRONOUS = 8 };
    uint32_t first = zl_mysqli_first_argument(cx);
    if (text->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, first, "must not be empty");
    } else if (mode & ~(UNBUFFERED | ASYNCHRONOUS)) {
        zl_throw_argument(
            cx, ZL_VALUE_ERROR, first + 1,
            "must be either MYSQLI_USE_RESULT or MYSQLI_STORE_RESULT with MYSQLI_ASYNC as an optional bitmask");
    }
    zl_mysql *link = cx->exception ? NULL : single_statement_link(cx, self);
    if (!link) return zl_undefined();
    ZL_DATA(connection, self)->reaps_unbuffered = mode & UNBUFFERED;
    if (mode & ASYNCHRONOUS) return zl_bool(succeeded(cx, self, !zl_mysql_send(cx, link, text)));
    if (!succeeded(cx, self, !zl_mysql_query(cx, link, text))) return zl_bool(false);
    zl_value answer = answer_to_query(cx, self, !(mode & UNBUFFERED));
    if (answer.tag != ZL_FALSE) zl_mysqli_report_index(cx, link, text);
    return answer;
}

//@ function mysqli_reap_async_query(mysqli $mysql): mysqli_result|bool
//@ function mysqli::reap_async_query(): ~mysqli_result|bool
static zl_value reap_query(zl_context *cx, zl_object *self) {
    zl_mysql *link = zl_mysqli_link_of(cx, self);
    if (!link || !zl_mysql_is_awaiting(link) || !succeeded(cx, self, !zl_mysql_receive(cx, link)))
        return zl_bool(false);
    return answer_to_query(cx, self, !ZL_DATA(connection, self)->reaps_unbuffered);
}

//@ function mysqli_more_results(mysqli $mysql): bool
//@ function mysqli::more_results(): ~bool
static bool more_results(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle && mysql_more_results(handle);
}

//@ function mysqli_next_result(mysqli $mysql): bool
//@ function mysqli::next_result(): ~bool
static bool next_result(zl_context *cx, zl_object *self) {
    return more_results(cx, self) && succeeded(cx, self, mysql_next_result(handle_of(cx, self)));
}

static bool run_command(zl_context *cx, zl_object *self, zl_string *command) {
    bool done = !cx->exception && send_query(cx, self, command);
    zl_string_release(cx, command);
    return done;
}

//@ function mysqli_begin_transaction(mysqli $mysql, int $flags = 0, ?string $name = null): bool
//@ function mysqli::begin_transaction(int $flags = 0, ?string $name = null): ~bool
static bool begin_transaction(zl_context *cx, zl_object *self, int64_t flags, zl_string *name) {
    if (flags < 0)
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx),
                          "must be one of the MYSQLI_TRANS_* constants");
    const char *access = flags & 2 ? " READ WRITE" : flags & 4 ? " READ ONLY" : "";
    return run_command(cx, self,
                       zl_string_format(cx, "START TRANSACTION%s%s%s", flags & 1 ? " WITH CONSISTENT SNAPSHOT" : "",
                                        flags & 1 && *access ? "," : "", access));
}

static bool end_transaction(zl_context *cx, zl_object *self, const char *verb, int64_t flags) {
    static const char *const chaining[] = {"", " AND CHAIN", " AND NO CHAIN", ""};
    static const char *const releasing[] = {"", " RELEASE", " NO RELEASE", ""};
    return run_command(cx, self, zl_string_format(cx, "%s%s%s", verb, chaining[flags & 3], releasing[flags >> 2 & 3]));
}

//@ function mysqli_commit(mysqli $mysql, int $flags = 0, ?string $name = null): bool
//@ function mysqli::commit(int $flags = 0, ?string $name = null): ~bool
static bool commit(zl_context *cx, zl_object *self, int64_t flags, zl_string *name) {
    return end_transaction(cx, self, "COMMIT", flags);
}

//@ function mysqli_rollback(mysqli $mysql, int $flags = 0, ?string $name = null): bool
//@ function mysqli::rollback(int $flags = 0, ?string $name = null): ~bool
static bool roll_back(zl_context *cx, zl_object *self, int64_t flags, zl_string *name) {
    return end_transaction(cx, self, "ROLLBACK", flags);
}

static bool run_on_name(zl_context *cx, zl_object *self, const char *verb, const zl_string *name) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must not be empty");
    zl_buffer command = {0};
    zl_buffer_add_text(cx, &command, verb);
    zl_buffer_add_text(cx, &command, " `");
    for (size_t i = 0; i < name->length; i++)
        zl_buffer_add(cx, &command, name->bytes[i] == '`' ? "``" : &name->bytes[i], name->bytes[i] == '`' ? 2 : 1);
    zl_buffer_add_text(cx, &command, "`");
    return run_command(cx, self, zl_buffer_finish(cx, &command));
}

//@ function mysqli_savepoint(mysqli $mysql, string $name): bool
//@ function mysqli::savepoint(string $name): ~bool
static bool add_savepoint(zl_context *cx, zl_object *self, zl_string *name) {
    return run_on_name(cx, self, "SAVEPOINT", name);
}

//@ function mysqli_release_savepoint(mysqli $mysql, string $name): bool
//@ function mysqli::release_savepoint(string $name): ~bool
static bool release_savepoint(zl_context *cx, zl_object *self, zl_string *name) {
    return run_on_name(cx, self, "RELEASE SAVEPOINT", name);
}

//@ function mysqli_autocommit(mysqli $mysql, bool $enable): bool
//@ function mysqli::autocommit(bool $enable): ~bool
static bool set_autocommit(zl_context *cx, zl_object *self, bool enable) {
    MYSQL *handle = handle_of(cx, self);
    return handle && succeeded(cx, self, mysql_autocommit(handle, enable));
}

//@ function mysqli_select_db(mysqli $mysql, string $database): bool
//@ function mysqli::select_db(string $database): ~bool
static bool select_database(zl_context *cx, zl_object *self, zl_string *name) {
    MYSQL *handle = handle_of(cx, self);
    return handle && succeeded(cx, self, mysql_select_db(handle, name->bytes));
}

//@ function mysqli_set_charset(mysqli $mysql, string $charset): bool
//@ function mysqli::set_charset(string $charset): ~bool
static bool set_charset(zl_context *cx, zl_object *self, zl_string *name) {
    MYSQL *handle = handle_of(cx, self);
    return handle && succeeded(cx, self, mysql_set_character_set(handle, name->bytes));
}

//@ function mysqli_change_user(mysqli $mysql, string $username, #[SensitiveParameter] string $password, ?string
//@     $database): bool
//@ function mysqli::change_user(string $username, #[SensitiveParameter] string $password, ?string $database): ~bool
static bool change_user(zl_context *cx, zl_object *self, zl_string *user, zl_string *password, zl_string *database) {
    MYSQL *handle = handle_of(cx, self);
    if (handle) zl_mysql_detach_all_rows(cx, ZL_DATA(connection, self)->link);
    return handle &&
           succeeded(cx, self, mysql_change_user(handle, user->bytes, password->bytes, text_or_null(database)));
}

//@ #[Deprecated(since: '8.4', message: 'use KILL CONNECTION/QUERY SQL statement instead')]
//@     function mysqli_kill(mysqli $mysql, int $process_id): bool
//@ #[Deprecated(since: '8.4', message: 'use KILL CONNECTION/QUERY SQL statement instead')]
//@     function mysqli::kill(int $process_id): ~bool
static bool kill_process(zl_context *cx, zl_object *self, int64_t process) {
    if (process <= 0) zl_throw_argument(cx, ZL_VALUE_ERROR, zl_mysqli_first_argument(cx), "must be greater than 0");
    return run_command(cx, self, zl_string_format(cx, "KILL %" PRId64, process));
}

//@ #[Deprecated(since: '8.4', message: 'use FLUSH SQL statement instead')]
//@     function mysqli_refresh(mysqli $mysql, int $flags): bool
//@ #[Deprecated(since: '8.4', message: 'use FLUSH SQL statement instead')] function mysqli::refresh(int $flags): ~bool
static bool refresh(zl_context *cx, zl_object *self, int64_t flags) {
    MYSQL *handle = handle_of(cx, self);
    return handle && !mysql_refresh(handle, (uint8_t)flags);
}

// As in PHP, only a debugging build of the library writes a trace.
//@ function mysqli_debug(string $options): true
static void start_trace(zl_context *cx, zl_string *options) {
    mysql_debug(options->bytes);
}

//@ function mysqli::debug(string $options): ~true
static void start_trace_from(zl_context *cx, zl_object *self, zl_string *options) {
    start_trace(cx, options);
}

//@ function mysqli_dump_debug_info(mysqli $mysql): bool
//@ function mysqli::dump_debug_info(): ~bool
static bool dump_debug_info(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle && succeeded(cx, self, mysql_dump_debug_info(handle));
}

//@ #[Deprecated(since: '8.4', message: 'because the reconnect feature has been removed in PHP 8.2 and this function is now redundant')]
//@     function mysqli_ping(mysqli $mysql): bool
//@ #[Deprecated(since: '8.4', message: 'because the reconnect feature has been removed in PHP 8.2 and this method is now redundant')]
//@     function mysqli::ping(): ~bool
static bool ping(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle && succeeded(cx, self, mysql_ping(handle));
}

//@ function mysqli_real_escape_string(mysqli $mysql, string $string): string
//@ function mysqli::real_escape_string(string $string): ~string
//@ function mysqli_escape_string(mysqli $mysql, string $string): string
//@ function mysqli::escape_string(string $string): ~string
static zl_string *escape(zl_context *cx, zl_object *self, zl_string *text) {
    const zl_mysql *link = zl_mysqli_link_of(cx, self);
    zl_buffer escaped = {0};
    if (link) zl_mysql_escape(cx, link, &escaped, text);
    return zl_buffer_finish(cx, &escaped);
}

static zl_string *text_from(zl_context *cx, zl_object *self, const char *(*ask)(MYSQL *)) {
    MYSQL *handle = handle_of(cx, self);
    const char *text = handle ? ask(handle) : NULL;
    return text ? zl_string_from_c(cx, text) : NULL;
}

static const char *server_text(MYSQL *handle) {
    return mysql_get_server_info(handle);
}

static const char *host_text(MYSQL *handle) {
    return mysql_get_host_info(handle);
}

static const char *status_text(MYSQL *handle) {
    return mysql_stat(handle);
}

//@ function mysqli_character_set_name(mysqli $mysql): string
//@ function mysqli::character_set_name(): ~string
static zl_string *charset_name(zl_context *cx, zl_object *self) {
    return text_from(cx, self, mysql_character_set_name);
}

//@ function mysqli_get_server_info(mysqli $mysql): string
//@ function mysqli::get_server_info(): ~string
static zl_string *server_info(zl_context *cx, zl_object *self) {
    return text_from(cx, self, server_text);
}

//@ function mysqli_get_host_info(mysqli $mysql): string
static zl_string *host_info(zl_context *cx, zl_object *self) {
    return text_from(cx, self, host_text);
}

//@ function mysqli_info(mysqli $mysql): ?string
static zl_string *query_info(zl_context *cx, zl_object *self) {
    return text_from(cx, self, mysql_info);
}

//@ function mysqli_stat(mysqli $mysql): string|false
//@ function mysqli::stat(): ~string|false
static zl_string *server_status(zl_context *cx, zl_object *self) {
    return text_from(cx, self, status_text);
}

//@ function mysqli_field_count(mysqli $mysql): int
static int64_t field_count(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? (int64_t)mysql_field_count(handle) : 0;
}

//@ function mysqli_get_proto_info(mysqli $mysql): int
static int64_t protocol_version(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? (int64_t)mysql_get_proto_info(handle) : 0;
}

//@ function mysqli_get_server_version(mysqli $mysql): int
static int64_t server_version(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? (int64_t)mysql_get_server_version(handle) : 0;
}

//@ function mysqli_thread_id(mysqli $mysql): int
static int64_t thread_id(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? (int64_t)mysql_thread_id(handle) : 0;
}

//@ function mysqli_warning_count(mysqli $mysql): int
static int64_t warning_count(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? (int64_t)mysql_warning_count(handle) : 0;
}

//@ function mysqli_affected_rows(mysqli $mysql): string|int
static zl_value affected_rows(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? zl_mysql_count(cx, mysql_affected_rows(handle)) : zl_undefined();
}

//@ function mysqli_insert_id(mysqli $mysql): string|int
static zl_value insert_id(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    return handle ? zl_mysql_count(cx, mysql_insert_id(handle)) : zl_undefined();
}

//@ function mysqli_errno(mysqli $mysql): int
static int64_t error_code(zl_context *cx, zl_object *self) {
    return zl_mysql_link_error(unconnected_link(cx, self)).code;
}

//@ function mysqli_error(mysqli $mysql): string
static zl_string *error_message(zl_context *cx, zl_object *self) {
    return zl_string_from_c(cx, zl_mysql_link_error(unconnected_link(cx, self)).message);
}

//@ function mysqli_sqlstate(mysqli $mysql): string
static zl_string *error_state(zl_context *cx, zl_object *self) {
    return zl_string_from_c(cx, zl_mysql_link_error(unconnected_link(cx, self)).state);
}

//@ function mysqli_error_list(mysqli $mysql): array
static zl_array *error_list(zl_context *cx, zl_object *self) {
    return zl_mysqli_error_list(cx, zl_mysql_link_error(unconnected_link(cx, self)));
}

//@ function mysqli_get_charset(mysqli $mysql): ?object
//@ function mysqli::get_charset(): ~?object
static zl_object *describe_charset(zl_context *cx, zl_object *self) {
    MYSQL *handle = handle_of(cx, self);
    if (!handle) return NULL;
    MY_CHARSET_INFO charset;
    mysql_get_character_set_info(handle, &charset);
    zl_array *facts = zl_array_new_map(cx, 8);
    zl_array_set(cx, facts, ZL_STR("charset"), zl_string_value(zl_string_from_c(cx, charset.csname)));
    zl_array_set(cx, facts, ZL_STR("collation"), zl_string_value(zl_string_from_c(cx, charset.name)));
    zl_array_set(cx, facts, ZL_STR("dir"), zl_string_value(zl_empty_string()));
    zl_array_set(cx, facts, ZL_STR("min_length"), zl_int(charset.mbminlen));
    zl_array_set(cx, facts, ZL_STR("max_length"), zl_int(charset.mbmaxlen));
    zl_array_set(cx, facts, ZL_STR("number"), zl_int(charset.number));
    zl_array_set(cx, facts, ZL_STR("state"), zl_int(1));
    zl_object *object = zl_to_object(cx, zl_array_value(facts));
    zl_array_release(cx, facts);
    return object;
}

//@ function mysqli_get_client_info(?mysqli $mysql = null): string
//@ #[Deprecated(since: '8.1', message: 'use mysqli_get_client_info() instead')] function mysqli::get_client_info(): ~string
static zl_string *client_info(zl_context *cx, zl_object *self) {
    return zl_string_from_c(cx, ZL_MYSQL_CLIENT_INFO);
}

//@ function mysqli_get_client_version(): int
static int64_t client_version(zl_context *cx) {
    return ZL_PHP_VERSION_ID;
}

//@ function mysqli_thread_safe(): bool
static bool is_thread_safe(zl_context *cx) {
    return mysql_thread_safe();
}

//@ function mysqli::thread_safe(): ~bool
static bool is_connection_thread_safe(zl_context *cx, zl_object *self) {
    return is_thread_safe(cx);
}

static zl_value text_value(zl_string *text) {
    return text ? zl_string_value(text) : zl_null();
}

static zl_value read_connection(zl_context *cx, zl_object *self, zl_string *name, zl_access access) {
    if (zl_string_is(name, "client_info")) return text_value(client_info(cx, self));
    if (zl_string_is(name, "client_version")) return zl_int(client_version(cx));
    if (zl_string_is(name, "connect_errno")) return zl_int(zl_mysqli_connect_errno(cx));
    if (zl_string_is(name, "connect_error")) return text_value(zl_mysqli_connect_error(cx));
    const zl_mysql *link = ZL_DATA(connection, self)->link;
    zl_value value = link ? zl_mysqli_error_property(cx, zl_mysql_link_error(link), name) : zl_undefined();
    if (zl_is_defined(value)) return value;
    if (access == ZL_ACCESS_QUIET && !(link && link->connected)) return zl_null();
    if (zl_string_is(name, "affected_rows")) return affected_rows(cx, self);
    if (zl_string_is(name, "insert_id")) return insert_id(cx, self);
    if (zl_string_is(name, "field_count")) return zl_int(field_count(cx, self));
    if (zl_string_is(name, "host_info")) return text_value(host_info(cx, self));
    if (zl_string_is(name, "info")) return text_value(query_info(cx, self));
    if (zl_string_is(name, "server_info")) return text_value(server_info(cx, self));
    if (zl_string_is(name, "server_version")) return zl_int(server_version(cx, self));
    if (zl_string_is(name, "protocol_version")) return zl_int(protocol_version(cx, self));
    return zl_int(zl_string_is(name, "thread_id") ? thread_id(cx, self) : warning_count(cx, self));
}

static const zl_object_handlers connection_handlers = {.data_size = sizeof(connection),
                                                       .release = release_connection,
                                                       .read_property = read_connection,
                                                       ZL_MYSQLI_PROPERTY_HANDLERS};
