// The COMPUTED section: facts derived from the tags.
#include "ext/exif/exif.h"

#include <math.h>
#include <stdlib.h>

static zl_value find_tag(const zl_exif *exif, zl_string *name) {
    static const zl_exif_section places[] = {ZL_EXIF_EXIF, ZL_EXIF_IFD0};
    for (size_t i = 0; i < ZL_COUNT_OF(places); i++) {
        const zl_value *value = exif->sections[places[i]] ? zl_array_find(exif->sections[places[i]], name) : NULL;
        if (value) return *value;
    }
    return zl_null();
}

// 0 if the tag is missing.
static double number_of(zl_context *cx, const zl_exif *exif, zl_string *name) {
    zl_value value = find_tag(exif, name);
    if (!zl_is(value, ZL_STRING)) return zl_is(value, ZL_ARRAY) ? 0 : zl_to_float(cx, value);
    char *slash;
    double above = (double)strtoll(value.string->bytes, &slash, 10);
    double below = *slash == '/' ? (double)strtoll(slash + 1, NULL, 10) : 0;
    return below != 0 ? above / below : 0;
}

static void add_int(zl_context *cx, zl_exif *exif, const char *name, int64_t number) {
    zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, name, zl_int(number));
}

static void add_text(zl_context *cx, zl_exif *exif, const char *name, zl_string *text) {
    zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, name, zl_string_value(text));
}

static void compute_size(zl_context *cx, zl_exif *exif) {
    int64_t width = exif->image.width;
    int64_t height = exif->image.height;
    bool is_color = exif->image.channels == 3;
    if (exif->image.type != IMAGETYPE_JPEG) {
        zl_value kind = find_tag(exif, ZL_STR("PhotometricInterpretation"));
        is_color = zl_is(kind, ZL_INT) && kind.integer > 1 && kind.integer != 4;
        width = zl_to_int(cx, find_tag(exif, ZL_STR("ImageWidth")));
        height = zl_to_int(cx, find_tag(exif, ZL_STR("ImageLength")));
    }
    if (width > 0 && height > 0) {
        add_text(cx, exif, "html", zl_string_format(cx, "width=\"%ld\" height=\"%ld\"", width, height));
        add_int(cx, exif, "Height", height);
        add_int(cx, exif, "Width", width);
    }
    add_int(cx, exif, "IsColor", is_color);
    if (exif->has_byte_order) add_int(cx, exif, "ByteOrderMotorola", exif->is_big_endian);
}

static void compute_optics(zl_context *cx, zl_exif *exif) {
    static const double millimetres[] = {0, 25.4, 25.4, 10, 1, 0.001};
    double unit = number_of(cx, exif, ZL_STR("FocalPlaneResolutionUnit"));
    double resolution = number_of(cx, exif, ZL_STR("FocalPlaneXResolution"));
    if (unit >= 1 && unit <= 5 && resolution > 0) {
        double width = number_of(cx, exif, ZL_STR("ExifImageWidth")) * millimetres[(int)unit] / resolution;
        if (width > 0) add_text(cx, exif, "CCDWidth", zl_string_format(cx, "%.0fmm", floor(width)));
    }
    double aperture = number_of(cx, exif, ZL_STR("FNumber"));
    double stops = number_of(cx, exif, ZL_STR("ApertureValue"));
    if (stops == 0) stops = number_of(cx, exif, ZL_STR("MaxApertureValue"));
    if (aperture == 0 && stops != 0) aperture = exp2(stops / 2);
    if (aperture > 0) add_text(cx, exif, "ApertureFNumber", zl_string_format(cx, "f/%.1f", aperture));
    double distance = number_of(cx, exif, ZL_STR("SubjectDistance"));
    if (distance != 0)
        add_text(cx, exif, "FocusDistance",
                 distance < 0 ? ZL_STR("Infinite") : zl_string_format(cx, "%.2fm", distance));
}

static zl_string *unicode_comment(zl_context *cx, const zl_exif *exif, const char *bytes, size_t length) {
    bool has_mark = length >= 2 && (memcmp(bytes, "\xFE\xFF", 2) == 0 || memcmp(bytes, "\xFF\xFE", 2) == 0);
    if (has_mark) return zl_exif_from_utf16(cx, bytes + 2, length - 2, *bytes == '\xFE');
    return zl_exif_from_utf16(cx, bytes, length, exif->is_big_endian);
}

// The first eight bytes name the encoding.
static void compute_comment(zl_context *cx, zl_exif *exif) {
    zl_value tag = find_tag(exif, ZL_STR("UserComment"));
    if (!zl_is(tag, ZL_STRING)) return;
    const char *bytes = tag.string->bytes;
    size_t length = tag.string->length;
    zl_string *encoding = NULL;
    if (length >= 8) {
        bool is_named = !strcmp(bytes, "UNICODE") || !strcmp(bytes, "ASCII") || !strcmp(bytes, "JIS");
        encoding = is_named ? zl_string_from_c(cx, bytes) : *bytes ? NULL : ZL_STR("UNDEFINED");
    }
    if (encoding) {
        bytes += 8;
        length -= 8;
    }
    if (encoding && zl_string_is(encoding, "UNICODE")) {
        add_text(cx, exif, "UserComment", unicode_comment(cx, exif, bytes, length));
    } else if (encoding && zl_string_is(encoding, "JIS")) {
        add_text(cx, exif, "UserComment", zl_exif_from_jis(cx, bytes, length, exif->is_big_endian));
    } else {
        while (length && bytes[length - 1] == ' ')
            length--;
        add_text(cx, exif, "UserComment", zl_string_new(cx, bytes, strnlen(bytes, length)));
    }
    if (encoding) add_text(cx, exif, "UserCommentEncoding", encoding);
}

bool zl_exif_measure_thumbnail(zl_context *cx, const zl_exif *exif, zl_image *image) {
    if (!exif->thumbnail || exif->thumbnail->length < 12) return false;
    zl_stream *stream = zl_stream_from_string(cx, exif->thumbnail, NULL);
    bool is_known = zl_image_measure(cx, stream, "thumbnail", image, NULL);
    zl_stream_close(cx, stream);
    return is_known;
}

void zl_exif_compute(zl_context *cx, zl_exif *exif, bool measures_thumbnail) {
    zl_array *copyright = exif->sections[ZL_EXIF_COMPUTED];
    exif->sections[ZL_EXIF_COMPUTED] = NULL;
    compute_size(cx, exif);
    compute_optics(cx, exif);
    compute_comment(cx, exif);
    if (copyright) {
        ZL_ARRAY_EACH (copyright, position) {
            add_text(cx, exif, zl_array_key_at(copyright, position).string->bytes,
                     zl_string_retain(copyright->values[position].string));
        }
        zl_release(cx, zl_array_value(copyright));
    }
    if (!exif->thumbnail) return;
    add_int(cx, exif, "Thumbnail.FileType", IMAGETYPE_JPEG);
    add_text(cx, exif, "Thumbnail.MimeType", ZL_STR("image/jpeg"));
    zl_image image;
    if (!measures_thumbnail || !zl_exif_measure_thumbnail(cx, exif, &image)) return;
    add_int(cx, exif, "Thumbnail.Height", image.height);
    add_int(cx, exif, "Thumbnail.Width", image.width);
}
