// Time zones: the system's database, abbreviations and fixed offsets.
#pragma once
#include "ext/date/calendar.h"
#include "value/context.h"

#define ZL_ZONE_FOLDER "/usr/share/zoneinfo"

// A zone of the database. It lasts as long as the context.
typedef struct zl_zone zl_zone;

// A stretch of time with one offset.
typedef struct zl_zone_period {
    int64_t start; // INT64_MIN for the first.
    int32_t offset;
    bool dst;
    const char *abbreviation;
} zl_zone_period;

// In any letter case; NULL if there is none.
const zl_zone *zl_zone_find(zl_context *cx, const char *name, size_t length);
const char *zl_zone_name(const zl_zone *zone);
zl_zone_period zl_zone_at(const zl_zone *zone, int64_t time);
// The first transition after `time`, or INT64_MAX.
int64_t zl_zone_next_transition(const zl_zone *zone, int64_t time);
// The names of all zones and links, sorted without regard to case.
const char *const *zl_zone_names(zl_context *cx, size_t *count);
// A file of the database's folder; empty if it is missing.
ZL_MUST_USE zl_string *zl_zone_read_table(zl_context *cx, const char *name);

typedef struct zl_abbreviation {
    char name[6]; // Lower case.
    bool dst;
    int32_t offset;   // With the hour of DST.
    const char *zone; // The best-known one that uses it; may be NULL.
} zl_abbreviation;

// Sorted by name.
extern const zl_abbreviation zl_abbreviations[];
extern const size_t zl_abbreviation_count;
const zl_abbreviation *zl_abbreviation_find(const char *name, size_t length);
// A well-known zone that has this offset, or NULL.
const char *zl_zone_for_offset(int64_t offset, int64_t dst);

// The numbers are those of `timezone_type`.
typedef enum zl_timezone_kind : uint8_t {
    ZL_ZONE_NONE,
    ZL_ZONE_OFFSET,
    ZL_ZONE_ABBREVIATION,
    ZL_ZONE_NAMED
} zl_timezone_kind;

// What a DateTimeZone is.
typedef struct zl_timezone {
    const zl_zone *zone; // When it is named.
    int32_t offset;      // Otherwise; with the hour of DST.
    zl_timezone_kind kind;
    bool dst;
    char abbreviation[8];
} zl_timezone;

static inline zl_timezone zl_named_timezone(const zl_zone *zone) {
    return (zl_timezone){.zone = zone, .kind = ZL_ZONE_NAMED};
}

static inline zl_zone_period zl_timezone_at(const zl_timezone *timezone, int64_t time) {
    if (timezone->kind == ZL_ZONE_NAMED) return zl_zone_at(timezone->zone, time);
    return (zl_zone_period){INT64_MIN, timezone->offset, timezone->dst, timezone->abbreviation};
}

// Reads an offset, an abbreviation or a name, and moves past it. False if it is none of them.
bool zl_timezone_parse(zl_context *cx, const char **cursor, zl_timezone *timezone);
ZL_MUST_USE zl_string *zl_timezone_name(zl_context *cx, const zl_timezone *timezone);
// By date_default_timezone_set() or date.timezone.
zl_timezone zl_default_timezone(zl_context *cx);
