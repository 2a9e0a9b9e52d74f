// Compiled patterns, and stepping through a subject's matches.
#pragma once
#include "ext/pcre/pcre.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

//@ constants
typedef enum zl_regex_error {
    PREG_NO_ERROR,
    PREG_INTERNAL_ERROR,
    PREG_BACKTRACK_LIMIT_ERROR,
    PREG_RECURSION_LIMIT_ERROR,
    PREG_BAD_UTF8_ERROR,
    PREG_BAD_UTF8_OFFSET_ERROR,
    PREG_JIT_STACKLIMIT_ERROR,
} zl_regex_error;

// On malloc's heap, and kept by the context from one request to the next.
typedef struct zl_regex {
    struct zl_regex *next;    // In the cache's chain.
    const zl_string *literal; // The static string that last asked for it; never read.
    uint32_t hash;
    uint32_t users;       // Searches in progress, which PHP code may have interrupted.
    uint32_t group_count; // With the whole match.
    bool has_names;
    bool is_utf;
    bool is_jitted;
    bool wanted_jit;
    bool starts_at_offset; // Anchored, or with \G.
    pcre2_code *code;
    const uint8_t *tables; // A locale's, or NULL.
    char *locale;
    size_t length;
    char pattern[];
} zl_regex;

// It describes the context's cache of patterns, which may change between a checkpoint and its use.
//@ fresh state
typedef struct zl_regex_state {
    zl_regex_error last_error;
    bool configured; // The match context has this request's limits.
    bool jit;
    struct zl_regex_cache *cache;
    // The last long ones that proved to be UTF-8: one searched from its start, and one from further on.
    zl_string *valid_subjects[2];
    zl_array *group_names; // See zl_search_names(); by the pattern's address.
} zl_regex_state;

typedef struct zl_search {
    zl_regex_state *state;
    zl_regex *regex;
    zl_string *subject;
    size_t offset; // Where the next match is looked for.
    bool checked;  // The subject needs no check of its encoding.
    bool after_empty;
    bool failed;
    // These describe the last match, until PHP code runs.
    uint32_t count; // Groups up to the last that took part.
    const size_t *offsets;
    const char *mark;
} zl_search;

// False, with a warning, if the pattern is bad. Otherwise it must be closed.
bool zl_search_open(zl_context *cx, zl_search *search, zl_string *pattern);
void zl_search_close(zl_search *search);
// The subject is borrowed.
void zl_search_start(zl_context *cx, zl_search *search, zl_string *subject, size_t offset);
// False when there are no more matches, or it has `failed`.
bool zl_search_next(zl_context *cx, zl_search *search);
// A list of each group's name, or null. Borrowed until PHP code runs.
const zl_array *zl_search_names(zl_context *cx, const zl_search *search);
// The last match as preg_match() gives it.
ZL_MUST_USE zl_array *zl_search_groups(zl_context *cx, const zl_search *search, int64_t flags);
