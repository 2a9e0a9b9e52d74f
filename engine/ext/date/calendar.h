// The proleptic Gregorian calendar. Days count from 1970-01-01.
#pragma once
#include "base/common.h"

enum { ZL_DAY_SECONDS = 86400, ZL_MICROSECONDS = 1000000 };

typedef struct zl_date {
    int64_t year;
    int month;
    int day;
} zl_date;

static inline int64_t zl_floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

static inline int64_t zl_floor_modulo(int64_t number, int64_t divisor) {
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

static inline bool zl_is_leap_year(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

// `month` is from 1 to 12.
static inline int zl_days_in_month(int64_t year, int64_t month) {
    return month == 2 ? 28 + zl_is_leap_year(year) : 30 + (int)((month + month / 8) & 1);
}

static inline bool zl_date_is_valid(int64_t year, int64_t month, int64_t day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= zl_days_in_month(year, month);
}

// The month and the day may be out of range, and then carry. Years are reckoned from March, which puts the leap day
// last.
static inline int64_t zl_days_of_date(int64_t year, int64_t month, int64_t day) {
    year += zl_floor_divide(month - 3, 12);
    int64_t year_of_era = zl_floor_modulo(year, 400);
    int64_t day_of_year = (153 * zl_floor_modulo(month - 3, 12) + 2) / 5 + day - 1;
    return zl_floor_divide(year, 400) * 146097 + year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year -
           719468;
}

static inline zl_date zl_date_of_days(int64_t days) {
    int64_t era = zl_floor_divide(days + 719468, 146097);
    uint32_t day_of_era = (uint32_t)zl_floor_modulo(days + 719468, 146097);
    uint32_t year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
    uint32_t day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    uint32_t month = (5 * day_of_year + 2) / 153;
    return (zl_date){era * 400 + year_of_era + (month >= 10), (int)(month < 10 ? month + 3 : month - 9),
                     (int)(day_of_year - (153 * month + 2) / 5 + 1)};
}

// 0 is Sunday.
static inline int zl_weekday_of_days(int64_t days) {
    return (int)zl_floor_modulo(days + 4, 7);
}

// The day `weekday` (1 is Monday) of an ISO 8601 week.
static inline int64_t zl_days_of_iso_week(int64_t year, int64_t week, int64_t weekday) {
    int64_t fourth = zl_days_of_date(year, 1, 4);
    return fourth - (zl_weekday_of_days(fourth) + 6) % 7 + (week - 1) * 7 + weekday - 1;
}

// A week belongs to the year of its Thursday.
static inline int zl_iso_week_of_days(int64_t days, int64_t *year) {
    int64_t thursday = days - (zl_weekday_of_days(days) + 6) % 7 + 3;
    *year = zl_date_of_days(thursday).year;
    return (int)((thursday - zl_days_of_date(*year, 1, 1)) / 7 + 1);
}
