// Points in time, and what can be done to them without PHP's objects.
#pragma once
#include "ext/date/zone.h"

enum { ZL_UNSET = -9999999 };

typedef struct zl_moment {
    int64_t time; // Seconds since 1970.
    int32_t microsecond;
    zl_timezone timezone;
} zl_moment;

// A reading of the clock and the calendar. Fields may be out of range, and then carry; a parser leaves some ZL_UNSET.
typedef struct zl_clock {
    int64_t year, month, day, hour, minute, second, microsecond;
} zl_clock;

// A moment as its zone shows it.
typedef struct zl_local_time {
    zl_clock clock;
    int64_t days;
    zl_zone_period period;
} zl_local_time;

typedef enum zl_anchor : uint8_t {
    ZL_ANCHOR_NONE,
    ZL_ANCHOR_MONTH_START, // For "second friday of".
    ZL_ANCHOR_MONTH_END,   // For "last friday of".
    ZL_ANCHOR_WORKING_DAYS,
} zl_anchor;

typedef enum zl_month_edge : uint8_t { ZL_EDGE_NONE, ZL_EDGE_FIRST_DAY, ZL_EDGE_LAST_DAY } zl_month_edge;

typedef enum zl_weekday_search : uint8_t { ZL_AFTER_TODAY, ZL_FROM_TODAY, ZL_IN_THIS_WEEK } zl_weekday_search;

// A relative time, such as "last day of next month".
typedef struct zl_shift {
    zl_clock amounts;
    int64_t working_days;
    int weekday; // 0 is Sunday; negative after "ago".
    bool has_weekday;
    zl_weekday_search search;
    zl_anchor anchor;
    zl_month_edge edge;
} zl_shift;

typedef struct zl_interval {
    zl_shift shift;
    int64_t days; // The total, when it is a difference; else ZL_UNSET.
    bool invert;
    bool counts_elapsed; // Its hours are time that passes, as in "PT2H".
} zl_interval;

zl_moment zl_moment_now(zl_timezone timezone);
zl_local_time zl_local_time_of(const zl_moment *moment);
int zl_moment_compare(const zl_moment *left, const zl_moment *right);
// The reading that a shift leads to. Its hours move the clock's hands, whatever the zone does meanwhile.
zl_clock zl_clock_shifted(zl_clock clock, const zl_shift *shift);
// The moment at which the zone's clocks show a reading. If they show it twice: the one that PHP takes when it has
// nothing to go by, the first, or the one that is in summer time if `base` is.
zl_moment zl_moment_at(zl_clock clock, zl_timezone timezone);
zl_moment zl_first_moment_at(zl_clock clock, zl_timezone timezone);
zl_moment zl_moment_near(zl_clock clock, const zl_moment *base);
// `sign` is 1 or -1.
zl_moment zl_moment_add(const zl_moment *moment, const zl_interval *interval, int sign);
zl_interval zl_moment_difference(const zl_moment *from, const zl_moment *to);

extern const char zl_month_names[12][10], zl_day_names[7][10];

// date()'s format.
ZL_MUST_USE zl_string *zl_moment_format(zl_context *cx, const zl_moment *moment, const zl_string *format);
ZL_MUST_USE zl_string *zl_interval_format(zl_context *cx, const zl_interval *interval, const zl_string *format);
