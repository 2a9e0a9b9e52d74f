// Fast paths of properties, static properties, class constants and instanceof.
#include "vm/handler.h"

static ZL_NOINLINE zl_value *dynamic_slot(const zl_instruction *ip, const zl_object *object, uint64_t word) {
    return word >> ZL_PROPERTY_DYNAMIC_BIT & 1 && object->dynamic
               ? zl_array_find(object->dynamic, zl_peek(NULL, ip, ZL_CONSTANT, ip->b).string)
               : NULL;
}

ZL_INLINE zl_value object_operand(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind) {
    return kind == ZL_NONE ? zl_object_value(frame->this) : zl_look(frame, ip, kind, ip->a);
}

// Undefined when the runtime has to look.
ZL_INLINE zl_value stored_value(zl_context *cx, const zl_instruction *ip, zl_operand_kind kind, zl_value object) {
    if (ZL_UNLIKELY(object.tag != ZL_TAG_OBJECT)) return zl_undefined();
    uint64_t word = zl_property_word(cx, ip, kind, object.object);
    const zl_value *slot = zl_declared_slot(object.object, word);
    if (ZL_UNLIKELY(!slot)) slot = dynamic_slot(ip, object.object, word);
    return slot ? *slot : zl_undefined();
}

ZL_FAST(fetch) {
    zl_value object = object_operand(frame, ip, A);
    zl_value value = stored_value(cx, ip, A, object);
    if (zl_is_counted(value)) {
        value = zl_retain(zl_deref(value));
    } else if (ZL_UNLIKELY(!zl_is_defined(value))) {
        return NULL;
    }
    return zl_produce(cx, frame, ip, C, value, zl_spent(A, object));
}
ZL_FAMILY(fetch, A_OBJECT, B_CONSTANT, C_RESULT);

ZL_FAST(has) {
    zl_value object = object_operand(frame, ip, A);
    zl_value value = zl_deref(stored_value(cx, ip, A, object));
    if (!zl_is_defined(value) && value.tag != ZL_SLOT_UNINITIALIZED) return NULL;
    int outcome =
        ip->flags == ZL_PRESENCE_SET || !zl_is_defined(value) ? zl_kind_of(value) > ZL_NULL : zl_quick_truth(value);
    return outcome < 0 ? NULL : zl_decide(cx, frame, ip, C, outcome, zl_spent(A, object));
}
ZL_FAMILY(has, A_OBJECT, B_CONSTANT, C_ANY);

// The object that a write goes to, or NULL. `*spent` gets a temporary that holds it but is not its last count.
ZL_INLINE zl_object *target_object(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                   zl_value *spent) {
    *spent = zl_null();
    if (kind == ZL_NONE) return frame->this;
    const zl_value *slot = zl_quick_target(frame, ip, kind);
    if (slot) return zl_deref(*slot).tag == ZL_TAG_OBJECT ? zl_deref(*slot).object : NULL;
    *spent = *zl_register(frame, ip->a);
    return spent->tag == ZL_TAG_OBJECT && spent->object->refs > 1 ? spent->object : NULL;
}

ZL_INLINE void drop_shared(zl_value spent) {
    if (zl_is_counted(spent)) spent.counted->refs--;
}

// A dynamic property that is there and that no copy of the table shares; else NULL.
ZL_INLINE zl_value *writable_dynamic_slot(const zl_instruction *ip, const zl_object *object, uint64_t word) {
    bool is_plain =
        !(object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) && object->dynamic && object->dynamic->refs == 1;
    return is_plain ? dynamic_slot(ip, object, word) : NULL;
}

ZL_FAST(target) {
    zl_value spent;
    zl_object *object = target_object(frame, ip, A, &spent);
    if (!object) return NULL;
    uint64_t word = zl_property_word(cx, ip, A, object);
    zl_value *slot = zl_declared_slot(object, word);
    if (ZL_UNLIKELY(!slot)) {
        slot = writable_dynamic_slot(ip, object, word);
        if (!slot) return NULL;
        *zl_register(frame, ip->c) = zl_indirect(slot, object->dynamic, false);
        drop_shared(spent);
        return ip + 1;
    }
    if (!zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT | ZL_TYPE_STRING | 1 << ZL_REFERENCE, *slot)) return NULL;
    bool writable = word >> ZL_PROPERTY_WRITABLE_BIT & 1;
    if (!writable && slot->tag != ZL_TAG_OBJECT) return NULL;
    *zl_register(frame, ip->c) = writable ? zl_indirect(slot, object, true) : zl_retain(*slot);
    drop_shared(spent);
    return ip + 1;
}
ZL_FAMILY(target, A_OBJECT, B_CONSTANT, C_TEMPORARY);

// A slot that is a reference already has had its type bound to it.
ZL_FAST(target_reference) {
    zl_value spent;
    zl_object *object = target_object(frame, ip, A, &spent);
    uint64_t word = object ? zl_property_word(cx, ip, A, object) : 0;
    zl_value *slot = word >> ZL_PROPERTY_WRITABLE_BIT & 1 ? zl_declared_slot(object, word) : NULL;
    if (!slot || slot->tag != ZL_TAG_REFERENCE) return NULL;
    *zl_register(frame, ip->c) = zl_indirect(slot, object, true);
    drop_shared(spent);
    return ip + 1;
}
ZL_FAMILY(target_reference, A_OBJECT, B_CONSTANT, C_TEMPORARY);

ZL_INLINE bool class_type_accepts(const zl_context *cx, const zl_property *property, zl_value value) {
    return value.tag == ZL_TAG_OBJECT && zl_type_surely_accepts(cx, &property->type, value.object);
}

ZL_FAST(store) {
    zl_value spent;
    zl_object *object = target_object(frame, ip, A, &spent);
    if (!object) return NULL;
    uint64_t word = zl_property_word(cx, ip, A, object);
    zl_value *slot = zl_declared_slot(object, word);
    zl_value value = zl_look(frame, ip, C, ip->c);
    if (ZL_UNLIKELY(!slot)) {
        slot = writable_dynamic_slot(ip, object, word);
        if (!slot || slot->tag == ZL_TAG_REFERENCE || !zl_accepts(ZL_TYPE_MIXED, value)) return NULL;
        drop_shared(spent);
        return zl_quick_store(cx, frame, ip, C, slot, value);
    }
    if (slot->tag == ZL_SLOT_UNINITIALIZED) {
        if (!(word >> ZL_PROPERTY_INITIALIZABLE_BIT & 1) || object->flags & ZL_OBJECT_CLONING) return NULL;
    } else if (!(word >> ZL_PROPERTY_WRITABLE_BIT & 1) || !zl_accepts(ZL_TYPE_MIXED, *slot)) {
        return NULL;
    }
    uint32_t accepts = word >> ZL_PROPERTY_ACCEPTS_SHIFT & ZL_TYPE_MIXED;
    if (!zl_accepts(accepts, value) &&
        !class_type_accepts(cx, object->class->slot_properties[slot - object->slots], value))
        return NULL;
    drop_shared(spent);
    return zl_quick_store(cx, frame, ip, C, slot, value);
}
ZL_FAMILY(store, A_OBJECT, B_CONSTANT, C_VALUE);

ZL_FAST(update) {
    zl_value spent;
    zl_object *object = target_object(frame, ip, A, &spent);
    if (!object) return NULL;
    uint64_t word = zl_property_word(cx, ip, A, object);
    zl_value *slot = ZL_LIKELY(word >> ZL_PROPERTY_WRITABLE_BIT & 1) ? zl_declared_slot(object, word)
                                                                     : writable_dynamic_slot(ip, object, word);
    zl_next next = slot ? zl_quick_update(cx, frame, ip, C, slot) : NULL;
    if (next) drop_shared(spent);
    return next;
}
ZL_FAMILY(update, A_OBJECT, B_CONSTANT, C_ANY);

ZL_FAST(this) {
    if (!(frame->flags & ZL_FRAME_HAS_THIS)) return NULL;
    return zl_produce(cx, frame, ip, C, zl_object_value(zl_object_retain(frame->this)), zl_null());
}
ZL_FAMILY(this, A_NONE, B_NONE, C_RESULT);

ZL_FAST(instance_of) {
    zl_value value = zl_look(frame, ip, B, ip->b);
    const zl_class *class = zl_quick_class(cx, frame, ip, A);
    if (!zl_accepts(ZL_TYPE_MIXED, value) || (!class && (A == ZL_NONE || value.tag == ZL_TAG_OBJECT))) return NULL;
    return zl_decide(cx, frame, ip, C, value.tag == ZL_TAG_OBJECT && zl_class_is(value.object->class, class),
                     zl_spent(B, value));
}
ZL_FAMILY(instance_of, A_CLASS, B_REGISTER, C_ANY);

ZL_INLINE const void *cached_member(zl_context *cx, const zl_frame *frame, const zl_instruction *ip,
                                    zl_operand_kind kind) {
    const zl_class *class = zl_quick_class(cx, frame, ip, kind);
    uint64_t word = class ? zl_cached(cx, ip, class->id) : 0;
    return word ? zl_cached_member(cx, word) : NULL;
}

ZL_FAST(class_constant) {
    const zl_class_constant *constant = cached_member(cx, frame, ip, A);
    if (!constant) return NULL;
    bool is_evaluated = constant->value.thunk || constant->flags & ZL_ENUM_CASE;
    const zl_value *value = is_evaluated ? cx->slots[constant->slot] : &constant->value.value;
    if (!value || !zl_is_defined(*value)) return NULL;
    return zl_produce(cx, frame, ip, C, zl_retain(*value), zl_null());
}
ZL_FAMILY(class_constant, A_CLASS, B_CONSTANT, C_RESULT);

ZL_FAST(fetch_static) {
    const zl_property *property = cached_member(cx, frame, ip, A);
    const zl_value *slot = property ? cx->slots[property->slot] : NULL;
    if (!slot || !zl_is_defined(*slot)) return NULL;
    return zl_produce(cx, frame, ip, C, zl_retain(zl_deref(*slot)), zl_null());
}
ZL_FAMILY(fetch_static, A_CLASS, B_CONSTANT, C_RESULT);

ZL_FAST(target_static) {
    const zl_property *property = cached_member(cx, frame, ip, A);
    zl_value *slot = property ? cx->slots[property->slot] : NULL;
    uint32_t needs_no_check = (ip->flags & ZL_FETCH_PURPOSE) == ZL_FOR_REFERENCE ? 0 : ZL_TYPE_ARRAY | ZL_TYPE_OBJECT;
    if (!slot || !zl_accepts(needs_no_check | 1 << ZL_REFERENCE, *slot)) return NULL;
    *zl_register(frame, ip->c) = zl_indirect(slot, NULL, false);
    return ip + 1;
}
ZL_FAMILY(target_static, A_CLASS, B_CONSTANT, C_TEMPORARY);

ZL_FAST(update_static) {
    const zl_property *property = cached_member(cx, frame, ip, A);
    zl_value *slot = property ? cx->slots[property->slot] : NULL;
    if (!slot) return NULL;
    if (C == ZL_NONE || !zl_update_assigns(ip)) return zl_quick_update(cx, frame, ip, C, slot);
    zl_value value = zl_look(frame, ip, C, ip->c);
    if (slot->tag == ZL_TAG_REFERENCE || !zl_accepts(property->accepts & ZL_TYPE_MIXED, value)) return NULL;
    return zl_quick_store(cx, frame, ip, C, slot, value);
}
ZL_FAMILY(update_static, A_CLASS, B_CONSTANT, C_ANY);

zl_handler zl_choose_object_handler(const zl_instruction *ip) {
    bool for_reference = (ip->flags & ZL_FETCH_PURPOSE) == ZL_FOR_REFERENCE;
    switch (ip->opcode) {
    case ZL_OP_FETCH_PROPERTY: return fetch_handlers[ip->kinds];
    case ZL_OP_HAS_PROPERTY: return has_handlers[ip->kinds];
    case ZL_OP_TARGET_PROPERTY: return (for_reference ? target_reference_handlers : target_handlers)[ip->kinds];
    case ZL_OP_UPDATE_PROPERTY:
        return zl_update_binds(ip) ? NULL : (zl_update_assigns(ip) ? store_handlers : update_handlers)[ip->kinds];
    case ZL_OP_THIS: return this_handlers[ip->kinds];
    case ZL_OP_INSTANCE_OF: return instance_of_handlers[ip->kinds];
    case ZL_OP_CLASS_CONSTANT: return class_constant_handlers[ip->kinds];
    case ZL_OP_FETCH_STATIC: return fetch_static_handlers[ip->kinds];
    case ZL_OP_TARGET_STATIC: return target_static_handlers[ip->kinds];
    case ZL_OP_UPDATE_STATIC: return zl_update_binds(ip) ? NULL : update_static_handlers[ip->kinds];
    default: return NULL;
    }
}
