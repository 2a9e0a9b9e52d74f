// Locale.
#include "ext/intl/intl.h"

#include <stdio.h>
#include <unicode/uloc.h>
#include <unicode/ures.h>

//@ class Locale
//@ const int Locale::ACTUAL_LOCALE = ULOC_ACTUAL_LOCALE
//@ const int Locale::VALID_LOCALE = ULOC_VALID_LOCALE
//@ const string Locale::LANG_TAG = "language"
//@ const string Locale::EXTLANG_TAG = "extlang"
//@ const string Locale::SCRIPT_TAG = "script"
//@ const string Locale::REGION_TAG = "region"
//@ const string Locale::VARIANT_TAG = "variant"
//@ const string Locale::GRANDFATHERED_LANG_TAG = "grandfathered"
//@ const string Locale::PRIVATE_TAG = "private"

enum { NAME_SIZE = 512, MOST_SUBTAGS = 15 };

typedef int32_t (*locale_reader)(const char *locale, char *out, int32_t room, UErrorCode *status);

// BCP 47's tags from before its grammar.
static bool is_grandfathered(const char *locale) {
    static const char tags[] = " art-lojban cel-gaulish en-GB-oed i-ami i-bnn i-default i-enochian i-hak i-klingon "
                               "i-lux i-mingo i-navajo i-pwn i-tao i-tay i-tsu no-bok no-nyn sgn-BE-FR sgn-BE-NL "
                               "sgn-CH-DE zh-guoyu zh-hakka zh-min zh-min-nan zh-xiang ";
    char word[NAME_SIZE];
    snprintf(word, sizeof word, " %s ", locale);
    return !strchr(locale, ' ') && strcasestr(tags, word);
}

static bool is_separator(char byte) {
    return byte == '-' || byte == '_';
}

// The first one-letter subtag, which starts an extension or the private part; or the end.
static const char *find_singleton(const char *locale) {
    const char *at = locale;
    while (*at && !(is_separator(at[1]) && (at == locale || is_separator(at[-1]))))
        at++;
    return at;
}

static zl_string *read_with(zl_context *cx, const char *locale, locale_reader read) {
    char text[NAME_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = locale ? read(locale, text, sizeof text, &status) : 0;
    return locale && zl_intl_check(cx, NULL, status, "unable to get locale information")
               ? zl_string_new(cx, text, (size_t)length)
               : NULL;
}

static const char *begin(zl_context *cx, const zl_string *name) {
    zl_intl_begin(cx, NULL);
    return zl_intl_locale_name(cx, name);
}

static zl_string *subtag(zl_context *cx, const char *locale, locale_reader read) {
    if (locale && is_grandfathered(locale)) return read == uloc_getLanguage ? zl_string_from_c(cx, locale) : NULL;
    return read_with(cx, locale, read);
}

//@ static function Locale::getDefault(): ~string
//@ function locale_get_default(): string
static zl_string *locale_default(zl_context *cx) {
    return zl_string_from_c(cx, zl_intl_locale_name(cx, NULL));
}

//@ static function Locale::setDefault(path $locale): ~true
//@ function locale_set_default(path $locale): true
static void locale_set_default(zl_context *cx, zl_string *name) {
    zl_ini_set(cx, ZL_INI(intl_default_locale), name, ZL_INI_RUNTIME);
}

//@ static function Locale::isRightToLeft(path $locale): bool
//@ function locale_is_right_to_left(path $locale): bool
static bool locale_is_right_to_left(zl_context *cx, zl_string *name) {
    const char *locale = begin(cx, name);
    return locale && uloc_isRightToLeft(locale);
}

//@ static function Locale::getKeywords(path $locale): ~array|false|null
//@ function locale_get_keywords(path $locale): array|false|null
static zl_value locale_keywords(zl_context *cx, zl_string *name) {
    const char *locale = begin(cx, name);
    char keys[NAME_SIZE] = "", value[NAME_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *all = locale ? uloc_openKeywords(locale, &status) : NULL;
    if (!all) return zl_null();
    char *end = keys;
    for (const char *key; (key = uenum_next(all, NULL, &status)) && strlen(key) < (size_t)(keys + sizeof keys - end);)
        end = stpcpy(end, key) + 1;
    uenum_close(all);
    zl_array *keywords = zl_array_new_map(cx, 4);
    for (const char *key = keys; key < end; key += strlen(key) + 1) {
        int32_t length = uloc_getKeywordValue(locale, key, value, sizeof value, &status);
        zl_string *text = zl_string_from_c(cx, key);
        if (U_SUCCESS(status))
            zl_array_set_key(cx, keywords, zl_key_of(text), zl_text_value(cx, value, (size_t)length));
        zl_string_release(cx, text);
    }
    return zl_array_value(keywords);
}

static zl_string *display(zl_context *cx, zl_string *name, zl_string *audience,
                          int32_t (*describe)(const char *, const char *, UChar *, int32_t, UErrorCode *)) {
    const char *locale = begin(cx, name), *language = locale ? zl_intl_locale_name(cx, audience) : NULL;
    char preferred[NAME_SIZE] = "";
    if (language && describe != uloc_getDisplayName && is_grandfathered(locale)) {
        if (describe != uloc_getDisplayLanguage) return NULL;
        uloc_forLanguageTag(locale, preferred, sizeof preferred - 1, NULL, &(UErrorCode){U_ZERO_ERROR});
        // ICU puts a tag that has no successor in the private part.
        if (*preferred && !strchr(preferred, '@')) locale = preferred;
    }
    return language ? ZL_ICU_TEXT(cx, NULL, "unable to get locale information",
                                  describe(locale, language, out, room, &status))
                    : NULL;
}

// Adds each subtag under its number, or under `prefix` and its number.
static void add_subtags(zl_context *cx, zl_array *parts, const char *prefix, const char *at) {
    for (int index = 0; *(at += strspn(at, "-_")) && (index == 0 || strcspn(at, "-_") > 1);
         at += strcspn(at, "-_"), index++) {
        zl_value key = prefix ? zl_string_value(zl_string_format(cx, "%s%d", prefix, index)) : zl_int(index);
        zl_array_set_key(cx, parts, key, zl_text_value(cx, at, strcspn(at, "-_")));
        zl_release(cx, key);
    }
}

//@ static function Locale::getAllVariants(path $locale): ~?array
//@ function locale_get_all_variants(path $locale): ?array
static zl_array *locale_variants(zl_context *cx, zl_string *name) {
    const char *locale = begin(cx, name);
    zl_string *variants = subtag(cx, locale, uloc_getVariant);
    zl_array *list = locale ? zl_array_new(cx, 2) : NULL;
    if (variants) add_subtags(cx, list, NULL, variants->bytes);
    zl_string_release(cx, variants);
    return list;
}

//@ static function Locale::parseLocale(path $locale): ~?array
//@ function locale_parse(path $locale): ?array
static zl_array *locale_parse(zl_context *cx, zl_string *name) {
    const char *locale = begin(cx, name);
    if (!locale) return NULL;
    zl_array *parts = zl_array_new_map(cx, 8);
    if (is_grandfathered(locale)) {
        zl_array_set(cx, parts, ZL_STR("grandfathered"), zl_text_value(cx, locale, strlen(locale)));
        return parts;
    }
    const char *rest = find_singleton(locale);
    zl_string *head = zl_string_new(cx, locale, (size_t)(rest - locale) - (*rest && rest > locale));
    zl_string *keys[] = {ZL_STR("language"), ZL_STR("script"), ZL_STR("region"), NULL};
    locale_reader readers[] = {uloc_getLanguage, uloc_getScript, uloc_getCountry, uloc_getVariant};
    for (size_t i = 0; i < ZL_COUNT_OF(readers); i++) {
        zl_string *text = read_with(cx, head->bytes, readers[i]);
        if (text && text->length && keys[i]) zl_array_set(cx, parts, keys[i], zl_retain(zl_string_value(text)));
        if (text && !keys[i]) add_subtags(cx, parts, "variant", text->bytes);
        zl_string_release(cx, text);
    }
    zl_string_release(cx, head);
    while (*rest && zl_lower(*rest) != 'x')
        rest = find_singleton(rest + 2);
    if (*rest) add_subtags(cx, parts, "private", rest + 1);
    return parts;
}

static bool add_value(zl_context *cx, zl_buffer *out, zl_value value, const char *marker, size_t start) {
    if (!zl_is(value = zl_deref(value), ZL_STRING)) return false;
    zl_buffer_format(cx, out, "%s%s%s", out->length == start ? marker : "", out->length || *marker ? "_" : "",
                     value.string->bytes);
    return true;
}

// A part that may repeat is one string, a list, or keys with numbers. False if one is not a string.
static bool add_part(zl_context *cx, zl_buffer *out, const zl_array *parts, const char *key, bool repeats,
                     const char *marker) {
    const zl_value *value = zl_array_find_bytes(parts, key, strlen(key));
    size_t start = out->length;
    if (value && repeats && zl_is(zl_deref(*value), ZL_ARRAY)) {
        const zl_array *list = zl_deref(*value).array;
        ZL_ARRAY_EACH (list, position) {
            if (!add_value(cx, out, list->values[position], marker, start)) return false;
        }
        return true;
    }
    for (int index = 0; !value && repeats && index < MOST_SUBTAGS; index++) {
        char numbered[16];
        const zl_value *each =
            zl_array_find_bytes(parts, numbered, (size_t)snprintf(numbered, sizeof numbered, "%s%d", key, index));
        if (each && !add_value(cx, out, *each, marker, start)) return false;
    }
    return !value || add_value(cx, out, *value, marker, start);
}

//@ static function Locale::composeLocale(array $subtags): ~string|false
//@ function locale_compose(array $subtags): string|false
static zl_string *locale_compose(zl_context *cx, zl_array *parts) {
    zl_intl_begin(cx, NULL);
    bool is_old = zl_array_find(parts, ZL_STR("grandfathered"));
    if (!parts->count) return NULL;
    if (!is_old && !zl_array_find(parts, ZL_STR("language"))) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must contain a \"language\" key");
        return NULL;
    }
    zl_buffer out = {0};
    if (is_old
            ? add_part(cx, &out, parts, "grandfathered", false, "")
            : add_part(cx, &out, parts, "language", false, "") && add_part(cx, &out, parts, "extlang", true, "") &&
                  add_part(cx, &out, parts, "script", false, "") && add_part(cx, &out, parts, "region", false, "") &&
                  add_part(cx, &out, parts, "variant", true, "") && add_part(cx, &out, parts, "private", true, "_x")) {
        return zl_buffer_finish(cx, &out);
    }
    zl_buffer_free(cx, &out);
    zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "parameter array element is not a string");
    return NULL;
}

// In lower case with underscores, for matching.
static zl_string *folded(zl_context *cx, const char *locale, bool canonical) {
    zl_string *source = canonical ? read_with(cx, locale, uloc_canonicalize) : zl_string_from_c(cx, locale);
    zl_string *text = zl_string_blank(cx, source ? source->length : 0);
    for (size_t i = 0; i < text->length; i++)
        text->bytes[i] = source->bytes[i] == '-' ? '_' : zl_lower(source->bytes[i]);
    zl_string_release(cx, source);
    return text;
}

//@ static function Locale::filterMatches(path $languageTag, path $locale, bool $canonicalize = false): ~?bool
//@ function locale_filter_matches(path $languageTag, path $locale, bool $canonicalize = false): ?bool
static zl_value locale_filter_matches(zl_context *cx, zl_string *tag, zl_string *name, bool canonical) {
    const char *locale = begin(cx, name);
    if (!locale || !zl_intl_locale_name(cx, tag)) return zl_null();
    zl_string *range = folded(cx, locale, canonical), *text = folded(cx, tag->bytes, canonical);
    bool matches = strcmp(locale, "*") == 0 || (strncmp(text->bytes, range->bytes, range->length) == 0 &&
                                                strchr(canonical ? "_@" : "_", text->bytes[range->length]));
    zl_string_release(cx, range);
    zl_string_release(cx, text);
    return zl_bool(matches);
}

//@ static function Locale::lookup(array $languageTag, path $locale, bool $canonicalize = false,
//@     ?string $defaultLocale = null): ~?string
//@ function locale_lookup(array $languageTag, path $locale, bool $canonicalize = false,
//@     ?string $defaultLocale = null): ?string
static zl_string *locale_lookup(zl_context *cx, zl_array *tags, zl_string *name, bool canonical, zl_string *otherwise) {
    const char *locale = begin(cx, name->length ? name : otherwise);
    if (!locale) return NULL;
    zl_string *range = folded(cx, locale, canonical),
              *best = zl_string_retain(otherwise && tags->count ? otherwise : zl_empty_string());
    size_t longest = 0;
    ZL_ARRAY_EACH (tags, position) {
        zl_value tag = zl_deref(tags->values[position]);
        if (!zl_is(tag, ZL_STRING)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must only contain string values");
            break;
        }
        zl_retain(tag);
        zl_string *text = folded(cx, tag.string->bytes, canonical);
        if (text->length > longest && strncmp(range->bytes, text->bytes, text->length) == 0 &&
            strchr("_@", range->bytes[text->length])) {
            longest = text->length;
            zl_string_release(cx, best);
            best = zl_string_retain(canonical ? text : tag.string);
        }
        zl_string_release(cx, text);
        zl_release(cx, tag);
    }
    zl_string_release(cx, range);
    return best;
}

//@ static function Locale::acceptFromHttp(string $header): ~string|false
//@ function locale_accept_from_http(string $header): string|false
static zl_string *locale_from_http(zl_context *cx, zl_string *header) {
    zl_intl_begin(cx, NULL);
    for (const char *at = header->bytes; *at; at += strcspn(at, ","), at += *at == ',') {
        if (strcspn(at, ",") > ZL_LOCALE_LIMIT)
            return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "locale string too long"), NULL;
    }
    char locale[NAME_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    UAcceptResult outcome = ULOC_ACCEPT_FAILED;
    UEnumeration *available = ures_openAvailableLocales(NULL, &status);
    int32_t length = uloc_acceptLanguageFromHTTP(locale, sizeof locale, &outcome, header->bytes, available, &status);
    uenum_close(available);
    bool found = zl_intl_check(cx, NULL, status, "failed to find acceptable locale") && outcome != ULOC_ACCEPT_FAILED;
    return found ? zl_string_new(cx, locale, (size_t)length) : NULL;
}

//@ static function Locale::getPrimaryLanguage(path $locale): ~?string
//@ function locale_get_primary_language(path $locale): ?string
static zl_string *locale_get_primary_language(zl_context *cx, zl_string *name) {
    return subtag(cx, begin(cx, name), uloc_getLanguage);
}

//@ static function Locale::getScript(path $locale): ~?string
//@ function locale_get_script(path $locale): ?string
static zl_string *locale_get_script(zl_context *cx, zl_string *name) {
    return subtag(cx, begin(cx, name), uloc_getScript);
}

//@ static function Locale::getRegion(path $locale): ~?string
//@ function locale_get_region(path $locale): ?string
static zl_string *locale_get_region(zl_context *cx, zl_string *name) {
    return subtag(cx, begin(cx, name), uloc_getCountry);
}

//@ static function Locale::canonicalize(path $locale): ~?string
//@ function locale_canonicalize(path $locale): ?string
static zl_string *locale_canonicalize(zl_context *cx, zl_string *name) {
    return read_with(cx, begin(cx, name), uloc_canonicalize);
}

//@ static function Locale::addLikelySubtags(path $locale): string|false
//@ function locale_add_likely_subtags(path $locale): string|false
static zl_string *locale_add_likely_subtags(zl_context *cx, zl_string *name) {
    return read_with(cx, begin(cx, name), uloc_addLikelySubtags);
}

//@ static function Locale::minimizeSubtags(path $locale): string|false
//@ function locale_minimize_subtags(path $locale): string|false
static zl_string *locale_minimize_subtags(zl_context *cx, zl_string *name) {
    return read_with(cx, begin(cx, name), uloc_minimizeSubtags);
}

//@ static function Locale::getDisplayName(path $locale, ?path $displayLocale = null): ~string|false
//@ function locale_get_display_name(path $locale, ?path $displayLocale = null): string|false
static zl_string *locale_display_name(zl_context *cx, zl_string *name, zl_string *audience) {
    return display(cx, name, audience, uloc_getDisplayName);
}

//@ static function Locale::getDisplayLanguage(path $locale, ?path $displayLocale = null): ~string|false
//@ function locale_get_display_language(path $locale, ?path $displayLocale = null): string|false
static zl_string *locale_display_language(zl_context *cx, zl_string *name, zl_string *audience) {
    return display(cx, name, audience, uloc_getDisplayLanguage);
}

//@ static function Locale::getDisplayScript(path $locale, ?path $displayLocale = null): ~string|false
//@ function locale_get_display_script(path $locale, ?path $displayLocale = null): string|false
static zl_string *locale_display_script(zl_context *cx, zl_string *name, zl_string *audience) {
    return display(cx, name, audience, uloc_getDisplayScript);
}

//@ static function Locale::getDisplayRegion(path $locale, ?path $displayLocale = null): ~string|false
//@ function locale_get_display_region(path $locale, ?path $displayLocale = null): string|false
static zl_string *locale_display_region(zl_context *cx, zl_string *name, zl_string *audience) {
    return display(cx, name, audience, uloc_getDisplayCountry);
}

//@ static function Locale::getDisplayVariant(path $locale, ?path $displayLocale = null): ~string|false
//@ function locale_get_display_variant(path $locale, ?path $displayLocale = null): string|false
static zl_string *locale_display_variant(zl_context *cx, zl_string *name, zl_string *audience) {
    return display(cx, name, audience, uloc_getDisplayVariant);
}
