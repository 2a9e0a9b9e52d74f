// The files that the client library reads: keys, certificates, and what LOAD DATA LOCAL sends.
#include "ext/mysqli/client.h"
#include "request/path.h"

#include <errno.h>
#include <fcntl.h>
#include <mariadb/errmsg.h>
#include <unistd.h>

static bool is_inside(zl_context *cx, const char *path, const zl_string *folder) {
    char buffer[PATH_MAX];
    const char *real = zl_path_real(cx, folder->bytes, buffer);
    size_t length = real ? strlen(real) : 0;
    return real && strncmp(path, real, length) == 0 && (path[length] == '/' || length == 1);
}

// The server names the file, so it is checked as a script's own path is.
static int open_file(void **state, const char *name, void *data) {
    zl_mysql_local_files *self = *state = data;
    char buffer[PATH_MAX];
    const char *path = zl_path_real(self->cx, name, buffer);
    bool allowed = path && zl_path_allowed(self->cx, path, false) &&
                   (self->allows_all || (self->folder && is_inside(self->cx, path, self->folder)));
    self->descriptor = allowed ? zl_path_open(self->cx, path, O_RDONLY, 0) : -1;
    self->error = path && !allowed ? EPERM : errno;
    return self->descriptor < 0;
}

static int read_file(void *state, char *bytes, unsigned size) {
    zl_mysql_local_files *self = state;
    ssize_t count = read(self->descriptor, bytes, size);
    self->error = errno;
    return (int)count;
}

static void close_file(void *state) {
    const zl_mysql_local_files *self = state;
    if (self && self->descriptor >= 0) close(self->descriptor);
}

static int describe_failure(void *state, char *message, unsigned size) {
    enum { FILE_NOT_FOUND = 7890, REJECTED = 2068 };
    const zl_mysql_local_files *self = state;
    snprintf(message, size, "LOAD DATA LOCAL INFILE failed: %s", zl_error_text(self->error));
    return self->error == EPERM ? REJECTED : self->error == ENOENT ? FILE_NOT_FOUND : CR_UNKNOWN_ERROR;
}

void zl_mysql_serve_local_files(zl_context *cx, zl_mysql *link) {
    link->local_files.cx = cx;
    mysql_options(link->handle, MYSQL_OPT_LOCAL_INFILE,
                  &(unsigned){link->local_files.allows_all || link->local_files.folder});
    mysql_set_local_infile_handler(link->handle, open_file, read_file, close_file, describe_failure,
                                   &link->local_files);
}

void zl_mysql_set_local_folder(zl_context *cx, zl_mysql *link, zl_string *folder) {
    zl_string_release(cx, link->local_files.folder);
    link->local_files.folder = folder && folder->length ? zl_string_retain(folder) : NULL;
}

bool zl_mysql_set_text_option(zl_context *cx, MYSQL *handle, enum mysql_option option, const char *text) {
    bool is_path = option == MYSQL_OPT_SSL_KEY || option == MYSQL_OPT_SSL_CERT || option == MYSQL_OPT_SSL_CA ||
                   option == MYSQL_OPT_SSL_CAPATH || option == MYSQL_SERVER_PUBLIC_KEY;
    char buffer[PATH_MAX];
    return !mysql_options(handle, option, is_path && text ? zl_path_absolute(cx, text, buffer) ?: text : text);
}
