// The Gregorian calendar, against libc's.
#include "t/unit/support.h"

#include "ext/date/calendar.h"

#include <time.h>

ZL_TEST(days_and_dates_agree_with_gmtime_over_six_thousand_years) {
    for (int64_t days = -1100000; days < 1100000; days += 97) {
        struct tm parts;
        gmtime_r(&(time_t){days * ZL_DAY_SECONDS}, &parts);
        zl_date date = zl_date_of_days(days);
        bool agrees = date.year == parts.tm_year + 1900 && date.month == parts.tm_mon + 1 &&
                      date.day == parts.tm_mday && zl_weekday_of_days(days) == parts.tm_wday &&
                      zl_days_of_date(date.year, date.month, date.day) == days;
        if (!agrees) ck_abort_msg("day %" PRId64 " is misread", days);
    }
}

ZL_TEST(months_and_days_out_of_range_carry) {
    ck_assert_int_eq(zl_days_of_date(2023, 14, 30), zl_days_of_date(2024, 3, 1));
    ck_assert_int_eq(zl_days_of_date(2024, 0, 0), zl_days_of_date(2023, 11, 30));
}

ZL_TEST(the_first_days_of_a_year_can_be_in_the_last_week_of_the_one_before) {
    int64_t year;
    ck_assert_int_eq(zl_iso_week_of_days(zl_days_of_date(2021, 1, 3), &year), 53);
    ck_assert_int_eq(year, 2020);
    ck_assert_int_eq(zl_days_of_iso_week(2020, 53, 7), zl_days_of_date(2021, 1, 3));
}
