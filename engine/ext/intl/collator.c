// Collator.
#include "base/utf8.h"
#include "ext/intl/intl.h"

#include <unicode/ucol.h>

//@ #[NotSerializable] #[NotCloneable] class Collator handlers(handlers)
static const zl_object_handlers handlers = {.data_size = sizeof(zl_intl_object), .release = zl_intl_release};

//@ const int Collator::DEFAULT_VALUE = UCOL_DEFAULT
//@ const int Collator::PRIMARY = UCOL_PRIMARY
//@ const int Collator::SECONDARY = UCOL_SECONDARY
//@ const int Collator::TERTIARY = UCOL_TERTIARY
//@ const int Collator::DEFAULT_STRENGTH = UCOL_DEFAULT_STRENGTH
//@ const int Collator::QUATERNARY = UCOL_QUATERNARY
//@ const int Collator::IDENTICAL = UCOL_IDENTICAL
//@ const int Collator::OFF = UCOL_OFF
//@ const int Collator::ON = UCOL_ON
//@ const int Collator::SHIFTED = UCOL_SHIFTED
//@ const int Collator::NON_IGNORABLE = UCOL_NON_IGNORABLE
//@ const int Collator::LOWER_FIRST = UCOL_LOWER_FIRST
//@ const int Collator::UPPER_FIRST = UCOL_UPPER_FIRST
//@ const int Collator::FRENCH_COLLATION = UCOL_FRENCH_COLLATION
//@ const int Collator::ALTERNATE_HANDLING = UCOL_ALTERNATE_HANDLING
//@ const int Collator::CASE_FIRST = UCOL_CASE_FIRST
//@ const int Collator::CASE_LEVEL = UCOL_CASE_LEVEL
//@ const int Collator::NORMALIZATION_MODE = UCOL_NORMALIZATION_MODE
//@ const int Collator::STRENGTH = UCOL_STRENGTH
//@ const int Collator::HIRAGANA_QUATERNARY_MODE = UCOL_HIRAGANA_QUATERNARY_MODE
//@ const int Collator::NUMERIC_COLLATION = UCOL_NUMERIC_COLLATION

//@ constants Collator strip(BY_)
enum { BY_SORT_REGULAR, BY_SORT_STRING, BY_SORT_NUMERIC };

static void close_collator(void *collator) {
    ucol_close(collator);
}

static bool open_collator(zl_context *cx, zl_object *self, const zl_string *name) {
    zl_intl_begin(cx, NULL);
    const char *locale = zl_intl_locale(cx, name);
    UErrorCode status = U_ZERO_ERROR;
    if (locale) zl_intl_adopt(cx, self, ucol_open(locale, &status), close_collator);
    if (U_SUCCESS(status)) ZL_DATA(zl_intl_object, self)->error.code = status;
    return locale && zl_intl_check(cx, self, status, "unable to open ICU collator");
}

//@ function Collator::__construct(string $locale)
static void collator_construct(zl_context *cx, zl_object *self, zl_string *locale) {
    if (!open_collator(cx, self, locale)) zl_intl_throw(cx);
}

//@ static function Collator::create(string $locale): ~?Collator
//@ function collator_create(string $locale): ?Collator
static zl_object *collator_create(zl_context *cx, zl_string *locale) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, Collator));
    return zl_intl_keep_if(cx, self, open_collator(cx, self, locale));
}

static bool check_text(zl_context *cx, zl_object *self, const zl_string *text, const char *what) {
    bool valid = text->length < INT32_MAX && zl_utf8_is_valid(text->bytes, text->length);
    return zl_intl_check(cx, self, valid ? U_ZERO_ERROR : U_INVALID_CHAR_FOUND, "Error converting %s to UTF-16", what);
}

static int collate(const UCollator *collator, const zl_string *left, const zl_string *right) {
    return ucol_strcollUTF8(collator, left->bytes, (int32_t)left->length, right->bytes, (int32_t)right->length,
                            &(UErrorCode){U_ZERO_ERROR});
}

//@ function Collator::compare(string $string1, string $string2): ~int|false
//@ function collator_compare(Collator $object, string $string1, string $string2): int|false
static zl_value collator_compare(zl_context *cx, zl_object *self, zl_string *left, zl_string *right) {
    UCollator *collator = zl_intl_begin(cx, self);
    if (!collator || !check_text(cx, self, left, "first argument") || !check_text(cx, self, right, "second argument"))
        return zl_bool(false);
    return zl_int(collate(collator, left, right));
}

typedef struct ordering {
    zl_context *cx;
    const UCollator *collator;
    const zl_array *array;
    int64_t flags;
} ordering;

static bool is_word(zl_value value) {
    return zl_is(value, ZL_STRING) && !zl_is_defined(zl_numeric_value(value.string));
}

static int compare_values(const ordering *order, zl_value left, zl_value right) {
    zl_context *cx = order->cx;
    if (order->flags == BY_SORT_NUMERIC)
        return zl_compare(cx, zl_float(zl_to_float(cx, left)), zl_float(zl_to_float(cx, right)));
    bool are_texts =
        zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, left) && zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, right);
    if (order->flags != BY_SORT_STRING && !(are_texts && (is_word(left) || is_word(right))))
        return zl_compare(cx, left, right);
    zl_string *first = zl_to_string(cx, left), *second = zl_to_string(cx, right);
    int result = collate(order->collator, first, second);
    zl_string_release(cx, first);
    zl_string_release(cx, second);
    return result;
}

// Converting one may run code that drops the other from its reference.
static int compare_elements(const ordering *order, uint32_t first, uint32_t second) {
    zl_value left = zl_retain(zl_deref(order->array->values[first]));
    zl_value right = zl_retain(zl_deref(order->array->values[second]));
    int result = compare_values(order, left, right);
    zl_release(order->cx, left);
    zl_release(order->cx, right);
    return result;
}

// A stable merge sort, which a fatal error may leave at any point.
static void sort_positions(const ordering *order, uint32_t *positions, uint32_t *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2, left = 0, right = half;
    sort_positions(order, positions, spare, half);
    sort_positions(order, positions + half, spare, count - half);
    memcpy(spare, positions, half * sizeof *spare);
    for (uint32_t *out = positions; left < half; out++) {
        bool from_right =
            right < count && !order->cx->exception && compare_elements(order, spare[left], positions[right]) > 0;
        *out = from_right ? positions[right++] : spare[left++];
    }
}

static bool sort(zl_context *cx, zl_object *self, zl_reference *variable, int64_t flags, bool keeps_keys) {
    ordering order = {cx, zl_intl_begin(cx, self), variable->value.array, flags};
    if (!order.collator) return false;
    zl_array *array = zl_array_retain(variable->value.array), *sorted = zl_array_new(cx, array->count);
    uint32_t *positions = zl_alloc_array(cx, 2 * (size_t)array->count + 1, sizeof *positions), count = 0;
    ZL_ARRAY_EACH (array, position) {
        positions[count++] = position;
    }
    sort_positions(&order, positions, positions + count, count);
    for (uint32_t i = 0; i < count; i++) {
        zl_value key = keeps_keys ? zl_array_key_at(array, positions[i]) : zl_int(i);
        zl_array_add_new(cx, sorted, key, zl_retain_element(array->values[positions[i]]));
    }
    zl_free(cx, positions);
    zl_array_release(cx, array);
    return zl_reference_assign(cx, variable, zl_array_value(sorted));
}

//@ function Collator::sort(array &$array, int $flags = Collator::SORT_REGULAR): ~bool
//@ function collator_sort(Collator $object, array &$array, int $flags = Collator::SORT_REGULAR): bool
static bool collator_sort(zl_context *cx, zl_object *self, zl_reference *array, int64_t flags) {
    return sort(cx, self, array, flags, false);
}

//@ function Collator::sortWithSortKeys(array &$array): ~bool
//@ function collator_sort_with_sort_keys(Collator $object, array &$array): bool
static bool collator_sort_with_keys(zl_context *cx, zl_object *self, zl_reference *array) {
    return sort(cx, self, array, BY_SORT_STRING, false);
}

//@ function Collator::asort(array &$array, int $flags = Collator::SORT_REGULAR): ~bool
//@ function collator_asort(Collator $object, array &$array, int $flags = Collator::SORT_REGULAR): bool
static bool collator_asort(zl_context *cx, zl_object *self, zl_reference *array, int64_t flags) {
    return sort(cx, self, array, flags, true);
}

//@ function Collator::getAttribute(int $attribute): ~int|false
//@ function collator_get_attribute(Collator $object, int $attribute): int|false
static zl_value collator_attribute(zl_context *cx, zl_object *self, int64_t attribute) {
    UCollator *collator = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    int value = collator ? ucol_getAttribute(collator, (UColAttribute)attribute, &status) : 0;
    return zl_intl_check(cx, self, status, "Error getting attribute value") ? zl_int(value) : zl_bool(false);
}

//@ function Collator::setAttribute(int $attribute, int $value): ~bool
//@ function collator_set_attribute(Collator $object, int $attribute, int $value): bool
static bool collator_set_attribute(zl_context *cx, zl_object *self, int64_t attribute, int64_t value) {
    UCollator *collator = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    if (collator) ucol_setAttribute(collator, (UColAttribute)attribute, (UColAttributeValue)value, &status);
    return zl_intl_check(cx, self, status, "Error setting attribute value");
}

//@ function Collator::getStrength(): ~int
//@ function collator_get_strength(Collator $object): int
static int64_t collator_strength(zl_context *cx, zl_object *self) {
    return collator_attribute(cx, self, UCOL_STRENGTH).integer;
}

//@ function Collator::setStrength(int $strength): ~true
//@ function collator_set_strength(Collator $object, int $strength): true
static void collator_set_strength(zl_context *cx, zl_object *self, int64_t strength) {
    UCollator *collator = zl_intl_begin(cx, self);
    if (collator) ucol_setStrength(collator, (UCollationStrength)strength);
}

//@ function Collator::getLocale(int $type): ~string|false
//@ function collator_get_locale(Collator $object, int $type): string|false
static zl_string *collator_locale(zl_context *cx, zl_object *self, int64_t type) {
    UCollator *collator = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    const char *name = collator ? ucol_getLocaleByType(collator, (ULocDataLocaleType)type, &status) : NULL;
    return zl_intl_check(cx, self, status, "Error getting locale by type") && name ? zl_string_from_c(cx, name) : NULL;
}

//@ function Collator::getSortKey(string $string): ~string|false
//@ function collator_get_sort_key(Collator $object, string $string): string|false
static zl_string *collator_sort_key(zl_context *cx, zl_object *self, zl_string *text) {
    UCollator *collator = zl_intl_begin(cx, self);
    zl_string *units = collator ? zl_to_utf16(cx, self, text, "first argument") : NULL;
    int32_t size = units ? ucol_getSortKey(collator, zl_units(units), zl_unit_count(units), NULL, 0) : 0;
    zl_string *key = size > 0 ? zl_string_blank(cx, (size_t)size - 1) : NULL;
    if (key) ucol_getSortKey(collator, zl_units(units), zl_unit_count(units), (uint8_t *)key->bytes, size);
    zl_string_release(cx, units);
    return key;
}
