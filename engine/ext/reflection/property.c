// ReflectionProperty.
#include "ext/reflection/reflection.h"

#include "vm/lazy.h"

// Stands for every property that no class declares.
static const zl_property dynamic_property = {.flags = ZL_PUBLIC, .accepts = ZL_TYPE_MIXED};

static zl_reflector reflector_for(const zl_class *class, zl_string *name, const zl_property *property) {
    return (zl_reflector){property ?: &dynamic_property, property ? property->owner : class,
                          zl_retain(zl_string_value(name))};
}

zl_object *zl_reflect_property(zl_context *cx, const zl_class *class, zl_string *name, const zl_property *property) {
    zl_reflector reflector = reflector_for(class, name, property);
    return zl_reflector_new(cx, ZL_CLASS(cx, ReflectionProperty), reflector, name, reflector.class->name);
}

uint32_t zl_property_modifiers(const zl_property *property) {
    return property->flags &
           (ZL_VISIBILITY | ZL_SET_VISIBILITY | ZL_STATIC | ZL_READONLY | ZL_ABSTRACT | ZL_VIRTUAL | ZL_FINAL);
}

static const zl_property *property_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: &dynamic_property;
}

static zl_string *name_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ? zl_reflector_of(self)->held.string : zl_empty_string();
}

static const zl_class *owner_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ? zl_reflector_of(self)->class : ZL_CLASS(cx, stdClass);
}

//@ const int ReflectionProperty::IS_STATIC = ZL_STATIC
//@ const int ReflectionProperty::IS_READONLY = ZL_READONLY
//@ const int ReflectionProperty::IS_PUBLIC = ZL_PUBLIC
//@ const int ReflectionProperty::IS_PROTECTED = ZL_PROTECTED
//@ const int ReflectionProperty::IS_PRIVATE = ZL_PRIVATE
//@ const int ReflectionProperty::IS_ABSTRACT = ZL_ABSTRACT
//@ const int ReflectionProperty::IS_PROTECTED_SET = ZL_PROTECTED_SET
//@ const int ReflectionProperty::IS_PRIVATE_SET = ZL_PRIVATE_SET
//@ const int ReflectionProperty::IS_VIRTUAL = ZL_VIRTUAL
//@ const int ReflectionProperty::IS_FINAL = ZL_FINAL
//@ public string ReflectionProperty::$name
//@ public string ReflectionProperty::$class

bool zl_has_dynamic_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_array *properties = zl_reflected_properties(cx, object);
    bool found = zl_array_find(properties, name);
    zl_array_release(cx, properties);
    return found;
}

//@ function ReflectionProperty::__construct(object|string $class, string $property)
static void property_construct(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    const zl_class *class = zl_class_argument(cx, owner, 0);
    if (!class) return;
    const zl_property *property = zl_table_find(&class->properties, name);
    if (property ? !zl_is_member_of(property->flags, property->owner, class)
                 : !zl_is(owner, ZL_OBJECT) || !zl_has_dynamic_property(cx, owner.object, name)) {
        zl_reflection_throw(cx, 0, "Property %s::$%s does not exist", class->name->bytes, name->bytes);
        return;
    }
    zl_reflector reflector = reflector_for(class, name, property);
    zl_reflector_set(cx, self, reflector, name, reflector.class->name);
}

//@ function ReflectionProperty::__toString(): string
static zl_string *property_to_string(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    const zl_property *property = property_of(cx, self);
    zl_describe_property(&description, property->owner ? property : NULL, name_of(cx, self));
    return zl_description_finish(&description);
}

//@ function ReflectionProperty::getName(): ~string
static zl_string *property_get_name(zl_context *cx, zl_object *self) {
    return zl_string_retain(name_of(cx, self));
}

//@ function ReflectionProperty::getMangledName(): string
static zl_string *property_get_mangled_name(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->mangled_name ?: property_get_name(cx, self);
}

static bool check_instance(zl_context *cx, zl_object *self, const zl_object *object) {
    if (!object) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be provided for instance properties");
    } else if (!zl_class_is(object->class, owner_of(cx, self))) {
        zl_reflection_throw(cx, 0, "Given object is not an instance of the class this property was declared in");
    }
    return !cx->exception;
}

static zl_value static_value_of(zl_context *cx, const zl_property *property) {
    const zl_value *slot = zl_static_property_slot(cx, property);
    if (slot && !zl_is_defined(*slot)) {
        zl_throw(cx, ZL_ERROR, "Typed static property %s::$%s must not be accessed before initialization",
                 property->owner->name->bytes, property->name->bytes);
    }
    return cx->exception ? zl_undefined() : zl_retain(zl_deref(*slot));
}

//@ function ReflectionProperty::getValue(?object $object = null): ~mixed
static zl_value property_get_value(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_property *property = property_of(cx, self);
    if (property->flags & ZL_STATIC) return static_value_of(cx, property);
    if (cx->exception || !check_instance(cx, self, object)) return zl_undefined();
    zl_string *name = property_get_name(cx, self);
    zl_value value = zl_read_property(cx, object, name, owner_of(cx, self), ZL_ACCESS_READ);
    zl_string_release(cx, name);
    return value;
}

static void write_to_object(zl_context *cx, zl_object *self, zl_object *object, zl_value value) {
    zl_string *name = property_get_name(cx, self);
    if (!cx->exception) zl_write_property(cx, object, name, owner_of(cx, self), value);
    zl_string_release(cx, name);
}

static void write_static(zl_context *cx, const zl_property *property, zl_value first, zl_value second) {
    if (!zl_is_defined(second)) {
        zl_raise(cx, ZL_E_DEPRECATED, "Calling ReflectionProperty::setValue() with a single argument is deprecated");
    } else if (!zl_accepts(ZL_TYPE_NULL | ZL_TYPE_OBJECT, first)) {
        zl_raise(
            cx, ZL_E_DEPRECATED,
            "Calling ReflectionProperty::setValue() with a 1st argument which is not null or an object is deprecated");
    }
    if (!cx->exception) zl_write_static_property(cx, property, zl_is_defined(second) ? second : first, false);
}

//@ function ReflectionProperty::setValue(mixed $objectOrValue, mixed $value = UNKNOWN): ~void
static void property_set_value(zl_context *cx, zl_object *self, zl_value object, zl_value value) {
    const zl_property *property = property_of(cx, self);
    if (property->flags & ZL_STATIC) {
        write_static(cx, property, object, value);
    } else if (!zl_is_defined(value)) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "ReflectionProperty::setValue() expects exactly 2 arguments, 1 given");
    } else if (!zl_is(object, ZL_OBJECT)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type object, %s given", zl_value_name(object));
    } else {
        write_to_object(cx, self, object.object, value);
    }
}

// The property as the object's class has it, which may have redeclared it.
static const zl_property *effective_property(zl_context *cx, zl_object *self, const zl_object *object) {
    const zl_property *property = property_of(cx, self);
    if (property->flags & ZL_PRIVATE) return property;
    return zl_table_find(&object->class->properties, name_of(cx, self)) ?: property;
}

// NULL on an exception.
static const zl_property *raw_property(zl_context *cx, zl_object *self, const zl_object *object, const char *access) {
    const zl_property *property = effective_property(cx, self, object);
    if (property->flags & ZL_STATIC) {
        zl_reflection_throw(cx, 0, "May not use %s on static properties", cx->frame->function->name->bytes);
    } else if (check_instance(cx, self, object) && property->flags & ZL_VIRTUAL && zl_property_has_hooks(property)) {
        zl_throw(cx, ZL_ERROR, "Must not %s virtual property %s::$%s", access, object->class->name->bytes,
                 property->name->bytes);
    }
    return cx->exception ? NULL : property;
}

//@ function ReflectionProperty::getRawValue(object $object): mixed
static zl_value property_get_raw_value(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_property *property = raw_property(cx, self, object, "read from");
    if (property && !zl_property_has_hooks(property)) return property_get_value(cx, self, object);
    return property ? zl_read_backing(cx, object, property) : zl_undefined();
}

//@ function ReflectionProperty::setRawValue(object $object, mixed $value): void
static void property_set_raw_value(zl_context *cx, zl_object *self, zl_object *object, zl_value value) {
    const zl_property *property = raw_property(cx, self, object, "write to");
    if (property && !zl_property_has_hooks(property)) {
        write_to_object(cx, self, object, value);
    } else if (property) {
        zl_release(cx, zl_write_backing(cx, object, property, value));
    }
}

static bool check_owner_argument(zl_context *cx, zl_object *self, const zl_object *object) {
    const zl_class *owner = owner_of(cx, self);
    if (!cx->exception && !zl_class_is(object->class, owner)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type %s, %s given", owner->name->bytes,
                          object->class->name->bytes);
    }
    return !cx->exception;
}

// An undefined value stands for the default.
static void set_without_waking(zl_context *cx, zl_object *self, zl_object *object, zl_value value) {
    if (!check_owner_argument(cx, self, object)) return;
    const char *method = cx->frame->function->name->bytes;
    object = zl_lazy_innermost(cx, object);
    const zl_property *property = effective_property(cx, self, object);
    const char *kind = !property->owner               ? "dynamic"
                       : property->flags & ZL_STATIC  ? "static"
                       : property->flags & ZL_VIRTUAL ? "virtual"
                                                      : NULL;
    if (kind) {
        const zl_class *class = property->owner ?: owner_of(cx, self);
        zl_reflection_throw(cx, 0, "Can not use %s on %s property %s::$%s", method, kind, class->name->bytes,
                            name_of(cx, self)->bytes);
    } else if (object->class->handlers->write_property) {
        zl_reflection_throw(cx, 0, "Can not use %s on internal class %s", method, object->class->name->bytes);
    } else if (object->slots[property->slot].tag & ZL_SLOT_LAZY) {
        zl_lazy_set_property(cx, object, property, value);
    } else if (zl_is_defined(value)) {
        property_set_raw_value(cx, self, object, value);
    }
}

//@ function ReflectionProperty::setRawValueWithoutLazyInitialization(object $object, mixed $value): void
static void property_set_raw_value_lazily(zl_context *cx, zl_object *self, zl_object *object, zl_value value) {
    set_without_waking(cx, self, object, value);
}

//@ function ReflectionProperty::skipLazyInitialization(object $object): void
static void property_skip_lazy_initialization(zl_context *cx, zl_object *self, zl_object *object) {
    set_without_waking(cx, self, object, zl_undefined());
}

//@ function ReflectionProperty::isLazy(object $object): bool
static bool property_is_lazy(zl_context *cx, zl_object *self, zl_object *object) {
    if (!check_owner_argument(cx, self, object)) return false;
    object = zl_lazy_innermost(cx, object);
    const zl_property *property = effective_property(cx, self, object);
    return property->owner && !(property->flags & (ZL_STATIC | ZL_VIRTUAL)) &&
           object->slots[property->slot].tag & ZL_SLOT_LAZY;
}

//@ function ReflectionProperty::isInitialized(?object $object = null): ~bool
static bool property_is_initialized(zl_context *cx, zl_object *self, zl_object *object) {
    const zl_property *property = property_of(cx, self);
    if (property->flags & ZL_STATIC) {
        const zl_value *slot = zl_static_property_slot(cx, property);
        return slot && zl_is_defined(*slot);
    }
    if (cx->exception || !check_instance(cx, self, object)) return false;
    zl_string *name = property_get_name(cx, self);
    bool exists = zl_has_property(cx, object, name, owner_of(cx, self), ZL_PRESENCE_EXISTS);
    zl_string_release(cx, name);
    return exists;
}

//@ function ReflectionProperty::isPublic(): ~bool
static bool property_is_public(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PUBLIC;
}

//@ function ReflectionProperty::isPrivate(): ~bool
static bool property_is_private(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PRIVATE;
}

//@ function ReflectionProperty::isProtected(): ~bool
static bool property_is_protected(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PROTECTED;
}

//@ function ReflectionProperty::isPrivateSet(): bool
static bool property_is_private_set(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PRIVATE_SET;
}

//@ function ReflectionProperty::isProtectedSet(): bool
static bool property_is_protected_set(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PROTECTED_SET;
}

//@ function ReflectionProperty::isStatic(): ~bool
static bool property_is_static(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_STATIC;
}

//@ function ReflectionProperty::isReadOnly(): bool
static bool property_is_read_only(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_READONLY;
}

//@ function ReflectionProperty::isDefault(): ~bool
static bool property_is_default(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->owner;
}

//@ function ReflectionProperty::isDynamic(): bool
static bool property_is_dynamic(zl_context *cx, zl_object *self) {
    return !property_of(cx, self)->owner;
}

//@ function ReflectionProperty::isAbstract(): bool
static bool property_is_abstract(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_ABSTRACT;
}

//@ function ReflectionProperty::isVirtual(): bool
static bool property_is_virtual(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_VIRTUAL;
}

//@ function ReflectionProperty::isPromoted(): bool
static bool property_is_promoted(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_PROMOTED;
}

//@ function ReflectionProperty::getModifiers(): ~int
static int64_t property_get_modifiers(zl_context *cx, zl_object *self) {
    return zl_property_modifiers(property_of(cx, self));
}

//@ function ReflectionProperty::getDeclaringClass(): ~ReflectionClass
static zl_object *property_get_declaring_class(zl_context *cx, zl_object *self) {
    return zl_reflect_class(cx, owner_of(cx, self));
}

//@ function ReflectionProperty::getDocComment(): ~string|false
static zl_string *property_get_doc_comment(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->origin.doc_comment;
}

//@ function ReflectionProperty::getType(): ~?ReflectionType
static zl_object *property_get_type(zl_context *cx, zl_object *self) {
    return zl_reflect_type(cx, &property_of(cx, self)->type);
}

//@ function ReflectionProperty::getSettableType(): ?ReflectionType
static zl_object *property_get_settable_type(zl_context *cx, zl_object *self) {
    const zl_property *property = property_of(cx, self);
    if (property->hooks[ZL_HOOK_SET]) return zl_reflect_type(cx, &property->hooks[ZL_HOOK_SET]->parameters[0].type);
    return zl_reflect_type(cx, property->flags & ZL_VIRTUAL ? &(zl_type){ZL_TYPE_NEVER} : &property->type);
}

//@ function ReflectionProperty::hasType(): ~bool
static bool property_has_type(zl_context *cx, zl_object *self) {
    return zl_type_is_declared(&property_of(cx, self)->type);
}

bool zl_property_has_default(const zl_property *property) {
    if (zl_initializer_is_present(&property->default_value)) return true;
    return property->owner && !(property->flags & (ZL_VIRTUAL | ZL_PROMOTED)) && !zl_type_is_declared(&property->type);
}

//@ function ReflectionProperty::hasDefaultValue(): bool
static bool property_has_default_value(zl_context *cx, zl_object *self) {
    return zl_property_has_default(property_of(cx, self));
}

//@ function ReflectionProperty::getDefaultValue(): ~mixed
static zl_value property_get_default_value(zl_context *cx, zl_object *self) {
    const zl_property *property = property_of(cx, self);
    if (zl_initializer_is_present(&property->default_value))
        return zl_evaluate(cx, &property->default_value, property->owner);
    if (!cx->exception && !zl_property_has_default(property)) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "ReflectionProperty::getDefaultValue() for a property without a default value is deprecated, use "
                 "ReflectionProperty::hasDefaultValue() to check if the default value exists");
    }
    return zl_null();
}

//@ function ReflectionProperty::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *property_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    const zl_property *property = property_of(cx, self);
    return zl_reflect_attributes(cx, property->origin.attributes, ZL_TARGET_PROPERTY, property->owner, name, flags);
}

//@ function ReflectionProperty::hasHooks(): bool
static bool property_has_hooks(zl_context *cx, zl_object *self) {
    return zl_property_has_hooks(property_of(cx, self));
}

//@ function ReflectionProperty::getHooks(): array
static zl_array *property_get_hooks(zl_context *cx, zl_object *self) {
    zl_array *hooks = zl_array_new_map(cx, ZL_HOOK_COUNT);
    for (zl_hook_kind kind = 0; kind < ZL_HOOK_COUNT; kind++) {
        const zl_function *hook = property_of(cx, self)->hooks[kind];
        zl_string *key = kind == ZL_HOOK_GET ? ZL_STR("get") : ZL_STR("set");
        if (hook) zl_array_set(cx, hooks, key, zl_object_value(zl_reflect_method(cx, hook->scope, hook, NULL)));
    }
    return hooks;
}

static const zl_function *hook_of(zl_context *cx, zl_object *self, const zl_object *type) {
    return property_of(cx, self)->hooks[zl_string_is(type->slots[0].string, "Get") ? ZL_HOOK_GET : ZL_HOOK_SET];
}

//@ function ReflectionProperty::hasHook(PropertyHookType $type): bool
static bool property_has_hook(zl_context *cx, zl_object *self, zl_object *type) {
    return hook_of(cx, self, type);
}

//@ function ReflectionProperty::getHook(PropertyHookType $type): ?ReflectionMethod
static zl_object *property_get_hook(zl_context *cx, zl_object *self, zl_object *type) {
    const zl_function *hook = hook_of(cx, self, type);
    return hook ? zl_reflect_method(cx, hook->scope, hook, NULL) : NULL;
}

//@ function ReflectionProperty::isFinal(): bool
static bool property_is_final(zl_context *cx, zl_object *self) {
    return property_of(cx, self)->flags & ZL_FINAL;
}
