// Measuring, cutting and searching by characters.
#include "ext/mbstring/mbstring.h"

ZL_INLINE zl_vector mark_starts(zl_vector bytes, const void *data) {
    return (bytes & 0xC0) != 0x80;
}

static size_t count_starts(const char *at, const char *end) {
    return zl_scan_count(at, end, mark_starts, NULL);
}

// The place `count` characters on in UTF-8, or NULL if there are fewer.
static const char *skip_characters(const char *at, const char *end, size_t count) {
    // No stretch of `count` bytes holds too many.
    while (count >= ZL_VECTOR_SIZE && (size_t)(end - at) > count) {
        const char *stop = at + count;
        count -= count_starts(at, stop);
        at = stop;
    }
    if (count > (size_t)(end - at)) return NULL;
    for (; at < end; at += ZL_VECTOR_SIZE) {
        for (uint32_t mask = zl_scan_block(at, end, mark_starts, NULL); mask; mask &= mask - 1) {
            if (count-- == 0) return at + __builtin_ctz(mask);
        }
    }
    return count ? NULL : end;
}

size_t zl_character_count(zl_context *cx, const zl_string *string, const zl_encoding *encoding) {
    if (encoding->codec->width) return string->length / encoding->codec->width;
    const char *end = zl_string_end(string);
    const char *at = encoding->codec->ascii ? zl_scan(string->bytes, end, zl_mark_non_ascii, NULL) : string->bytes;
    size_t count = (size_t)(at - string->bytes);
    if (at == end) return count;
    if (encoding == zl_utf8 && zl_utf8_is_valid(at, (size_t)(end - at))) return count + count_starts(at, end);
    zl_decoder decoder = zl_decoder_for(cx, encoding, at, (size_t)(end - at));
    while (zl_decode(&decoder) != ZL_END_OF_TEXT)
        count++;
    return count;
}

//@ function mb_strlen(string $string, ?string $encoding = null): int
static int64_t fn_mb_strlen(zl_context *cx, zl_string *string, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 2);
    return encoding ? (int64_t)zl_character_count(cx, string, encoding) : 0;
}

static void copy_characters(zl_encoder *encoder, zl_decoder *decoder, size_t count) {
    for (uint32_t character; count > 0 && (character = zl_decode(decoder)) != ZL_END_OF_TEXT; count--)
        zl_encode(encoder, character);
}

zl_string *zl_character_slice(zl_context *cx, zl_string *string, const zl_encoding *encoding, size_t start,
                              size_t length) {
    if (length == 0 || start >= string->length) return zl_empty_string();
    length = zl_min_size(length, string->length);
    size_t width = encoding->codec->width;
    if (width) {
        zl_range range = zl_range_within(string->length, (int64_t)(start * width), (int64_t)(length * width));
        return zl_string_slice(cx, string, range.start, range.length);
    }
    if (encoding == zl_utf8) {
        const char *end = zl_string_end(string), *from = skip_characters(string->bytes, end, start);
        const char *to = from ? skip_characters(from, end, length) : NULL;
        from = from ? from : end;
        to = to ? to : end;
        if (zl_utf8_is_valid(string->bytes, (size_t)(to - string->bytes))) {
            return zl_string_slice(cx, string, (size_t)(from - string->bytes), (size_t)(to - from));
        }
    }
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    while (start > 0 && zl_decode(&decoder) != ZL_END_OF_TEXT)
        start--;
    copy_characters(&encoder, &decoder, length);
    return zl_encoder_finish(&encoder);
}

//@ function mb_substr(string $string, int $start, ?int $length = null, ?string $encoding = null): string
static zl_string *fn_mb_substr(zl_context *cx, zl_string *string, int64_t start, zl_optional_int length,
                               zl_string *name) {
    if (!length.present) length.value = INT64_MAX;
    if (start == INT64_MIN || length.value == INT64_MIN) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, start == INT64_MIN ? 2 : 3, "must be between %" PRId64 " and %" PRId64,
                          -INT64_MAX, INT64_MAX);
        return NULL;
    }
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 4);
    if (!encoding) return NULL;
    size_t count = start < 0 || length.value < 0 ? zl_character_count(cx, string, encoding) : string->length;
    zl_range range = zl_range_within(count, start, length.value);
    return zl_character_slice(cx, string, encoding, range.start, range.length);
}

// The place `count` characters on, by their first bytes alone. May be past the end.
static const char *skip_by_leads(const zl_encoding *encoding, const char *at, const char *end, size_t count) {
    if (encoding->codec->width) return at + zl_min_size(count * encoding->codec->width, (size_t)(end - at));
    for (; count > 0 && at < end; count--)
        at += *at & 0x80 ? encoding->codec->measure(encoding, (unsigned char)*at) : 1;
    return at;
}

static bool has_telling_leads(const zl_encoding *encoding) {
    bool gb18030 = encoding->codec == &zl_codec_multibyte && encoding->variant == ZL_GB18030;
    return encoding->codec->width || (encoding->codec->measure && !gb18030);
}

static zl_array *split_by_decoding(zl_context *cx, const zl_string *string, size_t length,
                                   const zl_encoding *encoding) {
    zl_array *pieces = zl_array_new(cx, 8);
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    ZL_EACH_CHARACTER (&decoder, first) {
        zl_encoder encoder = zl_encoder_for(cx, encoding);
        zl_encode(&encoder, first);
        copy_characters(&encoder, &decoder, length - 1);
        zl_array_push(cx, pieces, zl_string_value(zl_encoder_finish(&encoder)));
    }
    return pieces;
}

//@ function mb_str_split(string $string, int $length = 1, ?string $encoding = null): array
static zl_array *fn_mb_str_split(zl_context *cx, zl_string *string, int64_t length, zl_string *name) {
    if (length > UINT32_MAX / 4) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too large");
    const zl_encoding *encoding =
        zl_require_positive(cx, length, 2) && !cx->exception ? zl_encoding_argument(cx, name, 3) : NULL;
    if (!encoding) return NULL;
    if (!has_telling_leads(encoding)) return split_by_decoding(cx, string, (size_t)length, encoding);
    bool by_vectors =
        length >= ZL_VECTOR_SIZE && encoding == zl_utf8 && zl_utf8_is_valid(string->bytes, string->length);
    const char *end = zl_string_end(string);
    zl_array *pieces = zl_array_new(cx, count_starts(string->bytes, end) / (size_t)length + 1);
    for (const char *at = string->bytes, *next; at < end; at = next) {
        next = by_vectors ? skip_characters(at, end, (size_t)length) : skip_by_leads(encoding, at, end, (size_t)length);
        if (!next || next > end) next = end;
        zl_array_push(cx, pieces, zl_text_value(cx, at, (size_t)(next - at)));
    }
    return pieces;
}

// The start of the character that holds byte `position`, looking from a known start.
static size_t boundary_at(zl_context *cx, const zl_string *string, const zl_encoding *encoding, size_t known,
                          size_t position) {
    size_t width = encoding->codec->width;
    if (width) return position - position % width;
    if (encoding == zl_utf8) {
        while (position > known && zl_utf8_continues(string->bytes[position]))
            position--;
        return position;
    }
    zl_decoder decoder = zl_decoder_for(cx, encoding, string->bytes + known, string->length - known);
    while (zl_decode(&decoder) != ZL_END_OF_TEXT && decoder.at <= string->bytes + position)
        known = (size_t)(decoder.at - string->bytes);
    return known;
}

// As many characters as fit with the shifts that they need.
static zl_string *cut_shifting(zl_context *cx, const zl_string *string, const zl_encoding *encoding, size_t start,
                               size_t length) {
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    ZL_EACH_CHARACTER (&decoder, character) {
        if (decoder.at <= string->bytes + start) continue;
        zl_encoder before = encoder;
        zl_encode(&encoder, character);
        if (zl_encoded_size(&encoder) <= length) continue;
        zl_encoder_rewind(&encoder, &before);
        break;
    }
    return zl_encoder_finish(&encoder);
}

//@ function mb_strcut(string $string, int $start, ?int $length = null, ?string $encoding = null): string
static zl_string *fn_mb_strcut(zl_context *cx, zl_string *string, int64_t offset, zl_optional_int limit,
                               zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 4);
    if (!encoding) return NULL;
    zl_range range = zl_range_within(string->length, offset, limit.present ? limit.value : INT64_MAX);
    if (!limit.present || limit.value >= 0) range.length = limit.present ? (size_t)limit.value : string->length;
    if (offset > (int64_t)string->length) return zl_empty_string();
    if (!encoding->codec->width && (encoding->codec->finish || zl_encoding_is_transfer(encoding))) {
        return cut_shifting(cx, string, encoding, range.start, range.length);
    }
    size_t start = boundary_at(cx, string, encoding, 0, range.start), end = string->length;
    if (range.length < end - start || !encoding->codec->ascii) {
        end = boundary_at(cx, string, encoding, encoding->codec->ascii ? start : 0,
                          zl_min_size(start + range.length, end));
    }
    return zl_string_slice(cx, string, start, end - start);
}

static size_t width_of(zl_decoder decoder) {
    size_t width = 0;
    while (true) {
        const char *start = decoder.at;
        if (decoder.ascii) decoder.at = zl_scan(start, decoder.end, zl_mark_non_ascii, NULL);
        width += (size_t)(decoder.at - start);
        uint32_t character = zl_decode(&decoder);
        if (character == ZL_END_OF_TEXT) return width;
        width += zl_character_width(character);
    }
}

//@ function mb_strwidth(string $string, ?string $encoding = null): int
static int64_t fn_mb_strwidth(zl_context *cx, zl_string *string, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 2);
    return encoding ? (int64_t)width_of(zl_decoder_of(cx, encoding, string)) : 0;
}

static zl_string *trim_to_width(zl_context *cx, zl_decoder *decoder, size_t width, zl_string *marker) {
    zl_decoder marks = zl_decoder_of(cx, decoder->encoding, marker);
    bool fits = width_of(*decoder) <= width;
    if (!fits && width <= width_of(marks)) return zl_string_retain(marker);
    if (!fits) width -= width_of(marks);
    zl_encoder encoder = zl_encoder_for(cx, decoder->encoding);
    ZL_EACH_CHARACTER (decoder, character) {
        if (zl_character_width(character) > width) break;
        width -= zl_character_width(character);
        zl_encode(&encoder, character);
    }
    zl_encoder_flush(&encoder);
    if (!fits) zl_buffer_add_string(cx, &encoder.out, marker);
    return zl_encoder_finish(&encoder);
}

//@ function mb_strimwidth(string $string, int $start, int $width, string $trim_marker = "",
//@     ?string $encoding = null): string
static zl_string *fn_mb_strimwidth(zl_context *cx, zl_string *string, int64_t start, int64_t width, zl_string *marker,
                                   zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 5);
    if (!encoding) return NULL;
    int64_t count = start ? (int64_t)zl_character_count(cx, string, encoding) : 0;
    if (start < 0) start += count;
    if (start < 0 || start > count) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is out of range");
        return NULL;
    }
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    for (; start > 0; start--)
        zl_decode(&decoder);
    if (width < 0) {
        zl_complain(cx, ZL_E_DEPRECATED, "passing a negative integer to argument #3 ($width) is deprecated");
        width += (int64_t)width_of(decoder);
    }
    if (width >= 0) return trim_to_width(cx, &decoder, (size_t)width, marker);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "is out of range");
    return NULL;
}

// In UTF-8, with a bad character as a byte that matches only another such.
static zl_string *searchable(zl_context *cx, zl_string *string, const zl_encoding *encoding, bool fold, bool as_it_is) {
    if (encoding == zl_utf8 && !fold && (as_it_is || zl_is_valid_in(cx, string, encoding)))
        return zl_string_retain(string);
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, zl_utf8);
    encoder.substitute = ZL_SUBSTITUTE_MARK;
    fold ? zl_change_case(&encoder, &decoder, MB_CASE_FOLD_SIMPLE) : zl_transcode(&encoder, &decoder);
    return zl_encoder_finish(&encoder);
}

enum { SEARCH_FOLDED = 1, SEARCH_LAST = 2 };

zl_value zl_search_utf8(zl_context *cx, const zl_string *haystack, const zl_string *needle, int64_t offset, bool last) {
    const char *start = haystack->bytes, *end = zl_string_end(haystack), *found;
    size_t skipped = (size_t)offset + (offset < 0 ? count_starts(start, end) : 0);
    const char *from = skipped ? skip_characters(start, end, skipped) : start;
    if (!from) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be contained in argument #1 ($haystack)");
        return zl_undefined();
    }
    if (last && offset < 0) {
        end = from + zl_min_size(needle->length, (size_t)(end - from));
        from = start;
        skipped = 0;
    }
    found = (last ? zl_find_last : zl_find)(from, end, needle->bytes, needle->length);
    return found ? zl_int((int64_t)(skipped + count_starts(from, found))) : zl_bool(false);
}

static zl_value search(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                       const zl_encoding *encoding, int how) {
    if (!encoding) return zl_undefined();
    haystack = searchable(cx, haystack, encoding, how & SEARCH_FOLDED, true);
    needle = searchable(cx, needle, encoding, how & SEARCH_FOLDED, true);
    zl_value position = zl_search_utf8(cx, haystack, needle, offset, how & SEARCH_LAST);
    zl_string_release(cx, haystack);
    zl_string_release(cx, needle);
    return position;
}

static zl_string *side_of(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *name,
                          int how) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 4);
    zl_value found = search(cx, haystack, needle, 0, encoding, how);
    if (!zl_is(found, ZL_INT)) return NULL;
    size_t position = (size_t)found.integer;
    return zl_character_slice(cx, haystack, encoding, before ? 0 : position, before ? position : SIZE_MAX);
}

//@ function mb_strpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
static zl_value fn_mb_strpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, zl_string *name) {
    return search(cx, haystack, needle, offset, zl_encoding_argument(cx, name, 4), 0);
}

//@ function mb_strrpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
static zl_value fn_mb_strrpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, zl_string *name) {
    return search(cx, haystack, needle, offset, zl_encoding_argument(cx, name, 4), SEARCH_LAST);
}

//@ function mb_stripos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
static zl_value fn_mb_stripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, zl_string *name) {
    return search(cx, haystack, needle, offset, zl_encoding_argument(cx, name, 4), SEARCH_FOLDED);
}

//@ function mb_strripos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
static zl_value fn_mb_strripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                               zl_string *name) {
    return search(cx, haystack, needle, offset, zl_encoding_argument(cx, name, 4), SEARCH_FOLDED | SEARCH_LAST);
}

//@ function mb_strstr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null):
//@     string|false
static zl_string *fn_mb_strstr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *name) {
    return side_of(cx, haystack, needle, before, name, 0);
}

//@ function mb_strrchr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null):
//@     string|false
static zl_string *fn_mb_strrchr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *name) {
    return side_of(cx, haystack, needle, before, name, SEARCH_LAST);
}

//@ function mb_stristr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null):
//@     string|false
static zl_string *fn_mb_stristr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *name) {
    return side_of(cx, haystack, needle, before, name, SEARCH_FOLDED);
}

//@ function mb_strrichr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null):
//@     string|false
static zl_string *fn_mb_strrichr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *name) {
    return side_of(cx, haystack, needle, before, name, SEARCH_FOLDED | SEARCH_LAST);
}

//@ function mb_substr_count(string $haystack, string $needle, ?string $encoding = null): int
static int64_t fn_mb_substr_count(zl_context *cx, zl_string *haystack, zl_string *needle, zl_string *name) {
    const zl_encoding *encoding = zl_require_not_empty(cx, needle, 2) ? zl_encoding_argument(cx, name, 3) : NULL;
    if (!encoding) return 0;
    haystack = searchable(cx, haystack, encoding, false, false);
    needle = searchable(cx, needle, encoding, false, false);
    int64_t count = 0;
    const char *at = zl_require_not_empty(cx, needle, 2) ? haystack->bytes : NULL;
    for (; at && (at = zl_find(at, zl_string_end(haystack), needle->bytes, needle->length)); at += needle->length)
        count++;
    zl_string_release(cx, haystack);
    zl_string_release(cx, needle);
    return count;
}

// Unicode's white space, and NUL.
static bool is_padding(uint32_t character) {
    if (character < 0x80) return character == 0 || zl_is_white_space((char)character);
    return character == 0x85 || character == 0xA0 || character == 0x1680 || character == 0x180E ||
           (character >= 0x2000 && character <= 0x200A) || character == 0x2028 || character == 0x2029 ||
           character == 0x202F || character == 0x205F || character == 0x3000;
}

static zl_array *character_set(zl_context *cx, const zl_string *list, const zl_encoding *encoding) {
    zl_array *set = zl_array_new_map(cx, 8);
    zl_decoder decoder = zl_decoder_of(cx, encoding, list);
    ZL_EACH_CHARACTER (&decoder, character) {
        zl_array_set_int(cx, set, character, zl_null());
    }
    return set;
}

static zl_string *trim(zl_context *cx, zl_string *string, zl_string *list, zl_string *name, bool left, bool right) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 3);
    if (!encoding) return NULL;
    zl_array *set = list ? character_set(cx, list, encoding) : NULL;
    size_t count = 0, start = 0, end = 0;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    ZL_EACH_CHARACTER (&decoder, character) {
        bool unwanted = set ? zl_array_find_int(set, character) != NULL : is_padding(character);
        start += unwanted && left && start == count;
        count++;
        if (!unwanted || !right) end = count;
    }
    zl_array_release(cx, set);
    if (start == 0 && end == count) return zl_string_retain(string);
    return zl_character_slice(cx, string, encoding, start, end > start ? end - start : 0);
}

//@ function mb_trim(string $string, ?string $characters = null, ?string $encoding = null): string
static zl_string *fn_mb_trim(zl_context *cx, zl_string *string, zl_string *list, zl_string *name) {
    return trim(cx, string, list, name, true, true);
}

//@ function mb_ltrim(string $string, ?string $characters = null, ?string $encoding = null): string
static zl_string *fn_mb_ltrim(zl_context *cx, zl_string *string, zl_string *list, zl_string *name) {
    return trim(cx, string, list, name, true, false);
}

//@ function mb_rtrim(string $string, ?string $characters = null, ?string $encoding = null): string
static zl_string *fn_mb_rtrim(zl_context *cx, zl_string *string, zl_string *list, zl_string *name) {
    return trim(cx, string, list, name, false, true);
}

static void add_padding(zl_context *cx, zl_buffer *out, zl_string *padding, const zl_encoding *encoding, size_t count) {
    size_t unit = zl_character_count(cx, padding, encoding);
    zl_buffer_reserve(cx, out, zl_checked_size(cx, count / unit, padding->length, 0));
    for (; count >= unit; count -= unit)
        zl_buffer_add_span(cx, out, padding->bytes, zl_string_end(padding));
    zl_string *rest = zl_character_slice(cx, padding, encoding, 0, count);
    zl_buffer_add_string(cx, out, rest);
    zl_string_release(cx, rest);
}

//@ function mb_str_pad(string $string, int $length, string $pad_string = " ", int $pad_type = STR_PAD_RIGHT,
//@     ?string $encoding = null): string
static zl_string *fn_mb_str_pad(zl_context *cx, zl_string *string, int64_t length, zl_string *padding, int64_t side,
                                zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 5);
    if (!encoding) return NULL;
    size_t count = zl_character_count(cx, string, encoding), left;
    if (length <= (int64_t)count) return zl_string_retain(string);
    if (zl_character_count(cx, padding, encoding) == 0) padding = zl_empty_string();
    size_t missing = (size_t)length - count;
    if (!zl_share_padding(cx, padding, side, missing, &left)) return NULL;
    if (missing / zl_character_count(cx, padding, encoding) > (SIZE_MAX / 2 - string->length) / padding->length) {
        zl_throw(cx, ZL_ERROR, "String size overflow");
        return NULL;
    }
    zl_buffer out = {0};
    add_padding(cx, &out, padding, encoding, left);
    zl_buffer_add_string(cx, &out, string);
    add_padding(cx, &out, padding, encoding, missing - left);
    return zl_buffer_finish(cx, &out);
}
