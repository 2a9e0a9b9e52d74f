// The development server: maps each request to a script or a file, and answers it.
#include "sapi_cli/server.h"

#include "sapi_cli/http.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CONNECTION_LIMIT = 128, PATIENCE_SECONDS = 30 };

typedef struct server {
    zl_engine *engine;
    const char *router; // May be NULL.
    char root[PATH_MAX];
    char name[NI_MAXHOST];
    char port[NI_MAXSERV];
    bool quiet;
    struct pollfd sockets[1 + CONNECTION_LIMIT]; // The listener comes first.
    http_connection *connections[1 + CONNECTION_LIMIT];
    nfds_t count;
} server;

typedef struct exchange {
    const server *server;
    http_connection *connection;
    const char *query;
    char path[PATH_MAX];          // Of the URL, decoded and without dot segments.
    char file[2 * PATH_MAX + 16]; // Empty when nothing matches.
    const char *script_name;      // Within `file`.
    const char *path_info;        // Within `path`, or NULL.
    int status;
    bool declined; // The router returned false, and its output is dropped.
} exchange;

static void log_line(void *data, int priority, const char *message) {
    char stamp[32] = "";
    ctime_r(&(time_t){time(NULL)}, stamp);
    fprintf(stderr, "[%.24s] %s\n", stamp, message);
}

static void log_exchange(const exchange *request) {
    const http_connection *connection = request->connection;
    char line[1024];
    snprintf(line, sizeof line, "%.60s:%s [%d]: %.20s %.800s", connection->client_address, connection->client_port,
             request->status, connection->method, connection->target);
    for (char *byte = line; *byte; byte++) {
        if (iscntrl((unsigned char)*byte)) *byte = '?';
    }
    if (!request->server->quiet) log_line(NULL, 0, line);
}

static bool has_header(const zl_response_head *head, const char *name) {
    for (size_t i = 0; i < head->header_count; i++) {
        if (strcasecmp(head->headers[i].name, name) == 0) return true;
    }
    return false;
}

static void send_head(void *data, const zl_response_head *head) {
    exchange *request = data;
    const http_connection *connection = request->connection;
    char *text = NULL, date[40];
    size_t length = 0;
    FILE *out = request->declined ? NULL : open_memstream(&text, &length);
    if (!out) return;
    request->status = head->status;
    if (head->status_line) {
        fprintf(out, "%s\r\n", head->status_line);
    } else {
        fprintf(out, "HTTP/%d.%d %d %s\r\n", connection->version / 1000, connection->version % 1000, head->status,
                status_reason(head->status));
    }
    const char *host = http_header(connection, "Host");
    if (host && !has_header(head, "Host")) fprintf(out, "Host: %s\r\n", host);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    if (!has_header(head, "Date")) fprintf(out, "Date: %s\r\n", date);
    fputs("Connection: close\r\n", out);
    for (size_t i = 0; i < head->header_count; i++)
        fprintf(out, "%s:%s%s\r\n", head->headers[i].name, *head->headers[i].value ? " " : "", head->headers[i].value);
    fputs("\r\n", out);
    fclose(out);
    write_all(connection->socket, text, length);
    free(text);
}

static bool write_body(void *data, const char *bytes, size_t length) {
    const exchange *request = data;
    while (!request->declined && length > 0) {
        ssize_t written = write(request->connection->socket, bytes, length);
        if (written < 0) return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

static bool flush_nothing(void *data) {
    return true;
}

static size_t read_body(void *data, char *bytes, size_t size) {
    return http_read_body(((exchange *)data)->connection, bytes, size);
}

static const char *find_header(void *data, const char *name) {
    return http_header(((exchange *)data)->connection, name);
}

// Headers of one name are joined, under the first one's spelling.
static void each_header(void *data, zl_pair_visitor visit, void *sink) {
    const http_connection *connection = ((exchange *)data)->connection;
    for (size_t i = 0; i < connection->header_count; i++) {
        const zl_pair *header = &connection->headers[i];
        if (http_header(connection, header->name) != header->value) continue;
        char joined[HTTP_HEAD_LIMIT], *end = stpcpy(joined, header->value);
        for (size_t later = i + 1; later < connection->header_count; later++) {
            if (strcasecmp(connection->headers[later].name, header->name) != 0) continue;
            end = stpcpy(stpcpy(end, strcasecmp(header->name, "Cookie") == 0 ? "; " : ", "),
                         connection->headers[later].value);
        }
        visit(sink, header->name, joined);
    }
}

typedef struct variable_sink {
    zl_pair_visitor visit;
    void *sink;
} variable_sink;

static void add_header_variable(void *data, const char *name, const char *value) {
    const variable_sink *variables = data;
    char variable[256];
    snprintf(variable, sizeof variable, "HTTP_%s", name);
    for (char *byte = variable; *byte; byte++)
        *byte = *byte == '-' ? '_' : (char)toupper((unsigned char)*byte);
    if (strcmp(variable, "HTTP_CONTENT_TYPE") == 0 || strcmp(variable, "HTTP_CONTENT_LENGTH") == 0) {
        variables->visit(variables->sink, variable + strlen("HTTP_"), value);
    }
    variables->visit(variables->sink, variable, value);
}

static void each_variable(void *data, zl_pair_visitor visit, void *sink) {
    const exchange *request = data;
    const http_connection *connection = request->connection;
    const char *script_name = *request->file ? request->script_name : request->path;
    char protocol[32], self[3 * PATH_MAX + 16];
    snprintf(protocol, sizeof protocol, "HTTP/%d.%d", connection->version / 1000, connection->version % 1000);
    snprintf(self, sizeof self, "%s%s", script_name, request->path_info ? request->path_info : "");
    const zl_pair variables[] = {
        {"DOCUMENT_ROOT", request->server->root},
        {"REMOTE_ADDR", connection->client_address},
        {"REMOTE_PORT", connection->client_port},
        {"SERVER_SOFTWARE", "PHP/" ZL_PHP_VERSION " (Development Server)"},
        {"SERVER_PROTOCOL", protocol},
        {"SERVER_NAME", request->server->name},
        {"SERVER_PORT", request->server->port},
        {"REQUEST_URI", connection->target},
        {"REQUEST_METHOD", connection->method},
        {"SCRIPT_NAME", script_name},
        {"SCRIPT_FILENAME", *request->file ? request->file : request->server->router},
        {"PATH_INFO", request->path_info},
        {"PHP_SELF", self},
        {"QUERY_STRING", request->query},
    };
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++) {
        if (variables[i].value) visit(sink, variables[i].name, variables[i].value);
    }
    each_header(data, add_header_variable, &(variable_sink){visit, sink});
}

static const zl_host host = {
    .read_body = read_body,
    .send_head = send_head,
    .write = write_body,
    .flush = flush_nothing,
    .log = log_line,
    .each_variable = each_variable,
    .each_header = each_header,
    .header = find_header,
};

static bool is_head(const exchange *request) {
    return strcmp(request->connection->method, "HEAD") == 0;
}

static void send_error(exchange *request, int status) {
    char *page = NULL, length_text[24];
    size_t length = 0;
    FILE *out = open_memstream(&page, &length);
    if (!out) return;
    fprintf(out,
            "<!doctype html><html><head><title>%d %s</title><style>body { margin: 2em; "
            "}</style>\n</head><body><h1>%s</h1><p>",
            status, status_reason(status), status_reason(status));
    if (status == 404) {
        fputs("The requested resource <code class=\"url\">", out);
        for (const char *byte = request->connection->target; *byte; byte++)
            fprintf(out, strchr("<>&\"'", *byte) ? "&#%d;" : "%c", *byte);
        fputs("</code> was not found on this server.", out);
    } else {
        fputs(status == 400   ? "The request is malformed."
              : status == 405 ? "Requested method not allowed."
                              : "Requested method not supported.",
              out);
    }
    fputs("</p></body></html>", out);
    fclose(out);
    snprintf(length_text, sizeof length_text, "%zu", length);
    const zl_pair headers[] = {
        {"Content-Type", "text/html; charset=UTF-8"}, {"Content-Length", length_text}, {"Allow", "GET, HEAD, POST"}};
    send_head(request, &(zl_response_head){status, NULL, headers, status == 405 ? 3 : 2});
    if (!is_head(request)) write_body(request, page, length);
    free(page);
}

// From the system's table. Leaves `type` empty if that has none.
static void find_media_type(const char *file, char *type, size_t size) {
    const char *dot = strrchr(strrchr(file, '/'), '.');
    FILE *table = dot ? fopen("/etc/mime.types", "re") : NULL;
    *type = '\0';
    if (!table) return;
    for (char line[1024], *rest; !*type && fgets(line, sizeof line, table);) {
        const char *name = strtok_r(line, " \t\n", &rest);
        for (const char *suffix; name && *name != '#' && (suffix = strtok_r(NULL, " \t\n", &rest));) {
            if (strcasecmp(suffix, dot + 1) != 0) continue;
            snprintf(type, size, "%s%s", name, strncmp(name, "text/", 5) == 0 ? "; charset=UTF-8" : "");
        }
    }
    fclose(table);
}

static bool is_listed(const char *list, const char *word) {
    const char *found = strstr(list, word);
    return found && *word && found[-1] == ' ' && found[strlen(word)] == ' ';
}

static void send_file(exchange *request) {
    if (is_listed(" PUT DELETE PATCH ", request->connection->method)) {
        send_error(request, 405);
        return;
    }
    struct stat status;
    int descriptor = open(request->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        send_error(request, 404);
    } else {
        char piece[65536], type[256], length[24];
        find_media_type(request->file, type, sizeof type);
        snprintf(length, sizeof length, "%lld", (long long)status.st_size);
        const zl_pair headers[] = {{"Content-Length", length}, {"Content-Type", type}};
        send_head(request, &(zl_response_head){200, NULL, headers, *type ? 2 : 1});
        for (ssize_t size; !is_head(request) && (size = read(descriptor, piece, sizeof piece)) > 0;) {
            if (!write_body(request, piece, (size_t)size)) break;
        }
    }
    if (descriptor >= 0) close(descriptor);
}

// Drops the segment that ends at `end` if it is empty, "." or "..", and with ".." the one before too.
static char *close_segment(const char *path, char *end) {
    char *slash = memrchr(path, '/', (size_t)(end - path));
    size_t length = (size_t)(end - slash - 1);
    if (length > 2 || strncmp(slash + 1, "..", length) != 0) return end;
    if (length == 2 && slash > path) slash = memrchr(path, '/', (size_t)(slash - path));
    return slash + 1;
}

static bool decode_path(exchange *request) {
    const char *next = request->connection->target;
    if (*next != '/' && strstr(next, "://")) next = strchrnul(strstr(next, "://") + 3, '/');
    char *end = stpcpy(request->path, "/");
    for (; *next && *next != '?' && *next != '#'; next++) {
        char byte = *next;
        if (byte == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            byte = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
        if (!byte || end == request->path + PATH_MAX - 1) return false;
        if (byte == '/') end = close_segment(request->path, end);
        if (byte != '/' || end[-1] != '/') *end++ = byte;
    }
    *close_segment(request->path, end) = '\0';
    request->query = *next == '?' && next[1] ? next + 1 : NULL;
    return true;
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

// The longest leading part of the path that exists is the file, or the folder whose index is.
static void find_file(exchange *request) {
    char *name = stpcpy(request->file, request->server->root), *end = stpcpy(name, request->path);
    request->script_name = name;
    struct stat status = {0};
    while (stat(request->file, &status) != 0 && end > name) {
        end = strrchr(name, '/');
        *end = '\0';
    }
    const char *rest = request->path + (end - name);
    bool found = S_ISREG(status.st_mode);
    if (S_ISDIR(status.st_mode)) {
        if (end == name || end[-1] != '/') *end++ = '/';
        stpcpy(end, "index.php");
        if (!is_regular_file(request->file)) stpcpy(end, "index.html");
        found = is_regular_file(request->file);
    }
    if (!found) *request->file = '\0';
    request->path_info = found && *rest ? rest : NULL;
}

static bool is_script(const char *file) {
    const char *dot = strrchr(file, '.');
    return dot && strcasecmp(dot, ".php") == 0;
}

static void keep_cookies(void *sink, const char *name, const char *value) {
    if (strcasecmp(name, "Cookie") == 0) strcpy(sink, value);
}

// False if there turned out to be no script to run.
static bool run_scripts(exchange *request) {
    const server *server = request->server;
    const http_connection *connection = request->connection;
    char cookies[HTTP_HEAD_LIMIT] = "";
    each_header(request, keep_cookies, cookies);
    zl_request_options options = {
        .host = &host,
        .host_data = request,
        .method = connection->method,
        .uri = connection->target,
        .query = request->query,
        .cookies = cookies,
        .authorization = http_header(connection, "Authorization"),
        .content_type = http_header(connection, "Content-Type"),
        .content_length = connection->content_length,
        .script = *request->file ? request->file : server->router,
        .enters_script_folder = true,
    };
    zl_context *cx = zl_request_start(server->engine, &options);
    if (!cx) return true;
    zl_outcome outcome = server->router ? zl_request_run(cx, &(zl_script){ZL_RUN_ROUTER, server->router}) : ZL_DECLINED;
    if (outcome == ZL_UNREADABLE) log_line(NULL, 0, "The router script cannot be read");
    if (outcome == ZL_DECLINED && is_script(request->file))
        outcome = zl_request_run(cx, &(zl_script){ZL_RUN_FILE, request->file});
    if (outcome == ZL_UNREADABLE) *request->file = '\0';
    request->declined = outcome == ZL_DECLINED || outcome == ZL_UNREADABLE;
    zl_request_shutdown(cx);
    bool answered = !request->declined;
    request->declined = false;
    return answered;
}

static void answer(const server *server, http_connection *connection) {
    static const char methods[] =
        " DELETE GET HEAD POST PUT PATCH CONNECT OPTIONS TRACE COPY LOCK MKCOL MOVE MKCALENDAR "
        "PROPFIND PROPPATCH SEARCH UNLOCK REPORT MKACTIVITY CHECKOUT MERGE M-SEARCH NOTIFY "
        "SUBSCRIBE UNSUBSCRIBE QUERY ";
    exchange request = {.server = server, .connection = connection};
    const char *expectation = http_header(connection, "Expect");
    if (expectation && strcasecmp(expectation, "100-continue") == 0 && connection->version >= 1001) {
        write_body(&request, "HTTP/1.1 100 Continue\r\n\r\n", 25);
    }
    if (!is_listed(methods, connection->method)) {
        send_error(&request, 501);
    } else if (!decode_path(&request)) {
        send_error(&request, 400);
    } else {
        find_file(&request);
        if (!((server->router || is_script(request.file)) && run_scripts(&request))) send_file(&request);
    }
    log_exchange(&request);
    // Closing with input unread would reset the connection, and could lose the answer.
    shutdown(connection->socket, SHUT_WR);
    for (char unread[8192]; http_read_body(connection, unread, sizeof unread) > 0;) {
    }
}

static void close_connection(server *server, nfds_t index) {
    close(server->sockets[index].fd);
    free(server->connections[index]);
    server->count--;
    server->sockets[index] = server->sockets[server->count];
    server->connections[index] = server->connections[server->count];
}

static void accept_connection(server *server) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    int socket = accept4(server->sockets[0].fd, (struct sockaddr *)&address, &size, SOCK_CLOEXEC);
    if (socket < 0) return;
    http_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(socket);
        return;
    }
    if (server->count > CONNECTION_LIMIT) close_connection(server, 1);
    connection->socket = socket;
    getnameinfo((struct sockaddr *)&address, size, connection->client_address, NI_MAXHOST, connection->client_port,
                NI_MAXSERV, NI_NUMERICHOST | NI_NUMERICSERV);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    server->sockets[server->count] = (struct pollfd){socket, POLLIN};
    server->connections[server->count++] = connection;
}

// NULL, or why it failed.
static const char *start_listening(server *server, const char *address) {
    const char *colon = strrchr(address, ':');
    if (!colon) return "the address needs a port, as in localhost:8000";
    int brackets = *address == '[';
    snprintf(server->name, sizeof server->name, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *found;
    int error = getaddrinfo(server->name, colon + 1,
                            &(struct addrinfo){.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, &found);
    if (error) return gai_strerror(error);
    int listener = -1;
    for (const struct addrinfo *next = found; next && listener < 0; next = next->ai_next) {
        listener = socket(next->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        if (bind(listener, next->ai_addr, next->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) break;
        error = errno;
        close(listener);
        listener = -1;
    }
    freeaddrinfo(found);
    if (listener < 0) return strerror(error);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    getsockname(listener, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, server->port, NI_MAXSERV, NI_NUMERICSERV);
    server->sockets[server->count++] = (struct pollfd){listener, POLLIN};
    return NULL;
}

static void serve_ready_connections(server *server) {
    for (nfds_t i = server->count - 1; i > 0; i--) {
        http_progress progress =
            server->sockets[i].revents ? http_receive_head(server->connections[i]) : HTTP_INCOMPLETE;
        if (progress == HTTP_COMPLETE) answer(server, server->connections[i]);
        if (progress == HTTP_MALFORMED) log_line(NULL, 0, "Invalid request (Malformed HTTP request)");
        if (progress != HTTP_INCOMPLETE) close_connection(server, i);
    }
    if (server->sockets[0].revents) accept_connection(server);
}

int serve(zl_engine *engine, const command *line) {
    server server = {
        .engine = engine, .router = line->operand_count > 0 ? line->operands[0] : NULL, .quiet = line->no_headers};
    const char *root = line->document_root ? line->document_root : ".";
    struct stat status;
    if (!realpath(root, server.root) || stat(server.root, &status) != 0 || !S_ISDIR(status.st_mode)) {
        fprintf(stderr, "Directory %s does not exist.\n", root);
        return 1;
    }
    char message[1280];
    const char *problem = start_listening(&server, line->address);
    if (problem) {
        snprintf(message, sizeof message, "Failed to listen on %s (reason: %s)", line->address, problem);
    } else {
        snprintf(message, sizeof message, "PHP " ZL_PHP_VERSION " Development Server (http://%.*s:%s) started",
                 (int)(strrchr(line->address, ':') - line->address), line->address, server.port);
    }
    log_line(NULL, 0, message);
    while (!problem && (poll(server.sockets, server.count, -1) >= 0 || errno == EINTR))
        serve_ready_connections(&server);
    return 1;
}
