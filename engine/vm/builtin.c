// Checking the arguments of built-in functions: the slow path of their glue.
#include "vm/runtime.h"

static bool check_count(zl_context *cx, const zl_frame *frame) {
    const zl_function *function = frame->function;
    uint32_t count = frame->argument_count;
    bool variadic = function->flags & ZL_FUNCTION_VARIADIC;
    bool too_few = count < function->required_count;
    if (!too_few && (variadic || count <= function->parameter_count)) return true;
    uint32_t bound = too_few ? function->required_count : function->parameter_count;
    const char *relation = too_few ? "at least" : "at most";
    if (!variadic && function->required_count == function->parameter_count) relation = "exactly";
    zl_string *name = zl_function_display_name(cx, function);
    zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "%s() expects %s %u argument%s, %u given", name->bytes, relation, bound,
             bound == 1 ? "" : "s", count);
    zl_string_release(cx, name);
    return false;
}

bool zl_callable_argument(zl_context *cx, zl_frame *frame, uint32_t index, zl_callable *callable) {
    zl_string *error = NULL;
    if (ZL_LIKELY(zl_resolve_callable(cx, frame->registers[index], callable, &error))) return true;
    if (frame->function->scope == ZL_CLASS(cx, Closure) && !cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "Failed to create closure from callable: %s", error->bytes);
    }
    const zl_parameter *parameter = zl_parameter_for(frame->function, index);
    bool nullable = parameter && parameter->type.mask & ZL_TYPE_NULL && parameter->type.mask != ZL_TYPE_MIXED;
    zl_throw_argument(cx, ZL_TYPE_ERROR, index + 1, "must be a valid callback%s, %s", nullable ? " or null" : "",
                      error->bytes);
    zl_string_release(cx, error);
    return false;
}

// Built-ins still take null for a scalar, with a deprecation.
static bool coerce_null(zl_context *cx, zl_frame *frame, uint32_t index, const zl_parameter *parameter) {
    uint32_t mask = parameter->type.mask;
    zl_value zero = zl_bool(false);
    if (mask & ZL_TYPE_INT) {
        zero = zl_int(0);
    } else if (mask & ZL_TYPE_FLOAT) {
        zero = zl_float(0);
    } else if (mask & ZL_TYPE_STRING) {
        zero = zl_string_value(zl_empty_string());
    } else if ((mask & ZL_TYPE_BOOL) != ZL_TYPE_BOOL) {
        return false;
    }
    zl_string *name = zl_function_display_name(cx, frame->function);
    zl_string *type = zl_type_to_string(cx, &parameter->type, NULL);
    bool named = !(parameter->flags & ZL_PARAMETER_VARIADIC);
    zl_raise(cx, ZL_E_DEPRECATED, "%s(): Passing null to parameter #%u%s%s%s of type %s is deprecated", name->bytes,
             index + 1, named ? " ($" : "", named ? parameter->name->bytes : "", named ? ")" : "", type->bytes);
    zl_string_release(cx, type);
    zl_string_release(cx, name);
    frame->registers[index] = zero;
    return !cx->exception;
}

static bool refuse(zl_context *cx, uint32_t index, const zl_parameter *parameter, zl_value value) {
    zl_string *expected;
    if (parameter->type.mask & ZL_TYPE_RESOURCE) {
        expected = parameter->type.mask & ZL_TYPE_NULL ? ZL_STR("resource or null") : ZL_STR("resource");
    } else if (parameter->type.mask == (ZL_TYPE_ARRAY | ZL_TYPE_OBJECT)) {
        expected = ZL_STR("array"); // Objects are only tolerated there.
    } else {
        expected = zl_type_to_string(cx, &parameter->type, NULL);
    }
    zl_throw_argument(cx, ZL_TYPE_ERROR, index + 1, "must be of type %s, %s given", expected->bytes,
                      zl_value_name(value));
    zl_string_release(cx, expected);
    return false;
}

static bool coerce_argument(zl_context *cx, zl_frame *frame, uint32_t index, bool strict) {
    const zl_parameter *parameter = zl_parameter_for(frame->function, index);
    zl_value *argument = &frame->registers[index];
    uint32_t mask = parameter->type.mask;
    if (!zl_is_defined(*argument) || parameter->flags & ZL_PARAMETER_UNCHECKED) return true;
    if (parameter->flags & ZL_PARAMETER_BY_REFERENCE) {
        bool checked = mask & ZL_TYPE_ARRAY && !(mask & ~(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT));
        return !checked || zl_accepts(mask, zl_deref(*argument)) || refuse(cx, index, parameter, *argument);
    }
    if (mask & ZL_TYPE_CALLABLE && !zl_accepts(mask, *argument)) {
        if (zl_is_callable_quietly(cx, *argument)) return true;
        zl_callable callable;
        return !cx->exception && zl_callable_argument(cx, frame, index, &callable);
    }
    bool admitted = zl_type_coerce(cx, &parameter->type, argument, frame->function->scope, strict) ||
                    (zl_is(*argument, ZL_NULL) && !strict && coerce_null(cx, frame, index, parameter));
    if (!admitted) return refuse(cx, index, parameter, *argument);
    if (parameter->flags & ZL_PARAMETER_PATH && zl_is(*argument, ZL_STRING) && zl_string_has_nul(argument->string)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, index + 1, "must not contain any null bytes");
        return false;
    }
    return true;
}

bool zl_coerce_arguments(zl_context *cx, zl_frame *frame) {
    if (!check_count(cx, frame)) return false;
    bool strict = zl_caller_is_strict(cx);
    for (uint32_t i = 0; i < frame->argument_count; i++) {
        if (!coerce_argument(cx, frame, i, strict)) return false;
    }
    // A warning's handler may have changed what an earlier reference holds.
    for (uint32_t i = 0; frame->function->by_reference && i < frame->argument_count; i++) {
        if (frame->registers[i].tag == ZL_TAG_REFERENCE && !coerce_argument(cx, frame, i, strict)) return false;
    }
    return true;
}
