// Closures: making, binding and inspecting them.
#include "vm/runtime.h"

//@ #[StrictProperties] #[NotSerializable] final class Closure handlers(zl_closure_handlers)

static zl_closure *closure_of(const zl_object *object) {
    return ZL_DATA(zl_closure, object);
}

zl_object *zl_closure_blank(zl_context *cx, const zl_function *function, zl_object *this,
                            const zl_class *called_class) {
    zl_object *object = zl_object_blank(cx, ZL_CLASS(cx, Closure), sizeof(zl_closure), function->capture_count);
    *closure_of(object) =
        (zl_closure){.callable = {function, this ? zl_object_retain(this) : NULL, called_class, object}};
    return object;
}

ZL_RUNTIME(make_closure) {
    const zl_function *function = ip->pointer;
    zl_object *this = function->flags & ZL_STATIC ? NULL : zl_frame_this(frame);
    function = zl_function_variant(cx, function, frame->function->scope,
                                   this && frame->function->flags & ZL_FUNCTION_FOREIGN_THIS);
    zl_object *object = zl_closure_blank(cx, function, this, zl_frame_called_class(frame));
    for (uint32_t i = 0; i < function->capture_count; i++)
        object->slots[i] = zl_undefined();
    for (uint32_t i = 0; i < function->capture_count; i++) {
        const zl_capture *capture = &function->body->captures[i];
        zl_value *source = zl_register(frame, capture->source);
        if (capture->by_reference) {
            object->slots[i] = zl_retain(zl_reference_value(zl_make_reference(cx, source)));
        } else if (zl_is_defined(*source) || !capture->implicit) {
            object->slots[i] = zl_take(cx, frame, ip, ZL_LOCAL, capture->source, false);
        }
    }
    return zl_finish(cx, frame, ip, zl_object_value(object));
}

zl_object *zl_closure_from_callable(zl_context *cx, const zl_callable *callable) {
    if (callable->closure) return zl_object_retain(callable->closure);
    zl_object *object = zl_closure_blank(cx, callable->function, callable->this,
                                         callable->function->scope ? callable->called_class : NULL);
    closure_of(object)->from_callable = true;
    if (callable->magic_name) closure_of(object)->callable.magic_name = zl_string_retain(callable->magic_name);
    return object;
}

static zl_object *copy_with(zl_context *cx, const zl_object *original, const zl_function *function, zl_object *this,
                            const zl_class *called_class) {
    const zl_closure *source = closure_of(original);
    zl_object *object = zl_closure_blank(cx, function, this, called_class);
    zl_closure *copy = closure_of(object);
    for (uint32_t i = 0; i < function->capture_count; i++)
        object->slots[i] = zl_retain(original->slots[i]);
    copy->from_callable = source->from_callable;
    if (source->callable.magic_name) copy->callable.magic_name = zl_string_retain(source->callable.magic_name);
    for (uint32_t i = 0; source->statics && i < function->body->static_count; i++) {
        zl_statics_of(cx, function, object)[i] = zl_retain_element(source->statics[i]);
    }
    return object;
}

zl_object *zl_closure_copy(zl_context *cx, zl_object *closure) {
    const zl_callable *callable = &closure_of(closure)->callable;
    return copy_with(cx, closure, callable->function, callable->this, callable->called_class);
}

static bool may_bind(zl_context *cx, const zl_closure *closure, const zl_object *this, const zl_class *scope) {
    const zl_function *function = closure->callable.function;
    bool is_method = closure->from_callable && function->scope;
    zl_string *problem = NULL;
    if (this && function->flags & ZL_STATIC) {
        problem = ZL_STR("Cannot bind an instance to a static closure");
    } else if (this && is_method && !zl_class_is(this->class, function->scope)) {
        problem = zl_string_format(cx, "Cannot bind method %s::%s() to object of class %s",
                                   function->scope->name->bytes, function->name->bytes, this->class->name->bytes);
    } else if (!this && is_method && !(function->flags & ZL_STATIC)) {
        problem = ZL_STR("Cannot unbind $this of method");
    } else if (!this && !closure->from_callable && closure->callable.this && function->flags & ZL_FUNCTION_USES_THIS) {
        problem = ZL_STR("Cannot unbind $this of closure using $this");
    } else if (scope && scope != function->scope && zl_class_is_builtin(scope)) {
        problem = zl_string_format(cx, "Cannot bind closure to scope of internal class %s", scope->name->bytes);
    } else if (closure->from_callable && scope != function->scope) {
        problem =
            zl_string_format(cx, "Cannot rebind scope of closure created from %s", is_method ? "method" : "function");
    }
    if (problem) zl_raise(cx, ZL_E_WARNING, "%s, this will be an error in PHP 9", problem->bytes);
    zl_string_release(cx, problem);
    return !problem;
}

static zl_object *bind(zl_context *cx, zl_object *object, zl_object *this, const zl_class *scope) {
    const zl_closure *closure = closure_of(object);
    if (!may_bind(cx, closure, this, scope)) return NULL;
    const zl_function *function = closure->callable.function;
    if (closure->from_callable)
        return copy_with(cx, object, function, function->scope ? this : NULL, this ? this->class : scope);
    if (this && !scope) scope = object->class; // $this needs some scope.
    function = zl_function_variant(cx, function, scope, this && !zl_class_is(this->class, scope));
    return copy_with(cx, object, function, this, this ? this->class : scope);
}

//@ private function Closure::__construct()
static void closure_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "Instantiation of class Closure is not allowed");
}

static void refuse_new_closure(zl_context *cx, const zl_class *class) {
    closure_construct(cx, NULL);
}

//@ function Closure::bindTo(?object $newThis, object|string|null $newScope = "static"): ?Closure
static zl_object *closure_bind_to(zl_context *cx, zl_object *self, zl_object *this, zl_value scope_name) {
    const zl_class *scope = scope_name.tag == ZL_TAG_OBJECT ? scope_name.object->class : NULL;
    if (zl_is(scope_name, ZL_STRING)) {
        bool keeps = zl_string_is(scope_name.string, "static");
        scope = keeps ? closure_of(self)->callable.function->scope : zl_load_class(cx, scope_name.string);
        if (!scope && !keeps) {
            zl_raise(cx, ZL_E_WARNING, "Class \"%s\" not found", scope_name.string->bytes);
            return NULL;
        }
    }
    return bind(cx, self, this, scope);
}

//@ static function Closure::bind(Closure $closure, ?object $newThis, object|string|null $newScope = "static"): ?Closure
static zl_object *closure_bind(zl_context *cx, zl_object *closure, zl_object *this, zl_value scope_name) {
    return closure_bind_to(cx, closure, this, scope_name);
}

//@ named function Closure::call(object $newThis, mixed ...$args): mixed
static zl_value closure_call(zl_context *cx, zl_object *self, zl_object *this, zl_arguments arguments) {
    zl_object *bound = bind(cx, self, this, this->class);
    if (!bound) return zl_null();
    zl_value result = zl_call_with(cx, &closure_of(bound)->callable, arguments.count, arguments.values,
                                   zl_frame_named_arguments(cx->frame));
    // The call was the original's, so that keeps the static variables.
    zl_value *statics = closure_of(bound)->statics;
    closure_of(bound)->statics = closure_of(self)->statics;
    closure_of(self)->statics = statics;
    zl_object_release(cx, bound);
    return result;
}

//@ static function Closure::fromCallable(callable $callback): Closure
static zl_object *closure_from_callable(zl_context *cx, zl_callable *callable) {
    return zl_closure_from_callable(cx, callable);
}

//@ static function Closure::getCurrent(): Closure
static zl_object *closure_get_current(zl_context *cx) {
    const zl_frame *caller = cx->frame->caller;
    if (caller && caller->flags & ZL_FRAME_OWNS_CLOSURE && caller->function->flags & ZL_FUNCTION_CLOSURE)
        return zl_object_retain(caller->closure);
    zl_throw(cx, ZL_ERROR, "Current function is not a closure");
    return NULL;
}

zl_array *zl_closure_captures(zl_context *cx, zl_object *closure) {
    const zl_function *function = closure_of(closure)->callable.function;
    uint32_t first = function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
    zl_array *captures = zl_array_new(cx, function->capture_count);
    for (uint32_t i = 0; i < function->capture_count; i++) {
        if (zl_is_defined(closure->slots[i]))
            zl_array_set(cx, captures, function->body->local_names[first + i], zl_retain(closure->slots[i]));
    }
    return captures;
}

zl_array *zl_static_variables(zl_context *cx, const zl_function *function, zl_object *closure) {
    zl_array *variables = zl_array_new(cx, 4);
    for (uint32_t i = 0; function->body && i < function->body->static_count; i++) {
        const zl_static_variable *variable = &function->body->statics[i];
        zl_value value = zl_statics_of(cx, function, closure)[i];
        if (!zl_is_defined(value)) value = zl_is_defined(variable->initial) ? variable->initial : zl_null();
        zl_array_set(cx, variables, variable->name, zl_retain_element(value));
    }
    if (!closure) return variables;
    zl_array *captures = zl_closure_captures(cx, closure);
    zl_array_union(cx, captures, variables);
    zl_array_release(cx, variables);
    return captures;
}

static zl_value invoke_closure(zl_context *cx, zl_frame *frame) {
    return zl_call_for_reference(cx, &closure_of(frame->this)->callable, frame->argument_count, frame->registers,
                                 zl_frame_named_arguments(frame));
}

static zl_function *reflected_functions(zl_context *cx, zl_object *object) {
    zl_closure *closure = closure_of(object);
    if (!closure->reflected) closure->reflected = zl_alloc(cx, 2 * sizeof(zl_function));
    return closure->reflected;
}

const zl_function *zl_closure_function(zl_context *cx, zl_object *closure) {
    const zl_callable *callable = &closure_of(closure)->callable;
    if (!callable->magic_name) return callable->function;
    static struct {
        uint32_t refs, hash;
        size_t length;
        char bytes[sizeof "arguments"];
    } name = {0, 0, sizeof "arguments" - 1, "arguments"};
    static const zl_parameter rest = {ZL_TYPE_MIXED, ZL_PARAMETER_VARIADIC, {ZL_TYPE_MIXED}, (zl_string *)&name};
    zl_function *function = &reflected_functions(cx, closure)[1];
    *function = (zl_function){
        .flags = ZL_PUBLIC | ZL_FUNCTION_VARIADIC | (callable->function->flags & (ZL_STATIC | ZL_DEPRECATED)),
        .parameters = &rest,
        .scope = callable->function->scope,
        .name = callable->magic_name,
        .origin.attributes = callable->function->origin.attributes,
    };
    return function;
}

const zl_function *zl_closure_invoke_method(zl_context *cx, zl_object *closure) {
    const zl_function *function = zl_closure_function(cx, closure);
    zl_function *method = &reflected_functions(cx, closure)[0];
    *method = (zl_function){
        .entry = zl_enter_builtin,
        .by_reference = function->by_reference,
        .flags = ZL_PUBLIC | ZL_FUNCTION_TAKES_NAMED |
                 (function->flags & (ZL_FUNCTION_VARIADIC | ZL_FUNCTION_RETURNS_REFERENCE)),
        .parameter_count = function->parameter_count,
        .required_count = function->required_count,
        .frame_size = sizeof(zl_frame),
        .parameters = function->parameters,
        .scope = closure->class,
        .native = invoke_closure,
        .return_type = function->return_type,
        .name = ZL_STR("__invoke"),
        .original = method,
    };
    return method;
}

static zl_array *describe_parameters(zl_context *cx, const zl_function *function) {
    uint32_t count = function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
    zl_array *parameters = zl_array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        const zl_parameter *parameter = &function->parameters[i];
        zl_string *name = zl_string_format(cx, "%s$%s", parameter->flags & ZL_PARAMETER_BY_REFERENCE ? "&" : "",
                                           parameter->name->bytes);
        zl_array_set(cx, parameters, name,
                     zl_string_value(i < function->required_count ? ZL_STR("<required>") : ZL_STR("<optional>")));
        zl_string_release(cx, name);
    }
    return parameters;
}

static void add_unless_empty(zl_context *cx, zl_array *info, zl_string *key, zl_array *part) {
    if (part->count > 0) zl_array_set(cx, info, key, zl_array_value(zl_array_retain(part)));
    zl_array_release(cx, part);
}

static zl_array *describe_closure(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    const zl_callable *callable = &closure_of(object)->callable;
    const zl_function *function = callable->function;
    zl_array *info = zl_array_new(cx, 6);
    if (closure_of(object)->from_callable) {
        zl_array_set(cx, info, ZL_STR("function"), zl_string_value(zl_callable_name(cx, zl_object_value(object))));
    } else {
        zl_array_set(cx, info, ZL_STR("name"), zl_string_value(function->name));
        zl_array_set(cx, info, ZL_STR("file"), zl_string_value(function->origin.file));
        zl_array_set(cx, info, ZL_STR("line"), zl_int(function->origin.line));
    }
    add_unless_empty(cx, info, ZL_STR("static"), zl_static_variables(cx, function, object));
    if (callable->this) zl_array_set(cx, info, ZL_STR("this"), zl_retain(zl_object_value(callable->this)));
    add_unless_empty(cx, info, ZL_STR("parameter"), describe_parameters(cx, zl_closure_function(cx, object)));
    return info;
}

static void release_closure(zl_context *cx, zl_object *object) {
    zl_closure *closure = closure_of(object);
    const zl_function *function = closure->callable.function;
    if (!function) return;
    for (uint32_t i = 0; i < function->capture_count; i++)
        zl_release(cx, object->slots[i]);
    if (closure->statics) {
        for (uint32_t i = 0; i < function->body->static_count; i++)
            zl_release(cx, closure->statics[i]);
        zl_free(cx, closure->statics);
    }
    zl_free(cx, closure->reflected);
    zl_string_release(cx, closure->callable.magic_name);
    zl_object_release(cx, closure->callable.this);
}

static void traverse_closure(zl_visitor *visitor, zl_object *object) {
    const zl_closure *closure = closure_of(object);
    const zl_function *function = closure->callable.function;
    for (uint32_t i = 0; function && i < function->capture_count; i++)
        zl_visit(visitor, object->slots[i]);
    for (uint32_t i = 0; closure->statics && i < function->body->static_count; i++)
        zl_visit(visitor, closure->statics[i]);
    if (closure->callable.this) zl_visit(visitor, zl_object_value(closure->callable.this));
}

static int compare_closures(zl_context *cx, zl_value left, zl_value right) {
    if (left.tag != right.tag || left.object->class != right.object->class) return zl_standard_compare(cx, left, right);
    zl_callable one = closure_of(left.object)->callable;
    zl_callable other = closure_of(right.object)->callable;
    one.closure = other.closure = NULL;
    return !(closure_of(left.object)->from_callable && closure_of(right.object)->from_callable &&
             zl_callable_equals(&one, &other));
}

const zl_object_handlers zl_closure_handlers = {
    .data_size = sizeof(zl_closure),
    .goes_quietly = true,
    .release = release_closure,
    .traverse = traverse_closure,
    .refuse_new = refuse_new_closure,
    .properties = describe_closure,
    .compare = compare_closures,
};
