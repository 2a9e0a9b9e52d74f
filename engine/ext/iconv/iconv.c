// Converting, measuring and searching text through iconv.
#include "ext/iconv/converter.h"
#include "ext/mbstring/mbstring.h"
#include "ext/standard/locale.h"
#include "request/output.h"
#include "request/response.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdio.h>

enum { NAME_LIMIT = 64, UNIT = 4 };

static const char wide[] = "UCS-4LE";

//@ const string ICONV_IMPL = "glibc"

//@ const ICONV_VERSION
static zl_value library_version(zl_context *cx) {
    return zl_string_value(zl_string_from_c(cx, gnu_get_libc_version()));
}

// Opening a converter takes a process-wide lock, so the last few stay open.
//@ state
typedef struct iconv_state {
    struct {
        char to[NAME_LIMIT];
        char from[NAME_LIMIT];
        iconv_t handle;
        zl_cleanup cleanup;
    } recent[4];
    size_t next;
    zl_buffer unfinished; // Output that ends inside a character.
} iconv_state;

static void close_handle(void *handle) {
    iconv_close(handle);
}

// UTF-16 and its kin remember a byte order mark, and a reset does not forget it.
static bool has_byte_order(const char *name) {
    return strcasestr(name, "UNICODE") || (strcasestr(name, "UTF") && strpbrk(name, "13") && !strpbrk(name, "Ee"));
}

iconv_t zl_iconv_open(zl_context *cx, const char *to, const char *from) {
    if (strlen(to) >= NAME_LIMIT || strlen(from) >= NAME_LIMIT) return NULL;
    if (strchr(to, '/') || !*to || !*from) zl_locale_install(cx); // For //TRANSLIT, and the locale's own charset.
    iconv_state *state = ZL_STATE(cx, iconv_state);
    for (size_t i = 0; i < ZL_COUNT_OF(state->recent) && *to && *from; i++) {
        if (strcmp(state->recent[i].to, to) != 0 || strcmp(state->recent[i].from, from) != 0) continue;
        iconv(state->recent[i].handle, NULL, NULL, NULL, NULL);
        return state->recent[i].handle;
    }
    iconv_t handle = iconv_open(to, from);
    if (handle == (iconv_t)-1) return NULL;
    __auto_type entry = &state->recent[state->next++ % ZL_COUNT_OF(state->recent)];
    zl_cleanup_run(&entry->cleanup);
    zl_cleanup_register(cx, &entry->cleanup, close_handle, handle);
    strcpy(entry->to, has_byte_order(to) || has_byte_order(from) ? "" : to);
    strcpy(entry->from, from);
    return entry->handle = handle;
}

zl_iconv_error zl_iconv_error_of(int number) {
    return number == E2BIG ? ZL_ICONV_TOO_BIG : number == EINVAL ? ZL_ICONV_INCOMPLETE : ZL_ICONV_ILLEGAL;
}

// With NULL input, returns to the first shift state.
static zl_iconv_error pour(zl_context *cx, iconv_t handle, zl_buffer *out, char **in, size_t *left) {
    while (true) {
        size_t room = (in ? *left : 0) + 32;
        char *at = zl_buffer_reserve(cx, out, room);
        bool failed = iconv(handle, in, left, &at, &room) == (size_t)-1;
        out->length = (size_t)(at - out->bytes);
        if (!failed || errno != E2BIG) return failed ? zl_iconv_error_of(errno) : ZL_ICONV_OK;
    }
}

// glibc's own //IGNORE reports an error after it has skipped one, so the skipping is done here.
static zl_iconv_error add_some(zl_context *cx, zl_buffer *out, char **in, size_t *left, const char *to,
                               const char *from) {
    const char *ignore = strstr(to, "//IGNORE");
    char name[NAME_LIMIT];
    if (ignore) snprintf(name, sizeof name, "%.*s%s", (int)(ignore - to), to, ignore + strlen("//IGNORE"));
    iconv_t handle = zl_iconv_open(cx, ignore ? name : to, from);
    if (!handle) return ZL_ICONV_WRONG_CHARSET;
    size_t unit = !ignore                                                 ? 0
                  : strstr(from, "32") || strcasestr(from, "UCS-4")       ? 4
                  : strcasestr(from, "F-16") || strcasestr(from, "UCS-2") ? 2
                                                                          : 1;
    zl_iconv_error error;
    while ((error = pour(cx, handle, out, in, left)) == ZL_ICONV_ILLEGAL && ignore && *left >= unit) {
        *in += unit;
        *left -= unit;
    }
    return error ? error : pour(cx, handle, out, NULL, NULL);
}

zl_iconv_error zl_iconv_add(zl_context *cx, zl_buffer *out, const char *bytes, size_t length, const char *to,
                            const char *from) {
    return add_some(cx, out, (char **)&bytes, &length, to, from);
}

bool zl_iconv_check(zl_context *cx, zl_iconv_error error, const char *to, const char *from) {
    switch (error) {
    case ZL_ICONV_OK: return true;
    case ZL_ICONV_WRONG_CHARSET:
        zl_warn(cx, "Wrong encoding, conversion from \"%s\" to \"%s\" is not allowed", from, to);
        break;
    case ZL_ICONV_ILLEGAL: zl_complain(cx, ZL_E_NOTICE, "Detected an illegal character in input string"); break;
    case ZL_ICONV_INCOMPLETE:
        zl_complain(cx, ZL_E_NOTICE, "Detected an incomplete multibyte character in input string");
        break;
    case ZL_ICONV_TOO_BIG: zl_warn(cx, "Buffer length exceeded"); break;
    case ZL_ICONV_MALFORMED: zl_warn(cx, "Malformed string"); break;
    }
    return false;
}

static const char *setting_or(zl_context *cx, const zl_native_ini *setting, const char *otherwise) {
    const zl_string *value = zl_ini_string(cx, setting);
    return value && value->length ? value->bytes : otherwise;
}

const char *zl_iconv_charset(zl_context *cx, const zl_string *name) {
    if (!name) return setting_or(cx, ZL_INI(iconv_internal_encoding), zl_internal_encoding(cx));
    if (name->length < NAME_LIMIT) return name->bytes;
    zl_warn(cx, "Encoding parameter exceeds the maximum allowed length of %d characters", NAME_LIMIT);
    return NULL;
}

// NULL with a warning, or if a name is NULL.
static zl_string *convert(zl_context *cx, const char *bytes, size_t length, const char *to, const char *from) {
    zl_buffer out = {0};
    if (to && from && zl_iconv_check(cx, zl_iconv_add(cx, &out, bytes, length, to, from), to, from)) {
        return zl_buffer_finish(cx, &out);
    }
    zl_buffer_free(cx, &out);
    return NULL;
}

//@ function iconv(string $from_encoding, string $to_encoding, string $string): string|false
static zl_string *fn_iconv(zl_context *cx, zl_string *from, zl_string *to, zl_string *text) {
    if (!zl_iconv_charset(cx, from)) return NULL;
    return convert(cx, text->bytes, text->length, zl_iconv_charset(cx, to), from->bytes);
}

// Such text needs no conversion to be measured or cut.
static bool is_good_utf8(zl_context *cx, const zl_string *text, const zl_string *charset) {
    const char *name = charset ? charset->bytes : zl_iconv_charset(cx, NULL);
    return zl_bytes_equal_folded(name, "UTF-8", sizeof "UTF-8") && zl_utf8_is_valid(text->bytes, text->length);
}

static zl_string *widen(zl_context *cx, const zl_string *text, const zl_string *charset) {
    return convert(cx, text->bytes, text->length, wide, zl_iconv_charset(cx, charset));
}

//@ function iconv_strlen(string $string, ?string $encoding = null): int|false
static zl_value fn_iconv_strlen(zl_context *cx, zl_string *text, zl_string *charset) {
    if (is_good_utf8(cx, text, charset)) return zl_int((int64_t)zl_character_count(cx, text, zl_utf8));
    zl_string *units = widen(cx, text, charset);
    zl_value count = units ? zl_int((int64_t)units->length / UNIT) : zl_bool(false);
    zl_string_release(cx, units);
    return count;
}

//@ function iconv_substr(string $string, int $offset, ?int $length = null, ?string $encoding = null): string|false
static zl_string *fn_iconv_substr(zl_context *cx, zl_string *text, int64_t offset, zl_optional_int length,
                                  zl_string *charset) {
    if (!length.present) length.value = INT64_MAX;
    if (is_good_utf8(cx, text, charset)) {
        zl_range range = zl_range_within(zl_character_count(cx, text, zl_utf8), offset, length.value);
        return zl_character_slice(cx, text, zl_utf8, range.start, range.length);
    }
    zl_string *units = widen(cx, text, charset);
    if (!units) return NULL;
    zl_range range = zl_range_within(units->length / UNIT, offset, length.value);
    zl_string *part =
        convert(cx, units->bytes + range.start * UNIT, range.length * UNIT, zl_iconv_charset(cx, charset), wide);
    zl_string_release(cx, units);
    return part;
}

static zl_value find_units(zl_context *cx, const zl_string *haystack, const zl_string *needle, int64_t offset,
                           bool last) {
    if (offset < 0) offset += (int64_t)haystack->length / UNIT;
    if ((uint64_t)offset > haystack->length / UNIT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be contained in argument #1 ($haystack)");
        return zl_undefined();
    }
    const char *start = haystack->bytes + offset * UNIT, *end = zl_string_end(haystack), *found;
    while (needle->length && (found = (last ? zl_find_last : zl_find)(start, end, needle->bytes, needle->length))) {
        if ((found - haystack->bytes) % UNIT == 0) return zl_int((found - haystack->bytes) / UNIT);
        if (last) end = found + needle->length - 1;
        if (!last) start = found + 1;
    }
    return zl_bool(false);
}

// A forward search reads no further than the character after the first match, so only that much has to be valid.
static bool matches_in_good_prefix(const zl_string *haystack, const zl_string *needle) {
    const char *end = zl_string_end(haystack), *at = zl_find(haystack->bytes, end, needle->bytes, needle->length);
    if (!at) return false;
    at += needle->length;
    if (at < end && zl_utf8_read(&at, end) == ZL_BAD_CHARACTER) return false;
    return zl_utf8_is_valid(haystack->bytes, (size_t)(at - haystack->bytes));
}

static zl_value search(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset, zl_string *charset,
                       bool last) {
    if (needle->length && is_good_utf8(cx, needle, charset)) {
        bool ends_early = !last && !offset && matches_in_good_prefix(haystack, needle);
        if (ends_early || zl_utf8_is_valid(haystack->bytes, haystack->length))
            return zl_search_utf8(cx, haystack, needle, offset, last);
    }
    needle = widen(cx, needle, charset);
    haystack = needle ? widen(cx, haystack, charset) : NULL;
    zl_value position = haystack ? find_units(cx, haystack, needle, offset, last) : zl_bool(false);
    zl_string_release(cx, needle);
    zl_string_release(cx, haystack);
    return position;
}

//@ function iconv_strpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
static zl_value fn_iconv_strpos(zl_context *cx, zl_string *haystack, zl_string *needle, int64_t offset,
                                zl_string *charset) {
    return search(cx, haystack, needle, offset, charset, false);
}

//@ function iconv_strrpos(string $haystack, string $needle, ?string $encoding = null): int|false
static zl_value fn_iconv_strrpos(zl_context *cx, zl_string *haystack, zl_string *needle, zl_string *charset) {
    return needle->length ? search(cx, haystack, needle, 0, charset, true) : zl_bool(false);
}

static bool change_setting(zl_context *cx, const char *name, const zl_string *value, zl_ini_stage stage) {
    if (value && value->length >= NAME_LIMIT) return false;
    if (stage == ZL_INI_RUNTIME) zl_complain(cx, ZL_E_DEPRECATED, "Use of iconv.%s is deprecated", name);
    return true;
}

//@ ini iconv.input_encoding = "" all on_change(set_input)
static bool set_input(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_setting(cx, "input_encoding", value, stage);
}

//@ ini iconv.output_encoding = "" all on_change(set_output)
static bool set_output(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_setting(cx, "output_encoding", value, stage);
}

//@ ini iconv.internal_encoding = "" all on_change(set_internal)
static bool set_internal(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return change_setting(cx, "internal_encoding", value, stage);
}

static const zl_native_ini *setting_named(const zl_string *type) {
    if (zl_string_is_folded(type, "input_encoding")) return ZL_INI(iconv_input_encoding);
    if (zl_string_is_folded(type, "output_encoding")) return ZL_INI(iconv_output_encoding);
    return zl_string_is_folded(type, "internal_encoding") ? ZL_INI(iconv_internal_encoding) : NULL;
}

//@ function iconv_set_encoding(string $type, string $encoding): bool
static bool fn_iconv_set_encoding(zl_context *cx, zl_string *type, zl_string *charset) {
    return zl_iconv_charset(cx, charset) && setting_named(type) &&
           zl_ini_set(cx, setting_named(type), charset, ZL_INI_RUNTIME);
}

//@ function iconv_get_encoding(string $type = "all"): array|string|false
static zl_value fn_iconv_get_encoding(zl_context *cx, zl_string *type) {
    zl_string *types[] = {ZL_STR("input_encoding"), ZL_STR("output_encoding"), ZL_STR("internal_encoding")};
    const char *defaults[] = {zl_input_encoding(cx), zl_output_encoding(cx), zl_internal_encoding(cx)};
    zl_array *all = zl_string_is_folded(type, "all") ? zl_array_new_map(cx, 3) : NULL;
    for (size_t i = 0; i < ZL_COUNT_OF(types); i++) {
        if (!all && !zl_string_equals_folded(type, types[i])) continue;
        zl_value name = zl_string_value(zl_string_from_c(cx, setting_or(cx, setting_named(types[i]), defaults[i])));
        if (!all) return name;
        zl_array_set(cx, all, types[i], name);
    }
    return all ? zl_array_value(all) : zl_bool(false);
}

static void announce_charset(zl_context *cx, const char *charset) {
    zl_string *type = zl_response_content_type(cx);
    zl_string *line = zl_string_format(cx, "Content-Type: %.*s; charset=%.*s", (int)strcspn(type->bytes, ";"),
                                       type->bytes, (int)strcspn(charset, "/"), charset);
    if (zl_bytes_equal_folded(type->bytes, "text/", 5)) zl_header_set(cx, line, true, 0);
    zl_string_release(cx, line);
    zl_string_release(cx, type);
}

zl_string *zl_iconv_output_filter(zl_context *cx, void *data, zl_string *text, int mode) {
    const char *to = setting_or(cx, ZL_INI(iconv_output_encoding), zl_output_encoding(cx));
    const char *from = zl_iconv_charset(cx, NULL);
    if (mode & ZL_PHP_OUTPUT_HANDLER_START) {
        if (zl_response_of(cx)->headers_sent) return NULL;
        announce_charset(cx, to);
    }
    zl_buffer *pending = &ZL_STATE(cx, iconv_state)->unfinished, out = {0};
    zl_buffer_add_string(cx, pending, text);
    char *rest = pending->bytes;
    zl_iconv_error error = add_some(cx, &out, &rest, &pending->length, to, from);
    bool goes_on =
        error == ZL_ICONV_INCOMPLETE && !(mode & (ZL_PHP_OUTPUT_HANDLER_FINAL | ZL_PHP_OUTPUT_HANDLER_CLEAN));
    memmove(pending->bytes, rest, pending->length = goes_on ? pending->length : 0);
    if (!goes_on) zl_iconv_check(cx, error, to, from);
    return zl_buffer_finish(cx, &out);
}
