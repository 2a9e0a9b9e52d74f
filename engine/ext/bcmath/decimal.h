// Exact arithmetic on decimal numbers, which are kept as text.
#pragma once
#include "ext/standard/round.h"
#include "ext/standard/text.h"

// Points into a text.
typedef struct zl_decimal {
    const char *whole; // With no leading zeros.
    size_t whole_length;
    const char *fraction;
    size_t fraction_length; // With no trailing zeros.
    size_t scale;           // As written.
    bool negative;
} zl_decimal;

bool zl_decimal_parse(zl_decimal *number, const zl_string *text);

static inline bool zl_decimal_is_zero(const zl_decimal *number) {
    return number->whole_length == 0 && number->fraction_length == 0;
}

// Ignores the digits past `scale`.
int zl_decimal_compare(zl_decimal left, zl_decimal right, size_t scale);
// False if it does not fit.
bool zl_decimal_to_int(const zl_decimal *number, int64_t *integer);

// Whether the number of digits in a power can be counted.
bool zl_decimal_power_fits(const zl_decimal *base, int64_t exponent);

// Results are cut, not rounded, to `scale` decimals. NULL comes with an exception.

ZL_MUST_USE zl_string *zl_decimal_format(zl_context *cx, const zl_decimal *number, size_t scale);
ZL_MUST_USE zl_string *zl_decimal_add(zl_context *cx, const zl_decimal *left, const zl_decimal *right, bool subtracts,
                                      size_t scale);
// NULL, with no exception, unless the divisor is long and the quotient short.
ZL_MUST_USE zl_string *zl_decimal_divide_closely(zl_context *cx, const zl_decimal *left, const zl_decimal *right,
                                                 bool wants_remainder, size_t scale);
// From ZL_ADD to ZL_MODULO.
ZL_MUST_USE zl_string *zl_decimal_operate(zl_context *cx, zl_operator operation, const zl_decimal *left,
                                          const zl_decimal *right, size_t scale);
ZL_MUST_USE zl_string *zl_decimal_power(zl_context *cx, const zl_decimal *base, int64_t exponent, size_t scale);
// Of integers; the exponent is not negative.
ZL_MUST_USE zl_string *zl_decimal_power_modulo(zl_context *cx, const zl_decimal *base, const zl_decimal *exponent,
                                               const zl_decimal *modulus, size_t scale);
ZL_MUST_USE zl_string *zl_decimal_root(zl_context *cx, const zl_decimal *number, size_t scale);
// Its error is about argument `precision_number`.
ZL_MUST_USE zl_string *zl_decimal_round(zl_context *cx, const zl_decimal *number, int64_t precision, zl_rounding mode,
                                        uint32_t precision_number);

// These check argument `number` of the running function.
bool zl_decimal_argument(zl_context *cx, zl_decimal *parsed, const zl_string *text, uint32_t number);
bool zl_scale_argument(zl_context *cx, int64_t scale, uint32_t number);
bool zl_require_integer(zl_context *cx, const zl_decimal *parsed, uint32_t number);
