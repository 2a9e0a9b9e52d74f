// The ftp:// and ftps:// wrappers. Each operation has a connection of its own.
#include "ext/ftp/client.h"
#include "ext/standard/url.h"

typedef struct session {
    zl_ftp ftp;
    zl_string *path;
    zl_stream *data; // An open file's; else NULL.
} session;

// A server that has stopped answering is not waited for.
static void end_session(zl_context *cx, session *self) {
    if (self->ftp.reply) zl_ftp_ask(cx, &self->ftp, "QUIT", NULL);
    zl_ftp_close(cx, &self->ftp);
    zl_string_release(cx, self->path);
    self->path = NULL;
}

static zl_string *decoded_part(zl_context *cx, const zl_url *url, zl_url_part part, zl_string *otherwise) {
    const char *start = url->parts[part].start;
    return start ? zl_url_decode(cx, start, (size_t)(url->parts[part].end - start), true) : otherwise;
}

static bool log_in(zl_context *cx, zl_ftp *ftp, const zl_url *url) {
    zl_string *user = decoded_part(cx, url, PHP_URL_USER, ZL_STR("anonymous"));
    zl_string *password = decoded_part(cx, url, PHP_URL_PASS, ZL_STR("anonymous"));
    bool accepted = zl_ftp_log_in(cx, ftp, user, password);
    zl_string_release(cx, password);
    zl_string_release(cx, user);
    return accepted;
}

// It must be ended whether or not it starts.
static bool start_session(zl_context *cx, session *self, const zl_stream_target *target) {
    *self = (session){{.timeout = zl_socket_default_timeout(cx), .is_passive = true}};
    zl_url url;
    if (!zl_url_parse(&url, target->path, strlen(target->path)) || !url.parts[PHP_URL_HOST].start) return false;
    self->path = zl_url_get(cx, &url, PHP_URL_PATH) ?: ZL_STR("/");
    zl_string *host = zl_url_get(cx, &url, PHP_URL_HOST);
    zl_socket_error error = {0};
    bool connected = zl_ftp_connect(cx, &self->ftp, host, url.port, target->context, &error);
    zl_string_release(cx, host);
    if (error.text) zl_warn(cx, "connect() failed: %s", error.text->bytes);
    zl_string_release(cx, error.text);
    bool wants_tls = zl_lower(target->path[strlen("ftp")]) == 's';
    return connected && (!wants_tls || zl_ftp_secure(cx, &self->ftp)) && log_in(cx, &self->ftp, &url);
}

static zl_stream *give_up(zl_context *cx, session *self, zl_stream_target *target) {
    if (self->ftp.reply) zl_stream_fail(cx, target, "FTP server reports %s", self->ftp.reply->bytes);
    if (target->errors.length == 0) zl_stream_fail(cx, target, "operation failed");
    end_session(cx, self);
    return NULL;
}

static ssize_t read_file(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    ssize_t count = zl_stream_read(cx, ZL_STREAM_DATA(session, stream)->data, bytes, size);
    stream->at_end = count <= 0;
    return count;
}

static ssize_t write_file(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    return zl_stream_write(cx, ZL_STREAM_DATA(session, stream)->data, bytes, length);
}

static void close_file(zl_context *cx, zl_stream *stream) {
    session *self = ZL_STREAM_DATA(session, stream);
    // A download that the script breaks off is no error.
    bool is_complete = zl_ftp_end_transfer(cx, &self->ftp, self->data);
    if (!is_complete && stream->mode[0] != 'r' && self->ftp.reply) {
        zl_warn(cx, "FTP server error %s", self->ftp.reply->bytes);
    }
    end_session(cx, self);
}

// For an upload, whether it may replace what is there.
static bool may_start(zl_context *cx, session *self, zl_stream_target *target, char mode) {
    if (mode == 'r' || mode == 'a' || zl_ftp_size(cx, &self->ftp, self->path) < 0) return true;
    zl_value overwrites = zl_stream_context_option(target->context, "ftp", "overwrite");
    if (mode != 'x' && zl_to_bool(cx, overwrites)) return true;
    zl_stream_fail(cx, target, "Remote file already exists and overwrite context option not specified");
    return false;
}

static zl_stream *open_file(zl_context *cx, zl_stream_target *target, const char *mode) {
    static const zl_stream_type type = {"tcp_socket", sizeof(session), read_file, write_file, .close = close_file};
    if (strchr(mode, '+'))
        return zl_stream_fail(cx, target, "FTP does not support simultaneous read/write connections");
    if (!*mode || !strchr("rwxa", *mode)) return zl_stream_fail(cx, target, "Unknown file open mode");
    zl_value resume = zl_stream_context_option(target->context, "ftp", "resume_pos");
    int64_t offset = *mode == 'r' && resume.tag == ZL_INT ? resume.integer : 0;
    const char *verb = *mode == 'r' ? "RETR" : *mode == 'a' ? "APPE" : "STOR";
    session self;
    if (start_session(cx, &self, target) && may_start(cx, &self, target, *mode))
        self.data = zl_ftp_start_transfer(cx, &self.ftp, 'I', verb, self.path, offset);
    if (!self.data) return give_up(cx, &self, target);
    zl_stream *stream = zl_stream_new(cx, &type, mode);
    *ZL_STREAM_DATA(session, stream) = self;
    return stream;
}

// The stream's companion is the list of paths.
static zl_string *read_entry(zl_context *cx, zl_stream *stream) {
    uint32_t *position = ZL_STREAM_DATA(uint32_t, stream);
    if (*position == stream->companion.array->count) return NULL;
    const char *path = stream->companion.array->values[(*position)++].string->bytes;
    const char *slash = strrchr(path, '/');
    return zl_string_from_c(cx, slash ? slash + 1 : path);
}

static zl_stream *open_directory(zl_context *cx, zl_stream_target *target) {
    static const zl_stream_type type = {"ftpdir", sizeof(uint32_t), .read_entry = read_entry};
    session self;
    zl_array *paths = start_session(cx, &self, target) ? zl_ftp_list(cx, &self.ftp, "NLST", self.path) : NULL;
    if (!paths) return give_up(cx, &self, target);
    end_session(cx, &self);
    zl_stream *stream = zl_stream_new(cx, &type, "r");
    stream->companion = zl_array_value(paths);
    return stream;
}

// FTP tells nothing of permissions, so these are the usual ones.
static bool stat_path(zl_context *cx, zl_stream_target *target, int flags, struct stat *status) {
    session self;
    bool started = start_session(cx, &self, target);
    bool is_folder = started && zl_ftp_ask(cx, &self.ftp, "CWD", self.path) == ZL_FTP_DONE;
    int64_t size = is_folder ? 0 : started ? zl_ftp_size(cx, &self.ftp, self.path) : -1;
    *status = (struct stat){.st_mode = is_folder ? S_IFDIR | 0755 : S_IFREG | 0644, .st_size = size, .st_nlink = 1};
    if (size >= 0) status->st_mtime = zl_ftp_modification_time(cx, &self.ftp, self.path);
    end_session(cx, &self);
    return size >= 0;
}

static bool conclude(zl_context *cx, session *self, bool done, const char *failure) {
    if (!done && !cx->exception) zl_warn(cx, "%s%s", failure, self->ftp.reply ? self->ftp.reply->bytes : "No reply");
    end_session(cx, self);
    return done;
}

static bool remove_file(zl_context *cx, zl_stream_target *target) {
    session self;
    bool done = start_session(cx, &self, target) && zl_ftp_ask(cx, &self.ftp, "DELE", self.path) == ZL_FTP_DONE;
    return conclude(cx, &self, done, "Error Deleting file: ");
}

static bool remove_directory(zl_context *cx, zl_stream_target *target) {
    session self;
    bool done = start_session(cx, &self, target) && zl_ftp_ask(cx, &self.ftp, "RMD", self.path) == ZL_FTP_DONE;
    return conclude(cx, &self, done, "");
}

static bool make_directory(zl_context *cx, zl_stream_target *target, int64_t mode, bool recursive) {
    session self;
    if (!start_session(cx, &self, target)) return conclude(cx, &self, false, "");
    const char *path = self.path->bytes;
    for (const char *slash = path; recursive && *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
        zl_string *parent = zl_string_new(cx, path, (size_t)(slash - path));
        zl_ftp_ask(cx, &self.ftp, "MKD", parent);
        zl_string_release(cx, parent);
    }
    return conclude(cx, &self, zl_ftp_ask(cx, &self.ftp, "MKD", self.path) == ZL_FTP_DONE, "");
}

// Both must be on one server.
static bool rename_path(zl_context *cx, zl_stream_target *target, const char *to) {
    zl_url url;
    if (!zl_url_parse(&url, to, strlen(to)) || !url.parts[PHP_URL_PATH].start) return false;
    if (strncmp(target->path, to, (size_t)(url.parts[PHP_URL_PATH].start - to) + 1) != 0) return false;
    zl_string *new_path = zl_url_get(cx, &url, PHP_URL_PATH);
    session self;
    bool done = start_session(cx, &self, target) && zl_ftp_rename(cx, &self.ftp, self.path, new_path);
    zl_string_release(cx, new_path);
    return conclude(cx, &self, done, "Error Renaming file: ");
}

const zl_stream_wrapper zl_ftp_wrapper = {
    .label = "ftp",
    .is_url = true,
    .open = open_file,
    .open_directory = open_directory,
    .stat = stat_path,
    .unlink = remove_file,
    .rename = rename_path,
    .make_directory = make_directory,
    .remove_directory = remove_directory,
};
