// Counting bytes and words, and measuring how alike two strings are.
#include "ext/standard/locale.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <ctype.h>

//@ pure function count_chars(string $string, int $mode = 0): array|string
static zl_value fn_count_chars(zl_context *cx, zl_string *string, int64_t mode) {
    if (mode < 0 || mode > 4) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 0 and 4 (inclusive)");
        return zl_undefined();
    }
    int64_t counts[256] = {0};
    for (size_t i = 0; i < string->length; i++)
        counts[(unsigned char)string->bytes[i]]++;
    char bytes[256];
    size_t length = 0;
    for (int byte = 0; byte < 256; byte++) {
        bytes[length] = (char)byte;
        length += mode == 0 || (counts[byte] != 0) == mode % 2;
    }
    if (mode > 2) return zl_text_value(cx, bytes, length);
    zl_array *result = mode == 1 ? zl_array_new_map(cx, length) : zl_array_new(cx, 256);
    for (size_t i = 0; i < length; i++)
        zl_array_add_new(cx, result, zl_int((unsigned char)bytes[i]), zl_int(counts[(unsigned char)bytes[i]]));
    return zl_array_value(result);
}

//@ function str_word_count(string $string, int $format = 0, ?string $characters = null): array|int
static zl_value fn_str_word_count(zl_context *cx, zl_string *string, int64_t format, zl_string *extra) {
    if (format < 0 || format > 2) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid format value");
        return zl_undefined();
    }
    zl_byte_set letters;
    zl_byte_set_parse(cx, &letters, extra && string->length ? extra : zl_empty_string());
    const char *at = string->bytes, *end = zl_string_end(string);
    at += (*at == '\'' || *at == '-') && !zl_byte_set_has(&letters, *at);
    end -= at < end && end[-1] == '-' && !letters.has['-'];
    letters.has['\''] = letters.has['-'] = true;
    memset(&letters.has['a'], true, 26);
    memset(&letters.has['A'], true, 26);
    for (int byte = zl_locale_ctype_name(cx) ? 0x80 : 0x100; byte < 0x100; byte++)
        letters.has[byte] |= isalpha(byte) != 0;
    zl_array *words = format ? zl_array_new(cx, 8) : NULL;
    int64_t count = 0;
    for (; at < end; at++) {
        const char *start = at;
        while (at < end && zl_byte_set_has(&letters, *at))
            at++;
        if (at == start) continue;
        zl_value key = zl_int(format == 2 ? start - string->bytes : count);
        if (words) zl_array_add_new(cx, words, key, zl_text_value(cx, start, (size_t)(at - start)));
        count++;
    }
    return words ? zl_array_value(words) : zl_int(count);
}

// The longest common run, plus the same of what lies on each side of it.
static size_t similarity(zl_context *cx, const char *left, size_t left_length, const char *right, size_t right_length) {
    size_t total = 0;
    while (left_length && right_length && zl_check_depth(cx)) {
        size_t longest = 0, left_start = 0, right_start = 0, improvements = 0;
        for (size_t i = 0; i + longest < left_length; i++) {
            for (size_t j = 0; j + longest < right_length && i + longest < left_length; j++) {
                if (left[i + longest] != right[j + longest]) continue;
                size_t run = 0, room = zl_min_size(left_length - i, right_length - j);
                while (run < room && left[i + run] == right[j + run])
                    run++;
                if (run <= longest) continue;
                longest = run;
                left_start = i;
                right_start = j;
                improvements++;
            }
        }
        if (longest == 0) break;
        total += longest + (improvements > 1 ? similarity(cx, left, left_start, right, right_start) : 0);
        left += left_start + longest;
        left_length -= left_start + longest;
        right += right_start + longest;
        right_length -= right_start + longest;
    }
    return total;
}

//@ function similar_text(string $string1, string $string2, &$percent = null): int
static int64_t fn_similar_text(zl_context *cx, zl_string *left, zl_string *right, zl_reference *percent) {
    size_t common = similarity(cx, left->bytes, left->length, right->bytes, right->length);
    double share = common ? (double)common * 2 * 100 / (double)(left->length + right->length) : 0;
    if (percent) zl_reference_assign(cx, percent, zl_float(share));
    return (int64_t)common;
}

// Myers's method for unit costs: a bit for each byte of the shorter string, which has from 1 to 64.
static int64_t distance_by_bits(const zl_string *shorter, const zl_string *longer) {
    uint64_t places[256], rises = UINT64_MAX, falls = 0, last = 1ULL << (shorter->length - 1);
    for (size_t i = 0; i < longer->length; i++)
        places[(unsigned char)longer->bytes[i]] = 0;
    for (size_t i = 0; i < shorter->length; i++)
        places[(unsigned char)shorter->bytes[i]] = 0;
    for (size_t i = 0; i < shorter->length; i++)
        places[(unsigned char)shorter->bytes[i]] |= 1ULL << i;
    int64_t distance = (int64_t)shorter->length;
    for (size_t i = 0; i < longer->length; i++) {
        uint64_t equal = places[(unsigned char)longer->bytes[i]];
        uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
        uint64_t up = falls | ~(level | rises), down = level & rises;
        distance += ((up & last) != 0) - ((down & last) != 0);
        up = up << 1 | 1;
        rises = down << 1 | ~(level | up);
        falls = level & up;
    }
    return distance;
}

// Unsigned sums, so that huge costs wrap as they do in PHP.
static uint64_t cheaper(uint64_t left, uint64_t right) {
    return (int64_t)left < (int64_t)right ? left : right;
}

//@ pure function levenshtein(string $string1, string $string2, int $insertion_cost = 1, int $replacement_cost = 1,
//@     int $deletion_cost = 1): int
static int64_t fn_levenshtein(zl_context *cx, zl_string *from, zl_string *to, int64_t insertion, int64_t replacement,
                              int64_t deletion) {
    zl_string *shorter = from->length < to->length ? from : to;
    if (insertion == 1 && replacement == 1 && deletion == 1 && shorter->length > 0 && shorter->length <= 64) {
        return distance_by_bits(shorter, shorter == from ? to : from);
    }
    uint64_t *row = zl_alloc_array(cx, to->length + 1, sizeof *row);
    for (size_t j = 0; j <= to->length; j++)
        row[j] = j * (uint64_t)insertion;
    for (size_t i = 0; i < from->length; i++) {
        uint64_t diagonal = row[0], cost = row[0] += (uint64_t)deletion;
        for (size_t j = 0; j < to->length; j++) {
            uint64_t replaced = diagonal + (from->bytes[i] == to->bytes[j] ? 0 : (uint64_t)replacement);
            diagonal = row[j + 1];
            row[j + 1] = cost = cheaper(cheaper(replaced, diagonal + (uint64_t)deletion), cost + (uint64_t)insertion);
        }
    }
    int64_t distance = (int64_t)row[to->length];
    zl_free(cx, row);
    return distance;
}
