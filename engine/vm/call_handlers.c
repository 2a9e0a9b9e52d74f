// The handlers of calls: preparing them, entering functions and returning from them.
#include "vm/handler.h"

// Preparing

ZL_FAST(prepare_function) {
    const zl_function *function = cx->slots[ip->d];
    if (!function) function = cx->slots[ip->e];
    if (ZL_UNLIKELY(!function)) return NULL;
    zl_frame *callee = zl_frame_at(frame, ip->c);
    callee->function = function;
    callee->flags = 0;
    return ip + 1;
}
ZL_FAMILY(prepare_function, A_CONSTANT, B_NONE, C_TEMPORARY);

ZL_FAST(prepare_method) {
    zl_value object = A == ZL_NONE ? zl_object_value(frame->this) : zl_look(frame, ip, A, ip->a);
    uint64_t word = ZL_LIKELY(object.tag == ZL_TAG_OBJECT) ? zl_cached(cx, ip, object.object->class_id) : 0;
    if (ZL_UNLIKELY(!word)) return NULL;
    zl_frame *callee = zl_frame_at(frame, ip->c);
    callee->function = zl_cached_member(cx, word);
    callee->this = zl_own(A, object).object;
    callee->flags = ZL_FRAME_HAS_THIS | (A == ZL_NONE ? 0 : ZL_FRAME_OWNS_THIS);
    return ip + 1;
}
ZL_FAMILY(prepare_method, A_OBJECT, B_CONSTANT, C_TEMPORARY);

ZL_FAST(prepare_static) {
    const zl_class *class = zl_quick_class(cx, frame, ip, A);
    uint64_t word = class ? zl_cached(cx, ip, class->id) : 0;
    if (ZL_UNLIKELY(!word)) return NULL;
    const zl_function *method = zl_cached_member(cx, word);
    zl_frame *callee = zl_frame_at(frame, ip->c);
    if (method->flags & ZL_STATIC) {
        callee->called_class = A == ZL_NONE ? zl_forwarded_class(frame, class) : class;
        callee->flags = 0;
    } else {
        if (!(frame->flags & ZL_FRAME_HAS_THIS) || !zl_class_is(frame->this->class, class)) return NULL;
        callee->this = frame->this;
        callee->flags = ZL_FRAME_HAS_THIS;
    }
    callee->function = method;
    return ip + 1;
}
ZL_FAMILY(prepare_static, A_CLASS, B_CONSTANT, C_TEMPORARY);

ZL_FAST(prepare_closure) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    if (value.tag != ZL_TAG_OBJECT || !zl_is_closure(value.object)) return NULL;
    const zl_callable *callable = &ZL_DATA(zl_closure, value.object)->callable;
    if (ZL_UNLIKELY(callable->magic_name)) return NULL;
    zl_frame *callee = zl_frame_at(frame, ip->c);
    callee->function = callable->function;
    callee->called_class = callable->this ? (const void *)callable->this : callable->called_class;
    callee->closure = zl_own(A, value).object;
    callee->flags = ZL_FRAME_OWNS_CLOSURE | ZL_FRAME_DYNAMIC | (callable->this ? ZL_FRAME_HAS_THIS : 0);
    return ip + 1;
}
ZL_FAMILY(prepare_closure, A_REGISTER, B_NONE, C_TEMPORARY);

ZL_FAST(new) {
    const zl_class *class = zl_quick_class(cx, frame, ip, A);
    uint64_t word = class ? zl_cached(cx, ip, class->id) : 0;
    if (ZL_UNLIKELY(!word)) return NULL;
    frame->ip = ip;
    return zl_not_null(
        zl_start_construction(frame, ip, zl_object_plain(cx, class), word >> 32 ? zl_cached_member(cx, word) : NULL));
}
ZL_FAMILY(new, A_CLASS, B_NONE, C_TEMPORARY);

ZL_INLINE bool may_take_reference(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind name) {
    uint64_t mask = zl_frame_at(frame, ip->d)->function->by_reference;
    return name == ZL_NONE ? mask >> zl_min_size(ip->e, 63) & 1 : mask != 0;
}

ZL_FAST(takes_reference) {
    return may_take_reference(frame, ip, B) ? NULL : zl_not_null(zl_jump(ip, ip->c));
}
ZL_FAMILY(takes_reference, A_NONE, B_NAME, C_RESULT);

ZL_FAST(pass_local) {
    zl_value value = zl_peek(frame, ip, A, ip->a);
    if (ZL_UNLIKELY(may_take_reference(frame, ip, B))) {
        if (value.tag != ZL_TAG_REFERENCE || ip->e >= 63 || B != ZL_NONE) return NULL;
    } else {
        value = zl_deref(value);
        if (ZL_UNLIKELY(!zl_is_defined(value))) return NULL;
    }
    *zl_register(frame, ip->c) = zl_retain(value);
    return ip + 1;
}
ZL_FAMILY(pass_local, A_LOCAL, B_NAME, C_TEMPORARY);

// Calling

// Puts operands a and b in the last places. False, with nothing done, if one is an undefined local.
ZL_INLINE bool place_riders(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind A, zl_operand_kind B,
                            zl_value *end) {
    zl_value first = A == ZL_NONE ? zl_null() : zl_look(frame, ip, A, ip->a);
    zl_value second = B == ZL_NONE ? zl_null() : zl_look(frame, ip, B, ip->b);
    if (ZL_UNLIKELY((A == ZL_LOCAL && !zl_is_defined(first)) || (B == ZL_LOCAL && !zl_is_defined(second))))
        return false;
    if (A != ZL_NONE) end[-2] = zl_own(A, first);
    if (B != ZL_NONE) end[-1] = zl_own(B, second);
    return true;
}

ZL_INLINE zl_next take_result(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                              zl_value result) {
    if (ZL_UNLIKELY(!zl_accepts(ZL_TYPE_MIXED, result)))
        return zl_finish_call(cx, frame, ip, result) ? ip + 1 : &zl_raising;
    return kind == ZL_NONE ? zl_release_then(cx, frame, ip, result, ip + 1)
                           : zl_produce(cx, frame, ip, kind, result, zl_null());
}

ZL_FAST(call) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    const zl_function *function = callee->function;
    uint32_t count = ip->flags & ZL_CALL_ARGUMENT_COUNT;
    frame->ip = ip;
    bool usual = !function->by_reference && (C != ZL_NONE || !(function->flags & ZL_FUNCTION_NO_DISCARD));
    if (ZL_UNLIKELY(!usual || !place_riders(frame, ip, A, B, callee->registers + count)) &&
        !zl_place_arguments(cx, frame, ip))
        return &zl_raising;
    callee->argument_count = count;
    callee->caller = frame;
    return zl_not_null(take_result(cx, frame, ip, C, function->entry(cx, callee, function->code)));
}
ZL_FAMILY(call, A_RIDER, B_RIDER, C_OPTIONAL);

static ZL_NOINLINE void destroy_in_leaving_frame(zl_context *cx, zl_frame *frame, zl_value value) {
    frame->flags |= ZL_FRAME_LEAVING;
    zl_destroy(cx, value);
}

ZL_INLINE void release_registers(zl_context *cx, zl_frame *frame, uint32_t count) {
#pragma clang loop unroll(disable)
    for (const zl_value *value = frame->registers, *end = value + count; value < end; value++) {
        if (zl_is_counted(*value) && --value->counted->refs == 0) destroy_in_leaving_frame(cx, frame, *value);
    }
}

static ZL_COLD zl_value fail_with(zl_context *cx, zl_value result) {
    zl_release(cx, result);
    return zl_undefined();
}

ZL_INLINE zl_value run_builtin(zl_context *cx, zl_frame *frame, const zl_function *function, uint32_t held) {
    cx->frame = frame;
    zl_value result = function->native(cx, frame);
    release_registers(cx, frame, held);
    cx->frame = frame->caller;
    return result;
}

ZL_FAST(call_builtin) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    const zl_function *function = (const void *)(cx->code_base + ip->e);
    uint32_t count = ip->flags & ZL_CALL_ARGUMENT_COUNT;
    frame->ip = ip;
    callee->function = function;
    callee->flags = 0;
    callee->argument_count = count;
    callee->caller = frame;
    if (!place_riders(frame, ip, A, B, callee->registers + count) && !zl_place_arguments(cx, frame, ip))
        return &zl_raising;
    zl_value result = run_builtin(cx, callee, function, count);
    return zl_not_null(take_result(cx, frame, ip, C, ZL_UNLIKELY(cx->exception) ? fail_with(cx, result) : result));
}
ZL_FAMILY(call_builtin, A_RIDER, B_RIDER, C_OPTIONAL);

ZL_RUNTIME(any_call) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    if (ip->opcode == ZL_OP_CALL_BUILTIN) *callee = (zl_frame){(const void *)(cx->code_base + ip->e)};
    callee->argument_count = ip->flags & ZL_CALL_ARGUMENT_COUNT;
    if (!(ip->opcode == ZL_OP_CALL_BOUND ? zl_bind_call : zl_place_arguments)(cx, frame, ip)) return NULL;
    callee->caller = frame;
    return zl_finish_call(cx, frame, ip, zl_invoke(cx, callee, zl_entry_for_bound(callee), callee->function->code));
}

static ZL_HANDLER(call_bound) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    frame->ip = ip;
    bool bound = zl_bind_call(cx, frame, ip);
    callee->caller = frame;
    zl_value result = bound ? zl_entry_for_bound(callee)(cx, callee, callee->function->code) : zl_undefined();
    if (!zl_finish_call(cx, frame, ip, result)) ZL_TAIL zl_raise_here(cx, frame, ip);
    ZL_TAIL ip[1].handler(cx, frame, ip + 1);
}

// Entering

ZL_INLINE void release_header(zl_context *cx, const zl_frame *frame) {
    if ((frame->flags & (ZL_FRAME_OWNS_THIS | ZL_FRAME_OWNS_CLOSURE)) == ZL_FRAME_OWNS_THIS) {
        zl_release(cx, zl_object_value(frame->this));
    } else if (frame->flags & ZL_FRAME_OWNS_CLOSURE) {
        zl_release(cx, zl_object_value(frame->closure));
    }
}

ZL_HANDLER(zl_enter_builtin) {
    zl_value result =
        run_builtin(cx, frame, frame->function, frame->argument_count + !!(frame->flags & ZL_FRAME_NAMED_ARGUMENTS));
    release_header(cx, frame);
    return ZL_UNLIKELY(cx->exception) ? fail_with(cx, result) : zl_is_defined(result) ? result : zl_null();
}

static ZL_HANDLER(enter_unusual_builtin) {
    const zl_function *function = frame->function;
    cx->frame = frame;
    frame->flags |= ZL_FRAME_LEAVING; // The diagnostic is the caller's.
    if (function->native) {
        zl_warn_deprecated_call(cx, function);
    } else {
        zl_throw(cx, ZL_ERROR, "Cannot call abstract method %s::%s()", function->scope->name->bytes,
                 function->name->bytes);
    }
    frame->flags &= ~ZL_FRAME_LEAVING;
    cx->frame = frame->caller;
    if (!cx->exception) ZL_TAIL zl_enter_builtin(cx, frame, ip);
    zl_abandon_call(cx, frame, frame->argument_count + !!(frame->flags & ZL_FRAME_NAMED_ARGUMENTS));
    return zl_undefined();
}

ZL_HANDLER(zl_enter_magic) {
    zl_redirect_to_magic(cx, frame);
    ZL_TAIL frame->function->entry(cx, frame, frame->function->code);
}

ZL_NOINLINE ZL_HANDLER(zl_enter_slowly) {
    frame = zl_enter_frame(cx, frame);
    if (!frame) return zl_undefined();
    const zl_function *function = frame->function;
    if (function->direct == zl_enter_by_entry) ZL_TAIL ip->handler(cx, frame, ip);
    // Machine code makes its frame current only when it must, and borrows what its closure has captured.
    cx->frame = frame->caller;
    for (uint32_t i = 0; i < function->capture_count; i++)
        zl_release(cx, frame->closure->slots[i]);
    ZL_TAIL function->direct(cx, frame, ip);
}

ZL_HANDLER(zl_enter_by_entry) {
    ZL_TAIL frame->function->entry(cx, frame, frame->function->code);
}

ZL_INLINE bool admits_quickly(const zl_context *cx, const zl_parameter *parameter, zl_value *argument) {
    if (ZL_LIKELY(zl_accepts(parameter->accepts, *argument))) return true;
    if (argument->tag == ZL_TAG_OBJECT) {
        return zl_type_surely_accepts(cx, &parameter->type, argument->object) ||
               (parameter->type.mask & ZL_TYPE_CALLABLE && zl_is_closure(argument->object));
    }
    if (argument->tag == ZL_TAG_REFERENCE) return zl_accepts(parameter->accepts, argument->reference->value);
    if (argument->tag != ZL_INT || !(parameter->accepts & ZL_TYPE_FLOAT)) return false;
    *argument = zl_float((double)argument->integer);
    return true;
}

ZL_INLINE bool enter(zl_context *cx, zl_frame *frame, bool typed, bool captures) {
    const zl_function *function = frame->function;
    uint32_t given = frame->argument_count;
    uint32_t count = function->parameter_count;
    if (ZL_UNLIKELY(given > count || (char *)frame + function->frame_size > cx->stack.limit)) return false;
    const zl_parameter *parameters = function->parameters;
#pragma clang loop unroll(disable)
    for (uint32_t i = 0; typed && i < given; i++) {
        if (!admits_quickly(cx, &parameters[i], &frame->registers[i])) return false;
    }
#pragma clang loop unroll(disable)
    for (uint32_t i = given; ZL_UNLIKELY(i < count); i++) {
        frame->registers[i] = parameters[i].default_value.value;
        if (i < function->required_count || !zl_accepts(parameters[i].accepts & ZL_TYPE_MIXED, frame->registers[i]))
            return false;
    }
    zl_value *local = &frame->registers[count];
#pragma clang loop unroll(disable)
    for (uint32_t i = 0; captures && i < function->capture_count; i++)
        *local++ = zl_retain(frame->closure->slots[i]);
#pragma clang loop unroll(disable) vectorize(disable)
    for (const zl_value *end = &frame->registers[function->local_count]; local < end; local++)
        local->tag = ZL_UNDEFINED;
    cx->frame = frame;
    return true;
}

#define ENTRY(name, typed, captures)                                                                                   \
    static ZL_HANDLER(name) {                                                                                          \
        if (ZL_UNLIKELY(!enter(cx, frame, typed, captures))) ZL_TAIL zl_enter_slowly(cx, frame, ip);                   \
        ZL_TAIL ip->handler(cx, frame, ip);                                                                            \
    }

ENTRY(enter_plain, false, false)
ENTRY(enter_typed, true, false)
ENTRY(enter_closure, true, true)

zl_handler zl_choose_entry(const zl_function *function) {
    if (!function->body)
        return function->native && !(function->flags & ZL_DEPRECATED) ? zl_enter_builtin : enter_unusual_builtin;
    if (function->flags & (ZL_FUNCTION_VARIADIC | ZL_DEPRECATED)) return zl_enter_slowly;
    if (function->capture_count > 0) return enter_closure;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        if (zl_type_is_declared(&function->parameters[i].type)) return enter_typed;
    }
    return enter_plain;
}

// Returning

static ZL_NOINLINE ZL_HANDLER(return_slowly) {
    frame->ip = ip;
    zl_value result = zl_kind_a(ip) == ZL_TEMPORARY ? *zl_register(frame, ip->a) : zl_take_a(cx, frame, ip);
    if (ip->flags && !cx->exception) {
        zl_value checked = result;
        zl_verify_return(cx, frame, &checked);
        result = checked;
    }
    if (cx->exception) {
        zl_release(cx, result);
        ZL_TAIL zl_raise_here(cx, frame, ip);
    }
    zl_leave_frame(cx, frame);
    return cx->exception ? fail_with(cx, result) : result;
}

ZL_INLINE bool returns_quickly(const zl_context *cx, const zl_frame *frame, const zl_instruction *ip,
                               zl_operand_kind kind, zl_value result) {
    enum { UNUSUAL = ZL_FRAME_EXTRA_ARGUMENTS | ZL_FRAME_NAMED_ARGUMENTS | ZL_FRAME_NAME_TABLE };
    if (frame->flags & UNUSUAL) return false;
    if (ZL_LIKELY(zl_accepts((uint32_t)ip->d & (kind == ZL_LOCAL ? ZL_TYPE_MIXED : UINT32_MAX), result))) return true;
    const zl_type *type = &frame->function->return_type;
    if (result.tag != ZL_TAG_OBJECT) return false;
    return zl_type_surely_accepts(cx, type, result.object) ||
           (type->mask & ZL_TYPE_STATIC && result.object->class == zl_frame_called_class(frame));
}

#define RETURN(name, kind)                                                                                             \
    static ZL_HANDLER(name) {                                                                                          \
        zl_value result = zl_peek(frame, ip, kind, ip->a);                                                             \
        if (ZL_UNLIKELY(!returns_quickly(cx, frame, ip, kind, result))) ZL_TAIL return_slowly(cx, frame, ip);          \
        if ((kind) == ZL_LOCAL) zl_register(frame, ip->a)->tag = ZL_UNDEFINED;                                         \
        release_registers(cx, frame, frame->function->local_count);                                                    \
        cx->frame = frame->caller;                                                                                     \
        release_header(cx, frame);                                                                                     \
        return ZL_UNLIKELY(cx->exception) ? fail_with(cx, result) : result;                                            \
    }

RETURN(return_constant, ZL_CONSTANT)
RETURN(return_local, ZL_LOCAL)
RETURN(return_temporary, ZL_TEMPORARY)

static ZL_HANDLER(start_generator) {
    frame->ip = ip;
    return zl_start_generator(cx, frame);
}

static ZL_HANDLER(finish_generator) {
    frame->ip = ip;
    return zl_finish_generator(cx, frame, ip);
}

zl_handler zl_choose_call_handler(const zl_instruction *ip) {
    static const zl_handler returns[] = {return_slowly, return_constant, return_local, return_temporary};
    switch (ip->opcode) {
    case ZL_OP_PREPARE_FUNCTION: return prepare_function_handlers[ip->kinds];
    case ZL_OP_PREPARE_METHOD: return prepare_method_handlers[ip->kinds];
    case ZL_OP_PREPARE_STATIC: return prepare_static_handlers[ip->kinds];
    case ZL_OP_PREPARE_CALLBACK:
    case ZL_OP_PREPARE_DYNAMIC: return prepare_closure_handlers[ip->kinds];
    case ZL_OP_NEW: return new_handlers[ip->kinds];
    case ZL_OP_TAKES_REFERENCE: return takes_reference_handlers[ip->kinds];
    case ZL_OP_PASS_LOCAL: return pass_local_handlers[ip->kinds];
    case ZL_OP_CALL: return call_handlers[ip->kinds];
    case ZL_OP_CALL_BUILTIN: return call_builtin_handlers[ip->kinds];
    case ZL_OP_CALL_BOUND: return call_bound;
    case ZL_OP_RETURN: return returns[zl_kind_a(ip)];
    case ZL_OP_START_GENERATOR: return start_generator;
    case ZL_OP_YIELD:
    case ZL_OP_YIELD_FROM: return zl_choose_yield_handler(ip);
    case ZL_OP_FINISH_GENERATOR: return finish_generator;
    default: return NULL;
    }
}
