// PHP's arithmetic, bitwise and string operators, on operands of any type.
#include "value/convert.h"

#include <math.h>

const char *zl_operator_symbol(zl_operator operation) {
    static const char symbols[][3] = {"+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "^", "."};
    return symbols[operation];
}

static double as_float(zl_value number) {
    return number.tag == ZL_INT ? (double)number.integer : number.real;
}

static zl_value power(zl_context *cx, zl_value base, zl_value exponent) {
    if (as_float(base) == 0 && as_float(exponent) < 0) {
        zl_raise(cx, ZL_E_DEPRECATED, "Power of base 0 and negative exponent is deprecated");
    }
    if (base.tag != ZL_INT || exponent.tag != ZL_INT || exponent.integer < 0) {
        return zl_float(pow(as_float(base), as_float(exponent)));
    }
    // By squaring, until something overflows; the rest is done in floats from that point.
    int64_t result = 1;
    int64_t square = base.integer;
    for (int64_t left = exponent.integer; left > 0;) {
        int64_t product;
        if (left % 2) {
            left--;
            if (__builtin_mul_overflow(result, square, &product)) {
                return zl_float((double)result * (double)square * pow((double)square, (double)left));
            }
            result = product;
        } else {
            left /= 2;
            if (__builtin_mul_overflow(square, square, &product)) {
                return zl_float((double)result * pow((double)square * (double)square, (double)left));
            }
            square = product;
        }
    }
    return zl_int(result);
}

static zl_value arithmetic(zl_context *cx, zl_operator operation, zl_value left, zl_value right) {
    bool ints = left.tag == ZL_INT && right.tag == ZL_INT;
    int64_t result;
    switch (operation) {
    case ZL_ADD:
        if (ints && !__builtin_add_overflow(left.integer, right.integer, &result)) return zl_int(result);
        return zl_float(as_float(left) + as_float(right));
    case ZL_SUBTRACT:
        if (ints && !__builtin_sub_overflow(left.integer, right.integer, &result)) return zl_int(result);
        return zl_float(as_float(left) - as_float(right));
    case ZL_MULTIPLY:
        if (ints && !__builtin_mul_overflow(left.integer, right.integer, &result)) return zl_int(result);
        return zl_float(as_float(left) * as_float(right));
    case ZL_DIVIDE:
        if (as_float(right) == 0) {
            zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Division by zero");
            return zl_undefined();
        }
        if (ints && !(right.integer == -1 && left.integer == INT64_MIN) && left.integer % right.integer == 0) {
            return zl_int(left.integer / right.integer);
        }
        return zl_float(as_float(left) / as_float(right));
    default: return power(cx, left, right);
    }
}

static zl_value integer_operation(zl_context *cx, zl_operator operation, int64_t left, int64_t right) {
    switch (operation) {
    case ZL_BIT_AND: return zl_int(left & right);
    case ZL_BIT_OR: return zl_int(left | right);
    case ZL_BIT_XOR: return zl_int(left ^ right);
    case ZL_MODULO:
        if (right != 0) return zl_int(right == -1 ? 0 : left % right);
        zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "Modulo by zero");
        return zl_undefined();
    default:
        if (right < 0) {
            zl_throw(cx, ZL_ARITHMETIC_ERROR, "Bit shift by negative number");
            return zl_undefined();
        }
        if (operation == ZL_SHIFT_RIGHT) return zl_int(left >> (right < 64 ? right : 63));
        return zl_int(right < 64 ? (int64_t)((uint64_t)left << right) : 0);
    }
}

static zl_value string_bits(zl_context *cx, zl_operator operation, const zl_string *left, const zl_string *right) {
    const zl_string *longer = left->length >= right->length ? left : right;
    size_t common = zl_min_size(left->length, right->length);
    zl_string *result = zl_string_blank(cx, operation == ZL_BIT_OR ? longer->length : common);
    for (size_t i = 0; i < common; i++) {
        int first = left->bytes[i];
        int second = right->bytes[i];
        int bits = operation == ZL_BIT_OR ? first | second : first & second;
        result->bytes[i] = (char)(operation == ZL_BIT_XOR ? first ^ second : bits);
    }
    memcpy(result->bytes + common, longer->bytes + common, result->length - common);
    return zl_string_value(result);
}

// Undefined when the operand's type has no number, or on an exception.
static zl_value numeric_operand(zl_context *cx, zl_value value) {
    switch (zl_kind_of(value)) {
    case ZL_ARRAY:
    case ZL_RESOURCE: return zl_undefined();
    case ZL_OBJECT: {
        const zl_object_handlers *handlers = value.object->class->handlers;
        return handlers->cast ? handlers->cast(cx, value.object, ZL_NULL) : zl_undefined();
    }
    case ZL_STRING: {
        bool trailing;
        zl_value number = zl_parse_number(value.string->bytes, value.string->length, &trailing);
        if (trailing) zl_raise(cx, ZL_E_WARNING, "A non-numeric value encountered");
        return cx->exception ? zl_undefined() : number;
    }
    default: return zl_to_number(cx, value);
    }
}

static zl_value integer_operand(zl_context *cx, zl_value value) {
    zl_value number = numeric_operand(cx, value);
    if (number.tag != ZL_FLOAT) return number;
    bool is_text = zl_is(value, ZL_STRING);
    int64_t integer = is_text ? zl_float_to_int_saturated(number.real) : zl_float_to_int_implicit(cx, number.real);
    if (is_text && (double)integer != number.real) {
        zl_raise(cx, ZL_E_DEPRECATED, "Implicit conversion from float-string \"%s\" to int loses precision",
                 value.string->bytes);
    }
    return cx->exception ? zl_undefined() : zl_int(integer);
}

static zl_value concatenate(zl_context *cx, zl_value left, zl_value right) {
    zl_string *first = zl_to_string(cx, left);
    zl_string *second = cx->exception ? zl_empty_string() : zl_to_string(cx, right);
    zl_value result = cx->exception ? zl_undefined() : zl_string_value(zl_string_concat(cx, first, second));
    zl_string_release(cx, first);
    zl_string_release(cx, second);
    return result;
}

void zl_array_union(zl_context *cx, zl_array *array, const zl_array *other) {
    ZL_ARRAY_EACH (other, position) {
        zl_value key = zl_array_key_at(other, position);
        if (zl_array_find_key(array, key)) continue;
        zl_array_add_new(cx, array, key, zl_retain_element(other->values[position]));
    }
}

static zl_value overloaded(zl_context *cx, zl_operator operation, zl_value owner, zl_value left, zl_value right) {
    if (owner.tag != ZL_TAG_OBJECT || !owner.object->class->handlers->operate) return zl_undefined();
    return owner.object->class->handlers->operate(cx, operation, left, right);
}

static zl_value operate(zl_context *cx, zl_operator operation, zl_value left, zl_value right) {
    if (operation == ZL_CONCAT) return concatenate(cx, left, right);
    if (operation == ZL_ADD && zl_is(left, ZL_ARRAY) && zl_is(right, ZL_ARRAY)) {
        if (right.array->count == 0) return zl_retain(left);
        zl_array *sum = zl_array_copy(cx, left.array);
        zl_array_union(cx, sum, right.array);
        return zl_array_value(sum);
    }
    if (operation >= ZL_BIT_AND && zl_is(left, ZL_STRING) && zl_is(right, ZL_STRING)) {
        return string_bits(cx, operation, left.string, right.string);
    }
    zl_value result = overloaded(cx, operation, left, left, right);
    if (!zl_is_defined(result) && !cx->exception) result = overloaded(cx, operation, right, left, right);
    if (zl_is_defined(result) || cx->exception) return result;

    bool integral = operation >= ZL_MODULO && operation != ZL_POWER;
    zl_value (*convert)(zl_context *, zl_value) = integral ? integer_operand : numeric_operand;
    zl_value first = convert(cx, left);
    zl_value second = zl_is_defined(first) ? convert(cx, right) : first;
    if (zl_is_defined(second)) {
        if (integral) return integer_operation(cx, operation, first.integer, second.integer);
        return arithmetic(cx, operation, first, second);
    }
    if (!cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "Unsupported operand types: %s %s %s", zl_type_name(left),
                 zl_operator_symbol(operation), zl_type_name(right));
    }
    return zl_undefined();
}

zl_value zl_operate(zl_context *cx, zl_operator operation, zl_value left, zl_value right) {
    left = zl_retain(zl_deref(left)); // Converting one operand can run PHP code that drops the other.
    right = zl_retain(zl_deref(right));
    zl_value result = operate(cx, operation, left, right);
    zl_release(cx, left);
    zl_release(cx, right);
    return result;
}

zl_value zl_bit_not(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_INT) return zl_int(~value.integer);
    if (value.tag == ZL_FLOAT) return zl_int(~zl_float_to_int_implicit(cx, value.real));
    if (zl_is(value, ZL_STRING)) {
        zl_string *result = zl_string_blank(cx, value.string->length);
        for (size_t i = 0; i < result->length; i++)
            result->bytes[i] = (char)~value.string->bytes[i];
        return zl_string_value(result);
    }
    zl_value result = overloaded(cx, ZL_BIT_XOR, value, value, zl_int(-1));
    if (!zl_is_defined(result) && !cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot perform bitwise not on %s", zl_value_name(value));
    }
    return result;
}

zl_string *zl_string_increment(zl_context *cx, const zl_string *string) {
    zl_string *result = zl_string_blank(cx, string->length);
    memcpy(result->bytes, string->bytes, string->length);
    for (size_t i = result->length; i-- > 0;) {
        char *byte = &result->bytes[i];
        if (*byte == 'z' || *byte == 'Z' || *byte == '9') {
            *byte = (char)(*byte == '9' ? '0' : *byte - ('z' - 'a'));
            continue;
        }
        if (zl_is_digit(*byte) || zl_lower(*byte) != zl_upper(*byte)) ++*byte;
        return result;
    }
    zl_string *longer = zl_string_concat(cx, zl_byte_string(result->bytes[0] == '0' ? '1' : result->bytes[0]), result);
    zl_string_release(cx, result);
    return longer;
}

static zl_value step_text(zl_context *cx, zl_string *text, int step) {
    zl_value result;
    const char *message;
    if (step > 0) {
        result = zl_string_value(text->length ? zl_string_increment(cx, text) : zl_byte_string('1'));
        message = "Increment on non-numeric string is deprecated, use str_increment() instead";
    } else if (text->length == 0) {
        result = zl_int(-1);
        message = "Decrement on empty string is deprecated as non-numeric";
    } else {
        result = zl_string_value(zl_string_retain(text));
        message = "Decrement on non-numeric string has no effect and is deprecated";
    }
    zl_raise(cx, ZL_E_DEPRECATED, "%s", message);
    if (!cx->exception) return result;
    zl_release(cx, result);
    return zl_undefined();
}

zl_value zl_step(zl_context *cx, zl_value value, int step) {
    value = zl_deref(value);
    zl_value number = zl_is(value, ZL_STRING) ? zl_numeric_value(value.string) : value;
    if (number.tag == ZL_INT || number.tag == ZL_FLOAT) return arithmetic(cx, ZL_ADD, number, zl_int(step));
    if (zl_is(value, ZL_STRING)) return step_text(cx, value.string, step);
    if (zl_kind_of(value) <= ZL_NULL && step > 0) return zl_int(1);
    if (zl_kind_of(value) <= ZL_TRUE) {
        zl_raise(cx, ZL_E_WARNING, "%s on type %s has no effect, this will change in the next major version of PHP",
                 step > 0 ? "Increment" : "Decrement", zl_type_name(value));
        return zl_is_defined(value) ? value : zl_null();
    }
    zl_value result = overloaded(cx, step > 0 ? ZL_ADD : ZL_SUBTRACT, value, value, zl_int(1));
    if (zl_is_defined(result) || cx->exception) return result;
    number = numeric_operand(cx, value);
    if (zl_is_defined(number)) return arithmetic(cx, ZL_ADD, number, zl_int(step));
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot %s %s", step > 0 ? "increment" : "decrement", zl_type_name(value));
    return zl_undefined();
}
