// An object's properties as an array, for each purpose that asks.
#include "vm/lazy.h"
#include "vm/runtime.h"

bool zl_unmangle(const zl_string *key, const char **class_name, const char **name, size_t *name_length) {
    *class_name = NULL;
    *name = key->bytes;
    *name_length = key->length;
    if (key->length == 0 || key->bytes[0] != '\0') return true;
    // An anonymous class's name has a NUL of its own, so the last one is the separator.
    const char *separator = memrchr(key->bytes, '\0', key->length);
    if (separator <= key->bytes + 1 || separator == key->bytes + key->length - 1) return false;
    *class_name = key->bytes + 1;
    *name = separator + 1;
    *name_length = key->length - (size_t)(*name - key->bytes);
    return true;
}

typedef struct listing {
    bool runs_hooks;
    bool only_visible; // And by plain name.
    const zl_class *scope;
} listing;

static zl_value listed_value(zl_context *cx, zl_object *object, const zl_property *property, listing how) {
    if (how.runs_hooks && property->hooks[ZL_HOOK_GET]) {
        return zl_unwrap(cx, zl_call_hook(cx, object, property->hooks[ZL_HOOK_GET], zl_undefined()));
    }
    return property->slot == ZL_NO_SLOT ? zl_undefined() : zl_retain_element(object->slots[property->slot]);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, listing how) {
    const zl_class *class = object->class;
    const zl_array *dynamic = object->dynamic ? object->dynamic : zl_empty_array();
    if (class->layout_count == 0) return dynamic->count ? zl_array_copy(cx, dynamic) : zl_empty_array();
    zl_array *table = zl_array_new(cx, (size_t)class->layout_count + dynamic->count);
    for (uint32_t i = 0; i < class->layout_count && !cx->exception; i++) {
        const zl_property *property = class->layout[i];
        if (how.only_visible && !zl_sees_property(class, property, how.scope)) continue;
        zl_value value = listed_value(cx, object, property, how);
        zl_string *key = how.only_visible ? property->name : property->mangled_name;
        if (zl_is_defined(value)) zl_array_add_new(cx, table, zl_string_value(key), value);
    }
    if (object->dynamic) zl_array_union(cx, table, object->dynamic);
    return table;
}

bool zl_sees_property(const zl_class *class, const zl_property *property, const zl_class *scope) {
    if ((property->flags & (ZL_PUBLIC | ZL_SHADOWS_PRIVATE)) == ZL_PUBLIC) return true;
    zl_lookup lookup = zl_look_up_property(class, property->name, scope);
    return lookup.outcome == ZL_DECLARED && lookup.property->mangled_name == property->mangled_name;
}

zl_array *zl_standard_properties(zl_context *cx, zl_object *object) {
    return list_properties(cx, object, (listing){0});
}

static zl_array *list_awake(zl_context *cx, zl_object *object, listing how) {
    if (object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) object = zl_lazy_resolve(cx, object);
    if (!object) return zl_empty_array();
    zl_array *table = list_properties(cx, zl_object_retain(object), how);
    zl_object_release(cx, object);
    return table;
}

static zl_array *handler_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    const zl_object_handlers *handlers = object->class->handlers;
    return handlers->properties ? handlers->properties(cx, object, purpose) : NULL;
}

zl_array *zl_visible_properties(zl_context *cx, zl_object *object, const zl_class *scope) {
    zl_array *all = handler_properties(cx, object, ZL_PURPOSE_VARIABLES);
    if (!all) return zl_properties_to_array(cx, list_awake(cx, object, (listing){true, true, scope}));
    zl_array *visible = list_properties(cx, object, (listing){true, true, scope});
    visible = zl_array_unshare(cx, visible);
    ZL_ARRAY_EACH (all, position) {
        zl_value key = zl_array_key_at(all, position);
        if (key.tag != ZL_INT && key.string->length > 0 && key.string->bytes[0] == '\0') continue;
        zl_array_set_key(cx, visible, key, zl_retain_element(all->values[position]));
    }
    zl_array_release(cx, all);
    return zl_properties_to_array(cx, visible);
}

static zl_array *call_debug_info(zl_context *cx, zl_object *object) {
    zl_value result = zl_call_method(cx, object, object->class->magic[ZL_MAGIC_DEBUG_INFO], 0, NULL);
    if (zl_is(result, ZL_ARRAY)) return result.array;
    if (!zl_is(result, ZL_NULL)) zl_fatal(cx, "__debuginfo() must return an array");
    zl_raise(cx, ZL_E_DEPRECATED, "Returning null from %s::__debugInfo() is deprecated, return an empty array instead",
             object->class->name->bytes);
    return zl_empty_array();
}

zl_array *zl_object_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose == ZL_PURPOSE_DEBUG && object->class->magic[ZL_MAGIC_DEBUG_INFO] && !cx->exception)
        return call_debug_info(cx, object);
    zl_array *table = handler_properties(cx, object, purpose);
    if (table) return table;
    bool is_raw = purpose == ZL_PURPOSE_DEBUG || purpose == ZL_PURPOSE_CAST;
    bool stays_asleep = is_raw || (purpose == ZL_PURPOSE_SERIALIZE && zl_lazy_skips_serializing(cx, object));
    if (stays_asleep && object->flags & ZL_OBJECT_LAZY) return zl_standard_properties(cx, object);
    if (purpose == ZL_PURPOSE_CAST) return zl_standard_properties(cx, zl_lazy_innermost(cx, object));
    if (purpose == ZL_PURPOSE_DEBUG && object->flags & ZL_OBJECT_PROXY) {
        table = zl_array_new(cx, 1);
        zl_array_set(cx, table, ZL_STR("instance"), zl_retain(zl_object_value(zl_lazy_instance(cx, object))));
        return table;
    }
    return list_awake(cx, object, (listing){.runs_hooks = !is_raw && purpose != ZL_PURPOSE_SERIALIZE});
}
