// Arithmetic on moments: from clock readings and back, shifts, and differences.
#include "ext/date/moment.h"

#include "request/engine.h"

#include <stdlib.h>

zl_moment zl_moment_now(zl_timezone timezone) {
    int64_t now = zl_now();
    return (zl_moment){now / ZL_MICROSECONDS, (int32_t)(now % ZL_MICROSECONDS), timezone};
}

zl_local_time zl_local_time_of(const zl_moment *moment) {
    zl_zone_period period = zl_timezone_at(&moment->timezone, moment->time);
    int64_t second = zl_floor_modulo(moment->time, ZL_DAY_SECONDS) + period.offset;
    int64_t days = zl_floor_divide(moment->time, ZL_DAY_SECONDS) + zl_floor_divide(second, ZL_DAY_SECONDS);
    second = zl_floor_modulo(second, ZL_DAY_SECONDS);
    zl_date date = zl_date_of_days(days);
    return (zl_local_time){
        {date.year, date.month, date.day, second / 3600, second / 60 % 60, second % 60, moment->microsecond},
        days,
        period};
}

int zl_moment_compare(const zl_moment *left, const zl_moment *right) {
    if (left->time != right->time) return left->time < right->time ? -1 : 1;
    return (left->microsecond > right->microsecond) - (left->microsecond < right->microsecond);
}

static int64_t seconds_of(const zl_clock *clock) {
    return clock->hour * 3600 + clock->minute * 60 + clock->second;
}

// A reading that a change skips is taken with the offset before it, and so moves forward. One that comes twice is
// the first, unless `standard` asks for the one outside summer time.
static int32_t offset_for_reading(const zl_timezone *timezone, int64_t reading, bool standard) {
    if (timezone->kind != ZL_ZONE_NAMED) return timezone->offset;
    zl_zone_period period = zl_zone_at(timezone->zone, reading + ZL_DAY_SECONDS);
    while (period.start != INT64_MIN && period.start > reading - ZL_DAY_SECONDS) {
        zl_zone_period before = zl_zone_at(timezone->zone, period.start - 1);
        bool fits = reading - period.offset >= period.start, fits_before = reading - before.offset < period.start;
        if (fits && (!fits_before || (standard && before.dst && !period.dst))) break;
        period = before;
    }
    return period.offset;
}

static zl_moment moment_of_reading(zl_clock clock, zl_timezone timezone, bool standard) {
    int64_t reading = zl_days_of_date(clock.year, clock.month, clock.day) * ZL_DAY_SECONDS + seconds_of(&clock) +
                      zl_floor_divide(clock.microsecond, ZL_MICROSECONDS);
    return (zl_moment){reading - offset_for_reading(&timezone, reading, standard),
                       (int32_t)zl_floor_modulo(clock.microsecond, ZL_MICROSECONDS), timezone};
}

zl_moment zl_first_moment_at(zl_clock clock, zl_timezone timezone) {
    return moment_of_reading(clock, timezone, false);
}

// The first to the west of Greenwich, and the second to the east.
zl_moment zl_moment_at(zl_clock clock, zl_timezone timezone) {
    zl_moment first = zl_first_moment_at(clock, timezone);
    zl_zone_period period = zl_timezone_at(&timezone, first.time);
    return period.dst && period.offset > 0 ? moment_of_reading(clock, timezone, true) : first;
}

zl_moment zl_moment_near(zl_clock clock, const zl_moment *base) {
    return moment_of_reading(clock, base->timezone, !zl_timezone_at(&base->timezone, base->time).dst);
}

static int64_t days_to_weekday(int today, const zl_shift *shift) {
    if (shift->search == ZL_IN_THIS_WEEK) return (shift->weekday == 0 ? 7 : shift->weekday) - (today == 0 ? 7 : today);
    if (shift->weekday < 0) return -shift->weekday - today - 7;
    int ahead = shift->weekday - today;
    bool today_counts = shift->amounts.day < 0 || shift->search == ZL_FROM_TODAY;
    return ahead < 0 || (ahead == 0 && !today_counts) ? ahead + 7 : ahead;
}

// A weekend counts as its Friday going forward, and otherwise as its Monday.
static int64_t add_working_days(int64_t days, int64_t count) {
    int64_t index = (zl_weekday_of_days(days) + 6) % 7, monday = days - index;
    if (index > 4) index = count > 0 ? 4 : 5;
    return monday + zl_floor_divide(index + count, 5) * 7 + zl_floor_modulo(index + count, 5);
}

static int64_t days_at_edge(int64_t year, int64_t month, int64_t day, zl_month_edge edge) {
    if (edge == ZL_EDGE_LAST_DAY) return zl_days_of_date(year, month + 1, 0);
    return zl_days_of_date(year, month, edge == ZL_EDGE_FIRST_DAY ? 1 : day);
}

zl_clock zl_clock_shifted(zl_clock clock, const zl_shift *shift) {
    zl_clock amounts = shift->amounts;
    if (shift->anchor == ZL_ANCHOR_MONTH_START || shift->anchor == ZL_ANCHOR_MONTH_END) {
        clock.day = 1;
        clock.month += amounts.month + (shift->anchor == ZL_ANCHOR_MONTH_END);
        amounts.month = 0;
    }
    int64_t seconds = seconds_of(&clock);
    int64_t days =
        days_at_edge(clock.year, clock.month, clock.day, shift->edge) + zl_floor_divide(seconds, ZL_DAY_SECONDS);
    if (shift->has_weekday) days += days_to_weekday(zl_weekday_of_days(days), shift);
    zl_date date = zl_date_of_days(days);
    seconds = zl_floor_modulo(seconds, ZL_DAY_SECONDS) + seconds_of(&amounts);
    days = days_at_edge(date.year + amounts.year, date.month + amounts.month, date.day + amounts.day, shift->edge) +
           zl_floor_divide(seconds, ZL_DAY_SECONDS);
    if (shift->anchor == ZL_ANCHOR_WORKING_DAYS) days = add_working_days(days, shift->working_days);
    return (zl_clock){.year = 1970,
                      .month = 1,
                      .day = 1 + days,
                      .second = zl_floor_modulo(seconds, ZL_DAY_SECONDS),
                      .microsecond = clock.microsecond + amounts.microsecond};
}

static zl_moment shifted(const zl_moment *moment, const zl_shift *shift) {
    return zl_moment_near(zl_clock_shifted(zl_local_time_of(moment).clock, shift), moment);
}

zl_moment zl_moment_add(const zl_moment *moment, const zl_interval *interval, int sign) {
    if (interval->shift.has_weekday || interval->shift.anchor != ZL_ANCHOR_NONE)
        return shifted(moment, &interval->shift);
    const zl_clock *given = &interval->shift.amounts;
    if (interval->invert) sign = -sign;
    zl_clock span = {sign * given->year,   sign * given->month,  sign * given->day,        sign * given->hour,
                     sign * given->minute, sign * given->second, sign * given->microsecond};
    if (!interval->counts_elapsed) return shifted(moment, &(zl_shift){span});

    zl_moment result =
        span.year || span.month || span.day ? shifted(moment, &(zl_shift){{span.year, span.month, span.day}}) : *moment;
    int64_t microseconds = result.microsecond + span.microsecond;
    result.time += seconds_of(&span) + zl_floor_divide(microseconds, ZL_MICROSECONDS);
    result.microsecond = (int32_t)zl_floor_modulo(microseconds, ZL_MICROSECONDS);
    return result;
}

static void carry(int64_t *unit, int64_t *next, int64_t size) {
    *next += zl_floor_divide(*unit, size);
    *unit = zl_floor_modulo(*unit, size);
}

// Missing days are borrowed from the months after `base` when `forward`, else from those before it.
static void normalize(zl_clock *span, const zl_clock *base, bool forward) {
    carry(&span->microsecond, &span->second, ZL_MICROSECONDS);
    carry(&span->second, &span->minute, 60);
    carry(&span->minute, &span->hour, 60);
    carry(&span->hour, &span->day, 24);
    for (int64_t month = base->month - !forward; span->day < 0; month += forward ? 1 : -1) {
        span->day += zl_days_of_date(base->year, month + 1, 1) - zl_days_of_date(base->year, month, 1);
        span->month--;
    }
    carry(&span->month, &span->year, 12);
}

static bool share_zone(const zl_timezone *left, const zl_timezone *right) {
    if (left->kind == ZL_ZONE_NAMED || right->kind == ZL_ZONE_NAMED)
        return left->kind == right->kind && left->zone == right->zone;
    return left->offset == right->offset;
}

static int64_t time_of_day(const zl_clock *clock) {
    return seconds_of(clock) * ZL_MICROSECONDS + clock->microsecond;
}

static void subtract_offset_change(zl_clock *span, int64_t change) {
    span->hour -= change / 3600;
    span->minute -= change % 3600 / 60;
}

// The clock readings have been subtracted. Whole days stay as they are, but a part of a day in which the offset
// changed must count the time that passed.
static void allow_for_transition(zl_clock *span, const zl_moment *early, const zl_moment *late, zl_zone_period first,
                                 zl_zone_period last) {
    int64_t change = last.offset - first.offset, passed = late->time - early->time;
    if (first.dst && !last.dst) {
        if (passed + change < ZL_DAY_SECONDS) subtract_offset_change(span, change);
    } else if (!first.dst && last.dst) {
        int64_t day_later = early->time + ZL_DAY_SECONDS;
        bool day_ends_in_gap = day_later > last.start && day_later <= last.start + change;
        if (!day_ends_in_gap && (passed + change) % ZL_DAY_SECONDS > late->time - last.start)
            subtract_offset_change(span, change);
    } else if (passed >= ZL_DAY_SECONDS) {
        zl_zone_period next = zl_zone_at(late->timezone.zone, late->time - last.offset);
        if (late->time < next.start && late->time >= next.start - (first.offset - next.offset)) {
            span->day--;
            span->hour = 24;
        }
    }
}

zl_interval zl_moment_difference(const zl_moment *from, const zl_moment *to) {
    zl_interval interval = {.invert = zl_moment_compare(from, to) > 0};
    const zl_moment *early = interval.invert ? to : from, *late = interval.invert ? from : to;
    zl_local_time first = zl_local_time_of(early), last = zl_local_time_of(late);
    zl_clock *span = &interval.shift.amounts;
    *span = (zl_clock){last.clock.year - first.clock.year,
                       last.clock.month - first.clock.month,
                       last.clock.day - first.clock.day,
                       last.clock.hour - first.clock.hour,
                       last.clock.minute - first.clock.minute,
                       last.clock.second - first.clock.second,
                       last.clock.microsecond - first.clock.microsecond};
    bool shared = share_zone(&early->timezone, &late->timezone);
    int64_t whole_days = last.days - first.days - (time_of_day(&last.clock) < time_of_day(&first.clock));
    interval.days = shared && whole_days >= 0 ? whole_days : llabs((late->time - early->time) / ZL_DAY_SECONDS);

    // Within the hour that comes twice, the later moment can have the earlier reading.
    bool by_readings = shared && late->timezone.kind == ZL_ZONE_NAMED && whole_days >= 0;
    if (!by_readings) span->second -= last.period.offset - first.period.offset;
    normalize(span, interval.invert ? &first.clock : &last.clock, interval.invert);
    if (by_readings) allow_for_transition(span, early, late, first.period, last.period);
    return interval;
}
