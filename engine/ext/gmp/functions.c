// The gmp_*() functions.
#include "ext/gmp/number.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

//@ constants
enum {
    GMP_ROUND_ZERO = 0,
    GMP_ROUND_PLUSINF = 1,
    GMP_ROUND_MINUSINF = 2,
    GMP_MSW_FIRST = 1,
    GMP_LSW_FIRST = 2,
    GMP_LITTLE_ENDIAN = 4,
    GMP_BIG_ENDIAN = 8,
    GMP_NATIVE_ENDIAN = 16,
};

// False on an exception.
static bool read_two(zl_context *cx, zl_value left, zl_value right, mpz_srcptr in[2]) {
    return (in[0] = zl_gmp_argument(cx, left, 0)) && (in[1] = zl_gmp_argument(cx, right, 1));
}

static zl_object *result_of(zl_context *cx) {
    return cx->exception ? NULL : zl_gmp_new(cx, zl_gmp_result(cx, 0));
}

static zl_array *pair_of_results(zl_context *cx) {
    if (cx->exception) return NULL;
    zl_array *pair = zl_array_new(cx, 2);
    for (int slot = 0; slot < 2; slot++)
        zl_array_push(cx, pair, zl_object_value(zl_gmp_new(cx, zl_gmp_result(cx, slot))));
    return pair;
}

static zl_object *unary(zl_context *cx, void (*compute)(mpz_ptr, mpz_srcptr), zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (in) compute(zl_gmp_result(cx, 0), in);
    return result_of(cx);
}

static zl_object *binary(zl_context *cx, void (*compute)(mpz_ptr, mpz_srcptr, mpz_srcptr), zl_value left,
                         zl_value right) {
    mpz_srcptr in[2];
    if (read_two(cx, left, right, in)) compute(zl_gmp_result(cx, 0), in[0], in[1]);
    return result_of(cx);
}

static bool check_not_negative(zl_context *cx, int64_t sign, uint32_t argument) {
    if (sign < 0 && !cx->exception)
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must be greater than or equal to 0");
    return !cx->exception;
}

//@ function gmp_neg(GMP|string|int $num): GMP
static zl_object *fn_gmp_neg(zl_context *cx, zl_value value) {
    return unary(cx, mpz_neg, value);
}

//@ function gmp_abs(GMP|string|int $num): GMP
static zl_object *fn_gmp_abs(zl_context *cx, zl_value value) {
    return unary(cx, mpz_abs, value);
}

//@ function gmp_com(GMP|string|int $num): GMP
static zl_object *fn_gmp_com(zl_context *cx, zl_value value) {
    return unary(cx, mpz_com, value);
}

//@ function gmp_nextprime(GMP|string|int $num): GMP
static zl_object *fn_gmp_nextprime(zl_context *cx, zl_value value) {
    return unary(cx, mpz_nextprime, value);
}

//@ function gmp_add(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_add(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_add, left, right);
}

//@ function gmp_sub(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_sub(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_sub, left, right);
}

//@ function gmp_gcd(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_gcd(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_gcd, left, right);
}

//@ function gmp_lcm(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_lcm(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_lcm, left, right);
}

//@ function gmp_and(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_and(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_and, left, right);
}

//@ function gmp_or(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_or(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_ior, left, right);
}

//@ function gmp_xor(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_xor(zl_context *cx, zl_value left, zl_value right) {
    return binary(cx, mpz_xor, left, right);
}

//@ function gmp_mul(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_mul(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    if (read_two(cx, left, right, in)) zl_gmp_multiply(cx, zl_gmp_result(cx, 0), in[0], in[1]);
    return result_of(cx);
}

// Leaves the quotient in result 0 and the remainder in result 1.
static bool divide(zl_context *cx, zl_value left, zl_value right, int64_t rounding, const char *name) {
    mpz_srcptr in[2];
    if (!read_two(cx, left, right, in)) return false;
    if (mpz_sgn(in[1]) == 0) {
        zl_throw_argument(cx, ZL_DIVISION_BY_ZERO_ERROR, 2, "%s by zero", name);
    } else if (rounding < GMP_ROUND_ZERO || rounding > GMP_ROUND_MINUSINF) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          "must be one of GMP_ROUND_ZERO, GMP_ROUND_PLUSINF, or GMP_ROUND_MINUSINF");
    } else {
        (rounding == GMP_ROUND_ZERO      ? mpz_tdiv_qr
         : rounding == GMP_ROUND_PLUSINF ? mpz_cdiv_qr
                                         : mpz_fdiv_qr)(zl_gmp_result(cx, 0), zl_gmp_result(cx, 1), in[0], in[1]);
    }
    return !cx->exception;
}

//@ function gmp_div_qr(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): array
static zl_array *fn_gmp_div_qr(zl_context *cx, zl_value left, zl_value right, int64_t rounding) {
    divide(cx, left, right, rounding, "Division");
    return pair_of_results(cx);
}

//@ function gmp_div_q(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): GMP
//@ function gmp_div(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): GMP
static zl_object *fn_gmp_div_q(zl_context *cx, zl_value left, zl_value right, int64_t rounding) {
    divide(cx, left, right, rounding, "Division");
    return result_of(cx);
}

//@ function gmp_div_r(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): GMP
static zl_object *fn_gmp_div_r(zl_context *cx, zl_value left, zl_value right, int64_t rounding) {
    return divide(cx, left, right, rounding, "Division") ? zl_gmp_new(cx, zl_gmp_result(cx, 1)) : NULL;
}

static zl_object *divide_by(zl_context *cx, void (*compute)(mpz_ptr, mpz_srcptr, mpz_srcptr), zl_value left,
                            zl_value right, const char *name) {
    mpz_srcptr in[2];
    if (!read_two(cx, left, right, in)) return NULL;
    if (mpz_sgn(in[1]) == 0) zl_throw_argument(cx, ZL_DIVISION_BY_ZERO_ERROR, 2, "%s by zero", name);
    if (!cx->exception) compute(zl_gmp_result(cx, 0), in[0], in[1]);
    return result_of(cx);
}

//@ function gmp_mod(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_mod(zl_context *cx, zl_value left, zl_value right) {
    return divide_by(cx, mpz_mod, left, right, "Modulo");
}

//@ function gmp_divexact(GMP|string|int $num1, GMP|string|int $num2): GMP
static zl_object *fn_gmp_divexact(zl_context *cx, zl_value left, zl_value right) {
    return divide_by(cx, mpz_divexact, left, right, "Division");
}

//@ function gmp_fact(GMP|string|int $num): GMP
static zl_object *fn_gmp_fact(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (!in || !check_not_negative(cx, mpz_sgn(in), 1)) return NULL;
    if (!mpz_fits_ulong_p(in)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 0 and %lu", ULONG_MAX);
        return NULL;
    }
    zl_gmp_expect(cx, mpz_get_d(in) * (double)mpz_sizeinbase(in, 2));
    mpz_fac_ui(zl_gmp_result(cx, 0), mpz_get_ui(in));
    return result_of(cx);
}

//@ function gmp_binomial(GMP|string|int $n, int $k): GMP
static zl_object *fn_gmp_binomial(zl_context *cx, zl_value value, int64_t chosen) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (!check_not_negative(cx, chosen, 2)) return NULL;
    double factors = mpz_sgn(in) < 0 ? (double)chosen : fmin((double)chosen, mpz_get_d(in) - (double)chosen);
    zl_gmp_expect(cx, factors * (double)mpz_sizeinbase(in, 2));
    mpz_bin_ui(zl_gmp_result(cx, 0), in, (unsigned long)chosen);
    return result_of(cx);
}

// Leaves the root in result 0 and the remainder in result 1.
static void take_root(zl_context *cx, zl_value value, int64_t degree, const char *too_small) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (!in || (!too_small && !check_not_negative(cx, mpz_sgn(in), 1))) return;
    if (degree <= 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "%s", too_small);
    } else if (degree % 2 == 0 && mpz_sgn(in) < 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be odd if argument #1 ($a) is negative");
    } else {
        mpz_rootrem(zl_gmp_result(cx, 0), zl_gmp_result(cx, 1), in, (unsigned long)degree);
    }
}

//@ function gmp_sqrt(GMP|string|int $num): GMP
static zl_object *fn_gmp_sqrt(zl_context *cx, zl_value value) {
    take_root(cx, value, 2, NULL);
    return result_of(cx);
}

//@ function gmp_sqrtrem(GMP|string|int $num): array
static zl_array *fn_gmp_sqrtrem(zl_context *cx, zl_value value) {
    take_root(cx, value, 2, NULL);
    return pair_of_results(cx);
}

//@ function gmp_root(GMP|string|int $num, int $nth): GMP
static zl_object *fn_gmp_root(zl_context *cx, zl_value value, int64_t degree) {
    take_root(cx, value, degree, "must be greater than 0");
    return result_of(cx);
}

//@ function gmp_rootrem(GMP|string|int $num, int $nth): array
static zl_array *fn_gmp_rootrem(zl_context *cx, zl_value value, int64_t degree) {
    take_root(cx, value, degree, "must be greater than or equal to 1");
    return pair_of_results(cx);
}

//@ function gmp_pow(GMP|string|int $num, int $exponent): GMP
static zl_object *fn_gmp_pow(zl_context *cx, zl_value value, int64_t exponent) {
    mpz_srcptr base = zl_gmp_argument(cx, value, 0);
    if (check_not_negative(cx, exponent, 2)) zl_gmp_power(cx, zl_gmp_result(cx, 0), base, (uint64_t)exponent);
    return result_of(cx);
}

//@ function gmp_powm(GMP|string|int $num, GMP|string|int $exponent, GMP|string|int $modulus): GMP
static zl_object *fn_gmp_powm(zl_context *cx, zl_value base, zl_value exponent, zl_value divisor) {
    mpz_srcptr in[2], modulus = read_two(cx, base, exponent, in) ? zl_gmp_argument(cx, divisor, 2) : NULL;
    if (!modulus || !check_not_negative(cx, mpz_sgn(in[1]), 2)) return NULL;
    if (mpz_sgn(modulus) == 0) zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Modulo by zero");
    if (!cx->exception) mpz_powm(zl_gmp_result(cx, 0), in[0], in[1], modulus);
    return result_of(cx);
}

//@ function gmp_gcdext(GMP|string|int $num1, GMP|string|int $num2): array
static zl_array *fn_gmp_gcdext(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    if (!read_two(cx, left, right, in)) return NULL;
    mpz_gcdext(zl_gmp_result(cx, 0), zl_gmp_result(cx, 1), zl_gmp_result(cx, 2), in[0], in[1]);
    zl_array *result = zl_array_new_map(cx, 3);
    for (int slot = 0; slot < 3; slot++)
        zl_array_set(cx, result, zl_byte_string("gst"[slot]), zl_object_value(zl_gmp_new(cx, zl_gmp_result(cx, slot))));
    return result;
}

//@ function gmp_invert(GMP|string|int $num1, GMP|string|int $num2): GMP|false
static zl_object *fn_gmp_invert(zl_context *cx, zl_value value, zl_value modulus) {
    mpz_srcptr in[2];
    if (!read_two(cx, value, modulus, in)) return NULL;
    if (mpz_sgn(in[1]) == 0) zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Division by zero");
    return !cx->exception && mpz_invert(zl_gmp_result(cx, 0), in[0], in[1]) ? result_of(cx) : NULL;
}

//@ function gmp_jacobi(GMP|string|int $num1, GMP|string|int $num2): int
//@ function gmp_legendre(GMP|string|int $num1, GMP|string|int $num2): int
//@ function gmp_kronecker(GMP|string|int $num1, GMP|string|int $num2): int
static int64_t fn_gmp_kronecker(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    return read_two(cx, left, right, in) ? mpz_kronecker(in[0], in[1]) : 0;
}

//@ function gmp_cmp(GMP|string|int $num1, GMP|string|int $num2): int
static int64_t fn_gmp_cmp(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    return read_two(cx, left, right, in) ? mpz_cmp(in[0], in[1]) : 0;
}

//@ function gmp_hamdist(GMP|string|int $num1, GMP|string|int $num2): int
static int64_t fn_gmp_hamdist(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    return read_two(cx, left, right, in) ? (int64_t)mpz_hamdist(in[0], in[1]) : 0;
}

//@ function gmp_intval(GMP|string|int $num): int
static int64_t fn_gmp_intval(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in ? mpz_get_si(in) : 0;
}

//@ function gmp_sign(GMP|string|int $num): int
static int64_t fn_gmp_sign(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in ? mpz_sgn(in) : 0;
}

//@ function gmp_popcount(GMP|string|int $num): int
static int64_t fn_gmp_popcount(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in ? (int64_t)mpz_popcount(in) : 0;
}

//@ function gmp_perfect_square(GMP|string|int $num): bool
static bool fn_gmp_perfect_square(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in && mpz_perfect_square_p(in);
}

//@ function gmp_perfect_power(GMP|string|int $num): bool
static bool fn_gmp_perfect_power(zl_context *cx, zl_value value) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in && mpz_perfect_power_p(in);
}

//@ function gmp_prob_prime(GMP|string|int $num, int $repetitions = 10): int
static int64_t fn_gmp_prob_prime(zl_context *cx, zl_value value, int64_t repetitions) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    return in ? mpz_probab_prime_p(in, (int)repetitions) : 0;
}

// The number, if the index of the bit is valid too.
static mpz_srcptr read_with_bit(zl_context *cx, zl_value value, int64_t index) {
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (!in || (index >= 0 && index / GMP_NUMB_BITS < INT_MAX)) return in;
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 0 and %d * %d", INT_MAX, GMP_NUMB_BITS);
    return NULL;
}

//@ function gmp_setbit(GMP $num, int $index, bool $value = true): void
static void fn_gmp_setbit(zl_context *cx, zl_object *object, int64_t index, bool set) {
    mpz_srcptr in = read_with_bit(cx, zl_object_value(object), index);
    if (!in || mpz_tstbit(in, (mp_bitcnt_t)index) == set) return;
    zl_gmp_expect(cx, (double)index);
    mpz_ptr result = zl_gmp_result(cx, 0);
    mpz_set(result, in);
    mpz_combit(result, (mp_bitcnt_t)index);
    zl_gmp_assign(cx, object, result);
}

//@ function gmp_clrbit(GMP $num, int $index): void
static void fn_gmp_clrbit(zl_context *cx, zl_object *object, int64_t index) {
    fn_gmp_setbit(cx, object, index, false);
}

//@ function gmp_testbit(GMP|string|int $num, int $index): bool
static bool fn_gmp_testbit(zl_context *cx, zl_value value, int64_t index) {
    mpz_srcptr in = read_with_bit(cx, value, index);
    return in && mpz_tstbit(in, (mp_bitcnt_t)index);
}

//@ function gmp_scan0(GMP|string|int $num1, int $start): int
static int64_t fn_gmp_scan0(zl_context *cx, zl_value value, int64_t start) {
    mpz_srcptr in = read_with_bit(cx, value, start);
    return in ? (int64_t)mpz_scan0(in, (mp_bitcnt_t)start) : 0;
}

//@ function gmp_scan1(GMP|string|int $num1, int $start): int
static int64_t fn_gmp_scan1(zl_context *cx, zl_value value, int64_t start) {
    mpz_srcptr in = read_with_bit(cx, value, start);
    return in ? (int64_t)mpz_scan1(in, (mp_bitcnt_t)start) : 0;
}

typedef struct word_layout {
    int order;
    int endian;
} word_layout;

static word_layout read_layout(zl_context *cx, int64_t size, int64_t flags) {
    int64_t endians = flags & (GMP_LITTLE_ENDIAN | GMP_BIG_ENDIAN | GMP_NATIVE_ENDIAN);
    if (size < 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 1");
    } else if (flags & GMP_MSW_FIRST && flags & GMP_LSW_FIRST) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "cannot use multiple word order options");
    } else if (endians & (endians - 1)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "cannot use multiple endian options");
    }
    return (word_layout){flags & GMP_LSW_FIRST ? -1 : 1, endians == GMP_LITTLE_ENDIAN ? -1 : endians == GMP_BIG_ENDIAN};
}

//@ function gmp_import(string $data, int $word_size = 1, int $flags = GMP_MSW_FIRST | GMP_NATIVE_ENDIAN): GMP
static zl_object *fn_gmp_import(zl_context *cx, zl_string *data, int64_t size, int64_t flags) {
    word_layout layout = read_layout(cx, size, flags);
    if (cx->exception) return NULL;
    if (data->length % (size_t)size != 0)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a multiple of argument #2 ($word_size)");
    if (!cx->exception)
        mpz_import(zl_gmp_result(cx, 0), data->length / (size_t)size, layout.order, (size_t)size, layout.endian, 0,
                   data->bytes);
    return result_of(cx);
}

//@ function gmp_export(GMP|string|int $num, int $word_size = 1, int $flags = GMP_MSW_FIRST | GMP_NATIVE_ENDIAN): string
static zl_string *fn_gmp_export(zl_context *cx, zl_value value, int64_t size, int64_t flags) {
    word_layout layout = read_layout(cx, size, flags);
    mpz_srcptr in = zl_gmp_argument(cx, value, 0);
    if (!in || mpz_sgn(in) == 0) return zl_empty_string();
    if (size > INT64_MAX / 8) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too large for argument #1 ($num)");
        return NULL;
    }
    zl_string *data = zl_string_alloc(cx, (mpz_sizeinbase(in, 2) - 1) / (8 * (size_t)size) + 1, (size_t)size);
    mpz_export(data->bytes, NULL, layout.order, (size_t)size, layout.endian, 0, in);
    return data;
}

//@ state
typedef struct gmp_random {
    gmp_randstate_t state;
    zl_cleanup cleanup;
} gmp_random;

static void clear_random(void *state) {
    gmp_randclear(state);
}

static gmp_random *random_of(zl_context *cx) {
    gmp_random *random = ZL_STATE(cx, gmp_random);
    if (random->cleanup.run) return random;
    unsigned long seed;
    if (getentropy(&seed, sizeof seed) != 0) zl_fatal(cx, "Failed to generate a random seed");
    gmp_randinit_mt(random->state);
    zl_cleanup_register(cx, &random->cleanup, clear_random, random->state);
    gmp_randseed_ui(random->state, seed);
    return random;
}

//@ function gmp_random_seed(GMP|string|int $seed): void
static void fn_gmp_random_seed(zl_context *cx, zl_value value) {
    mpz_srcptr seed = zl_gmp_argument(cx, value, 0);
    if (seed) gmp_randseed(random_of(cx)->state, seed);
}

//@ function gmp_random_bits(int $bits): GMP
static zl_object *fn_gmp_random_bits(zl_context *cx, int64_t bits) {
    if (bits < 1 || bits > INT_MAX) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 1 and %d", INT_MAX);
        return NULL;
    }
    zl_gmp_expect(cx, (double)bits);
    mpz_urandomb(zl_gmp_result(cx, 0), random_of(cx)->state, (mp_bitcnt_t)bits);
    return result_of(cx);
}

//@ function gmp_random_range(GMP|string|int $min, GMP|string|int $max): GMP
static zl_object *fn_gmp_random_range(zl_context *cx, zl_value least, zl_value most) {
    mpz_srcptr in[2];
    if (!read_two(cx, least, most, in)) return NULL;
    if (mpz_cmp(in[0], in[1]) >= 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be less than argument #2 ($maximum)");
        return NULL;
    }
    mpz_ptr result = zl_gmp_result(cx, 0), count = zl_gmp_result(cx, 1);
    mpz_sub(count, in[1], in[0]);
    mpz_add_ui(count, count, 1);
    mpz_urandomm(result, random_of(cx)->state, count);
    mpz_add(result, result, in[0]);
    return result_of(cx);
}
