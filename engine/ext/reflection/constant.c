// ReflectionClassConstant with the enum cases, and ReflectionConstant.
#include "ext/reflection/reflection.h"

zl_object *zl_reflect_constant(zl_context *cx, const zl_class *reflection_class, const zl_class_constant *constant) {
    return zl_reflector_new(cx, reflection_class, (zl_reflector){constant}, constant->name, constant->owner->name);
}

static const zl_class_constant *member_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: ZL_CLASS(cx, Attribute)->constants.entries[0].item;
}

//@ const int ReflectionClassConstant::IS_PUBLIC = ZL_PUBLIC
//@ const int ReflectionClassConstant::IS_PROTECTED = ZL_PROTECTED
//@ const int ReflectionClassConstant::IS_PRIVATE = ZL_PRIVATE
//@ const int ReflectionClassConstant::IS_FINAL = ZL_FINAL
//@ public string ReflectionClassConstant::$name
//@ public string ReflectionClassConstant::$class

//@ function ReflectionClassConstant::__construct(object|string $class, string $constant)
static void member_construct(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    const zl_class *class = zl_class_argument(cx, owner, 0);
    const zl_class_constant *constant = class ? zl_table_find(&class->constants, name) : NULL;
    if (constant) {
        zl_reflector_set(cx, self, (zl_reflector){constant}, constant->name, constant->owner->name);
    } else if (class) {
        zl_reflection_throw(cx, 0, "Constant %s::%s does not exist", class->name->bytes, name->bytes);
    }
}

//@ function ReflectionClassConstant::getName(): ~string
static zl_string *member_get_name(zl_context *cx, zl_object *self) {
    zl_value name = zl_deref(self->slots[self->class->layout[0]->slot]);
    if (zl_is_defined(name)) return zl_string_retain(name.string);
    zl_throw(cx, ZL_ERROR, "Typed property ReflectionClassConstant::$name must not be accessed before initialization");
    return NULL;
}

//@ function ReflectionClassConstant::__toString(): string
static zl_string *member_to_string(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    if (zl_subject(cx, self)) zl_string_release(cx, member_get_name(cx, self));
    if (!cx->exception) zl_describe_class_constant(&description, member_of(cx, self));
    return zl_description_finish(&description);
}

//@ function ReflectionClassConstant::getValue(): ~mixed
static zl_value member_get_value(zl_context *cx, zl_object *self) {
    return zl_retain(zl_class_constant_value(cx, member_of(cx, self)));
}

//@ function ReflectionClassConstant::isPublic(): ~bool
static bool member_is_public(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_PUBLIC;
}

//@ function ReflectionClassConstant::isPrivate(): ~bool
static bool member_is_private(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_PRIVATE;
}

//@ function ReflectionClassConstant::isProtected(): ~bool
static bool member_is_protected(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_PROTECTED;
}

//@ function ReflectionClassConstant::isFinal(): bool
static bool member_is_final(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_FINAL;
}

//@ function ReflectionClassConstant::getModifiers(): ~int
static int64_t member_get_modifiers(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & (ZL_VISIBILITY | ZL_FINAL);
}

//@ function ReflectionClassConstant::getDeclaringClass(): ~ReflectionClass
static zl_object *member_get_declaring_class(zl_context *cx, zl_object *self) {
    return zl_reflect_class(cx, member_of(cx, self)->owner);
}

//@ function ReflectionClassConstant::getDocComment(): ~string|false
static zl_string *member_get_doc_comment(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->origin.doc_comment;
}

//@ function ReflectionClassConstant::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *member_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    const zl_class_constant *constant = member_of(cx, self);
    return zl_reflect_attributes(cx, constant->origin.attributes, ZL_TARGET_CLASS_CONSTANT, constant->owner, name,
                                 flags);
}

//@ function ReflectionClassConstant::isEnumCase(): bool
static bool member_is_enum_case(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_ENUM_CASE;
}

//@ function ReflectionClassConstant::isDeprecated(): bool
static bool member_is_deprecated(zl_context *cx, zl_object *self) {
    return member_of(cx, self)->flags & ZL_DEPRECATED;
}

//@ function ReflectionClassConstant::hasType(): bool
static bool member_has_type(zl_context *cx, zl_object *self) {
    return zl_type_is_declared(&member_of(cx, self)->type);
}

//@ function ReflectionClassConstant::getType(): ?ReflectionType
static zl_object *member_get_type(zl_context *cx, zl_object *self) {
    return zl_reflect_type(cx, &member_of(cx, self)->type);
}

//@ function ReflectionEnumUnitCase::__construct(object|string $class, string $constant)
static void case_construct(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    member_construct(cx, self, owner, name);
    const zl_class_constant *constant = member_of(cx, self);
    if (!(constant->flags & ZL_ENUM_CASE)) {
        zl_reflection_throw(cx, 0, "Constant %s::%s is not a case", constant->owner->name->bytes, name->bytes);
    }
}

//@ function ReflectionEnumUnitCase::getEnum(): ReflectionEnum
static zl_object *case_get_enum(zl_context *cx, zl_object *self) {
    return member_get_declaring_class(cx, self);
}

//@ function ReflectionEnumUnitCase::getValue(): UnitEnum
static zl_object *case_get_value(zl_context *cx, zl_object *self) {
    const zl_class_constant *constant = member_of(cx, self);
    if (constant->flags & ZL_ENUM_CASE) return member_get_value(cx, self).object;
    zl_reflection_throw(cx, 0, "Constant %s::%s is not a case", constant->owner->name->bytes, constant->name->bytes);
    return NULL;
}

//@ function ReflectionEnumBackedCase::__construct(object|string $class, string $constant)
static void backed_case_construct(zl_context *cx, zl_object *self, zl_value owner, zl_string *name) {
    case_construct(cx, self, owner, name);
    const zl_class *class = member_of(cx, self)->owner;
    if (!class->declaration->backing_kind) {
        zl_reflection_throw(cx, 0, "Enum case %s::%s is not a backed case", class->name->bytes, name->bytes);
    }
}

//@ function ReflectionEnumBackedCase::getBackingValue(): string|int
static zl_value backed_case_get_backing_value(zl_context *cx, zl_object *self) {
    zl_object *object = case_get_value(cx, self);
    zl_value value = object ? zl_read_property(cx, object, ZL_STR("value"), NULL, ZL_ACCESS_READ) : zl_undefined();
    zl_object_release(cx, object);
    return value;
}

static const zl_constant *constant_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: zl_find_constant(cx, ZL_STR("NULL"));
}

static const char *extension_of(const zl_constant *constant) {
    return constant->native ? constant->native->extension : NULL;
}

//@ public string ReflectionConstant::$name

//@ function ReflectionConstant::__construct(string $name)
static void constant_construct(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_constant *constant = zl_find_constant(cx, name);
    if (constant) {
        zl_reflector_set(cx, self, (zl_reflector){constant}, name, NULL);
    } else {
        zl_reflection_throw(cx, 0, "Constant \"%s\" does not exist", name->bytes);
    }
}

//@ function ReflectionConstant::getName(): string
static zl_string *constant_get_name(zl_context *cx, zl_object *self) {
    return zl_string_retain(constant_of(cx, self)->name);
}

//@ function ReflectionConstant::getNamespaceName(): string
static zl_string *constant_get_namespace_name(zl_context *cx, zl_object *self) {
    return zl_namespace_name(cx, constant_of(cx, self)->name);
}

//@ function ReflectionConstant::getShortName(): string
static zl_string *constant_get_short_name(zl_context *cx, zl_object *self) {
    return zl_short_name(cx, constant_of(cx, self)->name);
}

//@ function ReflectionConstant::getValue(): mixed
static zl_value constant_get_value(zl_context *cx, zl_object *self) {
    return zl_retain(constant_of(cx, self)->value);
}

//@ function ReflectionConstant::isDeprecated(): bool
static bool constant_is_deprecated(zl_context *cx, zl_object *self) {
    return constant_of(cx, self)->flags & ZL_DEPRECATED;
}

//@ function ReflectionConstant::getFileName(): string|false
static zl_string *constant_get_file_name(zl_context *cx, zl_object *self) {
    return constant_of(cx, self)->file;
}

//@ function ReflectionConstant::getExtension(): ?ReflectionExtension
static zl_object *constant_get_extension(zl_context *cx, zl_object *self) {
    return zl_reflect_extension(cx, extension_of(constant_of(cx, self)));
}

//@ function ReflectionConstant::getExtensionName(): string|false
static zl_string *constant_get_extension_name(zl_context *cx, zl_object *self) {
    return zl_extension_name(cx, extension_of(constant_of(cx, self)));
}

//@ function ReflectionConstant::__toString(): string
static zl_string *constant_to_string(zl_context *cx, zl_object *self) {
    zl_description description = {cx};
    zl_describe_constant(&description, constant_of(cx, self));
    return zl_description_finish(&description);
}

//@ state
typedef struct constant_attribute_state {
    zl_array *made; // A built-in constant's one attribute, by its name, as a pointer held in an int.
} constant_attribute_state;

// Reflectors borrow it, so it stays for the request.
static zl_attributes deprecation_of(zl_context *cx, const zl_constant *constant) {
    constant_attribute_state *state = ZL_STATE(cx, constant_attribute_state);
    if (!state->made) state->made = zl_array_new_map(cx, 4);
    const zl_value *known = zl_array_find(state->made, constant->name);
    if (known) return (zl_attributes){known->pointer, 1};
    zl_attributes attributes = zl_native_deprecation(cx, constant->native);
    zl_array_set(cx, state->made, constant->name, zl_int((intptr_t)attributes.items));
    return attributes;
}

//@ function ReflectionConstant::getAttributes(?string $name = null, int $flags = 0): array
static zl_array *constant_get_attributes(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    const zl_constant *constant = constant_of(cx, self);
    zl_attributes attributes = constant->origin ? constant->origin->attributes : (zl_attributes){0};
    if (constant->native && constant->native->deprecation) attributes = deprecation_of(cx, constant);
    return zl_reflect_attributes(cx, attributes, ZL_TARGET_CONSTANT, NULL, name, flags);
}
