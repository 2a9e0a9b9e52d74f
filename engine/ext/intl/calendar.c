// IntlCalendar and IntlGregorianCalendar.
#include "ext/intl/time.h"

#include <math.h>

//@ #[NotSerializable] class IntlCalendar handlers(handlers)
//@ const int IntlCalendar::FIELD_ERA = UCAL_ERA
//@ const int IntlCalendar::FIELD_YEAR = UCAL_YEAR
//@ const int IntlCalendar::FIELD_MONTH = UCAL_MONTH
//@ const int IntlCalendar::FIELD_WEEK_OF_YEAR = UCAL_WEEK_OF_YEAR
//@ const int IntlCalendar::FIELD_WEEK_OF_MONTH = UCAL_WEEK_OF_MONTH
//@ const int IntlCalendar::FIELD_DATE = UCAL_DATE
//@ const int IntlCalendar::FIELD_DAY_OF_YEAR = UCAL_DAY_OF_YEAR
//@ const int IntlCalendar::FIELD_DAY_OF_WEEK = UCAL_DAY_OF_WEEK
//@ const int IntlCalendar::FIELD_DAY_OF_WEEK_IN_MONTH = UCAL_DAY_OF_WEEK_IN_MONTH
//@ const int IntlCalendar::FIELD_AM_PM = UCAL_AM_PM
//@ const int IntlCalendar::FIELD_HOUR = UCAL_HOUR
//@ const int IntlCalendar::FIELD_HOUR_OF_DAY = UCAL_HOUR_OF_DAY
//@ const int IntlCalendar::FIELD_MINUTE = UCAL_MINUTE
//@ const int IntlCalendar::FIELD_SECOND = UCAL_SECOND
//@ const int IntlCalendar::FIELD_MILLISECOND = UCAL_MILLISECOND
//@ const int IntlCalendar::FIELD_ZONE_OFFSET = UCAL_ZONE_OFFSET
//@ const int IntlCalendar::FIELD_DST_OFFSET = UCAL_DST_OFFSET
//@ const int IntlCalendar::FIELD_YEAR_WOY = UCAL_YEAR_WOY
//@ const int IntlCalendar::FIELD_DOW_LOCAL = UCAL_DOW_LOCAL
//@ const int IntlCalendar::FIELD_EXTENDED_YEAR = UCAL_EXTENDED_YEAR
//@ const int IntlCalendar::FIELD_JULIAN_DAY = UCAL_JULIAN_DAY
//@ const int IntlCalendar::FIELD_MILLISECONDS_IN_DAY = UCAL_MILLISECONDS_IN_DAY
//@ const int IntlCalendar::FIELD_IS_LEAP_MONTH = UCAL_IS_LEAP_MONTH
//@ const int IntlCalendar::FIELD_FIELD_COUNT = UCAL_FIELD_COUNT
//@ const int IntlCalendar::FIELD_DAY_OF_MONTH = UCAL_DAY_OF_MONTH
//@ const int IntlCalendar::DOW_SUNDAY = UCAL_SUNDAY
//@ const int IntlCalendar::DOW_MONDAY = UCAL_MONDAY
//@ const int IntlCalendar::DOW_TUESDAY = UCAL_TUESDAY
//@ const int IntlCalendar::DOW_WEDNESDAY = UCAL_WEDNESDAY
//@ const int IntlCalendar::DOW_THURSDAY = UCAL_THURSDAY
//@ const int IntlCalendar::DOW_FRIDAY = UCAL_FRIDAY
//@ const int IntlCalendar::DOW_SATURDAY = UCAL_SATURDAY
//@ const int IntlCalendar::DOW_TYPE_WEEKDAY = UCAL_WEEKDAY
//@ const int IntlCalendar::DOW_TYPE_WEEKEND = UCAL_WEEKEND
//@ const int IntlCalendar::DOW_TYPE_WEEKEND_OFFSET = UCAL_WEEKEND_ONSET
//@ const int IntlCalendar::DOW_TYPE_WEEKEND_CEASE = UCAL_WEEKEND_CEASE
//@ const int IntlCalendar::WALLTIME_FIRST = UCAL_WALLTIME_FIRST
//@ const int IntlCalendar::WALLTIME_LAST = UCAL_WALLTIME_LAST
//@ const int IntlCalendar::WALLTIME_NEXT_VALID = UCAL_WALLTIME_NEXT_VALID
//@ #[NotSerializable] class IntlGregorianCalendar extends IntlCalendar

#define ICU_FAILED "Call to ICU method has failed"

static void close_calendar(void *calendar) {
    ucal_close(calendar);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    UCalendar *calendar = zl_intl_original(cx, original);
    if (calendar) zl_intl_adopt(cx, copy, ucal_clone(calendar, &(UErrorCode){U_ZERO_ERROR}), close_calendar);
}

static zl_array *describe_fields(zl_context *cx, const UCalendar *calendar) {
    static const struct {
        const char *name;
        UCalendarDateFields field;
    } shown[] = {
        {"era", UCAL_ERA},
        {"year", UCAL_YEAR},
        {"month", UCAL_MONTH},
        {"week of year", UCAL_WEEK_OF_YEAR},
        {"week of month", UCAL_WEEK_OF_MONTH},
        {"day of year", UCAL_DAY_OF_YEAR},
        {"day of month", UCAL_DAY_OF_MONTH},
        {"day of week", UCAL_DAY_OF_WEEK},
        {"day of week in month", UCAL_DAY_OF_WEEK_IN_MONTH},
        {"AM/PM", UCAL_AM_PM},
        {"hour", UCAL_HOUR},
        {"hour of day", UCAL_HOUR_OF_DAY},
        {"minute", UCAL_MINUTE},
        {"second", UCAL_SECOND},
        {"millisecond", UCAL_MILLISECOND},
        {"zone offset", UCAL_ZONE_OFFSET},
        {"DST offset", UCAL_DST_OFFSET},
        {"year for week of year", UCAL_YEAR_WOY},
        {"localized day of week", UCAL_DOW_LOCAL},
        {"extended year", UCAL_EXTENDED_YEAR},
        {"julian day", UCAL_JULIAN_DAY},
        {"milliseconds in day", UCAL_MILLISECONDS_IN_DAY},
        {"is leap month", UCAL_IS_LEAP_MONTH},
    };
    zl_array *fields = zl_array_new_map(cx, ZL_COUNT_OF(shown));
    for (size_t i = 0; i < ZL_COUNT_OF(shown); i++) {
        UErrorCode status = U_ZERO_ERROR;
        int32_t value = ucal_get(calendar, shown[i].field, &status);
        zl_string *name = zl_string_from_c(cx, shown[i].name);
        zl_array_set(cx, fields, name,
                     U_SUCCESS(status) ? zl_int(value) : zl_string_value(zl_string_from_c(cx, u_errorName(status))));
        zl_string_release(cx, name);
    }
    return fields;
}

static zl_array *properties(zl_context *cx, zl_object *self, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    const UCalendar *calendar = zl_intl_handle(self);
    zl_array *facts = zl_array_new_map(cx, 5);
    zl_array_set(cx, facts, ZL_STR("valid"), zl_bool(calendar != NULL));
    if (!calendar) return facts;
    UErrorCode status = U_ZERO_ERROR;
    zl_array_set(cx, facts, ZL_STR("type"), zl_string_value(zl_string_from_c(cx, ucal_getType(calendar, &status))));
    zl_array_set(cx, facts, ZL_STR("timeZone"),
                 zl_array_value(zl_intl_zone_describe(cx, zl_icu_calendar_zone(calendar))));
    const char *locale = ucal_getLocaleByType(calendar, ULOC_VALID_LOCALE, &status);
    zl_array_set(cx, facts, ZL_STR("locale"), zl_string_value(zl_string_from_c(cx, locale ? locale : "")));
    zl_array_set(cx, facts, ZL_STR("fields"), zl_array_value(describe_fields(cx, calendar)));
    return facts;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .clone = clone, .properties = properties};

zl_object *zl_intl_calendar_object(zl_context *cx, UCalendar *calendar) {
    if (!calendar) return NULL;
    zl_cleanup *guard = zl_intl_guard(cx, calendar, close_calendar);
    zl_object *object = zl_object_new(cx, zl_icu_calendar_is_gregorian(calendar) ? ZL_CLASS(cx, IntlGregorianCalendar)
                                                                                 : ZL_CLASS(cx, IntlCalendar));
    zl_cleanup_cancel(guard);
    zl_free(cx, guard);
    zl_intl_adopt(cx, object, calendar, close_calendar);
    return object;
}

// Takes the zone over, which is NULL after an error.
static UCalendar *open_calendar(zl_context *cx, zl_object *zone, const zl_string *name, UCalendarType type) {
    const char *locale = zone ? zl_intl_locale(cx, name) : NULL;
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = locale ? zl_icu_calendar_open(zl_intl_handle(zone), locale, type, &status) : NULL;
    zl_object_release(cx, zone);
    zl_intl_check(cx, NULL, status, "Error creating ICU Calendar object");
    return calendar;
}

//@ static function IntlCalendar::createInstance(IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     ?string $locale = null): ~?IntlCalendar
//@ function intlcal_create_instance(IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     ?string $locale = null): ?IntlCalendar
static zl_object *calendar_create(zl_context *cx, zl_value zone, zl_string *locale) {
    zl_intl_begin(cx, NULL);
    return zl_intl_calendar_object(cx, open_calendar(cx, zl_intl_zone_from(cx, NULL, zone), locale, UCAL_DEFAULT));
}

//@ static function IntlCalendar::fromDateTime(DateTime|string $datetime, ?string $locale = null): ~?IntlCalendar
//@ function intlcal_from_date_time(DateTime|string $datetime, ?string $locale = null): ?IntlCalendar
static zl_object *calendar_from_date(zl_context *cx, zl_value given, zl_string *locale) {
    zl_intl_begin(cx, NULL);
    zl_object *date = zl_is(given, ZL_OBJECT) ? zl_object_retain(given.object)
                                              : zl_construct(cx, ZL_CLASS(cx, DateTime), 1, &given, NULL);
    if (!date) return NULL;
    const zl_moment *found = zl_moment_in(zl_object_value(date));
    zl_moment moment = found ? *found : (zl_moment){0};
    zl_object_release(cx, date);
    if (!found) {
        zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "DateTime object is unconstructed");
        return NULL;
    }
    UCalendar *calendar = open_calendar(cx, zl_intl_zone_from_date(cx, NULL, &moment.timezone), locale, UCAL_DEFAULT);
    if (calendar) ucal_setMillis(calendar, (double)moment.time * 1000, &(UErrorCode){U_ZERO_ERROR});
    return zl_intl_calendar_object(cx, calendar);
}

//@ function IntlCalendar::getTime(): ~float|false
//@ function intlcal_get_time(IntlCalendar $calendar): float|false
static zl_value calendar_time(zl_context *cx, zl_object *self) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar) return zl_undefined();
    UErrorCode status = U_ZERO_ERROR;
    double time = ucal_getMillis(calendar, &status);
    return zl_intl_check(cx, self, status, "error calling ICU Calendar::getTime") ? zl_float(time) : zl_bool(false);
}

//@ function IntlCalendar::setTime(float $timestamp): ~bool
//@ function intlcal_set_time(IntlCalendar $calendar, float $timestamp): bool
static bool calendar_set_time(zl_context *cx, zl_object *self, double time) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar) return false;
    UErrorCode status = isnan(time) ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    ucal_setMillis(calendar, time, &status);
    return zl_intl_check(cx, self, status, "Call to underlying method failed");
}

//@ function IntlCalendar::toDateTime(): ~DateTime|false
//@ function intlcal_to_date_time(IntlCalendar $calendar): DateTime|false
static zl_object *calendar_to_date(zl_context *cx, zl_object *self) {
    zl_value time = calendar_time(cx, self);
    if (!zl_is(time, ZL_FLOAT)) return NULL;
    zl_moment moment = {(int64_t)(zl_to_float(cx, time) / 1000)};
    if (!zl_intl_zone_to_date(cx, zl_icu_calendar_zone(zl_intl_handle(self)), &moment.timezone)) return NULL;
    return zl_moment_object(cx, ZL_CLASS(cx, DateTime), &moment);
}

double zl_intl_milliseconds(zl_context *cx, zl_object *owner, zl_value given) {
    zl_value number = zl_is(given, ZL_STRING) ? zl_numeric_value(given.string) : given;
    if (zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, number)) return zl_to_float(cx, number) * 1000;
    if (zl_instance_of(given, ZL_CLASS(cx, DateTimeInterface))) {
        const zl_moment *moment = zl_moment_of(cx, given.object);
        return moment ? (double)moment->time * 1000 + floor(moment->microsecond / 1000.0) : NAN;
    }
    const char *problem = "invalid PHP type for date";
    if (zl_instance_of(given, ZL_CLASS(cx, IntlCalendar))) {
        UCalendar *calendar = zl_intl_handle(given.object);
        UErrorCode status = calendar ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
        double time = ucal_getMillis(calendar, &status);
        if (U_SUCCESS(status)) return time;
        problem = calendar ? "call to internal Calendar::getTime() has failed"
                           : "IntlCalendar object is not properly constructed";
    } else if (zl_is(given, ZL_OBJECT)) {
        problem = "invalid object type for date/time (only IntlCalendar and DateTimeInterface permitted)";
    } else if (zl_is(given, ZL_STRING)) {
        zl_intl_check(cx, owner, U_ILLEGAL_ARGUMENT_ERROR,
                      "string '%s' is not numeric, which would be required for it to be a valid date",
                      given.string->bytes);
        return NAN;
    }
    zl_intl_check(cx, owner, U_ILLEGAL_ARGUMENT_ERROR, "%s", problem);
    return NAN;
}

//@ static function IntlCalendar::getNow(): ~float
//@ function intlcal_get_now(): float
static double calendar_now(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    return ucal_getNow();
}

//@ static function IntlCalendar::getAvailableLocales(): ~array
//@ function intlcal_get_available_locales(): array
static zl_array *calendar_locales(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    zl_array *locales = zl_array_new(cx, (size_t)ucal_countAvailable());
    for (int32_t i = 0; i < ucal_countAvailable(); i++)
        zl_array_push(cx, locales, zl_string_value(zl_string_from_c(cx, ucal_getAvailable(i))));
    return locales;
}

//@ static function IntlCalendar::getKeywordValuesForLocale(string $keyword, string $locale,
//@     bool $onlyCommon): ~IntlIterator|false
//@ function intlcal_get_keyword_values_for_locale(string $keyword, string $locale,
//@     bool $onlyCommon): IntlIterator|false
static zl_object *calendar_keyword_values(zl_context *cx, zl_string *keyword, zl_string *locale, bool common) {
    zl_intl_begin(cx, NULL);
    UErrorCode status = locale->length > ZL_LOCALE_LIMIT ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    UEnumeration *values = ucal_getKeywordValuesForLocale(keyword->bytes, locale->bytes, common, &status);
    zl_intl_check(cx, NULL, status, "error calling underlying method");
    return zl_intl_iterator(cx, zl_intl_list(cx, values));
}

// The calendar, if argument `number` of the method lies in the range. Otherwise NULL, with an exception.
static UCalendar *begin_within(zl_context *cx, zl_object *self, uint32_t number, int64_t value, int64_t least,
                               int64_t most, const char *rule) {
    if (value >= least && value <= most) return zl_intl_begin(cx, self);
    zl_throw_argument(cx, ZL_VALUE_ERROR, zl_intl_argument(cx, number), "must be %s", rule);
    return NULL;
}

static UCalendar *begin_field(zl_context *cx, zl_object *self, uint32_t number, int64_t field) {
    return begin_within(cx, self, number, field, 0, UCAL_FIELD_COUNT - 1, "a valid field");
}

static UCalendar *begin_day(zl_context *cx, zl_object *self, int64_t day) {
    return begin_within(cx, self, 1, day, UCAL_SUNDAY, UCAL_SATURDAY, "a valid day of the week");
}

//@ function IntlCalendar::get(int $field): ~int|false
//@ function intlcal_get(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_get(zl_context *cx, zl_object *self, int64_t field) {
    UCalendar *calendar = begin_field(cx, self, 1, field);
    UErrorCode status = U_ZERO_ERROR;
    int32_t value = calendar ? ucal_get(calendar, (UCalendarDateFields)field, &status) : 0;
    return zl_intl_check(cx, self, status, ICU_FAILED) ? zl_int(value) : zl_bool(false);
}

static zl_value limit(zl_context *cx, zl_object *self, int64_t field, UCalendarLimitType type) {
    UCalendar *calendar = begin_field(cx, self, 1, field);
    UErrorCode status = U_ZERO_ERROR;
    int32_t value = calendar ? ucal_getLimit(calendar, (UCalendarDateFields)field, type, &status) : 0;
    return zl_intl_check(cx, self, status, ICU_FAILED) ? zl_int(value) : zl_bool(false);
}

//@ function IntlCalendar::getMinimum(int $field): ~int|false
//@ function intlcal_get_minimum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_minimum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_MINIMUM);
}

//@ function IntlCalendar::getMaximum(int $field): ~int|false
//@ function intlcal_get_maximum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_maximum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_MAXIMUM);
}

//@ function IntlCalendar::getGreatestMinimum(int $field): ~int|false
//@ function intlcal_get_greatest_minimum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_greatest_minimum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_GREATEST_MINIMUM);
}

//@ function IntlCalendar::getLeastMaximum(int $field): ~int|false
//@ function intlcal_get_least_maximum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_least_maximum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_LEAST_MAXIMUM);
}

//@ function IntlCalendar::getActualMinimum(int $field): ~int|false
//@ function intlcal_get_actual_minimum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_actual_minimum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_ACTUAL_MINIMUM);
}

//@ function IntlCalendar::getActualMaximum(int $field): ~int|false
//@ function intlcal_get_actual_maximum(IntlCalendar $calendar, int $field): int|false
static zl_value calendar_actual_maximum(zl_context *cx, zl_object *self, int64_t field) {
    return limit(cx, self, field, UCAL_ACTUAL_MAXIMUM);
}

//@ function IntlCalendar::isSet(int $field): ~bool
//@ function intlcal_is_set(IntlCalendar $calendar, int $field): bool
static bool calendar_is_set(zl_context *cx, zl_object *self, int64_t field) {
    UCalendar *calendar = begin_field(cx, self, 1, field);
    return calendar && ucal_isSet(calendar, (UCalendarDateFields)field);
}

//@ function IntlCalendar::clear(?int $field = null): ~true
//@ function intlcal_clear(IntlCalendar $calendar, ?int $field = null): true
static void calendar_clear(zl_context *cx, zl_object *self, zl_optional_int field) {
    UCalendar *calendar = begin_field(cx, self, 1, field.present ? field.value : 0);
    if (calendar && field.present) ucal_clearField(calendar, (UCalendarDateFields)field.value);
    if (calendar && !field.present) ucal_clear(calendar);
}

static bool move(zl_context *cx, zl_object *self, int64_t field, int64_t amount, typeof(ucal_add) step) {
    UCalendar *calendar = begin_field(cx, self, 1, field);
    if (!calendar || !zl_intl_require_int32(cx, amount, zl_intl_argument(cx, 2))) return false;
    UErrorCode status = U_ZERO_ERROR;
    step(calendar, (UCalendarDateFields)field, (int32_t)amount, &status);
    return zl_intl_check(cx, self, status, "Error calling underlying method");
}

//@ function IntlCalendar::add(int $field, int $value): ~bool
//@ function intlcal_add(IntlCalendar $calendar, int $field, int $value): bool
static bool calendar_add(zl_context *cx, zl_object *self, int64_t field, int64_t amount) {
    return move(cx, self, field, amount, ucal_add);
}

//@ function IntlCalendar::roll(int $field, $value): ~bool
//@ function intlcal_roll(IntlCalendar $calendar, int $field, $value): bool
static bool calendar_roll(zl_context *cx, zl_object *self, int64_t field, zl_value amount) {
    bool is_down = zl_is(amount, ZL_FALSE);
    if (is_down || zl_is(amount, ZL_TRUE))
        zl_complain(cx, ZL_E_DEPRECATED, "Passing bool is deprecated, use 1 or -1 instead");
    return move(cx, self, field, is_down ? -1 : zl_to_int(cx, amount), ucal_roll);
}

//@ function IntlCalendar::fieldDifference(float $timestamp, int $field): ~int|false
//@ function intlcal_field_difference(IntlCalendar $calendar, float $timestamp, int $field): int|false
static zl_value calendar_difference(zl_context *cx, zl_object *self, double time, int64_t field) {
    UCalendar *calendar = begin_field(cx, self, 2, field);
    if (!calendar) return zl_undefined();
    UErrorCode status = isfinite(time) ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    int32_t difference = ucal_getFieldDifference(calendar, time, (UCalendarDateFields)field, &status);
    return zl_intl_check(cx, self, status, ICU_FAILED) ? zl_int(difference) : zl_bool(false);
}

// Sets the year and what follows it, from arguments that start at number `first`.
static bool set_clock(zl_context *cx, UCalendar *calendar, const int64_t *values, uint32_t count, uint32_t first) {
    static const UCalendarDateFields fields[] = {UCAL_YEAR,        UCAL_MONTH,  UCAL_DATE,
                                                 UCAL_HOUR_OF_DAY, UCAL_MINUTE, UCAL_SECOND};
    for (uint32_t i = 0; i < count; i++) {
        if (!calendar || !zl_intl_require_int32(cx, values[i], first + i)) return false;
    }
    for (uint32_t i = 0; i < count; i++)
        ucal_set(calendar, fields[i], (int32_t)values[i]);
    return true;
}

//@ function IntlCalendar::set(int $year, int $month, int $dayOfMonth = UNKNOWN, int $hour = UNKNOWN,
//@     int $minute = UNKNOWN, int $second = UNKNOWN): ~true
//@ #[Deprecated(since: '8.4',
//@     message: 'use IntlCalendar::set(), IntlCalendar::setDate(), or IntlCalendar::setDateTime() instead')]
//@     function intlcal_set(IntlCalendar $calendar, int $year, int $month, int $dayOfMonth = UNKNOWN,
//@     int $hour = UNKNOWN, int $minute = UNKNOWN, int $second = UNKNOWN): true
static void calendar_set(zl_context *cx, zl_object *self, int64_t year, int64_t month, zl_value day, zl_value hour,
                         zl_value minute, zl_value second) {
    uint32_t first = zl_intl_argument(cx, 1), count = cx->frame->argument_count + 1 - first;
    if (count == 2) {
        UCalendar *calendar = begin_field(cx, self, 1, year);
        if (calendar && zl_intl_require_int32(cx, month, first + 1))
            ucal_set(calendar, (UCalendarDateFields)year, (int32_t)month);
        return;
    }
    if (first == 1) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Calling IntlCalendar::set() with more than 2 arguments is deprecated, use either "
                 "IntlCalendar::setDate() or IntlCalendar::setDateTime() instead");
    }
    if (count == 4)
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "IntlCalendar::set() has no variant with exactly 4 parameters");
    if (cx->exception) return;
    zl_value rest[] = {day, hour, minute, second};
    int64_t values[6] = {year, month};
    for (size_t i = 0; i < ZL_COUNT_OF(rest); i++)
        values[i + 2] = zl_is(rest[i], ZL_INT) ? rest[i].integer : 0;
    set_clock(cx, zl_intl_begin(cx, self), values, count, first);
}

//@ function IntlCalendar::setDate(int $year, int $month, int $dayOfMonth): void
static void calendar_set_date(zl_context *cx, zl_object *self, int64_t year, int64_t month, int64_t day) {
    set_clock(cx, zl_intl_begin(cx, self), (int64_t[]){year, month, day}, 3, 1);
}

//@ function IntlCalendar::setDateTime(int $year, int $month, int $dayOfMonth, int $hour, int $minute,
//@     ?int $second = null): void
static void calendar_set_date_time(zl_context *cx, zl_object *self, int64_t year, int64_t month, int64_t day,
                                   int64_t hour, int64_t minute, zl_optional_int second) {
    set_clock(cx, zl_intl_begin(cx, self), (int64_t[]){year, month, day, hour, minute, second.value},
              5 + second.present, 1);
}

static UCalendar *begin_with_other(zl_context *cx, zl_object *self, zl_object *other) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar || zl_intl_handle(other)) return calendar;
    zl_throw_argument(cx, ZL_ERROR, zl_intl_argument(cx, 1), "is uninitialized");
    return NULL;
}

// How much later this one is; NaN after an error.
static double lead_over(zl_context *cx, zl_object *self, zl_object *other) {
    UCalendar *calendar = begin_with_other(cx, self, other);
    if (!calendar) return NAN;
    UErrorCode status = U_ZERO_ERROR;
    double lead = ucal_getMillis(calendar, &status) - ucal_getMillis(zl_intl_handle(other), &status);
    return zl_intl_check(cx, self, status, "Error calling ICU method") ? lead : NAN;
}

//@ function IntlCalendar::equals(IntlCalendar $other): ~bool
//@ function intlcal_equals(IntlCalendar $calendar, IntlCalendar $other): bool
static bool calendar_equals(zl_context *cx, zl_object *self, zl_object *other) {
    return lead_over(cx, self, other) == 0;
}

//@ function IntlCalendar::after(IntlCalendar $other): ~bool
//@ function intlcal_after(IntlCalendar $calendar, IntlCalendar $other): bool
static bool calendar_after(zl_context *cx, zl_object *self, zl_object *other) {
    return lead_over(cx, self, other) > 0;
}

//@ function IntlCalendar::before(IntlCalendar $other): ~bool
//@ function intlcal_before(IntlCalendar $calendar, IntlCalendar $other): bool
static bool calendar_before(zl_context *cx, zl_object *self, zl_object *other) {
    return lead_over(cx, self, other) < 0;
}

//@ function IntlCalendar::isEquivalentTo(IntlCalendar $other): ~bool
//@ function intlcal_is_equivalent_to(IntlCalendar $calendar, IntlCalendar $other): bool
static bool calendar_is_equivalent(zl_context *cx, zl_object *self, zl_object *other) {
    UCalendar *calendar = begin_with_other(cx, self, other);
    return calendar && ucal_equivalentTo(calendar, zl_intl_handle(other));
}

//@ function IntlCalendar::getTimeZone(): ~IntlTimeZone|false
//@ function intlcal_get_time_zone(IntlCalendar $calendar): IntlTimeZone|false
static zl_object *calendar_zone(zl_context *cx, zl_object *self) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    return calendar ? zl_intl_zone_copy(cx, zl_icu_calendar_zone(calendar)) : NULL;
}

//@ function IntlCalendar::setTimeZone(IntlTimeZone|DateTimeZone|string|null $timezone): ~bool
//@ function intlcal_set_time_zone(IntlCalendar $calendar, IntlTimeZone|DateTimeZone|string|null $timezone): bool
static bool calendar_set_zone(zl_context *cx, zl_object *self, zl_value given) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar || zl_is(given, ZL_NULL)) return true;
    zl_object *zone = zl_intl_zone_from(cx, self, given);
    if (!zone) return false;
    zl_icu_calendar_set_zone(calendar, zl_intl_handle(zone));
    zl_object_release(cx, zone);
    return true;
}

//@ function IntlCalendar::getType(): ~string
//@ function intlcal_get_type(IntlCalendar $calendar): string
static zl_string *calendar_type(zl_context *cx, zl_object *self) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    return calendar ? zl_string_from_c(cx, ucal_getType(calendar, &(UErrorCode){U_ZERO_ERROR})) : NULL;
}

//@ function IntlCalendar::getLocale(int $type): ~string|false
//@ function intlcal_get_locale(IntlCalendar $calendar, int $type): string|false
static zl_string *calendar_locale(zl_context *cx, zl_object *self, int64_t type) {
    UCalendar *calendar = begin_within(cx, self, 1, type, ULOC_ACTUAL_LOCALE, ULOC_VALID_LOCALE,
                                       "either Locale::ACTUAL_LOCALE or Locale::VALID_LOCALE");
    UErrorCode status = U_ZERO_ERROR;
    const char *name = calendar ? ucal_getLocaleByType(calendar, (ULocDataLocaleType)type, &status) : NULL;
    return zl_intl_check(cx, self, status, ICU_FAILED) ? zl_string_from_c(cx, name ? name : "") : NULL;
}

//@ function IntlCalendar::inDaylightTime(): ~bool
//@ function intlcal_in_daylight_time(IntlCalendar $calendar): bool
static bool calendar_in_dst(zl_context *cx, zl_object *self) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    bool is_dst = calendar && ucal_inDaylightTime(calendar, &status);
    return zl_intl_check(cx, self, status, "Error calling ICU method") && is_dst;
}

//@ function IntlCalendar::isWeekend(?float $timestamp = null): ~bool
//@ function intlcal_is_weekend(IntlCalendar $calendar, ?float $timestamp = null): bool
static bool calendar_is_weekend(zl_context *cx, zl_object *self, zl_optional_float given) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar) return false;
    UErrorCode status = given.present && isnan(given.value) ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    double time = given.present ? given.value : ucal_getMillis(calendar, &status);
    bool is_weekend = ucal_isWeekend(calendar, time, &status);
    return zl_intl_check(cx, self, status, "Error calling ICU method") && is_weekend;
}

//@ function IntlCalendar::getDayOfWeekType(int $dayOfWeek): ~int|false
//@ function intlcal_get_day_of_week_type(IntlCalendar $calendar, int $dayOfWeek): int|false
static zl_value calendar_day_type(zl_context *cx, zl_object *self, int64_t day) {
    UCalendar *calendar = begin_day(cx, self, day);
    UErrorCode status = U_ZERO_ERROR;
    int64_t type = calendar ? ucal_getDayOfWeekType(calendar, (UCalendarDaysOfWeek)day, &status) : 0;
    return zl_intl_check(cx, self, status, ICU_FAILED) ? zl_int(type) : zl_bool(false);
}

//@ function IntlCalendar::getWeekendTransition(int $dayOfWeek): ~int|false
//@ function intlcal_get_weekend_transition(IntlCalendar $calendar, int $dayOfWeek): int|false
static zl_value calendar_weekend_transition(zl_context *cx, zl_object *self, int64_t day) {
    UCalendar *calendar = begin_day(cx, self, day);
    UErrorCode status = U_ZERO_ERROR;
    int32_t time = calendar ? ucal_getWeekendTransition(calendar, (UCalendarDaysOfWeek)day, &status) : 0;
    return zl_intl_check(cx, self, status, "Error calling ICU method") ? zl_int(time) : zl_bool(false);
}

static int64_t attribute(zl_context *cx, zl_object *self, UCalendarAttribute which) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    return calendar ? ucal_getAttribute(calendar, which) : 0;
}

static void set_attribute(UCalendar *calendar, UCalendarAttribute which, int64_t value) {
    if (calendar) ucal_setAttribute(calendar, which, (int32_t)value);
}

//@ function IntlCalendar::isLenient(): ~bool
//@ function intlcal_is_lenient(IntlCalendar $calendar): bool
static bool calendar_is_lenient(zl_context *cx, zl_object *self) {
    return attribute(cx, self, UCAL_LENIENT);
}

//@ function IntlCalendar::setLenient(bool $lenient): ~true
//@ function intlcal_set_lenient(IntlCalendar $calendar, bool $lenient): true
static void calendar_set_lenient(zl_context *cx, zl_object *self, bool lenient) {
    set_attribute(zl_intl_begin(cx, self), UCAL_LENIENT, lenient);
}

//@ function IntlCalendar::getFirstDayOfWeek(): ~int|false
//@ function intlcal_get_first_day_of_week(IntlCalendar $calendar): int|false
static zl_value calendar_first_day(zl_context *cx, zl_object *self) {
    return zl_int(attribute(cx, self, UCAL_FIRST_DAY_OF_WEEK));
}

//@ function IntlCalendar::setFirstDayOfWeek(int $dayOfWeek): ~true
//@ function intlcal_set_first_day_of_week(IntlCalendar $calendar, int $dayOfWeek): true
static void calendar_set_first_day(zl_context *cx, zl_object *self, int64_t day) {
    set_attribute(begin_day(cx, self, day), UCAL_FIRST_DAY_OF_WEEK, day);
}

//@ function IntlCalendar::getMinimalDaysInFirstWeek(): ~int|false
//@ function intlcal_get_minimal_days_in_first_week(IntlCalendar $calendar): int|false
static zl_value calendar_minimal_days(zl_context *cx, zl_object *self) {
    return zl_int(attribute(cx, self, UCAL_MINIMAL_DAYS_IN_FIRST_WEEK));
}

//@ function IntlCalendar::setMinimalDaysInFirstWeek(int $days): ~true
//@ function intlcal_set_minimal_days_in_first_week(IntlCalendar $calendar, int $days): true
static void calendar_set_minimal_days(zl_context *cx, zl_object *self, int64_t days) {
    set_attribute(begin_within(cx, self, 1, days, 1, 7, "between 1 and 7"), UCAL_MINIMAL_DAYS_IN_FIRST_WEEK, days);
}

//@ function IntlCalendar::getRepeatedWallTimeOption(): ~int
//@ function intlcal_get_repeated_wall_time_option(IntlCalendar $calendar): int
static int64_t calendar_repeated_option(zl_context *cx, zl_object *self) {
    return attribute(cx, self, UCAL_REPEATED_WALL_TIME);
}

//@ function IntlCalendar::setRepeatedWallTimeOption(int $option): ~true
//@ function intlcal_set_repeated_wall_time_option(IntlCalendar $calendar, int $option): true
static void calendar_set_repeated_option(zl_context *cx, zl_object *self, int64_t option) {
    UCalendar *calendar = begin_within(cx, self, 1, option, UCAL_WALLTIME_LAST, UCAL_WALLTIME_FIRST,
                                       "either IntlCalendar::WALLTIME_FIRST or IntlCalendar::WALLTIME_LAST");
    set_attribute(calendar, UCAL_REPEATED_WALL_TIME, option);
}

//@ function IntlCalendar::getSkippedWallTimeOption(): ~int
//@ function intlcal_get_skipped_wall_time_option(IntlCalendar $calendar): int
static int64_t calendar_skipped_option(zl_context *cx, zl_object *self) {
    return attribute(cx, self, UCAL_SKIPPED_WALL_TIME);
}

//@ function IntlCalendar::setSkippedWallTimeOption(int $option): ~true
//@ function intlcal_set_skipped_wall_time_option(IntlCalendar $calendar, int $option): true
static void calendar_set_skipped_option(zl_context *cx, zl_object *self, int64_t option) {
    UCalendar *calendar = begin_within(
        cx, self, 1, option, UCAL_WALLTIME_LAST, UCAL_WALLTIME_NEXT_VALID,
        "one of IntlCalendar::WALLTIME_FIRST, IntlCalendar::WALLTIME_LAST, or IntlCalendar::WALLTIME_NEXT_VALID");
    set_attribute(calendar, UCAL_SKIPPED_WALL_TIME, option);
}

static bool open_gregorian(zl_context *cx, zl_object *self, zl_value zone, const zl_string *locale) {
    zl_intl_begin(cx, NULL);
    UCalendar *calendar = open_calendar(cx, zl_intl_zone_from(cx, NULL, zone), locale, UCAL_GREGORIAN);
    if (calendar) zl_intl_adopt(cx, self, calendar, close_calendar);
    return calendar && !cx->exception;
}

static bool open_gregorian_at(zl_context *cx, zl_object *self, const int64_t *values, uint32_t count) {
    if (!open_gregorian(cx, self, zl_null(), NULL)) return false;
    ucal_clear(zl_intl_handle(self));
    return set_clock(cx, zl_intl_handle(self), values, count, 1);
}

//@ static function IntlGregorianCalendar::createFromDate(int $year, int $month, int $dayOfMonth): static
static zl_object *gregorian_from_date(zl_context *cx, int64_t year, int64_t month, int64_t day) {
    zl_object *self = zl_object_new(cx, zl_frame_called_class(cx->frame));
    return zl_intl_keep_if(cx, self, self && open_gregorian_at(cx, self, (int64_t[]){year, month, day}, 3));
}

//@ static function IntlGregorianCalendar::createFromDateTime(int $year, int $month, int $dayOfMonth, int $hour,
//@     int $minute, ?int $second = null): static
static zl_object *gregorian_from_date_time(zl_context *cx, int64_t year, int64_t month, int64_t day, int64_t hour,
                                           int64_t minute, zl_optional_int second) {
    zl_object *self = zl_object_new(cx, zl_frame_called_class(cx->frame));
    int64_t values[] = {year, month, day, hour, minute, second.value};
    return zl_intl_keep_if(cx, self, self && open_gregorian_at(cx, self, values, 5 + second.present));
}

static bool refuse_type(zl_context *cx, uint32_t number, const char *type, zl_value given) {
    zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be of type %s, %s given", type, zl_type_name(given));
    return false;
}

static bool open_in_zone(zl_context *cx, zl_object *self, zl_value zone, zl_value locale) {
    if (zl_is(zone, ZL_ARRAY)) return refuse_type(cx, 1, "object|string|null", zone);
    if (zl_is(locale, ZL_ARRAY)) return refuse_type(cx, 2, "?string", locale);
    zl_string *name = zl_is_defined(locale) ? zl_to_string(cx, locale) : NULL;
    bool opened = !cx->exception && open_gregorian(cx, self, zl_is_defined(zone) ? zone : zl_null(), name);
    zl_string_release(cx, name);
    return opened;
}

// The six arguments are a zone and a locale, or the fields of a date.
static bool open_variant(zl_context *cx, zl_object *self, const zl_value *given) {
    uint32_t count = 6;
    while (count > 0 && (!zl_is_defined(given[count - 1]) || zl_is(given[count - 1], ZL_NULL)))
        count--;
    if (count <= 2) return open_in_zone(cx, self, given[0], given[1]);
    if (count == 4) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "No variant with 4 arguments (excluding trailing NULLs)");
        return false;
    }
    int64_t values[6];
    for (uint32_t i = 0; i < count; i++) {
        zl_value number = zl_is(given[i], ZL_STRING) ? zl_numeric_value(given[i].string) : given[i];
        if (!zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_BOOL | ZL_TYPE_NULL, number))
            return refuse_type(cx, i + 1, "int", zl_is_defined(given[i]) ? given[i] : zl_null());
        values[i] = zl_to_int(cx, number);
    }
    return open_gregorian_at(cx, self, values, count);
}

//@ function IntlGregorianCalendar::__construct($timezoneOrYear = UNKNOWN, $localeOrMonth = UNKNOWN, $day = UNKNOWN,
//@     $hour = UNKNOWN, $minute = UNKNOWN, $second = UNKNOWN)
static void gregorian_construct(zl_context *cx, zl_object *self, zl_value year, zl_value month, zl_value day,
                                zl_value hour, zl_value minute, zl_value second) {
    if (cx->frame->argument_count > 2) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Calling IntlGregorianCalendar::__construct() with more than 2 arguments is deprecated, use either "
                 "IntlGregorianCalendar::createFromDate() or IntlGregorianCalendar::createFromDateTime() instead");
    }
    if (cx->exception || !open_variant(cx, self, (zl_value[]){year, month, day, hour, minute, second}))
        zl_intl_throw(cx);
}

//@ #[Deprecated(since: '8.4', message: 'use IntlGregorianCalendar::__construct(),
//@     IntlGregorianCalendar::createFromDate(), or IntlGregorianCalendar::createFromDateTime() instead')]
//@     function intlgregcal_create_instance($timezoneOrYear = UNKNOWN, $localeOrMonth = UNKNOWN, $day = UNKNOWN,
//@     $hour = UNKNOWN, $minute = UNKNOWN, $second = UNKNOWN): ?IntlGregorianCalendar
static zl_object *gregorian_create(zl_context *cx, zl_value year, zl_value month, zl_value day, zl_value hour,
                                   zl_value minute, zl_value second) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlGregorianCalendar));
    return zl_intl_keep_if(cx, self, open_variant(cx, self, (zl_value[]){year, month, day, hour, minute, second}));
}

//@ function IntlGregorianCalendar::setGregorianChange(float $timestamp): ~bool
//@ function intlgregcal_set_gregorian_change(IntlGregorianCalendar $calendar, float $timestamp): bool
static bool gregorian_set_change(zl_context *cx, zl_object *self, double time) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    if (!calendar) return false;
    UErrorCode status = isnan(time) ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    ucal_setGregorianChange(calendar, time, &status);
    return zl_intl_check(cx, self, status, "error calling ICU method");
}

//@ function IntlGregorianCalendar::getGregorianChange(): ~float
//@ function intlgregcal_get_gregorian_change(IntlGregorianCalendar $calendar): float
static double gregorian_change(zl_context *cx, zl_object *self) {
    UCalendar *calendar = zl_intl_begin(cx, self);
    return calendar ? ucal_getGregorianChange(calendar, &(UErrorCode){U_ZERO_ERROR}) : 0;
}

//@ function IntlGregorianCalendar::isLeapYear(int $year): ~bool
//@ function intlgregcal_is_leap_year(IntlGregorianCalendar $calendar, int $year): bool
static bool gregorian_is_leap_year(zl_context *cx, zl_object *self, int64_t year) {
    UCalendar *calendar = zl_intl_require_int32(cx, year, zl_intl_argument(cx, 1)) ? zl_intl_begin(cx, self) : NULL;
    return calendar && zl_icu_calendar_is_leap_year(calendar, (int32_t)year);
}
