// PHP's comparisons.
#include "value/convert.h"

#include <math.h>

enum { UNORDERED = 1 };

static int compare_ints(int64_t left, int64_t right) {
    return (left > right) - (left < right);
}

static int compare_floats(double left, double right) {
    if (left == right) return 0;
    return left < right ? -1 : 1;
}

static double as_float(zl_value number) {
    return number.tag == ZL_INT ? (double)number.integer : number.real;
}

static int compare_numbers(zl_value left, zl_value right) {
    if (left.tag == ZL_INT && right.tag == ZL_INT) return compare_ints(left.integer, right.integer);
    return compare_floats(as_float(left), as_float(right));
}

static bool overflowed_int(const zl_string *text, zl_value number) {
    return number.tag == ZL_FLOAT && !strpbrk(text->bytes, ".eE");
}

int zl_compare_strings(const zl_string *left, const zl_string *right) {
    if ((unsigned char)left->bytes[0] > '9' || (unsigned char)right->bytes[0] > '9') {
        return zl_string_compare(left, right);
    }
    zl_value first = zl_numeric_value(left);
    zl_value second = zl_is_defined(first) ? zl_numeric_value(right) : first;
    if (!zl_is_defined(second)) return zl_string_compare(left, right);
    int order = compare_numbers(first, second);
    if (order != 0 || (first.tag == ZL_INT && second.tag == ZL_INT)) return order;
    // Equal as floats may only mean that both lost their last digits.
    if (first.tag == ZL_INT) return overflowed_int(right, second) ? compare_floats(0, second.real) : 0;
    if (second.tag == ZL_INT) return overflowed_int(left, first) ? compare_floats(first.real, 0) : 0;
    bool imprecise = isinf(first.real) || (overflowed_int(left, first) && overflowed_int(right, second));
    return imprecise ? zl_string_compare(left, right) : 0;
}

// `sign` is -1 when the string is on the left.
static int compare_number_with_string(zl_context *cx, zl_value number, const zl_string *string, int sign) {
    if (number.tag == ZL_FLOAT && isnan(number.real)) return UNORDERED;
    zl_value other = zl_numeric_value(string);
    if (zl_is_defined(other)) return sign * compare_numbers(number, other);
    zl_string *text = zl_to_string(cx, number);
    int order = zl_string_compare(text, string);
    zl_string_release(cx, text);
    return sign * order;
}

static void throw_recursion(zl_context *cx) {
    zl_throw(cx, ZL_ERROR, "Nesting level too deep - recursive dependency?");
}

static bool enter_array(zl_context *cx, zl_array *array) {
    if (!zl_check_depth(cx)) return false;
    if (zl_array_enter(array)) return true;
    throw_recursion(cx);
    return false;
}

static int compare_arrays(zl_context *cx, zl_array *left, zl_array *right) {
    if (left == right) return 0;
    if (left->count != right->count) return compare_ints(left->count, right->count);
    if (!enter_array(cx, left)) return UNORDERED;
    zl_array_retain(left); // Comparing elements can run PHP code.
    zl_array_retain(right);
    int order = 0;
    ZL_ARRAY_EACH (left, position) {
        const zl_value *other = zl_array_find_key(right, zl_array_key_at(left, position));
        order = other ? zl_compare(cx, left->values[position], *other) : UNORDERED;
        if (order != 0) break;
    }
    zl_array_leave(left);
    zl_array_release(cx, left);
    zl_array_release(cx, right);
    return order;
}

static int compare_properties(zl_context *cx, zl_object *left, zl_object *right) {
    const zl_class *class = left->class;
    for (uint32_t i = 0; i < class->layout_count; i++) {
        uint32_t slot = class->layout[i]->slot;
        if (slot == ZL_NO_SLOT) continue;
        if (zl_is_defined(left->slots[slot]) != zl_is_defined(right->slots[slot])) return UNORDERED;
        int order = zl_is_defined(left->slots[slot]) ? zl_compare(cx, left->slots[slot], right->slots[slot]) : 0;
        if (order != 0) return order;
    }
    return compare_arrays(cx, left->dynamic ? left->dynamic : zl_empty_array(),
                          right->dynamic ? right->dynamic : zl_empty_array());
}

static zl_object *with_state(zl_context *cx, zl_object *object) {
    return object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY) ? zl_lazy_resolve(cx, object) : object;
}

static int compare_objects(zl_context *cx, zl_object *left, zl_object *right) {
    if (left == right) return 0;
    if (left->class != right->class || left->class->flags & ZL_CLASS_ENUM || !zl_check_depth(cx)) return UNORDERED;
    if (left->visiting & ZL_VISIT_COMPARE) {
        throw_recursion(cx);
        return UNORDERED;
    }
    zl_object *first = with_state(cx, left);
    zl_object *second = first ? with_state(cx, right) : NULL;
    if (!second || first->class != second->class) return UNORDERED;
    left->visiting |= ZL_VISIT_COMPARE;
    int order = compare_properties(cx, first, second);
    left->visiting &= ~ZL_VISIT_COMPARE;
    return order;
}

// The object as the other operand's kind, or undefined.
static zl_value cast_for_comparison(zl_context *cx, zl_object *object, zl_value other) {
    if (zl_is_bool(other)) return zl_bool(zl_to_bool(cx, zl_object_value(object)));
    const zl_class *class = object->class;
    zl_kind kind = zl_kind_of(other);
    if (kind != ZL_INT && kind != ZL_FLOAT && kind != ZL_STRING) return zl_undefined();
    zl_value cast = class->handlers->cast ? class->handlers->cast(cx, object, kind) : zl_undefined();
    if (zl_is_defined(cast)) return cast;
    if (kind == ZL_STRING) {
        return class->magic[ZL_MAGIC_TO_STRING] ? zl_string_value(zl_to_string(cx, zl_object_value(object))) : cast;
    }
    zl_raise(cx, ZL_E_NOTICE, "Object of class %s could not be converted to %s", class->name->bytes,
             zl_type_name(other));
    return zl_int(1);
}

int zl_standard_compare(zl_context *cx, zl_value left, zl_value right) {
    if (left.tag == right.tag) return compare_objects(cx, left.object, right.object);
    bool object_first = left.tag == ZL_TAG_OBJECT;
    zl_object *object = object_first ? left.object : right.object;
    zl_value other = object_first ? right : left;
    if (object->class->flags & ZL_CLASS_ENUM && !zl_is_bool(other)) return UNORDERED;
    zl_value cast = cast_for_comparison(cx, object, other);
    if (!zl_is_defined(cast)) return object_first ? 1 : -1;
    int order = object_first ? zl_compare(cx, cast, other) : zl_compare(cx, other, cast);
    zl_release(cx, cast);
    return order;
}

static int compare_with_object(zl_context *cx, zl_value left, zl_value right) {
    if (zl_kind_of(right) <= ZL_NULL) return 1;
    if (zl_kind_of(left) <= ZL_NULL) return -1;
    if (left.tag == right.tag && left.object == right.object) return 0;
    const zl_object_handlers *handlers = (left.tag == ZL_TAG_OBJECT ? left : right).object->class->handlers;
    zl_retain(left);
    zl_retain(right);
    int order = (handlers->compare ? handlers->compare : zl_standard_compare)(cx, left, right);
    zl_release(cx, left);
    zl_release(cx, right);
    return order;
}

static bool is_number(zl_value value) {
    return (value.tag | 1) == ZL_FLOAT;
}

static bool silent_truth(zl_context *cx, zl_value value) {
    return value.tag == ZL_FLOAT ? value.real != 0 : zl_to_bool(cx, value);
}

int zl_compare(zl_context *cx, zl_value left, zl_value right) {
    left = zl_deref(left);
    right = zl_deref(right);
    zl_kind first = zl_kind_of(left);
    zl_kind second = zl_kind_of(right);
    if (is_number(left) && is_number(right)) return compare_numbers(left, right);
    if (first == ZL_STRING && second == ZL_STRING) return zl_compare_strings(left.string, right.string);
    if (first == ZL_ARRAY && second == ZL_ARRAY) return compare_arrays(cx, left.array, right.array);
    if (first == ZL_OBJECT || second == ZL_OBJECT) return compare_with_object(cx, left, right);
    if (first <= ZL_NULL && second == ZL_STRING) return -(right.string->length > 0);
    if (first == ZL_STRING && second <= ZL_NULL) return left.string->length > 0;
    if (first <= ZL_TRUE || second <= ZL_TRUE) return (int)silent_truth(cx, left) - (int)silent_truth(cx, right);
    if (first == ZL_ARRAY || second == ZL_ARRAY) return first == ZL_ARRAY ? 1 : -1;
    if (first == ZL_STRING && is_number(right)) return compare_number_with_string(cx, right, left.string, -1);
    if (second == ZL_STRING && is_number(left)) return compare_number_with_string(cx, left, right.string, 1);
    return compare_numbers(zl_to_number(cx, left), zl_to_number(cx, right));
}

bool zl_equals(zl_context *cx, zl_value left, zl_value right) {
    if (zl_is(left, ZL_STRING) && zl_is(right, ZL_STRING)) {
        if (zl_string_equals(left.string, right.string)) return true;
        if ((unsigned char)left.string->bytes[0] > '9' || (unsigned char)right.string->bytes[0] > '9') return false;
    }
    return zl_compare(cx, left, right) == 0;
}

static bool arrays_identical(zl_context *cx, zl_array *left, zl_array *right) {
    if (left == right) return true;
    if (left->count != right->count) return false;
    if (left->count == 0) return true;
    if (!enter_array(cx, left)) return false;
    bool same = true;
    uint32_t other = 0;
    ZL_ARRAY_EACH (left, position) {
        other = zl_array_skip_holes(right, other);
        same = zl_identical(cx, zl_array_key_at(left, position), zl_array_key_at(right, other)) &&
               zl_identical(cx, left->values[position], right->values[other]);
        if (!same) break;
        other++;
    }
    zl_array_leave(left);
    return same;
}

bool zl_identical(zl_context *cx, zl_value left, zl_value right) {
    left = zl_deref(left);
    right = zl_deref(right);
    if (zl_kind_of(left) != zl_kind_of(right)) return false;
    switch (zl_kind_of(left)) {
    case ZL_FLOAT: return left.real == right.real;
    case ZL_STRING: return zl_string_equals(left.string, right.string);
    case ZL_ARRAY: return arrays_identical(cx, left.array, right.array);
    case ZL_INT:
    case ZL_OBJECT:
    case ZL_RESOURCE: return left.integer == right.integer;
    default: return true;
    }
}
