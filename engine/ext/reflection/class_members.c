// The methods of ReflectionClass that find and list methods, properties and constants.
#include "ext/reflection/reflection.h"

static uint32_t filter_mask(zl_optional_int filter) {
    return filter.present ? (uint32_t)filter.value : ZL_VISIBILITY;
}

//@ function ReflectionClass::getConstructor(): ~?ReflectionMethod
static zl_object *class_get_constructor(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    return constructor ? zl_reflect_method(cx, class, constructor, NULL) : NULL;
}

//@ state
typedef struct reflection_state {
    zl_function bare_invoke;
} reflection_state;

// Without a closure to take it from, Closure's __invoke has no parameters.
static const zl_function *find_method(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_function *method = zl_reflected_method_named(cx, class, zl_held_object(self), name);
    if (method || !zl_string_is_folded(name, "__invoke") || class != ZL_CLASS(cx, Closure)) return method;
    zl_function *invoke = &ZL_STATE(cx, reflection_state)->bare_invoke;
    *invoke = (zl_function){.flags = ZL_PUBLIC, .scope = class, .name = ZL_STR("__invoke"), .original = invoke};
    return invoke;
}

// A closure's __invoke lasts only as long as the closure.
static zl_object *reflect_method(zl_context *cx, zl_object *self, const zl_function *method) {
    const zl_class *class = zl_subject_class(cx, self);
    bool is_invoke = zl_string_is(method->name, "__invoke") && class == ZL_CLASS(cx, Closure);
    return zl_reflect_method(cx, class, method, is_invoke ? zl_held_object(self) : NULL);
}

//@ function ReflectionClass::hasMethod(string $name): ~bool
static bool class_has_method(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    return zl_table_find_folded(cx, &class->methods, name) ||
           (zl_string_is_folded(name, "__invoke") && class == ZL_CLASS(cx, Closure));
}

//@ function ReflectionClass::getMethod(string $name): ~ReflectionMethod
static zl_object *class_get_method(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_function *method = find_method(cx, self, name);
    if (method) return reflect_method(cx, self, method);
    zl_reflection_throw(cx, 0, "Method %s::%s() does not exist", class->name->bytes, name->bytes);
    return NULL;
}

static void add_method(zl_context *cx, zl_array *methods, zl_object *self, const zl_function *method, uint32_t mask) {
    if (!(method->flags & mask & (ZL_VISIBILITY | ZL_STATIC | ZL_ABSTRACT | ZL_FINAL))) return;
    if (!zl_is_member_of(method->flags, method->scope, zl_subject_class(cx, self))) return;
    zl_array_push(cx, methods, zl_object_value(reflect_method(cx, self, method)));
}

//@ function ReflectionClass::getMethods(?int $filter = null): ~array
static zl_array *class_get_methods(zl_context *cx, zl_object *self, zl_optional_int filter) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *methods = zl_array_new(cx, class->methods.count);
    ZL_TABLE_EACH (&class->methods, entry) {
        add_method(cx, methods, self, entry->item, filter_mask(filter));
    }
    if (class == ZL_CLASS(cx, Closure))
        add_method(cx, methods, self, find_method(cx, self, ZL_STR("__invoke")), filter_mask(filter));
    return methods;
}

zl_array *zl_reflected_properties(zl_context *cx, zl_object *object) {
    if (object->flags & ZL_OBJECT_PROXY && !(object->flags & ZL_OBJECT_LAZY)) object = zl_lazy_resolve(cx, object);
    if (!object) return zl_empty_array();
    const zl_object_handlers *handlers = object->class->handlers;
    zl_array *own = handlers->properties ? handlers->properties(cx, object, ZL_PURPOSE_VARIABLES) : NULL;
    return own ?: zl_array_retain(object->dynamic ?: zl_empty_array());
}

static const zl_property *find_property(const zl_class *class, zl_string *name) {
    const zl_property *property = zl_table_find(&class->properties, name);
    return property && zl_is_member_of(property->flags, property->owner, class) ? property : NULL;
}

//@ function ReflectionClass::hasProperty(string $name): ~bool
static bool class_has_property(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    if (zl_table_find(&class->properties, name)) return find_property(class, name);
    return zl_held_object(self) && zl_has_property(cx, zl_held_object(self), name, NULL, ZL_PRESENCE_EXISTS);
}

// For "Ancestor::name".
static zl_object *get_qualified_property(zl_context *cx, const zl_class *class, zl_string *text, size_t length) {
    zl_string *class_name = zl_string_slice(cx, text, 0, length);
    zl_string *name = zl_string_slice(cx, text, length + 2, text->length - length - 2);
    const zl_class *ancestor = zl_class_argument(cx, zl_string_value(class_name), -1);
    const zl_property *property = ancestor ? find_property(ancestor, name) : NULL;
    if (ancestor && !zl_class_is(class, ancestor)) {
        zl_reflection_throw(cx, -1, "Fully qualified property name %s::$%s does not specify a base class of %s",
                            ancestor->name->bytes, name->bytes, class->name->bytes);
    } else if (ancestor && !property) {
        zl_reflection_throw(cx, 0, "Property %s::$%s does not exist", ancestor->name->bytes, name->bytes);
    }
    zl_string_release(cx, class_name);
    zl_string_release(cx, name);
    return cx->exception ? NULL : zl_reflect_property(cx, ancestor, property->name, property);
}

//@ function ReflectionClass::getProperty(string $name): ~ReflectionProperty
static zl_object *class_get_property(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_property *property = find_property(class, name);
    if (property || (zl_held_object(self) && zl_has_dynamic_property(cx, zl_held_object(self), name))) {
        return zl_reflect_property(cx, class, name, property);
    }
    const char *separator = strstr(name->bytes, "::");
    if (separator) return get_qualified_property(cx, class, name, separator - name->bytes);
    zl_reflection_throw(cx, 0, "Property %s::$%s does not exist", class->name->bytes, name->bytes);
    return NULL;
}

static void add_dynamic_properties(zl_context *cx, zl_array *properties, zl_object *object) {
    zl_array *dynamic = zl_reflected_properties(cx, object);
    ZL_ARRAY_EACH (dynamic, position) {
        zl_value key = zl_array_key_at(dynamic, position);
        if (!zl_is(key, ZL_STRING) || zl_string_has_nul(key.string) || find_property(object->class, key.string))
            continue;
        zl_array_push(cx, properties, zl_object_value(zl_reflect_property(cx, object->class, key.string, NULL)));
    }
    zl_array_release(cx, dynamic);
}

//@ function ReflectionClass::getProperties(?int $filter = null): ~array
static zl_array *class_get_properties(zl_context *cx, zl_object *self, zl_optional_int filter) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *properties = zl_array_new(cx, class->properties.count);
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = entry->item;
        if (!zl_is_member_of(property->flags, property->owner, class) ||
            !(zl_property_modifiers(property) & filter_mask(filter)))
            continue;
        zl_array_push(cx, properties, zl_object_value(zl_reflect_property(cx, class, property->name, property)));
    }
    if (zl_held_object(self) && filter_mask(filter) & ZL_PUBLIC)
        add_dynamic_properties(cx, properties, zl_held_object(self));
    return properties;
}

//@ function ReflectionClass::hasConstant(string $name): ~bool
static bool class_has_constant(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_table_find(&zl_subject_class(cx, self)->constants, name);
}

//@ function ReflectionClass::getConstants(?int $filter = null): ~array
static zl_array *class_get_constants(zl_context *cx, zl_object *self, zl_optional_int filter) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *constants = zl_array_new(cx, class->constants.count);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        zl_value value = zl_class_constant_value(cx, constant);
        if (!zl_is_defined(value)) break;
        if (constant->flags & filter_mask(filter)) zl_array_set(cx, constants, constant->name, zl_retain(value));
    }
    return constants;
}

//@ function ReflectionClass::getReflectionConstants(?int $filter = null): ~array
static zl_array *class_get_reflection_constants(zl_context *cx, zl_object *self, zl_optional_int filter) {
    const zl_class *class = zl_subject_class(cx, self);
    zl_array *constants = zl_array_new(cx, class->constants.count);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        if (!(constant->flags & filter_mask(filter))) continue;
        zl_array_push(cx, constants,
                      zl_object_value(zl_reflect_constant(cx, ZL_CLASS(cx, ReflectionClassConstant), constant)));
    }
    return constants;
}

//@ function ReflectionClass::getConstant(string $name): ~mixed
static zl_value class_get_constant(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class *class = zl_subject_class(cx, self);
    const zl_class_constant *constant = zl_table_find(&class->constants, name);
    if (constant) return zl_retain(zl_class_constant_value(cx, constant));
    if (!cx->exception && zl_class_initialize(cx, class)) {
        zl_raise(cx, ZL_E_DEPRECATED,
                 "ReflectionClass::getConstant() for a non-existent constant is deprecated, use "
                 "ReflectionClass::hasConstant() to check if the constant exists");
    }
    return zl_bool(false);
}

//@ function ReflectionClass::getReflectionConstant(string $name): ~ReflectionClassConstant|false
static zl_object *class_get_reflection_constant(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_class_constant *constant = zl_table_find(&zl_subject_class(cx, self)->constants, name);
    return constant ? zl_reflect_constant(cx, ZL_CLASS(cx, ReflectionClassConstant), constant) : NULL;
}

// NULL on an exception.
static const zl_class *initialized_class(zl_context *cx, zl_object *self) {
    const zl_class *class = zl_subject(cx, self);
    return class && zl_class_initialize(cx, class) ? class : NULL;
}

static const zl_property *find_static(const zl_class *class, zl_string *name) {
    const zl_property *property = find_property(class, name);
    return property && property->flags & ZL_STATIC ? property : NULL;
}

//@ function ReflectionClass::getStaticProperties(): ~array
static zl_array *class_get_static_properties(zl_context *cx, zl_object *self) {
    const zl_class *class = initialized_class(cx, self);
    if (!class) return NULL;
    zl_array *values = zl_array_new(cx, 0);
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_value *slot = find_static(class, entry->key) ? zl_static_property_slot(cx, entry->item) : NULL;
        if (slot && zl_is_defined(*slot)) zl_array_set(cx, values, entry->key, zl_retain(zl_deref(*slot)));
    }
    return values;
}

//@ function ReflectionClass::getStaticPropertyValue(string $name, mixed $default = UNKNOWN): ~mixed
static zl_value class_get_static_property_value(zl_context *cx, zl_object *self, zl_string *name, zl_value fallback) {
    const zl_class *class = initialized_class(cx, self);
    if (!class) return zl_undefined();
    const zl_property *property = find_static(class, name);
    const zl_value *slot = property ? zl_static_property_slot(cx, property) : NULL;
    if (slot && zl_is_defined(*slot)) return zl_retain(zl_deref(*slot));
    if (zl_is_defined(fallback)) return zl_retain(fallback);
    if (slot) {
        zl_throw(cx, ZL_ERROR, "Typed property %s::$%s must not be accessed before initialization", class->name->bytes,
                 name->bytes);
    }
    zl_reflection_throw(cx, 0, "Property %s::$%s does not exist", class->name->bytes, name->bytes);
    return zl_undefined();
}

//@ function ReflectionClass::setStaticPropertyValue(string $name, mixed $value): ~void
static void class_set_static_property_value(zl_context *cx, zl_object *self, zl_string *name, zl_value value) {
    const zl_class *class = initialized_class(cx, self);
    const zl_property *property = class ? find_static(class, name) : NULL;
    if (property) {
        zl_write_static_property(cx, property, value, false);
    } else if (class) {
        zl_reflection_throw(cx, 0, "Class %s does not have a property named %s", class->name->bytes, name->bytes);
    }
}

static void add_defaults(zl_context *cx, zl_array *values, const zl_class *class, uint32_t static_flag) {
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = find_property(class, entry->key);
        if (!property || (property->flags & ZL_STATIC) != static_flag || !zl_property_has_default(property) ||
            cx->exception)
            continue;
        bool is_written = zl_initializer_is_present(&property->default_value);
        zl_value value = is_written ? zl_evaluate(cx, &property->default_value, property->owner) : zl_null();
        if (zl_is_defined(value)) zl_array_set(cx, values, property->name, value);
    }
}

//@ function ReflectionClass::getDefaultProperties(): ~array
static zl_array *class_get_default_properties(zl_context *cx, zl_object *self) {
    const zl_class *class = initialized_class(cx, self);
    if (!class) return NULL;
    zl_array *values = zl_array_new(cx, 0);
    add_defaults(cx, values, class, ZL_STATIC);
    add_defaults(cx, values, class, 0);
    return values;
}
