// The table of encodings, single-byte charsets, and conversion between any two encodings.
#include "ext/mbstring/mbstring.h"
#include "tables/mbstring_charsets.h"

#include <stdio.h>

static uint32_t read_single_byte(zl_decoder *decoder) {
    if (decoder->at == decoder->end) return ZL_END_OF_TEXT;
    unsigned char byte = (unsigned char)*decoder->at++;
    uint32_t character = byte < 0x80 ? byte : upper_halves[decoder->encoding->variant][byte - 0x80];
    return character || !byte ? character : ZL_BAD_CHARACTER;
}

static char *write_single_byte(zl_encoder *encoder, char *out, uint32_t character) {
    const uint16_t *half = upper_halves[encoder->encoding->variant];
    *out = (char)character;
    if (character < 0x80 || (character < 0x100 && half[character - 0x80] == character)) return out + 1;
    // A sum, which is worked out many entries at a time; a character is there once at most.
    uint16_t byte = 0;
    for (uint16_t i = 0; i < 0x80; i++)
        byte += half[i] == (uint16_t)character ? 0x80 + i : 0;
    *out = (char)byte;
    return byte && character <= 0xFFFF ? out + 1 : NULL;
}

static const zl_encoding_codec single_byte = {true, 1, read_single_byte, write_single_byte};

bool zl_is_common_character(uint32_t character) {
    return character <= 0xFFFF && common_characters[character / 8] >> character % 8 & 1;
}

// In the order of mb_list_encodings().
const zl_encoding zl_encodings[] = {
    {"BASE64", "BASE64", 0, &zl_codec_base64, ""},
    {"UUENCODE", "x-uuencode", 0, &zl_codec_uuencode, ""},
    {"HTML-ENTITIES", "HTML-ENTITIES", 0, &zl_codec_html, "HTML html"},
    {"Quoted-Printable", "Quoted-Printable", 0, &zl_codec_quoted, "qprint"},
    {"7bit", "7bit", 0, &single_byte, ""},
    {"8bit", "8bit", 3, &single_byte, "binary"},
    {"UCS-4", "UCS-4", ZL_MARKED_ENDIAN, &zl_codec_ucs4, "ISO-10646-UCS-4 UCS4"},
    {"UCS-4BE", "UCS-4BE", ZL_BIG_ENDIAN, &zl_codec_ucs4, "byte4be"},
    {"UCS-4LE", "UCS-4LE", ZL_LITTLE_ENDIAN, &zl_codec_ucs4, "byte4le"},
    {"UCS-2", "UCS-2", ZL_MARKED_ENDIAN, &zl_codec_ucs2, "ISO-10646-UCS-2 UCS2 UNICODE"},
    {"UCS-2BE", "UCS-2BE", ZL_BIG_ENDIAN, &zl_codec_ucs2, "byte2be"},
    {"UCS-2LE", "UCS-2LE", ZL_LITTLE_ENDIAN, &zl_codec_ucs2, "byte2le"},
    {"UTF-32", "UTF-32", ZL_MARKED_ENDIAN, &zl_codec_utf32, "utf32"},
    {"UTF-32BE", "UTF-32BE", ZL_BIG_ENDIAN, &zl_codec_utf32, ""},
    {"UTF-32LE", "UTF-32LE", ZL_LITTLE_ENDIAN, &zl_codec_utf32, ""},
    {"UTF-16", "UTF-16", ZL_MARKED_ENDIAN, &zl_codec_utf16, "utf16"},
    {"UTF-16BE", "UTF-16BE", ZL_BIG_ENDIAN, &zl_codec_utf16, ""},
    {"UTF-16LE", "UTF-16LE", ZL_LITTLE_ENDIAN, &zl_codec_utf16, ""},
    {"UTF-8", "UTF-8", 0, &zl_codec_utf8, "utf8"},
    {"UTF-7", "UTF-7", 0, &zl_codec_utf7, "utf7"},
    {"UTF7-IMAP", "", 1, &zl_codec_utf7, "mUTF-7"},
    {"ASCII", "US-ASCII", 0, &single_byte,
     "ANSI_X3.4-1968 iso-ir-6 ANSI_X3.4-1986 ISO_646.irv:1991 US-ASCII ISO646-US us IBM367 IBM-367 cp367 csASCII"},
    {"EUC-JP", "EUC-JP", ZL_EUC_JP, &zl_codec_multibyte, "EUC EUC_JP eucJP x-euc-jp"},
    {"SJIS", "Shift_JIS", ZL_SJIS, &zl_codec_multibyte, "x-sjis SHIFT-JIS"},
    {"eucJP-win", "EUC-JP", ZL_EUC_JP_WIN, &zl_codec_multibyte, "eucJP-open eucJP-ms"},
    {"EUC-JP-2004", "EUC-JP", ZL_EUC_JP_2004, &zl_codec_multibyte, "EUC_JP-2004"},
    {"SJIS-2004", "Shift_JIS", ZL_SJIS_2004, &zl_codec_multibyte, "SJIS2004 Shift_JIS-2004"},
    {"CP932", "Shift_JIS", ZL_CP932, &zl_codec_multibyte, "MS932 Windows-31J MS_Kanji"},
    {"SJIS-win", "Shift_JIS", ZL_CP932, &zl_codec_multibyte, "SJIS-ms SJIS-open"},
    {"CP51932", "CP51932", ZL_CP51932, &zl_codec_multibyte, "cp51932"},
    {"JIS", "ISO-2022-JP", ZL_JIS, &zl_codec_shifting, ""},
    {"ISO-2022-JP", "ISO-2022-JP", ZL_ISO_2022_JP, &zl_codec_shifting, ""},
    {"ISO-2022-JP-MS", "ISO-2022-JP", ZL_JIS_WINDOWS, &zl_codec_shifting, "ISO2022JPMS"},
    {"GB18030", "GB18030", ZL_GB18030, &zl_codec_multibyte, "gb-18030 gb-18030-2000"},
    {"GB18030-2022", "GB18030-2022", ZL_GB18030, &zl_codec_multibyte, ""},
    {"Windows-1252", "Windows-1252", 1, &single_byte, "cp1252"},
    {"Windows-1254", "Windows-1254", 2, &single_byte, "CP1254 CP-1254 WINDOWS-1254"},
    {"ISO-8859-1", "ISO-8859-1", 3, &single_byte, "ISO8859-1 latin1"},
    {"ISO-8859-2", "ISO-8859-2", 4, &single_byte, "ISO8859-2 latin2"},
    {"ISO-8859-3", "ISO-8859-3", 5, &single_byte, "ISO8859-3 latin3"},
    {"ISO-8859-4", "ISO-8859-4", 6, &single_byte, "ISO8859-4 latin4"},
    {"ISO-8859-5", "ISO-8859-5", 7, &single_byte, "ISO8859-5 cyrillic"},
    {"ISO-8859-6", "ISO-8859-6", 8, &single_byte, "ISO8859-6 arabic"},
    {"ISO-8859-7", "ISO-8859-7", 9, &single_byte, "ISO8859-7 greek"},
    {"ISO-8859-8", "ISO-8859-8", 10, &single_byte, "ISO8859-8 hebrew"},
    {"ISO-8859-9", "ISO-8859-9", 11, &single_byte, "ISO8859-9 latin5"},
    {"ISO-8859-10", "ISO-8859-10", 12, &single_byte, "ISO8859-10 latin6"},
    {"ISO-8859-13", "ISO-8859-13", 13, &single_byte, "ISO8859-13"},
    {"ISO-8859-14", "ISO-8859-14", 14, &single_byte, "ISO8859-14 latin8"},
    {"ISO-8859-15", "ISO-8859-15", 15, &single_byte, "ISO8859-15"},
    {"ISO-8859-16", "ISO-8859-16", 16, &single_byte, "ISO8859-16"},
    {"EUC-CN", "CN-GB", ZL_EUC_CN, &zl_codec_multibyte, "CN-GB EUC_CN eucCN x-euc-cn gb2312"},
    {"CP936", "CP936", ZL_CP936, &zl_codec_multibyte, "CP-936 GBK"},
    {"HZ", "HZ-GB-2312", ZL_HZ, &zl_codec_shifting, ""},
    {"EUC-TW", "EUC-TW", ZL_EUC_TW, &zl_codec_multibyte, "EUC_TW eucTW x-euc-tw"},
    {"BIG-5", "BIG5", ZL_BIG5, &zl_codec_multibyte, "CN-BIG5 BIG-FIVE BIGFIVE"},
    {"CP950", "BIG5", ZL_CP950, &zl_codec_multibyte, ""},
    {"EUC-KR", "EUC-KR", ZL_EUC_KR, &zl_codec_multibyte, "EUC_KR eucKR x-euc-kr"},
    {"UHC", "UHC", ZL_UHC, &zl_codec_multibyte, "CP949"},
    {"ISO-2022-KR", "ISO-2022-KR", ZL_ISO_2022_KR, &zl_codec_shifting, ""},
    {"Windows-1251", "Windows-1251", 17, &single_byte, "CP1251 CP-1251 WINDOWS-1251"},
    {"CP866", "CP866", 18, &single_byte, "CP-866 IBM866 IBM-866"},
    {"KOI8-R", "KOI8-R", 19, &single_byte, "KOI8R"},
    {"KOI8-U", "KOI8-U", 20, &single_byte, "KOI8U"},
    {"ArmSCII-8", "ArmSCII-8", ZL_ARMSCII, &zl_codec_multibyte, "ArmSCII8 ARMSCII-8 ARMSCII8"},
    {"CP850", "CP850", 21, &single_byte, "CP-850 IBM850 IBM-850"},
    {"ISO-2022-JP-2004", "ISO-2022-JP-2004", ZL_JIS_2004, &zl_codec_shifting, ""},
    {"CP50220", "ISO-2022-JP", ZL_JIS_WINDOWS, &zl_codec_shifting, "cp50220raw cp50220-raw JIS-ms"},
    {"CP50221", "ISO-2022-JP", ZL_JIS_WINDOWS, &zl_codec_shifting, ""},
    {"CP50222", "ISO-2022-JP", ZL_JIS_WINDOWS, &zl_codec_shifting, ""},
    {""},
};

const zl_encoding *const zl_8bit = &zl_encodings[5], *const zl_utf8 = &zl_encodings[18],
                         *const zl_ascii = &zl_encodings[21];

static bool is_named(const char *known, const char *name, size_t length) {
    return zl_lower(*known) == zl_lower(*name) && strcspn(known, " ") == length &&
           zl_bytes_equal_folded(known, name, length);
}

static bool has_alias(const zl_encoding *encoding, const char *name, size_t length) {
    for (const char *alias = encoding->aliases; *alias; alias += strcspn(alias, " "), alias += *alias == ' ') {
        if (is_named(alias, name, length)) return true;
    }
    return false;
}

const zl_encoding *zl_encoding_find(const char *name, size_t length) {
    if (length == 5 && zl_bytes_equal_folded(name, "UTF-8", 5)) return zl_utf8;
    for (int round = 0; length && round < 3; round++) {
        for (const zl_encoding *encoding = zl_encodings; encoding->codec; encoding++) {
            if (round == 2 ? has_alias(encoding, name, length)
                           : is_named(round ? encoding->mime_name : encoding->name, name, length)) {
                return encoding;
            }
        }
    }
    return NULL;
}

bool zl_encoding_is_transfer(const zl_encoding *encoding) {
    return encoding < zl_8bit - 1;
}

zl_encoder zl_encoder_for(zl_context *cx, const zl_encoding *encoding) {
    bool ascii = encoding->codec->ascii;
    return (zl_encoder){cx, encoding, .ascii = ascii, .substitute = zl_mbstring(cx)->substitute};
}

static bool try_to_encode(zl_encoder *encoder, uint32_t character) {
    char *out = zl_buffer_reserve(encoder->cx, &encoder->out, ZL_LONGEST_CHARACTER);
    out = encoder->encoding->codec->write(encoder, out, character);
    if (out) encoder->out.length = (size_t)(out - encoder->out.bytes);
    return out;
}

void zl_encode_slow(zl_encoder *encoder, uint32_t character) {
    if (ZL_LIKELY(character != ZL_BAD_CHARACTER && try_to_encode(encoder, character))) return;
    encoder->errors++;
    if (encoder->substitute == ZL_SUBSTITUTE_NONE) return;
    if (encoder->substitute == ZL_SUBSTITUTE_MARK) {
        zl_buffer_add_byte(encoder->cx, &encoder->out, '\xFF');
    } else if (encoder->substitute < 0 && character != ZL_BAD_CHARACTER) {
        char text[16];
        snprintf(text, sizeof text, encoder->substitute == ZL_SUBSTITUTE_LONG ? "U+%X" : "&#x%X;", character);
        zl_encode_text(encoder, text);
    } else {
        int32_t substitute = encoder->substitute < 0 ? zl_mbstring(encoder->cx)->last_substitute : encoder->substitute;
        if (!try_to_encode(encoder, (uint32_t)substitute)) try_to_encode(encoder, '?');
    }
}

void zl_encode_text(zl_encoder *encoder, const char *ascii) {
    for (; *ascii; ascii++)
        zl_encode(encoder, (unsigned char)*ascii);
}

typedef uint16_t unit_vector __attribute__((vector_size(2 * ZL_VECTOR_SIZE)));

static bool has_units(const zl_encoding *encoding) {
    return encoding->codec == &zl_codec_utf16 || encoding->codec == &zl_codec_ucs2;
}

// Copies a run of ASCII, a vector at a time, between encodings that hold it in bytes or in 16-bit units.
ZL_INLINE void copy_ascii(zl_encoder *encoder, zl_decoder *decoder, bool from_units, bool to_units) {
    size_t step = from_units ? 2 : 1, plain = ZL_VECTOR_SIZE;
    while (plain == ZL_VECTOR_SIZE && (size_t)(decoder->end - decoder->at) >= step * ZL_VECTOR_SIZE) {
        zl_vector bytes = zl_vector_load(decoder->at), marks = bytes;
        unit_vector units;
        if (from_units) {
            memcpy(&units, decoder->at, sizeof units);
            if (decoder->encoding->variant == ZL_BIG_ENDIAN) units = units << 8 | units >> 8;
            bytes = __builtin_convertvector(units, zl_vector);
            marks = __builtin_convertvector(units >= 0x80, zl_vector);
        }
        units = __builtin_convertvector(bytes, unit_vector);
        if (encoder->encoding->variant != ZL_LITTLE_ENDIAN) units <<= 8;
        char *out = zl_buffer_reserve(encoder->cx, &encoder->out, sizeof units);
        to_units ? memcpy(out, &units, sizeof units) : memcpy(out, &bytes, sizeof bytes);
        plain = (size_t)__builtin_ctz(zl_vector_mask(marks) | 1U << ZL_VECTOR_SIZE);
        decoder->at += step * plain;
        encoder->out.length += to_units ? 2 * plain : plain;
    }
}

void zl_transcode(zl_encoder *encoder, zl_decoder *decoder) {
    bool from_units = has_units(decoder->encoding) && decoder->encoding->variant != ZL_MARKED_ENDIAN;
    bool to_units = has_units(encoder->encoding);
    zl_buffer_reserve(encoder->cx, &encoder->out, (size_t)(decoder->end - decoder->at) * (to_units ? 2 : 1));
    ZL_EACH_CHARACTER (decoder, character) {
        zl_encode(encoder, character);
        if (character >= 0x80) continue;
        if (decoder->ascii && encoder->ascii) copy_ascii(encoder, decoder, false, false);
        if (decoder->ascii && to_units) copy_ascii(encoder, decoder, false, true);
        if (from_units && encoder->ascii) copy_ascii(encoder, decoder, true, false);
    }
}

void zl_encoder_flush(zl_encoder *encoder) {
    if (!encoder->encoding->codec->finish) return;
    char *out = zl_buffer_reserve(encoder->cx, &encoder->out, ZL_LONGEST_CHARACTER);
    encoder->out.length = (size_t)(encoder->encoding->codec->finish(encoder, out) - encoder->out.bytes);
}

zl_string *zl_encoder_finish(zl_encoder *encoder) {
    zl_encoder_flush(encoder);
    return zl_buffer_finish(encoder->cx, &encoder->out);
}

static bool is_ascii(const zl_string *string) {
    return zl_scan(string->bytes, zl_string_end(string), zl_mark_non_ascii, NULL) == zl_string_end(string);
}

// Gives the end of the output, which has room for a unit per byte; or NULL at a character that is not one unit.
ZL_INLINE char *widen_utf8(char *out, const char *at, const char *end, bool little) {
    while (at < end) {
        if (end - at >= ZL_VECTOR_SIZE && !(*at & 0x80)) {
            zl_vector bytes = zl_vector_load(at);
            unit_vector units = __builtin_convertvector(bytes, unit_vector);
            if (!little) units <<= 8;
            memcpy(out, &units, sizeof units);
            size_t plain = (size_t)__builtin_ctz(zl_vector_mask(bytes) | 1U << ZL_VECTOR_SIZE);
            at += plain;
            out += 2 * plain;
            continue;
        }
        uint32_t character = zl_utf8_read(&at, end);
        if (character > 0xFFFF) return NULL;
        uint16_t unit = little ? (uint16_t)character : __builtin_bswap16((uint16_t)character);
        out = zl_append(out, (const char *)&unit, sizeof unit);
    }
    return out;
}

// NULL where the general conversion is needed.
static zl_string *utf8_to_units(zl_context *cx, const zl_string *string, const zl_encoding *to) {
    zl_buffer buffer = {0};
    char *out = zl_buffer_reserve(cx, &buffer, 2 * string->length);
    out = to->variant == ZL_LITTLE_ENDIAN ? widen_utf8(out, string->bytes, zl_string_end(string), true)
                                          : widen_utf8(out, string->bytes, zl_string_end(string), false);
    if (!out) {
        zl_buffer_free(cx, &buffer);
        return NULL;
    }
    buffer.length = (size_t)(out - buffer.bytes);
    return zl_buffer_finish(cx, &buffer);
}

zl_string *zl_convert_encoding(zl_context *cx, zl_string *string, const zl_encoding *from, const zl_encoding *to) {
    if (to->codec == &zl_codec_base64 || to->codec == &zl_codec_quoted) {
        from = zl_8bit;
    } else if (zl_encoding_is_transfer(from) && from->codec != &zl_codec_html) {
        to = zl_8bit;
    }
    if (from == zl_utf8 && to == zl_utf8 ? zl_utf8_is_valid(string->bytes, string->length)
                                         : from->codec->ascii && to->codec->ascii && is_ascii(string)) {
        return zl_string_retain(string);
    }
    zl_string *units = from == zl_utf8 && has_units(to) ? utf8_to_units(cx, string, to) : NULL;
    if (units) return units;
    zl_decoder decoder = zl_decoder_of(cx, from, string);
    zl_encoder encoder = zl_encoder_for(cx, to);
    zl_transcode(&encoder, &decoder);
    zl_mbstring(cx)->errors += encoder.errors;
    return zl_encoder_finish(&encoder);
}

bool zl_is_valid_in(zl_context *cx, const zl_string *string, const zl_encoding *encoding) {
    if (encoding == zl_utf8) return zl_utf8_is_valid(string->bytes, string->length);
    if (encoding->codec->ascii && is_ascii(string)) return true;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    ZL_EACH_CHARACTER (&decoder, character) {
        if (character == ZL_BAD_CHARACTER) return false;
    }
    return !decoder.irregular;
}

size_t zl_encoded_size(const zl_encoder *encoder) {
    zl_encoder copy = *encoder;
    char tail[ZL_LONGEST_CHARACTER];
    bool shifts = copy.encoding->codec->finish && copy.encoding->codec != &zl_codec_uuencode;
    return copy.out.length + (shifts ? (size_t)(copy.encoding->codec->finish(&copy, tail) - tail) : 0);
}

void zl_encoder_rewind(zl_encoder *encoder, const zl_encoder *earlier) {
    zl_buffer out = encoder->out;
    out.length = earlier->out.length;
    *encoder = *earlier;
    encoder->out = out;
}
