// IntlDateFormatter.
#include "ext/intl/time.h"

#include <math.h>
#include <stdio.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>

//@ #[NotSerializable] class IntlDateFormatter handlers(handlers)
//@ const int IntlDateFormatter::FULL = UDAT_FULL
//@ const int IntlDateFormatter::LONG = UDAT_LONG
//@ const int IntlDateFormatter::MEDIUM = UDAT_MEDIUM
//@ const int IntlDateFormatter::SHORT = UDAT_SHORT
//@ const int IntlDateFormatter::NONE = UDAT_NONE
//@ const int IntlDateFormatter::PATTERN = UDAT_PATTERN
//@ const int IntlDateFormatter::RELATIVE_FULL = UDAT_FULL_RELATIVE
//@ const int IntlDateFormatter::RELATIVE_LONG = UDAT_LONG_RELATIVE
//@ const int IntlDateFormatter::RELATIVE_MEDIUM = UDAT_MEDIUM_RELATIVE
//@ const int IntlDateFormatter::RELATIVE_SHORT = UDAT_SHORT_RELATIVE
//@ const int IntlDateFormatter::GREGORIAN = UCAL_GREGORIAN
//@ const int IntlDateFormatter::TRADITIONAL = UCAL_TRADITIONAL

enum { OWN_CALENDAR = -1 }; // Given as an object.

typedef struct formatter_data {
    int64_t date_type;
    int64_t time_type;
    int64_t calendar;
    char locale[ZL_LOCALE_LIMIT + 1];
    _Alignas(16) zl_intl_object common; // Last, where the other classes have it.
} formatter_data;

static formatter_data *data_of(zl_object *self) {
    return ZL_DATA(formatter_data, self);
}

static void close_formatter(void *handle) {
    udat_close(handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    UDateFormat *handle = zl_intl_original(cx, original);
    memcpy(data_of(copy), data_of(original), offsetof(formatter_data, common));
    if (handle) zl_intl_adopt(cx, copy, udat_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_formatter);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(formatter_data), .release = zl_intl_release, .clone = clone};

// `given` is an IntlCalendar, which brings its own zone, or a type, which gets this one.
static bool use_calendar(zl_context *cx, zl_object *self, zl_value given, const zl_icu_zone *zone) {
    formatter_data *data = data_of(self);
    if (zl_is(given, ZL_OBJECT)) {
        if (!zl_intl_handle(given.object))
            return zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR, "Found unconstructed IntlCalendar object");
        udat_setCalendar(data->common.handle, zl_intl_handle(given.object));
        data->calendar = OWN_CALENDAR;
        return true;
    }
    int64_t type = zl_is(given, ZL_INT) ? given.integer : UCAL_GREGORIAN;
    if (type != UCAL_GREGORIAN && type != UCAL_TRADITIONAL) {
        return zl_intl_check(
            cx, self, U_ILLEGAL_ARGUMENT_ERROR,
            "Invalid value for calendar type; it must be one of IntlDateFormatter::TRADITIONAL (locale's default "
            "calendar) or IntlDateFormatter::GREGORIAN. Alternatively, it can be an IntlCalendar object");
    }
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = zl_icu_calendar_open(zone, data->locale, (UCalendarType)type, &status);
    if (calendar) udat_setCalendar(data->common.handle, calendar);
    ucal_close(calendar);
    data->calendar = type;
    return zl_intl_check(cx, self, status, "Failure instantiating calendar");
}

static const zl_icu_zone *zone_of(const UDateFormat *handle) {
    return zl_icu_calendar_zone(udat_getCalendar(handle));
}

// A pattern that is not empty overrides the styles.
static bool open_handle(zl_context *cx, zl_object *self, const char *locale, int64_t date_type, int64_t time_type,
                        const zl_string *pattern) {
    zl_string *units =
        zl_intl_utf16(cx, NULL, pattern ? pattern : zl_empty_string(), "error converting pattern to UTF-16");
    if (!units) return false;
    UErrorCode status = U_ZERO_ERROR;
    bool has_pattern = zl_unit_count(units) > 0;
    strncpy(data_of(self)->locale, locale, ZL_LOCALE_LIMIT);
    data_of(self)->date_type = date_type;
    data_of(self)->time_type = time_type;
    zl_intl_adopt(cx, self,
                  udat_open(has_pattern ? UDAT_PATTERN : (UDateFormatStyle)time_type,
                            has_pattern ? UDAT_PATTERN : (UDateFormatStyle)date_type, locale, NULL, 0, zl_units(units),
                            zl_unit_count(units), &status),
                  close_formatter);
    zl_string_release(cx, units);
    return zl_intl_check(cx, self, status, "date formatter creation failed");
}

static bool is_style(int64_t style) {
    return (style >= UDAT_PATTERN && style <= UDAT_SHORT) ||
           (style >= UDAT_FULL_RELATIVE && style <= UDAT_SHORT_RELATIVE);
}

static bool open_formatter(zl_context *cx, zl_object *self, zl_string *name, int64_t date_type, int64_t time_type,
                           zl_value given_zone, zl_value calendar, zl_string *pattern) {
    zl_intl_begin(cx, NULL);
    const char *problem = zl_intl_handle(self)   ? "cannot call constructor twice"
                          : !is_style(date_type) ? "invalid date format style"
                          : !is_style(time_type) ? "invalid time format style"
                          : date_type == UDAT_PATTERN && time_type != UDAT_PATTERN
                              ? "datefmt_create: time format must be IntlDateFormatter::PATTERN if date format is "
                                "IntlDateFormatter::PATTERN"
                              : NULL;
    if (problem) return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "%s", problem);
    const char *locale = zl_intl_locale(cx, name);
    if (locale && !*uloc_getISO3Language(locale))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "\"%s\" is invalid", zl_intl_locale_name(cx, name));
    if (!locale || cx->exception || !open_handle(cx, self, locale, date_type, time_type, pattern)) return false;
    if (zl_is(calendar, ZL_OBJECT) && zl_is(given_zone, ZL_NULL)) return use_calendar(cx, self, calendar, NULL);
    zl_object *zone = zl_intl_zone_from(cx, NULL, given_zone);
    bool opened = zone && use_calendar(cx, self, calendar, zl_intl_handle(zone));
    if (opened && zl_is(calendar, ZL_OBJECT)) zl_icu_date_format_set_zone(zl_intl_handle(self), zl_intl_handle(zone));
    zl_object_release(cx, zone);
    return opened;
}

//@ function IntlDateFormatter::__construct(?string $locale, int $dateType = IntlDateFormatter::FULL,
//@     int $timeType = IntlDateFormatter::FULL, IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     #[HiddenType] IntlCalendar|int|null $calendar = null, ?string $pattern = null)
static void formatter_construct(zl_context *cx, zl_object *self, zl_string *locale, int64_t date_type,
                                int64_t time_type, zl_value zone, zl_value calendar, zl_string *pattern) {
    if (!open_formatter(cx, self, locale, date_type, time_type, zone, calendar, pattern)) zl_intl_throw(cx);
}

//@ static function IntlDateFormatter::create(?string $locale, int $dateType = IntlDateFormatter::FULL,
//@     int $timeType = IntlDateFormatter::FULL, IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     IntlCalendar|int|null $calendar = null, ?string $pattern = null): ~?IntlDateFormatter
//@ function datefmt_create(?string $locale, int $dateType = IntlDateFormatter::FULL,
//@     int $timeType = IntlDateFormatter::FULL, IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     IntlCalendar|int|null $calendar = null, ?string $pattern = null): ?IntlDateFormatter
static zl_object *formatter_create(zl_context *cx, zl_string *locale, int64_t date_type, int64_t time_type,
                                   zl_value zone, zl_value calendar, zl_string *pattern) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlDateFormatter));
    return zl_intl_keep_if(cx, self, open_formatter(cx, self, locale, date_type, time_type, zone, calendar, pattern));
}

//@ function IntlDateFormatter::getDateType(): ~int|false
//@ function datefmt_get_datetype(IntlDateFormatter $formatter): int|false
static zl_value formatter_date_type(zl_context *cx, zl_object *self) {
    return zl_intl_begin(cx, self) ? zl_int(data_of(self)->date_type) : zl_undefined();
}

//@ function IntlDateFormatter::getTimeType(): ~int|false
//@ function datefmt_get_timetype(IntlDateFormatter $formatter): int|false
static zl_value formatter_time_type(zl_context *cx, zl_object *self) {
    return zl_intl_begin(cx, self) ? zl_int(data_of(self)->time_type) : zl_undefined();
}

//@ function IntlDateFormatter::getCalendar(): ~int|false
//@ function datefmt_get_calendar(IntlDateFormatter $formatter): int|false
static zl_value formatter_calendar(zl_context *cx, zl_object *self) {
    return zl_intl_begin(cx, self) && data_of(self)->calendar != OWN_CALENDAR ? zl_int(data_of(self)->calendar)
                                                                              : zl_bool(false);
}

//@ function IntlDateFormatter::getCalendarObject(): ~IntlCalendar|false|null
//@ function datefmt_get_calendar_object(IntlDateFormatter $formatter): IntlCalendar|false|null
static zl_value formatter_calendar_object(zl_context *cx, zl_object *self) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    UCalendar *calendar = handle ? ucal_clone(udat_getCalendar(handle), &(UErrorCode){U_ZERO_ERROR}) : NULL;
    return calendar ? zl_object_value(zl_intl_calendar_object(cx, calendar)) : zl_bool(false);
}

//@ function IntlDateFormatter::setCalendar(IntlCalendar|int|null $calendar): ~bool
//@ function datefmt_set_calendar(IntlDateFormatter $formatter, IntlCalendar|int|null $calendar): bool
static bool formatter_set_calendar(zl_context *cx, zl_object *self, zl_value calendar) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    return handle && use_calendar(cx, self, calendar, zone_of(handle));
}

//@ function IntlDateFormatter::getTimeZone(): ~IntlTimeZone|false
//@ function datefmt_get_timezone(IntlDateFormatter $formatter): IntlTimeZone|false
static zl_object *formatter_zone_object(zl_context *cx, zl_object *self) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    return handle ? zl_intl_zone_copy(cx, zone_of(handle)) : NULL;
}

//@ function IntlDateFormatter::getTimeZoneId(): ~string|false
//@ function datefmt_get_timezone_id(IntlDateFormatter $formatter): string|false
static zl_string *formatter_zone(zl_context *cx, zl_object *self) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    return handle ? ZL_ICU_TEXT(cx, self, "Error getting the time zone",
                                ucal_getTimeZoneID(udat_getCalendar(handle), out, room, &status))
                  : NULL;
}

//@ function IntlDateFormatter::setTimeZone(IntlTimeZone|DateTimeZone|string|null $timezone): ~bool
//@ function datefmt_set_timezone(IntlDateFormatter $formatter, IntlTimeZone|DateTimeZone|string|null $timezone): bool
static bool formatter_set_zone(zl_context *cx, zl_object *self, zl_value given) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    zl_object *zone = handle ? zl_intl_zone_from(cx, self, given) : NULL;
    if (!zone) return false;
    zl_icu_date_format_set_zone(handle, zl_intl_handle(zone));
    zl_object_release(cx, zone);
    return true;
}

//@ function IntlDateFormatter::getPattern(): ~string|false
//@ function datefmt_get_pattern(IntlDateFormatter $formatter): string|false
static zl_string *formatter_pattern(zl_context *cx, zl_object *self) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    return handle ? ZL_ICU_TEXT(cx, self, "Error getting formatter pattern",
                                udat_toPattern(handle, false, out, room, &status))
                  : NULL;
}

//@ function IntlDateFormatter::setPattern(string $pattern): ~bool
//@ function datefmt_set_pattern(IntlDateFormatter $formatter, string $pattern): bool
static bool formatter_set_pattern(zl_context *cx, zl_object *self, zl_string *pattern) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    zl_string *units = handle ? zl_to_utf16(cx, self, pattern, "pattern") : NULL;
    if (!units) return false;
    udat_applyPattern(handle, false, zl_units(units), zl_unit_count(units));
    zl_string_release(cx, units);
    return true;
}

//@ function IntlDateFormatter::getLocale(int $type = ULOC_ACTUAL_LOCALE): ~string|false
//@ function datefmt_get_locale(IntlDateFormatter $formatter, int $type = ULOC_ACTUAL_LOCALE): string|false
static zl_string *formatter_locale(zl_context *cx, zl_object *self, int64_t type) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    if (!handle) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    const char *name = udat_getLocaleByType(handle, (ULocDataLocaleType)type, &status);
    if (!name || *name) return name ? zl_string_from_c(cx, name) : NULL;

    // ICU records no locale for a formatter that was made from a pattern, so one made from a style is asked.
    char found[ULOC_FULLNAME_CAPACITY];
    UDateFormat *styled = udat_open(UDAT_NONE, UDAT_FULL, data_of(self)->locale, NULL, 0, NULL, 0, &status);
    name = styled ? udat_getLocaleByType(styled, (ULocDataLocaleType)type, &status) : NULL;
    snprintf(found, sizeof found, "%s", name ?: "");
    udat_close(styled);
    return zl_string_from_c(cx, found);
}

//@ function IntlDateFormatter::isLenient(): ~bool
//@ function datefmt_is_lenient(IntlDateFormatter $formatter): bool
static bool formatter_is_lenient(zl_context *cx, zl_object *self) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    return handle && udat_isLenient(handle);
}

//@ function IntlDateFormatter::setLenient(bool $lenient): ~void
//@ function datefmt_set_lenient(IntlDateFormatter $formatter, bool $lenient): void
static void formatter_set_lenient(zl_context *cx, zl_object *self, bool lenient) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    if (handle) udat_setLenient(handle, lenient);
}

// As localtime() has them: the calendar's field, less `bias`.
static const struct {
    char name[9];
    UCalendarDateFields field;
    int32_t bias;
} clock_fields[] = {{"tm_sec", UCAL_SECOND},       {"tm_min", UCAL_MINUTE},        {"tm_hour", UCAL_HOUR_OF_DAY},
                    {"tm_year", UCAL_YEAR, 1900},  {"tm_mday", UCAL_DAY_OF_MONTH}, {"tm_wday", UCAL_DAY_OF_WEEK, 1},
                    {"tm_yday", UCAL_DAY_OF_YEAR}, {"tm_mon", UCAL_MONTH},         {"tm_isdst", UCAL_DST_OFFSET}};

// These give milliseconds, or NaN after an error.
static double moment_of_fields(zl_context *cx, zl_object *self, const zl_array *fields) {
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = ucal_clone(udat_getCalendar(data_of(self)->common.handle), &status);
    const char *bad = NULL;
    for (size_t i = 0; calendar && i < ZL_COUNT_OF(clock_fields); i++) {
        UCalendarDateFields field = clock_fields[i].field;
        const zl_value *given = zl_array_find_bytes(fields, clock_fields[i].name, strlen(clock_fields[i].name));
        zl_value value = given ? zl_deref(*given) : zl_int(0);
        if (field == UCAL_DAY_OF_WEEK || field == UCAL_DAY_OF_YEAR || field == UCAL_DST_OFFSET) continue;
        if (!zl_is(value, ZL_INT) || value.integer > INT32_MAX - 1900 || value.integer < INT32_MIN)
            bad = clock_fields[i].name;
        if (!bad) ucal_set(calendar, field, (int32_t)value.integer + clock_fields[i].bias);
    }
    if (calendar) ucal_set(calendar, UCAL_MILLISECOND, 0);
    double moment = ucal_getMillis(calendar, &status);
    ucal_close(calendar);
    if (bad)
        zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR, "tm array contains a non-integer value for key '%s'", bad);
    return !bad && zl_intl_check(cx, self, status, "Date formatting failed") ? moment : NAN;
}

static double moment_of(zl_context *cx, zl_object *self, zl_value given) {
    if (!zl_is(given, ZL_ARRAY)) return zl_intl_milliseconds(cx, self, given);
    return given.array->count ? moment_of_fields(cx, self, given.array) : NAN;
}

//@ function IntlDateFormatter::format($datetime): ~string|false
//@ function datefmt_format(IntlDateFormatter $formatter, $datetime): string|false
static zl_string *formatter_format(zl_context *cx, zl_object *self, zl_value given) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    double moment = handle ? moment_of(cx, self, given) : NAN;
    return isnan(moment)
               ? NULL
               : ZL_ICU_TEXT(cx, self, "Date formatting failed", udat_format(handle, moment, out, room, NULL, &status));
}

static bool read_style(zl_context *cx, zl_value given, int64_t *style, const char *problem) {
    *style = zl_is(given, ZL_INT) ? given.integer : UDAT_PATTERN;
    return (is_style(*style) && *style != UDAT_PATTERN) ||
           zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "%s", problem);
}

// `format` is null, a style, a pair of styles or a pattern.
static bool open_for_format(zl_context *cx, zl_object *self, const char *locale, zl_value format) {
    int64_t date = UDAT_DEFAULT, time = UDAT_DEFAULT;
    zl_string *pattern = NULL;
    bool is_valid = true;
    if (zl_is(format, ZL_INT)) {
        is_valid = read_style(cx, format, &date, "the date/time format type is invalid");
        time = date;
    } else if (zl_is(format, ZL_ARRAY)) {
        const zl_array *pair = format.array;
        if (pair->count != 2)
            return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "bad format; if array, it must have two elements");
        is_valid = read_style(cx, zl_deref(pair->values[zl_array_skip_holes(pair, 0)]), &date,
                              "bad format; the date format (first element of the array) is not valid") &&
                   read_style(cx, zl_deref(pair->values[zl_array_previous(pair, pair->used)]), &time,
                              "bad format; the time format (second element of the array) is not valid");
    } else if (!zl_is(format, ZL_NULL)) {
        pattern = zl_to_string(cx, format);
        is_valid = !cx->exception &&
                   (pattern->length || zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "the format is empty"));
    }
    // Only dates can be relative.
    is_valid =
        is_valid && open_handle(cx, self, locale, date, time == UDAT_NONE ? time : time & ~UDAT_RELATIVE, pattern);
    zl_string_release(cx, pattern);
    return is_valid;
}

static bool use_calendar_of(zl_context *cx, zl_object *self, zl_value date) {
    if (zl_instance_of(date, ZL_CLASS(cx, IntlCalendar))) {
        return zl_intl_handle(date.object) ? use_calendar(cx, self, date, NULL)
                                           : zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR,
                                                           "bad IntlCalendar instance: not initialized properly");
    }
    if (!zl_instance_of(date, ZL_CLASS(cx, DateTimeInterface))) {
        return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR,
                             "the passed object must be an instance of either IntlCalendar or DateTimeInterface");
    }
    const zl_moment *moment = zl_moment_of(cx, date.object);
    zl_object *zone = moment ? zl_intl_zone_from_date(cx, NULL, &moment->timezone) : NULL;
    bool used = zone && use_calendar(cx, self, zl_null(), zl_intl_handle(zone));
    zl_object_release(cx, zone);
    return used;
}

//@ static function IntlDateFormatter::formatObject(#[HiddenType] object $datetime, $format = null,
//@     ?string $locale = null): ~string|false
//@ function datefmt_format_object(#[HiddenType] object $datetime, $format = null, ?string $locale = null): string|false
static zl_string *formatter_format_object(zl_context *cx, zl_object *date, zl_value format, zl_string *name) {
    zl_intl_begin(cx, NULL);
    // Reading the format can run PHP code, which may change the default locale.
    const char *found = zl_intl_locale(cx, name);
    if (!found) return NULL;
    zl_string *locale = zl_string_from_c(cx, found);
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlDateFormatter));
    bool opened = open_for_format(cx, self, locale->bytes, format) && use_calendar_of(cx, self, zl_object_value(date));
    zl_string *text = opened ? formatter_format(cx, self, zl_object_value(date)) : NULL;
    zl_object_release(cx, self);
    zl_string_release(cx, locale);
    return text;
}

// With `keeps`, the formatter's calendar takes on the time and zone that were read.
static double parse(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset, bool keeps) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    int64_t start = offset ? zl_to_int(cx, offset->value) : 0;
    zl_string *units = handle && (uint64_t)start <= text->length ? zl_to_utf16(cx, self, text, "timestamp") : NULL;
    if (!units) return NAN;
    UErrorCode status = U_ZERO_ERROR;
    int32_t position = (int32_t)start;
    UCalendar *calendar = (UCalendar *)udat_getCalendar(handle);
    if (keeps) udat_parseCalendar(handle, calendar, zl_units(units), zl_unit_count(units), &position, &status);
    double moment = keeps ? ucal_getMillis(calendar, &status)
                          : udat_parse(handle, zl_units(units), zl_unit_count(units), &position, &status);
    zl_string_release(cx, units);
    if (offset) zl_reference_assign(cx, offset, zl_int(position));
    return zl_intl_check(cx, self, status, "%s parsing failed", keeps ? "Calendar" : "Date") ? moment : NAN;
}

//@ function IntlDateFormatter::parse(string $string, &$offset = null): ~int|float|false
//@ function datefmt_parse(IntlDateFormatter $formatter, string $string, &$offset = null): int|float|false
static zl_value formatter_parse(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    double seconds = parse(cx, self, text, offset, false) / 1000;
    return isnan(seconds) ? zl_bool(false) : zl_int((int64_t)seconds);
}

//@ function IntlDateFormatter::parseToCalendar(string $string, &$offset = null): int|float|false
static zl_value formatter_parse_to_calendar(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    double seconds = parse(cx, self, text, offset, true) / 1000;
    return isnan(seconds) ? zl_bool(false) : zl_int((int64_t)seconds);
}

//@ function IntlDateFormatter::localtime(string $string, &$offset = null): ~array|false
//@ function datefmt_localtime(IntlDateFormatter $formatter, string $string, &$offset = null): array|false
static zl_array *formatter_local_time(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    double moment = parse(cx, self, text, offset, false);
    if (isnan(moment)) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    int32_t values[ZL_COUNT_OF(clock_fields)];
    UCalendar *calendar = ucal_clone(udat_getCalendar(data_of(self)->common.handle), &status);
    if (!calendar) return NULL;
    ucal_setMillis(calendar, moment, &status);
    for (size_t i = 0; i < ZL_COUNT_OF(values); i++)
        values[i] = ucal_get(calendar, clock_fields[i].field, &status) - clock_fields[i].bias;
    ucal_close(calendar);
    zl_array *fields = zl_array_new_map(cx, ZL_COUNT_OF(values));
    for (size_t i = 0; i < ZL_COUNT_OF(values); i++) {
        zl_string *name = zl_string_from_c(cx, clock_fields[i].name);
        zl_array_set(cx, fields, name, zl_int(clock_fields[i].field == UCAL_DST_OFFSET ? values[i] != 0 : values[i]));
        zl_string_release(cx, name);
    }
    return fields;
}
