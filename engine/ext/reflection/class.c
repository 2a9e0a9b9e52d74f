// ReflectionClass and its subclasses: what a class is, and making its instances. See also class_members.c.
#include "ext/reflection/reflection.h"

#include "vm/lazy.h"

zl_object *zl_reflect_class(zl_context *cx, const zl_class *class) {
    const zl_class *kind = class->flags & ZL_CLASS_ENUM ? ZL_CLASS(cx, ReflectionEnum) : ZL_CLASS(cx, ReflectionClass);
    return zl_reflector_new(cx, kind, (zl_reflector){class}, class->name, NULL);
}

static bool has_flag(zl_context *cx, zl_object *self, uint32_t flag) {
    return zl_subject_class(cx, self)->flags & flag;
}

static const zl_origin *origin_of(zl_context *cx, zl_object *self) {
    return &zl_subject_class(cx, self)->declaration->origin;
}

static bool is_public_or_absent(const zl_function *method) {
    return !method || method->flags & ZL_PUBLIC;
}

//@ const int ReflectionClass::IS_IMPLICIT_ABSTRACT = 16
//@ const int ReflectionClass::IS_EXPLICIT_ABSTRACT = ZL_ABSTRACT
//@ const int ReflectionClass::IS_FINAL = ZL_FINAL
//@ const int ReflectionClass::IS_READONLY = ZL_READONLY_CLASS_MODIFIER
//@ const int ReflectionClass::SKIP_INITIALIZATION_ON_SERIALIZE = ZL_LAZY_SKIP_ON_SERIALIZE
//@ const int ReflectionClass::SKIP_DESTRUCTOR = ZL_LAZY_SKIP_DESTRUCTOR
//@ public string ReflectionClass::$name

//@ function ReflectionClass::__construct(object|string $objectOrClass)
static void class_construct(zl_context *cx, zl_object *self, zl_value subject) {
    const zl_class *class = zl_class_argument(cx, subject, -1);
    if (class) zl_reflector_set(cx, self, (zl_reflector){class}, class->name, NULL);
}

//@ function ReflectionObject::__construct(object $object)
static void object_construct(zl_context *cx, zl_object *self, zl_object *object) {
    zl_reflector reflector = {object->class, .held = zl_retain(zl_object_value(object))};
    zl_reflector_set(cx, self, reflector, object->class->name, NULL);
}

//@ function ReflectionClass::__toString(): string
static zl_string *class_to_string(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    zl_describe_class(&description, zl_subject_class(cx, self), zl_held_object(self));
    return zl_description_finish(&description);
}

//@ function ReflectionClass::getName(): ~string
static zl_string *class_get_name(zl_context *cx, zl_object *self) {
    return zl_subject_class(cx, self)->name;
}

//@ function ReflectionClass::isInternal(): ~bool
static bool class_is_internal(zl_context *cx, zl_object *self) {
    return !origin_of(cx, self)->file;
}

//@ function ReflectionClass::isUserDefined(): ~bool
static bool class_is_user_defined(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->file;
}

//@ function ReflectionClass::isAnonymous(): ~bool
static bool class_is_anonymous(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_CLASS_ANONYMOUS);
}

//@ function ReflectionClass::isInstantiable(): ~bool
static bool class_is_instantiable(zl_context *cx, zl_object *self) {
    return !has_flag(cx, self, ZL_CLASS_NOT_INSTANTIABLE) &&
           is_public_or_absent(zl_subject_class(cx, self)->magic[ZL_MAGIC_CONSTRUCT]);
}

//@ function ReflectionClass::isCloneable(): ~bool
static bool class_is_cloneable(zl_context *cx, zl_object *self) {
    return !has_flag(cx, self, ZL_CLASS_NOT_INSTANTIABLE | ZL_CLASS_NOT_CLONEABLE) &&
           is_public_or_absent(zl_subject_class(cx, self)->magic[ZL_MAGIC_CLONE]);
}

//@ function ReflectionClass::getFileName(): ~string|false
static zl_string *class_get_file_name(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->file;
}

//@ function ReflectionClass::getStartLine(): ~int|false
static zl_value class_get_start_line(zl_context *cx, zl_object *self) {
    return zl_line_or_false(origin_of(cx, self), origin_of(cx, self)->line);
}

//@ function ReflectionClass::getEndLine(): ~int|false
static zl_value class_get_end_line(zl_context *cx, zl_object *self) {
    return zl_line_or_false(origin_of(cx, self), origin_of(cx, self)->end_line);
}

//@ function ReflectionClass::getDocComment(): ~string|false
static zl_string *class_get_doc_comment(zl_context *cx, zl_object *self) {
    return origin_of(cx, self)->doc_comment;
}

static zl_array *reflect_classes(zl_context *cx, const zl_class *const *classes, uint32_t count, bool only_names) {
    zl_array *result = zl_array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        if (only_names) {
            zl_array_push(cx, result, zl_string_value(classes[i]->name));
        } else {
            zl_array_set(cx, result, classes[i]->name, zl_object_value(zl_reflect_class(cx, classes[i])));
        }
    }
    return result;
}

static zl_array *list_interfaces(zl_context *cx, const zl_class *class, bool only_names) {
    return reflect_classes(cx, class->interfaces, class->interface_count, only_names);
}

static zl_array *list_traits(zl_context *cx, const zl_class *class, bool only_names) {
    return reflect_classes(cx, class->traits, class->declaration->trait_count, only_names);
}

//@ function ReflectionClass::getInterfaces(): ~array
static zl_array *class_get_interfaces(zl_context *cx, zl_object *self) {
    return list_interfaces(cx, zl_subject_class(cx, self), false);
}

//@ function ReflectionClass::getInterfaceNames(): ~array
static zl_array *class_get_interface_names(zl_context *cx, zl_object *self) {
    return list_interfaces(cx, zl_subject_class(cx, self), true);
}

//@ function ReflectionClass::isInterface(): ~bool
static bool class_is_interface(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_CLASS_INTERFACE);
}

//@ function ReflectionClass::getTraits(): ~array
static zl_array *class_get_traits(zl_context *cx, zl_object *self) {
    return list_traits(cx, zl_subject_class(cx, self), false);
}

//@ function ReflectionClass::getTraitNames(): ~array
static zl_array *class_get_trait_names(zl_context *cx, zl_object *self) {
    return list_traits(cx, zl_subject_class(cx, self), true);
}

//@ function ReflectionClass::getTraitAliases(): ~array
static zl_array *class_get_trait_aliases(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *aliases = zl_array_new(cx, 0);
    for (uint32_t i = 0; i < class->declaration->trait_rule_count; i++) {
        const zl_trait_rule *rule = &class->declaration->trait_rules[i];
        if (!rule->alias) continue;
        const zl_string *trait = rule->trait.text;
        for (uint32_t j = 0; !trait; j++) {
            if (zl_table_find_folded(cx, &class->traits[j]->methods, rule->method)) trait = class->traits[j]->name;
        }
        zl_array_set(cx, aliases, rule->alias,
                     zl_string_value(zl_string_format(cx, "%s::%s", trait->bytes, rule->method->bytes)));
    }
    return aliases;
}

//@ function ReflectionClass::isTrait(): ~bool
static bool class_is_trait(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_CLASS_TRAIT);
}

//@ function ReflectionClass::isEnum(): bool
static bool class_is_enum(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_CLASS_ENUM);
}

//@ function ReflectionClass::isAbstract(): ~bool
static bool class_is_abstract(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject_class(cx, self);
    uint32_t flags = class->flags;
    ZL_TABLE_EACH (&class->methods, entry) {
        flags |= ((const zl_function *)entry->item)->flags;
    }
    ZL_TABLE_EACH (&class->properties, entry) {
        flags |= ((const zl_property *)entry->item)->flags;
    }
    return flags & ZL_ABSTRACT;
}

//@ function ReflectionClass::isFinal(): ~bool
static bool class_is_final(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_FINAL);
}

//@ function ReflectionClass::isReadOnly(): bool
static bool class_is_read_only(zl_context *cx, zl_object *self) {
    return has_flag(cx, self, ZL_READONLY);
}

//@ function ReflectionClass::getModifiers(): ~int
static int64_t class_get_modifiers(zl_context *cx, zl_object *self) {
    uint32_t flags = zl_subject_class(cx, self)->flags;
    return (flags & (ZL_ABSTRACT | ZL_FINAL)) | (flags & ZL_READONLY ? ZL_READONLY_CLASS_MODIFIER : 0);
}

//@ function ReflectionClass::isInstance(object $object): ~bool
static bool class_is_instance(zl_context *cx, zl_object *self, zl_object *object) {
    return zl_class_is(object->class, zl_subject_class(cx, self));
}

static zl_object *instantiate(zl_context *cx, zl_object *self, zl_arguments arguments, zl_array *more) {
    const zl_class *class = zl_subject(cx, self);
    if (class && class->handlers->refuse_new) class->handlers->refuse_new(cx, class);
    zl_object *object = cx->exception ? NULL : zl_object_new(cx, class);
    if (!object) return NULL;
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    if (!is_public_or_absent(constructor)) {
        zl_reflection_throw(cx, 0, "Access to non-public constructor of class %s", class->name->bytes);
    } else if (constructor) {
        zl_release(
            cx, zl_call_with(cx, &(zl_callable){constructor, object, class}, arguments.count, arguments.values, more));
    } else if (arguments.count || (more && more->count)) {
        zl_reflection_throw(cx, 0, "Class %s does not have a constructor, so you cannot pass any constructor arguments",
                            class->name->bytes);
    }
    if (cx->exception) object->flags |= ZL_OBJECT_DESTRUCTED;
    return object;
}

//@ named function ReflectionClass::newInstance(mixed ...$args): ~object
static zl_object *class_new_instance(zl_context *cx, zl_object *self, zl_arguments arguments) {
    return instantiate(cx, self, arguments, zl_frame_named_arguments(cx->frame));
}

//@ function ReflectionClass::newInstanceWithoutConstructor(): ~object
static zl_object *class_new_instance_without_constructor(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject_class(cx, self);
    bool has_own_layout = class->handlers->data_size || (class->handlers->refuse_new && !class->slot_count);
    if (zl_class_is_builtin(class) && class->flags & ZL_FINAL && has_own_layout) {
        zl_reflection_throw(cx, 0,
                            "Class %s is an internal class marked as final that cannot be instantiated without "
                            "invoking its constructor",
                            class->name->bytes);
    }
    return cx->exception ? NULL : zl_object_new(cx, class);
}

//@ function ReflectionClass::newInstanceArgs(array $args = []): ~?object
static zl_object *class_new_instance_args(zl_context *cx, zl_object *self, zl_array *arguments) {
    return instantiate(cx, self, (zl_arguments){0}, arguments);
}

static bool check_instance(zl_context *cx, zl_object *self, const zl_object *object) {
    const zl_class *class = zl_subject(cx, self);
    if (class && object && !zl_class_is(object->class, class)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type %s, %s given", class->name->bytes,
                          object->class->name->bytes);
    }
    return !cx->exception;
}

// The callback and the options are the last two parameters of each method that comes here.
static zl_object *make_lazy(zl_context *cx, zl_object *self, zl_object *object, const zl_callable *callback,
                            int64_t options, uint32_t kind) {
    uint32_t options_number = cx->frame->function->parameter_count;
    if (!check_instance(cx, self, object)) return NULL;
    if (options & ~(ZL_LAZY_SKIP_ON_SERIALIZE | ZL_LAZY_SKIP_DESTRUCTOR)) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, ReflectionException), options_number, "contains invalid flags");
    } else if (!object && options & ZL_LAZY_SKIP_DESTRUCTOR) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, ReflectionException), options_number,
                                "does not accept ReflectionClass::SKIP_DESTRUCTOR");
    } else if (object && object->flags & ZL_OBJECT_LAZY) {
        zl_reflection_throw(cx, 0, "Object is already lazy");
    }
    if (cx->exception) return NULL;
    zl_value value = zl_frame_argument(cx->frame, options_number - 2);
    return zl_lazy_make(cx, zl_subject(cx, self), object, value, callback, (uint32_t)options | kind);
}

//@ function ReflectionClass::newLazyGhost(callable $initializer, int $options = 0): object
static zl_object *class_new_lazy_ghost(zl_context *cx, zl_object *self, zl_callable *initializer, int64_t options) {
    return make_lazy(cx, self, NULL, initializer, options, 0);
}

//@ function ReflectionClass::newLazyProxy(callable $factory, int $options = 0): object
static zl_object *class_new_lazy_proxy(zl_context *cx, zl_object *self, zl_callable *factory, int64_t options) {
    return make_lazy(cx, self, NULL, factory, options, ZL_LAZY_PROXY);
}

//@ function ReflectionClass::resetAsLazyGhost(object $object, callable $initializer, int $options = 0): void
static void class_reset_as_lazy_ghost(zl_context *cx, zl_object *self, zl_object *object, zl_callable *initializer,
                                      int64_t options) {
    zl_object_release(cx, make_lazy(cx, self, object, initializer, options, 0));
}

//@ function ReflectionClass::resetAsLazyProxy(object $object, callable $factory, int $options = 0): void
static void class_reset_as_lazy_proxy(zl_context *cx, zl_object *self, zl_object *object, zl_callable *factory,
                                      int64_t options) {
    zl_object_release(cx, make_lazy(cx, self, object, factory, options, ZL_LAZY_PROXY));
}

//@ function ReflectionClass::initializeLazyObject(object $object): object
static zl_object *class_initialize_lazy_object(zl_context *cx, zl_object *self, zl_object *object) {
    if (check_instance(cx, self, object) && object->flags & ZL_OBJECT_LAZY) zl_lazy_resolve(cx, object);
    return zl_object_retain(zl_lazy_instance(cx, object) ?: object);
}

//@ function ReflectionClass::isUninitializedLazyObject(object $object): bool
static bool class_is_uninitialized_lazy_object(zl_context *cx, zl_object *self, zl_object *object) {
    return check_instance(cx, self, object) && object->flags & ZL_OBJECT_LAZY;
}

//@ function ReflectionClass::markLazyObjectAsInitialized(object $object): object
static zl_object *class_mark_lazy_object(zl_context *cx, zl_object *self, zl_object *object) {
    if (class_is_uninitialized_lazy_object(cx, self, object)) zl_lazy_mark_initialized(cx, object);
    return zl_object_retain(zl_lazy_instance(cx, object) ?: object);
}

//@ function ReflectionClass::getLazyInitializer(object $object): ?callable
static zl_value class_get_lazy_initializer(zl_context *cx, zl_object *self, zl_object *object) {
    return class_is_uninitialized_lazy_object(cx, self, object) ? zl_retain(zl_lazy_callback(cx, object)) : zl_null();
}

//@ function ReflectionClass::getParentClass(): ~ReflectionClass|false
static zl_object *class_get_parent_class(zl_context *cx, zl_object *self) {
    const zl_class *parent = zl_subject_class(cx, self)->parent;
    return parent ? zl_reflect_class(cx, parent) : NULL;
}

// NULL on an exception.
static const zl_class *other_class(zl_context *cx, zl_value other, const char *kind, int64_t code) {
    const zl_class *class =
        zl_is(other, ZL_OBJECT) ? zl_reflector_of(other.object)->subject : zl_load_class(cx, other.string);
    if (!class && zl_is(other, ZL_OBJECT)) {
        zl_throw(cx, ZL_ERROR, "Internal error: Failed to retrieve the argument's reflection object");
    } else if (!class) {
        zl_reflection_throw(cx, code, "%s \"%s\" does not exist", kind, other.string->bytes);
    }
    return class;
}

//@ function ReflectionClass::isSubclassOf(ReflectionClass|string $class): ~bool
static bool class_is_subclass_of(zl_context *cx, zl_object *self, zl_value other) {
    const zl_class *ancestor = other_class(cx, other, "Class", -1);
    const zl_class *class = zl_subject_class(cx, self);
    return ancestor && class != ancestor && zl_class_is(class, ancestor);
}

//@ function ReflectionClass::isIterable(): ~bool
//@ function ReflectionClass::isIterateable(): ~bool
static bool class_is_iterable(zl_context *cx, zl_object *self) {
    return !has_flag(cx, self, ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT | ZL_ABSTRACT) &&
           zl_class_is(zl_subject_class(cx, self), ZL_CLASS(cx, Traversable));
}

//@ function ReflectionClass::implementsInterface(ReflectionClass|string $interface): ~bool
static bool class_implements_interface(zl_context *cx, zl_object *self, zl_value other) {
    const zl_class *interface = other_class(cx, other, "Interface", 0);
    if (interface && !(interface->flags & ZL_CLASS_INTERFACE))
        zl_reflection_throw(cx, 0, "%s is not an interface", interface->name->bytes);
    return interface && zl_class_is(zl_subject_class(cx, self), interface);
}

//@ function ReflectionClass::getExtension(): ~?ReflectionExtension
static zl_object *class_get_extension(zl_context *cx, zl_object *self) {
    return zl_reflect_extension(cx, origin_of(cx, self)->extension);
}

//@ function ReflectionClass::getExtensionName(): ~string|false
static zl_string *class_get_extension_name(zl_context *cx, zl_object *self) {
    return zl_extension_name(cx, origin_of(cx, self)->extension);
}

//@ function ReflectionClass::inNamespace(): ~bool
static bool class_in_namespace(zl_context *cx, zl_object *self) {
    return strchr(class_get_name(cx, self)->bytes, '\\');
}

//@ function ReflectionClass::getNamespaceName(): ~string
static zl_string *class_get_namespace_name(zl_context *cx, zl_object *self) {
    return zl_namespace_name(cx, class_get_name(cx, self));
}

//@ function ReflectionClass::getShortName(): ~string
static zl_string *class_get_short_name(zl_context *cx, zl_object *self) {
    return zl_short_name(cx, class_get_name(cx, self));
}

//@ function ReflectionClass::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *class_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    return zl_reflect_attributes(cx, origin_of(cx, self)->attributes, ZL_TARGET_CLASS, zl_subject_class(cx, self), name,
                                 flags);
}

//@ function ReflectionEnum::__construct(object|string $objectOrClass)
static void enum_construct(zl_context *cx, zl_object *self, zl_value subject) {
    class_construct(cx, self, subject);
    if (!class_is_enum(cx, self))
        zl_reflection_throw(cx, -1, "Class \"%s\" is not an enum", class_get_name(cx, self)->bytes);
}

//@ function ReflectionEnum::hasCase(string $name): bool
static bool enum_has_case(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class_constant *constant = zl_table_find(&zl_subject_class(cx, self)->constants, name);
    return constant && constant->flags & ZL_ENUM_CASE;
}

static zl_object *reflect_case(zl_context *cx, const zl_class_constant *constant) {
    bool is_backed = constant->owner->declaration->backing_kind;
    return zl_reflect_constant(
        cx, is_backed ? ZL_CLASS(cx, ReflectionEnumBackedCase) : ZL_CLASS(cx, ReflectionEnumUnitCase), constant);
}

//@ function ReflectionEnum::getCase(string $name): ReflectionEnumUnitCase
static zl_object *enum_get_case(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_class_constant *constant = zl_table_find(&class->constants, name);
    if (constant && constant->flags & ZL_ENUM_CASE) return reflect_case(cx, constant);
    zl_reflection_throw(cx, 0, constant ? "%s::%s is not a case" : "Case %s::%s does not exist", class->name->bytes,
                        name->bytes);
    return NULL;
}

//@ function ReflectionEnum::getCases(): array
static zl_array *enum_get_cases(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *cases = zl_array_new(cx, class->constants.count);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        if (constant->flags & ZL_ENUM_CASE) zl_array_push(cx, cases, zl_object_value(reflect_case(cx, constant)));
    }
    return cases;
}

//@ function ReflectionEnum::isBacked(): bool
static bool enum_is_backed(zl_context *cx, zl_object *self) {
    return zl_subject_class(cx, self)->declaration->backing_kind;
}

//@ function ReflectionEnum::getBackingType(): ?ReflectionNamedType
static zl_object *enum_get_backing_type(zl_context *cx, zl_object *self) {
    zl_kind kind = zl_subject_class(cx, self)->declaration->backing_kind;
    return kind ? zl_reflect_type(cx, &(zl_type){1U << kind}) : NULL;
}
