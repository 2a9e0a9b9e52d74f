// Matching, splitting and quoting.
#include "ext/pcre/regex.h"

ZL_INLINE zl_value piece(zl_context *cx, zl_string *subject, size_t start, size_t end, bool with_offset,
                         bool unset_as_null) {
    zl_value text;
    if (start == PCRE2_UNSET) {
        text = unset_as_null ? zl_null() : zl_string_value(zl_empty_string());
    } else if (end - start == subject->length) {
        text = zl_retain(zl_string_value(subject));
    } else {
        text = zl_text_value(cx, subject->bytes + start, end - start);
    }
    if (!with_offset) return text;
    zl_array *pair = zl_array_new(cx, 2);
    zl_array_push(cx, pair, text);
    zl_array_push(cx, pair, zl_int((int64_t)start));
    return zl_array_value(pair);
}

ZL_INLINE zl_value group_value(zl_context *cx, const zl_search *search, uint32_t group, int64_t flags) {
    size_t start = group < search->count ? search->offsets[2 * group] : PCRE2_UNSET;
    return piece(cx, search->subject, start, search->offsets[2 * group + 1], flags & PREG_OFFSET_CAPTURE,
                 flags & PREG_UNMATCHED_AS_NULL);
}

// Takes the value over. Of groups that share a name, one that took no part does not hide another.
static void add_named_group(zl_context *cx, zl_array *groups, const zl_array *names, uint32_t group, zl_value value,
                            bool took_part) {
    zl_value name = names->values[group];
    if (zl_is(name, ZL_STRING) && (took_part || !zl_array_find(groups, name.string))) {
        zl_array_set_key(cx, groups, name, zl_retain(value));
    }
    zl_array_add_new(cx, groups, zl_int(group), value);
}

static zl_value mark_value(zl_context *cx, const zl_search *search) {
    return zl_string_value(zl_string_from_c(cx, search->mark));
}

zl_array *zl_search_groups(zl_context *cx, const zl_search *search, int64_t flags) {
    uint32_t count = flags & PREG_UNMATCHED_AS_NULL ? search->regex->group_count : search->count;
    zl_array *groups;
    if (search->regex->has_names) {
        const zl_array *names = zl_search_names(cx, search);
        groups = zl_array_new_map(cx, 2 * count);
        for (uint32_t group = 0; group < count; group++) {
            bool took_part = group < search->count && search->offsets[2 * group] != PCRE2_UNSET;
            add_named_group(cx, groups, names, group, group_value(cx, search, group, flags), took_part);
        }
    } else {
        groups = zl_array_new(cx, count);
        for (uint32_t group = 0; group < count; group++)
            zl_array_push(cx, groups, group_value(cx, search, group, flags));
    }
    if (ZL_UNLIKELY(search->mark)) zl_array_set(cx, groups, ZL_STR("MARK"), mark_value(cx, search));
    return groups;
}

static int64_t match_once(zl_context *cx, zl_search *search, zl_array **groups, int64_t flags) {
    if (!zl_search_next(cx, search)) return 0;
    if (groups) *groups = zl_search_groups(cx, search, flags);
    return 1;
}

static int64_t match_by_set(zl_context *cx, zl_search *search, zl_array **sets, int64_t flags) {
    int64_t count = 0;
    for (; zl_search_next(cx, search); count++) {
        if (!sets) continue;
        if (count == 0) *sets = zl_array_new(cx, 8);
        zl_array_push(cx, *sets, zl_array_value(zl_search_groups(cx, search, flags)));
    }
    return count;
}

static int64_t match_by_group(zl_context *cx, zl_search *search, zl_array **result, int64_t flags) {
    uint32_t group_count = search->regex->group_count;
    zl_array *columns = zl_array_new(cx, group_count), *marks = NULL;
    for (uint32_t group = 0; group < group_count; group++)
        zl_array_push(cx, columns, zl_array_value(zl_empty_array()));
    int64_t count = 0;
    for (; zl_search_next(cx, search); count++) {
        for (uint32_t group = 0; group < group_count; group++)
            zl_array_push(cx, zl_array_separate(cx, &columns->values[group]), group_value(cx, search, group, flags));
        if (search->mark && !marks) marks = zl_array_new(cx, 8);
        if (search->mark) zl_array_set_int(cx, marks, count, mark_value(cx, search));
    }
    *result = columns;
    if (search->regex->has_names) {
        const zl_array *names = zl_search_names(cx, search);
        *result = zl_array_new_map(cx, 2 * group_count);
        for (uint32_t group = 0; group < group_count; group++)
            add_named_group(cx, *result, names, group, zl_retain(columns->values[group]), true);
        zl_array_release(cx, columns);
    }
    if (marks) zl_array_set(cx, *result, ZL_STR("MARK"), zl_array_value(marks));
    return count;
}

static int64_t match_from(zl_context *cx, zl_search *search, zl_string *subject, zl_array **groups, int64_t flags,
                          int64_t offset, bool all) {
    int64_t order = flags & 0xFF;
    if (order > (all ? PREG_SET_ORDER : 0)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be a PREG_* constant");
        return -1;
    }
    if (offset > (int64_t)subject->length) {
        search->state->last_error = PREG_INTERNAL_ERROR;
        return -1;
    }
    zl_search_start(cx, search, subject, zl_range_within(subject->length, offset, 0).start);
    int64_t count = !all                                 ? match_once(cx, search, groups, flags)
                    : order == PREG_SET_ORDER || !groups ? match_by_set(cx, search, groups, flags)
                                                         : match_by_group(cx, search, groups, flags);
    return search->failed ? -1 : count;
}

int64_t zl_regex_match(zl_context *cx, zl_string *pattern, zl_string *subject, zl_array **groups, int64_t flags,
                       int64_t offset, bool all) {
    zl_search search;
    if (!zl_search_open(cx, &search, pattern)) return -1;
    if (groups) *groups = zl_empty_array();
    int64_t count = match_from(cx, &search, subject, groups, flags, offset, all);
    zl_search_close(&search);
    return count;
}

ZL_INLINE zl_value match(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *matches, int64_t flags,
                         int64_t offset, bool all) {
    if (offset == INT64_MIN) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 5, "must be greater than %" PRId64, offset);
        return zl_undefined();
    }
    zl_array *groups = NULL;
    int64_t count = zl_regex_match(cx, pattern, subject, matches ? &groups : NULL, flags, offset, all);
    if (groups) zl_reference_assign(cx, matches, zl_array_value(groups));
    return count < 0 ? zl_bool(false) : zl_int(count);
}

//@ function preg_match(string $pattern, string $subject, &$matches = null, int $flags = 0, int $offset = 0): int|false
static zl_value fn_preg_match(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *matches,
                              int64_t flags, int64_t offset) {
    return match(cx, pattern, subject, matches, flags, offset, false);
}

//@ function preg_match_all(string $pattern, string $subject, &$matches = null, int $flags = 0, int $offset = 0):
//@     int|false
static zl_value fn_preg_match_all(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *matches,
                                  int64_t flags, int64_t offset) {
    return match(cx, pattern, subject, matches, flags, offset, true);
}

//@ function preg_grep(string $pattern, array $array, int $flags = 0): array|false
static zl_array *fn_preg_grep(zl_context *cx, zl_string *pattern, zl_array *array, int64_t flags) {
    zl_search search;
    if (!zl_search_open(cx, &search, pattern)) return NULL;
    search.state->last_error = PREG_NO_ERROR;
    zl_array *result = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (array, position) {
        zl_string *subject = zl_to_string(cx, zl_deref(array->values[position]));
        zl_search_start(cx, &search, subject, 0);
        bool wanted = zl_search_next(cx, &search) != (flags & PREG_GREP_INVERT);
        zl_string_release(cx, subject);
        if (search.failed) break;
        if (wanted) zl_array_add_new(cx, result, zl_array_key_at(array, position), zl_retain(array->values[position]));
    }
    zl_search_close(&search);
    return result;
}

ZL_INLINE bool add_piece(zl_context *cx, zl_array *pieces, zl_string *subject, size_t start, size_t end,
                         int64_t flags) {
    if (start == end && flags & PREG_SPLIT_NO_EMPTY) return false;
    zl_array_push(cx, pieces, piece(cx, subject, start, end, flags & PREG_SPLIT_OFFSET_CAPTURE, false));
    return true;
}

//@ function preg_split(string $pattern, string $subject, int $limit = -1, int $flags = 0): array|false
zl_array *zl_regex_split(zl_context *cx, zl_string *pattern, zl_string *subject, int64_t limit, int64_t flags) {
    zl_search search;
    if (!zl_search_open(cx, &search, pattern)) return NULL;
    zl_search_start(cx, &search, subject, 0);
    if (limit == 0 || limit == -1) limit = INT64_MAX;
    zl_array *pieces = zl_array_new(cx, 8);
    size_t start = 0;
    for (; limit > 1 && zl_search_next(cx, &search); start = search.offset) {
        limit -= add_piece(cx, pieces, subject, start, search.offsets[0], flags);
        for (uint32_t group = 1; flags & PREG_SPLIT_DELIM_CAPTURE && group < search.count; group++)
            add_piece(cx, pieces, subject, search.offsets[2 * group], search.offsets[2 * group + 1], flags);
    }
    zl_search_close(&search);
    if (search.failed) {
        zl_array_release(cx, pieces);
        return NULL;
    }
    add_piece(cx, pieces, subject, start, subject->length, flags);
    return pieces;
}

ZL_INLINE zl_vector mark_special(zl_vector bytes, const void *delimiter) {
    return zl_mark_byte(bytes, delimiter) | (bytes == 0) | (bytes == '!') | zl_vector_between(bytes, '#', '$') |
           zl_vector_between(bytes, '(', '+') | zl_vector_between(bytes, '-', '.') | (bytes == ':') |
           zl_vector_between(bytes, '<', '?') | zl_vector_between(bytes, '[', '^') | zl_vector_between(bytes, '{', '}');
}

ZL_INLINE char *quote(char *out, const char **at, const char *end, const void *data) {
    const char *byte = (*at)++;
    *out++ = '\\';
    return *byte ? zl_append(out, byte, 1) : zl_append(out, "000", 3);
}

//@ pure function preg_quote(string $str, ?string $delimiter = null): string
static zl_string *fn_preg_quote(zl_context *cx, zl_string *text, zl_string *delimiter) {
    return zl_string_escape(cx, text, mark_special, delimiter ? delimiter->bytes : "", 4, quote);
}

//@ function preg_last_error(): int
static int64_t fn_preg_last_error(zl_context *cx) {
    return ZL_STATE(cx, zl_regex_state)->last_error;
}

//@ function preg_last_error_msg(): string
static zl_string *fn_preg_last_error_msg(zl_context *cx) {
    static const char *const messages[] = {
        [PREG_NO_ERROR] = "No error",
        [PREG_INTERNAL_ERROR] = "Internal error",
        [PREG_BACKTRACK_LIMIT_ERROR] = "Backtrack limit exhausted",
        [PREG_RECURSION_LIMIT_ERROR] = "Recursion limit exhausted",
        [PREG_BAD_UTF8_ERROR] = "Malformed UTF-8 characters, possibly incorrectly encoded",
        [PREG_BAD_UTF8_OFFSET_ERROR] = "The offset did not correspond to the beginning of a valid UTF-8 code point",
        [PREG_JIT_STACKLIMIT_ERROR] = "JIT stack limit exhausted",
    };
    return zl_string_from_c(cx, messages[fn_preg_last_error(cx)]);
}
