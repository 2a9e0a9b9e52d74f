// IntlChar: the properties of characters.
#include "base/utf8.h"
#include "ext/intl/intl.h"

#include <unicode/uchar.h>

//@ class IntlChar

// A number or a string of one character. Negative, with an error, if it is neither.
static UChar32 character_of(zl_context *cx, zl_value given) {
    zl_intl_begin(cx, NULL);
    uint64_t character = (uint64_t)given.integer;
    if (zl_is(given, ZL_STRING)) {
        const char *at = given.string->bytes, *end = zl_string_end(given.string);
        if (at == end || (character = zl_utf8_read(&at, end), at < end)) {
            zl_intl_check(
                cx, NULL, U_ILLEGAL_ARGUMENT_ERROR,
                "Passing a UTF-8 character for codepoint requires a string which is exactly one UTF-8 codepoint long.");
            return -1;
        }
    }
    return zl_intl_check(cx, NULL, character <= UCHAR_MAX_VALUE ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR,
                         "Codepoint out of range")
               ? (UChar32)character
               : -1;
}

static zl_value text_of(zl_context *cx, UChar32 character) {
    char bytes[4];
    return zl_text_value(cx, bytes, (size_t)(zl_utf8_write(bytes, (uint32_t)character) - bytes));
}

// In the form in which the argument was given.
static zl_value like(zl_context *cx, zl_value given, UChar32 character) {
    return zl_is(given, ZL_STRING) ? text_of(cx, character) : zl_int(character);
}

static zl_array *version_parts(zl_context *cx, const UVersionInfo version) {
    zl_array *parts = zl_array_new(cx, U_MAX_VERSION_LENGTH);
    for (size_t i = 0; i < U_MAX_VERSION_LENGTH; i++)
        zl_array_push(cx, parts, zl_int(version[i]));
    return parts;
}

static zl_string *name_of(zl_context *cx, UChar32 character, int64_t type) {
    char name[256];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = u_charName(character, (UCharNameChoice)type, name, sizeof name, &status);
    return zl_intl_check(cx, NULL, status, "Failure getting character name") ? zl_string_new(cx, name, (size_t)length)
                                                                             : NULL;
}

static zl_string *property_text(zl_context *cx, const char *name) {
    return zl_intl_check(cx, NULL, name ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR, "Failed to get property name")
               ? zl_string_from_c(cx, name)
               : NULL;
}

//@ static function IntlChar::isalnum(string|int $codepoint): ~?bool
static zl_value character_isalnum(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isalnum(character));
}

//@ static function IntlChar::isalpha(string|int $codepoint): ~?bool
static zl_value character_isalpha(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isalpha(character));
}

//@ static function IntlChar::isbase(string|int $codepoint): ~?bool
static zl_value character_isbase(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isbase(character));
}

//@ static function IntlChar::isblank(string|int $codepoint): ~?bool
static zl_value character_isblank(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isblank(character));
}

//@ static function IntlChar::iscntrl(string|int $codepoint): ~?bool
static zl_value character_iscntrl(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_iscntrl(character));
}

//@ static function IntlChar::isdefined(string|int $codepoint): ~?bool
static zl_value character_isdefined(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isdefined(character));
}

//@ static function IntlChar::isdigit(string|int $codepoint): ~?bool
static zl_value character_isdigit(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isdigit(character));
}

//@ static function IntlChar::isgraph(string|int $codepoint): ~?bool
static zl_value character_isgraph(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isgraph(character));
}

//@ static function IntlChar::isIDIgnorable(string|int $codepoint): ~?bool
static zl_value character_is_idignorable(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isIDIgnorable(character));
}

//@ static function IntlChar::isIDPart(string|int $codepoint): ~?bool
static zl_value character_is_idpart(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isIDPart(character));
}

//@ static function IntlChar::isIDStart(string|int $codepoint): ~?bool
static zl_value character_is_idstart(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isIDStart(character));
}

//@ static function IntlChar::isISOControl(string|int $codepoint): ~?bool
static zl_value character_is_isocontrol(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isISOControl(character));
}

//@ static function IntlChar::isJavaIDPart(string|int $codepoint): ~?bool
static zl_value character_is_java_idpart(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isJavaIDPart(character));
}

//@ static function IntlChar::isJavaIDStart(string|int $codepoint): ~?bool
static zl_value character_is_java_idstart(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isJavaIDStart(character));
}

//@ static function IntlChar::isJavaSpaceChar(string|int $codepoint): ~?bool
static zl_value character_is_java_space_char(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isJavaSpaceChar(character));
}

//@ static function IntlChar::islower(string|int $codepoint): ~?bool
static zl_value character_islower(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_islower(character));
}

//@ static function IntlChar::isMirrored(string|int $codepoint): ~?bool
static zl_value character_is_mirrored(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isMirrored(character));
}

//@ static function IntlChar::isprint(string|int $codepoint): ~?bool
static zl_value character_isprint(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isprint(character));
}

//@ static function IntlChar::ispunct(string|int $codepoint): ~?bool
static zl_value character_ispunct(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_ispunct(character));
}

//@ static function IntlChar::isspace(string|int $codepoint): ~?bool
static zl_value character_isspace(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isspace(character));
}

//@ static function IntlChar::istitle(string|int $codepoint): ~?bool
static zl_value character_istitle(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_istitle(character));
}

//@ static function IntlChar::isUAlphabetic(string|int $codepoint): ~?bool
static zl_value character_is_ualphabetic(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isUAlphabetic(character));
}

//@ static function IntlChar::isULowercase(string|int $codepoint): ~?bool
static zl_value character_is_ulowercase(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isULowercase(character));
}

//@ static function IntlChar::isupper(string|int $codepoint): ~?bool
static zl_value character_isupper(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isupper(character));
}

//@ static function IntlChar::isUUppercase(string|int $codepoint): ~?bool
static zl_value character_is_uuppercase(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isUUppercase(character));
}

//@ static function IntlChar::isUWhiteSpace(string|int $codepoint): ~?bool
static zl_value character_is_uwhite_space(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isUWhiteSpace(character));
}

//@ static function IntlChar::isWhitespace(string|int $codepoint): ~?bool
static zl_value character_is_whitespace(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isWhitespace(character));
}

//@ static function IntlChar::isxdigit(string|int $codepoint): ~?bool
static zl_value character_isxdigit(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_isxdigit(character));
}

//@ static function IntlChar::charDigitValue(string|int $codepoint): ~?int
static zl_value character_char_digit_value(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(u_charDigitValue(character));
}

//@ static function IntlChar::charDirection(string|int $codepoint): ~?int
static zl_value character_char_direction(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(u_charDirection(character));
}

//@ static function IntlChar::charType(string|int $codepoint): ~?int
static zl_value character_char_type(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(u_charType(character));
}

//@ static function IntlChar::getCombiningClass(string|int $codepoint): ~?int
static zl_value character_get_combining_class(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(u_getCombiningClass(character));
}

//@ static function IntlChar::charMirror(string|int $codepoint): ~string|int|null
static zl_value character_char_mirror(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_charMirror(character));
}

//@ static function IntlChar::getBidiPairedBracket(string|int $codepoint): ~string|int|null
static zl_value character_get_bidi_paired_bracket(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_getBidiPairedBracket(character));
}

//@ static function IntlChar::tolower(string|int $codepoint): ~string|int|null
static zl_value character_tolower(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_tolower(character));
}

//@ static function IntlChar::totitle(string|int $codepoint): ~string|int|null
static zl_value character_totitle(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_totitle(character));
}

//@ static function IntlChar::toupper(string|int $codepoint): ~string|int|null
static zl_value character_toupper(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_toupper(character));
}

//@ static function IntlChar::ord(string|int $character): ~?int
static zl_value character_ord(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(character);
}

//@ static function IntlChar::getBlockCode(string|int $codepoint): ~?int
static zl_value character_get_block_code(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(ublock_getCode(character));
}

//@ static function IntlChar::getNumericValue(string|int $codepoint): ~?float
static zl_value character_get_numeric_value(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_float(u_getNumericValue(character));
}

//@ static function IntlChar::hasBinaryProperty(string|int $codepoint, int $property): ~?bool
static zl_value character_has_binary_property(zl_context *cx, zl_value given, int64_t property) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_bool(u_hasBinaryProperty(character, (UProperty)property));
}

//@ static function IntlChar::getIntPropertyValue(string|int $codepoint, int $property): ~?int
static zl_value character_get_int_property_value(zl_context *cx, zl_value given, int64_t property) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : zl_int(u_getIntPropertyValue(character, (UProperty)property));
}

//@ static function IntlChar::foldCase(string|int $codepoint,
//@     int $options = IntlChar::FOLD_CASE_DEFAULT): ~string|int|null
static zl_value character_fold_case(zl_context *cx, zl_value given, int64_t options) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? zl_null() : like(cx, given, u_foldCase(character, (uint32_t)options));
}

//@ static function IntlChar::chr(string|int $codepoint): ~?string
static zl_string *character_chr(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? NULL : text_of(cx, character).string;
}

//@ static function IntlChar::charName(string|int $codepoint, int $type = IntlChar::UNICODE_CHAR_NAME): ~?string
static zl_string *character_char_name(zl_context *cx, zl_value given, int64_t type) {
    UChar32 character = character_of(cx, given);
    return character < 0 ? NULL : name_of(cx, character, type);
}

//@ static function IntlChar::charAge(string|int $codepoint): ~?array
static zl_array *character_char_age(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    if (character < 0) return NULL;
    UVersionInfo version;
    u_charAge(character, version);
    return version_parts(cx, version);
}

//@ static function IntlChar::getUnicodeVersion(): ~array
static zl_array *character_get_unicode_version(zl_context *cx) {
    UVersionInfo version;
    u_getUnicodeVersion(version);
    return version_parts(cx, version);
}

//@ static function IntlChar::charFromName(string $name, int $type = IntlChar::UNICODE_CHAR_NAME): ~?int
static zl_value character_char_from_name(zl_context *cx, zl_string *name, int64_t type) {
    zl_intl_begin(cx, NULL);
    UErrorCode *status = &zl_intl_last_error(cx)->code;
    UChar32 character = u_charFromName((UCharNameChoice)type, name->bytes, status);
    return U_SUCCESS(*status) ? zl_int(character) : zl_null();
}

//@ static function IntlChar::digit(string|int $codepoint, int $base = 10): ~int|false|null
static zl_value character_digit(zl_context *cx, zl_value given, int64_t base) {
    UChar32 character = character_of(cx, given);
    if (character < 0) return zl_null();
    int32_t digit = u_digit(character, (int8_t)base);
    return zl_intl_check(cx, NULL, digit < 0 ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR, "Invalid digit")
               ? zl_int(digit)
               : zl_bool(false);
}

//@ static function IntlChar::forDigit(int $digit, int $base = 10): ~int
static int64_t character_for_digit(zl_context *cx, int64_t digit, int64_t base) {
    return u_forDigit((int32_t)digit, (int8_t)base);
}

//@ static function IntlChar::getFC_NFKC_Closure(string|int $codepoint): ~string|false|null
static zl_value character_get_fc_nfkc_closure(zl_context *cx, zl_value given) {
    UChar32 character = character_of(cx, given);
    if (character < 0) return zl_null();
    zl_string *closure =
        ZL_ICU_TEXT(cx, NULL, "Failed getting closure", u_getFC_NFKC_Closure(character, out, room, &status));
    return closure ? zl_string_value(closure) : zl_bool(false);
}

//@ static function IntlChar::getIntPropertyMaxValue(int $property): ~int
static int64_t character_get_int_property_max_value(zl_context *cx, int64_t property) {
    return u_getIntPropertyMaxValue((UProperty)property);
}

//@ static function IntlChar::getIntPropertyMinValue(int $property): ~int
static int64_t character_get_int_property_min_value(zl_context *cx, int64_t property) {
    return u_getIntPropertyMinValue((UProperty)property);
}

//@ static function IntlChar::getPropertyEnum(string $alias): ~int
static int64_t character_get_property_enum(zl_context *cx, zl_string *alias) {
    return u_getPropertyEnum(alias->bytes);
}

//@ static function IntlChar::getPropertyValueEnum(int $property, string $name): ~int
static int64_t character_get_property_value_enum(zl_context *cx, int64_t property, zl_string *name) {
    return u_getPropertyValueEnum((UProperty)property, name->bytes);
}

//@ static function IntlChar::getPropertyName(int $property, int $type = IntlChar::LONG_PROPERTY_NAME): ~string|false
static zl_string *character_get_property_name(zl_context *cx, int64_t property, int64_t type) {
    return property_text(cx, u_getPropertyName((UProperty)property, (UPropertyNameChoice)type));
}

//@ static function IntlChar::getPropertyValueName(int $property, int $value,
//@     int $type = IntlChar::LONG_PROPERTY_NAME): ~string|false
static zl_string *character_get_property_value_name(zl_context *cx, int64_t property, int64_t value, int64_t type) {
    return property_text(cx, u_getPropertyValueName((UProperty)property, (int32_t)value, (UPropertyNameChoice)type));
}

// These two walk the characters themselves, so that no PHP code runs inside the library.

//@ static function IntlChar::enumCharNames(string|int $start, string|int $end, callable $callback,
//@     int $type = IntlChar::UNICODE_CHAR_NAME): ~bool
static bool character_enum_char_names(zl_context *cx, zl_value start, zl_value end, zl_callable *callback,
                                      int64_t type) {
    UChar32 character = character_of(cx, start), limit = character < 0 ? -1 : character_of(cx, end);
    for (; character < limit && !cx->exception; character++) {
        zl_string *name = name_of(cx, character, type);
        if (!name) return false;
        zl_value arguments[] = {zl_int(character), zl_int(type), zl_string_value(name)};
        if (name->length) zl_release(cx, zl_call(cx, callback, ZL_COUNT_OF(arguments), arguments));
        zl_string_release(cx, name);
    }
    return limit >= 0;
}

//@ static function IntlChar::enumCharTypes(callable $callback): ~void
static void character_enum_char_types(zl_context *cx, zl_callable *callback) {
    for (UChar32 start = 0, end; start <= UCHAR_MAX_VALUE && !cx->exception; start = end) {
        int8_t type = u_charType(start);
        for (end = start + 1; end <= UCHAR_MAX_VALUE && u_charType(end) == type;)
            end++;
        zl_release(cx, zl_call(cx, callback, 3, (zl_value[]){zl_int(start), zl_int(end), zl_int(type)}));
    }
}
