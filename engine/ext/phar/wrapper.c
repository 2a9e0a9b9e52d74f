// The phar:// wrapper.
#include "ext/phar/archive.h"
#include "ext/standard/sorting.h"

#include <time.h>

static const char READ_ONLY[] = "phar error: write operations disabled by the php.ini setting phar.readonly";

// NULL on failure. The caller releases it, and `*name`.
static zl_phar *find_archive(zl_context *cx, const char *url, bool creates, zl_string **name) {
    zl_phar_location location;
    zl_phar *archive = NULL;
    if (!zl_phar_locate(cx, url, true, &location) && strcmp(url, "phar://") == 0) {
        zl_phar_fail(cx, "phar error: no directory in \"phar://\", must have at least phar:/// for root directory "
                         "(always use full path to a new phar)");
    } else if (!location.archive) {
        zl_phar_fail(cx, "phar error: invalid url or non-existent phar \"%s\"", url);
    } else if (creates) {
        bool is_data = zl_phar_is_valid_name(location.archive->bytes, location.archive->length, true);
        archive = zl_phar_load_or_create(cx, location.archive->bytes, NULL, is_data, 0);
        if (zl_phar_is_read_only(cx, archive)) {
            zl_phar_fail(cx, READ_ONLY);
            archive = NULL;
        }
    } else if (!(archive = zl_phar_load(cx, location.archive->bytes, NULL)) &&
               strncmp(zl_phar_fault(cx), "unable to open", 14) == 0) {
        zl_phar_fail(cx, "phar error: invalid url or non-existent phar \"%s\"", url);
    }
    *name = zl_string_retain(location.entry ?: zl_empty_string());
    zl_phar_location_free(cx, &location);
    return zl_phar_retain(archive);
}

zl_phar *zl_phar_running(zl_context *cx) {
    const zl_string *file = zl_current_file(cx);
    if (!file || strncmp(file->bytes, "phar://", 7) != 0) return NULL;
    zl_phar_location location;
    zl_phar *archive =
        zl_phar_locate(cx, file->bytes, false, &location) ? zl_phar_known(cx, location.archive->bytes) : NULL;
    zl_phar_location_free(cx, &location);
    return archive;
}

static void describe(const zl_phar *archive, const zl_phar_entry *entry, const zl_string *name, struct stat *status) {
    time_t time = entry ? entry->time : archive->status.st_mtime;
    *status = (struct stat){
        .st_mode = (entry ? entry->flags & ZL_PHAR_PERMISSIONS : ZL_PHAR_PERMISSIONS) |
                   (!entry || entry->is_directory ? S_IFDIR : S_IFREG),
        .st_size = entry ? (off_t)entry->size : 0,
        .st_atime = time,
        .st_mtime = time,
        .st_ctime = time,
        .st_ino = zl_hash_bytes(name->bytes, name->length) ^ zl_string_hash(archive->path) * 31,
        .st_nlink = 1,
        .st_dev = 0xC,
        .st_rdev = (dev_t)-1,
        .st_blksize = -1,
        .st_blocks = -1,
    };
}

static bool stat_name(zl_context *cx, zl_phar *archive, const zl_string *name, struct stat *status) {
    zl_string *outside = zl_phar_mounted_path(cx, archive, name);
    const zl_phar_entry *entry = zl_phar_find(archive, name->bytes, name->length);
    bool exists = outside ? zl_stream_stat_path(cx, outside->bytes, ZL_STAT_QUIET, status)
                          : entry || zl_phar_has_directory(cx, archive, name);
    if (exists && !outside) describe(archive, entry, name, status);
    if (zl_phar_is_read_only(cx, archive)) status->st_mode &= ~(mode_t)0222;
    zl_string_release(cx, outside);
    return exists;
}

static bool stat_url(zl_context *cx, zl_stream_target *target, int flags, struct stat *status) {
    zl_string *name;
    zl_phar *archive = find_archive(cx, target->path, false, &name);
    bool exists = archive && stat_name(cx, archive, name, status);
    const zl_phar_entry *entry =
        exists && flags & ZL_STAT_LINK ? zl_phar_find(archive, name->bytes, name->length) : NULL;
    if (entry && entry->link) status->st_mode = (status->st_mode & ZL_PHAR_PERMISSIONS) | S_IFLNK;
    zl_phar_release(cx, archive);
    zl_string_release(cx, name);
    return exists;
}

zl_string *zl_phar_redirect(zl_context *cx, const char *path, bool is_searching) {
    const zl_phar_state *state = zl_phar_state_of(cx);
    zl_phar *archive = is_searching || state->intercepts ? zl_phar_retain(zl_phar_running(cx)) : NULL;
    if (!archive) return NULL;
    zl_string *joined = zl_string_format(cx, "%s/%s", state->directory ? state->directory->bytes : "", path);
    zl_string *url = NULL;
    for (int attempt = 0; attempt < 2 && !url; attempt++) {
        struct stat status = {0};
        zl_string *name = zl_phar_normalize(cx, attempt ? path : joined->bytes);
        if (stat_name(cx, archive, name, &status)) url = zl_phar_url(cx, archive, name->bytes);
        zl_string_release(cx, name);
    }
    zl_string_release(cx, joined);
    zl_phar_release(cx, archive);
    return url;
}

typedef struct member {
    zl_phar *archive;
    zl_phar_entry *entry;
    zl_stream *contents;
    bool writes;
    bool is_dirty;
} member;

static member *member_of(zl_stream *stream) {
    return ZL_STREAM_DATA(member, stream);
}

static ssize_t read_member(zl_context *cx, zl_stream *stream, char *bytes, size_t size) {
    zl_stream *contents = member_of(stream)->contents;
    ssize_t length = zl_stream_read(cx, contents, bytes, size);
    struct stat status;
    stream->at_end = !zl_stream_stat(cx, contents, &status) || contents->position >= status.st_size;
    return length;
}

static ssize_t write_member(zl_context *cx, zl_stream *stream, const char *bytes, size_t length) {
    member *file = member_of(stream);
    file->is_dirty = file->writes;
    return file->writes ? zl_stream_write(cx, file->contents, bytes, length) : -1;
}

static bool seek_member(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    zl_stream *contents = member_of(stream)->contents;
    struct stat status;
    zl_stream_stat(cx, contents, &status);
    int64_t base = whence == SEEK_END ? status.st_size : whence == SEEK_CUR ? contents->position : 0;
    if (__builtin_add_overflow(base, offset, &offset) || offset < 0 || offset > status.st_size) return false;
    *position = offset;
    return zl_stream_seek(cx, contents, offset, SEEK_SET);
}

static bool flush_member(zl_context *cx, zl_stream *stream) {
    member *file = member_of(stream);
    if (!file->is_dirty) return true;
    file->is_dirty = false;
    int64_t position = file->contents->position;
    file->entry->time = (uint32_t)time(NULL);
    bool is_saved =
        zl_stream_seek(cx, file->contents, 0, SEEK_SET) &&
        zl_phar_fill(cx, file->archive, file->entry, file->contents, file->entry->flags & ZL_PHAR_COMPRESSED) &&
        zl_phar_save(cx, file->archive);
    zl_stream_seek(cx, file->contents, position, SEEK_SET);
    if (!is_saved) zl_warn(cx, "%s", zl_phar_fault(cx));
    return is_saved;
}

static void close_member(zl_context *cx, zl_stream *stream) {
    flush_member(cx, stream);
    member_of(stream)->entry->readers--;
    zl_phar_drop(cx, member_of(stream)->contents);
    zl_phar_release(cx, member_of(stream)->archive);
}

static bool stat_member(zl_context *cx, zl_stream *stream, struct stat *status) {
    return stat_name(cx, member_of(stream)->archive, member_of(stream)->entry->name, status);
}

static const zl_stream_type member_type = {
    .label = "phar-stream",
    .data_size = sizeof(member),
    .read = read_member,
    .write = write_member,
    .seek = seek_member,
    .flush = flush_member,
    .close = close_member,
    .stat = stat_member,
};

// Takes `contents` (may be NULL) over.
static zl_stream *wrap(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, zl_stream *contents, const char *mode) {
    if (!contents) return NULL;
    zl_stream *stream = zl_stream_new(cx, &member_type, mode);
    stream->flags |= ZL_STREAM_READS_FULLY | ZL_STREAM_NO_BUFFER;
    *member_of(stream) =
        (member){zl_phar_retain(archive), entry, contents, *mode != 'r' || strchr(mode, '+'), *mode != 'r'};
    entry->readers++;
    return stream;
}

static zl_stream *open_for_reading(zl_context *cx, zl_phar *archive, const zl_string *name, const char *mode) {
    zl_string *outside = zl_phar_mounted_path(cx, archive, name);
    zl_stream *stream = outside ? zl_stream_open(cx, outside, "rb", 0, NULL) : NULL;
    zl_string_release(cx, outside);
    if (stream) return stream;
    if (!name->length || zl_string_is(name, ".phar/stub.php")) return zl_stream_from_string(cx, archive->stub, NULL);
    zl_phar_entry *entry = zl_phar_find(archive, name->bytes, name->length);
    if (entry && !entry->is_directory) return wrap(cx, archive, entry, zl_phar_view_entry(cx, archive, entry), mode);
    if (entry) zl_phar_fail(cx, "phar error: path \"%s\" is a directory", name->bytes);
    if (!entry) zl_phar_fail(cx, "phar error: \"%s\" is not a file in phar \"%s\"", name->bytes, archive->path->bytes);
    return NULL;
}

static zl_stream *open_for_writing(zl_context *cx, zl_phar *archive, const zl_string *name, const char *mode,
                                   const zl_stream_context *context) {
    zl_phar_entry *entry = zl_phar_prepare_file(cx, archive, name->bytes);
    if (!entry) return NULL;
    zl_stream *contents = *mode == 'w' ? zl_phar_temporary(cx) : zl_phar_open_entry(cx, archive, entry);
    zl_value compression = zl_stream_context_option(context, "phar", "compress");
    zl_value metadata = zl_stream_context_option(context, "phar", "metadata");
    if (compression.tag == ZL_INT && !entry->stored_size && archive->format != ZL_TAR_FORMAT)
        entry->flags |= compression.integer & (ZL_PHAR_GZ | ZL_PHAR_BZ2);
    if (zl_is_defined(metadata)) {
        zl_value text = zl_phar_call(cx, ZL_STR("serialize"), 1, (zl_value[]){zl_retain(metadata)});
        if (zl_is(text, ZL_STRING)) zl_phar_set_text(cx, &entry->metadata, text.string);
    }
    return wrap(cx, archive, entry, contents, mode);
}

static zl_stream *open_url(zl_context *cx, zl_stream_target *target, const char *mode) {
    if (*mode == 'a') return zl_stream_fail(cx, target, "phar error: open mode append not supported");
    bool writes = *mode != 'r' || strchr(mode, '+');
    zl_string *name;
    zl_phar *archive = find_archive(cx, target->path, writes, &name);
    zl_stream *stream = !archive ? NULL
                        : writes ? open_for_writing(cx, archive, name, mode, target->context)
                                 : open_for_reading(cx, archive, name, mode);
    if (stream) target->opened_path = zl_phar_url(cx, archive, name->bytes);
    zl_phar_state *state = zl_phar_state_of(cx);
    const char *slash = strrchr(name->bytes, '/');
    // The first script that runs in an archive gives it its working directory.
    if (stream && target->options & ZL_OPEN_FOR_INCLUDE && !state->directory && name->length) {
        state->directory = zl_string_new(cx, name->bytes, slash ? (size_t)(slash - name->bytes) : 0);
    }
    zl_string_release(cx, name);
    zl_phar_release(cx, archive);
    return stream ? stream : zl_stream_fail(cx, target, "%s", zl_phar_fault(cx));
}

typedef struct listing {
    zl_array *names; // As keys.
    uint32_t next;
} listing;

static zl_string *read_name(zl_context *cx, zl_stream *stream) {
    listing *list = ZL_STREAM_DATA(listing, stream);
    return list->next < list->names->used ? zl_retain(zl_array_key_at(list->names, list->next++)).string : NULL;
}

static bool rewind_listing(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position) {
    ZL_STREAM_DATA(listing, stream)->next = 0;
    return true;
}

static void close_listing(zl_context *cx, zl_stream *stream) {
    zl_array_release(cx, ZL_STREAM_DATA(listing, stream)->names);
}

static const zl_stream_type listing_type = {.label = "phar dir",
                                            .data_size = sizeof(listing),
                                            .seek = rewind_listing,
                                            .close = close_listing,
                                            .read_entry = read_name};

// What follows "directory/" in the name, or NULL.
static const char *below(const zl_string *name, const zl_string *directory) {
    if (!directory->length) return name->bytes;
    bool is_below = name->length > directory->length && name->bytes[directory->length] == '/' &&
                    memcmp(name->bytes, directory->bytes, directory->length) == 0;
    return is_below ? name->bytes + directory->length + 1 : NULL;
}

static zl_stream *list_directory(zl_context *cx, const zl_phar *archive, const zl_string *directory) {
    zl_reference names = {.refs = 1, .value = zl_array_value(zl_array_new_map(cx, 8))};
    ZL_ARRAY_EACH (archive->entries, position) {
        const char *rest = below(zl_phar_entry_at(archive, position)->name, directory);
        zl_string *name = rest ? zl_string_new(cx, rest, strcspn(rest, "/")) : zl_empty_string();
        // A hostile archive could otherwise make a recursive walk endless.
        if (name->length && !zl_string_is(name, ".") && !zl_string_is(name, ".."))
            zl_array_set(cx, names.value.array, name, zl_null());
        zl_string_release(cx, name);
    }
    zl_sort_variable(cx, &names, zl_order_of_flags(SORT_STRING, false), true, true);
    zl_stream *stream = zl_stream_new(cx, &listing_type, "r");
    ZL_STREAM_DATA(listing, stream)->names = names.value.array;
    return stream;
}

static zl_stream *open_directory(zl_context *cx, zl_stream_target *target) {
    zl_string *name;
    zl_phar *archive = find_archive(cx, target->path, false, &name);
    zl_string *outside = archive ? zl_phar_mounted_path(cx, archive, name) : NULL;
    zl_stream *stream = NULL;
    if (!archive) {
        zl_stream_fail(cx, target, "%s\nphar url \"%s\" is unknown", zl_phar_fault(cx), target->path);
    } else if (outside) {
        stream = zl_stream_open_directory(cx, outside, 0, NULL);
    } else if (zl_phar_has_directory(cx, archive, name)) {
        stream = list_directory(cx, archive, name);
    }
    zl_string_release(cx, outside);
    zl_string_release(cx, name);
    zl_phar_release(cx, archive);
    return stream;
}

typedef bool (*change)(zl_context *cx, zl_phar *archive, const zl_string *name, const char *url, const char *other);

// `verb` is for a change to a directory, and otherwise NULL.
static bool apply(zl_context *cx, const char *url, change act, const char *other, const char *verb) {
    zl_string *name;
    zl_phar *archive = find_archive(cx, url, verb, &name);
    bool is_refused = archive ? zl_phar_is_read_only(cx, archive) : strcmp(zl_phar_fault(cx), READ_ONLY) == 0;
    if (is_refused && verb)
        zl_phar_fail(cx, "phar error: cannot %s directory \"%s\", write operations disabled", verb, url);
    if (is_refused && !verb) zl_phar_fail(cx, READ_ONLY);
    if (!archive && verb && strcmp(url, "phar://") == 0) {
        bool creates = strcmp(verb, "create") == 0;
        zl_phar_fail(cx, "phar error: cannot %s directory \"%s\", no phar archive specified%s",
                     creates ? verb : "remove", url, creates ? "" : ", or phar archive does not exist");
    }
    bool is_done = archive && !is_refused && act(cx, archive, name, url, other) && zl_phar_save(cx, archive);
    zl_string_release(cx, name);
    zl_phar_release(cx, archive);
    if (!is_done) zl_warn(cx, "%s", zl_phar_fault(cx));
    return is_done;
}

static bool remove_file(zl_context *cx, zl_phar *archive, const zl_string *name, const char *url, const char *other) {
    zl_phar_entry *entry = zl_phar_find(archive, name->bytes, name->length);
    if (!entry || entry->is_directory) return zl_phar_fail(cx, "unlink of \"%s\" failed, file does not exist", url);
    if (entry->readers)
        return zl_phar_fail(cx, "phar error: \"%s\" in phar \"%s\", has open file pointers, cannot unlink", name->bytes,
                            archive->path->bytes);
    zl_phar_remove(cx, archive, entry);
    return true;
}

static bool remove_directory(zl_context *cx, zl_phar *archive, const zl_string *name, const char *url,
                             const char *other) {
    if (!name->length || !zl_phar_has_directory(cx, archive, name)) {
        return zl_phar_fail(cx, "phar error: cannot remove directory \"%s\" in phar \"%s\", directory does not exist",
                            name->bytes, archive->path->bytes);
    }
    ZL_ARRAY_EACH (archive->entries, position) {
        if (below(zl_phar_entry_at(archive, position)->name, name))
            return zl_phar_fail(cx, "phar error: Directory not empty");
    }
    if (name->length) zl_phar_remove(cx, archive, zl_phar_find(archive, name->bytes, name->length));
    return true;
}

static bool make_directory(zl_context *cx, zl_phar *archive, const zl_string *name, const char *url,
                           const char *other) {
    const char *fault = name->length && zl_phar_has_directory(cx, archive, name) ? "directory already exists" : NULL;
    if (!fault && zl_phar_prepare_directory(cx, archive, name->bytes)) return true;
    return zl_phar_fail(cx, "phar error: cannot create directory \"%s\" in phar \"%s\", %s", name->bytes,
                        archive->path->bytes, fault ?: zl_phar_fault(cx));
}

static void move_entries(zl_context *cx, zl_phar *archive, const zl_string *from, const zl_string *to) {
    zl_array *entries = zl_array_retain(archive->entries);
    ZL_ARRAY_EACH (entries, position) {
        zl_phar_entry *entry = entries->values[position].pointer;
        if (!zl_string_equals(entry->name, from) && !below(entry->name, from)) continue;
        zl_string *name = zl_string_format(cx, "%s%s", to->bytes, entry->name->bytes + from->length);
        zl_phar_remove(cx, archive, entry);
        zl_phar_assign(cx, zl_phar_add(cx, archive, name->bytes, name->length), entry);
        zl_string_release(cx, name);
    }
    zl_array_release(cx, entries);
}

static bool move(zl_context *cx, zl_phar *archive, const zl_string *name, const char *url, const char *other) {
    zl_string *to;
    zl_phar *destination = find_archive(cx, other, false, &to);
    const char *fault = destination != archive ? ", not within the same phar archive" : NULL;
    zl_phar_release(cx, destination);
    bool exists = zl_phar_find(archive, name->bytes, name->length) || zl_phar_has_directory(cx, archive, name);
    if (!fault && (!exists || !name->length)) fault = " from extracted phar archive, source does not exist";
    if (!fault && (!to->length || zl_phar_is_magic(to->bytes))) fault = ", invalid destination";
    if (!fault) move_entries(cx, archive, name, to);
    zl_string_release(cx, to);
    return !fault || zl_phar_fail(cx, "phar error: cannot rename \"%s\" to \"%s\"%s", url, other, fault);
}

// Loads the archive that the URL names, if there is one.
static bool has_archive(zl_context *cx, const char *url, bool must_be_writable) {
    zl_string *name;
    zl_phar *archive = find_archive(cx, url, false, &name);
    bool exists = archive && !(must_be_writable && zl_phar_is_read_only(cx, archive));
    zl_phar_release(cx, archive);
    zl_string_release(cx, name);
    return exists;
}

static bool unlink_url(zl_context *cx, zl_stream_target *target) {
    if (has_archive(cx, target->path, false)) return apply(cx, target->path, remove_file, NULL, NULL);
    zl_warn(cx, "%s", zl_phar_fault(cx));
    zl_warn(cx, "phar error: unlink failed");
    return false;
}

static bool rename_url(zl_context *cx, zl_stream_target *target, const char *to) {
    const char *invalid = strcmp(to, "phar://") == 0 ? to : has_archive(cx, target->path, true) ? NULL : target->path;
    if (!invalid) return apply(cx, target->path, move, to, NULL);
    zl_warn(cx, "phar error: cannot rename \"%s\" to \"%s\": invalid or non-writable url \"%s\"", target->path, to,
            invalid);
    return false;
}

static bool make_url(zl_context *cx, zl_stream_target *target, int64_t mode, bool recursive) {
    return apply(cx, target->path, make_directory, NULL, "create");
}

static bool remove_url(zl_context *cx, zl_stream_target *target) {
    return apply(cx, target->path, remove_directory, NULL, "rmdir");
}

const zl_stream_wrapper zl_phar_wrapper = {
    .label = "phar",
    .open = open_url,
    .open_directory = open_directory,
    .stat = stat_url,
    .unlink = unlink_url,
    .rename = rename_url,
    .make_directory = make_url,
    .remove_directory = remove_url,
};
