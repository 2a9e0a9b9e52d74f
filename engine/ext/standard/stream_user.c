// Wrappers that scripts write as classes.
#include "ext/standard/stream_wrappers.h"
#include "ext/standard/text.h"

#include <sys/file.h>

//@ constants
enum {
    STREAM_USE_PATH = 1,
    STREAM_IGNORE_URL = 2,
    STREAM_REPORT_ERRORS = 8,
    STREAM_MUST_SEEK = 16,
    STREAM_URL_STAT_LINK = 1,
    STREAM_URL_STAT_QUIET = 2,
    STREAM_MKDIR_RECURSIVE = 1,
    STREAM_IS_URL = 1,
    STREAM_OPTION_BLOCKING = 1,
    STREAM_OPTION_READ_TIMEOUT = 4,
    STREAM_OPTION_READ_BUFFER = 2,
    STREAM_OPTION_WRITE_BUFFER = 3,
    STREAM_BUFFER_NONE = 0,
    STREAM_BUFFER_LINE = 1,
    STREAM_BUFFER_FULL = 2,
    STREAM_CAST_AS_STREAM = 0,
    STREAM_CAST_FOR_SELECT = 3,
};

typedef struct user_wrapper {
    zl_stream_wrapper base;
    const zl_class *class;
} user_wrapper;

//@ state
typedef struct user_wrapper_state {
    const char *opening; // The path that a stream_open() is working on.
    // Wrappers last as long as the request, so like ones are shared: some scripts register one for each include.
    zl_array *wrappers;
} user_wrapper_state;

// Undefined, with no exception, when the object has no such method.
static zl_value try_method(zl_context *cx, zl_object *object, zl_string *name, uint32_t count,
                           const zl_value *arguments) {
    if (cx->exception) return zl_undefined();
    const zl_function *method = zl_table_find(&object->class->methods, name);
    if (method && method->flags & ZL_PUBLIC) return zl_call_method(cx, object, method, count, arguments);
    if (!object->class->magic[ZL_MAGIC_CALL]) return zl_undefined();
    return zl_call_method_named(cx, object, name, count, arguments);
}

static bool is_missing(zl_context *cx, zl_value result) {
    return !zl_is_defined(result) && !cx->exception;
}

// Warns when there is no such method.
static zl_value call_method(zl_context *cx, zl_object *object, zl_string *name, uint32_t count,
                            const zl_value *arguments) {
    zl_value result = try_method(cx, object, name, count, arguments);
    if (is_missing(cx, result)) zl_warn(cx, "%s::%s is not implemented!", object->class->name->bytes, name->bytes);
    return result;
}

// Calls the stream's object, which may not close the stream meanwhile.
static zl_value ask(zl_context *cx, zl_stream *stream, bool required, zl_string *name, uint32_t count,
                    const zl_value *arguments) {
    if (!zl_is(stream->wrapper_data, ZL_OBJECT)) return zl_undefined();
    zl_object *object = zl_object_retain(stream->wrapper_data.object);
    uint32_t was_protected = stream->flags & ZL_STREAM_NO_FCLOSE;
    stream->flags |= ZL_STREAM_NO_FCLOSE;
    zl_value result = (required ? call_method : try_method)(cx, object, name, count, arguments);
    stream->flags = (stream->flags & ~ZL_STREAM_NO_FCLOSE) | was_protected;
    zl_object_release(cx, object);
    return result;
}

static const char *class_name(const zl_stream *stream) {
    return (*ZL_STREAM_DATA(const zl_class *, stream))->name->bytes;
}

// These take the result over.

static bool truth_of(zl_context *cx, zl_value result) {
    bool truth = zl_is_defined(result) && zl_to_bool(cx, result);
    zl_release(cx, result);
    return truth;
}

static bool is_true(zl_context *cx, zl_value result) {
    zl_release(cx, result);
    return result.tag == ZL_TRUE;
}

static bool read_status(zl_context *cx, zl_value result, struct stat *status) {
    int64_t fields[13] = {0};
    for (size_t i = 0; zl_is(result, ZL_ARRAY) && zl_status_names[i]; i++) {
        const zl_value *field = zl_array_find_bytes(result.array, zl_status_names[i], strlen(zl_status_names[i]));
        if (field) fields[i] = zl_to_int(cx, *field);
    }
    *status = (struct stat){
        .st_dev = (dev_t)fields[0],
        .st_ino = (ino_t)fields[1],
        .st_mode = (mode_t)fields[2],
        .st_nlink = (nlink_t)fields[3],
        .st_uid = (uid_t)fields[4],
        .st_gid = (gid_t)fields[5],
        .st_rdev = (dev_t)fields[6],
        .st_size = fields[7],
        .st_atime = fields[8],
        .st_mtime = fields[9],
        .st_ctime = fields[10],
        .st_blksize = fields[11],
        .st_blocks = fields[12],
    };
    zl_release(cx, result);
    return zl_is(result, ZL_ARRAY);
}

static ssize_t write_user(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    length = zl_min_size(length, stream->chunk_size);
    zl_value text = zl_text_value(cx, bytes, length);
    zl_value result = ask(cx, stream, true, ZL_STR("stream_write"), 1, &text);
    zl_release(cx, text);
    if (!zl_is_defined(result) || zl_is(result, ZL_FALSE)) return -1;
    int64_t written = zl_to_int(cx, result);
    zl_release(cx, result);
    if (written <= (int64_t)length) return written;
    zl_warn(cx, "%s::stream_write wrote %zu bytes more data than requested (%" PRId64 " written, %zu max)",
            class_name(stream), (size_t)written - length, written, length);
    return (ssize_t)length;
}

static bool ask_at_end(zl_context *cx, zl_stream *stream, bool must_be_bool) {
    zl_value result = ask(cx, stream, false, ZL_STR("stream_eof"), 0, NULL);
    if (is_missing(cx, result)) {
        zl_warn(cx, "%s::stream_eof is not implemented! Assuming EOF", class_name(stream));
    } else if (must_be_bool && zl_is_defined(result) && !zl_is_bool(result)) {
        zl_warn(cx, "%s::stream_eof value must be of type bool, %s given", class_name(stream), zl_value_name(result));
        zl_replace(cx, &result, zl_bool(true));
    }
    return !zl_is_defined(result) || truth_of(cx, result);
}

static ssize_t read_user(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    zl_value result = ask(cx, stream, true, ZL_STR("stream_read"), 1, (zl_value[]){zl_int((int64_t)size)});
    if (!zl_is_defined(result) || zl_is(result, ZL_FALSE)) return -1;
    zl_string *text = zl_to_string(cx, result);
    zl_release(cx, result);
    if (text->length > size) {
        zl_warn(cx,
                "%s::stream_read - read %zu bytes more data than requested (%zu read, %zu max) - excess data will "
                "be lost",
                class_name(stream), text->length - size, text->length, size);
    }
    size = zl_min_size(size, text->length);
    memcpy(bytes, text->bytes, size);
    zl_string_release(cx, text);
    if (ask_at_end(cx, stream, false)) stream->at_end = true;
    return cx->exception ? -1 : (ssize_t)size;
}

static bool seek_user(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    zl_value result = ask(cx, stream, false, ZL_STR("stream_seek"), 2, (zl_value[]){zl_int(offset), zl_int(whence)});
    if (is_missing(cx, result)) stream->flags |= ZL_STREAM_NO_SEEK;
    if (!truth_of(cx, result)) return false;
    result = ask(cx, stream, true, ZL_STR("stream_tell"), 0, NULL);
    if (zl_is(result, ZL_INT)) *position = result.integer;
    zl_release(cx, result);
    return zl_is(result, ZL_INT);
}

static bool flush_user(zl_context *cx, zl_stream *stream) {
    return truth_of(cx, ask(cx, stream, false, ZL_STR("stream_flush"), 0, NULL));
}

static void close_user(zl_context *cx, zl_stream *stream) {
    zl_release(cx, ask(cx, stream, false, ZL_STR("stream_close"), 0, NULL));
}

static bool stat_user(zl_context *cx, zl_stream *stream, struct stat *status) {
    return read_status(cx, ask(cx, stream, !(stream->flags & ZL_STREAM_QUIET), ZL_STR("stream_stat"), 0, NULL), status);
}

static bool ask_for_bool(zl_context *cx, zl_stream *stream, zl_string *name, int64_t argument) {
    zl_value result = ask(cx, stream, true, name, 1, (zl_value[]){zl_int(argument)});
    if (zl_is_defined(result) && !zl_is_bool(result)) {
        zl_warn(cx, "%s::%s value must be of type bool, %s given", class_name(stream), name->bytes,
                zl_value_name(result));
    }
    return is_true(cx, result);
}

static bool lock_user(zl_context *cx, zl_stream *stream, int64_t operation) {
    if (operation == 0) {
        zl_value result = ask(cx, stream, false, ZL_STR("stream_lock"), 1, (zl_value[]){zl_int(0)});
        zl_release(cx, result);
        return !zl_is(result, ZL_FALSE);
    }
    int64_t kind = operation & LOCK_SH ? SCRIPT_LOCK_SH : operation & LOCK_EX ? SCRIPT_LOCK_EX : SCRIPT_LOCK_UN;
    zl_value request = zl_int(kind | (operation & LOCK_NB ? SCRIPT_LOCK_NB : 0));
    return is_true(cx, ask(cx, stream, true, ZL_STR("stream_lock"), 1, &request));
}

static bool truncate_user(zl_context *cx, zl_stream *stream, int64_t size) {
    if (size >= 0) return ask_for_bool(cx, stream, ZL_STR("stream_truncate"), size);
    const zl_class *class = *ZL_STREAM_DATA(const zl_class *, stream);
    return class->magic[ZL_MAGIC_CALL] || zl_table_find(&class->methods, ZL_STR("stream_truncate"));
}

static bool configure(zl_context *cx, zl_stream *stream, int option, int64_t first, zl_value second) {
    zl_value arguments[] = {zl_int(option), zl_int(first), second};
    return truth_of(cx, ask(cx, stream, !(stream->flags & ZL_STREAM_QUIET), ZL_STR("stream_set_option"), 3, arguments));
}

static zl_option_result set_user_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value) {
    bool done;
    switch (option) {
    case ZL_STREAM_CHECK_ALIVE: done = !ask_at_end(cx, stream, true); break;
    case ZL_STREAM_LOCK: done = lock_user(cx, stream, value); break;
    case ZL_STREAM_TRUNCATE: done = truncate_user(cx, stream, value); break;
    case ZL_STREAM_SET_BLOCKING: done = configure(cx, stream, STREAM_OPTION_BLOCKING, value, zl_null()); break;
    case ZL_STREAM_SET_TIMEOUT:
        done = configure(cx, stream, STREAM_OPTION_READ_TIMEOUT, value / 1000000, zl_int(value % 1000000));
        break;
    case ZL_STREAM_SET_READ_BUFFER:
    case ZL_STREAM_SET_WRITE_BUFFER:
        done = configure(cx, stream,
                         option == ZL_STREAM_SET_READ_BUFFER ? STREAM_OPTION_READ_BUFFER : STREAM_OPTION_WRITE_BUFFER,
                         value ? STREAM_BUFFER_FULL : STREAM_BUFFER_NONE, zl_int(value ? value : BUFSIZ));
        break;
    default: return ZL_OPTION_UNSUPPORTED;
    }
    return done ? ZL_OPTION_DONE : ZL_OPTION_FAILED;
}

static int user_descriptor(zl_context *cx, zl_stream *stream, bool for_select) {
    if (!zl_check_depth(cx)) return -1;
    bool warns = !(stream->flags & ZL_STREAM_QUIET);
    zl_value purpose = zl_int(for_select ? STREAM_CAST_FOR_SELECT : STREAM_CAST_AS_STREAM);
    zl_value result = ask(cx, stream, warns, ZL_STR("stream_cast"), 1, &purpose);
    zl_stream *inner = zl_stream_from_value(result);
    int descriptor = inner && inner != stream ? zl_stream_descriptor(cx, inner, for_select, warns) : -1;
    if (truth_of(cx, result) && warns && (!inner || inner == stream)) {
        zl_warn(cx, "%s::stream_cast must %s", class_name(stream),
                inner ? "not return itself" : "return a stream resource");
    }
    return descriptor;
}

static const zl_stream_type user_type = {
    .label = "user-space",
    .data_size = sizeof(zl_class *),
    .read = read_user,
    .write = write_user,
    .seek = seek_user,
    .flush = flush_user,
    .close = close_user,
    .stat = stat_user,
    .set_option = set_user_option,
    .descriptor = user_descriptor,
};

static zl_string *read_user_entry(zl_context *cx, zl_stream *stream) {
    zl_value result = ask(cx, stream, true, ZL_STR("dir_readdir"), 0, NULL);
    zl_string *name = zl_is_defined(result) && !zl_is_bool(result) ? zl_to_string(cx, result) : NULL;
    zl_release(cx, result);
    return name;
}

static bool rewind_user_directory(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    zl_release(cx, ask(cx, stream, false, ZL_STR("dir_rewinddir"), 0, NULL));
    return true;
}

static void close_user_directory(zl_context *cx, zl_stream *stream) {
    zl_release(cx, ask(cx, stream, false, ZL_STR("dir_closedir"), 0, NULL));
}

static const zl_stream_type user_directory_type = {
    .label = "user-space-dir",
    .data_size = sizeof(zl_class *),
    .seek = rewind_user_directory,
    .close = close_user_directory,
    .read_entry = read_user_entry,
};

static zl_object *instantiate(zl_context *cx, const zl_stream_target *target) {
    const zl_class *class = ((const user_wrapper *)target->wrapper)->class;
    zl_object *object = class->flags & ZL_CLASS_NOT_INSTANTIABLE ? NULL : zl_object_new(cx, class);
    if (!object) return NULL;
    zl_value context = target->context ? zl_resource_value(target->context->resource) : zl_null();
    zl_write_property(cx, object, ZL_STR("context"), class, context);
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    if (constructor && !cx->exception) zl_release(cx, zl_call_method(cx, object, constructor, 0, NULL));
    if (!cx->exception) return object;
    zl_object_release(cx, object);
    return NULL;
}

// Fills in the first argument, which is the path.
static zl_stream *open_with(zl_context *cx, zl_stream_target *target, const zl_stream_type *type, const char *mode,
                            zl_string *method, uint32_t count, zl_value *arguments) {
    user_wrapper_state *state = ZL_STATE(cx, user_wrapper_state);
    if (state->opening && strcmp(state->opening, target->path) == 0) {
        return zl_stream_fail(cx, target, "infinite recursion prevented");
    }
    arguments[0] = zl_string_value(zl_string_from_c(cx, target->path));
    state->opening = arguments[0].string->bytes;
    zl_object *object = instantiate(cx, target);
    zl_value result = object ? try_method(cx, object, method, count, arguments) : zl_undefined();
    state->opening = NULL;
    zl_release(cx, arguments[0]);
    if (!object) return NULL;
    if (!truth_of(cx, result)) {
        zl_stream_fail(cx, target, "\"%s::%s\" %s", object->class->name->bytes, method->bytes,
                       zl_is_defined(result) ? "call failed" : "is not implemented");
        zl_object_release(cx, object);
        return NULL;
    }
    zl_stream *stream = zl_stream_new(cx, type, mode);
    *ZL_STREAM_DATA(const zl_class *, stream) = object->class;
    stream->wrapper_data = zl_object_value(object);
    return stream;
}

static zl_stream *open_user(zl_context *cx, zl_stream_target *target, const char *mode) {
    bool *in_include = zl_stream_in_user_include(cx);
    bool was_in_include = *in_include;
    if (!target->wrapper->is_url && target->options & ZL_OPEN_FOR_INCLUDE) *in_include = true;
    zl_reference *opened_path = zl_reference_new(cx, zl_null());
    int options = target->options & ~ZL_OPEN_REPORT;
    zl_value arguments[] = {zl_null(), zl_string_value(zl_string_from_c(cx, mode)), zl_int(options),
                            zl_reference_value(opened_path)};
    zl_stream *stream = open_with(cx, target, &user_type, mode, ZL_STR("stream_open"), 4, arguments);
    *in_include = was_in_include;
    if (zl_is(opened_path->value, ZL_STRING)) target->opened_path = zl_retain(opened_path->value).string;
    zl_release(cx, arguments[1]);
    zl_release(cx, arguments[3]);
    return stream;
}

static zl_stream *open_user_directory(zl_context *cx, zl_stream_target *target) {
    zl_value arguments[] = {zl_null(), zl_int(target->options & ~ZL_OPEN_REPORT)};
    return open_with(cx, target, &user_directory_type, "rb", ZL_STR("dir_opendir"), 2, arguments);
}

// Calls a method of a new object with the path and up to two more arguments.
static zl_value act_on_path(zl_context *cx, const zl_stream_target *target, zl_string *method, zl_value second,
                            zl_value third) {
    zl_object *object = instantiate(cx, target);
    if (!object) return zl_undefined();
    zl_value arguments[] = {zl_string_value(zl_string_from_c(cx, target->path)), second, third};
    zl_value result = call_method(cx, object, method, 1 + zl_is_defined(second) + zl_is_defined(third), arguments);
    zl_release(cx, arguments[0]);
    zl_object_release(cx, object);
    return result;
}

static bool stat_user_path(zl_context *cx, zl_stream_target *target, int flags, struct stat *status) {
    return read_status(cx, act_on_path(cx, target, ZL_STR("url_stat"), zl_int(flags), zl_undefined()), status);
}

static bool unlink_user(zl_context *cx, zl_stream_target *target) {
    return is_true(cx, act_on_path(cx, target, ZL_STR("unlink"), zl_undefined(), zl_undefined()));
}

static bool rename_user(zl_context *cx, zl_stream_target *target, const char *to) {
    zl_value name = zl_string_value(zl_string_from_c(cx, to));
    bool done = is_true(cx, act_on_path(cx, target, ZL_STR("rename"), name, zl_undefined()));
    zl_release(cx, name);
    return done;
}

static bool make_user_directory(zl_context *cx, zl_stream_target *target, int64_t mode, bool recursive) {
    zl_value options = zl_int(STREAM_REPORT_ERRORS | (recursive ? STREAM_MKDIR_RECURSIVE : 0));
    return is_true(cx, act_on_path(cx, target, ZL_STR("mkdir"), zl_int(mode), options));
}

static bool remove_user_directory(zl_context *cx, zl_stream_target *target) {
    return is_true(cx, act_on_path(cx, target, ZL_STR("rmdir"), zl_int(STREAM_REPORT_ERRORS), zl_undefined()));
}

static bool set_user_metadata(zl_context *cx, zl_stream_target *target, int option, zl_value value) {
    return is_true(cx, act_on_path(cx, target, ZL_STR("stream_metadata"), zl_int(option), value));
}

static const user_wrapper *wrapper_for(zl_context *cx, const zl_class *class, bool is_url) {
    user_wrapper_state *state = ZL_STATE(cx, user_wrapper_state);
    if (!state->wrappers) state->wrappers = zl_array_new_map(cx, 4);
    zl_value key = zl_int((int64_t)class->id * 2 + is_url);
    const zl_value *known = zl_array_find_key(state->wrappers, key);
    if (known) return known->pointer;
    user_wrapper *wrapper = zl_alloc(cx, sizeof *wrapper);
    wrapper->class = class;
    wrapper->base = (zl_stream_wrapper){
        .label = "user-space",
        .is_url = is_url,
        .open = open_user,
        .open_directory = open_user_directory,
        .stat = stat_user_path,
        .unlink = unlink_user,
        .rename = rename_user,
        .make_directory = make_user_directory,
        .remove_directory = remove_user_directory,
        .set_metadata = set_user_metadata,
    };
    zl_array_add_new(cx, state->wrappers, key, zl_int((intptr_t)wrapper));
    return wrapper;
}

static bool is_scheme(const zl_string *name) {
    for (size_t i = 0; i < name->length; i++) {
        char byte = name->bytes[i];
        if (!zl_is_letter(byte) && !zl_is_digit(byte) && byte != '+' && byte != '-' && byte != '.') return false;
    }
    return true;
}

//@ function stream_wrapper_register(string $protocol, string $class, int $flags = 0): bool
//@ function stream_register_wrapper(string $protocol, string $class, int $flags = 0): bool
static bool fn_stream_wrapper_register(zl_context *cx, zl_string *protocol, zl_string *name, int64_t flags) {
    const zl_class *class = zl_load_class(cx, name);
    if (!class) {
        if (!cx->exception)
            zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be a valid class name, %s given", name->bytes);
        return false;
    }
    cx->last_resource_id++; // PHP spends a resource on each, and scripts print these numbers.
    zl_array *wrappers = zl_stream_wrappers(cx);
    if (zl_array_find(wrappers, protocol)) {
        zl_warn(cx, "Protocol %s:// is already defined.", protocol->bytes);
        return false;
    }
    if (!is_scheme(protocol)) {
        zl_warn(cx, "Invalid protocol scheme specified. Unable to register wrapper class %s to %s://",
                class->name->bytes, protocol->bytes);
        return false;
    }
    zl_array_set(cx, wrappers, protocol, zl_int((intptr_t)wrapper_for(cx, class, flags & STREAM_IS_URL)));
    return true;
}
