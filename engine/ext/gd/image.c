// Making images, and their settings.
#include "ext/gd/image.h"

#include <gd_errors.h>
#include <stdio.h>

static _Thread_local char complaint[256];

// A script's error handler must not run inside libgd, so the text waits.
static void note_complaint(int level, const char *format, va_list arguments) {
    if (level <= GD_WARNING && !*complaint) vsnprintf(complaint, sizeof complaint, format, arguments);
}

__attribute__((constructor)) static void set_up_library(void) {
    gdSetErrorMethod(note_complaint);
    gdFontCacheSetup();
}

void zl_gd_report(zl_context *cx) {
    char text[sizeof complaint];
    strcpy(text, complaint);
    *complaint = 0;
    if (*text) zl_warn(cx, "%s", text);
}

static void release(zl_context *cx, zl_object *self) {
    zl_gd_image *image = ZL_DATA(zl_gd_image, self);
    zl_cleanup_run(&image->cleanup);
    zl_object_release(cx, image->brush);
    zl_object_release(cx, image->tile);
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    const zl_gd_image *image = ZL_DATA(zl_gd_image, self);
    if (image->brush) zl_visit(visitor, zl_object_value(image->brush));
    if (image->tile) zl_visit(visitor, zl_object_value(image->tile));
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "You cannot initialize a GdImage object except through helper functions");
}

static const zl_object_handlers image_handlers = {
    .data_size = sizeof(zl_gd_image), .release = release, .traverse = traverse, .refuse_new = refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class GdImage handlers(image_handlers)

zl_object *zl_gd_new(zl_context *cx) {
    *complaint = 0;
    return zl_object_new(cx, ZL_CLASS(cx, GdImage));
}

static void destroy(void *pixels) {
    gdImageDestroy(pixels);
}

zl_object *zl_gd_fill(zl_context *cx, zl_object *self, gdImagePtr pixels) {
    zl_gd_image *image = ZL_DATA(zl_gd_image, self);
    image->pixels = pixels;
    if (pixels) zl_cleanup_register(cx, &image->cleanup, destroy, pixels);
    zl_gd_report(cx);
    if (pixels) return self;
    zl_object_release(cx, self);
    return NULL;
}

bool zl_gd_check_range(zl_context *cx, uint32_t number, int64_t value, int64_t least, int64_t most) {
    if (value >= least && value <= most) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between %ld and %ld", least, most);
    return false;
}

zl_array *zl_gd_int_list(zl_context *cx, const int *values, size_t count) {
    zl_array *list = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++)
        zl_array_push(cx, list, zl_int(values[i]));
    return list;
}

bool zl_gd_number_at(zl_context *cx, uint32_t number, const zl_array *list, int64_t index, double *result) {
    const zl_value *found = zl_array_find_int(list, index);
    zl_value value = found ? zl_deref(*found) : zl_null();
    if (!zl_is(value, ZL_INT) && !zl_is(value, ZL_FLOAT) && !zl_is(value, ZL_STRING)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "contains invalid type for element");
        return false;
    }
    *result = zl_to_float(cx, value);
    return true;
}

static bool check_side(zl_context *cx, uint32_t number, int64_t length) {
    if (length <= 0) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than 0");
    if (length >= INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be less than %d", INT_MAX);
    return !cx->exception;
}

static zl_object *create(zl_context *cx, gdImagePtr (*make)(int, int), int64_t width, int64_t height) {
    if (!check_side(cx, 1, width) || !check_side(cx, 2, height)) return NULL;
    zl_object *image = zl_gd_new(cx);
    return zl_gd_fill(cx, image, make(width, height));
}

//@ function imagecreate(int $width, int $height): GdImage|false
static zl_object *fn_imagecreate(zl_context *cx, int64_t width, int64_t height) {
    return create(cx, gdImageCreate, width, height);
}

//@ function imagecreatetruecolor(int $width, int $height): GdImage|false
static zl_object *fn_imagecreatetruecolor(zl_context *cx, int64_t width, int64_t height) {
    return create(cx, gdImageCreateTrueColor, width, height);
}

//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.0')]
//@     function imagedestroy(GdImage $image): true
static void fn_imagedestroy(zl_context *cx, zl_object *image) {
}

//@ function imagesx(GdImage $image): int
static int64_t fn_imagesx(zl_context *cx, zl_object *image) {
    return gdImageSX(zl_gd(image));
}

//@ function imagesy(GdImage $image): int
static int64_t fn_imagesy(zl_context *cx, zl_object *image) {
    return gdImageSY(zl_gd(image));
}

//@ function imageistruecolor(GdImage $image): bool
static bool fn_imageistruecolor(zl_context *cx, zl_object *image) {
    return zl_gd(image)->trueColor;
}

//@ function imagealphablending(GdImage $image, bool $enable): true
static void fn_imagealphablending(zl_context *cx, zl_object *image, bool enable) {
    gdImageAlphaBlending(zl_gd(image), enable);
}

//@ function imagelayereffect(GdImage $image, int $effect): true
static void fn_imagelayereffect(zl_context *cx, zl_object *image, int64_t effect) {
    gdImageAlphaBlending(zl_gd(image), effect);
}

//@ function imagesavealpha(GdImage $image, bool $enable): true
static void fn_imagesavealpha(zl_context *cx, zl_object *image, bool enable) {
    gdImageSaveAlpha(zl_gd(image), enable);
}

//@ function imageantialias(GdImage $image, bool $enable): true
static void fn_imageantialias(zl_context *cx, zl_object *image, bool enable) {
    if (zl_gd(image)->trueColor) zl_gd(image)->AA = enable;
}

//@ function imageinterlace(GdImage $image, ?bool $enable = null): bool
static bool fn_imageinterlace(zl_context *cx, zl_object *image, zl_optional_bool enable) {
    if (enable.present) gdImageInterlace(zl_gd(image), enable.value);
    return gdImageGetInterlaced(zl_gd(image));
}

//@ function imagesetthickness(GdImage $image, int $thickness): true
static void fn_imagesetthickness(zl_context *cx, zl_object *image, int64_t thickness) {
    gdImageSetThickness(zl_gd(image), thickness);
}

//@ function imagesetstyle(GdImage $image, array $style): bool
static bool fn_imagesetstyle(zl_context *cx, zl_object *image, zl_array *style) {
    if (!style->count) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
        return false;
    }
    int *colors = zl_alloc(cx, style->count * sizeof *colors);
    int count = 0;
    ZL_ARRAY_EACH (style, position) {
        int color = zl_to_int(cx, zl_deref(style->values[position]));
        // libgd would look such a colour up in the style again, without end.
        colors[count++] = color == gdStyled || color == gdStyledBrushed ? gdTransparent : color;
    }
    gdImageSetStyle(zl_gd(image), colors, count);
    zl_free(cx, colors);
    return true;
}

static void keep(zl_context *cx, zl_object **place, zl_object *pattern) {
    zl_object *former = *place;
    *place = zl_retain(zl_object_value(pattern)).object;
    zl_object_release(cx, former);
}

//@ function imagesetbrush(GdImage $image, GdImage $brush): true
static void fn_imagesetbrush(zl_context *cx, zl_object *image, zl_object *brush) {
    gdImageSetBrush(zl_gd(image), zl_gd(brush));
    keep(cx, &ZL_DATA(zl_gd_image, image)->brush, brush);
}

//@ function imagesettile(GdImage $image, GdImage $tile): true
static void fn_imagesettile(zl_context *cx, zl_object *image, zl_object *tile) {
    gdImageSetTile(zl_gd(image), zl_gd(tile));
    keep(cx, &ZL_DATA(zl_gd_image, image)->tile, tile);
}

//@ function imagesetclip(GdImage $image, int $x1, int $y1, int $x2, int $y2): true
static void fn_imagesetclip(zl_context *cx, zl_object *image, int64_t x1, int64_t y1, int64_t x2, int64_t y2) {
    gdImageSetClip(zl_gd(image), x1, y1, x2, y2);
}

//@ function imagegetclip(GdImage $image): array
static zl_array *fn_imagegetclip(zl_context *cx, zl_object *image) {
    int corners[4];
    gdImageGetClip(zl_gd(image), &corners[0], &corners[1], &corners[2], &corners[3]);
    return zl_gd_int_list(cx, corners, 4);
}

//@ function imagegetinterpolation(GdImage $image): int
static int64_t fn_imagegetinterpolation(zl_context *cx, zl_object *image) {
    return gdImageGetInterpolationMethod(zl_gd(image));
}

//@ function imagesetinterpolation(GdImage $image, int $method = IMG_BILINEAR_FIXED): bool
static bool fn_imagesetinterpolation(zl_context *cx, zl_object *image, int64_t method) {
    return gdImageSetInterpolationMethod(zl_gd(image),
                                         method == -1 ? GD_BILINEAR_FIXED : (gdInterpolationMethod)method);
}

//@ function imageresolution(GdImage $image, ?int $resolution_x = null, ?int $resolution_y = null): array|true
static zl_value fn_imageresolution(zl_context *cx, zl_object *image, zl_optional_int x, zl_optional_int y) {
    gdImagePtr pixels = zl_gd(image);
    if (!x.present && !y.present) return zl_array_value(zl_gd_int_list(cx, (int[]){pixels->res_x, pixels->res_y}, 2));
    if (x.present && !zl_gd_check_range(cx, 2, x.value, 0, UINT_MAX)) return zl_null();
    if (y.present && !zl_gd_check_range(cx, 3, y.value, 0, UINT_MAX)) return zl_null();
    gdImageSetResolution(pixels, x.present ? x.value : y.value, y.present ? y.value : x.value);
    return zl_bool(true);
}
