// Copying, scaling, cropping and affine maps.
#include "ext/gd/image.h"

//@ function imagecopy(GdImage $dst_image, GdImage $src_image, int $dst_x, int $dst_y, int $src_x, int $src_y,
//@     int $src_width, int $src_height): true
static void fn_imagecopy(zl_context *cx, zl_object *dst_image, zl_object *src_image, int64_t dst_x, int64_t dst_y,
                         int64_t src_x, int64_t src_y, int64_t src_width, int64_t src_height) {
    gdImageCopy(zl_gd(dst_image), zl_gd(src_image), dst_x, dst_y, src_x, src_y, src_width, src_height);
}

//@ function imagecopymerge(GdImage $dst_image, GdImage $src_image, int $dst_x, int $dst_y, int $src_x, int $src_y,
//@     int $src_width, int $src_height, int $pct): true
static void fn_imagecopymerge(zl_context *cx, zl_object *dst_image, zl_object *src_image, int64_t dst_x, int64_t dst_y,
                              int64_t src_x, int64_t src_y, int64_t src_width, int64_t src_height, int64_t pct) {
    gdImageCopyMerge(zl_gd(dst_image), zl_gd(src_image), dst_x, dst_y, src_x, src_y, src_width, src_height, pct);
}

//@ function imagecopymergegray(GdImage $dst_image, GdImage $src_image, int $dst_x, int $dst_y, int $src_x,
//@     int $src_y, int $src_width, int $src_height, int $pct): true
static void fn_imagecopymergegray(zl_context *cx, zl_object *dst_image, zl_object *src_image, int64_t dst_x,
                                  int64_t dst_y, int64_t src_x, int64_t src_y, int64_t src_width, int64_t src_height,
                                  int64_t pct) {
    gdImageCopyMergeGray(zl_gd(dst_image), zl_gd(src_image), dst_x, dst_y, src_x, src_y, src_width, src_height, pct);
}

//@ function imagecopyresampled(GdImage $dst_image, GdImage $src_image, int $dst_x, int $dst_y, int $src_x,
//@     int $src_y, int $dst_width, int $dst_height, int $src_width, int $src_height): true
static void fn_imagecopyresampled(zl_context *cx, zl_object *dst_image, zl_object *src_image, int64_t dst_x,
                                  int64_t dst_y, int64_t src_x, int64_t src_y, int64_t dst_width, int64_t dst_height,
                                  int64_t src_width, int64_t src_height) {
    gdImageCopyResampled(zl_gd(dst_image), zl_gd(src_image), dst_x, dst_y, src_x, src_y, dst_width, dst_height,
                         src_width, src_height);
}

//@ function imagecopyresized(GdImage $dst_image, GdImage $src_image, int $dst_x, int $dst_y, int $src_x, int $src_y,
//@     int $dst_width, int $dst_height, int $src_width, int $src_height): true
static void fn_imagecopyresized(zl_context *cx, zl_object *dst_image, zl_object *src_image, int64_t dst_x,
                                int64_t dst_y, int64_t src_x, int64_t src_y, int64_t dst_width, int64_t dst_height,
                                int64_t src_width, int64_t src_height) {
    const int64_t sides[] = {dst_width, dst_height, src_width, src_height};
    for (uint32_t i = 0; i < 4; i++) {
        if (sides[i] > 0 && sides[i] <= INT_MAX) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, 7 + i, "must be greater than 0");
        return;
    }
    gdImageCopyResized(zl_gd(dst_image), zl_gd(src_image), dst_x, dst_y, src_x, src_y, dst_width, dst_height, src_width,
                       src_height);
}

//@ function imagerotate(GdImage $image, float $angle, int $background_color): GdImage|false
static zl_object *fn_imagerotate(zl_context *cx, zl_object *image, double angle, int64_t background_color) {
    if (!(angle >= INT_MIN / 100 && angle <= INT_MAX / 100)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between %d and %d", INT_MIN / 100, INT_MAX / 100);
        return NULL;
    }
    zl_object *result = zl_gd_new(cx);
    return zl_gd_fill(cx, result, gdImageRotateInterpolated(zl_gd(image), (float)angle, background_color));
}

//@ function imageflip(GdImage $image, int $mode): true
static void fn_imageflip(zl_context *cx, zl_object *image, int64_t mode) {
    switch (mode) {
    case 1: gdImageFlipHorizontal(zl_gd(image)); break;
    case 2: gdImageFlipVertical(zl_gd(image)); break;
    case 3: gdImageFlipBoth(zl_gd(image)); break;
    default:
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of IMG_FLIP_VERTICAL, IMG_FLIP_HORIZONTAL, or IMG_FLIP_BOTH");
    }
}

//@ function imagescale(GdImage $image, int $width, int $height = -1, int $mode = IMG_BILINEAR_FIXED): GdImage|false
static zl_object *fn_imagescale(zl_context *cx, zl_object *image, int64_t width, int64_t height, int64_t mode) {
    gdImagePtr pixels = zl_gd(image);
    if (width < 0 && height < 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "Argument #2 ($width) and argument #3 ($height) cannot be both negative");
        return NULL;
    }
    if (width <= INT_MAX && height <= INT_MAX) {
        if (height < 0) height = width * pixels->sy / pixels->sx;
        if (width < 0) width = height * pixels->sx / pixels->sy;
    }
    if (!zl_gd_check_range(cx, 2, width, 1, INT_MAX) || !zl_gd_check_range(cx, 3, height, 1, INT_MAX)) return NULL;
    zl_object *result = zl_gd_new(cx);
    gdInterpolationMethod former = gdImageGetInterpolationMethod(pixels);
    gdImagePtr scaled =
        gdImageSetInterpolationMethod(pixels, (gdInterpolationMethod)mode) ? gdImageScale(pixels, width, height) : NULL;
    gdImageSetInterpolationMethod(pixels, former);
    return zl_gd_fill(cx, result, scaled);
}

static bool field(zl_context *cx, uint32_t number, const zl_array *array, zl_string *key, zl_value *value) {
    const zl_value *found = zl_array_find(array, key);
    if (found) *value = zl_deref(*found);
    if (!found)
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must have %s \"%s\" key", zl_string_is(key, "x") ? "an" : "a",
                          key->bytes);
    return found;
}

static bool read_rectangle(zl_context *cx, uint32_t number, const zl_array *array, gdRect *rectangle) {
    zl_value x, y, width, height;
    if (!field(cx, number, array, ZL_STR("x"), &x) || !field(cx, number, array, ZL_STR("y"), &y) ||
        !field(cx, number, array, ZL_STR("width"), &width) || !field(cx, number, array, ZL_STR("height"), &height)) {
        return false;
    }
    *rectangle = (gdRect){zl_to_int(cx, x), zl_to_int(cx, y), zl_to_int(cx, width), zl_to_int(cx, height)};
    int end;
    if (__builtin_add_overflow(rectangle->x, rectangle->width, &end) ||
        __builtin_add_overflow(rectangle->y, rectangle->height, &end)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "reaches beyond the largest coordinate");
    }
    return !cx->exception;
}

//@ function imagecrop(GdImage $image, array $rectangle): GdImage|false
static zl_object *fn_imagecrop(zl_context *cx, zl_object *image, zl_array *rectangle) {
    gdRect area;
    if (!read_rectangle(cx, 2, rectangle, &area)) return NULL;
    zl_object *result = zl_gd_new(cx);
    return zl_gd_fill(cx, result, gdImageCrop(zl_gd(image), &area));
}

//@ function imagecropauto(GdImage $image, int $mode = IMG_CROP_DEFAULT, float $threshold = 0.5,
//@     int $color = -1): GdImage|false
static zl_object *fn_imagecropauto(zl_context *cx, zl_object *image, int64_t mode, double threshold, int64_t color) {
    gdImagePtr pixels = zl_gd(image);
    if (mode < -1 || mode > GD_CROP_THRESHOLD) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid mode");
    } else if (mode == GD_CROP_THRESHOLD && (color < 0 || (!pixels->trueColor && color >= pixels->colorsTotal))) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be greater than or equal to 0 when using the threshold mode");
    }
    if (cx->exception) return NULL;
    zl_object *result = zl_gd_new(cx);
    if (mode == GD_CROP_THRESHOLD) return zl_gd_fill(cx, result, gdImageCropThreshold(pixels, color, (float)threshold));
    return zl_gd_fill(cx, result, gdImageCropAuto(pixels, mode < 0 ? GD_CROP_DEFAULT : mode));
}

static bool read_matrix(zl_context *cx, uint32_t number, const zl_array *list, double matrix[6]) {
    if (list->count != 6) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must have 6 elements");
    for (int i = 0; i < 6 && !cx->exception; i++)
        zl_gd_number_at(cx, number, list, i, &matrix[i]);
    return !cx->exception;
}

static zl_array *matrix_list(zl_context *cx, const double matrix[6]) {
    zl_array *list = zl_array_new(cx, 6);
    for (int i = 0; i < 6; i++)
        zl_array_push(cx, list, zl_float(matrix[i]));
    return list;
}

//@ function imageaffine(GdImage $image, array $affine, ?array $clip = null): GdImage|false
static zl_object *fn_imageaffine(zl_context *cx, zl_object *image, zl_array *affine, zl_array *clip) {
    double matrix[6];
    gdRect area;
    if (!read_matrix(cx, 2, affine, matrix) || (clip && !read_rectangle(cx, 3, clip, &area))) return NULL;
    for (int i = 0; i < 6; i++) {
        if (matrix[i] >= INT_MIN && matrix[i] <= INT_MAX) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "element %d must be between %d and %d", i, INT_MIN, INT_MAX);
        return NULL;
    }
    zl_object *result = zl_gd_new(cx);
    gdImagePtr mapped = NULL;
    bool is_done = gdTransformAffineGetImage(&mapped, zl_gd(image), clip ? &area : NULL, matrix);
    return zl_gd_fill(cx, result, is_done ? mapped : NULL);
}

//@ function imageaffinematrixconcat(array $matrix1, array $matrix2): array|false
static zl_array *fn_imageaffinematrixconcat(zl_context *cx, zl_array *matrix1, zl_array *matrix2) {
    double first[6], second[6], product[6];
    if (!read_matrix(cx, 1, matrix1, first) || !read_matrix(cx, 2, matrix2, second)) return NULL;
    return gdAffineConcat(product, first, second) ? matrix_list(cx, product) : NULL;
}

//@ function imageaffinematrixget(int $type, $options): array|false
static zl_array *fn_imageaffinematrixget(zl_context *cx, int64_t type, zl_value options) {
    double matrix[6];
    zl_value x, y;
    switch (type) {
    case GD_AFFINE_TRANSLATE:
    case GD_AFFINE_SCALE:
        if (!zl_is(options, ZL_ARRAY)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type array when using translate or scale");
            return NULL;
        }
        if (!field(cx, 2, options.array, ZL_STR("x"), &x) || !field(cx, 2, options.array, ZL_STR("y"), &y)) return NULL;
        (type == GD_AFFINE_SCALE ? gdAffineScale : gdAffineTranslate)(matrix, zl_to_float(cx, x), zl_to_float(cx, y));
        break;
    case GD_AFFINE_ROTATE: gdAffineRotate(matrix, zl_to_float(cx, options)); break;
    case GD_AFFINE_SHEAR_HORIZONTAL: gdAffineShearHorizontal(matrix, zl_to_float(cx, options)); break;
    case GD_AFFINE_SHEAR_VERTICAL: gdAffineShearVertical(matrix, zl_to_float(cx, options)); break;
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid element type"); return NULL;
    }
    return matrix_list(cx, matrix);
}
