// GdImage, on the system's libgd. Pixels live outside the request's heap and do not count against memory_limit.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

#include <gd.h>

typedef struct zl_gd_image {
    gdImagePtr pixels;
    zl_cleanup cleanup;
    zl_object *brush; // Kept alive, like `tile`: libgd only points to them.
    zl_object *tile;
} zl_gd_image;

static inline gdImagePtr zl_gd(zl_object *image) {
    return ZL_DATA(zl_gd_image, image)->pixels;
}

// A GdImage with no pixels. It is made first, so that running out of memory loses nothing of libgd's.
ZL_MUST_USE zl_object *zl_gd_new(zl_context *cx);
// Gives `image` its pixels, or releases it and gives NULL if there are none. Reports libgd's complaints.
ZL_MUST_USE zl_object *zl_gd_fill(zl_context *cx, zl_object *image, gdImagePtr pixels);
// Turns what libgd last complained of on this thread into a warning.
void zl_gd_report(zl_context *cx);
// Throws a ValueError about argument `number` unless `value` is within the bounds.
bool zl_gd_check_range(zl_context *cx, uint32_t number, int64_t value, int64_t least, int64_t most);
ZL_MUST_USE zl_array *zl_gd_int_list(zl_context *cx, const int *values, size_t count);
// Element `index` of argument `number`, which has the right length; throws if it is missing or no number.
bool zl_gd_number_at(zl_context *cx, uint32_t number, const zl_array *list, int64_t index, double *result);
