// Reading JPEG segments and TIFF directories.
#include "ext/exif/exif.h"
#include "ext/mbstring/mbstring.h"

#include <stdio.h>

//@ ini exif.encode_unicode = "ISO-8859-15" all
//@ ini exif.decode_unicode_motorola = "UCS-2BE" all
//@ ini exif.decode_unicode_intel = "UCS-2LE" all
//@ ini exif.encode_jis = "" all
//@ ini exif.decode_jis_motorola = "JIS" all
//@ ini exif.decode_jis_intel = "JIS" all

enum {
    BYTE = 1,
    ASCII,
    SHORT,
    LONG,
    RATIONAL,
    SIGNED_BYTE,
    UNDEFINED,
    SIGNED_SHORT,
    SIGNED_LONG,
    SIGNED_RATIONAL,
    FLOAT,
    DOUBLE
};

static const uint8_t format_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};

enum {
    THUMBNAIL_OFFSET = 0x201,
    THUMBNAIL_LENGTH = 0x202,
    COPYRIGHT = 0x8298,
    EXIF_POINTER = 0x8769,
    GPS_POINTER = 0x8825,
    MAKER_NOTE = 0x927C,
    FIRST_WINDOWS_TAG = 0x9C9B,
    LAST_WINDOWS_TAG = 0x9C9F,
    INTEROP_POINTER = 0xA005,
};

enum { ENTRY_SIZE = 12, MOST_DIRECTORIES = 16, MOST_TAGS = 1000 };

typedef struct tiff {
    zl_exif *exif;
    const char *bytes;
    size_t length;
    uint32_t directory_count;
    uint32_t tag_count;
    uint64_t thumbnail_offset;
    uint64_t thumbnail_length;
} tiff;

void zl_exif_warn(zl_context *cx, const zl_exif *exif, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *text = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    zl_warn_about(cx, exif->name ? exif->name->bytes : "", "%s", text->bytes);
    zl_string_release(cx, text);
}

static zl_array *section_of(zl_context *cx, zl_exif *exif, zl_exif_section section) {
    if (!exif->sections[section]) exif->sections[section] = zl_array_new(cx, 8);
    return exif->sections[section];
}

void zl_exif_add(zl_context *cx, zl_exif *exif, zl_exif_section section, const char *name, zl_value value) {
    zl_string *key = zl_string_from_c(cx, name);
    zl_array_set(cx, section_of(cx, exif, section), key, value);
    zl_string_release(cx, key);
}

static const zl_encoding *encoding_of(zl_context *cx, const zl_native_ini *setting) {
    const zl_string *name = zl_ini_string(cx, setting);
    return name ? zl_encoding_find(name->bytes, name->length) : NULL;
}

// Up to the first NUL. The bytes stay as they are if an encoding is missing.
static zl_string *convert(zl_context *cx, const char *bytes, size_t length, const zl_encoding *from,
                          const zl_encoding *to) {
    if (!from || !to) return zl_string_new(cx, bytes, strnlen(bytes, length));
    zl_decoder decoder = zl_decoder_for(cx, from, bytes, length);
    zl_encoder encoder = zl_encoder_for(cx, to);
    ZL_EACH_CHARACTER (&decoder, character) {
        if (!character) break;
        zl_encode(&encoder, character);
    }
    return zl_encoder_finish(&encoder);
}

zl_string *zl_exif_from_utf16(zl_context *cx, const char *bytes, size_t length, bool is_big_endian) {
    const zl_native_ini *source =
        is_big_endian ? ZL_INI(exif_decode_unicode_motorola) : ZL_INI(exif_decode_unicode_intel);
    return convert(cx, bytes, length & ~(size_t)1, encoding_of(cx, source),
                   encoding_of(cx, ZL_INI(exif_encode_unicode)) ?: zl_utf8);
}

zl_string *zl_exif_from_jis(zl_context *cx, const char *bytes, size_t length, bool is_big_endian) {
    const zl_native_ini *source = is_big_endian ? ZL_INI(exif_decode_jis_motorola) : ZL_INI(exif_decode_jis_intel);
    return convert(cx, bytes, length, encoding_of(cx, source), encoding_of(cx, ZL_INI(exif_encode_jis)));
}

static zl_value text_value(zl_context *cx, const char *bytes, size_t length) {
    return zl_string_value(zl_string_new(cx, bytes, strnlen(bytes, length)));
}

static uint64_t number_at(const tiff *file, size_t offset, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (uint8_t)file->bytes[offset + (file->exif->is_big_endian ? i : size - 1 - i)];
    return number;
}

static zl_value component_at(zl_context *cx, const tiff *file, uint32_t format, size_t offset) {
    union {
        uint64_t bits;
        float single;
        double real;
    } number = {number_at(file, offset, format_sizes[format])};
    switch (format) {
    case SIGNED_SHORT: return zl_int((int16_t)number.bits);
    case SIGNED_LONG: return zl_int((int32_t)number.bits);
    case FLOAT: return zl_float(number.single);
    case DOUBLE: return zl_float(number.real);
    case RATIONAL:
    case SIGNED_RATIONAL:
        return zl_string_value(zl_string_format(cx, format == RATIONAL ? "%u/%u" : "%d/%d",
                                                (uint32_t)number_at(file, offset, 4),
                                                (uint32_t)number_at(file, offset + 4, 4)));
    default: return zl_int((int64_t)number.bits);
    }
}

static zl_value value_at(zl_context *cx, const tiff *file, uint32_t tag, uint32_t format, size_t offset, size_t count) {
    const char *bytes = file->bytes + offset;
    if (!count || (format == ASCII && count == 1 && !*bytes)) return zl_null();
    if (format == ASCII || (format == UNDEFINED && tag == MAKER_NOTE)) return text_value(cx, bytes, count);
    if (format_sizes[format] == 1) return zl_string_value(zl_string_new(cx, bytes, count));
    if (count == 1) return component_at(cx, file, format, offset);
    zl_array *list = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++)
        zl_array_push(cx, list, component_at(cx, file, format, offset + i * format_sizes[format]));
    return zl_array_value(list);
}

// The tag names the photographer, and after a NUL the editor.
static void read_copyright(zl_context *cx, zl_exif *exif, const char *bytes, size_t length) {
    size_t first = strnlen(bytes, length);
    if (!first || length < 2) return;
    if (first + 1 >= length) {
        zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, "Copyright", text_value(cx, bytes, first));
        return;
    }
    zl_value editor = text_value(cx, bytes + first + 1, length - first - 1);
    zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, "Copyright",
                zl_string_value(zl_string_format(cx, "%s, %s", bytes, editor.string->bytes)));
    zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, "Copyright.Photographer", text_value(cx, bytes, first));
    zl_exif_add(cx, exif, ZL_EXIF_COMPUTED, "Copyright.Editor", editor);
}

static uint64_t read_directory(zl_context *cx, tiff *file, uint64_t offset, zl_exif_section section);

static void follow(zl_context *cx, tiff *file, uint32_t tag, uint64_t number, zl_exif_section section) {
    if (section == ZL_EXIF_THUMBNAIL) {
        if (tag == THUMBNAIL_OFFSET) file->thumbnail_offset = number;
        if (tag == THUMBNAIL_LENGTH) file->thumbnail_length = number;
    } else if (tag == EXIF_POINTER || tag == GPS_POINTER || tag == INTEROP_POINTER) {
        read_directory(cx, file, number,
                       tag == EXIF_POINTER  ? ZL_EXIF_EXIF
                       : tag == GPS_POINTER ? ZL_EXIF_GPS
                                            : ZL_EXIF_INTEROP);
    }
}

static void read_entry(zl_context *cx, tiff *file, size_t entry, zl_exif_section section) {
    zl_exif *exif = file->exif;
    uint32_t tag = (uint32_t)number_at(file, entry, 2);
    uint32_t format = (uint32_t)number_at(file, entry + 2, 2);
    uint64_t count = number_at(file, entry + 4, 4);
    const char *name = zl_exif_tag_name(section, tag);
    const char *shown = name ? name : "UndefinedTag";
    if (!format || format > DOUBLE) {
        zl_exif_warn(cx, exif, "Process tag(x%04X=%s): Illegal format code 0x%04X, suppose BYTE", tag, shown, format);
        format = BYTE;
    }
    uint64_t size = count * format_sizes[format];
    uint64_t offset = size > 4 ? number_at(file, entry + 8, 4) : entry + 8;
    if (offset + size > file->length) {
        zl_exif_warn(cx, exif, "Process tag(x%04X=%s): Illegal pointer offset(x%04lX + x%04lX = x%04lX > x%04zX)", tag,
                     shown, offset, size, offset + size, file->length);
        return;
    }
    char unnamed[32];
    if (!name) snprintf(unnamed, sizeof unnamed, "UndefinedTag:0x%04X", tag);
    zl_exif_add(cx, exif, section, name ? name : unnamed, value_at(cx, file, tag, format, offset, count));
    section_of(cx, exif, ZL_EXIF_ANY_TAG);
    if (tag == COPYRIGHT) read_copyright(cx, exif, file->bytes + offset, size);
    if (name && tag >= FIRST_WINDOWS_TAG && tag <= LAST_WINDOWS_TAG) {
        zl_exif_add(cx, exif, ZL_EXIF_WINXP, name,
                    zl_string_value(zl_exif_from_utf16(cx, file->bytes + offset, size, false)));
    }
    if (size == 2 || size == 4) follow(cx, file, tag, number_at(file, offset, size), section);
}

// Gives the offset of the next directory, or 0.
static uint64_t read_directory(zl_context *cx, tiff *file, uint64_t offset, zl_exif_section section) {
    if (++file->directory_count > MOST_DIRECTORIES) {
        if (file->directory_count == MOST_DIRECTORIES + 1)
            zl_exif_warn(cx, file->exif, "corrupt EXIF header: maximum directory nesting level reached");
        return 0;
    }
    uint64_t end = offset + 2 + (offset + 2 <= file->length ? ENTRY_SIZE * number_at(file, offset, 2) : 0);
    if (end > file->length) {
        zl_exif_warn(cx, file->exif, "Illegal IFD size");
        return 0;
    }
    section_of(cx, file->exif, section);
    for (uint64_t entry = offset + 2; entry < end && file->tag_count++ < MOST_TAGS; entry += ENTRY_SIZE)
        read_entry(cx, file, entry, section);
    return end + 4 <= file->length ? number_at(file, end, 4) : 0;
}

static void read_tiff(zl_context *cx, zl_exif *exif, const char *bytes, size_t length) {
    if (length < 8 || (memcmp(bytes, "II*\0", 4) != 0 && memcmp(bytes, "MM\0*", 4) != 0)) {
        zl_exif_warn(cx, exif, "Invalid TIFF alignment marker");
        return;
    }
    exif->has_byte_order = true;
    exif->is_big_endian = *bytes == 'M';
    tiff file = {exif, bytes, length};
    uint64_t next = read_directory(cx, &file, number_at(&file, 4, 4), ZL_EXIF_IFD0);
    if (next) read_directory(cx, &file, next, ZL_EXIF_THUMBNAIL);
    if (!exif->thumbnail && file.thumbnail_offset && file.thumbnail_length &&
        file.thumbnail_offset + file.thumbnail_length <= length) {
        exif->thumbnail = zl_string_new(cx, bytes + file.thumbnail_offset, file.thumbnail_length);
    }
}

static void read_camera_info(zl_context *cx, zl_exif *exif, const char *bytes, size_t length) {
    size_t first = strnlen(bytes, length);
    section_of(cx, exif, ZL_EXIF_APP12);
    if (!first) return;
    zl_exif_add(cx, exif, ZL_EXIF_APP12, "Company", text_value(cx, bytes, first));
    if (first + 1 < length)
        zl_exif_add(cx, exif, ZL_EXIF_APP12, "Info", text_value(cx, bytes + first + 1, length - first - 1));
}

enum { START_OF_SCAN = 0xDA, END_OF_IMAGE = 0xD9, APP1 = 0xE1, APP12 = 0xEC, COMMENT = 0xFE };

static void read_segment(zl_context *cx, zl_exif *exif, int marker, const char *bytes, size_t length) {
    const uint8_t *data = (const uint8_t *)bytes;
    bool starts_frame = marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (starts_frame && length >= 6) {
        exif->image.height = (uint32_t)(data[1] << 8 | data[2]);
        exif->image.width = (uint32_t)(data[3] << 8 | data[4]);
        exif->image.channels = data[5];
    } else if (marker == COMMENT) {
        zl_array_push(cx, section_of(cx, exif, ZL_EXIF_COMMENT), text_value(cx, bytes, length));
    } else if (marker == APP1 && length >= 6 && memcmp(bytes, "Exif\0", 6) == 0) {
        read_tiff(cx, exif, bytes + 6, length - 6);
    } else if (marker == APP12) {
        read_camera_info(cx, exif, bytes, length);
    }
}

static int next_byte(zl_context *cx, zl_stream *stream) {
    char byte;
    return zl_stream_read_fully(cx, stream, &byte, 1) ? (uint8_t)byte : -1;
}

static int next_marker(zl_context *cx, zl_stream *stream) {
    int byte = 0;
    while (byte >= 0 && byte != 0xFF)
        byte = next_byte(cx, stream);
    while (byte == 0xFF)
        byte = next_byte(cx, stream);
    return byte;
}

static bool read_jpeg(zl_context *cx, zl_exif *exif, zl_stream *stream) {
    while (true) {
        int marker = next_marker(cx, stream);
        if (marker == START_OF_SCAN) return true;
        uint8_t field[2];
        bool has_length =
            marker >= 0 && marker != END_OF_IMAGE && zl_stream_read_fully(cx, stream, (char *)field, 2) == 2;
        if (!has_length || (field[0] << 8 | field[1]) < 2) {
            zl_exif_warn(cx, exif, "File structure corrupted");
            return false;
        }
        size_t length = (size_t)(field[0] << 8 | field[1]) - 2;
        char *bytes = zl_alloc(cx, length + 1);
        size_t got = zl_stream_read_fully(cx, stream, bytes, length);
        if (got == length) read_segment(cx, exif, marker, bytes, length);
        zl_free(cx, bytes);
        if (got == length) continue;
        zl_exif_warn(cx, exif, "Error reading from file: got=x%04zX(=%zu) != itemlen-2=x%04zX(=%zu)", got, got, length,
                     length);
        return false;
    }
}

bool zl_exif_parse(zl_context *cx, zl_exif *exif, zl_stream *stream) {
    char start[2];
    size_t length = zl_stream_read_fully(cx, stream, start, sizeof start);
    if (length < sizeof start) {
        zl_exif_warn(cx, exif, "File too small (%zu)", length);
        return false;
    }
    if (memcmp(start, "\xFF\xD8", 2) == 0) {
        exif->image.type = IMAGETYPE_JPEG;
        if (read_jpeg(cx, exif, stream)) return true;
        zl_exif_warn(cx, exif, "Invalid JPEG file");
        return false;
    }
    if (start[0] != start[1] || (*start != 'I' && *start != 'M') || !zl_stream_seek(cx, stream, 0, SEEK_SET)) {
        zl_exif_warn(cx, exif, "File not supported");
        return false;
    }
    exif->image.type = *start == 'I' ? IMAGETYPE_TIFF_II : IMAGETYPE_TIFF_MM;
    zl_string *file = zl_stream_read_all(cx, stream, SIZE_MAX);
    if (file) read_tiff(cx, exif, file->bytes, file->length);
    zl_string_release(cx, file);
    if (!exif->sections[ZL_EXIF_IFD0]) zl_exif_warn(cx, exif, "Invalid TIFF file");
    return exif->sections[ZL_EXIF_IFD0];
}
