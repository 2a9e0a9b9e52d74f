// Writing JSON.
#include "base/number.h"
#include "base/utf8.h"
#include "ext/json/json.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

typedef struct json_encoder {
    zl_buffer out;
    int64_t flags;
    int64_t depth;
    int64_t depth_limit;
    zl_json_error error;
    bool bad_text; // In the string being written.
} json_encoder;

// The functions that give a bool give false when encoding must stop.
static bool encode(zl_context *cx, json_encoder *encoder, zl_value value);

static bool fail(zl_context *cx, json_encoder *encoder, zl_json_error error, const char *substitute) {
    encoder->error = error;
    zl_buffer_add_text(cx, &encoder->out, substitute);
    return encoder->flags & JSON_PARTIAL_OUTPUT_ON_ERROR;
}

static void encode_float(zl_context *cx, json_encoder *encoder, double number, bool keep_fraction) {
    char text[ZL_FLOAT_TEXT_SIZE];
    size_t length = zl_format_float(text, number, cx->settings.serialize_precision);
    char *exponent = memchr(text, 'E', length);
    if (exponent) *exponent = 'e';
    zl_buffer_add_span(cx, &encoder->out, text, text + length);
    if (memchr(text, '.', length)) return;
    if (cx->settings.serialize_precision == 0) {
        zl_buffer_add_text(cx, &encoder->out, ".0e+0");
    } else if (keep_fraction) {
        zl_buffer_add_text(cx, &encoder->out, ".0");
    }
}

static char *write_unit(char *out, uint32_t unit) {
    out = zl_append(out, "\\u", 2);
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[unit >> shift & 15];
    return out;
}

static char *escape_non_ascii(char *out, const char **at, const char *end, json_encoder *encoder) {
    int64_t flags = encoder->flags;
    uint32_t character = zl_read_html_utf8(at, end);
    if (character == ZL_BAD_CHARACTER) {
        if (flags & JSON_INVALID_UTF8_IGNORE) return out;
        encoder->bad_text |= !(flags & JSON_INVALID_UTF8_SUBSTITUTE);
        character = ZL_REPLACEMENT_CHARACTER;
    }
    bool ends_line = character == 0x2028 || character == 0x2029;
    if (flags & JSON_UNESCAPED_UNICODE && (!ends_line || flags & JSON_UNESCAPED_LINE_TERMINATORS)) {
        return zl_utf8_write(out, character);
    }
    if (character < 0x10000) return write_unit(out, character);
    return write_unit(write_unit(out, 0xD800 | (character - 0x10000) >> 10), 0xDC00 | (character & 0x3FF));
}

ZL_INLINE char *escape(char *out, const char **at, const char *end, const void *data) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    unsigned char byte = (unsigned char)**at;
    if (byte >= 0x80) return escape_non_ascii(out, at, end, (json_encoder *)data);
    ++*at;
    if (!letters[byte]) return write_unit(out, byte);
    out[0] = '\\';
    out[1] = letters[byte];
    return out + 2;
}

ZL_INLINE zl_vector mark_special(zl_vector bytes, const void *data) {
    unsigned char slash = ((const json_encoder *)data)->flags & JSON_UNESCAPED_SLASHES ? '"' : '/';
    return ~zl_vector_between(bytes, ' ', 0x7F) | (bytes == '"') | (bytes == '\\') | (bytes == slash);
}

ZL_INLINE zl_vector mark_special_in_html(zl_vector bytes, const void *data) {
    int64_t flags = ((const json_encoder *)data)->flags;
    zl_vector marks = mark_special(bytes, data);
    if (flags & JSON_HEX_TAG) marks |= (bytes == '<') | (bytes == '>');
    if (flags & JSON_HEX_AMP) marks |= bytes == '&';
    if (flags & JSON_HEX_APOS) marks |= bytes == '\'';
    return marks;
}

static char *escape_in_html(char *out, const char **at, const char *end, const void *data) {
    bool quotes = ((const json_encoder *)data)->flags & JSON_HEX_QUOT;
    if (!**at || !strchr(quotes ? "<>&'\"" : "<>&'", **at)) return escape(out, at, end, data);
    return zl_write_hex_escape(zl_append(out, "\\u0", 3), '0', *(*at)++);
}

static bool encode_string(zl_context *cx, json_encoder *encoder, const zl_string *string, const char *substitute) {
    zl_buffer *out = &encoder->out;
    size_t start = out->length;
    const char *end = zl_string_end(string);
    zl_buffer_add_byte(cx, out, '"');
    // A surrogate pair is wider than six bytes, but comes of four; the vector's spare room covers one at the very end.
    if (encoder->flags & (JSON_HEX_TAG | JSON_HEX_AMP | JSON_HEX_APOS | JSON_HEX_QUOT)) {
        zl_buffer_add_escaped(cx, out, string->bytes, end, mark_special_in_html, encoder, 6, escape_in_html);
    } else {
        zl_buffer_add_escaped(cx, out, string->bytes, end, mark_special, encoder, 6, escape);
    }
    zl_buffer_add_byte(cx, out, '"');
    if (ZL_LIKELY(!encoder->bad_text)) return true;
    encoder->bad_text = false;
    out->length = start;
    return fail(cx, encoder, JSON_ERROR_UTF8, substitute);
}

static bool encode_text(zl_context *cx, json_encoder *encoder, const zl_string *string) {
    zl_value number = encoder->flags & JSON_NUMERIC_CHECK ? zl_numeric_value(string) : zl_undefined();
    bool numeric = zl_is(number, ZL_INT) || (zl_is(number, ZL_FLOAT) && __builtin_isfinite(number.real));
    return numeric ? encode(cx, encoder, number) : encode_string(cx, encoder, string, "null");
}

static void start_line(zl_context *cx, json_encoder *encoder) {
    if (!(encoder->flags & JSON_PRETTY_PRINT)) return;
    zl_buffer_add_byte(cx, &encoder->out, '\n');
    zl_buffer_fill(cx, &encoder->out, ' ', 4 * (size_t)encoder->depth);
}

static bool encode_key(zl_context *cx, json_encoder *encoder, zl_value key) {
    if (zl_is(key, ZL_INT)) {
        zl_buffer_add_byte(cx, &encoder->out, '"');
        zl_buffer_add_int(cx, &encoder->out, key.integer);
        zl_buffer_add_byte(cx, &encoder->out, '"');
    } else if (!encode_string(cx, encoder, key.string, "\"\"")) {
        return false;
    }
    zl_buffer_add_byte(cx, &encoder->out, ':');
    if (encoder->flags & JSON_PRETTY_PRINT) zl_buffer_add_byte(cx, &encoder->out, ' ');
    return true;
}

static bool encode_elements(zl_context *cx, json_encoder *encoder, const zl_array *array, bool are_properties) {
    bool is_list = !are_properties && !(encoder->flags & JSON_FORCE_OBJECT) && zl_array_is_list(array), any = false;

    zl_buffer_add_byte(cx, &encoder->out, is_list ? '[' : '{');
    encoder->depth++;
    ZL_ARRAY_EACH (array, position) {
        zl_value key = zl_array_key_at(array, position);
        if (are_properties && zl_is(key, ZL_STRING) && key.string->length && !key.string->bytes[0]) continue;
        if (any) zl_buffer_add_byte(cx, &encoder->out, ',');
        any = true;
        start_line(cx, encoder);
        if (!is_list && !encode_key(cx, encoder, key)) return false;
        if (!encode(cx, encoder, array->values[position])) return false;
    }
    if (encoder->depth-- > encoder->depth_limit && !fail(cx, encoder, JSON_ERROR_DEPTH, "")) return false;
    if (any) start_line(cx, encoder);
    zl_buffer_add_byte(cx, &encoder->out, is_list ? ']' : '}');
    return true;
}

static bool encode_properties(zl_context *cx, json_encoder *encoder, zl_object *object) {
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_JSON);
    bool go_on = !cx->exception && encode_elements(cx, encoder, properties, true);
    zl_array_release(cx, properties);
    return go_on;
}

static bool encode_serializable(zl_context *cx, json_encoder *encoder, zl_object *object) {
    zl_value result = zl_call_method_named(cx, object, ZL_STR("jsonSerialize"), 0, NULL);
    if (!zl_is_defined(result)) return false;
    bool itself = zl_is(result, ZL_OBJECT) && result.object == object;
    bool go_on = itself ? encode_properties(cx, encoder, object) : encode(cx, encoder, result);
    zl_release(cx, result);
    return go_on;
}

static bool encode_object(zl_context *cx, json_encoder *encoder, zl_object *object) {
    bool serializable = zl_class_is(object->class, ZL_CLASS(cx, JsonSerializable));
    if (!serializable && object->class->flags & ZL_CLASS_ENUM) {
        if (object->class->declaration->backing_kind != ZL_UNDEFINED) return encode(cx, encoder, object->slots[1]);
        return fail(cx, encoder, JSON_ERROR_NON_BACKED_ENUM, "0");
    }
    if (object->visiting & ZL_VISIT_JSON) return fail(cx, encoder, JSON_ERROR_RECURSION, "null");
    object->visiting |= ZL_VISIT_JSON;
    bool go_on = serializable ? encode_serializable(cx, encoder, object) : encode_properties(cx, encoder, object);
    object->visiting &= ~ZL_VISIT_JSON;
    return go_on;
}

static bool encode_array(zl_context *cx, json_encoder *encoder, zl_array *array) {
    if (!zl_array_enter(array)) return fail(cx, encoder, JSON_ERROR_RECURSION, "null");
    bool go_on = encode_elements(cx, encoder, array, false);
    zl_array_leave(array);
    return go_on;
}

static bool encode_container(zl_context *cx, json_encoder *encoder, zl_value value) {
    if ((char *)__builtin_frame_address(0) <= cx->stack.native_limit)
        return fail(cx, encoder, JSON_ERROR_DEPTH, "null");
    zl_retain(value);
    bool go_on =
        zl_is(value, ZL_ARRAY) ? encode_array(cx, encoder, value.array) : encode_object(cx, encoder, value.object);
    zl_release(cx, value);
    return go_on;
}

static bool encode(zl_context *cx, json_encoder *encoder, zl_value value) {
    value = zl_deref(value);
    switch (zl_kind_of(value)) {
    case ZL_NULL: zl_buffer_add_text(cx, &encoder->out, "null"); return true;
    case ZL_FALSE: zl_buffer_add_text(cx, &encoder->out, "false"); return true;
    case ZL_TRUE: zl_buffer_add_text(cx, &encoder->out, "true"); return true;
    case ZL_INT: zl_buffer_add_int(cx, &encoder->out, value.integer); return true;
    case ZL_FLOAT:
        if (__builtin_isfinite(value.real)) {
            encode_float(cx, encoder, value.real, encoder->flags & JSON_PRESERVE_ZERO_FRACTION);
        } else {
            fail(cx, encoder, JSON_ERROR_INF_OR_NAN, "0");
        }
        return true;
    case ZL_STRING: return encode_text(cx, encoder, value.string);
    case ZL_ARRAY:
    case ZL_OBJECT: return encode_container(cx, encoder, value);
    default: return fail(cx, encoder, JSON_ERROR_UNSUPPORTED_TYPE, "null");
    }
}

zl_json_error zl_json_encode(zl_context *cx, zl_buffer *out, zl_value value, int64_t flags, int64_t depth) {
    json_encoder encoder = {.out = *out, .flags = flags, .depth_limit = depth};
    encode(cx, &encoder, value);
    *out = encoder.out;
    return encoder.error;
}
