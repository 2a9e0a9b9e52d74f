// DateTimeZone, the default zone, and the lists of zones.
#include "ext/date/objects.h"

#include "request/ini.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

//@ ini date.timezone = "UTC" all on_change(change_default)

//@ state
typedef struct default_zone {
    const zl_zone *zone; // NULL until it is needed.
} default_zone;

static bool change_default(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    const zl_zone *zone = zl_zone_find(cx, value->bytes, value->length);
    if (zone) {
        ZL_STATE(cx, default_zone)->zone = zone;
    } else {
        zl_warn(cx, "Invalid date.timezone value '%s', using '%s' instead", value->bytes,
                zl_ini_text(cx, ZL_INI(date_timezone)));
    }
    return zone;
}

zl_timezone zl_default_timezone(zl_context *cx) {
    default_zone *state = ZL_STATE(cx, default_zone);
    if (!state->zone) {
        const zl_string *name = zl_ini_string(cx, ZL_INI(date_timezone));
        const zl_zone *zone = zl_zone_find(cx, name->bytes, name->length);
        state->zone = zone ? zone : zl_zone_find(cx, "UTC", 3);
    }
    return zl_named_timezone(state->zone);
}

//@ function date_default_timezone_set(string $timezoneId): bool
static bool fn_date_default_timezone_set(zl_context *cx, zl_string *name) {
    const zl_zone *zone = zl_zone_find(cx, name->bytes, name->length);
    if (zone) ZL_STATE(cx, default_zone)->zone = zone;
    if (!zone) zl_complain(cx, ZL_E_NOTICE, "Timezone ID '%s' is invalid", name->bytes);
    return zone;
}

//@ function date_default_timezone_get(): string
static zl_string *fn_date_default_timezone_get(zl_context *cx) {
    return zl_string_from_c(cx, zl_zone_name(zl_default_timezone(cx).zone));
}

zl_timezone *zl_timezone_of(zl_context *cx, zl_object *object) {
    zl_timezone *timezone = ZL_DATA(zl_timezone, object);
    if (timezone->kind != ZL_ZONE_NONE) return timezone;
    zl_date_throw_uninitialized(cx, object);
    return NULL;
}

static void describe(zl_context *cx, zl_object *object, zl_array *properties) {
    const zl_timezone *timezone = ZL_DATA(zl_timezone, object);
    if (timezone->kind != ZL_ZONE_NONE) zl_describe_timezone(cx, properties, timezone);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    return purpose == ZL_PURPOSE_VARIABLES ? NULL : zl_date_properties(cx, object, describe);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    *ZL_DATA(zl_timezone, copy) = *ZL_DATA(zl_timezone, original);
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    if (!zl_is(left, ZL_OBJECT) || !zl_is(right, ZL_OBJECT) ||
        left.object->class->handlers != right.object->class->handlers) {
        return zl_standard_compare(cx, left, right);
    }
    const zl_timezone *one = ZL_DATA(zl_timezone, left.object), *other = ZL_DATA(zl_timezone, right.object);
    if (one->kind == ZL_ZONE_NONE || other->kind == ZL_ZONE_NONE) {
        zl_throw_class(cx, ZL_CLASS(cx, DateObjectError), 0, "Trying to compare uninitialized DateTimeZone objects");
    } else if (one->kind != other->kind) {
        zl_throw_class(cx, ZL_CLASS(cx, DateException), 0,
                       "Cannot compare two different kinds of DateTimeZone objects");
    } else if (one->zone == other->zone && one->offset == other->offset) {
        return strcmp(one->abbreviation, other->abbreviation) != 0;
    }
    return 1;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_timezone),
    .clone = clone,
    .properties = list_properties,
    .compare = compare,
};

//@ class DateTimeZone handlers(handlers)
//@ constants DateTimeZone strip(GROUP_)
enum {
    GROUP_AFRICA = 1,
    GROUP_AMERICA = 2,
    GROUP_ANTARCTICA = 4,
    GROUP_ARCTIC = 8,
    GROUP_ASIA = 16,
    GROUP_ATLANTIC = 32,
    GROUP_AUSTRALIA = 64,
    GROUP_EUROPE = 128,
    GROUP_INDIAN = 256,
    GROUP_PACIFIC = 512,
    GROUP_UTC = 1024,
    GROUP_ALL = 2047,
    GROUP_ALL_WITH_BC = 4095,
    GROUP_PER_COUNTRY = 4096,
};

zl_object *zl_timezone_object(zl_context *cx, zl_timezone timezone) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, DateTimeZone));
    *ZL_DATA(zl_timezone, object) = timezone;
    return object;
}

// NULL, or what is wrong with the name.
static const char *parse_name(zl_context *cx, const zl_string *name, zl_timezone *timezone) {
    zl_timezone parsed = {0};
    const char *next = name->bytes;
    bool found = zl_timezone_parse(cx, &next, &parsed);
    if (abs(parsed.offset) >= 100 * 3600) return "Timezone offset is out of range";
    if (!found || next != name->bytes + name->length) return "Unknown or bad timezone";
    *timezone = parsed;
    return NULL;
}

static bool open_timezone(zl_context *cx, const zl_string *name, zl_timezone *timezone) {
    const char *problem = parse_name(cx, name, timezone);
    if (problem) zl_date_fail(cx, ZL_CLASS(cx, DateInvalidTimeZoneException), true, "%s (%s)", problem, name->bytes);
    return !problem;
}

//@ function DateTimeZone::__construct(path $timezone)
static void timezone_construct(zl_context *cx, zl_object *self, zl_string *name) {
    open_timezone(cx, name, ZL_DATA(zl_timezone, self));
}

//@ function timezone_open(path $timezone): DateTimeZone|false
static zl_object *fn_timezone_open(zl_context *cx, zl_string *name) {
    zl_timezone timezone;
    return open_timezone(cx, name, &timezone) ? zl_timezone_object(cx, timezone) : NULL;
}

//@ function timezone_name_get(DateTimeZone $object): string
//@ function DateTimeZone::getName(): ~string
static zl_string *timezone_get_name(zl_context *cx, zl_object *self) {
    const zl_timezone *timezone = zl_timezone_of(cx, self);
    return timezone ? zl_timezone_name(cx, timezone) : NULL;
}

//@ function timezone_offset_get(DateTimeZone $object, DateTimeInterface $datetime): int
//@ function DateTimeZone::getOffset(DateTimeInterface $datetime): ~int
static int64_t timezone_get_offset(zl_context *cx, zl_object *self, zl_object *date) {
    const zl_timezone *timezone = zl_timezone_of(cx, self);
    const zl_moment *moment = timezone ? zl_moment_of(cx, date) : NULL;
    return moment ? zl_timezone_at(timezone, moment->time).offset : 0;
}

static zl_value describe_transition(zl_context *cx, const zl_zone *zone, int64_t time) {
    zl_zone_period period = zl_zone_at(zone, time);
    zl_array *entry = zl_array_new_map(cx, 5);
    zl_array_set(cx, entry, ZL_STR("ts"), zl_int(time));
    zl_array_set(cx, entry, ZL_STR("time"),
                 zl_string_value(zl_moment_format(cx, &(zl_moment){.time = time}, ZL_STR("x-m-d\\TH:i:sP"))));
    zl_array_set(cx, entry, ZL_STR("offset"), zl_int(period.offset));
    zl_array_set(cx, entry, ZL_STR("isdst"), zl_bool(period.dst));
    zl_array_set(cx, entry, ZL_STR("abbr"), zl_string_value(zl_string_from_c(cx, period.abbreviation)));
    return zl_array_value(entry);
}

//@ function timezone_transitions_get(DateTimeZone $object, int $timestampBegin = PHP_INT_MIN, int $timestampEnd =
//@     2147483647): array|false
//@ function DateTimeZone::getTransitions(int $timestampBegin = PHP_INT_MIN, int $timestampEnd = 2147483647):
//@     ~array|false
static zl_array *timezone_get_transitions(zl_context *cx, zl_object *self, int64_t time, int64_t end) {
    const zl_timezone *timezone = zl_timezone_of(cx, self);
    if (!timezone || timezone->kind != ZL_ZONE_NAMED) return NULL;
    zl_array *list = zl_array_new(cx, 0);
    do {
        zl_array_push(cx, list, describe_transition(cx, timezone->zone, time));
        time = zl_zone_next_transition(timezone->zone, time);
    } while (time < end);
    return list;
}

// A line of zone.tab is the country, the coordinates, the name and perhaps a comment, between tabs. NULL if none has
// the name.
static const char *find_location(const zl_string *table, const char *name) {
    size_t length = strlen(name);
    for (const char *found = table->bytes; (found = strstr(found + 1, name));) {
        if (found[-1] != '\t' || (found[length] != '\t' && found[length] != '\n')) continue;
        const char *newline = memrchr(table->bytes, '\n', (size_t)(found - table->bytes));
        if (newline && newline[1] != '#' && zl_is_digit(found[-2])) return newline + 1;
    }
    return NULL;
}

// ISO 6709: a sign, degrees, minutes and perhaps seconds. PHP keeps five decimals, counted from `origin`.
static double read_angle(const char **cursor, int degree_digits, int origin) {
    double sign = *(*cursor)++ == '-' ? -1 : 1, angle = (double)zl_read_digits(cursor, degree_digits, NULL);
    for (int unit = 60; zl_is_digit(**cursor); unit *= 60)
        angle += (double)zl_read_digits(cursor, 2, NULL) / unit;
    return floor((sign * angle + origin) * 100000) / 100000 - origin;
}

//@ function timezone_location_get(DateTimeZone $object): array|false
//@ function DateTimeZone::getLocation(): ~array|false
static zl_array *timezone_get_location(zl_context *cx, zl_object *self) {
    const zl_timezone *timezone = zl_timezone_of(cx, self);
    if (!timezone || timezone->kind != ZL_ZONE_NAMED) return NULL;
    zl_string *table = zl_zone_read_table(cx, "zone.tab");
    const char *line = table->length > 0 ? find_location(table, zl_zone_name(timezone->zone)) : NULL,
               *next = line ? line + 3 : "";
    zl_array *location = zl_array_new_map(cx, 4);
    zl_array_set(cx, location, ZL_STR("country_code"), zl_string_value(zl_string_new(cx, line ? line : "??", 2)));
    zl_array_set(cx, location, ZL_STR("latitude"), zl_float(line ? read_angle(&next, 2, 90) : -90));
    zl_array_set(cx, location, ZL_STR("longitude"), zl_float(line ? read_angle(&next, 3, 180) : -180));
    if (line) next += 1 + strlen(zl_zone_name(timezone->zone));
    next += *next == '\t';
    zl_array_set(cx, location, ZL_STR("comments"), zl_string_value(zl_string_new(cx, next, strcspn(next, "\n"))));
    zl_string_release(cx, table);
    return location;
}

static zl_value describe_use(zl_context *cx, bool dst, int32_t offset, const char *zone) {
    zl_array *entry = zl_array_new_map(cx, 3);
    zl_array_set(cx, entry, ZL_STR("dst"), zl_bool(dst));
    zl_array_set(cx, entry, ZL_STR("offset"), zl_int(offset));
    zl_array_set(cx, entry, ZL_STR("timezone_id"), zone ? zl_string_value(zl_string_from_c(cx, zone)) : zl_null());
    return zl_array_value(entry);
}

// Gives `visit` each meaning that a zone has had for a known abbreviation, other than the best-known one, until it
// returns true.
static void each_other_use(zl_context *cx, bool (*visit)(zl_context *, const zl_abbreviation *, void *), void *data) {
    size_t count;
    const char *const *names = zl_zone_names(cx, &count);
    for (size_t i = 0; i < count; i++) {
        // Names such as US/Alaska and Etc/GMT0 are left out, since a date's text cannot hold them.
        bool is_regional = strchr(names[i], '/') && names[i][1] >= 'a' && !strpbrk(names[i], "0123456789");
        const zl_zone *zone = is_regional ? zl_zone_find(cx, names[i], strlen(names[i])) : NULL;
        zl_zone_period seen[32];
        size_t seen_count = 0;
        for (int64_t time = INT32_MIN; zone && time < INT32_MAX; time = zl_zone_next_transition(zone, time)) {
            zl_zone_period period = zl_zone_at(zone, time);
            size_t earlier = 0;
            while (earlier < seen_count && (seen[earlier].offset != period.offset ||
                                            strcmp(seen[earlier].abbreviation, period.abbreviation) != 0))
                earlier++;
            if (earlier < seen_count || seen_count == ZL_COUNT_OF(seen)) continue;
            seen[seen_count++] = period;
            const zl_abbreviation *known = zl_abbreviation_find(period.abbreviation, strlen(period.abbreviation));
            if (!known || !known->zone || (known->offset == period.offset && strcmp(known->zone, names[i]) == 0))
                continue;
            zl_abbreviation use = {.dst = period.dst, .offset = period.offset, .zone = names[i]};
            memcpy(use.name, known->name, sizeof use.name);
            if (visit(cx, &use, data)) return;
        }
    }
}

static bool list_use(zl_context *cx, const zl_abbreviation *use, void *lists) {
    zl_string *name = zl_string_from_c(cx, use->name);
    zl_value *list = zl_array_slot(cx, lists, zl_string_value(name));
    if (zl_is(*list, ZL_NULL)) *list = zl_array_value(zl_array_new(cx, 1));
    zl_array_push(cx, list->array, describe_use(cx, use->dst, use->offset, use->zone));
    zl_string_release(cx, name);
    return false;
}

//@ function timezone_abbreviations_list(): array
//@ static function DateTimeZone::listAbbreviations(): ~array
static zl_array *fn_timezone_abbreviations_list(zl_context *cx) {
    zl_array *lists = zl_array_new_map(cx, zl_abbreviation_count);
    // The military letters, which no zone uses, come last.
    for (size_t i = 0; i < 2 * zl_abbreviation_count; i++) {
        const zl_abbreviation *known = &zl_abbreviations[i % zl_abbreviation_count];
        if (!known->zone == (i >= zl_abbreviation_count)) list_use(cx, known, lists);
    }
    each_other_use(cx, list_use, lists);
    return lists;
}

static bool match_use(zl_context *cx, const zl_abbreviation *use, void *data) {
    zl_abbreviation *wanted = data;
    if (use->offset != wanted->offset || strcmp(use->name, wanted->name) != 0) return false;
    wanted->zone = use->zone;
    return true;
}

//@ function timezone_name_from_abbr(string $abbr, int $utcOffset = -1, int $isDST = -1): string|false
static zl_string *fn_timezone_name_from_abbr(zl_context *cx, zl_string *name, int64_t offset, int64_t dst) {
    const zl_abbreviation *known = zl_abbreviation_find(name->bytes, strlen(name->bytes));
    zl_abbreviation wanted = known ? *known : (zl_abbreviation){.zone = zl_zone_for_offset(offset, dst)};
    if (known && offset != -1 && offset != known->offset && offset == (int32_t)offset) {
        wanted.offset = (int32_t)offset;
        each_other_use(cx, match_use, &wanted);
    }
    return wanted.zone ? zl_string_from_c(cx, wanted.zone) : NULL;
}

static bool is_in_groups(const char *name, int64_t groups) {
    static const char *const prefixes[] = {"Africa/",    "America/", "Antarctica/", "Arctic/",  "Asia/", "Atlantic/",
                                           "Australia/", "Europe/",  "Indian/",     "Pacific/", "UTC"};
    for (size_t i = 0; i < ZL_COUNT_OF(prefixes); i++) {
        if (groups >> i & 1 && strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    }
    return false;
}

//@ function timezone_identifiers_list(int $timezoneGroup = DateTimeZone::ALL, ?string $countryCode = null): array
//@ static function DateTimeZone::listIdentifiers(int $timezoneGroup = DateTimeZone::ALL, ?string $countryCode = null):
//@     ~array
static zl_array *fn_timezone_identifiers_list(zl_context *cx, int64_t groups, zl_string *country) {
    if (groups == GROUP_PER_COUNTRY && (!country || country->length != 2)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be a two-letter ISO 3166-1 compatible country code when argument #1 "
                          "($timezoneGroup) is DateTimeZone::PER_COUNTRY");
        return NULL;
    }
    size_t count;
    const char *const *names = zl_zone_names(cx, &count);
    zl_string *table = zl_zone_read_table(cx, "zone.tab");
    zl_array *list = zl_array_new(cx, 0);
    for (size_t i = 0; i < count; i++) {
        const char *line = groups != GROUP_ALL_WITH_BC && table->length > 0 ? find_location(table, names[i]) : NULL;
        bool listed = groups == GROUP_PER_COUNTRY
                          ? strncasecmp(line ? line : "??", country->bytes, 2) == 0
                          : (line || strcmp(names[i], "UTC") == 0) && is_in_groups(names[i], groups);
        if (listed || groups == GROUP_ALL_WITH_BC)
            zl_array_push(cx, list, zl_string_value(zl_string_from_c(cx, names[i])));
    }
    zl_string_release(cx, table);
    return list;
}

//@ function timezone_version_get(): string
static zl_string *fn_timezone_version_get(zl_context *cx) {
    zl_string *source = zl_zone_read_table(cx, "tzdata.zi");
    const char *next = source->bytes;
    int64_t year = zl_read_digits(&next, 4, NULL);
    zl_string *version =
        year == ZL_UNSET ? ZL_STR("0.system") : zl_string_format(cx, "%" PRId64 ".%d", year, *next - 'a' + 1);
    zl_string_release(cx, source);
    return version;
}

static bool restore(zl_context *cx, zl_object *object, const zl_array *data) {
    zl_value kind = zl_array_field(data, "timezone_type"), name = zl_array_field(data, "timezone");
    if (!zl_is(kind, ZL_INT) || kind.integer < ZL_ZONE_OFFSET || kind.integer > ZL_ZONE_NAMED ||
        !zl_is(name, ZL_STRING))
        return false;
    return !parse_name(cx, name.string, ZL_DATA(zl_timezone, object));
}

static const zl_date_restorer restorer = {" timezone_type timezone ", restore};

//@ function DateTimeZone::__serialize(): array
static zl_array *timezone_serialize(zl_context *cx, zl_object *self) {
    return zl_timezone_of(cx, self) ? zl_date_serialize(cx, self, describe) : NULL;
}

//@ function DateTimeZone::__unserialize(array $data): void
static void timezone_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    zl_date_unserialize(cx, self, data, &restorer);
}

//@ #[Deprecated(since: '8.5', message:
//@     'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')] function
//@     DateTimeZone::__wakeup(): ~void
static void timezone_wakeup(zl_context *cx, zl_object *self) {
    zl_date_wake_up(cx, self, &restorer);
}

//@ static function DateTimeZone::__set_state(array $array): ~DateTimeZone
static zl_object *timezone_set_state(zl_context *cx, zl_array *data) {
    return zl_date_set_state(cx, data, &restorer);
}
