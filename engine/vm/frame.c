// Asking about running frames, and reading an instruction's operands and storing its result.
#include "vm/runtime.h"

zl_value *zl_frame_extras(const zl_frame *frame, uint32_t *count) {
    const zl_function *function = frame->function;
    *count = frame->flags & ZL_FRAME_EXTRA_ARGUMENTS ? frame->argument_count - function->parameter_count : 0;
    *count += !!(frame->flags & ZL_FRAME_NAMED_ARGUMENTS);
    return (zl_value *)frame - *count;
}

zl_value zl_frame_argument(const zl_frame *frame, uint32_t index) {
    uint32_t declared = frame->function->parameter_count;
    uint32_t count;
    bool is_extra = frame->flags & ZL_FRAME_EXTRA_ARGUMENTS && index >= declared;
    zl_value argument = is_extra ? zl_frame_extras(frame, &count)[index - declared] : frame->registers[index];
    argument.tag &= ~ZL_BORROWED_MARK;
    return argument;
}

zl_array *zl_frame_named_arguments(const zl_frame *frame) {
    if (!(frame->flags & ZL_FRAME_NAMED_ARGUMENTS)) return NULL;
    if (!frame->function->body) return frame->registers[frame->argument_count].array;
    uint32_t count;
    const zl_value *extras = zl_frame_extras(frame, &count);
    return extras[count - 1].array;
}

uint32_t zl_frame_line(const zl_frame *frame) {
    const zl_function *function = frame->function;
    if (!function->body) return 0;
    size_t position = (size_t)(frame->ip - function->code);
    if (zl_frame_is_running(frame)) return function->body->lines[position];
    position -= function->body->instruction_count;
    return position < function->parameter_count ? function->parameters[position].line : function->origin.line;
}

zl_frame *zl_script_frame(zl_context *cx) {
    zl_frame *frame = cx->frame;
    while (frame && (!frame->function->body || frame->flags & ZL_FRAME_LEAVING))
        frame = frame->caller;
    return frame;
}

static const zl_frame *frame_with_file(zl_context *cx) {
    const zl_frame *frame = cx->frame;
    while (frame && (!frame->function->body || !frame->function->origin.file || frame->flags & ZL_FRAME_LEAVING)) {
        frame = frame->caller;
    }
    return frame;
}

zl_string *zl_current_file(zl_context *cx) {
    const zl_frame *frame = frame_with_file(cx);
    return frame ? frame->function->origin.file : NULL;
}

uint32_t zl_current_line(zl_context *cx) {
    const zl_frame *frame = frame_with_file(cx);
    return frame ? zl_frame_line(frame) : 0;
}

const zl_class *zl_current_scope(zl_context *cx) {
    for (const zl_frame *frame = zl_live_frame(cx->frame); frame; frame = zl_live_frame(frame->caller)) {
        if (frame->function->body || frame->function->scope) return frame->function->scope;
    }
    return NULL;
}

bool zl_caller_is_strict(zl_context *cx) {
    const zl_frame *frame = cx->frame;
    return frame && !(frame->flags & ZL_FRAME_FROM_C) && zl_is_strict(frame->caller);
}

zl_string *zl_function_display_name(zl_context *cx, const zl_function *function) {
    if (!function->name) return ZL_STR("main");
    if (!function->scope) return zl_string_retain(function->name);
    return zl_string_format(cx, "%s::%s", function->scope->name->bytes, function->name->bytes);
}

zl_string *zl_argument_label(zl_context *cx, const zl_function *function, uint32_t index) {
    zl_string *name = zl_function_display_name(cx, function);
    zl_string *label = index < function->parameter_count
                           ? zl_string_format(cx, "%s(): Argument #%u ($%s)", name->bytes, index + 1,
                                              function->parameters[index].name->bytes)
                           : zl_string_format(cx, "%s(): Argument #%u", name->bytes, index + 1);
    zl_string_release(cx, name);
    return label;
}

void zl_warn_undefined_variable(zl_context *cx, zl_string *name, bool is_global) {
    zl_string *message =
        zl_string_concat(cx, is_global ? ZL_STR("Undefined global variable $") : ZL_STR("Undefined variable $"), name);
    zl_raise_at(cx, ZL_E_WARNING, NULL, 0, message);
    zl_string_release(cx, message);
}

void zl_warn_undefined_local(zl_context *cx, const zl_frame *frame, int32_t offset) {
    uint32_t index = (uint32_t)(offset - ZL_FRAME_HEADER_SIZE) / sizeof(zl_value);
    if (cx->exception || index >= frame->function->local_count) return;
    zl_warn_undefined_variable(cx, frame->function->body->local_names[index], false);
}

zl_value zl_take_a(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    return zl_take(cx, frame, ip, zl_kind_a(ip), ip->a, false);
}

zl_value zl_take_a_quietly(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, bool quiet) {
    return zl_take(cx, frame, ip, zl_kind_a(ip), ip->a, quiet);
}

zl_value zl_take_b(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    return zl_take(cx, frame, ip, zl_kind_b(ip), ip->b, false);
}

zl_value zl_take_c(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    if (zl_kind_c(ip) == ZL_TEMPORARY) return *zl_register(frame, ip->c);
    return zl_take(cx, frame, ip, zl_kind_c(ip), ip->c, false);
}

zl_string *zl_take_name(zl_context *cx, const zl_frame *frame, const zl_instruction *ip) {
    zl_value value = zl_take_b(cx, frame, ip);
    if (ZL_LIKELY(zl_is(value, ZL_STRING))) return value.string;
    zl_string *name = zl_to_string(cx, value);
    zl_release(cx, value);
    return name;
}

zl_next zl_finish(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result) {
    if (ZL_UNLIKELY(cx->exception || zl_kind_c(ip) == ZL_NONE)) {
        zl_release(cx, result);
        return zl_proceed(cx, ip);
    }
    zl_value *slot = zl_register(frame, ip->c);
    if (zl_kind_c(ip) == ZL_TEMPORARY || !zl_is_counted(*slot)) {
        *slot = result;
        return ip + 1;
    }
    zl_release(cx, zl_assign(cx, slot, result, zl_is_strict(frame)));
    return zl_proceed(cx, ip);
}

zl_next zl_finish_update(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result) {
    if (ip->flags & ZL_UPDATE_RESULT) return zl_finish(cx, frame, ip, zl_is_defined(result) ? result : zl_null());
    zl_release(cx, result);
    return zl_proceed(cx, ip);
}

zl_next zl_finish_jump(zl_context *cx, zl_next target) {
    if (ZL_UNLIKELY(atomic_load_explicit(&cx->interrupt, memory_order_relaxed)) && !cx->exception)
        zl_handle_interrupts(cx);
    return cx->exception ? NULL : target;
}

zl_next zl_finish_test(zl_context *cx, zl_frame *frame, const zl_instruction *ip, bool outcome) {
    if (cx->exception) return NULL;
    zl_operand_kind use = zl_kind_c(ip);
    if (use == ZL_STORE || use == ZL_STORE_NEGATED) {
        *zl_register(frame, ip->c) = zl_bool(outcome == (use == ZL_STORE));
        return ip + 1;
    }
    return outcome == (use == ZL_JUMP_IF_TRUE) ? zl_finish_jump(cx, zl_jump(ip, ip->c)) : ip + 1;
}

void zl_cache_for_class(zl_context *cx, const zl_instruction *ip, uint64_t word) {
    if (zl_cache_word(ip) == 0) {
        zl_set_cache_word(ip, word);
    } else {
        *zl_site_entry(cx, ip, (uint32_t)word) = (struct zl_site_entry){ip, word};
    }
}

void zl_cache_member(zl_context *cx, const zl_instruction *ip, const zl_class *class, const void *member) {
    uint64_t offset = member ? (uintptr_t)member - (uintptr_t)cx->code_base : 0;
    if (offset <= UINT32_MAX) zl_cache_for_class(cx, ip, offset << 32 | class->id);
}

// A site that sees arrays of many layouts settles on the first position other than 0, so that threads do not keep
// writing to shared code.
zl_value *zl_find_and_remember(const zl_array *array, zl_string *key, const zl_instruction *ip) {
    zl_value *element = zl_array_find(array, key);
    if (element && element != array->values && zl_cache_word(ip) == 0)
        zl_set_cache_word(ip, (uint64_t)(element - array->values));
    return element;
}
