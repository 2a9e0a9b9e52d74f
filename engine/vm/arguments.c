// The instructions that pass arguments, and the slow parts of those that call.
#include "vm/runtime.h"

static uint32_t argument_index(const zl_frame *frame, const zl_instruction *ip) {
    if (zl_kind_b(ip) == ZL_NONE) return ip->e;
    return zl_parameter_named(zl_frame_at(frame, ip->d)->function, zl_peek(frame, ip, ZL_CONSTANT, ip->b).string);
}

ZL_RUNTIME(takes_reference) {
    return zl_finish_test(cx, frame, ip,
                          zl_takes_reference(zl_frame_at(frame, ip->d)->function, argument_index(frame, ip)));
}

static zl_value pass_operand(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                             int32_t offset, bool by_reference) {
    if (kind != ZL_LOCAL || !by_reference) return zl_take(cx, frame, ip, kind, offset, false);
    return zl_retain(zl_reference_value(zl_make_reference(cx, zl_register(frame, offset))));
}

ZL_RUNTIME(pass_local) {
    bool by_reference = zl_takes_reference(zl_frame_at(frame, ip->d)->function, argument_index(frame, ip));
    return zl_finish(cx, frame, ip, pass_operand(cx, frame, ip, ZL_LOCAL, ip->a, by_reference));
}

// For a parameter that needs a reference and got a value.
static void refuse_value(zl_context *cx, const zl_function *function, uint32_t index, zl_value *argument,
                         bool is_result) {
    if (is_result) {
        if (!zl_is(*argument, ZL_OBJECT) || argument->object != zl_frame_this(cx->frame)) {
            zl_raise(cx, ZL_E_NOTICE, "Only variables should be passed by reference");
        }
        zl_make_reference(cx, argument);
        return;
    }
    zl_string *label = zl_argument_label(cx, function, index);
    zl_throw(cx, ZL_ERROR, "%s could not be passed by reference", label->bytes);
    zl_string_release(cx, label);
}

static void warn_discarded(zl_context *cx, const zl_function *function) {
    zl_string *message = zl_no_discard_suffix(cx, function->origin.attributes, function->scope);
    if (!message) return;
    zl_string *name = zl_function_display_name(cx, function);
    zl_raise(cx, function->body ? ZL_E_USER_WARNING : ZL_E_WARNING,
             "The return value of %s %s() should either be used or intentionally ignored by casting it as (void)%s",
             function->scope ? "method" : "function", name->bytes, message->bytes);
    zl_string_release(cx, name);
    zl_string_release(cx, message);
}

ZL_INLINE void check_use(zl_context *cx, const zl_instruction *ip, const zl_function *function) {
    if (ZL_UNLIKELY(function->flags & ZL_FUNCTION_NO_DISCARD) && zl_kind_c(ip) == ZL_NONE && !cx->exception)
        warn_discarded(cx, function);
}

static void check_reference(zl_context *cx, const zl_instruction *ip, zl_frame *callee, uint32_t position,
                            uint32_t index) {
    zl_value *argument = &callee->registers[position];
    if (cx->exception || argument->tag == ZL_TAG_REFERENCE || !zl_needs_reference(callee->function, index)) return;
    if (ip->flags & ZL_CALL_IS_FORWARDED) {
        zl_warn_of_values(cx, callee->function, position + 1, callee->registers, NULL);
        zl_make_reference(cx, argument);
    } else {
        refuse_value(cx, callee->function, index, argument, position < ZL_RESULT_MASK_BITS && ip->e >> position & 1);
    }
}

bool zl_place_arguments(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    const zl_function *function = callee->function;
    uint32_t count = ip->flags & ZL_CALL_ARGUMENT_COUNT;
    if (zl_kind_a(ip) != ZL_NONE) {
        callee->registers[count - 2] =
            pass_operand(cx, frame, ip, zl_kind_a(ip), ip->a, zl_takes_reference(function, count - 2));
    }
    if (zl_kind_b(ip) != ZL_NONE) {
        callee->registers[count - 1] =
            pass_operand(cx, frame, ip, zl_kind_b(ip), ip->b, zl_takes_reference(function, count - 1));
    }
    for (uint32_t i = 0; function->by_reference && i < count; i++)
        check_reference(cx, ip, callee, i, i);
    check_use(cx, ip, function);
    if (cx->exception) zl_abandon_call(cx, callee, count);
    return !cx->exception;
}

// The call that this one is an argument of is the innermost that has been prepared.
static bool is_passed_by_reference(const zl_frame *frame, const zl_instruction *ip) {
    const zl_body *body = frame->function->body;
    uint32_t position = (uint32_t)(ip - frame->function->code);
    for (uint32_t i = 0; i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (range->kind != ZL_LIVE_CALL || position < range->start || position >= range->end) continue;
        const zl_frame *outer = zl_frame_at(frame, range->offset);
        return zl_takes_reference(outer->function, (uint32_t)(zl_register(frame, ip->c) - outer->registers));
    }
    return false;
}

zl_next zl_finish_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result) {
    bool keeps =
        zl_kind_c(ip) == ZL_TEMPORARY && result.tag == ZL_TAG_REFERENCE &&
        (ip->flags & ZL_CALL_KEEPS_REFERENCE || (ip->flags & ZL_CALL_IS_ARGUMENT && is_passed_by_reference(frame, ip)));
    return zl_finish(cx, frame, ip, keeps ? result : zl_unwrap(cx, result));
}

// Arguments on their way to a function, after those that are in place already.
typedef struct collection {
    const zl_function *function;
    zl_array *arguments;
    uint32_t placed;
} collection;

static collection collection_of(const zl_frame *callee) {
    return (collection){callee->function, callee->registers[0].array};
}

// Takes `value` over. `name` may be NULL.
static void add_argument(zl_context *cx, const collection *call, zl_string *name, zl_value value) {
    zl_array *arguments = call->arguments;
    if (!name && !arguments->keys) {
        zl_array_push(cx, arguments, value);
        return;
    }
    uint32_t index = name ? zl_parameter_named(call->function, name) : 0;
    if (!name) {
        zl_throw(cx, ZL_ERROR, "Cannot use positional argument after named argument during unpacking");
    } else if (index == UINT32_MAX) {
        zl_throw(cx, ZL_ERROR, "Unknown named parameter $%s", name->bytes);
    } else if (zl_array_find(arguments, name) ||
               (index < call->function->parameter_count &&
                (index < call->placed || zl_array_find_int(arguments, index - call->placed)))) {
        zl_throw(cx, ZL_ERROR, "Named parameter $%s overwrites previous argument", name->bytes);
    } else {
        zl_array_add_new(cx, arguments, zl_string_value(name), value);
        return;
    }
    zl_release(cx, value);
}

ZL_RUNTIME(add_argument) {
    collection call = collection_of(zl_frame_at(frame, ip->d));
    uint32_t index = argument_index(frame, ip);
    zl_value value = zl_take_c(cx, frame, ip);
    if (value.tag != ZL_TAG_REFERENCE && zl_needs_reference(call.function, index)) {
        refuse_value(cx, call.function, index, &value, ip->flags);
    }
    add_argument(cx, &call, zl_kind_b(ip) == ZL_NONE ? NULL : zl_peek(frame, ip, ZL_CONSTANT, ip->b).string, value);
    return zl_proceed(cx, ip);
}

static uint32_t spread_index(const collection *call, zl_value key) {
    return key.tag == ZL_INT ? call->placed + call->arguments->count : zl_parameter_named(call->function, key.string);
}

static bool spread_one(zl_context *cx, zl_value key, zl_value value, void *data) {
    const collection *call = data;
    if (zl_is(key, ZL_STRING)) key = zl_key_of(key.string);
    if (key.tag != ZL_INT && !zl_is(key, ZL_STRING)) {
        zl_throw(cx, ZL_ERROR, "Keys must be of type int|string during argument unpacking");
        return false;
    }
    uint32_t index = spread_index(call, key);
    if (zl_needs_reference(call->function, index)) {
        zl_string *name = zl_function_display_name(cx, call->function);
        zl_raise(cx, ZL_E_WARNING,
                 "Cannot pass by-reference argument %u of %s() by unpacking a Traversable, passing by-value instead",
                 index + 1, name->bytes);
        zl_string_release(cx, name);
    }
    add_argument(cx, call, key.tag == ZL_INT ? NULL : key.string, zl_retain(zl_deref(value)));
    return !cx->exception;
}

// With `writable`, the array is an unshared variable's, whose elements can become references.
static void spread_array(zl_context *cx, const collection *call, zl_array *array, bool writable) {
    zl_array_reserve(cx, call->arguments, (size_t)call->arguments->used + array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (writable && zl_takes_reference(call->function, spread_index(call, key)))
            zl_make_reference(cx, &array->values[position]);
        add_argument(cx, call, key.tag == ZL_INT ? NULL : key.string, zl_retain(array->values[position]));
        if (cx->exception) return;
    }
}

static void spread_operand(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                           int32_t offset, collection *call) {
    zl_value *variable = kind == ZL_LOCAL ? zl_deref_slot(zl_register(frame, offset)) : NULL;
    if (variable && zl_is(*variable, ZL_ARRAY) && call->function->by_reference && !cx->exception) {
        spread_array(cx, call, zl_array_separate(cx, variable), true);
        return;
    }
    zl_value source = zl_take(cx, frame, ip, kind, offset, false);
    if (zl_is(source, ZL_ARRAY)) {
        if (!cx->exception) spread_array(cx, call, source.array, false);
    } else if (zl_instance_of(source, ZL_CLASS(cx, Traversable))) {
        zl_iterate(cx, source.object, spread_one, call);
    } else if (!cx->exception) {
        zl_refuse_unpacking(cx, ZL_TYPE_ERROR, source);
    }
    zl_release(cx, source);
}

ZL_RUNTIME(spread_arguments) {
    collection call = collection_of(zl_frame_at(frame, ip->d));
    spread_operand(cx, frame, ip, zl_kind_a(ip), ip->a, &call);
    return zl_proceed(cx, ip);
}

// Operand b of a CALL_BOUND, owned: an array, unless an exception is pending.
static zl_value take_further_arguments(zl_context *cx, zl_frame *frame, const zl_instruction *ip,
                                       const zl_frame *callee) {
    zl_value operand = zl_deref(zl_peek(frame, ip, zl_kind_b(ip), ip->b));
    bool is_ready = zl_is(operand, ZL_ARRAY) && !operand.array->keys && !callee->function->by_reference;
    if (ZL_LIKELY(is_ready)) return zl_take(cx, frame, ip, zl_kind_b(ip), ip->b, false);
    if (ip->flags & ZL_CALL_SPREADS) {
        collection call = {callee->function, zl_array_new(cx, 0), callee->argument_count};
        spread_operand(cx, frame, ip, zl_kind_b(ip), ip->b, &call);
        return zl_array_value(call.arguments);
    }
    operand = zl_take_b(cx, frame, ip);
    if (zl_is(operand, ZL_ARRAY)) {
        if (ip->flags & ZL_CALL_IS_FORWARDED) zl_warn_of_values(cx, callee->function, 0, NULL, operand.array);
    } else if (!cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "call_user_func_array(): Argument #2 ($args) must be of type array, %s given",
                 zl_value_name(operand));
    }
    return operand;
}

uint32_t zl_parameter_at(const zl_instruction *ip, const zl_function *function, uint32_t position) {
    const zl_array *names = zl_peek(NULL, ip, ZL_CONSTANT, ip->a).array;
    uint32_t positional = (ip->flags & ZL_CALL_ARGUMENT_COUNT) - names->count;
    return position < positional ? position
                                 : zl_parameter_named(function, zl_array_key_at(names, position - positional).string);
}

// Those in place that are not named. A call's result may be a reference that its parameter does not want.
static void settle_positional(zl_context *cx, const zl_instruction *ip, zl_frame *callee) {
    for (uint32_t i = 0; i < callee->argument_count; i++) {
        zl_value *argument = &callee->registers[i];
        if (ZL_UNLIKELY(callee->function->by_reference)) check_reference(cx, ip, callee, i, i);
        if (ZL_UNLIKELY(argument->tag == ZL_TAG_REFERENCE) && !zl_takes_reference(callee->function, i))
            *argument = zl_unwrap(cx, *argument);
    }
}

// The named arguments leave the frame, and are bound to it again as the elements of an array on the native stack.
static bool bind_by_name(zl_context *cx, const zl_instruction *ip, zl_frame *callee, const zl_array *names) {
    zl_value values[ZL_RESULT_MASK_BITS];
    zl_array named = *names;
    named.values = values;
    for (uint32_t i = 0; i < names->count; i++) {
        uint32_t position = callee->argument_count + i;
        if (ZL_UNLIKELY(callee->function->by_reference))
            check_reference(cx, ip, callee, position, zl_parameter_at(ip, callee->function, position));
        values[i] = callee->registers[position];
    }
    check_use(cx, ip, callee->function);
    bool is_bound = zl_bind_arguments(cx, callee, &named);
    for (uint32_t i = 0; i < names->count; i++)
        zl_release(cx, values[i]);
    return is_bound;
}

// A bound frame holds every argument, so no destructor runs above it when their other counts go.
bool zl_bind_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    const zl_array *names = zl_kind_a(ip) == ZL_NONE ? NULL : zl_peek(frame, ip, ZL_CONSTANT, ip->a).array;
    callee->argument_count = (ip->flags & ZL_CALL_ARGUMENT_COUNT) - (names ? names->count : 0);
    settle_positional(cx, ip, callee);
    if (names) return bind_by_name(cx, ip, callee, names);
    zl_value further = take_further_arguments(cx, frame, ip, callee);
    check_use(cx, ip, callee->function);
    bool is_bound = zl_bind_arguments(cx, callee, cx->exception ? zl_empty_array() : further.array);
    zl_release(cx, further);
    return is_bound;
}

// When its guard or its fast path fails, an instruction that stands for a function calls the function.
ZL_RUNTIME(intrinsic) {
    const zl_function *function = cx->slots[ip->e] ? cx->slots[ip->e] : (const void *)(cx->code_base + (uint32_t)ip->d);
    zl_value arguments[2];
    arguments[0] = pass_operand(cx, frame, ip, zl_kind_a(ip), ip->a, zl_takes_reference(function, 0));
    arguments[1] = pass_operand(cx, frame, ip, zl_kind_b(ip), ip->b, zl_takes_reference(function, 1));
    zl_value result = zl_call_directly(cx, function, zl_kind_b(ip) == ZL_NONE ? 1 : 2, arguments);
    if (!(zl_opcode_traits[ip->opcode] & ZL_TESTS) || zl_kind_c(ip) == ZL_STORE)
        return zl_finish(cx, frame, ip, result);
    bool truth = zl_to_bool(cx, result);
    zl_release(cx, result);
    return zl_finish_test(cx, frame, ip, truth);
}
