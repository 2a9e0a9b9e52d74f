// A database's row as an object.
#include "ext/standard/row_object.h"

const zl_class *zl_row_class(zl_context *cx, zl_string *name, const zl_array *arguments, uint32_t number) {
    const zl_class *class = cx->frame->argument_count < number ? ZL_CLASS(cx, stdClass) : zl_load_class(cx, name);
    if (!class && !cx->exception)
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be a valid class name, %s given", name->bytes);
    if (class && arguments->count && !class->magic[ZL_MAGIC_CONSTRUCT]) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number + 1,
                          "must be empty when the specified class (%s) does not have a constructor",
                          class->name->bytes);
    }
    return cx->exception ? NULL : class;
}

void zl_row_fill(zl_context *cx, zl_object *object, zl_array *row, const zl_class *scope) {
    row = zl_array_to_properties(cx, row);
    ZL_ARRAY_EACH (row, at) {
        if (!cx->exception) zl_write_property(cx, object, zl_array_key_at(row, at).string, scope, row->values[at]);
    }
    zl_array_release(cx, row);
}

void zl_row_construct(zl_context *cx, zl_object *object, zl_array *arguments) {
    if (cx->exception) return;
    zl_callable constructor = {object->class->magic[ZL_MAGIC_CONSTRUCT], object, object->class};
    if (constructor.function) zl_release(cx, zl_call_with(cx, &constructor, 0, NULL, arguments));
}

zl_object *zl_row_object(zl_context *cx, const zl_class *class, zl_array *row, zl_array *arguments) {
    if (class == ZL_CLASS(cx, stdClass)) {
        zl_object *object = zl_to_object(cx, zl_array_value(row));
        zl_array_release(cx, row);
        return object;
    }
    zl_object *object = zl_object_new(cx, class);
    zl_row_fill(cx, object, row, class);
    zl_row_construct(cx, object, arguments);
    return object;
}
