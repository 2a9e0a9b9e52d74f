// Numbers to and from text, whatever the locale.
#include "base/number.h"
#include "base/digits.h"

#include <float.h>
#include <math.h>

char *zl_format_int(char *end, int64_t number) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    for (; rest >= 100; rest /= 100)
        memcpy(end -= 2, &pairs[rest % 100 * 2], 2);
    if (rest >= 10) {
        memcpy(end -= 2, &pairs[rest * 2], 2);
    } else {
        *--end = (char)('0' + rest);
    }
    if (number < 0) *--end = '-';
    return end;
}

// A float's exact decimal expansion has as many decimals as its binary one has places. Negative for an even integer.
static int binary_places(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7ff);
    uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (uint64_t)(exponent != 0) << 52;
    return 1075 - (exponent ? exponent : 1) - __builtin_ctzll(mantissa);
}

static void strip_zeros(zl_digits *digits) {
    while (digits->length > 0 && digits->text[digits->length - 1] == '0')
        digits->length--;
}

// When the library has rounded a tie up to an odd digit, the even neighbour is one below.
static void break_tie(zl_digits *digits, double number, zl_digits_mode mode, int count) {
    int decimals = mode == ZL_DIGITS_DECIMALS ? count : count - digits->point;
    // Half of 10^-decimals has that many places and one more; with a fraction, that alone makes a tie.
    if (binary_places(number) != decimals + 1 || digits->length - digits->point != decimals) return;
    if (digits->length == 0 || digits->text[digits->length - 1] % 2 == 0) return;
    if (decimals < 0 && (decimals < -22 || fmod(number, pow(10, -decimals) / 2) != 0)) return;
    digits->text[digits->length - 1]--;
}

void zl_round_to_digits(zl_digits *digits, double number, zl_digits_mode mode, int count) {
    zl_float_digits(digits, number, mode, count);
    if (mode != ZL_DIGITS_SHORTEST && number != 0) break_tie(digits, number, mode, count);
    strip_zeros(digits);
    if (digits->length == 0) {
        digits->text[0] = '0';
        digits->length = digits->point = 1;
    }
}

// Up to DBL_DIG digits, the shortest form is also the rounded one if it fits, and it is much cheaper to find.
static void significant_digits(zl_digits *digits, double number, int precision) {
    if (precision < 0 || (precision <= DBL_DIG && fabs(number) >= DBL_MIN)) {
        zl_round_to_digits(digits, number, ZL_DIGITS_SHORTEST, 0);
        if (precision < 0 || digits->length <= precision) return;
    }
    zl_round_to_digits(digits, number, ZL_DIGITS_SIGNIFICANT, precision);
}

static char *append(char *out, const char *bytes, int length) {
    return (char *)memcpy(out, bytes, (size_t)length) + length;
}

static char *append_zeros(char *out, int count) {
    return (char *)memset(out, '0', (size_t)count) + count;
}

static char *append_int(char *out, int64_t number) {
    char text[ZL_INT_TEXT_SIZE];
    char *start = zl_format_int(text + sizeof text, number);
    return append(out, start, (int)(text + sizeof text - start));
}

static char *append_scientific(char *out, const zl_digits *digits) {
    *out++ = digits->text[0];
    *out++ = '.';
    out = digits->length > 1 ? append(out, digits->text + 1, digits->length - 1) : append_zeros(out, 1);
    *out++ = 'E';
    if (digits->point > 0) *out++ = '+';
    return append_int(out, digits->point - 1);
}

static char *append_general(char *out, double number, int precision) {
    if (isnan(number)) return append(out, "NAN", 3);
    if (signbit(number)) *out++ = '-';
    if (isinf(number)) return append(out, "INF", 3);
    number = fabs(number);
    if ((precision < 0 || precision >= 14) && number < 1e14 && number == (double)(int64_t)number) {
        return append_int(out, (int64_t)number);
    }
    zl_digits digits;
    significant_digits(&digits, number, precision);
    if (digits.point < -3 || digits.point > (precision < 0 ? 17 : precision)) return append_scientific(out, &digits);
    if (digits.point <= 0) return append(append_zeros(append(out, "0.", 2), -digits.point), digits.text, digits.length);
    if (digits.length <= digits.point) {
        return append_zeros(append(out, digits.text, digits.length), digits.point - digits.length);
    }
    out = append(append(out, digits.text, digits.point), ".", 1);
    return append(out, digits.text + digits.point, digits.length - digits.point);
}

size_t zl_format_float(char text[ZL_FLOAT_TEXT_SIZE], double number, int precision) {
    if (precision == 0) precision = 1;
    char *end = append_general(text, number, precision > ZL_DIGITS_LIMIT ? ZL_DIGITS_LIMIT : precision);
    *end = '\0';
    return (size_t)(end - text);
}

size_t zl_parse_float(const char *text, size_t length, double *number) {
    *number = 0;
    size_t sign = length > 0 && (text[0] == '-' || text[0] == '+');
    if (sign == length || !(zl_is_digit(text[sign]) || text[sign] == '.')) return 0;
    size_t read = zl_read_unsigned_float(text + sign, length - sign, number);
    if (read == 0) return 0;
    if (text[0] == '-') *number = -*number;
    return sign + read;
}
