// Numbers in bases from 2 to 36.
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <math.h>

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

// A float once it outgrows an int.
ZL_INLINE zl_value read_number(zl_context *cx, const zl_string *text, unsigned base) {
    const char *at = text->bytes, *end = zl_string_end(text);
    while (at < end && zl_is_white_space(*at))
        at++;
    while (at < end && zl_is_white_space(end[-1]))
        end--;
    char prefix = base == 16 ? 'x' : base == 8 ? 'o' : 'b';
    if ((base == 16 || base == 8 || base == 2) && end - at >= 2 && at[0] == '0' && zl_lower(at[1]) == prefix) at += 2;
    zl_value number = zl_int(0);
    bool ignored = false;
    for (; at < end; at++) {
        unsigned digit = zl_digit_value(*at);
        int64_t next;
        if (digit >= base) {
            ignored = true;
        } else if (number.tag == ZL_INT && !__builtin_mul_overflow(number.integer, base, &next) &&
                   !__builtin_add_overflow(next, digit, &next)) {
            number.integer = next;
        } else {
            number = zl_float((number.tag == ZL_INT ? (double)number.integer : number.real) * base + digit);
        }
    }
    if (ignored) {
        zl_raise(cx, ZL_E_DEPRECATED, "Invalid characters passed for attempted conversion, these have been ignored");
    }
    return number;
}

ZL_INLINE zl_string *write_integer(zl_context *cx, uint64_t number, unsigned base) {
    char text[64], *end = text + sizeof text, *start = end;
    do {
        *--start = digits[number % base];
    } while (number /= base);
    return zl_text_value(cx, start, (size_t)(end - start)).string;
}

static zl_string *write_float(zl_context *cx, double number, unsigned base) {
    if (isinf(number)) {
        zl_throw(cx, ZL_VALUE_ERROR, "An infinite value cannot be converted to base %u", base);
        return NULL;
    }
    char text[64], *end = text + sizeof text, *start = end;
    do {
        *--start = digits[(int)fmod(number, base)];
        number = floor(number / base);
    } while (start > text && number >= 1);
    return zl_string_new(cx, start, (size_t)(end - start));
}

//@ pure function bindec(string $binary_string): int|float
static zl_value fn_bindec(zl_context *cx, zl_string *text) {
    return read_number(cx, text, 2);
}

//@ pure function octdec(string $octal_string): int|float
static zl_value fn_octdec(zl_context *cx, zl_string *text) {
    return read_number(cx, text, 8);
}

//@ pure function hexdec(string $hex_string): int|float
static zl_value fn_hexdec(zl_context *cx, zl_string *text) {
    return read_number(cx, text, 16);
}

//@ pure function decbin(int $num): string
static zl_string *fn_decbin(zl_context *cx, int64_t number) {
    return write_integer(cx, (uint64_t)number, 2);
}

//@ pure function decoct(int $num): string
static zl_string *fn_decoct(zl_context *cx, int64_t number) {
    return write_integer(cx, (uint64_t)number, 8);
}

//@ pure function dechex(int $num): string
static zl_string *fn_dechex(zl_context *cx, int64_t number) {
    return write_integer(cx, (uint64_t)number, 16);
}

static bool check_base(zl_context *cx, int64_t base, uint32_t number) {
    if (base >= 2 && base <= 36) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between 2 and 36 (inclusive)");
    return false;
}

//@ pure function base_convert(string $num, int $from_base, int $to_base): string
static zl_string *fn_base_convert(zl_context *cx, zl_string *text, int64_t from, int64_t to) {
    if (!check_base(cx, from, 2) || !check_base(cx, to, 3)) return NULL;
    zl_value number = read_number(cx, text, (unsigned)from);
    if (zl_is(number, ZL_FLOAT)) return write_float(cx, number.real, (unsigned)to);
    return write_integer(cx, (uint64_t)number.integer, (unsigned)to);
}
