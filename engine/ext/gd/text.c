// Text, in bitmap fonts and through FreeType.
#include "ext/gd/image.h"

#include <gdfontg.h>
#include <gdfontl.h>
#include <gdfontmb.h>
#include <gdfonts.h>
#include <gdfontt.h>
#include <math.h>

typedef struct loaded_font {
    gdFont font;
    zl_string *file;
} loaded_font;

static void release(zl_context *cx, zl_object *self) {
    zl_string_release(cx, ZL_DATA(loaded_font, self)->file);
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "You cannot initialize a GdFont object except through helper functions");
}

static const zl_object_handlers font_handlers = {
    .data_size = sizeof(loaded_font), .release = release, .refuse_new = refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class GdFont handlers(font_handlers)

// The header is four numbers, in either byte order: how many glyphs, the first one's code, their width and height.
static bool read_font(zl_string *file, bool is_swapped, gdFont *font) {
    uint32_t header[4];
    if (file->length < sizeof header) return false;
    memcpy(header, file->bytes, sizeof header);
    for (int i = 0; i < 4; i++) {
        if (is_swapped) header[i] = __builtin_bswap32(header[i]);
        if (header[i] > UINT16_MAX) return false;
    }
    *font = (gdFont){header[0], header[1], header[2], header[3], file->bytes + sizeof header};
    uint64_t size = (uint64_t)header[0] * header[2] * header[3];
    return size && size <= INT_MAX && size == file->length - sizeof header;
}

//@ function imageloadfont(path $filename): GdFont|false
static zl_object *fn_imageloadfont(zl_context *cx, zl_string *filename) {
    loaded_font loaded = {.file = zl_stream_read_file(cx, filename, ZL_OPEN_REPORT)};
    if (!loaded.file) return NULL;
    if (!read_font(loaded.file, false, &loaded.font) && !read_font(loaded.file, true, &loaded.font)) {
        zl_string_release(cx, loaded.file);
        zl_warn(cx, "Error reading font, invalid font header");
        return NULL;
    }
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, GdFont));
    *ZL_DATA(loaded_font, self) = loaded;
    return self;
}

static gdFontPtr font_of(zl_value font) {
    if (zl_is(font, ZL_OBJECT)) return &ZL_DATA(loaded_font, font.object)->font;
    switch (font.integer) {
    case 2: return gdFontGetSmall();
    case 3: return gdFontGetMediumBold();
    case 4: return gdFontGetLarge();
    default: return font.integer < 2 ? gdFontGetTiny() : gdFontGetGiant();
    }
}

//@ function imagefontwidth(GdFont|int $font): int
static int64_t fn_imagefontwidth(zl_context *cx, zl_value font) {
    return font_of(font)->w;
}

//@ function imagefontheight(GdFont|int $font): int
static int64_t fn_imagefontheight(zl_context *cx, zl_value font) {
    return font_of(font)->h;
}

//@ function imagechar(GdImage $image, GdFont|int $font, int $x, int $y, string $char, int $color): true
static void fn_imagechar(zl_context *cx, zl_object *image, zl_value font, int64_t x, int64_t y, zl_string *text,
                         int64_t color) {
    gdImageChar(zl_gd(image), font_of(font), x, y, (unsigned char)*text->bytes, color);
}

//@ function imagecharup(GdImage $image, GdFont|int $font, int $x, int $y, string $char, int $color): true
static void fn_imagecharup(zl_context *cx, zl_object *image, zl_value font, int64_t x, int64_t y, zl_string *text,
                           int64_t color) {
    gdImageCharUp(zl_gd(image), font_of(font), x, y, (unsigned char)*text->bytes, color);
}

//@ function imagestring(GdImage $image, GdFont|int $font, int $x, int $y, string $string, int $color): true
static void fn_imagestring(zl_context *cx, zl_object *image, zl_value font, int64_t x, int64_t y, zl_string *string,
                           int64_t color) {
    gdImageString(zl_gd(image), font_of(font), x, y, (unsigned char *)string->bytes, color);
}

//@ function imagestringup(GdImage $image, GdFont|int $font, int $x, int $y, string $string, int $color): true
static void fn_imagestringup(zl_context *cx, zl_object *image, zl_value font, int64_t x, int64_t y, zl_string *string,
                             int64_t color) {
    gdImageStringUp(zl_gd(image), font_of(font), x, y, (unsigned char *)string->bytes, color);
}

typedef struct lettering {
    double size;
    double degrees;
    zl_string *font;
    zl_string *text;
    zl_array *options;
} lettering;

// Gives the corners of the text's box. `pixels` may be NULL, to measure only.
static zl_array *letter(zl_context *cx, gdImagePtr pixels, int x, int y, int color, lettering what) {
    gdFTStringExtra extra = {0};
    const zl_value *spacing = zl_array_find(what.options, ZL_STR("linespacing"));
    if (spacing)
        extra = (gdFTStringExtra){.flags = gdFTEX_LINESPACE, .linespacing = zl_to_float(cx, zl_deref(*spacing))};
    if (!(what.size > -INT_MAX / 64.0 && what.size < INT_MAX / 64.0)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, pixels ? 2 : 1, "must be between %d and %d", -INT_MAX / 64, INT_MAX / 64);
        return NULL;
    }
    char buffer[PATH_MAX];
    const char *path = zl_path_real(cx, what.font->bytes, buffer);
    // libgd takes a semicolon to separate names, and looks for a bare name in the system's font folders.
    if (!path && !zl_has_open_basedir(cx) && !strchr(what.font->bytes, '/')) path = what.font->bytes;
    if (path && (strchr(path, ';') || !zl_path_allowed(cx, path, true))) {
        zl_warn(cx, "Invalid font filename");
        return NULL;
    }
    int box[8];
    const char *error = path ? gdImageStringFTEx(pixels, box, color, path, what.size, what.degrees * (M_PI / 180), x, y,
                                                 what.text->bytes, spacing ? &extra : NULL)
                             : "Could not find/open font";
    if (error) zl_warn(cx, "%s", error);
    return error ? NULL : zl_gd_int_list(cx, box, 8);
}

//@ function imageftbbox(float $size, float $angle, path $font_filename, string $string,
//@     array $options = []): array|false
static zl_array *fn_imageftbbox(zl_context *cx, double size, double angle, zl_string *font_filename, zl_string *string,
                                zl_array *options) {
    return letter(cx, NULL, 0, 0, 0, (lettering){size, angle, font_filename, string, options});
}

//@ function imagefttext(GdImage $image, float $size, float $angle, int $x, int $y, int $color, path $font_filename,
//@     string $text, array $options = []): array|false
static zl_array *fn_imagefttext(zl_context *cx, zl_object *image, double size, double angle, int64_t x, int64_t y,
                                int64_t color, zl_string *font_filename, zl_string *text, zl_array *options) {
    return letter(cx, zl_gd(image), x, y, color, (lettering){size, angle, font_filename, text, options});
}

//@ function imagettfbbox(float $size, float $angle, path $font_filename, string $string,
//@     array $options = []): array|false
static zl_array *fn_imagettfbbox(zl_context *cx, double size, double angle, zl_string *font_filename, zl_string *string,
                                 zl_array *options) {
    return letter(cx, NULL, 0, 0, 0, (lettering){size, angle, font_filename, string, options});
}

//@ function imagettftext(GdImage $image, float $size, float $angle, int $x, int $y, int $color, path $font_filename,
//@     string $text, array $options = []): array|false
static zl_array *fn_imagettftext(zl_context *cx, zl_object *image, double size, double angle, int64_t x, int64_t y,
                                 int64_t color, zl_string *font_filename, zl_string *text, zl_array *options) {
    return letter(cx, zl_gd(image), x, y, color, (lettering){size, angle, font_filename, text, options});
}
