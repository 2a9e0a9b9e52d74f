// Normalizer, and international domain names.
#include "base/utf8.h"
#include "ext/intl/intl.h"

#include <unicode/uidna.h>
#include <unicode/unorm2.h>

//@ class Normalizer
//@ constants Normalizer
enum {
    FORM_D = 4,
    NFD = 4,
    FORM_KD = 8,
    NFKD = 8,
    FORM_C = 16,
    NFC = 16,
    FORM_KC = 32,
    NFKC = 32,
    FORM_KC_CF = 48,
    NFKC_CF = 48
};

static const UNormalizer2 *normalizer_for(zl_context *cx, int64_t form) {
    UErrorCode status = U_ZERO_ERROR;
    zl_intl_begin(cx, NULL);
    switch (form) {
    case NFD: return unorm2_getNFDInstance(&status);
    case NFKD: return unorm2_getNFKDInstance(&status);
    case NFC: return unorm2_getNFCInstance(&status);
    case NFKC: return unorm2_getNFKCInstance(&status);
    case NFKC_CF: return unorm2_getNFKCCasefoldInstance(&status);
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a a valid normalization form"); return NULL;
    }
}

static bool stays_as_ascii(const zl_string *text, int64_t form) {
    return form != NFKC_CF && zl_scan(text->bytes, zl_string_end(text), zl_mark_non_ascii, NULL) == zl_string_end(text);
}

//@ static function Normalizer::normalize(string $string, int $form = Normalizer::FORM_C): ~string|false
//@ function normalizer_normalize(string $string, int $form = Normalizer::FORM_C): string|false
static zl_string *normalize(zl_context *cx, zl_string *text, int64_t form) {
    const UNormalizer2 *normalizer = normalizer_for(cx, form);
    if (normalizer && stays_as_ascii(text, form)) return zl_string_retain(text);
    zl_string *units = normalizer ? zl_to_utf16(cx, NULL, text, "input string") : NULL;
    if (!units) return NULL;
    int32_t count = zl_unit_count(units);
    zl_string *result =
        unorm2_spanQuickCheckYes(normalizer, zl_units(units), count, &(UErrorCode){U_ZERO_ERROR}) == count
            ? zl_string_retain(text)
            : ZL_ICU_TEXT(cx, NULL, "Error normalizing string",
                          unorm2_normalize(normalizer, zl_units(units), count, out, room, &status));
    zl_string_release(cx, units);
    return result;
}

//@ static function Normalizer::isNormalized(string $string, int $form = Normalizer::FORM_C): ~bool
//@ function normalizer_is_normalized(string $string, int $form = Normalizer::FORM_C): bool
static bool is_normalized(zl_context *cx, zl_string *text, int64_t form) {
    const UNormalizer2 *normalizer = normalizer_for(cx, form);
    if (normalizer && stays_as_ascii(text, form)) return true;
    zl_string *units = normalizer ? zl_to_utf16(cx, NULL, text, "string") : NULL;
    bool normal =
        units && unorm2_isNormalized(normalizer, zl_units(units), zl_unit_count(units), &(UErrorCode){U_ZERO_ERROR});
    zl_string_release(cx, units);
    return normal;
}

//@ static function Normalizer::getRawDecomposition(string $string, int $form = Normalizer::FORM_C): ~?string
//@ function normalizer_get_raw_decomposition(string $string, int $form = Normalizer::FORM_C): ?string
static zl_string *raw_decomposition(zl_context *cx, zl_string *text, int64_t form) {
    const UNormalizer2 *normalizer = normalizer_for(cx, form);
    const char *at = text->bytes, *end = zl_string_end(text);
    uint32_t character = at < end ? zl_utf8_read(&at, end) : 0;
    if (!normalizer) return NULL;
    if (at < end || !text->length || character == ZL_BAD_CHARACTER) {
        zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR,
                      at < end || !text->length ? "Input string must be exactly one UTF-8 encoded code point long."
                                                : "Code point out of range");
        return NULL;
    }
    UChar units[32];
    int32_t count = unorm2_getRawDecomposition(normalizer, (UChar32)character, units, ZL_COUNT_OF(units),
                                               &(UErrorCode){U_ZERO_ERROR});
    return count < 0 ? NULL : zl_from_utf16(cx, units, count);
}

//@ const int INTL_IDNA_VARIANT_UTS46 = 1
//@ const int IDNA_DEFAULT = UIDNA_DEFAULT
//@ const int IDNA_ALLOW_UNASSIGNED = UIDNA_ALLOW_UNASSIGNED
//@ const int IDNA_USE_STD3_RULES = UIDNA_USE_STD3_RULES
//@ const int IDNA_CHECK_BIDI = UIDNA_CHECK_BIDI
//@ const int IDNA_CHECK_CONTEXTJ = UIDNA_CHECK_CONTEXTJ
//@ const int IDNA_NONTRANSITIONAL_TO_ASCII = UIDNA_NONTRANSITIONAL_TO_ASCII
//@ const int IDNA_NONTRANSITIONAL_TO_UNICODE = UIDNA_NONTRANSITIONAL_TO_UNICODE
//@ const int IDNA_ERROR_EMPTY_LABEL = UIDNA_ERROR_EMPTY_LABEL
//@ const int IDNA_ERROR_LABEL_TOO_LONG = UIDNA_ERROR_LABEL_TOO_LONG
//@ const int IDNA_ERROR_DOMAIN_NAME_TOO_LONG = UIDNA_ERROR_DOMAIN_NAME_TOO_LONG
//@ const int IDNA_ERROR_LEADING_HYPHEN = UIDNA_ERROR_LEADING_HYPHEN
//@ const int IDNA_ERROR_TRAILING_HYPHEN = UIDNA_ERROR_TRAILING_HYPHEN
//@ const int IDNA_ERROR_HYPHEN_3_4 = UIDNA_ERROR_HYPHEN_3_4
//@ const int IDNA_ERROR_LEADING_COMBINING_MARK = UIDNA_ERROR_LEADING_COMBINING_MARK
//@ const int IDNA_ERROR_DISALLOWED = UIDNA_ERROR_DISALLOWED
//@ const int IDNA_ERROR_PUNYCODE = UIDNA_ERROR_PUNYCODE
//@ const int IDNA_ERROR_LABEL_HAS_DOT = UIDNA_ERROR_LABEL_HAS_DOT
//@ const int IDNA_ERROR_INVALID_ACE_LABEL = UIDNA_ERROR_INVALID_ACE_LABEL
//@ const int IDNA_ERROR_BIDI = UIDNA_ERROR_BIDI
//@ const int IDNA_ERROR_CONTEXTJ = UIDNA_ERROR_CONTEXTJ

static zl_string *convert_domain(zl_context *cx, zl_string *domain, int64_t flags, int64_t variant,
                                 zl_reference *report, bool to_ascii) {
    zl_intl_begin(cx, NULL);
    if (variant != 1) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be INTL_IDNA_VARIANT_UTS46");
    if (cx->exception || !zl_require_not_empty(cx, domain, 1)) return NULL;
    char name[1008];
    UErrorCode status = domain->length < INT32_MAX ? U_ZERO_ERROR : U_BUFFER_OVERFLOW_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    UIDNA *converter = uidna_openUTS46((uint32_t)flags, &status);
    int32_t length = (to_ascii ? uidna_nameToASCII_UTF8 : uidna_nameToUnicodeUTF8)(
        converter, domain->bytes, (int32_t)domain->length, name, sizeof name, &info, &status);
    uidna_close(converter);
    if (to_ascii && length >= 255) status = U_BUFFER_OVERFLOW_ERROR; // Longer than DNS allows.
    if (U_FAILURE(status) && report) zl_reference_assign(cx, report, zl_array_value(zl_empty_array()));
    if (!zl_intl_check(cx, NULL, status, "error converting name")) return NULL;
    if (report) {
        zl_array *details = zl_array_new_map(cx, 3);
        zl_array_set(cx, details, ZL_STR("result"), zl_text_value(cx, name, (size_t)length));
        zl_array_set(cx, details, ZL_STR("isTransitionalDifferent"), zl_bool(info.isTransitionalDifferent));
        zl_array_set(cx, details, ZL_STR("errors"), zl_int(info.errors));
        zl_reference_assign(cx, report, zl_array_value(details));
    }
    return info.errors ? NULL : zl_string_new(cx, name, (size_t)length);
}

//@ function idn_to_ascii(string $domain, int $flags = IDNA_DEFAULT, int $variant = INTL_IDNA_VARIANT_UTS46,
//@     &$idna_info = null): string|false
static zl_string *fn_idn_to_ascii(zl_context *cx, zl_string *domain, int64_t flags, int64_t variant,
                                  zl_reference *report) {
    return convert_domain(cx, domain, flags, variant, report, true);
}

//@ function idn_to_utf8(string $domain, int $flags = IDNA_DEFAULT, int $variant = INTL_IDNA_VARIANT_UTS46,
//@     &$idna_info = null): string|false
static zl_string *fn_idn_to_utf8(zl_context *cx, zl_string *domain, int64_t flags, int64_t variant,
                                 zl_reference *report) {
    return convert_domain(cx, domain, flags, variant, report, false);
}
