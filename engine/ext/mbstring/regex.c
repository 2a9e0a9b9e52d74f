// The mb_ereg functions, on Oniguruma.
#include "ext/mbstring/mbstring.h"
#include "request/request.h"

#define ONIG_ESCAPE_UCHAR_COLLISION
#include <oniguruma.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

//@ ini mbstring.regex_retry_limit = "1000000" all
//@ ini mbstring.regex_stack_limit = "100000" all

//@ const MB_ONIGURUMA_VERSION
static zl_value library_version(zl_context *cx) {
    return zl_string_value(zl_string_from_c(cx, onig_version()));
}

typedef struct regex_encoding {
    const char *name;
    const char *aliases; // Beside mbstring's.
    OnigEncoding library;
} regex_encoding;

#define ISO_8859(part) {"ISO-8859-" #part, " ISO_8859_" #part " ISO8859_" #part " ", ONIG_ENCODING_ISO_8859_##part}

static const regex_encoding encodings[] = {
    {"UTF-8", "", ONIG_ENCODING_UTF8},
    {"EUC-JP", " UJIS EUCJP-WIN ", ONIG_ENCODING_EUC_JP},
    {"UTF-16", " UTF-16BE ", ONIG_ENCODING_UTF16_BE},
    {"UTF-16LE", "", ONIG_ENCODING_UTF16_LE},
    {"UCS-4", " UTF-32 UTF-32BE ", ONIG_ENCODING_UTF32_BE},
    {"UCS-4LE", " UTF-32LE ", ONIG_ENCODING_UTF32_LE},
    {"SJIS", " CP932 MS932 SJIS-WIN WINDOWS-31J ", ONIG_ENCODING_SJIS},
    {"BIG5", "", ONIG_ENCODING_BIG5},
    {"EUC-CN", " GB-2312 GB_2312 ", ONIG_ENCODING_EUC_CN},
    {"EUC-TW", "", ONIG_ENCODING_EUC_TW},
    {"EUC-KR", "", ONIG_ENCODING_EUC_KR},
    {"KOI8R", " KOI-8R ", ONIG_ENCODING_KOI8_R},
    ISO_8859(1),
    ISO_8859(2),
    ISO_8859(3),
    ISO_8859(4),
    ISO_8859(5),
    ISO_8859(6),
    ISO_8859(7),
    ISO_8859(8),
    ISO_8859(9),
    ISO_8859(10),
    ISO_8859(11),
    ISO_8859(13),
    ISO_8859(14),
    ISO_8859(15),
    ISO_8859(16),
    {"ASCII", " US_ASCII ISO646 ", ONIG_ENCODING_ASCII},
};

static const char syntax_letters[] = "rjugczbd";
static OnigSyntaxType *const syntaxes[] = {ONIG_SYNTAX_RUBY,        ONIG_SYNTAX_JAVA,          ONIG_SYNTAX_GNU_REGEX,
                                           ONIG_SYNTAX_GREP,        ONIG_SYNTAX_EMACS,         ONIG_SYNTAX_PERL_NG,
                                           ONIG_SYNTAX_POSIX_BASIC, ONIG_SYNTAX_POSIX_EXTENDED};

typedef struct regex_options {
    OnigOptionType flags;
    size_t syntax;
} regex_options;

// Kept until the request ends.
typedef struct compiled_regex {
    OnigRegex code;
    zl_cleanup cleanup;
    struct compiled_regex *next;
} compiled_regex;

// A copy of a match's offsets: the library's own would be lost to a fatal error.
typedef struct regex_match {
    OnigRegex code;
    int count; // 0 for no match.
    int *starts;
    int *ends;
} regex_match;

//@ state
typedef struct regex_state {
    const regex_encoding *encoding; // NULL follows the internal encoding's setting.
    const zl_encoding *checker;
    regex_options options;
    bool options_set;
    zl_array *compiled; // By options, encoding and pattern: the library's pointer, as an int.
    compiled_regex *all;
    struct {
        zl_string *pattern;
        regex_options options;
        const regex_encoding *encoding;
        OnigRegex code;
    } recent; // The pattern that was last asked for.
    // For mb_ereg_search().
    zl_string *subject;
    OnigRegex code;
    size_t position;
    regex_match last;
} regex_state;

static const regex_encoding *find_encoding(const char *name) {
    const zl_encoding *known = zl_encoding_find(name, strlen(name));
    if (known == zl_utf8) return encodings;
    for (const regex_encoding *encoding = encodings; *name && encoding < encodings + ZL_COUNT_OF(encodings);
         encoding++) {
        const char *alias = strcasestr(encoding->aliases, name);
        if (alias && *name != ' ' && alias[-1] == ' ' && alias[strlen(name)] == ' ') return encoding;
        if (strcasecmp(name, encoding->name) == 0) return encoding;
        bool is_unit_name = known && known->codec == &zl_codec_ucs4; // Of these, the library takes only the plain ones.
        if (known && !is_unit_name && known == zl_encoding_find(encoding->name, strlen(encoding->name)))
            return encoding;
    }
    return NULL;
}

static const regex_encoding *current_encoding(zl_context *cx) {
    const regex_encoding *encoding = ZL_STATE(cx, regex_state)->encoding;
    if (encoding) return encoding;
    const zl_string *setting = zl_ini_string(cx, ZL_INI(mbstring_internal_encoding));
    encoding = find_encoding(setting && setting->length ? setting->bytes : zl_internal_encoding(cx));
    return encoding ? encoding : encodings;
}

static bool is_valid_text(zl_context *cx, const zl_string *text) {
    const zl_encoding *checker = ZL_STATE(cx, regex_state)->checker;
    const regex_encoding *encoding = current_encoding(cx);
    if (!checker) checker = encoding == encodings ? zl_utf8 : zl_encoding_find(encoding->name, strlen(encoding->name));
    return !checker || zl_is_valid_in(cx, text, checker);
}

//@ function mb_regex_encoding(?string $encoding = null): string|bool
static zl_value fn_mb_regex_encoding(zl_context *cx, zl_string *name) {
    if (!name) return zl_string_value(zl_string_from_c(cx, current_encoding(cx)->name));
    const regex_encoding *encoding = find_encoding(name->bytes);
    if (!encoding) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid encoding, \"%s\" given", name->bytes);
        return zl_undefined();
    }
    ZL_STATE(cx, regex_state)->encoding = encoding;
    ZL_STATE(cx, regex_state)->checker = zl_encoding_find(name->bytes, name->length);
    ZL_STATE(cx, regex_state)->recent.code = NULL;
    return zl_bool(true);
}

static const struct {
    char letter;
    OnigOptionType flags;
} flag_letters[] = {{'i', ONIG_OPTION_IGNORECASE},
                    {'x', ONIG_OPTION_EXTEND},
                    {'p', ONIG_OPTION_MULTILINE | ONIG_OPTION_SINGLELINE},
                    {'m', ONIG_OPTION_MULTILINE},
                    {'s', ONIG_OPTION_SINGLELINE},
                    {'l', ONIG_OPTION_FIND_LONGEST},
                    {'n', ONIG_OPTION_FIND_NOT_EMPTY}};

// The request's defaults for NULL. Check cx->exception.
static regex_options read_options(zl_context *cx, const zl_string *letters) {
    regex_state *state = ZL_STATE(cx, regex_state);
    if (!letters)
        return state->options_set ? state->options : (regex_options){ONIG_OPTION_MULTILINE | ONIG_OPTION_SINGLELINE};
    regex_options options = {0};
    for (const char *at = letters->bytes; at < zl_string_end(letters) && !cx->exception; at++) {
        const char *syntax = memchr(syntax_letters, *at, ZL_COUNT_OF(syntaxes));
        OnigOptionType flags = 0;
        for (size_t i = 0; i < ZL_COUNT_OF(flag_letters); i++)
            flags |= flag_letters[i].letter == *at ? flag_letters[i].flags : 0;
        options.flags |= flags;
        if (syntax) options.syntax = (size_t)(syntax - syntax_letters);
        if (!syntax && !flags) zl_throw(cx, ZL_VALUE_ERROR, "Option \"%c\" is not supported", *at);
    }
    return options;
}

//@ function mb_regex_set_options(?string $options = null): string
static zl_string *fn_mb_regex_set_options(zl_context *cx, zl_string *letters) {
    regex_options before = read_options(cx, NULL), options = read_options(cx, letters);
    if (cx->exception) return NULL;
    ZL_STATE(cx, regex_state)->options = options;
    ZL_STATE(cx, regex_state)->options_set = true;
    zl_buffer out = {0};
    for (size_t i = 0; i < ZL_COUNT_OF(flag_letters); i++) {
        if ((before.flags & flag_letters[i].flags) != flag_letters[i].flags) continue;
        before.flags ^= flag_letters[i].flags;
        zl_buffer_add_byte(cx, &out, flag_letters[i].letter);
    }
    zl_buffer_add_byte(cx, &out, syntax_letters[before.syntax]);
    return zl_buffer_finish(cx, &out);
}

// The library's own first-use initialisation is not safe between threads.
static void initialize_library(void) {
    OnigEncoding all[ZL_COUNT_OF(encodings)];
    for (size_t i = 0; i < ZL_COUNT_OF(encodings); i++)
        all[i] = encodings[i].library;
    onig_initialize(all, ZL_COUNT_OF(all));
}

static void free_code(void *code) {
    onig_free(code);
}

static OnigRegex compile_new(zl_context *cx, const zl_string *pattern, regex_options options) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_library);
    compiled_regex *regex = zl_alloc_zeroed(cx, sizeof *regex);
    const OnigUChar *text = (const OnigUChar *)pattern->bytes;
    OnigErrorInfo detail;
    int status = onig_new(&regex->code, text, text + pattern->length, options.flags, current_encoding(cx)->library,
                          syntaxes[options.syntax], &detail);
    if (status == ONIG_NORMAL) {
        zl_cleanup_register(cx, &regex->cleanup, free_code, regex->code);
        regex->next = ZL_STATE(cx, regex_state)->all;
        return (ZL_STATE(cx, regex_state)->all = regex)->code;
    }
    zl_free(cx, regex);
    OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
    onig_error_code_to_str(message, status, &detail);
    zl_warn(cx, "mbregex compile err: %s", message);
    return NULL;
}

static OnigRegex find_or_compile(zl_context *cx, const zl_string *pattern, regex_options options) {
    if (!is_valid_text(cx, pattern)) {
        zl_warn(cx, "Pattern is not valid under %s encoding", current_encoding(cx)->name);
        return NULL;
    }
    regex_state *state = ZL_STATE(cx, regex_state);
    if (!state->compiled) state->compiled = zl_array_new_map(cx, 8);
    zl_buffer name = {0};
    zl_buffer_format(cx, &name, "%s %x %zu ", current_encoding(cx)->name, options.flags, options.syntax);
    zl_buffer_add_string(cx, &name, pattern);
    zl_string *key = zl_buffer_finish(cx, &name);
    const zl_value *known = zl_array_find(state->compiled, key);
    OnigRegex code = known ? known->pointer : compile_new(cx, pattern, options);
    if (code && !known) zl_array_set(cx, state->compiled, key, zl_int((intptr_t)code));
    zl_string_release(cx, key);
    return code;
}

// NULL, with a warning or an exception.
static OnigRegex compile(zl_context *cx, zl_string *pattern, const zl_string *letters, OnigOptionType extra) {
    regex_options options = read_options(cx, letters);
    if (cx->exception) return NULL;
    options.flags |= extra;
    const regex_encoding *encoding = current_encoding(cx);
    __auto_type recent = &ZL_STATE(cx, regex_state)->recent;
    if (recent->code && recent->encoding == encoding && recent->options.flags == options.flags &&
        recent->options.syntax == options.syntax && zl_string_equals(recent->pattern, pattern)) {
        return recent->code;
    }
    OnigRegex code = find_or_compile(cx, pattern, options);
    zl_string_release(cx, recent->pattern);
    *recent = (typeof(*recent)){zl_string_retain(pattern), options, encoding, code};
    return code;
}

// Gives where the match starts, ONIG_MISMATCH or another error. `match` is zeroed or an earlier one; free its `starts`.
static int run(zl_context *cx, OnigRegex code, const zl_string *subject, size_t offset, bool anchored,
               regex_match *match) {
    size_t groups = (size_t)onig_number_of_captures(code) + 1;
    *match = (regex_match){code, 0, zl_realloc(cx, match->starts, 2 * groups * sizeof(int))};
    match->ends = match->starts + groups;
    unsigned stack_limit = (unsigned)zl_ini_int(cx, ZL_INI(mbstring_regex_stack_limit));
    unsigned long retry_limit = (unsigned long)zl_ini_int(cx, ZL_INI(mbstring_regex_retry_limit));
    OnigMatchParam *limits = subject->length <= INT32_MAX ? onig_new_match_param() : NULL;
    if (!limits) return ONIGERR_MEMORY;
    onig_set_match_stack_limit_size_of_match_param(limits, stack_limit);
    onig_set_retry_limit_in_match_of_match_param(limits, retry_limit);
    OnigRegion region;
    onig_region_init(&region);
    const OnigUChar *text = (const OnigUChar *)subject->bytes, *end = text + subject->length;
    int status = anchored ? onig_match_with_param(code, text, end, text + offset, &region, 0, limits)
                          : onig_search_with_param(code, text, end, text + offset, end, &region, 0, limits);
    for (; status >= 0 && (size_t)match->count < groups; match->count++) {
        match->starts[match->count] = region.beg[match->count];
        match->ends[match->count] = region.end[match->count];
    }
    onig_region_free(&region, 0);
    onig_free_match_param(limits);
    return status;
}

static void warn_of_failure(zl_context *cx, const char *place, int status) {
    OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
    onig_error_code_to_str(message, status, &(OnigErrorInfo){0});
    zl_warn(cx, "mbregex search failure in %s(): %s", place, message);
}

// A group that took no part is false, and so is an empty one unless `keeps_empty`.
static zl_value group_text(zl_context *cx, const regex_match *match, const zl_string *subject, int group,
                           bool keeps_empty) {
    if (group < 0 || group >= match->count || match->starts[group] < 0) return zl_bool(false);
    int length = match->ends[group] - match->starts[group];
    if (length < !keeps_empty) return zl_bool(false);
    return zl_text_value(cx, subject->bytes + match->starts[group], (size_t)length);
}

static int group_named(const regex_match *match, const char *name, const char *end) {
    OnigRegion region = {.num_regs = match->count, .beg = match->starts, .end = match->ends};
    return onig_name_to_backref_number(match->code, (const OnigUChar *)name, (const OnigUChar *)end, &region);
}

typedef struct group_list {
    zl_context *cx;
    const regex_match *match;
    const zl_string *subject;
    zl_array *groups;
} group_list;

// The library's walk over names holds nothing that a fatal error could lose.
static int add_named_group(const OnigUChar *start, const OnigUChar *end, int count, int *numbers, OnigRegex code,
                           void *data) {
    group_list *list = data;
    zl_string *name = zl_string_new(list->cx, (const char *)start, (size_t)(end - start));
    int group = group_named(list->match, name->bytes, zl_string_end(name));
    zl_array_set_key(list->cx, list->groups, zl_key_of(name),
                     group_text(list->cx, list->match, list->subject, group, false));
    zl_string_release(list->cx, name);
    return 0;
}

typedef enum absent_group { FALSE_IF_EMPTY, FALSE_IF_UNSET, NEVER_FALSE } absent_group;

static zl_array *groups_of(zl_context *cx, const regex_match *match, const zl_string *subject, absent_group absent) {
    group_list list = {cx, match, subject, zl_array_new(cx, (size_t)match->count)};
    for (int group = 0; group < match->count; group++) {
        zl_value text = group_text(cx, match, subject, group, absent != FALSE_IF_EMPTY);
        if (absent == NEVER_FALSE && zl_is(text, ZL_FALSE)) text = zl_string_value(zl_empty_string());
        zl_array_push(cx, list.groups, text);
    }
    onig_foreach_name(match->code, add_named_group, &list);
    return list.groups;
}

static bool find(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *groups, OnigOptionType extra) {
    if (!zl_require_not_empty(cx, pattern, 1)) return false;
    if (groups && !zl_reference_assign(cx, groups, zl_array_value(zl_empty_array()))) return false;
    OnigRegex code = is_valid_text(cx, subject) ? compile(cx, pattern, NULL, extra) : NULL;
    regex_match match = {0};
    bool found = code && run(cx, code, subject, 0, false, &match) >= 0;
    if (found && groups)
        zl_reference_assign(cx, groups, zl_array_value(groups_of(cx, &match, subject, FALSE_IF_EMPTY)));
    zl_free(cx, match.starts);
    return found;
}

//@ function mb_ereg(string $pattern, string $string, &$matches = null): bool
static bool fn_mb_ereg(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *groups) {
    return find(cx, pattern, subject, groups, 0);
}

//@ function mb_eregi(string $pattern, string $string, &$matches = null): bool
static bool fn_mb_eregi(zl_context *cx, zl_string *pattern, zl_string *subject, zl_reference *groups) {
    return find(cx, pattern, subject, groups, ONIG_OPTION_IGNORECASE);
}

//@ function mb_ereg_match(string $pattern, string $string, ?string $options = null): bool
static bool fn_mb_ereg_match(zl_context *cx, zl_string *pattern, zl_string *subject, zl_string *letters) {
    OnigRegex code = is_valid_text(cx, subject) ? compile(cx, pattern, letters, 0) : NULL;
    regex_match match = {0};
    bool found = code && run(cx, code, subject, 0, true, &match) >= 0;
    zl_free(cx, match.starts);
    return found;
}

static size_t character_length(OnigRegex code, const char *at, const char *end) {
    return zl_min_size((size_t)ONIGENC_MBC_ENC_LEN(onig_get_encoding(code), (const OnigUChar *)at), (size_t)(end - at));
}

// Reads what follows a backslash. Gives the group that it names, or -1 for text that stays as it is.
static int read_reference(const regex_match *match, const char **at, const char *end) {
    const char *start = *at;
    bool numbered = onig_noname_group_capture_is_active(match->code);
    *at += zl_is_digit(*start) || *start == 'k';
    if (zl_is_digit(*start)) return numbered || *start == '0' ? *start - '0' : -1;
    if (*start != 'k' || (start[1] != '<' && start[1] != '\'')) return -1;
    const char *name = start + 2, *stop = memchr(name, start[1] == '<' ? '>' : '\'', (size_t)(end - name));
    *at = stop ? stop + 1 : end;
    if (!stop || stop == name) return -1;
    if (name + strspn(name, "0123456789") < stop) return group_named(match, name, stop);
    long group = strtol(name, NULL, 10);
    return (numbered || group == 0) && group < match->count ? (int)group : -1;
}

static void add_template(zl_context *cx, zl_buffer *out, const regex_match *match, const zl_string *subject,
                         const zl_string *template) {
    for (const char *at = template->bytes, *end = zl_string_end(template); at < end;) {
        const char *start = at;
        at += character_length(match->code, at, end);
        int group = *start == '\\' && at == start + 1 ? read_reference(match, &at, end) : -1;
        if (group < 0 || group >= match->count) {
            zl_buffer_add_span(cx, out, start, at);
        } else if (match->starts[group] >= 0 && match->ends[group] > match->starts[group]) {
            zl_buffer_add_span(cx, out, subject->bytes + match->starts[group], subject->bytes + match->ends[group]);
        }
    }
}

static void add_result(zl_context *cx, zl_buffer *out, const regex_match *match, const zl_string *subject,
                       const zl_callable *callback) {
    zl_value groups = zl_array_value(groups_of(cx, match, subject, NEVER_FALSE));
    zl_value result = zl_call(cx, callback, 1, &groups);
    zl_string *text = zl_is_defined(result) ? zl_to_string(cx, result) : zl_empty_string();
    zl_buffer_add_string(cx, out, text);
    zl_string_release(cx, text);
    zl_release(cx, result);
    zl_release(cx, groups);
}

static zl_value replace(zl_context *cx, zl_string *pattern, zl_string *template, const zl_callable *callback,
                        zl_string *subject, zl_string *letters, OnigOptionType extra) {
    if (!is_valid_text(cx, subject)) return zl_null();
    OnigRegex code = compile(cx, pattern, letters, extra);
    if (!code) return zl_bool(false);
    zl_buffer out = {0};
    regex_match match = {0};
    const char *text = subject->bytes, *copied = text;
    int status = 0;
    for (size_t at = 0;
         at <= subject->length && !cx->exception && (status = run(cx, code, subject, at, false, &match)) >= 0;) {
        if (text + match.starts[0] > copied) zl_buffer_add_span(cx, &out, copied, text + match.starts[0]);
        template ? add_template(cx, &out, &match, subject, template) : add_result(cx, &out, &match, subject, callback);
        copied = text + match.ends[0];
        at = (size_t)match.ends[0] > at
                 ? (size_t)match.ends[0]
                 : at + zl_max_size(character_length(code, text + at, zl_string_end(subject)), 1);
    }
    zl_free(cx, match.starts);
    zl_buffer_add_span(cx, &out, copied, zl_string_end(subject));
    if (status >= ONIG_MISMATCH) return zl_string_value(zl_buffer_finish(cx, &out));
    zl_buffer_free(cx, &out);
    warn_of_failure(cx, "php_mbereg_replace_exec", status);
    return zl_bool(false);
}

//@ function mb_ereg_replace(string $pattern, string $replacement, string $string, ?string $options = null):
//@     string|false|null
static zl_value fn_mb_ereg_replace(zl_context *cx, zl_string *pattern, zl_string *template, zl_string *subject,
                                   zl_string *letters) {
    return replace(cx, pattern, template, NULL, subject, letters, 0);
}

//@ function mb_eregi_replace(string $pattern, string $replacement, string $string, ?string $options = null):
//@     string|false|null
static zl_value fn_mb_eregi_replace(zl_context *cx, zl_string *pattern, zl_string *template, zl_string *subject,
                                    zl_string *letters) {
    return replace(cx, pattern, template, NULL, subject, letters, ONIG_OPTION_IGNORECASE);
}

//@ function mb_ereg_replace_callback(string $pattern, callable $callback, string $string, ?string $options = null):
//@     string|false|null
static zl_value fn_mb_ereg_replace_callback(zl_context *cx, zl_string *pattern, zl_callable *callback,
                                            zl_string *subject, zl_string *letters) {
    return replace(cx, pattern, NULL, callback, subject, letters, 0);
}

//@ function mb_split(string $pattern, string $string, int $limit = -1): array|false
static zl_array *fn_mb_split(zl_context *cx, zl_string *pattern, zl_string *subject, int64_t limit) {
    OnigRegex code = is_valid_text(cx, subject) ? compile(cx, pattern, NULL, 0) : NULL;
    if (!code) return NULL;
    zl_array *pieces = zl_array_new(cx, 8);
    regex_match match = {0};
    size_t start = 0;
    int status = 0;
    for (size_t at = 0; at < subject->length && (limit < 0 || pieces->count + 1 < limit) &&
                        (status = run(cx, code, subject, at, false, &match)) >= 0;) {
        if ((size_t)match.ends[0] <= at) {
            at += character_length(code, subject->bytes + at, zl_string_end(subject));
            continue;
        }
        size_t end = zl_max_size((size_t)match.starts[0], start);
        zl_array_push(cx, pieces, zl_text_value(cx, subject->bytes + start, end - start));
        start = at = (size_t)match.ends[0];
    }
    zl_free(cx, match.starts);
    zl_array_push(cx, pieces, zl_text_value(cx, subject->bytes + start, subject->length - start));
    if (status >= ONIG_MISMATCH) return pieces;
    zl_array_release(cx, pieces);
    warn_of_failure(cx, "mbsplit", status);
    return NULL;
}

//@ function mb_ereg_search_init(string $string, ?string $pattern = null, ?string $options = null): bool
static bool fn_mb_ereg_search_init(zl_context *cx, zl_string *subject, zl_string *pattern, zl_string *letters) {
    regex_state *state = ZL_STATE(cx, regex_state);
    if (pattern && (!zl_require_not_empty(cx, pattern, 2) || !(state->code = compile(cx, pattern, letters, 0))))
        return false;
    bool valid = is_valid_text(cx, subject);
    zl_string_release(cx, state->subject);
    state->subject = zl_string_retain(subject);
    state->position = valid ? 0 : subject->length;
    state->last.count = 0;
    return valid;
}

//@ function mb_ereg_search(?string $pattern = null, ?string $options = null): bool
static bool fn_mb_ereg_search(zl_context *cx, zl_string *pattern, zl_string *letters) {
    regex_state *state = ZL_STATE(cx, regex_state);
    state->last.count = 0;
    if (pattern && !(state->code = compile(cx, pattern, letters, 0))) return false;
    if (!state->code || !state->subject) {
        zl_throw(cx, ZL_ERROR, "No %s was provided", state->code ? "string" : "pattern");
        return false;
    }
    size_t length = state->subject->length, at = state->position;
    int status = at <= length ? run(cx, state->code, state->subject, at, false, &state->last) : ONIG_MISMATCH;
    if (status >= 0) state->position = (size_t)state->last.ends[0] >= at ? (size_t)state->last.ends[0] : at + 1;
    if (status == ONIG_MISMATCH) state->position = length;
    if (status < ONIG_MISMATCH) warn_of_failure(cx, "mbregex_search", status);
    return status >= 0;
}

//@ function mb_ereg_search_pos(?string $pattern = null, ?string $options = null): array|false
static zl_array *fn_mb_ereg_search_pos(zl_context *cx, zl_string *pattern, zl_string *letters) {
    if (!fn_mb_ereg_search(cx, pattern, letters)) return NULL;
    const regex_match *match = &ZL_STATE(cx, regex_state)->last;
    return zl_array_from_values(cx, (zl_value[]){zl_int(match->starts[0]), zl_int(match->ends[0] - match->starts[0])},
                                2);
}

//@ function mb_ereg_search_getregs(): array|false
static zl_array *fn_mb_ereg_search_getregs(zl_context *cx) {
    const regex_state *state = ZL_STATE(cx, regex_state);
    return state->last.count ? groups_of(cx, &state->last, state->subject, FALSE_IF_UNSET) : NULL;
}

//@ function mb_ereg_search_regs(?string $pattern = null, ?string $options = null): array|false
static zl_array *fn_mb_ereg_search_regs(zl_context *cx, zl_string *pattern, zl_string *letters) {
    return fn_mb_ereg_search(cx, pattern, letters) ? fn_mb_ereg_search_getregs(cx) : NULL;
}

//@ function mb_ereg_search_getpos(): int
static int64_t fn_mb_ereg_search_getpos(zl_context *cx) {
    return (int64_t)ZL_STATE(cx, regex_state)->position;
}

//@ function mb_ereg_search_setpos(int $offset): bool
static bool fn_mb_ereg_search_setpos(zl_context *cx, int64_t offset) {
    regex_state *state = ZL_STATE(cx, regex_state);
    if (offset < 0 && state->subject) offset += (int64_t)state->subject->length;
    if (offset < 0 || (state->subject && (size_t)offset > state->subject->length)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is out of range");
        return false;
    }
    state->position = (size_t)offset;
    return true;
}
