// NumberFormatter.
#include "ext/intl/bridge.h"
#include "ext/intl/intl.h"

#include <unicode/uloc.h>
#include <unicode/unum.h>

//@ #[NotSerializable] class NumberFormatter handlers(handlers)
//@ const int NumberFormatter::DEFAULT_STYLE = UNUM_DEFAULT
//@ const int NumberFormatter::ROUND_TOWARD_ZERO = UNUM_ROUND_DOWN
//@ const int NumberFormatter::ROUND_AWAY_FROM_ZERO = UNUM_ROUND_UP
//@ const int NumberFormatter::ROUND_HALFODD = UNUM_ROUND_HALF_ODD
//@ const int NumberFormatter::CURRENCY_SYMBOL = UNUM_CURRENCY_SYMBOL
//@ const int NumberFormatter::PATTERN_DECIMAL = UNUM_PATTERN_DECIMAL
//@ const int NumberFormatter::DECIMAL = UNUM_DECIMAL
//@ const int NumberFormatter::DECIMAL_COMPACT_SHORT = UNUM_DECIMAL_COMPACT_SHORT
//@ const int NumberFormatter::DECIMAL_COMPACT_LONG = UNUM_DECIMAL_COMPACT_LONG
//@ const int NumberFormatter::CURRENCY = UNUM_CURRENCY
//@ const int NumberFormatter::PERCENT = UNUM_PERCENT
//@ const int NumberFormatter::SCIENTIFIC = UNUM_SCIENTIFIC
//@ const int NumberFormatter::SPELLOUT = UNUM_SPELLOUT
//@ const int NumberFormatter::ORDINAL = UNUM_ORDINAL
//@ const int NumberFormatter::DURATION = UNUM_DURATION
//@ const int NumberFormatter::PATTERN_RULEBASED = UNUM_PATTERN_RULEBASED
//@ const int NumberFormatter::IGNORE = UNUM_IGNORE
//@ const int NumberFormatter::CURRENCY_ISO = UNUM_CURRENCY_ISO
//@ const int NumberFormatter::CURRENCY_PLURAL = UNUM_CURRENCY_PLURAL
//@ const int NumberFormatter::CURRENCY_ACCOUNTING = UNUM_CURRENCY_ACCOUNTING
//@ const int NumberFormatter::CASH_CURRENCY = UNUM_CASH_CURRENCY
//@ const int NumberFormatter::CURRENCY_STANDARD = UNUM_CURRENCY_STANDARD
//@ const int NumberFormatter::ROUND_CEILING = UNUM_ROUND_CEILING
//@ const int NumberFormatter::ROUND_FLOOR = UNUM_ROUND_FLOOR
//@ const int NumberFormatter::ROUND_DOWN = UNUM_ROUND_DOWN
//@ const int NumberFormatter::ROUND_UP = UNUM_ROUND_UP
//@ const int NumberFormatter::ROUND_HALFEVEN = UNUM_ROUND_HALFEVEN
//@ const int NumberFormatter::ROUND_HALFDOWN = UNUM_ROUND_HALFDOWN
//@ const int NumberFormatter::ROUND_HALFUP = UNUM_ROUND_HALFUP
//@ const int NumberFormatter::PAD_BEFORE_PREFIX = UNUM_PAD_BEFORE_PREFIX
//@ const int NumberFormatter::PAD_AFTER_PREFIX = UNUM_PAD_AFTER_PREFIX
//@ const int NumberFormatter::PAD_BEFORE_SUFFIX = UNUM_PAD_BEFORE_SUFFIX
//@ const int NumberFormatter::PAD_AFTER_SUFFIX = UNUM_PAD_AFTER_SUFFIX
//@ const int NumberFormatter::PARSE_INT_ONLY = UNUM_PARSE_INT_ONLY
//@ const int NumberFormatter::GROUPING_USED = UNUM_GROUPING_USED
//@ const int NumberFormatter::DECIMAL_ALWAYS_SHOWN = UNUM_DECIMAL_ALWAYS_SHOWN
//@ const int NumberFormatter::MAX_INTEGER_DIGITS = UNUM_MAX_INTEGER_DIGITS
//@ const int NumberFormatter::MIN_INTEGER_DIGITS = UNUM_MIN_INTEGER_DIGITS
//@ const int NumberFormatter::INTEGER_DIGITS = UNUM_INTEGER_DIGITS
//@ const int NumberFormatter::MAX_FRACTION_DIGITS = UNUM_MAX_FRACTION_DIGITS
//@ const int NumberFormatter::MIN_FRACTION_DIGITS = UNUM_MIN_FRACTION_DIGITS
//@ const int NumberFormatter::FRACTION_DIGITS = UNUM_FRACTION_DIGITS
//@ const int NumberFormatter::MULTIPLIER = UNUM_MULTIPLIER
//@ const int NumberFormatter::GROUPING_SIZE = UNUM_GROUPING_SIZE
//@ const int NumberFormatter::ROUNDING_MODE = UNUM_ROUNDING_MODE
//@ const int NumberFormatter::ROUNDING_INCREMENT = UNUM_ROUNDING_INCREMENT
//@ const int NumberFormatter::FORMAT_WIDTH = UNUM_FORMAT_WIDTH
//@ const int NumberFormatter::PADDING_POSITION = UNUM_PADDING_POSITION
//@ const int NumberFormatter::SECONDARY_GROUPING_SIZE = UNUM_SECONDARY_GROUPING_SIZE
//@ const int NumberFormatter::SIGNIFICANT_DIGITS_USED = UNUM_SIGNIFICANT_DIGITS_USED
//@ const int NumberFormatter::MIN_SIGNIFICANT_DIGITS = UNUM_MIN_SIGNIFICANT_DIGITS
//@ const int NumberFormatter::MAX_SIGNIFICANT_DIGITS = UNUM_MAX_SIGNIFICANT_DIGITS
//@ const int NumberFormatter::LENIENT_PARSE = UNUM_LENIENT_PARSE
//@ const int NumberFormatter::POSITIVE_PREFIX = UNUM_POSITIVE_PREFIX
//@ const int NumberFormatter::POSITIVE_SUFFIX = UNUM_POSITIVE_SUFFIX
//@ const int NumberFormatter::NEGATIVE_PREFIX = UNUM_NEGATIVE_PREFIX
//@ const int NumberFormatter::NEGATIVE_SUFFIX = UNUM_NEGATIVE_SUFFIX
//@ const int NumberFormatter::PADDING_CHARACTER = UNUM_PADDING_CHARACTER
//@ const int NumberFormatter::CURRENCY_CODE = UNUM_CURRENCY_CODE
//@ const int NumberFormatter::DEFAULT_RULESET = UNUM_DEFAULT_RULESET
//@ const int NumberFormatter::PUBLIC_RULESETS = UNUM_PUBLIC_RULESETS
//@ const int NumberFormatter::DECIMAL_SEPARATOR_SYMBOL = UNUM_DECIMAL_SEPARATOR_SYMBOL
//@ const int NumberFormatter::GROUPING_SEPARATOR_SYMBOL = UNUM_GROUPING_SEPARATOR_SYMBOL
//@ const int NumberFormatter::PATTERN_SEPARATOR_SYMBOL = UNUM_PATTERN_SEPARATOR_SYMBOL
//@ const int NumberFormatter::PERCENT_SYMBOL = UNUM_PERCENT_SYMBOL
//@ const int NumberFormatter::ZERO_DIGIT_SYMBOL = UNUM_ZERO_DIGIT_SYMBOL
//@ const int NumberFormatter::DIGIT_SYMBOL = UNUM_DIGIT_SYMBOL
//@ const int NumberFormatter::MINUS_SIGN_SYMBOL = UNUM_MINUS_SIGN_SYMBOL
//@ const int NumberFormatter::PLUS_SIGN_SYMBOL = UNUM_PLUS_SIGN_SYMBOL
//@ const int NumberFormatter::INTL_CURRENCY_SYMBOL = UNUM_INTL_CURRENCY_SYMBOL
//@ const int NumberFormatter::MONETARY_SEPARATOR_SYMBOL = UNUM_MONETARY_SEPARATOR_SYMBOL
//@ const int NumberFormatter::EXPONENTIAL_SYMBOL = UNUM_EXPONENTIAL_SYMBOL
//@ const int NumberFormatter::PERMILL_SYMBOL = UNUM_PERMILL_SYMBOL
//@ const int NumberFormatter::PAD_ESCAPE_SYMBOL = UNUM_PAD_ESCAPE_SYMBOL
//@ const int NumberFormatter::INFINITY_SYMBOL = UNUM_INFINITY_SYMBOL
//@ const int NumberFormatter::NAN_SYMBOL = UNUM_NAN_SYMBOL
//@ const int NumberFormatter::SIGNIFICANT_DIGIT_SYMBOL = UNUM_SIGNIFICANT_DIGIT_SYMBOL
//@ const int NumberFormatter::MONETARY_GROUPING_SEPARATOR_SYMBOL = UNUM_MONETARY_GROUPING_SEPARATOR_SYMBOL

//@ constants NumberFormatter
enum { TYPE_DEFAULT, TYPE_INT32, TYPE_INT64, TYPE_DOUBLE };

//@ const int NumberFormatter::TYPE_CURRENCY deprecated(" since 8.3")
enum { TYPE_CURRENCY = 4 };

static void close_formatter(void *handle) {
    unum_close(handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    UNumberFormat *handle = zl_intl_original(cx, original);
    if (handle) zl_intl_adopt(cx, copy, unum_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_formatter);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .clone = clone};

static bool open_formatter(zl_context *cx, zl_object *self, const zl_string *name, int64_t style,
                           const zl_string *pattern) {
    zl_intl_begin(cx, NULL);
    const char *locale = zl_intl_locale(cx, name);
    if (locale && !*uloc_getISO3Language(locale))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "\"%s\" is invalid", zl_intl_locale_name(cx, name));
    zl_string *units =
        locale && !cx->exception ? zl_to_utf16(cx, self, pattern ? pattern : zl_empty_string(), "pattern") : NULL;
    if (!units) return false;
    UErrorCode status = U_ZERO_ERROR;
    UNumberFormat *handle =
        unum_open((UNumberFormatStyle)style, zl_units(units), zl_unit_count(units), locale, NULL, &status);
    zl_intl_adopt(cx, self, handle, close_formatter);
    zl_string_release(cx, units);
    return zl_intl_check(cx, self, status, "number formatter creation failed");
}

//@ function NumberFormatter::__construct(string $locale, int $style, ?string $pattern = null)
static void formatter_construct(zl_context *cx, zl_object *self, zl_string *locale, int64_t style, zl_string *pattern) {
    if (!open_formatter(cx, self, locale, style, pattern)) zl_intl_throw(cx);
}

//@ static function NumberFormatter::create(string $locale, int $style, ?string $pattern = null): ~?NumberFormatter
//@ function numfmt_create(string $locale, int $style, ?string $pattern = null): ?NumberFormatter
static zl_object *formatter_create(zl_context *cx, zl_string *locale, int64_t style, zl_string *pattern) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, NumberFormatter));
    return zl_intl_keep_if(cx, self, open_formatter(cx, self, locale, style, pattern));
}

static bool check_type(zl_context *cx, int64_t type, bool formats) {
    if (type >= (formats ? TYPE_DEFAULT : TYPE_INT32) && type <= TYPE_DOUBLE) return true;
    if (type != TYPE_CURRENCY) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_intl_argument(cx, 2), "must be a NumberFormatter::TYPE_* constant");
    } else {
        zl_throw_argument(
            cx, ZL_VALUE_ERROR, zl_intl_argument(cx, 2),
            zl_frame_this(cx->frame)
                ? "cannot be NumberFormatter::TYPE_CURRENCY constant, use NumberFormatter::%sCurrency() method instead"
                : "cannot be NumberFormatter::TYPE_CURRENCY constant, use numfmt_%s_currency() function instead",
            formats ? "format" : "parse");
    }
    return false;
}

//@ function NumberFormatter::format(int|float $num, int $type = NumberFormatter::TYPE_DEFAULT): ~string|false
//@ function numfmt_format(NumberFormatter $formatter, int|float $num,
//@     int $type = NumberFormatter::TYPE_DEFAULT): string|false
static zl_string *formatter_format(zl_context *cx, zl_object *self, zl_value number, int64_t type) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    if (!handle || !check_type(cx, type, true)) return NULL;
    bool is_real = type == TYPE_DOUBLE || (type == TYPE_DEFAULT && zl_is(number, ZL_FLOAT));
    int64_t integer = is_real ? 0 : zl_to_int(cx, number);
    return ZL_ICU_TEXT(
        cx, self, "Number formatting failed",
        is_real ? unum_formatDouble(handle, zl_to_float(cx, number), out, room, NULL, &status)
                : unum_formatInt64(handle, type == TYPE_INT32 ? (int32_t)integer : integer, out, room, NULL, &status));
}

//@ function NumberFormatter::formatCurrency(float $amount, string $currency): ~string|false
//@ function numfmt_format_currency(NumberFormatter $formatter, float $amount, string $currency): string|false
static zl_string *formatter_format_currency(zl_context *cx, zl_object *self, double amount, zl_string *currency) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    UChar code[4] = {0};
    for (size_t i = 0; i < zl_min_size(currency->length, 3); i++)
        code[i] = (unsigned char)currency->bytes[i];
    return handle ? ZL_ICU_TEXT(cx, self, "Number formatting failed",
                                unum_formatDoubleCurrency(handle, amount, code, out, room, NULL, &status))
                  : NULL;
}

static zl_value parse(zl_context *cx, zl_object *self, zl_string *text, int64_t type, zl_reference *offset,
                      UChar *currency) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    int32_t position = offset ? (int32_t)zl_to_int(cx, offset->value) : 0;
    zl_string *units = handle ? zl_to_utf16(cx, self, text, "string") : NULL;
    if (!units) return zl_bool(false);
    UErrorCode status = U_ZERO_ERROR;
    // ICU's rule-based formatters mishandle an offset, so they get only what follows it.
    int32_t start = position, count = zl_unit_count(units), skipped = start < 0 || start > count ? count : start;
    const UChar *rest = zl_units(units) + skipped;
    count -= skipped;
    position = 0;
    zl_value number = type == TYPE_INT32   ? zl_int(unum_parse(handle, rest, count, &position, &status))
                      : type == TYPE_INT64 ? zl_int(unum_parseInt64(handle, rest, count, &position, &status))
                      : type == TYPE_DOUBLE
                          ? zl_float(unum_parseDouble(handle, rest, count, &position, &status))
                          : zl_float(zl_icu_parse_currency(handle, rest, count, &position, currency, &status));
    zl_string_release(cx, units);
    if (offset) zl_reference_assign(cx, offset, zl_int((int64_t)start + position));
    return zl_intl_check(cx, self, status, "%s parsing failed", currency ? "Currency" : "Number") ? number
                                                                                                  : zl_bool(false);
}

//@ function NumberFormatter::parse(string $string, int $type = NumberFormatter::TYPE_DOUBLE,
//@     &$offset = null): ~int|float|false
//@ function numfmt_parse(NumberFormatter $formatter, string $string, int $type = NumberFormatter::TYPE_DOUBLE,
//@     &$offset = null): int|float|false
static zl_value formatter_parse(zl_context *cx, zl_object *self, zl_string *text, int64_t type, zl_reference *offset) {
    return check_type(cx, type, false) ? parse(cx, self, text, type, offset, NULL) : zl_undefined();
}

//@ function NumberFormatter::parseCurrency(string $string, &$currency, &$offset = null): ~float|false
//@ function numfmt_parse_currency(NumberFormatter $formatter, string $string, &$currency, &$offset = null): float|false
static zl_value formatter_parse_currency(zl_context *cx, zl_object *self, zl_string *text, zl_reference *currency,
                                         zl_reference *offset) {
    UChar code[5] = {0};
    zl_value amount = parse(cx, self, text, TYPE_CURRENCY, offset, code);
    if (zl_is(amount, ZL_FLOAT))
        zl_reference_assign(cx, currency, zl_string_value(zl_from_utf16(cx, code, u_strlen(code))));
    return amount;
}

static bool check_attribute(zl_context *cx, zl_object *self, bool supported, const char *action) {
    return zl_intl_check(cx, self, supported ? U_ZERO_ERROR : U_UNSUPPORTED_ERROR, "Error %s attribute value", action);
}

//@ function NumberFormatter::setAttribute(int $attribute, int|float $value): ~bool
//@ function numfmt_set_attribute(NumberFormatter $formatter, int $attribute, int|float $value): bool
static bool formatter_set_attribute(zl_context *cx, zl_object *self, int64_t attribute, zl_value value) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    if (!handle || !check_attribute(cx, self, (uint64_t)attribute <= UNUM_LENIENT_PARSE, "setting")) return false;
    if (attribute == UNUM_ROUNDING_INCREMENT) {
        unum_setDoubleAttribute(handle, UNUM_ROUNDING_INCREMENT, zl_to_float(cx, value));
    } else {
        unum_setAttribute(handle, (UNumberFormatAttribute)attribute, (int32_t)zl_to_int(cx, value));
    }
    return true;
}

//@ function NumberFormatter::getAttribute(int $attribute): ~int|float|false
//@ function numfmt_get_attribute(NumberFormatter $formatter, int $attribute): int|float|false
static zl_value formatter_attribute(zl_context *cx, zl_object *self, int64_t attribute) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    if (handle && attribute == UNUM_ROUNDING_INCREMENT)
        return zl_float(unum_getDoubleAttribute(handle, UNUM_ROUNDING_INCREMENT));
    int32_t value = handle && (uint64_t)attribute <= UNUM_LENIENT_PARSE
                        ? unum_getAttribute(handle, (UNumberFormatAttribute)attribute)
                        : -1;
    return handle && check_attribute(cx, self, value != -1, "getting") ? zl_int(value) : zl_bool(false);
}

typedef enum text_kind { TEXT_ATTRIBUTE, SYMBOL, PATTERN } text_kind;

static bool check_symbol(zl_context *cx, zl_object *self, int64_t symbol) {
    return zl_intl_check(cx, self,
                         (uint64_t)symbol < UNUM_FORMAT_SYMBOL_COUNT ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR,
                         "invalid symbol value");
}

static bool set_text(zl_context *cx, zl_object *self, text_kind kind, int64_t which, const zl_string *text) {
    static const char *const names[] = {"text attribute", "symbol value", "pattern value"};
    UNumberFormat *handle = zl_intl_begin(cx, self);
    zl_string *units =
        handle && (kind != SYMBOL || check_symbol(cx, self, which)) ? zl_to_utf16(cx, self, text, names[kind]) : NULL;
    if (!units) return false;
    UErrorCode status = U_ZERO_ERROR;
    if (kind == TEXT_ATTRIBUTE)
        unum_setTextAttribute(handle, (UNumberFormatTextAttribute)which, zl_units(units), zl_unit_count(units),
                              &status);
    if (kind == SYMBOL)
        unum_setSymbol(handle, (UNumberFormatSymbol)which, zl_units(units), zl_unit_count(units), &status);
    if (kind == PATTERN) unum_applyPattern(handle, false, zl_units(units), zl_unit_count(units), NULL, &status);
    zl_string_release(cx, units);
    return zl_intl_check(cx, self, status, "Error setting %s%s", names[kind],
                         kind == PATTERN ? " at line 0, offset 0" : "");
}

//@ function NumberFormatter::setTextAttribute(int $attribute, string $value): ~bool
//@ function numfmt_set_text_attribute(NumberFormatter $formatter, int $attribute, string $value): bool
static bool formatter_set_text_attribute(zl_context *cx, zl_object *self, int64_t attribute, zl_string *text) {
    return set_text(cx, self, TEXT_ATTRIBUTE, attribute, text);
}

//@ function NumberFormatter::setSymbol(int $symbol, string $value): ~bool
//@ function numfmt_set_symbol(NumberFormatter $formatter, int $symbol, string $value): bool
static bool formatter_set_symbol(zl_context *cx, zl_object *self, int64_t symbol, zl_string *text) {
    return set_text(cx, self, SYMBOL, symbol, text);
}

//@ function NumberFormatter::setPattern(string $pattern): ~bool
//@ function numfmt_set_pattern(NumberFormatter $formatter, string $pattern): bool
static bool formatter_set_pattern(zl_context *cx, zl_object *self, zl_string *text) {
    return set_text(cx, self, PATTERN, 0, text);
}

//@ function NumberFormatter::getTextAttribute(int $attribute): ~string|false
//@ function numfmt_get_text_attribute(NumberFormatter $formatter, int $attribute): string|false
static zl_string *formatter_text_attribute(zl_context *cx, zl_object *self, int64_t attribute) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    return handle
               ? ZL_ICU_TEXT(cx, self, "Error getting attribute value",
                             unum_getTextAttribute(handle, (UNumberFormatTextAttribute)attribute, out, room, &status))
               : NULL;
}

//@ function NumberFormatter::getSymbol(int $symbol): ~string|false
//@ function numfmt_get_symbol(NumberFormatter $formatter, int $symbol): string|false
static zl_string *formatter_symbol(zl_context *cx, zl_object *self, int64_t symbol) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    if (!handle || !check_symbol(cx, self, symbol)) return NULL;
    return ZL_ICU_TEXT(cx, self, "Error getting symbol value",
                       unum_getSymbol(handle, (UNumberFormatSymbol)symbol, out, room, &status));
}

//@ function NumberFormatter::getPattern(): ~string|false
//@ function numfmt_get_pattern(NumberFormatter $formatter): string|false
static zl_string *formatter_pattern(zl_context *cx, zl_object *self) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    return handle ? ZL_ICU_TEXT(cx, self, "Error getting formatter pattern",
                                unum_toPattern(handle, false, out, room, &status))
                  : NULL;
}

//@ function NumberFormatter::getLocale(int $type = ULOC_ACTUAL_LOCALE): ~string|false
//@ function numfmt_get_locale(NumberFormatter $formatter, int $type = ULOC_ACTUAL_LOCALE): string|false
static zl_string *formatter_locale(zl_context *cx, zl_object *self, int64_t type) {
    UNumberFormat *handle = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    const char *name = handle ? unum_getLocaleByType(handle, (ULocDataLocaleType)type, &status) : NULL;
    return zl_intl_check(cx, self, status, "Error getting locale") && name ? zl_string_from_c(cx, name) : NULL;
}
