// A request that CGI variables describe (RFC 3875), however they and its body arrive.
#pragma once
#include "base/arena.h"
#include "zlife.h"

// A host's data starts with one of these, so that the gateway_* callbacks can serve as its own.
typedef struct gateway {
    const zl_host *host;
    // Takes the head, which may wait for the body.
    bool (*write_head)(void *data, const char *bytes, size_t length);
    bool sends_status_line;   // cgi.rfc2616_headers
    bool always_sends_status; // cgi.nph
    bool finds_path_info;     // cgi.fix_pathinfo
    bool logs_to_server;      // fastcgi.logging
    bool exports;             // Changes to the variables are made in the process's environment too.

    zl_arena arena;
    ZL_VECTOR(zl_pair) variables; // The last of a name counts.
    const char *head;             // Once it is sent.
    int status;
    bool refused; // The answer has been given without PHP, whose output must be dropped.
} gateway;

void gateway_configure(gateway *self, const zl_engine *engine);
// Forgets the request.
void gateway_reset(gateway *self);
// Both texts are borrowed.
void gateway_add(gateway *self, const char *name, const char *value);
// Makes the variables agree with the script that they lead to, and gives its path; NULL if there is no such file.
const char *gateway_find_script(gateway *self);
zl_request_options gateway_options(gateway *self, const char *script);
// Answers without PHP. `headers` ends with a NULL name.
void gateway_answer(gateway *self, int status, const zl_pair *headers, const char *body);
void gateway_refuse(gateway *self, int status, const char *message);
// Runs the script, or refuses if it cannot be read. `missing` is the page for a file that has gone.
bool gateway_run(gateway *self, zl_context *cx, const zl_script *script, const char *missing);

void gateway_send_head(void *data, const zl_response_head *head);
void gateway_each_variable(void *data, zl_pair_visitor visit, void *sink);
const char *gateway_variable(void *data, const char *name);
void gateway_each_header(void *data, zl_pair_visitor visit, void *sink);
const char *gateway_header(void *data, const char *name);

// As php.ini gives it.
bool configured_flag(const zl_engine *engine, const char *name, bool otherwise);
ZL_PRINTF(2) char *arena_format(zl_arena *arena, const char *format, ...);
