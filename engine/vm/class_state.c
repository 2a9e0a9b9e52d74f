// What a request evaluates of a class: constants, enum cases, property defaults and static properties.
#include "code/link.h"
#include "vm/runtime.h"

typedef struct class_state {
    bool initialized;
    zl_value *defaults;
    zl_array *cases_by_value;
} class_state;

typedef struct constant_state {
    zl_value value; // First: the handlers read it.
    bool evaluating;
} constant_state;

static void *slot_state(zl_context *cx, uint32_t slot, size_t size) {
    if (!cx->slots[slot]) zl_slot_set(cx, slot, zl_alloc_zeroed(cx, size));
    return cx->slots[slot];
}

static zl_value make_enum_case(zl_context *cx, const zl_class_constant *constant) {
    const zl_class *class = constant->owner;
    zl_value slots[] = {zl_string_value(constant->name), zl_null()};
    if (class->declaration->backing_kind != ZL_UNDEFINED) slots[1] = zl_evaluate(cx, &constant->value, class);
    if (cx->exception) return zl_undefined();
    zl_object *object = zl_object_allocate(cx, class, slots);
    zl_release(cx, slots[1]);
    return zl_object_value(object);
}

static zl_value evaluate_constant(zl_context *cx, const zl_class_constant *constant) {
    if (constant->flags & ZL_ENUM_CASE) return make_enum_case(cx, constant);
    zl_value value = zl_evaluate(cx, &constant->value, constant->owner);
    if (!zl_is_defined(value) || zl_type_coerce(cx, &constant->type, &value, constant->owner, true)) return value;
    zl_string *type = zl_type_to_string(cx, &constant->type, NULL);
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot assign %s to class constant %s::%s of type %s", zl_type_name(value),
             constant->owner->name->bytes, constant->name->bytes, type->bytes);
    zl_string_release(cx, type);
    zl_release(cx, value);
    return zl_undefined();
}

zl_value zl_class_constant_value(zl_context *cx, const zl_class_constant *constant) {
    if (!constant->value.thunk && !(constant->flags & ZL_ENUM_CASE)) return constant->value.value;
    constant_state *state = slot_state(cx, constant->slot, sizeof *state);
    if (zl_is_defined(state->value)) return state->value;
    zl_value value = evaluate_constant(cx, constant);
    if (!zl_is_defined(state->value)) return state->value = value;
    zl_release(cx, value); // Evaluating it came back here and finished first.
    return cx->exception ? zl_undefined() : state->value;
}

static zl_value evaluate_default(zl_context *cx, const zl_property *property) {
    zl_value value = zl_evaluate(cx, &property->default_value, property->owner);
    if (!property->default_value.thunk || !zl_is_defined(value) || zl_verify_property(cx, property, &value, true))
        return value;
    zl_release(cx, value);
    return zl_undefined();
}

static bool evaluate_defaults(zl_context *cx, const zl_class *class, class_state *state) {
    if (state->defaults || class->slot_count == 0) return true;
    zl_value *defaults = zl_alloc_array(cx, class->slot_count, sizeof *defaults);
    const zl_value *inherited = class->parent ? zl_class_defaults(cx, class->parent) : NULL;
    for (uint32_t i = 0; i < class->slot_count; i++) {
        const zl_property *property = class->slot_properties[i];
        defaults[i] = class->defaults[i];
        if (!property || !property->default_value.thunk || cx->exception) continue;
        bool is_inherited = inherited && i < class->parent->slot_count && class->parent->slot_properties[i] == property;
        defaults[i] = is_inherited ? zl_retain(inherited[i]) : evaluate_default(cx, property);
    }
    if (!cx->exception && !state->defaults) {
        state->defaults = defaults;
        return true;
    }
    // It failed, or an autoloader came back here and finished first.
    for (uint32_t i = 0; i < class->slot_count; i++)
        zl_release(cx, defaults[i]);
    zl_free(cx, defaults);
    return !cx->exception;
}

static zl_value *create_static(zl_context *cx, const zl_property *property) {
    if (cx->slots[property->slot]) return cx->slots[property->slot];
    zl_value value = evaluate_default(cx, property);
    if (cx->exception) return NULL;
    zl_value *slot = slot_state(cx, property->slot, sizeof *slot);
    zl_replace(cx, slot, value);
    return slot;
}

static bool index_cases(zl_context *cx, const zl_class *class, class_state *state) {
    zl_kind kind = class->declaration->backing_kind;
    zl_array *cases = zl_array_new(cx, class->constants.count);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        if (!(constant->flags & ZL_ENUM_CASE)) continue;
        zl_value object = zl_class_constant_value(cx, constant);
        zl_value key = object.object->slots[1];
        const zl_value *twin = zl_is(key, kind) ? zl_array_find_key(cases, key) : NULL;
        if (!zl_is(key, kind)) {
            zl_throw(cx, ZL_TYPE_ERROR, "Enum case type %s does not match enum backing type %s", zl_type_name(key),
                     kind == ZL_INT ? "int" : "string");
        } else if (twin) {
            zl_throw(cx, ZL_ERROR, "Duplicate value in enum %s for cases %s and %s", class->name->bytes,
                     twin->object->slots[0].string->bytes, constant->name->bytes);
        }
        if (cx->exception) {
            zl_array_release(cx, cases);
            return false;
        }
        zl_array_add_new(cx, cases, key, zl_retain(object));
    }
    state->cases_by_value = cases;
    return true;
}

static bool is_backed_enum(const zl_class *class) {
    return class->flags & ZL_CLASS_ENUM && class->declaration->backing_kind != ZL_UNDEFINED;
}

static bool initialize(zl_context *cx, const zl_class *class, class_state *state) {
    if (class->parent && !zl_class_initialize(cx, class->parent)) return false;
    ZL_TABLE_EACH (&class->constants, entry) {
        if (!zl_is_defined(zl_class_constant_value(cx, entry->item))) return false;
    }
    if (!evaluate_defaults(cx, class, state)) return false;
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = entry->item;
        if (property->flags & ZL_STATIC && property->default_value.thunk && !create_static(cx, property)) return false;
    }
    return !is_backed_enum(class) || state->cases_by_value || index_cases(cx, class, state);
}

bool zl_class_initialize(zl_context *cx, const zl_class *class) {
    if (!(class->flags & (ZL_CLASS_LAZY_INITIALIZERS | ZL_CLASS_ENUM))) return true;
    class_state *state = slot_state(cx, class->state_slot, sizeof *state);
    if (!state->initialized) state->initialized = initialize(cx, class, state);
    return state->initialized;
}

const zl_value *zl_class_defaults(zl_context *cx, const zl_class *class) {
    static const zl_value none;
    if (!zl_class_initialize(cx, class)) return NULL;
    if (class->slot_count == 0) return &none;
    return class->flags & ZL_CLASS_LAZY_INITIALIZERS ? ((class_state *)cx->slots[class->state_slot])->defaults
                                                     : class->defaults;
}

zl_value *zl_static_property_slot(zl_context *cx, const zl_property *property) {
    if (cx->slots[property->slot]) return cx->slots[property->slot];
    return zl_class_initialize(cx, property->owner) ? create_static(cx, property) : NULL;
}

bool zl_write_static_property(zl_context *cx, const zl_property *property, zl_value value, bool strict) {
    zl_value *slot = zl_static_property_slot(cx, property);
    if (slot) zl_release(cx, zl_update_slot(cx, slot, property, ZL_UPDATE_ASSIGN, zl_retain(value), strict));
    return !cx->exception;
}

// Enums

zl_value zl_enum_cases(zl_context *cx, zl_frame *frame) {
    if (frame->argument_count > 0 && !zl_coerce_arguments(cx, frame)) return zl_undefined();
    const zl_class *class = frame->function->scope;
    zl_array *cases = zl_array_new(cx, class->constants.count);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        if (constant->flags & ZL_ENUM_CASE && !cx->exception)
            zl_array_push(cx, cases, zl_retain(zl_class_constant_value(cx, constant)));
    }
    return zl_array_value(cases);
}

// The method is declared with int|string, but checks its argument against the backing type.
static bool coerce_backing_value(zl_context *cx, zl_frame *frame, zl_kind kind) {
    const zl_function *method = frame->function;
    zl_parameter parameter = method->parameters[0];
    bool strict = zl_caller_is_strict(cx);
    if (kind == ZL_INT || strict) parameter.type = (zl_type){.mask = 1U << kind};
    zl_function narrowed;
    memcpy(&narrowed, method, sizeof narrowed);
    narrowed.parameters = &parameter;
    frame->function = &narrowed;
    bool fine = zl_coerce_arguments(cx, frame);
    frame->function = method;
    if (fine && !zl_is(frame->registers[0], kind))
        frame->registers[0] = zl_string_value(zl_to_string(cx, frame->registers[0]));
    return fine;
}

zl_value zl_enum_try_from(zl_context *cx, zl_frame *frame) {
    const zl_class *class = frame->function->scope;
    zl_kind kind = class->declaration->backing_kind;
    bool ready = frame->argument_count == 1 && zl_is(frame->registers[0], kind);
    if ((!ready && !coerce_backing_value(cx, frame, kind)) || !zl_class_initialize(cx, class)) return zl_undefined();
    const zl_value *found =
        zl_array_find_key(((class_state *)cx->slots[class->state_slot])->cases_by_value, frame->registers[0]);
    return found ? zl_retain(*found) : zl_null();
}

zl_value zl_enum_from(zl_context *cx, zl_frame *frame) {
    zl_value found = zl_enum_try_from(cx, frame);
    if (!zl_is(found, ZL_NULL)) return found;
    zl_string *text = zl_to_string(cx, frame->registers[0]);
    const char *quote = frame->registers[0].tag == ZL_INT ? "" : "\"";
    zl_throw(cx, ZL_VALUE_ERROR, "%s%s%s is not a valid backing value for enum %s", quote, text->bytes, quote,
             frame->function->scope->name->bytes);
    zl_string_release(cx, text);
    return zl_undefined();
}

// Class constants

static void warn_deprecated_constant(zl_context *cx, const zl_class_constant *constant) {
    zl_string *what = zl_string_format(cx, "%s %s::%s", constant->flags & ZL_ENUM_CASE ? "Enum case" : "Constant",
                                       constant->owner->name->bytes, constant->name->bytes);
    zl_raise_deprecation(cx, what, &constant->origin, constant->owner);
    zl_string_release(cx, what);
}

const zl_class_constant *zl_find_class_constant(zl_context *cx, const zl_class *class, const char *shown,
                                                zl_string *name, const zl_class *scope) {
    const zl_class_constant *constant = zl_table_find(&class->constants, name);
    if (!constant) {
        zl_throw(cx, ZL_ERROR, "Undefined constant %s::%s", shown, name->bytes);
    } else if (!zl_is_visible(constant->flags, constant->owner, scope)) {
        zl_throw(cx, ZL_ERROR, "Cannot access %s constant %s::%s", zl_visibility_name(constant->flags), shown,
                 name->bytes);
    } else if (class->flags & ZL_CLASS_TRAIT) {
        zl_throw(cx, ZL_ERROR, "Cannot access trait constant %s::%s directly", shown, name->bytes);
    } else if (constant->flags & ZL_DEPRECATED) {
        warn_deprecated_constant(cx, constant);
    }
    return cx->exception ? NULL : constant;
}

zl_value zl_use_class_constant(zl_context *cx, const zl_class_constant *constant, const char *shown, bool in_constant) {
    if (!in_constant) {
        bool checks_cases = is_backed_enum(constant->owner) && !zl_class_is_builtin(constant->owner);
        return checks_cases && !zl_class_initialize(cx, constant->owner) ? zl_undefined()
                                                                         : zl_class_constant_value(cx, constant);
    }
    if (!constant->value.thunk) return zl_class_constant_value(cx, constant);
    constant_state *state = slot_state(cx, constant->slot, sizeof *state);
    if (state->evaluating) {
        zl_throw(cx, ZL_ERROR, "Cannot declare self-referencing constant %s::%s", shown, constant->name->bytes);
        return zl_undefined();
    }
    state->evaluating = true;
    zl_value value = zl_class_constant_value(cx, constant);
    state->evaluating = false;
    return value;
}

zl_value zl_read_class_constant(zl_context *cx, const zl_class *class, zl_string *name, const zl_class *scope) {
    const zl_class_constant *constant = zl_find_class_constant(cx, class, class->name->bytes, name, scope);
    return constant ? zl_use_class_constant(cx, constant, class->name->bytes, false) : zl_undefined();
}
