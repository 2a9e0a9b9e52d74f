// IntlDateFormatter, for time zones and calendars given as names, constants and ext/date's objects.
#include "ext/intl/intl.h"

#include <math.h>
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

enum { ZONE_SIZE = 128 };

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
    UDateFormat *handle = data_of(original)->common.handle;
    memcpy(data_of(copy), data_of(original), offsetof(formatter_data, common));
    if (!handle) zl_throw(cx, ZL_ERROR, "Cannot clone uninitialized IntlDateFormatter");
    if (handle) zl_intl_adopt(cx, copy, udat_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_formatter);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(formatter_data), .release = zl_intl_release, .clone = clone};

static zl_value call(zl_context *cx, zl_object *object, zl_string *method, zl_string *argument) {
    zl_value value = argument ? zl_string_value(argument) : zl_null();
    return zl_call_method_named(cx, object, method, argument != NULL, &value);
}

// A name, a DateTimeZone, or null for the script's default.
static bool read_zone(zl_context *cx, zl_value given, UChar zone[ZONE_SIZE]) {
    zl_value named =
        zl_is(given, ZL_NULL)
            ? zl_call(cx, &(zl_callable){zl_find_function(cx, ZL_STR("date_default_timezone_get"))}, 0, NULL)
        : zl_instance_of(given, ZL_CLASS(cx, DateTimeZone)) ? call(cx, given.object, ZL_STR("getName"), NULL)
                                                            : zl_retain(given);
    zl_string *name = zl_is_defined(named) ? zl_to_string(cx, named) : zl_empty_string();
    bool is_offset = name->bytes[0] == '+' || name->bytes[0] == '-';
    zl_string *id = zl_string_format(cx, "%s%s", is_offset ? "GMT" : "", name->bytes);
    UErrorCode status = U_ZERO_ERROR;
    UChar canonical[ZONE_SIZE];
    u_strFromUTF8(memset(zone, 0, ZONE_SIZE * sizeof *zone), ZONE_SIZE - 1, NULL, id->bytes, -1, &status);
    ucal_getCanonicalTimeZoneID(zone, -1, canonical, ZONE_SIZE, &(UBool){false}, &status);
    if (U_FAILURE(status) && !cx->exception) {
        zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "No such time zone: \"%s\"", name->bytes);
    }
    zl_release(cx, named);
    zl_string_release(cx, name);
    zl_string_release(cx, id);
    return U_SUCCESS(status) && !cx->exception;
}

static bool use_calendar(zl_context *cx, zl_object *self, const UChar *zone, int64_t type) {
    formatter_data *data = data_of(self);
    if (type != UCAL_GREGORIAN && type != UCAL_TRADITIONAL) {
        return zl_intl_check(
            cx, self, U_ILLEGAL_ARGUMENT_ERROR,
            "Invalid value for calendar type; it must be one of IntlDateFormatter::TRADITIONAL (locale's default "
            "calendar) or IntlDateFormatter::GREGORIAN. Alternatively, it can be an IntlCalendar object");
    }
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = ucal_open(zone, -1, data->locale, (UCalendarType)type, &status);
    if (calendar) udat_setCalendar(data->common.handle, calendar);
    ucal_close(calendar);
    data->calendar = type;
    return zl_intl_check(cx, self, status, "error creating the calendar");
}

static bool is_style(int64_t style) {
    return (style >= UDAT_PATTERN && style <= UDAT_SHORT) ||
           (style >= UDAT_FULL_RELATIVE && style <= UDAT_SHORT_RELATIVE);
}

static bool open_formatter(zl_context *cx, zl_object *self, zl_string *name, int64_t date_type, int64_t time_type,
                           zl_value given_zone, zl_value calendar, zl_string *pattern) {
    zl_intl_begin(cx, NULL);
    const char *problem =
        !is_style(date_type)   ? "invalid date format style"
        : !is_style(time_type) ? "invalid time format style"
        : date_type == UDAT_PATTERN && time_type != UDAT_PATTERN
            ? "time format must be IntlDateFormatter::PATTERN if date format is IntlDateFormatter::PATTERN"
            : NULL;
    if (problem) return zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "%s", problem);
    UChar zone[ZONE_SIZE];
    const char *locale = read_zone(cx, given_zone, zone) ? zl_intl_locale(cx, name) : NULL;
    if (locale && !*uloc_getISO3Language(locale)) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "\"%s\" is invalid", locale);
    zl_string *units =
        locale && !cx->exception ? zl_to_utf16(cx, NULL, pattern ? pattern : zl_empty_string(), "pattern") : NULL;
    if (!units) return false;
    UErrorCode status = U_ZERO_ERROR;
    bool has_pattern = zl_unit_count(units) > 0;
    strncpy(data_of(self)->locale, locale, ZL_LOCALE_LIMIT);
    data_of(self)->date_type = date_type;
    data_of(self)->time_type = time_type;
    zl_intl_adopt(cx, self,
                  udat_open(has_pattern ? UDAT_PATTERN : (UDateFormatStyle)time_type,
                            has_pattern ? UDAT_PATTERN : (UDateFormatStyle)date_type, locale, zone, -1, zl_units(units),
                            zl_unit_count(units), &status),
                  close_formatter);
    zl_string_release(cx, units);
    return zl_intl_check(cx, self, status, "date formatter creation failed") &&
           use_calendar(cx, self, zone, zl_is(calendar, ZL_NULL) ? UCAL_GREGORIAN : zl_to_int(cx, calendar));
}

//@ function IntlDateFormatter::__construct(?string $locale, int $dateType = IntlDateFormatter::FULL,
//@     int $timeType = IntlDateFormatter::FULL, IntlTimeZone|DateTimeZone|string|null $timezone = null,
//@     $calendar = null, ?string $pattern = null)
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
    if (open_formatter(cx, self, locale, date_type, time_type, zone, calendar, pattern)) return self;
    zl_object_release(cx, self);
    return NULL;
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
    return zl_intl_begin(cx, self) ? zl_int(data_of(self)->calendar) : zl_undefined();
}

//@ function IntlDateFormatter::setCalendar(IntlCalendar|int|null $calendar): ~bool
//@ function datefmt_set_calendar(IntlDateFormatter $formatter, IntlCalendar|int|null $calendar): bool
static bool formatter_set_calendar(zl_context *cx, zl_object *self, zl_value type) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    UChar zone[ZONE_SIZE] = {0};
    if (handle) ucal_getTimeZoneID(udat_getCalendar(handle), zone, ZONE_SIZE - 1, &(UErrorCode){U_ZERO_ERROR});
    return handle && use_calendar(cx, self, zone, zl_is(type, ZL_INT) ? type.integer : UCAL_GREGORIAN);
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
    UChar zone[ZONE_SIZE];
    return zl_intl_begin(cx, self) && read_zone(cx, given, zone) &&
           use_calendar(cx, self, zone, data_of(self)->calendar);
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
    const char *name =
        handle ? udat_getLocaleByType(handle, (ULocDataLocaleType)type, &(UErrorCode){U_ZERO_ERROR}) : NULL;
    return name ? zl_string_from_c(cx, name) : NULL;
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
    if (zl_is(given, ZL_ARRAY)) return given.array->count ? moment_of_fields(cx, self, given.array) : NAN;
    if (zl_instance_of(given, ZL_CLASS(cx, DateTimeInterface))) {
        zl_value seconds = call(cx, given.object, ZL_STR("getTimestamp"), NULL);
        zl_value fraction = zl_is_defined(seconds) ? call(cx, given.object, ZL_STR("format"), ZL_STR("v")) : seconds;
        double moment = zl_is_defined(fraction) ? zl_to_float(cx, seconds) * 1000 + zl_to_float(cx, fraction) : NAN;
        zl_release(cx, seconds);
        zl_release(cx, fraction);
        return moment;
    }
    zl_value number = zl_is(given, ZL_STRING) ? zl_numeric_value(given.string) : given;
    if (zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, number)) return zl_to_float(cx, number) * 1000;
    if (zl_is(given, ZL_STRING)) {
        zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR,
                      "string '%s' is not numeric, which would be required for it to be a valid date",
                      given.string->bytes);
    } else {
        zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR,
                      zl_is(given, ZL_OBJECT)
                          ? "invalid object type for date/time (only IntlCalendar and DateTimeInterface permitted)"
                          : "invalid PHP type for date");
    }
    return NAN;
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

static double parse(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    UDateFormat *handle = zl_intl_begin(cx, self);
    int64_t start = offset ? zl_to_int(cx, offset->value) : 0;
    zl_string *units = handle && (uint64_t)start <= text->length ? zl_to_utf16(cx, self, text, "timestamp") : NULL;
    if (!units) return NAN;
    UErrorCode status = U_ZERO_ERROR;
    int32_t position = (int32_t)start;
    double moment = udat_parse(handle, zl_units(units), zl_unit_count(units), &position, &status);
    zl_string_release(cx, units);
    if (offset) zl_reference_assign(cx, offset, zl_int(position));
    return zl_intl_check(cx, self, status, "Date parsing failed") ? moment : NAN;
}

//@ function IntlDateFormatter::parse(string $string, &$offset = null): ~int|float|false
//@ function datefmt_parse(IntlDateFormatter $formatter, string $string, &$offset = null): int|float|false
static zl_value formatter_parse(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    double seconds = parse(cx, self, text, offset) / 1000;
    return isnan(seconds) ? zl_bool(false) : zl_int((int64_t)seconds);
}

//@ function IntlDateFormatter::localtime(string $string, &$offset = null): ~array|false
//@ function datefmt_localtime(IntlDateFormatter $formatter, string $string, &$offset = null): array|false
static zl_array *formatter_local_time(zl_context *cx, zl_object *self, zl_string *text, zl_reference *offset) {
    double moment = parse(cx, self, text, offset);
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
