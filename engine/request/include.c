// Finding the files of include and require, and the table of those included so far.
#include "request/lifecycle.h"

#include "code/library.h"
#include "code/text_cache.h"
#include "code/unit_cache.h"
#include "request/boot.h"
#include "request/engine.h"
#include "request/stream.h"
#include "vm/builtin.h"

#include <errno.h>

//@ state
typedef struct included_files {
    zl_array *real_paths;
    zl_array *other_names; // Absolute paths by which *_once has reached them, so that it need not look again.
} included_files;

zl_array *zl_included_files(zl_context *cx) {
    included_files *files = ZL_STATE(cx, included_files);
    if (!files->real_paths) files->real_paths = zl_array_new_map(cx, 8);
    return files->real_paths;
}

// False if it was there.
static bool add_included(zl_context *cx, zl_string *path) {
    zl_array *files = zl_included_files(cx);
    uint32_t count = files->count;
    zl_array_slot(cx, files, zl_string_value(path));
    return files->count > count;
}

zl_parse_options zl_file_parse_options(zl_context *cx) {
    return (zl_parse_options){.skip_shebang = zl_current_sapi(cx) != ZL_SAPI_APACHE,
                              .short_open_tag = cx->settings.short_open_tag};
}

const zl_unit *zl_compile_text(zl_context *cx, const zl_string *source, const zl_string *name, bool starts_in_php) {
    zl_parse_options options = zl_file_parse_options(cx);
    options.starts_in_php = starts_in_php;
    // Each request includes the same files of an archive again.
    return zl_compile_cached(cx, source, name, options, cx->engine->options.serves_many && !starts_in_php);
}

// An archive that is compressed, or is a tar or a zip, does not start with its stub.
static const zl_unit *unit_of_stub(zl_context *cx, zl_string *path) {
    const char *name = strrchr(path->bytes, '/');
    if (!name || !strstr(name, ".phar")) return NULL;
    const zl_unit *(*compile)(zl_context *, zl_string *) = zl_library_symbol(cx, "phar", "zl_phar_stub_unit");
    return compile(cx, path);
}

const zl_unit *zl_unit_of_path(zl_context *cx, zl_string *path) {
    const zl_unit *stub = unit_of_stub(cx, path);
    if (stub) return stub;
    if (cx->request->files_changed) {
        cx->request->files_changed = false;
        zl_unit_cache_refresh(cx);
    }
    const zl_unit *unit = zl_unit_cache_get(cx, path, zl_file_parse_options(cx));
    if (ZL_UNLIKELY(cx->boot)) zl_boot_note_script(cx, path, unit);
    return unit;
}

const zl_unit *zl_open_script(zl_context *cx, const char *path) {
    char buffer[PATH_MAX];
    const char *absolute = zl_path_absolute(cx, path, buffer);
    if (!absolute) return NULL;
    zl_string *name = zl_string_from_c(cx, absolute);
    const zl_unit *unit = zl_unit_of_path(cx, name);
    if (!unit && errno == ESPIPE) {
        struct stat status;
        zl_string *source = zl_read_whole_file(cx, absolute, &status);
        if (source) unit = zl_compile_text(cx, source, name, false);
        zl_string_release(cx, source);
    }
    zl_string_release(cx, name);
    if (unit) add_included(cx, unit->file);
    return unit;
}

typedef struct search {
    bool once;
    bool already_included;
    const zl_unit *unit;
} search;

// True when the search is over. With neither a unit nor `already_included`, the streams must try.
static bool try_path(zl_context *cx, zl_string *path, search *found) {
    included_files *files = ZL_STATE(cx, included_files);
    if (found->once) {
        found->already_included = zl_array_find(zl_included_files(cx), path) ||
                                  (files->other_names && zl_array_find(files->other_names, path));
        if (found->already_included) return true;
    }
    if (zl_has_open_basedir(cx) && !zl_path_allowed(cx, path->bytes, false)) return true;
    const zl_unit *unit = zl_unit_of_path(cx, path);
    if (!unit) return errno != ENOENT && errno != ENOTDIR;

    found->already_included = !add_included(cx, unit->file) && found->once;
    if (!found->already_included) found->unit = unit;
    if (found->already_included) {
        if (!files->other_names) files->other_names = zl_array_new_map(cx, 8);
        zl_array_set(cx, files->other_names, path, zl_null());
    }
    return true;
}

static bool try_candidate(zl_context *cx, const char *candidate, void *data) {
    if (*candidate != '/') return true;
    zl_string *path = zl_string_from_c(cx, candidate);
    bool over = try_path(cx, path, data);
    zl_string_release(cx, path);
    return over;
}

static void search_cache(zl_context *cx, zl_string *path, search *found) {
    zl_stream_target target = {0};
    if (zl_path_scheme_length(path->bytes) > 0) return;
    if (!zl_stream_locate(cx, path->bytes, ZL_OPEN_FOR_INCLUDE, &target) || target.wrapper != &zl_file_wrapper) return;
    if (path->bytes[0] == '/') {
        try_path(cx, path, found);
    } else {
        zl_path_each_candidate(cx, path, try_candidate, found);
    }
}

static bool was_included(zl_context *cx, zl_string *path) {
    zl_string *resolved = zl_path_find_included(cx, path);
    bool included = zl_array_find(zl_included_files(cx), resolved ? resolved : path);
    zl_string_release(cx, resolved);
    return included;
}

// NULL if a read fails, so that no part of a script runs as if it were the whole.
static zl_string *read_source(zl_context *cx, zl_stream *stream) {
    struct stat status;
    zl_stream_set_option(cx, stream, ZL_STREAM_SET_READ_BUFFER, 0);
    bool has_size = zl_stream_stat(cx, stream, &status) && status.st_size > 0 && !stream->read_filters;
    zl_buffer source = {0};
    ssize_t length;
    do {
        size_t size = zl_max_size(ZL_STREAM_CHUNK_SIZE, source.length / 4);
        length = zl_stream_read(cx, stream, zl_buffer_reserve(cx, &source, size), size);
        if (length > 0) source.length += (size_t)length;
    } while (length > 0);
    if (length == 0 || (has_size && source.length >= (size_t)status.st_size)) return zl_buffer_finish(cx, &source);
    zl_buffer_free(cx, &source);
    return NULL;
}

static void read_stream(zl_context *cx, zl_string *path, search *found) {
    found->already_included = found->once && was_included(cx, path);
    if (found->already_included || cx->exception) return;
    zl_string *opened = NULL;
    int options = ZL_OPEN_USE_PATH | ZL_OPEN_REPORT | ZL_OPEN_FOR_INCLUDE;
    zl_stream *stream = zl_stream_open_named(cx, path, "rb", options, zl_stream_context_of(cx, NULL), &opened);
    zl_string *name = opened ? opened : path;
    if (stream) found->already_included = !add_included(cx, name) && found->once;
    if (stream && !found->already_included) {
        zl_string *source = read_source(cx, stream);
        if (source && !cx->exception) found->unit = zl_compile_text(cx, source, name, false);
        zl_string_release(cx, source);
    }
    zl_stream_close(cx, stream);
    zl_string_release(cx, opened);
}

#define NOT_OPENED "Failed opening required '%s' (include_path='%s')"

const zl_unit *zl_open_included(zl_context *cx, zl_string *path, zl_include_kind kind, bool *already_included) {
    search found = {.once = kind == ZL_INCLUDE_ONCE || kind == ZL_REQUIRE_ONCE};
    if (!zl_string_has_nul(path)) {
        if (path->length > 0) search_cache(cx, path, &found);
        if (!found.unit && !found.already_included) read_stream(cx, path, &found);
    }
    *already_included = found.already_included;
    if (cx->exception) return NULL;
    if (found.unit || found.already_included) return found.unit;
    if (kind == ZL_REQUIRE || kind == ZL_REQUIRE_ONCE) {
        if (!cx->frame) zl_fatal(cx, NOT_OPENED, path->bytes, zl_include_path(cx));
        zl_throw(cx, ZL_ERROR, NOT_OPENED, path->bytes, zl_include_path(cx));
    } else {
        zl_raise(cx, ZL_E_WARNING, "%s(): Failed opening '%s' for inclusion (include_path='%s')",
                 found.once ? "include_once" : "include", path->bytes, zl_include_path(cx));
    }
    return NULL;
}

//@ function get_included_files(): array
//@ function get_required_files(): array
static zl_array *fn_get_included_files(zl_context *cx) {
    const zl_array *files = zl_included_files(cx);
    zl_array *list = zl_array_new(cx, files->count);
    ZL_ARRAY_EACH (files, position) {
        zl_array_push(cx, list, zl_retain(zl_array_key_at(files, position)));
    }
    return list;
}
