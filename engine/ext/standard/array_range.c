// range().
#include "ext/standard/arrays.h"

#include <math.h>

typedef struct bound {
    enum { BOUND_INT, BOUND_FLOAT, BOUND_LETTER, BOUND_DIGIT } kind; // A digit is both a letter and an integer.
    int64_t integer;
    double real;
} bound;

static bool check_finite(zl_context *cx, double real, uint32_t number) {
    if (isfinite(real)) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a finite number, %s provided", isnan(real) ? "NAN" : "INF");
    return false;
}

static bound read_bound(zl_context *cx, zl_value value, uint32_t number) {
    const char *name = number == 1 ? "start" : "end";
    const zl_string *text = zl_is(value, ZL_STRING) ? value.string : NULL;
    if (text && text->length == 0) {
        zl_warn(cx, "Argument #%u ($%s) must not be empty, casted to 0", number, name);
        return (bound){BOUND_INT};
    }
    if (text) value = zl_numeric_value(text);
    if (value.tag == ZL_INT) {
        return (bound){text && text->length == 1 ? BOUND_DIGIT : BOUND_INT, value.integer, (double)value.integer};
    }
    if (value.tag == ZL_FLOAT) return (bound){BOUND_FLOAT, 0, check_finite(cx, value.real, number) ? value.real : 0};
    if (text->length > 1)
        zl_warn(cx, "Argument #%u ($%s) must be a single byte, subsequent bytes are ignored", number, name);
    return (bound){BOUND_LETTER};
}

static bool check_step(zl_context *cx, bool exceeds_span, bool goes_the_wrong_way) {
    if (goes_the_wrong_way) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than 0 for increasing ranges");
    } else if (exceeds_span) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          "must be less than the range spanned by argument #1 ($start) and argument #2 ($end)");
    }
    return !exceeds_span && !goes_the_wrong_way;
}

static zl_array *integer_range(zl_context *cx, int64_t start, int64_t end, uint64_t step, bool is_negative) {
    uint64_t span = start > end ? (uint64_t)start - (uint64_t)end : (uint64_t)end - (uint64_t)start;
    if (span && !check_step(cx, span < step, is_negative && start < end)) return NULL;
    uint64_t steps = span / step;
    if (steps >= ZL_ARRAY_MAX_SIZE - 1) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "The supplied range exceeds the maximum array size by %" PRIu64 " elements: start=%" PRId64
                 ", end=%" PRId64 ", step=%" PRIu64 ". Calculated size: %" PRIu64 ". Maximum size: %d.",
                 steps - (ZL_ARRAY_MAX_SIZE - 1), start < end ? start : end, start < end ? end : start, step, steps,
                 ZL_ARRAY_MAX_SIZE);
        return NULL;
    }
    zl_array *list = zl_array_new(cx, steps + 1);
    zl_value *out = list->values;
    for (uint64_t i = 0, value = (uint64_t)start; i <= steps; i++, value += start > end ? -step : step) {
        *out++ = zl_int((int64_t)value);
    }
    return zl_list_end(list, out);
}

static zl_array *float_range(zl_context *cx, double start, double end, double step, bool is_negative) {
    double span = fabs(end - start);
    if (span && !check_step(cx, span < step, is_negative && start < end)) return NULL;
    double size = span / step + 1;
    if (size >= ZL_ARRAY_MAX_SIZE) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "The supplied range exceeds the maximum array size by %.1f elements: start=%.1f, end=%.1f, "
                 "step=%.1f. Max size: %d",
                 size - ZL_ARRAY_MAX_SIZE, fmin(start, end), fmax(start, end), step, ZL_ARRAY_MAX_SIZE);
        return NULL;
    }
    size_t count = (size_t)round(size);
    zl_array *list = zl_array_new(cx, count);
    for (size_t i = 0; i < count; i++) {
        double value = start > end ? start - (double)i * step : start + (double)i * step;
        if (start > end ? value < end : value > end) break;
        zl_array_push(cx, list, zl_float(i ? value : start));
    }
    return list;
}

static zl_array *letter_range(zl_context *cx, const zl_string *start, const zl_string *end, uint64_t step,
                              bool is_negative) {
    zl_array *list = integer_range(cx, (unsigned char)start->bytes[0], (unsigned char)end->bytes[0], step, is_negative);
    for (uint32_t i = 0; list && i < list->used; i++) {
        list->values[i] = zl_string_value(zl_byte_string((char)list->values[i].integer));
    }
    return list;
}

static void warn_about_letters(zl_context *cx, bound from, bound to) {
    if (from.kind >= BOUND_LETTER && to.kind >= BOUND_LETTER) {
        zl_warn(cx, "Argument #3 ($step) must be of type int when generating an array of characters, inputs converted "
                    "to 0");
        return;
    }
    const char *letter = from.kind == BOUND_LETTER ? "#1 ($start)" : "#2 ($end)";
    zl_warn(cx,
            "Argument %s must be a single byte string if argument %s is a single byte string, argument %s converted "
            "to 0",
            from.kind == BOUND_LETTER ? "#2 ($end)" : "#1 ($start)", letter, letter);
}

//@ function range(string|int|float $start, string|int|float $end, int|float $step = 1): array
static zl_array *fn_range(zl_context *cx, zl_value start, zl_value end, zl_value step) {
    double real_step = zl_to_float(cx, step);
    if (!check_finite(cx, real_step, 3)) return NULL;
    if (real_step == 0 || (step.tag == ZL_INT && step.integer == INT64_MIN)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          real_step ? "must be greater than -9223372036854775808" : "cannot be 0");
        return NULL;
    }
    bool is_negative = real_step < 0;
    real_step = fabs(real_step);
    bool is_whole = step.tag == ZL_INT || (zl_float_fits_int(real_step) && real_step == floor(real_step));
    uint64_t whole_step = step.tag == ZL_INT ? (uint64_t)imaxabs(step.integer) : is_whole ? (uint64_t)real_step : 0;

    bound from = read_bound(cx, start, 1);
    bound to = cx->exception ? from : read_bound(cx, end, 2);
    if (cx->exception) return NULL;
    if (from.kind >= BOUND_LETTER && to.kind >= BOUND_LETTER && is_whole) {
        return letter_range(cx, start.string, end.string, whole_step, is_negative);
    }
    if (from.kind == BOUND_LETTER || to.kind == BOUND_LETTER) warn_about_letters(cx, from, to);
    if (from.kind == BOUND_FLOAT || to.kind == BOUND_FLOAT || !is_whole) {
        return float_range(cx, from.real, to.real, real_step, is_negative);
    }
    return integer_range(cx, from.integer, to.integer, whole_step, is_negative);
}
