// How instruction handlers are written. Private to vm/ and jit/.
//
// A fast path is an inline function of the operands' kinds. It gives the next instruction, or NULL, having changed
// nothing, to leave the job to the runtime function. ZL_FAMILY makes one handler of it for each combination of kinds.
#pragma once
#include "vm/runtime.h"

#define ZL_HANDLER(name) ZL_VM_CALL zl_value name(zl_context *cx, zl_frame *frame, const zl_instruction *ip)
#define ZL_TAIL __attribute__((musttail)) return

#define ZL_FAST(name)                                                                                                  \
    ZL_INLINE zl_next name(zl_context *cx, zl_frame *frame, const zl_instruction *ip, const zl_operand_kind A,         \
                           const zl_operand_kind B, const zl_operand_kind C)

ZL_HANDLER(zl_run_generic);

// Its handler unwinds from the instruction that the frame has stored.
extern const zl_instruction zl_raising;
// Likewise goes on with a foreach whose subject is not an array.
extern const zl_instruction zl_stepping_object;

#define ZL_VARIANT(name, a, b, c)                                                                                      \
    static ZL_HANDLER(name##_##a##b##c) {                                                                              \
        zl_next next = name(cx, frame, ip, a, b, c);                                                                   \
        if (ZL_UNLIKELY(!next)) ZL_TAIL zl_run_generic(cx, frame, ip);                                                 \
        ZL_TAIL next->handler(cx, frame, next);                                                                        \
    }
#define ZL_TABLE_ENTRY(name, a, b, c) [(a) | (b) << 2 | (c) << 4] = name##_##a##b##c,

// Sets of kinds, for each of the three operands. The numbers are zl_operand_kind's.
#define A_NONE(B, C, M, name) B(C, M, name, 0)
#define A_CONSTANT(B, C, M, name) B(C, M, name, 1)
#define A_LOCAL(B, C, M, name) B(C, M, name, 2)
#define A_REGISTER(B, C, M, name) B(C, M, name, 2) B(C, M, name, 3)
#define A_VALUE(B, C, M, name) B(C, M, name, 1) A_REGISTER(B, C, M, name)
#define A_OBJECT(B, C, M, name) B(C, M, name, 0) A_REGISTER(B, C, M, name)
#define A_CLASS(B, C, M, name) B(C, M, name, 0) B(C, M, name, 1)
#define A_CONSTANT_OR_TEMPORARY(B, C, M, name) B(C, M, name, 1) B(C, M, name, 3)
#define A_RIDER(B, C, M, name) A_CLASS(B, C, M, name) B(C, M, name, 2)
#define A_ANY(B, C, M, name) B(C, M, name, 0) A_VALUE(B, C, M, name)
#define B_NONE(C, M, name, a) C(M, name, a, 0)
#define B_CONSTANT(C, M, name, a) C(M, name, a, 1)
#define B_NAME(C, M, name, a) C(M, name, a, 0) C(M, name, a, 1)
#define B_REGISTER(C, M, name, a) C(M, name, a, 2) C(M, name, a, 3)
#define B_VALUE(C, M, name, a) C(M, name, a, 1) B_REGISTER(C, M, name, a)
#define B_RIDER(C, M, name, a) C(M, name, a, 0) C(M, name, a, 1) C(M, name, a, 2)
#define B_PLACE(C, M, name, a) C(M, name, a, 0) B_REGISTER(C, M, name, a)
#define B_ANY(C, M, name, a) C(M, name, a, 0) B_VALUE(C, M, name, a)
#define C_NONE(M, name, a, b) M(name, a, b, 0)
#define C_TEMPORARY(M, name, a, b) M(name, a, b, 3)
#define C_RESULT(M, name, a, b) M(name, a, b, 2) M(name, a, b, 3)
#define C_OPTIONAL(M, name, a, b) M(name, a, b, 0) C_RESULT(M, name, a, b)
#define C_VALUE(M, name, a, b) M(name, a, b, 1) C_RESULT(M, name, a, b)
#define C_ANY(M, name, a, b) M(name, a, b, 0) C_VALUE(M, name, a, b)

enum { ZL_KIND_COMBINATIONS = 64, ZL_KIND_A_BITS = 3, ZL_KIND_B_BITS = 3 << 2 };

#define ZL_FAMILY(name, A, B, C)                                                                                       \
    A(B, C, ZL_VARIANT, name)                                                                                          \
    static const zl_handler name##_handlers[ZL_KIND_COMBINATIONS] = {A(B, C, ZL_TABLE_ENTRY, name)}

zl_handler zl_choose_handler(const zl_instruction *ip);
// One that leaves the next instruction to its own handler.
zl_handler zl_choose_single_handler(const zl_instruction *ip);
// Each file of handlers chooses among its own, and gives NULL for the rest.
zl_handler zl_choose_operator_handler(const zl_instruction *ip);
zl_handler zl_choose_array_handler(const zl_instruction *ip);
zl_handler zl_choose_object_handler(const zl_instruction *ip);
zl_handler zl_choose_call_handler(const zl_instruction *ip);
zl_handler zl_choose_yield_handler(const zl_instruction *ip);
// For an instruction that is done together with the next.
zl_handler zl_choose_nested_handler(const zl_instruction *ip);
zl_handler zl_choose_entry(const zl_function *function);

ZL_INLINE zl_value zl_constant_b(const zl_instruction *ip) {
    return zl_kind_b(ip) == ZL_CONSTANT ? zl_peek(NULL, ip, ZL_CONSTANT, ip->b) : zl_undefined();
}

// Borrowed. A local's reference is looked through; it may still be undefined.
ZL_INLINE zl_value zl_look(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind, int32_t offset) {
    zl_value value = zl_peek(frame, ip, kind, offset);
    return kind == ZL_LOCAL ? zl_deref(value) : value;
}

// The value of an operand that zl_look() found defined, now owned.
ZL_INLINE zl_value zl_own(zl_operand_kind kind, zl_value value) {
    return kind == ZL_LOCAL ? zl_retain(value) : value;
}

// What an operand leaves to be released.
ZL_INLINE zl_value zl_spent(zl_operand_kind kind, zl_value value) {
    return kind == ZL_TEMPORARY ? value : zl_null();
}

// Frees a value whose count has reached zero, and gives `next` unless a destructor throws.
zl_next zl_destroy_then(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value value, zl_next next);
zl_next zl_interrupt_then(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_next next);
// The slow ways of zl_produce().
zl_next zl_produce_slowly(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result, zl_counted *spent,
                          uint64_t spent_tag);

ZL_INLINE zl_next zl_not_null(zl_next next) {
    __builtin_assume(next != NULL);
    return next;
}

ZL_INLINE zl_next zl_release_then(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value value,
                                  zl_next next) {
    if (!zl_is_counted(value) || --value.counted->refs != 0) return zl_not_null(next);
    return zl_not_null(zl_destroy_then(cx, frame, ip, value, next));
}

// Stores an owned result in c, and releases what the operands left.
ZL_INLINE zl_next zl_produce(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                             zl_value result, zl_value spent) {
    zl_value *slot = zl_register(frame, ip->c);
    if (zl_is_counted(spent)) {
        if (ZL_UNLIKELY(spent.counted->refs == 1))
            return zl_not_null(zl_produce_slowly(cx, frame, ip, result, spent.counted, spent.tag));
        spent.counted->refs--;
    }
    if (kind != ZL_LOCAL || ZL_LIKELY(!zl_is_counted(*slot))) {
        *slot = result;
        return ip + 1;
    }
    if (ZL_UNLIKELY(slot->tag == ZL_TAG_REFERENCE)) {
        if (slot->reference->sources) return zl_not_null(zl_produce_slowly(cx, frame, ip, result, NULL, ZL_NULL));
        slot = &slot->reference->value;
    }
    zl_value old = *slot;
    *slot = result;
    return zl_release_then(cx, frame, ip, old, ip + 1);
}

ZL_INLINE zl_next zl_take_jump(zl_context *cx, zl_frame *frame, const zl_instruction *ip, int64_t offset) {
    zl_next target = zl_jump(ip, offset);
    if (ZL_UNLIKELY(atomic_load_explicit(&cx->interrupt, memory_order_relaxed)))
        target = zl_interrupt_then(cx, frame, ip, target);
    return zl_not_null(target);
}

// Ends a test, and releases what its operands left.
ZL_INLINE zl_next zl_decide(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind use,
                            bool outcome, zl_value spent) {
    if (zl_release_then(cx, frame, ip, spent, ip) != ip) return &zl_raising;
    if (use == ZL_STORE || use == ZL_STORE_NEGATED) {
        *zl_register(frame, ip->c) = zl_bool(outcome == (use == ZL_STORE));
        return ip + 1;
    }
    return outcome == (use == ZL_JUMP_IF_TRUE) ? zl_take_jump(cx, frame, ip, ip->c) : ip + 1;
}

// 1 or 0, or -1 when finding out takes the runtime.
ZL_INLINE int zl_quick_truth(zl_value value) {
    if (value.tag <= ZL_TRUE) return value.tag == ZL_TRUE;
    if (value.tag == ZL_INT) return value.integer != 0;
    if (zl_is(value, ZL_STRING))
        return value.string->length > 1 || (value.string->length == 1 && value.string->bytes[0] != '0');
    if (zl_is(value, ZL_ARRAY)) return value.array->count > 0;
    return value.tag == ZL_TAG_OBJECT && !value.object->class->handlers->cast ? 1 : -1;
}

// 1 or 0, or -1 for two arrays that have to be compared.
ZL_INLINE int zl_quick_identity(zl_value left, zl_value right) {
    if (zl_kind_of(left) != zl_kind_of(right)) return false;
    if (zl_is(right, ZL_STRING)) return zl_string_equals(left.string, right.string);
    if (zl_is(right, ZL_ARRAY)) return left.array->count != right.array->count ? false : left.array->count ? -1 : true;
    if (zl_kind_of(right) <= ZL_TRUE) return true;
    return right.tag == ZL_FLOAT ? left.real == right.real : left.pointer == right.pointer;
}

// `==`
ZL_INLINE bool zl_strings_are_equal(const zl_string *left, const zl_string *right) {
    bool may_be_numbers = (unsigned char)(left->bytes[0] - 1) < '9' && (unsigned char)(right->bytes[0] - 1) < '9';
    return may_be_numbers ? zl_compare_strings(left, right) == 0 : zl_string_equals(left, right);
}

// The slot that operand a of a write stands for, or NULL.
ZL_INLINE zl_value *zl_quick_target(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind) {
    zl_value *slot = zl_register(frame, ip->a);
    if (kind == ZL_LOCAL) return slot;
    return ZL_LIKELY(zl_is(*slot, ZL_INDIRECT)) ? slot->target : NULL;
}

// Stores operand c, which zl_look() gave as `value`, in a slot that is known to accept it.
ZL_INLINE zl_next zl_quick_store(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                 zl_value *slot, zl_value value) {
    zl_value old = *slot;
    *slot = kind == ZL_TEMPORARY && ip->flags & ZL_UPDATE_RESULT ? zl_retain(value) : zl_own(kind, value);
    return zl_release_then(cx, frame, ip, old, ip + 1);
}

// A new string of two strings or integers, with `room` to append that much more in place.
zl_string *zl_join_texts(zl_context *cx, zl_value left, zl_value right, uint32_t room);
zl_string *zl_append_int(zl_context *cx, zl_string *string, int64_t number);

// Appends to an unshared string; NULL when it cannot.
ZL_INLINE zl_string *zl_quick_append(zl_context *cx, zl_string *string, zl_operand_kind kind, zl_value right) {
    if (!zl_is(right, ZL_STRING)) return right.tag == ZL_INT ? zl_append_int(cx, string, right.integer) : NULL;
    if (kind == ZL_LOCAL && right.string == string) return NULL;
    string = zl_string_append(cx, string, right.string->bytes, right.string->length);
    zl_release_inline(cx, zl_spent(kind, right));
    return string;
}

// An operator or a step whose result has the type that the slot had, so that no declared type can object.
ZL_INLINE zl_next zl_quick_update(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                                  zl_value *slot) {
    uint32_t operation = ip->flags & ZL_UPDATE_KIND;
    int64_t sum;
    slot = zl_deref_slot(slot);
    if (kind == ZL_NONE || (kind == ZL_TEMPORARY && operation >= ZL_UPDATE_INCREMENT)) {
        if (slot->tag != ZL_INT ||
            __builtin_add_overflow(slot->integer, operation == ZL_UPDATE_INCREMENT ? 1 : -1, &sum))
            return NULL;
        if (kind == ZL_TEMPORARY)
            *zl_register(frame, ip->c) = zl_int(ip->flags & ZL_UPDATE_POSTFIX ? slot->integer : sum);
        slot->integer = sum;
        return ip + 1;
    }
    zl_value operand = zl_look(frame, ip, kind, ip->c);
    if (slot->tag == ZL_INT && operand.tag == ZL_INT) {
        if (operation == ZL_ADD) {
            if (__builtin_add_overflow(slot->integer, operand.integer, &sum)) return NULL;
        } else if (operation == ZL_SUBTRACT) {
            if (__builtin_sub_overflow(slot->integer, operand.integer, &sum)) return NULL;
        } else if (operation == ZL_BIT_OR || operation == ZL_BIT_XOR) {
            sum = operation == ZL_BIT_OR ? slot->integer | operand.integer : slot->integer ^ operand.integer;
        } else {
            return NULL;
        }
        slot->integer = sum;
    } else if (slot->tag == ZL_FLOAT && operand.tag == ZL_FLOAT && operation <= ZL_MULTIPLY) {
        slot->real = operation == ZL_MULTIPLY ? slot->real * operand.real
                                              : slot->real + (operation == ZL_ADD ? operand.real : -operand.real);
    } else {
        if (ip->flags != ZL_CONCAT || slot->tag != ZL_TAG_STRING || slot->string->refs != 1) return NULL;
        frame->ip = ip;
        zl_string *longer = zl_quick_append(cx, slot->string, kind, operand);
        if (longer) slot->string = longer;
        return longer ? ip + 1 : NULL;
    }
    if (kind == ZL_TEMPORARY) *zl_register(frame, ip->c) = *slot;
    return ip + 1;
}

static inline bool zl_update_assigns(const zl_instruction *ip) {
    return (ip->flags & ZL_UPDATE_KIND) == ZL_UPDATE_ASSIGN;
}

static inline bool zl_update_binds(const zl_instruction *ip) {
    return (ip->flags & ZL_UPDATE_KIND) == ZL_UPDATE_BIND;
}

// A named class if it is loaded, or self, parent or static; else NULL.
ZL_INLINE const zl_class *zl_quick_class(const zl_context *cx, const zl_frame *frame, const zl_instruction *ip,
                                         zl_operand_kind kind) {
    if (kind == ZL_CONSTANT) return cx->slots[zl_peek(frame, ip, ZL_CONSTANT, ip->a).tag >> ZL_SLOT_SHIFT];
    const zl_class *scope = frame->function->scope;
    if (ip->a == ZL_REFERENCE_SELF || !scope) return scope;
    return ip->a == ZL_REFERENCE_PARENT ? scope->parent : zl_frame_called_class(frame);
}

// The site's word for this object; 0 on a miss.
ZL_INLINE uint64_t zl_property_word(zl_context *cx, const zl_instruction *ip, zl_operand_kind kind,
                                    const zl_object *object) {
    if (kind != ZL_NONE) return zl_cached(cx, ip, object->class_id);
    uint64_t word = zl_cache_word(ip);
    return ZL_LIKELY(word) ? word : zl_site_word(cx, ip, object->class_id);
}

// A declared property's slot; NULL when the word names none.
ZL_INLINE zl_value *zl_declared_slot(zl_object *object, uint64_t word) {
    uint16_t offset = (uint16_t)(word >> 32);
    return ZL_LIKELY(offset) ? (zl_value *)((char *)object + offset) : NULL;
}
