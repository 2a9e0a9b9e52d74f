// Dates in four calendars, to and from Julian day numbers; and Easter.
#include "ext/date/calendar.h"
#include "base/number.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <limits.h>
#include <time.h>

//@ constants
enum {
    CAL_GREGORIAN,
    CAL_JULIAN,
    CAL_JEWISH,
    CAL_FRENCH,
    CAL_NUM_CALS,
    CAL_DOW_DAYNO = 0,
    CAL_DOW_LONG,
    CAL_DOW_SHORT,
    CAL_MONTH_GREGORIAN_SHORT = 0,
    CAL_MONTH_GREGORIAN_LONG,
    CAL_MONTH_JULIAN_SHORT,
    CAL_MONTH_JULIAN_LONG,
    CAL_MONTH_JEWISH,
    CAL_MONTH_FRENCH,
    CAL_EASTER_DEFAULT = 0,
    CAL_EASTER_ROMAN,
    CAL_EASTER_ALWAYS_GREGORIAN,
    CAL_EASTER_ALWAYS_JULIAN,
    CAL_JEWISH_ADD_ALAFIM_GERESH = 2,
    CAL_JEWISH_ADD_ALAFIM = 4,
    CAL_JEWISH_ADD_GERESHAYIM = 8,
};

// Day numbers. 0 stands for an invalid date, and a date of zeros for a day that a calendar does not reach.
enum {
    UNIX_EPOCH = 2440588,
    JULIAN_MARCH_OF_YEAR_0 = 1721118,
    JEWISH_EPOCH = 347998,
    LAST_JEWISH_DAY = 324542846,
    FRENCH_EPOCH = 2375840,
    LAST_FRENCH_DAY = 2380952,
    SECONDS_IN_DAY = 86400,
};

enum { ADAR_I = 6, ADAR = 7 };

static int64_t western_day(int64_t year, int64_t month, int64_t day, bool gregorian) {
    if (year == 0 || year < -4714 || year > INT_MAX - 4800 || month < 1 || month > 12 || day < 1 || day > 31) return 0;
    year += year < 0; // There is no year 0.
    int64_t march_year = year - (month < 3), month_start = (153 * ((month + 9) % 12) + 2) / 5;
    int64_t number = gregorian ? zl_days_of_date(year, month, 1) + UNIX_EPOCH
                               : zl_floor_divide(march_year * 1461, 4) + month_start + JULIAN_MARCH_OF_YEAR_0;
    return number + day > 1 ? number + day - 1 : 0;
}

static zl_date western_date(int64_t number, bool gregorian) {
    if (number <= 0 || number > 366LL * INT_MAX) return (zl_date){0};
    zl_date date = zl_date_of_days(number - UNIX_EPOCH);
    if (!gregorian) {
        int64_t quarters = 4 * (number - JULIAN_MARCH_OF_YEAR_0) + 3,
                fifths = zl_floor_modulo(quarters, 1461) / 4 * 5 + 2;
        date.month = (fifths / 153 + 2) % 12 + 1;
        date.day = fifths % 153 / 5 + 1;
        date.year = zl_floor_divide(quarters, 1461) + (date.month < 3);
    }
    date.year -= date.year <= 0;
    return date.year <= INT_MAX - 4800 ? date : (zl_date){0};
}

static bool is_jewish_leap_year(int64_t year) {
    return (7 * year + 1) % 19 < 7;
}

// Days from the epoch to the year's mean new moon, put off where the weekday requires.
static int64_t days_to_new_moon(int64_t year) {
    int64_t months = zl_floor_divide(235 * year - 234, 19),
            days = 29 * months + zl_floor_divide(12084 + 13753 * months, 25920);
    return days + (zl_floor_modulo(3 * (days + 1), 7) < 3);
}

static int64_t jewish_new_year(int64_t year) {
    int64_t days = days_to_new_moon(year);
    return JEWISH_EPOCH + days +
           (days_to_new_moon(year + 1) - days == 356 ? 2 : days - days_to_new_moon(year - 1) == 382);
}

// A common year's Adar I has no days.
static int64_t jewish_month_length(int64_t month, int64_t year_length) {
    if (month == 2) return year_length % 10 == 5 ? 30 : 29;
    if (month == 3) return year_length % 10 == 3 ? 29 : 30;
    if (month == ADAR_I) return year_length > 360 ? 30 : 0;
    return (month < ADAR_I) == month % 2 ? 30 : 29;
}

static int64_t jewish_day(int64_t year, int64_t month, int64_t day) {
    if (year < 1 || year >= INT_MAX - 1 || month < 1 || month > 13 || day < 1 || day > 30) return 0;
    int64_t number = jewish_new_year(year), length = jewish_new_year(year + 1) - number;
    while (--month > 0)
        number += jewish_month_length(month, length);
    return number + day - 1;
}

static zl_date jewish_date(int64_t number) {
    if (number < JEWISH_EPOCH || number > LAST_JEWISH_DAY) return (zl_date){0};
    zl_date date = {.year = (number - JEWISH_EPOCH) * 98496 / 35975351 + 2, .month = 1};
    while (jewish_new_year(date.year) > number)
        date.year--;
    int64_t start = jewish_new_year(date.year), length = jewish_new_year(date.year + 1) - start;
    for (date.day = number - start + 1; date.day > jewish_month_length(date.month, length); date.month++)
        date.day -= jewish_month_length(date.month, length);
    return date;
}

static int64_t day_of(int64_t calendar, int64_t year, int64_t month, int64_t day) {
    if (calendar == CAL_JEWISH) return jewish_day(year, month, day);
    if (calendar != CAL_FRENCH) return western_day(year, month, day, calendar == CAL_GREGORIAN);
    if (year < 1 || year > 14 || month < 1 || month > 13 || day < 1 || day > 30) return 0;
    return FRENCH_EPOCH + year * 1461 / 4 - 365 + (month - 1) * 30 + day - 1;
}

static zl_date date_of(int64_t calendar, int64_t number) {
    if (calendar == CAL_JEWISH) return jewish_date(number);
    if (calendar != CAL_FRENCH) return western_date(number, calendar == CAL_GREGORIAN);
    if (number < FRENCH_EPOCH || number > LAST_FRENCH_DAY) return (zl_date){0};
    int64_t quarters = (number - FRENCH_EPOCH + 366) * 4 - 1, days = quarters % 1461 / 4;
    return (zl_date){.year = quarters / 1461, .month = days / 30 + 1, .day = days % 30 + 1};
}

static zl_string *date_text(zl_context *cx, zl_date date) {
    char text[3 * ZL_INT_TEXT_SIZE], *end = text + sizeof text, *start = zl_format_int(end, date.year);
    *--start = '/';
    *(start = zl_format_int(start, date.day) - 1) = '/';
    start = zl_format_int(start, date.month);
    return zl_text_value(cx, start, (size_t)(end - start)).string;
}

static zl_value name_value(zl_context *cx, const char *name, bool shortened) {
    return zl_text_value(cx, name, strnlen(name, shortened ? 3 : 16));
}

static zl_value month_name(zl_context *cx, int64_t calendar, zl_date date, bool shortened) {
    static const char names[3][14][12] = {{"", "January", "February", "March", "April", "May", "June", "July", "August",
                                           "September", "October", "November", "December"},
                                          {"", "Tishri", "Heshvan", "Kislev", "Tevet", "Shevat", "Adar I", "Adar II",
                                           "Nisan", "Iyyar", "Sivan", "Tammuz", "Av", "Elul"},
                                          {"", "Vendemiaire", "Brumaire", "Frimaire", "Nivose", "Pluviose", "Ventose",
                                           "Germinal", "Floreal", "Prairial", "Messidor", "Thermidor", "Fructidor",
                                           "Extra"}};
    if (calendar == CAL_JEWISH && date.month == ADAR && !is_jewish_leap_year(date.year))
        return name_value(cx, "Adar", false);
    return name_value(cx, names[calendar ? calendar - 1 : 0][date.month], shortened && calendar <= CAL_JULIAN);
}

//@ pure function jddayofweek(int $julian_day, int $mode = CAL_DOW_DAYNO): string|int
static zl_value fn_jddayofweek(zl_context *cx, int64_t number, int64_t mode) {
    static const char names[][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
    int64_t weekday = (number % 7 + 8) % 7;
    return mode == CAL_DOW_LONG || mode == CAL_DOW_SHORT ? name_value(cx, names[weekday], mode == CAL_DOW_SHORT)
                                                         : zl_int(weekday);
}

//@ pure function jdmonthname(int $julian_day, int $mode): string
static zl_string *fn_jdmonthname(zl_context *cx, int64_t number, int64_t mode) {
    if (mode < 0 || mode > CAL_MONTH_FRENCH) mode = CAL_MONTH_GREGORIAN_SHORT;
    int64_t calendar = mode == CAL_MONTH_FRENCH ? CAL_FRENCH : mode / 2;
    return month_name(cx, calendar, date_of(calendar, number), mode % 2 == 0).string;
}

static bool check_calendar(zl_context *cx, int64_t calendar, uint32_t number) {
    if (calendar < 0 || calendar >= CAL_NUM_CALS)
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a valid calendar ID");
    return !cx->exception;
}

static bool check_between(zl_context *cx, int64_t value, int64_t least, int64_t most, uint32_t number) {
    if (value >= least && value <= most) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between %" PRId64 " and %" PRId64, least, most);
    return false;
}

static bool check_year(zl_context *cx, int64_t year, uint32_t number) {
    if (year >= INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be less than %d", INT_MAX - 1);
    return year < INT_MAX;
}

//@ pure function cal_to_jd(int $calendar, int $month, int $day, int $year): int
static int64_t fn_cal_to_jd(zl_context *cx, int64_t calendar, int64_t month, int64_t day, int64_t year) {
    bool valid = check_calendar(cx, calendar, 1) && check_between(cx, month, 1, INT_MAX - 1, 2) &&
                 check_between(cx, day, INT_MIN, INT_MAX, 3) && check_year(cx, year, 4);
    return valid ? day_of(calendar, year, month, day) : 0;
}

//@ pure function cal_days_in_month(int $calendar, int $month, int $year): int
static int64_t fn_cal_days_in_month(zl_context *cx, int64_t calendar, int64_t month, int64_t year) {
    if (!check_calendar(cx, calendar, 1) || !check_between(cx, month, 1, INT_MAX - 1, 2) || !check_year(cx, year, 3))
        return 0;
    if (calendar == CAL_JEWISH && year >= 1 && year < INT_MAX - 2 && month <= 13)
        return jewish_month_length(month, jewish_new_year(year + 1) - jewish_new_year(year));
    int64_t start = day_of(calendar, year, month, 1), next = day_of(calendar, year, month + 1, 1);
    if (!start) zl_throw(cx, ZL_VALUE_ERROR, "Invalid date");
    if (!next) next = day_of(calendar, year == -1 ? 1 : year + 1, 1, 1);
    return (!next && calendar == CAL_FRENCH ? LAST_FRENCH_DAY + 1 : next) - start;
}

//@ pure function cal_from_jd(int $julian_day, int $calendar): array
static zl_array *fn_cal_from_jd(zl_context *cx, int64_t number, int64_t calendar) {
    if (!check_calendar(cx, calendar, 2)) return NULL;
    zl_date date = date_of(calendar, number);
    bool has_weekday = calendar != CAL_JEWISH || date.year > 0;
    zl_value none = zl_string_value(zl_empty_string());
    zl_array *fields = zl_array_new_map(cx, 9);
    zl_array_set(cx, fields, ZL_STR("date"), zl_string_value(date_text(cx, date)));
    zl_array_set(cx, fields, ZL_STR("month"), zl_int(date.month));
    zl_array_set(cx, fields, ZL_STR("day"), zl_int(date.day));
    zl_array_set(cx, fields, ZL_STR("year"), zl_int(date.year));
    zl_array_set(cx, fields, ZL_STR("dow"), has_weekday ? fn_jddayofweek(cx, number, CAL_DOW_DAYNO) : zl_null());
    zl_array_set(cx, fields, ZL_STR("abbrevdayname"), has_weekday ? fn_jddayofweek(cx, number, CAL_DOW_SHORT) : none);
    zl_array_set(cx, fields, ZL_STR("dayname"), has_weekday ? fn_jddayofweek(cx, number, CAL_DOW_LONG) : none);
    zl_array_set(cx, fields, ZL_STR("abbrevmonth"), month_name(cx, calendar, date, true));
    zl_array_set(cx, fields, ZL_STR("monthname"), month_name(cx, calendar, date, false));
    return fields;
}

static zl_value month_names(zl_context *cx, int64_t calendar, bool shortened) {
    zl_array *names = zl_array_new(cx, 14);
    for (zl_date date = {.year = 3, .month = 1}; date.month <= (calendar <= CAL_JULIAN ? 12 : 13); date.month++)
        zl_array_set_int(cx, names, date.month, month_name(cx, calendar, date, shortened));
    return zl_array_value(names);
}

//@ pure function cal_info(int $calendar = -1): array
static zl_array *fn_cal_info(zl_context *cx, int64_t calendar) {
    static const char names[][2][14] = {
        {"Gregorian", "CAL_GREGORIAN"}, {"Julian", "CAL_JULIAN"}, {"Jewish", "CAL_JEWISH"}, {"French", "CAL_FRENCH"}};
    zl_array *info = zl_array_new(cx, 5);
    for (int64_t each = 0; calendar == -1 && each < CAL_NUM_CALS; each++)
        zl_array_push(cx, info, zl_array_value(fn_cal_info(cx, each)));
    if (calendar == -1 || !check_calendar(cx, calendar, 1)) return info;
    zl_array_set(cx, info, ZL_STR("months"), month_names(cx, calendar, false));
    zl_array_set(cx, info, ZL_STR("abbrevmonths"), month_names(cx, calendar, true));
    zl_array_set(cx, info, ZL_STR("maxdaysinmonth"), zl_int(calendar <= CAL_JULIAN ? 31 : 30));
    zl_array_set(cx, info, ZL_STR("calname"), name_value(cx, names[calendar][0], false));
    zl_array_set(cx, info, ZL_STR("calsymbol"), name_value(cx, names[calendar][1], false));
    return info;
}

//@ pure function gregoriantojd(int $month, int $day, int $year): int
static int64_t fn_gregoriantojd(zl_context *cx, int64_t month, int64_t day, int64_t year) {
    return day_of(CAL_GREGORIAN, year, month, day);
}

//@ pure function jdtogregorian(int $julian_day): string
static zl_string *fn_jdtogregorian(zl_context *cx, int64_t number) {
    return date_text(cx, date_of(CAL_GREGORIAN, number));
}

//@ pure function juliantojd(int $month, int $day, int $year): int
static int64_t fn_juliantojd(zl_context *cx, int64_t month, int64_t day, int64_t year) {
    return day_of(CAL_JULIAN, year, month, day);
}

//@ pure function jdtojulian(int $julian_day): string
static zl_string *fn_jdtojulian(zl_context *cx, int64_t number) {
    return date_text(cx, date_of(CAL_JULIAN, number));
}

//@ pure function frenchtojd(int $month, int $day, int $year): int
static int64_t fn_frenchtojd(zl_context *cx, int64_t month, int64_t day, int64_t year) {
    return day_of(CAL_FRENCH, year, month, day);
}

//@ pure function jdtofrench(int $julian_day): string
static zl_string *fn_jdtofrench(zl_context *cx, int64_t number) {
    return date_text(cx, date_of(CAL_FRENCH, number));
}

//@ pure function jewishtojd(int $month, int $day, int $year): int
static int64_t fn_jewishtojd(zl_context *cx, int64_t month, int64_t day, int64_t year) {
    return check_between(cx, year, INT_MIN, INT_MAX, 3) ? jewish_day(year, month, day) : 0;
}

// Adds Hebrew letters in ISO 8859-8, and ASCII as it is.
static void add_hebrew(zl_context *cx, zl_buffer *out, const uint16_t *text, size_t limit) {
    for (; *text && limit > 0; text++, limit--)
        zl_buffer_add_byte(cx, out, (char)(*text < 0x80 ? *text : *text - u'א' + 0xE0));
}

static void add_hebrew_number(zl_context *cx, zl_buffer *out, int64_t number, int64_t flags) {
    static const uint16_t units[] = u"אבגדהוזחט", tens[] = u"יכלמנסעפצ", hundreds[] = u"קרשת";
    if (number >= 1000) {
        add_hebrew(cx, out, &units[number / 1000 - 1], 1);
        if (flags & CAL_JEWISH_ADD_ALAFIM_GERESH) zl_buffer_add_byte(cx, out, '\'');
        if (flags & CAL_JEWISH_ADD_ALAFIM) add_hebrew(cx, out, u" אלפים ", SIZE_MAX);
    }
    size_t start = out->length;
    for (number %= 1000; number >= 100; number -= number >= 400 ? 400 : number / 100 * 100)
        add_hebrew(cx, out, &hundreds[number >= 400 ? 3 : number / 100 - 1], 1);
    // 15 and 16 are written as 9 + 6 and 9 + 7, so as not to spell a name of God.
    bool from_nine = number == 15 || number == 16;
    if (number >= 10) add_hebrew(cx, out, from_nine ? &units[8] : &tens[number / 10 - 1], 1);
    if (number % 10) add_hebrew(cx, out, &units[number % 10 - 1 + from_nine], 1);
    if (!(flags & CAL_JEWISH_ADD_GERESHAYIM) || out->length == start) return;
    bool single = out->length == start + 1;
    zl_buffer_add_byte(cx, out, single ? '\'' : out->bytes[out->length - 1]);
    if (!single) out->bytes[out->length - 2] = '"';
}

//@ pure function jdtojewish(int $julian_day, bool $hebrew = false, int $flags = 0): string
static zl_string *fn_jdtojewish(zl_context *cx, int64_t number, bool hebrew, int64_t flags) {
    static const uint16_t months[][7] = {u"אדר",    u"תשרי", u"חשון", u"כסלו", u"טבת",  u"שבט", u"אדר א'",
                                         u"אדר ב'", u"ניסן", u"אייר", u"סיון", u"תמוז", u"אב",  u"אלול"};
    zl_date date = jewish_date(number);
    if (!hebrew) return date_text(cx, date);
    if (date.year < 1 || date.year > 9999) {
        zl_throw(cx, ZL_VALUE_ERROR, "Year out of range (0-9999)");
        return NULL;
    }
    zl_buffer out = {0};
    add_hebrew_number(cx, &out, date.day, flags);
    zl_buffer_add_byte(cx, &out, ' ');
    add_hebrew(cx, &out, months[date.month == ADAR && !is_jewish_leap_year(date.year) ? 0 : date.month], SIZE_MAX);
    zl_buffer_add_byte(cx, &out, ' ');
    add_hebrew_number(cx, &out, date.year, flags);
    return zl_buffer_finish(cx, &out);
}

//@ pure function jdtounix(int $julian_day): int
static int64_t fn_jdtounix(zl_context *cx, int64_t number) {
    int64_t last = INT64_MAX / SECONDS_IN_DAY + UNIX_EPOCH;
    if (number >= UNIX_EPOCH && number <= last) return (number - UNIX_EPOCH) * SECONDS_IN_DAY;
    zl_throw(cx, ZL_VALUE_ERROR, "jday must be between %d and %" PRId64, UNIX_EPOCH, last);
    return 0;
}

// Like PHP's, these functions go by the system's time zone, not by the script's.

//@ function unixtojd(?int $timestamp = null): int|false
static zl_value fn_unixtojd(zl_context *cx, zl_optional_int given) {
    time_t moment = given.present ? given.value : time(NULL);
    struct tm local;
    if (!zl_require_at_least(cx, moment, 0, 1) || !localtime_r(&moment, &local)) return zl_bool(false);
    return zl_int(western_day(local.tm_year + 1900LL, local.tm_mon + 1, local.tm_mday, true));
}

static int64_t year_or_this(zl_optional_int year) {
    struct tm local;
    return year.present ? year.value : localtime_r(&(time_t){time(NULL)}, &local)->tm_year + 1900;
}

// Days after 21 March.
//@ function easter_days(?int $year = null, int $mode = CAL_EASTER_DEFAULT): int
static int64_t fn_easter_days(zl_context *cx, zl_optional_int given, int64_t mode) {
    int64_t year = year_or_this(given), golden = year % 19 + 1;
    if (!check_between(cx, year, 1, INT64_MAX / 5 * 4, 1)) return 0;
    bool julian = mode == CAL_EASTER_ALWAYS_JULIAN ||
                  (mode != CAL_EASTER_ALWAYS_GREGORIAN && year <= (mode == CAL_EASTER_ROMAN ? 1582 : 1752));
    int64_t sunday = (year + year / 4 + (julian ? 5 : year / 400 - year / 100)) % 7;
    int64_t correction = julian ? -7 : (year - 1600) / 100 - (year - 1600) / 400 - (year - 1400) / 100 * 8 / 25;
    int64_t full_moon = zl_floor_modulo(3 - 11 * golden + correction, 30);
    full_moon -= full_moon == 29 || (full_moon == 28 && golden > 11);
    return full_moon + zl_floor_modulo(4 - full_moon - sunday, 7) + 1;
}

//@ function easter_date(?int $year = null, int $mode = CAL_EASTER_DEFAULT): int
static int64_t fn_easter_date(zl_context *cx, zl_optional_int given, int64_t mode) {
    int64_t year = year_or_this(given), days = fn_easter_days(cx, given, mode);
    if (!cx->exception && (year < 1970 || year > 2000000000)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a year %s (inclusive)",
                          year < 1970 ? "after 1970" : "before 2.000.000.000");
    }
    if (cx->exception) return 0;
    return mktime(&(struct tm){.tm_year = (int)year - 1900, .tm_mon = 2, .tm_mday = 21 + (int)days, .tm_isdst = -1});
}
