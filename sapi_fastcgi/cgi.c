// zlife-cgi: one request in a process, described by the environment as RFC 3875 says; or a FastCGI server.
#include "sapi_fastcgi/cgi_server.h"
#include "sapi_fastcgi/gateway.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct cgi_request {
    gateway gateway;
    uint64_t unread;
} cgi_request;

static const char missing[] = "No input file specified.";

static size_t read_body(void *data, char *bytes, size_t size) {
    cgi_request *request = data;
    ssize_t length = request->unread ? read(STDIN_FILENO, bytes, size < request->unread ? size : request->unread) : 0;
    if (length <= 0) return 0;
    request->unread -= (size_t)length;
    return (size_t)length;
}

static bool write_body(void *data, const char *bytes, size_t length) {
    return ((gateway *)data)->refused || write_standard_output(NULL, bytes, length);
}

static const zl_host host = {
    .read_body = read_body,
    .send_head = gateway_send_head,
    .write = write_body,
    .log = log_to_standard_error,
    .each_variable = gateway_each_variable,
    .variable = gateway_variable,
    .each_header = gateway_each_header,
    .header = gateway_header,
};

static int refuse(cgi_request *request, int status, const char *message) {
    gateway_refuse(&request->gateway, status, message);
    return 255;
}

static void read_environment(gateway *self) {
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals) gateway_add(self, arena_format(&self->arena, "%.*s", (int)(equals - *entry), *entry), equals + 1);
    }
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

static int run(zl_engine *engine, command *line, cgi_request *request, bool under_server) {
    if (under_server && configured_flag(engine, "cgi.force_redirect", true) && !getenv("REDIRECT_STATUS")) {
        return refuse(request, 400,
                      "<b>Security Alert!</b> The PHP CGI cannot be accessed directly: REDIRECT_STATUS is not set.");
    }
    if (line->file) *--line->operands = (char *)line->file;
    int count = under_server ? 0 : line->operand_count + (line->file != NULL);
    make_query(line->operands + 1, count - 1);
    read_environment(&request->gateway);
    const char *script = under_server ? gateway_find_script(&request->gateway) : count > 0 ? line->operands[0] : NULL;
    if (under_server && !script) return refuse(request, 404, missing);

    zl_request_options options = gateway_options(&request->gateway, script);
    options.enters_script_folder = !line->stays_in_folder;
    options.arguments = line->operands;
    options.argument_count = count;
    options.no_headers = line->no_headers || line->file || line->action == ZL_LINT || line->mode == MODE_REPORT;
    request->unread = (uint64_t)options.content_length;
    zl_context *cx = zl_request_start(engine, &options);
    if (!cx) return refuse(request, 503, "The system refused the memory for a request.");

    int failure = 0;
    if (line->mode == MODE_REPORT) {
        command_report(cx, line);
    } else if (!script || line->action == ZL_LINT) {
        failure = command_run_script(cx, line, script);
    } else if (!gateway_run(&request->gateway, cx, &(zl_script){line->action, script}, missing)) {
        failure = 255;
    }
    int exit_status = zl_request_shutdown(cx).exit_status;
    return failure ? failure : exit_status;
}

static int run_once(zl_engine *engine, command *line, bool under_server) {
    cgi_request request = {{.host = &host, .write_head = write_body, .exports = true}};
    gateway_configure(&request.gateway, engine);
    int status = run(engine, line, &request, under_server);
    zl_arena_free(&request.gateway.arena);
    return status;
}

static int start_and_run(command *line, bool under_server) {
    bool serves = line->mode == MODE_FASTCGI || (line->mode == MODE_SCRIPT && input_is_listener());
    line->engine.sapi = serves ? ZL_SAPI_FASTCGI : ZL_SAPI_CGI;
    line->engine.serves_many = serves;
    line->engine.host = &(zl_host){.write = write_standard_output, .log = log_to_standard_error};
    signal(SIGPIPE, SIG_IGN);
    zl_engine *engine = zl_engine_startup(&line->engine);
    if (!engine) return 1;
    int status = serves ? serve_fastcgi(engine, line->address) : run_once(engine, line, under_server);
    zl_engine_shutdown(engine);
    return status;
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
    } else if (line.mode != MODE_SCRIPT && line.mode != MODE_REPORT && line.mode != MODE_FASTCGI) {
        command_print_help(arguments[0]);
        status = line.mode != MODE_HELP;
    } else {
        status = start_and_run(&line, under_server);
    }
    free(line.overrides);
    return status;
}
