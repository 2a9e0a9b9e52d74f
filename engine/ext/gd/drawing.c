// Lines, shapes and fills.
#include "ext/gd/image.h"

static int outline_color(gdImagePtr pixels, int64_t color) {
    if (!pixels->AA) return color;
    gdImageSetAntiAliased(pixels, color);
    return gdAntiAliased;
}

static int angle(int64_t degrees) {
    return degrees < 0 ? degrees % 360 : degrees;
}

//@ function imageline(GdImage $image, int $x1, int $y1, int $x2, int $y2, int $color): true
static void fn_imageline(zl_context *cx, zl_object *image, int64_t x1, int64_t y1, int64_t x2, int64_t y2,
                         int64_t color) {
    gdImageLine(zl_gd(image), x1, y1, x2, y2, outline_color(zl_gd(image), color));
}

//@ function imagesetpixel(GdImage $image, int $x, int $y, int $color): true
static void fn_imagesetpixel(zl_context *cx, zl_object *image, int64_t x, int64_t y, int64_t color) {
    gdImageSetPixel(zl_gd(image), x, y, color);
}

//@ function imagedashedline(GdImage $image, int $x1, int $y1, int $x2, int $y2, int $color): true
static void fn_imagedashedline(zl_context *cx, zl_object *image, int64_t x1, int64_t y1, int64_t x2, int64_t y2,
                               int64_t color) {
    gdImageDashedLine(zl_gd(image), x1, y1, x2, y2, color);
}

//@ function imagerectangle(GdImage $image, int $x1, int $y1, int $x2, int $y2, int $color): true
static void fn_imagerectangle(zl_context *cx, zl_object *image, int64_t x1, int64_t y1, int64_t x2, int64_t y2,
                              int64_t color) {
    gdImageRectangle(zl_gd(image), x1, y1, x2, y2, color);
}

//@ function imagefilledrectangle(GdImage $image, int $x1, int $y1, int $x2, int $y2, int $color): true
static void fn_imagefilledrectangle(zl_context *cx, zl_object *image, int64_t x1, int64_t y1, int64_t x2, int64_t y2,
                                    int64_t color) {
    gdImageFilledRectangle(zl_gd(image), x1, y1, x2, y2, color);
}

//@ function imageellipse(GdImage $image, int $center_x, int $center_y, int $width, int $height, int $color): true
static void fn_imageellipse(zl_context *cx, zl_object *image, int64_t center_x, int64_t center_y, int64_t width,
                            int64_t height, int64_t color) {
    gdImageEllipse(zl_gd(image), center_x, center_y, width, height, color);
}

//@ function imagefilledellipse(GdImage $image, int $center_x, int $center_y, int $width, int $height, int $color): true
static void fn_imagefilledellipse(zl_context *cx, zl_object *image, int64_t center_x, int64_t center_y, int64_t width,
                                  int64_t height, int64_t color) {
    gdImageFilledEllipse(zl_gd(image), center_x, center_y, width, height, color);
}

//@ function imagearc(GdImage $image, int $center_x, int $center_y, int $width, int $height, int $start_angle,
//@     int $end_angle, int $color): true
static void fn_imagearc(zl_context *cx, zl_object *image, int64_t center_x, int64_t center_y, int64_t width,
                        int64_t height, int64_t start_angle, int64_t end_angle, int64_t color) {
    gdImageArc(zl_gd(image), center_x, center_y, width, height, angle(start_angle), angle(end_angle), color);
}

//@ function imagefilledarc(GdImage $image, int $center_x, int $center_y, int $width, int $height, int $start_angle,
//@     int $end_angle, int $color, int $style): true
static void fn_imagefilledarc(zl_context *cx, zl_object *image, int64_t center_x, int64_t center_y, int64_t width,
                              int64_t height, int64_t start_angle, int64_t end_angle, int64_t color, int64_t style) {
    gdImageFilledArc(zl_gd(image), center_x, center_y, width, height, angle(start_angle), angle(end_angle), color,
                     style);
}

//@ function imagefill(GdImage $image, int $x, int $y, int $color): true
static void fn_imagefill(zl_context *cx, zl_object *image, int64_t x, int64_t y, int64_t color) {
    gdImageFill(zl_gd(image), x, y, color);
}

//@ function imagefilltoborder(GdImage $image, int $x, int $y, int $border_color, int $color): true
static void fn_imagefilltoborder(zl_context *cx, zl_object *image, int64_t x, int64_t y, int64_t border_color,
                                 int64_t color) {
    gdImageFillToBorder(zl_gd(image), x, y, border_color, color);
}

// -1 on an exception.
static int64_t count_points(zl_context *cx, const zl_array *points, int64_t stated, bool is_stated) {
    int64_t count = is_stated ? stated : points->count / 2;
    if (is_stated) zl_complain(cx, ZL_E_DEPRECATED, "Using the $num_points parameter is deprecated");
    if (!is_stated && points->count % 2) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must have an even number of elements");
    } else if (count < 3) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than or equal to 3");
    } else if (count > points->count / 2) {
        zl_throw(cx, ZL_VALUE_ERROR, "Trying to use %ld points in array with only %u points", count, points->count / 2);
    }
    return cx->exception ? -1 : count;
}

static int coordinate(zl_context *cx, const zl_array *points, int64_t index) {
    const zl_value *value = zl_array_find_int(points, index);
    return value ? zl_to_int(cx, zl_deref(*value)) : 0;
}

static bool draw_polygon(zl_context *cx, void (*draw)(gdImagePtr, gdPointPtr, int, int), zl_object *image,
                         const zl_array *points, int64_t third, zl_optional_int fourth) {
    int64_t count = count_points(cx, points, third, fourth.present);
    if (count < 0) return false;
    gdPoint *corners = zl_alloc(cx, count * sizeof *corners);
    for (int64_t i = 0; i < count; i++)
        corners[i] = (gdPoint){coordinate(cx, points, 2 * i), coordinate(cx, points, 2 * i + 1)};
    draw(zl_gd(image), corners, count, outline_color(zl_gd(image), fourth.present ? fourth.value : third));
    zl_free(cx, corners);
    return true;
}

//@ function imagepolygon(GdImage $image, array $points, int $num_points_or_color, ?int $color = null): bool
static bool fn_imagepolygon(zl_context *cx, zl_object *image, zl_array *points, int64_t num_points_or_color,
                            zl_optional_int color) {
    return draw_polygon(cx, gdImagePolygon, image, points, num_points_or_color, color);
}

//@ function imageopenpolygon(GdImage $image, array $points, int $num_points_or_color, ?int $color = null): bool
static bool fn_imageopenpolygon(zl_context *cx, zl_object *image, zl_array *points, int64_t num_points_or_color,
                                zl_optional_int color) {
    return draw_polygon(cx, gdImageOpenPolygon, image, points, num_points_or_color, color);
}

//@ function imagefilledpolygon(GdImage $image, array $points, int $num_points_or_color, ?int $color = null): bool
static bool fn_imagefilledpolygon(zl_context *cx, zl_object *image, zl_array *points, int64_t num_points_or_color,
                                  zl_optional_int color) {
    return draw_polygon(cx, gdImageFilledPolygon, image, points, num_points_or_color, color);
}
