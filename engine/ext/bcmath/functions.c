// The bc* functions.
#include "ext/bcmath/decimal.h"
#include "vm/builtin.h"

#include <limits.h>

//@ ini bcmath.scale = "0" all on_change(check_scale)
static bool check_scale(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return (uint64_t)zl_ini_parse_int(value) <= INT_MAX;
}

bool zl_scale_argument(zl_context *cx, int64_t scale, uint32_t number) {
    if ((uint64_t)scale <= INT_MAX) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between 0 and %d", INT_MAX);
    return false;
}

bool zl_decimal_argument(zl_context *cx, zl_decimal *parsed, const zl_string *text, uint32_t number) {
    if (zl_decimal_parse(parsed, text)) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "is not well-formed");
    return false;
}

bool zl_require_integer(zl_context *cx, const zl_decimal *parsed, uint32_t number) {
    if (parsed->fraction_length) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "cannot have a fractional part");
    return !parsed->fraction_length;
}

typedef struct operands {
    zl_decimal numbers[3];
    size_t scale;
} operands;

// The texts end with a NULL; the scale is the argument after them.
static bool read_operands(zl_context *cx, operands *read, zl_string *const *texts, zl_optional_int scale) {
    uint32_t count = 0;
    while (texts[count])
        count++;
    if (!scale.present) scale.value = zl_ini_int(cx, ZL_INI(bcmath_scale));
    if (!zl_scale_argument(cx, scale.value, count + 1)) return false;
    read->scale = (size_t)scale.value;
    for (uint32_t i = 0; i < count; i++) {
        if (!zl_decimal_argument(cx, &read->numbers[i], texts[i], i + 1)) return false;
    }
    return true;
}

static zl_string *operate(zl_context *cx, zl_operator operation, zl_string *left, zl_string *right,
                          zl_optional_int scale) {
    operands read;
    if (!read_operands(cx, &read, (zl_string *[]){left, right, NULL}, scale)) return NULL;
    return zl_decimal_operate(cx, operation, &read.numbers[0], &read.numbers[1], read.scale);
}

//@ function bcadd(string $num1, string $num2, ?int $scale = null): string
static zl_string *fn_bcadd(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    return operate(cx, ZL_ADD, left, right, scale);
}

//@ function bcsub(string $num1, string $num2, ?int $scale = null): string
static zl_string *fn_bcsub(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    return operate(cx, ZL_SUBTRACT, left, right, scale);
}

//@ function bcmul(string $num1, string $num2, ?int $scale = null): string
static zl_string *fn_bcmul(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    return operate(cx, ZL_MULTIPLY, left, right, scale);
}

//@ function bcdiv(string $num1, string $num2, ?int $scale = null): string
static zl_string *fn_bcdiv(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    return operate(cx, ZL_DIVIDE, left, right, scale);
}

//@ function bcmod(string $num1, string $num2, ?int $scale = null): string
static zl_string *fn_bcmod(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    return operate(cx, ZL_MODULO, left, right, scale);
}

//@ function bcdivmod(string $num1, string $num2, ?int $scale = null): array
static zl_array *fn_bcdivmod(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    operands read;
    if (!read_operands(cx, &read, (zl_string *[]){left, right, NULL}, scale)) return NULL;
    zl_string *quotient = zl_decimal_operate(cx, ZL_DIVIDE, &read.numbers[0], &read.numbers[1], 0);
    if (!quotient) return NULL;
    zl_array *pair = zl_array_new(cx, 2);
    zl_array_push(cx, pair, zl_string_value(quotient));
    zl_array_push(cx, pair, zl_string_value(fn_bcmod(cx, left, right, scale)));
    return pair;
}

//@ function bccomp(string $num1, string $num2, ?int $scale = null): int
static int64_t fn_bccomp(zl_context *cx, zl_string *left, zl_string *right, zl_optional_int scale) {
    operands read;
    if (!read_operands(cx, &read, (zl_string *[]){left, right, NULL}, scale)) return 0;
    return zl_decimal_compare(read.numbers[0], read.numbers[1], read.scale);
}

//@ function bcpow(string $num, string $exponent, ?int $scale = null): string
static zl_string *fn_bcpow(zl_context *cx, zl_string *base, zl_string *exponent, zl_optional_int scale) {
    operands read;
    if (!read_operands(cx, &read, (zl_string *[]){base, exponent, NULL}, scale)) return NULL;
    if (!zl_require_integer(cx, &read.numbers[1], 2)) return NULL;
    int64_t times;
    if (zl_decimal_to_int(&read.numbers[1], &times) && zl_decimal_power_fits(&read.numbers[0], times)) {
        return zl_decimal_power(cx, &read.numbers[0], times, read.scale);
    }
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                      zl_decimal_to_int(&read.numbers[1], &times)
                          ? "exponent is too large, the number of digits overflowed"
                          : "is too large");
    return NULL;
}

//@ function bcpowmod(string $num, string $exponent, string $modulus, ?int $scale = null): string
static zl_string *fn_bcpowmod(zl_context *cx, zl_string *base, zl_string *exponent, zl_string *modulus,
                              zl_optional_int scale) {
    operands read;
    zl_decimal *numbers = read.numbers;
    if (!read_operands(cx, &read, (zl_string *[]){base, exponent, modulus, NULL}, scale) ||
        !zl_require_integer(cx, &numbers[0], 1) || !zl_require_integer(cx, &numbers[1], 2) ||
        !zl_require_at_least(cx, -numbers[1].negative, 0, 2) || !zl_require_integer(cx, &numbers[2], 3)) {
        return NULL;
    }
    return zl_decimal_power_modulo(cx, &numbers[0], &numbers[1], &numbers[2], read.scale);
}

//@ function bcsqrt(string $num, ?int $scale = null): string
static zl_string *fn_bcsqrt(zl_context *cx, zl_string *text, zl_optional_int scale) {
    operands read;
    if (!read_operands(cx, &read, (zl_string *[]){text, NULL}, scale)) return NULL;
    return zl_require_at_least(cx, -read.numbers[0].negative, 0, 1) ? zl_decimal_root(cx, read.numbers, read.scale)
                                                                    : NULL;
}

//@ function bcscale(?int $scale = null): int
static int64_t fn_bcscale(zl_context *cx, zl_optional_int scale) {
    int64_t before = zl_ini_int(cx, ZL_INI(bcmath_scale));
    if (!scale.present || !zl_scale_argument(cx, scale.value, 1)) return before;
    zl_string *text = zl_string_from_int(cx, scale.value);
    zl_ini_set(cx, ZL_INI(bcmath_scale), text, ZL_INI_RUNTIME);
    zl_string_release(cx, text);
    return before;
}

static zl_string *round_text(zl_context *cx, zl_string *text, int64_t precision, zl_rounding mode) {
    zl_decimal number;
    return zl_decimal_argument(cx, &number, text, 1) ? zl_decimal_round(cx, &number, precision, mode, 2) : NULL;
}

//@ pure function bcfloor(string $num): string
static zl_string *fn_bcfloor(zl_context *cx, zl_string *text) {
    return round_text(cx, text, 0, ZL_ROUND_FLOOR);
}

//@ pure function bcceil(string $num): string
static zl_string *fn_bcceil(zl_context *cx, zl_string *text) {
    return round_text(cx, text, 0, ZL_ROUND_CEILING);
}

//@ function bcround(string $num, int $precision = 0, RoundingMode $mode = RoundingMode::HalfAwayFromZero): string
static zl_string *fn_bcround(zl_context *cx, zl_string *text, int64_t precision, zl_object *mode) {
    return round_text(cx, text, precision, zl_rounding_of(mode));
}
