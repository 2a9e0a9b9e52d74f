// Opening and closing connections.
#include "ext/mysqli/client.h"
#include "request/path.h"
#include "request/pool.h"

// The library keeps rows on malloc's heap, which glibc would hand back to the kernel after each result and fault in
// again for the next. Once it has freed a mapped block it keeps twice that much; mallopt() would stop it adapting.
static void keep_heap_between_results(void) {
    void *volatile block = malloc(512 << 10);
    free(block);
}

//@ hook module_startup
static void start_library(zl_context *cx) {
    keep_heap_between_results();
    mysql_library_init(0, NULL, NULL);
}

// Resetting rolls back and drops locks now, not when the next request comes.
static void close_handle(void *data) {
    zl_mysql *link = data;
    if (link->streaming) zl_cleanup_run(&link->streaming->cleanup);
    // The library's reset never returns from a connection with answers still to come.
    bool is_idle = link->connected && link->handle->status == MYSQL_STATUS_READY && !mysql_more_results(link->handle);
    bool reusable = link->pool_key && is_idle && mysql_reset_connection(link->handle) == 0;
    if (!reusable || !zl_pool_keep(link->pool_key, link->handle)) mysql_close(link->handle);
    free(link->pool_key);
    link->handle = NULL;
    link->connected = false;
}

zl_mysql *zl_mysql_new(zl_context *cx) {
    zl_mysql *link = zl_alloc_zeroed(cx, sizeof *link);
    link->refs = 1;
    link->handle = mysql_init(NULL);
    if (!link->handle) zl_fatal(cx, "Out of memory");
    zl_cleanup_register(cx, &link->cleanup, close_handle, link);
    return link;
}

// Everything that was settled when the connection was made. A client certificate, above all, must not serve others.
static char *pool_key_for(const zl_mysql *link, const zl_mysql_target *target) {
    const struct st_mysql_options *options = &link->handle->options;
    my_bool verifies = false;
    mysql_get_optionv(link->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    char *key;
    int length = asprintf(
        &key, "mysql %s\n%u\n%s\n%s\n%lu\n%s\n%u\n%d\n%d\n%d\n%s\n%s\n%s\n%s\n%s", target->host ?: "", target->port,
        target->socket ?: "", target->user ?: "", target->flags, options->charset_name ?: "", options->read_timeout,
        link->local_files.allows_all || link->local_files.folder, options->use_ssl, verifies, options->ssl_key ?: "",
        options->ssl_cert ?: "", options->ssl_ca ?: "", options->ssl_capath ?: "", options->ssl_cipher ?: "");
    return length < 0 ? NULL : key;
}

// Logging in again checks the password and that the server is still there.
static bool reuse(zl_mysql *link, const zl_mysql_target *target) {
    free(link->pool_key);
    link->pool_key = pool_key_for(link, target);
    if (!link->pool_key) return false;
    MYSQL *idle = link->handle->options.init_command ? NULL : zl_pool_take(link->pool_key);
    bool usable = idle && !mysql_change_user(idle, target->user, target->password, target->database);
    if (idle) mysql_close(usable ? link->handle : idle);
    if (usable) link->handle = idle;
    return usable;
}

bool zl_mysql_connect(zl_context *cx, zl_mysql *link, const zl_mysql_target *given) {
    char buffer[PATH_MAX];
    zl_mysql_target resolved = *given;
    if (given->socket) resolved.socket = zl_path_absolute(cx, given->socket, buffer) ?: given->socket;
    const zl_mysql_target *target = &resolved;
    unsigned long flags =
        (target->flags & ~(unsigned long)CLIENT_LOCAL_FILES) | CLIENT_MULTI_RESULTS | CLIENT_REMEMBER_OPTIONS;
    zl_mysql_serve_local_files(cx, link); // The library's default would let a server read this machine's files.
    bool reused = target->persistent && reuse(link, target);
    if (reused) zl_mysql_serve_local_files(cx, link);
    link->connected = reused || mysql_real_connect(link->handle, target->host, target->user, target->password,
                                                   target->database, target->port, target->socket, flags);
    zl_mysql_tally(cx, link, link->connected ? ZL_MYSQL_CONNECTED : ZL_MYSQL_NOT_CONNECTED, 1);
    zl_mysql_tally(cx, link, ZL_MYSQL_REUSED, reused);
    zl_mysql_tally(cx, link, ZL_MYSQL_ACTIVE, link->connected);
    zl_mysql_tally(cx, link, ZL_MYSQL_ACTIVE_PERSISTENT, link->connected && target->persistent);
    return link->connected;
}

bool zl_mysql_send(zl_context *cx, zl_mysql *link, const zl_string *query) {
    zl_mysql_tally(cx, link, ZL_MYSQL_QUERIES, 1);
    if (mysql_send_query(link->handle, query->bytes, query->length)) return false;
    link->executed = NULL;
    link->handle->status = MYSQL_STATUS_QUERY_SENT;
    return true;
}

bool zl_mysql_receive(zl_context *cx, zl_mysql *link) {
    if (!zl_mysql_is_awaiting(link)) return false;
    link->handle->status = MYSQL_STATUS_READY;
    if (mysql_read_query_result(link->handle)) return false;
    zl_mysql_tally_answer(cx, link, mysql_field_count(link->handle));
    return true;
}

bool zl_mysql_query(zl_context *cx, zl_mysql *link, const zl_string *query) {
    zl_mysql_tally(cx, link, ZL_MYSQL_QUERIES, 1);
    if (mysql_real_query(link->handle, query->bytes, query->length)) return false;
    link->executed = NULL;
    zl_mysql_tally_answer(cx, link, mysql_field_count(link->handle));
    return true;
}

void zl_mysql_release(zl_context *cx, zl_mysql *link) {
    if (--link->refs == 0) zl_free(cx, link);
}

void zl_mysql_close(zl_context *cx, zl_mysql *link) {
    zl_mysql_detach_all_rows(cx, link);
    zl_cleanup_run(&link->cleanup);
    zl_mysql_tally(cx, link, ZL_MYSQL_ACTIVE, -(int64_t)link->counts[ZL_MYSQL_ACTIVE]);
    zl_mysql_tally(cx, link, ZL_MYSQL_ACTIVE_PERSISTENT, -(int64_t)link->counts[ZL_MYSQL_ACTIVE_PERSISTENT]);
    zl_mysql_set_local_folder(cx, link, NULL);
    zl_mysql_release(cx, link);
}

// In these, no byte of a longer character can be taken for a quote or a backslash.
static bool escapes_bytewise(const MYSQL *handle) {
    const MARIADB_CHARSET_INFO *charset = handle->charset;
    return (charset->char_maxlen == 1 || strncmp(charset->csname, "utf8", strlen("utf8")) == 0) &&
           !(handle->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES);
}

void zl_mysql_escape(zl_context *cx, const zl_mysql *link, zl_buffer *out, const zl_string *text) {
    static const char letters[256] = {
        ['\0'] = '0', ['\n'] = 'n', ['\r'] = 'r', ['\x1A'] = 'Z', ['\\'] = '\\', ['\''] = '\'', ['"'] = '"'};
    if (!escapes_bytewise(link->handle)) {
        char *space = zl_buffer_reserve(cx, out, zl_checked_size(cx, text->length, 2, 1));
        out->length += mysql_real_escape_string(link->handle, space, text->bytes, text->length);
        return;
    }
    zl_buffer_reserve(cx, out, text->length + sizeof "\\''");
    for (const char *at = text->bytes, *end = at + text->length;; at++) {
        size_t plain = strcspn(at, "\n\r\x1A\\'\"");
        zl_buffer_add(cx, out, at, plain);
        if ((at += plain) == end) return;
        zl_buffer_add(cx, out, (char[]){'\\', letters[(uint8_t)*at]}, 2);
    }
}

zl_value zl_mysql_count(zl_context *cx, uint64_t count) {
    return count <= INT64_MAX || count == UINT64_MAX ? zl_int((int64_t)count)
                                                     : zl_string_value(zl_string_format(cx, "%" PRIu64, count));
}
