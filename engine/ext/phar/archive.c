// The request's archives: loading them, and finding them by path, alias or URL.
#include "ext/phar/archive.h"
#include "request/ini.h"
#include "request/lifecycle.h"

#include <strings.h>

// A script may turn these on, but not off.
static bool change_read_only(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return stage != ZL_INI_RUNTIME || zl_ini_parse_bool(value) ||
           !zl_ini_parse_bool(zl_ini_default(cx, ZL_INI(phar_readonly)));
}

static bool change_hash_rule(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return stage != ZL_INI_RUNTIME || zl_ini_parse_bool(value) ||
           !zl_ini_parse_bool(zl_ini_default(cx, ZL_INI(phar_require_hash)));
}

//@ ini phar.cache_list = "" system
//@ ini phar.readonly = "1" all on_change(change_read_only)
//@ ini phar.require_hash = "1" all on_change(change_hash_rule)

zl_phar_state *zl_phar_state_of(zl_context *cx) {
    zl_phar_state *state = ZL_STATE(cx, zl_phar_state);
    if (!state->by_path) {
        state->by_path = zl_array_new_map(cx, 4);
        state->by_alias = zl_array_new_map(cx, 4);
        zl_stream_set_redirect(cx, zl_phar_redirect);
    }
    return state;
}

bool zl_phar_fail(zl_context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_phar_set_text(cx, &zl_phar_state_of(cx)->fault, zl_string_vformat(cx, format, arguments));
    va_end(arguments);
    return false;
}

const char *zl_phar_fault(zl_context *cx) {
    return zl_phar_state_of(cx)->fault ? zl_phar_state_of(cx)->fault->bytes : "";
}

bool zl_phar_is_read_only(zl_context *cx, const zl_phar *archive) {
    return (!archive || !archive->is_data) && zl_ini_bool(cx, ZL_INI(phar_readonly));
}

static zl_phar *look_up(const zl_array *table, const char *key, size_t length) {
    const zl_value *found = zl_array_find_bytes(table, key, length);
    return found ? found->pointer : NULL;
}

zl_phar *zl_phar_known(zl_context *cx, const char *real_path) {
    return look_up(zl_phar_state_of(cx)->by_path, real_path, strlen(real_path));
}

static void drop_alias(zl_context *cx, const zl_phar *archive) {
    zl_array *aliases = zl_phar_state_of(cx)->by_alias;
    if (archive->alias && look_up(aliases, archive->alias->bytes, archive->alias->length) == archive) {
        zl_array_remove(cx, aliases, zl_string_value(archive->alias));
    }
}

static void free_removed(zl_context *cx, zl_phar *archive) {
    for (zl_phar_entry *entry; (entry = archive->removed);) {
        archive->removed = entry->next_removed;
        zl_phar_free_entry(cx, entry);
    }
}

static void destroy(zl_context *cx, zl_phar *archive) {
    drop_alias(cx, archive);
    zl_phar_stop_reading(cx, archive);
    free_removed(cx, archive);
    ZL_ARRAY_EACH (archive->entries, position) {
        zl_phar_free_entry(cx, zl_phar_entry_at(archive, position));
    }
    zl_array_release(cx, archive->entries);
    zl_array_release(cx, archive->directories);
    zl_string *const texts[] = {archive->path,      archive->alias,       archive->stub,   archive->metadata,
                                archive->signature, archive->private_key, archive->version};
    for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
        zl_string_release(cx, texts[i]);
    zl_phar_drop(cx, archive->spool);
    zl_phar_drop(cx, archive->plain);
    zl_free(cx, archive);
}

zl_phar *zl_phar_retain(zl_phar *archive) {
    if (archive) archive->refs++;
    return archive;
}

void zl_phar_release(zl_context *cx, zl_phar *archive) {
    if (!archive) return;
    if (--archive->refs == 0) {
        destroy(cx, archive);
    } else if (archive->refs == 1 && archive->removed && zl_phar_known(cx, archive->path->bytes) == archive) {
        free_removed(cx, archive);
    }
}

void zl_phar_forget(zl_context *cx, zl_phar *archive) {
    drop_alias(cx, archive);
    if (zl_phar_known(cx, archive->path->bytes) != archive) return;
    zl_array_remove(cx, zl_phar_state_of(cx)->by_path, zl_string_value(archive->path));
    zl_phar_release(cx, archive);
}

zl_phar *zl_phar_new(zl_context *cx, const char *real_path) {
    zl_phar *archive = zl_alloc(cx, sizeof *archive);
    *archive = (zl_phar){.path = zl_string_from_c(cx, real_path),
                         .stub = zl_empty_string(),
                         .version = ZL_STR("1.1.1"),
                         .entries = zl_array_new_map(cx, 8),
                         .refs = 1};
    zl_phar *replaced = zl_phar_known(cx, real_path);
    if (replaced) zl_phar_forget(cx, replaced);
    zl_array_set(cx, zl_phar_state_of(cx)->by_path, archive->path, zl_int((intptr_t)archive));
    return archive;
}

bool zl_phar_is_valid_alias(const zl_string *alias) {
    return !zl_string_has_nul(alias) && !strpbrk(alias->bytes, "/\\:;\r\n");
}

bool zl_phar_is_in_use(const zl_phar *archive) {
    ZL_ARRAY_EACH (archive->entries, position) {
        if (zl_phar_entry_at(archive, position)->readers) return true;
    }
    return archive->objects;
}

bool zl_phar_set_alias(zl_context *cx, zl_phar *archive, zl_string *alias) {
    zl_array *aliases = zl_phar_state_of(cx)->by_alias;
    const zl_phar *holder = look_up(aliases, alias->bytes, alias->length);
    if (holder && holder != archive && (zl_phar_is_in_use(holder) || holder == zl_phar_running(cx))) {
        return zl_phar_fail(cx, "alias \"%s\" is already used for archive \"%s\" and cannot be used for other archives",
                            alias->bytes, holder->path->bytes);
    }
    drop_alias(cx, archive);
    zl_phar_set_text(cx, &archive->alias, zl_string_retain(alias));
    zl_array_set(cx, aliases, alias, zl_int((intptr_t)archive));
    return true;
}

// Whether ".phar" is one of the last component's extensions.
static bool has_phar_extension(const char *name, size_t length) {
    for (const char *at = name + 1; at < name + length && (at = memmem(at, (size_t)(name + length - at), ".phar", 5));
         at++) {
        if (at + 5 == name + length || at[5] == '.') return true;
    }
    return false;
}

bool zl_phar_is_valid_name(const char *path, size_t length, bool is_data) {
    const char *slash = memrchr(path, '/', length);
    const char *name = slash ? slash + 1 : path;
    length -= (size_t)(name - path);
    if (length < 3 || has_phar_extension(name, length)) return length >= 3 && !is_data;
    const char *dot = memchr(name + 1, '.', length - 2);
    return is_data && dot && dot[1] != '.';
}

static bool decompress_file(zl_context *cx, zl_phar *archive, zl_stream **file) {
    archive->plain = zl_phar_temporary(cx);
    zl_phar_passage passage = {archive->compression, .has_header = true, .limit = UINT64_MAX,
                               .output_limit = UINT64_MAX};
    bool is_whole = zl_stream_seek(cx, *file, 0, SEEK_SET) && zl_phar_pass(cx, *file, archive->plain, &passage);
    zl_phar_drop(cx, *file);
    *file = zl_phar_open_bytes(cx, archive);
    return is_whole || zl_phar_fail(cx, "unable to decompress %s phar archive \"%s\" to temporary file",
                                    archive->compression == ZL_PHAR_GZ ? "gzipped" : "bzipped", archive->path->bytes);
}

static void sniff(zl_context *cx, zl_stream *file, zl_phar_format *format, uint32_t *compression) {
    char start[512] = {0};
    zl_stream_seek(cx, file, 0, SEEK_SET);
    size_t length = zl_stream_read_fully(cx, file, start, sizeof start);
    *compression = memcmp(start, "\x1f\x8b\x08", 3) == 0 ? ZL_PHAR_GZ : memcmp(start, "BZh", 3) == 0 ? ZL_PHAR_BZ2 : 0;
    bool is_zip = memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0;
    *format = is_zip ? ZL_ZIP_FORMAT : length == sizeof start && zl_phar_is_tar(start) ? ZL_TAR_FORMAT : ZL_PHAR_FORMAT;
}

// A file that is named as a tar, and is no other kind of archive, gets a tar's complaints.
static bool is_damaged_tar(zl_context *cx, const zl_phar *archive, zl_stream *file) {
    const char *extension = strstr(strrchr(archive->path->bytes, '/'), ".tar");
    if (archive->format != ZL_PHAR_FORMAT || !extension || (extension[4] && extension[4] != '.')) return false;
    zl_string *block = zl_phar_read_at(cx, file, 0, 512);
    bool is_damaged = block && strncmp(block->bytes, "<?php", 5) != 0 && strncmp(block->bytes, "#!", 2) != 0;
    zl_string_release(cx, block);
    return is_damaged;
}

static bool read_archive(zl_context *cx, zl_phar *archive) {
    zl_stream *file = zl_phar_open_bytes(cx, archive);
    if (!file) return false;
    zl_stream_stat(cx, file, &archive->status);
    sniff(cx, file, &archive->format, &archive->compression);
    bool is_sound = !archive->compression || decompress_file(cx, archive, &file);
    if (archive->compression) sniff(cx, file, &archive->format, &(uint32_t){0});
    if (is_sound && is_damaged_tar(cx, archive, file)) archive->format = ZL_TAR_FORMAT;
    bool (*const readers[])(zl_context *, zl_phar *, zl_stream *) = {
        [ZL_PHAR_FORMAT] = zl_phar_read_phar, [ZL_TAR_FORMAT] = zl_phar_read_tar, [ZL_ZIP_FORMAT] = zl_phar_read_zip};
    is_sound = is_sound && readers[archive->format](cx, archive, file);
    zl_phar_drop(cx, file);
    archive->is_data = !archive->stub->length;
    archive->has_lasting_alias = archive->alias;
    return is_sound;
}

static bool is_current(const zl_phar *archive) {
    struct stat now;
    if (archive->is_new || archive->is_modified || archive->objects) return true;
    return stat(archive->path->bytes, &now) == 0 && now.st_ino == archive->status.st_ino &&
           now.st_size == archive->status.st_size &&
           memcmp(&now.st_mtim, &archive->status.st_mtim, sizeof now.st_mtim) == 0;
}

static bool apply_alias(zl_context *cx, zl_phar *archive, zl_string *wanted) {
    if (wanted && wanted->length && archive->has_lasting_alias && !zl_string_equals(wanted, archive->alias)) {
        return zl_phar_fail(cx, "alias \"%s\" is already used for archive \"%s\" cannot be overloaded with \"%s\"",
                            wanted->bytes, archive->path->bytes, archive->path->bytes);
    }
    zl_string *alias = wanted && wanted->length ? wanted : archive->alias;
    if (!alias) return true;
    if (!zl_phar_is_valid_alias(alias))
        return zl_phar_fail(cx, "Invalid alias \"%s\" specified for phar \"%s\"", alias->bytes, archive->path->bytes);
    if (zl_phar_set_alias(cx, archive, alias)) return true;
    if (archive->is_new) {
        const zl_phar *holder = look_up(zl_phar_state_of(cx)->by_alias, alias->bytes, alias->length);
        return zl_phar_fail(cx, "alias \"%s\" is already used for archive \"%s\" cannot be overloaded with \"%s\"",
                            alias->bytes, holder->path->bytes, archive->path->bytes);
    }
    if (archive->format == ZL_TAR_FORMAT)
        return zl_phar_fail(cx, "phar error: Unable to add tar-based phar \"%s\", alias is already in use",
                            archive->path->bytes);
    if (archive->format == ZL_ZIP_FORMAT)
        return zl_phar_fail(
            cx, "phar error: Unable to add zip-based phar \"%s\" with implicit alias, alias is already in use",
            archive->path->bytes);
    return zl_phar_fail(cx, "Cannot open archive \"%s\", alias is already in use by existing archive",
                        archive->path->bytes);
}

// Another archive may take the alias of one that is not in use.
static bool has_lost_alias(zl_context *cx, const zl_phar *archive) {
    return archive->has_lasting_alias && archive->alias &&
           look_up(zl_phar_state_of(cx)->by_alias, archive->alias->bytes, archive->alias->length) != archive;
}

zl_phar *zl_phar_load(zl_context *cx, const char *path, zl_string *alias) {
    char real[PATH_MAX];
    zl_phar *archive = zl_phar_known(cx, path);
    if (!archive && (!zl_path_allowed(cx, path, true) || !zl_path_expand(cx, path, real))) {
        zl_phar_fail(cx, "unable to open phar for reading \"%s\"", path);
        return NULL;
    }
    if (!archive) archive = zl_phar_known(cx, path = real);
    if (archive && is_current(archive))
        return (!alias && !has_lost_alias(cx, archive)) || apply_alias(cx, archive, alias) ? archive : NULL;
    bool keeps_alias = archive && archive->alias && !archive->has_lasting_alias && !alias;
    zl_string *kept_alias = keeps_alias ? zl_string_retain(archive->alias) : NULL;
    archive = zl_phar_retain(zl_phar_new(cx, path));
    bool is_sound = read_archive(cx, archive) && apply_alias(cx, archive, archive->alias ? alias : alias ?: kept_alias);
    if (!is_sound) zl_phar_forget(cx, archive);
    is_sound = is_sound && archive->refs > 1; // An error handler may have unlinked it meanwhile.
    zl_phar_release(cx, archive);
    zl_string_release(cx, kept_alias);
    return is_sound ? archive : NULL;
}

static bool is_file(zl_context *cx, const char *path, bool directory) {
    char buffer[PATH_MAX];
    struct stat status;
    path = zl_path_absolute(cx, path, buffer);
    return path && stat(path, &status) == 0 &&
           (directory ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode) && status.st_size);
}

static bool has_parent(zl_context *cx, const char *path) {
    const char *slash = strrchr(path, '/');
    zl_string *parent = zl_string_new(cx, path, slash ? (size_t)(slash + 1 - path) : 0);
    bool exists = !slash || is_file(cx, parent->bytes, true);
    zl_string_release(cx, parent);
    return exists;
}

static zl_phar_format format_by_name(const char *path, bool is_data) {
    const char *name = strrchr(path, '/');
    return strstr(name, ".zip") ? ZL_ZIP_FORMAT : strstr(name, ".tar") || is_data ? ZL_TAR_FORMAT : ZL_PHAR_FORMAT;
}

// Writing to a regular phar whose name ends in .tar or .zip would give a file that is not what it seems.
static bool fits_its_name(zl_context *cx, const zl_phar *archive) {
    const char *extension = strrchr(archive->path->bytes, '.') ?: "";
    bool is_zip = strcmp(extension, ".zip") == 0;
    if (archive->format != ZL_PHAR_FORMAT || (!is_zip && strcmp(extension, ".tar") != 0)) return true;
    return zl_phar_fail(
        cx,
        "phar %s error: %s\"%s\" already exists as a regular phar and must be deleted from disk prior to "
        "creating as a %s-based phar",
        extension + 1, is_zip ? "phar " : "", archive->path->bytes, extension + 1);
}

zl_phar *zl_phar_load_or_create(zl_context *cx, const char *path, zl_string *alias, bool is_data,
                                zl_phar_format format) {
    char real[PATH_MAX];
    if (strstr(path, "://")) {
        zl_phar_fail(
            cx,
            "Cannot create a phar archive from a URL like \"%s\". Phar objects can only be created from local files",
            path);
        return NULL;
    }
    zl_phar *archive = zl_path_expand(cx, path, real) ? zl_phar_known(cx, real) : NULL;
    if ((archive && is_current(archive)) || is_file(cx, path, false)) {
        archive = zl_phar_load(cx, path, alias);
        return archive && fits_its_name(cx, archive) ? archive : NULL;
    }
    if (!zl_phar_is_valid_name(path, strlen(path), is_data) || !has_parent(cx, path) || is_file(cx, path, true) ||
        !zl_path_expand(cx, path, real)) {
        zl_phar_fail(
            cx,
            "Cannot create phar '%s', file extension (or combination) not recognised or the directory does not exist",
            path);
    } else if ((!is_data && zl_phar_is_read_only(cx, NULL)) || !zl_path_allowed(cx, path, true)) {
        zl_phar_fail(cx, "creating archive \"%s\" disabled by the php.ini setting phar.readonly", path);
    } else {
        archive = zl_phar_new(cx, real);
        archive->is_new = true;
        archive->is_data = is_data;
        archive->format = format ? format : format_by_name(real, is_data);
        if (is_data || apply_alias(cx, archive, alias)) {
            archive->has_lasting_alias = archive->alias;
            return archive;
        }
        zl_phar_forget(cx, archive);
    }
    return NULL;
}

zl_string *zl_phar_normalize(zl_context *cx, const char *name) {
    if (*name == '/' && !strstr(name, "/.") && !strstr(name, "//") && name[strlen(name) - 1] != '/')
        return zl_string_from_c(cx, name + 1);
    char buffer[PATH_MAX];
    if (snprintf(buffer, sizeof buffer, "/%s", name) >= PATH_MAX) return zl_string_from_c(cx, name + strspn(name, "/"));
    return zl_string_from_c(cx, zl_path_normalize(cx, buffer, buffer) + 1);
}

zl_string *zl_phar_url(zl_context *cx, const zl_phar *archive, const char *name) {
    zl_buffer url = {0};
    zl_buffer_add_text(cx, &url, "phar://");
    zl_buffer_add_string(cx, &url, archive->path);
    zl_buffer_add_byte(cx, &url, '/');
    zl_buffer_add_text(cx, &url, name);
    return zl_buffer_finish(cx, &url);
}

typedef enum evidence { IS_LOADED, IS_ON_DISK, COULD_BE_MADE } evidence;

static bool names_archive(zl_context *cx, const char *url, size_t length, evidence kind) {
    if (kind == IS_LOADED) return look_up(zl_phar_state_of(cx)->by_path, url, length);
    if (!zl_phar_is_valid_name(url, length, false) && !zl_phar_is_valid_name(url, length, true)) return false;
    zl_string *path = zl_string_new(cx, url, length);
    bool is_it = kind == IS_ON_DISK ? is_file(cx, path->bytes, false) : !is_file(cx, path->bytes, true);
    zl_string_release(cx, path);
    return is_it;
}

bool zl_phar_locate(zl_context *cx, const char *url, bool may_be_new, zl_phar_location *location) {
    if (strncasecmp(url, "phar://", 7) == 0) url += 7;
    const char *end = strchrnul(url, '/');
    const zl_phar *aliased = look_up(zl_phar_state_of(cx)->by_alias, url, (size_t)(end - url));
    *location = (zl_phar_location){aliased ? zl_string_retain(aliased->path) : NULL};
    for (evidence kind = IS_LOADED; !location->archive && kind <= (may_be_new ? COULD_BE_MADE : IS_ON_DISK); kind++) {
        for (end = url; *end && !location->archive;) {
            end = strchrnul(end + 1, '/');
            if (names_archive(cx, url, (size_t)(end - url), kind))
                location->archive = zl_string_new(cx, url, (size_t)(end - url));
        }
    }
    if (!location->archive) return false;
    location->entry = zl_phar_normalize(cx, end);
    location->has_slash = *end;
    return true;
}

void zl_phar_location_free(zl_context *cx, zl_phar_location *location) {
    zl_string_release(cx, location->archive);
    zl_string_release(cx, location->entry);
}

const zl_unit *zl_phar_stub_unit(zl_context *cx, zl_string *path) {
    zl_stream *file = zl_stream_open(cx, path, "rb", ZL_OPEN_IGNORE_URL | ZL_OPEN_NO_BASEDIR, NULL);
    if (!file) return NULL;
    zl_phar_format format;
    uint32_t compression;
    sniff(cx, file, &format, &compression);
    zl_stream_close(cx, file);
    cx->last_resource_id--;
    zl_phar *archive =
        compression || format != ZL_PHAR_FORMAT ? zl_phar_retain(zl_phar_load(cx, path->bytes, NULL)) : NULL;
    const zl_unit *unit =
        archive && archive->stub->length ? zl_compile_text(cx, archive->stub, archive->path, false) : NULL;
    zl_phar_release(cx, archive);
    return unit;
}
