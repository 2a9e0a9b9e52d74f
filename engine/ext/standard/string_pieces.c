// Cutting strings into pieces, and putting pieces together.
#include "base/number.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

zl_string *zl_string_cut(zl_context *cx, zl_string *string, const char *end) {
    size_t length = (size_t)(end - string->bytes);
    if (string->length - length > 64 + length / 4) return zl_string_resize(cx, string, length);
    string->length = length;
    string->bytes[length] = '\0';
    return string;
}

ZL_INLINE zl_string *part_of(zl_context *cx, zl_string *string, const char *start, size_t length) {
    return length == string->length ? zl_string_retain(string) : zl_text_value(cx, start, length).string;
}

//@ pure function substr(string $string, int $offset, ?int $length = null): string
static zl_string *fn_substr(zl_context *cx, zl_string *string, int64_t offset, zl_optional_int length) {
    zl_range range = zl_range_within(string->length, offset, length.present ? length.value : INT64_MAX);
    return part_of(cx, string, string->bytes + range.start, range.length);
}

//@ pure function ord(string $character): int
static int64_t fn_ord(zl_context *cx, zl_string *character) {
    if (ZL_UNLIKELY(character->length != 1)) {
        zl_complain(cx, ZL_E_DEPRECATED, "%s",
                    character->length
                        ? "Providing a string that is not one byte long is deprecated. Use ord($str[0]) instead"
                        : "Providing an empty string is deprecated");
    }
    return (unsigned char)character->bytes[0];
}

//@ pure function chr(int $codepoint): string
static zl_string *fn_chr(zl_context *cx, int64_t code) {
    if (ZL_UNLIKELY((uint64_t)code > 255)) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "Providing a value not in-between 0 and 255 is deprecated, this is because a byte value must be in "
                    "the [0, 255] interval. The value used will be constrained using %% 256");
    }
    return zl_byte_string((char)code);
}

static const char *range_problem(const unsigned char *list, size_t length, size_t dots) {
    if (dots == 0) return ", no character to the left of '..'";
    if (dots + 2 >= length) return ", no character to the right of '..'";
    return list[dots - 1] > list[dots + 2] ? ", '..'-range needs to be incrementing" : "";
}

void zl_byte_set_parse(zl_context *cx, zl_byte_set *set, const zl_string *list) {
    const unsigned char *bytes = (const unsigned char *)list->bytes;
    *set = (zl_byte_set){0};
    for (size_t i = 0; i < list->length; i++) {
        if (i + 3 < list->length && bytes[i + 1] == '.' && bytes[i + 2] == '.' && bytes[i + 3] >= bytes[i]) {
            memset(&set->has[bytes[i]], true, bytes[i + 3] - bytes[i] + 1U);
            i += 3;
        } else if (bytes[i] == '.' && bytes[i + 1] == '.') {
            zl_warn(cx, "Invalid '..'-range%s", range_problem(bytes, list->length, i));
        } else {
            set->has[bytes[i]] = true;
        }
    }
}

ZL_INLINE zl_string *trim_where(zl_context *cx, zl_string *string, bool left, bool right,
                                bool (*unwanted)(const void *data, char byte), const void *data) {
    const char *start = string->bytes, *end = zl_string_end(string);
    while (left && start < end && unwanted(data, *start))
        start++;
    while (right && start < end && unwanted(data, end[-1]))
        end--;
    return part_of(cx, string, start, (size_t)(end - start));
}

ZL_INLINE bool is_padding(const void *data, char byte) {
    return (unsigned char)byte <= ' ' && 0x100002E01 >> byte & 1; // NUL, \t, \n, \v, \r and the space.
}

ZL_INLINE bool is_either(const void *data, char byte) {
    const zl_string *list = data;
    return byte == list->bytes[0] || byte == list->bytes[list->length - 1];
}

ZL_INLINE bool is_in_set(const void *data, char byte) {
    return zl_byte_set_has(data, byte);
}

static ZL_NOINLINE zl_string *trim_listed(zl_context *cx, zl_string *string, zl_string *list, bool left, bool right) {
    zl_byte_set set;
    zl_byte_set_parse(cx, &set, list);
    return trim_where(cx, string, left, right, is_in_set, &set);
}

ZL_INLINE zl_string *trim(zl_context *cx, zl_string *string, zl_string *list, bool left, bool right) {
    if (list->length == 6 && memcmp(list->bytes, " \n\r\t\v", 6) == 0) {
        return trim_where(cx, string, left, right, is_padding, NULL);
    }
    if (list->length == 1 || (list->length == 2 && list->bytes[0] != '.')) {
        return trim_where(cx, string, left, right, is_either, list);
    }
    return trim_listed(cx, string, list, left, right);
}

//@ pure function trim(string $string, string $characters = " \n\r\t\v\x00"): string
static zl_string *fn_trim(zl_context *cx, zl_string *string, zl_string *list) {
    return trim(cx, string, list, true, true);
}

//@ pure function ltrim(string $string, string $characters = " \n\r\t\v\x00"): string
static zl_string *fn_ltrim(zl_context *cx, zl_string *string, zl_string *list) {
    return trim(cx, string, list, true, false);
}

//@ pure function rtrim(string $string, string $characters = " \n\r\t\v\x00"): string
//@ pure function chop(string $string, string $characters = " \n\r\t\v\x00"): string
static zl_string *fn_rtrim(zl_context *cx, zl_string *string, zl_string *list) {
    return trim(cx, string, list, false, true);
}

static zl_array *explode_at_byte(zl_context *cx, zl_string *string, char separator) {
    const char *start = string->bytes, *end = zl_string_end(string);
    size_t count = zl_scan_count(start, end, zl_mark_byte, &separator) + 1;
    zl_array *pieces = zl_array_new(cx, count);
    for (const char *block = start; count > 1 && block < end; block += ZL_VECTOR_SIZE) {
        for (uint32_t mask = zl_scan_block(block, end, zl_mark_byte, &separator); mask; mask &= mask - 1) {
            const char *found = block + __builtin_ctz(mask);
            zl_array_push(cx, pieces, zl_text_value(cx, start, (size_t)(found - start)));
            start = found + 1;
        }
    }
    zl_array_push(cx, pieces, zl_string_value(part_of(cx, string, start, (size_t)(end - start))));
    return pieces;
}

//@ pure function explode(string $separator, string $string, int $limit = PHP_INT_MAX): array
static zl_array *fn_explode(zl_context *cx, zl_string *separator, zl_string *string, int64_t limit) {
    if (!zl_require_not_empty(cx, separator, 1)) return NULL;
    if (separator->length == 1 && limit > (int64_t)string->length) {
        return explode_at_byte(cx, string, separator->bytes[0]);
    }
    zl_array *pieces = zl_array_new(cx, limit > 0 && limit < 8 ? (size_t)limit : 8);
    const char *start = string->bytes, *end = zl_string_end(string), *found;
    while ((limit < 0 || pieces->count + 1 < limit) &&
           (found = zl_find(start, end, separator->bytes, separator->length))) {
        zl_array_push(cx, pieces, zl_text_value(cx, start, (size_t)(found - start)));
        start = found + separator->length;
    }
    zl_array_push(cx, pieces, zl_string_value(part_of(cx, string, start, (size_t)(end - start))));
    for (; limit < 0 && pieces->count; limit++)
        zl_release(cx, zl_array_pop(cx, pieces));
    return pieces;
}

static size_t int_length(int64_t number) {
    static const uint64_t powers[] = {0,    10,   100,  1000, 1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t guess = (size_t)(64 - __builtin_clzll(magnitude | 1)) * 1233 >> 12; // Bits times log10(2).
    return guess + (magnitude >= powers[guess]) + (number < 0);
}

static zl_string *implode_converting(zl_context *cx, const zl_string *separator, const zl_array *array) {
    zl_buffer out = {0};
    uint32_t left = array->count;
    ZL_ARRAY_EACH (array, position) {
        zl_string *piece = zl_to_string(cx, zl_deref(array->values[position]));
        zl_buffer_add_span(cx, &out, piece->bytes, zl_string_end(piece));
        zl_string_release(cx, piece);
        if (--left) zl_buffer_add_span(cx, &out, separator->bytes, zl_string_end(separator));
    }
    return zl_buffer_finish(cx, &out);
}

zl_string *zl_implode(zl_context *cx, const zl_string *separator, const zl_array *array) {
    if (array->count == 0) return zl_empty_string();
    if (array->count == 1) return zl_to_string(cx, zl_deref(array->values[zl_array_skip_holes(array, 0)]));
    const zl_value *end = array->values + array->used;
    size_t length = 0;
    for (const zl_value *piece = array->values; piece < end; piece++) {
        if (zl_is(*piece, ZL_STRING)) {
            length += piece->string->length;
        } else if (piece->tag == ZL_INT) {
            length += int_length(piece->integer);
        } else if (zl_is_defined(*piece)) {
            return implode_converting(cx, separator, array);
        }
    }
    zl_string *result = zl_string_alloc(cx, 1, zl_checked_size(cx, array->count - 1, separator->length, length));
    // Backwards, as integers are written.
    char *out = result->bytes + result->length;
    for (uint32_t left = array->count; left > 0;) {
        zl_value piece = *--end;
        if (!zl_is_defined(piece)) continue;
        if (piece.tag == ZL_INT) {
            out = zl_format_int(out, piece.integer);
        } else {
            zl_append(out -= piece.string->length, piece.string->bytes, piece.string->length);
        }
        if (--left) zl_append(out -= separator->length, separator->bytes, separator->length);
    }
    return result;
}

//@ function implode(array|string $separator, ?array $array = null): string
//@ function join(array|string $separator, ?array $array = null): string
static zl_string *fn_implode(zl_context *cx, zl_value separator, zl_array *array) {
    if (zl_is(separator, ZL_STRING)) {
        if (array) return zl_implode(cx, separator.string, array);
        zl_throw(cx, ZL_TYPE_ERROR,
                 "%s(): If argument #1 ($separator) is of type string, argument #2 ($array) must be of type array, "
                 "null given",
                 cx->frame->function->name->bytes);
        return NULL;
    }
    if (!array) return zl_implode(cx, zl_empty_string(), separator.array);
    zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type string, array given");
    return NULL;
}

//@ pure function str_split(string $string, int $length = 1): array
static zl_array *fn_str_split(zl_context *cx, zl_string *string, int64_t length) {
    if (!zl_require_positive(cx, length, 2)) return NULL;
    zl_array *pieces = zl_array_new(cx, (string->length + (size_t)length - 1) / (size_t)length);
    for (size_t start = 0; start < string->length; start += (size_t)length) {
        size_t taken = zl_min_size((size_t)length, string->length - start);
        zl_array_push(cx, pieces, zl_text_value(cx, string->bytes + start, taken));
    }
    return pieces;
}

//@ state
typedef struct token_state {
    zl_string *string;
    size_t position;
} token_state;

//@ function strtok(string $string, ?string $token = null): string|false
static zl_string *fn_strtok(zl_context *cx, zl_string *string, zl_string *separators) {
    token_state *state = ZL_STATE(cx, token_state);
    if (separators) {
        zl_string_release(cx, state->string);
        *state = (token_state){zl_string_retain(string), 0};
    } else {
        separators = string;
    }
    if (!state->string) {
        zl_warn(cx, "Both arguments must be provided when starting tokenization");
        return NULL;
    }
    if (state->position >= state->string->length) return NULL;
    const char *end = zl_string_end(state->string);
    const char *start = zl_skip_bytes(state->string->bytes + state->position, end, separators, true);
    if (start == end) {
        zl_string_release(cx, state->string);
        state->string = NULL;
        return NULL;
    }
    const char *stop = zl_skip_bytes(start, end, separators, false);
    state->position = (size_t)(stop - state->string->bytes) + 1;
    return zl_text_value(cx, start, (size_t)(stop - start)).string;
}

// Fills `length` bytes with copies of a pattern, by doubling what is already there.
static void fill(char *out, size_t length, const zl_string *pattern) {
    if (pattern->length == 1) {
        memset(out, pattern->bytes[0], length);
        return;
    }
    zl_append(out, pattern->bytes, zl_min_size(length, pattern->length));
    for (size_t done = pattern->length; done < length; done *= 2)
        zl_append(out + done, out, zl_min_size(done, length - done));
}

//@ pure function str_repeat(string $string, int $times): string
static zl_string *fn_str_repeat(zl_context *cx, zl_string *string, int64_t times) {
    if (!zl_require_at_least(cx, times, 0, 2)) return NULL;
    if (times == 0 || string->length == 0) return zl_empty_string();
    if (times == 1) return zl_string_retain(string);
    zl_string *result = zl_string_alloc(cx, string->length, (size_t)times);
    fill(result->bytes, result->length, string);
    return result;
}

//@ constants
enum { STR_PAD_LEFT, STR_PAD_RIGHT, STR_PAD_BOTH };

bool zl_share_padding(zl_context *cx, const zl_string *padding, int64_t side, size_t missing, size_t *left) {
    if (!zl_require_not_empty(cx, padding, 3)) return false;
    *left = side == STR_PAD_LEFT ? missing : side == STR_PAD_BOTH ? missing / 2 : 0;
    if (side >= STR_PAD_LEFT && side <= STR_PAD_BOTH) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH");
    return false;
}

//@ pure function str_pad(string $string, int $length, string $pad_string = " ", int $pad_type = STR_PAD_RIGHT): string
static zl_string *fn_str_pad(zl_context *cx, zl_string *string, int64_t length, zl_string *padding, int64_t side) {
    if (length <= (int64_t)string->length) return zl_string_retain(string);
    size_t missing = (size_t)length - string->length, left;
    if (!zl_share_padding(cx, padding, side, missing, &left)) return NULL;
    zl_string *result = zl_string_alloc(cx, 1, (size_t)length);
    if (left) fill(result->bytes, left, padding);
    char *out = zl_append(result->bytes + left, string->bytes, string->length);
    if (left < missing) fill(out, missing - left, padding);
    return result;
}

//@ pure function chunk_split(string $string, int $length = 76, string $separator = "\r\n"): string
static zl_string *fn_chunk_split(zl_context *cx, zl_string *string, int64_t length, zl_string *separator) {
    if (!zl_require_positive(cx, length, 2)) return NULL;
    size_t chunks = zl_max_size((string->length + (size_t)length - 1) / (size_t)length, 1);
    zl_string *result = zl_string_alloc(cx, 1, zl_checked_size(cx, chunks, separator->length, string->length));
    char *out = result->bytes;
    for (size_t start = 0; chunks > 0; chunks--, start += (size_t)length) {
        out = zl_append(out, string->bytes + start, zl_min_size((size_t)length, string->length - start));
        out = zl_append(out, separator->bytes, separator->length);
    }
    return result;
}

// A line ends at a space, in a word that is cut, or after a break that the text has already.
typedef struct line_end {
    const char *stop; // Of the text to copy.
    const char *next;
    bool add_break;
} line_end;

static line_end wrap_line(const char *start, const char *end, size_t width, const zl_string *line_break, bool cut) {
    const char *full = start + zl_min_size(width, (size_t)(end - start)); // The first byte that does not fit.
    bool single = line_break->length == 1 && !cut;
    const char *at = memchr(start, line_break->bytes[0], (size_t)(full - start));
    if (!at) at = full;
    const char *space = memrchr(start, ' ', (size_t)(at - start));
    if (space == start) space = NULL;
    for (; at < end; at++) {
        if (*at == line_break->bytes[0] && (single || line_break->length < (size_t)(end - at)) &&
            memcmp(at, line_break->bytes, line_break->length) == 0) {
            return (line_end){at + line_break->length, at + line_break->length, false};
        }
        if (*at == ' ') {
            if (at >= full) return (line_end){at, at + 1, true};
            if (at > start) space = at;
        } else if (at >= full && (space || cut)) {
            return space ? (line_end){space, space + 1, true} : (line_end){at, at, true};
        }
    }
    return (line_end){end, end, false};
}

//@ pure function wordwrap(string $string, int $width = 75, string $break = "\n", bool $cut_long_words = false): string
static zl_string *fn_wordwrap(zl_context *cx, zl_string *string, int64_t width, zl_string *line_break, bool cut) {
    if (string->length == 0) return zl_empty_string();
    if (!zl_require_not_empty(cx, line_break, 3)) return NULL;
    if (width == 0 && cut) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "cannot be true when argument #2 ($width) is 0");
        return NULL;
    }
    zl_buffer out = {0};
    zl_buffer_reserve(cx, &out, string->length);
    const char *end = zl_string_end(string);
    for (const char *start = string->bytes; start < end;) {
        line_end line = wrap_line(start, end, width < 0 ? 0 : (size_t)width, line_break, cut);
        zl_buffer_add_span(cx, &out, start, line.stop);
        if (line.add_break) zl_buffer_add_string(cx, &out, line_break);
        if (line.next == start) zl_buffer_add_byte(cx, &out, *line.next++); // Cutting to a negative width.
        start = line.next;
    }
    return zl_buffer_finish(cx, &out);
}
