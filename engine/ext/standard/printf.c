// The printf family and number_format()'s layout.
#include "base/digits.h"
#include "base/number.h"
#include "ext/standard/format.h"
#include "ext/standard/locale.h"
#include "ext/standard/text.h"

#include <limits.h>
#include <math.h>

enum { NEXT_ARGUMENT = -1, BAD_ARGUMENT = -2, MOST_DECIMALS = 53 };

typedef struct specification {
    char padding;
    bool left_aligned;
    bool always_signed;
    bool has_precision;
    bool truncates; // The precision was given in digits or by an argument.
    int precision;
    size_t width;
} specification;

typedef struct format_state {
    zl_buffer out;
    const char *at;
    const char *end;
    zl_arguments values;
    int next;   // Argument.
    int needed; // One more than the highest argument that was missing.
} format_state;

// Zeros go after a number's sign.
static void add_padded(zl_context *cx, zl_buffer *out, const specification *spec, const char *text, size_t length,
                       bool is_number) {
    size_t missing = spec->width > length ? spec->width - length : 0;
    if (missing && !spec->left_aligned) {
        if (is_number && spec->padding == '0' && (*text == '-' || *text == '+')) {
            zl_buffer_add_byte(cx, out, *text++);
            length--;
        }
        zl_buffer_fill(cx, out, spec->padding, missing);
    }
    zl_buffer_add_span(cx, out, text, text + length);
    if (spec->left_aligned) zl_buffer_fill(cx, out, spec->padding, missing);
}

// Backwards, as zl_format_int() does.
static char *write_unsigned(char *end, uint64_t number) {
    if (number <= INT64_MAX) return zl_format_int(end, (int64_t)number);
    end[-1] = (char)('0' + number % 10);
    return zl_format_int(end - 1, (int64_t)(number / 10));
}

static void add_decimal(zl_context *cx, zl_buffer *out, specification *spec, int64_t number, bool is_signed) {
    char text[ZL_INT_TEXT_SIZE], *end = text + sizeof text;
    char *start = is_signed ? zl_format_int(end, number) : write_unsigned(end, (uint64_t)number);
    if (is_signed && spec->always_signed && number >= 0) *--start = '+';
    if (spec->left_aligned && spec->padding == '0') spec->padding = ' '; // Zeros would change the number.
    add_padded(cx, out, spec, start, (size_t)(end - start), true);
}

static void add_bits(zl_context *cx, zl_buffer *out, const specification *spec, uint64_t number, int shift,
                     const char *digits) {
    char text[64], *end = text + sizeof text, *start = end;
    do {
        *--start = digits[number & ((1U << shift) - 1)];
    } while (number >>= shift);
    add_padded(cx, out, spec, start, spec->truncates ? 0 : (size_t)(end - start), false);
}

static char digit_at(const zl_digits *digits, int64_t index) {
    return index >= 0 && index < digits->length ? digits->text[index] : '0';
}

// Amounts of money and the like take no long arithmetic: scaled, they are integers that a float holds exactly.
static void fixed_digits(zl_digits *digits, double magnitude, int decimals) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    if (decimals < (int)ZL_COUNT_OF(powers) && magnitude * powers[decimals] < 1e12) {
        double scaled = magnitude * powers[decimals];
        int64_t nearest = (int64_t)(scaled + 0.5);
        if (fabs(scaled - (double)nearest) < 0.499) {
            char text[ZL_INT_TEXT_SIZE], *start = zl_format_int(text + sizeof text, nearest);
            digits->length = (int)(text + sizeof text - start);
            digits->point = digits->length - decimals;
            zl_append(digits->text, start, (size_t)digits->length);
            return;
        }
    }
    zl_round_to_digits(digits, magnitude, ZL_DIGITS_DECIMALS, decimals);
}

static char *write_fixed(char *out, double magnitude, int decimals, char point) {
    zl_digits digits;
    fixed_digits(&digits, magnitude, decimals);
    for (int i = digits.point > 0 ? 0 : digits.point - 1; i < digits.point + decimals; i++) {
        if (i == digits.point) *out++ = point;
        *out++ = digit_at(&digits, i);
    }
    return out;
}

static char *write_scientific(char *out, double magnitude, int decimals, char point, char letter) {
    zl_digits digits;
    zl_round_to_digits(&digits, magnitude, ZL_DIGITS_SIGNIFICANT, decimals + 1);
    for (int i = 0; i <= decimals; i++) {
        if (i == 1) *out++ = point;
        *out++ = digit_at(&digits, i);
    }
    *out++ = letter;
    if (digits.point > 0) *out++ = '+';
    char text[ZL_INT_TEXT_SIZE], *start = zl_format_int(text + sizeof text, digits.point - 1);
    return zl_append(out, start, (size_t)(text + sizeof text - start));
}

static char *write_general(char *out, double magnitude, int precision, char point, bool lower) {
    char *end = out + zl_format_float(out, magnitude, precision);
    for (; out < end; out++) {
        if (*out == '.') *out = point;
        if (*out == 'E' && lower) *out = 'e';
    }
    return end;
}

static void add_float(zl_context *cx, zl_buffer *out, const specification *spec, double number, char kind) {
    int precision = spec->has_precision ? spec->precision : 6;
    if (precision > MOST_DECIMALS) {
        zl_complain(cx, ZL_E_NOTICE, "Requested precision of %d digits was truncated to PHP maximum of %d digits",
                    precision, MOST_DECIMALS);
        precision = MOST_DECIMALS;
    }
    if (!isfinite(number)) {
        zl_buffer_add_text(cx, out, isnan(number) ? "NaN" : number > 0 ? "INF" : "-INF");
        return;
    }
    char text[ZL_FLOAT_TEXT_SIZE + 1], *end = text;
    char point = kind == 'f' || zl_lower(kind) == 'g' ? zl_locale_decimal_point(cx) : '.';
    bool general = zl_lower(kind) >= 'g', negative = general ? signbit(number) : number < 0;
    if (negative || spec->always_signed) *end++ = negative ? '-' : '+';
    if (general) {
        end = write_general(end, fabs(number), precision, point, kind >= 'a');
    } else if (zl_lower(kind) == 'f') {
        end = write_fixed(end, fabs(number), precision, point);
    } else {
        end = write_scientific(end, fabs(number), precision, point, kind);
    }
    add_padded(cx, out, spec, text, (size_t)(end - text), true);
}

static void add_string(zl_context *cx, zl_buffer *out, const specification *spec, zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    size_t length = spec->truncates ? zl_min_size(text->length, (size_t)spec->precision) : text->length;
    add_padded(cx, out, spec, text->bytes, length, false);
    zl_string_release(cx, text);
}

// Negative when it is too large.
static int read_number(format_state *formatter) {
    int64_t number = 0;
    for (; zl_is_digit(*formatter->at); formatter->at++) {
        if (number < INT_MAX) number = number * 10 + (*formatter->at - '0');
    }
    return number < INT_MAX ? (int)number : -1;
}

// Reads "2$" if it is there.
static int read_argument_number(zl_context *cx, format_state *formatter) {
    const char *after = formatter->at;
    while (zl_is_digit(*after))
        after++;
    if (*after != '$') return NEXT_ARGUMENT;
    int number = read_number(formatter);
    formatter->at++;
    if (number > 0) return number - 1;
    zl_throw(cx, ZL_VALUE_ERROR, "Argument number specifier must be greater than zero and less than %d", INT_MAX);
    return BAD_ARGUMENT;
}

// Undefined when it is missing, which is reported once the whole format is read.
static zl_value take_argument(format_state *formatter, int index) {
    if (index == NEXT_ARGUMENT) index = formatter->next++;
    if ((uint32_t)index < formatter->values.count) return zl_deref(formatter->values.values[index]);
    if (index >= formatter->needed) formatter->needed = index + 1;
    return zl_undefined();
}

// A width or a precision, in digits or after `*`. False with an exception, or if its argument is missing.
static bool read_size(zl_context *cx, format_state *formatter, const char *what, int least, int *size) {
    int64_t number;
    if (*formatter->at == '*') {
        formatter->at++;
        int index = read_argument_number(cx, formatter);
        zl_value value = index == BAD_ARGUMENT ? zl_undefined() : take_argument(formatter, index);
        if (zl_is_defined(value) && !zl_is(value, ZL_INT)) zl_throw(cx, ZL_VALUE_ERROR, "%s must be an integer", what);
        if (!zl_is(value, ZL_INT)) return false;
        number = value.integer;
    } else {
        number = read_number(formatter);
        least = 0;
    }
    *size = (int)number;
    if (number >= least && number <= INT_MAX) return true;
    zl_throw(cx, ZL_VALUE_ERROR, "%s must be between %d and %d", what, least, INT_MAX);
    return false;
}

static bool read_specification(zl_context *cx, format_state *formatter, specification *spec) {
    for (;; formatter->at++) {
        char flag = *formatter->at;
        if (flag == ' ' || flag == '0') {
            spec->padding = flag;
        } else if (flag == '-') {
            spec->left_aligned = true;
        } else if (flag == '+') {
            spec->always_signed = true;
        } else if (flag != '\'') {
            break;
        } else if (formatter->at + 1 < formatter->end) {
            spec->padding = *++formatter->at;
        } else {
            zl_throw(cx, ZL_VALUE_ERROR, "Missing padding character");
            return false;
        }
    }
    int width;
    if (!read_size(cx, formatter, "Width", 0, &width)) return false;
    spec->width = (size_t)width;
    if (*formatter->at != '.') return true;
    formatter->at++;
    spec->has_precision = true;
    spec->truncates = zl_is_digit(*formatter->at) || *formatter->at == '*';
    return read_size(cx, formatter, "Precision", -1, &spec->precision);
}

static void convert(zl_context *cx, format_state *formatter, specification *spec, zl_value value) {
    zl_buffer *out = &formatter->out;
    char kind = *formatter->at;
    if (spec->precision == -1 && zl_lower(kind) != 'g' && zl_lower(kind) != 'h') {
        zl_throw(cx, ZL_VALUE_ERROR, "Precision -1 is only supported for %%g, %%G, %%h and %%H");
        return;
    }
    if (formatter->at == formatter->end) {
        zl_throw(cx, ZL_VALUE_ERROR, "Missing format specifier at end of string");
        return;
    }
    formatter->at++;
    switch (kind) {
    case 's': add_string(cx, out, spec, value); break;
    case 'd':
    case 'u': add_decimal(cx, out, spec, zl_to_int(cx, value), kind == 'd'); break;
    case 'e' ... 'h':
    case 'E' ... 'H': add_float(cx, out, spec, zl_to_float(cx, value), kind); break;
    case 'c': zl_buffer_add_byte(cx, out, (char)zl_to_int(cx, value)); break;
    case 'b': add_bits(cx, out, spec, (uint64_t)zl_to_int(cx, value), 1, "01"); break;
    case 'o': add_bits(cx, out, spec, (uint64_t)zl_to_int(cx, value), 3, "01234567"); break;
    case 'x': add_bits(cx, out, spec, (uint64_t)zl_to_int(cx, value), 4, "0123456789abcdef"); break;
    case 'X': add_bits(cx, out, spec, (uint64_t)zl_to_int(cx, value), 4, "0123456789ABCDEF"); break;
    case '%': zl_buffer_add_byte(cx, out, '%'); break;
    default: zl_throw(cx, ZL_VALUE_ERROR, "Unknown format specifier \"%c\"", kind);
    }
}

static void format_directive(zl_context *cx, format_state *formatter) {
    if (*formatter->at == '%') {
        zl_buffer_add_byte(cx, &formatter->out, *formatter->at++);
        return;
    }
    specification spec = {.padding = ' '};
    int index = NEXT_ARGUMENT;
    if (!zl_is_letter(*formatter->at)) {
        index = read_argument_number(cx, formatter);
        if (index == BAD_ARGUMENT || !read_specification(cx, formatter, &spec)) return;
    }
    if (*formatter->at == 'l') formatter->at++;
    zl_value value = take_argument(formatter, index);
    if (zl_is_defined(value)) convert(cx, formatter, &spec, value);
}

// `leading` is 0 when the values came in an array.
zl_string *zl_sprintf(zl_context *cx, const zl_string *format, zl_arguments values, uint32_t leading) {
    format_state formatter = {.at = format->bytes, .end = zl_string_end(format), .values = values};
    zl_buffer_reserve(cx, &formatter.out, format->length + 24 * zl_min_size(values.count, 8));
    while (!cx->exception) {
        const char *percent = zl_scan(formatter.at, formatter.end, zl_mark_byte, "%");
        zl_buffer_add_span(cx, &formatter.out, formatter.at, percent);
        if (percent == formatter.end) break;
        formatter.at = percent + 1;
        format_directive(cx, &formatter);
    }
    if (!cx->exception && !formatter.needed) return zl_buffer_finish(cx, &formatter.out);
    zl_buffer_free(cx, &formatter.out);
    if (cx->exception) return NULL;
    if (leading) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%u arguments are required, %u given",
                 (uint32_t)formatter.needed + leading, values.count + leading);
    } else {
        zl_throw(cx, ZL_VALUE_ERROR, "The arguments array must contain %d items, %u given", formatter.needed,
                 values.count);
    }
    return NULL;
}

zl_string *zl_vsprintf(zl_context *cx, const zl_string *format, const zl_array *values) {
    if (values->count == values->used) return zl_sprintf(cx, format, (zl_arguments){values->values, values->count}, 0);
    zl_arguments packed = {zl_alloc_array(cx, values->used, sizeof(zl_value)), 0};
    ZL_ARRAY_EACH (values, position) {
        packed.values[packed.count++] = values->values[position];
    }
    zl_string *result = zl_sprintf(cx, format, packed, 0);
    zl_free(cx, packed.values);
    return result;
}

static int64_t print(zl_context *cx, zl_string *text) {
    if (!text) return 0;
    int64_t length = (int64_t)text->length;
    zl_echo(cx, text);
    zl_string_release(cx, text);
    return length;
}

//@ function sprintf(string $format, mixed ...$values): string
static zl_string *fn_sprintf(zl_context *cx, zl_string *format, zl_arguments values) {
    return zl_sprintf(cx, format, values, 1);
}

//@ function vsprintf(string $format, array $values): string
static zl_string *fn_vsprintf(zl_context *cx, zl_string *format, zl_array *values) {
    return zl_vsprintf(cx, format, values);
}

//@ function printf(string $format, mixed ...$values): int
static int64_t fn_printf(zl_context *cx, zl_string *format, zl_arguments values) {
    return print(cx, zl_sprintf(cx, format, values, 1));
}

//@ function vprintf(string $format, array $values): int
static int64_t fn_vprintf(zl_context *cx, zl_string *format, zl_array *values) {
    return print(cx, zl_vsprintf(cx, format, values));
}

zl_string *zl_number_format(zl_context *cx, zl_value magnitude, bool negative, size_t decimals, const zl_string *point,
                            const zl_string *separator) {
    zl_digits digits;
    if (zl_is(magnitude, ZL_INT)) {
        char text[ZL_INT_TEXT_SIZE], *start = write_unsigned(text + sizeof text, (uint64_t)magnitude.integer);
        digits.length = digits.point = (int)(text + sizeof text - start);
        zl_append(digits.text, start, (size_t)digits.length);
    } else if (isfinite(magnitude.real)) {
        fixed_digits(&digits, magnitude.real, (int)zl_min_size(decimals, 318));
    } else {
        return isnan(magnitude.real) ? ZL_STR("nan") : ZL_STR("inf");
    }
    size_t whole = digits.point > 0 ? (size_t)digits.point : 1;
    size_t length = negative + whole + (decimals ? point->length + decimals : 0);
    zl_string *result = zl_string_alloc(cx, 1, zl_checked_size(cx, (whole - 1) / 3, separator->length, length));
    char *out = result->bytes;
    if (negative) *out++ = '-';
    while (whole > 0) {
        *out++ = digit_at(&digits, digits.point - (int64_t)whole--);
        if (whole && whole % 3 == 0) out = zl_append(out, separator->bytes, separator->length);
    }
    if (decimals) out = zl_append(out, point->bytes, point->length);
    for (size_t i = 0; i < decimals; i++)
        *out++ = digit_at(&digits, digits.point + (int64_t)i);
    return result;
}
