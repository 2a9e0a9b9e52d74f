// `$container[$key]` on arrays, strings and objects, and array literals.
#include "vm/runtime.h"

// Objects

static bool check_array_access(zl_context *cx, const zl_object *object) {
    if (object->class->magic[ZL_MAGIC_OFFSET_GET]) return true;
    zl_throw(cx, ZL_ERROR, "Cannot use object of type %s as array", object->class->name->bytes);
    return false;
}

static zl_value call_offset_method(zl_context *cx, zl_object *object, zl_magic method, zl_value offset,
                                   zl_value value) {
    zl_value arguments[] = {zl_is_defined(offset) ? offset : zl_null(), value};
    zl_callable callable = {object->class->magic[method], object, object->class};
    return zl_call_for_reference(cx, &callable, method == ZL_MAGIC_OFFSET_SET ? 2 : 1, arguments, NULL);
}

static bool offset_method_says(zl_context *cx, zl_object *object, zl_magic method, zl_value offset) {
    zl_value answer = call_offset_method(cx, object, method, offset, zl_undefined());
    bool truth = zl_to_bool(cx, answer);
    zl_release(cx, answer);
    return truth;
}

zl_value zl_standard_read_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_access access) {
    if (!check_array_access(cx, object)) return zl_undefined();
    if (access == ZL_ACCESS_QUIET && !offset_method_says(cx, object, ZL_MAGIC_OFFSET_EXISTS, offset)) return zl_null();
    zl_value result = call_offset_method(cx, object, ZL_MAGIC_OFFSET_GET, offset, zl_undefined());
    return access >= ZL_ACCESS_WRITE ? result : zl_unwrap(cx, result);
}

void zl_standard_write_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_value value) {
    if (check_array_access(cx, object))
        zl_release(cx, call_offset_method(cx, object, ZL_MAGIC_OFFSET_SET, offset, value));
}

bool zl_standard_has_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence) {
    if (!check_array_access(cx, object) || !offset_method_says(cx, object, ZL_MAGIC_OFFSET_EXISTS, offset))
        return false;
    return presence != ZL_PRESENCE_NOT_EMPTY || offset_method_says(cx, object, ZL_MAGIC_OFFSET_GET, offset);
}

void zl_standard_unset_dimension(zl_context *cx, zl_object *object, zl_value offset) {
    if (check_array_access(cx, object))
        zl_release(cx, call_offset_method(cx, object, ZL_MAGIC_OFFSET_UNSET, offset, zl_undefined()));
}

zl_value zl_read_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_access access) {
    const zl_object_handlers *handlers = object->class->handlers;
    zl_value result =
        (handlers->read_dimension ? handlers->read_dimension : zl_standard_read_dimension)(cx, object, offset, access);
    return access >= ZL_ACCESS_WRITE ? result : zl_unwrap(cx, result);
}

void zl_write_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_value value) {
    const zl_object_handlers *handlers = object->class->handlers;
    (handlers->write_dimension ? handlers->write_dimension : zl_standard_write_dimension)(cx, object, offset, value);
}

bool zl_has_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence) {
    const zl_object_handlers *handlers = object->class->handlers;
    return (handlers->has_dimension ? handlers->has_dimension : zl_standard_has_dimension)(cx, object, offset,
                                                                                           presence);
}

void zl_unset_dimension(zl_context *cx, zl_object *object, zl_value offset) {
    const zl_object_handlers *handlers = object->class->handlers;
    (handlers->unset_dimension ? handlers->unset_dimension : zl_standard_unset_dimension)(cx, object, offset);
}

// Strings

// Undefined when the offset is no use, which is an error unless `quiet` excuses a word.
static zl_value string_offset(zl_context *cx, zl_value offset, bool quiet) {
    if (offset.tag == ZL_INT) return offset;
    if (zl_is(offset, ZL_STRING)) {
        bool trailing;
        zl_value number = zl_parse_number(offset.string->bytes, offset.string->length, &trailing);
        if (number.tag == ZL_INT && trailing)
            zl_raise(cx, ZL_E_WARNING, "Illegal string offset \"%s\"", offset.string->bytes);
        if (number.tag == ZL_INT) return number;
        if (quiet) return zl_undefined();
    } else if (zl_kind_of(offset) < ZL_STRING) {
        if (!quiet) zl_raise(cx, ZL_E_WARNING, "String offset cast occurred");
        return zl_int(offset.tag == ZL_FLOAT ? zl_float_to_int(offset.real) : offset.tag == ZL_TRUE);
    }
    zl_throw(cx, ZL_TYPE_ERROR, "Cannot access offset of type %s on string", zl_type_name(offset));
    return zl_undefined();
}

static const char *byte_at(const zl_string *string, int64_t offset) {
    uint64_t position = (uint64_t)offset + (offset < 0 ? string->length : 0);
    return position < string->length ? &string->bytes[position] : NULL;
}

static zl_value read_byte(zl_context *cx, const zl_string *string, zl_value offset, bool quiet) {
    offset = string_offset(cx, offset, quiet);
    if (!zl_is_defined(offset)) return zl_null();
    const char *byte = byte_at(string, offset.integer);
    if (byte) return zl_string_value(zl_byte_string(*byte));
    if (quiet) return zl_null();
    zl_raise(cx, ZL_E_WARNING, "Uninitialized string offset %" PRId64, offset.integer);
    return zl_string_value(zl_empty_string());
}

static bool has_byte(zl_context *cx, const zl_string *string, zl_value offset, zl_presence presence) {
    if (zl_is(offset, ZL_STRING)) {
        offset = zl_numeric_value(offset.string);
    } else if (zl_kind_of(offset) < ZL_STRING) {
        offset = zl_int(offset.tag == ZL_FLOAT ? zl_float_to_int_implicit(cx, offset.real) : zl_to_int(cx, offset));
    }
    const char *byte = offset.tag == ZL_INT ? byte_at(string, offset.integer) : NULL;
    return byte && (presence != ZL_PRESENCE_NOT_EMPTY || *byte != '0');
}

// Everything that can run PHP code comes first; the slot is then looked at again.
static zl_value write_byte(zl_context *cx, zl_value *slot, zl_value offset, zl_value value) {
    zl_string *string = zl_deref(*slot).string;
    size_t length = string->length;
    bool is_in_place = string->refs == 1 && offset.tag == ZL_INT && (uint64_t)offset.integer < length;
    if (is_in_place && zl_is(value, ZL_STRING) && value.string->length == 1) {
        string->bytes[offset.integer] = value.string->bytes[0];
        string->hash = 0;
        return zl_retain(value);
    }
    offset = string_offset(cx, offset, false);
    if (cx->exception) return zl_null();
    if (offset.integer < -(int64_t)length) {
        zl_raise(cx, ZL_E_WARNING, "Illegal string offset %" PRId64, offset.integer);
        return zl_null();
    }
    zl_string *text = zl_to_string(cx, value);
    char byte = text->bytes[0];
    if (text->length == 0 && !cx->exception) zl_throw(cx, ZL_ERROR, "Cannot assign an empty string to a string offset");
    if (text->length > 1) zl_raise(cx, ZL_E_WARNING, "Only the first byte will be assigned to the string offset");
    zl_string_release(cx, text);
    slot = zl_deref_slot(slot);
    if (cx->exception || !zl_is(*slot, ZL_STRING) || slot->string->length != length) return zl_null();

    size_t position = (size_t)offset.integer + (offset.integer < 0 ? length : 0);
    *slot = zl_string_value(zl_string_resize(cx, slot->string, zl_max_size(length, position + 1)));
    if (position > length) memset(slot->string->bytes + length, ' ', position - length);
    slot->string->bytes[position] = byte;
    return zl_string_value(zl_byte_string(byte));
}

static void refuse_string_target(zl_context *cx, zl_value offset, const char *message) {
    if (!zl_is_defined(offset)) {
        message = "[] operator not supported for strings";
    } else {
        string_offset(cx, offset, false);
    }
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "%s", message);
}

// Arrays

static zl_value array_key(zl_context *cx, zl_value offset, const char *verb, const char *place) {
    zl_value key = zl_to_key(cx, offset);
    if (!zl_is_defined(key))
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot %s offset of type %s %s", verb, zl_type_name(offset), place);
    return cx->exception ? zl_undefined() : key;
}

void zl_warn_undefined_key(zl_context *cx, zl_value key) {
    if (key.tag == ZL_INT) {
        zl_raise(cx, ZL_E_WARNING, "Undefined array key %" PRId64, key.integer);
    } else {
        zl_raise(cx, ZL_E_WARNING, "Undefined array key \"%s\"", key.string->bytes);
    }
}

static zl_value read_element(zl_context *cx, zl_value container, zl_value offset, uint32_t flags) {
    bool quiet = (flags & ZL_FETCH_ACCESS) == ZL_ACCESS_QUIET;
    if (zl_is(container, ZL_ARRAY)) {
        zl_value key = array_key(cx, offset, "access", quiet ? "in isset or empty" : "on array");
        if (!zl_is_defined(key)) return key;
        const zl_value *element = zl_array_find_key(container.array, key);
        if (element) return zl_retain(zl_deref(*element));
        if (!quiet) zl_warn_undefined_key(cx, key);
    } else if (container.tag == ZL_TAG_OBJECT && flags & ZL_FETCH_IN_CONSTANT) {
        zl_throw(cx, ZL_ERROR, "Cannot use [] on objects in constant expression");
    } else if (container.tag == ZL_TAG_OBJECT) {
        zl_value result = zl_read_dimension(cx, container.object, offset, flags & ZL_FETCH_ACCESS);
        if (zl_is_defined(result)) return result;
    } else if (flags & ZL_FETCH_LIST) {
        if (!zl_is(container, ZL_NULL)) zl_raise(cx, ZL_E_WARNING, "Cannot use %s as array", zl_type_name(container));
    } else if (zl_is(container, ZL_STRING)) {
        return read_byte(cx, container.string, offset, quiet);
    } else if (!quiet) {
        zl_raise(cx, ZL_E_WARNING, "Trying to access array offset on %s", zl_value_name(container));
    }
    return zl_null();
}

ZL_RUNTIME(fetch_dimension) {
    zl_value container = zl_take_a_quietly(cx, frame, ip, (ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_QUIET);
    zl_value offset = zl_take_b(cx, frame, ip);
    zl_value result = cx->exception ? zl_undefined() : read_element(cx, container, offset, ip->flags);
    zl_release(cx, offset);
    zl_release(cx, container);
    return zl_finish(cx, frame, ip, result);
}

static bool has_element(zl_context *cx, zl_value container, zl_value offset, zl_presence presence) {
    if (container.tag == ZL_TAG_OBJECT) return zl_has_dimension(cx, container.object, offset, presence);
    if (zl_is(container, ZL_STRING)) return has_byte(cx, container.string, offset, presence);
    if (!zl_is(container, ZL_ARRAY)) return false;
    zl_value key = array_key(cx, offset, "access", "in isset or empty");
    const zl_value *element = zl_is_defined(key) ? zl_array_find_key(container.array, key) : NULL;
    return element && zl_is_present(cx, *element, presence);
}

ZL_RUNTIME(has_dimension) {
    zl_value container = zl_take_a_quietly(cx, frame, ip, true);
    zl_value offset = zl_take_b(cx, frame, ip);
    bool outcome = !cx->exception && has_element(cx, container, offset, ip->flags);
    zl_release(cx, offset);
    zl_release(cx, container);
    return zl_finish_test(cx, frame, ip, outcome);
}

static void warn_false_to_array(zl_context *cx) {
    zl_raise(cx, ZL_E_DEPRECATED, "Automatic conversion of false to array is deprecated");
}

// Turns null, false or nothing into an empty array.
static void make_array(zl_context *cx, zl_value *slot) {
    zl_value *plain = zl_deref_slot(slot);
    if (zl_kind_of(*plain) > ZL_FALSE || (plain != slot && !zl_verify_array_reference(cx, slot->reference))) return;
    bool was_false = plain->tag == ZL_FALSE;
    *plain = zl_array_value(zl_empty_array());
    if (was_false) warn_false_to_array(cx);
}

// The element to write to, as an indirect value; null if there is none. Each diagnostic can change the slot, so the
// array is taken from it only after the last.
static zl_value element_target(zl_context *cx, zl_value *slot, zl_value offset, zl_access access) {
    zl_value key = zl_is_defined(offset) ? array_key(cx, offset, "access", "on array") : offset;
    if (cx->exception || !zl_is(zl_deref(*slot), ZL_ARRAY)) return zl_null();
    if (access >= ZL_ACCESS_READ_WRITE && zl_is_defined(key) && !zl_array_find_key(zl_deref(*slot).array, key)) {
        if (access == ZL_ACCESS_UNSET) return zl_null();
        zl_warn_undefined_key(cx, key);
        if (cx->exception || !zl_is(zl_deref(*slot), ZL_ARRAY)) return zl_null();
    }
    zl_array *array = zl_array_separate(cx, zl_deref_slot(slot));
    zl_value *element = zl_is_defined(key) ? zl_array_slot(cx, array, key) : zl_array_push(cx, array, zl_null());
    return element ? zl_indirect(element, array, false) : zl_null();
}

static zl_value object_target(zl_context *cx, zl_object *object, zl_value offset, zl_access access) {
    zl_value result = zl_read_dimension(cx, zl_object_retain(object), offset, access);
    if (zl_is_defined(result) && result.tag != ZL_TAG_REFERENCE && result.tag != ZL_TAG_OBJECT) {
        zl_raise(cx, ZL_E_NOTICE, "Indirect modification of overloaded element of %s has no effect",
                 object->class->name->bytes);
    }
    zl_object_release(cx, object);
    return zl_is_defined(result) ? result : zl_null();
}

static void refuse_scalar(zl_context *cx, zl_access access) {
    bool unsets = access == ZL_ACCESS_UNSET;
    zl_throw(cx, ZL_ERROR,
             unsets ? "Cannot unset offset in a non-array variable" : "Cannot use a scalar value as an array");
}

// Readies operand a to be indexed, and gives operand b.
static zl_value open_container(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_target *target,
                               zl_access access) {
    zl_open_target(frame, ip, target);
    if (target->is_local && !zl_is_defined(*target->slot) && access != ZL_ACCESS_WRITE)
        zl_warn_undefined_local(cx, frame, ip->a);
    if (access != ZL_ACCESS_UNSET) {
        make_array(cx, target->slot);
    } else if (zl_deref(*target->slot).tag == ZL_FALSE) {
        warn_false_to_array(cx);
    }
    return zl_take_b(cx, frame, ip);
}

ZL_RUNTIME(target_dimension) {
    static const char *const string_errors[] = {
        "Cannot use string offset as an array",
        "Cannot use string offset as an object",
        "Cannot increment/decrement string offsets",
        "Cannot create references to/from string offsets",
    };
    zl_access access = ip->flags & ZL_FETCH_ACCESS;
    zl_target target;
    zl_value offset = open_container(cx, frame, ip, &target, access);
    zl_value container = cx->exception ? zl_null() : zl_deref(*target.slot);
    zl_value result = zl_null();
    if (zl_is(container, ZL_ARRAY)) {
        result = element_target(cx, target.slot, offset, access);
    } else if (container.tag == ZL_TAG_OBJECT) {
        result = object_target(cx, container.object, offset, access);
    } else if (zl_is(container, ZL_STRING)) {
        refuse_string_target(cx, offset, string_errors[(ip->flags & ZL_FETCH_PURPOSE) / ZL_FOR_PROPERTY]);
    } else if (zl_kind_of(container) > ZL_FALSE) {
        refuse_scalar(cx, access);
    }
    zl_release(cx, offset);
    return zl_finish(cx, frame, ip, zl_close_target(cx, &target, result));
}

// These two take `operand` over.
static zl_value update_in_object(zl_context *cx, zl_object *object, zl_value offset, uint32_t flags, zl_value operand) {
    zl_object_retain(object);
    if ((flags & ZL_UPDATE_KIND) != ZL_UPDATE_ASSIGN) {
        zl_value old = zl_read_dimension(cx, object, offset, ZL_ACCESS_READ);
        zl_replace(cx, &operand, cx->exception ? zl_undefined() : zl_updated_value(cx, old, flags, operand));
        zl_release(cx, old);
    }
    if (!cx->exception) zl_write_dimension(cx, object, offset, operand);
    zl_object_release(cx, object);
    return operand;
}

static zl_value update_in_array(zl_context *cx, zl_value *slot, zl_value offset, uint32_t flags, zl_value operand) {
    bool assigns = (flags & ZL_UPDATE_KIND) == ZL_UPDATE_ASSIGN;
    zl_value element = element_target(cx, slot, offset, assigns ? ZL_ACCESS_WRITE : ZL_ACCESS_READ_WRITE);
    if (!zl_is(element, ZL_INDIRECT)) {
        zl_release(cx, operand);
        return zl_null();
    }
    // A plain store is over before any destructor runs, and must not make the array look shared to it.
    zl_array *pinned = assigns ? NULL : zl_array_retain(zl_deref(*slot).array);
    zl_value result = zl_update_slot(cx, element.target, NULL, flags, operand, zl_is_strict(cx->frame));
    zl_array_release(cx, pinned);
    return result;
}

ZL_RUNTIME(update_dimension) {
    bool assigns = (ip->flags & ZL_UPDATE_KIND) == ZL_UPDATE_ASSIGN;
    zl_target target;
    zl_value offset = open_container(cx, frame, ip, &target, assigns ? ZL_ACCESS_WRITE : ZL_ACCESS_READ_WRITE);
    zl_value result = zl_unwrap(cx, zl_take_c(cx, frame, ip));
    zl_value container = cx->exception ? zl_null() : zl_deref(*target.slot);
    if (zl_is(container, ZL_ARRAY)) {
        result = update_in_array(cx, target.slot, offset, ip->flags, result);
    } else if (container.tag == ZL_TAG_OBJECT) {
        result = update_in_object(cx, container.object, offset, ip->flags, result);
    } else if (zl_is(container, ZL_STRING) && assigns && zl_is_defined(offset)) {
        zl_replace(cx, &result, write_byte(cx, target.slot, offset, result));
    } else if (zl_is(container, ZL_STRING)) {
        refuse_string_target(cx, offset, "Cannot use assign-op operators with string offsets");
    } else if (zl_kind_of(container) > ZL_FALSE) {
        refuse_scalar(cx, ZL_ACCESS_WRITE);
    }
    zl_release(cx, offset);
    return zl_finish_update(cx, frame, ip, zl_close_target(cx, &target, result));
}

static void unset_element(zl_context *cx, zl_value *slot, zl_value offset) {
    zl_value key =
        zl_is(offset, ZL_NULL) ? zl_string_value(zl_empty_string()) : array_key(cx, offset, "unset", "on array");
    slot = zl_deref_slot(slot);
    if (!zl_is_defined(key) || !zl_is(*slot, ZL_ARRAY)) return;
    const zl_value *element = zl_array_find_key(slot->array, key);
    if (!element) return;
    uint32_t position = (uint32_t)(element - slot->array->values);
    zl_release(cx, zl_array_take_at(cx, zl_array_separate(cx, slot), position));
}

ZL_RUNTIME(unset_dimension) {
    zl_target target;
    zl_value offset = open_container(cx, frame, ip, &target, ZL_ACCESS_UNSET);
    zl_value container = cx->exception ? zl_null() : zl_deref(*target.slot);
    if (zl_is(container, ZL_ARRAY)) {
        unset_element(cx, target.slot, offset);
    } else if (container.tag == ZL_TAG_OBJECT) {
        zl_unset_dimension(cx, zl_retain(container).object, offset);
        zl_release(cx, container);
    } else if (zl_is(container, ZL_STRING)) {
        zl_throw(cx, ZL_ERROR, "Cannot unset string offsets");
    } else if (zl_kind_of(container) > ZL_FALSE) {
        refuse_scalar(cx, ZL_ACCESS_UNSET);
    }
    zl_release(cx, offset);
    zl_close_target(cx, &target, zl_null());
    return zl_proceed(cx, ip);
}

// Array literals

ZL_RUNTIME(make_array) {
    const zl_array *model = zl_kind_a(ip) == ZL_NONE ? NULL : zl_peek(frame, ip, ZL_CONSTANT, ip->a).array;
    return zl_finish(cx, frame, ip, zl_array_value(zl_gather_array(cx, model, zl_register(frame, ip->d), ip->e)));
}

ZL_RUNTIME(new_array) {
    return zl_finish(cx, frame, ip, zl_array_value(zl_array_new(cx, ip->e)));
}

ZL_RUNTIME(add_element) {
    zl_array *array = zl_register(frame, ip->a)->array;
    zl_value value = zl_take_c(cx, frame, ip);
    zl_value offset = zl_take_b(cx, frame, ip);
    zl_value key = zl_is_defined(offset) && !cx->exception ? array_key(cx, offset, "access", "on array") : offset;
    if (cx->exception) {
        zl_release(cx, value);
    } else if (zl_is_defined(key)) {
        zl_array_set_key(cx, array, key, value);
    } else {
        zl_array_push(cx, array, value);
    }
    zl_release(cx, offset);
    return zl_proceed(cx, ip);
}

static bool spread_element(zl_context *cx, zl_value key, zl_value value, void *array) {
    if (zl_is(key, ZL_STRING)) key = zl_key_of(key.string);
    if (key.tag == ZL_INT) return zl_array_push(cx, array, zl_retain_element(value));
    if (zl_is(key, ZL_STRING)) {
        zl_array_set_key(cx, array, key, zl_retain_element(value));
    } else {
        zl_throw(cx, ZL_ERROR, "Keys must be of type int|string during array unpacking");
    }
    return !cx->exception;
}

void zl_refuse_unpacking(zl_context *cx, zl_error_class class, zl_value source) {
    zl_throw(cx, class, "Only arrays and Traversables can be unpacked, %s given", zl_value_name(source));
}

ZL_RUNTIME(spread_elements) {
    zl_array *array = zl_register(frame, ip->a)->array;
    zl_value source = zl_take_b(cx, frame, ip);
    if (zl_is(source, ZL_ARRAY)) {
        zl_array_reserve(cx, array, (size_t)array->used + source.array->count);
        ZL_ARRAY_EACH (source.array, position) {
            if (!spread_element(cx, zl_array_key_at(source.array, position), source.array->values[position], array))
                break;
        }
    } else if (ip->flags & ZL_FETCH_IN_CONSTANT) {
        zl_throw(cx, ZL_ERROR, "Only arrays can be unpacked in constant expression");
    } else if (zl_instance_of(source, ZL_CLASS(cx, Traversable))) {
        zl_iterate(cx, source.object, spread_element, array);
    } else if (!cx->exception) {
        zl_refuse_unpacking(cx, source.tag == ZL_TAG_OBJECT ? ZL_TYPE_ERROR : ZL_ERROR, source);
    }
    zl_release(cx, source);
    return zl_proceed(cx, ip);
}
