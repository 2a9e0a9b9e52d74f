// Changing letters: case, rotation, order and succession.
#include "ext/standard/text.h"
#include "vm/builtin.h"

// Maps a string through a function on vectors.
ZL_INLINE zl_string *transform(zl_context *cx, const zl_string *string, zl_vector (*change)(zl_vector bytes)) {
    size_t length = string->length, done = 0;
    zl_string *result = zl_string_blank(cx, length);
    for (; length - done >= ZL_VECTOR_SIZE; done += ZL_VECTOR_SIZE) {
        zl_vector changed = change(zl_vector_load(string->bytes + done));
        memcpy(result->bytes + done, &changed, sizeof changed);
    }
    if (done < length) {
        zl_vector changed = change(zl_vector_load_some(string->bytes + done, length - done));
        zl_append(result->bytes + done, (const char *)&changed, length - done);
    }
    return result;
}

ZL_INLINE zl_vector mark_lower(zl_vector bytes, const void *data) {
    return zl_vector_between(bytes, 'a', 'z');
}

ZL_INLINE zl_vector mark_upper(zl_vector bytes, const void *data) {
    return zl_vector_between(bytes, 'A', 'Z');
}

//@ pure function strtoupper(string $string): string
zl_string *zl_string_upper(zl_context *cx, zl_string *string) {
    const char *end = zl_string_end(string);
    if (zl_scan(string->bytes, end, mark_lower, NULL) == end) return zl_string_retain(string);
    return transform(cx, string, zl_vector_upper);
}

//@ pure function strtolower(string $string): string
static zl_string *fn_strtolower(zl_context *cx, zl_string *string) {
    const char *end = zl_string_end(string);
    if (zl_scan(string->bytes, end, mark_upper, NULL) == end) return zl_string_retain(string);
    return transform(cx, string, zl_vector_lower);
}

static zl_string *copy_of(zl_context *cx, const zl_string *string) {
    zl_string *copy = zl_string_blank(cx, string->length);
    zl_append(copy->bytes, string->bytes, string->length);
    return copy;
}

static zl_string *with_first_byte(zl_context *cx, zl_string *string, char byte) {
    if (string->bytes[0] == byte) return zl_string_retain(string);
    zl_string *result = copy_of(cx, string);
    result->bytes[0] = byte;
    return result;
}

//@ pure function ucfirst(string $string): string
static zl_string *fn_ucfirst(zl_context *cx, zl_string *string) {
    return with_first_byte(cx, string, zl_upper(string->bytes[0]));
}

//@ pure function lcfirst(string $string): string
static zl_string *fn_lcfirst(zl_context *cx, zl_string *string) {
    return with_first_byte(cx, string, zl_lower(string->bytes[0]));
}

//@ pure function ucwords(string $string, string $separators = " \t\r\n\f\v"): string
static zl_string *fn_ucwords(zl_context *cx, zl_string *string, zl_string *separators) {
    if (string->length == 0) return zl_empty_string();
    zl_string *result = copy_of(cx, string);
    char *out = result->bytes;
    out[0] = zl_upper(out[0]);
    size_t i = 1;
    bool at_white_space = zl_string_is(separators, " \t\r\n\f\v");
    for (; at_white_space && string->length - i >= ZL_VECTOR_SIZE; i += ZL_VECTOR_SIZE) {
        zl_vector before = zl_vector_load(string->bytes + i - 1), bytes = zl_vector_load(string->bytes + i);
        bytes ^= ((before == ' ') | zl_vector_between(before, '\t', '\r')) & mark_lower(bytes, NULL) & 0x20;
        memcpy(out + i, &bytes, sizeof bytes);
    }
    zl_byte_set set;
    zl_byte_set_parse(cx, &set, separators);
    for (; i < string->length; i++) {
        if (zl_byte_set_has(&set, out[i - 1])) out[i] = zl_upper(out[i]);
    }
    return result;
}

ZL_INLINE zl_vector rotate(zl_vector bytes) {
    zl_vector folded = bytes | 0x20;
    return bytes + (zl_vector_between(folded, 'a', 'm') & 13) - (zl_vector_between(folded, 'n', 'z') & 13);
}

//@ pure function str_rot13(string $string): string
static zl_string *fn_str_rot13(zl_context *cx, zl_string *string) {
    return transform(cx, string, rotate);
}

//@ pure function strrev(string $string): string
static zl_string *fn_strrev(zl_context *cx, zl_string *string) {
    zl_string *result = zl_string_blank(cx, string->length);
    const char *at = zl_string_end(string);
    char *out = result->bytes;
    for (; at - string->bytes >= ZL_VECTOR_SIZE; out += ZL_VECTOR_SIZE) {
        zl_vector bytes = zl_vector_load(at -= ZL_VECTOR_SIZE);
        bytes = __builtin_shufflevector(bytes, bytes, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
        memcpy(out, &bytes, sizeof bytes);
    }
    while (at > string->bytes)
        *out++ = *--at;
    return result;
}

ZL_INLINE zl_vector mark_not_alphanumeric(zl_vector bytes, const void *data) {
    return ~zl_vector_alphanumeric(bytes);
}

static bool can_step(zl_context *cx, const zl_string *string) {
    if (!zl_require_not_empty(cx, string, 1)) return false;
    if (zl_scan(string->bytes, zl_string_end(string), mark_not_alphanumeric, NULL) == zl_string_end(string))
        return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be composed only of alphanumeric ASCII characters");
    return false;
}

//@ pure function str_increment(string $string): string
static zl_string *fn_str_increment(zl_context *cx, zl_string *string) {
    return can_step(cx, string) ? zl_string_increment(cx, string) : NULL;
}

//@ pure function str_decrement(string $string): string
static zl_string *fn_str_decrement(zl_context *cx, zl_string *string) {
    if (!can_step(cx, string)) return NULL;
    if (string->bytes[0] == '0' || zl_string_is_folded(string, "a")) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "\"%s\" is out of decrement range", string->bytes);
        return NULL;
    }
    zl_string *result = copy_of(cx, string);
    bool borrow = true;
    for (char *at = result->bytes + result->length; borrow && at-- > result->bytes;) {
        borrow = *at == '0' || zl_lower(*at) == 'a';
        *at += !borrow ? -1 : *at == '0' ? 9 : 25;
    }
    if (!borrow && (result->bytes[0] != '0' || result->length == 1)) return result;
    memmove(result->bytes, result->bytes + 1, result->length--);
    return result;
}
