// The encodings of Unicode.
#include "ext/mbstring/mbstring.h"

static uint32_t read_utf8(zl_decoder *decoder) {
    return decoder->at == decoder->end ? ZL_END_OF_TEXT : zl_utf8_read(&decoder->at, decoder->end);
}

static char *write_utf8(zl_encoder *encoder, char *out, uint32_t character) {
    return character <= ZL_LAST_CHARACTER ? zl_utf8_write(out, character) : NULL;
}

static size_t measure_utf8(const zl_encoding *encoding, unsigned char lead) {
    return lead < 0xC2 || lead > 0xF7 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

const zl_encoding_codec zl_codec_utf8 = {true, 0, read_utf8, write_utf8, .measure = measure_utf8};

ZL_INLINE uint32_t load_unit(const char *at, size_t size, bool little) {
    uint32_t unit = 0;
    memcpy(&unit, at, size);
    return little ? unit : __builtin_bswap32(unit) >> (32 - 8 * size);
}

// The decoder's mode is the byte order plus one, once it is known.
ZL_INLINE uint32_t read_unit(zl_decoder *decoder, size_t size) {
    if (ZL_UNLIKELY(!decoder->mode)) {
        bool marked = decoder->encoding->variant == ZL_MARKED_ENDIAN && (size_t)(decoder->end - decoder->at) >= size;
        bool little =
            marked ? load_unit(decoder->at, size, true) == 0xFEFF : decoder->encoding->variant == ZL_LITTLE_ENDIAN;
        if (marked && load_unit(decoder->at, size, little) == 0xFEFF) decoder->at += size;
        decoder->mode = 1 + little;
    }
    size_t left = (size_t)(decoder->end - decoder->at);
    decoder->at += zl_min_size(left, size);
    if (left < size) return left ? ZL_BAD_CHARACTER : ZL_END_OF_TEXT;
    uint32_t unit = load_unit(decoder->at - size, size, decoder->mode == 2);
    return unit == ZL_END_OF_TEXT ? ZL_BAD_CHARACTER : unit;
}

ZL_INLINE char *write_unit(const zl_encoder *encoder, char *out, uint32_t unit, size_t size) {
    if (encoder->encoding->variant != ZL_LITTLE_ENDIAN) unit = __builtin_bswap32(unit) >> (32 - 8 * size);
    return zl_append(out, (const char *)&unit, size);
}

static uint32_t read_ucs2(zl_decoder *decoder) {
    return read_unit(decoder, 2);
}

static char *write_ucs2(zl_encoder *encoder, char *out, uint32_t character) {
    return character <= 0xFFFF ? write_unit(encoder, out, character, 2) : NULL;
}

static uint32_t read_ucs4(zl_decoder *decoder) {
    return read_unit(decoder, 4);
}

static char *write_ucs4(zl_encoder *encoder, char *out, uint32_t character) {
    return write_unit(encoder, out, character, 4);
}

static uint32_t read_utf32(zl_decoder *decoder) {
    uint32_t character = read_unit(decoder, 4);
    bool valid = character == ZL_END_OF_TEXT || (character <= ZL_LAST_CHARACTER && !zl_is_surrogate(character));
    return valid ? character : ZL_BAD_CHARACTER;
}

static char *write_utf32(zl_encoder *encoder, char *out, uint32_t character) {
    return character <= ZL_LAST_CHARACTER ? write_unit(encoder, out, character, 4) : NULL;
}

static bool is_low_surrogate(uint32_t unit) {
    return unit - 0xDC00 < 0x400;
}

static uint32_t join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static uint32_t high_surrogate(uint32_t character) {
    return 0xD800 | (character - 0x10000) >> 10;
}

static uint32_t low_surrogate(uint32_t character) {
    return 0xDC00 | (character & 0x3FF);
}

static uint32_t read_utf16(zl_decoder *decoder) {
    uint32_t unit = read_unit(decoder, 2);
    if (!zl_is_surrogate(unit)) return unit;
    uint32_t low = decoder->end - decoder->at >= 2 ? load_unit(decoder->at, 2, decoder->mode == 2) : 0;
    if (is_low_surrogate(unit) || !is_low_surrogate(low)) return ZL_BAD_CHARACTER;
    decoder->at += 2;
    return join_surrogates(unit, low);
}

static char *write_utf16(zl_encoder *encoder, char *out, uint32_t character) {
    if (character <= 0xFFFF) return write_unit(encoder, out, character, 2);
    if (character > ZL_LAST_CHARACTER) return NULL;
    return write_unit(encoder, write_unit(encoder, out, high_surrogate(character), 2), low_surrogate(character), 2);
}

const zl_encoding_codec zl_codec_ucs2 = {false, 2, read_ucs2, write_ucs2};
const zl_encoding_codec zl_codec_ucs4 = {false, 4, read_ucs4, write_ucs4};
const zl_encoding_codec zl_codec_utf16 = {false, 0, read_utf16, write_utf16};
const zl_encoding_codec zl_codec_utf32 = {false, 4, read_utf32, write_utf32};

// UTF-7, and with a variant of 1 IMAP's form of it. The mode says whether base64 is in effect.

static const char *alphabet_of(const zl_encoding *encoding) {
    return encoding->variant ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,"
                             : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
}

static char shift_of(const zl_encoding *encoding) {
    return encoding->variant ? '&' : '+';
}

static bool is_direct(const zl_encoding *encoding, uint32_t character) {
    if (encoding->variant) return character >= ' ' && character <= '~';
    return character < 0x80 && (zl_digit_value((char)character) < 36 || strchr("/- \t\r\n'(),.:?", (int)character));
}

// ZL_END_OF_TEXT where the base64 ends.
static uint32_t read_shifted_unit(zl_decoder *decoder) {
    const char *alphabet = alphabet_of(decoder->encoding);
    for (; decoder->bit_count < 16; decoder->bit_count += 6, decoder->at++) {
        const char *digit = decoder->at < decoder->end ? memchr(alphabet, *decoder->at, 64) : NULL;
        if (!digit) return ZL_END_OF_TEXT;
        decoder->bits = decoder->bits << 6 | (uint32_t)(digit - alphabet);
    }
    return decoder->bits >> (decoder->bit_count -= 16) & 0xFFFF;
}

// False if it ends badly.
static bool leave_base64(zl_decoder *decoder) {
    bool clean = decoder->bit_count < 6 && !(decoder->bits & ((1U << decoder->bit_count) - 1));
    bool dash = decoder->at < decoder->end && *decoder->at == '-';
    decoder->at += dash || (decoder->encoding->variant && decoder->at < decoder->end);
    decoder->mode = decoder->bit_count = 0;
    return clean && (dash || !decoder->encoding->variant);
}

static uint32_t read_shifted(zl_decoder *decoder) {
    uint32_t unit = read_shifted_unit(decoder);
    if (unit == ZL_END_OF_TEXT) return leave_base64(decoder) ? ZL_END_OF_TEXT : ZL_BAD_CHARACTER;
    if (decoder->encoding->variant && unit != '&' && is_direct(decoder->encoding, unit)) return ZL_BAD_CHARACTER;
    if (!zl_is_surrogate(unit)) return unit;
    zl_decoder ahead = *decoder;
    uint32_t low = read_shifted_unit(&ahead);
    bool is_unclosed =
        decoder->encoding->variant && ahead.at == ahead.end && ahead.bit_count; // Which is an error of its own.
    if (low == ZL_END_OF_TEXT && !is_low_surrogate(unit) && !is_unclosed) {
        *decoder = ahead;
        leave_base64(decoder);
    }
    if (is_low_surrogate(unit) || !is_low_surrogate(low)) return ZL_BAD_CHARACTER;
    *decoder = ahead;
    return join_surrogates(unit, low);
}

static uint32_t read_utf7(zl_decoder *decoder) {
    const zl_encoding *encoding = decoder->encoding;
    while (true) {
        uint32_t character = decoder->mode ? read_shifted(decoder) : ZL_END_OF_TEXT;
        if (character != ZL_END_OF_TEXT || decoder->at == decoder->end) return character;
        character = (unsigned char)*decoder->at++;
        if (character != (uint32_t)shift_of(encoding)) {
            bool optional = !encoding->variant && character > ' ' && character < '~' && character != '\\';
            if (optional || is_direct(encoding, character)) return character;
            decoder->irregular = true;
            return encoding->variant || character >= 0x80 ? ZL_BAD_CHARACTER : character;
        }
        if (decoder->at < decoder->end && *decoder->at == '-') {
            decoder->at++;
            return character;
        }
        decoder->mode = 1;
        decoder->irregular |= decoder->at < decoder->end && !memchr(alphabet_of(encoding), *decoder->at, 64);
    }
}

static char *write_bits(zl_encoder *encoder, char *out, uint32_t bits, uint32_t count) {
    encoder->bits = encoder->bits << count | bits;
    for (encoder->bit_count += count; encoder->bit_count >= 6;)
        *out++ = alphabet_of(encoder->encoding)[encoder->bits >> (encoder->bit_count -= 6) & 63];
    return out;
}

static char *finish_utf7(zl_encoder *encoder, char *out) {
    if (!encoder->mode) return out;
    encoder->mode = 0;
    return zl_append(write_bits(encoder, out, 0, (6 - encoder->bit_count) % 6), "-", 1);
}

static char *write_utf7(zl_encoder *encoder, char *out, uint32_t character) {
    const zl_encoding *encoding = encoder->encoding;
    if (character > ZL_LAST_CHARACTER) return NULL;
    if (is_direct(encoding, character)) {
        bool ends_base64 = encoder->mode && !encoding->variant && strchr(" \t\r\n'(),.:?", (int)character) && character;
        out = finish_utf7(encoder, out) - ends_base64;
        *out++ = (char)character;
        return character == '&' ? zl_append(out, "-", 1) : out;
    }
    if (!encoder->mode) *out++ = shift_of(encoding);
    encoder->mode = 1;
    if (character <= 0xFFFF) return write_bits(encoder, out, character, 16);
    return write_bits(encoder, write_bits(encoder, out, high_surrogate(character), 16), low_surrogate(character), 16);
}

const zl_encoding_codec zl_codec_utf7 = {false, 0, read_utf7, write_utf7, finish_utf7};
