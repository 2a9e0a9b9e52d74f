// Cloning objects, and the one chance that a clone has to set readonly properties again.
#include "vm/lazy.h"
#include "vm/runtime.h"

typedef struct cloning {
    struct cloning *outer;
    const zl_object *object;
    bool spent[]; // By slot.
} cloning;

//@ state
typedef struct clone_state {
    cloning *innermost;
} clone_state;

bool zl_may_reinitialize(zl_context *cx, const zl_object *object, const zl_property *property, bool use) {
    if (!(object->flags & ZL_OBJECT_CLONING)) return false;
    cloning *record = ZL_STATE(cx, clone_state)->innermost;
    while (record->object != object)
        record = record->outer;
    bool may = !record->spent[property->slot];
    record->spent[property->slot] |= use;
    return may;
}

static void begin_cloning(zl_context *cx, zl_object *object) {
    clone_state *state = ZL_STATE(cx, clone_state);
    cloning *record = zl_alloc_zeroed(cx, sizeof *record + object->class->slot_count);
    record->outer = state->innermost;
    record->object = object;
    state->innermost = record;
    object->flags |= ZL_OBJECT_CLONING;
}

static void end_cloning(zl_context *cx, zl_object *object) {
    cloning **link = &ZL_STATE(cx, clone_state)->innermost;
    while ((*link)->object != object)
        link = &(*link)->outer;
    cloning *record = *link;
    *link = record->outer;
    zl_free(cx, record);
    object->flags &= ~ZL_OBJECT_CLONING;
}

static zl_object *copy_object(zl_context *cx, zl_object *object) {
    const zl_class *class = object->class;
    if (zl_is_closure(object)) return zl_closure_copy(cx, object);
    bool is_plain = class->handlers == &zl_standard_handlers;
    zl_object *copy =
        is_plain ? zl_object_blank(cx, class, 0, class->slot_count) : zl_object_allocate(cx, class, class->defaults);
    for (uint32_t i = 0; is_plain && i < class->slot_count; i++)
        copy->slots[i].tag = ZL_UNDEFINED;
    for (uint32_t i = 0; i < class->slot_count; i++) {
        zl_value value = zl_retain_element(object->slots[i]);
        if (value.tag == ZL_TAG_REFERENCE) zl_reference_bind_type(cx, value.reference, class->slot_properties[i]);
        zl_replace(cx, &copy->slots[i], value);
    }
    if (object->dynamic) {
        zl_array_release(cx, copy->dynamic);
        copy->dynamic = zl_array_copy(cx, object->dynamic);
    }
    if (class->handlers->clone) class->handlers->clone(cx, copy, object);
    return copy;
}

static void apply_changes(zl_context *cx, zl_object *copy, const zl_array *changes, const zl_class *scope) {
    ZL_ARRAY_EACH (changes, position) {
        zl_value value = changes->values[position];
        if (value.tag == ZL_TAG_REFERENCE && value.reference->refs > 1) {
            zl_throw(cx, ZL_ERROR, "Cannot assign by reference when cloning with updated properties");
        }
        if (cx->exception) return;
        zl_string *name = zl_to_string(cx, zl_array_key_at(changes, position));
        zl_write_property(cx, copy, name, scope, value);
        zl_string_release(cx, name);
    }
}

zl_object *zl_clone(zl_context *cx, zl_object *object, zl_array *changes) {
    const zl_class *proxy_class = object->flags & ZL_OBJECT_PROXY ? object->class : NULL;
    const zl_class *class = object->class;
    const zl_class *scope = zl_current_scope(cx);
    const zl_function *method = class->magic[ZL_MAGIC_CLONE];
    if (class->flags & ZL_CLASS_NOT_CLONEABLE) {
        zl_throw(cx, ZL_ERROR, "Trying to clone an uncloneable object of class %s", class->name->bytes);
    } else if (method && !zl_method_is_visible(method, scope)) {
        zl_throw(cx, ZL_ERROR, "Call to %s method %s::__clone() from %s%s", zl_visibility_name(method->flags),
                 method->scope->name->bytes, zl_scope_prefix(scope), zl_scope_name(scope));
    } else if (object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) {
        object = zl_lazy_resolve(cx, object);
    }
    if (cx->exception) return NULL;
    zl_object *copy = copy_object(cx, object);
    if (method) {
        begin_cloning(cx, copy);
        zl_release(cx, zl_call_method(cx, copy, method, 0, NULL));
        end_cloning(cx, copy);
    }
    if (changes && changes->count > 0) {
        begin_cloning(cx, copy);
        apply_changes(cx, copy, changes, scope);
        end_cloning(cx, copy);
    }
    if (!cx->exception) return proxy_class ? zl_lazy_proxy_for(cx, proxy_class, copy) : copy;
    zl_object_release(cx, copy);
    return NULL;
}

//@ function clone(object $object, array $withProperties = []): object
static zl_object *fn_clone(zl_context *cx, zl_object *object, zl_array *changes) {
    return zl_clone(cx, object, changes);
}

ZL_RUNTIME(clone) {
    zl_value value = zl_take_a(cx, frame, ip);
    zl_object *copy = value.tag == ZL_TAG_OBJECT ? zl_clone(cx, value.object, NULL) : NULL;
    if (!copy && !cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "clone(): Argument #1 ($object) must be of type object, %s given",
                 zl_value_name(value));
    }
    zl_release(cx, value);
    return zl_finish(cx, frame, ip, copy ? zl_object_value(copy) : zl_undefined());
}
