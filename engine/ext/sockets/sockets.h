// The BSD socket calls, on Socket objects.
#pragma once
#include "ext/standard/socket.h"
#include "vm/builtin.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>

enum { PHP_NORMAL_READ = 1, PHP_BINARY_READ = 2 };

typedef struct zl_bsd_socket {
    zl_descriptor descriptor;
    int family;
    int error;
} zl_bsd_socket;

//@ state
typedef struct zl_sockets_state {
    int error;
} zl_sockets_state;

// Takes over the result of a call that makes a descriptor; if that is -1, warns with `failure` and gives NULL.
ZL_MUST_USE zl_object *zl_bsd_socket_new(zl_context *cx, int descriptor, const char *failure);
// NULL, with an Error, if the first argument has been closed.
zl_bsd_socket *zl_bsd_socket_of(zl_context *cx, zl_object *object);
// Records errno, and warns unless the call only would have blocked. `socket` may be NULL. Gives false.
bool zl_bsd_socket_fail(zl_context *cx, zl_bsd_socket *socket, const char *failure);
// The address of a host or a path in the socket's family. False after a warning or an exception about `argument`.
bool zl_bsd_socket_resolve(zl_context *cx, zl_bsd_socket *socket, const zl_string *name, int64_t port,
                           uint32_t argument, zl_socket_address *address);
// `port` may be NULL.
void zl_bsd_socket_tell_address(zl_context *cx, const zl_socket_address *address, zl_reference *name,
                                zl_reference *port);
// Undefined when there is none.
zl_value zl_bsd_socket_entry(zl_value array, const char *key);
