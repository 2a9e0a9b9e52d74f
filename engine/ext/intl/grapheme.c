// Measuring, cutting and searching UTF-8 by what readers see as characters.
#include "base/utf8.h"
#include "ext/intl/intl.h"

#include <unicode/ubrk.h>
#include <unicode/ucol.h>
#include <unicode/utext.h>

//@ constants
enum { GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, GRAPHEME_EXTR_MAXCHARS };

enum { LARGEST_AMOUNT = UINT32_MAX / 4 };

//@ state
typedef struct grapheme_state {
    UBreakIterator *breaks;
    zl_cleanup cleanup;
} grapheme_state;

static void close_breaks(void *breaks) {
    ubrk_close(breaks);
}

// The byte offsets at which the clusters start, and then the end. Free `starts`, which is NULL on an error.
typedef struct clusters {
    const char *text;
    int32_t *starts;
    size_t count;
} clusters;

// Below U+0300, where the combining marks start, only CR LF joins. False at the first character that is not.
static bool find_simple_clusters(clusters *found, size_t length, size_t limit) {
    const unsigned char *text = (const unsigned char *)found->text;
    for (size_t at = 0; at < length; found->starts[++found->count] = (int32_t)at) {
        bool is_pair = text[at] >= 0xC2 && text[at] < 0xCC && zl_utf8_continues((char)text[at + 1]);
        if (text[at] >= 0x80 && !is_pair) return false;
        if (found->count == limit) break;
        at += 1 + (is_pair || (text[at] == '\r' && text[at + 1] == '\n'));
    }
    return true;
}

static bool find_any_clusters(zl_context *cx, clusters *found, size_t length, size_t limit) {
    grapheme_state *state = ZL_STATE(cx, grapheme_state);
    UErrorCode status = length < INT32_MAX ? U_ZERO_ERROR : U_BUFFER_OVERFLOW_ERROR;
    if (!state->breaks && (state->breaks = ubrk_open(UBRK_CHARACTER, "", NULL, 0, &status))) {
        zl_cleanup_register(cx, &state->cleanup, close_breaks, state->breaks);
    }
    UText source = UTEXT_INITIALIZER;
    utext_openUTF8(&source, found->text, (int64_t)length, &status);
    if (U_SUCCESS(status)) ubrk_setUText(state->breaks, &source, &status);
    utext_close(&source);
    if (!zl_intl_check(cx, NULL, status, "Error setting up the break iterator")) return false;
    found->count = 0;
    for (int32_t end; found->count < limit && (end = ubrk_next(state->breaks)) != UBRK_DONE;)
        found->starts[++found->count] = end;
    return true;
}

// Stops after `limit` clusters. A NUL must follow the text.
static clusters find_clusters(zl_context *cx, const char *text, size_t length, size_t limit) {
    clusters found = {text, zl_alloc_array(cx, zl_min_size(length, limit) + 1, sizeof(int32_t))};
    found.starts[0] = 0;
    if ((length < INT32_MAX && find_simple_clusters(&found, length, limit)) ||
        find_any_clusters(cx, &found, length, limit))
        return found;
    zl_free(cx, found.starts);
    return (clusters){0};
}

static clusters clusters_of(zl_context *cx, const zl_string *text, const char *what, size_t limit) {
    UErrorCode status = zl_utf8_is_valid(text->bytes, text->length) ? U_ZERO_ERROR : U_INVALID_CHAR_FOUND;
    if (!zl_intl_check(cx, NULL, status, "Error converting %s string to UTF-16", what)) return (clusters){0};
    return find_clusters(cx, text->bytes, text->length, limit);
}

static zl_string *text_between(zl_context *cx, const clusters *all, size_t first, size_t end) {
    return zl_string_new(cx, all->text + all->starts[first], (size_t)(all->starts[end] - all->starts[first]));
}

//@ function grapheme_strlen(string $string): int|false|null
static zl_value fn_grapheme_strlen(zl_context *cx, zl_string *text) {
    clusters all = clusters_of(cx, text, "input", SIZE_MAX);
    zl_free(cx, all.starts);
    return all.starts ? zl_int((int64_t)all.count) : zl_null();
}

//@ function grapheme_substr(string $string, int $offset, ?int $length = null, string $locale = ""): string|false
static zl_string *fn_grapheme_substr(zl_context *cx, zl_string *text, int64_t offset, zl_optional_int length,
                                     zl_string *locale) {
    if (offset != (int32_t)offset || length.value != (int32_t)length.value) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, offset != (int32_t)offset ? 2 : 3, "is too large");
        return NULL;
    }
    bool is_bounded = offset >= 0 && length.present && length.value >= 0;
    clusters all = clusters_of(cx, text, "input", is_bounded ? (size_t)(offset + length.value) : SIZE_MAX);
    zl_range range = zl_range_within(all.count, offset, length.present ? length.value : INT64_MAX);
    zl_string *part = all.starts ? text_between(cx, &all, range.start, range.start + range.length) : NULL;
    zl_free(cx, all.starts);
    return part;
}

static bool check_amount(zl_context *cx, int64_t amount, uint32_t number) {
    if (amount > 0 && amount <= LARGEST_AMOUNT) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than 0 and less than or equal to %d",
                      LARGEST_AMOUNT);
    return false;
}

//@ function grapheme_str_split(string $string, int $length = 1): array|false
static zl_array *fn_grapheme_str_split(zl_context *cx, zl_string *text, int64_t length) {
    clusters all = check_amount(cx, length, 2) ? find_clusters(cx, text->bytes, text->length, SIZE_MAX) : (clusters){0};
    zl_array *pieces = all.starts ? zl_array_new(cx, all.count / (size_t)length + 1) : NULL;
    for (size_t first = 0; first < all.count; first += (size_t)length)
        zl_array_push(cx, pieces,
                      zl_string_value(text_between(cx, &all, first, zl_min_size(first + (size_t)length, all.count))));
    zl_free(cx, all.starts);
    return pieces;
}

//@ function grapheme_extract(string $haystack, int $size, int $type = GRAPHEME_EXTR_COUNT, int $offset = 0,
//@     &$next = null): string|false
static zl_string *fn_grapheme_extract(zl_context *cx, zl_string *text, int64_t size, int64_t type, int64_t offset,
                                      zl_reference *next) {
    if (offset < 0) offset += (int64_t)text->length;
    if (next && !zl_reference_assign(cx, next, zl_int(offset))) return NULL;
    if ((uint64_t)type > GRAPHEME_EXTR_MAXCHARS) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          "must be one of GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, or GRAPHEME_EXTR_MAXCHARS");
        return NULL;
    }
    if ((uint64_t)offset >= text->length)
        return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "start not contained in string"), NULL;
    if (size > INT32_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too large");
    if (cx->exception || !zl_require_at_least(cx, size, 0, 2)) return NULL;
    while (zl_utf8_continues(text->bytes[offset]))
        offset++;
    if ((size_t)offset == text->length)
        return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR,
                             "start does not index a byte that is the start of a UTF-8 character"),
               NULL;
    clusters all = find_clusters(cx, text->bytes + offset, text->length - (size_t)offset, (size_t)size);
    size_t taken = 0;
    for (int64_t used = 0; taken < all.count; taken++) {
        for (int32_t at = all.starts[taken]; type != GRAPHEME_EXTR_COUNT && at < all.starts[taken + 1]; at++)
            used += type == GRAPHEME_EXTR_MAXBYTES || !zl_utf8_continues(all.text[at]);
        if (used > size) break;
    }
    zl_string *part = all.starts ? text_between(cx, &all, 0, taken) : NULL;
    zl_free(cx, all.starts);
    if (part && next) zl_reference_assign(cx, next, zl_int(offset + (int64_t)part->length));
    return part;
}

// Two texts whose clusters are compared as a locale's collation does. Nothing takes request memory while it is open.
typedef struct comparison {
    clusters left;
    clusters right;
    UCollator *collator;
} comparison;

static bool read_texts(zl_context *cx, comparison *pair, const zl_string *left, const zl_string *right) {
    *pair = (comparison){clusters_of(cx, left, "input", SIZE_MAX)};
    if (pair->left.starts) pair->right = clusters_of(cx, right, "needle", SIZE_MAX);
    return pair->right.starts;
}

static bool open_collator(zl_context *cx, comparison *pair, const zl_string *locale, bool folds) {
    UErrorCode status = U_ZERO_ERROR;
    pair->collator = ucol_open(locale->bytes, &status);
    if (pair->collator && folds) ucol_setStrength(pair->collator, UCOL_SECONDARY);
    return zl_intl_check(cx, NULL, status, "Error on ucol_open");
}

static void end_comparison(zl_context *cx, comparison *pair) {
    ucol_close(pair->collator);
    zl_free(cx, pair->left.starts);
    zl_free(cx, pair->right.starts);
}

static bool are_alike(const comparison *pair, size_t left, size_t right) {
    const int32_t *first = &pair->left.starts[left], *second = &pair->right.starts[right];
    return ucol_strcollUTF8(pair->collator, pair->left.text + *first, first[1] - *first, pair->right.text + *second,
                            second[1] - *second, &(UErrorCode){U_ZERO_ERROR}) == UCOL_EQUAL;
}

// The cluster at which the needle is found, or -1.
static int64_t locate(const comparison *pair, int64_t offset, bool last) {
    int64_t count = (int64_t)pair->left.count, latest = count - (int64_t)pair->right.count;
    int64_t earliest = offset >= 0 ? offset : last ? 0 : count + offset;
    if (last && offset < 0 && count + offset < latest) latest = count + offset;
    for (int64_t at = last ? latest : earliest; at >= earliest && at <= latest; at += last ? -1 : 1) {
        size_t matched = 0;
        while (matched < pair->right.count && are_alike(pair, (size_t)at + matched, matched))
            matched++;
        if (matched == pair->right.count) return at;
    }
    return -1;
}

enum { FOLDED = 1, LAST = 2, IN_BYTES = 4 };

static zl_value search(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, zl_string *locale,
                       int how) {
    comparison pair;
    bool readable = read_texts(cx, &pair, haystack, needle);
    if (readable && (offset > (int64_t)pair.left.count || offset < -(int64_t)pair.left.count)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be contained in argument #1 ($haystack)");
    }
    int64_t found = readable && !cx->exception && open_collator(cx, &pair, locale, how & FOLDED)
                        ? locate(&pair, offset, how & LAST)
                        : -1;
    if (found >= 0 && how & IN_BYTES) found = pair.left.starts[found];
    end_comparison(cx, &pair);
    return found < 0 ? zl_bool(false) : zl_int(found);
}

static zl_string *side_of(zl_context *cx, zl_string *haystack, zl_string *needle, bool before, zl_string *locale,
                          int how) {
    zl_value found = search(cx, haystack, needle, 0, locale, how | IN_BYTES);
    size_t at = (size_t)found.integer;
    return zl_is(found, ZL_INT) ? zl_string_slice(cx, haystack, before ? 0 : at, before ? at : haystack->length - at)
                                : NULL;
}

//@ function grapheme_levenshtein(string $string1, string $string2, int $insertion_cost = 1,
//@     int $replacement_cost = 1, int $deletion_cost = 1, string $locale = ""): int|false
static zl_value fn_grapheme_levenshtein(zl_context *cx, zl_string *from, zl_string *to, int64_t insertion,
                                        int64_t replacement, int64_t deletion, zl_string *locale) {
    if (!check_amount(cx, insertion, 3) || !check_amount(cx, replacement, 4) || !check_amount(cx, deletion, 5))
        return zl_undefined();
    comparison pair;
    size_t *row = read_texts(cx, &pair, from, to) ? zl_alloc_array(cx, pair.right.count + 1, sizeof *row) : NULL;
    bool ready = row && open_collator(cx, &pair, locale, false);
    for (size_t j = 0; ready && j <= pair.right.count; j++)
        row[j] = j * (size_t)insertion;
    for (size_t i = 0; ready && i < pair.left.count; i++) {
        size_t diagonal = row[0];
        row[0] += (size_t)deletion;
        for (size_t j = 0; j < pair.right.count; j++) {
            size_t replaced = diagonal + (are_alike(&pair, i, j) ? 0 : (size_t)replacement);
            diagonal = row[j + 1];
            row[j + 1] = zl_min_size(replaced, zl_min_size(diagonal + (size_t)deletion, row[j] + (size_t)insertion));
        }
    }
    zl_value distance = ready ? zl_int((int64_t)row[pair.right.count]) : zl_bool(false);
    zl_free(cx, row);
    end_comparison(cx, &pair);
    return distance;
}

//@ function grapheme_strpos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
static zl_value fn_grapheme_strpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                   zl_string *locale) {
    return search(cx, haystack, needle, offset, locale, 0);
}

//@ function grapheme_stripos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
static zl_value fn_grapheme_stripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                    zl_string *locale) {
    return search(cx, haystack, needle, offset, locale, FOLDED);
}

//@ function grapheme_strrpos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
static zl_value fn_grapheme_strrpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                    zl_string *locale) {
    return search(cx, haystack, needle, offset, locale, LAST);
}

//@ function grapheme_strripos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
static zl_value fn_grapheme_strripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                     zl_string *locale) {
    return search(cx, haystack, needle, offset, locale, FOLDED | LAST);
}

//@ function grapheme_strstr(string $haystack, string $needle, bool $beforeNeedle = false,
//@     string $locale = ""): string|false
static zl_string *fn_grapheme_strstr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before,
                                     zl_string *locale) {
    return side_of(cx, haystack, needle, before, locale, 0);
}

//@ function grapheme_stristr(string $haystack, string $needle, bool $beforeNeedle = false,
//@     string $locale = ""): string|false
static zl_string *fn_grapheme_stristr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before,
                                      zl_string *locale) {
    return side_of(cx, haystack, needle, before, locale, FOLDED);
}
