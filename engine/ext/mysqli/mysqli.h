// What mysqli's classes share. Each method and its procedural twin are one C function.
#pragma once
#include "ext/mysqli/client.h"

enum { ZL_MYSQLI_REPORT_ERROR = 1, ZL_MYSQLI_REPORT_STRICT = 2, ZL_MYSQLI_REPORT_INDEX = 4 };

// The number of the first argument that a method and its procedural twin share.
static inline uint32_t zl_mysqli_first_argument(const zl_context *cx) {
    return cx->frame->function->scope ? 1 : 2;
}

// report.c

// Throws or warns as the report mode says, if there is an error. Gives false.
bool zl_mysqli_report(zl_context *cx, zl_mysql_error error);
// Also remembers it, or its absence, for mysqli_connect_error().
bool zl_mysqli_report_connection(zl_context *cx, zl_mysql_error error);
// Complains of a query that used no good index, if the report mode asks for that.
void zl_mysqli_report_index(zl_context *cx, const zl_mysql *link, const zl_string *query);
zl_array *zl_mysqli_error_list(zl_context *cx, zl_mysql_error error);
int64_t zl_mysqli_connect_errno(zl_context *cx);
zl_string *zl_mysqli_connect_error(zl_context *cx);
// The value of `errno`, `error`, `error_list` or `sqlstate`; undefined for any other name.
zl_value zl_mysqli_error_property(zl_context *cx, zl_mysql_error error, const zl_string *name);
void zl_mysqli_throw_closed(zl_context *cx, const zl_object *object);

// Handlers for classes whose declared properties are all computed.
bool zl_mysqli_handles_property(zl_context *cx, zl_object *object, zl_string *name);
void zl_mysqli_write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value);
bool zl_mysqli_has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence);
zl_array *zl_mysqli_list_properties(zl_context *cx, zl_object *object, zl_purpose purpose);
#define ZL_MYSQLI_PROPERTY_HANDLERS                                                                                    \
    .handles_property = zl_mysqli_handles_property, .write_property = zl_mysqli_write_property,                        \
    .has_property = zl_mysqli_has_property, .properties = zl_mysqli_list_properties

// connection.c

// NULL, with an Error, unless it is connected.
zl_mysql *zl_mysqli_link_of(zl_context *cx, zl_object *object);

// result.c

// Takes `result` over; NULL for NULL.
zl_object *zl_mysqli_result_object(zl_context *cx, zl_mysql_result *result);

// warning.c

// NULL if the last command left none, or for a NULL link.
zl_object *zl_mysqli_warnings(zl_context *cx, zl_mysql *link);
