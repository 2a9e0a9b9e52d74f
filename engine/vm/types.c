// Checking and coercing values against declared types, and the errors for those that fail.
#include "vm/runtime.h"

#include <math.h>

static const zl_class *class_of_type(zl_context *cx, const zl_type_class *member, const zl_class *scope) {
    if (member->relative == ZL_RELATIVE_NONE) return zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, member->name.symbol);
    return member->relative == ZL_RELATIVE_SELF || !scope ? scope : scope->parent;
}

bool zl_type_accepts_object(zl_context *cx, const zl_type *type, const zl_object *object, const zl_class *scope) {
    bool all = true;
    for (uint32_t i = 0; i < type->class_count; i++) {
        const zl_class *class = class_of_type(cx, &type->classes[i], scope);
        all &= class && zl_class_is(object->class, class);
        if (type->classes[i].joins_next) continue;
        if (all) return true;
        all = true;
    }
    return false;
}

// Undefined when the value has no integer.
static zl_value weak_int(zl_context *cx, zl_value value, zl_value number) {
    if (zl_is_bool(value)) return zl_int(value.tag == ZL_TRUE);
    if (number.tag == ZL_INT) return number;
    if (!zl_float_fits_int(number.real)) return zl_undefined();
    if (number.real == trunc(number.real)) return zl_int((int64_t)number.real);

    if (value.tag == ZL_FLOAT) return zl_int(zl_float_to_int_implicit(cx, number.real));
    zl_raise(cx, ZL_E_DEPRECATED, "Implicit conversion from float-string \"%s\" to int loses precision",
             value.string->bytes);
    return zl_int((int64_t)number.real);
}

static zl_value weak_scalar(zl_context *cx, uint32_t mask, zl_value value) {
    if (value.tag == ZL_TAG_OBJECT) {
        bool converts = mask & ZL_TYPE_STRING && value.object->class->magic[ZL_MAGIC_TO_STRING];
        return converts ? zl_string_value(zl_to_string(cx, value)) : zl_undefined();
    }
    if (!zl_accepts(ZL_TYPE_BOOL | ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_STRING, value)) return zl_undefined();
    zl_value number = zl_is(value, ZL_STRING) ? zl_numeric_value(value.string) : value;
    if (mask & ZL_TYPE_INT && zl_is_defined(number)) {
        if (number.tag == ZL_FLOAT && mask & ZL_TYPE_FLOAT) return number;
        zl_value integer = weak_int(cx, value, number);
        if (zl_is_defined(integer)) return integer;
    }
    if (mask & ZL_TYPE_FLOAT && zl_is_defined(number)) return zl_float(zl_to_float(cx, number));
    if (mask & ZL_TYPE_STRING) return zl_string_value(zl_to_string(cx, value));
    return (mask & ZL_TYPE_BOOL) == ZL_TYPE_BOOL ? zl_bool(zl_to_bool(cx, value)) : zl_undefined();
}

// `called_class` is what `static` means.
static bool has_type(zl_context *cx, const zl_type *type, zl_value value, const zl_class *scope,
                     const zl_class *called_class) {
    if (zl_accepts(type->mask, value) || !zl_type_is_declared(type)) return true;
    if (value.tag == ZL_TAG_OBJECT) {
        if (zl_type_accepts_object(cx, type, value.object, scope)) return true;
        if (type->mask & ZL_TYPE_STATIC && called_class && zl_class_is(value.object->class, called_class)) return true;
    }
    return type->mask & ZL_TYPE_CALLABLE && zl_is_callable(cx, value);
}

// Undefined when there is no coercion.
static zl_value coerce(zl_context *cx, const zl_type *type, zl_value value, bool strict) {
    if (value.tag == ZL_INT && type->mask & ZL_TYPE_FLOAT) return zl_float((double)value.integer);
    if (strict) return zl_undefined();
    zl_retain(value);
    zl_value coerced = weak_scalar(cx, type->mask, value);
    zl_release(cx, value);
    if (!cx->exception) return coerced;
    zl_release(cx, coerced);
    return zl_undefined();
}

static bool admits(zl_context *cx, const zl_type *type, zl_value *value, const zl_class *scope,
                   const zl_class *called_class, bool strict) {
    if (has_type(cx, type, *value, scope, called_class)) return true;
    zl_value coerced = coerce(cx, type, *value, strict);
    if (zl_is_defined(coerced)) zl_replace(cx, value, coerced);
    return zl_is_defined(coerced);
}

bool zl_type_coerce(zl_context *cx, const zl_type *type, zl_value *value, const zl_class *scope, bool strict) {
    return admits(cx, type, value, scope, scope, strict);
}

zl_string *zl_typed_property_label(zl_context *cx, const zl_property *property) {
    zl_string *type = zl_type_to_string(cx, &property->type, NULL);
    zl_string *label =
        zl_string_format(cx, "%s::$%s of type %s", property->owner->name->bytes, property->name->bytes, type->bytes);
    zl_string_release(cx, type);
    return label;
}

static bool refuse_action(zl_context *cx, const char *verb, const char *what, const char *where,
                          const zl_property *property) {
    if (cx->exception) return false;
    zl_string *label = zl_typed_property_label(cx, property);
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot %s %s %s property %s", verb, what, where, label->bytes);
    zl_string_release(cx, label);
    return false;
}

bool zl_verify_property(zl_context *cx, const zl_property *property, zl_value *value, bool strict) {
    if (zl_accepts(property->accepts, *value)) return true;
    return zl_type_coerce(cx, &property->type, value, property->owner, strict) ||
           refuse_action(cx, "assign", zl_value_name(*value), "to", property);
}

static void throw_inconsistent(zl_context *cx, zl_value value, const zl_property *first, const zl_property *second) {
    zl_string *one = zl_typed_property_label(cx, first);
    zl_string *other = zl_typed_property_label(cx, second);
    zl_throw(cx, ZL_TYPE_ERROR,
             "Cannot assign %s to reference held by property %s and property %s, as this would result in an "
             "inconsistent type conversion",
             zl_value_name(value), one->bytes, other->bytes);
    zl_string_release(cx, one);
    zl_string_release(cx, other);
}

// Every type must take the value as it is, or all must coerce it to the same thing.
bool zl_verify_reference(zl_context *cx, zl_reference *reference, zl_value *value, bool strict) {
    const zl_property *first = NULL;
    zl_value agreed = zl_undefined();
    // A coercion can run PHP code that unbinds properties, so the list is read afresh each time.
    for (size_t i = 0; reference->sources && i < reference->sources->count && !cx->exception; i++) {
        const zl_property *property = reference->sources->items[i];
        zl_value candidate = zl_retain(*value);
        if (!zl_type_coerce(cx, &property->type, &candidate, property->owner, strict)) {
            refuse_action(cx, "assign", zl_value_name(*value), "to reference held by", property);
        } else if (!first) {
            first = property;
            agreed = zl_retain(candidate);
        } else if (zl_kind_of(agreed) != zl_kind_of(candidate)) {
            throw_inconsistent(cx, *value, first, property);
        }
        zl_release(cx, candidate);
    }
    if (first && !cx->exception) {
        zl_replace(cx, value, agreed);
    } else {
        zl_release(cx, agreed);
    }
    return !cx->exception;
}

bool zl_verify_binding(zl_context *cx, const zl_property *property, zl_reference *reference, bool strict) {
    if (!reference->sources) return zl_verify_property(cx, property, &reference->value, strict);
    zl_value value = reference->value;
    if (has_type(cx, &property->type, value, property->owner, NULL)) return true;
    zl_string *holder = zl_typed_property_label(cx, reference->sources->items[0]);
    const char *type = zl_type_name(value);
    zl_value coerced = coerce(cx, &property->type, value, strict);
    if (zl_is_defined(coerced)) {
        zl_string *label = zl_typed_property_label(cx, property);
        zl_throw(cx, ZL_TYPE_ERROR,
                 "Reference with value of type %s held by property %s is not compatible with property %s", type,
                 holder->bytes, label->bytes);
        zl_string_release(cx, label);
        zl_release(cx, coerced);
    } else {
        refuse_action(cx, "assign", zl_value_name(reference->value), "to", property);
    }
    zl_string_release(cx, holder);
    return false;
}

bool zl_verify_array_property(zl_context *cx, const zl_property *property) {
    return property->accepts & ZL_TYPE_ARRAY || refuse_action(cx, "auto-initialize", "an array", "inside", property);
}

bool zl_verify_array_reference(zl_context *cx, const zl_reference *reference) {
    for (size_t i = 0; reference->sources && i < reference->sources->count; i++) {
        const zl_property *property = reference->sources->items[i];
        if (property->accepts & ZL_TYPE_ARRAY) continue;
        return refuse_action(cx, "auto-initialize", "an array", "inside a reference held by", property);
    }
    return true;
}

// A reference with types of its own is never coerced.
static bool slot_has_type(zl_context *cx, const zl_type *type, zl_value *slot, const zl_frame *frame, bool strict) {
    const zl_class *scope = frame->function->scope;
    if (slot->tag == ZL_TAG_REFERENCE && slot->reference->sources) {
        return has_type(cx, type, slot->reference->value, scope, zl_frame_called_class(frame));
    }
    return admits(cx, type, zl_deref_slot(slot), scope, zl_frame_called_class(frame), strict);
}

bool zl_verify_argument(zl_context *cx, zl_frame *frame, uint32_t index, zl_value *argument) {
    const zl_function *function = frame->function;
    const zl_type *type = &zl_parameter_for(function, index)->type;
    if (slot_has_type(cx, type, argument, frame, zl_is_strict(frame->caller))) return true;
    if (cx->exception) return false;
    zl_string *label = zl_argument_label(cx, function, index);
    zl_string *expected = zl_type_to_string(cx, type, function->scope);
    const zl_frame *caller = zl_live_frame(frame->caller);
    zl_string *place = caller && caller->function->body
                           ? zl_string_format(cx, ", called in %s on line %u", caller->function->origin.file->bytes,
                                              zl_frame_line(caller))
                           : zl_empty_string();
    zl_throw(cx, ZL_TYPE_ERROR, "%s must be of type %s, %s given%s", label->bytes, expected->bytes,
             zl_value_name(*argument), place->bytes);
    zl_string_release(cx, place);
    zl_string_release(cx, expected);
    zl_string_release(cx, label);
    return false;
}

static zl_string *return_type_text(zl_context *cx, const zl_frame *frame) {
    zl_type type = frame->function->return_type;
    const zl_class *called_class = zl_frame_called_class(frame);
    if (!(type.mask & ZL_TYPE_STATIC) || !called_class) return zl_type_to_string(cx, &type, frame->function->scope);
    zl_type_class *classes = zl_alloc_array(cx, type.class_count + 1, sizeof *classes);
    for (uint32_t i = 0; i < type.class_count; i++)
        classes[i] = type.classes[i];
    classes[type.class_count] = (zl_type_class){.name = called_class->declaration->name};
    type = (zl_type){type.mask & ~ZL_TYPE_STATIC, type.class_count + 1, classes};
    zl_string *text = zl_type_to_string(cx, &type, frame->function->scope);
    zl_free(cx, classes);
    return text;
}

bool zl_verify_return(zl_context *cx, zl_frame *frame, zl_value *result) {
    const zl_function *function = frame->function;
    if (zl_is_defined(*result) && slot_has_type(cx, &function->return_type, result, frame, zl_is_strict(frame)))
        return true;
    if (cx->exception) return false;
    zl_string *name = zl_function_display_name(cx, function);
    zl_string *expected = return_type_text(cx, frame);
    if (function->return_type.mask & ZL_TYPE_NEVER) {
        zl_throw(cx, ZL_TYPE_ERROR, "%s(): never-returning %s must not implicitly return", name->bytes,
                 function->scope ? "method" : "function");
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "%s(): Return value must be of type %s, %s returned", name->bytes, expected->bytes,
                 zl_is_defined(*result) ? zl_value_name(*result) : "none");
    }
    zl_string_release(cx, expected);
    zl_string_release(cx, name);
    return false;
}
