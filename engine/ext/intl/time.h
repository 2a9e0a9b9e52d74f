// Time zones, calendars and moments, as intl's classes pass them to each other and to ext/date.
#pragma once
#include "ext/date/objects.h"
#include "ext/intl/bridge.h"
#include "ext/intl/intl.h"

// These give an IntlTimeZone, so that the zone is freed whatever happens. NULL after an error, which goes to `owner`.
// `given` is an IntlTimeZone, a DateTimeZone, a name, or null for the script's default.
ZL_MUST_USE zl_object *zl_intl_zone_from(zl_context *cx, zl_object *owner, zl_value given);
ZL_MUST_USE zl_object *zl_intl_zone_from_date(zl_context *cx, zl_object *owner, const zl_timezone *timezone);
ZL_MUST_USE zl_object *zl_intl_zone_copy(zl_context *cx, const zl_icu_zone *zone);
// False with an exception.
bool zl_intl_zone_to_date(zl_context *cx, const zl_icu_zone *zone, zl_timezone *timezone);
ZL_MUST_USE zl_array *zl_intl_zone_describe(zl_context *cx, const zl_icu_zone *zone);

// Takes the calendar over. NULL for NULL.
ZL_MUST_USE zl_object *zl_intl_calendar_object(zl_context *cx, UCalendar *calendar);

// Milliseconds from a number of seconds, a numeric string, a DateTimeInterface or an IntlCalendar; NaN after an error.
double zl_intl_milliseconds(zl_context *cx, zl_object *owner, zl_value given);
