// The metadata of JPEG and TIFF files.
#pragma once
#include "ext/standard/image_formats.h"

// In the order in which they are given to the script.
typedef enum zl_exif_section {
    ZL_EXIF_FILE,
    ZL_EXIF_COMPUTED,
    ZL_EXIF_ANY_TAG,
    ZL_EXIF_IFD0,
    ZL_EXIF_THUMBNAIL,
    ZL_EXIF_COMMENT,
    ZL_EXIF_EXIF,
    ZL_EXIF_GPS,
    ZL_EXIF_INTEROP,
    ZL_EXIF_APP12,
    ZL_EXIF_WINXP,
    ZL_EXIF_SECTION_COUNT,
} zl_exif_section;

typedef struct zl_exif {
    zl_string *name;                           // Of the file; may be NULL.
    zl_array *sections[ZL_EXIF_SECTION_COUNT]; // NULL for those that the file lacks.
    zl_image image;
    bool is_big_endian;
    bool has_byte_order;
    zl_string *thumbnail;
} zl_exif;

// tags.c. NULL for a tag that has no name.
const char *zl_exif_tag_name(zl_exif_section section, int64_t tag);

// parse.c. False, after a warning, if the file is not understood. The stream is at its start.
bool zl_exif_parse(zl_context *cx, zl_exif *exif, zl_stream *stream);
// Takes `value` over.
void zl_exif_add(zl_context *cx, zl_exif *exif, zl_exif_section section, const char *name, zl_value value);
void zl_exif_warn(zl_context *cx, const zl_exif *exif, const char *format, ...) ZL_PRINTF(3);
// In the encoding that exif.encode_unicode names, up to the first NUL.
ZL_MUST_USE zl_string *zl_exif_from_utf16(zl_context *cx, const char *bytes, size_t length, bool is_big_endian);
ZL_MUST_USE zl_string *zl_exif_from_jis(zl_context *cx, const char *bytes, size_t length, bool is_big_endian);

// computed.c. Fills the COMPUTED section from the others.
void zl_exif_compute(zl_context *cx, zl_exif *exif, bool measures_thumbnail);
bool zl_exif_measure_thumbnail(zl_context *cx, const zl_exif *exif, zl_image *image);
