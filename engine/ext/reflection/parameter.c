// ReflectionParameter.
#include "ext/reflection/reflection.h"

zl_object *zl_reflect_parameter(zl_context *cx, const zl_function *function, uint32_t index, zl_value closure) {
    zl_reflector reflector = {function, NULL, zl_retain(closure), index};
    return zl_reflector_new(cx, ZL_CLASS(cx, ReflectionParameter), reflector, function->parameters[index].name, NULL);
}

static const zl_parameter *parameter_of(zl_context *cx, zl_object *self) {
    return &zl_subject_function(cx, self)->parameters[zl_reflector_of(self)->index];
}

const zl_initializer *zl_parameter_default(const zl_function *function, uint32_t index) {
    static const zl_initializer none;
    bool is_invoke = zl_function_is_builtin(function) && zl_string_is(function->name, "__invoke");
    return is_invoke ? &none : &function->parameters[index].default_value;
}

static const zl_type *type_of(zl_context *cx, zl_object *self) {
    static const zl_type none;
    const zl_parameter *parameter = parameter_of(cx, self);
    return parameter->flags & ZL_PARAMETER_HIDDEN_TYPE ? &none : &parameter->type;
}

static const zl_function *method_of_pair(zl_context *cx, const zl_array *pair, zl_value *closure) {
    const zl_value *first = zl_array_find_int(pair, 0);
    const zl_value *second = zl_array_find_int(pair, 1);
    if (!first || !second) {
        zl_reflection_throw(cx, 0, "Expected array($object, $method) or array($classname, $method)");
        return NULL;
    }
    zl_value owner = zl_deref(*first);
    owner = zl_is(owner, ZL_OBJECT) ? zl_retain(owner) : zl_string_value(zl_to_string(cx, owner));
    const zl_class *class = cx->exception ? NULL : zl_class_argument(cx, owner, 0);
    zl_string *name = class ? zl_to_string(cx, *second) : NULL;
    const zl_function *method = NULL;
    if (!cx->exception) {
        method = zl_reflected_method_named(cx, class, zl_is(owner, ZL_OBJECT) ? owner.object : NULL, name);
        if (!method) zl_reflection_throw(cx, 0, "Method %s::%s() does not exist", class->name->bytes, name->bytes);
    }
    if (method && zl_instance_of(owner, ZL_CLASS(cx, Closure))) *closure = zl_retain(owner);
    zl_string_release(cx, name);
    zl_release(cx, owner);
    return method;
}

// `closure` gets whatever closure must be kept alive.
static const zl_function *function_argument(zl_context *cx, zl_value subject, zl_value *closure) {
    const zl_function *function = NULL;
    if (zl_is(subject, ZL_ARRAY)) return method_of_pair(cx, subject.array, closure);
    if (zl_instance_of(subject, ZL_CLASS(cx, Closure))) {
        *closure = zl_retain(subject);
        function = zl_closure_function(cx, subject.object);
    } else if (zl_is(subject, ZL_OBJECT)) {
        function = subject.object->class->magic[ZL_MAGIC_INVOKE];
        if (!function)
            zl_reflection_throw(cx, 0, "Method %s::__invoke() does not exist", subject.object->class->name->bytes);
    } else if (zl_is(subject, ZL_STRING)) {
        function = zl_find_function(cx, subject.string);
        if (!function) zl_reflection_throw(cx, 0, "Function %s() does not exist", subject.string->bytes);
    } else {
        zl_throw_argument_class(cx, ZL_CLASS(cx, ReflectionException), 1,
                                "must be a string, an array(class, method), or a callable object, %s given",
                                zl_value_name(subject));
    }
    return function;
}

static uint32_t index_argument(zl_context *cx, const zl_function *function, zl_value wanted) {
    bool by_name = zl_is(wanted, ZL_STRING);
    for (uint32_t i = 0; i < function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC); i++) {
        if (by_name ? zl_string_equals(function->parameters[i].name, wanted.string) : wanted.integer == i) return i;
    }
    if (!by_name && wanted.integer < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to 0");
    zl_reflection_throw(cx, 0, "The parameter specified by its %s could not be found", by_name ? "name" : "offset");
    return 0;
}

//@ public string ReflectionParameter::$name

//@ function ReflectionParameter::__construct($function, string|int $param)
static void parameter_construct(zl_context *cx, zl_object *self, zl_value subject, zl_value wanted) {
    zl_value closure = zl_undefined();
    const zl_function *function = function_argument(cx, subject, &closure);
    uint32_t index = function ? index_argument(cx, function, wanted) : 0;
    if (cx->exception) {
        zl_release(cx, closure);
    } else {
        zl_reflector_set(cx, self, (zl_reflector){function, NULL, closure, index}, function->parameters[index].name,
                         NULL);
    }
}

//@ function ReflectionParameter::__toString(): string
static zl_string *parameter_to_string(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    zl_describe_parameter(&description, zl_subject_function(cx, self), zl_reflector_of(self)->index);
    return zl_description_finish(&description);
}

//@ function ReflectionParameter::getName(): ~string
static zl_string *parameter_get_name(zl_context *cx, zl_object *self) {
    return parameter_of(cx, self)->name;
}

//@ function ReflectionParameter::isPassedByReference(): ~bool
static bool parameter_is_passed_by_reference(zl_context *cx, zl_object *self) {
    return parameter_of(cx, self)->flags & ZL_PARAMETER_BY_REFERENCE;
}

//@ function ReflectionParameter::canBePassedByValue(): ~bool
static bool parameter_can_be_passed_by_value(zl_context *cx, zl_object *self) {
    return !parameter_is_passed_by_reference(cx, self) || parameter_of(cx, self)->flags & ZL_PARAMETER_PREFER_REFERENCE;
}

//@ function ReflectionParameter::getDeclaringFunction(): ~ReflectionFunctionAbstract
static zl_object *parameter_get_declaring_function(zl_context *cx, zl_object *self) {
    const zl_function *function = zl_subject_function(cx, self);
    zl_object *closure = zl_held_object(self);
    return function->scope ? zl_reflect_method(cx, function->scope, function, closure)
                           : zl_reflect_function(cx, function, closure);
}

//@ function ReflectionParameter::getDeclaringClass(): ~?ReflectionClass
static zl_object *parameter_get_declaring_class(zl_context *cx, zl_object *self) {
    const zl_class *scope = zl_subject_function(cx, self)->scope;
    return scope ? zl_reflect_class(cx, scope) : NULL;
}

//@ #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
//@   function ReflectionParameter::getClass(): ~?ReflectionClass
static zl_object *parameter_get_class(zl_context *cx, zl_object *self) {
    const zl_type *type = type_of(cx, self);
    if (type->class_count == 0 || type->mask & ZL_TYPE_ITERABLE) return NULL;
    const zl_type_class *first = type->classes;
    const zl_class *class = zl_subject_function(cx, self)->scope;
    if (!first->relative) {
        class = zl_class_argument(cx, zl_string_value(first->name.text), 0);
    } else if (!class) {
        zl_reflection_throw(cx, 0, "Parameter uses \"%s\" as type but function is not a class member",
                            first->relative == ZL_RELATIVE_SELF ? "self" : "parent");
    } else if (first->relative == ZL_RELATIVE_PARENT && !(class = class->parent)) {
        zl_reflection_throw(cx, 0, "Parameter uses \"parent\" as type although class does not have a parent");
    }
    return class ? zl_reflect_class(cx, class) : NULL;
}

//@ function ReflectionParameter::hasType(): ~bool
static bool parameter_has_type(zl_context *cx, zl_object *self) {
    return zl_type_is_declared(type_of(cx, self));
}

//@ function ReflectionParameter::getType(): ~?ReflectionType
static zl_object *parameter_get_type(zl_context *cx, zl_object *self) {
    return zl_reflect_type(cx, type_of(cx, self));
}

//@ #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
//@   function ReflectionParameter::isArray(): ~bool
static bool parameter_is_array(zl_context *cx, zl_object *self) {
    return (type_of(cx, self)->mask & ~ZL_TYPE_NULL) == ZL_TYPE_ARRAY;
}

//@ #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
//@   function ReflectionParameter::isCallable(): ~bool
static bool parameter_is_callable(zl_context *cx, zl_object *self) {
    return (type_of(cx, self)->mask & ~ZL_TYPE_NULL) == ZL_TYPE_CALLABLE;
}

//@ function ReflectionParameter::allowsNull(): ~bool
static bool parameter_allows_null(zl_context *cx, zl_object *self) {
    return !parameter_has_type(cx, self) || type_of(cx, self)->mask & ZL_TYPE_NULL;
}

//@ function ReflectionParameter::getPosition(): ~int
static int64_t parameter_get_position(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ? zl_reflector_of(self)->index : 0;
}

//@ function ReflectionParameter::isOptional(): ~bool
static bool parameter_is_optional(zl_context *cx, zl_object *self) {
    return zl_reflector_of(self)->index >= zl_subject_function(cx, self)->required_count;
}

//@ function ReflectionParameter::isDefaultValueAvailable(): ~bool
static bool parameter_is_default_value_available(zl_context *cx, zl_object *self) {
    return zl_initializer_is_present(zl_parameter_default(zl_subject_function(cx, self), zl_reflector_of(self)->index));
}

static const zl_initializer *default_of(zl_context *cx, zl_object *self) {
    if (!parameter_is_default_value_available(cx, self)) {
        zl_reflection_throw(cx, 0, "Internal error: Failed to retrieve the default value");
    }
    return &parameter_of(cx, self)->default_value;
}

//@ function ReflectionParameter::getDefaultValue(): ~mixed
static zl_value parameter_get_default_value(zl_context *cx, zl_object *self) {
    const zl_initializer *initializer = default_of(cx, self);
    return cx->exception ? zl_undefined() : zl_evaluate(cx, initializer, zl_subject_function(cx, self)->scope);
}

//@ function ReflectionParameter::isDefaultValueConstant(): ~bool
static bool parameter_is_default_value_constant(zl_context *cx, zl_object *self) {
    return default_of(cx, self)->constant_name;
}

//@ function ReflectionParameter::getDefaultValueConstantName(): ~?string
static zl_string *parameter_get_default_value_constant_name(zl_context *cx, zl_object *self) {
    return default_of(cx, self)->constant_name;
}

//@ function ReflectionParameter::isVariadic(): ~bool
static bool parameter_is_variadic(zl_context *cx, zl_object *self) {
    return parameter_of(cx, self)->flags & ZL_PARAMETER_VARIADIC;
}

//@ function ReflectionParameter::isPromoted(): bool
static bool parameter_is_promoted(zl_context *cx, zl_object *self) {
    return parameter_of(cx, self)->flags & ZL_PARAMETER_PROMOTED;
}

//@ function ReflectionParameter::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *parameter_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    const zl_class *scope = zl_subject_function(cx, self)->scope;
    return zl_reflect_attributes(cx, parameter_of(cx, self)->attributes, ZL_TARGET_PARAMETER, scope, name, flags);
}
