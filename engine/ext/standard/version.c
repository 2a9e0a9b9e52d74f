// version_compare().
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <stdlib.h>

enum { RANK_UNKNOWN = -1, RANK_NUMBER = 4 };

// Puts one dot for each run of punctuation but a last one, and one between digits and letters. `out` has twice the
// room.
static void separate_parts(char *out, const char *version) {
    if (*version == '#') { // As in PHP, it is taken to be separated already.
        memcpy(out, version, strlen(version) + 1);
        return;
    }
    *out++ = *version;
    for (const char *at = version + 1; *at; at++) {
        bool changes = at[-1] != '.' && *at != '.' && zl_is_digit(*at) != zl_is_digit(at[-1]);
        bool separates = *at == '-' || *at == '_' || *at == '+' || (!changes && zl_digit_value(*at) == 36);
        if ((separates || changes) && out[-1] != '.') *out++ = '.';
        if (!separates) *out++ = *at;
    }
    out[-(out[-1] == '.')] = '\0';
}

static int rank_of(const char *part) {
    if (zl_is_digit(*part) || *part == '#') return RANK_NUMBER;
    if (strncmp(part, "dev", 3) == 0) return 0;
    if (strncmp(part, "RC", 2) == 0 || strncmp(part, "rc", 2) == 0) return 3;
    return *part == 'a' ? 1 : *part == 'b' ? 2 : *part == 'p' ? 5 : RANK_UNKNOWN;
}

static int sign_of(int64_t left, int64_t right) {
    return (left > right) - (left < right);
}

// NULL after the last.
static const char *next_part(const char *part) {
    const char *dot = strchr(part, '.');
    return dot ? dot + 1 : NULL;
}

// What the parts that only one version has make of it: "1.0.1" is after "1.0", and "1.0-dev" before.
static int weigh_rest(const char *part) {
    while (*part == '#' && next_part(part))
        part = next_part(part);
    return zl_is_digit(*part) ? 1 : sign_of(rank_of(part), RANK_NUMBER);
}

static int compare_parts(const char *left, const char *right) {
    for (; left && right && *left && *right; left = next_part(left), right = next_part(right)) {
        bool numbers = zl_is_digit(*left) && zl_is_digit(*right);
        int order = numbers ? sign_of(atoll(left), atoll(right)) : sign_of(rank_of(left), rank_of(right));
        if (order) return order;
    }
    return left ? weigh_rest(left) : right ? -weigh_rest(right) : 0;
}

static int compare_versions(zl_context *cx, const zl_string *left, const zl_string *right) {
    if (!left->bytes[0] || !right->bytes[0]) return sign_of(left->bytes[0] != 0, right->bytes[0] != 0);
    char *first = zl_alloc(cx, 2 * (left->length + right->length) + 2), *second = first + 2 * left->length + 1;
    separate_parts(first, left->bytes);
    separate_parts(second, right->bytes);
    int order = compare_parts(first, second);
    zl_free(cx, first);
    return order;
}

//@ pure function version_compare(string $version1, string $version2, ?string $operator = null): int|bool
static zl_value fn_version_compare(zl_context *cx, zl_string *left, zl_string *right, zl_string *operator) {
    static const struct {
        char name[3];
        bool holds[3]; // For less, equal and greater.
    } operators[] = {{"<", {1, 0, 0}},  {"lt", {1, 0, 0}}, {"<=", {1, 1, 0}}, {"le", {1, 1, 0}}, {">", {0, 0, 1}},
                     {"gt", {0, 0, 1}}, {">=", {0, 1, 1}}, {"ge", {0, 1, 1}}, {"==", {0, 1, 0}}, {"=", {0, 1, 0}},
                     {"eq", {0, 1, 0}}, {"!=", {1, 0, 1}}, {"<>", {1, 0, 1}}, {"ne", {1, 0, 1}}};
    int order = compare_versions(cx, left, right);
    if (!operator) return zl_int(order);
    for (size_t i = 0; i < ZL_COUNT_OF(operators); i++) {
        if (zl_string_is(operator, operators[i].name)) return zl_bool(operators[i].holds[order + 1]);
    }
    zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be a valid comparison operator");
    return zl_undefined();
}
