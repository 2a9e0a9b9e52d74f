// The Reflection classes, the behaviour that their objects share, and the smallest of them.
#include "ext/reflection/reflection.h"

static void release_reflector(zl_context *cx, zl_object *object) {
    zl_reflector_of(object)->subject = NULL;
    zl_replace(cx, &zl_reflector_of(object)->held, zl_undefined());
}

static void traverse_reflector(zl_visitor *visitor, zl_object *object) {
    zl_visit(visitor, zl_reflector_of(object)->held);
}

static bool is_fixed_property(zl_context *cx, zl_object *object, zl_string *name) {
    return (zl_string_is(name, "name") || zl_string_is(name, "class")) &&
           zl_table_find(&object->class->properties, name);
}

static void refuse_write(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_reflection_throw(cx, 0, "Cannot set read-only property %s::$%s", object->class->name->bytes, name->bytes);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_reflector),
    .release = release_reflector,
    .traverse = traverse_reflector,
    .write_property = refuse_write,
    .handles_property = is_fixed_property,
};

//@ class ReflectionException extends Exception
//@ interface Reflector extends Stringable
//@ class Reflection
//@ enum PropertyHookType: string
//@ case PropertyHookType::Get = 'get'
//@ case PropertyHookType::Set = 'set'

//@ #[NotSerializable] #[NotCloneable] abstract class ReflectionFunctionAbstract implements Reflector handlers(handlers)
//@ class ReflectionFunction extends ReflectionFunctionAbstract
//@ class ReflectionMethod extends ReflectionFunctionAbstract
//@ #[NotSerializable] #[NotCloneable] class ReflectionParameter implements Reflector handlers(handlers)
//@ #[NotSerializable] #[NotCloneable] abstract class ReflectionType implements Stringable handlers(handlers)
//@ class ReflectionNamedType extends ReflectionType
//@ class ReflectionUnionType extends ReflectionType
//@ class ReflectionIntersectionType extends ReflectionType
//@ #[NotSerializable] #[NotCloneable] class ReflectionClass implements Reflector handlers(handlers)
//@ class ReflectionObject extends ReflectionClass
//@ class ReflectionEnum extends ReflectionClass
//@ #[NotSerializable] #[NotCloneable] class ReflectionProperty implements Reflector handlers(handlers)
//@ #[NotSerializable] #[NotCloneable] class ReflectionClassConstant implements Reflector handlers(handlers)
//@ class ReflectionEnumUnitCase extends ReflectionClassConstant
//@ class ReflectionEnumBackedCase extends ReflectionEnumUnitCase
//@ #[NotSerializable] #[NotCloneable] class ReflectionAttribute implements Reflector handlers(handlers)
//@ #[NotSerializable] #[NotCloneable] class ReflectionExtension implements Reflector handlers(handlers)
//@ #[NotSerializable] #[NotCloneable] class ReflectionZendExtension implements Reflector handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] class ReflectionConstant implements Reflector
//@   handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class ReflectionReference handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class ReflectionGenerator handlers(handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class ReflectionFiber handlers(handlers)

static void set_text(zl_context *cx, zl_object *object, uint32_t position, zl_string *text) {
    if (!text) return;
    zl_value *slot = zl_deref_slot(&object->slots[object->class->layout[position]->slot]);
    zl_replace(cx, slot, zl_retain(zl_string_value(text)));
}

void zl_reflector_set(zl_context *cx, zl_object *object, zl_reflector reflector, zl_string *name,
                      zl_string *class_name) {
    zl_value old = zl_reflector_of(object)->held;
    *zl_reflector_of(object) = reflector;
    set_text(cx, object, 0, name);
    set_text(cx, object, 1, class_name);
    zl_release(cx, old);
}

zl_object *zl_reflector_new(zl_context *cx, const zl_class *class, zl_reflector reflector, zl_string *name,
                            zl_string *class_name) {
    zl_object *object = zl_object_allocate(cx, class, class->defaults);
    zl_reflector_set(cx, object, reflector, name, class_name);
    return object;
}

const void *zl_subject(zl_context *cx, zl_object *self) {
    const void *subject = zl_reflector_of(self)->subject;
    if (!subject && !cx->exception) zl_throw(cx, ZL_ERROR, "Internal error: Failed to retrieve the reflection object");
    return subject;
}

const zl_class *zl_subject_class(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: ZL_CLASS(cx, stdClass);
}

const zl_function *zl_subject_function(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: ZL_CLASS(cx, Exception)->magic[ZL_MAGIC_CONSTRUCT];
}

void zl_reflection_throw(zl_context *cx, int64_t code, const char *format, ...) {
    if (cx->exception) return;
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    zl_throw_object(cx, zl_exception_new(cx, ZL_CLASS(cx, ReflectionException), message, code));
    zl_string_release(cx, message);
}

const zl_class *zl_class_argument(zl_context *cx, zl_value object_or_name, int64_t code) {
    if (zl_is(object_or_name, ZL_OBJECT)) return object_or_name.object->class;
    const zl_class *class = zl_load_class(cx, object_or_name.string);
    if (!class) zl_reflection_throw(cx, code, "Class \"%s\" does not exist", object_or_name.string->bytes);
    return class;
}

// 0 when there is no namespace.
static size_t short_name_start(const zl_string *name) {
    const char *separator = memrchr(name->bytes, '\\', name->length);
    return separator && name->bytes[0] != '{' ? separator + 1 - name->bytes : 0;
}

zl_string *zl_short_name(zl_context *cx, zl_string *name) {
    return zl_string_slice(cx, name, short_name_start(name), name->length - short_name_start(name));
}

zl_string *zl_namespace_name(zl_context *cx, zl_string *name) {
    return zl_string_slice(cx, name, 0, zl_max_size(short_name_start(name), 1) - 1);
}

//@ private function ReflectionFunctionAbstract::__clone(): void
//@ private function ReflectionParameter::__clone(): void
//@ private function ReflectionType::__clone(): void
//@ private function ReflectionClass::__clone(): void
//@ private function ReflectionProperty::__clone(): void
//@ private function ReflectionClassConstant::__clone(): void
//@ private function ReflectionAttribute::__clone(): void
//@ private function ReflectionExtension::__clone(): void
//@ private function ReflectionZendExtension::__clone(): void
//@ private function ReflectionReference::__clone(): void
static void refuse_clone(zl_context *cx, zl_object *self) {
    zl_reflection_throw(cx, 0, "Cannot clone object using __clone()");
}

//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
//@   function ReflectionMethod::setAccessible(bool $accessible): ~void
//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
//@   function ReflectionProperty::setAccessible(bool $accessible): ~void
static void set_accessible(zl_context *cx, zl_object *self, bool accessible) {
}

//@ static function Reflection::getModifierNames(int $modifiers): ~array
static zl_array *get_modifier_names(zl_context *cx, int64_t modifiers) {
    static const uint32_t order[] = {
        ZL_ABSTRACT, ZL_FINAL, ZL_VIRTUAL, ZL_VISIBILITY, ZL_PROTECTED_SET | ZL_PRIVATE_SET, ZL_STATIC, ZL_READONLY};
    if (modifiers & ZL_READONLY_CLASS_MODIFIER) modifiers |= ZL_READONLY;
    zl_array *names = zl_array_new(cx, 0);
    for (size_t i = 0; i < ZL_COUNT_OF(order); i++) {
        uint32_t flag = modifiers & order[i];
        if (__builtin_popcount(flag) != 1) continue;
        zl_array_push(cx, names,
                      zl_string_value(zl_string_from_c(cx, flag == ZL_VIRTUAL ? "virtual" : zl_modifier_name(flag))));
    }
    return names;
}

//@ static function ReflectionReference::fromArrayElement(array $array, string|int $key): ?ReflectionReference
static zl_object *reference_from_element(zl_context *cx, zl_array *array, zl_value key) {
    const zl_value *element = zl_array_find_key(array, key);
    if (!element) zl_reflection_throw(cx, 0, "Array key not found");
    if (!element || !zl_is(*element, ZL_REFERENCE)) return NULL;
    // One that nothing shares acts as a plain value, unless the array is inside itself through it.
    zl_value target = element->reference->value;
    if (element->reference->refs == 1 && !(zl_is(target, ZL_ARRAY) && target.array == array)) return NULL;
    zl_reflector reflector = {.subject = element->reference, .held = zl_retain(*element)};
    return zl_reflector_new(cx, ZL_CLASS(cx, ReflectionReference), reflector, NULL, NULL);
}

//@ function ReflectionReference::getId(): string
static zl_string *reference_get_id(zl_context *cx, zl_object *self) {
    const void *address = zl_reflector_of(self)->subject;
    if (!address) zl_reflection_throw(cx, 0, "Corrupted ReflectionReference object");
    // An offset in the heap tells a script nothing of where the process's memory is.
    return zl_string_format(cx, "%020" PRIx64, (uint64_t)((uintptr_t)address - (uintptr_t)cx->heap.base));
}

//@ private function ReflectionReference::__construct()
static void reference_construct(zl_context *cx, zl_object *self) {
    zl_reflection_throw(cx, 0, "Use ReflectionReference::fromArrayElement() instead");
}
