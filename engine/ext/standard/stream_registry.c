// Which wrappers and filters a request has.
#include "ext/standard/stream_wrappers.h"

#include "code/library.h"

static zl_stream *open_zip_entry(zl_context *cx, zl_stream_target *target, const char *mode) {
    zl_stream *(*open)(zl_context *, zl_stream_target *, const char *) =
        zl_library_symbol(cx, "zip", "zl_zip_open_url");
    return open(cx, target, mode);
}

static zl_stream_filter *create_bzip2_filter(zl_context *cx, zl_string *name, zl_value parameters) {
    zl_filter_factory create = zl_library_symbol(cx, "bz2", "zl_create_bzip2_filter");
    return create(cx, name, parameters);
}

static const zl_stream_wrapper bzip2_wrapper = {.library = "bz2", .symbol = "zl_bzip2_wrapper"};
static const zl_stream_wrapper ftp_wrapper = {.is_url = true, .library = "ftp", .symbol = "zl_ftp_wrapper"};
static const zl_stream_wrapper zip_wrapper = {.label = "zip wrapper", .open = open_zip_entry};
static const zl_stream_wrapper phar_wrapper = {.library = "phar", .symbol = "zl_phar_wrapper"};

const zl_named_wrapper zl_builtin_wrappers[] = {
    {"https", &zl_http_wrapper},
    {"ftps", &ftp_wrapper},
    {"compress.zlib", &zl_zlib_wrapper},
    {"compress.bzip2", &bzip2_wrapper},
    {"php", &zl_php_wrapper},
    {"file", &zl_file_wrapper},
    {"glob", &zl_glob_wrapper},
    {"data", &zl_data_wrapper},
    {"http", &zl_http_wrapper},
    {"ftp", &ftp_wrapper},
    {"phar", &phar_wrapper},
    {"zip", &zip_wrapper},
    {NULL},
};

const zl_named_filter zl_builtin_filters[] = {
    {"zlib.*", zl_create_zlib_filter},           {"bzip2.*", create_bzip2_filter},
    {"convert.iconv.*", zl_create_iconv_filter}, {"string.rot13", zl_create_string_filter},
    {"string.toupper", zl_create_string_filter}, {"string.tolower", zl_create_string_filter},
    {"convert.*", zl_create_convert_filter},     {"consumed", zl_create_consumed_filter},
    {"dechunk", zl_create_dechunk_filter},       {NULL},
};

static zl_array *names_of(zl_context *cx, const zl_array *table) {
    zl_array *names = zl_array_new(cx, table->count);
    ZL_ARRAY_EACH (table, position) {
        zl_array_push(cx, names, zl_retain(zl_array_key_at(table, position)));
    }
    return names;
}

//@ function stream_get_wrappers(): array
static zl_array *fn_stream_get_wrappers(zl_context *cx) {
    return names_of(cx, zl_stream_wrappers(cx));
}

//@ function stream_get_filters(): array
static zl_array *fn_stream_get_filters(zl_context *cx) {
    return names_of(cx, zl_stream_filters(cx));
}

//@ function stream_wrapper_unregister(string $protocol): bool
static bool fn_stream_wrapper_unregister(zl_context *cx, zl_string *protocol) {
    if (zl_array_remove(cx, zl_stream_wrappers(cx), zl_string_value(protocol))) return true;
    zl_warn(cx, "Unable to unregister protocol %s://", protocol->bytes);
    return false;
}

//@ function stream_wrapper_restore(string $protocol): bool
static bool fn_stream_wrapper_restore(zl_context *cx, zl_string *protocol) {
    const zl_named_wrapper *entry = zl_builtin_wrappers;
    while (entry->name && !zl_string_is(protocol, entry->name))
        entry++;
    if (!entry->name) {
        zl_warn(cx, "%s:// never existed, nothing to restore", protocol->bytes);
        return false;
    }
    zl_array *wrappers = zl_stream_wrappers(cx);
    const zl_value *current = zl_array_find(wrappers, protocol);
    if (current && current->pointer == entry->wrapper) {
        zl_complain(cx, ZL_E_NOTICE, "%s:// was never changed, nothing to restore", protocol->bytes);
        return true;
    }
    zl_array_remove(cx, wrappers, zl_string_value(protocol));
    zl_array_set(cx, wrappers, protocol, zl_int((intptr_t)entry->wrapper));
    return true;
}
