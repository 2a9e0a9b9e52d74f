// Moments and intervals as text.
#include "ext/date/moment.h"

#include "base/number.h"

#include <stdlib.h>

const char zl_month_names[12][10] = {"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};
const char zl_day_names[7][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// Room for what any one letter writes, zone names aside.
enum { LETTER_SIZE = 64 };

static char *write_pair(char *out, int64_t number) {
    out[0] = (char)('0' + number / 10);
    out[1] = (char)('0' + number % 10);
    return out + 2;
}

// The width does not count a minus sign.
static char *write_number(char *out, int64_t number, size_t width) {
    char digits[ZL_INT_TEXT_SIZE], *end = digits + sizeof digits, *start = zl_format_int(end, number);
    if (*start == '-') *out++ = *start++;
    for (size_t length = (size_t)(end - start); length < width; length++)
        *out++ = '0';
    return mempcpy(out, start, (size_t)(end - start));
}

static char *write_offset(char *out, int32_t offset, bool colon) {
    *out++ = offset < 0 ? '-' : '+';
    out = write_number(out, abs(offset / 3600), 2);
    if (colon) *out++ = ':';
    return write_pair(out, abs(offset % 3600 / 60));
}

// "+02:00", with seconds only where there are any.
static void add_zone_offset(zl_context *cx, zl_buffer *out, int32_t offset) {
    char text[LETTER_SIZE];
    zl_buffer_add(cx, out, text, (size_t)(write_offset(text, offset, true) - text));
    if (offset % 60 != 0) zl_buffer_format(cx, out, ":%02d", abs(offset % 60));
}

zl_string *zl_timezone_name(zl_context *cx, const zl_timezone *timezone) {
    if (timezone->kind == ZL_ZONE_NAMED) return zl_string_from_c(cx, zl_zone_name(timezone->zone));
    if (timezone->kind == ZL_ZONE_ABBREVIATION) return zl_string_from_c(cx, timezone->abbreviation);
    zl_buffer name = {0};
    add_zone_offset(cx, &name, timezone->offset);
    return zl_buffer_finish(cx, &name);
}

// Internet time, from 0 to 999.
static int swatch_beat(int64_t time) {
    return (int)((zl_floor_modulo(time, ZL_DAY_SECONDS) + 3600) * 10 / 864 % 1000);
}

static const char *ordinal_suffix(int64_t day) {
    if (day / 10 == 1 || day % 10 > 3) return "th";
    return (const char *[]){"th", "st", "nd", "rd"}[day % 10];
}

static bool is_utc(const zl_moment *moment, const zl_local_time *local) {
    const char *name = local->period.abbreviation;
    if (moment->timezone.kind == ZL_ZONE_NONE) return true;
    if (moment->timezone.kind == ZL_ZONE_OFFSET) return abs(local->period.offset) < 60;
    return strcmp(name, "UTC") == 0 || strcmp(name, "Z") == 0;
}

static char *write_letter(char *out, char letter, const zl_moment *moment, const zl_local_time *local) {
    const zl_clock *clock = &local->clock;
    int64_t iso_year;
    switch (letter) {
    case 'd': return write_pair(out, clock->day);
    case 'D': return mempcpy(out, zl_day_names[zl_weekday_of_days(local->days)], 3);
    case 'j': return write_number(out, clock->day, 1);
    case 'l': return stpcpy(out, zl_day_names[zl_weekday_of_days(local->days)]);
    case 'S': return stpcpy(out, ordinal_suffix(clock->day));
    case 'w': return write_number(out, zl_weekday_of_days(local->days), 1);
    case 'N': return write_number(out, (zl_weekday_of_days(local->days) + 6) % 7 + 1, 1);
    case 'z': return write_number(out, local->days - zl_days_of_date(clock->year, 1, 1), 1);
    case 'W': return write_pair(out, zl_iso_week_of_days(local->days, &iso_year));
    case 'o': zl_iso_week_of_days(local->days, &iso_year); return write_number(out, iso_year, 1);
    case 'F': return stpcpy(out, zl_month_names[clock->month - 1]);
    case 'm': return write_pair(out, clock->month);
    case 'M': return mempcpy(out, zl_month_names[clock->month - 1], 3);
    case 'n': return write_number(out, clock->month, 1);
    case 't': return write_pair(out, zl_days_in_month(clock->year, clock->month));
    case 'L': return write_number(out, zl_is_leap_year(clock->year), 1);
    case 'y': return write_number(out, clock->year % 100, clock->year < 0 ? 1 : 2);
    case 'Y': return write_number(out, clock->year, 4);
    case 'x': return write_number(stpcpy(out, clock->year >= 10000 ? "+" : ""), clock->year, 4);
    case 'X': return write_number(stpcpy(out, clock->year >= 0 ? "+" : ""), clock->year, 4);
    case 'a': return stpcpy(out, clock->hour >= 12 ? "pm" : "am");
    case 'A': return stpcpy(out, clock->hour >= 12 ? "PM" : "AM");
    case 'B': return write_number(out, swatch_beat(moment->time), 3);
    case 'g': return write_number(out, (clock->hour + 11) % 12 + 1, 1);
    case 'G': return write_number(out, clock->hour, 1);
    case 'h': return write_pair(out, (clock->hour + 11) % 12 + 1);
    case 'H': return write_pair(out, clock->hour);
    case 'i': return write_pair(out, clock->minute);
    case 's': return write_pair(out, clock->second);
    case 'u': return write_number(out, clock->microsecond, 6);
    case 'v': return write_number(out, clock->microsecond / 1000, 3);
    case 'I': return write_number(out, local->period.dst, 1);
    case 'p': return is_utc(moment, local) ? stpcpy(out, "Z") : write_offset(out, local->period.offset, true);
    case 'P': return write_offset(out, local->period.offset, true);
    case 'O': return write_offset(out, local->period.offset, false);
    case 'T':
        if (moment->timezone.kind == ZL_ZONE_OFFSET)
            return write_offset(stpcpy(out, "GMT"), local->period.offset, false);
        return stpcpy(out, local->period.abbreviation);
    case 'Z': return write_number(out, local->period.offset, 1);
    case 'U': return write_number(out, moment->time, 1);
    default: *out = letter; return out + 1;
    }
}

// The two whole formats, in which a minus sign counts towards the year's width.
static char *write_standard(char *out, const char *format, const zl_moment *moment, const zl_local_time *local) {
    for (; *format; format++) {
        if (*format == 'Y') {
            out = write_number(out, local->clock.year, local->clock.year < 0 ? 3 : 4);
        } else {
            out = *format == '_' ? stpcpy(out, "T") : write_letter(out, *format, moment, local);
        }
    }
    return out;
}

zl_string *zl_moment_format(zl_context *cx, const zl_moment *moment, const zl_string *format) {
    zl_local_time local = zl_local_time_of(moment);
    zl_buffer text = {0};
    for (size_t i = 0; i < format->length; i++) {
        char letter = format->bytes[i], *out = zl_buffer_reserve(cx, &text, LETTER_SIZE);
        if (letter == 'e') {
            zl_string *name =
                moment->timezone.kind == ZL_ZONE_NONE ? ZL_STR("UTC") : zl_timezone_name(cx, &moment->timezone);
            zl_buffer_add_string(cx, &text, name);
            zl_string_release(cx, name);
            continue;
        }
        if (letter == '\\') {
            *out++ = format->bytes[++i];
        } else if (letter == 'c' || letter == 'r') {
            out = write_standard(out, letter == 'c' ? "Y-m-d_H:i:sP" : "D, d M Y H:i:s O", moment, &local);
        } else {
            out = write_letter(out, letter, moment, &local);
        }
        text.length = (size_t)(out - text.bytes);
    }
    return zl_buffer_finish(cx, &text);
}

static void add_interval_part(zl_context *cx, zl_buffer *text, const zl_interval *interval, char letter) {
    static const char letters[] = "ymdhisf";
    const zl_clock *span = &interval->shift.amounts;
    const int64_t amounts[] = {span->year,   span->month,  span->day,        span->hour,
                               span->minute, span->second, span->microsecond};
    const char *unit = letter ? strchr(letters, zl_lower(letter)) : NULL;
    if (unit) {
        zl_buffer_format(cx, text, "%0*" PRId64, *unit == letter ? 1 : letter == 'F' ? 6 : 2, amounts[unit - letters]);
    } else if (letter == 'a' && interval->days != ZL_UNSET) {
        zl_buffer_add_int(cx, text, interval->days);
    } else if (letter == 'a') {
        zl_buffer_add_text(cx, text, "(unknown)");
    } else if (letter == 'R' || letter == 'r') {
        zl_buffer_add_text(cx, text, interval->invert ? "-" : letter == 'R' ? "+" : "");
    } else {
        zl_buffer_add(cx, text, (char[]){'%', letter}, letter == '%' ? 1 : 2);
    }
}

zl_string *zl_interval_format(zl_context *cx, const zl_interval *interval, const zl_string *format) {
    zl_buffer text = {0};
    for (size_t i = 0; i < format->length; i++) {
        if (format->bytes[i] != '%') {
            zl_buffer_add_byte(cx, &text, format->bytes[i]);
        } else if (++i < format->length) {
            add_interval_part(cx, &text, interval, format->bytes[i]);
        }
    }
    return zl_buffer_finish(cx, &text);
}
