// Names and addresses.
#include "ext/sockets/sockets.h"

#include <arpa/inet.h>
#include <sys/un.h>

// The resolver's errors are kept among errno's, below this.
enum { LOOKUP_ERRORS = -10000, PORT_LIMIT = 65535 };

static bool resolve_path(zl_context *cx, const zl_string *name, uint32_t argument, zl_socket_address *address) {
    struct sockaddr_un *local = (struct sockaddr_un *)&address->storage;
    char buffer[PATH_MAX];
    bool is_file = name->bytes[0];
    const char *path = is_file ? zl_path_absolute(cx, name->bytes, buffer) : name->bytes;
    size_t length = !path ? SIZE_MAX : is_file ? strlen(path) : name->length;
    if (length >= sizeof local->sun_path) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be less than %zu", sizeof local->sun_path);
        return false;
    }
    local->sun_family = AF_UNIX;
    memcpy(local->sun_path, path, length);
    address->length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return true;
}

bool zl_bsd_socket_resolve(zl_context *cx, zl_bsd_socket *socket, const zl_string *name, int64_t port,
                           uint32_t argument, zl_socket_address *address) {
    *address = (zl_socket_address){0};
    if (socket->family == AF_UNIX) return resolve_path(cx, name, argument, address);
    if (port < 0 || port > PORT_LIMIT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument + 1, "must be between 0 and %d", PORT_LIMIT);
        return false;
    }
    struct addrinfo *found;
    struct addrinfo hints = {.ai_family = socket->family, .ai_flags = AI_V4MAPPED};
    if (zl_string_has_nul(name) || getaddrinfo(name->bytes, NULL, &hints, &found) != 0) {
        socket->error = ZL_STATE(cx, zl_sockets_state)->error = LOOKUP_ERRORS - HOST_NOT_FOUND;
        zl_warn(cx, "Host lookup failed [%d]: %s", socket->error, hstrerror(HOST_NOT_FOUND));
        return false;
    }
    address->length = found->ai_addrlen;
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    ((struct sockaddr_in *)&address->storage)->sin_port = htons((uint16_t)port); // IPv6 has it in the same place.
    return true;
}

static zl_string *name_of(zl_context *cx, const zl_socket_address *address) {
    if (address->any.sa_family == AF_UNIX) return zl_socket_address_text(cx, address) ?: zl_empty_string();
    char text[NI_MAXHOST] = "";
    getnameinfo(&address->any, address->length, text, sizeof text, NULL, 0, NI_NUMERICHOST);
    return zl_string_from_c(cx, text);
}

static zl_value port_of(const zl_socket_address *address) {
    return zl_int(ntohs(((const struct sockaddr_in *)&address->storage)->sin_port));
}

void zl_bsd_socket_tell_address(zl_context *cx, const zl_socket_address *address, zl_reference *name,
                                zl_reference *port) {
    zl_reference_assign(cx, name, zl_string_value(name_of(cx, address)));
    if (port && address->any.sa_family != AF_UNIX) zl_reference_assign(cx, port, port_of(address));
}

//@ function socket_strerror(int $error_code): string
static zl_string *fn_socket_strerror(zl_context *cx, int64_t number) {
    if (number < INT_MIN || number > INT_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between %d and %d", INT_MIN, INT_MAX);
        return NULL;
    }
    return zl_string_from_c(cx, number < LOOKUP_ERRORS ? hstrerror((int)(LOOKUP_ERRORS - number))
                                                       : zl_error_text((int)number));
}

typedef struct address_info {
    struct addrinfo facts; // Its pointers are stale.
    zl_socket_address address;
    char canonical_name[NI_MAXHOST];
} address_info;

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct AddressInfo, use socket_addrinfo_lookup() instead");
}

static const zl_object_handlers handlers = {.data_size = sizeof(address_info), .refuse_new = refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class AddressInfo handlers(handlers)

static int hint(zl_context *cx, zl_array *hints, const char *key) {
    zl_value value = zl_bsd_socket_entry(zl_array_value(hints), key);
    return zl_is_defined(value) ? (int)zl_to_int(cx, value) : 0;
}

static void free_addresses(void *list) {
    freeaddrinfo(list);
}

//@ function socket_addrinfo_lookup(path $host, ?path $service = null, array $hints = []): array|false
static zl_array *fn_socket_addrinfo_lookup(zl_context *cx, zl_string *host, zl_string *service, zl_array *options) {
    struct addrinfo *found;
    struct addrinfo hints = {hint(cx, options, "ai_flags"), hint(cx, options, "ai_family"),
                             hint(cx, options, "ai_socktype"), hint(cx, options, "ai_protocol")};
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_array *list = NULL;
    if (getaddrinfo(host->bytes, service ? service->bytes : NULL, &hints, &found) == 0) {
        zl_cleanup_register(cx, cleanup, free_addresses, found);
        for (list = zl_array_new(cx, 2); found; found = found->ai_next) {
            zl_object *object = zl_object_new(cx, ZL_CLASS(cx, AddressInfo));
            address_info *info = ZL_DATA(address_info, object);
            info->facts = *found;
            info->address.length = found->ai_addrlen;
            memcpy(&info->address.storage, found->ai_addr, found->ai_addrlen);
            snprintf(info->canonical_name, sizeof info->canonical_name, "%s", found->ai_canonname ?: "");
            zl_array_push(cx, list, zl_object_value(object));
        }
        zl_cleanup_run(cleanup);
    }
    zl_free(cx, cleanup);
    return list;
}

static zl_object *open_at(zl_context *cx, zl_object *object, bool binds) {
    const address_info *info = ZL_DATA(address_info, object);
    int descriptor = socket(info->facts.ai_family, info->facts.ai_socktype | SOCK_CLOEXEC, info->facts.ai_protocol);
    zl_object *result = zl_bsd_socket_new(cx, descriptor, "Failed to create socket");
    if (!result || (binds ? bind : connect)(descriptor, &info->address.any, info->address.length) == 0) return result;
    zl_bsd_socket_fail(cx, NULL, binds ? "Unable to bind address" : "Unable to connect address");
    zl_object_release(cx, result);
    return NULL;
}

//@ function socket_addrinfo_connect(AddressInfo $address): Socket|false
static zl_object *fn_socket_addrinfo_connect(zl_context *cx, zl_object *address) {
    return open_at(cx, address, false);
}

//@ function socket_addrinfo_bind(AddressInfo $address): Socket|false
static zl_object *fn_socket_addrinfo_bind(zl_context *cx, zl_object *address) {
    return open_at(cx, address, true);
}

//@ function socket_addrinfo_explain(AddressInfo $address): array
static zl_array *fn_socket_addrinfo_explain(zl_context *cx, zl_object *object) {
    const address_info *info = ZL_DATA(address_info, object);
    zl_array *facts = zl_array_new_map(cx, 6);
    zl_array_set(cx, facts, ZL_STR("ai_flags"), zl_int(info->facts.ai_flags));
    zl_array_set(cx, facts, ZL_STR("ai_family"), zl_int(info->facts.ai_family));
    zl_array_set(cx, facts, ZL_STR("ai_socktype"), zl_int(info->facts.ai_socktype));
    zl_array_set(cx, facts, ZL_STR("ai_protocol"), zl_int(info->facts.ai_protocol));
    if (info->canonical_name[0]) {
        zl_array_set(cx, facts, ZL_STR("ai_canonname"), zl_string_value(zl_string_from_c(cx, info->canonical_name)));
    }
    bool is_six = info->facts.ai_family == AF_INET6;
    zl_array *address = zl_array_new_map(cx, 2);
    zl_array_set(cx, address, is_six ? ZL_STR("sin6_port") : ZL_STR("sin_port"), port_of(&info->address));
    zl_array_set(cx, address, is_six ? ZL_STR("sin6_addr") : ZL_STR("sin_addr"),
                 zl_string_value(name_of(cx, &info->address)));
    zl_array_set(cx, facts, ZL_STR("ai_addr"), zl_array_value(address));
    return facts;
}
