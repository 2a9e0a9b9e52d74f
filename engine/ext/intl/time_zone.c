// IntlTimeZone.
#include "ext/intl/time.h"

#include <stdlib.h>

//@ #[NotSerializable] class IntlTimeZone handlers(handlers)

//@ constants IntlTimeZone
enum {
    DISPLAY_SHORT = 1,
    DISPLAY_LONG,
    DISPLAY_SHORT_GENERIC,
    DISPLAY_LONG_GENERIC,
    DISPLAY_SHORT_GMT,
    DISPLAY_LONG_GMT,
    DISPLAY_SHORT_COMMONLY_USED,
    DISPLAY_GENERIC_LOCATION,
};

//@ const int IntlTimeZone::TYPE_ANY = UCAL_ZONE_TYPE_ANY
//@ const int IntlTimeZone::TYPE_CANONICAL = UCAL_ZONE_TYPE_CANONICAL
//@ const int IntlTimeZone::TYPE_CANONICAL_LOCATION = UCAL_ZONE_TYPE_CANONICAL_LOCATION

enum { SECONDS_A_DAY = 24 * 3600 };

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    zl_icu_zone *zone = zl_intl_original(cx, original);
    if (zone) zl_intl_adopt(cx, copy, zl_icu_zone_clone(zone), zl_icu_zone_close);
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    const zl_class *class = ZL_CLASS(cx, IntlTimeZone);
    if (!zl_instance_of(left, class) || !zl_instance_of(right, class)) return 1;
    zl_icu_zone *first = zl_intl_handle(left.object), *second = zl_intl_handle(right.object);
    if (first && second) return !zl_icu_zone_equals(first, second);
    zl_throw_class(cx, ZL_CLASS(cx, Exception), 0, "Comparison with at least one unconstructed IntlTimeZone operand");
    return 1;
}

static zl_string *name_of(zl_context *cx, const zl_icu_zone *zone) {
    return ZL_ICU_TEXT(cx, NULL, "Could not convert id to UTF-8", zl_icu_zone_name(zone, out, room, &status));
}

zl_array *zl_intl_zone_describe(zl_context *cx, const zl_icu_zone *zone) {
    zl_array *facts = zl_array_new_map(cx, 4);
    zl_array_set(cx, facts, ZL_STR("valid"), zl_bool(zone != NULL));
    if (!zone) return facts;
    int32_t raw = 0, dst = 0;
    zl_icu_zone_offsets(zone, ucal_getNow(), false, &raw, &dst, &(UErrorCode){U_ZERO_ERROR});
    zl_array_set(cx, facts, ZL_STR("id"), zl_string_value(name_of(cx, zone)));
    zl_array_set(cx, facts, ZL_STR("rawOffset"), zl_int(raw));
    zl_array_set(cx, facts, ZL_STR("currentOffset"), zl_int(raw + dst));
    return facts;
}

static zl_array *properties(zl_context *cx, zl_object *self, zl_purpose purpose) {
    return purpose == ZL_PURPOSE_DEBUG ? zl_intl_zone_describe(cx, zl_intl_handle(self)) : NULL;
}

static const zl_object_handlers handlers = {.data_size = sizeof(zl_intl_object),
                                            .release = zl_intl_release,
                                            .clone = clone,
                                            .compare = compare,
                                            .properties = properties};

zl_object *zl_intl_zone_copy(zl_context *cx, const zl_icu_zone *zone) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, IntlTimeZone));
    zl_intl_adopt(cx, object, zl_icu_zone_clone(zone), zl_icu_zone_close);
    return object;
}

static zl_string *name_units(zl_context *cx, const zl_string *name) {
    zl_intl_begin(cx, NULL);
    return zl_intl_utf16(cx, NULL, name, "could not convert time zone id to UTF-16");
}

// Takes the name over.
static zl_object *open_zone(zl_context *cx, zl_string *units) {
    if (!units) return NULL;
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, IntlTimeZone));
    zl_intl_adopt(cx, object, zl_icu_zone_open(zl_units(units), zl_unit_count(units)), zl_icu_zone_close);
    zl_string_release(cx, units);
    return object;
}

static zl_object *open_known_zone(zl_context *cx, zl_string *units) {
    zl_object *object = open_zone(cx, units);
    if (!object || zl_icu_zone_is_known(zl_intl_handle(object))) return object;
    zl_object_release(cx, object);
    return NULL;
}

zl_object *zl_intl_zone_from_date(zl_context *cx, zl_object *owner, const zl_timezone *timezone) {
    bool is_offset = timezone->kind == ZL_ZONE_OFFSET;
    if (is_offset && abs(timezone->offset) >= SECONDS_A_DAY) {
        zl_intl_check(cx, owner, U_ILLEGAL_ARGUMENT_ERROR, "object has an time zone offset that's too large");
        return NULL;
    }
    int minutes = abs(timezone->offset) / 60;
    zl_string *name =
        is_offset ? zl_string_format(cx, "GMT%c%02d:%02d", timezone->offset < 0 ? '-' : '+', minutes / 60, minutes % 60)
                  : zl_timezone_name(cx, timezone);
    zl_object *object = open_known_zone(cx, zl_to_utf16(cx, owner, name, "time zone id"));
    if (!object) {
        zl_intl_check(cx, owner, U_ILLEGAL_ARGUMENT_ERROR,
                      "time zone id '%s' extracted from ext/date DateTimeZone not recognized", name->bytes);
    }
    zl_string_release(cx, name);
    return object;
}

static zl_object *zone_from_name(zl_context *cx, const zl_string *name) {
    zl_string *units = zl_try_utf16(cx, name, &(UErrorCode){U_ZERO_ERROR});
    if (!units) zl_intl_refuse(cx, "Time zone identifier given is not a valid UTF-8 string");
    zl_object *object = open_known_zone(cx, units);
    if (units && !object) zl_intl_refuse(cx, "No such time zone: \"%s\"", name->bytes);
    return object;
}

zl_object *zl_intl_zone_from(zl_context *cx, zl_object *owner, zl_value given) {
    if (zl_is(given, ZL_NULL)) {
        zl_timezone timezone = zl_default_timezone(cx);
        return zl_intl_zone_from_date(cx, owner, &timezone);
    }
    if (zl_instance_of(given, ZL_CLASS(cx, IntlTimeZone))) {
        if (zl_intl_handle(given.object)) return zl_object_retain(given.object);
        zl_intl_refuse(cx, "passed IntlTimeZone is not properly constructed");
        return NULL;
    }
    if (zl_instance_of(given, ZL_CLASS(cx, DateTimeZone))) {
        const zl_timezone *timezone = zl_timezone_of(cx, given.object);
        return timezone ? zl_intl_zone_from_date(cx, owner, timezone) : NULL;
    }
    zl_string *name = zl_to_string(cx, given);
    zl_object *object = cx->exception ? NULL : zone_from_name(cx, name);
    zl_string_release(cx, name);
    return object;
}

bool zl_intl_zone_to_date(zl_context *cx, const zl_icu_zone *zone, zl_timezone *timezone) {
    zl_string *name = name_of(cx, zone);
    const char *cursor = name->bytes;
    *timezone = (zl_timezone){.kind = ZL_ZONE_OFFSET, .offset = zl_icu_zone_raw_offset(zone) / 1000};
    bool found = strncmp(cursor, "GMT", 3) == 0 || (zl_timezone_parse(cx, &cursor, timezone) && !*cursor);
    if (!found) {
        zl_throw_class(cx, ZL_CLASS(cx, DateInvalidTimeZoneException), 0,
                       "DateTimeZone::__construct(): Unknown or bad timezone (%s)", name->bytes);
        zl_throw_class(cx, ZL_CLASS(cx, IntlException), 0, "DateTimeZone constructor threw exception");
    }
    zl_string_release(cx, name);
    return found;
}

//@ private function IntlTimeZone::__construct()
//@ private function IntlCalendar::__construct()
//@ private function IntlBreakIterator::__construct()
static void refuse_construct(zl_context *cx, zl_object *self) {
    zl_throw_class(cx, ZL_CLASS(cx, Exception), 0, "An object of this type cannot be created with the new operator");
}

//@ static function IntlTimeZone::createTimeZone(string $timezoneId): ~?IntlTimeZone
//@ function intltz_create_time_zone(string $timezoneId): ?IntlTimeZone
static zl_object *zone_create(zl_context *cx, zl_string *name) {
    return open_zone(cx, name_units(cx, name));
}

//@ static function IntlTimeZone::createDefault(): ~IntlTimeZone
//@ function intltz_create_default(): IntlTimeZone
static zl_object *zone_create_default(zl_context *cx) {
    zl_string *name = ZL_ICU_TEXT(cx, NULL, "no default time zone", ucal_getDefaultTimeZone(out, room, &status));
    zl_object *object = zone_create(cx, name ? name : ZL_STR("UTC"));
    zl_string_release(cx, name);
    return object;
}

//@ static function IntlTimeZone::getGMT(): ~IntlTimeZone
//@ function intltz_get_gmt(): IntlTimeZone
static zl_object *zone_gmt(zl_context *cx) {
    return zone_create(cx, ZL_STR("GMT"));
}

//@ static function IntlTimeZone::getUnknown(): ~IntlTimeZone
//@ function intltz_get_unknown(): IntlTimeZone
static zl_object *zone_unknown(zl_context *cx) {
    return zone_create(cx, ZL_STR(UCAL_UNKNOWN_ZONE_ID));
}

//@ static function IntlTimeZone::fromDateTimeZone(DateTimeZone $timezone): ~?IntlTimeZone
//@ function intltz_from_date_time_zone(DateTimeZone $timezone): ?IntlTimeZone
static zl_object *zone_from_date(zl_context *cx, zl_object *timezone) {
    zl_intl_begin(cx, NULL);
    return zl_intl_zone_from(cx, NULL, zl_object_value(timezone));
}

//@ function IntlTimeZone::toDateTimeZone(): ~DateTimeZone|false
//@ function intltz_to_date_time_zone(IntlTimeZone $timezone): DateTimeZone|false
static zl_object *zone_to_date(zl_context *cx, zl_object *self) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    zl_timezone timezone;
    return zone && zl_intl_zone_to_date(cx, zone, &timezone) ? zl_timezone_object(cx, timezone) : NULL;
}

//@ static function IntlTimeZone::createTimeZoneIDEnumeration(int $type, ?string $region = null,
//@     ?int $rawOffset = null): ~IntlIterator|false
//@ function intltz_create_time_zone_id_enumeration(int $type, ?string $region = null,
//@     ?int $rawOffset = null): IntlIterator|false
static zl_object *zone_enumerate(zl_context *cx, int64_t type, zl_string *region, zl_optional_int offset) {
    zl_intl_begin(cx, NULL);
    if ((uint64_t)type > UCAL_ZONE_TYPE_CANONICAL_LOCATION) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                          "must be one of IntlTimeZone::TYPE_ANY, IntlTimeZone::TYPE_CANONICAL, or "
                          "IntlTimeZone::TYPE_CANONICAL_LOCATION");
        return NULL;
    }
    if (offset.present && !zl_intl_require_int32(cx, offset.value, 3)) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *names =
        ucal_openTimeZoneIDEnumeration((USystemTimeZoneType)type, region ? region->bytes : NULL,
                                       offset.present ? &(int32_t){(int32_t)offset.value} : NULL, &status);
    zl_intl_check(cx, NULL, status, "error obtaining time zone id enumeration");
    return zl_intl_iterator(cx, zl_intl_list(cx, names));
}

//@ static function IntlTimeZone::createEnumeration(string|int|null $countryOrRawOffset = null): ~IntlIterator|false
//@ function intltz_create_enumeration(string|int|null $countryOrRawOffset = null): IntlIterator|false
static zl_object *zone_enumerate_by(zl_context *cx, zl_value filter) {
    bool by_offset = zl_is(filter, ZL_INT);
    if (by_offset && !zl_intl_require_int32(cx, filter.integer, 1)) return NULL;
    return zone_enumerate(cx, UCAL_ZONE_TYPE_ANY, zl_is(filter, ZL_STRING) ? filter.string : NULL,
                          (zl_optional_int){by_offset ? filter.integer : 0, by_offset});
}

//@ static function IntlTimeZone::countEquivalentIDs(string $timezoneId): ~int|false
//@ function intltz_count_equivalent_ids(string $timezoneId): int|false
static zl_value zone_count_equivalents(zl_context *cx, zl_string *name) {
    zl_string *units = name_units(cx, name);
    if (!units) return zl_bool(false);
    int32_t count = zl_icu_zone_count_equivalents(zl_units(units), zl_unit_count(units));
    zl_string_release(cx, units);
    return zl_int(count);
}

//@ static function IntlTimeZone::getEquivalentID(string $timezoneId, int $offset): ~string|false
//@ function intltz_get_equivalent_id(string $timezoneId, int $offset): string|false
static zl_string *zone_equivalent(zl_context *cx, zl_string *name, int64_t index) {
    zl_string *units = zl_intl_require_int32(cx, index, 2) ? name_units(cx, name) : NULL;
    if (!units) return NULL;
    zl_string *result =
        ZL_ICU_TEXT(cx, NULL, "could not convert resulting time zone id to UTF-8",
                    zl_icu_zone_equivalent(zl_units(units), zl_unit_count(units), (int32_t)index, out, room, &status));
    zl_string_release(cx, units);
    return result;
}

//@ static function IntlTimeZone::getCanonicalID(string $timezoneId, &$isSystemId = null): ~string|false
//@ function intltz_get_canonical_id(string $timezoneId, &$isSystemId = null): string|false
static zl_string *zone_canonical_name(zl_context *cx, zl_string *name, zl_reference *system) {
    zl_string *units = name_units(cx, name);
    if (!units) return NULL;
    UBool is_system = false;
    zl_string *result =
        ZL_ICU_TEXT(cx, NULL, "error obtaining canonical ID",
                    ucal_getCanonicalTimeZoneID(zl_units(units), zl_unit_count(units), out, room, &is_system, &status));
    zl_string_release(cx, units);
    if (result && system) zl_reference_assign(cx, system, zl_bool(is_system));
    return result;
}

//@ static function IntlTimeZone::getRegion(string $timezoneId): ~string|false
//@ function intltz_get_region(string $timezoneId): string|false
static zl_string *zone_region(zl_context *cx, zl_string *name) {
    zl_string *units = name_units(cx, name);
    if (!units) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    char region[8];
    int32_t length = zl_icu_zone_region(zl_units(units), zl_unit_count(units), region, sizeof region, &status);
    zl_string_release(cx, units);
    return zl_intl_check(cx, NULL, status, "error obtaining region") ? zl_string_new(cx, region, (size_t)length) : NULL;
}

// ICU reports a name that has no counterpart by an empty result.
static int32_t require_found(int32_t length, UErrorCode *status) {
    if (length == 0 && U_SUCCESS(*status)) *status = U_ILLEGAL_ARGUMENT_ERROR;
    return length;
}

//@ static function IntlTimeZone::getWindowsID(string $timezoneId): ~string|false
//@ function intltz_get_windows_id(string $timezoneId): string|false
static zl_string *zone_windows_name(zl_context *cx, zl_string *name) {
    zl_string *units = name_units(cx, name);
    if (!units) return NULL;
    zl_string *result = ZL_ICU_TEXT(
        cx, NULL, "unknown system timezone",
        require_found(ucal_getWindowsTimeZoneID(zl_units(units), zl_unit_count(units), out, room, &status), &status));
    zl_string_release(cx, units);
    return result;
}

//@ static function IntlTimeZone::getIDForWindowsID(string $timezoneId, ?string $region = null): ~string|false
//@ function intltz_get_id_for_windows_id(string $timezoneId, ?string $region = null): string|false
static zl_string *zone_for_windows_name(zl_context *cx, zl_string *name, zl_string *region) {
    zl_string *units = name_units(cx, name);
    if (!units) return NULL;
    zl_string *result =
        ZL_ICU_TEXT(cx, NULL, "unknown windows timezone",
                    require_found(ucal_getTimeZoneIDForWindowsID(zl_units(units), zl_unit_count(units),
                                                                 region ? region->bytes : NULL, out, room, &status),
                                  &status));
    zl_string_release(cx, units);
    return result;
}

//@ static function IntlTimeZone::getTZDataVersion(): ~string|false
//@ function intltz_get_tz_data_version(): string|false
static zl_string *zone_data_version(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    UErrorCode status = U_ZERO_ERROR;
    const char *version = ucal_getTZDataVersion(&status);
    return zl_intl_check(cx, NULL, status, "error obtaining time zone data version") ? zl_string_from_c(cx, version)
                                                                                     : NULL;
}

//@ function IntlTimeZone::getID(): ~string|false
//@ function intltz_get_id(IntlTimeZone $timezone): string|false
static zl_string *zone_name(zl_context *cx, zl_object *self) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    return zone ? name_of(cx, zone) : NULL;
}

//@ function IntlTimeZone::getDisplayName(bool $dst = false, int $style = IntlTimeZone::DISPLAY_LONG,
//@     ?string $locale = null): ~string|false
//@ function intltz_get_display_name(IntlTimeZone $timezone, bool $dst = false, int $style = IntlTimeZone::DISPLAY_LONG,
//@     ?string $locale = null): string|false
static zl_string *zone_display_name(zl_context *cx, zl_object *self, bool dst, int64_t style, zl_string *name) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    if (!zone) return NULL;
    if (style < DISPLAY_SHORT || style > DISPLAY_GENERIC_LOCATION) {
        zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "wrong display type");
        return NULL;
    }
    const char *locale = zl_intl_locale(cx, name);
    if (!locale) return NULL;
    return ZL_ICU_TEXT(cx, self, "could not convert resulting time zone id to UTF-8",
                       zl_icu_zone_display_name(zone, dst, (int)style, locale, out, room, &status));
}

//@ function IntlTimeZone::getOffset(float $timestamp, bool $local, &$rawOffset, &$dstOffset): ~bool
//@ function intltz_get_offset(IntlTimeZone $timezone, float $timestamp, bool $local, &$rawOffset, &$dstOffset): bool
static bool zone_offsets(zl_context *cx, zl_object *self, double date, bool local, zl_reference *raw_offset,
                         zl_reference *dst_offset) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    if (!zone) return false;
    UErrorCode status = __builtin_isfinite(date) ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    int32_t raw = 0, dst = 0;
    zl_icu_zone_offsets(zone, date, local, &raw, &dst, &status);
    return zl_intl_check(cx, self, status, "error obtaining offset") &&
           zl_reference_assign(cx, raw_offset, zl_int(raw)) && zl_reference_assign(cx, dst_offset, zl_int(dst));
}

//@ function IntlTimeZone::getRawOffset(): ~int
//@ function intltz_get_raw_offset(IntlTimeZone $timezone): int
static int64_t zone_raw_offset(zl_context *cx, zl_object *self) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    return zone ? zl_icu_zone_raw_offset(zone) : 0;
}

//@ function IntlTimeZone::getDSTSavings(): ~int
//@ function intltz_get_dst_savings(IntlTimeZone $timezone): int
static int64_t zone_dst_savings(zl_context *cx, zl_object *self) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    return zone ? zl_icu_zone_dst_savings(zone) : 0;
}

//@ function IntlTimeZone::useDaylightTime(): ~bool
//@ function intltz_use_daylight_time(IntlTimeZone $timezone): bool
static bool zone_uses_dst(zl_context *cx, zl_object *self) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    return zone && zl_icu_zone_uses_dst(zone);
}

//@ function IntlTimeZone::hasSameRules(IntlTimeZone $other): ~bool
//@ function intltz_has_same_rules(IntlTimeZone $timezone, IntlTimeZone $other): bool
static bool zone_has_same_rules(zl_context *cx, zl_object *self, zl_object *other) {
    zl_icu_zone *zone = zl_intl_begin(cx, self);
    if (!zone) return false;
    if (zl_intl_handle(other)) return zl_icu_zone_same_rules(zone, zl_intl_handle(other));
    return zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR, "The second IntlTimeZone is unconstructed");
}
