// mbstring's settings, and the arguments that name encodings.
#include "ext/mbstring/mbstring.h"
#include "request/request.h"

#include <stdlib.h>

static const zl_language languages[] = {
    {{"neutral"}, "UTF-8", "BASE64", "BASE64", "ASCII,UTF-8"},
    {{"uni", "universal"}, "UTF-8", "BASE64", "BASE64", "ASCII,UTF-8"},
    {{"English", "en"}, "ISO-8859-1", "Quoted-Printable", "8bit", "ASCII,UTF-8"},
    {{"German", "de", "Deutsch"}, "ISO-8859-15", "Quoted-Printable", "8bit", "ASCII,UTF-8"},
    {{"Russian", "ru"}, "KOI8-R", "Quoted-Printable", "8bit", "ASCII,UTF-8,KOI8-R,Windows-1251,CP866"},
    {{"Japanese", "ja"}, "ISO-2022-JP", "BASE64", "7bit", "ASCII,JIS,UTF-8,EUC-JP,SJIS"},
    {{"Korean", "ko"}, "ISO-2022-KR", "BASE64", "7bit", "ASCII,UTF-8,EUC-KR,UHC"},
    {{"Simplified Chinese", "zh-cn"}, "HZ", "BASE64", "7bit", "ASCII,UTF-8,EUC-CN,CP936"},
    {{"Traditional Chinese", "zh-tw"}, "BIG-5", "BASE64", "8bit", "ASCII,UTF-8,EUC-TW,BIG-5"},
    {{"Armenian", "hy"}, "ArmSCII-8", "Quoted-Printable", "8bit", "ASCII,UTF-8,ArmSCII-8"},
    {{"Turkish", "tr"}, "ISO-8859-9", "Quoted-Printable", "8bit", "ASCII,UTF-8,Windows-1254,ISO-8859-9"},
    {{"Ukrainian", "ua"}, "KOI8-U", "Quoted-Printable", "8bit", "ASCII,UTF-8,KOI8-U"},
};

static const zl_language *find_language(const zl_string *name) {
    for (size_t i = 0; name && name->length && i < 3 * ZL_COUNT_OF(languages); i++) {
        if (zl_string_is_folded(name, languages[i / 3].names[i % 3])) return &languages[i / 3];
    }
    return NULL;
}

const zl_language *zl_mbstring_language(zl_context *cx) {
    const zl_language *language = find_language(zl_ini_string(cx, ZL_INI(mbstring_language)));
    return language ? language : languages;
}

static bool add_names(zl_context *cx, zl_encoding_list *list, const char *at, const char *end, uint32_t number);

// `number` is that of an argument, or 0 for a setting, or NO_COMPLAINT.
enum { NO_COMPLAINT = UINT32_MAX };

static bool add_name(zl_context *cx, zl_encoding_list *list, const char *name, size_t length, uint32_t number) {
    if (length == 4 && zl_bytes_equal_folded(name, "auto", 4)) {
        const char *order = zl_mbstring_language(cx)->detect_order;
        return add_names(cx, list, order, order + strlen(order), number);
    }
    const zl_encoding *encoding = zl_encoding_find(name, length);
    if (encoding && list->count < ZL_ENCODING_LIST_LIMIT) list->items[list->count++] = encoding;
    if (encoding || number == NO_COMPLAINT) return encoding;
    if (number) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "contains invalid encoding \"%.*s\"", (int)length, name);
    } else {
        zl_warn(cx, "INI setting contains invalid encoding \"%.*s\"", (int)length, name);
    }
    return false;
}

static bool add_names(zl_context *cx, zl_encoding_list *list, const char *at, const char *end, uint32_t number) {
    if (end - at > 2 && *at == '"' && end[-1] == '"') return add_names(cx, list, at + 1, end - 1, number);
    for (bool more = at < end; more; at++) {
        const char *name = at + strspn(at, " \t"), *stop = at = zl_scan(at, end, zl_mark_byte, ",");
        while (stop > name && (stop[-1] == ' ' || stop[-1] == '\t'))
            stop--;
        if (!add_name(cx, list, name, (size_t)(stop - name), number)) return false;
        more = at + 1 < end; // A comma may end the list.
    }
    return true;
}

// Leaves the list empty if a name is bad.
static bool read_list(zl_context *cx, zl_encoding_list *list, const char *names, uint32_t number) {
    list->count = 0;
    if (!add_names(cx, list, names, names + strlen(names), number)) list->count = 0;
    return list->count;
}

static const zl_encoding_list *current_detect_order(zl_context *cx) {
    zl_mbstring_state *state = zl_mbstring(cx);
    if (state->detect_order.count) return &state->detect_order;
    const zl_language *language = zl_mbstring_language(cx);
    if (language != state->last_language) read_list(cx, &state->language_order, language->detect_order, 0);
    state->last_language = language;
    return &state->language_order;
}

bool zl_encoding_list_argument(zl_context *cx, zl_value names, uint32_t number, zl_encoding_list *list) {
    list->count = 0;
    if (zl_is(names, ZL_NULL)) {
        const zl_encoding_list *order = current_detect_order(cx);
        list->count = order->count;
        memcpy(list->items, order->items, order->count * sizeof *order->items);
    } else if (zl_is(names, ZL_STRING)) {
        add_names(cx, list, names.string->bytes, zl_string_end(names.string), number);
    } else {
        ZL_ARRAY_EACH (names.array, position) {
            zl_string *name = zl_to_string(cx, zl_deref(names.array->values[position]));
            if (!cx->exception) add_name(cx, list, name->bytes, name->length, number);
            zl_string_release(cx, name);
        }
    }
    if (!cx->exception && !list->count)
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must specify at least one encoding");
    return !cx->exception;
}

static bool read_substitution(const zl_string *name, int32_t *substitute) {
    static const char names[][7] = {"none", "long", "entity"};
    for (int i = 0; i < 3; i++) {
        if (!zl_string_is_folded(name, names[i])) continue;
        *substitute = ZL_SUBSTITUTE_NONE - i;
        return true;
    }
    return false;
}

static void deprecate(zl_context *cx, const char *name, const zl_string *value, zl_ini_stage stage) {
    if (value && stage != ZL_INI_STARTUP) zl_complain(cx, ZL_E_DEPRECATED, "Use of mbstring.%s is deprecated", name);
}

//@ ini mbstring.encoding_translation = "0" perdir
//@ ini mbstring.http_output_conv_mimetypes = "^(text/|application/xhtml\\+xml)" all
//@ ini mbstring.strict_detection = "0" all

//@ ini mbstring.language = "neutral" all on_change(set_language)
static bool set_language(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    zl_encoding_list *order = &zl_mbstring(cx)->detect_order;
    // A script's change of language leaves the order that its request began with.
    if (!order->count && stage == ZL_INI_RUNTIME) read_list(cx, order, "auto", 0);
    return find_language(value);
}

//@ ini mbstring.detect_order = null all on_change(set_detect_order)
static bool set_detect_order(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    zl_encoding_list list = {0};
    if (value && !read_list(cx, &list, value->bytes, stage == ZL_INI_STARTUP ? NO_COMPLAINT : 0)) return false;
    zl_mbstring(cx)->detect_order = list;
    return true;
}

//@ ini mbstring.substitute_character = null all on_change(set_substitute)
static bool set_substitute(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    int32_t *substitute = &zl_mbstring(cx)->substitute;
    if (value && read_substitution(value, substitute)) return true;
    char *end = NULL;
    long character = value && value->length ? strtol(value->bytes, &end, 0) : -1;
    *substitute = character >= 0 && character <= INT32_MAX && !*end ? (int32_t)character : '?';
    return true;
}

//@ ini mbstring.http_input = null all on_change(set_input)
static bool set_input(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    deprecate(cx, "http_input", value, stage);
    zl_encoding_list list;
    if (value && stage != ZL_INI_STARTUP && !zl_string_is(value, "pass")) read_list(cx, &list, value->bytes, 0);
    return true;
}

static bool choose_output(zl_mbstring_state *state, const zl_string *name) {
    const zl_encoding *encoding = zl_encoding_find(name->bytes, name->length);
    if (!encoding && !zl_string_is(name, "pass")) return false;
    state->output = encoding;
    state->output_passes = !encoding;
    return true;
}

//@ ini mbstring.http_output = null all on_change(set_output)
static bool set_output(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    deprecate(cx, "http_output", value, stage);
    zl_mbstring_state *state = zl_mbstring(cx);
    if (value && value->length) return choose_output(state, value);
    state->output = NULL;
    state->output_passes = false;
    return true;
}

//@ ini mbstring.internal_encoding = null all on_change(set_internal)
static bool set_internal(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    deprecate(cx, "internal_encoding", value, stage);
    const zl_encoding *encoding = value ? zl_encoding_find(value->bytes, value->length) : NULL;
    if (!encoding && value && value->length) {
        if (stage != ZL_INI_STARTUP) zl_warn(cx, "Unknown encoding \"%s\" in ini setting", value->bytes);
        encoding = zl_utf8;
    }
    zl_mbstring(cx)->internal = encoding;
    return true;
}

static ZL_NOINLINE void load_settings(zl_context *cx, zl_mbstring_state *state) {
    const zl_native_ini *settings[] = {ZL_INI(mbstring_detect_order), ZL_INI(mbstring_substitute_character),
                                       ZL_INI(mbstring_internal_encoding), ZL_INI(mbstring_http_output)};
    state->loaded = true;
    state->last_substitute = '?';
    for (size_t i = 0; i < ZL_COUNT_OF(settings); i++)
        settings[i]->on_change(cx, zl_ini_string(cx, settings[i]), ZL_INI_STARTUP);
}

zl_mbstring_state *zl_mbstring(zl_context *cx) {
    zl_mbstring_state *state = ZL_STATE(cx, zl_mbstring_state);
    if (ZL_UNLIKELY(!state->loaded)) load_settings(cx, state);
    return state;
}

static const zl_encoding *encoding_or_utf8(const char *name) {
    const zl_encoding *encoding = zl_bytes_equal_folded(name, "UTF-8", 6) ? NULL : zl_encoding_find(name, strlen(name));
    return encoding ? encoding : zl_utf8;
}

const zl_encoding *zl_mbstring_internal(zl_context *cx) {
    const zl_encoding *chosen = zl_mbstring(cx)->internal;
    return chosen ? chosen : encoding_or_utf8(zl_internal_encoding(cx));
}

const zl_encoding *zl_mbstring_output(zl_context *cx) {
    zl_mbstring_state *state = zl_mbstring(cx);
    if (state->output || state->output_passes) return state->output;
    const char *name = zl_output_encoding(cx);
    return strcmp(name, "pass") == 0 ? NULL : encoding_or_utf8(name);
}

void zl_mbstring_input(zl_context *cx, zl_encoding_list *list) {
    const zl_string *names = zl_ini_string(cx, ZL_INI(mbstring_http_input));
    read_list(cx, list, names && names->length ? names->bytes : zl_input_encoding(cx), NO_COMPLAINT);
}

static const zl_encoding *require_encoding(zl_context *cx, const zl_string *name, uint32_t number) {
    const zl_encoding *encoding = zl_encoding_find(name->bytes, strlen(name->bytes));
    if (!encoding) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a valid encoding, \"%s\" given", name->bytes);
    return encoding;
}

static void deprecate_transfer_encoding(zl_context *cx, const zl_encoding *encoding) {
    static const char *const advice[][2] = {
        {"Base64", "base64_encode/base64_decode"},
        {"Uuencode", "convert_uuencode/convert_uudecode"},
        {"HTML entities", "htmlspecialchars, htmlentities, or mb_encode_numericentity/mb_decode_numericentity"},
        {"QPrint", "quoted_printable_encode/quoted_printable_decode"},
    };
    const char *const *words = advice[encoding - zl_encodings];
    zl_complain(cx, ZL_E_DEPRECATED, "Handling %s via mbstring is deprecated; use %s instead", words[0], words[1]);
}

const zl_encoding *zl_encoding_argument(zl_context *cx, zl_string *name, uint32_t number) {
    if (!name) return zl_mbstring_internal(cx);
    zl_mbstring_state *state = zl_mbstring(cx);
    if (state->last_name && (state->last_name == name || zl_string_equals_folded(state->last_name, name))) {
        return state->last_named;
    }
    const zl_encoding *encoding = require_encoding(cx, name, number);
    if (!encoding) return NULL;
    if (zl_encoding_is_transfer(encoding)) deprecate_transfer_encoding(cx, encoding);
    zl_string_release(cx, state->last_name);
    state->last_name = zl_string_retain(name);
    return state->last_named = encoding;
}

static zl_value text_value(zl_context *cx, const char *text) {
    return zl_text_value(cx, text, strlen(text));
}

static zl_value names_of(zl_context *cx, const zl_encoding_list *list) {
    zl_array *names = zl_array_new(cx, list->count);
    for (size_t i = 0; i < list->count; i++)
        zl_array_push(cx, names, text_value(cx, list->items[i]->name));
    return zl_array_value(names);
}

//@ function mb_language(?string $language = null): string|bool
static zl_value fn_mb_language(zl_context *cx, zl_string *name) {
    if (!name) return text_value(cx, zl_mbstring_language(cx)->names[0]);
    if (!zl_ini_set(cx, ZL_INI(mbstring_language), name, ZL_INI_RUNTIME)) {
        zl_ini_set(cx, ZL_INI(mbstring_language), ZL_STR("neutral"), ZL_INI_RUNTIME);
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid language, \"%s\" given", name->bytes);
    }
    return zl_bool(true);
}

//@ function mb_internal_encoding(?string $encoding = null): string|bool
static zl_value fn_mb_internal_encoding(zl_context *cx, zl_string *name) {
    if (!name) return text_value(cx, zl_mbstring_internal(cx)->name);
    const zl_encoding *encoding = require_encoding(cx, name, 1);
    if (encoding) zl_mbstring(cx)->internal = encoding;
    return zl_bool(true);
}

//@ function mb_http_output(?path $encoding = null): string|bool
static zl_value fn_mb_http_output(zl_context *cx, zl_string *name) {
    if (!name) return text_value(cx, zl_mbstring_output(cx) ? zl_mbstring_output(cx)->name : "pass");
    return zl_bool(choose_output(zl_mbstring(cx), name) || require_encoding(cx, name, 1));
}

static zl_value input_list(zl_context *cx, bool joined) {
    zl_encoding_list list;
    zl_mbstring_input(cx, &list);
    zl_value names = names_of(cx, &list);
    if (!list.count) zl_array_push(cx, names.array, text_value(cx, "pass"));
    if (joined) zl_replace(cx, &names, zl_string_value(zl_implode(cx, ZL_STR(","), names.array)));
    return names;
}

//@ function mb_http_input(?string $type = null): array|string|false
static zl_value fn_mb_http_input(zl_context *cx, zl_string *type) {
    static const char letters[] = "GPCSIL";
    const char *letter = type && type->length == 1 ? memchr(letters, zl_upper(type->bytes[0]), 6) : NULL;
    if (type && !letter) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be one of \"G\", \"P\", \"C\", \"S\", \"I\", or \"L\"");
        return zl_undefined();
    }
    if (letter && letter - letters >= 4) return input_list(cx, *letter == 'L');
    const char *name = letter ? zl_mbstring(cx)->input_of[letter - letters] : zl_mbstring(cx)->detected_input;
    return name ? text_value(cx, name) : zl_bool(false);
}

//@ function mb_detect_order(array|string|null $encoding = null): array|bool
static zl_value fn_mb_detect_order(zl_context *cx, zl_value names) {
    zl_encoding_list list;
    if (!zl_encoding_list_argument(cx, names, 1, &list)) return zl_undefined();
    if (zl_is(names, ZL_NULL)) return names_of(cx, &list);
    zl_mbstring(cx)->detect_order = list;
    return zl_bool(true);
}

//@ function mb_substitute_character(string|int|null $substitute_character = null): string|int|bool
static zl_value fn_mb_substitute_character(zl_context *cx, zl_value given) {
    int32_t *substitute = &zl_mbstring(cx)->substitute;
    if (zl_is(given, ZL_NULL)) {
        if (*substitute >= 0) return zl_int(*substitute);
        return text_value(cx, *substitute == ZL_SUBSTITUTE_NONE   ? "none"
                              : *substitute == ZL_SUBSTITUTE_LONG ? "long"
                                                                  : "entity");
    }
    if (zl_is(given, ZL_STRING)) {
        if (read_substitution(given.string, substitute)) return zl_bool(true);
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be \"none\", \"long\", \"entity\" or a valid codepoint");
    } else if ((uint64_t)given.integer > ZL_LAST_CHARACTER || zl_is_surrogate((uint32_t)given.integer)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is not a valid codepoint");
    } else {
        *substitute = zl_mbstring(cx)->last_substitute = (int32_t)given.integer;
    }
    return zl_bool(true);
}

//@ function mb_preferred_mime_name(string $encoding): string|false
static zl_string *fn_mb_preferred_mime_name(zl_context *cx, zl_string *name) {
    const zl_encoding *encoding = require_encoding(cx, name, 1);
    if (encoding && encoding->mime_name[0]) return zl_string_from_c(cx, encoding->mime_name);
    if (encoding) zl_warn(cx, "No MIME preferred name corresponding to \"%s\"", name->bytes);
    return NULL;
}

//@ function mb_list_encodings(): array
static zl_array *fn_mb_list_encodings(zl_context *cx) {
    zl_mbstring_state *state = zl_mbstring(cx);
    if (state->all_names) return zl_array_retain(state->all_names);
    zl_encoding_list list = {0};
    for (const zl_encoding *encoding = zl_encodings; encoding->codec; encoding++)
        list.items[list.count++] = encoding;
    return zl_array_retain(state->all_names = names_of(cx, &list).array);
}

//@ function mb_encoding_aliases(string $encoding): array
static zl_array *fn_mb_encoding_aliases(zl_context *cx, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 1);
    if (!encoding) return NULL;
    zl_array *aliases = zl_array_new(cx, 4);
    for (const char *alias = encoding->aliases; *alias; alias += strcspn(alias, " "), alias += *alias == ' ')
        zl_array_push(cx, aliases, zl_text_value(cx, alias, strcspn(alias, " ")));
    return aliases;
}

static zl_value switch_value(zl_context *cx, const zl_native_ini *setting) {
    return text_value(cx, zl_ini_bool(cx, setting) ? "On" : "Off");
}

static zl_array *all_information(zl_context *cx) {
    const zl_mbstring_state *state = zl_mbstring(cx);
    const zl_language *language = zl_mbstring_language(cx);
    zl_string *types = zl_ini_string(cx, ZL_INI(mbstring_http_output_conv_mimetypes));
    zl_array *all = zl_array_new_map(cx, 16);
    zl_array_set(cx, all, ZL_STR("internal_encoding"), fn_mb_internal_encoding(cx, NULL));
    if (state->detected_input) zl_array_set(cx, all, ZL_STR("http_input"), fn_mb_http_input(cx, NULL));
    zl_array_set(cx, all, ZL_STR("http_output"), fn_mb_http_output(cx, NULL));
    if (types) zl_array_set(cx, all, ZL_STR("http_output_conv_mimetypes"), zl_retain(zl_string_value(types)));
    zl_array_set(cx, all, ZL_STR("mail_charset"), text_value(cx, language->mail_charset));
    zl_array_set(cx, all, ZL_STR("mail_header_encoding"), text_value(cx, language->header_encoding));
    zl_array_set(cx, all, ZL_STR("mail_body_encoding"), text_value(cx, language->body_encoding));
    zl_array_set(cx, all, ZL_STR("illegal_chars"), zl_int(state->errors));
    zl_array_set(cx, all, ZL_STR("encoding_translation"), switch_value(cx, ZL_INI(mbstring_encoding_translation)));
    zl_array_set(cx, all, ZL_STR("language"), fn_mb_language(cx, NULL));
    zl_array_set(cx, all, ZL_STR("detect_order"), fn_mb_detect_order(cx, zl_null()));
    zl_array_set(cx, all, ZL_STR("substitute_character"), fn_mb_substitute_character(cx, zl_null()));
    zl_array_set(cx, all, ZL_STR("strict_detection"), switch_value(cx, ZL_INI(mbstring_strict_detection)));
    return all;
}

//@ function mb_get_info(string $type = "all"): array|string|int|false|null
static zl_value fn_mb_get_info(zl_context *cx, zl_string *type) {
    zl_array *all = all_information(cx);
    if (zl_string_is_folded(type, "all")) return zl_array_value(all);
    zl_string *key = zl_string_lower(cx, type);
    const zl_value *found = zl_array_find(all, key);
    zl_value result = found ? zl_retain(*found) : zl_string_is(key, "http_input") ? zl_null() : zl_bool(false);
    zl_string_release(cx, key);
    zl_array_release(cx, all);
    if (zl_is(result, ZL_FALSE)) zl_warn(cx, "argument #1 ($type) must be a valid type");
    return result;
}
