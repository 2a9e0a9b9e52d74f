// setlocale() for one request, and what reads the locale.
#include "ext/standard/locale.h"
#include "request/request.h"
#include "vm/builtin.h"

#include <langinfo.h>
#include <limits.h>
#include <locale.h>

//@ const int CHAR_MAX
//@ const int LC_CTYPE
//@ const int LC_NUMERIC
//@ const int LC_TIME
//@ const int LC_COLLATE
//@ const int LC_MONETARY
//@ const int LC_ALL
//@ const int LC_MESSAGES

//@ state
typedef struct locale_state {
    locale_t locale; // NULL until the script sets one.
    locale_t before; // The thread's, to restore.
    bool ctype_set;
    zl_cleanup cleanup;
} locale_state;

// In the order in which a composite name lists them.
static const struct {
    int category;
    const char *name;
} categories[] = {
    {LC_CTYPE, "LC_CTYPE"},
    {LC_NUMERIC, "LC_NUMERIC"},
    {LC_TIME, "LC_TIME"},
    {LC_COLLATE, "LC_COLLATE"},
    {LC_MONETARY, "LC_MONETARY"},
    {LC_MESSAGES, "LC_MESSAGES"},
    {LC_PAPER, "LC_PAPER"},
    {LC_NAME, "LC_NAME"},
    {LC_ADDRESS, "LC_ADDRESS"},
    {LC_TELEPHONE, "LC_TELEPHONE"},
    {LC_MEASUREMENT, "LC_MEASUREMENT"},
    {LC_IDENTIFICATION, "LC_IDENTIFICATION"},
};

static void restore_locale(void *data) {
    locale_state *state = data;
    uselocale(state->before);
    freelocale(state->locale);
}

// As PHP starts: the C locale, with UTF-8 characters.
static locale_t current_locale(zl_context *cx) {
    locale_state *state = ZL_STATE(cx, locale_state);
    if (state->locale) return state->locale;
    state->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!state->locale) state->locale = newlocale(LC_ALL_MASK, "C", NULL);
    state->before = uselocale(state->locale);
    zl_cleanup_register(cx, &state->cleanup, restore_locale, state);
    return state->locale;
}

void zl_locale_install(zl_context *cx) {
    current_locale(cx);
}

static const char *category_name(zl_context *cx, int category) {
    return nl_langinfo_l(_NL_LOCALE_NAME(category), current_locale(cx));
}

char zl_locale_decimal_point(zl_context *cx) {
    locale_state *state = ZL_STATE_IF_USED(cx, locale_state);
    return state ? *nl_langinfo_l(RADIXCHAR, state->locale) : '.';
}

const char *zl_locale_ctype_name(zl_context *cx) {
    locale_state *state = ZL_STATE_IF_USED(cx, locale_state);
    if (!state || !state->ctype_set) return NULL;
    const char *name = category_name(cx, LC_CTYPE);
    return strcmp(name, "C") == 0 ? NULL : name;
}

static zl_string *locale_name(zl_context *cx, int category) {
    if (category != LC_ALL) return zl_string_from_c(cx, category_name(cx, category));
    zl_buffer composite = {0};
    bool uniform = true;
    for (size_t i = 0; i < ZL_COUNT_OF(categories); i++) {
        const char *name = category_name(cx, categories[i].category);
        zl_buffer_format(cx, &composite, "%s%s=%s", i ? ";" : "", categories[i].name, name);
        uniform &= strcmp(name, category_name(cx, LC_CTYPE)) == 0;
    }
    if (!uniform) return zl_buffer_finish(cx, &composite);
    zl_buffer_free(cx, &composite);
    return locale_name(cx, LC_CTYPE);
}

// From the request's environment, which libc does not see.
static const char *name_in_environment(zl_context *cx, const char *category) {
    const char *variables[] = {"LC_ALL", category, "LANG"};
    for (size_t i = 0; i < ZL_COUNT_OF(variables); i++) {
        const char *name = zl_getenv(cx, variables[i]);
        if (name && *name) return name;
    }
    return "C";
}

// These take `locale` over, and give NULL if there is no such name.
static locale_t change_locale(locale_t locale, int category, const char *name) {
    if (category == LC_ALL) { // Given a base, glibc leaks it when the result is the C locale.
        freelocale(locale);
        return newlocale(LC_ALL_MASK, name, NULL);
    }
    locale_t changed = newlocale(1 << category, name, locale);
    if (!changed) freelocale(locale);
    return changed;
}

static locale_t follow_environment(zl_context *cx, locale_t locale, int category) {
    for (size_t i = 0; locale && i < ZL_COUNT_OF(categories); i++) {
        if (category != LC_ALL && category != categories[i].category) continue;
        locale = change_locale(locale, categories[i].category, name_in_environment(cx, categories[i].name));
    }
    return locale;
}

static zl_string *try_name(zl_context *cx, int64_t category, const zl_string *name) {
    if (category < 0 || category > LC_IDENTIFICATION) return NULL;
    if (zl_string_is(name, "0")) return locale_name(cx, (int)category);
    if (name->length >= 255) {
        zl_warn(cx, "Specified locale name is too long");
        return NULL;
    }
    locale_t locale = duplocale(current_locale(cx));
    if (!locale) return NULL;
    locale = name->bytes[0] ? change_locale(locale, (int)category, name->bytes)
                            : follow_environment(cx, locale, (int)category);
    if (!locale) return NULL;
    locale_state *state = ZL_STATE(cx, locale_state);
    uselocale(locale);
    freelocale(state->locale);
    state->locale = locale;
    state->ctype_set |= category == LC_ALL || category == LC_CTYPE;
    return locale_name(cx, (int)category);
}

static zl_string *try_value(zl_context *cx, int64_t category, zl_value value) {
    zl_string *name = zl_to_string(cx, value);
    zl_string *result = cx->exception ? NULL : try_name(cx, category, name);
    zl_string_release(cx, name);
    return result;
}

static zl_string *try_argument(zl_context *cx, int64_t category, zl_value argument) {
    if (!zl_is(argument, ZL_ARRAY)) return try_value(cx, category, argument);
    ZL_ARRAY_EACH (argument.array, position) {
        zl_string *result = try_value(cx, category, zl_deref(argument.array->values[position]));
        if (result || cx->exception) return result;
    }
    return NULL;
}

static bool check_argument(zl_context *cx, zl_value *argument, uint32_t number) {
    static const zl_type type = {.mask = ZL_TYPE_ARRAY | ZL_TYPE_STRING | ZL_TYPE_NULL};
    if (zl_type_coerce(cx, &type, argument, NULL, zl_caller_is_strict(cx))) return true;
    if (cx->exception) return false;
    zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be of type array|string|null, %s given",
                      zl_value_name(*argument));
    return false;
}

//@ function setlocale(int $category, $locales, ...$rest): string|false
static zl_string *fn_setlocale(zl_context *cx, int64_t category, zl_value locales, zl_arguments rest) {
    zl_value *arguments = rest.values - 1;
    for (uint32_t i = 0; i <= rest.count; i++) {
        if (!check_argument(cx, &arguments[i], i + 2)) return NULL;
    }
    for (uint32_t i = 0; i <= rest.count; i++) {
        zl_string *result = try_argument(cx, category, arguments[i]);
        if (result || cx->exception) return result;
    }
    return NULL;
}

static void add_information(zl_context *cx, zl_array *array, const char *name, zl_value value) {
    zl_string *key = zl_string_from_c(cx, name);
    zl_array_set(cx, array, key, value);
    zl_string_release(cx, key);
}

static zl_value grouping(zl_context *cx, nl_item item) {
    zl_array *sizes = zl_array_new(cx, 2);
    for (const char *size = nl_langinfo_l(item, current_locale(cx)); *size && (sizes->count || *size > 0); size++)
        zl_array_push(cx, sizes, zl_int(*size));
    return zl_array_value(sizes);
}

//@ function localeconv(): array
static zl_array *fn_localeconv(zl_context *cx) {
    static const struct {
        const char *name;
        nl_item item;
        bool is_number;
    } fields[] = {
        {"decimal_point", DECIMAL_POINT},           {"thousands_sep", THOUSANDS_SEP},
        {"int_curr_symbol", INT_CURR_SYMBOL},       {"currency_symbol", CURRENCY_SYMBOL},
        {"mon_decimal_point", MON_DECIMAL_POINT},   {"mon_thousands_sep", MON_THOUSANDS_SEP},
        {"positive_sign", POSITIVE_SIGN},           {"negative_sign", NEGATIVE_SIGN},
        {"int_frac_digits", INT_FRAC_DIGITS, true}, {"frac_digits", FRAC_DIGITS, true},
        {"p_cs_precedes", P_CS_PRECEDES, true},     {"p_sep_by_space", P_SEP_BY_SPACE, true},
        {"n_cs_precedes", N_CS_PRECEDES, true},     {"n_sep_by_space", N_SEP_BY_SPACE, true},
        {"p_sign_posn", P_SIGN_POSN, true},         {"n_sign_posn", N_SIGN_POSN, true},
    };
    zl_array *result = zl_array_new_map(cx, ZL_COUNT_OF(fields) + 2);
    for (size_t i = 0; i < ZL_COUNT_OF(fields); i++) {
        const char *text = nl_langinfo_l(fields[i].item, current_locale(cx));
        zl_value value = fields[i].is_number ? zl_int(*text == '\xFF' ? CHAR_MAX : *text)
                                             : zl_string_value(zl_string_from_c(cx, text));
        add_information(cx, result, fields[i].name, value);
    }
    add_information(cx, result, "grouping", grouping(cx, GROUPING));
    add_information(cx, result, "mon_grouping", grouping(cx, MON_GROUPING));
    return result;
}

//@ function strcoll(string $string1, string $string2): int
static int64_t fn_strcoll(zl_context *cx, zl_string *left, zl_string *right) {
    return strcoll(left->bytes, right->bytes);
}

//@ const int ABDAY_1
//@ const int ABDAY_2
//@ const int ABDAY_3
//@ const int ABDAY_4
//@ const int ABDAY_5
//@ const int ABDAY_6
//@ const int ABDAY_7
//@ const int DAY_1
//@ const int DAY_2
//@ const int DAY_3
//@ const int DAY_4
//@ const int DAY_5
//@ const int DAY_6
//@ const int DAY_7
//@ const int ABMON_1
//@ const int ABMON_2
//@ const int ABMON_3
//@ const int ABMON_4
//@ const int ABMON_5
//@ const int ABMON_6
//@ const int ABMON_7
//@ const int ABMON_8
//@ const int ABMON_9
//@ const int ABMON_10
//@ const int ABMON_11
//@ const int ABMON_12
//@ const int MON_1
//@ const int MON_2
//@ const int MON_3
//@ const int MON_4
//@ const int MON_5
//@ const int MON_6
//@ const int MON_7
//@ const int MON_8
//@ const int MON_9
//@ const int MON_10
//@ const int MON_11
//@ const int MON_12
//@ const int AM_STR
//@ const int PM_STR
//@ const int D_T_FMT
//@ const int D_FMT
//@ const int T_FMT
//@ const int T_FMT_AMPM
//@ const int ERA
//@ const int ERA_YEAR
//@ const int ERA_D_T_FMT
//@ const int ERA_D_FMT
//@ const int ERA_T_FMT
//@ const int ALT_DIGITS
//@ const int INT_CURR_SYMBOL
//@ const int CURRENCY_SYMBOL
//@ const int CRNCYSTR
//@ const int MON_DECIMAL_POINT
//@ const int MON_THOUSANDS_SEP
//@ const int MON_GROUPING
//@ const int POSITIVE_SIGN
//@ const int NEGATIVE_SIGN
//@ const int INT_FRAC_DIGITS
//@ const int FRAC_DIGITS
//@ const int P_CS_PRECEDES
//@ const int P_SEP_BY_SPACE
//@ const int N_CS_PRECEDES
//@ const int N_SEP_BY_SPACE
//@ const int P_SIGN_POSN
//@ const int N_SIGN_POSN
//@ const int DECIMAL_POINT
//@ const int RADIXCHAR
//@ const int THOUSANDS_SEP
//@ const int THOUSEP
//@ const int GROUPING
//@ const int YESEXPR
//@ const int NOEXPR
//@ const int YESSTR
//@ const int NOSTR
//@ const int CODESET

static bool is_known_item(int64_t item) {
    return (item >= ABDAY_1 && item <= ERA_T_FMT) || (item >= INT_CURR_SYMBOL && item <= CRNCYSTR) ||
           (item >= DECIMAL_POINT && item <= GROUPING) || (item >= YESEXPR && item <= NOSTR) || item == CODESET;
}

//@ function nl_langinfo(int $item): string|false
static zl_string *fn_nl_langinfo(zl_context *cx, int64_t item) {
    if (is_known_item(item)) return zl_string_from_c(cx, nl_langinfo_l((nl_item)item, current_locale(cx)));
    zl_warn(cx, "Item '%" PRId64 "' is not valid", item);
    return NULL;
}
