// Finding and comparing parts of strings.
#include "ext/standard/text.h"
#include "vm/builtin.h"

// Marks the places among sixteen at which the needle's first and last bytes both fit.
ZL_INLINE uint32_t candidates(const char *at, size_t places, const char *needle, size_t length, bool fold) {
    bool full = places >= ZL_VECTOR_SIZE;
    zl_vector first = full ? zl_vector_load(at) : zl_vector_load_some(at, places);
    zl_vector last = full ? zl_vector_load(at + length - 1) : zl_vector_load_some(at + length - 1, places);
    unsigned char case_bit = fold ? 0x20 : 0;
    zl_vector marks = ((first | case_bit) == (unsigned char)(needle[0] | case_bit)) &
                      ((last | case_bit) == (unsigned char)(needle[length - 1] | case_bit));
    return full ? zl_vector_mask(marks) : zl_vector_mask(marks) & ((1U << places) - 1);
}

ZL_INLINE bool matches(const char *at, const char *needle, size_t length, bool fold) {
    if (fold) {
        size_t done = 0;
        for (; length - done >= ZL_VECTOR_SIZE; done += ZL_VECTOR_SIZE) {
            if (zl_vector_mask(zl_vector_lower(zl_vector_load(at + done)) !=
                               zl_vector_lower(zl_vector_load(needle + done))))
                return false;
        }
        return zl_bytes_equal_folded(at + done, needle + done, length - done);
    }
    return length <= 2 || (at[1] == needle[1] && (length == 3 || memcmp(at + 2, needle + 2, length - 3) == 0));
}

// Bytes as a search reads them: from either end, and perhaps in lower case.
typedef struct view {
    const char *first;
    ptrdiff_t step;
    ptrdiff_t length;
    bool fold;
} view;

static unsigned char byte_at(view text, ptrdiff_t index) {
    char byte = text.first[index * text.step];
    return (unsigned char)(text.fold ? zl_lower(byte) : byte);
}

typedef struct factoring {
    ptrdiff_t split;
    ptrdiff_t period; // Of what follows the split.
} factoring;

// The start of the suffix that sorts last, in the usual order of bytes or its reverse.
static factoring greatest_suffix(view needle, bool reversed) {
    factoring best = {0, 1};
    for (ptrdiff_t rival = 1, offset = 0; rival + offset < needle.length;) {
        unsigned char theirs = byte_at(needle, rival + offset), ours = byte_at(needle, best.split + offset);
        if (theirs == ours && ++offset < best.period) continue;
        if (theirs == ours) {
            rival += best.period;
        } else if ((theirs < ours) != reversed) {
            rival += offset + 1;
            best.period = rival - best.split;
        } else {
            best = (factoring){rival++, 1};
        }
        offset = 0;
    }
    return best;
}

// Crochemore and Perrin's two-way search, in linear time and no memory. Gives an index into the view, or -1.
static ptrdiff_t two_way(view text, view needle) {
    factoring forward = greatest_suffix(needle, false), backward = greatest_suffix(needle, true);
    factoring cut = forward.split > backward.split ? forward : backward;
    bool is_periodic = true;
    for (ptrdiff_t i = 0; i < cut.split && is_periodic; i++) {
        is_periodic = byte_at(needle, i) == byte_at(needle, i + cut.period);
    }
    ptrdiff_t rest = needle.length - cut.split;
    ptrdiff_t shift = is_periodic ? cut.period : (cut.split > rest ? cut.split : rest) + 1;
    for (ptrdiff_t at = 0, known = 0; at <= text.length - needle.length;) {
        ptrdiff_t right = cut.split > known ? cut.split : known, left = cut.split;
        while (right < needle.length && byte_at(needle, right) == byte_at(text, at + right)) {
            right++;
        }
        if (right < needle.length) {
            at += right - cut.split + 1;
            known = 0;
            continue;
        }
        while (left > known && byte_at(needle, left - 1) == byte_at(text, at + left - 1)) {
            left--;
        }
        if (left <= known) return at;
        at += shift;
        known = is_periodic ? needle.length - shift : 0;
    }
    return -1;
}

ZL_COLD static const char *find_first_steadily(const char *start, const char *end, const char *needle, size_t length,
                                               bool fold) {
    if (!fold) return memmem(start, (size_t)(end - start), needle, length);
    ptrdiff_t index = two_way((view){start, 1, end - start, fold}, (view){needle, 1, (ptrdiff_t)length, fold});
    return index < 0 ? NULL : start + index;
}

ZL_COLD static const char *find_last_steadily(const char *start, const char *end, const char *needle, size_t length,
                                              bool fold) {
    ptrdiff_t index =
        two_way((view){end - 1, -1, end - start, fold}, (view){needle + length - 1, -1, (ptrdiff_t)length, fold});
    return index < 0 ? NULL : end - index - length;
}

// Repetitive text makes most places look like a match, and trying each would take quadratic time.
ZL_INLINE bool is_wasteful(size_t compared, size_t passed) {
    return compared > 8 * passed + 4096;
}

ZL_INLINE const char *find_first(const char *start, const char *end, const char *needle, size_t length, bool fold) {
    if ((size_t)(end - start) < length) return NULL;
    const char *stop = end - length + 1;
    size_t wasted = 0;
    for (const char *at = start; at < stop; at += ZL_VECTOR_SIZE) {
        for (uint32_t mask = candidates(at, (size_t)(stop - at), needle, length, fold); mask; mask &= mask - 1) {
            if (matches(at + __builtin_ctz(mask), needle, length, fold)) return at + __builtin_ctz(mask);
            wasted += length;
            if (is_wasteful(wasted, (size_t)(at - start))) return find_first_steadily(at, end, needle, length, fold);
        }
    }
    return NULL;
}

ZL_INLINE const char *find_last(const char *start, const char *end, const char *needle, size_t length, bool fold) {
    if ((size_t)(end - start) < length) return NULL;
    if (length == 0) return end;
    size_t all = (size_t)(end - start) - length + 1, wasted = 0;
    for (size_t left = all; left > 0;) {
        size_t places = zl_min_size(left, ZL_VECTOR_SIZE);
        left -= places;
        for (uint32_t mask = candidates(start + left, places, needle, length, fold); mask;) {
            int place = 31 - __builtin_clz(mask);
            if (matches(start + left + place, needle, length, fold)) return start + left + place;
            mask ^= 1U << place;
            wasted += length;
            if (is_wasteful(wasted, all - left))
                return find_last_steadily(start, start + left + place + length, needle, length, fold);
        }
    }
    return NULL;
}

const char *zl_find(const char *start, const char *end, const char *needle, size_t length) {
    if (length < 2) return length ? memchr(start, *needle, (size_t)(end - start)) : start;
    return find_first(start, end, needle, length, false);
}

const char *zl_find_folded(const char *start, const char *end, const char *needle, size_t length) {
    return length ? find_first(start, end, needle, length, true) : start;
}

const char *zl_find_last(const char *start, const char *end, const char *needle, size_t length) {
    return find_last(start, end, needle, length, false);
}

// Makes a negative offset count from the end. False, with an error about argument `number`, if it is outside.
ZL_INLINE bool resolve_offset(zl_context *cx, int64_t *offset, size_t length, uint32_t number) {
    if (*offset < 0) *offset += (int64_t)length;
    if (ZL_LIKELY((uint64_t)*offset <= length)) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be contained in argument #1 ($haystack)");
    return false;
}

static zl_value position_in(const zl_string *haystack, const char *found) {
    return found ? zl_int(found - haystack->bytes) : zl_bool(false);
}

//@ pure function strpos(string $haystack, string $needle, int $offset = 0): int|false
static zl_value fn_strpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset) {
    if (!resolve_offset(cx, &offset, haystack->length, 3)) return zl_undefined();
    return position_in(haystack,
                       zl_find(haystack->bytes + offset, zl_string_end(haystack), needle->bytes, needle->length));
}

//@ pure function stripos(string $haystack, string $needle, int $offset = 0): int|false
static zl_value fn_stripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset) {
    if (!resolve_offset(cx, &offset, haystack->length, 3)) return zl_undefined();
    const char *start = haystack->bytes + offset;
    return position_in(haystack, zl_find_folded(start, zl_string_end(haystack), needle->bytes, needle->length));
}

// A negative offset is the last place at which the needle may start.
ZL_INLINE zl_value last_position(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, bool fold) {
    bool from_end = offset < 0;
    if (!resolve_offset(cx, &offset, haystack->length, 3)) return zl_undefined();
    const char *start = haystack->bytes + (from_end ? 0 : offset);
    size_t end = from_end ? zl_min_size((size_t)offset + needle->length, haystack->length) : haystack->length;
    return position_in(haystack, find_last(start, haystack->bytes + end, needle->bytes, needle->length, fold));
}

//@ pure function strrpos(string $haystack, string $needle, int $offset = 0): int|false
static zl_value fn_strrpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset) {
    return last_position(cx, haystack, needle, offset, false);
}

//@ pure function strripos(string $haystack, string $needle, int $offset = 0): int|false
static zl_value fn_strripos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset) {
    return last_position(cx, haystack, needle, offset, true);
}

static zl_string *side_of(zl_context *cx, zl_string *haystack, const char *found, bool before) {
    if (!found) return NULL;
    size_t position = (size_t)(found - haystack->bytes);
    return zl_string_slice(cx, haystack, before ? 0 : position, before ? position : haystack->length - position);
}

//@ pure function strstr(string $haystack, string $needle, bool $before_needle = false): string|false
//@ pure function strchr(string $haystack, string $needle, bool $before_needle = false): string|false
static zl_string *fn_strstr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before) {
    return side_of(cx, haystack, zl_find(haystack->bytes, zl_string_end(haystack), needle->bytes, needle->length),
                   before);
}

//@ pure function stristr(string $haystack, string $needle, bool $before_needle = false): string|false
static zl_string *fn_stristr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before) {
    const char *found = zl_find_folded(haystack->bytes, zl_string_end(haystack), needle->bytes, needle->length);
    return side_of(cx, haystack, found, before);
}

//@ pure function strrchr(string $haystack, string $needle, bool $before_needle = false): string|false
static zl_string *fn_strrchr(zl_context *cx, zl_string *haystack, zl_string *needle, bool before) {
    return side_of(cx, haystack, memrchr(haystack->bytes, needle->bytes[0], haystack->length), before);
}

//@ pure function str_contains(string $haystack, string $needle): bool
static bool fn_str_contains(zl_context *cx, zl_string *haystack, zl_string *needle) {
    return zl_find(haystack->bytes, zl_string_end(haystack), needle->bytes, needle->length);
}

ZL_INLINE bool starts_with(const char *text, const zl_string *needle) {
    if (needle->length == 0) return true;
    return *text == needle->bytes[0] && (needle->length == 1 || memcmp(text, needle->bytes, needle->length) == 0);
}

//@ pure function str_starts_with(string $haystack, string $needle): bool
static bool fn_str_starts_with(zl_context *cx, zl_string *haystack, zl_string *needle) {
    return needle->length <= haystack->length && starts_with(haystack->bytes, needle);
}

//@ pure function str_ends_with(string $haystack, string $needle): bool
static bool fn_str_ends_with(zl_context *cx, zl_string *haystack, zl_string *needle) {
    return needle->length <= haystack->length && starts_with(zl_string_end(haystack) - needle->length, needle);
}

//@ pure function substr_count(string $haystack, string $needle, int $offset = 0, ?int $length = null): int
static int64_t fn_substr_count(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                               zl_optional_int length) {
    if (!zl_require_not_empty(cx, needle, 2) || !resolve_offset(cx, &offset, haystack->length, 3)) return 0;
    if (length.present && !resolve_offset(cx, &length.value, haystack->length - (size_t)offset, 4)) return 0;
    const char *at = haystack->bytes + offset, *end = length.present ? at + length.value : zl_string_end(haystack);
    if (needle->length == 1) return (int64_t)zl_scan_count(at, end, zl_mark_byte, needle->bytes);
    int64_t count = 0;
    for (; (at = zl_find(at, end, needle->bytes, needle->length)); at += needle->length)
        count++;
    return count;
}

ZL_INLINE zl_vector mark_unlisted(zl_vector bytes, const void *data) {
    return ~zl_mark_listed(bytes, data);
}

const char *zl_skip_bytes(const char *at, const char *end, const zl_string *list, bool listed) {
    if (list->length <= 12)
        return listed ? zl_scan(at, end, mark_unlisted, list) : zl_scan(at, end, zl_mark_listed, list);
    if (at == end || (memchr(list->bytes, *at, list->length) != NULL) != listed) return at;
    zl_byte_set set = {0};
    for (size_t i = 0; i < list->length; i++)
        set.has[(unsigned char)list->bytes[i]] = true;
    while (at < end && zl_byte_set_has(&set, *at) == listed)
        at++;
    return at;
}

static int64_t span(zl_string *string, zl_string *list, int64_t offset, zl_optional_int length, bool listed) {
    zl_range range = zl_range_within(string->length, offset, length.present ? length.value : INT64_MAX);
    const char *start = string->bytes + range.start;
    return zl_skip_bytes(start, start + range.length, list, listed) - start;
}

//@ pure function strspn(string $string, string $characters, int $offset = 0, ?int $length = null): int
static int64_t fn_strspn(zl_context *cx, zl_string *string, zl_string *list, int64_t offset, zl_optional_int length) {
    return span(string, list, offset, length, true);
}

//@ pure function strcspn(string $string, string $characters, int $offset = 0, ?int $length = null): int
static int64_t fn_strcspn(zl_context *cx, zl_string *string, zl_string *list, int64_t offset, zl_optional_int length) {
    return span(string, list, offset, length, false);
}

//@ pure function strpbrk(string $string, string $characters): string|false
static zl_string *fn_strpbrk(zl_context *cx, zl_string *string, zl_string *list) {
    if (list->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a non-empty string");
        return NULL;
    }
    const char *found = zl_skip_bytes(string->bytes, zl_string_end(string), list, false);
    return found < zl_string_end(string) ? side_of(cx, string, found, false) : NULL;
}

//@ pure function substr_compare(string $haystack, string $needle, int $offset, ?int $length = null,
//@     bool $case_insensitive = false): int
static int64_t fn_substr_compare(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                 zl_optional_int length, bool fold) {
    if (length.present && (!zl_require_at_least(cx, length.value, 0, 4) || length.value == 0)) return 0;
    if (offset < -(int64_t)haystack->length) offset = 0;
    if (!resolve_offset(cx, &offset, haystack->length, 3)) return 0;
    size_t limit = length.present ? (size_t)length.value : SIZE_MAX;
    size_t left = zl_min_size(haystack->length - (size_t)offset, limit), right = zl_min_size(needle->length, limit);
    const char *text = haystack->bytes + offset;
    size_t common = zl_min_size(left, right);
    int difference = fold ? 0 : memcmp(text, needle->bytes, common);
    for (size_t i = 0; fold && !difference && i < common; i++)
        difference = (unsigned char)zl_lower(text[i]) - (unsigned char)zl_lower(needle->bytes[i]);
    return difference ? difference : (left > right) - (left < right);
}
