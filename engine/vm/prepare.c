// The instructions that prepare a call: finding the callee and passing it arguments.
#include "vm/runtime.h"

// Takes the callable's name over.
static zl_next start_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_callable *callable,
                          uint32_t flags) {
    zl_prepare_frame(zl_frame_at(frame, ip->c), callable, flags);
    zl_callable_finish(cx, callable);
    return ip + 1;
}

// Releasing the operands can still throw, and the new frame is not yet among the live temporaries.
static zl_next release_operands(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_next next, zl_value first,
                                zl_value second) {
    zl_release(cx, first);
    zl_release(cx, second);
    if (next && cx->exception) zl_release_header(cx, zl_frame_at(frame, ip->c));
    return cx->exception ? NULL : next;
}

static const zl_function *function_for(zl_context *cx, const zl_symbol *symbol) {
    if (!symbol) return NULL;
    return symbol->native ? zl_resolve_symbol(cx, ZL_SYMBOL_FUNCTION, symbol) : cx->slots[symbol->slot];
}

ZL_RUNTIME(prepare_function) {
    const zl_global_name *names = zl_peek(frame, ip, ZL_CONSTANT, ip->a).pointer;
    zl_callable callable = {function_for(cx, names->name.symbol)};
    if (!callable.function) callable.function = function_for(cx, names->fallback.symbol);
    if (callable.function) return start_call(cx, frame, ip, &callable, 0);
    zl_throw(cx, ZL_ERROR, "Call to undefined function %s()", names->name.text->bytes);
    return NULL;
}

static bool is_method_name(zl_context *cx, zl_value name) {
    if (!zl_is(name, ZL_STRING) && !cx->exception) zl_throw(cx, ZL_ERROR, "Method name must be a string");
    return !cx->exception;
}

ZL_RUNTIME(prepare_method) {
    zl_value name = zl_take_b(cx, frame, ip);
    is_method_name(cx, name);
    zl_value object = zl_kind_a(ip) == ZL_NONE ? zl_retain(zl_object_value(frame->this)) : zl_take_a(cx, frame, ip);
    if (!cx->exception && object.tag != ZL_TAG_OBJECT) {
        zl_throw(cx, ZL_ERROR, "Call to a member function %s() on %s", name.string->bytes, zl_value_name(object));
    }
    zl_next next = NULL;
    zl_callable callable;
    if (!cx->exception && zl_find_method(cx, object.object, name.string, frame->function->scope, &callable)) {
        bool plain = callable.this == object.object && !callable.closure && !callable.magic_name;
        if (plain && zl_kind_b(ip) == ZL_CONSTANT) zl_cache_member(cx, ip, object.object->class, callable.function);
        next = start_call(cx, frame, ip, &callable, 0);
    }
    return release_operands(cx, frame, ip, next, name, object);
}

static bool check_parent_constructor(zl_context *cx, const zl_frame *frame, const zl_class *class) {
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    const zl_object *this = zl_frame_this(frame);
    if (!constructor) {
        zl_throw(cx, ZL_ERROR, "Cannot call constructor");
    } else if (this && this->class != constructor->scope && constructor->flags & ZL_PRIVATE &&
               constructor->scope != frame->function->scope) {
        zl_throw(cx, ZL_ERROR, "Cannot call private %s::__construct()", class->name->bytes);
    }
    return !cx->exception;
}

ZL_RUNTIME(prepare_static) {
    const zl_class *class = zl_take_class(cx, frame, ip);
    zl_value name = zl_take_b(cx, frame, ip);
    if (!class || !is_method_name(cx, name)) return release_operands(cx, frame, ip, NULL, name, zl_null());
    bool is_constant = zl_kind_b(ip) == ZL_CONSTANT;
    zl_next next = NULL;
    zl_callable callable;
    bool allowed =
        !is_constant || !zl_string_is_folded(name.string, "__construct") || check_parent_constructor(cx, frame, class);
    if (allowed && zl_find_static_method(cx, class, name.string, frame, &callable)) {
        if (zl_kind_a(ip) == ZL_NONE && !callable.this) callable.called_class = zl_forwarded_class(frame, class);
        if (is_constant && !callable.magic_name && !(callable.function->scope->flags & ZL_CLASS_TRAIT)) {
            zl_cache_member(cx, ip, class, callable.function);
        }
        next = start_call(cx, frame, ip, &callable, 0);
    }
    return release_operands(cx, frame, ip, next, name, zl_null());
}

static bool find_named_class_method(zl_context *cx, zl_string *class_name, zl_string *method, zl_callable *callable) {
    const zl_class *class = zl_load_class(cx, class_name);
    if (class && zl_find_static_method(cx, class, method, cx->frame, callable)) {
        if (!callable->this) return true;
        const zl_string *name = callable->magic_name ? method : callable->function->name;
        zl_throw(cx, ZL_ERROR, "Non-static method %s::%s() cannot be called statically",
                 callable->function->scope->name->bytes, name->bytes);
        zl_callable_finish(cx, callable);
    }
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "Class \"%s\" not found", class_name->bytes);
    return false;
}

static bool find_by_string(zl_context *cx, zl_string *text, zl_callable *callable) {
    *callable = (zl_callable){zl_find_function(cx, text)};
    if (callable->function) return true;
    const char *separator = zl_find_scope_separator(text);
    if (!separator) {
        zl_throw(cx, ZL_ERROR, "Call to undefined function %s()", text->bytes);
        return false;
    }
    size_t class_length = (size_t)(separator - text->bytes);
    zl_string *class_name = zl_string_new(cx, text->bytes, class_length);
    zl_string *method = zl_string_new(cx, separator + 2, text->length - class_length - 2);
    bool found = find_named_class_method(cx, class_name, method, callable);
    zl_string_release(cx, method);
    zl_string_release(cx, class_name);
    return found;
}

static bool find_by_pair(zl_context *cx, const zl_array *pair, zl_callable *callable) {
    const zl_value *first = zl_array_find_int(pair, 0);
    const zl_value *second = zl_array_find_int(pair, 1);
    const char *problem = NULL;
    if (pair->count != 2) {
        problem = "Array callback must have exactly two elements";
    } else if (!first || !second) {
        problem = "Array callback has to contain indices 0 and 1";
    } else if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, zl_deref(*first))) {
        problem = "First array member is not a valid class name or object";
    } else if (!zl_is(zl_deref(*second), ZL_STRING)) {
        problem = "Second array member is not a valid method";
    }
    if (problem) {
        zl_throw(cx, ZL_ERROR, "%s", problem);
        return false;
    }
    zl_value target = zl_deref(*first);
    zl_value name = zl_deref(*second);
    if (target.tag == ZL_TAG_OBJECT)
        return zl_find_method(cx, target.object, name.string, cx->frame->function->scope, callable);
    bool found = find_named_class_method(cx, zl_retain(target).string, zl_retain(name).string, callable);
    zl_release(cx, name);
    zl_release(cx, target);
    return found;
}

static bool find_dynamic(zl_context *cx, zl_value callee, zl_callable *callable) {
    if (zl_is(callee, ZL_STRING)) return find_by_string(cx, callee.string, callable);
    if (zl_is(callee, ZL_ARRAY)) return find_by_pair(cx, callee.array, callable);
    if (callee.tag == ZL_TAG_OBJECT && zl_resolve_callable(cx, callee, callable, NULL)) return true;
    zl_throw(cx, ZL_ERROR, "%s of type %s is not callable", callee.tag == ZL_TAG_OBJECT ? "Object" : "Value",
             zl_type_name(callee));
    return false;
}

ZL_RUNTIME(prepare_dynamic) {
    zl_value callee = zl_take_a(cx, frame, ip);
    zl_callable callable;
    bool found = !cx->exception && find_dynamic(cx, callee, &callable);
    zl_next next = found ? start_call(cx, frame, ip, &callable, ip->flags ? 0 : ZL_FRAME_DYNAMIC) : NULL;
    return release_operands(cx, frame, ip, next, callee, zl_null());
}

ZL_RUNTIME(prepare_callback) {
    zl_value callback = zl_take_a(cx, frame, ip);
    zl_callable callable;
    zl_string *error = NULL;
    zl_next next = NULL;
    if (zl_resolve_callable(cx, callback, &callable, &error)) {
        next = start_call(cx, frame, ip, &callable, ZL_FRAME_DYNAMIC);
    } else if (!cx->exception) {
        zl_throw(cx, ZL_TYPE_ERROR, "call_user_func%s(): Argument #1 ($callback) must be a valid callback, %s",
                 ip->flags ? "_array" : "", error->bytes);
    }
    zl_string_release(cx, error);
    return release_operands(cx, frame, ip, next, callback, zl_null());
}

ZL_RUNTIME(new) {
    const zl_class *class = zl_take_class(cx, frame, ip);
    zl_object *object = class ? zl_instantiate(cx, class) : NULL;
    if (!object) return NULL;
    const zl_function *constructor = zl_constructor_for(cx, class, frame->function->scope);
    if (cx->exception) {
        object->flags |= ZL_OBJECT_DESTRUCTED;
        zl_object_release(cx, object);
        return NULL;
    }
    if (class->handlers == &zl_standard_handlers && !(class->flags & ZL_CLASS_LAZY_INITIALIZERS)) {
        zl_cache_member(cx, ip, class, constructor);
    }
    return zl_start_construction(frame, ip, object, constructor);
}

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
    for (uint32_t i = 0; function->by_reference && i < count && !cx->exception; i++) {
        if (callee->registers[i].tag == ZL_TAG_REFERENCE || !zl_needs_reference(function, i)) continue;
        if (ip->flags & ZL_CALL_IS_FORWARDED) {
            zl_warn_of_values(cx, function, i + 1, callee->registers, NULL);
            zl_make_reference(cx, &callee->registers[i]);
        } else {
            refuse_value(cx, function, i, &callee->registers[i], i < 32 && ip->e >> i & 1);
        }
    }
    if (function->flags & ZL_FUNCTION_NO_DISCARD && zl_kind_c(ip) == ZL_NONE) warn_discarded(cx, function);
    if (cx->exception) zl_abandon_call(cx, callee, count);
    return !cx->exception;
}

bool zl_bind_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    zl_value arguments = callee->registers[0];
    if (!zl_is(arguments, ZL_ARRAY)) {
        zl_throw(cx, ZL_TYPE_ERROR, "call_user_func_array(): Argument #2 ($args) must be of type array, %s given",
                 zl_value_name(arguments));
        zl_abandon_call(cx, callee, 1);
        return false;
    }
    if (ip->flags & ZL_CALL_IS_FORWARDED && callee->function->by_reference)
        zl_warn_of_values(cx, callee->function, 0, NULL, arguments.array);
    if (callee->function->flags & ZL_FUNCTION_NO_DISCARD && zl_kind_c(ip) == ZL_NONE)
        warn_discarded(cx, callee->function);
    callee->argument_count = 0;
    bool bound = zl_bind_arguments(cx, callee, arguments.array);
    zl_release(cx, arguments); // A bound frame holds every element, so no destructor runs above it.
    return bound;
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

// Takes `value` over. `name` may be NULL.
static void add_argument(zl_context *cx, zl_frame *callee, zl_string *name, zl_value value) {
    zl_array *arguments = callee->registers[0].array;
    if (!name && !arguments->keys) {
        zl_array_push(cx, arguments, value);
        return;
    }
    uint32_t index = name ? zl_parameter_named(callee->function, name) : 0;
    if (!name) {
        zl_throw(cx, ZL_ERROR, "Cannot use positional argument after named argument during unpacking");
    } else if (index == UINT32_MAX) {
        zl_throw(cx, ZL_ERROR, "Unknown named parameter $%s", name->bytes);
    } else if (zl_array_find(arguments, name) ||
               (index < callee->function->parameter_count && zl_array_find_int(arguments, index))) {
        zl_throw(cx, ZL_ERROR, "Named parameter $%s overwrites previous argument", name->bytes);
    } else {
        zl_array_add_new(cx, arguments, zl_string_value(name), value);
        return;
    }
    zl_release(cx, value);
}

ZL_RUNTIME(add_argument) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    uint32_t index = argument_index(frame, ip);
    zl_value value = zl_take_c(cx, frame, ip);
    if (value.tag != ZL_TAG_REFERENCE && zl_needs_reference(callee->function, index)) {
        refuse_value(cx, callee->function, index, &value, ip->flags);
    }
    add_argument(cx, callee, zl_kind_b(ip) == ZL_NONE ? NULL : zl_peek(frame, ip, ZL_CONSTANT, ip->b).string, value);
    return zl_proceed(cx, ip);
}

static uint32_t spread_index(const zl_frame *callee, zl_value key) {
    return key.tag == ZL_INT ? callee->registers[0].array->count : zl_parameter_named(callee->function, key.string);
}

static bool spread_one(zl_context *cx, zl_value key, zl_value value, void *data) {
    zl_frame *callee = data;
    if (zl_is(key, ZL_STRING)) key = zl_key_of(key.string);
    if (key.tag != ZL_INT && !zl_is(key, ZL_STRING)) {
        zl_throw(cx, ZL_ERROR, "Keys must be of type int|string during argument unpacking");
        return false;
    }
    uint32_t index = spread_index(callee, key);
    if (zl_needs_reference(callee->function, index)) {
        zl_string *name = zl_function_display_name(cx, callee->function);
        zl_raise(cx, ZL_E_WARNING,
                 "Cannot pass by-reference argument %u of %s() by unpacking a Traversable, passing by-value instead",
                 index + 1, name->bytes);
        zl_string_release(cx, name);
    }
    add_argument(cx, callee, key.tag == ZL_INT ? NULL : key.string, zl_retain(zl_deref(value)));
    return !cx->exception;
}

// With `writable`, the array is an unshared variable's, whose elements can become references.
static void spread_array(zl_context *cx, zl_frame *callee, zl_array *array, bool writable) {
    zl_array_reserve(cx, callee->registers[0].array, (size_t)callee->registers[0].array->used + array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (writable && zl_takes_reference(callee->function, spread_index(callee, key)))
            zl_make_reference(cx, &array->values[position]);
        add_argument(cx, callee, key.tag == ZL_INT ? NULL : key.string, zl_retain(array->values[position]));
        if (cx->exception) return;
    }
}

ZL_RUNTIME(spread_arguments) {
    zl_frame *callee = zl_frame_at(frame, ip->d);
    zl_value *variable = zl_kind_a(ip) == ZL_LOCAL ? zl_deref_slot(zl_register(frame, ip->a)) : NULL;
    if (variable && zl_is(*variable, ZL_ARRAY) && callee->function->by_reference) {
        spread_array(cx, callee, zl_array_separate(cx, variable), true);
        return zl_proceed(cx, ip);
    }
    zl_value source = zl_take_a(cx, frame, ip);
    if (zl_is(source, ZL_ARRAY)) {
        spread_array(cx, callee, source.array, false);
    } else if (zl_instance_of(source, ZL_CLASS(cx, Traversable))) {
        zl_iterate(cx, source.object, spread_one, callee);
    } else if (!cx->exception) {
        zl_refuse_unpacking(cx, ZL_TYPE_ERROR, source);
    }
    zl_release(cx, source);
    return zl_proceed(cx, ip);
}

ZL_RUNTIME(make_callable) {
    const zl_frame *callee = zl_frame_at(frame, ip->d);
    if (callee->flags & ZL_FRAME_OWNS_CLOSURE) return zl_finish(cx, frame, ip, zl_object_value(callee->closure));
    zl_callable callable = {callee->function, zl_frame_this(callee)};
    callable.called_class = callable.this ? callable.this->class : callee->called_class;
    if (callee->flags & ZL_FRAME_MAGIC_NAME) {
        callable.function = callee->magic_method;
        callable.magic_name = callee->magic_name;
        if (ip->flags) {
            zl_throw(
                cx, ZL_ERROR,
                "Creating a callable for the magic __callStatic() method is not supported in constant expressions");
        }
    }
    zl_object *closure = zl_closure_from_callable(cx, &callable);
    zl_release_header(cx, callee);
    return zl_finish(cx, frame, ip, zl_object_value(closure));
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
