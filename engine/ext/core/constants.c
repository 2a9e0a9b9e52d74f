// The constants that describe the language and its numbers, and the functions that define and read constants.
#include "code/catalog.h"
#include "vm/builtin.h"

#include <float.h>
#include <limits.h>
#include <sys/select.h>

//@ const int E_ERROR = ZL_E_ERROR
//@ const int E_WARNING = ZL_E_WARNING
//@ const int E_PARSE = ZL_E_PARSE
//@ const int E_NOTICE = ZL_E_NOTICE
//@ const int E_CORE_ERROR = ZL_E_CORE_ERROR
//@ const int E_CORE_WARNING = ZL_E_CORE_WARNING
//@ const int E_COMPILE_ERROR = ZL_E_COMPILE_ERROR
//@ const int E_COMPILE_WARNING = ZL_E_COMPILE_WARNING
//@ const int E_USER_ERROR = ZL_E_USER_ERROR
//@ const int E_USER_WARNING = ZL_E_USER_WARNING
//@ const int E_USER_NOTICE = ZL_E_USER_NOTICE
//@ const int E_RECOVERABLE_ERROR = ZL_E_RECOVERABLE_ERROR
//@ const int E_DEPRECATED = ZL_E_DEPRECATED
//@ const int E_USER_DEPRECATED = ZL_E_USER_DEPRECATED
//@ const int E_ALL = ZL_E_ALL
//@ const int E_STRICT = ZL_E_STRICT deprecated(" since 8.4, the error level was removed")

//@ const bool TRUE = true
//@ const bool FALSE = false
//@ const string PHP_EOL = "\n"
//@ const int PHP_MAXPATHLEN = PATH_MAX
//@ const int PHP_FD_SETSIZE = FD_SETSIZE
//@ const int PHP_INT_MAX = INT64_MAX
//@ const int PHP_INT_MIN = INT64_MIN
//@ const int PHP_INT_SIZE = sizeof(int64_t)
//@ const int PHP_FLOAT_DIG = DBL_DIG
//@ const float PHP_FLOAT_EPSILON = DBL_EPSILON
//@ const float PHP_FLOAT_MAX = DBL_MAX
//@ const float PHP_FLOAT_MIN = DBL_MIN

//@ const bool PHP_ZTS = true
//@ const bool PHP_DEBUG = false
//@ const bool ZEND_THREAD_SAFE = true
//@ const bool ZEND_DEBUG_BUILD = false
//@ const string ZEND_VM_KIND = "ZEND_VM_KIND_TAILCALL"

//@ function zend_version(): string
static zl_string *fn_zend_version(zl_context *cx) {
    return ZL_STR("4.5.9");
}

//@ const NULL
static zl_value null_constant(zl_context *cx) {
    return zl_null();
}

// A copy with no references in it, so that nothing can change the constant. Undefined on an exception.
static zl_value freeze(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag != ZL_TAG_ARRAY) return zl_retain(value);
    if (!zl_check_depth(cx)) return zl_undefined();
    if (!zl_array_enter(value.array)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cannot be a recursive array");
        return zl_undefined();
    }
    zl_array *copy = zl_array_new(cx, value.array->count);
    ZL_ARRAY_EACH (value.array, position) {
        zl_value element = freeze(cx, value.array->values[position]);
        if (!zl_is_defined(element)) break;
        zl_array_add_new(cx, copy, zl_array_key_at(value.array, position), element);
    }
    zl_array_leave(value.array);
    if (!cx->exception) return zl_array_value(copy);
    zl_array_release(cx, copy);
    return zl_undefined();
}

//@ function define(string $constant_name, mixed $value, bool $case_insensitive = false): bool
static bool fn_define(zl_context *cx, zl_string *name, zl_value value, bool case_insensitive) {
    if (memmem(name->bytes, name->length, "::", 2)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot be a class constant");
        return false;
    }
    if (case_insensitive) {
        zl_warn(cx, "Argument #3 ($case_insensitive) is ignored since declaration of case-insensitive constants is no "
                    "longer supported");
    }
    zl_value frozen = freeze(cx, value);
    return zl_is_defined(frozen) && zl_define_constant(cx, name, frozen);
}

//@ function defined(string $constant_name): bool
static bool fn_defined(zl_context *cx, zl_string *name) {
    return zl_is_defined(zl_read_constant(cx, name, true));
}

static zl_array *category(zl_context *cx, zl_array *categories, const char *name) {
    zl_string *key = zl_string_from_c(cx, name);
    zl_value *slot = zl_array_slot(cx, categories, zl_string_value(key));
    if (zl_is(*slot, ZL_NULL)) *slot = zl_array_value(zl_array_new_map(cx, 8));
    zl_string_release(cx, key);
    return slot->array;
}

//@ function get_defined_constants(bool $categorize = false): array
static zl_array *fn_get_defined_constants(zl_context *cx, bool categorize) {
    const zl_native_list *builtins = &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CONSTANT];
    zl_array *result = zl_array_new_map(cx, categorize ? 32 : builtins->count);
    if (categorize) category(cx, result, "Core");
    for (uint32_t i = 0; i < builtins->count; i++) {
        const zl_native_constant *native = builtins->entries[i].item;
        zl_string *name = zl_string_from_c(cx, native->name);
        const zl_constant *constant = zl_find_constant(cx, name);
        if (constant && constant->native) {
            zl_array_set(cx, categorize ? category(cx, result, native->extension) : result, name,
                         zl_retain(constant->value));
        }
        zl_string_release(cx, name);
    }
    size_t count;
    const zl_definition *definitions = zl_user_definitions(cx, ZL_SYMBOL_CONSTANT, &count);
    for (size_t i = 0; i < count; i++) {
        const zl_constant *constant = definitions[i].item;
        zl_array_set_key(cx, categorize ? category(cx, result, "user") : result, zl_key_of(constant->name),
                         zl_retain(constant->value));
    }
    return result;
}

//@ extension standard

//@ function constant(string $name): mixed
static zl_value fn_constant(zl_context *cx, zl_string *name) {
    return zl_retain(zl_read_constant(cx, name, false));
}
