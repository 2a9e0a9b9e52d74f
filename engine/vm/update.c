// Assignment, compound assignment and binding, on a slot of any kind.
#include "vm/runtime.h"

void zl_open_target(const zl_frame *frame, const zl_instruction *ip, zl_target *target) {
    zl_value *place = zl_register(frame, ip->a);
    *target = (zl_target){.slot = place, .is_local = zl_kind_a(ip) == ZL_LOCAL};
    if (target->is_local) return;
    if (zl_kind_a(ip) == ZL_TEMPORARY && zl_is(*place, ZL_INDIRECT)) {
        uintptr_t owner = place->tag >> 16;
        target->slot = place->target;
        if (owner)
            target->pinned = zl_retain((zl_value){.pointer = (void *)(owner & ~(uintptr_t)1),
                                                  .tag = owner & 1 ? ZL_TAG_OBJECT : ZL_TAG_ARRAY});
    } else {
        target->pinned = zl_kind_a(ip) == ZL_NONE ? zl_retain(zl_object_value(frame->this)) : *place;
        target->slot = &target->pinned;
    }
}

zl_value zl_close_target(zl_context *cx, zl_target *target, zl_value result) {
    zl_value pinned = target->pinned;
    if (!zl_is_counted(pinned)) return result;
    if (pinned.counted->refs == 1 && zl_is(result, ZL_INDIRECT)) {
        result = zl_is_defined(*result.target) ? zl_retain(*result.target) : zl_null();
    }
    zl_release(cx, pinned);
    return result;
}

zl_value zl_assign(zl_context *cx, zl_value *slot, zl_value value, bool strict) {
    if (slot->tag != ZL_TAG_REFERENCE || !slot->reference->sources) {
        zl_replace(cx, zl_deref_slot(slot), zl_retain(value));
        return value;
    }
    zl_value reference = zl_retain(*slot);
    if (zl_verify_reference(cx, reference.reference, &value, strict))
        zl_replace(cx, &reference.reference->value, zl_retain(value));
    zl_release(cx, reference);
    return value;
}

bool zl_reference_assign(zl_context *cx, zl_reference *reference, zl_value value) {
    if (reference->sources) {
        zl_value slot = zl_reference_value(reference);
        zl_release(cx, zl_assign(cx, &slot, value, zl_caller_is_strict(cx)));
    } else {
        zl_replace(cx, &reference->value, value);
    }
    return !cx->exception;
}

static zl_value assign_checked(zl_context *cx, zl_value *slot, const zl_property *property, zl_value value,
                               bool strict) {
    if (property && !zl_verify_property(cx, property, &value, strict)) return value;
    return zl_assign(cx, slot, value, strict);
}

static zl_value bind(zl_context *cx, zl_value *slot, const zl_property *property, zl_value reference, bool strict) {
    if (reference.tag != ZL_TAG_REFERENCE) return assign_checked(cx, slot, property, reference, strict);
    if (property && zl_type_is_declared(&property->type)) {
        if (!zl_verify_binding(cx, property, reference.reference, strict)) return zl_unwrap(cx, reference);
        if (slot->tag == ZL_TAG_REFERENCE) zl_reference_unbind_type(cx, slot->reference, property);
        zl_reference_bind_type(cx, reference.reference, property);
    }
    zl_replace(cx, slot, zl_retain(reference));
    return zl_unwrap(cx, reference);
}

zl_value zl_updated_value(zl_context *cx, zl_value old, uint32_t flags, zl_value operand) {
    uint32_t kind = flags & ZL_UPDATE_KIND;
    if (kind <= ZL_CONCAT) return zl_operate(cx, (zl_operator)kind, old, operand);
    return zl_step(cx, old, kind == ZL_UPDATE_INCREMENT ? 1 : -1);
}

// Strings and arrays grow in place. Their type stays the same, so there is nothing to check.
static bool grow_in_place(zl_context *cx, zl_value *slot, uint32_t kind, zl_value operand) {
    if (kind == ZL_CONCAT && slot->tag == ZL_TAG_STRING && slot->string->refs == 1 && zl_is(operand, ZL_STRING)) {
        slot->string = zl_string_append(cx, slot->string, operand.string->bytes, operand.string->length);
        return true;
    }
    if (kind != ZL_ADD || !zl_is(*slot, ZL_ARRAY) || !zl_is(operand, ZL_ARRAY)) return false;
    if (slot->array != operand.array) zl_array_union(cx, zl_array_separate(cx, slot), operand.array);
    return true;
}

static bool refuses_overflow(zl_context *cx, const zl_value *slot, const zl_property *property, uint32_t kind) {
    bool through_reference = slot->tag == ZL_TAG_REFERENCE;
    if (through_reference) {
        const zl_type_sources *sources = slot->reference->sources;
        property = NULL;
        for (size_t i = sources ? sources->count : 0; i-- > 0;) {
            if (!(sources->items[i]->accepts & ZL_TYPE_FLOAT)) property = sources->items[i];
        }
    }
    if (!property || property->accepts & ZL_TYPE_FLOAT) return false;
    zl_string *label = zl_typed_property_label(cx, property);
    bool up = kind == ZL_UPDATE_INCREMENT;
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot %s %sproperty %s past its %s value", up ? "increment" : "decrement",
             through_reference ? "a reference held by " : "", label->bytes, up ? "maximal" : "minimal");
    zl_string_release(cx, label);
    return true;
}

static zl_value modify(zl_context *cx, zl_value *slot, const zl_property *property, uint32_t flags, zl_value operand,
                       bool strict) {
    uint32_t kind = flags & ZL_UPDATE_KIND;
    if (grow_in_place(cx, zl_deref_slot(slot), kind, operand)) return zl_retain(zl_deref(*slot));
    zl_value old = zl_is_defined(*slot) ? zl_retain(zl_deref(*slot)) : zl_null();
    zl_value result = zl_updated_value(cx, old, flags, operand);
    bool overflowed = kind > ZL_CONCAT && old.tag == ZL_INT && result.tag == ZL_FLOAT;
    if (!cx->exception && !(overflowed && refuses_overflow(cx, slot, property, kind))) {
        // A reference checks the types bound to it, this property's among them.
        result = assign_checked(cx, slot, slot->tag == ZL_TAG_REFERENCE ? NULL : property, result, strict);
    }
    zl_release(cx, flags & ZL_UPDATE_POSTFIX ? result : old);
    return flags & ZL_UPDATE_POSTFIX ? old : result;
}

zl_value zl_update_slot(zl_context *cx, zl_value *slot, const zl_property *property, uint32_t flags, zl_value operand,
                        bool strict) {
    uint32_t kind = flags & ZL_UPDATE_KIND;
    if (kind == ZL_UPDATE_ASSIGN) return assign_checked(cx, slot, property, zl_unwrap(cx, operand), strict);
    if (kind == ZL_UPDATE_BIND) return bind(cx, slot, property, operand, strict);
    // So that appending stays in place, the operand is converted first; the order shows only if both sides complain.
    if (kind == ZL_CONCAT && !zl_is(operand, ZL_STRING) && zl_is(zl_deref(*slot), ZL_STRING)) {
        zl_replace(cx, &operand, zl_string_value(zl_to_string(cx, operand)));
    }
    zl_value result = cx->exception ? zl_undefined() : modify(cx, slot, property, flags, operand, strict);
    zl_release(cx, operand);
    return result;
}

zl_value zl_take_update_operand(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    return (ip->flags & ZL_UPDATE_KIND) >= ZL_UPDATE_INCREMENT ? zl_undefined() : zl_take_c(cx, frame, ip);
}

ZL_RUNTIME(update) {
    zl_target target;
    zl_open_target(frame, ip, &target);
    zl_value result = zl_take_update_operand(cx, frame, ip);
    uint32_t kind = ip->flags & ZL_UPDATE_KIND;
    if (kind != ZL_UPDATE_ASSIGN && kind != ZL_UPDATE_BIND && !zl_is_defined(*target.slot)) {
        if (target.is_local) zl_warn_undefined_local(cx, frame, ip->a);
        if (!zl_is_defined(*target.slot)) *target.slot = zl_null();
    }
    if (kind == ZL_UPDATE_BIND && target.slot == &target.pinned && !cx->exception) {
        zl_throw(cx, ZL_ERROR, "Cannot assign by reference to an array dimension of an object");
    }
    if (!cx->exception) result = zl_update_slot(cx, target.slot, NULL, ip->flags, result, zl_is_strict(frame));
    return zl_finish_update(cx, frame, ip, zl_close_target(cx, &target, result));
}

ZL_RUNTIME(make_reference) {
    static const char *const notices[] = {
        [ZL_USE_ASSIGNED] = "Only variables should be assigned by reference",
        [ZL_USE_PASSED] = "Only variables should be passed by reference",
        [ZL_USE_RETURNED] = "Only variable references should be returned by reference",
        [ZL_USE_YIELDED] = "Only variable references should be yielded by reference",
        [ZL_USE_DESTRUCTURED] = "Attempting to set reference to non referenceable value",
    };
    zl_value *slot = zl_register(frame, ip->a);
    if (zl_kind_a(ip) == ZL_LOCAL || zl_is(*slot, ZL_INDIRECT)) {
        zl_reference *reference = zl_make_reference(cx, zl_kind_a(ip) == ZL_LOCAL ? slot : slot->target);
        return zl_finish(cx, frame, ip, zl_retain(zl_reference_value(reference)));
    }
    zl_value value = *slot;
    if (value.tag != ZL_TAG_REFERENCE && notices[ip->flags]) zl_raise(cx, ZL_E_NOTICE, "%s", notices[ip->flags]);
    if (ip->flags != ZL_USE_ASSIGNED) zl_make_reference(cx, &value);
    return zl_finish(cx, frame, ip, value);
}
