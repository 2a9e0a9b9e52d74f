// The iterators over directories.
#include "ext/spl/file_info.h"
#include "ext/standard/stream_wrappers.h"

//@ class DirectoryIterator extends SplFileInfo implements SeekableIterator
//@ class FilesystemIterator extends DirectoryIterator
//@ class RecursiveDirectoryIterator extends FilesystemIterator implements RecursiveIterator
//@ #[NotCloneable] class GlobIterator extends FilesystemIterator implements Countable

//@ constants FilesystemIterator
enum {
    CURRENT_MODE_MASK = 240,
    CURRENT_AS_PATHNAME = 32,
    CURRENT_AS_FILEINFO = 0,
    CURRENT_AS_SELF = 16,
    KEY_MODE_MASK = 3840,
    KEY_AS_PATHNAME = 0,
    FOLLOW_SYMLINKS = 16384,
    KEY_AS_FILENAME = 256,
    NEW_CURRENT_AND_KEY = 256,
    OTHER_MODE_MASK = 28672,
    SKIP_DOTS = 4096,
    UNIX_PATHS = 8192,
};

enum { ALL_MODES = CURRENT_MODE_MASK | KEY_MODE_MASK | OTHER_MODE_MASK };

static bool is_dot_name(const zl_string *name) {
    return zl_string_is(name, ".") || zl_string_is(name, "..");
}

static void read_entry(zl_context *cx, zl_file_info *info) {
    do {
        zl_string *entry = zl_stream_read_entry(cx, info->stream);
        zl_replace_string(cx, &info->entry, entry ? entry : zl_empty_string());
        zl_replace_string(cx, &info->name, NULL);
    } while (info->flags & SKIP_DOTS && is_dot_name(info->entry));
}

static void open_listing(zl_context *cx, zl_file_info *info, zl_string *path) {
    info->role = ZL_FILE_LISTING;
    info->directory =
        zl_string_slice(cx, path, 0, path->length - (path->length > 1 && path->bytes[path->length - 1] == '/'));
    const zl_class *before = zl_warnings_throw(cx, ZL_CLASS(cx, UnexpectedValueException));
    info->stream = zl_stream_open_directory(cx, path, ZL_OPEN_REPORT, NULL);
    zl_warnings_throw(cx, before);
    if (info->stream) {
        info->stream->flags |= ZL_STREAM_NO_FCLOSE;
        read_entry(cx, info);
    } else if (!cx->exception) {
        ZL_SPL_THROW(cx, UnexpectedValueException, "Failed to open directory \"%s\"", path->bytes);
    }
}

void zl_listing_clone(zl_context *cx, zl_file_info *copy, const zl_file_info *original) {
    if (!original->stream) {
        zl_throw(cx, ZL_ERROR, "The parent constructor has not been called");
        return;
    }
    open_listing(cx, copy, original->directory);
    for (; copy->stream && copy->index < original->index; copy->index++)
        read_entry(cx, copy);
}

static bool may_construct(zl_context *cx, zl_object *self, const zl_string *path) {
    if (!path->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    } else if (zl_file_info_of(self)->directory) {
        zl_throw(cx, ZL_ERROR, "Directory object is already initialized");
    }
    return !cx->exception;
}

//@ function FilesystemIterator::__construct(path $directory, int $flags = FilesystemIterator::KEY_AS_PATHNAME
//@     | FilesystemIterator::CURRENT_AS_FILEINFO | FilesystemIterator::SKIP_DOTS)
//@ function RecursiveDirectoryIterator::__construct(path $directory,
//@     int $flags = FilesystemIterator::KEY_AS_PATHNAME | FilesystemIterator::CURRENT_AS_FILEINFO)
static void construct_with_flags(zl_context *cx, zl_object *self, zl_string *path, int64_t flags) {
    if (!may_construct(cx, self, path)) return;
    zl_file_info_of(self)->flags = flags;
    open_listing(cx, zl_file_info_of(self), path);
}

//@ function DirectoryIterator::__construct(path $directory)
static void construct(zl_context *cx, zl_object *self, zl_string *path) {
    construct_with_flags(cx, self, path, CURRENT_AS_SELF);
}

//@ function GlobIterator::__construct(path $pattern,
//@     int $flags = FilesystemIterator::KEY_AS_PATHNAME | FilesystemIterator::CURRENT_AS_FILEINFO)
static void construct_glob(zl_context *cx, zl_object *self, zl_string *pattern, int64_t flags) {
    bool is_url = !pattern->length || strncmp(pattern->bytes, "glob://", 7) == 0;
    zl_string *url = zl_string_format(cx, "%s%s", is_url ? "" : "glob://", pattern->bytes);
    construct_with_flags(cx, self, url, flags);
    zl_string_release(cx, url);
}

static zl_file_info *listing_of(zl_context *cx, zl_object *self) {
    if (zl_file_info_of(self)->entry) return zl_file_info_of(self);
    zl_throw(cx, ZL_ERROR, "Object not initialized");
    return NULL;
}

//@ function DirectoryIterator::getFilename(): ~string
//@ function DirectoryIterator::__toString(): string
static zl_string *get_filename(zl_context *cx, zl_object *self) {
    const zl_file_info *info = listing_of(cx, self);
    return info ? zl_string_retain(info->entry) : NULL;
}

//@ function DirectoryIterator::getExtension(): ~string
static zl_string *get_extension(zl_context *cx, zl_object *self) {
    zl_string *name = get_filename(cx, self);
    return name ? zl_file_extension(cx, name) : NULL;
}

//@ function DirectoryIterator::getBasename(string $suffix = ""): ~string
static zl_string *get_basename(zl_context *cx, zl_object *self, zl_string *suffix) {
    const zl_file_info *info = listing_of(cx, self);
    return info ? zl_basename(cx, info->entry, suffix) : NULL;
}

//@ function DirectoryIterator::isDot(): ~bool
static bool is_dot(zl_context *cx, zl_object *self) {
    const zl_file_info *info = listing_of(cx, self);
    return info && is_dot_name(info->entry);
}

//@ function DirectoryIterator::rewind(): ~void
//@ function FilesystemIterator::rewind(): ~void
static void rewind_listing(zl_context *cx, zl_object *self) {
    zl_file_info *info = listing_of(cx, self);
    if (!info) return;
    info->index = 0;
    zl_stream_seek(cx, info->stream, 0, SEEK_SET);
    read_entry(cx, info);
}

//@ function DirectoryIterator::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    const zl_file_info *info = listing_of(cx, self);
    return info && info->entry->length;
}

//@ function DirectoryIterator::key(): ~mixed
static zl_value key(zl_context *cx, zl_object *self) {
    const zl_file_info *info = listing_of(cx, self);
    return info ? zl_int(info->index) : zl_undefined();
}

//@ function DirectoryIterator::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    return listing_of(cx, self) ? zl_retain(zl_object_value(self)) : zl_undefined();
}

//@ function DirectoryIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    zl_file_info *info = listing_of(cx, self);
    if (!info) return;
    info->index++;
    read_entry(cx, info);
}

//@ function DirectoryIterator::seek(int $offset): ~void
static void seek(zl_context *cx, zl_object *self, int64_t offset) {
    const zl_file_info *info = listing_of(cx, self);
    if (info && info->index > offset) zl_iterator_rewind(cx, self);
    while (!cx->exception && info->index < offset) {
        if (zl_iterator_valid(cx, self)) {
            zl_iterator_next(cx, self);
        } else {
            ZL_SPL_THROW(cx, OutOfBoundsException, "Seek position %" PRId64 " is out of range", offset);
        }
    }
}

//@ function FilesystemIterator::key(): ~string
static zl_string *key_by_flags(zl_context *cx, zl_object *self) {
    zl_file_info *info = listing_of(cx, self);
    if (!info) return NULL;
    return zl_string_retain((info->flags & KEY_MODE_MASK) == KEY_AS_FILENAME ? info->entry
                                                                             : zl_file_info_name(cx, info));
}

//@ function FilesystemIterator::current(): ~string|SplFileInfo|FilesystemIterator
static zl_value current_by_flags(zl_context *cx, zl_object *self) {
    zl_file_info *info = listing_of(cx, self);
    if (!info) return zl_undefined();
    if (info->flags & CURRENT_AS_PATHNAME) return zl_retain(zl_string_value(zl_file_info_name(cx, info)));
    zl_object *object = info->flags & CURRENT_MODE_MASK ? zl_object_retain(self) : zl_file_info_derive(cx, info, NULL);
    return object ? zl_object_value(object) : zl_undefined();
}

//@ function FilesystemIterator::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    return zl_file_info_of(self)->flags & ALL_MODES;
}

//@ function FilesystemIterator::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_file_info_of(self)->flags = flags & ALL_MODES;
}

//@ function RecursiveDirectoryIterator::hasChildren(bool $allowLinks = false): ~bool
static bool has_children(zl_context *cx, zl_object *self, bool follows_links) {
    zl_file_info *info = zl_file_info_of(self);
    if (!info->entry || !info->entry->length || is_dot_name(info->entry)) return false;
    zl_string *name = zl_string_retain(zl_file_info_name(cx, info));
    struct stat status;
    int flags = ZL_STAT_QUIET | (follows_links || info->flags & FOLLOW_SYMLINKS ? 0 : ZL_STAT_LINK);
    bool is_directory = zl_stream_stat_path(cx, name->bytes, flags, &status) && S_ISDIR(status.st_mode);
    zl_string_release(cx, name);
    return is_directory;
}

//@ function RecursiveDirectoryIterator::getSubPath(): ~string
static zl_string *get_sub_path(zl_context *cx, zl_object *self) {
    return zl_string_retain(zl_file_info_of(self)->sub_path ?: zl_empty_string());
}

//@ function RecursiveDirectoryIterator::getSubPathname(): ~string
static zl_string *get_sub_path_name(zl_context *cx, zl_object *self) {
    const zl_file_info *info = zl_file_info_of(self);
    zl_string *entry = info->entry ?: zl_empty_string();
    return info->sub_path ? zl_string_format(cx, "%s/%s", info->sub_path->bytes, entry->bytes)
                          : zl_string_retain(entry);
}

//@ function RecursiveDirectoryIterator::getChildren(): ~RecursiveDirectoryIterator
static zl_object *get_children(zl_context *cx, zl_object *self) {
    zl_file_info *info = listing_of(cx, self);
    if (!info) return NULL;
    zl_value arguments[] = {zl_retain(zl_string_value(zl_file_info_name(cx, info))), zl_int(info->flags)};
    zl_object *children = zl_construct(cx, self->class, 2, arguments, NULL);
    zl_release(cx, arguments[0]);
    if (!children) return NULL;
    zl_replace_string(cx, &zl_file_info_of(children)->sub_path, get_sub_path_name(cx, self));
    zl_file_info_of(children)->info_class = info->info_class;
    zl_file_info_of(children)->file_class = info->file_class;
    return children;
}

//@ function GlobIterator::count(): ~int
static int64_t count_elements(zl_context *cx, zl_object *self) {
    const zl_stream *stream = zl_file_info_of(self)->stream;
    const zl_array *paths = stream ? zl_glob_stream_paths(stream) : NULL;
    if (!paths) zl_throw(cx, ZL_ERROR, "GlobIterator is not initialized");
    return paths ? paths->count : 0;
}
