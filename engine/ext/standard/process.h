// Starting child processes, each with the request's directory, umask and environment.
#pragma once
#include "request/stream.h"

typedef struct zl_redirection {
    int from; // The parent's descriptor.
    int to;
} zl_redirection;

typedef struct zl_launch {
    const char *command;      // For the shell; or NULL, and then:
    char *const *arguments;   // A program, which is looked for in PATH.
    char *const *environment; // NULL for the request's.
    const char *directory;    // Likewise.
    const zl_redirection *redirections;
    size_t redirection_count;
} zl_launch;

// In request memory. A child that is left running when the request ends is reaped later.
typedef struct zl_child {
    pid_t id;   // 0 when there is none.
    int status; // wait()'s, once it has `ended`.
    bool ended;
    zl_cleanup cleanup;
} zl_child;

// False, with errno set, if it could not be started.
bool zl_child_start(zl_context *cx, zl_child *child, const zl_launch *launch);
// Waits for its end, and gives wait()'s status; -1 on an error.
int zl_child_wait(zl_context *cx, zl_child *child);
// What scripts see of such a status.
int zl_exit_code(int status);
// Looks at it without waiting. Gives wait()'s status if it has ended or just stopped, else -1.
int zl_child_poll(zl_context *cx, zl_child *child);

// popen(): a stream to the command's input or from its output. NULL, with errno set, on failure.
ZL_MUST_USE zl_stream *zl_open_command(zl_context *cx, const char *command, const char *mode);
// Closes such a stream, but keeps the caller's count; gives wait()'s status.
int zl_close_command(zl_context *cx, zl_stream *stream);

// escapeshellcmd().
ZL_MUST_USE zl_string *zl_escape_command(zl_context *cx, const zl_string *command);
