// curl_getinfo() and curl_version().
#include "ext/curl/handle.h"

typedef struct named_number {
    const char *name;
    int number;
} named_number;

static const named_number summary[] = {
    {"url", CURLINFO_EFFECTIVE_URL},
    {"content_type", CURLINFO_CONTENT_TYPE},
    {"http_code", CURLINFO_RESPONSE_CODE},
    {"header_size", CURLINFO_HEADER_SIZE},
    {"request_size", CURLINFO_REQUEST_SIZE},
    {"filetime", CURLINFO_FILETIME},
    {"ssl_verify_result", CURLINFO_SSL_VERIFYRESULT},
    {"redirect_count", CURLINFO_REDIRECT_COUNT},
    {"total_time", CURLINFO_TOTAL_TIME},
    {"namelookup_time", CURLINFO_NAMELOOKUP_TIME},
    {"connect_time", CURLINFO_CONNECT_TIME},
    {"pretransfer_time", CURLINFO_PRETRANSFER_TIME},
    {"size_upload", CURLINFO_SIZE_UPLOAD},
    {"size_download", CURLINFO_SIZE_DOWNLOAD},
    {"speed_download", CURLINFO_SPEED_DOWNLOAD},
    {"speed_upload", CURLINFO_SPEED_UPLOAD},
    {"download_content_length", CURLINFO_CONTENT_LENGTH_DOWNLOAD},
    {"upload_content_length", CURLINFO_CONTENT_LENGTH_UPLOAD},
    {"starttransfer_time", CURLINFO_STARTTRANSFER_TIME},
    {"redirect_time", CURLINFO_REDIRECT_TIME},
    {"redirect_url", CURLINFO_REDIRECT_URL},
    {"primary_ip", CURLINFO_PRIMARY_IP},
    {"certinfo", CURLINFO_CERTINFO},
    {"primary_port", CURLINFO_PRIMARY_PORT},
    {"local_ip", CURLINFO_LOCAL_IP},
    {"local_port", CURLINFO_LOCAL_PORT},
    {"http_version", CURLINFO_HTTP_VERSION},
    {"protocol", CURLINFO_PROTOCOL},
    {"ssl_verifyresult", CURLINFO_PROXY_SSL_VERIFYRESULT},
    {"scheme", CURLINFO_SCHEME},
    {"appconnect_time_us", CURLINFO_APPCONNECT_TIME_T},
    {"connect_time_us", CURLINFO_CONNECT_TIME_T},
    {"namelookup_time_us", CURLINFO_NAMELOOKUP_TIME_T},
    {"pretransfer_time_us", CURLINFO_PRETRANSFER_TIME_T},
    {"redirect_time_us", CURLINFO_REDIRECT_TIME_T},
    {"starttransfer_time_us", CURLINFO_STARTTRANSFER_TIME_T},
    {"total_time_us", CURLINFO_TOTAL_TIME_T},
    {"request_header", CURLINFO_HEADER_OUT},
    {"effective_method", CURLINFO_EFFECTIVE_METHOD},
    {"capath", CURLINFO_CAPATH},
    {"cainfo", CURLINFO_CAINFO},
};

static const named_number features[] = {
    {"AsynchDNS", CURL_VERSION_ASYNCHDNS},
    {"CharConv", CURL_VERSION_CONV},
    {"Debug", CURL_VERSION_DEBUG},
    {"GSS-Negotiate", CURL_VERSION_GSSNEGOTIATE},
    {"IDN", CURL_VERSION_IDN},
    {"IPv6", CURL_VERSION_IPV6},
    {"krb4", CURL_VERSION_KERBEROS4},
    {"Largefile", CURL_VERSION_LARGEFILE},
    {"libz", CURL_VERSION_LIBZ},
    {"NTLM", CURL_VERSION_NTLM},
    {"NTLMWB", CURL_VERSION_NTLM_WB},
    {"SPNEGO", CURL_VERSION_SPNEGO},
    {"SSL", CURL_VERSION_SSL},
    {"SSPI", CURL_VERSION_SSPI},
    {"TLS-SRP", CURL_VERSION_TLSAUTH_SRP},
    {"HTTP2", CURL_VERSION_HTTP2},
    {"GSSAPI", CURL_VERSION_GSSAPI},
    {"KERBEROS5", CURL_VERSION_KERBEROS5},
    {"UNIX_SOCKETS", CURL_VERSION_UNIX_SOCKETS},
    {"PSL", CURL_VERSION_PSL},
    {"HTTPS_PROXY", CURL_VERSION_HTTPS_PROXY},
    {"MULTI_SSL", CURL_VERSION_MULTI_SSL},
    {"BROTLI", CURL_VERSION_BROTLI},
    {"ALTSVC", CURL_VERSION_ALTSVC},
    {"HTTP3", CURL_VERSION_HTTP3},
    {"UNICODE", CURL_VERSION_UNICODE},
    {"ZSTD", CURL_VERSION_ZSTD},
    {"HSTS", CURL_VERSION_HSTS},
    {"GSASL", CURL_VERSION_GSASL},
};

// Takes `value` over.
static void put(zl_context *cx, zl_array *array, const char *name, size_t length, zl_value value) {
    zl_string *key = zl_string_new(cx, name, length);
    zl_array_set_key(cx, array, zl_key_of(key), value);
    zl_string_release(cx, key);
}

static zl_value text_value(zl_context *cx, const char *text) {
    return zl_string_value(zl_string_from_c(cx, text ? text : ""));
}

static zl_value describe_certificates(zl_context *cx, const struct curl_certinfo *chain) {
    zl_array *certificates = zl_array_new(cx, 0);
    for (int i = 0; chain && i < chain->num_of_certs; i++) {
        zl_array *fields = zl_array_new(cx, 12);
        for (const struct curl_slist *line = chain->certinfo[i]; line; line = line->next) {
            const char *colon = strchr(line->data, ':');
            if (colon) put(cx, fields, line->data, (size_t)(colon - line->data), text_value(cx, colon + 1));
        }
        zl_array_push(cx, certificates, zl_array_value(fields));
    }
    return zl_array_value(certificates);
}

static void free_list(void *list) {
    curl_slist_free_all(list);
}

static zl_value read_list(zl_context *cx, CURL *easy, CURLINFO which) {
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_array *lines = zl_array_new(cx, 0);
    struct curl_slist *list = NULL;
    curl_easy_getinfo(easy, which, &list);
    zl_cleanup_register(cx, cleanup, free_list, list);
    for (; list; list = list->next)
        zl_array_push(cx, lines, text_value(cx, list->data));
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    return zl_array_value(lines);
}

// Undefined when there is none.
static zl_value read_fact(zl_context *cx, const zl_curl *handle, int64_t which) {
    const zl_buffer *request = &handle->request_headers;
    if (which == CURLINFO_HEADER_OUT) {
        return request->length ? zl_string_value(zl_string_new(cx, request->bytes, request->length)) : zl_undefined();
    }
    if (which == CURLINFO_PRIVATE) return zl_retain(zl_curl_kept(handle, CURLOPT_PRIVATE));
    if (which == CURLINFO_COOKIELIST || which == CURLINFO_SSL_ENGINES)
        return read_list(cx, handle->easy, (CURLINFO)which);
    int64_t type = which & CURLINFO_TYPEMASK;
    zl_value fact = {0};
    if (which != (int)which || (type == CURLINFO_PTR && which != CURLINFO_CERTINFO) || type == CURLINFO_SOCKET ||
        curl_easy_getinfo(handle->easy, (CURLINFO)which, &fact.pointer) != CURLE_OK) {
        return zl_undefined();
    }
    if (type == CURLINFO_STRING) return fact.pointer ? text_value(cx, fact.pointer) : zl_undefined();
    if (type == CURLINFO_PTR) return describe_certificates(cx, fact.pointer);
    return type == CURLINFO_DOUBLE ? zl_float(fact.real) : zl_int(fact.integer);
}

//@ function curl_getinfo(CurlHandle $handle, ?int $option = null): mixed
static zl_value fn_curl_getinfo(zl_context *cx, zl_object *self, zl_optional_int which) {
    if (which.present) {
        zl_value fact = read_fact(cx, zl_curl_of(self), which.value);
        return zl_is_defined(fact) ? fact : zl_bool(false);
    }
    zl_array *facts = zl_array_new_map(cx, ZL_COUNT_OF(summary));
    for (const named_number *each = summary; each < summary + ZL_COUNT_OF(summary); each++) {
        zl_value fact = read_fact(cx, zl_curl_of(self), each->number);
        if (!zl_is_defined(fact) && each->number == CURLINFO_HEADER_OUT) continue;
        if (!zl_is_defined(fact)) fact = each->number == CURLINFO_CONTENT_TYPE ? zl_null() : text_value(cx, "");
        put(cx, facts, each->name, strlen(each->name), fact);
    }
    return zl_array_value(facts);
}

//@ function curl_version(): array|false
static zl_array *fn_curl_version(zl_context *cx) {
    const curl_version_info_data *library = curl_version_info(CURLVERSION_NOW);
    zl_array *feature_list = zl_array_new_map(cx, ZL_COUNT_OF(features));
    for (const named_number *each = features; each < features + ZL_COUNT_OF(features); each++) {
        put(cx, feature_list, each->name, strlen(each->name), zl_bool(library->features & each->number));
    }
    zl_array *protocols = zl_array_new(cx, 0);
    for (const char *const *name = library->protocols; *name; name++)
        zl_array_push(cx, protocols, text_value(cx, *name));
    const struct {
        zl_string *name;
        zl_value value;
    } entries[] = {
        {ZL_STR("version_number"), zl_int(library->version_num)},
        {ZL_STR("age"), zl_int(library->age)},
        {ZL_STR("features"), zl_int(library->features)},
        {ZL_STR("feature_list"), zl_array_value(feature_list)},
        {ZL_STR("ssl_version_number"), zl_int(library->ssl_version_num)},
        {ZL_STR("version"), text_value(cx, library->version)},
        {ZL_STR("host"), text_value(cx, library->host)},
        {ZL_STR("ssl_version"), text_value(cx, library->ssl_version)},
        {ZL_STR("libz_version"), text_value(cx, library->libz_version)},
        {ZL_STR("protocols"), zl_array_value(protocols)},
        {ZL_STR("ares"), text_value(cx, library->ares)},
        {ZL_STR("ares_num"), zl_int(library->ares_num)},
        {ZL_STR("libidn"), text_value(cx, library->libidn)},
        {ZL_STR("iconv_ver_num"), zl_int(library->iconv_ver_num)},
        {ZL_STR("libssh_version"), text_value(cx, library->libssh_version)},
        {ZL_STR("brotli_ver_num"), zl_int(library->brotli_ver_num)},
        {ZL_STR("brotli_version"), text_value(cx, library->brotli_version)},
    };
    zl_array *facts = zl_array_new_map(cx, ZL_COUNT_OF(entries));
    for (size_t i = 0; i < ZL_COUNT_OF(entries); i++)
        zl_array_set(cx, facts, entries[i].name, entries[i].value);
    return facts;
}
