// BcMath\Number.
#include "ext/bcmath/decimal.h"
#include "vm/builtin.h"

#include <limits.h>

enum { VALUE, SCALE };
// How many more decimals a quotient or a root may get, when no scale is asked for.
enum { EXTRA_SCALE = 10 };

//@ #[StrictProperties] final readonly class BcMath\Number implements Stringable handlers(handlers)
//@ public readonly string BcMath\Number::$value
//@ public readonly int BcMath\Number::$scale

// Takes the text over.
static void set_value(zl_object *number, zl_string *text) {
    const char *point = memchr(text->bytes, '.', text->length);
    number->slots[VALUE] = zl_string_value(text);
    number->slots[SCALE] = zl_int(point ? zl_string_end(text) - point - 1 : 0);
}

// Takes the text over; NULL for NULL.
static zl_object *wrap(zl_context *cx, zl_string *text) {
    zl_object *number = text ? zl_object_new(cx, ZL_CLASS(cx, BcMath_Number)) : NULL;
    if (number) set_value(number, text);
    return number;
}

//@ function BcMath\Number::__toString(): string
static zl_string *number_to_string(zl_context *cx, zl_object *self) {
    return zl_is(self->slots[VALUE], ZL_STRING) ? zl_string_retain(self->slots[VALUE].string) : zl_byte_string('0');
}

// Of a Number, a string or an int.
static zl_string *text_of(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_OBJECT) ? number_to_string(cx, value.object) : zl_to_string(cx, value);
}

// Its text never changes, and lasts as long as it does.
static zl_decimal decimal_of(zl_object *self) {
    zl_decimal number;
    zl_decimal_parse(&number, zl_is(self->slots[VALUE], ZL_STRING) ? self->slots[VALUE].string : zl_empty_string());
    return number;
}

static bool initialize(zl_context *cx, zl_object *self, const zl_decimal *number) {
    if (zl_is_defined(self->slots[VALUE])) {
        zl_throw(cx, ZL_ERROR, "Cannot modify readonly property BcMath\\Number::$value");
        return false;
    }
    set_value(self, zl_decimal_format(cx, number, number->scale));
    return true;
}

//@ function BcMath\Number::__construct(string|int $num)
static void number_construct(zl_context *cx, zl_object *self, zl_value value) {
    zl_string *text = text_of(cx, value);
    zl_decimal number;
    if (zl_decimal_argument(cx, &number, text, 1)) initialize(cx, self, &number);
    zl_string_release(cx, text);
}

//@ function BcMath\Number::__serialize(): array
static zl_array *number_serialize(zl_context *cx, zl_object *self) {
    zl_array *data = zl_array_new_map(cx, 1);
    zl_array_set(cx, data, ZL_STR("value"), zl_string_value(number_to_string(cx, self)));
    return data;
}

//@ function BcMath\Number::__unserialize(array $data): void
static void number_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    const zl_value *text = zl_array_find(data, ZL_STR("value"));
    zl_decimal number;
    if (text && zl_is(*text, ZL_STRING) && text->string->length && zl_decimal_parse(&number, text->string)) {
        initialize(cx, self, &number);
    } else {
        zl_throw(cx, ZL_EXCEPTION, "Invalid serialization data for BcMath\\Number object");
    }
}

// Takes over a text with EXTRA_SCALE more decimals than `scale`, and drops those of them that are trailing zeros.
static zl_string *drop_extra_zeros(zl_context *cx, zl_string *text, size_t scale) {
    if (!text) return NULL;
    const char *end = zl_string_end(text), *least = end - EXTRA_SCALE;
    while (end > least && end[-1] == '0')
        end--;
    return zl_string_cut(cx, text, end - (scale == 0 && end == least));
}

static bool check_result_scale(zl_context *cx, unsigned __int128 scale) {
    if (scale > INT_MAX) zl_throw(cx, ZL_VALUE_ERROR, "scale of the result is too large");
    return scale <= INT_MAX;
}

static zl_string *power(zl_context *cx, const zl_decimal *base, const zl_decimal *exponent, zl_optional_int scale,
                        bool is_method) {
    int64_t times = 0;
    const char *problem = exponent->fraction_length              ? "exponent cannot have a fractional part"
                          : !zl_decimal_to_int(exponent, &times) ? "exponent is too large"
                          : !zl_decimal_power_fits(base, times)
                              ? "exponent is too large, the number of digits overflowed"
                              : NULL;
    if (problem && is_method) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "%s", problem);
    if (problem && !is_method) zl_throw(cx, ZL_VALUE_ERROR, "%s", problem);
    if (problem) return NULL;
    if (scale.present) return zl_decimal_power(cx, base, times, (size_t)scale.value);
    if (times < 0)
        return drop_extra_zeros(cx, zl_decimal_power(cx, base, times, base->scale + EXTRA_SCALE), base->scale);
    if (!check_result_scale(cx, (unsigned __int128)base->scale * (size_t)times)) return NULL;
    return zl_decimal_power(cx, base, times, base->scale * (size_t)times);
}

static zl_object *calculate(zl_context *cx, zl_operator operation, const zl_decimal *left, const zl_decimal *right,
                            zl_optional_int scale, bool is_method) {
    if (operation == ZL_POWER) return wrap(cx, power(cx, left, right, scale, is_method));
    size_t places = scale.present              ? (size_t)scale.value
                    : operation == ZL_MULTIPLY ? left->scale + right->scale
                    : operation == ZL_DIVIDE   ? left->scale + EXTRA_SCALE
                                               : zl_max_size(left->scale, right->scale);
    zl_string *text = check_result_scale(cx, places) ? zl_decimal_operate(cx, operation, left, right, places) : NULL;
    return wrap(cx, operation == ZL_DIVIDE && !scale.present ? drop_extra_zeros(cx, text, left->scale) : text);
}

// Gives the text that `parsed` points into, or NULL with an exception.
static zl_string *read_argument(zl_context *cx, zl_decimal *parsed, uint32_t number) {
    static const zl_type scalars = {.mask = ZL_TYPE_INT | ZL_TYPE_STRING};
    zl_value *value = &cx->frame->registers[number - 1];
    if (zl_is(*value, ZL_NULL) && !zl_caller_is_strict(cx)) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Passing null to parameter #%u ($%s) of type BcMath\\Number|string|int is deprecated", number,
                    cx->frame->function->parameters[number - 1].name->bytes);
        *value = zl_int(0);
    }
    if (!zl_instance_of(*value, ZL_CLASS(cx, BcMath_Number))) {
        if (zl_is(*value, ZL_FLOAT) && !zl_caller_is_strict(cx) && zl_float_fits_int(value->real)) {
            *value = zl_int(zl_float_to_int_implicit(cx, value->real));
        }
        if (!zl_type_coerce(cx, &scalars, value, NULL, zl_caller_is_strict(cx)) && !cx->exception) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be of type int, string, or BcMath\\Number, %s given",
                              zl_value_name(*value));
        }
    }
    zl_string *text = cx->exception ? NULL : text_of(cx, *value);
    if (!text || zl_decimal_argument(cx, parsed, text, number)) return text;
    zl_string_release(cx, text);
    return NULL;
}

// Checks the scale, which is argument `number`, once those before it are good.
static bool read_scale(zl_context *cx, zl_value given, zl_optional_int *scale, uint32_t number) {
    if (cx->exception || (!zl_is(given, ZL_NULL) && !zl_is(given, ZL_INT) && !zl_coerce_arguments(cx, cx->frame)))
        return false;
    *scale =
        (zl_optional_int){zl_is(given, ZL_NULL) ? 0 : cx->frame->registers[number - 1].integer, !zl_is(given, ZL_NULL)};
    return zl_scale_argument(cx, scale->value, number);
}

static zl_object *call(zl_context *cx, zl_operator operation, zl_object *self, zl_value given_scale) {
    zl_decimal left = decimal_of(self), right;
    zl_optional_int scale;
    zl_string *text = read_argument(cx, &right, 1);
    zl_object *result =
        read_scale(cx, given_scale, &scale, 2) ? calculate(cx, operation, &left, &right, scale, true) : NULL;
    zl_string_release(cx, text);
    return result;
}

//@ unchecked function BcMath\Number::add(BcMath\Number|string|int $num, ?int $scale = null): BcMath\Number
static zl_object *number_add(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_ADD, self, scale);
}

//@ unchecked function BcMath\Number::sub(BcMath\Number|string|int $num, ?int $scale = null): BcMath\Number
static zl_object *number_sub(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_SUBTRACT, self, scale);
}

//@ unchecked function BcMath\Number::mul(BcMath\Number|string|int $num, ?int $scale = null): BcMath\Number
static zl_object *number_mul(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_MULTIPLY, self, scale);
}

//@ unchecked function BcMath\Number::div(BcMath\Number|string|int $num, ?int $scale = null): BcMath\Number
static zl_object *number_div(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_DIVIDE, self, scale);
}

//@ unchecked function BcMath\Number::mod(BcMath\Number|string|int $num, ?int $scale = null): BcMath\Number
static zl_object *number_mod(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_MODULO, self, scale);
}

//@ unchecked function BcMath\Number::pow(BcMath\Number|string|int $exponent, ?int $scale = null): BcMath\Number
static zl_object *number_pow(zl_context *cx, zl_object *self, zl_value other, zl_value scale) {
    return call(cx, ZL_POWER, self, scale);
}

//@ unchecked function BcMath\Number::divmod(BcMath\Number|string|int $num, ?int $scale = null): array
static zl_array *number_divmod(zl_context *cx, zl_object *self, zl_value other, zl_value given_scale) {
    zl_decimal left = decimal_of(self), right;
    zl_optional_int scale, whole = {0, true};
    zl_string *text = read_argument(cx, &right, 1);
    zl_object *quotient =
        read_scale(cx, given_scale, &scale, 2) ? calculate(cx, ZL_DIVIDE, &left, &right, whole, true) : NULL;
    zl_object *rest = quotient ? calculate(cx, ZL_MODULO, &left, &right, scale, true) : NULL;
    zl_array *pair = zl_array_new(cx, 2);
    if (quotient) zl_array_push(cx, pair, zl_object_value(quotient));
    if (rest) zl_array_push(cx, pair, zl_object_value(rest));
    zl_string_release(cx, text);
    return pair;
}

//@ unchecked function BcMath\Number::powmod(BcMath\Number|string|int $exponent, BcMath\Number|string|int $modulus,
//@     ?int $scale = null): BcMath\Number
static zl_object *number_powmod(zl_context *cx, zl_object *self, zl_value first, zl_value second,
                                zl_value given_scale) {
    zl_decimal base = decimal_of(self), exponent, modulus;
    zl_optional_int scale;
    zl_string *exponent_text = read_argument(cx, &exponent, 1), *result = NULL;
    zl_string *modulus_text = exponent_text ? read_argument(cx, &modulus, 2) : NULL;
    if (read_scale(cx, given_scale, &scale, 3) && base.fraction_length) {
        zl_throw(cx, ZL_VALUE_ERROR, "Base number cannot have a fractional part");
    }
    if (!cx->exception && zl_require_integer(cx, &exponent, 1) && zl_require_at_least(cx, -exponent.negative, 0, 1) &&
        zl_require_integer(cx, &modulus, 2)) {
        result = zl_decimal_power_modulo(cx, &base, &exponent, &modulus, (size_t)scale.value);
    }
    zl_string_release(cx, exponent_text);
    zl_string_release(cx, modulus_text);
    return wrap(cx, result);
}

//@ unchecked function BcMath\Number::compare(BcMath\Number|string|int $num, ?int $scale = null): int
static int64_t number_compare(zl_context *cx, zl_object *self, zl_value other, zl_value given_scale) {
    zl_decimal right;
    zl_optional_int scale;
    zl_string *text = read_argument(cx, &right, 1);
    bool valid = read_scale(cx, given_scale, &scale, 2);
    int order = valid ? zl_decimal_compare(decimal_of(self), right, scale.present ? (size_t)scale.value : SIZE_MAX) : 0;
    zl_string_release(cx, text);
    return order;
}

//@ function BcMath\Number::sqrt(?int $scale = null): BcMath\Number
static zl_object *number_sqrt(zl_context *cx, zl_object *self, zl_optional_int scale) {
    zl_decimal number = decimal_of(self);
    if (!zl_scale_argument(cx, scale.value, 1)) return NULL;
    if (number.negative) {
        zl_throw(cx, ZL_VALUE_ERROR, "Base number must be greater than or equal to 0");
        return NULL;
    }
    zl_string *root = zl_decimal_root(cx, &number, scale.present ? (size_t)scale.value : number.scale + EXTRA_SCALE);
    return wrap(cx, scale.present ? root : drop_extra_zeros(cx, root, number.scale));
}

static zl_object *round_number(zl_context *cx, zl_object *self, int64_t precision, zl_rounding mode) {
    zl_decimal number = decimal_of(self);
    return wrap(cx, zl_decimal_round(cx, &number, precision, mode, 1));
}

//@ function BcMath\Number::floor(): BcMath\Number
static zl_object *number_floor(zl_context *cx, zl_object *self) {
    return round_number(cx, self, 0, ZL_ROUND_FLOOR);
}

//@ function BcMath\Number::ceil(): BcMath\Number
static zl_object *number_ceil(zl_context *cx, zl_object *self) {
    return round_number(cx, self, 0, ZL_ROUND_CEILING);
}

//@ function BcMath\Number::round(int $precision = 0, RoundingMode $mode = RoundingMode::HalfAwayFromZero):
//@     BcMath\Number
static zl_object *number_round(zl_context *cx, zl_object *self, int64_t precision, zl_object *mode) {
    return round_number(cx, self, precision, zl_rounding_of(mode));
}

// NULL for a type that operators do not take.
static zl_string *operand_text(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_FLOAT) && zl_float_fits_int(value.real))
        value = zl_int(zl_float_to_int_implicit(cx, value.real));
    if (zl_is_bool(value)) value = zl_int(value.tag == ZL_TRUE);
    bool usable = zl_accepts(ZL_TYPE_INT | ZL_TYPE_STRING, value) || zl_instance_of(value, ZL_CLASS(cx, BcMath_Number));
    return usable ? text_of(cx, value) : NULL;
}

static zl_value operate(zl_context *cx, zl_operator operation, zl_value left, zl_value right) {
    if (operation > ZL_POWER) return zl_undefined();
    zl_string *texts[] = {operand_text(cx, left), operand_text(cx, right)};
    zl_decimal numbers[2];
    for (size_t i = 0; texts[0] && texts[1] && !cx->exception && i < 2; i++) {
        if (zl_decimal_parse(&numbers[i], texts[i])) continue;
        zl_throw(cx, ZL_VALUE_ERROR, "%s string operand cannot be converted to BcMath\\Number", i ? "Right" : "Left");
    }
    bool valid = texts[0] && texts[1] && !cx->exception;
    zl_object *result = valid ? calculate(cx, operation, &numbers[0], &numbers[1], (zl_optional_int){0}, false) : NULL;
    zl_string_release(cx, texts[0]);
    zl_string_release(cx, texts[1]);
    return result ? zl_object_value(result) : zl_undefined();
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    zl_string *texts[] = {operand_text(cx, left), operand_text(cx, right)};
    zl_decimal numbers[2];
    bool valid =
        texts[0] && texts[1] && zl_decimal_parse(&numbers[0], texts[0]) && zl_decimal_parse(&numbers[1], texts[1]);
    int order = valid ? zl_decimal_compare(numbers[0], numbers[1], SIZE_MAX) : 1;
    zl_string_release(cx, texts[0]);
    zl_string_release(cx, texts[1]);
    return order;
}

static zl_value cast(zl_context *cx, zl_object *self, zl_kind kind) {
    zl_decimal number = decimal_of(self);
    return kind == ZL_TRUE ? zl_bool(!zl_decimal_is_zero(&number)) : zl_undefined();
}

static const zl_object_handlers handlers = {.operate = operate, .compare = compare, .cast = cast};
