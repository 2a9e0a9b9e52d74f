// What DateTime, DateTimeZone, DateInterval and DatePeriod share.
#pragma once
#include "ext/date/parse.h"
#include "vm/builtin.h"

// The data of an object, or NULL with PHP's error if its constructor has not run.
zl_moment *zl_moment_of(zl_context *cx, zl_object *object);
zl_timezone *zl_timezone_of(zl_context *cx, zl_object *object);
zl_interval *zl_interval_of(zl_context *cx, zl_object *object);
void zl_date_throw_uninitialized(zl_context *cx, const zl_object *object);
void zl_date_throw_unconstructed(zl_context *cx, const char *type);
// The same with nothing thrown, for any value.
zl_moment *zl_moment_in(zl_value value);
zl_interval *zl_interval_in(zl_value value);

// NULL on an exception.
ZL_MUST_USE zl_object *zl_moment_object(zl_context *cx, const zl_class *class, const zl_moment *moment);
ZL_MUST_USE zl_object *zl_timezone_object(zl_context *cx, zl_timezone timezone);
ZL_MUST_USE zl_object *zl_interval_object(zl_context *cx, const zl_interval *interval);

// Adds timezone_type and timezone.
void zl_describe_timezone(zl_context *cx, zl_array *properties, const zl_timezone *timezone);
// Adds warning_count, warnings, error_count and errors.
void zl_describe_parse_notes(zl_context *cx, zl_array *result, const zl_parse_notes *warnings,
                             const zl_parse_notes *errors);

// From a method, throws `class`; from a function, warns. With `named`, the exception's message also starts with the
// name.
void zl_date_fail(zl_context *cx, const zl_class *class, bool named, const char *format, ...) ZL_PRINTF(4);

typedef void (*zl_date_describer)(zl_context *cx, zl_object *object, zl_array *properties);

// The object's own properties and then those that `describe` adds, as var_dump() shows them.
ZL_MUST_USE zl_array *zl_date_properties(zl_context *cx, zl_object *object, zl_date_describer describe);
// In the other order, for __serialize().
ZL_MUST_USE zl_array *zl_date_serialize(zl_context *cx, zl_object *object, zl_date_describer describe);

// How one of the classes comes back from an array.
typedef struct zl_date_restorer {
    const char *own_keys; // Each between spaces.
    bool (*restore)(zl_context *cx, zl_object *object, const zl_array *data);
} zl_date_restorer;

void zl_date_unserialize(zl_context *cx, zl_object *object, const zl_array *data, const zl_date_restorer *restorer);
void zl_date_wake_up(zl_context *cx, zl_object *object, const zl_date_restorer *restorer);
// Makes an object of the running method's class.
ZL_MUST_USE zl_object *zl_date_set_state(zl_context *cx, const zl_array *data, const zl_date_restorer *restorer);
