// Letter case, and how wide characters are.
#include "ext/mbstring/mbstring.h"

enum { CASED = 1, CASE_IGNORABLE = 2, WIDE = 4, SPECIAL = 8 };
enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, DOTTED_CAPITAL_I = 0x130, DOTLESS_I = 0x131 };

typedef struct character_record {
    int32_t distances[4]; // To the simple mapping, by case mode.
    uint8_t flags;
} character_record;

typedef struct special_casing {
    uint16_t character;
    uint16_t expansions[4][3]; // By case mode; empty where the simple mapping holds.
} special_casing;

#include "tables/unicode_properties.h"

static const character_record *record_of(uint32_t character) {
    if (character > ZL_LAST_CHARACTER) return character_records;
    return &character_records[character_pages[character_page_numbers[character / 128]][character % 128]];
}

size_t zl_character_width(uint32_t character) {
    return character >= 0x1100 && record_of(character)->flags & WIDE ? 2 : 1;
}

static bool encode_expansion(zl_encoder *encoder, uint32_t character, zl_case_mode mode) {
    const special_casing *casing = special_casings;
    while (casing->character != character)
        casing++;
    for (size_t i = 0; i < 3 && casing->expansions[mode][i]; i++)
        zl_encode(encoder, casing->expansions[mode][i]);
    return casing->expansions[mode][0];
}

static bool word_goes_on(zl_decoder ahead) {
    ZL_EACH_CHARACTER (&ahead, character) {
        if (!(record_of(character)->flags & CASE_IGNORABLE)) return record_of(character)->flags & CASED;
    }
    return false;
}

// 0 unless Turkish, which has an I with a dot and one without, maps the character in its own way.
static uint32_t turkish_mapping(uint32_t character, zl_case_mode mode) {
    if (mode == MB_CASE_UPPER || mode == MB_CASE_TITLE) return character == 'i' ? DOTTED_CAPITAL_I : 0;
    return character == 'I' ? DOTLESS_I : character == DOTTED_CAPITAL_I ? 'i' : 0;
}

ZL_INLINE zl_vector mark_letters(zl_vector bytes) {
    return zl_vector_between(bytes | 0x20, 'a', 'z');
}

ZL_INLINE zl_vector mark_ignorable(zl_vector bytes) {
    return (bytes == '\'') | (bytes == '.') | (bytes == ':') | (bytes == '^') | (bytes == '`');
}

// Changes a run of ASCII, a vector at a time. The byte before it is ASCII too, and not one that case ignores.
static void change_ascii(zl_encoder *encoder, zl_decoder *decoder, zl_case_mode mode, bool *in_word) {
    const char *start = decoder->at;
    for (size_t plain = ZL_VECTOR_SIZE; plain == ZL_VECTOR_SIZE && decoder->at < decoder->end;) {
        size_t left = zl_min_size((size_t)(decoder->end - decoder->at), ZL_VECTOR_SIZE);
        zl_vector bytes = zl_vector_load_some(decoder->at, left), stops = bytes;
        zl_vector changed = mode == MB_CASE_UPPER ? zl_vector_upper(bytes) : zl_vector_lower(bytes);
        if (mode == MB_CASE_TITLE) {
            changed ^= ~mark_letters(zl_vector_load_some(decoder->at - 1, left)) & mark_letters(bytes) & 0x20;
            stops |= mark_ignorable(bytes);
        }
        memcpy(zl_buffer_reserve(encoder->cx, &encoder->out, sizeof changed), &changed, sizeof changed);
        plain = (size_t)__builtin_ctz(zl_vector_mask(stops) | 1U << left);
        decoder->at += plain;
        encoder->out.length += plain;
    }
    const char *last = decoder->at - 1;
    while (last >= start && record_of((uint32_t)*last)->flags & CASE_IGNORABLE)
        last--;
    *in_word = zl_is_letter(*last);
}

void zl_change_case(zl_encoder *encoder, zl_decoder *decoder, zl_case_mode mode) {
    bool simple = mode >= MB_CASE_UPPER_SIMPLE, in_word = false;
    bool turkish = decoder->encoding != zl_utf8 && strcmp(decoder->encoding->name, "ISO-8859-9") == 0;
    mode %= MB_CASE_UPPER_SIMPLE;
    zl_buffer_reserve(encoder->cx, &encoder->out, (size_t)(decoder->end - decoder->at) + ZL_LONGEST_CHARACTER);
    ZL_EACH_CHARACTER (decoder, character) {
        const character_record *record = record_of(character);
        zl_case_mode wanted = mode == MB_CASE_TITLE && in_word ? MB_CASE_LOWER : mode;
        if (turkish && turkish_mapping(character, wanted)) {
            zl_encode(encoder, turkish_mapping(character, wanted));
        } else if (character == CAPITAL_SIGMA && !simple && wanted == MB_CASE_LOWER && in_word &&
                   !word_goes_on(*decoder)) {
            zl_encode(encoder, FINAL_SIGMA);
        } else if (simple || !(record->flags & SPECIAL) || !encode_expansion(encoder, character, wanted)) {
            zl_encode(encoder, character + (uint32_t)record->distances[wanted]);
        }
        if (record->flags & CASE_IGNORABLE || character == ZL_BAD_CHARACTER) continue;
        in_word = record->flags & CASED;
        if (character < 0x80 && decoder->ascii && encoder->ascii && !turkish)
            change_ascii(encoder, decoder, mode, &in_word);
    }
}

static zl_string *convert_case(zl_context *cx, zl_string *string, zl_case_mode mode, const zl_encoding *encoding) {
    if (!encoding) return NULL;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    zl_change_case(&encoder, &decoder, mode);
    return zl_encoder_finish(&encoder);
}

//@ function mb_convert_case(string $string, int $mode, ?string $encoding = null): string
static zl_string *fn_mb_convert_case(zl_context *cx, zl_string *string, int64_t mode, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 3);
    if (!encoding || (uint64_t)mode <= MB_CASE_FOLD_SIMPLE)
        return convert_case(cx, string, (zl_case_mode)mode, encoding);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be one of the MB_CASE_* constants");
    return NULL;
}

//@ function mb_strtoupper(string $string, ?string $encoding = null): string
static zl_string *fn_mb_strtoupper(zl_context *cx, zl_string *string, zl_string *name) {
    return convert_case(cx, string, MB_CASE_UPPER, zl_encoding_argument(cx, name, 2));
}

//@ function mb_strtolower(string $string, ?string $encoding = null): string
static zl_string *fn_mb_strtolower(zl_context *cx, zl_string *string, zl_string *name) {
    return convert_case(cx, string, MB_CASE_LOWER, zl_encoding_argument(cx, name, 2));
}

static zl_string *convert_first(zl_context *cx, zl_string *string, zl_case_mode mode, const zl_encoding *encoding) {
    if (!encoding) return NULL;
    zl_string *first = zl_character_slice(cx, string, encoding, 0, 1),
              *changed = convert_case(cx, first, mode, encoding);
    zl_string *rest = zl_string_equals(first, changed) ? NULL : zl_character_slice(cx, string, encoding, 1, SIZE_MAX);
    zl_string *result = rest ? zl_string_concat(cx, changed, rest) : zl_string_retain(string);
    zl_string_release(cx, first);
    zl_string_release(cx, changed);
    zl_string_release(cx, rest);
    return result;
}

//@ function mb_ucfirst(string $string, ?string $encoding = null): string
static zl_string *fn_mb_ucfirst(zl_context *cx, zl_string *string, zl_string *name) {
    return convert_first(cx, string, MB_CASE_TITLE, zl_encoding_argument(cx, name, 2));
}

//@ function mb_lcfirst(string $string, ?string $encoding = null): string
static zl_string *fn_mb_lcfirst(zl_context *cx, zl_string *string, zl_string *name) {
    return convert_first(cx, string, MB_CASE_LOWER, zl_encoding_argument(cx, name, 2));
}
