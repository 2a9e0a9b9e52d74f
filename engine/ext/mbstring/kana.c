// mb_convert_kana(): Japanese text between full-width and half-width forms.
#include "ext/mbstring/mbstring.h"

enum { FIRST_HALF_WIDTH = 0xFF61, VOICED_MARK = 0xFF9E, SEMI_VOICED_MARK = 0xFF9F };
enum { TO_FULL_WIDTH = 0xFEE0, HIRAGANA_TO_KATAKANA = 0x60 };

// What each half-width character is in full width.
static const uint16_t full_width[] = u"。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネ"
                                     u"ノハヒフヘホマミムメモヤユヨラリルレロワン゛゜";
// Pairs that option M and its opposite convert.
static const uint16_t signs[] = u"\\￥¥￥~￣‾￣'’\"”\\＼'‘\"“~‾";

static bool within(uint32_t character, uint32_t first, uint32_t last) {
    return character >= first && character <= last;
}

static bool is_katakana(uint32_t character) {
    return within(character, 0x30A1, 0x30F4);
}

// The katakana with a half-width mark joined to it, or 0.
static uint32_t with_mark(uint32_t katakana, uint32_t mark) {
    bool takes_both = within(katakana, u'ハ', u'ホ');
    if (mark == SEMI_VOICED_MARK) return takes_both ? katakana + 2 : 0;
    if (mark != VOICED_MARK) return 0;
    if (katakana == u'ウ') return u'ヴ';
    return takes_both || (within(katakana, u'カ', u'ト') && katakana != u'ッ') ? katakana + 1 : 0;
}

static uint32_t widen_kana(zl_decoder *decoder, uint32_t character, const zl_byte_set *options) {
    uint32_t katakana = full_width[character - FIRST_HALF_WIDTH];
    zl_decoder ahead = *decoder;
    uint32_t joined = options->has['V'] ? with_mark(katakana, zl_decode(&ahead)) : 0;
    if (joined && (joined != u'ヴ' || options->has['K'])) {
        *decoder = ahead;
        katakana = joined;
    }
    return options->has['H'] && is_katakana(katakana) ? katakana - HIRAGANA_TO_KATAKANA : katakana;
}

static bool narrow_kana(zl_encoder *encoder, uint32_t katakana) {
    // Those with no half-width form take the nearest.
    katakana = katakana == u'ヮ' ? u'ワ' : katakana == u'ヰ' ? u'イ' : katakana == u'ヱ' ? u'エ' : katakana;
    for (uint32_t i = 0; full_width[i]; i++) {
        uint32_t mark = with_mark(full_width[i], VOICED_MARK) == katakana        ? VOICED_MARK
                        : with_mark(full_width[i], SEMI_VOICED_MARK) == katakana ? SEMI_VOICED_MARK
                                                                                 : 0;
        if (!mark && full_width[i] != katakana) continue;
        zl_encode(encoder, FIRST_HALF_WIDTH + i);
        if (mark) zl_encode(encoder, mark);
        return true;
    }
    return false;
}

// Whether the options, in the case of the three given, cover an ASCII character.
static bool covers(const zl_byte_set *options, uint32_t character, const char *letters) {
    if (!within(character, '!', '}') || strchr("\"'\\", (int)character)) return false;
    return zl_byte_set_has(options, letters[0]) ||
           (zl_is_letter((char)character) && zl_byte_set_has(options, letters[1])) ||
           (zl_is_digit((char)character) && zl_byte_set_has(options, letters[2]));
}

static uint32_t convert_character(uint32_t character, const zl_byte_set *options) {
    if (covers(options, character, "ARN")) return character + TO_FULL_WIDTH;
    if (covers(options, character - TO_FULL_WIDTH, "arn")) return character - TO_FULL_WIDTH;
    if (character == ' ' && options->has['S']) return 0x3000;
    if (character == 0x3000 && options->has['s']) return ' ';
    if (character == 0x2212 && options->has['a']) return '-';
    for (size_t i = 0; (options->has['M'] || options->has['m']) && signs[i]; i += 2) {
        if (character == signs[i + options->has['m']]) return signs[i + options->has['M']];
    }
    uint32_t hiragana = within(character, 0x30A1, 0x30FE) ? character - HIRAGANA_TO_KATAKANA : character;
    if (!within(hiragana, 0x3041, 0x3093) && !within(hiragana, 0x309D, 0x309E)) return character;
    return options->has['c'] ? hiragana : options->has['C'] ? hiragana + HIRAGANA_TO_KATAKANA : character;
}

static void convert(zl_encoder *encoder, zl_decoder *decoder, uint32_t character, const zl_byte_set *options) {
    bool is_hiragana = within(character, 0x3041, 0x3093);
    bool narrows = is_hiragana ? options->has['h']
                   : is_katakana(character)
                       ? options->has['k']
                       : within(character, 0x3001, 0x30FC) && (options->has['h'] || options->has['k']);
    if (narrows && narrow_kana(encoder, character + (is_hiragana ? HIRAGANA_TO_KATAKANA : 0))) return;
    bool widens = within(character, FIRST_HALF_WIDTH, SEMI_VOICED_MARK) && (options->has['K'] || options->has['H']);
    zl_encode(encoder, widens ? widen_kana(decoder, character, options) : convert_character(character, options));
}

static bool read_options(zl_context *cx, const zl_string *mode, zl_byte_set *options) {
    static const char conflicts[] = "AaAnArRaNaRrNnSsKkHhMmCcHKhChckCkc";
    *options = (zl_byte_set){0};
    for (size_t i = 0; i < mode->length; i++) {
        options->has[(unsigned char)mode->bytes[i]] = true;
        if (mode->bytes[i] && strchr("ARNSKHMCVarnskhmc", mode->bytes[i])) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "contains invalid flag: '%c'", mode->bytes[i]);
        return false;
    }
    for (const char *pair = conflicts; *pair; pair += 2) {
        if (!zl_byte_set_has(options, pair[0]) || !zl_byte_set_has(options, pair[1])) continue;
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not combine '%c' and '%c' flags", pair[0], pair[1]);
        return false;
    }
    return true;
}

//@ function mb_convert_kana(string $string, string $mode = "KV", ?string $encoding = null): string
static zl_string *fn_mb_convert_kana(zl_context *cx, zl_string *string, zl_string *mode, zl_string *name) {
    zl_byte_set options;
    const zl_encoding *encoding = read_options(cx, mode, &options) ? zl_encoding_argument(cx, name, 3) : NULL;
    if (!encoding) return NULL;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    bool keeps_ascii = !strpbrk(mode->bytes, "ARNSMm");
    ZL_EACH_CHARACTER (&decoder, character) {
        convert(&encoder, &decoder, character, &options);
        if (keeps_ascii && decoder.ascii) decoder.at = zl_encode_run(&encoder, decoder.at, decoder.end, "\x80\x80\x80");
    }
    return zl_encoder_finish(&encoder);
}
