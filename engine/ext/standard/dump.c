// var_dump(), debug_zval_dump() and print_r().
#include "ext/standard/dump.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

static void flush(zl_context *cx, zl_buffer *out) {
    size_t length = out->length;
    out->length = 0;
    if (length) zl_output_write(cx, out->bytes, length);
}

// Adds `name`, `name:protected` or `name:Class:private`, with `quote` around each name.
static void add_property_name(zl_context *cx, zl_buffer *out, const zl_string *key, const char *quote) {
    const char *class_name = NULL, *name = key->bytes;
    size_t length = key->length;
    if (length && name[0] == '\0' && !zl_unmangle(key, &class_name, &name, &length)) {
        zl_raise(cx, ZL_E_NOTICE,
                 key->length < 3 || !key->bytes[1] ? "Illegal member variable name" : "Corrupt member variable name");
        class_name = NULL;
        name = key->bytes;
        length = key->length;
    }
    zl_buffer_add_text(cx, out, quote);
    zl_buffer_add(cx, out, name, class_name && *quote ? strlen(name) : length);
    zl_buffer_add_text(cx, out, quote);
    if (!class_name) return;
    if (class_name[0] == '*') {
        zl_buffer_add_text(cx, out, ":protected");
    } else {
        zl_buffer_format(cx, out, ":%s%s%s:private", quote, class_name, quote);
    }
}

enum { FLUSH_SIZE = 8192 };

// Text is written out before PHP code can run, since that may print too.
typedef struct dump_state {
    zl_buffer out;
    bool counts; // debug_zval_dump()
    bool too_deep;
} dump_state;

static void dump(zl_context *cx, dump_state *dumper, zl_value value, uint32_t hidden, size_t indent);

static void dump_key(zl_context *cx, dump_state *dumper, zl_value key, bool is_property, size_t indent) {
    zl_buffer *out = &dumper->out;
    zl_buffer_fill(cx, out, ' ', indent);
    zl_buffer_add_byte(cx, out, '[');
    if (zl_is(key, ZL_INT)) {
        zl_buffer_add_int(cx, out, key.integer);
    } else if (is_property) {
        add_property_name(cx, out, key.string, "\"");
    } else {
        zl_buffer_add_byte(cx, out, '"');
        zl_buffer_add_string(cx, out, key.string);
        zl_buffer_add_byte(cx, out, '"');
    }
    zl_buffer_add_text(cx, out, "]=>\n");
}

static void dump_end(zl_context *cx, dump_state *dumper, size_t indent) {
    zl_buffer_fill(cx, &dumper->out, ' ', indent);
    zl_buffer_add_text(cx, &dumper->out, "}\n");
}

static void dump_array(zl_context *cx, dump_state *dumper, zl_array *array, const char *mark, uint32_t refs,
                       size_t indent) {
    zl_buffer *out = &dumper->out;
    if (!zl_array_enter(array)) {
        zl_buffer_add_text(cx, out, "*RECURSION*\n");
        return;
    }
    zl_buffer_format(cx, out, "%sarray(%u) ", mark, array->count);
    if (dumper->counts && !array->keys && array->count) zl_buffer_add_text(cx, out, "packed ");
    if (dumper->counts && array->refs) zl_buffer_format(cx, out, "refcount(%u)", refs);
    zl_buffer_add_text(cx, out, dumper->counts && !array->refs ? "interned {\n" : "{\n");
    zl_array_retain(array);
    ZL_ARRAY_EACH (array, position) {
        dump_key(cx, dumper, zl_array_key_at(array, position), false, indent + 2);
        dump(cx, dumper, array->values[position], 0, indent + 2);
    }
    zl_array_leave(array);
    zl_array_release(cx, array);
    dump_end(cx, dumper, indent);
}

// Shows the typed properties that lack a value, from place `next` of the layout up to the first one that is shown.
static uint32_t dump_uninitialized(zl_context *cx, dump_state *dumper, const zl_object *object, const zl_array *shown,
                                   uint32_t next, size_t indent) {
    for (; next < object->class->layout_count; next++) {
        const zl_property *property = object->class->layout[next];
        if (zl_array_find(shown, property->mangled_name)) break;
        if (property->slot == ZL_NO_SLOT || zl_is_defined(object->slots[property->slot])) continue;
        if (!zl_type_is_declared(&property->type)) continue;
        dump_key(cx, dumper, zl_string_value(property->mangled_name), true, indent);
        zl_string *type = zl_type_to_string(cx, &property->type, NULL);
        zl_buffer_fill(cx, &dumper->out, ' ', indent);
        zl_buffer_format(cx, &dumper->out, "uninitialized(%s)\n", type->bytes);
        zl_string_release(cx, type);
    }
    return next;
}

static void dump_properties(zl_context *cx, dump_state *dumper, zl_object *object, zl_array *properties,
                            size_t indent) {
    const zl_class *class = object->class;
    bool forwards = (object->flags & (ZL_OBJECT_PROXY | ZL_OBJECT_LAZY)) == ZL_OBJECT_PROXY;
    bool lists_slots = !class->magic[ZL_MAGIC_DEBUG_INFO] && !class->handlers->properties && !forwards;
    uint32_t next = lists_slots ? 0 : class->layout_count;
    ZL_ARRAY_EACH (properties, position) {
        next = dump_uninitialized(cx, dumper, object, properties, next, indent) + 1;
        dump_key(cx, dumper, zl_array_key_at(properties, position), true, indent);
        dump(cx, dumper, properties->values[position], properties->refs == 1, indent);
    }
    dump_uninitialized(cx, dumper, object, properties, next, indent);
}

static void dump_object(zl_context *cx, dump_state *dumper, zl_object *object, const char *mark, uint32_t refs,
                        size_t indent) {
    zl_buffer *out = &dumper->out;
    const char *name = object->class->name->bytes;
    if (object->class->flags & ZL_CLASS_ENUM && !dumper->counts) {
        zl_buffer_format(cx, out, "%senum(%s::%s)\n", mark, name, object->slots[0].string->bytes);
        return;
    }
    if (object->visiting & ZL_VISIT_DUMP) {
        zl_buffer_add_text(cx, out, "*RECURSION*\n");
        return;
    }
    zl_object_retain(object)->visiting |= ZL_VISIT_DUMP;
    flush(cx, out);
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_DEBUG);
    const char *laziness = object->flags & ZL_OBJECT_PROXY  ? "lazy proxy "
                           : object->flags & ZL_OBJECT_LAZY ? "lazy ghost "
                                                            : "";
    zl_buffer_format(cx, out, "%s%sobject(%s)#%u (%u) ", mark, laziness, name, object->handle, properties->count);
    if (dumper->counts) zl_buffer_format(cx, out, "refcount(%u)", refs);
    zl_buffer_add_text(cx, out, "{\n");
    dump_properties(cx, dumper, object, properties, indent + 2);
    dump_end(cx, dumper, indent);
    flush(cx, out);
    object->visiting &= ~ZL_VISIT_DUMP;
    zl_array_release(cx, properties);
    zl_object_release(cx, object);
}

static void dump_leaf(zl_context *cx, dump_state *dumper, zl_value value, uint32_t refs) {
    zl_buffer *out = &dumper->out;
    switch (zl_kind_of(value)) {
    case ZL_FALSE: zl_buffer_add_text(cx, out, "bool(false)"); break;
    case ZL_TRUE: zl_buffer_add_text(cx, out, "bool(true)"); break;
    case ZL_INT: zl_buffer_format(cx, out, "int(%" PRId64 ")", value.integer); break;
    case ZL_FLOAT:
        zl_buffer_add_text(cx, out, "float(");
        zl_buffer_add_float(cx, out, value.real, cx->settings.serialize_precision);
        zl_buffer_add_byte(cx, out, ')');
        break;
    case ZL_STRING:
        zl_buffer_format(cx, out, "string(%zu) \"", value.string->length);
        zl_buffer_add_string(cx, out, value.string);
        zl_buffer_add_text(cx, out, dumper->counts && !zl_is_counted(value) ? "\" interned" : "\"");
        break;
    case ZL_RESOURCE:
        zl_buffer_format(cx, out, "resource(%" PRId64 ") of type (%s)", value.resource->id,
                         value.resource->type ? value.resource->type->name : "Unknown");
        break;
    default: zl_buffer_add_text(cx, out, "NULL");
    }
    if (dumper->counts && zl_is_counted(value)) zl_buffer_format(cx, out, " refcount(%u)", refs);
    zl_buffer_add_byte(cx, out, '\n');
}

// `hidden` is how many of the value's counts belong to the dumper.
static void dump(zl_context *cx, dump_state *dumper, zl_value value, uint32_t hidden, size_t indent) {
    if (dumper->too_deep || (dumper->too_deep = !zl_check_depth(cx))) return;
    zl_buffer_fill(cx, &dumper->out, ' ', indent);
    uint32_t refs = zl_is_counted(value) ? value.counted->refs : 0;
    if (refs > hidden) refs -= hidden;
    const char *mark = zl_is(value, ZL_REFERENCE) && refs > 1 ? "&" : "";
    if (zl_is(value, ZL_REFERENCE) && dumper->counts) {
        zl_buffer_format(cx, &dumper->out, "reference refcount(%u) {\n", refs);
        dump(cx, dumper, value.reference->value, 0, indent + 2);
        dump_end(cx, dumper, indent);
    } else if (zl_is(zl_deref(value), ZL_ARRAY)) {
        dump_array(cx, dumper, zl_deref(value).array, mark, refs, indent);
    } else if (zl_is(zl_deref(value), ZL_OBJECT)) {
        dump_object(cx, dumper, zl_deref(value).object, mark, refs, indent);
    } else {
        zl_buffer_add_text(cx, &dumper->out, mark);
        dump_leaf(cx, dumper, zl_deref(value), refs);
    }
    if (dumper->out.length > FLUSH_SIZE) flush(cx, &dumper->out);
}

static void dump_all(zl_context *cx, zl_value first, zl_arguments rest, bool counts) {
    dump_state dumper = {.counts = counts};
    for (uint32_t i = 0; i <= rest.count; i++) {
        dump(cx, &dumper, i ? rest.values[i - 1] : first, 0, 0);
        flush(cx, &dumper.out);
    }
    zl_buffer_free(cx, &dumper.out);
}

//@ function var_dump(mixed $value, mixed ...$values): void
static void fn_var_dump(zl_context *cx, zl_value value, zl_arguments values) {
    dump_all(cx, value, values, false);
}

//@ function debug_zval_dump(mixed $value, mixed ...$values): void
static void fn_debug_zval_dump(zl_context *cx, zl_value value, zl_arguments values) {
    dump_all(cx, value, values, true);
}

// The printing functions give false when nesting is too deep.
static bool print(zl_context *cx, zl_buffer *out, zl_value value, size_t indent);

static bool print_elements(zl_context *cx, zl_buffer *out, const zl_array *array, bool are_properties, size_t indent) {
    zl_buffer_fill(cx, out, ' ', indent);
    zl_buffer_add_text(cx, out, "(\n");
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        zl_buffer_fill(cx, out, ' ', indent + 4);
        zl_buffer_add_byte(cx, out, '[');
        if (zl_is(key, ZL_INT)) {
            zl_buffer_add_int(cx, out, key.integer);
        } else if (are_properties) {
            add_property_name(cx, out, key.string, "");
        } else {
            zl_buffer_add_string(cx, out, key.string);
        }
        zl_buffer_add_text(cx, out, "] => ");
        if (!print(cx, out, array->values[position], indent + 8)) return false;
        zl_buffer_add_byte(cx, out, '\n');
    }
    zl_buffer_fill(cx, out, ' ', indent);
    zl_buffer_add_text(cx, out, ")\n");
    return true;
}

static bool print_array(zl_context *cx, zl_buffer *out, zl_array *array, size_t indent) {
    zl_buffer_add_text(cx, out, "Array\n");
    if (!zl_array_enter(array)) {
        zl_buffer_add_text(cx, out, " *RECURSION*");
        return true;
    }
    bool finished = print_elements(cx, out, array, false, indent);
    zl_array_leave(array);
    return finished;
}

static bool print_object(zl_context *cx, zl_buffer *out, zl_object *object, size_t indent) {
    zl_buffer_add_text(cx, out, object->class->name->bytes);
    if (object->class->flags & ZL_CLASS_ENUM) {
        zl_kind kind = object->class->declaration->backing_kind;
        zl_buffer_add_text(cx, out, kind == ZL_INT ? " Enum:int\n" : kind == ZL_STRING ? " Enum:string\n" : " Enum\n");
    } else {
        zl_buffer_add_text(cx, out, " Object\n");
    }
    if (object->visiting & ZL_VISIT_DUMP) {
        zl_buffer_add_text(cx, out, " *RECURSION*");
        return true;
    }
    object->visiting |= ZL_VISIT_DUMP;
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_DEBUG);
    bool finished = print_elements(cx, out, properties, true, indent);
    object->visiting &= ~ZL_VISIT_DUMP;
    zl_array_release(cx, properties);
    return finished;
}

static bool print(zl_context *cx, zl_buffer *out, zl_value value, size_t indent) {
    if (!zl_check_depth(cx)) return false;
    value = zl_retain(zl_deref(value));
    bool finished = true;
    if (zl_is(value, ZL_ARRAY)) {
        finished = print_array(cx, out, value.array, indent);
    } else if (zl_is(value, ZL_OBJECT)) {
        finished = print_object(cx, out, value.object, indent);
    } else if (zl_is(value, ZL_FLOAT)) {
        zl_buffer_add_float(cx, out, value.real, cx->settings.precision);
    } else {
        zl_string *text = zl_to_string(cx, value);
        zl_buffer_add_string(cx, out, text);
        zl_string_release(cx, text);
    }
    zl_release(cx, value);
    return finished;
}

void zl_buffer_add_print_r(zl_context *cx, zl_buffer *out, zl_value value) {
    print(cx, out, value, 0);
}

//@ function print_r(mixed $value, bool $return = false): string|true
static zl_value fn_print_r(zl_context *cx, zl_value value, bool give) {
    zl_buffer out = {0};
    print(cx, &out, value, 0);
    if (give) return zl_string_value(zl_buffer_finish(cx, &out));
    flush(cx, &out);
    zl_buffer_free(cx, &out);
    return zl_bool(true);
}
