// Reading the size of an image from its header.
#include "ext/standard/image_formats.h"
#include "ext/zlib/codec.h"

#include <stdlib.h>

typedef struct reader {
    zl_context *cx;
    zl_stream *stream;
    zl_image *image;
    zl_array *segments;
    bool is_little_endian;
    bool has_failed; // Once set, numbers read as 0.
} reader;

static void move_to(reader *file, uint64_t offset) {
    if (offset > INT64_MAX || !zl_stream_seek(file->cx, file->stream, (int64_t)offset, SEEK_SET))
        file->has_failed = true;
}

static uint64_t offset_of(const reader *file) {
    return (uint64_t)file->stream->position;
}

static void skip(reader *file, uint64_t distance) {
    if (distance) move_to(file, offset_of(file) + distance);
}

static uint32_t number(reader *file, size_t size) {
    unsigned char bytes[4];
    if (file->has_failed || zl_stream_read_fully(file->cx, file->stream, bytes, size) != size) {
        file->has_failed = true;
        return 0;
    }
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[file->is_little_endian ? size - 1 - i : i];
    return value;
}

static uint32_t number_at(reader *file, uint64_t offset, size_t size) {
    move_to(file, offset);
    return number(file, size);
}

static uint32_t tag(const char name[4]) {
    return (uint32_t)name[0] << 24 | (uint32_t)name[1] << 16 | (uint32_t)name[2] << 8 | (uint32_t)name[3];
}

static bool measure_gif(reader *file) {
    file->is_little_endian = true;
    file->image->width = number_at(file, 6, 2);
    file->image->height = number(file, 2);
    file->image->bits = (number(file, 1) & 7) + 1;
    file->image->channels = 3;
    return true;
}

static bool measure_png(reader *file) {
    file->image->width = number_at(file, 16, 4);
    file->image->height = number(file, 4);
    file->image->bits = number(file, 1);
    return true;
}

static bool measure_psd(reader *file) {
    file->image->height = number_at(file, 14, 4);
    file->image->width = number(file, 4);
    return true;
}

static bool measure_bmp(reader *file) {
    file->is_little_endian = true;
    uint32_t header_size = number_at(file, 14, 4);
    size_t size = header_size == 12 ? 2 : 4;
    file->image->width = number(file, size);
    uint32_t height = number(file, size);
    file->image->height = height > INT32_MAX ? -height : height; // Negative for rows from the top down.
    skip(file, 2);
    file->image->bits = number(file, 2);
    return (header_size >= 12 && header_size <= 64) || header_size == 108 || header_size == 124;
}

static uint32_t bit_field(const unsigned char *bytes, size_t start, size_t count) {
    uint32_t value = 0;
    for (size_t bit = start; bit < start + count; bit++)
        value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

enum { SWF_FRAME_SIZE = 17, TWIPS_PER_PIXEL = 20 };

static bool measure_swf(reader *file) {
    unsigned char start[1024];
    move_to(file, 8);
    size_t length = zl_stream_read_fully(file->cx, file->stream, start, sizeof start);
    if (file->image->type == IMAGETYPE_SWC) {
        zl_codec codec;
        zl_buffer plain = {0};
        zl_codec_start_inflating(file->cx, &codec, ZLIB_ENCODING_DEFLATE);
        zl_codec_run(file->cx, &codec, (const char *)start, length, Z_SYNC_FLUSH, &plain, SWF_FRAME_SIZE);
        zl_codec_end(&codec);
        memcpy(start, plain.bytes, length = plain.length);
        zl_buffer_free(file->cx, &plain);
    }
    if (length < SWF_FRAME_SIZE) return false;
    size_t bits = bit_field(start, 0, 5);
    file->image->width = (bit_field(start, 5 + bits, bits) - bit_field(start, 5, bits)) / TWIPS_PER_PIXEL;
    file->image->height =
        (bit_field(start, 5 + 3 * bits, bits) - bit_field(start, 5 + 2 * bits, bits)) / TWIPS_PER_PIXEL;
    return true;
}

enum { JPEG_FRAME = 0xC0, JPEG_END = 0xD9, JPEG_SCAN = 0xDA, JPEG_APPLICATION = 0xE0 };

static uint32_t next_marker(reader *file) {
    size_t stray = 0;
    while (number(file, 1) != 0xFF && !file->has_failed)
        stray++;
    if (stray && !file->has_failed) zl_warn(file->cx, "Corrupt JPEG data: %zu extraneous bytes before marker", stray);
    uint32_t marker;
    while ((marker = number(file, 1)) == 0xFF) {
    }
    return file->has_failed ? JPEG_END : marker;
}

static void keep_segment(reader *file, uint32_t marker, size_t length) {
    zl_context *cx = file->cx;
    zl_string *name = zl_string_format(cx, "APP%u", marker - JPEG_APPLICATION);
    zl_string *contents = zl_string_blank(cx, length);
    bool is_whole = zl_stream_read_fully(cx, file->stream, contents->bytes, length) == length;
    if (is_whole && !zl_array_find(file->segments, name))
        zl_array_set(cx, file->segments, name, zl_retain(zl_string_value(contents)));
    zl_string_release(cx, contents);
    zl_string_release(cx, name);
}

static bool measure_jpeg(reader *file) {
    bool has_frame = false;
    move_to(file, 2);
    for (uint32_t marker;
         (!has_frame || file->segments) && (marker = next_marker(file)) != JPEG_END && marker != JPEG_SCAN;) {
        uint32_t length = number(file, 2);
        if (length < 2) break;
        uint64_t end = offset_of(file) + length - 2;
        // Of the sixteen, three are tables, not frames.
        if ((marker & 0xF0) == JPEG_FRAME && (marker == JPEG_FRAME || marker % 4) && !has_frame) {
            file->image->bits = number(file, 1);
            file->image->height = number(file, 2);
            file->image->width = number(file, 2);
            file->image->channels = number(file, 1);
            has_frame = true;
        } else if ((marker & 0xF0) == JPEG_APPLICATION && file->segments) {
            keep_segment(file, marker, length - 2);
        }
        if (end != offset_of(file)) move_to(file, end);
    }
    file->has_failed = false;
    return has_frame;
}

static bool measure_tiff(reader *file) {
    enum { WIDTH = 0x100, HEIGHT = 0x101, EXIF_WIDTH = 0xA002, EXIF_HEIGHT = 0xA003, ENTRY_SIZE = 12 };
    static const uint8_t sizes[] = {[1] = 1, [3] = 2, [4] = 4, [6] = 1, [8] = 2, [9] = 4};
    file->is_little_endian = file->image->type == IMAGETYPE_TIFF_II;
    uint64_t entry = (uint64_t)number_at(file, 4, 4) + 2;
    for (uint32_t count = number_at(file, entry - 2, 2); count > 0 && !file->has_failed; count--, entry += ENTRY_SIZE) {
        uint32_t name = number_at(file, entry, 2);
        uint32_t type = number(file, 2);
        if (type >= sizeof sizes || !sizes[type]) continue;
        if (name == WIDTH || name == EXIF_WIDTH) file->image->width = number_at(file, entry + 8, sizes[type]);
        if (name == HEIGHT || name == EXIF_HEIGHT) file->image->height = number_at(file, entry + 8, sizes[type]);
    }
    return file->image->width && file->image->height;
}

static bool measure_code_stream(reader *file) {
    enum { SIZE_MARKER = 0x51, COMPONENT_LIMIT = 256 };
    uint64_t start = offset_of(file);
    if (number_at(file, start + 3, 1) != SIZE_MARKER) {
        zl_warn(file->cx, "JPEG2000 codestream corrupt(Expected SIZ marker not found after SOC)");
        return false;
    }
    file->image->width = number_at(file, start + 8, 4);
    file->image->height = number(file, 4);
    file->image->channels = number_at(file, start + 40, 2);
    for (uint32_t i = 0; i < file->image->channels && i < COMPONENT_LIMIT; i++) {
        file->image->bits = (uint32_t)zl_max_size(file->image->bits, (number(file, 3) >> 16) + 1);
    }
    return file->image->channels <= COMPONENT_LIMIT;
}

// Moves to the contents of the next box of that name before `limit`, and gives their end; 0 if there is none.
static uint64_t find_box(reader *file, const char *name, uint64_t limit) {
    for (uint64_t start = offset_of(file), size; start + 8 <= limit; start += size) {
        size = number_at(file, start, 4);
        if (number(file, 4) == tag(name)) return size ? start + size : limit;
        if (size < 8) break;
    }
    return 0;
}

static bool measure_jp2(reader *file) {
    if (find_box(file, "jp2c", INT64_MAX)) return measure_code_stream(file);
    zl_warn(file->cx, "JP2 file has no codestreams at root level");
    return false;
}

// Applies the property with that index, counted from 1, in the list between two offsets.
static void apply_property(reader *file, uint64_t start, uint64_t end, uint32_t index) {
    for (; index > 1 && start < end && !file->has_failed; index--)
        start += zl_max_size(number_at(file, start, 4), 8);
    uint32_t name = index && start < end ? number_at(file, start + 4, 4) : 0;
    if (name == tag("ispe")) {
        file->image->width = number_at(file, start + 12, 4);
        file->image->height = number(file, 4);
    } else if (name == tag("pixi")) {
        file->image->channels = number_at(file, start + 12, 1);
        file->image->bits = number(file, 1);
    } else if (name == tag("av1C") && !file->image->bits) {
        uint32_t flags = number_at(file, start + 10, 1);
        file->image->bits = flags & 0x20 ? 12 : flags & 0x40 ? 10 : 8;
        file->image->channels = flags & 0x10 ? 1 : 3;
    }
}

static bool has_alpha_plane(reader *file, uint64_t start, uint64_t end) {
    move_to(file, start);
    return find_box(file, "auxC", end);
}

// The primary item's properties tell its size.
static bool measure_heif(reader *file) {
    uint64_t meta_end = find_box(file, "meta", INT64_MAX);
    uint64_t meta = offset_of(file) + 4;
    move_to(file, meta);
    if (!find_box(file, "pitm", meta_end)) return false;
    uint32_t primary = number(file, number(file, 4) >> 24 ? 4 : 2);
    move_to(file, meta);
    uint64_t properties_end = find_box(file, "iprp", meta_end);
    uint64_t list_end = find_box(file, "ipco", properties_end);
    uint64_t list = offset_of(file);
    move_to(file, list_end);
    if (!list_end || !find_box(file, "ipma", properties_end)) return false;
    uint32_t format = number(file, 4);
    size_t index_size = format & 1 ? 2 : 1;
    for (uint32_t items = number(file, 4); items > 0 && !file->has_failed; items--) {
        bool is_primary = number(file, format >> 24 ? 4 : 2) == primary;
        uint32_t count = number(file, 1);
        uint64_t indexes = offset_of(file);
        for (uint32_t i = 0; is_primary && i < count; i++) {
            apply_property(file, list, list_end,
                           number_at(file, indexes + i * index_size, index_size) & (index_size == 2 ? 0x7FFF : 0x7F));
        }
        if (is_primary) break;
        skip(file, count * index_size);
    }
    if (file->image->channels && has_alpha_plane(file, list, list_end)) file->image->channels++;
    return file->image->width && file->image->height;
}

static bool measure_iff(reader *file) {
    uint32_t form = number_at(file, 8, 4);
    while ((form == tag("ILBM") || form == tag("PBM ")) && !file->has_failed) {
        uint32_t name = number(file, 4);
        uint64_t size = number(file, 4);
        if (name == tag("BMHD")) {
            file->image->width = number(file, 2);
            file->image->height = number(file, 2);
            skip(file, 4);
            file->image->bits = number(file, 1);
            return file->image->width - 1 < INT16_MAX && file->image->height - 1 < INT16_MAX &&
                   file->image->bits - 1 < 32;
        }
        skip(file, size + size % 2);
    }
    return false;
}

// The deepest of its pictures counts, and the last of those.
static bool measure_ico(reader *file) {
    file->is_little_endian = true;
    uint32_t count = number_at(file, 4, 2);
    for (uint32_t i = 0; i < count && count <= 1024; i++) {
        uint32_t size = number_at(file, 6 + 16 * i, 2);
        uint32_t bits = number_at(file, 12 + 16 * i, 2);
        if (file->has_failed) break;
        if (bits >= file->image->bits)
            *file->image = (zl_image){IMAGETYPE_ICO, size & 0xFF ?: 256, size >> 8 ?: 256, bits};
    }
    file->has_failed = false;
    return file->image->width;
}

static bool measure_webp(reader *file) {
    uint32_t name = number_at(file, 12, 4);
    zl_image *image = file->image;
    file->is_little_endian = true;
    image->bits = 8;
    if (name == tag("VP8 ")) {
        image->width = number_at(file, 26, 2) & 0x3FFF;
        image->height = number(file, 2) & 0x3FFF;
    } else if (name == tag("VP8L")) {
        uint32_t size = number_at(file, 21, 4);
        image->width = (size & 0x3FFF) + 1;
        image->height = (size >> 14 & 0x3FFF) + 1;
    } else if (name == tag("VP8X")) {
        image->width = number_at(file, 24, 3) + 1;
        image->height = number(file, 3) + 1;
    }
    return image->width || image->height;
}

enum { WBMP_LIMIT = 2048 };

// Stops once it is over the limit.
static uint32_t variable_number(reader *file) {
    uint32_t value = 0;
    for (uint32_t byte = 0x80; byte & 0x80 && value <= WBMP_LIMIT;) {
        byte = number(file, 1);
        value = value << 7 | (byte & 0x7F);
    }
    return value;
}

static bool measure_wbmp(reader *file) {
    if (number_at(file, 0, 1) != 0) return false;
    while (number(file, 1) & 0x80) {
    }
    *file->image = (zl_image){IMAGETYPE_WBMP, variable_number(file)};
    file->image->height = variable_number(file);
    return !file->has_failed && file->image->width - 1 < WBMP_LIMIT && file->image->height - 1 < WBMP_LIMIT;
}

static bool measure_xbm(reader *file) {
    zl_image *image = file->image;
    *image = (zl_image){IMAGETYPE_XBM};
    move_to(file, 0);
    for (zl_string *line;
         !(image->width && image->height) && (line = zl_stream_read_line(file->cx, file->stream, 4096));) {
        if (strncmp(line->bytes, "#define", 7) == 0) {
            char *name = line->bytes + 7 + strspn(line->bytes + 7, " \t");
            char *end = name + strcspn(name, " \t");
            uint32_t value = (uint32_t)strtol(end, NULL, 10);
            *end = '\0';
            const char *suffix = strrchr(name, '_') ? strrchr(name, '_') + 1 : name;
            if (strcmp(suffix, "width") == 0) image->width = value;
            if (strcmp(suffix, "height") == 0) image->height = value;
        }
        zl_string_release(file->cx, line);
    }
    return image->width && image->height;
}

static const char XML_SPACE[] = " \t\r\n";

// Gives the name of the first element, or NULL.
static const char *skip_xml_prolog(const char *text) {
    while (*(text += strspn(text, XML_SPACE)) == '<') {
        if (text[1] != '?' && text[1] != '!') return text + 1;
        bool has_subset = text[strcspn(text, "[>")] == '[';
        const char *closer = strncmp(text, "<!--", 4) == 0 ? "-->" : has_subset ? "]>" : ">";
        if (!(text = strstr(text, closer))) return NULL;
        text += strlen(closer);
    }
    return NULL;
}

// A whole number, then a unit of letters, up to the quote.
static bool read_svg_length(const char *text, uint32_t *length, char unit[8]) {
    if (!zl_is_digit(*text)) return false;
    char *end;
    *length = (uint32_t)strtoul(text, &end, 10);
    size_t size = 0;
    while (size < 7 && zl_lower(end[size]) >= 'a' && zl_lower(end[size]) <= 'z')
        size++;
    if (size != 2 || memcmp(end, "px", 2) != 0) memcpy(unit, end, size);
    return end[size] == text[-1];
}

static bool measure_svg(reader *file) {
    zl_image *image = file->image;
    image->type = IMAGETYPE_UNKNOWN;
    char text[8192];
    text[zl_stream_read_fully(file->cx, file->stream, text, sizeof text - 1)] = '\0';
    const char *name = skip_xml_prolog(text);
    size_t length = name ? strcspn(name, " \t\r\n/>") : 0;
    if (length < 3 || !zl_bytes_equal_folded(name + length - 3, "svg", 3) || (length > 3 && name[length - 4] != ':'))
        return false;
    bool has_width = false;
    bool has_height = false;
    for (const char *end = name + length - 1; end;) {
        name = end + 1 + strspn(end + 1, XML_SPACE);
        length = strcspn(name, " \t\r\n=>");
        const char *quote = name + length + strspn(name + length, " \t\r\n=");
        if (*quote != '"' && *quote != '\'') break;
        if (length == 5 && memcmp(name, "width", 5) == 0)
            has_width = read_svg_length(quote + 1, &image->width, image->width_unit);
        if (length == 6 && memcmp(name, "height", 6) == 0)
            has_height = read_svg_length(quote + 1, &image->height, image->height_unit);
        end = strchr(quote + 1, *quote);
    }
    if (has_width && has_height) image->type = IMAGETYPE_SVG;
    return has_width && has_height;
}

#define SIGNATURE(text) text, sizeof text - 1

static const struct format {
    zl_image_type type;
    bool (*measure)(reader *file);
    const char *signature; // `?` is any byte.
    size_t length;
} formats[] = {
    {IMAGETYPE_GIF, measure_gif, SIGNATURE("GIF")},
    {IMAGETYPE_JPEG, measure_jpeg, SIGNATURE("\xFF\xD8\xFF")},
    {IMAGETYPE_PNG, measure_png, SIGNATURE("\x89PNG\r\n\x1A\n")},
    {IMAGETYPE_SWF, measure_swf, SIGNATURE("FWS")},
    {IMAGETYPE_SWC, measure_swf, SIGNATURE("CWS")},
    {IMAGETYPE_PSD, measure_psd, SIGNATURE("8BP")},
    {IMAGETYPE_BMP, measure_bmp, SIGNATURE("BM")},
    {IMAGETYPE_JPC, measure_code_stream, SIGNATURE("\xFF\x4F\xFF")},
    {IMAGETYPE_WEBP, measure_webp, SIGNATURE("RIFF????WEBP")},
    {IMAGETYPE_TIFF_II, measure_tiff, SIGNATURE("II*\0")},
    {IMAGETYPE_TIFF_MM, measure_tiff, SIGNATURE("MM\0*")},
    {IMAGETYPE_IFF, measure_iff, SIGNATURE("FORM")},
    {IMAGETYPE_ICO, measure_ico, SIGNATURE("\0\0\1\0")},
    {IMAGETYPE_JP2, measure_jp2, SIGNATURE("\0\0\0\x0CjP  \r\n\x87\n")},
    {IMAGETYPE_AVIF, measure_heif, SIGNATURE("????ftypavi")},
    {IMAGETYPE_HEIF, measure_heif, SIGNATURE("????ftyphei")},
    {IMAGETYPE_HEIF, measure_heif, SIGNATURE("????ftypmif1")},
    {IMAGETYPE_SVG, measure_svg, SIGNATURE("<???????????")},
};

static bool has_signature(const struct format *format, const char *start, size_t length) {
    for (size_t i = 0; i < format->length; i++) {
        if (i >= length || (format->signature[i] != '?' && format->signature[i] != start[i])) return false;
    }
    return true;
}

bool zl_image_measure(zl_context *cx, zl_stream *stream, const char *name, zl_image *image, zl_array *segments) {
    char start[48];
    size_t length = zl_stream_read_fully(cx, stream, start, sizeof start);
    reader file = {cx, stream, image, segments};
    for (const struct format *format = formats; format < formats + ZL_COUNT_OF(formats); format++) {
        if (!has_signature(format, start, length)) continue;
        *image = (zl_image){format->type == IMAGETYPE_HEIF && memmem(start, length, "avif", 4) ? IMAGETYPE_AVIF
                                                                                               : format->type};
        move_to(&file, 0);
        return format->measure(&file) && !file.has_failed;
    }
    if (length >= 8 && memcmp(start, "\x89PN", 3) == 0) {
        zl_warn(cx, "PNG file corrupted by ASCII conversion");
        return false;
    }
    if (length >= 4 && measure_wbmp(&file)) return true;
    if (length >= 12 && measure_xbm(&file)) return true;
    image->type = IMAGETYPE_UNKNOWN;
    if (length < 12) zl_complain(cx, ZL_E_NOTICE, "Error reading from %s!", name);
    return false;
}
