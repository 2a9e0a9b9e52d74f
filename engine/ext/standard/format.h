// The cores of the printf and scanf families.
#pragma once
#include "vm/builtin.h"

// `leading` counts the built-in's parameters before the values, for its errors. NULL on an exception.
ZL_MUST_USE zl_string *zl_sprintf(zl_context *cx, const zl_string *format, zl_arguments values, uint32_t leading);
ZL_MUST_USE zl_string *zl_vsprintf(zl_context *cx, const zl_string *format, const zl_array *values);
// What sscanf() returns; `variables` are references.
ZL_MUST_USE zl_value zl_sscanf(zl_context *cx, const char *text, const char *format, zl_arguments variables);

// number_format(), for a rounded magnitude: a float, or an int that is read as unsigned.
ZL_MUST_USE zl_string *zl_number_format(zl_context *cx, zl_value magnitude, bool negative, size_t decimals,
                                        const zl_string *point, const zl_string *separator);
