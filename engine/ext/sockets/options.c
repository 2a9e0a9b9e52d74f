// Socket options: an int, unless kind_of() says otherwise.
#include "ext/sockets/sockets.h"

#include <net/if.h>
#include <netinet/tcp.h>

typedef enum option_kind { NUMBER, TEXT, LINGER, TIMEOUT, GROUP, SOURCE_GROUP, INTERFACE } option_kind;

typedef union option_value {
    int number;
    char text[64];
    struct linger linger;
    struct timeval timeout;
    struct group_source_req group; // A group_req is its beginning.
    struct ip_mreqn interface;
} option_value;

static option_kind kind_of(int64_t level, int64_t name) {
    if (level == SOL_SOCKET && name == SO_LINGER) return LINGER;
    if (level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO)) return TIMEOUT;
    if ((level == SOL_SOCKET && name == SO_BINDTODEVICE) || (level == IPPROTO_TCP && name == TCP_CONGESTION))
        return TEXT;
    if (level == IPPROTO_IP && name == IP_MULTICAST_IF) return INTERFACE;
    if (level != IPPROTO_IP && level != IPPROTO_IPV6) return NUMBER;
    if (name == MCAST_JOIN_GROUP || name == MCAST_LEAVE_GROUP) return GROUP;
    return name >= MCAST_BLOCK_SOURCE && name <= MCAST_LEAVE_SOURCE_GROUP ? SOURCE_GROUP : NUMBER;
}

static zl_value pair_of(zl_context *cx, zl_string *first_key, int64_t first, zl_string *second_key, int64_t second) {
    zl_array *pair = zl_array_new_map(cx, 2);
    zl_array_set(cx, pair, first_key, zl_int(first));
    zl_array_set(cx, pair, second_key, zl_int(second));
    return zl_array_value(pair);
}

//@ function socket_get_option(Socket $socket, int $level, int $option): array|int|false
//@ function socket_getopt(Socket $socket, int $level, int $option): array|int|false
static zl_value fn_socket_get_option(zl_context *cx, zl_object *object, int64_t level, int64_t name) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    if (!self) return zl_undefined();
    option_value option = {.group = {0}};
    option_kind kind = kind_of(level, name);
    socklen_t size = kind == NUMBER ? sizeof option.number : sizeof option.text - 1;
    if (getsockopt(self->descriptor.number, (int)level, (int)name, &option, &size) != 0) {
        return zl_bool(zl_bsd_socket_fail(cx, self, "Unable to retrieve socket option"));
    }
    if (kind == LINGER)
        return pair_of(cx, ZL_STR("l_onoff"), option.linger.l_onoff, ZL_STR("l_linger"), option.linger.l_linger);
    if (kind == TIMEOUT)
        return pair_of(cx, ZL_STR("sec"), option.timeout.tv_sec, ZL_STR("usec"), option.timeout.tv_usec);
    if (kind != TEXT) return zl_int(option.number);
    zl_array *result = zl_array_new_map(cx, 1);
    zl_array_set(cx, result, ZL_STR("algorithm"), zl_string_value(zl_string_from_c(cx, option.text)));
    return zl_array_value(result);
}

static zl_value required(zl_context *cx, zl_value value, const char *key) {
    zl_value entry = zl_bsd_socket_entry(value, key);
    if (zl_is_defined(entry)) return entry;
    if (!cx->exception) zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must have key \"%s\"", key);
    return zl_null();
}

static uint32_t interface_index(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_STRING)) return if_nametoindex(value.string->bytes);
    return zl_is_defined(value) ? (uint32_t)zl_to_int(cx, value) : 0;
}

static bool read_address(zl_context *cx, zl_bsd_socket *self, zl_value value, const char *key,
                         struct sockaddr_storage *out) {
    zl_string *name = zl_to_string(cx, required(cx, value, key));
    zl_socket_address address;
    bool found = !cx->exception && zl_bsd_socket_resolve(cx, self, name, 0, 4, &address);
    zl_string_release(cx, name);
    if (found) *out = address.storage;
    return found;
}

// Gives its size, or -1.
static ssize_t read_option(zl_context *cx, zl_bsd_socket *self, option_kind kind, zl_value value,
                           option_value *option) {
    switch (kind) {
    case NUMBER: option->number = (int)zl_to_int(cx, value); return sizeof option->number;
    case TEXT: {
        zl_string *text = zl_to_string(cx, value);
        size_t length = zl_min_size(text->length, sizeof option->text);
        memcpy(option->text, text->bytes, length);
        zl_string_release(cx, text);
        return (ssize_t)length;
    }
    case LINGER:
        option->linger.l_onoff = (int)zl_to_int(cx, required(cx, value, "l_onoff"));
        option->linger.l_linger = (int)zl_to_int(cx, required(cx, value, "l_linger"));
        return sizeof option->linger;
    case TIMEOUT:
        option->timeout.tv_sec = zl_to_int(cx, required(cx, value, "sec"));
        option->timeout.tv_usec = zl_to_int(cx, required(cx, value, "usec"));
        return sizeof option->timeout;
    case INTERFACE: option->interface.imr_ifindex = (int)interface_index(cx, value); return sizeof option->interface;
    case GROUP:
    case SOURCE_GROUP: break;
    }
    option->group.gsr_interface = interface_index(cx, zl_bsd_socket_entry(value, "interface"));
    if (!read_address(cx, self, value, "group", &option->group.gsr_group)) return -1;
    if (kind == GROUP) return sizeof(struct group_req);
    return read_address(cx, self, value, "source", &option->group.gsr_source) ? (ssize_t)sizeof option->group : -1;
}

//@ function socket_set_option(Socket $socket, int $level, int $option, $value): bool
//@ function socket_setopt(Socket $socket, int $level, int $option, $value): bool
static bool fn_socket_set_option(zl_context *cx, zl_object *object, int64_t level, int64_t name, zl_value value) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    option_value option = {.group = {0}};
    ssize_t size = self ? read_option(cx, self, kind_of(level, name), value, &option) : -1;
    if (size < 0 || cx->exception) return false;
    return setsockopt(self->descriptor.number, (int)level, (int)name, &option, (socklen_t)size) == 0 ||
           zl_bsd_socket_fail(cx, self, "Unable to set socket option");
}
