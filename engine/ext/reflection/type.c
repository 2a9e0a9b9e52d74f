// ReflectionType and its three kinds.
#include "ext/reflection/reflection.h"

static const zl_class *class_for(zl_context *cx, const zl_type *type) {
    uint32_t mask = type->mask & ~ZL_TYPE_NULL;
    if (type->class_count > 1 && !type->mask && zl_type_group_size(type->classes) == type->class_count) {
        return ZL_CLASS(cx, ReflectionIntersectionType);
    }
    bool is_one_word = mask == ZL_TYPE_BOOL || type->mask == ZL_TYPE_MIXED;
    bool is_named = mask & ZL_TYPE_ITERABLE || type->class_count + (is_one_word ? 1 : __builtin_popcount(mask)) <= 1;
    return is_named ? ZL_CLASS(cx, ReflectionNamedType) : ZL_CLASS(cx, ReflectionUnionType);
}

zl_object *zl_reflect_type(zl_context *cx, const zl_type *type) {
    if (!zl_type_is_declared(type)) return NULL;
    const zl_class *class = class_for(cx, type);
    return zl_reflector_new(cx, class, (zl_reflector){.subject = class, .type = *type}, NULL, NULL);
}

static const zl_type *type_of(zl_context *cx, zl_object *self) {
    zl_subject(cx, self);
    return &zl_reflector_of(self)->type;
}

static zl_string *text_of(zl_context *cx, const zl_type *type) {
    if (type->mask & ZL_TYPE_ITERABLE) return type->mask & ZL_TYPE_NULL ? ZL_STR("?iterable") : ZL_STR("iterable");
    return zl_type_to_string(cx, type, NULL);
}

//@ function ReflectionType::allowsNull(): ~bool
static bool type_allows_null(zl_context *cx, zl_object *self) {
    return type_of(cx, self)->mask & ZL_TYPE_NULL;
}

//@ function ReflectionType::__toString(): string
static zl_string *type_to_string(zl_context *cx, zl_object *self) {
    return text_of(cx, type_of(cx, self));
}

//@ function ReflectionNamedType::getName(): ~string
static zl_string *type_get_name(zl_context *cx, zl_object *self) {
    zl_type type = *type_of(cx, self);
    if (type.class_count || (type.mask != ZL_TYPE_NULL && type.mask != ZL_TYPE_MIXED)) type.mask &= ~ZL_TYPE_NULL;
    return text_of(cx, &type);
}

//@ function ReflectionNamedType::isBuiltin(): ~bool
static bool type_is_builtin(zl_context *cx, zl_object *self) {
    const zl_type *type = type_of(cx, self);
    return type->mask & ZL_TYPE_ITERABLE || (type->class_count == 0 && !(type->mask & ZL_TYPE_STATIC));
}

static void add_type(zl_context *cx, zl_array *types, zl_type type) {
    zl_array_push(cx, types, zl_object_value(zl_reflect_type(cx, &type)));
}

//@ function ReflectionUnionType::getTypes(): array
static zl_array *union_get_types(zl_context *cx, zl_object *self) {
    static const uint32_t order[] = {ZL_TYPE_STATIC, ZL_TYPE_CALLABLE, ZL_TYPE_OBJECT, ZL_TYPE_ARRAY, ZL_TYPE_STRING,
                                     ZL_TYPE_INT,    ZL_TYPE_FLOAT,    ZL_TYPE_BOOL,   ZL_TYPE_NULL};
    const zl_type *type = type_of(cx, self);
    zl_array *types = zl_array_new(cx, 0);
    for (uint32_t i = 0; i < type->class_count; i += zl_type_group_size(&type->classes[i])) {
        add_type(cx, types, (zl_type){0, zl_type_group_size(&type->classes[i]), &type->classes[i]});
    }
    for (size_t i = 0; i < ZL_COUNT_OF(order); i++) {
        if (type->mask & order[i]) add_type(cx, types, (zl_type){type->mask & order[i]});
    }
    return types;
}

//@ function ReflectionIntersectionType::getTypes(): array
static zl_array *intersection_get_types(zl_context *cx, zl_object *self) {
    const zl_type *type = type_of(cx, self);
    zl_array *types = zl_array_new(cx, type->class_count);
    for (uint32_t i = 0; i < type->class_count; i++) {
        add_type(cx, types, (zl_type){0, 1, &type->classes[i]});
    }
    return types;
}
