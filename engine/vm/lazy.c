// Lazy objects. A ghost is filled in by its initializer; a proxy forwards to the instance that its factory gives.
// Either way the slots that wait are undefined and marked ZL_SLOT_LAZY, so that only slow paths ever see them.
#include "vm/lazy.h"

#include "value/lifetime.h"
#include "vm/builtin.h"

// An object has one while it is lazy, while it is being initialised, and for as long as it is a proxy.
typedef struct lazy_record {
    zl_value callback;
    zl_callable initializer;
    zl_object *instance;
    uint32_t options;
} lazy_record;

//@ state
typedef struct lazy_state {
    lazy_record **records; // By handle.
    size_t capacity;
} lazy_state;

static lazy_record *record_of(zl_context *cx, const zl_object *object) {
    const lazy_state *state = ZL_STATE_IF_USED(cx, lazy_state);
    return state && object->handle < state->capacity ? state->records[object->handle] : NULL;
}

static lazy_record *add_record(zl_context *cx, const zl_object *object) {
    lazy_state *state = ZL_STATE(cx, lazy_state);
    if (object->handle >= state->capacity) {
        size_t capacity = cx->objects.capacity;
        state->records = zl_realloc(cx, state->records, capacity * sizeof *state->records);
        memset(state->records + state->capacity, 0, (capacity - state->capacity) * sizeof *state->records);
        state->capacity = capacity;
    }
    return state->records[object->handle] = zl_alloc_zeroed(cx, sizeof(lazy_record));
}

static void release_initializer(zl_context *cx, lazy_record *record) {
    lazy_record old = *record;
    record->callback = zl_undefined();
    record->initializer = (zl_callable){0};
    zl_callable_release(cx, &old.initializer);
    zl_release(cx, old.callback);
}

void zl_lazy_forget(zl_context *cx, zl_object *object) {
    lazy_record *record = record_of(cx, object);
    object->flags &= ~(ZL_OBJECT_LAZY | ZL_OBJECT_PROXY);
    ZL_STATE(cx, lazy_state)->records[object->handle] = NULL;
    release_initializer(cx, record);
    zl_object_release(cx, record->instance);
    zl_free(cx, record);
}

void zl_lazy_traverse(zl_context *cx, zl_visitor *visitor, zl_object *object) {
    const lazy_record *record = record_of(cx, object);
    zl_visit(visitor, record->callback);
    zl_callable_traverse(visitor, &record->initializer);
    if (record->instance) zl_visit(visitor, zl_object_value(record->instance));
}

zl_value zl_lazy_callback(zl_context *cx, const zl_object *object) {
    return record_of(cx, object)->callback;
}

zl_object *zl_lazy_instance(zl_context *cx, const zl_object *object) {
    return object->flags & ZL_OBJECT_PROXY ? record_of(cx, object)->instance : NULL;
}

zl_object *zl_lazy_innermost(zl_context *cx, zl_object *object) {
    for (zl_object *instance; (instance = zl_lazy_instance(cx, object));) {
        object = instance;
    }
    return object;
}

bool zl_lazy_skips_serializing(zl_context *cx, const zl_object *object) {
    return object->flags & ZL_OBJECT_LAZY && record_of(cx, object)->options & ZL_LAZY_SKIP_ON_SERIALIZE;
}

static zl_value lazy_slot(void) {
    return (zl_value){.tag = ZL_UNDEFINED | ZL_SLOT_LAZY};
}

static bool has_lazy_slot(const zl_object *object) {
    for (uint32_t i = 0; i < object->class->slot_count; i++) {
        if (object->slots[i].tag & ZL_SLOT_LAZY) return true;
    }
    return false;
}

// An object's whole state, taken out of it or copied. It holds counts, but binds no reference to a type.
typedef struct snapshot {
    zl_array *dynamic;
    uint32_t count;
    zl_value slots[];
} snapshot;

static snapshot *take_snapshot(zl_context *cx, const zl_object *object) {
    uint32_t count = object->class->slot_count;
    snapshot *state = zl_alloc(cx, sizeof *state + count * sizeof(zl_value));
    *state = (snapshot){object->dynamic ? zl_array_retain(object->dynamic) : NULL, count};
    for (uint32_t i = 0; i < count; i++) {
        state->slots[i] = zl_retain(object->slots[i]);
    }
    return state;
}

static void release_snapshot(zl_context *cx, snapshot *state) {
    zl_array_release(cx, state->dynamic);
    for (uint32_t i = 0; i < state->count; i++) {
        zl_release(cx, state->slots[i]);
    }
    zl_free(cx, state);
}

// Swaps the object's state with the snapshot's. No PHP code runs until the snapshot is released.
static void exchange(zl_context *cx, zl_object *object, snapshot *state) {
    zl_array *dynamic = object->dynamic;
    object->dynamic = state->dynamic;
    state->dynamic = dynamic;
    for (uint32_t i = 0; i < state->count; i++) {
        const zl_property *property = object->class->slot_properties[i];
        zl_value old = object->slots[i];
        if (zl_is(state->slots[i], ZL_REFERENCE)) zl_reference_bind_type(cx, state->slots[i].reference, property);
        if (zl_is(old, ZL_REFERENCE)) zl_reference_unbind_type(cx, old.reference, property);
        object->slots[i] = state->slots[i];
        state->slots[i] = old;
    }
}

// A readonly value stays when no subclass could have redeclared its property.
static bool survives_reset(const zl_object *object, const zl_property *property) {
    return property->flags & ZL_READONLY && zl_is_defined(object->slots[property->slot]) &&
           (object->class->flags | property->flags) & ZL_FINAL;
}

// Makes lazy the slots of the properties that `class` has, and gives what the object held.
static snapshot *empty_out(zl_context *cx, zl_object *object, const zl_class *class, bool is_reset) {
    snapshot *state = take_snapshot(cx, object);
    zl_array_release(cx, state->dynamic);
    state->dynamic = NULL;
    for (uint32_t i = 0; i < class->layout_count; i++) {
        const zl_property *property = object->class->layout[i];
        if (property->slot == ZL_NO_SLOT || (is_reset && survives_reset(object, property))) continue;
        zl_replace(cx, &state->slots[property->slot], lazy_slot());
    }
    exchange(cx, object, state);
    return state;
}

static bool can_be_lazy(zl_context *cx, const zl_class *class) {
    const zl_class *builtin = class;
    while (builtin && !zl_class_is_builtin(builtin)) {
        builtin = builtin->parent;
    }
    if (!builtin || builtin == ZL_CLASS(cx, stdClass)) return true;
    zl_throw(cx, ZL_ERROR, "Cannot make instance of internal class lazy: %s %s%s", class->name->bytes,
             builtin == class ? "is internal" : "inherits internal class ",
             builtin == class ? "" : builtin->name->bytes);
    return false;
}

static bool prepare_reset(zl_context *cx, zl_object *object, uint32_t options) {
    if (object->flags & ZL_OBJECT_PROXY) {
        zl_lazy_forget(cx, object);
    } else if (!record_of(cx, object) && !(options & ZL_LAZY_SKIP_DESTRUCTOR)) {
        zl_object_destruct(cx, object);
    }
    if (!cx->exception && record_of(cx, object))
        zl_throw(cx, ZL_ERROR, "Can not reset an object while it is being initialized");
    if (!cx->exception) object->flags &= ~ZL_OBJECT_DESTRUCTED;
    return !cx->exception;
}

zl_object *zl_lazy_make(zl_context *cx, const zl_class *class, zl_object *object, zl_value callback,
                        const zl_callable *initializer, uint32_t options) {
    bool is_reset = object;
    if (!can_be_lazy(cx, object ? object->class : class) || (object && !prepare_reset(cx, object, options)))
        return NULL;
    object = object ? zl_object_retain(object) : zl_object_new(cx, class);
    if (!object) return NULL;
    snapshot *old = empty_out(cx, object, class, is_reset);
    if (has_lazy_slot(object)) {
        *add_record(cx, object) = (lazy_record){zl_retain(callback), zl_callable_retain(initializer), NULL, options};
        object->flags |= ZL_OBJECT_LAZY | (options & ZL_LAZY_PROXY ? ZL_OBJECT_PROXY : 0);
    }
    release_snapshot(cx, old);
    return object;
}

// They have been evaluated by the time that the class has an instance.
static const zl_value *defaults_of(zl_context *cx, const zl_class *class) {
    return (class->flags & ZL_CLASS_LAZY_INITIALIZERS ? zl_class_defaults(cx, class) : NULL) ?: class->defaults;
}

static void fill_defaults(zl_context *cx, zl_object *object) {
    const zl_value *defaults = defaults_of(cx, object->class);
    for (uint32_t i = 0; i < object->class->slot_count; i++) {
        if (object->slots[i].tag & ZL_SLOT_LAZY) object->slots[i] = zl_retain(defaults[i]);
    }
}

void zl_lazy_mark_initialized(zl_context *cx, zl_object *object) {
    fill_defaults(cx, object);
    zl_lazy_forget(cx, object);
}

void zl_lazy_set_property(zl_context *cx, zl_object *object, const zl_property *property, zl_value value) {
    zl_value *slot = &object->slots[property->slot];
    if (!zl_is_defined(value)) {
        *slot = zl_retain(defaults_of(cx, object->class)[property->slot]);
    } else {
        value = zl_retain(value);
        // Coercing it can run PHP code, which may wake the object.
        bool fits = !zl_type_is_declared(&property->type) ||
                    zl_type_coerce(cx, &property->type, &value, property->owner, false);
        if (!cx->exception && (!fits || !zl_lazy_instance(cx, object)))
            zl_initialize_property(cx, object, property, value);
        zl_release(cx, value);
    }
    if (object->flags & ZL_OBJECT_LAZY && !has_lazy_slot(object)) zl_lazy_forget(cx, object);
}

static zl_value call_initializer(zl_context *cx, zl_object *object, const lazy_record *record) {
    zl_value argument = zl_object_value(object);
    return zl_call(cx, &record->initializer, 1, &argument);
}

static void initialize_ghost(zl_context *cx, zl_object *object, const lazy_record *record) {
    fill_defaults(cx, object);
    zl_value result = call_initializer(cx, object, record);
    if (!cx->exception && !zl_is(result, ZL_NULL))
        zl_throw(cx, ZL_TYPE_ERROR, "Lazy object initializer must return NULL or no value");
    zl_release(cx, result);
}

static bool can_stand_behind(const zl_class *real, const zl_class *proxy) {
    return zl_class_is(proxy, real) && proxy->layout_count == real->layout_count &&
           proxy->magic[ZL_MAGIC_DESTRUCT] == real->magic[ZL_MAGIC_DESTRUCT] &&
           proxy->magic[ZL_MAGIC_CLONE] == real->magic[ZL_MAGIC_CLONE];
}

static zl_object *make_instance(zl_context *cx, zl_object *object, const lazy_record *record) {
    zl_value result = call_initializer(cx, object, record);
    const char *name = object->class->name->bytes;
    if (!zl_is_defined(result)) return NULL;
    if (!zl_is(result, ZL_OBJECT)) {
        zl_throw(cx, ZL_TYPE_ERROR,
                 "Lazy proxy factory must return an instance of a class compatible with %s, %s returned", name,
                 zl_value_name(result));
    } else if (!can_stand_behind(result.object->class, object->class)) {
        zl_throw(
            cx, ZL_TYPE_ERROR,
            "The real instance class %s is not compatible with the proxy class %s. The proxy must be a instance of "
            "the same class as the real instance, or a sub-class with no additional properties, and no overrides "
            "of the __destructor or __clone methods.",
            result.object->class->name->bytes, name);
    } else if (record_of(cx, result.object)) {
        zl_throw(cx, ZL_ERROR, "Lazy proxy factory must return a non-lazy object");
    } else {
        return result.object;
    }
    zl_release(cx, result);
    return NULL;
}

// While the initializer runs the object is an ordinary one. If that fails, a ghost goes back to what it was.
static void initialize(zl_context *cx, zl_object *object) {
    lazy_record *record = record_of(cx, object);
    uint16_t flags = object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY);
    snapshot *before = take_snapshot(cx, object);
    object->flags &= ~flags;
    if (flags & ZL_OBJECT_PROXY) {
        record->instance = make_instance(cx, object, record);
    } else {
        initialize_ghost(cx, object, record);
    }
    if (record->instance) {
        snapshot *leftover = empty_out(cx, object, object->class, false);
        object->flags |= ZL_OBJECT_PROXY;
        release_initializer(cx, record);
        release_snapshot(cx, leftover);
    } else if (cx->exception) {
        if (!(flags & ZL_OBJECT_PROXY)) exchange(cx, object, before);
        object->flags |= flags;
    } else {
        zl_lazy_forget(cx, object);
    }
    release_snapshot(cx, before);
}

zl_object *zl_lazy_resolve(zl_context *cx, zl_object *object) {
    for (object = zl_lazy_innermost(cx, object); object->flags & ZL_OBJECT_LAZY;
         object = zl_lazy_innermost(cx, object)) {
        if (cx->exception) return NULL;
        initialize(cx, zl_object_retain(object));
        if (object->refs == 1 && !cx->exception)
            zl_throw(cx, ZL_ERROR, "Lazy object was released during initialization");
        zl_object_release(cx, object);
        if (cx->exception) return NULL;
    }
    return object;
}

zl_object *zl_lazy_proxy_for(zl_context *cx, const zl_class *class, zl_object *instance) {
    zl_object *copy = zl_object_allocate(cx, class, class->defaults);
    release_snapshot(cx, empty_out(cx, copy, class, false));
    add_record(cx, copy)->instance = instance;
    copy->flags |= ZL_OBJECT_PROXY;
    return copy;
}
