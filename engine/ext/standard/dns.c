// Asking the DNS for records.
#include "vm/builtin.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <resolv.h>
#include <strings.h>

//@ constants
enum {
    DNS_A = 1,
    DNS_NS = 2,
    DNS_CNAME = 16,
    DNS_SOA = 32,
    DNS_PTR = 2048,
    DNS_HINFO = 4096,
    DNS_CAA = 8192,
    DNS_MX = 16384,
    DNS_TXT = 32768,
    DNS_SRV = 33554432,
    DNS_NAPTR = 67108864,
    DNS_AAAA = 134217728,
    DNS_A6 = 16777216,
    DNS_ANY = 268435456,
    DNS_ALL = 251721779,
};

// A field's first letter tells its encoding: Byte, Word, Long, Name, String, the Rest, Texts, or an address (4, 6).
static const struct record_type {
    const char *name;
    int flag;
    int code;
    const char *fields[8];
} record_types[] = {
    {"A", DNS_A, ns_t_a, {"4ip"}},
    {"HINFO", DNS_HINFO, ns_t_hinfo, {"Scpu", "Sos"}},
    {"NS", DNS_NS, ns_t_ns, {"Ntarget"}},
    {"CNAME", DNS_CNAME, ns_t_cname, {"Ntarget"}},
    {"SOA", DNS_SOA, ns_t_soa, {"Nmname", "Nrname", "Lserial", "Lrefresh", "Lretry", "Lexpire", "Lminimum-ttl"}},
    {"PTR", DNS_PTR, ns_t_ptr, {"Ntarget"}},
    {"MX", DNS_MX, ns_t_mx, {"Wpri", "Ntarget"}},
    {"TXT", DNS_TXT, ns_t_txt, {"Ttxt"}},
    {"AAAA", DNS_AAAA, ns_t_aaaa, {"6ipv6"}},
    {"SRV", DNS_SRV, ns_t_srv, {"Wpri", "Wweight", "Wport", "Ntarget"}},
    {"NAPTR", DNS_NAPTR, ns_t_naptr, {"Worder", "Wpref", "Sflags", "Sservices", "Sregex", "Nreplacement"}},
    {"A6", DNS_A6, ns_t_a6, {"Bmasklen"}},
    {"CAA", DNS_CAA, ns_t_caa, {"Bflags", "Stag", "Rvalue"}},
    {"ANY", DNS_ANY, ns_t_any},
};

typedef struct answer {
    unsigned char bytes[NS_MAXMSG];
    ns_msg message;
} answer;

// Gives 0, or h_errno.
static int ask(const zl_string *name, int code, answer *reply) {
    struct __res_state resolver = {0};
    if (res_ninit(&resolver) != 0) return NO_RECOVERY;
    int length = res_nsearch(&resolver, name->bytes, ns_c_in, code, reply->bytes, sizeof reply->bytes);
    int error = resolver.res_h_errno;
    res_nclose(&resolver);
    if (length < 0) return error ? error : NO_RECOVERY;
    return ns_initparse(reply->bytes, length < NS_MAXMSG ? length : NS_MAXMSG, &reply->message) == 0 ? 0 : NO_RECOVERY;
}

typedef struct record_reader {
    const ns_msg *message;
    const unsigned char *at;
    const unsigned char *end;
} record_reader;

// NULL if the record is too short.
static const unsigned char *take(record_reader *reader, size_t length) {
    if (length > (size_t)(reader->end - reader->at)) return NULL;
    reader->at += length;
    return reader->at - length;
}

// Undefined if the record is malformed.
static zl_value read_field(zl_context *cx, record_reader *reader, char encoding) {
    char text[NS_MAXDNAME];
    const unsigned char *bytes;
    if (encoding == 'N') {
        int length =
            dn_expand(ns_msg_base(*reader->message), ns_msg_end(*reader->message), reader->at, text, sizeof text);
        return length >= 0 && take(reader, (size_t)length) ? zl_string_value(zl_string_from_c(cx, text))
                                                           : zl_undefined();
    }
    if (encoding == '4' || encoding == '6') {
        if (!(bytes = take(reader, encoding == '4' ? 4 : 16))) return zl_undefined();
        return zl_string_value(
            zl_string_from_c(cx, inet_ntop(encoding == '4' ? AF_INET : AF_INET6, bytes, text, sizeof text)));
    }
    size_t length = encoding == 'R'   ? (size_t)(reader->end - reader->at)
                    : encoding == 'L' ? 4
                    : encoding == 'W' ? 2
                                      : 1;
    if (encoding == 'S') length = (bytes = take(reader, 1)) ? *bytes : SIZE_MAX;
    if (!(bytes = take(reader, length))) return zl_undefined();
    if (encoding == 'S' || encoding == 'R') return zl_string_value(zl_string_new(cx, (const char *)bytes, length));
    return zl_int(encoding == 'L' ? (int64_t)ns_get32(bytes) : encoding == 'W' ? ns_get16(bytes) : *bytes);
}

static void add_texts(zl_context *cx, zl_array *record, record_reader *reader) {
    zl_array *entries = zl_array_new(cx, 1);
    zl_buffer joined = {0};
    for (zl_value text; zl_is_defined(text = read_field(cx, reader, 'S'));) {
        zl_buffer_add_string(cx, &joined, text.string);
        zl_array_push(cx, entries, text);
    }
    zl_array_set(cx, record, ZL_STR("txt"), zl_string_value(zl_buffer_finish(cx, &joined)));
    zl_array_set(cx, record, ZL_STR("entries"), zl_array_value(entries));
}

static bool add_fields(zl_context *cx, zl_array *record, record_reader *reader, int code) {
    const struct record_type *type = record_types;
    while (type->code != code && type->code != ns_t_any)
        type++;
    zl_array_set(cx, record, ZL_STR("type"), zl_string_value(zl_string_from_c(cx, type->name)));
    if (code == ns_t_txt) add_texts(cx, record, reader);
    for (const char *const *field = type->fields; *field && code != ns_t_txt; field++) {
        zl_value value = read_field(cx, reader, **field);
        if (!zl_is_defined(value)) return false;
        zl_string *name = zl_string_from_c(cx, *field + 1);
        zl_array_set(cx, record, name, value);
        zl_string_release(cx, name);
    }
    return type->code != ns_t_any;
}

static void add_records(zl_context *cx, zl_array *records, answer *reply, ns_sect section, int code, bool is_raw) {
    ns_rr entry;
    for (int i = 0; i < ns_msg_count(reply->message, section) && ns_parserr(&reply->message, section, i, &entry) == 0;
         i++) {
        if (code != ns_t_any && entry.type != code) continue;
        zl_array *record = zl_array_new(cx, 6);
        zl_array_set(cx, record, ZL_STR("host"), zl_string_value(zl_string_from_c(cx, entry.name)));
        zl_array_set(cx, record, ZL_STR("class"), zl_string_value(ZL_STR("IN")));
        zl_array_set(cx, record, ZL_STR("ttl"), zl_int(entry.ttl));
        record_reader reader = {&reply->message, entry.rdata, entry.rdata + entry.rdlength};
        if (is_raw) {
            zl_array_set(cx, record, ZL_STR("type"), zl_int(entry.type));
            zl_array_set(cx, record, ZL_STR("data"), read_field(cx, &reader, 'R'));
        }
        if (is_raw || add_fields(cx, record, &reader, entry.type))
            zl_array_push(cx, records, zl_retain(zl_array_value(record)));
        zl_array_release(cx, record);
    }
}

//@ function dns_check_record(path $hostname, string $type = "MX"): bool
//@ function checkdnsrr(path $hostname, string $type = "MX"): bool
static bool fn_dns_check_record(zl_context *cx, zl_string *name, zl_string *type_name) {
    if (!name->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
        return false;
    }
    for (size_t i = 0; i < ZL_COUNT_OF(record_types); i++) {
        if (!zl_string_is_folded(type_name, record_types[i].name)) continue;
        answer reply;
        return ask(name, record_types[i].code, &reply) == 0 && ns_msg_count(reply.message, ns_s_an) > 0;
    }
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid DNS record type");
    return false;
}

// `sections` are lists for the answers, the authorities and the additions.
static bool collect(zl_context *cx, const zl_string *name, int code, bool is_raw, zl_array *sections[3]) {
    answer reply;
    int error = ask(name, code, &reply);
    if (error == NO_DATA || error == HOST_NOT_FOUND) return true;
    if (error) {
        zl_warn(cx,
                error == TRY_AGAIN ? "A temporary server error occurred." : "An unexpected server failure occurred.");
        return false;
    }
    for (int i = 0; i < 3; i++)
        add_records(cx, sections[i], &reply, ns_s_an + i, i ? ns_t_any : code, is_raw);
    return true;
}

// Takes the array over.
static void hand_over(zl_context *cx, zl_reference *variable, zl_array *array) {
    if (variable) zl_reference_assign(cx, variable, zl_retain(zl_array_value(array)));
    zl_array_release(cx, array);
}

//@ function dns_get_record(path $hostname, int $type = DNS_ANY, &$authoritative_name_servers = null,
//@     &$additional_records = null, bool $raw = false): array|false
static zl_array *fn_dns_get_record(zl_context *cx, zl_string *name, int64_t types, zl_reference *authorities,
                                   zl_reference *additions, bool is_raw) {
    if (is_raw ? types < 1 || types > UINT16_MAX : types & ~(int64_t)DNS_ALL && types != DNS_ANY) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          is_raw ? "must be between 1 and 65535 when argument #5 ($raw) is true"
                                 : "must be a DNS_* constant");
        return NULL;
    }
    zl_array *sections[] = {zl_array_new(cx, 4), zl_array_new(cx, 0), zl_array_new(cx, 0)};
    bool succeeded = !is_raw || collect(cx, name, (int)types, true, sections);
    for (size_t i = 0; i < ZL_COUNT_OF(record_types) && succeeded && !is_raw; i++) {
        if (types & record_types[i].flag) succeeded = collect(cx, name, record_types[i].code, false, sections);
    }
    hand_over(cx, authorities, sections[1]);
    hand_over(cx, additions, sections[2]);
    if (!succeeded) zl_array_release(cx, sections[0]);
    return succeeded ? sections[0] : NULL;
}

//@ function dns_get_mx(path $hostname, &$hosts, &$weights = null): bool
//@ function getmxrr(path $hostname, &$hosts, &$weights = null): bool
static bool fn_dns_get_mx(zl_context *cx, zl_string *name, zl_reference *host_list, zl_reference *weight_list) {
    zl_array *records = zl_array_new(cx, 4);
    answer reply;
    if (ask(name, ns_t_mx, &reply) == 0) add_records(cx, records, &reply, ns_s_an, ns_t_mx, false);
    uint32_t count = records->count;
    zl_array *hosts = zl_array_new(cx, count);
    zl_array *weights = zl_array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        zl_array_push(cx, hosts, zl_retain(*zl_array_find(records->values[i].array, ZL_STR("target"))));
        zl_array_push(cx, weights, *zl_array_find(records->values[i].array, ZL_STR("pri")));
    }
    zl_array_release(cx, records);
    hand_over(cx, host_list, hosts);
    hand_over(cx, weight_list, weights);
    return count;
}
