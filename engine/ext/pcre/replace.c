// Replacing matches by a template or by what a callback returns.
#include "ext/pcre/regex.h"

typedef struct replacer {
    zl_value templates; // A string or an array, unless there is a callback.
    const zl_callable *callback;
    int64_t flags;
    int64_t limit;
    int64_t count;
} replacer;

ZL_INLINE zl_vector mark_escapes(zl_vector bytes, const void *data) {
    return (bytes == '\\') | (bytes == '$');
}

// Reads \1, $12 or ${3}; gives -1, reading nothing, at anything else.
static int read_group_number(const char **cursor) {
    const char *at = *cursor + 1;
    bool braced = **cursor == '$' && *at == '{';
    at += braced;
    if (!zl_is_digit(*at)) return -1;
    int group = *at++ - '0';
    if (zl_is_digit(*at)) group = group * 10 + (*at++ - '0');
    if (braced && *at++ != '}') return -1;
    *cursor = at;
    return group;
}

static void add_template(zl_context *cx, zl_buffer *out, const zl_search *search, const zl_string *template) {
    const char *text = search->subject->bytes;
    for (const char *at = template->bytes, *end = zl_string_end(template); at < end;) {
        const char *escape = zl_scan(at, end, mark_escapes, NULL);
        zl_buffer_add_span(cx, out, at, escape);
        if ((at = escape) == end) break;
        int group = read_group_number(&at);
        if (group < 0) {
            at += at[0] == '\\' && (at[1] == '\\' || at[1] == '$');
            zl_buffer_add_byte(cx, out, *at++);
        } else if ((uint32_t)group < search->count && search->offsets[2 * group] != PCRE2_UNSET) {
            zl_buffer_add_span(cx, out, text + search->offsets[2 * group], text + search->offsets[2 * group + 1]);
        }
    }
}

static void add_result(zl_context *cx, zl_buffer *out, const zl_search *search, const replacer *how) {
    zl_value groups = zl_array_value(zl_search_groups(cx, search, how->flags));
    zl_value result = zl_call(cx, how->callback, 1, &groups);
    zl_release(cx, groups);
    if (!zl_is_defined(result)) return;
    zl_string *text = zl_to_string(cx, result);
    zl_buffer_add_span(cx, out, text->bytes, zl_string_end(text));
    zl_string_release(cx, text);
    zl_release(cx, result);
}

static zl_string *replace(zl_context *cx, replacer *how, zl_string *pattern, const zl_string *template,
                          zl_string *subject) {
    zl_search search;
    if (cx->exception || !zl_search_open(cx, &search, pattern)) return NULL;
    zl_search_start(cx, &search, subject, 0);
    zl_buffer out = {0};
    const char *copied = subject->bytes;
    for (uint64_t left = (uint64_t)how->limit; left > 0 && !cx->exception && zl_search_next(cx, &search); left--) {
        if (!out.bytes) zl_buffer_reserve(cx, &out, subject->length + (template ? template->length : 16));
        zl_buffer_add_span(cx, &out, copied, subject->bytes + search.offsets[0]);
        copied = subject->bytes + search.offset;
        how->count++;
        if (template) {
            add_template(cx, &out, &search, template);
        } else {
            add_result(cx, &out, &search, how);
        }
    }
    zl_search_close(&search);
    if (search.failed || cx->exception) {
        zl_buffer_free(cx, &out);
        return NULL;
    }
    if (!out.bytes) return zl_string_retain(subject);
    zl_buffer_add_span(cx, &out, copied, zl_string_end(subject));
    return zl_buffer_finish(cx, &out);
}

zl_string *zl_regex_replace(zl_context *cx, zl_string *pattern, zl_string *replacement, zl_string *subject,
                            int64_t limit, int64_t *count) {
    replacer how = {.limit = limit};
    zl_string *result = replace(cx, &how, pattern, replacement, subject);
    if (count) *count += how.count;
    return result;
}

static zl_string *replace_each(zl_context *cx, replacer *how, zl_value patterns, zl_string *subject) {
    if (zl_is(patterns, ZL_STRING)) {
        return replace(cx, how, patterns.string, how->callback ? NULL : how->templates.string, subject);
    }
    zl_string_retain(subject);
    uint32_t next = 0;
    ZL_ARRAY_EACH (patterns.array, position) {
        zl_string *pattern = zl_to_string(cx, zl_deref(patterns.array->values[position]));
        zl_string *template = how->callback ? NULL : zl_next_replacement(cx, how->templates, &next);
        zl_string *result = replace(cx, how, pattern, template, subject);
        zl_string_release(cx, pattern);
        zl_string_release(cx, template);
        zl_string_release(cx, subject);
        if (!(subject = result)) break;
    }
    return subject;
}

// With `filter`, a subject in which nothing matches is left out. Null stands for a failure.
static zl_value replace_in_text(zl_context *cx, replacer *how, zl_value patterns, zl_value subject, bool filter) {
    int64_t before = how->count;
    zl_string *text = zl_to_string(cx, subject), *result = replace_each(cx, how, patterns, text);
    zl_string_release(cx, text);
    if (result && (!filter || how->count > before)) return zl_string_value(result);
    zl_string_release(cx, result);
    return zl_null();
}

static zl_value replace_in(zl_context *cx, replacer *how, zl_value patterns, zl_value subject, bool filter) {
    if (zl_is(subject, ZL_STRING)) return replace_in_text(cx, how, patterns, subject, filter);
    zl_array *results = zl_array_new(cx, subject.array->count);
    ZL_ARRAY_EACH (subject.array, position) {
        zl_value result = replace_in_text(cx, how, patterns, zl_deref(subject.array->values[position]), filter);
        if (zl_is(result, ZL_STRING)) zl_array_add_new(cx, results, zl_array_key_at(subject.array, position), result);
    }
    return zl_array_value(results);
}

static zl_value replace_and_count(zl_context *cx, replacer how, zl_value patterns, zl_value subject,
                                  zl_reference *count, bool filter) {
    if (zl_is(how.templates, ZL_ARRAY) && !zl_is(patterns, ZL_ARRAY)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1,
                          "must be of type array when argument #2 ($replacement) is an array, string given");
        return zl_undefined();
    }
    zl_value result = replace_in(cx, &how, patterns, subject, filter);
    if (count) zl_reference_assign(cx, count, zl_int(how.count));
    return result;
}

//@ function preg_replace(array|string $pattern, array|string $replacement, array|string $subject, int $limit = -1,
//@     &$count = null): array|string|null
static zl_value fn_preg_replace(zl_context *cx, zl_value patterns, zl_value templates, zl_value subject, int64_t limit,
                                zl_reference *count) {
    return replace_and_count(cx, (replacer){.templates = templates, .limit = limit}, patterns, subject, count, false);
}

//@ function preg_filter(array|string $pattern, array|string $replacement, array|string $subject, int $limit = -1,
//@     &$count = null): array|string|null
static zl_value fn_preg_filter(zl_context *cx, zl_value patterns, zl_value templates, zl_value subject, int64_t limit,
                               zl_reference *count) {
    return replace_and_count(cx, (replacer){.templates = templates, .limit = limit}, patterns, subject, count, true);
}

//@ function preg_replace_callback(array|string $pattern, callable $callback, array|string $subject, int $limit = -1,
//@     &$count = null, int $flags = 0): array|string|null
static zl_value fn_preg_replace_callback(zl_context *cx, zl_value patterns, zl_callable *callback, zl_value subject,
                                         int64_t limit, zl_reference *count, int64_t flags) {
    replacer how = {.callback = callback, .flags = flags, .limit = limit};
    return replace_and_count(cx, how, patterns, subject, count, false);
}

static zl_value replace_by_entry(zl_context *cx, replacer *how, zl_value pattern, zl_value callback, zl_value subject) {
    zl_callable resolved;
    if (!zl_is(pattern, ZL_STRING) || !zl_resolve_callable(cx, callback, &resolved, NULL)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must contain only %s",
                          zl_is(pattern, ZL_STRING) ? "valid callbacks" : "string patterns as keys");
        return zl_null();
    }
    zl_callable held = zl_callable_retain(&resolved);
    zl_callable_finish(cx, &resolved);
    how->callback = &held;
    zl_value result = replace_in(cx, how, pattern, subject, false);
    how->callback = NULL;
    zl_callable_release(cx, &held);
    return result;
}

//@ function preg_replace_callback_array(array $pattern, array|string $subject, int $limit = -1, &$count = null,
//@     int $flags = 0): array|string|null
static zl_value fn_preg_replace_callback_array(zl_context *cx, zl_array *callbacks, zl_value subject, int64_t limit,
                                               zl_reference *count, int64_t flags) {
    replacer how = {.flags = flags, .limit = limit};
    zl_retain(subject);
    ZL_ARRAY_EACH (callbacks, position) {
        zl_value pattern = zl_array_key_at(callbacks, position), callback = zl_deref(callbacks->values[position]);
        zl_replace(cx, &subject, replace_by_entry(cx, &how, pattern, callback, subject));
        if (zl_is(subject, ZL_NULL) || cx->exception) return subject;
    }
    if (count) zl_reference_assign(cx, count, zl_int(how.count));
    return subject;
}
