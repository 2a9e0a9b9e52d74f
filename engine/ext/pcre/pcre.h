// Regular expressions, for other extensions. A pattern has PHP's delimiters and modifiers.
#pragma once
#include "value/context.h"

//@ constants
enum {
    PREG_PATTERN_ORDER = 1,
    PREG_SET_ORDER = 2,
    PREG_OFFSET_CAPTURE = 256,
    PREG_UNMATCHED_AS_NULL = 512,
    PREG_SPLIT_NO_EMPTY = 1,
    PREG_SPLIT_DELIM_CAPTURE = 2,
    PREG_SPLIT_OFFSET_CAPTURE = 4,
    PREG_GREP_INVERT = 1,
};

// Whether it compiles; if not, there has been a warning.
bool zl_regex_is_valid(zl_context *cx, zl_string *pattern);
// preg_match(), or preg_match_all() with `all`: the number of matches, or -1 for false. `groups` may be NULL; it gets
// an array, unless the pattern is bad.
int64_t zl_regex_match(zl_context *cx, zl_string *pattern, zl_string *subject, zl_array **groups, int64_t flags,
                       int64_t offset, bool all);
// These give NULL on failure. A negative limit is none. `count` is added to.
ZL_MUST_USE zl_string *zl_regex_replace(zl_context *cx, zl_string *pattern, zl_string *replacement, zl_string *subject,
                                        int64_t limit, int64_t *count);
ZL_MUST_USE zl_array *zl_regex_split(zl_context *cx, zl_string *pattern, zl_string *subject, int64_t limit,
                                     int64_t flags);
