// Encoding files. An image is encoded whole first, so that no script code runs inside libgd.
#include "ext/gd/image.h"

typedef struct output {
    zl_stream *stream; // NULL for the script's output.
    bool is_own;
    zl_cleanup cleanup;
    int size; // Of the encoded image.
} output;

// `file` is a path, a stream or null. NULL on failure.
static output *begin(zl_context *cx, zl_value file) {
    output result = {.is_own = zl_is(file, ZL_STRING)};
    if (result.is_own && zl_string_has_nul(file.string)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must not contain null bytes");
    } else if (result.is_own) {
        result.stream = zl_stream_open(cx, file.string, "wb", ZL_OPEN_REPORT, NULL);
    } else if (zl_is(file, ZL_RESOURCE)) {
        result.stream = zl_stream_argument(cx, file.resource, 2);
    } else if (!zl_is(file, ZL_NULL)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be a file name or a stream resource, %s given",
                          zl_type_name(file));
    }
    if (!result.stream && !zl_is(file, ZL_NULL)) return NULL;
    return memcpy(zl_alloc(cx, sizeof result), &result, sizeof result);
}

// Takes `bytes` over, which libgd allocated. They are NULL if it failed.
static bool finish(zl_context *cx, output *out, void *bytes) {
    bool is_written = bytes;
    if (bytes) {
        zl_cleanup_register(cx, &out->cleanup, gdFree, bytes);
        if (out->stream) is_written = zl_stream_write(cx, out->stream, bytes, out->size) == out->size;
        if (!out->stream) zl_output_write(cx, bytes, out->size);
        zl_cleanup_run(&out->cleanup);
    }
    if (out->is_own) zl_stream_close(cx, out->stream);
    zl_free(cx, out);
    zl_gd_report(cx);
    return is_written;
}

static zl_value path_or_null(zl_string *path) {
    return path ? zl_string_value(path) : zl_null();
}

// By default, the first entry of the palette with no red.
static int foreground(gdImagePtr pixels, zl_optional_int color) {
    if (color.present) return color.value;
    int index = 0;
    while (index < pixels->colorsTotal && pixels->red[index])
        index++;
    return index;
}

//@ function imagegif(GdImage $image, $file = null): bool
static bool fn_imagegif(zl_context *cx, zl_object *image, zl_value file) {
    output *out = begin(cx, file);
    return out && finish(cx, out, gdImageGifPtr(zl_gd(image), &out->size));
}

//@ function imagepng(GdImage $image, $file = null, int $quality = -1, int $filters = -1): bool
static bool fn_imagepng(zl_context *cx, zl_object *image, zl_value file, int64_t quality, int64_t filters) {
    output *out = zl_gd_check_range(cx, 3, quality, -1, 9) ? begin(cx, file) : NULL;
    return out && finish(cx, out, gdImagePngPtrEx(zl_gd(image), &out->size, quality));
}

//@ function imagejpeg(GdImage $image, $file = null, int $quality = -1): bool
static bool fn_imagejpeg(zl_context *cx, zl_object *image, zl_value file, int64_t quality) {
    output *out = zl_gd_check_range(cx, 3, quality, -1, 100) ? begin(cx, file) : NULL;
    return out && finish(cx, out, gdImageJpegPtr(zl_gd(image), &out->size, quality));
}

//@ function imagewebp(GdImage $image, $file = null, int $quality = -1): bool
static bool fn_imagewebp(zl_context *cx, zl_object *image, zl_value file, int64_t quality) {
    output *out = zl_gd_check_range(cx, 3, quality, -1, INT_MAX) ? begin(cx, file) : NULL;
    return out && finish(cx, out, gdImageWebpPtrEx(zl_gd(image), &out->size, quality < 0 ? 80 : quality));
}

//@ function imageavif(GdImage $image, $file = null, int $quality = -1, int $speed = -1): bool
static bool fn_imageavif(zl_context *cx, zl_object *image, zl_value file, int64_t quality, int64_t speed) {
    output *out =
        zl_gd_check_range(cx, 3, quality, -1, 100) && zl_gd_check_range(cx, 4, speed, -1, 10) ? begin(cx, file) : NULL;
    return out && finish(cx, out, gdImageAvifPtrEx(zl_gd(image), &out->size, quality, speed < 0 ? 6 : speed));
}

//@ function imagebmp(GdImage $image, $file = null, bool $compressed = true): bool
static bool fn_imagebmp(zl_context *cx, zl_object *image, zl_value file, bool compressed) {
    output *out = begin(cx, file);
    return out && finish(cx, out, gdImageBmpPtr(zl_gd(image), &out->size, compressed && !zl_gd(image)->trueColor));
}

//@ function imagewbmp(GdImage $image, $file = null, ?int $foreground_color = null): bool
static bool fn_imagewbmp(zl_context *cx, zl_object *image, zl_value file, zl_optional_int foreground_color) {
    output *out = begin(cx, file);
    return out && finish(cx, out, gdImageWBMPPtr(zl_gd(image), &out->size, foreground(zl_gd(image), foreground_color)));
}

//@ function imagegd(GdImage $image, ?path $file = null): bool
static bool fn_imagegd(zl_context *cx, zl_object *image, zl_string *file) {
    output *out = begin(cx, path_or_null(file));
    return out && finish(cx, out, gdImageGdPtr(zl_gd(image), &out->size));
}

//@ function imagegd2(GdImage $image, ?path $file = null, int $chunk_size = 128, int $mode = IMG_GD2_RAW): bool
static bool fn_imagegd2(zl_context *cx, zl_object *image, zl_string *file, int64_t chunk_size, int64_t mode) {
    output *out = begin(cx, path_or_null(file));
    return out && finish(cx, out, gdImageGd2Ptr(zl_gd(image), chunk_size, mode, &out->size));
}

//@ function imagexbm(GdImage $image, ?path $filename, ?int $foreground_color = null): bool
static bool fn_imagexbm(zl_context *cx, zl_object *image, zl_string *filename, zl_optional_int foreground_color) {
    output *out = begin(cx, path_or_null(filename));
    if (!out) return false;
    gdIOCtxPtr sink = gdNewDynamicCtx(2048, NULL);
    if (!sink) return finish(cx, out, NULL);
    gdImageXbmCtx(zl_gd(image), filename ? filename->bytes : (char[]){""}, foreground(zl_gd(image), foreground_color),
                  sink);
    void *bytes = gdDPExtractData(sink, &out->size);
    sink->gd_free(sink);
    return finish(cx, out, bytes);
}
