// DateTime and DateTimeImmutable. Each change is written once, on the moment, and the entry points decide whose it is.
#include "ext/date/objects.h"

#include <math.h>

//@ interface DateTimeInterface
//@ const string DateTimeInterface::ATOM = "Y-m-d\\TH:i:sP"
//@ const string DateTimeInterface::COOKIE = "l, d-M-Y H:i:s T"
//@ const string DateTimeInterface::ISO8601 = "Y-m-d\\TH:i:sO"
//@ const string DateTimeInterface::ISO8601_EXPANDED = "X-m-d\\TH:i:sP"
//@ const string DateTimeInterface::RFC822 = "D, d M y H:i:s O"
//@ const string DateTimeInterface::RFC850 = "l, d-M-y H:i:s T"
//@ const string DateTimeInterface::RFC1036 = "D, d M y H:i:s O"
//@ const string DateTimeInterface::RFC1123 = "D, d M Y H:i:s O"
//@ const string DateTimeInterface::RFC7231 = "D, d M Y H:i:s \\G\\M\\T"
//@     deprecated(" since 8.5, as this format ignores the associated timezone and always uses GMT")
//@ const string DateTimeInterface::RFC2822 = "D, d M Y H:i:s O"
//@ const string DateTimeInterface::RFC3339 = "Y-m-d\\TH:i:sP"
//@ const string DateTimeInterface::RFC3339_EXTENDED = "Y-m-d\\TH:i:s.vP"
//@ const string DateTimeInterface::RSS = "D, d M Y H:i:s O"
//@ const string DateTimeInterface::W3C = "Y-m-d\\TH:i:sP"
//@ function DateTimeInterface::format(string $format): ~string
//@ function DateTimeInterface::getTimezone(): ~DateTimeZone|false
//@ function DateTimeInterface::getOffset(): ~int
//@ function DateTimeInterface::getTimestamp(): ~int
//@ function DateTimeInterface::getMicrosecond(): int
//@ function DateTimeInterface::diff(DateTimeInterface $targetObject, bool $absolute = false): ~DateInterval
//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DateTimeInterface::__wakeup(): ~void
//@ function DateTimeInterface::__serialize(): array
//@ function DateTimeInterface::__unserialize(array $data): void

static const zl_object_handlers handlers;

//@ state
typedef struct last_parse {
    zl_parse_notes warnings;
    zl_parse_notes errors;
} last_parse;

// A moment with no zone has not been constructed.
zl_moment *zl_moment_in(zl_value value) {
    if (!zl_is(value, ZL_OBJECT) || value.object->class->handlers != &handlers) return NULL;
    zl_moment *moment = ZL_DATA(zl_moment, value.object);
    return moment->timezone.kind != ZL_ZONE_NONE ? moment : NULL;
}

zl_moment *zl_moment_of(zl_context *cx, zl_object *object) {
    zl_moment *moment = zl_moment_in(zl_object_value(object));
    if (!moment) zl_date_throw_uninitialized(cx, object);
    return moment;
}

zl_object *zl_moment_object(zl_context *cx, const zl_class *class, const zl_moment *moment) {
    zl_object *object = moment ? zl_object_new(cx, class) : NULL;
    if (object) *ZL_DATA(zl_moment, object) = *moment;
    return object;
}

static void describe(zl_context *cx, zl_object *object, zl_array *properties) {
    const zl_moment *moment = zl_moment_in(zl_object_value(object));
    if (!moment) return;
    zl_array_set(cx, properties, ZL_STR("date"),
                 zl_string_value(zl_moment_format(cx, moment, ZL_STR("x-m-d H:i:s.u"))));
    zl_describe_timezone(cx, properties, &moment->timezone);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    return purpose == ZL_PURPOSE_VARIABLES ? NULL : zl_date_properties(cx, object, describe);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    *ZL_DATA(zl_moment, copy) = *ZL_DATA(zl_moment, original);
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    if (!zl_is(left, ZL_OBJECT) || !zl_is(right, ZL_OBJECT) ||
        left.object->class->handlers != right.object->class->handlers) {
        return zl_standard_compare(cx, left, right);
    }
    if (zl_moment_in(left) && zl_moment_in(right)) return zl_moment_compare(zl_moment_in(left), zl_moment_in(right));
    zl_throw_class(cx, ZL_CLASS(cx, DateObjectError), 0,
                   "Trying to compare an incomplete DateTime or DateTimeImmutable object");
    return 1;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_moment),
    .clone = clone,
    .properties = list_properties,
    .compare = compare,
};

//@ class DateTime implements DateTimeInterface handlers(handlers)
//@ class DateTimeImmutable implements DateTimeInterface handlers(handlers)

// Keeps the notes for getLastErrors(), in place of zl_parsed_time_free(). False if there were errors.
static bool finish_parse(zl_context *cx, const zl_parsed_time *parsed) {
    last_parse *last = ZL_STATE(cx, last_parse);
    zl_array_release(cx, last->warnings.messages);
    zl_array_release(cx, last->errors.messages);
    *last = (last_parse){parsed->warnings, parsed->errors};
    return parsed->errors.count == 0;
}

static void report_parse_error(zl_context *cx, const zl_parsed_time *parsed, const zl_string *text, bool named) {
    zl_string *place = zl_parsed_time_error_place(cx, parsed, text);
    zl_date_fail(cx, ZL_CLASS(cx, DateMalformedStringException), named, "Failed to parse time string %s: %s",
                 place->bytes, parsed->first_error.message);
    zl_string_release(cx, place);
}

// With a NULL format the text is free. `timezone` applies unless the text has its own, and may be NULL.
static bool parse_moment(zl_context *cx, const zl_string *format, const zl_string *text, const zl_timezone *timezone,
                         bool throws, zl_moment *moment) {
    zl_parsed_time parsed;
    bool is_now = !format && (text->length == 0 || zl_string_is(text, "now"));
    if (is_now) {
        zl_parsed_time_start(&parsed);
    } else if (format) {
        zl_parse_time_in_format(cx, format, text, &parsed);
    } else {
        zl_parse_time(cx, text, &parsed);
    }
    if (!finish_parse(cx, &parsed)) {
        if (throws) report_parse_error(cx, &parsed, text, false);
        return false;
    }
    zl_moment now = zl_moment_now(timezone                                ? *timezone
                                  : parsed.timezone.kind == ZL_ZONE_NAMED ? parsed.timezone
                                                                          : zl_default_timezone(cx));
    *moment = is_now ? now : zl_parsed_time_resolve(&parsed, &now, format);
    return true;
}

static bool parse_in_zone(zl_context *cx, const zl_string *format, const zl_string *text, zl_object *zone, bool throws,
                          zl_moment *moment) {
    const zl_timezone *timezone = zone ? zl_timezone_of(cx, zone) : NULL;
    return (!zone || timezone) && parse_moment(cx, format, text, timezone, throws, moment);
}

static zl_object *create(zl_context *cx, const zl_class *class, const zl_string *format, const zl_string *text,
                         zl_object *zone) {
    zl_moment moment;
    return parse_in_zone(cx, format, text, zone, false, &moment) ? zl_moment_object(cx, class, &moment) : NULL;
}

//@ function DateTime::__construct(string $datetime = "now", ?DateTimeZone $timezone = null)
//@ function DateTimeImmutable::__construct(string $datetime = "now", ?DateTimeZone $timezone = null)
static void datetime_construct(zl_context *cx, zl_object *self, zl_string *text, zl_object *zone) {
    parse_in_zone(cx, NULL, text, zone, true, ZL_DATA(zl_moment, self));
}

//@ function date_create(string $datetime = "now", ?DateTimeZone $timezone = null): DateTime|false
static zl_object *fn_date_create(zl_context *cx, zl_string *text, zl_object *zone) {
    return create(cx, ZL_CLASS(cx, DateTime), NULL, text, zone);
}

//@ function date_create_immutable(string $datetime = "now", ?DateTimeZone $timezone = null): DateTimeImmutable|false
static zl_object *fn_date_create_immutable(zl_context *cx, zl_string *text, zl_object *zone) {
    return create(cx, ZL_CLASS(cx, DateTimeImmutable), NULL, text, zone);
}

//@ function date_create_from_format(string $format, path $datetime, ?DateTimeZone $timezone = null): DateTime|false
static zl_object *fn_date_create_from_format(zl_context *cx, zl_string *format, zl_string *text, zl_object *zone) {
    return create(cx, ZL_CLASS(cx, DateTime), format, text, zone);
}

//@ function date_create_immutable_from_format(string $format, path $datetime, ?DateTimeZone $timezone = null):
//@     DateTimeImmutable|false
static zl_object *fn_date_create_immutable_from_format(zl_context *cx, zl_string *format, zl_string *text,
                                                       zl_object *zone) {
    return create(cx, ZL_CLASS(cx, DateTimeImmutable), format, text, zone);
}

static bool restore(zl_context *cx, zl_object *object, const zl_array *data) {
    zl_value date = zl_array_field(data, "date"), kind = zl_array_field(data, "timezone_type");
    zl_value name = zl_array_field(data, "timezone");
    if (!zl_is(date, ZL_STRING) || !zl_is(kind, ZL_INT) || !zl_is(name, ZL_STRING)) return false;
    zl_moment *moment = ZL_DATA(zl_moment, object);
    if (kind.integer == ZL_ZONE_NAMED) {
        zl_timezone timezone = zl_named_timezone(zl_zone_find(cx, name.string->bytes, name.string->length));
        return timezone.zone && parse_moment(cx, NULL, date.string, &timezone, false, moment);
    }
    if (kind.integer != ZL_ZONE_OFFSET && kind.integer != ZL_ZONE_ABBREVIATION) return false;
    zl_string *text = zl_string_format(cx, "%s %s", date.string->bytes, name.string->bytes);
    bool parsed = parse_moment(cx, NULL, text, NULL, false, moment);
    zl_string_release(cx, text);
    return parsed;
}

static const zl_date_restorer restorer = {" date timezone_type timezone ", restore};

//@ function DateTime::__serialize(): array
//@ function DateTimeImmutable::__serialize(): array
static zl_array *datetime_serialize(zl_context *cx, zl_object *self) {
    return zl_moment_of(cx, self) ? zl_date_serialize(cx, self, describe) : NULL;
}

//@ function DateTime::__unserialize(array $data): void
//@ function DateTimeImmutable::__unserialize(array $data): void
static void datetime_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_date_unserialize(cx, self, data, &restorer);
}

//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DateTime::__wakeup(): ~void
//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DateTimeImmutable::__wakeup(): ~void
static void datetime_wakeup(zl_context *cx, zl_object *self) {
    zl_date_wake_up(cx, self, &restorer);
}

//@ static function DateTime::__set_state(array $array): ~DateTime
//@ static function DateTimeImmutable::__set_state(array $array): ~DateTimeImmutable
static zl_object *datetime_set_state(zl_context *cx, zl_array *data) {
    return zl_date_set_state(cx, data, &restorer);
}

//@ static function DateTime::createFromImmutable(DateTimeImmutable $object): ~static
//@ static function DateTimeImmutable::createFromMutable(DateTime $object): ~static
//@ static function DateTime::createFromInterface(DateTimeInterface $object): DateTime
//@ static function DateTimeImmutable::createFromInterface(DateTimeInterface $object): DateTimeImmutable
static zl_object *datetime_create_from_object(zl_context *cx, zl_object *object) {
    return zl_moment_object(cx, zl_frame_called_class(cx->frame), zl_moment_of(cx, object));
}

//@ static function DateTime::createFromFormat(string $format, path $datetime, ?DateTimeZone $timezone = null):
//@     ~DateTime|false
//@ static function DateTimeImmutable::createFromFormat(string $format, path $datetime, ?DateTimeZone $timezone = null):
//@     ~DateTimeImmutable|false
static zl_object *datetime_create_from_format(zl_context *cx, zl_string *format, zl_string *text, zl_object *zone) {
    return create(cx, zl_frame_called_class(cx->frame), format, text, zone);
}

//@ static function DateTime::createFromTimestamp(int|float $timestamp): ~static
//@ static function DateTimeImmutable::createFromTimestamp(int|float $timestamp): ~static
static zl_object *datetime_create_from_timestamp(zl_context *cx, zl_value timestamp) {
    zl_moment moment = {.time = timestamp.integer, .timezone.kind = ZL_ZONE_OFFSET};
    if (zl_is(timestamp, ZL_FLOAT)) {
        if (!zl_float_fits_int(timestamp.real)) {
            zl_buffer given = {0};
            zl_buffer_add_float(cx, &given, timestamp.real, 6);
            zl_throw_argument_class(cx, ZL_CLASS(cx, DateRangeError), 1,
                                    "must be a finite number between %" PRId64 " and %" PRId64 ".999999, %.*s given",
                                    INT64_MIN, INT64_MAX, (int)given.length, given.bytes);
            zl_buffer_free(cx, &given);
            return NULL;
        }
        int64_t microseconds = (int64_t)round(fmod(timestamp.real, 1) * ZL_MICROSECONDS);
        moment.time = (int64_t)timestamp.real + zl_floor_divide(microseconds, ZL_MICROSECONDS);
        moment.microsecond = (int32_t)zl_floor_modulo(microseconds, ZL_MICROSECONDS);
    }
    return zl_moment_object(cx, zl_frame_called_class(cx->frame), &moment);
}

//@ function date_get_last_errors(): array|false
//@ static function DateTime::getLastErrors(): ~array|false
//@ static function DateTimeImmutable::getLastErrors(): ~array|false
static zl_array *fn_date_get_last_errors(zl_context *cx) {
    const last_parse *last = ZL_STATE(cx, last_parse);
    if (last->warnings.count == 0 && last->errors.count == 0) return NULL;
    zl_array *result = zl_array_new_map(cx, 4);
    zl_describe_parse_notes(cx, result, &last->warnings, &last->errors);
    return result;
}

//@ function date_format(DateTimeInterface $object, string $format): string
//@ function DateTime::format(string $format): ~string
//@ function DateTimeImmutable::format(string $format): ~string
static zl_string *datetime_format(zl_context *cx, zl_object *self, zl_string *format) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? zl_moment_format(cx, moment, format) : NULL;
}

//@ function date_timezone_get(DateTimeInterface $object): DateTimeZone|false
//@ function DateTime::getTimezone(): ~DateTimeZone|false
//@ function DateTimeImmutable::getTimezone(): ~DateTimeZone|false
static zl_object *datetime_get_timezone(zl_context *cx, zl_object *self) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? zl_timezone_object(cx, moment->timezone) : NULL;
}

//@ function date_offset_get(DateTimeInterface $object): int
//@ function DateTime::getOffset(): ~int
//@ function DateTimeImmutable::getOffset(): ~int
static int64_t datetime_get_offset(zl_context *cx, zl_object *self) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? zl_timezone_at(&moment->timezone, moment->time).offset : 0;
}

//@ function date_timestamp_get(DateTimeInterface $object): int
//@ function DateTime::getTimestamp(): ~int
//@ function DateTimeImmutable::getTimestamp(): ~int
static int64_t datetime_get_timestamp(zl_context *cx, zl_object *self) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? moment->time : 0;
}

//@ function DateTime::getMicrosecond(): int
//@ function DateTimeImmutable::getMicrosecond(): int
static int64_t datetime_get_microsecond(zl_context *cx, zl_object *self) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? moment->microsecond : 0;
}

//@ function date_diff(DateTimeInterface $baseObject, DateTimeInterface $targetObject, bool $absolute = false):
//@     DateInterval
//@ function DateTime::diff(DateTimeInterface $targetObject, bool $absolute = false): ~DateInterval
//@ function DateTimeImmutable::diff(DateTimeInterface $targetObject, bool $absolute = false): ~DateInterval
static zl_object *datetime_diff(zl_context *cx, zl_object *self, zl_object *target, bool absolute) {
    const zl_moment *from = zl_moment_of(cx, self), *to = from ? zl_moment_of(cx, target) : NULL;
    if (!to) return NULL;
    zl_interval interval = zl_moment_difference(from, to);
    if (absolute) interval.invert = false;
    return zl_interval_object(cx, &interval);
}

// A DateTime takes the new moment itself. A DateTimeImmutable gives a copy that has it.
static zl_object *with_moment(zl_context *cx, zl_object *self, zl_moment moment) {
    if (!zl_class_is(self->class, ZL_CLASS(cx, DateTimeImmutable))) {
        *ZL_DATA(zl_moment, self) = moment;
        return zl_object_retain(self);
    }
    bool is_bare = self->class->slot_count == 0 && !self->dynamic && !self->class->magic[ZL_MAGIC_CLONE];
    zl_object *copy = is_bare ? zl_object_new(cx, self->class) : zl_clone(cx, self, NULL);
    if (copy) *ZL_DATA(zl_moment, copy) = moment;
    return copy;
}

// Unlike a constructor, modify() keeps the time of day for a bare date, and the zone unless it is given a timestamp.
static zl_moment modified(const zl_moment *moment, zl_parsed_time *parsed) {
    static const zl_clock epoch = {.year = 1970, .month = 1, .day = 1};
    bool is_timestamp = memcmp(&parsed->clock, &epoch, sizeof epoch) == 0 && parsed->timezone.kind == ZL_ZONE_OFFSET &&
                        parsed->timezone.offset == 0;
    if (parsed->clock.microsecond == ZL_UNSET) parsed->clock.microsecond = moment->microsecond;
    zl_clock clock = zl_parsed_time_reading(parsed, moment, true);
    return is_timestamp ? zl_moment_at(clock, parsed->timezone) : zl_moment_near(clock, moment);
}

//@ function date_modify(DateTime $object, string $modifier): DateTime|false
//@ function DateTime::modify(string $modifier): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::modify() does not modify the object itself')] function
//@     DateTimeImmutable::modify(string $modifier): ~DateTimeImmutable
static zl_object *datetime_modify(zl_context *cx, zl_object *self, zl_string *text) {
    const zl_moment *moment = zl_moment_of(cx, self);
    if (!moment) return NULL;
    zl_parsed_time parsed;
    zl_parse_time(cx, text, &parsed);
    if (finish_parse(cx, &parsed)) return with_moment(cx, self, modified(moment, &parsed));
    report_parse_error(cx, &parsed, text, true);
    return NULL;
}

//@ function date_add(DateTime $object, DateInterval $interval): DateTime
//@ function DateTime::add(DateInterval $interval): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::add() does not modify the object itself')] function
//@     DateTimeImmutable::add(DateInterval $interval): ~DateTimeImmutable
static zl_object *datetime_add(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_moment *moment = zl_moment_of(cx, self);
    const zl_interval *interval = moment ? zl_interval_of(cx, object) : NULL;
    return interval ? with_moment(cx, self, zl_moment_add(moment, interval, 1)) : NULL;
}

//@ function date_sub(DateTime $object, DateInterval $interval): DateTime
//@ function DateTime::sub(DateInterval $interval): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::sub() does not modify the object itself')] function
//@     DateTimeImmutable::sub(DateInterval $interval): ~DateTimeImmutable
static zl_object *datetime_sub(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_moment *moment = zl_moment_of(cx, self);
    const zl_interval *interval = moment ? zl_interval_of(cx, object) : NULL;
    if (!interval) return NULL;
    if (!interval->shift.has_weekday && interval->shift.anchor == ZL_ANCHOR_NONE)
        return with_moment(cx, self, zl_moment_add(moment, interval, -1));
    zl_date_fail(cx, ZL_CLASS(cx, DateInvalidOperationException), true,
                 "Only non-special relative time specifications are supported for subtraction");
    return zl_object_retain(self);
}

//@ function date_timezone_set(DateTime $object, DateTimeZone $timezone): DateTime
//@ function DateTime::setTimezone(DateTimeZone $timezone): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::setTimezone() does not modify the object itself')] function
//@     DateTimeImmutable::setTimezone(DateTimeZone $timezone): ~DateTimeImmutable
static zl_object *datetime_set_timezone(zl_context *cx, zl_object *self, zl_object *zone) {
    const zl_moment *moment = zl_moment_of(cx, self);
    const zl_timezone *timezone = moment ? zl_timezone_of(cx, zone) : NULL;
    return timezone ? with_moment(cx, self, (zl_moment){moment->time, moment->microsecond, *timezone}) : NULL;
}

//@ function date_time_set(DateTime $object, int $hour, int $minute, int $second = 0, int $microsecond = 0): DateTime
//@ function DateTime::setTime(int $hour, int $minute, int $second = 0, int $microsecond = 0): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::setTime() does not modify the object itself')] function
//@     DateTimeImmutable::setTime(int $hour, int $minute, int $second = 0, int $microsecond = 0): ~DateTimeImmutable
static zl_object *datetime_set_time(zl_context *cx, zl_object *self, int64_t hour, int64_t minute, int64_t second,
                                    int64_t microsecond) {
    const zl_moment *moment = zl_moment_of(cx, self);
    if (!moment) return NULL;
    zl_clock was = zl_local_time_of(moment).clock;
    return with_moment(
        cx, self, zl_moment_near((zl_clock){was.year, was.month, was.day, hour, minute, second, microsecond}, moment));
}

//@ function date_date_set(DateTime $object, int $year, int $month, int $day): DateTime
//@ function DateTime::setDate(int $year, int $month, int $day): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::setDate() does not modify the object itself')] function
//@     DateTimeImmutable::setDate(int $year, int $month, int $day): ~DateTimeImmutable
static zl_object *datetime_set_date(zl_context *cx, zl_object *self, int64_t year, int64_t month, int64_t day) {
    const zl_moment *moment = zl_moment_of(cx, self);
    if (!moment) return NULL;
    zl_clock was = zl_local_time_of(moment).clock;
    return with_moment(
        cx, self,
        zl_moment_near((zl_clock){year, month, day, was.hour, was.minute, was.second, was.microsecond}, moment));
}

//@ function date_isodate_set(DateTime $object, int $year, int $week, int $dayOfWeek = 1): DateTime
//@ function DateTime::setISODate(int $year, int $week, int $dayOfWeek = 1): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::setISODate() does not modify the object itself')] function
//@     DateTimeImmutable::setISODate(int $year, int $week, int $dayOfWeek = 1): ~DateTimeImmutable
static zl_object *datetime_set_iso_date(zl_context *cx, zl_object *self, int64_t year, int64_t week, int64_t weekday) {
    return datetime_set_date(cx, self, 1970, 1, 1 + zl_days_of_iso_week(year, week, weekday));
}

//@ function date_timestamp_set(DateTime $object, int $timestamp): DateTime
//@ function DateTime::setTimestamp(int $timestamp): ~DateTime
//@ #[NoDiscard(message: 'as DateTimeImmutable::setTimestamp() does not modify the object itself')] function
//@     DateTimeImmutable::setTimestamp(int $timestamp): ~DateTimeImmutable
static zl_object *datetime_set_timestamp(zl_context *cx, zl_object *self, int64_t timestamp) {
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? with_moment(cx, self, (zl_moment){timestamp, 0, moment->timezone}) : NULL;
}

//@ function DateTime::setMicrosecond(int $microsecond): static
//@ #[NoDiscard(message: 'as DateTimeImmutable::setMicrosecond() does not modify the object itself')] function
//@     DateTimeImmutable::setMicrosecond(int $microsecond): static
static zl_object *datetime_set_microsecond(zl_context *cx, zl_object *self, int64_t microsecond) {
    if (microsecond < 0 || microsecond >= ZL_MICROSECONDS) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, DateRangeError), 1, "must be between 0 and 999999, %" PRId64 " given",
                                microsecond);
        return NULL;
    }
    const zl_moment *moment = zl_moment_of(cx, self);
    return moment ? with_moment(cx, self, (zl_moment){moment->time, (int32_t)microsecond, moment->timezone}) : NULL;
}
