// session.save_handler=redis, with the save_path, keys and locks of phpredis, so that the two can share a server.
#include "base/number.h"
#include "ext/session/session.h"
#include "request/input.h"
#include "request/pool.h"

#include <hiredis/hiredis.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

//@ ini redis.session.locking_enabled = "0" all
//@ ini redis.session.lock_expire = "0" all
//@ ini redis.session.lock_retries = "100" all
//@ ini redis.session.lock_wait_time = "20000" all

//@ state
typedef struct redis_session {
    redisContext *link; // NULL while closed.
    redisReply *reply;  // The last one.
    zl_string *pool_key;
    zl_string *prefix;
    zl_string *locked_key; // NULL unless this request holds a lock.
    zl_string *lock_token;
    zl_cleanup cleanup;
} redis_session;

static redis_session *state_of(zl_context *cx) {
    return ZL_STATE(cx, redis_session);
}

// The reply lasts until the next command. NULL on any failure.
static const redisReply *command(redis_session *self, const char *format, ...) {
    freeReplyObject(self->reply);
    va_list arguments;
    va_start(arguments, format);
    self->reply = self->link ? redisvCommand(self->link, format, arguments) : NULL;
    va_end(arguments);
    return self->reply && self->reply->type != REDIS_REPLY_ERROR ? self->reply : NULL;
}

static bool complain(zl_context *cx) {
    const redis_session *self = state_of(cx);
    const char *reason = self->reply && self->reply->type == REDIS_REPLY_ERROR ? self->reply->str
                         : self->link                                          ? self->link->errstr
                                                                               : "";
    zl_warn(cx, "Redis connection not available: %s", reason);
    return false;
}

static void unlock(redis_session *self) {
    static const char script[] = "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('del', KEYS[1])";
    if (self->locked_key) command(self, "EVAL %s 1 %s %s", script, self->locked_key->bytes, self->lock_token->bytes);
    self->locked_key = NULL;
}

static void disconnect(void *data) {
    redis_session *self = data;
    unlock(self);
    freeReplyObject(self->reply);
    if (!self->link || self->link->err || !self->pool_key || !zl_pool_keep(self->pool_key->bytes, self->link))
        redisFree(self->link);
    self->link = NULL;
    self->reply = NULL;
}

static const char *option(const zl_array *options, const char *name, const char *otherwise) {
    const zl_value *value = zl_array_find_bytes(options, name, strlen(name));
    return value && zl_is(*value, ZL_STRING) ? value->string->bytes : otherwise;
}

static struct timeval seconds_option(const zl_array *options, const char *name) {
    enum { DEFAULT_SECONDS = 10, MOST_SECONDS = 86400 };
    const char *text = option(options, name, "0");
    double seconds = 0;
    zl_parse_float(text, strlen(text), &seconds);
    if (!(seconds > 0 && seconds <= MOST_SECONDS)) seconds = DEFAULT_SECONDS;
    return (struct timeval){(time_t)seconds, (suseconds_t)((seconds - (double)(time_t)seconds) * 1e6)};
}

// "tcp://host:port", "host:port", "unix:///path" or "/path". NULL for any other scheme.
static redisContext *connect_to(char *address, struct timeval timeout) {
    enum { DEFAULT_PORT = 6379 };
    if (strncmp(address, "tcp://", strlen("tcp://")) == 0) address += strlen("tcp://");
    if (strncmp(address, "unix://", strlen("unix://")) == 0) address += strlen("unix://");
    if (strstr(address, "://")) return NULL;
    if (*address == '/') return redisConnectUnixWithTimeout(address, timeout);
    char *end = *address == '[' ? strchrnul(++address, ']') : strchrnul(address, ':');
    const char *port = strchr(end, ':');
    int number = port ? (int)strtol(port + 1, NULL, 10) : DEFAULT_PORT;
    *end = '\0';
    return redisConnectWithTimeout(address, number, timeout);
}

static bool log_in(redis_session *self, const zl_array *options) {
    const zl_value *pair = zl_array_find_bytes(options, "auth", strlen("auth"));
    const char *user = NULL;
    const char *password = option(options, "auth", NULL);
    if (pair && zl_is(*pair, ZL_ARRAY)) {
        ZL_ARRAY_EACH (pair->array, at) {
            user = password;
            password = zl_is(pair->array->values[at], ZL_STRING) ? pair->array->values[at].string->bytes : "";
        }
    }
    if (password && !(user ? command(self, "AUTH %s %s", user, password) : command(self, "AUTH %s", password)))
        return false;
    return !redisSetTimeout(self->link, seconds_option(options, "read_timeout")) &&
           command(self, "SELECT %s", option(options, "database", "0"));
}

static bool reach_server(zl_context *cx, redis_session *self, const zl_string *path, size_t address_length,
                         const zl_array *options) {
    zl_string *key = zl_string_format(cx, "redis %s", path->bytes);
    self->link = zl_pool_take(key->bytes);
    if (!command(self, "PING")) {
        redisFree(self->link);
        char address[PATH_MAX];
        snprintf(address, sizeof address, "%.*s", (int)address_length, path->bytes);
        self->link = connect_to(address, seconds_option(options, "timeout"));
        if (!self->link || self->link->err || !log_in(self, options)) return false;
    }
    self->pool_key = key;
    return true;
}

static bool close_store(zl_context *cx) {
    zl_cleanup_run(&state_of(cx)->cleanup);
    return true;
}

static bool open_store(zl_context *cx, zl_string *path, zl_string *name) {
    redis_session *self = state_of(cx);
    close_store(cx);
    size_t address_length = strcspn(path->bytes, "?");
    const char *query = path->bytes + address_length + (path->bytes[address_length] == '?');
    if (strchr(path->bytes, ',') && strstr(strchr(path->bytes, ','), "://")) {
        zl_warn(cx, "session.save_path names several Redis servers, and only one is supported");
        return false;
    }
    zl_array *options = zl_input_parse_query(cx, query, strlen(query));
    self->pool_key = NULL;
    self->prefix = zl_string_from_c(cx, option(options, "prefix", "PHPREDIS_SESSION:"));
    zl_cleanup_register(cx, &self->cleanup, disconnect, self);
    bool reached = reach_server(cx, self, path, address_length, options) || complain(cx);
    zl_array_release(cx, options);
    if (!reached) close_store(cx);
    return reached;
}

static bool lock(zl_context *cx, const zl_string *id) {
    redis_session *self = state_of(cx);
    unlock(self);
    if (!zl_ini_bool(cx, ZL_INI(redis_session_locking_enabled))) return true;
    enum { FALLBACK_SECONDS = 300 }; // So that a lock cannot outlive a machine for ever.
    int64_t seconds = zl_ini_int(cx, ZL_INI(redis_session_lock_expire)) ?: zl_ini_int(cx, ZL_INI(max_execution_time)) ?: FALLBACK_SECONDS;
    int64_t retries = zl_ini_int(cx, ZL_INI(redis_session_lock_retries));
    zl_string *key = zl_string_format(cx, "%s%s_LOCK", self->prefix->bytes, id->bytes);
    self->lock_token = zl_session_random_id(cx);
    for (int64_t attempt = 0; retries < 0 || attempt <= retries; attempt++) {
        const redisReply *reply =
            command(self, "SET %s %s NX EX %lld", key->bytes, self->lock_token->bytes, (long long)seconds);
        if (!reply) return complain(cx);
        if (reply->type != REDIS_REPLY_NIL) return (self->locked_key = key) != NULL;
        usleep((useconds_t)zl_ini_int(cx, ZL_INI(redis_session_lock_wait_time)));
    }
    zl_warn(cx, "Failed to acquire session lock");
    return false;
}

static zl_string *read_session(zl_context *cx, zl_string *id) {
    redis_session *self = state_of(cx);
    if (!lock(cx, id)) return NULL;
    const redisReply *reply = command(self, "GET %s%s", self->prefix->bytes, id->bytes);
    if (!reply) complain(cx);
    return reply ? zl_string_new(cx, reply->str ?: "", reply->len) : NULL;
}

static long long lifetime(zl_context *cx) {
    enum { DEFAULT_SECONDS = 1440 };
    int64_t seconds = zl_ini_int(cx, ZL_INI(session_gc_maxlifetime));
    return seconds > 0 && seconds <= INT32_MAX ? seconds : DEFAULT_SECONDS;
}

static bool write_session(zl_context *cx, zl_string *id, zl_string *data) {
    redis_session *self = state_of(cx);
    const redisReply *holder = self->locked_key ? command(self, "GET %s", self->locked_key->bytes) : NULL;
    if (self->locked_key && !(holder && holder->str && zl_string_is(self->lock_token, holder->str))) {
        zl_warn(cx, "Session lock expired");
        return false;
    }
    return command(self, "SETEX %s%s %lld %b", self->prefix->bytes, id->bytes, lifetime(cx), data->bytes,
                   data->length) ||
           complain(cx);
}

static bool touch_session(zl_context *cx, zl_string *id, zl_string *data) {
    const redisReply *reply =
        command(state_of(cx), "EXPIRE %s%s %lld", state_of(cx)->prefix->bytes, id->bytes, lifetime(cx));
    return (reply && reply->integer == 1) || write_session(cx, id, data);
}

static bool destroy_session(zl_context *cx, zl_string *id) {
    return command(state_of(cx), "DEL %s%s", state_of(cx)->prefix->bytes, id->bytes) || complain(cx);
}

// The server expires keys itself.
static int64_t collect(zl_context *cx, int64_t seconds) {
    return 0;
}

static bool session_exists(zl_context *cx, zl_string *id) {
    const redisReply *reply =
        state_of(cx)->link ? command(state_of(cx), "EXISTS %s%s", state_of(cx)->prefix->bytes, id->bytes) : NULL;
    return reply && reply->integer == 1;
}

const zl_session_store zl_session_redis = {
    "redis",       open_store,      close_store, read_session,         write_session,
    touch_session, destroy_session, collect,     zl_session_random_id, session_exists,
};
