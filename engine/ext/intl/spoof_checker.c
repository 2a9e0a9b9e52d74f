// Spoofchecker.
#include "ext/intl/intl.h"

#include <unicode/uspoof.h>

//@ #[NotSerializable] class Spoofchecker handlers(handlers)
//@ const int Spoofchecker::SINGLE_SCRIPT_CONFUSABLE = USPOOF_SINGLE_SCRIPT_CONFUSABLE
//@ const int Spoofchecker::MIXED_SCRIPT_CONFUSABLE = USPOOF_MIXED_SCRIPT_CONFUSABLE
//@ const int Spoofchecker::WHOLE_SCRIPT_CONFUSABLE = USPOOF_WHOLE_SCRIPT_CONFUSABLE
//@ const int Spoofchecker::ANY_CASE = USPOOF_ANY_CASE
//@ const int Spoofchecker::SINGLE_SCRIPT = USPOOF_SINGLE_SCRIPT
//@ const int Spoofchecker::INVISIBLE = USPOOF_INVISIBLE
//@ const int Spoofchecker::CHAR_LIMIT = USPOOF_CHAR_LIMIT
//@ const int Spoofchecker::ASCII = USPOOF_ASCII
//@ const int Spoofchecker::HIGHLY_RESTRICTIVE = USPOOF_HIGHLY_RESTRICTIVE
//@ const int Spoofchecker::MODERATELY_RESTRICTIVE = USPOOF_MODERATELY_RESTRICTIVE
//@ const int Spoofchecker::MINIMALLY_RESTRICTIVE = USPOOF_MINIMALLY_RESTRICTIVE
//@ const int Spoofchecker::UNRESTRICTIVE = USPOOF_UNRESTRICTIVE
//@ const int Spoofchecker::SINGLE_SCRIPT_RESTRICTIVE = USPOOF_SINGLE_SCRIPT_RESTRICTIVE
//@ const int Spoofchecker::MIXED_NUMBERS = USPOOF_MIXED_NUMBERS
//@ const int Spoofchecker::HIDDEN_OVERLAY = USPOOF_HIDDEN_OVERLAY
//@ const int Spoofchecker::IGNORE_SPACE = USET_IGNORE_SPACE
//@ const int Spoofchecker::CASE_INSENSITIVE = USET_CASE_INSENSITIVE
//@ const int Spoofchecker::ADD_CASE_MAPPINGS = USET_ADD_CASE_MAPPINGS

static void close_checker(void *handle) {
    uspoof_close(handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    USpoofChecker *handle = ZL_DATA(zl_intl_object, original)->handle;
    if (handle) zl_intl_adopt(cx, copy, uspoof_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_checker);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .clone = clone};

static bool check(zl_context *cx, UErrorCode status) {
    if (U_FAILURE(status) && !cx->exception) zl_warn(cx, "(%d) %s", status, u_errorName(status));
    return U_SUCCESS(status);
}

static USpoofChecker *handle_of(zl_context *cx, zl_object *self, UErrorCode *status) {
    USpoofChecker *handle = zl_intl_begin(cx, self);
    *status = handle ? U_ZERO_ERROR : U_INVALID_STATE_ERROR;
    return handle;
}

//@ function Spoofchecker::__construct()
static void checker_construct(zl_context *cx, zl_object *self) {
    UErrorCode status = U_ZERO_ERROR;
    USpoofChecker *handle = uspoof_open(&status);
    if (handle) uspoof_setRestrictionLevel(handle, USPOOF_MODERATELY_RESTRICTIVE);
    zl_intl_adopt(cx, self, handle, close_checker);
    if (!zl_intl_check(cx, self, status, "unable to open ICU Spoof Checker")) zl_intl_throw(cx);
}

static bool report(zl_context *cx, int32_t failed_checks, UErrorCode status, zl_reference *variable) {
    if (check(cx, status) && variable) zl_reference_assign(cx, variable, zl_int(failed_checks));
    return U_FAILURE(status) || failed_checks;
}

static int32_t length_of(const zl_string *text) {
    return (int32_t)zl_min_size(text->length, INT32_MAX);
}

//@ function Spoofchecker::isSuspicious(string $string, &$errorCode = null): ~bool
static bool checker_is_suspicious(zl_context *cx, zl_object *self, zl_string *text, zl_reference *code) {
    UErrorCode status;
    USpoofChecker *handle = handle_of(cx, self, &status);
    int32_t failed = uspoof_check2UTF8(handle, text->bytes, length_of(text), NULL, &status);
    return report(cx, failed, status, code);
}

//@ function Spoofchecker::areConfusable(string $string1, string $string2, &$errorCode = null): ~bool
static bool checker_are_confusable(zl_context *cx, zl_object *self, zl_string *left, zl_string *right,
                                   zl_reference *code) {
    UErrorCode status;
    USpoofChecker *handle = handle_of(cx, self, &status);
    int32_t failed =
        uspoof_areConfusableUTF8(handle, left->bytes, length_of(left), right->bytes, length_of(right), &status);
    return report(cx, failed, status, code);
}

//@ function Spoofchecker::setAllowedLocales(string $locales): ~void
static void checker_set_locales(zl_context *cx, zl_object *self, zl_string *locales) {
    UErrorCode status;
    USpoofChecker *handle = handle_of(cx, self, &status);
    uspoof_setAllowedLocales(handle, locales->bytes, &status);
    check(cx, status);
}

//@ function Spoofchecker::setChecks(int $checks): ~void
static void checker_set_checks(zl_context *cx, zl_object *self, int64_t checks) {
    UErrorCode status;
    USpoofChecker *handle = handle_of(cx, self, &status);
    uspoof_setChecks(handle, (int32_t)checks, &status);
    check(cx, status);
}

//@ function Spoofchecker::setRestrictionLevel(int $level): ~void
static void checker_set_level(zl_context *cx, zl_object *self, int64_t level) {
    USpoofChecker *handle = zl_intl_begin(cx, self);
    if (level % USPOOF_ASCII || level < USPOOF_ASCII || level > USPOOF_UNRESTRICTIVE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                          "must be one of Spoofchecker::ASCII, Spoofchecker::SINGLE_SCRIPT_RESTRICTIVE, "
                          "Spoofchecker::HIGHLY_RESTRICTIVE, Spoofchecker::MODERATELY_RESTRICTIVE, "
                          "Spoofchecker::MINIMALLY_RESTRICTIVE, or Spoofchecker::UNRESTRICTIVE");
    }
    if (!cx->exception) uspoof_setRestrictionLevel(handle, (URestrictionLevel)level);
}

//@ function Spoofchecker::setAllowedChars(string $pattern, int $patternOptions = 0): void
static void checker_set_characters(zl_context *cx, zl_object *self, zl_string *pattern, int64_t options) {
    USpoofChecker *handle = zl_intl_begin(cx, self);
    if (pattern->bytes[0] != '[' || zl_string_end(pattern)[-1] != ']') {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid regular expression character set pattern");
    } else if (options && options != USET_IGNORE_SPACE && options != (USET_IGNORE_SPACE | USET_CASE_INSENSITIVE) &&
               options != (USET_IGNORE_SPACE | USET_ADD_CASE_MAPPINGS)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be a valid pattern option, 0 or (SpoofChecker::IGNORE_SPACE|(<none> or "
                          "SpoofChecker::CASE_INSENSITIVE or SpoofChecker::ADD_CASE_MAPPINGS))");
    }
    zl_string *units = cx->exception ? NULL : zl_to_utf16(cx, self, pattern, "pattern");
    if (!units) return;
    UErrorCode status = U_ZERO_ERROR;
    USet *set = uset_openPatternOptions(zl_units(units), zl_unit_count(units), (uint32_t)options, &status);
    uspoof_setAllowedChars(handle, set, &status);
    uset_close(set);
    zl_string_release(cx, units);
    if (U_FAILURE(status)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid regular expression character set pattern (%d) %s",
                          status, u_errorName(status));
    }
}
