// getimagesize() and the names of image types, and a JPEG's IPTC data.
#include "ext/standard/image_formats.h"
#include "ext/standard/text.h"

static const struct {
    const char *media_type;
    const char *extension;
} names[IMAGETYPE_COUNT] = {
    [IMAGETYPE_GIF] = {"image/gif", ".gif"},
    [IMAGETYPE_JPEG] = {"image/jpeg", ".jpeg"},
    [IMAGETYPE_PNG] = {"image/png", ".png"},
    [IMAGETYPE_SWF] = {"application/x-shockwave-flash", ".swf"},
    [IMAGETYPE_PSD] = {"image/psd", ".psd"},
    [IMAGETYPE_BMP] = {"image/bmp", ".bmp"},
    [IMAGETYPE_TIFF_II] = {"image/tiff", ".tiff"},
    [IMAGETYPE_TIFF_MM] = {"image/tiff", ".tiff"},
    [IMAGETYPE_JPC] = {NULL, ".jpc"},
    [IMAGETYPE_JP2] = {"image/jp2", ".jp2"},
    [IMAGETYPE_JPX] = {NULL, ".jpx"},
    [IMAGETYPE_JB2] = {NULL, ".jb2"},
    [IMAGETYPE_SWC] = {"application/x-shockwave-flash", ".swf"},
    [IMAGETYPE_IFF] = {"image/iff", ".iff"},
    [IMAGETYPE_WBMP] = {"image/vnd.wap.wbmp", ".bmp"},
    [IMAGETYPE_XBM] = {"image/xbm", ".xbm"},
    [IMAGETYPE_ICO] = {"image/vnd.microsoft.icon", ".ico"},
    [IMAGETYPE_WEBP] = {"image/webp", ".webp"},
    [IMAGETYPE_AVIF] = {"image/avif", ".avif"},
    [IMAGETYPE_HEIF] = {"image/heif", ".heif"},
    [IMAGETYPE_SVG] = {"image/svg+xml", ".svg"},
};

//@ pure function image_type_to_mime_type(int $image_type): string
static zl_string *fn_image_type_to_mime_type(zl_context *cx, int64_t type) {
    const char *name = (uint64_t)type < IMAGETYPE_COUNT ? names[type].media_type : NULL;
    return zl_string_from_c(cx, name ? name : "application/octet-stream");
}

//@ pure function image_type_to_extension(int $image_type, bool $include_dot = true): string|false
static zl_string *fn_image_type_to_extension(zl_context *cx, int64_t type, bool has_dot) {
    const char *name = (uint64_t)type < IMAGETYPE_COUNT ? names[type].extension : NULL;
    return name ? zl_string_from_c(cx, name + !has_dot) : NULL;
}

static zl_value unit_name(zl_context *cx, const char *unit) {
    return zl_string_value(*unit ? zl_string_from_c(cx, unit) : ZL_STR("px"));
}

static zl_array *describe(zl_context *cx, zl_image image) {
    zl_array *facts = zl_array_new(cx, 9);
    zl_array_push(cx, facts, zl_int(image.width));
    zl_array_push(cx, facts, zl_int(image.height));
    zl_array_push(cx, facts, zl_int(image.type));
    if (!*image.width_unit && !*image.height_unit) {
        zl_array_push(cx, facts,
                      zl_string_value(zl_string_format(cx, "width=\"%u\" height=\"%u\"", image.width, image.height)));
    }
    if (image.bits) zl_array_set(cx, facts, ZL_STR("bits"), zl_int(image.bits));
    if (image.channels) zl_array_set(cx, facts, ZL_STR("channels"), zl_int(image.channels));
    zl_array_set(cx, facts, ZL_STR("mime"), zl_string_value(fn_image_type_to_mime_type(cx, image.type)));
    zl_array_set(cx, facts, ZL_STR("width_unit"), unit_name(cx, image.width_unit));
    zl_array_set(cx, facts, ZL_STR("height_unit"), unit_name(cx, image.height_unit));
    return facts;
}

// Takes the stream (may be NULL) over.
static zl_array *measure(zl_context *cx, zl_stream *stream, const char *name, zl_reference *segment_list) {
    zl_array *segments = segment_list ? zl_array_new(cx, 2) : NULL;
    zl_image image;
    bool is_image = stream && zl_image_measure(cx, stream, name, &image, segments);
    zl_stream_close(cx, stream);
    if (segments) zl_reference_assign(cx, segment_list, zl_array_value(segments));
    return is_image ? describe(cx, image) : NULL;
}

//@ function getimagesize(path $filename, &$image_info = null): array|false
static zl_array *fn_getimagesize(zl_context *cx, zl_string *path, zl_reference *segments) {
    return measure(cx, zl_stream_open(cx, path, "rb", ZL_OPEN_REPORT | ZL_OPEN_MUST_SEEK, NULL), path->bytes, segments);
}

//@ function getimagesizefromstring(string $string, &$image_info = null): array|false
static zl_array *fn_getimagesizefromstring(zl_context *cx, zl_string *bytes, zl_reference *segments) {
    return measure(cx, zl_stream_from_string(cx, bytes, NULL), "input data", segments);
}

static size_t big_endian(const unsigned char *bytes, size_t size) {
    size_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

//@ function iptcparse(string $iptc_block): array|false
static zl_array *fn_iptcparse(zl_context *cx, zl_string *block) {
    enum { MARK = 0x1C };
    const unsigned char *at = (const unsigned char *)block->bytes;
    const unsigned char *end = at + block->length;
    while (at < end && !(at[0] == MARK && (at[1] == 1 || at[1] == 2)))
        at++;
    zl_array *fields = NULL;
    while (end - at >= 5 && *at == MARK) {
        size_t header = at[3] & 0x80 ? 9 : 5;
        if (header > (size_t)(end - at)) break;
        size_t length = header == 9 ? big_endian(at + 5, 4) : big_endian(at + 3, 2);
        if (length > (size_t)(end - at) - header) break;
        if (!fields) fields = zl_array_new(cx, 8);
        zl_string *name = zl_string_format(cx, "%u#%03u", at[1], at[2]);
        zl_value *values = zl_array_slot(cx, fields, zl_string_value(name));
        zl_string_release(cx, name);
        if (zl_is(*values, ZL_NULL)) *values = zl_array_value(zl_array_new(cx, 1));
        zl_array_push(cx, values->array, zl_text_value(cx, (const char *)at + header, length));
        at += header + length;
    }
    return fields;
}

enum { JPEG_SCAN = 0xDA, JPEG_END = 0xD9, JPEG_APP0 = 0xE0, JPEG_APP1 = 0xE1, JPEG_APP13 = 0xED, IPTC_OVERHEAD = 28 };

static void add_word(zl_context *cx, zl_buffer *out, size_t word) {
    zl_buffer_add(cx, out, (char[]){(char)(word >> 8), (char)word}, 2);
}

static void add_iptc_segment(zl_context *cx, zl_buffer *out, const zl_string *data) {
    static const char resource[] = "Photoshop 3.0\0"
                                   "8BIM\4\4\0\0\0";
    size_t length = zl_round_up(data->length, 2);
    add_word(cx, out, 0xFF00 | JPEG_APP13);
    add_word(cx, out, length + IPTC_OVERHEAD);
    zl_buffer_add(cx, out, resource, sizeof resource);
    add_word(cx, out, length);
    zl_buffer_add(cx, out, data->bytes, length);
}

// The new segment follows the first APP0 or APP1, and the old one goes.
static zl_string *embed(zl_context *cx, const zl_string *jpeg, const zl_string *data) {
    const unsigned char *at = (const unsigned char *)jpeg->bytes + 2;
    const unsigned char *end = (const unsigned char *)zl_string_end(jpeg);
    zl_buffer out = {0};
    zl_buffer_add(cx, &out, jpeg->bytes, 2);
    for (bool is_added = false; end - at >= 4 && at[0] == 0xFF && at[1] != JPEG_SCAN && at[1] != JPEG_END;) {
        size_t length = at[1] == 0xFF ? 1 : zl_min_size(2 + big_endian(at + 2, 2), (size_t)(end - at));
        if (at[1] != JPEG_APP13) zl_buffer_add(cx, &out, (const char *)at, length);
        if (!is_added && (at[1] == JPEG_APP0 || at[1] == JPEG_APP1)) {
            add_iptc_segment(cx, &out, data);
            is_added = true;
        }
        at += length;
    }
    zl_buffer_add(cx, &out, (const char *)at, (size_t)(end - at));
    return zl_buffer_finish(cx, &out);
}

//@ function iptcembed(string $iptc_data, path $filename, int $spool = 0): string|bool
static zl_value fn_iptcembed(zl_context *cx, zl_string *data, zl_string *path, int64_t spools) {
    if (data->length >= UINT16_MAX - IPTC_OVERHEAD) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is too large");
        return zl_undefined();
    }
    if (!path->length || !zl_path_allowed(cx, path->bytes, true)) return zl_bool(false);
    zl_string *jpeg = zl_stream_read_file(cx, path, ZL_OPEN_IGNORE_URL);
    if (!jpeg) zl_warn(cx, "Unable to open %s", path->bytes);
    zl_string *result = jpeg && strncmp(jpeg->bytes, "\xFF\xD8", 2) == 0 ? embed(cx, jpeg, data) : NULL;
    zl_string_release(cx, jpeg);
    if (result && spools > 0) zl_echo(cx, result);
    if (result && spools < 2) return zl_string_value(result);
    zl_string_release(cx, result);
    return zl_bool(result);
}
