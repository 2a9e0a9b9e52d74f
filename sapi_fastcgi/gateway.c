// CGI's variables, the script that they name, and the head of its response.
#include "sapi_fastcgi/gateway.h"

#include "sapi_cli/command.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool configured_flag(const zl_engine *engine, const char *name, bool otherwise) {
    const char *value = zl_engine_configured(engine, name);
    return value ? strtol(value, NULL, 10) != 0 : otherwise;
}

char *arena_format(zl_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = zl_arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void gateway_configure(gateway *self, const zl_engine *engine) {
    self->sends_status_line = configured_flag(engine, "cgi.rfc2616_headers", false);
    self->always_sends_status = configured_flag(engine, "cgi.nph", false);
    self->logs_to_server = configured_flag(engine, "fastcgi.logging", true);
    self->finds_path_info = configured_flag(engine, "cgi.fix_pathinfo", true);
}

void gateway_reset(gateway *self) {
    zl_arena_reset(&self->arena);
    memset(&self->variables, 0, sizeof self->variables);
    self->head = NULL;
    self->status = 0;
    self->refused = false;
}

void gateway_add(gateway *self, const char *name, const char *value) {
    *ZL_PUSH(&self->arena, self->variables) = (zl_pair){name, value};
}

static zl_pair *find(const gateway *self, const char *name) {
    for (uint32_t i = self->variables.count; i-- > 0;) {
        zl_pair *pair = &self->variables.items[i];
        if (*pair->name == *name && strcmp(pair->name, name) == 0) return pair;
    }
    return NULL;
}

const char *gateway_variable(void *data, const char *name) {
    const zl_pair *pair = find(data, name);
    return pair ? pair->value : NULL;
}

// A NULL value unsets it.
static void change(gateway *self, const char *name, const char *value) {
    zl_pair *pair = find(self, name);
    if (pair) pair->value = value;
    if (!pair && value) gateway_add(self, name, value);
    if (self->exports && value) setenv(name, value, 1);
    if (self->exports && !value) unsetenv(name);
}

void gateway_each_variable(void *data, zl_pair_visitor visit, void *sink) {
    gateway *self = data;
    for (uint32_t i = 0; i < self->variables.count && !self->exports; i++) {
        const zl_pair *pair = &self->variables.items[i];
        if (pair->value) visit(sink, pair->name, pair->value);
    }
    const char *name = gateway_variable(self, "SCRIPT_NAME"), *rest = gateway_variable(self, "PATH_INFO");
    if (!name) name = "";
    visit(sink, "PHP_SELF", rest && *rest ? arena_format(&self->arena, "%s%s", name, rest) : name);
}

void gateway_each_header(void *data, zl_pair_visitor visit, void *sink) {
    const gateway *self = data;
    for (uint32_t index = 0; index < self->variables.count; index++) {
        const zl_pair *pair = &self->variables.items[index];
        bool is_content = strcmp(pair->name, "CONTENT_TYPE") == 0 || strcmp(pair->name, "CONTENT_LENGTH") == 0;
        if (!pair->value || (!is_content && strncmp(pair->name, "HTTP_", 5) != 0)) continue;
        char name[256];
        snprintf(name, sizeof name, "%s", is_content ? pair->name : pair->name + 5);
        for (size_t i = 0; name[i]; i++) {
            if (name[i] == '_') name[i] = '-';
            if (i > 0 && name[i - 1] != '-') name[i] = zl_lower(name[i]);
        }
        visit(sink, name, pair->value);
    }
}

const char *gateway_header(void *data, const char *name) {
    char variable[256];
    snprintf(variable, sizeof variable, "HTTP_%s", name);
    for (char *byte = variable; *byte; byte++)
        *byte = *byte == '-' ? '_' : zl_upper(*byte);
    return gateway_variable(data, variable);
}

// mod_proxy_fcgi gives "proxy:fcgi://host/path", at times with the query after it. NULL for any other name.
static const char *path_behind_proxy(gateway *self, const char *name) {
    const char *authority = name && strncmp(name, "proxy:", 6) == 0 ? strstr(name, "://") : NULL;
    const char *path = authority ? strchr(authority + 3, '/') : NULL;
    if (!path) return NULL;
    path += strspn(path, "/") - 1;
    const char *query = gateway_variable(self, "QUERY_STRING"), *mark = strchr(path, '?');
    if (!mark || !query || strcmp(mark + 1, query) != 0) return path;
    return arena_format(&self->arena, "%.*s", (int)(mark - path), path);
}

static void split_url(gateway *self, const char *url, const char *rest) {
    size_t length = strlen(url), rest_length = strlen(rest);
    if (length > rest_length && strcmp(url + length - rest_length, rest) == 0) length -= rest_length;
    change(self, "SCRIPT_NAME", arena_format(&self->arena, "%.*s", (int)length, url));
    change(self, "PATH_INFO", *rest ? rest : NULL);
}

// Under Apache's Action directive SCRIPT_FILENAME is this program, and the script is in PATH_TRANSLATED. Either may
// have a further path after the script's.
const char *gateway_find_script(gateway *self) {
    const char *named = gateway_variable(self, "SCRIPT_FILENAME"), *proxied = path_behind_proxy(self, named);
    const char *translated = proxied ? NULL : gateway_variable(self, "PATH_TRANSLATED");
    const char *redirected = translated ? gateway_variable(self, "REDIRECT_URL") : NULL;
    const char *given = proxied ? proxied : redirected || !named ? translated : named;
    if (!given) return NULL;
    char *path = strcpy(zl_arena_alloc(&self->arena, strlen(given) + 1), given), *slash;
    struct stat status;
    while (stat(path, &status) != 0) {
        if (errno == EACCES) break;
        if (errno != ENOTDIR || !self->finds_path_info || !(slash = strrchr(path, '/'))) return NULL;
        *slash = '\0';
    }
    const char *rest = given + strlen(path), *url = redirected ? redirected : gateway_variable(self, "SCRIPT_NAME");
    if (url && (redirected || *rest)) split_url(self, url, rest);
    change(self, "SCRIPT_FILENAME", path);
    return path;
}

zl_request_options gateway_options(gateway *self, const char *script) {
    const char *length = gateway_variable(self, "CONTENT_LENGTH"), *status = gateway_variable(self, "REDIRECT_STATUS");
    const char *type = gateway_variable(self, "CONTENT_TYPE");
    int64_t content_length = length ? strtoll(length, NULL, 10) : 0;
    return (zl_request_options){
        .host = self->host,
        .host_data = self,
        .method = gateway_variable(self, "REQUEST_METHOD"),
        .uri = gateway_variable(self, "REQUEST_URI"),
        .query = gateway_variable(self, "QUERY_STRING"),
        .cookies = gateway_variable(self, "HTTP_COOKIE"),
        .authorization = gateway_variable(self, "HTTP_AUTHORIZATION"),
        .content_type = type && *type ? type : NULL,
        .content_length = content_length > 0 ? content_length : 0,
        .status = status && strlen(status) == 3 && status[0] >= '4' ? (int)strtol(status, NULL, 10) : 0,
        .script = script,
        .enters_script_folder = true,
    };
}

static const char *status_field(gateway *self, const zl_response_head *head) {
    const char *own = head->status_line ? strchr(head->status_line, ' ') : NULL;
    const char *reason = status_reason(head->status);
    if (own && self->sends_status_line) return arena_format(&self->arena, "%s\r\n", head->status_line);
    if (own) return arena_format(&self->arena, "Status:%.1016s\r\n", own); // PHP cuts the line at 1,023 bytes.
    if (strncmp(reason, "Unknown", 7) == 0) return arena_format(&self->arena, "Status: %d\r\n", head->status);
    return arena_format(&self->arena, "Status: %d %s\r\n", head->status, reason);
}

void gateway_send_head(void *data, const zl_response_head *head) {
    gateway *self = data;
    if (self->refused) return;
    bool has_status = false;
    size_t size = sizeof "\r\n";
    for (const zl_pair *header = head->headers; header != head->headers + head->header_count; header++) {
        has_status |= !head->status_line && strcasecmp(header->name, "Status") == 0;
        size += strlen(header->name) + strlen(header->value) + strlen(": \r\n");
    }
    bool printed = !has_status && (head->status != 200 || self->always_sends_status);
    const char *first = printed ? status_field(self, head) : "";
    char *text = zl_arena_alloc(&self->arena, size + strlen(first)), *end = stpcpy(text, first);
    for (const zl_pair *header = head->headers; header != head->headers + head->header_count; header++) {
        bool is_status = strcasecmp(header->name, "Status") == 0;
        if (is_status ? printed : head->status == 304 && strcasecmp(header->name, "Content-Type") == 0) continue;
        printed |= is_status;
        end = stpcpy(stpcpy(stpcpy(stpcpy(end, header->name), ": "), header->value), "\r\n");
    }
    end = stpcpy(end, "\r\n");
    self->head = text;
    self->status = head->status;
    self->write_head(self, text, (size_t)(end - text));
}

void gateway_answer(gateway *self, int status, const zl_pair *headers, const char *body) {
    zl_response_head head = {.status = status, .headers = headers};
    while (headers[head.header_count].name)
        head.header_count++;
    gateway_send_head(self, &head);
    const char *method = gateway_variable(self, "REQUEST_METHOD");
    if (!method || strcmp(method, "HEAD") != 0) self->write_head(self, body, strlen(body));
    self->refused = true;
}

void gateway_refuse(gateway *self, int status, const char *message) {
    static const zl_pair headers[] = {{"Content-type", "text/html; charset=UTF-8"}, {NULL}};
    gateway_answer(self, status, headers, arena_format(&self->arena, "%s\n", message));
}

bool gateway_run(gateway *self, zl_context *cx, const zl_script *script, const char *missing) {
    if (zl_request_run(cx, script) != ZL_UNREADABLE) return true;
    bool is_denied = errno == EACCES;
    if (!self->head) gateway_refuse(self, is_denied ? 403 : 404, is_denied ? "Access denied." : missing);
    return false;
}
