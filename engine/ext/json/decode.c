// Reading JSON. The NUL after a string's last byte ends every token.
#include "base/number.h"
#include "base/utf8.h"
#include "ext/json/json.h"
#include "ext/standard/records.h"
#include "vm/builtin.h"

typedef struct json_decoder {
    const char *at;
    const char *end;
    int64_t flags;
    int64_t depth_left;
    bool builds;
    zl_json_error error;
    zl_record_cache *records;
    // The members of the containers that are open, which are built once their size is known.
    zl_record_field *stack;
    size_t used;
    size_t capacity;
    zl_record_field first_stack[64];
} json_decoder;

// The functions that give a value give undefined on an error.
static zl_value read_value(zl_context *cx, json_decoder *decoder);

static zl_value fail(json_decoder *decoder, zl_json_error error) {
    decoder->error = error;
    return zl_undefined();
}

ZL_INLINE char peek(json_decoder *decoder) {
    const char *at = decoder->at;
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return *(decoder->at = at);
}

static int read_unit(const char *at, const char *end) {
    int high = end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? zl_hex_pair(at + 2, end) : -1;
    int low = high < 0 ? -1 : zl_hex_pair(at + 4, end);
    return low < 0 ? -1 : high << 8 | low;
}

static char *read_unicode_escape(json_decoder *decoder, char *out, const char **at) {
    int unit = read_unit(*at, decoder->end);
    if (unit < 0) {
        decoder->error = JSON_ERROR_SYNTAX;
        return out;
    }
    *at += 6;
    if (!zl_is_surrogate((uint32_t)unit)) return zl_utf8_write(out, (uint32_t)unit);
    int second = read_unit(*at, decoder->end);
    if (unit >= 0xDC00 || second < 0xDC00 || second > 0xDFFF) {
        decoder->error = JSON_ERROR_UTF16;
        return out;
    }
    *at += 6;
    return zl_utf8_write(out, (uint32_t)(0x10000 + ((unit & 0x3FF) << 10 | (second & 0x3FF))));
}

// Reads an escape, a control character or a character outside ASCII.
ZL_INLINE char *read_special(json_decoder *decoder, char *out, const char **at) {
    static const char escapes[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    const char *start = *at;
    if (*start == '\\') {
        if (!(*out = escapes[(unsigned char)start[1]])) return read_unicode_escape(decoder, out, at);
        *at += 2;
        return out + 1;
    }
    uint32_t character = (unsigned char)*start < ' ' ? 0 : zl_utf8_read(at, decoder->end);
    if (character == ZL_BAD_CHARACTER && decoder->flags & (JSON_INVALID_UTF8_IGNORE | JSON_INVALID_UTF8_SUBSTITUTE)) {
        *at = start + 1;
        return decoder->flags & JSON_INVALID_UTF8_SUBSTITUTE ? zl_utf8_write(out, ZL_REPLACEMENT_CHARACTER) : out;
    }
    if (character == 0 || character == ZL_BAD_CHARACTER) {
        decoder->error = character ? JSON_ERROR_UTF8 : JSON_ERROR_CTRL_CHAR;
    }
    return zl_utf8_write(out, character);
}

ZL_INLINE zl_vector mark_special(zl_vector bytes, const void *data) {
    return ~zl_vector_between(bytes, ' ', 0x7F) | (bytes == '"') | (bytes == '\\');
}

static ZL_NOINLINE zl_value read_escaped_string(zl_context *cx, json_decoder *decoder, const char *at) {
    enum { STRIDE = 256 };
    char small[3 * STRIDE + 2 * ZL_VECTOR_SIZE];
    zl_buffer buffer = {0};
    char *out;
    for (;; zl_buffer_add(cx, &buffer, small, (size_t)(out - small))) {
        const char *stop = at + zl_min_size((size_t)(decoder->end + 1 - at), STRIDE);
        out = small;
        while (zl_scan_copy(&out, &at, stop, mark_special, NULL), at < stop && *at != '"' && !decoder->error)
            out = read_special(decoder, out, &at);
        if (at < stop || decoder->error) break;
    }
    decoder->at = at + 1;
    if (decoder->error || !decoder->builds) {
        zl_buffer_free(cx, &buffer);
        return decoder->error ? zl_undefined() : zl_null();
    }
    if (!buffer.bytes) return zl_text_value(cx, small, (size_t)(out - small));
    zl_buffer_add(cx, &buffer, small, (size_t)(out - small));
    return zl_string_value(zl_buffer_finish(cx, &buffer));
}

ZL_INLINE zl_value read_string(zl_context *cx, json_decoder *decoder, bool is_key) {
    const char *start = decoder->at + 1, *stop = zl_scan(start, decoder->end, mark_special, NULL);
    if (*stop != '"') return read_escaped_string(cx, decoder, start);
    decoder->at = stop + 1;
    if (!decoder->builds) return zl_null();
    size_t length = (size_t)(stop - start);
    return is_key ? zl_record_key(cx, decoder->records, start, length) : zl_text_value(cx, start, length);
}

// A token that cannot stand here is a syntax error, unless it is faulty in itself.
static ZL_COLD zl_value unexpected(zl_context *cx, json_decoder *decoder) {
    const char *at = decoder->at;
    if (at == decoder->end) return fail(decoder, JSON_ERROR_SYNTAX);
    if ((unsigned char)*at < ' ') return fail(decoder, JSON_ERROR_CTRL_CHAR);
    if (*at == '"') zl_release(cx, read_escaped_string(cx, decoder, at + 1));
    if (decoder->error) return zl_undefined();
    return fail(decoder, zl_utf8_read(&at, decoder->end) == ZL_BAD_CHARACTER ? JSON_ERROR_UTF8 : JSON_ERROR_SYNTAX);
}

static const char *skip_digits(const char *at) {
    while (zl_is_digit(*at))
        at++;
    return at;
}

static zl_value read_number(zl_context *cx, json_decoder *decoder) {
    const char *start = decoder->at, *digits = start + (*start == '-'), *at = digits;
    if (!zl_is_digit(*at)) return fail(decoder, JSON_ERROR_SYNTAX);
    uint64_t magnitude = 0;
    do {
        magnitude = magnitude * 10 + (uint64_t)(*at++ - '0');
    } while (*digits != '0' && zl_is_digit(*at));
    const char *whole_end = at;
    if (*at == '.' && zl_is_digit(at[1])) at = skip_digits(at + 1);
    if ((*at | 0x20) == 'e') {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
        if (zl_is_digit(*exponent)) at = skip_digits(exponent);
    }
    decoder->at = at;
    bool negative = digits > start;
    if (at == whole_end) {
        if (at - digits <= 19 && magnitude <= (uint64_t)INT64_MAX + negative) {
            return zl_int((int64_t)(negative ? -magnitude : magnitude));
        }
        if (decoder->flags & JSON_BIGINT_AS_STRING) return zl_text_value(cx, start, (size_t)(at - start));
    }
    double number;
    zl_parse_float(start, (size_t)(at - start), &number);
    return zl_float(number);
}

ZL_INLINE zl_value read_word(json_decoder *decoder, const char *word, zl_value value) {
    if (strncmp(decoder->at, word, strlen(word)) != 0) return fail(decoder, JSON_ERROR_SYNTAX);
    decoder->at += strlen(word);
    return value;
}

static ZL_NOINLINE void grow_stack(zl_context *cx, json_decoder *decoder) {
    bool first = decoder->stack == decoder->first_stack;
    zl_record_field *stack = zl_realloc(cx, first ? NULL : decoder->stack, 2 * decoder->capacity * sizeof *stack);
    if (first) memcpy(stack, decoder->first_stack, sizeof decoder->first_stack);
    decoder->stack = stack;
    decoder->capacity *= 2;
}

ZL_INLINE void push(zl_context *cx, json_decoder *decoder, zl_value key, zl_value value) {
    if (!decoder->builds) return;
    if (ZL_UNLIKELY(decoder->used == decoder->capacity)) grow_stack(cx, decoder);
    decoder->stack[decoder->used++] = (zl_record_field){key, value};
}

// Steps over the opening bracket, or what follows a member. False at the end of the container, or on an error.
ZL_INLINE bool has_member(zl_context *cx, json_decoder *decoder, char closer, bool first) {
    if (first) {
        decoder->at++;
        if (--decoder->depth_left <= 0 || (char *)__builtin_frame_address(0) <= cx->stack.native_limit) {
            decoder->error = JSON_ERROR_DEPTH;
            return false;
        }
    }
    char next = peek(decoder);
    if (next == closer) {
        decoder->at++;
        decoder->depth_left++;
    } else if (next == (']' ^ '}' ^ closer)) {
        decoder->error = JSON_ERROR_STATE_MISMATCH;
    } else if (first || next == ',') {
        decoder->at += !first;
        return true;
    } else {
        unexpected(cx, decoder);
    }
    return false;
}

static zl_value read_list(zl_context *cx, json_decoder *decoder) {
    enum { BATCH = 1024 }; // A longer list grows in place.
    size_t base = decoder->used;
    zl_array *list = zl_empty_array();
    for (bool more = has_member(cx, decoder, ']', true); more;) {
        zl_value value = read_value(cx, decoder);
        if (zl_is_defined(value)) push(cx, decoder, zl_null(), value);
        more = zl_is_defined(value) && has_member(cx, decoder, ']', false);
        if (decoder->error || decoder->used == base || (more && decoder->used - base < BATCH)) continue;
        if (list->count == 0) list = zl_array_new(cx, decoder->used - base);
        for (size_t i = base; i < decoder->used; i++)
            zl_array_push(cx, list, decoder->stack[i].value);
        decoder->used = base;
    }
    if (!decoder->error) return zl_array_value(list);
    zl_array_release(cx, list);
    return zl_undefined();
}

static bool read_member(zl_context *cx, json_decoder *decoder) {
    zl_value key = peek(decoder) == '"' ? read_string(cx, decoder, true) : unexpected(cx, decoder);
    if (!zl_is_defined(key)) return false;
    zl_value value = peek(decoder) == ':' ? (decoder->at++, read_value(cx, decoder)) : unexpected(cx, decoder);
    if (zl_is(key, ZL_STRING) && (unsigned char)key.string->bytes[0] <= '9') {
        if (decoder->flags & JSON_OBJECT_AS_ARRAY) {
            zl_value index = zl_key_of(key.string);
            if (zl_is(index, ZL_INT)) zl_replace(cx, &key, index);
        } else if (key.string->length && !key.string->bytes[0] && !decoder->error) {
            decoder->error = JSON_ERROR_INVALID_PROPERTY_NAME;
        }
    }
    push(cx, decoder, key, value);
    return !decoder->error;
}

static zl_value read_object(zl_context *cx, json_decoder *decoder) {
    size_t base = decoder->used;
    bool more = has_member(cx, decoder, '}', true) && read_member(cx, decoder);
    // Scripts can see the order of handles: an object gets its own after its first member.
    bool as_object = decoder->builds && !(decoder->flags & JSON_OBJECT_AS_ARRAY);
    zl_object *object = as_object ? zl_object_new(cx, ZL_CLASS(cx, stdClass)) : NULL;
    while (more)
        more = has_member(cx, decoder, '}', false) && read_member(cx, decoder);
    if (decoder->error) {
        zl_object_release(cx, object);
        return zl_undefined();
    }
    zl_array *members = zl_record_build(cx, decoder->records, decoder->stack + base, decoder->used - base);
    decoder->used = base;
    if (!object) return zl_array_value(members);
    if (members->count) object->dynamic = members;
    return zl_object_value(object);
}

static zl_value read_value(zl_context *cx, json_decoder *decoder) {
    switch (peek(decoder)) {
    case '"': return read_string(cx, decoder, false);
    case '[': return read_list(cx, decoder);
    case '{': return read_object(cx, decoder);
    case '-':
    case '0' ... '9': return read_number(cx, decoder);
    case 't': return read_word(decoder, "true", zl_bool(true));
    case 'f': return read_word(decoder, "false", zl_bool(false));
    case 'n': return read_word(decoder, "null", zl_null());
    default: return unexpected(cx, decoder);
    }
}

zl_json_error zl_json_decode(zl_context *cx, const zl_string *text, int64_t flags, int64_t depth, zl_value *result) {
    json_decoder decoder;
    memset(&decoder, 0, offsetof(json_decoder, first_stack));
    decoder.at = text->bytes;
    decoder.end = zl_string_end(text);
    decoder.flags = flags;
    decoder.depth_left = depth;
    decoder.builds = result;
    decoder.records = ZL_STATE(cx, zl_record_cache);
    decoder.stack = decoder.first_stack;
    decoder.capacity = ZL_COUNT_OF(decoder.first_stack);
    zl_value value = read_value(cx, &decoder);
    if (!decoder.error && (peek(&decoder), decoder.at < decoder.end)) unexpected(cx, &decoder);
    for (size_t i = 0; i < decoder.used; i++) {
        zl_release(cx, decoder.stack[i].key);
        zl_release(cx, decoder.stack[i].value);
    }
    if (decoder.stack != decoder.first_stack) zl_free(cx, decoder.stack);
    if (result && !decoder.error) {
        *result = value;
    } else {
        zl_release(cx, value);
    }
    return decoder.error;
}
