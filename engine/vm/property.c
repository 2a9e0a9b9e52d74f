// Reading, writing, testing and unsetting properties: visibility, hooks, magic methods and lazy objects.
#include "vm/lazy.h"
#include "vm/runtime.h"

// A magic method does not run again for the object and name that it is running for.
typedef struct magic_call {
    const zl_object *object;
    zl_string *name;
    zl_magic method;
} magic_call;

//@ state
typedef struct magic_state {
    magic_call *calls;
    size_t count;
    size_t capacity;
} magic_state;

static magic_call *find_magic_call(zl_context *cx, const zl_object *object, const zl_string *name, zl_magic method) {
    if (!(object->visiting & ZL_VISIT_MAGIC)) return NULL;
    const magic_state *state = ZL_STATE(cx, magic_state);
    for (size_t i = state->count; i-- > 0;) {
        magic_call *call = &state->calls[i];
        if (call->object == object && (!name || (call->method == method && zl_string_equals(call->name, name))))
            return call;
    }
    return NULL;
}

// Whether the access was forwarded by a proxy from inside that very magic method.
static bool comes_from_proxy(zl_context *cx, const zl_object *object, const zl_string *name, zl_magic method) {
    const magic_state *state = ZL_STATE(cx, magic_state);
    const magic_call *call = state->count ? &state->calls[state->count - 1] : NULL;
    return call && call->object->flags & ZL_OBJECT_PROXY && call->method == method &&
           zl_string_equals(call->name, name) && zl_lazy_innermost(cx, (zl_object *)call->object) == object;
}

static bool can_use_magic(zl_context *cx, const zl_object *object, const zl_string *name, zl_magic method) {
    return object->class->magic[method] && !find_magic_call(cx, object, name, method) &&
           !comes_from_proxy(cx, object, name, method);
}

static zl_value call_magic(zl_context *cx, zl_object *object, zl_string *name, zl_magic method, zl_value value) {
    magic_state *state = ZL_STATE(cx, magic_state);
    bool was_outermost = !(object->visiting & ZL_VISIT_MAGIC);
    if (ZL_UNLIKELY(state->count == state->capacity)) {
        state->calls = zl_realloc(cx, state->calls, (2 * state->count + 8) * sizeof(magic_call));
        state->capacity = 2 * state->count + 8;
    }
    state->calls[state->count++] = (magic_call){zl_object_retain(object), zl_string_retain(name), method};
    object->visiting |= ZL_VISIT_MAGIC;
    zl_callable callable = {object->class->magic[method], object, object->class};
    zl_value result = zl_call_for_reference(cx, &callable, method == ZL_MAGIC_SET ? 2 : 1,
                                            (zl_value[]){zl_string_value(name), value}, NULL);
    object->visiting |= ZL_VISIT_MAGIC; // Another fiber may have cleared it.
    magic_call *call = find_magic_call(cx, object, name, method);
    *call = state->calls[--state->count];
    if (was_outermost) object->visiting &= ~ZL_VISIT_MAGIC;
    zl_string_release(cx, name);
    zl_object_release(cx, object);
    return result;
}

static bool take_truth(zl_context *cx, zl_value value) {
    bool truth = zl_to_bool(cx, value);
    zl_release(cx, value);
    return truth;
}

static zl_lookup found(const zl_property *property) {
    return (zl_lookup){property->flags & ZL_STATIC ? ZL_DYNAMIC : ZL_DECLARED, property};
}

zl_lookup zl_look_up_property(const zl_class *class, zl_string *name, const zl_class *scope) {
    const zl_property *property = zl_table_find(&class->properties, name);
    if (!property) return (zl_lookup){name->bytes[0] == '\0' && name->length > 0 ? ZL_INACCESSIBLE : ZL_DYNAMIC};
    if (property->owner == scope) return found(property);
    if (property->flags & ZL_SHADOWS_PRIVATE && scope && zl_class_is(class, scope)) {
        const zl_property *own = zl_table_find(&scope->properties, name);
        bool hides = own && own->flags & ZL_PRIVATE && own->owner == scope;
        if (hides && (!(own->flags & ZL_STATIC) || property->flags & ZL_STATIC)) return found(own);
    }
    if (property->flags & ZL_PRIVATE && property->owner != class) return (zl_lookup){ZL_DYNAMIC};
    if (zl_is_visible(property->flags, property->prototype->owner, property->flags & ZL_PRIVATE ? NULL : scope))
        return found(property);
    return (zl_lookup){ZL_INACCESSIBLE, property};
}

static zl_lookup look_up(zl_context *cx, const zl_object *object, zl_string *name, const zl_class *scope, bool quiet) {
    zl_lookup lookup = zl_look_up_property(object->class, name, scope);
    if (lookup.outcome == ZL_DYNAMIC && lookup.property && !quiet) {
        zl_raise(cx, ZL_E_NOTICE, "Accessing static property %s::$%s as non static", object->class->name->bytes,
                 name->bytes);
    }
    return lookup;
}

static void throw_inaccessible(zl_context *cx, const zl_object *object, const zl_string *name, zl_lookup lookup) {
    if (!lookup.property) {
        zl_throw(cx, ZL_ERROR, "Cannot access property starting with \"\\0\"");
        return;
    }
    zl_throw(cx, ZL_ERROR, "Cannot access %s property %s::$%s", zl_visibility_name(lookup.property->flags),
             object->class->name->bytes, name->bytes);
}

static void throw_about(zl_context *cx, const char *before, const zl_class *class, const zl_string *name,
                        const char *after) {
    zl_throw(cx, ZL_ERROR, "%s %s::$%s%s", before, class->name->bytes, name->bytes, after);
}

bool zl_may_set(const zl_property *property, const zl_class *scope) {
    if (!(property->flags & (ZL_PROTECTED_SET | ZL_PRIVATE_SET)) || property->owner == scope) return true;
    return property->flags & ZL_PROTECTED_SET && zl_is_visible(ZL_PROTECTED, property->prototype->owner, scope);
}

void zl_throw_set_visibility(zl_context *cx, const zl_property *property, const zl_class *scope, const char *verb) {
    const char *visibility = property->flags & ZL_READONLY ? "protected(set) readonly" : "protected(set)";
    zl_throw(cx, ZL_ERROR, "Cannot %s %s property %s::$%s from %s%s", verb,
             property->flags & ZL_PRIVATE_SET ? "private(set)" : visibility, property->owner->name->bytes,
             property->name->bytes, zl_scope_prefix(scope), zl_scope_name(scope));
}

static bool is_lazy(const zl_object *object) {
    return object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY);
}

// Whether the access has to go to zl_lazy_resolve()'s object instead.
static bool needs_waking(const zl_object *object, zl_lookup lookup) {
    if (!is_lazy(object)) return false;
    return lookup.outcome == ZL_DYNAMIC ||
           (lookup.outcome == ZL_DECLARED && object->slots[lookup.property->slot].tag & ZL_SLOT_LAZY);
}

// Inside one of its own hooks, a property means its backing store.
static bool is_in_own_hook(zl_context *cx, const zl_object *object, const zl_property *property) {
    const zl_frame *frame = zl_live_frame(cx->frame);
    if (!frame || !frame->function->hooked_property ||
        !zl_string_equals(frame->function->hooked_property, property->name))
        return false;
    const zl_property *own = zl_table_find(&frame->function->scope->properties, property->name);
    if (own->prototype != property->prototype) return false;
    return frame->this == object || ((frame->this->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) == ZL_OBJECT_PROXY &&
                                     zl_lazy_resolve(cx, frame->this) == object);
}

static bool uses_hooks(zl_context *cx, const zl_object *object, zl_lookup lookup) {
    if (lookup.outcome != ZL_DECLARED || !zl_property_has_hooks(lookup.property)) return false;
    return lookup.property->slot == ZL_NO_SLOT || !is_in_own_hook(cx, object, lookup.property);
}

zl_value zl_call_hook(zl_context *cx, zl_object *object, const zl_function *hook, zl_value value) {
    zl_callable callable = {hook, object, object->class};
    return zl_call_for_reference(cx, &callable, zl_is_defined(value), &value, NULL);
}

static bool writes(zl_access access) {
    return access >= ZL_ACCESS_WRITE;
}

static zl_value read_missing(zl_context *cx, const zl_object *object, zl_string *name, zl_lookup lookup,
                             zl_access access) {
    if (access == ZL_ACCESS_QUIET) return zl_null();
    if (lookup.outcome == ZL_INACCESSIBLE) {
        throw_inaccessible(cx, object, name, lookup);
    } else if (lookup.outcome == ZL_DECLARED && zl_type_is_declared(&lookup.property->type)) {
        throw_about(cx, "Typed property", lookup.property->owner, name, " must not be accessed before initialization");
    } else {
        zl_raise(cx, ZL_E_WARNING, "Undefined property: %s::$%s", object->class->name->bytes, name->bytes);
    }
    return zl_null();
}

static zl_value read_backing(zl_context *cx, zl_object *object, const zl_property *property, zl_access access) {
    if (object->slots[property->slot].tag & ZL_SLOT_LAZY) {
        object = zl_lazy_resolve(cx, object);
        if (!object) return zl_undefined();
        property = zl_look_up_property(object->class, property->name, property->owner).property;
    }
    zl_value value = object->slots[property->slot];
    return zl_is_defined(value) ? zl_retain(zl_deref(value))
                                : read_missing(cx, object, property->name, found(property), access);
}

zl_value zl_read_backing(zl_context *cx, zl_object *object, const zl_property *property) {
    return read_backing(cx, object, property, ZL_ACCESS_READ);
}

static zl_value read_hooked(zl_context *cx, zl_object *object, const zl_property *property, zl_access access) {
    const zl_function *hook = property->hooks[ZL_HOOK_GET];
    bool is_virtual = property->slot == ZL_NO_SLOT;
    if (is_virtual && (!hook || is_in_own_hook(cx, object, property))) {
        throw_about(cx, hook ? "Must not read from virtual property" : "Property", object->class, property->name,
                    hook ? "" : " is write-only");
        return zl_undefined();
    }
    zl_value result =
        hook ? zl_call_hook(cx, object, hook, zl_undefined()) : read_backing(cx, object, property, access);
    if (writes(access) && !cx->exception && result.tag != ZL_TAG_REFERENCE && result.tag != ZL_TAG_OBJECT) {
        throw_about(cx, "Indirect modification of", object->class, property->name, " is not allowed");
    }
    return result;
}

static void verify_magic_result(zl_context *cx, const zl_object *object, const zl_property *property,
                                zl_value *result) {
    const zl_function *getter = object->class->magic[ZL_MAGIC_GET];
    bool strict = getter->flags & ZL_FUNCTION_STRICT_TYPES;
    if (result->tag == ZL_TAG_REFERENCE && result->reference->sources) {
        zl_verify_binding(cx, property, result->reference, strict);
    } else if (!zl_type_coerce(cx, &property->type, zl_deref_slot(result), property->owner, strict) && !cx->exception) {
        zl_string *label = zl_typed_property_label(cx, property);
        zl_throw(cx, ZL_TYPE_ERROR,
                 "Value of type %s returned from %s::__get() must be compatible with unset property %s",
                 zl_type_name(*result), object->class->name->bytes, label->bytes);
        zl_string_release(cx, label);
    }
}

static zl_value read_magic(zl_context *cx, zl_object *object, zl_string *name, zl_lookup lookup, zl_access access) {
    zl_value result = call_magic(cx, object, name, ZL_MAGIC_GET, zl_undefined());
    if (!zl_is_defined(result)) return result;
    if (writes(access) && result.tag != ZL_TAG_REFERENCE && result.tag != ZL_TAG_OBJECT) {
        zl_raise(cx, ZL_E_NOTICE, "Indirect modification of overloaded property %s::$%s has no effect",
                 object->class->name->bytes, name->bytes);
    }
    if (lookup.outcome == ZL_DECLARED) verify_magic_result(cx, object, lookup.property, &result);
    return result;
}

// The defined slot or dynamic property, or NULL.
static zl_value *stored_value(zl_object *object, zl_string *name, zl_lookup lookup) {
    if (lookup.outcome == ZL_DYNAMIC) return object->dynamic ? zl_array_find(object->dynamic, name) : NULL;
    zl_value *slot = lookup.outcome == ZL_DECLARED ? &object->slots[lookup.property->slot] : NULL;
    return slot && zl_is_defined(*slot) ? slot : NULL;
}

// A typed property that was never set does not consult magic methods; one that was unset() does.
static bool skips_magic(const zl_object *object, zl_lookup lookup) {
    if (lookup.outcome != ZL_DECLARED) return false;
    return object->slots[lookup.property->slot].tag & ZL_SLOT_UNINITIALIZED || zl_property_has_hooks(lookup.property);
}

static bool refuses_indirect_write(zl_context *cx, const zl_property *property, const zl_class *scope) {
    if (property->flags & ZL_READONLY) {
        throw_about(cx, "Cannot indirectly modify readonly property", property->owner, property->name, "");
    } else if (!zl_may_set(property, scope)) {
        zl_throw_set_visibility(cx, property, scope, "indirectly modify");
    }
    return cx->exception;
}

static zl_value read(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_access access) {
    zl_lookup lookup =
        look_up(cx, object, name, scope, access == ZL_ACCESS_QUIET || object->class->magic[ZL_MAGIC_GET]);
    if (uses_hooks(cx, object, lookup)) return read_hooked(cx, object, lookup.property, access);
    const zl_value *value = stored_value(object, name, lookup);
    if (lookup.outcome == ZL_DECLARED && writes(access) && !(value && zl_deref(*value).tag == ZL_TAG_OBJECT)) {
        if (!value && access == ZL_ACCESS_UNSET && skips_magic(object, lookup)) return zl_null();
        bool checked =
            value || (lookup.property->flags & ZL_READONLY && access != ZL_ACCESS_UNSET) || skips_magic(object, lookup);
        if (!value && access == ZL_ACCESS_READ_WRITE) checked = false;
        if (checked && refuses_indirect_write(cx, lookup.property, scope)) return zl_undefined();
    }
    if (value) return zl_retain(zl_deref(*value));
    if (!skips_magic(object, lookup)) {
        if (access == ZL_ACCESS_QUIET && can_use_magic(cx, object, name, ZL_MAGIC_ISSET)) {
            if (!take_truth(cx, call_magic(cx, object, name, ZL_MAGIC_ISSET, zl_undefined()))) return zl_null();
            value = stored_value(object, name, lookup);
            if (value) return zl_retain(zl_deref(*value));
        }
        if (can_use_magic(cx, object, name, ZL_MAGIC_GET)) return read_magic(cx, object, name, lookup, access);
    }
    if (!needs_waking(object, lookup)) return read_missing(cx, object, name, lookup, access);
    zl_object *real = zl_lazy_resolve(cx, object);
    return real ? read(cx, real, name, scope, access) : zl_undefined();
}

static bool may_create(zl_context *cx, const zl_object *object, const zl_string *name) {
    if (object->class->flags & ZL_CLASS_FORBIDS_DYNAMIC) {
        throw_about(cx, "Cannot create dynamic property", object->class, name, "");
    } else if (!(object->class->flags & ZL_CLASS_ALLOWS_DYNAMIC)) {
        zl_raise(cx, ZL_E_DEPRECATED, "Creation of dynamic property %s::$%s is deprecated", object->class->name->bytes,
                 name->bytes);
    }
    return !cx->exception;
}

static zl_value store(zl_context *cx, zl_value *slot, const zl_property *property, zl_value value) {
    return zl_update_slot(cx, slot, property, ZL_UPDATE_ASSIGN, zl_retain(value), zl_is_strict(cx->frame));
}

zl_value zl_write_backing(zl_context *cx, zl_object *object, const zl_property *property, zl_value value) {
    if (object->slots[property->slot].tag & ZL_SLOT_LAZY) {
        object = zl_lazy_resolve(cx, object);
        if (!object) return zl_undefined();
        property = zl_look_up_property(object->class, property->name, property->owner).property;
    }
    return store(cx, &object->slots[property->slot], property, value);
}

bool zl_initialize_property(zl_context *cx, zl_object *object, const zl_property *property, zl_value value) {
    zl_release(cx,
               zl_update_slot(cx, &object->slots[property->slot], property, ZL_UPDATE_ASSIGN, zl_retain(value), true));
    return !cx->exception;
}

static zl_value write_declared(zl_context *cx, zl_object *object, const zl_property *property, const zl_class *scope,
                               zl_value value) {
    bool is_readonly = property->flags & ZL_READONLY;
    if (is_readonly && zl_is_defined(object->slots[property->slot]) &&
        !zl_may_reinitialize(cx, object, property, false)) {
        throw_about(cx, "Cannot modify readonly property", property->owner, property->name, "");
    } else if (!zl_may_set(property, scope)) {
        zl_throw_set_visibility(cx, property, scope, "modify");
    } else {
        zl_value result = zl_write_backing(cx, object, property, value);
        if (is_readonly && !cx->exception) zl_may_reinitialize(cx, object, property, true);
        return result;
    }
    return zl_undefined();
}

static zl_value write_hooked(zl_context *cx, zl_object *object, const zl_property *property, const zl_class *scope,
                             zl_value value) {
    const zl_function *hook = property->hooks[ZL_HOOK_SET];
    if (property->slot == ZL_NO_SLOT && (!hook || is_in_own_hook(cx, object, property))) {
        throw_about(cx, hook ? "Must not write to virtual property" : "Property", object->class, property->name,
                    hook ? "" : " is read-only");
    } else if (!hook) {
        return write_declared(cx, object, property, scope, value);
    } else if (!zl_may_set(property, scope)) {
        zl_throw_set_visibility(cx, property, scope, "modify");
    } else {
        zl_release(cx, zl_call_hook(cx, object, hook, value));
    }
    return zl_retain(value);
}

static zl_value write(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_value value) {
    zl_lookup lookup = look_up(cx, object, name, scope, object->class->magic[ZL_MAGIC_SET]);
    if (uses_hooks(cx, object, lookup)) return write_hooked(cx, object, lookup.property, scope, value);
    bool exists = stored_value(object, name, lookup);
    if (!exists && !skips_magic(object, lookup) && can_use_magic(cx, object, name, ZL_MAGIC_SET)) {
        zl_release(cx, call_magic(cx, object, name, ZL_MAGIC_SET, value));
        return zl_retain(value);
    }
    if (!exists && needs_waking(object, lookup)) {
        zl_object *real = zl_lazy_resolve(cx, object);
        return real ? write(cx, real, name, scope, value) : zl_undefined();
    }
    if (lookup.outcome == ZL_DECLARED) return write_declared(cx, object, lookup.property, scope, value);
    if (lookup.outcome == ZL_INACCESSIBLE) throw_inaccessible(cx, object, name, lookup);
    if (cx->exception || (!exists && !may_create(cx, object, name))) return zl_undefined();
    return store(cx, zl_array_slot(cx, zl_object_dynamic(cx, object), zl_string_value(name)), NULL, value);
}

static bool take_presence(zl_context *cx, zl_value value, zl_presence presence) {
    bool present = zl_is_defined(value) && zl_is_present(cx, value, presence);
    zl_release(cx, value);
    return present;
}

static bool has(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_presence presence) {
    zl_lookup lookup = look_up(cx, object, name, scope, true);
    bool asks_for_slot =
        presence == ZL_PRESENCE_EXISTS && lookup.outcome == ZL_DECLARED && lookup.property->slot != ZL_NO_SLOT;
    if (!asks_for_slot && uses_hooks(cx, object, lookup)) {
        return presence == ZL_PRESENCE_EXISTS ||
               take_presence(cx, read_hooked(cx, object, lookup.property, ZL_ACCESS_QUIET), presence);
    }
    const zl_value *value = stored_value(object, name, lookup);
    if (value) return zl_is_present(cx, *value, presence);
    if (presence != ZL_PRESENCE_EXISTS && !skips_magic(object, lookup) &&
        can_use_magic(cx, object, name, ZL_MAGIC_ISSET)) {
        if (!take_truth(cx, call_magic(cx, object, name, ZL_MAGIC_ISSET, zl_undefined()))) return false;
        if (presence == ZL_PRESENCE_SET) return true;
        return can_use_magic(cx, object, name, ZL_MAGIC_GET) &&
               take_truth(cx, call_magic(cx, object, name, ZL_MAGIC_GET, zl_undefined()));
    }
    zl_object *real = needs_waking(object, lookup) ? zl_lazy_resolve(cx, object) : NULL;
    return real && has(cx, real, name, scope, presence);
}

static void unset_declared(zl_context *cx, zl_object *object, const zl_property *property, const zl_class *scope) {
    zl_value *slot = &object->slots[property->slot];
    if (property->flags & ZL_READONLY && zl_is_defined(*slot) && !zl_may_reinitialize(cx, object, property, false)) {
        throw_about(cx, "Cannot unset readonly property", property->owner, property->name, "");
    } else if (!zl_may_set(property, scope)) {
        zl_throw_set_visibility(cx, property, scope, "unset");
    } else {
        if (slot->tag == ZL_TAG_REFERENCE) zl_reference_unbind_type(cx, slot->reference, property);
        zl_replace(cx, slot, zl_undefined());
    }
}

static void unset(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope) {
    zl_lookup lookup = look_up(cx, object, name, scope, object->class->magic[ZL_MAGIC_UNSET]);
    if (lookup.outcome == ZL_DECLARED && zl_property_has_hooks(lookup.property)) {
        throw_about(cx, "Cannot unset hooked property", object->class, name, "");
        return;
    }
    bool exists = stored_value(object, name, lookup);
    if (!exists && !skips_magic(object, lookup) && can_use_magic(cx, object, name, ZL_MAGIC_UNSET)) {
        zl_release(cx, call_magic(cx, object, name, ZL_MAGIC_UNSET, zl_undefined()));
    } else if (!exists && needs_waking(object, lookup)) {
        zl_object *real = zl_lazy_resolve(cx, object);
        if (real) unset(cx, real, name, scope);
    } else if (lookup.outcome == ZL_DECLARED) {
        unset_declared(cx, object, lookup.property, scope);
    } else if (lookup.outcome == ZL_INACCESSIBLE) {
        throw_inaccessible(cx, object, name, lookup);
    } else if (exists) {
        zl_array_remove(cx, zl_object_dynamic(cx, object), zl_string_value(name));
    }
}

bool zl_has_special_property(zl_context *cx, zl_object *object, zl_string *name) {
    const zl_object_handlers *handlers = object->class->handlers;
    if (!handlers->read_property && !handlers->write_property && !handlers->has_property && !handlers->unset_property)
        return false;
    return !handlers->handles_property || handlers->handles_property(cx, object, name);
}

static zl_place declared_place(zl_context *cx, zl_object *object, const zl_property *property, zl_access access) {
    zl_value *slot = &object->slots[property->slot];
    if (!zl_is_defined(*slot) && access == ZL_ACCESS_READ_WRITE)
        read_missing(cx, object, property->name, found(property), access);
    if (cx->exception) return (zl_place){0};
    if (!zl_is_defined(*slot) && !zl_type_is_declared(&property->type)) *slot = zl_null();
    return (zl_place){slot, property, zl_object_value(object)};
}

zl_place zl_property_place(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope,
                           zl_access access) {
    if (zl_has_special_property(cx, object, name)) return (zl_place){0};
    zl_lookup lookup = look_up(cx, object, name, scope, object->class->magic[ZL_MAGIC_GET]);
    if (uses_hooks(cx, object, lookup)) return (zl_place){0};
    bool exists = stored_value(object, name, lookup);
    if (!exists && !skips_magic(object, lookup) && can_use_magic(cx, object, name, ZL_MAGIC_GET)) return (zl_place){0};
    if (!exists && needs_waking(object, lookup)) {
        zl_object *real = zl_lazy_resolve(cx, object);
        return real ? zl_property_place(cx, real, name, scope, access) : (zl_place){0};
    }
    if (lookup.outcome == ZL_DECLARED) {
        bool restricted = lookup.property->flags & ZL_READONLY || !zl_may_set(lookup.property, scope);
        return restricted ? (zl_place){0} : declared_place(cx, object, lookup.property, access);
    }
    if (lookup.outcome == ZL_INACCESSIBLE) throw_inaccessible(cx, object, name, lookup);
    if (!cx->exception && !exists && may_create(cx, object, name) && access == ZL_ACCESS_READ_WRITE) {
        read_missing(cx, object, name, lookup, access);
    }
    if (cx->exception) return (zl_place){0};
    zl_array *dynamic = zl_object_dynamic(cx, object);
    return (zl_place){zl_array_slot(cx, dynamic, zl_string_value(name)), NULL, zl_array_value(dynamic)};
}

// The entry points hold the object, since the PHP code that an access runs may drop it.

zl_value zl_read_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_access access) {
    const zl_object_handlers *handlers = zl_object_retain(object)->class->handlers;
    zl_value result = handlers->read_property && zl_has_special_property(cx, object, name)
                          ? handlers->read_property(cx, object, name, access)
                          : read(cx, object, name, scope, access);
    zl_object_release(cx, object);
    return writes(access) ? result : zl_unwrap(cx, result);
}

zl_value zl_store_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_value value) {
    const zl_object_handlers *handlers = zl_object_retain(object)->class->handlers;
    bool special = handlers->write_property && zl_has_special_property(cx, object, name);
    if (special) handlers->write_property(cx, object, name, value);
    zl_value result = special ? zl_retain(value) : write(cx, object, name, scope, value);
    zl_object_release(cx, object);
    return result;
}

void zl_write_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_value value) {
    zl_release(cx, zl_store_property(cx, object, name, scope, zl_deref(value)));
}

bool zl_has_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_presence presence) {
    const zl_object_handlers *handlers = zl_object_retain(object)->class->handlers;
    bool result = handlers->has_property && zl_has_special_property(cx, object, name)
                      ? handlers->has_property(cx, object, name, presence)
                      : has(cx, object, name, scope, presence);
    zl_object_release(cx, object);
    return result;
}

void zl_unset_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope) {
    const zl_object_handlers *handlers = zl_object_retain(object)->class->handlers;
    if (handlers->unset_property && zl_has_special_property(cx, object, name)) {
        handlers->unset_property(cx, object, name);
    } else {
        unset(cx, object, name, scope);
    }
    zl_object_release(cx, object);
}

bool zl_standard_has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return has(cx, object, name, zl_current_scope(cx), presence);
}
