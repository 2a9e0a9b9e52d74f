// The classes of the built-in attributes. What they do is the compiler's business.
#include "vm/builtin.h"

static void set_property(zl_context *cx, zl_object *object, uint32_t slot, zl_value value) {
    zl_write_property(cx, object, object->class->slot_properties[slot]->name, object->class, value);
}

static zl_value nullable(zl_string *string) {
    return string ? zl_string_value(string) : zl_null();
}

//@ #[Attribute(Attribute::TARGET_CLASS)] final class Attribute
//@ const int Attribute::TARGET_CLASS = ZL_TARGET_CLASS
//@ const int Attribute::TARGET_FUNCTION = ZL_TARGET_FUNCTION
//@ const int Attribute::TARGET_METHOD = ZL_TARGET_METHOD
//@ const int Attribute::TARGET_PROPERTY = ZL_TARGET_PROPERTY
//@ const int Attribute::TARGET_CLASS_CONSTANT = ZL_TARGET_CLASS_CONSTANT
//@ const int Attribute::TARGET_PARAMETER = ZL_TARGET_PARAMETER
//@ const int Attribute::TARGET_CONSTANT = ZL_TARGET_CONSTANT
//@ const int Attribute::TARGET_ALL = ZL_TARGET_ALL
//@ const int Attribute::IS_REPEATABLE = ZL_ATTRIBUTE_IS_REPEATABLE
//@ public int Attribute::$flags

//@ function Attribute::__construct(int $flags = Attribute::TARGET_ALL)
static void attribute_construct(zl_context *cx, zl_object *self, int64_t flags) {
    set_property(cx, self, 0, zl_int(flags));
}

//@ #[Attribute(Attribute::TARGET_METHOD)] final class ReturnTypeWillChange
//@ #[Attribute(Attribute::TARGET_CLASS)] final class AllowDynamicProperties
//@ #[Attribute(Attribute::TARGET_PARAMETER)] #[StrictProperties] final class SensitiveParameter
//@ #[Attribute(Attribute::TARGET_METHOD | Attribute::TARGET_PROPERTY)] #[StrictProperties] final class Override
//@ #[Attribute(Attribute::TARGET_ALL)] #[StrictProperties] final class DelayedTargetValidation

//@ function ReturnTypeWillChange::__construct()
//@ function AllowDynamicProperties::__construct()
//@ function SensitiveParameter::__construct()
//@ function Override::__construct()
static void marker_construct(zl_context *cx, zl_object *self) {
}

//@ #[Attribute(Attribute::TARGET_CLASS | Attribute::TARGET_FUNCTION | Attribute::TARGET_METHOD |
//@   Attribute::TARGET_CLASS_CONSTANT | Attribute::TARGET_CONSTANT)] #[StrictProperties] final class Deprecated
//@ public readonly ?string Deprecated::$message
//@ public readonly ?string Deprecated::$since

//@ function Deprecated::__construct(?string $message = null, ?string $since = null)
static void deprecated_construct(zl_context *cx, zl_object *self, zl_string *message, zl_string *since) {
    set_property(cx, self, 0, nullable(message));
    if (!cx->exception) set_property(cx, self, 1, nullable(since));
}

//@ #[Attribute(Attribute::TARGET_FUNCTION | Attribute::TARGET_METHOD)] #[StrictProperties] final class NoDiscard
//@ public readonly ?string NoDiscard::$message

//@ function NoDiscard::__construct(?string $message = null)
static void no_discard_construct(zl_context *cx, zl_object *self, zl_string *message) {
    set_property(cx, self, 0, nullable(message));
}

static zl_array *hide_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    return zl_empty_array();
}

static const zl_object_handlers sensitive_handlers = {.properties = hide_properties};

//@ #[StrictProperties] #[NotSerializable] final class SensitiveParameterValue handlers(sensitive_handlers)
//@ private readonly mixed SensitiveParameterValue::$value

//@ function SensitiveParameterValue::__construct(mixed $value)
static void sensitive_construct(zl_context *cx, zl_object *self, zl_value value) {
    set_property(cx, self, 0, value);
}

//@ function SensitiveParameterValue::getValue(): mixed
static zl_value sensitive_get_value(zl_context *cx, zl_object *self) {
    return zl_read_property(cx, self, ZL_STR("value"), self->class, ZL_ACCESS_READ);
}

//@ function SensitiveParameterValue::__debugInfo(): array
static zl_array *sensitive_debug_info(zl_context *cx, zl_object *self) {
    return zl_empty_array();
}
