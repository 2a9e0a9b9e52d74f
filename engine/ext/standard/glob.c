// Matching file names: glob(), the glob:// wrapper and fnmatch().
#include "ext/standard/stream_wrappers.h"

#include <fnmatch.h>
#include <glob.h>

//@ constants strip(SCRIPT_)
enum {
    SCRIPT_GLOB_BRACE = 128,
    SCRIPT_GLOB_ERR = 4,
    SCRIPT_GLOB_MARK = 8,
    SCRIPT_GLOB_NOCHECK = 16,
    SCRIPT_GLOB_NOESCAPE = 4096,
    SCRIPT_GLOB_NOSORT = 32,
    SCRIPT_GLOB_ONLYDIR = 1073741824,
    SCRIPT_GLOB_AVAILABLE_FLAGS = 1073746108,
};

//@ const int FNM_NOESCAPE
//@ const int FNM_PATHNAME
//@ const int FNM_PERIOD
//@ const int FNM_CASEFOLD

typedef struct search {
    glob_t matches;
    zl_cleanup cleanup;
} search;

static void free_matches(void *matches) {
    globfree(matches);
}

static int library_flags(int64_t flags) {
    return (flags & SCRIPT_GLOB_ERR ? GLOB_ERR : 0) | (flags & SCRIPT_GLOB_MARK ? GLOB_MARK : 0) |
           (flags & SCRIPT_GLOB_NOSORT ? GLOB_NOSORT : 0) | (flags & SCRIPT_GLOB_ONLYDIR ? GLOB_ONLYDIR : 0);
}

static void add_literally(zl_context *cx, zl_buffer *pattern, const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text)) zl_buffer_add_byte(cx, pattern, '\\');
        zl_buffer_add_byte(cx, pattern, *text);
    }
}

static bool is_wanted(zl_context *cx, const char *path, int64_t flags) {
    struct stat status;
    if (!zl_path_allowed(cx, path, false)) return false;
    return !(flags & SCRIPT_GLOB_ONLYDIR) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool add_matches(zl_context *cx, zl_array *paths, const char *pattern, int64_t flags) {
    zl_buffer buffer = {0};
    size_t skipped = 0;
    if (*pattern && *pattern != '/') {
        const zl_string *directory = zl_current_directory(cx);
        if (directory->length > 1) add_literally(cx, &buffer, directory->bytes, "\\*?[]");
        zl_buffer_add_byte(cx, &buffer, '/');
        skipped = directory->length > 1 ? directory->length + 1 : 1;
    }
    add_literally(cx, &buffer, pattern, flags & SCRIPT_GLOB_NOESCAPE ? "\\" : "");
    zl_string *absolute = zl_buffer_finish(cx, &buffer);

    search *job = zl_alloc_zeroed(cx, sizeof *job);
    int result = glob(absolute->bytes, library_flags(flags), NULL, &job->matches);
    zl_cleanup_register(cx, &job->cleanup, free_matches, &job->matches);
    for (size_t i = 0; result == 0 && i < job->matches.gl_pathc; i++) {
        const char *path = job->matches.gl_pathv[i];
        if (strlen(path) < skipped || !is_wanted(cx, path, flags)) continue;
        zl_array_push(cx, paths, zl_string_value(zl_string_from_c(cx, path + skipped)));
    }
    if (result == GLOB_NOMATCH && flags & SCRIPT_GLOB_NOCHECK && !(flags & SCRIPT_GLOB_ONLYDIR) &&
        zl_path_allowed(cx, pattern, false)) {
        zl_array_push(cx, paths, zl_string_value(zl_string_from_c(cx, pattern)));
    }
    zl_cleanup_run(&job->cleanup);
    zl_free(cx, job);
    zl_string_release(cx, absolute);
    return result == 0 || result == GLOB_NOMATCH;
}

// The first of `wanted` that is neither escaped nor between braces or brackets, or the end of the text.
static const char *find_outer(const char *text, const char *wanted, int64_t flags) {
    for (size_t depth = 0; *text && (depth > 0 || !strchr(wanted, *text)); text++) {
        if (*text == '[' && strchr(text, ']')) text = strchr(text, ']');
        if (*text == '{') depth++;
        if (*text == '}' && depth > 0) depth--;
        if (*text == '\\' && text[1] && !(flags & SCRIPT_GLOB_NOESCAPE)) text++;
    }
    return text;
}

// Braces are expanded here, since one alternative may be an absolute path and the next a relative one.
static bool add_alternatives(zl_context *cx, zl_array *paths, const char *pattern, int64_t flags) {
    const char *open = find_outer(pattern, "{", flags), *close = *open ? find_outer(open + 1, "}", flags) : open;
    if (!*close || strcmp(pattern, "{}") == 0) return add_matches(cx, paths, pattern, flags);
    bool is_read = true;
    for (const char *start = open + 1, *end; is_read && start <= close; start = end + 1) {
        end = find_outer(start, ",}", flags);
        zl_buffer buffer = {0};
        zl_buffer_add(cx, &buffer, pattern, (size_t)(open - pattern));
        zl_buffer_add(cx, &buffer, start, (size_t)(end - start));
        zl_buffer_add_text(cx, &buffer, close + 1);
        zl_string *alternative = zl_buffer_finish(cx, &buffer);
        is_read = add_alternatives(cx, paths, alternative->bytes, flags);
        zl_string_release(cx, alternative);
    }
    return is_read;
}

zl_array *zl_glob(zl_context *cx, const char *pattern, int64_t flags) {
    zl_array *paths = zl_array_new(cx, 0);
    if ((flags & SCRIPT_GLOB_BRACE ? add_alternatives : add_matches)(cx, paths, pattern, flags)) return paths;
    zl_array_release(cx, paths);
    return NULL;
}

static bool fits_path(zl_context *cx, const zl_string *text, const char *what) {
    if (text->length >= PATH_MAX) zl_warn(cx, "%s exceeds the maximum allowed length of %d characters", what, PATH_MAX);
    return text->length < PATH_MAX;
}

//@ function glob(path $pattern, int $flags = 0): array|false
static zl_array *fn_glob(zl_context *cx, zl_string *pattern, int64_t flags) {
    if (!fits_path(cx, pattern, "Pattern")) return NULL;
    if (flags & ~(int64_t)SCRIPT_GLOB_AVAILABLE_FLAGS) {
        zl_warn(cx, "At least one of the passed flags is invalid or not supported on this platform");
        return NULL;
    }
    return zl_glob(cx, pattern->bytes, flags);
}

//@ function fnmatch(path $pattern, path $filename, int $flags = 0): bool
static bool fn_fnmatch(zl_context *cx, zl_string *pattern, zl_string *name, int64_t flags) {
    return fits_path(cx, name, "Filename") && fits_path(cx, pattern, "Pattern") &&
           fnmatch(pattern->bytes, name->bytes, (int)flags) == 0;
}

typedef struct glob_data {
    zl_array *paths;
    uint32_t next; // One past the count once the end has been read.
} glob_data;

static zl_string *read_match(zl_context *cx, zl_stream *stream) {
    glob_data *data = ZL_STREAM_DATA(glob_data, stream);
    if (data->next <= data->paths->count) data->next++;
    const zl_string *path = zl_glob_stream_current(stream);
    const char *slash = path ? strrchr(path->bytes, '/') : NULL;
    return path ? zl_string_from_c(cx, slash ? slash + 1 : path->bytes) : NULL;
}

static bool rewind_matches(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    ZL_STREAM_DATA(glob_data, stream)->next = 0;
    return true;
}

static void close_matches(zl_context *cx, zl_stream *stream) {
    zl_array_release(cx, ZL_STREAM_DATA(glob_data, stream)->paths);
}

static const zl_stream_type glob_type = {
    .label = "glob",
    .data_size = sizeof(glob_data),
    .seek = rewind_matches,
    .close = close_matches,
    .read_entry = read_match,
};

const zl_array *zl_glob_stream_paths(const zl_stream *stream) {
    return stream->type == &glob_type ? ZL_STREAM_DATA(glob_data, stream)->paths : NULL;
}

zl_string *zl_glob_stream_current(const zl_stream *stream) {
    const zl_array *paths = zl_glob_stream_paths(stream);
    uint32_t index = paths ? ZL_STREAM_DATA(glob_data, stream)->next - 1 : 0;
    return paths && index < paths->count ? paths->values[index].string : NULL;
}

static zl_stream *open_matches(zl_context *cx, zl_stream_target *target) {
    zl_array *paths = zl_glob(cx, target->path + strlen("glob://"), 0);
    if (!paths) return NULL;
    zl_stream *stream = zl_stream_new(cx, &glob_type, "r");
    ZL_STREAM_DATA(glob_data, stream)->paths = paths;
    return stream;
}

const zl_stream_wrapper zl_glob_wrapper = {.label = "glob", .open_directory = open_matches};
