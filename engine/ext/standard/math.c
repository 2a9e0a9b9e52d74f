// Arithmetic and the functions of libm.
#include "vm/builtin.h"

#include <math.h>

//@ const float M_E
//@ const float M_LOG2E
//@ const float M_LOG10E
//@ const float M_LN2
//@ const float M_LN10
//@ const float M_PI
//@ const float M_PI_2
//@ const float M_PI_4
//@ const float M_1_PI
//@ const float M_2_PI
//@ const float M_2_SQRTPI
//@ const float M_SQRT2
//@ const float M_SQRT1_2
//@ const float NAN
//@ const float INF = INFINITY
//@ const float M_SQRTPI = 1.772453850905516
//@ const float M_LNPI = 1.1447298858494002
//@ const float M_EULER = 0.5772156649015329
//@ const float M_SQRT3 = 1.7320508075688772

//@ pure function sin(float $num): float
static double fn_sin(zl_context *cx, double number) {
    return sin(number);
}

//@ pure function cos(float $num): float
static double fn_cos(zl_context *cx, double number) {
    return cos(number);
}

//@ pure function tan(float $num): float
static double fn_tan(zl_context *cx, double number) {
    return tan(number);
}

//@ pure function asin(float $num): float
static double fn_asin(zl_context *cx, double number) {
    return asin(number);
}

//@ pure function acos(float $num): float
static double fn_acos(zl_context *cx, double number) {
    return acos(number);
}

//@ pure function atan(float $num): float
static double fn_atan(zl_context *cx, double number) {
    return atan(number);
}

//@ pure function sinh(float $num): float
static double fn_sinh(zl_context *cx, double number) {
    return sinh(number);
}

//@ pure function cosh(float $num): float
static double fn_cosh(zl_context *cx, double number) {
    return cosh(number);
}

//@ pure function tanh(float $num): float
static double fn_tanh(zl_context *cx, double number) {
    return tanh(number);
}

//@ pure function asinh(float $num): float
static double fn_asinh(zl_context *cx, double number) {
    return asinh(number);
}

//@ pure function acosh(float $num): float
static double fn_acosh(zl_context *cx, double number) {
    return acosh(number);
}

//@ pure function atanh(float $num): float
static double fn_atanh(zl_context *cx, double number) {
    return atanh(number);
}

//@ pure function exp(float $num): float
static double fn_exp(zl_context *cx, double number) {
    return exp(number);
}

//@ pure function expm1(float $num): float
static double fn_expm1(zl_context *cx, double number) {
    return expm1(number);
}

//@ pure function log1p(float $num): float
static double fn_log1p(zl_context *cx, double number) {
    return log1p(number);
}

//@ pure function log10(float $num): float
static double fn_log10(zl_context *cx, double number) {
    return log10(number);
}

//@ pure function sqrt(float $num): float
static double fn_sqrt(zl_context *cx, double number) {
    return sqrt(number);
}

//@ pure function deg2rad(float $num): float
static double fn_deg2rad(zl_context *cx, double number) {
    return number / 180 * M_PI;
}

//@ pure function rad2deg(float $num): float
static double fn_rad2deg(zl_context *cx, double number) {
    return number / M_PI * 180;
}

//@ pure function atan2(float $y, float $x): float
static double fn_atan2(zl_context *cx, double y, double x) {
    return atan2(y, x);
}

//@ pure function hypot(float $x, float $y): float
static double fn_hypot(zl_context *cx, double x, double y) {
    return hypot(x, y);
}

//@ pure function fmod(float $num1, float $num2): float
static double fn_fmod(zl_context *cx, double dividend, double divisor) {
    return fmod(dividend, divisor);
}

//@ pure function fdiv(float $num1, float $num2): float
static double fn_fdiv(zl_context *cx, double dividend, double divisor) {
    return dividend / divisor;
}

//@ pure function fpow(float $num, float $exponent): float
static double fn_fpow(zl_context *cx, double base, double exponent) {
    return pow(base, exponent);
}

//@ pure function is_finite(float $num): bool
static bool fn_is_finite(zl_context *cx, double number) {
    return isfinite(number);
}

//@ pure function is_infinite(float $num): bool
static bool fn_is_infinite(zl_context *cx, double number) {
    return isinf(number);
}

//@ pure function is_nan(float $num): bool
static bool fn_is_nan(zl_context *cx, double number) {
    return isnan(number);
}

//@ pure function pi(): float
static double fn_pi(zl_context *cx) {
    return M_PI;
}

//@ pure function log(float $num, float $base = M_E): float
static double fn_log(zl_context *cx, double number, double base) {
    if (base == M_E) return log(number);
    if (base == 2) return log2(number);
    if (base == 10) return log10(number);
    if (base <= 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than 0");
    return base == 1 ? NAN : log(number) / log(base);
}

//@ pure function abs(int|float $num): int|float
static zl_value fn_abs(zl_context *cx, zl_value number) {
    if (zl_is(number, ZL_FLOAT)) return zl_float(fabs(number.real));
    if (ZL_UNLIKELY(number.integer == INT64_MIN)) return zl_float(0x1p63);
    return zl_int(number.integer < 0 ? -number.integer : number.integer);
}

//@ pure function ceil(int|float $num): float
static double fn_ceil(zl_context *cx, zl_value number) {
    return zl_is(number, ZL_INT) ? (double)number.integer : ceil(number.real);
}

//@ pure function floor(int|float $num): float
static double fn_floor(zl_context *cx, zl_value number) {
    return zl_is(number, ZL_INT) ? (double)number.integer : floor(number.real);
}

//@ pure function intdiv(int $num1, int $num2): int
static int64_t fn_intdiv(zl_context *cx, int64_t dividend, int64_t divisor) {
    if (ZL_UNLIKELY(divisor == 0)) {
        zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Division by zero");
        return 0;
    }
    if (ZL_UNLIKELY(divisor == -1 && dividend == INT64_MIN)) {
        zl_throw(cx, ZL_ARITHMETIC_ERROR, "Division of PHP_INT_MIN by -1 is not an integer");
        return 0;
    }
    return dividend / divisor;
}

//@ pure function pow(mixed $num, mixed $exponent): object|int|float
static zl_value fn_pow(zl_context *cx, zl_value base, zl_value exponent) {
    return zl_operate(cx, ZL_POWER, base, exponent);
}
