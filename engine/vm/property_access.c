// The instructions on properties, and what their inline caches hold.
#include "vm/runtime.h"

static uint64_t slot_word(const zl_property *property, const zl_class *scope) {
    size_t offset = offsetof(zl_object, slots) + (size_t)property->slot * sizeof(zl_value);
    if (offset > UINT16_MAX || zl_property_has_hooks(property) || property->flags & ZL_STATIC) return 0;
    bool settable = zl_may_set(property, scope);
    return offset << 32 | (uint64_t)(property->accepts & ZL_TYPE_MIXED) << ZL_PROPERTY_ACCEPTS_SHIFT |
           (uint64_t)(settable && !(property->flags & ZL_READONLY)) << ZL_PROPERTY_WRITABLE_BIT |
           (uint64_t)settable << ZL_PROPERTY_INITIALIZABLE_BIT;
}

// A property that the scope itself has is in the same slot of every $this, so such a site needs no class check; any
// other `$this->name` goes by the context's table.
static void remember(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, zl_object *object,
                     zl_string *name) {
    const zl_class *class = object->class;
    const zl_class *scope = frame->function->scope;
    const zl_object_handlers *handlers = class->handlers;
    bool is_fixed = zl_kind_b(ip) == ZL_CONSTANT && zl_is(zl_peek(frame, ip, ZL_CONSTANT, ip->b), ZL_STRING);
    if (!is_fixed || ip->flags & ZL_FETCH_IN_CONSTANT || handlers->read_property || handlers->write_property) return;
    if (zl_kind_a(ip) == ZL_NONE && zl_cache_word(ip)) return;
    if (zl_cached(cx, ip, class->id)) return;

    zl_lookup lookup = zl_look_up_property(class, name, scope);
    uint64_t word = lookup.outcome == ZL_DECLARED ? slot_word(lookup.property, scope) : 0;
    if (lookup.outcome == ZL_DYNAMIC && !lookup.property) word = (uint64_t)1 << ZL_PROPERTY_DYNAMIC_BIT;
    if (!word) return;
    if (zl_kind_a(ip) != ZL_NONE) {
        if ((uint32_t)zl_cache_word(ip) != class->id) zl_cache_for_class(cx, ip, word | class->id);
        return;
    }
    bool own_this = scope && lookup.outcome == ZL_DECLARED && !(frame->function->flags & ZL_FUNCTION_FOREIGN_THIS);
    zl_lookup own = own_this ? zl_look_up_property(scope, name, scope) : (zl_lookup){ZL_DYNAMIC};
    if (own.outcome == ZL_DECLARED && own.property->slot == lookup.property->slot && slot_word(own.property, scope)) {
        if (zl_cache_word(ip) == 0) zl_set_cache_word(ip, slot_word(own.property, scope));
    } else {
        *zl_site_entry(cx, ip, class->id) = (struct zl_site_entry){ip, word | class->id};
    }
}

static zl_value take_object(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, bool quiet) {
    return zl_kind_a(ip) == ZL_NONE ? zl_retain(zl_object_value(frame->this)) : zl_take_a_quietly(cx, frame, ip, quiet);
}

ZL_RUNTIME(fetch_property) {
    zl_access access = ip->flags & ZL_FETCH_ACCESS;
    zl_value object = take_object(cx, frame, ip, access == ZL_ACCESS_QUIET);
    zl_string *name = zl_take_name(cx, frame, ip);
    zl_value result = zl_null();
    if (ip->flags & ZL_FETCH_IN_CONSTANT && object.tag == ZL_TAG_OBJECT && !cx->exception &&
        !(object.object->class->flags & ZL_CLASS_ENUM)) {
        zl_throw(cx, ZL_ERROR, "Fetching properties on non-enums in constant expressions is not allowed");
    } else if (object.tag == ZL_TAG_OBJECT && !cx->exception) {
        remember(cx, frame, ip, object.object, name);
        result = zl_read_property(cx, object.object, name, frame->function->scope, access);
    } else if (access != ZL_ACCESS_QUIET && !cx->exception) {
        zl_raise(cx, ZL_E_WARNING, "Attempt to read property \"%s\" on %s", name->bytes, zl_value_name(object));
    }
    zl_string_release(cx, name);
    zl_release(cx, object);
    return zl_finish(cx, frame, ip, zl_is_defined(result) ? result : zl_null());
}

ZL_RUNTIME(has_property) {
    zl_value object = take_object(cx, frame, ip, true);
    zl_string *name = zl_take_name(cx, frame, ip);
    bool outcome = object.tag == ZL_TAG_OBJECT && !cx->exception;
    if (outcome) {
        remember(cx, frame, ip, object.object, name);
        outcome = zl_has_property(cx, object.object, name, frame->function->scope, ip->flags);
    }
    zl_string_release(cx, name);
    zl_release(cx, object);
    return zl_finish_test(cx, frame, ip, outcome);
}

// Gives operand b, and leaves operand a's value as all that the target pins. A NULL verb excuses a non-object.
static zl_string *open_object(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_target *target,
                              const char *verb, bool reads) {
    zl_open_target(frame, ip, target);
    zl_string *name = zl_take_name(cx, frame, ip);
    if (reads && target->is_local && !zl_is_defined(*target->slot)) zl_warn_undefined_local(cx, frame, ip->a);
    zl_replace(cx, &target->pinned, zl_retain(zl_deref(*target->slot)));
    if (target->pinned.tag == ZL_TAG_OBJECT) {
        remember(cx, frame, ip, target->pinned.object, name);
    } else if (verb && !cx->exception) {
        zl_throw(cx, ZL_ERROR, "Attempt to %s property \"%s\" on %s", verb, name->bytes, zl_value_name(target->pinned));
    }
    return name;
}

bool zl_prepare_property_slot(zl_context *cx, zl_value *slot, const zl_property *property, uint32_t flags) {
    if (!property || !zl_type_is_declared(&property->type) || slot->tag == ZL_TAG_REFERENCE) return true;
    uint32_t purpose = flags & ZL_FETCH_PURPOSE;
    if (purpose == ZL_FOR_DIMENSION && (flags & ZL_FETCH_ACCESS) != ZL_ACCESS_UNSET && zl_kind_of(*slot) <= ZL_FALSE) {
        return zl_verify_array_property(cx, property);
    }
    if (purpose != ZL_FOR_REFERENCE) return true;
    if (!zl_is_defined(*slot) && !(property->accepts & ZL_TYPE_NULL)) {
        zl_throw(cx, ZL_ERROR, "Cannot access uninitialized non-nullable %sproperty %s::$%s by reference",
                 property->flags & ZL_STATIC ? "static " : "", property->owner->name->bytes, property->name->bytes);
        return false;
    }
    zl_reference_bind_type(cx, zl_make_reference(cx, slot), property);
    return true;
}

zl_reference *zl_property_reference(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope) {
    zl_place place = zl_property_place(cx, object, name, scope, ZL_ACCESS_WRITE);
    if (!place.slot || !zl_prepare_property_slot(cx, place.slot, place.property, ZL_FOR_REFERENCE)) return NULL;
    return zl_make_reference(cx, place.slot);
}

static zl_value property_target(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope,
                                uint32_t flags) {
    zl_place place = zl_property_place(cx, object, name, scope, flags & ZL_FETCH_ACCESS);
    if (place.slot && zl_prepare_property_slot(cx, place.slot, place.property, flags)) {
        return zl_indirect(place.slot, place.owner.pointer, place.owner.tag == ZL_TAG_OBJECT);
    }
    zl_value result =
        cx->exception ? zl_undefined() : zl_read_property(cx, object, name, scope, flags & ZL_FETCH_ACCESS);
    return zl_is_defined(result) ? result : zl_null();
}

ZL_RUNTIME(target_property) {
    zl_access access = ip->flags & ZL_FETCH_ACCESS;
    zl_target target;
    zl_string *name =
        open_object(cx, frame, ip, &target, access == ZL_ACCESS_UNSET ? NULL : "modify", access != ZL_ACCESS_WRITE);
    bool usable = target.pinned.tag == ZL_TAG_OBJECT && !cx->exception;
    zl_value result =
        usable ? property_target(cx, target.pinned.object, name, frame->function->scope, ip->flags) : zl_null();
    zl_string_release(cx, name);
    return zl_finish(cx, frame, ip, zl_close_target(cx, &target, result));
}

// For a property with no storage of its own: read, compute, write.
static zl_value update_indirectly(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope,
                                  uint32_t flags, zl_value operand) {
    bool binds = (flags & ZL_UPDATE_KIND) == ZL_UPDATE_BIND;
    const zl_property *property = zl_look_up_property(object->class, name, scope).property;
    bool skips_read = binds && property && zl_property_has_hooks(property);
    zl_value old =
        skips_read ? zl_null() : zl_read_property(cx, object, name, scope, binds ? ZL_ACCESS_WRITE : ZL_ACCESS_READ);
    if (binds && !cx->exception) zl_throw(cx, ZL_ERROR, "Cannot assign by reference to overloaded object");
    zl_value result = cx->exception ? zl_undefined() : zl_updated_value(cx, old, flags, operand);
    if (!cx->exception) zl_write_property(cx, object, name, scope, result);
    zl_release(cx, flags & ZL_UPDATE_POSTFIX ? result : old);
    return flags & ZL_UPDATE_POSTFIX ? old : result;
}

static zl_value update(zl_context *cx, const zl_frame *frame, zl_object *object, zl_string *name, uint32_t flags,
                       zl_value operand) {
    const zl_class *scope = frame->function->scope;
    uint32_t kind = flags & ZL_UPDATE_KIND;
    if (kind == ZL_UPDATE_ASSIGN) return zl_store_property(cx, object, name, scope, zl_deref(operand));
    zl_place place =
        zl_property_place(cx, object, name, scope, kind == ZL_UPDATE_BIND ? ZL_ACCESS_WRITE : ZL_ACCESS_READ_WRITE);
    if (cx->exception) return zl_undefined();
    if (!place.slot) return update_indirectly(cx, object, name, scope, flags, operand);
    zl_retain(place.owner);
    zl_value result = zl_update_slot(cx, place.slot, place.property, flags, zl_retain(operand), zl_is_strict(frame));
    zl_release(cx, place.owner);
    return result;
}

ZL_RUNTIME(update_property) {
    uint32_t kind = ip->flags & ZL_UPDATE_KIND;
    const char *verb = kind == ZL_UPDATE_BIND ? "modify" : "assign";
    bool reads = kind != ZL_UPDATE_ASSIGN && kind != ZL_UPDATE_BIND;
    zl_target target;
    zl_string *name =
        open_object(cx, frame, ip, &target, kind >= ZL_UPDATE_INCREMENT ? "increment/decrement" : verb, reads);
    zl_value operand = zl_take_update_operand(cx, frame, ip);
    zl_value result =
        cx->exception ? zl_undefined() : update(cx, frame, target.pinned.object, name, ip->flags, operand);
    zl_release(cx, operand);
    zl_string_release(cx, name);
    return zl_finish_update(cx, frame, ip, zl_close_target(cx, &target, result));
}

ZL_RUNTIME(unset_property) {
    zl_target target;
    zl_string *name = open_object(cx, frame, ip, &target, NULL, true);
    if (target.pinned.tag == ZL_TAG_OBJECT && !cx->exception)
        zl_unset_property(cx, target.pinned.object, name, frame->function->scope);
    zl_string_release(cx, name);
    zl_close_target(cx, &target, zl_null());
    return zl_proceed(cx, ip);
}

// `parent::$name::get()` on a parent's property that has no such hook reaches the backing store.
static zl_value access_backing(zl_context *cx, zl_frame *frame) {
    const zl_function *accessor = frame->function;
    if (!zl_coerce_arguments(cx, frame)) return zl_undefined();
    const zl_property *property =
        zl_look_up_property(frame->this->class, accessor->hooked_property, accessor->scope).property;
    bool sets = accessor->parameter_count > 0;
    if (property->slot != ZL_NO_SLOT) {
        return sets ? zl_write_backing(cx, frame->this, property, frame->registers[0])
                    : zl_read_backing(cx, frame->this, property);
    }
    zl_throw(cx, ZL_ERROR, "Must not %s virtual property %s::$%s", sets ? "write to" : "read from",
             frame->this->class->name->bytes, property->name->bytes);
    return zl_undefined();
}

static const zl_function *backing_accessor(zl_context *cx, const zl_property *property, zl_hook_kind kind) {
    zl_parameter *parameter = zl_generation_alloc(cx, sizeof *parameter);
    *parameter = (zl_parameter){.accepts = ZL_TYPE_MIXED, .name = ZL_STR("value")};
    zl_string *name = zl_string_format(cx, "$%s::%s", property->name->bytes, kind == ZL_HOOK_GET ? "get" : "set");
    zl_function *accessor = zl_generation_alloc(cx, sizeof *accessor);
    *accessor = (zl_function){
        .entry = zl_enter_builtin,
        .flags = ZL_PUBLIC,
        .parameter_count = kind == ZL_HOOK_SET,
        .required_count = kind == ZL_HOOK_SET,
        .frame_size = sizeof(zl_frame),
        .parameters = parameter,
        .scope = property->owner,
        .native = access_backing,
        .name = zl_intern(cx, name->bytes, name->length),
        .hooked_property = property->name,
    };
    zl_string_release(cx, name);
    return accessor;
}

ZL_RUNTIME(prepare_parent_hook) {
    zl_string *name = zl_peek(frame, ip, ZL_CONSTANT, ip->a).string;
    const zl_class *parent = frame->function->scope->parent;
    if (!parent) {
        zl_throw(cx, ZL_ERROR, "Cannot use \"parent\" when current class scope has no parent");
        return NULL;
    }
    const zl_property *property = zl_table_find(&parent->properties, name);
    if (!property || property->flags & ZL_PRIVATE) {
        zl_throw(cx, ZL_ERROR, "%s property %s::$%s", property ? "Cannot access private" : "Undefined",
                 parent->name->bytes, name->bytes);
        return NULL;
    }
    const zl_function *hook = property->hooks[ip->flags];
    if (!hook && !zl_cache_word(ip)) zl_cache_member(cx, ip, parent, backing_accessor(cx, property, ip->flags));
    zl_callable callable = {hook ? hook : zl_cached_member(cx, zl_cache_word(ip)), frame->this};
    zl_prepare_frame(zl_frame_at(frame, ip->c), &callable, 0);
    return ip + 1;
}
