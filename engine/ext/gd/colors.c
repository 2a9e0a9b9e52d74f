// Colours and palettes.
#include "ext/gd/image.h"

#include <math.h>

static bool check_color(zl_context *cx, uint32_t number, int64_t red, int64_t green, int64_t blue, int64_t alpha) {
    const int64_t parts[] = {red, green, blue, alpha};
    for (uint32_t i = 0; i < 4; i++) {
        int most = i == 3 ? gdAlphaMax : 255;
        if (parts[i] >= 0 && parts[i] <= most) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, number + i, "must be between 0 and %d (inclusive)", most);
        return false;
    }
    return true;
}

static int64_t find(zl_context *cx, int (*how)(gdImagePtr, int, int, int, int), zl_object *image, int64_t red,
                    int64_t green, int64_t blue, int64_t alpha) {
    return check_color(cx, 2, red, green, blue, alpha) ? how(zl_gd(image), red, green, blue, alpha) : -1;
}

//@ function imagecolorallocate(GdImage $image, int $red, int $green, int $blue): int|false
static zl_value fn_imagecolorallocate(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue) {
    int64_t color = find(cx, gdImageColorAllocateAlpha, image, red, green, blue, gdAlphaOpaque);
    return color < 0 ? zl_bool(false) : zl_int(color);
}

//@ function imagecolorallocatealpha(GdImage $image, int $red, int $green, int $blue, int $alpha): int|false
static zl_value fn_imagecolorallocatealpha(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue,
                                           int64_t alpha) {
    int64_t color = find(cx, gdImageColorAllocateAlpha, image, red, green, blue, alpha);
    return color < 0 ? zl_bool(false) : zl_int(color);
}

//@ function imagecolorresolve(GdImage $image, int $red, int $green, int $blue): int
static int64_t fn_imagecolorresolve(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue) {
    return find(cx, gdImageColorResolveAlpha, image, red, green, blue, gdAlphaOpaque);
}

//@ function imagecolorresolvealpha(GdImage $image, int $red, int $green, int $blue, int $alpha): int
static int64_t fn_imagecolorresolvealpha(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue,
                                         int64_t alpha) {
    return find(cx, gdImageColorResolveAlpha, image, red, green, blue, alpha);
}

//@ function imagecolorclosest(GdImage $image, int $red, int $green, int $blue): int
static int64_t fn_imagecolorclosest(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue) {
    return find(cx, gdImageColorClosestAlpha, image, red, green, blue, gdAlphaOpaque);
}

//@ function imagecolorclosestalpha(GdImage $image, int $red, int $green, int $blue, int $alpha): int
static int64_t fn_imagecolorclosestalpha(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue,
                                         int64_t alpha) {
    return find(cx, gdImageColorClosestAlpha, image, red, green, blue, alpha);
}

//@ function imagecolorexact(GdImage $image, int $red, int $green, int $blue): int
static int64_t fn_imagecolorexact(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue) {
    return find(cx, gdImageColorExactAlpha, image, red, green, blue, gdAlphaOpaque);
}

//@ function imagecolorexactalpha(GdImage $image, int $red, int $green, int $blue, int $alpha): int
static int64_t fn_imagecolorexactalpha(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue,
                                       int64_t alpha) {
    return find(cx, gdImageColorExactAlpha, image, red, green, blue, alpha);
}

//@ function imagecolorclosesthwb(GdImage $image, int $red, int $green, int $blue): int
static int64_t fn_imagecolorclosesthwb(zl_context *cx, zl_object *image, int64_t red, int64_t green, int64_t blue) {
    return check_color(cx, 2, red, green, blue, 0) ? gdImageColorClosestHWB(zl_gd(image), red, green, blue) : -1;
}

//@ function imagecolordeallocate(GdImage $image, int $color): true
static void fn_imagecolordeallocate(zl_context *cx, zl_object *image, int64_t color) {
    gdImagePtr pixels = zl_gd(image);
    if (pixels->trueColor) return;
    if (color >= 0 && color < pixels->colorsTotal) {
        gdImageColorDeallocate(pixels, color);
    } else {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 0 and %d", pixels->colorsTotal);
    }
}

//@ function imagecolorset(GdImage $image, int $color, int $red, int $green, int $blue, int $alpha = 0): ?false
static zl_value fn_imagecolorset(zl_context *cx, zl_object *image, int64_t color, int64_t red, int64_t green,
                                 int64_t blue, int64_t alpha) {
    gdImagePtr pixels = zl_gd(image);
    if (!check_color(cx, 3, red, green, blue, alpha) || color < 0 || color >= pixels->colorsTotal)
        return zl_bool(false);
    pixels->red[color] = red;
    pixels->green[color] = green;
    pixels->blue[color] = blue;
    pixels->alpha[color] = alpha;
    return zl_null();
}

//@ function imagecolorsforindex(GdImage $image, int $color): array
static zl_array *fn_imagecolorsforindex(zl_context *cx, zl_object *image, int64_t color) {
    gdImagePtr pixels = zl_gd(image);
    if (color < 0 || (!pixels->trueColor && color >= pixels->colorsTotal)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is out of range");
        return NULL;
    }
    zl_array *parts = zl_array_new_map(cx, 4);
    zl_array_set(cx, parts, ZL_STR("red"), zl_int(gdImageRed(pixels, color)));
    zl_array_set(cx, parts, ZL_STR("green"), zl_int(gdImageGreen(pixels, color)));
    zl_array_set(cx, parts, ZL_STR("blue"), zl_int(gdImageBlue(pixels, color)));
    zl_array_set(cx, parts, ZL_STR("alpha"), zl_int(gdImageAlpha(pixels, color)));
    return parts;
}

//@ function imagecolorat(GdImage $image, int $x, int $y): int|false
static zl_value fn_imagecolorat(zl_context *cx, zl_object *image, int64_t x, int64_t y) {
    gdImagePtr pixels = zl_gd(image);
    if (x == (int)x && y == (int)y && gdImageBoundsSafe(pixels, x, y)) return zl_int(gdImageGetPixel(pixels, x, y));
    zl_complain(cx, ZL_E_NOTICE, "%ld,%ld is out of bounds", x, y);
    return zl_bool(false);
}

//@ function imagecolorstotal(GdImage $image): int
static int64_t fn_imagecolorstotal(zl_context *cx, zl_object *image) {
    return gdImageColorsTotal(zl_gd(image));
}

//@ function imagecolortransparent(GdImage $image, ?int $color = null): int
static int64_t fn_imagecolortransparent(zl_context *cx, zl_object *image, zl_optional_int color) {
    if (color.present) gdImageColorTransparent(zl_gd(image), color.value);
    return gdImageGetTransparent(zl_gd(image));
}

//@ function imagepalettecopy(GdImage $dst, GdImage $src): void
static void fn_imagepalettecopy(zl_context *cx, zl_object *dst, zl_object *src) {
    gdImagePaletteCopy(zl_gd(dst), zl_gd(src));
}

//@ function imagepalettetotruecolor(GdImage $image): bool
static bool fn_imagepalettetotruecolor(zl_context *cx, zl_object *image) {
    return gdImagePaletteToTrueColor(zl_gd(image));
}

//@ function imagetruecolortopalette(GdImage $image, bool $dither, int $num_colors): bool
static bool fn_imagetruecolortopalette(zl_context *cx, zl_object *image, bool dither, int64_t num_colors) {
    if (num_colors <= 0 || num_colors > INT_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than 0 and less than %d", INT_MAX);
        return false;
    }
    if (gdImageTrueColorToPalette(zl_gd(image), dither, num_colors)) return true;
    zl_warn(cx, "Couldn't convert to palette");
    return false;
}

//@ function imagecolormatch(GdImage $image1, GdImage $image2): true
static void fn_imagecolormatch(zl_context *cx, zl_object *image1, zl_object *image2) {
    static const char *const faults[] = {"must be TrueColor", "must be Palette",
                                         "must be the same size as argument #1 ($im1)", "must have at least one color"};
    int fault = -gdImageColorMatch(zl_gd(image1), zl_gd(image2));
    if (fault >= 1 && fault <= 4) zl_throw_argument(cx, ZL_VALUE_ERROR, fault == 1 ? 1 : 2, "%s", faults[fault - 1]);
}

//@ function imagegammacorrect(GdImage $image, float $input_gamma, float $output_gamma): true
static void fn_imagegammacorrect(zl_context *cx, zl_object *image, double input_gamma, double output_gamma) {
    if (!(input_gamma > 0 && output_gamma > 0)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, input_gamma > 0 ? 3 : 2, "must be greater than 0");
        return;
    }
    unsigned char curve[256];
    for (int i = 0; i < 256; i++)
        curve[i] = (unsigned char)fmin(255, pow(i / 255.0, input_gamma / output_gamma) * 255 + 0.5);
    gdImagePtr pixels = zl_gd(image);
    for (int i = 0; !pixels->trueColor && i < pixels->colorsTotal; i++) {
        pixels->red[i] = curve[pixels->red[i] & 255];
        pixels->green[i] = curve[pixels->green[i] & 255];
        pixels->blue[i] = curve[pixels->blue[i] & 255];
    }
    for (int y = 0; pixels->trueColor && y < pixels->sy; y++) {
        for (int x = 0; x < pixels->sx; x++) {
            int color = gdImageGetPixel(pixels, x, y);
            gdImageSetPixel(pixels, x, y,
                            gdTrueColorAlpha(curve[gdTrueColorGetRed(color)], curve[gdTrueColorGetGreen(color)],
                                             curve[gdTrueColorGetBlue(color)], gdTrueColorGetAlpha(color)));
        }
    }
}
