// The three formats in which PHP stores $_SESSION.
#include "ext/session/session.h"

#include "ext/standard/serialize.h"

enum { BINARY_NAME_LIMIT = 127 };

typedef enum format { FORMAT_NONE, FORMAT_PHP, FORMAT_BINARY, FORMAT_SERIALIZE } format;

static format format_named(const zl_string *name) {
    if (zl_string_is_folded(name, "php")) return FORMAT_PHP;
    if (zl_string_is_folded(name, "php_binary")) return FORMAT_BINARY;
    return zl_string_is_folded(name, "php_serialize") ? FORMAT_SERIALIZE : FORMAT_NONE;
}

bool zl_session_format_exists(const zl_string *name) {
    return format_named(name) != FORMAT_NONE;
}

static format current_format(zl_context *cx) {
    return format_named(zl_ini_string(cx, ZL_INI(session_serialize_handler)));
}

static bool encode_each(zl_context *cx, zl_serializer *serializer, zl_buffer *out, const zl_array *variables,
                        bool binary) {
    ZL_ARRAY_EACH (variables, position) {
        zl_value key = zl_array_key_at(variables, position);
        if (zl_is(key, ZL_INT)) {
            zl_warn(cx, "Skipping numeric key %" PRId64, key.integer);
            continue;
        }
        if (binary && key.string->length > BINARY_NAME_LIMIT) continue;
        if (!binary && memchr(key.string->bytes, '|', key.string->length)) {
            zl_warn(cx, "Failed to write session data. Data contains invalid key \"%s\"", key.string->bytes);
            return false;
        }
        if (binary) zl_buffer_add_byte(cx, out, (char)key.string->length);
        zl_buffer_add_string(cx, out, key.string);
        if (!binary) zl_buffer_add_byte(cx, out, '|');
        zl_serialize(cx, serializer, out, variables->values[position]);
        if (cx->exception) return false;
    }
    return true;
}

zl_string *zl_session_encode(zl_context *cx) {
    const zl_reference *reference = zl_session_of(cx)->variables;
    if (!reference || !zl_is(reference->value, ZL_ARRAY)) {
        zl_warn(cx, "Cannot encode non-existent session");
        return NULL;
    }
    zl_value variables = zl_retain(reference->value);
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_buffer out = {0};
    bool encoded = true;
    if (current_format(cx) == FORMAT_SERIALIZE) {
        zl_serialize(cx, serializer, &out, variables);
    } else {
        encoded = encode_each(cx, serializer, &out, variables.array, current_format(cx) == FORMAT_BINARY);
    }
    zl_serializer_close(cx, serializer);
    zl_release(cx, variables);
    if (encoded && !cx->exception && out.length > 0) return zl_buffer_finish(cx, &out);
    zl_buffer_free(cx, &out);
    return NULL;
}

// NULL if the text ends too soon.
static zl_string *decode_name(zl_context *cx, const char **cursor, const char *end, bool binary) {
    const char *start = *cursor + binary;
    const char *stop = binary ? start + (**cursor & BINARY_NAME_LIMIT) : memchr(start, '|', (size_t)(end - start));
    if (!stop || stop >= end) return NULL;
    *cursor = stop + !binary;
    return zl_string_new(cx, start, (size_t)(stop - start));
}

static bool decode_each(zl_context *cx, zl_unserializer *unserializer, const zl_string *data, bool binary) {
    for (const char *cursor = data->bytes, *end = cursor + data->length; cursor < end;) {
        zl_string *name = decode_name(cx, &cursor, end, binary);
        zl_value value = name ? zl_unserialize(cx, unserializer, &cursor, end) : zl_undefined();
        zl_array *variables = zl_session_variables(cx);
        if (variables && zl_is_defined(value)) zl_array_set_key(cx, variables, zl_key_of(name), zl_retain(value));
        zl_release(cx, value);
        zl_string_release(cx, name);
        if (!zl_is_defined(value)) return false;
    }
    return true;
}

static bool decode_whole(zl_context *cx, zl_unserializer *unserializer, const zl_string *data) {
    const char *cursor = data->bytes;
    zl_value value = data->length > 0 ? zl_unserialize(cx, unserializer, &cursor, cursor + data->length) : zl_null();
    zl_session_reset_variables(cx);
    if (!zl_is_defined(value)) return false;
    value = zl_unwrap(cx, value);
    if (!zl_is(value, ZL_NULL)) zl_replace(cx, &zl_session_of(cx)->variables->value, value);
    return true;
}

bool zl_session_decode(zl_context *cx, zl_string *data) {
    format chosen = current_format(cx);
    zl_unserializer *unserializer = zl_unserializer_open(cx, data->bytes, data->length);
    bool decoded = chosen == FORMAT_SERIALIZE ? decode_whole(cx, unserializer, data)
                                              : decode_each(cx, unserializer, data, chosen == FORMAT_BINARY);
    zl_unserializer_close(cx, unserializer);
    return decoded;
}
