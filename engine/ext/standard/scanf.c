// sscanf().
#include "base/number.h"
#include "ext/standard/format.h"
#include "ext/standard/text.h"

#include <stdlib.h>

enum { MOST_NUMBERED = 255, LONGEST_NUMBER = 63 };

typedef struct directive {
    char kind;
    bool suppressed;
    bool numbered;
    uint64_t number; // From 1, when it is numbered.
    size_t width;    // 0 is no limit.
    const char *set; // After the `[`.
    const char *end; // NULL when the set is not closed.
} directive;

// `at` follows a percent sign.
static directive read_directive(const char *at) {
    directive read = {.suppressed = *at == '*'};
    char *after;
    at += read.suppressed;
    if (!read.suppressed && zl_is_digit(*at)) {
        read.number = strtoull(at, &after, 10);
        if ((read.numbered = *after == '$')) at = after + 1;
    }
    if (zl_is_digit(*at)) {
        read.width = strtoull(at, &after, 10);
        at = after;
    }
    at += *at == 'l' || *at == 'L' || *at == 'h';
    read.kind = *at;
    read.end = read.set = at + 1;
    if (read.kind != '[') return read;
    at += 1 + (at[1] == '^');
    read.end = strchr(at + (*at == ']'), ']');
    if (read.end) read.end++;
    return read;
}

typedef struct format_check {
    size_t variables;
    size_t next;
    size_t highest; // Of the numbered fields.
    bool sequential;
    uint8_t *uses; // Of each variable, up to two.
} format_check;

static const char *check_target(format_check *check, const directive *read) {
    if (read->numbered ? check->sequential : check->highest) {
        return "cannot mix \"%\" and \"%n$\" conversion specifiers";
    }
    if (read->numbered) {
        if (read->number == 0 || read->number > (check->variables ? check->variables : MOST_NUMBERED)) {
            return "\"%n$\" argument index out of range";
        }
        check->highest = zl_max_size(check->highest, read->number);
        check->next = read->number - 1;
    } else if (check->variables && check->next >= check->variables) {
        return "Different numbers of variable names and field specifiers";
    }
    check->sequential = !read->numbered;
    check->uses[check->next] += check->uses[check->next] < 2;
    check->next++;
    return NULL;
}

static const char *check_uses(const format_check *check, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (check->uses[i] > 1) return "Variable is assigned by multiple \"%n$\" conversion specifiers";
        if (!check->uses[i] && check->variables) return "Variable is not assigned by any conversion specifiers";
    }
    return NULL;
}

// How many values the format gives. Check cx->exception.
static size_t count_fields(zl_context *cx, const char *format, size_t variables) {
    format_check check = {variables, .uses = zl_alloc_zeroed(cx, MOST_NUMBERED + variables + strlen(format))};
    const char *problem = NULL;
    for (const char *at = format; !problem && !cx->exception && (at = strchr(at, '%'));) {
        directive read = read_directive(at + 1);
        bool literal = at[1] == '%';
        if (!literal && !read.suppressed) problem = check_target(&check, &read);
        if (!problem && !(at = read.end)) problem = "Unmatched [ in format string";
        if (!problem && !literal && (!read.kind || !strchr("ndDioxXufeEgsc[", read.kind))) {
            zl_throw(cx, ZL_VALUE_ERROR,
                     read.kind ? "Bad scan conversion character \"%c\"" : "Bad scan conversion character \"",
                     read.kind);
        }
    }
    size_t count = variables ? variables : check.highest ? check.highest : check.next;
    if (!problem && !cx->exception) problem = check_uses(&check, count);
    if (problem) zl_throw(cx, ZL_VALUE_ERROR, "%s", problem);
    zl_free(cx, check.uses);
    return count;
}

static size_t match_set(const directive *read, const char *text, size_t limit) {
    bool excludes = *read->set == '^';
    const unsigned char *at = (const unsigned char *)read->set + excludes, *end = (const unsigned char *)read->end - 1;
    zl_byte_set set = {0};
    for (; at < end; at++) {
        size_t first = *at, last = at[1] == '-' && at + 2 < end ? *(at += 2) : first;
        memset(&set.has[zl_min_size(first, last)], true, zl_max_size(first, last) - zl_min_size(first, last) + 1);
    }
    size_t length = 0;
    while (length < limit && text[length] && zl_byte_set_has(&set, text[length]) != excludes)
        length++;
    return length;
}

// Gives undefined if there is none; `*length` is then how far it looked.
static zl_value match_number(zl_context *cx, char kind, const char *text, size_t limit, size_t *length) {
    char digits[LONGEST_NUMBER + 1] = {0}, *end;
    memcpy(digits, text, strnlen(text, zl_min_size(limit, LONGEST_NUMBER)));
    zl_value number;
    if (strchr("feEg", kind)) {
        number = zl_float(0);
        end = digits + zl_parse_float(digits, strlen(digits), &number.real);
    } else {
        int base = kind == 'i' ? 0 : kind == 'o' ? 8 : zl_lower(kind) == 'x' ? 16 : 10;
        number = zl_int(kind == 'u' ? (int64_t)strtoull(digits, &end, base) : strtoll(digits, &end, base));
    }
    *length = end > digits ? (size_t)(end - digits) : strspn(digits, "+-") > 0;
    if (end == digits) return zl_undefined();
    if (kind != 'u' || number.integer >= 0) return number;
    return zl_string_value(zl_string_format(cx, "%" PRIu64, (uint64_t)number.integer));
}

typedef struct scanner {
    const char *start;
    const char *at;
    bool ran_out;
} scanner;

static void skip_space(scanner *in) {
    while (zl_is_white_space(*in->at))
        in->at++;
}

static zl_value scan_field(zl_context *cx, scanner *in, const directive *read) {
    if (read->kind == 'n') return zl_int(in->at - in->start);
    if (read->kind != 'c' && read->kind != '[') skip_space(in);
    if ((in->ran_out = !*in->at)) return zl_undefined();
    size_t limit = read->width ? read->width : read->kind == 'c' ? 1 : SIZE_MAX, length = 0;
    zl_value value;
    if (read->kind == 's' || read->kind == 'c') {
        while (length < limit && in->at[length] && !zl_is_white_space(in->at[length]))
            length++;
        value = zl_text_value(cx, in->at, length);
    } else if (read->kind == '[') {
        length = match_set(read, in->at, limit);
        value = length ? zl_text_value(cx, in->at, length) : zl_undefined();
    } else {
        value = match_number(cx, read->kind, in->at, limit, &length);
        in->ran_out = !zl_is_defined(value) && !in->at[length];
    }
    in->at += length;
    return value;
}

zl_value zl_sscanf(zl_context *cx, const char *text, const char *format, zl_arguments variables) {
    size_t count = count_fields(cx, format, variables.count), next = 0;
    if (cx->exception) return zl_undefined();
    zl_array *values = variables.count ? NULL : zl_array_new(cx, count);
    while (values && values->count < count)
        zl_array_push(cx, values, zl_null());
    scanner in = {text, text};
    int64_t converted = 0;
    for (const char *at = format; *at; at++) {
        if (zl_is_white_space(*at)) {
            skip_space(&in);
        } else if (*at != '%' || *++at == '%') {
            if ((in.ran_out = !*in.at) || *in.at++ != *at) break;
        } else {
            directive read = read_directive(at);
            at = read.end - 1;
            zl_value value = scan_field(cx, &in, &read);
            if (!zl_is_defined(value)) break;
            converted++;
            if (read.numbered) next = read.number - 1;
            if (read.suppressed) {
                zl_release(cx, value);
            } else if (values) {
                values->values[next++] = value;
            } else {
                zl_reference_assign(cx, variables.values[next++].reference, value);
            }
        }
    }
    if (!in.ran_out || converted) return values ? zl_array_value(values) : zl_int(converted);
    zl_array_release(cx, values);
    return variables.count ? zl_int(-1) : zl_null();
}

//@ function sscanf(string $string, string $format, mixed &...$vars): array|int|null
static zl_value fn_sscanf(zl_context *cx, zl_string *text, zl_string *format, zl_arguments variables) {
    return zl_sscanf(cx, text->bytes, format->bytes, variables);
}
