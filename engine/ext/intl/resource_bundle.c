// ResourceBundle.
#include "ext/intl/intl.h"
#include "request/path.h"

#include <limits.h>
#include <unicode/ures.h>

//@ #[NotSerializable] #[NotCloneable] class ResourceBundle implements IteratorAggregate, Countable handlers(handlers)

static void close_bundle(void *handle) {
    ures_close(handle);
}

// A folder is the request's business; any other name is one of ICU's own packages. NULL is its main data.
static bool locate(zl_context *cx, const zl_string *name, char *buffer, const char **path) {
    *path = name && name->length ? name->bytes : NULL;
    if (*path && name->length >= PATH_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too long");
    return !cx->exception &&
           (!*path || strncmp(*path, "ICUDATA", 7) == 0 || (*path = zl_path_resolve(cx, *path, buffer)));
}

static bool fell_back(UErrorCode status) {
    return status == U_USING_DEFAULT_WARNING || status == U_USING_FALLBACK_WARNING;
}

static bool open_bundle(zl_context *cx, zl_object *self, zl_string *name, zl_string *package, bool falls_back) {
    zl_intl_begin(cx, NULL);
    char buffer[PATH_MAX];
    const char *locale = name && !name->length ? "" : zl_intl_locale_name(cx, name), *path;
    if (!locale || !locate(cx, package, buffer, &path)) return false;
    UErrorCode status = U_ZERO_ERROR;
    zl_intl_adopt(cx, self, (falls_back ? ures_open : ures_openDirect)(path, locale, &status), close_bundle);
    if (U_SUCCESS(status)) ZL_DATA(zl_intl_object, self)->error.code = status;
    return zl_intl_check(cx, self, status, "Cannot load libICU resource bundle");
}

//@ function ResourceBundle::__construct(?string $locale, ?string $bundle, bool $fallback = true)
static void bundle_construct(zl_context *cx, zl_object *self, zl_string *locale, zl_string *package, bool falls_back) {
    if (!open_bundle(cx, self, locale, package, falls_back)) zl_intl_throw(cx);
}

//@ static function ResourceBundle::create(?string $locale, ?string $bundle, bool $fallback = true): ~?ResourceBundle
//@ function resourcebundle_create(?string $locale, ?string $bundle, bool $fallback = true): ?ResourceBundle
static zl_object *bundle_create(zl_context *cx, zl_string *locale, zl_string *package, bool falls_back) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, ResourceBundle));
    return zl_intl_keep_if(cx, self, open_bundle(cx, self, locale, package, falls_back));
}

// Takes the element over.
static zl_value value_of(zl_context *cx, UResourceBundle *element) {
    zl_object *holder = zl_object_new(cx, ZL_CLASS(cx, ResourceBundle));
    zl_intl_adopt(cx, holder, element, close_bundle);
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0;
    zl_value value;
    if (ures_getType(element) == URES_STRING) {
        const UChar *units = ures_getString(element, &length, &status);
        value = zl_string_value(zl_from_utf16(cx, units, length));
    } else if (ures_getType(element) == URES_BINARY) {
        const uint8_t *bytes = ures_getBinary(element, &length, &status);
        value = zl_text_value(cx, (const char *)bytes, (size_t)length);
    } else if (ures_getType(element) == URES_INT_VECTOR) {
        const int32_t *numbers = ures_getIntVector(element, &length, &status);
        value = zl_array_value(zl_array_new(cx, (size_t)length));
        for (int32_t i = 0; i < length; i++)
            zl_array_push(cx, value.array, zl_int(numbers[i]));
    } else {
        value = ures_getType(element) == URES_INT ? zl_int(ures_getInt(element, &status))
                                                  : zl_retain(zl_object_value(holder));
    }
    zl_object_release(cx, holder);
    return value;
}

// `number` is that of the argument, or 0 for an offset.
static zl_value fetch(zl_context *cx, zl_object *self, zl_value key, bool falls_back, uint32_t number) {
    UResourceBundle *bundle = zl_intl_begin(cx, self);
    bool is_index = zl_is(key, ZL_INT);
    if (is_index ? key.integer != (int32_t)key.integer : key.string->length == 0) {
        const char *problem = is_index ? "must be between -2147483648 and 2147483647" : "must not be empty";
        if (number) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "%s%s", is_index ? "index " : "", problem);
        if (!number) zl_throw(cx, ZL_VALUE_ERROR, "%s %s", is_index ? "Index" : "Offset", problem);
    }
    if (cx->exception) return zl_undefined();
    UErrorCode status = U_ZERO_ERROR;
    UResourceBundle *element = is_index ? ures_getByIndex(bundle, (int32_t)key.integer, NULL, &status)
                                        : ures_getByKey(bundle, key.string->bytes, NULL, &status);
    if (U_SUCCESS(status) && (falls_back || !fell_back(status))) return value_of(cx, element);
    ures_close(element);
    if (U_SUCCESS(status)) status = U_MISSING_RESOURCE_ERROR;
    if (is_index) zl_intl_check(cx, self, status, "Cannot load resource element %" PRId64, key.integer);
    if (!is_index) zl_intl_check(cx, self, status, "Cannot load resource element '%s'", key.string->bytes);
    return zl_null();
}

//@ function ResourceBundle::get(string|int $index, bool $fallback = true): ~ResourceBundle|array|string|int|null
//@ function resourcebundle_get(ResourceBundle $bundle, string|int $index,
//@     bool $fallback = true): ResourceBundle|array|string|int|null
static zl_value bundle_get(zl_context *cx, zl_object *self, zl_value key, bool falls_back) {
    return fetch(cx, self, key, falls_back, zl_intl_argument(cx, 1));
}

static zl_value read_dimension(zl_context *cx, zl_object *self, zl_value key, zl_access access) {
    if (zl_accepts(ZL_TYPE_INT | ZL_TYPE_STRING, key = zl_deref(key))) return fetch(cx, self, key, true, 0);
    if (!zl_is_defined(key)) zl_throw(cx, ZL_ERROR, "Cannot apply [] to ResourceBundle object");
    if (zl_is_defined(key))
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s on ResourceBundle", zl_type_name(key));
    return zl_undefined();
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .read_dimension = read_dimension};

//@ function ResourceBundle::count(): ~int
//@ function resourcebundle_count(ResourceBundle $bundle): int
static int64_t bundle_count(zl_context *cx, zl_object *self) {
    return ures_getSize(zl_intl_begin(cx, self));
}

//@ static function ResourceBundle::getLocales(string $bundle): ~array|false
//@ function resourcebundle_locales(string $bundle): array|false
static zl_array *bundle_locales(zl_context *cx, zl_string *package) {
    char buffer[PATH_MAX];
    const char *path;
    zl_intl_begin(cx, NULL);
    if (!locate(cx, package, buffer, &path)) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    zl_array *locales = zl_intl_list(cx, ures_openAvailableLocales(path, &status));
    zl_intl_check(cx, NULL, status, "Cannot fetch locales list");
    return locales;
}

// The state is the position.

static void rewind_elements(zl_context *cx, zl_object *self, void *position) {
    *(int32_t *)position = 0;
}

static bool has_element(zl_context *cx, zl_object *self, void *position) {
    return *(int32_t *)position < bundle_count(cx, self);
}

static zl_value current_element(zl_context *cx, zl_object *self, void *position) {
    return fetch(cx, self, zl_int(*(int32_t *)position), true, 0);
}

static zl_value current_key(zl_context *cx, zl_object *self, void *position) {
    UResourceBundle *bundle = zl_intl_begin(cx, self);
    if (ures_getType(bundle) != URES_TABLE) return zl_int(*(int32_t *)position);
    UResourceBundle *element = ures_getByIndex(bundle, *(int32_t *)position, NULL, &(UErrorCode){U_ZERO_ERROR});
    const char *key = ures_getKey(element); // It lies in the parent's data.
    ures_close(element);
    return key ? zl_text_value(cx, key, strlen(key)) : zl_null();
}

static void next_element(zl_context *cx, zl_object *self, void *position) {
    *(int32_t *)position += has_element(cx, self, position);
}

//@ function ResourceBundle::getIterator(): Iterator
static zl_object *bundle_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(int32_t), rewind_elements, has_element,
                                           current_element, current_key,     next_element};
    return zl_internal_iterator_new(cx, self, &iteration);
}
