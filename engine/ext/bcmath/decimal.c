// Exact arithmetic on decimal numbers: GMP's integers, scaled by powers of ten.
#include "ext/bcmath/decimal.h"

#include <gmp.h>
#include <limits.h>

// The integers are reused, and freed when the request ends, so that a fatal error loses none.
//@ state
typedef struct decimal_registers {
    mpz_t left, right, extra;
    zl_cleanup cleanup;
} decimal_registers;

static void free_registers(void *data) {
    decimal_registers *all = data;
    mpz_clears(all->left, all->right, all->extra, NULL);
}

// GMP aborts when it lacks memory, so first check that memory_limit leaves room for numbers of this many digits.
static decimal_registers *registers_for(zl_context *cx, size_t digits) {
    if (digits > 4096) zl_free(cx, zl_alloc_array(cx, digits, 2));
    if (digits > UINT32_MAX) zl_fatal(cx, "Out of memory (tried to allocate %zu bytes)", digits);
    decimal_registers *all = ZL_STATE(cx, decimal_registers);
    if (all->cleanup.run) return all;
    mpz_inits(all->left, all->right, all->extra, NULL);
    zl_cleanup_register(cx, &all->cleanup, free_registers, all);
    return all;
}

ZL_INLINE zl_vector mark_non_digits(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, '0', '9');
}

static zl_decimal cut_to(zl_decimal number, size_t scale) {
    number.fraction_length = zl_min_size(number.fraction_length, scale);
    while (number.fraction_length && number.fraction[number.fraction_length - 1] == '0')
        number.fraction_length--;
    number.negative &= !zl_decimal_is_zero(&number);
    return number;
}

bool zl_decimal_parse(zl_decimal *number, const zl_string *text) {
    const char *at = text->bytes + (text->bytes[0] == '-' || text->bytes[0] == '+'), *end = zl_string_end(text);
    while (*at == '0')
        at++;
    const char *point = zl_scan(at, end, mark_non_digits, NULL), *fraction = point + (*point == '.');
    size_t scale = (size_t)(zl_scan(fraction, end, mark_non_digits, NULL) - fraction);
    *number = cut_to((zl_decimal){at, (size_t)(point - at), fraction, scale, scale, text->bytes[0] == '-'}, scale);
    return fraction + scale == end;
}

int zl_decimal_compare(zl_decimal left, zl_decimal right, size_t scale) {
    left = cut_to(left, scale);
    right = cut_to(right, scale);
    if (left.negative != right.negative) return left.negative ? -1 : 1;
    int64_t order = (int64_t)left.whole_length - (int64_t)right.whole_length;
    if (!order) order = memcmp(left.whole, right.whole, left.whole_length);
    if (!order) order = memcmp(left.fraction, right.fraction, zl_min_size(left.fraction_length, right.fraction_length));
    if (!order) order = (int64_t)left.fraction_length - (int64_t)right.fraction_length;
    return ((order > 0) - (order < 0)) * (left.negative ? -1 : 1);
}

static uint64_t append_digits(uint64_t sum, const char *digits, size_t length) {
    for (size_t i = 0; i < length; i++)
        sum = sum * 10 + (uint64_t)(digits[i] - '0');
    return sum;
}

bool zl_decimal_to_int(const zl_decimal *number, int64_t *integer) {
    uint64_t magnitude = append_digits(0, number->whole, number->whole_length);
    *integer = (int64_t)(number->negative ? -magnitude : magnitude);
    return number->whole_length <= 19 && magnitude <= INT64_MAX;
}

zl_string *zl_decimal_format(zl_context *cx, const zl_decimal *given, size_t scale) {
    zl_decimal number = cut_to(*given, scale);
    size_t length = number.negative + zl_max_size(number.whole_length, 1) + (scale ? scale + 1 : 0);
    zl_string *text = zl_string_alloc(cx, 1, length);
    char *out = zl_append(text->bytes, "-", number.negative);
    out = number.whole_length ? zl_append(out, number.whole, number.whole_length) : zl_append(out, "0", 1);
    if (scale == 0) return text;
    memset(zl_append(zl_append(out, ".", 1), number.fraction, number.fraction_length), '0',
           scale - number.fraction_length);
    return text;
}

static size_t digits_of(const zl_decimal *number) {
    return number->whole_length + number->fraction_length;
}

// The number without its point.
static void load(zl_context *cx, mpz_t integer, const zl_decimal *number) {
    if (digits_of(number) <= 19) {
        uint64_t whole = append_digits(0, number->whole, number->whole_length);
        mpz_set_ui(integer, append_digits(whole, number->fraction, number->fraction_length));
    } else {
        char *digits = zl_alloc(cx, digits_of(number) + 1);
        *zl_append(zl_append(digits, number->whole, number->whole_length), number->fraction, number->fraction_length) =
            '\0';
        mpz_set_str(integer, digits, 10);
        zl_free(cx, digits);
    }
    if (number->negative) mpz_neg(integer, integer);
}

// Multiplies by ten to a power, cutting off any fraction.
static void shift(decimal_registers *all, mpz_t integer, int64_t places) {
    if (places == 0) return;
    mpz_ui_pow_ui(all->extra, 10, (unsigned long)(places < 0 ? -places : places));
    places > 0 ? mpz_mul(integer, integer, all->extra) : mpz_tdiv_q(integer, integer, all->extra);
}

// The integer has `places` decimals.
static zl_string *store(zl_context *cx, const mpz_t integer, size_t places, size_t scale) {
    if (scale == 0 && places == 0 && mpz_size(integer) <= 1 && mpz_getlimbn(integer, 0) <= INT64_MAX)
        return zl_string_from_int(cx, mpz_sgn(integer) * (int64_t)mpz_getlimbn(integer, 0));
    char *room = zl_alloc(cx, places + mpz_sizeinbase(integer, 10) + 2), *digits = room + places;
    bool negative = *mpz_get_str(digits, 10, integer) == '-';
    size_t length = mpz_sgn(integer) ? strlen(digits += negative) : 0;
    memset(room, '0', (size_t)(digits - room));
    zl_decimal number = {digits,  length - zl_min_size(length, places), digits + length - places, places, places,
                         negative};
    zl_string *text = zl_decimal_format(cx, &number, scale);
    zl_free(cx, room);
    return text;
}

// Of the two registers, which have the given numbers of decimals.
static zl_string *divide(zl_context *cx, decimal_registers *all, size_t left_places, size_t right_places,
                         size_t scale) {
    shift(all, all->left, (int64_t)(scale + right_places) - (int64_t)left_places);
    mpz_tdiv_q(all->left, all->left, all->right);
    return store(cx, all->left, scale, scale);
}

zl_string *zl_decimal_operate(zl_context *cx, zl_operator operation, const zl_decimal *left, const zl_decimal *right,
                              size_t scale) {
    if (operation >= ZL_DIVIDE && zl_decimal_is_zero(right)) {
        zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "%s by zero", operation == ZL_DIVIDE ? "Division" : "Modulo");
        return NULL;
    }
    if (operation <= ZL_SUBTRACT) return zl_decimal_add(cx, left, right, operation == ZL_SUBTRACT, scale);
    zl_string *result =
        operation == ZL_MULTIPLY ? NULL : zl_decimal_divide_closely(cx, left, right, operation == ZL_MODULO, scale);
    if (result) return result;
    decimal_registers *all =
        registers_for(cx, digits_of(left) + digits_of(right) + (operation == ZL_DIVIDE ? scale : 0));
    load(cx, all->left, left);
    load(cx, all->right, right);
    if (operation == ZL_DIVIDE) return divide(cx, all, left->fraction_length, right->fraction_length, scale);
    size_t places = left->fraction_length + right->fraction_length;
    if (operation != ZL_MULTIPLY) {
        places = zl_max_size(left->fraction_length, right->fraction_length);
        shift(all, all->left, (int64_t)(places - left->fraction_length));
        shift(all, all->right, (int64_t)(places - right->fraction_length));
    }
    (operation == ZL_MULTIPLY ? mpz_mul : mpz_tdiv_r)(all->left, all->left, all->right);
    return store(cx, all->left, places, scale);
}

bool zl_decimal_power_fits(const zl_decimal *base, int64_t exponent) {
    int64_t digits;
    return !__builtin_mul_overflow(exponent, digits_of(base), &digits);
}

zl_string *zl_decimal_power(zl_context *cx, const zl_decimal *base, int64_t exponent, size_t scale) {
    if (exponent < 0 && zl_decimal_is_zero(base)) {
        zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Negative power of zero");
        return NULL;
    }
    size_t times = (size_t)(exponent < 0 ? -exponent : exponent);
    bool is_unit = digits_of(base) == 1 && base->whole_length == 1 && *base->whole == '1';
    decimal_registers *all = registers_for(cx, zl_checked_size(cx, is_unit ? 0 : times, digits_of(base), scale));
    load(cx, all->right, base);
    mpz_pow_ui(all->right, all->right, is_unit ? times % 2 : times);
    if (exponent >= 0) return store(cx, all->right, base->fraction_length * times, scale);
    mpz_set_ui(all->left, 1);
    return divide(cx, all, 0, base->fraction_length * times, scale);
}

zl_string *zl_decimal_power_modulo(zl_context *cx, const zl_decimal *base, const zl_decimal *exponent,
                                   const zl_decimal *modulus, size_t scale) {
    if (zl_decimal_is_zero(modulus)) return zl_decimal_operate(cx, ZL_MODULO, base, modulus, scale);
    decimal_registers *all = registers_for(cx, digits_of(base) + digits_of(exponent) + 64 * digits_of(modulus));
    load(cx, all->left, base);
    load(cx, all->right, exponent);
    load(cx, all->extra, modulus);
    mpz_abs(all->left, all->left);
    mpz_powm(all->left, all->left, all->right, all->extra);
    if (base->negative && mpz_odd_p(all->right)) mpz_neg(all->left, all->left);
    return store(cx, all->left, 0, scale);
}

zl_string *zl_decimal_root(zl_context *cx, const zl_decimal *number, size_t scale) {
    decimal_registers *all = registers_for(cx, digits_of(number) + 2 * scale);
    load(cx, all->left, number);
    shift(all, all->left, 2 * (int64_t)scale - (int64_t)number->fraction_length);
    mpz_sqrt(all->left, all->left);
    return store(cx, all->left, scale, scale);
}

zl_string *zl_decimal_round(zl_context *cx, const zl_decimal *number, int64_t precision, zl_rounding mode,
                            uint32_t precision_number) {
    if (precision > INT_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, precision_number, "must be between %" PRId64 " and %d", INT64_MIN,
                          INT_MAX);
        return NULL;
    }
    size_t scale = precision > 0 ? (size_t)precision : 0, zeros = precision < 0 ? -(size_t)precision : 0;
    if (precision >= (int64_t)number->fraction_length || zl_decimal_is_zero(number))
        return zl_decimal_format(cx, number, scale);
    if (zeros > number->whole_length && !zl_rounds_up(mode, number->negative, false, -1)) return zl_byte_string('0');
    decimal_registers *all = registers_for(cx, digits_of(number) + zeros);
    load(cx, all->left, number);
    mpz_ui_pow_ui(all->extra, 10, number->fraction_length + zeros - scale);
    mpz_tdiv_qr(all->left, all->right, all->left, all->extra);
    mpz_mul_2exp(all->right, all->right, 1);
    if (mpz_sgn(all->right) &&
        zl_rounds_up(mode, number->negative, mpz_odd_p(all->left), mpz_cmpabs(all->right, all->extra))) {
        (number->negative ? mpz_sub_ui : mpz_add_ui)(all->left, all->left, 1);
    }
    shift(all, all->left, (int64_t)zeros);
    return store(cx, all->left, scale, scale);
}
