// Asking about classes and objects.
#include "vm/builtin.h"

#include "code/catalog.h"
#include "code/link.h"
#include "vm/lazy.h"
#include "vm/runtime.h"

static zl_string *name_of(const zl_class *class) {
    return class ? class->name : NULL;
}

static const zl_class *scope_without_argument(zl_context *cx) {
    zl_raise(cx, ZL_E_DEPRECATED, "Calling %s() without arguments is deprecated", cx->frame->function->name->bytes);
    return zl_current_scope(cx);
}

// NULL for any other value, or a class that does not exist.
static const zl_class *class_of(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_OBJECT)) return value.object->class;
    return zl_is(value, ZL_STRING) ? zl_load_class(cx, value.string) : NULL;
}

static const zl_class *required_class_of(zl_context *cx, zl_value value) {
    const zl_class *class = class_of(cx, value);
    if (!class && !cx->exception) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be an object or a valid class name, %s given",
                          zl_value_name(value));
    }
    return class;
}

static const zl_class *optional_class_of(zl_context *cx, zl_value value) {
    if (!zl_accepts(ZL_TYPE_OBJECT | ZL_TYPE_STRING, value)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type object|string, %s given", zl_value_name(value));
    }
    return class_of(cx, value);
}

//@ function get_class(object $object = UNKNOWN): string
static zl_string *fn_get_class(zl_context *cx, zl_value object) {
    if (zl_is_defined(object)) return object.object->class->name;
    if (zl_current_scope(cx)) return name_of(scope_without_argument(cx));
    zl_throw(cx, ZL_ERROR, "get_class() without arguments must be called from within a class");
    return NULL;
}

//@ function get_called_class(): string
static zl_string *fn_get_called_class(zl_context *cx) {
    const zl_frame *frame = cx->frame;
    while (frame && zl_function_is_builtin(frame->function) && !frame->function->scope) {
        frame = frame->caller;
    }
    const zl_class *class = frame ? zl_frame_called_class(frame) : NULL;
    if (!class) zl_throw(cx, ZL_ERROR, "get_called_class() must be called from within a class");
    return name_of(class);
}

//@ function get_parent_class(#[Unchecked] object|string $object_or_class = UNKNOWN): string|false
static zl_string *fn_get_parent_class(zl_context *cx, zl_value subject) {
    const zl_class *class = zl_is_defined(subject) ? required_class_of(cx, subject) : scope_without_argument(cx);
    return class ? name_of(class->parent) : NULL;
}

static bool descends_from(zl_context *cx, zl_value subject, zl_string *name, bool allow_string, bool or_same) {
    const zl_class *class = allow_string || zl_is(subject, ZL_OBJECT) ? class_of(cx, subject) : NULL;
    const zl_class *ancestor = class ? zl_find_class(cx, name) : NULL;
    return ancestor && (or_same || class != ancestor) && zl_class_is(class, ancestor);
}

//@ function is_subclass_of(mixed $object_or_class, string $class, bool $allow_string = true): bool
static bool fn_is_subclass_of(zl_context *cx, zl_value subject, zl_string *name, bool allow_string) {
    return descends_from(cx, subject, name, allow_string, false);
}

//@ function is_a(mixed $object_or_class, string $class, bool $allow_string = false): bool
static bool fn_is_a(zl_context *cx, zl_value subject, zl_string *name, bool allow_string) {
    return descends_from(cx, subject, name, allow_string, true);
}

static void add_class_variables(zl_context *cx, zl_array *variables, const zl_class *class, uint32_t static_flag) {
    const zl_class *scope = zl_current_scope(cx);
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = entry->item;
        if ((property->flags & (ZL_STATIC | ZL_VIRTUAL)) != static_flag) continue;
        if (!zl_is_visible(property->flags, property->owner, scope) || cx->exception) continue;
        zl_value value = zl_initializer_is_present(&property->default_value)
                             ? zl_evaluate(cx, &property->default_value, property->owner)
                             : zl_null();
        if (zl_is_defined(value)) zl_array_set(cx, variables, property->name, value);
    }
}

//@ function get_class_vars(string $class): array
static zl_array *fn_get_class_vars(zl_context *cx, zl_string *name) {
    const zl_class *class = zl_load_class(cx, name);
    if (!class && !cx->exception)
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid class name, %s given", name->bytes);
    if (!class || !zl_class_initialize(cx, class)) return NULL;
    zl_array *variables = zl_array_new_map(cx, class->properties.count);
    add_class_variables(cx, variables, class, 0);
    add_class_variables(cx, variables, class, ZL_STATIC);
    return variables;
}

//@ function get_object_vars(object $object): array
static zl_array *fn_get_object_vars(zl_context *cx, zl_object *object) {
    return zl_visible_properties(cx, object, zl_current_scope(cx));
}

//@ function get_mangled_object_vars(object $object): array
static zl_array *fn_get_mangled_object_vars(zl_context *cx, zl_object *object) {
    return zl_properties_to_array(cx, zl_standard_properties(cx, zl_lazy_innermost(cx, object)));
}

//@ function get_class_methods(#[Unchecked] object|string $object_or_class): array
static zl_array *fn_get_class_methods(zl_context *cx, zl_value subject) {
    const zl_class *class = required_class_of(cx, subject);
    if (!class) return NULL;
    const zl_class *scope = zl_current_scope(cx);
    zl_array *names = zl_array_new(cx, class->methods.count);
    ZL_TABLE_EACH (&class->methods, entry) {
        const zl_function *method = entry->item;
        if (zl_method_is_visible(method, scope)) zl_array_push(cx, names, zl_string_value(method->name));
    }
    return names;
}

//@ function method_exists($object_or_class, string $method): bool
static bool fn_method_exists(zl_context *cx, zl_value subject, zl_string *name) {
    const zl_class *class = optional_class_of(cx, subject);
    if (!class) return false;
    const zl_function *method = zl_method_for_scope(cx, class, name, NULL);
    if (method) return zl_is(subject, ZL_OBJECT) || !(method->flags & ZL_PRIVATE) || method->scope == class;
    if (zl_string_is_folded(name, "__invoke") && class == ZL_CLASS(cx, Closure)) return true;
    if (!zl_is(subject, ZL_OBJECT) || !class->handlers->method_delegate) return false;
    zl_object *delegate = class->handlers->method_delegate(cx, subject.object);
    return delegate && zl_table_find_folded(cx, &delegate->class->methods, name);
}

//@ function property_exists($object_or_class, string $property): bool
static bool fn_property_exists(zl_context *cx, zl_value subject, zl_string *name) {
    const zl_class *class = optional_class_of(cx, subject);
    if (!class) return false;
    const zl_property *property = zl_table_find(&class->properties, name);
    if (property && (!(property->flags & ZL_PRIVATE) || property->owner == class)) return true;
    return zl_is(subject, ZL_OBJECT) &&
           zl_has_property(cx, subject.object, name, zl_current_scope(cx), ZL_PRESENCE_EXISTS);
}

enum { KIND_FLAGS = ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT };

static bool exists(zl_context *cx, zl_string *name, bool autoload, uint32_t mask, uint32_t flags) {
    const zl_class *class = autoload ? zl_load_class(cx, name) : zl_find_class(cx, name);
    return class && (class->flags & mask) == flags;
}

//@ function class_exists(string $class, bool $autoload = true): bool
static bool fn_class_exists(zl_context *cx, zl_string *name, bool autoload) {
    return exists(cx, name, autoload, KIND_FLAGS, 0);
}

//@ function interface_exists(string $interface, bool $autoload = true): bool
static bool fn_interface_exists(zl_context *cx, zl_string *name, bool autoload) {
    return exists(cx, name, autoload, KIND_FLAGS, ZL_CLASS_INTERFACE);
}

//@ function trait_exists(string $trait, bool $autoload = true): bool
static bool fn_trait_exists(zl_context *cx, zl_string *name, bool autoload) {
    return exists(cx, name, autoload, KIND_FLAGS, ZL_CLASS_TRAIT);
}

//@ function enum_exists(string $enum, bool $autoload = true): bool
static bool fn_enum_exists(zl_context *cx, zl_string *name, bool autoload) {
    return exists(cx, name, autoload, ZL_CLASS_ENUM, ZL_CLASS_ENUM);
}

//@ function class_alias(string $class, string $alias, bool $autoload = true): bool
static bool fn_class_alias(zl_context *cx, zl_string *name, zl_string *alias, bool autoload) {
    const zl_class *class = autoload ? zl_load_class(cx, name) : zl_find_class(cx, name);
    if (!class) {
        if (!cx->exception) zl_raise(cx, ZL_E_WARNING, "Class \"%s\" not found", name->bytes);
        return false;
    }
    if (zl_is_reserved_class_name(alias))
        zl_fatal(cx, "Cannot use \"%s\" as a class alias as it is reserved", alias->bytes);
    if (zl_string_is(alias, "_")) zl_raise(cx, ZL_E_DEPRECATED, "Using \"_\" as a class alias is deprecated since 8.4");
    if (!zl_find_class(cx, alias) && !zl_class_is_being_declared(cx, alias)) {
        zl_define_name(cx, ZL_SYMBOL_CLASS, alias, class);
        return true;
    }
    zl_string *message = zl_redeclaration_message(cx, class, alias);
    zl_raise_at(cx, ZL_E_WARNING, NULL, 0, message);
    zl_string_release(cx, message);
    return false;
}

static zl_array *declared_names(zl_context *cx, uint32_t kind) {
    const zl_native_list *builtins = &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CLASS];
    zl_array *names = zl_array_new(cx, 0);
    for (uint32_t i = 0; i < builtins->count && kind != ZL_CLASS_TRAIT; i++) {
        const zl_class *class = zl_builtin_class(cx, builtins->entries[i].item);
        if ((class->flags & KIND_FLAGS) == kind) zl_array_push(cx, names, zl_string_value(class->name));
    }
    size_t count;
    const zl_definition *definitions = zl_user_definitions(cx, ZL_SYMBOL_CLASS, &count);
    for (size_t i = 0; i < count; i++) {
        const zl_class *class = definitions[i].item;
        if ((class->flags & KIND_FLAGS) != kind) continue;
        bool is_alias = !zl_string_equals_folded(definitions[i].key, class->name);
        zl_array_push(cx, names, zl_retain(zl_string_value(is_alias ? definitions[i].key : class->name)));
    }
    return names;
}

//@ function get_declared_classes(): array
static zl_array *fn_get_declared_classes(zl_context *cx) {
    return declared_names(cx, 0);
}

//@ function get_declared_traits(): array
static zl_array *fn_get_declared_traits(zl_context *cx) {
    return declared_names(cx, ZL_CLASS_TRAIT);
}

//@ function get_declared_interfaces(): array
static zl_array *fn_get_declared_interfaces(zl_context *cx) {
    return declared_names(cx, ZL_CLASS_INTERFACE);
}
