// Base64, quoted-printable, uuencoding and HTML entities, which mbstring treats as encodings.
#include "ext/mbstring/mbstring.h"
#include "ext/standard/html_charset.h"

#include <stdio.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static uint32_t read_base64(zl_decoder *decoder) {
    while (decoder->bit_count < 8) {
        if (decoder->at == decoder->end) return ZL_END_OF_TEXT;
        char byte = *decoder->at++;
        if (byte && strchr("= \t\r\n", byte)) continue;
        const char *digit = memchr(alphabet, byte, 64);
        if (!digit) return ZL_BAD_CHARACTER;
        decoder->bits = decoder->bits << 6 | (uint32_t)(digit - alphabet);
        decoder->bit_count += 6;
    }
    return decoder->bits >> (decoder->bit_count -= 8) & 0xFF;
}

// The mode of these two encoders is the column.
static char *write_base64(zl_encoder *encoder, char *out, uint32_t byte) {
    if (encoder->mode >= 76) {
        out = zl_append(out, "\r\n", 2);
        encoder->mode = 0;
    }
    encoder->bits = encoder->bits << 8 | (byte & 0xFF);
    for (encoder->bit_count += 8; encoder->bit_count >= 6; encoder->mode++)
        *out++ = alphabet[encoder->bits >> (encoder->bit_count -= 6) & 63];
    return out;
}

static char *finish_base64(zl_encoder *encoder, char *out) {
    uint32_t count = encoder->bit_count;
    if (count == 0) return out;
    *out++ = alphabet[encoder->bits << (6 - count) & 63];
    encoder->bit_count = 0;
    return zl_append(out, "==", count == 2 ? 2 : 1);
}

static uint32_t read_quoted(zl_decoder *decoder) {
    while (decoder->at < decoder->end) {
        uint32_t byte = (unsigned char)*decoder->at++;
        if (byte != '=' || decoder->at == decoder->end) return byte;
        int escaped = zl_hex_pair(decoder->at, decoder->end);
        if (escaped >= 0) decoder->at += 2;
        if (escaped >= 0) return (uint32_t)escaped;
        if (*decoder->at != '\r' && *decoder->at != '\n') return byte;
        if (*decoder->at++ == '\r' && decoder->at < decoder->end && *decoder->at == '\n') decoder->at++;
    }
    return ZL_END_OF_TEXT;
}

// `bits` is the byte before.
static char *write_quoted(zl_encoder *encoder, char *out, uint32_t byte) {
    bool ends_pair = byte == '\n' && encoder->bits == '\r';
    encoder->bits = byte;
    if (byte == '\0' || byte == '\r' || byte == '\n') {
        encoder->mode = 0;
        return byte ? zl_append(out, "\r\n", ends_pair ? 0 : 2) : zl_append(out, "", 1);
    }
    if (encoder->mode >= 72) {
        out = zl_append(out, "=\r\n", 3);
        encoder->mode = 0;
    }
    bool escaped = byte >= 0x80 || byte == '=';
    encoder->mode += escaped ? 3 : 1;
    return escaped ? zl_write_hex_escape(out, '=', (char)byte) : zl_utf8_write(out, byte);
}

static void skip_line(zl_decoder *decoder) {
    while (decoder->at < decoder->end && *decoder->at++ != '\n')
        continue;
}

// `pending` counts the bytes that are left on the line. The mode says that the "begin" line has been passed.
static uint32_t read_uuencoded(zl_decoder *decoder) {
    while (!decoder->mode && decoder->at < decoder->end) {
        decoder->mode = decoder->end - decoder->at >= 6 && memcmp(decoder->at, "begin ", 6) == 0;
        if (!decoder->mode) skip_line(decoder);
    }
    if (!decoder->pending) {
        skip_line(decoder);
        decoder->bit_count = 0;
        if (decoder->at < decoder->end) decoder->pending = (uint32_t)(*decoder->at++ - ' ') & 63;
    }
    for (; decoder->bit_count < 8 && decoder->at < decoder->end; decoder->bit_count += 6)
        decoder->bits = decoder->bits << 6 | ((uint32_t)(*decoder->at++ - ' ') & 63);
    if (!decoder->pending || decoder->bit_count < 8) {
        decoder->at = decoder->end;
        return ZL_END_OF_TEXT;
    }
    decoder->pending--;
    return decoder->bits >> (decoder->bit_count -= 8) & 0xFF;
}

static char uu_digit(uint32_t sextet) {
    return sextet & 63 ? (char)(' ' + (sextet & 63)) : '`';
}

static char *finish_uuencoded(zl_encoder *encoder, char *out) {
    uint32_t count = encoder->mode;
    if (count == 0) return out;
    if (count % 3) *out++ = uu_digit(encoder->bits << (6 - encoder->bit_count));
    out = zl_append(out, "``", count % 3 ? 3 - count % 3 : 0);
    out[-(ptrdiff_t)((count + 2) / 3 * 4) - 1] = uu_digit(count);
    encoder->mode = encoder->bit_count = 0;
    return zl_append(out, "\n", 1);
}

// The mode counts the line's bytes; that count is written in front of them when the line ends.
static char *write_uuencoded(zl_encoder *encoder, char *out, uint32_t byte) {
    if (out == encoder->out.bytes) out = stpcpy(out, "begin 0644 filename\n");
    if (encoder->mode++ == 0) *out++ = ' ';
    encoder->bits = encoder->bits << 8 | (byte & 0xFF);
    for (encoder->bit_count += 8; encoder->bit_count >= 6;)
        *out++ = uu_digit(encoder->bits >> (encoder->bit_count -= 6));
    return encoder->mode == 45 ? finish_uuencoded(encoder, out) : out;
}

static uint32_t entity_value(const char *name, const char *end) {
    if (*name != '#') {
        const html_entity *entity = zl_entity_named(name, (size_t)(end - name), ENTITY_HTML4);
        return entity ? entity->character : ZL_BAD_CHARACTER;
    }
    unsigned base = zl_lower(*++name) == 'x' ? 16 : 10;
    name += base == 16;
    uint32_t character = name < end ? 0 : ZL_BAD_CHARACTER;
    for (; name < end && character <= ZL_LAST_CHARACTER; name++)
        character = zl_digit_value(*name) < base ? character * base + zl_digit_value(*name) : ZL_BAD_CHARACTER;
    return character;
}

static uint32_t read_html(zl_decoder *decoder) {
    if (decoder->at == decoder->end) return ZL_END_OF_TEXT;
    uint32_t byte = (unsigned char)*decoder->at++;
    const char *end = decoder->at;
    while (byte == '&' && end < decoder->end && (zl_digit_value(*end) < 36 || *end == '#'))
        end++;
    if (end == decoder->at || end == decoder->end || *end != ';') return byte;
    uint32_t character = entity_value(decoder->at, end);
    if (character > ZL_LAST_CHARACTER) return byte;
    decoder->at = end + 1;
    return character;
}

static char *write_html(zl_encoder *encoder, char *out, uint32_t character) {
    if (character < 0x80) return zl_utf8_write(out, character);
    const html_entity *entity = zl_entity_for(character, 0, ENTITY_HTML4);
    return entity ? zl_entity_write(out, entity) : out + snprintf(out, ZL_LONGEST_CHARACTER, "&#%u;", character);
}

const zl_encoding_codec zl_codec_base64 = {false, 0, read_base64, write_base64, finish_base64};
const zl_encoding_codec zl_codec_quoted = {false, 0, read_quoted, write_quoted};
const zl_encoding_codec zl_codec_uuencode = {false, 1, read_uuencoded, write_uuencoded, finish_uuencoded};
const zl_encoding_codec zl_codec_html = {false, 0, read_html, write_html};
