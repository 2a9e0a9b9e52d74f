// Backtraces, as arrays and as text.
#include "vm/runtime.h"

// Walks the call chain, with the generators that delegate to a running one spliced in after it.
typedef struct tracer {
    const zl_frame *frame;
    const zl_frame *on_stack;
    uint32_t delegators;
} tracer;

static void advance(tracer *walk) {
    bool is_generator = walk->on_stack->flags & ZL_FRAME_GENERATOR;
    walk->frame = is_generator ? zl_delegating_frame(walk->on_stack, walk->delegators++) : NULL;
    if (walk->frame) return;
    walk->frame = walk->on_stack = zl_live_frame(walk->on_stack->caller);
    walk->delegators = 0;
}

static zl_value shown_argument(zl_context *cx, const zl_function *function, uint32_t index, zl_value value) {
    const zl_parameter *parameter = zl_parameter_for(function, index);
    value = zl_is_defined(value) ? zl_retain(zl_deref(value)) : zl_null();
    if (ZL_LIKELY(!parameter || !(parameter->flags & ZL_PARAMETER_SENSITIVE))) return value;
    zl_object *wrapper = zl_object_new(cx, ZL_CLASS(cx, SensitiveParameterValue));
    wrapper->slots[0] = value;
    return zl_object_value(wrapper);
}

static zl_array *arguments_of(zl_context *cx, const zl_frame *frame) {
    const zl_array *named = zl_frame_named_arguments(frame);
    if (frame->argument_count == 0 && !named) return zl_empty_array();
    zl_array *arguments = zl_array_new(cx, frame->argument_count);
    for (uint32_t i = 0; i < frame->argument_count; i++) {
        zl_array_push(cx, arguments, shown_argument(cx, frame->function, i, zl_frame_argument(frame, i)));
    }
    for (uint32_t i = 0; named && i < named->used; i++) {
        zl_value value = shown_argument(cx, frame->function, frame->function->parameter_count, named->values[i]);
        zl_array_add_new(cx, arguments, zl_array_key_at(named, i), value);
    }
    return arguments;
}

static void add(zl_context *cx, zl_array *entry, zl_string *key, zl_value value) {
    zl_array_add_new(cx, entry, zl_string_value(key), value);
}

static void describe_call(zl_context *cx, zl_array *entry, const zl_frame *frame, uint32_t options, bool is_first) {
    const zl_function *function = frame->function;
    uint32_t include = frame->flags >> ZL_FRAME_INCLUDE_SHIFT;
    if (include) {
        if (include - 1 != ZL_EVAL && !is_first) {
            zl_value file = zl_string_value(function->origin.file);
            add(cx, entry, ZL_STR("args"), zl_array_value(zl_array_from_values(cx, &file, 1)));
        }
        add(cx, entry, ZL_STR("function"), zl_string_value(zl_include_name(include - 1)));
        return;
    }
    add(cx, entry, ZL_STR("function"), zl_string_value(function->name));
    if (function->flags & ZL_FUNCTION_THUNK) return;
    zl_object *this = zl_frame_this(frame);
    if (function->scope) {
        add(cx, entry, ZL_STR("class"), zl_string_value(function->scope->name));
        if (this && options & ZL_BACKTRACE_PROVIDE_OBJECT)
            add(cx, entry, ZL_STR("object"), zl_retain(zl_object_value(this)));
        add(cx, entry, ZL_STR("type"), zl_string_value(this ? ZL_STR("->") : ZL_STR("::")));
    }
    if (!(options & ZL_BACKTRACE_IGNORE_ARGUMENTS))
        add(cx, entry, ZL_STR("args"), zl_array_value(arguments_of(cx, frame)));
}

static bool is_shown(const zl_frame *frame, const zl_frame *caller, bool is_first) {
    const zl_function *function = frame->function;
    if (function->flags & ZL_FUNCTION_SCRIPT) return frame->flags >> ZL_FRAME_INCLUDE_SHIFT;
    if (!(function->flags & ZL_FUNCTION_THUNK)) return function->name;
    // A class's constant expression shows only when it lies elsewhere than the code that needed it.
    while (caller && (!caller->function->body || caller->function->flags & ZL_FUNCTION_THUNK))
        caller = caller->caller;
    return is_first && function->scope && caller &&
           (caller->function->origin.file != function->origin.file || zl_frame_line(caller) != zl_frame_line(frame));
}

zl_array *zl_backtrace(zl_context *cx, const zl_frame *frame, uint32_t options, int64_t limit) {
    enum { USUAL_DEPTH = 5, MOST_KEYS = 7 };
    zl_array *trace = zl_array_new(cx, USUAL_DEPTH);
    tracer walk = {zl_live_frame(frame), zl_live_frame(frame)};
    while (walk.frame && (limit == 0 || trace->count < limit)) {
        const zl_frame *callee = walk.frame;
        advance(&walk);
        if (!is_shown(callee, walk.frame, trace->count == 0)) continue;
        while (callee->function->flags & ZL_FUNCTION_THUNK && walk.frame->function->flags & ZL_FUNCTION_THUNK)
            advance(&walk);
        zl_array *entry = zl_array_new(cx, MOST_KEYS);
        if (walk.frame && walk.frame->function->body && walk.frame->function->origin.file) {
            add(cx, entry, ZL_STR("file"), zl_string_value(walk.frame->function->origin.file));
            add(cx, entry, ZL_STR("line"), zl_int(zl_frame_line(walk.frame)));
        }
        describe_call(cx, entry, callee, options, trace->count == 0);
        zl_array_push(cx, trace, zl_array_value(entry));
    }
    return trace;
}

static void add_escaped(zl_context *cx, zl_buffer *buffer, const char *bytes, size_t length) {
    static const char special[] = "\n\r\t\f\v\\\033";
    for (size_t i = 0; i < length; i++) {
        const char *known = memchr(special, bytes[i], sizeof special - 1);
        if (known) {
            zl_buffer_format(cx, buffer, "\\%c", "nrtfv\\e"[known - special]);
        } else if ((unsigned char)bytes[i] < ' ' || (unsigned char)bytes[i] > '~') {
            zl_buffer_format(cx, buffer, "\\x%02X", (unsigned char)bytes[i]);
        } else {
            zl_buffer_add_byte(cx, buffer, bytes[i]);
        }
    }
}

bool zl_buffer_add_scalar(zl_context *cx, zl_buffer *buffer, zl_value value, size_t string_limit) {
    value = zl_deref(value);
    size_t start = buffer->length;
    switch (zl_kind_of(value)) {
    case ZL_NULL: zl_buffer_add_text(cx, buffer, "NULL"); return true;
    case ZL_FALSE:
    case ZL_TRUE: zl_buffer_add_text(cx, buffer, zl_value_name(value)); return true;
    case ZL_INT: zl_buffer_add_int(cx, buffer, value.integer); return true;
    case ZL_FLOAT:
        zl_buffer_add_float(cx, buffer, value.real, cx->settings.precision);
        if (__builtin_isfinite(value.real) && !memchr(buffer->bytes + start, '.', buffer->length - start))
            zl_buffer_add_text(cx, buffer, ".0");
        return true;
    case ZL_STRING:
        zl_buffer_add_byte(cx, buffer, '\'');
        add_escaped(cx, buffer, value.string->bytes, zl_min_size(value.string->length, string_limit));
        zl_buffer_add_text(cx, buffer, value.string->length > string_limit ? "...'" : "'");
        return true;
    default:
        if (value.tag != ZL_TAG_OBJECT || !(value.object->class->flags & ZL_CLASS_ENUM)) return false;
        zl_buffer_format(cx, buffer, "%s::%s", value.object->class->name->bytes, value.object->slots[0].string->bytes);
        return true;
    }
}

static void add_arguments(zl_context *cx, zl_buffer *buffer, const zl_array *arguments) {
    const char *separator = "";
    ZL_ARRAY_EACH (arguments, position) {
        zl_value key = zl_array_key_at(arguments, position);
        zl_value value = zl_deref(arguments->values[position]);
        zl_buffer_add_text(cx, buffer, separator);
        separator = ", ";
        if (key.tag != ZL_INT) zl_buffer_format(cx, buffer, "%s: ", key.string->bytes);
        if (zl_buffer_add_scalar(cx, buffer, value, (size_t)cx->settings.exception_string_length)) continue;
        if (value.tag == ZL_TAG_OBJECT) {
            zl_buffer_format(cx, buffer, "Object(%s)", value.object->class->name->bytes);
        } else if (value.tag == ZL_TAG_RESOURCE) {
            zl_buffer_format(cx, buffer, "Resource id #%" PRId64, value.resource->id);
        } else {
            zl_buffer_add_text(cx, buffer, "Array");
        }
    }
}

// Scripts can put anything in a trace, through Reflection or unserialize().
static void add_place(zl_context *cx, zl_buffer *buffer, const zl_array *entry) {
    zl_value file = zl_array_field(entry, "file");
    if (zl_is(file, ZL_STRING)) {
        zl_buffer_add_string(cx, buffer, file.string);
        zl_value line = zl_array_field(entry, "line");
        if (zl_is_defined(line) && line.tag != ZL_INT) zl_raise(cx, ZL_E_WARNING, "Line is not an int");
        zl_buffer_format(cx, buffer, "(%" PRId64 "): ", line.tag == ZL_INT ? line.integer : 0);
        return;
    }
    if (zl_is_defined(file)) zl_raise(cx, ZL_E_WARNING, "File name is not a string");
    zl_buffer_add_text(cx, buffer, zl_is_defined(file) ? "[unknown file]: " : "[internal function]: ");
}

static void add_entry(zl_context *cx, zl_buffer *buffer, const zl_array *entry) {
    static const char *const names[] = {"class", "type", "function"};
    add_place(cx, buffer, entry);
    for (size_t i = 0; i < ZL_COUNT_OF(names); i++) {
        zl_value part = zl_array_field(entry, names[i]);
        if (!zl_is_defined(part)) continue;
        zl_buffer_add_text(cx, buffer, zl_is(part, ZL_STRING) ? part.string->bytes : "[unknown]");
        if (!zl_is(part, ZL_STRING)) zl_raise(cx, ZL_E_WARNING, "Value for %s is not a string", names[i]);
    }
    zl_buffer_add_byte(cx, buffer, '(');
    zl_value arguments = zl_array_field(entry, "args");
    if (zl_is(arguments, ZL_ARRAY)) {
        add_arguments(cx, buffer, arguments.array);
    } else if (zl_is_defined(arguments)) {
        zl_raise(cx, ZL_E_WARNING, "args element is not an array");
    }
    zl_buffer_add_text(cx, buffer, ")\n");
}

zl_string *zl_backtrace_to_string(zl_context *cx, zl_array *trace, bool main) {
    zl_buffer buffer = {0};
    uint32_t number = 0;
    zl_array_retain(trace);
    ZL_ARRAY_EACH (trace, position) {
        if (!zl_is(trace->values[position], ZL_ARRAY)) {
            zl_value key = zl_array_key_at(trace, position);
            zl_raise(cx, ZL_E_WARNING, "Expected array for frame %" PRId64, key.tag == ZL_INT ? key.integer : 0);
            continue;
        }
        zl_buffer_format(cx, &buffer, "#%u ", number++);
        add_entry(cx, &buffer, trace->values[position].array);
    }
    zl_array_release(cx, trace);
    if (main) zl_buffer_format(cx, &buffer, "#%u {main}", number);
    return zl_buffer_finish(cx, &buffer);
}
