// ReflectionFunction, ReflectionMethod and their common parent.
#include "ext/reflection/reflection.h"

static const zl_callable *closure_callable(zl_object *closure) {
    static const zl_callable none;
    return closure ? &ZL_DATA(zl_closure, closure)->callable : &none;
}

static zl_string *subject_name(zl_context *cx, zl_object *self) {
    return zl_subject_function(cx, self)->name;
}

static zl_value hold(zl_object *closure) {
    return closure ? zl_retain(zl_object_value(closure)) : zl_undefined();
}

zl_object *zl_reflect_function(zl_context *cx, const zl_function *function, zl_object *closure) {
    zl_reflector reflector = {function, NULL, hold(closure)};
    return zl_reflector_new(cx, ZL_CLASS(cx, ReflectionFunction), reflector, function->name, NULL);
}

zl_object *zl_reflect_method(zl_context *cx, const zl_class *class, const zl_function *method, zl_object *closure) {
    zl_reflector reflector = {method, class, hold(closure)};
    return zl_reflector_new(cx, ZL_CLASS(cx, ReflectionMethod), reflector, method->name, method->scope->name);
}

static bool has_flag(zl_context *cx, zl_object *self, uint32_t flag) {
    return zl_subject_function(cx, self)->flags & flag;
}

static const zl_origin *origin_of(zl_context *cx, zl_object *self) {
    return &zl_subject_function(cx, self)->origin;
}

static const zl_type *return_type(zl_context *cx, zl_object *self, bool tentative) {
    static const zl_type none;
    const zl_function *function = zl_subject_function(cx, self);
    return !!(function->flags & ZL_FUNCTION_TENTATIVE_RETURN) == tentative ? &function->return_type : &none;
}

static uint32_t parameter_count(const zl_function *function) {
    return function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
}

static zl_object *reflect_optional_class(zl_context *cx, const zl_class *class) {
    return class ? zl_reflect_class(cx, class) : NULL;
}

//@ public string ReflectionFunctionAbstract::$name

//@ function ReflectionFunctionAbstract::inNamespace(): ~bool
static bool function_in_namespace(zl_context *cx, zl_object *self) {
    return !has_flag(cx, self, ZL_FUNCTION_CLOSURE) && strchr(subject_name(cx, self)->bytes, '\\');
}

//@ function ReflectionFunctionAbstract::isClosure(): ~bool
static bool function_is_closure(zl_context *cx, zl_object *self) {
    zl_object *closure = zl_held_object(self);
    return (closure && zl_subject_function(cx, self) == zl_closure_function(cx, closure)) ||
           has_flag(cx, self, ZL_FUNCTION_CLOSURE);
}

//@ function ReflectionFunctionAbstract::isDeprecated(): ~bool
static bool function_is_deprecated(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_DEPRECATED);
}

//@ function ReflectionFunctionAbstract::isInternal(): ~bool
static bool function_is_internal(zl_context *cx, zl_object *self) {
    return !origin_of(cx, self)->file;
}

//@ function ReflectionFunctionAbstract::isUserDefined(): ~bool
static bool function_is_user_defined(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->file;
}

//@ function ReflectionFunctionAbstract::isGenerator(): ~bool
static bool function_is_generator(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FUNCTION_GENERATOR);
}

//@ function ReflectionFunctionAbstract::isVariadic(): ~bool
static bool function_is_variadic(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FUNCTION_VARIADIC);
}

//@ function ReflectionFunctionAbstract::isStatic(): ~bool
static bool function_is_static(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_STATIC);
}

//@ function ReflectionFunctionAbstract::getClosureThis(): ~?object
static zl_object *function_get_closure_this(zl_context *cx, zl_object *self) {
    zl_object *this = closure_callable(zl_held_object(self))->this;
    return zl_subject(cx, self) && this ? zl_object_retain(this) : NULL;
}

//@ function ReflectionFunctionAbstract::getClosureScopeClass(): ~?ReflectionClass
static zl_object *function_get_closure_scope_class(zl_context *cx, zl_object *self) {
    const zl_callable *callable = closure_callable(zl_held_object(self));
    if (!zl_subject(cx, self) || !callable->function) return NULL;
    return reflect_optional_class(cx, callable->function->scope);
}

//@ function ReflectionFunctionAbstract::getClosureCalledClass(): ~?ReflectionClass
static zl_object *function_get_closure_called_class(zl_context *cx, zl_object *self) {
    const zl_callable *callable = closure_callable(zl_held_object(self));
    if (!zl_subject(cx, self) || !callable->function) return NULL;
    return reflect_optional_class(cx, callable->this ? callable->this->class : callable->called_class ?: callable->function->scope);
}

//@ function ReflectionFunctionAbstract::getClosureUsedVariables(): array
static zl_array *function_get_closure_used_variables(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) && zl_held_object(self) ? zl_closure_captures(cx, zl_held_object(self))
                                                        : zl_empty_array();
}

//@ function ReflectionFunctionAbstract::getDocComment(): ~string|false
static zl_string *function_get_doc_comment(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->doc_comment;
}

//@ function ReflectionFunctionAbstract::getEndLine(): ~int|false
static zl_value function_get_end_line(zl_context *cx, zl_object *self) {
    return zl_line_or_false(origin_of(cx, self), origin_of(cx, self)->end_line);
}

//@ function ReflectionFunctionAbstract::getExtension(): ~?ReflectionExtension
static zl_object *function_get_extension(zl_context *cx, zl_object *self) {
    return zl_reflect_extension(cx, origin_of(cx, self)->extension);
}

//@ function ReflectionFunctionAbstract::getExtensionName(): ~string|false
static zl_string *function_get_extension_name(zl_context *cx, zl_object *self) {
    return zl_extension_name(cx, origin_of(cx, self)->extension);
}

//@ function ReflectionFunctionAbstract::getFileName(): ~string|false
static zl_string *function_get_file_name(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->file;
}

//@ function ReflectionFunctionAbstract::getName(): ~string
static zl_string *function_get_name(zl_context *cx, zl_object *self) {
    return zl_string_retain(subject_name(cx, self));
}

//@ function ReflectionFunctionAbstract::getNamespaceName(): ~string
static zl_string *function_get_namespace_name(zl_context *cx, zl_object *self) {
    return zl_namespace_name(cx, subject_name(cx, self));
}

//@ function ReflectionFunctionAbstract::getNumberOfParameters(): ~int
static int64_t function_get_number_of_parameters(zl_context *cx, zl_object *self) {
    return parameter_count(zl_subject_function(cx, self));
}

//@ function ReflectionFunctionAbstract::getNumberOfRequiredParameters(): ~int
static int64_t function_get_number_of_required_parameters(zl_context *cx, zl_object *self) {
    return zl_subject_function(cx, self)->required_count;
}

//@ function ReflectionFunctionAbstract::getParameters(): ~array
static zl_array *function_get_parameters(zl_context *cx, zl_object *self) {
    const zl_function *function = zl_subject_function(cx, self);
    zl_array *parameters = zl_array_new(cx, parameter_count(function));
    for (uint32_t i = 0; i < parameter_count(function); i++) {
        zl_array_push(cx, parameters,
                      zl_object_value(zl_reflect_parameter(cx, function, i, zl_reflector_of(self)->held)));
    }
    return parameters;
}

//@ function ReflectionFunctionAbstract::getShortName(): ~string
static zl_string *function_get_short_name(zl_context *cx, zl_object *self) {
    return zl_short_name(cx, subject_name(cx, self));
}

//@ function ReflectionFunctionAbstract::getStartLine(): ~int|false
static zl_value function_get_start_line(zl_context *cx, zl_object *self) {
    return zl_line_or_false(origin_of(cx, self), origin_of(cx, self)->line);
}

//@ function ReflectionFunctionAbstract::getStaticVariables(): ~array
static zl_array *function_get_static_variables(zl_context *cx, zl_object *self) {
    const zl_function *function = zl_subject_function(cx, self);
    return function->body ? zl_static_variables(cx, function, zl_held_object(self)) : zl_empty_array();
}

//@ function ReflectionFunctionAbstract::returnsReference(): ~bool
static bool function_returns_reference(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FUNCTION_RETURNS_REFERENCE);
}

//@ function ReflectionFunctionAbstract::hasReturnType(): ~bool
static bool function_has_return_type(zl_context *cx, zl_object *self) {
    return zl_type_is_declared(return_type(cx, self, false));
}

//@ function ReflectionFunctionAbstract::getReturnType(): ~?ReflectionType
static zl_object *function_get_return_type(zl_context *cx, zl_object *self) {
    return zl_reflect_type(cx, return_type(cx, self, false));
}

//@ function ReflectionFunctionAbstract::hasTentativeReturnType(): bool
static bool function_has_tentative_return_type(zl_context *cx, zl_object *self) {
    return zl_type_is_declared(return_type(cx, self, true));
}

//@ function ReflectionFunctionAbstract::getTentativeReturnType(): ?ReflectionType
static zl_object *function_get_tentative_return_type(zl_context *cx, zl_object *self) {
    return zl_reflect_type(cx, return_type(cx, self, true));
}

//@ function ReflectionFunctionAbstract::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *function_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    const zl_function *function = zl_subject_function(cx, self);
    bool is_method = function->scope && !(function->flags & ZL_FUNCTION_CLOSURE);
    return zl_reflect_attributes(cx, function->origin.attributes, is_method ? ZL_TARGET_METHOD : ZL_TARGET_FUNCTION,
                                 function->scope, name, flags);
}

//@ const int ReflectionFunction::IS_DEPRECATED = 2048

//@ function ReflectionFunction::__construct(Closure|string $function)
static void function_construct(zl_context *cx, zl_object *self, zl_value subject) {
    zl_object *closure = zl_is(subject, ZL_OBJECT) ? subject.object : NULL;
    const zl_function *function = closure ? zl_closure_function(cx, closure) : zl_find_function(cx, subject.string);
    if (function) {
        zl_reflector_set(cx, self, (zl_reflector){function, NULL, hold(closure)}, function->name, NULL);
    } else {
        zl_reflection_throw(cx, 0, "Function %s() does not exist", subject.string->bytes);
    }
}

static zl_string *describe(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    zl_describe_function(&description, zl_subject_function(cx, self), zl_reflector_of(self)->class,
                         zl_held_object(self));
    return zl_description_finish(&description);
}

//@ function ReflectionFunction::__toString(): string
static zl_string *function_to_string(zl_context *cx, zl_object *self) {
    return describe(cx, self);
}

//@ function ReflectionFunction::isAnonymous(): bool
static bool function_is_anonymous(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FUNCTION_CLOSURE);
}

//@ #[Deprecated(since: '8.0', message: 'as ReflectionFunction can no longer be constructed for disabled functions')]
//@   function ReflectionFunction::isDisabled(): ~bool
static bool function_is_disabled(zl_context *cx, zl_object *self) {
    return false;
}

static zl_value call_function(zl_context *cx, zl_object *self, zl_arguments arguments, zl_array *more) {
    if (!zl_subject(cx, self)) return zl_undefined();
    zl_object *closure = zl_held_object(self);
    zl_callable callable =
        zl_callable_retain(closure ? closure_callable(closure) : &(zl_callable){zl_subject(cx, self)});
    zl_value result = zl_call_with(cx, &callable, arguments.count, arguments.values, more);
    zl_callable_release(cx, &callable);
    return result;
}

//@ named function ReflectionFunction::invoke(mixed ...$args): ~mixed
static zl_value function_invoke(zl_context *cx, zl_object *self, zl_arguments arguments) {
    return call_function(cx, self, arguments, zl_frame_named_arguments(cx->frame));
}

//@ function ReflectionFunction::invokeArgs(array $args): ~mixed
static zl_value function_invoke_args(zl_context *cx, zl_object *self, zl_array *arguments) {
    return call_function(cx, self, (zl_arguments){0}, arguments);
}

//@ function ReflectionFunction::getClosure(): ~Closure
static zl_object *function_get_closure(zl_context *cx, zl_object *self) {
    if (zl_held_object(self)) return zl_object_retain(zl_held_object(self));
    return zl_subject(cx, self) ? zl_closure_from_callable(cx, &(zl_callable){zl_subject(cx, self)}) : NULL;
}

//@ const int ReflectionMethod::IS_STATIC = ZL_STATIC
//@ const int ReflectionMethod::IS_PUBLIC = ZL_PUBLIC
//@ const int ReflectionMethod::IS_PROTECTED = ZL_PROTECTED
//@ const int ReflectionMethod::IS_PRIVATE = ZL_PRIVATE
//@ const int ReflectionMethod::IS_ABSTRACT = ZL_ABSTRACT
//@ const int ReflectionMethod::IS_FINAL = ZL_FINAL
//@ public string ReflectionMethod::$class

const zl_function *zl_reflected_method_named(zl_context *cx, const zl_class *class, zl_object *object,
                                             zl_string *name) {
    if (object && zl_string_is_folded(name, "__invoke") && class == ZL_CLASS(cx, Closure)) {
        return zl_closure_invoke_method(cx, object);
    }
    return zl_table_find_folded(cx, &class->methods, name);
}

static void bind_method(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    const zl_class *class = zl_class_argument(cx, owner, 0);
    if (!class) return;
    zl_object *object = zl_is(owner, ZL_OBJECT) ? owner.object : NULL;
    const zl_function *method = zl_reflected_method_named(cx, class, object, name);
    if (!method) {
        zl_reflection_throw(cx, 0, "Method %s::%s() does not exist", class->name->bytes, name->bytes);
        return;
    }
    bool is_invoke = zl_string_is_folded(name, "__invoke") && class == ZL_CLASS(cx, Closure);
    zl_reflector_set(cx, self, (zl_reflector){method, class, hold(is_invoke ? object : NULL)}, method->name,
                     method->scope->name);
}

static void bind_qualified_method(zl_context *cx, zl_object *self, zl_string *text) {
    const char *separator = strstr(text->bytes, "::");
    if (!separator) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, ReflectionException), 1, "must be a valid method name");
        return;
    }
    size_t length = separator - text->bytes;
    zl_string *class_name = zl_string_slice(cx, text, 0, length);
    zl_string *name = zl_string_slice(cx, text, length + 2, text->length - length - 2);
    bind_method(cx, self, zl_string_value(class_name), name);
    zl_string_release(cx, class_name);
    zl_string_release(cx, name);
}

//@ function ReflectionMethod::__construct(object|string $objectOrMethod, ?string $method = null)
static void method_construct(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    if (cx->frame->argument_count == 1) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "Calling ReflectionMethod::__construct() with 1 argument is deprecated, use "
                 "ReflectionMethod::createFromMethodName() instead");
        if (cx->exception) return;
    }
    if (name) {
        bind_method(cx, self, owner, name);
    } else if (zl_is(owner, ZL_OBJECT)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "cannot be null when argument #1 ($objectOrMethod) is an object");
    } else {
        bind_qualified_method(cx, self, owner.string);
    }
}

//@ static function ReflectionMethod::createFromMethodName(string $method): static
static zl_object *method_create_from_name(zl_context *cx, zl_string *text) {
    zl_object *object = zl_object_new(cx, zl_frame_called_class(cx->frame));
    if (object) bind_qualified_method(cx, object, text);
    return object;
}

//@ function ReflectionMethod::__toString(): string
static zl_string *method_to_string(zl_context *cx, zl_object *self) {
    return describe(cx, self);
}

//@ function ReflectionMethod::isPublic(): ~bool
static bool method_is_public(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_PUBLIC);
}

//@ function ReflectionMethod::isPrivate(): ~bool
static bool method_is_private(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_PRIVATE);
}

//@ function ReflectionMethod::isProtected(): ~bool
static bool method_is_protected(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_PROTECTED);
}

//@ function ReflectionMethod::isAbstract(): ~bool
static bool method_is_abstract(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_ABSTRACT);
}

//@ function ReflectionMethod::isFinal(): ~bool
static bool method_is_final(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FINAL);
}

//@ function ReflectionMethod::isConstructor(): ~bool
static bool method_is_constructor(zl_context *cx, zl_object *self) {
    return zl_string_is_folded(subject_name(cx, self), "__construct");
}

//@ function ReflectionMethod::isDestructor(): ~bool
static bool method_is_destructor(zl_context *cx, zl_object *self) {
    return zl_string_is_folded(subject_name(cx, self), "__destruct");
}

// False on an exception. `object` is not NULL unless the method is static.
static bool bind_to_object(zl_context *cx, zl_object *self, zl_object *object, zl_callable *callable) {
    const zl_function *method = zl_subject_function(cx, self);
    *callable = (zl_callable){method, .called_class = zl_reflector_of(self)->class};
    if (method->flags & ZL_STATIC) return true;
    if (!object || !zl_class_is(object->class, method->scope)) {
        zl_reflection_throw(cx, 0, "Given object is not an instance of the class this method was declared in");
        return false;
    }
    bool is_invoke = object->class == ZL_CLASS(cx, Closure) && zl_string_is(method->name, "__invoke");
    *callable = is_invoke ? *closure_callable(object) : (zl_callable){method, object, object->class};
    return true;
}

//@ function ReflectionMethod::getClosure(?object $object = null): ~Closure
static zl_object *method_get_closure(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_function *method = zl_subject(cx, self);
    if (!method) return NULL;
    if (!object && !(method->flags & ZL_STATIC)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot be null for non-static methods");
        return NULL;
    }
    zl_callable callable;
    if (!bind_to_object(cx, self, object, &callable)) return NULL;
    if (!callable.this && !callable.closure) callable.called_class = method->scope;
    return callable.closure ? zl_object_retain(callable.closure) : zl_closure_from_callable(cx, &callable);
}

//@ function ReflectionMethod::getModifiers(): ~int
static int64_t method_get_modifiers(zl_context *cx, zl_object *self) {
    return zl_subject_function(cx, self)->flags & (ZL_VISIBILITY | ZL_STATIC | ZL_ABSTRACT | ZL_FINAL);
}

static zl_value call_method(zl_context *cx, zl_object *self, zl_object *object, zl_arguments arguments,
                            zl_array *more) {
    const zl_function *method = zl_subject_function(cx, self);
    const char *class_name = method->scope->name->bytes;
    if (method->flags & ZL_ABSTRACT) {
        zl_reflection_throw(cx, 0, "Trying to invoke abstract method %s::%s()", class_name, method->name->bytes);
    } else if (!object && !(method->flags & ZL_STATIC)) {
        zl_reflection_throw(cx, 0, "Trying to invoke non static method %s::%s() without an object", class_name,
                            method->name->bytes);
    }
    zl_callable callable;
    if (cx->exception || !bind_to_object(cx, self, object, &callable)) return zl_undefined();
    return zl_call_with(cx, &callable, arguments.count, arguments.values, more);
}

//@ named function ReflectionMethod::invoke(?object $object, mixed ...$args): ~mixed
static zl_value method_invoke(zl_context *cx, zl_object *self, zl_object *object, zl_arguments arguments) {
    return call_method(cx, self, object, arguments, zl_frame_named_arguments(cx->frame));
}

//@ function ReflectionMethod::invokeArgs(?object $object, array $args): ~mixed
static zl_value method_invoke_args(zl_context *cx, zl_object *self, zl_object *object, zl_array *arguments) {
    return call_method(cx, self, object, (zl_arguments){0}, arguments);
}

//@ function ReflectionMethod::getDeclaringClass(): ~ReflectionClass
static zl_object *method_get_declaring_class(zl_context *cx, zl_object *self) {
    return zl_reflect_class(cx, zl_subject_function(cx, self)->scope);
}

//@ function ReflectionMethod::getPrototype(): ~ReflectionMethod
static zl_object *method_get_prototype(zl_context *cx, zl_object *self) {
    const zl_function *method = zl_subject(cx, self);
    if (!method) return NULL;
    if (method->prototype) return zl_reflect_method(cx, method->prototype->scope, method->prototype, NULL);
    zl_reflection_throw(cx, 0, "Method %s::%s does not have a prototype", zl_reflector_of(self)->class->name->bytes,
                        method->name->bytes);
    return NULL;
}

//@ function ReflectionMethod::hasPrototype(): bool
static bool method_has_prototype(zl_context *cx, zl_object *self) {
    return zl_subject_function(cx, self)->prototype;
}
