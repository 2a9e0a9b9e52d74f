// pack() and unpack(), on a little-endian machine.
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <limits.h>

enum { STAR = -1 };

typedef struct number_format {
    uint8_t size; // 0 for a code that is no number's.
    bool big_endian;
    bool is_signed;
    bool is_float;
} number_format;

static const number_format formats[256] = {
    ['c'] = {1, .is_signed = true},
    ['C'] = {1},
    ['s'] = {2, .is_signed = true},
    ['S'] = {2},
    ['v'] = {2},
    ['n'] = {2, true},
    ['i'] = {4, .is_signed = true},
    ['I'] = {4},
    ['l'] = {4, .is_signed = true},
    ['L'] = {4},
    ['V'] = {4},
    ['N'] = {4, true},
    ['q'] = {8},
    ['Q'] = {8},
    ['P'] = {8},
    ['J'] = {8, true},
    ['f'] = {4, .is_float = true},
    ['g'] = {4, .is_float = true},
    ['G'] = {4, true, .is_float = true},
    ['d'] = {8, .is_float = true},
    ['e'] = {8, .is_float = true},
    ['E'] = {8, true, .is_float = true},
};

// Above INT_MAX when it is too large.
static int64_t read_count(const char **at) {
    if (**at == '*') {
        ++*at;
        return STAR;
    }
    int64_t count = !zl_is_digit(**at);
    for (; zl_is_digit(**at); ++*at)
        count = count > INT_MAX ? count : count * 10 + (**at - '0');
    return count;
}

static uint64_t in_order(number_format format, uint64_t bits) {
    return format.big_endian ? __builtin_bswap64(bits) >> (64 - 8 * format.size) : bits;
}

static void pack_number(zl_context *cx, zl_buffer *out, number_format format, zl_value value) {
    uint64_t bits;
    if (!format.is_float) {
        bits = (uint64_t)(value.tag == ZL_INT ? value.integer : zl_to_int(cx, value));
    } else if (format.size == sizeof(float)) {
        bits = __builtin_bit_cast(uint32_t, (float)zl_to_float(cx, value));
    } else {
        bits = __builtin_bit_cast(uint64_t, zl_to_float(cx, value));
    }
    bits = in_order(format, format.big_endian ? bits & UINT64_MAX >> (64 - 8 * format.size) : bits);
    memcpy(zl_buffer_reserve(cx, out, sizeof bits), &bits, sizeof bits);
    out->length += format.size;
}

static void pack_hex(zl_context *cx, zl_buffer *out, char code, size_t count, const zl_string *digits) {
    if (count > digits->length) zl_warn(cx, "Type %c: not enough characters in string", code);
    for (size_t i = 0; i < zl_min_size(count, digits->length); i++) {
        unsigned nibble = zl_digit_value(digits->bytes[i]);
        if (nibble > 15) zl_warn(cx, "Type %c: illegal hex digit %c", code, digits->bytes[i]);
        if (i % 2 == 0) zl_buffer_add_byte(cx, out, 0);
        if (nibble <= 15) out->bytes[out->length - 1] |= (char)(nibble << (i % 2 == (code == 'h') ? 4 : 0));
    }
}

static void pack_text(zl_context *cx, zl_buffer *out, char code, int64_t count, zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    size_t size = count == STAR ? text->length + (code == 'Z') : (size_t)count;
    if (zl_lower(code) == 'h') {
        pack_hex(cx, out, code, size, text);
    } else {
        size_t taken = zl_min_size(text->length, size - (code == 'Z' && size > 0));
        zl_buffer_add(cx, out, text->bytes, taken);
        zl_buffer_fill(cx, out, code == 'A' ? ' ' : '\0', size - taken);
    }
    zl_string_release(cx, text);
}

static void pack_move(zl_context *cx, zl_buffer *out, char code, int64_t count) {
    if (count == STAR) zl_warn(cx, "Type %c: '*' ignored", code);
    if (count == STAR) count = 1;
    int64_t target = code == '@' ? count : (int64_t)out->length + (code == 'x' ? count : -count);
    if (target < 0) zl_warn(cx, "Type %c: outside of string", code);
    if (target > (int64_t)out->length) zl_buffer_fill(cx, out, '\0', (size_t)target - out->length);
    out->length = target < 0 ? 0 : (size_t)target;
}

static bool takes_text(char code) {
    return zl_lower(code) == 'a' || zl_lower(code) == 'h' || code == 'Z';
}

static bool moves(char code) {
    return zl_lower(code) == 'x' || code == '@';
}

// Finds every error before any value is converted.
static bool check_format(zl_context *cx, const zl_string *format, int64_t available) {
    int64_t size = 0;
    for (const char *at = format->bytes; at < zl_string_end(format);) {
        char code = *at++;
        int64_t count = read_count(&at), unit = formats[(unsigned char)code].size;
        if (unit && count == STAR) count = available;
        available -= unit ? count : takes_text(code);
        size = code == '@' ? count : size + (code == 'X' ? -count : count * (unit ? unit : 1));
        const char *problem = NULL;
        if (size > INT_MAX || count > INT_MAX) problem = "integer overflow in format string";
        if (available < 0) problem = unit ? "too few arguments" : "not enough arguments";
        if (!unit && !takes_text(code) && !moves(code)) problem = "unknown format code";
        if (!problem) continue;
        zl_throw(cx, ZL_VALUE_ERROR, "Type %c: %s", code, problem);
        return false;
    }
    if (available > 0) zl_warn(cx, "%" PRId64 " arguments unused", available);
    return true;
}

//@ function pack(string $format, mixed ...$values): string
static zl_string *fn_pack(zl_context *cx, zl_string *format, zl_arguments arguments) {
    if (!check_format(cx, format, arguments.count)) return NULL;
    zl_buffer out = {0};
    const zl_value *value = arguments.values;
    for (const char *at = format->bytes; at < zl_string_end(format) && !cx->exception;) {
        char code = *at++;
        int64_t count = read_count(&at);
        if (takes_text(code)) {
            pack_text(cx, &out, code, count, *value++);
        } else if (moves(code)) {
            pack_move(cx, &out, code, count);
        } else {
            for (const zl_value *end = count == STAR ? arguments.values + arguments.count : value + count; value < end;)
                pack_number(cx, &out, formats[(unsigned char)code], *value++);
        }
    }
    return zl_buffer_finish(cx, &out);
}

typedef struct unpacker {
    const char *start;
    const char *at;
    const char *end;
    zl_array *result;
    const char *name; // Of the current directive.
    size_t name_length;
} unpacker;

// `number` follows the name, unless it is 0.
static void store(zl_context *cx, unpacker *in, int64_t number, zl_value value) {
    if (in->name_length == 0) {
        zl_array_set_int(cx, in->result, number ? number : 1, value);
        return;
    }
    zl_string *key = number ? zl_string_format(cx, "%.*s%" PRId64, (int)in->name_length, in->name, number)
                            : zl_string_new(cx, in->name, in->name_length);
    zl_array_set_key(cx, in->result, zl_key_of(key), value);
    zl_string_release(cx, key);
}

static bool has_input(zl_context *cx, const unpacker *in, char code, size_t size) {
    size_t left = (size_t)(in->end - in->at);
    if (size <= left) return true;
    zl_warn(cx, "Type %c: not enough input values, need %zu values but only %zu %s provided", code, size, left,
            left == 1 ? "was" : "were");
    return false;
}

static zl_value unpack_number(number_format format, const char *bytes) {
    uint64_t bits = 0;
    zl_append((char *)&bits, bytes, format.size);
    bits = in_order(format, bits);
    if (format.is_float) {
        return zl_float(format.size == 4 ? __builtin_bit_cast(float, (uint32_t)bits)
                                         : __builtin_bit_cast(double, bits));
    }
    int unused = format.is_signed ? 64 - 8 * format.size : 0;
    return zl_int((int64_t)(bits << unused) >> unused);
}

static bool unpack_numbers(zl_context *cx, unpacker *in, char code, int64_t count) {
    number_format format = formats[(unsigned char)code];
    size_t size = code == 'x' ? 1 : format.size;
    for (int64_t i = 0; i != count; i++, in->at += size) {
        if (count == STAR && size > (size_t)(in->end - in->at)) break;
        if (!has_input(cx, in, code, size)) return false;
        if (format.size) store(cx, in, count == 1 ? 0 : i + 1, unpack_number(format, in->at));
    }
    return true;
}

static zl_value unpack_hex(zl_context *cx, char code, const char *bytes, size_t size, size_t digits) {
    zl_string *text = zl_hex_encode(cx, bytes, size);
    for (size_t i = 0; code == 'h' && i < text->length; i += 2) {
        char high = text->bytes[i];
        text->bytes[i] = text->bytes[i + 1];
        text->bytes[i + 1] = high;
    }
    return zl_string_value(zl_string_cut(cx, text, text->bytes + digits));
}

static bool unpack_text(zl_context *cx, unpacker *in, char code, int64_t count) {
    bool hex = zl_lower(code) == 'h';
    size_t size = count == STAR ? (size_t)(in->end - in->at) : (size_t)(hex ? (count + 1) / 2 : count);
    if (!has_input(cx, in, code, size)) return false;
    size_t length = code == 'Z' ? strnlen(in->at, size) : size;
    while (code == 'A' && length > 0 && strchr(" \t\r\n", in->at[length - 1]))
        length--;
    store(cx, in, 0,
          hex ? unpack_hex(cx, code, in->at, size, count == STAR ? 2 * size : (size_t)count)
              : zl_text_value(cx, in->at, length));
    in->at += size;
    return true;
}

static bool unpack_directive(zl_context *cx, unpacker *in, char code, int64_t count) {
    if (count > INT_MAX) {
        zl_warn(cx, "Type %c: integer overflow", code);
        return false;
    }
    if (takes_text(code)) return unpack_text(cx, in, code, count);
    if (formats[(unsigned char)code].size || code == 'x') return unpack_numbers(cx, in, code, count);
    if (code == 'X') {
        if (count == STAR) zl_warn(cx, "Type X: '*' ignored");
        in->at -= zl_min_size(count == STAR ? 1 : (size_t)count, (size_t)(in->at - in->start));
    } else if (code != '@') {
        zl_throw(cx, ZL_VALUE_ERROR, "Invalid format type %c", code);
    } else if ((size_t)count > (size_t)(in->end - in->start)) {
        zl_warn(cx, "Type @: outside of string");
    } else if (count) {
        in->at = in->start + count;
    }
    return !cx->exception;
}

//@ pure function unpack(string $format, string $string, int $offset = 0): array|false
static zl_array *fn_unpack(zl_context *cx, zl_string *format, zl_string *data, int64_t offset) {
    if ((uint64_t)offset > data->length) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be contained in argument #2 ($data)");
        return NULL;
    }
    unpacker in = {data->bytes + offset, data->bytes + offset, zl_string_end(data), zl_array_new(cx, 4)};
    for (const char *at = format->bytes, *end = zl_string_end(format); at < end; at++) {
        char code = *at++;
        int64_t count = read_count(&at);
        in.name = at;
        at = zl_scan(at, end, zl_mark_byte, "/");
        in.name_length = zl_min_size((size_t)(at - in.name), 200);
        if (unpack_directive(cx, &in, code, count)) continue;
        zl_array_release(cx, in.result);
        return NULL;
    }
    return in.result;
}
