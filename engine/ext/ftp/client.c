// Commands, replies and data connections.
#include "ext/ftp/client.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

enum { CODE_LENGTH = 3, LINE_LIMIT = 64 << 10, USUAL_PORT = 21 };

static void set_reply(zl_context *cx, zl_ftp *ftp, zl_string *reply) {
    zl_string_release(cx, ftp->reply);
    ftp->reply = reply;
}

const char *zl_ftp_reply_text(const zl_ftp *ftp) {
    return ftp->reply && ftp->reply->length > CODE_LENGTH ? ftp->reply->bytes + CODE_LENGTH + 1 : "";
}

// Without its ending; NULL at the end.
static zl_string *read_line(zl_context *cx, zl_stream *stream) {
    zl_string *line = zl_stream_read_line(cx, stream, LINE_LIMIT);
    if (!line) return NULL;
    size_t length = line->length;
    while (length > 0 && (line->bytes[length - 1] == '\n' || line->bytes[length - 1] == '\r'))
        length--;
    return zl_string_resize(cx, line, length);
}

// A reply of several lines starts with its code and a hyphen, and ends with the same code and a space.
int zl_ftp_receive(zl_context *cx, zl_ftp *ftp, zl_array *lines) {
    char code[CODE_LENGTH] = "";
    zl_stream_set_option(cx, ftp->control, ZL_STREAM_SET_TIMEOUT, ftp->timeout);
    for (;;) {
        set_reply(cx, ftp, read_line(cx, ftp->control));
        if (!ftp->reply) return 0;
        const char *line = ftp->reply->bytes;
        if (lines) zl_array_push(cx, lines, zl_retain(zl_string_value(ftp->reply)));
        if (strspn(line, "0123456789") != CODE_LENGTH) continue;
        if (!*code) memcpy(code, line, sizeof code);
        if (line[CODE_LENGTH] != '-' && memcmp(code, line, sizeof code) == 0) return *code - '0';
    }
}

bool zl_ftp_send(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *argument) {
    set_reply(cx, ftp, NULL);
    if (argument && strcspn(argument->bytes, "\r\n") != argument->length) return false;
    const char *text = argument ? argument->bytes : "";
    zl_string *line = zl_string_format(cx, "%s%s%s\r\n", verb, *verb && *text ? " " : "", text);
    bool sent = zl_stream_write(cx, ftp->control, line->bytes, line->length) == (ssize_t)line->length;
    zl_string_release(cx, line);
    return sent;
}

int zl_ftp_ask(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *argument) {
    return zl_ftp_send(cx, ftp, verb, argument) ? zl_ftp_receive(cx, ftp, NULL) : 0;
}

// Takes `argument` over.
static int ask_with(zl_context *cx, zl_ftp *ftp, const char *verb, zl_string *argument) {
    int answer = zl_ftp_ask(cx, ftp, verb, argument);
    zl_string_release(cx, argument);
    return answer;
}

// Takes `url` over.
static zl_stream *connect_to(zl_context *cx, const zl_ftp *ftp, zl_string *url, zl_stream_context *context,
                             zl_socket_error *error) {
    zl_stream *stream = zl_socket_connect(cx, url, STREAM_CLIENT_CONNECT, ftp->timeout, context, error);
    zl_string_release(cx, url);
    if (stream) stream->flags |= ZL_STREAM_QUIET | ZL_STREAM_NO_FCLOSE;
    return stream;
}

bool zl_ftp_connect(zl_context *cx, zl_ftp *ftp, const zl_string *host, int64_t port, zl_stream_context *context,
                    zl_socket_error *error) {
    bool is_bare_address = strchr(host->bytes, ':') && host->bytes[0] != '[';
    zl_string *url = zl_string_format(cx, is_bare_address ? "tcp://[%s]:%" PRId64 : "tcp://%s:%" PRId64, host->bytes,
                                      port ?: USUAL_PORT);
    ftp->control = connect_to(cx, ftp, url, context, error);
    return ftp->control && zl_ftp_receive(cx, ftp, NULL) == ZL_FTP_DONE;
}

void zl_ftp_close(zl_context *cx, zl_ftp *ftp) {
    zl_stream *control = ftp->control;
    ftp->control = NULL;
    set_reply(cx, ftp, NULL);
    zl_stream_close(cx, control);
}

bool zl_ftp_is_secure(const zl_ftp *ftp) {
    const zl_socket *socket = zl_socket_of(ftp->control);
    return socket && socket->tls;
}

bool zl_ftp_secure(zl_context *cx, zl_ftp *ftp) {
    bool agreed = zl_ftp_ask(cx, ftp, "AUTH TLS", NULL) == ZL_FTP_DONE;
    // What is already buffered came in the clear, and must not pass for a protected reply.
    if (!agreed || zl_stream_buffered(ftp->control) ||
        zl_tls_start(cx, ftp->control, STREAM_CRYPTO_METHOD_TLS_CLIENT) <= 0)
        return false;
    zl_ftp_ask(cx, ftp, "PBSZ 0", NULL);
    ftp->protects_data = zl_ftp_ask(cx, ftp, "PROT P", NULL) == ZL_FTP_DONE;
    return true;
}

bool zl_ftp_log_in(zl_context *cx, zl_ftp *ftp, const zl_string *user, const zl_string *password) {
    int answer = zl_ftp_ask(cx, ftp, "USER", user);
    if (answer == ZL_FTP_NEEDS_MORE) answer = zl_ftp_ask(cx, ftp, "PASS", password);
    return answer == ZL_FTP_DONE;
}

static bool set_type(zl_context *cx, zl_ftp *ftp, char type) {
    if (ftp->type != type && zl_ftp_ask(cx, ftp, "TYPE", zl_byte_string(type)) == ZL_FTP_DONE) ftp->type = type;
    return ftp->type == type;
}

int64_t zl_ftp_size(zl_context *cx, zl_ftp *ftp, const zl_string *path) {
    bool known = set_type(cx, ftp, 'I') && zl_ftp_ask(cx, ftp, "SIZE", path) == ZL_FTP_DONE;
    return known ? strtoll(zl_ftp_reply_text(ftp), NULL, 10) : -1;
}

int64_t zl_ftp_modification_time(zl_context *cx, zl_ftp *ftp, const zl_string *path) {
    struct tm moment = {0};
    bool known =
        zl_ftp_ask(cx, ftp, "MDTM", path) == ZL_FTP_DONE && strptime(zl_ftp_reply_text(ftp), "%Y%m%d%H%M%S", &moment);
    return known ? timegm(&moment) : -1;
}

bool zl_ftp_rename(zl_context *cx, zl_ftp *ftp, const zl_string *from, const zl_string *to) {
    return zl_ftp_ask(cx, ftp, "RNFR", from) == ZL_FTP_NEEDS_MORE && zl_ftp_ask(cx, ftp, "RNTO", to) == ZL_FTP_DONE;
}

static int descriptor_of(zl_stream *stream) {
    const zl_socket *socket = zl_socket_of(stream);
    return socket ? socket->descriptor.number : -1;
}

// An IPv6 address has its port in the same place.
static struct sockaddr_in *as_internet(zl_socket_address *address) {
    return (struct sockaddr_in *)&address->storage;
}

// "Entering Passive Mode (127,0,0,1,195,80)": the address's bytes, and then the port's.
static bool read_passive_address(const zl_ftp *ftp, struct sockaddr_in *address) {
    uint8_t bytes[sizeof address->sin_addr + sizeof address->sin_port];
    const char *at = zl_ftp_reply_text(ftp);
    at += strcspn(at, "0123456789");
    for (size_t i = 0; i < sizeof bytes; i++, at += strspn(at, ", ")) {
        if (!zl_is_digit(*at)) return false;
        bytes[i] = (uint8_t)strtoul(at, (char **)&at, 10);
    }
    if (ftp->follows_passive_address) memcpy(&address->sin_addr, bytes, sizeof address->sin_addr);
    memcpy(&address->sin_port, bytes + sizeof address->sin_addr, sizeof address->sin_port);
    return true;
}

bool zl_ftp_ask_for_address(zl_context *cx, zl_ftp *ftp, zl_socket_address *address) {
    *address = (zl_socket_address){.length = sizeof address->storage};
    if (getpeername(descriptor_of(ftp->control), &address->any, &address->length) != 0) return false;
    if (address->any.sa_family == AF_INET)
        return zl_ftp_ask(cx, ftp, "PASV", NULL) == ZL_FTP_DONE && read_passive_address(ftp, as_internet(address));
    // "Entering Extended Passive Mode (|||50000|)"
    const char *bracket = zl_ftp_ask(cx, ftp, "EPSV", NULL) == ZL_FTP_DONE ? strchr(zl_ftp_reply_text(ftp), '(') : NULL;
    if (bracket)
        as_internet(address)->sin_port = htons((uint16_t)strtoul(bracket + strcspn(bracket, "0123456789"), NULL, 10));
    return bracket;
}

static zl_string *url_of(zl_context *cx, const zl_socket_address *address) {
    zl_string *text = zl_socket_address_text(cx, address) ?: zl_empty_string();
    zl_string *url = zl_string_concat(cx, ZL_STR("tcp://"), text);
    zl_string_release(cx, text);
    return url;
}

static zl_stream *connect_for_data(zl_context *cx, zl_ftp *ftp) {
    zl_socket_address address;
    if (!zl_ftp_ask_for_address(cx, ftp, &address)) return NULL;
    zl_socket_error error = {0};
    zl_stream *data = connect_to(cx, ftp, url_of(cx, &address), ftp->control->context, &error);
    if (!data) set_reply(cx, ftp, zl_string_format(cx, "425 Unable to connect: %s", zl_error_text(error.number)));
    zl_string_release(cx, error.text);
    return data;
}

static bool announce_address(zl_context *cx, zl_ftp *ftp, zl_socket_address *address) {
    char host[NI_MAXHOST] = "";
    getnameinfo(&address->any, address->length, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    unsigned port = ntohs(as_internet(address)->sin_port);
    if (address->any.sa_family != AF_INET)
        return ask_with(cx, ftp, "EPRT", zl_string_format(cx, "|2|%s|%u|", host, port)) == ZL_FTP_DONE;
    for (char *dot; (dot = strchr(host, '.'));)
        *dot = ',';
    return ask_with(cx, ftp, "PORT", zl_string_format(cx, "%s,%u,%u", host, port >> 8, port & 0xFF)) == ZL_FTP_DONE;
}

// On the address that the control connection comes from.
static zl_stream *listen_for_data(zl_context *cx, zl_ftp *ftp) {
    zl_socket_address address = {.length = sizeof address.storage};
    if (getsockname(descriptor_of(ftp->control), &address.any, &address.length) != 0) return NULL;
    as_internet(&address)->sin_port = 0;
    zl_socket_error error = {0};
    zl_string *url = url_of(cx, &address);
    zl_stream *listener = zl_socket_listen(cx, url, STREAM_SERVER_BIND | STREAM_SERVER_LISTEN, NULL, &error);
    zl_string_release(cx, url);
    zl_string_release(cx, error.text);
    if (listener && getsockname(descriptor_of(listener), &address.any, &address.length) == 0 &&
        announce_address(cx, ftp, &address))
        return listener;
    zl_stream_close(cx, listener);
    return NULL;
}

// Takes `listener` over.
static zl_stream *accept_data(zl_context *cx, const zl_ftp *ftp, zl_stream *listener) {
    zl_stream *data = zl_socket_new(cx, &zl_socket_types[ZL_TCP]);
    bool has_come = zl_socket_wait(descriptor_of(listener), POLLIN, ftp->timeout) > 0;
    int descriptor = has_come ? accept4(descriptor_of(listener), NULL, NULL, SOCK_CLOEXEC) : -1;
    if (descriptor >= 0) zl_socket_own(cx, data, descriptor);
    zl_stream_close(cx, listener);
    if (descriptor < 0) {
        zl_stream_close(cx, data);
        return NULL;
    }
    data->flags |= ZL_STREAM_QUIET | ZL_STREAM_NO_FCLOSE;
    zl_stream_set_context(cx, data, ftp->control->context);
    return data;
}

// Servers insist that it resumes the control connection's session, which proves that it is the same client's.
static bool protect(zl_context *cx, const zl_ftp *ftp, zl_stream *data) {
    zl_socket *socket = zl_socket_of(data);
    const zl_socket *control = zl_socket_of(ftp->control);
    if (!socket || !control) return false;
    zl_string_release(cx, socket->host);
    socket->host = control->host ? zl_string_retain(control->host) : NULL;
    socket->resumed = control;
    return zl_tls_start(cx, data, STREAM_CRYPTO_METHOD_TLS_CLIENT) > 0;
}

zl_stream *zl_ftp_start_transfer(zl_context *cx, zl_ftp *ftp, char type, const char *verb, const zl_string *path,
                                 int64_t offset) {
    zl_stream *data = !set_type(cx, ftp, type) ? NULL
                      : ftp->is_passive        ? connect_for_data(cx, ftp)
                                               : listen_for_data(cx, ftp);
    bool is_placed =
        data && (offset <= 0 || ask_with(cx, ftp, "REST", zl_string_from_int(cx, offset)) == ZL_FTP_NEEDS_MORE);
    if (!is_placed || zl_ftp_ask(cx, ftp, verb, path) != ZL_FTP_STARTING) {
        zl_stream_close(cx, data);
        return NULL;
    }
    if (!ftp->is_passive) data = accept_data(cx, ftp, data);
    if (data) zl_stream_set_option(cx, data, ZL_STREAM_SET_TIMEOUT, ftp->timeout);
    if (data && (!ftp->protects_data || protect(cx, ftp, data))) return data;
    zl_ftp_end_transfer(cx, ftp, data);
    return NULL;
}

// Closing with bytes unread, such as TLS's session tickets, would reset the connection and lose the end of an upload.
static void await_end(int descriptor, int64_t timeout) {
    char ignored[4096];
    shutdown(descriptor, SHUT_WR);
    for (int reads = 0; reads < 16 && zl_socket_wait(descriptor, POLLIN, timeout) > 0; reads++) {
        if (recv(descriptor, ignored, sizeof ignored, MSG_DONTWAIT) <= 0) return;
    }
}

bool zl_ftp_end_transfer(zl_context *cx, zl_ftp *ftp, zl_stream *data) {
    zl_socket *socket = data ? zl_socket_of(data) : NULL;
    bool timed_out = socket && socket->timed_out;
    if (socket && socket->tls && !timed_out) {
        zl_tls_stop(cx, socket);
        await_end(socket->descriptor.number, ftp->timeout);
    }
    zl_stream_close(cx, data);
    return zl_ftp_receive(cx, ftp, NULL) == ZL_FTP_DONE && !timed_out;
}

zl_array *zl_ftp_list(zl_context *cx, zl_ftp *ftp, const char *verb, const zl_string *path) {
    zl_stream *data = zl_ftp_start_transfer(cx, ftp, 'A', verb, path, 0);
    // Some servers open no connection for an empty folder.
    if (!data) return ftp->reply && strncmp(ftp->reply->bytes, "226", CODE_LENGTH) == 0 ? zl_empty_array() : NULL;
    zl_array *lines = zl_array_new(cx, 8);
    for (zl_string *line; (line = read_line(cx, data));)
        zl_array_push(cx, lines, zl_string_value(line));
    if (zl_ftp_end_transfer(cx, ftp, data)) return lines;
    zl_array_release(cx, lines);
    return NULL;
}
