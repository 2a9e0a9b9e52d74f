// finfo and mime_content_type(), on libmagic.
#include "request/stream.h"
#include "vm/builtin.h"

#include <errno.h>
#include <magic.h>
#include <unistd.h>

//@ const int FILEINFO_NONE = MAGIC_NONE
//@ const int FILEINFO_SYMLINK = MAGIC_SYMLINK
//@ const int FILEINFO_MIME = MAGIC_MIME
//@ const int FILEINFO_MIME_TYPE = MAGIC_MIME_TYPE
//@ const int FILEINFO_MIME_ENCODING = MAGIC_MIME_ENCODING
//@ const int FILEINFO_DEVICES = MAGIC_DEVICES
//@ const int FILEINFO_CONTINUE = MAGIC_CONTINUE
//@ const int FILEINFO_PRESERVE_ATIME = MAGIC_PRESERVE_ATIME
//@ const int FILEINFO_RAW = MAGIC_RAW
//@ const int FILEINFO_APPLE = MAGIC_APPLE
//@ const int FILEINFO_EXTENSION = MAGIC_EXTENSION

enum { SAMPLE_SIZE = 1 << 20 };
// The library's other flags start decompressors or write to standard error.
enum { SAFE_FLAGS = MAGIC_MIME | MAGIC_CONTINUE | MAGIC_RAW | MAGIC_APPLE | MAGIC_EXTENSION };

typedef struct finfo {
    magic_t own; // For a database of the script's; else NULL.
    zl_cleanup cleanup;
    int64_t flags;
    bool constructed;
} finfo;

//@ lasting state
typedef struct system_magic {
    struct magic_set *cookie;
} system_magic;

//@ hook context_destroy
static void close_system_magic(zl_context *cx) {
    magic_close(ZL_LASTING_STATE(cx, system_magic)->cookie);
}

static magic_t load_database(const char *path) {
    magic_t cookie = magic_open(MAGIC_NONE);
    if (cookie && magic_load(cookie, path) == 0) return cookie;
    magic_close(cookie);
    return NULL;
}

static void close_database(void *cookie) {
    magic_close(cookie);
}

static void release(zl_context *cx, zl_object *object) {
    finfo *info = ZL_DATA(finfo, object);
    zl_cleanup_run(&info->cleanup);
    *info = (finfo){0};
}

static const zl_object_handlers handlers = {.data_size = sizeof(finfo), .release = release};

//@ #[NotSerializable] #[NotCloneable] class finfo handlers(handlers)

static bool construct(zl_context *cx, zl_object *self, int64_t flags, zl_string *database) {
    magic_t own = NULL;
    if (database && database->length > 0) {
        char buffer[PATH_MAX];
        if (!zl_path_allowed(cx, database->bytes, true)) return false;
        const char *path = database->length < PATH_MAX ? zl_path_expand(cx, database->bytes, buffer) : NULL;
        if (!path) return false;
        int error = access(path, R_OK) == 0 ? 0 : errno;
        // One warning for the compiled form that is looked for, and one for the source.
        for (int form = 0; form < 2 && error && !cx->exception; form++)
            zl_warn_about(cx, path, "Failed to open stream: %s", zl_error_text(error));
        // To the library a colon separates several paths, which would get past open_basedir.
        own = cx->exception || strchr(path, ':') ? NULL : load_database(path);
        if (!own && !cx->exception) zl_warn(cx, "Failed to load magic database at \"%s\"", path);
        if (!own) return false;
    }
    release(cx, self);
    finfo *info = ZL_DATA(finfo, self);
    *info = (finfo){.own = own, .flags = flags, .constructed = true};
    if (own) zl_cleanup_register(cx, &info->cleanup, close_database, own);
    return true;
}

//@ function finfo::__construct(int $flags = FILEINFO_NONE, ?path $magic_database = null)
static void finfo_construct(zl_context *cx, zl_object *self, int64_t flags, zl_string *database) {
    const zl_class *outer = zl_warnings_throw(cx, ZL_CLASS(cx, Exception));
    if (!construct(cx, self, flags, database) && !cx->exception) zl_throw(cx, ZL_EXCEPTION, "Constructor failed");
    zl_warnings_throw(cx, outer);
}

//@ function finfo_open(int $flags = FILEINFO_NONE, ?path $magic_database = null): finfo|false
static zl_object *fn_finfo_open(zl_context *cx, int64_t flags, zl_string *database) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, finfo));
    if (construct(cx, object, flags, database)) return object;
    zl_object_release(cx, object);
    return NULL;
}

//@ #[Deprecated(since: '8.5', message: 'as finfo objects are freed automatically')] function finfo_close(finfo $finfo):
//@     true
static void fn_finfo_close(zl_context *cx, zl_object *self) {
}

static finfo *finfo_of(zl_context *cx, zl_object *object) {
    finfo *info = ZL_DATA(finfo, object);
    if (!info->constructed) zl_throw(cx, ZL_ERROR, "Invalid finfo object");
    return info->constructed ? info : NULL;
}

//@ function finfo_set_flags(finfo $finfo, int $flags): true
//@ function finfo::set_flags(int $flags): ~true
static void finfo_set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    finfo *info = finfo_of(cx, self);
    if (info) info->flags = flags;
}

// The library gives up on UTF-32 that holds what is no character.
static zl_string *identify_bad_text(zl_context *cx, int64_t flags, const zl_string *sample) {
    return zl_string_format(cx, "application/octet-stream%s",
                            !(flags & MAGIC_MIME_ENCODING) ? ""
                            : sample->bytes[0]             ? "; charset=utf-32le"
                                                           : "; charset=utf-32be");
}

// Flags of 0 are the object's.
static zl_string *identify(zl_context *cx, const finfo *info, int64_t flags, const zl_string *sample) {
    system_magic *shared = ZL_LASTING_STATE(cx, system_magic);
    if (!info->own && !shared->cookie) shared->cookie = load_database(NULL);
    magic_t cookie = info->own ? info->own : shared->cookie;
    if (!cookie) {
        zl_warn(cx, "Failed to load magic database");
        return NULL;
    }
    flags = (flags ? flags : info->flags) & SAFE_FLAGS;
    magic_setflags(cookie, (int)flags);
    const char *answer = magic_buffer(cookie, sample->bytes, sample->length);
    // The system's database rates a closure in a PHP script above its opening tag.
    if (answer && strncmp(sample->bytes, "<?php", 5) == 0 && strcasestr(answer, "javascript"))
        answer = magic_buffer(cookie, sample->bytes, strcspn(sample->bytes, "("));
    bool is_utf32 =
        sample->length >= 4 && (!memcmp(sample->bytes, "\xFF\xFE\0\0", 4) || !memcmp(sample->bytes, "\0\0\xFE\xFF", 4));
    if (!answer && flags & MAGIC_MIME_TYPE && is_utf32) return identify_bad_text(cx, flags, sample);
    if (!answer) zl_warn(cx, "Failed identify data %d:%s", magic_errno(cookie), magic_error(cookie));
    return answer ? zl_string_from_c(cx, answer) : NULL;
}

static zl_string *identify_stream(zl_context *cx, const finfo *info, int64_t flags, zl_stream *stream) {
    zl_string *sample = zl_stream_read_all(cx, stream, SAMPLE_SIZE);
    zl_string *answer = cx->exception ? NULL : identify(cx, info, flags, sample);
    zl_string_release(cx, sample);
    return answer;
}

static zl_string *identify_file(zl_context *cx, const finfo *info, int64_t flags, zl_string *path,
                                zl_resource *context) {
    // The path is the first argument of all but finfo_file().
    uint32_t argument = zl_string_is(cx->frame->function->name, "finfo_file") ? 2 : 1;
    if (path->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must not be empty");
    if (zl_string_has_nul(path))
        zl_throw_argument(cx, info->constructed ? ZL_VALUE_ERROR : ZL_TYPE_ERROR, argument,
                          "must not contain any null bytes");
    zl_stream_context *options = cx->exception ? NULL : zl_stream_context_of(cx, context);
    zl_stream *stream = options ? zl_stream_open(cx, path, "rb", ZL_OPEN_REPORT, options) : NULL;
    if (!stream) return NULL;
    struct stat status;
    bool is_folder = zl_stream_stat(cx, stream, &status) && S_ISDIR(status.st_mode);
    zl_string *answer = is_folder ? ZL_STR("directory") : identify_stream(cx, info, flags, stream);
    zl_stream_close(cx, stream);
    return answer;
}

//@ function finfo_file(finfo $finfo, string $filename, int $flags = FILEINFO_NONE,
//@     ?resource $context = null): string|false
//@ function finfo::file(string $filename, int $flags = FILEINFO_NONE, ?resource $context = null): ~string|false
static zl_string *finfo_file(zl_context *cx, zl_object *self, zl_string *path, int64_t flags, zl_resource *context) {
    const finfo *info = finfo_of(cx, self);
    return info ? identify_file(cx, info, flags, path, context) : NULL;
}

//@ function finfo_buffer(finfo $finfo, string $string, int $flags = FILEINFO_NONE,
//@     ?resource $context = null): string|false
//@ function finfo::buffer(string $string, int $flags = FILEINFO_NONE, ?resource $context = null): ~string|false
static zl_string *finfo_buffer(zl_context *cx, zl_object *self, zl_string *text, int64_t flags, zl_resource *context) {
    if (cx->frame->argument_count == cx->frame->function->parameter_count) {
        zl_complain(cx, ZL_E_DEPRECATED, "The $context parameter has no effect for finfo_buffer()");
    }
    const finfo *info = finfo_of(cx, self);
    return info ? identify(cx, info, flags, text) : NULL;
}

//@ function mime_content_type($filename): string|false
static zl_string *fn_mime_content_type(zl_context *cx, zl_value file) {
    const finfo info = {.flags = MAGIC_MIME_TYPE};
    if (zl_is(file, ZL_STRING)) return identify_file(cx, &info, 0, file.string, NULL);
    if (!zl_is(file, ZL_RESOURCE)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type resource|string, %s given", zl_value_name(file));
        return NULL;
    }
    zl_stream *stream = zl_stream_argument(cx, file.resource, 1);
    if (!stream) return NULL;
    int64_t position = stream->position;
    zl_stream_seek(cx, stream, 0, SEEK_SET);
    zl_string *answer = identify_stream(cx, &info, 0, stream);
    zl_stream_seek(cx, stream, position, SEEK_SET);
    return answer;
}
