// The one shim over double-conversion and fast_float.
extern "C" {
#include "base/digits.h"
}

#include <double-conversion/double-to-string.h>
#include <fast_float/fast_float.h>

using double_conversion::DoubleToStringConverter;

void zl_float_digits(zl_digits *digits, double number, zl_digits_mode mode, int count) {
    auto library_mode = mode == ZL_DIGITS_SHORTEST   ? DoubleToStringConverter::SHORTEST
                        : mode == ZL_DIGITS_DECIMALS ? DoubleToStringConverter::FIXED
                                                     : DoubleToStringConverter::PRECISION;
    DoubleToStringConverter::DoubleToAscii(number, library_mode, count, digits->text, sizeof digits->text,
                                           &digits->negative, &digits->length, &digits->point);
}

size_t zl_read_unsigned_float(const char *text, size_t length, double *number) {
    return fast_float::from_chars(text, text + length, *number).ptr - text;
}
