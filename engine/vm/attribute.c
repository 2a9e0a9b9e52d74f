// Instances of attributes, and the text that #[Deprecated] and #[NoDiscard] add to their diagnostics.
#include "vm/attribute.h"

#include "code/link.h"
#include "vm/runtime.h"

zl_array *zl_attribute_arguments(zl_context *cx, const zl_attribute *attribute, const zl_class *scope) {
    zl_array *arguments = zl_array_new(cx, attribute->argument_count);
    for (uint32_t i = 0; i < attribute->argument_count; i++) {
        const zl_attribute_argument *argument = &attribute->arguments[i];
        zl_value value = zl_evaluate(cx, &argument->value, scope);
        if (!zl_is_defined(value)) break;
        zl_array_set_key(cx, arguments, argument->name ? zl_string_value(argument->name) : zl_int(i), value);
    }
    return arguments;
}

static void construct(zl_context *cx, const zl_attribute *attribute, zl_object *object, zl_array *arguments) {
    const zl_class *class = object->class;
    zl_callable constructor = {zl_constructor_for(cx, class, NULL), object, class};
    if (constructor.function) {
        zl_release(
            cx, zl_call_from(cx, attribute->file, attribute->line, attribute->strict_types, &constructor, arguments));
    } else if (arguments->count && !cx->exception) {
        zl_throw(cx, ZL_ERROR, "Attribute class %s does not have a constructor, cannot pass arguments",
                 class->name->bytes);
    }
}

zl_object *zl_attribute_instantiate(zl_context *cx, const zl_attribute *attribute, const zl_class *class,
                                    const zl_class *scope) {
    zl_array *arguments = zl_attribute_arguments(cx, attribute, scope);
    zl_object *object = cx->exception ? NULL : zl_object_new(cx, class);
    if (object) construct(cx, attribute, object, arguments);
    zl_array_release(cx, arguments);
    if (!object || !cx->exception) return object;
    object->flags |= ZL_OBJECT_DESTRUCTED;
    zl_object_release(cx, object);
    return NULL;
}

static void add_text(zl_context *cx, zl_buffer *buffer, const char *lead, zl_value text) {
    if (!zl_is(text, ZL_STRING) || text.string->length == 0) return;
    zl_buffer_add_text(cx, buffer, lead);
    zl_buffer_add_string(cx, buffer, text.string);
}

// Both classes have the message in their first slot; Deprecated has `since` in its second.
static zl_string *suffix_of(zl_context *cx, zl_attributes attributes, const zl_class *class, const zl_class *scope) {
    const zl_attribute *attribute = zl_find_attribute(attributes, class->name->bytes);
    if (!attribute || attribute->argument_count == 0) return zl_empty_string();
    zl_object *object = zl_attribute_instantiate(cx, attribute, class, scope);
    if (!object) return NULL;
    zl_buffer suffix = {0};
    if (class->slot_count > 1) add_text(cx, &suffix, " since ", object->slots[1]);
    add_text(cx, &suffix, ", ", object->slots[0]);
    zl_object_release(cx, object);
    return zl_buffer_finish(cx, &suffix);
}

zl_string *zl_deprecation_suffix(zl_context *cx, zl_attributes attributes, const zl_class *scope) {
    return suffix_of(cx, attributes, ZL_CLASS(cx, Deprecated), scope);
}

zl_string *zl_no_discard_suffix(zl_context *cx, zl_attributes attributes, const zl_class *scope) {
    return suffix_of(cx, attributes, ZL_CLASS(cx, NoDiscard), scope);
}
