// Fast paths of array access and foreach.
//
// A constant key b is an integer or a string that does not look like one; other constants get no fast path. In the
// families that do not append, the integer has the kind ZL_NONE, and ZL_CONSTANT is always the string.
#include "vm/handler.h"

// Undefined when the key needs converting.
ZL_INLINE zl_value quick_key(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind) {
    if (kind == ZL_NONE) return zl_int(zl_peek(frame, ip, ZL_CONSTANT, ip->b).integer);
    zl_value key = zl_peek(frame, ip, kind, ip->b);
    if (kind == ZL_CONSTANT) return (zl_value){.string = key.string, .tag = ZL_STRING};
    if (ZL_LIKELY(key.tag == ZL_INT)) return key;
    if (kind == ZL_LOCAL) key = zl_deref(key);
    return key.tag == ZL_INT || zl_is(key, ZL_STRING) ? key : zl_undefined();
}

static ZL_NOINLINE zl_value *find_by_name(const zl_array *array, zl_string *name) {
    return zl_array_find_key(array, zl_key_of(name));
}

ZL_INLINE zl_value *find(const zl_array *array, const zl_instruction *ip, zl_operand_kind kind, zl_value key) {
    if (kind == ZL_CONSTANT) {
        zl_value *element = zl_find_remembered(array, key.string, ip);
        return ZL_LIKELY(element) ? element : zl_find_and_remember(array, key.string, ip);
    }
    return key.tag == ZL_INT ? zl_array_find_int(array, key.integer) : find_by_name(array, key.string);
}

ZL_INLINE void drop_key(zl_context *cx, zl_operand_kind kind, zl_value key) {
    if (kind == ZL_TEMPORARY && key.tag == ZL_TAG_STRING) zl_string_release(cx, key.string);
}

ZL_INLINE zl_next fetch_from(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value container,
                             zl_operand_kind A, zl_operand_kind B, zl_operand_kind C) {
    zl_value key = quick_key(frame, ip, B);
    zl_value result = zl_null();
    if (ZL_LIKELY(zl_is(container, ZL_ARRAY) && zl_is_defined(key))) {
        const zl_value *element = find(container.array, ip, B, key);
        if (ZL_LIKELY(element)) {
            result = *element;
            if (zl_is_counted(result)) result = zl_retain(zl_deref(result));
        } else if (ip->flags != ZL_FETCH_QUIET) {
            return NULL;
        }
    } else if (zl_is(container, ZL_STRING) && key.tag == ZL_INT && (uint64_t)key.integer < container.string->length &&
               !(ip->flags & ZL_FETCH_LIST)) {
        result = (zl_value){.string = zl_byte_string(container.string->bytes[key.integer]), .tag = ZL_STRING};
    } else if (zl_kind_of(container) > ZL_NULL || ip->flags != ZL_FETCH_QUIET || !zl_is_defined(key)) {
        return NULL;
    }
    drop_key(cx, B, key);
    return zl_produce(cx, frame, ip, C, result, zl_spent(A, container));
}

ZL_FAST(fetch) {
    return fetch_from(cx, frame, ip, zl_look(frame, ip, A, ip->a), A, B, C);
}
ZL_FAMILY(fetch, A_VALUE, B_ANY, C_RESULT);

ZL_INLINE zl_next has_in(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value container,
                         zl_operand_kind A, zl_operand_kind B, zl_operand_kind C) {
    zl_value key = quick_key(frame, ip, B);
    int outcome = false;
    if (!zl_is_defined(key)) return NULL;
    if (ZL_LIKELY(zl_is(container, ZL_ARRAY))) {
        const zl_value *element = find(container.array, ip, B, key);
        if (element)
            outcome =
                ip->flags == ZL_PRESENCE_SET ? zl_kind_of(zl_deref(*element)) > ZL_NULL : zl_quick_truth(*element);
    } else if (zl_is(container, ZL_STRING) && key.tag == ZL_INT && key.integer >= 0 && ip->flags == ZL_PRESENCE_SET) {
        outcome = (uint64_t)key.integer < container.string->length;
    } else if (zl_kind_of(container) > ZL_NULL) {
        return NULL;
    }
    if (outcome < 0) return NULL;
    drop_key(cx, B, key);
    return zl_decide(cx, frame, ip, C, outcome, zl_spent(A, container));
}

ZL_FAST(has) {
    return has_in(cx, frame, ip, zl_look(frame, ip, A, ip->a), A, B, C);
}
ZL_FAMILY(has, A_VALUE, B_ANY, C_ANY);

// `$a[i][j]` and `$this->a[j]` are two instructions. The first one's handler does both, and reads the inner container
// where it lies, with no count. Here B and C are the second's kinds, and A is that of the first's key, or this:
enum { OWN_PROPERTY = ZL_TEMPORARY };

ZL_INLINE const zl_value *inner_container(zl_context *cx, const zl_frame *frame, const zl_instruction *ip,
                                          zl_operand_kind source) {
    if (source == (zl_operand_kind)OWN_PROPERTY) {
        const zl_value *slot = zl_declared_slot(frame->this, zl_property_word(cx, ip, ZL_NONE, frame->this));
        return slot && zl_is_defined(*slot) ? slot : NULL;
    }
    zl_value outer = zl_look(frame, ip, ZL_LOCAL, ip->a);
    zl_value key = quick_key(frame, ip, source);
    return ZL_LIKELY(zl_is(outer, ZL_ARRAY) && zl_is_defined(key)) ? find(outer.array, ip, source, key) : NULL;
}

// An absent element is common under isset() and `??`.
ZL_INLINE zl_next read_outer(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind key) {
    return ip->flags == ZL_FETCH_QUIET ? fetch(cx, frame, ip, ZL_LOCAL, key, ZL_TEMPORARY) : NULL;
}

#define NESTED(name, second)                                                                                           \
    ZL_FAST(name) {                                                                                                    \
        const zl_value *slot = inner_container(cx, frame, ip, A);                                                      \
        if (ZL_UNLIKELY(!slot)) return A == (zl_operand_kind)OWN_PROPERTY ? NULL : read_outer(cx, frame, ip, A);       \
        zl_value container = zl_deref(*slot);                                                                          \
        zl_next next = second(cx, frame, ip + 1, container, ZL_LOCAL, B, C);                                           \
        if (ZL_LIKELY(next)) return next;                                                                              \
        *zl_register(frame, ip->c) = zl_retain(container);                                                             \
        return ip + 1;                                                                                                 \
    }

NESTED(fetch_nested, fetch_from)
ZL_FAMILY(fetch_nested, A_ANY, B_ANY, C_RESULT);
NESTED(has_nested, has_in)
ZL_FAMILY(has_nested, A_ANY, B_ANY, C_ANY);

ZL_FAST(key_exists) {
    zl_value key = zl_look(frame, ip, A, ip->a);
    zl_value container = zl_look(frame, ip, B, ip->b);
    if (!zl_is(container, ZL_ARRAY) || !zl_accepts(ZL_TYPE_INT | ZL_TYPE_STRING, key) || cx->slots[ip->e]) return NULL;
    bool exists = find(container.array, ip, ZL_LOCAL, key);
    drop_key(cx, A, key);
    return zl_decide(cx, frame, ip, C, exists, zl_spent(B, container));
}
ZL_FAMILY(key_exists, A_VALUE, B_VALUE, C_ANY);

ZL_FAST(count) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (!zl_is(value, ZL_ARRAY) || cx->slots[ip->e]) return NULL;
    return zl_produce(cx, frame, ip, C, zl_int(value.array->count), zl_spent(A, value));
}
ZL_FAMILY(count, A_VALUE, B_NONE, C_RESULT);

static ZL_NOINLINE zl_array *separate_or_create(zl_context *cx, zl_value *slot) {
    if (zl_kind_of(*slot) <= ZL_NULL) *slot = zl_array_value(zl_empty_array());
    slot = zl_deref_slot(slot);
    return zl_is(*slot, ZL_ARRAY) ? zl_array_separate(cx, slot) : NULL;
}

// Operand a's array, unshared, or NULL. Separating it changes nothing that the runtime function would mind.
ZL_INLINE zl_array *writable_array(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                   bool creates) {
    zl_value *slot = zl_quick_target(frame, ip, kind);
    if (!slot) return NULL;
    zl_value container = zl_deref(*slot);
    if (ZL_LIKELY(container.tag == ZL_TAG_ARRAY && container.array->refs == 1)) return container.array;
    frame->ip = ip;
    return creates || zl_is(container, ZL_ARRAY) ? separate_or_create(cx, slot) : NULL;
}

static ZL_NOINLINE zl_value *add_key(zl_context *cx, zl_array *array, zl_value key) {
    return zl_array_add_new(cx, array, key.tag == ZL_INT ? key : zl_key_of(key.string), zl_null());
}

ZL_INLINE zl_value *writable_element(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                     zl_array *array, zl_value key, bool creates) {
    zl_value *element = find(array, ip, kind, key);
    if (ZL_LIKELY(element) || !creates) return element;
    frame->ip = ip;
    return add_key(cx, array, key);
}

ZL_FAST(target) {
    bool creates = (ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_WRITE;
    zl_value key = quick_key(frame, ip, B);
    zl_array *array = zl_is_defined(key) ? writable_array(cx, frame, ip, A, creates) : NULL;
    zl_value *element = array ? writable_element(cx, frame, ip, B, array, key, creates) : NULL;
    if (!element) return NULL;
    drop_key(cx, B, key);
    *zl_register(frame, ip->c) = zl_indirect(element, array, false);
    return ip + 1;
}
ZL_FAMILY(target, A_REGISTER, B_ANY, C_TEMPORARY);

// An array that is stored in itself has to be counted before it is written to.
ZL_INLINE bool is_storable(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind, zl_value value) {
    if (kind == ZL_CONSTANT) return true;
    if (kind == ZL_TEMPORARY) return value.tag != ZL_TAG_REFERENCE;
    return zl_is_defined(value) && (value.tag != ZL_TAG_ARRAY || zl_register(frame, ip->c)->tag != ZL_TAG_REFERENCE);
}

ZL_FAST(store) {
    zl_value key = quick_key(frame, ip, B);
    zl_value value = zl_look(frame, ip, C, ip->c);
    zl_array *array =
        zl_is_defined(key) && is_storable(frame, ip, C, value) ? writable_array(cx, frame, ip, A, true) : NULL;
    if (!array) return NULL;
    zl_value *element = writable_element(cx, frame, ip, B, array, key, true);
    if (ZL_UNLIKELY(element->tag == ZL_TAG_REFERENCE)) return NULL;
    drop_key(cx, B, key);
    return zl_quick_store(cx, frame, ip, C, element, value);
}
ZL_FAMILY(store, A_REGISTER, B_ANY, C_VALUE);

ZL_FAST(push) {
    zl_value value = zl_look(frame, ip, C, ip->c);
    zl_array *array = is_storable(frame, ip, C, value) ? writable_array(cx, frame, ip, A, true) : NULL;
    if (!array || array->next_index == INT64_MAX) return NULL;
    frame->ip = ip;
    zl_array_push(cx, array, C == ZL_TEMPORARY && ip->flags & ZL_UPDATE_RESULT ? zl_retain(value) : zl_own(C, value));
    return ip + 1;
}
ZL_FAMILY(push, A_REGISTER, B_NONE, C_VALUE);

ZL_FAST(update) {
    zl_value key = quick_key(frame, ip, B);
    zl_array *array = zl_is_defined(key) ? writable_array(cx, frame, ip, A, false) : NULL;
    zl_value *element = array ? find(array, ip, B, key) : NULL;
    zl_next next = element ? zl_quick_update(cx, frame, ip, C, element) : NULL;
    if (next) drop_key(cx, B, key);
    return next;
}
ZL_FAMILY(update, A_REGISTER, B_ANY, C_VALUE);

ZL_FAST(make_array) {
    frame->ip = ip;
    const zl_array *model = A == ZL_NONE ? NULL : zl_peek(frame, ip, A, ip->a).array;
    zl_array *array = zl_gather_array(cx, model, zl_register(frame, ip->d), ip->e);
    return zl_produce(cx, frame, ip, C, (zl_value){.array = array, .tag = ZL_TAG_ARRAY}, zl_null());
}
ZL_FAMILY(make_array, A_CLASS, B_NONE, C_RESULT);

ZL_FAST(iterate) {
    zl_value subject = zl_look(frame, ip, A, ip->a);
    if (!zl_is(subject, ZL_ARRAY)) return NULL;
    zl_value *registers = zl_register(frame, ip->c);
    registers[0] = zl_own(A, subject);
    registers[1] = zl_int(0);
    return zl_not_null(zl_jump(ip, ip->d));
}
ZL_FAMILY(iterate, A_VALUE, B_NONE, C_TEMPORARY);

// Whether overwriting a local can run no destructor.
ZL_INLINE bool is_overwritable(const zl_value *slot) {
    return !zl_is_counted(*slot) ||
           (slot->tag != ZL_TAG_REFERENCE && (slot->counted->refs > 1 || slot->tag == ZL_TAG_STRING));
}

ZL_INLINE void overwrite(zl_context *cx, zl_value *slot, zl_operand_kind kind, zl_value value) {
    zl_value old = *slot;
    *slot = zl_retain(value);
    if (kind == ZL_LOCAL && zl_is_counted(old) && --old.counted->refs == 0) zl_free(cx, old.string);
}

ZL_FAST(iterate_next) {
    zl_value *registers = zl_register(frame, ip->a);
    if (ZL_UNLIKELY(!zl_is(registers[0], ZL_ARRAY))) {
        frame->ip = ip;
        return &zl_stepping_object;
    }
    const zl_array *array = registers[0].array;
    uint32_t position = zl_array_skip_holes(array, (uint32_t)registers[1].integer);
    if (position >= array->used) return ip + 1;
    zl_value *value = zl_register(frame, ip->c);
    zl_value *key = zl_register(frame, ip->b);
    // Two locals that share the last counts of one thing would pass the test one by one.
    if (B == ZL_LOCAL && zl_is_counted(*key) && key->tag != ZL_TAG_STRING) return NULL;
    if (C == ZL_LOCAL && !is_overwritable(value)) return NULL;
    registers[1].integer = position + 1;
    overwrite(cx, value, C, zl_deref(array->values[position]));
    if (B != ZL_NONE) overwrite(cx, key, B, zl_array_key_at(array, position));
    return zl_take_jump(cx, frame, ip, ip->d);
}
ZL_FAMILY(iterate_next, A_LOCAL, B_PLACE, C_RESULT);

ZL_FAST(end_iteration) {
    zl_value *registers = zl_register(frame, ip->a);
    if (registers[1].tag != ZL_INT) return NULL;
    zl_value subject = registers[0];
    registers[0].tag = ZL_UNDEFINED;
    return zl_release_then(cx, frame, ip, subject, ip + 1);
}
ZL_FAMILY(end_iteration, A_LOCAL, B_NONE, C_NONE);

static zl_handler choose_keyed_as(const zl_instruction *ip, const zl_handler *handlers, uint32_t kinds) {
    zl_value key = zl_constant_b(ip);
    if (zl_kind_b(ip) == ZL_NONE || ip->flags & ZL_FETCH_IN_CONSTANT) return NULL;
    if (key.tag == ZL_INT) return handlers[kinds & ~ZL_KIND_B_BITS];
    bool is_name = zl_is(key, ZL_STRING) && zl_key_of(key.string).tag != ZL_INT;
    return is_name || zl_kind_b(ip) != ZL_CONSTANT ? handlers[kinds] : NULL;
}

static zl_handler choose_keyed(const zl_instruction *ip, const zl_handler *handlers) {
    return choose_keyed_as(ip, handlers, ip->kinds);
}

zl_handler zl_choose_nested_handler(const zl_instruction *ip) {
    bool own_property = ip->opcode == ZL_OP_FETCH_PROPERTY && zl_kind_a(ip) == ZL_NONE && zl_kind_b(ip) == ZL_CONSTANT;
    bool element = ip->opcode == ZL_OP_FETCH_DIMENSION && zl_kind_a(ip) == ZL_LOCAL &&
                   (zl_kind_b(ip) == ZL_LOCAL || zl_kind_b(ip) == ZL_CONSTANT) && choose_keyed(ip, fetch_handlers);
    if (!own_property && !element) return NULL;
    const zl_instruction *second = ip + 1;
    bool reads = second->opcode == ZL_OP_FETCH_DIMENSION || second->opcode == ZL_OP_HAS_DIMENSION;
    if (!reads || zl_kind_c(ip) != ZL_TEMPORARY || zl_kind_a(second) != ZL_TEMPORARY || second->a != ip->c) return NULL;
    uint32_t source = own_property ? OWN_PROPERTY : zl_constant_b(ip).tag == ZL_INT ? ZL_NONE : zl_kind_b(ip);
    const zl_handler *handlers = second->opcode == ZL_OP_FETCH_DIMENSION ? fetch_nested_handlers : has_nested_handlers;
    return choose_keyed_as(second, handlers, (second->kinds & ~ZL_KIND_A_BITS) | source);
}

zl_handler zl_choose_array_handler(const zl_instruction *ip) {
    switch (ip->opcode) {
    case ZL_OP_FETCH_DIMENSION: return choose_keyed(ip, fetch_handlers);
    case ZL_OP_HAS_DIMENSION: return choose_keyed(ip, has_handlers);
    case ZL_OP_TARGET_DIMENSION: return choose_keyed(ip, target_handlers);
    case ZL_OP_UPDATE_DIMENSION:
        if (!zl_update_assigns(ip)) return choose_keyed(ip, update_handlers);
        return zl_kind_b(ip) == ZL_NONE ? push_handlers[ip->kinds] : choose_keyed(ip, store_handlers);
    case ZL_OP_KEY_EXISTS: return key_exists_handlers[ip->kinds];
    case ZL_OP_COUNT: return count_handlers[ip->kinds];
    case ZL_OP_MAKE_ARRAY: return make_array_handlers[ip->kinds];
    case ZL_OP_ITERATE: return ip->flags ? NULL : iterate_handlers[ip->kinds];
    case ZL_OP_ITERATE_NEXT: return ip->flags ? NULL : iterate_next_handlers[ip->kinds];
    case ZL_OP_FREE: return ip->flags == ZL_LIVE_ITERATION ? end_iteration_handlers[ip->kinds] : NULL;
    default: return NULL;
    }
}
