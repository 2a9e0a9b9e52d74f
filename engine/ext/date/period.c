// DatePeriod.
#include "ext/date/objects.h"

typedef struct period_data {
    zl_moment start, current, end; // Each has no zone while it is absent.
    const zl_class *date_class;
    zl_interval interval;
    int64_t recurrences; // With the start and the end, where they are included.
    bool includes_start;
    bool includes_end;
    bool initialized;
} period_data;

static bool is_present(const zl_moment *moment) {
    return moment->timezone.kind != ZL_ZONE_NONE;
}

static period_data *period_of(zl_context *cx, zl_object *object) {
    period_data *period = ZL_DATA(period_data, object);
    if (period->initialized) return period;
    zl_date_throw_uninitialized(cx, object);
    return NULL;
}

static zl_value date_value(zl_context *cx, const zl_class *class, const zl_moment *moment) {
    zl_object *object = is_present(moment) && class ? zl_moment_object(cx, class, moment) : NULL;
    return object ? zl_object_value(object) : zl_null();
}

enum { START, CURRENT, END, INTERVAL, RECURRENCES, INCLUDES_START, INCLUDES_END, FIELD_COUNT };

static zl_string *field_name(int field) {
    zl_string *const names[FIELD_COUNT] = {
        ZL_STR("start"),
        ZL_STR("current"),
        ZL_STR("end"),
        ZL_STR("interval"),
        ZL_STR("recurrences"),
        ZL_STR("include_start_date"),
        ZL_STR("include_end_date"),
    };
    return names[field];
}

static int field_named(const zl_string *name) {
    int field = 0;
    while (field < FIELD_COUNT && !zl_string_equals(name, field_name(field)))
        field++;
    return field;
}

static zl_value field_value(zl_context *cx, const period_data *period, int field) {
    switch (field) {
    case START: return date_value(cx, period->date_class, &period->start);
    case CURRENT: return date_value(cx, period->date_class, &period->current);
    case END: return date_value(cx, period->date_class, &period->end);
    case INTERVAL: return period->initialized ? zl_object_value(zl_interval_object(cx, &period->interval)) : zl_null();
    case RECURRENCES: return zl_int(period->recurrences);
    default: return zl_bool(field == INCLUDES_START ? period->includes_start : period->includes_end);
    }
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return field_named(name) < FIELD_COUNT;
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot modify readonly property DatePeriod::$%s", name->bytes);
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    if (access <= ZL_ACCESS_QUIET) return field_value(cx, ZL_DATA(period_data, object), field_named(name));
    write_property(cx, object, name, zl_null());
    return zl_undefined();
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    if (presence == ZL_PRESENCE_EXISTS || !is_present(&ZL_DATA(period_data, object)->start))
        return presence == ZL_PRESENCE_EXISTS;
    zl_value value = read_property(cx, object, name, ZL_ACCESS_QUIET);
    bool present = presence == ZL_PRESENCE_SET ? !zl_is(value, ZL_NULL) : zl_to_bool(cx, value);
    zl_release(cx, value);
    return present;
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot unset %s::$%s", object->class->name->bytes, name->bytes);
}

static void describe(zl_context *cx, zl_object *object, zl_array *properties) {
    const period_data *period = ZL_DATA(period_data, object);
    for (int field = 0; field < FIELD_COUNT && period->initialized; field++)
        zl_array_set(cx, properties, field_name(field), field_value(cx, period, field));
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    return zl_date_properties(cx, object, describe);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    *ZL_DATA(period_data, copy) = *ZL_DATA(period_data, original);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(period_data),
    .clone = clone,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .unset_property = unset_property,
    .handles_property = handles_property,
    .properties = list_properties,
};

//@ class DatePeriod implements IteratorAggregate handlers(handlers)
//@ constants DatePeriod
enum { EXCLUDE_START_DATE = 1, INCLUDE_END_DATE = 2 };
//@ public ?DateTimeInterface DatePeriod::$start
//@ public ?DateTimeInterface DatePeriod::$current
//@ public ?DateTimeInterface DatePeriod::$end
//@ public ?DateInterval DatePeriod::$interval
//@ public int DatePeriod::$recurrences
//@ public bool DatePeriod::$include_start_date
//@ public bool DatePeriod::$include_end_date

static void finish(zl_context *cx, zl_object *object, period_data period, int64_t recurrences, int64_t options) {
    const int limit = INT32_MAX - 8;
    period.includes_start = !(options & EXCLUDE_START_DATE);
    period.includes_end = options & INCLUDE_END_DATE;
    period.recurrences = recurrences + period.includes_start + period.includes_end;
    period.initialized = true;
    if (!is_present(&period.end) && (recurrences < 1 || recurrences > limit)) {
        zl_date_fail(cx, ZL_CLASS(cx, DateMalformedPeriodStringException), true,
                     "Recurrence count must be greater or equal to 1 and lower than %d", limit + 1);
    } else if (period.recurrences > limit) {
        zl_date_fail(cx, ZL_CLASS(cx, DateMalformedStringException), true,
                     "Recurrence count must be greater or equal to 1 and lower than %d (including options)", limit + 1);
    } else {
        *ZL_DATA(period_data, object) = period;
    }
}

static void initialize_from_text(zl_context *cx, zl_object *object, const zl_class *date_class, zl_string *text,
                                 int64_t options) {
    const zl_class *failure = ZL_CLASS(cx, DateMalformedPeriodStringException);
    zl_iso_interval parsed;
    if (!zl_parse_iso_interval(text, &parsed)) {
        zl_date_fail(cx, failure, false, "Unknown or bad format (%s)", text->bytes);
        return;
    }
    const char *missing = !is_present(&parsed.start)                           ? "a start date"
                          : !parsed.has_period                                 ? "an interval"
                          : !is_present(&parsed.end) && parsed.recurrences < 1 ? "an end date or a recurrence count"
                                                                               : NULL;
    if (missing) {
        zl_date_fail(cx, failure, true, "ISO interval must contain %s, \"%s\" given", missing, text->bytes);
        return;
    }
    period_data period = {
        .start = parsed.start, .end = parsed.end, .date_class = date_class, .interval = parsed.period};
    finish(cx, object, period, parsed.recurrences, options);
}

//@ static function DatePeriod::createFromISO8601String(string $specification, int $options = 0): static
static zl_object *period_create_from_iso_string(zl_context *cx, zl_string *text, int64_t options) {
    zl_object *object = zl_object_new(cx, zl_frame_called_class(cx->frame));
    if (object) initialize_from_text(cx, object, ZL_CLASS(cx, DateTimeImmutable), text, options);
    return object;
}

// An optional int, taken as weakly as a parameter would be.
static bool take_int(zl_context *cx, zl_value value, int64_t *number) {
    if (zl_kind_of(value) > ZL_STRING || (zl_is(value, ZL_STRING) && !zl_is_defined(zl_numeric_value(value.string))))
        return false;
    *number = zl_is_defined(value) ? zl_to_int(cx, value) : 0;
    return true;
}

static bool construct_from_objects(zl_context *cx, zl_object *self, zl_value start, zl_value step, zl_value end,
                                   zl_value flags) {
    const zl_class *date = ZL_CLASS(cx, DateTimeInterface);
    bool has_end = zl_instance_of(end, date);
    int64_t recurrences = 0, options;
    if (!zl_instance_of(start, date) || !zl_instance_of(step, ZL_CLASS(cx, DateInterval)) || !zl_is_defined(end))
        return false;
    if ((!has_end && !take_int(cx, end, &recurrences)) || !take_int(cx, flags, &options)) return false;
    if (!zl_moment_in(start) || (has_end && !zl_moment_in(end))) {
        zl_date_throw_unconstructed(cx, "DateTimeInterface");
        return true;
    }
    const zl_interval *interval = zl_interval_of(cx, step.object);
    if (!interval) return true;
    period_data period = {.start = *zl_moment_in(start), .date_class = start.object->class, .interval = *interval};
    if (has_end) period.end = *zl_moment_in(end);
    finish(cx, self, period, recurrences, options);
    return true;
}

//@ function DatePeriod::__construct($start, $interval = UNKNOWN, $end = UNKNOWN, $options = UNKNOWN)
static void period_construct(zl_context *cx, zl_object *self, zl_value start, zl_value step, zl_value end,
                             zl_value flags) {
    if (construct_from_objects(cx, self, start, step, end, flags)) return;
    int64_t options;
    if (zl_kind_of(start) > ZL_STRING || zl_is_defined(end) || !take_int(cx, step, &options)) {
        zl_throw(cx, ZL_TYPE_ERROR,
                 "DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), or "
                 "(DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments");
        return;
    }
    zl_raise(cx, ZL_E_DEPRECATED,
             "Calling DatePeriod::__construct(string $isostr, int $options = 0) is deprecated, use "
             "DatePeriod::createFromISO8601String() instead");
    zl_string *text = zl_to_string(cx, start);
    if (!cx->exception) initialize_from_text(cx, self, ZL_CLASS(cx, DateTime), text, options);
    zl_string_release(cx, text);
}

//@ function DatePeriod::getStartDate(): ~DateTimeInterface
static zl_object *period_get_start_date(zl_context *cx, zl_object *self) {
    const period_data *period = ZL_DATA(period_data, self);
    if (is_present(&period->start)) return zl_moment_object(cx, period->date_class, &period->start);
    zl_date_throw_uninitialized(cx, self);
    return NULL;
}

//@ function DatePeriod::getEndDate(): ~?DateTimeInterface
static zl_object *period_get_end_date(zl_context *cx, zl_object *self) {
    zl_value end = field_value(cx, ZL_DATA(period_data, self), END);
    return zl_is(end, ZL_OBJECT) ? end.object : NULL;
}

//@ function DatePeriod::getDateInterval(): ~DateInterval
static zl_object *period_get_date_interval(zl_context *cx, zl_object *self) {
    const period_data *period = period_of(cx, self);
    return period ? zl_interval_object(cx, &period->interval) : NULL;
}

//@ function DatePeriod::getRecurrences(): ~?int
static zl_value period_get_recurrences(zl_context *cx, zl_object *self) {
    const period_data *period = ZL_DATA(period_data, self);
    int64_t count = period->recurrences - period->includes_start - period->includes_end;
    return count != 0 ? zl_int(count) : zl_null();
}

static bool restore_date(zl_value value, zl_moment *moment) {
    if (zl_moment_in(value)) *moment = *zl_moment_in(value);
    return zl_moment_in(value) || zl_is(value, ZL_NULL);
}

static bool restore(zl_context *cx, zl_object *object, const zl_array *data) {
    zl_value fields[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++)
        fields[field] = zl_array_field(data, field_name(field)->bytes);
    period_data period = {.initialized = true};
    if (!restore_date(fields[START], &period.start) || !restore_date(fields[CURRENT], &period.current) ||
        !restore_date(fields[END], &period.end) || !zl_interval_in(fields[INTERVAL])) {
        return false;
    }
    if (!is_present(&period.start) && (is_present(&period.current) || is_present(&period.end))) return false;
    if (!zl_is(fields[RECURRENCES], ZL_INT) || (uint64_t)fields[RECURRENCES].integer > INT32_MAX) return false;
    if (!zl_is_bool(fields[INCLUDES_START]) || !zl_is_bool(fields[INCLUDES_END])) return false;
    period.date_class = is_present(&period.start) ? fields[START].object->class : ZL_CLASS(cx, DateTime);
    period.interval = *zl_interval_in(fields[INTERVAL]);
    period.recurrences = fields[RECURRENCES].integer;
    period.includes_start = zl_is(fields[INCLUDES_START], ZL_TRUE);
    period.includes_end = zl_is(fields[INCLUDES_END], ZL_TRUE);
    *ZL_DATA(period_data, object) = period;
    return true;
}

static const zl_date_restorer restorer = {
    " start current end interval recurrences include_start_date include_end_date ", restore};

//@ function DatePeriod::__serialize(): array
static zl_array *period_serialize(zl_context *cx, zl_object *self) {
    return period_of(cx, self) ? zl_date_serialize(cx, self, describe) : NULL;
}

//@ function DatePeriod::__unserialize(array $data): void
static void period_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_date_unserialize(cx, self, data, &restorer);
}

//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DatePeriod::__wakeup(): ~void
static void period_wakeup(zl_context *cx, zl_object *self) {
    zl_date_wake_up(cx, self, &restorer);
}

//@ static function DatePeriod::__set_state(array $array): ~DatePeriod
static zl_object *period_set_state(zl_context *cx, zl_array *data) {
    return zl_date_set_state(cx, data, &restorer);
}

// An iteration's state is its key. As in PHP, the date that it has reached is the period's, and `invert` is ignored.
static void step_period(zl_context *cx, zl_object *subject, void *state) {
    period_data *period = ZL_DATA(period_data, subject);
    if (!is_present(&period->current)) return;
    zl_clock clock = zl_clock_shifted(zl_local_time_of(&period->current).clock, &period->interval.shift);
    period->current = zl_moment_near(clock, &period->current);
    ++*(int64_t *)state;
}

static void rewind_period(zl_context *cx, zl_object *subject, void *state) {
    period_data *period = ZL_DATA(period_data, subject);
    period->current = period->start;
    if (!is_present(&period->start)) zl_date_throw_unconstructed(cx, "DatePeriod");
    if (!period->includes_start) step_period(cx, subject, state);
    *(int64_t *)state = 0;
}

static bool period_is_valid(zl_context *cx, zl_object *subject, void *state) {
    const period_data *period = ZL_DATA(period_data, subject);
    if (!is_present(&period->current)) return false;
    if (is_present(&period->end)) return zl_moment_compare(&period->current, &period->end) < period->includes_end;
    return *(int64_t *)state < period->recurrences;
}

static zl_value period_current(zl_context *cx, zl_object *subject, void *state) {
    const period_data *period = ZL_DATA(period_data, subject);
    const zl_class *class = period->date_class;
    while (class && !zl_class_is_builtin(class))
        class = class->parent;
    return date_value(cx, class, &period->current);
}

static zl_value period_key(zl_context *cx, zl_object *subject, void *state) {
    return zl_int(*(int64_t *)state);
}

//@ function DatePeriod::getIterator(): Iterator
static zl_object *period_get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(int64_t), rewind_period, period_is_valid,
                                           period_current,  period_key,    step_period};
    return zl_internal_iterator_new(cx, self, &iteration);
}
