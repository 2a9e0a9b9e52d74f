// The instructions that find a callee.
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
