// Replacing parts of strings.
#include "ext/standard/text.h"
#include "vm/builtin.h"

static zl_string *replace_byte(zl_context *cx, zl_string *subject, char byte, const zl_string *replacement,
                               int64_t *count) {
    const char *start = subject->bytes, *end = zl_string_end(subject);
    size_t found = zl_scan_count(start, end, zl_mark_byte, &byte);
    if (found == 0) return zl_string_retain(subject);
    *count += (int64_t)found;
    size_t length = zl_checked_size(cx, found, replacement->length, subject->length - found);
    zl_string *result = zl_string_alloc(cx, 1, length);
    char *out = result->bytes;
    bool in_place = replacement->length == 1;
    if (in_place) zl_append(out, start, length);
    for (const char *block = start; block < end; block += ZL_VECTOR_SIZE) {
        for (uint32_t mask = zl_scan_block(block, end, zl_mark_byte, &byte); mask; mask &= mask - 1) {
            const char *at = block + __builtin_ctz(mask);
            if (in_place) {
                out[at - start] = replacement->bytes[0];
                continue;
            }
            out = zl_append(zl_append(out, start, (size_t)(at - start)), replacement->bytes, replacement->length);
            start = at + 1;
        }
    }
    if (!in_place) zl_append(out, start, (size_t)(end - start));
    return result;
}

static zl_string *replace(zl_context *cx, zl_string *subject, const zl_string *needle, const zl_string *replacement,
                          bool fold, int64_t *count) {
    if (needle->length == 0 || needle->length > subject->length) return zl_string_retain(subject);
    if (needle->length == 1 && !(fold && zl_is_letter(needle->bytes[0]))) {
        return replace_byte(cx, subject, needle->bytes[0], replacement, count);
    }
    __typeof__(zl_find) *find = fold ? zl_find_folded : zl_find;
    const char *start = subject->bytes, *end = zl_string_end(subject);
    const char *found = find(start, end, needle->bytes, needle->length);
    if (!found) return zl_string_retain(subject);
    zl_buffer out = {0};
    zl_buffer_reserve(cx, &out, subject->length + replacement->length);
    do {
        zl_buffer_add_span(cx, &out, start, found);
        zl_buffer_add_span(cx, &out, replacement->bytes, zl_string_end(replacement));
        start = found + needle->length;
        ++*count;
    } while ((found = find(start, end, needle->bytes, needle->length)));
    zl_buffer_add_span(cx, &out, start, end);
    return zl_buffer_finish(cx, &out);
}

zl_string *zl_next_replacement(zl_context *cx, zl_value replacements, uint32_t *position) {
    if (zl_is(replacements, ZL_STRING)) return zl_string_retain(replacements.string);
    *position = zl_array_skip_holes(replacements.array, *position);
    if (*position >= replacements.array->used) return zl_empty_string();
    return zl_to_string(cx, zl_deref(replacements.array->values[(*position)++]));
}

static zl_string *replace_each(zl_context *cx, zl_string *subject, zl_value search, zl_value replacements, bool fold,
                               int64_t *count) {
    if (zl_is(search, ZL_STRING)) return replace(cx, subject, search.string, replacements.string, fold, count);
    zl_string_retain(subject);
    uint32_t next = 0;
    ZL_ARRAY_EACH (search.array, position) {
        if (subject->length == 0) break;
        zl_string *needle = zl_to_string(cx, zl_deref(search.array->values[position]));
        zl_string *replacement = zl_next_replacement(cx, replacements, &next);
        zl_string *result = replace(cx, subject, needle, replacement, fold, count);
        zl_string_release(cx, needle);
        zl_string_release(cx, replacement);
        zl_string_release(cx, subject);
        subject = result;
    }
    return subject;
}

static zl_value replace_in(zl_context *cx, zl_value search, zl_value replacements, zl_value subject,
                           zl_reference *counter, bool fold) {
    if (zl_is(search, ZL_STRING) && zl_is(replacements, ZL_ARRAY)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type string when argument #1 ($search) is a string");
        return zl_undefined();
    }
    int64_t count = 0;
    zl_value result;
    if (zl_is(subject, ZL_STRING)) {
        result = zl_string_value(replace_each(cx, subject.string, search, replacements, fold, &count));
    } else {
        result = zl_array_value(zl_array_new(cx, subject.array->count));
        ZL_ARRAY_EACH (subject.array, position) {
            zl_string *text = zl_to_string(cx, zl_deref(subject.array->values[position]));
            zl_string *changed = replace_each(cx, text, search, replacements, fold, &count);
            zl_array_add_new(cx, result.array, zl_array_key_at(subject.array, position), zl_string_value(changed));
            zl_string_release(cx, text);
        }
    }
    if (counter) zl_reference_assign(cx, counter, zl_int(count));
    return result;
}

//@ function str_replace(array|string $search, array|string $replace, array|string $subject, &$count = null):
//@     array|string
static zl_value fn_str_replace(zl_context *cx, zl_value search, zl_value replacements, zl_value subject,
                               zl_reference *count) {
    return replace_in(cx, search, replacements, subject, count, false);
}

//@ function str_ireplace(array|string $search, array|string $replace, array|string $subject, &$count = null):
//@     array|string
static zl_value fn_str_ireplace(zl_context *cx, zl_value search, zl_value replacements, zl_value subject,
                                zl_reference *count) {
    return replace_in(cx, search, replacements, subject, count, true);
}

static zl_string *translate_bytes(zl_context *cx, zl_string *string, const zl_string *from, const zl_string *to) {
    size_t count = zl_min_size(from->length, to->length);
    if (count == 1) {
        int64_t ignored = 0;
        return replace_byte(cx, string, from->bytes[0], zl_byte_string(to->bytes[0]), &ignored);
    }
    unsigned char shifts[256] = {0};
    for (size_t i = 0; i < count; i++)
        shifts[(unsigned char)from->bytes[i]] = (unsigned char)(to->bytes[i] - from->bytes[i]);
    const unsigned char *bytes = (const unsigned char *)string->bytes;
    size_t i = 0, length = string->length;
    while (i < length && !shifts[bytes[i]])
        i++;
    if (i == length) return zl_string_retain(string);
    zl_string *result = zl_string_blank(cx, length);
    for (zl_append(result->bytes, string->bytes, i); i < length; i++)
        result->bytes[i] = (char)(bytes[i] + shifts[bytes[i]]);
    return result;
}

// Rules out most places, and most lengths at the others, before any key is hashed.
typedef struct key_filter {
    const zl_array *pairs;
    size_t longest;
    uint64_t lengths[256]; // By first byte: bit n for a key of n + 1 bytes, and the top bit for all longer ones.
    uint64_t ends[64];     // A bit for the hash of each key's length and outer bytes.
} key_filter;

static uint32_t hash_ends(const char *key, size_t length) {
    uint32_t mixed = (unsigned char)key[0] << 24 | (unsigned char)key[length / 2] << 16;
    return (mixed + ((unsigned char)key[length - 1] << 8) + (uint32_t)length) * 0x9E3779B1U >> 20;
}

static void filter_add(key_filter *filter, const zl_string *key) {
    filter->longest = zl_max_size(filter->longest, key->length);
    filter->lengths[(unsigned char)key->bytes[0]] |= 1ULL << zl_min_size(key->length - 1, 63);
    uint32_t hash = hash_ends(key->bytes, key->length);
    filter->ends[hash / 64] |= 1ULL << hash % 64;
}

static const zl_value *find_pair(const key_filter *filter, const char *key, size_t length) {
    uint32_t hash = hash_ends(key, length);
    if (!(filter->ends[hash / 64] >> hash % 64 & 1)) return NULL;
    int64_t index;
    if (*key <= '9' && zl_parse_int_key(key, length, &index)) return zl_array_find_int(filter->pairs, index);
    return zl_array_find_bytes(filter->pairs, key, length);
}

static const zl_value *longest_pair(const key_filter *filter, const char *at, size_t room, size_t *length) {
    uint64_t lengths = filter->lengths[(unsigned char)*at];
    const zl_value *found;
    if (lengths >> 63) {
        for (*length = zl_min_size(room, filter->longest); *length >= 64; --*length) {
            if ((found = find_pair(filter, at, *length))) return found;
        }
    }
    for (lengths &= (1ULL << zl_min_size(room, 63)) - 1; lengths; lengths ^= 1ULL << (*length - 1)) {
        *length = 64 - (size_t)__builtin_clzll(lengths);
        if ((found = find_pair(filter, at, *length))) return found;
    }
    return NULL;
}

static zl_string *translate_pairs(zl_context *cx, zl_string *string, const zl_array *pairs) {
    key_filter filter = {.pairs = pairs};
    ZL_ARRAY_EACH (pairs, position) {
        zl_string *key = zl_to_string(cx, zl_array_key_at(pairs, position));
        if (key->length == 0) zl_warn(cx, "Ignoring replacement of empty string");
        if (key->length != 0 && key->length <= string->length) filter_add(&filter, key);
        zl_string_release(cx, key);
    }
    zl_buffer out = {0};
    const char *start = string->bytes, *end = zl_string_end(string);
    for (const char *at = start; at < end; at++) {
        if (!filter.lengths[(unsigned char)*at]) continue;
        size_t length;
        const zl_value *found = longest_pair(&filter, at, (size_t)(end - at), &length);
        if (!found) continue;
        zl_string *replacement = zl_to_string(cx, zl_deref(*found));
        if (start == string->bytes) zl_buffer_reserve(cx, &out, string->length + replacement->length);
        zl_buffer_add_span(cx, &out, start, at);
        zl_buffer_add_span(cx, &out, replacement->bytes, zl_string_end(replacement));
        zl_string_release(cx, replacement);
        start = at + length;
        at = start - 1;
    }
    if (start == string->bytes) return zl_string_retain(string);
    zl_buffer_add_span(cx, &out, start, end);
    return zl_buffer_finish(cx, &out);
}

static zl_string *translate_one_pair(zl_context *cx, zl_string *string, const zl_array *pairs) {
    uint32_t position = zl_array_skip_holes(pairs, 0);
    zl_string *key = zl_to_string(cx, zl_array_key_at(pairs, position));
    zl_string *replacement = zl_to_string(cx, zl_deref(pairs->values[position]));
    if (key->length == 0) zl_warn(cx, "Ignoring replacement of empty string");
    int64_t ignored = 0;
    zl_string *result = replace(cx, string, key, replacement, false, &ignored);
    zl_string_release(cx, key);
    zl_string_release(cx, replacement);
    return result;
}

//@ function strtr(string $string, array|string $from, ?string $to = null): string
static zl_string *fn_strtr(zl_context *cx, zl_string *string, zl_value from, zl_string *to) {
    if (zl_is(from, ZL_STRING) != (to != NULL)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type %s, %s given", to ? "string" : "array",
                          zl_type_name(from));
        return NULL;
    }
    if (to) return translate_bytes(cx, string, from.string, to);
    if (string->length == 0 || from.array->count == 0) return zl_string_retain(string);
    return from.array->count == 1 ? translate_one_pair(cx, string, from.array)
                                  : translate_pairs(cx, string, from.array);
}

static zl_value splice(zl_context *cx, const zl_string *string, zl_value replacements, uint32_t *next, int64_t offset,
                       int64_t length) {
    zl_string *replacement = zl_next_replacement(cx, replacements, next);
    zl_range range = zl_range_within(string->length, offset, length);
    size_t resume = range.start + range.length;
    zl_string *result = zl_string_blank(cx, string->length - range.length + replacement->length);
    char *out =
        zl_append(zl_append(result->bytes, string->bytes, range.start), replacement->bytes, replacement->length);
    zl_append(out, string->bytes + resume, string->length - resume);
    zl_string_release(cx, replacement);
    return zl_string_value(result);
}

static int64_t next_number(zl_context *cx, zl_value numbers, uint32_t *position, int64_t otherwise) {
    if (!zl_is(numbers, ZL_ARRAY)) return zl_is(numbers, ZL_INT) ? numbers.integer : otherwise;
    *position = zl_array_skip_holes(numbers.array, *position);
    return *position < numbers.array->used ? zl_to_int(cx, numbers.array->values[(*position)++]) : otherwise;
}

//@ function substr_replace(array|string $string, array|string $replace, array|int $offset,
//@     array|int|null $length = null): array|string
static zl_value fn_substr_replace(zl_context *cx, zl_value subject, zl_value replacements, zl_value offsets,
                                  zl_value lengths) {
    uint32_t next_replacement = 0, next_offset = 0, next_length = 0;
    if (zl_is(subject, ZL_STRING)) {
        if (zl_is(offsets, ZL_ARRAY) || zl_is(lengths, ZL_ARRAY)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, zl_is(offsets, ZL_ARRAY) ? 3 : 4,
                              "cannot be an array when working on a single string");
            return zl_undefined();
        }
        int64_t length = next_number(cx, lengths, &next_length, INT64_MAX);
        return splice(cx, subject.string, replacements, &next_replacement, offsets.integer, length);
    }
    zl_array *result = zl_array_new(cx, subject.array->count);
    ZL_ARRAY_EACH (subject.array, position) {
        zl_string *text = zl_to_string(cx, zl_deref(subject.array->values[position]));
        int64_t offset = next_number(cx, offsets, &next_offset, 0);
        int64_t length = next_number(cx, lengths, &next_length, INT64_MAX);
        zl_array_add_new(cx, result, zl_array_key_at(subject.array, position),
                         splice(cx, text, replacements, &next_replacement, offset, length));
        zl_string_release(cx, text);
    }
    return zl_array_value(result);
}
