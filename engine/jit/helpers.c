// The C functions that compiled code calls.
#include "jit/helpers.h"
#include "base/number.h"
#include "value/keys.h"

const zl_value jit_absent;

ZL_INLINE const zl_value *or_absent(const zl_value *element) {
    return element ? element : &jit_absent;
}

const zl_value *jit_find_int(const zl_array *array, int64_t index) {
    return or_absent(array->keys ? zl_keys_find_int(array, index) : zl_array_find_int(array, index));
}

static ZL_NOINLINE const zl_value *find_by_bytes(const zl_array *array, zl_string *name) {
    return or_absent(zl_keys_find(array, name, name->bytes, name->length, zl_string_hash(name)));
}

// Nearly every key that is found is the very same string, and this much needs no register saved.
const zl_value *jit_find_name(const zl_array *array, zl_string *name) {
    const zl_keys *keys = array ? array->keys : NULL;
    uint32_t hash = name->hash;
    if (!keys) return &jit_absent;
    if (ZL_UNLIKELY(!hash)) return find_by_bytes(array, name);
    for (uint32_t at = zl_keys_heads(keys)[hash & keys->mask]; at != ZL_NO_POSITION; at = keys->entries[at].next) {
        if (keys->entries[at].hash != hash) continue;
        if (ZL_UNLIKELY(keys->entries[at].string != name || at >= array->used)) return find_by_bytes(array, name);
        return or_absent(zl_element_or_null(array, at));
    }
    return &jit_absent;
}

static ZL_NOINLINE const zl_value *find_numeric_string(const zl_array *array, zl_string *key) {
    return or_absent(zl_array_find_key(array, zl_key_of(key)));
}

ZL_INLINE bool may_be_index(const zl_string *key) {
    return zl_is_digit(key->bytes[0]) || key->bytes[0] == '-';
}

const zl_value *jit_find_string(const zl_array *array, zl_string *key) {
    return ZL_UNLIKELY(may_be_index(key)) ? find_numeric_string(array, key) : jit_find_name(array, key);
}

zl_value *jit_element_for_int(zl_context *cx, zl_array *array, int64_t index) {
    zl_value *element = zl_array_find_int(array, index);
    return element ? element : JIT_HIDING(cx, zl_array_add_new(cx, array, zl_int(index), zl_null()));
}

zl_value *jit_element_for_name(zl_context *cx, zl_array *array, zl_string *name) {
    zl_value *element = array->keys ? zl_keys_find(array, name, name->bytes, name->length, zl_string_hash(name)) : NULL;
    return element ? element : JIT_HIDING(cx, zl_array_add_new(cx, array, zl_string_value(name), zl_null()));
}

zl_value *jit_element_for_string(zl_context *cx, zl_array *array, zl_string *key) {
    return JIT_HIDING(cx, zl_array_slot(cx, array, zl_key_of(key)));
}

zl_value *jit_dynamic_property(zl_context *cx, zl_object *object, zl_string *name) {
    return JIT_HIDING(cx, zl_array_slot(cx, zl_object_dynamic(cx, object), zl_string_value(name)));
}

zl_value *jit_appended_element(zl_context *cx, zl_array *array) {
    return JIT_HIDING(cx, zl_array_push_slow(cx, array, zl_null()));
}

zl_value jit_take_element(zl_context *cx, zl_array *array, const zl_value *element) {
    return zl_is_defined(*element) ? zl_array_take_at(cx, array, (uint32_t)(element - array->values)) : zl_null();
}

zl_array *jit_unshare(zl_context *cx, zl_array *array) {
    return JIT_HIDING(cx, zl_array_unshare(cx, array));
}

int64_t jit_skip_holes(const zl_array *array, int64_t position) {
    return zl_array_skip_holes(array, (uint32_t)position);
}

zl_string *jit_join(zl_context *cx, zl_value left, zl_value right, uint32_t room) {
    if (left.tag == ZL_TAG_STRING && right.tag != ZL_INT && right.string->length == 0) return zl_retain(left).string;
    if (right.tag == ZL_TAG_STRING && left.tag != ZL_INT && left.string->length == 0 && room == 0)
        return zl_retain(right).string;
    return JIT_HIDING(cx, zl_join_texts(cx, left, right, room));
}

ZL_INLINE zl_string *extend_copy(zl_context *cx, zl_string *left, zl_value right, uint32_t room) {
    bool shares = left->length == 0 && right.tag == ZL_TAG_STRING;
    zl_string *result = shares ? zl_retain(right).string : zl_join_texts(cx, zl_string_value(left), right, room);
    zl_string_release(cx, left);
    return result;
}

zl_string *jit_extend(zl_context *cx, zl_string *left, zl_value right, uint32_t room) {
    if (ZL_UNLIKELY(left->refs != 1 || right.string == left)) return JIT_HIDING(cx, extend_copy(cx, left, right, room));
    if (right.tag == ZL_INT) return JIT_HIDING(cx, zl_append_int(cx, left, right.integer));
    return JIT_HIDING(cx, zl_string_append(cx, left, right.string->bytes, right.string->length));
}

zl_string *jit_set_byte(zl_context *cx, zl_string *string, size_t index, int64_t byte) {
    if (ZL_UNLIKELY(string->refs != 1)) string = JIT_HIDING(cx, zl_string_resize(cx, string, string->length));
    string->bytes[index] = (char)byte;
    string->hash = 0;
    return string;
}

zl_value jit_int_to_string(zl_context *cx, int64_t number) {
    return zl_string_value(JIT_HIDING(cx, zl_string_from_int(cx, number)));
}

int64_t jit_same_bytes(const zl_string *left, const zl_string *right) {
    return left->bytes[0] == right->bytes[0] && memcmp(left->bytes, right->bytes, left->length) == 0;
}

int64_t jit_equal_strings(const zl_string *left, const zl_string *right) {
    return zl_strings_are_equal(left, right);
}

int64_t jit_quick_truth(zl_value value) {
    return zl_quick_truth(value);
}

int64_t jit_quick_identity(zl_value left, zl_value right) {
    return zl_quick_identity(left, right);
}

void *jit_allocate_slowly(zl_context *cx, size_t size, uint32_t size_class) {
    return JIT_HIDING(cx, zl_alloc_slow(cx, size, size_class));
}

zl_object *jit_blank_object(zl_context *cx, const zl_class *class) {
    return JIT_HIDING(cx, zl_object_blank(cx, class, 0, class->slot_count));
}

zl_object *jit_blank_closure(zl_context *cx, const zl_function *function, zl_object *this,
                             const zl_class *called_class) {
    return JIT_HIDING(cx, zl_closure_blank(cx, function, this, called_class));
}

zl_reference *jit_reference_to(zl_context *cx, zl_value *slot) {
    return slot->tag == ZL_TAG_REFERENCE ? slot->reference : JIT_HIDING(cx, zl_make_reference(cx, slot));
}

zl_reference *jit_global_reference(zl_context *cx, const zl_instruction *ip, const zl_string *name, uint64_t position) {
    const zl_value *variable = zl_find_at(cx->globals, name, position);
    if (variable && variable->tag == ZL_INDIRECT) variable = variable->target;
    if (ZL_LIKELY(variable && variable->tag == ZL_TAG_REFERENCE)) return variable->reference;
    return JIT_HIDING(cx, zl_make_reference(cx, zl_global_bound_by(cx, ip)));
}

// Compiled code looks only in the context's table.
const zl_function *jit_look_up_method(zl_context *cx, const zl_instruction *ip, const zl_class *class,
                                      const zl_class *scope) {
    zl_string *name = zl_peek(NULL, ip, ZL_CONSTANT, ip->b).string;
    const zl_function *method = JIT_HIDING(cx, zl_method_for_scope(cx, class, name, scope));
    if (!method || method->flags & (ZL_STATIC | ZL_ABSTRACT) || !zl_method_is_visible(method, scope)) return NULL;
    *zl_site_entry(cx, ip, class->id) =
        (struct zl_site_entry){ip, (uint64_t)((const char *)method - cx->code_base) << 32 | class->id};
    return method;
}

const zl_value *jit_cached_slot(zl_context *cx, const zl_instruction *ip, zl_object *object) {
    return or_absent(zl_declared_slot(object, zl_property_word(cx, ip, zl_kind_a(ip), object)));
}

const zl_value *jit_named_slot(zl_object *object, zl_string *name, const zl_class *scope, uint64_t assigned) {
    const zl_object_handlers *handlers = object->class->handlers;
    if (handlers->read_property || handlers->write_property || handlers->has_property) return &jit_absent;
    zl_lookup lookup = zl_look_up_property(object->class, name, scope);
    const zl_property *property = lookup.property;
    if (lookup.outcome == ZL_DYNAMIC && !property && object->dynamic) {
        bool may_write = object->dynamic->refs == 1 && !(object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY));
        return assigned == ZL_UNDEFINED || may_write ? jit_find_name(object->dynamic, name) : &jit_absent;
    }
    if (lookup.outcome != ZL_DECLARED || zl_property_has_hooks(property)) return &jit_absent;
    bool is_allowed = assigned == ZL_UNDEFINED || (zl_accepts(property->accepts, (zl_value){.tag = assigned}) &&
                                                   !(property->flags & ZL_READONLY) && zl_may_set(property, scope));
    return is_allowed ? &object->slots[property->slot] : &jit_absent;
}

// An ancestor has been loaded, but may be known under this name only as an alias.
int64_t jit_is_instance_of_named(zl_context *cx, const zl_class *class, const zl_symbol *name) {
    const zl_class *ancestor = JIT_HIDING(cx, zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, name));
    return ancestor && zl_class_is(class, ancestor);
}
