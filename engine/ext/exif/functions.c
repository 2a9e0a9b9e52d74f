// The functions of the exif extension.
#include "ext/exif/exif.h"
#include "ext/standard/files.h"

//@ const int EXIF_USE_MBSTRING = 1

static const char *const section_names[] = {"FILE", "COMPUTED", "ANY_TAG", "IFD0",  "THUMBNAIL", "COMMENT",
                                            "EXIF", "GPS",      "INTEROP", "APP12", "WINXP"};

static void free_exif(zl_context *cx, zl_exif *exif) {
    for (int i = 0; i < ZL_EXIF_SECTION_COUNT; i++) {
        if (exif->sections[i]) zl_release(cx, zl_array_value(exif->sections[i]));
    }
    zl_string_release(cx, exif->name);
    zl_string_release(cx, exif->thumbnail);
}

static bool read_stream(zl_context *cx, zl_stream *stream, zl_exif *exif) {
    struct stat status = {0};
    bool is_plain = stream->wrapper == &zl_file_wrapper && stream->uri;
    if (is_plain) exif->name = zl_basename(cx, stream->uri, NULL);
    if (is_plain && zl_stream_stat(cx, stream, &status) && !S_ISREG(status.st_mode)) {
        zl_exif_warn(cx, exif, "Not a file");
        return false;
    }
    int64_t position = stream->position;
    if (!is_plain && zl_stream_seek(cx, stream, 0, SEEK_END)) status.st_size = stream->position;
    zl_stream_seek(cx, stream, 0, SEEK_SET);
    bool is_read = zl_exif_parse(cx, exif, stream);
    zl_stream_seek(cx, stream, position, SEEK_SET);
    if (exif->name) zl_exif_add(cx, exif, ZL_EXIF_FILE, "FileName", zl_retain(zl_string_value(exif->name)));
    zl_exif_add(cx, exif, ZL_EXIF_FILE, "FileDateTime", zl_int(status.st_mtime));
    zl_exif_add(cx, exif, ZL_EXIF_FILE, "FileSize", zl_int(status.st_size));
    return is_read;
}

// `file` is a path or a stream.
static bool read_file(zl_context *cx, zl_value file, zl_exif *exif) {
    if (zl_is(file, ZL_RESOURCE)) {
        zl_stream *stream = zl_stream_argument(cx, file.resource, 1);
        return stream && read_stream(cx, stream, exif);
    }
    zl_string *path = zl_to_string(cx, file);
    if (!cx->exception && !path->length) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    if (!cx->exception && zl_string_has_nul(path))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not contain any null bytes");
    zl_stream *stream = cx->exception ? NULL : zl_stream_open(cx, path, "rb", ZL_OPEN_MUST_SEEK, NULL);
    zl_string_release(cx, path);
    if (!stream && !cx->exception) zl_warn(cx, "Unable to open file");
    bool is_read = stream && read_stream(cx, stream, exif);
    zl_stream_close(cx, stream);
    return is_read;
}

static bool lists(const char *list, const char *name) {
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && memcmp(list, name, length) == 0) return true;
        list += length;
    }
    return false;
}

// One of the listed sections is enough.
static bool has_required(const zl_exif *exif, const zl_string *list) {
    bool requires_any = false;
    for (int i = 0; list && i < ZL_EXIF_SECTION_COUNT; i++) {
        if (!lists(list->bytes, section_names[i])) continue;
        if (exif->sections[i]) return true;
        requires_any = true;
    }
    return !requires_any;
}

static void describe_file(zl_context *cx, zl_exif *exif) {
    zl_buffer found = {0};
    for (int i = ZL_EXIF_ANY_TAG; i < ZL_EXIF_SECTION_COUNT; i++) {
        if (!exif->sections[i]) continue;
        if (found.length) zl_buffer_add(cx, &found, ", ", 2);
        zl_buffer_add(cx, &found, section_names[i], strlen(section_names[i]));
    }
    zl_string *mime = exif->image.type == IMAGETYPE_JPEG ? ZL_STR("image/jpeg") : ZL_STR("image/tiff");
    zl_exif_add(cx, exif, ZL_EXIF_FILE, "FileType", zl_int(exif->image.type));
    zl_exif_add(cx, exif, ZL_EXIF_FILE, "MimeType", zl_string_value(mime));
    zl_exif_add(cx, exif, ZL_EXIF_FILE, "SectionsFound", zl_string_value(zl_buffer_finish(cx, &found)));
}

static void add_section(zl_context *cx, zl_array *result, const zl_exif *exif, zl_exif_section which, bool is_nested) {
    zl_array *section = exif->sections[which];
    if (!section || !section->count) return;
    if (is_nested || which == ZL_EXIF_COMPUTED || which == ZL_EXIF_THUMBNAIL || which == ZL_EXIF_COMMENT) {
        zl_string *name = zl_string_from_c(cx, section_names[which]);
        zl_array_set(cx, result, name, zl_retain(zl_array_value(section)));
        zl_string_release(cx, name);
        return;
    }
    ZL_ARRAY_EACH (section, position) {
        zl_array_set_key(cx, result, zl_array_key_at(section, position), zl_retain(section->values[position]));
    }
}

//@ function exif_read_data($file, ?string $required_sections = null, bool $as_arrays = false,
//@     bool $read_thumbnail = false): array|false
static zl_array *fn_exif_read_data(zl_context *cx, zl_value file, zl_string *required, bool is_nested,
                                   bool wants_thumbnail) {
    zl_exif exif = {0};
    zl_array *result = NULL;
    if (read_file(cx, file, &exif)) {
        describe_file(cx, &exif);
        zl_exif_compute(cx, &exif, wants_thumbnail);
        if (wants_thumbnail && exif.thumbnail)
            zl_exif_add(cx, &exif, ZL_EXIF_THUMBNAIL, "THUMBNAIL", zl_retain(zl_string_value(exif.thumbnail)));
        if (has_required(&exif, required)) result = zl_array_new_map(cx, 16);
    }
    for (int i = 0; result && i < ZL_EXIF_SECTION_COUNT; i++)
        add_section(cx, result, &exif, (zl_exif_section)i, is_nested);
    free_exif(cx, &exif);
    return result;
}

//@ function exif_thumbnail($file, &$width = null, &$height = null, &$image_type = null): string|false
static zl_string *fn_exif_thumbnail(zl_context *cx, zl_value file, zl_reference *width, zl_reference *height,
                                    zl_reference *type) {
    zl_exif exif = {0};
    zl_string *thumbnail = read_file(cx, file, &exif) && exif.thumbnail ? zl_string_retain(exif.thumbnail) : NULL;
    if (thumbnail) {
        zl_image image = {0};
        zl_exif_measure_thumbnail(cx, &exif, &image);
        if (width) zl_reference_assign(cx, width, zl_int(image.width));
        if (height) zl_reference_assign(cx, height, zl_int(image.height));
        if (type) zl_reference_assign(cx, type, zl_int(image.type));
    }
    free_exif(cx, &exif);
    return thumbnail;
}

//@ function exif_imagetype(path $filename): int|false
static zl_value fn_exif_imagetype(zl_context *cx, zl_string *path) {
    zl_stream *stream = zl_stream_open(cx, path, "rb", ZL_OPEN_REPORT | ZL_OPEN_MUST_SEEK, NULL);
    if (!stream) return zl_bool(false);
    zl_image image = {0};
    zl_image_measure(cx, stream, path->bytes, &image, NULL);
    zl_stream_close(cx, stream);
    return image.type ? zl_int(image.type) : zl_bool(false);
}

//@ function exif_tagname(int $index): string|false
static zl_string *fn_exif_tagname(zl_context *cx, int64_t tag) {
    const char *name = zl_exif_tag_name(ZL_EXIF_IFD0, tag);
    return name ? zl_string_from_c(cx, name) : NULL;
}
