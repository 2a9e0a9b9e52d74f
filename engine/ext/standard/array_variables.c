// Between arrays and the caller's variables: compact() and extract().
#include "ext/standard/arrays.h"
#include "ext/standard/text.h"
#include "vm/variables.h"

//@ constants
enum {
    EXTR_OVERWRITE = 0,
    EXTR_SKIP = 1,
    EXTR_PREFIX_SAME = 2,
    EXTR_PREFIX_ALL = 3,
    EXTR_PREFIX_INVALID = 4,
    EXTR_PREFIX_IF_EXISTS = 5,
    EXTR_IF_EXISTS = 6,
    EXTR_REFS = 256,
};

static void compact_name(zl_context *cx, zl_array *result, zl_string *name) {
    const zl_value *variable = zl_caller_variable(cx, name);
    if (variable) {
        zl_array_set_key(cx, result, zl_key_of(name), zl_retain(zl_deref(*variable)));
    } else if (zl_string_is(name, "this")) {
        zl_object *self = zl_frame_this(zl_script_frame(cx));
        if (self) zl_array_set(cx, result, name, zl_object_value(zl_object_retain(self)));
    } else {
        zl_warn(cx, "Undefined variable $%s", name->bytes);
    }
}

static void compact_names(zl_context *cx, zl_array *result, zl_value names, uint32_t number) {
    zl_retain(names);
    if (zl_is(names, ZL_STRING)) {
        compact_name(cx, result, names.string);
    } else if (!zl_is(names, ZL_ARRAY)) {
        zl_warn(cx, "Argument #%u must be string or array of strings, %s given", number, zl_value_name(names));
    } else if (!zl_array_enter(names.array)) {
        zl_throw(cx, ZL_ERROR, "Recursion detected");
    } else {
        ZL_ARRAY_EACH (names.array, position) {
            if (cx->exception || !zl_check_depth(cx)) break;
            compact_names(cx, result, zl_deref(names.array->values[position]), number);
        }
        zl_array_leave(names.array);
    }
    zl_release(cx, names);
}

//@ function compact($var_name, ...$var_names): array
static zl_array *fn_compact(zl_context *cx, zl_value first, zl_arguments others) {
    if (!zl_forbid_dynamic_call(cx)) return NULL;
    zl_array *result = zl_array_new(cx, others.count + 1);
    compact_names(cx, result, first, 1);
    for (uint32_t i = 0; i < others.count && !cx->exception; i++)
        compact_names(cx, result, others.values[i], i + 2);
    return result;
}

static bool is_identifier(const zl_string *name) {
    for (size_t i = 0; i < name->length; i++) {
        char byte = name->bytes[i];
        if (!zl_is_letter(byte) && byte != '_' && !(byte & 0x80) && !(i && zl_is_digit(byte))) return false;
    }
    return name->length;
}

typedef enum treatment { SKIP, KEEP_NAME, ADD_PREFIX } treatment;

static treatment treatment_of(const zl_array *variables, zl_value key, int64_t mode) {
    if (key.tag == ZL_INT) return mode == EXTR_PREFIX_ALL || mode == EXTR_PREFIX_INVALID ? ADD_PREFIX : SKIP;
    if (mode == EXTR_OVERWRITE) return KEEP_NAME;
    zl_string *name = key.string;
    bool exists = zl_variable_find(variables, name);
    bool is_this = zl_string_is(name, "this");
    switch (mode) {
    case EXTR_SKIP: return exists || is_this ? SKIP : KEEP_NAME;
    case EXTR_PREFIX_SAME: return exists || is_this ? ADD_PREFIX : KEEP_NAME;
    case EXTR_PREFIX_ALL: return name->length ? ADD_PREFIX : SKIP;
    case EXTR_PREFIX_INVALID: return is_identifier(name) && !is_this ? KEEP_NAME : ADD_PREFIX;
    case EXTR_PREFIX_IF_EXISTS: return exists ? ADD_PREFIX : SKIP;
    default: return exists ? KEEP_NAME : SKIP;
    }
}

// NULL when the element makes no variable.
static zl_string *variable_name(zl_context *cx, const zl_array *variables, zl_value key, int64_t mode,
                                const zl_string *prefix) {
    treatment how = treatment_of(variables, key, mode);
    if (how == SKIP) return NULL;
    zl_string *name = zl_to_string(cx, key);
    if (how == ADD_PREFIX) {
        zl_buffer joined = {0};
        zl_buffer_add_string(cx, &joined, prefix);
        zl_buffer_add_byte(cx, &joined, '_');
        zl_buffer_add_string(cx, &joined, name);
        zl_string_release(cx, name);
        name = zl_buffer_finish(cx, &joined);
    }
    if (zl_string_is(name, "this")) zl_throw(cx, ZL_ERROR, "Cannot re-assign $this");
    if (!cx->exception && is_identifier(name)) return name;
    zl_string_release(cx, name);
    return NULL;
}

static bool check_extraction(zl_context *cx, int64_t mode, const zl_string *prefix) {
    if (mode < EXTR_OVERWRITE || mode > EXTR_IF_EXISTS) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid extract type");
    } else if (mode > EXTR_SKIP && mode <= EXTR_PREFIX_IF_EXISTS && cx->frame->argument_count < 3) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "is required when using this extract type");
    } else if (prefix->length && !is_identifier(prefix)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be a valid identifier");
    }
    return !cx->exception && zl_forbid_dynamic_call(cx);
}

// Done before any binding, so that no destructor runs while the array is being written to.
static zl_array *with_references(zl_context *cx, zl_value source) {
    zl_value copy = zl_is(source, ZL_REFERENCE) ? zl_undefined() : zl_retain(source);
    zl_array *array = zl_array_separate(cx, zl_is(source, ZL_REFERENCE) ? &source.reference->value : &copy);
    ZL_ARRAY_EACH (array, position) {
        zl_make_reference(cx, &array->values[position]);
    }
    return zl_is_defined(copy) ? array : zl_array_retain(array);
}

//@ function extract(#[PreferReference] array &$array, int $flags = EXTR_OVERWRITE, string $prefix = ""): int
static int64_t fn_extract(zl_context *cx, zl_value source, int64_t flags, zl_string *prefix) {
    int64_t mode = flags & ~(int64_t)EXTR_REFS;
    if (!check_extraction(cx, mode, prefix)) return 0;
    zl_array *array = flags & EXTR_REFS ? with_references(cx, source) : zl_retain(zl_deref(source)).array;
    zl_array *variables = zl_caller_variables(cx);
    int64_t count = 0;
    ZL_ARRAY_EACH (array, position) {
        zl_string *name = variable_name(cx, variables, zl_array_key_at(array, position), mode, prefix);
        if (name && flags & EXTR_REFS) {
            zl_replace(cx, zl_variable_slot(cx, variables, name), zl_retain(array->values[position]));
        } else if (name) {
            zl_variable_assign(cx, variables, name, zl_retain(zl_deref(array->values[position])));
        }
        count += name != NULL;
        zl_string_release(cx, name);
        if (cx->exception) break;
    }
    zl_array_release(cx, array);
    return count;
}
