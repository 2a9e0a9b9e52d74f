// DateInterval.
#include "ext/date/objects.h"

#include <stdlib.h>

typedef struct interval_data {
    zl_interval interval;
    zl_string *source; // What createFromDateString() was given, else NULL.
    bool initialized;
} interval_data;

static const zl_object_handlers handlers;

zl_interval *zl_interval_in(zl_value value) {
    if (!zl_is(value, ZL_OBJECT) || value.object->class->handlers != &handlers) return NULL;
    interval_data *data = ZL_DATA(interval_data, value.object);
    return data->initialized ? &data->interval : NULL;
}

zl_interval *zl_interval_of(zl_context *cx, zl_object *object) {
    zl_interval *interval = zl_interval_in(zl_object_value(object));
    if (!interval) zl_date_throw_uninitialized(cx, object);
    return interval;
}

static void initialize(zl_context *cx, zl_object *object, const zl_interval *interval, zl_string *source) {
    interval_data *data = ZL_DATA(interval_data, object);
    if (source) zl_string_retain(source);
    zl_string_release(cx, data->source);
    *data = (interval_data){*interval, source, true};
}

// NULL unless the name is one of y, m, d, h, i and s.
static int64_t *amount_named(zl_interval *interval, const zl_string *name) {
    zl_clock *span = &interval->shift.amounts;
    switch (name->length == 1 ? name->bytes[0] : 0) {
    case 'y': return &span->year;
    case 'm': return &span->month;
    case 'd': return &span->day;
    case 'h': return &span->hour;
    case 'i': return &span->minute;
    case 's': return &span->second;
    default: return NULL;
    }
}

// Undefined for a name that is none of the interval's.
static zl_value field_named(zl_interval *interval, const zl_string *name) {
    const int64_t *amount = amount_named(interval, name);
    if (amount) return zl_int(*amount);
    if (zl_string_is(name, "f")) return zl_float((double)interval->shift.amounts.microsecond / ZL_MICROSECONDS);
    if (zl_string_is(name, "invert")) return zl_int(interval->invert);
    if (zl_string_is(name, "days")) return interval->days == ZL_UNSET ? zl_bool(false) : zl_int(interval->days);
    return zl_undefined();
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_interval *interval = zl_interval_in(zl_object_value(object));
    return interval && zl_is_defined(field_named(interval, name));
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    return field_named(&ZL_DATA(interval_data, object)->interval, name);
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_interval *interval = &ZL_DATA(interval_data, object)->interval;
    int64_t *amount = amount_named(interval, name);
    if (amount) {
        *amount = zl_to_int(cx, value);
    } else if (zl_string_is(name, "f")) {
        interval->shift.amounts.microsecond = zl_float_to_int(zl_to_float(cx, value) * ZL_MICROSECONDS);
    } else if (zl_string_is(name, "invert")) {
        interval->invert = zl_to_int(cx, value) != 0;
    }
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return presence != ZL_PRESENCE_NOT_EMPTY || zl_to_bool(cx, read_property(cx, object, name, ZL_ACCESS_QUIET));
}

static void describe(zl_context *cx, zl_object *object, zl_array *properties) {
    interval_data *data = ZL_DATA(interval_data, object);
    if (!data->initialized) return;
    zl_string *const names[] = {ZL_STR("y"), ZL_STR("m"), ZL_STR("d"),      ZL_STR("h"),   ZL_STR("i"),
                                ZL_STR("s"), ZL_STR("f"), ZL_STR("invert"), ZL_STR("days")};
    for (size_t i = 0; i < ZL_COUNT_OF(names) && !data->source; i++)
        zl_array_set(cx, properties, names[i], field_named(&data->interval, names[i]));
    zl_array_set(cx, properties, ZL_STR("from_string"), zl_bool(data->source));
    if (data->source) zl_array_set(cx, properties, ZL_STR("date_string"), zl_retain(zl_string_value(data->source)));
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    return zl_date_properties(cx, object, describe);
}

static void release(zl_context *cx, zl_object *object) {
    zl_string_release(cx, ZL_DATA(interval_data, object)->source);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    const interval_data *data = ZL_DATA(interval_data, original);
    if (data->initialized) initialize(cx, copy, &data->interval, data->source);
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    if (!zl_is(left, ZL_OBJECT) || !zl_is(right, ZL_OBJECT) ||
        left.object->class->handlers != right.object->class->handlers) {
        return zl_standard_compare(cx, left, right);
    }
    zl_raise(cx, ZL_E_WARNING, "Cannot compare DateInterval objects");
    return 1;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(interval_data),
    .release = release,
    .clone = clone,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .handles_property = handles_property,
    .properties = list_properties,
    .compare = compare,
};

//@ class DateInterval handlers(handlers)

zl_object *zl_interval_object(zl_context *cx, const zl_interval *interval) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, DateInterval));
    initialize(cx, object, interval, NULL);
    return object;
}

//@ function DateInterval::__construct(string $duration)
static void interval_construct(zl_context *cx, zl_object *self, zl_string *text) {
    zl_iso_interval parsed;
    bool valid = zl_parse_iso_interval(text, &parsed);
    if (valid && !parsed.has_period && parsed.end.timezone.kind != ZL_ZONE_NONE) {
        parsed.period = zl_moment_difference(&parsed.start, &parsed.end);
    } else if (!valid || !parsed.has_period) {
        zl_throw_class(cx, ZL_CLASS(cx, DateMalformedIntervalStringException), 0, "%s (%s)",
                       valid ? "Failed to parse interval" : "Unknown or bad format", text->bytes);
        return;
    }
    initialize(cx, self, &parsed.period, NULL);
}

//@ function date_interval_create_from_date_string(string $datetime): DateInterval|false
//@ static function DateInterval::createFromDateString(string $datetime): ~DateInterval
static zl_object *interval_create_from_date_string(zl_context *cx, zl_string *text) {
    const zl_class *failure = ZL_CLASS(cx, DateMalformedIntervalStringException);
    zl_parsed_time parsed;
    zl_parse_time(cx, text, &parsed);
    zl_parsed_time_free(cx, &parsed);
    if (parsed.errors.count > 0) {
        zl_string *place = zl_parsed_time_error_place(cx, &parsed, text);
        zl_date_fail(cx, failure, false, "Unknown or bad format %s: %s", place->bytes, parsed.first_error.message);
        zl_string_release(cx, place);
        return NULL;
    }
    if (parsed.has_date || parsed.time_count > 0 || parsed.zone_count > 0) {
        zl_date_fail(cx, failure, false, "String '%s' contains non-relative elements", text->bytes);
        return NULL;
    }
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, DateInterval));
    initialize(cx, object, &(zl_interval){parsed.shift, ZL_UNSET}, text);
    return object;
}

//@ function date_interval_format(DateInterval $object, string $format): string
//@ function DateInterval::format(string $format): ~string
static zl_string *interval_format(zl_context *cx, zl_object *self, zl_string *format) {
    const zl_interval *interval = zl_interval_of(cx, self);
    return interval ? zl_interval_format(cx, interval, format) : NULL;
}

static bool restore_from_text(zl_context *cx, zl_object *object, zl_string *text) {
    zl_parsed_time parsed;
    zl_parse_time(cx, text, &parsed);
    zl_parsed_time_free(cx, &parsed);
    if (parsed.errors.count == 0) {
        initialize(cx, object, &(zl_interval){parsed.shift, ZL_UNSET}, text);
        return true;
    }
    zl_string *place = zl_parsed_time_error_place(cx, &parsed, text);
    zl_throw(cx, ZL_ERROR, "Unknown or bad format %s while unserializing: %s", place->bytes,
             parsed.first_error.message);
    zl_string_release(cx, place);
    return false;
}

static int64_t stored_int(zl_context *cx, const zl_array *data, zl_string *name, int64_t otherwise) {
    zl_value value = zl_array_field(data, name->bytes);
    if (!zl_is_defined(value) || zl_kind_of(value) > ZL_STRING) return otherwise;
    zl_string *text = zl_to_string(cx, value);
    int64_t number = strtoll(text->bytes, NULL, 10);
    zl_string_release(cx, text);
    return number;
}

// Also takes the further fields that PHP wrote before 8.2.
static bool restore(zl_context *cx, zl_object *object, const zl_array *data) {
    zl_value text = zl_array_field(data, "date_string"), fraction = zl_array_field(data, "f");
    if (zl_is(text, ZL_STRING)) return restore_from_text(cx, object, text.string);
    zl_interval interval = {.invert = stored_int(cx, data, ZL_STR("invert"), 0) != 0};
    for (const char *letter = "ymdhis"; *letter; letter++)
        *amount_named(&interval, zl_byte_string(*letter)) = stored_int(cx, data, zl_byte_string(*letter), -1);
    if (zl_is_defined(fraction))
        interval.shift.amounts.microsecond = zl_float_to_int(zl_to_float(cx, fraction) * ZL_MICROSECONDS);
    interval.days = zl_is(zl_array_field(data, "days"), ZL_FALSE) ? ZL_UNSET : stored_int(cx, data, ZL_STR("days"), -1);

    zl_shift *shift = &interval.shift;
    shift->weekday = (int)(stored_int(cx, data, ZL_STR("weekday"), 0) % 8);
    shift->search = (zl_weekday_search)((uint64_t)stored_int(cx, data, ZL_STR("weekday_behavior"), 0) % 3);
    shift->edge = (zl_month_edge)((uint64_t)stored_int(cx, data, ZL_STR("first_last_day_of"), 0) % 3);
    shift->has_weekday = stored_int(cx, data, ZL_STR("have_weekday_relative"), 0) != 0;
    if (stored_int(cx, data, ZL_STR("have_special_relative"), 0) != 0) {
        static const zl_anchor anchors[] = {ZL_ANCHOR_NONE, ZL_ANCHOR_WORKING_DAYS, ZL_ANCHOR_MONTH_START,
                                            ZL_ANCHOR_MONTH_END};
        shift->anchor = anchors[stored_int(cx, data, ZL_STR("special_type"), 0) & 3];
        shift->working_days = stored_int(cx, data, ZL_STR("special_amount"), 0);
    }
    initialize(cx, object, &interval, NULL);
    return true;
}

static const zl_date_restorer restorer = {" date_string from_string y m d h i s f invert days ", restore};

//@ function DateInterval::__serialize(): array
static zl_array *interval_serialize(zl_context *cx, zl_object *self) {
    return zl_interval_of(cx, self) ? zl_date_serialize(cx, self, describe) : NULL;
}

//@ function DateInterval::__unserialize(array $data): void
static void interval_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_date_unserialize(cx, self, data, &restorer);
}

//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DateInterval::__wakeup(): ~void
static void interval_wakeup(zl_context *cx, zl_object *self) {
    zl_date_wake_up(cx, self, &restorer);
}

//@ static function DateInterval::__set_state(array $array): ~DateInterval
static zl_object *interval_set_state(zl_context *cx, zl_array *data) {
    return zl_date_set_state(cx, data, &restorer);
}
