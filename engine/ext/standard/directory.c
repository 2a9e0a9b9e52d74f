// Listing directories, and the working directory.
#include "ext/standard/files.h"
#include "ext/standard/sorting.h"
#include "request/request.h"

#include <errno.h>
#include <unistd.h>

//@ constants
enum { SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2 };

//@ state
typedef struct directory_state {
    zl_value last_opened;
} directory_state;

static zl_stream *open_directory(zl_context *cx, zl_string *path, zl_resource *resource) {
    zl_stream_context *context = zl_stream_context_of(cx, resource);
    zl_stream *stream = context ? zl_stream_open_directory(cx, path, ZL_OPEN_REPORT, context) : NULL;
    if (!stream) return NULL;
    stream->flags |= ZL_STREAM_NO_FCLOSE;
    zl_replace(cx, &ZL_STATE(cx, directory_state)->last_opened, zl_retain(zl_stream_value(stream)));
    return stream;
}

//@ function opendir(path $directory, ?resource $context = null)
static zl_value fn_opendir(zl_context *cx, zl_string *path, zl_resource *context) {
    return zl_stream_value(open_directory(cx, path, context));
}

typedef enum action { READ, REWIND, CLOSE } action;

static zl_string *act(zl_context *cx, zl_stream *stream, action what) {
    zl_value held = zl_retain(zl_stream_value(stream));
    zl_string *name = what == READ ? zl_stream_read_entry(cx, stream) : NULL;
    if (what == REWIND) zl_stream_seek(cx, stream, 0, SEEK_SET);
    if (what == CLOSE) {
        zl_resource_close(cx, held.resource);
        zl_value *last = &ZL_STATE(cx, directory_state)->last_opened;
        if (last->resource == held.resource) zl_replace(cx, last, zl_undefined());
    }
    zl_release(cx, held);
    return name;
}

static zl_string *act_on_argument(zl_context *cx, zl_resource *resource, action what) {
    if (!resource) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Passing null is deprecated, instead the last opened directory stream should be provided");
        resource = ZL_STATE(cx, directory_state)->last_opened.resource;
        if (!resource) zl_throw(cx, ZL_TYPE_ERROR, "No resource supplied");
    }
    zl_stream *stream = cx->exception ? NULL : zl_stream_argument(cx, resource, 1);
    if (stream && stream->flags & ZL_STREAM_DIRECTORY) return act(cx, stream, what);
    if (stream) zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid Directory resource");
    return NULL;
}

//@ function readdir(?resource $dir_handle = null): string|false
static zl_string *fn_readdir(zl_context *cx, zl_resource *handle) {
    return act_on_argument(cx, handle, READ);
}

//@ function rewinddir(?resource $dir_handle = null): void
static void fn_rewinddir(zl_context *cx, zl_resource *handle) {
    act_on_argument(cx, handle, REWIND);
}

//@ function closedir(?resource $dir_handle = null): void
static void fn_closedir(zl_context *cx, zl_resource *handle) {
    act_on_argument(cx, handle, CLOSE);
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct Directory, use dir() instead");
}

static const zl_object_handlers directory_handlers = {.refuse_new = refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class Directory handlers(directory_handlers)
//@ public readonly string Directory::$path
//@ public readonly mixed Directory::$handle
enum { SLOT_PATH, SLOT_HANDLE };

//@ function dir(path $directory, ?resource $context = null): Directory|false
static zl_object *fn_dir(zl_context *cx, zl_string *path, zl_resource *context) {
    zl_stream *stream = open_directory(cx, path, context);
    if (!stream) return NULL;
    zl_object *directory = zl_object_new(cx, ZL_CLASS(cx, Directory));
    directory->slots[SLOT_PATH] = zl_retain(zl_string_value(path));
    directory->slots[SLOT_HANDLE] = zl_stream_value(stream);
    return directory;
}

static zl_string *act_on_object(zl_context *cx, zl_object *self, action what) {
    zl_value handle = zl_deref(self->slots[SLOT_HANDLE]);
    zl_stream *stream = zl_stream_from_value(handle);
    if (stream && stream->flags & ZL_STREAM_DIRECTORY) return act(cx, stream, what);
    if (zl_is(handle, ZL_RESOURCE) && !handle.resource->type) {
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "cannot use Directory resource after it has been closed");
    } else {
        zl_throw(cx, ZL_ERROR, "Internal directory stream has been altered");
    }
    return NULL;
}

//@ function Directory::close(): void
static void directory_close(zl_context *cx, zl_object *self) {
    act_on_object(cx, self, CLOSE);
}

//@ function Directory::rewind(): void
static void directory_rewind(zl_context *cx, zl_object *self) {
    act_on_object(cx, self, REWIND);
}

//@ function Directory::read(): string|false
static zl_string *directory_read(zl_context *cx, zl_object *self) {
    return act_on_object(cx, self, READ);
}

//@ function scandir(path $directory, int $sorting_order = SCANDIR_SORT_ASCENDING, ?resource $context = null): array|false
static zl_array *fn_scandir(zl_context *cx, zl_string *path, int64_t order, zl_resource *resource) {
    if (!path->length) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    zl_stream_context *context = resource && !cx->exception ? zl_stream_context_of(cx, resource) : NULL;
    zl_stream *stream = cx->exception ? NULL : zl_stream_open_directory(cx, path, ZL_OPEN_REPORT, context);
    if (!stream) {
        if (!cx->exception) zl_warn(cx, "(errno %d): %s", errno, zl_error_text(errno));
        return NULL;
    }
    zl_reference names = {.refs = 1, .value = zl_array_value(zl_array_new(cx, 15))};
    for (zl_string *name; (name = zl_stream_read_entry(cx, stream));)
        zl_array_push(cx, names.value.array, zl_string_value(name));
    zl_stream_close(cx, stream);
    if (order != SCANDIR_SORT_NONE) {
        zl_sort_variable(cx, &names, zl_order_of_flags(SORT_LOCALE_STRING, order != SCANDIR_SORT_ASCENDING), false,
                         false);
    }
    return names.value.array;
}

static bool check_with_number(zl_context *cx, bool succeeded) {
    if (!succeeded) zl_warn(cx, "%s (errno %d)", zl_error_text(errno), errno);
    return succeeded;
}

//@ function chdir(path $directory): bool
static bool fn_chdir(zl_context *cx, zl_string *path) {
    return zl_path_allowed(cx, path->bytes, true) && check_with_number(cx, zl_change_directory(cx, path->bytes));
}

//@ function getcwd(): string|false
static zl_string *fn_getcwd(zl_context *cx) {
    zl_string *directory = zl_current_directory(cx);
    return access(directory->bytes, F_OK) != 0 && errno == ENOENT ? NULL : zl_string_retain(directory);
}

//@ function chroot(path $directory): bool
static bool fn_chroot(zl_context *cx, zl_string *name) {
    // The root belongs to the process, which a server's requests share.
    if (zl_current_sapi(cx) != ZL_SAPI_CLI) {
        zl_warn(cx, "Only the command line may change the root directory");
        return false;
    }
    char buffer[PATH_MAX];
    const char *path = zl_path_resolve(cx, name->bytes, buffer);
    if (!path || !check_with_number(cx, chroot(path) == 0 && chdir("/") == 0)) return false;
    zl_set_current_directory(cx, "/", 1);
    zl_note_file_change(cx);
    return true;
}
