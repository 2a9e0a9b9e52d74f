// var_export().
#include "base/number.h"
#include "ext/standard/dump.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

// `level` is 1 for the outermost value. These functions give false when nesting is too deep.
static bool export(zl_context *cx, zl_buffer *out, zl_value value, size_t level);

ZL_INLINE zl_vector mark_special(zl_vector bytes, const void *data) {
    return (bytes == '\'') | (bytes == '\\') | (bytes == 0);
}

static void export_string(zl_context *cx, zl_buffer *out, const char *at, size_t length) {
    const char *end = at + length;
    zl_buffer_add_byte(cx, out, '\'');
    while (true) {
        const char *special = zl_scan(at, end, mark_special, NULL);
        zl_buffer_add(cx, out, at, (size_t)(special - at));
        if (special == end) break;
        zl_buffer_add_text(cx, out, *special == '\'' ? "\\'" : *special ? "\\\\" : "' . \"\\0\" . '");
        at = special + 1;
    }
    zl_buffer_add_byte(cx, out, '\'');
}

static void export_float(zl_context *cx, zl_buffer *out, double number) {
    char text[ZL_FLOAT_TEXT_SIZE];
    size_t length = zl_format_float(text, number, cx->settings.serialize_precision);
    zl_buffer_add(cx, out, text, length);
    if (__builtin_isfinite(number) && !memchr(text, '.', length)) zl_buffer_add_text(cx, out, ".0");
}

static bool export_elements(zl_context *cx, zl_buffer *out, const zl_array *array, bool are_properties, size_t level) {
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        zl_buffer_fill(cx, out, ' ', level + 1 + are_properties);
        const char *class_name, *name;
        size_t length;
        if (zl_is(key, ZL_INT)) {
            zl_buffer_add_int(cx, out, key.integer);
        } else if (are_properties && zl_unmangle(key.string, &class_name, &name, &length)) {
            export_string(cx, out, name, length);
        } else {
            export_string(cx, out, key.string->bytes, key.string->length);
        }
        zl_buffer_add_text(cx, out, " => ");
        if (!export(cx, out, array->values[position], level + 2)) return false;
        zl_buffer_add_text(cx, out, ",\n");
    }
    zl_buffer_fill(cx, out, ' ', level - 1);
    return true;
}

static bool refuse_cycle(zl_context *cx, zl_buffer *out) {
    zl_buffer_add_text(cx, out, "NULL");
    zl_raise(cx, ZL_E_WARNING, "var_export does not handle circular references");
    return true;
}

static void start_nested(zl_context *cx, zl_buffer *out, size_t level) {
    if (level == 1) return;
    zl_buffer_add_byte(cx, out, '\n');
    zl_buffer_fill(cx, out, ' ', level - 1);
}

static bool export_array(zl_context *cx, zl_buffer *out, zl_array *array, size_t level) {
    if (!zl_array_enter(array)) return refuse_cycle(cx, out);
    start_nested(cx, out, level);
    zl_buffer_add_text(cx, out, "array (\n");
    bool finished = export_elements(cx, out, array, false, level);
    zl_buffer_add_byte(cx, out, ')');
    zl_array_leave(array);
    return finished;
}

static bool export_object(zl_context *cx, zl_buffer *out, zl_object *object, size_t level) {
    if (object->visiting & ZL_VISIT_EXPORT) return refuse_cycle(cx, out);
    start_nested(cx, out, level);
    bool plain = object->class == ZL_CLASS(cx, stdClass);
    if (!plain) {
        zl_buffer_add_byte(cx, out, '\\');
        zl_buffer_add_string(cx, out, object->class->name);
    }
    if (object->class->flags & ZL_CLASS_ENUM) {
        zl_buffer_format(cx, out, "::%s", object->slots[0].string->bytes);
        return true;
    }
    zl_buffer_add_text(cx, out, plain ? "(object) array(\n" : "::__set_state(array(\n");
    object->visiting |= ZL_VISIT_EXPORT;
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_EXPORT);
    bool finished = export_elements(cx, out, properties, true, level);
    object->visiting &= ~ZL_VISIT_EXPORT;
    zl_array_release(cx, properties);
    zl_buffer_add_text(cx, out, plain ? ")" : "))");
    return finished;
}

static bool export(zl_context *cx, zl_buffer *out, zl_value value, size_t level) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_FALSE: zl_buffer_add_text(cx, out, "false"); return true;
    case ZL_TRUE: zl_buffer_add_text(cx, out, "true"); return true;
    case ZL_INT:
        // The smallest integer, written as one literal, would read back as a float.
        zl_buffer_add_int(cx, out, value.integer + (value.integer == INT64_MIN));
        if (value.integer == INT64_MIN) zl_buffer_add_text(cx, out, "-1");
        return true;
    case ZL_FLOAT: export_float(cx, out, value.real); return true;
    case ZL_STRING: export_string(cx, out, value.string->bytes, value.string->length); return true;
    case ZL_ARRAY:
    case ZL_OBJECT: break;
    default: zl_buffer_add_text(cx, out, "NULL"); return true;
    }
    if (!zl_check_depth(cx)) return false;
    zl_retain(value);
    bool finished = zl_is(value, ZL_ARRAY) ? export_array(cx, out, value.array, level)
                                           : export_object(cx, out, value.object, level);
    zl_release(cx, value);
    return finished;
}

//@ function var_export(mixed $value, bool $return = false): ?string
static zl_string *fn_var_export(zl_context *cx, zl_value value, bool give) {
    zl_buffer out = {0};
    bool finished = export(cx, &out, value, 1);
    if (give) return zl_buffer_finish(cx, &out);
    if (finished) zl_output_write(cx, out.bytes, out.length);
    zl_buffer_free(cx, &out);
    return NULL;
}
