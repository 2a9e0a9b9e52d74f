// ReflectionAttribute.
#include "ext/reflection/reflection.h"

#include "vm/attribute.h"

enum { FILTER_INSTANCE_OF = 2 };

//@ const int ReflectionAttribute::IS_INSTANCEOF = FILTER_INSTANCE_OF
//@ public string ReflectionAttribute::$name

static bool is_repeated(zl_attributes attributes, const zl_attribute *attribute) {
    for (const zl_attribute *other = attributes.items; other < attributes.items + attributes.count; other++) {
        if (other != attribute && zl_string_equals_folded(other->name, attribute->name)) return true;
    }
    return false;
}

static bool passes(zl_context *cx, const zl_attribute *attribute, const zl_string *name, const zl_class *base) {
    if (base) {
        const zl_class *class = zl_load_class(cx, attribute->name);
        return class && zl_class_is(class, base);
    }
    return !name || zl_string_is_folded(attribute->name, name->bytes + (name->bytes[0] == '\\'));
}

zl_array *zl_reflect_attributes(zl_context *cx, zl_attributes attributes, zl_attribute_target target,
                                const zl_class *scope, zl_string *filter, int64_t flags) {
    if (cx->exception) return NULL;
    if (flags & ~FILTER_INSTANCE_OF) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid attribute filter flag");
        return NULL;
    }
    const zl_class *base = filter && flags ? zl_load_class(cx, filter) : NULL;
    if (filter && flags && !base && !cx->exception) zl_throw(cx, ZL_ERROR, "Class \"%s\" not found", filter->bytes);
    zl_array *result = zl_array_new(cx, 0);
    for (uint32_t i = 0; i < attributes.count && !cx->exception; i++) {
        const zl_attribute *attribute = &attributes.items[i];
        if (!passes(cx, attribute, filter, base)) continue;
        zl_reflector reflector = {attribute, scope, .index = target, is_repeated(attributes, attribute)};
        zl_object *object = zl_reflector_new(cx, ZL_CLASS(cx, ReflectionAttribute), reflector, attribute->name, NULL);
        zl_array_push(cx, result, zl_object_value(object));
    }
    return result;
}

static const zl_attribute *attribute_of(zl_context *cx, zl_object *self) {
    static const zl_attribute none;
    return zl_subject(cx, self) ?: &none;
}

//@ function ReflectionAttribute::getName(): string
static zl_string *attribute_get_name(zl_context *cx, zl_object *self) {
    return attribute_of(cx, self)->name;
}

//@ function ReflectionAttribute::getTarget(): int
static int64_t attribute_get_target(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ? zl_reflector_of(self)->index : 0;
}

//@ function ReflectionAttribute::isRepeated(): bool
static bool attribute_is_repeated(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) && zl_reflector_of(self)->is_repeated;
}

//@ function ReflectionAttribute::getArguments(): array
static zl_array *attribute_get_arguments(zl_context *cx, zl_object *self) {
    return zl_attribute_arguments(cx, attribute_of(cx, self), zl_reflector_of(self)->class);
}

// What the class's own #[Attribute] allows.
static uint32_t declared_flags(zl_context *cx, const zl_class *class) {
    const zl_attribute *marker = zl_find_attribute(class->declaration->origin.attributes, "Attribute");
    if (!marker)
        zl_throw(cx, ZL_ERROR, "Attempting to use non-attribute class \"%s\" as attribute", class->name->bytes);
    if (!marker || marker->argument_count == 0) return ZL_TARGET_ALL;
    zl_value flags = zl_evaluate(cx, &marker->arguments[0].value, class);
    if (zl_is(flags, ZL_INT) && flags.integer & ~(ZL_TARGET_ALL | ZL_ATTRIBUTE_IS_REPEATABLE)) {
        zl_throw(cx, ZL_ERROR, "Invalid attribute flags specified");
    } else if (zl_is_defined(flags) && !zl_is(flags, ZL_INT)) {
        zl_throw(cx, ZL_ERROR, "Attribute::__construct(): Argument #1 ($flags) must be of type int, %s given",
                 zl_value_name(flags));
    }
    zl_release(cx, flags);
    return (uint32_t)flags.integer;
}

static bool check_use(zl_context *cx, const zl_reflector *reflector, const zl_class *class) {
    const zl_attribute *attribute = reflector->subject;
    uint32_t flags = declared_flags(cx, class);
    if (cx->exception) return false;
    if (!(flags & reflector->index)) {
        zl_string *message = zl_wrong_target_message(cx, attribute->name, reflector->index, flags);
        zl_throw(cx, ZL_ERROR, "%s", message->bytes);
        zl_string_release(cx, message);
    } else if (reflector->is_repeated && !(flags & ZL_ATTRIBUTE_IS_REPEATABLE)) {
        zl_throw(cx, ZL_ERROR, "Attribute \"%s\" must not be repeated", attribute->name->bytes);
    } else if (attribute->validation_error) {
        zl_throw(cx, ZL_ERROR, "%s", attribute->validation_error->bytes);
    }
    return !cx->exception;
}

//@ function ReflectionAttribute::newInstance(): object
static zl_object *attribute_new_instance(zl_context *cx, zl_object *self) {
    const zl_attribute *attribute = zl_subject(cx, self);
    const zl_class *class = attribute ? zl_load_class(cx, attribute->name) : NULL;
    if (!class && !cx->exception) zl_throw(cx, ZL_ERROR, "Attribute class \"%s\" not found", attribute->name->bytes);
    if (!class || !check_use(cx, zl_reflector_of(self), class)) return NULL;
    return zl_attribute_instantiate(cx, attribute, class, zl_reflector_of(self)->class);
}

//@ function ReflectionAttribute::__toString(): string
static zl_string *attribute_to_string(zl_context *cx, zl_object *self) {
    const zl_attribute *attribute = zl_subject(cx, self);
    if (!attribute) return NULL;
    zl_description description = {cx};
    zl_describe_line(&description, "Attribute [ %s ]%s\n", attribute->name->bytes,
                     attribute->argument_count ? " {" : "");
    if (attribute->argument_count) zl_describe_line(&description, "  - Arguments [%u] {\n", attribute->argument_count);
    for (uint32_t i = 0; i < attribute->argument_count; i++) {
        const zl_string *name = attribute->arguments[i].name;
        zl_describe_line(&description, "    Argument #%u [ %s%s", i, name ? name->bytes : "", name ? " = " : "");
        zl_describe_value(&description, &attribute->arguments[i].value);
        zl_describe_line(&description, " ]\n");
    }
    if (attribute->argument_count) zl_describe_line(&description, "  }\n}\n");
    return zl_description_finish(&description);
}

//@ private function ReflectionAttribute::__construct()
static void attribute_construct(zl_context *cx, zl_object *self) {
    zl_reflection_throw(cx, 0, "Cannot directly instantiate ReflectionAttribute");
}
