// The date functions that work on timestamps and arrays.
#include "ext/date/objects.h"

#include "request/engine.h"
#include "request/lifecycle.h"

#include <time.h>

//@ const string DATE_ATOM = "Y-m-d\\TH:i:sP"
//@ const string DATE_COOKIE = "l, d-M-Y H:i:s T"
//@ const string DATE_ISO8601 = "Y-m-d\\TH:i:sO"
//@ const string DATE_ISO8601_EXPANDED = "X-m-d\\TH:i:sP"
//@ const string DATE_RFC822 = "D, d M y H:i:s O"
//@ const string DATE_RFC850 = "l, d-M-y H:i:s T"
//@ const string DATE_RFC1036 = "D, d M y H:i:s O"
//@ const string DATE_RFC1123 = "D, d M Y H:i:s O"
//@ const string DATE_RFC7231 = "D, d M Y H:i:s \\G\\M\\T"
//@     deprecated(" since 8.5, as this format ignores the associated timezone and always uses GMT")
//@ const string DATE_RFC2822 = "D, d M Y H:i:s O"
//@ const string DATE_RFC3339 = "Y-m-d\\TH:i:sP"
//@ const string DATE_RFC3339_EXTENDED = "Y-m-d\\TH:i:s.vP"
//@ const string DATE_RSS = "D, d M Y H:i:s O"
//@ const string DATE_W3C = "Y-m-d\\TH:i:sP"

static const zl_timezone greenwich = {.abbreviation = "GMT"}; // With no kind, its name is UTC.

//@ function time(): int
static int64_t fn_time(zl_context *cx) {
    return zl_now() / ZL_MICROSECONDS;
}

static zl_moment moment_for(zl_context *cx, zl_optional_int timestamp, zl_timezone timezone) {
    return (zl_moment){timestamp.present ? timestamp.value : fn_time(cx), 0, timezone};
}

//@ function date(string $format, ?int $timestamp = null): string
static zl_string *fn_date(zl_context *cx, zl_string *format, zl_optional_int timestamp) {
    zl_moment moment = moment_for(cx, timestamp, zl_default_timezone(cx));
    return zl_moment_format(cx, &moment, format);
}

zl_string *zl_format_present_time(zl_context *cx, zl_string *format) {
    return fn_date(cx, format, (zl_optional_int){0});
}

//@ function gmdate(string $format, ?int $timestamp = null): string
static zl_string *fn_gmdate(zl_context *cx, zl_string *format, zl_optional_int timestamp) {
    zl_moment moment = moment_for(cx, timestamp, greenwich);
    return zl_moment_format(cx, &moment, format);
}

//@ function idate(string $format, ?int $timestamp = null): int|false
static zl_value fn_idate(zl_context *cx, zl_string *format, zl_optional_int timestamp) {
    if (format->length != 1 || !format->bytes[0] || !strchr("BdhHiIgGjLmnNostUwWyYzZ", format->bytes[0])) {
        zl_warn(cx, "%s", format->length != 1 ? "idate format is one char" : "Unrecognized date format token");
        return zl_bool(false);
    }
    zl_string *text = fn_date(cx, format, timestamp);
    int64_t number = zl_to_int(cx, zl_string_value(text));
    zl_string_release(cx, text);
    return zl_int(number);
}

//@ function strtotime(string $datetime, ?int $baseTimestamp = null): int|false
static zl_value fn_strtotime(zl_context *cx, zl_string *text, zl_optional_int base) {
    zl_parsed_time parsed;
    zl_parse_time(cx, text, &parsed);
    zl_parsed_time_free(cx, &parsed);
    if (parsed.errors.count > 0) return zl_bool(false);
    zl_moment now = moment_for(cx, base, zl_default_timezone(cx));
    return zl_int(zl_parsed_time_resolve(&parsed, &now, false).time);
}

static zl_value make_time(zl_timezone timezone, int64_t hour, zl_optional_int minute, zl_optional_int second,
                          zl_optional_int month, zl_optional_int day, zl_optional_int year) {
    zl_clock clock = {0};
    if (!minute.present || !second.present || !month.present || !day.present || !year.present) {
        zl_moment now = zl_moment_now(timezone);
        clock = zl_local_time_of(&now).clock;
    }
    clock.hour = hour;
    if (minute.present) clock.minute = minute.value;
    if (second.present) clock.second = second.value;
    if (month.present) clock.month = month.value;
    if (day.present) clock.day = day.value;
    if (year.present)
        clock.year = year.value + (year.value < 0 || year.value > 100 ? 0 : year.value < 70 ? 2000 : 1900);
    return zl_int(zl_moment_at(clock, timezone).time);
}

//@ function mktime(int $hour, ?int $minute = null, ?int $second = null, ?int $month = null, ?int $day = null, ?int
//@     $year = null): int|false
static zl_value fn_mktime(zl_context *cx, int64_t hour, zl_optional_int minute, zl_optional_int second,
                          zl_optional_int month, zl_optional_int day, zl_optional_int year) {
    return make_time(zl_default_timezone(cx), hour, minute, second, month, day, year);
}

//@ function gmmktime(int $hour, ?int $minute = null, ?int $second = null, ?int $month = null, ?int $day = null, ?int
//@     $year = null): int|false
static zl_value fn_gmmktime(zl_context *cx, int64_t hour, zl_optional_int minute, zl_optional_int second,
                            zl_optional_int month, zl_optional_int day, zl_optional_int year) {
    return make_time(greenwich, hour, minute, second, month, day, year);
}

//@ pure function checkdate(int $month, int $day, int $year): bool
static bool fn_checkdate(zl_context *cx, int64_t month, int64_t day, int64_t year) {
    return year >= 1 && year <= 32767 && zl_date_is_valid(year, month, day);
}

static struct tm broken_down(const zl_moment *moment) {
    zl_local_time local = zl_local_time_of(moment);
    return (struct tm){
        .tm_sec = (int)local.clock.second,
        .tm_min = (int)local.clock.minute,
        .tm_hour = (int)local.clock.hour,
        .tm_mday = (int)local.clock.day,
        .tm_mon = (int)local.clock.month - 1,
        .tm_year = (int)(local.clock.year - 1900),
        .tm_wday = zl_weekday_of_days(local.days),
        .tm_yday = (int)(local.days - zl_days_of_date(local.clock.year, 1, 1)),
        .tm_isdst = local.period.dst,
        .tm_gmtoff = local.period.offset,
        .tm_zone = local.period.abbreviation,
    };
}

// libc follows the locale that the request has put on its thread.
static zl_string *format_by_locale(zl_context *cx, const zl_string *format, zl_moment moment) {
    struct tm parts = broken_down(&moment);
    for (size_t size = 256; format->length > 0 && size <= 4096 + 128 * format->length; size *= 4) {
        zl_string *text = zl_string_alloc(cx, size, 1);
        size_t length = strftime(text->bytes, size, format->bytes, &parts);
        if (length > 0) return zl_string_resize(cx, text, length);
        zl_string_release(cx, text);
    }
    return NULL;
}

//@ #[Deprecated(since: '8.1', message: 'use IntlDateFormatter::format() instead')] function strftime(string $format,
//@     ?int $timestamp = null): string|false
static zl_string *fn_strftime(zl_context *cx, zl_string *format, zl_optional_int timestamp) {
    return format_by_locale(cx, format, moment_for(cx, timestamp, zl_default_timezone(cx)));
}

//@ #[Deprecated(since: '8.1', message: 'use IntlDateFormatter::format() instead')] function gmstrftime(string $format,
//@     ?int $timestamp = null): string|false
static zl_string *fn_gmstrftime(zl_context *cx, zl_string *format, zl_optional_int timestamp) {
    return format_by_locale(cx, format, moment_for(cx, timestamp, greenwich));
}

static zl_array *list_parts(zl_context *cx, const struct tm *parts, bool associative) {
    zl_array *result = zl_array_new(cx, 9);
#define ADD(field)                                                                                                     \
    zl_array_set_key(cx, result, associative ? zl_string_value(ZL_STR(#field)) : zl_int(result->count),                \
                     zl_int(parts->field))
    ADD(tm_sec);
    ADD(tm_min);
    ADD(tm_hour);
    ADD(tm_mday);
    ADD(tm_mon);
    ADD(tm_year);
    ADD(tm_wday);
    ADD(tm_yday);
#undef ADD
    return result;
}

//@ function localtime(?int $timestamp = null, bool $associative = false): array
static zl_array *fn_localtime(zl_context *cx, zl_optional_int timestamp, bool associative) {
    zl_moment moment = moment_for(cx, timestamp, zl_default_timezone(cx));
    struct tm parts = broken_down(&moment);
    zl_array *result = list_parts(cx, &parts, associative);
    zl_array_set_key(cx, result, associative ? zl_string_value(ZL_STR("tm_isdst")) : zl_int(result->count),
                     zl_int(parts.tm_isdst));
    return result;
}

//@ function getdate(?int $timestamp = null): array
static zl_array *fn_getdate(zl_context *cx, zl_optional_int timestamp) {
    zl_moment moment = moment_for(cx, timestamp, zl_default_timezone(cx));
    struct tm parts = broken_down(&moment);
    zl_array *result = zl_array_new_map(cx, 11);
    zl_array_set(cx, result, ZL_STR("seconds"), zl_int(parts.tm_sec));
    zl_array_set(cx, result, ZL_STR("minutes"), zl_int(parts.tm_min));
    zl_array_set(cx, result, ZL_STR("hours"), zl_int(parts.tm_hour));
    zl_array_set(cx, result, ZL_STR("mday"), zl_int(parts.tm_mday));
    zl_array_set(cx, result, ZL_STR("wday"), zl_int(parts.tm_wday));
    zl_array_set(cx, result, ZL_STR("mon"), zl_int(parts.tm_mon + 1));
    zl_array_set(cx, result, ZL_STR("year"), zl_int(zl_local_time_of(&moment).clock.year));
    zl_array_set(cx, result, ZL_STR("yday"), zl_int(parts.tm_yday));
    zl_array_set(cx, result, ZL_STR("weekday"), zl_string_value(zl_string_from_c(cx, zl_day_names[parts.tm_wday])));
    zl_array_set(cx, result, ZL_STR("month"), zl_string_value(zl_string_from_c(cx, zl_month_names[parts.tm_mon])));
    zl_array_set_int(cx, result, 0, zl_int(moment.time));
    return result;
}

static void describe_clock(zl_context *cx, zl_array *result, const zl_clock *clock) {
#define ADD(field)                                                                                                     \
    zl_array_set(cx, result, ZL_STR(#field), clock->field == ZL_UNSET ? zl_bool(false) : zl_int(clock->field))
    ADD(year);
    ADD(month);
    ADD(day);
    ADD(hour);
    ADD(minute);
    ADD(second);
#undef ADD
}

static void describe_zone(zl_context *cx, zl_array *result, const zl_timezone *timezone) {
    zl_array_set(cx, result, ZL_STR("zone_type"), zl_int(timezone->kind));
    if (timezone->kind == ZL_ZONE_NAMED) {
        if (strcmp(zl_zone_name(timezone->zone), "UTC") == 0)
            zl_array_set(cx, result, ZL_STR("tz_abbr"), zl_string_value(ZL_STR("UTC")));
        zl_array_set(cx, result, ZL_STR("tz_id"), zl_string_value(zl_timezone_name(cx, timezone)));
    } else if (timezone->kind != ZL_ZONE_NONE) {
        zl_array_set(cx, result, ZL_STR("zone"), zl_int(timezone->offset - (timezone->dst ? 3600 : 0)));
        zl_array_set(cx, result, ZL_STR("is_dst"), zl_bool(timezone->dst));
    }
    if (timezone->kind == ZL_ZONE_ABBREVIATION)
        zl_array_set(cx, result, ZL_STR("tz_abbr"), zl_string_value(zl_timezone_name(cx, timezone)));
}

static zl_value describe_shift(zl_context *cx, const zl_shift *shift) {
    zl_array *result = zl_array_new_map(cx, 8);
    describe_clock(cx, result, &shift->amounts);
    if (shift->has_weekday) zl_array_set(cx, result, ZL_STR("weekday"), zl_int(shift->weekday));
    if (shift->anchor == ZL_ANCHOR_WORKING_DAYS)
        zl_array_set(cx, result, ZL_STR("weekdays"), zl_int(shift->working_days));
    if (shift->edge == ZL_EDGE_FIRST_DAY) zl_array_set(cx, result, ZL_STR("first_day_of_month"), zl_bool(true));
    if (shift->edge == ZL_EDGE_LAST_DAY) zl_array_set(cx, result, ZL_STR("last_day_of_month"), zl_bool(true));
    return zl_array_value(result);
}

// Frees `parsed`.
static zl_array *describe_parse(zl_context *cx, zl_parsed_time *parsed) {
    zl_array *result = zl_array_new_map(cx, 16);
    int64_t microsecond = parsed->clock.microsecond;
    describe_clock(cx, result, &parsed->clock);
    zl_array_set(cx, result, ZL_STR("fraction"),
                 microsecond == ZL_UNSET ? zl_bool(false) : zl_float((double)microsecond / ZL_MICROSECONDS));
    zl_describe_parse_notes(cx, result, &parsed->warnings, &parsed->errors);
    zl_array_set(cx, result, ZL_STR("is_localtime"), zl_bool(parsed->zone_count > 0));
    if (parsed->zone_count > 0) describe_zone(cx, result, &parsed->timezone);
    if (parsed->has_shift) zl_array_set(cx, result, ZL_STR("relative"), describe_shift(cx, &parsed->shift));
    zl_parsed_time_free(cx, parsed);
    return result;
}

//@ function date_parse(string $datetime): array
static zl_array *fn_date_parse(zl_context *cx, zl_string *text) {
    zl_parsed_time parsed;
    zl_parse_time(cx, text, &parsed);
    return describe_parse(cx, &parsed);
}

//@ function date_parse_from_format(string $format, path $datetime): array
static zl_array *fn_date_parse_from_format(zl_context *cx, zl_string *format, zl_string *text) {
    zl_parsed_time parsed;
    zl_parse_time_in_format(cx, format, text, &parsed);
    return describe_parse(cx, &parsed);
}

//@ extension standard

//@ function gettimeofday(bool $as_float = false): array|float
static zl_value fn_gettimeofday(zl_context *cx, bool as_float) {
    zl_moment now = zl_moment_now(zl_default_timezone(cx));
    if (as_float) return zl_float((double)now.time + (double)now.microsecond / ZL_MICROSECONDS);
    zl_zone_period period = zl_timezone_at(&now.timezone, now.time);
    zl_array *result = zl_array_new_map(cx, 4);
    zl_array_set(cx, result, ZL_STR("sec"), zl_int(now.time));
    zl_array_set(cx, result, ZL_STR("usec"), zl_int(now.microsecond));
    zl_array_set(cx, result, ZL_STR("minuteswest"), zl_int(-period.offset / 60));
    zl_array_set(cx, result, ZL_STR("dsttime"), zl_int(period.dst));
    return zl_array_value(result);
}

//@ #[Deprecated(since: '8.2', message: 'use date_parse_from_format() (for locale-independent parsing), or IntlDateFormatter::parse() (for locale-dependent parsing) instead')]
//@     function strptime(string $timestamp, string $format): array|false
static zl_array *fn_strptime(zl_context *cx, zl_string *text, zl_string *format) {
    struct tm parts = {0};
    const char *rest = strptime(text->bytes, format->bytes, &parts);
    if (!rest) return NULL;
    zl_array *result = list_parts(cx, &parts, true);
    zl_array_set(cx, result, ZL_STR("unparsed"), zl_string_value(zl_string_from_c(cx, rest)));
    return result;
}
