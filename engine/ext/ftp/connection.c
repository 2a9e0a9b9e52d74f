// The ftp_* functions that move no file.
#include "ext/ftp/connection.h"

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class FTP\Connection handlers(connection_handlers)
//@ constants
enum { FTP_TIMEOUT_SEC, FTP_AUTOSEEK, FTP_USEPASVADDRESS };

enum { MICROSECONDS = 1000000 };

static void release_connection(zl_context *cx, zl_object *object) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    zl_ftp_transfer transfer = self->transfer;
    self->transfer = (zl_ftp_transfer){0};
    zl_stream_close(cx, transfer.data);
    zl_ftp_close(cx, &self->ftp);
    zl_release(cx, zl_stream_value(transfer.local));
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct FTP\\Connection, use ftp_connect() or ftp_ssl_connect() instead");
}

static const zl_object_handlers connection_handlers = {
    .data_size = sizeof(zl_ftp_connection), .release = release_connection, .refuse_new = refuse_new};

zl_ftp_connection *zl_ftp_connection_of(zl_context *cx, zl_object *object) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    if (self->ftp.control && !self->is_busy) return self;
    zl_throw(cx, self->is_busy ? ZL_ERROR : ZL_VALUE_ERROR, "FTP\\Connection is %s",
             self->is_busy ? "in use" : "already closed");
    return NULL;
}

zl_ftp *zl_ftp_of(zl_context *cx, zl_object *object) {
    zl_ftp_connection *self = zl_ftp_connection_of(cx, object);
    if (self && self->transfer.data) zl_throw(cx, ZL_ERROR, "Another transfer is already in progress");
    return self && !self->transfer.data ? &self->ftp : NULL;
}

bool zl_ftp_complain(zl_context *cx, const zl_ftp *ftp) {
    if (ftp && *zl_ftp_reply_text(ftp) && !cx->exception) zl_warn(cx, "%s", zl_ftp_reply_text(ftp));
    return false;
}

static int64_t as_timeout(zl_context *cx, int64_t seconds, const char *complaint) {
    if (seconds <= 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "%s", complaint);
    return (int64_t)zl_min_size((size_t)seconds, INT32_MAX) * MICROSECONDS;
}

// PHP's functions have no way to name an authority, so they take any certificate.
static zl_stream_context *trusting_context(zl_context *cx) {
    zl_stream_context *context = zl_stream_context_new(cx);
    zl_stream_context_set(cx, context, ZL_STR("ssl"), ZL_STR("verify_peer"), zl_bool(false));
    zl_stream_context_set(cx, context, ZL_STR("ssl"), ZL_STR("verify_peer_name"), zl_bool(false));
    return context;
}

static zl_object *open_connection(zl_context *cx, const zl_string *host, int64_t port, int64_t seconds,
                                  bool wants_tls) {
    int64_t timeout = as_timeout(cx, seconds, "must be greater than 0");
    if (cx->exception) return NULL;
    zl_object *object = zl_object_allocate(cx, ZL_CLASS(cx, FTP_Connection), NULL);
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    *self = (zl_ftp_connection){
        {.timeout = timeout, .follows_passive_address = true}, .wants_tls = wants_tls, .seeks_local = true};
    zl_stream_context *context = trusting_context(cx);
    zl_socket_error error = {0};
    bool connected = zl_ftp_connect(cx, &self->ftp, host, port, context, &error);
    zl_string_release(cx, error.text);
    zl_release(cx, zl_resource_value(context->resource));
    if (connected) return object;
    zl_object_release(cx, object);
    return NULL;
}

//@ function ftp_connect(string $hostname, int $port = 21, int $timeout = 90): FTP\Connection|false
static zl_object *fn_ftp_connect(zl_context *cx, zl_string *host, int64_t port, int64_t seconds) {
    return open_connection(cx, host, port, seconds, false);
}

//@ function ftp_ssl_connect(string $hostname, int $port = 21, int $timeout = 90): FTP\Connection|false
static zl_object *fn_ftp_ssl_connect(zl_context *cx, zl_string *host, int64_t port, int64_t seconds) {
    return open_connection(cx, host, port, seconds, true);
}

//@ function ftp_close(FTP\Connection $ftp): bool
//@ function ftp_quit(FTP\Connection $ftp): bool
static bool fn_ftp_close(zl_context *cx, zl_object *object) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    if (!self->ftp.control || !zl_ftp_connection_of(cx, object)) return true;
    bool parted = self->transfer.data || zl_ftp_ask(cx, &self->ftp, "QUIT", NULL) == ZL_FTP_DONE;
    release_connection(cx, object);
    return parted;
}

//@ function ftp_login(FTP\Connection $ftp, string $username, #[SensitiveParameter] string $password): bool
static bool fn_ftp_login(zl_context *cx, zl_object *object, zl_string *user, zl_string *password) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    zl_ftp *ftp = zl_ftp_of(cx, object);
    if (!ftp) return false;
    self->is_busy = true;
    bool is_ready = !self->wants_tls || zl_ftp_is_secure(ftp) || zl_ftp_secure(cx, ftp);
    self->is_busy = false;
    return (is_ready && zl_ftp_log_in(cx, ftp, user, password)) || zl_ftp_complain(cx, ftp);
}

static bool command(zl_context *cx, zl_object *object, const char *verb, const zl_string *argument) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    return ftp && (zl_ftp_ask(cx, ftp, verb, argument) == ZL_FTP_DONE || zl_ftp_complain(cx, ftp));
}

static const char *last_words(zl_object *object) {
    return zl_ftp_reply_text(&ZL_DATA(zl_ftp_connection, object)->ftp);
}

// NULL if the last reply has none.
static zl_string *quoted_path(zl_context *cx, zl_object *object) {
    const char *first = strchr(last_words(object), '"');
    const char *last = strrchr(last_words(object), '"');
    return first == last ? NULL : zl_string_new(cx, first + 1, (size_t)(last - first - 1));
}

//@ function ftp_pwd(FTP\Connection $ftp): string|false
static zl_string *fn_ftp_pwd(zl_context *cx, zl_object *object) {
    return command(cx, object, "PWD", NULL) ? quoted_path(cx, object) : NULL;
}

//@ function ftp_mkdir(FTP\Connection $ftp, string $directory): string|false
static zl_string *fn_ftp_mkdir(zl_context *cx, zl_object *object, zl_string *path) {
    return command(cx, object, "MKD", path) ? quoted_path(cx, object) ?: zl_string_retain(path) : NULL;
}

//@ function ftp_systype(FTP\Connection $ftp): string|false
static zl_string *fn_ftp_systype(zl_context *cx, zl_object *object) {
    if (!command(cx, object, "SYST", NULL)) return NULL;
    const char *name = last_words(object) + strspn(last_words(object), " ");
    return zl_string_new(cx, name, strcspn(name, " "));
}

//@ function ftp_cdup(FTP\Connection $ftp): bool
static bool fn_ftp_cdup(zl_context *cx, zl_object *object) {
    return command(cx, object, "CDUP", NULL);
}

//@ function ftp_chdir(FTP\Connection $ftp, string $directory): bool
static bool fn_ftp_chdir(zl_context *cx, zl_object *object, zl_string *path) {
    return command(cx, object, "CWD", path);
}

//@ function ftp_rmdir(FTP\Connection $ftp, string $directory): bool
static bool fn_ftp_rmdir(zl_context *cx, zl_object *object, zl_string *path) {
    return command(cx, object, "RMD", path);
}

//@ function ftp_delete(FTP\Connection $ftp, string $filename): bool
static bool fn_ftp_delete(zl_context *cx, zl_object *object, zl_string *path) {
    return command(cx, object, "DELE", path);
}

//@ function ftp_exec(FTP\Connection $ftp, string $command): bool
static bool fn_ftp_exec(zl_context *cx, zl_object *object, zl_string *text) {
    return command(cx, object, "SITE EXEC", text);
}

//@ function ftp_site(FTP\Connection $ftp, string $command): bool
static bool fn_ftp_site(zl_context *cx, zl_object *object, zl_string *text) {
    return command(cx, object, "SITE", text);
}

//@ function ftp_chmod(FTP\Connection $ftp, int $permissions, path $filename): int|false
static zl_value fn_ftp_chmod(zl_context *cx, zl_object *object, int64_t permissions, zl_string *path) {
    char verb[32];
    snprintf(verb, sizeof verb, "SITE CHMOD %o", (unsigned)permissions);
    return path->length && command(cx, object, verb, path) ? zl_int(permissions) : zl_bool(false);
}

//@ function ftp_rename(FTP\Connection $ftp, string $from, string $to): bool
static bool fn_ftp_rename(zl_context *cx, zl_object *object, zl_string *from, zl_string *to) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    return ftp && (zl_ftp_rename(cx, ftp, from, to) || zl_ftp_complain(cx, ftp));
}

//@ function ftp_alloc(FTP\Connection $ftp, int $size, &$response = null): bool
static bool fn_ftp_alloc(zl_context *cx, zl_object *object, int64_t size, zl_reference *response) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    if (!ftp || size <= 0) return false;
    char verb[32];
    snprintf(verb, sizeof verb, "ALLO %" PRId64, size);
    int answer = zl_ftp_ask(cx, ftp, verb, NULL);
    if (answer && response)
        zl_reference_assign(cx, response, zl_string_value(zl_string_from_c(cx, last_words(object))));
    return answer == ZL_FTP_DONE;
}

//@ function ftp_raw(FTP\Connection $ftp, string $command): ?array
static zl_array *fn_ftp_raw(zl_context *cx, zl_object *object, zl_string *text) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    if (!ftp || !zl_ftp_send(cx, ftp, "", text)) return NULL;
    ftp->type = '\0'; // The command may change it.
    zl_array *lines = zl_array_new(cx, 1);
    zl_ftp_receive(cx, ftp, lines);
    return lines;
}

//@ function ftp_size(FTP\Connection $ftp, path $filename): int
static int64_t fn_ftp_size(zl_context *cx, zl_object *object, zl_string *path) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    return ftp ? zl_ftp_size(cx, ftp, path) : -1;
}

//@ function ftp_mdtm(FTP\Connection $ftp, path $filename): int
static int64_t fn_ftp_mdtm(zl_context *cx, zl_object *object, zl_string *path) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    return ftp ? zl_ftp_modification_time(cx, ftp, path) : -1;
}

//@ function ftp_pasv(FTP\Connection $ftp, bool $enable): bool
static bool fn_ftp_pasv(zl_context *cx, zl_object *object, bool enable) {
    zl_ftp *ftp = zl_ftp_of(cx, object);
    if (ftp) ftp->is_passive = enable && zl_ftp_ask_for_address(cx, ftp, &(zl_socket_address){0});
    return ftp && ftp->is_passive == enable;
}

static zl_array *list(zl_context *cx, zl_object *object, const char *verb, const zl_string *path) {
    zl_ftp_connection *self = ZL_DATA(zl_ftp_connection, object);
    if (!zl_ftp_of(cx, object)) return NULL;
    self->is_busy = true;
    zl_array *lines = zl_ftp_list(cx, &self->ftp, verb, path);
    self->is_busy = false;
    return lines;
}

//@ function ftp_nlist(FTP\Connection $ftp, path $directory): array|false
static zl_array *fn_ftp_nlist(zl_context *cx, zl_object *object, zl_string *path) {
    return list(cx, object, "NLST", path);
}

//@ function ftp_rawlist(FTP\Connection $ftp, string $directory, bool $recursive = false): array|false
static zl_array *fn_ftp_rawlist(zl_context *cx, zl_object *object, zl_string *path, bool recursive) {
    return list(cx, object, recursive ? "LIST -R" : "LIST", path);
}

// "type=file;size=12; name". NULL after a warning.
static zl_array *read_facts(zl_context *cx, const char *line) {
    const char *space = strchr(line, ' ');
    if (!space) {
        zl_warn(cx, "Missing pathname in MLSD response");
        return NULL;
    }
    zl_array *facts = zl_array_new_map(cx, 8);
    zl_array_set(cx, facts, ZL_STR("name"), zl_string_value(zl_string_from_c(cx, space + 1)));
    for (const char *end; line < space; line = end + 1) {
        end = line + strcspn(line, "; ");
        const char *equals = memchr(line, '=', (size_t)(end - line));
        if (!equals || *end != ';') {
            zl_array_release(cx, facts);
            zl_warn(cx, "Malformed fact in MLSD response");
            return NULL;
        }
        zl_string *name = zl_string_new(cx, line, (size_t)(equals - line));
        zl_array_set_key(cx, facts, zl_key_of(name),
                         zl_string_value(zl_string_new(cx, equals + 1, (size_t)(end - equals - 1))));
        zl_string_release(cx, name);
    }
    return facts;
}

//@ function ftp_mlsd(FTP\Connection $ftp, string $directory): array|false
static zl_array *fn_ftp_mlsd(zl_context *cx, zl_object *object, zl_string *path) {
    zl_array *lines = list(cx, object, "MLSD", path);
    zl_array *entries = lines ? zl_array_new(cx, lines->count) : NULL;
    for (uint32_t i = 0; lines && i < lines->count; i++) {
        zl_array *facts = read_facts(cx, lines->values[i].string->bytes);
        if (facts) zl_array_push(cx, entries, zl_array_value(facts));
    }
    zl_array_release(cx, lines);
    return entries;
}

static zl_ftp_connection *for_option(zl_context *cx, zl_object *object, int64_t option) {
    zl_ftp_connection *self = zl_ftp_connection_of(cx, object);
    if (self && (uint64_t)option > FTP_USEPASVADDRESS)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of FTP_TIMEOUT_SEC, FTP_AUTOSEEK, or FTP_USEPASVADDRESS");
    return cx->exception ? NULL : self;
}

//@ function ftp_set_option(FTP\Connection $ftp, int $option, $value): true
static void fn_ftp_set_option(zl_context *cx, zl_object *object, int64_t option, zl_value value) {
    static const char *const names[] = {"FTP_TIMEOUT_SEC", "FTP_AUTOSEEK", "FTP_USEPASVADDRESS"};
    zl_ftp_connection *self = for_option(cx, object, option);
    if (!self) return;
    if (option == FTP_TIMEOUT_SEC ? value.tag != ZL_INT : !zl_is_bool(value)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 3, "must be of type %s for the %s option, %s given",
                          option == FTP_TIMEOUT_SEC ? "int" : "bool", names[option], zl_value_name(value));
    } else if (option == FTP_TIMEOUT_SEC) {
        int64_t timeout = as_timeout(cx, value.integer, "must be greater than 0 for the FTP_TIMEOUT_SEC option");
        if (!cx->exception) self->ftp.timeout = timeout;
    } else {
        *(option == FTP_AUTOSEEK ? &self->seeks_local : &self->ftp.follows_passive_address) = value.tag == ZL_TRUE;
    }
}

//@ function ftp_get_option(FTP\Connection $ftp, int $option): int|bool
static zl_value fn_ftp_get_option(zl_context *cx, zl_object *object, int64_t option) {
    const zl_ftp_connection *self = for_option(cx, object, option);
    if (!self) return zl_undefined();
    if (option == FTP_TIMEOUT_SEC) return zl_int(self->ftp.timeout / MICROSECONDS);
    return zl_bool(option == FTP_AUTOSEEK ? self->seeks_local : self->ftp.follows_passive_address);
}
