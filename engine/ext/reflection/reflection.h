// What the Reflection classes share.
#pragma once
#include "code/link.h"
#include "vm/builtin.h"

// What ReflectionClass shows in place of ZL_READONLY.
enum { ZL_READONLY_CLASS_MODIFIER = 1 << 16 };

// The data of every Reflection object.
typedef struct zl_reflector {
    const void *subject;   // The class, function, property or the like; NULL until it is constructed.
    const zl_class *class; // Through which a member was reached; an attribute's scope.
    zl_value held;         // A closure, an object, a reference or a dynamic property's name.
    uint32_t index;        // Of a parameter; the target of an attribute.
    bool is_repeated;      // An attribute's.
    zl_type type;
} zl_reflector;

static inline zl_reflector *zl_reflector_of(zl_object *object) {
    return ZL_DATA(zl_reflector, object);
}

// reflector.c

// Takes `reflector.held` over. `name` and `class_name` go to the properties, unless they are NULL.
void zl_reflector_set(zl_context *cx, zl_object *object, zl_reflector reflector, zl_string *name,
                      zl_string *class_name);
ZL_MUST_USE zl_object *zl_reflector_new(zl_context *cx, const zl_class *class, zl_reflector reflector, zl_string *name,
                                        zl_string *class_name);
// NULL, with an Error, if no constructor has run.
const void *zl_subject(zl_context *cx, zl_object *self);

// With that Error these give a harmless stand-in, so that a method that only reads need not check.
const zl_class *zl_subject_class(zl_context *cx, zl_object *self);
const zl_function *zl_subject_function(zl_context *cx, zl_object *self);

// Throws a ReflectionException, unless something is pending.
void zl_reflection_throw(zl_context *cx, int64_t code, const char *format, ...) ZL_PRINTF(3);
// An object's class, or the one that a string names. NULL on an exception, which has this code.
const zl_class *zl_class_argument(zl_context *cx, zl_value object_or_name, int64_t code);

ZL_MUST_USE zl_string *zl_short_name(zl_context *cx, zl_string *name);
ZL_MUST_USE zl_string *zl_namespace_name(zl_context *cx, zl_string *name);

static inline zl_value zl_line_or_false(const zl_origin *origin, uint32_t line) {
    return origin->file ? zl_int(line) : zl_bool(false);
}

static inline bool zl_is_member_of(uint32_t flags, const zl_class *owner, const zl_class *class) {
    return !(flags & ZL_PRIVATE) || owner == class;
}

// The object of a ReflectionObject, the closure of a function, or NULL.
static inline zl_object *zl_held_object(zl_object *self) {
    zl_value held = zl_reflector_of(self)->held;
    return zl_is(held, ZL_OBJECT) ? held.object : NULL;
}

static inline zl_string *zl_extension_name(zl_context *cx, const char *extension) {
    return extension ? zl_string_from_c(cx, extension) : NULL;
}

// One for each kind of subject. `closure` may be NULL.
ZL_MUST_USE zl_object *zl_reflect_class(zl_context *cx, const zl_class *class);
ZL_MUST_USE zl_object *zl_reflect_function(zl_context *cx, const zl_function *function, zl_object *closure);
ZL_MUST_USE zl_object *zl_reflect_method(zl_context *cx, const zl_class *class, const zl_function *method,
                                         zl_object *closure);
ZL_MUST_USE zl_object *zl_reflect_parameter(zl_context *cx, const zl_function *function, uint32_t index,
                                            zl_value closure);
// `property` is NULL for a dynamic one.
ZL_MUST_USE zl_object *zl_reflect_property(zl_context *cx, const zl_class *class, zl_string *name,
                                           const zl_property *property);
ZL_MUST_USE zl_object *zl_reflect_constant(zl_context *cx, const zl_class *reflection_class,
                                           const zl_class_constant *constant);
// These give NULL for no type and no extension.
ZL_MUST_USE zl_object *zl_reflect_type(zl_context *cx, const zl_type *type);
ZL_MUST_USE zl_object *zl_reflect_extension(zl_context *cx, const char *name);
// getAttributes(). `scope` evaluates their arguments.
ZL_MUST_USE zl_array *zl_reflect_attributes(zl_context *cx, zl_attributes attributes, zl_attribute_target target,
                                            const zl_class *scope, zl_string *filter, int64_t flags);

// function.c

// The method, which for a Closure may be its __invoke; or NULL. `object` may be NULL.
const zl_function *zl_reflected_method_named(zl_context *cx, const zl_class *class, zl_object *object, zl_string *name);

// parameter.c

// A closure's __invoke shares its parameters, but shows none of their defaults.
const zl_initializer *zl_parameter_default(const zl_function *function, uint32_t index);

// property.c

// The modifiers that scripts see.
uint32_t zl_property_modifiers(const zl_property *property);
bool zl_property_has_default(const zl_property *property);
bool zl_has_dynamic_property(zl_context *cx, zl_object *object, zl_string *name);

// class_members.c

// The properties that the object has beside its declared ones.
ZL_MUST_USE zl_array *zl_reflected_properties(zl_context *cx, zl_object *object);

// describe.c: the text of __toString(). Each may leave an exception.

typedef struct zl_description {
    zl_context *cx;
    zl_buffer buffer;
    int indentation;
} zl_description;

// One line at the current indentation, of which this is the start.
void zl_describe_line(zl_description *description, const char *format, ...) ZL_PRINTF(2);
void zl_describe_value(zl_description *description, const zl_initializer *initializer);
void zl_describe_parameter(zl_description *description, const zl_function *function, uint32_t index);
// `class` is the one through which a method was reached.
void zl_describe_function(zl_description *description, const zl_function *function, const zl_class *class,
                          zl_object *closure);
void zl_describe_property(zl_description *description, const zl_property *property, const zl_string *name);
void zl_describe_class_constant(zl_description *description, const zl_class_constant *constant);
void zl_describe_constant(zl_description *description, const zl_constant *constant);
void zl_describe_class(zl_description *description, const zl_class *class, zl_object *object);

static inline zl_string *zl_description_finish(zl_description *description) {
    return zl_buffer_finish(description->cx, &description->buffer);
}
