// The FTP protocol, as the ftp_* functions and the ftp:// wrapper both use it.
#pragma once
#include "ext/standard/socket.h"
#include "vm/builtin.h"

// The first digit of a reply's code.
enum { ZL_FTP_STARTING = 1, ZL_FTP_DONE = 2, ZL_FTP_NEEDS_MORE = 3 };

typedef struct zl_ftp {
    zl_stream *control; // NULL once closed.
    zl_string *reply;   // The last line of the last reply; NULL if none came.
    int64_t timeout;    // In microseconds.
    char type;          // 'A' or 'I', once one has been set.
    bool is_passive;
    bool follows_passive_address; // Else data comes from the address of the control connection.
    bool protects_data;
} zl_ftp;

// Set `timeout` first. Even after a failure it must be closed.
bool zl_ftp_connect(zl_context *cx, zl_ftp *ftp, const zl_string *host, int64_t port, zl_stream_context *context,
                    zl_socket_error *error);
// Closing twice is harmless.
void zl_ftp_close(zl_context *cx, zl_ftp *ftp);
bool zl_ftp_is_secure(const zl_ftp *ftp);
bool zl_ftp_secure(zl_context *cx, zl_ftp *ftp);
bool zl_ftp_log_in(zl_context *cx, zl_ftp *ftp, const zl_string *user, const zl_string *password);

// `argument` may be NULL. Nothing is sent if the command would span lines.
bool zl_ftp_send(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *argument);
// The first digit of the code, or 0 if no reply came. Each line is added to `lines`, if given.
int zl_ftp_receive(zl_context *cx, zl_ftp *ftp, zl_array *lines);
// Both of those.
int zl_ftp_ask(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *argument);
// What follows the code; empty if no reply came.
const char *zl_ftp_reply_text(const zl_ftp *ftp);
// Both give -1 on failure.
int64_t zl_ftp_size(zl_context *cx, zl_ftp *ftp, const zl_string *path);
int64_t zl_ftp_modification_time(zl_context *cx, zl_ftp *ftp, const zl_string *path);
bool zl_ftp_rename(zl_context *cx, zl_ftp *ftp, const zl_string *from, const zl_string *to);

// Asks where the next data connection should go.
bool zl_ftp_ask_for_address(zl_context *cx, zl_ftp *ftp, zl_socket_address *address);
// The data connection for a command; NULL on failure.
zl_stream *zl_ftp_start_transfer(zl_context *cx, zl_ftp *ftp, char type, const char *verb, const zl_string *path,
                                 int64_t offset);
// Takes `data` over. Whether the server says that all went well.
bool zl_ftp_end_transfer(zl_context *cx, zl_ftp *ftp, zl_stream *data);
// The lines that a listing command gives; NULL on failure.
zl_array *zl_ftp_list(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *path);
