// serialize().
#include "ext/standard/serialize.h"
#include "base/number.h"
#include "ext/standard/records.h"
#include "vm/builtin.h"

enum { WRITTEN_AS_NULL = -1 };

struct zl_serializer {
    uint32_t users;
    int64_t count;     // Of values so far, which back references go by.
    zl_array *numbers; // By the address of an object or a reference.
    zl_array *held;    // The same things, so that no address is reused.
};

zl_serializer *zl_serializer_open(zl_context *cx) {
    zl_open_codecs *open = ZL_STATE(cx, zl_open_codecs);
    zl_serializer *serializer = open->private_calls ? NULL : open->serializer;
    if (!serializer) serializer = zl_alloc_zeroed(cx, sizeof *serializer);
    if (!open->private_calls) open->serializer = serializer;
    serializer->users++;
    return serializer;
}

void zl_serializer_close(zl_context *cx, zl_serializer *serializer) {
    if (--serializer->users) return;
    zl_open_codecs *open = ZL_STATE(cx, zl_open_codecs);
    if (open->serializer == serializer) open->serializer = NULL;
    zl_array_release(cx, serializer->numbers);
    zl_array_release(cx, serializer->held);
    zl_free(cx, serializer);
}

zl_value zl_call_privately(zl_context *cx, zl_object *object, const zl_function *method, uint32_t count,
                           const zl_value *arguments) {
    ZL_STATE(cx, zl_open_codecs)->private_calls++;
    zl_value result = zl_call_method(cx, object, method, count, arguments);
    ZL_STATE(cx, zl_open_codecs)->private_calls--;
    return result;
}

// Writes such as "i:12;" into room for 32 bytes, and returns its end.
ZL_INLINE char *put_number(char *out, char tag, int64_t number, char last) {
    char text[2 * ZL_INT_TEXT_SIZE], *end = text + ZL_INT_TEXT_SIZE, *start = end - 1;
    if ((uint64_t)number < 10) {
        *start = (char)('0' + number);
    } else {
        start = zl_format_int(end, number);
    }
    out[0] = tag;
    out[1] = ':';
    memcpy(out + 2, start, ZL_INT_TEXT_SIZE);
    out += 2 + (end - start);
    *out = last;
    return out + 1;
}

ZL_INLINE void write_number(zl_context *cx, zl_buffer *out, char tag, int64_t number, char last) {
    out->length = (size_t)(put_number(zl_buffer_reserve(cx, out, 32), tag, number, last) - out->bytes);
}

static void write_float(zl_context *cx, zl_buffer *out, double number) {
    char text[ZL_FLOAT_TEXT_SIZE];
    size_t length = zl_format_float(text, number, cx->settings.serialize_precision);
    zl_buffer_add_text(cx, out, "d:");
    zl_buffer_add(cx, out, text, length);
    // With a precision of 0, even one digit before the point is too many to go without an exponent.
    if (cx->settings.serialize_precision == 0 && !strpbrk(text, ".N")) zl_buffer_add_text(cx, out, ".0E+0");
    zl_buffer_add_byte(cx, out, ';');
}

ZL_INLINE void write_quoted(zl_context *cx, zl_buffer *out, char tag, const zl_string *string, char last) {
    char *at = put_number(zl_buffer_reserve(cx, out, string->length + 32), tag, (int64_t)string->length, ':');
    *at = '"';
    at = zl_append(at + 1, string->bytes, string->length);
    at[0] = '"';
    at[1] = last;
    out->length = (size_t)(at + 2 - out->bytes);
}

static void write_count(zl_context *cx, zl_buffer *out, size_t count) {
    zl_buffer_add_int(cx, out, (int64_t)count);
    zl_buffer_add_text(cx, out, ":{");
}

ZL_INLINE void write_field(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_value key, zl_value value) {
    if (key.tag == ZL_INT) {
        write_number(cx, out, 'i', key.integer, ';');
    } else {
        write_quoted(cx, out, 's', key.string, ';');
    }
    bool unshared = zl_is(value, ZL_REFERENCE) && value.reference->refs == 1;
    zl_serialize(cx, serializer, out, unshared ? value.reference->value : value);
}

// Takes the array over. `skipped` is an element to leave out, or NULL.
static void write_elements(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_array *array,
                           const zl_value *skipped) {
    write_count(cx, out, array->count - (skipped != NULL));
    ZL_ARRAY_EACH (array, position) {
        if (&array->values[position] == skipped) continue;
        write_field(cx, serializer, out, zl_array_key_at(array, position), array->values[position]);
        if (cx->exception) break;
    }
    zl_buffer_add_byte(cx, out, '}');
    zl_array_release(cx, array);
}

// For an object with nothing but a few slots, with no table built.
static void write_slots(zl_context *cx, zl_serializer *serializer, zl_buffer *out, const zl_object *object) {
    zl_record_field fields[ZL_RECORD_SIZE_LIMIT];
    size_t count = 0;
    for (uint32_t i = 0; i < object->class->layout_count; i++) {
        const zl_property *property = object->class->layout[i];
        if (property->slot == ZL_NO_SLOT || !zl_is_defined(object->slots[property->slot])) continue;
        fields[count].key = zl_string_value(property->mangled_name);
        fields[count++].value = zl_retain_element(object->slots[property->slot]);
    }
    write_count(cx, out, count);
    for (size_t i = 0; i < count; i++) {
        if (!cx->exception) write_field(cx, serializer, out, fields[i].key, fields[i].value);
        zl_release(cx, fields[i].value);
    }
    zl_buffer_add_byte(cx, out, '}');
}

static void write_properties(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object) {
    const zl_class *class = object->class;
    bool incomplete = object->dynamic && class == ZL_CLASS(cx, __PHP_Incomplete_Class);
    zl_string *name = incomplete ? zl_incomplete_class_name(object) : NULL;
    write_quoted(cx, out, 'O', name ? name : class->name, ':');
    if (!object->dynamic && !class->handlers->properties && !(object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) &&
        class->layout_count <= ZL_RECORD_SIZE_LIMIT) {
        write_slots(cx, serializer, out, object);
        return;
    }
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_SERIALIZE);
    const zl_value *skipped = incomplete ? zl_array_find(properties, ZL_STR("__PHP_Incomplete_Class_Name")) : NULL;
    write_elements(cx, serializer, out, properties, skipped);
}

// __sleep() names a property as it is stored, or by the bare name of a private or protected one.
static zl_string *stored_name(zl_context *cx, const zl_class *class, const zl_array *properties, zl_string *name) {
    if (zl_array_find(properties, name)) return name;
    const zl_property *property = zl_table_find(&class->properties, name);
    bool reachable = property && (!(property->flags & ZL_PRIVATE) || property->owner == class);
    return reachable && zl_array_find(properties, property->mangled_name) ? property->mangled_name : NULL;
}

static void warn_of_sleep_result(zl_context *cx, const zl_class *class) {
    zl_warn(cx, "%s::__sleep() should return an array only containing the names of instance-variables to serialize",
            class->name->bytes);
}

static void choose_property(zl_context *cx, const zl_class *class, const zl_array *properties, zl_string *name,
                            zl_array *chosen) {
    zl_string *key = stored_name(cx, class, properties, name);
    const zl_property *declared = key ? NULL : zl_table_find(&class->properties, name);
    if (declared && declared->slot != ZL_NO_SLOT && !(declared->flags & ZL_STATIC) &&
        zl_type_is_declared(&declared->type)) {
        return; // Not initialised.
    }
    if (!key) {
        zl_warn(cx, "\"%s\" returned as member variable from __sleep() but does not exist", name->bytes);
    } else if (zl_array_find(chosen, key)) {
        zl_warn(cx, "\"%s\" is returned from __sleep() multiple times", name->bytes);
    } else {
        zl_array_set(cx, chosen, key, zl_retain_element(*zl_array_find(properties, key)));
    }
}

static void write_sleeping(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object,
                           const zl_function *sleep) {
    zl_value names = zl_call_privately(cx, object, sleep, 0, NULL);
    if (!zl_is(names, ZL_ARRAY)) {
        if (zl_is_defined(names)) warn_of_sleep_result(cx, object->class);
        zl_buffer_add_text(cx, out, "N;");
        zl_release(cx, names);
        return;
    }
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_SERIALIZE);
    zl_array *chosen = zl_array_new_map(cx, names.array->count);
    ZL_ARRAY_EACH (names.array, position) {
        if (cx->exception) break;
        if (!zl_is(zl_deref(names.array->values[position]), ZL_STRING)) warn_of_sleep_result(cx, object->class);
        zl_string *name = zl_to_string(cx, zl_deref(names.array->values[position]));
        choose_property(cx, object->class, properties, name, chosen);
        zl_string_release(cx, name);
    }
    zl_array_release(cx, properties);
    zl_release(cx, names);
    write_quoted(cx, out, 'O', object->class->name, ':');
    write_elements(cx, serializer, out, chosen, NULL);
}

static void write_magically(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object) {
    zl_value data = zl_call_privately(cx, object, object->class->magic[ZL_MAGIC_SERIALIZE], 0, NULL);
    if (zl_is(data, ZL_ARRAY)) {
        write_quoted(cx, out, 'O', object->class->name, ':');
        write_elements(cx, serializer, out, data.array, NULL);
    } else if (zl_is_defined(data)) {
        zl_release(cx, data);
        zl_throw(cx, ZL_TYPE_ERROR, "%s::__serialize() must return an array", object->class->name->bytes);
    }
}

static void write_serializable(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object) {
    zl_value data = zl_call_method_named(cx, object, ZL_STR("serialize"), 0, NULL);
    if (zl_is(data, ZL_STRING)) {
        write_quoted(cx, out, 'C', object->class->name, ':');
        write_count(cx, out, data.string->length);
        zl_buffer_add_string(cx, out, data.string);
        zl_buffer_add_byte(cx, out, '}');
    } else if (zl_is(data, ZL_NULL)) {
        zl_array_set_int(cx, serializer->numbers, (intptr_t)object, zl_int(WRITTEN_AS_NULL));
        zl_buffer_add_text(cx, out, "N;");
    } else if (zl_is_defined(data)) {
        zl_throw(cx, ZL_EXCEPTION, "%s::serialize() must return a string or NULL", object->class->name->bytes);
    }
    zl_release(cx, data);
}

static void write_object(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object) {
    const zl_class *class = object->class;
    const zl_function *sleep;
    if (class->flags & ZL_CLASS_ENUM) {
        zl_string *name = zl_string_format(cx, "%s:%s", class->name->bytes, object->slots[0].string->bytes);
        write_quoted(cx, out, 'E', name, ';');
        zl_string_release(cx, name);
    } else if (class->flags & ZL_CLASS_NOT_SERIALIZABLE) {
        zl_throw(cx, ZL_EXCEPTION, "Serialization of '%s' is not allowed", class->name->bytes);
    } else if (class->magic[ZL_MAGIC_SERIALIZE]) {
        write_magically(cx, serializer, out, object);
    } else if (class->interface_count && zl_class_is(class, ZL_CLASS(cx, Serializable))) {
        write_serializable(cx, serializer, out, object);
    } else if ((sleep = zl_table_find(&class->methods, ZL_STR("__sleep")))) {
        write_sleeping(cx, serializer, out, object, sleep);
    } else {
        write_properties(cx, serializer, out, object);
    }
}

// For an object or a reference: writes where it came before, or else remembers it and gives false.
static bool write_back_reference(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_value value) {
    zl_value identity = zl_is(zl_deref(value), ZL_OBJECT) ? zl_deref(value) : value;
    if (!serializer->numbers) {
        serializer->numbers = zl_array_new_map(cx, 8);
        serializer->held = zl_array_new(cx, 8);
    }
    zl_value *number = zl_array_slot(cx, serializer->numbers, zl_int((intptr_t)identity.pointer));
    if (zl_is(*number, ZL_NULL)) {
        *number = zl_int(serializer->count);
        zl_array_push(cx, serializer->held, zl_retain(identity));
        return false;
    }
    if (number->integer == WRITTEN_AS_NULL) {
        zl_buffer_add_text(cx, out, "N;");
    } else {
        serializer->count -= zl_is(value, ZL_REFERENCE);
        write_number(cx, out, zl_is(value, ZL_REFERENCE) ? 'R' : 'r', number->integer, ';');
    }
    return true;
}

void zl_serialize(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_value value) {
    serializer->count++;
    if (zl_accepts(ZL_TYPE_OBJECT | 1 << ZL_REFERENCE, value) && write_back_reference(cx, serializer, out, value))
        return;
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_FALSE:
    case ZL_TRUE: write_number(cx, out, 'b', value.tag == ZL_TRUE, ';'); break;
    case ZL_INT: write_number(cx, out, 'i', value.integer, ';'); break;
    case ZL_RESOURCE: write_number(cx, out, 'i', 0, ';'); break;
    case ZL_STRING: write_quoted(cx, out, 's', value.string, ';'); break;
    case ZL_FLOAT: write_float(cx, out, value.real); break;
    case ZL_ARRAY:
        zl_buffer_add_text(cx, out, "a:");
        if (zl_check_depth(cx)) write_elements(cx, serializer, out, zl_array_retain(value.array), NULL);
        break;
    case ZL_OBJECT:
        if (zl_check_depth(cx)) write_object(cx, serializer, out, value.object);
        break;
    default: zl_buffer_add_text(cx, out, "N;");
    }
}

//@ function serialize(mixed $value): string
static zl_string *fn_serialize(zl_context *cx, zl_value value) {
    zl_buffer out = {0};
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_serialize(cx, serializer, &out, value);
    zl_serializer_close(cx, serializer);
    return zl_buffer_finish(cx, &out);
}

bool zl_restore_members(zl_context *cx, zl_object *object, const zl_value *members) {
    if (!members || !zl_is(*members, ZL_ARRAY)) return false;
    ZL_ARRAY_EACH (members->array, position) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(members->array, position));
        zl_write_property(cx, object, name, object->class, zl_deref(members->array->values[position]));
        zl_string_release(cx, name);
        if (cx->exception) return false;
    }
    return true;
}
