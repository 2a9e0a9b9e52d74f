// Addresses, and the names of hosts, services and protocols.
#include "ext/standard/socket.h"
#include "vm/builtin.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

enum { NAME_LIMIT = 255, DATABASE_BUFFER_SIZE = 4096 };

//@ pure function ip2long(string $ip): int|false
static zl_value fn_ip2long(zl_context *cx, zl_string *text) {
    struct in_addr address;
    return !zl_string_has_nul(text) && inet_pton(AF_INET, text->bytes, &address) == 1 ? zl_int(ntohl(address.s_addr))
                                                                                      : zl_bool(false);
}

static zl_string *address_text(zl_context *cx, int family, const void *address) {
    char text[INET6_ADDRSTRLEN];
    return zl_string_from_c(cx, inet_ntop(family, address, text, sizeof text));
}

//@ pure function long2ip(int $ip): string
static zl_string *fn_long2ip(zl_context *cx, int64_t number) {
    return address_text(cx, AF_INET, &(uint32_t){htonl((uint32_t)number)});
}

//@ pure function inet_ntop(string $ip): string|false
static zl_string *fn_inet_ntop(zl_context *cx, zl_string *bytes) {
    if (bytes->length != sizeof(struct in_addr) && bytes->length != sizeof(struct in6_addr)) return NULL;
    return address_text(cx, bytes->length == sizeof(struct in_addr) ? AF_INET : AF_INET6, bytes->bytes);
}

//@ pure function inet_pton(path $ip): string|false
static zl_string *fn_inet_pton(zl_context *cx, zl_string *text) {
    char bytes[sizeof(struct in6_addr)];
    bool is_long = strchr(text->bytes, ':');
    if (inet_pton(is_long ? AF_INET6 : AF_INET, text->bytes, bytes) != 1) return NULL;
    return zl_string_new(cx, bytes, is_long ? sizeof(struct in6_addr) : sizeof(struct in_addr));
}

//@ function gethostname(): string|false
static zl_string *fn_gethostname(zl_context *cx) {
    char name[HOST_NAME_MAX + 1];
    return gethostname(name, sizeof name) == 0 ? zl_string_from_c(cx, name) : NULL;
}

//@ function gethostbyaddr(path $ip): string|false
static zl_string *fn_gethostbyaddr(zl_context *cx, zl_string *text) {
    struct sockaddr_in6 long_address = {AF_INET6};
    struct sockaddr_in short_address = {AF_INET};
    bool is_long = inet_pton(AF_INET6, text->bytes, &long_address.sin6_addr) == 1;
    if (!is_long && inet_pton(AF_INET, text->bytes, &short_address.sin_addr) != 1) {
        zl_warn(cx, "Address is not a valid IPv4 or IPv6 address");
        return NULL;
    }
    char name[NI_MAXHOST];
    int code =
        getnameinfo(is_long ? (struct sockaddr *)&long_address : (struct sockaddr *)&short_address,
                    is_long ? sizeof long_address : sizeof short_address, name, sizeof name, NULL, 0, NI_NAMEREQD);
    return code == 0 ? zl_string_from_c(cx, name) : zl_string_retain(text);
}

//@ function gethostbynamel(path $hostname): array|false
static zl_array *fn_gethostbynamel(zl_context *cx, zl_string *name) {
    if (name->length > NAME_LIMIT) {
        zl_warn(cx, "Host name cannot be longer than %d characters", NAME_LIMIT);
        return NULL;
    }
    struct hostent host, *found = NULL;
    char buffer[4 * DATABASE_BUFFER_SIZE];
    gethostbyname_r(name->bytes, &host, buffer, sizeof buffer, &found, &(int){0});
    if (!found || !host.h_addr_list[0]) return NULL;
    zl_array *addresses = zl_array_new(cx, 1);
    for (char **address = host.h_addr_list; *address; address++) {
        zl_array_push(cx, addresses, zl_string_value(address_text(cx, AF_INET, *address)));
    }
    return addresses;
}

//@ function gethostbyname(path $hostname): string
static zl_string *fn_gethostbyname(zl_context *cx, zl_string *name) {
    zl_array *addresses = fn_gethostbynamel(cx, name);
    zl_string *first = zl_string_retain(addresses ? addresses->values[0].string : name);
    zl_array_release(cx, addresses);
    return first;
}

//@ function getservbyname(path $service, path $protocol): int|false
static zl_value fn_getservbyname(zl_context *cx, zl_string *name, zl_string *protocol) {
    struct servent service, *found = NULL;
    char buffer[DATABASE_BUFFER_SIZE];
    getservbyname_r(name->bytes, protocol->bytes, &service, buffer, sizeof buffer, &found);
    return found ? zl_int(ntohs((uint16_t)service.s_port)) : zl_bool(false);
}

//@ function getservbyport(int $port, path $protocol): string|false
static zl_string *fn_getservbyport(zl_context *cx, int64_t port, zl_string *protocol) {
    struct servent service, *found = NULL;
    char buffer[DATABASE_BUFFER_SIZE];
    getservbyport_r(htons((uint16_t)port), protocol->bytes, &service, buffer, sizeof buffer, &found);
    return found ? zl_string_from_c(cx, service.s_name) : NULL;
}

//@ function getprotobyname(path $protocol): int|false
static zl_value fn_getprotobyname(zl_context *cx, zl_string *name) {
    struct protoent protocol, *found = NULL;
    char buffer[DATABASE_BUFFER_SIZE];
    getprotobyname_r(name->bytes, &protocol, buffer, sizeof buffer, &found);
    return found ? zl_int(protocol.p_proto) : zl_bool(false);
}

//@ function getprotobynumber(int $protocol): string|false
static zl_string *fn_getprotobynumber(zl_context *cx, int64_t number) {
    struct protoent protocol, *found = NULL;
    char buffer[DATABASE_BUFFER_SIZE];
    getprotobynumber_r((int)number, &protocol, buffer, sizeof buffer, &found);
    return found ? zl_string_from_c(cx, protocol.p_name) : NULL;
}

static void add_address(zl_context *cx, zl_array *facts, zl_string *name, const struct sockaddr *address) {
    if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) return;
    const void *bytes = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (address->sa_family == AF_INET) bytes = &((const struct sockaddr_in *)address)->sin_addr;
    zl_array_set(cx, facts, name, zl_string_value(address_text(cx, address->sa_family, bytes)));
}

static void add_interface(zl_context *cx, zl_array *interfaces, const struct ifaddrs *entry) {
    zl_array *facts = zl_array_new(cx, 5);
    zl_array_set(cx, facts, ZL_STR("flags"), zl_int(entry->ifa_flags));
    if (entry->ifa_addr) zl_array_set(cx, facts, ZL_STR("family"), zl_int(entry->ifa_addr->sa_family));
    add_address(cx, facts, ZL_STR("address"), entry->ifa_addr);
    add_address(cx, facts, ZL_STR("netmask"), entry->ifa_netmask);
    if (entry->ifa_flags & IFF_BROADCAST) add_address(cx, facts, ZL_STR("broadcast"), entry->ifa_broadaddr);
    if (entry->ifa_flags & IFF_POINTOPOINT) add_address(cx, facts, ZL_STR("ptp"), entry->ifa_dstaddr);

    zl_string *name = zl_string_from_c(cx, entry->ifa_name);
    zl_value *interface = zl_array_slot(cx, interfaces, zl_key_of(name));
    zl_string_release(cx, name);
    if (zl_is(*interface, ZL_NULL)) {
        *interface = zl_array_value(zl_array_new(cx, 2));
        zl_array_set(cx, interface->array, ZL_STR("unicast"), zl_array_value(zl_array_new(cx, 3)));
        zl_array_set(cx, interface->array, ZL_STR("up"), zl_bool(entry->ifa_flags & IFF_UP));
    }
    zl_array_push(cx, interface->array->values[0].array, zl_array_value(facts));
}

static void free_interfaces(void *list) {
    freeifaddrs(list);
}

//@ function net_get_interfaces(): array|false
static zl_array *fn_net_get_interfaces(zl_context *cx) {
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    struct ifaddrs *list = NULL;
    bool has_list = getifaddrs(&list) == 0;
    if (!has_list) zl_raise(cx, ZL_E_WARNING, "getifaddrs() failed %d: %s", errno, zl_error_text(errno));
    if (has_list) zl_cleanup_register(cx, cleanup, free_interfaces, list);
    zl_array *interfaces = has_list ? zl_array_new(cx, 4) : NULL;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        add_interface(cx, interfaces, entry);
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    return interfaces;
}
