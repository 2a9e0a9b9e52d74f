// Arithmetic done on the decimal digits themselves, eight at a time, where converting to binary would cost more.
#include "ext/bcmath/decimal.h"

enum { GROUP = 8, GROUP_BASE = 100000000 };
static const uint64_t each_byte = 0x0101010101010101;

// The number's digits with `places` decimals, and zeros in front to fill `width`.
static void lay_out(char *out, size_t width, const zl_decimal *number, size_t places) {
    size_t kept = zl_min_size(places, number->fraction_length), zeros = width - places - number->whole_length;
    if (zeros <= GROUP) {
        memset(out, '0', GROUP);
    } else {
        memset(out, '0', zeros);
    }
    out = zl_append(zl_append(out + zeros, number->whole, number->whole_length), number->fraction, kept);
    if (places > kept) memset(out, '0', places - kept);
}

static zl_string *format_digits(zl_context *cx, const char *digits, size_t width, size_t places, bool negative,
                                size_t scale) {
    const char *point = digits + width - places;
    while (point - digits >= GROUP && memcmp(digits, "00000000", GROUP) == 0)
        digits += GROUP;
    while (digits < point && *digits == '0')
        digits++;
    return zl_decimal_format(cx, &(zl_decimal){digits, (size_t)(point - digits), point, places, places, negative},
                             scale);
}

static uint64_t read_group(const char *digits) {
    uint64_t group;
    memcpy(&group, digits, GROUP);
    return group & each_byte * 0x0F;
}

// With 246 added, a digit that passes 9 carries as a byte does; the bytes that are left with a high bit give it back.
ZL_INLINE void combine(char *left, const char *right, size_t width, bool subtracts) {
    enum { BIAS = 246 };
    uint64_t carry = 0;
    for (size_t at = width; at > 0;) {
        at -= GROUP;
        uint64_t first = __builtin_bswap64(read_group(left + at)),
                 second = __builtin_bswap64(read_group(right + at)) + carry, group;
        carry = subtracts ? __builtin_sub_overflow(first, second, &group)
                          : __builtin_add_overflow(first + each_byte * BIAS, second, &group);
        group = __builtin_bswap64(group - (group >> 7 & each_byte) * BIAS) | each_byte * '0';
        memcpy(left + at, &group, GROUP);
    }
}

zl_string *zl_decimal_add(zl_context *cx, const zl_decimal *left, const zl_decimal *right, bool subtracts,
                          size_t scale) {
    size_t places = zl_max_size(left->fraction_length, right->fraction_length);
    size_t width = zl_round_up(zl_max_size(left->whole_length, right->whole_length) + places + 1, GROUP);
    char *room = zl_alloc(cx, 2 * width), *larger = room, *smaller = room + width;
    lay_out(larger, width, left, places);
    lay_out(smaller, width, right, places);
    bool negative = left->negative;
    if ((left->negative != right->negative) == subtracts) {
        combine(larger, smaller, width, false);
    } else {
        int order = memcmp(larger, smaller, width);
        if (order < 0) larger = smaller;
        if (order != 0) combine(larger, order < 0 ? room : smaller, width, true);
        if (order == 0) width = places = 0;
        negative ^= order < 0;
    }
    zl_string *text = format_digits(cx, larger, width, places, negative, scale);
    zl_free(cx, room);
    return text;
}

// Each group of eight digits becomes a number, in its own place.
static int64_t *as_groups(zl_context *cx, size_t count, const zl_decimal *number, size_t places) {
    int64_t *groups = zl_alloc_array(cx, count, GROUP);
    lay_out((char *)groups, count * GROUP, number, places);
    for (size_t i = 0; i < count; i++) {
        uint64_t digits = read_group((char *)&groups[i]);
        uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
        uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
        groups[i] = (uint32_t)(fours * 10000 + (fours >> 32));
    }
    return groups;
}

static zl_string *format_groups(zl_context *cx, int64_t *groups, size_t count, size_t places, bool negative,
                                size_t scale) {
    for (size_t i = 0; i < count; i++) {
        uint64_t fours = (uint64_t)groups[i] / 10000 | (uint64_t)groups[i] % 10000 << 32;
        uint64_t hundreds = fours * 5243 >> 19 & 0x0000007F0000007F, pairs = hundreds | (fours - hundreds * 100) << 16;
        uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
        groups[i] = (int64_t)(tens | (pairs - tens * 10) << 8 | each_byte * '0');
    }
    return format_digits(cx, (char *)groups, count * GROUP, places, negative, scale);
}

// Adds a multiple of the divisor, which may be negative, to the `count` groups after `head[0]`, which takes the carry.
static void add_multiple(int64_t *head, const int64_t *divisor, size_t count, int64_t times) {
    int64_t carry = 0, sign = times < 0 ? -1 : 1, high = 0;
    for (size_t i = count; i > 0; i--) {
        uint64_t product = (uint64_t)(times * sign * divisor[i - 1]);
        int64_t group = head[i] + sign * ((int64_t)(product % GROUP_BASE) + high) + carry;
        high = (int64_t)(product / GROUP_BASE);
        carry = (group >= GROUP_BASE) - (group < 0) - (group < -GROUP_BASE);
        head[i] = group - carry * GROUP_BASE;
    }
    head[0] += sign * high + carry;
}

zl_string *zl_decimal_divide_closely(zl_context *cx, const zl_decimal *left, const zl_decimal *right,
                                     bool wants_remainder, size_t scale) {
    enum { LEAST_DIVISOR = 16, MOST_STEPS = 6 };
    size_t places =
        wants_remainder ? zl_max_size(left->fraction_length, right->fraction_length) : right->fraction_length;
    size_t left_places = wants_remainder ? places : places + scale;
    size_t count = (right->whole_length + places + GROUP - 1) / GROUP;
    size_t total = zl_max_size(count, (left->whole_length + left_places + GROUP - 1) / GROUP) + 1,
           steps = total - count;
    if (!right->whole_length || count < LEAST_DIVISOR || steps > MOST_STEPS ||
        (!wants_remainder && scale > steps * GROUP))
        return NULL;
    int64_t *rest = as_groups(cx, total, left, left_places), *divisor = as_groups(cx, count, right, places);
    int64_t quotient[MOST_STEPS];
    for (size_t i = 0; i < steps; i++) {
        // Judged by the leading groups it is never too small, and seldom too large.
        __int128 leading = ((__int128)rest[i] * GROUP_BASE + rest[i + 1]) * GROUP_BASE + rest[i + 2];
        quotient[i] = (int64_t)zl_min_size((size_t)(leading / (divisor[0] * GROUP_BASE + divisor[1])), GROUP_BASE - 1);
        if (quotient[i]) add_multiple(rest + i, divisor, count, -quotient[i]);
        for (; rest[i] < 0; quotient[i]--)
            add_multiple(rest + i, divisor, count, 1);
    }
    zl_string *text = wants_remainder
                          ? format_groups(cx, rest, total, places, left->negative, scale)
                          : format_groups(cx, quotient, steps, scale, left->negative != right->negative, scale);
    zl_free(cx, divisor);
    zl_free(cx, rest);
    return text;
}
