// FTP\Connection, as the commands and the transfers share it.
#pragma once
#include "ext/ftp/client.h"

typedef struct zl_ftp_transfer {
    zl_stream *data; // NULL while there is none.
    zl_stream *local;
    bool uploads;
    bool is_text;
    bool holds_return; // A carriage return ended the last piece of text.
} zl_ftp_transfer;

typedef struct zl_ftp_connection {
    zl_ftp ftp;
    zl_ftp_transfer transfer;
    bool wants_tls;
    bool seeks_local;
    bool is_busy; // In a local stream's PHP code.
} zl_ftp_connection;

// NULL, with an Error, if it is closed or busy.
zl_ftp_connection *zl_ftp_connection_of(zl_context *cx, zl_object *object);
// Also NULL, with an Error, in the middle of a transfer.
zl_ftp *zl_ftp_of(zl_context *cx, zl_object *object);
// Warns with the server's last words, and gives false. `ftp` may be NULL.
bool zl_ftp_complain(zl_context *cx, const zl_ftp *ftp);
