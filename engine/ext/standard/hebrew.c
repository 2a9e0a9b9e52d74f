// hebrev(): ISO 8859-8 text from logical to visual order.
#include "ext/standard/text.h"
#include "vm/builtin.h"

static bool is_hebrew(char byte) {
    return (unsigned char)byte >= 0xE0 && (unsigned char)byte <= 0xFA;
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool is_neutral(char byte) {
    return is_blank(byte) || (byte > ' ' && byte < 0x7F && zl_digit_value(byte) == 36);
}

static char mirrored(char byte) {
    static const char pairs[] = "()[]<>\\/{}";
    const char *found = memchr(pairs, byte, sizeof pairs - 1);
    return found ? pairs[(found - pairs) ^ 1] : byte;
}

ZL_INLINE zl_vector mark_run_ends(zl_vector bytes, const void *data) {
    return zl_vector_between(bytes, 0xE0, 0xFA) | (bytes == '\n');
}

// Reverses the text, except within each run of other scripts.
static void reorder(char *out, const char *text, size_t length) {
    bool hebrew = is_hebrew(*text);
    for (size_t start = 0, end = 1; start < length; start = end, hebrew = !hebrew) {
        if (!hebrew) end = (size_t)(zl_scan(text + end, text + length, mark_run_ends, NULL) - text);
        while (hebrew && end < length && (is_hebrew(text[end]) || is_neutral(text[end]) || text[end] == '\n'))
            end++;
        while (!hebrew && end > start + 1 && is_neutral(text[end - 1]) && text[end - 1] != '/' && text[end - 1] != '-')
            end--;
        if (!hebrew) zl_append(out + length - end, text + start, end - start);
        for (size_t i = start; hebrew && i < end; i++)
            out[length - 1 - i] = mirrored(text[i]);
    }
}

// Of the line whose last byte is at `last`.
static size_t line_start(const char *text, size_t last, int64_t width) {
    size_t start = last;
    while ((width == 0 || (int64_t)(last - start) < width) && start > 0) {
        if (!is_line_end(text[--start])) continue;
        while (start > 0 && is_line_end(text[start - 1]))
            start--;
        break;
    }
    for (size_t i = start; width > 0 && last - start >= (size_t)width && i < last; i++) {
        if (is_blank(text[i]) || is_line_end(text[i])) return i;
    }
    return start;
}

//@ pure function hebrev(string $string, int $max_chars_per_line = 0): string
static zl_string *fn_hebrev(zl_context *cx, zl_string *string, int64_t width) {
    zl_string *result = zl_string_blank(cx, string->length);
    char *text = zl_alloc(cx, string->length + 1), *out = result->bytes;
    reorder(text, string->bytes, string->length);
    // The lines are now last to first, each with its ending in front.
    for (size_t end = string->length, start; end > 0; end = start) {
        size_t words = start = line_start(text, end - 1, width);
        if (is_blank(text[start])) text[start] = '\n';
        while (words < end && is_line_end(text[words]))
            words++;
        out = zl_append(zl_append(out, text + words, end - words), text + start, words - start);
    }
    zl_free(cx, text);
    return result;
}
