// Reading the size of an image from its header.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

//@ constants
typedef enum zl_image_type {
    IMAGETYPE_GIF = 1,
    IMAGETYPE_JPEG = 2,
    IMAGETYPE_PNG = 3,
    IMAGETYPE_SWF = 4,
    IMAGETYPE_PSD = 5,
    IMAGETYPE_BMP = 6,
    IMAGETYPE_TIFF_II = 7,
    IMAGETYPE_TIFF_MM = 8,
    IMAGETYPE_JPC = 9,
    IMAGETYPE_JP2 = 10,
    IMAGETYPE_JPX = 11,
    IMAGETYPE_JB2 = 12,
    IMAGETYPE_SWC = 13,
    IMAGETYPE_IFF = 14,
    IMAGETYPE_WBMP = 15,
    IMAGETYPE_JPEG2000 = 9,
    IMAGETYPE_XBM = 16,
    IMAGETYPE_ICO = 17,
    IMAGETYPE_WEBP = 18,
    IMAGETYPE_AVIF = 19,
    IMAGETYPE_HEIF = 20,
    IMAGETYPE_SVG = 21,
    IMAGETYPE_UNKNOWN = 0,
    IMAGETYPE_COUNT = 22,
} zl_image_type;

typedef struct zl_image {
    zl_image_type type;
    uint32_t width;
    uint32_t height;
    uint32_t bits; // 0 when the format does not tell, like `channels`.
    uint32_t channels;
    char width_unit[8]; // Empty for pixels, like `height_unit`.
    char height_unit[8];
} zl_image;

// The stream is at its start and can seek. `segments` (may be NULL) gets a JPEG's APP segments.
bool zl_image_measure(zl_context *cx, zl_stream *stream, const char *name, zl_image *image, zl_array *segments);
