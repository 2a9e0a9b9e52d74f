// Filters.
#include "ext/gd/image.h"

enum {
    NEGATE,
    GRAYSCALE,
    BRIGHTNESS,
    CONTRAST,
    COLORIZE,
    EDGE_DETECT,
    EMBOSS,
    GAUSSIAN_BLUR,
    SELECTIVE_BLUR,
    MEAN_REMOVAL,
    SMOOTH,
    PIXELATE,
    SCATTER
};

static const uint8_t operand_counts[] = {
    [BRIGHTNESS] = 1, [CONTRAST] = 1, [COLORIZE] = 3, [SMOOTH] = 1, [PIXELATE] = 1, [SCATTER] = 2};

static int operand(zl_context *cx, zl_arguments operands, uint32_t index) {
    return index < operands.count ? zl_to_int(cx, operands.values[index]) : 0;
}

static bool scatter(zl_context *cx, gdImagePtr pixels, zl_arguments operands) {
    int less = operand(cx, operands, 0);
    int more = operand(cx, operands, 1);
    if (!zl_gd_check_range(cx, 3, less, 0, INT_MAX) || !zl_gd_check_range(cx, 4, more, 0, INT_MAX)) return false;
    if (operands.count < 3 || !zl_is(operands.values[2], ZL_ARRAY)) return gdImageScatter(pixels, less, more);
    const zl_array *list = operands.values[2].array;
    if (!list->count) return true;
    int *colors = zl_alloc(cx, list->count * sizeof *colors);
    unsigned count = 0;
    ZL_ARRAY_EACH (list, position) {
        colors[count++] = zl_to_int(cx, zl_deref(list->values[position]));
    }
    bool is_done = gdImageScatterColor(pixels, less, more, colors, count);
    zl_free(cx, colors);
    return is_done;
}

//@ function imagefilter(GdImage $image, int $filter, ...$args): bool
static bool fn_imagefilter(zl_context *cx, zl_object *image, int64_t filter, zl_arguments args) {
    gdImagePtr pixels = zl_gd(image);
    if (filter < NEGATE || filter > SCATTER) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of the IMG_FILTER_* filter constants");
    } else if (args.count < operand_counts[filter]) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "imagefilter() expects at least %d arguments, %u given",
                 operand_counts[filter] + 2, args.count + 2);
    }
    if (cx->exception) return false;
    switch (filter) {
    case NEGATE: return gdImageNegate(pixels);
    case GRAYSCALE: return gdImageGrayScale(pixels);
    case BRIGHTNESS: return gdImageBrightness(pixels, operand(cx, args, 0));
    case CONTRAST: return gdImageContrast(pixels, operand(cx, args, 0));
    case COLORIZE:
        return gdImageColor(pixels, operand(cx, args, 0), operand(cx, args, 1), operand(cx, args, 2),
                            operand(cx, args, 3));
    case EDGE_DETECT: return gdImageEdgeDetectQuick(pixels);
    case EMBOSS: return gdImageEmboss(pixels);
    case GAUSSIAN_BLUR: return gdImageGaussianBlur(pixels);
    case SELECTIVE_BLUR: return gdImageSelectiveBlur(pixels);
    case MEAN_REMOVAL: return gdImageMeanRemoval(pixels);
    case SMOOTH: return gdImageSmooth(pixels, (float)zl_to_float(cx, args.values[0]));
    case PIXELATE: return gdImagePixelate(pixels, operand(cx, args, 0), operand(cx, args, 1) != 0);
    default: return scatter(cx, pixels, args);
    }
}

//@ function imageconvolution(GdImage $image, array $matrix, float $divisor, float $offset): bool
static bool fn_imageconvolution(zl_context *cx, zl_object *image, zl_array *matrix, double divisor, double offset) {
    float weights[3][3];
    for (int y = 0; y < 3; y++) {
        const zl_value *found = matrix->count == 3 ? zl_array_find_int(matrix, y) : NULL;
        zl_value row = found ? zl_deref(*found) : zl_null();
        if (!zl_is(row, ZL_ARRAY) || row.array->count != 3) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a 3x3 array");
            return false;
        }
        for (int x = 0; x < 3; x++) {
            double weight;
            if (!zl_gd_number_at(cx, 2, row.array, x, &weight)) return false;
            weights[y][x] = (float)weight;
        }
    }
    if ((float)divisor == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must not be 0");
    return !cx->exception && gdImageConvolution(zl_gd(image), weights, (float)divisor, (float)offset);
}
