// Opening a connection, and asking about it.
#include "ext/pgsql/pgsql.h"
#include "request/ini.h"

//@ ini pgsql.allow_persistent = "1" system
//@ ini pgsql.ignore_notice = "0" all
//@ ini pgsql.log_notice = "0" all
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class PgSql\Connection handlers(connection_handlers)

enum { FORCE_NEW = 2, ASYNC = 4 };

typedef struct connection {
    zl_pg link;
    zl_string *settings;
    zl_array *notices; // NULL while there are none.
} connection;

//@ state
typedef struct pgsql_state {
    zl_object *last_opened;
    zl_array *open; // By settings, the newest connection that has them, as an uncounted pointer. NULL at first.
} pgsql_state;

zl_pg *zl_pg_link_in(zl_object *object) {
    return &ZL_DATA(connection, object)->link;
}

static void release_connection(zl_context *cx, zl_object *object) {
    connection *self = ZL_DATA(connection, object);
    zl_array *open = ZL_STATE(cx, pgsql_state)->open;
    const zl_value *listed = self->settings ? zl_array_find(open, self->settings) : NULL;
    if (listed && listed->pointer == object) zl_array_remove(cx, open, zl_string_value(self->settings));
    zl_pg_close(cx, &self->link);
    zl_array_release(cx, self->notices);
    self->notices = NULL;
    zl_string_release(cx, self->settings);
    self->settings = NULL;
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct PgSql\\Connection, use pg_connect() or pg_pconnect() instead");
}

static const zl_object_handlers connection_handlers = {
    .data_size = sizeof(connection), .release = release_connection, .refuse_new = refuse_new};

zl_object *zl_pg_or_last_opened(zl_context *cx, zl_object *object) {
    if (object) return object;
    zl_raise(cx, ZL_E_DEPRECATED, "%s(): Automatic fetching of PostgreSQL connection is deprecated",
             cx->frame->function->name->bytes);
    object = ZL_STATE(cx, pgsql_state)->last_opened;
    if (!object && !cx->exception) zl_throw(cx, ZL_ERROR, "No PostgreSQL connection opened yet");
    return object;
}

PGconn *zl_pg_handle_of(zl_context *cx, zl_object *object) {
    object = cx->exception ? NULL : zl_pg_or_last_opened(cx, object);
    PGconn *handle = object ? ZL_DATA(connection, object)->link.handle : NULL;
    if (object && !handle) zl_throw(cx, ZL_ERROR, "PostgreSQL connection has already been closed");
    return handle;
}

zl_object *zl_pg_shift_connection(zl_context *cx, zl_value first, zl_value *rest, uint32_t count) {
    if (first.tag == ZL_TAG_OBJECT && first.object->class->handlers == &connection_handlers) return first.object;
    if (zl_is_defined(rest[count - 1])) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type PgSql\\Connection, %s given", zl_value_name(first));
        return NULL;
    }
    memmove(rest + 1, rest, (count - 1) * sizeof *rest);
    rest[0] = first;
    return zl_pg_or_last_opened(cx, NULL);
}

bool zl_pg_complain(zl_context *cx, PGconn *handle, const char *action) {
    zl_string *message = zl_pg_message(cx, PQerrorMessage(handle));
    zl_warn(cx, "%s: %s", action, message->bytes);
    zl_string_release(cx, message);
    return false;
}

void zl_pg_collect_notices(zl_context *cx, zl_object *object) {
    connection *self = ZL_DATA(connection, object);
    zl_array *fresh = zl_pg_take_notices(cx, &self->link);
    for (uint32_t i = 0; fresh && i < fresh->count; i++) {
        zl_string *notice = zl_pg_message(cx, fresh->values[i].string->bytes);
        self->notices = zl_array_unshare(cx, self->notices ?: zl_empty_array());
        zl_array_push(cx, self->notices, zl_retain(zl_string_value(notice)));
        if (zl_ini_bool(cx, ZL_INI(pgsql_log_notice))) zl_complain(cx, ZL_E_NOTICE, "%s", notice->bytes);
        zl_string_release(cx, notice);
    }
    zl_array_release(cx, fresh);
}

static void remember(zl_context *cx, zl_object *object) {
    zl_object *old = ZL_STATE(cx, pgsql_state)->last_opened;
    ZL_STATE(cx, pgsql_state)->last_opened = object ? zl_object_retain(object) : NULL;
    if (old) zl_object_release(cx, old);
}

static zl_object *open_connection(zl_context *cx, zl_string *settings, int64_t flags, bool persistent) {
    pgsql_state *state = ZL_STATE(cx, pgsql_state);
    if (!state->open) state->open = zl_array_new_map(cx, 2);
    const zl_value *listed = flags & FORCE_NEW ? NULL : zl_array_find(state->open, settings);
    if (listed) {
        zl_object *same = zl_object_retain(listed->pointer);
        remember(cx, same);
        return same;
    }
    zl_object *object = zl_object_allocate(cx, ZL_CLASS(cx, PgSql_Connection), NULL);
    connection *self = ZL_DATA(connection, object);
    if (!zl_pg_connect(cx, &self->link, settings, persistent, !(flags & ASYNC))) {
        zl_pg_complain(cx, self->link.handle, "Unable to connect to PostgreSQL server");
        zl_object_release(cx, object);
        return NULL;
    }
    self->settings = zl_string_retain(settings);
    zl_array_set(cx, state->open, settings, (zl_value){.pointer = object, .tag = ZL_INT});
    self->link.keeps_notices = !zl_ini_bool(cx, ZL_INI(pgsql_ignore_notice));
    remember(cx, object);
    return object;
}

//@ function pg_connect(string $connection_string, int $flags = 0): PgSql\Connection|false
static zl_object *open_plain(zl_context *cx, zl_string *settings, int64_t flags) {
    return open_connection(cx, settings, flags, false);
}

//@ function pg_pconnect(string $connection_string, int $flags = 0): PgSql\Connection|false
static zl_object *open_persistent(zl_context *cx, zl_string *settings, int64_t flags) {
    return open_connection(cx, settings, flags, zl_ini_bool(cx, ZL_INI(pgsql_allow_persistent)));
}

//@ function pg_close(?PgSql\Connection $connection = null): true
static void close_connection(zl_context *cx, zl_object *object) {
    object = zl_pg_or_last_opened(cx, object);
    if (!zl_pg_handle_of(cx, object)) return;
    release_connection(cx, object);
    if (object == ZL_STATE(cx, pgsql_state)->last_opened) remember(cx, NULL);
}

//@ function pg_last_notice(PgSql\Connection $connection, int $mode = PGSQL_NOTICE_LAST): array|string|bool
static zl_value last_notice(zl_context *cx, zl_object *object, int64_t mode) {
    enum { LAST = 1, ALL, CLEAR };
    if (mode < LAST || mode > CLEAR)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of PGSQL_NOTICE_LAST, PGSQL_NOTICE_ALL, or PGSQL_NOTICE_CLEAR");
    connection *self = ZL_DATA(connection, object);
    if (!zl_pg_handle_of(cx, object)) return zl_undefined();
    zl_pg_collect_notices(cx, object);
    zl_array *all = self->notices ?: zl_empty_array();
    if (mode == ALL) return zl_retain(zl_array_value(all));
    if (mode == LAST) return all->count ? zl_retain(all->values[all->count - 1]) : zl_string_value(zl_empty_string());
    zl_array_release(cx, all);
    self->notices = NULL;
    return zl_bool(true);
}

//@ function pg_dbname(?PgSql\Connection $connection = null): string
static zl_string *get_dbname(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, PQdb(handle) ?: "") : NULL;
}

//@ function pg_options(?PgSql\Connection $connection = null): string
static zl_string *get_options(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, PQoptions(handle) ?: "") : NULL;
}

//@ function pg_port(?PgSql\Connection $connection = null): string
static zl_string *get_port(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, PQport(handle) ?: "") : NULL;
}

//@ function pg_host(?PgSql\Connection $connection = null): string
static zl_string *get_host(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, PQhost(handle) ?: "") : NULL;
}

//@ function pg_tty(?PgSql\Connection $connection = null): string
static zl_string *get_tty(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, "") : NULL;
}

//@ function pg_client_encoding(?PgSql\Connection $connection = null): string
//@ #[Deprecated(since: '8.0', message: 'use pg_client_encoding() instead')]
//@     function pg_clientencoding(?PgSql\Connection $connection = null): string
static zl_string *get_client_encoding(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_string_from_c(cx, pg_encoding_to_char(PQclientEncoding(handle))) : NULL;
}

//@ function pg_last_error(?PgSql\Connection $connection = null): string
//@ #[Deprecated(since: '8.0', message: 'use pg_last_error() instead')]
//@     function pg_errormessage(?PgSql\Connection $connection = null): string
static zl_string *last_error(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_pg_message(cx, PQerrorMessage(handle)) : NULL;
}

//@ function pg_connect_poll(PgSql\Connection $connection): int
static int64_t fn_pg_connect_poll(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? PQconnectPoll(handle) : 0;
}

//@ function pg_connection_status(PgSql\Connection $connection): int
static int64_t fn_pg_connection_status(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? PQstatus(handle) : 0;
}

//@ function pg_transaction_status(PgSql\Connection $connection): int
static int64_t fn_pg_transaction_status(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? PQtransactionStatus(handle) : 0;
}

//@ function pg_get_pid(PgSql\Connection $connection): int
static int64_t fn_pg_pid(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? PQbackendPID(handle) : 0;
}

//@ function pg_consume_input(PgSql\Connection $connection): bool
static bool fn_pg_consume_input(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle && (PQconsumeInput(handle));
}

//@ function pg_connection_busy(PgSql\Connection $connection): bool
static bool fn_pg_connection_busy(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle && (PQconsumeInput(handle) && PQisBusy(handle));
}

//@ function pg_end_copy(?PgSql\Connection $connection = null): bool
static bool fn_pg_end_copy(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle && (PQendcopy(handle) == 0 || zl_pg_complain(cx, handle, "Query failed"));
}

//@ function pg_connection_reset(PgSql\Connection $connection): bool
static bool reset_connection(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    PQreset(handle);
    return PQstatus(handle) == CONNECTION_OK;
}

//@ function pg_ping(?PgSql\Connection $connection = null): bool
static bool ping(zl_context *cx, zl_object *object) {
    object = zl_pg_or_last_opened(cx, object);
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle && (zl_pg_command(handle, "SELECT 1") == PGRES_TUPLES_OK || PQstatus(handle) == CONNECTION_OK ||
                      reset_connection(cx, object));
}

//@ function pg_flush(PgSql\Connection $connection): int|bool
static zl_value flush_output(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    int status = handle ? PQflush(handle) : -1;
    return status == 1 ? zl_int(0) : zl_bool(status == 0);
}

//@ function pg_cancel_query(PgSql\Connection $connection): bool
static bool cancel_query(zl_context *cx, zl_object *object) {
    PGconn *handle = zl_pg_handle_of(cx, object);
    char problem[256];
    PGcancel *request = PQgetCancel(handle);
    bool sent = request && PQcancel(request, problem, sizeof problem);
    PQfreeCancel(request);
    return sent;
}

//@ function pg_version(?PgSql\Connection $connection = null): array
static zl_array *version(zl_context *cx, zl_object *object) {
    static const char *const parameters[] = {
        "server_encoding", "client_encoding", "is_superuser",      "session_authorization",       "DateStyle",
        "IntervalStyle",   "TimeZone",        "integer_datetimes", "standard_conforming_strings", "application_name"};
    PGconn *handle = zl_pg_handle_of(cx, object);
    if (!handle) return NULL;
    zl_array *facts = zl_array_new_map(cx, 16);
    zl_array_set(cx, facts, ZL_STR("client"), zl_string_value(zl_pg_client_version(cx)));
    zl_array_set(cx, facts, ZL_STR("protocol"), zl_int(PQprotocolVersion(handle)));
    zl_array_set(cx, facts, ZL_STR("server"),
                 zl_string_value(zl_string_from_c(cx, PQparameterStatus(handle, "server_version") ?: "")));
    for (size_t i = 0; i < ZL_COUNT_OF(parameters); i++) {
        const char *value = PQparameterStatus(handle, parameters[i]);
        zl_string *name = zl_string_from_c(cx, parameters[i]);
        zl_array_set(cx, facts, name, value ? zl_string_value(zl_string_from_c(cx, value)) : zl_null());
        zl_string_release(cx, name);
    }
    return facts;
}

//@ function pg_jit(?PgSql\Connection $connection = null): array
static zl_array *jit_settings(zl_context *cx, zl_object *object) {
    zl_string *const names[] = {ZL_STR("jit_provider"), ZL_STR("jit")};
    PGconn *handle = zl_pg_handle_of(cx, object);
    zl_array *settings = zl_array_new_map(cx, ZL_COUNT_OF(names));
    for (size_t i = 0; handle && i < ZL_COUNT_OF(names); i++) {
        zl_string *value =
            zl_pg_look_up(cx, handle, "SELECT setting FROM pg_catalog.pg_settings WHERE name = $1", names[i]->bytes);
        zl_array_set(cx, settings, names[i], value ? zl_string_value(value) : zl_null());
    }
    return settings;
}

// The password is hashed here, so that the server's log never holds it.
//@ function pg_change_password(PgSql\Connection $connection, path $user, #[SensitiveParameter] path $password): bool
static bool change_password(zl_context *cx, zl_object *object, zl_string *user, zl_string *password) {
    if (!user->length || !password->length)
        zl_throw_argument(cx, ZL_VALUE_ERROR, user->length ? 3 : 2, "must not be empty");
    PGconn *handle = zl_pg_handle_of(cx, object);
    if (!handle) return false;
    zl_string *hash = zl_pg_adopt(cx, PQencryptPasswordConn(handle, password->bytes, user->bytes, NULL), SIZE_MAX);
    zl_string *name = zl_pg_quote_name(cx, handle, user);
    zl_string *command =
        hash && name ? zl_string_format(cx, "ALTER USER %s PASSWORD '%s'", name->bytes, hash->bytes) : NULL;
    bool changed = command && zl_pg_command(handle, command->bytes) == PGRES_COMMAND_OK;
    zl_string_release(cx, command);
    zl_string_release(cx, name);
    zl_string_release(cx, hash);
    return changed;
}

//@ function pg_set_error_verbosity($connection, int $verbosity = UNKNOWN): int|false
static zl_value set_verbosity(zl_context *cx, zl_value first, zl_value level) {
    PGconn *handle = zl_pg_handle_of(cx, zl_pg_shift_connection(cx, first, &level, 1));
    bool known = level.tag == ZL_INT && level.integer >= PQERRORS_TERSE && level.integer <= PQERRORS_SQLSTATE;
    return handle && known ? zl_int(PQsetErrorVerbosity(handle, (PGVerbosity)level.integer)) : zl_bool(false);
}

//@ function pg_set_error_context_visibility(PgSql\Connection $connection, int $visibility): int
static int64_t set_context_visibility(zl_context *cx, zl_object *object, int64_t level) {
    if (level < PQSHOW_CONTEXT_NEVER || level > PQSHOW_CONTEXT_ALWAYS) {
        zl_throw_argument(
            cx, ZL_VALUE_ERROR, 2,
            "must be one of PGSQL_SHOW_CONTEXT_NEVER, PGSQL_SHOW_CONTEXT_ERRORS or PGSQL_SHOW_CONTEXT_ALWAYS");
    }
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? PQsetErrorContextVisibility(handle, (PGContextVisibility)level) : 0;
}

//@ function pg_get_notify(PgSql\Connection $connection, int $mode = PGSQL_ASSOC): array|false
static zl_array *get_notification(zl_context *cx, zl_object *object, int64_t mode) {
    if (!(mode & ZL_ROW_BOTH))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of PGSQL_ASSOC, PGSQL_NUM, or PGSQL_BOTH");
    PGconn *handle = zl_pg_handle_of(cx, object);
    return handle ? zl_pg_next_notification(cx, handle, mode & ZL_ROW_BY_NUMBER, mode & ZL_ROW_BY_NAME) : NULL;
}
