// The orders that arrays can be sorted in.
#include "ext/standard/sorting.h"
#include "ext/standard/text.h"

static int sign_of(int64_t number) {
    return (number > 0) - (number < 0);
}

// Compares the runs of digits at two places and moves past them. One that starts with a zero is read as a fraction.
static int compare_digits(const char **left, const char **right) {
    bool is_fraction = **left == '0' || **right == '0';
    int first_difference = 0;
    for (; zl_is_digit(**left) && zl_is_digit(**right); ++*left, ++*right) {
        if (!first_difference) first_difference = sign_of(**left - **right);
        if (first_difference && is_fraction) return first_difference;
    }
    return zl_is_digit(**left) ? 1 : zl_is_digit(**right) ? -1 : first_difference;
}

static const char *skip_leading_zeros(const char *text) {
    while (text[0] == '0' && zl_is_digit(text[1]))
        text++;
    return text;
}

int zl_compare_naturally(const zl_string *left_string, const zl_string *right_string, bool fold_case) {
    if (!left_string->length || !right_string->length) return (left_string->length > 0) - (right_string->length > 0);
    const char *left = skip_leading_zeros(left_string->bytes);
    const char *right = skip_leading_zeros(right_string->bytes);
    const char *left_end = zl_string_end(left_string);
    const char *right_end = zl_string_end(right_string);
    for (; left < left_end && right < right_end; left++, right++) {
        while (zl_is_white_space(*left))
            left++;
        while (zl_is_white_space(*right))
            right++;
        if (zl_is_digit(*left) && zl_is_digit(*right)) {
            int result = compare_digits(&left, &right);
            if (result) return result;
            if (left == left_end || right == right_end) break;
        }
        unsigned char left_byte = (unsigned char)(fold_case ? zl_upper(*left) : *left);
        unsigned char right_byte = (unsigned char)(fold_case ? zl_upper(*right) : *right);
        if (left_byte != right_byte) return left_byte < right_byte ? -1 : 1;
    }
    return (left < left_end) - (right < right_end);
}

//@ pure function strnatcmp(string $string1, string $string2): int
static int64_t fn_strnatcmp(zl_context *cx, zl_string *left, zl_string *right) {
    return zl_compare_naturally(left, right, false);
}

//@ pure function strnatcasecmp(string $string1, string $string2): int
static int64_t fn_strnatcasecmp(zl_context *cx, zl_string *left, zl_string *right) {
    return zl_compare_naturally(left, right, true);
}

static int compare_folded(const zl_string *left, const zl_string *right) {
    for (size_t i = 0; i < left->length && i < right->length; i++) {
        int difference = (unsigned char)zl_lower(left->bytes[i]) - (unsigned char)zl_lower(right->bytes[i]);
        if (difference) return difference;
    }
    return (left->length > right->length) - (left->length < right->length);
}

static int compare_texts(const zl_string *left, const zl_string *right, int64_t flags) {
    switch (flags & ~SORT_FLAG_CASE) {
    case SORT_NATURAL: return zl_compare_naturally(left, right, flags & SORT_FLAG_CASE);
    case SORT_LOCALE_STRING: return strcoll(left->bytes, right->bytes);
    default: return flags & SORT_FLAG_CASE ? compare_folded(left, right) : zl_string_compare(left, right);
    }
}

static int compare_as_text(zl_context *cx, zl_order *order, zl_sort_item left_item, zl_sort_item right_item) {
    if (ZL_LIKELY(zl_is(zl_item_value(left_item), ZL_STRING) && zl_is(zl_item_value(right_item), ZL_STRING))) {
        return compare_texts(left_item.payload, right_item.payload, order->flags);
    }
    zl_string *left = zl_to_string(cx, zl_item_value(left_item));
    zl_string *right = zl_to_string(cx, zl_item_value(right_item));
    int result = compare_texts(left, right, order->flags);
    zl_string_release(cx, left);
    zl_string_release(cx, right);
    return result;
}

static int compare_as_numbers(zl_context *cx, zl_order *order, zl_sort_item left_item, zl_sort_item right_item) {
    double left = zl_to_float(cx, zl_item_value(left_item));
    double right = zl_to_float(cx, zl_item_value(right_item));
    return left == right ? 0 : left < right ? -1 : 1;
}

static int compare_regularly(zl_context *cx, zl_order *order, zl_sort_item left_item, zl_sort_item right_item) {
    int result = zl_compare(cx, zl_item_value(left_item), zl_item_value(right_item));
    zl_value left = zl_deref(zl_item_value(left_item));
    zl_value right = zl_deref(zl_item_value(right_item));
    if (result != 1 || !zl_is(right, ZL_OBJECT) || !(right.object->class->flags & ZL_CLASS_ENUM)) return result;
    // Enum cases have no order, but array_unique() needs equal ones side by side.
    return zl_is(left, ZL_OBJECT) ? sign_of((int64_t)left.object->handle - right.object->handle) : -1;
}

zl_order zl_order_of_flags(int64_t flags, bool descending) {
    switch (flags & ~SORT_FLAG_CASE) {
    case SORT_NUMERIC: return (zl_order){compare_as_numbers, SORT_NUMERIC, descending};
    case SORT_STRING:
    case SORT_NATURAL:
    case SORT_LOCALE_STRING: return (zl_order){compare_as_text, flags, descending};
    default: return (zl_order){compare_regularly, SORT_REGULAR, descending};
    }
}

// Takes the result over.
static int sign_of_result(zl_context *cx, zl_value result) {
    int sign = zl_is_defined(result) ? sign_of(zl_to_int(cx, result)) : 0;
    zl_release(cx, result);
    return sign;
}

static int compare_by_callback(zl_context *cx, zl_order *order, zl_sort_item left, zl_sort_item right) {
    zl_value result = zl_call(cx, order->callback, 2, (zl_value[]){zl_item_value(left), zl_item_value(right)});
    if (ZL_LIKELY(result.tag == ZL_INT)) return sign_of(result.integer);
    if (!zl_is_bool(result) || order->unstable) return sign_of_result(cx, result);
    if (!order->has_complained) {
        order->has_complained = true;
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Returning bool from comparison function is deprecated, return an integer less than, equal to, or "
                    "greater than zero");
    }
    if (result.tag == ZL_TRUE || cx->exception) return 1;
    // False does not tell "less" from "equal"; asking the other way round does.
    return -sign_of_result(cx,
                           zl_call(cx, order->callback, 2, (zl_value[]){zl_item_value(right), zl_item_value(left)}));
}

zl_order zl_order_of_callback(const zl_callable *callback) {
    return (zl_order){compare_by_callback, .callback = callback};
}
