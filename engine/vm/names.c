// The instructions that reach something by name: classes, constants and static properties.
#include "code/link.h"
#include "vm/runtime.h"

static const char *const relative_names[] = {NULL, "self", "parent", "static"};

static const zl_class *relative_class(zl_context *cx, const zl_frame *frame, zl_class_reference reference,
                                      const char *verb) {
    const zl_class *class = frame ? frame->function->scope : NULL;
    if (!class) {
        bool names_global = strcmp(verb, "use") == 0 && !(frame->function->flags & ZL_FUNCTION_THUNK);
        zl_throw(cx, ZL_ERROR, "Cannot %s \"%s\" %s", verb, relative_names[reference],
                 names_global ? "in the global scope" : "when no class scope is active");
        return NULL;
    }
    if (reference == ZL_REFERENCE_STATIC) return zl_frame_called_class(frame);
    if (reference == ZL_REFERENCE_SELF) return class;
    if (!class->parent) zl_throw(cx, ZL_ERROR, "Cannot %s \"parent\" when current class scope has no parent", verb);
    return class->parent;
}

const zl_class *zl_relative_class(zl_context *cx, const zl_frame *frame, zl_class_reference reference) {
    return relative_class(cx, frame, reference, "access");
}

static zl_class_reference reference_named(const zl_string *name) {
    for (zl_class_reference reference = ZL_REFERENCE_SELF; reference <= ZL_REFERENCE_STATIC; reference++) {
        if (zl_string_is_folded(name, relative_names[reference])) return reference;
    }
    return ZL_REFERENCE_NAMED;
}

static const zl_class *required(zl_context *cx, const zl_class *class, const zl_string *name) {
    if (!class && !cx->exception) zl_throw(cx, ZL_ERROR, "Class \"%s\" not found", name->bytes);
    return cx->exception ? NULL : class;
}

const zl_class *zl_require_class(zl_context *cx, zl_string *name) {
    zl_class_reference reference = reference_named(name);
    if (reference != ZL_REFERENCE_NAMED) return zl_relative_class(cx, zl_script_frame(cx), reference);
    return required(cx, zl_load_class(cx, name), name);
}

// Without `autoload`, a class that is missing gives NULL and no error.
static const zl_class *take_class(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, bool autoload) {
    if (zl_kind_a(ip) == ZL_NONE) return zl_relative_class(cx, frame, (zl_class_reference)ip->a);
    if (zl_kind_a(ip) == ZL_CONSTANT) {
        const zl_name *name = zl_peek(frame, ip, ZL_CONSTANT, ip->a).pointer;
        return autoload ? required(cx, zl_load_named_class(cx, name), name->text)
                        : zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, name->symbol);
    }
    zl_value value = zl_take_a(cx, frame, ip);
    const zl_class *class = NULL;
    if (value.tag == ZL_TAG_OBJECT) {
        class = value.object->class;
    } else if (zl_is(value, ZL_STRING)) {
        bool searches = autoload || reference_named(value.string) != ZL_REFERENCE_NAMED;
        class = searches ? zl_require_class(cx, value.string) : zl_find_class(cx, value.string);
    } else if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "Class name must be a valid object or a string");
    }
    zl_release(cx, value);
    return cx->exception ? NULL : class;
}

const zl_class *zl_take_class(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    return take_class(cx, frame, ip, true);
}

ZL_RUNTIME(instance_of) {
    const zl_class *class = take_class(cx, frame, ip, false);
    zl_value value = zl_take_b(cx, frame, ip);
    bool outcome = class && zl_instance_of(value, class);
    zl_release(cx, value);
    return zl_finish_test(cx, frame, ip, outcome);
}

ZL_RUNTIME(class_name) {
    if (ip->flags && !frame->function->scope) return zl_finish(cx, frame, ip, zl_string_value(zl_empty_string()));
    const zl_class *class =
        zl_kind_a(ip) == ZL_NONE ? relative_class(cx, frame, (zl_class_reference)ip->a, "use") : NULL;
    zl_value value = zl_take_a(cx, frame, ip);
    if (value.tag == ZL_TAG_OBJECT) class = value.object->class;
    if (!class && !cx->exception) zl_throw(cx, ZL_TYPE_ERROR, "Cannot use \"::class\" on %s", zl_value_name(value));
    zl_release(cx, value);
    return class ? zl_finish(cx, frame, ip, zl_string_value(class->name)) : NULL;
}

// Deprecations

// The origins whose message is being evaluated: a constant's may mention the constant itself.
//@ state
typedef struct deprecation_state {
    zl_array *active;
} deprecation_state;

void zl_raise_deprecation(zl_context *cx, const zl_string *what, const zl_origin *origin, const zl_class *scope) {
    deprecation_state *state = ZL_STATE(cx, deprecation_state);
    if (!state->active) state->active = zl_array_new_map(cx, 4);
    zl_value key = zl_int((intptr_t)origin);
    if (zl_array_find_key(state->active, key)) return;
    zl_array_slot(cx, state->active, key);
    zl_string *suffix = zl_deprecation_suffix(cx, origin->attributes, scope);
    zl_array_remove(cx, state->active, key);
    if (!suffix) return;
    zl_buffer buffer = {0};
    zl_buffer_format(cx, &buffer, "%s is deprecated", what->bytes);
    zl_buffer_add_string(cx, &buffer, suffix);
    zl_string *message = zl_buffer_finish(cx, &buffer);
    zl_raise_at(cx, origin->file ? ZL_E_USER_DEPRECATED : ZL_E_DEPRECATED, NULL, 0, message);
    zl_string_release(cx, message);
    zl_string_release(cx, suffix);
}

// Constants

static zl_value use_constant(zl_context *cx, const zl_constant *constant) {
    if (constant->flags & ZL_DEPRECATED && constant->native) {
        zl_raise(cx, ZL_E_DEPRECATED, "Constant %s is deprecated%s", constant->name->bytes,
                 constant->native->deprecation);
    } else if (constant->flags & ZL_DEPRECATED) {
        zl_string *what = zl_string_format(cx, "Constant %s", constant->name->bytes);
        zl_raise_deprecation(cx, what, constant->origin, NULL);
        zl_string_release(cx, what);
    }
    return constant->value;
}

ZL_RUNTIME(constant) {
    const zl_global_name *names = zl_peek(frame, ip, ZL_CONSTANT, ip->a).pointer;
    const zl_constant *constant = zl_resolve_symbol(cx, ZL_SYMBOL_CONSTANT, names->name.symbol);
    if (!constant && names->fallback.symbol)
        constant = zl_resolve_symbol(cx, ZL_SYMBOL_CONSTANT, names->fallback.symbol);
    if (constant) return zl_finish(cx, frame, ip, zl_retain(use_constant(cx, constant)));
    zl_throw(cx, ZL_ERROR, "Undefined constant \"%s\"", names->name.text->bytes);
    return NULL;
}

static zl_value read_qualified_constant(zl_context *cx, zl_string *class_name, zl_string *name, bool quiet) {
    bool may_miss = quiet && reference_named(class_name) == ZL_REFERENCE_NAMED;
    const zl_class *class = may_miss ? zl_load_class(cx, class_name) : zl_require_class(cx, class_name);
    if (!class) return zl_undefined();
    const zl_frame *frame = zl_script_frame(cx);
    const zl_class *scope = frame ? frame->function->scope : NULL;
    const zl_class_constant *constant = zl_table_find(&class->constants, name);
    if (!quiet) {
        constant = zl_find_class_constant(cx, class, class_name->bytes, name, scope);
    } else if (constant && (class->flags & ZL_CLASS_TRAIT || !zl_is_visible(constant->flags, constant->owner, scope))) {
        constant = NULL;
    }
    return constant ? zl_use_class_constant(cx, constant, class_name->bytes, true) : zl_undefined();
}

zl_value zl_read_constant(zl_context *cx, zl_string *name, bool quiet) {
    const char *separator = zl_find_scope_separator(name);
    if (separator) {
        size_t length = (size_t)(separator - name->bytes);
        bool is_rooted = name->bytes[0] == '\\';
        zl_string *class_name = zl_string_new(cx, name->bytes + is_rooted, length - is_rooted);
        zl_string *member = zl_string_new(cx, separator + 2, name->length - length - 2);
        zl_value value = read_qualified_constant(cx, class_name, member, quiet);
        zl_string_release(cx, member);
        zl_string_release(cx, class_name);
        return value;
    }
    const zl_constant *constant = zl_find_constant(cx, name);
    if (constant) return quiet ? constant->value : use_constant(cx, constant);
    int64_t halt_offset = zl_string_is(name, "__COMPILER_HALT_OFFSET__") ? zl_current_halt_offset(cx) : -1;
    if (halt_offset >= 0) return zl_int(halt_offset);
    if (!quiet) zl_throw(cx, ZL_ERROR, "Undefined constant \"%s\"", name->bytes + (name->bytes[0] == '\\'));
    return zl_undefined();
}

static zl_value fetch_class_constant(zl_context *cx, const zl_frame *frame, const zl_instruction *ip,
                                     const zl_class *class, zl_string *name) {
    if (zl_kind_b(ip) != ZL_CONSTANT && zl_string_is_folded(name, "class")) return zl_string_value(class->name);
    bool in_constant = frame->function->flags & ZL_FUNCTION_THUNK;
    const char *shown = in_constant && zl_kind_a(ip) == ZL_NONE ? relative_names[ip->a] : class->name->bytes;
    const zl_class_constant *constant = zl_find_class_constant(cx, class, shown, name, frame->function->scope);
    if (!constant) return zl_undefined();
    zl_value value = zl_use_class_constant(cx, constant, shown, in_constant);
    if (zl_kind_b(ip) == ZL_CONSTANT && !(constant->flags & ZL_DEPRECATED) && !zl_cached(cx, ip, class->id) &&
        !cx->exception) {
        zl_cache_member(cx, ip, class, constant);
    }
    return value;
}

ZL_RUNTIME(class_constant) {
    const zl_class *class = zl_take_class(cx, frame, ip);
    zl_value name = zl_take_b(cx, frame, ip);
    if (!zl_is(name, ZL_STRING) && !cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot use value of type %s as class constant name", zl_type_name(name));
    }
    zl_value value =
        cx->exception ? zl_undefined() : zl_retain(fetch_class_constant(cx, frame, ip, class, name.string));
    zl_release(cx, name);
    return zl_finish(cx, frame, ip, value);
}

// Static properties

static bool is_visible(const zl_property *property, const zl_class *scope) {
    return zl_is_visible(property->flags, (property->flags & ZL_PRIVATE ? property : property->prototype)->owner,
                         scope);
}

const zl_property *zl_visible_static_property(const zl_class *class, zl_string *name, const zl_class *scope) {
    const zl_property *property = zl_table_find(&class->properties, name);
    return property && property->flags & ZL_STATIC && is_visible(property, scope) ? property : NULL;
}

static const zl_property *find_static(zl_context *cx, const zl_class *class, zl_string *name, const zl_class *scope,
                                      bool quiet) {
    const zl_property *property = zl_visible_static_property(class, name, scope);
    if (property || quiet) return property;
    property = zl_table_find(&class->properties, name);
    if (property && !is_visible(property, scope)) {
        zl_throw(cx, ZL_ERROR, "Cannot access %s property %s::$%s", zl_visibility_name(property->flags),
                 class->name->bytes, name->bytes);
    } else {
        zl_throw(cx, ZL_ERROR, "Access to undeclared static property %s::$%s", class->name->bytes, name->bytes);
    }
    return NULL;
}

static zl_place take_static(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, zl_access access) {
    const zl_class *class = zl_take_class(cx, frame, ip);
    zl_string *name = zl_take_name(cx, frame, ip);
    const zl_class *scope = frame->function->scope;
    const zl_property *property = cx->exception ? NULL : find_static(cx, class, name, scope, access == ZL_ACCESS_QUIET);
    zl_string_release(cx, name);
    zl_value *slot = property ? zl_static_property_slot(cx, property) : NULL;
    if (!slot) return (zl_place){0};
    if ((access == ZL_ACCESS_READ || access == ZL_ACCESS_READ_WRITE) && !zl_is_defined(*slot)) {
        zl_throw(cx, ZL_ERROR, "Typed static property %s::$%s must not be accessed before initialization",
                 property->owner->name->bytes, property->name->bytes);
    } else if (class->flags & ZL_CLASS_TRAIT) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Accessing static trait property %s::$%s is deprecated, it should only be accessed on a class using "
                 "the trait",
                 property->owner->name->bytes, property->name->bytes);
    } else if (zl_kind_b(ip) == ZL_CONSTANT && (access < ZL_ACCESS_WRITE || zl_may_set(property, scope)) &&
               !zl_cached(cx, ip, class->id)) {
        zl_cache_member(cx, ip, class, property);
    }
    return cx->exception ? (zl_place){0} : (zl_place){slot, property};
}

ZL_RUNTIME(fetch_static) {
    zl_place place = take_static(cx, frame, ip, ip->flags & ZL_FETCH_ACCESS);
    return zl_finish(cx, frame, ip,
                     place.slot && zl_is_defined(*place.slot) ? zl_retain(zl_deref(*place.slot)) : zl_null());
}

ZL_RUNTIME(target_static) {
    zl_place place = take_static(cx, frame, ip, ip->flags & ZL_FETCH_ACCESS);
    if (!place.slot) return NULL;
    if (!zl_may_set(place.property, frame->function->scope)) {
        bool has_nothing_to_unset = !zl_is_defined(*place.slot) && (ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_UNSET;
        if (has_nothing_to_unset) return zl_finish(cx, frame, ip, zl_null());
        if (place.slot->tag == ZL_TAG_OBJECT) return zl_finish(cx, frame, ip, zl_retain(*place.slot));
        zl_throw_set_visibility(cx, place.property, frame->function->scope, "indirectly modify");
        return NULL;
    }
    zl_prepare_property_slot(cx, place.slot, place.property, ip->flags);
    return zl_finish(cx, frame, ip, zl_indirect(place.slot, NULL, false));
}

ZL_RUNTIME(update_static) {
    uint32_t kind = ip->flags & ZL_UPDATE_KIND;
    zl_place place = take_static(
        cx, frame, ip, kind == ZL_UPDATE_ASSIGN || kind == ZL_UPDATE_BIND ? ZL_ACCESS_WRITE : ZL_ACCESS_READ_WRITE);
    if (place.slot && !zl_may_set(place.property, frame->function->scope)) {
        zl_throw_set_visibility(cx, place.property, frame->function->scope,
                                kind == ZL_UPDATE_ASSIGN ? "modify" : "indirectly modify");
    }
    zl_value result = zl_take_update_operand(cx, frame, ip);
    if (!cx->exception) result = zl_update_slot(cx, place.slot, place.property, ip->flags, result, zl_is_strict(frame));
    return zl_finish_update(cx, frame, ip, result);
}

ZL_RUNTIME(unset_static) {
    const zl_class *class = zl_take_class(cx, frame, ip);
    zl_string *name = zl_take_name(cx, frame, ip);
    if (!cx->exception)
        zl_throw(cx, ZL_ERROR, "Attempt to unset static property %s::$%s", class->name->bytes, name->bytes);
    zl_string_release(cx, name);
    return NULL;
}
