// Decoding files. A file is read whole first, so that no script code runs inside libgd.
#include "ext/gd/image.h"

#include <stdio.h>

//@ ini gd.jpeg_ignore_warning = "1" all

typedef gdImagePtr (*decoder)(int size, void *bytes);

static gdImagePtr decode_lenient_jpeg(int size, void *bytes) {
    return gdImageCreateFromJpegPtrEx(size, bytes, true);
}

static gdImagePtr decode_strict_jpeg(int size, void *bytes) {
    return gdImageCreateFromJpegPtrEx(size, bytes, false);
}

static decoder jpeg_decoder(zl_context *cx) {
    return zl_ini_bool(cx, ZL_INI(gd_jpeg_ignore_warning)) ? decode_lenient_jpeg : decode_strict_jpeg;
}

static gdImagePtr decode_xbm(int size, void *bytes) {
    FILE *file = fmemopen(bytes, size, "r");
    gdImagePtr pixels = file ? gdImageCreateFromXbm(file) : NULL;
    if (file) fclose(file);
    return pixels;
}

static bool is_decodable(const zl_string *data) {
    return data->length && data->length <= INT_MAX;
}

static zl_object *decode(zl_context *cx, decoder decode_bytes, zl_string *data) {
    zl_object *image = zl_gd_new(cx);
    return zl_gd_fill(cx, image, is_decodable(data) ? decode_bytes(data->length, data->bytes) : NULL);
}

static zl_object *checked(zl_context *cx, zl_object *image, const zl_string *path, const char *format) {
    if (!image) zl_warn(cx, "\"%s\" is not a valid %s file", path->bytes, format);
    return image;
}

static zl_object *load(zl_context *cx, zl_string *path, const char *format, decoder decode_bytes) {
    zl_string *data = zl_stream_read_file(cx, path, ZL_OPEN_REPORT);
    if (!data) return NULL;
    zl_object *image = decode(cx, decode_bytes, data);
    zl_string_release(cx, data);
    return checked(cx, image, path, format);
}

//@ function imagecreatefromavif(path $filename): GdImage|false
static zl_object *fn_imagecreatefromavif(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "AVIF", gdImageCreateFromAvifPtr);
}

//@ function imagecreatefrombmp(path $filename): GdImage|false
static zl_object *fn_imagecreatefrombmp(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "BMP", gdImageCreateFromBmpPtr);
}

//@ function imagecreatefromgd(path $filename): GdImage|false
static zl_object *fn_imagecreatefromgd(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "GD", gdImageCreateFromGdPtr);
}

//@ function imagecreatefromgd2(path $filename): GdImage|false
static zl_object *fn_imagecreatefromgd2(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "GD2", gdImageCreateFromGd2Ptr);
}

//@ function imagecreatefromgif(path $filename): GdImage|false
static zl_object *fn_imagecreatefromgif(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "GIF", gdImageCreateFromGifPtr);
}

//@ function imagecreatefromjpeg(path $filename): GdImage|false
static zl_object *fn_imagecreatefromjpeg(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "JPEG", jpeg_decoder(cx));
}

//@ function imagecreatefrompng(path $filename): GdImage|false
static zl_object *fn_imagecreatefrompng(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "PNG", gdImageCreateFromPngPtr);
}

//@ function imagecreatefromtga(path $filename): GdImage|false
static zl_object *fn_imagecreatefromtga(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "TGA", gdImageCreateFromTgaPtr);
}

//@ function imagecreatefromwbmp(path $filename): GdImage|false
static zl_object *fn_imagecreatefromwbmp(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "WBMP", gdImageCreateFromWBMPPtr);
}

//@ function imagecreatefromwebp(path $filename): GdImage|false
static zl_object *fn_imagecreatefromwebp(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "WEBP", gdImageCreateFromWebpPtr);
}

//@ function imagecreatefromxbm(path $filename): GdImage|false
static zl_object *fn_imagecreatefromxbm(zl_context *cx, zl_string *filename) {
    return load(cx, filename, "XBM", decode_xbm);
}

//@ function imagecreatefromxpm(path $filename): GdImage|false
static zl_object *fn_imagecreatefromxpm(zl_context *cx, zl_string *filename) {
    char buffer[PATH_MAX];
    const char *path = zl_path_allowed(cx, filename->bytes, true) ? zl_path_real(cx, filename->bytes, buffer) : NULL;
    zl_object *image = zl_gd_new(cx);
    return checked(cx, zl_gd_fill(cx, image, path ? gdImageCreateFromXpm((char *)path) : NULL), filename, "XPM");
}

//@ function imagecreatefromgd2part(path $filename, int $x, int $y, int $width, int $height): GdImage|false
static zl_object *fn_imagecreatefromgd2part(zl_context *cx, zl_string *filename, int64_t x, int64_t y, int64_t width,
                                            int64_t height) {
    if (!zl_gd_check_range(cx, 4, width, 1, INT_MAX) || !zl_gd_check_range(cx, 5, height, 1, INT_MAX)) return NULL;
    zl_string *data = zl_stream_read_file(cx, filename, ZL_OPEN_REPORT);
    if (!data) return NULL;
    zl_object *image = zl_gd_new(cx);
    gdImagePtr pixels =
        is_decodable(data) ? gdImageCreateFromGd2PartPtr(data->length, data->bytes, x, y, width, height) : NULL;
    zl_string_release(cx, data);
    return checked(cx, zl_gd_fill(cx, image, pixels), filename, "GD2");
}

static decoder recognize(zl_context *cx, const char *bytes, const char **format) {
    const struct {
        const char *name;
        size_t offset;
        const char *mark;
        decoder decode_bytes;
    } formats[] = {
        {"JPEG", 0, "\xff\xd8\xff", jpeg_decoder(cx)}, {"PNG", 0, "\x89PNG", gdImageCreateFromPngPtr},
        {"GIF", 0, "GIF", gdImageCreateFromGifPtr},    {"GD2", 0, "gd2", gdImageCreateFromGd2Ptr},
        {"BMP", 0, "BM", gdImageCreateFromBmpPtr},     {"WEBP", 8, "WEBP", gdImageCreateFromWebpPtr},
        {"AVIF", 4, "ftyp", gdImageCreateFromAvifPtr},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        *format = formats[i].name;
        if (memcmp(bytes + formats[i].offset, formats[i].mark, strlen(formats[i].mark)) == 0)
            return formats[i].decode_bytes;
    }
    *format = "WBMP";
    return *bytes ? NULL : gdImageCreateFromWBMPPtr;
}

//@ function imagecreatefromstring(string $data): GdImage|false
static zl_object *fn_imagecreatefromstring(zl_context *cx, zl_string *data) {
    const char *format;
    decoder decode_bytes = data->length >= 12 ? recognize(cx, data->bytes, &format) : NULL;
    if (!decode_bytes) {
        zl_warn(cx, "Data is not in a recognized format");
        return NULL;
    }
    zl_object *image = decode(cx, decode_bytes, data);
    if (image) return image;
    zl_warn(cx, "Passed data is not in \"%s\" format", format);
    zl_warn(cx, "Couldn't create GD Image Stream out of Data");
    return NULL;
}

//@ function imagetypes(): int
static int64_t fn_imagetypes(zl_context *cx) {
    return 511; // Every IMG_* format.
}

//@ function gd_info(): array
static zl_array *fn_gd_info(zl_context *cx) {
    zl_array *info = zl_array_new_map(cx, 16);
    zl_array_set(cx, info, ZL_STR("GD Version"), zl_string_value(zl_string_from_c(cx, gdVersionString())));
    zl_array_set(cx, info, ZL_STR("FreeType Support"), zl_bool(true));
    zl_array_set(cx, info, ZL_STR("FreeType Linkage"), zl_string_value(ZL_STR("with freetype")));
    static const char *const formats[] = {"GIF Read", "GIF Create", "JPEG", "PNG",  "WBMP",    "XPM",
                                          "XBM",      "WebP",       "BMP",  "AVIF", "TGA Read"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        zl_string *key = zl_string_format(cx, "%s Support", formats[i]);
        zl_array_set(cx, info, key, zl_bool(true));
        zl_string_release(cx, key);
    }
    zl_array_set(cx, info, ZL_STR("JIS-mapped Japanese Font Support"), zl_bool(false));
    return info;
}
