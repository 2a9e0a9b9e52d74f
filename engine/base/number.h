// Numbers to and from text, whatever the locale.
#pragma once
#include "base/common.h"

enum { ZL_INT_TEXT_SIZE = 24, ZL_FLOAT_TEXT_SIZE = 576 };

// Writes backwards from `end` and returns the first digit. No NUL.
char *zl_format_int(char *end, int64_t number);

// PHP's %G-like form ("1.0E+25", "INF", "-0") with `precision` significant digits, or the shortest that reads back
// when it is -1. Writes a NUL and returns the length.
size_t zl_format_float(char text[ZL_FLOAT_TEXT_SIZE], double number, int precision);

// Reads the longest decimal float at the start of the text. Returns the bytes read, 0 (and 0.0) when there is none.
size_t zl_parse_float(const char *text, size_t length, double *number);
