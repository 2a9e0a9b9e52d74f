// What ICU offers only in C++, for C callers. Nothing here knows PHP or takes request memory.
// A function that gives text fills `out` up to `room` and returns the full length, as ICU's own do.
#pragma once
#include <stdbool.h>
#include <unicode/ucal.h>
#include <unicode/udat.h>
#include <unicode/unum.h>

#ifdef __cplusplus
extern "C" {
#endif

bool zl_icu_locale_is_bogus(const char *name);

// unum_parseDoubleCurrency(), which crashes on a number that has no valid currency. `code` has room for four units.
double zl_icu_parse_currency(const UNumberFormat *format, const UChar *text, int32_t length, int32_t *position,
                             UChar *code, UErrorCode *status);

typedef struct zl_icu_zone zl_icu_zone;

// An unknown name gives the zone Etc/Unknown.
zl_icu_zone *zl_icu_zone_open(const UChar *name, int32_t length);
zl_icu_zone *zl_icu_zone_clone(const zl_icu_zone *zone);
void zl_icu_zone_close(void *zone);
bool zl_icu_zone_is_known(const zl_icu_zone *zone);
bool zl_icu_zone_equals(const zl_icu_zone *left, const zl_icu_zone *right);
bool zl_icu_zone_same_rules(const zl_icu_zone *left, const zl_icu_zone *right);
bool zl_icu_zone_uses_dst(const zl_icu_zone *zone);
int32_t zl_icu_zone_raw_offset(const zl_icu_zone *zone);
int32_t zl_icu_zone_dst_savings(const zl_icu_zone *zone);
void zl_icu_zone_offsets(const zl_icu_zone *zone, UDate date, bool local, int32_t *raw, int32_t *dst,
                         UErrorCode *status);
int32_t zl_icu_zone_name(const zl_icu_zone *zone, UChar *out, int32_t room, UErrorCode *status);
int32_t zl_icu_zone_display_name(const zl_icu_zone *zone, bool dst, int style, const char *locale, UChar *out,
                                 int32_t room, UErrorCode *status);
int32_t zl_icu_zone_count_equivalents(const UChar *name, int32_t length);
int32_t zl_icu_zone_equivalent(const UChar *name, int32_t length, int32_t index, UChar *out, int32_t room,
                               UErrorCode *status);
int32_t zl_icu_zone_region(const UChar *name, int32_t length, char *out, int32_t room, UErrorCode *status);

// These copy the zone.
UCalendar *zl_icu_calendar_open(const zl_icu_zone *zone, const char *locale, UCalendarType type, UErrorCode *status);
void zl_icu_calendar_set_zone(UCalendar *calendar, const zl_icu_zone *zone);
void zl_icu_date_format_set_zone(UDateFormat *format, const zl_icu_zone *zone);
// Borrowed.
const zl_icu_zone *zl_icu_calendar_zone(const UCalendar *calendar);
bool zl_icu_calendar_is_gregorian(const UCalendar *calendar);
bool zl_icu_calendar_is_leap_year(const UCalendar *gregorian, int32_t year);

typedef enum zl_icu_kind {
    ZL_ICU_UNUSED,
    ZL_ICU_STRING,
    ZL_ICU_INT32,
    ZL_ICU_INT64,
    ZL_ICU_DOUBLE,
    ZL_ICU_DATE,
} zl_icu_kind;

typedef struct zl_icu_text {
    const UChar *units;
    int32_t count;
} zl_icu_text;

// An argument of a message.
typedef struct zl_icu_argument {
    zl_icu_text name;
    zl_icu_kind kind;
    union {
        zl_icu_text text;
        int64_t integer;
        double real;
    };
} zl_icu_argument;

typedef struct zl_icu_message zl_icu_message;

zl_icu_message *zl_icu_message_open(zl_icu_text pattern, const char *locale, UParseError *place, UErrorCode *status);
zl_icu_message *zl_icu_message_clone(const zl_icu_message *message);
void zl_icu_message_close(void *message);
const char *zl_icu_message_locale(const zl_icu_message *message);
// Whether the pattern uses one argument as two kinds.
bool zl_icu_message_is_inconsistent(const zl_icu_message *message);
bool zl_icu_message_has_dates(const zl_icu_message *message);
void zl_icu_message_set_zone(zl_icu_message *message, const zl_icu_zone *zone);
zl_icu_kind zl_icu_message_kind(const zl_icu_message *message, zl_icu_text name);
// The results of these lie in the message, until its next use.
zl_icu_text zl_icu_message_format(zl_icu_message *message, const zl_icu_argument *arguments, int32_t count,
                                  UErrorCode *status);
int32_t zl_icu_message_parse(zl_icu_message *message, zl_icu_text text, UErrorCode *status);
zl_icu_argument zl_icu_message_parsed(const zl_icu_message *message, int32_t index);

#ifdef __cplusplus
}
#endif
