// Recording what an instruction meets, just before it runs.
#include "jit/profile.h"

#pragma clang attribute push(JIT_RACY, apply_to = function)

uint16_t jit_kinds_of(zl_value value) {
    if (value.tag == ZL_TAG_REFERENCE) return (uint16_t)(JIT_REFERENCE | 1 << zl_kind_of(value.reference->value));
    return (uint16_t)(JIT_PLAIN | 1 << zl_kind_of(value));
}

uint16_t jit_digest(const jit_site *site) {
    uint32_t digest = (site->count > 0) + site->traits + site->arguments[0] + site->arguments[1];
    for (int i = 0; i < JIT_OPERANDS; i++)
        digest += site->kinds[i];
    for (int i = 0; i < JIT_TARGET_LIMIT; i++)
        digest += site->targets[i] != 0;
    return (uint16_t)(digest % UINT16_MAX);
}

// 0 for what lies outside the generation, and so may not last.
static uint32_t offset_of(const zl_context *cx, const void *pointer) {
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)cx->code_base;
    return offset < zl_generation_size((zl_context *)cx) ? (uint32_t)offset : 0;
}

static void note_target_from(const zl_context *cx, jit_site *site, const void *target, int first) {
    uint32_t offset = offset_of(cx, target);
    for (int i = first; offset && i < JIT_TARGET_LIMIT; i++) {
        if (site->targets[i] && site->targets[i] != offset) continue;
        __atomic_store_n(&site->targets[i], offset, __ATOMIC_RELEASE);
        site->hits[i] += site->count <= UINT8_MAX && site->hits[i] < UINT8_MAX;
        return;
    }
    site->traits |= JIT_MANY;
}

static void note_target(const zl_context *cx, jit_site *site, const void *target) {
    note_target_from(cx, site, target, 0);
}

static bool note_implied(zl_context *cx, jit_site *site, const zl_function *method) {
    if (!method) return false;
    site->traits |= JIT_IMPLIES_CALL;
    jit_notice_callee(cx, method);
    return true;
}

static bool assigns_plainly(const zl_instruction *ip) {
    return ip->flags == ZL_UPDATE_ASSIGN && zl_kind_b(ip) != ZL_NONE;
}

const zl_function *jit_hook_for(const zl_function *function, const zl_instruction *ip, const zl_property *property) {
    if (function->hooked_property && zl_string_equals(function->hooked_property, property->name)) return NULL;
    if (ip->opcode == ZL_OP_FETCH_PROPERTY) return property->hooks[ZL_HOOK_GET];
    return ip->opcode == ZL_OP_UPDATE_PROPERTY && assigns_plainly(ip) ? property->hooks[ZL_HOOK_SET] : NULL;
}

const zl_function *jit_offset_method_for(const zl_instruction *ip, const zl_class *class) {
    const zl_function *method = NULL;
    if (ip->opcode == ZL_OP_FETCH_DIMENSION && (ip->flags & ~ZL_FETCH_LIST) == ZL_ACCESS_READ &&
        !class->handlers->read_dimension)
        method = class->magic[ZL_MAGIC_OFFSET_GET];
    if (ip->opcode == ZL_OP_UPDATE_DIMENSION && assigns_plainly(ip) && !class->handlers->write_dimension)
        method = class->magic[ZL_MAGIC_OFFSET_SET];
    return method && method->body ? method : NULL;
}

// The operand's plain value; for a target, that of what it points at.
static zl_value note_operand(const zl_frame *frame, const zl_instruction *ip, jit_site *site, jit_operand operand,
                             int32_t offset) {
    zl_operand_kind kind = ip->kinds >> 2 * operand & 3;
    if (kind == ZL_NONE) return zl_undefined();
    zl_value value = zl_peek(frame, ip, kind, offset);
    if (kind == ZL_CONSTANT) return value;
    if (zl_is(value, ZL_INDIRECT)) {
        site->kinds[operand] |= JIT_INDIRECT;
        value = *value.target;
    }
    site->kinds[operand] |= jit_kinds_of(value);
    return zl_deref(value);
}

static void note_found(jit_site *site, const zl_value *found) {
    site->kinds[JIT_RESULT] |= jit_kinds_of(found ? *found : zl_undefined());
    if (!found || !zl_is_defined(*found)) site->traits |= JIT_MISSING;
}

static void note_position(const zl_context *cx, jit_site *site, const zl_array *array, const zl_value *element,
                          const zl_string *key) {
    uint32_t position = (uint32_t)(element - array->values);
    uint32_t table = offset_of(cx, array->keys);
    if (array->keys->entries[position].string != key || (site->targets[0] && site->targets[0] != position + 1))
        site->traits |= JIT_MANY;
    if (site->targets[0] && site->targets[1] != table) site->traits |= JIT_VARIED;
    site->targets[0] = position + 1;
    __atomic_store_n(&site->targets[1], table, __ATOMIC_RELEASE);
}

static void note_dimension(zl_context *cx, const zl_instruction *ip, jit_site *site, zl_value container, zl_value key,
                           bool is_literal) {
    bool writes = ip->opcode == ZL_OP_TARGET_DIMENSION || ip->opcode == ZL_OP_UPDATE_DIMENSION ||
                  ip->opcode == ZL_OP_UNSET_DIMENSION || ip->opcode == ZL_OP_ADD_ELEMENT;
    if (container.tag == ZL_TAG_OBJECT && note_implied(cx, site, jit_offset_method_for(ip, container.object->class)))
        note_target_from(cx, site, container.object->class, JIT_FIRST_CONTAINER_CLASS);
    if (zl_is(container, ZL_STRING) && key.tag == ZL_INT && (uint64_t)key.integer >= container.string->length)
        site->traits |= JIT_MISSING;
    if (writes && zl_kind_of(container) <= ZL_NULL) container = zl_array_value(zl_empty_array());
    if (!zl_is(container, ZL_ARRAY)) return;
    const zl_array *array = container.array;
    site->traits |= (array->keys ? JIT_HASHED : JIT_PACKED) | (writes && array->refs != 1 ? JIT_SHARED : 0);
    if (zl_is(key, ZL_STRING)) key = zl_key_of(key.string);
    if (key.tag != ZL_INT && !zl_is(key, ZL_STRING)) return;
    const zl_value *element = zl_array_find_key(array, key);
    note_found(site, element);
    if (!element && writes) site->kinds[JIT_RESULT] |= ZL_TYPE_NULL;
    if (element && is_literal && key.tag != ZL_INT) note_position(cx, site, array, element, key.string);
}

static void note_property(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, jit_site *site,
                          zl_value object, zl_value name) {
    if (object.tag != ZL_TAG_OBJECT || zl_kind_b(ip) != ZL_CONSTANT || !zl_is(name, ZL_STRING)) return;
    note_target(cx, site, object.object->class);
    const zl_value *slot = zl_declared_slot(object.object, zl_property_word(cx, ip, zl_kind_a(ip), object.object));
    zl_lookup lookup = slot ? (zl_lookup){ZL_INACCESSIBLE}
                            : zl_look_up_property(object.object->class, name.string, frame->function->scope);
    if (lookup.outcome == ZL_DECLARED && note_implied(cx, site, jit_hook_for(frame->function, ip, lookup.property)))
        return;
    if (lookup.outcome == ZL_DECLARED && lookup.property->slot != ZL_NO_SLOT)
        slot = &object.object->slots[lookup.property->slot];
    if (lookup.outcome == ZL_DYNAMIC && object.object->dynamic)
        slot = zl_array_find(object.object->dynamic, name.string);
    note_found(site, slot);
}

static void note_class(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, jit_site *site) {
    const zl_class *class = zl_kind_a(ip) <= ZL_CONSTANT ? zl_quick_class(cx, frame, ip, zl_kind_a(ip)) : NULL;
    if (!class) {
        site->traits |= JIT_MISSING;
        return;
    }
    note_target(cx, site, class);
    bool is_static = ip->opcode >= ZL_OP_FETCH_STATIC && ip->opcode <= ZL_OP_UPDATE_STATIC;
    uint64_t word = is_static || ip->opcode == ZL_OP_CLASS_CONSTANT ? zl_cached(cx, ip, class->id) : 0;
    if (!word) return;
    const zl_class_constant *constant = is_static ? NULL : zl_cached_member(cx, word);
    if (is_static) note_found(site, cx->slots[((const zl_property *)zl_cached_member(cx, word))->slot]);
    if (constant && (constant->value.thunk || constant->flags & ZL_ENUM_CASE))
        note_found(site, cx->slots[constant->slot]);
}

// A built-in that this request has not used yet is no cause for compiled code to fall back.
static const void *note_global_name(zl_context *cx, const zl_instruction *ip, jit_site *site) {
    const zl_global_name *names = zl_peek(NULL, ip, ZL_CONSTANT, ip->a).pointer;
    const void *definition = cx->slots[ip->d];
    if (!definition && names->fallback.symbol) site->traits |= JIT_GLOBAL_NAME;
    if (!definition) definition = cx->slots[ip->e];
    if (!definition && ip->opcode == ZL_OP_CONSTANT) site->traits |= JIT_MISSING;
    return definition;
}

static bool is_taken_as_it_is(const zl_context *cx, const zl_type *type, zl_value value) {
    value = zl_deref(value);
    if (!zl_type_is_declared(type) || zl_accepts(type->mask & ZL_TYPE_MIXED, value)) return true;
    if (value.tag != ZL_TAG_OBJECT) return false;
    return zl_type_surely_accepts(cx, type, value.object) ||
           (!type->class_count && type->mask & ZL_TYPE_CALLABLE && zl_is_closure(value.object));
}

static void note_argument(const zl_context *cx, jit_site *site, const zl_function *function, uint32_t index,
                          zl_value value) {
    const zl_parameter *parameter = zl_parameter_for(function, index);
    if (index < ZL_COUNT_OF(site->arguments)) site->arguments[index] |= 1 << zl_kind_of(zl_deref(value));
    if (!parameter || (function->native && parameter->flags & ZL_PARAMETER_BY_REFERENCE)) return;
    bool is_widened = function->body && value.tag == ZL_INT && parameter->accepts & ZL_TYPE_FLOAT;
    if (function->native ? !zl_accepts(parameter->accepts, value)
                         : !is_widened && !is_taken_as_it_is(cx, &parameter->type, value))
        site->traits |= JIT_COERCES;
}

static void note_callee(zl_context *cx, const zl_frame *callee, jit_site *site) {
    if (site->count > 1 && site->frame_flags != callee->flags) site->traits |= JIT_VARIED;
    if (callee->function->by_reference) site->traits |= JIT_BY_REFERENCE;
    site->frame_flags = (uint16_t)callee->flags;
    note_target(cx, site, callee->function);
    jit_notice_callee(cx, callee->function);
}

static void note_named_call(zl_context *cx, const zl_frame *callee, const zl_instruction *ip, jit_site *site) {
    for (uint32_t i = 0; i < (ip->flags & ZL_CALL_ARGUMENT_COUNT); i++)
        note_argument(cx, site, callee->function, zl_parameter_at(ip, callee->function, i), callee->registers[i]);
    note_callee(cx, callee, site);
}

static void note_call(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, jit_site *site,
                      const zl_value riders[2]) {
    const zl_frame *callee = zl_frame_at(frame, ip->d);
    const zl_function *function = ip->opcode == ZL_OP_CALL ? callee->function : (const void *)(cx->code_base + ip->e);
    uint32_t count = ip->flags & ZL_CALL_ARGUMENT_COUNT;
    for (uint32_t i = 0; i < count; i++) {
        bool rides = (i + 2 == count && zl_kind_a(ip) != ZL_NONE) || (i + 1 == count && zl_kind_b(ip) != ZL_NONE);
        note_argument(cx, site, function, i, rides ? riders[i + 2 - count] : callee->registers[i]);
    }
    if (ip->opcode == ZL_OP_CALL) note_callee(cx, callee, site);
}

static void note_iteration(jit_site *site, const zl_value *registers) {
    if (!zl_is(registers[0], ZL_ARRAY)) return;
    const zl_array *array = registers[0].array;
    uint32_t position = zl_array_skip_holes(array, (uint32_t)registers[1].integer);
    if (array->count != array->used) site->traits |= JIT_HOLES;
    if (position >= array->used) return;
    site->kinds[JIT_RESULT] |= jit_kinds_of(array->values[position]);
    site->traits |=
        !array->keys ? JIT_PACKED
                     : JIT_HASHED | (zl_array_key_at(array, position).tag == ZL_INT ? JIT_INT_KEYS : JIT_STRING_KEYS);
}

static void note_return(const zl_context *cx, const zl_frame *frame, const zl_instruction *ip, jit_site *site,
                        zl_value result) {
    const zl_function *function = frame->function;
    bool is_static = function->return_type.mask & ZL_TYPE_STATIC && result.tag == ZL_TAG_OBJECT &&
                     result.object->class == zl_frame_called_class(frame);
    bool is_widened = result.tag == ZL_INT && function->return_type.mask & ZL_TYPE_FLOAT;
    if (ip->flags && !is_static && !is_widened && !is_taken_as_it_is(cx, &function->return_type, result))
        site->traits |= JIT_COERCES;
    if (frame->flags & (ZL_FRAME_EXTRA_ARGUMENTS | ZL_FRAME_NAMED_ARGUMENTS)) site->traits |= JIT_MANY;
    if (frame->flags & ZL_FRAME_OWNS_CLOSURE && !(function->flags & ZL_FUNCTION_CLOSURE))
        site->traits |= JIT_UNUSUAL_FRAME;
}

static void note_callable(zl_context *cx, jit_site *site, zl_value callable) {
    if (callable.tag != ZL_TAG_OBJECT) return;
    note_target(cx, site, callable.object->class);
    if (zl_is_closure(callable.object))
        site->traits |= ZL_DATA(zl_closure, callable.object)->callable.this ? JIT_WITH_THIS : JIT_WITHOUT_THIS;
}

static void note_passing(const zl_frame *frame, const zl_instruction *ip, jit_site *site) {
    const zl_function *callee = zl_frame_at(frame, ip->d)->function;
    site->traits |=
        (zl_takes_reference(callee, ip->e) ? JIT_BY_REFERENCE : JIT_BY_VALUE) | (callee->by_reference ? JIT_MANY : 0);
}

static void note_particulars(zl_context *cx, zl_frame *frame, const zl_instruction *ip, jit_site *site,
                             const zl_value operands[2]) {
    zl_value receiver = zl_kind_a(ip) == ZL_NONE ? zl_object_value(frame->this) : operands[0];
    const zl_value *statics;
    const void *definition;
    switch (ip->opcode) {
    case ZL_OP_KEY_EXISTS: note_dimension(cx, ip, site, operands[1], operands[0], zl_kind_a(ip) == ZL_CONSTANT); break;
    case ZL_OP_ADD_ELEMENT:
    case ZL_OP_FETCH_DIMENSION ... ZL_OP_UNSET_DIMENSION:
        note_dimension(cx, ip, site, operands[0], operands[1], zl_kind_b(ip) == ZL_CONSTANT);
        break;
    case ZL_OP_FETCH_PROPERTY ... ZL_OP_HAS_PROPERTY: note_property(cx, frame, ip, site, receiver, operands[1]); break;
    case ZL_OP_INSTANCE_OF:
    case ZL_OP_FETCH_STATIC ... ZL_OP_UPDATE_STATIC:
    case ZL_OP_CLASS_CONSTANT:
    case ZL_OP_PREPARE_STATIC:
    case ZL_OP_NEW: note_class(cx, frame, ip, site); break;
    case ZL_OP_CONSTANT:
        if ((definition = note_global_name(cx, ip, site))) note_found(site, &((const zl_constant *)definition)->value);
        break;
    case ZL_OP_PREPARE_FUNCTION:
        if ((definition = note_global_name(cx, ip, site))) note_target(cx, site, definition);
        break;
    case ZL_OP_PREPARE_METHOD:
        if (receiver.tag == ZL_TAG_OBJECT) note_target(cx, site, receiver.object->class);
        break;
    case ZL_OP_BIND_STATIC:
        statics = cx->slots[frame->function->statics_slot];
        note_found(site, statics ? &statics[ip->e] : NULL);
        break;
    case ZL_OP_FREE:
        if (ip->flags == ZL_LIVE_ITERATION) site->kinds[JIT_B] |= 1 << zl_kind_of(zl_register(frame, ip->a)[1]);
        break;
    case ZL_OP_PREPARE_CALLBACK:
    case ZL_OP_PREPARE_DYNAMIC: note_callable(cx, site, operands[0]); break;
    case ZL_OP_TAKES_REFERENCE:
    case ZL_OP_PASS_LOCAL: note_passing(frame, ip, site); break;
    case ZL_OP_CALL:
    case ZL_OP_CALL_BUILTIN: note_call(cx, frame, ip, site, operands); break;
    case ZL_OP_CALL_BOUND:
        if (zl_kind_a(ip) != ZL_NONE) note_named_call(cx, zl_frame_at(frame, ip->d), ip, site);
        break;
    case ZL_OP_ITERATE_NEXT: note_iteration(site, zl_register(frame, ip->a)); break;
    case ZL_OP_RETURN: note_return(cx, frame, ip, site, operands[0]); break;
    default: break;
    }
}

// The results of operators and calls can only be seen from the instruction after them.
static void note_previous_result(const zl_frame *frame, const zl_instruction *previous, jit_site *site) {
    bool is_wanted = previous->opcode <= ZL_OP_DIVIDE ||
                     (previous->opcode >= ZL_OP_CALL && previous->opcode <= ZL_OP_CALL_BOUND) ||
                     (site->traits & JIT_IMPLIES_CALL && !zl_consumes_c(previous));
    if (!is_wanted || zl_kind_c(previous) == ZL_NONE) return;
    zl_value result = *zl_register(frame, previous->c);
    site->kinds[JIT_RESULT] |= jit_kinds_of(zl_kind_c(previous) == ZL_LOCAL ? zl_deref(result) : result);
}

static bool reads_c(const zl_instruction *ip) {
    if (zl_opcode_traits[ip->opcode] & ZL_TESTS) return false;
    return zl_kind_c(ip) == ZL_LOCAL || (zl_kind_c(ip) == ZL_TEMPORARY && zl_consumes_c(ip));
}

void jit_record(zl_context *cx, zl_frame *frame, const zl_instruction *ip, jit_site *site) {
    if (frame->ip == ip - 1 && ip != frame->function->code && !cx->exception)
        note_previous_result(frame, ip - 1, site - 1);
    frame->ip = ip;
    site->count += site->count < UINT16_MAX;
    bool writes_b =
        (ip->opcode == ZL_OP_ITERATE_NEXT && zl_kind_b(ip) == ZL_TEMPORARY) || ip->opcode == ZL_OP_ENTER_FINALLY;
    zl_value operands[] = {note_operand(frame, ip, site, JIT_A, ip->a),
                           writes_b ? zl_undefined() : note_operand(frame, ip, site, JIT_B, ip->b)};
    if (reads_c(ip)) note_operand(frame, ip, site, JIT_C, ip->c);
    note_particulars(cx, frame, ip, site, operands);
}

#pragma clang attribute pop
