// filter_var() and its kin: choosing a filter, walking arrays, and what a failure gives.
#include "ext/filter/filter.h"

#include "request/input.h"

//@ class Filter\FilterException extends Exception
//@ class Filter\FilterFailedException extends Filter\FilterException

//@ ini filter.default = "unsafe_raw" perdir on_change(check_default)
//@ ini filter.default_flags = null perdir

static zl_value run_callback(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_callable callback;
    if (!zl_is_defined(filter->options) || !zl_resolve_callable(cx, filter->options, &callback, NULL)) {
        zl_throw(cx, ZL_TYPE_ERROR, "%s(): Option must be a valid callback", cx->frame->function->name->bytes);
        return zl_undefined();
    }
    zl_value result = zl_call(cx, &callback, 1, (zl_value[]){zl_string_value(text)});
    zl_callable_finish(cx, &callback);
    return result;
}

typedef struct known_filter {
    const char *name;
    int id;
    zl_filter_function *run;
} known_filter;

static const known_filter filters[] = {
    {"int", FILTER_VALIDATE_INT, zl_validate_int},
    {"boolean", FILTER_VALIDATE_BOOL, zl_validate_bool},
    {"float", FILTER_VALIDATE_FLOAT, zl_validate_float},
    {"validate_regexp", FILTER_VALIDATE_REGEXP, zl_validate_regexp},
    {"validate_domain", FILTER_VALIDATE_DOMAIN, zl_validate_domain},
    {"validate_url", FILTER_VALIDATE_URL, zl_validate_url},
    {"validate_email", FILTER_VALIDATE_EMAIL, zl_validate_email},
    {"validate_ip", FILTER_VALIDATE_IP, zl_validate_ip},
    {"validate_mac", FILTER_VALIDATE_MAC, zl_validate_mac},
    {"string", FILTER_SANITIZE_STRING, zl_sanitize_string},
    {"stripped", FILTER_SANITIZE_STRING, zl_sanitize_string},
    {"encoded", FILTER_SANITIZE_ENCODED, zl_sanitize_encoded},
    {"special_chars", FILTER_SANITIZE_SPECIAL_CHARS, zl_sanitize_special},
    {"full_special_chars", FILTER_SANITIZE_FULL_SPECIAL_CHARS, zl_sanitize_full_special},
    {"unsafe_raw", FILTER_UNSAFE_RAW, zl_sanitize_raw},
    {"email", FILTER_SANITIZE_EMAIL, zl_sanitize_characters},
    {"url", FILTER_SANITIZE_URL, zl_sanitize_characters},
    {"number_int", FILTER_SANITIZE_NUMBER_INT, zl_sanitize_characters},
    {"number_float", FILTER_SANITIZE_NUMBER_FLOAT, zl_sanitize_characters},
    {"add_slashes", FILTER_SANITIZE_ADD_SLASHES, zl_sanitize_slashes},
    {"callback", FILTER_CALLBACK, run_callback},
};

static const known_filter *filter_with_id(int64_t id) {
    for (size_t i = 0; i < ZL_COUNT_OF(filters); i++) {
        if (filters[i].id == id) return &filters[i];
    }
    return NULL;
}

static const known_filter *filter_named(const zl_string *name) {
    for (size_t i = 0; i < ZL_COUNT_OF(filters); i++) {
        if (zl_string_is(name, filters[i].name)) return &filters[i];
    }
    return zl_string_is(name, "bool") ? filter_with_id(FILTER_VALIDATE_BOOL) : NULL;
}

static bool check_default(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    const known_filter *filter = filter_named(value);
    if (filter && filter->id != FILTER_DEFAULT)
        zl_raise(cx, ZL_E_DEPRECATED, "The filter.default ini setting is deprecated");
    return true;
}

static zl_value field_of(zl_value array, zl_string *name) {
    const zl_value *value = zl_is(array, ZL_ARRAY) ? zl_array_find(array.array, name) : NULL;
    return value ? zl_deref(*value) : zl_undefined();
}

zl_value zl_filter_option(const zl_input_filter *filter, zl_string *name) {
    return field_of(filter->options, name);
}

static zl_value failure(zl_context *cx, int64_t flags, const char *format, ...) ZL_PRINTF(3);

static zl_value failure(zl_context *cx, int64_t flags, const char *format, ...) {
    if (flags & FILTER_THROW_ON_FAILURE && !cx->exception) {
        va_list arguments;
        va_start(arguments, format);
        zl_string *message = zl_string_vformat(cx, format, arguments);
        va_end(arguments);
        zl_throw_class(cx, ZL_CLASS(cx, Filter_FilterFailedException), 0, "%s", message->bytes);
        zl_string_release(cx, message);
    }
    return flags & FILTER_NULL_ON_FAILURE ? zl_null() : zl_bool(false);
}

static zl_value filter_scalar(zl_context *cx, zl_value value, const zl_input_filter *filter) {
    const known_filter *known = filter_with_id(filter->id);
    if (!known) known = filter_with_id(FILTER_DEFAULT);
    zl_value result;
    if (zl_is(value, ZL_OBJECT) && !value.object->class->magic[ZL_MAGIC_TO_STRING]) {
        result = failure(cx, filter->flags, "filter validation failed: object of type %s has no __toString() method",
                         zl_type_name(value));
    } else {
        zl_string *text = zl_to_string(cx, value);
        result = cx->exception ? zl_undefined() : known->run(cx, text, filter);
        if (!zl_is_defined(result)) {
            result = failure(cx, filter->flags, "filter validation failed: filter %s not satisfied by '%s'",
                             known->name, text->bytes);
        }
        zl_string_release(cx, text);
    }
    if (!zl_is(result, filter->flags & FILTER_NULL_ON_FAILURE ? ZL_NULL : ZL_FALSE)) return result;
    zl_value fallback = zl_filter_option(filter, ZL_STR("default"));
    return zl_is_defined(fallback) ? zl_retain(fallback) : result;
}

static zl_value filter_all(zl_context *cx, zl_value value, const zl_input_filter *filter) {
    if (!zl_is(value, ZL_ARRAY)) return filter_scalar(cx, value, filter);
    if (!zl_check_depth(cx) || !zl_array_enter(value.array)) return zl_retain(value);
    zl_array *result = zl_array_copy(cx, value.array);
    ZL_ARRAY_EACH (result, position) {
        if (cx->exception) break;
        zl_value element = zl_retain(zl_deref(result->values[position]));
        zl_replace(cx, &result->values[position], filter_all(cx, element, filter));
        zl_release(cx, element);
    }
    zl_array_leave(value.array);
    return zl_array_value(result);
}

zl_array *zl_apply_default_filter(zl_context *cx, zl_array *input) {
    zl_string *name = zl_ini_string(cx, ZL_INI(filter_default));
    const known_filter *known = input->count == 0 || zl_string_is(name, "unsafe_raw") ? NULL : filter_named(name);
    // The others need options, which a setting cannot give.
    if (!known || known->id == FILTER_CALLBACK || known->id == FILTER_VALIDATE_REGEXP) return zl_array_retain(input);
    int64_t flags = zl_ini_string(cx, ZL_INI(filter_default_flags)) ? zl_ini_int(cx, ZL_INI(filter_default_flags))
                                                                    : FILTER_FLAG_NO_ENCODE_QUOTES;
    return filter_all(cx, zl_array_value(input), &(zl_input_filter){known->id, flags & ~FILTER_THROW_ON_FAILURE}).array;
}

static int64_t with_shape(int64_t flags) {
    return flags & (FILTER_REQUIRE_ARRAY | FILTER_FORCE_ARRAY) ? flags : flags | FILTER_REQUIRE_SCALAR;
}

// `description` is flags, or an array of the filter, the flags and the options. The caller releases the options.
static zl_input_filter read_filter(zl_context *cx, int64_t id, zl_value description) {
    if (!zl_is(description, ZL_ARRAY)) return (zl_input_filter){id, with_shape(description.integer)};
    zl_input_filter filter = {id, FILTER_REQUIRE_SCALAR};
    zl_value given = field_of(description, ZL_STR("filter"));
    if (zl_is_defined(given)) filter.id = zl_to_int(cx, given);
    given = field_of(description, ZL_STR("options"));
    if (filter.id == FILTER_CALLBACK || zl_is(given, ZL_ARRAY)) filter.options = zl_retain(given);
    if (filter.id == FILTER_CALLBACK && zl_is_defined(given)) filter.flags = 0;
    given = field_of(description, ZL_STR("flags"));
    if (zl_is_defined(given)) filter.flags = with_shape(zl_to_int(cx, given));
    return filter;
}

// Takes the filter's options over. `argument` is the number of the one that described it.
static zl_value apply(zl_context *cx, zl_value value, zl_input_filter filter, uint32_t argument) {
    zl_value result = zl_undefined();
    bool is_array = zl_is(value, ZL_ARRAY);
    if (filter.flags & FILTER_NULL_ON_FAILURE && filter.flags & FILTER_THROW_ON_FAILURE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, argument,
                          "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE");
    } else if (is_array && filter.flags & FILTER_REQUIRE_SCALAR) {
        result = failure(cx, filter.flags, "filter validation failed: not a scalar value (got an array)");
    } else if (!is_array && filter.flags & FILTER_REQUIRE_ARRAY) {
        result = failure(cx, filter.flags, "filter validation failed: not an array (got %s)", zl_value_name(value));
    } else {
        result = filter_all(cx, value, &filter);
        if (!is_array && filter.flags & FILTER_FORCE_ARRAY)
            zl_replace(cx, &result, zl_array_value(zl_array_from_values(cx, &result, 1)));
    }
    zl_release(cx, filter.options);
    return result;
}

static bool check_id(zl_context *cx, int64_t id) {
    if (!filter_with_id(id)) zl_warn(cx, "Unknown filter with ID %" PRId64, id);
    return filter_with_id(id);
}

//@ function filter_var(mixed $value, int $filter = FILTER_DEFAULT, array|int $options = 0): mixed
static zl_value fn_filter_var(zl_context *cx, zl_value value, int64_t id, zl_value options) {
    return check_id(cx, id) ? apply(cx, value, read_filter(cx, id, options), 3) : zl_bool(false);
}

static void filter_field(zl_context *cx, zl_array *result, zl_array *input, zl_value key, zl_value description,
                         bool adds_missing) {
    if (zl_is(key, ZL_INT)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must contain only string keys");
        return;
    }
    if (key.string->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cannot contain empty keys");
        return;
    }
    zl_value value = zl_retain(field_of(zl_array_value(input), key.string));
    if (!zl_is_defined(value)) {
        if (adds_missing) zl_array_set_key(cx, result, key, zl_null());
        return;
    }
    zl_input_filter filter = zl_is(description, ZL_ARRAY) ? read_filter(cx, FILTER_DEFAULT, description)
                                                          : read_filter(cx, zl_to_int(cx, description), zl_int(0));
    zl_value filtered = apply(cx, value, filter, 2);
    if (zl_is_defined(filtered)) zl_array_set_key(cx, result, key, filtered);
    zl_release(cx, value);
}

//@ function filter_var_array(array $array, array|int $options = FILTER_DEFAULT, bool $add_empty = true):
//@     array|false|null
static zl_value fn_filter_var_array(zl_context *cx, zl_array *input, zl_value descriptions, bool adds_missing) {
    if (zl_is(descriptions, ZL_INT)) {
        if (!check_id(cx, descriptions.integer)) return zl_bool(false);
        return filter_all(cx, zl_array_value(input), &(zl_input_filter){descriptions.integer, FILTER_REQUIRE_ARRAY});
    }
    zl_array *result = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (descriptions.array, position) {
        if (cx->exception) break;
        zl_value description = zl_retain(zl_deref(descriptions.array->values[position]));
        filter_field(cx, result, input, zl_array_key_at(descriptions.array, position), description, adds_missing);
        zl_release(cx, description);
    }
    return zl_array_value(result);
}

// NULL on an exception.
static zl_array *input_of(zl_context *cx, int64_t type) {
    switch (type) {
    case INPUT_GET: return zl_input_original(cx, ZL_SUPERGLOBAL_GET);
    case INPUT_POST: return zl_input_original(cx, ZL_SUPERGLOBAL_POST);
    case INPUT_COOKIE: return zl_input_original(cx, ZL_SUPERGLOBAL_COOKIE);
    case INPUT_SERVER: return zl_input_original(cx, ZL_SUPERGLOBAL_SERVER);
    case INPUT_ENV: return zl_input_original(cx, ZL_SUPERGLOBAL_ENV);
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be an INPUT_* constant"); return NULL;
    }
}

//@ function filter_has_var(int $input_type, string $var_name): bool
static bool fn_filter_has_var(zl_context *cx, int64_t type, zl_string *name) {
    const zl_array *input = input_of(cx, type);
    return input && zl_array_find(input, name);
}

// Missing input gives whichever of null and false a failure does not.
static zl_value missing_input(int64_t flags) {
    return flags & FILTER_NULL_ON_FAILURE ? zl_bool(false) : zl_null();
}

//@ function filter_input(int $type, string $var_name, int $filter = FILTER_DEFAULT, array|int $options = 0): mixed
static zl_value fn_filter_input(zl_context *cx, int64_t type, zl_string *name, int64_t id, zl_value options) {
    if (!check_id(cx, id)) return zl_bool(false);
    const zl_array *input = input_of(cx, type);
    if (!input) return zl_undefined();
    zl_input_filter filter = read_filter(cx, id, options);
    const zl_value *value = zl_array_find(input, name);
    bool conflicts = filter.flags & FILTER_NULL_ON_FAILURE && filter.flags & FILTER_THROW_ON_FAILURE;
    if (value || conflicts) return apply(cx, value ? *value : zl_null(), filter, 4);
    zl_value fallback = zl_retain(zl_filter_option(&filter, ZL_STR("default")));
    zl_release(cx, filter.options);
    if (zl_is_defined(fallback)) return fallback;
    failure(cx, filter.flags, "input value '%s' not found", name->bytes);
    return missing_input(filter.flags);
}

//@ function filter_input_array(int $type, array|int $options = FILTER_DEFAULT, bool $add_empty = true):
//@     array|false|null
static zl_value fn_filter_input_array(zl_context *cx, int64_t type, zl_value descriptions, bool adds_missing) {
    if (zl_is(descriptions, ZL_INT) && !check_id(cx, descriptions.integer)) return zl_bool(false);
    zl_array *input = input_of(cx, type);
    if (!input) return zl_undefined();
    if (input->count > 0) return fn_filter_var_array(cx, input, descriptions, adds_missing);
    zl_value flags = field_of(descriptions, ZL_STR("flags"));
    return missing_input(zl_is_defined(flags) ? zl_to_int(cx, flags) : 0);
}

//@ function filter_list(): array
static zl_array *fn_filter_list(zl_context *cx) {
    zl_array *names = zl_array_new(cx, ZL_COUNT_OF(filters));
    for (size_t i = 0; i < ZL_COUNT_OF(filters); i++)
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, filters[i].name)));
    return names;
}

//@ function filter_id(string $name): int|false
static zl_value fn_filter_id(zl_context *cx, zl_string *name) {
    const known_filter *filter = filter_named(name);
    return filter ? zl_int(filter->id) : zl_bool(false);
}
