// Compiling, caching and running patterns.
#include "ext/pcre/regex.h"
#include "base/utf8.h"
#include "ext/standard/locale.h"

#include <stdlib.h>

enum { CACHE_LIMIT = 4096, JIT_STACK_SIZE = 192 * 1024, LONG_SUBJECT = 128 };

//@ lasting state
typedef struct zl_regex_cache {
    size_t count;
    size_t users;
    pcre2_match_data *match;
    uint32_t match_size;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    zl_regex *chains[CACHE_LIMIT / 4];
} zl_regex_cache;

//@ ini pcre.backtrack_limit = "1000000" all on_change(settings_changed)
//@ ini pcre.recursion_limit = "100000" all on_change(settings_changed)
//@ ini pcre.jit = "1" all on_change(settings_changed)
static bool settings_changed(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    ZL_STATE(cx, zl_regex_state)->configured = false;
    return true;
}

//@ const int PCRE_VERSION_MAJOR = PCRE2_MAJOR
//@ const int PCRE_VERSION_MINOR = PCRE2_MINOR

//@ const PCRE_VERSION
static zl_value library_version(zl_context *cx) {
    char version[64];
    pcre2_config(PCRE2_CONFIG_VERSION, version);
    return zl_string_value(zl_string_from_c(cx, version));
}

//@ const PCRE_JIT_SUPPORT
static zl_value library_has_jit(zl_context *cx) {
    uint32_t present;
    pcre2_config(PCRE2_CONFIG_JIT, &present);
    return zl_bool(present);
}

static void *require(zl_context *cx, void *allocated) {
    if (!allocated) zl_fatal(cx, "Out of memory");
    return allocated;
}

static ZL_NOINLINE void configure(zl_context *cx, zl_regex_state *state) {
    zl_regex_cache *cache = state->cache = ZL_LASTING_STATE(cx, zl_regex_cache);
    if (!cache->context) {
        cache->context = require(cx, pcre2_match_context_create(NULL));
        cache->stack = pcre2_jit_stack_create(JIT_STACK_SIZE / 6, JIT_STACK_SIZE, NULL);
        pcre2_jit_stack_assign(cache->context, NULL, cache->stack);
    }
    pcre2_set_match_limit(cache->context, (uint32_t)zl_ini_int(cx, ZL_INI(pcre_backtrack_limit)));
    pcre2_set_depth_limit(cache->context, (uint32_t)zl_ini_int(cx, ZL_INI(pcre_recursion_limit)));
    state->jit = zl_ini_bool(cx, ZL_INI(pcre_jit));
    state->configured = true;
}

static void free_regex(zl_regex *regex) {
    pcre2_code_free(regex->code);
    if (regex->tables) pcre2_maketables_free(NULL, regex->tables);
    free(regex->locale);
    free(regex);
}

// Drops the patterns that are not in use from the chains whose numbers are `first` and every `step`th after it.
static void evict(zl_regex_cache *cache, size_t first, size_t step) {
    for (size_t i = first; i < ZL_COUNT_OF(cache->chains); i += step) {
        for (zl_regex **link = &cache->chains[i], *regex; (regex = *link);) {
            if (regex->users) {
                link = &regex->next;
                continue;
            }
            *link = regex->next;
            free_regex(regex);
            cache->count--;
        }
    }
}

// A fatal error leaves searches open.
//@ hook post_shutdown
static void forget_users(zl_context *cx) {
    zl_regex_state *state = ZL_STATE_IF_USED(cx, zl_regex_state);
    if (!state || !state->cache || !state->cache->users) return;
    for (size_t i = 0; i < ZL_COUNT_OF(state->cache->chains); i++) {
        for (zl_regex *regex = state->cache->chains[i]; regex; regex = regex->next)
            regex->users = 0;
    }
    state->cache->users = 0;
}

//@ hook context_destroy
static void free_cache(zl_context *cx) {
    zl_regex_cache *cache = ZL_LASTING_STATE(cx, zl_regex_cache);
    evict(cache, 0, 1);
    pcre2_match_data_free(cache->match);
    pcre2_match_context_free(cache->context);
    pcre2_jit_stack_free(cache->stack);
}

typedef struct pattern_parts {
    const char *start;
    const char *end;
    uint32_t options;
    uint32_t extra_options;
} pattern_parts;

static bool read_modifiers(zl_context *cx, pattern_parts *parts, const char *at, const char *end) {
    for (; at < end; at++) {
        switch (*at) {
        case 'i': parts->options |= PCRE2_CASELESS; break;
        case 'm': parts->options |= PCRE2_MULTILINE; break;
        case 'n': parts->options |= PCRE2_NO_AUTO_CAPTURE; break;
        case 's': parts->options |= PCRE2_DOTALL; break;
        case 'x': parts->options |= PCRE2_EXTENDED; break;
        case 'A': parts->options |= PCRE2_ANCHORED; break;
        case 'D': parts->options |= PCRE2_DOLLAR_ENDONLY; break;
        case 'U': parts->options |= PCRE2_UNGREEDY; break;
        case 'J': parts->options |= PCRE2_DUPNAMES; break;
        case 'u': parts->options |= PCRE2_UTF | PCRE2_UCP; break;
#ifdef PCRE2_EXTRA_CASELESS_RESTRICT
        case 'r': parts->extra_options |= PCRE2_EXTRA_CASELESS_RESTRICT; break;
#endif
        case 'S':
        case 'X':
        case ' ':
        case '\n':
        case '\r': break;
        case '\0': zl_warn(cx, "NUL byte is not a valid modifier"); return false;
        default: zl_warn(cx, "Unknown modifier '%c'", *at); return false;
        }
    }
    return true;
}

static bool split_pattern(zl_context *cx, const zl_string *pattern, pattern_parts *parts) {
    const char *at = pattern->bytes, *end = zl_string_end(pattern);
    while (zl_is_white_space(*at))
        at++;
    if (at == end || zl_digit_value(*at) < 36 || *at == '\\' || *at == '\0') {
        zl_warn(cx,
                at == end ? "Empty regular expression" : "Delimiter must not be alphanumeric, backslash, or NUL byte");
        return false;
    }
    char opener = *at++, closer = opener == '(' ? ')' : strchr("[{<", opener) ? opener + 2 : opener;
    *parts = (pattern_parts){.start = at};
    for (size_t depth = 1; at < end; at++) {
        if (*at == '\\' && at + 1 < end) {
            at++;
        } else if (*at == closer && --depth == 0) {
            parts->end = at;
            return read_modifiers(cx, parts, at + 1, end);
        } else if (*at == opener) {
            depth++;
        }
    }
    zl_warn(cx, "No ending %sdelimiter '%c' found", opener == closer ? "" : "matching ", closer);
    return false;
}

static bool compile_code(zl_context *cx, zl_regex *regex, const pattern_parts *parts, int *error, size_t *offset) {
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context) return false;
    if (regex->tables) pcre2_set_character_tables(context, regex->tables);
    pcre2_set_compile_extra_options(context, parts->extra_options);
    regex->code = pcre2_compile((PCRE2_SPTR)parts->start, (size_t)(parts->end - parts->start), parts->options, error,
                                offset, context);
    pcre2_compile_context_free(context);
    return regex->code;
}

static uint32_t pattern_number(const zl_regex *regex, uint32_t what) {
    uint32_t number = 0;
    pcre2_pattern_info(regex->code, what, &number);
    return number;
}

static void study(zl_regex *regex) {
    uint32_t options = pattern_number(regex, PCRE2_INFO_ALLOPTIONS);
    regex->group_count = pattern_number(regex, PCRE2_INFO_CAPTURECOUNT) + 1;
    regex->has_names = pattern_number(regex, PCRE2_INFO_NAMECOUNT);
    regex->is_utf = options & PCRE2_UTF;
    regex->starts_at_offset = options & PCRE2_ANCHORED || memmem(regex->pattern, regex->length, "\\G", 2);
    size_t size = 0;
    if (regex->wanted_jit && pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0) {
        pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &size);
    }
    regex->is_jitted = size > 0;
}

static zl_regex *compile(zl_context *cx, zl_string *pattern, const char *locale, bool jit) {
    pattern_parts parts;
    if (!split_pattern(cx, pattern, &parts)) return NULL;
    zl_regex *regex = require(cx, malloc(sizeof *regex + pattern->length));
    *regex = (zl_regex){.hash = zl_string_hash(pattern), .wanted_jit = jit, .length = pattern->length};
    memcpy(regex->pattern, pattern->bytes, pattern->length);
    if (locale && (regex->locale = strdup(locale))) regex->tables = pcre2_maketables(NULL);
    int error = PCRE2_ERROR_NOMEMORY;
    size_t offset = 0;
    if (compile_code(cx, regex, &parts, &error, &offset)) {
        study(regex);
        return regex;
    }
    free_regex(regex);
    char message[256];
    pcre2_get_error_message(error, (PCRE2_UCHAR *)message, sizeof message);
    zl_warn(cx, "Compilation failed: %s at offset %zu", message, offset);
    return NULL;
}

static ZL_NOINLINE zl_regex *add_regex(zl_context *cx, zl_regex_state *state, zl_string *pattern, const char *locale) {
    zl_regex_cache *cache = state->cache;
    zl_regex *regex = compile(cx, pattern, locale, state->jit);
    if (!regex) {
        state->last_error = PREG_INTERNAL_ERROR;
        return NULL;
    }
    if (cache->count >= CACHE_LIMIT) {
        evict(cache, regex->hash % 8, 8);
        zl_array_release(cx, state->group_names);
        state->group_names = NULL;
    }
    zl_regex **chain = &cache->chains[regex->hash % ZL_COUNT_OF(cache->chains)];
    regex->next = *chain;
    *chain = regex;
    cache->count++;
    return regex;
}

static bool is_compiled_from(zl_regex *regex, zl_string *pattern, const char *locale, bool jit) {
    if (regex->hash != pattern->hash || regex->length != pattern->length || regex->wanted_jit != jit) return false;
    if ((locale || regex->locale) && (!locale || !regex->locale || strcmp(locale, regex->locale) != 0)) return false;
    if (regex->literal == pattern && pattern->refs == 0) return true;
    if (memcmp(regex->pattern, pattern->bytes, pattern->length) != 0) return false;
    if (pattern->refs == 0) regex->literal = pattern;
    return true;
}

// What is found moves to the front, past the patterns that were made for one use.
static zl_regex *find_regex(zl_context *cx, zl_regex_state *state, zl_string *pattern) {
    const char *locale = zl_locale_ctype_name(cx);
    zl_regex **chain = &state->cache->chains[zl_string_hash(pattern) % ZL_COUNT_OF(state->cache->chains)];
    for (zl_regex **link = chain, *regex; (regex = *link); link = &regex->next) {
        if (!is_compiled_from(regex, pattern, locale, state->jit)) continue;
        if (link == chain) return regex;
        *link = regex->next;
        regex->next = *chain;
        return *chain = regex;
    }
    return add_regex(cx, state, pattern, locale);
}

static ZL_NOINLINE void grow_match(zl_context *cx, zl_regex_cache *cache, uint32_t groups) {
    pcre2_match_data *match = require(cx, pcre2_match_data_create(groups + 16, NULL));
    pcre2_match_data_free(cache->match);
    cache->match = match;
    cache->match_size = groups + 16;
}

bool zl_search_open(zl_context *cx, zl_search *search, zl_string *pattern) {
    zl_regex_state *state = search->state = ZL_STATE(cx, zl_regex_state);
    if (ZL_UNLIKELY(!state->configured)) configure(cx, state);
    zl_regex *regex = search->regex = find_regex(cx, state, pattern);
    if (!regex) return false;
    if (ZL_UNLIKELY(regex->group_count > state->cache->match_size)) grow_match(cx, state->cache, regex->group_count);
    regex->users++;
    state->cache->users++;
    return true;
}

void zl_search_close(zl_search *search) {
    search->regex->users--;
    search->state->cache->users--;
}

bool zl_regex_is_valid(zl_context *cx, zl_string *pattern) {
    zl_search search;
    if (!zl_search_open(cx, &search, pattern)) return false;
    zl_search_close(&search);
    return true;
}

// A lexer matches at each offset of one subject, which must not be checked each time, even if it searches its tokens
// too.
static bool is_valid_text(zl_context *cx, zl_regex_state *state, zl_string *subject, size_t offset) {
    zl_string **known = state->valid_subjects;
    if (subject == known[0] || subject == known[1]) return true;
    if (!zl_utf8_is_valid(subject->bytes, subject->length)) return false;
    if (subject->length >= LONG_SUBJECT) {
        zl_string_release(cx, known[offset > 0]);
        known[offset > 0] = zl_string_retain(subject);
    }
    return true;
}

void zl_search_start(zl_context *cx, zl_search *search, zl_string *subject, size_t offset) {
    search->subject = subject;
    search->offset = offset;
    search->after_empty = search->failed = false;
    search->checked = !search->regex->is_utf ||
                      (!zl_utf8_continues(subject->bytes[offset]) && is_valid_text(cx, search->state, subject, offset));
    search->state->last_error = PREG_NO_ERROR;
}

ZL_INLINE int run(const zl_search *search, uint32_t options) {
    const zl_regex *regex = search->regex;
    zl_regex_cache *cache = search->state->cache;
    PCRE2_SPTR text = (PCRE2_SPTR)search->subject->bytes;
    size_t length = search->subject->length;
    if (ZL_LIKELY(regex->is_jitted && search->checked && !(options & PCRE2_ANCHORED))) {
        return pcre2_jit_match(regex->code, text, length, search->offset, options, cache->match, cache->context);
    }
    if (search->checked) options |= PCRE2_NO_UTF_CHECK;
    return pcre2_match(regex->code, text, length, search->offset, options, cache->match, cache->context);
}

static int run_after_empty(zl_search *search) {
    if (!search->regex->starts_at_offset) return run(search, PCRE2_NOTEMPTY_ATSTART);
    int result = run(search, PCRE2_NOTEMPTY_ATSTART | PCRE2_ANCHORED);
    if (result != PCRE2_ERROR_NOMATCH || search->offset == search->subject->length) return result;
    do {
        search->offset++;
    } while (search->regex->is_utf && zl_utf8_continues(search->subject->bytes[search->offset]));
    return run(search, 0);
}

static zl_regex_error error_for(int result) {
    switch (result) {
    case PCRE2_ERROR_MATCHLIMIT: return PREG_BACKTRACK_LIMIT_ERROR;
    case PCRE2_ERROR_DEPTHLIMIT: return PREG_RECURSION_LIMIT_ERROR;
    case PCRE2_ERROR_BADUTFOFFSET: return PREG_BAD_UTF8_OFFSET_ERROR;
    case PCRE2_ERROR_JIT_STACKLIMIT: return PREG_JIT_STACKLIMIT_ERROR;
    case PCRE2_ERROR_UTF8_ERR21 ... PCRE2_ERROR_UTF8_ERR1: return PREG_BAD_UTF8_ERROR;
    default: return PREG_INTERNAL_ERROR;
    }
}

bool zl_search_next(zl_context *cx, zl_search *search) {
    // \C can end a match inside a character, where only PCRE2's own check is safe.
    if (search->regex->is_utf && zl_utf8_continues(search->subject->bytes[search->offset])) search->checked = false;
    int result = ZL_UNLIKELY(search->after_empty) ? run_after_empty(search) : run(search, 0);
    if (result == PCRE2_ERROR_NOMATCH) return false;
    const size_t *offsets = search->offsets = pcre2_get_ovector_pointer(search->state->cache->match);
    if (ZL_UNLIKELY(result <= 0 || offsets[1] < offsets[0] || offsets[0] < search->offset)) {
        search->state->last_error = error_for(result);
        search->failed = true;
        return false;
    }
    search->count = (uint32_t)result;
    search->mark = (const char *)pcre2_get_mark(search->state->cache->match);
    search->offset = offsets[1];
    search->after_empty = offsets[0] == offsets[1];
    search->checked = true;
    return true;
}

static zl_array *list_names(zl_context *cx, const zl_regex *regex) {
    const unsigned char *table;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &table);
    size_t entry_size = pattern_number(regex, PCRE2_INFO_NAMEENTRYSIZE);
    const char **names = zl_alloc_zeroed(cx, regex->group_count * sizeof *names);
    for (uint32_t left = pattern_number(regex, PCRE2_INFO_NAMECOUNT); left > 0; left--, table += entry_size)
        names[table[0] << 8 | table[1]] = (const char *)table + 2;
    zl_array *list = zl_array_new(cx, regex->group_count);
    for (uint32_t group = 0; group < regex->group_count; group++) {
        zl_string *name = names[group] ? zl_find_interned(cx, names[group], strlen(names[group])) : NULL;
        if (names[group] && !name) name = zl_string_from_c(cx, names[group]);
        zl_array_push(cx, list, name ? zl_string_value(name) : zl_null());
    }
    zl_free(cx, names);
    return list;
}

const zl_array *zl_search_names(zl_context *cx, const zl_search *search) {
    zl_regex_state *state = search->state;
    if (!state->group_names) state->group_names = zl_array_new_map(cx, 8);
    zl_value *names = zl_array_slot(cx, state->group_names, zl_int((intptr_t)search->regex));
    if (!zl_is(*names, ZL_ARRAY)) *names = zl_array_value(list_names(cx, search->regex));
    return names->array;
}
