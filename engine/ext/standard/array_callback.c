// Calling a function for the elements of an array.
#include "ext/standard/arrays.h"

//@ constants
enum { ARRAY_FILTER_USE_BOTH = 1, ARRAY_FILTER_USE_KEY = 2 };

// False on an exception.
ZL_INLINE bool holds(zl_context *cx, const zl_callable *test, uint32_t count, const zl_value *arguments) {
    zl_value result = zl_call(cx, test, count, arguments);
    if (ZL_LIKELY(zl_kind_of(result) <= ZL_TRUE)) return result.tag == ZL_TRUE;
    bool truth = zl_to_bool(cx, result);
    zl_release(cx, result);
    return truth;
}

//@ function array_filter(array $array, ?callable $callback = null, int $mode = 0): array
static zl_array *fn_array_filter(zl_context *cx, zl_array *array, zl_callable *test, int64_t mode) {
    zl_selection selection;
    zl_selection_start(cx, &selection, array, false);
    uint32_t count = mode == ARRAY_FILTER_USE_BOTH ? 2 : 1;
    ZL_ARRAY_EACH (array, position) {
        zl_value item[] = {array->values[position], mode ? zl_array_key_at(array, position) : zl_null()};
        selection.chosen[position] =
            test ? holds(cx, test, count, item + (mode == ARRAY_FILTER_USE_KEY)) : zl_to_bool(cx, item[0]);
        if (cx->exception) break;
    }
    return zl_selection_finish(cx, &selection, array);
}

static uint32_t find_first(zl_context *cx, const zl_array *array, const zl_callable *test, bool wanted) {
    ZL_ARRAY_EACH (array, position) {
        bool truth = holds(cx, test, 2, (zl_value[]){array->values[position], zl_array_key_at(array, position)});
        if (cx->exception) break;
        if (truth == wanted) return position;
    }
    return ZL_NO_POSITION;
}

//@ function array_find(array $array, callable $callback): mixed
static zl_value fn_array_find(zl_context *cx, zl_array *array, zl_callable *test) {
    uint32_t position = find_first(cx, array, test, true);
    return position == ZL_NO_POSITION ? zl_null() : zl_retain(zl_deref(array->values[position]));
}

//@ function array_find_key(array $array, callable $callback): mixed
static zl_value fn_array_find_key(zl_context *cx, zl_array *array, zl_callable *test) {
    uint32_t position = find_first(cx, array, test, true);
    return position == ZL_NO_POSITION ? zl_null() : zl_retain(zl_array_key_at(array, position));
}

//@ function array_any(array $array, callable $callback): bool
static bool fn_array_any(zl_context *cx, zl_array *array, zl_callable *test) {
    return find_first(cx, array, test, true) != ZL_NO_POSITION;
}

//@ function array_all(array $array, callable $callback): bool
static bool fn_array_all(zl_context *cx, zl_array *array, zl_callable *test) {
    return find_first(cx, array, test, false) == ZL_NO_POSITION;
}

//@ function array_reduce(array $array, callable $callback, mixed $initial = null): mixed
static zl_value fn_array_reduce(zl_context *cx, zl_array *array, zl_callable *step, zl_value initial) {
    zl_value carried = zl_retain(initial);
    ZL_ARRAY_EACH (array, position) {
        carried = zl_call_giving(cx, step, carried, array->values[position]);
        if (cx->exception) break;
    }
    return carried;
}

static zl_array *map_one(zl_context *cx, const zl_callable *function, const zl_array *array) {
    zl_array *result = zl_array_new_like(cx, array);
    result->used = 0; // The collector may look at it between calls.
    uint32_t count = 0;
    for (uint32_t position = 0; position < array->used && !cx->exception; position++) {
        const zl_value *element = &array->values[position];
        zl_value value = zl_is_defined(*element) ? zl_call(cx, function, 1, element) : zl_undefined();
        result->values[result->used++] = value;
        count += zl_is_defined(value);
    }
    result->count = count;
    if (!result->keys) result->next_index = INT64_MIN;
    return result;
}

static zl_array *map_many(zl_context *cx, const zl_callable *function, const zl_array *first, zl_arguments others) {
    uint32_t width = others.count + 1;
    uint32_t length = first->count;
    for (uint32_t i = 0; i < others.count; i++)
        length = (uint32_t)zl_max_size(length, others.values[i].array->count);
    zl_value *row = zl_alloc_zeroed(cx, width * (sizeof *row + sizeof(uint32_t)));
    uint32_t *positions = (uint32_t *)(row + width);
    zl_array *result = zl_array_new(cx, length);
    while (result->count < length) {
        for (uint32_t i = 0; i < width; i++) {
            const zl_array *array = i ? others.values[i - 1].array : first;
            positions[i] = zl_array_skip_holes(array, positions[i]);
            row[i] = positions[i] < array->used ? array->values[positions[i]++] : zl_null();
        }
        zl_value value =
            function ? zl_call(cx, function, width, row) : zl_array_value(zl_array_from_values(cx, row, width));
        if (!zl_is_defined(value)) break;
        zl_array_push(cx, result, value);
    }
    zl_free(cx, row);
    return result;
}

//@ function array_map(?callable $callback, array $array, array ...$arrays): array
static zl_array *fn_array_map(zl_context *cx, zl_callable *function, zl_array *array, zl_arguments others) {
    if (others.count) return map_many(cx, function, array, others);
    return function && array->count ? map_one(cx, function, array) : zl_array_retain(array);
}

typedef struct walk {
    const zl_callable *visit;
    zl_value extra; // May be undefined.
    bool recurses;
    const zl_reference *holder; // Of the array being walked; NULL at the top.
    const struct walk *outer;
} walk;

static void walk_variable(zl_context *cx, const walk *job, zl_reference *variable);

static bool is_being_walked(const walk *job, const zl_reference *element) {
    if (element->refs <= 2) return false; // Only its array and this visit hold it.
    while (job && job->holder != element)
        job = job->outer;
    return job;
}

static void visit_element(zl_context *cx, const walk *job, zl_reference *element, zl_value key) {
    zl_value arguments[] = {zl_retain(zl_reference_value(element)), zl_retain(key), job->extra};
    if (!job->recurses || !zl_is(element->value, ZL_ARRAY)) {
        zl_release(cx, zl_call(cx, job->visit, zl_is_defined(job->extra) ? 3 : 2, arguments));
    } else if (is_being_walked(job, element)) {
        zl_throw(cx, ZL_ERROR, "Recursion detected");
    } else if (zl_check_depth(cx)) {
        walk_variable(cx, &(walk){job->visit, job->extra, true, element, job}, element);
    }
    zl_release(cx, arguments[0]);
    zl_release(cx, arguments[1]);
}

// The scope in which a mangled name can be reached.
static const zl_class *owner_of(const zl_object *object, const char *class_name) {
    for (const zl_class *class = object->class; class_name && class; class = class->parent) {
        if (strcmp(class->name->bytes, class_name) == 0) return class;
    }
    return object->class;
}

static void walk_copy(zl_context *cx, const walk *job, zl_object *object, const zl_property *property, zl_value key,
                      zl_value value) {
    zl_reference *copy = zl_reference_new(cx, zl_retain(value));
    visit_element(cx, job, copy, key);
    bool is_same =
        (copy->value.tag == value.tag && copy->value.integer == value.integer) || zl_identical(cx, copy->value, value);
    if (property && !is_same && !cx->exception) {
        if (property->flags & ZL_READONLY) {
            zl_throw(cx, ZL_ERROR, "Cannot modify readonly property %s::$%s", property->owner->name->bytes,
                     property->name->bytes);
        } else {
            zl_initialize_property(cx, object, property, copy->value);
        }
    }
    zl_release(cx, zl_reference_value(copy));
}

// A property that gives no reference, being readonly or hooked, is visited as a copy of what it stores.
static void walk_property(zl_context *cx, const walk *job, zl_object *object, zl_value key, zl_value listed) {
    zl_string *mangled = zl_to_string(cx, key);
    const char *class_name;
    const char *start;
    size_t length;
    if (zl_unmangle(mangled, &class_name, &start, &length)) {
        zl_string *name = zl_string_new(cx, start, length);
        const zl_class *scope = owner_of(object, class_name);
        const zl_property *property = zl_table_find(&scope->properties, name);
        if (property && (property->flags & ZL_READONLY || zl_property_has_hooks(property))) {
            zl_value stored = property->slot == ZL_NO_SLOT ? listed : zl_deref(object->slots[property->slot]);
            zl_retain(stored);
            if (zl_is_defined(stored))
                walk_copy(cx, job, object, property->slot == ZL_NO_SLOT ? NULL : property, key, stored);
            zl_release(cx, stored);
        } else if (zl_has_property(cx, object, name, scope, ZL_PRESENCE_EXISTS)) {
            zl_reference *element = zl_property_reference(cx, object, name, scope);
            if (element) visit_element(cx, job, element, key);
        } else if (object->class->handlers->properties) {
            walk_copy(cx, job, object, NULL, key, listed);
        }
        zl_string_release(cx, name);
    }
    zl_string_release(cx, mangled);
}

static void walk_object(zl_context *cx, const walk *job, zl_reference *variable) {
    zl_object *subject = zl_object_retain(variable->value.object);
    zl_object *object = subject->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY) ? zl_lazy_resolve(cx, subject) : subject;
    if (object) {
        zl_object_retain(object);
        zl_array *properties = object->class->handlers->properties
                                   ? zl_object_properties(cx, object, ZL_PURPOSE_VARIABLES)
                                   : zl_standard_properties(cx, object);
        ZL_ARRAY_EACH (properties, at) {
            if (cx->exception || !zl_is(variable->value, ZL_OBJECT) || variable->value.object != subject) break;
            zl_value listed = zl_retain(zl_deref(properties->values[at]));
            walk_property(cx, job, object, zl_array_key_at(properties, at), listed);
            zl_release(cx, listed);
        }
        zl_array_release(cx, properties);
        zl_object_release(cx, object);
    }
    zl_object_release(cx, subject);
}

// False once the variable holds something else.
static bool walk_array(zl_context *cx, const walk *job, zl_reference *variable) {
    zl_cursor *cursor = zl_cursor_open(cx);
    while (zl_is(variable->value, ZL_ARRAY) && !cx->exception) {
        zl_array *array = zl_array_separate(cx, &variable->value);
        uint32_t *next = zl_cursor_position(cx, cursor, array);
        uint32_t position = zl_array_skip_holes(array, *next);
        if (position >= array->used) break;
        *next = position + 1;
        zl_reference *element = zl_make_reference(cx, &array->values[position]);
        visit_element(cx, job, element, zl_array_key_at(array, position));
        // A reference that only the array holds would slow down everything that reads it later.
        array = variable->value.tag == ZL_TAG_ARRAY && variable->value.array->refs == 1 ? variable->value.array : NULL;
        zl_value *slot = array && position < array->used ? &array->values[position] : NULL;
        if (slot && slot->tag == ZL_TAG_REFERENCE && slot->reference->refs == 1) *slot = zl_unwrap(cx, *slot);
    }
    zl_cursor_close(cx, cursor);
    return zl_is(variable->value, ZL_ARRAY);
}

static void walk_variable(zl_context *cx, const walk *job, zl_reference *variable) {
    while (!cx->exception) {
        zl_value subject = variable->value;
        if (zl_is(subject, ZL_ARRAY)) {
            if (subject.array->count == 0 || walk_array(cx, job, variable)) return;
        } else if (zl_is(subject, ZL_OBJECT)) {
            walk_object(cx, job, variable);
            if (zl_is(variable->value, ZL_OBJECT) && variable->value.object == subject.object) return;
        } else {
            zl_throw(cx, ZL_TYPE_ERROR, "Iterated value is no longer an array or object");
        }
    }
}

//@ function array_walk(object|array &$array, callable $callback, mixed $arg = UNKNOWN): true
static void fn_array_walk(zl_context *cx, zl_reference *variable, zl_callable *visit, zl_value extra) {
    walk_variable(cx, &(walk){visit, extra, false}, variable);
}

//@ function array_walk_recursive(object|array &$array, callable $callback, mixed $arg = UNKNOWN): true
static void fn_array_walk_recursive(zl_context *cx, zl_reference *variable, zl_callable *visit, zl_value extra) {
    walk_variable(cx, &(walk){visit, extra, true}, variable);
}
