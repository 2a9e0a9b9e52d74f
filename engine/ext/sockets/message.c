// sendmsg() and recvmsg(), with their control messages.
#include "ext/sockets/sockets.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <unistd.h>

enum { BUFFER_LIMIT = 100 << 20, DESCRIPTOR_LIMIT = 253 };

typedef enum control_kind { DESCRIPTORS, CREDENTIALS, PACKET_INFO, NUMBER, UNKNOWN_KIND } control_kind;

// Of the data; for descriptors, of each one.
static const size_t control_sizes[] = {sizeof(int), sizeof(struct ucred), sizeof(struct in6_pktinfo), sizeof(int)};

typedef union control_data {
    int numbers[DESCRIPTOR_LIMIT];
    struct ucred credentials;
    struct in6_pktinfo packet;
} control_data;

static control_kind kind_of(int64_t level, int64_t type) {
    if (level == SOL_SOCKET)
        return type == SCM_RIGHTS ? DESCRIPTORS : type == SCM_CREDENTIALS ? CREDENTIALS : UNKNOWN_KIND;
    if (level != IPPROTO_IPV6) return UNKNOWN_KIND;
    return type == IPV6_PKTINFO ? PACKET_INFO : type == IPV6_HOPLIMIT || type == IPV6_TCLASS ? NUMBER : UNKNOWN_KIND;
}

//@ function socket_cmsg_space(int $level, int $type, int $num = 0): ?int
static zl_value fn_socket_cmsg_space(zl_context *cx, int64_t level, int64_t type, int64_t count) {
    control_kind kind = kind_of(level, type);
    if (count < 0 || count > INT32_MAX / (int64_t)sizeof(int) - 16) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, count < 0 ? "must be greater than or equal to 0" : "is too large");
    } else if (kind == UNKNOWN_KIND) {
        zl_throw(cx, ZL_VALUE_ERROR, "Pair level %" PRId64 " and/or type %" PRId64 " is not supported", level, type);
    } else {
        return zl_int((int64_t)CMSG_SPACE(control_sizes[kind] * (kind == DESCRIPTORS ? (size_t)count : 1)));
    }
    return zl_undefined();
}

static bool refuse(zl_context *cx, const char *path, const char *problem) {
    if (!cx->exception) zl_warn(cx, "error converting user data (path: msghdr > %s): %s", path, problem);
    return false;
}

// 0 unless it is an integer, or a string that holds one.
static int64_t number_in(zl_value array, const char *key) {
    zl_value value = zl_bsd_socket_entry(array, key);
    if (zl_is(value, ZL_STRING)) value = zl_numeric_value(value.string);
    return value.tag == ZL_INT ? value.integer : 0;
}

static int descriptor_in(zl_context *cx, zl_value value) {
    if (zl_instance_of(value, ZL_CLASS(cx, Socket))) return ZL_DATA(zl_bsd_socket, value.object)->descriptor.number;
    zl_stream *stream = zl_stream_from_value(value);
    return stream ? zl_stream_descriptor(cx, stream, false, false) : -1;
}

// Gives the size of the data, or 0 after a warning.
static size_t read_descriptors(zl_context *cx, zl_value list, control_data *data) {
    if (!zl_is(list, ZL_ARRAY) || list.array->count == 0 || list.array->count > DESCRIPTOR_LIMIT)
        return refuse(cx, "control > data", "expected an array of 1 to 253 sockets and streams");
    size_t count = 0;
    ZL_ARRAY_EACH (list.array, at) {
        data->numbers[count] = descriptor_in(cx, zl_deref(list.array->values[at]));
        if (data->numbers[count++] < 0)
            return refuse(cx, "control > data", "expected a Socket object or a stream resource");
    }
    return count * sizeof(int);
}

static size_t read_packet_info(zl_context *cx, zl_value info, struct in6_pktinfo *packet) {
    zl_value address = zl_bsd_socket_entry(info, "addr");
    zl_value interface = zl_bsd_socket_entry(info, "ifindex");
    packet->ipi6_ifindex =
        zl_is(interface, ZL_STRING) ? if_nametoindex(interface.string->bytes) : (unsigned)number_in(info, "ifindex");
    if (zl_is(address, ZL_STRING) && inet_pton(AF_INET6, address.string->bytes, &packet->ipi6_addr) != 1)
        return refuse(cx, "control > data > addr", "expected an IPv6 address");
    return sizeof *packet;
}

static size_t read_control_data(zl_context *cx, control_kind kind, zl_value message, control_data *data) {
    zl_value given = zl_bsd_socket_entry(message, "data");
    switch (kind) {
    case DESCRIPTORS: return read_descriptors(cx, given, data);
    case PACKET_INFO: return read_packet_info(cx, given, &data->packet);
    case CREDENTIALS:
        data->credentials = (struct ucred){(pid_t)number_in(given, "pid"), (uid_t)number_in(given, "uid"),
                                           (gid_t)number_in(given, "gid")};
        return control_sizes[kind];
    case NUMBER: data->numbers[0] = (int)number_in(message, "data"); return control_sizes[kind];
    default: return refuse(cx, "control", "cmsghdr with this level and type not supported");
    }
}

static bool add_control(zl_context *cx, zl_buffer *control, zl_value message) {
    struct cmsghdr header = {.cmsg_level = (int)number_in(message, "level"),
                             .cmsg_type = (int)number_in(message, "type")};
    control_data data = {0};
    size_t size = read_control_data(cx, kind_of(header.cmsg_level, header.cmsg_type), message, &data);
    if (size == 0) return false;
    header.cmsg_len = CMSG_LEN(size);
    char *place = memset(zl_buffer_reserve(cx, control, CMSG_SPACE(size)), 0, CMSG_SPACE(size));
    memcpy(place, &header, sizeof header);
    memcpy(place + CMSG_LEN(0), &data, size);
    control->length += CMSG_SPACE(size);
    return true;
}

static bool add_bytes(zl_context *cx, zl_buffer *bytes, zl_value piece) {
    zl_string *text = zl_to_string(cx, piece);
    zl_buffer_add_string(cx, bytes, text);
    zl_string_release(cx, text);
    return !cx->exception;
}

static bool gather(zl_context *cx, zl_value message, const char *key, zl_buffer *out,
                   bool (*add)(zl_context *cx, zl_buffer *out, zl_value element)) {
    zl_value list = zl_bsd_socket_entry(message, key);
    if (!zl_is(list, ZL_ARRAY)) return !zl_is_defined(list) || refuse(cx, key, "expected an array here");
    bool is_valid = true;
    zl_retain(list);
    ZL_ARRAY_EACH (list.array, at) {
        zl_value element = zl_retain(zl_deref(list.array->values[at]));
        is_valid = is_valid && add(cx, out, element);
        zl_release(cx, element);
    }
    zl_release(cx, list);
    return is_valid;
}

static bool read_name(zl_context *cx, zl_bsd_socket *self, zl_value name, zl_socket_address *address) {
    zl_value text = zl_bsd_socket_entry(name, self->family == AF_UNIX ? "path" : "addr");
    if (!zl_is(text, ZL_STRING)) return true;
    if (!zl_bsd_socket_resolve(cx, self, text.string, number_in(name, "port"), 2, address)) return false;
    struct sockaddr_in6 *extended = (struct sockaddr_in6 *)&address->storage;
    if (self->family == AF_INET6) extended->sin6_flowinfo = (uint32_t)number_in(name, "flowinfo");
    if (self->family == AF_INET6) extended->sin6_scope_id |= (uint32_t)number_in(name, "scope_id");
    return true;
}

//@ function socket_sendmsg(Socket $socket, array $message, int $flags = 0): int|false
static zl_value fn_socket_sendmsg(zl_context *cx, zl_object *object, zl_array *given, int64_t flags) {
    zl_value message = zl_array_value(given);
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    zl_buffer bytes = {0};
    zl_buffer control = {0};
    zl_socket_address to = {0};
    bool is_ready = self && gather(cx, message, "iov", &bytes, add_bytes) &&
                    gather(cx, message, "control", &control, add_control) &&
                    read_name(cx, self, zl_bsd_socket_entry(message, "name"), &to);
    struct msghdr header = {to.length ? &to.any : NULL,
                            to.length,
                            &(struct iovec){bytes.bytes, bytes.length},
                            1,
                            control.bytes,
                            control.length};
    ssize_t count = is_ready ? sendmsg(self->descriptor.number, &header, (int)flags | MSG_NOSIGNAL) : -1;
    if (is_ready && count < 0) zl_bsd_socket_fail(cx, self, "Error in sendmsg");
    zl_buffer_free(cx, &control);
    zl_buffer_free(cx, &bytes);
    return count < 0 ? zl_bool(false) : zl_int(count);
}

static zl_value adopt_descriptor(zl_context *cx, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISSOCK(status.st_mode))
        return zl_stream_value(zl_stream_from_descriptor(cx, descriptor, "rw"));
    zl_object *socket = zl_bsd_socket_new(cx, descriptor, "Unable to adopt socket");
    return socket ? zl_object_value(socket) : zl_null();
}

static zl_value address_text(zl_context *cx, int family, const void *address) {
    char text[INET6_ADDRSTRLEN];
    return zl_string_value(zl_string_from_c(cx, inet_ntop(family, address, text, sizeof text)));
}

static zl_value describe_control_data(zl_context *cx, const struct cmsghdr *header) {
    control_data data = {0};
    size_t size = zl_min_size(header->cmsg_len - CMSG_LEN(0), sizeof data);
    memcpy(&data, CMSG_DATA(header), size);
    control_kind kind = kind_of(header->cmsg_level, header->cmsg_type);
    if (kind == NUMBER) return zl_int(data.numbers[0]);
    if (kind == UNKNOWN_KIND) return zl_string_value(zl_string_new(cx, (const char *)&data, size));
    zl_array *facts = zl_array_new(cx, 4);
    for (size_t i = 0; kind == DESCRIPTORS && i < size / sizeof(int); i++)
        zl_array_push(cx, facts, adopt_descriptor(cx, data.numbers[i]));
    if (kind == CREDENTIALS) {
        zl_array_set(cx, facts, ZL_STR("pid"), zl_int(data.credentials.pid));
        zl_array_set(cx, facts, ZL_STR("uid"), zl_int(data.credentials.uid));
        zl_array_set(cx, facts, ZL_STR("gid"), zl_int(data.credentials.gid));
    } else if (kind == PACKET_INFO) {
        zl_array_set(cx, facts, ZL_STR("addr"), address_text(cx, AF_INET6, &data.packet.ipi6_addr));
        zl_array_set(cx, facts, ZL_STR("ifindex"), zl_int(data.packet.ipi6_ifindex));
    }
    return zl_array_value(facts);
}

static zl_value describe_controls(zl_context *cx, struct msghdr *message) {
    zl_array *list = zl_array_new(cx, 1);
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        zl_array *control = zl_array_new_map(cx, 3);
        zl_array_set(cx, control, ZL_STR("level"), zl_int(header->cmsg_level));
        zl_array_set(cx, control, ZL_STR("type"), zl_int(header->cmsg_type));
        zl_array_set(cx, control, ZL_STR("data"), describe_control_data(cx, header));
        zl_array_push(cx, list, zl_array_value(control));
    }
    return zl_array_value(list);
}

static zl_value describe_name(zl_context *cx, const zl_socket_address *address) {
    int family = address->any.sa_family;
    if (address->length == 0 || (family != AF_UNIX && family != AF_INET && family != AF_INET6)) return zl_null();
    const struct sockaddr_in *plain = (const struct sockaddr_in *)&address->storage;
    const struct sockaddr_in6 *extended = (const struct sockaddr_in6 *)&address->storage;
    zl_array *name = zl_array_new_map(cx, 5);
    zl_array_set(cx, name, ZL_STR("family"), zl_int(family));
    if (family == AF_UNIX) {
        zl_array_set(cx, name, ZL_STR("path"),
                     zl_string_value(zl_socket_address_text(cx, address) ?: zl_empty_string()));
        return zl_array_value(name);
    }
    const void *host = family == AF_INET ? (const void *)&plain->sin_addr : &extended->sin6_addr;
    zl_array_set(cx, name, ZL_STR("addr"), address_text(cx, family, host));
    zl_array_set(cx, name, ZL_STR("port"), zl_int(ntohs(plain->sin_port)));
    if (family == AF_INET6) zl_array_set(cx, name, ZL_STR("flowinfo"), zl_int(extended->sin6_flowinfo));
    if (family == AF_INET6) zl_array_set(cx, name, ZL_STR("scope_id"), zl_int(extended->sin6_scope_id));
    return zl_array_value(name);
}

static zl_array *describe_message(zl_context *cx, struct msghdr *header, zl_socket_address *from, size_t count) {
    from->length = header->msg_namelen;
    zl_array *pieces = zl_array_new(cx, 1);
    size_t length = zl_min_size(count, header->msg_iov->iov_len);
    if (length) zl_array_push(cx, pieces, zl_string_value(zl_string_new(cx, header->msg_iov->iov_base, length)));
    zl_array *message = zl_array_new_map(cx, 4);
    zl_array_set(cx, message, ZL_STR("name"), describe_name(cx, from));
    zl_array_set(cx, message, ZL_STR("control"), describe_controls(cx, header));
    zl_array_set(cx, message, ZL_STR("iov"), zl_array_value(pieces));
    zl_array_set(cx, message, ZL_STR("flags"), zl_int(header->msg_flags & ~MSG_CMSG_CLOEXEC));
    return message;
}

//@ function socket_recvmsg(Socket $socket, array &$message, int $flags = 0): int|false
static zl_value fn_socket_recvmsg(zl_context *cx, zl_object *object, zl_reference *message, int64_t flags) {
    zl_bsd_socket *self = zl_bsd_socket_of(cx, object);
    size_t size = (size_t)number_in(message->value, "buffer_size");
    size_t control_size = (size_t)number_in(message->value, "controllen");
    if (!self || size > BUFFER_LIMIT)
        return zl_bool(refuse(cx, "buffer_size", "expected a number between 1 and 104857600"));
    if (control_size == 0 || control_size > BUFFER_LIMIT)
        return zl_bool(refuse(cx, "controllen", "expected a number between 1 and 104857600"));
    zl_socket_address from = {0};
    bool wants_name = zl_kind_of(zl_bsd_socket_entry(message->value, "name")) > ZL_FALSE;
    char *space = zl_alloc_zeroed(cx, control_size + size);
    struct msghdr header = {wants_name ? &from.any : NULL,
                            wants_name ? sizeof from.storage : 0,
                            &(struct iovec){space + control_size, size},
                            1,
                            space,
                            control_size};
    ssize_t count = recvmsg(self->descriptor.number, &header, (int)flags | MSG_CMSG_CLOEXEC);
    if (count < 0) zl_bsd_socket_fail(cx, self, "Error in recvmsg");
    if (count >= 0)
        zl_reference_assign(cx, message, zl_array_value(describe_message(cx, &header, &from, (size_t)count)));
    zl_free(cx, space);
    return count < 0 ? zl_bool(false) : zl_int(count);
}
