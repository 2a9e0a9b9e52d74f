// IntlDatePatternGenerator.
#include "ext/intl/intl.h"

#include <unicode/udatpg.h>

//@ #[NotSerializable] class IntlDatePatternGenerator handlers(handlers)

static void close_generator(void *handle) {
    udatpg_close(handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    UDateTimePatternGenerator *handle = zl_intl_original(cx, original);
    if (handle) zl_intl_adopt(cx, copy, udatpg_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_generator);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .clone = clone};

static bool open_generator(zl_context *cx, zl_object *self, const zl_string *name) {
    zl_intl_begin(cx, NULL);
    if (zl_intl_handle(self)) return zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR, "Cannot call constructor twice");
    const char *locale = zl_intl_locale(cx, name);
    if (!locale) return false;
    UErrorCode status = U_ZERO_ERROR;
    zl_intl_adopt(cx, self, udatpg_open(locale, &status), close_generator);
    return zl_intl_check(cx, self, status, "Error creating DateTimePatternGenerator");
}

//@ function IntlDatePatternGenerator::__construct(?string $locale = null)
static void generator_construct(zl_context *cx, zl_object *self, zl_string *locale) {
    if (!open_generator(cx, self, locale)) zl_intl_throw(cx);
}

//@ static function IntlDatePatternGenerator::create(?string $locale = null): ?IntlDatePatternGenerator
static zl_object *generator_create(zl_context *cx, zl_string *locale) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlDatePatternGenerator));
    return zl_intl_keep_if(cx, self, open_generator(cx, self, locale));
}

//@ function IntlDatePatternGenerator::getBestPattern(string $skeleton): string|false
static zl_string *generator_best_pattern(zl_context *cx, zl_object *self, zl_string *skeleton) {
    UDateTimePatternGenerator *handle = zl_intl_begin(cx, self);
    zl_string *units = handle ? zl_intl_utf16(cx, self, skeleton, "Skeleton is not a valid UTF-8 string") : NULL;
    if (!units) return NULL;
    zl_string *pattern =
        ZL_ICU_TEXT(cx, self, "Error retrieving pattern",
                    udatpg_getBestPattern(handle, zl_units(units), zl_unit_count(units), out, room, &status));
    zl_string_release(cx, units);
    return pattern;
}
