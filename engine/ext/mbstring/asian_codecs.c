// Chinese, Japanese and Korean encodings. Their structure is read here; iconv knows their characters.
#include "ext/mbstring/mbstring.h"

#include <iconv.h>
#include <stdlib.h>

typedef struct converter {
    iconv_t handle;
    struct {
        uint32_t from;
        uint32_t to;
    } recent[1024];
} converter;

//@ lasting state
typedef struct asian_converters {
    converter *both_ways[ZL_MULTIBYTE_COUNT][2];
} asian_converters;

//@ hook context_destroy
static void close_converters(zl_context *cx) {
    asian_converters *all = ZL_LASTING_STATE(cx, asian_converters);
    for (size_t i = 0; i < 2 * ZL_MULTIBYTE_COUNT; i++) {
        converter *open = all->both_ways[i / 2][i % 2];
        if (open) iconv_close(open->handle);
        free(open);
    }
}

static converter *converter_for(zl_context *cx, zl_multibyte charset, bool encodes) {
    static const char names[ZL_MULTIBYTE_COUNT][15] = {
        "EUC-JP",         "EUC-JP-MS", "EUC-JISX0213", "CP932",   "EUC-CN", "EUC-KR", "EUC-TW", "SJIS",
        "SHIFT_JISX0213", "CP932",     "GBK",          "GB18030", "BIG5",   "CP950",  "UHC",    "ARMSCII-8"};
    converter **slot = &ZL_LASTING_STATE(cx, asian_converters)->both_ways[charset][encodes];
    if (*slot) return *slot;
    iconv_t handle = encodes ? iconv_open(names[charset], "WCHAR_T") : iconv_open("WCHAR_T", names[charset]);
    if (handle == (iconv_t)-1) zl_fatal(cx, "The system's iconv lacks %s", names[charset]);
    if (!(*slot = calloc(1, sizeof **slot))) zl_fatal(cx, "Out of memory");
    (*slot)->handle = handle;
    return *slot;
}

// Between a character and its bytes, which are packed with the first lowest. Gives 0 for what has no mapping, and
// any second character in the upper half.
static uint64_t convert(zl_context *cx, zl_multibyte charset, bool encodes, uint32_t from) {
    converter *open = converter_for(cx, charset, encodes);
    __auto_type recent = &open->recent[from * 0x9E3779B1 >> 22];
    if (recent->from == from) return recent->to;
    uint64_t to = 0;
    char *in = (char *)&from, *out = (char *)&to;
    size_t length = encodes ? sizeof from : sizeof from - (size_t)__builtin_clz(from) / 8, room = sizeof to;
    bool converted = iconv(open->handle, &in, &length, &out, &room) == 0;
    iconv(open->handle, NULL, NULL, &out, &room);
    if (!converted) to = 0;
    if (to <= UINT32_MAX) *recent = (__typeof__(*recent)){from, (uint32_t)to};
    return to;
}

static size_t measure(const zl_encoding *encoding, unsigned char lead) {
    switch (encoding->variant) {
    case ZL_EUC_JP ... ZL_CP51932:
        if (lead == 0x8F) return encoding->variant == ZL_CP51932 ? 1 : 3;
        return lead == 0x8E || (lead >= 0xA1 && lead <= 0xFE) ? 2 : 1;
    case ZL_EUC_CN ... ZL_EUC_TW:
        return lead == 0x8E && encoding->variant == ZL_EUC_TW ? 4 : lead >= 0xA1 && lead <= 0xFE ? 2 : 1;
    case ZL_SJIS ... ZL_CP932:
        return (lead >= 0x81 && lead <= 0x9F) || (lead >= 0xE0 && lead <= (encoding->variant == ZL_SJIS ? 0xEF : 0xFC))
                   ? 2
                   : 1;
    case ZL_ARMSCII: return 1;
    default: return lead >= 0x81 && lead <= 0xFE ? 2 : 1;
    }
}

// CP51932 is CP932's characters in EUC's form. Both count cells of 94 to a row, and Shift JIS has two rows to a lead.
enum { ROW = 94, LEAD = 2 * ROW, KANA_PREFIX = 0x8E, SUPPLEMENT_PREFIX = 0x8F };

// 0 for a code that has no such form, here and in the other direction.
static uint32_t shift_jis_of_euc(uint32_t bytes) {
    uint32_t row = (bytes & 0xFF) - 0xA1, column = (bytes >> 8) - 0xA1;
    if ((bytes & 0xFF) == KANA_PREFIX) return column < 0x3F ? bytes >> 8 : 0;
    if (row >= ROW || column >= ROW) return 0;
    uint32_t lead = 0x81 + row / 2, trail = 0x40 + row % 2 * ROW + column;
    return (lead < 0xA0 ? lead : lead + 0x40) | (trail < 0x7F ? trail : trail + 1) << 8;
}

// IBM's extension is past EUC's last row, but NEC has the same characters in rows 89 to 92.
static uint32_t euc_of_shift_jis(uint32_t bytes) {
    enum { IBM_SIGNS = 114 * ROW, IBM_KANJI = IBM_SIGNS + 28, NEC_KANJI = 88 * ROW, NEC_SIGNS = NEC_KANJI + 362 };
    uint32_t lead = bytes & 0xFF, trail = bytes >> 8;
    if (!trail) return lead < 0xA1 ? lead : KANA_PREFIX | lead << 8;
    uint32_t cell = (lead - (lead < 0xA0 ? 0x81 : 0xC1)) * LEAD + trail - (trail < 0x80 ? 0x40 : 0x41);
    if (cell >= IBM_KANJI) cell = cell - IBM_KANJI + NEC_KANJI;
    // Ten Roman numerals, then ten that NEC has elsewhere.
    if (cell >= IBM_SIGNS) cell = cell - IBM_SIGNS + NEC_SIGNS - (cell < IBM_SIGNS + 10 ? 0 : 10);
    return cell < ROW * ROW ? (0xA1 + cell / ROW) | (0xA1 + cell % ROW) << 8 : 0;
}

// The library has the C1 controls in charsets where PHP takes those bytes for errors.
static bool is_upper_control(zl_multibyte charset, uint32_t code) {
    return code >= 0x80 && code < 0xA0 && charset != ZL_CP936 && charset != ZL_GB18030 && charset != ZL_ARMSCII;
}

static uint64_t characters_for(zl_context *cx, zl_multibyte charset, uint32_t bytes) {
    if (charset == ZL_CP51932) bytes = shift_jis_of_euc(bytes);
    if (!bytes || is_upper_control(charset, bytes)) return 0;
    // What GBK leaves to its users, GB 18030 has in the private use area.
    return convert(cx, charset, false, bytes) ?: charset == ZL_CP936 ? convert(cx, ZL_GB18030, false, bytes) : 0;
}

static uint32_t character_of(zl_decoder *decoder, zl_multibyte charset, uint32_t bytes) {
    uint64_t characters = characters_for(decoder->cx, charset, bytes);
    decoder->pending = (uint32_t)(characters >> 32);
    if (decoder->pending) decoder->ascii = false;
    return characters ? (uint32_t)characters : ZL_BAD_CHARACTER;
}

static uint32_t read_multibyte(zl_decoder *decoder) {
    uint32_t bytes = decoder->pending;
    if (bytes) {
        decoder->pending = 0;
        decoder->ascii = true;
        return bytes;
    }
    size_t left = (size_t)(decoder->end - decoder->at);
    if (left == 0) return ZL_END_OF_TEXT;
    size_t length = measure(decoder->encoding, (unsigned char)*decoder->at);
    if (decoder->encoding->variant == ZL_GB18030 && length == 2 && left > 1 && zl_is_digit(decoder->at[1])) length = 4;
    memcpy(&bytes, decoder->at, zl_min_size(length, left));
    decoder->at += zl_min_size(length, left);
    if (length > left) return ZL_BAD_CHARACTER;
    return length == 1 && bytes < 0x80 ? bytes : character_of(decoder, decoder->encoding->variant, bytes);
}

static uint32_t code_of(zl_context *cx, zl_multibyte charset, uint32_t character) {
    if (character > ZL_LAST_CHARACTER || is_upper_control(charset, character)) return 0;
    uint32_t bytes = (uint32_t)convert(cx, charset, true, character);
    if (charset == ZL_CP51932) return euc_of_shift_jis(bytes);
    if (bytes || charset != ZL_CP936) return bytes;
    bytes = (uint32_t)convert(cx, ZL_GB18030, true, character);
    return bytes <= 0xFFFF ? bytes : 0;
}

// JIS and Windows disagree on which characters a few codes are; each takes the other's too. 0 for any other.
static uint32_t twin_of(uint32_t character) {
    static const uint16_t twins[] = {0x301C, 0xFF5E, 0x2016, 0x2225, 0x2212, 0xFF0D, 0xA2,   0xFFE0,
                                     0xA3,   0xFFE1, 0xAC,   0xFFE2, 0xA5,   0xFFE5, 0x203E, 0xFFE3};
    for (size_t i = 0; i < ZL_COUNT_OF(twins); i++) {
        if (twins[i] == character) return twins[i ^ 1];
    }
    return character == 0xAF ? 0xFFE3 : 0;
}

static uint32_t bytes_of(zl_context *cx, zl_multibyte charset, uint32_t character) {
    uint32_t bytes = code_of(cx, charset, character);
    bool japanese = charset <= ZL_CP51932 || (charset >= ZL_SJIS && charset <= ZL_CP932);
    return japanese && bytes < 0x80 && twin_of(character) ? code_of(cx, charset, twin_of(character)) : bytes;
}

static char *write_multibyte(zl_encoder *encoder, char *out, uint32_t character) {
    uint32_t bytes = character < 0x80 ? character : bytes_of(encoder->cx, encoder->encoding->variant, character);
    memcpy(out, &bytes, sizeof bytes);
    return bytes || !character ? out + sizeof bytes - __builtin_clz(bytes | 1) / 8 : NULL;
}

const zl_encoding_codec zl_codec_multibyte = {true, 0, read_multibyte, write_multibyte, .measure = measure};

// The 7-bit encodings shift between the sets that an EUC encoding tells apart by high bits and prefixes.

enum { SET_ASCII, SET_DOUBLE, SET_ROMAN, SET_KANA, SET_SUPPLEMENT, SET_UNCHANGED };

typedef struct shift {
    char text[5];
    uint8_t set;
} shift;

// The first for each set is the one that is written.
static const shift *shifts_of(const zl_encoding *encoding) {
    static const shift japanese[] = {{"\033(B", SET_ASCII},   {"\033$B", SET_DOUBLE},      {"\033(J", SET_ROMAN},
                                     {"\033(I", SET_KANA},    {"\033$(D", SET_SUPPLEMENT}, {"\033$@", SET_DOUBLE},
                                     {"\033$(B", SET_DOUBLE}, {"\033$(@", SET_DOUBLE},     {"\033(H", SET_ASCII},
                                     {"\016", SET_KANA},      {"\017", SET_ASCII},         {""}};
    static const shift korean[] = {{"\017", SET_ASCII}, {"\016", SET_DOUBLE}, {"\033$)C", SET_UNCHANGED}, {""}};
    static const shift chinese[] = {{"~}", SET_ASCII}, {"~{", SET_DOUBLE}, {"~\n", SET_UNCHANGED}, {""}};
    static const shift two_planes[] = {
        {"\033(B", SET_ASCII},       {"\033$(Q", SET_DOUBLE}, {"\033(J", SET_ROMAN},   {"\033(I", SET_KANA},
        {"\033$(P", SET_SUPPLEMENT}, {"\033$B", SET_DOUBLE},  {"\033$(O", SET_DOUBLE}, {""}};
    if (encoding->variant == ZL_JIS_2004) return two_planes;
    return encoding->variant == ZL_HZ ? chinese : encoding->variant == ZL_ISO_2022_KR ? korean : japanese;
}

static zl_multibyte euc_of(const zl_encoding *encoding) {
    static const zl_multibyte charsets[] = {ZL_EUC_JP, ZL_EUC_JP, ZL_CP51932, ZL_EUC_KR, ZL_EUC_CN, ZL_EUC_JP_2004};
    return charsets[encoding->variant];
}

static bool read_shift(zl_decoder *decoder) {
    for (const shift *known = shifts_of(decoder->encoding); known->text[0]; known++) {
        size_t length = strlen(known->text);
        if (length > (size_t)(decoder->end - decoder->at) || memcmp(decoder->at, known->text, length) != 0) continue;
        decoder->at += length;
        uint32_t before = decoder->mode;
        if (known->set != SET_UNCHANGED) decoder->mode = known->set;
        int variant = decoder->encoding->variant;
        decoder->irregular |=
            variant == ZL_ISO_2022_JP && (known->set > SET_ROMAN || length != 3 || known->text[2] == 'H');
        // Shift Out may only leave ASCII, and only Shift In may end it. `bits` says that it is in effect.
        if (variant == ZL_JIS)
            decoder->irregular |=
                decoder->bits != (known->text[0] == '\017') || (known->text[0] == '\016' && before != SET_ASCII);
        decoder->bits = known->text[0] == '\016';
        return true;
    }
    return false;
}

static uint32_t read_shifting(zl_decoder *decoder) {
    uint32_t second = decoder->pending;
    decoder->pending = 0;
    if (second) return second;
    int variant = decoder->encoding->variant;
    while (decoder->at < decoder->end && ((unsigned char)*decoder->at < ' ' || *decoder->at == '~') &&
           read_shift(decoder))
        continue;
    if (decoder->at == decoder->end) {
        decoder->irregular |= variant <= ZL_JIS && decoder->mode != SET_ASCII;
        return ZL_END_OF_TEXT;
    }
    uint32_t byte = (unsigned char)*decoder->at++, next = decoder->at < decoder->end ? (unsigned char)*decoder->at : 0;
    if (byte == '~' && variant == ZL_HZ) {
        decoder->at += next != 0;
        return next == '~' ? byte : ZL_BAD_CHARACTER;
    }
    if (byte >= 0xA1 && byte <= 0xDF && variant <= ZL_JIS_WINDOWS) {
        decoder->irregular |= variant == ZL_ISO_2022_JP;
        return 0xFEC0 + byte;
    }
    if (byte >= 0x80 || (byte == '\033' && variant != ZL_HZ)) return ZL_BAD_CHARACTER;
    if (byte <= ' ' || byte == 0x7F || decoder->mode == SET_ASCII) return byte;
    if (decoder->mode == SET_ROMAN) return byte == '\\' ? 0xA5 : byte == '~' ? 0x203E : byte;
    if (decoder->mode == SET_KANA) return byte < 0x60 ? 0xFF40 + byte : ZL_BAD_CHARACTER;
    decoder->at += decoder->at < decoder->end;
    if (next <= ' ' || next >= 0x7F) return ZL_BAD_CHARACTER;
    uint32_t bytes = byte | next << 8 | 0x8080;
    if (decoder->mode == SET_DOUBLE) return character_of(decoder, euc_of(decoder->encoding), bytes);
    return character_of(decoder, variant == ZL_JIS_2004 ? ZL_EUC_JP_2004 : ZL_EUC_JP, bytes << 8 | SUPPLEMENT_PREFIX);
}

static char *shift_to(zl_encoder *encoder, char *out, uint32_t set) {
    if (encoder->mode == set) return out;
    return stpcpy(out, shifts_of(encoder->encoding)[encoder->mode = set].text);
}

static char *write_shifting(zl_encoder *encoder, char *out, uint32_t character) {
    int variant = encoder->encoding->variant;
    // Korean text starts by announcing its set.
    if (variant == ZL_ISO_2022_KR && !encoder->out.length) out = stpcpy(out, shifts_of(encoder->encoding)[2].text);
    if (character < 0x80 || (character == 0xA5 && variant <= ZL_JIS_WINDOWS)) {
        out = shift_to(encoder, out, character < 0x80 ? SET_ASCII : SET_ROMAN);
        *out++ = character < 0x80 ? (char)character : '\\';
        return character == '~' && variant == ZL_HZ ? zl_append(out, "~", 1) : out;
    }
    uint32_t bytes = bytes_of(encoder->cx, euc_of(encoder->encoding), character);
    if ((bytes & 0xFF) == SUPPLEMENT_PREFIX && twin_of(character))
        bytes = bytes_of(encoder->cx, euc_of(encoder->encoding), twin_of(character));
    uint32_t set = (bytes & 0xFF) == KANA_PREFIX         ? SET_KANA
                   : (bytes & 0xFF) == SUPPLEMENT_PREFIX ? SET_SUPPLEMENT
                                                         : SET_DOUBLE;
    bool has_set = set == SET_DOUBLE || variant == ZL_JIS || variant == ZL_JIS_WINDOWS ||
                   (variant == ZL_JIS_2004 && set == SET_SUPPLEMENT);
    if (bytes < 0x100 || !has_set) return NULL;
    out = shift_to(encoder, out, set);
    for (bytes >>= set == SET_DOUBLE ? 0 : 8; bytes; bytes >>= 8)
        *out++ = (char)(bytes & 0x7F);
    return out;
}

static char *finish_shifting(zl_encoder *encoder, char *out) {
    return shift_to(encoder, out, SET_ASCII);
}

const zl_encoding_codec zl_codec_shifting = {false, 0, read_shifting, write_shifting, finish_shifting};
