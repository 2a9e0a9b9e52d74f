// Finding the wrapper for a path, and opening through it.
#include "request/stream.h"

#include "code/library.h"
#include "vm/builtin.h"

#include <errno.h>
#include <strings.h>

//@ ini allow_url_fopen = "1" system
//@ ini allow_url_include = "0" system on_change(check_url_include)

static bool check_url_include(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage != ZL_INI_STARTUP && zl_ini_parse_bool(value))
        zl_raise(cx, ZL_E_DEPRECATED, "Directive 'allow_url_include' is deprecated");
    return true;
}

//@ state
typedef struct wrapper_state {
    zl_array *wrappers; // NULL while the request has only the built-in ones.
    zl_stream_redirect redirect;
    bool in_user_include;
} wrapper_state;

zl_array *zl_stream_wrappers(zl_context *cx) {
    wrapper_state *state = ZL_STATE(cx, wrapper_state);
    if (state->wrappers) return state->wrappers;
    state->wrappers = zl_array_new_map(cx, 16);
    for (const zl_named_wrapper *entry = zl_builtin_wrappers; entry->name; entry++) {
        zl_string *name = zl_string_from_c(cx, entry->name);
        zl_array_set(cx, state->wrappers, name, zl_int((intptr_t)entry->wrapper));
        zl_string_release(cx, name);
    }
    return state->wrappers;
}

bool *zl_stream_in_user_include(zl_context *cx) {
    return &ZL_STATE(cx, wrapper_state)->in_user_include;
}

void zl_stream_set_redirect(zl_context *cx, zl_stream_redirect redirect) {
    ZL_STATE(cx, wrapper_state)->redirect = redirect;
}

zl_string *zl_stream_redirected(zl_context *cx, const char *path, bool is_searching) {
    const wrapper_state *state = ZL_STATE_IF_USED(cx, wrapper_state);
    if (!state || !state->redirect || *path == '/' || zl_path_scheme_length(path)) return NULL;
    return state->redirect(cx, path, is_searching);
}

static const zl_stream_wrapper *find_exactly(zl_context *cx, const char *name, size_t length) {
    const wrapper_state *state = ZL_STATE_IF_USED(cx, wrapper_state);
    if (state && state->wrappers) {
        const zl_value *found = zl_array_find_bytes(state->wrappers, name, length);
        return found ? found->pointer : NULL;
    }
    for (const zl_named_wrapper *entry = zl_builtin_wrappers; entry->name; entry++) {
        if (strncmp(entry->name, name, length) == 0 && !entry->name[length]) return entry->wrapper;
    }
    return NULL;
}

static const zl_stream_wrapper *find_wrapper(zl_context *cx, const char *name, size_t length) {
    const zl_stream_wrapper *wrapper = find_exactly(cx, name, length);
    if (wrapper) return wrapper;
    char *lower = zl_alloc(cx, length);
    for (size_t i = 0; i < length; i++)
        lower[i] = zl_lower(name[i]);
    wrapper = find_exactly(cx, lower, length);
    zl_free(cx, lower);
    if (!wrapper) {
        zl_warn(cx, "Unable to find the wrapper \"%.*s\" - did you forget to enable it when you configured PHP?",
                (int)zl_min_size(length, 31), name);
    }
    return wrapper;
}

static bool strip_file_scheme(zl_context *cx, zl_stream_target *target) {
    const char *path = target->path + strlen("file://");
    if (strncasecmp(path, "localhost/", 10) == 0) path += 9;
    if (*path && *path != '/') {
        if (target->options & ZL_OPEN_REPORT) zl_warn(cx, "Remote host file access not supported, %s", target->path);
        return false;
    }
    target->path = path + strspn(path, "/") - 1;
    return true;
}

static bool locate_file(zl_context *cx, zl_stream_target *target) {
    if (target->options & ZL_OPEN_WRAPPERS_ONLY) return false;
    const wrapper_state *state = ZL_STATE_IF_USED(cx, wrapper_state);
    target->wrapper = state && state->wrappers ? find_exactly(cx, "file", 4) : &zl_file_wrapper;
    if (!target->wrapper && target->options & ZL_OPEN_REPORT) {
        zl_warn(cx, "file:// wrapper is disabled in the server configuration");
    }
    return target->wrapper;
}

// The setting that forbids opening a URL, or NULL.
static const char *forbidding_setting(zl_context *cx, int options) {
    if (options & ZL_OPEN_ANY_URL) return NULL;
    if (!zl_ini_bool(cx, ZL_INI(allow_url_fopen))) return "allow_url_fopen";
    bool includes = options & ZL_OPEN_FOR_INCLUDE || *zl_stream_in_user_include(cx);
    return includes && !zl_ini_bool(cx, ZL_INI(allow_url_include)) ? "allow_url_include" : NULL;
}

bool zl_stream_locate(zl_context *cx, const char *path, int options, zl_stream_target *target) {
    *target = (zl_stream_target){.path = path, .options = options};
    if (options & ZL_OPEN_IGNORE_URL) {
        target->wrapper = options & ZL_OPEN_WRAPPERS_ONLY ? NULL : &zl_file_wrapper;
        return target->wrapper;
    }
    size_t scheme = zl_path_scheme_length(path);
    const zl_stream_wrapper *wrapper = scheme ? find_wrapper(cx, path, scheme) : NULL;
    if (!wrapper) return locate_file(cx, target);
    if (wrapper->library) wrapper = zl_library_symbol(cx, wrapper->library, wrapper->symbol);
    if (scheme == 4 && zl_bytes_equal_folded(path, "file", 4)) {
        return strip_file_scheme(cx, target) && locate_file(cx, target);
    }
    const char *setting = wrapper->is_url ? forbidding_setting(cx, options) : NULL;
    if (!setting) target->wrapper = wrapper;
    if (setting && options & ZL_OPEN_REPORT) {
        zl_warn(cx, "%.*s:// wrapper is disabled in the server configuration by %s=0", (int)scheme, path, setting);
    }
    return target->wrapper;
}

zl_stream *zl_stream_fail(zl_context *cx, zl_stream_target *target, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *reason = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    if (target->errors.length) zl_buffer_add_byte(cx, &target->errors, '\n');
    zl_buffer_add_string(cx, &target->errors, reason);
    zl_string_release(cx, reason);
    return NULL;
}

static zl_string *without_password(zl_context *cx, zl_string *url) {
    const char *start = strstr(url->bytes, "://");
    const char *at = start ? strchr(start, '@') : NULL;
    if (!at) return zl_string_retain(url);
    start += 3;
    return zl_string_format(cx, "%.*s%.*s%s", (int)(start - url->bytes), url->bytes,
                            (int)zl_min_size(3, (size_t)(at - start)), "...", at);
}

static void report_failure(zl_context *cx, zl_stream_target *target, zl_string *path, const char *what) {
    int error = errno;
    if (!(target->options & ZL_OPEN_REPORT) || cx->exception) return;
    const char *reason = target->wrapper == &zl_file_wrapper ? zl_error_text(error) : "operation failed";
    if (!target->wrapper) reason = "no suitable wrapper could be found";
    int length = (int)(target->errors.length ? target->errors.length : strlen(reason));
    zl_string *shown = without_password(cx, path);
    zl_warn_about(cx, shown->bytes, "Failed to open %s: %.*s", what, length,
                  target->errors.length ? target->errors.bytes : reason);
    zl_string_release(cx, shown);
    errno = error;
}

static zl_stream *copy_to_seekable(zl_context *cx, zl_stream *source) {
    zl_stream *copy = zl_stream_temporary(cx, ZL_STREAM_TEMPORARY_LIMIT);
    size_t copied;
    bool complete = zl_stream_copy(cx, source, copy, SIZE_MAX, &copied) && zl_stream_seek(cx, copy, 0, SEEK_SET);
    zl_stream_close(cx, source);
    if (complete) return copy;
    zl_stream_close(cx, copy);
    return NULL;
}

static zl_stream *open_target(zl_context *cx, zl_stream_target *target, const char *mode) {
    if (!target->wrapper->open) return zl_stream_fail(cx, target, "wrapper does not support stream open");
    zl_stream *stream = zl_check_depth(cx) ? target->wrapper->open(cx, target, mode) : NULL;
    if (!stream) return NULL;
    stream->wrapper = target->wrapper;
    bool seeks = stream->type->seek && !(stream->flags & ZL_STREAM_NO_SEEK);
    if (!seeks) return target->options & ZL_OPEN_MUST_SEEK ? copy_to_seekable(cx, stream) : stream;
    if (strchr(mode, 'a') && stream->position == 0 && target->wrapper != &zl_file_wrapper) {
        stream->type->seek(cx, stream, 0, SEEK_CUR, &stream->position);
    }
    return stream;
}

zl_stream *zl_stream_open_named(zl_context *cx, zl_string *path, const char *mode, int options,
                                zl_stream_context *context, zl_string **opened_path) {
    if (opened_path) *opened_path = NULL;
    if (!*path->bytes) {
        zl_throw(cx, ZL_VALUE_ERROR, "Path must not be empty");
        return NULL;
    }
    zl_string *found = options & ZL_OPEN_USE_PATH ? zl_path_find_included(cx, path) : NULL;
    if (cx->exception) return NULL;
    if (!found && *mode == 'r') found = zl_stream_redirected(cx, path->bytes, false);
    if (found) options &= ~ZL_OPEN_USE_PATH;
    path = found ? found : zl_string_retain(path);

    zl_stream_target target;
    zl_stream *stream = NULL;
    if (zl_stream_locate(cx, path->bytes, options, &target)) {
        target.context = context;
        stream = open_target(cx, &target, mode);
    }
    if (stream) {
        zl_string_release(cx, stream->uri);
        stream->uri = zl_string_retain(path);
        if (opened_path) *opened_path = target.opened_path ? target.opened_path : found;
        if (opened_path && *opened_path) zl_string_retain(*opened_path);
    } else {
        report_failure(cx, &target, path, "stream");
    }
    zl_buffer_free(cx, &target.errors);
    zl_string_release(cx, target.opened_path);
    zl_string_release(cx, path);
    return stream;
}

zl_stream *zl_stream_open(zl_context *cx, zl_string *path, const char *mode, int options, zl_stream_context *context) {
    return zl_stream_open_named(cx, path, mode, options, context, NULL);
}

zl_stream *zl_stream_open_directory(zl_context *cx, zl_string *path, int options, zl_stream_context *context) {
    if (!*path->bytes) return NULL;
    zl_string *url = zl_stream_redirected(cx, path->bytes, false);
    if (url) path = url;
    zl_stream_target target;
    zl_stream *stream = NULL;
    if (zl_stream_locate(cx, path->bytes, options, &target)) {
        target.context = context;
        stream = target.wrapper->open_directory ? target.wrapper->open_directory(cx, &target)
                                                : zl_stream_fail(cx, &target, "not implemented");
    }
    if (stream) {
        stream->wrapper = target.wrapper;
        stream->flags |= ZL_STREAM_NO_BUFFER | ZL_STREAM_DIRECTORY;
    } else {
        report_failure(cx, &target, path, "directory");
    }
    zl_string_release(cx, url);
    zl_buffer_free(cx, &target.errors);
    return stream;
}

zl_string *zl_stream_read_file(zl_context *cx, zl_string *path, int options) {
    zl_stream *stream = zl_stream_open(cx, path, "rb", options, zl_stream_context_of(cx, NULL));
    zl_string *contents = stream ? zl_stream_read_all(cx, stream, SIZE_MAX) : NULL;
    zl_stream_close(cx, stream);
    return contents;
}

bool zl_stream_stat_path(zl_context *cx, const char *path, int flags, struct stat *status) {
    zl_stream_target target;
    *status = (struct stat){0};
    return zl_stream_locate(cx, path, 0, &target) && target.wrapper->stat &&
           target.wrapper->stat(cx, &target, flags, status);
}

static bool are_one_file(zl_context *cx, const zl_string *from, const zl_string *to, bool skips_basedir,
                         bool *refused) {
    struct stat source;
    struct stat destination;
    if (!zl_stream_stat_path(cx, from->bytes, ZL_STAT_NO_BASEDIR * skips_basedir, &source)) return false;
    bool exists = !S_ISDIR(source.st_mode) && zl_stream_stat_path(cx, to->bytes, ZL_STAT_QUIET, &destination);
    *refused = S_ISDIR(source.st_mode) || (exists && S_ISDIR(destination.st_mode));
    if (*refused) zl_warn(cx, "The %s argument to copy() function cannot be a directory", exists ? "second" : "first");
    if (!exists || !source.st_ino || !destination.st_ino) return exists && zl_string_equals(from, to);
    return source.st_ino == destination.st_ino && source.st_dev == destination.st_dev;
}

bool zl_stream_copy_file(zl_context *cx, zl_string *from, zl_string *to, int options, zl_stream_context *context) {
    bool refused = false;
    if (are_one_file(cx, from, to, options & ZL_OPEN_NO_BASEDIR, &refused) || refused) return false;
    zl_stream *source = zl_stream_open(cx, from, "rb", options | ZL_OPEN_REPORT, context);
    zl_stream *destination = source ? zl_stream_open(cx, to, "wb", ZL_OPEN_REPORT, context) : NULL;
    size_t copied;
    bool done = destination && zl_stream_copy(cx, source, destination, SIZE_MAX, &copied);
    zl_stream_close(cx, source);
    zl_stream_close(cx, destination);
    return done;
}
