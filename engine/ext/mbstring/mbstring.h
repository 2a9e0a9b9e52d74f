// Encodings, and reading and writing them one character at a time.
#pragma once
#include "base/utf8.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

enum { ZL_END_OF_TEXT = ZL_BAD_CHARACTER - 1, ZL_LONGEST_CHARACTER = 24 };

typedef struct zl_encoding zl_encoding;

typedef struct zl_decoder {
    zl_context *cx;
    const zl_encoding *encoding;
    const char *at;
    const char *end;
    bool ascii;     // A byte below 0x80 is that character.
    bool irregular; // What was read is not strictly valid, though its meaning is clear.
    uint32_t mode;
    uint32_t bits;
    uint32_t bit_count;
    uint32_t pending; // The second of two characters that one code stands for.
} zl_decoder;

typedef enum zl_substitution {
    ZL_SUBSTITUTE_NONE = -1,
    ZL_SUBSTITUTE_LONG = -2,
    ZL_SUBSTITUTE_ENTITY = -3,
    ZL_SUBSTITUTE_MARK = -4
} zl_substitution;

typedef struct zl_encoder {
    zl_context *cx;
    const zl_encoding *encoding;
    zl_buffer out;
    bool ascii;
    int32_t substitute; // A character, or a zl_substitution. The mark is the byte 0xFF.
    uint32_t mode;
    uint32_t bits;
    uint32_t bit_count;
    int64_t errors;
} zl_encoder;

typedef struct zl_encoding_codec {
    bool ascii;
    uint8_t width; // Of every character, or 0.
    // Gives a character, ZL_BAD_CHARACTER or ZL_END_OF_TEXT.
    uint32_t (*read)(zl_decoder *decoder);
    // Gives the end of what it wrote, or NULL if the encoding lacks the character.
    char *(*write)(zl_encoder *encoder, char *out, uint32_t character);
    // Only for encodings with shift states: returns to the first.
    char *(*finish)(zl_encoder *encoder, char *out);
    // Only where a character's first byte tells its length.
    size_t (*measure)(const zl_encoding *encoding, unsigned char lead);
} zl_encoding_codec;

struct zl_encoding {
    char name[17];
    char mime_name[17];
    uint8_t variant;
    const zl_encoding_codec *codec;
    const char *aliases; // Separated by spaces.
};

enum { ZL_BIG_ENDIAN, ZL_LITTLE_ENDIAN, ZL_MARKED_ENDIAN };

typedef enum zl_multibyte {
    ZL_EUC_JP,
    ZL_EUC_JP_WIN,
    ZL_EUC_JP_2004,
    ZL_CP51932,
    ZL_EUC_CN,
    ZL_EUC_KR,
    ZL_EUC_TW,
    ZL_SJIS,
    ZL_SJIS_2004,
    ZL_CP932,
    ZL_CP936,
    ZL_GB18030,
    ZL_BIG5,
    ZL_CP950,
    ZL_UHC,
    ZL_ARMSCII,
    ZL_MULTIBYTE_COUNT,
} zl_multibyte;

enum { ZL_ISO_2022_JP, ZL_JIS, ZL_JIS_WINDOWS, ZL_ISO_2022_KR, ZL_HZ, ZL_JIS_2004 };

extern const zl_encoding_codec zl_codec_utf8, zl_codec_utf16, zl_codec_utf32, zl_codec_ucs2, zl_codec_ucs4,
    zl_codec_utf7, zl_codec_multibyte, zl_codec_shifting, zl_codec_base64, zl_codec_quoted, zl_codec_uuencode,
    zl_codec_html;
extern const zl_encoding zl_encodings[]; // Ends with one that has no codec.
extern const zl_encoding *const zl_utf8, *const zl_ascii, *const zl_8bit;

// By name, MIME name or alias, in any case; or NULL.
const zl_encoding *zl_encoding_find(const char *name, size_t length);
// Base64 and the like, which hold bytes.
bool zl_encoding_is_transfer(const zl_encoding *encoding);

static inline zl_decoder zl_decoder_for(zl_context *cx, const zl_encoding *encoding, const char *bytes, size_t length) {
    return (zl_decoder){cx, encoding, bytes, bytes + length, encoding->codec->ascii};
}

static inline zl_decoder zl_decoder_of(zl_context *cx, const zl_encoding *encoding, const zl_string *string) {
    return zl_decoder_for(cx, encoding, string->bytes, string->length);
}

ZL_INLINE uint32_t zl_decode(zl_decoder *decoder) {
    if (decoder->ascii && decoder->at < decoder->end && !(*decoder->at & 0x80)) return (uint32_t)*decoder->at++;
    return decoder->encoding->codec->read(decoder);
}

#define ZL_EACH_CHARACTER(decoder, character)                                                                          \
    for (uint32_t character; (character = zl_decode(decoder)) != ZL_END_OF_TEXT;)

// With the request's substitute character.
zl_encoder zl_encoder_for(zl_context *cx, const zl_encoding *encoding);
void zl_encode_slow(zl_encoder *encoder, uint32_t character);
void zl_encode_text(zl_encoder *encoder, const char *ascii);
// Encodes all that the decoder has left.
void zl_transcode(zl_encoder *encoder, zl_decoder *decoder);
// How long the output would be if it ended now.
size_t zl_encoded_size(const zl_encoder *encoder);
// Goes back to a copy that was taken earlier.
void zl_encoder_rewind(zl_encoder *encoder, const zl_encoder *earlier);
// Returns to the first shift state.
void zl_encoder_flush(zl_encoder *encoder);
ZL_MUST_USE zl_string *zl_encoder_finish(zl_encoder *encoder);

ZL_INLINE void zl_encode(zl_encoder *encoder, uint32_t character) {
    if (character < 0x80 && encoder->ascii) {
        zl_buffer_add_byte(encoder->cx, &encoder->out, (char)character);
    } else {
        zl_encode_slow(encoder, character);
    }
}

ZL_INLINE zl_vector zl_mark_stop(zl_vector bytes, const void *data) {
    const unsigned char *stops = data;
    return (bytes >= 0x80) | (bytes == stops[0]) | (bytes == stops[1]) | (bytes == stops[2]);
}

// Where the encoder takes ASCII as it is, copies a run of it that ends before any of three bytes. Gives its end.
ZL_INLINE const char *zl_encode_run(zl_encoder *encoder, const char *at, const char *end, const char stops[3]) {
    if (!encoder->ascii || at == end || *at & 0x80) return at;
    const char *stop = zl_scan(at, end, zl_mark_stop, stops);
    zl_buffer_add_span(encoder->cx, &encoder->out, at, stop);
    return stop;
}

// Counts errors in the request's total.
ZL_MUST_USE zl_string *zl_convert_encoding(zl_context *cx, zl_string *string, const zl_encoding *from,
                                           const zl_encoding *to);
bool zl_is_valid_in(zl_context *cx, const zl_string *string, const zl_encoding *encoding);
size_t zl_character_count(zl_context *cx, const zl_string *string, const zl_encoding *encoding);
ZL_MUST_USE zl_string *zl_character_slice(zl_context *cx, zl_string *string, const zl_encoding *encoding, size_t start,
                                          size_t length);

// mb_strpos(), or with `last` mb_strrpos().
zl_value zl_search_utf8(zl_context *cx, const zl_string *haystack, const zl_string *needle, int64_t offset, bool last);

// Case and width.

//@ constants
typedef enum zl_case_mode {
    MB_CASE_UPPER,
    MB_CASE_LOWER,
    MB_CASE_TITLE,
    MB_CASE_FOLD,
    MB_CASE_UPPER_SIMPLE,
    MB_CASE_LOWER_SIMPLE,
    MB_CASE_TITLE_SIMPLE,
    MB_CASE_FOLD_SIMPLE,
} zl_case_mode;

// Encodes all that the decoder has left.
void zl_change_case(zl_encoder *encoder, zl_decoder *decoder, zl_case_mode mode);
size_t zl_character_width(uint32_t character);

// Settings.

enum { ZL_ENCODING_LIST_LIMIT = 96 };

typedef struct zl_encoding_list {
    const zl_encoding *items[ZL_ENCODING_LIST_LIMIT];
    size_t count;
} zl_encoding_list;

typedef struct zl_language {
    char names[3][20];
    char mail_charset[12];
    char header_encoding[17];
    char body_encoding[7];
    char detect_order[40];
} zl_language;

// The encodings that are NULL follow PHP's own settings.
//@ state
typedef struct zl_mbstring_state {
    bool loaded;
    bool output_passes;
    bool converts_output;
    int32_t substitute;
    int32_t last_substitute; // Stands for bad input while `substitute` is "long" or "entity".
    const zl_encoding *internal;
    const zl_encoding *output;
    const char *detected_input;
    const char *input_of[4]; // Of GET, POST, cookies and strings.
    const zl_encoding *last_named;
    zl_string *last_name;
    zl_array *all_names; // mb_list_encodings(), whose order says nothing of which is likelier.
    int64_t errors;
    zl_encoding_list detect_order; // Empty for the language's.
    const zl_language *last_language;
    zl_encoding_list language_order; // That of `last_language`.
} zl_mbstring_state;

zl_mbstring_state *zl_mbstring(zl_context *cx);
const zl_language *zl_mbstring_language(zl_context *cx);
const zl_encoding *zl_mbstring_internal(zl_context *cx);
// NULL for "pass".
const zl_encoding *zl_mbstring_output(zl_context *cx);
// Empty for "pass".
void zl_mbstring_input(zl_context *cx, zl_encoding_list *list);
// These two read argument `number`, and give the default for null. They fail with a ValueError.
const zl_encoding *zl_encoding_argument(zl_context *cx, zl_string *name, uint32_t number);
bool zl_encoding_list_argument(zl_context *cx, zl_value names, uint32_t number, zl_encoding_list *list);

// The likeliest encoding of a list of strings, or NULL.
const zl_encoding *zl_detect_encoding(zl_context *cx, const zl_value *strings, size_t count,
                                      const zl_encoding_list *candidates, bool strict, bool ordered);
bool zl_is_common_character(uint32_t character);
