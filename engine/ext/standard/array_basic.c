// Counting, searching and summing arrays, and what the other array functions share.
#include "ext/standard/arrays.h"

//@ constants
enum { COUNT_NORMAL = 0, COUNT_RECURSIVE = 1 };

void zl_selection_start(zl_context *cx, zl_selection *selection, const zl_array *array, bool chosen) {
    selection->chosen = array->used <= sizeof selection->small ? selection->small : zl_alloc(cx, array->used);
    memset(selection->chosen, chosen, array->used);
}

static zl_array *copy_chosen(zl_context *cx, const bool *chosen, const zl_array *array, uint32_t count, uint32_t end) {
    if (array->keys || count < end / 4) {
        zl_array *result = zl_array_new_map(cx, count);
        ZL_ARRAY_EACH (array, position) {
            if (chosen[position]) zl_array_add_from(cx, result, array, position);
        }
        return result;
    }
    zl_array *result = zl_array_new(cx, end);
    for (uint32_t position = 0; position < end; position++) {
        result->values[position] = chosen[position] ? zl_retain_element(array->values[position]) : zl_undefined();
    }
    result->used = end;
    result->count = count;
    return result;
}

zl_array *zl_selection_finish(zl_context *cx, zl_selection *selection, zl_array *array) {
    uint32_t count = 0;
    uint32_t end = 0;
    for (uint32_t position = 0; position < array->used; position++) {
        bool kept = selection->chosen[position] & zl_is_defined(array->values[position]);
        count += kept;
        end = kept ? position + 1 : end;
    }
    zl_array *result = zl_empty_array();
    if (count == array->count && zl_array_is_pristine(array)) {
        result = zl_array_retain(array);
    } else if (count) {
        result = copy_chosen(cx, selection->chosen, array, count, end);
    }
    if (selection->chosen != selection->small) zl_free(cx, selection->chosen);
    return result;
}

static uint32_t same_position(void *data, uint32_t position) {
    return position;
}

void zl_array_install(zl_context *cx, zl_reference *variable, zl_array *array) {
    if (ZL_UNLIKELY(!zl_is(variable->value, ZL_ARRAY))) {
        zl_reference_assign(cx, variable, zl_array_value(array));
        return;
    }
    if (ZL_UNLIKELY(variable->value.array->cursors)) {
        array = zl_array_unshare(cx, array);
        zl_cursors_move(cx, zl_array_separate(cx, &variable->value), array, same_position, NULL);
    }
    zl_replace(cx, &variable->value, zl_array_value(array));
}

bool zl_check_arrays(zl_context *cx, const zl_value *values, uint32_t count, uint32_t first_number) {
    for (uint32_t i = 0; i < count; i++) {
        if (zl_is(values[i], ZL_ARRAY)) continue;
        zl_throw_argument(cx, ZL_TYPE_ERROR, first_number + i, "must be of type array, %s given",
                          zl_value_name(values[i]));
        return false;
    }
    return true;
}

zl_value zl_text_key_slow(zl_context *cx, zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    zl_value key = zl_key_of(text);
    if (key.tag == ZL_INT) zl_string_release(cx, text);
    return key;
}

// count() with COUNT_RECURSIVE.
static int64_t count_recursively(zl_context *cx, zl_array *array) {
    if (!zl_check_depth(cx)) return 0;
    if (!zl_array_enter(array)) {
        zl_warn(cx, "Recursion detected");
        return 0;
    }
    zl_array_retain(array); // The warning's handler may change what holds it.
    int64_t count = array->count;
    ZL_ARRAY_EACH (array, position) {
        zl_value element = zl_deref(array->values[position]);
        if (zl_is(element, ZL_ARRAY) && !cx->exception) count += count_recursively(cx, element.array);
    }
    zl_array_leave(array);
    zl_array_release(cx, array);
    return count;
}

int64_t zl_count(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_ARRAY)) return value.array->count;
    zl_value result = zl_call_method(cx, value.object, value.object->class->magic[ZL_MAGIC_COUNT], 0, NULL);
    int64_t count = zl_is_defined(result) ? zl_to_int(cx, result) : 0;
    zl_release(cx, result);
    return count;
}

//@ function count(Countable|array $value, int $mode = COUNT_NORMAL): int
//@ function sizeof(Countable|array $value, int $mode = COUNT_NORMAL): int
static int64_t fn_count(zl_context *cx, zl_value value, int64_t mode) {
    if (mode != COUNT_NORMAL && mode != COUNT_RECURSIVE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either COUNT_NORMAL or COUNT_RECURSIVE");
        return 0;
    }
    return mode && zl_is(value, ZL_ARRAY) ? count_recursively(cx, value.array) : zl_count(cx, value);
}

// A string that starts above '9' is not a number, so only its own bytes are equal to it among strings.
static uint32_t search_string(zl_context *cx, const zl_array *array, uint32_t position, zl_value needle, bool strict) {
    const zl_string *wanted = needle.string;
    bool compares_bytes = strict || (unsigned char)wanted->bytes[0] > '9';
    for (; position < array->used; position++) {
        zl_value element = zl_deref(array->values[position]);
        if (ZL_LIKELY(zl_is(element, ZL_STRING) && compares_bytes)) {
            if (zl_string_equals(element.string, wanted)) return position;
        } else if (!strict && zl_is_defined(element) && zl_equals(cx, needle, element)) {
            return position;
        }
    }
    return ZL_NO_POSITION;
}

// The first match at or after a position.
static uint32_t search(zl_context *cx, const zl_array *array, uint32_t position, zl_value needle, bool strict) {
    if (zl_is(needle, ZL_STRING)) return search_string(cx, array, position, needle, strict);
    for (; position < array->used; position++) {
        zl_value element = array->values[position];
        if (element.tag == ZL_INT && needle.tag == ZL_INT) {
            if (element.integer == needle.integer) return position;
        } else if (zl_is_defined(element) && (strict ? zl_identical : zl_equals)(cx, needle, element)) {
            return position;
        }
    }
    return ZL_NO_POSITION;
}

//@ pure function in_array(mixed $needle, array $haystack, bool $strict = false): bool
static bool fn_in_array(zl_context *cx, zl_value needle, zl_array *array, bool strict) {
    return search(cx, array, 0, needle, strict) != ZL_NO_POSITION;
}

//@ pure function array_search(mixed $needle, array $haystack, bool $strict = false): string|int|false
static zl_value fn_array_search(zl_context *cx, zl_value needle, zl_array *array, bool strict) {
    uint32_t position = search(cx, array, 0, needle, strict);
    return position == ZL_NO_POSITION ? zl_bool(false) : zl_retain(zl_array_key_at(array, position));
}

//@ pure function array_keys(array $array, mixed $filter_value = UNKNOWN, bool $strict = false): array
static zl_array *fn_array_keys(zl_context *cx, zl_array *array, zl_value needle, bool strict) {
    if (array->count == 0) return zl_empty_array();
    zl_array *keys = zl_array_new(cx, zl_is_defined(needle) ? 4 : array->count);
    if (zl_is_defined(needle)) {
        for (uint32_t at = 0; (at = search(cx, array, at, needle, strict)) != ZL_NO_POSITION; at++) {
            zl_array_push(cx, keys, zl_retain(zl_array_key_at(array, at)));
        }
        return keys;
    }
    zl_value *out = keys->values;
    if (!array->keys && array->count == array->used) {
        for (int64_t i = 0, count = array->count; i < count; i++)
            *out++ = zl_int(i);
        return zl_list_end(keys, out);
    }
    ZL_ARRAY_EACH (array, position) {
        *out++ = zl_retain(zl_array_key_at(array, position));
    }
    return zl_list_end(keys, out);
}

//@ pure function array_key_exists($key, array $array): bool
//@ pure function key_exists($key, array $array): bool
static bool fn_array_key_exists(zl_context *cx, zl_value key, zl_array *array) {
    if (zl_is(key, ZL_STRING)) return zl_array_find_key(array, zl_key_of(key.string));
    if (zl_is(key, ZL_NULL)) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Using null as the key parameter for array_key_exists() is deprecated, use an empty string instead");
        return zl_array_find(array, zl_empty_string());
    }
    zl_value offset = key;
    key = zl_to_key(cx, offset);
    if (zl_is_defined(key)) return zl_array_find_key(array, key);
    if (cx->exception) return false;
    if (cx->frame->flags & (ZL_FRAME_DYNAMIC | ZL_FRAME_FROM_C) ||
        zl_string_is(cx->frame->function->name, "key_exists")) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid array offset type");
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s on array", zl_type_name(offset));
    }
    return false;
}

//@ pure function array_is_list(array $array): bool
static bool fn_array_is_list(zl_context *cx, zl_array *array) {
    return zl_array_is_list(array);
}

//@ pure function array_key_first(array $array): string|int|null
static zl_value fn_array_key_first(zl_context *cx, zl_array *array) {
    return array->count ? zl_retain(zl_array_key_at(array, zl_array_skip_holes(array, 0))) : zl_null();
}

//@ pure function array_key_last(array $array): string|int|null
static zl_value fn_array_key_last(zl_context *cx, zl_array *array) {
    return array->count ? zl_retain(zl_array_key_at(array, zl_array_previous(array, array->used))) : zl_null();
}

//@ pure function array_first(array $array): mixed
static zl_value fn_array_first(zl_context *cx, zl_array *array) {
    return array->count ? zl_retain(zl_deref(array->values[zl_array_skip_holes(array, 0)])) : zl_null();
}

//@ pure function array_last(array $array): mixed
static zl_value fn_array_last(zl_context *cx, zl_array *array) {
    return array->count ? zl_retain(zl_deref(array->values[zl_array_previous(array, array->used)])) : zl_null();
}

// Values that cannot be ordered compare as 1 either way, so which side each is on decides the result.
ZL_INLINE bool beats(zl_context *cx, zl_value value, zl_value best, bool greatest, bool of_arguments) {
    if (value.tag == ZL_INT && best.tag == ZL_INT) {
        return greatest ? value.integer > best.integer : value.integer < best.integer;
    }
    if (!of_arguments) return greatest ? zl_compare(cx, best, value) < 0 : zl_compare(cx, best, value) > 0;
    if (zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, value) && zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, best)) {
        return greatest ? zl_compare(cx, best, value) < 0 : zl_compare(cx, value, best) < 0;
    }
    return greatest ? zl_compare(cx, value, best) > 0 : zl_compare(cx, value, best) < 0;
}

ZL_INLINE zl_value extreme(zl_context *cx, zl_value best, zl_arguments others, bool greatest) {
    for (uint32_t i = 0; i < others.count; i++) {
        if (beats(cx, others.values[i], best, greatest, true)) best = others.values[i];
    }
    if (others.count) return zl_retain(best);
    if (!zl_check_arrays(cx, &best, 1, 1)) return zl_undefined();
    const zl_array *array = best.array;
    if (array->count == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must contain at least one element");
        return zl_undefined();
    }
    uint32_t position = zl_array_skip_holes(array, 0);
    for (best = array->values[position++]; position < array->used; position++) {
        zl_value value = array->values[position];
        if (zl_is_defined(value) && beats(cx, value, best, greatest, false)) best = value;
    }
    return zl_retain(zl_deref(best));
}

//@ pure function min(mixed $value, mixed ...$values): mixed
static zl_value fn_min(zl_context *cx, zl_value value, zl_arguments others) {
    return extreme(cx, value, others, false);
}

//@ pure function max(mixed $value, mixed ...$values): mixed
static zl_value fn_max(zl_context *cx, zl_value value, zl_arguments others) {
    return extreme(cx, value, others, true);
}

static zl_value object_as_number(zl_context *cx, zl_object *object) {
    const zl_object_handlers *handlers = object->class->handlers;
    return handlers->cast ? handlers->cast(cx, object, ZL_NULL) : zl_undefined();
}

// Undefined for a value that takes no part.
static zl_value operand_of(zl_context *cx, zl_value value, const char *operation) {
    zl_value number = value;
    bool trailing;
    if (zl_is(value, ZL_OBJECT)) number = object_as_number(cx, value.object);
    if (zl_is(value, ZL_STRING)) number = zl_parse_number(value.string->bytes, value.string->length, &trailing);
    if (zl_is_defined(number) && !zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_RESOURCE, value)) {
        if (zl_is(value, ZL_STRING) && trailing) zl_raise(cx, ZL_E_WARNING, "A non-numeric value encountered");
        return number;
    }
    number = zl_accepts(ZL_TYPE_STRING | ZL_TYPE_RESOURCE, value) ? zl_int(zl_to_int(cx, value)) : zl_undefined();
    zl_warn(cx, "%s is not supported on type %s", operation, zl_type_name(value));
    return number;
}

ZL_INLINE zl_value accumulate(zl_context *cx, const zl_array *array, zl_operator operation) {
    bool adds = operation == ZL_ADD;
    zl_value total = zl_int(!adds);
    for (uint32_t position = 0; position < array->used; position++) {
        zl_value value = array->values[position];
        int64_t result;
        if (value.tag == ZL_INT && total.tag == ZL_INT &&
            !(adds ? __builtin_add_overflow(total.integer, value.integer, &result)
                   : __builtin_mul_overflow(total.integer, value.integer, &result))) {
            total.integer = result;
        } else if (value.tag == ZL_FLOAT && total.tag == ZL_FLOAT) {
            total.real = adds ? total.real + value.real : total.real * value.real;
        } else if (zl_is_defined(value)) {
            value = operand_of(cx, zl_deref(value), adds ? "Addition" : "Multiplication");
            if (cx->exception) break;
            if (zl_is_defined(value)) total = zl_operate(cx, operation, total, value);
        }
    }
    return total;
}

//@ pure function array_sum(array $array): int|float
static zl_value fn_array_sum(zl_context *cx, zl_array *array) {
    return accumulate(cx, array, ZL_ADD);
}

//@ pure function array_product(array $array): int|float
static zl_value fn_array_product(zl_context *cx, zl_array *array) {
    return accumulate(cx, array, ZL_MULTIPLY);
}
