// zlife-cgi: one request in a process, described by the environment as RFC 3875 says.
#include "sapi_cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct cgi_request {
    const char *script;
    uint64_t unread;
    bool sends_status_line;   // cgi.rfc2616_headers
    bool always_sends_status; // cgi.nph
    bool refused;             // The answer has been given without PHP.
} cgi_request;

static size_t read_body(void *data, char *bytes, size_t size) {
    cgi_request *request = data;
    ssize_t length = request->unread ? read(STDIN_FILENO, bytes, size < request->unread ? size : request->unread) : 0;
    if (length <= 0) return 0;
    request->unread -= (size_t)length;
    return (size_t)length;
}

static void print_status(const cgi_request *request, const zl_response_head *head) {
    const char *own = head->status_line ? strchr(head->status_line, ' ') : NULL;
    const char *reason = status_reason(head->status);
    if (own && request->sends_status_line) {
        printf("%s\r\n", head->status_line);
    } else if (own) {
        printf("Status:%.1016s\r\n", own); // PHP cuts the line at 1,023 bytes.
    } else if (strncmp(reason, "Unknown", 7) == 0) {
        printf("Status: %d\r\n", head->status);
    } else {
        printf("Status: %d %s\r\n", head->status, reason);
    }
}

static void send_head(void *data, const zl_response_head *head) {
    const cgi_request *request = data;
    if (request->refused) return;
    bool has_status = false;
    for (size_t i = 0; i < head->header_count && !head->status_line; i++)
        has_status |= strcasecmp(head->headers[i].name, "Status") == 0;
    bool printed = !has_status && (head->status != 200 || request->always_sends_status);
    if (printed) print_status(request, head);
    for (size_t i = 0; i < head->header_count; i++) {
        const zl_pair *header = &head->headers[i];
        bool is_status = strcasecmp(header->name, "Status") == 0;
        if (is_status ? printed : head->status == 304 && strcasecmp(header->name, "Content-Type") == 0) continue;
        printed |= is_status;
        printf("%s: %s\r\n", header->name, header->value);
    }
    fputs("\r\n", stdout);
    fflush(stdout);
}

static bool write_body(void *data, const char *bytes, size_t length) {
    return (data && ((cgi_request *)data)->refused) || write_standard_output(NULL, bytes, length);
}

static void each_variable(void *data, zl_pair_visitor visit, void *sink) {
    const char *name = getenv("SCRIPT_NAME"), *rest = getenv("PATH_INFO");
    char *self;
    if (asprintf(&self, "%s%s", name ? name : "", rest ? rest : "") < 0) return;
    visit(sink, "PHP_SELF", self);
    free(self);
}

static const char *find_variable(void *data, const char *name) {
    return getenv(name);
}

static void each_header(void *data, zl_pair_visitor visit, void *sink) {
    for (char **entry = environ; *entry; entry++) {
        bool is_content = strncmp(*entry, "CONTENT_TYPE=", 13) == 0 || strncmp(*entry, "CONTENT_LENGTH=", 15) == 0;
        if ((!is_content && strncmp(*entry, "HTTP_", 5) != 0) || !strchr(*entry, '=')) continue;
        const char *start = is_content ? *entry : *entry + 5;
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
        for (size_t i = 0; name[i]; i++)
            name[i] = (char)(name[i] == '_'                 ? '-'
                             : i == 0 || name[i - 1] == '-' ? name[i]
                                                            : tolower((unsigned char)name[i]));
        visit(sink, name, strchr(start, '=') + 1);
    }
}

static const char *find_header(void *data, const char *name) {
    char variable[256];
    snprintf(variable, sizeof variable, "HTTP_%s", name);
    for (char *byte = variable; *byte; byte++)
        *byte = (char)(*byte == '-' ? '_' : toupper((unsigned char)*byte));
    return getenv(variable);
}

static const zl_host host = {
    .read_body = read_body,
    .send_head = send_head,
    .write = write_body,
    .log = log_to_standard_error,
    .each_variable = each_variable,
    .variable = find_variable,
    .each_header = each_header,
    .header = find_header,
};

static bool is_set(const zl_engine *engine, const char *name, bool otherwise) {
    const char *value = zl_engine_configured(engine, name);
    return value ? strtol(value, NULL, 10) != 0 : otherwise;
}

static int refuse(int status, const char *message) {
    printf("Status: %d %s\r\nContent-type: text/html; charset=UTF-8\r\n\r\n%s\n", status, status_reason(status),
           message);
    return 255;
}

// Under Apache's Action directive SCRIPT_FILENAME is this program, and the script is in PATH_TRANSLATED. Either may
// have a further path after the script's.
static const char *find_script(void) {
    const char *translated = getenv("PATH_TRANSLATED"), *redirected = translated ? getenv("REDIRECT_URL") : NULL;
    const char *given = redirected || !getenv("SCRIPT_FILENAME") ? translated : getenv("SCRIPT_FILENAME");
    char *path = given ? strdup(given) : NULL, *slash;
    struct stat status;
    if (!path) return NULL;
    while (stat(path, &status) != 0 && errno == ENOTDIR && (slash = strrchr(path, '/')))
        *slash = '\0';
    const char *rest = given + strlen(path), *url = redirected ? redirected : getenv("SCRIPT_NAME");
    if (url && (redirected || *rest)) {
        bool has_rest = strlen(url) > strlen(rest) && strcmp(url + strlen(url) - strlen(rest), rest) == 0;
        char *name = strndup(url, strlen(url) - (has_rest ? strlen(rest) : 0));
        if (name) setenv("SCRIPT_NAME", name, 1);
        free(name);
        unsetenv("PATH_INFO");
        if (*rest) setenv("PATH_INFO", rest, 1);
    }
    setenv("SCRIPT_FILENAME", path, 1);
    free(path);
    return getenv("SCRIPT_FILENAME");
}

// On the command line, the arguments after the script are its query string.
static void make_query(char *const *words, int count) {
    char *query = NULL;
    size_t length;
    FILE *out = getenv("QUERY_STRING") || count <= 0 ? NULL : open_memstream(&query, &length);
    if (!out) return;
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%s", i > 0 ? "&" : "", words[i]);
    fclose(out);
    setenv("QUERY_STRING", query, 1);
    free(query);
}

static int run(zl_engine *engine, command *line, bool under_server) {
    if (under_server && is_set(engine, "cgi.force_redirect", true) && !getenv("REDIRECT_STATUS")) {
        return refuse(400,
                      "<b>Security Alert!</b> The PHP CGI cannot be accessed directly: REDIRECT_STATUS is not set.");
    }
    const char *length = getenv("CONTENT_LENGTH"), *status = getenv("REDIRECT_STATUS");
    cgi_request request = {
        .script = line->file,
        .unread = length ? strtoull(length, NULL, 10) : 0,
        .sends_status_line = is_set(engine, "cgi.rfc2616_headers", false),
        .always_sends_status = is_set(engine, "cgi.nph", false),
    };
    zl_request_options options = {.host = &host, .host_data = &request, .enters_script_folder = !line->stays_in_folder};
    if (under_server) {
        request.script = find_script();
        if (!request.script) return refuse(404, "No input file specified.");
    } else if (line->file || line->operand_count > 0) {
        if (line->file) *--line->operands = (char *)line->file;
        request.script = line->operands[0];
        options.arguments = line->operands;
        options.argument_count = line->operand_count + (line->file != NULL);
        make_query(options.arguments + 1, options.argument_count - 1);
    }
    options.method = getenv("REQUEST_METHOD");
    options.uri = getenv("REQUEST_URI");
    options.query = getenv("QUERY_STRING");
    options.cookies = getenv("HTTP_COOKIE");
    options.authorization = getenv("HTTP_AUTHORIZATION");
    options.content_type = getenv("CONTENT_TYPE");
    options.content_length = (int64_t)request.unread;
    options.status = status && strlen(status) == 3 && status[0] >= '4' ? (int)strtol(status, NULL, 10) : 0;
    options.script = request.script;
    options.no_headers = line->no_headers || line->file || line->action == ZL_LINT || line->mode == MODE_REPORT;
    zl_context *cx = zl_request_start(engine, &options);
    if (!cx) return refuse(503, "The system refused the memory for a request.");

    int failure = 0;
    if (line->mode == MODE_REPORT) {
        command_report(cx, line);
    } else if (!request.script || line->action == ZL_LINT) {
        failure = command_run_script(cx, line, request.script);
    } else if (zl_request_run(cx, &(zl_script){line->action, request.script}) == ZL_UNREADABLE) {
        request.refused = true;
        failure = errno == EACCES ? refuse(403, "Access denied.") : refuse(404, "No input file specified.");
    }
    int exit_status = zl_request_shutdown(cx).exit_status;
    return failure ? failure : exit_status;
}

int main(int count, char **arguments) {
    bool under_server =
        getenv("SERVER_SOFTWARE") || getenv("SERVER_NAME") || getenv("GATEWAY_INTERFACE") || getenv("REQUEST_METHOD");
    // A server passes a query with no `=` in it as arguments, which must never be taken for flags.
    const char *query = getenv("QUERY_STRING");
    if (query && *query && !strchr(query, '=') && (getenv("GATEWAY_INTERFACE") || getenv("SERVER_SOFTWARE"))) count = 1;

    command line;
    int status = 1;
    if (count < 1 || !command_parse(&line, count, arguments, "")) return 1;
    if (line.mode == MODE_VERSION) {
        command_print_version("cgi-fcgi");
        status = 0;
    } else if (line.mode != MODE_SCRIPT && line.mode != MODE_REPORT) {
        command_print_help(arguments[0]);
        status = line.mode != MODE_HELP;
    } else {
        line.engine.sapi = ZL_SAPI_CGI;
        line.engine.host = &host;
        signal(SIGPIPE, SIG_IGN);
        zl_engine *engine = zl_engine_startup(&line.engine);
        if (engine) {
            status = run(engine, &line, under_server);
            zl_engine_shutdown(engine);
        }
    }
    free(line.overrides);
    return status;
}
