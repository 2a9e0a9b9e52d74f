// The filters that accept or refuse.
#include "ext/filter/filter.h"

#include "ext/pcre/pcre.h"
#include "ext/standard/text.h"
#include "ext/standard/url.h"

#include <arpa/inet.h>
#include <math.h>

typedef struct span {
    const char *start;
    const char *end;
} span;

static span whole(const zl_string *text) {
    return (span){text->bytes, zl_string_end(text)};
}

static size_t length_of(span text) {
    return (size_t)(text.end - text.start);
}

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static span trimmed(const zl_string *string) {
    span text = whole(string);
    while (text.start < text.end && is_one_of(*text.start, " \t\r\v\n"))
        text.start++;
    while (text.start < text.end && is_one_of(text.end[-1], " \t\r\v\n"))
        text.end--;
    return text;
}

static zl_value passed_if(bool valid, zl_string *text) {
    return valid ? zl_retain(zl_string_value(text)) : zl_undefined();
}

static bool parse_unsigned(span digits, unsigned base, uint64_t *number) {
    *number = 0;
    for (const char *next = digits.start; next < digits.end; next++) {
        unsigned digit = zl_digit_value(*next);
        if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return digits.start < digits.end;
}

static bool parse_int(span text, int64_t flags, int64_t *number) {
    uint64_t magnitude = 0;
    bool valid;
    if (length_of(text) > 1 && *text.start == '0') {
        char marker = zl_lower(text.start[1]);
        text.start += marker == 'x' || marker == 'o' ? 2 : 1;
        valid = flags & (marker == 'x' ? FILTER_FLAG_ALLOW_HEX : FILTER_FLAG_ALLOW_OCTAL) &&
                parse_unsigned(text, marker == 'x' ? 16 : 8, &magnitude);
    } else {
        bool negative = text.start < text.end && *text.start == '-';
        text.start += negative || (text.start < text.end && *text.start == '+');
        valid = parse_unsigned(text, 10, &magnitude) && (*text.start != '0' || length_of(text) == 1) &&
                magnitude <= (uint64_t)INT64_MAX + negative;
        if (negative) magnitude = -magnitude;
    }
    *number = (int64_t)magnitude;
    return valid;
}

zl_value zl_validate_int(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    int64_t number;
    if (!parse_int(trimmed(text), filter->flags, &number)) return zl_undefined();
    zl_value least = zl_filter_option(filter, ZL_STR("min_range"));
    if (zl_is_defined(least) && number < zl_to_int(cx, least)) return zl_undefined();
    zl_value most = zl_filter_option(filter, ZL_STR("max_range"));
    return zl_is_defined(most) && number > zl_to_int(cx, most) ? zl_undefined() : zl_int(number);
}

zl_value zl_validate_bool(zl_context *cx, zl_string *string, const zl_input_filter *filter) {
    static const char words[][6] = {"1", "on", "yes", "true", "0", "off", "no", "false", ""};
    span text = trimmed(string);
    for (size_t i = 0; i < ZL_COUNT_OF(words); i++) {
        if (length_of(text) == strlen(words[i]) && zl_bytes_equal_folded(text.start, words[i], length_of(text)))
            return zl_bool(i < 4);
    }
    return zl_undefined();
}

static const zl_string *text_option(const zl_input_filter *filter, zl_string *name) {
    zl_value value = zl_filter_option(filter, name);
    return zl_is(value, ZL_STRING) ? value.string : NULL;
}

static zl_value refuse_option(zl_context *cx, const char *name, const char *problem) {
    zl_throw(cx, ZL_VALUE_ERROR, "%s(): \"%s\" option %s", cx->frame->function->name->bytes, name, problem);
    return zl_undefined();
}

static size_t copy_digits(zl_context *cx, span *text, zl_buffer *out) {
    size_t count = 0;
    for (; text->start < text->end && zl_is_digit(*text->start); count++)
        zl_buffer_add_byte(cx, out, *text->start++);
    return count;
}

static bool copy_one_of(zl_context *cx, span *text, zl_buffer *out, const char *set) {
    bool found = text->start < text->end && is_one_of(*text->start, set);
    if (found) zl_buffer_add_byte(cx, out, *text->start++);
    return found;
}

// Writes the number as PHP would read it. Groups after the first have three digits.
static bool normalize_float(zl_context *cx, span text, char point, const char *separators, zl_buffer *out) {
    copy_one_of(cx, &text, out, "+-");
    for (bool first = true;; first = false, text.start++) {
        size_t count = copy_digits(cx, &text, out);
        bool last = text.start == text.end || *text.start == point || zl_lower(*text.start) == 'e';
        if (!first && count != 3) return false;
        if (last) break;
        if (!is_one_of(*text.start, separators) || count < 1 || count > 3) return false;
    }
    if (text.start < text.end && *text.start == point) {
        text.start++;
        zl_buffer_add_byte(cx, out, '.');
        copy_digits(cx, &text, out);
    }
    if (copy_one_of(cx, &text, out, "eE")) {
        copy_one_of(cx, &text, out, "+-");
        copy_digits(cx, &text, out);
    }
    return text.start == text.end;
}

zl_value zl_validate_float(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    if (length_of(trimmed(text)) == 0) return zl_undefined();
    const zl_string *point = text_option(filter, ZL_STR("decimal")),
                    *separators = text_option(filter, ZL_STR("thousand"));
    if (point && point->length != 1) return refuse_option(cx, "decimal", "must be one character long");
    if (separators && separators->length == 0) return refuse_option(cx, "thousand", "must not be empty");
    const char *allowed = !(filter->flags & FILTER_FLAG_ALLOW_THOUSAND) ? "" : separators ? separators->bytes : "',.";
    zl_buffer digits = {0};
    bool valid = normalize_float(cx, trimmed(text), point ? point->bytes[0] : '.', allowed, &digits);
    zl_string *plain = zl_buffer_finish(cx, &digits);
    zl_value parsed = valid ? zl_numeric_value(plain) : zl_undefined();
    double number = zl_is_defined(parsed) ? zl_to_float(cx, parsed) : NAN;
    bool underflows = number == 0 && strcspn(plain->bytes, "123456789") < strcspn(plain->bytes, "eE");
    zl_string_release(cx, plain);
    if (!isfinite(number) || underflows) return zl_undefined();
    zl_value least = zl_filter_option(filter, ZL_STR("min_range"));
    if (zl_is_defined(least) && number < zl_to_float(cx, least)) return zl_undefined();
    zl_value most = zl_filter_option(filter, ZL_STR("max_range"));
    return zl_is_defined(most) && number > zl_to_float(cx, most) ? zl_undefined() : zl_float(number);
}

zl_value zl_validate_regexp(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_value pattern = zl_filter_option(filter, ZL_STR("regexp"));
    if (!zl_is(pattern, ZL_STRING)) return refuse_option(cx, "regexp", "is missing");
    zl_retain(pattern);
    bool matches = zl_regex_match(cx, pattern.string, text, NULL, 0, 0, false) > 0;
    zl_release(cx, pattern);
    return passed_if(matches, text);
}

// Takes the text up to the separator off `rest`, whose start becomes NULL after the last piece.
static span take_piece(span *rest, char separator) {
    const char *found = memchr(rest->start, separator, length_of(*rest));
    span piece = {rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : NULL;
    return piece;
}

static bool is_host_label(span label) {
    for (const char *next = label.start; next < label.end; next++) {
        if (zl_digit_value(*next) >= 36 && (*next != '-' || next == label.start || next == label.end - 1)) return false;
    }
    return true;
}

static bool is_domain(span name, bool is_host) {
    if (length_of(name) == 0) return !is_host;
    if (name.end[-1] == '.') name.end--;
    if (length_of(name) > 253) return false;
    while (name.start) {
        span label = take_piece(&name, '.');
        if (length_of(label) < 1 || length_of(label) > 63 || (is_host && !is_host_label(label))) return false;
    }
    return true;
}

zl_value zl_validate_domain(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    return passed_if(is_domain(whole(text), filter->flags & FILTER_FLAG_HOSTNAME), text);
}

static bool parse_address(span text, int family, unsigned char address[16]) {
    char copy[INET6_ADDRSTRLEN];
    if (length_of(text) >= sizeof copy || memchr(text.start, '\0', length_of(text))) return false;
    *(char *)mempcpy(copy, text.start, length_of(text)) = '\0';
    return inet_pton(family, copy, address) == 1;
}

enum {
    PRIVATE = FILTER_FLAG_NO_PRIV_RANGE | FILTER_FLAG_GLOBAL_RANGE,
    RESERVED = FILTER_FLAG_NO_RES_RANGE | FILTER_FLAG_GLOBAL_RANGE
};

// The special-purpose blocks of RFC 6890, each with the flags that refuse it.
static const struct {
    int family;
    unsigned char prefix[16];
    int bits;
    int flags;
} special_blocks[] = {
    {AF_INET, {0}, 8, RESERVED},
    {AF_INET, {10}, 8, PRIVATE},
    {AF_INET, {100, 64}, 10, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {127}, 8, RESERVED},
    {AF_INET, {169, 254}, 16, RESERVED},
    {AF_INET, {172, 16}, 12, PRIVATE},
    {AF_INET, {192, 0, 0}, 24, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {192, 0, 2}, 24, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {192, 168}, 16, PRIVATE},
    {AF_INET, {198, 18}, 15, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {198, 51, 100}, 24, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {203, 0, 113}, 24, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET, {240}, 4, RESERVED},
    {AF_INET6, {0}, 127, RESERVED},
    {AF_INET6, {[10] = 0xff, 0xff}, 96, RESERVED},
    {AF_INET6, {0x01, 0x00}, 64, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET6, {0x20, 0x01}, 23, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET6, {0x20, 0x01, 0x0d, 0xb8}, 32, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET6, {0x20, 0x02}, 16, FILTER_FLAG_GLOBAL_RANGE},
    {AF_INET6, {0xfc}, 7, PRIVATE},
    {AF_INET6, {0xfe, 0x80}, 10, RESERVED},
};

zl_value zl_validate_ip(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    int family = strchr(text->bytes, ':') ? AF_INET6 : AF_INET;
    int64_t families = filter->flags & (FILTER_FLAG_IPV4 | FILTER_FLAG_IPV6);
    unsigned char address[16];
    if (families == (family == AF_INET ? FILTER_FLAG_IPV6 : FILTER_FLAG_IPV4) ||
        !parse_address(whole(text), family, address))
        return zl_undefined();
    for (size_t i = 0; i < ZL_COUNT_OF(special_blocks); i++) {
        if (special_blocks[i].family != family || !(special_blocks[i].flags & filter->flags)) continue;
        const unsigned char *prefix = special_blocks[i].prefix;
        int bytes = special_blocks[i].bits / 8, bits = special_blocks[i].bits % 8;
        if (memcmp(address, prefix, (size_t)bytes) == 0 && (address[bytes] ^ prefix[bytes]) >> (8 - bits) == 0)
            return zl_undefined();
    }
    return passed_if(true, text);
}

static bool is_bracketed_address(span text, size_t tag_length, int family) {
    unsigned char address[16];
    return length_of(text) > 2 + tag_length && *text.start == '[' && text.end[-1] == ']' &&
           parse_address((span){text.start + 1 + tag_length, text.end - 1}, family, address);
}

static bool is_user_info(span text) {
    for (const char *next = text.start; next < text.end; next++) {
        if (zl_digit_value(*next) >= 36 && !is_one_of(*next, "-._~!$&'()*+,;=:") &&
            (*next != '%' || zl_hex_pair(next + 1, text.end) < 0))
            return false;
    }
    return true;
}

static span part_of(const zl_url *url, zl_url_part part) {
    return (span){url->parts[part].start, url->parts[part].end};
}

static bool has_prefix(span text, const char *prefix) {
    return length_of(text) >= strlen(prefix) && zl_bytes_equal_folded(text.start, prefix, strlen(prefix));
}

zl_value zl_validate_url(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    zl_url url;
    for (size_t i = 0; i < text->length; i++) {
        if (text->bytes[i] <= ' ' || text->bytes[i] > '~') return zl_undefined();
    }
    if (!zl_url_parse(&url, text->bytes, text->length) || !url.parts[PHP_URL_SCHEME].start) return zl_undefined();
    span host = part_of(&url, PHP_URL_HOST), all = whole(text);
    bool valid = host.start || strncmp(all.start, "mailto:", 7) == 0 || strncmp(all.start, "news:", 5) == 0 ||
                 strncmp(all.start, "file:", 5) == 0;
    if (valid && (has_prefix(all, "http:") || has_prefix(all, "https:")))
        valid = is_bracketed_address(host, 0, AF_INET6) || is_domain(host, true);
    if (filter->flags & FILTER_FLAG_PATH_REQUIRED && !url.parts[PHP_URL_PATH].start) valid = false;
    if (filter->flags & FILTER_FLAG_QUERY_REQUIRED && !url.parts[PHP_URL_QUERY].start) valid = false;
    return passed_if(valid && is_user_info(part_of(&url, PHP_URL_USER)) && is_user_info(part_of(&url, PHP_URL_PASS)),
                     text);
}

// An atom or a quoted string of RFC 5321. Gives its end, or NULL.
static const char *skip_mail_word(const char *next, const char *end, bool unicode) {
    const char *start = next;
    if (*next != '"') {
        while (next < end &&
               (zl_digit_value(*next) < 36 || is_one_of(*next, "!#$%&'*+-/=?^_`{|}~") || (unicode && *next & 0x80)))
            next++;
        return next > start ? next : NULL;
    }
    for (next++; next < end && *next != '"'; next++) {
        bool escaped = *next == '\\';
        next += escaped;
        if (*next & 0x80 ? escaped || !unicode : !escaped && (!*next || strchr("\t\n\r ", *next))) return NULL;
    }
    return next < end ? next + 1 : NULL;
}

static bool is_mail_domain(span name) {
    if (*name.start == '[')
        return has_prefix(name, "[IPv6:") ? is_bracketed_address(name, 5, AF_INET6)
                                          : is_bracketed_address(name, 0, AF_INET);
    const char *dot = memrchr(name.start, '.', length_of(name));
    return dot && zl_is_letter(dot[1]) && is_domain(name, true);
}

zl_value zl_validate_email(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    bool unicode = filter->flags & FILTER_FLAG_EMAIL_UNICODE;
    const char *next = text->bytes, *end = zl_string_end(text);
    if (text->length > 320) return zl_undefined();
    while ((next = skip_mail_word(next, end, unicode)) && *next == '.')
        next++;
    if (!next || *next != '@' || !is_mail_domain((span){next + 1, end})) return zl_undefined();
    // Quotes, backslashes and continuation bytes do not count towards the limits.
    size_t count = 0;
    for (const char *byte = text->bytes; byte < next; byte++) {
        count += *byte != '"' && (*byte & 0xc0) != 0x80;
        byte += *byte == '\\';
    }
    if (count > 64 || count + (size_t)(end - next) > 254) return zl_undefined();
    return passed_if(!unicode || zl_regex_match(cx, ZL_STR("/^[\\0-\\x7f\\pL\\pN]*$/uD"), text, NULL, 0, 0, false) > 0,
                     text);
}

zl_value zl_validate_mac(zl_context *cx, zl_string *text, const zl_input_filter *filter) {
    const zl_string *wanted = text_option(filter, ZL_STR("separator"));
    if (wanted && wanted->length != 1) return refuse_option(cx, "separator", "must be one character long");
    if (text->length != 14 && text->length != 17) return zl_undefined();
    size_t group = text->length == 14 ? 4 : 2;
    char separator = text->bytes[group];
    bool valid = is_one_of(separator, group == 4 ? "." : "-:") && (!wanted || wanted->bytes[0] == separator);
    for (size_t i = 0; i < text->length; i++)
        valid &= i % (group + 1) == group ? text->bytes[i] == separator : zl_digit_value(text->bytes[i]) < 16;
    return passed_if(valid, text);
}
