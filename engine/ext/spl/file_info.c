// SplFileInfo.
#include "ext/spl/file_info.h"
#include "ext/standard/stream_wrappers.h"

#include <errno.h>
#include <unistd.h>

static void release(zl_context *cx, zl_object *self) {
    zl_file_info old = *zl_file_info_of(self);
    *zl_file_info_of(self) = (zl_file_info){0};
    zl_string *const texts[] = {old.name, old.directory, old.entry, old.sub_path, old.mode};
    for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
        zl_string_release(cx, texts[i]);
    zl_release(cx, old.line);
    zl_stream_close(cx, old.stream);
    if (old.attachment) old.release_attachment(cx, old.attachment);
}

static zl_string *retain_if_set(zl_string *text) {
    return text ? zl_string_retain(text) : NULL;
}

static void clone_info(zl_context *cx, zl_object *copy, zl_object *original) {
    const zl_file_info *source = zl_file_info_of(original);
    zl_file_info *info = zl_file_info_of(copy);
    info->info_class = source->info_class;
    info->file_class = source->file_class;
    info->flags = source->flags;
    if (source->role == ZL_FILE_LISTING) {
        zl_listing_clone(cx, info, source);
    } else {
        info->name = retain_if_set(source->name);
        info->directory = retain_if_set(source->directory);
    }
}

static const zl_object_handlers info_handlers = {
    .data_size = sizeof(zl_file_info), .release = release, .clone = clone_info};

//@ #[NotSerializable] class SplFileInfo implements Stringable handlers(info_handlers)

// NULL when there is none.
static zl_string *directory_of(zl_context *cx, const zl_file_info *info) {
    if (info->role != ZL_FILE_LISTING || !info->stream || !zl_glob_stream_paths(info->stream))
        return retain_if_set(info->directory);
    zl_string *match = zl_glob_stream_current(info->stream);
    const char *slash = match ? strrchr(match->bytes, '/') : NULL;
    return slash ? zl_string_slice(cx, match, 0, zl_max_size((size_t)(slash - match->bytes), 1)) : NULL;
}

zl_string *zl_file_info_name(zl_context *cx, zl_file_info *info) {
    if (info->name) return info->name;
    if (!info->entry) {
        zl_throw(cx, ZL_ERROR, "Object not initialized");
        return NULL;
    }
    zl_string *directory = directory_of(cx, info);
    info->name =
        directory ? zl_string_format(cx, "%s/%s", directory->bytes, info->entry->bytes) : zl_string_retain(info->entry);
    zl_string_release(cx, directory);
    return info->name;
}

//@ function SplFileInfo::__construct(path $filename)
static void construct(zl_context *cx, zl_object *self, zl_string *name) {
    size_t length = name->length;
    while (length > 1 && name->bytes[length - 1] == '/')
        length--;
    const char *slash = memrchr(name->bytes, '/', length);
    zl_replace_string(cx, &zl_file_info_of(self)->name, zl_string_slice(cx, name, 0, length));
    zl_replace_string(cx, &zl_file_info_of(self)->directory,
                      zl_string_slice(cx, name, 0, slash ? (size_t)(slash - name->bytes) : 0));
}

//@ function SplFileInfo::getPath(): ~string
static zl_string *get_path(zl_context *cx, zl_object *self) {
    return directory_of(cx, zl_file_info_of(self)) ?: zl_empty_string();
}

//@ function SplFileInfo::getFilename(): ~string
static zl_string *get_filename(zl_context *cx, zl_object *self) {
    zl_string *name = zl_file_info_name(cx, zl_file_info_of(self));
    if (!name) return NULL;
    zl_string *directory = get_path(cx, self);
    size_t skipped = directory->length && directory->length < name->length ? directory->length + 1 : 0;
    zl_string_release(cx, directory);
    return zl_string_slice(cx, name, skipped, name->length - skipped);
}

zl_string *zl_file_extension(zl_context *cx, zl_string *name) {
    zl_string *base = zl_basename(cx, name, NULL);
    const char *dot = strrchr(base->bytes, '.');
    zl_string *extension = zl_string_from_c(cx, dot ? dot + 1 : "");
    zl_string_release(cx, base);
    zl_string_release(cx, name);
    return extension;
}

//@ function SplFileInfo::getExtension(): ~string
static zl_string *get_extension(zl_context *cx, zl_object *self) {
    zl_string *name = get_filename(cx, self);
    return name ? zl_file_extension(cx, name) : NULL;
}

//@ function SplFileInfo::getBasename(string $suffix = ""): ~string
static zl_string *get_basename(zl_context *cx, zl_object *self, zl_string *suffix) {
    zl_string *name = get_filename(cx, self);
    zl_string *base = name ? zl_basename(cx, name, suffix) : NULL;
    zl_string_release(cx, name);
    return base;
}

//@ function SplFileInfo::getPathname(): ~string
//@ function SplFileInfo::__toString(): string
// zl_file_info_name(), owned, and empty if there is none.
static zl_string *owned_path_name(zl_context *cx, zl_object *self) {
    zl_file_info *info = zl_file_info_of(self);
    bool has_name = info->entry ? info->entry->length > 0 : info->name != NULL;
    return has_name ? zl_string_retain(zl_file_info_name(cx, info)) : zl_empty_string();
}

static zl_value ask(zl_context *cx, zl_object *self, zl_file_fact fact) {
    zl_string *name = retain_if_set(zl_file_info_name(cx, zl_file_info_of(self)));
    if (!name) return zl_bool(false);
    const zl_class *before = zl_warnings_throw(cx, ZL_CLASS(cx, RuntimeException));
    zl_value answer = zl_file_ask(cx, name, fact);
    zl_warnings_throw(cx, before);
    zl_string_release(cx, name);
    return answer;
}

//@ function SplFileInfo::getPerms(): ~int|false
static zl_value get_permissions(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_PERMISSIONS);
}

//@ function SplFileInfo::getInode(): ~int|false
static zl_value get_inode(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_INODE);
}

//@ function SplFileInfo::getSize(): ~int|false
static zl_value get_size(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_SIZE);
}

//@ function SplFileInfo::getOwner(): ~int|false
static zl_value get_owner(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_OWNER);
}

//@ function SplFileInfo::getGroup(): ~int|false
static zl_value get_group(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_GROUP);
}

//@ function SplFileInfo::getATime(): ~int|false
static zl_value get_access_time(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_ACCESS_TIME);
}

//@ function SplFileInfo::getMTime(): ~int|false
static zl_value get_modification_time(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_MODIFICATION_TIME);
}

//@ function SplFileInfo::getCTime(): ~int|false
static zl_value get_change_time(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_CHANGE_TIME);
}

//@ function SplFileInfo::getType(): ~string|false
static zl_string *get_type(zl_context *cx, zl_object *self) {
    zl_value type = ask(cx, self, ZL_FILE_TYPE);
    return zl_is(type, ZL_STRING) ? type.string : NULL;
}

//@ function SplFileInfo::isWritable(): ~bool
static bool is_writable(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_WRITABLE).tag == ZL_TRUE;
}

//@ function SplFileInfo::isReadable(): ~bool
static bool is_readable(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_READABLE).tag == ZL_TRUE;
}

//@ function SplFileInfo::isExecutable(): ~bool
static bool is_executable(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_EXECUTABLE).tag == ZL_TRUE;
}

//@ function SplFileInfo::isFile(): ~bool
static bool is_file(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_FILE).tag == ZL_TRUE;
}

//@ function SplFileInfo::isDir(): ~bool
static bool is_directory(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_DIRECTORY).tag == ZL_TRUE;
}

//@ function SplFileInfo::isLink(): ~bool
static bool is_link(zl_context *cx, zl_object *self) {
    return ask(cx, self, ZL_FILE_IS_LINK).tag == ZL_TRUE;
}

//@ function SplFileInfo::getLinkTarget(): ~string|false
static zl_string *get_link_target(zl_context *cx, zl_object *self) {
    zl_string *name = retain_if_set(zl_file_info_name(cx, zl_file_info_of(self)));
    if (!name) return NULL;
    char buffer[PATH_MAX];
    char target[PATH_MAX];
    const char *path = zl_path_allowed(cx, name->bytes, false) ? zl_path_absolute(cx, name->bytes, buffer) : NULL;
    ssize_t length = path ? readlink(path, target, sizeof target) : -1;
    if (length < 0)
        ZL_SPL_THROW(cx, RuntimeException, "Unable to read link %s, error: %s", name->bytes, zl_error_text(errno));
    zl_string_release(cx, name);
    return length < 0 ? NULL : zl_string_new(cx, target, (size_t)length);
}

//@ function SplFileInfo::getRealPath(): ~string|false
static zl_string *get_real_path(zl_context *cx, zl_object *self) {
    zl_file_info *info = zl_file_info_of(self);
    const zl_string *name = info->entry ? zl_file_info_name(cx, info) : info->name;
    char real[PATH_MAX];
    return name && zl_path_real(cx, name->bytes, real) && zl_path_allowed(cx, real, false) ? zl_string_from_c(cx, real)
                                                                                           : NULL;
}

// Not constructed yet.
static zl_object *new_like(zl_context *cx, const zl_file_info *info, const zl_class *class) {
    zl_object *object = zl_object_new(cx, class);
    if (object) zl_file_info_of(object)->info_class = info->info_class;
    if (object) zl_file_info_of(object)->file_class = info->file_class;
    return object;
}

// False if the class has no constructor of its own.
static bool construct_as_subclass(zl_context *cx, zl_object *object, const zl_class *base, uint32_t count,
                                  const zl_value *arguments) {
    const zl_function *constructor = object->class->magic[ZL_MAGIC_CONSTRUCT];
    if (constructor->scope != base) zl_release(cx, zl_call_method(cx, object, constructor, count, arguments));
    return constructor->scope != base;
}

static zl_string *name_to_derive_from(zl_context *cx, zl_file_info *info) {
    if (!info->entry || info->entry->length) return retain_if_set(zl_file_info_name(cx, info));
    ZL_SPL_THROW(cx, RuntimeException, "Could not open file");
    return NULL;
}

zl_object *zl_file_info_derive(zl_context *cx, zl_file_info *info, const zl_class *class) {
    const zl_class *base = ZL_CLASS(cx, SplFileInfo);
    zl_string *name = name_to_derive_from(cx, info);
    zl_object *object = name ? new_like(cx, info, class ?: info->info_class ?: base) : NULL;
    if (object && !construct_as_subclass(cx, object, base, 1, (zl_value[]){zl_string_value(name)})) {
        zl_file_info_of(object)->name = zl_string_retain(name);
        zl_file_info_of(object)->directory = directory_of(cx, info);
    }
    zl_string_release(cx, name);
    return object;
}

static const zl_class *optional_info_class(zl_context *cx, zl_string *name) {
    if (!name) return NULL;
    const zl_class *class = zl_load_class(cx, name);
    if (class && zl_class_is(class, ZL_CLASS(cx, SplFileInfo))) return class;
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a class name derived from SplFileInfo or null, %s given",
                      name->bytes);
    return NULL;
}

//@ function SplFileInfo::getFileInfo(?string $class = null): ~SplFileInfo
static zl_object *get_file_info(zl_context *cx, zl_object *self, zl_string *class_name) {
    const zl_class *class = optional_info_class(cx, class_name);
    return cx->exception ? NULL : zl_file_info_derive(cx, zl_file_info_of(self), class);
}

//@ function SplFileInfo::getPathInfo(?string $class = null): ~?SplFileInfo
static zl_object *get_path_info(zl_context *cx, zl_object *self, zl_string *class_name) {
    const zl_file_info *info = zl_file_info_of(self);
    const zl_class *base = ZL_CLASS(cx, SplFileInfo);
    const zl_class *class = optional_info_class(cx, class_name) ?: info->info_class ?: base;
    zl_string *name = owned_path_name(cx, self);
    zl_string *directory = zl_dirname(cx, name);
    zl_object *object = name->length && !cx->exception ? new_like(cx, info, class) : NULL;
    if (object && !construct_as_subclass(cx, object, base, 1, (zl_value[]){zl_string_value(directory)})) {
        construct(cx, object, directory);
    }
    zl_string_release(cx, directory);
    zl_string_release(cx, name);
    return object;
}

//@ function SplFileInfo::openFile(string $mode = "r", bool $useIncludePath = false,
//@     ?resource $context = null): ~SplFileObject
static zl_object *open_file(zl_context *cx, zl_object *self, zl_string *mode, bool searches, zl_resource *context) {
    zl_file_info *info = zl_file_info_of(self);
    const zl_class *base = ZL_CLASS(cx, SplFileObject);
    zl_string *name = name_to_derive_from(cx, info);
    zl_object *object = name ? new_like(cx, info, info->file_class ?: base) : NULL;
    if (object &&
        !construct_as_subclass(cx, object, base, 2, (zl_value[]){zl_string_value(name), zl_string_value(mode)})) {
        zl_file_object_open(cx, object, name, mode, searches, context);
    }
    zl_string_release(cx, name);
    return object;
}

//@ function SplFileInfo::setFileClass(string $class = SplFileObject::class): ~void
static void set_file_class(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_spl_subclass(cx, name, ZL_CLASS(cx, SplFileObject), 1);
    if (class) zl_file_info_of(self)->file_class = class;
}

//@ function SplFileInfo::setInfoClass(string $class = SplFileInfo::class): ~void
static void set_info_class(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_spl_subclass(cx, name, ZL_CLASS(cx, SplFileInfo), 1);
    if (class) zl_file_info_of(self)->info_class = class;
}

static void show(zl_context *cx, zl_array *members, const char *class, const char *name, zl_string *text) {
    zl_spl_add_private(cx, members, class, name, text ? zl_string_value(text) : zl_bool(false));
}

//@ function SplFileInfo::__debugInfo(): ~array
static zl_array *debug_info(zl_context *cx, zl_object *self) {
    const zl_file_info *info = zl_file_info_of(self);
    zl_array *members = zl_spl_members(cx, self);
    zl_string *name = owned_path_name(cx, self);
    show(cx, members, "SplFileInfo", "pathName",
         info->name                   ? name
         : info->role == ZL_FILE_INFO ? zl_empty_string()
                                      : NULL);
    if (info->name) show(cx, members, "SplFileInfo", "fileName", get_filename(cx, self));
    if (info->role == ZL_FILE_LISTING) {
        bool is_glob = info->stream && zl_glob_stream_paths(info->stream);
        show(cx, members, "DirectoryIterator", "glob", is_glob ? zl_string_retain(info->directory) : NULL);
        show(cx, members, "RecursiveDirectoryIterator", "subPathName",
             retain_if_set(info->sub_path) ?: zl_empty_string());
    } else if (info->role == ZL_FILE_OPEN) {
        show(cx, members, "SplFileObject", "openMode", retain_if_set(info->mode));
        show(cx, members, "SplFileObject", "delimiter", zl_byte_string(info->dialect.separator));
        show(cx, members, "SplFileObject", "enclosure", zl_byte_string(info->dialect.enclosure));
    }
    return members;
}

//@ #[Deprecated(since: '8.2')] final function SplFileInfo::_bad_state_ex(): void
static void throw_bad_state(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "The parent constructor was not called: the object is in an invalid state");
}
