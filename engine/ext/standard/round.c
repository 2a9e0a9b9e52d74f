// round() and number_format().
#include "ext/standard/round.h"
#include "base/number.h"
#include "ext/standard/format.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

//@ const int PHP_ROUND_HALF_UP = ZL_ROUND_HALF_AWAY_FROM_ZERO
//@ const int PHP_ROUND_HALF_DOWN = ZL_ROUND_HALF_TOWARDS_ZERO
//@ const int PHP_ROUND_HALF_EVEN = ZL_ROUND_HALF_EVEN
//@ const int PHP_ROUND_HALF_ODD = ZL_ROUND_HALF_ODD

//@ enum RoundingMode
//@ case RoundingMode::HalfAwayFromZero
//@ case RoundingMode::HalfTowardsZero
//@ case RoundingMode::HalfEven
//@ case RoundingMode::HalfOdd
//@ case RoundingMode::TowardsZero
//@ case RoundingMode::AwayFromZero
//@ case RoundingMode::NegativeInfinity
//@ case RoundingMode::PositiveInfinity

zl_rounding zl_rounding_of(const zl_object *mode) {
    const zl_string *name = mode->slots[0].string;
    if (zl_string_is(name, "HalfAwayFromZero")) return ZL_ROUND_HALF_AWAY_FROM_ZERO;
    if (zl_string_is(name, "HalfTowardsZero")) return ZL_ROUND_HALF_TOWARDS_ZERO;
    if (zl_string_is(name, "HalfEven")) return ZL_ROUND_HALF_EVEN;
    if (zl_string_is(name, "HalfOdd")) return ZL_ROUND_HALF_ODD;
    if (zl_string_is(name, "TowardsZero")) return ZL_ROUND_TOWARDS_ZERO;
    if (zl_string_is(name, "AwayFromZero")) return ZL_ROUND_AWAY_FROM_ZERO;
    return zl_string_is(name, "NegativeInfinity") ? ZL_ROUND_FLOOR : ZL_ROUND_CEILING;
}

// Every one of these is exact.
static const double powers_of_ten[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double unscale(double units, double power, int64_t places) {
    return places > 0 ? units / power : units * power;
}

static ZL_COLD double unscale_through_text(int64_t units, int64_t places) {
    char text[2 * ZL_INT_TEXT_SIZE];
    double number;
    zl_parse_float(text, (size_t)snprintf(text, sizeof text, "%" PRId64 "e%" PRId64, units, -places), &number);
    return number;
}

// A float counts as the decimal that it is nearest to: 0.285 is a tie, though its exact value is a little less.
static double round_to_places(double number, int64_t places, zl_rounding mode) {
    if (!isfinite(number) || number == 0) return number;
    places = places > INT_MAX ? INT_MAX : places < -INT_MAX ? -INT_MAX : places;
    size_t distance = (size_t)(places < 0 ? -places : places);
    bool exact = distance < ZL_COUNT_OF(powers_of_ten);
    double power = exact ? powers_of_ten[distance] : pow(10, (double)distance), magnitude = fabs(number);
    double scaled = places > 0 ? magnitude * power : magnitude / power;
    if (scaled >= 1e16) return number;
    double units = (double)(int64_t)scaled;
    if (unscale(units + 1, power, places) == magnitude) units++;
    if (units >= 1e16) return number;
    double middle = unscale(units + 0.5, power, places);
    bool directed = mode > ZL_ROUND_HALF_ODD;
    if (!directed || magnitude > unscale(units, power, places)) {
        units += zl_rounds_up(mode, number < 0, (int64_t)units & 1, (magnitude > middle) - (magnitude < middle));
    }
    double result = exact ? unscale(units, power, places) : unscale_through_text((int64_t)units, places);
    return isfinite(result) ? copysign(result, number) : number;
}

//@ pure function round(int|float $num, int $precision = 0, RoundingMode|int $mode = RoundingMode::HalfAwayFromZero):
//@     float
static double fn_round(zl_context *cx, zl_value number, int64_t places, zl_value mode) {
    int64_t rounding = !zl_is_defined(mode)  ? ZL_ROUND_HALF_AWAY_FROM_ZERO
                       : zl_is(mode, ZL_INT) ? mode.integer
                                             : zl_rounding_of(mode.object);
    if (rounding < ZL_ROUND_HALF_AWAY_FROM_ZERO || rounding > ZL_ROUND_AWAY_FROM_ZERO) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be a valid rounding mode (RoundingMode::*)");
        return 0;
    }
    if (zl_is(number, ZL_FLOAT)) return round_to_places(number.real, places, (zl_rounding)rounding);
    return places >= 0 ? (double)number.integer
                       : round_to_places((double)number.integer, places, (zl_rounding)rounding);
}

// To a multiple of a power of ten.
static uint64_t round_magnitude(uint64_t magnitude, int64_t places) {
    if (places >= 0 || places < -19) return places >= 0 ? magnitude : 0;
    uint64_t unit = (uint64_t)powers_of_ten[-places];
    return (magnitude + unit / 2) / unit * unit;
}

//@ pure function number_format(float $num, int $decimals = 0, ?string $decimal_separator = ".",
//@     ?string $thousands_separator = ","): string
static zl_string *fn_number_format(zl_context *cx, double real, int64_t decimals, zl_string *point,
                                   zl_string *separator) {
    zl_value number = cx->frame->registers[0]; // An int keeps all its digits.
    if (zl_is(number, ZL_FLOAT) && fabs(real) >= 0x1p52 && zl_float_fits_int(real)) number = zl_int((int64_t)real);
    if (zl_is(number, ZL_FLOAT)) {
        number.real = round_to_places(fabs(real), decimals, ZL_ROUND_HALF_AWAY_FROM_ZERO);
    } else {
        number.integer =
            (int64_t)round_magnitude(real < 0 ? -(uint64_t)number.integer : (uint64_t)number.integer, decimals);
    }
    return zl_number_format(cx, number, real < 0 && number.integer != 0,
                            decimals < 0 ? 0 : zl_min_size((size_t)decimals, INT_MAX), point ? point : ZL_STR("."),
                            separator ? separator : ZL_STR(","));
}
